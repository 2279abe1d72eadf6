package spirv

import (
	"cmp"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type entryPoint struct {
	at        int
	name      string
	model     spv.Model
	function  spv.ID
	variables []spv.ID
	graph     bool // the function is a data graph
}

// entryState is what the entry point's modes and interface tell the rest of the translation.
type entryState struct {
	everywhere ir.Flags // Exact, if a float control asks for it
	captures   bool     // outputs may go to transform feedback
	// fixedSize is the constant that is decorated as the workgroup's size, which overrides the modes.
	fixedSize ir.Value
	// memberVars holds the pointer to each member of a split variable, or None until it is used.
	memberVars []ir.Value

	heapViews map[heapView]ir.Value // the vars

	// foreign holds the constants of foreign types.
	foreign map[spv.ID]*ir.Foreign
}

func (m *module) entryPoint() entryPoint {
	e := entryPoint{at: m.at, model: spv.ModelGLCompute, graph: m.op == spv.OpGraphEntryPointARM}
	if !e.graph {
		e.model = spv.Model(m.take())
	}
	e.function, e.name = m.take(), m.takeText()
	e.variables = m.args
	return e
}

var stages = [...]ir.Stage{
	spv.ModelVertex: ir.Vertex, spv.ModelTessellationControl: ir.TessControl, spv.ModelTessellationEvaluation: ir.TessEval,
	spv.ModelGeometry: ir.Geometry, spv.ModelFragment: ir.Fragment, spv.ModelGLCompute: ir.Compute,
}

// EntryPoint returns what callers may know of e.
func (e entryPoint) EntryPoint() EntryPoint {
	switch {
	case e.model < spv.Model(len(stages)):
		return EntryPoint{Name: e.name, Stage: stages[e.model]}
	case e.model == spv.ModelKernel:
		return EntryPoint{Name: e.name, Stage: ir.Compute, Kernel: true}
	case e.model >= spv.ModelRayGenerationKHR && e.model <= spv.ModelCallableKHR:
		return EntryPoint{Name: e.name, Unsupported: rayTracing}
	case e.model == spv.ModelTaskNV || e.model == spv.ModelMeshNV || e.model == spv.ModelTaskEXT || e.model == spv.ModelMeshEXT:
		return EntryPoint{Name: e.name, Unsupported: meshShading}
	}
	return EntryPoint{Name: e.name, Unsupported: fmt.Sprint("SPIR-V execution model ", e.model)}
}

func (t *translator) chooseEntry() *entryPoint {
	s, refused := t.source, ""
	if len(t.entries) == 0 {
		refused = t.refused
	}
	for i := range t.entries {
		switch e := t.entries[i].EntryPoint(); {
		case s.Entry != "" && s.Entry != e.Name:
		case e.Unsupported != "":
			refused = e.Unsupported
		case e.Stage == s.Stage:
			return &t.entries[i]
		}
	}
	if refused != "" {
		unsupported(refused)
	}
	message := fmt.Sprintf("the module has no %v entry point", s.Stage)
	if len(t.entries) == 0 {
		message = "the module has no entry point"
	} else if s.Entry != "" {
		message += fmt.Sprintf(" named %q", s.Entry)
	}
	panic(&front.Error{File: s.Name, Message: message})
}

// beginEntry reads what the module's variables depend on: the interface, and the modes that name no constant.
func (t *translator) beginEntry(e *entryPoint) {
	t.entryState = entryState{memberVars: t.memberVars[:0]}
	t.seek(e.at)
	for _, id := range e.variables {
		t.def(id).listed = true
	}
	t.readModes(e, spv.OpExecutionMode)
}

func (t *translator) readModes(e *entryPoint, op spv.Op) {
	for _, at := range t.modes {
		if t.seek(at); t.op == op && t.take() == e.function {
			t.mode(spv.Mode(t.take()))
		}
	}
}

var primitiveModes = [...]ir.Primitive{
	spv.ModeInputPoints: ir.Points, spv.ModeInputLines: ir.Lines, spv.ModeInputLinesAdjacency: ir.LinesAdjacency,
	spv.ModeTriangles: ir.Triangles, spv.ModeInputTrianglesAdjacency: ir.TrianglesAdjacency, spv.ModeQuads: ir.Quads,
	spv.ModeIsolines: ir.Isolines, spv.ModeOutputPoints: ir.Points, spv.ModeOutputLineStrip: ir.LineStrip,
	spv.ModeOutputTriangleStrip: ir.TriangleStrip,
}

// The limits on what the modes may ask for.
const (
	maxInvocations   = 127
	maxPatchVertices = 32
	maxEmitted       = 1024
	maxWorkgroupSize = 1 << 15
)

func (t *translator) mode(mode spv.Mode) {
	x := &t.Shader.Execution
	switch mode {
	case spv.ModeInputPoints, spv.ModeInputLines, spv.ModeInputLinesAdjacency, spv.ModeTriangles,
		spv.ModeInputTrianglesAdjacency, spv.ModeQuads, spv.ModeIsolines:
		x.InputPrimitive = primitiveModes[mode]
	case spv.ModeOutputPoints, spv.ModeOutputLineStrip, spv.ModeOutputTriangleStrip:
		x.OutputPrimitive = primitiveModes[mode]
	case spv.ModeInvocations:
		x.Invocations = uint8(t.within(t.word(0), maxInvocations))
	case spv.ModeOutputVertices:
		if t.Shader.Stage != ir.Geometry {
			t.within(t.word(0), maxPatchVertices)
		}
		x.OutputVertices = uint16(t.within(max(t.word(0), 1), maxEmitted))
	case spv.ModeSpacingFractionalEven:
		x.Spacing = ir.FractionalEven
	case spv.ModeSpacingFractionalOdd:
		x.Spacing = ir.FractionalOdd
	case spv.ModeVertexOrderCw:
		x.Clockwise = true
	case spv.ModePointMode:
		x.PointMode = true
	case spv.ModeEarlyFragmentTests:
		x.EarlyTests = true
	case spv.ModeDepthGreater, spv.ModeDepthLess, spv.ModeDepthUnchanged:
		x.DepthBound = ir.DepthGreater + ir.DepthBound(mode-spv.ModeDepthGreater)
	case spv.ModeRequireFullQuadsKHR:
		x.FullQuads = true
	case spv.ModeSubgroupUniformControlFlowKHR:
		x.Reconverges = max(x.Reconverges, ir.WhereUniform)
	case spv.ModeMaximallyReconvergesKHR:
		x.Reconverges = ir.Everywhere
	case spv.ModeXfb:
		t.captures = true
	case spv.ModeLocalSize:
		t.setWorkgroupSize(t.word(0), t.word(1), t.word(2))
	case spv.ModeLocalSizeID:
		t.setWorkgroupSize(t.axis(0, t.integer(0)), t.axis(1, t.integer(1)), t.axis(2, t.integer(2)))
	case spv.ModeSubgroupSize:
		x.SubgroupSize = uint8(t.within(t.word(0), ir.MaxSubgroup))
	case spv.ModePostDepthCoverage:
		x.PostDepthCoverage = true
	case spv.ModeQuadDerivativesKHR:
		x.QuadDerivatives = true
	case spv.ModeDerivativeGroupQuadsKHR, spv.ModeDerivativeGroupLinearKHR:
		t.layOutQuads(mode)
	default:
		if mode >= spv.ModePixelInterlockOrderedEXT && mode <= spv.ModeShadingRateInterlockUnorderedEXT {
			x.Interlock = ir.OrderedPixels + ir.Interlock(mode-spv.ModePixelInterlockOrderedEXT)
		}
		t.floatControl(mode, x)
	}
}

func (t *translator) floatControl(mode spv.Mode, x *ir.Execution) {
	size := uint8(t.optional(0)) & (16 | 32 | 64)
	switch mode {
	case spv.ModeDenormPreserve:
		x.KeepDenorms |= size
	case spv.ModeDenormFlushToZero:
		x.FlushDenorms, t.everywhere = x.FlushDenorms|size, ir.Exact
	case spv.ModeRoundingModeRTE:
		x.RoundToEven |= size
	case spv.ModeRoundingModeRTZ:
		x.RoundToZero, t.everywhere = x.RoundToZero|size, ir.Exact
	case spv.ModeSignedZeroInfNanPreserve:
		x.KeepSpecials, t.everywhere = x.KeepSpecials|size, ir.Exact
	case spv.ModeFPFastMathDefault:
		if !allowsEverything(spv.FastMath(t.constant(1))) {
			t.everywhere = ir.Exact
		}
	}
}

// within returns n, which must be from 1 to most.
func (t *translator) within(n, most uint32) uint32 {
	if n < 1 || n > most {
		t.fail("asks for %d, which is not from 1 to %d", n, most)
	}
	return n
}

func (t *translator) setWorkgroupSize(size ...uint32) {
	total := uint32(1)
	for i, n := range size {
		total = t.within(total*t.within(n, maxWorkgroupSize), maxWorkgroupSize)
		t.Shader.WorkgroupSize[i] = uint16(n)
	}
}

// finishModes reads the modes that name constants, and checks that none is missing.
func (t *translator) finishModes(e *entryPoint) {
	t.readModes(e, spv.OpExecutionModeID)
	t.seek(e.at)
	switch s := t.Shader; s.Stage {
	case ir.Compute:
		if v := t.fixedSize; v != ir.None {
			t.setWorkgroupSize(t.axis(0, t.Extract(v, 0)), t.axis(1, t.Extract(v, 1)), t.axis(2, t.Extract(v, 2)))
		}
		t.require(s.WorkgroupSize[0] != 0, "has no workgroup size")
		if required := t.source.SubgroupSize; required != 0 {
			s.SubgroupSize = uint8(t.within(required, ir.MaxSubgroup))
		}
		isEven := (s.WorkgroupSize[0]|s.WorkgroupSize[1])%2 == 0
		t.require(s.Quads == ir.NoQuads || s.GroupInvocations()%4 == 0 && (isEven || s.Quads == ir.LinearQuads), "has a workgroup that quads cannot fill")
	case ir.Geometry:
		t.require(s.InputPrimitive.Vertices() > 0 && s.OutputPrimitive != ir.NoPrimitive && s.OutputVertices > 0,
			"lacks the modes that give its input and its output")
		s.Invocations = max(s.Invocations, 1)
	case ir.TessControl, ir.TessEval:
		t.require(s.InputPrimitive.Vertices() == 0 || s.InputPrimitive == ir.Triangles, "has the input of a geometry shader")
	}
}

// settleTessellation gives each stage its modes, which either may state. Either may be nil.
func settleTessellation(control, eval *ir.Shader) {
	if control != nil && eval != nil {
		control.OutputVertices = cmp.Or(control.OutputVertices, eval.OutputVertices)
		eval.InputPrimitive, eval.Spacing = cmp.Or(eval.InputPrimitive, control.InputPrimitive), cmp.Or(eval.Spacing, control.Spacing)
		eval.Clockwise, eval.PointMode = eval.Clockwise || control.Clockwise, eval.PointMode || control.PointMode
	}
	// A stage that is compiled without the other gets the most general settings.
	if control != nil {
		control.OutputVertices = cmp.Or(control.OutputVertices, maxPatchVertices)
	}
	if eval != nil {
		eval.InputPrimitive = cmp.Or(eval.InputPrimitive, ir.Triangles)
	}
}
