package lower

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// single lowers an expression whose value is one value of the IR.
func (l *Lowerer) single(e *ast.Expr) ir.Value { return l.value(e)[0] }

// keep passes on a value that is about to be assigned to something with the qualifiers q. If that is
// precise, the value goes through an invariant variable, and the optimizer makes exact all that flows there.
func (l *Lowerer) keep(q types.Qual, t *types.Type, x value) value {
	if q&types.Precise == 0 || t.Contains(types.Opaque) {
		return x
	}
	pointer := l.Var(l.Shader.NewVar(ir.Variable{Type: l.types.Packed(t), Flags: ir.Invariant}))
	l.store(pointer, t, x)
	return l.load(pointer, t)
}

// valueFor lowers an expression that initializes v.
func (l *Lowerer) valueFor(v *ast.Var, e *ast.Expr) value { return l.keep(v.Qual, e.Type, l.value(e)) }

func (l *Lowerer) value(e *ast.Expr) value {
	l.folder.spend(1)
	if e.Const && isStructural(e) && e.Op != ast.Ref && !l.leavesOpen(e) {
		return l.constant(e.Type, l.folder.Fold(e))
	}
	if (e.Op == ast.Field || e.Op == ast.Index) && l.isRemote(e) {
		return l.loadRemote(l.remote(e), e.Type)
	}
	switch e.Op {
	case ast.Literal:
		return value{l.Const(builtin.ValueType(e.Type), e.Bits)}
	case ast.Ref:
		return l.reference(e)
	case ast.Field:
		return l.load(l.pointer(e), e.Type)
	case ast.Index:
		return l.index(e)
	case ast.Swizzle:
		p := place{lanes: e.Lanes, count: int(e.Type.Rows)}
		return value{l.Swizzle(l.single(e.X), p.swizzle(), p.count)}
	case ast.Reinterpret:
		return value{l.Reinterpret(l.single(e.X), builtin.ValueType(e.Type))}
	case ast.Length:
		if open := e.X.Type.Open; open != nil {
			return value{l.NumParts(&ir.DataType{OpenLen: open})}
		}
		if e.X.Op == ast.Ref {
			return value{l.Int(max(e.X.Var.Linked.Type.Len, e.X.Var.Linked.Extent, 1))}
		}
		return value{l.Emit(ir.OpArrayLength, ir.I32, 0, l.pointer(e.X))}
	case ast.Convert:
		return l.convertAll(l.value(e.X), e.X.Type.Kind, e.Type.Kind)
	case ast.Construct:
		return l.construct(e)
	case ast.Combine:
		return value{l.single(e.Args[0]), l.single(e.Args[1])}
	case ast.Unary:
		return l.unary(e)
	case ast.Binary:
		return l.binary(e)
	case ast.Conditional:
		return l.conditional(e)
	case ast.Sequence:
		l.value(e.X)
		return l.value(e.Y)
	case ast.Assign:
		p := l.place(e.X)
		x := l.keep(e.X.Qualifiers(), e.Type, l.value(e.Y))
		l.write(&p, x)
		return x
	case ast.Update, ast.PostUpdate:
		return l.update(e)
	case ast.CallBuiltin:
		return l.callBuiltin(e)
	}
	return l.callFunction(e)
}

func (l *Lowerer) reference(e *ast.Expr) value {
	switch v := e.Var.Linked; {
	case isValue(v):
		return l.locals[v.Slot]
	case isAggregate(e.Type):
	case v.Mode == ast.System:
		return value{l.system(v)}
	case v.OpenIDs != nil || v.Default != nil && l.folder.unspecialized:
		return l.openConstant(v)
	case isKnown(v):
		return l.constant(e.Type, v.Value)
	}
	return l.load(l.pointer(e), e.Type)
}

func (l *Lowerer) system(v *ast.Var) ir.Value {
	l.call = builtin.Call{Builder: l.Builder, Layout: v.Layout, Vulkan: v.Unit.Vulkan}
	return builtin.Variables[v.Builtin].Read(&l.call)
}

func (l *Lowerer) index(e *ast.Expr) value {
	t := e.X.Type
	if t.Kind == types.Array || t.IsMatrix() && hasAddress(e.X) {
		return l.load(l.pointer(e), e.Type)
	}
	x, i := l.value(e.X), l.single(e.Y)
	if t.IsVector() {
		if e.Y.Op == ast.Literal {
			return value{l.Extract(x[0], int(e.Y.Bits))}
		}
		return value{l.ExtractDynamic(x[0], i)}
	}
	column := x[0]
	for c := 1; c < int(t.Cols); c++ {
		column = l.Select(l.Binary(ir.OpIEq, i, l.Int(c)), x[c], column)
	}
	return value{column}
}

func (l *Lowerer) update(e *ast.Expr) value {
	p := l.place(e.X)
	y := l.value(e.Y)
	old := l.read(&p)
	x := l.keep(e.X.Qualifiers(), e.Type, l.arithmetic(e, old, y))
	if l.write(&p, x); e.Op == ast.PostUpdate {
		return old
	}
	return x
}

// isCheap reports whether e is worth computing, and safe to compute, even where its value is not wanted.
func isCheap(e *ast.Expr) bool {
	if e.Const && e.Special {
		return true
	}
	switch e.Op {
	case ast.Literal:
		return true
	case ast.Ref:
		return e.Var.Mode != ast.Buffer && e.Var.Mode != ast.Shared
	case ast.Swizzle, ast.Field, ast.Unary, ast.Convert:
		return isCheap(e.X)
	case ast.Index:
		return e.Y.Const && isCheap(e.X)
	case ast.Binary:
		return e.Height <= 4 && e.Operator != pp.Slash && e.Operator != pp.Percent && e.X.Type.Cols == 1 && isCheap(e.X) && isCheap(e.Y)
	}
	return e.Const
}

func (l *Lowerer) conditional(e *ast.Expr) (result value) {
	condition, t := l.single(e.Args[0]), e.Type
	if t.Cols == 1 && isCheap(e.Args[1]) && isCheap(e.Args[2]) {
		return value{l.Select(condition, l.single(e.Args[1]), l.single(e.Args[2]))}
	}
	if isAggregate(t) {
		result[0] = l.temporary(t)
	}
	arm := func(e *ast.Expr) value {
		x := l.value(e)
		if isAggregate(t) {
			l.store(result[0], t, x)
		}
		return x
	}
	l.If(condition)
	x := arm(e.Args[1])
	l.Else(x[:t.Cols]...)
	y := arm(e.Args[2])
	copy(result[:], l.EndIf(y[:t.Cols]...))
	return result
}

func (l *Lowerer) convertAll(x value, from, to types.Kind) value {
	for i := range x.Columns() {
		x[i] = l.convert(x[i], from, to)
	}
	return x
}

func (l *Lowerer) convert(x ir.Value, from, to types.Kind) ir.Value {
	op := builtin.Ops{Float: ir.OpF2F, Signed: ir.OpI2F, Unsigned: ir.OpU2F}.For(from)
	switch {
	case from == to:
		return x
	case to == types.Bool:
		return l.Binary(builtin.NotEqual.For(from), x, l.Like(x, 0))
	case from == types.Bool:
		op = builtin.Ops{Float: ir.OpB2F, Signed: ir.OpB2I, Unsigned: ir.OpB2I}.For(to)
	case from.IsFloat():
		op = builtin.Ops{Float: ir.OpF2F, Signed: ir.OpF2I, Unsigned: ir.OpF2U}.For(to)
	case to.IsInteger():
		op = builtin.Ops{Signed: ir.OpI2I, Unsigned: ir.OpU2U}.For(from)
	}
	return l.Convert(op, builtin.ValueType(types.Scalar(to)), x)
}

func (l *Lowerer) construct(e *ast.Expr) (m value) {
	t, first := e.Type, e.Args[0].Type
	rows := int(t.Rows)
	switch {
	case isAggregate(t):
		m[0] = l.temporary(t)
		for i, arg := range e.Args {
			x := l.value(arg)
			l.store(l.part(m[0], t, i), arg.Type, x)
		}
		return m
	case len(e.Args) > 1 || first.IsMatrix() != t.IsMatrix() && !first.IsScalar():
		return l.gather(t, e.Args)
	}
	x := l.value(e.Args[0])
	switch {
	case first.IsScalar() && !t.IsMatrix():
		return value{l.Splat(l.convert(x[0], first.Kind, t.Kind), rows)}
	case !t.IsMatrix():
		return value{l.convert(l.Slice(x[0], 0, rows), first.Kind, t.Kind)}
	}
	x = l.convertAll(x, first.Kind, t.Kind)
	scalar := builtin.ValueType(t).Scalar()
	for c := range int(t.Cols) {
		m[c] = l.Map(rows, func(r int) ir.Value {
			switch {
			case first.IsMatrix() && c < int(first.Cols) && r < int(first.Rows):
				return l.Extract(x[c], r)
			case r != c:
				return l.Float(scalar, 0)
			case first.IsScalar():
				return x[0]
			}
			return l.Float(scalar, 1)
		})
	}
	return m
}

// gather fills a vector or a matrix with the components of the arguments, in order.
func (l *Lowerer) gather(t *types.Type, args []*ast.Expr) (m value) {
	var lanes [16]ir.Value
	n := 0
	for _, arg := range args {
		x, rows := l.convertAll(l.value(arg), arg.Type.Kind, t.Kind), int(arg.Type.Rows)
		for i := 0; i < arg.Type.Size && n < t.Size; i, n = i+1, n+1 {
			lanes[n] = l.Extract(x[i/rows], i%rows)
		}
	}
	for c := range int(t.Cols) {
		m[c] = l.Vec(lanes[c*int(t.Rows):][:t.Rows]...)
	}
	return m
}
