package vivante

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// ports holds the cells of a stage's interface.
type ports struct {
	cells   [][vec4.Lanes]vec4.Cell // of each of the state's inputs
	system  [vec4.Lanes]vec4.Cell   // a fragment's position, or a vertex's and its instance's number
	ids     [2][3]vec4.Cell         // of a compute shader, by register
	outputs [ir.SlotPatch][vec4.Lanes]operand
}

const laneW = 3

// firstInput returns the register of the first input.
func (s *selector) firstInput() int {
	switch s.state.Stage {
	case ir.Fragment:
		return abi.PositionReg + 1
	case ir.Compute:
		return abi.WorkgroupIDReg + 1
	}
	return 0
}

// checkSlot reports whether the hardware has a slot, at a place that is known.
func (s *selector) checkSlot(in *ir.Inst) bool {
	switch io := in.Imm.IO(); {
	case ir.SlotClipDistance <= io.Slot && io.Slot < ir.SlotLayer:
		s.Lacks("clip and cull distances")
	case ir.SlotLayer <= io.Slot && io.Slot <= ir.SlotPrimitiveID, io.Slot == ir.SlotStencil, io.Slot == ir.SlotSampleMask,
		io.Slot == ir.SlotSecondColor:
		s.Lacks("the slot " + io.Slot.String())
	case io.Sampling > ir.AtCentroid:
		s.Lacks("interpolating at a sample or an offset")
	case in.Arg(0) != ir.None:
		s.Lacks("an indexed array of more than 16 inputs or outputs")
	}
	return s.Err == nil
}

// readInputs gives cells to all the inputs before any other cell can take a place beside them.
func (s *selector) readInputs() {
	var system isa.Mask
	for v := range s.F.End() {
		switch in := s.F.Inst(v); {
		case !s.Uses.Live(v):
		case in.Op == ir.OpLoadInput && s.checkSlot(in):
			io := in.Imm.IO()
			s.Set(v, isel.InCell(s.inputCell(io)))
			if io.Interp == ir.NoPerspective && s.linear[io.Slot] != 0 {
				system |= 1 << laneW
			}
		case in.Op == ir.OpLoadTarget:
			system |= 0b0011
		case in.Op != ir.OpSystemValue:
		case ir.SystemValue(in.Imm) == ir.SysLocalID:
			s.takeID(abi.LocalIDReg, s.Used(v))
		case ir.SystemValue(in.Imm) == ir.SysWorkgroupID:
			s.takeID(abi.WorkgroupIDReg, s.Used(v))
		case ir.SystemValue(in.Imm) == ir.SysFragCoord:
			system |= isa.Mask(s.Used(v))
		case ir.SystemValue(in.Imm) <= ir.SysInstanceID:
			system |= 1 << in.Imm
		}
	}
	reg := abi.PositionReg
	if s.state.Stage == ir.Vertex {
		reg, s.state.HasIDs = len(s.state.Inputs), system != 0
	}
	for lane := range vec4.Lanes {
		if system.Has(lane) {
			s.ports.system[lane] = s.NewInput(reg, lane)
		}
	}
	if system != 0 && s.writesDepth() {
		s.Close(s.ports.system[system.First()])
	}
	if len(s.state.Inputs) > abi.MaxInputs {
		s.Lacks("more than 16 attributes or varyings")
	}
}

func (s *selector) takeID(reg int, lanes uint8) {
	for lane, cell := range s.ports.ids[reg] {
		if cell == 0 && lanes>>lane&1 != 0 {
			s.ports.ids[reg][lane] = s.NewInput(reg, lane)
		}
	}
}

func (s *selector) writesDepth() bool {
	for v := range s.F.End() {
		if in := s.F.Inst(v); in.Op == ir.OpStoreOutput && in.Imm.IO().Slot == ir.SlotDepth {
			return true
		}
	}
	return false
}

func (s *selector) inputCell(io ir.IO) vec4.Cell {
	inputs := &s.state.Inputs
	port := abi.Port{Slot: io.Slot, Flat: io.Interp == ir.Flat, Centroid: io.Sampling == ir.AtCentroid}
	i := slices.IndexFunc(*inputs, func(p abi.Port) bool {
		return p.Slot == port.Slot && p.Flat == port.Flat && p.Centroid == port.Centroid
	})
	if i < 0 {
		i, port.Reg = len(*inputs), uint8(s.firstInput()+len(*inputs))
		*inputs, s.ports.cells = append(*inputs, port), append(s.ports.cells, [vec4.Lanes]vec4.Cell{})
	}
	cell := &s.ports.cells[i][io.Component]
	if *cell == 0 {
		*cell = s.NewInput(s.firstInput()+i, int(io.Component))
		(*inputs)[i].Mask |= 1 << io.Component
	}
	return *cell
}

func (s *selector) input(v ir.Value, in *ir.Inst) operand {
	if io := in.Imm.IO(); io.Interp == ir.NoPerspective && s.linear[io.Slot] != 0 {
		return s.mul(s.Value(v), isel.InCell(s.ports.system[laneW]))
	}
	return s.Value(v)
}

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysVertexID, ir.SysInstanceID:
		return isel.InCell(s.ports.system[value])
	case ir.SysFragCoord:
		return isel.InCell(s.ports.system[lane])
	case ir.SysLocalID:
		return isel.InCell(s.ports.ids[abi.LocalIDReg][lane])
	case ir.SysWorkgroupID:
		return isel.InCell(s.ports.ids[abi.WorkgroupIDReg][lane])
	case ir.SysFrontFacing:
		return s.masked(s.frontFacing(), s.literal(allOnes))
	case ir.SysFirstVertex, ir.SysBaseVertex, ir.SysBaseInstance, ir.SysDrawID, ir.SysViewIndex, ir.SysFramebufferSize, ir.SysBlendEquation,
		ir.SysNumWorkgroups, ir.SysWorkgroupSize:
	default:
		s.Lacks("the system value " + value.String())
	}
	return s.word(abi.Word{Kind: abi.SystemValue, Resource: uint16(value), Value: uint32(lane)})
}

// frontFacing fixes up the facing register, which tells only the winding. Comparing it with a
// uniform costs no more than with zero, and one shader then serves both conventions.
func (s *selector) frontFacing() test {
	return test{isa.NE, isa.S32, operand{Operand: s.constant(constant{file: isa.Internal})}, s.word(abi.Word{Kind: abi.BackFace})}
}

func (s *selector) storeOutput(in *ir.Inst) {
	if io := in.Imm.IO(); s.checkSlot(in) {
		s.ports.outputs[io.Slot][io.Component] = s.Maybe(in.Arg(2), 0)
		if s.Depth > 0 {
			s.Err = errors.New("vivante: outputs should be stored at the end")
		}
	}
}

// writeOutputs gathers each output in a register.
func (s *selector) writeOutputs() {
	outputs, depth, depthValue := &s.ports.outputs, vec4.Cell(0), vec4.Operand(0)
	for slot := range outputs {
		if s.Err != nil || outputs[slot] == [vec4.Lanes]operand{} {
			continue
		}
		port := abi.Port{Slot: ir.Slot(slot)}
		var lanes [vec4.Lanes]vec4.Operand
		for i, o := range outputs[slot] {
			if o.Operand == 0 {
				continue
			}
			if s.state.Stage == ir.Vertex && s.linear.Has(port.Slot, i) {
				o = s.mul(o, outputs[ir.SlotPosition][laneW])
			}
			lanes[i], port.Mask = s.Plain(o).Operand, port.Mask|1<<i
		}
		if port.Slot == ir.SlotDepth {
			depth, depthValue = s.NewCell(), lanes[0]
			s.Fix(depth, abi.PositionReg, abi.DepthLane)
			s.Close(depth)
			lanes, port.Mask = [vec4.Lanes]vec4.Operand{abi.DepthLane: vec4.Operand(depth)}, 1<<abi.DepthLane
		} else {
			lanes = s.Gather(lanes, true)
		}
		for _, o := range lanes {
			if o != 0 {
				s.Outputs = append(s.Outputs, vec4.Cell(o))
			}
		}
		s.state.Outputs, s.outputCells = append(s.state.Outputs, port), append(s.outputCells, vec4.Cell(lanes[port.Mask.First()]))
	}
	if depth != 0 { // last, when the position is no longer needed
		s.Copy(depth, depthValue).Traits |= vec4.Carries
	}
}
