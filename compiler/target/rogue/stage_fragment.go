package rogue

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// planeOfW is the first, since an iteration can name only the early ones for it.
const planeOfW = 0

var fullColor = ir.FormatOf(4, 32, ir.EncodingFloat)

func (s *selector) beginFragment() {
	state := &s.state
	state.Planes = append(state.Planes, abi.InverseW)
	for slot, mask := range s.reads {
		s.firstInput[slot] = uint16(len(state.Planes))
		for ; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros8(mask)
			state.Planes = append(state.Planes, abi.Plane{Component: abi.Component{Slot: ir.Slot(slot), Index: uint8(i)}, Interp: s.interp[slot][i]})
		}
	}
	s.addTarget(ir.SlotBroadcastColor)
	for slot := ir.SlotGeneric; slot < ir.SlotPatch; slot++ {
		s.addTarget(slot)
	}
	s.addTarget(ir.SlotSecondColor)
}

// addTarget finds a colour its place in the pixel's memory. None straddles two buffers.
func (s *selector) addTarget(slot ir.Slot) {
	if !s.writes.Has(slot) {
		return
	}
	target := abi.Target{Slot: slot, Mask: s.writes[slot], Format: fullColor}
	if s.shader.ColorFormat != 0 && s.isFloatOutput(slot) {
		target.Format = s.shader.ColorFormat
	}
	if n := len(s.state.Targets); n > 0 {
		before := s.state.Targets[n-1]
		target.First = int(ir.AlignUp(uint32(before.First+before.Words()), uint32(target.Words())))
	}
	s.state.Targets = append(s.state.Targets, target)
}

func (s *selector) isFloatOutput(slot ir.Slot) (isFloat bool) {
	nearest := ir.Slot(0)
	for i := range s.shader.Vars {
		if v := &s.shader.Vars[i]; v.Mode == ir.Output && nearest <= v.Slot && v.Slot <= slot {
			t := v.Type
			for t.Elem != nil {
				t = t.Elem
			}
			nearest, isFloat = v.Slot, t.Value.Scalar() == ir.F32
		}
	}
	return isFloat
}

func coefficient(plane, i int) operand { return fixed(isa.Coeff.At(plane*abi.PlaneWords + i)) }

// nearPlanes is how many planes the short form of an iteration can name.
const nearPlanes = 64

// iterate builds the evaluation of some planes.
func (b *builder) iterate(first, count, place int, perspective bool) operand {
	result, divides := b.newCells(count), pick.If(perspective, 1, 0)
	if first+count <= nearPlanes {
		op := isa.Iterate.Op().With(isa.FirstPlane, first).With(isa.PlaneCount, count).With(isa.Place, place)
		b.issue(result, &places{}).Ops[isa.Phase0] = op.With(isa.Perspective, divides).With(isa.PlaneOfW, planeOfW)
	} else {
		op := isa.IterateFar.Op().With(isa.FarCount, count).With(isa.FarPlace, place).With(isa.FarPerspect, divides)
		b.request(op, result, &places{coefficient(first, 0), isa.S2: coefficient(planeOfW, 0), isa.S3: result})
	}
	b.last().Latency = iterationLatency
	return result
}

func (s *selector) place(at ir.Sampling) int {
	if s.shader.PerSample {
		return isa.AtSample
	}
	return pick.If(at == ir.AtCentroid, isa.AtCentroid, isa.AtPixel)
}

// varying reads an input, together with the other components of its slot that vary in the same way.
func (s *selector) varying(in *ir.Inst) operand {
	io, planes := in.Imm.IO(), s.state.Planes
	plane := int(s.firstInput[io.Slot]) + bits.OnesCount8(s.reads[io.Slot]&(1<<io.Component-1))
	switch {
	case io.Interp == ir.Flat:
		return coefficient(plane, abi.PlaneConstant)
	case io.Sampling >= ir.AtSample:
		return s.displaced(plane, io, in.Arg(2))
	}
	first, end := plane, plane+1
	isAlike := func(i int) bool {
		return !s.thrifty && i < len(planes) && planes[i].Slot == io.Slot && planes[i].Interp == io.Interp
	}
	for isAlike(first - 1) {
		first--
	}
	for isAlike(end) {
		end++
	}
	place := s.place(io.Sampling)
	return s.shared(recentKey{purpose: forVarying, a: int32(first), b: int32(place)}, func() operand {
		return s.iterate(first, end-first, place, io.Interp == ir.Smooth)
	}).plus(plane - first)
}

// displaced evaluates an input at a place that the shader gives, by following its plane from the pixel's centre.
func (s *selector) displaced(plane int, io ir.IO, where ir.Value) operand {
	var x, y operand
	if io.Sampling == ir.AtSample {
		x = s.indexed(isa.Shared, int(s.block(abi.Block{Kind: abi.SamplePositions, Count: 1}).Num), s.logical(isa.And, s.value(where), number(abi.MaxSamples-1)), 2)
		y = x.plus(1)
	} else {
		x, y = s.lane(where, 0), s.lane(where, 1)
	}
	moved := func(plane int) operand {
		return s.mad(coefficient(plane, 1), y, s.mad(coefficient(plane, 0), x, s.iterate(plane, 1, isa.AtPixel, false)))
	}
	if io.Interp == ir.NoPerspective {
		return moved(plane)
	}
	return s.multiply(moved(plane), s.single(isa.Rcp, moved(planeOfW)))
}

func (s *selector) pixelValue(value ir.SystemValue, lane int) operand {
	switch perSample := s.shader.PerSample; {
	case value == ir.SysFragCoord && lane >= 2:
		return s.iterate(reuse.IndexOrAppend(&s.state.Planes, pick.If(lane == 2, abi.Depth, abi.InverseW)), 1, s.place(ir.AtCenter), false)
	case value == ir.SysFragCoord:
		return s.special(pick.If(lane == 0, isa.PixelX, isa.PixelY) + pick.If(perSample, isa.SampleX-isa.PixelX, 0))
	case value == ir.SysFrontFacing:
		return s.choose(isZero(s.special(isa.BackFace)), one, zero)
	case value == ir.SysSampleID && perSample:
		return s.special(isa.SampleNumber)
	case value == ir.SysSampleID:
		return zero
	case value == ir.SysSamplePosition && perSample:
		at := s.pixelValue(ir.SysFragCoord, lane)
		return s.add(s.floor(at).negated(), at)
	case value == ir.SysSamplePosition:
		return float(0.5)
	case perSample:
		return s.bitwise(isa.MaskShift, logic(isa.And), 0, places{isa.S1: fixed(isa.Special.At(isa.SampleNumber)), isa.S2: number(1), isa.S3: s.coverage()})
	}
	return s.coverage()
}

func (b *builder) coverage() operand {
	dst := b.newCell()
	b.issue(dst, &places{w0: dst}).Ops[isa.PhaseBackEnd] = isa.SaveMask.Op().Set(isa.CoverageMask)
	b.ordered(mach.Reads)
	return dst
}

func pixel(i int) operand { return fixed(isa.Special.At(isa.FirstPixel + i)) }

// channelOp returns the conversion between floats and the channels of a packed colour.
func channelOp(code isa.Opcode, f ir.ImageFormat) isa.Op {
	return code.Op().With(isa.Format, abi.Packing(f)).With(isa.Scaled, pick.If(f.Encoding() == ir.EncodingFloat, 0, 1))
}

// behind returns a component of the colour that the first render target holds.
func (s *selector) behind(i int) operand {
	dst, format := s.newCell(), fullColor
	if len(s.state.Targets) > 0 {
		format = s.state.Targets[0].Format
	}
	if perWord := 32 / format.ChannelBits(); perWord == 1 {
		s.move(dst, pixel(i))
	} else {
		s.opInto(dst, channelOp(isa.Unpack, format).With(isa.Element, i%perWord), pixel(i/perWord))
	}
	s.ordered(mach.Reads)
	return dst
}

func (s *selector) endFragment() {
	var coverage operand
	if mask := s.stored[ir.SlotSampleMask][0]; mask != ir.None {
		s.message(isa.MoveMask.Op(), s.value(mask))
		s.ordered(mach.Writes)
	}
	s.giveFeedback()
	for _, target := range s.state.Targets {
		for i := range target.Words() {
			at, value := target.First+i, s.colorWord(target, i)
			switch {
			case !value.isDefined():
			case at < isa.NumPixel:
				s.writeCommon(pixel(at), value)
			default:
				if !coverage.isDefined() {
					coverage = s.coverage()
				}
				buffer := s.block(abi.Block{Kind: abi.TileBuffer, Count: 1, Resource: uint32(at / isa.NumPixel)})
				s.store(s.advanced(pairAt(buffer), fixed(isa.Special.At(isa.TiledStore+at%isa.NumPixel)), number(1)), 2, coverage, value)
			}
		}
	}
}

// giveFeedback tells the depth unit which fragments survive, and at what depth.
func (s *selector) giveFeedback() {
	depth := s.stored[ir.SlotDepth][0]
	if s.state.Feedback = depth != ir.None || s.dropped != ir.None; !s.state.Feedback {
		return
	}
	const always = 7
	p, op, muxes := places{zero, zero, number(always)}, isa.AlphaFeedback.Op(), isa.Muxes(0)
	if depth != ir.None {
		p, op, muxes = places{s.fit(s.plain(s.value(depth)), isa.S0)}, isa.DepthFeedback.Op(), isa.Is0(isa.S0)|isa.Is4(isa.FTE)
	}
	var d *detail
	if s.dropped == ir.None {
		d = s.issue(operand{}, &p)
	} else {
		dropped := s.condition(s.dropped)
		s.predicate(dropped)
		d = s.then(&p)
		d.Cond = pick.If(dropped.inverted, isa.IfP0, isa.IfNotP0)
	}
	d.Ops[isa.PhaseBackEnd], d.Muxes, d.Flags = op, muxes, isa.Overlap
	s.ordered(mach.Writes)
}

// colorWord returns a dword of a colour in its format.
func (s *selector) colorWord(target abi.Target, i int) operand {
	stored := s.stored[target.Slot][:]
	if target.Format == fullColor {
		return s.maybe(stored[i])
	}
	channels := make([]operand, 0, len(stored))
	for _, v := range stored[i*len(stored)/target.Words():][:len(stored)/target.Words()] {
		channels = append(channels, s.value(s.beforeRounding(v, target.Format)))
	}
	return s.pack(channelOp(isa.Pack, target.Format), s.tuple(channels...))
}

// beforeRounding looks through the steps that round a colour to its format, since packing does so anyway.
func (s *selector) beforeRounding(color ir.Value, format ir.ImageFormat) ir.Value {
	type step struct {
		op     ir.Op
		factor float32
	}
	steps := []step{{ir.OpFMul, 1.0 / 255}, {op: ir.OpFRoundEven}, {ir.OpFMul, 255}, {op: ir.OpFSat}}
	if format.Encoding() == ir.EncodingFloat {
		steps = []step{{op: ir.OpF2F}, {op: ir.OpF2F}}
	}
	v := color
	for _, step := range steps {
		in := s.f.Inst(v)
		if in.Op != step.op || step.op == ir.OpFMul && s.maybe(in.Arg(1)) != float(step.factor) {
			return color
		}
		v = in.Arg(0)
	}
	return v
}
