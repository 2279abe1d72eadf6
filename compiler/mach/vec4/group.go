package vec4

import "slices"

// A group is cells that will have different lanes of one register.
type group struct {
	cells  [Lanes]Cell
	size   uint8
	fixed  uint8 // a bit for each lane that one of the cells must have
	reg    int8
	closed bool
}

func (g *group) members() []Cell { return g.cells[:g.size] }

// A change records a group as it was before a trial, and the cell whose lane the trial fixed, if any.
type change struct {
	index, pinned Cell
	was           group
}

func (f *Func) groupOf(c Cell) *group { return &f.groups[f.cells[c].group] }

// Together reports whether two cells are in one group.
func (f *Func) Together(a, b Cell) bool { return f.cells[a].group == f.cells[b].group }

// Fix gives a new cell its register and its lane, of which the register may be [Anywhere].
func (f *Func) Fix(c Cell, reg, lane int) {
	f.groups[c].reg, f.groups[c].fixed, f.cells[c].lane = int8(reg), 1<<lane, int8(lane)
}

// Close keeps a cell's group from growing, and from being an output: its register is needed for something else.
func (f *Func) Close(c Cell) { f.groupOf(c).closed = true }

// Join puts two cells in one group, and reports whether it could.
func (f *Func) Join(a, b Cell) bool {
	f.undo = f.undo[:0]
	return f.join(a, b)
}

func (f *Func) join(a, b Cell) bool {
	i, j := f.cells[a].group, f.cells[b].group
	to, from := &f.groups[i], &f.groups[j]
	if i == j {
		return true
	}
	if to.size+from.size > Lanes || to.fixed&from.fixed != 0 || to.closed || from.closed ||
		to.reg != Anywhere && from.reg != Anywhere && to.reg != from.reg {
		return false
	}
	f.undo = append(f.undo, change{index: i, was: *to}, change{index: j, was: *from})
	for _, c := range from.members() {
		to.cells[to.size], f.cells[c].group = c, i
		to.size++
	}
	to.fixed, to.reg, from.size = to.fixed|from.fixed, max(to.reg, from.reg), 0
	return true
}

// pin fixes a cell's lane, and reports whether it could.
func (f *Func) pin(c Cell, lane int) bool {
	info, g := &f.cells[c], f.groupOf(c)
	if g.closed || info.lane != Anywhere || g.fixed>>lane&1 != 0 {
		return !g.closed && int(info.lane) == lane
	}
	f.undo = append(f.undo, change{info.group, c, *g})
	info.lane, g.fixed = int8(lane), g.fixed|1<<lane
	return true
}

// rollBack undoes the joins and pins since the log had some length.
func (f *Func) rollBack(length int) {
	for _, u := range slices.Backward(f.undo[length:]) {
		f.groups[u.index] = u.was
		for _, c := range u.was.members() {
			f.cells[c].group = u.index
		}
		f.cells[u.pinned].lane = Anywhere
	}
	f.undo = f.undo[:length]
}

// leave takes a dead cell out of its group.
func (f *Func) leave(c Cell) {
	g := f.groupOf(c)
	g.size = uint8(len(slices.DeleteFunc(g.members(), func(member Cell) bool { return member == c })))
	if lane := f.cells[c].lane; lane != Anywhere {
		g.fixed &^= 1 << lane
	}
}

// Gather returns operands that can be one source, by grouping the given ones or copies of them.
// With inPlace they are all cells, and each is in the lane of its index, as an output's must be.
func (f *Func) Gather(lanes [Lanes]Operand, inPlace bool) [Lanes]Operand {
	if !inPlace && !slices.ContainsFunc(lanes[:], Operand.IsCell) {
		return lanes
	}
	// Each cell's group is tried as the one that stays. Failing all, every lane is copied.
	f.undo = f.undo[:0]
	best, fewest, copied := -1, Lanes+1, uint8(1<<Lanes-1)
	for i, o := range lanes {
		if !o.IsCell() {
			continue
		}
		if left, ok := f.gatherAround(&lanes, i, inPlace); ok && left == 0 {
			return lanes
		} else if n := f.countCopies(&lanes, left); ok && n < fewest {
			best, fewest = i, n
		}
		f.rollBack(0)
	}
	var anchor Cell
	if best >= 0 {
		anchor = Cell(lanes[best])
		copied, _ = f.gatherAround(&lanes, best, inPlace)
	}
	for i, o := range lanes {
		if o == 0 || copied>>i&1 == 0 {
			continue
		}
		c := f.NewCell()
		if inPlace {
			f.Fix(c, Anywhere, i)
		}
		if anchor == 0 {
			anchor = c
		}
		f.join(anchor, c)
		f.Copy(c, o)
		lanes[i] = Operand(c)
	}
	return lanes
}

// gatherAround brings what it can into the group of one lane. It returns a bit for each lane
// that is left, and whether the group has room for copies of those.
func (f *Func) gatherAround(lanes *[Lanes]Operand, first int, inPlace bool) (left uint8, ok bool) {
	anchor := Cell(lanes[first])
	if inPlace && !f.pin(anchor, first) {
		return 0, false
	}
	count := uint8(0)
	for i, o := range lanes {
		if before := len(f.undo); o != 0 && (!o.IsCell() || !f.join(anchor, Cell(o)) || inPlace && !f.pin(Cell(o), i)) {
			f.rollBack(before)
			left, count = left|1<<i, count+1
		}
	}
	g := f.groupOf(anchor)
	return left, left == 0 || !g.closed && g.size+count <= Lanes && (!inPlace || g.fixed&left == 0)
}

// countCopies returns how many instructions would copy some of the lanes.
func (f *Func) countCopies(lanes *[Lanes]Operand, mask uint8) int {
	var buffer [Lanes]Cell
	sources := buffer[:0]
	for i, o := range lanes {
		var from Cell // all constants come at once
		if o.IsCell() {
			from = f.cells[o].group
		}
		if mask>>i&1 != 0 && !slices.Contains(sources, from) {
			sources = append(sources, from)
		}
	}
	return len(sources)
}
