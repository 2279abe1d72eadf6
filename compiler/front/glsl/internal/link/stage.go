package link

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (l *Linker) mergeStage(s *Stage) {
	for _, u := range s.Units {
		const blend = 1 << types.BlendSupport
		if c := s.Layout.Conflicts(&u.Layout, ^types.LayoutIDs(blend)); c != 0 {
			u.Failf(-1, "the %s shaders disagree on %s", u.Stage, c.First())
		}
		s.Shader.BlendModes |= ir.BlendSet(u.Layout.Get(types.BlendSupport, 0))
		s.Layout.Take(&u.Layout, u.Layout.IDs())
	}
	s.setExecution()
	l.mergeGlobals(s)
	for _, v := range s.Globals {
		s.settleSize(v)
	}
	l.checkBuiltins(s)
	l.linkFunctions(s)
}

var primitives = [...]ir.Primitive{
	types.Points: ir.Points, types.Lines: ir.Lines, types.LinesAdjacency: ir.LinesAdjacency, types.Triangles: ir.Triangles,
	types.TrianglesAdjacency: ir.TrianglesAdjacency, types.Quads: ir.Quads, types.Isolines: ir.Isolines,
	types.LineStrip: ir.LineStrip, types.TriangleStrip: ir.TriangleStrip,
}

func (s *Stage) setExecution() {
	e, layout := &s.Shader.Execution, &s.Layout
	required := func(id types.LayoutID) int {
		if !layout.Has(id) {
			s.failf("the %s shader does not declare its %s", s.Shader.Stage, id)
		}
		return layout.Get(id, 0)
	}
	for _, u := range s.Units {
		e.Reconverges = max(e.Reconverges, u.Reconverges)
		for axis := range types.LayoutID(len(e.WorkgroupSize)) {
			if u.OpenAxes>>axis&1 != 0 {
				s.Shader.SpecConstant(uint32(u.Layout.Get(types.LocalSizeXID+axis, 0))).Axes |= 1 << axis
			}
		}
	}
	switch s.Shader.Stage {
	case ir.TessControl:
		e.OutputVertices = uint16(required(types.Vertices))
	case ir.TessEval:
		e.InputPrimitive, e.Spacing = primitives[required(types.InputPrimitive)], ir.Spacing(layout.Get(types.Spacing, 0))
		e.Clockwise, e.PointMode = layout.Get(types.Clockwise, 0) != 0, layout.Has(types.PointMode)
	case ir.Geometry:
		e.InputPrimitive, e.OutputPrimitive = primitives[required(types.InputPrimitive)], primitives[required(types.OutputPrimitive)]
		e.OutputVertices, e.Invocations = uint16(required(types.MaxVertices)), uint8(layout.Get(types.Invocations, 1))
		if e.OutputPrimitive != ir.Points && slices.ContainsFunc(s.Units, func(u *ast.Unit) bool { return u.UsesStreams }) {
			s.failf("a geometry shader that uses several streams must emit points")
		}
	case ir.Fragment:
		e.PostDepthCoverage = layout.Has(types.PostDepthCoverage)
		e.EarlyTests = layout.Has(types.EarlyFragmentTests) || e.PostDepthCoverage
	case ir.Compute:
		if layout.Has(types.LocalSizeVariable) {
			if layout.Has(types.LocalSizeX) {
				s.failf("the local size is declared both fixed and variable")
			}
			break
		}
		if e.WorkgroupSize = [3]uint16{1, 1, 1}; s.Units[0].Vulkan && !layout.Has(types.LocalSizeX) {
			break
		}
		for i := range e.WorkgroupSize {
			e.WorkgroupSize[i] = uint16(required(types.LocalSizeX + types.LayoutID(i)))
		}
	}
}

func (l *Linker) mergeGlobals(s *Stage) {
	if len(s.Units) == 1 {
		s.Globals, s.perVertex = append(s.Globals, s.Units[0].Globals...), s.Units[0].PerVertex
		return
	}
	clear(l.names)
	for _, u := range s.Units {
		for side, block := range u.PerVertex {
			if first := s.perVertex[side]; first == nil {
				s.perVertex[side] = block
			} else if block != nil && !sameMemberNames(block, first) {
				u.Failf(-1, "the %s shaders redeclare gl_PerVertex differently", u.Stage)
			}
		}
		for _, v := range u.Globals {
			if first := l.names[nameOf(v)]; first != nil {
				l.merge(first, v)
			} else {
				l.names[nameOf(v)], s.Globals = v, append(s.Globals, v)
			}
		}
	}
}

func sameMemberNames(a, b *types.Type) bool {
	return slices.EqualFunc(a.Fields, b.Fields, func(f, g types.Field) bool { return f.Name == g.Name })
}

// merge makes first stand for its namesake v in another source of the same stage.
func (l *Linker) merge(first, v *ast.Var) {
	if v.Mode != first.Mode {
		v.Failf("%s is a %s here, and a %s in another shader", v.Name, v.Mode, first.Mode)
	}
	if v.IsBlock() && ((v.Name == "") != (first.Name == "") || v.Name != first.Name && v.Mode != ast.Uniform && v.Mode != ast.Buffer) {
		v.Failf("%s has another instance name in another shader", v.InterfaceName())
	}
	if v.Builtin != 0 && (first.Redeclared || first.Used) && (v.Redeclared || v.Used) &&
		(v.Name == "gl_FragCoord" && (v.Layout.IDs() != first.Layout.IDs() || v.Redeclared != first.Redeclared && !l.version.AtLeast(430, 0)) ||
			v.Name == "gl_FragDepth" && v.Layout.IDs() != first.Layout.IDs() && (v.Layout == nil && v.Written || first.Layout == nil && first.Written)) {
		v.Failf("%s has another layout in another shader", v.Name)
	}
	if v.Builtin == 0 && (v.Qual^first.Qual)&(types.Invariant|types.Auxiliary) != 0 {
		v.Failf("%s is %s in only one of its declarations", v.InterfaceName(), (v.Qual^first.Qual)&(types.Invariant|types.Auxiliary))
	}
	if v.Init != nil && first.Init != nil && (v.Value == nil || first.Value == nil) {
		v.Failf("%s has several initializers, which must then be constant", v.Name)
	}
	l.reconcile(first, v)
	v.Linked, first.Qual = first, first.Qual|v.Qual
	first.Used, first.Active, first.Written = first.Used || v.Used, first.Active || v.Active, first.Written || v.Written
}

// reconcile checks that two declarations of one variable agree, and completes first from v.
func (l *Linker) reconcile(first, v *ast.Var) {
	if c := first.Layout.Conflicts(v.Layout, ^types.LayoutIDs(0)); c != 0 {
		v.Failf("%s has another %s in another shader", v.InterfaceName(), c.First())
	}
	if v.Layout.IDs()&^first.Layout.IDs() != 0 {
		merged := *v.Layout
		merged.Take(first.Layout, first.Layout.IDs())
		first.Layout = &merged
	}
	if first.Value != nil && v.Value != nil && !slices.Equal(first.Value, v.Value) {
		v.Failf("%s has another initializer in another shader", v.Name)
	}
	if first.Init == nil {
		first.Init, first.Value = v.Init, v.Value
	}
	first.Extent = max(first.Extent, v.Extent)
	if v.IsBlock() {
		l.reconcileBlocks(first, v)
		return
	}
	if first.Type = commonType(first.Type, v.Type, first.Extent); first.Type == nil {
		v.Failf("%s is %s here, which does not match its type or its use in another shader", v.Name, v.Type)
	}
}

// commonType returns the type that two declarations agree on, either of which may leave an array's size open, or nil.
func commonType(a, b *types.Type, extent int) *types.Type {
	if a.IsUnsized() {
		a, b = b, a
	}
	if types.Equivalent(a, b, true) ||
		b.IsUnsized() && a.Kind == types.Array && a.Len >= extent && types.Equivalent(a.Elem, b.Elem, true) {
		return a
	}
	return nil
}

func (l *Linker) reconcileBlocks(first, v *ast.Var) {
	a, b := first.Type, v.Type
	ok := true
	for ; ok && (a.Kind == types.Array || b.Kind == types.Array); a, b = a.Elem, b.Elem {
		ok = a.Kind == b.Kind && (a.Len == b.Len || a.Len*b.Len == 0 && a.Len+b.Len >= first.Extent)
	}
	if !ok || !sameMemberNames(a, b) || first.Layout.Get(types.Packing, 0) != v.Layout.Get(types.Packing, 0) {
		v.Failf("the block %s differs from that of another shader", v.InterfaceName())
	}
	if first.Type.IsUnsized() && !v.Type.IsUnsized() {
		first.Type = new(types.ArrayOf(first.Type.Elem, v.Type.Len))
	}
	for i := range a.Fields {
		f, g := &a.Fields[i], &b.Fields[i]
		f.Used, f.Extent = f.Used || g.Used, max(f.Extent, g.Extent)
		t := commonType(f.Type, g.Type, f.Extent)
		if t == nil || !sameMemberQualifiers(first, v, f, g) {
			v.Failf("%s.%s differs from that of another shader", v.InterfaceName(), g.Name)
		}
		f.Type = t
	}
}

func sameMemberQualifiers(first, v *ast.Var, f, g *types.Field) bool {
	const placement = 1<<types.Location | 1<<types.Component | 1<<types.Offset | 1<<types.Align | 1<<types.XfbOffset
	return (f.Qual^g.Qual)&(types.Interpolation&^types.Smooth|types.Auxiliary|types.Memory) == 0 &&
		(f.Layout.IDs()^g.Layout.IDs())&placement == 0 && f.Layout.Conflicts(g.Layout, placement) == 0 &&
		(types.RulesOf(first.Layout).For(f) == types.RulesOf(v.Layout).For(g) || !f.Type.Base().IsMatrix() && !f.Type.Base().IsRecord())
}

// settleSize gives sizes to the arrays that were declared without one, from their use.
func (s *Stage) settleSize(v *ast.Var) {
	if v.PerVertex {
		v.SizeVertices(ast.VertexCount(s.Shader.Stage, &s.Layout, v.Mode))
	}
	if v.Mode != ast.Uniform && v.Mode != ast.Buffer {
		settleSizes(v)
	}
}

func settleSizes(v *ast.Var) {
	v.Type = v.Type.Sized(v.Extent)
	if !v.IsBlock() {
		return
	}
	fields := v.Type.Base().Fields
	for i := range fields {
		if v.Mode != ast.Buffer || i < len(fields)-1 {
			if v.Mode == ast.Buffer && fields[i].Type.IsUnsized() && fields[i].Extent == 0 {
				v.Failf("%s has no size, so must come last in its block", fields[i].Name)
			}
			fields[i].Type = fields[i].Type.Sized(fields[i].Extent)
		}
	}
}

// checkBuiltins applies the rules about built-ins that span sources, and notes what the built-ins in use imply.
func (l *Linker) checkBuiltins(s *Stage) {
	var clipVertex, color *ast.Var
	e, shared, otherColors, positioned := &s.Shader.Execution, 0, false, false
	for _, v := range s.Globals {
		if v.Mode == ast.Shared {
			size, _ := types.Rules{Std430: true}.Measure(v.Type)
			if shared += size; shared > lang.MaxSharedBytes {
				v.Failf("the shared variables take more than %d bytes", lang.MaxSharedBytes)
			}
		}
		if !v.Used {
			continue
		}
		if out := s.perVertex[1]; out != nil && builtin.Variables[v.Builtin].InPerVertex && out.Field(v.Name) < 0 {
			v.Failf("%s is left out of the gl_PerVertex that another shader redeclares", v.Name)
		}
		positioned = positioned || v.Written && v.Name == "gl_Position"
		e.PerSample = e.PerSample || s.Shader.Stage == ir.Fragment && (v.Name == "gl_SampleID" || v.Name == "gl_SamplePosition")
		switch slot := builtin.Variables[v.Builtin].Slot; {
		case slot == ir.SlotClipDistance:
			e.ClipDistances = uint8(v.Type.Len)
		case slot == ir.SlotCullDistance:
			e.CullDistances = uint8(v.Type.Len)
		case !v.Written || v.Mode != ast.Output:
		case slot == ir.SlotClipVertex:
			clipVertex = v
		case slot == ir.SlotBroadcastColor:
			color = v
		case slot == ir.SlotGeneric || v.Builtin == 0:
			otherColors = true
		}
	}
	switch {
	case !positioned && s.Shader.Stage == ir.Vertex && !l.version.AtLeast(140, 100) && l.strict:
		s.failf("the vertex shader does not write gl_Position")
	case clipVertex != nil && e.ClipDistances+e.CullDistances > 0:
		clipVertex.Failf("a shader cannot write both gl_ClipVertex and clip or cull distances")
	case e.ClipDistances+e.CullDistances > lang.MaxClipDistances:
		s.failf("there are more than %d clip and cull distances", lang.MaxClipDistances)
	case color != nil && otherColors:
		color.Failf("a fragment shader cannot write both gl_FragColor and other colors")
	}
}
