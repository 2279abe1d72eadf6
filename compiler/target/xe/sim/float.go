package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// float returns an element as the bits of a float32, with the operand's modifiers.
func (o *operand) float(x uint32) uint32 {
	if o.typ == isa.HF {
		x = bitsOf(float32(ir.DecodeFloat(uint64(uint16(x)), 16)))
	}
	if o.HasAbs() {
		x &^= simt.SignBit
	}
	if o.HasNeg() {
		x ^= simt.SignBit
	}
	return x
}

func flushAll(v []uint32) {
	for c, x := range v {
		v[c] = ir.FlushDenormal(x)
	}
}

// computeFloats executes an instruction whose sources are floats.
func (t *thread) computeFloats(s *step, chosen mask) {
	n, modes := int(s.ExecSize), t.dwords[8*controlReg]
	if modes&abi.RoundsToZero != 0 {
		t.Fail(ir.Unsupportedf("rounding towards zero in the simulator"))
	}
	flushes := modes&abi.KeepsDenormals == 0 && (!s.moves || s.Op == isa.OpMov)
	for i := range s.srcs {
		o, v := &s.srcs[i], t.sources[i][:n]
		if o.typ != isa.F || o.HasNeg() || o.HasAbs() {
			for c, x := range v {
				v[c] = o.float(x)
			}
		}
		if flushes {
			flushAll(v)
		}
	}

	a, b, result := t.sources[0][:n], t.sources[1][:n], t.result[:n]
	switch s.Op {
	case isa.OpAdd:
		for c := range result {
			result[c] = bitsOf(floatOf(a[c]) + floatOf(b[c]))
		}
	case isa.OpMul:
		for c := range result {
			result[c] = bitsOf(floatOf(a[c]) * floatOf(b[c]))
		}
	case isa.OpMad:
		for c, x := range t.sources[2][:n] {
			result[c] = simt.FusedMultiplyAdd(b[c], x, a[c])
		}
	case isa.OpMac:
		for c := range result {
			result[c] = simt.FusedMultiplyAdd(a[c], b[c], uint32(t.acc[c]))
		}
	case isa.OpCmp:
		for c := range result {
			result[c] = allOnesIf(holds(s.Cond, floatOf(a[c]), floatOf(b[c])))
		}
		return
	case isa.OpMov:
		copy(result, a)
	case isa.OpSel, isa.OpCsel:
		for c := range result {
			if result[c] = b[c]; s.moves && chosen.has(c) || !s.moves && prefers(s.Cond, a[c], b[c]) {
				result[c] = a[c]
			}
		}
	default:
		f := floatFunction(s)
		for c, x := range a {
			result[c] = bitsOf(float32(f(float64(floatOf(x)))))
		}
	}

	if flushes {
		flushAll(result)
	}
	if s.dst.typ != isa.F || s.Saturate {
		for c, x := range result {
			result[c] = s.fromFloat(floatOf(x))
		}
	}
}

// prefers reports whether a sel with a condition takes its first source. It avoids a NaN, and puts -0 below +0.
func prefers(cond isa.Cond, a, b uint32) bool {
	if (a|b)&^simt.SignBit == 0 {
		return holds(cond, int64(int32(a)), int64(int32(b)))
	}
	return holds(cond, floatOf(a), floatOf(b)) || math.IsNaN(float64(floatOf(b)))
}

// floatFunction returns the function of an instruction with one source.
func floatFunction(s *step) func(float64) float64 {
	switch s.Op {
	case isa.OpFrc:
		return func(x float64) float64 { return x - math.Floor(x) }
	case isa.OpRndu:
		return math.Ceil
	case isa.OpRndd:
		return math.Floor
	case isa.OpRnde:
		return math.RoundToEven
	case isa.OpRndz:
		return math.Trunc
	}
	return mathFunctions[s.Func]
}

var mathFunctions = [...]func(float64) float64{
	isa.MathInv:  func(x float64) float64 { return 1 / x },
	isa.MathLog:  math.Log2,
	isa.MathExp:  math.Exp2,
	isa.MathSqrt: math.Sqrt,
	isa.MathRsq:  func(x float64) float64 { return 1 / math.Sqrt(x) },
	isa.MathSin:  math.Sin,
	isa.MathCos:  math.Cos,
}
