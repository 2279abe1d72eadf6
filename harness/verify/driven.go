package verify

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// openDevice opens the Vulkan driver, the first time.
func (c *Checker) openDevice() (err error) {
	if c.device == nil {
		if c.device, err = vulkan.Open(); err != nil {
			return &compiler.UnsupportedError{Feature: err.Error()}
		}
	}
	return nil
}

// A driven executes a compute shader that came from DXIL on the Vulkan driver. It has no other stage.
type driven struct {
	gpu.Executor
	device *vulkan.Device
	module []byte
	state  *dxil.State
}

func (c *Checker) newDriven(module []byte, state *dxil.State) (gpu.Executor, error) {
	if err := c.openDevice(); err != nil {
		return nil, err
	}
	return &driven{device: c.device, module: module, state: state}, nil
}

// RunWorkgroup runs the whole grid when it is asked for the first group.
func (d *driven) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	if group.ID != [3]uint32{} {
		return nil
	}
	work := &vulkan.Dispatch{Groups: group.Count}
	var memories []*vulkan.Memory
	for i := range d.state.Bindings {
		b := &d.state.Bindings[i]
		descriptor, err := describe(b, contentOf(b, env, group.Count), &memories)
		if err != nil {
			return err
		}
		descriptor.Binding = uint32(i)
		work.Descriptors = append(work.Descriptors, descriptor)
	}
	for i := range work.Descriptors { // so far they count from the end, since a memory may grow at its start
		if descriptor := &work.Descriptors[i]; descriptor.Memory != nil {
			descriptor.Offset += cap(descriptor.Memory.Data)
		}
	}
	return d.device.Run(d.module, "main", work)
}

// share returns the memory that holds some bytes, which is that of any others in the same array.
func share(memories *[]*vulkan.Memory, data []byte) *vulkan.Memory {
	last := func(data []byte) *byte { return &data[:cap(data)][cap(data)-1] }
	i := slices.IndexFunc(*memories, func(m *vulkan.Memory) bool { return last(m.Data) == last(data) })
	if i < 0 {
		i, *memories = len(*memories), append(*memories, &vulkan.Memory{Data: data})
	}
	m := (*memories)[i]
	unused := min(cap(m.Data)-len(m.Data), cap(data)-len(data))
	if cap(data) > cap(m.Data) {
		m.Data = data
	}
	m.Data = m.Data[:cap(m.Data)-unused]
	return m
}

func describe(b *dxil.Binding, r gpu.Resource, memories *[]*vulkan.Memory) (d vulkan.Descriptor, err error) {
	data, t, writable := r.Buffer, r.Texture, vulkan.DescriptorType(truth(b.Class == container.UAV))
	switch {
	case b.Class == container.Sampler && r.Sampler != nil && !b.Comparison && r.Sampler.Border == gpu.Vec4{}:
		return vulkan.Descriptor{Type: vulkan.Sampler, Sampler: r.Sampler}, nil
	case b.Class == container.CBV: // which is read in whole rows
		d.Type, data = vulkan.UniformBuffer, slices.Concat(data, make([]byte, 16-len(data)%16))
	case b.Shape == container.RawBuffer:
		if d.Type = vulkan.StorageBuffer; len(data) == 0 {
			data = make([]byte, 4)
		}
	case t == nil || b.Class == container.Sampler || len(t.Mips) != 1 || len(t.Mips[0].Data) == 0 || t.Arrayed || t.Dim == ir.DimCube || t.Swizzle != [4]gpu.Channel{}:
		return d, &compiler.UnsupportedError{Feature: "textures with levels, layers, swizzles, borders or comparisons, or none at all, on a Vulkan driver"}
	case b.Shape == container.TypedBuffer:
		d.Type, data = vulkan.UniformTexelBuffer+writable, t.Mips[0].Data
	default:
		d.Type, data = vulkan.SampledImage+writable, t.Mips[0].Data
	}
	d.Memory, d.Offset, d.Size = share(memories, data), -cap(data), len(data)
	if d.Type == vulkan.StorageBuffer {
		d.Size = (d.Size + 3) &^ 3 // as any raw view is
	} else if d.Type < vulkan.UniformBuffer {
		mip := &t.Mips[0]
		d.Memory.Format, d.Memory.Shape, d.Memory.Extent = t.Format, t.Shape, [3]int{mip.Width, mip.Height, mip.Depth}
		if t.Dim == ir.DimRect {
			d.Memory.Dim = ir.Dim2D
		}
	}
	return d, nil
}
