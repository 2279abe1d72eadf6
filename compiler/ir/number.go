package ir

import "math"

// A lane of any type is held in the low bits of a uint64, with the rest zero.

// DecodeFloat returns the number that a float of the given bit size holds.
func DecodeFloat(lane uint64, size int) float64 {
	switch size {
	case 32:
		return float64(math.Float32frombits(uint32(lane)))
	case 64:
		return math.Float64frombits(lane)
	}
	return decodeHalf(uint16(lane))
}

// EncodeFloat rounds x, once and to nearest even, to a float of the given bit size.
func EncodeFloat(x float64, size int) uint64 {
	switch size {
	case 32:
		return uint64(math.Float32bits(float32(x)))
	case 64:
		return math.Float64bits(x)
	}
	return uint64(encodeHalf(x))
}

// SignExtend returns the signed value of an integer of the given bit size.
func SignExtend(lane uint64, size int) int64 { return int64(lane<<(64-size)) >> (64 - size) }

const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
	halfNaN      = 0x7e00
)

func decodeHalf(h uint16) float64 {
	exponent, fraction := int(h>>10&0x1f), float64(h&0x3ff)
	var x float64
	switch {
	case h&^halfSign > halfInfinity:
		return math.NaN()
	case exponent == 0x1f:
		x = math.Inf(1)
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	default:
		x = math.Ldexp(fraction+1024, exponent-25)
	}
	if h&halfSign != 0 {
		return -x
	}
	return x
}

func encodeHalf(x float64) uint16 {
	if math.IsNaN(x) {
		return halfNaN
	}
	sign := uint16(math.Float64bits(x)>>48) & halfSign
	if x = math.Abs(x); x >= 1<<16 {
		return sign | halfInfinity
	}
	exponent := math.Ilogb(max(x, 0x1p-14))
	// The leading one adds 1 to the exponent field, and so does a carry out of rounding.
	return sign | (uint16(exponent+14)<<10 + uint16(math.RoundToEven(math.Ldexp(x, 10-exponent))))
}
