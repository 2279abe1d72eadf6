package mali400

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

func (s *selector) textureWord(lookup ir.Value, kind abi.WordKind, axis int) operand {
	return s.word(abi.Word{Kind: kind, Resource: s.Resource(s.F.Args(lookup)[ir.TexTexture]), Value: uint32(axis)})
}

// bind returns the number of the descriptor that a lookup needs.
func (s *selector) bind(v ir.Value, in *ir.Inst) int {
	args, image := s.F.Args(v), in.Imm.Image().Image
	switch {
	case s.vertex:
		s.Lacks("textures in a vertex shader")
	case image.Multisampled || image.Arrayed || image.Dim == ir.DimBuffer || image.Texel != ir.TexelFloat:
		s.Lacks("array, buffer, integer and multisampled textures")
	case args[ir.TexCompare] != ir.None:
		s.Lacks("comparing with a depth texture")
	}
	unit := abi.Sampler{Texture: uint32(s.Resource(args[ir.TexTexture])), Nearest: in.Op == ir.OpTexFetch}
	if unit.Sampler = unit.Texture; args[ir.TexSampler] != ir.None && !unit.Nearest {
		unit.Sampler = uint32(s.Resource(args[ir.TexSampler]))
	}
	index := indexIn(&s.state.Samplers, unit)
	if index >= abi.MaxSamplers {
		s.Lacks("more than 16 samplers")
	}
	return index
}

func (s *selector) texture(v ir.Value, in *ir.Inst) {
	o, args, dim := operation{op: opTexture, index: int16(s.bind(v, in))}, s.F.Args(v), in.Imm.Image().Image.Dim
	for axis := range s.F.Type(args[ir.TexOffset]).Lanes() {
		if !s.is(s.Lane(args[ir.TexOffset], axis), 0) {
			s.Lacks("texel offsets")
		}
	}
	if s.Err != nil {
		return
	}
	var buffer [vec4.Lanes]operand
	coords, l := buffer[:dim.Coords()], lookup{explicit: in.Op != ir.OpTex}
	for axis := range coords {
		coords[axis] = s.Lane(args[ir.TexCoord], axis)
	}
	var level operand
	switch {
	case in.Op == ir.OpTexGrad:
		level = s.levelOfGradients(v, dim)
	case args[ir.TexLod] != ir.None:
		level = s.Value(args[ir.TexLod])
	case l.explicit:
		level = s.literal(0)
	}
	switch {
	case in.Op == ir.OpTexFetch:
		s.centreTexel(v, coords, level)
	case dim != ir.DimCube:
		coords, l.origin = s.undivided(args[ir.TexCoord], coords)
	}
	if !l.explicit {
		s.needNeighbours()
	}
	var sources [3]vec4.Source
	if level.Operand != 0 {
		sources[1] = s.inRegister(level).Source()
	}
	if !s.readsVarying(coords, &l) {
		sources[0], l.origin = s.coordinates(coords), l.origin|pp.FromRegister
	}
	if dim == ir.DimCube {
		l.origin = pp.CubeVarying + l.origin/pp.FromRegister
	}
	o.detail = l.detail()
	read := s.append(o)
	read.Src = sources
	texel := s.results(read, s.Used(v))
	s.Define(v, func(channel int) operand { return isel.InCell(texel[channel]) })
}

// coordinates gathers some in a register.
func (s *selector) coordinates(coords []operand) vec4.Source {
	source := s.sourceOf(coords)
	if source.Lanes[0].IsConstant() {
		for i := range coords {
			coords[i] = s.Copied(s.Plain(coords[i]))
		}
		source = s.sourceOf(coords)
	}
	return source
}

// undivided undoes a projection, which the varying unit does for nothing. The divisor is then the last coordinate.
func (s *selector) undivided(vector ir.Value, coords []operand) ([]operand, pp.Origin) {
	if s.F.Op(vector) != ir.OpVec || len(coords) < 2 {
		return coords, 0
	}
	var dividends [vec4.Lanes]operand
	var inverse ir.Value
	for axis, coord := range s.F.Args(vector) {
		in := s.F.Inst(coord)
		if in.Op != ir.OpFMul || s.Uses.Count(coord) > 1 {
			return coords, 0
		}
		x, y := in.Arg(0), in.Arg(1)
		if x == inverse || s.F.Op(y) != ir.OpFRcp {
			x, y = y, x
		}
		if s.F.Op(y) != ir.OpFRcp || axis > 0 && y != inverse {
			return coords, 0
		}
		dividends[axis], inverse = s.Value(x), y
	}
	divisor := s.Value(s.F.Inst(inverse).Arg(0))
	if divisor.IsConstant() && s.wordOf(divisor.Operand).Kind != input {
		return coords, 0
	}
	copy(coords, dividends[:])
	return append(coords, divisor), pp.Origin(len(coords))
}

// readsVarying reports whether the sampler can take some coordinates straight from a varying, with all their precision.
func (s *selector) readsVarying(coords []operand, l *lookup) bool {
	first, origin := s.wordOf(coords[0].Operand), l.origin
	for axis, o := range coords {
		w := s.wordOf(o.Operand)
		if origin == pp.DivideByZ && axis == 2 && w.Value == laneW {
			origin, axis = pp.DivideByW, laneW
		}
		if w.Kind != input || w.Resource != first.Resource || w.Resource >= abi.MaxVaryings || w.Value != first.Value+uint32(axis) || o.Neg || o.Abs {
			return false
		}
	}
	lanes := [...]uint32{1: 1, 2, 4, 4}[len(coords)]
	if first.Value%lanes != 0 {
		return false
	}
	l.origin, l.lanes, l.varying = origin, uint8(lanes-1), uint8((vec4.Lanes*uint32(first.Resource)+first.Value)/lanes)
	return true
}

// centreTexel turns the place of a texel in a level into the coordinates of its centre.
func (s *selector) centreTexel(v ir.Value, coords []operand, level operand) {
	for axis, x := range coords {
		scale := s.textureWord(v, abi.TextureScale, axis)
		if !s.is(level, 0) { // The power of two may be inexact, and a size has no fraction.
			size := s.mul(s.add(s.textureWord(v, abi.TextureSize, axis), s.literal(0.5)), s.emit(pp.Exp2, s.negated(level)))
			scale = s.emit(pp.Rcp, s.emit(pp.Max, s.emit(pp.Floor, size), s.literal(1)))
		}
		coords[axis] = s.mul(s.add(x, s.literal(0.5)), scale)
	}
}

// levelOfGradients works out the level that the sampler would find. Cube maps have been lowered.
func (s *selector) levelOfGradients(v ir.Value, dim ir.Dim) operand {
	var squares [2]operand
	for i := range squares {
		for axis := range dim.Coords() {
			step := s.Lane(s.F.Args(v)[ir.TexDdx+i], axis)
			if dim != ir.DimRect {
				step = s.mul(step, s.textureWord(v, abi.TextureSize, axis))
			}
			if step = s.mul(step, step); axis > 0 {
				step = s.add(step, squares[i])
			}
			squares[i] = step
		}
	}
	const least = 0x1p-14 // whose logarithm is finite
	return s.mul(s.emit(pp.Log2, s.emit(pp.Max, s.emit(pp.Max, squares[0], squares[1]), s.literal(least))), s.literal(0.5))
}
