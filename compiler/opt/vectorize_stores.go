package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A StoreVectorizer joins stores that follow one another, in the code and in memory, so that they
// take one message. Structs and arrays are written that way. The last store of a run does for all of it.
type StoreVectorizer struct {
	before []ir.Value // by store: the one before it in its run
	joined []bool     // by store: a later one does its work
}

// Run joins stores.
func (p *StoreVectorizer) Run(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	f := s.Entry()
	if !f.Has(ir.OpStoreMem) {
		return
	}
	p.before, p.joined = reuse.Zeroed(p.before, int(f.End())), reuse.Zeroed(p.joined, int(f.End()))
	var last placedAccess // the run so far, with the offset at which it ends
	found := false
	for v := range f.End() {
		in := f.Inst(v)
		if in.IsPure() || in.Op == ir.OpNop {
			continue
		}
		data := f.Type(in.Arg(2))
		if in.Op != ir.OpStoreMem || !isJoinable(in, data.Scalar()) {
			last.value = ir.None
			continue
		}
		next := placeOf(f, v, ir.None)
		if next.lanes = data.Lanes(); last.value != ir.None && last.compareSource(&next) == 0 && last.offset == next.offset &&
			4*(last.lanes+next.lanes) <= target.MaxAccessBytes {
			p.before[v], p.joined[last.value], found = last.value, true, true
			next.lanes += last.lanes
		}
		last = next
		last.offset += 4 * int32(data.Lanes())
	}
	if found {
		r.Rewrite(s, f, ir.Ops(ir.OpStoreMem), p)
	}
}

// Visit implements [ir.Visitor].
func (p *StoreVectorizer) Visit(c *ir.Copier, v ir.Value) bool {
	if p.joined[v] || p.before[v] == ir.None {
		return p.joined[v]
	}
	var lanes [ir.MaxLanes]ir.Value
	var first *ir.Inst
	start := len(lanes)
	for ; v != ir.None; v = p.before[v] {
		first = c.Src.Inst(v)
		data := c.Mapped(first.Arg(2))
		for i := c.Type(data).Lanes() - 1; i >= 0; i-- {
			start--
			lanes[start] = c.Bitcast(ir.ClassInt, c.Extract(data, i))
		}
	}
	c.Emit(ir.OpStoreMem, ir.Void, first.Imm, c.Mapped(first.Arg(0)), c.Mapped(first.Arg(1)), c.Vec(lanes[start:]...))
	return true
}
