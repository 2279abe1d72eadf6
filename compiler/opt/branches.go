package opt

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A BranchSimplifier uses what control flow says about values.
//
// In each arm of an if the condition is a constant, and so it is after an if whose other arm
// jumps away. A parameter that a loop never changes is its first value. A result that every
// break takes from outside the loop is that value, and one that two arms give as true and false
// is the condition.
type BranchSimplifier struct {
	assumed []assumption
	values  []ir.Value
	types   []ir.Type
	fixed   []ir.Value // by parameter or result of a loop: the outer value that it always has, or None
}

// An assumption records the replacement that a value had before it was assumed to be a constant.
type assumption struct{ value, was ir.Value }

var branchOps = ir.Ops(ir.OpIf, ir.OpLoop, ir.OpBreak, ir.OpContinue)

// Run simplifies the branches and the loops.
func (p *BranchSimplifier) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.HasAny(branchOps) {
		return
	}
	c := r.Begin(s, f)
	p.assumed, p.fixed = p.assumed[:0], reuse.Zeroed(p.fixed, int(c.Src.End()))
	if !p.survey(c) {
		r.Cancel()
		return
	}
	c.Intercept(branchOps, p)
	c.CopySpan(c.Src.Body())
}

// survey finds what the loops do not change, and reports whether there may be anything to gain.
func (p *BranchSimplifier) survey(c *ir.Copier) (promising bool) {
	f := c.Src
	for v := range f.End() {
		switch in := f.Inst(v); {
		case !in.Op.Is(ir.Structural) || !c.Uses.Live(v):
		case in.Op == ir.OpLoop:
			p.findFixed(f, f.Loop(v))
		case in.Op == ir.OpIf:
			promising = promising || isTestedAgain(c, in.Arg(0), 0)
		case in.Op == ir.OpResult && f.Op(f.RegionOf(v).Start) == ir.OpIf:
			promising = promising || isChoiceOfConstants(f, v)
		default:
			promising = promising || p.fixed[v] != ir.None
		}
	}
	return promising
}

func isTestedAgain(c *ir.Copier, cond ir.Value, depth int) bool {
	if op := c.Src.Op(cond); c.Uses.Count(cond) > 1 || depth == maxImplied || op != ir.OpNot && op != ir.OpAnd && op != ir.OpOr {
		return c.Uses.Count(cond) > 1
	}
	return slices.ContainsFunc(c.Src.Args(cond), func(part ir.Value) bool { return isTestedAgain(c, part, depth+1) })
}

// isChoiceOfConstants reports whether both arms of an if yield constants to a result.
func isChoiceOfConstants(f *ir.Func, result ir.Value) bool {
	constants := 0
	for exit := range f.RegionOf(result).Exits() {
		if f.Op(f.Args(exit)[f.Inst(result).Imm]) == ir.OpConst {
			constants++
		}
	}
	return constants == 2
}

// Visit implements [ir.Visitor].
func (p *BranchSimplifier) Visit(c *ir.Copier, v ir.Value) bool {
	switch f := c.Src; f.Op(v) {
	case ir.OpIf:
		p.copyIf(c, f.If(v))
	case ir.OpLoop:
		p.copyLoop(c, f.Loop(v))
	case ir.OpBreak:
		c.Break(p.varying(c, f.Args(v), f.RegionOf(v).Results())...)
	default:
		c.Continue(p.varying(c, f.Args(v), ir.Loop{Region: f.RegionOf(v)}.Params())...)
	}
	return true
}

// maxImplied is how deep into a condition its consequences are followed.
const maxImplied = 3

// assume replaces a condition, and the parts of it that this settles, with constants.
func (p *BranchSimplifier) assume(c *ir.Copier, cond ir.Value, holds bool, depth int) {
	in := c.Src.Inst(cond)
	if in.Op.Is(ir.Floating) || !c.Reachable() {
		return
	}
	p.assumed = append(p.assumed, assumption{cond, c.Mapped(cond)})
	c.Map(cond, c.Bool(holds))
	switch {
	case depth == maxImplied:
	case in.Op == ir.OpNot:
		p.assume(c, in.Arg(0), !holds, depth+1)
	case in.Op == ir.OpAnd && holds || in.Op == ir.OpOr && !holds:
		p.assume(c, in.Arg(0), holds, depth+1)
		p.assume(c, in.Arg(1), holds, depth+1)
	}
}

// forget withdraws all but the first n assumptions.
func (p *BranchSimplifier) forget(c *ir.Copier, n int) {
	for i := len(p.assumed) - 1; i >= n; i-- {
		c.Map(p.assumed[i].value, p.assumed[i].was)
	}
	p.assumed = p.assumed[:n]
}

func (p *BranchSimplifier) copyIf(c *ir.Copier, n ir.If) {
	f, before, cond := c.Src, len(p.assumed), c.Mapped(n.Cond())
	thenExit, elseExit := f.Exit(n.Then()), f.Exit(n.Else())
	c.If(cond)
	p.assume(c, n.Cond(), true, 0)
	c.Else(c.CopyArm(n, n.Then())...)
	p.forget(c, before)
	p.assume(c, n.Cond(), false, 0)
	c.MapLive(n.Results(), c.EndIf(c.CopyArm(n, n.Else())...))
	if f.Op(thenExit) != ir.OpYield {
		return // the assumption lasts to the end of the enclosing arm or body
	}
	p.forget(c, before)
	if f.Op(elseExit) != ir.OpYield {
		p.assume(c, n.Cond(), true, 0)
		return
	}
	for results, i := n.Results(), 0; i < results.Len(); i++ {
		if c.Uses.Live(results.At(i)) && isChoiceOfConstants(f, results.At(i)) {
			c.Map(results.At(i), c.Select(cond, c.MappedArg(thenExit, i), c.MappedArg(elseExit, i)))
		}
	}
}

func (p *BranchSimplifier) copyLoop(c *ir.Copier, n ir.Loop) {
	before := len(p.assumed)
	p.mapVarying(c, n.Params(), c.Loop(p.varying(c, n.Inits(), n.Params())...))
	c.CopySpan(n.Body())
	p.forget(c, before)
	p.types = p.types[:0]
	for results, i := n.Results(), 0; i < results.Len(); i++ {
		if p.varies(c, results.At(i)) {
			p.types = append(p.types, c.Src.Type(results.At(i)))
		}
	}
	p.mapVarying(c, n.Results(), c.EndLoop(p.types...))
}

func (p *BranchSimplifier) findFixed(f *ir.Func, n ir.Loop) {
	for i, init := range n.Inits() {
		param := n.Params().At(i)
		p.fixed[param] = init
		for exit := range n.Continues() {
			if next := f.Args(exit)[i]; next != param && next != init {
				p.fixed[param] = ir.None
			}
		}
	}
	for results, i := n.Results(), 0; i < results.Len(); i++ {
		same, first := ir.None, true
		for exit := range n.Exits() {
			v := f.Args(exit)[i]
			if n.Params().Contains(v) {
				v = p.fixed[v]
			}
			if same != v && !first || v > n.Start && !f.Op(v).Is(ir.Floating) {
				v = ir.None
			}
			same, first = v, false
		}
		p.fixed[results.At(i)] = same
	}
}

func (p *BranchSimplifier) varies(c *ir.Copier, v ir.Value) bool {
	return c.Uses.Live(v) && p.fixed[v] == ir.None
}

// varying returns the replacements of the values that go to the parameters or results that are kept.
func (p *BranchSimplifier) varying(c *ir.Copier, values []ir.Value, to ir.Span) []ir.Value {
	p.values = p.values[:0]
	for i, v := range values {
		if p.varies(c, to.At(i)) {
			p.values = append(p.values, c.Mapped(v))
		}
	}
	return p.values
}

func (p *BranchSimplifier) mapVarying(c *ir.Copier, s ir.Span, replacements []ir.Value) {
	for v := s.First; v < s.End; v++ {
		if p.varies(c, v) {
			c.Map(v, replacements[0])
			replacements = replacements[1:]
		} else if c.Uses.Live(v) {
			c.Map(v, c.Mapped(p.fixed[v]))
		}
	}
}
