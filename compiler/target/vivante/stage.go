package vivante

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// ports holds the cells of a stage's interface.
type ports struct {
	cells   [][vec4.Lanes]vec4.Cell // of each of the state's inputs
	system  [vec4.Lanes]vec4.Cell   // a fragment's position, or a vertex's and its instance's number
	outputs [ir.SlotPatch][vec4.Lanes]operand
}

// linearVaryings says which varyings are interpolated without perspective. The hardware always divides
// by w, so the vertex shader multiplies these by its w, and the fragment shader by its own 1/w.
type linearVaryings [ir.SlotPatch]isa.Mask

// find leaves the set empty where w is always 1, and both kinds of interpolation agree.
func (l *linearVaryings) find(p *ir.Program) error {
	*l = linearVaryings{}
	vertex, fragment := p.Shader(ir.Vertex), p.Shader(ir.Fragment)
	if fragment == nil {
		return nil
	}
	f := fragment.Entry()
	for v := range f.End() {
		if in := f.Inst(v); in.Op == ir.OpLoadInput && in.Imm.IO().Interp == ir.NoPerspective {
			l[in.Imm.IO().Slot] |= 1 << in.Imm.IO().Component
		}
	}
	l[ir.SlotPointCoord] = 0
	switch {
	case *l == linearVaryings{}:
	case vertex == nil || p.Separable:
		return unsupported("noperspective inputs from a separate stage")
	case hasUnitW(vertex.Entry()):
		*l = linearVaryings{}
	case l[ir.SlotColor]|l[ir.SlotColor+1] != 0: // which are clamped on the way
		return unsupported("noperspective fixed-function colours")
	case slices.ContainsFunc(p.Captures, func(c ir.Capture) bool { return l[c.Slot] != 0 }):
		return unsupported("capturing a noperspective varying")
	}
	return nil
}

func hasUnitW(f *ir.Func) bool {
	for v := f.End() - 1; v > 0; v-- {
		if in := f.Inst(v); in.Op == ir.OpStoreOutput && in.Imm.IO().Slot == ir.SlotPosition && in.Imm.IO().Component == laneW {
			bits, ok := f.Const(in.Arg(2))
			return ok && bits == floatOne
		}
	}
	return true
}

const laneW = 3

// firstInput returns the register of the first input.
func (s *selector) firstInput() int {
	if s.state.Stage == ir.Fragment {
		return abi.PositionReg + 1
	}
	return 0
}

// checkSlot reports whether the hardware has a slot, at a place that is known.
func (s *selector) checkSlot(in *ir.Inst) bool {
	switch io := in.Imm.IO(); {
	case ir.SlotClipDistance <= io.Slot && io.Slot < ir.SlotLayer:
		s.lacks("clip and cull distances")
	case ir.SlotLayer <= io.Slot && io.Slot <= ir.SlotPrimitiveID, io.Slot == ir.SlotStencil, io.Slot == ir.SlotSampleMask,
		io.Slot == ir.SlotSecondColor:
		s.lacks("the slot " + io.Slot.String())
	case io.Sampling > ir.AtCentroid:
		s.lacks("interpolating at a sample or an offset")
	case in.Arg(0) != ir.None:
		s.lacks("an indexed array of more than 16 inputs or outputs")
	}
	return s.err == nil
}

// readInputs gives cells to all the inputs before any other cell can take a place beside them.
func (s *selector) readInputs() {
	var system isa.Mask
	for v := range s.f.End() {
		switch in := s.f.Inst(v); {
		case !s.uses.Live(v):
		case in.Op == ir.OpLoadInput && s.checkSlot(in):
			io := in.Imm.IO()
			s.values[v].operand = inCell(s.inputCell(io))
			if io.Interp == ir.NoPerspective && s.linear[io.Slot] != 0 {
				system |= 1 << laneW
			}
		case in.Op == ir.OpLoadTarget:
			system |= 0b0011
		case in.Op != ir.OpSystemValue:
		case ir.SystemValue(in.Imm) == ir.SysFragCoord:
			system |= isa.Mask(s.values[v].read & 15)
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
		s.lacks("more than 16 attributes or varyings")
	}
}

func (s *selector) writesDepth() bool {
	for v := range s.f.End() {
		if in := s.f.Inst(v); in.Op == ir.OpStoreOutput && in.Imm.IO().Slot == ir.SlotDepth {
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
		return s.mul(s.values[v].operand, inCell(s.ports.system[laneW]))
	}
	return s.values[v].operand
}

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysVertexID, ir.SysInstanceID:
		return inCell(s.ports.system[value])
	case ir.SysFragCoord:
		return inCell(s.ports.system[lane])
	case ir.SysFrontFacing:
		return s.masked(s.frontFacing(), s.literal(allOnes))
	case ir.SysFirstVertex, ir.SysBaseVertex, ir.SysBaseInstance, ir.SysDrawID, ir.SysViewIndex, ir.SysFramebufferSize, ir.SysBlendEquation:
	default:
		s.lacks("the system value " + value.String())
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
		s.ports.outputs[io.Slot][io.Component] = s.maybe(in.Arg(2), 0)
		if s.depth > 0 {
			s.err = errors.New("vivante: outputs should be stored at the end")
		}
	}
}

// writeOutputs gathers each output in a register.
func (s *selector) writeOutputs() {
	outputs, depth, depthValue := &s.ports.outputs, vec4.Cell(0), vec4.Operand(0)
	for slot := range outputs {
		if s.err != nil || outputs[slot] == [vec4.Lanes]operand{} {
			continue
		}
		port := abi.Port{Slot: ir.Slot(slot)}
		var lanes [vec4.Lanes]vec4.Operand
		for i, o := range outputs[slot] {
			if o.Operand == 0 {
				continue
			}
			if s.state.Stage == ir.Vertex && s.linear[slot].Has(i) {
				o = s.mul(o, outputs[ir.SlotPosition][laneW])
			}
			lanes[i], port.Mask = s.plain(o).Operand, port.Mask|1<<i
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
