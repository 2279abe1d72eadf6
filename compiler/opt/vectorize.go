package opt

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A LoadVectorizer joins the scalar loads that one block makes from neighbouring addresses, so that
// they take one message. Any effect parts those of memory that can change. It leaves alone the
// uniforms at known places, which targets keep in registers.
type LoadVectorizer struct {
	loads []placedAccess
	place []int32 // by value: one more than its index in loads, if it is to be joined
}

type placedAccess struct {
	value                 ir.Value
	block, resource, base ir.Value
	mode                  ir.Mode
	flags                 ir.Flags
	offset                int32 // from base

	first  int32    // the load of its group with the least offset
	lanes  int      // of the group, in its first load
	vector ir.Value // likewise
}

func (l *placedAccess) compareSource(m *placedAccess) int {
	return cmp.Or(cmp.Compare(l.block, m.block), cmp.Compare(l.mode, m.mode), cmp.Compare(l.flags, m.flags),
		cmp.Compare(l.resource, m.resource), cmp.Compare(l.base, m.base))
}

// Run joins loads.
func (p *LoadVectorizer) Run(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	f := s.Entry()
	if !f.Has(ir.OpLoadMem) {
		return
	}
	if p.findLoads(f); len(p.loads) < 2 {
		return
	}
	slices.SortFunc(p.loads, func(l, m placedAccess) int {
		return cmp.Or(l.compareSource(&m), cmp.Compare(l.offset, m.offset), cmp.Compare(l.value, m.value))
	})
	p.place = reuse.Zeroed(p.place, int(f.End()))
	first := &p.loads[0]
	for i := range p.loads {
		l := &p.loads[i]
		distance := int(l.offset) - int(first.offset)
		if l.first = first.first; l.compareSource(first) != 0 || distance >= target.MaxAccessBytes || distance%4 != 0 {
			first, l.first, distance = l, int32(i), 0
		}
		first.lanes, p.place[l.value] = distance/4+1, int32(i+1)
	}
	r.Rewrite(s, f, ir.Ops(ir.OpLoadMem), p)
}

func (p *LoadVectorizer) findLoads(f *ir.Func) {
	p.loads = p.loads[:0]
	var block, lastEffect ir.Value
	for v := range f.End() {
		switch in := f.Inst(v); {
		case in.Op.Is(ir.Structural):
			block = v
		case in.Op.Is(ir.Effect):
			lastEffect = v
		case in.Op != ir.OpLoadMem || f.IsUniformLoad(in) || !isJoinable(in, in.Type):
		case in.IsPure():
			p.loads = append(p.loads, placeOf(f, v, block))
		default:
			p.loads = append(p.loads, placeOf(f, v, max(block, lastEffect)))
		}
	}
}

// isJoinable leaves out scratch, which hardware interleaves, and addresses, whose halves may carry.
func isJoinable(in *ir.Inst, moved ir.Type) bool {
	access := in.Imm.Access()
	return (moved == ir.F32 || moved == ir.I32) && access.Bytes == 0 && access.Mode != ir.Private && access.Mode != ir.Global
}

func placeOf(f *ir.Func, v, block ir.Value) placedAccess {
	in := f.Inst(v)
	l := placedAccess{value: v, block: block, resource: in.Arg(0), base: in.Arg(1), mode: in.Imm.Access().Mode, flags: in.Flags & (ir.ReadOnly | ir.NonUniform)}
	if offset := f.Inst(l.base); offset.Op == ir.OpConst {
		l.base, l.offset = ir.None, int32(offset.Imm)
	} else if n, ok := f.Const(offset.Arg(1)); offset.Op == ir.OpIAdd && ok {
		l.base, l.offset = offset.Arg(0), int32(n)
	}
	return l
}

// Visit implements [ir.Visitor].
func (p *LoadVectorizer) Visit(c *ir.Copier, v ir.Value) bool {
	if p.place[v] == 0 {
		return false
	}
	l := &p.loads[p.place[v]-1]
	first := &p.loads[l.first]
	in := c.Src.Inst(first.value)
	if first.vector == ir.None {
		offset := c.Int(int(first.offset))
		if l.base != ir.None && first.offset == 0 {
			offset = c.Mapped(l.base)
		} else if l.base != ir.None {
			offset = c.Binary(ir.OpIAdd, c.Mapped(l.base), offset)
		}
		c.Flags |= first.flags
		first.vector = c.Emit(ir.OpLoadMem, in.Type.WithLanes(first.lanes), in.Imm, c.Mapped(l.resource), offset)
		c.Flags &^= ir.ReadOnly
	}
	c.Map(v, c.Bitcast(c.Src.Type(v).Class(), c.Extract(first.vector, int(l.offset-first.offset)/4)))
	return true
}
