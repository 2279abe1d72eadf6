package adreno_test

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/backtest"
)

// Each case shows a feature in its listing, and behaves like its IR with and without spilling.
var cases = []struct{ name, vertex, fragment, pattern string }{
	{name: "preamble", fragment: "color = v * sqrt(u[0].x + u[1].y);", pattern: `(?s)shps.*sqrt.*stc.*shpe.*bary`},
	{name: "prefetch", fragment: "color = texture(tex, v.xy).ywwy;", pattern: `prefetch r\d\.., mask a`},
	{name: "relative", vertex: "v = p * u[int(abs(p.x)) & 7];", pattern: `(?s)mova.*\(ul\)mul.f .*c<a0.x`},
	{name: "binning out of range", vertex: "gl_Position = u[gl_VertexID]; v = p * 1.2345;", pattern: `(?s)c<a0.x.*BVERT.*c<a0.x`},
	{name: "two indices", vertex: "v = u[int(abs(p.y)) & 7] * u[int(abs(p.x)) & 7];", pattern: `ldc`},
	{name: "repeat", fragment: "color = v * v.x;", pattern: `\(rpt\d\)mul`},
	{name: "binning", vertex: "v = sin(p);", pattern: `(?s)VERT.*sin .*BVERT[^\n]*\n(;[^\n]*\n)* +0 +end`},
	{name: "halves", fragment: "mediump vec4 a = v, b = texture(tex, v.xy); color = (a * b + 0.25) * (a - b) + max(a, b);", pattern: `(?s)out hr.*mad.f16`},
	{name: "discard in a loop", fragment: "color = v; for (int i = 0; i < int(u[0].x * 4.0); i++) { if (color.x > 0.5) discard; color = color.yzwx; }", pattern: `kill .*\n.* br `},
	{name: "votes", fragment: "color = vec4(subgroupAny(v.x > 2.0), subgroupAll(u[0].x > 0.0), subgroupBallot(gl_FragCoord.x > 8.0).yx >> 12u);", pattern: `(?s)movmsk.w64.*ball.*bany`},
	{name: "place in the wave", vertex: "v = vec4(gl_SubgroupInvocationID, subgroupShuffleXor(p.x, 1u), subgroupBroadcastFirst(p.y), subgroupInclusiveMax(p.z));", pattern: `(?s)getone.*movmsk`},
	{
		name: "division", pattern: `(?s)rcp.*madsh.m16`,
		vertex: "uvec2 n = floatBitsToUint(p.xy); ivec2 i = ivec2(n); n.y = (n.y >> (n.x & 31u)) | 1u; i.y = (i.y >> 9) | 1;" +
			"v = vec4(uvec4(n.x / n.y, n.x % n.y, i.x / i.y, bitfieldExtract(i.x, int(n.y & 15u), int(n.x & 15u))) & 0xffffu);",
	},
}

func TestFeatures(t *testing.T) {
	const head = "#version 310 es\n#extension GL_KHR_shader_subgroup_vote : enable\n#extension GL_KHR_shader_subgroup_ballot : enable\n" +
		"#extension GL_KHR_shader_subgroup_shuffle : enable\n#extension GL_KHR_shader_subgroup_arithmetic : enable\nprecision highp float; precision highp int; uniform vec4 u[8];\n"
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			shaders := backtest.Shaders{
				ir.Vertex:   head + "in vec4 p; out vec4 v; void main() { gl_Position = v = p; " + c.vertex + " }",
				ir.Fragment: head + "uniform sampler2D tex; in vec4 v; out vec4 color; void main() { color = v; " + c.fragment + " }",
			}
			options := compiler.Options{Targets: []string{"adreno"}, Disable: []string{"hoist", "pack"}}
			backtest.Feature(t, shaders, options, trial.Leeway{Halves: true}, c.pattern)
		})
	}
}
