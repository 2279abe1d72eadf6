package adreno

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// A lookup is a texture instruction that is being put together.
type lookup struct {
	op               isa.Opcode
	flags            isa.Flags
	mask             uint8
	result           isa.Type
	texture, sampler operand
	nonUniform       bool
}

func (s *selector) lookupFor(v ir.Value, op isa.Opcode) lookup {
	in, args := s.f.Inst(v), s.f.Args(v)
	image := in.Imm.Image().Image
	l := lookup{op: op, mask: s.usedLanes(v), result: texelType(s.resultType(v), image.Texel), nonUniform: in.Flags&ir.NonUniform != 0}
	l.texture = s.bits(args[ir.TexTexture])
	if l.sampler = l.texture; args[ir.TexSampler] != ir.None {
		l.sampler = s.bits(args[ir.TexSampler])
	}
	l.flags = pick.If(image.Dim.Coords() == 3, isa.Is3D, 0) | pick.If(image.Arrayed, isa.Arrayed, 0)
	return l
}

// isBound reports whether an instruction can name the texture and the sampler itself.
func (l *lookup) isBound() bool {
	return l.texture.Kind == isa.Imm && l.sampler.Kind == isa.Imm && uint32(l.texture.Value|l.sampler.Value) < abi.MaxSamplers
}

// sample appends a lookup, and returns its result.
func (s *selector) sample(l *lookup, coords, options []operand) operand {
	var srcs [3]operand
	for i, parts := range [...][]operand{coords, options} {
		if len(parts) > 0 {
			srcs[i] = s.tuple(parts...)
		}
	}
	if !l.isBound() {
		sampler := number(int(l.sampler.Value) + s.state.FirstSampler())
		if l.sampler.Kind != isa.Imm {
			sampler = s.op2(isa.OpAddU, l.sampler, number(s.state.FirstSampler()))
		}
		srcs[2] = s.tuple(l.texture, sampler)
	}
	result := s.texels(l)
	d := s.append(l.op, result, srcs[:]...)
	d.Flags, d.Mask, d.Type = l.flags, l.mask, l.result
	switch {
	case !l.isBound():
		d.Flags, d.Mode = d.Flags|isa.Bindless, pick.If(l.nonUniform, isa.NonUniform, isa.Uniform)
	case l.op.Is(isa.Samples):
		d.Texture, d.Sampler = uint8(l.texture.Value), uint8(l.sampler.Value)
	default:
		d.Texture = uint8(l.texture.Value)
	}
	return fromFirstLane(result, l.mask)
}

// texels returns the registers of a lookup's result, which has none for the lanes before the first in its mask.
func (s *selector) texels(l *lookup) operand {
	skipped := pick.If(s.options.thrifty, 0, bits.TrailingZeros8(l.mask))
	result := cellAt(s.NewTuple(fileOf(l.result.IsHalf()), bits.Len8(l.mask)-skipped), l.result.IsHalf())
	s.KeepFrom(result.ref, skipped)
	return result
}

func skippedLanes(result mach.Ref, mask uint8) int { return bits.Len8(mask) - result.Len() }

// fromFirstLane returns a result as if it had every lane. Only those in the mask may be read.
func fromFirstLane(result operand, mask uint8) operand {
	result.ref = (result.ref.First() - mach.Cell(skippedLanes(result.ref, mask))).Ref(bits.Len8(mask))
	return result
}

func lookupOpcode(op ir.Op, access ir.ImageAccess, hasLod bool) isa.Opcode {
	switch op {
	case ir.OpTex:
		return pick.If(hasLod, isa.OpSamb, isa.OpSam)
	case ir.OpTexLod:
		return isa.OpSaml
	case ir.OpTexGrad:
		return isa.OpSamgq
	case ir.OpTexFetch:
		return pick.If(access.Image.Multisampled, isa.OpIsamm, pick.If(hasLod, isa.OpIsaml, isa.OpIsam))
	case ir.OpTexGather:
		return isa.OpGather4r + isa.Opcode(access.Component)
	}
	return isa.OpGetlod
}

func (s *selector) texture(v ir.Value, in *ir.Inst) {
	args, access := s.f.Args(v), in.Imm.Image()
	lod := s.value(args[ir.TexLod])
	l := s.lookupFor(v, lookupOpcode(in.Op, access, !lod.is(0)))
	if s.prefetchTexture(v, &l) {
		return
	}
	// The hardware takes every texture for one of two dimensions at least.
	axes := access.Image.Dim.Coords()
	padded := func(parts []operand, v ir.Value, padding operand) []operand {
		for i := range axes {
			parts = append(parts, s.lane(v, i))
		}
		return append(parts, padding)[:len(parts)+max(2-axes, 0)]
	}
	coords := padded(make([]operand, 0, isa.FirstGradient+7), args[ir.TexCoord], pick.If(in.Op == ir.OpTexFetch, number(0), float(0.5)))
	if args[ir.TexCompare] != ir.None {
		coords, l.flags = append(coords, s.value(args[ir.TexCompare])), l.flags|isa.Shadow
	}
	switch {
	case in.Op == ir.OpTexQueryLod:
		l.flags, l.result = l.flags&^isa.Arrayed, isa.S32
	case access.Image.Arrayed && in.Op == ir.OpTexFetch:
		coords = append(coords, s.lane(args[ir.TexCoord], axes))
	case access.Image.Arrayed: // the hardware would round the layer down
		coords = append(coords, s.op1(isa.OpRndneF, s.lane(args[ir.TexCoord], axes)))
	}
	options := make([]operand, 0, 5)
	if args[ir.TexOffset] != ir.None {
		options, l.flags = padded(options, args[ir.TexOffset], number(0)), l.flags|isa.Offset
	}
	switch l.op {
	case isa.OpIsamm:
		coords = append(coords, lod)
	case isa.OpSamb, isa.OpSaml, isa.OpIsaml:
		options = append(options, lod)
	case isa.OpSamgq:
		coords = padded(padded(coords[:isa.FirstGradient], args[ir.TexDdx], number(0)), args[ir.TexDdy], number(0))
	}
	result := s.sample(&l, coords, options)
	if in.Op != ir.OpTexQueryLod {
		s.defineResult(v, result)
		return
	}
	s.defineLanes(v, func(i int) operand { // levels come in 256ths
		return s.op2(isa.OpMulF, s.convert(isa.F32, isa.S32, s.part(result, i)), float(1.0/256))
	})
}

// prefetchTexture leaves a lookup to the hardware that starts the wave, and reports whether it could.
func (s *selector) prefetchTexture(v ir.Value, l *lookup) bool {
	args := s.f.Args(v)
	coord := s.f.Inst(args[ir.TexCoord])
	if l.op != isa.OpSam || !s.prefetch || s.options.thrifty || s.depth > 0 || len(s.state.Prefetches) == abi.MaxPrefetches || !l.isBound() ||
		s.f.Inst(v).Imm.Image().Image.Dim != ir.Dim2D || l.flags != 0 || args[ir.TexCompare]|args[ir.TexOffset] != ir.None || coord.Op != ir.OpVec {
		return false
	}
	var locations [2]int
	for i := range locations {
		in := s.f.Inst(coord.Arg(i))
		if in.Op != ir.OpLoadInput || in.Imm.IO().Interp != ir.Smooth || s.sampling(in.Imm.IO()) != ir.AtCenter {
			return false
		}
		locations[i] = s.location(in.Imm.IO())
	}
	if locations[1] != locations[0]+1 {
		return false
	}
	s.input(abi.Barycentrics, 2)
	result := s.texels(l)
	s.prefetched = append(s.prefetched, result)
	s.state.Prefetches = append(s.state.Prefetches, abi.Prefetch{
		Mask: l.mask, Type: l.result, Location: locations[0], Texture: uint8(l.texture.Value), Sampler: uint8(l.sampler.Value),
	})
	s.defineResult(v, fromFirstLane(result, l.mask))
	return true
}

// Where the queries leave their answers.
const layersLane, levelsLane, samplesLane = 3, 2, 3

func (s *selector) queryTexture(v ir.Value, in *ir.Inst) {
	args, image := s.f.Args(v), in.Imm.Image().Image
	extents := pick.If(image.Dim == ir.DimCube, 2, image.Dim.Coords())
	if in.Op == ir.OpTexSize && image.IsStorage() {
		size := s.resourceSize(v, in.Type.Lanes())
		s.defineLanes(v, func(i int) operand {
			if image.Dim == ir.DimCube && i == extents { // the layers are faces
				return s.op2(isa.OpShrB, s.op2(isa.OpMullU, s.part(size, i), number(1<<18/6+1)), number(18))
			}
			return s.part(size, i)
		})
		return
	}
	l, lanes := s.lookupFor(v, isa.OpGetinfo), [4]int{0, 1, 2}
	var level []operand
	switch {
	case in.Op != ir.OpTexSize:
		lanes[0], l.flags = pick.If(in.Op == ir.OpTexLevels, levelsLane, samplesLane), 0
	case image.Dim == ir.DimBuffer:
		l.op = isa.OpGetbuf
	default:
		l.op, level, lanes[extents] = isa.OpGetsize, []operand{s.value(args[ir.TexLod])}, layersLane
	}
	l.mask, l.result = 0, isa.S32
	for i, lane := range lanes {
		l.mask |= s.usedLanes(v) >> i & 1 << lane
	}
	result := s.sample(&l, level, nil)
	s.defineLanes(v, func(i int) operand { return s.part(result, lanes[i]) })
}

func (s *selector) loadTarget(v ir.Value) {
	l := lookup{op: isa.OpIsamm, mask: s.usedLanes(v), result: isa.F32, texture: number(s.state.TargetDescriptor()), sampler: number(0)}
	pixel := func(lane int) operand { return s.op2(isa.OpShrB, s.inputLane(abi.FragXY, 2, lane), number(4)) }
	s.defineResult(v, s.sample(&l, []operand{pixel(0), pixel(1), s.sampleID()}, nil))
}
