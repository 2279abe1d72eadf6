package opt

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Promoter turns private variables into SSA values, where every index into them is a constant.
// It does the same for outputs, which it then stores once: before the return, or before each
// vertex is emitted. Those of a tessellation control shader are shared, and stay in memory.
//
// Each scalar or vector of a variable is a cell. The pass copies the function and keeps the
// current value of each cell; a region carries, as further parameters and results, the cells
// that it stores to and that may be read afterwards. A variable that is copied whole stays in memory.
type Promoter struct {
	cellLayout

	current []ir.Value // by cell; None until it is stored to
	undo    []change
	loop    []cell // those that the innermost loop carries
	values  []ir.Value
	types   []ir.Type
	exact   []ir.Value // what has gone into invariant variables
	marked  []bool
}

// A change records what a cell held before.
type change struct {
	cell cell
	was  ir.Value
}

var promotedOps = ir.Ops(ir.OpMember, ir.OpIndex, ir.OpLoad, ir.OpStore, ir.OpEmitVertex,
	ir.OpIf, ir.OpLoop, ir.OpBreak, ir.OpContinue, ir.OpReturn)

// Run promotes what it can.
func (p *Promoter) Run(r *ir.Rewriter, s *ir.Shader) error {
	f := s.Entry()
	if !mentionsCandidate(s, f) || !p.analyse(s, f) {
		return nil
	}
	if p.widest > maxCarriedLanes {
		return fmt.Errorf("an if or a loop of the %v shader changes more than %d scalars", s.Stage, maxCarriedLanes)
	}
	p.current, p.undo, p.exact = reuse.Zeroed(p.current, len(p.cells)), p.undo[:0], p.exact[:0]
	r.Rewrite(s, f, promotedOps, p)
	for id := range p.vars {
		if p.vars[id].promoted && s.Vars[id].Mode == ir.Output {
			s.Vars[id].Flags |= ir.Deferred
		}
	}
	p.exact = p.markExact(s, f, p.exact)
	return nil
}

// Visit implements [ir.Visitor].
func (p *Promoter) Visit(c *ir.Copier, v ir.Value) bool {
	f := c.Src
	switch in := f.Inst(v); in.Op {
	case ir.OpMember, ir.OpIndex:
		return p.isPromoted(v)
	case ir.OpLoad:
		return p.load(c, v, in)
	case ir.OpStore:
		return p.store(c, in)
	case ir.OpIf:
		p.copyIf(c, f.If(v))
	case ir.OpLoop:
		p.copyLoop(c, f.Loop(v))
	case ir.OpBreak:
		c.Break(p.withCells(c, c.Carried(f.Args(v), f.RegionOf(v).Results()), p.loop)...)
	case ir.OpContinue:
		c.Continue(p.withCells(c, c.Carried(f.Args(v), ir.Loop{Region: f.RegionOf(v)}.Params()), p.loop)...)
	default:
		p.flushOutputs(c, in)
		return false
	}
	return true
}

func (p *Promoter) value(c *ir.Copier, at cell, t ir.Type) ir.Value {
	if v := p.current[at]; v != ir.None {
		return v
	}
	return c.Undef(t)
}

func (p *Promoter) set(at cell, v ir.Value) {
	p.undo = append(p.undo, change{at, p.current[at]})
	p.current[at] = v
}

// rollBack undoes all but the first n changes.
func (p *Promoter) rollBack(n int) {
	for i := len(p.undo) - 1; i >= n; i-- {
		p.current[p.undo[i].cell] = p.undo[i].was
	}
	p.undo = p.undo[:n]
}

func (p *Promoter) load(c *ir.Copier, v ir.Value, in *ir.Inst) bool {
	if !p.isPromoted(in.Arg(0)) {
		return false
	}
	switch at := &p.places[in.Arg(0)]; {
	case at.outside || p.current[p.cellAt(at)] == ir.None:
		c.Map(v, c.Undef(in.Type))
	case at.isLane:
		c.Map(v, c.Extract(p.current[p.cellAt(at)], int(at.lane)))
	default:
		c.Map(v, p.current[p.cellAt(at)])
	}
	return true
}

func (p *Promoter) store(c *ir.Copier, in *ir.Inst) bool {
	at, data := &p.places[in.Arg(0)], c.Mapped(in.Arg(1))
	if c.Shader.Vars[at.id].Flags&ir.Invariant != 0 {
		p.exact = append(p.exact, data)
	}
	if !p.isPromoted(in.Arg(0)) {
		return false
	}
	if mask := uint(in.Imm) << at.lane; !at.outside {
		if mask != 1<<at.vector.Lanes()-1 {
			data = c.Blend(p.value(c, p.cellAt(at), at.vector), data, mask)
		}
		p.set(p.cellAt(at), data)
	}
	return true
}

// withCells returns values followed by those of some cells, in a slice that it reuses.
func (p *Promoter) withCells(c *ir.Copier, values []ir.Value, cells []cell) []ir.Value {
	p.values = append(p.values[:0], values...)
	for _, at := range cells {
		p.values = append(p.values, p.value(c, at, p.cells[at].t))
	}
	return p.values
}

func (p *Promoter) setCells(cells []cell, values []ir.Value) {
	for i, at := range cells {
		p.set(at, values[i])
	}
}

func (p *Promoter) copyIf(c *ir.Copier, n ir.If) {
	cells, before := p.carriedBy(n.Start), len(p.undo)
	c.If(c.Mapped(n.Cond()))
	c.Else(p.withCells(c, c.CopyArm(n, n.Then()), cells)...)
	p.rollBack(before)
	results := c.EndIf(p.withCells(c, c.CopyArm(n, n.Else()), cells)...)
	p.rollBack(before)
	p.setCells(cells, c.MapLive(n.Results(), results))
}

func (p *Promoter) copyLoop(c *ir.Copier, n ir.Loop) {
	cells, outer, before := p.carriedBy(n.Start), p.loop, len(p.undo)
	if n.Repeats() {
		p.setCells(cells, c.MapLive(n.Params(), c.Loop(p.withCells(c, c.Carried(n.Inits(), n.Params()), cells)...)))
	} else {
		c.MapLive(n.Params(), c.Carried(n.Inits(), n.Params()))
		c.Loop()
	}
	p.loop = cells
	c.CopySpan(n.Body())
	p.loop = outer
	p.rollBack(before)
	p.types = append(p.types[:0], c.LiveTypes(n.Results())...)
	for _, at := range cells {
		p.types = append(p.types, p.cells[at].t)
	}
	p.setCells(cells, c.MapLive(n.Results(), c.EndLoop(p.types...)))
}

// flushOutputs stores the promoted outputs that a return or an emit_vertex sends on.
func (p *Promoter) flushOutputs(c *ir.Copier, in *ir.Inst) {
	if (c.Shader.Stage == ir.Geometry) != (in.Op == ir.OpEmitVertex) {
		return
	}
	for _, id := range p.outputs {
		if v := &c.Shader.Vars[id]; ir.Imm(v.Stream) == in.Imm {
			p.flush(c, c.Var(id), v.Type, p.vars[id].first)
		}
	}
}

func (p *Promoter) flush(c *ir.Copier, pointer ir.Value, t *ir.DataType, at cell) {
	switch t.Kind {
	case ir.Vector:
		if v := p.current[at]; v != ir.None {
			c.Store(pointer, v)
		}
	case ir.Struct:
		for i, field := range t.Fields {
			p.flush(c, c.Member(pointer, i), field.Type, at+cell(field.Slot))
		}
	default:
		for i := range t.Len {
			p.flush(c, c.Index(pointer, c.Int(int(i))), t.Elem, at+cell(i*t.Elem.Slots))
		}
	}
}
