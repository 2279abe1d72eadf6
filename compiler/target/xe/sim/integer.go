package sim

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// integer returns the number that an element stands for, with the operand's modifiers.
func (o *operand) integer(element uint32, logic bool) int64 {
	unused := 64 - 8*uint(o.size)
	x := int64(uint64(element) << unused >> unused)
	if o.typ.IsSigned() {
		x = x << unused >> unused
	}
	if o.HasAbs() {
		x = max(x, -x)
	}
	switch {
	case !o.HasNeg():
		return x
	case logic:
		return ^x
	}
	return -x
}

// computeIntegers executes an instruction whose sources are integers. Like the hardware, it works in
// more bits than any operand has. It leaves in wide[2] what the accumulator would take.
func (t *thread) computeIntegers(s *step, chosen mask) {
	n, logic := int(s.ExecSize), s.Op.IsLogic()
	for i := range s.srcs {
		o := &s.srcs[i]
		for c, x := range t.sources[i][:n] {
			t.wide[i][c] = o.integer(x, logic)
		}
	}
	for c := range n {
		a, b := t.wide[0][c], t.wide[1][c]
		if s.Op == isa.OpCmp {
			t.result[c] = allOnesIf(holds(s.Cond, a, b))
			continue
		}
		x := s.integerResult(a, b, t.wide[2][c], t.acc[c], chosen.has(c))
		switch t.wide[2][c] = x; s.Op {
		case isa.OpMach:
			x >>= 32
		case isa.OpAddc, isa.OpSubb:
			t.wide[2][c] = x >> 32 & 1
		}
		switch {
		case s.dst.typ.IsFloat():
			t.result[c] = s.fromFloat(float32(x))
		case s.Saturate:
			least, greatest := limits(s.dst.typ)
			t.result[c] = uint32(min(max(x, least), greatest))
		default:
			t.result[c] = uint32(x)
		}
	}
}

func (s *step) integerResult(a, b, c, acc int64, chosen bool) int64 {
	switch s.Op {
	case isa.OpMov:
		return a
	case isa.OpSel, isa.OpCsel:
		if s.moves && chosen || !s.moves && holds(s.Cond, a, b) {
			return a
		}
		return b
	case isa.OpAdd, isa.OpAddc:
		return a + b
	case isa.OpSubb:
		return a - b
	case isa.OpMul:
		return a * b
	case isa.OpMad:
		return a + b*c
	case isa.OpMac:
		return acc + a*b
	case isa.OpMach:
		return acc + a*(b&^0xffff)
	case isa.OpAvg:
		return (a + b + 1) >> 1
	case isa.OpNot:
		return ^a
	case isa.OpAnd:
		return a & b
	case isa.OpOr:
		return a | b
	case isa.OpXor:
		return a ^ b
	case isa.OpShl:
		return a << (b & 31)
	case isa.OpAsr:
		return a >> (b & 31)
	case isa.OpMath:
		return divide(s.Func, a, b)
	case isa.OpDp4a:
		for shift := 0; shift < 32; shift += 8 {
			a += byteOf(b>>shift, s.srcs[1].typ) * byteOf(c>>shift, s.srcs[2].typ)
		}
		return a
	}
	return s.bitResult(uint32(a), uint32(b), uint32(c))
}

func byteOf(x int64, t isa.Type) int64 {
	if t.IsSigned() {
		return int64(int8(x))
	}
	return int64(uint8(x))
}

func divide(f isa.Func, a, b int64) int64 {
	switch {
	case b == 0:
		return -1
	case f == isa.MathIntDiv:
		return a / b
	}
	return a % b
}

// bitResult executes the operations that see their sources as plain bits.
func (s *step) bitResult(a, b, c uint32) int64 {
	size := 8 * uint32(s.srcs[0].size)
	switch s.Op {
	case isa.OpShr:
		return int64(a & uint32(firstChannels(8*s.ExecType().Size())) >> (b & 31))
	case isa.OpRol, isa.OpRor:
		if s.Op == isa.OpRor {
			b = -b
		}
		a, b = a&uint32(firstChannels(int(size))), b%size
		return int64(a<<b | a>>(size-b))
	case isa.OpLzd:
		return int64(bits.LeadingZeros32(a))
	case isa.OpFbh:
		if s.srcs[0].typ.IsSigned() {
			a ^= uint32(int32(a) >> 31)
		}
		return int64(uint32(bits.LeadingZeros32(a)) | allOnesIf(a == 0))
	case isa.OpFbl:
		return int64(uint32(bits.TrailingZeros32(a)) | allOnesIf(a == 0))
	case isa.OpCbit:
		return int64(bits.OnesCount32(a & uint32(firstChannels(int(size)))))
	case isa.OpBfrev:
		return int64(bits.Reverse32(a))
	case isa.OpBfi1:
		return int64(firstChannels(int(a&31)) << (b & 31))
	case isa.OpBfi2:
		return int64(b<<(bits.TrailingZeros32(a)&31)&a | c&^a)
	}
	// Bfe. A field that would run past the top stops there.
	offset := b & 31
	width := min(a&31, 32-offset)
	switch field := c << (32 - width - offset); {
	case width == 0:
		return 0
	case s.dst.typ.IsSigned():
		return int64(int32(field) >> (32 - width))
	default:
		return int64(field >> (32 - width))
	}
}
