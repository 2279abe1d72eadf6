package amber

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// Bind gives the resources of a program the memory of a dispatch, for an executor to work on in place.
func Bind(resources []ir.Resource, d *vulkan.Dispatch) gpu.Resources {
	bound := make(gpu.Resources, len(resources))
	for i, r := range resources {
		if r.Kind == ir.DefaultBlock {
			bound[i].Buffer = d.PushConstants
			continue
		}
		at := slices.IndexFunc(d.Descriptors, func(d vulkan.Descriptor) bool {
			return d.Set == r.Set && d.Binding == r.Binding && d.Element == r.Element
		})
		if at >= 0 {
			bound[i] = view(&d.Descriptors[at])
		}
	}
	return bound
}

func view(d *vulkan.Descriptor) gpu.Resource {
	r, m := gpu.Resource{Sampler: d.Sampler}, d.Memory
	switch {
	case m == nil:
	case d.Type.IsImage():
		r.Texture = &gpu.Texture{Shape: m.Shape, Format: m.Format, Mips: []gpu.Mip{{Width: m.Extent[0], Height: m.Extent[1], Depth: m.Extent[2], Data: m.Data}}}
	case d.Type.IsTexelBuffer():
		row := gpu.Mip{Width: d.Size / gpu.TexelSize(m.Format), Height: 1, Depth: 1, Data: m.Data[d.Offset:][:d.Size]}
		r.Texture = &gpu.Texture{Shape: gpu.Shape{Dim: ir.DimBuffer, Samples: 1}, Format: m.Format, Mips: []gpu.Mip{row}}
	default:
		r.Buffer = m.Data[d.Offset:][:d.Size]
	}
	return r
}
