package vivante_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/corpus"
)

// write saves a program as a shader test.
func write(t *testing.T, path, version, vertex, fragment string) {
	t.Helper()
	text := fmt.Sprintf("[require]\nGLSL >= 1.20\n[vertex shader]\n#version %s\n%s\n[fragment shader]\n#version %[1]s\n%[3]s\n", version, vertex, fragment)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// load returns the program in a shader test, and its IR as the front end built it.
func load(t *testing.T, path string) (*compiler.Program, *ir.Program) {
	t.Helper()
	script, err := corpus.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	entries, err := script.Entries()
	if err != nil {
		t.Fatal(err)
	}
	var source *ir.Program
	_, err = new(compiler.Compiler).Optimize(t.Context(), entries[0].Program, compiler.Options{Observe: func(s compiler.Snapshot) {
		if source == nil {
			source = new(ir.Program)
			source.CopyFrom(s.Program)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	return entries[0].Program, source
}

// check runs binaries in the simulator, against the interpreter.
func check(t *testing.T, source *ir.Program, binaries []compiler.Binary) {
	t.Helper()
	executor, err := compiler.Simulate("vivante", binaries)
	if err != nil {
		t.Fatal(err)
	}
	reference := trial.NewReference(source)
	reference.KeepW()
	if err := errors.Join(reference.Check(trial.Candidate{Executor: executor}), reference.Inconclusive()); err != nil {
		t.Error(err)
	}
}

// compile builds a program whose fragment shader has the vec4 inputs a, b and the noperspective l, and the output o.
func compile(t *testing.T, fragment string) (*ir.Program, []compiler.Binary, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.shader_test")
	write(t, path, "420", `in vec4 p, q, r; out vec4 a, b; noperspective out vec4 l; flat out int n;
		void main() { gl_Position = p; a = q; b = r; l = q * r; n = gl_VertexID + gl_InstanceID; }`,
		"in vec4 a, b; noperspective in vec4 l; flat in int n; out vec4 o;\n"+fragment)
	program, source := load(t, path)
	result, err := new(compiler.Compiler).Compile(t.Context(), program, compiler.Options{Targets: []string{"vivante"}, Validate: true})
	if err != nil {
		t.Fatal(err)
	}
	return source, result.Targets[0].Binaries, result.Targets[0].Err
}

func TestFragmentShaders(t *testing.T) {
	var literals strings.Builder
	for i := range 80 {
		fmt.Fprintf(&literals, "o = abs(o) * a + vec4(%d.1, %[1]d.2, %[1]d.3, %[1]d.4) / 100.0;", i)
	}
	for name, c := range map[string]struct {
		source, want string // and a part of the listing
		most         int64  // instructions, if that matters
	}{
		"vectors are found again": {"void main() { o = clamp(a.wzyx * b - a, 0.0, 1.0) * b.x; }", "mad.sat", 2},
		"unlike lanes are merged": {"void main() { o = vec4(a.x + 1.0, a.y * 3.0, -a.z, a.w * 2.0 - 5.0); }", "mad", 2},
		"dot":                     {"void main() { o = b * dot(a.xyz, b.zyx); }", "dp3", 2},
		"paired results":          {"void main() { o = vec4(sin(a.x), cos(a.y), log2(abs(a.z) + 1.0), a.w); }", "log.rtz", 0},
		"one uniform register":    {"uniform vec4 u, v; void main() { o = a * u + v; }", "mov", 2},
		"uniforms overflow":       {"uniform vec4 u[80]; void main() { o = a;" + sum("u", 80) + "}", "load", 0},
		"literals overflow":       {"void main() { o = a;" + literals.String() + "}", "or.s32", 0},
		"uniform buffer":          {"uniform U { vec4 u[4]; float k; }; void main() { o = u[n & 3] * k; }", "load", 0},
		"no perspective":          {"void main() { o = l; }", "t0.wwww", 1},
		"depth":                   {"void main() { o = gl_FragCoord; gl_FragDepth = a.x; }", "t0.__z_", 0},
		"discard":                 {"void main() { if (a.x < b.x) discard; o = a; }", "texkill.lt", 1},
		"halves":                  {"void main() { o = unpackHalf2x16(packHalf2x16(vec2(n, 3)) ^ uint(n & 1) << 15).xyxy; }", "conv", 0},
		"rounding":                {"void main() { o = trunc(a * 9.0) + roundEven(b * 9.0); }", "ceil", 0},
		"texel offset":            {"uniform sampler2D s; void main() { o = textureOffset(s, a.xy, ivec2(2, -1)); }", "texldl", 0},
		"rectangle":               {"uniform sampler2DRect s; void main() { o = texture(s, a.xy * 8.0); }", "scale(", 0},
		"facing beside a uniform": {"uniform bool u; void main() { o = vec4(u, gl_FrontFacing, a.xy); }", "i0.", 0},
		"gather":                  {"uniform sampler2D s; void main() { o = textureGatherOffset(s, a.xy, ivec2(n & 3, -1), 2); }", "tg4", 0},
		"chosen sampler":          {"uniform sampler2D s[3]; uniform int k; void main() { o = texture(s[k & 1], a.xy); }", "tex2", 0},
		"counter":                 {"layout(binding = 0) uniform atomic_uint c; void main() { atomicCounterIncrement(c); o = a; }", "atomic_add.skpHp", 0},
		"layered image": {`layout(r32ui) uniform uimage2DArray i; layout(rgba8) uniform image3D j;
			void main() { imageAtomicAdd(i, ivec3(n - 2, n & 3, n & 1), 3u); o = imageLoad(j, ivec3(n & 3, n - 1, 1)); }`, "img_load", 0},
		"swap in a loop": {`void main() { vec4 x = a, y = b;
			for (int i = 0; i < (n & 7); i++) { vec4 z = x; x = y.yzwx; y = z; if (x.x > 0.5) continue; y += 1.0; } o = x - y; }`, "branch", 0},
		"array of vectors": {`void main() { vec4 v[20]; for (int i = 0; i < 20; i++) v[i] = a * float(i);
			v[n & 15] = b; o = v[(n * 3 & 15) + 1]; }`, "[a.x]", 0},
		"array of scalars": {`void main() { float v[50]; for (int i = 0; i < 50; i++) v[i] = a.x * float(i);
			v[n & 31] = b.x; o = vec4(v[n * 3 & 31]); }`, "[a.x]", 0},
	} {
		t.Run(name, func(t *testing.T) {
			source, binaries, err := compile(t, c.source)
			if err != nil {
				t.Fatal(err)
			}
			listing, _ := compiler.Disassemble("vivante", binaries[1])
			if !strings.Contains(listing, c.want) || c.most > 0 && binaries[1].Stats[0] > c.most {
				t.Errorf("want %q and at most %d instructions:\n%s", c.want, c.most, listing)
			}
			check(t, source, binaries)
		})
	}
}

func sum(array string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "o = max(-o, %s[%d]);", array, i)
	}
	return text.String()
}

func TestFrontFaceSuitsEitherWinding(t *testing.T) {
	source, binaries, err := compile(t, "void main() { o = gl_FrontFacing ? a : b; }")
	if err != nil {
		t.Fatal(err)
	}
	for _, ccw := range [...]bool{false, true} {
		binaries[1].State.(*abi.State).FrontCCW = ccw
		check(t, source, binaries)
	}
}

func TestLimitsAreNamed(t *testing.T) {
	_, _, err := compile(t, "void main() { vec4 v[70]; v[n] = a; v[n + 1] = b; o = v[n * n]; }")
	if refusal, ok := errors.AsType[*compiler.UnsupportedError](err); !ok || !strings.Contains(refusal.Feature, "register") {
		t.Errorf("got %v", err)
	}
}

func TestSimulatorFailsOnUnwrittenLanes(t *testing.T) {
	_, binaries, err := compile(t, "void main() { o = a * b; }")
	if err != nil {
		t.Fatal(err)
	}
	binaries[1].State.(*abi.State).Inputs[0].Mask = 0b0111
	executor, err := compiler.Simulate("vivante", binaries)
	if err != nil {
		t.Fatal(err)
	}
	setup, vertex := gpu.NewSetup([3][4]float64{{0, 0, 0, 1}, {8, 0, 0, 1}, {0, 8, 0, 1}}), new(gpu.Slots)
	setup.Vertices, setup.Flat = [3]*gpu.Slots{vertex, vertex, vertex}, vertex
	if err := executor.ShadeQuads(&gpu.Env{Budget: 100}, setup, make([]gpu.Quad, 1)); err == nil || !strings.Contains(err.Error(), "nothing has written") {
		t.Errorf("got %v", err)
	}
}
