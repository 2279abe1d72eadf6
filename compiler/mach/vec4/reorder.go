package vec4

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A Reorderer shortens lives, in the blocks where too many overlap. It keeps its memory between functions.
//
// It puts off each instruction until something needs its result, and then follows it with whatever has
// become able to end as many lives as it begins. So a sum takes up each term as soon as there is one.
// A block keeps its old order unless the new one is better. Cells in closed groups count for nothing,
// since a target has those from elsewhere; what writes them must read nothing.
type Reorderer struct {
	f          *Func
	spans      Spans
	first, end int32

	firstUse []int32 // by cell
	uses     []use
	left     []int32 // by cell: the reads in this block that are still to come
	done     []bool
	depth    []int32 // by instruction: its longest chain in the block
	order    []int32
	eager    []int32
}

type use struct{ inst, next int32 }

// Run reorders the blocks that have more than some lanes live. It must come before spilling.
func (r *Reorderer) Run(f *Func, lanes int) {
	r.f, r.done, r.depth = f, reuse.Zeroed(r.done, len(f.Insts)), reuse.Zeroed(r.depth, len(f.Insts))
	r.firstUse, r.left = reuse.Zeroed(r.firstUse, len(f.cells)), reuse.Zeroed(r.left, len(f.cells))
	r.spans.Compute(f)
	for r.first = 0; int(r.first) < len(f.Insts); r.first = r.end + 1 {
		r.order, r.uses = r.order[:0], append(r.uses[:0], use{})
		for r.end = r.first; int(r.end) < len(f.Insts) && !f.Insts[r.end].Kind.IsMarker() && f.Insts[r.end].Traits&Carries == 0; r.end++ {
			r.order = append(r.order, r.end)
		}
		if int(slices.Max(r.spans.Live[r.first:r.end+1])) <= lanes {
			continue
		}
		live := int(r.spans.Live[r.first])
		before := r.excess(live, lanes)
		if r.reorder(); r.excess(live, lanes) < before {
			f.spare = f.spare[:0]
			for _, i := range r.order {
				f.spare = append(f.spare, f.Insts[i])
			}
			copy(f.Insts[r.first:], f.spare)
		}
	}
}

func (r *Reorderer) countReads() {
	for i := r.first; i < r.end; i++ {
		for c := range r.f.Insts[i].Reads() {
			if r.left[c]++; r.spans.Of[c].First >= r.first {
				r.depth[i] = max(r.depth[i], r.depth[r.spans.Of[c].First]+1)
			}
		}
	}
}

// growth returns how many more lanes are live after an instruction than before it.
func (r *Reorderer) growth(in *Inst) (n int) {
	for _, c := range in.Dst {
		if c != 0 && !r.f.groupOf(c).closed {
			n++
		}
	}
	for c := range in.Reads() {
		if r.left[c]--; r.left[c] == 0 && r.spans.Of[c].Last < r.end && !r.f.groupOf(c).closed {
			n--
		}
	}
	return n
}

// excess sums, over the order, the lanes that are too many.
func (r *Reorderer) excess(live, lanes int) (sum int) {
	r.countReads()
	for _, i := range r.order {
		live += r.growth(&r.f.Insts[i])
		sum += max(live-lanes, 0)
	}
	return sum
}

func (r *Reorderer) reorder() {
	r.order = r.order[:0]
	r.countReads()
	for i := r.end - 1; i >= r.first; i-- {
		for c := range r.f.Insts[i].Reads() {
			if r.spans.Of[c].First >= r.first && r.uses[r.firstUse[c]].inst != i+1 {
				r.uses = append(r.uses, use{i + 1, r.firstUse[c]})
				r.firstUse[c] = int32(len(r.uses) - 1)
			}
		}
	}
	for i := r.first; i < r.end; i++ {
		in := &r.f.Insts[i]
		if in.Traits&Ordered != 0 || slices.ContainsFunc(in.Dst[:], func(c Cell) bool { return c != 0 && r.spans.Of[c].Last >= r.end }) {
			r.demand(i)
		}
	}
	for i := r.first; i < r.end; i++ {
		r.demand(i)
	}
}

// missing returns an instruction that another still waits for, or -1: the one that ends the longest chain. Closed groups come last.
func (r *Reorderer) missing(in *Inst) (writer int32, closed bool) {
	writer, closed = -1, true
	for c := range in.Reads() {
		i, isClosed := r.spans.Of[c].First, r.f.groupOf(c).closed
		if i >= r.first && !r.done[i] && (writer < 0 || closed && !isClosed || closed == isClosed && r.depth[i] > r.depth[writer]) {
			writer, closed = i, isClosed
		}
	}
	return writer, closed
}

func (r *Reorderer) demand(i int32) {
	for !r.done[i] {
		if writer, _ := r.missing(&r.f.Insts[i]); writer >= 0 {
			r.demand(writer)
			continue
		}
		for r.emit(i); len(r.eager) > 0; {
			user := r.eager[len(r.eager)-1]
			r.eager = r.eager[:len(r.eager)-1]
			r.tryEarly(user)
		}
	}
}

func (r *Reorderer) emit(i int32) {
	in := &r.f.Insts[i]
	r.done[i], r.order = true, append(r.order, i)
	r.growth(in)
	offer := func(c Cell) {
		for u := r.firstUse[c]; u != 0 && r.spans.Of[c].First >= r.first && !r.f.groupOf(c).closed; u = r.uses[u].next {
			r.eager = append(r.eager, r.uses[u].inst-1)
		}
	}
	for c := range in.Reads() {
		if r.left[c] == 1 {
			offer(c)
		}
	}
	for _, c := range in.Dst {
		offer(c)
	}
}

// tryEarly emits an instruction if it could run now, and would leave no more lanes live.
func (r *Reorderer) tryEarly(i int32) {
	in := &r.f.Insts[i]
	writer, closed := r.missing(in)
	if r.done[i] || !closed || in.Traits&Ordered != 0 {
		return
	}
	growth := r.growth(in)
	for c := range in.Reads() {
		r.left[c]++
	}
	if growth > 0 {
		return
	}
	for ; writer >= 0; writer, _ = r.missing(in) {
		r.emit(writer)
	}
	r.emit(i)
}
