package opencl

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Number is a type, with whether its integers are signed.
type Number struct {
	ir.Type
	Signed bool
}

// bits returns how many bits of an integer's magnitude there are.
func (n Number) bits() int {
	if n.Signed {
		return n.Bits() - 1
	}
	return n.Bits()
}

func (n Number) most() uint64 { return ^uint64(0) >> (64 - n.bits()) }

func (n Number) least() uint64 { return n.Mask() &^ n.most() }

// FloatToInt rounds to an integer. With saturation a NaN gives 0, and what is out of range the nearest limit.
func (b Builder) FloatToInt(x ir.Value, to Number, mode stdlib.Rounding, saturate bool) ir.Value {
	if mode != stdlib.ToZero {
		x = b.Unary([...]ir.Op{stdlib.ToEven: ir.OpFRoundEven, stdlib.Up: ir.OpFCeil, stdlib.Down: ir.OpFFloor}[mode], x)
	}
	convert := pick.If(to.Signed, ir.OpF2I, ir.OpF2U)
	if !saturate {
		return b.Convert(convert, to.Type, x)
	}
	b.Flags |= ir.Exact
	if b.Type(x).Bits() == 16 {
		x = b.Convert(ir.OpF2F, ir.F32, x)
	}
	limit := math.Ldexp(1, to.bits())
	tooLarge := b.Binary(ir.OpFGe, x, b.Like(x, limit))
	inRange := b.Select(b.Binary(ir.OpOr, tooLarge, b.IsNaN(x)), b.Like(x, 0), b.Binary(ir.OpFMax, x, b.Like(x, pick.If(to.Signed, -limit, 0))))
	return b.Select(tooLarge, b.Const(to.Type, to.most()), b.Convert(convert, to.Type, inRange))
}

// IntToFloat corrects the nearest float by one step, where a directed rounding gives its neighbour.
func (b Builder) IntToFloat(x ir.Value, signed bool, to ir.Type, mode stdlib.Rounding) ir.Value {
	from := Number{b.Type(x), signed}
	if mode != stdlib.ToEven && to.Bits() == 16 {
		return b.Narrow(b.IntToFloat(x, signed, to.WithBits(32), mode), to, mode) // two roundings the same way are one
	}
	nearest := b.Convert(pick.If(signed, ir.OpI2F, ir.OpU2F), to, x)
	if mode == stdlib.ToEven || from.Bits() < to.Bits() {
		return nearest
	}
	back, less := b.FloatToInt(nearest, from, stdlib.ToZero, true), pick.If(signed, ir.OpILt, ir.OpULt)
	above := b.Binary(ir.OpOr, b.Binary(less, x, back), b.Binary(ir.OpFGe, nearest, b.Like(nearest, math.Ldexp(1, from.bits()))))
	return b.Redirect(nearest, b.Binary(less, back, x), above, mode)
}

// IntToInt resizes an integer, and holds it within the range of the result.
func (b Builder) IntToInt(x ir.Value, signed bool, to Number) ir.Value {
	from := Number{b.Type(x), signed}
	if signed && (!to.Signed || to.Bits() < from.Bits()) {
		x = b.Binary(ir.OpIMax, x, b.Const(from.Type, uint64(ir.SignExtend(to.least(), to.Bits()))))
	}
	if to.bits() < from.bits() {
		x = b.Binary(pick.If(signed, ir.OpIMin, ir.OpUMin), x, b.Const(from.Type, to.most()))
	}
	return b.Convert(pick.If(signed, ir.OpI2I, ir.OpU2U), to.Type, x)
}
