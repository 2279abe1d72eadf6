package vivante

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// A texel holds the channels of a lookup that are used.
type texel [vec4.Lanes]operand

func (s *selector) texture(v ir.Value, in *ir.Inst) {
	args, image := s.F.Args(v), in.Imm.Image().Image
	hasOffset := args[ir.TexOffset] != ir.None && !s.isZeroVector(args[ir.TexOffset])
	comparesByGradients := in.Op == ir.OpTexGrad && args[ir.TexCompare] != ir.None // which would take four sources
	switch {
	case image.Dim == ir.DimBuffer:
		s.loadTexel(v, s.locateTexel(args[ir.TexTexture], args[ir.TexCoord]), image)
		return
	case image.Multisampled || image.Dim == ir.DimCube && image.Arrayed:
		s.Lacks("multisampled and cube-array textures")
	case in.Type.Bits() != 32:
		s.Lacks("16-bit texels")
	}
	o := operation{op: isa.TexLoad, place: s.samplerOf(args)}
	if s.Err != nil {
		return
	}
	var src [3]vec4.Source
	if args[ir.TexCompare] != ir.None {
		src[2] = s.Vector(args[ir.TexCompare])
	}
	switch lod := args[ir.TexLod]; {
	case in.Op == ir.OpTexGather: // which reads the first level alone
		o.op, src[1] = isa.TexGather, s.literal(uint32(in.Imm.Image().Component)).Source()
		if hasOffset {
			scales := [3]operand{s.textureWord(v, abi.TextureScale, 0), s.textureWord(v, abi.TextureScale, 1)}
			src[0] = s.offsetCoords(args, &scales)
			s.defineTexel(v, s.lookUp(v, o, src))
			return
		}
	case hasOffset:
		s.defineTexel(v, s.offsetLookup(v, o.place, src[2]))
		return
	case comparesByGradients:
		o.op, src[1] = isa.TexLod, s.levelOfDetail(v).Source()
	case in.Op == ir.OpTexFetch:
		level := s.literal(0)
		if lod != ir.None && !s.isZeroVector(lod) {
			level = s.like(ir.OpI2F, s.Value(lod))
		}
		o.op, src[1], src[2] = isa.TexFetch, level.Source(), s.literal(isa.FetchControl).Source()
	case in.Op == ir.OpTexGrad:
		o.op, src[1], src[2] = isa.TexGrad, s.Vector(args[ir.TexDdx]), s.Vector(args[ir.TexDdy])
	case in.Op == ir.OpTexLod:
		o.op, src[1] = isa.TexLod, s.Value(lod).Source()
	case lod != ir.None:
		o.op, src[1] = isa.TexBias, s.Value(lod).Source()
	}
	src[0] = s.Vector(args[ir.TexCoord])
	s.defineTexel(v, s.lookUp(v, o, src))
}

func (s *selector) defineTexel(v ir.Value, t texel) {
	s.Define(v, func(channel int) operand { return t[channel] })
}

// lookUp adds a texture instruction for the channels of a value that are used.
func (s *selector) lookUp(v ir.Value, o operation, src [3]vec4.Source) (t texel) {
	in, first := s.append(o), vec4.Cell(0)
	in.Src, in.Width = src, vec4.Lanes
	for channel := range s.F.Type(v).Lanes() {
		if s.Used(v)>>channel&1 != 0 {
			c := s.NewCell()
			if in.Dst[channel], t[channel] = c, isel.InCell(c); first == 0 {
				first = c
			}
			s.Join(first, c)
		}
	}
	return t
}

func (s *selector) isZeroVector(v ir.Value) bool {
	for i := range s.F.Type(v).Lanes() {
		if !s.isZero(s.Lane(v, i)) {
			return false
		}
	}
	return true
}

func (s *selector) samplerOf(args []ir.Value) uint8 {
	unit := abi.Sampler{Texture: uint32(s.Resource(args[ir.TexTexture]))}
	if unit.Sampler = unit.Texture; args[ir.TexSampler] != ir.None {
		unit.Sampler = uint32(s.Resource(args[ir.TexSampler]))
	}
	return s.bind(unit)
}

// bind returns the number of the sampler that has some resources.
func (s *selector) bind(unit abi.Sampler) uint8 {
	i := slices.Index(s.state.Samplers, unit)
	if i < 0 {
		i, s.state.Samplers = len(s.state.Samplers), append(s.state.Samplers, unit)
	}
	if i >= abi.MaxSamplers {
		s.Lacks("more than 16 samplers in a stage")
	}
	return uint8(abi.FirstSampler(s.state.Stage) + i)
}

func (s *selector) queryTexture(v ir.Value, in *ir.Inst) {
	kind := abi.TextureSize
	if in.Op == ir.OpTexLevels {
		kind = abi.TextureLevels
	}
	s.Define(v, func(i int) operand { return s.textureWord(v, kind, i) })
}

func (s *selector) textureWord(lookup ir.Value, kind abi.WordKind, axis int) operand {
	return s.word(abi.Word{Kind: kind, Resource: s.Resource(s.F.Args(lookup)[ir.TexTexture]), Value: uint32(axis)})
}

// loadTarget fetches the pixel's own texel from the render target.
func (s *selector) loadTarget(v ir.Value) {
	x, y := s.like(ir.OpF2I, isel.InCell(s.ports.system[0])), s.like(ir.OpF2I, isel.InCell(s.ports.system[1]))
	src := [3]vec4.Source{s.SourceOf([]operand{x, y}), s.literal(0).Source(), s.literal(isa.FetchControl).Source()}
	s.defineTexel(v, s.lookUp(v, operation{op: isa.TexFetch, place: s.bind(abi.Sampler{Target: true})}, src))
}

// levelOfDetail works out what the sampler would find for a lookup, before its own bias and limits.
func (s *selector) levelOfDetail(v ir.Value) operand {
	in, args := s.F.Inst(v), s.F.Args(v)
	if in.Op == ir.OpTexLod {
		return s.Value(args[ir.TexLod])
	}
	var squares [2]operand
	for i, derivative := range [...]isa.Op{isa.Dsx, isa.Dsy} {
		squares[i] = s.literal(negativeZero)
		for axis := range in.Imm.Image().Image.Dim.Coords() {
			var step operand
			if coord := s.Lane(args[ir.TexCoord], axis); in.Op == ir.OpTexGrad {
				step = s.Lane(args[ir.TexDdx+i], axis)
			} else {
				step = s.emit(operation{op: derivative}, coord, coord)
			}
			step = s.mul(step, s.like(ir.OpI2F, s.textureWord(v, abi.TextureSize, axis)))
			squares[i] = s.mad(step, step, squares[i])
		}
	}
	// Like the sampler's, the logarithm keeps eight bits of its fraction, and is never infinite.
	const steps = 256
	doubled := s.paired(ir.OpFLog2, s.like(ir.OpFMax, s.float(0x1p-126), s.like(ir.OpFMax, squares[0], squares[1])))
	bias := s.literal(negativeZero)
	if args[ir.TexLod] != ir.None {
		bias = s.Value(args[ir.TexLod])
	}
	return s.mad(s.like(ir.OpFFloor, s.mad(doubled, s.float(steps/2), s.float(0.5))), s.float(1.0/steps), bias)
}

// levels describes the two levels that some lookups blend.
type levels struct {
	args         [ir.NumTexArgs]ir.Value // of those lookups, but for the offset
	op           ir.Op
	biased, read operand       // the level of detail, before and after the sampler's limits and filter
	weight       operand       // of the second
	lod          [2]operand    // that reads each alone
	texel        [2][3]operand // the size of a texel of each
}

func (s *selector) levelsOf(v ir.Value, sampler uint8) *levels {
	l, args := &s.block.levels, [ir.NumTexArgs]ir.Value(s.F.Args(v))
	if args[ir.TexOffset] = ir.None; l.args == args && l.op == s.F.Op(v) {
		return l
	}
	state := func(i uint32) operand {
		return s.word(abi.Word{Kind: abi.SamplerLevels, Resource: uint16(sampler % abi.MaxSamplers), Value: i})
	}
	lod, blends := s.levelOfDetail(v), s.literal(0)
	if s.F.Inst(v).Imm.Image().Image.Texel == ir.TexelFloat { // integers come from the nearest level, whatever the sampler says
		blends = state(abi.BlendsLevels)
	}
	l.biased = s.add(lod, state(abi.LevelBias))
	level := s.like(ir.OpFMin, state(abi.MostLevel), s.like(ir.OpFMax, state(abi.LeastLevel), l.biased))
	nearest := s.like(ir.OpFCeil, s.add(level, s.float(-0.5)))
	l.read = s.emit(operation{op: isa.Select, cond: isa.NonZero}, blends, level, nearest)
	first := s.like(ir.OpF2I, l.read)
	l.args, l.op, l.weight = args, s.F.Op(v), s.mul(s.like(ir.OpFFract, level), blends)
	// The first stays a little above its level, so that level 0 is still minified.
	l.lod = [2]operand{s.mad(l.weight, s.float(0x1p-12-1), lod), s.add(s.add(lod, s.float(1)), s.negated(l.weight))}
	for i, n := range [...]operand{first, s.like(ir.OpIAdd, first, s.literal(1))} {
		for axis := range s.F.Inst(v).Imm.Image().Image.Dim.Coords() {
			size := s.like(ir.OpUMax, s.literal(1), s.like(ir.OpUShr, s.textureWord(v, abi.TextureSize, axis), n))
			l.texel[i][axis] = s.like(ir.OpFRcp, s.like(ir.OpI2F, size))
		}
	}
	return l
}

func (s *selector) queryLevel(v ir.Value, in *ir.Inst) {
	if in.Imm.Image().Image.Dim == ir.DimCube {
		s.Lacks("querying the level of a cube map")
	}
	l := s.levelsOf(v, s.samplerOf(s.F.Args(v)))
	s.defineTexel(v, texel{l.read, l.biased})
}

// offsetCoords returns the coordinates of a lookup, moved by its offset in texels of some size.
func (s *selector) offsetCoords(args []ir.Value, size *[3]operand) vec4.Source {
	var buffer [vec4.Lanes]operand
	coords := buffer[:s.F.Type(args[ir.TexCoord]).Lanes()]
	for axis := range coords {
		if coords[axis] = s.Lane(args[ir.TexCoord], axis); axis >= s.F.Type(args[ir.TexOffset]).Lanes() {
			continue
		}
		offset := s.Lane(args[ir.TexOffset], axis)
		if n, known := s.bits(offset.Operand); known {
			offset = s.float(float32(int32(n)))
		} else {
			offset = s.like(ir.OpI2F, offset)
		}
		coords[axis] = s.mad(size[axis], offset, coords[axis])
	}
	return s.SourceOf(coords)
}

// offsetLookup adds a texel offset to the coordinates, since no field is known to take it. A texel's
// size depends on its level, so each of the two that may be blended is read by itself.
func (s *selector) offsetLookup(v ir.Value, sampler uint8, reference vec4.Source) texel {
	args, l := s.F.Args(v), s.levelsOf(v, sampler)
	read := func(level int) texel {
		src := [3]vec4.Source{s.offsetCoords(args, &l.texel[level]), l.lod[level].Source(), reference}
		return s.lookUp(v, operation{op: isa.TexLod, place: sampler}, src)
	}
	result := read(0)
	if !s.F.Type(v).IsFloat() {
		return result
	}
	for channel, second := range read(1) {
		if first := result[channel]; first.Operand != 0 {
			result[channel] = s.add(first, s.mul(s.add(second, s.negated(first)), l.weight)) // rounded as a sampler would
		}
	}
	return result
}
