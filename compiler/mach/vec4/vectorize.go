package vec4

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// A Vectorizer merges the per-lane instructions of each block. It keeps its memory between functions.
//
// This is superword-level parallelism (Larsen and Amarasinghe, 2000) with free swizzles. Two
// instructions merge if they do the same, neither depends on the other, and their results and each
// pair of their sources can be grouped. Every merge saves an instruction, but fills groups that a
// better merge may need, so the surest come first:
//
//  1. backwards, instructions whose results are in one group, which groups their sources in turn;
//  2. forwards, those whose sources are, which groups their results;
//  3. whatever else is near.
type Vectorizer struct {
	// Restraint leaves out the later steps. They tie chains together that could have run one after the other, in fewer registers.
	Restraint Restraint

	f       *Func
	commute Commuter
	order   []int32 // the instructions, as they will run
	at      []placing
	writer  []int32 // by cell; of a carried one, in the block at hand
	tainted []int32 // by cell: the search that found it to depend on an instruction
	search  int32
	waiting []int32
	trial   Inst // kept here, since what a commuter sees escapes
}

// A Restraint is a limit on what is merged.
type Restraint uint8

// The restraints. Zero is none.
const (
	OnlyRelated   = Restraint(oneSameSource) // instructions must have their results or a source in one group
	OnlyByResults = Restraint(sameSources + 1)
)

type placing struct{ position, block int32 }

// A Commuter rewrites an instruction into another order of its sources, numbered from 1 to
// [Commutations], and reports whether there is such a one.
type Commuter func(in *Inst, form int) bool

// Commutations is how many other forms an instruction may have.
const Commutations = 2

// How far apart instructions may be, which keeps the work linear.
const (
	maxDistance = 400 // when their groups bring them together
	maxSearch   = 24  // when a partner has to be looked for
)

// Run vectorizes a function.
func (v *Vectorizer) Run(f *Func, commute Commuter) {
	v.f, v.commute, v.search = f, commute, 0
	v.order, v.at = v.order[:0], reuse.Resized(v.at, len(f.Insts))
	v.writer, v.tainted = reuse.Zeroed(v.writer, len(f.cells)), reuse.Zeroed(v.tainted, len(f.cells))
	block := int32(0)
	for i := range f.Insts {
		if f.Insts[i].Kind.IsMarker() {
			block++
		}
		v.at[i].block, v.order = block, append(v.order, int32(i))
	}
	for _, affinity := range [...]affinity{sameSources, oneSameSource, anySources} {
		if v.mergeByResults(); Restraint(affinity) < v.Restraint {
			break
		}
		v.mergeBySources(affinity)
	}
	v.compact()
	v.arrange()
}

// compact drops the erased instructions from the order.
func (v *Vectorizer) compact() {
	kept := v.order[:0]
	for _, i := range v.order {
		if in := &v.f.Insts[i]; in.Kind != mach.Erased {
			v.at[i].position, kept = int32(len(kept)), append(kept, i)
			v.noteWriter(i)
		}
	}
	v.order = kept
}

func (v *Vectorizer) noteWriter(i int32) {
	in := &v.f.Insts[i]
	for _, c := range in.Dst[:in.Width] {
		v.writer[c] = i
	}
}

// arrange puts the instructions in their order.
func (v *Vectorizer) arrange() {
	f := v.f
	f.spare = slices.Grow(f.spare[:0], len(v.order))
	for _, i := range v.order {
		f.spare = append(f.spare, f.Insts[i])
	}
	f.Insts, f.spare = f.spare, f.Insts
}

func (in *Inst) hasRoom() bool { return in.Traits&PerLane != 0 && in.Width < Lanes }

func (in *Inst) isLike(other *Inst) bool {
	return in.Op == other.Op && in.Kind == other.Kind && in.Traits == other.Traits && in.Width+other.Width <= Lanes
}

func (v *Vectorizer) mergeByResults() {
	v.compact()
	f := v.f
	for p := len(v.order) - 1; p >= 0; p-- {
		i := v.order[p]
		in := &f.Insts[i]
		if !in.hasRoom() {
			continue
		}
		// The writers of carried cells differ from block to block.
		for q := p - 1; in.Traits&Carries != 0 && q >= max(0, p-maxSearch) && !f.Insts[v.order[q]].Kind.IsMarker(); q-- {
			v.noteWriter(v.order[q])
		}
		g := *f.groupOf(in.Dst[0])
		for _, c := range g.members() {
			j := v.writer[c]
			if v.at[j].position < v.at[i].position && in.isLike(&f.Insts[j]) && f.Together(c, f.Insts[j].Dst[0]) {
				v.merge(j, i, anySources)
			}
		}
		if v.order[p] != i { // others have sunk past it
			p++
		}
	}
}

// An affinity is how much the sources of two instructions must already have in common.
type affinity uint8

const (
	anySources affinity = iota
	oneSameSource
	sameSources
)

func (v *Vectorizer) mergeBySources(need affinity) {
	v.compact()
	for p := range v.order {
		i := v.order[p]
		in := &v.f.Insts[i]
		for q := p - 1; q >= max(0, p-maxSearch) && in.hasRoom(); q-- {
			j := v.order[q]
			if other := &v.f.Insts[j]; other.Kind.IsMarker() {
				break
			} else if in.isLike(other) && v.merge(j, i, need) {
				q = min(q, int(v.at[i].position))
			}
		}
	}
}

// merge moves the lanes of an instruction into a later one, if it can.
func (v *Vectorizer) merge(early, late int32, need affinity) bool {
	f := v.f
	if v.at[early].block != v.at[late].block || v.at[late].position-v.at[early].position > maxDistance {
		return false
	}
	a, b := &f.Insts[early], &f.Insts[late]
	if !f.Together(a.Dst[0], b.Dst[0]) && f.groupOf(a.Dst[0]).size+f.groupOf(b.Dst[0]).size > Lanes {
		return false
	}
	shared, possible := f.couldMatch(a, b, need)
	if !possible {
		return false
	}
	// Of the forms that fit, the one with most sources in common is taken.
	var best Inst
	most := -1
	for form := 0; form <= Commutations && most < shared; form++ {
		moved := &v.trial
		*moved = *a
		if form > 0 && !v.commute(moved, form) {
			continue
		}
		if n := f.commonSources(moved, b, need); n > most && f.joinOperands(moved, b) {
			best, most = *moved, n
			f.rollBack(0)
		}
	}
	if most < 0 || !v.sink(early, late) {
		return false
	}
	f.joinOperands(&best, b)
	for lane := range b.Width {
		to := best.Width + lane
		best.Dst[to] = b.Dst[lane]
		for s := range best.Src {
			best.Src[s].Lanes[to] = b.Src[s].Lanes[lane]
		}
	}
	best.Width += b.Width
	*a, *b = Inst{Kind: mach.Erased}, best
	v.noteWriter(late)
	return true
}

// couldMatch is a quick test that holds for any order of the sources. It also returns the most that could be in common.
func (f *Func) couldMatch(a, b *Inst, need affinity) (shared int, ok bool) {
	var theirs [len(b.Src)]Cell
	mine, others := 0, 0
	for s := range b.Src {
		if o := b.Src[s].Lanes[0]; o.IsCell() {
			theirs[s], others = f.cells[o].group, others+1
		}
	}
	for s := range a.Src {
		if o := a.Src[s].Lanes[0]; o.IsCell() {
			mine++
			if g := f.cells[o].group; g == theirs[0] || g == theirs[1] || g == theirs[2] {
				shared++
			} else if f.groups[g].size == Lanes {
				return 0, false
			}
		}
	}
	return shared, mine == others && (need != sameSources || shared == mine) && (need != oneSameSource || shared > 0)
}

// commonSources counts the sources that are in one group already. It returns -1 if the sources do not match.
func (f *Func) commonSources(a, b *Inst, need affinity) int {
	common, registers, repeats := 0, 0, 0
	for s := range a.Src {
		x, y := &a.Src[s], &b.Src[s]
		if x.Neg != y.Neg || x.Abs != y.Abs || x.Lanes[0].IsCell() != y.Lanes[0].IsCell() {
			return -1
		}
		if !x.Lanes[0].IsCell() {
			continue
		}
		if registers++; f.Together(Cell(x.Lanes[0]), Cell(y.Lanes[0])) {
			common++
		}
		if x.Lanes[0] == y.Lanes[0] {
			repeats++
		}
	}
	// Starting again from the same lanes is the sign of another vector, which one more lane would split.
	if need == sameSources && (common < registers || repeats == registers && a.Width > 1 && a.varies()) ||
		need == oneSameSource && common == 0 {
		return -1
	}
	return common
}

// varies reports whether the first two lanes of an instruction read different cells.
func (in *Inst) varies() bool {
	for s := range in.Src {
		if lanes := &in.Src[s].Lanes; lanes[0].IsCell() && lanes[0] != lanes[1] {
			return true
		}
	}
	return false
}

// joinOperands groups the results of two instructions, and each pair of their sources; or changes nothing.
func (f *Func) joinOperands(a, b *Inst) bool {
	ok := f.Join(a.Dst[0], b.Dst[0])
	for s := range a.Src {
		if x := a.Src[s].Lanes[0]; ok && x.IsCell() {
			ok = f.join(Cell(x), Cell(b.Src[s].Lanes[0]))
		}
	}
	if !ok {
		f.rollBack(0)
	}
	return ok
}

// sink moves all that depends on an instruction to after a later one, unless that depends on it too.
func (v *Vectorizer) sink(early, late int32) bool {
	first, last := v.at[early].position, v.at[late].position
	v.search++
	v.taint(&v.f.Insts[early])
	if v.isTainted(&v.f.Insts[late]) {
		return false
	}
	v.waiting = v.waiting[:0]
	ordered := false
	for _, i := range v.order[first+1 : last] {
		if in := &v.f.Insts[i]; in.Kind != mach.Erased && (ordered && in.Traits&Ordered != 0 || v.isTainted(in)) {
			v.taint(in)
			v.waiting, ordered = append(v.waiting, i), ordered || in.Traits&Ordered != 0
		}
	}
	if len(v.waiting) == 0 {
		return true
	}
	if v.isTainted(&v.f.Insts[late]) {
		return false
	}
	to, rest := v.at[v.waiting[0]].position, v.waiting
	place := func(i int32) {
		v.order[to], v.at[i].position = i, to
		to++
	}
	for _, i := range v.order[to : last+1] {
		if len(rest) > 0 && i == rest[0] {
			rest = rest[1:]
		} else {
			place(i)
		}
	}
	for _, i := range v.waiting {
		place(i)
	}
	return true
}

func (v *Vectorizer) taint(in *Inst) {
	for _, c := range in.Dst[:in.Width] {
		v.tainted[c] = v.search
	}
}

func (v *Vectorizer) isTainted(in *Inst) bool {
	for s := range in.Src {
		for _, o := range &in.Src[s].Lanes {
			if !o.IsCell() {
				break
			}
			if v.tainted[o] == v.search {
				return true
			}
		}
	}
	return false
}
