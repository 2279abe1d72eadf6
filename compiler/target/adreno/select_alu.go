package adreno

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// equivalents gives what the hardware calls the ops that it does in one instruction.
var equivalents = [ir.NumOps]struct {
	op   isa.Opcode
	cond isa.Cond
}{
	ir.OpFSign: {op: isa.OpSignF}, ir.OpFFloor: {op: isa.OpFloorF}, ir.OpFCeil: {op: isa.OpCeilF},
	ir.OpFTrunc: {op: isa.OpTruncF}, ir.OpFRoundEven: {op: isa.OpRndneF},
	ir.OpFAdd: {op: isa.OpAddF}, ir.OpFMul: {op: isa.OpMulF}, ir.OpFMin: {op: isa.OpMinF}, ir.OpFMax: {op: isa.OpMaxF},
	ir.OpFRcp: {op: isa.OpRcp}, ir.OpFRsq: {op: isa.OpRsq}, ir.OpFSqrt: {op: isa.OpSqrt}, ir.OpFExp2: {op: isa.OpExp2},
	ir.OpFLog2: {op: isa.OpLog2}, ir.OpFSin: {op: isa.OpSin}, ir.OpFCos: {op: isa.OpCos},
	ir.OpFEq: {isa.OpCmpsF, isa.EQ}, ir.OpFNe: {isa.OpCmpsF, isa.NE}, ir.OpFLt: {isa.OpCmpsF, isa.LT}, ir.OpFGe: {isa.OpCmpsF, isa.GE},
	ir.OpIEq: {isa.OpCmpsS, isa.EQ}, ir.OpINe: {isa.OpCmpsS, isa.NE}, ir.OpILt: {isa.OpCmpsS, isa.LT}, ir.OpIGe: {isa.OpCmpsS, isa.GE},
	ir.OpULt: {isa.OpCmpsU, isa.LT}, ir.OpUGe: {isa.OpCmpsU, isa.GE},
	ir.OpIMin: {op: isa.OpMinS}, ir.OpIMax: {op: isa.OpMaxS}, ir.OpUMin: {op: isa.OpMinU}, ir.OpUMax: {op: isa.OpMaxU},
	ir.OpAnd: {op: isa.OpAndB}, ir.OpOr: {op: isa.OpOrB}, ir.OpXor: {op: isa.OpXorB},
	ir.OpShl: {op: isa.OpShlB}, ir.OpIShr: {op: isa.OpAshrB}, ir.OpUShr: {op: isa.OpShrB},
}

var halfFunctions = [...]isa.Opcode{isa.OpRsq: isa.OpHrsq, isa.OpLog2: isa.OpHlog2, isa.OpExp2: isa.OpHexp2, isa.OpSqrt: 0}

// typeOf returns the hardware's name for a type, given what it calls the one of 32 bits.
func typeOf(t ir.Type, full isa.Type) isa.Type {
	if t.Bits() == 16 {
		return full - 1
	}
	return full
}

// finished notes that the last instruction made a value, so that a clamp or a conversion can be folded into it.
func (s *selector) finished(v ir.Value, o operand) operand {
	s.writers[v] = int32(len(s.Insts))
	return o
}

func (s *selector) arithmetic(v ir.Value, in *ir.Inst) operand {
	op, x, y := equivalents[in.Op].op, in.Arg(0), in.Arg(1)
	s.writers[v] = 0
	switch in.Op {
	case ir.OpFNeg:
		return s.value(x).negated()
	case ir.OpFAbs:
		return s.value(x).absolute()
	case ir.OpFSat:
		return s.saturate(v, x)
	case ir.OpFSign, ir.OpFFloor, ir.OpFCeil, ir.OpFTrunc, ir.OpFRoundEven:
		return s.finished(v, s.op1(op, s.value(x)))
	case ir.OpFFract:
		return s.finished(v, s.op2(isa.OpAddF, s.value(x), s.op1(isa.OpFloorF, s.value(x)).negated()))
	case ir.OpFRcp, ir.OpFRsq, ir.OpFSqrt, ir.OpFExp2, ir.OpFLog2, ir.OpFSin, ir.OpFCos:
		return s.special(op, s.value(x))
	case ir.OpFAdd, ir.OpFMul, ir.OpFMin, ir.OpFMax:
		return s.finished(v, s.op2(op, s.value(x), s.value(y)))
	case ir.OpFFma:
		if op = isa.OpMadF32; in.Type == ir.F16 {
			op = isa.OpMadF16
		}
		return s.finished(v, s.mad(op, s.value(x), s.value(y), s.value(in.Arg(2))))
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe, ir.OpIEq, ir.OpINe, ir.OpILt, ir.OpIGe, ir.OpULt, ir.OpUGe:
		dst := s.newCell(false)
		s.compareInto(dst, in)
		return dst
	case ir.OpSelect:
		return s.choose(s.nonZero(x, in.Type), s.value(y), s.value(in.Arg(2)))
	case ir.OpBitcast, ir.OpB2I, ir.OpB2F, ir.OpF2F, ir.OpF2I, ir.OpF2U, ir.OpI2F, ir.OpU2F, ir.OpI2I, ir.OpU2U:
		return s.conversion(v, in)
	}
	if in.Type.IsBool() {
		return s.logic(in)
	}
	return s.integer(in)
}

func (s *selector) special(op isa.Opcode, x operand) operand {
	if x.isHalf() && halfFunctions[op] != 0 {
		op = halfFunctions[op]
	}
	x = s.inRegister(x)
	dst := s.newCell(x.isHalf())
	s.append(op, dst, x)
	return dst
}

func (s *selector) saturate(v, x ir.Value) operand {
	if writer := s.writers[x]; writer != 0 && s.uses.Count(x) == 1 {
		s.details[s.Insts[writer-1].Detail].Flags |= isa.Sat
		s.writers[v] = writer
		return s.value(x)
	}
	o := s.value(x)
	dst := s.newCell(o.isHalf())
	s.op2Into(dst, isa.OpAddF, o, number(0)).Flags |= isa.Sat
	return s.finished(v, dst)
}

func (s *selector) compareInto(dst operand, in *ir.Inst) {
	e, x, y := equivalents[in.Op], s.value(in.Arg(0)), s.value(in.Arg(1))
	if e.op != isa.OpCmpsF {
		x, y = s.plain(x), s.plain(y)
	}
	s.op2Into(dst, e.op, x, y).Cond = e.cond
}

// nonZero returns what a select of a type can test for a condition. An integer needs no comparison with zero.
func (s *selector) nonZero(cond ir.Value, t ir.Type) operand {
	in := s.made(cond, s.f.Op(cond))
	if in == nil || in.Op != ir.OpIEq && in.Op != ir.OpINe || t.Bits() == 16 || s.f.Type(in.Arg(0)) != ir.I32 || !s.value(in.Arg(1)).is(0) {
		return s.value(cond)
	}
	o := s.inCell(s.value(in.Arg(0)))
	if in.Op == ir.OpIEq {
		o.reading = inverted
	}
	return o
}

func (s *selector) conversion(v ir.Value, in *ir.Inst) operand {
	x, source := in.Arg(0), s.f.Type(in.Arg(0))
	o, to, from := s.value(x), isa.U32, isa.U32
	switch in.Op {
	case ir.OpF2F:
		if in.Type == ir.F16 && o.isHalf() { // it was read so
			return o
		}
		if in.Type == ir.F16 && o.isConstant() {
			o.Mods, o.reading = o.Mods|isa.Half, demoted
			return o
		}
		if writer := s.writers[x]; writer != 0 && s.uses.Count(x) == 1 && in.Flags&ir.Exact == 0 && !s.isColor(v) {
			// Arithmetic can write either size.
			dst, made := s.newCell(in.Type == ir.F16), &s.Insts[writer-1]
			made.Dst, s.details[made.Detail].Dst = dst.ref, dst.Operand
			return dst
		}
		to, from = isa.F32, isa.F32
	case ir.OpF2I:
		to, from = isa.S32, isa.F32
	case ir.OpF2U:
		from = isa.F32
	case ir.OpI2F:
		to, from = isa.F32, isa.S32
	case ir.OpU2F, ir.OpB2F:
		to = isa.F32
	case ir.OpI2I:
		to, from = isa.S32, isa.S32
	}
	if to, from = typeOf(in.Type, to), typeOf(source, from); to == from {
		return s.plain(o)
	}
	if in.Op == ir.OpB2F && o.reading == inverted && to == isa.F32 {
		return s.choose(o, float(1), float(0))
	}
	if in.Op == ir.OpF2F && o.Kind == isa.Reg { // the modifiers can wait
		result := s.convert(to, from, o.bare())
		result.Mods |= o.Mods &^ isa.Half
		return result
	}
	return s.convert(to, from, o)
}

func (s *selector) logic(in *ir.Inst) operand {
	if in.Op == ir.OpNot {
		return s.value(in.Arg(0)).not()
	}
	dst := s.newCell(false)
	if s.logicInto(dst, in) {
		return dst.not()
	}
	return dst
}

// logicInto combines two booleans, and reports whether it left the opposite of the result.
func (s *selector) logicInto(dst operand, in *ir.Inst) (opposite bool) {
	op, x, y := equivalents[in.Op].op, s.value(in.Arg(0)), s.value(in.Arg(1))
	if x.reading == inverted {
		x, y = y, x
	}
	var cond isa.Cond
	switch {
	case in.Op == ir.OpXor:
		opposite = x.reading != y.reading
	case x.reading == inverted:
		op, opposite = isa.OpAndB+isa.OpOrB-op, true
	case y.reading == inverted && in.Op == ir.OpAnd:
		op, cond = isa.OpCmpsU, isa.GT
	case y.reading == inverted:
		op, cond = isa.OpCmpsU, isa.GE
	}
	s.op2Into(dst, op, x.bare(), y.bare()).Cond = cond
	return opposite
}

func (s *selector) derivative(op ir.Op, fine bool, x operand) operand {
	if x.Kind != isa.Reg && x.Kind != isa.RelConst {
		return operand{Operand: isa.Operand{Kind: isa.Imm, Mods: x.Mods & isa.Half}}
	}
	opcode := isa.OpDsx + isa.Opcode(op-ir.OpDdx)
	if fine {
		opcode += isa.OpDsxpp - isa.OpDsx
	}
	x = s.inCell(x)
	dst := s.newCell(x.isHalf())
	d := s.append(opcode, dst, x)
	if d.Mask, d.Type = 1, isa.F32; x.isHalf() {
		d.Type = isa.F16
	}
	return dst
}
