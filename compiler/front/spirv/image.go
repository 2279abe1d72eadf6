package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var dims = [...]ir.Dim{
	spv.Dim1D: ir.Dim1D, spv.Dim2D: ir.Dim2D, spv.Dim3D: ir.Dim3D, spv.DimCube: ir.DimCube,
	spv.DimRect: ir.DimRect, spv.DimBuffer: ir.DimBuffer, spv.DimSubpassData: ir.Dim2D,
}

// describeImage reads an OpTypeImage. An input attachment becomes a texture with the framebuffer's layers.
func (t *translator) describeImage(y *typ) {
	const isStorage = 2
	texel, dim := t.typeOf(t.word(0)), spv.Dim(t.word(1))
	if dim >= spv.Dim(len(dims)) {
		t.refuse("dimensionality", uint32(dim))
	}
	y.leaf, y.subpass = ir.I32, dim == spv.DimSubpassData
	y.image = ir.ImageType{Dim: dims[dim], Shadow: t.word(2) == 1, Arrayed: t.word(3) != 0 || y.subpass, Multisampled: t.word(4) != 0}
	t.require(!y.image.Multisampled || y.image.Dim == ir.Dim2D, "has samples but not two dimensions")
	t.require(!y.image.Arrayed || y.image.Dim == ir.Dim1D || y.image.Dim == ir.Dim2D || y.image.Dim == ir.DimCube, "cannot have layers")
	switch {
	case texel.unsigned:
		y.image.Texel = ir.TexelUint
	case texel.leaf.IsInt():
		y.image.Texel = ir.TexelInt
	}
	if t.kernel {
		const readOnly = 0
		if y.image.Shadow = false; t.optional(7) != readOnly {
			y.image.Format = ir.FormatUndeclared
		}
	} else if t.word(5) == isStorage && !y.subpass {
		format, known := spv.Format(t.word(6)).IR()
		t.require(known, "has an unknown format")
		y.image.Format, y.image.Shadow = format, false
	}
	isWide := texel.leaf.Bits() == 64
	if isWide && y.image.TexelBits() != 64 {
		unsupported("64-bit texels, but in an image that declares their format")
	}
	if t.require(isWide == (y.image.TexelBits() == 64), "has a format of another size than its texels"); isWide {
		t.handOn("images of 64-bit texels")
	}
}

// A lookup is an image instruction as it is read.
type lookup struct {
	ir.ImageAccess
	args    [ir.NumTexArgs]ir.Value
	offsets []ir.Value // of a gather that has one for each texel
	subpass bool
}

// beginLookup reads the first operand, which is an image or a sampled image.
func (t *translator) beginLookup(want spv.Op) (l lookup) {
	v := t.operand(0)
	t.require(v.t.op == want, "has the wrong kind of image")
	t.Flags |= v.nonUniform
	l.Image, l.subpass, l.args[ir.TexTexture] = v.t.image, v.t.subpass, t.Extract(t.leaves[v.first], 0)
	if want == spv.OpTypeSampledImage {
		t.require(!l.Image.Multisampled && l.Image.Dim != ir.DimBuffer && !l.Image.IsStorage(), "has an image that cannot be sampled")
		l.args[ir.TexSampler] = t.Extract(t.leaves[v.first], 1)
	}
	l.Image.Shadow = false
	return l
}

// places returns how many coordinates, with the layer, address a texture.
func (l *lookup) places() int {
	if l.Image.Arrayed {
		return l.Image.Dim.Coords() + 1
	}
	return l.Image.Dim.Coords()
}

// readOperands reads the image operands that start at operand i. A level is of the given type.
func (t *translator) readOperands(l *lookup, i int, level ir.Type) spv.ImageOperands {
	mask, axes := spv.ImageOperands(t.optional(i)), l.Image.Dim.Coords()
	next := func(want ir.Type) ir.Value {
		i++
		return t.argAs(i, want)
	}
	if mask&(spv.ImageBias|spv.ImageLod) != 0 {
		l.args[ir.TexLod] = next(level)
	}
	if mask&spv.ImageGrad != 0 {
		l.args[ir.TexDdx], l.args[ir.TexDdy] = next(ir.F32.WithLanes(axes)), next(ir.F32.WithLanes(axes))
	}
	if mask&(spv.ImageConstOffset|spv.ImageOffset) != 0 {
		l.args[ir.TexOffset] = next(ir.I32.WithLanes(axes))
	}
	if mask&(spv.ImageConstOffsets|spv.ImageOffsets) != 0 {
		i++
		v := t.operand(i)
		t.require(v.t.isArray() && v.t.length == 4 && v.t.elem.leaf == ir.I32.WithLanes(2), "needs four offsets")
		l.offsets = t.leavesOf(v)
	}
	if mask&spv.ImageSample != 0 {
		l.args[ir.TexLod] = next(ir.I32)
	}
	if mask&spv.ImageMinLod != 0 {
		l.args[ir.TexMinLod] = next(ir.F32)
	}
	t.require((mask&spv.ImageSample != 0) == l.Image.Multisampled, "names a sample just if its image has none")
	return mask
}

// allow fails if there are operands that say where to look, other than those allowed.
func (t *translator) allow(mask, allowed spv.ImageOperands) {
	const placing = spv.ImageMinLod | spv.ImageBias | spv.ImageLod | spv.ImageGrad | spv.ImageConstOffset | spv.ImageOffset | spv.ImageConstOffsets | spv.ImageOffsets
	t.requireKnown(mask&placing&^allowed == 0, "has an image operand that it cannot take")
}

const anyOffset = spv.ImageConstOffset | spv.ImageOffset

// texelType returns the type in which the IR gives the result, of the given length.
func (t *translator) texelType(lanes int) ir.Type {
	t.require(t.result.isNumeric() && !t.result.leaf.IsBool(), "has the wrong result type")
	return ir.ScalarType(t.result.leaf.Class(), 32).WithLanes(lanes)
}

// texel cuts what the IR gives down to the result type.
func (t *translator) texel(v ir.Value) value {
	return t.give(t.fit(t.Slice(v, 0, min(t.result.leaf.Lanes(), t.Type(v).Lanes()))))
}

func (t *translator) imageInstruction() value {
	switch t.op {
	case spv.OpSampledImage:
		image, sampler := t.operand(0), t.operand(1)
		t.require(image.t.op == spv.OpTypeImage && sampler.t.op == spv.OpTypeSampler, "needs an image and a sampler")
		v := t.give(t.Vec(t.leaves[image.first], t.leaves[sampler.first]))
		v.nonUniform = image.nonUniform | sampler.nonUniform
		return v
	case spv.OpImage:
		combined := t.operand(0)
		t.require(combined.t.op == spv.OpTypeSampledImage, "needs a sampled image")
		v := t.give(t.Extract(t.leaves[combined.first], 0))
		v.nonUniform = combined.nonUniform
		return v
	case spv.OpImageFetch:
		return t.texel(t.fetch())
	case spv.OpImageGather, spv.OpImageDrefGather:
		return t.texel(t.gather())
	case spv.OpImageRead:
		return t.texel(t.imageRead())
	case spv.OpImageTexelPointer:
		return t.texelPointer(t.pointer(0))
	}
	if t.op <= spv.OpImageSampleProjDrefExplicitLod {
		return t.texel(t.sample())
	}
	return t.texel(t.query())
}

func (t *translator) sample() ir.Value {
	const explicit, compares, projects = 1, 2, 4 // the bits by which the eight opcodes differ
	how, l := t.op-spv.OpImageSampleImplicitLod, t.beginLookup(spv.OpTypeSampledImage)
	n, operands, lanes := l.places(), 2, 4
	l.args[ir.TexCoord] = t.argAs(1, ir.F32.WithLanes(n))
	if l.Image.Shadow = how&compares != 0; l.Image.Shadow {
		l.args[ir.TexCompare], operands, lanes = t.argAs(2, ir.F32), 3, 1
	}
	if how&projects != 0 {
		scale := t.Unary(ir.OpFRcp, t.Extract(t.argAs(1, ir.F32.WithLanes(n+1)), n))
		if l.args[ir.TexCoord] = t.Mul(l.args[ir.TexCoord], scale); l.Image.Shadow {
			l.args[ir.TexCompare] = t.Mul(l.args[ir.TexCompare], scale)
		}
	}
	op, allowed, mask := ir.OpTex, spv.ImageBias|spv.ImageMinLod, t.readOperands(&l, operands, ir.F32)
	switch {
	case how&explicit == 0:
		t.requireQuads()
	case mask&spv.ImageGrad != 0:
		op, allowed = ir.OpTexGrad, spv.ImageGrad|spv.ImageMinLod
	default:
		t.require(mask&spv.ImageLod != 0, "has neither a level nor gradients")
		op, allowed = ir.OpTexLod, spv.ImageLod
	}
	t.allow(mask, allowed|anyOffset)
	return t.Tex(op, t.texelType(lanes), l.ImageAccess, l.args)
}

func (t *translator) fetch() ir.Value {
	l := t.beginLookup(spv.OpTypeImage)
	t.require(l.Image.Dim != ir.DimCube && !l.Image.IsStorage(), "has an image that cannot be fetched from")
	l.args[ir.TexCoord], l.args[ir.TexLod] = t.argAs(1, ir.I32.WithLanes(l.places())), t.Int(0)
	t.allow(t.readOperands(&l, 2, ir.I32), spv.ImageLod|anyOffset)
	return t.Tex(ir.OpTexFetch, t.texelType(4), l.ImageAccess, l.args)
}

func (t *translator) gather() ir.Value {
	l := t.beginLookup(spv.OpTypeSampledImage)
	t.require(l.Image.Dim != ir.Dim1D && l.Image.Dim != ir.Dim3D, "has an image that cannot be gathered from")
	l.args[ir.TexCoord] = t.argAs(1, ir.F32.WithLanes(l.places()))
	if l.Image.Shadow = t.op == spv.OpImageDrefGather; l.Image.Shadow {
		l.args[ir.TexCompare] = t.argAs(2, ir.F32)
	} else {
		l.Component = uint8(t.constant(2) % 4)
	}
	allowed := anyOffset | spv.ImageConstOffsets | spv.ImageOffsets
	if l.Image.Dim == ir.DimCube {
		allowed = 0
	}
	if t.allow(t.readOperands(&l, 3, ir.F32), allowed); l.offsets == nil {
		return t.Tex(ir.OpTexGather, t.texelType(4), l.ImageAccess, l.args)
	}
	// Each offset gives the texel at its own footprint's origin, which comes last.
	return t.Map(4, func(i int) ir.Value {
		l.args[ir.TexOffset] = l.offsets[i]
		return t.Extract(t.Tex(ir.OpTexGather, t.texelType(4), l.ImageAccess, l.args), 3)
	})
}

func (t *translator) query() ir.Value {
	if t.op == spv.OpImageQueryLod {
		t.requireQuads()
		l := t.beginLookup(spv.OpTypeSampledImage)
		l.args[ir.TexCoord] = t.argAs(1, ir.F32.WithLanes(l.Image.Dim.Coords()))
		return t.Tex(ir.OpTexQueryLod, ir.F32.WithLanes(2), l.ImageAccess, l.args)
	}
	l := t.beginLookup(spv.OpTypeImage)
	switch t.op {
	case spv.OpImageQueryLevels:
		return t.Tex(ir.OpTexLevels, ir.I32, l.ImageAccess, l.args)
	case spv.OpImageQuerySamples:
		return t.Tex(ir.OpTexSamples, ir.I32, l.ImageAccess, l.args)
	case spv.OpImageQuerySizeLod:
		l.args[ir.TexLod] = t.argAs(1, ir.I32)
	case spv.OpImageQuerySize:
		l.args[ir.TexLod] = t.Int(0)
	default:
		t.unknown()
	}
	n := l.places()
	if l.Image.Dim == ir.DimCube {
		n--
	}
	return t.Tex(ir.OpTexSize, ir.I32.WithLanes(n), l.ImageAccess, l.args)
}

// texelCoord reads the second operand as a place in a storage image, where the faces of cubes are layers.
func (t *translator) texelCoord(l *lookup) ir.Value {
	t.require(l.Image.IsStorage(), "needs a storage image")
	return t.argAs(1, ir.I32.WithLanes(min(l.places(), 3)))
}

func (t *translator) imageRead() ir.Value {
	l := t.beginLookup(spv.OpTypeImage)
	t.allow(t.readOperands(&l, 2, ir.I32), 0)
	if !l.subpass {
		return t.Emit(ir.OpImageLoad, t.texelType(4).WithBits(l.Image.TexelBits()), ir.ImmOf(l.ImageAccess), l.args[ir.TexTexture], t.texelCoord(&l), l.args[ir.TexLod])
	}
	t.requireStage(ir.InFragment)
	l.args[ir.TexCoord] = t.OwnTexel()
	if !l.Image.Multisampled {
		l.args[ir.TexLod] = t.Int(0)
	}
	return t.Tex(ir.OpTexFetch, t.texelType(4), l.ImageAccess, l.args)
}

func (t *translator) imageWrite() {
	l := t.beginLookup(spv.OpTypeImage)
	t.allow(t.readOperands(&l, 3, ir.I32), 0)
	data := t.operand(2)
	t.require(data.t.isNumeric() && !data.t.leaf.IsBool(), "needs numbers to write")
	texel, wide := t.leaves[data.first], data.t.leaf.WithBits(l.Image.TexelBits())
	if data.t.unsigned {
		texel = t.Convert(ir.OpU2U, wide, texel)
	}
	t.storeTexel(l.ImageAccess, l.args[ir.TexTexture], t.texelCoord(&l), l.args[ir.TexLod], t.resize(texel, wide))
}

func (t *translator) storeTexel(access ir.ImageAccess, image, coord, sample, data ir.Value) {
	padded := t.Map(4, func(i int) ir.Value {
		if i < t.Type(data).Lanes() {
			return t.Extract(data, i)
		}
		return t.Undef(t.Type(data).Scalar())
	})
	t.Emit(ir.OpImageStore, ir.Void, ir.ImmOf(access), image, coord, sample, padded)
}

func (t *translator) texelPointer(p pointer) value {
	t.require(p.t.op == spv.OpTypeImage && t.result.storage == spv.StorageImage, "needs pointers to an image and into it")
	l := lookup{ImageAccess: ir.ImageAccess{Image: p.t.image}}
	image, coord, sample := t.leavesOf(t.load(p))[0], t.texelCoord(&l), ir.None
	if l.Image.Multisampled {
		sample = t.argAs(2, ir.I32)
	}
	v := t.valueOf(t.result, image, coord, sample)
	v.target, v.nonUniform = target{form: texelPointer, data: ir.OpaqueOf(l.Image)}, t.Flags&ir.NonUniform
	return v
}

func (t *translator) texelAtomic(p value, op ir.AtomicOp, data, comparand ir.Value) ir.Value {
	at, scalar, access := t.leavesOf(p), p.t.elem.leaf, ir.ImageAccess{Image: p.data.Image, Atomic: op}
	t.require(scalar.Bits() == access.Image.TexelBits(), "needs a number of its texels' size")
	t.Flags |= p.nonUniform
	switch t.op {
	case spv.OpAtomicLoad:
		return t.Extract(t.Emit(ir.OpImageLoad, scalar.WithLanes(4), ir.ImmOf(access), at...), 0)
	case spv.OpAtomicStore:
		t.storeTexel(access, at[0], at[1], at[2], data)
		return ir.None
	}
	return t.Emit(ir.OpImageAtomic, scalar, ir.ImmOf(access), at[0], at[1], at[2], data, comparand)
}
