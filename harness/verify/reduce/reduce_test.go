package reduce

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify/random"
)

// compilesWith is a test that a valid program passes if it matches a pattern.
func compilesWith(t *testing.T, name, pattern string) Test {
	var c compiler.Compiler
	wanted := regexp.MustCompile(pattern)
	return func(text string) (bool, error) {
		s, err := corpus.Parse(name, text)
		if err != nil || !wanted.MatchString(text) {
			return false, nil //nolint:nilerr // a broken candidate just fails the test
		}
		p, err := s.Program()
		if err == nil {
			_, err = c.Optimize(t.Context(), p, compiler.Options{})
		}
		return err == nil, nil
	}
}

func TestReduce(t *testing.T) {
	const text = `#version 330
#define TWICE(x) \
	((x) + (x))
uniform vec4 a, b; /* a [fragment shader] */
layout(location = 0) out vec4 color;
float unused(float x) { return -x; }
void main() {
	vec4 sum = TWICE(a);
	for (int i = 0; i < 4; i++) {
		if (b[i] > 0.5) sum.x += 1e-3;
		else do { sum = mix(sum, vec4(0.5) * cosh(b.wzyx - a) + sum, 0.25); } while (sum.y < 1.0);
	}
	color = sum;
}`
	got, err := Reduce(text, compilesWith(t, "a.frag", `(?s)void main.*cosh`))
	if want := "#version 330\nvoid main() {\n\tcosh(0);\n}\n"; err != nil || got != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestRandomProgramsShrinkToAFewLines(t *testing.T) {
	for seed := range uint64(6) {
		got, err := Reduce(random.Program(seed), compilesWith(t, "a.shader_test", `(?s)void main.*\* 5u`))
		if err != nil || strings.Count(got, "\n") > 12 || !strings.Contains(got, "5u") {
			t.Errorf("program %d: got %v and\n%s", seed, err, got)
		}
	}
}

func TestBrokenTextIsNoObstacle(t *testing.T) {
	for _, text := range []string{"", "}", "x ) ( { [ else", "if", "[test]\n\n{ x", "a = ; , x(", "do { x } }", "{ [vertex shader]\n x }", "x."} {
		got, err := Reduce(text, func(candidate string) (bool, error) { return strings.Contains(candidate, "x"), nil })
		if err != nil || strings.Contains(text, "x") != strings.Contains(got, "x") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestAnErrorLeavesTheBestSoFar(t *testing.T) {
	stop, tries := errors.New("stop"), 0
	got, err := Reduce("a; b; c; d;", func(string) (bool, error) {
		if tries++; tries > 2 {
			return false, stop
		}
		return true, nil
	})
	if got != "a;\nb;\n" || !errors.Is(err, stop) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLines(t *testing.T) {
	const kept = "shader fragment\nfunc main() {\n%x: f32 = load_input[slot=generic0]\n%y = fsin %x\n}\n"
	padded := strings.Replace(kept, "%y =", "%low = flt %x, 0.5\nif %low {\ndiscard_if true\n} else {\n%z = fneg %x\n}\n%y =", 1)
	if got, err := Lines(padded, compilesWith(t, "a.ir", "fsin")); err != nil || got != kept {
		t.Errorf("the error is %v, and what is left is:\n%s", err, got)
	}
}

func TestIRLosesWhatTheFailureOnlyUses(t *testing.T) {
	const text = `shader fragment
func main() {
	%x: f32 = load_input[slot=generic0]
	%y: f32 = load_input[slot=generic1]
	%sum = fadd %x, %y
	%low = flt %sum, 0.5
	%z = if %low {
		%root = fsqrt %sum
		%wave = fsin %root
		%twice = fmul %wave, %y
		yield %twice
	} else {
		discard_if true
		yield %x
	}
	store_output[slot=generic0] _, _, %z
	store_output[slot=generic1] _, _, %sum
}
`
	got, err := IR(text, compilesWith(t, "a.ir", `(?s)fsin.*store_output`))
	if err != nil || strings.Count(got, "\n\t") != 3 || !strings.Contains(got, "fsin") {
		t.Errorf("the error is %v, and what is left is:\n%s", err, got)
	}
}
