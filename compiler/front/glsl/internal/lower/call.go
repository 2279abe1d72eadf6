package lower

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/link"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An outArgument is where a call leaves a value, and where that must go afterwards.
type outArgument struct {
	temporary ir.Value
	from, to  *types.Type
	place     place
	qual      types.Qual // of the place
}

func (l *Lowerer) callFunction(e *ast.Expr) value {
	var chosen ir.Value
	if e.Op == ast.Dispatch {
		chosen = l.single(e.X)
	}
	firstArg, firstOut := len(l.args), len(l.outs)
	for i, arg := range e.Args {
		l.pushArgument(e.Func.Params[i], arg)
	}
	var result, slot ir.Value
	if !isSingle(e.Type) {
		slot = l.temporary(e.Type)
		l.args = append(l.args, slot)
	}
	switch args := l.args[firstArg:]; {
	case e.Op == ast.Dispatch:
		result = l.dispatch(e.Func, chosen, l.stage.Subroutines, args)
	case e.Func.Linked == nil:
		e.Func.Unit.Failf(e.Pos, "%s is called, but no shader defines it", e.Func.Name)
	default:
		result = l.Call(l.declare(e.Func.Linked), args...)
	}
	for i := firstOut; i < len(l.outs); i++ {
		out := &l.outs[i]
		x := l.convertAll(l.load(out.temporary, out.from), out.from.Kind, out.to.Kind)
		l.write(&out.place, l.keep(out.qual, out.to, x))
	}
	l.args, l.outs = l.args[:firstArg], l.outs[:firstOut]
	if slot != ir.None {
		return l.load(slot, e.Type)
	}
	return value{result}
}

func (l *Lowerer) pushArgument(param *ast.Var, arg *ast.Expr) {
	var x value
	switch t := param.Type; {
	case param.Is(types.Out):
		out := outArgument{temporary: l.temporary(t), from: t, to: arg.Type, place: l.place(arg), qual: arg.Qualifiers()}
		if param.Is(types.In) {
			l.store(out.temporary, t, l.read(&out.place))
		}
		x[0], l.outs = out.temporary, append(l.outs, out)
	case isAggregate(t) && !isCounter(t):
		x[0] = l.copyOf(t, l.valueFor(param, arg))
	default:
		x = l.valueFor(param, arg)
	}
	l.args = append(l.args, x[:x.Columns()]...)
}

// dispatch calls the chosen one of the candidates that have a signature. The last needs no test.
func (l *Lowerer) dispatch(signature *ast.Func, chosen ir.Value, candidates []*ast.Func, args []ir.Value) ir.Value {
	for !link.Implements(candidates[0], signature.Subroutine) {
		candidates = candidates[1:]
	}
	f, rest := candidates[0], candidates[1:]
	for len(rest) > 0 && !link.Implements(rest[0], signature.Subroutine) {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return l.Call(l.declare(f), args...)
	}
	l.If(l.Binary(ir.OpIEq, chosen, l.Int(f.Index)))
	x := value{l.Call(l.declare(f), args...)}
	l.Else(x[:x.Columns()]...)
	y := value{l.dispatch(signature, chosen, rest, args)}
	copy(x[:], l.EndIf(y[:y.Columns()]...))
	return x[0]
}

func (l *Lowerer) callBuiltin(e *ast.Expr) value {
	o := e.Builtin
	if o.Class == builtin.Interpolant {
		return value{l.interpolate(e, e.Args[0])}
	}
	var args [5]value
	firstOut, firstOrder := len(l.outs), len(e.Args)-int(o.Orders)
	for i, arg := range e.Args[:firstOrder] {
		switch {
		case o.Outs>>i&1 != 0:
			out := outArgument{place: l.place(arg)}
			l.outs = append(l.outs, out)
		case i == 0 && o.Class.TakesPointer():
			args[i][0] = l.pointer(arg)
		case arg.Type.Kind == types.Array: // the constant offsets of a gather
			offsets := l.folder.Fold(arg)
			for j := range arg.Type.Len {
				args[i][j] = l.constant(arg.Type.Elem, offsets[j*arg.Type.Elem.Size:])[0]
			}
		case (o.Constants|o.Selectors)>>i&1 != 0 && arg.Special: // whose constants are frozen
			args[i] = l.constant(arg.Type, l.folder.Fold(arg))
		default:
			args[i] = l.value(arg)
		}
	}
	for i, arg := range e.Args[firstOrder:] {
		l.call.Orders[i] = uint32(l.folder.Fold(arg)[0])
	}
	result := l.build(e, &args)
	for i, next := 0, firstOut; next < len(l.outs); i++ {
		if o.Outs>>i&1 != 0 {
			l.write(&l.outs[next].place, l.convertAll(l.call.Args[i], o.Params[i].Kind, e.Args[i].Type.Kind))
			next++
		}
	}
	l.outs = l.outs[:firstOut]
	return result
}

func (l *Lowerer) build(e *ast.Expr, args *[5]value) value {
	c, flags := &l.call, l.Flags
	c.Builder, c.Overload, c.Args = l.Builder, e.Builtin, *args
	if len(e.Args) > 0 {
		switch first := e.Args[0]; first.Type.Kind {
		case types.Sampler, types.Image:
			var layout *types.Layout
			if root := first.Root(); root != nil {
				layout = root.Linked.Layout
			}
			c.Image = builtin.ImageType(first.Type, layout)
		case types.Float:
			l.relax(e)
		}
	}
	x := value{e.Builtin.Build(c)}
	if l.Flags = flags; e.Type.IsMatrix() {
		return c.Matrix
	}
	return x
}

// interpolate evaluates x, which is part of an input, at the place that the call names. Whole vectors are interpolated.
func (l *Lowerer) interpolate(call, x *ast.Expr) ir.Value {
	switch {
	case x.Op == ast.Swizzle:
		p := place{lanes: x.Lanes, count: int(x.Type.Rows)}
		return l.Swizzle(l.interpolate(call, x.X), p.swizzle(), p.count)
	case x.Op == ast.Index && x.X.Type.IsVector():
		return l.ExtractDynamic(l.interpolate(call, x.X), l.single(x.Y))
	}
	args := [5]value{{l.pointer(x)}}
	if !l.Reachable() {
		return l.Undef(builtin.ValueType(x.Type))
	}
	if len(call.Args) > 1 {
		args[1] = l.value(call.Args[1])
	}
	return l.build(call, &args)[0]
}
