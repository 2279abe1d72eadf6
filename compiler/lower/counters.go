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
	c.Store(count.pointer, c.Binary(ir.OpIAdd, number, c.Int(1)))
	return false
}

// A DiscardTracker suits a fragment shader to hardware on which a discarded invocation runs on. That one
// could stay for ever in a loop that the others leave, so each such loop starts by letting it out.
type DiscardTracker struct {
	divergence ir.Divergence
	discarded  counter
	first      ir.Value
}

// Run reports whether it changed the shader.
func (p *DiscardTracker) Run(r *ir.Rewriter, s *ir.Shader) bool {
	f := s.Entry()
	if !f.Has(ir.OpDiscard) || !f.Has(ir.OpLoop) {
		return false
	}
	for p.first = 0; p.first < f.End() && f.Op(p.first) != ir.OpDiscard; {
		p.first++
	}
	p.divergence.Compute(f)
	for v := range f.End() {
		if f.Op(v) == ir.OpLoop && p.mayTrap(f, v) {
			c := r.Begin(s, f)
			p.discarded = newCounter(c.Builder, c.Bool(false))
			c.Intercept(ir.Ops(ir.OpDiscard, ir.OpLoop), p)
			c.CopySpan(c.Src.Body())
			return true
		}
	}
	return false
}

func (p *DiscardTracker) mayTrap(f *ir.Func, start ir.Value) bool {
	loop := f.Loop(start)
	end := loop.EndMarker()
	return loop.Repeats() && p.first < end && (start < p.first || !p.divergence.HasUniformControl(start))
}

// Visit implements [ir.Visitor].
func (p *DiscardTracker) Visit(c *ir.Copier, v ir.Value) bool {
	if c.Src.Op(v) == ir.OpDiscard {
		c.Store(p.discarded.pointer, c.Binary(ir.OpOr, p.discarded.get(c.Builder), c.MappedArg(v, 0)))
		return false
	}
	if !p.mayTrap(c.Src, v) {
		return false
	}
	loop := c.Src.Loop(v)
	c.MapLive(loop.Params(), c.Loop(c.Carried(loop.Inits(), loop.Params())...))
	breakIf(c.Builder, p.discarded.get(c.Builder), c.LiveUndefs(loop.Results())...)
	c.CopySpan(loop.Body())
	c.MapLive(loop.Results(), c.EndLoop(c.LiveTypes(loop.Results())...))
	return true
}
