package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

func (s *selector) arithmetic(in *ir.Inst) operand {
	switch x := in.Arg(0); {
	case in.Op == ir.OpSelect:
		return s.choose(s.condition(x), s.value(in.Arg(1)), s.value(in.Arg(2)))
	case in.Type == ir.Bool:
		return s.boolean(in)
	case !in.Type.IsFloat():
		return s.integer(in)
	case in.Type == ir.F16 && in.Op == ir.OpF2F:
		return s.op(unpacker(isa.F16F16), s.pack(packer(isa.F16F16), s.value(x)))
	}
	return s.float(in)
}

var functions = [...]isa.Opcode{ir.OpFRcp: isa.Rcp, ir.OpFRsq: isa.Rsq, ir.OpFExp2: isa.Exp2, ir.OpFLog2: isa.Log2}

func (s *selector) float(in *ir.Inst) operand {
	x := s.value(in.Arg(0))
	switch in.Op {
	case ir.OpFNeg:
		return x.negated()
	case ir.OpFAbs:
		return x.absolute()
	case ir.OpFSat:
		return s.saturate(x, s.uses.Count(in.Arg(0)) == 1 && s.f.Op(in.Arg(0)) >= ir.OpFFract && s.f.Op(in.Arg(0)) <= ir.OpFFma)
	case ir.OpFFloor:
		return s.floor(x)
	case ir.OpFFract:
		x = s.plain(x)
		return s.add(s.floor(x).negated(), x)
	case ir.OpFTrunc:
		return s.withSign(s.floor(x.absolute()), x)
	case ir.OpFRoundEven:
		return s.roundEven(x)
	case ir.OpFRcp, ir.OpFRsq, ir.OpFExp2, ir.OpFLog2:
		return s.single(functions[in.Op], x)
	case ir.OpFSqrt: // which is right for zero and infinity, as x times its rsq is not
		return s.single(isa.Rcp, s.single(isa.Rsq, x))
	case ir.OpFSin, ir.OpFCos:
		return s.sine(x, in.Op == ir.OpFCos)
	case ir.OpFAdd:
		return s.add(x, s.value(in.Arg(1)))
	case ir.OpFMul:
		return s.multiply(x, s.value(in.Arg(1)))
	case ir.OpFFma:
		return s.mad(x, s.value(in.Arg(1)), s.value(in.Arg(2)))
	case ir.OpFMin, ir.OpFMax:
		return s.extreme(in, x, s.value(in.Arg(1)))
	case ir.OpI2F, ir.OpU2F:
		return s.op(unpacker(pick.If(in.Op == ir.OpI2F, isa.S32, isa.U32)), x)
	case ir.OpBitcast:
		if in.Type == ir.F16 {
			return s.unpackHalf(in.Arg(0))
		}
		return x
	case ir.OpF2F, ir.OpB2F:
		return x
	}
	panic("rogue: " + in.Op.String() + " should have been lowered")
}

// saturate clamps a value. If nothing else uses it, the group that has just computed it may do so.
func (b *builder) saturate(x operand, unshared bool) operand {
	for i := len(b.Insts) - 1; unshared && x.isCell() && i >= max(0, len(b.Insts)-maxClampDistance); i-- {
		if in := &b.Insts[i]; in.Dst == x.ref && in.Kind == mach.Plain {
			if op := &b.details[in.Detail].Ops[isa.Phase0]; isa.FAdd <= op.Code() && op.Code() <= isa.FMad {
				*op = op.Set(pick.If(op.Code() == isa.FMad, isa.SaturateMad, isa.Saturate))
				return x
			}
		}
	}
	return b.op(isa.FAdd.Op().Set(isa.Saturate), x, zero)
}

// maxClampDistance bounds the search for that group.
const maxClampDistance = 24

// roundEven lets an addition do the rounding, where the magnitude is small enough to have a fraction.
func (b *builder) roundEven(x operand) operand {
	magnitude, whole := b.unfloored(x).absolute(), float(1<<23)
	rounded := b.add(b.add(magnitude, whole), whole.negated())
	return b.withSign(b.choose(compare(isa.Floats, isa.Less, magnitude, whole), rounded, magnitude), x)
}

func (b *builder) sine(x operand, cosine bool) operand {
	x = b.unfloored(x)
	reduce := isa.Reduce.Op().With(isa.Cosine, pick.If(cosine, 1, 0)).Modified(0, x.mods)
	partial, angle, dst := b.newCell(), b.newCell(), b.newCell()
	b.issue(partial, &places{x, w1: partial}).Ops[isa.Phase0] = reduce
	b.issue(angle, &places{x, isa.S3: partial, w0: angle}).Ops[isa.Phase0] = reduce.Set(isa.SecondPart)
	b.opInto(dst, isa.Sinc.Op(), angle)
	d := b.then(&places{dst, angle, w0: dst})
	d.Ops[isa.Phase0], d.Cond = isa.FMul.Op(), isa.IfP0
	return dst
}

// extreme builds a minimum or a maximum. A failed test gives the second operand, so that drops a NaN in the first.
func (s *selector) extreme(in *ir.Inst, x, y operand) operand {
	if x.known || x.Bank == isa.Shared && !y.known {
		x, y = y, x
	}
	result := s.keep(isa.Floats, pick.If(in.Op == ir.OpFMin, isa.Less, isa.Greater), x, y)
	if in.Flags&ir.Exact == 0 || y.known && y.bits&^signBit <= 0xff<<23 {
		return result
	}
	return s.choose(compare(isa.Floats, isa.Equal, result, result), result, x)
}

func (s *selector) derivative(in *ir.Inst) operand {
	x := s.value(in.Arg(0))
	if x.Bank != isa.Temp && x.Via == 0 {
		return zero
	}
	return s.single(pick.If(in.Imm == 0, isa.Ddx, isa.DdxFine)+isa.Opcode(in.Op-ir.OpDdx), s.direct(x))
}

func (s *selector) unpackHalf(bits ir.Value) operand {
	if in := s.f.Inst(bits); in.Op == ir.OpHighHalf {
		return s.op(unpacker(isa.F16F16).With(isa.Element, 1), s.value(in.Arg(0)))
	}
	return s.op(unpacker(isa.F16F16), s.value(bits))
}

// unrounded returns a half float, or the float that it is rounded from, for the packer to round.
func (s *selector) unrounded(half ir.Value) operand {
	if in := s.f.Inst(half); in.Op == ir.OpF2F {
		return s.value(in.Arg(0))
	}
	return s.value(half)
}

func (s *selector) boolean(in *ir.Inst) operand {
	x, y := in.Arg(0), in.Arg(1)
	switch in.Op {
	case ir.OpNot:
		if s.isFoldable(x) {
			return s.choose(s.condition(x), zero, one)
		}
		return s.logical(isa.Xor, s.value(x), one)
	case ir.OpAnd, ir.OpOr:
		if !s.isFoldable(x) {
			x, y = y, x
		}
		switch {
		case !s.isFoldable(x):
		case in.Op == ir.OpAnd:
			return s.choose(s.condition(x), s.value(y), zero)
		default:
			return s.choose(s.condition(x), one, s.value(y))
		}
		fallthrough
	case ir.OpXor:
		return s.logical(logicOf[in.Op], s.value(x), s.value(y))
	}
	return s.choose(s.comparison(in), one, zero)
}

func isComparison(op ir.Op) bool { return ir.OpFEq <= op && op <= ir.OpUGe }

// isFoldable reports whether a boolean would need no group of its own, if its user tested it.
func (s *selector) isFoldable(v ir.Value) bool {
	return s.uses.Count(v) == 1 && (s.f.Op(v) == ir.OpNot || isComparison(s.f.Op(v)))
}

// condition returns the test for a boolean.
func (s *selector) condition(v ir.Value) condition {
	switch in := s.f.Inst(v); {
	case in.Op == ir.OpNot:
		return s.condition(in.Arg(0)).not()
	case isComparison(in.Op) && s.uses.Count(v) <= maxRetests:
		c := s.comparison(in)
		if !c.inverted {
			c.outcome = s.value(v)
		}
		return c
	}
	return nonZero(s.value(v))
}

// maxRetests bounds how many users repeat a comparison, which keeps both of its operands alive.
const maxRetests = 4

var comparisons = [...]struct{ kind, comparison int }{
	ir.OpFEq: {isa.Floats, isa.Equal}, ir.OpFNe: {isa.Floats, isa.NotEqual}, ir.OpFLt: {isa.Floats, isa.Less}, ir.OpFGe: {isa.Floats, isa.GreaterEqual},
	ir.OpIEq: {isa.Unsigneds, isa.Equal}, ir.OpINe: {isa.Unsigneds, isa.NotEqual}, ir.OpILt: {isa.Signeds, isa.Less}, ir.OpIGe: {isa.Signeds, isa.GreaterEqual},
	ir.OpULt: {isa.Unsigneds, isa.Less}, ir.OpUGe: {isa.Unsigneds, isa.GreaterEqual},
}

// comparison returns the test for an op. One with zero leaves a feed free.
func (s *selector) comparison(in *ir.Inst) condition {
	kind, how, x, y := comparisons[in.Op].kind, comparisons[in.Op].comparison, s.value(in.Arg(0)), s.value(in.Arg(1))
	unary := func(how int, o operand, inverted bool) condition {
		c := compare(kind, how, o, operand{})
		c.inverted = inverted
		return c
	}
	switch less := how == isa.Less; {
	case x != zero && y != zero:
	case how == isa.Equal || how == isa.NotEqual:
		return unary(isa.IsZero, pick.If(y == zero, x, y), how == isa.NotEqual)
	case less == (x == zero):
		return unary(pick.If(less, isa.IsPositive, isa.IsNotNegative), pick.If(less, y, x), false)
	case kind == isa.Floats: // whose opposite would hold for NaN
		return unary(pick.If(less, isa.IsPositive, isa.IsNotNegative), pick.If(less, x, y).negated(), false)
	default:
		return unary(pick.If(less, isa.IsNotNegative, isa.IsPositive), pick.If(less, x, y), true)
	}
	return compare(kind, how, x, y)
}
