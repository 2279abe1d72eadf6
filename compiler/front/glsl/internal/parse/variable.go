package parse

import (
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// checkVariable checks that a variable's type and qualifiers suit its mode, and completes its layout.
func (p *Parser) checkVariable(v *ast.Var) {
	if v.Mode != ast.Uniform && v.Type.Contains(types.Opaque) {
		v.Failf("%s has the opaque type %s, so must be a uniform or a parameter", v.Name, v.Type)
	}
	switch v.Mode {
	case ast.Local, ast.Global, ast.Constant:
		if v.Type.Base().Kind == types.Reference {
			v.Qual &^= types.Restrict
		}
		if p.allow(&v.Qualifiers, types.Const|types.Precise, 1<<types.ConstantID, v.Pos, v.Name); v.Layout != nil {
			p.specialize(v)
		}
	case ast.Shared:
		if p.Stage != ir.Compute {
			v.Failf("only a compute shader has shared variables")
		}
		p.allow(&v.Qualifiers, types.Shared|types.Precise, 0, v.Pos, v.Name)
	case ast.Buffer:
		v.Failf("the buffer variable %s must be in a block", v.Name)
	case ast.Uniform:
		p.checkUniform(v)
	default:
		if p.isPerVertex(v) {
			p.sizeVertexArray(v)
		}
		p.checkVarying(v, v.VertexType(), &v.Qualifiers, v.Pos)
		p.checkVulkanPlace(v)
		if v.Mode == ast.Output {
			p.inheritOutputLayout(&v.Qualifiers, v.Pos)
		}
	}
}

func (p *Parser) checkUniform(v *ast.Var) {
	if p.Has(lang.Vulkan) {
		p.checkDescriptor(v)
		return
	}
	base := v.Type.Base()
	quals, ids := types.Uniform|types.Precise, types.LayoutIDs(1<<types.Location)
	switch base.Kind {
	case types.Sampler:
		ids |= 1 << types.Binding
		p.within(v.Layout, types.Binding, 0, lang.MaxCombinedTextures-v.Type.Elements(), v.Pos)
	case types.Image:
		quals, ids = quals|types.Memory, ids|1<<types.Binding|1<<types.Format
		p.within(v.Layout, types.Binding, 0, lang.MaxImageUnits-v.Type.Elements(), v.Pos)
		p.checkImage(v)
	case types.AtomicUint:
		ids = 1<<types.Binding | 1<<types.Offset
		p.placeCounter(v)
	case types.Subroutine:
		if quals |= types.IsSubroutine; !v.Is(types.IsSubroutine) {
			v.Failf("%s must be declared subroutine uniform", v.Name)
		}
	}
	p.allow(&v.Qualifiers, quals, ids|1<<types.MatrixOrder, v.Pos, v.Name)
	if v.Layout.Has(types.Location) {
		p.require(lang.UniformLocations, v.Pos, "a uniform's location")
		p.require(lang.AttribLocations, v.Pos, "a uniform's location")
		limit := lang.MaxUniformLocations
		if base.Kind == types.Subroutine {
			limit = lang.MaxSubroutineUniforms
		}
		p.within(v.Layout, types.Location, 0, limit-v.Type.UniformLocations(), v.Pos)
	}
}

func (p *Parser) checkImage(v *ast.Var) {
	if !v.Layout.Has(types.Format) {
		if p.ES || !v.Is(types.WriteOnly) && !p.Has(lang.ImageLoadFormatted) {
			v.Failf("the image %s needs a format", v.Name)
		}
		return
	}
	format := types.Formats[v.Layout.Get(types.Format, 0)]
	if format.Texel != v.Type.Base().Texel {
		v.Failf("the format %s does not suit %s", format.Name, v.Type)
	}
	if p.ES && !strings.HasPrefix(format.Name, "r32") && !v.Is(types.ReadOnly|types.WriteOnly) {
		v.Failf("an image of format %s must be readonly or writeonly", format.Name)
	}
}

// placeCounter gives an atomic counter its offset.
func (p *Parser) placeCounter(v *ast.Var) {
	if !v.Layout.Has(types.Binding) {
		v.Failf("the atomic counter %s needs a binding", v.Name)
	}
	p.within(v.Layout, types.Binding, 0, lang.MaxCounterBindings-1, v.Pos)
	next := &p.counterOffsets[v.Layout.Get(types.Binding, 0)]
	offset := v.Layout.Get(types.Offset, *next)
	if *next = offset + 4*v.Type.Size; offset%4 != 0 || *next > 4*lang.MaxCounters {
		v.Failf("the offset of %s must be a multiple of 4, within %d bytes", v.Name, 4*lang.MaxCounters)
	}
	p.ownLayout(&v.Qualifiers).Set(types.Offset, offset)
}

// checkVarying checks an input or output v, or a member of the block v, that has type t for each vertex and qualifiers q.
func (p *Parser) checkVarying(v *ast.Var, t *types.Type, q *types.Qualifiers, pos pp.Pos) {
	quals, ids := types.Storage&^types.Const|types.Precise, types.LayoutIDs(1<<types.Location|1<<types.Component)
	locations := lang.AttribLocations
	switch {
	case p.Stage == ir.Compute:
		p.Failf(pos, "a compute shader cannot declare inputs or outputs")
	case p.Stage == ir.Vertex && v.Mode == ast.Input:
		p.checkAttribute(t, pos)
	case p.Stage == ir.Fragment && v.Mode == ast.Output:
		p.checkColor(v)
		quals, ids = quals|types.Invariant, ids|1<<types.Index
	default:
		p.checkInterstage(v, t, q, pos)
		quals, locations = quals|types.Invariant|types.Interpolation|types.Centroid|types.Sample, lang.VaryingLocations
		if p.Stage == ir.TessControl && v.Mode == ast.Output || p.Stage == ir.TessEval && v.Mode == ast.Input {
			quals |= types.Patch
		}
		if v.Mode == ast.Output {
			ids |= xfb | 1<<types.Stream
		}
	}
	if t.Contains(1<<types.Int8|1<<types.Uint8) || t.Contains(types.Small) && q.Layout.Has(types.XfbOffset) {
		p.Failf(pos, "this %s cannot have type %s", v.Mode, t)
	}
	p.allow(q, quals, ids, pos, "this input or output")
	if q.Is(types.Invariant) {
		p.checkInvariant(v, pos)
	}
	if q.Layout == nil {
		return
	}
	if q.Layout.Has(types.Location) {
		p.require(locations, pos, "a location here")
		if q.Is(types.Attribute|types.Varying) && p.Strict && !p.Has(lang.VaryingLocations) {
			p.Failf(pos, "a location goes with in or out, not with %s", q.Qual&types.Storage)
		}
	}
	if q.Layout.Has(types.Component) {
		p.checkComponent(t.Base(), q.Layout, q.Layout.Has(types.Location) || v.Layout.Has(types.Location), pos)
	}
	if offset := q.Layout.Get(types.XfbOffset, 0); offset%t.CaptureAlignment() != 0 {
		p.Failf(pos, "xfb_offset %d is not a multiple of %d", offset, t.CaptureAlignment())
	}
	if q.Layout.Has(types.XfbOffset) {
		p.requireComplete(t, pos, "a captured array")
	}
}

func (p *Parser) checkComponent(t *types.Type, l *types.Layout, located bool, pos pp.Pos) {
	first, width := l.Get(types.Component, 0), t.Kind.Words()
	switch {
	case !located:
		p.Failf(pos, "a component needs a location")
	case t.Cols != 1:
		p.Failf(pos, "%s cannot have a component", t)
	case first%width != 0 || first+width*int(t.Rows) > 4:
		p.Failf(pos, "%s cannot start at component %d", t, first)
	}
}

func (p *Parser) checkAttribute(t *types.Type, pos pp.Pos) {
	switch k := t.Base().Kind; {
	case !k.IsNumeric(), k.IsInteger() && !p.Has(lang.Integers), t.Kind == types.Array && !p.AtLeast(150, 0):
		p.Failf(pos, "a vertex attribute cannot have type %s in %s", t, p.Version)
	case k == types.Double:
		p.require(lang.DoubleAttributes, pos, "a double attribute")
	}
}

func (p *Parser) checkColor(v *ast.Var) {
	base := v.Type.Base()
	if !base.Kind.IsNumeric() || base.Kind.Is64Bit() || base.IsMatrix() || p.ES && v.Type.Depth > 1 {
		v.Failf("a fragment output cannot have type %s", v.Type)
	}
	if v.Layout.Has(types.Index) {
		p.require(lang.DualSourceBlend, v.Pos, "an index")
		p.within(v.Layout, types.Index, 0, 1, v.Pos)
		if !v.Layout.Has(types.Location) {
			v.Failf("an index needs a location")
		}
	}
}

func (p *Parser) checkInterstage(v *ast.Var, t *types.Type, q *types.Qualifiers, pos pp.Pos) {
	base := t.Base()
	if t.Contains(1<<types.Bool|1<<types.Reference) || t.Contains(types.Integers) && !p.Has(lang.Integers) ||
		base.Kind == types.Struct && !p.Has(lang.V150) {
		p.Failf(pos, "an %s cannot have type %s in %s", v.Mode, t, p.Version)
	}
	rasterized := p.Stage == ir.Fragment || p.Stage == ir.Vertex
	if p.ES && rasterized && t.Depth > 1 && !v.IsBlock() {
		p.Failf(pos, "an %s cannot nest arrays and structs in %s", v.Mode, p.Version)
	}
	mustBeFlat := p.Stage == ir.Fragment || p.ES && p.Number == 300
	if mustBeFlat && t.Contains(types.Integers|types.Wide) && !q.Is(types.Flat) && !v.Is(types.Flat) {
		p.Failf(pos, "an %s of type %s must be flat", v.Mode, t)
	}
	if q.Is(types.Varying) && q.Is(types.Interpolation|types.Sample) && !p.Has(lang.GPUShader4) {
		p.Failf(pos, "%s cannot qualify a varying: use in or out", q.Qual&(types.Interpolation|types.Sample))
	}
}
