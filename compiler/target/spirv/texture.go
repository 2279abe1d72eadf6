package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// formatOf returns SPIR-V's name for a format.
func formatOf(f ir.ImageFormat) spv.Format {
	for format := range spv.FormatR64i + 1 {
		if same, _ := format.IR(); same == f {
			return format
		}
	}
	return spv.FormatUnknown
}

// texelOf returns the type of one channel of what an image gives.
func texelOf(image ir.ImageType) (ir.Type, sign) {
	switch image.Texel {
	case ir.TexelInt:
		return ir.I32.WithBits(image.TexelBits()), signed
	case ir.TexelUint:
		return ir.I32.WithBits(image.TexelBits()), unsigned
	}
	return ir.F32, eitherSign
}

// isCombined reports whether a resource is a texture with its sampler.
func isCombined(r *ir.Resource) bool {
	return r.Kind == ir.SampledTexture && !r.Separate && !r.Subpass && r.Image.Dim != ir.DimBuffer
}

func (m *module) opaqueType(r *ir.Resource, t *ir.DataType) id {
	image := t.Image
	switch {
	case t.Foreign != nil:
		return m.foreignDeclaration(t.Foreign)
	case r.Kind == ir.Sampler:
		return m.unique(spv.OpTypeSampler)
	case isCombined(r):
		return m.unique(spv.OpTypeSampledImage, m.imageType(r, image))
	}
	return m.imageType(r, image)
}

func (m *module) imageType(r *ir.Resource, image ir.ImageType) id {
	dim, storage, format := spv.Dim(image.Dim), r.Kind == ir.Image, formatOf(image.Format)
	either := func(sampled, stored spv.Capability) {
		m.require([...]spv.Capability{sampled, stored}[pick.Bit[uint32](storage)])
	}
	switch {
	case r.Subpass:
		dim = spv.DimSubpassData
		m.require(spv.CapInputAttachment)
	case image.Dim == ir.DimRect:
		dim = spv.Dim2D
	case image.Dim == ir.Dim1D:
		either(spv.CapSampled1D, spv.CapImage1D)
	case image.Dim == ir.DimBuffer:
		either(spv.CapSampledBuffer, spv.CapImageBuffer)
	case image.Dim == ir.DimCube && image.Arrayed:
		either(spv.CapSampledCubeArray, spv.CapImageCubeArray)
	case image.Multisampled:
		if either(spv.CapShader, spv.CapStorageImageMultisample); image.Arrayed {
			either(spv.CapShader, spv.CapImageMSArray)
		}
	}
	if image.TexelBits() == 64 {
		m.require(spv.CapInt64ImageEXT)
	} else if format >= spv.FormatRg32f && format <= spv.FormatR8Snorm || format >= spv.FormatRg32i && format <= spv.FormatR8i || format >= spv.FormatRgb10a2ui {
		m.require(spv.CapStorageImageExtendedFormats)
	}
	return m.unique(spv.OpTypeImage, m.valueType(texelOf(image)), uint32(dim), pick.Bit[uint32](image.Shadow), pick.Bit[uint32](image.Arrayed && !r.Subpass),
		pick.Bit[uint32](image.Multisampled), 1+pick.Bit[uint32](storage || r.Subpass), uint32(format))
}

// An object is a texture, a sampler or an image that has been loaded.
type object struct {
	id         id
	resource   *ir.Resource
	image      ir.ImageType
	nonUniform bool
}

// isHandle reports whether a value is the load of an opaque object, which is written where it is used.
func isHandle(s *ir.Shader, f *ir.Func, v ir.Value) bool {
	in := f.Inst(v)
	return in.Op == ir.OpLoad && in.Type == ir.I32 && f.Type(in.Arg(0)).Mode() == ir.Uniform && s.Pointee(f, in.Arg(0)).Kind == ir.Opaque
}

func (e *emitter) addressOfObject(handle ir.Value, flags ir.Flags) (pointer, id) {
	if !isHandle(e.s, e.f, handle) {
		unsupported("textures or images that are carried through control flow")
	}
	load := e.f.Inst(handle)
	return e.address(load.Arg(0), flags|load.Flags)
}

func (e *emitter) object(handle ir.Value, flags ir.Flags) object {
	p, address := e.addressOfObject(handle, flags)
	cached := &e.values[handle].derived
	if p.nonUniform || !e.inScope(*cached) {
		*cached = e.scoped(e.markNonUniform(e.op(spv.OpLoad, p.pointee, address), p.nonUniform))
	}
	return object{cached.id, p.resource, p.t.Image, p.nonUniform}
}

// withoutSampler returns the image of a texture.
func (e *emitter) withoutSampler(o object) id {
	if !isCombined(o.resource) {
		return o.id
	}
	return e.markNonUniform(e.op(spv.OpImage, e.imageType(o.resource, o.image), o.id), o.nonUniform)
}

// withSampler returns the sampled image that a lookup reads.
func (e *emitter) withSampler(o object, args []ir.Value, flags ir.Flags) id {
	if args[ir.TexSampler] == args[ir.TexTexture] || args[ir.TexSampler] == ir.None {
		return o.id
	}
	image, sampler := e.withoutSampler(o), e.object(args[ir.TexSampler], flags)
	t := e.unique(spv.OpTypeSampledImage, e.imageType(o.resource, o.image))
	return e.markNonUniform(e.op(spv.OpSampledImage, t, image, sampler.id), o.nonUniform || sampler.nonUniform)
}

// imageOperands collects the operands of an image instruction.
type imageOperands struct {
	ids     [10]id
	n, mask int // mask is the place of the mask, once there is one
}

func (o *imageOperands) add(ids ...id) { o.n += copy(o.ids[o.n:], ids) }

// option adds optional operands, which must come in the order of their bits.
func (o *imageOperands) option(bit spv.ImageOperands, ids ...id) {
	if o.mask == 0 {
		o.mask = o.n
		o.n++
	}
	o.ids[o.mask] |= uint32(bit)
	o.add(ids...)
}

func (o *imageOperands) all() []id { return o.ids[:o.n] }

// orZero returns an operand that is 0 where it is absent.
func (e *emitter) orZero(v ir.Value, t ir.Type) id {
	if v == ir.None {
		return e.scalar(t, unsigned, 0)
	}
	return e.operand(v)
}

func (e *emitter) addOffset(o *imageOperands, offset ir.Value) {
	switch {
	case offset == ir.None:
	case isConstant(e.f, offset) || e.values[offset].tile.op == opFormula:
		o.option(spv.ImageConstOffset, e.operandAs(offset, signed))
	default:
		e.require(spv.CapImageGatherExtended)
		o.option(spv.ImageOffset, e.operandAs(offset, signed))
	}
}

// defineTexel defines v from an instruction that gives a number of channels.
func (e *emitter) defineTexel(v ir.Value, op spv.Op, image ir.ImageType, channels int, o *imageOperands) {
	scalar, s := texelOf(image)
	texel, t := e.valueType(scalar.WithLanes(channels), s), e.f.Type(v)
	var result id
	if residency := &e.values[v].residency; *residency == 0 {
		result = e.op(op, texel, o.all()...)
	} else {
		e.require(spv.CapSparseResidency)
		code := e.valueType(ir.I32, unsigned)
		both := e.op(op.Sparse(), e.unique(spv.OpTypeStruct, code, texel), o.all()...)
		*residency, result = e.op(spv.OpCompositeExtract, code, both, 0), e.op(spv.OpCompositeExtract, texel, both, 1)
	}
	switch {
	case t.Lanes() > channels:
		e.state.Luminance = true
		lanes := [...]id{result, result, result, e.number(scalar, s, 1)}
		result = e.op(spv.OpCompositeConstruct, e.valueType(t, s), lanes[:t.Lanes()]...)
	case t.Lanes() < channels:
		result = e.op(spv.OpCompositeExtract, e.valueType(t, s), result, 0)
	}
	e.define(v, result, s)
}

func (e *emitter) isResident(lookup ir.Value) id {
	if e.values[lookup].residency == awaited {
		unsupported("the residency of a texture that is chosen at run time")
	}
	return e.op(spv.OpImageSparseTexelsResident, e.valueType(ir.Bool, eitherSign), e.values[lookup].residency)
}

// sample writes a tex, a tex_lod, a tex_grad or a tex_gather.
func (e *emitter) sample(v ir.Value, in *ir.Inst) {
	args := e.f.Args(v)
	texture := e.object(args[ir.TexTexture], in.Flags)
	var o imageOperands
	o.add(e.withSampler(texture, args, in.Flags), e.operand(args[ir.TexCoord]))
	op, channels := spv.OpImageSampleImplicitLod, 4
	switch compare := args[ir.TexCompare]; {
	case in.Op == ir.OpTexGather && compare == ir.None:
		op = spv.OpImageGather
		o.add(e.uint(uint32(in.Imm.Image().Component)))
	case in.Op == ir.OpTexGather:
		op = spv.OpImageDrefGather
		o.add(e.operand(compare))
	case compare != ir.None:
		op, channels = spv.OpImageSampleDrefImplicitLod, 1
		o.add(e.operand(compare))
	}
	const toExplicit = spv.OpImageSampleExplicitLod - spv.OpImageSampleImplicitLod
	switch lod := args[ir.TexLod]; {
	case in.Op == ir.OpTexGather:
	case in.Op == ir.OpTexGrad:
		op += toExplicit
		o.option(spv.ImageGrad, e.operand(args[ir.TexDdx]), e.operand(args[ir.TexDdy]))
	case in.Op == ir.OpTexLod || !e.s.HasQuads():
		op += toExplicit
		o.option(spv.ImageLod, e.orZero(lod, ir.F32))
	case lod != ir.None:
		o.option(spv.ImageBias, e.operand(lod))
	}
	e.addOffset(&o, args[ir.TexOffset])
	if least := args[ir.TexMinLod]; least != ir.None {
		e.require(spv.CapMinLod)
		o.option(spv.ImageMinLod, e.operand(least))
	}
	e.defineTexel(v, op, texture.image, channels, &o)
}

func (e *emitter) fetch(v ir.Value, in *ir.Inst) {
	args, op := e.f.Args(v), spv.OpImageFetch
	texture := e.object(args[ir.TexTexture], in.Flags)
	var o imageOperands
	if o.add(e.withoutSampler(texture)); texture.resource.Subpass {
		op = spv.OpImageRead
		o.add(e.splat(ir.I32.WithLanes(2), signed, 0))
	} else {
		o.add(e.operandAs(args[ir.TexCoord], e.signOf(args[ir.TexCoord])))
		if hasLevels(texture) {
			o.option(spv.ImageLod, e.orZero(args[ir.TexLod], ir.I32))
		}
	}
	if e.addOffset(&o, args[ir.TexOffset]); texture.image.Multisampled {
		o.option(spv.ImageSample, e.orZero(args[ir.TexLod], ir.I32))
	}
	e.defineTexel(v, op, texture.image, 4, &o)
}

func hasLevels(o object) bool {
	return o.resource.Kind != ir.Image && !o.image.Multisampled && o.image.Dim != ir.DimBuffer
}

// query writes a tex_size, a tex_levels, a tex_samples or a tex_query_lod.
func (e *emitter) query(v ir.Value, in *ir.Inst) {
	args, s := e.f.Args(v), e.values[v].sign
	texture, t := e.object(args[ir.TexTexture], in.Flags), e.valueType(in.Type, s)
	e.require(spv.CapImageQuery)
	var result id
	switch {
	case in.Op == ir.OpTexQueryLod:
		result = e.op(spv.OpImageQueryLod, t, e.withSampler(texture, args, in.Flags), e.operand(args[ir.TexCoord]))
	case in.Op == ir.OpTexLevels:
		result = e.op(spv.OpImageQueryLevels, t, e.withoutSampler(texture))
	case in.Op == ir.OpTexSamples:
		result = e.op(spv.OpImageQuerySamples, t, e.withoutSampler(texture))
	case hasLevels(texture):
		result = e.op(spv.OpImageQuerySizeLod, t, e.withoutSampler(texture), e.orZero(args[ir.TexLod], ir.I32))
	default:
		result = e.op(spv.OpImageQuerySize, t, e.withoutSampler(texture))
	}
	e.define(v, result, s)
}

// accessImage writes an image_load or an image_store.
func (e *emitter) accessImage(v ir.Value, in *ir.Inst) {
	image := e.object(in.Arg(0), in.Flags)
	var o imageOperands
	o.add(image.id, e.operand(in.Arg(1)))
	formatless := spv.CapStorageImageReadWithoutFormat
	if in.Op == ir.OpImageStore {
		_, s := texelOf(image.image)
		o.add(e.operandAs(in.Arg(3), s))
		formatless = spv.CapStorageImageWriteWithoutFormat
	}
	if image.image.Format == ir.FormatUndeclared {
		e.require(formatless)
	}
	if image.image.Multisampled {
		o.option(spv.ImageSample, e.orZero(in.Arg(2), ir.I32))
	}
	if in.Op == ir.OpImageStore {
		e.code.add(spv.OpImageWrite, o.all()...)
	} else {
		e.defineTexel(v, spv.OpImageRead, image.image, 4, &o)
	}
}

func (e *emitter) imageAtomic(v ir.Value, in *ir.Inst) {
	args := e.f.Args(v)
	p, address := e.addressOfObject(args[0], in.Flags)
	scalar, s := texelOf(p.t.Image)
	coord, sample := e.operand(args[1]), e.orZero(args[2], ir.I32)
	var texel id
	if p.heap != nil {
		texel = e.op(spv.OpUntypedImageTexelPointerEXT, e.untypedPointer(spv.StorageImage), p.pointee, address, coord, sample)
	} else {
		texel = e.op(spv.OpImageTexelPointer, e.pointerType(spv.StorageImage, e.valueType(scalar, s)), address, coord, sample)
	}
	e.atomic(v, in.Imm.Image().Atomic, e.markNonUniform(texel, p.nonUniform), spv.StorageImage, s, args[3], args[4])
}
