package adreno

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// barycentricGradients holds three things that are linear across the screen, each at the pixel's
// centre and by x and by y: the barycentrics divided by w, and 1/w. Linear ones have no use for w.
type barycentricGradients [3][3]operand

func (s *selector) beginFragment() {
	next := 0
	for slot, mask := range s.reads {
		if count := bits.Len8(mask); count > 0 {
			s.locations[slot] = uint8(next)
			s.state.Varyings = append(s.state.Varyings, abi.Varying{Slot: ir.Slot(slot), Location: uint8(next), Count: uint8(count)})
			next += count
		}
	}
	if next > abi.MaxVaryings {
		s.Lacks("more varyings than the hardware links")
	}
	// Derivatives need whole quads, so they are taken before any branch.
	for i, how := range [...]ir.Interpolation{ir.Smooth, ir.NoPerspective} {
		if s.offsetInputs[i] {
			s.findGradients(&s.gradients[i], how)
		}
	}
}

func (s *selector) findGradients(g *barycentricGradients, how ir.Interpolation) {
	kind := abi.BarycentricsOf(how, ir.AtCenter)
	terms := []operand{s.inputLane(kind, 2, 0), s.inputLane(kind, 2, 1)}
	if how == ir.Smooth {
		inverseW := s.special(isa.OpRcp, s.input(abi.CenterW, 1))
		terms = []operand{s.op2(isa.OpMulF, terms[0], inverseW), s.op2(isa.OpMulF, terms[1], inverseW), inverseW}
	}
	for i, term := range terms {
		g[i] = [3]operand{term, s.derivative(ir.OpDdx, false, term), s.derivative(ir.OpDdy, false, term)}
	}
}

func (s *selector) location(io ir.IO) int { return int(s.locations[io.Slot] + io.Component) }

func (s *selector) sampling(io ir.IO) ir.Sampling {
	if s.shader.PerSample && io.Sampling < ir.AtSample {
		return ir.AtOwnSample
	}
	return io.Sampling
}

func (s *selector) varying(v ir.Value, in *ir.Inst) operand {
	if s.values[v].Kind != isa.None { // it was read early
		return s.values[v]
	}
	io := in.Imm.IO()
	op, location := isa.OpFlat, number(s.location(io))
	weights, t := location, in.Type
	if io.Interp != ir.Flat {
		op, weights, t = isa.OpBary, s.barycentrics(io, in.Arg(2)), s.resultType(v)
	}
	dst := s.newResult(t, 1)
	if s.append(op, dst, location, weights); s.firstKill != ir.None {
		s.ordered(mach.Reads)
	}
	return dst
}

// readRemainingVaryings reads those from an instruction on. A wave must have let go of its varyings
// before it kills a fiber.
func (s *selector) readRemainingVaryings(from ir.Value) {
	for v := from; v < s.f.End() && s.state.Stage == ir.Fragment; v++ {
		if in := s.f.Inst(v); in.Op == ir.OpLoadInput && s.uses.Live(v) && in.Arg(2) == ir.None {
			s.values[v] = s.varying(v, in)
		}
	}
}

func (s *selector) barycentrics(io ir.IO, where ir.Value) operand {
	if io.Sampling < ir.AtSample {
		return s.input(abi.BarycentricsOf(io.Interp, s.sampling(io)), 2)
	}
	return s.shared(recentKey{purpose: forAddress, x: number(int(where)), y: number(int(io.Interp))}, func() operand {
		var offset [2]operand
		if io.Sampling == ir.AtSample {
			position := s.sampleOffset(s.value(where))
			offset = [2]operand{s.part(position, 0), s.part(position, 1)}
		} else {
			offset = [2]operand{s.lane(where, 0), s.lane(where, 1)}
		}
		moved := func(term int) operand {
			g := &s.gradients[io.Interp/ir.NoPerspective][term]
			return s.mad(isa.OpMadF32, offset[1], g[2], s.mad(isa.OpMadF32, offset[0], g[1], g[0]))
		}
		if io.Interp == ir.NoPerspective {
			return s.tuple(moved(0), moved(1))
		}
		w := s.special(isa.OpRcp, moved(2))
		return s.tuple(s.op2(isa.OpMulF, moved(0), w), s.op2(isa.OpMulF, moved(1), w))
	})
}

// sampleOffset returns how far a sample is from the centre of its pixel.
func (s *selector) sampleOffset(sample operand) operand {
	sample = s.inCell(sample)
	result := s.newResult(ir.F32, 2)
	d := s.append(isa.OpRgetpos, result, sample)
	d.Type, d.Mask = isa.F32, 0b11
	return result
}

func (s *selector) sampleID() operand {
	if !s.shader.PerSample {
		return number(0)
	}
	return s.convert(isa.U32, isa.U16, s.input(abi.SampleID, 1))
}

func (s *selector) pixelValue(value ir.SystemValue, lane int) operand {
	switch {
	case value == ir.SysFragCoord && lane >= 2:
		return s.inputLane(abi.FragZW, 2, lane-2)
	case value == ir.SysFragCoord:
		return s.op2(isa.OpMulF, s.convert(isa.F32, isa.U32, s.inputLane(abi.FragXY, 2, lane)), float(1.0/16))
	case value == ir.SysFrontFacing:
		return s.compare(isa.OpCmpsS, isa.EQ, s.input(abi.BackFacing, 1), number(0))
	case value == ir.SysSampleID:
		return s.sampleID()
	case value == ir.SysSamplePosition && s.shader.PerSample:
		return s.op2(isa.OpAddF, s.part(s.sampleOffset(s.sampleID()), lane), float(0.5))
	case value == ir.SysSamplePosition:
		return float(0.5)
	case s.shader.PerSample:
		return s.bitOp(isa.OpShlm, s.sampleID(), number(1), s.input(abi.Coverage, 1))
	}
	return s.input(abi.Coverage, 1)
}

// kill makes fibers helpers. One that is discarded must also keep out of loops, which it might never leave.
func (s *selector) kill(v ir.Value, in *ir.Inst) {
	cond := s.predicate(in.Arg(0))
	if d := s.append(isa.OpKill, operand{}); in.Op == ir.OpDiscard && (v < s.lastLoop || s.seesSubgroup) {
		d.leaves = true
	}
	s.dependOn(cond, otherLead)
	s.ordered(mach.Writes)
}

// narrowColor replaces the parts of a colour with half floats, if all were widened from those or are exact as such.
func (s *selector) narrowColor(slot ir.Slot, parts []operand) {
	var narrow [4]operand
	widened := false
	for i, v := range s.stored[slot][:len(parts)] {
		in, half := s.made(v, ir.OpF2F), ir.EncodeFloat(float64(parts[i].float()), 16)
		switch {
		case v == ir.None:
		case in != nil && s.f.Type(in.Arg(0)) == ir.F16:
			narrow[i], widened = s.value(in.Arg(0)), true
		case parts[i].Kind == isa.Imm && s.f.Type(v) == ir.F32 && ir.DecodeFloat(half, 16) == float64(parts[i].float()):
			narrow[i] = immediate(ir.F16, half)
		default:
			return
		}
	}
	if widened {
		copy(parts, narrow[:])
	}
}

// isColor reports whether a value is stored as a colour, which may need no widening.
func (s *selector) isColor(v ir.Value) bool {
	for store := s.f.End() - 1; s.state.Stage == ir.Fragment && s.f.End()-store <= maxFinalStores && store > v; store-- {
		if in := s.f.Inst(store); in.Op == ir.OpStoreOutput && in.Arg(2) == v {
			return s.f.Type(v) == ir.F32
		}
	}
	return false
}

// maxFinalStores bounds the search among the stores that end a fragment shader.
const maxFinalStores = 64

// dismissHelpers marks the first nop after which no derivative can be taken.
func dismissHelpers(insts []isa.Inst) {
	last := -1
	for i := range insts {
		if in := &insts[i]; in.Op.Is(isa.NeedsHelpers) || last >= 0 && in.Op.Is(isa.Branches) && i+int(in.Offset) <= last {
			last = i
		}
	}
	for i := last + 1; last >= 0 && i < len(insts); i++ {
		if insts[i].Op == isa.OpNop {
			insts[i].Flags |= isa.EQuad
			return
		}
	}
}
