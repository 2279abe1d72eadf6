package opt

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// maxKnownWords is how many words of memory are remembered. Each may occupy a register until it is loaded.
const maxKnownWords = 48

// A MemoryForwarder removes the loads of words whose value is at hand, and the stores that nothing can see:
//
//	store a, x; y = load a   =>  store a, x; y = x
//	store a, x; store a, y   =>  store a, y
//
// Other invocations may write a word at any time, but only a barrier or an atomic obliges this one to
// notice. Nothing is remembered into a loop, so one that waits for another invocation still ends.
// It runs on offsets, where neighbours share a base.
type MemoryForwarder struct {
	f     *ir.Func
	words []knownWord
	notes []accessNote // by value
	found []wordSource
}

// A knownWord is four bytes of memory, and what they hold.
type knownWord struct {
	placedAccess // its block is where the arm that learnt it ends
	source       wordSource
	unseen       bool // it was stored in this block, and nothing may have read it since
}

// A wordSource is a lane of a value.
type wordSource struct {
	value ir.Value
	lane  uint8
}

type accessNote struct {
	found int32  // of a load: one more than where its lanes' sources start
	dead  uint16 // of a store: the lanes that are overwritten unseen
}

var memoryOps = ir.Ops(ir.OpLoadMem, ir.OpStoreMem)

// Run removes what it can.
func (p *MemoryForwarder) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpStoreMem) || s.VolatileAccess || slices.ContainsFunc(s.Vars, func(v ir.Variable) bool { return v.Flags&ir.Volatile != 0 }) {
		return
	}
	p.f, p.words, p.found, p.notes = f, p.words[:0], p.found[:0], reuse.Zeroed(p.notes, int(f.End()))
	if p.survey(s, f.Body()) {
		r.Rewrite(s, f, memoryOps, p)
	}
}

// survey reports whether any access in a span is to change.
func (p *MemoryForwarder) survey(s *ir.Shader, span ir.Span) (changes bool) {
	f, uses := p.f, p.f.Uses()
	for v := span.First; v < span.End; v = f.Next(v) {
		switch in := f.Inst(v); {
		case in.IsPure() || !uses.Live(v):
		case in.Op == ir.OpIf:
			p.expose()
			changes = p.survey(s, f.If(v).Then()) || changes
			changes = p.survey(s, f.If(v).Else()) || changes
		case in.Op == ir.OpLoop:
			p.words = p.words[:0]
			changes = p.survey(s, f.Loop(v).Body()) || changes
		case in.Op == ir.OpLoadMem:
			changes = p.load(v, span.End) || changes
		case in.Op == ir.OpStoreMem:
			// What a helper invocation stores to a buffer does not arrive there.
			changes = p.store(v, span.End, s.Stage != ir.Fragment || in.Imm.Access().Mode == ir.Private) || changes
		case in.Op.Is(ir.Effect) && in.Op != ir.OpStoreOutput:
			p.words = slices.DeleteFunc(p.words, func(w knownWord) bool { return w.mode != ir.Private || in.Op != ir.OpBarrier })
			p.expose()
		case !in.Op.Is(ir.Convergent):
			p.expose()
		}
	}
	p.words = slices.DeleteFunc(p.words, func(w knownWord) bool { return w.block == span.End })
	p.expose()
	return changes
}

// expose notes that anything may be read.
func (p *MemoryForwarder) expose() {
	for i := range p.words {
		p.words[i].unseen = false
	}
}

// mayOverlap reports whether an access to some bytes may touch a word.
func (w *knownWord) mayOverlap(at *placedAccess, bytes int) bool {
	if w.mode != at.mode {
		return ir.Modes(w.mode, at.mode) == ir.Modes(ir.Storage, ir.Global)
	}
	distance := int(w.offset - at.offset)
	return !w.sharesBase(at) || -4 < distance && distance < bytes
}

func (w *knownWord) sharesBase(at *placedAccess) bool {
	return w.mode == at.mode && w.resource == at.resource && w.base == at.base
}

// laneIn returns which of an access's words w is, or -1.
func (w *knownWord) laneIn(at *placedAccess) int {
	if distance := int(w.offset - at.offset); w.sharesBase(at) && distance >= 0 && distance%4 == 0 && distance/4 < at.lanes {
		return distance / 4
	}
	return -1
}

// describe returns the place of an access, and the bytes that it moves. It has lanes only if those are words.
func (p *MemoryForwarder) describe(v, end ir.Value, moved ir.Type) (at placedAccess, bytes int) {
	at, bytes = placeOf(p.f, v, end), moved.Lanes()*moved.Bytes()
	if small := p.f.Inst(v).Imm.Access().Bytes; small != 0 {
		return at, int(small)
	}
	if moved.Bits() == 32 {
		at.lanes = moved.Lanes()
	}
	return at, bytes
}

func (p *MemoryForwarder) load(v, end ir.Value) (changes bool) {
	at, bytes := p.describe(v, end, p.f.Type(v))
	var sources [ir.MaxLanes]wordSource
	known := 0
	for i := range p.words {
		if lane := p.words[i].laneIn(&at); lane >= 0 && p.words[i].source.value != ir.None {
			sources[lane] = p.words[i].source
			known++
		}
	}
	if known > 0 {
		p.notes[v].found, p.found = int32(len(p.found)+1), append(p.found, sources[:at.lanes]...)
	}
	if known > 0 && known == at.lanes {
		return true
	}
	for i := range p.words {
		if w := &p.words[i]; w.unseen && w.mayOverlap(&at, bytes) {
			w.unseen = false
		}
	}
	for lane := range at.lanes {
		if sources[lane].value == ir.None {
			p.remember(at, lane, v, false)
		}
	}
	return known > 0
}

func (p *MemoryForwarder) store(v, end ir.Value, arrives bool) (changes bool) {
	data := p.f.Inst(v).Arg(2)
	at, bytes := p.describe(v, end, p.f.Type(data))
	kept := p.words[:0]
	for _, w := range p.words {
		switch {
		case !w.mayOverlap(&at, bytes):
		case w.unseen && w.laneIn(&at) >= 0:
			p.notes[w.value].dead, changes = p.notes[w.value].dead|1<<w.source.lane, true
			continue
		case !w.unseen:
			continue
		default:
			w.source.value = ir.None // it may have changed, but a later store still makes it dead
		}
		kept = append(kept, w)
	}
	if p.words = kept; !arrives {
		data = ir.None
	}
	for lane := range at.lanes {
		p.remember(at, lane, data, true)
	}
	return changes
}

func (p *MemoryForwarder) remember(at placedAccess, lane int, from ir.Value, unseen bool) {
	if len(p.words) == maxKnownWords {
		p.words = slices.Delete(p.words, 0, maxKnownWords/4)
	}
	at.offset += 4 * int32(lane)
	p.words = append(p.words, knownWord{at, wordSource{from, uint8(lane)}, unseen})
}

// Visit implements [ir.Visitor].
func (p *MemoryForwarder) Visit(c *ir.Copier, v ir.Value) bool {
	note, in := p.notes[v], c.Src.Inst(v)
	if note == (accessNote{}) {
		return false
	}
	if in.Op == ir.OpStoreMem {
		trimStore(c, in, note.dead)
		return true
	}
	c.Copy(v)
	var lanes [ir.MaxLanes]ir.Value
	for i, source := range p.found[note.found-1:][:in.Type.Lanes()] {
		if source.value == ir.None {
			source = wordSource{v, uint8(i)}
		}
		lanes[i] = c.Bitcast(in.Type.Class(), c.Extract(c.Mapped(source.value), int(source.lane)))
	}
	c.Map(v, c.Vec(lanes[:in.Type.Lanes()]...))
	return true
}

// trimStore leaves out the dead lanes at the end of a store.
func trimStore(c *ir.Copier, in *ir.Inst, dead uint16) {
	data := c.Mapped(in.Arg(2))
	lanes := c.Type(data).Lanes()
	for lanes > 0 && dead>>(lanes-1)&1 != 0 {
		lanes--
	}
	if lanes > 0 {
		c.Emit(in.Op, ir.Void, in.Imm, c.Mapped(in.Arg(0)), c.Mapped(in.Arg(1)), c.Slice(data, 0, lanes))
	}
}
