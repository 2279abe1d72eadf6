package peertest

import (
	"math"
	"math/bits"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Case checks a simulator from outside: Mesa compiles it, and its answers are worked out in Go.
//
// Its source is statements that set r. Invocation i has the float f, which is i/8, and the number x, from
// the buffer a, in whose place it leaves r. It may also use the uniforms uvec4 u[16], the shared uint s[128],
// the texture tex, and the r32ui image.
type Case struct {
	Source string
	Want   func(i, x uint32) uint32
}

// The size of a workgroup, and the width of the texture and of the image.
const (
	Invocations = 128
	Width       = 16
)

// Check compares the buffer that a case left with its answers.
func (c Case) Check(t *testing.T, results gpu.Buffer, listing string) {
	t.Helper()
	for i := range uint32(Invocations) {
		if got, want := uint32(results.Load(4*i, 4)), c.Want(i, number(i)); got != want {
			t.Fatalf("%s: invocation %d: got %#x, want %#x\n%s", c.Source, i, got, want, listing)
		}
	}
}

// Resources returns a, u, tex and image as a case expects them.
func Resources() (storage, uniforms, texture, image gpu.Resource) {
	storage.Buffer, uniforms.Buffer = make(gpu.Buffer, 4*Invocations+4), make(gpu.Buffer, 4*Invocations)
	for i := range uint32(Invocations) {
		storage.Buffer.Store(4*i, 4, uint64(number(i)))
		uniforms.Buffer.Store(4*i, 4, uint64(uniform(i)))
	}
	shape := gpu.Shape{Dim: ir.Dim2D}
	image.Texture = gpu.NewTexture(shape, ir.FormatOf(1, 32, ir.EncodingUint), Width, 8, 1, 1)
	texture = gpu.Resource{Texture: gpu.NewTexture(shape, gpu.RGBA32F, Width, 8, 1, 2), Sampler: &gpu.Sampler{Mip: gpu.MipNearest}}
	for level := range 2 {
		texture.Texture.Fill(level, func(x, y, _ int) gpu.Vec4 {
			return gpu.Floats([4]float32{float32(Texel(uint32(x), uint32(y)) << level)})
		})
	}
	return storage, uniforms, texture, image
}

func number(i uint32) uint32      { return (i + 1) * 2654435761 }
func eighths(i uint32) float64    { return float64(i) / 8 }
func uniform(dword uint32) uint32 { return 3*dword + 7 }

// Texel gives the red of a texture of 16 by 8, and twice that for its second level.
func Texel(x, y uint32) uint32 { return x%Width + 100*(y%8) }

// Choose is cond ? yes : no.
func Choose(cond bool, yes, no uint32) uint32 {
	if cond {
		return yes
	}
	return no
}

// ComputeCases are in what GLSL ES 3.10 and Vulkan's GLSL have in common.
var ComputeCases = []Case{
	{"r = x * (x >> 3) + x * 1000u;", func(_, x uint32) uint32 { return x*(x>>3) + x*1000 }},
	{"r = x / (i + 3u) + x % (i * i + 1u);", func(i, x uint32) uint32 { return x/(i+3) + x%(i*i+1) }},
	{"r = uint(int(x) / (int(i) - 200));", func(i, x uint32) uint32 { return uint32(int32(x) / (int32(i) - 200)) }},
	{"uint low; umulExtended(x, x + i, r, low);", func(i, x uint32) uint32 { high, _ := bits.Mul32(x, x+i); return high }},
	{"r = ((x >> 7) & 255u) | (x << 20) ^ uint(int(x) >> 9);", func(_, x uint32) uint32 { return x>>7&255 | (x<<20 ^ uint32(int32(x)>>9)) }},
	{"r = uint(bitCount(x) + 64 * findMSB(i + 1u) + 1024 * findLSB(x)) ^ bitfieldReverse(x);", func(i, x uint32) uint32 {
		return uint32(bits.OnesCount32(x)+64*(bits.Len32(i+1)-1)+1024*bits.TrailingZeros32(x)) ^ bits.Reverse32(x)
	}},
	{"r = min(x, i << 25) + uint(max(int(x), -5)) + uint(abs(int(x)));", func(i, x uint32) uint32 {
		return min(x, i<<25) + uint32(max(int32(x), -5)) + uint32(max(int32(x), -int32(x)))
	}},
	{"r = uint(floor(f) + 16.0 * ceil(f) + 512.0 * roundEven(f) + 8.0 * fract(f));", func(i, _ uint32) uint32 {
		f := eighths(i)
		return uint32(math.Floor(f) + 16*math.Ceil(f) + 512*math.RoundToEven(f) + 8*(f-math.Floor(f)))
	}},
	{"r = uint(64.0 * clamp(f * 0.25 - 1.0, 0.0, 1.0) + 100.0 * (sign(f - 3.0) + 1.0));", func(i, _ uint32) uint32 {
		return uint32(64*min(max(eighths(i)/4-1, 0), 1)) + Choose(i > 24, 200, Choose(i == 24, 100, 0))
	}},
	{"r = uint(3.0 * sqrt(f) + exp2(f * 0.25) + 7.0 * sin(f) + log2(f + 1.0) + 9.3);", func(i, _ uint32) uint32 {
		f := eighths(i)
		return uint32(3*math.Sqrt(f) + math.Exp2(f/4) + 7*math.Sin(f) + math.Log2(f+1) + 9.3)
	}},
	{"r = packHalf2x16(vec2(f, -2.0));", func(i, _ uint32) uint32 { return uint32(ir.EncodeFloat(eighths(i), 16)) | 0xc000<<16 }},
	{"mediump float h = f; r = uint(8.0 * (h * 2.0 + min(h, 3.0)));", func(i, _ uint32) uint32 { return 2*i + min(i, 24) }},
	{"r = 0u; for (uint k = 0u; k < i; k++) { if ((k & 3u) == 1u) continue; if (k > 50u) break; r += k; }", func(i, _ uint32) (r uint32) {
		for k := range min(i, 51) {
			r += Choose(k&3 == 1, 0, k)
		}
		return r
	}},
	{"if (i > 9u && x > 0x80000000u) r = x / (i - 9u); else r = uint(sqrt(float(i * i)) + 0.5);", func(i, x uint32) uint32 { return Choose(i > 9 && x > 1<<31, x/max(i-9, 1), i) }},
	{"r = u[i & 15u].y + u[2].w * u[3].x / u[1].y;", func(i, _ uint32) uint32 { return uniform(4*(i&15)+1) + uniform(11)*uniform(12)/uniform(5) }},
	{"uint t[8]; for (uint k = 0u; k < 8u; k++) t[k] = x + k; t[i & 7u] = 5u; r = t[x >> 29];", func(i, x uint32) uint32 { return Choose(i&7 == x>>29, 5, x+x>>29) }},
	{"uint t[300]; for (uint k = 0u; k < 300u; k++) t[k] = x * k; r = t[i * 2u];", func(i, x uint32) uint32 { return x * i * 2 }},
	{"s[i] = x; barrier(); r = s[127u - i];", func(i, _ uint32) uint32 { return number(127 - i) }},
	{"s[i] = 4u; r = atomicCompSwap(s[i], i, 9u); r += atomicMax(s[i], 6u) + s[i];", func(i, _ uint32) uint32 { return Choose(i == 4, 4+9+9, 4+4+6) }},
	{"r = atomicCompSwap(a[i], x, i); r += atomicAdd(a[i], 5u); r += a[i];", func(i, x uint32) uint32 { return x + i + i + 5 }},
	{"ivec2 p = ivec2(i & 15u, i >> 4); imageStore(image, p, uvec4(x)); memoryBarrier(); r = imageLoad(image, p).x + uint(imageSize(image).y);", func(_, x uint32) uint32 { return x + 8 }},
	{"r = uint(texelFetch(tex, ivec2(i & 7u, i >> 5), 1).x) + uint(textureSize(tex, 1).x);", func(i, _ uint32) uint32 { return 2*Texel(i&7, i>>5) + 8 }},
	{"r = uint(textureLodOffset(tex, (vec2(i & 15u, i >> 4) + 0.5) / vec2(16, 8), 0.0, ivec2(2, 1)).x);", func(i, _ uint32) uint32 { return Texel(i+2, i>>4+1) }},
	{"r = uint(textureGather(tex, (vec2(i & 15u, i >> 4) + 1.0) / vec2(16, 8)).y);", func(i, _ uint32) uint32 { return Texel(i+1, i>>4+1) }},
	{"r = uint(textureGrad(tex, (vec2(i & 7u, 1) + 0.5) / vec2(8, 4), vec2(0.125, 0), vec2(0, 0.01)).x);", func(i, _ uint32) uint32 { return 2 * Texel(i&7, 1) }},
}
