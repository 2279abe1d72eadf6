package r600

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// An allocator numbers the registers, once every web has its channel. It keeps its memory between functions.
//
// Like [mach.Allocator] it holds the registers that are busy at each point, here for each channel, and
// places the hardest first: inputs, then quads of several webs, then the rest. A value that stays within
// an ALU clause takes a clause temporary, which does not count against the waves that a core can run.
type allocator struct {
	*code
	ties *ties
	live *mach.Liveness
	busy [4]timeline
	// clauses has, by instruction, the number of its ALU clause, or 0.
	clauses []int32
	regs    int // how many are used
}

type regSet struct{ low, high uint64 }

func (s *regSet) add(t regSet) { s.low, s.high = s.low|t.low, s.high|t.high }

// A timeline holds the busy registers of a channel. A life that covers a whole stretch of points is
// noted once for the stretch, so long lives are cheap.
type timeline struct {
	points    []regSet
	stretches []struct{ throughout, somewhere regSet }
}

const stretchPoints = 32

func (l *timeline) reset(points int) {
	l.points, l.stretches = reuse.Zeroed(l.points, points), reuse.Zeroed(l.stretches, points/stretchPoints+1)
}

// busy returns the registers that are busy anywhere in a span.
func (l *timeline) busy(first, end int32) (taken regSet) {
	for first < end {
		stretch, next := &l.stretches[first/stretchPoints], min((first/stretchPoints+1)*stretchPoints, end)
		if taken.add(stretch.throughout); next-first == stretchPoints {
			taken.add(stretch.somewhere)
			first = next
		}
		for ; first < next; first++ {
			taken.add(l.points[first])
		}
	}
	return taken
}

func (l *timeline) occupy(first, end int32, set regSet) {
	for first < end {
		stretch, next := &l.stretches[first/stretchPoints], min((first/stretchPoints+1)*stretchPoints, end)
		if stretch.somewhere.add(set); next-first == stretchPoints {
			stretch.throughout.add(set)
			first = next
		}
		for ; first < next; first++ {
			l.points[first].add(set)
		}
	}
}

// sink takes what instructions that always write have no use for.
const sink = isa.NumRegs - 1

// The high words of the sets of ordinary registers, and of temporaries.
const (
	ordinary    = 1<<(isa.FirstTemp-64) - 1
	temporaries = (1<<(sink-64) - 1) &^ ordinary
)

func (a *allocator) run(c *code, t *ties, live *mach.Liveness) bool {
	if live.Pressure[mach.PerLane] > 4*sink {
		return false
	}
	a.code, a.ties, a.live, a.regs = c, t, live, 0
	for channel := range a.busy {
		a.busy[channel].reset(len(c.Insts) + 2)
	}
	a.numberClauses()
	for quad := range t.cells {
		if tie := &t.cells[quad]; tie.register != 0 && tie.web == mach.Cell(quad) && tie.quad == mach.Cell(quad) {
			a.occupy(mach.Cell(quad), int(tie.register-1))
		}
	}
	for _, several := range [...]bool{true, false} {
		for i := range c.Insts {
			quad := t.cells[t.webOf(c.Insts[i].Dst)].quad
			if tie := &t.cells[quad]; quad != 0 && tie.register == 0 && tie.size > 1 == several && !a.place(quad) {
				return false
			}
		}
	}
	return true
}

func (a *allocator) numberClauses() {
	a.clauses = reuse.Zeroed(a.clauses, len(a.Insts)+2)
	var clause int32
	for i := range a.Insts {
		if d := &a.details[a.Insts[i].Detail]; d.role == inALU {
			if d.opensClause {
				clause++
			}
			a.clauses[i] = clause
		}
	}
}

func (a *allocator) place(quad mach.Cell) bool {
	var taken regSet
	cells := a.ties.cells
	local := cells[quad].size == 1 && !cells[quad].rewritten
	for web := quad; web != 0; web = cells[web].nextInQuad {
		line := &a.busy[a.ties.channelOf(web)]
		for cell := web; cell != 0; cell = cells[cell].nextInWeb {
			for first, end := range a.live.Ranges(cell) {
				local = local && a.clauses[first-1] != 0 && a.clauses[first-1] == a.clauses[end-1]
				taken.add(line.busy(first, end))
			}
		}
	}
	switch {
	case local && temporaries&^taken.high != 0:
		a.occupy(quad, 64+bits.TrailingZeros64(temporaries&^taken.high))
	case ^taken.low != 0:
		a.occupy(quad, bits.TrailingZeros64(^taken.low))
	case ordinary&^taken.high != 0:
		a.occupy(quad, 64+bits.TrailingZeros64(^taken.high))
	default:
		return false
	}
	return true
}

func (a *allocator) occupy(quad mach.Cell, reg int) {
	cells, set := a.ties.cells, regSet{1 << uint(reg), 1 << uint(reg-64)}
	if cells[quad].register = uint8(reg + 1); reg < isa.FirstTemp {
		a.regs = max(a.regs, reg+1)
	}
	for web := quad; web != 0; web = cells[web].nextInQuad {
		channel := a.ties.channelOf(web)
		for cell := web; cell != 0; cell = cells[cell].nextInWeb {
			a.Place(cell, mach.Unit(4*reg+int(channel)))
			for first, end := range a.live.Ranges(cell) {
				a.busy[channel].occupy(first, end, set)
			}
		}
	}
}
