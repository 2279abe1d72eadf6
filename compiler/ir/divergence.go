package ir

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// Divergence says which values of a function are uniform: the same in all the invocations of a
// subgroup that compute them together. It keeps its memory between functions.
//
// A loop's parameter may be uniform although invocations leave at different times, since those
// that remain agree. The loop's results are then divergent.
type Divergence struct {
	f         *Func
	divergent []bool // of a marker: whether invocations may part ways in the region
	changed   bool
}

// maxDivergenceSweeps bounds the search for a fixed point. Each sweep carries divergence once more
// around every loop, and only a long chain of parameters that feed one another needs many.
const maxDivergenceSweeps = 6

// IsUniform reports whether a value is uniform.
func (d *Divergence) IsUniform(v Value) bool { return !d.divergent[v] }

// HasUniformControl reports whether the invocations that enter an if all take one arm, or
// those that enter a loop all take the same breaks and continues.
func (d *Divergence) HasUniformControl(region Value) bool { return !d.divergent[region] }

// Compute analyses a function.
func (d *Divergence) Compute(f *Func) {
	d.f, d.divergent = f, reuse.Zeroed(d.divergent, len(f.insts))
	for i := range f.Params {
		d.divergent[f.Param(i)] = true
	}
	for sweep := 1; ; sweep++ {
		if sweep == maxDivergenceSweeps {
			for v := range f.insts {
				d.divergent[v] = d.divergent[v] || f.insts[v].Op == OpParam || f.insts[v].Op == OpLoop
			}
		}
		d.changed = false
		if d.sweep(f.Body(), false); !d.changed {
			return
		}
	}
}

// sweep visits a span. Partial says that only some of the invocations that began this turn of the
// innermost loop are here, and that the others may yet go round again or leave by another way.
// It reports whether some took a continue, which makes that true of the code that follows.
func (d *Divergence) sweep(s Span, partial bool) (someContinued bool) {
	f := d.f
	for v := s.First; v < s.End; v = f.Next(v) {
		switch in := &f.insts[v]; in.Op {
		case OpIf:
			d.divergent[v] = d.divergent[in.args[0]]
			n, inner := f.If(v), partial || d.divergent[v]
			first, second := d.sweep(n.Then(), inner), d.sweep(n.Else(), inner)
			if first || second {
				partial, someContinued = true, true
			}
		case OpLoop:
			n := f.Loop(v)
			d.carry(n.Inits(), n.Params(), false)
			d.sweep(n.Body(), false)
		case OpYield:
			r := f.RegionOf(v)
			d.carry(f.Args(v), r.Results(), d.divergent[r.Start] && f.secondLink(v) != None)
		case OpBreak:
			r := f.RegionOf(v)
			d.divergent[r.Start] = d.divergent[r.Start] || partial
			d.carry(f.Args(v), r.Results(), d.divergent[r.Start])
		case OpContinue:
			n := Loop{f.RegionOf(v)}
			d.changed = d.changed || partial && !d.divergent[n.Start]
			d.divergent[n.Start] = d.divergent[n.Start] || partial
			d.changed = d.carry(f.Args(v), n.Params(), partial && f.secondLink(f.firstLink(n.Start)) != None) || d.changed
			someContinued = someContinued || partial
		default:
			d.divergent[v] = d.diverges(v, in)
		}
	}
	return someContinued
}

// carry passes the divergence of values on to a region's parameters or results, and reports whether any was new.
func (d *Divergence) carry(values []Value, to Span, all bool) (changed bool) {
	for i, v := range values {
		if (all || d.divergent[v]) && !d.divergent[to.At(i)] {
			d.divergent[to.At(i)], changed = true, true
		}
	}
	return changed
}

func (d *Divergence) diverges(v Value, in *Inst) bool {
	switch in.Op {
	case OpAtomic, OpAtomicMem, OpImageAtomic, OpLoadInput, OpLoadOutput, OpInterpolate, OpIsHelper, OpLoadTarget, OpCall, OpForeign:
		return true
	case OpBallot, OpVoteAny, OpVoteAll, OpReadFirst:
		return false
	case OpSystemValue:
		return !SystemValue(in.Imm).IsUniform()
	case OpReduce:
		return in.Imm.Reduction().Scan != ScanAll || in.Imm.Reduction().Cluster != 0
	case OpShuffle:
		return d.divergent[in.args[0]] && d.divergent[in.args[1]]
	case OpLoad:
		if Modes(Private, Input, Output).Has(d.f.Type(in.args[0]).Mode()) {
			return true
		}
	case OpLoadMem:
		if mode := in.Imm.Access().Mode; mode == Private || mode == Generic {
			return true
		}
	}
	for _, arg := range d.f.Args(v) {
		if d.divergent[arg] {
			return true
		}
	}
	return false
}
