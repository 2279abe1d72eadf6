package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A lookup is a texture instruction that is being put together. A layer or a face is always in z.
type lookup struct {
	isa.Fetch
	image            ir.ImageType
	texture, sampler resource
	coords           [4]operand
	traits           mach.Traits
	// What the instructions before it set.
	setup [2]struct {
		op       isa.FetchOp
		operands [4]operand
	}
}

func (s *selector) lookupFor(v ir.Value, in *ir.Inst, op isa.FetchOp) lookup {
	args, image := s.f.Args(v), in.Imm.Image().Image
	l := lookup{Fetch: isa.Fetch{Op: op}, image: image, texture: s.resource(args[0], abi.Texture, ir.SampledTexture)}
	if image.IsStorage() {
		l.texture.view, l.texture.kind = abi.Image, ir.Image
	} else if args[ir.TexSampler] != ir.None && args[ir.TexSampler] != args[0] {
		l.sampler = s.resource(args[ir.TexSampler], abi.Sampler, ir.Sampler)
	}
	l.Normalized = pick.If[uint8](image.Dim == ir.DimRect, 0b1100, 0b1111) &^ pick.If[uint8](image.Arrayed || image.Dim == ir.DimCube, 1<<isa.Z, 0)
	return l
}

// sample appends a lookup, and returns its results.
func (s *selector) sample(l *lookup) [4]operand {
	var selects [len(l.setup)][4]isa.Select
	var cells [len(l.setup)][4]mach.Ref
	for i := range l.setup {
		cells[i] = s.swizzled(l.setup[i].operands, &selects[i])
	}
	coords := s.swizzled(l.coords, &l.SrcSel)
	l.Resource, l.ResourceIndex = s.bind(&s.state.Resources, l.texture, isa.Index0)
	if l.Op >= isa.Sample || l.Op == isa.FetchLod {
		sampler, register := l.sampler, isa.Index1
		if sampler.view != abi.Sampler { // it comes with the texture, whose index is loaded
			sampler, register = l.texture, isa.NoIndex
			sampler.view = abi.Sampler
		}
		l.Sampler, l.SamplerIndex = s.bind(&s.state.Samplers, sampler, register)
	}
	first := len(s.Insts)
	for i, setup := range l.setup {
		if setup.op != 0 {
			f := isa.Fetch{Op: setup.op, SrcSel: selects[i], Normalized: l.Normalized, Resource: l.Resource, ResourceIndex: l.ResourceIndex}
			s.appendFetch(&f, cells[i]).joined = i > 0
		}
	}
	joined := len(s.Insts) > first
	s.appendFetch(&l.Fetch, coords).joined = joined
	s.last().Traits = pick.If(l.ResourceIndex|l.SamplerIndex != isa.NoIndex, mach.Writes, l.traits)
	return s.results(4)
}

// texelCoords returns integer coordinates with any layer in z.
func (s *selector) texelCoords(v ir.Value, image ir.ImageType) [4]operand {
	coords := s.lanes(v)
	if image.Dim == ir.Dim1D {
		coords[isa.Y], coords[isa.Z] = number(0), coords[isa.Y]
	}
	return coords
}

func (s *selector) texture(v ir.Value, in *ir.Inst) [4]operand {
	args, l := s.f.Args(v), s.lookupFor(v, in, isa.Sample)
	lod := s.value(args[ir.TexLod])
	if in.Op == ir.OpTexFetch {
		return s.fetchTexel(&l, s.texelCoords(args[ir.TexCoord], l.image), lod)
	}
	s.placeCoords(&l, s.lanes(args[ir.TexCoord]), in.Op != ir.OpTexQueryLod)
	if args[ir.TexOffset] != ir.None {
		l.offsetBy(s.lanes(args[ir.TexOffset]))
	}
	switch {
	case in.Op == ir.OpTexQueryLod:
		l.Op = isa.FetchLod
		levels := s.sample(&l)
		return [4]operand{levels[isa.Y], levels[isa.X]}
	case in.Op == ir.OpTexGather:
		l.Op, l.Mode = pick.If(l.setup[0].op == isa.SetOffsets, isa.GatherOffsets, isa.Gather), in.Imm.Image().Component
		s.centerIntegerGather(&l)
	case in.Op == ir.OpTexGrad:
		l.withGradients(s.lanes(args[ir.TexDdx]), s.lanes(args[ir.TexDdy]))
	case lod.is(0):
		l.Op = pick.If(in.Op == ir.OpTex, isa.Sample, isa.SampleBase)
	case args[ir.TexCompare] != ir.None && l.coords[isa.Z].kind != absent:
		s.levelAsGradients(&l, lod, in.Op == ir.OpTex)
	default:
		l.Op, l.coords[isa.W] = pick.If(in.Op == ir.OpTex, isa.SampleBias, isa.SampleLod), lod
	}
	if args[ir.TexCompare] != ir.None {
		l.Op |= isa.Compares
		l.coords[pick.If(l.coords[isa.W].kind == absent, isa.W, isa.Z)] = s.value(args[ir.TexCompare])
	}
	texels := s.sample(&l)
	if order := isa.GatherOrder; in.Op == ir.OpTexGather {
		return [4]operand{texels[order[0]], texels[order[1]], texels[order[2]], texels[order[3]]}
	}
	return texels
}

func (s *selector) placeCoords(l *lookup, given [4]operand, layered bool) {
	axes := l.image.Dim.Coords()
	copy(l.coords[:axes], given[:])
	if l.image.Dim == ir.DimCube {
		l.coords = s.ontoCube(given)
	}
	if !l.image.Arrayed || !layered {
		return
	}
	layer := s.shared(isa.OpRoundEven, given[axes], operand{}, operand{}) // the hardware would round it down
	if l.image.Dim == ir.DimCube {
		const cubeStride = 8
		layer = s.op3(isa.OpMulAddIEEE, s.op2(isa.OpMaxDX10, layer, float(0)), float(cubeStride), l.coords[isa.Z])
	}
	l.coords[isa.Z] = layer
}

// ontoCube returns the place on a face, from 1 to 2, and the face.
func (s *selector) ontoCube(direction [4]operand) [4]operand {
	s.legalize(isa.OpCube, direction[:3])
	x, y, z := direction[0], direction[1], direction[2]
	var results [4]operand
	for slot, src := range [...][3]operand{{z, y}, {z, x}, {x, z}, {y, z}} {
		results[slot] = s.newCell()
		s.part(isa.OpCube, slot, results[slot], src, 0)
	}
	scale := s.op1(isa.OpRecip, results[isa.Z].magnitude())
	onFace := func(o operand) operand { return s.op3(isa.OpMulAddIEEE, o, scale, float(1.5)) }
	return [4]operand{onFace(results[isa.Y]), onFace(results[isa.X]), results[isa.W]}
}

// offsetBy encodes the offsets if they fit. Only those of a gather may not.
func (l *lookup) offsetBy(offsets [4]operand) {
	const reach = 8
	for i, o := range offsets[:l.image.Dim.Coords()] {
		if l.Offsets[i] = uint8(2 * o.value); o.kind != literal || o.value+reach >= 2*reach {
			l.Offsets, l.setup[0].op, l.setup[0].operands = [3]uint8{}, isa.SetOffsets, offsets
			return
		}
	}
}

func (l *lookup) withGradients(ddx, ddy [4]operand) {
	l.Op = isa.SampleGradients
	l.setup[0].op, l.setup[0].operands, l.setup[1].op, l.setup[1].operands = isa.SetDdx, ddx, isa.SetDdy, ddy
}

// perTexel returns how much of a coordinate one texel of the first level is.
func (s *selector) perTexel(l *lookup) (steps [2]operand) {
	query := lookup{Fetch: isa.Fetch{Op: isa.FetchSize}, texture: l.texture, coords: [4]operand{isa.W: number(0)}}
	for i, extent := range s.sample(&query) {
		if i < len(steps) {
			steps[i] = s.op1(isa.OpRecip, s.op1(isa.OpIntToFlt, extent))
		}
	}
	return steps
}

// levelAsGradients is for a lookup that has no operand left for its level, or its bias.
func (s *selector) levelAsGradients(l *lookup, lod operand, isBias bool) {
	if isBias {
		query := lookup{Fetch: isa.Fetch{Op: isa.FetchLod, Normalized: l.Normalized}, texture: l.texture, sampler: l.sampler, coords: l.coords}
		lod = s.op2(isa.OpAdd, lod, s.sample(&query)[isa.X])
	}
	step := [4]operand{s.op2(isa.OpMulIEEE, s.op1(isa.OpExp, lod), s.perTexel(l)[0]), float(0), float(0)}
	l.withGradients(step, step)
}

// centerIntegerGather makes up for the hardware's taking the nearest texel of integers for the first of the four.
func (s *selector) centerIntegerGather(l *lookup) {
	if l.image.Texel == ir.TexelFloat || l.image.Dim == ir.DimCube {
		return
	}
	steps := [2]operand{float(1), float(1)}
	if l.image.Dim != ir.DimRect {
		steps = s.perTexel(l)
	}
	for i, step := range steps {
		l.coords[i] = s.op3(isa.OpMulAddIEEE, step, float(-0.5), l.coords[i])
	}
}

// fetchTexel reads at a level, or of a multisampled texture a sample.
func (s *selector) fetchTexel(l *lookup, coords [4]operand, level operand) [4]operand {
	if l.image.Dim == ir.DimBuffer {
		return s.fetchFrom(isa.Fetch{OwnFormat: true}, l.texture, coords[0], 4, l.traits)
	}
	l.Op, l.coords = isa.FetchTexel, coords
	if l.image.Multisampled { // whose samples are compressed: four bits say where each is kept
		query := *l
		query.Mode = isa.ModeSampleMap
		level = s.op3(isa.OpBfeUint, s.sample(&query)[0], s.scaled(level, number(4), number(0)), number(4))
	}
	l.coords[isa.W] = level
	return s.sample(l)
}

func (s *selector) queryTexture(v ir.Value, in *ir.Inst) [4]operand {
	l := s.lookupFor(v, in, pick.If(in.Op == ir.OpTexSamples, isa.FetchSamples, isa.FetchSize))
	if l.image.Dim == ir.DimBuffer {
		return s.bufferSize(l.texture)
	}
	level := s.value(s.f.Args(v)[ir.TexLod])
	level = pick.If(level.is(0), level, cellAt(s.cell(level)))
	l.coords = [4]operand{level, level, level, level}
	switch size := s.sample(&l); {
	case in.Op != ir.OpTexSize:
		return [4]operand{size[isa.W]}
	case l.image.Dim == ir.Dim1D:
		return [4]operand{size[isa.X], size[isa.Z]}
	case l.image.Dim != ir.DimCube || !l.image.Arrayed:
		return size
	case l.texture.which.kind == literal:
		return [4]operand{size[isa.X], size[isa.Y], s.driverValue(abi.Value{Kind: abi.Cubes, Of: l.texture.which.value})}
	default:
		return [4]operand{size[isa.X], size[isa.Y], s.driverTable(abi.Cubes, len(s.program.Resources), 1, l.texture.which)[0]}
	}
}

func (s *selector) image(v ir.Value, in *ir.Inst) [4]operand {
	args, l := s.f.Args(v), s.lookupFor(v, in, isa.FetchTexel)
	if l.image.Multisampled {
		s.Lacks("multisampled images")
	}
	coords := s.texelCoords(args[1], l.image)
	if in.Op == ir.OpImageLoad && !s.writesImages {
		return s.fetchTexel(&l, coords, number(0))
	}
	for i := 0; i < isa.W && l.image.Dim != ir.DimBuffer; i++ { // a target is an array of rectangles
		coords[i] = pick.If(coords[i].kind == absent, number(0), coords[i])
	}
	switch in.Op {
	case ir.OpImageLoad: // the texture cache would not see what was written
		return s.accessTarget(isa.RATLoad, l.texture, coords, [4]operand{})
	case ir.OpImageStore:
		return s.accessTarget(isa.RATStore, l.texture, coords, s.lanes(args[3]))
	}
	return [4]operand{s.atomicTarget(in.Imm.Image().Atomic, l.texture, coords, s.value(args[3]), s.value(args[4]), s.uses.Count(v) > 0)}
}

func (s *selector) derivatives(op isa.FetchOp, mode uint8, of [4]operand) [4]operand {
	f := isa.Fetch{Op: op, Mode: mode}
	s.appendFetch(&f, s.swizzled(of, &f.SrcSel))
	return s.results(4)
}

func (s *selector) loadTarget() [4]operand {
	l := lookup{texture: driverResource(abi.RenderTarget, 0), image: ir.ImageType{Dim: ir.Dim2D, Multisampled: s.shader.PerSample}}
	pixel := func(lane int) operand { return s.op1(isa.OpFltToInt, s.op1(isa.OpTrunc, s.input(abi.FragCoord, lane))) }
	return s.fetchTexel(&l, [4]operand{pixel(0), pixel(1)}, s.sampleID())
}
