package opt

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Reassociator regroups float sums and products that are not exact, where that saves instructions:
//
//	(x*s)*t, (y*s)*t   =>  x*(s*t), y*(s*t)   operands that keep meeting are combined first
//	(x*u)*v            =>  x*(u*v)            and so are uniforms, and constants
//	a*r*x + b*r*y      =>  (a*x + b*y) * r    a common factor is taken out
//	(x*2 + 1) * 3      =>  x*6 + 3            a constant factor is taken in
//	x * (1 - t)        =>  x - x*t
//
// It counts costs as they will be after fusing. A tree takes in only the operations that nothing
// else uses, so no work is ever repeated.
type Reassociator struct {
	floatUses
	trees []tree // by value
	roots []ir.Value
	pairs pairCounts

	leaves []signed
	terms  []term
}

// maxLeaves bounds a tree, whose operands must all stay alive until its root.
const maxLeaves = 8

type tree struct {
	leaves  uint8 // 0 for a value that is not a sum or a product
	inner   bool  // it is a part of a larger tree of the same op
	uniform bool  // it depends on constants and uniforms alone
	scaled  bool  // it is a lane of a scaled vector, whose scale the sums that use it may take over
	long    bool  // it is a sum with a product of over two factors, without which factoring gains nothing
	pinned  bool  // a user reads its leaves, so they must all be built
	plan    plan
}

// A plan says what becomes of a tree.
type plan uint8

const (
	asItIs     plan = iota
	dissolved       // the tree that uses it builds it
	regrouped       // its leaves are combined in a better order
	factored        // it is a sum, and its products have common factors
	multiplied      // it is a sum times something, and is multiplied out
)

var regroupedOps = ir.Ops(ir.OpFAdd, ir.OpFMul, ir.OpFNeg)

// Run regroups what pays.
func (p *Reassociator) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpFMul) && !f.Has(ir.OpFAdd) {
		return
	}
	c := r.Begin(s, f)
	p.count(c)
	p.findTrees(c)
	if !p.makePlans() {
		r.Cancel()
		return
	}
	c.Intercept(regroupedOps, p)
	c.CopySpan(c.Src.Body())
}

func (p *Reassociator) findTrees(c *ir.Copier) {
	f := p.f
	p.trees, p.roots = reuse.Zeroed(p.trees, int(f.End())), p.roots[:0]
	for v := range f.End() {
		in, t := f.Inst(v), &p.trees[v]
		if !c.Uses.Live(v) {
			continue
		}
		t.uniform = in.Op == ir.OpConst || f.IsUniformLoad(in) || in.Op.Is(ir.PerLane) && p.allUniform(f.Args(v))
		if !isLoose(in, ir.OpFAdd) && !isLoose(in, ir.OpFMul) {
			continue
		}
		p.roots, t.leaves = append(p.roots, v), 2
		for i := range 2 {
			part := p.operand(in, i).Value
			if sub := &p.trees[part]; sub.leaves > 0 && f.Op(part) == in.Op && p.isPartOf(part, in.Op) && t.leaves+sub.leaves-1 <= maxLeaves {
				sub.inner, t.leaves, t.long = true, t.leaves+sub.leaves-1, t.long || sub.long
			} else if sub.leaves > 2 && f.Op(part) == ir.OpFMul {
				t.long = true
			}
		}
	}
	p.roots = slices.DeleteFunc(p.roots, func(v ir.Value) bool { return p.trees[v].inner })
}

func (p *Reassociator) allUniform(values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return !p.trees[v].uniform })
}

// appendLeaves appends the operands of a tree. Each negation of a sum goes to its terms, and
// that of a product to its first factor.
func (p *Reassociator) appendLeaves(leaves []signed, root signed) []signed {
	in := p.f.Inst(root.Value)
	for i := range 2 {
		part := p.operand(in, i).times(root.negated && (i == 0 || in.Op == ir.OpFAdd))
		if p.trees[part.Value].inner {
			leaves = p.appendLeaves(leaves, part)
		} else {
			leaves = append(leaves, part)
		}
	}
	return leaves
}

// leavesOf returns the operands of a tree, in a slice that it reuses.
func (p *Reassociator) leavesOf(root ir.Value) []signed {
	p.leaves = p.appendLeaves(p.leaves[:0], signed{Value: root})
	return p.leaves
}

// makePlans reports whether any tree is to change.
func (p *Reassociator) makePlans() (changes bool) {
	p.countPairs()
	p.findScaledVectors()
	for _, v := range slices.Backward(p.roots) { // users first, since they may dissolve their operands
		t := &p.trees[v]
		switch {
		case t.plan == dissolved || t.pinned:
		case p.f.Op(v) == ir.OpFMul && p.planMultiplying(v):
			t.plan = multiplied
		case p.f.Op(v) == ir.OpFAdd && t.long && p.planFactoring(v):
			t.plan = factored
		case t.leaves > 2 && p.isOutOfOrder(v):
			t.plan = regrouped
		}
		if t.plan != asItIs {
			p.dissolveInner(v)
			changes = true
		}
	}
	return changes
}

func (p *Reassociator) dissolveInner(root ir.Value) {
	for i := range 2 {
		if part := p.operand(p.f.Inst(root), i).Value; p.trees[part].inner {
			p.trees[part].plan = dissolved
			p.dissolveInner(part)
		}
	}
}

// Visit implements [ir.Visitor].
func (p *Reassociator) Visit(c *ir.Copier, v ir.Value) bool {
	switch p.trees[withoutSign(p.f, v).Value].plan {
	case asItIs:
		return false
	case dissolved:
		return true
	}
	switch op := p.f.Op(v); {
	case op == ir.OpFNeg:
		return false
	case p.trees[v].plan == regrouped:
		leaves := p.leavesOf(v)
		p.order(op, leaves)
		total := leaves[0].mapped(c)
		for _, leaf := range leaves[1:] {
			total = c.Binary(op, total, leaf.mapped(c))
		}
		c.Map(v, total)
	case p.trees[v].plan == factored:
		c.Map(v, p.buildFactored(c, p.termsOf(v)))
	default:
		c.Map(v, p.buildMultiplied(c, v))
	}
	return true
}
