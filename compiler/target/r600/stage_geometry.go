package r600

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A ringRead is the last slot that was fetched from the ring, whose other components are usually read next.
type ringRead struct {
	scope          scope
	vertex, offset ir.Value
	slot           ir.Slot
	components     [4]operand
}

func (s *selector) loadFromRing(in *ir.Inst) operand {
	io, last := in.Imm.IO(), &s.ringRead
	if s.closed[last.scope] || last.vertex != in.Arg(1) || last.offset != in.Arg(0) || last.slot != io.Slot {
		dword := s.scaled(s.value(in.Arg(0)), number(abi.SlotBytes/4), s.ringOffset(s.value(in.Arg(1))))
		components := s.fetchWords(driverResource(abi.Ring, 4), dword, abi.SlotBytes*slices.Index(s.in, io.Slot), 4, 0)
		*last = ringRead{s.scope, in.Arg(1), in.Arg(0), io.Slot, components}
	}
	return last.components[io.Component]
}

// ringOffset returns where a vertex is. Each has a register of its own.
func (s *selector) ringOffset(vertex operand) operand {
	last := max(s.domain.Vertices()-1, 0)
	if vertex.kind == literal {
		return s.input(abi.RingOffset, min(int(vertex.value), last))
	}
	offset := s.input(abi.RingOffset, last)
	for i := range last {
		offset = s.shared(isa.OpCndEInt, s.plus(vertex, -i), s.input(abi.RingOffset, i), offset)
	}
	return offset
}

// writeRing writes the stored outputs, as the first vertex or at an index that counts slots.
func (s *selector) writeRing(op isa.CFOp, index operand) {
	at := s.cell(index)
	for i, slot := range s.out {
		cf := isa.CF{Op: op, Base: uint16(4 * i), ElementSize: 3, ArraySize: isa.MaxArraySize, Type: pick.If[uint8](at != 0, isa.Indexed, 0)}
		var srcs [4]mach.Ref
		if srcs, cf.Mask = s.aligned(s.stored[slot]); cf.Mask != 0 {
			s.appendControl(&cf, srcs, [4]mach.Ref{at})
		}
		s.stored[slot] = [4]operand{}
	}
}

func (s *selector) emitVertex(in *ir.Inst) {
	cf := isa.CF{Op: isa.CutVertex, Count: uint8(in.Imm)}
	if in.Op == ir.OpEmitVertex {
		s.writeRing(isa.RingOf(int(in.Imm)), s.scaled(s.stored[ir.SlotVertexFlags][0], number(len(s.out)), number(0)))
		cf.Op = isa.EmitVertex
	}
	s.appendControl(&cf, [4]mach.Ref{}, [4]mach.Ref{})
}

// outputPatch returns where the patch that the control shader writes is in the local data share.
func (s *selector) outputPatch() operand {
	return s.scaled(s.input(abi.PatchIndex, 0), s.driverValue(abi.Value{Kind: abi.OutputPatchStride}), s.driverValue(abi.Value{Kind: abi.OutputPatches}))
}

// patchAddress returns that of the component which an instruction reads or writes.
func (s *selector) patchAddress(in *ir.Inst) operand {
	io, layout, start := in.Imm.IO(), s.in, 0
	var address operand
	if s.role == abi.HS && in.Op == ir.OpLoadInput {
		address = s.scaled(s.input(abi.PatchIndex, 0), s.driverValue(abi.Value{Kind: abi.InputPatchStride}), number(0))
	} else if address, layout, start = s.outputPatch(), pick.If(s.role == abi.HS, s.out, s.in), s.patch.Bytes(); io.Slot.IsPerPatch() {
		layout, start = s.patch, 0
	}
	offset := start + abi.SlotBytes*slices.Index(layout, io.Slot) + 4*int(io.Component)
	for i, stride := range [...]int{abi.SlotBytes, layout.Bytes()} {
		if index := s.value(in.Arg(i)); index.kind == literal {
			offset += stride * int(index.value)
		} else {
			address = s.scaled(index, number(stride), address)
		}
	}
	return s.plus(address, offset)
}

// writeFactors has one invocation of each patch hand the levels to the tessellator.
func (s *selector) writeFactors() {
	s.branchOn(comparison{equal, s.input(abi.InvocationID, 0), number(0)})
	factors, patch := abi.Factors(s.domain), s.outputPatch()
	first := s.scaled(s.input(abi.PatchIndex, 0), number(4*len(factors)), s.input(abi.FactorBase, 0))
	for i, word := range factors {
		level := s.local(isa.ShareRead, s.plus(patch, abi.SlotBytes*slices.Index(s.patch, word.Slot)+4*int(word.Component)), operand{}, operand{})
		f := isa.Fetch{Op: isa.WriteFactor}
		s.appendFetch(&f, s.swizzled([4]operand{s.plus(first, 4*i), level, number(0)}, &f.SrcSel))
		s.last().Traits = mach.Pinned // but not ordered, so that all share a clause
	}
	s.Mark(mach.Else)
	s.Mark(mach.EndIf)
}

func (s *selector) tessCoord(lane int) operand {
	switch {
	case lane < 2:
		return s.input(abi.TessCoord, lane)
	case s.domain != ir.Triangles:
		return float(0)
	}
	return s.op2(isa.OpAdd, s.op2(isa.OpAdd, float(1), s.tessCoord(0).negated()), s.tessCoord(1).negated())
}
