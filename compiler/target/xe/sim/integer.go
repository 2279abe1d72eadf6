package sim

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// integers gives the numbers that elements stand for, with the operand's modifiers.
func (o *operand) integers(numbers []int64, elements []uint32, logic bool) {
	var sign int64
	if o.typ.IsSigned() {
		sign = 1 << (8*o.size - 1)
	}
	field := uint32(firstChannels(8 * int(o.size)))
	for c, x := range elements[:len(numbers)] {
		numbers[c] = int64(x&field) ^ sign - sign
	}
	if o.HasAbs() {
		for c, x := range numbers {
			numbers[c] = max(x, -x)
		}
	}
	if o.HasNeg() {
		for c, x := range numbers {
			numbers[c] = ^x + int64(maskIf(!logic, 0))
		}
	}
}

// computeIntegers executes an instruction whose sources are integers. Like the hardware, it works in
// more bits than any operand has. It leaves in wide[2] what the accumulator would take.
func (t *thread) computeIntegers(s *step, chosen mask) {
	n := int(s.ExecSize)
	for i := range s.srcs {
		s.srcs[i].integers(t.wide[i][:n], t.sources[i][:], s.Op.IsLogic())
	}
	a, b, exact, result := t.wide[0][:n], t.wide[1][:n], t.wide[2][:n], t.result[:n]
	if s.Op == isa.OpCmp {
		for c := range result {
			result[c] = allOnesIf(holds(s.Cond, a[c], b[c]))
		}
		return
	}
	for c := range exact {
		exact[c] = s.integerResult(a[c], b[c], exact[c], t.acc[c], chosen.has(c))
	}

	switch {
	case s.Op == isa.OpMach:
		for c, x := range exact {
			result[c] = uint32(x >> 32)
		}
	case s.Op == isa.OpAddc || s.Op == isa.OpSubb:
		for c, x := range exact {
			result[c], exact[c] = uint32(x), x>>32&1
		}
	case s.dst.typ.IsFloat():
		for c, x := range exact {
			result[c] = s.fromFloat(float32(x))
		}
	case s.Saturate:
		least, greatest := limits(s.dst.typ)
		for c, x := range exact {
			result[c] = uint32(min(max(x, least), greatest))
		}
	default:
		for c, x := range exact {
			result[c] = uint32(x)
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
