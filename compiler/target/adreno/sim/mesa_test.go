package sim

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// TestMesa checks the simulator from outside: Mesa compiles its shaders, the state comes from Mesa's
// listing, and the answers are worked out in Go. scripts/check-adreno runs it.

// A mesaCase is statements that set r. Invocation i of 128 has the number x and the float f, which
// is i/8. A fragment shader also has v, its place in a window of 16 by 8.
type mesaCase struct {
	source string
	want   func(i, x uint32) uint32
}

const (
	invocations, windowWidth = 128, 16
	uniformBlock, imageIndex = 1, 32
	declarations             = `#version 310 es
precision highp float; precision highp int;
layout(std430, binding = 0) buffer B { uint a[128]; uint counter; };
layout(r32ui, binding = 0) uniform highp uimage2D image;
uniform highp sampler2D tex;
uniform uvec4 u[16];
`
)

func number(i uint32) uint32      { return (i + 1) * 2654435761 }
func eighths(i uint32) float64    { return float64(i) / 8 }
func uniform(dword uint32) uint32 { return 3*dword + 7 }

// texel gives the red of a texture of 16 by 8, and twice that for its second level.
func texel(x, y uint32) uint32 { return x%windowWidth + 100*(y%8) }

func choose(cond bool, yes, no uint32) uint32 {
	if cond {
		return yes
	}
	return no
}

var computeCases = []mesaCase{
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
		return uint32(64*min(max(eighths(i)/4-1, 0), 1)) + choose(i > 24, 200, choose(i == 24, 100, 0))
	}},
	{"r = uint(3.0 * sqrt(f) + exp2(f * 0.25) + 7.0 * sin(f) + log2(f + 1.0) + 9.3);", func(i, _ uint32) uint32 {
		f := eighths(i)
		return uint32(3*math.Sqrt(f) + math.Exp2(f/4) + 7*math.Sin(f) + math.Log2(f+1) + 9.3)
	}},
	{"r = packHalf2x16(vec2(f, -2.0));", func(i, _ uint32) uint32 { return uint32(ir.EncodeFloat(eighths(i), 16)) | 0xc000<<16 }},
	{"mediump float h = f; r = uint(8.0 * (h * 2.0 + min(h, 3.0)));", func(i, _ uint32) uint32 { return 2*i + min(i, 24) }},
	{"r = 0u; for (uint k = 0u; k < i; k++) { if ((k & 3u) == 1u) continue; if (k > 50u) break; r += k; }", func(i, _ uint32) (r uint32) {
		for k := range min(i, 51) {
			r += choose(k&3 == 1, 0, k)
		}
		return r
	}},
	{"if (i > 9u && x > 0x80000000u) r = x / (i - 9u); else r = uint(sqrt(float(i * i)));", func(i, x uint32) uint32 { return choose(i > 9 && x > 1<<31, x/max(i-9, 1), i) }},
	{"r = u[i & 15u].y + u[2].w * u[3].x / u[1].y;", func(i, _ uint32) uint32 { return uniform(4*(i&15)+1) + uniform(11)*uniform(12)/uniform(5) }},
	{"uint t[8]; for (uint k = 0u; k < 8u; k++) t[k] = x + k; t[i & 7u] = 5u; r = t[x >> 29];", func(i, x uint32) uint32 { return choose(i&7 == x>>29, 5, x+x>>29) }},
	{"uint t[300]; for (uint k = 0u; k < 300u; k++) t[k] = x * k; r = t[i * 2u];", func(i, x uint32) uint32 { return x * i * 2 }},
	{"s[i] = x; barrier(); r = s[127u - i];", func(i, _ uint32) uint32 { return number(127 - i) }},
	{"s[i] = 4u; r = atomicCompSwap(s[i], i, 9u); r += atomicMax(s[i], 6u) + s[i];", func(i, _ uint32) uint32 { return choose(i == 4, 4+9+9, 4+4+6) }},
	{"r = atomicCompSwap(a[i], x, i); r += atomicAdd(a[i], 5u); r += a[i];", func(i, x uint32) uint32 { return x + i + i + 5 }},
	{"ivec2 p = ivec2(i & 15u, i >> 4); imageStore(image, p, uvec4(x)); memoryBarrier(); r = imageLoad(image, p).x + uint(imageSize(image).y);", func(_, x uint32) uint32 { return x + 8 }},
	{"r = uint(texelFetch(tex, ivec2(i & 7u, i >> 5), 1).x) + uint(textureSize(tex, 1).x);", func(i, _ uint32) uint32 { return 2*texel(i&7, i>>5) + 8 }},
	{"r = uint(textureLodOffset(tex, (vec2(i & 15u, i >> 4) + 0.5) / vec2(16, 8), 0.0, ivec2(2, 1)).x);", func(i, _ uint32) uint32 { return texel(i+2, i>>4+1) }},
	{"r = uint(textureGather(tex, (vec2(i & 15u, i >> 4) + 1.0) / vec2(16, 8)).y);", func(i, _ uint32) uint32 { return texel(i+1, i>>4+1) }},
	{"r = uint(textureGrad(tex, (vec2(i & 7u, 1) + 0.5) / vec2(8, 4), vec2(0.125, 0), vec2(0, 0.01)).x);", func(i, _ uint32) uint32 { return 2 * texel(i&7, 1) }},
}

var fragmentCases = []mesaCase{
	{"r = uint(texture(tex, v / vec2(16, 8)).x);", func(i, _ uint32) uint32 { return texel(i, i>>4) }},
	{"r = uint(texture(tex, v / vec2(8, 4)).x);", func(i, _ uint32) uint32 { return 2 * texel(i&7, i>>4&3) }},
	{"r = uint(texture(tex, v).x);", func(uint32, uint32) uint32 { return 2 * texel(4, 2) }},
	{"r = uint(dFdx(v.x * v.x) + 0.5);", func(i, _ uint32) uint32 { return 2*(i&14) + 2 }},
	{"if ((x & 256u) != 0u) discard; r = 1u;", func(_, x uint32) uint32 { return choose(x&256 != 0, x, 1) }},
}

func TestMesa(t *testing.T) {
	mesaStats, folder := os.Getenv("SHADERDB_MESA_STATS"), t.TempDir()
	if mesaStats == "" {
		t.Skip("run by scripts/check-adreno")
	}
	cases := slices.Concat(computeCases, fragmentCases)
	for n, c := range cases {
		head := "[compute shader]\n" + declarations + "layout(local_size_x = 128) in; shared uint s[128];\nvoid main() { uint i = gl_LocalInvocationID.x;"
		if n >= len(computeCases) {
			head = "[vertex shader]\n#version 310 es\nin vec4 p; out vec2 v; void main() { gl_Position = p; v = p.zw; }\n" +
				"[fragment shader]\n" + declarations + "in vec2 v;\nvoid main() { uint i = uint(v.x) + 16u * uint(v.y);"
		}
		text := "[require]\nGLSL ES >= 3.10\n" + head + " uint x = a[i], r; float f = float(i) / 8.0;\n" + c.source + "\na[i] = r; }\n"
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.shader_test", n)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	log, err := exec.CommandContext(t.Context(), mesaStats, "--disasm", "a630", folder).CombinedOutput()
	listings := regexp.MustCompile(`(?s)Native code for unnamed (?:CL|FRAG) shader GLSL.*?\bend\n`).FindAllString(string(log), -1)
	if err != nil || len(listings) != len(cases) {
		t.Fatalf("%v: %d listings for %d programs:\n%s", err, len(listings), len(cases), log)
	}
	for n, c := range cases {
		t.Run(fmt.Sprint("program", n), func(t *testing.T) {
			results, err := runListing(listings[n], n >= len(computeCases))
			if err != nil {
				t.Fatalf("%v\n%s", err, listings[n])
			}
			for i := range uint32(invocations) {
				if got, want := uint32(results.Load(4*i, 4)), c.want(i, number(i)); got != want {
					t.Fatalf("%s: invocation %d: got %#x, want %#x\n%s", c.source, i, got, want, listings[n])
				}
			}
		})
	}
}

// matches yields the numbers in each match of a pattern. A component counts as a number.
func matches(pattern, text string) (all [][]int) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		var numbers []int
		for _, word := range match[1:] {
			n, err := strconv.ParseUint(word, 0, 64)
			if err != nil {
				n = uint64(strings.Index("xyzw", word))
			}
			numbers = append(numbers, int(n))
		}
		all = append(all, numbers)
	}
	return all
}

// fromListing returns the code that Mesa lists, with the state that its driver would program.
func fromListing(listing string, fragment bool) target.Binary {
	state := &abi.State{Stage: ir.Compute, Regs: 24, Consts: abi.ComputeConsts, Resources: 64, PrivateBytes: 2048, SharedBytes: 4 * invocations}
	state.WorkgroupSize = [3]uint16{invocations, 1, 1}
	input := abi.Input{Kind: abi.LocalID, Mask: 0b111}
	if fragment {
		state.Stage, state.Varyings, input = ir.Fragment, []abi.Varying{{Slot: ir.SlotGeneric, Count: 2}}, abi.Input{Kind: abi.Barycentrics, Mask: 0b11}
	}
	for _, m := range matches(`@in\(r(\d)\.(.)\)`, listing) {
		input.Reg = isa.R(4*m[0] + m[1])
		state.Inputs = append(state.Inputs, input)
	}
	for _, m := range matches(`offset: +c(\d+)\.x\n; +size: +\d+ vec4 \((\d+)b -> (\d+)b`, listing) {
		state.Uploads = append(state.Uploads, abi.Upload{Descriptor: uniformBlock, Const: 4 * m[0], Offset: m[1], Bytes: m[2] - m[1]})
	}
	for i, m := range matches(`@const\(c(\d+)\.x\)\s+(\w+), (\w+), (\w+), (\w+)`, listing) {
		if i == 0 {
			state.FirstValue = 4 * m[0]
		}
		for _, literal := range m[1:] {
			state.Values = append(state.Values, abi.Value{Bits: uint32(literal)})
		}
	}
	for _, m := range matches(`@tex\(r(\d+)\.(.)\)\s+src=(\d+).*wrmask=(\w+)`, listing) {
		state.Prefetches = append(state.Prefetches, abi.Prefetch{Dst: isa.R(4*m[0] + m[1]), Mask: uint8(m[3]), Type: isa.F32, Location: m[2]})
	}
	var code []byte
	for _, m := range matches(`(?m)^(0x\w{16})\]`, strings.ReplaceAll(listing, "\n[", "\n0x")) {
		code = binary.LittleEndian.AppendUint64(code, uint64(m[0]))
	}
	return target.Binary{Stage: state.Stage, Code: code, State: state}
}

func mesaResources() gpu.Resources {
	r := make(gpu.Resources, imageIndex+1)
	r[0].Buffer, r[uniformBlock].Buffer = make(gpu.Buffer, 4*invocations+4), make(gpu.Buffer, 4*invocations)
	for i := range uint32(invocations) {
		r[0].Buffer.Store(4*i, 4, uint64(number(i)))
		r[uniformBlock].Buffer.Store(4*i, 4, uint64(uniform(i)))
	}
	shape := gpu.Shape{Dim: ir.Dim2D}
	r[imageIndex].Texture = gpu.NewTexture(shape, ir.FormatOf(1, 32, ir.EncodingUint), windowWidth, 8, 1, 1)
	r[0].Texture, r[0].Sampler = gpu.NewTexture(shape, ir.FormatOf(4, 32, ir.EncodingFloat), windowWidth, 8, 1, 2), &gpu.Sampler{Mip: gpu.MipNearest}
	for level := range 2 {
		r[0].Texture.Fill(level, func(x, y, _ int) gpu.Vec4 {
			return gpu.Floats([4]float32{float32(texel(uint32(x), uint32(y)) << level)})
		})
	}
	return r
}

func runListing(listing string, fragment bool) (gpu.Buffer, error) {
	m, err := New([]target.Binary{fromListing(listing, fragment)})
	if err != nil {
		return nil, err
	}
	env := &gpu.Env{Resources: mesaResources(), Budget: 1 << 24}
	if !fragment {
		return env.Resources[0].Buffer, m.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{invocations, 1, 1}})
	}
	corners := [3][4]float64{{0, 0, 0, 1}, {64, 0, 0, 1}, {0, 64, 0, 1}}
	setup := gpu.NewSetup(corners)
	for i, corner := range corners {
		setup.Vertices[i] = &gpu.Slots{ir.SlotGeneric: gpu.Floats([4]float32{float32(corner[0]), float32(corner[1])})}
	}
	quads := make([]gpu.Quad, invocations/4)
	for i := range quads {
		quads[i] = gpu.Quad{X: int32(2 * i % windowWidth), Y: int32(2 * i / windowWidth * 2), Coverage: [4]uint32{1, 1, 1, 1}}
	}
	return env.Resources[0].Buffer, m.ShadeQuads(env, setup, quads)
}
