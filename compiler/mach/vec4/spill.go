package vec4

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// A Spiller moves cells to memory when they do not fit. It keeps its memory between functions.
//
// A slot is one register's worth of memory. The results of one instruction share a slot, in which each
// has the lane of its index; a carried cell has the first lane of a slot of its own. A [mach.Spill]
// stores the register of Src[0] in the slot Op, straight after it is computed. A [mach.Fill] loads the
// lanes for which it has a Dst, straight before each instruction that reads them. Loading at every
// use suits these GPUs, whose arithmetic can often take an operand from memory.
//
// Choosing and rewriting are apart, so that a target can choose on code that it has scheduled, and
// rewrite the code that it schedules from.
type Spiller struct {
	excess     []int32 // by point: how many lanes are too many
	uses       []float32
	candidates []candidate
	victims    []Cell
	unplaced   Allocator

	f      *Func
	homes  []home // by cell
	filled []filledCell
	spans  Spans
	taken  []takenSlot
}

type candidate struct {
	cell Cell
	gain float32
}

// A home is where a cell is kept in memory.
type home struct {
	slot    int32 // counts from 1
	lane    uint8
	spilled bool
}

type takenSlot struct{ slot, until int32 }

type filledCell struct{ old, fresh Cell }

// CanSpill reports whether a cell could live in memory.
func (f *Func) CanSpill(c Cell) bool {
	g := f.groupOf(c)
	return c != 0 && !f.cells[c].fleeting && !g.closed && g.reg == Anywhere &&
		!slices.ContainsFunc(f.Outputs, func(o Cell) bool { return f.Together(o, c) })
}

// Choose returns cells that should make room, after an allocator has failed to fit some registers.
// It takes those that are live for longest at the fewest uses, where they overlap a shortage.
func (s *Spiller) Choose(a *Allocator, registers int, canSpill func(Cell) bool) []Cell {
	s.measure(a, registers)
	s.candidates, s.victims = s.candidates[:0], s.victims[:0]
	for c := range Cell(len(a.f.cells)) {
		length := int32(0)
		for first, end := range a.live.Ranges(c) {
			first, end = a.pointsOf(first, end)
			length += end - first
		}
		if length > 1 && canSpill(c) {
			s.candidates = append(s.candidates, candidate{c, float32(length) / s.uses[c]})
		}
	}
	slices.SortFunc(s.candidates, func(x, y candidate) int { return cmp.Or(cmp.Compare(y.gain, x.gain), cmp.Compare(x.cell, y.cell)) })
	for _, c := range s.candidates {
		if s.uses[c.cell] == 0 || !s.relieves(a, c.cell) {
			continue
		}
		for _, member := range a.f.groupOf(c.cell).members() {
			if !canSpill(member) {
				continue
			}
			s.victims, s.uses[member] = append(s.victims, member), 0
			for first, end := range a.live.Ranges(member) {
				for p, end := a.pointsOf(first, end); p < end; p++ {
					s.excess[p]--
				}
			}
		}
	}
	return s.victims
}

// Relieve chooses for a target that allocates by itself: the cells without which a function would
// need no more lanes at once than some registers have.
func (s *Spiller) Relieve(f *Func, registers int) []Cell {
	s.unplaced.begin(f)
	return s.Choose(&s.unplaced, registers, f.CanSpill)
}

// measure finds the shortage at each point, and weighs the uses of each cell by their loops.
func (s *Spiller) measure(a *Allocator, registers int) {
	s.excess, s.uses = reuse.Zeroed(s.excess, len(a.busy)+1), reuse.Zeroed(s.uses, len(a.f.cells))
	for c := range Cell(len(a.f.cells)) {
		for first, end := range a.live.Ranges(c) {
			if first, end = a.pointsOf(first, end); !a.f.groupOf(c).closed {
				s.excess[first]++
				s.excess[end]--
			}
		}
	}
	live := int32(0)
	for p, busy := range a.busy {
		outside := 0
		for _, taken := range busy {
			outside += bits.OnesCount64(taken >> registers)
		}
		live += s.excess[p]
		s.excess[p] = max(int32(outside), live-int32(Lanes*registers))
	}
	const perLoop = 4
	depth := 0
	for i := range a.f.Insts {
		in := &a.f.Insts[i]
		switch in.Kind {
		case mach.Loop:
			depth++
		case mach.EndLoop:
			depth--
		}
		weight := float32(1 + perLoop*depth)
		for _, c := range in.Dst {
			s.uses[c] += weight
		}
		for c := range in.Reads() {
			s.uses[c] += weight
		}
	}
}

// relieves reports whether a cell is live at a shortage.
func (s *Spiller) relieves(a *Allocator, c Cell) bool {
	for first, end := range a.live.Ranges(c) {
		if first, end = a.pointsOf(first, end); slices.ContainsFunc(s.excess[first:end], func(n int32) bool { return n > 0 }) {
			return true
		}
	}
	return false
}

// Spill moves some cells to memory, and the rest of their groups with them. The function must not have been allocated.
func (s *Spiller) Spill(f *Func, victims []Cell) {
	s.f, s.homes = f, reuse.Zeroed(s.homes, len(f.cells))
	for _, c := range victims {
		for _, member := range f.groupOf(c).members() {
			s.homes[member].spilled = true
		}
	}
	s.spans.Compute(f)
	s.taken, f.Insts, f.spare = s.taken[:0], f.spare[:0], f.Insts
	for i := range f.spare {
		in := &f.spare[i]
		if s.fill(in); in.Traits&Carries != 0 {
			s.spillCarried(in)
		} else {
			s.spillResults(in)
		}
	}
}

// takeSlot returns a slot that is free throughout the span of some cell, counting from 1.
func (s *Spiller) takeSlot(span Span) int32 {
	i := slices.IndexFunc(s.taken, func(t takenSlot) bool { return t.until < span.First })
	if i < 0 {
		s.f.Slots++
		i, s.taken = len(s.taken), append(s.taken, takenSlot{slot: int32(s.f.Slots)})
	}
	s.taken[i].until = span.Last
	return s.taken[i].slot
}

// fleetingCell returns a cell whose life is too short to spill.
func (f *Func) fleetingCell(lane int8) Cell {
	c := f.NewCell()
	if f.cells[c].fleeting = true; lane != Anywhere {
		f.Fix(c, Anywhere, int(lane))
	}
	return c
}

// fill loads the spilled cells that an instruction reads, into new groups that are like their old ones.
func (s *Spiller) fill(in *Inst) {
	s.filled = s.filled[:0]
	first := len(s.f.Insts)
	for i := range in.Src {
		for lane, o := range in.Src[i].Lanes {
			if o.IsCell() && s.homes[o].spilled {
				in.Src[i].Lanes[lane] = Operand(s.fillCell(Cell(o), first))
			}
		}
	}
}

func (s *Spiller) fillCell(c Cell, firstFill int) Cell {
	f, at := s.f, s.homes[c]
	if i := slices.IndexFunc(s.filled, func(done filledCell) bool { return done.old == c }); i >= 0 {
		return s.filled[i].fresh
	}
	fresh := f.fleetingCell(f.cells[c].lane)
	if i := slices.IndexFunc(s.filled, func(done filledCell) bool { return f.Together(done.old, c) }); i >= 0 {
		f.Join(s.filled[i].fresh, fresh)
	}
	s.filled = append(s.filled, filledCell{c, fresh})
	i := firstFill
	for i < len(f.Insts) && f.Insts[i].Op != uint64(at.slot-1) {
		i++
	}
	if i == len(f.Insts) {
		*f.Append() = Inst{Kind: mach.Fill, Width: Lanes, Op: uint64(at.slot - 1)}
	}
	f.Insts[i].Dst[at.lane] = fresh
	return fresh
}

// spillResults appends an instruction, and then stores its results if they are spilled.
func (s *Spiller) spillResults(in *Inst) {
	f, first, span := s.f, Cell(0), Span{Last: -1}
	for _, c := range in.Dst {
		if s.homes[c].spilled {
			span = Span{s.spans.Of[c].First, max(span.Last, s.spans.Of[c].Last)}
		}
	}
	if span.Last < 0 {
		f.Insts = append(f.Insts, *in)
		return
	}
	slot := s.takeSlot(span)
	store := Inst{Kind: mach.Spill, Op: uint64(slot - 1)}
	for lane, c := range in.Dst {
		if !s.homes[c].spilled {
			continue
		}
		s.homes[c].slot, s.homes[c].lane = slot, uint8(lane)
		in.Dst[lane] = f.fleetingCell(int8(lane))
		first = cmp.Or(first, in.Dst[lane])
		f.Join(first, in.Dst[lane])
		store.Src[0].Lanes[lane] = Operand(in.Dst[lane])
	}
	f.Insts = append(f.Insts, *in, store)
}

// spillCarried appends a copy to carried cells, or stores what it would have given them.
func (s *Spiller) spillCarried(in *Inst) {
	f := s.f
	if !s.homes[in.Dst[0]].spilled {
		f.Insts = append(f.Insts, *in)
		return
	}
	for i, c := range in.Dst[:in.Width] {
		if s.homes[c].slot == 0 {
			s.homes[c].slot = s.takeSlot(s.spans.Of[c])
		}
		if in.Kind == mach.Copy {
			value := f.fleetingCell(0)
			f.Copy(value, in.Src[0].Lanes[i])
			*f.Append() = Inst{Kind: mach.Spill, Op: uint64(s.homes[c].slot - 1), Src: [3]Source{{Lanes: [Lanes]Operand{Operand(value)}}}}
		}
	}
}
