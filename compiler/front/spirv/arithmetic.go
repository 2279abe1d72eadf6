package spirv

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An equivalent is the IR op that does an instruction, on operands of one type.
type equivalent struct {
	op    ir.Op
	class ir.Class
	how   twist
}

type twist uint8

const (
	swapped twist = 1 << iota
	negatesSecond
	// unordered is the opposite of an ordered comparison, which must not be simplified as if there were no NaN.
	unordered
)

const (
	bools  = ir.ClassBool
	ints   = ir.ClassInt
	floats = ir.ClassFloat
)

var equivalents = [...]equivalent{
	spv.OpSNegate: {ir.OpINeg, ints, 0}, spv.OpFNegate: {ir.OpFNeg, floats, 0},
	spv.OpIAdd: {ir.OpIAdd, ints, 0}, spv.OpISub: {ir.OpIAdd, ints, negatesSecond}, spv.OpIMul: {ir.OpIMul, ints, 0},
	spv.OpFAdd: {ir.OpFAdd, floats, 0}, spv.OpFSub: {ir.OpFAdd, floats, negatesSecond},
	spv.OpFMul: {ir.OpFMul, floats, 0}, spv.OpFDiv: {ir.OpFDiv, floats, 0},
	spv.OpUDiv: {ir.OpUDiv, ints, 0}, spv.OpSDiv: {ir.OpIDiv, ints, 0}, spv.OpUMod: {ir.OpURem, ints, 0}, spv.OpSRem: {ir.OpIRem, ints, 0},

	spv.OpLogicalEqual: {ir.OpIEq, bools, 0}, spv.OpLogicalNotEqual: {ir.OpINe, bools, 0},
	spv.OpLogicalOr: {ir.OpOr, bools, 0}, spv.OpLogicalAnd: {ir.OpAnd, bools, 0}, spv.OpLogicalNot: {ir.OpNot, bools, 0},
	spv.OpBitwiseOr: {ir.OpOr, ints, 0}, spv.OpBitwiseXor: {ir.OpXor, ints, 0}, spv.OpBitwiseAnd: {ir.OpAnd, ints, 0},
	spv.OpNot: {ir.OpNot, ints, 0}, spv.OpBitReverse: {ir.OpBitReverse, ints, 0},

	spv.OpIEqual: {ir.OpIEq, ints, 0}, spv.OpINotEqual: {ir.OpINe, ints, 0},
	spv.OpULessThan: {ir.OpULt, ints, 0}, spv.OpUGreaterThan: {ir.OpULt, ints, swapped},
	spv.OpSLessThan: {ir.OpILt, ints, 0}, spv.OpSGreaterThan: {ir.OpILt, ints, swapped},
	spv.OpUGreaterThanEqual: {ir.OpUGe, ints, 0}, spv.OpULessThanEqual: {ir.OpUGe, ints, swapped},
	spv.OpSGreaterThanEqual: {ir.OpIGe, ints, 0}, spv.OpSLessThanEqual: {ir.OpIGe, ints, swapped},

	spv.OpFOrdEqual: {ir.OpFEq, floats, 0}, spv.OpFUnordNotEqual: {ir.OpFNe, floats, 0},
	spv.OpFOrdLessThan: {ir.OpFLt, floats, 0}, spv.OpFOrdGreaterThan: {ir.OpFLt, floats, swapped},
	spv.OpFOrdGreaterThanEqual: {ir.OpFGe, floats, 0}, spv.OpFOrdLessThanEqual: {ir.OpFGe, floats, swapped},
	spv.OpFUnordGreaterThanEqual: {ir.OpFLt, floats, unordered}, spv.OpFUnordLessThanEqual: {ir.OpFLt, floats, unordered | swapped},
	spv.OpFUnordLessThan: {ir.OpFGe, floats, unordered}, spv.OpFUnordGreaterThan: {ir.OpFGe, floats, unordered | swapped},

	spv.OpBitCount: {},
}

// pair returns the first two operands, which must have one type of a class.
func (t *translator) pair(class ir.Class) (x, y ir.Value) {
	x = t.argIn(0, class)
	return x, t.argOf(1, t.Type(x))
}

// apply builds an op on as many operands as it takes, all of one type.
func (t *translator) apply(e equivalent) ir.Value {
	switch len(e.op.Info().Args) {
	case 1:
		return t.Unary(e.op, t.argIn(0, e.class))
	case 3:
		x, y := t.pair(e.class)
		return t.Ternary(e.op, x, y, t.argOf(2, t.Type(x)))
	}
	x, y := t.pair(e.class)
	if e.how&swapped != 0 {
		x, y = y, x
	}
	switch {
	case e.how&unordered != 0:
		t.Flags |= ir.Exact
		return t.Unary(ir.OpNot, t.Binary(e.op, x, y))
	case e.how&negatesSecond == 0:
		return t.Binary(e.op, x, y)
	case e.class == floats:
		return t.FSub(x, y)
	}
	return t.ISub(x, y)
}

func (t *translator) onFloats(op ir.Op) ir.Value { return t.apply(equivalent{op: op, class: floats}) }

func (t *translator) arithmetic() value {
	if e := equivalents[t.op]; e.op != ir.OpNop {
		return t.give(t.apply(e))
	}
	switch t.op {
	case spv.OpIAddCarry:
		return t.give(t.AddCarry(t.pair(ints)))
	case spv.OpISubBorrow:
		return t.give(t.SubBorrow(t.pair(ints)))
	case spv.OpUMulExtended:
		x, y := t.pair(ints)
		return t.give(t.Binary(ir.OpIMul, x, y), t.Binary(ir.OpUMulHigh, x, y))
	case spv.OpSMulExtended:
		x, y := t.pair(ints)
		return t.give(t.Binary(ir.OpIMul, x, y), t.Binary(ir.OpIMulHigh, x, y))
	case spv.OpFOrdNotEqual, spv.OpFUnordEqual:
		x, y := t.pair(floats)
		t.Flags |= ir.Exact
		differ := t.Binary(ir.OpOr, t.Less(x, y), t.Less(y, x))
		if t.op == spv.OpFUnordEqual {
			differ = t.Unary(ir.OpNot, differ)
		}
		return t.give(differ)
	case spv.OpAny:
		return t.give(t.Combine(ir.OpOr, t.argIn(0, bools)))
	case spv.OpAll:
		return t.give(t.Combine(ir.OpAnd, t.argIn(0, bools)))
	case spv.OpIsNan:
		return t.give(t.IsNaN(t.argIn(0, floats)))
	case spv.OpIsInf:
		return t.give(t.IsInf(t.argIn(0, floats)))
	case spv.OpFMod:
		return t.give(t.Mod(t.pair(floats)))
	case spv.OpFRem:
		x, y := t.pair(floats)
		return t.give(t.Sub(x, t.Mul(y, t.Unary(ir.OpFTrunc, t.Div(x, y)))))
	case spv.OpSMod:
		return t.give(t.signedModulus(t.pair(ints)))
	}
	return t.give(t.onBits())
}

// signedModulus has the sign of the divisor.
func (t *translator) signedModulus(x, y ir.Value) ir.Value {
	if n, known := t.Func.Const(y); known && n&(n-1) == 0 && ir.SignExtend(n, t.Type(y).Bits()) > 0 {
		return t.Binary(ir.OpAnd, x, t.Const(t.Type(y), n-1))
	}
	rest, zero := t.Binary(ir.OpIRem, x, y), t.Like(x, 0)
	wrongSign := t.Binary(ir.OpAnd, t.Binary(ir.OpILt, t.Binary(ir.OpXor, rest, y), zero), t.Binary(ir.OpINe, rest, zero))
	return t.Select(wrongSign, t.Binary(ir.OpIAdd, rest, y), rest)
}

func (t *translator) onBits() ir.Value {
	if t.op < spv.OpShiftRightLogical {
		t.unknown()
	}
	x := t.argIn(0, ints)
	lanes := t.Type(x).Lanes()
	field := func(i int) ir.Value { return t.Splat(t.argAs(i, ir.I32), lanes) }
	switch t.op {
	case spv.OpShiftRightLogical, spv.OpShiftRightArithmetic, spv.OpShiftLeftLogical:
		op := [...]ir.Op{ir.OpUShr, ir.OpIShr, ir.OpShl}[t.op-spv.OpShiftRightLogical]
		return t.Binary(op, x, t.argAs(1, ir.I32.WithLanes(lanes)))
	case spv.OpBitFieldInsert:
		return t.Emit(ir.OpBitInsert, t.Type(x), 0, x, t.argOf(1, t.Type(x)), field(2), field(3))
	case spv.OpBitFieldSExtract:
		return t.Ternary(ir.OpIBitExtract, x, field(1), field(2))
	case spv.OpBitFieldUExtract:
		return t.Ternary(ir.OpUBitExtract, x, field(1), field(2))
	}
	return t.fit(t.Unary(ir.OpBitCount, x))
}

// fit resizes numbers to the result type, which must be of their class.
func (t *translator) fit(v ir.Value) ir.Value {
	t.require(t.result.isNumeric() && t.result.leaf.Class() == t.Type(v).Class(), "has the wrong result type")
	return t.resize(v, t.result.leaf)
}

var conversions = [...]struct {
	op       ir.Op
	from, to ir.Class
}{
	{ir.OpF2U, floats, ints}, {ir.OpF2I, floats, ints}, {ir.OpI2F, ints, floats}, {ir.OpU2F, ints, floats},
	{ir.OpU2U, ints, ints}, {ir.OpI2I, ints, ints}, {ir.OpF2F, floats, floats},
}

func (t *translator) conversion() value {
	switch t.op {
	case spv.OpQuantizeToF16:
		return t.give(t.quantize(t.argIn(0, floats)))
	case spv.OpBitcast, spv.OpConvertPtrToU, spv.OpConvertUToPtr:
		return t.reinterpret()
	}
	if t.op > spv.OpFConvert {
		t.unknown()
	}
	c, to := conversions[t.op-spv.OpConvertFToU], t.result.leaf
	if t.result.brain {
		to = ir.F32.WithLanes(to.Lanes())
	}
	t.require(t.result.isNumeric() && to.Class() == c.to, "has the wrong result type")
	var x ir.Value
	if t.operand(0).t.brain && c.from == floats {
		x = t.fromBrainFloat(t.arg(0))
	} else {
		x = t.argIn(0, c.from)
	}
	if c.op == ir.OpF2F {
		x = t.Narrow(x, to, t.rounding(t.number(spv.DecorationFPRoundingMode, t.resultDecorations)))
	} else {
		x = t.Convert(c.op, to, x)
	}
	if t.result.brain {
		x = t.toBrainFloat(x)
	}
	return t.give(x)
}

func (t *translator) rounding(mode uint32) stdlib.Rounding {
	t.require(spv.Rounding(mode) <= spv.RoundingRTN, "has an unknown rounding mode")
	return stdlib.Rounding(mode)
}

// quantize rounds to what a normal half can hold.
func (t *translator) quantize(x ir.Value) ir.Value {
	t.Flags |= ir.Exact
	rounded := t.Convert(ir.OpF2F, t.Type(x), t.Convert(ir.OpF2F, ir.F16, x))
	return t.Select(t.Less(t.Abs(x), t.Like(x, math.Ldexp(1, -14))), t.Like(x, 0), rounded)
}

// reinterpret does a bitcast, or a conversion between an address and an integer.
func (t *translator) reinterpret() value {
	from, to := t.operand(0), t.result
	if from.t.op == spv.OpTypePointer && to.op == spv.OpTypePointer && to.storage == from.t.storage && to.leaf != ir.I64 {
		return t.castPointer(from, to)
	}
	for _, y := range [...]*typ{from.t, to} {
		t.require(y.isNumeric() && !y.leaf.IsBool() || y.op == spv.OpTypePointer && y.leaf == ir.I64, "needs numbers or addresses")
	}
	x := t.leaves[from.first]
	if t.op != spv.OpBitcast {
		t.require(from.t.leaf.IsInt() && to.leaf.IsInt() && from.t.leaf.Lanes() == 1 && to.leaf.Lanes() == 1, "needs an integer and an address")
		return t.valueOf(to, t.Convert(ir.OpU2U, to.leaf, x))
	}
	t.require(from.t.leaf.Bits()*from.t.leaf.Lanes() == to.leaf.Bits()*to.leaf.Lanes(), "changes the size of its operand")
	v := t.valueOf(to, t.Reinterpret(x, to.leaf))
	v.nonUniform = from.nonUniform
	return v
}

// integerDot does the six dot products of integer vectors, which may be four bytes packed in a word.
func (t *translator) integerDot() ir.Value {
	t.require(t.result.op == spv.OpTypeInt, "has the wrong result type")
	n, scalar := t.op-spv.OpSDot, t.result.leaf
	x, y := t.pair(ints)
	signedX, signedY := n%3 != 1, n%3 == 0
	widen := func(v ir.Value, signed bool) ir.Value {
		if signed {
			return t.Convert(ir.OpI2I, scalar, v)
		}
		return t.Convert(ir.OpU2U, scalar, v)
	}
	var sum ir.Value
	if t.Type(x) == ir.I32 {
		sum = t.fit(t.Ternary(ir.OpIDot4+ir.Op(n%3), x, y, t.Int(0)))
	} else {
		sum = t.Combine(ir.OpIAdd, t.Binary(ir.OpIMul, widen(x, signedX), widen(y, signedY)))
	}
	if t.op < spv.OpSDotAccSat {
		return sum
	}
	return t.AddSaturated(sum, t.argOf(2, scalar), signedX)
}

// mixedDot adds the dot product of two pairs of halves to a float.
func (t *translator) mixedDot() ir.Value {
	two := ir.F32.WithLanes(2)
	return t.Add(t.Dot(t.argAs(0, two), t.argAs(1, two)), t.argOf(2, ir.F32))
}
