package mach

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// Liveness says where each cell holds a value that is still needed. It keeps its memory between functions.
//
// A point is the gap before an instruction: a cell written by instruction i and last read by
// instruction j is live at the points i+1 to j. Per-lane cells are dead on the paths that do not
// need them, so their lives have holes.
//
// Structured control flow needs no iteration to a fixed point. One backward walk finds the
// ranges, and at the head of a loop stretches whatever is live there over the whole loop
// (Wimmer and Franz, "Linear Scan Register Allocation on SSA Form", 2010).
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
}

// A liveRange is the points from first up to, but not including, end.
type liveRange struct {
	first, end int32
	next       int32 // the cell's next range in program order
}

type life struct {
	ranges    int32 // the first
	liveUntil int32 // the end of the range being extended, or 0
	lastWrite int32
	listed    bool // in Liveness.live
}

type openRegion struct {
	loop        bool
	end         int32
	after, arms int // Liveness.saved[after:arms] is live after the region; the rest, into its second arm
}

// Compute analyses a function.
func (l *Liveness) Compute(f *Func) {
	l.f, l.lives = f, reuse.Zeroed(l.lives, len(f.cells))
	l.ranges, l.live = append(l.ranges[:0], liveRange{}), l.live[:0]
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
	l.killAll(0, true)
	l.measurePressure()
}

func (l *Liveness) write(c Cell, in *Inst, i, nextMarker int32) {
	life := &l.lives[c]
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
	l.ranges = append(l.ranges, liveRange{first, end, life.ranges})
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
	if kind == EndIf || kind == EndLoop {
		after := len(l.saved)
		l.save()
		l.open = append(l.open, openRegion{loop: kind == EndLoop, end: i, after: after, arms: len(l.saved)})
	}
	top := len(l.open) - 1
	region := l.open[top]
	switch kind {
	case EndLoop, Continue:
		l.killAll(i+1, false)
	case Break:
		for !l.open[top].loop {
			top--
		}
		l.killAll(i+1, false)
		l.reviveAll(l.saved[l.open[top].after:l.open[top].arms], i+1)
	case Else:
		l.save()
		l.killAll(i+1, false)
		l.reviveAll(l.saved[region.after:region.arms], i+1)
	case If:
		l.reviveAll(l.saved[region.arms:], i+1)
	case Loop:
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
