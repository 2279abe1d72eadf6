package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A hullSplitter turns a tessellation control shader into the two functions of a hull shader.
//
// The source's invocations each write a vertex, share the outputs of the patch, and may read what the
// others wrote before a barrier. Direct3D runs one function for each vertex, which sees no other's outputs,
// and then one for the patch. So each function is the whole shader without the other's stores. Where it
// needs what other invocations compute, it runs them all in turn, one loop from each barrier to the next.
// The outputs that it reads back, and the values that live across a barrier, are then kept in private memory.
type hullSplitter struct {
	patch, trial ir.Func
	shader       *ir.Shader
	ownScratch   uint32 // the private memory of one invocation

	patchWrites bool // the patch's function, and not the other, writes buffers and images

	forPatch, readsBack, inTurn bool
	kept                        [ir.NumSlots]bool   // the outputs that are read back
	offsets                     [ir.NumSlots]uint32 // of their copies
	segment                     []uint32            // by value: how many barriers precede it
	saved                       []uint32            // by value: one more than where it is kept across barriers
	reloaded                    []uint32            // by value: the last segment that has loaded it
	invocation, own             ir.Value
	scratch                     uint32 // how much is taken
}

var hullOps = ir.Ops(ir.OpSystemValue, ir.OpLoadOutput, ir.OpStoreOutput, ir.OpBarrier, ir.OpLoadMem, ir.OpStoreMem)

// split leaves the function for vertices as the entry point, and returns that for the patch.
func (h *hullSplitter) split(r *ir.Rewriter, s *ir.Shader) *ir.Func {
	h.shader, h.ownScratch = s, s.ScratchSize
	h.patch.CopyFrom(s.Entry())
	h.patch.Name = patchName
	h.findKept(s.Entry())
	h.patchWrites = h.mustWriteInTurn(s.Entry())
	h.extract(r, &h.patch, true)
	h.extract(r, s.Entry(), false)
	return &h.patch
}

// findKept finds the outputs that are read, and with them all that a store to one of those may reach.
func (h *hullSplitter) findKept(f *ir.Func) {
	clear(h.kept[:])
	for grown := f.Has(ir.OpLoadOutput); grown; {
		grown = false
		for v := range f.End() {
			if in := f.Inst(v); in.Op == ir.OpLoadOutput || in.Op == ir.OpStoreOutput && h.isKept(in) {
				for slot := range slotsOf(in.Imm.IO()) {
					grown, h.kept[slot] = grown || !h.kept[slot], true
				}
			}
		}
	}
}

func (h *hullSplitter) isKept(in *ir.Inst) bool {
	for slot := range slotsOf(in.Imm.IO()) {
		if h.kept[slot] {
			return true
		}
	}
	return false
}

// isExternal reports whether an instruction writes memory that outlasts the shader.
func isExternal(in *ir.Inst) bool {
	return in.Op == ir.OpImageStore || in.Op == ir.OpImageAtomic ||
		(in.Op == ir.OpStoreMem || in.Op == ir.OpAtomicMem) && in.Imm.Access().Mode != ir.Private
}

// mustWriteInTurn reports whether memory is written, in an order that the patch or other invocations may depend on.
func (h *hullSplitter) mustWriteInTurn(f *ir.Func) bool {
	h.forPatch, h.patchWrites, h.readsBack = true, false, false
	h.trial.CopyFrom(f)
	writes, needed := h.dropOthers(&h.trial)
	return needed || writes && f.HasAny(ir.Ops(ir.OpBarrier, ir.OpLoadOutput))
}

// dropOthers drops the effects that belong to the other function. It reports whether those write memory,
// and whether what is left may depend on that.
func (h *hullSplitter) dropOthers(f *ir.Func) (writes, needed bool) {
	for v := range f.End() {
		switch in := f.Inst(v); {
		case in.Op == ir.OpStoreOutput && in.Imm.IO().Slot.IsPerPatch() != h.forPatch && (!h.readsBack || !h.isKept(in)):
			f.Drop(v)
		case isExternal(in) && h.forPatch != h.patchWrites:
			writes = true
			f.Drop(v)
		}
	}
	for v := ir.Value(1); writes && v < f.End(); v++ {
		in := f.Inst(v)
		changing := in.Op == ir.OpImageLoad || in.Op == ir.OpLoadMem && !in.IsPure() && in.Imm.Access().Mode != ir.Private
		needed = needed || f.Uses().Live(v) && (in.Op == ir.OpNop || changing)
	}
	return writes, needed
}

// plan finds what a function needs: first without the stores that it may have to read back, then with them.
func (h *hullSplitter) plan(f *ir.Func) {
	h.readsBack, h.inTurn = false, false
	h.trial.CopyFrom(f)
	h.dropOthers(&h.trial)
	for v := range h.trial.End() {
		h.readsBack = h.readsBack || h.trial.Op(v) == ir.OpLoadOutput && h.trial.Uses().Live(v)
	}
	if _, needed := h.dropOthers(f); needed {
		lacks("control points that depend on memory which their own shader writes")
	}
	for v := range f.End() {
		switch in := f.Inst(v); {
		case !f.Uses().Live(v):
		case h.forPatch:
			h.inTurn = h.inTurn || isInvocation(f, v) || h.patchWrites || in.Op == ir.OpLoadOutput
		case in.Op == ir.OpLoadOutput:
			h.inTurn = h.inTurn || !isInvocation(f, in.Arg(1))
		}
	}
}

func isInvocation(f *ir.Func, v ir.Value) bool {
	return f.Op(v) == ir.OpSystemValue && ir.SystemValue(f.Inst(v).Imm) == ir.SysInvocationID
}

// reserve takes private memory for each invocation.
func (h *hullSplitter) reserve(bytes uint32) uint32 {
	h.scratch += bytes * uint32(h.shader.OutputVertices)
	h.shader.ScratchSize = max(h.shader.ScratchSize, h.scratch)
	return h.scratch - bytes*uint32(h.shader.OutputVertices)
}

func (h *hullSplitter) extract(r *ir.Rewriter, f *ir.Func, forPatch bool) {
	if h.shader.OutputVertices == 0 {
		lacks("a hull shader that leaves the size of its patch to another stage")
	}
	h.forPatch, h.scratch = forPatch, 0
	h.plan(f)
	if h.inTurn || h.readsBack {
		h.reserve(ir.AlignUp(h.ownScratch, 4))
	}
	for slot, kept := range h.kept {
		if kept && h.readsBack {
			h.offsets[slot] = h.reserve(slotBytes)
		}
	}
	c := r.Begin(h.shader, f)
	c.Intercept(hullOps, h)
	if h.own = c.Int(0); !forPatch {
		h.own = c.SystemValue(ir.SysInvocationID)
	}
	if h.invocation = h.own; !h.inTurn {
		c.CopySpan(c.Src.Body())
		return
	}
	h.findSaved(c.Src)
	end := c.Src.Exit(c.Src.Body())
	for first, v := c.Src.Body().First, c.Src.Body().First; v <= end; v = c.Src.Next(v) {
		if v == end || h.partsInvocations(c.Src, v) {
			h.repeat(c, ir.Span{First: first, End: v})
			first = v + 1
		}
	}
	c.Return()
}

// partsInvocations reports whether an instruction is a barrier that something may depend on.
func (h *hullSplitter) partsInvocations(f *ir.Func, v ir.Value) bool {
	return f.Op(v) == ir.OpBarrier && f.Inst(v).Imm.Barrier().Wait && (h.readsBack || h.patchWrites && h.forPatch)
}

const slotBytes, savedLaneBytes = 16, 8

// findSaved gives a place to each value that is used after a barrier that follows it.
func (h *hullSplitter) findSaved(f *ir.Func) {
	h.segment, h.saved, h.reloaded = reuse.Zeroed(h.segment, int(f.End())), reuse.Zeroed(h.saved, int(f.End())), reuse.Zeroed(h.reloaded, int(f.End()))
	var segment uint32
	for v, outer := ir.Value(1), ir.Value(1); v < f.End(); v++ {
		switch barrier := h.partsInvocations(f, v); {
		case v == outer:
			outer, segment = f.Next(v), segment+pick.Bit[uint32](barrier)
		case barrier:
			lacks("barriers within the control flow of a hull shader")
		}
		h.segment[v] = segment
		for _, arg := range f.Args(v) {
			if arg != ir.None && h.segment[arg] < segment && h.saved[arg] == 0 && f.Uses().Live(arg) && !f.Op(arg).Is(ir.Floating) && !isInvocation(f, arg) {
				h.saved[arg] = 1 + h.reserve(savedLaneBytes*uint32(f.Type(arg).Lanes()))
			}
		}
	}
}

// repeat copies the code between two barriers into a loop over the invocations.
func (h *hullSplitter) repeat(c *ir.Copier, code ir.Span) {
	c.Flags = 0
	h.invocation = c.Loop(c.Int(0))[0]
	for v := code.First; v < code.End; v++ {
		for _, arg := range c.Src.Args(v) {
			if isInvocation(c.Src, arg) {
				c.Map(arg, h.invocation)
			} else if arg < code.First && h.saved[arg] != 0 && h.reloaded[arg] != h.segment[v] {
				h.reloaded[arg] = h.segment[v]
				c.Map(arg, h.transfer(c, arg, false))
			}
		}
	}
	c.CopySpan(code)
	c.Flags = 0
	for v := code.First; v < code.End; v++ {
		if h.saved[v] != 0 {
			h.transfer(c, v, true)
		}
	}
	next := c.Binary(ir.OpIAdd, h.invocation, c.Int(1))
	c.BreakIf(c.Binary(ir.OpUGe, next, c.Int(int(h.shader.OutputVertices))))
	c.Continue(next)
	c.EndLoop()
}

var privateWord = ir.ImmOf(ir.AlignedAccess(ir.Private, 4))

// scaled builds index*stride + base, where the index may be absent.
func scaled(b *ir.Builder, index ir.Value, stride uint32, base ir.Value) ir.Value {
	if index == ir.None {
		return base
	}
	return b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, index, b.Int(int(stride))), base)
}

// transfer stores or loads the invocation's copy of a value that lives across a barrier.
func (h *hullSplitter) transfer(c *ir.Copier, v ir.Value, store bool) ir.Value {
	t, lanes := c.Src.Type(v).Scalar(), uint32(c.Src.Type(v).Lanes())
	stored, widen := t, ir.OpU2U
	switch t {
	case ir.Bool:
		stored, widen = ir.I32, ir.OpB2I
	case ir.F16:
		stored, widen = ir.F32, ir.OpF2F
	case ir.I16:
		stored = ir.I32
	}
	var loaded [ir.MaxLanes]ir.Value
	for i := range lanes {
		offset := scaled(c.Builder, h.invocation, savedLaneBytes*lanes, c.Int(int(h.saved[v]-1+savedLaneBytes*i)))
		if store {
			c.Emit(ir.OpStoreMem, ir.Void, privateWord, ir.None, offset, c.Convert(widen, stored, c.Extract(c.Mapped(v), int(i))))
		} else if word := c.Emit(ir.OpLoadMem, stored, privateWord, ir.None, offset); t == ir.Bool {
			loaded[i] = c.Binary(ir.OpINe, word, c.Int(0))
		} else {
			loaded[i] = c.Convert(widen, t, word)
		}
	}
	if store {
		return ir.None
	}
	return c.Vec(loaded[:lanes]...)
}

// copyOf returns the offset of the private copy of the output that an instruction reaches.
func (h *hullSplitter) copyOf(c *ir.Copier, in *ir.Inst) ir.Value {
	io := in.Imm.IO()
	offset := scaled(c.Builder, c.Mapped(in.Arg(1)), slotBytes, c.Int(int(h.offsets[io.Slot])+4*int(io.Component)))
	return scaled(c.Builder, c.Mapped(in.Arg(0)), slotBytes*uint32(h.shader.OutputVertices), offset)
}

// Visit implements [ir.Visitor].
func (h *hullSplitter) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); in.Op {
	case ir.OpSystemValue:
		c.Map(v, h.invocation)
		return isInvocation(c.Src, v)
	case ir.OpLoadOutput:
		c.Map(v, c.Emit(ir.OpLoadMem, in.Type, privateWord, ir.None, h.copyOf(c, in)))
	case ir.OpStoreOutput:
		if h.readsBack && h.isKept(in) {
			c.Emit(ir.OpStoreMem, ir.Void, privateWord, ir.None, h.copyOf(c, in), c.Mapped(in.Arg(2)))
		}
		if in.Imm.IO().Slot.IsPerPatch() == h.forPatch {
			isOwn := c.Bool(true)
			if h.inTurn && !h.forPatch {
				isOwn = c.Binary(ir.OpIEq, h.invocation, h.own)
			}
			c.If(isOwn)
			c.Copy(v)
			c.Else()
			c.EndIf()
		}
	case ir.OpLoadMem, ir.OpStoreMem:
		if !h.inTurn || in.Imm.Access().Mode != ir.Private {
			return false
		}
		args := c.MappedArgs(v)
		args[recompiled.ArgOffset] = scaled(c.Builder, h.invocation, ir.AlignUp(h.ownScratch, 4), args[recompiled.ArgOffset])
		c.Map(v, c.Emit(in.Op, in.Type, in.Imm, args...))
	}
	return true
}
