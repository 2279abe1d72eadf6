package glsl_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify"
)

func vs(text string) front.Source { return front.Source{Name: "vs", Stage: ir.Vertex, Text: text} }
func fs(text string) front.Source { return front.Source{Name: "fs", Stage: ir.Fragment, Text: text} }

func compile(strict bool, sources ...front.Source) (*ir.Program, error) {
	out := new(ir.Program)
	if err := new(glsl.Frontend).Compile(&front.Program{Sources: sources, Strict: strict}, out); err != nil {
		return nil, err
	}
	return out, out.Validate()
}

func mustCompile(t *testing.T, sources ...front.Source) *ir.Program {
	t.Helper()
	p, err := compile(false, sources...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func variable(t *testing.T, p *ir.Program, stage ir.Stage, name string) ir.Variable {
	t.Helper()
	vars := p.Shader(stage).Vars
	i := slices.IndexFunc(vars, func(v ir.Variable) bool { return v.Name == name })
	if i < 0 {
		t.Fatalf("the %s shader has no variable %s", stage, name)
	}
	return vars[i]
}

// TestScripts runs programs whose answers are known.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.shader_test")
	if len(paths) == 0 {
		t.Fatal("no scripts: ", err)
	}
	checker := verify.Checker{Target: verify.Interpreter}
	for _, path := range paths {
		script, err := corpus.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if v := checker.Check(t.Context(), script); v.Status != verify.Passed {
			t.Error(v.Line(path, checker.Target))
		}
	}
}

func TestErrors(t *testing.T) {
	const v450, main = "#version 450\n", "void main() {}\n"
	for _, c := range []struct {
		want    string
		sources []front.Source
	}{
		{"fs:2:12: x is not declared", []front.Source{fs("void main() {\n\tfloat y = x;\n}")}},
		{"fs:42:1: expected a type, found \"}\"", []front.Source{{Name: "fs", Line: 40, Stage: ir.Fragment, Text: "\n}"}}},
		{"fs:2:17: the operator + does not apply to vec2 and vec3", []front.Source{fs(v450 + "void f(){vec2(0)+vec3(0);}")}},
		{"fs:2:10: no overload matches sin(bool)", []front.Source{fs(v450 + "void f(){sin(true);}")}},
		{"fs:2:1: double needs GLSL 4.00 or GL_ARB_gpu_shader_fp64", []front.Source{fs("#version 330\ndouble d;")}},
		{"fs:2:7: float needs a precision, and this scope has no default for it", []front.Source{fs("#version 100\nfloat f;")}},
		{"fs:2:8: an input of type int must be flat", []front.Source{fs(v450 + "in int i;")}},
		{"fs:2:26: the uniform u is read-only", []front.Source{fs(v450 + "uniform int u; void f() {u++;}")}},
		{"fs:2:24: index 2 is outside int[2]", []front.Source{fs(v450 + "int a[2]; void f() {a[1+1];}")}},
		{"fs:2:6: f is recursive", []front.Source{fs(v450 + "void f() {f();}" + main)}},
		{"fs: the fragment shader has no main", []front.Source{fs("")}},
		{"fs:1:24: f is called, but no shader defines it", []front.Source{fs("void f(); void main() {f();}")}},
		{"fs:1:6: f has another result, or other qualifiers, in another shader",
			[]front.Source{fs("void f(inout int i);" + main), fs("void f(int i) {}")}},
		{"fs:2:9: the input v is vec3, but the output is vec2", []front.Source{vs(v450 + "out vec2 v;" + main), fs(v450 + "in vec3 v;" + main)}},
		{"fs:1:14: the input v has no matching output in the stage before", []front.Source{vs(main), fs("varying vec3 v; void main() {v.x;}")}},
		{"fs:1:13: u is int here, which does not match its type or its use in another shader",
			[]front.Source{vs("uniform float u;" + main), fs("uniform int u;" + main)}},
		{"fs: GLSL ES 1.00 cannot be linked with GLSL 1.10", []front.Source{vs(main), fs("#version 100\n" + main)}},
		{"a:3:5: \"r1\" is not declared", []front.Source{{Name: "a", Language: front.ARBAssembly, Text: "!!ARBvp1.0\nTEMP r0;\nMOV r1, r0; END"}}},
	} {
		_, err := compile(false, c.sources...)
		if _, isFault := errors.AsType[*front.Error](err); !isFault || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestLeniencies(t *testing.T) {
	for _, text := range []string{
		"void main() {}\n#extension GL_ARB_draw_buffers : enable",
		"void main() { float a[2] = float[](1, 2); }",
		"#version 140\nvoid main() { gl_FragColor = gl_Color; }",
		"#version 130\nout vec4 gl_FragColor; void main() {}",
		"#version 130\nvoid main() { for (int i = 0; i < 1; i++) { int i = 2; } }",
		"#version 100\nuniform int u; int g = u; void main() {}",
		"float f() { return 1; } void main() {}",
		"#ifdef A junk\n#endif A\nvoid main() {}",
	} {
		if _, err := compile(false, fs(text)); err != nil {
			t.Errorf("%q is refused: %v", text, err)
		}
		if _, err := compile(true, fs(text)); err == nil {
			t.Errorf("%q is accepted under Strict", text)
		}
	}
}

func TestLimits(t *testing.T) {
	inMain := func(text string) string { return "#version 450\nvoid main() { int x; " + text + "; }" }
	doubling := func(n int, format string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i+1, i)
		}
		return b.String()
	}
	const many = 20000
	for name, text := range map[string]string{
		"parentheses":    inMain(strings.Repeat("(", many)),
		"braces":         inMain(strings.Repeat("{", many)),
		"signs":          inMain(strings.Repeat("- ", many) + "x"),
		"assignments":    inMain(strings.Repeat("x = ", many) + "x"),
		"sum":            inMain(strings.Repeat("x + ", many) + "x"),
		"dimensions":     inMain("int a" + strings.Repeat("[1]", many)),
		"array":          inMain("vec4 a[1000000]"),
		"implicit array": inMain("vec4 a[]; a[2000000000]"),
		"structs":        inMain("struct S0 { int a; };" + doubling(40, "struct S%d { S%d a, b; };")),
		"constants": inMain("struct S0 { vec4 v; }; const S0 c0 = S0(vec4(0));" +
			doubling(17, "struct S%d { S%d a, b; }; const S%[1]d c%[1]d = S%[1]d(c%[2]d, c%[2]d);") + strings.Repeat("{ const S17 c = S17(c16, c16); }", 8)),
		"uniforms":  doubling(100, "uniform float u%d_%d[16000];") + "void main() {}",
		"macros":    "#define M0 ;\n" + doubling(40, "#define M%d M%d M%[2]d\n") + "M40",
		"arguments": "#define F(x) x\n" + strings.Repeat("F(", many) + strings.Repeat(")", many),
		"condition": "#if " + strings.Repeat("(", many),
		"calls":     "void f0() {}" + doubling(2000, "void f%d() { f%d(); }") + "void main() {}",
		"source":    strings.Repeat(" ", 17<<20),
	} {
		_, err := compile(false, fs(text))
		if err == nil || !strings.Contains(err.Error(), "limit") && !strings.Contains(err.Error(), " deep") {
			t.Errorf("%s: got %v, want an error that names a limit", name, err)
		}
	}
}

func TestEditorsMakeNoDifference(t *testing.T) {
	const clean = "#version 120\n// cafe\n#define A(x) \\\n (x)\nvoid main() { gl_FragColor = A(gl_Color); }\n"
	want := mustCompile(t, fs(clean)).String()
	for _, text := range []string{
		"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "cafe", "caf\xe9"), "\n\n" + strings.TrimSpace(clean),
	} {
		if got := mustCompile(t, fs(text)).String(); got != want {
			t.Errorf("%q gives\n%s\nand not\n%s", text, got, want)
		}
	}
}

func TestBlockLayouts(t *testing.T) {
	const members = `{ float a; vec3 b; float c; vec2 d[2]; layout(row_major) mat2x3 e; S f; layout(align = 64) double g; }`
	p := mustCompile(t, fs("#version 450\nstruct S { float x; };\nlayout(std140) uniform U "+members+" u;\n"+
		"layout(std430) buffer B "+members+" b;\nvoid main() {}"))
	for name, want := range map[string][]uint32{"u": {0, 16, 28, 32, 64, 112, 128}, "b": {0, 16, 28, 32, 48, 72, 128}} {
		var got []uint32
		for _, f := range variable(t, p, ir.Fragment, name).Type.Fields {
			got = append(got, f.Offset)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has offsets %v, want %v", name, got, want)
		}
	}
}

func TestResources(t *testing.T) {
	p := mustCompile(t, fs(`#version 450
		layout(binding = 2) uniform U { vec4 v; } u[2];
		uniform float unused, scale = 2.5;
		uniform sampler2D idle;
		layout(binding = 5) uniform sampler2D s[2];
		layout(binding = 1, offset = 8) uniform atomic_uint n;
		out vec4 c;
		void main() { c = texture(s[1], vec2(atomicCounter(n))) * u[1].v * scale; }`))
	var got []string
	for _, r := range p.Resources {
		got = append(got, fmt.Sprint(r.Name, "@", r.Binding, ":", r.Size))
	}
	if want := []string{"s[0]@5:0", "s[1]@6:0", "idle@0:0", "@0:8", "U[0]@2:16", "U[1]@3:16", "@1:12"}; !slices.Equal(got, want) {
		t.Errorf("the resources are %q, want %q", got, want)
	}
	if scale := math.Float32frombits(binary.LittleEndian.Uint32(p.Resources[3].Data)); scale != 2.5 {
		t.Errorf("the default block starts with %v, want the used uniform's 2.5", scale)
	}
}

func TestInterface(t *testing.T) {
	p := mustCompile(t, vs(`#version 450
		layout(location = 0) in dvec4 wide; layout(location = 1) in vec4 after;
		layout(location = 0, component = 2) out vec2 placed;
		layout(xfb_buffer = 1, xfb_offset = 4) out mat2 captured;
		out float dead; invariant out float named;
		void main() { placed = vec2(wide); dead = named = after.x; }`),
		fs("#version 450\nlayout(location = 0, component = 2) in vec2 other; flat in float named; out vec2 c; void main() { c = other * named; }"))
	if slot := variable(t, p, ir.Vertex, "after").Slot; slot != ir.SlotGeneric+2 {
		t.Errorf("the attribute after a dvec4 is in slot %d", slot)
	}
	if mode := variable(t, p, ir.Vertex, "dead").Mode; mode != ir.Private {
		t.Errorf("an output that nothing reads has mode %s", mode)
	}
	out, in := variable(t, p, ir.Vertex, "named"), variable(t, p, ir.Fragment, "named")
	if out.Slot != in.Slot || in.Slot == ir.SlotGeneric || out.Interp != ir.Flat || out.Flags&ir.Invariant == 0 {
		t.Errorf("the two ends of a varying are %+v and %+v", out, in)
	}
	slot := variable(t, p, ir.Vertex, "captured").Slot
	want := []ir.Capture{{Slot: slot, Count: 2, Buffer: 1, Offset: 4}, {Slot: slot + 1, Count: 2, Buffer: 1, Offset: 12}}
	if !slices.Equal(p.Captures, want) || p.CaptureStrides[1] != 20 {
		t.Errorf("captures are %v with strides %v", p.Captures, p.CaptureStrides)
	}
}

func TestOnlyReachedFunctionsAreLowered(t *testing.T) {
	p := mustCompile(t, fs("void idle() {} void used() {} void main() { used(); if (false) idle(); }"))
	if funcs := p.Shader(ir.Fragment).Funcs; len(funcs) != 2 || funcs[1].Name != "used" {
		t.Errorf("got\n%s", p)
	}
}

func TestOnlyReachedVariablesNeedPlaces(t *testing.T) {
	p := mustCompile(t, vs("void main() {}"), fs(`varying vec4 unmatched; uniform float idle, direct, early;
		float f() { return early; } float g = f();
		void never() { gl_FragColor = unmatched * idle; }
		void main() { gl_FragColor = vec4(direct, g, 0, 0); }`))
	if offset := variable(t, p, ir.Fragment, "idle").Offset; offset != 8 {
		t.Errorf("a uniform that main cannot reach is at offset %d, ahead of one that it can", offset)
	}
}

func TestOnlyESRelaxesPrecision(t *testing.T) {
	const body = "varying mediump float m; varying highp float h; void main() { gl_FragColor.x = m * m + h; gl_FragColor *= 2.0; }"
	for version, want := range map[string]int{"100": 2, "130": 0} {
		f, relaxed := mustCompile(t, fs("#version "+version+"\n"+body)).Shader(ir.Fragment).Entry(), 0
		for v := range f.End() {
			if f.Inst(v).Flags&ir.Relaxed != 0 {
				relaxed++
			}
		}
		if relaxed != want {
			t.Errorf("version %s has %d relaxed operations, want %d", version, relaxed, want)
		}
	}
}

func TestWarmCompileDoesNotAllocate(t *testing.T) {
	p := &front.Program{Sources: []front.Source{
		vs("#version 330\nin vec4 p; uniform mat4 m; out vec2 uv; void main() { gl_Position = m * p; uv = p.xy; }"),
		fs("#version 330\n#define HALF(x) (x * 0.5)\nin vec2 uv; uniform sampler2D s; out vec4 c;\n" +
			"vec4 f(vec2 v) { return texture(s, v); } void main() { for (int i = 0; i < 4; i++) c += f(HALF(uv)); }"),
	}}
	var f glsl.Frontend
	var out ir.Program
	if n := testing.AllocsPerRun(5, func() { _ = f.Compile(p, &out) }); n > 0 || out.Shader(ir.Fragment) == nil {
		t.Errorf("%v allocations", n)
	}
}

func TestClaims(t *testing.T) {
	if !glsl.HasExtension("GL_OES_texture_3D", false) || glsl.HasExtension("GL_X", true) || glsl.HasExtension("GL_EXT_buffer_reference", false) {
		t.Error("the extensions are misreported")
	}
	if err := new(glsl.Frontend).Check(new(vs("void helper() {}")), true); err != nil {
		t.Errorf("a source needs no main on its own, but: %v", err)
	}
}
