package lower

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A lerp has two forms. Once fused, x + (y-x)*t takes two instructions a lane, or one if x and y
// are constants. x*(1-t) + y*t takes one a lane, and others that lanes may share.

// lerp picks the form for one lane.
func lerp(b *ir.Builder, x, y, t ir.Value) ir.Value {
	if b.Flags&ir.Exact != 0 || b.Func.Op(t) == ir.OpConst {
		return weightedSum(b, x, y, t)
	}
	return b.Binary(ir.OpFAdd, x, b.Binary(ir.OpFMul, b.FSub(y, x), t))
}

func weightedSum(b *ir.Builder, x, y, t ir.Value) ir.Value {
	return b.Binary(ir.OpFAdd, b.Binary(ir.OpFMul, x, b.FSub(b.Float(b.Type(t), 1), t)), b.Binary(ir.OpFMul, y, t))
}

// sharesWeights reports whether the lanes of a lerp have enough in common for the weighted sum to be no dearer.
func sharesWeights(b *ir.Builder, x, y, t ir.Value) bool {
	if b.Func.Op(b.Extract(t, 0)) == ir.OpB2F { // which is a select
		return false
	}
	lanes, plain := b.Type(x).Lanes(), 0
	for i := range lanes {
		if plain++; b.Func.Op(b.Extract(x, i)) != ir.OpConst || b.Func.Op(b.Extract(y, i)) != ir.OpConst {
			plain++
		}
	}
	weights := distinctLanes(b, t)
	return weights == 1 && lanes+weights+min(distinctLanes(b, x), distinctLanes(b, y)) <= plain
}

// distinctLanes counts the different values in a vector, but for 0 and 1.
func distinctLanes(b *ir.Builder, v ir.Value) int {
	var buffer [ir.MaxLanes]ir.Value
	seen, t := buffer[:0], b.Type(v)
	for i := range t.Lanes() {
		lane := b.Extract(v, i)
		if bits, ok := b.Func.Const(lane); (!ok || bits != 0 && ir.DecodeFloat(bits, t.Bits()) != 1) && !slices.Contains(seen, lane) {
			seen = append(seen, lane)
		}
	}
	return len(seen)
}
