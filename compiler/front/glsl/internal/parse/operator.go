package parse

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
)

// promotes reports whether components of one kind convert implicitly to another.
func (p *Parser) promotes(from, to types.Kind) bool {
	if !from.IsNumeric() || from >= to || !p.Has(lang.ImplicitConversions) {
		return false
	}
	switch to {
	case types.Uint:
		return p.Has(lang.IntToUint)
	case types.Int64:
		return from != types.Uint || p.Has(lang.ExplicitTypes)
	case types.Half:
		return from < types.Int
	case types.Float:
		return !from.Is64Bit()
	}
	return to <= types.Double
}

// converts reports whether a value of one type may stand where another is wanted.
func (p *Parser) converts(from, to *types.Type) bool {
	return from.Rows == to.Rows && from.Cols == to.Cols && p.promotes(from.Kind, to.Kind) || types.Identical(from, to)
}

// convert gives the components of e another kind.
func (p *Parser) convert(e *ast.Expr, k types.Kind) *ast.Expr {
	if e.Type.Kind == k {
		return e
	}
	return p.node(ast.Convert, e.Type.WithKind(k), e.Pos, e, nil)
}

// fits reports whether t is want, but for the dimensions that want leaves open.
func fits(t, want *types.Type) bool {
	for t.Kind == types.Array && want.Kind == types.Array && (want.Len == 0 || want.Len == t.Len) {
		t, want = t.Elem, want.Elem
	}
	return t == want
}

// coerce converts e to the type that its place demands.
func (p *Parser) coerce(e *ast.Expr, want *types.Type, what string) *ast.Expr {
	switch {
	case e.Type == want && want.Kind.IsBasic():
		return e
	case want.Kind.IsBasic() && p.converts(e.Type, want):
		return p.convert(e, want.Kind)
	case !fits(e.Type, want):
		p.Failf(e.Pos, "%s has type %s where %s is needed", what, e.Type, want)
	}
	p.requireWhole(e)
	p.matchLengths(e.Type, want)
	return e
}

// balance converts one operand to the kind of the other, if either may be.
func (p *Parser) balance(x, y *ast.Expr) (_, _ *ast.Expr) {
	switch {
	case p.promotes(x.Type.Kind, y.Type.Kind):
		x = p.convert(x, y.Type.Kind)
	case p.promotes(y.Type.Kind, x.Type.Kind):
		y = p.convert(y, x.Type.Kind)
	}
	return x, y
}

func (p *Parser) unaryOperator(op pp.Kind, x *ast.Expr, pos pp.Pos) *ast.Expr {
	ok := x.Type.Kind.IsNumeric()
	switch op {
	case pp.Bang:
		ok = x.Type == types.Scalar(types.Bool)
	case pp.Tilde:
		p.require(lang.Integers, pos, "the operator ~")
		ok = x.Type.Kind.IsInteger()
	}
	if !ok {
		p.Failf(pos, "the operator %s does not apply to %s", op, x.Type)
	}
	e := p.node(ast.Unary, x.Type, pos, x, nil)
	e.Operator = op
	return e
}

func (p *Parser) binary(op pp.Kind, x, y *ast.Expr, pos pp.Pos) *ast.Expr {
	left, right := x.Type, y.Type
	switch {
	case left.Kind == types.Reference && (op == pp.Plus || op == pp.Minus):
		return p.referenceArithmetic(op, x, y, pos)
	case right.Kind == types.Reference && op == pp.Plus:
		return p.referenceArithmetic(op, y, x, pos)
	}
	if left.Kind != right.Kind && op != pp.Shl && op != pp.Shr {
		x, y = p.balance(x, y)
	}
	if pp.Percent <= op && op <= pp.Caret && !p.Has(lang.Integers) {
		p.require(lang.Integers, pos, "the operator "+op.String())
	}
	t := resultOf(op, x.Type, y.Type)
	if t == nil {
		p.Failf(pos, "the operator %s does not apply to %s and %s", op, left, right)
	}
	if !left.Kind.IsBasic() {
		p.requireWhole(x)
		p.folder.FreezeLengths(left) // they are compared part by part
		p.folder.FreezeLengths(right)
	}
	e := p.node(ast.Binary, t, pos, x, y)
	e.Operator = op
	return e
}

// resultOf returns the type of x op y, or nil if there is no such operator.
func resultOf(op pp.Kind, x, y *types.Type) *types.Type {
	boolean := types.Scalar(types.Bool)
	var ok bool
	switch op {
	case pp.Eq, pp.NotEq:
		ok = types.Identical(x, y)
	case pp.Less, pp.Greater, pp.LessEq, pp.GreaterEq:
		ok = x == y && x.IsScalar() && x.Kind.IsNumeric()
	case pp.AndAnd, pp.OrOr, pp.XorXor:
		ok = x == boolean && y == boolean
	case pp.Shl, pp.Shr:
		if x.Kind.IsInteger() && y.Kind.IsInteger() && (y.IsScalar() || x.Rows == y.Rows) {
			return x
		}
	default:
		return arithmeticResult(op, x, y)
	}
	if ok {
		return boolean
	}
	return nil
}

func arithmeticResult(op pp.Kind, x, y *types.Type) *types.Type {
	switch {
	case x.Kind != y.Kind || !x.Kind.IsNumeric() || op >= pp.Percent && !x.Kind.IsInteger():
	case y.IsScalar():
		return x
	case x.IsScalar():
		return y
	case op == pp.Star && x.IsMatrix():
		if x.Cols == y.Rows {
			return types.Matrix(x.Kind, int(y.Cols), int(x.Rows))
		}
	case op == pp.Star && y.IsMatrix():
		if x.Rows == y.Rows {
			return types.Vector(x.Kind, int(y.Cols))
		}
	case x == y:
		return x
	}
	return nil
}

func (p *Parser) choose(c, x, y *ast.Expr, pos pp.Pos) *ast.Expr {
	if x, y = p.balance(x, y); !types.Identical(x.Type, y.Type) {
		p.Failf(pos, "the two results have different types, %s and %s", x.Type, y.Type)
	}
	if x.Type.Kind != types.Void || p.ES {
		p.requireWhole(x)
	}
	p.matchLengths(x.Type, y.Type)
	return p.nodeOf(ast.Conditional, x.Type, pos, p.exprLists.Clone([]*ast.Expr{c, x, y}))
}

func (p *Parser) assign(x, y *ast.Expr, pos pp.Pos) *ast.Expr {
	p.write(x)
	p.requireWhole(x)
	e := p.node(ast.Assign, x.Type, pos, x, p.coerce(y, x.Type, "the assigned value"))
	e.Const, e.Effects, e.Precision = false, true, x.Precision
	return e
}

// update checks x op= y.
func (p *Parser) update(form ast.Op, op pp.Kind, x, y *ast.Expr, pos pp.Pos) *ast.Expr {
	p.write(x)
	e := p.binary(op, x, y, pos)
	if e.Type != x.Type {
		p.Failf(pos, "the result has type %s where %s is needed", e.Type, x.Type)
	}
	e.Op, e.Const, e.Effects = form, false, true
	return e
}

// step checks an increment or a decrement.
func (p *Parser) step(form ast.Op, t pp.Token, x *ast.Expr) *ast.Expr {
	if !x.Type.Kind.IsNumeric() {
		p.Failf(t.Pos, "the operator %s does not apply to %s", t.Kind, x.Type)
	}
	one := p.convert(p.literal(types.Scalar(types.Int), 1, t.Pos), x.Type.Kind)
	return p.update(form, pp.Plus+(t.Kind-pp.Inc), x, one, t.Pos)
}

// construct checks a constructor.
func (p *Parser) construct(t *types.Type, args []*ast.Expr, pos pp.Pos) *ast.Expr {
	if t.Kind == types.Sampler && t.Role == types.Combined && p.Has(lang.Vulkan) {
		return p.combine(t, args, pos)
	}
	if len(args) == 0 || t.Kind == types.Void || t.Contains(types.Opaque) {
		p.Failf(pos, "%s cannot be constructed from %d arguments", t, len(args))
	}
	if t.Kind == types.Reference || t.Kind.IsBasic() && args[0].Type.Kind == types.Reference {
		return p.reinterpret(t, args, pos)
	}
	if t.Kind.IsBasic() {
		return p.constructBasic(t, args, pos)
	}
	if t.Kind == types.Array && !isComplete(t) {
		elem := t.Elem
		if !isComplete(elem) && fits(args[0].Type, elem) {
			elem = args[0].Type
		}
		n := t.Len
		if n == 0 {
			n = len(args)
		}
		t = p.arrayOf(elem, n, pos)
	}
	if len(args) != t.NumParts() {
		p.Failf(pos, "%s needs %d arguments, not %d", t, t.NumParts(), len(args))
	}
	if t.Open != nil {
		p.folder.FreezeLengths(t)
	}
	for i, arg := range args {
		args[i] = p.coerce(arg, t.Part(i), "this argument")
	}
	return p.nodeOf(ast.Construct, t, pos, args)
}

func (p *Parser) constructBasic(t *types.Type, args []*ast.Expr, pos pp.Pos) *ast.Expr {
	have := 0
	for _, arg := range args {
		switch {
		case !arg.Type.Kind.IsBasic():
			p.Failf(arg.Pos, "%s cannot be constructed from %s", t, arg.Type)
		case have >= t.Size:
			p.Failf(arg.Pos, "too many arguments for %s", t)
		case t.IsMatrix() && arg.Type.IsMatrix():
			if !p.ES {
				p.require(lang.Subset120, arg.Pos, "constructing a matrix from a matrix")
			}
			if have = t.Size; len(args) > 1 {
				p.Failf(arg.Pos, "a matrix must be the only argument for %s", t)
			}
		}
		have += arg.Type.Size
	}
	if have < t.Size && have != 1 {
		p.Failf(pos, "too few components for %s", t)
	}
	return p.nodeOf(ast.Construct, t, pos, args)
}
