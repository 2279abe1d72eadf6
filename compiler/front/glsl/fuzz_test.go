package glsl_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
)

var (
	mutants = flag.Int("mutants", 20, "how many mutants TestMutants makes of each program")
	seeds   = flag.String("seeds", "../../../corpus/starter", "the folder of programs that TestMutants starts from")
)

// TestMutants damages working programs, a few tokens at a time. Each must then give a
// diagnostic or valid IR, and must leave the Frontend fit for the next.
func TestMutants(t *testing.T) {
	var f glsl.Frontend
	random, token := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\s*(\w+|\S)`)
	tried := 0
	err := filepath.WalkDir(*seeds, func(path string, _ os.DirEntry, err error) error {
		if filepath.Ext(path) != ".shader_test" {
			return err
		}
		script, err := corpus.Load(path)
		if err != nil {
			return err
		}
		p, err := script.Program()
		if _, unsupported := errors.AsType[*ir.UnsupportedError](err); unsupported {
			return nil
		} else if err != nil {
			return err
		}
		for i := range p.Sources {
			s := &p.Sources[i]
			original, tokens := s.Text, token.FindAllString(s.Text, -1)
			for range min(*mutants, len(tokens)) {
				s.Text, p.Strict = mutate(random, slices.Clone(tokens)), random.IntN(2) == 0
				survive(t, &f, p, s)
				tried++
			}
			s.Text = original
		}
		return nil
	})
	if err != nil || tried == 0 {
		t.Fatalf("tried %d mutants: %v", tried, err)
	}
}

func mutate(random *rand.Rand, tokens []string) string {
	for range 1 + random.IntN(2) {
		i, j := random.IntN(len(tokens)), random.IntN(len(tokens))
		switch random.IntN(4) {
		case 0:
			tokens[i] = ""
		case 1:
			tokens[i] += " " + tokens[j]
		case 2:
			clear(tokens[i:min(i+3, len(tokens))])
		default:
			tokens[i] = " " + tokens[j]
		}
	}
	return strings.Join(tokens, "")
}

func survive(t *testing.T, f *glsl.Frontend, p *front.Program, changed *front.Source) {
	t.Helper()
	defer func() {
		if r := recover(); r != nil {
			t.Errorf("%s: panic: %v\n%s\n%s", changed.Name, r, debug.Stack(), changed.Text)
		}
	}()
	var out ir.Program
	if f.Compile(p, &out) == nil {
		if err := out.Validate(); err != nil {
			t.Errorf("%s: invalid IR: %v\n%s", changed.Name, err, changed.Text)
		}
	}
}
