package interp

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// setVec4 gives a value of invocation i the first components of what a fixed unit returned.
func (g *group) setVec4(v ir.Value, i int, result gpu.Vec4, bounds [4]Bound) {
	t := g.f.Type(v)
	for lane := range t.Lanes() {
		c := cell{uint64(result[lane]), bounds[lane]}
		if t.Scalar() == ir.F16 {
			unit, _ := precision(16)
			x := float64(result.Float(lane))
			c = cell{ir.EncodeFloat(x, 16), min(c.bound+unit*math.Abs(x), Undefined)}
		}
		c.bits &= t.Mask()
		g.write(v, lane)[i] = c
	}
}

func everywhere(b Bound) [4]Bound { return [4]Bound{b, b, b, b} }

// coord reads an integer vector, which is zero if absent.
func (g *group) coord(v ir.Value, i int) (c gpu.Coord, doubt Bound) {
	for lane := range min(g.f.Type(v).Lanes(), len(c)) {
		x := g.read(v, lane).at(i)
		c[lane], doubt = int32(ir.SignExtend(x.bits, g.f.Type(v).Bits())), max(doubt, doubtOf(x))
	}
	return c, doubt
}

// floats reads a float vector and its bounds, which stay zero if it is absent.
func (g *group) floats(v ir.Value, i int, values []float32, bounds []Bound) {
	t := g.f.Type(v)
	for lane := range min(t.Lanes(), len(values)) {
		c := g.read(v, lane).at(i)
		values[lane], bounds[lane] = float32(ir.DecodeFloat(c.bits, t.Bits())), c.bound
		if g.hasOnlyHalves() {
			bounds[lane] = HalfBound(float64(values[lane]), c.bound)
		}
	}
}

// resource returns what a value names for invocation i.
func (g *group) resource(v ir.Value, i int) (gpu.Resource, Bound) {
	index := g.read(v, 0).at(i)
	return g.env.Resources.At(uint32(index.bits)), doubtOf(index)
}

// lookupWork is what a lookup adds to [Tracker.Work].
const lookupWork = 20

// sample runs the texture ops that go through a sampler.
func (g *group) sample(v ir.Value, in *ir.Inst, active []int) {
	args := g.f.Args(v)
	samplers := args[ir.TexSampler]
	if samplers == ir.None {
		samplers = args[ir.TexTexture]
	}
	for k, i := range active {
		texture, textureDoubt := g.resource(args[ir.TexTexture], i)
		sampler, samplerDoubt := g.resource(samplers, i)
		l := lookup{in: in, texture: texture.Texture, sampler: sampler.Sampler}
		if in.Imm.Image().Image.Dim == ir.Dim2D { // which lowering may have made of a rectangle
			l.texture = l.texture.Normalized()
		}
		offsetDoubt := g.describe(&l, args, active, k)
		result := l.result()
		var bounds [4]Bound
		if g.tracker != nil {
			g.tracker.Work += lookupWork
			bounds = everywhere(Undefined)
			if textureDoubt == 0 && samplerDoubt == 0 && offsetDoubt == 0 && l.texture != nil {
				bounds = l.bounds(result, g.tracker.contrast(l.texture))
			}
		}
		g.setVec4(v, i, result, bounds)
	}
}

// describe fills in the lookup of active[k], and returns the bound of its offset.
func (g *group) describe(l *lookup, args []ir.Value, active []int, k int) (doubt Bound) {
	i := active[k]
	var scalars [2]float32
	g.floats(args[ir.TexCoord], i, l.Coord[:], l.coordBounds[:])
	g.floats(args[ir.TexLod], i, scalars[:1], l.scalarBounds[lodBound:])
	g.floats(args[ir.TexCompare], i, scalars[1:], l.scalarBounds[referenceBound:])
	l.Lod, l.Reference, l.Compares = scalars[0], scalars[1], args[ir.TexCompare] != ir.None
	l.Offset, doubt = g.coord(args[ir.TexOffset], i)
	for axis, texels := range l.Offset {
		if moved := math.Abs(float64(l.Coord[axis])) + math.Abs(float64(texels)); texels != 0 && g.hasOnlyHalves() {
			l.coordBounds[axis] = HalfBound(moved, l.coordBounds[axis]) // as the shader may add it
		}
	}
	if l.HasMinLod = args[ir.TexMinLod] != ir.None; l.HasMinLod {
		g.floats(args[ir.TexMinLod], i, scalars[:1], l.scalarBounds[minLodBound:])
		l.MinLod = scalars[0]
	}
	switch {
	case l.in.Op == ir.OpTexGrad:
		l.HasGradients = true
		g.floats(args[ir.TexDdx], i, l.Ddx[:], l.ddxBounds[:])
		g.floats(args[ir.TexDdy], i, l.Ddy[:], l.ddyBounds[:])
	case l.in.Op.Is(ir.Convergent) && g.shader.HasQuads():
		l.HasGradients = true
		t := g.f.Type(args[ir.TexCoord])
		subtract := g.subtraction(t)
		for axis := range l.in.Imm.Image().Image.Dim.Coords() {
			coord := g.read(args[ir.TexCoord], axis)
			dx, dy := g.difference(&subtract, coord, i, alongX, false), g.difference(&subtract, coord, i, alongY, false)
			l.Ddx[axis], l.ddxBounds[axis] = float32(ir.DecodeFloat(dx.bits, t.Bits())), dx.bound
			l.Ddy[axis], l.ddyBounds[axis] = float32(ir.DecodeFloat(dy.bits, t.Bits())), dy.bound
		}
		if l.in.Imm.Image().Image.Dim == ir.DimCube {
			l.allowForProjection()
		}
		if g.tracker != nil && !g.hasWholeQuad(active, k) {
			l.ddxBounds[0] = Undefined
		}
	}
	return doubt
}

// inspect runs the texture ops that need no sampler.
func (g *group) inspect(v ir.Value, in *ir.Inst, active []int) {
	args := g.f.Args(v)
	for _, i := range active {
		resource, doubt := g.resource(args[ir.TexTexture], i)
		lod, lodDoubt := g.coord(args[ir.TexLod], i)
		t, level, sample := resource.Texture, lod[0], int32(0)
		if in.Imm.Image().Image.Multisampled {
			level, sample = 0, lod[0]
		}
		var result gpu.Vec4
		defined := lodDoubt == 0 && uint(level) < uint(t.NumLevels())
		switch in.Op {
		case ir.OpTexFetch:
			at, atDoubt := g.coord(args[ir.TexCoord], i)
			offset, offsetDoubt := g.coord(args[ir.TexOffset], i)
			at = gpu.Coord{at[0] + offset[0], at[1] + offset[1], at[2] + offset[2]}
			result = t.Fetch(at, level, sample)
			defined = defined && atDoubt == 0 && offsetDoubt == 0 && t.Locate(at, level, sample) != nil
		case ir.OpTexSize:
			size := t.Size(level)
			result = gpu.Vec4{uint32(size[0]), uint32(size[1]), uint32(size[2])}
		case ir.OpTexLevels:
			result[0] = uint32(t.NumLevels())
		default:
			result[0] = uint32(t.NumSamples())
		}
		if !defined {
			doubt = Undefined
		}
		g.setVec4(v, i, result, everywhere(doubt))
	}
}

// image runs the ops on storage images.
func (g *group) image(v ir.Value, in *ir.Inst, active []int) {
	args := g.f.Args(v)
	for _, i := range active {
		resource, doubt := g.resource(args[0], i)
		at, atDoubt := g.coord(args[1], i)
		sample, sampleDoubt := g.coord(args[2], i)
		t, doubt := resource.Texture, max(doubt, atDoubt, sampleDoubt)
		texel := t.Locate(at, 0, sample[0])
		switch in.Op {
		case ir.OpImageLoad:
			g.setVec4(v, i, t.Load(at, sample[0]), g.texelBounds(i, t, texel, doubt))
		case ir.OpImageStore:
			g.invocations[i].lost = g.invocations[i].lost || doubt != 0
			if texel != nil && !g.invocations[i].helper {
				g.storeTexel(i, t, texel, args[3])
			}
		case ir.OpImageAtomic:
			g.update(v, i, ir.Storage, texel, 0, doubt, args[3], args[4])
		}
	}
}

// Each channel of a texel has a bound of its own, but for those of the packed formats.

func channelType(f gpu.Format) ir.Type {
	if f.Encoding() == ir.EncodingFloat && f.ChannelBits() == 32 {
		return ir.F32
	}
	return ir.I32
}

// smallChannel returns the type that holds a channel of 8 or 16 bits, or else Void, and what 1 in that type stands for.
func smallChannel(f gpu.Format) (scalar ir.Type, unit float64) {
	size := f.ChannelBits()
	switch {
	case size != 8 && size != 16:
		return ir.Void, 0
	case f.Encoding() == ir.EncodingFloat:
		return ir.F16, 1
	case f.Encoding() == ir.EncodingUnorm:
		return ir.I8.WithBits(size), 1 / (math.Ldexp(1, size) - 1)
	case f.Encoding() == ir.EncodingSnorm:
		return ir.I8.WithBits(size), 1 / (math.Ldexp(1, size-1) - 1)
	}
	return ir.I8.WithBits(size), 1
}

func (g *group) channelBytes(t *gpu.Texture, texel gpu.Buffer, channel int, scalar ir.Type) []word {
	data := t.Mips[0].Data
	return g.bytesOf(ir.Storage, data, uint32(cap(data)-cap(texel)+channel*scalar.Bytes()), scalar)
}

func (g *group) texelBounds(i int, t *gpu.Texture, texel gpu.Buffer, doubt Bound) (bounds [4]Bound) {
	if g.tracker == nil || texel == nil || doubt != 0 {
		return everywhere(Undefined)
	}
	if scalar, unit := smallChannel(t.Format); scalar != ir.Void {
		for k := range t.Format.Channels() {
			bounds[k] = g.tracker.readBytes(g.channelBytes(t, texel, k, scalar), i, scalar) * unit
		}
		return bounds
	}
	for k := 0; 4*k < len(texel); k++ {
		bounds[k] = g.tracker.read(wordAt(g.tracker.memory, &texel[4*k], Tolerance{}), i).as(channelType(t.Format))
	}
	if t.Format.ChannelBits() != 32 {
		return everywhere(bounds[0])
	}
	return bounds
}

func (g *group) storeTexel(i int, t *gpu.Texture, texel gpu.Buffer, data ir.Value) {
	f := t.Format
	var value gpu.Vec4
	var bounds [4]Bound
	for lane := range min(g.f.Type(data).Lanes(), f.Channels()) {
		c := g.read(data, lane).at(i)
		value[lane], bounds[lane] = uint32(c.bits), c.bound
	}
	gpu.Pack(f, texel, value)
	if g.tracker == nil {
		return
	}
	if scalar, unit := smallChannel(f); scalar != ir.Void {
		for k := range f.Channels() {
			known := Tolerance{bounds[k] / unit, scalar}
			if known.Bound != 0 && scalar == ir.F16 {
				known.Bound += math.Abs(float64(value.Float(k)))*0x1p-10 + 0x1p-14
			} else if known.Bound != 0 {
				known.Bound++ // it may round the other way
			}
			bytes := g.channelBytes(t, texel, k, scalar)
			for n := range bytes {
				g.tracker.write(&bytes[n], i, known, ir.AtomicNone, true)
			}
		}
		return
	}
	if f.ChannelBits() != 32 && bounds != [4]Bound{} {
		bounds = everywhere(Undefined)
	}
	for k := 0; 4*k < len(texel); k++ {
		g.tracker.write(wordAt(g.tracker.memory, &texel[4*k], Tolerance{}), i, Tolerance{bounds[k], channelType(f)}, ir.AtomicNone, true)
	}
}
