package verify

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
)

func checkAmber(t *testing.T, c *Checker, path, text string) Verdict {
	t.Helper()
	s, err := corpus.Parse(path, text)
	if err != nil {
		t.Fatal(err)
	}
	return c.Check(t.Context(), s)
}

func TestAmberScriptsPassAndCanFail(t *testing.T) {
	// What turns each script's last expectation into a wrong one.
	spoil := strings.NewReplacer("256 LT 3", "256 LT 2", "7 31", "7 30", "3.0005", "3.002", "== 0 4", "== 0 5", "-9 -9", "-9 0", "-248", "248",
		"449 449\n", "449 0\n")
	paths, _ := filepath.Glob("testdata/amber/*")
	for _, target := range []string{Interpreter, "xe", "spirv"} {
		c := &Checker{Target: target, Options: compiler.Options{Validate: true}}
		for _, path := range paths {
			t.Run(target+"/"+filepath.Base(path), func(t *testing.T) {
				text, err := corpus.Read(path)
				if err != nil {
					t.Fatal(err)
				}
				v := checkAmber(t, c, path, text)
				if v.Status == Skipped && (strings.Contains(v.Reason, "not installed") || strings.Contains(v.Reason, "Vulkan")) {
					t.Skip(v.Reason)
				}
				if v.Status != Passed {
					t.Fatal(v.Reason)
				}
				if v := checkAmber(t, c, path, spoil.Replace(text)); v.Status != Failed || !strings.Contains(v.Reason, "expected") {
					t.Errorf("with a wrong expectation: %s", v.Line(path, target))
				}
			})
		}
	}
}

func TestFaultsInAmberScripts(t *testing.T) {
	const buffer = "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 END\n"
	c := &Checker{Target: Interpreter}
	for text, want := range map[string]string{
		buffer:                                          "SKIP: a.amber (interp): an Amber script that expects nothing",
		buffer + "PIPELINE graphics p\nEND":             "SKIP: a.amber (interp): Amber scripts that draw",
		buffer + "EXPECT c IDX 0 EQ 1":                  `a.amber:3:1: unknown buffer "c"`,
		buffer + "EXPECT b IDX 4 EQ 1":                  "a.amber:3:1: byte 4 is outside the buffer",
		buffer + "EXPECT b IDX 0 EQ one":                `"one" is not a number`,
		buffer + "PIPELINE compute p":                   "END is missing",
		buffer + "PIPELINE compute p\nEND\nRUN p 1 1 1": "no compute shader",
		buffer + "REPEAT 60000\nCOPY b TO b\nEND":       "more than 65536 commands",
		buffer + "BUFFER c DATA_TYPE vec4<double> WIDTH 60000 HEIGHT 60000 FILL 0":                                              "a buffer may hold",
		buffer + "BUFFER c DATA_TYPE int32 FILE TEXT ../numbers.txt":                                                            "outside the script's folder",
		buffer + "SHADER compute s GLSL\n#version 450\nvoid main() { x; }\nEND\nPIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1": "a.amber:5:15: x is not declared",
		"[test]\nssbo 0:0 subdata vec9 0 1":                                                                                     `a.amber:2:1: unknown type "vec9"`,
		"hello":                                                                                                                 "neither the line #!amber nor a [test] section",
	} {
		if got := checkAmber(t, c, "a.amber", text).Line("a.amber", c.Target); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}
