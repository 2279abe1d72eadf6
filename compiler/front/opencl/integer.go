package opencl

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A signedness is the ops that differ between signed and unsigned integers.
type signedness struct {
	signed                               bool
	min, max, shr, mulHigh, less, extend ir.Op
}

var (
	signed   = signedness{true, ir.OpIMin, ir.OpIMax, ir.OpIShr, ir.OpIMulHigh, ir.OpILt, ir.OpI2I}
	unsigned = signedness{false, ir.OpUMin, ir.OpUMax, ir.OpUShr, ir.OpUMulHigh, ir.OpULt, ir.OpU2U}
)

func (b Builder) shiftBy(op ir.Op, x ir.Value, n int) ir.Value {
	return b.Binary(op, x, b.Const(ir.I32.WithLanes(b.Type(x).Lanes()), uint64(n)))
}

func (s signedness) absDiff(b Builder, a args) ir.Value {
	return b.ISub(b.Binary(s.max, a[0], a[1]), b.Binary(s.min, a[0], a[1]))
}

func (s signedness) addSat(b Builder, a args) ir.Value { return b.AddSaturated(a[0], a[1], s.signed) }

func (s signedness) subSat(b Builder, a args) ir.Value {
	// Inverting every bit turns the range end for end.
	return b.Unary(ir.OpNot, b.AddSaturated(b.Unary(ir.OpNot, a[0]), a[1], s.signed))
}

// hadd halves a sum without overflow: the bits in common, and half of those that differ.
func (s signedness) hadd(b Builder, a args) ir.Value {
	return b.Binary(ir.OpIAdd, b.Binary(ir.OpAnd, a[0], a[1]), b.shiftBy(s.shr, b.Binary(ir.OpXor, a[0], a[1]), 1))
}

func (s signedness) rhadd(b Builder, a args) ir.Value {
	return b.ISub(b.Binary(ir.OpOr, a[0], a[1]), b.shiftBy(s.shr, b.Binary(ir.OpXor, a[0], a[1]), 1))
}

func (s signedness) clamp(b Builder, a args) ir.Value {
	return b.Binary(s.min, b.Binary(s.max, a[0], a[1]), a[2])
}

func (s signedness) madHi(b Builder, a args) ir.Value {
	return b.Binary(ir.OpIAdd, b.Binary(s.mulHigh, a[0], a[1]), a[2])
}

// madSat works out the whole sum in two halves, and sees whether the high one only extends the low.
func (s signedness) madSat(b Builder, a args) ir.Value {
	n := Number{b.Type(a[0]), s.signed}
	extension := func(x ir.Value) ir.Value {
		if s.signed {
			return b.shiftBy(ir.OpIShr, x, n.Bits()-1)
		}
		return b.Like(x, 0)
	}
	low, carry := b.AddCarry(b.Binary(ir.OpIMul, a[0], a[1]), a[2])
	high := b.Binary(ir.OpIAdd, b.Binary(ir.OpIAdd, b.Binary(s.mulHigh, a[0], a[1]), extension(a[2])), carry)
	return b.Select(b.Binary(ir.OpIEq, high, extension(low)), low, b.Binary(ir.OpXor, extension(high), b.Const(n.Type, n.most())))
}

// mul24 may do as it likes with operands of more than 24 bits.
func mul24(b Builder, a args) ir.Value { return b.Binary(ir.OpIMul, a[0], a[1]) }

func mad24(b Builder, a args) ir.Value { return b.Binary(ir.OpIAdd, mul24(b, a), a[2]) }

func upsample(b Builder, a args) ir.Value {
	t := b.Type(a[0])
	return b.Emit(ir.OpPack, t.WithBits(2*t.Bits()), 0, a[1], a[0])
}

// count gives an i32 the type of the integers that it counts bits of.
func (b Builder) count(n, of ir.Value) ir.Value { return b.Convert(ir.OpU2U, b.Type(of), n) }

func clz(b Builder, a args) ir.Value {
	highest := b.Unary(ir.OpUFindMSB, a[0])
	return b.count(b.ISub(b.Like(highest, float64(b.Type(a[0]).Bits()-1)), highest), a[0])
}

func ctz(b Builder, a args) ir.Value {
	lowest := b.Unary(ir.OpFindLSB, a[0])
	return b.count(b.Binary(ir.OpUMin, lowest, b.Like(lowest, float64(b.Type(a[0]).Bits()))), a[0])
}

func popcount(b Builder, a args) ir.Value { return b.count(b.Unary(ir.OpBitCount, a[0]), a[0]) }

// rotate relies on shift counts wrapping.
func rotate(b Builder, a args) ir.Value {
	n := b.Convert(ir.OpU2U, ir.I32, a[1])
	return b.Binary(ir.OpOr, b.Binary(ir.OpShl, a[0], n), b.Binary(ir.OpUShr, a[0], b.Unary(ir.OpINeg, n)))
}

func (b Builder) bitsOf(x ir.Value) ir.Value { return b.Bitcast(ir.ClassInt, x) }

func bitselect(b Builder, a args) ir.Value {
	x, y, mask := b.bitsOf(a[0]), b.bitsOf(a[1]), b.bitsOf(a[2])
	return b.Bitcast(b.Type(a[0]).Class(), b.Binary(ir.OpOr, b.Binary(ir.OpAnd, x, b.Unary(ir.OpNot, mask)), b.Binary(ir.OpAnd, y, mask)))
}

// selectLanes goes by the sign of each lane of a vector, but by all of a scalar.
func selectLanes(b Builder, a args) ir.Value {
	return b.Select(b.Binary(pick.If(b.Type(a[2]).Lanes() == 1, ir.OpINe, ir.OpILt), a[2], b.Like(a[2], 0)), a[1], a[0])
}

// Shuffle picks lanes from one vector or two, by the low bits of a mask's.
func (b Builder) Shuffle(mask ir.Value, from ...ir.Value) ir.Value {
	lanes := b.Type(from[0]).Lanes()
	return b.Map(b.Type(mask).Lanes(), func(i int) ir.Value {
		chosen := b.Convert(ir.OpU2U, ir.I32, b.Extract(mask, i))
		var among func(first, n int) ir.Value
		among = func(first, n int) ir.Value {
			if n == 1 {
				return b.Extract(from[first/lanes], first%lanes)
			}
			return b.Select(b.Binary(ir.OpINe, b.Binary(ir.OpAnd, chosen, b.Int(n/2)), b.Int(0)), among(first+n/2, n/2), among(first, n/2))
		}
		return among(0, lanes*len(from))
	})
}
