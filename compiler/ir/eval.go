package ir

import (
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// An Evaluator computes one lane of a PerLane op, from as many arguments as the op has.
type Evaluator func(s Sizes, x, y, z, w uint64) uint64

// Sizes are the bit sizes of an instruction's first argument and of its result.
type Sizes struct{ In, Out int }

func (s Sizes) float(lane uint64) float64 { return DecodeFloat(lane, s.In) }
func (s Sizes) signed(lane uint64) int64  { return SignExtend(lane, s.In) }
func (s Sizes) round(x float64) uint64    { return EncodeFloat(x, s.Out) }
func (s Sizes) wrap(x uint64) uint64      { return x << (64 - s.Out) >> (64 - s.Out) }

// Computing in float64 and rounding again is exact for +, *, / and the square root,
// since float64 has more than twice the precision of the narrower formats.

func float1(f func(x float64) float64) Evaluator {
	return func(s Sizes, x, _, _, _ uint64) uint64 { return s.round(f(s.float(x))) }
}

func float2(f func(x, y float64) float64) Evaluator {
	return func(s Sizes, x, y, _, _ uint64) uint64 { return s.round(f(s.float(x), s.float(y))) }
}

func compareFloats(f func(x, y float64) bool) Evaluator {
	return func(s Sizes, x, y, _, _ uint64) uint64 { return pick.Bit[uint64](f(s.float(x), s.float(y))) }
}

func unsigned1(f func(x uint64) uint64) Evaluator {
	return func(s Sizes, x, _, _, _ uint64) uint64 { return s.wrap(f(x)) }
}

func unsigned2(f func(x, y uint64) uint64) Evaluator {
	return func(s Sizes, x, y, _, _ uint64) uint64 { return s.wrap(f(x, y)) }
}

func signed1(f func(x int64) int64) Evaluator {
	return func(s Sizes, x, _, _, _ uint64) uint64 { return s.wrap(uint64(f(s.signed(x)))) }
}

func signed2(f func(x, y int64) int64) Evaluator {
	return func(s Sizes, x, y, _, _ uint64) uint64 { return s.wrap(uint64(f(s.signed(x), s.signed(y)))) }
}

func shift(f Evaluator) Evaluator {
	return func(s Sizes, x, n, _, _ uint64) uint64 { return f(s, x, n&uint64(s.In-1), 0, 0) }
}

func nonZeroDivisor(f Evaluator) Evaluator {
	return func(s Sizes, x, y, _, _ uint64) uint64 {
		if y == 0 {
			return 0
		}
		return f(s, x, y, 0, 0)
	}
}

func sameBits(s Sizes, x, _, _, _ uint64) uint64 { return s.wrap(x) }

func evalSelect(_ Sizes, cond, x, y, _ uint64) uint64 {
	if cond != 0 {
		return x
	}
	return y
}

func evalFNeg(s Sizes, x, _, _, _ uint64) uint64 { return x ^ 1<<(s.In-1) }
func evalFAbs(s Sizes, x, _, _, _ uint64) uint64 { return x &^ (1 << (s.In - 1)) }

func saturate(x float64) float64 {
	if x > 0 {
		return min(x, 1)
	}
	return 0
}

func sign(x float64) float64 {
	return pick.Bit[float64](x > 0) - pick.Bit[float64](x < 0)
}

func minNumber(x, y float64) float64 {
	switch {
	case math.IsNaN(x):
		return y
	case math.IsNaN(y):
		return x
	}
	return min(x, y)
}

func maxNumber(x, y float64) float64 { return -minNumber(-x, -y) }

func evalFFma(s Sizes, x, y, z, _ uint64) uint64 {
	a, b, c := s.float(x), s.float(y), s.float(z)
	if s.In == 64 {
		return s.round(math.FMA(a, b, c))
	}
	// The product is exact. Rounding the sum to odd keeps the second rounding from mattering.
	product := float64(a * b)
	sum := product + c
	fromC := sum - product
	lost := (product - (sum - fromC)) + (c - fromC)
	if (lost < 0 || lost > 0) && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return s.round(sum)
}

func evalFLerp(s Sizes, x, y, t, _ uint64) uint64 {
	rounded := func(v float64) float64 { return s.float(s.round(v)) }
	return s.round(rounded(s.float(x)*rounded(1-s.float(t))) + rounded(s.float(y)*s.float(t)))
}

// FlushDenormal turns a 32-bit denormal into a zero of its sign.
func FlushDenormal[Bits uint32 | uint64](lane Bits) Bits {
	if lane&0x7f800000 == 0 {
		return lane & 0x80000000
	}
	return lane
}

func evalFLdexp(s Sizes, x, exponent, _, _ uint64) uint64 {
	scaled := s.round(math.Ldexp(s.float(x), int(int32(exponent))))
	if s.Out == 32 {
		return FlushDenormal(scaled) // as on hardware that adds to the exponent
	}
	return scaled
}

func evalFrexpExponent(s Sizes, x, _, _, _ uint64) uint64 {
	_, exponent := math.Frexp(s.float(x))
	return s.wrap(uint64(exponent))
}

func evalUMulHigh(s Sizes, x, y, _, _ uint64) uint64 {
	high, _ := bits.Mul64(x<<(64-s.In), y)
	return high
}

func evalIMulHigh(s Sizes, x, y, _, _ uint64) uint64 {
	negativeX, negativeY := uint64(s.signed(x)>>63), uint64(s.signed(y)>>63)
	return s.wrap(evalUMulHigh(s, x, y, 0, 0) - negativeX&y - negativeY&x)
}

func evalBitReverse(s Sizes, x, _, _, _ uint64) uint64 { return bits.Reverse64(x) >> (64 - s.In) }

func highestBit(x uint64) uint64 { return uint64(bits.Len64(x) - 1) }

func evalUBitExtract(_ Sizes, x, offset, width, _ uint64) uint64 { return x >> offset & (1<<width - 1) }

func evalIBitExtract(s Sizes, x, offset, width, _ uint64) uint64 {
	if width == 0 {
		return 0
	}
	return s.wrap(uint64(SignExtend(x>>offset, int(min(width, 64)))))
}

func evalBitInsert(s Sizes, base, field, offset, width uint64) uint64 {
	mask := (uint64(1)<<width - 1) << offset
	return s.wrap(base&^mask | field<<offset&mask)
}

func dotOfBytes(firstSigned, secondSigned bool) Evaluator {
	part := func(word uint64, i int, signed bool) uint64 {
		if signed {
			return uint64(int8(word >> (8 * i)))
		}
		return word >> (8 * i) & 0xff
	}
	return func(s Sizes, x, y, sum, _ uint64) uint64 {
		for i := range 4 {
			sum += part(x, i, firstSigned) * part(y, i, secondSigned)
		}
		return s.wrap(sum)
	}
}

// Go leaves conversions that are out of range to the platform, so these two saturate by hand.

func evalF2I(s Sizes, x, _, _, _ uint64) uint64 {
	limit := uint64(1) << (s.Out - 1)
	switch f := s.float(x); {
	case math.IsNaN(f):
		return 0
	case f >= float64(limit):
		return limit - 1
	case f <= -float64(limit):
		return limit
	default:
		return s.wrap(uint64(int64(f)))
	}
}

func evalF2U(s Sizes, x, _, _, _ uint64) uint64 {
	switch f := s.float(x); {
	case f >= math.Ldexp(1, s.Out):
		return s.wrap(math.MaxUint64)
	case f > 0:
		return uint64(f)
	}
	return 0
}

func evalI2F(s Sizes, x, _, _, _ uint64) uint64 {
	if n := s.signed(x); n < 0 {
		return evalU2F(s, uint64(-n), 0, 0, 0) | 1<<(s.Out-1)
	}
	return evalU2F(s, x, 0, 0, 0)
}

func evalU2F(s Sizes, x, _, _, _ uint64) uint64 {
	if s.Out == 32 { // by way of float64, a 64-bit integer would round twice
		return uint64(math.Float32bits(float32(x)))
	}
	return s.round(float64(x))
}

func evalPack(s Sizes, low, high, _, _ uint64) uint64 { return high<<s.In | low }
func evalHighHalf(s Sizes, x, _, _, _ uint64) uint64  { return x >> s.Out }

// Identity returns the lane that changes nothing under the op of a [Reduction].
func Identity(op Op, t Type) uint64 {
	switch op {
	case OpIMul:
		return 1
	case OpAnd, OpUMin:
		return t.Mask()
	case OpIMin:
		return t.Mask() >> 1
	case OpIMax:
		return t.Mask()>>1 + 1
	case OpFMul:
		return EncodeFloat(1, t.Bits())
	case OpFMin:
		return EncodeFloat(math.Inf(1), t.Bits())
	case OpFMax:
		return EncodeFloat(math.Inf(-1), t.Bits())
	}
	return 0
}
