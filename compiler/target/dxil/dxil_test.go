package dxil_test

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver/vkd3d"
	"github.com/shaderdb/shaderdb/harness/verify"
)

func shader(stage ir.Stage, text string) compiler.Source {
	return compiler.Source{Name: "test", Stage: stage, Text: "#version 450\n" + text}
}

func alone(stage ir.Stage, text string) *compiler.Program {
	return &compiler.Program{Sources: []compiler.Source{shader(stage, text)}, Separable: true}
}

func tryCompile(t testing.TB, p *compiler.Program, options compiler.Options) ([]compiler.Binary, error) {
	t.Helper()
	options.Targets, options.Validate = []string{"dxil"}, true
	result, err := compiler.Compile(t.Context(), p, options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Targets[0].Binaries, result.Targets[0].Err
}

func compile(t testing.TB, p *compiler.Program, options compiler.Options) []compiler.Binary {
	t.Helper()
	binaries, err := tryCompile(t, p, options)
	if err != nil {
		t.Fatal(err)
	}
	return binaries
}

func listing(t *testing.T, b compiler.Binary) string {
	t.Helper()
	text, err := compiler.Disassemble("dxil", b)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func eachScript(t *testing.T, test func(t *testing.T, s *corpus.Script)) {
	files, err := corpus.Find("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(file.Path, func(t *testing.T) {
			s, err := corpus.Load(file.Path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, s)
		})
	}
}

func TestScriptsPassThroughVkd3d(t *testing.T) {
	if _, err := exec.LookPath(vkd3d.Program); err != nil {
		t.Skip(vkd3d.Program, "is not installed")
	}
	eachScript(t, func(t *testing.T, s *corpus.Script) {
		switch v := (&verify.Checker{Target: "dxil"}).Check(t.Context(), s); v.Status {
		case verify.Failed:
			t.Error(v.Reason)
		case verify.Skipped:
			t.Skip(v.Reason)
		}
	})
}

// TestNeighboursAgree holds each input to the output of the stage before, as Direct3D does when it builds a pipeline.
func TestNeighboursAgree(t *testing.T) {
	eachScript(t, func(t *testing.T, s *corpus.Script) {
		p, err := s.Program()
		if err != nil {
			t.Fatal(err)
		}
		binaries := compile(t, p, compiler.Options{})
		for i := 1; i < len(binaries); i++ {
			agree(t, binaries[i-1], binaries[i])
		}
	})
	vertex := alone(ir.Vertex, `layout(location = 2) out vec2 a; layout(location = 5) flat out ivec3 b; layout(location = 7) out vec4 part;
		out gl_PerVertex { vec4 gl_Position; }; void main() { gl_Position = vec4(1); a = vec2(1); part.x = 1; b = ivec3(gl_VertexID); }`)
	fragment := alone(ir.Fragment, `layout(location = 5) flat in ivec3 b; layout(location = 7) in vec4 part; out vec4 c;
		void main() { c = gl_FragCoord + b.z + part.y; }`)
	agree(t, compile(t, vertex, compiler.Options{})[0], compile(t, fragment, compiler.Options{})[0])
}

func agree(t *testing.T, producer, consumer compiler.Binary) {
	t.Helper()
	for _, in := range consumer.State.(*dxil.State).Inputs {
		made := in.Semantic == container.IsFrontFace || in.Row == container.Unpacked
		if !made && !slices.ContainsFunc(producer.State.(*dxil.State).Outputs, func(out dxil.Varying) bool {
			return out.Name == in.Name && out.Index == in.Index && out.Type == in.Type && out.Row == in.Row && out.Column == in.Column && out.Columns >= in.Columns
		}) {
			t.Errorf("the %v shader has no output for %+v", producer.Stage, in)
		}
	}
}

const (
	computeHead = "layout(local_size_x = 8) in; layout(std430, binding = 0) buffer B { "
	color       = "layout(location = 0) in vec3 at; layout(location = 0) out vec4 c; "
	subgroups   = "#extension GL_KHR_shader_subgroup_arithmetic : require\n#extension GL_KHR_shader_subgroup_clustered : require\n"
)

// TestListings checks the choice of instructions, models and bindings. A text that starts with ! must be absent.
func TestListings(t *testing.T) {
	for _, c := range []struct {
		name   string
		stage  ir.Stage
		source string
		want   []string
	}{
		{"doubles need no integers", ir.Compute, computeHead + "double d[]; }; void main() { d[0] = d[1] - d[2]; }",
			[]string{"MakeDouble", "SplitDouble", "fsub fast double", "; needs doubles", "!needs 64-bit", "!double extensions"}},
		{"packed halves need no 16-bit types", ir.Compute, computeHead + "uint u; vec2 v; }; void main() { u = packHalf2x16(v + unpackHalf2x16(u)); }",
			[]string{"model 6.0", "LegacyF32ToF16", "LegacyF16ToF32", "!16-bit"}},
		{"precise arithmetic is marked", ir.Compute, computeHead + "float f[]; }; void main() { precise float x = sqrt(f[0]) * f[1] + f[2]; f[3] = x; }",
			[]string{"fmul float", "fadd float", "!dx.precise !{", "!fast"}},
		{"shift counts wrap", ir.Compute, computeHead + "uint u[]; }; void main() { u[0] <<= u[1]; }", []string{", 31\n", "shl i32"}},
		{"shared floats are not cast", ir.Compute, computeHead + "float f[]; }; shared float s[8];" +
			"void main() { s[gl_LocalInvocationIndex] = f[0]; barrier(); f[1] = s[3]; }",
			[]string{"addrspace(3) global [8 x float]", "@dx.op.barrier(i32 80, i32 9)", "!bitcast"}},
		{"sums have wave operations", ir.Compute, subgroups + computeHead + "int n[]; }; void main() { n[1] = subgroupInclusiveAdd(n[0]) + subgroupMax(n[2]); }",
			[]string{"WavePrefixOp", "WaveActiveOp", "; needs wave operations", "!phi"}},
		{"a wave op before a break stays in its loop", ir.Compute, subgroups + computeHead + "int n[]; };" +
			"void main() { for (int i = 0; ; i++) if (n[i] == gl_LocalInvocationIndex) { n[i] = subgroupAdd(i); break; } }",
			[]string{"@dx.break.cond"}},
		{"a loop has a way out", ir.Compute, computeHead + "int n; }; void main() { for (;;) atomicAdd(n, 1); }", []string{"br i1 true"}},
		{"an array has a space, and other bindings their numbers", ir.Fragment, "#extension GL_EXT_nonuniform_qualifier : require\n" + color +
			"layout(set = 1, binding = 2) uniform sampler2D many[]; layout(set = 1, binding = 3) uniform sampler2D one;" +
			"layout(push_constant) uniform P { vec4 tint; };" +
			"void main() { c = tint * texture(many[nonuniformEXT(int(at.z))], at.xy) + texture(one, at.xy); }",
			[]string{"t0 on, space 769", "s0 on, space 769", "t3, space 1", "s3, space 1", "b0, space 240", "i1 true)  ; CreateHandle"}},
		{"a sampler that compares and does not has two views", ir.Fragment, color + "layout(binding = 4) uniform sampler2DShadow s;" +
			"void main() { c = vec4(texture(s, at), textureQueryLod(s, at.xy), 1); }",
			[]string{"s4, space 0", fmt.Sprint("s4, space ", dxil.ViewSpaces), "SampleCmp\n", "CalculateLOD", "model 6.0"}},
		{"a later model has later handles", ir.Fragment, color + "layout(binding = 0) uniform sampler2DShadow s; void main() { c = vec4(textureLod(s, at, at.x)); }",
			[]string{"model 6.7", "SampleCmpLevel\n", "AnnotateHandle", "!; CreateHandle\n"}},
		{"a row is read once", ir.Fragment, color + "layout(binding = 0) uniform U { vec4 rows[9]; }; void main() { c = rows[int(at.x) + 1]; }",
			[]string{"CBufferLoadLegacy", "!select", "!shl", "!lshr"}},
		{"an input is evaluated where each read asks", ir.Fragment, color + "void main() { c = vec4(interpolateAtCentroid(at).x, interpolateAtOffset(at, at.xy).y, 0, 1); }",
			[]string{"EvalCentroid", "EvalSnapped", "LoadInput"}},
		{"the first vertex is added", ir.Vertex, "void main() { gl_Position = vec4(gl_VertexIndex); }",
			[]string{"SV_VertexID", "b0, space 241: system values"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := listing(t, compile(t, alone(c.stage, c.source), compiler.Options{Vulkan: true})[0])
			for _, want := range c.want {
				part, absent := strings.CutPrefix(want, "!")
				if absent = absent && !strings.HasPrefix(part, "dx."); strings.Contains(text, part) == absent {
					t.Errorf("%q does not hold of\n%s", want, text)
				}
			}
		})
	}
}

func TestRefusalsNameWhatIsLacking(t *testing.T) {
	const hull = "layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = gl_PatchVerticesIn; }"
	patches := &compiler.Program{Separable: true, Sources: []compiler.Source{
		shader(ir.TessControl, hull), shader(ir.TessEval, "layout(isolines) in; out gl_PerVertex { vec4 gl_Position; }; void main() { gl_Position = vec4(1); }"),
	}}
	variable := alone(ir.Compute, "#extension GL_ARB_compute_variable_group_size : require\nlayout(local_size_variable) in; void main() {}")
	for want, p := range map[string]*compiler.Program{
		"point sprites":    alone(ir.Fragment, "out vec2 c; void main() { c = gl_PointCoord; }"),
		"32 KiB":           alone(ir.Compute, computeHead+"int n; }; shared int s[9000]; void main() { n = atomicAdd(s[n], 1); }"),
		"their domain":     alone(ir.TessControl, hull),
		"patch-vertices":   patches,
		"key workgroup":    variable,
		"1,024 components": alone(ir.Geometry, "layout(points) in; layout(points, max_vertices = 200) out; out vec4 a, b; void main() { a = b = vec4(1); EmitVertex(); }"),
	} {
		_, err := tryCompile(t, p, compiler.Options{})
		if refusal, ok := errors.AsType[*compiler.UnsupportedError](err); !ok || !strings.HasPrefix(refusal.Feature, "Direct3D lacks ") || !strings.Contains(refusal.Feature, want) {
			t.Errorf("want a refusal for %s, got %v", want, err)
		}
	}
	if got := compile(t, patches, compiler.Options{Variant: []string{"patch-vertices=7"}})[0].State.(*dxil.State); got.PatchVertices != 7 {
		t.Errorf("the patches have %d vertices", got.PatchVertices)
	}
	if got := compile(t, variable, compiler.Options{Variant: []string{"workgroup=4x2"}})[0].State.(*dxil.State); got.Threads != [3]uint32{4, 2, 1} {
		t.Errorf("the workgroups are %v", got.Threads)
	}
}

// TestLegalizingKeepsResults interprets what the legalizer leaves, for the ops that vkd3d cannot run.
func TestLegalizingKeepsResults(t *testing.T) {
	const each = "uint i = gl_LocalInvocationIndex; "
	for name, source := range map[string]string{
		"doubles": computeHead + "dvec4 d[8], e[8]; }; void main() { " + each + "e[i] = dvec4(ceil(d[i].x), fract(d[i].y), sqrt(abs(d[i].z)), trunc(d[i].w)); }",
		"fields":  computeHead + "ivec4 n[8]; }; void main() { " + each + "n[i].x = bitfieldExtract(n[i].y, n[i].z & 7, n[i].w & 15); }",
		"scans": subgroups + computeHead + "ivec4 n[8]; }; void main() { " + each +
			"n[i] = ivec4(subgroupInclusiveMin(n[i].x), subgroupClusteredAdd(n[i].y, 4), subgroupInclusiveMul(n[i].z), subgroupXor(n[i].w > 0)); }",
		"chosen textures": computeHead + "vec4 v[8]; }; uniform sampler2D a, b[2]; uniform int n;" +
			"vec4 read(sampler2D s) { return texelFetch(s, ivec2(0), 0); } void main() { " + each + "v[i] = n > 0 ? read(a) : read(b[n & 1]); }",
	} {
		t.Run(name, func(t *testing.T) {
			var before, after ir.Program
			compile(t, alone(ir.Compute, source), compiler.Options{Observe: func(s compiler.Snapshot) {
				if s.Pass == "frontend" {
					before.CopyFrom(s.Program)
				} else if s.Program != nil {
					after.CopyFrom(s.Program)
				}
			}})
			reference := trial.NewReference(&before)
			if err := errors.Join(after.Validate(), reference.Check(trial.Interpreted(&after)), reference.Inconclusive()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestDamageIsFound(t *testing.T) {
	b := compile(t, alone(ir.Vertex, "void main() { gl_Position = vec4(1); }"), compiler.Options{})[0]
	whole := b.Code
	for i := 0; i < len(whole); i += 7 {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x10
		for _, b.Code = range [][]byte{flipped, whole[:i]} {
			if _, err := compiler.Disassemble("dxil", b); err == nil {
				t.Fatalf("damage at byte %d is not found", i)
			}
		}
	}
}

// BenchmarkGrowth shows that the time for a statement stays the same as a shader grows.
func BenchmarkGrowth(b *testing.B) {
	for _, statements := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(statements), func(b *testing.B) {
			var text strings.Builder
			for i := range statements {
				fmt.Fprintf(&text, "if (c.x > %d.5) c += texture(s, c.xy) * rows[%d];\n", i, i%4000)
			}
			p := alone(ir.Fragment, "out vec4 c; uniform sampler2D s; uniform vec4 rows[4000]; void main() { c = gl_FragCoord;"+text.String()+"}")
			var c compiler.Compiler
			b.ReportAllocs()
			for b.Loop() {
				if result, err := c.Compile(b.Context(), p, compiler.Options{Targets: []string{"dxil"}}); err != nil || result.Targets[0].Err != nil {
					b.Fatal(err, result)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*statements), "ns/statement")
		})
	}
}
