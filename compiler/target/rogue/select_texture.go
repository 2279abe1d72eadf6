package rogue

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A lookup is a request to the texture unit that is being put together. Its data must be added in the
// order of [isa.Op.DataWords].
type lookup struct {
	op            isa.Op
	view, sampler operand
	data          [2 + isa.MaxBurst]operand
	words         int
}

func newLookup(image ir.ImageType, axes int) lookup {
	return lookup{op: isa.Sample.Op().With(isa.Dimensions, axes).With(isa.ToFloat, pick.If(image.Texel == ir.TexelFloat, 1, 0))}
}

func (l *lookup) add(words ...operand) { l.words += copy(l.data[l.words:], words) }

func (l *lookup) addLevel(mode int, lod operand) {
	l.op = l.op.With(isa.LodMode, mode).Set(isa.HasLod)
	l.add(lod)
}

// addSlice points the lookup at one slice of its texture, since the unit knows nothing of arrays.
func (s *selector) addSlice(l *lookup, texture ir.Value, index operand, stride abi.Property) {
	if l.op.Get(isa.LodMode) == isa.Implicit {
		l.addLevel(isa.Bias, zero)
	}
	a := s.advanced(pairAt(s.descriptor(abi.TexelAddress, texture, 0)), index, s.property(texture, stride))
	l.op = l.op.Set(isa.HasAddress)
	l.add(a[:]...)
}

// send builds a lookup that yields so many channels.
func (b *builder) send(l *lookup, data operand, yield, channels int) (result operand) {
	op := l.op.With(isa.Yield, yield).With(isa.Channels, channels-1)
	if n := op.ResultWords(); n > 0 {
		result = b.newCells(n)
	}
	b.request(op, result, &places{l.view, data, l.sampler, isa.S4: result})
	return result
}

func (s *selector) texture(v ir.Value, in *ir.Inst) {
	args, access := s.f.Args(v), in.Imm.Image()
	channels, compares := bits.Len16(s.used.Of(v)), args[ir.TexCompare] != ir.None && in.Op != ir.OpTexQueryLod
	if in.Op == ir.OpTexFetch {
		level, sample := args[ir.TexLod], ir.None
		if access.Image.Multisampled {
			level, sample = sample, level
		}
		l := s.texelLookup(abi.TextureState, args[ir.TexTexture], access.Image, args[ir.TexCoord], args[ir.TexOffset], level, sample)
		s.defineResult(v, s.send(&l, s.tuple(l.data[:l.words]...), isa.Filtered, channels))
		return
	}
	l := s.filteredLookup(in.Op, args, access.Image)
	sampler := pick.If(args[ir.TexSampler] != ir.None, args[ir.TexSampler], args[ir.TexTexture])
	l.view = s.descriptor(pick.If(compares, abi.DepthState, abi.TextureState), args[ir.TexTexture], 0)
	l.sampler = s.descriptor(pick.If(in.Op == ir.OpTexGather, abi.GatherSampler, abi.SamplerState), sampler, 0)
	var test depthTest
	if compares {
		reference := s.value(args[ir.TexCompare])
		clamps := nonZero(s.property(args[ir.TexTexture], abi.IsNormalized))
		test = depthTest{s.choose(clamps, s.saturate(reference, false), reference), s.property(sampler, abi.Comparison)}
	}
	switch data := s.tuple(l.data[:l.words]...); {
	case in.Op == ir.OpTexQueryLod:
		weights := s.send(&l, data, isa.Weights, 1)
		s.defineLanes(v, func(i int) operand {
			level := s.mad(weights.plus(wholeLevel+i), float(255), pick.If(i == 0, zero, float(-128)))
			return s.mad(weights.plus(levelFraction+i), toFraction, level)
		})
	case in.Op == ir.OpTexGather:
		channels = 1 + pick.If(compares, 0, int(access.Component))
		texels := s.send(&l, data, isa.Texels, channels)
		s.defineLanes(v, func(i int) operand {
			if at := [...]int{2, 3, 1, 0}[i]*channels + channels - 1; !compares {
				return s.part(texels, at)
			}
			return s.passes(test, texels.plus([...]int{2, 3, 1, 0}[i]))
		})
	case compares:
		outcome := s.filterOutcomes(&l, data, test)
		s.defineLanes(v, func(i int) operand {
			if in.Type.Lanes() == 1 {
				return outcome
			}
			return s.mad(outcome, s.property(args[ir.TexTexture], abi.OutcomeScale+abi.Property(i)), s.property(args[ir.TexTexture], abi.OutcomeBias+abi.Property(i)))
		})
	default:
		s.defineResult(v, s.send(&l, data, isa.Filtered, channels))
	}
}

func (s *selector) filteredLookup(op ir.Op, args []ir.Value, image ir.ImageType) lookup {
	axes, texture := image.Dim.Coords(), args[ir.TexTexture]
	l := newLookup(image, axes)
	for i := range axes {
		l.add(s.lane(args[ir.TexCoord], i))
	}
	if image.Dim == ir.DimRect {
		l.op = l.op.Set(isa.InTexels)
	}
	switch lod := args[ir.TexLod]; {
	case op == ir.OpTexGrad:
		l.op = l.op.With(isa.LodMode, isa.Gradients)
		for i := range axes {
			l.add(s.lane(args[ir.TexDdx], i), s.lane(args[ir.TexDdy], i))
		}
	case op == ir.OpTexLod || op == ir.OpTexGather:
		l.addLevel(isa.Replace, s.value(lod))
	case lod != ir.None:
		l.addLevel(isa.Bias, s.value(lod))
	}
	if image.Arrayed && op != ir.OpTexQueryLod {
		layer := s.keep(isa.Signeds, isa.Greater, s.pack(packer(isa.S32), s.lane(args[ir.TexCoord], axes)), zero)
		s.addSlice(&l, texture, s.keep(isa.Signeds, isa.Less, layer, s.property(texture, abi.LastLayer)), abi.LayerBytes)
	}
	if offset := args[ir.TexOffset]; offset != ir.None {
		l.op = l.op.Set(isa.HasOffset)
		l.add(s.offsetWord(offset))
	}
	return l
}

// offsetWord packs an offset into fields of 6, 6 and 4 bits.
func (s *selector) offsetWord(offset ir.Value) operand {
	packed := zero
	for i := range s.f.Type(offset).Lanes() {
		o, at, width := s.lane(offset, i), 6*i, min(6, 16-6*i)
		if o.known && packed.known {
			packed = word(packed.bits | o.bits&(1<<width-1)<<at)
		} else {
			packed = s.insert(packed, o, number(at), number(width))
		}
	}
	return packed
}

// sliced returns how many of the integer coordinates of an image lie in one slice, and whether another picks the slice.
func sliced(image ir.ImageType) (axes int, hasSlice bool) {
	if image.Dim == ir.DimCube {
		return 2, true
	}
	return image.Dim.Coords(), image.Arrayed
}

// texelLookup starts a lookup of one texel, by integers, which the unit takes as floats.
func (s *selector) texelLookup(view abi.Kind, texture ir.Value, image ir.ImageType, coord, offset, level, sample ir.Value) lookup {
	axes, hasSlice := sliced(image)
	coords := s.appendLanes(make([]operand, 0, 4), coord)
	for i := range s.f.Type(offset).Lanes() {
		coords[i] = s.iadd(coords[i], s.lane(offset, i))
	}
	if image.Dim == ir.DimBuffer {
		const shift = 13
		coords, axes = append(coords[:0], s.logical(isa.And, coords[0], number(abi.BufferWidth-1)), s.shift(isa.Right, coords[0], number(shift))), 2
	}
	if hasSlice { // a slice that does not exist is taken for a texel that does not
		coords[0] = s.choose(compare(isa.Unsigneds, isa.Less, coords[axes], s.property(texture, abi.Slices)), coords[0], number(-1))
	}
	l := newLookup(image, axes)
	l.op, l.view, l.sampler = l.op.Set(isa.InTexels), s.descriptor(view, texture, 0), s.block(abi.Block{Kind: abi.PointSampler, Count: 1})
	for _, o := range coords[:axes] {
		l.add(s.toFloat(o))
	}
	if l.addLevel(isa.Replace, s.toFloat(s.value(level))); hasSlice {
		s.addSlice(&l, texture, coords[axes], abi.SliceBytes)
	}
	if image.Multisampled {
		l.op = l.op.Set(isa.HasSample)
		l.add(s.insert(zero, s.value(sample), number(16), number(3)))
	}
	return l
}

func (b *builder) toFloat(o operand) operand {
	if o.known {
		return float(float32(int32(o.bits)))
	}
	return b.op(unpacker(isa.S32), o)
}

// A depthTest is the reference of a lookup that compares, and the sampler's comparison.
type depthTest struct{ reference, comparison operand }

// passes builds 1 if a texel passes a test, and else 0.
func (b *builder) passes(test depthTest, texel operand) operand {
	dst := b.newCell()
	b.issue(dst, &places{texel, test.reference, test.comparison}).Ops[isa.PhaseBackEnd] = isa.AlphaTest.Op()
	b.then(&places{zero, w0: dst}).Ops[isa.Phase0] = isa.Move.Op()
	d := b.then(&places{one, w0: dst})
	d.Ops[isa.Phase0], d.Cond = isa.Move.Op(), isa.IfP0
	return dst
}

// The places among a level's weights. Each is a byte over 255, and the one after the last two is before clamping.
const wholeLevel, levelFraction = 3, 5

var toFraction = operand{bits: 0x3f7f0000, manner: isNumber} // 255/256

// filterOutcomes does the filtering of a lookup that compares, which the unit cannot. It asks for the
// texels and for their weights.
func (b *builder) filterOutcomes(l *lookup, data operand, test depthTest) operand {
	weights, texels := b.send(l, data, isa.Weights, 1), b.send(l, data, isa.Texels, 1)
	fraction := func(i int) operand { return b.multiply(weights.plus(i), toFraction) }
	level := func(n int) operand {
		across := fraction(n * isa.WeightWords)
		row := func(y int) operand {
			return b.lerp(b.passes(test, texels.plus(4*n+2*y)), b.passes(test, texels.plus(4*n+2*y+1)), across)
		}
		if l.op.Get(isa.Dimensions) == 1 {
			return row(0)
		}
		return b.lerp(row(0), row(1), fraction(n*isa.WeightWords+1))
	}
	first := level(0)
	return b.conditionally(nonZero(weights.plus(levelFraction)), first, func() operand { return b.lerp(first, level(1), fraction(levelFraction)) })
}

func (s *selector) image(v ir.Value, in *ir.Inst) {
	args, image := s.f.Args(v), in.Imm.Image().Image
	if in.Op == ir.OpImageAtomic {
		s.values[v] = s.imageAtomic(args, in.Imm.Image())
		return
	}
	l := s.texelLookup(abi.ImageState, args[0], image, args[1], ir.None, ir.None, args[2])
	if in.Op == ir.OpImageLoad {
		result := s.send(&l, s.tuple(l.data[:l.words]...), isa.Filtered, bits.Len16(s.used.Of(v)))
		s.ordered(mach.Reads)
		s.defineResult(v, result)
		return
	}
	texel := [...]operand{zero, zero, zero, zero}
	s.appendLanes(texel[:0], args[3])
	if image.Texel == ir.TexelFloat {
		s.convertTexel(&texel, args[0], image.Format)
	}
	l.op = l.op.Set(isa.WritesTexel)
	l.add(texel[:]...)
	s.send(&l, s.tuple(l.data[:l.words]...), isa.Filtered, len(texel))
	s.ordered(mach.Writes)
}

// convertTexel gives each float the bits that its channel has in an image, which the unit writes as they are.
func (s *selector) convertTexel(texel *[4]operand, image ir.Value, format ir.ImageFormat) {
	convert := func(floats, packing operand, count int) operand {
		dst := s.newCells(count)
		d := s.issue(dst, &places{floats, isa.S3: packing, w0: dst})
		d.Ops[isa.Phase0], d.Ops[isa.PhasePack] = isa.Move.Op(), isa.PackAs.Op().With(isa.Scaled, pick.If(format.Encoding() == ir.EncodingFloat, 0, 1))
		d.Muxes = isa.Is0(isa.S3) | isa.Is4(isa.FT2)
		s.repeat(d, count)
		return dst
	}
	switch channels := format.Channels(); {
	case format == ir.FormatUndeclared:
		for i, o := range texel {
			texel[i] = convert(s.plain(o), s.property(image, abi.PackFormat), 1)
		}
	case abi.Packing(format) != isa.F32:
		converted := convert(s.tuple(texel[:channels]...), number(abi.Packing(format)), channels)
		for i := range channels {
			texel[i] = converted.plus(i)
		}
	}
}

// imageAtomic works out the address of a texel, and leaves alone any that is outside the image.
func (s *selector) imageAtomic(args []ir.Value, access ir.ImageAccess) operand {
	image, coords := args[0], s.appendLanes(make([]operand, 0, 4), args[1])
	axes, hasSlice := sliced(access.Image)
	offset, inside := s.imad(coords[0], number(4), zero), one
	if access.Image.Multisampled {
		offset = s.imad(offset, s.property(image, abi.Samples), s.imad(s.value(args[2]), number(4), zero))
	}
	for i, o := range coords[:axes+pick.If(hasSlice, 1, 0)] {
		bound, stride := abi.Extent+abi.Property(i), abi.RowBytes
		if i == axes || i == 2 {
			bound, stride = abi.Slices, abi.SliceBytes
		}
		if inside = s.choose(compare(isa.Unsigneds, isa.Less, o, s.property(image, bound)), inside, zero); i > 0 {
			offset = s.imad(o, s.property(image, stride), offset)
		}
	}
	return s.conditionally(nonZero(inside), zero, func() operand {
		at := s.advanced(pairAt(s.descriptor(abi.TexelAddress, image, 0)), offset, number(1))
		return s.atomic(access.Atomic, at, s.plain(s.value(args[3])), s.plain(s.value(args[4])))
	})
}
