package spirv

import (
	"cmp"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (e *emitter) mode(mode spv.Mode, operands ...uint32) {
	start := e.modes.begin(spv.OpExecutionMode, entryFunction, uint32(mode))
	e.modes.append(operands...)
	e.modes.end(start)
}

var (
	inputModes = [...]spv.Mode{
		ir.Points: spv.ModeInputPoints, ir.Lines: spv.ModeInputLines, ir.LinesAdjacency: spv.ModeInputLinesAdjacency,
		ir.Triangles: spv.ModeTriangles, ir.TrianglesAdjacency: spv.ModeInputTrianglesAdjacency, ir.Quads: spv.ModeQuads, ir.Isolines: spv.ModeIsolines,
	}
	outputModes = [...]spv.Mode{ir.Points: spv.ModeOutputPoints, ir.LineStrip: spv.ModeOutputLineStrip, ir.TriangleStrip: spv.ModeOutputTriangleStrip}
)

// describeStage declares the execution modes.
func (e *emitter) describeStage() {
	switch s := e.s; s.Stage {
	case ir.TessControl, ir.TessEval:
		e.describeTessellation()
	case ir.Geometry:
		e.require(spv.CapGeometry)
		e.mode(inputModes[s.InputPrimitive])
		e.mode(outputModes[s.OutputPrimitive])
		e.mode(spv.ModeInvocations, uint32(max(s.Invocations, 1)))
		e.mode(spv.ModeOutputVertices, uint32(max(s.OutputVertices, 1)))
	case ir.Fragment:
		e.describeFragments()
	case ir.Compute:
		e.describeWorkgroup()
		if s.Quads != ir.NoQuads {
			e.require(pick.If(s.Quads == ir.SquareQuads, spv.CapComputeDerivativeGroupQuadsKHR, spv.CapComputeDerivativeGroupLinearKHR))
			e.mode(spv.ModeDerivativeGroupQuadsKHR + spv.Mode(s.Quads-ir.SquareQuads))
		}
	}
	switch e.s.Reconverges {
	case ir.WhereUniform:
		e.extend("SPV_KHR_subgroup_uniform_control_flow")
		e.mode(spv.ModeSubgroupUniformControlFlowKHR)
	case ir.Everywhere:
		e.extend("SPV_KHR_maximal_reconvergence")
		e.mode(spv.ModeMaximallyReconvergesKHR)
	}
	if e.s.Kernel {
		sizes := e.floatSizes()
		e.s.KeepSpecials, e.s.KeepDenorms, e.s.RoundToEven = sizes, e.s.KeepDenorms&sizes, e.s.RoundToEven|sizes&16
	}
	e.floatControl(e.s.KeepSpecials, spv.CapSignedZeroInfNanPreserve, spv.ModeSignedZeroInfNanPreserve)
	e.floatControl(e.s.KeepDenorms, spv.CapDenormPreserve, spv.ModeDenormPreserve)
	e.floatControl(e.s.FlushDenorms, spv.CapDenormFlushToZero, spv.ModeDenormFlushToZero)
	e.floatControl(e.s.RoundToEven, spv.CapRoundingModeRTE, spv.ModeRoundingModeRTE)
	e.floatControl(e.s.RoundToZero, spv.CapRoundingModeRTZ, spv.ModeRoundingModeRTZ)
}

func (e *emitter) describeFragments() {
	s := e.s
	modeIf := func(set bool, c spv.Capability, mode spv.Mode) {
		if set {
			e.require(c)
			e.mode(mode)
		}
	}
	e.mode(spv.ModeOriginUpperLeft)
	modeIf(s.EarlyTests, spv.CapShader, spv.ModeEarlyFragmentTests)
	modeIf(s.PostDepthCoverage, spv.CapSampleMaskPostDepthCoverage, spv.ModePostDepthCoverage)
	modeIf(s.FullQuads, spv.CapQuadControlKHR, spv.ModeRequireFullQuadsKHR)
	modeIf(s.QuadDerivatives, spv.CapQuadControlKHR, spv.ModeQuadDerivativesKHR)
	if n := spv.Mode(s.Interlock); n != 0 {
		byScope := [...]spv.Capability{
			spv.CapFragmentShaderPixelInterlockEXT, spv.CapFragmentShaderSampleInterlockEXT, spv.CapFragmentShaderShadingRateInterlockEXT,
		}
		modeIf(true, byScope[(n-1)/2], spv.ModePixelInterlockOrderedEXT+n-1)
	}
	if s.PerSample && !e.declares(spv.CapSampleRateShading) {
		e.builtIn(spv.BuiltInSampleID, ir.I32)
	}
}

// floatSizes returns the sum of the sizes of the floats that the module has.
func (m *module) floatSizes() (sizes uint8) {
	for size, byLength := range m.valueTypes[0][ir.ClassFloat] {
		if byLength[0] != 0 {
			sizes |= 8 << size
		}
	}
	return sizes
}

func (e *emitter) floatControl(sizes uint8, c spv.Capability, mode spv.Mode) {
	for size := uint8(16); size <= 64; size *= 2 {
		if sizes&size != 0 {
			e.require(c)
			e.mode(mode, uint32(size))
		}
	}
}

// describeTessellation writes the modes that a stage knows. Vulkan takes each from either stage.
func (e *emitter) describeTessellation() {
	s := e.s
	e.require(spv.CapTessellation)
	if s.OutputVertices != 0 {
		e.mode(spv.ModeOutputVertices, uint32(s.OutputVertices))
	}
	if s.InputPrimitive != ir.NoPrimitive {
		e.mode(inputModes[s.InputPrimitive])
		e.mode(spv.ModeSpacingEqual + spv.Mode(s.Spacing))
		e.mode(spv.ModeVertexOrderCcw - spv.Mode(pick.Bit[uint32](s.Clockwise)))
	}
	if s.PointMode {
		e.mode(spv.ModePointMode)
	}
}

// entryName returns the name that a Vulkan program or a kernel gave its entry point.
func (e *emitter) entryName() string {
	if !e.program.Vulkan && !e.s.Kernel {
		return "main"
	}
	return cmp.Or(e.f.Name, "main")
}
