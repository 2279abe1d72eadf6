package recompiled

import "github.com/shaderdb/shaderdb/compiler/ir"

// Joins holds the blocks where paths meet, while regions are turned into blocks. It keeps their memory.
type Joins[J any] struct {
	// Loop holds those of the innermost loop.
	Loop  LoopJoins[J]
	stack []*J
	open  int
}

// LoopJoins are where a loop's breaks and its continues go. One that never repeats has no Next.
type LoopJoins[J any] struct{ Exit, Next *J }

// Reset starts on a function.
func (s *Joins[J]) Reset() { s.Loop, s.open = LoopJoins[J]{}, 0 }

// Push returns a join that is as its last user left it.
func (s *Joins[J]) Push() *J {
	if s.open == len(s.stack) {
		s.stack = append(s.stack, new(J))
	}
	s.open++
	return s.stack[s.open-1]
}

// Pop releases the last join.
func (s *Joins[J]) Pop() { s.open-- }

// Destination returns the join of an exit, given that of a yield. A return has none.
func (s *Joins[J]) Destination(exit ir.Op, yield *J) *J {
	switch exit {
	case ir.OpYield:
		return yield
	case ir.OpBreak:
		return s.Loop.Exit
	case ir.OpContinue:
		return s.Loop.Next
	}
	return nil
}

// BareExit returns the exit of an arm that has nothing else to write, or else [ir.None].
func BareExit(f *ir.Func, arm ir.Span, writes func(ir.Value) bool) ir.Value {
	v := arm.First
	for ; !f.Op(v).Is(ir.Exit); v++ {
		if writes(v) {
			return ir.None
		}
	}
	return v
}

// A Scope is an arm or a body. What was written in one may be used again until it ends. The zero Scope is never open.
type Scope int

// Scopes says which are open. Their numbers go on from one function to the next, so that nothing
// that an earlier one remembered has to be cleared.
type Scopes struct {
	Current Scope
	first   Scope
	closed  []bool // from first on
}

// Reset starts on a function.
func (s *Scopes) Reset() {
	s.first += Scope(len(s.closed)) + 1
	s.Current, s.closed = s.first, append(s.closed[:0], false)
}

// Enter opens a scope, and returns the one around it.
func (s *Scopes) Enter() (outer Scope) {
	outer, s.Current, s.closed = s.Current, s.first+Scope(len(s.closed)), append(s.closed, false)
	return outer
}

// Leave closes the current scope.
func (s *Scopes) Leave(outer Scope) { s.closed[s.Current-s.first], s.Current = true, outer }

// IsOpen reports whether a scope has not yet ended.
func (s *Scopes) IsOpen(scope Scope) bool { return scope >= s.first && !s.closed[scope-s.first] }
