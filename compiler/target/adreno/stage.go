package adreno

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// interfaces holds the registers of what the state lists as inputs, prefetches and outputs.
type interfaces struct {
	inputs, prefetched, outputs []operand
	attributes                  [abi.MaxAttributes][4]operand
	stored                      [ir.NumSlots][4]ir.Value
	locations                   [ir.NumSlots]uint8 // of the varyings
	gradients                   [2]barycentricGradients
	head                        []mach.Inst
}

func (f *interfaces) forgetInterfaces() {
	f.inputs, f.prefetched, f.outputs = f.inputs[:0], f.prefetched[:0], f.outputs[:0]
	clear(f.stored[:])
}

// input returns the registers of something that the hardware supplies.
func (s *selector) input(kind abi.InputKind, lanes int) operand {
	for i, in := range s.state.Inputs {
		if in.Kind == kind {
			return s.inputs[i]
		}
	}
	half := kind == abi.BackFacing || kind == abi.SampleID
	if kind == abi.Barycentrics {
		return s.fixedInput(kind, lanes)
	}
	return s.addInput(abi.Input{Kind: kind, Mask: 1<<lanes - 1}, s.inputRegisters(half, lanes))
}

func (s *selector) inputRegisters(half bool, lanes int) operand {
	size := pick.If(s.options.thrifty, max(lanes, 2), lanes) // a lone register could be spilled
	return cellAt(s.NewTuple(fileOf(half), size).First().Ref(lanes), half)
}

func (s *selector) inputLane(kind abi.InputKind, lanes, lane int) operand {
	whole := s.input(kind, lanes)
	return cellAt(whole.ref.At(lane), whole.isHalf())
}

// fixedInput puts an input in the next of the first registers.
func (s *selector) fixedInput(kind abi.InputKind, lanes int) operand {
	ref := s.NewInput(lanes)
	s.PlaceInput(ref, mach.Unit(s.fixedRegs))
	s.fixedRegs += lanes
	return s.addInput(abi.Input{Kind: kind, Mask: 1<<lanes - 1}, cellAt(ref, false))
}

func (s *selector) addInput(in abi.Input, regs operand) operand {
	s.state.Inputs, s.inputs = append(s.state.Inputs, in), append(s.inputs, regs)
	return regs
}

// phantom appends what stands for the hardware's own writing or reading of registers.
func (s *selector) phantom(written, read operand) {
	s.append(isa.OpNop, written, read)
	in := s.last()
	in.Kind, in.Traits, in.Lead[0] = mach.Undef, mach.Pinned, -1-isa.ALUDelay
}

// prependInputs starts the code with a write of each input and prefetch. None may share a register
// with another, even if the shader leaves some of it unread.
func (s *selector) prependInputs() {
	body := len(s.Insts)
	for _, list := range [...][]operand{s.prefetched, s.inputs} {
		for _, regs := range list {
			if !s.IsInput(regs.ref) {
				s.phantom(regs, operand{})
			}
		}
	}
	for i, regs := range s.inputs {
		if s.state.Inputs[i].Kind != abi.Attribute {
			s.phantom(operand{}, regs)
		}
	}
	for _, regs := range s.prefetched {
		s.phantom(operand{}, regs)
	}
	s.head = append(s.head[:0], s.Insts[body:]...)
	s.Insts = slices.Insert(s.Insts[:body], 0, s.head...)
}

// begin selects what a stage does before the shader's own code.
func (s *selector) begin() {
	if stage := s.state.Stage; s.chained || stage == ir.TessControl || stage == ir.Geometry {
		s.takeHeader()
	}
	switch s.state.Stage {
	case ir.Vertex:
		s.takeAttributes()
	case ir.TessControl:
		s.beginPatch()
	case ir.Fragment:
		s.beginFragment()
	}
	if s.needsPlace {
		s.fiber = s.placeInWave()
	}
}

func (s *selector) takeAttributes() {
	for slot := ir.SlotGeneric; slot < ir.SlotPatch; slot++ {
		if mask := s.reads[slot]; mask != 0 {
			regs := s.addInput(abi.Input{Kind: abi.Attribute, Slot: slot, Mask: mask}, s.inputRegisters(false, bits.Len8(mask)))
			for ; mask != 0; mask &= mask - 1 {
				s.attributes[slot-ir.SlotGeneric][bits.TrailingZeros8(mask)] = s.part(regs, bits.TrailingZeros8(mask))
			}
		}
	}
}

// end selects the handing over of the outputs.
func (s *selector) end() {
	switch {
	case s.chained:
		s.chain()
		return
	case s.state.Stage == ir.TessControl:
		s.endPatch()
	}
	for slot := range ir.NumSlots {
		if s.stored[slot] != [4]ir.Value{} {
			s.addOutput(slot)
		}
	}
	s.state.Unlinked = s.program.Separable && s.program.Shader(ir.Fragment) == nil && len(s.program.Captures) == 0
	if s.state.LinkedOutputs() > abi.MaxOutputs {
		s.Lacks("more outputs than the hardware links")
	}
	for _, regs := range s.outputs {
		s.phantom(operand{}, regs)
	}
	s.append(isa.OpEnd, operand{})
	s.ordered(mach.Pinned)
}

// storedParts returns the components of an output up to the last that was stored, and a bit for each that was.
func (s *selector) storedParts(parts []operand, slot ir.Slot) ([]operand, uint8) {
	var mask uint8
	for i, v := range s.stored[slot] {
		if parts = append(parts, s.maybe(v)); v != ir.None {
			mask |= 1 << i
		}
	}
	return parts[:bits.Len8(mask)], mask
}

func (s *selector) addOutput(slot ir.Slot) {
	parts, mask := s.storedParts(make([]operand, 0, 4), slot)
	out := abi.Output{Slot: slot, Mask: mask}
	if s.state.Stage == ir.Fragment && slot >= ir.SlotBroadcastColor {
		s.narrowColor(slot, parts)
	}
	if s.options.thrifty && len(parts) == 1 { // a lone register could be spilled
		parts = append(parts, operand{})
	}
	s.state.Outputs, s.outputs = append(s.state.Outputs, out), append(s.outputs, s.tuple(parts...))
}

func (s *selector) loadInterface(v ir.Value, in *ir.Inst) operand {
	switch io := in.Imm.IO(); s.state.Stage {
	case ir.Vertex:
		return s.attributes[io.Slot-ir.SlotGeneric][io.Component]
	case ir.Fragment:
		return s.varying(v, in)
	}
	return s.loadVertex(in)
}

func (s *selector) storeOutput(in *ir.Inst) {
	if io := in.Imm.IO(); s.state.Stage == ir.TessControl {
		s.storePatch(in)
	} else {
		s.stored[io.Slot][io.Component] = in.Arg(2)
	}
}

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysVertexID:
		return s.input(abi.VertexID, 1)
	case ir.SysInstanceID:
		return s.input(abi.InstanceID, 1)
	case ir.SysPrimitiveID:
		return s.input(abi.PrimitiveID, 1)
	case ir.SysInvocationID:
		return s.headerField(abi.Invocation)
	case ir.SysOutputVertex:
		return s.headerField(abi.OutputVertex)
	case ir.SysTessCoord:
		return s.tessCoord(lane)
	case ir.SysLocalID:
		return s.inputLane(abi.LocalID, 3, lane)
	case ir.SysWorkgroupID:
		dst := s.newCell(false)
		s.convertInto(dst, isa.U32, isa.U32, operand{Operand: isa.R(isa.FirstShared + lane)})
		return dst
	case ir.SysFragCoord, ir.SysFrontFacing, ir.SysSampleID, ir.SysSamplePosition, ir.SysSampleMaskIn:
		return s.pixelValue(value, lane)
	case ir.SysSubgroupSize, ir.SysSubgroupInvocation, ir.SysSubgroupID, ir.SysNumSubgroups:
		return s.subgroupValue(value)
	}
	return s.driverValue(abi.Value{Kind: abi.System, Lane: uint8(lane), Bits: uint32(value)})
}

// finishState returns the state of the allocated code, which shares no memory with the selector.
func (s *selector) finishState() abi.State {
	state := s.state
	state.Uploads, state.Values, state.Varyings = reuse.Cloned(state.Uploads), reuse.Cloned(state.Values), reuse.Cloned(state.Varyings)
	state.Inputs, state.Prefetches, state.Outputs = reuse.Cloned(state.Inputs), reuse.Cloned(state.Prefetches), reuse.Cloned(state.Outputs)
	state.ConstantData = reuse.Cloned(s.shader.ConstantData)
	placed := func(o operand) isa.Operand {
		o.Value = int32(s.Unit(s.Home(o.ref)))
		return o.Operand
	}
	for i, regs := range s.inputs {
		state.Inputs[i].Reg = placed(regs)
	}
	for i, regs := range s.prefetched {
		p := &state.Prefetches[i]
		p.Dst = placed(regs)
		p.Dst.Value -= int32(skippedLanes(regs.ref, p.Mask))
	}
	for i, regs := range s.outputs {
		state.Outputs[i].Reg = placed(regs)
	}
	return state
}
