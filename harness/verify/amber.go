package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
	"github.com/shaderdb/shaderdb/harness/verify/amber"
)

// dispatchBudget is how many instructions one dispatch of an Amber script may take, counting one for a thread.
var dispatchBudget int64 = 200_000_000

// runAmber runs an Amber script on every variant of its shaders or, for SPIR-V, on the Vulkan driver.
func (c *Checker) runAmber(ctx context.Context, path, text string) error {
	defer func(was bool) { c.Options.Vulkan = was }(c.Options.Vulkan)
	c.Options.Vulkan = true
	for variant, variants := 0, 1; variant < variants; variant++ {
		var programs []*compiler.Program
		var last machine
		err := amber.Run(ctx, path, text, func(p *compiler.Program, d *vulkan.Dispatch) error {
			if programs = append(programs, p); c.Target == spirv.Target.Name {
				return c.dispatchOnDriver(ctx, p, d)
			}
			var launch func(gpu.Executor) error
			machines, err := c.compile(ctx, p, func(optimized *ir.Program) { launch = launcher(optimized, d) })
			if err != nil {
				return err
			}
			variants, last = max(variants, len(machines)), machines[min(variant, len(machines)-1)]
			return launch(last)
		})
		if _, wrong := errors.AsType[*amber.Mismatch](err); wrong && len(programs) == 1 {
			return c.blame(ctx, programs[0], last.explain(err), func(after *ir.Program) bool {
				return amber.Run(ctx, path, text, func(_ *compiler.Program, d *vulkan.Dispatch) error {
					return launcher(after, d)(interpret(after))
				}) == nil
			})
		}
		if err != nil {
			return last.explain(err)
		}
	}
	return nil
}

// launcher returns what runs a dispatch on an executor of a program. It outlives the program's IR.
func launcher(p *ir.Program, d *vulkan.Dispatch) func(gpu.Executor) error {
	linkage, resources, readsUndefined := gpu.NewLinkage(p), amber.Bind(p.Resources, d), p.ReadsUndefined()
	return func(executor gpu.Executor) error {
		var pipeline gpu.Pipeline
		pipeline.Reset(linkage, executor, gpu.Framebuffer{})
		pipeline.Resources, pipeline.Budget, pipeline.ReadsUndefined = resources, dispatchBudget, readsUndefined
		return pipeline.Dispatch(d.Groups, [3]uint32{})
	}
}

func (c *Checker) dispatchOnDriver(ctx context.Context, p *compiler.Program, d *vulkan.Dispatch) error {
	result, err := c.compiler.Compile(ctx, p, c.options(nil))
	if err != nil {
		return err
	}
	if err := result.Targets[0].Err; err != nil {
		return err
	}
	if err := c.openDevice(); err != nil {
		return err
	}
	binary := result.Targets[0].Binaries[0]
	state := binary.State.(*spirv.State)
	for _, needed := range state.Descriptors {
		if needed.Element == 0 && needed.Kind != ir.DefaultBlock && !slices.ContainsFunc(d.Descriptors, func(d vulkan.Descriptor) bool { return d.Set == needed.Set && d.Binding == needed.Binding }) {
			return fmt.Errorf("the script binds nothing to binding %d of set %d", needed.Binding, needed.Set)
		}
	}
	return c.device.Run(binary.Code, state.Entry, d)
}
