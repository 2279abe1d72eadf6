package verify

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/corpus"
)

// TestVariantKeys runs scripts that are named for a key, and pass only with it.
func TestVariantKeys(t *testing.T) {
	files, err := corpus.Find("testdata/variants")
	if err != nil {
		t.Fatal(err)
	}
	targets, err := Targets(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		s, err := corpus.Load(file.Path)
		if err != nil {
			t.Fatal(err)
		}
		key := strings.TrimSuffix(filepath.Base(file.Path), ".shader_test")
		if v := (&Checker{Target: Interpreter}).Check(t.Context(), s); v.Status != Failed {
			t.Errorf("%s: the script does not fail without its key: %s", key, v.Reason)
		}
		for _, target := range append(targets, Interpreter) {
			c := Checker{Target: target}
			c.Options.Variant, c.Options.Validate = []string{key}, true
			// A GPU may lack a feature, but the interpreter and Xe lack none.
			if v := c.Check(t.Context(), s); v.Status == Failed || v.Status != Passed && (target == Interpreter || target == "xe") {
				t.Errorf("%s on %s: %s", key, target, v.Reason)
			}
		}
	}
}
