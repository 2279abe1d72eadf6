package mach

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A Scheduler orders the instructions between markers. It keeps its memory between functions.
//
// It is a list scheduler that works from the end of a block to its start, where it always knows
// which cells are live. It keeps the order that selection gave, except that an instruction whose
// result would not arrive in time is held back, which moves it earlier, while there is other
// work to put after it and registers to spare. So texture reads rise by just their latency,
// and chains of arithmetic interleave.
//
// Within a block every cell is written once, so the dependencies are the operands themselves
// and no graph is built.
type Scheduler struct {
	f    *Func
	goal Goal

	cells      []cellState
	pressure   [MaxFiles]int
	predicates int // conditions that a scheduled instruction waits for

	start int32  // of the block
	block []Inst // a copy, in the old order
	nodes []node
	ready []int32 // nodes whose users have all been scheduled, in the old order
	now   int32   // issue slots since the end of the block
}

// A Goal says what a schedule is for.
type Goal struct {
	// Frugal ignores latency, and keeps as few cells live as it can.
	Frugal bool
	// Budget is the pressure in each file above which latency is no longer hidden.
	Budget [MaxFiles]int
	// Predicates is the number of predicate registers.
	Predicates int
	// Exposed says that every slot in which an instruction waits for another must hold a nop, unless
	// that other is [Interlocked].
	Exposed bool
}

type cellState struct {
	wanted    int32 // in an exposed pipeline: the time at which its first reader needs it
	writer    int32 // the first instruction that writes it, or -1
	live      bool
	predicate bool
}

type node struct {
	users     int32 // that have not been scheduled
	due       int32 // the earliest time at which none of its users would stall
	depth     int32 // in an exposed pipeline: the longest way to it from the start of the block
	lastWrite int32 // the previous instruction that Writes, or -1
}

// lookahead bounds how many ready instructions are weighed for each slot.
const lookahead = 24

// Schedule reorders a function.
func (s *Scheduler) Schedule(f *Func, goal Goal) {
	s.f, s.goal, s.pressure, s.predicates = f, goal, [MaxFiles]int{}, 0
	s.cells = reuse.Resized(s.cells, len(f.cells))
	for c := range s.cells {
		s.cells[c] = cellState{writer: -1}
	}
	for i := range slices.Backward(f.Insts) {
		for dst, c := f.Insts[i].Dst, f.Insts[i].Dst.First(); c < dst.End(); c++ {
			s.cells[c].writer = int32(i)
		}
	}
	loops := 0
	s.now = longAgo
	for end := int32(len(f.Insts)); end > 0; {
		start := end
		for start > 0 && !f.Insts[start-1].isFence() {
			start--
		}
		if start < end {
			if goal.Exposed {
				s.fillSlots(start, end)
			} else {
				s.scheduleBlock(start, end)
			}
			end = start
			continue
		}
		end--
		switch f.Insts[end].Kind {
		case EndLoop:
			if loops++; loops == 1 {
				s.enterLoop(end)
			}
		case Loop:
			loops--
		}
		if s.account(&f.Insts[end], end); goal.Exposed {
			s.issue(&f.Insts[end])
		}
	}
}

func (in *Inst) isFence() bool { return in.Kind.IsMarker() || in.Traits&Pinned != 0 }

// enterLoop counts as live whatever the loop that ends at an instruction takes from outside.
func (s *Scheduler) enterLoop(end int32) {
	start := end
	for depth := 1; depth > 0; {
		switch start--; s.f.Insts[start].Kind {
		case EndLoop:
			depth++
		case Loop:
			depth--
		}
	}
	for _, in := range s.f.Insts[start:end] {
		for _, src := range in.Src {
			for c := src.First(); c < src.End(); c++ {
				if s.cells[c].writer < start {
					s.setLive(c)
				}
			}
		}
	}
}

func (s *Scheduler) setLive(c Cell) {
	if !s.cells[c].live {
		s.cells[c].live = true
		s.pressure[s.f.cells[c].file]++
	}
}

// account moves the live set from after an instruction, which stood at a given place, to before it.
func (s *Scheduler) account(in *Inst, at int32) {
	for c := in.Dst.First(); c < in.Dst.End(); c++ {
		cell := &s.cells[c]
		if cell.live && cell.writer == at {
			cell.live = false
			s.pressure[s.f.cells[c].file]--
		}
		if cell.predicate {
			cell.predicate = false
			s.predicates--
		}
	}
	for _, src := range in.Src {
		for c := src.First(); c < src.End(); c++ {
			s.setLive(c)
		}
	}
	if c := in.Src[Predicate].First(); c != 0 && !s.cells[c].predicate {
		s.cells[c].predicate = true
		s.predicates++
	}
}

// beginBlock counts the users of each instruction in a block, and returns the block.
func (s *Scheduler) beginBlock(start, end int32) []Inst {
	out := s.f.Insts[start:end]
	s.start = start
	s.block, s.nodes = append(s.block[:0], out...), reuse.Zeroed(s.nodes, len(out))
	lastWrite := int32(-1)
	for i := range int32(len(out)) {
		s.nodes[i].lastWrite = lastWrite
		s.predecessors(i, func(p, latency int32) {
			s.nodes[p].users++
			s.nodes[i].depth = max(s.nodes[i].depth, s.nodes[p].depth+latency)
		})
		if out[i].Traits&Writes != 0 {
			lastWrite = i
		}
	}
	for i := range int32(len(out)) {
		if s.nodes[i].users == 0 {
			s.ready = append(s.ready, i)
		}
	}
	return out
}

func (s *Scheduler) scheduleBlock(start, end int32) {
	out := s.beginBlock(start, end)
	s.now = 0
	for slot := range slices.Backward(out) {
		choice := s.choose()
		i := s.ready[choice]
		s.ready = slices.Delete(s.ready, choice, choice+1)
		out[slot] = s.block[i]
		s.account(&s.block[i], start+i)
		s.now = max(s.now, s.nodes[i].due)
		s.predecessors(i, s.release)
		s.now++
	}
}

// predecessors visits the instructions that must come before node i, and by how long.
func (s *Scheduler) predecessors(i int32, visit func(p, latency int32)) {
	in := &s.block[i]
	for _, src := range in.Src {
		for c := src.First(); c < src.End(); c++ {
			if p := s.cells[c].writer - s.start; p >= 0 {
				visit(p, int32(s.block[p].Latency))
			}
		}
	}
	if in.Traits&(Reads|Writes) == 0 {
		return
	}
	lastWrite := s.nodes[i].lastWrite
	if lastWrite >= 0 {
		visit(lastWrite, 0)
	}
	for p := lastWrite + 1; p < i && in.Traits&Writes != 0; p++ {
		if s.block[p].Traits&Reads != 0 {
			visit(p, 0)
		}
	}
}

func (s *Scheduler) release(p, latency int32) {
	n := &s.nodes[p]
	n.due = max(n.due, s.now+latency)
	if n.users--; n.users > 0 {
		return
	}
	at := len(s.ready)
	for s.ready = append(s.ready, p); at > 0 && s.ready[at-1] > p; at-- {
		s.ready[at] = s.ready[at-1]
	}
	s.ready[at] = p
}

// choose returns the position in s.ready of the instruction to schedule next.
func (s *Scheduler) choose() int {
	last := len(s.ready) - 1
	if last == 0 {
		return 0
	}
	if at, ok := s.urgentPredicate(); ok {
		return at
	}
	best, bestCost := last, int32(math.MaxInt32)
	for at := last; at >= 0 && at > last-lookahead; at-- {
		i := s.ready[at]
		cost := max(s.nodes[i].due-s.now, 0)
		if s.goal.Frugal {
			cost = int32(s.growth(&s.block[i]))
		}
		if cost >= bestCost || at < last && !s.goal.Frugal && !s.affords(&s.block[i]) {
			continue
		}
		if best, bestCost = at, cost; cost == 0 && !s.goal.Frugal {
			break
		}
	}
	return best
}

// urgentPredicate finds a ready instruction that frees a predicate register, if all are in use.
func (s *Scheduler) urgentPredicate() (at int, ok bool) {
	for at = len(s.ready) - 1; at >= 0 && s.predicates >= s.goal.Predicates; at-- {
		if s.cells[s.block[s.ready[at]].Dst.First()].predicate {
			return at, true
		}
	}
	return 0, false
}

// affords reports whether an instruction may be scheduled out of turn.
func (s *Scheduler) affords(in *Inst) bool {
	for file, budget := range s.goal.Budget {
		if budget > 0 && s.pressure[file] >= budget {
			return s.growth(in) < 0
		}
	}
	return true
}

// growth returns how many more cells would be live once an instruction was scheduled.
func (s *Scheduler) growth(in *Inst) int {
	growth := 0
	for c := in.Dst.First(); c < in.Dst.End(); c++ {
		if s.cells[c].live {
			growth--
		}
	}
	for j, src := range in.Src {
		for c := src.First(); c < src.End(); c++ {
			if !s.cells[c].live && !slices.Contains(in.Src[:j], src) {
				growth++
			}
		}
	}
	return growth
}
