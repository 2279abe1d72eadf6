package sim

import (
	"cmp"
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// chooseExecution picks the function that turns a step's sources into its result.
func (s *step) chooseExecution() {
	s.moves = s.Op == isa.OpMov || s.Op == isa.OpSel && s.Cond == isa.CondNone || s.Op == isa.OpCsel
	unchanged := !s.Saturate && s.Op != isa.OpCsel && s.dst.shape != accumulated && !s.AccWrite
	for _, src := range s.srcs {
		unchanged = unchanged && src.typ == s.dst.typ && !src.HasNeg() && !src.HasAbs()
	}
	switch {
	case s.moves && unchanged:
		s.execute = (*thread).copyBits
	case s.ExecType().IsFloat():
		s.execute = (*thread).computeFloats
	default:
		s.execute = (*thread).computeIntegers
	}
}

// compute executes an arithmetic instruction.
func (t *thread) compute(s *step) {
	enabled := t.unmasked(s)
	if enabled == 0 {
		return
	}
	var chosen, unwritten mask
	if s.Pred != isa.PredNone {
		if chosen, unwritten = t.predicate(s); !s.NoMask && unwritten&enabled != 0 {
			t.Failf("channel %d is predicated on an unwritten flag", (unwritten & enabled).first())
		}
		if s.Op != isa.OpSel {
			enabled &= chosen | unwritten
		}
	}
	if s.srcs[0].shape == scalar && s.srcs[0].address == enablesReg*isa.RegBytes {
		t.set(enablesReg, 0, uint32((t.active|^t.dispatched)>>s.ChanOffset))
	}

	var missing [3]mask
	for i := range s.srcs {
		missing[i] = t.load(&s.srcs[i], t.sources[i][:s.ExecSize], enabled)
	}
	if s.Op == isa.OpCsel {
		chosen = t.compareWithZero(s, &t.sources[2], &s.srcs[2])
	}
	if s.moves && len(s.srcs) > 1 {
		missing[0], missing[1] = missing[0]&chosen, missing[1]&^chosen
	}
	for i := range s.srcs {
		passesOn := s.NoMask || s.moves && i < 2 && !s.WritesFlag()
		if unwritten |= missing[i]; !passesOn && missing[i]&enabled != 0 {
			t.Failf("channel %d reads %s, which is unwritten", (missing[i] & enabled).first(), s.srcs[i].Operand)
		}
	}
	if s.Op == isa.OpMac || s.Op == isa.OpMach {
		if unwritten |= ^t.accWritten; !s.NoMask && enabled&^t.accWritten != 0 {
			t.Failf("reads the accumulator, which is unwritten")
		}
	}

	s.execute(t, s, chosen)
	t.store(&s.dst, &t.result, enabled, unwritten)
	t.updateAccumulator(s, enabled, unwritten)
	switch {
	case s.Op == isa.OpCmp:
		t.setFlag(s, enabled, nonZero(t.result[:s.ExecSize]), unwritten)
	case s.WritesFlag():
		t.setFlag(s, enabled, t.compareWithZero(s, &t.result, &s.dst), unwritten)
	}
}

// updateAccumulator gives the accumulator what an instruction leaves there. Integers keep the
// precision that computeIntegers left in wide[2].
func (t *thread) updateAccumulator(s *step, enabled, unwritten mask) {
	first := 0
	switch {
	case s.dst.shape == accumulated:
		first = int(s.dst.address) / int(s.dst.size)
	case !s.AccWrite && s.Op != isa.OpAddc && s.Op != isa.OpSubb:
		return
	}
	for c := range enabled.all() {
		value := t.wide[2][c]
		if s.dst.typ.IsFloat() || s.ExecType().IsFloat() {
			value = int64(t.result[c])
		}
		t.accumulate(first+c, value, !unwritten.has(c))
	}
}

// copyBits executes a mov or a sel that changes no bits.
func (t *thread) copyBits(s *step, chosen mask) {
	if t.result = t.sources[0]; s.Op == isa.OpSel {
		for c := range (s.channels &^ chosen).all() {
			t.result[c] = t.sources[1][c]
		}
	}
}

func nonZero(v []uint32) (m mask) {
	for c, x := range v {
		m |= maskIf(x != 0, c)
	}
	return m
}

// compareWithZero returns the channels where the elements of an operand, with its modifiers, meet the condition.
func (t *thread) compareWithZero(s *step, v *lanes, o *operand) (m mask) {
	if s.Cond == isa.CondOverflow {
		t.Failf("the overflow condition is not simulated")
	}
	if o.typ.IsFloat() {
		for c, x := range v[:s.ExecSize] {
			m |= maskIf(holds(s.Cond, floatOf(ir.FlushDenormal(o.float(x))), 0), c)
		}
		return m
	}
	numbers := t.wide[0][:s.ExecSize]
	o.integers(numbers, v[:], false)
	for c, x := range numbers {
		m |= maskIf(holds(s.Cond, x, 0), c)
	}
	return m
}

func holds[T float32 | int64](cond isa.Cond, x, y T) bool {
	switch cond {
	case isa.CondEQ:
		return x == y
	case isa.CondNE:
		return x != y
	case isa.CondGT:
		return x > y
	case isa.CondGE:
		return x >= y
	case isa.CondLT:
		return x < y
	case isa.CondLE:
		return x <= y
	}
	return math.IsNaN(float64(x)) || math.IsNaN(float64(y))
}

func allOnesIf(b bool) uint32 { return -uint32(maskIf(b, 0)) }

// limits returns the range of an integer type.
func limits(t isa.Type) (least, greatest int64) {
	greatest = int64(firstChannels(8 * t.Size()))
	if t.IsSigned() {
		return -greatest/2 - 1, greatest / 2
	}
	return 0, greatest
}

// fromFloat converts a float to the destination's type.
func (s *step) fromFloat(x float32) uint32 {
	if !s.dst.typ.IsFloat() {
		if math.IsNaN(float64(x)) {
			return 0
		}
		least, greatest := limits(s.dst.typ)
		return uint32(int64(min(max(float64(x), float64(least)), float64(greatest))))
	}
	if s.Saturate {
		if x = min(x, 1); !cmp.Less(0, x) { // Less puts NaN below everything.
			x = 0
		}
	}
	if s.dst.typ == isa.HF {
		return uint32(ir.EncodeFloat(float64(x), 16))
	}
	return bitsOf(x)
}
