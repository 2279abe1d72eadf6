package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// Carry implements [isel.Selector]. Carried values are always per-lane: two threads share an
// instruction pointer, so a write that ignored the execution mask could happen in an arm that no
// channel takes.
func (s *selector) Carry(v ir.Value) {
	s.values[v] = lanesAt(s.NewCarried(laneFile), typeOf(s.f.Type(v)))
}

// Source implements [isel.Selector].
func (s *selector) Source(v ir.Value) (cell mach.Ref, computed bool) {
	o := s.maybe(v)
	return o.ref, !o.isCell() && !o.isUndefined()
}

// Move implements [isel.Selector].
func (s *selector) Move(to mach.Ref, v ir.Value) {
	src := s.maybe(v)
	s.move(lanesAt(to, src.Type()), src)
}

// Test implements [isel.Selector].
func (s *selector) Test(cond ir.Value) { s.test = s.conditionOf(s.value(cond)) }

// Branch implements [isel.Selector].
func (s *selector) Branch(inverted bool) {
	if inverted {
		s.test = s.test.not()
	}
	s.marker(mach.If, s.test)
}

// Mark implements [isel.Selector].
func (s *selector) Mark(kind mach.Kind) { s.marker(kind, condition{}) }
