package mali400_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A program is the text of a vertex and a fragment shader.
type program [2]string

// inStage returns a program in which one stage runs some code. That computes o from the inputs a and b,
// the uniforms u[4] and n, and the sampler s.
func inStage(stage ir.Stage, version, body string) program {
	version = "#version " + version + "\n"
	common := version + "#extension GL_ARB_shader_texture_lod : enable\nuniform vec4 u[4]; uniform int n; uniform sampler2D s;"
	if stage == ir.Vertex {
		return program{
			common + "attribute vec4 a, b; void main() { vec4 o;" + body + "gl_Position = o; }",
			version + "void main() { gl_FragColor = vec4(0.25); }",
		}
	}
	return program{
		version + "attribute vec4 p, q; varying vec4 a, b; void main() { gl_Position = p + q; a = p; b = q; }",
		common + "varying vec4 a, b; void main() { vec4 o;" + body + "gl_FragColor = o; }",
	}
}

// compile returns a program's IR as the front end built it, and what the back end made of that.
func (p program) compile(tb testing.TB, forceSpill bool) (*ir.Program, compiler.TargetResult) {
	tb.Helper()
	var source *ir.Program
	result, err := new(compiler.Compiler).Compile(tb.Context(), &compiler.Program{Sources: []compiler.Source{
		{Name: "vertex", Stage: ir.Vertex, Language: front.GLSL, Text: p[0]},
		{Name: "fragment", Stage: ir.Fragment, Language: front.GLSL, Text: p[1]},
	}}, compiler.Options{Targets: []string{"mali400"}, Validate: true, ForceSpill: forceSpill, Observe: func(s compiler.Snapshot) {
		if source == nil {
			source = new(ir.Program)
			source.CopyFrom(s.Program)
		}
	}})
	if err != nil {
		tb.Fatal(err)
	}
	return source, result.Targets[0]
}

func referenceOf(source *ir.Program) *trial.Reference {
	reference := trial.NewReference(source)
	reference.FloatIntegers, reference.Projects = true, true
	reference.KeepW()
	return reference
}

// check runs binaries in the simulator against the interpreter, in halves and then widened.
func check(t *testing.T, source *ir.Program, binaries []compiler.Binary) {
	t.Helper()
	executor, err := compiler.Simulate("mali400", binaries)
	if err != nil {
		t.Fatal(err)
	}
	reference := referenceOf(source)
	if err := errors.Join(reference.InHalves().Check(trial.Candidate{Executor: executor}),
		reference.Check(trial.Candidate{Executor: executor.(gpu.Narrow).Widened()}), reference.Inconclusive()); err != nil {
		t.Error(err)
	}
}

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// crowded keeps n vectors live at once.
func crowded(n int) string {
	return "o = a;" + repeated(n, "vec4 v%[1]d = o = min(o.yzwx, b + 0.%[1]d1);") + repeated(n, "o = max(-o, v%d) + u[1];")
}

// A testCase is some code, with a part of its listing and the most instructions that it may take, if that matters.
type testCase struct {
	body, want string
	most       int64
}

// eitherStage holds what both processors must get right.
var eitherStage = map[string]string{
	"rounding":  "o = trunc(a * 9.0) + roundEven(b * 9.0) + ceil(a) * sign(b) + fract(u[0]);",
	"functions": "o = vec4(sin(a.x * 3.0), cos(a.y), pow(abs(b.x) + 0.5, 1.7), sqrt(abs(a.z))) / (abs(b) + 1.0);",
	"logic":     "o = vec4(a.x < b.x ^^ a.y >= b.y, n == 2 || a.z > 0.5, !(n != 1), a.w > b.w ? 3.0 : -0.5);",
	"division":  "int i = int(a.x * 50.0) - 9; o = vec4(i / 7, i / (n * n + 1), abs(i) % 5, 100 / (abs(i) + 1));",
	"bits":      "int i = int(a.x * 50.0) - 9; o = vec4(i & 0x35, (i | 6) ^ 17, i >> (n & 3), (i & 7 & n) + (~i << 2));",
	"table":     "o = u[n & 3] + u[int(min(abs(a.x) * 4.0, 3.0))].y + u[1][n & 3];",
	"swap in a loop": `vec4 x = a, y = b;
		for (int i = 0; i < (n & 7); i++) { vec4 z = x; x = y.yzwx; y = z; if (x.x > 0.5) continue; y += 1.0; } o = x - y;`,
	"copies before a branch": "o = (a.w < 0.3 ? b.zxzx : u[n & 3].yywx) + (b + 0.51);",
	"nested loops": `o = a; for (int i = 0; i < (n & 3); i++) { for (int j = i; j < (n & 7); j++) {
		if (o.x > 3.0) break; o += b.wzyx; } o = o.yzwx * u[2]; }`,
	"array of vectors": "vec4 v[20]; for (int i = 0; i < 20; i++) v[i] = a * float(i); v[n & 15] = b; o = v[(n * 3 & 15) + 1];",
	"array of scalars": "float v[40]; for (int i = 0; i < 40; i++) v[i] = a.x * float(i); v[n & 31] = b.x; o = vec4(v[n * 3 & 31]);",
}

var ownStage = map[ir.Stage]map[string]testCase{
	ir.Vertex: {
		"transform":          {"o = mat4(u[0], u[1], u[2], u[3]) * a;", "complex1", 16},
		"unit w":             {"o = vec4(a.xy, 0, 1);", "/v0.x", 2},
		"registers":          {crowded(10), "/$9", 0},
		"temporaries":        {crowded(19), "/t[addr0]", 0},
		"many indices":       {"o = a;" + repeated(6, "o += u[int(abs(a.x * b.y) * %d.5) & 3];"), "addr3", 0},
		"two rows of inputs": {"o = a * b + u[0] * u[3].wzyx;", "a1.x", 0},
	},
	ir.Fragment: {
		"one trip":    {"o = texture2D(s, a.zw) * u[0] + u[0].x;", "0.xy, texld 0, load.u 0, mul.v0 ", 1},
		"normalize":   {"o = vec4(a.xyz * inversesqrt(dot(a.xyz, a.xyz) + 1.0), 1);", "sum3", 3},
		"projection":  {"o = texture2DProj(s, vec4(a.xy, 0, abs(a.w) + 1.0));", "perspective.z", 2},
		"select":      {"o = a.x < b.y ? a : u[0];", "sel.v1", 2},
		"modifiers":   {"o = clamp(-abs(a) * b, 0.0, 1.0);", "mul.sat", 2},
		"loads again": {crowded(4) + "o += a;", "load.v", 0},
		"spills":      {crowded(9), "store.t", 0},
		"two rows":    {"o = u[0] * u[1] + a;", "mov", 2},
		"discard":     {"o = dFdx(a) + texture2D(s, b.xy); if (a.x < b.x) discard;", "discard, stop", 0},
		"early discard": {"if (a.x > 0.9) discard; o = a;" + repeated(24, "vec4 v%[1]d = texture2D(s, b.xy * 0.0%[1]d1) + a;") +
			repeated(24, "o = max(-o, v%d);") + repeated(24, "o += v%d * 0.125;"), "store.t", 0},
		"depth and facing": {"o = gl_FrontFacing ? gl_FragCoord : a; gl_FragDepth = b.x;", "gl_FrontFacing", 0},
		"levels":           {"o = texture2DLod(s, a.xy, b.x) + texture2D(s, b.xy, 1.0) + texture2DLod(s, vec2(0.25), 0.0);", "texld.b", 0},
		"texels":           {"o = texelFetch(s, ivec2(n & 1, 1), n & 2) + texelFetch(s, ivec2(abs(a.xy)), 0);", "unfiltered", 0},
	},
}

func TestShaders(t *testing.T) {
	for i, stage := range [...]ir.Stage{ir.Vertex, ir.Fragment} {
		cases := ownStage[stage]
		for name, body := range eitherStage {
			cases[name] = testCase{body: body}
		}
		for name, c := range cases {
			t.Run(stage.String()+"/"+name, func(t *testing.T) {
				for _, forceSpill := range [...]bool{false, true} {
					source, result := inStage(stage, "130", c.body).compile(t, forceSpill)
					if result.Err != nil {
						t.Fatal(result.Err)
					}
					listing, _ := compiler.Disassemble("mali400", result.Binaries[i])
					if !forceSpill && (!strings.Contains(listing, c.want) || c.most > 0 && result.Binaries[i].Stats[0] > c.most) {
						t.Errorf("want %q and at most %d instructions:\n%s", c.want, c.most, listing)
					}
					check(t, source, result.Binaries)
				}
			})
		}
	}
}

func TestVaryingsWithoutPerspective(t *testing.T) {
	source, result := program{
		"#version 130\nin vec4 p, q; noperspective out vec4 l; void main() { gl_Position = p; l = q * q; }",
		"#version 130\nnoperspective in vec4 l; void main() { gl_FragColor = l; }",
	}.compile(t, false)
	check(t, source, result.Binaries)
}

func TestLimitsAreNamed(t *testing.T) {
	for feature, p := range map[string]program{
		"512 instructions": inStage(ir.Vertex, "130", "o = a;"+repeated(300, "o = min(o.yzwx * b, %d.0);")),
		"vertex shader":    inStage(ir.Vertex, "130", "o = texture2DLod(s, a.xy, 0.0);"),
		"bits":             inStage(ir.Fragment, "130", "o = vec4(n & int(a.x));"),
	} {
		_, result := p.compile(t, false)
		if refusal, ok := errors.AsType[*compiler.UnsupportedError](result.Err); !ok || !strings.Contains(refusal.Feature, feature) {
			t.Errorf("got %v, want %q", result.Err, feature)
		}
	}
}

// checkHazards breaks right programs in every place where it is plain how, and expects the checkers to notice.
// It returns how often it did so.
func checkHazards(t *testing.T, binaries []compiler.Binary) (broken int) {
	t.Helper()
	vertex, _ := gp.Decode(binaries[0].Code)
	pixel, _ := pp.Decode(binaries[1].Code)
	refused := func(what string, i int, err error) {
		if broken++; err == nil {
			t.Errorf("instruction %d passes with %s", i, what)
		}
	}
	for i, in := range pixel {
		for what, edit := range map[string]func(*pp.Inst) bool{
			"no sync":        func(in *pp.Inst) bool { in.Sync = !in.Sync; return !in.Sync },
			"no stop":        func(in *pp.Inst) bool { in.Stop = false; return i == len(pixel)-1 && in.Branch.Cond != pp.Always },
			"a short fetch":  func(in *pp.Inst) bool { in.NextWords--; return !in.Stop && in.Branch.Cond != pp.Always },
			"a stray branch": func(in *pp.Inst) bool { in.Branch.Offset = 1; return in.Branch.Cond != 0 },
			"no product": func(in *pp.Inst) bool {
				in.Units &^= 1 << pp.VectorMul
				return in.At(pp.VectorAdd).FromProduct
			},
		} {
			if edit(&pixel[i]) {
				refused(what, i, pp.Check(pixel))
			}
			pixel[i] = in
		}
	}
	for i := 1; i < len(vertex); i++ {
		in, before := &vertex[i], vertex[i-1]
		for u := range gp.NoUnit {
			for n, s := range in.Operands(u) {
				if _, age := s.Maker(n == 1); age == 1 {
					vertex[i-1] = gp.Nop()
					refused("its operand gone", i, gp.Check(vertex))
				} else if s&^3 == gp.Port1 && before.Makes(gp.Add0) {
					vertex[i-1].Stores[s%4/2] = gp.Store{From: [2]gp.Unit{gp.Add0, gp.Add0}, Index: in.Port[1]}
					refused("a register in flight", i, gp.Check(vertex))
				}
				vertex[i-1] = before
			}
		}
	}
	return broken
}

func TestBrokenProgramsAreRefused(t *testing.T) {
	p := inStage(ir.Fragment, "130", eitherStage["nested loops"]+"o = o * texture2D(s, a.xy) + dFdy(b);")
	p[0] = strings.Replace(p[0], "p + q", "p / length(p * q + p.wzyx) * q.yxwz + p * p", 1)
	_, result := p.compile(t, false)
	if broken := checkHazards(t, result.Binaries); broken < 20 {
		t.Errorf("only %d faults were tried", broken)
	}
}

func TestSimulatorFailsOnUnwrittenLanes(t *testing.T) {
	source, result := inStage(ir.Fragment, "130", "o = a * u[0];").compile(t, false)
	code, _ := pp.Decode(result.Binaries[1].Code)
	code[0].Varying.Dst.Mask = 0b0111
	result.Binaries[1].Code = pp.Encode(code)
	executor, err := compiler.Simulate("mali400", result.Binaries)
	if err == nil {
		err = referenceOf(source).InHalves().Check(trial.Candidate{Executor: executor})
	}
	if err == nil || !strings.Contains(err.Error(), "nothing has written") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkGrowth shows that time follows size, for some shapes of fragment shader.
func BenchmarkGrowth(b *testing.B) {
	for name, body := range map[string]func(int) string{
		"straight": func(n int) string { return "o = a;" + repeated(n, "o = min(o.yzwx * b, %d.5) + u[2];") },
		"branches": func(n int) string { return "o = a;" + repeated(n, "if (o.x > %d.5) o = texture2D(s, o.yz);") },
		"loops":    func(n int) string { return "o = a;" + repeated(n, "while (o.x > %d.5) o = o.yzwx * b;") },
		"discards": func(n int) string { return "o = a;" + repeated(n, "o = texture2D(s, o.yz); if (o.x > %d.5) discard;") },
		"pressure": func(n int) string { return crowded(n / 10) },
	} {
		for _, size := range [...]int{400, 4000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				p := inStage(ir.Fragment, "130", body(size))
				for b.Loop() {
					if _, result := p.compile(b, false); result.Err != nil {
						b.Fatal(result.Err)
					}
				}
			})
		}
	}
}
