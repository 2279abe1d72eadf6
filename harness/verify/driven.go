package verify

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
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

// A driven executes a compute module on the Vulkan driver. It has no other stage.
type driven struct {
	gpu.Executor
	device *vulkan.Device
	module []byte
	entry  string
	// bind plays the application's part.
	bind func(*dispatch, *gpu.Env, *gpu.Workgroup) error
}

func (c *Checker) newDriven(module []byte, entry string, bind func(*dispatch, *gpu.Env, *gpu.Workgroup) error) (gpu.Executor, error) {
	if err := c.openDevice(); err != nil {
		return nil, err
	}
	return &driven{device: c.device, module: module, entry: entry, bind: bind}, nil
}

// RunWorkgroup runs the whole grid when it is asked for the first group.
func (d *driven) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	if group.ID != [3]uint32{} {
		return nil
	}
	work := &dispatch{Dispatch: vulkan.Dispatch{Groups: group.Count}}
	if err := d.bind(work, env, group); err != nil {
		return err
	}
	for i := range work.Descriptors {
		if descriptor := &work.Descriptors[i]; descriptor.Memory != nil {
			descriptor.Offset += cap(descriptor.Memory.Data)
		}
	}
	for i := range work.Pointers {
		work.Pointers[i].Offset += cap(work.Pointers[i].To.Data)
	}
	return d.device.Run(d.module, d.entry, &work.Dispatch)
}

// A dispatch is one that is being put together. Its offsets count from the end of their memory, which may grow at its start.
type dispatch struct {
	vulkan.Dispatch
	memories []*vulkan.Memory
}

// share returns the memory that holds some bytes, which is that of any others in the same array, and their offset.
func (w *dispatch) share(data []byte) (*vulkan.Memory, int) {
	last := func(data []byte) *byte { return &data[:cap(data)][cap(data)-1] }
	i := slices.IndexFunc(w.memories, func(m *vulkan.Memory) bool { return last(m.Data) == last(data) })
	if i < 0 {
		i, w.memories = len(w.memories), append(w.memories, &vulkan.Memory{Data: data})
	}
	m := w.memories[i]
	unused := min(cap(m.Data)-len(m.Data), cap(data)-len(data))
	if cap(data) > cap(m.Data) {
		m.Data = data
	}
	m.Data = m.Data[:cap(m.Data)-unused]
	return m, -cap(data)
}

var errPlainTexturesOnly = &compiler.UnsupportedError{Feature: "textures with levels, layers, swizzles, borders or comparisons, or none at all, on a Vulkan driver"}

// add binds a resource in set 0. The type of an image stands for that of a texel buffer too.
func (w *dispatch) add(binding uint32, kind vulkan.DescriptorType, r gpu.Resource) error {
	d, data, t := vulkan.Descriptor{Binding: binding, Type: kind}, r.Buffer, r.Texture
	switch {
	case kind == vulkan.Sampler && r.Sampler != nil && r.Sampler.Border == gpu.Vec4{}:
		d.Sampler = r.Sampler
		w.Descriptors = append(w.Descriptors, d)
		return nil
	case kind == vulkan.UniformBuffer: // which is read in whole rows
		data = slices.Concat(data, make([]byte, 16-len(data)%16))
	case kind == vulkan.StorageBuffer:
		if len(data) == 0 {
			data = make([]byte, 4)
		}
	case t == nil || kind == vulkan.Sampler || len(t.Mips) != 1 || len(t.Mips[0].Data) == 0 || t.Arrayed || t.Dim == ir.DimCube || t.Swizzle != [4]gpu.Channel{}:
		return errPlainTexturesOnly
	case t.Dim == ir.DimBuffer:
		d.Type, data = kind-vulkan.SampledImage+vulkan.UniformTexelBuffer, t.Mips[0].Data
	default:
		data = t.Mips[0].Data
	}
	d.Memory, d.Offset = w.share(data)
	if d.Size = len(data); kind == vulkan.StorageBuffer {
		d.Size = (d.Size + 3) &^ 3 // as any raw view is
	} else if kind != vulkan.UniformBuffer {
		mip := &t.Mips[0]
		d.Memory.Format, d.Memory.Shape, d.Memory.Extent = t.Format, t.Shape, [3]int{mip.Width, mip.Height, mip.Depth}
		if t.Dim == ir.DimRect {
			d.Memory.Dim = ir.Dim2D
		}
	}
	w.Descriptors = append(w.Descriptors, d)
	return nil
}
