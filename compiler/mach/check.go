package mach

import (
	"fmt"
	"slices"
)

// Check proves an allocation right, spilling included, without the liveness that the allocator
// relied on. It runs the function symbolically, noting whose value each unit and spill slot
// holds, and requires every operand to find its own there on every path.
//
// Per-lane units follow the paths of one invocation. The other files follow the thread, which
// may run any instruction, a jump's successor too, on behalf of other invocations.
func Check(f *Func, usable [MaxFiles]UnitSet) error {
	for _, perLane := range [...]bool{true, false} {
		if err := (&checker{f: f, usable: usable, perLane: perLane}).start(); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) start() error {
	c.heads, c.now = map[int]contents{}, make(contents, MaxFiles*MaxUnits+c.f.SpillSlots)
	for cell, info := range c.f.cells {
		if info.input && c.perLane {
			c.now[info.unit] = Cell(cell)
		}
	}
	return c.run()
}

// contents holds the cell whose value is in each unit, then in each spill slot. It is nil
// where control cannot arrive.
type contents []Cell

// meet keeps what two paths agree on, and reports whether c changed.
func (c *contents) meet(other contents) (changed bool) {
	if *c == nil {
		*c = slices.Clone(other)
		return other != nil
	}
	for i, cell := range other {
		if (*c)[i] != cell && (*c)[i] != 0 {
			(*c)[i], changed = 0, true
		}
	}
	return changed
}

type checker struct {
	f         *Func
	usable    [MaxFiles]UnitSet
	perLane   bool
	unbounded bool // any unit is usable
	now       contents
	open      []checkedRegion
	heads     map[int]contents // at the top of each loop, from every path seen so far
}

type checkedRegion struct {
	start     int
	loop      bool
	waiting   contents // for the other arm, the end of the if, or the end of the loop
	continued contents
}

func (c *checker) run() error {
	for i := 0; i < len(c.f.Insts); i++ {
		in := &c.f.Insts[i]
		if c.now != nil {
			if err := c.step(in); err != nil {
				return fmt.Errorf("register allocation: instruction %d: %w", i, err)
			}
		}
		if in.Kind.IsMarker() {
			i = c.branch(in.Kind, i)
		}
	}
	return nil
}

// branch follows the marker at i, and returns the instruction after which to go on.
func (c *checker) branch(kind Kind, i int) int {
	if kind == If || kind == Loop {
		c.open = append(c.open, checkedRegion{start: i, loop: kind == Loop})
	}
	top := len(c.open) - 1
	for (kind == Break || kind == Continue) && !c.open[top].loop {
		top--
	}
	region := &c.open[top]
	switch kind {
	case If:
		region.waiting.meet(c.now)
	case Else:
		if c.perLane {
			region.waiting, c.now = c.now, region.waiting
		} else {
			c.now.meet(region.waiting)
			region.waiting.meet(c.now)
		}
	case EndIf:
		c.now.meet(region.waiting)
		c.open = c.open[:top]
	case Loop:
		c.now.meet(c.heads[i])
		c.heads[i] = slices.Clone(c.now)
	case Break:
		region.waiting.meet(c.now)
	case Continue:
		region.continued.meet(c.now)
	case EndLoop:
		c.now.meet(region.continued)
		if head := c.heads[region.start]; head != nil && head.meet(c.now) {
			c.now = slices.Clone(head)
			return region.start
		}
		if !c.perLane {
			region.waiting.meet(c.now)
		}
		c.now, c.open = region.waiting, c.open[:top]
	}
	if (kind == Break || kind == Continue) && c.perLane {
		c.now = nil
	}
	return i
}

func (c *checker) step(in *Inst) error {
	if in.Traits&EarlyClobber != 0 {
		if err := c.visit(in.Dst, func(place *Cell, _ Cell) bool { *place = 0; return true }); err != nil {
			return err
		}
	}
	for _, src := range in.Src {
		if err := c.visit(src, func(place *Cell, value Cell) bool { return *place == value }); err != nil {
			return err
		}
	}
	slots := c.now[MaxFiles*MaxUnits:]
	if in.Kind == Spill {
		slots[in.Detail] = c.f.cells[in.Src[0].First()].origin
	}
	return c.visit(in.Dst, func(place *Cell, value Cell) bool {
		if in.Kind == Fill {
			*place = value
			return slots[in.Detail] == value
		}
		for i, held := range c.now {
			if held == value { // a carried cell's previous value
				c.now[i] = 0
			}
		}
		*place = value
		return true
	})
}

// visit checks the placing of a run of cells, and applies a test to the unit of each.
func (c *checker) visit(r Ref, holds func(place *Cell, value Cell) bool) error {
	for cell := r.First(); cell < r.End(); cell++ {
		info := &c.f.cells[cell]
		usable := c.usable[info.file]
		switch {
		case info.file.isPerLane() != c.perLane:
		case info.unit < Unit(info.notBelow) || !c.unbounded && !usable.has(info.unit):
			return fmt.Errorf("%s is outside its file", c.f.RefString(r))
		case info.unit != c.f.Unit(r)+Unit(cell-r.First()):
			return fmt.Errorf("%s is not contiguous", c.f.RefString(r))
		case info.withinLast != 0 && info.unit <= usable.highest()-Unit(info.withinLast):
			return fmt.Errorf("%s is not among the last %d units", c.f.RefString(r), info.withinLast)
		case !holds(&c.now[int(info.file)*MaxUnits+int(info.unit)], info.origin):
			return fmt.Errorf("%s does not hold its value", c.f.RefString(cell.Ref(1)))
		}
	}
	return nil
}
