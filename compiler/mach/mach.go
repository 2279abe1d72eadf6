// Package mach is the machine level that scalar GPUs share: scheduling, spilling and register
// allocation, over instructions of which it knows only the registers, the timing and the order.
// What an instruction does is the target's business, kept in a table that [Inst.Detail] indexes.
//
// A virtual register is one [Cell], which will occupy one unit of a register file, or a tuple
// of cells that must be neighbours. Each cell has its own life, so the dead lanes of a texture
// result cost nothing. Cells are in SSA form but for one exception: the parameters and results
// of regions are carried cells, written by the copies that stand just before each jump.
//
// Control flow keeps the IR's structure, as markers in one flat list.
package mach

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// A Cell is a virtual register unit. The zero Cell is none.
type Cell uint32

// A Ref names a run of the cells of one tuple. The zero Ref is none.
type Ref uint32

const refLenBits = 7

// MaxTuple is the most cells that a tuple can have.
const MaxTuple = 1<<refLenBits - 1

// Ref returns the run of n cells from c on.
func (c Cell) Ref(n int) Ref { return Ref(c)<<refLenBits | Ref(n) }

// First returns the run's first cell.
func (r Ref) First() Cell { return Cell(r >> refLenBits) }

// Len returns the number of cells.
func (r Ref) Len() int { return int(r & MaxTuple) }

// End returns the cell after the run.
func (r Ref) End() Cell { return r.First() + Cell(r.Len()) }

// At returns the run's cell i, alone.
func (r Ref) At(i int) Ref { return (r.First() + Cell(i)).Ref(1) }

// A File is a register file, numbered by the target.
type File uint8

// In PerLane each invocation has its own part of every unit, and writes only that. So it has in
// Halves, for a target with registers of half the size; but only PerLane is ever spilled. The files
// between them are shared by a whole thread, which runs both arms of a divergent branch, so their
// cells stay alive through code that does not use them.
const (
	PerLane File = 0
	Halves  File = MaxFiles - 1
)

// MaxFiles is the most register files that a target can have.
const MaxFiles = 4

func (f File) isPerLane() bool { return f == PerLane || f == Halves }

// A Kind is what the machine level knows of an instruction's purpose.
type Kind uint8

// The kinds.
const (
	Plain  Kind = iota // one of the target's
	Copy               // Dst = Src[0], one cell each; it vanishes if the two get the same unit
	Undef              // defines Dst as whatever it holds
	Spill              // stores Src[0] in the spill slot Detail
	Fill               // loads Dst from the spill slot Detail
	Erased             // nothing

	If
	Else
	EndIf
	Loop
	EndLoop // the jump back, for the invocations that get this far
	Break
	Continue
)

// IsMarker reports whether the kind is part of the control flow.
func (k Kind) IsMarker() bool { return k >= If }

// Traits constrain the placing of an instruction and of its registers.
type Traits uint8

// The traits.
const (
	// Reads marks an instruction that may not pass one that Writes.
	Reads Traits = 1 << iota
	// Writes marks an instruction with an effect beyond its destination.
	Writes
	// Pinned instructions stay where they are, and nothing passes them.
	Pinned
	// EarlyClobber keeps the destination apart from the sources.
	EarlyClobber
	// Interlocked marks, for an exposed pipeline, an instruction whose users wait for it by
	// themselves. It fills no delay slot.
	Interlocked

	lastUse // set by liveness on a copy whose source dies there
)

// Predicate is the position in [Inst.Src] of a condition. Targets have few predicate
// registers, so the scheduler keeps few conditions waiting at once.
const Predicate = 3

// An Inst is a machine instruction, or a short fixed sequence of them.
type Inst struct {
	Kind    Kind
	Traits  Traits
	Latency uint16 // until the result can be used, in issue slots
	Detail  uint32
	Dst     Ref
	Src     [4]Ref
	// Lead is how many slots sooner than usual each source is needed, in an exposed pipeline.
	Lead [4]int8
}

// A Unit is a place in a register file.
type Unit int16

// Unplaced is the unit of a cell that has none yet, or is never used.
const Unplaced Unit = -1

type cellInfo struct {
	file         File
	offset, size uint8 // in and of its tuple
	carried      bool
	input        bool  // holds a value at entry, in a given unit
	withinLast   uint8 // if not 0, it must lie among this many units at the end of its file
	notBelow     uint8 // the lowest unit that it may have
	unit         Unit
	home         Cell // the cell that it was merged into, or itself
	origin       Cell // the spilled cell that it stands for, or itself
}

// A Func is the machine code of a shader. It keeps its memory when it is reset.
type Func struct {
	Insts      []Inst
	SpillSlots int

	cells []cellInfo
}

// Reset empties the function.
func (f *Func) Reset() { *f = Func{Insts: f.Insts[:0], cells: append(f.cells[:0], cellInfo{})} }

// NumCells returns the length of a table indexed by cell.
func (f *Func) NumCells() int { return len(f.cells) }

// NewTuple returns n new cells that will be neighbours.
func (f *Func) NewTuple(file File, n int) Ref {
	first := Cell(len(f.cells))
	for i := range n {
		c := reuse.Push(&f.cells)
		c.file, c.offset, c.size, c.unit, c.home, c.origin = file, uint8(i), uint8(n), Unplaced, first+Cell(i), first+Cell(i)
	}
	return first.Ref(n)
}

// NewCarried returns a per-lane cell for a parameter or a result of a region. Every write of it
// must be [Pinned], in the run of such writes before a marker.
func (f *Func) NewCarried(file File) Ref {
	r := f.NewTuple(file, 1)
	f.cells[r.First()].carried = true
	return r
}

// NewInput returns n per-lane cells that the hardware fills before the shader starts.
func (f *Func) NewInput(n int) Ref {
	r := f.NewTuple(PerLane, n)
	for c := r.First(); c < r.End(); c++ {
		f.cells[c].input = true
	}
	return r
}

// PlaceInput says where an input is. It must be called before allocation.
func (f *Func) PlaceInput(r Ref, first Unit) {
	for i := range r.Len() {
		f.cells[r.At(i).First()].unit = first + Unit(i)
	}
}

// File returns the file of a run of cells.
func (f *Func) File(r Ref) File { return f.cells[r.First()].file }

// IsInput reports whether a run of cells has its place from the start.
func (f *Func) IsInput(r Ref) bool { return f.cells[r.First()].input }

// Unit returns where a run of cells was placed.
func (f *Func) Unit(r Ref) Unit { return f.cells[r.First()].unit }

// KeepWithinLast confines a run of cells to the last n units of its file.
func (f *Func) KeepWithinLast(r Ref, n int) { f.cells[r.First()].withinLast = uint8(n) }

// KeepFrom keeps a run of cells, which must never be spilled, out of the first n units of its file.
func (f *Func) KeepFrom(r Ref, n int) { f.cells[r.First()].notBelow = uint8(n) }

// Home returns the cells that a run has been merged into, or the run itself.
func (f *Func) Home(r Ref) Ref {
	c := r.First()
	for f.cells[c].home != c {
		c = f.cells[c].home
	}
	return c.Ref(r.Len())
}

// Tuple returns the whole tuple that holds a run of cells.
func (f *Func) Tuple(r Ref) Ref {
	info := &f.cells[r.First()]
	return (r.First() - Cell(info.offset)).Ref(int(info.size))
}

// MergeInto makes a lone cell the same as a new cell of a tuple, so that its value is computed
// where the tuple wants it and needs no copy. It reports false for a cell that already has a place.
func (f *Func) MergeInto(lone, part Ref) bool {
	from, to := &f.cells[lone.First()], &f.cells[part.First()]
	if from.size != 1 || from.home != lone.First() || from.input || from.withinLast != 0 || from.file != to.file {
		return false
	}
	from.home, to.carried = part.First(), from.carried
	return true
}

// Finish ends selection, by renaming the cells that were merged.
func (f *Func) Finish() {
	for i := range f.Insts {
		in := &f.Insts[i]
		in.Dst = f.Home(in.Dst)
		for j, src := range in.Src {
			in.Src[j] = f.Home(src)
		}
	}
}
