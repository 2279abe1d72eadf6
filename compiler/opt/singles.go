package opt

import "github.com/shaderdb/shaderdb/compiler/ir"

// PreferSingles computes in f32s what C's rules have made doubles, where the result is the same:
//
//	(float)((double)x * 0.5)  =>  x * 0.5f        (double)x < 1.0  =>  x < 1.0f
//
// A sum or a product of two singles rounds to the same single by way of a double (Figueroa, "When is
// double rounding innocuous?", 1995). Most GPUs compute doubles in software, a hundred times as slowly.
func PreferSingles(r *ir.Rewriter, s *ir.Shader) {
	if f := s.Entry(); s.Kernel && f.Has(ir.OpF2F) {
		r.Rewrite(s, f, ir.OpRange(ir.OpFEq, ir.OpFGe).Union(ir.Ops(ir.OpF2F, ir.OpF2I, ir.OpF2U)), singles{})
	}
}

type singles struct{}

var (
	// losslessOps make a single of singles.
	losslessOps = ir.Ops(ir.OpFNeg, ir.OpFAbs, ir.OpFMin, ir.OpFMax, ir.OpFFloor, ir.OpFCeil, ir.OpFTrunc, ir.OpFRoundEven)
	// innocuousOps may be rounded twice.
	innocuousOps = ir.Ops(ir.OpFAdd, ir.OpFMul)
)

const maxSingleDepth = 4

func (singles) Visit(c *ir.Copier, v ir.Value) bool {
	in := *c.Src.Inst(v)
	x := c.Mapped(in.Arg(0))
	if c.Type(x) != ir.F64 {
		return false
	}
	var result ir.Value
	if wide := *c.Func.Inst(x); in.Type == ir.F32 && innocuousOps.Has(wide.Op) {
		result = onSingles(c.Builder, wide.Op, ir.F32, maxSingleDepth, wide.Arg(0), wide.Arg(1))
	} else {
		result = onSingles(c.Builder, in.Op, in.Type, maxSingleDepth, x, c.Mapped(in.Arg(1)))
	}
	if result != ir.None {
		c.Map(v, result)
	}
	return result != ir.None
}

// onSingles builds an op on the singles that one double or two are equal to, or returns None.
func onSingles(b *ir.Builder, op ir.Op, result ir.Type, depth int, doubles ...ir.Value) ir.Value {
	var args [2]ir.Value
	n := len(op.Info().Args)
	for i := range n {
		if args[i] = asSingle(b, doubles[i], depth); args[i] == ir.None {
			return ir.None
		}
	}
	return b.Emit(op, result, 0, args[:n]...)
}

func asSingle(b *ir.Builder, x ir.Value, depth int) ir.Value {
	switch in := *b.Func.Inst(x); {
	case in.Op == ir.OpConst:
		if n := ir.DecodeFloat(uint64(in.Imm), 64); float64(float32(n)) == n {
			return b.Float(ir.F32, n)
		}
	case in.Op == ir.OpF2F && b.Type(in.Arg(0)) == ir.F32:
		return in.Arg(0)
	case losslessOps.Has(in.Op) && depth > 0:
		return onSingles(b, in.Op, ir.F32, depth-1, in.Arg(0), in.Arg(1))
	}
	return ir.None
}
