package mach

import (
	"cmp"
	"sort"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// Liveness says where each cell holds a value that is still needed. It keeps its memory between functions.
//
// A point is the gap before an instruction: a cell written by instruction i and last read by
// instruction j is live at the points i+1 to j. Per-lane cells are dead on the paths that do not
// need them, so their lives have holes.
//
// Structured control flow needs no iteration to a fixed point. One backward walk finds the
// ranges, and at the head of a loop stretches whatever is live there over the whole loop
// (Wimmer and Franz, "Linear Scan Register Allocation on SSA Form", 2010).
//
// Each marker costs as much as there are live cells. Once that work outgrows the function, cells
// are settled instead: they get no more holes, and cost nothing until the walk reaches their first writes.
type Liveness struct {
	// Pressure is the greatest number of cells of each file that are live at once.
	Pressure [MaxFiles]int

	f      *Func
	lives  []life
	ranges []liveRange // entry 0 ends every list
	live   []Cell      // the per-lane cells that are live now, and some that no longer are
	saved  []Cell      // what is live after the open regions
	open   []openRegion
	change []int32

	work    int // that is left before cells are settled
	settled []Cell
	starts  []int32 // by instruction: for the end of a loop, its start; empty until a cell is settled
	loops   []int   // the open regions that are loops
}

// workPerInst is more than any but a few real shaders need. Tests lower it.
var workPerInst = 32

// A liveRange is the points from first up to, but not including, end.
type liveRange struct {
	first, end int32
	next       int32 // the cell's next range in program order
}

type life struct {
	ranges    int32 // the first
	liveUntil int32 // the end of the range being extended, or 0
	lastWrite int32
	born      int32 // the point after its first write; known once any cell is settled
	listed    bool  // in Liveness.live or Liveness.settled
	settled   bool
}

type openRegion struct {
	end         int32
	after, arms int // Liveness.saved[after:arms] is live after the region; the rest, into its second arm
}

// Compute analyses a function.
func (l *Liveness) Compute(f *Func) {
	l.f, l.lives = f, reuse.Zeroed(l.lives, len(f.cells))
	l.ranges, l.live = append(l.ranges[:0], liveRange{}), l.live[:0]
	l.work, l.settled, l.starts = workPerInst*len(f.Insts), l.settled[:0], l.starts[:0]
	nextMarker := int32(len(f.Insts))
	for i := nextMarker - 1; i >= 0; i-- {
		in := &f.Insts[i]
		if in.Kind.IsMarker() {
			l.crossMarker(in.Kind, i)
			nextMarker = i
		}
		for c := in.Dst.First(); c < in.Dst.End(); c++ {
			l.write(c, in, i, nextMarker)
		}
		if in.Traits &^= lastUse; in.Kind == Copy && l.lives[in.Src[0].First()].liveUntil == 0 {
			in.Traits |= lastUse
		}
		for _, src := range in.Src {
			for c := src.First(); c < src.End(); c++ {
				l.revive(c, i+1)
			}
		}
	}
	l.live = append(l.live, l.settled...)
	l.killAll(0, true)
	l.measurePressure()
}

func (l *Liveness) write(c Cell, in *Inst, i, nextMarker int32) {
	life := &l.lives[c]
	if life.settled && i >= life.born {
		return
	}
	life.lastWrite = max(life.lastWrite, i)
	if life.liveUntil == 0 {
		life.liveUntil = i + 2
		if l.f.cells[c].carried { // on its way round a loop
			life.liveUntil = nextMarker + 1
		}
	}
	if in.Traits&EarlyClobber != 0 {
		l.kill(c, i)
	} else {
		l.kill(c, i+1)
	}
}

func (l *Liveness) revive(c Cell, end int32) {
	life := &l.lives[c]
	if life.liveUntil == 0 {
		life.liveUntil = end
	}
	if !life.listed {
		life.listed, l.live = true, append(l.live, c)
	}
}

// kill records the range of a live cell from a point on. Later ranges that it reaches become part of it.
func (l *Liveness) kill(c Cell, first int32) {
	life := &l.lives[c]
	end := life.liveUntil
	for life.ranges != 0 && l.ranges[life.ranges].first <= end {
		end = max(end, l.ranges[life.ranges].end)
		life.ranges = l.ranges[life.ranges].next
	}
	l.ranges = append(reuse.Roomy(l.ranges), liveRange{first, end, life.ranges})
	life.ranges, life.liveUntil = int32(len(l.ranges)-1), 0
}

// prune drops from the list the cells that are no longer live.
func (l *Liveness) prune() {
	kept := l.live[:0]
	for _, c := range l.live {
		if l.lives[c].listed = l.lives[c].liveUntil != 0; l.lives[c].listed {
			kept = append(kept, c)
		}
	}
	l.live = kept
}

// settle empties the list. Each of its cells stays live back to its first write, and on to the end of
// every open loop that begins after that.
func (l *Liveness) settle() {
	if len(l.starts) == 0 {
		l.findStarts()
	}
	for _, c := range l.live {
		life := &l.lives[c]
		life.settled = true
		if n := sort.Search(len(l.loops), func(i int) bool { return l.starts[l.open[l.loops[i]].end] >= life.born }); n < len(l.loops) {
			life.liveUntil = max(life.liveUntil, l.open[l.loops[n]].end+1)
		}
	}
	l.settled, l.live = append(l.settled, l.live...), l.live[:0]
}

func (l *Liveness) findStarts() {
	l.starts = reuse.Resized(l.starts, len(l.f.Insts))
	innermost := int32(0) // whose entry holds the start of the loop around it
	for i := range int32(len(l.f.Insts)) {
		switch in := &l.f.Insts[i]; in.Kind {
		case Loop:
			l.starts[i], innermost = innermost, i
		case EndLoop:
			l.starts[i], innermost = innermost, l.starts[innermost]
		default:
			for c := in.Dst.First(); c < in.Dst.End(); c++ {
				l.lives[c].born = cmp.Or(l.lives[c].born, i+1)
			}
		}
	}
}

func (l *Liveness) killAll(first int32, sharedToo bool) {
	for _, c := range l.live {
		if l.lives[c].liveUntil != 0 && (sharedToo || l.f.cells[c].file.isPerLane()) {
			l.kill(c, first)
		}
	}
}

func (l *Liveness) save() {
	for _, c := range l.live {
		if l.f.cells[c].file.isPerLane() {
			l.saved = append(l.saved, c)
		}
	}
}

func (l *Liveness) reviveAll(cells []Cell, end int32) {
	for _, c := range cells {
		l.revive(c, end)
	}
}

// crossMarker turns what is live after the marker at i into what is live before it.
func (l *Liveness) crossMarker(kind Kind, i int32) {
	l.prune()
	if l.work -= len(l.live); l.work < 0 {
		l.settle()
	}
	if kind == EndLoop {
		l.loops = append(l.loops, len(l.open))
	}
	if kind == EndIf || kind == EndLoop {
		after := len(l.saved)
		l.save()
		l.open = append(l.open, openRegion{end: i, after: after, arms: len(l.saved)})
	}
	region := l.open[len(l.open)-1]
	switch kind {
	case EndLoop, Continue:
		l.killAll(i+1, false)
	case Break:
		loop := l.open[l.loops[len(l.loops)-1]]
		l.killAll(i+1, false)
		l.reviveAll(l.saved[loop.after:loop.arms], i+1)
	case Else:
		l.save()
		l.killAll(i+1, false)
		l.reviveAll(l.saved[region.after:region.arms], i+1)
	case If:
		l.reviveAll(l.saved[region.arms:], i+1)
	case Loop:
		l.loops = l.loops[:len(l.loops)-1]
		for _, c := range l.live {
			if life := &l.lives[c]; life.lastWrite < i || life.lastWrite > region.end { // not a parameter
				life.liveUntil = max(life.liveUntil, region.end+1)
			}
		}
	}
	if kind == If || kind == Loop {
		l.open, l.saved = l.open[:len(l.open)-1], l.saved[:region.after]
	}
}

func (l *Liveness) measurePressure() {
	l.change = reuse.Zeroed(l.change, (len(l.f.Insts)+2)*MaxFiles)
	for c := range l.lives {
		l.addChanges(Cell(c), 1)
	}
	var live, most [MaxFiles]int32
	for at := 0; at < len(l.change); at += MaxFiles {
		for file := range live {
			live[file] += l.change[at+file]
			most[file] = max(most[file], live[file])
		}
	}
	for file, n := range most {
		l.Pressure[file] = int(n)
	}
}

// addChanges counts a cell in the pressure, or with a weight of -1 takes it out again.
func (l *Liveness) addChanges(c Cell, weight int32) {
	file := int32(l.f.cells[c].file)
	for r := l.first(c); r.end != 0; r = l.ranges[r.next] {
		l.change[r.first*MaxFiles+file] += weight
		l.change[r.end*MaxFiles+file] -= weight
	}
}

// first returns a cell's first range. The range after its last has an end of 0.
func (l *Liveness) first(c Cell) liveRange { return l.ranges[l.lives[c].ranges] }
