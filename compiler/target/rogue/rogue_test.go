package rogue_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/backtest"
)

const head = `#version 450
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
uniform vec4 u[8]; uniform int k;
`

func feature(t *testing.T, shaders backtest.Shaders, variant, pattern string) {
	t.Helper()
	options := compiler.Options{Targets: []string{"rogue"}, Disable: []string{"hoist", "pack"}, Variant: strings.Fields(variant)}
	backtest.Feature(t, shaders, options, trial.Leeway{}, pattern)
}

func TestDrawing(t *testing.T) {
	for name, c := range map[string]struct{ vertex, fragment, variant, pattern string }{
		"pairs":             {vertex: "v = p * p.wzyx + p.x;", pattern: `p0: fmad.*p1: fmad`},
		"repeated outputs":  {pattern: `repeat \d.*uvsw.write`},
		"select":            {vertex: "v.x = p.x < p.y ? p.x : p.y;", pattern: `tst.f32.*movc`},
		"indexed uniforms":  {vertex: "v = p * u[int(abs(p.x)) & 7];", pattern: `idx\d`},
		"division":          {vertex: "uvec2 n = floatBitsToUint(p.xy); v.x = float(n.x / (n.y >> 9 | 1u) & 0xffffu);", pattern: `frcp`},
		"sine":              {vertex: "v = vec4(sin(p.xy), cos(p.zw));", pattern: `(?s)fred.*fsinc`},
		"private array":     {vertex: "float a[40]; for (int i = 0; i < 40; i++) a[i] = 0.0; a[k & 31] = p.x; v.x = a[int(abs(p.y)) & 31];", pattern: `scratch`},
		"iteration":         {pattern: `(?s)itr.*wdf`},
		"centroid":          {fragment: "color = interpolateAtCentroid(v) + interpolateAtOffset(v, vec2(0.25));", pattern: `centroid`},
		"predicate":         {fragment: "if (v.x > 0.5) color = textureLod(tex, v.zw, 0.0);", pattern: `if\(!?p0\).*smp`},
		"continue":          {fragment: "for (int i = 0; i < (k & 7); i++) { if (color.x > float(i)) { color.y += 1.0; continue; } if (color.z < 0.0) break; color = color.yzwx; }", pattern: `(?s)cndst.*cndsm.*cndend.*cndlt`},
		"discard in a loop": {fragment: "for (int i = 0; i < (k & 7); i++) { if (color.x > 0.5) discard; color = color.yzwx; }", pattern: `feedback`},
		"depth":             {fragment: "gl_FragDepth = v.x;", pattern: `depthf`},
		"derivatives":       {fragment: "color = dFdx(v) + dFdyFine(v);", pattern: `fdsx`},
		"shadow":            {fragment: "color.x = textureLod(shadow, v.xyz, 0.0);", pattern: `(?s)smp.*smp`},
		"array":             {fragment: "color = texture(layers, v.xyz);", pattern: `smp.*tao`},
		"gather":            {fragment: "color = textureGatherOffset(tex, v.xy, ivec2(k & 3, -1), 2);", pattern: `smp.*soo`},
		"converted texel":   {fragment: "if (k > 0) color = imageLoad(bytes, ivec2(1)); else imageStore(bytes, ivec2(gl_FragCoord), u[1]);", pattern: `repeat 4.*pck.prog`},
		"tile buffer":       {fragment: "second = v.wzyx * 2.0;", pattern: `backend: st`},
		"bytes":             {fragment: "color = v.yxwz * 0.5; second = v;", variant: "rgba8", pattern: `repeat 4.*pck.*u8888`},
		"halves":            {fragment: "color = v.yxwz * 0.5; second = v;", variant: "half", pattern: `repeat 2.*pck.*f16f16`},
	} {
		t.Run(name, func(t *testing.T) {
			feature(t, backtest.Shaders{
				ir.Vertex: head + "in vec4 p; out vec4 v; void main() { gl_Position = v = p; " + c.vertex + " }",
				ir.Fragment: head + `uniform sampler2D tex; uniform sampler2DShadow shadow; uniform sampler2DArray layers; layout(rgba8) uniform image2D bytes;
				in vec4 v; layout(location = 0) out vec4 color; layout(location = 1) out vec4 second; void main() { color = v; ` + c.fragment + " }",
			}, c.variant, c.pattern)
		})
	}
}

func TestCompute(t *testing.T) {
	for name, c := range map[string]struct{ source, pattern string }{
		"barrier":           {"s[i] = x; barrier(); x = s[63u - i];", `mutex`},
		"atomics":           {"atomicAdd(total, x); imageAtomicMax(image, ivec2(i & 3u, i >> 4), x);", `(?s)atomic.*atomic`},
		"compare-swap":      {"x = atomicCompSwap(a[i], x, i); memoryBarrierBuffer(); x += a[i];", `mutex`},
		"shared atomics":    {"s[i] = x; barrier(); atomicAdd(s[i >> 2], i); barrier(); x = s[i];", `\.atom`},
		"subgroups":         {"x = subgroupShuffleXor(x, 5u) + subgroupInclusiveAdd(i) + subgroupBallot(x > 9u).x;", `coefficients`},
		"offsets that wrap": {"a[i] = 0x60000000u + i; barrier(); uint j = a[63u - i]; barrier(); a[j + 0xa0000000u] = x; barrier(); x = a[i];", `imadd64`},
		"scale that wraps":  {"a[i] = 0x40000000u + i; barrier(); uint j = a[63u - i]; barrier(); a[j - 0x40000000u] = x; s[j - 0x40000000u] = x; barrier(); x = a[i] + s[i];", `imadd64`},
		"packing":           {"x ^= packHalf2x16(vec2(i, x & 15u));", `pck.f16f16`},
	} {
		t.Run(name, func(t *testing.T) {
			feature(t, backtest.Shaders{ir.Compute: head + `layout(local_size_x = 64) in; layout(std430) buffer B { uint total, a[64]; }; shared uint s[64];
				layout(r32ui) uniform uimage2D image; void main() { uint i = gl_LocalInvocationID.x, x = a[i]; ` + c.source + " a[i] = x; }"}, "", c.pattern)
		})
	}
}

// BenchmarkGrowth shows that time follows size, for some shapes of fragment shader.
func BenchmarkGrowth(b *testing.B) {
	for name, step := range map[string]string{
		"straight": "o = min(o.yzwx * v, #.5) + u[2];",
		"branches": "if (o.x > #.5) o = textureLod(tex, o.yz, 0.0);",
		"loops":    "while (o.x > #.5) o = o.yzwx * v;",
		"discards": "o = texture(tex, o.yz); if (o.x > #.5) discard;",
		"stores":   "a[k + #] = o; o += a[#];",
		"pressure": "vec4 t# = o = sin(o + #.5);",
	} {
		for _, size := range [...]int{300, 3000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				var text strings.Builder
				text.WriteString(head + "uniform sampler2D tex; buffer B { vec4 a[]; }; in vec4 v; out vec4 o; void main() { o = v;")
				for i := range size {
					text.WriteString(strings.ReplaceAll(step, "#", strconv.Itoa(i)))
				}
				for i := size - 1; i >= 0 && name == "pressure"; i-- {
					fmt.Fprintf(&text, "o = o * v + t%d;", i)
				}
				program := &compiler.Program{Sources: []compiler.Source{{Name: name, Stage: ir.Fragment, Text: text.String() + "}"}}}
				var c compiler.Compiler
				for b.Loop() {
					if result, err := c.Compile(b.Context(), program, compiler.Options{Targets: []string{"rogue"}}); err != nil || result.Targets[0].Err != nil {
						b.Fatal(err, result)
					}
				}
			})
		}
	}
}
