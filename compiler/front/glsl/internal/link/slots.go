package link

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// varyingSlots records which components of each slot are taken, and by what class of value.
type varyingSlots [ir.NumSlots]struct {
	taken uint8
	class slotClass
}

// A slotClass is what the values that share a slot must have in common.
type slotClass struct {
	qual          types.Qual
	integer, wide bool
}

func classOf(p *port) slotClass {
	k := p.typ.Base().Kind
	if p.peer != nil && p.peer.owner.Unit.Stage == ir.Fragment {
		p = p.peer
	}
	return slotClass{p.Qual & (types.Flat | types.NoPerspective | types.Auxiliary), k.IsInteger(), k.Is64Bit()}
}

// width returns how many components of each of its slots a port takes.
func (p *port) width() int {
	if t := p.typ.Base(); t.Kind.IsBasic() {
		return min(4, int(t.Rows)*t.Kind.Words())
	}
	return 4
}

// mask returns the components that a port which starts at first takes in its slot i.
func (p *port) mask(i, first int) uint8 {
	if t := p.typ.Base(); t.Kind.Is64Bit() && t.Rows == 3 && i%2 == 1 {
		return 0b11
	}
	return (1<<p.width() - 1) << first
}

func (p *port) bank() (first ir.Slot, size int) {
	if p.Is(types.Patch) {
		return ir.SlotPatch, lang.MaxPatchVaryings
	}
	return ir.SlotGeneric, lang.MaxVaryings
}

// tryAt puts a port at a location and component if there is room.
func (s *varyingSlots) tryAt(p *port, location, component int) bool {
	first, size := p.bank()
	n, class := p.typ.Locations(), classOf(p)
	if location+n > size {
		return false
	}
	run := s[int(first)+location:][:n]
	for i, slot := range run {
		if slot.taken&p.mask(i, component) != 0 || slot.taken != 0 && slot.class != class {
			return false
		}
	}
	for i := range run {
		run[i].taken, run[i].class = run[i].taken|p.mask(i, component), class
	}
	p.placed, p.slot, p.component = true, first+ir.Slot(location), uint8(component)
	return true
}

// reserveLocated places the ports that say where they go.
func (s *varyingSlots) reserveLocated(ports []port) {
	for i := range ports {
		if p := &ports[i]; p.location() >= 0 && !s.tryAt(p, p.location(), p.Layout.Get(types.Component, 0)) {
			p.owner.Failf("%s does not fit at location %d: that is out of range, in use, or shared with another type or interpolation",
				p.name, p.location())
		}
	}
}

// add closes every slot that either side has used to the ports that have no location.
func (s *varyingSlots) add(other *varyingSlots) {
	for i := ir.SlotGeneric; i < ir.NumSlots; i++ {
		if s[i].taken|other[i].taken != 0 {
			s[i].taken = 0b1111
		}
	}
}

// place gives each port slots of its own or, if there are too few, packs them.
// The optimizer packs what is left of them in the end, so this need only make them fit.
func (s *varyingSlots) place(ports []*port) {
	if spread := *s; spread.fit(ports, 1) == nil {
		return
	}
	slices.SortStableFunc(ports, func(p, q *port) int {
		return cmp.Or(q.width()-p.width(), q.typ.Locations()-p.typ.Locations())
	})
	failed := s.fit(ports, 4)
	if failed == nil {
		return
	}
	components := 0
	for _, p := range ports {
		if p.Is(types.Patch) == failed.Is(types.Patch) {
			components += p.typ.CaptureBytes() / 4
		}
	}
	if _, size := failed.bank(); components > 4*size {
		failed.owner.Failf("the varyings have %d components, and there is room for %d", components, 4*size)
	}
	panic(&ir.UnsupportedError{Feature: "varyings that fit only if they are split across slots"})
}

// fit places each port at the first place that starts within the given number of components. It returns one that has none.
func (s *varyingSlots) fit(ports []*port, starts int) (failed *port) {
next:
	for _, p := range ports {
		step := p.typ.Base().Kind.Words()
		for location := range lang.MaxVaryings {
			for c := 0; c < starts && c+p.width() <= 4; c += step {
				if s.tryAt(p, location, c) {
					continue next
				}
			}
		}
		return p
	}
	return nil
}

// A locationSet holds vertex attributes or colors.
type locationSet uint64

func run(first, n int) locationSet { return (1<<min(n, 63) - 1) << first }

// take claims the first n free locations in a row below limit, or returns -1.
func (s *locationSet) take(n, limit int) int {
	for first := 0; first+n <= limit; first++ {
		if *s&run(first, n) == 0 {
			*s |= run(first, n)
			return first
		}
	}
	return -1
}

// placeAttributes places a vertex shader's inputs. A vector of three or four 64-bit components
// has one location but two slots, which moves everything after it up.
func (l *Linker) placeAttributes(s *Stage) {
	var located, doubled, slots locationSet
	columns := func(p *port) int { return p.typ.Elements() * int(p.typ.Base().Cols) }
	for i := range s.inputs {
		p := &s.inputs[i]
		if p.builtin != 0 {
			slots |= run(int(builtin.Variables[p.builtin].Slot-ir.SlotGeneric), 1)
		}
		if p.location() < 0 {
			continue
		}
		mine := run(p.location(), columns(p))
		if p.location()+columns(p) > lang.MaxVertexAttribs || located&mine != 0 && l.version.AtLeast(0, 300) {
			p.owner.Failf("%s does not fit at location %d", p.name, p.location())
		}
		if located |= mine; p.typ.Locations() > columns(p) {
			doubled |= mine
		}
	}
	for i := range s.inputs {
		if p := &s.inputs[i]; p.location() >= 0 {
			first := p.location() + bits.OnesCount64(uint64(doubled&run(0, p.location())))
			slots |= run(first, p.typ.Locations())
			p.placed, p.slot, p.component = true, ir.SlotGeneric+ir.Slot(first), uint8(p.Layout.Get(types.Component, 0))
		}
	}
	for _, used := range [...]bool{true, false} {
		for i := range s.inputs {
			p := &s.inputs[i]
			if p.placed || p.builtin != 0 || p.used != used {
				continue
			}
			first := slots.take(p.typ.Locations(), int(ir.SlotPatch-ir.SlotGeneric))
			if used && (first < 0 || located.take(columns(p), lang.MaxVertexAttribs) < 0) {
				p.owner.Failf("there is no room for the attribute %s among %d", p.name, lang.MaxVertexAttribs)
			}
			p.placed, p.slot = first >= 0, ir.SlotGeneric+ir.Slot(first)
		}
	}
}

// placeColors places a fragment shader's outputs.
func placeColors(s *Stage) {
	var sources [2]varyingSlots
	var taken locationSet
	for i := range s.outputs {
		p := &s.outputs[i]
		if p.location() < 0 {
			continue
		}
		index, n := p.Layout.Get(types.Index, 0), p.typ.Locations()
		limit := [...]int{lang.MaxDrawBuffers, lang.MaxDualSourceBuffers}[index]
		if p.location()+n > limit || !sources[index].tryAt(p, p.location(), p.Layout.Get(types.Component, 0)) {
			p.owner.Failf("%s does not fit at location %d", p.name, p.location())
		}
		if taken |= run(p.location(), n); index == 1 {
			p.slot = ir.SlotSecondColor
		}
	}
	for i := range s.outputs {
		if p := &s.outputs[i]; !p.placed && p.builtin == 0 {
			first := taken.take(p.typ.Locations(), lang.MaxDrawBuffers)
			if first < 0 && p.used {
				p.owner.Failf("there is no room for the output %s among %d", p.name, lang.MaxDrawBuffers)
			}
			p.placed, p.slot = first >= 0, ir.SlotGeneric+ir.Slot(first)
		}
	}
}
