package mali400

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// flow holds a fragment shader's instructions while their branches are worked out.
type flow struct {
	insts   []emitted
	regions regions
	canJoin bool // whether a jump may be part of the last instruction

	reached []bool
	moved   []int
	program []pp.Inst
}

// toDiscard is the target of a conditional discard, which is a branch to an instruction at the end.
const toDiscard = -1

func (f *flow) last() *emitted { return &f.insts[len(f.insts)-1] }

func (f *flow) marker(kind mach.Kind, canJoin bool) {
	f.canJoin = canJoin
	f.regions.mark(kind, f)
}

func (f *flow) here() int { return len(f.insts) }

func (f *flow) jump(to int) int {
	if !f.canJoin || f.last().Units.Has(pp.UnitBranch) {
		reuse.Push(&f.insts)
	}
	in := f.last()
	in.Units, in.Branch, in.target = in.Units|1<<pp.UnitBranch, pp.Branch{Cond: pp.Always}, to
	return len(f.insts) - 1
}

func (f *flow) land(branch int) { f.insts[branch].target = len(f.insts) }

func (in *emitted) branches() bool { return in.Units.Has(pp.UnitBranch) && !in.Branch.Discard }

func (in *emitted) jumps() bool { return in.branches() && in.Branch.Cond == pp.Always }

func (in *emitted) onlyJumps() bool { return in.Units == 1<<pp.UnitBranch && in.jumps() }

// simplify tidies the branches, and gives the shader its ends.
func (f *flow) simplify() {
	for rounds := 0; rounds < 4 && f.shorten(); {
		rounds++
	}
	end := len(f.insts)
	needsStop, discards := end == 0, false
	for i := range f.insts {
		switch in := &f.insts[i]; {
		case in.jumps() && in.target == end:
			in.Units, in.Stop = in.Units&^(1<<pp.UnitBranch), true
		case in.branches():
			needsStop = needsStop || in.target == end || i == end-1 && !in.jumps()
			discards = discards || in.target == toDiscard
		case i == end-1:
			in.Stop = true
		}
	}
	if needsStop {
		reuse.Push(&f.insts).Stop = true
	}
	if discards {
		reuse.Push(&f.insts).Inst = pp.Inst{Units: 1 << pp.UnitBranch, Branch: pp.Branch{Discard: true}, Stop: true}
	}
}

// shorten follows jumps to jumps, turns a branch over a jump into its opposite, and drops what is
// unreachable or goes nowhere. It reports whether the program got shorter.
func (f *flow) shorten() bool {
	p := f.insts
	f.reached, f.moved = reuse.Zeroed(f.reached, len(p)+1), reuse.Resized(f.moved, len(p)+1)
	for i := range slices.Backward(p) {
		if to := p[i].target; p[i].branches() && to > i && to < len(p) && p[to].onlyJumps() && p[to].target > to {
			p[i].target = p[to].target
		}
	}
	// Loops are entered at their heads, so forward branches alone tell what is reached.
	kept, flows := 0, true
	for i := range p {
		in := &p[i]
		if f.moved[i] = kept; !flows && !f.reached[i] {
			continue
		}
		if in.branches() && in.target == i+2 && !in.jumps() && p[i+1].onlyJumps() && !f.reached[i+1] && p[i+1].target != i+1 {
			in.Branch.Cond, in.target, p[i+1].target = pp.Always&^in.Branch.Cond, p[i+1].target, in.target
		}
		if in.branches() && in.target == i+1 {
			in.Units &^= 1 << pp.UnitBranch
		} else if in.branches() && in.target != toDiscard {
			f.reached[in.target] = true
		}
		if flows = !in.jumps() && !in.Stop; in.Units != 0 {
			if kept != i {
				p[kept] = *in
			}
			kept++
		}
	}
	f.moved[len(p)], f.insts = kept, p[:kept]
	for i := range f.insts {
		if p[i].branches() && p[i].target != toDiscard {
			p[i].target = f.moved[p[i].target]
		}
	}
	return kept < len(p)
}

// link gives each instruction the lengths of those that may follow it, and each branch its offset.
func (f *flow) link() []pp.Inst {
	f.program = slices.Grow(f.program[:0], len(f.insts))
	for i := range f.insts {
		f.program = append(f.program, f.insts[i].Inst)
	}
	f.moved = pp.Starts(f.program, f.moved)
	starts := f.moved
	for i := range f.program {
		in, target := &f.program[i], f.insts[i].target
		if i+1 < len(f.program) {
			in.Prefetch, in.NextWords = true, uint8(starts[i+2]-starts[i+1])
		}
		if target == toDiscard {
			target = len(f.program) - 1
		}
		if f.insts[i].branches() {
			in.Branch.Offset, in.Branch.TargetWords = int32(starts[target]-starts[i]), uint8(starts[target+1]-starts[target])
		}
	}
	return f.program
}
