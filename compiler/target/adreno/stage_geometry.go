package adreno

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// takeHeader claims the registers that pass from stage to stage.
func (s *selector) takeHeader() {
	s.fixedInput(abi.Header, 1)
	if s.state.Stage == ir.TessControl || s.chained && s.feeds != ir.Geometry {
		s.fixedInput(abi.PatchID, 1)
	}
	s.fixedInput(abi.PrimitiveID, 1)
}

func (s *selector) headerField(f abi.HeaderField) operand {
	return s.shared(recentKey{purpose: forField, x: number(f.Shift)}, func() operand {
		return s.bitOp(isa.OpShrm, number(f.Shift), s.input(abi.Header, 1), number(1<<f.Bits-1))
	})
}

// scaled builds index*stride + base.
func (s *selector) scaled(index, stride, base operand) operand {
	if index.is(0) {
		return base
	}
	return s.shared(recentKey{forProduct, index, stride, base}, func() operand {
		if base.is(0) {
			return s.op2(isa.OpMulU24, index, stride)
		}
		return s.mad(isa.OpMadU24, index, stride, base)
	})
}

// primitiveAddress returns where the vertices of the fiber's primitive start in local memory.
func (s *selector) primitiveAddress() operand {
	return s.scaled(s.headerField(abi.LocalPrimitive), s.driverValue(abi.Value{Kind: abi.PrimitiveStride}), number(0))
}

// chain leaves the vertex in local memory, and becomes the next stage.
func (s *selector) chain() {
	address := s.inCell(s.scaled(s.headerField(abi.LocalVertex), number(4*s.out.Dwords()), s.primitiveAddress()))
	for i, slot := range s.out {
		if parts, mask := s.storedParts(nil, slot); mask != 0 {
			s.access(isa.OpStlw, operand{}, address, s.tuple(parts...), operand{}).Offset = int32(16 * i)
		}
	}
	for _, regs := range s.inputs {
		if s.IsInput(regs.ref) {
			s.phantom(operand{}, regs)
		}
	}
	for _, op := range [...]isa.Opcode{isa.OpChmask, isa.OpChsh} {
		s.append(op, operand{}).Flags = pick.If(op == isa.OpChmask, isa.SS|isa.SY, 0)
		s.ordered(mach.Pinned)
	}
}

// loadVertex reads an input that another stage left in memory, or an output of a control shader.
func (s *selector) loadVertex(in *ir.Inst) operand {
	io, dst := in.Imm.IO(), s.newCell(false)
	if in.Op == ir.OpLoadOutput || s.state.Stage == ir.TessEval {
		if s.accessPatch(isa.OpLdg, in, dst, operand{}); in.Op == ir.OpLoadOutput {
			s.ordered(mach.Reads)
		}
		return dst
	}
	address, offset := s.primitiveAddress(), 16*slices.Index(s.in, io.Slot)+4*int(io.Component)
	if vertex, stride := s.bits(in.Arg(1)), 4*s.in.Dwords(); vertex.Kind == isa.Imm && uint(offset+int(vertex.Value)*stride) < maxOffset {
		offset += int(vertex.Value) * stride
	} else {
		address = s.scaled(vertex, number(stride), address)
	}
	address = s.scaled(s.bits(in.Arg(0)), number(16), address)
	s.access(isa.OpLdlw, dst, address, operand{}, operand{}).Offset = int32(offset)
	return dst
}

func (s *selector) storePatch(in *ir.Inst) {
	s.accessPatch(isa.OpStg, in, operand{}, s.inCell(s.value(in.Arg(2))))
}

// accessPatch reads or writes a component of a patch. That is in the factor buffer if it is a level,
// and otherwise in the patch buffer, where the vertices follow what the patch has one of.
func (s *selector) accessPatch(op isa.Opcode, in *ir.Inst, dst, data operand) {
	io := in.Imm.IO()
	if dword, ok := abi.FactorDword(s.domain, io.Slot, int(io.Component)); ok {
		s.accessFactor(op, dword, dst, data)
		return
	}
	vertices := pick.If(s.state.Stage == ir.TessControl, s.out, s.in)
	slot := slices.Index(s.patch, io.Slot)
	if slot < 0 {
		slot = len(s.patch) + slices.Index(vertices, io.Slot)
	}
	index := s.scaled(s.input(abi.PatchID, 1), s.driverValue(abi.Value{Kind: abi.PatchStride}), number(0))
	index = s.scaled(s.bits(in.Arg(1)), number(vertices.Dwords()), index)
	index = s.scaled(s.bits(in.Arg(0)), number(4), index)
	s.accessGlobal(op, abi.PatchBuffer, index, 4*slot+int(io.Component), dst, data)
}

func (s *selector) accessFactor(op isa.Opcode, dword int, dst, data operand) {
	index := s.scaled(s.input(abi.PatchID, 1), number(abi.FactorStride(s.domain)), number(0))
	s.accessGlobal(op, abi.FactorBuffer, index, dword, dst, data)
}

func (s *selector) accessGlobal(op isa.Opcode, buffer abi.ValueKind, index operand, dword int, dst, data operand) {
	address := s.shared(recentKey{purpose: forField, y: number(int(buffer))}, func() operand {
		return s.tuple(s.driverValue(abi.Value{Kind: buffer}), s.driverValue(abi.Value{Kind: buffer, Lane: 1}))
	})
	if slot := number(dword &^ 3); dword > 3 {
		index = s.shared(recentKey{purpose: forAddress, x: index, y: slot}, func() operand { return s.op2(isa.OpAddU, index, slot) })
	}
	s.access(op, dst, address, data, index).Offset = int32(dword & 3)
}

// beginPatch keeps out the fibers that are there only for the patch's input vertices.
func (s *selector) beginPatch() {
	s.test = condition{ref: s.NewTuple(predicateFile, 1)}
	s.op2Into(cellAt(s.test.ref, false), isa.OpCmpsU, s.headerField(abi.Invocation), number(int(s.shader.OutputVertices))).Cond = isa.LT
	s.Branch(false)
	s.state.BranchStack, s.depth = s.state.BranchStack+1, 1
	s.accessFactor(isa.OpStg, 0, operand{}, s.input(abi.PrimitiveID, 1))
}

func (s *selector) endPatch() {
	s.Mark(mach.Else)
	s.Mark(mach.EndIf)
	s.depth = 0
}

func (s *selector) tessCoord(lane int) operand {
	switch {
	case lane < 2:
		return s.inputLane(abi.TessCoord, 2, lane)
	case s.domain != ir.Triangles:
		return float(0)
	}
	return s.op2(isa.OpAddF, s.op2(isa.OpAddF, float(1), s.tessCoord(0).negated()), s.tessCoord(1).negated())
}
