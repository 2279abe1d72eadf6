package verify

import (
	"os"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify/random"
)

func checkRandom(t testing.TB, c *Checker, seed uint64) Verdict {
	s, err := corpus.Parse("random.shader_test", random.Program(seed))
	if err != nil {
		t.Fatal(err)
	}
	return c.Check(t.Context(), s)
}

func TestRandomProgramsAgree(t *testing.T) {
	c := Checker{Target: "xe"}
	c.Options.Validate = true
	for seed := range uint64(24) {
		c.Options.ForceSpill = seed%2 == 1
		if v := checkRandom(t, &c, seed); v.Status != Passed {
			t.Errorf("program %d: %s", seed, v.Reason)
		}
	}
}

// TestMiscompiles holds shaders that were once compiled, simulated or judged wrongly.
func TestMiscompiles(t *testing.T) {
	files, err := corpus.Find("testdata/miscompiles")
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{"xe", "adreno", "r600", "rogue", "vivante", "mali400"} {
		c := Checker{Target: target, Options: compiler.Options{Validate: true}}
		for _, file := range files {
			s, err := corpus.Load(file.Path)
			if err != nil {
				t.Fatal(err)
			}
			for _, c.Options.ForceSpill = range []bool{false, true} {
				if v := c.Check(t.Context(), s); v.Status == Failed || v.Status == Skipped && target == "xe" {
					t.Errorf("%s (spilling forced: %v)", v.Line(file.Name, target), c.Options.ForceSpill)
				}
			}
		}
	}
}

func BenchmarkRandom(b *testing.B) {
	c := Checker{Target: "xe"}
	for seed := uint64(0); b.Loop(); seed++ {
		checkRandom(b, &c, seed)
	}
}

func BenchmarkCorpus(b *testing.B) {
	const root = "../../../shared/corpus/gl"
	if _, err := os.Stat(root); err != nil {
		b.Skip("the GL corpus is absent")
	}
	files, err := corpus.Find(root)
	if err != nil {
		b.Fatal(err)
	}
	c := Checker{Target: "xe"}
	for i := 0; b.Loop(); i += 37 {
		s, err := corpus.Load(files[i%len(files)].Path)
		if err != nil {
			b.Fatal(err)
		}
		c.Check(b.Context(), s)
	}
}
