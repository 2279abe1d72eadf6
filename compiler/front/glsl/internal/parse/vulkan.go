package parse

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The rules in this file are those of GL_KHR_vulkan_glsl, and of the extensions written against it.

const descriptorPlace = 1<<types.Set | 1<<types.Binding

// takeHints removes [[attributes]] and the word nonuniformEXT from the tokens. What they ask for
// is granted to the whole shader, which is always safe.
func (p *Parser) takeHints() {
	if !p.Has(lang.Attributes) && !p.Has(lang.NonUniform) {
		return
	}
	nonUniform, kept := p.pp.Symbols.Intern("nonuniformEXT"), p.tokens[:0]
	pair := func(i int, k pp.Kind) bool { return p.tokens[i].Kind == k && p.tokens[i+1].Kind == k }
	for i := 0; i < len(p.tokens); i++ {
		switch t := p.tokens[i]; {
		case t.Kind == pp.Ident && t.Sym == nonUniform && p.Has(lang.NonUniform):
			p.NonUniform = true
		case pair(i, pp.LBracket) && p.Has(lang.Attributes):
			for ; !pair(i, pp.RBracket); i++ {
				switch word := p.tokens[i]; {
				case word.Kind == pp.EOF:
					p.Failf(t.Pos, "this attribute has no end")
				case p.pp.Spelling(word) == "subgroup_uniform_control_flow":
					p.Reconverges = max(p.Reconverges, ir.WhereUniform)
				case p.pp.Spelling(word) == "maximally_reconverges":
					p.Reconverges = ir.Everywhere
				}
			}
			i++
		default:
			kept = append(kept, t)
		}
	}
	p.tokens = kept
}

// specialization returns the value that the source is given for the constant that a layout qualifier names.
func (p *Parser) specialization(l *types.Layout, id types.LayoutID) (bits uint64, ok bool) {
	i := slices.IndexFunc(p.specializations, func(s front.Specialization) bool { return l.Has(id) && int(s.ID) == l.Get(id, 0) })
	if i < 0 {
		return 0, false
	}
	return p.specializations[i].Bits, true
}

// specialize checks a specialization constant, and gives it its value.
func (p *Parser) specialize(v *ast.Var) {
	if v.Mode != ast.Constant || p.level > 0 || !v.Type.IsScalar() || !v.Type.Kind.IsBasic() {
		v.Failf("constant_id is only for global constants of a scalar type")
	}
	id := v.Layout.Get(types.ConstantID, 0)
	if p.constantIDs[id] {
		v.Failf("constant_id %d is already taken", id)
	}
	if p.constantIDs == nil {
		p.constantIDs = map[int]bool{}
	}
	if p.constantIDs[id] = true; v.OpenIDs != nil {
		v.Failf("the default of %s cannot depend on another specialization constant", v.Name)
	}
	v.Special = true
	if bits, ok := p.specialization(v.Layout, types.ConstantID); ok {
		if v.Type.Kind == types.Bool {
			bits = min(bits, 1)
		}
		v.Default, v.Value = v.Value, []uint64{bits & builtin.ValueType(v.Type).Mask()}
	} else if p.Open {
		v.OpenIDs = []uint32{uint32(id)}
	}
}

// specializeLocalSize lets each declaration of the local size add to the last, and applies specializations.
func (p *Parser) specializeLocalSize(l *types.Layout) {
	l.Take(&p.Layout, (localSize|localSizeIDs)&^l.IDs())
	for i := range types.LayoutID(3) {
		size := l.Get(types.LocalSizeX+i, 1)
		if bits, ok := p.specialization(l, types.LocalSizeXID+i); ok {
			size = int(min(uint32(bits), 1<<30))
		} else if p.Open && l.Has(types.LocalSizeXID+i) {
			p.OpenAxes |= 1 << i
		}
		l.Set(types.LocalSizeX+i, size)
	}
	p.Layout.Take(l, localSize)
}

// openAxis returns a lane of gl_WorkGroupSize that a specialization constant gives.
func (p *Parser) openAxis(axis int, fallback *ast.Expr) *ast.Expr {
	id := p.Layout.Get(types.LocalSizeXID+types.LayoutID(axis), 0)
	v := p.newVar("", fallback.Pos, fallback.Type, types.Qualifiers{Qual: types.Const}, ast.Constant)
	p.ownLayout(&v.Qualifiers).Set(types.ConstantID, id)
	v.Value, v.OpenIDs = []uint64{fallback.Bits}, []uint32{uint32(id)}
	fallback.Op, fallback.Var, fallback.Bits = ast.Ref, v, 0
	return fallback
}

// matchLengths is told of two types that count as one. Where specialization could make them differ, it must not.
func (p *Parser) matchLengths(a, b *types.Type) {
	for ; a.Kind == types.Array && b.Kind == types.Array; a, b = a.Elem, b.Elem {
		if a.Open != b.Open {
			p.folder.FreezeLengths(a)
			p.folder.FreezeLengths(b)
		}
	}
}

// checkDescriptor checks a uniform that is not a block.
func (p *Parser) checkDescriptor(v *ast.Var) {
	quals, ids := types.Uniform, types.LayoutIDs(descriptorPlace)
	switch base := v.Type.Base(); {
	case base.Kind == types.Image:
		quals, ids = quals|types.Memory, ids|1<<types.Format
		p.checkImage(v)
	case base.Kind != types.Sampler:
		v.Failf("in Vulkan, %s must be in a block, as it is no texture, sampler or image", v.Name)
	case base.Role == types.Subpass:
		if ids |= 1 << types.Attachment; !v.Layout.Has(types.Attachment) {
			v.Failf("%s needs an input_attachment_index", v.Name)
		}
		p.within(v.Layout, types.Attachment, 0, 255, v.Pos)
	}
	p.allow(&v.Qualifiers, quals, ids, v.Pos, v.Name)
	p.requireBinding(v)
}

func (p *Parser) requireBinding(v *ast.Var) {
	if !v.Layout.Has(types.Binding) {
		v.Failf("in Vulkan, %s needs a binding", v.InterfaceName())
	}
}

// openVulkanBlock checks the qualifiers of a uniform or buffer block, and adds the defaults to them.
func (p *Parser) openVulkanBlock(v *ast.Var) {
	quals, ids := types.Uniform, types.LayoutIDs(blockDefaults|descriptorPlace|1<<types.Align)
	defaults, packing := &p.uniformLayout, types.Std140
	switch {
	case v.Mode == ast.Buffer:
		quals, defaults, packing = types.Buffer|types.Memory, &p.bufferLayout, types.Std430
		if v.Layout.Has(types.BufferReference) {
			ids |= 1<<types.BufferReference | 1<<types.ReferenceAlign
		}
	case v.Layout.Has(types.PushConstant):
		ids, defaults, packing = ids&^descriptorPlace|1<<types.PushConstant, nil, types.Std430
		if slices.ContainsFunc(p.Globals, func(g *ast.Var) bool { return g.Layout.Has(types.PushConstant) }) {
			v.Failf("a shader can have only one block of push constants")
		}
	default:
		quals |= types.ReadOnly
		p.refuseStd430(v.Layout, v.Pos)
	}
	p.allow(&v.Qualifiers, quals, ids, v.Pos, "this block")
	l := p.ownLayout(&v.Qualifiers)
	l.Take(defaults, ^l.IDs())
	if l.Set(types.Packing, l.Get(types.Packing, packing)); l.Get(types.Packing, 0) < types.Std140 {
		v.Failf("Vulkan has no shared or packed blocks")
	}
}

// checkVulkanPlace checks that a variable of the interface says where it is, since nothing is matched by name.
func (p *Parser) checkVulkanPlace(v *ast.Var) {
	located := v.Layout.Has(types.Location) || v.IsBlock() && v.Type.Base().Fields[0].Layout.Has(types.Location)
	switch {
	case !p.Has(lang.Vulkan):
	case v.Mode == ast.Input || v.Mode == ast.Output:
		if !located {
			v.Failf("in Vulkan, %s needs a location", v.InterfaceName())
		}
	case v.Layout.Has(types.PushConstant):
		if v.Type.Kind == types.Array {
			v.Failf("push constants cannot be an array of blocks")
		}
	case v.IsBlock():
		p.requireBinding(v)
	}
}

// combine checks a constructor such as sampler2D(texture, sampler).
func (p *Parser) combine(t *types.Type, args []*ast.Expr, pos pp.Pos) *ast.Expr {
	want := t.Texture
	want.Role, want.Shadow = types.BareTexture, false
	if len(args) != 2 || args[0].Type.Kind != types.Sampler || args[0].Type.Texture != want ||
		args[1].Type.Kind != types.Sampler || args[1].Type.Role != types.BareSampler {
		p.Failf(pos, "%s is constructed from a texture of its shape and a sampler", t)
	}
	e := p.nodeOf(ast.Combine, t, pos, args)
	e.Precision = args[0].Precision
	return e
}
