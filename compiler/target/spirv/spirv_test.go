package spirv_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify"
)

func compile(t testing.TB, p *compiler.Program, vulkan bool) []compiler.Binary {
	t.Helper()
	result, err := compiler.Compile(t.Context(), p, compiler.Options{Targets: []string{"spirv"}, Vulkan: vulkan, FreezeConstants: true, Validate: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := result.Targets[0].Err; err != nil {
		t.Fatal(err)
	}
	return result.Targets[0].Binaries
}

func single(stage ir.Stage, language front.Language, text string) *compiler.Program {
	return &compiler.Program{Sources: []compiler.Source{{Name: "test", Stage: stage, Language: language, Text: text}}}
}

func listing(t *testing.T, b compiler.Binary) string {
	t.Helper()
	text, err := compiler.Disassemble("spirv", b)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// validate gives modules to Khronos's validator, where that is installed.
func validate(t *testing.T, binaries []compiler.Binary) {
	t.Helper()
	t.Run("spirv-val", func(t *testing.T) {
		if _, err := exec.LookPath("spirv-val"); err != nil {
			t.Skip("spirv-val is not installed")
		}
		folder := t.TempDir()
		for i, b := range binaries {
			path := filepath.Join(folder, fmt.Sprint(i, ".spv"))
			if err := os.WriteFile(path, b.Code, 0o666); err != nil {
				t.Fatal(err)
			}
			if said, err := exec.CommandContext(t.Context(), "spirv-val", "--target-env", "vulkan1.3", path).CombinedOutput(); err != nil {
				t.Errorf("%s\n%s", said, listing(t, b))
			}
		}
	})
}

// check compares what a file does before and after it has been written and read back.
func check(t *testing.T, s *corpus.Script, vulkan bool) {
	t.Helper()
	c := verify.Checker{Target: "spirv", Options: compiler.Options{Vulkan: vulkan, Validate: true}}
	if v := c.Check(t.Context(), s); v.Status != verify.Passed {
		t.Error(v.Line(s.Path, c.Target))
	}
}

func TestProgramsKeepTheirMeaningAndAreValid(t *testing.T) {
	files, err := corpus.Find("testdata", corpus.Starter+"classic", corpus.Starter+"deferred", corpus.Starter+"particles")
	if err != nil {
		t.Fatal(err)
	}
	var all []compiler.Binary
	for _, f := range files {
		s, err := corpus.Load(f.Path)
		if err != nil {
			t.Fatal(err)
		}
		p, err := s.Program()
		if err != nil {
			t.Fatal(err)
		}
		vulkan := strings.Contains(f.Path, "vulkan")
		all = append(all, compile(t, p, vulkan)...)
		check(t, s, vulkan)
	}
	validate(t, all)
}

var (
	operation = regexp.MustCompile(`Op(ExtInst) %\d+ %\d+ (\d+)|Op(\w+)`)
	plumbing  = strings.Fields("Function Label Load AccessChain Store Return FunctionEnd")
)

// work lists the instructions of a module's function that compute, with a number for each of GLSL's functions.
func work(text string) (names []string) {
	_, body, _ := strings.Cut(text, "OpLabel")
	for _, m := range operation.FindAllStringSubmatch(body, -1) {
		if !slices.Contains(plumbing, m[3]) {
			names = append(names, m[2]+m[3])
		}
	}
	return names
}

func TestExpressionsBecomeTheirInstructions(t *testing.T) {
	const frame = `#version 450
		layout(binding = 0) uniform In { mat4 m, n; vec4 a, b; vec3 p, q; vec2 h; float s; uint u; };
		layout(location = 0) in vec4 varying4;
		layout(location = 0) out %s result;
		void main() { result = %s; }`
	var all []compiler.Binary
	for _, c := range []struct {
		t, expression string
		want          any
	}{
		{"vec4", "a - b", "FSub"},
		{"vec4", "a * vec4(1) + 0", ""},
		{"vec4", "a * s", "VectorTimesScalar"},
		{"vec4", "m * a", "MatrixTimesVector"},
		{"vec4", "a * m", "VectorTimesMatrix"},
		{"vec4", "m * vec4(p, 1)", "CompositeConstruct MatrixTimesVector"},
		{"vec4", "transpose(transpose(m * n)) * a", "MatrixTimesMatrix MatrixTimesVector"},
		{"vec4", "vec4(a.xy, b.wz)", "VectorShuffle"},
		{"vec4", "vec4(a.x, s, a.zw)", "CompositeInsert"},
		{"vec4", "mod(a, b)", "FMod"},
		{"vec4", "fwidth(varying4)", "Fwidth"},
		{"float", "any(lessThan(a, b)) ? s : 2", "FOrdLessThan Any Select"},
		{"uint", "u << (u & 31)", "BitwiseAnd ShiftLeftLogical"},
		{"uint", "u / 7", "UDiv"},
		{"vec3", "normalize(p)", spv.GLSLNormalize},
		{"vec3", "cross(p, q)", spv.GLSLCross},
		{"vec3", "reflect(p, q)", spv.GLSLReflect},
		{"float", "length(p)", spv.GLSLLength},
		{"float", "distance(p, q)", spv.GLSLDistance},
		{"vec4", "smoothstep(0, 1, a)", spv.GLSLSmoothStep},
		{"vec4", "clamp(a, -1, 2)", spv.GLSLNClamp},
		{"vec4", "exp(a)", spv.GLSLExp},
		{"vec4", "log(a)", spv.GLSLLog},
		{"vec4", "tan(a)", spv.GLSLTan},
		{"uint", "packHalf2x16(h)", spv.GLSLPackHalf2x16},
		{"vec2", "unpackHalf2x16(u)", spv.GLSLUnpackHalf2x16},
	} {
		text := fmt.Sprintf(frame, c.t, c.expression)
		b := compile(t, single(ir.Fragment, front.GLSL, text), true)[0]
		if got := strings.Join(work(listing(t, b)), " "); got != fmt.Sprint(c.want) || strings.Count(listing(t, b), "OpCapability") != 1 {
			t.Errorf("%s became %s, not %v:\n%s", c.expression, got, c.want, listing(t, b))
		}
		s, err := corpus.Parse(c.expression+".frag", text)
		if err != nil {
			t.Fatal(err)
		}
		check(t, s, true)
		all = append(all, b)
	}
	validate(t, all)
}

func TestOpenGLProgramsGetTheDocumentedPlaces(t *testing.T) {
	p, err := corpus.Link("", "testdata/legacy.shader_test")
	if err != nil {
		t.Fatal(err)
	}
	want := &spirv.State{
		Entry: "main",
		Descriptors: []spirv.Descriptor{
			{Resource: 0, Name: "layers[0].picture"},
			{Resource: 2, Name: "layers[1].picture", Element: 1},
			{Resource: 5, Kind: ir.UniformBuffer, Binding: 5},
			{Resource: 4, Name: "film", Binding: 4},
			{Resource: 6, Kind: ir.StorageBuffer, Binding: 6},
		},
		Moved: []spirv.Moved{
			{Mode: ir.Input, Slot: ir.SlotColor, Location: 1}, {Mode: ir.Input, Slot: ir.SlotTexCoord, Location: 2},
			{Mode: ir.Output, Slot: ir.SlotBroadcastColor},
		},
		FramebufferSize: true,
	}
	got := compile(t, p, false)[1].State.(*spirv.State)
	if !reflect.DeepEqual(slices.Sorted(strings.Lines(got.String())), slices.Sorted(strings.Lines(want.String()))) {
		t.Errorf("got\n%vwant\n%v", got, want)
	}
}

// A module that is read and written again keeps its constants open, but for one that labels a case.
func TestSpecializationConstantsStayOpen(t *testing.T) {
	p, err := corpus.Link("", "testdata/vulkan_constants.comp")
	if err != nil {
		t.Fatal(err)
	}
	unasked, err := compiler.Compile(t.Context(), p, compiler.Options{Targets: []string{"spirv"}, Vulkan: true})
	if err != nil || unasked.Targets[0].Err == nil || !strings.Contains(unasked.Targets[0].Err.Error(), "constant 4") {
		t.Errorf("a constant is frozen unasked: %v, %+v", err, unasked)
	}
	first := compile(t, p, true)[0]
	if frozen := first.State.(*spirv.State).Frozen; !slices.Equal(frozen, []uint32{4}) {
		t.Errorf("the frozen constants are %v", frozen)
	}
	again := single(ir.Compute, front.SPIRV, string(first.Code))
	second := compile(t, again, false)[0]
	again.Sources[0].Specializations = []compiler.Specialization{{ID: 0, Bits: 16}, {ID: 2, Bits: 0}}
	third := compile(t, again, false)[0]
	specID := regexp.MustCompile(fmt.Sprintf(`OpDecorate %%\d+ %d (\d+)`, spv.DecorationSpecID))
	for i, b := range []compiler.Binary{first, second, third} {
		var ids []string
		for _, m := range specID.FindAllStringSubmatch(listing(t, b), -1) {
			ids = append(ids, m[1])
		}
		if slices.Sort(ids); strings.Join(ids, "") != [...]string{"0123", "0123", "3"}[i] {
			t.Errorf("module %d has the constants %v", i, ids)
		}
	}
	validate(t, []compiler.Binary{first, second, third})

	// Hardware gets the same code whether or not a portable target is compiled for too.
	var code [2][]byte
	for i, targets := range [][]string{{"xe"}, {"xe", "spirv"}} {
		result, err := compiler.Compile(t.Context(), p, compiler.Options{Targets: targets, Vulkan: true, FreezeConstants: true})
		if err != nil {
			t.Fatal(err)
		}
		code[i] = result.Targets[0].Binaries[0].Code
	}
	if !slices.Equal(code[0], code[1]) {
		t.Error("the code for xe depends on the other targets")
	}
}

func TestWhatMayFaultStaysBehindItsGuard(t *testing.T) {
	text := listing(t, compile(t, single(ir.Compute, front.GLSL, `#version 450
		layout(binding = 0) buffer B { int x, y; };
		void main() { int a = x, b = y; if (b != 0) a /= b; x = a; }`), true)[0])
	if branch := strings.Index(text, "OpBranchConditional"); branch < 0 || strings.Index(text, "OpSDiv") < branch {
		t.Errorf("the division is not guarded:\n%s", text)
	}
}

func BenchmarkStarterCorpus(b *testing.B) {
	files, _ := corpus.Find()
	var programs []*compiler.Program
	for _, f := range files {
		p, err := corpus.Link("", f.Path)
		if err != nil {
			b.Fatal(err)
		}
		programs = append(programs, p)
	}
	var c compiler.Compiler
	b.ReportAllocs()
	for b.Loop() {
		for _, p := range programs {
			if _, err := c.Compile(b.Context(), p, compiler.Options{Targets: []string{"spirv"}}); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func TestLongChainsStayWithinLimits(t *testing.T) {
	var constants, exits strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&constants, "const int c%d = c%d * c%[2]d + 1;\n", i+1, i)
		fmt.Fprintf(&exits, "if (x[%d] == 7) return; x[%d]++;\n", i, i+1)
	}
	const head = "#version 450\nlayout(binding = 0) buffer B { int x[]; }; layout(constant_id = 0) const int c0 = 1;\n"
	validate(t, compile(t, single(ir.Compute, front.GLSL, head+constants.String()+"void main() { x[0] = c1100; }"), true))

	deep := single(ir.Compute, front.GLSL, head+"void f() {"+exits.String()+"} void main() { f(); x[0] = 1; }")
	result, err := compiler.Compile(t.Context(), deep, compiler.Options{Targets: []string{"spirv"}, Vulkan: true})
	if err != nil {
		t.Fatal(err)
	}
	if _, refused := errors.AsType[*compiler.UnsupportedError](result.Targets[0].Err); !refused {
		validate(t, result.Targets[0].Binaries)
	}
}
