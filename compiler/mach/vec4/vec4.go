// Package vec4 is the machine level that GPUs with four-lane registers share: a vectorizer, an
// allocator of lanes, and a spiller.
//
// On such hardware an instruction writes any lanes of one register, and each of its sources is any
// swizzle of one register. So values need not be vectors to be computed together. They need only share
// a register, and that costs nothing until a fifth wants to join. A target selects scalar
// instructions on [Cell]s, and this package keeps the *groups* of cells that must share one:
//
//  1. [Func.Gather] groups the lanes of coordinates, dot products and outputs, and copies those that cannot join.
//  2. The [Vectorizer] merges like instructions whose operands can be grouped. It never adds a copy.
//  3. The [Allocator] gives each group a register and each cell a lane.
//  4. Where they do not fit and there is memory, the [Spiller] moves some of them there.
//
// Cells, control flow, liveness and the checker are those of package mach.
package vec4

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// Lanes is the width of a register.
const Lanes = 4

// A Cell is a virtual lane. The zero Cell is none.
type Cell = mach.Cell

// An Operand is a cell, or a constant that the target has numbered. The zero Operand is none.
type Operand uint32

const constantBit = 1 << 31

// Constant returns the operand for a target's constant.
func Constant(number int) Operand { return Operand(number) | constantBit }

// IsConstant reports whether the operand is a constant.
func (o Operand) IsConstant() bool { return o >= constantBit }

// IsCell reports whether the operand is a cell.
func (o Operand) IsCell() bool { return int32(o) > 0 }

// Number undoes [Constant].
func (o Operand) Number() int { return int(o &^ constantBit) }

// A Source is constants, or cells of one group.
type Source struct {
	Lanes    [Lanes]Operand
	Neg, Abs bool
}

// Traits say what may be done with an instruction.
type Traits uint8

// The traits.
const (
	// PerLane instructions compute Dst[i] from lane i of each source, and may be merged.
	PerLane Traits = 1 << iota
	// Ordered instructions keep their order among themselves, and are never dropped.
	Ordered
	// Carries marks the copies to carried cells, which end their block and do not read one another.
	Carries
	// Dense instructions cannot write a lane without those before it.
	Dense
)

// An Inst is a machine instruction. It reads all of its sources before it writes.
type Inst struct {
	Kind   mach.Kind // a Copy reads Src[0]
	Traits Traits
	Width  uint8  // how many of Dst count
	Op     uint64 // the target's; instructions merge only if it is the same
	Dst    [Lanes]Cell
	Src    [3]Source
}

// Reads yields the cells of the sources, each as often as it is read.
func (in *Inst) Reads() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		for s := range in.Src {
			for _, o := range &in.Src[s].Lanes {
				if o.IsCell() && !yield(Cell(o)) {
					return
				}
			}
		}
	}
}

// Anywhere stands for a register or a lane that is not fixed.
const Anywhere = -1

type cellInfo struct {
	group     Cell // the index of its group
	reg, lane int8 // once allocated; before that, the lane if it is fixed
	read      bool
	fleeting  bool // made by the spiller
}

// A Func is the machine code of a shader. It keeps its memory when it is reset.
type Func struct {
	Insts []Inst
	// Outputs holds the cells that are read once the shader has ended.
	Outputs []Cell
	// Slots counts those that the spiller has used.
	Slots int

	scalar mach.Func // numbers the cells, and takes the form of the code that liveness reads
	cells  []cellInfo
	groups []group // as many as cells; most end up empty
	undo   []change
	inputs []Cell
	spare  []Inst
}

// Reset empties the function.
func (f *Func) Reset() {
	f.Insts, f.Outputs, f.inputs = f.Insts[:0], f.Outputs[:0], f.inputs[:0]
	f.cells, f.groups = append(f.cells[:0], cellInfo{}), append(f.groups[:0], group{})
	f.Slots = 0
	f.scalar.Reset()
}

func (f *Func) add(r mach.Ref) Cell {
	c := r.First()
	f.cells = append(f.cells, cellInfo{group: c, reg: Anywhere, lane: Anywhere})
	f.groups = append(f.groups, group{cells: [Lanes]Cell{c}, size: 1, reg: Anywhere})
	return c
}

// NumCells returns the length of a table indexed by cell.
func (f *Func) NumCells() int { return len(f.cells) }

// NewCell returns a cell in a group of its own.
func (f *Func) NewCell() Cell { return f.add(f.scalar.NewTuple(mach.PerLane, 1)) }

// NewCarried returns a cell for a parameter or a result of a region.
func (f *Func) NewCarried() Cell { return f.add(f.scalar.NewCarried(mach.PerLane)) }

// NewInput returns a cell that the hardware fills before the shader starts.
func (f *Func) NewInput(reg, lane int) Cell {
	c := f.add(f.scalar.NewInput(1))
	f.Fix(c, reg, lane)
	for _, other := range f.inputs {
		if int(f.groupOf(other).reg) == reg {
			f.Join(other, c)
			break
		}
	}
	f.inputs = append(f.inputs, c)
	return c
}

// Place returns where a cell was allocated. Before that it gives the lane if that is fixed.
func (f *Func) Place(c Cell) (reg, lane int) { return int(f.cells[c].reg), int(f.cells[c].lane) }

// Append adds an empty instruction, and returns it. The pointer is good until the next is added.
func (f *Func) Append() *Inst { return reuse.Push(&f.Insts) }

// Copy adds a copy of one lane.
func (f *Func) Copy(to Cell, from Operand) *Inst {
	in := f.Append()
	in.Kind, in.Traits, in.Width, in.Dst[0], in.Src[0].Lanes[0] = mach.Copy, PerLane, 1, to, from
	return in
}

// Rewrite copies the instructions, and lets a function append others before each or change it.
func (f *Func) Rewrite(visit func(*Inst)) {
	f.Insts, f.spare = f.spare[:0], f.Insts
	for i := range f.spare {
		if in := &f.spare[i]; in.Kind != mach.Erased {
			visit(in)
			f.Insts = append(f.Insts, *in)
		}
	}
}

// Sweep erases the instructions, and the lanes of their results, that nothing reads. It must come before vectorizing.
func (f *Func) Sweep() {
	for _, c := range f.Outputs {
		f.cells[c].read = true
	}
	for i := range slices.Backward(f.Insts) {
		in := &f.Insts[i]
		live := in.Kind.IsMarker() || in.Traits&(Ordered|Carries) != 0
		for lane := int(in.Width) - 1; lane >= 0; lane-- {
			if c := in.Dst[lane]; f.cells[c].read || live && in.Traits&(Dense|Ordered|Carries) != 0 {
				live = true
			} else {
				f.leave(c)
				in.Dst[lane] = 0
			}
		}
		if !live {
			*in = Inst{Kind: mach.Erased}
		}
		for c := range in.Reads() {
			f.cells[c].read = true
		}
	}
}

var kindNames = [...]string{
	mach.Copy: "copy", mach.Undef: "undef", mach.Spill: "spill", mach.Fill: "fill", mach.Else: "else", mach.EndIf: "end_if",
	mach.Loop: "loop", mach.EndLoop: "end_loop", mach.Break: "break", mach.Continue: "continue",
}

// Format lists the function, given the names of the target's operations and constants.
func (f *Func) Format(op func(*Inst) string, constant func(Operand) string) string {
	var text strings.Builder
	for i := range f.Insts {
		in := &f.Insts[i]
		if in.Kind == mach.Erased {
			continue
		}
		name := kindNames[in.Kind]
		if name == "" {
			name = op(in)
		} else if in.Kind == mach.Spill || in.Kind == mach.Fill {
			name += fmt.Sprint(" #", in.Op)
		}
		fmt.Fprintf(&text, "%v = %s", in.Dst[:in.Width], name)
		for _, s := range in.Src {
			var lanes []string
			for _, o := range s.Lanes {
				if o.IsConstant() {
					lanes = append(lanes, constant(o))
				} else if o.IsCell() {
					lanes = append(lanes, fmt.Sprint(uint32(o)))
				}
			}
			if lanes == nil {
				continue
			}
			text.WriteByte(' ')
			if s.Neg {
				text.WriteByte('-')
			}
			if s.Abs {
				text.WriteString("abs")
			}
			fmt.Fprint(&text, lanes)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
