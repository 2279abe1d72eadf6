package opt

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	// maxSpeculated is the most that the arms of an if may cost together, if both are always to run.
	maxSpeculated = 24
	// selectSlack is how many instructions a longer block is taken to win back.
	selectSlack = 1
)

// An IfConverter removes the branches that cost more than they save:
//
//	x = if c { yield a+b } else { yield a }  =>  x = select c, a+b, a
//	if c { discard_if d }                    =>  discard_if c && d
//
// The code on either side becomes one block, which value numbering, fusing and the scheduler
// then treat as a whole. It runs on scalars, whose costs can be counted.
type IfConverter struct {
	convert []bool   // by marker
	guard   ir.Value // whether the arm being copied is the one taken
}

var convertedOps = ir.Ops(ir.OpIf, ir.OpDiscard, ir.OpDemote)

// Run converts the ifs that are cheap enough.
func (p *IfConverter) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpIf) {
		return
	}
	c := r.Begin(s, f)
	p.convert, p.guard = reuse.Zeroed(p.convert, int(c.Src.End())), ir.None
	if p.choose(c, c.Src.Body()); !slices.Contains(p.convert, true) {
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
	if thenCost+elseCost > maxSpeculated {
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
	if selects > branch+selectSlack {
		return never
	}
	p.convert[n.Start] = true
	return thenCost + elseCost + selects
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
		c.Unary(in.Op, p.guarded(c, p.guard, c.Mapped(in.Arg(0))))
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
			p.guard = p.guarded(c, outer, taken)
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

func (p *IfConverter) guarded(c *ir.Copier, guard, cond ir.Value) ir.Value {
	if guard == ir.None {
		return cond
	}
	return c.Binary(ir.OpAnd, guard, cond)
}
