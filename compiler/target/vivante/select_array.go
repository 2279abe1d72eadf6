package vivante

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// An arrayAddress is what the address register holds: the row of the arrays that is so many bytes past a value.
type arrayAddress struct {
	base  ir.Value
	bytes uint32
}

// locate points the address register at a word after an offset into the arrays, if it has to. It
// returns the mov that reaches the word; or that reaches its row, and an operand that holds its lane.
func (s *selector) locate(offset ir.Value, word int) (mov operation, lane operand) {
	at := arrayAddress{offset, uint32(wordBytes * word)}
	if known, ok := s.F.Const(offset); ok {
		return operation{op: isa.Mov, place: uint8(min((uint32(known)+at.bytes)/wordBytes, uint32(vec4.Lanes*s.arrayRegs-1)))}, lane
	}
	if sum := s.F.Inst(offset); sum.Op == ir.OpIAdd && s.F.Op(sum.Arg(1)) == ir.OpConst {
		at.base, at.bytes = sum.Arg(0), at.bytes+uint32(s.F.Inst(sum.Arg(1)).Imm)
	}
	mov = operation{op: isa.Mov, array: indexed}
	aligned := s.isWholeRows(at.base)
	if aligned {
		mov.place, at.bytes = uint8(at.bytes/wordBytes%vec4.Lanes), at.bytes&^(rowBytes-1)
	}
	bytes := s.Value(at.base)
	if at.bytes != 0 {
		bytes = s.like(ir.OpIAdd, bytes, s.literal(at.bytes))
	}
	if s.block.address != at { // An index out of range must not reach other registers.
		row := s.like(ir.OpUMin, s.like(ir.OpUShr, bytes, s.literal(4)), s.literal(uint32(s.arrayRegs-1)))
		s.append(operation{op: isa.MovAddress, typ: isa.S32}, row).Traits = vec4.Ordered
		s.block.address = at
	}
	if !aligned {
		lane = s.like(ir.OpAnd, bytes, s.literal(rowBytes-wordBytes))
	}
	return mov, lane
}

// isWholeRows reports whether an offset is surely a multiple of a register's size.
func (s *selector) isWholeRows(offset ir.Value) bool {
	in := s.F.Inst(offset)
	n, known := s.F.Const(in.Arg(1))
	switch in.Op {
	case ir.OpIMul:
		return known && n%rowBytes == 0
	case ir.OpShl:
		return known && int(n%32) >= bits.TrailingZeros(rowBytes)
	}
	return false
}

func (s *selector) readWord(mov operation) operand {
	mov.array |= readsArray
	result := s.emit(mov)
	s.Insts[len(s.Insts)-1].Traits = vec4.Ordered
	return result
}

func (s *selector) writeWord(mov operation, o operand) {
	mov.array |= writesArray
	s.append(mov, o).Traits = vec4.Ordered
}

// ifLane gives one of two operands, by whether a byte offset in a row is that of the mov's word.
func (s *selector) ifLane(lane operand, mov operation, yes, no operand) operand {
	if mov.place != 0 {
		lane = s.like(ir.OpXor, lane, s.literal(wordBytes*uint32(mov.place)))
	}
	return s.emit(operation{op: isa.Select, cond: isa.Zero, typ: isa.U32}, lane, yes, no)
}

func (s *selector) readArray(offset ir.Value, word int) operand {
	mov, lane := s.locate(offset, word)
	result := s.readWord(mov)
	for mov.place = 1; lane.IsCell() && mov.place < vec4.Lanes; mov.place++ {
		result = s.ifLane(lane, mov, s.readWord(mov), result)
	}
	return result
}

func (s *selector) writeArray(offset ir.Value, word int, o operand) {
	mov, lane := s.locate(offset, word)
	if !lane.IsCell() {
		s.writeWord(mov, o)
		return
	}
	for ; mov.place < vec4.Lanes; mov.place++ {
		s.writeWord(mov, s.ifLane(lane, mov, o, s.readWord(mov)))
	}
}
