package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A stream takes groups in order. It puts a fence before each that needs one, and joins a group to an
// earlier one where it can: as one more repeat, or as its second phase.
type stream struct {
	groups []isa.Group
	joins  bool
	// prints holds the footprints of the last groups, back to the last fence, label or control flow.
	prints []isa.Footprint

	pending     isa.Pending
	raised      int // the counter of the last request
	lastRequest int
	labelled    int // the group at the last label
}

// A label is a place that is yet to come.
type label struct {
	last    int32 // one past the last branch to it. Until it comes, each branch holds the one before
	pending isa.Pending
}

const (
	// joinWindow is how many groups one may pass, to join another.
	joinWindow = 6
	// requestGap is the distance at which a request takes the other counter, so that the fence of the
	// earlier ones does not wait for it.
	requestGap = 8
)

// reset makes room for some groups at once, since they are large and growing the list copies them all.
func (s *stream) reset(joins bool, room int) {
	*s = stream{groups: reuse.Resized(s.groups, room)[:0], prints: s.prints[:0], joins: joins}
}

func (s *stream) put(g *isa.Group) {
	if !s.pending.Idle() {
		s.fence(s.pending.Blocks(g))
	}
	if _, ok := g.Counter(); ok {
		s.raiseCounter(g)
	}
	if g.Pipeline() == isa.Control && g.Ops[isa.Phase0].Code() != isa.Iterate || !s.joins {
		s.groups, s.prints = append(reuse.Roomy(s.groups), *g), s.prints[:0]
		return
	}
	f := reuse.Push(&s.prints)
	if g.Footprint(f); s.join(g, f) {
		s.prints = s.prints[:len(s.prints)-1]
	} else {
		s.groups = append(reuse.Roomy(s.groups), *g)
	}
}

func (s *stream) raiseCounter(g *isa.Group) {
	if s.pending.Idle() {
		s.raised = 0
	} else if len(s.groups)-s.lastRequest > requestGap && !s.pending[s.raised^1].Busy {
		s.raised ^= 1
	}
	if op := &g.Ops[isa.PhaseBackEnd]; op.Code() >= isa.IterateFar {
		*op = op.With(isa.Counter, s.raised)
	} else if *op == 0 {
		g.Ops[isa.Phase0] = g.Ops[isa.Phase0].With(isa.IterateCounter, s.raised)
	}
	s.lastRequest = len(s.groups)
	s.pending.Issue(g)
}

// fence waits for those of a set of counters that may be raised.
func (s *stream) fence(counters int) {
	for i := range s.pending {
		if counters>>i&1 != 0 && s.pending[i].Busy {
			g := reuse.Push(&s.groups)
			g.Ops[isa.Phase0], s.prints = isa.Fence.Op().With(isa.FenceCounter, i), s.prints[:0]
			s.pending.Issue(g)
		}
	}
}

func (s *stream) fenceAll() { s.fence(1<<isa.NumCounters - 1) }

// here returns the place of the next group, for a branch to land on.
func (s *stream) here() int32 {
	s.prints, s.labelled = s.prints[:0], len(s.groups)
	return int32(len(s.groups))
}

func (s *stream) jump(to *label, branch isa.Op) {
	s.put(&isa.Group{Ops: [isa.NumPhases]isa.Op{branch}, Target: to.last})
	to.last = int32(len(s.groups))
	to.pending.Join(&s.pending)
}

// skip emits a branch that is taken if no instance is running.
func (s *stream) skip(to *label) { s.jump(to, isa.Branch.Op().Set(isa.IfNoneRuns)) }

// arrive makes the branches to a label land here.
func (s *stream) arrive(l *label) {
	for l.last != 0 {
		branch := &s.groups[l.last-1]
		l.last, branch.Target = branch.Target, s.here()
	}
	s.pending.Join(&l.pending)
	*l = label{}
}

// finish ends the task, with the last group if that can.
func (s *stream) finish(isVertex bool) {
	s.fenceAll()
	if n := len(s.groups); n > s.labelled {
		last := &s.groups[n-1]
		back := &last.Ops[isa.PhaseBackEnd]
		if last.Cond == isa.Running && last.Pipeline() != isa.Control && (!isVertex || back.Code() == isa.WriteVertex && last.Repeats == 0) {
			if last.Flags |= isa.End; isVertex {
				*back = isa.WriteLastVertex.Op().With(isa.VertexAddress, back.Get(isa.VertexAddress))
			}
			return
		}
	}
	if end := reuse.Push(&s.groups); isVertex {
		end.Ops[isa.PhaseBackEnd], end.Flags = isa.EndVertex.Op(), isa.End
	} else {
		end.Ops[isa.Phase0] = isa.Nop.Op().Set(isa.NopEnds)
	}
}

// join looks back for a group to take in one whose footprint is the last, and reports whether it found one.
func (s *stream) join(g *isa.Group, f *isa.Footprint) bool {
	pairs := isPairable(g)
	if !pairs && g.Ops[isa.PhaseBackEnd].Code() != isa.WriteVertex {
		return false
	}
	for back := 1; back < min(len(s.prints), joinWindow+2); back++ {
		host, hosts := &s.groups[len(s.groups)-back], &s.prints[len(s.prints)-1-back]
		independent := !hosts.Writes.Meets(&f.Reads) && !hosts.Writes.Meets(&f.Writes)
		if host.Cond == g.Cond && (repeat(host, g, independent) || pairs && independent && pair(host, g)) {
			host.Flags |= g.Flags
			hosts.Join(f)
			return true
		}
		if hosts.Conflicts(f) {
			break
		}
	}
	return false
}

// isPairable reports whether a group has one operation, which can share a group with another.
func isPairable(g *isa.Group) bool {
	code := g.Ops[isa.Phase0].Code()
	return (isa.FAdd <= code && code <= isa.Move || code == isa.IMad) && g.Ops[isa.Phase1]|g.Ops[isa.PhasePack]|g.Ops[isa.PhaseTest] == 0 && g.Repeats == 0
}

// repeat makes a move, or a write of the vertex, run once more if that does the work of another.
func repeat(host, g *isa.Group, independent bool) bool {
	n, back := int(host.Repeats)+1, host.Ops[isa.PhaseBackEnd]
	if n == isa.MaxRepeat || host.Src[isa.S0].Plus(n) != g.Src[isa.S0] || g.Src[isa.S0].IsConstant() {
		return false
	}
	if back.Code() == isa.WriteVertex {
		if g.Ops[isa.PhaseBackEnd] != back.With(isa.VertexAddress, back.Get(isa.VertexAddress)+n) {
			return false
		}
	} else if host.Ops != g.Ops || g.Ops[isa.Phase0].Code() != isa.Move || host.Dst[0].Plus(n) != g.Dst[0] || g.Dst[0].Bank == isa.Index ||
		!independent && g.Dst[0].Bank != isa.Coeff {
		return false
	}
	host.Repeats++
	return true
}

// pair puts the operations of two groups in the two phases of the first.
func pair(host, g *isa.Group) bool {
	if !isPairable(host) {
		return false
	}
	first, second := *host, g
	if !fitsSecondPhase(second) {
		if earlier := first; fitsSecondPhase(&earlier) {
			first, second = *g, &earlier
		} else {
			return false
		}
	}
	first.Ops[isa.Phase1], first.Dst[1], first.Muxes, first.Flags = second.Ops[isa.Phase0], second.Dst[0], isa.Is5(isa.FT1), host.Flags
	copy(first.Src[isa.S3:], second.Src[:])
	*host = first
	return true
}

func fitsSecondPhase(g *isa.Group) bool {
	return g.Ops[isa.Phase0].Code() != isa.IMad && g.Src[isa.S2].FitsPort(isa.S5)
}
