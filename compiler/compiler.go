// Package compiler compiles shaders to GPU machine code.
//
// [Compile] takes the sources of a [Program], links and optimizes them once, and returns
// code and statistics for each target. It is safe for concurrent use. A goroutine that
// compiles many programs may keep a [Compiler] of its own instead.
//
// The same input and options always give the same bytes.
package compiler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/link"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/variant"
)

// A Compiler keeps its memory from one program to the next, so that it barely allocates
// once warm. The zero value is ready. It serves one goroutine at a time.
type Compiler struct {
	frontEnds
	importer link.Importer
	middle   middleEnd
	backends [len(targets)]target.Backend

	key       variant.Key
	vulkan    bool
	mayFreeze bool
	program   ir.Program
	monitor   target.Monitor
	job       target.Job
}

var idleCompilers = sync.Pool{New: func() any { return new(Compiler) }}

// Compile is [Compiler.Compile] on a compiler that no other goroutine is using.
func Compile(ctx context.Context, p *Program, opts Options) (*Result, error) {
	c := idleCompilers.Get().(*Compiler)
	defer idleCompilers.Put(c)
	return c.Compile(ctx, p, opts)
}

// Compile compiles a program for the targets that the options name. It returns an error for
// bad options, for a fault in the sources (an [*Error]) and on cancellation. A failure that
// concerns one target is in that target's result. It does not panic: see [InternalError].
func (c *Compiler) Compile(ctx context.Context, p *Program, opts Options) (_ *Result, err error) {
	defer c.contain(&err)
	var buffer [len(targets)]int
	chosen, err := chooseTargets(buffer[:0], opts.Targets)
	if err != nil {
		return nil, err
	}
	anyPortable := slices.ContainsFunc(chosen, func(i int) bool { return targets[i].Capabilities.Portable })
	if err := c.begin(ctx, p, opts, anyPortable); err != nil {
		return nil, err
	}
	result := &Result{Targets: make([]TargetResult, len(chosen))}
	left := len(chosen)
	// Portable targets take the program before it is shaped for hardware.
	for _, portable := range [...]bool{true, false} {
		var refusal *UnsupportedError
		if !portable && left > 0 {
			if err := c.shapeForHardware(p); err != nil && !errors.As(err, &refusal) {
				return nil, err
			}
		}
		for i, index := range chosen {
			if targets[index].CapabilitiesFor(&c.program).Portable != portable {
				continue
			}
			r := &result.Targets[i]
			if r.Target, left = targets[index].Name, left-1; refusal != nil {
				r.Err = refusal
				continue
			}
			if r.Binaries, r.Err = c.generate(index, left > 0); r.Err == nil {
				r.Kernel = describeKernel(c.job.Program)
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	result.PassTimes = c.monitor.Times
	return result, nil
}

// Optimize stops before any work that is particular to a target, and returns the program's
// IR, which is valid until the compiler is used again.
func (c *Compiler) Optimize(ctx context.Context, p *Program, opts Options) (_ *ir.Program, err error) {
	defer c.contain(&err)
	if err := c.begin(ctx, p, opts, false); err != nil {
		return nil, err
	}
	return &c.program, c.shapeForHardware(p)
}

// begin starts a compilation. Open says that specialization constants may stay so.
func (c *Compiler) begin(ctx context.Context, p *Program, opts Options, open bool) error {
	if err := c.start(ctx, opts); err != nil {
		return err
	}
	return c.readAndOptimize(p, open)
}

func (c *Compiler) start(ctx context.Context, opts Options) (err error) {
	if c.key, err = variant.Parse(opts.Variant); err != nil {
		return err
	}
	c.monitor.Start(ctx, opts.Disable, opts.TimePasses, opts.Observe)
	c.job = target.Job{Program: &c.program, Validate: opts.Validate, ForceSpill: opts.ForceSpill, Monitor: &c.monitor}
	c.vulkan, c.mayFreeze = opts.Vulkan, opts.FreezeConstants
	return checkDisabled(opts.Disable)
}

// readAndOptimize reads a program, and runs the passes that serve every target.
func (c *Compiler) readAndOptimize(p *Program, open bool) error {
	if err := c.readVariant(p, open); err != nil {
		return err
	}
	return c.middle.optimize(&c.job)
}

// readVariant reads a program, and builds in the state of the key. That is part of what the
// program means, so observers see it only afterwards.
func (c *Compiler) readVariant(p *Program, open bool) error {
	c.program.Reset()
	c.glsl.Vulkan, c.glsl.Open, c.spirv.Open = c.vulkan, open, open
	if err := c.read(p, &c.program); err != nil {
		return err
	}
	for s := range c.program.Shaders() {
		if err := c.importer.Run(&c.program, s, p.Libraries, false); err != nil {
			if fault, ok := errors.AsType[link.Error](err); ok {
				return &Error{File: p.Sources[0].Name, Message: string(fault)}
			}
			return err
		}
	}
	if err := validate(&c.job, frontEndPass.Name, &c.program); err != nil {
		return err
	}
	if c.job.Validate {
		if err := c.program.CheckMeaning(open); err != nil {
			return fmt.Errorf("meaningless IR after %s: %w", frontEndPass.Name, err)
		}
	}
	if c.key != (variant.Key{}) {
		var unobserved target.Monitor
		unobserved.Start(context.Background(), nil, false, nil)
		if err := c.middle.optimize(&target.Job{Program: &c.program, Monitor: &unobserved}); err != nil {
			return err
		}
		variant.Apply(&c.middle.rewriter, &c.program, c.key)
		if err := validate(&c.job, "the variant", &c.program); err != nil {
			return err
		}
	}
	return c.monitor.Finished(frontEndPass.Name, &c.program)
}

// shapeForHardware runs the passes that serve all hardware. A program that was read with open
// constants is first read again, as their values may leave much of it unreached; so is one with
// a feature that hardware may refuse.
func (c *Compiler) shapeForHardware(p *Program) error {
	c.monitor.Target, c.job.Program = "", &c.program
	open := c.program.PortableOnly
	for s := range c.program.Shaders() {
		open = open || len(s.SpecConstants) > 0
	}
	if open {
		if err := c.readAndOptimize(p, false); err != nil {
			return err
		}
	}
	return c.middle.favorRegisters(&c.job)
}

// generate compiles the optimized program for one target.
func (c *Compiler) generate(index int, programNeededAgain bool) (_ []Binary, err error) {
	defer c.contain(&err)
	t := targets[index]
	c.monitor.Target, c.job.Program = t.Name, &c.program
	capabilities := t.CapabilitiesFor(&c.program)
	if err := refuse(&c.program, capabilities); err != nil {
		return nil, err
	}
	lowered, err := c.middle.lower(&c.job, capabilities, programNeededAgain)
	if err != nil {
		return nil, err
	}
	if c.backends[index] == nil {
		c.backends[index] = t.NewBackend()
	}
	c.job.Program = lowered
	binaries, err := c.backends[index].Compile(&c.job, nil)
	if err == nil && !c.mayFreeze {
		err = refuseFrozen(lowered)
	}
	if err != nil {
		return nil, err
	}
	return binaries, nil
}

// refuse returns an error if a program needs what a target lacks, and no pass can make up for.
func refuse(p *ir.Program, target *ir.Capabilities) error {
	for s := range p.Shaders() {
		if missing := s.Needs() &^ target.Features; missing != 0 {
			return &UnsupportedError{Feature: missing.String()}
		}
		if s.SubgroupSize != 0 && !target.PicksSubgroup && int(s.SubgroupSize) != max(target.MaxSubgroup, 32) {
			return ir.Unsupportedf("subgroups of %d", s.SubgroupSize)
		}
	}
	return nil
}

// refuseFrozen keeps out code that would ignore a value which the application gives it.
func refuseFrozen(p *ir.Program) error {
	for s := range p.Shaders() {
		for _, constant := range s.SpecConstants {
			if constant.Frozen {
				return &UnsupportedError{Feature: fmt.Sprintf("leaving specialization constant %d open, as the shader's shape depends on it; "+
					"give it a value with --specialize, or keep its default with --freeze-constants", constant.ID)}
			}
		}
	}
	return nil
}

func chooseTargets(chosen []int, names []string) ([]int, error) {
	if len(names) == 0 {
		for i := range targets {
			chosen = append(chosen, i)
		}
	}
	for _, name := range names {
		i, err := findTarget(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, i)
	}
	return chosen, nil
}

func checkDisabled(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(Passes(), func(p PassInfo) bool { return p.Name == name && p.Optional }) {
			return fmt.Errorf("%q is not a pass that can be switched off", name)
		}
	}
	return nil
}
