package isa

import "fmt"

// Arithmetic is interlocked. A request, which is an iteration, a lookup, a memory access or a message to the
// depth unit, instead raises one of two counters until it is done, and a fence waits for a counter to
// reach zero. Until then:
//
//   - its results must be neither read nor written, and its data must not be written;
//   - what it writes to memory must not be read, and no mutex may change hands;
//   - a pixel must not be reached while the depth unit has yet to answer;
//   - the task must not end.
//
// Memory takes requests in order, so a write may follow any.

// NumCounters is how many counters a task has.
const NumCounters = 2

// Pending is the requests that may be in flight, by counter.
type Pending [NumCounters]struct {
	Footprint
	Busy bool
}

// Join adds the requests of another path.
func (p *Pending) Join(other *Pending) {
	for i := range p {
		p[i].Join(&other[i].Footprint)
		p[i].Busy = p[i].Busy || other[i].Busy
	}
}

// Idle reports whether nothing is in flight.
func (p *Pending) Idle() bool { return !p[0].Busy && !p[1].Busy }

// Blocks returns a bit for each counter that must be fenced before a group.
func (p *Pending) Blocks(g *Group) (counters int) {
	var f Footprint
	g.Footprint(&f)
	switch op := g.Ops[PhaseBackEnd]; {
	case op.Code() == Load || op.Code() == AtomicMemory || g.Ops[Phase0].Code() == Mutex:
		f.Reads.Add(InMemory, 2)
	case op.Code() == Sample && !op.Has(WritesTexel):
		f.Reads.Add(InTexture, 1)
	}
	for i := range p {
		if p[i].Busy && (g.Ends() || p[i].Conflicts(&f)) {
			counters |= 1 << i
		}
	}
	return counters
}

// Issue notes the request or the fence of a group.
func (p *Pending) Issue(g *Group) {
	if op := g.Ops[Phase0]; op.Code() == Fence {
		p[op.Get(FenceCounter)] = Pending{}[0]
	}
	counter, ok := g.Counter()
	if !ok {
		return
	}
	var f Footprint
	g.Footprint(&f)
	f.Reads[InP0/64] = 0 // the predicate and the indices are read at once
	switch op := g.Ops[PhaseBackEnd]; {
	case op.Code() == Store:
		f.Writes.Add(InMemory, 1)
	case op.Code() == AtomicMemory || op.Code() == Sample && op.Has(WritesTexel):
		f.Writes.Add(InMemory, 2)
	case op.Code() == DepthFeedback || op.Code() == AlphaFeedback:
		f.Writes.Add(InPixel, NumPixel)
	}
	p[counter].Join(&f)
	p[counter].Busy = true
}

// CheckHazards reports the first group that, on some path, comes before a fence that it needs.
func CheckHazards(groups []Group) error {
	arriving := map[int32]Pending{}
	for again := true; again; {
		again = false
		var pending Pending
		for i := range groups {
			g := &groups[i]
			if other, ok := arriving[int32(i)]; ok {
				pending.Join(&other)
			}
			if !pending.Idle() && pending.Blocks(g) != 0 {
				return fmt.Errorf("group %d: %s: comes before a fence that it needs", i, g)
			}
			if pending.Issue(g); g.Ops[Phase0].Code() == Branch {
				before := arriving[g.Target]
				after := before
				after.Join(&pending)
				arriving[g.Target], again = after, again || after != before && int(g.Target) <= i
			}
		}
	}
	return nil
}
