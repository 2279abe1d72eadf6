package verify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/corpus"
)

// fuzz runs whatever the fuzzer makes of some scripts. Any verdict will do, if it has a reason that is no panic.
func fuzz(f *testing.F, name, seeds string) {
	paths, err := filepath.Glob(seeds)
	if err != nil || len(paths) == 0 {
		f.Fatalf("%s has no scripts: %v", seeds, err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	c := &Checker{Target: Interpreter}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := corpus.Parse(name, text); err == nil {
			if v := c.Check(t.Context(), s); v.Status != Passed && v.Reason == "" || strings.HasPrefix(v.Reason, "panic: ") {
				t.Errorf("the verdict is %+v", v)
			}
		}
	})
}

func FuzzAmber(f *testing.F) {
	defer func(usual int64) { dispatchBudget = usual }(dispatchBudget)
	dispatchBudget = 100_000 // or the loops that the fuzzer makes endless would take all its time
	fuzz(f, "input.amber", "testdata/amber/*")
}

func FuzzTestSection(f *testing.F) { fuzz(f, "input.shader_test", "testdata/scripts/*.shader_test") }
