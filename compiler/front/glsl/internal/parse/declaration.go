package parse

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// declaration reads a declaration of any kind, and returns the statements that declare its local variables.
func (p *Parser) declaration() *ast.Stmt {
	if p.acceptKeyword(kwPrecision) {
		p.precisionStatement()
		return nil
	}
	q := p.qualifiers()
	switch {
	case q.empty():
	case p.level == 0 && p.tok.Kind == pp.Semicolon:
		p.declareDefaults(&q)
		p.advance()
		return nil
	case p.level == 0 && q.Layout.Has(types.BufferReference):
		p.referenceBlock(&q)
		return nil
	case p.level == 0 && p.atName() && p.peek() == pp.LBrace:
		p.block(&q)
		return nil
	case q.Qual&^(types.Invariant|types.Precise) == 0 && q.Layout == nil && q.Precision == 0 && p.atName() && !p.atType():
		p.requalify(q.Qual)
		return nil
	}
	definesStruct := p.word.keyword == kwStruct
	t := p.typeSpecifier()
	if p.accept(pp.Semicolon) {
		p.declareNothing(&q, t, definesStruct)
		return nil
	}
	if p.peek() == pp.LParen {
		if definesStruct && p.ES {
			p.Failf(q.pos, "a struct cannot be defined as a function's result")
		}
		p.function(&q, t)
		return nil
	}
	var list stmtList
	for more := true; more; more = p.accept(pp.Comma) {
		list.add(p.declarator(&q, t))
	}
	p.expect(pp.Semicolon)
	return list.first
}

// declareNothing takes in a declaration with a type and no name.
func (p *Parser) declareNothing(q *qualifiers, t *types.Type, definesStruct bool) {
	if t.Kind == types.AtomicUint && q.Layout.Has(types.Binding) && q.Layout.Has(types.Offset) {
		p.within(q.Layout, types.Binding, 0, lang.MaxCounterBindings-1, q.pos)
		p.counterOffsets[q.Layout.Get(types.Binding, 0)] = q.Layout.Get(types.Offset, 0)
	}
	if q.Precision != 0 || !definesStruct && t.Kind == types.Array {
		p.checkPrecision(q.Precision, t, q.pos)
	}
	if p.ES {
		p.requireComplete(t, q.pos, "an array")
	}
}

// requalify reads the names in a declaration such as "invariant gl_Position;".
func (p *Parser) requalify(qual types.Qual) {
	for more := true; more; more = p.accept(pp.Comma) {
		name := p.name()
		b := p.lookup(name)
		v := b.variable
		if v == nil {
			v = p.builtinVariable(name)
		}
		switch {
		case v == nil:
			p.Failf(name.Pos, "%s is not declared", p.text(name))
		case v.Used && v.Name != "":
			p.Failf(name.Pos, "%s cannot be made %s after it is used", v.Name, qual)
		case p.level != b.level && (qual&types.Invariant != 0 || v.Builtin == 0):
			p.Failf(name.Pos, "%s can be made %s only in the scope that declares it", p.text(name), qual)
		case qual&types.Invariant != 0:
			p.checkInvariant(v, name.Pos)
		}
		if v.Name == "" {
			v.Type.Fields[b.field].Qual |= qual
		} else {
			v.Qual |= qual
		}
	}
	p.expect(pp.Semicolon)
}

func (p *Parser) checkInvariant(v *ast.Var, pos pp.Pos) {
	ok := false
	switch v.Mode {
	case ast.Output:
		ok = p.Stage != ir.Fragment || p.Has(lang.V130OrES)
	case ast.Input:
		ok = p.Stage != ir.Vertex && (p.Stage != ir.Fragment || !p.Has(lang.ES300))
	case ast.System:
		ok = v.Name == "gl_FragCoord"
	}
	if !ok {
		p.Failf(pos, "this %s cannot be invariant", v.Mode)
	}
}

// declarator reads one name of a declaration, with its dimensions and initializer.
func (p *Parser) declarator(q *qualifiers, t *types.Type) *ast.Stmt {
	name := p.name()
	v := p.newVar(p.text(name), name.Pos, p.dimensions(t), q.Qualifiers, p.modeOf(q))
	if t.Kind == types.Void {
		v.Failf("%s cannot be void", v.Name)
	}
	v.Precision = p.checkPrecision(q.Precision, t, name.Pos)
	if p.accept(pp.Assign) {
		p.initialize(v)
	} else if v.Is(types.Const) {
		v.Failf("the constant %s needs an initializer", v.Name)
	}
	if v.Type.Kind == types.Array {
		p.requireComplete(v.Type.Elem, name.Pos, "an array's element")
	}
	if p.redeclare(name, v) {
		return nil
	}
	p.checkVariable(v)
	if p.ES && !v.PerVertex {
		p.requireComplete(v.Type, name.Pos, v.Name)
	}
	p.bind(name, binding{variable: v})
	switch {
	case v.Mode == ast.Local || p.level > 0 && v.IsBuilt():
		v.InMemory = p.level == p.caseLevel
		s := p.newStmt(ast.Declare)
		s.Var = v
		return s
	case p.level > 0:
		return nil
	}
	p.Globals = append(p.Globals, v)
	return nil
}

func (p *Parser) modeOf(q *qualifiers) ast.Mode {
	storage := q.Qual & types.Storage
	if p.level > 0 {
		return ast.Local
	}
	switch storage {
	case types.In, types.Out:
		if !p.Has(lang.GPUShader4) {
			p.require(lang.InOut, q.pos, "a global in or out")
		}
		if storage == types.In {
			return ast.Input
		}
		return ast.Output
	case types.In | types.Out:
		p.Failf(q.pos, "inout is only for parameters")
	case types.Attribute:
		if p.Stage != ir.Vertex {
			p.Failf(q.pos, "only a vertex shader has attributes")
		}
		return ast.Input
	case types.Varying:
		if p.Stage == ir.Fragment {
			return ast.Input
		}
		if p.Stage != ir.Vertex && !p.Has(lang.Compatibility) {
			p.Failf(q.pos, "a %s shader must say in or out, not varying", p.Stage)
		}
		return ast.Output
	case types.Uniform:
		return ast.Uniform
	case types.Buffer:
		return ast.Buffer
	case types.Shared:
		return ast.Shared
	}
	return ast.Global
}

// initialize reads the initializer of v.
func (p *Parser) initialize(v *ast.Var) {
	isNull := p.tok.Kind == pp.LBrace && p.peek() == pp.RBrace
	if v.Mode == ast.Uniform && !p.Has(lang.Desktop120) && (p.ES || p.Strict) ||
		v.Mode > ast.Global && v.Mode != ast.Uniform && (v.Mode != ast.Shared || !isNull) || v.Type.Contains(types.Opaque) {
		v.Failf("the %s %s cannot have an initializer", v.Mode, v.Name)
	}
	if v.Type.Kind == types.Array {
		p.require(lang.Subset120, v.Pos, "an array's initializer")
	}
	init := p.initializer(v.Type)
	v.Type, v.Init, v.Implicit = init.Type, init, false
	switch {
	case !init.Const:
		if v.Mode == ast.Uniform || v.Mode == ast.Global && p.ES && p.Strict ||
			v.Is(types.Const) && (p.level == 0 || !p.Has(lang.Pack420)) {
			p.Failf(init.Pos, "the initializer of %s is not constant", v.Name)
		}
	case v.Is(types.Const):
		v.Mode, v.Special = ast.Constant, init.Special
		v.Value, v.OpenIDs = p.folder.Derive(init)
		if v.Special && len(p.specializations) > 0 {
			v.Default = p.folder.Default(init)
		}
	case v.Mode != ast.Local && v.Mode != ast.Shared && (!init.Special || !p.Open):
		v.Value = p.folder.Fold(init)
	}
}

// initializer reads a value for type t, whose open dimensions it may settle.
func (p *Parser) initializer(t *types.Type) *ast.Expr {
	pos := p.tok.Pos
	if !p.accept(pp.LBrace) {
		return p.coerce(p.assignment(), t, "an initializer")
	}
	if p.accept(pp.RBrace) {
		p.require(lang.NullInitializers, pos, "an empty initializer")
		p.requireComplete(t, pos, "what has an empty initializer")
		return p.leaf(ast.Null, t, pos)
	}
	p.require(lang.Pack420, pos, "an initializer list")
	p.nest()
	parts := t.NumParts()
	if t.IsVector() {
		parts = int(t.Rows)
	}
	base := len(p.exprStack)
	for more := true; more; more = p.accept(pp.Comma) && p.tok.Kind != pp.RBrace {
		if len(p.exprStack)-base == parts && !t.IsUnsized() {
			p.Failf(p.tok.Pos, "too many initializers for %s", t)
		}
		e := p.initializer(t.Part(len(p.exprStack) - base))
		p.exprStack = append(p.exprStack, e)
	}
	p.expect(pp.RBrace)
	p.depth--
	if len(p.exprStack)-base < parts {
		p.Failf(pos, "too few initializers for %s", t)
	}
	return p.construct(t, pop(&p.exprStack, base, &p.exprLists), pos)
}

// redeclare merges v into an earlier declaration of its name, if the language allows that.
func (p *Parser) redeclare(name pp.Token, v *ast.Var) bool {
	var old *ast.Var
	if b := p.inThisScope(name); b != nil {
		old = b.variable
	} else if p.level == 0 {
		old = p.builtinVariable(name)
	}
	if old == nil || old.Name == "" {
		return false
	}
	sizes := old.Type.IsUnsized() && v.Type.Kind == types.Array && types.Identical(old.Type.Elem, v.Type.Elem)
	sameMode := old.Mode == v.Mode || old.Mode == ast.System && v.Mode == ast.Input
	if old.Builtin != 0 {
		if !sizes && !types.Identical(old.Type, v.Type) || !sameMode && (v.Mode != ast.Global || p.Strict) {
			v.Failf("%s is a built-in %s of type %s", v.Name, old.Mode, old.Type)
		}
		p.redeclareBuiltin(old, v, sizes)
	} else if !sizes || !sameMode {
		return false
	}
	if sizes && v.Type.Len != 0 {
		if v.Type.Len < old.Extent {
			v.Failf("%s needs at least %d elements, for an earlier use", v.Name, old.Extent)
		}
		p.checkBuiltinSize(old.Builtin, v.Type.Len, v.Pos)
		old.Type, old.Implicit, old.Init, old.Value = v.Type, false, v.Init, v.Value
		if old.PerVertex {
			p.sizeVertexArray(old)
		}
	}
	return true
}

func (p *Parser) checkBuiltinSize(id types.Builtin, n int, pos pp.Pos) {
	if info := &builtin.Variables[id]; info.MaxLen != 0 && n > info.MaxLen {
		p.Failf(pos, "%s has at most %d elements", info.Name, info.MaxLen)
	}
}

func (p *Parser) redeclareBuiltin(old, v *ast.Var, sizes bool) {
	quals, ids := types.Storage|types.Invariant|types.Precise, types.LayoutIDs(0)
	allowed, beforeUse := sizes, false
	switch v.Name {
	case "gl_FragCoord":
		allowed, beforeUse, ids = p.Has(lang.FragCoordConventions), true, 1<<types.OriginUpperLeft|1<<types.PixelCenterInteger
	case "gl_FragDepth":
		allowed, beforeUse, ids = p.Has(lang.ConservativeDepth), true, 1<<types.DepthTest
	case "gl_Color", "gl_SecondaryColor", "gl_FrontColor", "gl_FrontSecondaryColor", "gl_BackColor", "gl_BackSecondaryColor":
		allowed = p.Has(lang.Flat) && (p.Stage != ir.Vertex || old.Mode == ast.Output)
		quals |= types.Interpolation | types.Auxiliary
	case "gl_Position", "gl_PointSize":
		allowed, beforeUse = p.Has(lang.VaryingLocations), true
	}
	if builtin.Variables[old.Builtin].InPerVertex && old.Mode == ast.Output && p.PerVertex[1] != nil {
		v.Failf("%s is already redeclared in gl_PerVertex", v.Name)
	}
	if !allowed && p.Strict || v.Init != nil {
		v.Failf("%s cannot be redeclared in %s", v.Name, p.Version)
	}
	p.allow(&v.Qualifiers, quals, ids, v.Pos, v.Name)
	if old.Redeclared && (old.Layout.IDs() != v.Layout.IDs() || old.Layout.Conflicts(v.Layout, ids) != 0) {
		v.Failf("%s is redeclared with different layouts", v.Name)
	}
	if beforeUse && old.Used && !old.Redeclared && allowed {
		v.Failf("%s must be redeclared before it is used", v.Name)
	}
	old.Qual |= v.Qual &^ types.Storage
	old.Layout, old.Redeclared = v.Layout, true
}
