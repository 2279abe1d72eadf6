package parse

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// defaults is what declarations such as "layout(std140) uniform;" have set for those that follow.
type defaults struct {
	uniformLayout, bufferLayout, outputLayout types.Layout
	constantIDs                               map[int]bool             // those that are taken
	targets                                   map[*types.Type]*ast.Var // what each type of reference leads to
	counterOffsets                            [lang.MaxCounterBindings]int
	vertices                                  int // the size of the per-vertex arrays that a layout will have to match
}

func (d *defaults) resetDefaults() { *d = defaults{} }

const blockDefaults = 1<<types.Packing | 1<<types.MatrixOrder

var (
	inputDefaults = [ir.NumStages]types.LayoutIDs{
		ir.TessEval: 1<<types.InputPrimitive | 1<<types.Spacing | 1<<types.Clockwise | 1<<types.PointMode,
		ir.Geometry: 1<<types.InputPrimitive | 1<<types.Invocations,
		ir.Fragment: 1<<types.EarlyFragmentTests | 1<<types.PostDepthCoverage | 1<<types.InnerCoverage,
		ir.Compute:  localSize | localSizeIDs | 1<<types.LocalSizeVariable,
	}
	outputDefaults = [ir.NumStages]types.LayoutIDs{
		ir.Vertex:      xfb &^ (1 << types.XfbOffset),
		ir.TessControl: xfb&^(1<<types.XfbOffset) | 1<<types.Vertices,
		ir.TessEval:    xfb &^ (1 << types.XfbOffset),
		ir.Geometry:    xfb&^(1<<types.XfbOffset) | 1<<types.OutputPrimitive | 1<<types.MaxVertices | 1<<types.Stream,
		ir.Fragment:    1 << types.BlendSupport,
	}
)

// declareDefaults takes in a declaration that has qualifiers and nothing else.
func (p *Parser) declareDefaults(q *qualifiers) {
	const what = "a declaration with no type"
	switch storage := q.Qual & types.Storage; storage {
	case types.Uniform:
		p.require(lang.UniformBlocks, q.pos, "a default layout")
		p.allow(&q.Qualifiers, storage, blockDefaults, q.pos, what)
		p.refuseStd430(q.Layout, q.pos)
		p.uniformLayout.Take(q.Layout, blockDefaults)
	case types.Buffer:
		p.allow(&q.Qualifiers, storage, blockDefaults, q.pos, what)
		p.bufferLayout.Take(q.Layout, blockDefaults)
	case types.In:
		p.allow(&q.Qualifiers, storage, inputDefaults[p.Stage], q.pos, "the input of a "+p.Stage.String()+" shader")
		p.declareShaderLayout(q.Layout, q.pos)
	case types.Out:
		if q.Layout.Get(types.InputPrimitive, -1) == types.Points {
			points := p.layouts.New()
			points.Take(q.Layout, ^types.LayoutIDs(1<<types.InputPrimitive))
			points.Set(types.OutputPrimitive, types.Points)
			q.Layout = points
		}
		p.allow(&q.Qualifiers, storage, outputDefaults[p.Stage], q.pos, "the output of a "+p.Stage.String()+" shader")
		p.outputLayout.Take(q.Layout, 1<<types.Stream|1<<types.XfbBuffer)
		p.inheritOutputLayout(&q.Qualifiers, q.pos)
		p.declareShaderLayout(q.Layout, q.pos)
	default:
		p.unexpected("a type")
	}
}

func (p *Parser) refuseStd430(l *types.Layout, pos pp.Pos) {
	if types.RulesOf(l).Std430 && !p.Has(lang.ScalarLayout) {
		p.Failf(pos, "std430 is only for buffer blocks")
	}
}

func (p *Parser) declareShaderLayout(l *types.Layout, pos pp.Pos) {
	if l.IDs()&(localSize|localSizeIDs) != 0 && p.Has(lang.Vulkan) {
		p.specializeLocalSize(l)
	}
	if l.IDs()&localSize != 0 {
		invocations := 1
		for id := types.LocalSizeX; id <= types.LocalSizeZ; id++ {
			p.within(l, id, 1, lang.MaxWorkGroupSize/invocations, pos)
			l.Set(id, l.Get(id, 1))
			invocations *= l.Get(id, 1)
		}
	}
	p.within(l, types.Vertices, 1, lang.MaxPatchVertices, pos)
	p.within(l, types.MaxVertices, 0, lang.MaxGeometryVertices, pos)
	p.within(l, types.Invocations, 1, lang.MaxInvocations, pos)
	if l.Has(types.BlendSupport) {
		l.Set(types.BlendSupport, l.Get(types.BlendSupport, 0)|p.Layout.Get(types.BlendSupport, 0))
	}
	if c := p.Layout.Conflicts(l, shaderWide&^(1<<types.BlendSupport)); c != 0 {
		p.Failf(pos, "%s differs from an earlier declaration", c.First())
	}
	sized := p.vertexCount(ast.Input) + p.vertexCount(ast.Output)
	p.Layout.Take(l, shaderWide)
	if p.Layout.Has(types.LocalSizeX) && p.Layout.Has(types.LocalSizeVariable) {
		p.Failf(pos, "the local size is declared both fixed and variable")
	}
	if p.Layout.Has(types.InnerCoverage) && p.Layout.Has(types.PostDepthCoverage) {
		p.Failf(pos, "inner_coverage and post_depth_coverage exclude each other")
	}
	if sized != p.vertexCount(ast.Input)+p.vertexCount(ast.Output) {
		for _, v := range p.Globals {
			if v.PerVertex {
				p.sizeVertexArray(v)
			}
		}
	}
}

func (p *Parser) vertexCount(mode ast.Mode) int { return ast.VertexCount(p.Stage, &p.Layout, mode) }

// isPerVertex reports whether an input or output of this stage has one element for each vertex.
func (p *Parser) isPerVertex(v *ast.Var) bool {
	if v.Mode == ast.Input {
		return ir.TessControl <= p.Stage && p.Stage <= ir.Geometry && !v.Is(types.Patch)
	}
	return p.Stage == ir.TessControl && !v.Is(types.Patch)
}

// sizeVertexArray gives a per-vertex array the size that the shader's layout implies, or checks the size it has.
func (p *Parser) sizeVertexArray(v *ast.Var) {
	if v.PerVertex = true; v.Type.Kind != types.Array {
		v.Failf("%s must be an array, with an element for each vertex", v.InterfaceName())
	}
	n := p.vertexCount(v.Mode)
	if n == 0 && v.Type.Len != 0 {
		if p.vertices == 0 {
			p.vertices = v.Type.Len
		}
		n = p.vertices
	}
	if n != 0 {
		v.SizeVertices(n)
	}
}

// inheritOutputLayout gives an output the current stream and buffer, and records any stride that it declares.
func (p *Parser) inheritOutputLayout(q *types.Qualifiers, pos pp.Pos) {
	if (q.Layout.IDs()|p.outputLayout.IDs())&(xfb|1<<types.Stream) == 0 {
		return
	}
	p.UsesXfb = p.UsesXfb || q.Layout.IDs()&xfb != 0
	l := p.ownLayout(q)
	l.Take(&p.outputLayout, ^l.IDs())
	p.within(l, types.Stream, 0, lang.MaxStreams-1, pos)
	p.within(l, types.XfbBuffer, 0, lang.MaxXfbBuffers-1, pos)
	if stride := l.Get(types.XfbStride, -1); stride >= 0 {
		old := &p.XfbStrides[l.Get(types.XfbBuffer, 0)]
		if *old >= 0 && *old != stride {
			p.Failf(pos, "xfb_stride is %d here and %d earlier", stride, *old)
		}
		*old = stride
	}
}
