package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

var halfArithmetic = ir.OpRange(ir.OpSelect, ir.OpFGe).Union(ir.OpRange(ir.OpF2I, ir.OpU2F)).Union(ir.Ops(ir.OpB2F, ir.OpDdx, ir.OpDdy))

// widenHalves does the arithmetic of 16-bit floats in 32 bits, and rounds each result back. Single
// precision has more than twice the digits, so rounding twice changes no sum, product, quotient or root.
func widenHalves(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	for v := range f.End() {
		if halfArithmetic.Has(f.Op(v)) && computesInHalves(f, v) {
			r.Rewrite(s, f, halfArithmetic, halfWidener{})
			return
		}
	}
}

func computesInHalves(f *ir.Func, v ir.Value) bool {
	return f.Type(v) == ir.F16 || f.Type(f.Inst(v).Arg(0)).Scalar() == ir.F16
}

type halfWidener struct{}

// Visit implements [ir.Visitor].
func (halfWidener) Visit(c *ir.Copier, v ir.Value) bool {
	if !computesInHalves(c.Src, v) {
		return false
	}
	in := c.Src.Inst(v)
	var buffer [3]ir.Value
	args := buffer[:copy(buffer[:], c.MappedArgs(v))]
	for i, arg := range args {
		if t := c.Type(arg); t.Scalar() == ir.F16 {
			args[i] = c.Convert(ir.OpF2F, ir.F32, arg)
		}
	}
	if in.Type == ir.F16 {
		c.Map(v, c.Convert(ir.OpF2F, ir.F16, c.Emit(in.Op, ir.F32, in.Imm, args...)))
	} else {
		c.Map(v, c.Emit(in.Op, in.Type, in.Imm, args...))
	}
	return true
}
