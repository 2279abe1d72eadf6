package interp

import (
	"iter"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Tracker follows what a program leaves open, through the stages of one draw or dispatch:
// the [Bound] of every word that shaders write, paths that might go otherwise, and races. It
// knows words by their addresses, so stages must be handed one another's outputs in place.
type Tracker struct {
	// Spoiled says that nothing can be concluded: invocations raced, or one that shares memory was lost.
	Spoiled bool
	// Lost says that some invocation may take another path, and so may never end.
	Lost bool
	// Halves allows for the relaxed arithmetic of fragment shaders to be done in 16 bits.
	Halves bool
	// OnlyHalves allows for every float of a fragment shader to have 16 bits.
	OnlyHalves bool
	// UndoesPerspective allows for inputs without perspective to be multiplied by w, and divided again.
	UndoesPerspective bool
	// InOrder takes the interpreter's own order of accesses for the only one, so that nothing races.
	InOrder bool
	// Work is roughly the time that the run took, in ops on one lane of one invocation.
	Work int

	slots          map[*uint32]*word
	inUse          [numWords]bool
	memory         map[*byte]*word
	contrasts      map[*gpu.Texture]Bound
	private        []Tolerance
	smallPrivate   []*byte // the words of private memory that are split, and so are in memory
	lostFragments  map[*gpu.Fragment]bool
	lostPrimitives map[*gpu.Primitive]bool
	emitted        []emittedWord
	now            moment
}

// NewTracker returns a tracker that has seen nothing.
func NewTracker() *Tracker {
	return &Tracker{
		slots: map[*uint32]*word{}, memory: map[*byte]*word{}, contrasts: map[*gpu.Texture]Bound{},
		lostFragments: map[*gpu.Fragment]bool{}, lostPrimitives: map[*gpu.Primitive]bool{},
	}
}

// A Tolerance is what is known of 32 bits of memory or of a slot.
type Tolerance struct {
	Bound Bound
	// Type is that of the scalar which starts in the word. It is Void in the upper half of a
	// 64-bit one, and where the word is as the application left it.
	Type ir.Type
}

var unwritten = Tolerance{Bound: Undefined}

// Admits reports whether got may stand for the interpreter's value.
func (t Tolerance) Admits(want, got uint64) bool {
	if want == got || t.Bound == Undefined {
		return true
	}
	if !t.Type.IsFloat() && t.Bound == 0 {
		return false
	}
	x, y := ir.DecodeFloat(want, t.Type.Bits()), ir.DecodeFloat(got, t.Type.Bits())
	return math.Abs(x-y) <= t.Bound || t.Bound != 0 && math.IsNaN(x) && math.IsNaN(y)
}

// as returns the bound of the word when it is read as a type.
func (t Tolerance) as(scalar ir.Type) Bound {
	if t.Bound != 0 && t.Type.Bits() != scalar.Bits() {
		return Undefined
	}
	return t.Bound
}

// Slot returns the tolerance of a component that a shader may have written.
func (t *Tracker) Slot(component *uint32) Tolerance {
	if w := t.slots[component]; w != nil {
		return w.Tolerance
	}
	return unwritten
}

// Given declares that a word of some slots, which no shader wrote, holds an exact input.
func (t *Tracker) Given(s *gpu.Slots, index uint32) {
	t.slots[component(s, index)], t.inUse[index] = &word{}, true
}

// Forward declares that slots are a copy of others, which no shader writes again.
func (t *Tracker) Forward(to, from *gpu.Slots) {
	for index := range t.indices() {
		if w := t.slots[component(from, index)]; w != nil {
			t.slots[component(to, index)] = w
		}
	}
}

// indices yields the numbers of the words that may be known in any slots.
func (t *Tracker) indices() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for index, known := range t.inUse {
			if known && !yield(uint32(index)) {
				return
			}
		}
	}
}

// Memory returns the tolerance of the word of a buffer or an image that starts at a byte, and whether a shader wrote it.
func (t *Tracker) Memory(first *byte) (tolerance Tolerance, written bool) {
	if w := t.memory[first]; w != nil {
		return w.Tolerance, w.writer != moment{}
	}
	return Tolerance{}, false
}

// LostFragment reports whether nothing is known of a fragment, not even if it is discarded.
func (t *Tracker) LostFragment(f *gpu.Fragment) bool { return t.lostFragments[f] }

// LostPrimitive reports whether nothing is known of what a geometry invocation emits.
func (t *Tracker) LostPrimitive(p *gpu.Primitive) bool { return t.lostPrimitives[p] }

// A moment is who made an access, and between which barriers. Groups count from 1.
type moment struct{ group, phase, invocation int }

const several = -1 // as the group or the invocation of a moment

// precedes reports whether every implementation does an access at m before one that the interpreter does later.
func (m moment) precedes(later moment) bool {
	return m == moment{} || m.group == later.group && (m.phase < later.phase || m.invocation == later.invocation)
}

// joinedWith returns a moment that precedes only what both do.
func (m moment) joinedWith(later moment) moment {
	switch {
	case m.precedes(later):
	case m.group == later.group:
		later.invocation = several
	default:
		later.group = several
	}
	return later
}

func (t *Tracker) moment(invocation int) moment {
	if t.InOrder {
		return moment{group: 1}
	}
	return moment{t.now.group, t.now.phase, invocation}
}

// A word is 32 bits that several invocations may reach.
type word struct {
	Tolerance
	writer, reader moment
	atomic         ir.AtomicOp // of the last writer
	bytes          *[4]word    // if it is split
}

func wordAt[K comparable](words map[K]*word, key K, initial Tolerance) *word {
	w := words[key]
	if w == nil {
		w = &word{Tolerance: initial}
		words[key] = w
	}
	return w
}

// read returns what an invocation can know of a word.
func (t *Tracker) read(w *word, invocation int) Tolerance {
	now := t.moment(invocation)
	if w.reader = w.reader.joinedWith(now); !w.writer.precedes(now) {
		return unwritten
	}
	return w.Tolerance
}

// write records a store or an atomic. Stores that race are harmless if they leave the same
// value, and so are atomics of one kind that commutes.
func (t *Tracker) write(w *word, invocation int, value Tolerance, atomic ir.AtomicOp, changes bool) {
	now := t.moment(invocation)
	// An earlier reader has already gone on with a value that it might not have seen.
	t.Spoiled = t.Spoiled || !w.reader.precedes(now)
	commutes := atomic == w.atomic && (atomic == ir.AtomicNone && !changes || atomic >= ir.AtomicAdd && atomic <= ir.AtomicXor)
	switch {
	case w.writer.precedes(now):
	case commutes:
		value.Bound = max(value.Bound, w.Bound)
	default:
		value.Bound = Undefined
	}
	w.Tolerance, w.writer, w.atomic = value, w.writer.joinedWith(now), atomic
}

// An emittedWord is the tolerance of a geometry output, whose address is not settled until its shader ends.
type emittedWord struct {
	Tolerance
	invocation, vertex int
	index              uint32
}

func (t *Tracker) emit(invocation, vertex int, out *gpu.Slots) {
	for index := range t.indices() {
		if w := t.slots[component(out, index)]; w != nil {
			t.emitted = append(t.emitted, emittedWord{w.Tolerance, invocation, vertex, index})
		}
	}
	t.forget(out)
}

func (t *Tracker) forget(s *gpu.Slots) {
	for index := range t.indices() {
		delete(t.slots, component(s, index))
	}
}

// sawSubgroupOp spoils a run where it is open which invocations took part. Hardware groups
// those of control shaders in several ways.
func (t *Tracker) sawSubgroupOp(g *group) {
	t.Spoiled = t.Spoiled || g.shader.Stage == ir.TessControl || slices.ContainsFunc(g.invocations, isLost)
}

func (t *Tracker) beginGroup(g *group) {
	t.now = moment{group: t.now.group + 1}
	t.private, t.emitted = reuse.Resized(t.private, len(g.private)/4), t.emitted[:0]
	for i := range t.private {
		t.private[i] = unwritten
	}
	for _, first := range t.smallPrivate {
		delete(t.memory, first)
	}
	t.smallPrivate = t.smallPrivate[:0]
	for i := 0; i < len(g.shared); i += 4 {
		delete(t.memory, &g.shared[i])
	}
}

func (t *Tracker) endGroup(g *group) {
	for _, e := range t.emitted {
		if !g.invocations[e.invocation].lost {
			t.slots[component(&g.primitives[e.invocation].Emitted[e.vertex].Out, e.index)] = &word{Tolerance: e.Tolerance}
		}
	}
	for i, inv := range g.invocations {
		if !inv.lost {
			continue
		}
		uncovered := g.shader.Stage == ir.Fragment && g.quads[i/4].Coverage[i%4] == 0
		t.Lost, t.Spoiled = true, t.Spoiled || g.shader.writesMemory && !uncovered
		switch g.shader.Stage {
		case ir.Fragment:
			t.lostFragments[g.fragment(i)] = true
		case ir.Geometry:
			t.lostPrimitives[&g.primitives[i]] = true
		case ir.Vertex, ir.TessEval:
			t.forget(inv.out)
		}
	}
}
