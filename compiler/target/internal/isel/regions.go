// Package isel holds the parts of instruction selection that back ends have in common: carrying values
// through regions, for scalar GPUs and for four-lane ones, noting the slots that a shader reaches, and
// choosing the uniforms to keep in registers.
package isel

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// A Selector is what [Regions] needs of a back end.
type Selector interface {
	// Scoped selects the code of an arm or a body but for its exit, and then forgets what it computed.
	Scoped(span ir.Span)
	// Carry gives a parameter or a result a new carried cell.
	Carry(v ir.Value)
	// Source returns the cell that a value is read from, if any, and whether handing it on takes
	// more than a copy.
	Source(v ir.Value) (cell mach.Ref, computed bool)
	// Move writes a value to a cell, with the last instruction that it appends.
	Move(to mach.Ref, v ir.Value)
	// Test readies a condition, and Branch begins an if on the last one, or on its opposite.
	Test(cond ir.Value)
	Branch(inverted bool)
	// Mark appends any other marker.
	Mark(kind mach.Kind)
}

// Regions turns ifs and loops into markers, and the values that pass through them into copies.
// It keeps its memory between functions.
type Regions struct {
	selector Selector
	f        *ir.Func
	uses     *ir.Uses
	code     *mach.Func
	loops    []loopCells
	saved    []mach.Ref
}

// loopCells holds the first cells of a loop's parameters and results. Dead ones have cells too.
type loopCells struct {
	ir.Loop
	params, results mach.Cell
}

// Start turns to a function.
func (r *Regions) Start(s Selector, f *ir.Func, code *mach.Func) {
	*r = Regions{s, f, f.Uses(), code, r.loops[:0], r.saved}
}

// InLoop reports whether a loop is open.
func (r *Regions) InLoop() bool { return len(r.loops) > 0 }

// A transfer is the values that an exit gives to the parameters or the results of a region.
type transfer struct {
	values []ir.Value
	to     ir.Span
	first  mach.Cell // of those
}

// A filter picks some of a transfer's copies.
type filter uint8

const (
	computedValues filter = 1 << iota
	copiedValues
	allValues = computedValues | copiedValues
)

func (r *Regions) carry(span ir.Span) (first mach.Cell) {
	first = mach.Cell(r.code.NumCells())
	for v := span.First; v < span.End; v++ {
		r.selector.Carry(v)
	}
	return first
}

func (r *Regions) copyOut(t transfer, wanted filter) {
	// The copies happen as if at once, so a source that an earlier one overwrites is saved first.
	r.saved = r.saved[:0]
	for i, v := range t.values {
		var temporary mach.Ref
		if r.uses.Live(t.to.At(i)) {
			if cell, _ := r.selector.Source(v); t.first <= cell.First() && cell.First() < t.first+mach.Cell(i) {
				temporary = r.code.NewTuple(r.code.File((t.first + mach.Cell(i)).Ref(1)), 1)
				r.selector.Move(temporary, v)
			}
		}
		r.saved = append(r.saved, temporary)
	}
	for i, v := range t.values {
		if !r.uses.Live(t.to.At(i)) {
			continue
		}
		kind, to := copiedValues, (t.first + mach.Cell(i)).Ref(1)
		if _, computed := r.selector.Source(v); computed && r.saved[i] == 0 {
			kind = computedValues
		}
		switch {
		case wanted&kind == 0:
			continue
		case r.saved[i] != 0:
			r.code.Insts = append(r.code.Insts, mach.Inst{Kind: mach.Copy, Dst: to, Src: [4]mach.Ref{r.saved[i]}})
		default:
			r.selector.Move(to, v)
		}
		r.code.Insts[len(r.code.Insts)-1].Traits |= mach.Pinned
	}
}

// transferOf returns what an exit passes on, and the marker that makes its jump.
func (r *Regions) transferOf(exit ir.Value, results mach.Cell) (transfer, mach.Kind) {
	args := r.f.Args(exit)
	if r.f.Op(exit) == ir.OpYield {
		return transfer{args, r.f.RegionOf(exit).Results(), results}, mach.Erased
	}
	loop := &r.loops[len(r.loops)-1]
	if r.f.Op(exit) == ir.OpBreak {
		return transfer{args, loop.Results(), loop.results}, mach.Break
	}
	return transfer{args, loop.Params(), loop.params}, mach.Continue
}

// If selects an if.
func (r *Regions) If(n ir.If) {
	r.selector.Test(n.Cond())
	arms := [...]ir.Span{n.Then(), n.Else()}
	inverted := r.isBare(arms[0]) && r.f.Op(r.f.Exit(arms[0])) == ir.OpYield
	if inverted {
		arms[0], arms[1] = arms[1], arms[0]
	}
	results := r.carry(n.Results())

	// An arm that only hands over constants can do so beforehand, for all invocations. Then it is
	// empty, and needs no else, or is a lone break that takes the condition for its own.
	filters := [...]filter{allValues, allValues}
	for i, exit := range [...]ir.Op{ir.OpBreak, ir.OpYield} {
		if v := r.f.Exit(arms[i]); r.f.Op(v) == exit && r.isBare(arms[i]) {
			t, _ := r.transferOf(v, results)
			r.copyOut(t, computedValues)
			filters[i] = copiedValues
		}
	}

	r.selector.Branch(inverted)
	for i, end := range [...]mach.Kind{mach.Else, mach.EndIf} {
		r.selector.Scoped(arms[i])
		t, jump := r.transferOf(r.f.Exit(arms[i]), results)
		if r.copyOut(t, filters[i]); jump != mach.Erased {
			r.selector.Mark(jump)
		}
		r.selector.Mark(end)
	}
}

// isBare reports whether an arm holds nothing but its exit.
func (r *Regions) isBare(arm ir.Span) bool {
	for v := arm.First; v < arm.End; v++ {
		if r.uses.Live(v) && !r.f.Op(v).Is(ir.Floating|ir.Exit) {
			return false
		}
	}
	return true
}

// Loop selects a loop.
func (r *Regions) Loop(n ir.Loop) {
	cells := loopCells{n, r.carry(n.Params()), r.carry(n.Results())}
	r.loops = append(r.loops, cells)
	r.copyOut(transfer{n.Inits(), n.Params(), cells.params}, allValues)
	r.selector.Mark(mach.Loop)
	r.selector.Scoped(n.Body())
	t, jump := r.transferOf(r.f.Exit(n.Body()), 0)
	if r.copyOut(t, allValues); jump == mach.Break {
		r.selector.Mark(jump)
	}
	r.selector.Mark(mach.EndLoop)
	r.loops = r.loops[:len(r.loops)-1]
}
