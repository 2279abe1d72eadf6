package verify

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver/vkd3d"
)

func checkText(t *testing.T, c *Checker, text string) Verdict {
	t.Helper()
	s, err := corpus.Parse("test.shader_test", text)
	if err != nil {
		t.Fatal(err)
	}
	return c.Check(t.Context(), s)
}

func eachScript(t *testing.T, test func(t *testing.T, text string)) {
	paths, _ := filepath.Glob("testdata/scripts/*.shader_test")
	for _, path := range paths {
		text, err := corpus.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, text) })
	}
}

// beyond lists the scripts that a target cannot run: they blend in the shader, set OpenGL's depth
// texture mode, have atomics on floats, or need more than OpenGL ES 3.0.
var beyond = map[string][]string{
	"spirv":   {"blend.shader_test", "blend_behind.shader_test", "depth_mode.shader_test", "float_edges.shader_test"},
	"dxil":    {"depth_mode.shader_test", "float_edges.shader_test", "stages.shader_test"},
	"rogue":   {"helpers.shader_test", "stages.shader_test"},
	"vivante": {"helpers.shader_test", "samples.shader_test", "stages.shader_test"},
	"mali400": {
		"compute.shader_test", "depth_mode.shader_test", "effects.shader_test", "feedback.shader_test", "float_edges.shader_test",
		"helpers.shader_test", "samples.shader_test", "stages.shader_test", "textures.shader_test",
	},
}

// lacksVkd3d reports whether DXIL was not executed because that translator is absent or falls short.
func lacksVkd3d(v Verdict) bool {
	return v.Status == Skipped && strings.Contains(v.Reason, vkd3d.Program)
}

func TestScriptsPass(t *testing.T) {
	checkers := []*Checker{{Target: Interpreter, Options: compiler.Options{Validate: true}}}
	for _, target := range compiler.Targets() {
		for _, spill := range []bool{false, true} {
			checkers = append(checkers, &Checker{Target: target.Name, Options: compiler.Options{Validate: true, ForceSpill: spill}})
		}
	}
	eachScript(t, func(t *testing.T, text string) {
		for _, c := range checkers {
			if slices.Contains(beyond[c.Target], filepath.Base(t.Name())) {
				continue
			}
			if v := checkText(t, c, text); v.Status != Passed && v.Reason != fixedBlending && !lacksVkd3d(v) {
				t.Error(v.Line(t.Name(), c.Target))
			}
		}
	})
}

func TestEveryProbeCanFail(t *testing.T) {
	lastNumber := regexp.MustCompile(`(?m)^(?:probe|relative probe|verify) .* ([\d.]+)\)?$`)
	c := &Checker{Target: Interpreter}
	eachScript(t, func(t *testing.T, text string) {
		for _, at := range lastNumber.FindAllStringSubmatchIndex(text, -1) {
			v := checkText(t, c, text[:at[2]]+"7"+text[at[3]:])
			if v.Status != Failed || !strings.Contains(v.Reason, "expected") || !strings.Contains(v.Reason, "the pass frontend") {
				t.Errorf("changing %q gives %+v", text[at[0]:at[1]], v)
			}
		}
	})
}

func TestVerdictsOnOddScripts(t *testing.T) {
	const shaders = "[vertex shader passthrough]\n[fragment shader]\nuniform float x;\nvoid main() { gl_FragColor = vec4(x); }\n"
	for name, c := range map[string]struct {
		text   string
		status Status
		reason string
	}{
		"missing extension": {"[require]\nGL_XYZ_nothing\n" + shaders + "[test]\n", Skipped, "GL_XYZ_nothing"},
		"limit":             {"[require]\nINT GL_MAX_SAMPLES >= 64\n" + shaders + "[test]\n", Skipped, "GL_MAX_SAMPLES"},
		"API query":         {shaders + "[test]\nverify program_query GL_ACTIVE_UNIFORMS 1\n", Skipped, "API"},
		"refused":           {"[fragment shader]\nvoid other() {}\n[test]\nlink error\n", Passed, ""},
		"not refused":       {shaders + "[test]\nlink error\n", Failed, "links"},
		"unknown command":   {shaders + "[test]\npaint it black\n", Failed, "line 6: unknown command"},
		"unknown uniform":   {shaders + "[test]\nuniform float y 1\n", Failed, "no uniform y"},
		"wrong type":        {shaders + "[test]\nuniform vec2 x 1 1\n", Failed, "another type"},
		"not a number":      {shaders + "[test]\ndraw rect a b c d\n", Failed, "not a number"},
		"probe outside":     {shaders + "[test]\nprobe rgb 250 0 0 0 0\n", Failed, "outside"},
		"huge texture":      {shaders + "[test]\ntexture junk 2DArray 0 (4096, 4096, 4096)\n", Failed, "up to"},
		"huge draw":         {shaders + "[test]\ndraw arrays GL_POINTS 0 2000000000\n", Failed, "up to"},
	} {
		if v := checkText(t, &Checker{Target: Interpreter}, c.text); v.Status != c.status || !strings.Contains(v.Reason, c.reason) {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

// Any verdict will do for a damaged script, but a panic or a hang will not.
func TestDamagedScriptsGetAVerdict(t *testing.T) {
	junk := []string{"", "0", "-1", "3", "17", "300", "nan", "-inf", "1e30", "4294967295", "x[", "x.y[9]", "a/b/c", "\n"}
	words := regexp.MustCompile(`[^\s(),]+`)
	random := rand.New(rand.NewPCG(1, 2))
	c := &Checker{Target: Interpreter}
	eachScript(t, func(t *testing.T, text string) {
		start := strings.Index(text, "[test]") + len("[test]")
		if data := strings.Index(text, "[vertex data]"); data >= 0 {
			start = data
		}
		places := words.FindAllStringIndex(text[start:], -1)
		for range 60 {
			at := places[random.IntN(len(places))]
			damaged := text[:start+at[0]] + junk[random.IntN(len(junk))] + text[start+at[1]:]
			if s, err := corpus.Parse("test.shader_test", damaged); err == nil {
				if v := c.Check(t.Context(), s); v.Status != Passed && v.Reason == "" {
					t.Errorf("no reason is given for\n%s", damaged)
				}
			}
		}
	})
}

func TestShadersThatCanBlendCompareOnEveryTarget(t *testing.T) {
	text, err := corpus.Read("testdata/scripts/blend.shader_test")
	if err != nil {
		t.Fatal(err)
	}
	shaders, _, _ := strings.Cut(text, "[test]")
	for _, target := range compiler.Targets() {
		if v := checkText(t, &Checker{Target: target.Name}, shaders); v.Status != Passed && !lacksVkd3d(v) {
			t.Error(v.Line(t.Name(), target.Name))
		}
	}
}
