package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// The passes here keep state in variables, which must be promoted afterwards.

// NumberVertices tells each vertex of a geometry shader how many its stream has had, in [ir.SlotVertexFlags].
func NumberVertices(r *ir.Rewriter, s *ir.Shader) {
	c := r.Begin(s, s.Entry())
	var counts vertexNumberer
	for stream := range counts {
		counts[stream] = newCounter(c.Builder, c.Int(0))
	}
	c.Intercept(ir.Ops(ir.OpEmitVertex), &counts)
	c.CopySpan(c.Src.Body())
}

type vertexNumberer [4]counter

func (p *vertexNumberer) Visit(c *ir.Copier, v ir.Value) bool {
	count := p[c.Src.Inst(v).Imm]
	number := count.get(c.Builder)
	c.Emit(ir.OpStoreOutput, ir.Void, ir.ImmOf(ir.IO{Slot: ir.SlotVertexFlags}), ir.None, ir.None, number)
	c.Copy(v)
	c.Store(count.pointer, c.Binary(ir.OpIAdd, number, c.Int(1)))
	return true
}

// LeaveLoopsOnDiscard suits a fragment shader to hardware on which a discarded invocation runs on. That one
// could stay in a loop for ever, so each loop that it can reach starts by letting it out. It reports
// whether there was any.
func LeaveLoopsOnDiscard(r *ir.Rewriter, s *ir.Shader) bool {
	f, p := s.Entry(), discardTracker{}
	for v := ir.None; f.Has(ir.OpDiscard) && f.Has(ir.OpLoop) && v < f.End(); v++ {
		switch {
		case f.Op(v) == ir.OpDiscard && p.first == ir.None:
			p.first = v
		case f.Op(v) == ir.OpEndLoop && p.first != ir.None:
			c := r.Begin(s, f)
			p.discarded = newCounter(c.Builder, c.Bool(false))
			c.Intercept(ir.Ops(ir.OpDiscard, ir.OpLoop), p)
			c.CopySpan(c.Src.Body())
			return true
		}
	}
	return false
}

type discardTracker struct {
	discarded counter
	first     ir.Value
}

// Visit implements [ir.Visitor].
func (p discardTracker) Visit(c *ir.Copier, v ir.Value) bool {
	if c.Src.Op(v) == ir.OpDiscard {
		c.Store(p.discarded.pointer, c.Binary(ir.OpOr, p.discarded.get(c.Builder), c.MappedArg(v, 0)))
		return false
	}
	loop := c.Src.Loop(v)
	if !loop.Repeats() || loop.EndMarker() < p.first {
		return false
	}
	c.MapLive(loop.Params(), c.Loop(c.Carried(loop.Inits(), loop.Params())...))
	c.BreakIf(p.discarded.get(c.Builder), c.LiveUndefs(loop.Results())...)
	c.CopySpan(loop.Body())
	c.MapLive(loop.Results(), c.EndLoop(c.LiveTypes(loop.Results())...))
	return true
}
