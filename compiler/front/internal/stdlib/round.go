package stdlib

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Rounding is a direction in which a conversion rounds. The order is SPIR-V's.
type Rounding uint32

// The roundings.
const (
	ToEven Rounding = iota
	ToZero
	Up
	Down
)

// Narrow converts floats to another size, and rounds in a direction.
func (b Builder) Narrow(x ir.Value, to ir.Type, mode Rounding) ir.Value {
	if mode == ToEven || to.Bits() >= b.Type(x).Bits() {
		return b.Convert(ir.OpF2F, to, x)
	}
	b.Flags |= ir.Exact
	nearest := b.Convert(ir.OpF2F, to, x)
	back := b.Convert(ir.OpF2F, b.Type(x), nearest)
	return b.Redirect(nearest, b.Less(back, x), b.Less(x, back), mode)
}

// Redirect moves the float that is nearest to some number by one step, if a directed rounding gives its
// neighbour. The conditions say whether it is below that number, and whether it is above.
func (b Builder) Redirect(nearest, below, above ir.Value, mode Rounding) ir.Value {
	bits := b.Bitcast(ir.ClassInt, nearest)
	negative, one, minusOne := b.Binary(ir.OpILt, bits, b.Like(bits, 0)), b.Like(bits, 1), b.Like(bits, -1)
	var wrong, step ir.Value
	switch mode {
	case Up:
		wrong, step = below, b.Select(negative, minusOne, one)
	case Down:
		wrong, step = above, b.Select(negative, one, minusOne)
	default:
		wrong, step = b.Select(negative, below, above), minusOne
	}
	return b.Bitcast(ir.ClassFloat, b.Select(wrong, b.Binary(ir.OpIAdd, bits, step), bits))
}
