package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// attribute evaluates the plane of a fragment input.
func (s *selector) attribute(v ir.Value, in *ir.Inst) operand {
	io := in.Imm.IO()
	dword, ok := s.state.In.Dword(io.Slot, int(io.Component))
	if dword -= 4 * s.state.Fragment.FirstSlot; !ok || dword < 0 {
		return number(0)
	}
	plane := func(part int) operand { return inInputs.scalar(16*dword+4*part, isa.F) }
	if io.Interp == ir.Flat {
		s.state.Fragment.Flat |= 1 << (dword / 4)
		return plane(abi.PlaneBase)
	}
	b1, b2 := s.barycentrics(io, in.Arg(2))
	partial := s.mad(plane(abi.PlaneDelta2), b2, plane(abi.PlaneBase))
	return s.saturable(v, s.mad(plane(abi.PlaneDelta1), b1, partial))
}

func (s *selector) barycentrics(io ir.IO, where ir.Value) (b1, b2 operand) {
	var pair mach.Ref
	if io.Sampling < ir.AtSample {
		if s.shader.PerSample {
			io.Sampling = ir.AtOwnSample
		}
		which := abi.BarycentricOf(io.Interp, io.Sampling)
		s.state.Fragment.Barycentrics[which] = true
		pair = s.input(inputBarycentrics, which, 2)
	} else {
		key := readKey{place: int(io.Interp)<<8 | int(io.Sampling), offset: where}
		pair = s.readOnce(key, func() mach.Ref { return s.askInterpolator(io, where) })
	}
	return lanesAt(pair.At(0), isa.F), lanesAt(pair.At(1), isa.F)
}

// askInterpolator gets the barycentrics at a sample or an offset.
func (s *selector) askInterpolator(io ir.IO, where ir.Value) mach.Ref {
	s.state.Fragment.Interpolates = true
	s.need(inStaging, 1)
	r := request{responses: 2, split: 1}
	r.Linear = io.Interp == ir.NoPerspective
	if io.Sampling == ir.AtOffset {
		r.Kind, r.split = abi.AtOffsets, 2
		for i := range 2 {
			sixteenths := s.op2(isa.OpMul, isa.F, orZero(s.lane(where, i), isa.F), fixed(isa.ImmF(16)))
			whole := s.op1(isa.OpMov, isa.D, s.op1(isa.OpRndd, isa.F, sixteenths))
			r.add(s.extreme(isa.CondGE, s.extreme(isa.CondLT, whole, number(7)), number(-8)))
		}
		return s.send(&r)
	}
	r.Kind, r.shortFirst = abi.AtSample, true
	r.add(undefined)
	if index, ok := s.f.Const(where); ok {
		r.SampleIndex = uint8(index & 15)
		return s.send(&r)
	}
	r.dynamic = true
	const sampleIndexShift = 4 // in the descriptor
	return s.sendEach(&r, s.op2(isa.OpShl, isa.D, s.field(s.plain(where), 0, 4), number(sampleIndexShift)))
}

// pixelValue returns one lane of a fragment shader's system value.
func (s *selector) pixelValue(value ir.SystemValue, lane int) operand {
	f := &s.state.Fragment
	switch value {
	case ir.SysFragCoord:
		return s.fragCoord(lane)
	case ir.SysFrontFacing:
		// The bit is the sign of a word.
		return s.compare(isa.CondGE, fixed(abi.BackFacing.Operand()).as(isa.W), word(0))
	case ir.SysSampleID:
		return s.sampleID()
	case ir.SysSamplePosition:
		return s.op2(isa.OpMul, isa.F, s.samplePosition(lane), fixed(isa.ImmF(1.0/16)))
	case ir.SysSampleMaskIn:
		f.Coverage = true
		coverage := lanesAt(s.input(inputCoverage, 0, 1), isa.D)
		if s.shader.PerSample {
			return s.op2(isa.OpAnd, isa.D, coverage, s.op2(isa.OpShl, isa.D, number(1), s.sampleID()))
		}
		return coverage
	}
	panic("xe: the system value " + value.String() + " should have been lowered")
}

func (s *selector) fragCoord(lane int) operand {
	switch f := &s.state.Fragment; lane {
	case 2:
		f.SourceDepth = true
		return lanesAt(s.input(inputDepth, 0, 1), isa.F)
	case 3:
		f.SourceW = true
		return s.math(isa.MathInv, lanesAt(s.input(inputW, 0, 1), isa.F))
	}
	pixel := s.pixel(lane, isa.F)
	if s.shader.PerSample {
		return s.mad(s.samplePosition(lane), fixed(isa.ImmF(1.0/16)), pixel)
	}
	return s.op2(isa.OpAdd, isa.F, pixel, fixed(isa.ImmF(0.5)))
}

// pixel returns a whole coordinate of each pixel: its quad's corner, plus its place in the quad.
func (s *selector) pixel(lane int, t isa.Type) operand {
	corners := inQuads.vector(isa.UW).plus(8+2*lane).region(2, 4, 0)
	return s.op2(isa.OpAdd, t, corners, s.literalWords([2][4]uint16{{0, 1, 0, 1}, {0, 0, 1, 1}}[lane]).region(0, 4, 1))
}

// literalWords pushes four words, side by side.
func (s *selector) literalWords(words [4]uint16) operand {
	low, high := uint32(words[0])|uint32(words[1])<<16, uint32(words[2])|uint32(words[3])<<16
	i := 0
	for i+1 < len(s.literals) && (s.literals[i] != low || s.literals[i+1] != high) {
		i += 2
	}
	if i+1 >= len(s.literals) {
		s.literals = append(s.literals, make([]uint32, len(s.literals)%2)...)
		i, s.literals = len(s.literals), append(s.literals, low, high)
	}
	return inLiterals.scalar(4*i, isa.UW)
}

// samplePosition returns a coordinate of the sample, in sixteenths of a pixel.
func (s *selector) samplePosition(lane int) operand {
	if !s.shader.PerSample {
		return fixed(isa.ImmF(8))
	}
	s.state.Fragment.SamplePosition = true
	return s.op1(isa.OpMov, isa.F, inSamplePositions.vector(isa.UB).plus(lane).region(16, 8, 2))
}

func (s *selector) sampleID() operand {
	if !s.shader.PerSample {
		return number(0)
	}
	nibbles := inQuads.vector(isa.UW).region(0, 1, 0)
	dst := s.newLanes(isa.D)
	s.append(isa.OpShr, dst, nibbles, s.literalWords([4]uint16{0, 4, 8, 12}).region(1, 4, 0))
	return s.field(dst, 0, 4)
}

// onLivePixels confines an instruction to the pixels that are neither helpers nor discarded.
func (s *selector) onLivePixels(d *detail) {
	s.tracksPixels, d.Pred, d.Flag = true, isa.PredNormal, livePixels
}

func (s *selector) isHelper() operand {
	dst := s.newLanes(isa.D)
	s.onLivePixels(s.append(isa.OpSel, dst, s.inRegister(number(0)), number(-1)))
	s.ordered(mach.Reads)
	return dst
}

// haltsAbove is the number of IR instructions that a quad with no live pixel is worth skipping.
const haltsAbove = 48

func (s *selector) discard(v ir.Value, in *ir.Inst) {
	s.state.Fragment.Kills = true
	cond := in.Arg(0)
	var x operand
	keep, y := isa.CondEQ, number(0)
	if test := s.f.Inst(cond); s.notes[cond].fused {
		keep, x, y = opposite[equivalents[test.Op].cond], s.source(test, 0), s.source(test, 1)
	} else if x = s.value(cond); x.isInverted() {
		keep, x = isa.CondNE, x.complemented()
	}
	s.onLivePixels(s.compareInto(fixed(isa.Null(x.Type())), keep, x, y))
	s.ordered(mach.Writes)

	switch {
	case in.Op == ir.OpDiscard && s.regions.InLoop():
		// The channel itself must stop, or it might never leave the loop.
		stop := s.conditionOf(s.compare(opposite[keep], x, y))
		s.halt()
		s.predicate(stop)
	case s.lastCostly > v || s.f.End()-v > haltsAbove:
		d := s.halt()
		d.Pred, d.Flag = isa.PredAny4|isa.PredInvert, livePixels
	}
}

// halt stops channels until the writes to the render targets.
func (s *selector) halt() *detail {
	s.halts = true
	d := s.append(isa.OpHalt, operand{})
	d.form = wholeThread
	s.ordered(mach.Pinned)
	return d
}

// bindTargets gives the render targets the first entries of the binding table.
func (s *selector) bindTargets() {
	for slot := ir.SlotBroadcastColor; slot < ir.SlotPatch; slot++ {
		if s.writes.Has(slot) && slot != ir.SlotSecondColor {
			s.surfaceIndex(abi.Surface{Kind: abi.RenderTarget, Index: uint32(slot)})
		}
	}
	if len(s.state.Surfaces) == 0 {
		s.surfaceIndex(abi.Surface{Kind: abi.NullTarget})
	}
}

// loadTarget reads the first render target, which has the first entry of the binding table.
func (s *selector) loadTarget(v ir.Value) {
	s.need(inStaging, targetHeaderRegs)
	r := request{responses: 4, traits: mach.Reads}
	r.Kind, r.PerSample, r.header = abi.TargetRead, s.shader.PerSample, inStaging
	response := s.send(&r)
	s.defineLanes(v, func(i int) operand { return s.responded(response, i, isa.F) })
}

func (s *selector) writeTargets() {
	f := &s.state.Fragment
	mask, depth, stencil := s.outputs[ir.SlotSampleMask][0], s.outputs[ir.SlotDepth][0], s.outputs[ir.SlotStencil][0]
	f.WritesSampleMask, f.WritesDepth, f.WritesStencil = !mask.isUndefined(), !depth.isUndefined(), !stencil.isUndefined()
	dual := s.writes.Has(ir.SlotSecondColor)
	// Only SIMD8 messages carry a stencil value, and dual-source ones can hang a wider thread.
	s.narrowOnly = f.WritesStencil || dual
	if f.WritesSampleMask {
		mask = s.pack(mask, isa.UW)
	}
	if f.WritesStencil {
		stencil = s.pack(stencil, isa.UB)
	}
	if s.halts {
		s.halt()
	}
	targets := 1
	for !dual && targets < len(s.state.Surfaces) && s.state.Surfaces[targets].Kind == abi.RenderTarget {
		targets++
	}
	for i, target := range s.state.Surfaces[:targets] {
		r := request{traits: mach.Writes, ends: i == targets-1}
		r.Kind, r.Surface, r.Last, r.NullTarget = abi.TargetWrite, uint8(i), r.ends, target.Kind == abi.NullTarget
		if slot := ir.Slot(target.Index); slot >= ir.SlotGeneric {
			r.Target = uint8(slot - ir.SlotGeneric)
		}
		if f.WritesSampleMask {
			r.add(mask)
			r.split, r.shortFirst = 1, true
		}
		if r.NullTarget {
			r.add(noDwords[:]...)
		} else {
			r.add(s.outputs[target.Index][:]...)
		}
		if dual {
			r.Kind = abi.DualWrite
			r.add(s.outputs[ir.SlotSecondColor][:]...)
		}
		if f.WritesDepth {
			r.add(depth)
		}
		if f.WritesStencil {
			r.add(stencil)
		}
		s.send(&r)
	}
}

// pack returns the part of a payload that has the low bits of each channel's value side by side.
func (s *selector) pack(o operand, t isa.Type) operand {
	o = s.inCell(o).as(t)
	o.reading = packed
	return o
}
