package ir

import (
	"os"
	"strings"
	"testing"
)

func everything(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/everything.ir")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustParse(t testing.TB, text string) *Program {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTextRoundTrips(t *testing.T) {
	want := everything(t)
	for _, text := range []string{want, "\ufeff" + strings.ReplaceAll(want, "\n", " // note\r\n")} {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("printed:\n%s", got)
		}
	}
}

func TestCopyIsIndependentAndReusesMemory(t *testing.T) {
	want := everything(t)
	original := mustParse(t, want)
	var clone Program
	if n := testing.AllocsPerRun(2, func() { clone.CopyFrom(original) }); n > 0 {
		t.Errorf("a warm copy allocates %v times", n)
	}
	original.CopyFrom(mustParse(t, "shader fragment\nvar @x: private i32\nfunc other() { store @x, 1 }"))
	if got := clone.String(); got != want {
		t.Errorf("the copy became:\n%s", got)
	}
}

func TestBadTextIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		"%a = fadd %b, 1.0":                     `line 5: unknown value "%b"`,
		"%a = fudge 1.0":                        `unknown op "fudge"`,
		"%a = load @x":                          "needs a type",
		"%a, %b = fneg 1.0":                     "2 names for 1 results",
		"break":                                 "no region to leave",
		"if true {":                             "ends too soon",
		"%a = fadd 1.0, 1":                      "fadd %0 cannot take an argument of type i32",
		"%a = fadd 1.0":                         "lacks an argument",
		"%a: f32 = flt 1.0, 2.0":                "should have the type bool",
		"%a: i64 = bitcast 1.0":                 "cannot convert",
		"%a = swizzle[y] 1.0":                   "picks a lane that is not there",
		"%a: f32 = load @x":                     "another type than its pointee",
		"%a = member[0] @x":                     "names no field",
		"store @in, 1.0":                        "read-only",
		"copy @x, @in":                          "different shapes",
		"call[main] 1":                          "does not match its callee",
		"return 1":                              "does not match the function's result",
		"if 1 {}":                               "boolean condition",
		"if true { %a = ineg 1 }\nstore @x, %a": "does not dominate",
		"loop %i = 0 { continue 1.0 }":          "other types",
		"loop %i = 0 { break }\nstore @x, %i":   "does not dominate",
		"if true { return\nstore @x, 1 }":       "follows the exit",
		"if true { return } else { return }":    "should be empty",
	} {
		_, err := Parse("shader vertex\nvar @x: private i32\nvar @in: input f32\nfunc main() {\n" + body + "\n}")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want %q", body, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything(f))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil {
			if once := p.String(); mustParse(t, once).String() != once {
				t.Errorf("does not print the same twice:\n%s", once)
			}
		}
	})
}
