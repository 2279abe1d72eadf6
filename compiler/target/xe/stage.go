package xe

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// begin selects what a stage does before the shader's own code.
func (s *selector) begin() {
	s.urb = urbState{}
	switch s.state.Stage {
	case ir.Vertex:
		s.beginVertex()
	case ir.Geometry:
		s.beginGeometry()
	}
}

// end selects the last messages, which end the thread.
func (s *selector) end() {
	s.scalars = false
	switch s.state.Stage {
	case ir.Vertex, ir.TessEval:
		entry := urbPlace{handles: s.outputHandles()}
		if s.writeVertex(entry, condition{}, !s.crowded); s.crowded {
			s.writeURB(entry, number(0), []operand{number(0)}, condition{}, true)
		}
	case ir.TessControl:
		s.flushPatchOutputs()
		s.writeDwords(urbPlace{handles: s.outputHandles()}, [4]operand{number(0), undefined, undefined, undefined}, condition{}, true)
	case ir.Geometry:
		s.endGeometry()
	case ir.Fragment:
		s.writeTargets()
	case ir.Compute:
		s.append(isa.OpSend, operand{}).form = formEndThread
		s.ordered(mach.Pinned)
	}
}

// input returns the n cells of a part of the payload.
func (s *selector) input(kind inputKind, which abi.Barycentric, n int) mach.Ref {
	for _, in := range s.inputs {
		if in.kind == kind && in.which == which {
			return in.ref
		}
	}
	s.inputs = append(s.inputs, input{s.NewInput(n), kind, which})
	return s.inputs[len(s.inputs)-1].ref
}

func (s *selector) beginVertex() {
	s.urb.elements = s.input(inputElements, 0, 4*len(s.state.Elements))
	if !s.options.thrifty {
		return
	}
	// Inputs cannot be spilled, but copies of them can.
	inputs := s.urb.elements
	s.urb.elements = mach.Cell(s.NumCells()).Ref(inputs.Len())
	for i := range inputs.Len() {
		s.move(s.newLanes(isa.UD), lanesAt(inputs.At(i), isa.UD))
		s.ordered(mach.Pinned)
	}
}

func (s *selector) element(e abi.Element, component int) operand {
	return lanesAt(s.urb.elements.At(4*slices.Index(s.state.Elements, e)+component), isa.D)
}

func (s *selector) loadInput(v ir.Value, in *ir.Inst) operand {
	switch io := in.Imm.IO(); s.state.Stage {
	case ir.Vertex:
		return s.element(abi.Element(io.Slot), int(io.Component))
	case ir.Fragment:
		return s.attribute(v, in)
	}
	return s.loadFromURB(in)
}

func (s *selector) storeOutput(in *ir.Inst) {
	if io := in.Imm.IO(); s.state.Stage == ir.TessControl {
		s.storePatchOutput(in)
	} else {
		s.outputs[io.Slot][io.Component] = s.maybe(in.Arg(2))
	}
}

func (s *selector) clearOutputs() {
	for slot := range s.outputs {
		s.outputs[slot] = noDwords
	}
}

var noDwords = [4]operand{undefined, undefined, undefined, undefined}

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysVertexID:
		return s.op2(isa.OpAdd, isa.D, s.element(abi.VertexValues, 2), s.element(abi.VertexValues, 0))
	case ir.SysInstanceID:
		return s.element(abi.VertexValues, 3)
	case ir.SysFirstVertex:
		return s.element(abi.VertexValues, 0)
	case ir.SysBaseInstance:
		return s.element(abi.VertexValues, 1)
	case ir.SysDrawID:
		return s.element(abi.DrawValues, 0)
	case ir.SysBaseVertex:
		return s.op2(isa.OpAnd, isa.D, s.element(abi.DrawValues, 1), s.element(abi.VertexValues, 0))
	case ir.SysPrimitiveID:
		if s.state.Stage == ir.TessEval {
			return fixed(isa.Scalar(0, 1, isa.D))
		}
		s.state.PrimitiveID = true
		return lanesAt(s.input(inputPrimitiveID, 0, 1), isa.D)
	case ir.SysInvocationID:
		return s.invocationID()
	case ir.SysTessCoord:
		return lanesAt(s.input(inputTessCoord, 0, 3).At(lane), isa.F)
	case ir.SysViewIndex, ir.SysPatchVertices, ir.SysFramebufferSize, ir.SysBlendEquation, ir.SysNumWorkgroups, ir.SysWorkgroupSize:
		return s.param(value, lane)
	case ir.SysWorkgroupID:
		return fixed(isa.Scalar(0, abi.WorkgroupDwords[lane], isa.D))
	case ir.SysSubgroupSize:
		return s.op1(isa.OpMov, isa.D, widthTimes(8))
	case ir.SysSubgroupInvocation:
		return s.op1(isa.OpMov, isa.D, s.laneIDs())
	case ir.SysSubgroupID:
		return s.subgroupID()
	case ir.SysLocalID:
		s.state.LocalIDs = max(s.state.LocalIDs, lane+1)
		return s.op1(isa.OpMov, isa.D, operand{Operand: isa.GRF(lane*abi.LocalIDRegs, isa.UW), base: inLocalIDs})
	case ir.SysLocalIndex:
		return s.op2(isa.OpAdd, isa.D, s.op2(isa.OpMul, isa.D, s.subgroupID(), widthTimes(8)), s.laneIDs())
	case ir.SysNumSubgroups:
		return s.numSubgroups()
	}
	return s.pixelValue(value, lane)
}

// param returns a value that the driver pushes.
func (s *selector) param(value ir.SystemValue, lane int) operand {
	return inParams.scalar(4*reuse.IndexOrAppend(&s.state.Params, abi.Value{System: value, Component: uint8(lane)}), isa.D)
}

func (s *selector) headerField(f abi.HeaderField) operand {
	return s.field(fixed(f.Operand()), f.Shift, f.Bits)
}

func (s *selector) invocationID() operand {
	switch {
	case s.state.Stage == ir.TessControl:
		return s.headerField(abi.InvocationID)
	case s.state.Invocations > 1:
		return s.field(lanesAt(s.input(inputHandles, 0, 1), isa.UD), abi.GeometryInvocationShift, 32-abi.GeometryInvocationShift)
	}
	return number(0)
}

func (s *selector) subgroupID() operand {
	if s.state.Stage != ir.Compute {
		return number(0)
	}
	s.state.SubgroupID = true
	return inInputs.scalar(0, isa.D)
}

func (s *selector) numSubgroups() operand {
	size := number(groupSize(&s.shader.Execution))
	if s.shader.WorkgroupSize[0] == 0 {
		size = s.product(s.product(s.param(ir.SysWorkgroupSize, 0), s.param(ir.SysWorkgroupSize, 1)), s.param(ir.SysWorkgroupSize, 2))
	}
	width := s.op1(isa.OpMov, isa.D, widthTimes(8))
	lastThread := s.divide(isa.MathIntDiv, s.op2(isa.OpAdd, isa.D, size, number(-1)), width)
	return s.op2(isa.OpAdd, isa.D, lastThread, number(1))
}

// maxVariableGroup is the most invocations in a workgroup whose size the dispatch chooses.
const maxVariableGroup = 1024

// groupSize returns the most invocations that a compute shader's workgroup can have.
func groupSize(e *ir.Execution) int { return cmp.Or(e.GroupInvocations(), maxVariableGroup) }
