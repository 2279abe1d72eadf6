package vec4

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// MaxRegisters is the size of the largest register file.
const MaxRegisters = 64

// A laneSet holds, for each lane, a bit for each register.
type laneSet [Lanes]uint64

// An Allocator gives each group a register and each cell a lane. It keeps its memory between functions.
//
// Like [mach.Allocator] it holds the set of lanes in use before every instruction. Each cell has its own
// life, so unrelated groups share a register lane by lane. A group takes the lowest register in
// which some permutation of its cells is free, unless another makes copies vanish. Groups that are joined
// by copies go first, each straight after its partner, while there is still room beside it.
type Allocator struct {
	f     *Func
	live  mach.Liveness
	owner []int32 // the instruction that each scalar one is part of
	busy  []laneSet
	used  int

	firstCopy []int32 // by cell
	copies    []copyLink
	queue     []Cell

	// The search for one group's place.
	group       *group
	free, hints [Lanes]laneSet
	hinted      bool
	trial, best choice
}

type copyLink struct {
	partner Cell
	next    int32
}

type choice struct {
	lanes [Lanes]int8
	reg   int
	merit int
}

// Allocate places the cells in at most so many registers. It returns how many it took, and whether they fit.
func (a *Allocator) Allocate(f *Func, registers int) (used int, ok bool) {
	a.begin(f)
	for i := range f.groups {
		if g := &f.groups[i]; g.size > 0 && g.reg != Anywhere && !a.place(g) {
			return 0, false
		}
	}
	for _, wanted := range [...]func(*group) bool{
		func(g *group) bool { return g.fixed != 0 && a.isCopied(g) },
		a.isCopied,
		func(g *group) bool { return g.size > 2 },
		func(*group) bool { return true },
	} {
		for i := range f.groups {
			if g := &f.groups[i]; g.size > 0 && wanted(g) && !a.placeWithPartners(g) {
				return 0, false
			}
		}
	}
	return a.used, a.used <= registers
}

// begin finds the lives of a function's cells.
func (a *Allocator) begin(f *Func) {
	a.f, a.used, a.queue = f, 0, a.queue[:0]
	a.project()
	a.live.Compute(&f.scalar)
	a.busy = reuse.Zeroed(a.busy, len(f.Insts)+3)
}

// Check proves the allocation right, with [mach.CheckLanes].
func (a *Allocator) Check() error { return mach.CheckLanes(&a.f.scalar) }

// project writes each instruction as scalar ones, its reads and then its writes, and lists the copies.
func (a *Allocator) project() {
	f := a.f
	f.scalar.Insts, a.owner = f.scalar.Insts[:0], a.owner[:0]
	a.firstCopy, a.copies = reuse.Zeroed(a.firstCopy, len(f.cells)), append(a.copies[:0], copyLink{})
	var part *mach.Inst
	reads := 0
	start := func(owner int) {
		part, reads, a.owner = reuse.Push(&f.scalar.Insts), 0, append(a.owner, int32(owner))
	}
	read := func(owner int, c Cell) {
		if reads == len(part.Src) {
			start(owner)
		}
		part.Src[reads] = c.Ref(1)
		reads++
	}
	for i := range f.Insts {
		in := &f.Insts[i]
		start(i)
		for s := range in.Src {
			for _, o := range &in.Src[s].Lanes {
				if o.IsCell() {
					read(i, Cell(o))
				}
			}
		}
		if in.Kind.IsMarker() {
			part.Kind = in.Kind
		}
		for lane, c := range in.Dst[:in.Width] {
			if c == 0 {
				continue
			}
			if part.Dst != 0 {
				start(i)
			}
			part.Dst = c.Ref(1)
			if from := in.Src[0].Lanes[lane]; in.Kind == mach.Copy && from.IsCell() {
				a.link(c, Cell(from))
				a.link(Cell(from), c)
			}
		}
	}
	start(len(f.Insts))
	for _, c := range f.Outputs {
		read(len(f.Insts), c)
	}
}

func (a *Allocator) link(c, partner Cell) {
	a.copies = append(a.copies, copyLink{partner, a.firstCopy[c]})
	a.firstCopy[c] = int32(len(a.copies) - 1)
}

func (a *Allocator) isCopied(g *group) bool {
	for _, c := range g.members() {
		if a.firstCopy[c] != 0 {
			return true
		}
	}
	return false
}

// pointsOf turns a range of scalar points into one of the function's own.
func (a *Allocator) pointsOf(first, end int32) (int32, int32) {
	if first > 0 {
		first = a.owner[first-1] + 1
	}
	return first, max(first+1, a.owner[end-1]+1)
}

// points returns the part of the busy sets that a range of scalar points covers.
func (a *Allocator) points(first, end int32) []laneSet {
	first, end = a.pointsOf(first, end)
	return a.busy[first:end]
}

func (a *Allocator) placeWithPartners(g *group) bool {
	a.queue = append(a.queue, g.cells[0])
	for next := 0; next < len(a.queue); { // which grows
		c := a.queue[next]
		if next++; a.f.cells[c].reg == Anywhere && !a.place(a.f.groupOf(c)) {
			return false
		}
	}
	a.queue = a.queue[:0]
	return true
}

// place allocates a group, and queues the cells that it is copied to and from.
func (a *Allocator) place(g *group) bool {
	f := a.f
	a.hinted = false
	for i, c := range g.members() {
		var x, y, z, w uint64 // the registers in which each lane is taken
		for first, end := range a.live.Ranges(c) {
			points := a.points(first, end)
			for p := range points {
				busy := &points[p]
				x, y, z, w = x|busy[0], y|busy[1], z|busy[2], w|busy[3]
			}
		}
		a.free[i], a.hints[i] = laneSet{^x, ^y, ^z, ^w}, laneSet{}
		for link := a.firstCopy[c]; link != 0; link = a.copies[link].next {
			partner := a.copies[link].partner
			if info := f.cells[partner]; info.reg != Anywhere {
				a.hints[i][info.lane] |= 1 << info.reg
				a.hinted = true
			} else {
				a.queue = append(a.queue, partner)
			}
		}
	}
	registers := ^uint64(0)
	if g.reg != Anywhere {
		registers = 1 << g.reg
	}
	a.group, a.best.merit = g, 0
	if a.permute(0, g.fixed, registers); a.best.merit == 0 {
		return false
	}
	for i, c := range g.members() {
		reg, lane := a.best.reg, a.best.lanes[i]
		f.cells[c].reg, f.cells[c].lane = int8(reg), lane
		f.scalar.Place(c, mach.Unit(Lanes*reg+int(lane)))
		for first, end := range a.live.Ranges(c) {
			points := a.points(first, end)
			for p := range points {
				points[p][lane] |= 1 << reg
			}
			a.used = max(a.used, reg+1)
		}
	}
	return true
}

// permute tries every lane for the group's cells from the ith on, given the registers that suit those before.
func (a *Allocator) permute(i int, taken uint8, registers uint64) {
	switch {
	case registers == 0:
	case !a.hinted && MaxRegisters-bits.TrailingZeros64(registers) <= a.best.merit: // no lower than the best
	case i == int(a.group.size):
		a.consider(registers)
	case a.f.cells[a.group.cells[i]].lane != Anywhere:
		lane := a.f.cells[a.group.cells[i]].lane
		a.trial.lanes[i] = lane
		a.permute(i+1, taken, registers&a.free[i][lane])
	default:
		for lane := range int8(Lanes) {
			if taken>>lane&1 == 0 {
				a.trial.lanes[i] = lane
				a.permute(i+1, taken|1<<lane, registers&a.free[i][lane])
			}
		}
	}
}

// consider weighs the trial's lanes in the lowest of some registers, and in those that would save copies.
func (a *Allocator) consider(registers uint64) {
	lanes, candidates := a.trial.lanes[:a.group.size], registers&-registers
	for i, lane := range lanes {
		candidates |= registers & a.hints[i][lane]
	}
	for ; candidates != 0; candidates &= candidates - 1 {
		a.trial.reg = bits.TrailingZeros64(candidates)
		a.trial.merit = MaxRegisters - a.trial.reg
		for i, lane := range lanes {
			a.trial.merit += MaxRegisters * int(a.hints[i][lane]>>a.trial.reg&1)
		}
		if a.trial.merit > a.best.merit {
			a.best = a.trial
		}
	}
}
