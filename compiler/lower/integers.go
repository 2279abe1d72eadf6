package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// divide builds a quotient or a remainder of integers of up to 32 bits, from multiplications.
func divide(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
	t, signed := b.Type(x), op == ir.OpIDiv || op == ir.OpIRem
	if _, known := b.Func.Const(y); known && (op == ir.OpIRem || op == ir.OpURem) { // the rules have a cheaper quotient
		return b.ISub(x, b.Binary(ir.OpIMul, b.Binary(op-ir.OpIRem+ir.OpIDiv, x, y), y))
	}
	wide, widen := ir.I32.WithLanes(t.Lanes()), ir.OpU2U
	if signed {
		widen = ir.OpI2I
	}
	x, y = b.Convert(widen, wide, x), b.Convert(widen, wide, y)
	sign := x
	if signed {
		if op == ir.OpIDiv {
			sign = b.Binary(ir.OpXor, x, y)
		}
		x, y = b.Unary(ir.OpIAbs, x), b.Unary(ir.OpIAbs, y)
	}
	result, remainder := divideUnsigned(b, x, y)
	if op == ir.OpIRem || op == ir.OpURem {
		result = remainder
	}
	if signed {
		result = b.Select(b.Binary(ir.OpILt, sign, b.Const(wide, 0)), b.Unary(ir.OpINeg, result), result)
	}
	return b.Convert(ir.OpU2U, t, result)
}

// divideUnsigned starts from a float reciprocal that is scaled to err on the low side. One step of
// Newton's method in fixed point then leaves the quotient short by two at most (Rodeheffer,
// "Software Integer Division", 2008).
func divideUnsigned(b *ir.Builder, x, y ir.Value) (quotient, remainder ir.Value) {
	t := b.Type(x)
	b.Flags = b.Flags&^ir.Relaxed | ir.Exact
	estimate := b.Unary(ir.OpFRcp, b.Convert(ir.OpU2F, ir.F32, y))
	inverse := b.Convert(ir.OpF2U, t, b.Binary(ir.OpFMul, estimate, b.Float(b.Type(estimate), 1<<32-512)))
	shortfall := b.Binary(ir.OpIMul, inverse, b.Unary(ir.OpINeg, y))
	inverse = b.Binary(ir.OpIAdd, inverse, b.Binary(ir.OpUMulHigh, inverse, shortfall))
	quotient = b.Binary(ir.OpUMulHigh, x, inverse)
	remainder = b.ISub(x, b.Binary(ir.OpIMul, quotient, y))
	for range 2 {
		short := b.Binary(ir.OpUGe, remainder, y)
		quotient = b.Binary(ir.OpIAdd, quotient, b.Convert(ir.OpB2I, t, short))
		remainder = b.Select(short, b.ISub(remainder, y), remainder)
	}
	return quotient, remainder
}

// productHigh builds the high half of a product from the products of half words.
func productHigh(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
	t := b.Type(x)
	count := func(n int) ir.Value { return b.Const(ir.I32.WithLanes(t.Lanes()), uint64(n)) }
	low := func(v ir.Value) ir.Value { return b.Binary(ir.OpAnd, v, b.Const(t, t.Mask()>>(t.Bits()/2))) }
	high := func(v ir.Value) ir.Value { return b.Binary(ir.OpUShr, v, count(t.Bits()/2)) }
	timesPlus := func(u, v, w ir.Value) ir.Value { return b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, u, v), w) }
	first := timesPlus(high(x), low(y), high(b.Binary(ir.OpIMul, low(x), low(y))))
	second := timesPlus(low(x), high(y), low(first))
	product := timesPlus(high(x), high(y), b.Binary(ir.OpIAdd, high(first), high(second)))
	if op == ir.OpUMulHigh {
		return product
	}
	ifNegative := func(u, v ir.Value) ir.Value { return b.Binary(ir.OpAnd, b.Binary(ir.OpIShr, u, count(t.Bits()-1)), v) }
	return b.ISub(product, b.Binary(ir.OpIAdd, ifNegative(x, y), ifNegative(y, x)))
}

// lowBits builds a mask of a width from none to all of a type's bits.
func lowBits(b *ir.Builder, t ir.Type, width ir.Value) ir.Value {
	counts := b.Type(width)
	mask := b.Binary(ir.OpUShr, b.Const(t, t.Mask()), b.Unary(ir.OpINeg, width))
	return b.Select(b.Binary(ir.OpIEq, width, b.Const(counts, 0)), b.Const(t, 0), mask)
}

func extractBits(b *ir.Builder, op ir.Op, x, offset, width ir.Value) ir.Value {
	t := b.Type(x)
	if op == ir.OpUBitExtract {
		return b.Binary(ir.OpAnd, b.Binary(ir.OpUShr, x, offset), lowBits(b, t, width))
	}
	rest := b.Unary(ir.OpINeg, width) // shift counts wrap
	field := b.Binary(ir.OpIShr, b.Binary(ir.OpShl, x, b.ISub(rest, offset)), rest)
	return b.Select(b.Binary(ir.OpIEq, width, b.Const(b.Type(width), 0)), b.Const(t, 0), field)
}

func insertBits(b *ir.Builder, x, field, offset, width ir.Value) ir.Value {
	mask := b.Binary(ir.OpShl, lowBits(b, b.Type(x), width), offset)
	return b.Binary(ir.OpOr, b.Binary(ir.OpAnd, x, b.Unary(ir.OpNot, mask)), b.Binary(ir.OpAnd, b.Binary(ir.OpShl, field, offset), mask))
}
