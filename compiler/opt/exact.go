package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// markExact makes some values Exact, with all that they are computed from, so that no later
// pass treats them differently for the company they keep. A variable that they read becomes
// invariant, which passes the duty on to its promotion. It returns the list, emptied.
func (p *Promoter) markExact(s *ir.Shader, f *ir.Func, pending []ir.Value) []ir.Value {
	if len(pending) == 0 {
		return pending
	}
	p.marked = reuse.Zeroed(p.marked, int(f.End()))
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		in := f.Inst(v)
		if v == ir.None || p.marked[v] || in.Op.Is(ir.Floating) {
			continue
		}
		p.marked[v] = true
		f.AddFlags(v, ir.Exact)
		switch in.Op {
		case ir.OpLoad:
			if root := &s.Vars[f.Inst(f.Root(in.Arg(0))).Imm]; root.Mode == ir.Private {
				root.Flags |= ir.Invariant
			}
		case ir.OpResult:
			for exit := range f.RegionOf(v).Exits() {
				pending = append(pending, f.Args(exit)[in.Imm])
			}
			if start := f.RegionOf(v).Start; f.Op(start) == ir.OpIf {
				pending = append(pending, f.If(start).Cond())
			}
		case ir.OpParam:
			loop := ir.Loop{Region: f.RegionOf(v)}
			pending = append(pending, loop.Inits()[in.Imm])
			for exit := range loop.Continues() {
				pending = append(pending, f.Args(exit)[in.Imm])
			}
		}
		pending = append(pending, f.Args(v)...)
	}
	return pending
}
