package parse

import (
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// A candidate is one overload, of either the source or the language.
type candidate struct {
	user    *ast.Func
	builtin *builtin.Overload
}

func (c candidate) arity() int {
	if c.user != nil {
		return len(c.user.Params)
	}
	return len(c.builtin.Params)
}

// param returns the type of a parameter, and whether it is In, Out or both.
func (c candidate) param(i int) (*types.Type, types.Qual) {
	switch {
	case c.user != nil:
		return c.user.Params[i].Type, c.user.Params[i].Qual & (types.In | types.Out)
	case c.builtin.Outs>>i&1 != 0:
		return c.builtin.Params[i], types.Out
	case i == 0 && c.builtin.Class == builtin.Atomic:
		return c.builtin.Params[i], types.In | types.Out
	}
	return c.builtin.Params[i], types.In
}

func (c candidate) matchesExactly(args []*ast.Expr) bool {
	if c.arity() != len(args) {
		return false
	}
	for i, arg := range args {
		if t, _ := c.param(i); !types.Identical(t, arg.Type) {
			return false
		}
	}
	return true
}

func (p *Parser) accepts(c candidate, args []*ast.Expr) bool {
	if c.arity() != len(args) {
		return false
	}
	for i, arg := range args {
		t, flow := c.param(i)
		if flow&types.In != 0 && !p.converts(arg.Type, t) || flow&types.Out != 0 && !p.converts(t, arg.Type) {
			return false
		}
	}
	return true
}

// cost ranks the conversion of argument i. Conversions that the specification leaves unranked cost 0.
func (c candidate) cost(i int, arg *ast.Expr) int {
	t, flow := c.param(i)
	from, to := arg.Type.Kind, t.Kind
	if flow == types.Out {
		from, to = to, from
	}
	switch {
	case from == to:
		return 1
	case from == types.Half && to == pick.If(c.user != nil, types.Double, types.Float): // so that max(half, 1.0) is not ambiguous
		return 2
	case from == types.Float, from < types.Int && to == types.Int:
		return 2
	case to == types.Float:
		return 3
	case to == types.Double:
		return 4
	}
	return 0
}

// beats reports whether c converts some argument better than d does, and none worse.
func (c candidate) beats(d candidate, args []*ast.Expr) (better bool) {
	for i, arg := range args {
		x, y := c.cost(i, arg), d.cost(i, arg)
		switch {
		case x == y:
		case x == 1 || x == 2 && y != 1 || x == 3 && y == 4:
			better = true
		case y == 1 || y == 2 || y == 3 && x == 4:
			return false
		}
	}
	return better
}

// resolve picks the overload that a call means.
func (p *Parser) resolve(name pp.Token, args []*ast.Expr) candidate {
	var room [16]candidate
	viable := room[:0]
	user := p.lookup(name).function
	for f := user; f != nil; f = f.Overload {
		if c := (candidate{user: f}); c.matchesExactly(args) {
			return c
		} else if p.accepts(c, args) {
			viable = append(viable, c)
		}
	}
	// Before 1.30, a function hides the built-ins of its name.
	var overloads []builtin.Overload
	if f := p.builtinWord(name.Sym).function; f != nil && (user == nil || p.Has(lang.V130OrES) || !p.Strict && len(viable) == 0) {
		overloads = f.Overloads(p.HasSmallTypes())
	}
	for i := range overloads {
		o := &overloads[i]
		if len(o.Params) == len(args) && (len(args) == 0 || o.Params[0] == args[0].Type) &&
			p.Meets(o.Need) && (candidate{builtin: o}).matchesExactly(args) {
			return candidate{builtin: o}
		}
	}
	known := user != nil
	for i := range overloads {
		if c := (candidate{builtin: &overloads[i]}); p.Meets(c.builtin.Need) {
			if known = true; p.accepts(c, args) && !listed(viable, c) {
				viable = append(viable, c)
			}
		}
	}
	if !known {
		p.Failf(name.Pos, "there is no function %s in this %s shader of %s", p.text(name), p.Stage, p.Version)
	}
	return p.best(viable, name, args)
}

// listed reports whether some candidate has the parameters of the built-in c, which several features may offer.
func listed(viable []candidate, c candidate) bool {
next:
	for _, d := range viable {
		for i, want := range c.builtin.Params {
			if t, _ := d.param(i); t != want {
				continue next
			}
		}
		return true
	}
	return false
}

func (p *Parser) best(viable []candidate, name pp.Token, args []*ast.Expr) candidate {
	if len(viable) == 0 {
		p.Failf(name.Pos, "no overload matches %s", describeCall(p.text(name), args))
	}
	best := viable[0]
	for _, c := range viable[1:] {
		if c.beats(best, args) {
			best = c
		}
	}
	ranked := p.Has(lang.IntToUint) || best.builtin != nil
	for _, c := range viable {
		if c != best && (!ranked || !best.beats(c, args)) {
			p.Failf(name.Pos, "several overloads match %s", describeCall(p.text(name), args))
		}
	}
	return best
}

func describeCall(name string, args []*ast.Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}

// pass converts the arguments that go in, and checks those that come out.
func (p *Parser) pass(c candidate, args []*ast.Expr) {
	for i, arg := range args {
		t, flow := c.param(i)
		if flow&types.Out != 0 {
			p.write(arg)
		} else if t.Kind.IsBasic() {
			args[i] = p.convert(arg, t.Kind)
		}
		p.matchLengths(arg.Type, t)
		if arg.Op == ast.Combine && c.user != nil {
			p.Failf(arg.Pos, "a %s that is constructed can go only to a built-in function", t)
		}
		if t.Base().Kind != types.Image || c.user == nil {
			continue
		}
		lost := arg.Qualifiers() & types.Memory &^ c.user.Params[i].Qual
		if p.AtLeast(420, 310) {
			lost &^= types.Restrict
		}
		if lost != 0 {
			p.Failf(arg.Pos, "this image is %s, but the parameter is not", lost)
		}
	}
}

func (p *Parser) call(name pp.Token, args []*ast.Expr) *ast.Expr {
	c := p.resolve(name, args)
	if c.user != nil {
		return p.callUser(ast.Call, c.user, args, name.Pos)
	}
	o := c.builtin
	if o.Build == nil {
		return p.ftransform(name.Pos)
	}
	p.pass(c, args)
	e := p.nodeOf(ast.CallBuiltin, o.Result, name.Pos, args)
	e.Builtin = o
	e.Const = e.Const && o.Class == builtin.Foldable && (p.ES || p.Has(lang.Subset120))
	e.Effects = e.Effects || o.Class >= builtin.Effect || o.Outs != 0
	switch {
	case len(args) == 0 || args[0].Type.Kind == o.Result.Kind:
	case args[0].Type.Contains(types.Opaque) && o.Result.Kind == types.Float:
		e.Precision = args[0].Precision
	case o.Result.Kind != types.Bool: // sizes, and what is made of another kind's bits
		e.Precision = p.builtinPrecision(0)
	}
	if o.Class != builtin.Foldable {
		p.checkBuiltinCall(e, p.text(name))
	}
	return e
}

// ftransform spells out the one built-in function that reads variables.
func (p *Parser) ftransform(pos pp.Pos) *ast.Expr {
	named := func(name string) *ast.Expr { return p.reference(p.token(name, pos)) }
	return p.binary(pp.Star, named("gl_ModelViewProjectionMatrix"), named("gl_Vertex"), pos)
}

func (p *Parser) callUser(op ast.Op, f *ast.Func, args []*ast.Expr, pos pp.Pos) *ast.Expr {
	if p.calls = append(p.calls, f); p.fn == nil {
		p.InitCalls = append(p.InitCalls, f)
	}
	p.pass(candidate{user: f}, args)
	e := p.nodeOf(op, f.Result, pos, args)
	e.Func, e.Const, e.Effects, e.Precision = f, false, true, f.Precision
	return e
}

// dispatch checks a call through a subroutine uniform.
func (p *Parser) dispatch(x *ast.Expr, args []*ast.Expr) *ast.Expr {
	f := p.signatureOf(x.Type)
	if !p.accepts(candidate{user: f}, args) {
		p.Failf(x.Pos, "the subroutine type does not match %s", describeCall(f.Name, args))
	}
	e := p.callUser(ast.Dispatch, f, args, x.Pos)
	e.X = x
	p.adopt(e, x)
	return e
}

// checkBuiltinCall makes the checks of a built-in function that its signature cannot express.
func (p *Parser) checkBuiltinCall(e *ast.Expr, name string) {
	o := e.Builtin
	for i, arg := range e.Args {
		isConstant := o.Constants>>i&1 != 0 || i >= len(e.Args)-int(o.Orders)
		if isConstant && !arg.Const {
			p.Failf(arg.Pos, "argument %d of %s must be constant", i+1, name)
		}
		if isConstant && p.Open {
			p.folder.Fold(arg)
		}
		if o.Selectors>>i&1 == 0 {
			continue
		}
		n := p.constantInt(arg, "the last argument of "+name)
		if n < 0 || n > 3 {
			p.Failf(arg.Pos, "the last argument of %s must be from 0 to 3", name)
		}
		p.UsesStreams = p.UsesStreams || n != 0 && o.Class == builtin.Effect
	}
	switch o.Class {
	case builtin.Atomic, builtin.AtomicRead:
		if root := e.Args[0].Root(); root == nil || root.Mode != ast.Buffer && root.Mode != ast.Shared {
			p.Failf(e.Pos, "%s works only on buffer and shared variables", name)
		}
	case builtin.Interpolant:
		p.checkInterpolant(e.Args[0], name)
	case builtin.Synchronizes:
		if p.fn == nil || p.fn.Name != "main" || p.region != 0 || p.returned {
			p.Failf(e.Pos, "%s must be in main, outside any control flow and before any return", name)
		}
	}
	if o.Forbidden != 0 && e.Args[0].Qualifiers()&o.Forbidden != 0 {
		p.Failf(e.Pos, "%s cannot take an image that is %s", name, e.Args[0].Qualifiers()&o.Forbidden)
	}
}

func (p *Parser) checkInterpolant(x *ast.Expr, name string) {
	root := x.Root()
	if root == nil || root.Mode != ast.Input || x.Op == ast.Swizzle && !p.AtLeast(440, 0) {
		p.Failf(x.Pos, "%s works only on an input", name)
	}
	for ; x.Op != ast.Ref; x = x.X {
		if x.Op == ast.Field && x.X.Type.Kind == types.Struct && p.ES {
			p.Failf(x.Pos, "%s cannot take a member of a struct", name)
		}
	}
}
