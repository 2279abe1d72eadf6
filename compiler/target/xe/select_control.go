package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// A transfer is the values that an exit gives to the parameters or the results of a region.
// They are always per-lane: two threads share an instruction pointer, so a write that ignored
// the execution mask could happen in an arm that no channel takes.
type transfer struct {
	values []ir.Value
	to     ir.Span
	first  mach.Cell // of those values
}

// carry gives a cell to each parameter or result in a span.
func (s *selector) carry(span ir.Span) (first mach.Cell) {
	first = mach.Cell(s.NumCells())
	for v := span.First; v < span.End; v++ {
		s.values[v] = lanesAt(s.NewCarried(laneFile), typeOf(s.f.Type(v)))
	}
	return first
}

// copyOut makes those of a transfer's copies that a filter accepts.
func (s *selector) copyOut(t transfer, wanted func(src operand) bool) {
	// The copies happen as if at once, so a source that an earlier one overwrites is saved first.
	saved := len(s.lanes)
	for i, v := range t.values {
		src := undefined
		if s.uses.Live(t.to.At(i)) {
			src = s.maybe(v)
		}
		if cell := src.ref.First(); t.first <= cell && cell < t.first+mach.Cell(i) {
			temporary := s.newLanes(src.Type())
			s.move(temporary, src)
			src = temporary
		}
		s.lanes = append(s.lanes, src)
	}
	for i, src := range s.lanes[saved:] {
		if s.uses.Live(t.to.At(i)) && wanted(src) {
			s.move(lanesAt((t.first+mach.Cell(i)).Ref(1), src.Type()), src)
			s.last().Traits |= mach.Pinned
		}
	}
	s.lanes = s.lanes[:saved]
}

// The filters of copyOut.
func anySource(operand) bool       { return true }
func needsMove(src operand) bool   { return !src.isCell() && !src.isUndefined() }
func mayCoalesce(src operand) bool { return !needsMove(src) }

// transferOf returns what an exit passes on, and the marker that makes its jump.
func (s *selector) transferOf(exit ir.Value, results mach.Cell) (transfer, mach.Kind) {
	args := s.f.Args(exit)
	if s.f.Op(exit) == ir.OpYield {
		return transfer{args, s.f.RegionOf(exit).Results(), results}, mach.Erased
	}
	loop := &s.loops[len(s.loops)-1]
	if s.f.Op(exit) == ir.OpBreak {
		return transfer{args, loop.Results(), loop.results}, mach.Break
	}
	return transfer{args, loop.Params(), loop.params}, mach.Continue
}

func (s *selector) branch(n ir.If) {
	s.flushPatchOutputs()
	cond := s.conditionOf(s.value(n.Cond()))
	first, second := n.Then(), n.Else()
	if s.isBare(first) && s.f.Op(s.f.Exit(first)) == ir.OpYield {
		first, second, cond = second, first, cond.not()
	}
	results := s.carry(n.Results())

	// An arm that only hands over constants can do so beforehand, for all channels. Then it is
	// empty, and needs no else, or is a lone break that takes the condition as its predicate.
	arms := [...]ir.Span{first, second}
	filters := [...]func(operand) bool{anySource, anySource}
	for i, exit := range [...]ir.Op{ir.OpBreak, ir.OpYield} {
		if v := s.f.Exit(arms[i]); s.f.Op(v) == exit && s.isBare(arms[i]) {
			t, _ := s.transferOf(v, results)
			s.copyOut(t, needsMove)
			filters[i] = mayCoalesce
		}
	}
	s.marker(mach.If, cond)
	for i, end := range [...]mach.Kind{mach.Else, mach.EndIf} {
		s.scoped(arms[i])
		t, jump := s.transferOf(s.f.Exit(arms[i]), results)
		if s.copyOut(t, filters[i]); jump != mach.Erased {
			s.marker(jump, condition{})
		}
		s.marker(end, condition{})
	}
}

// isBare reports whether an arm holds nothing but its exit.
func (s *selector) isBare(arm ir.Span) bool {
	for v := arm.First; v < arm.End; v++ {
		if s.uses.Live(v) && !s.f.Op(v).Is(ir.Floating|ir.Exit) {
			return false
		}
	}
	return true
}

func (s *selector) loop(n ir.Loop) {
	s.flushPatchOutputs()
	cells := loopCells{n, s.carry(n.Params()), s.carry(n.Results())}
	s.loops = append(s.loops, cells)
	s.copyOut(transfer{n.Inits(), n.Params(), cells.params}, anySource)
	s.marker(mach.Loop, condition{})
	s.scoped(n.Body())
	t, jump := s.transferOf(s.f.Exit(n.Body()), 0)
	if s.copyOut(t, anySource); jump == mach.Break {
		s.marker(jump, condition{})
	}
	s.marker(mach.EndLoop, condition{})
	s.loops = s.loops[:len(s.loops)-1]
}
