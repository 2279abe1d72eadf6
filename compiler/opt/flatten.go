package opt

import "github.com/shaderdb/shaderdb/compiler/ir"

// A LoopFlattener turns the loops that run once into ifs. Switches, early returns and
// unrolling all leave such loops.
//
//	loop { if c { A; break }; B; break }  =>  if c { A } else { B }
//
// The result is open to [BranchSimplifier], and needs no loop of the hardware.
type LoopFlattener struct{ jumps jumpRemover }

// Run flattens every loop that has no continue.
func (p *LoopFlattener) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpLoop) {
		return
	}
	for v := range f.End() {
		if f.Op(v) == ir.OpLoop && !f.Loop(v).Repeats() {
			r.Rewrite(s, f, ir.Ops(ir.OpLoop), p)
			return
		}
	}
}

// Visit implements [ir.Visitor].
func (p *LoopFlattener) Visit(c *ir.Copier, v ir.Value) bool {
	n := c.Src.Loop(v)
	if n.Repeats() {
		return false
	}
	c.MapLive(n.Params(), c.Carried(n.Inits(), n.Params()))
	c.MapLive(n.Results(), p.jumps.copyBody(c, n.Body(), ir.OpBreak, n.Results()))
	return true
}

// A jumpRemover copies the body of a loop without its breaks, or without its continues.
//
// Each span that it copies leaves an outcome on a stack: whether it jumped, the values that
// the jump carried, and the values that the span yields otherwise. The code after an if goes
// into the arm that does not jump; where both may or may not, it goes under a test of the outcome.
type jumpRemover struct {
	stack []ir.Value
}

// A jump names the exits to remove, and the parameters or results that they feed.
type jump struct {
	op ir.Op
	to ir.Span
}

// copyBody returns what the jumps carry to the live values of to, in a slice that it reuses.
func (j *jumpRemover) copyBody(c *ir.Copier, body ir.Span, op ir.Op, to ir.Span) []ir.Value {
	base := len(j.stack)
	j.copySpan(c, body, jump{op, to}, ir.Span{})
	return j.pop(base)[1:]
}

func (j *jumpRemover) push(values ...ir.Value) { j.stack = append(j.stack, values...) }

// pop takes the outcome that starts at base. It is good until the next push.
func (j *jumpRemover) pop(base int) []ir.Value {
	outcome := j.stack[base:]
	j.stack = j.stack[:base]
	return outcome
}

// copySpan pushes the outcome of a span that ends an arm with the given results.
func (j *jumpRemover) copySpan(c *ir.Copier, s ir.Span, jump jump, results ir.Span) {
	f := c.Src
	for v := s.First; v < s.End && c.Reachable(); v = f.Next(v) {
		switch in := f.Inst(v); {
		case in.Op == jump.op:
			j.push(c.Bool(true))
			j.push(c.Carried(f.Args(v), jump.to)...)
			j.push(c.LiveUndefs(results)...)
			return
		case in.Op == ir.OpYield:
			j.push(c.Bool(false))
			j.push(c.LiveUndefs(jump.to)...)
			j.push(c.Carried(f.Args(v), results)...)
			return
		case in.Op == ir.OpIf && in.Flags&ir.HasJumps != 0:
			j.copyIf(c, f.If(v), ir.Span{First: f.Next(v), End: s.End}, jump, results)
			return
		}
		c.CopySpan(ir.Span{First: v, End: v + 1})
	}
	j.push(c.Bool(false))
	j.push(c.LiveUndefs(jump.to)...)
	j.push(c.LiveUndefs(results)...)
}

// copyIf pushes the outcome of an if that may jump, and of the rest of its span.
func (j *jumpRemover) copyIf(c *ir.Copier, n ir.If, rest ir.Span, jump jump, results ir.Span) {
	f, base := c.Src, len(j.stack)
	yields := func(arm ir.Span) bool { return f.Op(f.Exit(arm)) == ir.OpYield }
	joins := yields(n.Then()) && yields(n.Else())
	copyArm := func(arm ir.Span) []ir.Value {
		switch {
		case joins:
			j.copySpan(c, arm, jump, n.Results())
		case yields(arm):
			j.copySpan(c, arm, jump, n.Results())
			j.resume(c, n, base, rest, jump, results)
		default:
			j.copySpan(c, arm, jump, results)
		}
		return j.pop(base)
	}
	c.If(c.Mapped(n.Cond()))
	c.Else(copyArm(n.Then())...)
	j.push(c.EndIf(copyArm(n.Else())...)...)
	if joins {
		j.resume(c, n, base, rest, jump, results)
	}
}

// resume replaces the outcome of an if, which starts at base, with that of the code after it.
func (j *jumpRemover) resume(c *ir.Copier, n ir.If, base int, rest ir.Span, jump jump, results ir.Span) {
	yielded := base + 1 + len(c.LiveTypes(jump.to))
	c.MapLive(n.Results(), j.pop(yielded))
	c.If(j.stack[base])
	j.stack[base] = c.Bool(true)
	j.push(c.LiveUndefs(results)...)
	c.Else(j.pop(base)...)
	j.copySpan(c, rest, jump, results)
	j.push(c.EndIf(j.pop(base)...)...)
}
