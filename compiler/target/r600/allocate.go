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
	busy [4][]regSet
	// clauses has, by instruction, the number of its ALU clause, or 0.
	clauses []int32
	regs    int // how many are used
}

type regSet struct{ low, high uint64 }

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
		a.busy[channel] = reuse.Zeroed(a.busy[channel], len(c.Insts)+2)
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
		busy := a.busy[a.ties.channelOf(web)]
		for cell := web; cell != 0; cell = cells[cell].nextInWeb {
			for first, end := range a.live.Ranges(cell) {
				local = local && a.clauses[first-1] != 0 && a.clauses[first-1] == a.clauses[end-1]
				for _, set := range busy[first:end] {
					taken.low, taken.high = taken.low|set.low, taken.high|set.high
				}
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
				points := a.busy[channel][first:end]
				for i := range points {
					points[i].low, points[i].high = points[i].low|set.low, points[i].high|set.high
				}
			}
		}
	}
}
