package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	// maxSpeculated is the most that the arms of an if may cost together, if both are always to run.
	maxSpeculated = 32
	// maxSkippable takes its place where the condition is uniform: one arm really is skipped then.
	maxSkippable = 16
	// selectSlack is how many instructions a longer block is taken to win back.
	selectSlack = 1
	// maxSecondTest is the most that the condition of an inner if may cost, if it is to join the outer one.
	maxSecondTest = 4
)

// An IfConverter removes the branches that cost more than they save:
//
//	x = if c { yield a+b } else { yield a }  =>  x = select c, a+b, a
//	if c { discard_if d }                    =>  discard_if c && d
//	if c { if d { A } }                      =>  if c && d { A }
//
// The code on either side becomes one block, which value numbering, fusing and the scheduler
// then treat as a whole. It runs on scalars, whose costs can be counted.
type IfConverter struct {
	convert    []bool     // by marker
	inner      []ir.Value // by marker: the if that joins it, or None
	divergence ir.Divergence
	branchCost int
	analysed   bool
	changes    bool
	guard      ir.Value // whether the arm being copied is the one taken
}

var convertedOps = ir.Ops(ir.OpIf, ir.OpDiscard, ir.OpDemote)

// Run converts the ifs that are cheap enough.
func (p *IfConverter) Run(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	f := s.Entry()
	if !f.Has(ir.OpIf) {
		return
	}
	c := r.Begin(s, f)
	p.branchCost = target.BranchCost
	p.convert, p.guard = reuse.Zeroed(p.convert, int(c.Src.End())), ir.None
	p.inner, p.changes, p.analysed = reuse.Zeroed(p.inner, int(c.Src.End())), false, false
	if p.choose(c, c.Src.Body()); !p.changes {
		r.Cancel()
		return
	}
	c.Intercept(convertedOps, p)
	c.CopySpan(c.Src.Body())
}

// choose decides on the ifs in a span, innermost first, and returns the cost of speculating the span.
func (p *IfConverter) choose(c *ir.Copier, s ir.Span) (cost int) {
	f := c.Src
	for v := s.First; v < s.End; v = f.Next(v) {
		switch in := f.Inst(v); {
		case !c.Uses.Live(v):
		case in.Op == ir.OpIf:
			cost += p.chooseIf(c, f.If(v))
		case in.Op == ir.OpLoop:
			p.choose(c, f.Loop(v).Body())
			cost = never
		case in.Op == ir.OpDiscard || in.Op == ir.OpDemote:
			cost++
		case needsItsGuard(c, in):
			cost = never
		default:
			cost += speculationCost(c.Shader, f, in)
		}
		cost = min(cost, never)
	}
	return cost
}

func (p *IfConverter) chooseIf(c *ir.Copier, n ir.If) (cost int) {
	f := c.Src
	thenCost, elseCost := p.choose(c, n.Then()), p.choose(c, n.Else())
	if both := thenCost + elseCost - p.branchCost; both > maxSpeculated || both > maxSkippable && p.isUniform(c, n) {
		p.inner[n.Start] = p.findInner(c, n)
		p.changes = p.changes || p.inner[n.Start] != ir.None
		return never
	}
	// A branch takes a marker for each arm with code and one for its end, and a move for each
	// value that an arm has not computed in place.
	branch, selects := 1+min(thenCost, 1)+min(elseCost, 1), 0
	for results, i := n.Results(), 0; i < results.Len(); i++ {
		if !c.Uses.Live(results.At(i)) {
			continue
		}
		x, y := f.Args(f.Exit(n.Then()))[i], f.Args(f.Exit(n.Else()))[i]
		if f.Op(x) != ir.OpUndef && f.Op(y) != ir.OpUndef {
			selects++
		}
		if needsMove(c, n, x) || needsMove(c, n, y) {
			branch++
		}
	}
	if selects > branch+selectSlack+p.branchCost {
		return never
	}
	p.convert[n.Start], p.changes = true, true
	return thenCost + elseCost + selects
}

func (p *IfConverter) isUniform(c *ir.Copier, n ir.If) bool {
	if !p.analysed {
		p.divergence.Compute(c.Src)
		p.analysed = true
	}
	return p.divergence.HasUniformControl(n.Start)
}

// needsMove guesses whether a value that an arm yields cannot share a register with the result.
func needsMove(c *ir.Copier, n ir.If, v ir.Value) bool {
	op := c.Src.Op(v)
	return op == ir.OpConst || op == ir.OpLoadMem || op == ir.OpSwizzle || op == ir.OpFNeg || v < n.Start && c.Uses.Count(v) > 2
}

// Visit implements [ir.Visitor].
func (p *IfConverter) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	if in.Op != ir.OpIf {
		c.Unary(in.Op, guarded(c, p.guard, c.Mapped(in.Arg(0))))
		return true
	}
	if p.inner[v] != ir.None {
		p.join(c, c.Src.If(v), ir.None)
		return true
	}
	if !p.convert[v] {
		return false
	}
	n, outer := c.Src.If(v), p.guard
	cond := c.Mapped(n.Cond())
	for i, arm := range [...]ir.Span{n.Then(), n.Else()} {
		if in.Flags&ir.HasEffects != 0 {
			taken := cond
			if i == 1 {
				taken = c.Unary(ir.OpNot, cond)
			}
			p.guard = guarded(c, outer, taken)
		}
		c.CopySpan(arm)
	}
	p.guard, c.Flags = outer, 0
	thenYield, elseYield := c.Src.Exit(n.Then()), c.Src.Exit(n.Else())
	for results, i := n.Results(), 0; i < results.Len(); i++ {
		if c.Uses.Live(results.At(i)) {
			c.Flags = c.Src.Inst(results.At(i)).Flags & ir.Exact
			c.Map(results.At(i), c.Select(cond, c.MappedArg(thenYield, i), c.MappedArg(elseYield, i)))
		}
	}
	return true
}

func guarded(c *ir.Copier, guard, cond ir.Value) ir.Value {
	if guard == ir.None {
		return cond
	}
	return c.Binary(ir.OpAnd, guard, cond)
}

// findInner returns the if that is all but the whole of an if's first arm, if failing either
// condition comes to the same thing.
func (p *IfConverter) findInner(c *ir.Copier, outer ir.If) ir.Value {
	f := c.Src
	v, cost := outer.Then().First, 0
	for ; f.Op(v) != ir.OpIf && cost <= maxSecondTest; v++ {
		if c.Uses.Live(v) || f.Op(v).Is(ir.Structural) {
			cost += speculationCost(c.Shader, f, f.Inst(v))
		}
	}
	if cost > maxSecondTest || p.convert[v] || !c.Uses.Live(v) {
		return ir.None
	}
	inner, exit := f.If(v), f.Exit(outer.Then())
	if !onlyYields(c, ir.Span{First: f.Next(v), End: outer.Then().End}) || !onlyYields(c, inner.Else()) || !onlyYields(c, outer.Else()) ||
		f.Op(f.Exit(inner.Then())) != ir.OpYield {
		return ir.None
	}
	for i, result := range f.Args(exit) {
		if c.Uses.Live(outer.Results().At(i)) &&
			(!inner.Results().Contains(result) || f.Args(f.Exit(inner.Else()))[f.Inst(result).Imm] != f.Args(f.Exit(outer.Else()))[i]) {
			return ir.None
		}
	}
	return v
}

// onlyYields reports whether the end of an arm has no live code, and does not jump.
func onlyYields(c *ir.Copier, s ir.Span) bool {
	for v := s.First; v < s.End; v++ {
		if c.Uses.Live(v) && !c.Src.Op(v).Is(ir.Floating) {
			return false
		}
	}
	return true
}

// join copies an if and those that join it as the innermost one, under all of their conditions.
func (p *IfConverter) join(c *ir.Copier, n ir.If, cond ir.Value) {
	cond = guarded(c, cond, c.Mapped(n.Cond()))
	inner := p.inner[n.Start]
	if inner == ir.None {
		c.CopyIf(n, cond)
		return
	}
	c.CopySpan(ir.Span{First: n.Then().First, End: inner})
	p.join(c, c.Src.If(inner), cond)
	c.MapLive(n.Results(), c.Carried(c.Src.Args(c.Src.Exit(n.Then())), n.Results()))
}
