package mali400

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// After the varyings, a fragment shader's inputs number the other things that the varying unit reads.
const (
	fragCoord = abi.MaxVaryings + iota
	pointCoord
	facing

	numOrigins
)

const laneW = 3

// ports holds what passes through a stage's interface.
type ports struct {
	varyings [numOrigins][vec4.Lanes]vec4.Cell // as this block has loaded them
	inverseW operand                           // likewise
	outputs  [ir.SlotPatch][vec4.Lanes]operand
}

// checkSlot reports whether the hardware has a slot, at a place that is known.
func (s *selector) checkSlot(in *ir.Inst) bool {
	switch io := in.Imm.IO(); {
	case ir.SlotClipDistance <= io.Slot && io.Slot < ir.SlotLayer:
		s.Lacks("clip and cull distances")
	case ir.SlotLayer <= io.Slot && io.Slot <= ir.SlotPrimitiveID, io.Slot == ir.SlotStencil, io.Slot == ir.SlotSampleMask:
		s.Lacks("the slot " + io.Slot.String())
	case io.Interp == ir.Flat:
		s.Lacks("flat varyings")
	case io.Sampling != ir.AtCenter:
		s.Lacks("interpolating away from the pixel's centre")
	case in.Arg(0) != ir.None:
		s.Lacks("an indexed array of more than 16 inputs or outputs")
	}
	return s.Err == nil
}

// indexIn returns the place of an item in a list, which it joins if need be.
func indexIn[T comparable](list *[]T, item T) int {
	i := slices.Index(*list, item)
	if i < 0 {
		i, *list = len(*list), append(*list, item)
	}
	return i
}

func (s *selector) inputWord(index, component int) operand {
	return s.word(abi.Word{Kind: input, Resource: uint16(index), Value: uint32(component)})
}

func (s *selector) input(in *ir.Inst) operand {
	io := in.Imm.IO()
	switch component := int(io.Component); {
	case !s.checkSlot(in):
	case s.vertex:
		if i := indexIn(&s.state.Attributes, abi.Attribute{Slot: io.Slot, Integer: in.Type.IsInt()}); i < abi.MaxAttributes {
			return s.inputWord(i, component)
		}
		s.Lacks("more than 16 attributes")
	case io.Slot == ir.SlotPointCoord && component < 2:
		return s.inputWord(pointCoord, component)
	case io.Slot == ir.SlotPointCoord:
		return s.literal(float32(component - 2))
	default:
		i := indexIn(&s.state.Varyings, io.Slot)
		if i >= abi.MaxVaryings {
			s.Lacks(tooManyVaryings)
			break
		}
		if io.Interp == ir.NoPerspective && s.linear[io.Slot] != 0 {
			return s.mul(s.inputWord(i, component), s.systemValue(ir.SysFragCoord, laneW))
		}
		return s.inputWord(i, component)
	}
	return operand{}
}

const tooManyVaryings = "more than 12 varyings"

// loaded turns an input of a fragment shader into a cell. Each block loads what it needs, and the
// scheduler may load that again, so these cells stay in a group of their own.
func (s *selector) loaded(o operand) operand {
	w := s.wordOf(o.Operand)
	if w.Kind != input || s.vertex {
		return o
	}
	cells := &s.varyings[w.Resource]
	if cells[0] == 0 {
		*cells = s.results(s.append(operation{op: opVarying, index: int16(w.Resource)}), 15)
		s.Close(cells[0])
	}
	o.Operand = vec4.Operand(cells[w.Value])
	return o
}

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysFragCoord:
		if lane < laneW {
			return s.inputWord(fragCoord, lane)
		}
		if s.inverseW.Operand == 0 {
			s.inverseW = s.emit(pp.Rcp, s.inputWord(fragCoord, laneW))
		}
		return s.inverseW
	case ir.SysFrontFacing:
		return s.inputWord(facing, 0)
	case ir.SysFirstVertex, ir.SysBaseVertex, ir.SysBaseInstance, ir.SysDrawID, ir.SysViewIndex, ir.SysFramebufferSize, ir.SysBlendEquation:
	default:
		s.Lacks("the system value " + value.String())
	}
	return s.word(abi.Word{Kind: abi.SystemValue, Resource: uint16(value), Value: uint32(lane)})
}

// loadTarget reads the render target, which takes a whole register.
func (s *selector) loadTarget(v ir.Value) {
	in := s.append(operation{op: opTarget})
	in.Traits = vec4.Ordered
	cells := s.results(in, 15)
	s.Define(v, func(lane int) operand { return isel.InCell(cells[lane]) })
	s.Gather([...]vec4.Operand{vec4.Operand(cells[0]), vec4.Operand(cells[1]), vec4.Operand(cells[2]), vec4.Operand(cells[3])}, true)
}

func (s *selector) storeOutput(in *ir.Inst) {
	switch io := in.Imm.IO(); {
	case !s.checkSlot(in):
	case s.F.Type(in.Arg(2)).IsInt():
		s.Lacks("integer outputs")
	case !s.vertex && io.Slot > ir.SlotGeneric:
		s.Lacks("more than one render target")
	case s.Depth > 0:
		s.Err = errors.New("mali400: outputs should be stored at the end")
	default:
		s.outputs[io.Slot][io.Component] = s.Maybe(in.Arg(2), 0)
	}
}

func (s *selector) writeOutputs() {
	if s.vertex {
		s.state.Varyings = append(s.state.Varyings, ir.SlotPosition)
		s.multiplyLinear()
		s.project(&s.outputs[ir.SlotPosition])
		if size := &s.outputs[ir.SlotPointSize][0]; size.Operand != 0 {
			*size = s.clamp(*size, s.word(abi.Word{Kind: abi.PointSizeLimit}), s.word(abi.Word{Kind: abi.PointSizeLimit, Value: 1}))
		}
	}
	for slot := range ir.SlotPatch {
		switch values := &s.outputs[slot]; {
		case *values == [vec4.Lanes]operand{}:
		case s.vertex:
			s.writeVarying(slot, values)
		default:
			s.writeColor(slot, values)
		}
	}
}

func (s *selector) clamp(x, least, most operand) operand {
	return s.emit(pp.Min, s.emit(pp.Max, x, least), most)
}

func (s *selector) multiplyLinear() {
	w := s.outputs[ir.SlotPosition][laneW]
	for slot := ir.SlotColor; slot < ir.SlotPatch && w.Operand != 0; slot++ {
		for i := 0; i < vec4.Lanes && s.linear[slot] != 0; i++ {
			if value := &s.outputs[slot][i]; value.Operand != 0 && s.linear.Has(slot, i) {
				*value = s.mul(*value, w)
			}
		}
	}
}

// project takes the position to the window. The viewport's scale comes first, while the reciprocal is on its way.
func (s *selector) project(position *[vec4.Lanes]operand) {
	if *position == [vec4.Lanes]operand{} {
		return
	}
	inverse := s.literal(1)
	if w, known := s.number(position[laneW]); known {
		inverse = s.literal(min(max(1/w, -abi.MaxInverseW), abi.MaxInverseW))
	} else if position[laneW].Operand != 0 {
		inverse = s.clamp(s.function(pp.Rcp, position[laneW]), s.literal(-abi.MaxInverseW), s.literal(abi.MaxInverseW))
	}
	for axis, x := range position[:laneW] {
		position[axis] = s.word(abi.Word{Kind: abi.ViewportOffset, Value: uint32(axis)})
		if x.Operand == 0 || s.is(x, 0) {
			continue
		}
		if x = s.mul(x, s.word(abi.Word{Kind: abi.ViewportScale, Value: uint32(axis)})); !s.is(inverse, 1) {
			x = s.mul(x, inverse)
		}
		position[axis] = s.add(x, position[axis])
	}
	position[laneW] = inverse
}

func (s *selector) writeVarying(slot ir.Slot, values *[vec4.Lanes]operand) {
	index := indexIn(&s.state.Varyings, slot)
	if index > abi.MaxVaryings {
		s.Lacks(tooManyVaryings)
	}
	for i, o := range values {
		if o.Operand != 0 {
			s.append(operation{op: opOutput, index: int16(index), detail: uint32(i)}, s.Plain(o)).Traits = vec4.Ordered
		}
	}
}

// writeColor gathers an output of a fragment shader in a register.
func (s *selector) writeColor(slot ir.Slot, values *[vec4.Lanes]operand) {
	output := abi.Output{Slot: slot}
	var lanes [vec4.Lanes]vec4.Operand
	for i, o := range values {
		if o.Operand != 0 {
			lanes[i], output.Mask = s.Plain(o).Operand, output.Mask|1<<i
		}
	}
	for _, o := range s.Gather(lanes, true) {
		if o != 0 {
			s.Outputs = append(s.Outputs, vec4.Cell(o))
		}
	}
	s.state.Outputs = append(s.state.Outputs, output)
}
