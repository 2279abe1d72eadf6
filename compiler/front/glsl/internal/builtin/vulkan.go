package builtin

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// samplerless defines the functions on Vulkan's textures that have no sampler, and on subpass inputs.
func (t *table) samplerless() {
	bare := func(name string, each func(*types.Type, []Overload) []Overload) {
		t.add(name, &opaqueFamily{types.Sampler, types.BareTexture, func(texture *types.Type, list []Overload) []Overload {
			for _, o := range each(texture, nil) {
				if texture.Dim != types.Buffered {
					o.Need = o.Need.And(lang.SamplerlessFunctions)
				}
				list = append(list, o)
			}
			return list
		}})
	}
	bare("texelFetch", fetches(lang.V130, false))
	bare("texelFetchOffset", fetches(lang.V130, true))
	bare("textureSize", sizes(lang.V130))
	bare("textureQueryLevels", levelCounts)
	bare("textureSamples", sampleCounts)

	t.add("subpassLoad", &opaqueFamily{types.Sampler, types.Subpass, func(input *types.Type, list []Overload) []Overload {
		o := Overload{Params: []*types.Type{input}, Result: types.Vector(input.Texel, 4), Build: subpassLoad}
		if o.Need, o.Class = (lang.Need{lang.Vulkan}), Reads; input.Dim == types.Multisampled {
			o.Params = append(o.Params, types.Scalar(types.Int))
		}
		return append(list, o)
	}})
}

func subpassLoad(c *Call) ir.Value {
	args := [ir.NumTexArgs]ir.Value{ir.TexTexture: c.arg(0), ir.TexCoord: c.OwnTexel(), ir.TexLod: c.Int(0)}
	if c.Image.Multisampled {
		args[ir.TexLod] = c.arg(1)
	}
	return c.tex(ir.OpTexFetch, args)
}

func instanceIndex(c *Call) ir.Value {
	return c.Binary(ir.OpIAdd, c.SystemValue(ir.SysInstanceID), c.SystemValue(ir.SysBaseInstance))
}

// baseVertex is zero for a draw without indices in OpenGL, but its first vertex in Vulkan.
func baseVertex(c *Call) ir.Value {
	if c.Vulkan {
		return c.SystemValue(ir.SysFirstVertex)
	}
	return c.SystemValue(ir.SysBaseVertex)
}
