// Package verify judges compiled shaders by executing them.
//
// A file with a [test] section is run against its own expected values. Any other is run on
// seeded inputs, as the front end's IR and as the final code, and the outputs are compared.
// The final code is a target's, in its simulator, or the optimized IR, in the interpreter.
// Either way, a wrong answer is traced to the first pass after which it appears.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
	"github.com/shaderdb/shaderdb/harness/verify/script"
)

// Interpreter is the name, in place of a target's, that asks for the optimized IR to be judged.
const Interpreter = "interp"

// A Status is the outcome of a check.
type Status uint8

// The statuses.
const (
	Passed Status = iota
	Failed
	Skipped
)

// A Verdict is a status with its reason.
type Verdict struct {
	Status Status
	Reason string
	// Culprit is the pass that made the code wrong, or [BackEnd]. It is empty unless the code was run.
	Culprit string
}

// BackEnd stands for the passes that come after the last IR.
const BackEnd = "back end"

// Line reports the verdict on a file.
func (v Verdict) Line(path, target string) string {
	line := fmt.Sprintf("%s: %s (%s)", [...]string{Passed: "PASS", Failed: "FAIL", Skipped: "SKIP"}[v.Status], path, target)
	if v.Reason == "" {
		return line
	}
	return line + ": " + v.Reason
}

// A Checker judges one file at a time, and keeps its memory between them.
type Checker struct {
	// Target names a target, or is [Interpreter].
	Target string
	// Options steer the compiler. Their Targets and Observe are ignored.
	Options compiler.Options

	compiler    compiler.Compiler
	reader      compiler.Compiler // of the modules that the spirv target writes
	runner      script.Runner
	unoptimized ir.Program
	late        []compiler.Specialization // given to those modules, in place of their sources
	device      *vulkan.Device            // opened by the first script that needs it
	// knownAnswers says that the code will be held to a script's own values, and not compared.
	knownAnswers bool
}

// Check judges a file by its [test] section or, if it has none, by comparison.
func (c *Checker) Check(ctx context.Context, s *corpus.Script) Verdict {
	c.knownAnswers = true
	if whole, ok := s.Section(corpus.AmberSection); ok {
		return verdictOf(c.runAmber(ctx, s.Path, whole.Text))
	}
	if text, ok := kernelTestIn(s); ok {
		return verdictOf(c.runKernelTests(ctx, s, text))
	}
	if _, scripted := s.Section("test"); scripted {
		return verdictOf(c.runScript(ctx, s))
	}
	return verdictOf(c.differential(ctx, s))
}

// verdictOf takes a [*compiler.UnsupportedError] for a skip, and any other error for a failure.
func verdictOf(err error) Verdict {
	if unsupported, ok := errors.AsType[*compiler.UnsupportedError](err); ok {
		return Verdict{Status: Skipped, Reason: unsupported.Feature}
	}
	if m, ok := errors.AsType[*miscompile](err); ok {
		return Verdict{Status: Failed, Reason: err.Error(), Culprit: m.culprit}
	}
	if err != nil {
		return Verdict{Status: Failed, Reason: err.Error()}
	}
	return Verdict{}
}

// A machine executes one variant of a program.
type machine struct {
	gpu.Executor
	variant string
}

// compile returns the machines that between them run all of a program's final code, which are
// good until the next compilation. It first shows the optimized IR to inspect.
func (c *Checker) compile(ctx context.Context, p *compiler.Program, inspect func(*ir.Program)) ([]machine, error) {
	optimized, err := c.compiler.Optimize(ctx, c.specialized(p), c.options(nil))
	if err != nil {
		return nil, err
	}
	inspect(optimized)
	var descriptors []ir.Resource
	if optimized.Vulkan {
		descriptors = slices.Clone(optimized.Resources)
	}
	if c.Target == Interpreter {
		return []machine{{Executor: interpret(optimized)}}, nil
	}
	result, err := c.compiler.Compile(ctx, p, c.options(nil))
	if err != nil {
		return nil, err
	}
	if err := result.Targets[0].Err; err != nil {
		return nil, err
	}
	switch isKernel := result.Targets[0].Kernel != nil; {
	case isKernel && c.Target == dxil.Target.Name:
		return []machine{{Executor: c.kernelOnDirect3D(ctx, p)}}, nil
	case isKernel && c.Target == spirv.Target.Name:
		executor, err := c.kernelOnVulkan(ctx, &result.Targets[0])
		return []machine{{Executor: executor}}, err
	}
	var byStage [ir.NumStages][]compiler.Binary
	var auxiliary []compiler.Binary
	variants := 0
	for _, b := range result.Targets[0].Binaries {
		if b.Auxiliary {
			auxiliary = append(auxiliary, b)
			continue
		}
		byStage[b.Stage] = append(byStage[b.Stage], b)
		variants = max(variants, len(byStage[b.Stage]))
	}
	machines := make([]machine, variants)
	for i := range machines {
		var chosen []compiler.Binary
		for _, binaries := range byStage {
			if len(binaries) == 0 {
				continue
			}
			if chosen = append(chosen, binaries[min(i, len(binaries)-1)]); len(binaries) == variants {
				machines[i].variant = binaries[i].Variant
			}
		}
		if machines[i].Executor, err = c.simulate(ctx, append(chosen, auxiliary...), descriptors); err != nil {
			return nil, fmt.Errorf("%w (the code is refused before it runs, so the back end is at fault)", machines[i].explain(err))
		}
	}
	return machines, nil
}

func (c *Checker) simulate(ctx context.Context, binaries []compiler.Binary, descriptors []ir.Resource) (gpu.Executor, error) {
	switch c.Target {
	case spirv.Target.Name:
		return c.readBack(ctx, binaries, descriptors)
	case dxil.Target.Name:
		return c.throughVkd3d(ctx, binaries)
	}
	return compiler.Simulate(c.Target, binaries)
}

// interpret returns what executes IR where it stands in for hardware.
func interpret(p *ir.Program) gpu.Executor {
	m := interp.New(p)
	m.FlushDenormals = true
	return m
}

// explain says which variant an error came from.
func (m machine) explain(err error) error {
	if m.variant == "" {
		return err
	}
	return fmt.Errorf("%s: %w", m.variant, err)
}

func (c *Checker) options(observe func(compiler.Snapshot)) compiler.Options {
	options := c.Options
	options.Targets, options.Observe = []string{c.Target}, observe
	options.FreezeConstants = true // one that cannot stay open is given no value after compiling
	return options
}

// CheckTarget returns an error unless the name is a target's or [Interpreter].
func CheckTarget(name string) error {
	names := []string{Interpreter}
	for _, t := range compiler.Targets() {
		names = append(names, t.Name)
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("unknown target %q; the targets are %s", name, strings.Join(names, ", "))
	}
	return nil
}

// Targets checks the names of targets, and gives all of them for none.
func Targets(names []string) ([]string, error) {
	for _, name := range names {
		if err := CheckTarget(name); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		for _, t := range compiler.Targets() {
			names = append(names, t.Name)
		}
	}
	return names, nil
}
