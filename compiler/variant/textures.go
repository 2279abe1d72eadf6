package variant

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// addLinearViews gives each texture in a mask a second resource, after the last texture, and
// returns a variable for each.
func addLinearViews(p *ir.Program, mask uint32) map[uint32]ir.Variable {
	textures := uint32(0)
	for int(textures) < len(p.Resources) && p.Resources[textures].Kind == ir.SampledTexture {
		textures++
	}
	views := map[uint32]ir.Variable{}
	var added []ir.Resource
	for i, r := range p.Resources[:textures] {
		if mask>>i&1 != 0 && r.Image.Texel == ir.TexelFloat && !r.Image.Shadow {
			r.Name, r.Binding = r.Name+"_linear", r.Binding+linearBindings
			views[uint32(i)] = ir.Variable{Name: r.Name, Type: ir.OpaqueOf(r.Image), Mode: ir.Uniform, Handle: textures + uint32(len(added))}
			added = append(added, r)
		}
	}
	p.Resources = slices.Insert(p.Resources, int(textures), added...)
	for s := range p.Shaders() {
		for i := range s.Vars {
			if v := &s.Vars[i]; v.Mode == ir.Uniform || v.Mode == ir.Storage {
				for _, index := range [...]*uint32{&v.Resource, &v.Handle} {
					if *index >= textures {
						*index += uint32(len(added))
					}
				}
			}
		}
	}
	return views
}

// linearBindings is how far past its texture's binding a linear view starts out.
const linearBindings = 16

// textureOf returns the resource that a handle names. An index that is not constant counts as 0.
func (t *visitor) textureOf(c *ir.Copier, handle ir.Value) (resource uint32, ok bool) {
	load := c.Src.Inst(handle)
	if load.Op != ir.OpLoad || t.root(c, load.Arg(0)) == nil {
		return 0, false
	}
	for p := c.Src.Inst(load.Arg(0)); p.Op != ir.OpVar; p = c.Src.Inst(p.Arg(0)) {
		if parent := t.shader.Pointee(c.Src, p.Arg(0)); p.Op == ir.OpMember {
			resource += parent.Fields[p.Imm].Resource
		} else if index, known := c.Src.Const(p.Arg(1)); known {
			resource += uint32(index) * parent.Elem.Resources
		}
	}
	return resource + t.root(c, load.Arg(0)).Handle, true
}

func (t *visitor) sample(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	texture, ok := t.textureOf(c, c.Src.Args(v)[ir.TexTexture])
	if !ok {
		return false
	}
	args, access := [ir.NumTexArgs]ir.Value(c.MappedArgs(v)), in.Imm.Image()
	if in.Op != ir.OpTexFetch && access.Image.Dim != ir.DimCube {
		args[ir.TexCoord] = t.saturated(c.Builder, &args, access, texture)
	}
	result := c.Tex(in.Op, in.Type, access, args)
	if view, has := t.views[texture]; has && (in.Op != ir.OpTexGather || access.Component == 3) {
		handle := c.Load(ir.I32, c.Var(t.variable(view)))
		if args[ir.TexSampler] == args[ir.TexTexture] {
			args[ir.TexSampler] = handle
		}
		alpha := uint(1 << 3)
		if args[ir.TexTexture] = handle; in.Op == ir.OpTexGather {
			alpha = 0xf
		}
		result = c.Blend(result, c.Tex(in.Op, in.Type, access, args), alpha)
	}
	c.Map(v, result)
	return true
}

// saturated clamps the coordinates that the key names to the texture's edges.
func (t *visitor) saturated(b *ir.Builder, args *[ir.NumTexArgs]ir.Value, access ir.ImageAccess, texture uint32) ir.Value {
	coord, mask := args[ir.TexCoord], uint(0)
	for i, textures := range t.key.Saturate[:access.Image.Dim.Coords()] {
		mask |= uint(textures>>texture&1) << i
	}
	if mask == 0 || access.Image.Dim != ir.DimRect {
		return b.Blend(coord, b.Unary(ir.OpFSat, coord), mask)
	}
	size := b.Tex(ir.OpTexSize, ir.I32.WithLanes(2), ir.ImageAccess{Image: access.Image}, [ir.NumTexArgs]ir.Value{ir.TexTexture: args[ir.TexTexture]})
	inside := b.Binary(ir.OpFMin, b.Binary(ir.OpFMax, coord, b.Float(b.Type(coord), 0)), b.Convert(ir.OpI2F, ir.F32, size))
	return b.Blend(coord, inside, mask)
}
