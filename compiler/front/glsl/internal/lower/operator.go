package lower

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func ops(float, signed, unsigned ir.Op) builtin.Ops {
	return builtin.Ops{Float: float, Signed: signed, Unsigned: unsigned}
}

var (
	negation  = ops(ir.OpFNeg, ir.OpINeg, ir.OpINeg)
	operators = [...]builtin.Ops{
		pp.Plus: ops(ir.OpFAdd, ir.OpIAdd, ir.OpIAdd), pp.Minus: ops(ir.OpFAdd, ir.OpIAdd, ir.OpIAdd),
		pp.Star: ops(ir.OpFMul, ir.OpIMul, ir.OpIMul), pp.Slash: ops(ir.OpFDiv, ir.OpIDiv, ir.OpUDiv),
		pp.Percent: ops(0, ir.OpIRem, ir.OpURem), pp.Shl: ops(0, ir.OpShl, ir.OpShl), pp.Shr: ops(0, ir.OpIShr, ir.OpUShr),
		pp.Amp: ops(0, ir.OpAnd, ir.OpAnd), pp.Pipe: ops(0, ir.OpOr, ir.OpOr), pp.Caret: ops(0, ir.OpXor, ir.OpXor),
		pp.Less: builtin.Less, pp.Greater: builtin.Less, pp.LessEq: builtin.GreaterEqual, pp.GreaterEq: builtin.GreaterEqual,
		pp.AndAnd: ops(0, 0, ir.OpAnd), pp.OrOr: ops(0, 0, ir.OpOr), pp.XorXor: ops(0, 0, ir.OpXor),
	}
)

// relax marks the float operations that follow as needing only the precision of e, and returns the flags to restore.
func (l *Lowerer) relax(e *ast.Expr) (old ir.Flags) {
	old = l.Flags
	if (e.Precision == types.Low || e.Precision == types.Medium) && e.Type.Kind == types.Float {
		l.Flags |= ir.Relaxed
	}
	return old
}

func (l *Lowerer) unary(e *ast.Expr) value {
	x, op := l.value(e.X), ir.OpNot
	switch e.Operator {
	case pp.Plus:
		return x
	case pp.Minus:
		op = negation.For(e.Type.Kind)
	}
	flags := l.relax(e)
	for i := range e.Type.Cols {
		x[i] = l.Unary(op, x[i])
	}
	l.Flags = flags
	return x
}

func isMatrixProduct(e *ast.Expr) bool {
	return e.Op == ast.Binary && e.Operator == pp.Star && e.X.Type.IsMatrix() && e.Y.Type.IsMatrix()
}

// mayRegroup reports whether no expression can be precise. A constant must fold as it is written.
func (l *Lowerer) mayRegroup() bool {
	return l.stage != nil && !slices.ContainsFunc(l.stage.Units, func(u *ast.Unit) bool { return u.UsesPrecise })
}

// transformBy builds A * B * v as A * (B * v), which is a third of the work. Its operands are evaluated in order.
func (l *Lowerer) transformBy(m *ast.Expr, vector func() ir.Value) ir.Value {
	if isMatrixProduct(m) {
		return l.transformBy(m.X, func() ir.Value { return l.transformBy(m.Y, vector) })
	}
	return l.Transform(l.value(m), vector())
}

func (l *Lowerer) binary(e *ast.Expr) value {
	if e.Operator == pp.Star && isMatrixProduct(e.X) && e.Y.Type.IsVector() && !e.X.Const && l.mayRegroup() {
		return value{l.transformBy(e.X, func() ir.Value { return l.single(e.Y) })}
	}
	x := l.value(e.X)
	switch e.Operator {
	case pp.AndAnd, pp.OrOr:
		if !isCheap(e.Y) {
			return value{l.shortCircuit(e, x[0])}
		}
	case pp.Eq, pp.NotEq:
		if isAggregate(e.X.Type) && e.Y.Effects {
			x = value{l.copyOf(e.X.Type, x)}
		}
		return value{l.compare(e.Operator == pp.Eq, e.X.Type, x, l.value(e.Y))}
	}
	return l.arithmetic(e, x, l.value(e.Y))
}

func (l *Lowerer) copyOf(t *types.Type, x value) ir.Value {
	pointer := l.temporary(t)
	l.store(pointer, t, x)
	return pointer
}

func (l *Lowerer) shortCircuit(e *ast.Expr, x ir.Value) ir.Value {
	l.If(x)
	if e.Operator == pp.AndAnd {
		l.Else(l.single(e.Y))
		return l.EndIf(l.Bool(false))[0]
	}
	l.Else(l.Bool(true))
	return l.EndIf(l.single(e.Y))[0]
}

// compare builds x == y or x != y, for whole values.
func (l *Lowerer) compare(equal bool, t *types.Type, x, y value) (result ir.Value) {
	test, join := builtin.NotEqual, ir.OpOr
	if equal {
		test, join = builtin.Equal, ir.OpAnd
	}
	for i := range max(t.NumParts(), 1) {
		var part ir.Value
		if isAggregate(t) {
			part = l.compare(equal, t.Part(i), l.load(l.part(x[0], t, i), t.Part(i)), l.load(l.part(y[0], t, i), t.Part(i)))
		} else {
			part = l.Combine(join, l.Binary(test.For(t.Kind), x[i], y[i]))
		}
		if i > 0 {
			part = l.Binary(join, result, part)
		}
		result = part
	}
	return result
}

// arithmetic applies the operator of e to the values of its operands.
func (l *Lowerer) arithmetic(e *ast.Expr, x, y value) (result value) {
	left, right := e.X.Type, e.Y.Type
	flags := l.relax(e)
	switch {
	case left.Cols == 1 && right.Cols == 1:
		result[0] = l.componentwise(e.Operator, left.Kind, x[0], y[0])
	case e.Operator == pp.Star && left.IsVector():
		result[0] = l.TransformRow(x[0], y)
	case e.Operator == pp.Star && !left.IsScalar() && !right.IsScalar():
		result = l.Product(x, y)
	default:
		for i := range e.Type.Cols {
			result[i] = l.componentwise(e.Operator, left.Kind, x[min(i, left.Cols-1)], y[min(i, right.Cols-1)])
		}
	}
	l.Flags = flags
	return result
}

func (l *Lowerer) componentwise(operator pp.Kind, k types.Kind, x, y ir.Value) ir.Value {
	switch operator {
	case pp.Minus:
		y = l.Unary(negation.For(k), y)
	case pp.Greater, pp.LessEq:
		x, y = y, x
	case pp.Shl, pp.Shr:
		y = l.Convert(ir.OpU2U, ir.I32, y)
	}
	return l.Apply(operators[operator].For(k), x, y)
}
