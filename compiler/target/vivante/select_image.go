package vivante

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// An imageTexel is a place in an image as the hardware sees it, which has only two dimensions.
type imageTexel struct {
	resource uint16
	x, row   operand
}

var texelTypes = [...]isa.Type{ir.TexelFloat: isa.F32, ir.TexelInt: isa.S32, ir.TexelUint: isa.U32}

func (s *selector) locateTexel(resource, coord ir.Value) imageTexel {
	at := imageTexel{s.Resource(resource), s.Lane(coord, 0), s.literal(0)}
	lanes := s.F.Type(coord).Lanes()
	if lanes > 1 {
		at.row = s.Lane(coord, 1)
	}
	if lanes > 2 { // A row that is outside its layer must not reach the next, nor a layer wrap round.
		height := s.word(abi.Word{Kind: abi.TextureSize, Resource: at.resource, Value: 1})
		layer := s.like(ir.OpUMin, s.Lane(coord, 2), s.literal(1<<16-1))
		at.row = s.ifBelow(at.row, height, s.like(ir.OpIAdd, s.like(ir.OpIMul, layer, height), at.row), s.literal(allOnes))
	}
	return at
}

// ifBelow gives one of two operands, by an unsigned comparison.
func (s *selector) ifBelow(x, limit, yes, no operand) operand {
	below := s.masked(test{isa.LT, isa.U32, x, limit}, s.literal(allOnes))
	return s.emit(operation{op: isa.Select, cond: isa.NonZero, typ: isa.U32}, below, yes, no)
}

func (s *selector) imageWord(at imageTexel, word uint32) operand {
	return s.word(abi.Word{Kind: abi.ImageWord, Resource: at.resource, Value: word})
}

func (s *selector) image(v ir.Value, in *ir.Inst) {
	args, how := s.F.Args(v), in.Imm.Image()
	if how.Image.Multisampled {
		s.Lacks("multisampled images")
	}
	at := s.locateTexel(args[0], args[1])
	o := operation{op: isa.ImageStore, typ: texelTypes[how.Image.Texel], access: isa.Denormal}
	if s.state.Stage == ir.Fragment {
		o.access |= isa.SkipHelpers
	}
	switch in.Op {
	case ir.OpImageLoad:
		s.loadTexel(v, at, how.Image)
	case ir.OpImageStore:
		src := [3]vec4.Source{s.describe(at), s.SourceOf([]operand{at.x, at.row}), s.bitsOf(args[3])}
		s.append(o).Src = src
	default:
		s.Set(v, s.atomicAt(how.Atomic, o.access&^isa.Denormal, s.texelAddress(at), s.literal(0), s.bitsOf(args[3], args[4])))
	}
	s.keepOrder()
}

func (s *selector) describe(at imageTexel) (src vec4.Source) {
	for i := range src.Lanes {
		src.Lanes[i] = s.imageWord(at, uint32(i)).Operand
	}
	return src
}

func (s *selector) loadTexel(v ir.Value, at imageTexel, image ir.ImageType) {
	src := [3]vec4.Source{s.describe(at), s.SourceOf([]operand{at.x, at.row})}
	in := s.append(operation{op: isa.ImageLoad, typ: texelTypes[image.Texel], access: isa.Denormal})
	in.Src = src
	s.denseResult(in, 0, s.F.Type(v).Lanes())
	cells := in.Dst
	s.Define(v, func(i int) operand { return isel.InCell(cells[i]) })
}

// texelAddress returns the address of a texel of one word. There is no atomic that knows an image's bounds.
func (s *selector) texelAddress(at imageTexel) operand {
	extent, sink := s.imageWord(at, abi.ImageExtent), s.word(abi.Word{Kind: abi.SinkAddress})
	row := s.like(ir.OpIAdd, s.like(ir.OpIMul, at.row, s.imageWord(at, abi.ImagePitch)), s.imageWord(at, abi.ImageAddress))
	address := s.like(ir.OpIAdd, row, s.like(ir.OpShl, at.x, s.literal(2)))
	address = s.ifBelow(at.x, s.like(ir.OpAnd, extent, s.literal(1<<16-1)), address, sink)
	return s.ifBelow(at.row, s.like(ir.OpUShr, extent, s.literal(16)), address, sink)
}
