// Package backtest checks a back end on small programs, by the text of its code and by what that code does.
package backtest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Shaders is the GLSL of a program, by stage.
type Shaders [ir.Compute + 1]string

func (s Shaders) program() *compiler.Program {
	p := new(compiler.Program)
	for stage, text := range s {
		if text != "" {
			p.Sources = append(p.Sources, compiler.Source{Name: ir.Stage(stage).String(), Stage: ir.Stage(stage), Text: text})
		}
	}
	return p
}

// Feature compiles a program for the one target of the options. The listing must match a pattern, and
// the simulator must agree with the IR, with and without spilling.
func Feature(t *testing.T, shaders Shaders, options compiler.Options, leeway trial.Leeway, pattern string) {
	t.Helper()
	program := shaders.program()
	optimized, err := new(compiler.Compiler).Optimize(t.Context(), program, compiler.Options{Variant: options.Variant, Vulkan: options.Vulkan})
	must(t, err)
	reference := trial.NewReference(optimized)
	reference.Leeway, options.Validate = leeway, true
	for _, options.ForceSpill = range [...]bool{false, true} {
		result, err := compiler.Compile(t.Context(), program, options)
		must(t, err)
		code := result.Targets[0]
		must(t, code.Err)
		var listing strings.Builder
		for _, b := range code.Binaries {
			text, err := compiler.Disassemble(code.Target, b)
			must(t, err)
			listing.WriteString(b.Label + "\n" + text)
		}
		if !options.ForceSpill && !regexp.MustCompile(pattern).MatchString(listing.String()) {
			t.Errorf("no match for %s in:\n%s", pattern, &listing)
		}
		machine, err := compiler.Simulate(code.Target, code.Binaries)
		if err == nil {
			err = reference.Check(trial.Candidate{Executor: machine})
		}
		if err != nil {
			t.Fatalf("%v in:\n%s", err, &listing)
		}
	}
	must(t, reference.Inconclusive())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
