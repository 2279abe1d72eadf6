package r600

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// An interpolation is the last that was made of half a parameter. The hardware gives two components at once.
type interpolation struct {
	scope      scope
	weights    [2]operand
	components [2]operand
}

// barycentricGradients holds, by x and by y too, three things that are linear across the screen: the
// barycentrics divided by w, and 1/w. Linear ones have no use for w.
type barycentricGradients [3][4]operand

func (s *selector) beginFragment() {
	for slot := range ir.NumSlots {
		if s.reads.Has(slot) {
			s.state.Params = append(s.state.Params, slot)
		}
	}
	if len(s.state.Params) > abi.MaxParams {
		s.Lacks("more varyings than the hardware links")
	}
	s.varyings = reuse.Zeroed(s.varyings, 2*len(s.state.Params))
	s.state.FirstTarget = pick.If(s.writes.Has(ir.SlotSecondColor), 2, 1)
	for i := s.state.FirstTarget; i < gpu.MaxColorTargets; i++ {
		if s.writes.Has(ir.SlotGeneric + ir.Slot(i)) {
			s.state.FirstTarget = i + 1
		}
	}
	// Derivatives need whole quads, so they are taken before any branch.
	for i, how := range [...]ir.Interpolation{ir.Smooth, ir.NoPerspective} {
		if s.offsetInputs[i] {
			s.gradients[i] = s.findGradients(how)
		}
	}
}

func (s *selector) findGradients(how ir.Interpolation) barycentricGradients {
	weights := s.barycentricsAt(how, ir.AtCenter)
	terms := [4]operand{weights[0], weights[1]}
	if how == ir.Smooth {
		inverseW := s.pixelValue(ir.SysFragCoord, isa.W)
		terms = [4]operand{s.op2(isa.OpMulIEEE, terms[0], inverseW), s.op2(isa.OpMulIEEE, terms[1], inverseW), inverseW}
	}
	return barycentricGradients{terms, s.derivatives(isa.FetchDdx, isa.ModeFine, terms), s.derivatives(isa.FetchDdy, isa.ModeFine, terms)}
}

// placePixelInputs packs the barycentrics that are used, of which the hardware wants one pair at least.
// Each other input that is used has a register after them, but the coverage shares that of the facing.
func (s *selector) placePixelInputs(places []uint8) {
	var used [abi.SampleID + 1]bool
	for _, in := range s.state.Inputs {
		used[in.Kind] = true
	}
	next := uint8(0)
	for kind := range abi.FragCoord {
		if places[kind] = next; used[kind] {
			next += 2
		}
	}
	next = (next + 3) &^ 3
	used[abi.Facing] = used[abi.Facing] || used[abi.Coverage]
	for _, kind := range [...]abi.InputKind{abi.FragCoord, abi.Facing, abi.SampleID} {
		if places[kind] = next; used[kind] {
			next += 4
		}
	}
	places[abi.Coverage], places[abi.SampleID] = places[abi.Facing]+isa.Z, places[abi.SampleID]+isa.W
	s.state.Regs = max(int(next/4), 1)
}

func (s *selector) varying(in *ir.Inst) operand {
	io := in.Imm.IO()
	index := slices.Index(s.state.Params, io.Slot)
	param := isa.SelParam + isa.Sel(index)
	if io.Interp == ir.Flat {
		dst := s.newCell()
		s.part(isa.OpLoadP0, int(io.Component), dst, [3]operand{specialAt(param, io.Component)}, 0)
		return dst
	}
	half, weights := int(io.Component/2), s.barycentrics(io, in.Arg(2))
	last := &s.varyings[2*index+half]
	if s.closed[last.scope] || last.weights != weights {
		*last = interpolation{s.scope, weights, [2]operand{s.newCell(), s.newCell()}}
		for slot := range isa.Trans {
			dst := pick.If(slot/2 == half, last.components[slot%2], operand{})
			s.part(isa.OpInterpXY+isa.Op(half), slot, dst, [3]operand{weights[1-slot%2], specialAt(param, uint8(slot))}, pick.If(slot%2 == 0, odd, even))
		}
	}
	return last.components[io.Component%2]
}

// barycentricsAt returns those that the hardware supplies. Where it runs a shader for each sample, all are at that sample.
func (s *selector) barycentricsAt(how ir.Interpolation, where ir.Sampling) [2]operand {
	kind := abi.BarycentricsOf(how, pick.If(s.shader.PerSample, ir.AtOwnSample, where))
	return [2]operand{s.input(kind, 0), s.input(kind, 1)}
}

func (s *selector) barycentrics(io ir.IO, where ir.Value) [2]operand {
	if io.Sampling < ir.AtSample {
		return s.barycentricsAt(io.Interp, io.Sampling)
	}
	offset := s.lanes(where)
	if io.Sampling == ir.AtSample {
		offset = s.samplePosition(offset[0])
	}
	for i := range offset[:2] { // to start from where the gradients were taken
		if io.Sampling == ir.AtOffset && s.shader.PerSample {
			offset[i] = s.shared(isa.OpAdd, offset[i], float(0.5), operand{})
		}
		if io.Sampling == ir.AtSample || s.shader.PerSample {
			offset[i] = s.shared(isa.OpAdd, offset[i], s.pixelValue(ir.SysSamplePosition, i).negated(), operand{})
		}
	}
	g := &s.gradients[io.Interp/ir.NoPerspective]
	moved := func(term int) operand {
		return s.shared(isa.OpMulAddIEEE, offset[1], g[2][term], s.shared(isa.OpMulAddIEEE, offset[0], g[1][term], g[0][term]))
	}
	if io.Interp == ir.NoPerspective {
		return [2]operand{moved(0), moved(1)}
	}
	w := s.shared(isa.OpRecip, moved(2), operand{}, operand{})
	return [2]operand{s.shared(isa.OpMulIEEE, moved(0), w, operand{}), s.shared(isa.OpMulIEEE, moved(1), w, operand{})}
}

// maxSamples is the most that a pixel has.
const maxSamples = 16

// samplePosition looks one up, unless it was the last.
func (s *selector) samplePosition(sample operand) [4]operand {
	if last := &s.position; s.closed[last.scope] || last.weights[0] != sample {
		at := s.driverTable(abi.SamplePosition, maxSamples, 2, sample)
		*last = interpolation{s.scope, [2]operand{sample}, [2]operand(at[:])}
	}
	return [4]operand{s.position.components[0], s.position.components[1]}
}

func (s *selector) sampleID() operand {
	if !s.shader.PerSample {
		return number(0)
	}
	return s.input(abi.SampleID, 0)
}

func (s *selector) pixelValue(value ir.SystemValue, lane int) operand {
	switch {
	case value == ir.SysFragCoord && lane == isa.W:
		return s.op1(isa.OpRecip, s.input(abi.FragCoord, lane))
	case value == ir.SysFragCoord:
		return s.input(abi.FragCoord, lane)
	case value == ir.SysFrontFacing:
		return s.op2(isa.OpSetGTDX10, s.input(abi.Facing, 0), float(0))
	case value == ir.SysSampleID:
		return s.sampleID()
	case value == ir.SysSamplePosition && s.shader.PerSample:
		return s.samplePosition(s.sampleID())[lane]
	case value == ir.SysSamplePosition:
		return float(0.5)
	case s.shader.PerSample:
		return s.op2(isa.OpAnd, s.input(abi.Coverage, 0), s.op2(isa.OpLshl, number(1), s.sampleID()))
	}
	return s.input(abi.Coverage, 0)
}

func (s *selector) exportPixel() {
	s.export(isa.Pixel, isa.DepthTarget, [4]abi.Word{{Slot: ir.SlotDepth}, {Slot: ir.SlotStencil}, {Slot: ir.SlotSampleMask}, nowhere})
	exports := len(s.state.Exports)
	s.export(isa.Pixel, 0, wholeSlot(ir.SlotBroadcastColor))
	for i := range gpu.MaxColorTargets {
		if slot := ir.SlotGeneric + ir.Slot(i); s.has(slot) {
			s.export(isa.Pixel, i, wholeSlot(slot))
		}
	}
	if s.export(isa.Pixel, 1, wholeSlot(ir.SlotSecondColor)); len(s.state.Exports) == exports {
		s.appendExport(isa.Pixel, 0, [4]operand{})
	}
	s.finishExports(isa.Pixel)
}
