package lower

import (
	"cmp"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A lookup is a texture op that is being put together.
type lookup struct {
	b      *ir.Builder
	op     ir.Op
	access ir.ImageAccess
	args   [ir.NumTexArgs]ir.Value
}

// lowerTexture does in arithmetic what the target's samplers leave undone.
func lowerTexture(c *ir.Copier, v ir.Value, target *ir.Capabilities) ir.Value {
	in, lacks := c.Src.Inst(v), target.SamplerLacks
	l := lookup{b: c.Builder, op: in.Op, access: in.Imm.Image()}
	copy(l.args[:], c.MappedArgs(v))
	if l.op == ir.OpTexSize && lacks&ir.SizeOfLevel != 0 {
		return l.sizeFromBase(in.Type)
	}
	if l.op == ir.OpTex && !c.Shader.HasQuads() {
		l.op, l.args[ir.TexLod] = ir.OpTexLod, c.Float(ir.F32, 0)
	}
	if l.args[ir.TexOffset] != ir.None && lacks&ir.AnyOffset != 0 && (l.op == ir.OpTexFetch || l.access.Image.Dim == ir.DimRect) {
		l.addOffset()
	}
	if l.access.Image.Dim == ir.DimRect && lacks&ir.Rectangles != 0 && l.op != ir.OpTexFetch {
		l.normalize()
	}
	least := l.args[ir.TexMinLod]
	if least == ir.None || l.takesMinLod(target.MinLod) {
		least = ir.None
	} else if l.args[ir.TexMinLod] = ir.None; l.op == ir.OpTexGrad {
		l.levelFromGradients()
	}
	if l.access.Image.Dim == ir.DimCube && l.args[ir.TexCoord] != ir.None && l.op != ir.OpTexFetch {
		if l.op == ir.OpTexGrad && lacks&ir.CubeGradients != 0 {
			l.levelFromGradients()
		}
		if lacks&ir.CubeProjection != 0 {
			l.projectOntoCube()
		}
	}
	if least != ir.None {
		l.raiseLevel(least)
	}
	return c.Tex(l.op, in.Type, l.access, l.args)
}

func (l *lookup) takesMinLod(support ir.MinLodSupport) bool {
	return support == ir.AnyMinLod ||
		support == ir.SomeMinLod && l.op == ir.OpTex && (l.args[ir.TexLod] == ir.None || l.args[ir.TexCompare] == ir.None)
}

// raiseLevel keeps the level of detail from falling below a least one. A tex gets the bias that makes up the difference.
func (l *lookup) raiseLevel(least ir.Value) {
	b := l.b
	if l.op == ir.OpTex {
		args := [ir.NumTexArgs]ir.Value{
			ir.TexTexture: l.args[ir.TexTexture], ir.TexSampler: l.args[ir.TexSampler],
			ir.TexCoord: b.Slice(l.args[ir.TexCoord], 0, l.access.Image.Dim.Coords()),
		}
		least = b.FSub(least, b.Extract(b.Tex(ir.OpTexQueryLod, ir.F32.WithLanes(2), l.access, args), 1))
	}
	l.args[ir.TexLod] = b.Binary(ir.OpFMax, least, cmp.Or(l.args[ir.TexLod], b.Float(ir.F32, 0)))
}

// levelFromGradients turns a tex_grad into a tex_lod.
func (l *lookup) levelFromGradients() {
	b := l.b
	if l.access.Image.Dim == ir.DimCube {
		l.args[ir.TexLod] = l.cubeLevel()
	} else {
		dx, dy := b.Binary(ir.OpFMul, l.args[ir.TexDdx], l.baseSize()), b.Binary(ir.OpFMul, l.args[ir.TexDdy], l.baseSize())
		longest := b.Binary(ir.OpFMax, b.Binary(ir.OpFDot, dx, dx), b.Binary(ir.OpFDot, dy, dy))
		l.args[ir.TexLod] = b.Binary(ir.OpFMul, b.Unary(ir.OpFLog2, longest), b.Float(ir.F32, 0.5))
	}
	l.op, l.args[ir.TexDdx], l.args[ir.TexDdy] = ir.OpTexLod, ir.None, ir.None
}

// sizeLanes returns how many lanes of a tex_size are extents and not layers.
func (l *lookup) sizeLanes() int {
	if l.access.Image.Dim == ir.DimCube {
		return 2
	}
	return l.access.Image.Dim.Coords()
}

// baseSize returns the extents of the first level, as floats.
func (l *lookup) baseSize() ir.Value {
	b, lanes := l.b, l.sizeLanes()
	t := ir.I32.WithLanes(lanes)
	if l.access.Image.Arrayed {
		t = ir.I32.WithLanes(lanes + 1)
	}
	args := [ir.NumTexArgs]ir.Value{ir.TexTexture: l.args[ir.TexTexture], ir.TexLod: b.Int(0)}
	return b.Convert(ir.OpI2F, ir.F32, b.Slice(b.Tex(ir.OpTexSize, t, ir.ImageAccess{Image: l.access.Image}, args), 0, lanes))
}

func (l *lookup) sizeFromBase(t ir.Type) ir.Value {
	b, level, lanes := l.b, l.args[ir.TexLod], l.sizeLanes()
	if level == ir.None || level == b.Int(0) {
		return b.Tex(l.op, t, l.access, l.args)
	}
	l.args[ir.TexLod] = b.Int(0)
	size := b.Tex(l.op, t, l.access, l.args)
	extents := b.Binary(ir.OpUShr, b.Slice(size, 0, lanes), b.Splat(level, lanes))
	return b.Blend(size, b.Binary(ir.OpIMax, extents, b.Const(b.Type(extents), 1)), 1<<lanes-1)
}

// addOffset moves the offset into coordinates that count texels.
func (l *lookup) addOffset() {
	b, offset, coord := l.b, l.args[ir.TexOffset], l.args[ir.TexCoord]
	lanes, add := b.Type(offset).Lanes(), ir.OpIAdd
	if b.Type(coord).IsFloat() {
		offset, add = b.Convert(ir.OpI2F, ir.F32, offset), ir.OpFAdd
	}
	l.args[ir.TexOffset] = ir.None
	l.args[ir.TexCoord] = b.Blend(coord, b.Binary(add, b.Slice(coord, 0, lanes), offset), 1<<lanes-1)
}

// normalize divides the coordinates in a rectangle, and their gradients, by its size.
func (l *lookup) normalize() {
	for _, i := range [...]int{ir.TexCoord, ir.TexDdx, ir.TexDdy} {
		if l.args[i] != ir.None {
			l.args[i] = l.b.Binary(ir.OpFDiv, l.args[i], l.baseSize())
		}
	}
	l.access.Image.Dim = ir.Dim2D
}

// projectOntoCube scales a direction so that its largest component is 1 or -1.
func (l *lookup) projectOntoCube() {
	b, coord := l.b, l.args[ir.TexCoord]
	direction := b.Slice(coord, 0, 3)
	size := b.Unary(ir.OpFAbs, direction)
	major := b.Binary(ir.OpFMax, b.Binary(ir.OpFMax, b.Extract(size, 0), b.Extract(size, 1)), b.Extract(size, 2))
	l.args[ir.TexCoord] = b.Blend(coord, b.Binary(ir.OpFDiv, direction, b.Splat(major, 3)), 0b111)
}

// cubeLevel turns the gradients of a direction into a level. The coordinates on a face are the
// minor components over the major one, and run from -1 to 1; the quotient rule gives their gradients.
func (l *lookup) cubeLevel() ir.Value {
	b := l.b
	size := b.Unary(ir.OpFAbs, b.Slice(l.args[ir.TexCoord], 0, 3))
	x, y, z := b.Extract(size, 0), b.Extract(size, 1), b.Extract(size, 2)
	zIsMajor, yOverX := b.Binary(ir.OpFGe, z, b.Binary(ir.OpFMax, x, y)), b.Binary(ir.OpFGe, y, x)
	split := func(v ir.Value) (minor, major ir.Value) {
		others := b.Select(yOverX, b.Swizzle(v, ir.SwizzleOf(0, 2, 1), 3), b.Swizzle(v, ir.SwizzleOf(2, 1, 0), 3))
		v = b.Select(zIsMajor, b.Slice(v, 0, 3), others)
		return b.Slice(v, 0, 2), b.Splat(b.Extract(v, 2), 2)
	}
	minor, major := split(l.args[ir.TexCoord])
	onFace := b.Binary(ir.OpFDiv, minor, major)
	squaredStep := func(gradient ir.Value) ir.Value {
		minorStep, majorStep := split(gradient)
		step := b.FSub(minorStep, b.Binary(ir.OpFMul, onFace, majorStep))
		return b.Binary(ir.OpFDot, step, step)
	}
	longest := b.Binary(ir.OpFMax, squaredStep(l.args[ir.TexDdx]), squaredStep(l.args[ir.TexDdy]))
	scale := b.Binary(ir.OpFDiv, b.Extract(l.baseSize(), 0), b.Extract(major, 0))
	doubled := b.Unary(ir.OpFLog2, b.Binary(ir.OpFMul, longest, b.Binary(ir.OpFMul, scale, scale)))
	return b.Binary(ir.OpFAdd, b.Binary(ir.OpFMul, doubled, b.Float(ir.F32, 0.5)), b.Float(ir.F32, -1))
}
