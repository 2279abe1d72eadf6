package parse

import (
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// block reads an interface block, from its name on.
func (p *Parser) block(q *qualifiers) {
	name := p.name()
	storage := q.Qual & types.Storage
	if storage != types.In && storage != types.Out && storage != types.Uniform && storage != types.Buffer || q.Precision != 0 {
		p.Failf(q.pos, "a block must be in, out, uniform or buffer, and has no precision")
	}
	v := p.newVar("", name.Pos, types.Scalar(types.Void), q.Qualifiers, p.modeOf(q))
	perVertex := p.text(name) == "gl_PerVertex"
	if !perVertex {
		p.checkName(name)
	}
	p.openBlock(v)
	base := p.members(func(f *types.Field, pos pp.Pos) { p.checkMember(v, f, pos) }, false, perVertex)
	block := p.record(types.Block, p.text(name), base, name.Pos)
	v.Type = block
	instance := p.tok
	if p.tok.Kind != pp.Semicolon {
		v.Name, v.Pos = p.text(p.name()), instance.Pos
		v.Type = p.dimensions(block)
	}
	p.expect(pp.Semicolon)
	v.Implicit = v.Type.IsUnsized()
	if v.Type.Kind == types.Array {
		p.requireComplete(v.Type.Elem, v.Pos, "an array's element")
	}
	if v.Mode == ast.Uniform || v.Mode == ast.Buffer {
		p.layOutBuffer(v)
	} else {
		p.layOutVaryings(v)
	}
	if p.ES && (!v.PerVertex && v.Implicit || v.VertexType().Kind == types.Array && v.VertexType().Elem.Kind == types.Array) {
		v.Failf("a block cannot have type %s in %s", v.Type, p.Version)
	}
	if perVertex {
		p.redeclarePerVertex(v, instance)
		return
	}
	p.checkVulkanPlace(v)
	p.declareBlock(v, name, instance)
}

// openBlock checks the qualifiers of a block and adds the defaults to them.
func (p *Parser) openBlock(v *ast.Var) {
	if p.Has(lang.Vulkan) && (v.Mode == ast.Uniform || v.Mode == ast.Buffer) {
		p.openVulkanBlock(v)
		return
	}
	switch v.Mode {
	case ast.Uniform:
		p.require(lang.UniformBlocks, v.Pos, "a uniform block")
		p.allow(&v.Qualifiers, types.Uniform, blockDefaults|1<<types.Binding|1<<types.Align, v.Pos, "a uniform block")
		p.refuseStd430(v.Layout, v.Pos)
		p.ownLayout(&v.Qualifiers).Take(&p.uniformLayout, ^v.Layout.IDs())
	case ast.Buffer:
		p.allow(&v.Qualifiers, types.Buffer|types.Memory, blockDefaults|1<<types.Binding|1<<types.Align, v.Pos, "a buffer block")
		p.ownLayout(&v.Qualifiers).Take(&p.bufferLayout, ^v.Layout.IDs())
	default:
		p.require(lang.IOBlocks, v.Pos, "an in or out block")
		if p.Stage == ir.Vertex && v.Mode == ast.Input || p.Stage == ir.Fragment && v.Mode == ast.Output {
			v.Failf("the %s of a %s shader cannot be a block", v.Mode, p.Stage)
		}
		p.allow(&v.Qualifiers, types.In|types.Out|types.Patch, xfb|1<<types.Location|1<<types.Stream, v.Pos, "a block")
		p.checkVarying(v, types.Scalar(types.Float), &v.Qualifiers, v.Pos)
		if v.Mode == ast.Output {
			p.inheritOutputLayout(&v.Qualifiers, v.Pos)
		}
	}
}

func (p *Parser) checkMember(v *ast.Var, f *types.Field, pos pp.Pos) {
	if storage := f.Qual & types.Storage; storage != 0 && storage != v.Qual&types.Storage && (storage != types.Shared || v.Mode != ast.Buffer) {
		p.Failf(pos, "%s cannot qualify a member of this block", storage)
	}
	if f.Type.Contains(types.Opaque) {
		p.Failf(pos, "a block cannot hold the opaque type %s", f.Type)
	}
	if f.Type.Kind == types.Array {
		p.requireComplete(f.Type.Elem, pos, "an array's element")
	}
	if p.ES && v.Mode != ast.Buffer && !strings.HasPrefix(f.Name, "gl_") {
		p.requireComplete(f.Type, pos, f.Name)
	}
	const placement = 1<<types.MatrixOrder | 1<<types.Offset | 1<<types.Align
	switch v.Mode {
	case ast.Uniform:
		p.allow(&f.Qualifiers, types.Uniform|types.Precise, placement, pos, f.Name)
	case ast.Buffer:
		p.allow(&f.Qualifiers, types.Buffer|types.Shared|types.Precise|types.Memory, placement, pos, f.Name)
	default:
		p.checkVarying(v, f.Type, &f.Qualifiers, pos)
		if f.Layout.Has(types.Location) && !p.AtLeast(0, 310) {
			p.require(lang.EnhancedLayouts, pos, "a member's location")
		}
		for _, id := range [...]types.LayoutID{types.Stream, types.XfbBuffer} {
			if n := v.Layout.Get(id, 0); f.Layout.Get(id, n) != n {
				p.Failf(pos, "the %s of %s differs from that of its block", id, f.Name)
			}
		}
		if v.Mode == ast.Output && (f.Layout != nil || v.Layout != nil) {
			p.ownLayout(&f.Qualifiers).Take(v.Layout, 1<<types.Stream|1<<types.XfbBuffer)
			p.inheritOutputLayout(&f.Qualifiers, pos)
		}
	}
	f.Qual |= v.Qual
}

// layOutBuffer checks the offsets and alignments in a uniform or buffer block.
func (p *Parser) layOutBuffer(v *ast.Var) {
	if v.Name != "" && v.Mode == ast.Uniform {
		p.require(lang.V150, v.Pos, "a block's instance name")
	}
	if p.Has(lang.OpenGL) {
		p.within(v.Layout, types.Binding, 0, lang.MaxBlockBindings-v.Type.Elements(), v.Pos)
	}
	fields, rules, end := v.Type.Base().Fields, types.RulesOf(v.Layout), 0
	for i := range fields {
		f := &fields[i]
		if f.Type.IsUnsized() && p.ES && i < len(fields)-1 {
			v.Failf("%s has no size, so must come last in its block", f.Name)
		}
		if v.Layout.Has(types.Align) && !f.Layout.Has(types.Align) {
			p.ownLayout(&f.Qualifiers).Take(v.Layout, 1<<types.Align)
		}
		if f.Layout.Has(types.Offset) || f.Layout.Has(types.Align) {
			p.require(lang.EnhancedLayouts, v.Pos, "a member's offset")
			if v.Layout.Get(types.Packing, 0) < types.Std140 {
				v.Failf("offset and align are only for std140 and std430 blocks")
			}
		}
		if align := f.Layout.Get(types.Align, 1); align == 0 || align&(align-1) != 0 {
			v.Failf("the alignment of %s is %d, which is not a power of two", f.Name, align)
		}
		offset, size, alignment := rules.Place(f, end)
		if asked := f.Layout.Get(types.Offset, offset); asked < end || asked%alignment != 0 {
			v.Failf("the offset of %s must be a multiple of %d, from %d on", f.Name, alignment, end)
		}
		end = offset + size
	}
}

// layOutVaryings gives the members of an in or out block the locations and offsets that follow from its own.
func (p *Parser) layOutVaryings(v *ast.Var) {
	if p.isPerVertex(v) {
		p.sizeVertexArray(v)
	}
	block := v.Type.Base()
	location, offset := v.Layout.Get(types.Location, -1), v.Layout.Get(types.XfbOffset, -1)
	if offset > 0 && offset%block.CaptureAlignment() != 0 {
		v.Failf("xfb_offset %d is not a multiple of %d", offset, block.CaptureAlignment())
	}
	for i := range block.Fields {
		f := &block.Fields[i]
		if location < 0 && f.Layout.Has(types.Location) != block.Fields[0].Layout.Has(types.Location) {
			v.Failf("either all members of %s have a location, or none, unless the block has one", block.Name)
		}
		if f.Layout.Has(types.Location) && v.VertexType().Kind == types.Array {
			v.Failf("the members of an array of blocks cannot have locations")
		}
		if location >= 0 {
			location = f.Layout.Get(types.Location, location)
			p.ownLayout(&f.Qualifiers).Set(types.Location, location)
			location += f.Type.Locations() * v.VertexType().Elements()
			if slices.ContainsFunc(block.Fields[:i], func(g types.Field) bool { return overlap(f, &g) }) {
				v.Failf("%s has the location of another member", f.Name)
			}
		}
		if offset >= 0 {
			offset = f.Layout.Get(types.XfbOffset, types.AlignUp(offset, f.Type.CaptureAlignment()))
			p.ownLayout(&f.Qualifiers).Set(types.XfbOffset, offset)
			offset += f.Type.CaptureBytes()
		}
	}
}

// overlap reports whether two members that take whole locations share one.
func overlap(f, g *types.Field) bool {
	a, b := f.Layout.Get(types.Location, 0), g.Layout.Get(types.Location, 0)
	return a < b+g.Type.Locations() && b < a+f.Type.Locations() && !f.Layout.Has(types.Component) && !g.Layout.Has(types.Component)
}

func (p *Parser) declareBlock(v *ast.Var, name, instance pp.Token) {
	block := v.Type.Base()
	p.bind(name, binding{blocks: 1 << v.Mode})
	p.Globals = append(p.Globals, v)
	if v.Name != "" {
		p.bind(instance, binding{variable: v})
		return
	}
	for i := range block.Fields {
		p.bind(p.token(block.Fields[i].Name, name.Pos), binding{variable: v, field: int32(i)})
	}
}

// redeclarePerVertex narrows gl_in, gl_out or the built-in outputs to the members of the block v.
func (p *Parser) redeclarePerVertex(v *ast.Var, instance pp.Token) {
	side, want := 0, "gl_in"
	if v.Mode == ast.Output {
		if side, want = 1, ""; p.Stage == ir.TessControl {
			want = "gl_out"
		}
	}
	if v.Mode != ast.Output && !v.PerVertex || v.Name != want || v.VertexType().Kind == types.Array {
		v.Failf("this gl_PerVertex is not one that a %s shader has", p.Stage)
	}
	for _, g := range p.Globals {
		if info := &builtin.Variables[g.Builtin]; g.Mode == v.Mode && g.Builtin != 0 && (g.Used || g.Redeclared) && (info.InPerVertex || g.PerVertex) {
			v.Failf("gl_PerVertex is redeclared after a use or a redeclaration of %s", g.Name)
		}
	}
	if p.PerVertex[side] != nil {
		v.Failf("gl_PerVertex is redeclared twice")
	}
	whole, block := p.perVertexBlock(), v.Type.Base()
	for i := range block.Fields {
		f := &block.Fields[i]
		if at := whole.Field(f.Name); at >= 0 {
			f.Builtin = whole.Fields[at].Builtin
		} else if want == "" && p.Stage != ir.Geometry && (f.Name == "gl_Layer" || f.Name == "gl_ViewportIndex") {
			f.Builtin = builtin.FindVariable(p.builtinWord(p.token(f.Name, v.Pos).Sym).variable, &p.Dialect)
		}
		if f.Builtin == 0 || !fits(f.Type, builtin.Variables[f.Builtin].Type) {
			v.Failf("gl_PerVertex has no member %s of type %s", f.Name, f.Type)
		}
		p.checkBuiltinSize(f.Builtin, f.Type.Len, v.Pos)
		if want == "" {
			member := p.builtinVariable(p.token(f.Name, v.Pos))
			member.Type, member.Qualifiers, member.Implicit = f.Type, f.Qualifiers, f.Type.IsUnsized()
		}
	}
	if want != "" {
		array := p.builtinVariable(instance)
		array.Type, array.Layout = v.Type, v.Layout
	}
	p.PerVertex[side] = block
}
