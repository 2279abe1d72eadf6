package gpu

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Format is the layout of a texel in memory. Depth is a format of one channel.
type Format = ir.ImageFormat

// The formats that are used most.
var (
	RGBA8   = ir.FormatOf(4, 8, ir.EncodingUnorm)
	RGBA32F = ir.FormatOf(4, 32, ir.EncodingFloat)
	R32F    = ir.FormatOf(1, 32, ir.EncodingFloat)
)

const floatOne = 0x3f800000

// TexelSize returns the bytes that a texel takes.
func TexelSize(f Format) int {
	if f.ChannelBits() == 0 {
		return 4
	}
	return f.Channels() * f.ChannelBits() / 8
}

// IsInteger reports whether shaders see the format's channels as integers.
func IsInteger(f Format) bool {
	return f.Encoding() == ir.EncodingUint || f.Encoding() == ir.EncodingSint
}

// one returns 1 in the type that shaders see.
func one(f Format) uint32 {
	if IsInteger(f) {
		return 1
	}
	return floatOne
}

// packedWidths returns the bits of each channel of a packed format, lowest first.
func packedWidths(f Format) [4]int {
	if f == ir.FormatR11G11B10 {
		return [4]int{11, 11, 10}
	}
	return [4]int{10, 10, 10, 2}
}

// Unpack converts a texel to what a shader sees. Absent channels read as (0, 0, 0, 1).
func Unpack(f Format, texel Buffer) Vec4 {
	v := Vec4{3: one(f)}
	if bits := f.ChannelBits(); bits != 0 {
		for c := range f.Channels() {
			v[c] = decodeChannel(f.Encoding(), bits, texel.Load(uint32(c*bits/8), bits/8))
		}
		return v
	}
	word, widths := texel.Load(0, 4), packedWidths(f)
	for c, bits := range widths[:f.Channels()] {
		v[c] = decodeChannel(f.Encoding(), bits, word&(1<<bits-1))
		word >>= bits
	}
	return v
}

// Pack converts what a shader wrote to a texel, clamping it to the format's range.
func Pack(f Format, texel Buffer, v Vec4) {
	if bits := f.ChannelBits(); bits != 0 {
		for c := range f.Channels() {
			texel.Store(uint32(c*bits/8), bits/8, encodeChannel(f.Encoding(), bits, v[c]))
		}
		return
	}
	var word uint64
	widths := packedWidths(f)
	for c := f.Channels() - 1; c >= 0; c-- {
		word = word<<widths[c] | encodeChannel(f.Encoding(), widths[c], v[c])
	}
	texel.Store(0, 4, word)
}

// The floats of 10 and 11 bits are halves without their sign and their lowest bits.
const halfMagnitudeBits = 15

func decodeChannel(e ir.Encoding, bits int, raw uint64) uint32 {
	switch {
	case e == ir.EncodingUnorm:
		return math.Float32bits(float32(raw) / float32(uint64(1)<<bits-1))
	case e == ir.EncodingSnorm:
		return math.Float32bits(max(-1, float32(ir.SignExtend(raw, bits))/float32(uint64(1)<<(bits-1)-1)))
	case e == ir.EncodingSint:
		return uint32(ir.SignExtend(raw, bits))
	case e == ir.EncodingFloat && bits < 32:
		return math.Float32bits(float32(ir.DecodeFloat(raw<<max(0, halfMagnitudeBits-bits), 16)))
	}
	return uint32(raw)
}

func encodeChannel(e ir.Encoding, bits int, value uint32) uint64 {
	x, largest := float64(math.Float32frombits(value)), uint64(1)<<bits-1
	switch {
	case e == ir.EncodingUnorm:
		return uint64(math.RoundToEven(clamp(x, 0, 1) * float64(largest)))
	case e == ir.EncodingSnorm && math.IsNaN(x):
		return 0
	case e == ir.EncodingSnorm:
		return uint64(int64(math.RoundToEven(clamp(x, -1, 1)*float64(largest>>1)))) & largest
	case e == ir.EncodingUint:
		return min(uint64(value), largest)
	case e == ir.EncodingSint:
		return uint64(clamp(int64(int32(value)), ^int64(largest>>1), int64(largest>>1))) & largest
	case bits == 16:
		return ir.EncodeFloat(x, 16)
	case bits < 16:
		return ir.EncodeFloat(max(x, 0), 16) >> (halfMagnitudeBits - bits) & largest
	}
	return uint64(value)
}

// clamp takes NaN to the lower bound.
func clamp[T int | int64 | float32 | float64](x, low, high T) T {
	if x > low {
		return min(x, high)
	}
	return low
}
