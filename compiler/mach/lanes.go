package mach

import "iter"

// What follows lends liveness and the checker to package vec4, which places cells itself.

// Ranges yields the runs of points at which a cell is live: the first, and the one after the last.
func (l *Liveness) Ranges(c Cell) iter.Seq2[int32, int32] {
	return func(yield func(first, end int32) bool) {
		for r := l.first(c); r.end != 0 && yield(r.first, r.end); {
			r = l.ranges[r.next]
		}
	}
}

// Place gives a cell its unit.
func (f *Func) Place(c Cell, unit Unit) { f.cells[c].unit = unit }

// CheckLanes is [Check] for a function that has only per-lane cells. Their units may run on
// through the room of all the files.
func CheckLanes(f *Func) error { return (&checker{f: f, perLane: true, unbounded: true}).start() }

// ForgetOrigins makes each cell that stands in for a spilled one a value of its own, for a target
// that has turned the spills and fills into its own instructions.
func (f *Func) ForgetOrigins() {
	for c := range f.cells {
		f.cells[c].origin = Cell(c)
	}
}
