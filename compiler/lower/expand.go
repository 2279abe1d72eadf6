package lower

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Expand expresses an op that the target lacks through others, which may be expanded in turn.
func Expand(b *ir.Builder, in ir.Inst) ir.Value {
	t, x, y := in.Type, in.Arg(0), in.Arg(1)
	switch in.Op {
	case ir.OpFDiv:
		if b.Shader.Kernel && in.Flags&ir.Exact != 0 {
			return divideAnyFloat(b, x, y)
		}
		return b.Binary(ir.OpFMul, x, b.Unary(ir.OpFRcp, y))
	case ir.OpFFma:
		return b.Binary(ir.OpFAdd, b.Binary(ir.OpFMul, x, y), in.Arg(2))
	case ir.OpFPow:
		return b.Unary(ir.OpFExp2, b.Binary(ir.OpFMul, b.Unary(ir.OpFLog2, x), y))
	case ir.OpFCeil:
		return b.Unary(ir.OpFNeg, b.Unary(ir.OpFFloor, b.Unary(ir.OpFNeg, x)))
	case ir.OpFSign:
		positive, negative := b.Binary(ir.OpFLt, b.Const(t, 0), x), b.Binary(ir.OpFLt, x, b.Const(t, 0))
		return b.Select(negative, b.Float(t, -1), b.Convert(ir.OpB2F, t, positive))
	case ir.OpFLerp:
		return lerp(b, x, y, in.Arg(2))
	case ir.OpFLdexp:
		return ldexp(b, x, y)
	case ir.OpFrexpFraction, ir.OpFrexpExponent:
		return frexp(b, in.Op, x)
	case ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4:
		return dotOfBytes(b, in)
	case ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem:
		return divide(b, in.Op, x, y)
	case ir.OpIMulHigh, ir.OpUMulHigh:
		return productHigh(b, in.Op, x, y)
	case ir.OpIBitExtract, ir.OpUBitExtract:
		return extractBits(b, in.Op, x, y, in.Arg(2))
	case ir.OpBitInsert:
		return insertBits(b, x, y, in.Arg(2), in.Arg(3))
	case ir.OpFindLSB:
		return b.Unary(ir.OpUFindMSB, b.Binary(ir.OpAnd, x, b.Unary(ir.OpINeg, x)))
	case ir.OpIFindMSB:
		sign := b.Binary(ir.OpIShr, x, b.Const(t, uint64(b.Type(x).Bits()-1)))
		return b.Unary(ir.OpUFindMSB, b.Binary(ir.OpXor, x, sign))
	}
	panic("lower: no way to do without " + in.Op.String())
}

var divisions = ir.Ops(ir.OpFDiv, ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem)

// expandButDivision leaves the division of 64-bit values to [Resizer], which rounds it correctly.
func expandButDivision(b *ir.Builder, in ir.Inst) ir.Value {
	if !divisions.Has(in.Op) || in.Type.Bits() != 64 {
		return Expand(b, in)
	}
	return Keep(b, in.Op, in.Type, in.Arg(0), in.Arg(1))
}

var highProducts = ir.Ops(ir.OpIMulHigh, ir.OpUMulHigh)

// expandButHighProducts serves a target without integers. That lacks those products so that no rule
// makes one, and refuses any that the source asks for.
func expandButHighProducts(b *ir.Builder, in ir.Inst) ir.Value {
	if !highProducts.Has(in.Op) {
		return Expand(b, in)
	}
	return Keep(b, in.Op, in.Type, in.Arg(0), in.Arg(1))
}

// Keep builds a per-lane instruction as it is, although the builder is told that its op is lacking.
func Keep(b *ir.Builder, op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	lacks := b.Lacks
	b.Lacks = ir.OpSet{}
	kept := b.Emit(op, t, 0, args...)
	b.Lacks = lacks
	return kept
}

// divideAnyFloat is accurate even where the divisor is so large that its reciprocal would be a denormal.
func divideAnyFloat(b *ir.Builder, x, y ir.Value) ir.Value {
	flags, t := b.Flags, b.Type(x)
	b.Flags |= ir.Exact
	defer func() { b.Flags = flags }()
	if t.Bits() == 16 {
		inverse := b.Unary(ir.OpFRcp, b.Convert(ir.OpF2F, ir.F32, y))
		return b.Convert(ir.OpF2F, t, b.Binary(ir.OpFMul, b.Convert(ir.OpF2F, ir.F32, x), inverse))
	}
	if n, known := b.Func.Const(x); known && math.Abs(ir.DecodeFloat(n, t.Bits())) <= 1 {
		return b.Binary(ir.OpFMul, x, b.Unary(ir.OpFRcp, y)) // the quotient would be a denormal too
	}
	scale := b.Select(b.Binary(ir.OpFGe, b.Unary(ir.OpFAbs, y), b.Float(t, 0x1p126)), b.Float(t, 0.25), b.Float(t, 1))
	return b.Binary(ir.OpFMul, b.Binary(ir.OpFMul, x, b.Unary(ir.OpFRcp, b.Binary(ir.OpFMul, y, scale))), scale)
}

// floatFormat returns the bits in a float type's fraction, and the bias of its exponent.
func floatFormat(t ir.Type) (fractionBits, bias uint64) {
	switch t.Bits() {
	case 16:
		return 10, 15
	case 32:
		return 23, 127
	}
	return 52, 1023
}

// ldexp scales in two steps, since one power of two cannot span from the least float to the greatest.
func ldexp(b *ir.Builder, x, exponent ir.Value) ir.Value {
	t, ints := b.Type(x), b.Type(exponent)
	fractionBits, bias := floatFormat(t)
	// At the lower limit the factors are zero, so that even the largest number underflows.
	exponent = b.Binary(ir.OpIMin, b.Binary(ir.OpIMax, exponent, b.Const(ints, -(2*bias))), b.Const(ints, 2*bias))
	half := b.Binary(ir.OpIShr, exponent, b.Const(ints, 1))
	b.Flags |= ir.Exact
	for _, n := range [...]ir.Value{half, b.ISub(exponent, half)} {
		biased := b.Convert(ir.OpU2U, t.WithClass(ir.ClassInt), b.Binary(ir.OpIAdd, n, b.Const(ints, bias)))
		x = b.Binary(ir.OpFMul, x, b.Bitcast(ir.ClassFloat, b.Binary(ir.OpShl, biased, b.Const(ints, fractionBits))))
	}
	return x
}

// frexp takes a denormal for zero, as shading languages allow.
func frexp(b *ir.Builder, op ir.Op, x ir.Value) ir.Value {
	fractionBits, bias := floatFormat(b.Type(x))
	word := b.Bitcast(ir.ClassInt, x)
	t, ints := b.Type(word), ir.I32.WithLanes(b.Type(x).Lanes())
	exponentMask := (2*bias + 1) << fractionBits
	field := b.Binary(ir.OpAnd, word, b.Const(t, exponentMask))
	isZero := b.Binary(ir.OpIEq, field, b.Const(t, 0))
	if op == ir.OpFrexpExponent {
		biased := b.Convert(ir.OpU2U, ints, b.Binary(ir.OpUShr, field, b.Const(ints, fractionBits)))
		return b.Select(isZero, b.Const(ints, 0), b.Binary(ir.OpIAdd, biased, b.Const(ints, 1-bias)))
	}
	fraction := b.Binary(ir.OpOr, b.Binary(ir.OpAnd, word, b.Const(t, ^exponentMask)), b.Const(t, (bias-1)<<fractionBits))
	return b.Bitcast(ir.ClassFloat, b.Select(isZero, b.Binary(ir.OpAnd, word, b.Const(t, 1<<(t.Bits()-1))), fraction))
}

func dotOfBytes(b *ir.Builder, in ir.Inst) ir.Value {
	part := func(arg, i int, signed bool) ir.Value {
		extract := ir.OpUBitExtract
		if signed {
			extract = ir.OpIBitExtract
		}
		return b.Ternary(extract, in.Arg(arg), b.Const(in.Type, uint64(8*i)), b.Const(in.Type, 8))
	}
	sum := in.Arg(2)
	for i := range 4 {
		sum = b.Binary(ir.OpIAdd, sum, b.Binary(ir.OpIMul, part(0, i, in.Op != ir.OpUDot4), part(1, i, in.Op == ir.OpIDot4)))
	}
	return sum
}

// withinHalfTurn takes whole turns off an angle, which leaves a small one as it is.
func withinHalfTurn(b *ir.Builder, angle ir.Value) ir.Value {
	t := b.Type(angle)
	turns := b.Unary(ir.OpFRoundEven, b.Binary(ir.OpFMul, angle, b.Float(t, 1/(2*math.Pi))))
	return b.Binary(ir.OpFAdd, angle, b.Binary(ir.OpFMul, turns, b.Float(t, -2*math.Pi)))
}
