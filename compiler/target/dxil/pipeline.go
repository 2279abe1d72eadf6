package dxil

import (
	"cmp"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
)

// A pipeline is a stage's place among the others: its signatures, and the settings of the fixed stages around it.
type pipeline struct {
	container.Shader
	inputs, outputs, perPatch signature
	spacing                   ir.Spacing
	invocations               uint32
}

var stageKinds = [ir.NumStages]container.Stage{
	ir.Vertex: container.Vertex, ir.TessControl: container.Hull, ir.TessEval: container.Domain,
	ir.Geometry: container.Geometry, ir.Fragment: container.Pixel, ir.Compute: container.Compute,
}

const entryName, patchName = "main", "patch"

// describe fills in all that does not depend on the code that is written for stage i.
func (d *pipeline) describe(p *ir.Program, stages []stage, i int) {
	s := &stages[i]
	d.Shader = container.Shader{
		Stage: stageKinds[s.Stage], Entry: entryName, Ranges: d.Ranges[:0], Inputs: d.Inputs[:0], Outputs: d.Outputs[:0], PerPatch: d.PerPatch[:0],
	}
	d.inputs, d.outputs, d.perPatch = d.inputs[:0], d.outputs[:0], d.perPatch[:0]
	before := boundary{consumer: s, asConsumer: true, vertex: &d.inputs, patch: &d.perPatch}
	after := boundary{producer: s, vertex: &d.outputs, patch: &d.perPatch}
	if i > 0 {
		before.producer = &stages[i-1]
	}
	if i+1 < len(stages) && stages[i+1].Stage != ir.Compute {
		after.consumer = &stages[i+1]
	}
	switch s.Stage {
	case ir.Compute:
		d.describeWorkgroup(s)
	case ir.Vertex:
		d.inputs = s.attributes(d.inputs)
		after.layOut(p, 0)
	case ir.TessControl:
		d.describeTessellation(p, s)
		before.layOut(p, 0)
		after.layOut(p, d.Domain)
	case ir.TessEval:
		d.describeTessellation(p, s)
		before.layOut(p, d.Domain)
		after.layOut(p, 0)
	case ir.Geometry:
		before.layOut(p, 0)
		after.layOut(p, 0)
		d.describeGeometry(s)
	case ir.Fragment:
		if before.layOut(p, 0); s.isPerSample() {
			d.inputs = append(d.inputs, systemElement(container.SampleIndex, noSlot, container.Uint, container.Constant))
		}
		d.outputs = s.targets(d.outputs)
	}
}

// kernelThreads is the workgroup of a kernel that requires none. OpenCL leaves that choice to the implementation.
var kernelThreads = [3]uint32{64, 1, 1}

func (d *pipeline) describeWorkgroup(s *stage) {
	const maxThreads, maxDepth = 1024, 64
	size := s.WorkgroupSize
	switch d.Threads = [3]uint32{uint32(size[0]), uint32(size[1]), uint32(size[2])}; {
	case size[0] == 0 && s.Kernel:
		d.Threads = kernelThreads
	case size[0] == 0:
		lacks("workgroups whose size the dispatch chooses (the variant key workgroup fixes one)")
	case uint64(size[0])*uint64(size[1])*uint64(size[2]) > maxThreads || size[2] > maxDepth:
		lacks(fmt.Sprintf("workgroups of %d x %d x %d", size[0], size[1], size[2]))
	}
}

// describeTessellation gathers settings that the source may put in either stage, and Direct3D wants in the first.
func (d *pipeline) describeTessellation(p *ir.Program, s *stage) {
	var control, evaluation ir.Execution
	if c := p.Shader(ir.TessControl); c != nil {
		control = c.Execution
	} else if p.Shader(ir.Vertex) != nil && !p.Separable {
		lacks("tessellation without a control shader")
	}
	if e := p.Shader(ir.TessEval); e != nil {
		evaluation = e.Execution
	}
	switch cmp.Or(evaluation.InputPrimitive, control.InputPrimitive) {
	case ir.Isolines:
		d.Domain = container.Isolines
	case ir.Triangles:
		d.Domain = container.Triangles
	case ir.Quads:
		d.Domain = container.Quads
	default:
		lacks("tessellation shaders that leave their domain to a stage compiled apart")
	}
	// Nothing in a shader says how many vertices its patches come with. Unless a variant does, that is inferred.
	vertices := uint32(cmp.Or(control.OutputVertices, evaluation.OutputVertices))
	if s.InputVertices == 0 && (s.reads(ir.SysPatchVertices) && s.Stage == ir.TessControl || vertices == 0 && (s.reads(ir.SysPatchVertices) || s.indexesVertices)) {
		lacks("patches whose size the draw chooses (the variant key patch-vertices fixes one)")
	}
	if s.Stage == ir.TessEval {
		d.InputPoints = cmp.Or(vertices, uint32(s.InputVertices), max(s.verticesRead, 1))
		return
	}
	d.InputPoints, d.OutputPoints = cmp.Or(uint32(s.InputVertices), max(vertices, s.verticesRead)), vertices
	if d.OutputPoints > maxPatchVertices {
		lacks("patches of more than 32 vertices")
	}
	const points, lines, clockwise, counterclockwise = 1, 2, 3, 4
	switch d.spacing = max(control.Spacing, evaluation.Spacing); {
	case control.PointMode || evaluation.PointMode:
		d.Topology = points
	case d.Domain == container.Isolines:
		d.Topology = lines
	case (control.Clockwise || evaluation.Clockwise) == p.Vulkan: // OpenGL's domain is the mirror image
		d.Topology = clockwise
	default:
		d.Topology = counterclockwise
	}
}

func (d *pipeline) describeGeometry(s *stage) {
	const maxWords, maxInvocations = 1024, 32
	d.InputPrimitive = [...]uint32{ir.Points: 1, ir.Lines: 2, ir.Triangles: 3, ir.LinesAdjacency: 6, ir.TrianglesAdjacency: 7}[s.InputPrimitive]
	d.Topology = [...]uint32{ir.Points: 1, ir.LineStrip: 3, ir.TriangleStrip: 5}[s.OutputPrimitive]
	d.OutputPoints, d.invocations, d.Streams = uint32(s.OutputVertices), uint32(max(s.Invocations, 1)), s.streams|1
	var words uint32
	for _, v := range d.outputs {
		words, d.Streams = words+uint32(v.Rows*v.Columns), d.Streams|1<<v.Stream
	}
	switch {
	case max(words, 1)*d.OutputPoints > maxWords:
		lacks("geometry shaders that emit more than 1,024 components")
	case d.invocations > maxInvocations:
		lacks("geometry shaders with more than 32 invocations")
	case d.Streams > 1 && s.OutputPrimitive != ir.Points:
		lacks("several streams of lines or triangles")
	}
	if s.reads(ir.SysPrimitiveID) {
		d.inputs = append(d.inputs, systemElement(container.PrimitiveID, noSlot, container.Uint, container.Undefined))
	}
}

// flags returns those that the signatures call for.
func (d *pipeline) flags() (flags container.Flags) {
	routes := func(s signature) bool {
		return s.withSemantic(container.Layer) >= 0 || s.withSemantic(container.Viewport) >= 0
	}
	if d.Stage != container.Pixel && routes(d.inputs) || d.Stage != container.Geometry && routes(d.outputs) {
		flags |= container.LayerFromAnyStage
	}
	if d.outputs.withSemantic(container.StencilRef) >= 0 {
		flags |= container.StencilReference
	}
	return flags
}
