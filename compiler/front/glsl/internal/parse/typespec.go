package parse

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (p *Parser) atType() bool {
	k := p.word.keyword
	return kwType <= k && k <= kwStruct || p.atName() && p.lookup(p.tok).typ != nil
}

// typeSpecifier reads a type, with any dimensions that follow it.
func (p *Parser) typeSpecifier() *types.Type {
	var t *types.Type
	switch {
	case p.word.keyword == kwType:
		t = p.word.typ
		p.advance()
	case p.acceptKeyword(kwUnsigned):
		if t = types.Scalar(types.Uint); p.word.typ != types.Scalar(types.Int) {
			p.unexpected(`"int"`)
		}
		p.advance()
	case p.acceptKeyword(kwStruct):
		t = p.structSpecifier()
	case p.atType():
		t = p.lookup(p.name()).typ
	default:
		for _, f := range p.builtinWord(p.tok.Sym).need {
			p.require(f, p.tok.Pos, p.text(p.tok))
		}
		p.unexpected("a type")
	}
	if p.tok.Kind == pp.LBracket && !p.ES {
		p.require(lang.Subset120, p.tok.Pos, "a dimension after a type")
	}
	return p.dimensions(t)
}

// dimensions reads any number of [N] and [], and returns t with those as its outer dimensions.
func (p *Parser) dimensions(t *types.Type) *types.Type {
	pos := p.tok.Pos
	if !p.accept(pp.LBracket) {
		return t
	}
	var size *ast.Expr
	if p.tok.Kind != pp.RBracket {
		size = p.asIndex(p.assignment())
		size.Const = size.Const && (size.Op != ast.Sequence || p.ES)
	}
	p.expect(pp.RBracket)
	p.nest()
	elem := p.dimensions(t)
	p.depth--
	if elem.Kind == types.Array {
		p.require(lang.ArraysOfArrays, pos, "an array of arrays")
	}
	if elem.Kind == types.Void {
		p.Failf(pos, "an array cannot hold void")
	}
	if size == nil {
		return p.arrayOf(elem, 0, pos)
	}
	n, _ := p.defaultInt(size, "an array's size")
	if n == 0 && size.Special { // as drivers allow, for code that is specialized away
		n = 1
	}
	if n <= 0 {
		p.Failf(pos, "an array's size must be positive, not %d", n)
	}
	t = p.arrayOf(elem, n, pos)
	if t.Special = size.Special; t.Special && p.Open {
		t.Open = p.folder.Formula(size)
	}
	if t.Special && len(p.specializations) > 0 {
		t.DefaultLen = int(min(uint32(p.folder.Default(size)[0]), uint32(MaxComponents/elem.Size)))
	}
	return t
}

func (p *Parser) arrayOf(elem *types.Type, n int, pos pp.Pos) *types.Type {
	return p.newType(types.ArrayOf(elem, n), pos)
}

// record makes a struct or block of the fields on the stack from base on.
func (p *Parser) record(k types.Kind, name string, base int, pos pp.Pos) *types.Type {
	return p.newType(types.Record(k, name, pop(&p.fieldStack, base, &p.fields)), pos)
}

func (p *Parser) newType(t types.Type, pos pp.Pos) *types.Type {
	made := p.types.New()
	*made = t
	if t.Size > MaxComponents {
		p.Failf(pos, "%s has more than the limit of %d components", made, MaxComponents)
	}
	if t.Depth > MaxTypeDepth {
		p.Failf(pos, "arrays and structs nest more than %d deep", MaxTypeDepth)
	}
	return made
}

// constantInt evaluates an expression that must be a constant integer, and freezes the specialization constants in it.
func (p *Parser) constantInt(e *ast.Expr, what string) int {
	n, open := p.defaultInt(e, what)
	if open {
		p.folder.Fold(e)
	}
	return n
}

// defaultInt is like constantInt, but leaves those open, and reports whether there are any.
func (p *Parser) defaultInt(e *ast.Expr, what string) (n int, open bool) {
	if e = p.asIndex(e); !isIndex(e.Type) || !e.Const {
		p.Failf(e.Pos, "%s must be a constant integer", what)
	}
	bits := e.Bits
	if e.Op != ast.Literal {
		components, ids := p.folder.Derive(e)
		bits, open = components[0], ids != nil
	}
	if e.Type.Kind == types.Int {
		return int(ir.SignExtend(bits, 32)), open
	}
	return int(bits), open
}

// asIndex converts an integer of fewer than 32 bits, which may stand for an int.
func (p *Parser) asIndex(e *ast.Expr) *ast.Expr {
	if k := e.Type.Kind; k.IsInteger() && k < types.Int {
		return p.convert(e, types.Int)
	}
	return e
}

func isIndex(t *types.Type) bool {
	return t.IsScalar() && (t.Kind == types.Int || t.Kind == types.Uint)
}

// isComplete reports whether every dimension of t has a size.
func isComplete(t *types.Type) bool {
	for ; t.Kind == types.Array; t = t.Elem {
		if t.Len == 0 {
			return false
		}
	}
	return true
}

func (p *Parser) requireComplete(t *types.Type, pos pp.Pos, what string) {
	if !isComplete(t) {
		p.Failf(pos, "%s must have a size, but has type %s", what, t)
	}
}

// structSpecifier reads what follows the word struct.
func (p *Parser) structSpecifier() *types.Type {
	name := pp.Token{Pos: p.tok.Pos}
	if p.tok.Kind != pp.LBrace {
		name = p.name()
	}
	base := p.members(func(f *types.Field, pos pp.Pos) {
		if f.Qual&^types.Precise != 0 || f.Layout != nil {
			p.Failf(pos, "the members of a struct can have no qualifier but a precision")
		}
		if f.Type.Contains(1 << types.AtomicUint) {
			p.Failf(pos, "a struct cannot hold an atomic counter")
		}
		p.requireComplete(f.Type, pos, f.Name)
	}, p.Number == 110, false)
	t := p.record(types.Struct, p.text(name), base, name.Pos)
	if name.Sym != 0 {
		p.bind(name, binding{typ: t})
	}
	return t
}

// members reads a list of members in braces onto the stack of fields, and returns where they start.
func (p *Parser) members(check func(f *types.Field, pos pp.Pos), mayDefineStructs, builtins bool) (base int) {
	p.nest()
	p.expect(pp.LBrace)
	base = len(p.fieldStack)
	for more := true; more; more = !p.accept(pp.RBrace) {
		q := p.qualifiers()
		if p.word.keyword == kwStruct && !mayDefineStructs {
			p.Failf(p.tok.Pos, "a struct cannot be defined inside another, or inside a block")
		}
		t := p.typeSpecifier()
		for more := true; more; more = p.accept(pp.Comma) {
			name := p.name()
			if !builtins {
				p.checkName(name)
			}
			f := types.Field{Name: p.text(name), Type: p.dimensions(t), Qualifiers: q.Qualifiers}
			if t.Kind == types.Void || (&types.Type{Fields: p.fieldStack[base:]}).Field(f.Name) >= 0 {
				p.Failf(name.Pos, "member %s is void, or declared twice", f.Name)
			}
			f.Precision = p.checkPrecision(q.Precision, t, name.Pos)
			p.fieldStack = append(p.fieldStack, f)
			check(&p.fieldStack[len(p.fieldStack)-1], name.Pos)
			p.limitMembers(len(p.fieldStack)-base, name.Pos, "members")
		}
		p.expect(pp.Semicolon)
	}
	p.depth--
	return base
}
