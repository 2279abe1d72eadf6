package ir

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// Compact drops a function's dead code and nops, and changes nothing else. It closes the gaps in
// place, unless a region carries a dead value: that takes a rewrite.
func (r *Rewriter) Compact(s *Shader, f *Func) {
	c := &r.copier
	c.Uses = f.Uses()
	c.mapped = reuse.Zeroed(c.mapped, len(f.insts))
	end := Value(1)
	for v := Value(1); v < f.End(); v++ {
		live := c.Uses.Live(v) || v < f.Body().First
		if op := f.Op(v); !live && op.Is(Structural) {
			if live = c.Uses.Live(f.RegionOf(v).Start); live && (op == OpParam || op == OpResult) {
				r.Rewrite(s, f, OpSet{}, nil)
				return
			}
		}
		if live {
			c.mapped[v].Value = end
			end++
		}
	}
	if end == f.End() {
		return
	}
	f.present = OpSet{}
	for v, to := range c.mapped {
		if to.Value == None {
			continue
		}
		in, args := &f.insts[v], f.Args(Value(v))
		for i, arg := range args {
			args[i] = c.mapped[arg].Value
		}
		if in.Op.Is(Structural) && in.Op.Info().Imm == ImmLinks {
			in.Imm = links(c.mapped[f.firstLink(Value(v))].Value, c.mapped[f.secondLink(Value(v))].Value)
		}
		f.present.Add(in.Op)
		f.insts[to.Value], f.uses.counts[to.Value] = *in, f.uses.counts[v]
	}
	f.insts, f.uses.counts = f.insts[:end], f.uses.counts[:end]
}
