package opencl

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// mad may round once or twice.
func (b Builder) mad(x, y, z ir.Value) ir.Value { return b.Ternary(ir.OpFFma, x, y, z) }

// Dot builds the dot product, which may be fused.
func (b Builder) Dot(x, y ir.Value) ir.Value {
	sum := b.Mul(b.Extract(x, 0), b.Extract(y, 0))
	for i := 1; i < b.Type(x).Lanes(); i++ {
		sum = b.mad(b.Extract(x, i), b.Extract(y, i), sum)
	}
	return sum
}

// withSign gives a magnitude the sign of another float.
func (b Builder) withSign(magnitude, of ir.Value) ir.Value {
	bits := b.bitsOf(of)
	sign := b.Const(b.Type(bits), 1<<(b.Type(bits).Bits()-1))
	return b.Bitcast(ir.ClassFloat, b.Binary(ir.OpOr, b.Binary(ir.OpAnd, b.bitsOf(magnitude), b.Unary(ir.OpNot, sign)), b.Binary(ir.OpAnd, bits, sign)))
}

// SignBit reports whether a float is negative, -0 and NaNs included.
func (b Builder) SignBit(x ir.Value) ir.Value {
	bits := b.bitsOf(x)
	return b.Binary(ir.OpILt, bits, b.Like(bits, 0))
}

// IsFinite reports whether a float is neither infinite nor a NaN.
func (b Builder) IsFinite(x ir.Value) ir.Value {
	b.Flags |= ir.Exact
	return b.Less(b.Abs(x), b.Like(x, math.Inf(1)))
}

// IsNormal reports whether a float is finite, and neither zero nor a denormal.
func (b Builder) IsNormal(x ir.Value) ir.Value {
	least := b.Like(x, [...]float64{0x1p-14, 0x1p-126, 0x1p-1022}[b.Type(x).Bits()/32])
	return b.Binary(ir.OpAnd, b.IsFinite(x), b.Binary(ir.OpFGe, b.Abs(x), least))
}

// IsUnordered reports whether either float is a NaN.
func (b Builder) IsUnordered(x, y ir.Value) ir.Value {
	return b.Binary(ir.OpOr, b.IsNaN(x), b.IsNaN(y))
}

// round takes halves away from zero. Adding a half first would round some numbers twice.
func round(b Builder, a args) ir.Value {
	x := a[0]
	whole := b.Unary(ir.OpFTrunc, x)
	return b.Select(b.Binary(ir.OpFGe, b.Abs(b.Sub(x, whole)), b.Like(x, 0.5)), b.Add(whole, b.withSign(b.Like(x, 1), x)), whole)
}

func fdim(b Builder, a args) ir.Value {
	return b.Select(b.Binary(ir.OpFGe, a[1], a[0]), b.Like(a[0], 0), b.Sub(a[0], a[1]))
}

func maxmag(b Builder, a args) ir.Value { return b.byMagnitude(a[0], a[1], a[1], a[0], ir.OpFMax) }

func minmag(b Builder, a args) ir.Value { return b.byMagnitude(a[0], a[1], a[0], a[1], ir.OpFMin) }

func (b Builder) byMagnitude(x, y, ifSmaller, ifLarger ir.Value, tie ir.Op) ir.Value {
	return b.Select(b.Less(b.Abs(x), b.Abs(y)), ifSmaller, b.Select(b.Less(b.Abs(y), b.Abs(x)), ifLarger, b.Binary(tie, x, y)))
}

// sign keeps the sign of a zero, and gives 0 for a NaN.
func sign(b Builder, a args) ir.Value {
	return b.Select(b.Binary(ir.OpFEq, a[0], b.Like(a[0], 0)), a[0], b.Unary(ir.OpFSign, a[0]))
}

func step(b Builder, a args) ir.Value {
	return b.Select(b.Less(a[1], a[0]), b.Like(a[0], 0), b.Like(a[0], 1))
}

func nan(b Builder, a args) ir.Value {
	t := b.Type(a[0])
	return b.Bitcast(ir.ClassFloat, b.Binary(ir.OpOr, a[0], b.Const(t, ir.EncodeFloat(math.NaN(), t.Bits()))))
}

func nextafter(b Builder, a args) ir.Value {
	x, y, bits := a[0], a[1], b.bitsOf(a[0])
	outward := b.Binary(ir.OpINe, b.Less(x, y), b.SignBit(x))
	next := b.Bitcast(ir.ClassFloat, b.Binary(ir.OpIAdd, bits, b.Select(outward, b.Like(bits, 1), b.Like(bits, -1))))
	next = b.Select(b.Binary(ir.OpFEq, x, b.Like(x, 0)), b.withSign(b.Const(b.Type(x), 1), y), next)
	return b.Select(b.IsUnordered(x, y), b.Add(x, y), b.Select(b.Binary(ir.OpFEq, x, y), y, next))
}

func cross(b Builder, a args) ir.Value {
	product := b.Cross(a[0], a[1])
	return b.Blend(b.Like(a[0], 0), product, 0b111)
}

func fastNormalize(b Builder, a args) ir.Value {
	square := b.Dot(a[0], a[0])
	return b.Select(b.Binary(ir.OpFEq, square, b.Like(square, 0)), a[0], b.Mul(a[0], b.Unary(ir.OpFRsq, square)))
}

// exponential returns the function that raises a base to an f32. The hardware's exp2 is accurate, but the
// product that would be its argument is not. So whole powers of two are taken off first, with the
// logarithm of 2 in two parts, of which the first multiplies exactly (Cody and Waite, 1980).
func exponential(log2OfBase float64) func(Builder, args) ir.Value {
	const limit = 200 // past any float's exponent
	return func(b Builder, a args) ir.Value {
		x, high := a[0], math.Trunc(0x1p16/log2OfBase)*0x1p-16
		whole := b.Unary(ir.OpFTrunc, b.Binary(ir.OpFMin, b.Binary(ir.OpFMax, b.Scale(x, log2OfBase), b.Like(x, -limit)), b.Like(x, limit)))
		rest := b.mad(whole, b.Like(x, high-1/log2OfBase), b.mad(whole, b.Like(x, -high), x))
		return b.Mul(b.Unary(ir.OpFExp2, whole), b.Unary(ir.OpFExp2, b.Scale(rest, log2OfBase)))
	}
}

// logarithm returns the function that takes the logarithm of an f32 to a base. Near 1, hardware bounds
// only the absolute error of its own, which therefore serves just for what is not a positive normal number.
//
// With x = 2^e (1+f) and 1+f between √½ and √2, ln(1+f) is 2 atanh(s) for s = f/(2+f), or f - s(f - 2s²/3 - ...).
func logarithm(logOf2 float64) func(Builder, args) ir.Value {
	const rootOfHalf, leastNormal, infinity = 0x3f3504f3, 0x00800000, 0x7f800000
	return func(b Builder, a args) ir.Value {
		x, bits := a[0], b.bitsOf(a[0])
		exponent := b.shiftBy(ir.OpIShr, b.Binary(ir.OpIAdd, bits, b.Like(bits, -rootOfHalf)), 23)
		near1 := b.Bitcast(ir.ClassFloat, b.ISub(bits, b.shiftBy(ir.OpShl, exponent, 23)))
		f := b.Offset(near1, -1)
		s := b.Mul(f, b.Unary(ir.OpFRcp, b.Offset(near1, 1)))
		square, series := b.Mul(s, s), b.Like(x, 2.0/9)
		for _, term := range [...]float64{2.0 / 7, 2.0 / 5, 2.0 / 3} {
			series = b.mad(series, square, b.Like(x, term))
		}
		fraction := b.Scale(b.mad(s, b.mad(series, square, b.Neg(f)), f), logOf2/math.Ln2)
		isNormal := b.Binary(ir.OpULt, b.Binary(ir.OpIAdd, bits, b.Like(bits, -leastNormal)), b.Like(bits, infinity-leastNormal))
		return b.mad(b.Select(isNormal, b.Convert(ir.OpI2F, ir.F32, exponent), b.Unary(ir.OpFLog2, x)), b.Like(x, logOf2), b.Select(isNormal, fraction, b.Like(x, 0)))
	}
}

// The native functions are the hardware's, with whatever accuracy that has.

func nativeExp(log2OfBase float64) func(Builder, args) ir.Value {
	return func(b Builder, a args) ir.Value { return nativeExp2(b, args{b.Scale(a[0], log2OfBase)}) }
}

// nativeExp2 is not exact, so that no target takes pains over it.
func nativeExp2(b Builder, a args) ir.Value {
	defer func(flags ir.Flags) { b.Flags = flags }(b.Flags)
	b.Flags &^= ir.Exact
	return b.Unary(ir.OpFExp2, a[0])
}

func nativeLog(logOf2 float64) func(Builder, args) ir.Value {
	return func(b Builder, a args) ir.Value { return b.Scale(b.Unary(ir.OpFLog2, a[0]), logOf2) }
}

func nativeDivide(b Builder, a args) ir.Value { return b.Mul(a[0], b.Unary(ir.OpFRcp, a[1])) }

func nativePowr(b Builder, a args) ir.Value {
	return nativeExp2(b, args{b.Mul(b.Unary(ir.OpFLog2, a[0]), a[1])})
}

func nativeTan(b Builder, a args) ir.Value {
	return nativeDivide(b, args{b.Unary(ir.OpFSin, a[0]), b.Unary(ir.OpFCos, a[0])})
}
