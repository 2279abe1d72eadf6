package parse

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// qualifiers are the qualifiers of a declaration as they were written.
type qualifiers struct {
	types.Qualifiers
	pos        pp.Pos
	implements []*types.Type // the list after the word subroutine
}

func (q *qualifiers) empty() bool { return q.Qualifiers == types.Qualifiers{} }

// rank is the place of a qualifier in the order that older versions insist on. Memory qualifiers have none.
func rank(w *word) int {
	switch {
	case w.qual == types.Precise:
		return 1
	case w.qual == types.Invariant:
		return 2
	case w.qual&types.Interpolation != 0 || w.keyword == kwLayout:
		return 3
	case w.qual&types.Auxiliary != 0:
		return 4
	case w.qual == types.Const:
		return 5
	case w.qual&types.Storage != 0:
		return 6
	case w.precision != 0:
		return 7
	}
	return 0
}

func (p *Parser) qualifiers() (q qualifiers) {
	q.pos = p.tok.Pos
	for highest := 0; p.word.keyword >= kwQualifier; {
		w, t := p.word, p.tok
		if r := rank(w); r != 0 {
			if r < highest && !p.Has(lang.FreeQualifierOrder) && !p.Has(lang.GPUShader4) {
				p.Failf(t.Pos, "%s comes too late among the qualifiers", p.text(t))
			}
			highest = r
		}
		p.advance()
		switch {
		case w.keyword == kwLayout:
			p.layoutList(&q)
		case w.precision != 0 && q.Precision == 0:
			q.Precision = w.precision
		case w.precision != 0 || p.excludes(q.Qual, w.qual):
			p.Failf(t.Pos, "%s conflicts with an earlier qualifier", p.text(t))
		case w.qual&(types.Attribute|types.Varying) != 0 && p.Has(lang.ES300):
			p.Failf(t.Pos, "%s is not part of %s", p.text(t), p.Version)
		case w.qual == types.IsSubroutine && p.accept(pp.LParen):
			q.implements = p.subroutineTypes()
		}
		q.Qual |= w.qual
		p.UsesPrecise = p.UsesPrecise || w.qual == types.Precise
	}
	if q.Qual&(types.Varying|types.Out) == types.Varying|types.Out {
		q.Qual &^= types.Varying
	}
	return q
}

// excludes reports whether a qualifier may not join those before it.
func (p *Parser) excludes(earlier, next types.Qual) bool {
	if storage := (earlier | next) & types.Storage; earlier&next == 0 &&
		(storage == types.Const|types.In || storage == types.Varying|types.Out && p.Has(lang.GPUShader4)) {
		earlier &^= types.Storage
	}
	for _, group := range [...]types.Qual{types.Storage, types.Auxiliary, types.Interpolation} {
		if earlier&group != 0 && next&group != 0 {
			return true
		}
	}
	return earlier&next&^types.Memory != 0
}

func (p *Parser) subroutineTypes() (list []*types.Type) {
	for more := true; more; more = p.accept(pp.Comma) {
		name := p.name()
		t := p.lookup(name).typ
		if t == nil || t.Kind != types.Subroutine || slices.Contains(list, t) {
			p.Failf(name.Pos, "%s is not a subroutine type, or is listed twice", p.text(name))
		}
		list = append(list, t)
	}
	p.expect(pp.RParen)
	return list
}

// allow refuses any qualifier outside the given sets.
func (p *Parser) allow(q *types.Qualifiers, quals types.Qual, ids types.LayoutIDs, pos pp.Pos, what string) {
	if extra := q.Qual &^ quals; extra != 0 {
		p.Failf(pos, "%s cannot qualify %s", extra, what)
	}
	if extra := q.Layout.IDs() &^ ids; extra != 0 {
		p.Failf(pos, "the layout qualifier %s cannot qualify %s", extra.First(), what)
	}
}

// A layoutWord is an identifier that layout(...) accepts.
type layoutWord struct {
	name  string
	id    types.LayoutID
	value int // or takesValue
	need  lang.Need
}

const takesValue = -1

func inFragment(f lang.Feature) lang.Need { return lang.Need{lang.InFragment, f} }

var layoutWords = []layoutWord{
	{"location", types.Location, takesValue, lang.Need{}},
	{"binding", types.Binding, takesValue, lang.Need{lang.Bindings}},
	{"std140", types.Packing, types.Std140, lang.Need{}},
	{"std430", types.Packing, types.Std430, lang.Need{lang.StorageBlocks}},
	{"shared", types.Packing, types.SharedPacking, lang.Need{}},
	{"packed", types.Packing, types.Packed, lang.Need{}},
	{"row_major", types.MatrixOrder, types.RowMajor, lang.Need{}},
	{"column_major", types.MatrixOrder, types.ColumnMajor, lang.Need{}},
	{"index", types.Index, takesValue, lang.Need{}},
	{"offset", types.Offset, takesValue, lang.Need{}},
	{"align", types.Align, takesValue, lang.Need{lang.EnhancedLayouts}},
	{"component", types.Component, takesValue, lang.Need{lang.EnhancedLayouts}},
	{"xfb_buffer", types.XfbBuffer, takesValue, lang.Need{lang.EnhancedLayouts}},
	{"xfb_offset", types.XfbOffset, takesValue, lang.Need{lang.EnhancedLayouts}},
	{"xfb_stride", types.XfbStride, takesValue, lang.Need{lang.EnhancedLayouts}},

	{"origin_upper_left", types.OriginUpperLeft, 1, inFragment(lang.FragCoordConventions)},
	{"pixel_center_integer", types.PixelCenterInteger, 1, inFragment(lang.FragCoordConventions).And(lang.OpenGL)},
	{"depth_any", types.DepthTest, types.DepthAny, inFragment(lang.ConservativeDepth)},
	{"depth_greater", types.DepthTest, types.DepthGreater, inFragment(lang.ConservativeDepth)},
	{"depth_less", types.DepthTest, types.DepthLess, inFragment(lang.ConservativeDepth)},
	{"depth_unchanged", types.DepthTest, types.DepthUnchanged, inFragment(lang.ConservativeDepth)},
	{"early_fragment_tests", types.EarlyFragmentTests, 1, inFragment(lang.Images)},
	{"post_depth_coverage", types.PostDepthCoverage, 1, inFragment(lang.PostDepthCoverage)},
	{"inner_coverage", types.InnerCoverage, 1, inFragment(lang.InnerCoverage)},

	{"points", types.InputPrimitive, types.Points, lang.Need{lang.InGeometry}},
	{"lines", types.InputPrimitive, types.Lines, lang.Need{lang.InGeometry}},
	{"lines_adjacency", types.InputPrimitive, types.LinesAdjacency, lang.Need{lang.InGeometry}},
	{"triangles", types.InputPrimitive, types.Triangles, lang.Need{}},
	{"triangles_adjacency", types.InputPrimitive, types.TrianglesAdjacency, lang.Need{lang.InGeometry}},
	{"line_strip", types.OutputPrimitive, types.LineStrip, lang.Need{lang.InGeometry}},
	{"triangle_strip", types.OutputPrimitive, types.TriangleStrip, lang.Need{lang.InGeometry}},
	{"max_vertices", types.MaxVertices, takesValue, lang.Need{lang.InGeometry}},
	{"invocations", types.Invocations, takesValue, lang.Need{lang.InGeometry, lang.GeometryInvocations}},
	{"stream", types.Stream, takesValue, lang.Need{lang.InGeometry, lang.Streams}},

	{"vertices", types.Vertices, takesValue, lang.Need{lang.InTessControl}},
	{"quads", types.InputPrimitive, types.Quads, lang.Need{lang.InTessEval}},
	{"isolines", types.InputPrimitive, types.Isolines, lang.Need{lang.InTessEval}},
	{"equal_spacing", types.Spacing, types.EqualSpacing, lang.Need{lang.InTessEval}},
	{"fractional_even_spacing", types.Spacing, types.FractionalEven, lang.Need{lang.InTessEval}},
	{"fractional_odd_spacing", types.Spacing, types.FractionalOdd, lang.Need{lang.InTessEval}},
	{"cw", types.Clockwise, 1, lang.Need{lang.InTessEval}},
	{"ccw", types.Clockwise, 0, lang.Need{lang.InTessEval}},
	{"point_mode", types.PointMode, 1, lang.Need{lang.InTessEval}},

	{"local_size_x", types.LocalSizeX, takesValue, lang.Need{lang.InCompute}},
	{"local_size_y", types.LocalSizeY, takesValue, lang.Need{lang.InCompute}},
	{"local_size_z", types.LocalSizeZ, takesValue, lang.Need{lang.InCompute}},
	{"local_size_variable", types.LocalSizeVariable, 1, lang.Need{lang.InCompute, lang.VariableGroupSize}},

	{"set", types.Set, takesValue, lang.Need{lang.Vulkan}},
	{"push_constant", types.PushConstant, 1, lang.Need{lang.Vulkan}},
	{"constant_id", types.ConstantID, takesValue, lang.Need{lang.Vulkan}},
	{"input_attachment_index", types.Attachment, takesValue, inFragment(lang.Vulkan)},
	{"scalar", types.Packing, types.ScalarPacking, lang.Need{lang.ScalarLayout}},
	{"buffer_reference", types.BufferReference, 1, lang.Need{lang.BufferReferences}},
	{"buffer_reference_align", types.ReferenceAlign, takesValue, lang.Need{lang.BufferReferences}},
	{"local_size_x_id", types.LocalSizeXID, takesValue, lang.Need{lang.InCompute, lang.Vulkan}},
	{"local_size_y_id", types.LocalSizeYID, takesValue, lang.Need{lang.InCompute, lang.Vulkan}},
	{"local_size_z_id", types.LocalSizeZID, takesValue, lang.Need{lang.InCompute, lang.Vulkan}},
}

// findLayoutWord looks up an identifier, which desktop GLSL lets have any letter case.
func (p *Parser) findLayoutWord(t pp.Token) layoutWord {
	name := p.pp.Spelling(t)
	is := func(s string) bool { return len(s) == len(name) && (s == name || !p.ES && strings.EqualFold(s, name)) }
	if i := slices.IndexFunc(layoutWords, func(w layoutWord) bool { return is(w.name) }); i >= 0 {
		return layoutWords[i]
	}
	for i, f := range types.Formats {
		if is(f.Name) && builtin.HasFormat(&p.Dialect, f) {
			return layoutWord{f.Name, types.Format, i, lang.Need{lang.Images}}
		}
	}
	if equation, ok := strings.CutPrefix(name, "blend_support_"); ok {
		w := layoutWord{name, types.BlendSupport, 1<<len(ir.BlendNames) - 1, inFragment(lang.AdvancedBlend)}
		if i := slices.Index(ir.BlendNames, equation); i >= 0 {
			w.value = 1 << i
		}
		if bits.OnesCount(uint(w.value)) == 1 || equation == "all_equations" {
			return w
		}
	}
	p.Failf(t.Pos, "%s is not a layout qualifier of %s", p.pp.Describe(t), p.Version)
	return layoutWord{}
}

const (
	repeatable   = 1<<types.Packing | 1<<types.MatrixOrder | 1<<types.Binding | 1<<types.BlendSupport
	shaderWide   = 1<<types.NumLayoutIDs - 1<<types.EarlyFragmentTests
	localSize    = 1<<types.LocalSizeX | 1<<types.LocalSizeY | 1<<types.LocalSizeZ
	localSizeIDs = 1<<types.LocalSizeXID | 1<<types.LocalSizeYID | 1<<types.LocalSizeZID
	xfb          = 1<<types.XfbBuffer | 1<<types.XfbOffset | 1<<types.XfbStride
)

// layoutList reads what follows the word layout.
func (p *Parser) layoutList(q *qualifiers) {
	if q.Layout == nil {
		q.Layout = p.layouts.New()
	} else {
		p.require(lang.FreeQualifierOrder, p.tok.Pos, "a second layout(...)")
	}
	p.expect(pp.LParen)
	var seen types.LayoutIDs
	for more := true; more; more = p.accept(pp.Comma) {
		pos, w := p.tok.Pos, p.findLayoutWord(p.tok)
		for _, f := range w.need {
			if lang.InVertex <= f && f <= lang.InCompute && !p.Has(f) {
				p.Failf(pos, "%s means nothing in a %s shader", w.name, p.Stage)
			}
			p.require(f, pos, w.name)
		}
		if p.advance(); w.value == takesValue {
			p.expect(pp.Assign)
			w.value = p.layoutValue(w.name)
		}
		if w.id == types.BlendSupport {
			w.value |= q.Layout.Get(w.id, 0)
		}
		if seen&^repeatable&(1<<w.id) != 0 && !p.Has(lang.EnhancedLayouts) && !p.AtLeast(0, 300) {
			p.Failf(pos, "%s is given twice", w.id)
		}
		seen |= 1 << w.id
		q.Layout.Set(w.id, w.value)
	}
	p.expect(pp.RParen)
}

func (p *Parser) layoutValue(name string) int {
	literal := p.tok.Kind == pp.Number && (p.peek() == pp.Comma || p.peek() == pp.RParen)
	if !literal {
		p.require(lang.EnhancedLayouts, p.tok.Pos, "an expression in layout(...)")
	}
	e := p.conditional()
	n := p.constantInt(e, name)
	if n < 0 || n > math.MaxInt32 {
		p.Failf(e.Pos, "%s cannot be %d", name, n)
	}
	return n
}

// within checks that a layout qualifier, if it is present, has a value from least to most.
func (p *Parser) within(l *types.Layout, id types.LayoutID, least, most int, pos pp.Pos) {
	if n := l.Get(id, least); n < least || n > most {
		p.Failf(pos, "%s is %d, but must be from %d to %d here", id, n, least, most)
	}
}

// ownLayout gives q a layout that it shares with no other declarator.
func (p *Parser) ownLayout(q *types.Qualifiers) *types.Layout {
	l := p.layouts.New()
	if q.Layout != nil {
		*l = *q.Layout
	}
	q.Layout = l
	return l
}
