package link

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
)

func equivalent(a, b *types.Type) bool { return types.Equivalent(a, b, true) }

// linkFunctions finds the definition of every prototype, and refuses recursion.
func (l *Linker) linkFunctions(s *Stage) {
	clear(l.functions)
	searches := len(s.Units) > 1 || slices.ContainsFunc(s.Units[0].Funcs, func(f *ast.Func) bool { return f.Body == nil })
	for _, u := range s.Units {
		for _, f := range u.Funcs {
			if f.Body == nil {
				continue
			}
			if f.Linked = f; f.Name == "main" {
				s.Main = f
			}
			if f.Implements != nil {
				s.Subroutines = append(s.Subroutines, f)
			}
			if !searches {
				continue
			}
			if l.definition(f) != nil {
				u.Failf(f.Pos, "%s is also defined in another shader", f.Name)
			}
			l.functions[f.Name] = append(l.functions[f.Name], f)
		}
	}
	if s.Main == nil {
		s.failf("the %s shader has no main", s.Shader.Stage)
	}
	s.numberSubroutines()
	for _, u := range s.Units {
		for _, f := range u.Funcs {
			if f.Subroutine != nil {
				s.checkSubroutineType(f)
			} else if f.Body == nil {
				f.Linked = l.definition(f)
			}
		}
	}
	for _, u := range s.Units {
		CheckRecursion(u, s.Subroutines)
	}
	s.reach(s.Main)
	for _, u := range s.Units {
		s.reach(u.InitCalls...)
	}
}

// reach marks the variables that some functions use, themselves or through calls.
func (s *Stage) reach(functions ...*ast.Func) {
	for _, f := range functions {
		if f = cmp.Or(f.Linked, f); f.Reached {
			continue
		}
		f.Reached = true
		for _, v := range f.Uses {
			v.Linked.Active = true
		}
		s.reach(f.Calls...)
		for _, callee := range s.Subroutines {
			if f.Subroutine != nil && Implements(callee, f.Subroutine) {
				s.reach(callee)
			}
		}
	}
}

func (l *Linker) definition(f *ast.Func) *ast.Func {
	for _, g := range l.functions[f.Name] {
		if f.SameParams(g, equivalent) {
			if !f.Agrees(g, equivalent) {
				f.Unit.Failf(f.Pos, "%s has another result, or other qualifiers, in another shader", f.Name)
			}
			return g
		}
	}
	return nil
}

func (s *Stage) checkSubroutineType(signature *ast.Func) {
	for _, f := range s.Subroutines {
		if Implements(f, signature.Subroutine) && (!f.SameParams(signature, equivalent) || !f.Agrees(signature, equivalent)) {
			f.Unit.Failf(f.Pos, "the subroutine type %s is declared otherwise in another shader", signature.Name)
		}
	}
}

// numberSubroutines gives the lowest free indices to the subroutines that do not ask for one.
func (s *Stage) numberSubroutines() {
	if len(s.Subroutines) > lang.MaxSubroutines {
		s.failf("there are more than %d subroutines", lang.MaxSubroutines)
	}
	var names []string
	number := func(f *ast.Func) {
		if names = append(names, make([]string, max(0, f.Index+1-len(names)))...); names[f.Index] != "" {
			f.Unit.Failf(f.Pos, "%s and %s have the same index", f.Name, names[f.Index])
		}
		names[f.Index] = f.Name
	}
	for _, f := range s.Subroutines {
		if f.Index >= 0 {
			number(f)
		}
	}
	for _, f := range s.Subroutines {
		if f.Index < 0 {
			f.Index = slices.Index(append(names, ""), "")
			number(f)
		}
	}
	s.Shader.Subroutines = names
}

// Implements reports whether f can be chosen for a subroutine uniform of type t.
func Implements(f *ast.Func, t *types.Type) bool {
	return slices.ContainsFunc(f.Implements, func(u *types.Type) bool { return u.Name == t.Name })
}

// CheckRecursion refuses a source in which a function can come to call itself.
func CheckRecursion(u *ast.Unit, subroutines []*ast.Func) {
	for _, f := range u.Funcs {
		visit(f, subroutines, 0)
	}
}

// visit sets f.Height to the length of the longest chain of calls from f. It is negative while the search is inside f.
func visit(f *ast.Func, subroutines []*ast.Func, depth int) (height int) {
	if f.Linked != nil {
		f = f.Linked
	}
	if f.Height < 0 {
		f.Unit.Failf(f.Pos, "%s is recursive", f.Name)
	}
	if depth+f.Height > pp.MaxNesting {
		f.Unit.Failf(f.Pos, "calls nest more than %d deep", pp.MaxNesting)
	}
	if f.Height > 0 {
		return f.Height
	}
	f.Height = -1
	for _, callee := range f.Calls {
		height = max(height, visit(callee, subroutines, depth+1))
	}
	for _, callee := range subroutines {
		if f.Subroutine != nil && Implements(callee, f.Subroutine) {
			height = max(height, visit(callee, subroutines, depth+1))
		}
	}
	f.Height = height + 1
	return f.Height
}
