package parse

import (
	"cmp"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// selection checks x.name: a member, a swizzle or the length method.
func (p *Parser) selection(x *ast.Expr, name pp.Token) *ast.Expr {
	text := p.text(name)
	if x.Type.Kind == types.Reference {
		x = p.target(x, name.Pos)
	}
	switch {
	case text == "length" && p.tok.Kind == pp.LParen:
		if len(p.arguments()) > 0 {
			p.Failf(name.Pos, "length takes no arguments")
		}
		return p.length(x, name.Pos)
	case x.Type.IsRecord():
		if i := x.Type.Field(text); i >= 0 {
			return p.field(x, i, name.Pos)
		}
	case x.Type.IsScalar():
		p.require(lang.Pack420, name.Pos, "a scalar's swizzle")
		fallthrough
	case x.Type.IsVector():
		if e := p.swizzle(x, text, name.Pos); e != nil {
			return e
		}
	}
	p.Failf(name.Pos, "%s has no member %s", x.Type, text)
	return nil
}

func (p *Parser) field(x *ast.Expr, i int, pos pp.Pos) *ast.Expr {
	f := &x.Type.Fields[i]
	if x.Type.Kind == types.Block {
		f.Used = true
	}
	e := p.node(ast.Field, f.Type, pos, x, nil)
	e.Bits, e.Precision = uint64(i), cmp.Or(f.Precision, x.Precision)
	return e
}

func (p *Parser) swizzle(x *ast.Expr, letters string, pos pp.Pos) *ast.Expr {
	const names = "xyzwrgbastpq"
	if len(letters) > 4 {
		return nil
	}
	var lanes [4]uint8
	set := strings.IndexByte(names, letters[0]) / 4
	for i := range len(letters) {
		at := strings.IndexByte(names, letters[i])
		if at < 0 || at/4 != set || at%4 >= int(x.Type.Rows) {
			return nil
		}
		lanes[i] = uint8(at % 4)
	}
	e := p.node(ast.Swizzle, types.Vector(x.Type.Kind, len(letters)), pos, x, nil)
	e.Lanes = lanes
	return e
}

// isRuntimeArray reports whether e is the array that takes up the rest of a buffer.
func isRuntimeArray(e *ast.Expr) bool {
	return e.Op == ast.Field && e.Type.IsUnsized() && e.Root().Mode == ast.Buffer && int(e.Bits) == len(e.X.Type.Fields)-1
}

func (p *Parser) length(x *ast.Expr, pos pp.Pos) *ast.Expr {
	p.require(lang.Subset120, pos, "the length method")
	n, result := x.Type.NumParts(), types.Scalar(types.Int)
	switch {
	case isRuntimeArray(x) && x.IsRemote():
		p.Failf(pos, "an array with no size has no length behind a reference")
	case isRuntimeArray(x), x.Type.IsUnsized() && p.Has(lang.StorageBlocks) && !p.ES && x.Op == ast.Ref && !x.Var.PerVertex:
		e := p.node(ast.Length, result, pos, x, nil)
		e.Const = false
		return e
	case x.Type.IsVector() || x.Type.IsMatrix():
		if !p.AtLeast(0, 310) {
			p.require(lang.Pack420, pos, "the length of a vector or matrix")
		}
		if n == 0 {
			n = int(x.Type.Rows)
		}
	case x.Type.Len == 0:
		p.Failf(pos, "%s has no length", x.Type)
	}
	e := p.literal(result, uint64(n), pos)
	if e.Special = x.Type.Special; x.Type.Open != nil {
		e.Op, e.X = ast.Length, x
	}
	if x.Effects {
		return p.node(ast.Sequence, result, pos, x, e)
	}
	return e
}

func (p *Parser) index(x, i *ast.Expr, pos pp.Pos) *ast.Expr {
	t := x.Type
	if t.Kind == types.Reference {
		return p.referenceArithmetic(pp.Plus, x, i, pos)
	}
	n := t.NumParts()
	if t.IsVector() {
		n = int(t.Rows)
	} else if t.Kind != types.Array && !t.IsMatrix() {
		p.Failf(pos, "%s cannot be indexed", t)
	}
	if i = p.asIndex(i); !isIndex(i.Type) {
		p.Failf(i.Pos, "an index must be an int or a uint, not %s", i.Type)
	}
	if i.Const {
		i = p.constantIndex(x, i, n)
	} else if t.Kind == types.Array {
		p.checkDynamicIndex(x, i.Pos)
	}
	e := p.node(ast.Index, t.Part(0), pos, x, i)
	e.Precision = x.Precision
	return e
}

// constantIndex checks a subscript of x, which has n parts, and folds it unless it must stay open.
func (p *Parser) constantIndex(x, i *ast.Expr, n int) *ast.Expr {
	at, open := p.defaultInt(i, "an index")
	if open && x.Type.IsUnsized() && !isRuntimeArray(x) { // the index gives the array its size
		p.folder.Fold(i)
		open = false
	}
	switch {
	case at >= 0 && (at < n || n == 0):
		p.noteExtent(x, at+1, i.Pos)
	case !i.Special && (!x.Type.Special || at < 0):
		p.Failf(i.Pos, "index %d is outside %s", at, x.Type)
	case x.Type.Open == nil:
		at = 0 // with these values of the specialization constants, the code does not run
	}
	if open {
		return i
	}
	folded := i
	if i.Op != ast.Literal {
		folded = p.leaf(ast.Literal, i.Type, i.Pos)
	}
	folded.Bits, folded.Special = uint64(uint32(at)), i.Special
	return folded
}

// noteExtent records that an array must have at least n elements.
func (p *Parser) noteExtent(x *ast.Expr, n int, pos pp.Pos) {
	if x.Type.IsUnsized() && !isRuntimeArray(x) && n > MaxComponents/x.Type.Size {
		p.Failf(pos, "this index gives %s more than the limit of %d components", x.Type, MaxComponents)
	}
	switch {
	case x.Type.Kind != types.Array:
	case x.Op == ast.Ref:
		x.Var.Extent = max(x.Var.Extent, n)
		p.checkBuiltinSize(x.Var.Builtin, n, pos)
	case x.Op == ast.Field && x.X.Type.Kind == types.Block:
		f := &x.X.Type.Fields[x.Bits]
		f.Extent = max(f.Extent, n)
		p.checkBuiltinSize(f.Builtin, n, pos)
	}
}

func (p *Parser) checkDynamicIndex(x *ast.Expr, pos pp.Pos) {
	root, base := x.Root(), x.Type.Base()
	free := p.Has(lang.DynamicOpaqueIndex)
	switch {
	case x.Type.IsUnsized() && x.Op == ast.Ref && (root.Mode == ast.Uniform || root.Mode == ast.Buffer) && p.Has(lang.NonUniform):
		root.Unsized = true
	case x.Type.IsUnsized():
		if !isRuntimeArray(x) && (x.Op != ast.Ref || !root.PerVertex || p.Stage != ir.TessControl) {
			p.Failf(pos, "an array with no size can have only constant indices")
		}
	case base.Kind == types.Sampler && !free && p.Has(lang.V130),
		base.Kind == types.Image && p.ES,
		base.Kind == types.Block && root.Mode == ast.Uniform && !free,
		base.Kind == types.Block && root.Mode == ast.Buffer && (!free || p.ES),
		p.Has(lang.ES300) && p.Stage == ir.Fragment && root != nil && root.Mode == ast.Output && root.Builtin == 0:
		p.Failf(pos, "%s can have only constant indices here in %s", x.Type, p.Version)
	}
	if x.Op == ast.Ref {
		root.Extent = max(root.Extent, x.Type.Len)
	}
}

// checkReadable refuses a writeonly buffer variable, unless what follows may make it the target of a write.
func (p *Parser) checkReadable(e *ast.Expr) {
	if !p.Has(lang.StorageBlocks) || p.tok.Kind == pp.Assign || p.tok.Kind == pp.Comma || p.tok.Kind == pp.RParen {
		return
	}
	if root := e.Root(); root != nil && root.Mode == ast.Buffer && e.Qualifiers()&types.WriteOnly != 0 {
		p.Failf(e.Pos, "this buffer variable is writeonly")
	}
}

// requireWhole checks that an array or struct may be used as one value.
func (p *Parser) requireWhole(e *ast.Expr) {
	t := e.Type
	if t.Kind == types.Array || p.ES && t.Contains(1<<types.Array) {
		p.require(lang.Subset120, e.Pos, "an operation on a whole array")
	}
	if t.Kind == types.Void || t.Contains(types.Opaque|1<<types.Block) || !isComplete(t) {
		p.Failf(e.Pos, "%s cannot be used as a value", t)
	}
}

// write checks that x can be assigned, and records that it is.
func (p *Parser) write(x *ast.Expr) {
	v := x.Root()
	if v == nil {
		p.Failf(x.Pos, "this expression cannot be assigned")
	}
	if v.Mode == ast.Constant || v.Mode == ast.Input || v.Mode == ast.System || v.Mode == ast.Uniform ||
		x.Qualifiers()&(types.Const|types.ReadOnly) != 0 {
		p.Failf(x.Pos, "the %s %s is read-only", v.Mode, v.InterfaceName())
	}
	for e := x; e.Var == nil; e = e.X {
		if e.Op == ast.Swizzle && repeatsLane(e) {
			p.Failf(e.Pos, "a swizzle that repeats a component cannot be assigned")
		}
		if e.Op != ast.Swizzle {
			v.InMemory = true
		}
		if e.X.Op == ast.Ref && v.PerVertex && !isInvocationID(e.Y) {
			p.Failf(e.Pos, "a per-vertex output can be written only at gl_InvocationID")
		}
	}
	if x.Op == ast.Ref && v.PerVertex {
		p.Failf(x.Pos, "a per-vertex output can be written only at gl_InvocationID")
	}
	v.Written, v.InMemory = true, v.InMemory || v.Region != p.region
}

func isInvocationID(e *ast.Expr) bool {
	return e.Op == ast.Ref && builtin.Variables[e.Var.Builtin].Name == "gl_InvocationID"
}

func repeatsLane(e *ast.Expr) bool {
	seen := 0
	for _, lane := range e.Lanes[:e.Type.Rows] {
		if seen&(1<<lane) != 0 {
			return true
		}
		seen |= 1 << lane
	}
	return false
}
