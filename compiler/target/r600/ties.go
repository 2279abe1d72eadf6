package r600

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// ties says which cells go together. It keeps its memory between functions.
//
// The cells of a web are linked by copies and never live at once, so they take one channel of one
// register. Up to four webs make a quad, which shares a register. Each is named by one of its cells.
// A wish that cannot be met costs a move.
type ties struct {
	*code
	cells []tie
	lives []span // see coalesce
	moves []move
	apart bool
}

type tie struct {
	web, nextInWeb mach.Cell

	// Of a web.
	quad, nextInQuad mach.Cell
	channel          uint8 // a bit for it, once it is known
	rewritten        bool  // it is written more than once

	// Of a quad.
	size     uint8
	channels uint8 // those that its webs have
	register uint8 // one more than its number, once that is known

	life struct{ first, end int32 } // of a web, in lives
}

// start makes each cell a web and a quad of its own, but for the inputs that share a register.
func (t *ties) start(c *code) {
	t.code, t.cells = c, slices.Grow(t.cells[:0], c.NumCells()+c.NumCells()/2)
	var inputs [isa.NumRegs]mach.Cell
	for cell := range mach.Cell(c.NumCells()) {
		if t.add(); c.IsInput(cell.Ref(1)) {
			unit := c.Unit(cell.Ref(1))
			t.fix(cell, 1<<(unit%4))
			if t.cells[cell].register = uint8(unit/4) + 1; inputs[unit/4] == 0 {
				inputs[unit/4] = cell
			}
			t.join(inputs[unit/4], cell)
		}
	}
	for i := range c.Insts {
		in := &c.Insts[i]
		if dst := in.Dst.First(); in.Traits&mach.Pinned != 0 {
			t.cells[dst].rewritten = true
		} else if pin := c.details[in.Detail].pin; pin != 0 && dst != 0 {
			t.fix(dst, 1<<(pin-1))
		}
	}
}

func (t *ties) add() {
	cell := mach.Cell(len(t.cells))
	added := reuse.Push(&t.cells)
	added.web, added.quad, added.size = cell, cell, 1
}

func (t *ties) fresh() mach.Cell {
	t.add()
	return t.NewTuple(mach.PerLane, 1).First()
}

func (t *ties) webOf(r mach.Ref) mach.Cell { return t.cells[r.First()].web }

func (t *ties) quadOf(web mach.Cell) *tie { return &t.cells[t.cells[web].quad] }

// allowed returns the channels that a web can have.
func (t *ties) allowed(web mach.Cell) uint8 {
	if channel := t.cells[web].channel; channel != 0 {
		return channel
	}
	return isa.VectorSlots &^ t.quadOf(web).channels
}

func (t *ties) fix(web mach.Cell, channel uint8) {
	t.cells[web].channel = channel
	t.quadOf(web).channels |= channel
}

func (t *ties) channelOf(web mach.Cell) uint8 {
	return uint8(bits.TrailingZeros8(t.cells[web].channel))
}

// join merges the quads of two webs.
func (t *ties) join(a, b mach.Cell) {
	if a, b = t.cells[a].quad, t.cells[b].quad; a == b {
		return
	}
	to, from := &t.cells[a], &t.cells[b]
	to.size, to.channels, to.register = to.size+from.size, to.channels|from.channels, max(to.register, from.register)
	last := from
	for last.quad = a; last.nextInQuad != 0; last.quad = a {
		last = &t.cells[last.nextInQuad]
	}
	last.nextInQuad, to.nextInQuad = to.nextInQuad, b
}

// A move is a copy that was added for a wish.
type move struct{ to, from mach.Cell }

// gather meets the wishes of each operation, and turns the copies that are left into moves. Apart, it
// gives each wish new cells: a long life in a quad is hard to place when registers are short.
func (t *ties) gather(apart bool) {
	t.apart = apart
	old := t.relist()
	for i := 0; i < len(old); {
		end := t.operationEnd(old, i)
		operation := old[i:end]
		switch in := &old[i]; {
		case in.Kind == mach.Copy && t.webOf(in.Dst) != t.webOf(in.Src[0]):
			t.move(cellAt(in.Dst), cellAt(in.Src[0]))
			t.last().Traits = in.Traits
		case t.details[in.Detail].role <= inALU && end == i+1:
			t.Insts = append(t.Insts, *in)
		default:
			t.gatherOperation(operation)
		}
		i = end
	}
}

func (t *ties) gatherOperation(operation []mach.Inst) {
	t.moves = t.moves[:0]
	var results [4]mach.Ref
	for i := range operation {
		switch in, d := &operation[i], &t.details[operation[i].Detail]; d.role {
		case inALU:
			t.keepParity(in, d)
		case fetchResult:
			results[d.extra] = in.Dst
		default:
			t.together(&in.Src, d.role == controlIndex || d.role == inControl && !t.controls[d.extra].Op.IsExport())
		}
	}
	for _, m := range t.moves {
		t.move(cellAt(m.to.Ref(1)), cellAt(m.from.Ref(1)))
	}
	t.moves = t.moves[:0]
	t.together(&results, false)
	for _, in := range operation {
		if d := &t.details[in.Detail]; d.role == fetchResult {
			in.Dst = results[d.extra]
		}
		t.Insts = append(t.Insts, in)
	}
	for _, m := range t.moves {
		t.move(cellAt(m.from.Ref(1)), cellAt(m.to.Ref(1)))
	}
}

func (t *ties) keepParity(in *mach.Inst, d *detail) {
	wanted := [...]uint8{even: 0b0101, odd: 0b1010}[d.parity]
	for i, src := range in.Src {
		if src == 0 || wanted == 0 {
			continue
		}
		web := t.webOf(src)
		if t.allowed(web)&wanted == 0 {
			j := slices.IndexFunc(t.moves, func(m move) bool { return m.from == src.First() && t.cells[m.to].channel&wanted != 0 })
			if j < 0 {
				j, t.moves = len(t.moves), append(t.moves, move{t.fresh(), src.First()})
			}
			web = t.moves[j].to
			in.Src[i], d.src[i].value = web.Ref(1), uint32(web)
		}
		possible := t.allowed(web) & wanted
		t.fix(web, possible&-possible)
	}
}

// together puts cells in one register, and if they must be aligned each in the channel of its place.
// It replaces as few as it can with new cells, which it notes as moves.
func (t *ties) together(cells *[4]mach.Ref, aligned bool) {
	const all = 0b1111
	best := uint8(all)
	alone := slices.Max(cells[:]) == cells[0]+cells[1]+cells[2]+cells[3]
	for first := 0; first < len(cells) && best != 0 && (alone || !t.apart); first++ {
		if cells[first] == 0 {
			continue
		}
		if copied, ok := t.plan(cells, aligned, first); ok && bits.OnesCount8(copied) < bits.OnesCount8(best) {
			best = copied
		}
	}
	var anchor mach.Cell
	for i, cell := range cells {
		if cell == 0 {
			continue
		}
		if best>>i&1 != 0 {
			cells[i] = t.fresh().Ref(1)
			t.moves = append(t.moves, move{cells[i].First(), cell.First()})
		}
		web := t.webOf(cells[i])
		if aligned {
			t.fix(web, 1<<i)
		}
		if anchor == 0 {
			anchor = web
		}
		t.join(anchor, web)
	}
}

// plan returns which cells must be replaced, if the others join the quad of the first in turn.
func (t *ties) plan(cells *[4]mach.Ref, aligned bool, first int) (copied uint8, ok bool) {
	var quad tie
	var webs, quads [4]mach.Cell // that were taken in
	for n := range cells {
		i := (first + n) % len(cells)
		if cells[i] == 0 {
			continue
		}
		web, with, fits := t.webOf(cells[i]), quad, true
		if own := t.quadOf(web); !slices.Contains(quads[:], t.cells[web].quad) {
			fits = own.channels&quad.channels == 0 && min(own.register, quad.register) == 0 && own.size+quad.size <= 4
			with.size, with.channels, with.register = own.size+quad.size, own.channels|quad.channels, max(own.register, quad.register)
		}
		var place uint8
		if aligned {
			place = 1 << i
			channel := t.cells[web].channel
			fits = fits && (channel == place || channel == 0 && with.channels&place == 0 && !slices.Contains(webs[:], web))
		}
		switch {
		case fits:
			quad, webs[i], quads[i] = with, web, t.cells[web].quad
		case quad.size == 4 || quad.channels&place != 0:
			return 0, false
		default:
			quad.size, copied = quad.size+1, copied|1<<i
		}
		quad.channels |= place
	}
	return copied, true
}
