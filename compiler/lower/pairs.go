package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// pairs does 64-bit integer arithmetic on i32x2s, whose first lane is the low half.
type pairs struct{ *ir.Builder }

func (b pairs) halves(x ir.Value) (low, high ir.Value) { return b.Extract(x, 0), b.Extract(x, 1) }

func (b pairs) number(n int) ir.Value { return b.Vec(b.Int(n), b.Int(n>>32)) }

func (b pairs) widen(x ir.Value, signed bool) ir.Value {
	if signed {
		return b.Vec(x, b.Binary(ir.OpIShr, x, b.Int(31)))
	}
	return b.Vec(x, b.Int(0))
}

func (b pairs) one(cond ir.Value) ir.Value { return b.Convert(ir.OpB2I, ir.I32, cond) }

// instruction does one that takes or gives 64-bit values.
func (b pairs) instruction(c *ir.Copier, v ir.Value, ballot ir.Type) ir.Value {
	in := c.Src.Inst(v)
	if in.Op == ir.OpVec {
		var words [ir.MaxLanes]ir.Value
		for i, lane := range c.MappedArgs(v) {
			words[2*i], words[2*i+1] = b.halves(lane)
		}
		return b.Vec(words[:2*in.Type.Lanes()]...)
	}
	x, y, from := c.Mapped(in.Arg(0)), c.Mapped(in.Arg(1)), c.Src.Type(in.Arg(0))
	switch in.Op {
	case ir.OpSwizzle:
		return b.Slice(x, 2*ir.Swizzle(in.Imm).Lane(0), 2)
	case ir.OpSelect:
		return b.Select(x, y, c.Mapped(in.Arg(2)))
	case ir.OpReadFirst:
		return b.Unary(in.Op, x)
	case ir.OpShuffle:
		return b.Binary(in.Op, x, y)
	case ir.OpReduce:
		how := in.Imm.Reduction()
		return reduceInTurn(b.Builder, ballot, how, x, b.number(int(ir.Identity(how.Op, from))), func(x, y ir.Value) ir.Value { return b.arithmetic(how.Op, x, y) })
	case ir.OpIBitExtract, ir.OpUBitExtract:
		return b.extract(x, y, c.Mapped(in.Arg(2)), in.Op == ir.OpIBitExtract)
	case ir.OpBitInsert:
		offset := c.Mapped(in.Arg(2))
		mask := b.shift(ir.OpShl, b.extract(b.number(-1), b.Int(0), c.Mapped(in.Arg(3)), false), offset)
		return b.Binary(ir.OpXor, x, b.Binary(ir.OpAnd, mask, b.Binary(ir.OpXor, x, b.shift(ir.OpShl, y, offset))))
	}
	if in.Op >= ir.OpF2F {
		return b.convert(in.Op, from, in.Type, x, y)
	}
	return b.arithmetic(in.Op, x, y)
}

func (b pairs) convert(op ir.Op, from, to ir.Type, x, y ir.Value) ir.Value {
	switch op {
	case ir.OpPack:
		return b.Vec(x, y)
	case ir.OpHighHalf:
		return b.Extract(x, 1)
	case ir.OpB2I:
		return b.widen(b.one(x), false)
	case ir.OpI2I, ir.OpU2U:
		if to.Bits() < 64 {
			return b.Extract(x, 0)
		}
		return b.widen(extend(b.Builder, x, from, op == ir.OpI2I), op == ir.OpI2I)
	case ir.OpU2F:
		return b.Convert(ir.OpF2F, to, b.toFloat(x))
	case ir.OpI2F:
		magnitude := b.toFloat(b.abs(x))
		return b.Convert(ir.OpF2F, to, b.Select(b.isNegative(x), b.Unary(ir.OpFNeg, magnitude), magnitude))
	case ir.OpF2I, ir.OpF2U:
		x = b.Convert(ir.OpF2F, ir.F32, x)
		return b.negatedIf(b.Binary(ir.OpFLt, x, b.Float(ir.F32, 0)), b.fromFloat(b.Unary(ir.OpFAbs, x)))
	}
	return x // a bitcast
}

// toFloat rounds once: the bits that do not fit a word are kept as one.
func (b pairs) toFloat(x ir.Value) ir.Value {
	b.Flags |= ir.Exact
	excess := b.Binary(ir.OpIAdd, b.Unary(ir.OpUFindMSB, b.Extract(x, 1)), b.Int(1))
	top := b.shift(ir.OpUShr, x, excess)
	word := b.Binary(ir.OpOr, b.Extract(top, 0), b.one(b.arithmetic(ir.OpINe, b.shift(ir.OpShl, top, excess), x)))
	scale := b.Bitcast(ir.ClassFloat, b.Binary(ir.OpShl, b.Binary(ir.OpIAdd, excess, b.Int(127)), b.Int(23)))
	return b.Binary(ir.OpFMul, b.Convert(ir.OpU2F, ir.F32, word), scale)
}

// fromFloat truncates an f32 that is not negative. Every step is exact.
func (b pairs) fromFloat(x ir.Value) ir.Value {
	b.Flags |= ir.Exact
	high := b.Unary(ir.OpFTrunc, b.Binary(ir.OpFMul, x, b.Float(ir.F32, 0x1p-32)))
	low := b.FSub(x, b.Binary(ir.OpFMul, high, b.Float(ir.F32, 0x1p32)))
	return b.Vec(b.Convert(ir.OpF2U, ir.I32, low), b.Convert(ir.OpF2U, ir.I32, high))
}

func (b pairs) arithmetic(op ir.Op, x, y ir.Value) ir.Value {
	low, high := b.halves(x)
	switch op {
	case ir.OpNot:
		return b.Unary(op, x)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return b.Binary(op, x, y)
	case ir.OpIEq, ir.OpINe:
		each, join := b.Binary(op, x, y), ir.OpAnd
		if op == ir.OpINe {
			join = ir.OpOr
		}
		return b.Binary(join, b.Extract(each, 0), b.Extract(each, 1))
	case ir.OpILt, ir.OpULt:
		return b.less(op, x, y)
	case ir.OpIGe, ir.OpUGe:
		return b.Unary(ir.OpNot, b.less(op-1, x, y))
	case ir.OpIMin:
		return b.Select(b.less(ir.OpILt, x, y), x, y)
	case ir.OpIMax:
		return b.Select(b.less(ir.OpILt, x, y), y, x)
	case ir.OpUMin:
		return b.Select(b.less(ir.OpULt, x, y), x, y)
	case ir.OpUMax:
		return b.Select(b.less(ir.OpULt, x, y), y, x)
	case ir.OpINeg:
		return b.subtract(b.number(0), x)
	case ir.OpIAbs:
		return b.abs(x)
	case ir.OpIAdd:
		return b.add(x, y)
	case ir.OpIMul:
		crossed := b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, low, b.Extract(y, 1)), b.Binary(ir.OpIMul, high, b.Extract(y, 0)))
		whole := b.product(low, b.Extract(y, 0))
		return b.Vec(b.Extract(whole, 0), b.Binary(ir.OpIAdd, b.Extract(whole, 1), crossed))
	case ir.OpUMulHigh:
		return b.productHigh(x, y)
	case ir.OpIMulHigh:
		zero := b.number(0)
		return b.subtract(b.productHigh(x, y), b.add(b.Select(b.isNegative(x), y, zero), b.Select(b.isNegative(y), x, zero)))
	case ir.OpUDiv, ir.OpURem, ir.OpIDiv, ir.OpIRem:
		return b.divide(op, x, y)
	case ir.OpShl, ir.OpIShr, ir.OpUShr:
		return b.shift(op, x, y)
	case ir.OpBitCount:
		return b.Binary(ir.OpIAdd, b.Unary(op, low), b.Unary(op, high))
	case ir.OpBitReverse:
		return b.Unary(op, b.Vec(high, low))
	case ir.OpFindLSB:
		// Setting bit 5 adds 32, but leaves -1 as it is.
		return b.Binary(ir.OpUMin, b.Unary(op, low), b.Binary(ir.OpOr, b.Unary(op, high), b.Int(32)))
	case ir.OpIFindMSB:
		return b.arithmetic(ir.OpUFindMSB, b.Binary(ir.OpXor, x, b.shift(ir.OpIShr, x, b.Int(63))), ir.None)
	case ir.OpUFindMSB:
		return b.Binary(ir.OpIMax, b.Unary(op, low), b.Binary(ir.OpOr, b.Unary(op, high), b.Int(32)))
	}
	panic("lower: no way to do " + op.String() + " on pairs")
}

func (b pairs) less(op ir.Op, x, y ir.Value) ir.Value {
	xLow, xHigh := b.halves(x)
	yLow, yHigh := b.halves(y)
	return b.Binary(ir.OpOr, b.Binary(op, xHigh, yHigh), b.Binary(ir.OpAnd, b.Binary(ir.OpIEq, xHigh, yHigh), b.Binary(ir.OpULt, xLow, yLow)))
}

func (b pairs) isNegative(x ir.Value) ir.Value { return b.Binary(ir.OpILt, b.Extract(x, 1), b.Int(0)) }

func (b pairs) negatedIf(cond, x ir.Value) ir.Value {
	return b.Select(cond, b.subtract(b.number(0), x), x)
}

func (b pairs) abs(x ir.Value) ir.Value { return b.negatedIf(b.isNegative(x), x) }

func (b pairs) add(x, y ir.Value) ir.Value {
	low, high := b.halves(b.Binary(ir.OpIAdd, x, y))
	return b.Vec(low, b.Binary(ir.OpIAdd, high, b.one(b.Binary(ir.OpULt, low, b.Extract(y, 0)))))
}

func (b pairs) subtract(x, y ir.Value) ir.Value {
	low, high := b.halves(b.ISub(x, y))
	return b.Vec(low, b.ISub(high, b.one(b.Binary(ir.OpULt, b.Extract(x, 0), b.Extract(y, 0)))))
}

// product multiplies two words.
func (b pairs) product(x, y ir.Value) ir.Value {
	return b.Vec(b.Binary(ir.OpIMul, x, y), b.Binary(ir.OpUMulHigh, x, y))
}

func (b pairs) productHigh(x, y ir.Value) ir.Value {
	xLow, xHigh := b.halves(x)
	yLow, yHigh := b.halves(y)
	plus := func(sum, word ir.Value) ir.Value { return b.add(sum, b.widen(word, false)) }
	first := plus(b.product(xHigh, yLow), b.Binary(ir.OpUMulHigh, xLow, yLow))
	second := plus(b.product(xLow, yHigh), b.Extract(first, 0))
	return plus(plus(b.product(xHigh, yHigh), b.Extract(first, 1)), b.Extract(second, 1))
}

// divide is long division, a bit at a time. The dividend shifts out of the pair that the quotient shifts into.
func (b pairs) divide(op ir.Op, x, y ir.Value) ir.Value {
	switch op {
	case ir.OpIDiv:
		return b.negatedIf(b.isNegative(b.Binary(ir.OpXor, x, y)), b.divide(ir.OpUDiv, b.abs(x), b.abs(y)))
	case ir.OpIRem:
		return b.negatedIf(b.isNegative(x), b.divide(ir.OpURem, b.abs(x), b.abs(y)))
	}
	quotient, rest := repeat(b.Builder, 64, x, b.number(0), func(quotient, rest ir.Value) (ir.Value, ir.Value) {
		doubled := b.Binary(ir.OpOr, b.shift(ir.OpShl, rest, b.Int(1)), b.shift(ir.OpUShr, quotient, b.Int(63)))
		fits := b.Binary(ir.OpOr, b.isNegative(rest), b.arithmetic(ir.OpUGe, doubled, y))
		return b.Binary(ir.OpOr, b.shift(ir.OpShl, quotient, b.Int(1)), b.widen(b.one(fits), false)), b.Select(fits, b.subtract(doubled, y), doubled)
	})
	if op == ir.OpURem {
		return rest
	}
	return quotient
}

// shift moves by the count modulo 32, and then by a whole word if it must.
func (b pairs) shift(op ir.Op, x, count ir.Value) ir.Value {
	far := b.Binary(ir.OpINe, b.Binary(ir.OpAnd, count, b.Int(32)), b.Int(0))
	// The bits that cross move by 32 less the count, in two steps so that none crosses for a count of 0.
	crossing := func(back ir.Op, half ir.Value) ir.Value {
		return b.Binary(back, b.Binary(back, half, b.Int(1)), b.Binary(ir.OpAnd, b.Unary(ir.OpNot, count), b.Int(31)))
	}
	low, high := b.halves(x)
	count = b.Binary(ir.OpAnd, count, b.Int(31))
	if op == ir.OpShl {
		moved := b.Binary(op, low, count)
		return b.Select(far, b.Vec(b.Int(0), moved), b.Vec(moved, b.Binary(ir.OpOr, b.Binary(op, high, count), crossing(ir.OpUShr, low))))
	}
	moved := b.Binary(op, high, count)
	near := b.Vec(b.Binary(ir.OpOr, b.Binary(ir.OpUShr, low, count), crossing(ir.OpShl, high)), moved)
	return b.Select(far, b.widen(moved, op == ir.OpIShr), near)
}

func (b pairs) extract(x, offset, width ir.Value, signed bool) ir.Value {
	down := ir.OpUShr
	if signed {
		down = ir.OpIShr
	}
	top := b.shift(ir.OpShl, x, b.Unary(ir.OpINeg, b.Binary(ir.OpIAdd, offset, width)))
	return b.Select(b.Binary(ir.OpIEq, width, b.Int(0)), b.number(0), b.shift(down, top, b.Unary(ir.OpINeg, width)))
}
