package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

var (
	sideEffects = ir.Ops(ir.OpStoreMem, ir.OpAtomicMem, ir.OpImageStore, ir.OpImageAtomic)
	helperOps   = sideEffects.Union(ir.Ops(ir.OpDiscard, ir.OpDemote, ir.OpIsHelper))
)

// A DiscardDeferrer suits a lowered fragment shader to hardware that knows nothing of helpers, and is
// told once whether a fragment survives. Afterwards the only discard stands before the return. Helpers
// and dropped invocations run on, but write no memory; one that was discarded also leaves each loop,
// which it might otherwise never do.
type DiscardDeferrer struct {
	uncovered      ir.Value
	dropped, ended counter
	hasEnded       bool // whether a discard has been passed
}

// Run rewrites a shader if it must, and then reports that it has variables to promote.
func (p *DiscardDeferrer) Run(r *ir.Rewriter, s *ir.Shader) bool {
	if s.Stage != ir.Fragment || !s.Entry().HasAny(helperOps) {
		return false
	}
	c := r.Begin(s, s.Entry())
	*p = DiscardDeferrer{
		uncovered: c.Binary(ir.OpIEq, c.SystemValue(ir.SysSampleMaskIn), c.Int(0)),
		dropped:   newCounter(c.Builder, c.Bool(false)), ended: newCounter(c.Builder, c.Bool(false)),
	}
	c.Intercept(helperOps.Union(ir.Ops(ir.OpContinue, ir.OpReturn)), p)
	c.CopySpan(c.Src.Body())
	return true
}

// Visit implements [ir.Visitor].
func (p *DiscardDeferrer) Visit(c *ir.Copier, v ir.Value) bool {
	raise := func(flag counter) { c.Store(flag.pointer, c.Binary(ir.OpOr, flag.get(c.Builder), c.MappedArg(v, 0))) }
	switch in := c.Src.Inst(v); in.Op {
	case ir.OpDiscard:
		p.hasEnded = true
		raise(p.ended)
	case ir.OpDemote:
		raise(p.dropped)
	case ir.OpIsHelper:
		c.Map(v, p.isHelper(c.Builder))
	case ir.OpContinue:
		if p.hasEnded {
			var zeros []ir.Value
			for _, t := range c.LiveTypes(c.Src.RegionOf(v).Results()) {
				zeros = append(zeros, c.Const(t, 0))
			}
			c.BreakIf(p.ended.get(c.Builder), zeros...)
		}
		return false
	case ir.OpReturn:
		c.Emit(ir.OpDiscard, ir.Void, 0, p.isDropped(c.Builder))
		return false
	default:
		return (in.Op != ir.OpStoreMem || in.Imm.Access().Mode != ir.Private) && p.guard(c, v)
	}
	return true
}

func (p *DiscardDeferrer) isDropped(b *ir.Builder) ir.Value {
	return b.Binary(ir.OpOr, p.dropped.get(b), p.ended.get(b))
}

func (p *DiscardDeferrer) isHelper(b *ir.Builder) ir.Value {
	return b.Binary(ir.OpOr, p.uncovered, p.isDropped(b))
}

func (p *DiscardDeferrer) guard(c *ir.Copier, v ir.Value) bool {
	c.If(c.Unary(ir.OpNot, p.isHelper(c.Builder)))
	if c.Copy(v); c.Uses.Count(v) == 0 {
		c.Else()
		c.EndIf()
		return true
	}
	c.Else(c.Mapped(v))
	c.Map(v, c.EndIf(c.Const(c.Src.Type(v), 0))[0])
	return true
}
