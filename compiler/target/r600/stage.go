package r600

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// interfaces holds what a shader has been given, and what it has yet to hand over.
type interfaces struct {
	inputs      []operand // those that the state lists
	stored      [ir.NumSlots][4]operand
	varyings    []interpolation // two for each parameter
	gradients   [2]barycentricGradients
	position    interpolation // of the last sample that was looked up
	returnAt    operand
	returnScope scope
	ringRead    ringRead
	secondPair  bool
}

func (s *selector) begin() {
	s.inputs, s.returnScope, s.position.scope, s.ringRead.scope, s.secondPair = s.inputs[:0], 0, 0, 0, false
	clear(s.stored[:])
	if s.isPixel {
		s.beginFragment()
	}
}

// input returns a lane of something that the hardware supplies.
func (s *selector) input(kind abi.InputKind, lane int) operand {
	return s.inputOf(abi.Input{Kind: kind, Lane: uint8(lane)})
}

func (s *selector) inputOf(in abi.Input) operand {
	i := slices.Index(s.state.Inputs, in)
	if i < 0 {
		i, s.state.Inputs, s.inputs = len(s.inputs), append(s.state.Inputs, in), append(s.inputs, cellAt(s.NewInput(1)))
	}
	return s.inputs[i]
}

// inputPlaces has, for the stages whose inputs have fixed places, four times the register plus the channel.
var inputPlaces = [ir.NumStages][abi.WorkgroupID + 1]uint8{
	ir.Vertex:      {abi.VertexID: 0, abi.VertexIndex: 1, abi.PrimitiveID: 2, abi.InstanceID: 3},
	ir.TessControl: {abi.PrimitiveID: 0, abi.PatchIndex: 1, abi.InvocationID: 2, abi.FactorBase: 3},
	ir.TessEval:    {abi.TessCoord: 0, abi.PatchIndex: 2, abi.PrimitiveID: 3},
	ir.Geometry:    {abi.RingOffset: 0, abi.PrimitiveID: 2, abi.InvocationID: 7},
	ir.Compute:     {abi.LocalID: 0, abi.WorkgroupID: 4},
}

func (s *selector) placeInputs() {
	places := inputPlaces[s.shader.Stage]
	var attributes [ir.NumSlots]uint8
	switch s.state.Regs = 1; s.shader.Stage {
	case ir.Vertex:
		for slot := ir.SlotGeneric; slot < ir.SlotPatch; slot++ {
			if s.reads.Has(slot) {
				attributes[slot] = uint8(4 * s.state.Regs)
				s.state.Regs++
			}
		}
	case ir.Fragment:
		s.placePixelInputs(places[:])
	case ir.Geometry, ir.Compute:
		s.state.Regs = 2
	}
	for i := range s.state.Inputs {
		in := &s.state.Inputs[i]
		place := places[in.Kind] + attributes[in.Slot] + in.Lane
		if in.Kind == abi.RingOffset && in.Lane >= isa.Z { // round the primitive's id
			place++
		}
		in.Reg, in.Chan = place/4, place%4
		s.PlaceInput(s.inputs[i].ref(), mach.Unit(place))
	}
}

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysVertexID:
		return s.input(abi.VertexID, 0)
	case ir.SysInstanceID:
		return s.input(abi.InstanceID, 0)
	case ir.SysPrimitiveID:
		return s.input(abi.PrimitiveID, 0)
	case ir.SysInvocationID:
		return s.input(abi.InvocationID, 0)
	case ir.SysTessCoord:
		return s.tessCoord(lane)
	case ir.SysLocalID:
		return s.input(abi.LocalID, lane)
	case ir.SysWorkgroupID:
		return s.input(abi.WorkgroupID, lane)
	case ir.SysFragCoord, ir.SysFrontFacing, ir.SysSampleID, ir.SysSamplePosition, ir.SysSampleMaskIn:
		return s.pixelValue(value, lane)
	case ir.SysSubgroupSize, ir.SysSubgroupInvocation, ir.SysSubgroupID, ir.SysNumSubgroups:
		s.Lacks("subgroup operations")
	}
	return s.driverValue(abi.Value{Kind: abi.System, Lane: uint8(lane), Of: uint32(value)})
}

func (s *selector) loadInterface(in *ir.Inst) operand {
	switch io := in.Imm.IO(); s.shader.Stage {
	case ir.Vertex:
		return s.inputOf(abi.Input{Kind: abi.Attribute, Slot: io.Slot, Lane: io.Component})
	case ir.Fragment:
		return s.varying(in)
	case ir.Geometry:
		return s.loadFromRing(in)
	}
	return s.local(isa.ShareRead, s.patchAddress(in), operand{}, operand{})
}

func (s *selector) storeOutput(in *ir.Inst) {
	if io := in.Imm.IO(); s.role == abi.HS {
		s.local(isa.ShareWrite, s.patchAddress(in), s.value(in.Arg(2)), operand{})
	} else {
		s.stored[io.Slot][io.Component] = s.value(in.Arg(2))
	}
}

func (s *selector) has(slot ir.Slot) bool {
	return s.writes.Has(slot) && s.stored[slot] != [4]operand{}
}

// end selects the handing over of the outputs.
func (s *selector) end() {
	switch s.role {
	case abi.VS:
		s.capture()
		s.exportPosition()
		s.exportParams()
	case abi.ES:
		s.writeRing(isa.WriteRing, operand{})
	case abi.LS:
		vertex := s.scaled(s.input(abi.VertexIndex, 0), number(s.out.Bytes()), number(0))
		for i, slot := range s.out {
			s.storeLocal(s.plus(vertex, i*abi.SlotBytes), s.stored[slot])
		}
	case abi.HS:
		s.writeFactors()
	case abi.GS:
		s.state.Captures = s.program.Captures
	case abi.PS:
		s.exportPixel()
	}
}

func wholeSlot(slot ir.Slot) [4]abi.Word {
	return [4]abi.Word{{Slot: slot}, {Slot: slot, Component: 1}, {Slot: slot, Component: 2}, {Slot: slot, Component: 3}}
}

// nowhere stands for a lane that carries nothing.
var nowhere = abi.Word{Slot: ir.SlotVertexFlags}

// export appends one, if any of its words is stored, and reports whether it did.
func (s *selector) export(kind uint8, base int, words [4]abi.Word) bool {
	var data [4]operand
	for i, word := range words {
		data[i] = s.stored[word.Slot][word.Component]
	}
	if data == [4]operand{} {
		return false
	}
	s.state.Exports = append(s.state.Exports, abi.Export{Type: kind, Base: uint16(base), Words: words})
	s.appendExport(kind, base, data)
	return true
}

func (s *selector) appendExport(kind uint8, base int, data [4]operand) {
	cf := isa.CF{Op: isa.Export, Type: kind, Base: uint16(base), ElementSize: 3}
	s.appendControl(&cf, s.swizzled(data, &cf.Swizzle), [4]mach.Ref{})
}

// finishExports marks the last of a type. The hardware waits for one, so there must be one.
func (s *selector) finishExports(kind uint8) {
	if n := len(s.controls) - 1; n < 0 || s.controls[n].Op != isa.Export || s.controls[n].Type != kind {
		s.appendExport(kind, 0, [4]operand{})
	}
	s.controls[len(s.controls)-1].Op = isa.ExportDone
}

// exportPosition hands over what the clipper takes. Cull distances follow the clip distances.
func (s *selector) exportPosition() {
	if !s.export(isa.Position, isa.FirstPosition, wholeSlot(ir.SlotPosition)) {
		s.appendExport(isa.Position, isa.FirstPosition, [4]operand{})
	}
	next := isa.FirstPosition + 1
	if s.export(isa.Position, next, [4]abi.Word{{Slot: ir.SlotPointSize}, nowhere, {Slot: ir.SlotLayer}, {Slot: ir.SlotViewport}}) {
		next++
	}
	clips, all := s.shader.ClipDistances, s.shader.ClipDistances+s.shader.CullDistances
	for first := uint8(0); first < all; first, next = first+4, next+1 {
		words := [4]abi.Word{nowhere, nowhere, nowhere, nowhere}
		for i := first; i < min(first+4, all); i++ {
			slot, n := pick.If(i < clips, ir.SlotClipDistance, ir.SlotCullDistance), pick.If(i < clips, i, i-clips)
			words[i-first] = abi.Word{Slot: slot + ir.Slot(n/4), Component: n % 4}
		}
		if !s.export(isa.Position, next, words) {
			s.appendExport(isa.Position, next, [4]operand{})
		}
	}
	s.finishExports(isa.Position)
}

func (s *selector) exportParams() {
	reads := func(slot ir.Slot) bool { return s.next != nil && s.next.reads.Has(slot) }
	if reads(ir.SlotPrimitiveID) {
		s.stored[ir.SlotPrimitiveID][0], s.writes[ir.SlotPrimitiveID] = s.input(abi.PrimitiveID, 0), 1
	}
	params := 0
	for slot := ir.SlotClipDistance; slot < ir.SlotPatch; slot++ {
		if s.has(slot) && (reads(slot) || slot > ir.SlotViewport && !s.isOnlyCaptured(slot)) && s.export(isa.Param, params, wholeSlot(slot)) {
			params++
		}
	}
	if s.finishExports(isa.Param); params > abi.MaxParams {
		s.Lacks("more varyings than the hardware links")
	}
}

// isOnlyCaptured reports whether transform feedback takes all that is stored of a slot which the next stage does not read.
func (s *selector) isOnlyCaptured(slot ir.Slot) bool {
	left := s.writes[slot]
	for _, c := range s.program.Captures {
		if c.Slot == slot {
			left &^= (1<<c.Count - 1) << c.Component
		}
	}
	return left == 0 && slot >= ir.SlotGeneric && !s.program.Separable
}

func (s *selector) capture() {
	s.state.Captures = s.program.Captures
	for _, c := range s.program.Captures {
		var data [4]operand
		copy(data[:c.Count], s.stored[c.Slot][c.Component:])
		cf := isa.CF{Op: isa.WriteStream + isa.CFOp(c.Buffer), Base: uint16(c.Offset / 4), ArraySize: isa.MaxArraySize}
		cf.ElementSize = pick.If(c.Count > 2, 3, c.Count-1)
		var srcs [4]mach.Ref
		if srcs, cf.Mask = s.aligned(data); cf.Mask != 0 {
			s.appendControl(&cf, srcs, [4]mach.Ref{})
		}
	}
}
