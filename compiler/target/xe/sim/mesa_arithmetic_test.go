package sim

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

type u32 = uint32

// An arithmeticCase is the body of "uvec4 f(uint a, uint b)", and what it returns. The body also has
// i and j, which are a and b as ints, and x and y, which are floats that are exact in 12 bits.
type arithmeticCase struct {
	body, debug string
	want        func(a, b u32) gpu.Vec4
}

func small(a u32) float64 { return float64(int32(a)<<20>>20) / 64 }

func floats(f func(x, y float64) [4]float64) func(a, b u32) gpu.Vec4 {
	return func(a, b u32) (v gpu.Vec4) {
		for c, x := range f(small(a), small(b)) {
			v[c] = bitsOf(float32(x) + 0)
		}
		return v
	}
}

func ints(f func(i, j int32) [4]int32) func(a, b u32) gpu.Vec4 {
	return func(a, b u32) gpu.Vec4 {
		v := f(int32(a), int32(b))
		return gpu.Vec4{u32(v[0]), u32(v[1]), u32(v[2]), u32(v[3])}
	}
}

func busy(a, b u32) gpu.Vec4 {
	v := gpu.Vec4{a, b, a ^ b, 1}
	for range a % 5 {
		v = gpu.Vec4{v[1] + v[2], v[2]*3 + b, v[3] ^ v[0], v[0] >> 1}
	}
	return v
}

const busyBody = `uvec4 v = uvec4(a, b, a ^ b, 1);
	for (uint k = 0; k < a % 5; k++) v = uvec4(v.y + v.z, v.z * 3 + b, v.w ^ v.x, v.x >> 1);
	return v;`

var arithmeticCases = map[string]arithmeticCase{
	"logic": {body: "return uvec4(a & ~b, ~a | b, a ^ b, ~(a & b));", want: func(a, b u32) gpu.Vec4 { return gpu.Vec4{a &^ b, ^a | b, a ^ b, ^(a & b)} }},
	"shifts": {body: "return uvec4(a << (b & 31), a >> (b & 31), i >> (b & 31), a << 7 | a >> 25);", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{a << (b & 31), a >> (b & 31), u32(int32(a) >> (b & 31)), bits.RotateLeft32(a, 7)}
	}},
	"products": {body: "return uvec4(a * b, i * -3, a * 70001u, i * (j >> 20) - j);", want: ints(func(i, j int32) [4]int32 {
		return [4]int32{i * j, i * -3, i * 70001, i*(j>>20) - j}
	})},
	"wide products": {body: "uvec4 r; ivec2 s; umulExtended(a, b, r.x, r.y); imulExtended(i, j, s.x, s.y); return uvec4(r.xy, s);", want: func(a, b u32) gpu.Vec4 {
		hi, lo := bits.Mul32(a, b)
		return gpu.Vec4{hi, lo, u32(int64(int32(a)) * int64(int32(b)) >> 32), lo}
	}},
	"carries": {body: "uvec4 r; r.x = uaddCarry(a, b, r.y); r.z = usubBorrow(a, b, r.w); return r;", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{a + b, pick.If[u32](a+b < a, 1, 0), a - b, pick.If[u32](a < b, 1, 0)}
	}},
	"saturating": {body: "return uvec4(a + b < a ? ~0u : a + b, max(a, b) - b, (a & b) + ((a ^ b) >> 1), abs(i));", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{pick.If(a+b < a, ^u32(0), a+b), max(a, b) - b, u32((uint64(a) + uint64(b)) / 2), pick.If(int32(a) < 0, -a, a)}
	}},
	"division": {body: "uint d = b >> 20 | 1; return uvec4(a / d, a % d, i / int(d), i / -int(d));", want: func(a, b u32) gpu.Vec4 {
		d := b>>20 | 1
		return gpu.Vec4{a / d, a % d, u32(int32(a) / int32(d)), u32(int32(a) / -int32(d))}
	}},
	"constant division": {body: "return uvec4(a / 7, a % 100, i / 5, j / -16);", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{a / 7, a % 100, u32(int32(a) / 5), u32(int32(b) / -16)}
	}},
	"extremes": {body: "return uvec4(min(i, j), max(a, b), clamp(i, -5, 1000), sign(j));", want: ints(func(i, j int32) [4]int32 {
		return [4]int32{min(i, j), int32(max(u32(i), u32(j))), min(max(i, -5), 1000), min(max(j, -1), 1)}
	})},
	"bit scans": {body: "return uvec4(findLSB(a), findMSB(a), findMSB(j), bitCount(b) + bitfieldReverse(a));", want: ints(func(i, j int32) [4]int32 {
		return [4]int32{
			int32(bits.Len32(u32(i&-i)) - 1), int32(bits.Len32(u32(i)) - 1), int32(bits.Len32(u32(j^j>>31)) - 1),
			int32(bits.OnesCount32(u32(j))) + int32(bits.Reverse32(u32(i))),
		}
	})},
	"bit fields": {
		body: "int o = j & 15, n = (j >> 4 & 15) + 1; return uvec4(bitfieldExtract(a, o, n), bitfieldExtract(i, o, n), bitfieldInsert(a, b, o, n), bitfieldExtract(i, 8, 8));",
		want: func(a, b u32) gpu.Vec4 {
			o, n := b&15, b>>4&15+1
			field := (u32(1)<<n - 1) << o
			return gpu.Vec4{a & field >> o, u32(int32(a<<(32-o-n)) >> (32 - n)), a&^field | b<<o&field, u32(int8(a >> 8))}
		},
	},
	"comparisons": {body: "return uvec4(a < b, i >= j, x == y || a > 7, x < y ? a : b);", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{pick.If[u32](a < b, 1, 0), pick.If[u32](int32(a) >= int32(b), 1, 0), pick.If[u32](small(a) == small(b) || a > 7, 1, 0), pick.If(small(a) < small(b), a, b)}
	}},
	"float arithmetic": {body: "return bits(x + y, x * -abs(y), fma(x, 0.5, y), clamp(x - y, 0, 1));", want: floats(func(x, y float64) [4]float64 {
		return [4]float64{x + y, x * -math.Abs(y), x/2 + y, min(max(x-y, 0), 1)}
	})},
	"rounding": {body: "return bits(floor(x), ceil(x), roundEven(y) + trunc(x), fract(y));", want: floats(func(x, y float64) [4]float64 {
		return [4]float64{math.Floor(x), math.Ceil(x), math.RoundToEven(y) + math.Trunc(x), y - math.Floor(y)}
	})},
	"float selection": {body: "return bits(min(x, y), max(x, -y), x > 0 ? y : x * 2, sign(x) * step(x, y));", want: floats(func(x, y float64) [4]float64 {
		return [4]float64{min(x, y), max(x, -y), pick.If(x > 0, y, 2*x), pick.If(y < x || x == 0, 0, math.Copysign(1, x))}
	})},
	"roots": {body: "float z = abs(x) + 1; return bits(sqrt(z), inversesqrt(z), 1 / z, log2(z));", want: floats(func(x, _ float64) [4]float64 {
		z := math.Abs(x) + 1
		return [4]float64{math.Sqrt(z), 1 / math.Sqrt(z), 1 / z, math.Log2(z)}
	})},
	"waves": {body: "return bits(sin(x), cos(y), exp2(x), ldexp(y, i & 7));", want: func(a, b u32) gpu.Vec4 {
		return floats(func(x, y float64) [4]float64 {
			return [4]float64{math.Sin(x), math.Cos(y), math.Exp2(x), math.Ldexp(y, int(a&7))}
		})(a, b)
	}},
	"conversions": {body: "return uvec4(int(x), uint(abs(y)), floatBitsToUint(vec2(float(i), float(b))));", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{u32(int32(small(a))), u32(math.Abs(small(b))), bitsOf(float32(int32(a))), bitsOf(float32(b))}
	}},
	"halves": {body: "return uvec4(packHalf2x16(vec2(x, y)), floatBitsToUint(unpackHalf2x16(a & 0xbfffbfffu)), 0);", want: func(a, b u32) gpu.Vec4 {
		half := func(h u32) u32 { return bitsOf(float32(ir.DecodeFloat(uint64(h&0xbfff), 16))) }
		return gpu.Vec4{u32(ir.EncodeFloat(small(a), 16) | ir.EncodeFloat(small(b), 16)<<16), half(a), half(a >> 16)}
	}},
	"bytes": {body: "return uvec4(floatBitsToUint(vec2(a >> 8 & 255, i << 8 >> 24)), a >> 16 | b << 16, packUnorm4x8(vec4(x > 0, y > 0, 0, 1)));", want: func(a, b u32) gpu.Vec4 {
		return gpu.Vec4{bitsOf(float32(a >> 8 & 255)), bitsOf(float32(int8(a >> 16))), a>>16 | b<<16, pick.If[u32](small(a) > 0, 0xff, 0) | pick.If[u32](small(b) > 0, 0xff00, 0) | 0xff000000}
	}},
	"doubles": {body: "return uvec4(unpackDouble2x32(double(i) * double(y) + 0.125lf), unpackDouble2x32(double(a) - double(x)));", want: func(a, b u32) gpu.Vec4 {
		p, q := math.Float64bits(float64(float64(int32(a))*small(b))+0.125), math.Float64bits(float64(a)-small(a))
		return gpu.Vec4{u32(p), u32(p >> 32), u32(q), u32(q >> 32)}
	}},
	"divergent loop": {body: busyBody, want: busy},
	"spilled loop":   {body: busyBody, debug: "spill_fs", want: busy},
	"nested jumps": {
		body: `uvec4 r = uvec4(0);
			for (uint k = 0; k < (a & 7); k++) {
				if ((b >> k & 1) != 0) { r.x += k; continue; }
				for (uint m = k; ; m++) { r.y += m; if (m > (b & 15)) break; if (r.y > 40) { r.z = a / (m + 1); break; } }
				if (r.y % 7 == 3) break; else r.w += r.y / (k + 1);
			}
			return r;`,
		want: func(a, b u32) (r gpu.Vec4) {
			for k := range a & 7 {
				if b>>k&1 != 0 {
					r[0] += k
					continue
				}
				for m := k; ; m++ {
					if r[1] += m; m > b&15 {
						break
					} else if r[1] > 40 {
						r[2] = a / (m + 1)
						break
					}
				}
				if r[1]%7 == 3 {
					break
				}
				r[3] += r[1] / (k + 1)
			}
			return r
		},
	},
	"array in scratch": {
		body: "uint v[200]; for (uint k = 0; k < 200; k++) v[k] = k * a; v[b % 200] = 5; return uvec4(v[a % 200], v[(a ^ b) % 200], v[(b + 1) % 200], v[199]);",
		want: func(a, b u32) gpu.Vec4 {
			v := func(k u32) u32 { return pick.If(k%200 == b%200, 5, k%200*a) }
			return gpu.Vec4{v(a), v(a ^ b), v(b + 1), v(199)}
		},
	},
}

// TestMesaArithmetic runs each case as a vertex, a fragment and a compute shader.
func TestMesaArithmetic(t *testing.T) {
	const n = 42 // leaves the last thread of every width with dead channels
	random, inputs := rand.New(rand.NewPCG(1, 2)), make([]gpu.Vec4, n)
	awkward := []u32{0, 1, 0xffffffff, 0x80000000, 0x7fffffff}
	for i := range inputs {
		if inputs[i] = (gpu.Vec4{random.Uint32(), random.Uint32()}); i < 15 {
			inputs[i] = gpu.Vec4{awkward[i%5], awkward[(i+i/5)%5]}
		}
	}
	for name, c := range arithmeticCases {
		f := `uvec4 bits(float a, float b, float c, float d) { uvec4 v = floatBitsToUint(vec4(a, b, c, d)); return mix(v, uvec4(0), equal(v, uvec4(1u << 31))); }
			uvec4 f(uint a, uint b) { int i = int(a), j = int(b); float x = (i << 20 >> 20) / 64.0, y = (j << 20 >> 20) / 64.0; ` + c.body + "}\n"
		check := func(t *testing.T, i int, got gpu.Vec4) {
			t.Helper()
			expect(t, inputs[i], got, c.want(inputs[i][0], inputs[i][1]))
		}
		t.Run(name, func(t *testing.T) {
			withMesa(t, mesaProgram{
				ir.Vertex:   f + "in uvec2 v; flat out uvec4 r; void main() { gl_Position = vec4(0); r = f(v.x, v.y); }",
				ir.Fragment: "flat in uvec4 r; out uvec4 color; void main() { color = r; }",
			}, c.debug, abi.State{
				Stage: ir.Vertex, Elements: []abi.Element{abi.Element(ir.SlotGeneric)}, Out: generics(true, 1), ScratchBytes: 1 << 15,
			}, func(t *testing.T, e gpu.Executor) {
				vertices := make([]gpu.Vertex, n)
				for i := range vertices {
					vertices[i].In[ir.SlotGeneric] = inputs[i]
				}
				must(t, e.ShadeVertices(newEnv(), vertices))
				for i := range vertices {
					check(t, i, vertices[i].Out[ir.SlotGeneric])
				}
			})

			const buffer = "layout(std430) buffer B { uvec4 v[]; };"
			// Mesa 25.0 reuses g0 in a fragment shader that it is forced to spill, and so loses its scratch.
			withMesa(t, mesaProgram{
				ir.Fragment: f + buffer + "out uvec4 color; void main() { int k = int(gl_FragCoord.x); color = f(v[k].x, v[k].y); }",
			}, "", abi.State{
				Stage: ir.Fragment, Surfaces: []abi.Surface{firstTarget, resource(0)}, ScratchBytes: 1 << 15,
			}, func(t *testing.T, e gpu.Executor) {
				quads := rowOfQuads(n / 2)
				must(t, e.ShadeQuads(newEnv(bufferOf(t, inputs)), flatSetup(), quads))
				for i := range n {
					check(t, i, *quads[i/2].Out[2+i%2].Output(ir.SlotGeneric))
				}
			})

			withMesa(t, mesaProgram{
				ir.Compute: f + buffer + "layout(local_size_x = 42) in; void main() { uint k = gl_LocalInvocationIndex; v[k] = f(v[k].x, v[k].y); }",
			}, c.debug, abi.State{
				Stage: ir.Compute, Surfaces: []abi.Surface{resource(0)}, SubgroupID: true, ScratchBytes: 1 << 15,
			}, func(t *testing.T, e gpu.Executor) {
				data := bufferOf(t, inputs)
				must(t, e.RunWorkgroup(newEnv(data), &gpu.Workgroup{Size: [3]u32{n, 1, 1}}))
				for i := range n {
					check(t, i, vec4At(data.Buffer, i))
				}
			})
		})
	}
}
