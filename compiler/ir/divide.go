package ir

import "math/bits"

// Division by a constant is a multiplication by its scaled reciprocal, rounded up: see Granlund and
// Montgomery, "Division by Invariant Integers using Multiplication", 1994.

func (b *Builder) canDivideBy(constant Value) bool {
	return !b.Portable && b.Type(constant) == I32 && b.possibleBits(constant) != 0 && !b.Lacks.Intersects(Ops(OpIMulHigh, OpUMulHigh))
}

// reciprocal returns the least multiplier m and its shift s for which x*m >> s is x/d, for every x
// up to most. The shift is at least minShift.
func reciprocal(d, most uint64, minShift int) (m uint64, s int) {
	for s = minShift; ; s++ {
		m = (1<<s-1)/d + 1
		// The product runs ahead of the true quotient by x*excess / (d << s), which must stay below 1/d.
		if excess := m*d - 1<<s; bits.Len64(excess*most) <= s {
			return m, s
		}
	}
}

func (b *Builder) unsignedQuotient(x, divisor Value) Value {
	d, most := b.possibleBits(divisor), uint64(b.ranges.Of(x).unsignedMost())
	if d >= 1<<31 {
		return b.Convert(OpB2I, I32, b.Binary(OpUGe, x, divisor))
	}
	if m, s := reciprocal(d, most, 0); s < 32 && m*most < 1<<32 {
		return b.Binary(OpUShr, b.Binary(OpIMul, x, b.Int(int(m))), b.Int(s))
	}
	m, s := reciprocal(d, most, 32)
	high := b.Binary(OpUMulHigh, x, b.Const(I32, m))
	if m < 1<<32 {
		return b.Binary(OpUShr, high, b.Int(s-32))
	}
	// The multiplier's 33rd bit adds x. Halving first keeps the sum in range.
	mean := b.Binary(OpIAdd, b.Binary(OpUShr, b.ISub(x, high), b.Int(1)), high)
	return b.Binary(OpUShr, mean, b.Int(s-33))
}

func (b *Builder) signedQuotient(x, divisor Value) Value {
	signed := SignExtend(b.possibleBits(divisor), 32)
	d, quotient := uint64(max(signed, -signed)), x
	switch {
	case d == 1:
	case d&(d-1) == 0:
		shift := bits.TrailingZeros64(d)
		bias := b.Binary(OpUShr, b.Binary(OpIShr, x, b.Int(min(shift-1, 1)*31)), b.Int(32-shift))
		quotient = b.Binary(OpIShr, b.Binary(OpIAdd, x, bias), b.Int(shift))
	default:
		m, s := reciprocal(d, 1<<31, 32)
		high := b.Binary(OpIMulHigh, x, b.Const(I32, m))
		if m >= 1<<31 {
			high = b.Binary(OpIAdd, high, x)
		}
		quotient = b.Binary(OpIAdd, b.Binary(OpIShr, high, b.Int(s-32)), b.Binary(OpUShr, x, b.Int(31)))
	}
	if signed < 0 {
		return b.Unary(OpINeg, quotient)
	}
	return quotient
}
