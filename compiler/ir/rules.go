package ir

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

//go:generate go run ./internal/rulegen

// applyRules returns a simpler value for a per-lane instruction, or None.
func (b *Builder) applyRules(in *Inst) Value {
	x := in.args[0]
	switch in.Op {
	case OpBitcast, OpF2F, OpI2I, OpU2U:
		if b.Type(x) == in.Type {
			return x
		}
		if wide := b.Func.Inst(x); in.Op == OpF2F && wide.Op == OpF2F && in.Type.Scalar() == F16 && b.Type(wide.args[0]) == in.Type {
			return wide.args[0]
		}
	case OpSelect:
		if cond, ok := b.Func.Const(x); ok {
			return in.args[2-cond]
		}
		if in.args[1] == in.args[2] {
			return in.args[1]
		}
	}
	if !b.Simplify {
		return None
	}
	flags := b.Flags
	b.Flags = in.Flags
	v := b.matchRules(in)
	if v == None && in.Type.Lanes() > 1 && in.nargs == 2 {
		v = b.dropNeutral(in)
	}
	b.Flags = flags
	return v
}

// dropNeutral does for vectors what the rules, whose constants are scalars, do for x*1 and x+0.
func (b *Builder) dropNeutral(in *Inst) Value {
	for i := range 2 {
		other, lanes := in.args[i], b.Func.Args(in.args[1-i])
		if i == 1 && !in.Op.Is(Commutative) || b.Func.Op(in.args[1-i]) != OpVec || b.Func.Op(lanes[0]) != OpConst ||
			slices.ContainsFunc(lanes, func(lane Value) bool { return lane != lanes[0] }) {
			continue
		}
		switch op, n := in.Op, lanes[0]; {
		case (op == OpFMul || op == OpFDiv) && b.isFloat(n, 1),
			op == OpFAdd && (b.isFloat(n, negativeZero) || b.isFloat(n, 0) && in.Flags&Exact == 0),
			op == OpIMul && b.isInteger(n, 1),
			(op == OpIAdd || op >= OpOr && op <= OpUShr) && b.isInteger(n, 0):
			return other
		}
	}
	return None
}

// What the generated code calls.

var negativeZero = math.Copysign(0, -1)

// applied notes which rule gave a value, for the test of the rules.
func (b *Builder) applied(rule int, v Value) Value {
	b.lastRule = rule
	b.rulesApplied++
	return v
}

func (b *Builder) arg(v Value, i int) Value { return b.Func.insts[v].args[i] }

func (b *Builder) isExact(v Value) bool { return b.Func.insts[v].Flags&Exact != 0 }

// inheritExact makes a replacement as exact as an instruction that it takes apart.
func (b *Builder) inheritExact(v Value) { b.Flags |= b.Func.insts[v].Flags & Exact }

func (b *Builder) isFloat(constant Value, x float64) bool {
	in := &b.Func.insts[constant]
	if in.Type == F32 {
		return uint32(in.Imm) == math.Float32bits(float32(x))
	}
	return in.Type.IsFloat() && uint64(in.Imm) == EncodeFloat(x, in.Type.Bits())
}

func (b *Builder) isInteger(constant Value, n int64) bool {
	in := &b.Func.insts[constant]
	return !in.Type.IsFloat() && uint64(in.Imm) == uint64(n)&in.Type.Mask()
}

func (b *Builder) isTruth(constant Value, x bool) bool {
	return b.isBool(constant) && uint64(b.Func.insts[constant].Imm) == pick.Bit[uint64](x)
}

func (b *Builder) integer(t Type, n int64) Value { return b.Const(t, uint64(n)) }

// What the guards call.

func (b *Builder) least(v Value) float64        { return b.ranges.Of(v).Least }
func (b *Builder) most(v Value) float64         { return b.ranges.Of(v).Most }
func (b *Builder) isNumber(v Value) bool        { return b.ranges.Of(v).Number }
func (b *Builder) isWhole(v Value) bool         { return b.ranges.Of(v).Whole }
func (b *Builder) possibleBits(v Value) uint64  { return b.ranges.Of(v).Bits }
func (b *Builder) size(v Value) uint64          { return uint64(b.Type(v).Bits()) }
func (b *Builder) wrapsShifts() bool            { return !b.Portable }
func (b *Builder) isBool(v Value) bool          { return b.Type(v).IsBool() }
func (b *Builder) hasType(v Value, t Type) bool { return b.Type(v) == t }

// precedes gives two values an order, which a copy of the function keeps. Constants come last.
func (b *Builder) precedes(x, y Value) bool { return x < y && b.Func.Op(y) != OpConst }

func (b *Builder) isPowerOfTwo(constant Value) bool {
	return bits.OnesCount64(b.possibleBits(constant)) == 1
}

func (b *Builder) highestBit(constant Value) uint64 { return highestBit(b.possibleBits(constant)) }

// isRunFrom reports whether an i32's bits from a place on are some ones and then only zeros.
func (b *Builder) isRunFrom(constant Value, first uint64) bool {
	run := b.possibleBits(constant) >> first
	return b.Type(constant) == I32 && run != 0 && run&(run+1) == 0
}

// isNormalProduct reports whether two constants may be multiplied without overflow or underflow.
func (b *Builder) isNormalProduct(x, y Value) bool {
	limit := 0x1p100
	if b.size(x) == 16 {
		limit = 0x1p14
	}
	product := math.Abs(b.least(x) * b.least(y))
	return product < limit && product > 1/limit
}

// fitsFloat reports whether an integer is one that every float type holds exactly, and not negative.
func (b *Builder) fitsFloat(v Value) bool { return b.least(v) >= 0 && b.most(v) <= 1<<11 }
