package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// builtInOf returns the built-in that an input or an output is, if it is one.
func builtInOf(v *ir.Variable) (spv.BuiltIn, bool) {
	switch v.Slot {
	case ir.SlotPosition:
		return spv.BuiltInPosition, true
	case ir.SlotPointSize:
		return spv.BuiltInPointSize, true
	case ir.SlotClipDistance:
		return spv.BuiltInClipDistance, true
	case ir.SlotCullDistance:
		return spv.BuiltInCullDistance, true
	case ir.SlotLayer:
		return spv.BuiltInLayer, true
	case ir.SlotViewport:
		return spv.BuiltInViewportIndex, true
	case ir.SlotPrimitiveID:
		return spv.BuiltInPrimitiveID, true
	case ir.SlotPointCoord:
		return spv.BuiltInPointCoord, true
	case ir.SlotTessOuter:
		return spv.BuiltInTessLevelOuter, true
	case ir.SlotTessInner:
		return spv.BuiltInTessLevelInner, true
	case ir.SlotDepth:
		return spv.BuiltInFragDepth, true
	case ir.SlotStencil:
		return spv.BuiltInFragStencilRefEXT, true
	case ir.SlotSampleMask:
		return spv.BuiltInSampleMask, true
	}
	return spv.BuiltIn(v.BuiltIn), v.BuiltIn != 0
}

var systemBuiltIns = [ir.NumSystemValues]spv.BuiltIn{
	ir.SysVertexID: spv.BuiltInVertexIndex, ir.SysInstanceID: spv.BuiltInInstanceIndex,
	ir.SysFirstVertex: spv.BuiltInBaseVertex, ir.SysBaseVertex: spv.BuiltInBaseVertex, ir.SysBaseInstance: spv.BuiltInBaseInstance,
	ir.SysDrawID: spv.BuiltInDrawIndex, ir.SysViewIndex: spv.BuiltInViewIndex,
	ir.SysPrimitiveID: spv.BuiltInPrimitiveID, ir.SysInvocationID: spv.BuiltInInvocationID,
	ir.SysPatchVertices: spv.BuiltInPatchVertices, ir.SysTessCoord: spv.BuiltInTessCoord,
	ir.SysFragCoord: spv.BuiltInFragCoord, ir.SysFrontFacing: spv.BuiltInFrontFacing,
	ir.SysSampleID: spv.BuiltInSampleID, ir.SysSamplePosition: spv.BuiltInSamplePosition, ir.SysSampleMaskIn: spv.BuiltInSampleMask,
	ir.SysLocalID: spv.BuiltInLocalInvocationID, ir.SysLocalIndex: spv.BuiltInLocalInvocationIndex,
	ir.SysWorkgroupID: spv.BuiltInWorkgroupID, ir.SysNumWorkgroups: spv.BuiltInNumWorkgroups,
	ir.SysSubgroupSize: spv.BuiltInSubgroupSize, ir.SysSubgroupInvocation: spv.BuiltInSubgroupLocalInvocationID,
	ir.SysSubgroupID: spv.BuiltInSubgroupID, ir.SysNumSubgroups: spv.BuiltInNumSubgroups,
}

// markBuiltIn decorates a variable, and declares what that takes.
func (e *emitter) markBuiltIn(variable id, b spv.BuiltIn) {
	e.decorate(variable, spv.DecorationBuiltIn, uint32(b))
	stage := e.s.Stage
	rasterized := stage == ir.Geometry || stage == ir.Fragment
	switch shape, foreign := b.Foreign(); {
	case foreign:
		e.require(shape.Capability)
	case b == spv.BuiltInClipDistance:
		e.require(spv.CapClipDistance)
	case b == spv.BuiltInCullDistance:
		e.require(spv.CapCullDistance)
	case b == spv.BuiltInPointSize && stage == ir.Geometry:
		e.require(spv.CapGeometryPointSize)
	case b == spv.BuiltInPointSize && stage != ir.Vertex:
		e.require(spv.CapTessellationPointSize)
	case (b == spv.BuiltInLayer || b == spv.BuiltInPrimitiveID) && rasterized:
		e.require(spv.CapGeometry)
	case b == spv.BuiltInLayer:
		e.require(spv.CapShaderLayer)
	case b == spv.BuiltInViewportIndex && rasterized:
		e.require(spv.CapMultiViewport)
	case b == spv.BuiltInViewportIndex:
		e.require(spv.CapShaderViewportIndex)
	case b == spv.BuiltInSampleID || b == spv.BuiltInSamplePosition:
		e.require(spv.CapSampleRateShading)
	case b == spv.BuiltInBaseVertex || b == spv.BuiltInBaseInstance || b == spv.BuiltInDrawIndex:
		e.require(spv.CapDrawParameters)
	case b == spv.BuiltInViewIndex:
		e.require(spv.CapMultiView)
	case b >= spv.BuiltInSubgroupSize && b <= spv.BuiltInSubgroupLocalInvocationID:
		e.require(spv.CapGroupNonUniform)
	case b == spv.BuiltInFragDepth:
		e.mode(spv.ModeDepthReplacing)
		if bound := e.s.DepthBound; bound != ir.DepthAny {
			e.mode(spv.ModeDepthGreater + spv.Mode(bound-ir.DepthGreater))
		}
	case b == spv.BuiltInFragStencilRefEXT:
		e.require(spv.CapStencilExportEXT)
		e.mode(spv.ModeStencilRefReplacingEXT)
	}
}

// builtIn returns the input variable that holds a built-in value.
func (e *emitter) builtIn(b spv.BuiltIn, t ir.Type) id {
	key := declaration{op: spv.OpVariable, operands: [7]uint32{uint32(b)}}
	variable := e.interned[key]
	if variable != 0 {
		return variable
	}
	pointee := e.valueType(t, unsigned)
	if b == spv.BuiltInSampleMask {
		pointee = e.arrayType(pointee, e.uint(1), 0)
	}
	variable = e.variable(spv.StorageInput, pointee, 0)
	e.interned[key] = variable
	if e.markBuiltIn(variable, b); t.IsInt() && e.s.Stage == ir.Fragment {
		e.decorate(variable, spv.DecorationFlat)
	}
	return variable
}

func (e *emitter) loadBuiltIn(b spv.BuiltIn, t ir.Type) id {
	pointer, tid := e.builtIn(b, t), e.valueType(t, unsigned)
	if b == spv.BuiltInSampleMask {
		pointer = e.op(spv.OpAccessChain, e.pointerType(spv.StorageInput, tid), pointer, e.uint(0))
	}
	return e.op(spv.OpLoad, tid, pointer)
}

func (e *emitter) systemValue(s ir.SystemValue) id {
	switch s {
	case ir.SysInstanceID:
		return e.op(spv.OpISub, e.valueType(ir.I32, unsigned), e.loadBuiltIn(spv.BuiltInInstanceIndex, ir.I32), e.systemValue(ir.SysBaseInstance))
	case ir.SysFramebufferSize:
		return e.framebufferSize()
	case ir.SysWorkgroupSize:
		return e.workgroupSize()
	}
	return e.loadBuiltIn(systemBuiltIns[s], s.Type())
}

// slotsOf returns how many slots an input or an output takes.
func slotsOf(v *ir.Variable) uint32 {
	if v.Flags&ir.PerVertex != 0 {
		return v.Type.Elem.Slots
	}
	return v.Type.Slots
}

func isInterface(v *ir.Variable) bool { return v.Mode == ir.Input || v.Mode == ir.Output }

// isVarying reports whether a variable passes between two stages.
func isVarying(stage ir.Stage, v *ir.Variable) bool {
	return v.Mode == ir.Input && stage != ir.Vertex || v.Mode == ir.Output && stage != ir.Fragment
}

// startProgram gives a location to every slot. OpenGL numbers its per-patch varyings apart from
// the others, and has varyings with no number. Those follow the program's generic ones.
func (e *emitter) startProgram(p *ir.Program) {
	e.program = p
	var used [ir.NumSlots]bool
	var next uint32
	for s := range p.Shaders() {
		for i := range s.Vars {
			v := &s.Vars[i]
			if _, builtIn := builtInOf(v); builtIn || !isVarying(s.Stage, v) {
				continue
			}
			for slot := uint32(v.Slot); slot < min(uint32(v.Slot)+slotsOf(v), uint32(ir.NumSlots)); slot++ {
				used[slot] = true
			}
			if v.Slot >= ir.SlotGeneric && v.Slot < ir.SlotPatch {
				next = max(next, uint32(v.Slot-ir.SlotGeneric)+slotsOf(v))
			}
		}
	}
	for slot := range ir.NumSlots {
		switch {
		case slot >= ir.SlotGeneric && slot < ir.SlotPatch:
			e.locations[slot] = uint32(slot - ir.SlotGeneric)
		case slot >= ir.SlotPatch && p.Vulkan:
			e.locations[slot] = uint32(slot - ir.SlotPatch)
		case used[slot]:
			e.locations[slot] = next
			next++
		default:
			e.locations[slot] = 0
		}
	}
}

// declareInterface declares an input or an output.
func (e *emitter) declareInterface(v *ir.Variable, in layout) id {
	variable := e.variable(in.storage, e.dataType(v.Type, in), 0)
	e.name(variable, v.Name)
	b, builtIn := builtInOf(v)
	if builtIn {
		e.markBuiltIn(variable, b)
	} else {
		e.locate(variable, v)
	}
	flag := func(set bool, d spv.Decoration) {
		if set {
			e.decorate(variable, d)
		}
	}
	flag(v.Slot.IsPerPatch(), spv.DecorationPatch)
	flag(v.Mode == ir.Output && v.Flags&ir.Invariant != 0, spv.DecorationInvariant)
	if e.s.Stage == ir.Fragment && v.Flags&ir.PerVertex != 0 {
		e.require(spv.CapFragmentBarycentricKHR)
		e.decorate(variable, spv.DecorationPerVertexKHR)
	} else if e.s.Stage == ir.Fragment && v.Mode == ir.Input {
		t := innermost(v.Type).Value
		flag(v.Interp == ir.Flat && !t.IsBool() || t.IsInt() || t.Scalar() == ir.F64, spv.DecorationFlat)
		flag(v.Interp == ir.NoPerspective, spv.DecorationNoPerspective)
		flag(v.Sampling == ir.AtCentroid, spv.DecorationCentroid)
		if flag(v.Sampling == ir.AtOwnSample, spv.DecorationSample); v.Sampling == ir.AtOwnSample {
			e.require(spv.CapSampleRateShading)
		}
	}
	if v.Stream != 0 {
		e.require(spv.CapGeometryStreams)
		e.decorate(variable, spv.DecorationStream, uint32(v.Stream))
	}
	return variable
}

func (e *emitter) locate(variable id, v *ir.Variable) {
	location := e.locations[v.Slot]
	if v.Mode == ir.Input && e.s.Stage == ir.Vertex {
		location = uint32(v.Slot - ir.SlotGeneric)
	} else if v.Slot < ir.SlotGeneric || v.Slot >= ir.SlotPatch && !e.program.Vulkan {
		e.state.Moved = append(e.state.Moved, Moved{v.Mode, v.Slot, location})
	}
	e.decorate(variable, spv.DecorationLocation, location+v.FarLocation)
	if v.Component != 0 {
		e.decorate(variable, spv.DecorationComponent, uint32(v.Component))
	}
	if v.Slot == ir.SlotSecondColor {
		e.decorate(variable, spv.DecorationIndex, 1)
	}
}

// keepInterface declares the inputs and outputs that the code does not touch, where another
// pipeline stage may expect them.
func (e *emitter) keepInterface() {
	if !e.program.Vulkan || !e.program.Separable {
		return
	}
	for i := range e.s.Vars {
		if v := &e.s.Vars[i]; isInterface(v) && v.Slot >= ir.SlotGeneric {
			e.declared(ir.VarID(i))
		}
	}
}

// words returns how many 32-bit components a type has.
func words(t *ir.DataType) (n uint32) {
	if t.Kind == ir.Vector {
		return t.Len * (uint32(t.Value.Bytes()+3) / 4)
	}
	for _, f := range t.Fields {
		n += words(f.Type)
	}
	if t.Elem != nil {
		n = t.Len * words(t.Elem)
	}
	return n
}

// capture decorates the outputs that transform feedback records.
func (e *emitter) capture() {
	captures := e.program.Captures
	for stage := e.s.Stage + 1; stage < ir.Fragment; stage++ {
		if e.program.Shader(stage) != nil {
			return
		}
	}
	if len(captures) == 0 || e.s.Stage >= ir.Fragment {
		return
	}
	e.require(spv.CapTransformFeedback)
	e.mode(spv.ModeXfb)
	var wanted, covered uint32
	for _, c := range captures {
		wanted += uint32(c.Count)
		i := slices.IndexFunc(e.s.Vars, func(v ir.Variable) bool {
			return v.Mode == ir.Output && v.Slot == c.Slot && v.Component == c.Component
		})
		if i < 0 {
			continue
		}
		variable := e.declared(ir.VarID(i))
		e.decorate(variable, spv.DecorationXfbBuffer, uint32(c.Buffer))
		e.decorate(variable, spv.DecorationXfbStride, e.program.CaptureStrides[c.Buffer])
		e.decorate(variable, spv.DecorationOffset, c.Offset)
		covered += words(e.s.Vars[i].Type)
	}
	if covered != wanted {
		unsupported("transform feedback of part of a variable")
	}
}
