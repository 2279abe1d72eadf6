package mach

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A Spiller lowers the pressure in the per-lane file by keeping cells in memory. It keeps its
// own memory between functions.
//
// A forward sweep picks the victims: wherever too many cells are live, the one that frees its
// unit for longest for the least traffic. A victim is stored after each write and loaded before
// each read, into a new cell. Then the units left over are spent on saving loads: a new cell
// goes on serving later reads in its block while the pressure in between allows.
//
// Only lone cells are spilled, so the target must keep its tuples short-lived.
type Spiller struct {
	f        *Func
	live     *Liveness
	cells    []spillState
	active   []Cell
	pressure []int32 // by point, without the victims
	old      []Inst
}

type spillState struct {
	traffic float32   // the cost of spilling it
	current liveRange // during the sweep
	slot    uint32    // plus 1, for a victim

	standIn Cell  // the last cell that held a victim's value
	seen    int32 // the point up to which standIn is live
}

const (
	// standInRoom is the most units that one instruction's victims can need at once.
	standInRoom = len(Inst{}.Src)
	// maxReuseDistance bounds the stretch over which a loaded value is kept for another read.
	maxReuseDistance = 128
	loopWeight       = 8
	maxWeight        = 1 << 20
)

// Spill rewrites a function so that about limit per-lane cells at most are live at once. It uses
// up the function's liveness.
func (s *Spiller) Spill(f *Func, live *Liveness, limit int) {
	s.f, s.live, s.cells = f, live, reuse.Zeroed(s.cells, len(f.cells))
	s.weighTraffic()
	s.chooseVictims(int32(limit - standInRoom))
	s.pressure = reuse.Resized(s.pressure, len(f.Insts)+1)
	count := int32(0)
	for point := range s.pressure {
		count += live.change[point*MaxFiles]
		s.pressure[point] = count
	}
	s.rewrite(int32(limit - standInRoom))
}

func (s *Spiller) weighTraffic() {
	weights := []float32{1}
	for i := range s.f.Insts {
		in := &s.f.Insts[i]
		weight := weights[len(weights)-1]
		switch in.Kind {
		case Loop:
			weights = append(weights, min(weight*loopWeight, maxWeight))
		case EndLoop:
			weights = weights[:len(weights)-1]
		}
		s.cells[in.Dst.First()].traffic += weight
		for _, src := range in.Src {
			s.cells[src.First()].traffic += weight
		}
	}
}

func (s *Spiller) chooseVictims(limit int32) {
	s.active = s.active[:0]
	count := int32(0)
	for point := range int32(len(s.f.Insts)) + 1 {
		count += s.live.change[point*MaxFiles]
		if point > 0 {
			s.activate(s.f.Insts[point-1].Dst.First())
		}
		for ; count > limit; count-- {
			victim := s.bestVictim(point)
			if victim == 0 {
				break
			}
			s.f.SpillSlots++
			s.cells[victim].slot = uint32(s.f.SpillSlots)
			s.live.addChanges(victim, -1)
		}
	}
}

func (s *Spiller) activate(c Cell) {
	info, state := &s.f.cells[c], &s.cells[c]
	if info.size == 1 && info.file == PerLane && info.withinLast == 0 && state.current.end == 0 && state.slot == 0 {
		state.current = s.live.first(c)
		s.active = append(s.active, c)
	}
}

// bestVictim picks among the cells that are live at a point, and drops those whose life is over.
func (s *Spiller) bestVictim(point int32) (best Cell) {
	var bestGain float32
	kept := s.active[:0]
	for _, c := range s.active {
		state := &s.cells[c]
		for state.current.end <= point && state.current.next != 0 {
			state.current = s.live.ranges[state.current.next]
		}
		if state.slot != 0 || state.current.end <= point {
			continue
		}
		kept = append(kept, c)
		if gain := float32(state.current.end-1-point) / state.traffic; state.current.first <= point && gain > bestGain {
			best, bestGain = c, gain
		}
	}
	s.active = kept
	return best
}

func (s *Spiller) rewrite(limit int32) {
	f := s.f
	s.old, f.Insts = f.Insts, s.old[:0]
	blockStart := int32(0)
	for i, in := range s.old {
		point := int32(i)
		if in.Kind == Copy && in.Dst == in.Src[0] && s.cells[in.Dst.First()].slot != 0 {
			continue
		}
		for j, src := range in.Src {
			if s.cells[src.First()].slot != 0 {
				in.Src[j] = s.load(src.First(), point, blockStart, limit)
			}
		}
		victim := in.Dst.First()
		if s.cells[victim].slot != 0 {
			in.Dst = s.newStandIn(victim, point+1)
		}
		f.Insts = append(f.Insts, in)
		if slot := s.cells[victim].slot; slot != 0 {
			f.Insts = append(f.Insts, Inst{Kind: Spill, Detail: slot - 1, Src: [4]Ref{in.Dst}})
		}
		if in.Kind.IsMarker() {
			blockStart = point + 1
		}
	}
}

// load returns a cell that holds a victim's value at a point.
func (s *Spiller) load(victim Cell, point, blockStart, limit int32) Ref {
	state := &s.cells[victim]
	if state.standIn != 0 && state.seen >= max(blockStart, point-maxReuseDistance) {
		between := s.pressure[state.seen : point+1]
		if state.seen == point || slices.Max(between) < limit {
			for i := range between[1:] {
				between[i]++
			}
			state.seen = point
			return state.standIn.Ref(1)
		}
	}
	standIn := s.newStandIn(victim, point)
	s.f.Insts = append(s.f.Insts, Inst{Kind: Fill, Detail: state.slot - 1, Dst: standIn})
	return standIn
}

func (s *Spiller) newStandIn(victim Cell, point int32) Ref {
	r := s.f.NewTuple(PerLane, 1)
	s.f.cells[r.First()].origin = s.f.cells[victim].origin
	s.cells[victim].standIn, s.cells[victim].seen = r.First(), point
	return r
}
