package spirv

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

var (
	shifts = ir.Ops(ir.OpShl, ir.OpIShr, ir.OpUShr)
	// partialOps are the arithmetic that Vulkan has for some of a kernel's operands only.
	partialOps = shifts.Union(recompiled.SingleOps).Union(ir.Ops(ir.OpFDiv, ir.OpIRem))
)

// expandForKernel builds a per-lane op that Vulkan may lack.
func expandForKernel(b *ir.Builder, in ir.Inst) ir.Value {
	switch x, y := in.Arg(0), in.Arg(1); {
	case !partialOps.Has(in.Op) || recompiled.NeedsScaling(b.Shader, &in):
		return lower.Expand(b, in)
	case shifts.Has(in.Op): // the count does not wrap
		return lower.Keep(b, in.Op, in.Type, x, b.Binary(ir.OpAnd, y, b.Int(in.Type.Bits()-1)))
	case in.Op == ir.OpIRem: // that of a negative number is undefined
		return b.ISub(x, b.Binary(ir.OpIMul, b.Binary(ir.OpIDiv, x, y), y))
	case in.Op == ir.OpFDiv:
		return lower.Keep(b, in.Op, in.Type, x, y)
	case in.Type == ir.F64:
		return recompiled.InSingle(b, &in, x)
	case in.Op == ir.OpFExp2 && in.Type == ir.F32 && in.Flags&ir.Exact != 0:
		return accurateExp2(b, x)
	default:
		return lower.Keep(b, in.Op, in.Type, x)
	}
}

// accurateExp2 takes off the nearest whole power, and sums the series of the rest. Vulkan's own may be
// wrong by 3 + 2|x| units in the last place, where OpenCL allows 3.
func accurateExp2(b *ir.Builder, x ir.Value) ir.Value {
	const limit, terms = 200, 7 // past any float's exponent; enough for a tenth of a unit
	isWhole, power := b.Func.Op(x) == ir.OpFTrunc, b.Float(ir.F32, 1)
	low, high := b.Float(ir.F32, -limit), b.Float(ir.F32, limit)
	x = b.Select(b.Binary(ir.OpFLt, x, low), low, b.Select(b.Binary(ir.OpFLt, high, x), high, x)) // a NaN goes through
	whole := b.Unary(ir.OpFRoundEven, x)
	if rest := b.FSub(x, whole); isWhole {
		power = b.Binary(ir.OpFAdd, power, rest)
	} else {
		coefficient := func(n float64) ir.Value { return b.Float(ir.F32, math.Pow(math.Ln2, n)/math.Gamma(n+1)) }
		power = coefficient(terms)
		for n := terms - 1.0; n >= 0; n-- {
			power = b.Ternary(ir.OpFFma, power, rest, coefficient(n))
		}
	}
	return b.Binary(ir.OpFLdexp, power, b.Convert(ir.OpF2I, ir.I32, whole))
}
