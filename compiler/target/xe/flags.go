package xe

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A flagAssigner gives conditions their flag registers, once the code is in its final order.
//
// Until now a boolean is a cell, and the flags are a cache of such cells. The instruction that
// makes a boolean loads a flag for free. A use that finds its boolean in no flag tests the cell
// again, and evicts the one that is needed last. A boolean that never leaves the flags gives up
// its cell, and if it compares a result with zero, it becomes that instruction's modifier.
type flagAssigner struct {
	c     *code
	flags []flagState
	cells []booleanState
	next  []int32 // by instruction: the next use of its condition
	depth int
	folds []fold
	old   []mach.Inst
	store [4]flagState
}

type flagState struct {
	flag    isa.Flag
	holds   mach.Cell
	depth   int   // of the control flow that loaded it
	touched int32 // the last instruction that used it
}

type booleanState struct {
	nextUse int32 // as a condition; 0 for none
	writer  int32
	reads   int32 // of the cell itself
}

// A fold is a comparison that its operand's writer could do.
type fold struct{ compare, writer int32 }

// usableFlags returns the flags that conditions may have. SIMD32 takes them in pairs.
func usableFlags(c *code, simd int) []isa.Flag {
	switch {
	case simd == 32 && c.tracksPixels:
		return allFlags[:1]
	case simd == 32:
		return pairedFlags[:]
	case c.tracksPixels:
		return allFlags[:3]
	}
	return allFlags[:]
}

var (
	allFlags    = [...]isa.Flag{isa.F00, isa.F01, isa.F11, livePixels}
	pairedFlags = [...]isa.Flag{isa.F00, livePixels}
)

func (a *flagAssigner) assign(c *code, usable []isa.Flag) {
	a.c, a.flags, a.depth, a.folds = c, a.store[:0], 0, a.folds[:0]
	for _, flag := range usable {
		a.flags = append(a.flags, flagState{flag: flag, touched: -1})
	}
	if !a.findUses() {
		return
	}
	a.old, c.Insts = c.Insts, a.old[:0]
	blockStart := int32(0)
	for i, in := range a.old {
		if cond := in.Src[mach.Predicate]; cond != 0 {
			flag := a.load(cond)
			c.details[in.Detail].Flag, in.Src[mach.Predicate] = flag, 0
			a.cells[cond.First()].nextUse = a.next[i]
		}
		c.Insts = append(c.Insts, in)
		if in.Kind.IsMarker() || in.Traits&mach.Pinned != 0 {
			blockStart = int32(len(c.Insts))
		}
		a.follow(&in, blockStart)
	}
	a.dropCells()
}

// findUses reports whether any instruction needs a flag.
func (a *flagAssigner) findUses() (needed bool) {
	insts := a.c.Insts
	a.cells, a.next = reuse.Zeroed(a.cells, a.c.NumCells()), reuse.Resized(a.next, len(insts))
	for i := range slices.Backward(insts) {
		in := &insts[i]
		for _, src := range in.Src[:mach.Predicate] {
			for cell := src.First(); cell < src.End(); cell++ {
				a.cells[cell].reads++
			}
		}
		if cond := in.Src[mach.Predicate].First(); cond != 0 {
			a.next[i], a.cells[cond].nextUse, needed = a.cells[cond].nextUse, int32(i), true
		}
		needed = needed || in.Kind == mach.Plain && a.c.details[in.Detail].Op == isa.OpCmp
	}
	return needed
}

// load returns a flag that holds a boolean.
func (a *flagAssigner) load(cond mach.Ref) isa.Flag {
	now := int32(len(a.c.Insts))
	for i := range a.flags {
		if f := &a.flags[i]; f.holds == cond.First() {
			f.touched = now
			return f.flag
		}
	}
	f := a.leastNeeded()
	f.holds, f.depth, f.touched = cond.First(), a.depth, now+1
	a.cells[cond.First()].reads++
	test := isa.Inst{Op: isa.OpMov, Cond: isa.CondNE, Flag: f.flag, Dst: isa.Null(isa.D), Src: [3]isa.Operand{isa.GRF(0, isa.D)}}
	a.c.Insts = append(a.c.Insts, mach.Inst{Detail: uint32(len(a.c.details)), Src: [4]mach.Ref{cond}})
	a.c.details = append(a.c.details, detail{Inst: test, src: [3]base{inLanes}})
	return f.flag
}

// neededAt returns when a flag's boolean is next used.
func (a *flagAssigner) neededAt(f *flagState) int32 {
	if next := a.cells[f.holds].nextUse; next != 0 {
		return next
	}
	return math.MaxInt32
}

func (a *flagAssigner) leastNeeded() *flagState {
	best := &a.flags[0]
	for i := range a.flags {
		f := &a.flags[i]
		if x, y := a.neededAt(f), a.neededAt(best); x > y || x == y && f.touched < best.touched {
			best = f
		}
	}
	return best
}

// follow accounts for the instruction that was just appended.
func (a *flagAssigner) follow(in *mach.Inst, blockStart int32) {
	if in.Kind == mach.Else || in.Kind == mach.EndIf || in.Kind == mach.EndLoop {
		a.depth--
	}
	dst := in.Dst.First()
	for i := range a.flags {
		// The next iteration of a loop may find a flag overwritten.
		if f := &a.flags[i]; f.holds == dst || f.depth > a.depth || in.Kind == mach.Loop {
			f.holds = 0
		}
	}
	if in.Kind == mach.If || in.Kind == mach.Else || in.Kind == mach.Loop {
		a.depth++
	}
	now := int32(len(a.c.Insts) - 1)
	a.cells[dst].writer = now

	d := &a.c.details[in.Detail]
	compares := d.Op == isa.OpCmp && d.Pred == isa.PredNone
	if in.Kind != mach.Plain || !compares && (!d.Op.IsLogic() || a.cells[dst].nextUse == 0 || d.form != perHalf || in.Traits&mach.Pinned != 0) {
		return
	}
	f := a.leastNeeded()
	if !compares {
		if a.neededAt(f) < a.cells[dst].nextUse {
			return
		}
		d.Cond = isa.CondNE
	} else if writer := a.cells[in.Src[0].First()].writer; writer >= blockStart && writer > f.touched && a.canFold(in, writer) {
		a.folds = append(a.folds, fold{now, writer})
	}
	d.Flag, f.holds, f.depth, f.touched = f.flag, dst, a.depth, now
	if d.form == formBallot {
		f.holds = 0
	}
}

func (a *flagAssigner) canFold(compare *mach.Inst, writer int32) bool {
	w := &a.c.Insts[writer]
	test, d := &a.c.details[compare.Detail], &a.c.details[w.Detail]
	x, zero := test.Src[0], test.Src[1]
	if w.Kind != mach.Plain || w.Dst != compare.Src[0] || test.form != perHalf || d.form != perHalf || d.dst != inLanes ||
		d.Cond != isa.CondNone || d.Pred != isa.PredNone || d.Saturate || x.HasAbs() || !zero.IsImm() || zero.Bits() != 0 ||
		x.Type() != d.Dst.Type() || x.Type() != d.ExecType() {
		return false
	}
	// An integer result is tested before it wraps, so only bitwise operations qualify.
	switch d.Op {
	case isa.OpAdd, isa.OpMul, isa.OpMad, isa.OpFrc, isa.OpRndd, isa.OpRnde, isa.OpRndz:
		return x.Type() == isa.F
	}
	return d.Op.IsLogic() && (test.Cond == isa.CondEQ || test.Cond == isa.CondNE)
}

// dropCells removes the writes of booleans that only flags have carried.
func (a *flagAssigner) dropCells() {
	c := a.c
	for _, f := range a.folds {
		compare := &c.Insts[f.compare]
		test, d := &c.details[compare.Detail], &c.details[c.Insts[f.writer].Detail]
		if a.cells[compare.Dst.First()].reads != 0 || d.Cond != isa.CondNone {
			continue
		}
		if d.Cond, d.Flag = test.Cond, test.Flag; test.Src[0].HasNeg() {
			d.Cond = swapped[d.Cond]
		}
		a.cells[compare.Src[0].First()].reads--
		*compare = mach.Inst{Kind: mach.Erased}
	}
	for i := range c.Insts {
		in := &c.Insts[i]
		if d := &c.details[in.Detail]; in.Dst != 0 && a.cells[in.Dst.First()].reads == 0 && d.WritesFlag() && d.dst == inLanes {
			in.Dst, d.Dst, d.dst = 0, isa.Null(d.Dst.Type()), absolute
		}
	}
}
