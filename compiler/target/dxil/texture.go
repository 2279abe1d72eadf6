package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

// shapeOf returns the view that an image is seen through. A cube that can be written is an array of its faces.
func shapeOf(image ir.ImageType) container.Shape {
	shapes := [2]container.Shape{container.Texture2D, container.Texture2DArray}
	switch {
	case image.Dim == ir.DimBuffer:
		return container.TypedBuffer
	case image.Dim == ir.Dim3D:
		return container.Texture3D
	case image.Dim == ir.DimCube && image.IsStorage():
		return container.Texture2DArray
	case image.Dim == ir.DimCube:
		shapes = [2]container.Shape{container.TextureCube, container.TextureCubeArray}
	case image.Dim == ir.Dim1D:
		shapes = [2]container.Shape{container.Texture1D, container.Texture1DArray}
	case image.Multisampled:
		shapes = [2]container.Shape{container.Texture2DMS, container.Texture2DMSArray}
	}
	return shapes[pick.Bit[uint32](image.Arrayed)]
}

// A lookup is an op on a texture or an image that is being written.
type lookup struct {
	*ir.Inst
	args    []ir.Value
	image   ir.ImageType
	texture choice
	texel   llvm.Type
	// coords counts the layer too. Offsets is how many axes can take an offset.
	coords, offsets int
}

func (e *emitter) startLookup(v ir.Value, in *ir.Inst) lookup {
	l := lookup{Inst: in, args: e.f.Args(v), image: in.Imm.Image().Image}
	seen := view{channels: 4}
	seen.Shape, seen.Texel = shapeOf(l.image), [...]container.Component{container.Float, container.Int, container.Uint}[l.image.Texel]
	if format := l.image.Format; format != 0 {
		switch seen.Class = container.UAV; {
		case format.Encoding() == ir.EncodingUnorm:
			seen.Texel = container.Unorm
		case format.Encoding() == ir.EncodingSnorm:
			seen.Texel = container.Snorm
		case e.arrayOf(e.f, l.args[0]).atomic: // which Direct3D has only for one channel of integers
			seen.Texel, seen.channels = min(seen.Texel, container.Uint), 1
		case format.Channels() == 1 && format.ChannelBits() == 32:
			seen.channels = 1
		}
		if l.image.Multisampled {
			e.minor, e.flags = max(e.minor, 7), e.flags|container.WritableSamples
		}
	}
	l.texture, l.texel = e.resource(&seen, l.args[0], in.Flags), typeOfComponent(seen.Texel)
	if l.coords = l.image.Dim.Coords(); l.image.Dim != ir.DimCube {
		l.offsets = l.coords
	}
	if l.image.Arrayed && (l.image.Dim != ir.DimCube || !l.image.IsStorage()) {
		l.coords++
	}
	return l
}

func (e *emitter) accessImage(v ir.Value, in *ir.Inst) {
	switch l := e.startLookup(v, in); in.Op {
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexGather:
		e.sample(v, &l)
	case ir.OpTexQueryLod:
		e.needQuads()
		texture, sampler, at := e.handle(l.texture), e.sampler(&l, false), e.spread(l.args[ir.TexCoord], l.image.Dim.Coords(), llvm.Float)
		e.defineLanes(v, func(i int) llvm.Value {
			return e.call(opCalculateLOD, llvm.Float, texture, sampler, at[0], at[1], at[2], e.bool(i == 0))
		})
	case ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		e.measure(v, &l)
	case ir.OpTexFetch:
		e.fetch(v, &l, l.args[ir.TexCoord], l.args[ir.TexLod])
	case ir.OpImageLoad:
		e.fetch(v, &l, l.args[1], l.args[2])
	case ir.OpImageStore:
		e.storeTexel(&l)
	default:
		if l.image.Multisampled {
			lacks("atomics on multisampled images")
		}
		at := e.spread(l.args[1], l.coords, llvm.I32)
		e.values[v].ref = e.atomic(l.texture, in.Imm.Image().Atomic, [3]llvm.Value(at[:]), l.args[3], l.args[4])
	}
}

func (e *emitter) sampler(l *lookup, compares bool) llvm.Value {
	var v view
	v.Class, v.Shape, v.Comparison = container.Sampler, container.SamplerState, compares
	resource := l.args[ir.TexSampler]
	if resource == ir.None {
		resource = l.args[ir.TexTexture]
	}
	return e.handle(e.resource(&v, resource, l.Flags))
}

// texelOffsets returns those of a lookup other than a gather. They are constants, of which four bits count.
func (e *emitter) texelOffsets(l *lookup) (offsets [4]llvm.Value) {
	offsets = e.spread(ir.None, l.offsets, llvm.I32)
	offset := l.args[ir.TexOffset]
	for i := range min(l.offsets, e.f.Type(offset).Lanes()) {
		lane := offset
		if e.f.Op(offset) == ir.OpVec {
			lane = e.f.Args(offset)[i]
		}
		offsets[i] = e.Int(uint32(ir.SignExtend(uint64(e.f.Inst(lane).Imm), 4)))
	}
	return offsets
}

func (e *emitter) scalar(v ir.Value, t llvm.Type) llvm.Value { return e.spread(v, 1, t)[0] }

// sample writes a tex, a tex_lod, a tex_grad or a tex_gather.
func (e *emitter) sample(v ir.Value, l *lookup) {
	compares := l.args[ir.TexCompare] != ir.None
	args := append(make([]llvm.Value, 0, maxArguments), e.handle(l.texture), e.sampler(l, compares))
	at := e.spread(l.args[ir.TexCoord], l.coords, llvm.Float)
	if args = append(args, at[:]...); l.Op == ir.OpTexGather {
		offsets := e.spread(l.args[ir.TexOffset], l.offsets, llvm.I32)
		args = append(args, offsets[0], offsets[1], e.Int(uint32(l.Imm.Image().Component)))
	} else {
		offsets := e.texelOffsets(l)
		args = append(args, offsets[:3]...)
	}
	if compares {
		args = append(args, e.scalar(l.args[ir.TexCompare], llvm.Float))
	}
	ops, args := e.chooseLevel(l, args, compares)
	if l.Op != ir.OpTexGather && l.texel != llvm.Float {
		e.minor = max(e.minor, 7)
	}
	if l.Op == ir.OpTex || l.Op == ir.OpTexGrad {
		e.flags &^= container.CompareGradOrBias // the validator takes this flag from the last such lookup alone
	}
	fields := e.call(ops[pick.Bit[uint32](compares)], l.texel, args...)
	if !compares || l.Op == ir.OpTexGather {
		e.defineTexel(v, l.texel, fields)
		return
	}
	e.luminance = e.luminance || l.Type.Lanes() > 1
	outcome := e.Extract(llvm.Float, fields, 0)
	e.defineLanes(v, func(i int) llvm.Value { return [...]llvm.Value{outcome, outcome, outcome, e.float(1)}[i] })
}

// chooseLevel appends what chooses a level, and returns the operations that take that: without a comparison, and with one.
func (e *emitter) chooseLevel(l *lookup, args []llvm.Value, compares bool) ([2]opcode, []llvm.Value) {
	const leastBias, mostBias = -16, 15.99
	lod, noClamp := l.args[ir.TexLod], e.Undef(llvm.Float)
	bits, known := e.f.Const(lod)
	switch {
	case l.Op == ir.OpTexGather:
		return [2]opcode{opGather, opGatherCmp}, args
	case l.Op == ir.OpTexGrad:
		dx, dy := e.spread(l.args[ir.TexDdx], l.image.Dim.Coords(), llvm.Float), e.spread(l.args[ir.TexDdy], l.image.Dim.Coords(), llvm.Float)
		return [2]opcode{opSampleGrad, opSampleCmpGrad}, append(args, dx[0], dx[1], dx[2], dy[0], dy[1], dy[2], noClamp)
	case l.Op == ir.OpTexLod && compares && (lod == ir.None || known && bits == 0):
		return [2]opcode{1: opSampleCmpLevelZero}, args
	case l.Op == ir.OpTexLod:
		return [2]opcode{opSampleLevel, opSampleCmpLevel}, append(args, e.scalar(lod, llvm.Float))
	}
	switch e.needQuads(); {
	case lod == ir.None:
		return [2]opcode{opSample, opSampleCmp}, append(args, noClamp)
	case known:
		args = append(args, e.float(min(max(ir.DecodeFloat(bits, e.f.Type(lod).Bits()), leastBias), mostBias)))
	default:
		args = append(args, e.scalar(lod, llvm.Float))
	}
	return [2]opcode{opSampleBias, opSampleCmpBias}, append(args, noClamp)
}

// defineTexel is defineFields for what may be asked for as halves.
func (e *emitter) defineTexel(v ir.Value, t llvm.Type, fields llvm.Value) {
	if e.f.Type(v).Scalar() != ir.F16 {
		e.defineFields(v, t, fields)
		return
	}
	e.defineLanes(v, func(i int) llvm.Value { return e.resizeFloat(e.Extract(t, fields, i), ir.F32, ir.F16) })
}

// fetch reads a texel at a level, or a sample of one. Lowering has added any offset to the coordinates.
func (e *emitter) fetch(v ir.Value, l *lookup, coord, level ir.Value) {
	seen, none := e.views[l.texture.view], e.Undef(llvm.I32)
	handle, at, which := e.handle(l.texture), e.spread(coord, l.coords, llvm.I32), none
	switch {
	case seen.Shape == container.TextureCube || seen.Shape == container.TextureCubeArray:
		lacks("fetching from a cube map")
	case seen.Class == container.UAV && seen.channels > 1:
		e.flags |= container.MoreLoadFormats
	}
	if seen.Shape == container.TypedBuffer {
		e.defineTexel(v, l.texel, e.call(opBufferLoad, l.texel, handle, at[0], none))
		return
	}
	if seen.Class == container.SRV || l.image.Multisampled {
		which = e.scalar(level, llvm.I32)
	}
	e.defineTexel(v, l.texel, e.call(opTextureLoad, l.texel, handle, which, at[0], at[1], at[2], none, none, none))
}

func (e *emitter) storeTexel(l *lookup) {
	handle, at, x, all := e.handle(l.texture), e.spread(l.args[1], l.coords, llvm.I32), e.spread(l.args[3], 4, l.texel), e.byte(0xf)
	switch {
	case l.image.Dim == ir.DimBuffer:
		e.call(opBufferStore, l.texel, handle, at[0], at[1], x[0], x[1], x[2], x[3], all)
	case l.image.Multisampled:
		e.call(opTextureStoreSample, l.texel, handle, at[0], at[1], at[2], x[0], x[1], x[2], x[3], all, e.scalar(l.args[2], llvm.I32))
	default:
		e.call(opTextureStore, l.texel, handle, at[0], at[1], at[2], x[0], x[1], x[2], x[3], all)
	}
}

// measure writes a tex_size, a tex_levels or a tex_samples.
func (e *emitter) measure(v ir.Value, l *lookup) {
	const countField, faces = 3, 6
	handle, level := e.handle(l.texture), e.Undef(llvm.I32)
	if l.image.Dim != ir.DimBuffer && !l.image.Multisampled {
		level = e.scalar(l.args[ir.TexLod], llvm.I32)
	}
	fields := e.call(opGetDimensions, llvm.Void, handle, level)
	e.defineLanes(v, func(i int) llvm.Value {
		switch {
		case l.Op == ir.OpTexSize && i == 2 && l.image.Dim == ir.DimCube && l.image.IsStorage():
			return e.words(llvm.UDiv, e.Extract(llvm.I32, fields, i), e.Int(faces))
		case l.Op == ir.OpTexSize:
			return e.Extract(llvm.I32, fields, i)
		case l.image.Dim == ir.DimBuffer || l.image.Multisampled != (l.Op == ir.OpTexSamples):
			return e.Int(1)
		}
		return e.Extract(llvm.I32, fields, countField)
	})
}

// loadTarget reads a copy of the render target, since Direct3D's shaders cannot see the real one.
func (e *emitter) loadTarget(v ir.Value) {
	seen := view{channels: 4}
	seen.Shape, seen.Texel = container.Texture2D, container.Float
	t := e.typeOf(e.f.Type(v))
	if t != llvm.Float {
		seen.Texel = container.Uint
	}
	pixel := func(axis int) llvm.Value {
		return e.Cast(llvm.FPToUI, llvm.I32, e.loadSemantic(container.Position, axis))
	}
	handle, none := e.handle(e.systemView(RenderTarget, "a copy of the render target", seen)), e.Undef(llvm.I32)
	e.defineFields(v, t, e.call(opTextureLoad, t, handle, e.Int(0), pixel(0), pixel(1), none, none, none, none))
}
