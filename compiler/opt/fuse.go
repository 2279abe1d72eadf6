package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// maxWaitingProducts is how many products a sum holds back, in the hope of a term to add them to.
const maxWaitingProducts = 4

// A Fuser turns multiplies and adds into fused multiply-adds, where the multiply then dies.
// A sum starts from a term that is no product, if it has one, so that every product fuses:
//
//	(a*b + c*d) + e  =>  ffma(c, d, ffma(a, b, e))
//
// It also moves a negation back into the op that made the value, where the users cannot apply
// it for nothing, and makes a select of a multiply by a boolean that has nothing to fuse with.
// It runs once the algebraic rules have stopped, since they would undo its work.
type Fuser struct {
	floatUses
	// products counts, for a value that its users will compute, the products that it is the sum of.
	products []uint8
	terms    []signed
}

var fusedOps = ir.Ops(ir.OpFAdd, ir.OpFMul, ir.OpFNeg, ir.OpFRcp, ir.OpFSin, ir.OpFMin, ir.OpFMax, ir.OpSelect)

// Run fuses, if the target can.
func (p *Fuser) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if r.Builder.Lacks.Has(ir.OpFFma) || !f.HasAny(ir.Ops(ir.OpFNeg, ir.OpFMul)) {
		return
	}
	c := r.Begin(s, f)
	p.count(c)
	p.products = reuse.Zeroed(p.products, int(c.Src.End()))
	c.Intercept(fusedOps, p)
	c.CopySpan(c.Src.Body())
}

// Visit implements [ir.Visitor].
func (p *Fuser) Visit(c *ir.Copier, v ir.Value) bool {
	in, use := c.Src.Inst(v), &p.of[v]
	switch {
	case in.Op == ir.OpFNeg:
		if s := withoutSign(c.Src, v); p.products[s.Value] == 0 {
			c.Map(v, s.mapped(c))
		}
		return true
	case isLoose(in, ir.OpFMul) && use.sums == use.all:
		p.products[v] = 1
		return use.all == 1 // or else it is kept, in case several sums start from it
	case isLoose(in, ir.OpFMul) && p.maskedOperand(in) >= 0:
		i := p.maskedOperand(in)
		truth := p.f.Inst(p.operand(in, 1-i).Value)
		x := p.operand(in, i).times(p.operand(in, 1-i).negated != (use.plain < 0))
		c.Map(v, negatedIf(c.Builder, c.Select(c.Mapped(truth.Arg(0)), x.mapped(c), c.Float(in.Type, 0)), use.plain < 0))
		return true
	case isLoose(in, ir.OpFAdd):
		x, y := p.products[p.operand(in, 0).Value], p.products[p.operand(in, 1).Value]
		if x > 0 && y > 0 && x+y <= maxWaitingProducts && p.isPartOf(v, ir.OpFAdd) {
			p.products[v] = x + y
			return true
		}
		c.Map(v, negatedIf(c.Builder, p.sum(c, in, use.plain < 0), use.plain < 0))
		return true
	case use.plain < 0 && in.Op != ir.OpFAdd:
		c.Map(v, c.Unary(ir.OpFNeg, negative(c, in)))
		return true
	}
	return false
}

// maskedOperand returns which operand of a multiply is times a boolean, or -1.
func (p *Fuser) maskedOperand(product *ir.Inst) int {
	for i := range 2 {
		if truth := p.operand(product, 1-i).Value; p.f.Op(truth) == ir.OpB2F && p.of[truth].products == p.of[truth].all {
			return i
		}
	}
	return -1
}

// negative builds the negation of an instruction out of the negations of its operands.
func negative(c *ir.Copier, in *ir.Inst) ir.Value {
	minus := func(i int) ir.Value { return signed{in.Arg(i), true}.mapped(c) }
	switch in.Op {
	case ir.OpFMul:
		return c.Binary(in.Op, c.Mapped(in.Arg(0)), minus(1))
	case ir.OpFMin:
		return c.Binary(ir.OpFMax, minus(0), minus(1))
	case ir.OpFMax:
		return c.Binary(ir.OpFMin, minus(0), minus(1))
	case ir.OpSelect:
		return c.Select(c.Mapped(in.Arg(0)), minus(1), minus(2))
	}
	return c.Unary(in.Op, minus(0))
}

// gather lists the terms of an add, going into the sums that were held back.
func (p *Fuser) gather(add *ir.Inst, negated bool) {
	for i := range 2 {
		if term := p.operand(add, i).times(negated); p.products[term.Value] > 1 {
			p.gather(p.f.Inst(term.Value), term.negated)
		} else {
			p.terms = append(p.terms, term)
		}
	}
}

func (p *Fuser) sum(c *ir.Copier, add *ir.Inst, negated bool) (total ir.Value) {
	p.terms = p.terms[:0]
	p.gather(add, negated)
	// Failing a plain term, the product with most uses is the one to compute alone: others may share it.
	seed := 0
	for i, term := range p.terms {
		if p.products[p.terms[seed].Value] != 0 && (p.products[term.Value] == 0 || p.of[term.Value].all > p.of[p.terms[seed].Value].all) {
			seed = i
		}
	}
	total = p.add(c, ir.None, p.terms[seed])
	for i, term := range p.terms {
		if i != seed {
			total = p.add(c, total, term)
		}
	}
	return total
}

// add builds total + term, where total may be None.
func (p *Fuser) add(c *ir.Copier, total ir.Value, term signed) ir.Value {
	if p.products[term.Value] == 0 {
		if total == ir.None {
			return term.mapped(c)
		}
		return c.Binary(ir.OpFAdd, total, term.mapped(c))
	}
	if total == ir.None && p.of[term.Value].all > 1 {
		return term.mapped(c)
	}
	product := p.f.Inst(term.Value)
	x, y := p.operand(product, 0).mapped(c), p.operand(product, 1)
	if total == ir.None {
		return negatedIf(c.Builder, c.Binary(ir.OpFMul, x, y.mapped(c)), term.negated)
	}
	return c.Ternary(ir.OpFFma, x, y.times(term.negated).mapped(c), total)
}
