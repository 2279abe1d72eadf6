package lower

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A jumpTarget is a loop of the IR: one of the source's, or one that runs once so that a switch can be left.
type jumpTarget struct {
	stmt      *ast.Stmt
	continued ir.Value // of a switch in a loop: points to whether it was left by a continue
	used      bool     // whether anything sets that
}

func (l *Lowerer) statements(s *ast.Stmt) {
	for ; s != nil && l.Reachable(); s = s.Next {
		switch s.Kind {
		case ast.Block:
			l.statements(s.Body)
		case ast.Eval:
			if s.Expr.Effects {
				l.value(s.Expr)
			}
		case ast.Declare:
			l.declareLocal(s.Var)
		case ast.If:
			l.ifStatement(s)
		case ast.Loop, ast.DoWhile:
			l.loop(s)
		case ast.Switch:
			l.switchStatement(s)
		case ast.Break:
			l.Break()
		case ast.Continue:
			l.continueLoop()
		case ast.Return:
			l.returnStatement(s.Expr)
		case ast.Discard:
			l.Emit(ir.OpDiscard, ir.Void, 0, l.Bool(true))
		case ast.Demote:
			l.Emit(ir.OpDemote, ir.Void, 0, l.Bool(true))
		}
	}
}

func (l *Lowerer) ifStatement(s *ast.Stmt) {
	l.If(l.single(s.Expr))
	l.statements(s.Body)
	l.Else()
	l.statements(s.Else)
	l.EndIf()
}

func (l *Lowerer) returnStatement(e *ast.Expr) {
	if e == nil {
		l.Return()
		return
	}
	x := l.keep(l.fn.Qual, e.Type, l.value(e))
	if isSingle(e.Type) {
		l.Return(x[0])
		return
	}
	l.store(l.result, e.Type, x)
	l.Return()
}

func (l *Lowerer) breakUnless(condition *ast.Expr) {
	l.If(l.Unary(ir.OpNot, l.single(condition)))
	l.Break()
	l.Else()
	l.EndIf()
}

func (l *Lowerer) loop(s *ast.Stmt) {
	l.targets = append(l.targets, jumpTarget{stmt: s})
	l.Loop()
	if s.Kind == ast.Loop && s.Expr != nil {
		l.statements(s.Else)
		l.breakUnless(s.Expr)
	}
	l.statements(s.Body)
	l.continueLoop()
	l.EndLoop()
	l.targets = l.targets[:len(l.targets)-1]
}

// continueLoop ends an iteration. Each continue gets its own copy of the loop's step or test.
func (l *Lowerer) continueLoop() {
	if !l.Reachable() {
		return
	}
	switch t := &l.targets[len(l.targets)-1]; {
	case t.stmt.Kind == ast.Switch:
		l.Store(t.continued, l.Bool(true))
		t.used = true
		l.Break()
		return
	case t.stmt.Kind == ast.DoWhile:
		l.breakUnless(t.stmt.Expr)
	case t.stmt.Step != nil:
		l.value(t.stmt.Step)
	}
	l.Continue()
}

// switchStatement builds a row of ifs. A case runs if it is chosen, or if the one before it ran and has no break at its end.
func (l *Lowerer) switchStatement(s *ast.Stmt) {
	x := l.single(s.Expr)
	if s.Breaks {
		t := jumpTarget{stmt: s}
		if len(l.targets) > 0 {
			t.continued = l.temporary(types.Scalar(types.Bool))
			l.Store(t.continued, l.Bool(false))
		}
		l.targets = append(l.targets, t)
		l.Loop()
	}
	var runs ir.Value
	for c := s.Body; c != nil; c = c.Next {
		runs = l.either(runs, l.chosen(s, c, x))
		if c.Body != nil {
			l.If(runs)
			l.statements(c.Body)
			l.Else()
			l.EndIf()
		}
		if c.Breaks {
			runs = ir.None
		}
	}
	if !s.Breaks {
		return
	}
	l.Break()
	l.EndLoop()
	t := l.targets[len(l.targets)-1]
	if l.targets = l.targets[:len(l.targets)-1]; t.used {
		l.If(l.Load(ir.Bool, t.continued))
		l.continueLoop()
		l.Else()
		l.EndIf()
	}
}

// either builds x || y, where x may be absent.
func (l *Lowerer) either(x, y ir.Value) ir.Value {
	if x == ir.None {
		return y
	}
	return l.Binary(ir.OpOr, x, y)
}

// chosen reports whether the value x starts the switch s at the case c.
func (l *Lowerer) chosen(s, c *ast.Stmt, x ir.Value) ir.Value {
	if c.Expr != nil {
		return l.Binary(ir.OpIEq, x, l.single(c.Expr))
	}
	var labelled ir.Value
	for other := s.Body; other != nil; other = other.Next {
		if other != c {
			labelled = l.either(labelled, l.chosen(s, other, x))
		}
	}
	if labelled == ir.None {
		return l.Bool(true)
	}
	return l.Unary(ir.OpNot, labelled)
}
