package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// The passes here run on lowered shaders. They keep their state in private variables, which the
// caller must then promote.

// A counter is a private scalar.
type counter struct {
	pointer ir.Value
	t       ir.Type
}

func newCounter(b *ir.Builder, first ir.Value) counter {
	t := b.Type(first)
	c := counter{b.Var(b.Shader.NewVar(ir.Variable{Type: ir.VectorOf(t, false), Mode: ir.Private})), t}
	b.Store(c.pointer, first)
	return c
}

func (c counter) get(b *ir.Builder) ir.Value { return b.Load(c.t, c.pointer) }

// A GeometryReplayer suits a geometry shader to hardware that runs it once for each vertex that it
// may emit. An invocation keeps the vertex whose number is its [ir.SysOutputVertex], and is discarded
// if there is none. Only the first has the shader's other effects.
type GeometryReplayer struct {
	own, count, flags, keptFlags counter
	stored                       [ir.NumSlots][4]ir.Value
	kept                         [ir.NumSlots][4]counter
	err                          error
}

var replayedOps = ir.Ops(ir.OpStoreOutput, ir.OpEmitVertex, ir.OpEndPrimitive, ir.OpReturn,
	ir.OpStoreMem, ir.OpAtomicMem, ir.OpImageStore, ir.OpImageAtomic)

// Run rewrites the shader, unless its invocations could not all take the same path.
func (p *GeometryReplayer) Run(r *ir.Rewriter, s *ir.Shader) error {
	c := r.Begin(s, s.Entry())
	*p = GeometryReplayer{
		own: newCounter(c.Builder, c.SystemValue(ir.SysOutputVertex)), count: newCounter(c.Builder, c.Int(0)),
		flags: newCounter(c.Builder, c.Int(ir.StartsStrip)), keptFlags: newCounter(c.Builder, c.Int(0)),
	}
	for v := range c.Src.End() {
		if in := c.Src.Inst(v); in.Op == ir.OpStoreOutput {
			if kept := &p.kept[in.Imm.IO().Slot][in.Imm.IO().Component]; kept.pointer == ir.None {
				*kept = newCounter(c.Builder, c.Undef(ir.I32))
			}
		}
	}
	c.Intercept(replayedOps, p)
	c.CopySpan(c.Src.Body())
	return p.err
}

// Visit implements [ir.Visitor].
func (p *GeometryReplayer) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); in.Op {
	case ir.OpStoreOutput: // which stands just before its emit
		p.stored[in.Imm.IO().Slot][in.Imm.IO().Component] = c.Bitcast(ir.ClassInt, c.MappedArg(v, 2))
	case ir.OpEmitVertex:
		p.emit(c.Builder, int(in.Imm))
	case ir.OpEndPrimitive:
		c.Store(p.flags.pointer, c.Int(ir.StartsStrip))
	case ir.OpReturn:
		p.finish(c.Builder)
	default:
		return p.affectOnce(c, v)
	}
	return true
}

func (p *GeometryReplayer) emit(b *ir.Builder, stream int) {
	if stream != 0 && b.Shader.OutputPrimitive != ir.Points {
		p.err = ir.Unsupportedf("several streams of lines or triangles")
	}
	// Keeping every vertex up to its own leaves an invocation with the right one, and the first needs no test.
	count, keeps := p.count.get(b), b.Bool(true)
	if count != b.Int(0) {
		keeps = b.Binary(ir.OpUGe, p.own.get(b), count)
	}
	keep := func(c counter, v ir.Value) { b.Store(c.pointer, b.Select(keeps, v, c.get(b))) }
	for slot := range p.stored {
		for i, v := range p.stored[slot] {
			if v != ir.None {
				keep(p.kept[slot][i], v)
			}
		}
	}
	clear(p.stored[:])
	keep(p.keptFlags, b.Binary(ir.OpOr, p.flags.get(b), b.Int(stream)))
	b.Store(p.flags.pointer, b.Int(0))
	b.Store(p.count.pointer, b.Binary(ir.OpIAdd, count, b.Int(1)))
}

func (p *GeometryReplayer) finish(b *ir.Builder) {
	b.Emit(ir.OpDiscard, ir.Void, 0, b.Binary(ir.OpUGe, p.own.get(b), p.count.get(b)))
	p.kept[ir.SlotVertexFlags][0] = p.keptFlags
	for slot := range ir.NumSlots {
		for i, kept := range p.kept[slot] {
			if kept.pointer != ir.None {
				b.Emit(ir.OpStoreOutput, ir.Void, ir.ImmOf(ir.IO{Slot: slot, Component: uint8(i)}), ir.None, ir.None, kept.get(b))
			}
		}
	}
	b.Return()
}

func (p *GeometryReplayer) affectOnce(c *ir.Copier, v ir.Value) bool {
	if in := c.Src.Inst(v); c.Shader.OutputVertices <= 1 || in.Op == ir.OpStoreMem && in.Imm.Access().Mode == ir.Private {
		return false
	}
	if c.Uses.Count(v) > 0 {
		p.err = ir.Unsupportedf("the result of an atomic in a geometry shader")
		return false
	}
	c.If(c.Binary(ir.OpIEq, p.own.get(c.Builder), c.Int(0)))
	c.Copy(v)
	c.Else()
	c.EndIf()
	return true
}

// TrackHelpers answers is_helper for hardware that cannot: an invocation is a helper if it covers
// no sample, or has been demoted.
func TrackHelpers(r *ir.Rewriter, s *ir.Shader) {
	c := r.Begin(s, s.Entry())
	uncovered := c.Binary(ir.OpIEq, c.SystemValue(ir.SysSampleMaskIn), c.Int(0))
	c.Intercept(ir.Ops(ir.OpIsHelper, ir.OpDemote), helperTracker{newCounter(c.Builder, uncovered)})
	c.CopySpan(c.Src.Body())
}

type helperTracker struct{ counter }

func (h helperTracker) Visit(c *ir.Copier, v ir.Value) bool {
	if c.Src.Op(v) == ir.OpIsHelper {
		c.Map(v, h.get(c.Builder))
		return true
	}
	c.Store(h.pointer, c.Binary(ir.OpOr, h.get(c.Builder), c.MappedArg(v, 0)))
	return false
}
