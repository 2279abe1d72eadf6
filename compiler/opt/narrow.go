package opt

import "github.com/shaderdb/shaderdb/compiler/ir"

// narrowedOps are those that are accurate enough in 16 bits however a target expresses them.
var narrowedOps = ir.OpRange(ir.OpFNeg, ir.OpFSqrt).Union(ir.Ops(ir.OpFAdd, ir.OpFMul, ir.OpFMin, ir.OpFMax, ir.OpFFma, ir.OpFLerp, ir.OpFDot))

// opsPerConversion is how many ops at twice the rate, in half the registers, are worth one more instruction.
const opsPerConversion = 6

// Narrow computes the relaxed arithmetic of a fragment shader in 16 bits, if the target can and few
// values would need converting:
//
//	fadd x, y !relaxed  =>  f2f (fadd (f2f x), (f2f y))
//
// The builder drops the pairs of conversions between such ops. It runs before the algebraic rules,
// which mix the operands of neighbouring ops, and so could carry a precise one into a relaxed op.
func Narrow(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	if f := s.Entry(); target.HasHalves && s.Stage == ir.Fragment && isWorthNarrowing(f) {
		b := &r.Builder
		scalarize, simplify, lacks := b.Scalarize, b.Simplify, b.Lacks
		b.Scalarize, b.Simplify, b.Lacks = false, false, ir.OpSet{}
		r.Rewrite(s, f, narrowedOps, narrower{})
		b.Scalarize, b.Simplify, b.Lacks = scalarize, simplify, lacks
	}
}

func isRelaxed(in *ir.Inst) bool {
	return in.Flags&(ir.Relaxed|ir.Exact) == ir.Relaxed && in.Type.Scalar() == ir.F32 && narrowedOps.Has(in.Op)
}

func isWorthNarrowing(f *ir.Func) bool {
	ops, conversions := 0, 2 // some results will need widening
	for v := range f.End() {
		if in := f.Inst(v); isRelaxed(in) {
			lanes := f.Type(in.Arg(0)).Lanes()
			for _, arg := range f.Args(v) {
				conversions += min(lanesToConvert(f, arg), lanes)
			}
			if in.Op != ir.OpFNeg && in.Op != ir.OpFAbs {
				ops += lanes
			}
		}
	}
	return conversions*opsPerConversion <= ops
}

// lanesToConvert leaves out the values that can be had in 16 bits for nothing: constants,
// uniforms, varyings and texels.
func lanesToConvert(f *ir.Func, v ir.Value) (lanes int) {
	switch in := f.Inst(v); {
	case in.Op == ir.OpSwizzle:
		return min(lanesToConvert(f, in.Arg(0)), in.Type.Lanes())
	case in.Op == ir.OpVec:
		for _, arg := range f.Args(v) {
			lanes += lanesToConvert(f, arg)
		}
		return lanes
	case isRelaxed(in) || in.Op.Is(ir.Floating) || in.Op == ir.OpLoad || in.Op == ir.OpLoadInput || ir.OpTex <= in.Op && in.Op <= ir.OpTexGather:
		return 0
	default:
		return in.Type.Lanes()
	}
}

type narrower struct{}

func (narrower) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	if !isRelaxed(in) {
		return false
	}
	args := c.MappedArgs(v)
	for i, arg := range args {
		args[i] = c.Convert(ir.OpF2F, ir.F16, arg)
	}
	c.Map(v, c.Convert(ir.OpF2F, ir.F32, c.Emit(in.Op, in.Type.WithBits(16), 0, args...)))
	return true
}
