package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A binding is what a name means in one scope.
type binding struct {
	sym      pp.Sym
	level    int32
	shadowed int32 // the binding that it hides, or 0
	field    int32 // which member of variable it is, if that is a block with no name
	variable *ast.Var
	typ      *types.Type
	function *ast.Func
	blocks   uint16 // a bit for each ast.Mode that has a block of this name
}

// A precisionDefault is a precision statement in force. Its type is float, int or opaque.
type precisionDefault struct {
	typ       *types.Type
	precision types.Precision
	level     int32
}

// scopes is a stack of bindings, with the innermost binding of each symbol at hand.
type scopes struct {
	bindings   []binding // the first is empty
	innermost  []int32   // by Sym
	level      int32     // 0 is the global scope
	precisions []precisionDefault
	builtins   [len(builtin.Variables)]*ast.Var // those that have been used or redeclared
}

func (s *scopes) resetScopes(symbols int) {
	for _, b := range s.bindings {
		s.innermost[b.sym] = 0
	}
	if n := symbols - len(s.innermost); n > 0 {
		s.innermost = append(s.innermost, make([]int32, n)...)
	}
	s.bindings, s.level, s.precisions = append(s.bindings[:0], binding{}), 0, s.precisions[:0]
	clear(s.builtins[:])
}

func (s *scopes) openScope() { s.level++ }

func (s *scopes) closeScope() {
	n := len(s.bindings)
	for ; s.bindings[n-1].level == s.level; n-- {
		s.innermost[s.bindings[n-1].sym] = s.bindings[n-1].shadowed
	}
	s.bindings = s.bindings[:n]
	for len(s.precisions) > 0 && s.precisions[len(s.precisions)-1].level == s.level {
		s.precisions = s.precisions[:len(s.precisions)-1]
	}
	s.level--
}

// lookup returns the innermost binding of a name, which is empty if there is none.
func (s *scopes) lookup(name pp.Token) *binding { return &s.bindings[s.innermost[name.Sym]] }

// inThisScope returns the binding that the current scope has for a name, or nil.
func (s *scopes) inThisScope(name pp.Token) *binding {
	if b := s.lookup(name); b.sym == name.Sym && b.level == s.level {
		return b
	}
	return nil
}

// bind gives a name a meaning in the current scope.
func (p *Parser) bind(name pp.Token, b binding) {
	p.checkName(name)
	// GLSL 1.10 keeps functions apart from variables.
	apart := p.Number == 110
	if old := p.inThisScope(name); old != nil {
		switch {
		case b.blocks != 0 && old.blocks&b.blocks == 0 && (old.blocks != 0 || !p.Strict):
			old.blocks |= b.blocks
		case b.blocks == 0 && !p.Strict && old.variable == nil && old.typ == nil && old.function == nil:
			old.variable, old.field, old.typ, old.function = b.variable, b.field, b.typ, b.function
		case apart && old.typ == nil && old.variable == nil && b.variable != nil:
			old.variable, old.field = b.variable, b.field
		case apart && old.typ == nil && old.function == nil && b.function != nil:
			old.function = b.function
		default:
			p.Failf(name.Pos, "%s is already declared in this scope", p.text(name))
		}
		return
	}
	if apart && b.variable != nil {
		b.function = p.lookup(name).function
	}
	b.sym, b.level, b.shadowed = name.Sym, p.level, p.innermost[name.Sym]
	p.innermost[name.Sym] = int32(len(p.bindings))
	p.bindings = append(p.bindings, b)
}

func (p *Parser) checkName(name pp.Token) {
	text := p.text(name)
	if strings.HasPrefix(text, "gl_") {
		p.Failf(name.Pos, "%s begins with gl_, which is reserved", text)
	}
	if (text == "packed" && !p.Has(lang.V140) || text == "row_major" && p.Number == 130) && p.Strict {
		p.Failf(name.Pos, "%s is a reserved word", text)
	}
	if p.ES && len(text) > 1024 {
		p.Failf(name.Pos, "a name may have at most 1024 characters")
	}
}

func (p *Parser) newVar(name string, pos pp.Pos, t *types.Type, q types.Qualifiers, mode ast.Mode) *ast.Var {
	v := p.vars.New()
	v.Name, v.Pos, v.Type, v.Qualifiers, v.Mode = name, pos, t, q, mode
	v.Unit, v.Linked, v.Region, v.Implicit = p.Unit, v, p.region, t.IsUnsized()
	return v
}

// builtinVariable returns the built-in variable of a name, or nil. Its first use declares it.
func (p *Parser) builtinVariable(name pp.Token) *ast.Var {
	id := builtin.FindVariable(p.builtinWord(name.Sym).variable, &p.Dialect)
	if id == 0 || p.builtins[id] != nil {
		return p.builtins[id]
	}
	info := &builtin.Variables[id]
	mode := [...]ast.Mode{
		builtin.Input: ast.Input, builtin.Output: ast.Output, builtin.System: ast.System, builtin.State: ast.Uniform,
		builtin.Hint: ast.Global,
	}[info.Class]
	if info.InPerVertex && mode == ast.Output && p.PerVertex[1] != nil {
		p.Failf(name.Pos, "%s is left out of the redeclared gl_PerVertex", info.Name)
	}
	t := info.Type
	if t == nil {
		t = p.arrayOf(p.perVertexBlock(), 0, name.Pos)
	}
	v := p.newVar(info.Name, name.Pos, t, types.Qualifiers{Qual: info.Qual, Precision: p.builtinPrecision(info.Precision)}, mode)
	v.Builtin = id
	if info.Type == nil {
		p.sizeVertexArray(v)
	}
	p.builtins[id], p.Globals = v, append(p.Globals, v)
	return v
}

// builtinPrecision returns the precision of something built in, which is high unless the table says otherwise.
func (p *Parser) builtinPrecision(listed types.Precision) types.Precision {
	if !p.ES {
		return 0
	}
	return cmp.Or(listed, types.High)
}

// perVertexBlock returns the whole gl_PerVertex of this dialect.
func (p *Parser) perVertexBlock() *types.Type {
	base := len(p.fieldStack)
	for id := range builtin.Variables {
		if info := &builtin.Variables[id]; info.InPerVertex && info.Class == builtin.Output && info.AvailableIn(&p.Dialect) {
			p.fieldStack = append(p.fieldStack, types.Field{Name: info.Name, Type: info.Type, Builtin: types.Builtin(id)})
		}
	}
	return p.record(types.Block, "gl_PerVertex", base, p.tok.Pos)
}

// builtinConstant returns the value of a name such as gl_MaxLights, or nil.
func (p *Parser) builtinConstant(name pp.Token) *ast.Expr {
	c := p.builtinWord(name.Sym).constant
	if c == nil || !p.Meets(c.Need) {
		return nil
	}
	if c.Values[1] == 0 && c.Name != "gl_WorkGroupSize" {
		return p.literal(types.Scalar(types.Int), uint64(uint32(c.Values[0])), name.Pos)
	}
	kind, values := types.Int, c.Values
	if c.Name == "gl_WorkGroupSize" {
		if p.Layout.IDs()&localSize == 0 {
			p.Failf(name.Pos, "gl_WorkGroupSize is used before the size is declared")
		}
		kind = types.Uint
		for i := range values {
			values[i] = int32(p.Layout.Get(types.LocalSizeX+types.LayoutID(i), 1))
		}
	}
	args := p.exprLists.Make(len(values))
	for i, n := range values {
		args[i] = p.literal(types.Scalar(kind), uint64(n), name.Pos)
		args[i].Special = kind == types.Uint && p.Layout.Has(types.LocalSizeXID+types.LayoutID(i))
		if kind == types.Uint && p.OpenAxes>>i&1 != 0 {
			args[i] = p.openAxis(i, args[i])
		}
	}
	return p.nodeOf(ast.Construct, types.Vector(kind, len(args)), name.Pos, args)
}

// precisionClass returns the type whose precision statement governs t, or nil if t has no precision.
func precisionClass(t *types.Type) *types.Type {
	switch t = t.Base(); t.Kind {
	case types.Int, types.Uint:
		return types.Scalar(types.Int)
	case types.Float:
		return types.Scalar(types.Float)
	case types.Sampler, types.Image, types.AtomicUint:
		return t
	}
	return nil
}

// precisionStatement reads what follows the word precision.
func (p *Parser) precisionStatement() {
	precision := p.word.precision
	if precision == 0 {
		p.unexpected("lowp, mediump or highp")
	}
	p.advance()
	pos := p.tok.Pos
	t := p.typeSpecifier()
	if precisionClass(t) != t {
		p.Failf(pos, "%s cannot have a default precision", t)
	}
	p.checkPrecision(precision, t, pos)
	p.precisions = slices.DeleteFunc(p.precisions, func(d precisionDefault) bool { return d.typ == t && d.level == p.level })
	p.precisions = append(p.precisions, precisionDefault{t, precision, p.level})
	p.expect(pp.Semicolon)
}

// checkPrecision returns the precision of something declared with type t. Only GLSL ES has any.
func (p *Parser) checkPrecision(written types.Precision, t *types.Type, pos pp.Pos) types.Precision {
	if written == 0 && !p.ES {
		return 0
	}
	class := precisionClass(t)
	switch {
	case class == nil && written != 0:
		p.Failf(pos, "%s cannot have a precision", t)
	case class == nil || !p.ES:
		return 0
	case written != 0 && written != types.High && class.Kind == types.AtomicUint:
		p.Failf(pos, "atomic_uint can only be highp")
	case written != 0:
		return written
	}
	for _, d := range slices.Backward(p.precisions) {
		if d.typ == class {
			return d.precision
		}
	}
	switch {
	case class.Kind == types.AtomicUint, class.Kind.IsNumeric() && p.Stage != ir.Fragment:
		return types.High
	case class.Kind == types.Int:
		return types.Medium
	case class.Name == "sampler2D", class.Name == "samplerCube", class.Dim == types.External,
		class.Kind == types.Sampler && !p.Has(lang.ES300):
		return types.Low
	}
	p.Failf(pos, "%s needs a precision, and this scope has no default for it", t)
	return 0
}
