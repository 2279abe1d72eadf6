package compiler

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno"
	"github.com/shaderdb/shaderdb/compiler/target/xe"
)

var update = flag.Bool("update", false, "rewrite want.ir in testdata/passes")

func indexOfPass(table []pass, name string) int {
	return slices.IndexFunc(table, func(p pass) bool { return p.Name == name })
}

func TestPassOrder(t *testing.T) {
	for _, rule := range passOrder {
		if first, then := indexOfPass(allPasses(), rule.first), indexOfPass(allPasses(), rule.then); first < 0 || then <= first {
			t.Errorf("%s must run before %s: %s", rule.first, rule.then, rule.because)
		}
	}
}

// TestPasses runs the passes on the "run:" line of each case on its in.ir, for xe unless it has a "target:" line. The result must
// be valid after each, behave like the input in the interpreter, and match want.ir but for dead code.
func TestPasses(t *testing.T) {
	files, err := filepath.Glob("testdata/passes/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{algebra.Name: true} // by the test of the rules
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		_, list, _ := strings.Cut(string(archive.Comment), "run:")
		names, capabilities := strings.Fields(list), &xe.Target.Capabilities
		if strings.Contains(string(archive.Comment), "target: adreno") {
			capabilities = &adreno.Target.Capabilities
		}
		if strings.Contains(string(archive.Comment), "target: no integers") {
			capabilities = &ir.Capabilities{Scalar: true, FloatIntegers: true, MaxAccessBytes: 16}
		}
		for _, name := range names {
			tested[name] = true
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			want := &archive.Files[1].Data
			switch got := runPasses(t, string(archive.Files[0].Data), names, capabilities); {
			case got == string(*want):
			case *update:
				*want = []byte(got)
				if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			default:
				t.Errorf("got:\n%s\nwant:\n%s", got, *want)
			}
		})
	}
	for _, p := range allPasses() {
		if !tested[p.Name] {
			t.Errorf("no case runs the pass %s", p.Name)
		}
	}
}

func runPasses(t *testing.T, text string, names []string, capabilities *ir.Capabilities) string {
	t.Helper()
	before, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	var m middleEnd
	var after ir.Program
	after.CopyFrom(before)
	job := target.Job{Validate: true, Monitor: new(target.Monitor)}
	job.Start(t.Context(), nil, false, nil)
	for _, name := range names {
		i := indexOfPass(allPasses(), name)
		if i < indexOfPass(allPasses(), targetPasses[0].Name) {
			m.configure(&noTarget, false)
		} else {
			m.configure(capabilities, indexOfPass(latePasses, name) < 0)
		}
		if err := m.run(&job, allPasses()[i:i+1], &after); err != nil {
			t.Fatalf("%v\n%v", err, &after)
		}
	}
	m.configure(&noTarget, false)
	for s := range after.Shaders() {
		m.rewriter.Compact(s, s.Entry())
	}
	if err := trial.Alike(before, &after); err != nil {
		t.Errorf("%v\n%v", err, &after)
	}
	return after.String()
}
