package mach

import (
	"math"
	"slices"
)

// In an exposed pipeline a stall is an instruction, so the order that selection gave counts for
// less. Of the instructions that would not stall, the one with the longest chain above it goes
// next, which leaves the short chains to fill the gaps in the long ones. Time runs on from one
// block to the one before, so that a branch's condition is ready when the branch comes.

// longAgo is the time at the end of a function, by which no cell is wanted.
const longAgo = 1 << 10

// The weights of what speaks for or against an instruction, in places of the old order. They were
// tuned on real shaders, where a wait of eight slots is worth about a nop.
const (
	nopCost      = 1024
	waitCost     = 128
	longestWait  = 24  // that is worth hiding
	overflowCost = 256 // of a cell beyond the budget
	depthBonus   = 4
)

func (s *Scheduler) fillSlots(start, end int32) {
	out := s.beginBlock(start, end)
	for _, i := range s.ready {
		s.findDue(i)
	}
	release := func(p, _ int32) {
		if s.release(p, 0); s.nodes[p].users == 0 {
			s.findDue(p)
		}
	}
	for slot := range slices.Backward(out) {
		choice := s.chooseFiller()
		i := s.ready[choice]
		s.ready = slices.Delete(s.ready, choice, choice+1)
		in := &s.block[i]
		if out[slot] = *in; in.Traits&Interlocked == 0 {
			s.now = max(s.now, s.nodes[i].due)
		}
		s.account(in, start+i)
		s.issue(in)
		s.predecessors(i, release)
	}
}

// findDue works out how early an instruction must be for its users, which have all been scheduled.
func (s *Scheduler) findDue(i int32) {
	in, wanted := &s.block[i], int32(0)
	for c := in.Dst.First(); c < in.Dst.End(); c++ {
		wanted = max(wanted, s.cells[c].wanted)
	}
	s.nodes[i].due = wanted + int32(in.Latency)
}

// issue notes when an instruction that goes here needs its sources, and lets its slot pass.
func (s *Scheduler) issue(in *Inst) {
	if in.Kind == Copy && in.Traits&Pinned != 0 { // most of those vanish
		source := &s.cells[in.Src[0].First()]
		source.wanted = max(source.wanted, s.cells[in.Dst.First()].wanted)
		return
	}
	for j, src := range in.Src {
		for c := src.First(); c < src.End(); c++ {
			s.cells[c].wanted = max(s.cells[c].wanted, s.now+int32(in.Lead[j]))
		}
	}
	if in.Kind <= Copy && in.Traits&Interlocked == 0 {
		s.now++
	}
}

// chooseFiller returns the position in s.ready of the instruction to schedule next.
func (s *Scheduler) chooseFiller() int {
	last := len(s.ready) - 1
	if last == 0 {
		return 0
	}
	if at, ok := s.urgentPredicate(); ok {
		return at
	}
	room := s.goal.Budget[PerLane] - s.pressure[PerLane] - s.pressure[Halves]/2
	best, bestCost := last, int32(math.MaxInt32)
	for at := last; at >= 0 && at > last-lookahead; at-- {
		i := s.ready[at]
		in, n := &s.block[i], &s.nodes[i]
		stall := max(n.due-s.now, 0)
		cost := stall * nopCost
		if in.Traits&Interlocked != 0 {
			cost = min(stall, longestWait) * waitCost
		}
		if cost += int32(last - at); room > 0 {
			cost -= n.depth * depthBonus
		} else if at < last {
			cost += int32(max(s.growth(in), 0)) * overflowCost
		}
		if cost < bestCost {
			best, bestCost = at, cost
		}
	}
	return best
}
