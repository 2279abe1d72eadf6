package lower

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// maxStraightMoves is the most loads that a copy becomes without a loop.
const maxStraightMoves = 64

// A CopyExpander removes a kernel's copy_mems. A private variable that is only ever filled from a
// constant one, as an array with an initializer is, gives way to that. A copy to its own source goes.
// The rest become loads and stores of the widest words that are aligned, in a loop if they are many.
type CopyExpander struct {
	origins
	standIns []ir.Value // by variable: the var that takes its place
}

// Run expands the copies.
func (p *CopyExpander) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpCopyMem) {
		return
	}
	p.compute(s, f)
	p.standIns = reuse.Zeroed(p.standIns, len(s.Vars))
	for v := range f.End() {
		if in := f.Inst(v); in.Op == ir.OpCopyMem && f.Op(in.Arg(0)) == ir.OpAddress && f.Op(in.Arg(1)) == ir.OpAddress {
			to, from := p.of[in.Arg(0)].variable(), &s.Vars[p.of[in.Arg(1)].variable()]
			if s.Vars[to].Mode == ir.Private && p.vars[to].writes == 1 && !p.vars[to].escapes &&
				from.Mode == ir.Constant && from.Type.Size >= s.Vars[to].Type.Size && from.Type.Align >= s.Vars[to].Type.Align {
				p.standIns[to] = f.Inst(in.Arg(1)).Arg(0)
			}
		}
	}
	r.Rewrite(s, f, ir.Ops(ir.OpAddress, ir.OpLoadMem, ir.OpCopyMem), p)
}

func (p *CopyExpander) standInAt(address ir.Value) ir.Value {
	if id, ok := p.variableAt(address); ok {
		return p.standIns[id]
	}
	return ir.None
}

// Visit implements [ir.Visitor].
func (p *CopyExpander) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); {
	case in.Op == ir.OpAddress && p.standInAt(v) != ir.None:
		c.Map(v, c.Emit(in.Op, in.Type, 0, c.Mapped(p.standInAt(v))))
	case in.Op == ir.OpLoadMem && p.standInAt(in.Arg(1)) != ir.None:
		c.Map(v, reissue(c, in, ir.Generic, ir.None, c.Mapped(in.Arg(1))))
	case in.Op == ir.OpCopyMem:
		m := move{c.Builder, in.Imm.Access(), c.Mapped(in.Arg(0)), c.Mapped(in.Arg(1))}
		if p.standInAt(in.Arg(1)) != ir.None {
			m.From = ir.Generic
		}
		if m.to != m.from && p.standInAt(in.Arg(0)) == ir.None {
			m.all(c.Mapped(in.Arg(2)))
		}
	default:
		return false
	}
	return true
}

// A move is a copy that is being expanded.
type move struct {
	b *ir.Builder
	ir.Access
	to, from ir.Value
}

func (m move) all(count ir.Value) {
	b := m.b
	bytes, known := b.Func.Const(count)
	if !known {
		m.inLoop(ir.I8, count)
		return
	}
	done := uint64(0)
	for unit := uint64(1) << min(m.AlignLog2, 2); unit > 0; unit /= 2 {
		word := ir.I8.WithBits(8 * int(unit))
		if whole := (bytes - done) / (4 * unit); whole > maxStraightMoves {
			done = whole * 4 * unit
			m.inLoop(word.WithLanes(4), b.Int(int(done)))
		}
		for bytes-done >= unit {
			lanes := min((bytes-done)/unit, 4)
			m.one(word.WithLanes(int(lanes)), b.Const(ir.I64, done))
			done += lanes * unit
		}
	}
}

func (m move) inLoop(t ir.Type, count ir.Value) {
	b := m.b
	done := b.Loop(b.Int(0))[0]
	b.BreakIf(b.Binary(ir.OpUGe, done, count))
	m.one(t, b.Convert(ir.OpU2U, ir.I64, done))
	b.Continue(b.Binary(ir.OpIAdd, done, b.Int(t.Bytes()*t.Lanes())))
	b.EndLoop()
}

func (m move) one(t ir.Type, offset ir.Value) {
	b, align := m.b, uint32(t.Bytes())
	data := b.Emit(ir.OpLoadMem, t, ir.ImmOf(ir.AlignedAccess(m.From, align)), ir.None, b.Binary(ir.OpIAdd, m.from, offset))
	b.Emit(ir.OpStoreMem, ir.Void, ir.ImmOf(ir.AlignedAccess(m.Mode, align)), ir.None, b.Binary(ir.OpIAdd, m.to, offset), data)
}
