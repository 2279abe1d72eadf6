package parse

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
)

// function reads a prototype or a definition, from its name on.
func (p *Parser) function(q *qualifiers, result *types.Type) {
	name := p.name()
	f := p.funcs.New()
	*f = ast.Func{
		Name: p.text(name), Pos: name.Pos, Result: result, Unit: p.Unit, Qual: q.Qual,
		Precision: p.checkPrecision(q.Precision, result, name.Pos), Implements: q.implements, Index: q.Layout.Get(types.Index, -1),
	}
	p.checkResult(f, q)
	if p.level > 0 && p.Has(lang.V120OrES) {
		p.Failf(name.Pos, "a function cannot be declared inside another")
	}
	p.openScope()
	f.Params = p.parameters()
	p.closeScope()
	if f.Name == "main" && (len(f.Params) > 0 || result.Kind != types.Void) {
		p.Failf(name.Pos, "main must take nothing and return void")
	}
	if q.Is(types.IsSubroutine) && q.implements == nil {
		f.Subroutine = p.newType(types.Type{Kind: types.Subroutine, Name: f.Name, Size: 1}, name.Pos)
		p.Funcs = append(p.Funcs, f)
		p.bind(name, binding{typ: f.Subroutine})
		p.expect(pp.Semicolon)
		return
	}
	defines := p.tok.Kind == pp.LBrace && p.level == 0
	p.checkImplementation(f, defines)
	declared := p.declareFunction(name, f, defines)
	if !defines {
		p.expect(pp.Semicolon)
		return
	}
	declared.Params, declared.Pos, declared.Implements, declared.Index = f.Params, f.Pos, f.Implements, f.Index
	p.functionBody(declared)
}

func (p *Parser) checkResult(f *ast.Func, q *qualifiers) {
	var ids types.LayoutIDs
	if q.implements != nil && p.Has(lang.UniformLocations) {
		ids = 1 << types.Index
		p.within(q.Layout, types.Index, 0, lang.MaxSubroutines-1, f.Pos)
	}
	p.allow(&q.Qualifiers, types.Precise|types.IsSubroutine, ids, q.pos, "a function's result")
	p.requireComplete(f.Result, f.Pos, "a function's result")
	if f.Result.Contains(types.Opaque) || f.Result.Kind == types.Array && !p.Has(lang.Subset120) ||
		f.Result.Contains(1<<types.Array) && p.ES && !p.Has(lang.ES300) {
		p.Failf(f.Pos, "a function cannot return %s in %s", f.Result, p.Version)
	}
}

func (p *Parser) parameters() []*ast.Var {
	p.expect(pp.LParen)
	if p.word.typ == types.Scalar(types.Void) && p.peek() == pp.RParen {
		p.advance()
	}
	base := len(p.varStack)
	for more := p.tok.Kind != pp.RParen; more; more = p.accept(pp.Comma) {
		v := p.parameter()
		p.varStack = append(p.varStack, v)
		p.limitMembers(len(p.varStack)-base, v.Pos, "parameters")
	}
	p.expect(pp.RParen)
	return pop(&p.varStack, base, &p.varLists)
}

func (p *Parser) parameter() *ast.Var {
	q := p.qualifiers()
	if p.word.keyword == kwStruct && p.ES {
		p.Failf(q.pos, "a struct cannot be defined among parameters")
	}
	t, name := p.typeSpecifier(), pp.Token{Pos: q.pos}
	if p.atName() {
		name = p.name()
		t = p.dimensions(t)
	}
	v := p.newVar(p.text(name), name.Pos, t, q.Qualifiers, ast.Param)
	quals := types.Const | types.In | types.Out | types.Precise
	if t.Base().Kind == types.Image {
		quals |= types.Memory
	} else if t.Base().Kind == types.Reference {
		v.Qual &^= types.Restrict
	}
	p.allow(&v.Qualifiers, quals, 0, q.pos, "a parameter")
	p.requireComplete(t, v.Pos, "a parameter")
	if !v.Is(types.Out) {
		v.Qual |= types.In
	} else if t.Contains(types.Opaque) || t.Kind == types.Array && !p.Has(lang.V120OrES) && p.Strict {
		v.Failf("an out parameter cannot have type %s", t)
	}
	if t.Kind == types.Void {
		v.Failf("a parameter cannot be void")
	}
	v.Precision, v.InMemory = p.checkPrecision(q.Precision, t, v.Pos), v.Is(types.Out)
	return v
}

// signatureOf returns the function that defines a subroutine type.
func (p *Parser) signatureOf(t *types.Type) *ast.Func {
	return p.Funcs[slices.IndexFunc(p.Funcs, func(f *ast.Func) bool { return f.Subroutine == t })]
}

func (p *Parser) checkImplementation(f *ast.Func, defines bool) {
	for _, t := range f.Implements {
		want := p.signatureOf(t)
		if !defines || !f.SameParams(want, types.Identical) || !f.Agrees(want, types.Identical) {
			p.Failf(f.Pos, "%s must be a definition that matches the subroutine type %s", f.Name, t)
		}
	}
}

// declareFunction enters f among the overloads of its name, or returns the earlier declaration that it repeats.
func (p *Parser) declareFunction(name pp.Token, f *ast.Func, defines bool) *ast.Func {
	if overloads := p.builtinWord(name.Sym).function; overloads != nil && p.ES {
		for _, o := range overloads.Overloads(false) {
			sameParams := slices.EqualFunc(o.Params, f.Params, func(t *types.Type, v *ast.Var) bool { return t == v.Type })
			if p.Meets(o.Need) && (sameParams || p.Has(lang.ES300)) {
				p.Failf(name.Pos, "the built-in function %s cannot be redeclared", f.Name)
			}
		}
	}
	first := p.lookup(name).function
	overloads := 0
	for old := first; old != nil; old = old.Overload {
		if overloads++; old.Implements != nil || f.Implements != nil && !f.SameParams(old, types.Identical) {
			p.Failf(name.Pos, "the subroutine %s cannot be overloaded or redefined", f.Name)
		}
		switch {
		case !f.SameParams(old, types.Identical):
			continue
		case !f.Agrees(old, types.Identical) || f.Precision != old.Precision:
			p.Failf(name.Pos, "%s differs from its earlier declaration in its result or its qualifiers", f.Name)
		case defines && old.Body != nil:
			p.Failf(name.Pos, "%s is already defined", f.Name)
		case !defines && old.Body == nil && p.ES && !p.Has(lang.ES300):
			p.Failf(name.Pos, "%s is already declared", f.Name)
		}
		return old
	}
	p.limitMembers(overloads, name.Pos, "overloads")
	if first == nil {
		p.bind(name, binding{function: f})
	} else {
		f.Overload, first.Overload = first.Overload, f
	}
	p.Funcs = append(p.Funcs, f)
	return f
}

func (p *Parser) functionBody(f *ast.Func) {
	p.startBody(f)
	p.openScope()
	for _, v := range f.Params {
		if v.Name != "" {
			p.bind(p.token(v.Name, v.Pos), binding{variable: v})
		} else if p.Strict {
			v.Failf("the parameters of a definition need names")
		}
	}
	f.Body = p.newStmt(ast.Block)
	f.Body.Body = p.statements()
	p.closeScope()
	if f.Result.Kind != types.Void && !p.returned {
		p.Failf(f.Pos, "%s has no return statement, but must return %s", f.Name, f.Result)
	}
	f.Calls, f.Uses = p.funcLists.Clone(p.calls), p.varLists.Clone(p.uses)
	p.startBody(nil)
}
