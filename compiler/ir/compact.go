package ir

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// Compact drops a function's dead code and nops, and changes nothing else. It is cheaper than a
// rewrite where there are no regions, since it neither simplifies nor numbers.
func (r *Rewriter) Compact(s *Shader, f *Func) {
	if f.Has(OpIf) || f.Has(OpLoop) {
		simplify := r.Builder.Simplify
		r.Builder.Simplify = false
		r.Rewrite(s, f, OpSet{}, nil)
		r.Builder.Simplify = simplify
		return
	}
	c := &r.copier
	c.Uses.Compute(f)
	c.mapped, f.present = reuse.Zeroed(c.mapped, len(f.insts)), OpSet{}
	end := Value(1)
	for v := Value(1); v < f.End(); v++ {
		if c.Uses.Live(v) || f.Op(v) == OpParam {
			c.mapped[v] = end
			end++
		}
	}
	for v, to := range c.mapped {
		if to == None {
			continue
		}
		args := f.Args(Value(v))
		for i, arg := range args {
			args[i] = c.mapped[arg]
		}
		f.insts[to] = f.insts[v]
		f.present.Add(f.insts[to].Op)
	}
	f.insts = f.insts[:end]
}
