package mach

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// An Allocator gives each cell a unit. It keeps its memory between functions.
//
// It holds, for every point of the program, the set of units in use there. A cell can have any
// unit that is free at all the points of its life, which takes one pass over them to find; so
// the work is the sum of the pressure over the program, and interference is exact in whatever
// order cells are placed. That allows the hardest to go first:
//
//  1. inputs, whose places are given;
//  2. tuples that are confined to the end of the file, then the other tuples;
//  3. lone cells, in the order of their definitions, as in a scan of the dominator tree.
//
// Cells joined by copies form a web. When one is placed, the rest follow it into the same
// unit wherever that is free, and the copies vanish. A life is never split here: when a cell
// finds no unit, the caller lowers the pressure and tries again.
type Allocator struct {
	// Lowest packs the cells at the start of each file, for hardware that runs more threads the
	// fewer registers they use.
	Lowest bool

	f      *Func
	live   *Liveness
	files  [MaxFiles]fileState
	webs   []webLink
	rotate bool
}

type fileState struct {
	usable UnitSet
	busy   []UnitSet // by point
	next   Unit      // where the search for a free unit starts
}

type webLink struct {
	leader Cell // a step towards the web's first cell
	next   Cell // the web's next cell
	unit   Unit // of the leader: where the web was last placed
}

// webLookahead bounds how many cells of a web are considered at once.
const webLookahead = 32

// Allocate places the cells of a function among the usable units of each file, and reports
// whether they all fit.
func (a *Allocator) Allocate(f *Func, live *Liveness, usable [MaxFiles]UnitSet) bool {
	a.f, a.live = f, live
	for file := range a.files {
		if live.Pressure[file] > usable[file].Count() {
			return false
		}
		a.files[file].usable = usable[file]
	}
	return !a.Lowest && a.try(true) || a.try(false)
}

// try places every cell. Taking units in rotation makes faster code, since a register that a
// message has yet to read makes its next writer wait; packing them at the end of the file leaves
// more room for long lives.
func (a *Allocator) try(rotate bool) bool {
	f := a.f
	a.rotate = rotate
	for file := range a.files {
		if state := &a.files[file]; a.live.Pressure[file] > 0 {
			state.busy, state.next = reuse.Zeroed(state.busy, len(f.Insts)+2), 0
		}
	}
	a.findWebs()
	for c := range f.cells {
		if !f.cells[c].input {
			f.cells[c].unit = Unplaced
		}
	}
	for c := Cell(1); int(c) < len(f.cells); c++ {
		if f.cells[c].input {
			a.occupy(c, f.cells[c].unit)
		}
	}
	for c := Cell(1); int(c) < len(f.cells); c++ {
		if f.cells[c].withinLast != 0 && !a.place(c) {
			return false
		}
	}
	for _, tuples := range [...]bool{true, false} {
		for i := range f.Insts {
			if dst := f.Insts[i].Dst.First(); dst != 0 && f.cells[dst].size > 1 == tuples && !a.place(dst) {
				return false
			}
		}
	}
	return true
}

func (a *Allocator) findWebs() {
	a.webs = reuse.Resized(a.webs, len(a.f.cells))
	for c := range a.webs {
		a.webs[c] = webLink{leader: Cell(c), unit: Unplaced}
	}
	for i := range a.f.Insts {
		if in := &a.f.Insts[i]; in.Traits&lastUse != 0 {
			x, y := a.leader(in.Dst.First()), a.leader(in.Src[0].First())
			a.webs[max(x, y)].leader = min(x, y)
		}
	}
	for c := Cell(len(a.webs) - 1); c > 0; c-- {
		if leader := a.leader(c); leader != c {
			a.webs[c].next, a.webs[leader].next = a.webs[leader].next, c
		}
	}
}

func (a *Allocator) leader(c Cell) Cell {
	for a.webs[c].leader != c {
		a.webs[c].leader = a.webs[a.webs[c].leader].leader
		c = a.webs[c].leader
	}
	return c
}

// place finds units for the tuple that holds a cell, if it has none yet.
func (a *Allocator) place(member Cell) bool {
	info := &a.f.cells[member]
	if info.unit != Unplaced {
		return true
	}
	file := &a.files[info.file]
	first, size := member-Cell(info.offset), Cell(info.size)

	// All three sets hold units for the first cell: where the tuple can go, where its webs
	// could come along, and where they are already.
	possible, roomy, wanted := file.usable, file.usable, UnitSet{}
	confined := false
	for i := range size {
		c := first + i
		free := a.free(c)
		if n := Unit(a.f.cells[c].withinLast); n != 0 {
			free, confined = free.without(unitsBelow(file.usable.highest()+1-n)), true
		}
		possible = possible.intersect(free.shiftDown(uint(i)))
		if web := &a.webs[c]; web.leader != c || web.next != 0 {
			roomy = roomy.intersect(a.freeForWeb(c).shiftDown(uint(i)))
			if unit := a.webs[a.leader(c)].unit; unit != Unplaced {
				wanted = wanted.Union(oneUnit(unit).shiftDown(uint(i)))
			}
		}
	}
	if possible.empty() {
		return false
	}
	best := possible.intersect(wanted).orElse(possible.intersect(roomy)).orElse(possible)
	unit := best.highest()
	if a.Lowest && !confined {
		unit = best.lowest()
	} else if a.rotate && !confined {
		if size > 1 { // Tuples come first, and strewn over the whole file they would leave no unit free for long.
			best = best.without(unitsBelow(file.usable.highest() - Unit(file.usable.Count()/2))).orElse(oneUnit(unit))
		}
		unit = best.without(unitsBelow(file.next)).orElse(best).lowest()
		file.next = unit + Unit(size)
	}
	for i := range size {
		a.occupy(first+i, unit+Unit(i))
	}
	for i := range size {
		a.follow(first + i)
	}
	return true
}

// free returns the units that are free throughout a cell's life.
func (a *Allocator) free(c Cell) UnitSet {
	file := &a.files[a.f.cells[c].file]
	var taken UnitSet
	for r := a.live.first(c); r.end != 0; r = a.live.ranges[r.next] {
		for _, busy := range file.busy[r.first:r.end] {
			taken = taken.Union(busy)
		}
	}
	taken.low |= 1<<a.f.cells[c].notBelow - 1
	return file.usable.without(taken)
}

func (a *Allocator) occupy(c Cell, unit Unit) {
	a.f.cells[c].unit, a.webs[a.leader(c)].unit = unit, unit
	busy, set := a.files[a.f.cells[c].file].busy, oneUnit(unit)
	for r := a.live.first(c); r.end != 0; r = a.live.ranges[r.next] {
		points := busy[r.first:r.end]
		for i := range points {
			points[i] = points[i].Union(set)
		}
	}
}

// followers yields some of the cells of c's web that are free to join it, and unlinks those that are not.
func (a *Allocator) followers(c Cell, yield func(Cell)) {
	previous := a.leader(c)
	if previous != c && a.canFollow(previous) {
		yield(previous)
	}
	for n := 0; n < webLookahead && a.webs[previous].next != 0; {
		next := a.webs[previous].next
		if !a.canFollow(next) {
			a.webs[previous].next = a.webs[next].next
			continue
		}
		if next != c {
			yield(next)
		}
		previous = next
		n++
	}
}

func (a *Allocator) canFollow(c Cell) bool {
	info := &a.f.cells[c]
	return info.unit == Unplaced && info.size == 1 && info.withinLast == 0
}

func (a *Allocator) freeForWeb(c Cell) UnitSet {
	free := a.files[a.f.cells[c].file].usable
	a.followers(c, func(other Cell) { free = free.intersect(a.free(other)) })
	return free
}

// follow brings the rest of a cell's web into its unit, as far as they fit.
func (a *Allocator) follow(c Cell) {
	unit := a.f.cells[c].unit
	a.followers(c, func(other Cell) {
		if a.free(other).has(unit) {
			a.occupy(other, unit)
		}
	})
}
