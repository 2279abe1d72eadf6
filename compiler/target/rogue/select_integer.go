package rogue

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

var (
	logicOf = [...]int{ir.OpAnd: isa.And, ir.OpOr: isa.Or, ir.OpXor: isa.Xor}
	shiftOf = [...]int{ir.OpShl: isa.Left, ir.OpIShr: isa.RightSigned, ir.OpUShr: isa.Right}
	scanOf  = [...]isa.Opcode{ir.OpBitCount: isa.CountBits, ir.OpBitReverse: isa.Reverse, ir.OpUFindMSB: isa.FindTopBit}
)

func (s *selector) integer(in *ir.Inst) operand {
	x, y := s.value(in.Arg(0)), s.value(in.Arg(1))
	switch in.Op {
	case ir.OpINeg:
		return s.imad(zero, zero, negative(x))
	case ir.OpIAbs:
		x.mods = isa.Abs
		return s.imad(x, number(1), zero)
	case ir.OpIAdd:
		return s.sum(in.Arg(0), in.Arg(1))
	case ir.OpIMul:
		return s.imad(s.signed(in.Arg(0)), s.signed(in.Arg(1)), zero)
	case ir.OpIMulHigh, ir.OpUMulHigh:
		return s.wideMad(s.newCell(), x, y, zero, zero, in.Op == ir.OpIMulHigh)
	case ir.OpIMin, ir.OpIMax, ir.OpUMin, ir.OpUMax:
		return s.keep(pick.If(in.Op <= ir.OpIMax, isa.Signeds, isa.Unsigneds), pick.If(in.Op == ir.OpIMin || in.Op == ir.OpUMin, isa.Less, isa.Greater), x, y)
	case ir.OpNot:
		return s.logical(isa.Xor+isa.Inverted, x, zero)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return s.logic(in)
	case ir.OpShl, ir.OpIShr, ir.OpUShr:
		if first := s.f.Inst(in.Arg(0)); ir.OpAnd <= first.Op && first.Op <= ir.OpXor && s.uses.Count(in.Arg(0)) == 1 {
			p := places{isa.S2: s.value(first.Arg(0)), isa.S3: s.value(first.Arg(1)), isa.S4: shiftCount(y)}
			return s.bitwise(isa.Bypass, logic(logicOf[first.Op]), shifter(shiftOf[in.Op]), p)
		}
		return s.shift(shiftOf[in.Op], x, shiftCount(y))
	case ir.OpBitCount, ir.OpBitReverse, ir.OpUFindMSB:
		return s.bitwise(scanOf[in.Op], 0, 0, places{isa.S2: x})
	case ir.OpIBitExtract, ir.OpUBitExtract:
		width := s.value(in.Arg(2))
		return s.unlessEmpty(width, s.extract(x, y, width, in.Op == ir.OpIBitExtract), zero)
	case ir.OpBitInsert:
		width := s.value(in.Arg(3))
		return s.unlessEmpty(width, s.insert(x, y, s.value(in.Arg(2)), width), x)
	}
	return s.conversion(in, x)
}

func (s *selector) conversion(in *ir.Inst, x operand) operand {
	switch from := s.f.Type(in.Arg(0)); in.Op {
	case ir.OpF2I, ir.OpF2U:
		return s.pack(packer(pick.If(in.Op == ir.OpF2I, isa.S32, isa.U32)).Set(isa.TowardZero), x)
	case ir.OpB2I:
		return s.choose(s.condition(in.Arg(0)), number(1), zero)
	case ir.OpBitcast:
		if from == ir.F16 {
			return s.pack(packer(isa.F16F16), s.unrounded(in.Arg(0)))
		}
		return s.plain(x)
	case ir.OpU2U, ir.OpI2I:
		if from.Bits() < in.Type.Bits() {
			return s.extract(x, zero, number(from.Bits()), in.Op == ir.OpI2I)
		}
		return x
	case ir.OpHighHalf:
		return s.shift(isa.Right, x, number(16))
	case ir.OpPack:
		if low, high := s.f.Inst(in.Arg(0)), s.f.Inst(in.Arg(1)); low.Op == ir.OpBitcast && high.Op == ir.OpBitcast {
			return s.pack(packer(isa.F16F16), s.tuple(s.unrounded(low.Arg(0)), s.unrounded(high.Arg(0))))
		}
		return s.insert(x, s.value(in.Arg(1)), number(16), number(16))
	}
	panic("rogue: " + in.Op.String() + " should have been lowered")
}

func shiftCount(o operand) operand { return pick.If(o.known, word(o.bits&31), o) }

// unlessEmpty corrects for the mask of a field without bits, which the hardware makes all ones.
func (b *builder) unlessEmpty(width, result, empty operand) operand {
	if width.known {
		return pick.If(width == zero, empty, result)
	}
	return b.choose(isZero(width), empty, result)
}

// negative returns the negation of an integer, as a multiply-add can take it.
func negative(o operand) operand {
	if o.known {
		return word(-o.bits)
	}
	o.mods ^= isa.Neg
	return o
}

// signed returns an integer as a multiply-add can take it.
func (s *selector) signed(v ir.Value) operand {
	if in := s.f.Inst(v); in.Op == ir.OpINeg {
		return negative(s.value(in.Arg(0)))
	}
	return s.value(v)
}

// scaled returns an integer as another times a constant, which may be 1.
func (s *selector) scaled(v ir.Value) (operand, int32) {
	in := s.f.Inst(v)
	switch n, known := s.f.Const(in.Arg(1)); {
	case in.Op == ir.OpShl && known:
		return s.value(in.Arg(0)), 1 << (n & 31)
	case in.Op == ir.OpIMul && known:
		return s.value(in.Arg(0)), int32(n)
	}
	return s.value(v), 1
}

// product returns the factors of an integer, if it is a product with no other use.
func (s *selector) product(v ir.Value) (x, y operand, ok bool) {
	switch in := s.f.Inst(v); {
	case s.uses.Count(v) != 1:
		return x, y, false
	case in.Op == ir.OpINeg:
		x, y, ok = s.product(in.Arg(0))
		return negative(x), y, ok
	case in.Op == ir.OpIMul:
		return s.signed(in.Arg(0)), s.signed(in.Arg(1)), true
	}
	x, factor := s.scaled(v)
	return x, number(int(factor)), factor != 1
}

func (s *selector) sum(a, b ir.Value) operand {
	for range 2 {
		if x, y, ok := s.product(a); ok {
			return s.imad(x, y, s.signed(b))
		}
		a, b = b, a
	}
	x, y := s.signed(a), s.signed(b)
	if x.mods != 0 || x.known {
		x, y = y, x
	}
	return s.iadd(x, y)
}

// logic builds a logical operation, together with a shift that comes before it.
func (s *selector) logic(in *ir.Inst) operand {
	a, b := in.Arg(0), in.Arg(1)
	if s.sole(b, ir.OpShl) != nil {
		a, b = b, a
	}
	other := s.value(b)
	if left := s.sole(a, ir.OpShl); left != nil {
		return s.bitwise(isa.MaskShift, logic(logicOf[in.Op]), 0, places{isa.S1: shiftCount(s.value(left.Arg(1))), isa.S2: s.value(left.Arg(0)), isa.S3: other})
	}
	if right := s.f.Inst(a); in.Op == ir.OpAnd && right.Op == ir.OpUShr && other.known && other.bits&(other.bits+1) == 0 {
		if offset, width := shiftCount(s.value(right.Arg(1))), bits.Len32(other.bits); offset.known && 0 < width && int(offset.bits)+width <= 32 {
			return s.extract(s.value(right.Arg(0)), offset, number(width), false)
		}
	}
	return s.logical(logicOf[in.Op], s.value(a), other)
}
