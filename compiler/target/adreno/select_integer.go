package adreno

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

func (s *selector) integer(in *ir.Inst) operand {
	op, x, y := equivalents[in.Op].op, in.Arg(0), in.Arg(1)
	switch in.Op {
	case ir.OpINeg:
		o := s.bits(x)
		if o.Kind == isa.Imm {
			return immediate(in.Type, uint64(-o.Value))
		}
		o.Mods, o.reading = o.Mods|isa.Neg, integer
		return o
	case ir.OpIAbs:
		o := s.inRegisterUnlessConstant(s.bits(x))
		o.Mods |= isa.Abs
		return s.op1(isa.OpAbsnegS, o)
	case ir.OpNot:
		return s.op1(isa.OpNotB, s.bits(x))
	case ir.OpIAdd:
		return s.sum(in)
	case ir.OpIMul:
		return s.product(in, number(0))
	case ir.OpIMulHigh, ir.OpUMulHigh:
		return s.productHigh(in)
	case ir.OpShl, ir.OpIShr, ir.OpUShr:
		return s.op2(op, s.bits(x), s.shiftCount(in))
	case ir.OpAnd, ir.OpOr:
		if o, ok := s.twoBitOps(in); ok {
			return o
		}
	case ir.OpBitCount, ir.OpBitReverse, ir.OpFindLSB, ir.OpUFindMSB:
		return s.scanBits(in)
	case ir.OpHighHalf:
		return s.convert(isa.U16, isa.U32, s.op2(isa.OpShrB, s.bits(x), number(16)))
	case ir.OpPack:
		return s.bitOp(isa.OpShlg, number(16), s.widened(y, isa.U32), s.widened(x, isa.U32))
	}
	if op == isa.OpNop {
		panic("adreno: " + in.Op.String() + " should have been lowered")
	}
	return s.op2(op, s.bits(x), s.bits(y))
}

func (s *selector) inRegisterUnlessConstant(o operand) operand {
	if o.isConstant() {
		return o
	}
	return s.inRegister(o)
}

// widened returns an integer in 32 bits.
func (s *selector) widened(v ir.Value, to isa.Type) operand {
	if s.f.Type(v).Bits() == 32 {
		return s.bits(v)
	}
	return s.convert(to, to-1, s.bits(v))
}

func (s *selector) shiftCount(shift *ir.Inst) operand {
	count := s.bits(shift.Arg(1))
	switch {
	case count.Kind == isa.Imm:
		return immediate(shift.Type, uint64(int(count.Value)&(shift.Type.Bits()-1)))
	case shift.Type == ir.I16:
		return s.op2(isa.OpAndB, s.convert(isa.U16, isa.U32, count), number(15))
	}
	return count
}

// onlyFor returns the instruction of an i32 that has a given op and one use.
func (s *selector) onlyFor(v ir.Value, op ir.Op) *ir.Inst {
	if in := s.made(v, op); in != nil && in.Type == ir.I32 && s.uses.Count(v) == 1 {
		return in
	}
	return nil
}

func (s *selector) sum(in *ir.Inst) operand {
	for i := range 2 {
		if product := s.onlyFor(in.Arg(i), ir.OpIMul); product != nil {
			return s.product(product, s.bits(in.Arg(1-i)))
		}
		if shift := s.onlyFor(in.Arg(i), ir.OpShl); shift != nil {
			if count, ok := s.f.Const(shift.Arg(1)); ok && count < 23 && s.fitsSigned24(shift.Arg(0)) && s.bits(shift.Arg(0)).Kind == isa.Reg {
				return s.mad(isa.OpMadS24, s.bits(shift.Arg(0)), number(1<<count), s.bits(in.Arg(1-i)))
			}
		}
	}
	x, y := s.value(in.Arg(0)), s.value(in.Arg(1))
	if x.Has(isa.Neg) {
		x, y = y, x
	}
	if y.Has(isa.Neg) {
		return s.op2(isa.OpSubU, s.plain(x), y.bare())
	}
	return s.op2(isa.OpAddU, x, y)
}

func (s *selector) fitsSigned24(v ir.Value) bool {
	r := s.ranges.Of(v)
	return -1<<23 <= r.Least && r.Most < 1<<23
}

// product builds a multiplication, plus an addend. The multiplier takes 24 bits, or else halves of 16.
func (s *selector) product(in *ir.Inst, addend operand) operand {
	x, y := s.bits(in.Arg(0)), s.bits(in.Arg(1))
	if in.Type == ir.I16 || s.fitsSigned24(in.Arg(0)) && s.fitsSigned24(in.Arg(1)) {
		if addend.is(0) {
			return s.op2(isa.OpMulS24, x, y)
		}
		return s.mad(isa.OpMadS24, x, y, addend)
	}
	result := s.op2(isa.OpMullU, x, y)
	if s.ranges.Of(in.Arg(0)).Bits>>16 != 0 {
		result = s.op3(isa.OpMadshM16, y, x, result)
	}
	if s.ranges.Of(in.Arg(1)).Bits>>16 != 0 {
		result = s.op3(isa.OpMadshM16, x, y, result)
	}
	if addend.is(0) {
		return result
	}
	return s.op2(isa.OpAddU, result, addend)
}

func (s *selector) productHigh(in *ir.Inst) operand {
	wide := isa.U32
	if in.Op == ir.OpIMulHigh {
		wide = isa.S32
	}
	x, y := s.widened(in.Arg(0), wide), s.widened(in.Arg(1), wide)
	high := func(o operand) operand {
		if o.Kind == isa.Imm {
			return number(int(uint32(o.Value) >> 16))
		}
		return s.op2(isa.OpShrB, o, number(16))
	}
	if in.Type == ir.I16 {
		return s.convert(isa.U16, isa.U32, high(s.op2(isa.OpMulS24, x, y)))
	}
	xHigh, yHigh := high(x), high(y)
	middle := s.mad(isa.OpMadU24, xHigh, s.low16(y), high(s.op2(isa.OpMullU, x, y)))
	other := s.mad(isa.OpMadU24, s.low16(x), yHigh, s.low16(middle))
	result := s.op2(isa.OpAddU, s.mad(isa.OpMadU24, xHigh, yHigh, high(middle)), high(other))
	if in.Op == ir.OpIMulHigh { // a negative factor was taken for 1<<32 more
		for _, pair := range [...][2]operand{{x, y}, {y, x}} {
			if pair[0].Kind != isa.Imm || pair[0].Value < 0 {
				result = s.op2(isa.OpSubU, result, s.op2(isa.OpAndB, s.op2(isa.OpAshrB, pair[0], number(31)), pair[1]))
			}
		}
	}
	return result
}

func (s *selector) low16(o operand) operand {
	if o.Kind == isa.Imm {
		return number(int(o.Value & 0xffff))
	}
	return s.op2(isa.OpAndB, o, number(0xffff))
}

// bitPairs lists the instructions that do one op on the result of another.
var bitPairs = [...]struct {
	outer, inner ir.Op
	both         isa.Opcode
}{
	{ir.OpAnd, ir.OpUShr, isa.OpShrm}, {ir.OpAnd, ir.OpShl, isa.OpShlm},
	{ir.OpOr, ir.OpUShr, isa.OpShrg}, {ir.OpOr, ir.OpShl, isa.OpShlg}, {ir.OpOr, ir.OpAnd, isa.OpAndg},
}

func (s *selector) twoBitOps(in *ir.Inst) (operand, bool) {
	fits := func(v ir.Value) bool {
		o := s.value(v)
		return o.isCell() || o.Kind == isa.Imm && uint32(o.Value) < 1<<12
	}
	for _, pair := range bitPairs {
		for i := 0; i < 2 && pair.outer == in.Op; i++ {
			inner, other := s.onlyFor(in.Arg(i), pair.inner), in.Arg(1-i)
			if inner != nil && s.value(inner.Arg(0)).isCell() && fits(inner.Arg(1)) && fits(other) {
				return s.bitOp(pair.both, s.value(inner.Arg(1)), s.value(inner.Arg(0)), s.value(other)), true
			}
		}
	}
	return operand{}, false
}

// scanBits selects the ops that look at all of an integer's bits. Counting leading zeros gives -1 for zero.
func (s *selector) scanBits(in *ir.Inst) operand {
	x := s.widened(in.Arg(0), isa.U32)
	switch in.Op {
	case ir.OpBitCount: // which works on half registers alone
		count := func(o operand) operand { return s.op1(isa.OpCbitsB, s.convert(isa.U16, isa.U32, o)) }
		low, high, dst := count(x), count(s.op2(isa.OpShrB, x, number(16))), s.newCell(false)
		s.op2Into(dst, isa.OpAddU, low, high)
		return dst
	case ir.OpFindLSB:
		return s.op1(isa.OpClzB, s.op1(isa.OpBfrevB, x))
	case ir.OpUFindMSB:
		zeros := s.op1(isa.OpClzB, x)
		return s.choose(x, s.op2(isa.OpSubU, number(31), zeros), zeros)
	}
	reversed := s.op1(isa.OpBfrevB, x)
	if in.Type == ir.I16 {
		return s.convert(isa.U16, isa.U32, s.op2(isa.OpShrB, reversed, number(16)))
	}
	return reversed
}

// scaledDown returns an offset that is a multiple of 1<<shift, divided by that. An offset out of
// range may lose its highest bits.
func (s *selector) scaledDown(offset ir.Value, shift int) operand {
	return s.shared(recentKey{purpose: forScaling, x: number(int(offset)), y: number(shift)}, func() operand {
		in := s.made(offset, s.f.Op(offset))
		if in == nil || in.Op != ir.OpShl && in.Op != ir.OpIMul && in.Op != ir.OpIAdd {
			return s.shiftedRight(s.bits(offset), shift)
		}
		n, known := s.f.Const(in.Arg(1))
		switch x := s.bits(in.Arg(0)); {
		case in.Op == ir.OpShl && known && int(n) == shift:
			return x
		case in.Op == ir.OpShl && known && int(n) > shift:
			return s.op2(isa.OpShlB, x, number(int(n)-shift))
		case in.Op == ir.OpIMul && known && n < 1<<23 && n%(1<<shift) == 0 && s.fitsSigned24(in.Arg(0)):
			return s.op2(isa.OpMulS24, x, number(int(n>>shift)))
		case in.Op == ir.OpIAdd && s.uses.Count(offset) == 1 && s.isMultiple(in.Arg(0), shift) && s.isMultiple(in.Arg(1), shift):
			return s.op2(isa.OpAddU, s.scaledDown(in.Arg(0), shift), s.scaledDown(in.Arg(1), shift))
		}
		return s.shiftedRight(s.bits(offset), shift)
	})
}

func (s *selector) shiftedRight(o operand, shift int) operand {
	if o.Kind == isa.Imm {
		return number(int(o.Value >> shift))
	}
	return s.op2(isa.OpAshrB, o, number(shift))
}

func (s *selector) isMultiple(v ir.Value, shift int) bool {
	if in := s.f.Inst(v); in.Op == ir.OpIMul && s.f.Op(in.Arg(1)) == ir.OpConst {
		v = in.Arg(1)
	}
	return s.ranges.Of(v).Bits&(1<<shift-1) == 0
}
