package abi

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Layout says where the values that pass between stages lie in a run of 16-byte slots: a vertex's
// entry in the URB, a patch's own values, or the attributes of a fragment. The zero Layout is empty.
type Layout struct {
	Slots  int
	places [ir.NumSlots]place
}

type place struct{ slot, component, count uint8 }

// AddHeader starts a layout as the last stage before the rasterizer must, with two slots. The first
// holds 0, the layer, the viewport and the point size, and must be written whole, with 0 for what the
// shader does not set. The second is the position.
func (l *Layout) AddHeader() {
	l.places[ir.SlotLayer] = place{0, 1, 1}
	l.places[ir.SlotViewport] = place{0, 2, 1}
	l.places[ir.SlotPointSize] = place{0, 3, 1}
	l.Slots = 1
	l.Add(ir.SlotPosition)
}

// AddDistances appends the clip distances and, straight after them, the cull distances: at most 8 in
// all. Before the rasterizer they must follow the header. Any distances at all take two slots.
func (l *Layout) AddDistances(clip, cull int) {
	if clip+cull == 0 {
		return
	}
	dword := 4 * l.Slots
	for i, n := range [...]int{min(clip, 4), max(clip-4, 0), min(cull, 4), max(cull-4, 0)} {
		l.places[ir.SlotClipDistance+ir.Slot(i)] = place{uint8(dword / 4), uint8(dword % 4), uint8(n)}
		dword += n
	}
	l.Slots += 2
}

// Add appends a slot for s, unless s already has a place.
func (l *Layout) Add(s ir.Slot) {
	if !l.Has(s) {
		l.places[s] = place{uint8(l.Slots), 0, 4}
		l.Slots++
	}
}

// Has reports whether s has a place.
func (l *Layout) Has(s ir.Slot) bool { return l.places[s].count != 0 }

// Dword returns the dword that holds a component of s, if one does.
func (l *Layout) Dword(s ir.Slot, component int) (dword int, ok bool) {
	p := l.places[s]
	return 4*int(p.slot) + int(p.component) + component, component < int(p.count)
}

// String lists each slot of the interface that has a place, with its first dword.
func (l *Layout) String() string {
	var words []string
	for s := range ir.NumSlots {
		if dword, ok := l.Dword(s, 0); ok {
			words = append(words, fmt.Sprintf("%v@%d", s, dword))
		}
	}
	return strings.Join(words, " ")
}

// PatchHeaderSlots is the size of the start of a patch's entry, which holds the tessellation levels.
// Its dword 0 may be written with 0, which is a way to end a thread.
const PatchHeaderSlots = 2

// LevelDword returns the dword of a patch's entry that holds element i of ir.SlotTessOuter or
// ir.SlotTessInner, if the domain uses that level.
func LevelDword(domain ir.Primitive, s ir.Slot, i int) (dword int, ok bool) {
	outer := s == ir.SlotTessOuter
	switch {
	case domain == ir.Isolines:
		return 6 + i, outer && i < 2
	case domain == ir.Triangles && outer:
		return 7 - i, i < 3
	case domain == ir.Triangles:
		return 4, i == 0
	case outer:
		return 7 - i, i < 4
	}
	return 3 - i, i < 2
}
