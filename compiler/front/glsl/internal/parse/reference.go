package parse

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
)

// The rules in this file are those of GL_EXT_buffer_reference and its two sequels.

// defaultReferenceAlign is what a block's address is a multiple of, unless its layout says.
const defaultReferenceAlign = 16

// referenceBlock reads a block that is reached by its address, or only its name, which is then a type.
func (p *Parser) referenceBlock(q *qualifiers) {
	name := p.name()
	if !q.Is(types.Buffer) {
		p.Failf(q.pos, "buffer_reference is only for buffer blocks")
	}
	t := p.lookup(name).typ
	if t == nil || t.Kind != types.Reference {
		t = p.newType(types.ReferenceTo(p.text(name)), name.Pos)
		p.bind(name, binding{typ: t})
	}
	if p.accept(pp.Semicolon) {
		return
	}
	v := p.newVar("", name.Pos, types.Scalar(types.Void), q.Qualifiers, ast.Buffer)
	p.openBlock(v)
	align := v.Layout.Get(types.ReferenceAlign, defaultReferenceAlign)
	switch v.Layout.Set(types.ReferenceAlign, align); {
	case t.Elem != nil:
		v.Failf("%s is already defined", t)
	case align == 0 || align&(align-1) != 0:
		v.Failf("the alignment of %s is %d, which is not a power of two", t, align)
	}
	base := p.members(func(f *types.Field, pos pp.Pos) { p.checkMember(v, f, pos) }, false, false)
	v.Type = p.record(types.Block, t.Name, base, name.Pos)
	p.expect(pp.Semicolon)
	p.layOutBuffer(v)
	for _, f := range v.Type.Fields[:len(v.Type.Fields)-1] {
		p.requireComplete(f.Type, name.Pos, f.Name)
	}
	if p.targets == nil {
		p.targets = map[*types.Type]*ast.Var{}
	}
	t.Elem, p.targets[t] = v.Type, v
}

// target returns the block that a reference leads to.
func (p *Parser) target(x *ast.Expr, pos pp.Pos) *ast.Expr {
	if x.Type.Elem == nil {
		p.Failf(pos, "the block %s is not defined yet", x.Type)
	}
	e := p.node(ast.Target, x.Type.Elem, pos, x, nil)
	e.Var, e.Const = p.targets[x.Type], false
	return e
}

// reinterpret checks a constructor from a reference, or of one.
func (p *Parser) reinterpret(t *types.Type, args []*ast.Expr, pos pp.Pos) *ast.Expr {
	isAddress := func(t *types.Type) bool {
		return t.Kind == types.Reference || t == types.Scalar(types.Uint64) || t == types.Vector(types.Uint, 2)
	}
	if len(args) != 1 || !isAddress(t) || !isAddress(args[0].Type) {
		p.Failf(pos, "a reference converts only to and from another, a uint64_t or a uvec2")
	}
	e := p.node(ast.Reinterpret, t, pos, args[0], nil)
	e.Const = false
	return e
}

// referenceArithmetic checks a reference plus or minus an integer, or minus another. The unit is a block.
func (p *Parser) referenceArithmetic(op pp.Kind, x, y *ast.Expr, pos pp.Pos) *ast.Expr {
	p.require(lang.ReferenceArithmetic, pos, "arithmetic on a reference")
	block, long := p.target(x, pos).Var, types.Scalar(types.Int64)
	if fields := block.Type.Fields; fields[len(fields)-1].Type.IsUnsized() {
		p.Failf(pos, "%s has no size, as it ends in an array that has none", x.Type)
	}
	size, _ := types.RulesOf(block.Layout).Measure(block.Type)
	stride := p.literal(long, uint64(types.AlignUp(size, block.Layout.Get(types.ReferenceAlign, 1))), pos)
	apply := func(op pp.Kind, t *types.Type, x, y *ast.Expr) *ast.Expr {
		e := p.node(ast.Binary, t, pos, x, y)
		e.Operator = op
		return e
	}
	switch {
	case op == pp.Minus && y.Type == x.Type:
		return apply(pp.Slash, long, apply(op, long, x, y), stride)
	case !y.Type.IsScalar() || !y.Type.Kind.IsInteger():
		p.Failf(pos, "the operator %s does not apply to %s and %s", op, x.Type, y.Type)
	}
	return apply(op, x.Type, x, apply(pp.Star, long, p.convert(y, types.Int64), stride))
}
