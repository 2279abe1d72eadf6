package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// This file plays the part of an OpenCL runtime on top of Direct3D or Vulkan.

// A resizing executes a kernel whose code has one size of workgroup, and is built again for any other.
type resizing struct {
	gpu.Executor
	size  [3]uint32
	build func(*gpu.Workgroup) (gpu.Executor, error)
}

func (r *resizing) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	if group.Size != r.size {
		executor, err := r.build(group)
		if err != nil {
			return err
		}
		r.Executor, r.size = executor, group.Size
	}
	return r.Executor.RunWorkgroup(env, group)
}

// SubgroupSize is the interpreter's.
func (r *resizing) SubgroupSize(stage ir.Stage) int {
	return interpret(new(ir.Program)).SubgroupSize(stage)
}

func (c *Checker) kernelOnDirect3D(ctx context.Context, p *compiler.Program) gpu.Executor {
	return &resizing{build: func(group *gpu.Workgroup) (gpu.Executor, error) {
		options := c.options(nil)
		options.Variant = append(slices.Clip(options.Variant), fmt.Sprintf("workgroup=%dx%dx%d", group.Size[0], group.Size[1], group.Size[2]))
		result, err := c.compiler.Compile(ctx, p, options)
		if err != nil {
			return nil, err
		}
		if err := result.Targets[0].Err; err != nil {
			return nil, err
		}
		return c.throughVkd3d(ctx, result.Targets[0].Binaries)
	}}
}

// kernelOnVulkan runs a kernel with known answers on the driver, and reads any other back.
func (c *Checker) kernelOnVulkan(ctx context.Context, result *compiler.TargetResult) (gpu.Executor, error) {
	state := result.Binaries[0].State.(*spirv.State)
	if c.knownAnswers {
		return c.newDriven(result.Binaries[0].Code, state.Entry, func(w *dispatch, env *gpu.Env, group *gpu.Workgroup) error {
			w.Constants, w.SubgroupSize = append(group.Size[:3:3], uint32(max(group.SharedBytes, ir.MaxAlign))), state.SubgroupSize
			return w.addArguments(result.Kernel, env.Resources)
		})
	}
	return &resizing{build: func(group *gpu.Workgroup) (gpu.Executor, error) {
		defer func() { c.late = nil }()
		for id, n := range append(group.Size[:3:3], maxLocalBytes) {
			c.late = append(c.late, compiler.Specialization{ID: uint32(id), Bits: uint64(n)})
		}
		given := slices.Clone(result.Kernel.Resources)
		given[ir.ArgumentBlock].Kind = ir.UniformBuffer
		executor, err := c.readBack(ctx, result.Binaries, given)
		r := &readBack{Executor: executor}
		for i := range given {
			r.origins = append(r.origins, origin{resource: uint32(i)})
		}
		return r, err
	}}, nil
}

// maxLocalBytes is more than any trial gives a kernel's arguments.
const maxLocalBytes = 1 << 18

var descriptorTypes = map[ir.ResourceKind]vulkan.DescriptorType{
	ir.DefaultBlock: vulkan.UniformBuffer, ir.StorageBuffer: vulkan.StorageBuffer,
	ir.SampledTexture: vulkan.SampledImage, ir.Image: vulkan.StorageImage, ir.Sampler: vulkan.Sampler,
}

// addArguments binds a kernel's resources, and has the addresses of its buffers put in its block of arguments.
func (w *dispatch) addArguments(k *compiler.Kernel, bound gpu.Resources) error {
	for i, r := range k.Resources {
		if err := w.add(uint32(i), descriptorTypes[r.Kind], normalized(bound[i])); err != nil {
			return err
		}
	}
	for _, a := range k.Arguments {
		if to := w.Descriptors[a.Resource]; a.Kind.IsBuffer() && bound[a.Resource].Buffer != nil {
			w.Pointers = append(w.Pointers, vulkan.Pointer{In: w.Descriptors[ir.ArgumentBlock].Memory, At: int(a.Offset), To: to.Memory, Offset: to.Offset})
		}
	}
	return nil
}

// normalized returns a resource whose sampler takes fractions, since the kernel divides coordinates that are in texels.
func normalized(r gpu.Resource) gpu.Resource {
	if r.Sampler != nil && r.Sampler.Unnormalized {
		r.Sampler = new(*r.Sampler)
		r.Sampler.Unnormalized = false
	}
	return r
}
