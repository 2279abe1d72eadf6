package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A pair is the words of a double. Its modifiers are on the high one.
type pair struct{ low, high operand }

var doubleOps = [ir.NumOps]isa.Op{
	ir.OpFAdd: isa.OpAdd64, ir.OpFMul: isa.OpMul64, ir.OpFFma: isa.OpFma64, ir.OpFMin: isa.OpMin64, ir.OpFMax: isa.OpMax64,
	ir.OpFFract: isa.OpFract64, ir.OpF2F: isa.OpFlt64To32,
	ir.OpFEq: isa.OpSetE64, ir.OpFNe: isa.OpSetNE64, ir.OpFLt: isa.OpSetGT64, ir.OpFGe: isa.OpSetGE64,
}

func (s *selector) pairOf(v ir.Value) pair {
	if in := s.f.Inst(v); in.Op.Is(ir.Floating) {
		return pair{number(int(in.Imm)), number(int(in.Imm >> 32))}
	}
	return pair{s.parts[s.values[v].value], s.parts[s.values[v].value+1]}
}

// double selects an op that takes or gives 64 bits.
func (s *selector) double(in *ir.Inst, from ir.Type) operand {
	var result pair
	switch x := in.Arg(0); {
	case in.Op == ir.OpPack:
		result = pair{s.value(x), s.value(in.Arg(1))}
	case in.Op == ir.OpF2F && from == ir.F32:
		result = s.onSlots(isa.OpFlt32To64, pair{number(0), s.value(x)})
	case in.Op == ir.OpBitcast || in.Op == ir.OpU2U && from == ir.I64:
		result = s.pairOf(x)
	case in.Op == ir.OpHighHalf:
		return s.pairOf(x).high
	case in.Op == ir.OpFNeg:
		result = pair{s.pairOf(x).low, s.pairOf(x).high.negated()}
	case in.Op == ir.OpFAbs:
		result = pair{s.pairOf(x).low, s.pairOf(x).high.magnitude()}
	case in.Op == ir.OpFSat:
		const highOfOne = 0x3ff00000
		result = s.onSlots(isa.OpMin64, s.onSlots(isa.OpMax64, s.pairOf(x), pair{number(0), number(0)}), pair{number(0), number(highOfOne)})
	case in.Op == ir.OpFLt:
		result = s.onSlots(doubleOps[in.Op], s.pairOf(in.Arg(1)), s.pairOf(x))
	case doubleOps[in.Op] == 0:
		panic("r600: " + in.Op.String() + " on 64 bits should have been lowered")
	default:
		args := make([]pair, doubleOps[in.Op].Sources(), 3)
		for i := range args {
			args[i] = s.pairOf(in.Arg(i))
		}
		result = s.onSlots(doubleOps[in.Op], args...)
	}
	if in.Type.Bits() < 64 {
		return result.low
	}
	return s.keep(result.low, result.high)
}

// onSlots appends an operation on doubles. Those of two slots take turns at xy and zw, so that two can share a group.
func (s *selector) onSlots(op isa.Op, args ...pair) pair {
	var words [6]operand
	for i, arg := range args {
		words[i], words[3+i] = arg.high, s.plain(arg.low)
	}
	s.legalize(op, words[:])
	first := 0
	if op.Width() == 2 {
		first, s.secondPair = pick.If(s.secondPair, isa.Z, isa.X), !s.secondPair
	}
	results := [4]operand{s.newCell(), s.newCell()}
	for i := range op.Width() - 1 {
		s.part(op, first+i, results[i], [3]operand(words[:3]), odd)
	}
	s.part(op, first+op.Width()-1, results[op.Width()-1], [3]operand(words[3:]), even)
	return pair{results[0], results[1]}
}
