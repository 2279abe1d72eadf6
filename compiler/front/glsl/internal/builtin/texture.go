package builtin

import (
	"cmp"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// ImageType returns the IR's description of a sampler or an image, whose layout may give a format.
func ImageType(t *types.Type, l *types.Layout) ir.ImageType {
	image := ir.ImageType{
		Dim:     [...]ir.Dim{ir.Dim1D, ir.Dim2D, ir.Dim3D, ir.DimCube, ir.DimRect, ir.DimBuffer, ir.Dim2D, ir.Dim2D}[t.Dim],
		Arrayed: t.Arrayed, Multisampled: t.Dim == types.Multisampled, Shadow: t.Shadow,
		Texel: [...]ir.TexelKind{types.Int: ir.TexelInt, types.Uint: ir.TexelUint, types.Float: ir.TexelFloat}[t.Texel],
	}
	if t.Kind == types.Image {
		image.Format = ir.FormatUndeclared
	}
	if l.Has(types.Format) {
		image.Format = types.Formats[l.Get(types.Format, 0)].Format
	}
	return image
}

// HasFormat reports whether a dialect has an image format.
func HasFormat(d *lang.Dialect, f types.ImageFormat) bool {
	return f.ES || d.Has(lang.AllImageFormats) || d.Has(lang.NVImageFormats)
}

// An opaqueFamily has overloads for each sampler type, or each image type.
type opaqueFamily struct {
	kind types.Kind
	role types.Role
	each func(t *types.Type, list []Overload) []Overload
}

func (f *opaqueFamily) instantiate(list []Overload) []Overload {
	for _, named := range types.Keywords() {
		if named.Type.Kind == f.kind && named.Type.Role == f.role {
			list = f.each(named.Type, list)
		}
	}
	return list
}

// places returns how many coordinates address a texel, with its layer.
func places(t *types.Type) int {
	if t.Arrayed {
		return t.Dim.Coordinates() + 1
	}
	return t.Dim.Coordinates()
}

func hasLevels(t *types.Type) bool { return t.Dim <= types.Cube || t.Dim == types.External }

// A lookup is a way of sampling, made of the words in a function's name.
type lookup uint8

const (
	proj lookup = 1 << iota
	lod
	grad
	offset
	bias // not in the name: it adds an argument
)

var lookups = [...]struct {
	name string
	how  lookup
}{
	{"", 0}, {"Proj", proj}, {"Lod", lod}, {"ProjLod", proj | lod}, {"Grad", grad}, {"ProjGrad", proj | grad},
	{"Offset", offset}, {"ProjOffset", proj | offset}, {"LodOffset", lod | offset}, {"ProjLodOffset", proj | lod | offset},
	{"GradOffset", grad | offset}, {"ProjGradOffset", proj | grad | offset},
}

// need returns what sampling t in this way takes, which may be lang.Never.
func (how lookup) need(t *types.Type) lang.Feature {
	switch {
	case t.Dim == types.Buffered || t.Dim == types.Multisampled,
		t.Dim == types.External && how&^proj != 0,
		how&proj != 0 && (t.Arrayed || t.Dim == types.Cube),
		how&offset != 0 && t.Dim == types.Cube,
		how&(lod|bias) != 0 && t.Dim == types.Rect,
		how&grad != 0 && t.Shadow && places(t) == 4:
		return lang.Never
	case t.Shadow && places(t) >= 3 && (how&lod != 0 || how&bias != 0 && t.Arrayed):
		return lang.TextureShadowLod
	case t.Shadow && places(t) == 3 && how == offset:
		return lang.Desktop
	}
	return lang.Always
}

// overloads appends the ways to sample t. The result of a comparison has the given number of lanes.
func (how lookup) overloads(list []Overload, t *types.Type, need lang.Need, shadowLanes int) []Overload {
	if how.need(t) == lang.Never {
		return list
	}
	size, result := places(t), types.Vector(t.Texel, 4)
	if t.Shadow {
		size, result = max(size, 2)+1, types.Vector(types.Float, shadowLanes)
	}
	if how&proj != 0 {
		size++
	}
	for size := size; ; size = 4 {
		o := Overload{
			Params: []*types.Type{t, types.Vector(types.Float, min(size, 4))}, Result: result, Build: how.emit,
			traits: traits{Need: need.And(how.need(t)), Class: Reads},
		}
		add := func(when bool, k types.Kind, n int) {
			if when {
				o.Params = append(o.Params, types.Vector(k, n))
			}
		}
		add(size > 4, types.Float, 1)
		add(how&lod != 0, types.Float, 1)
		add(how&grad != 0, types.Float, t.Dim.Coordinates())
		add(how&grad != 0, types.Float, t.Dim.Coordinates())
		if how&offset != 0 {
			o.Constants = 1 << len(o.Params)
		}
		add(how&offset != 0, types.Int, t.Dim.Coordinates())
		add(how&bias != 0, types.Float, 1)
		if list = append(list, o); how&proj == 0 || size == 4 {
			break
		}
	}
	if how&(lod|grad|bias) == 0 {
		return (how | bias).overloads(list, t, need.And(lang.InFragment), shadowLanes)
	}
	return list
}

func (c *Call) texArgs() (args [ir.NumTexArgs]ir.Value) {
	args[ir.TexTexture], args[ir.TexSampler] = c.arg(0), c.sampler()
	return args
}

// sampler returns that of the first argument, which is the argument itself unless it was constructed.
func (c *Call) sampler() ir.Value { return cmp.Or(c.Args[0][1], c.arg(0)) }

func (c *Call) tex(op ir.Op, args [ir.NumTexArgs]ir.Value) ir.Value {
	return c.Tex(op, ValueType(c.Result), ir.ImageAccess{Image: c.Image}, args)
}

func (how lookup) emit(c *Call) ir.Value {
	t, coord, used := c.Params[0], c.arg(1), 2
	next := func() ir.Value { used++; return c.arg(used - 1) }
	args, op := c.texArgs(), ir.OpTex
	args[ir.TexCoord] = c.Slice(coord, 0, places(t))
	if t.Shadow && places(t) == 4 {
		args[ir.TexCompare] = next()
	} else if t.Shadow {
		args[ir.TexCompare] = c.Extract(coord, max(places(t), 2))
	}
	if how&proj != 0 {
		scale := c.Unary(ir.OpFRcp, c.Extract(coord, c.Type(coord).Lanes()-1))
		if args[ir.TexCoord] = c.Mul(args[ir.TexCoord], scale); t.Shadow {
			args[ir.TexCompare] = c.Mul(args[ir.TexCompare], scale)
		}
	}
	switch {
	case how&lod != 0:
		op, args[ir.TexLod] = ir.OpTexLod, next()
	case how&grad != 0:
		op, args[ir.TexDdx], args[ir.TexDdy] = ir.OpTexGrad, next(), next()
	case c.Shader.Stage != ir.Fragment:
		op, args[ir.TexLod] = ir.OpTexLod, c.Float(ir.F32, 0)
	}
	if how&offset != 0 {
		args[ir.TexOffset] = next()
	}
	if how&bias != 0 && op == ir.OpTex {
		args[ir.TexLod] = next()
	}
	return c.tex(op, args)
}

func (t *table) samplers(name string, each func(t *types.Type, list []Overload) []Overload) {
	t.add(name, &opaqueFamily{types.Sampler, types.Combined, each})
}

func (t *table) textures() {
	for _, l := range lookups {
		t.samplers("texture"+l.name, func(s *types.Type, list []Overload) []Overload {
			return l.how.overloads(list, s, lang.Need{lang.V130}, 1)
		})
	}
	t.samplers("texelFetch", fetches(lang.V130, false))
	t.samplers("texelFetchOffset", fetches(lang.V130, true))
	t.samplers("textureGather", gathers(nil))
	t.samplers("textureGatherOffset", gathers(types.Vector(types.Int, 2)))
	t.samplers("textureGatherOffsets", gathers(new(types.ArrayOf(types.Vector(types.Int, 2), 4))))
	t.samplers("texture4", func(s *types.Type, list []Overload) []Overload {
		if s.Name != "sampler2D" {
			return list
		}
		o := gathers(nil)(s, nil)[0]
		o.Need = lang.Need{lang.Texture4}
		return append(list, o)
	})
}

// legacyTextures defines the functions that name their sampler's shape, such as texture2DProj.
func (t *table) legacyTextures() {
	for _, shape := range [...]string{"1D", "2D", "3D", "Cube", "2DRect", "1DArray", "2DArray", "Buffer"} {
		only := func(each func(*types.Type, []Overload) []Overload) func(*types.Type, []Overload) []Overload {
			return func(s *types.Type, list []Overload) []Overload {
				if name := "sampler" + shape; s.Name != name && s.Name[1:] != name && s.Name != name+"Shadow" &&
					(s.Dim != types.External || shape != "2D") {
					return list
				}
				return each(s, list)
			}
		}
		t.samplers("texelFetch"+shape, only(fetches(lang.GPUShader4, false)))
		t.samplers("texelFetch"+shape+"Offset", only(fetches(lang.GPUShader4, true)))
		t.samplers("textureSize"+shape, only(sizes(lang.GPUShader4)))
		for _, l := range lookups {
			for _, prefix := range [...]string{"texture", "shadow"} {
				def := func(suffix string, need func(*types.Type) lang.Need, shadowLanes int) {
					t.samplers(prefix+shape+l.name+suffix, only(func(s *types.Type, list []Overload) []Overload {
						if s.Shadow != (prefix == "shadow") {
							return list
						}
						return l.how.overloads(list, s, need(s), shadowLanes)
					}))
				}
				needs := func(f lang.Feature) func(*types.Type) lang.Need {
					return func(*types.Type) lang.Need { return lang.Need{f} }
				}
				def("", l.how.legacyNeed, 4)
				switch common := shape == "2D" || shape == "Cube"; {
				case l.how&offset != 0:
				case prefix == "shadow" && shape == "2D" && l.how&^proj == 0:
					def("EXT", needs(lang.ShadowSamplersEXT), 1)
				case prefix == "texture" && common && l.how&^proj != 0:
					def("EXT", needs(lang.TextureLodEXT), 4)
				}
				if l.how&^proj == grad {
					def("ARB", needs(lang.TextureLodARB), 4)
				}
			}
		}
	}
}

func (how lookup) legacyNeed(t *types.Type) lang.Need {
	need := lang.Need{lang.OldTextures}
	switch {
	case how&(grad|offset) != 0 || t.Texel != types.Float || t.Shadow && t.Dim == types.Cube:
		return lang.Need{lang.GPUShader4}
	case t.Arrayed:
		need = lang.Need{lang.TextureArrayEXT}
	case t.Dim == types.Rect || t.Dim == types.External:
		need = lang.Need{}
	case t.Shadow:
		need = need.And(lang.Desktop)
	}
	if how&lod != 0 {
		need = need.And(lang.TextureLod)
	}
	return need
}

func fetches(need lang.Feature, withOffset bool) func(*types.Type, []Overload) []Overload {
	return func(t *types.Type, list []Overload) []Overload {
		if t.Shadow || t.Dim == types.Cube || withOffset && t.Dim > types.Rect {
			return list
		}
		o := Overload{
			Params: []*types.Type{t, types.Vector(types.Int, places(t))}, Result: types.Vector(t.Texel, 4),
			traits: traits{Need: lang.Need{need}, Class: Reads},
		}
		leveled := hasLevels(t) || t.Dim == types.Multisampled
		if leveled {
			o.Params = append(o.Params, types.Scalar(types.Int))
		}
		if withOffset {
			o.Constants, o.Params = 1<<len(o.Params), append(o.Params, types.Vector(types.Int, t.Dim.Coordinates()))
		}
		o.Build = func(c *Call) ir.Value {
			args := [ir.NumTexArgs]ir.Value{ir.TexTexture: c.arg(0), ir.TexCoord: c.arg(1), ir.TexLod: c.Int(0)}
			if leveled {
				args[ir.TexLod] = c.arg(2)
			}
			if withOffset {
				args[ir.TexOffset] = c.arg(len(c.Params) - 1)
			}
			return c.tex(ir.OpTexFetch, args)
		}
		return append(list, o)
	}
}

// gathers defines a gather that takes offsets of the given type, or none.
func gathers(offsets *types.Type) func(*types.Type, []Overload) []Overload {
	return func(t *types.Type, list []Overload) []Overload {
		if t.Dim != types.Dim2D && t.Dim != types.Rect && (t.Dim != types.Cube || offsets != nil) {
			return list
		}
		o := Overload{
			Params: []*types.Type{t, types.Vector(types.Float, places(t))}, Result: types.Vector(t.Texel, 4), Build: emitGather,
			traits: traits{Need: lang.Need{lang.TextureGather}, Class: Reads},
		}
		if t.Shadow {
			o.Params = append(o.Params, types.Scalar(types.Float))
		}
		if t.Shadow || t.Dim == types.Rect {
			o.Need = o.Need.And(lang.GatherComponents)
		}
		add := func(o Overload) {
			if list = append(list, o); !t.Shadow {
				o.Need, o.Selectors = o.Need.And(lang.GatherComponents), 1<<len(o.Params)
				o.Params = append(o.Params[:len(o.Params):len(o.Params)], types.Scalar(types.Int))
				list = append(list, o)
			}
		}
		if offsets != nil {
			o.Params = append(o.Params, offsets)
			if offsets.Kind == types.Array {
				o.Need = o.Need.And(lang.GPUShader5)
			} else {
				dynamic := o
				dynamic.Need = o.Need.And(lang.GPUShader5)
				add(dynamic)
			}
			o.Constants = 1 << (len(o.Params) - 1)
		}
		add(o)
		return list
	}
}

func emitGather(c *Call) ir.Value {
	args, access, rest, n := c.texArgs(), ir.ImageAccess{Image: c.Image}, 2, len(c.Params)
	args[ir.TexCoord] = c.arg(1)
	if c.Image.Shadow {
		args[ir.TexCompare], rest = c.arg(2), 3
	}
	if c.Selectors != 0 {
		n--
		component, _ := c.Func.Const(c.arg(n))
		access.Component = uint8(component)
	}
	gather := func(offset ir.Value) ir.Value {
		args[ir.TexOffset] = offset
		return c.Tex(ir.OpTexGather, ValueType(c.Result), access, args)
	}
	switch {
	case rest == n:
		return gather(ir.None)
	case c.Params[rest].Kind != types.Array:
		return gather(c.arg(rest))
	}
	// Each offset gives the texel at its own footprint's origin, which comes last.
	return c.Map(4, func(i int) ir.Value { return c.Extract(gather(c.Args[rest][i]), 3) })
}
