package link

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// describeDescriptor says which descriptor the next resource of u is, whose type is t.
func (l *Linker) describeDescriptor(r *ir.Resource, u *uniform, t *types.Type) {
	r.Set, r.Binding = uint32(u.Layout.Get(types.Set, 0)), uint32(u.Layout.Get(types.Binding, 0))
	r.Element, r.Unsized = l.nextResource()-max(u.variable.Handle, u.variable.Resource), u.Unsized
	switch t.Role {
	case types.BareTexture:
		r.Separate = true
	case types.BareSampler:
		r.Kind = ir.Sampler
	case types.Subpass:
		r.Separate, r.Subpass, r.Attachment = true, true, uint8(u.Layout.Get(types.Attachment, 0))
	}
}

// shareDescriptors drops the last resources, from first on, if an earlier variable is another view of
// the same descriptors. It returns where they are then.
func (l *Linker) shareDescriptors(first uint32) uint32 {
	all := l.out.Resources
	own := all[first:]
	alike := func(a, b ir.Resource) bool {
		return a.Kind == b.Kind && a.Set == b.Set && a.Binding == b.Binding && a.Element == b.Element &&
			a.Image == b.Image && a.Separate == b.Separate && a.Unsized == b.Unsized
	}
	for i := 0; l.out.Vulkan && len(own) > 0 && i+len(own) <= int(first); i++ {
		if earlier := all[i:][:len(own)]; slices.EqualFunc(earlier, own, alike) {
			for k := range earlier {
				earlier[k].Size = max(earlier[k].Size, own[k].Size)
			}
			l.out.Resources = all[:first]
			return uint32(i)
		}
	}
	return first
}

// bindPushConstants puts a block in the one buffer that the push constants of all stages share.
func (l *Linker) bindPushConstants(u *uniform) {
	i := slices.IndexFunc(l.out.Resources, func(r ir.Resource) bool { return r.Kind == ir.DefaultBlock })
	if i < 0 {
		i, l.out.Resources = len(l.out.Resources), append(l.out.Resources, ir.Resource{Kind: ir.DefaultBlock, Name: u.InterfaceName()})
	}
	u.variable.Resource, l.out.Resources[i].Size = uint32(i), max(l.out.Resources[i].Size, u.variable.Type.Size)
}
