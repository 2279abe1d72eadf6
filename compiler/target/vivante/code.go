package vivante

import (
	"fmt"
	"math"

	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// code is a shader's machine instructions, whose sources stand in the hardware's slots.
type code struct {
	vec4.Func
	constants []constant
	// Arrays that are indexed dynamically have the last registers to themselves.
	arrayBase, arrayRegs int
}

// A constant is a word that no instruction computes.
type constant struct {
	abi.Word
	// It has a place once its file is not [isa.Temp].
	file isa.File
	lane uint8
	reg  uint16
}

// An operation is all of an instruction but its operands.
type operation struct {
	op       isa.Op
	cond     isa.Cond
	typ      isa.Type
	saturate bool
	array    arrayUse
	place    uint8 // a sampler, or a word of the arrays
	access   isa.Access
}

// An arrayUse says how a mov reaches the arrays.
type arrayUse uint8

const (
	readsArray arrayUse = 1 << iota
	writesArray
	indexed // by the address register
)

const saturateBit = 1 << 40

func (o operation) key() uint64 {
	key := uint64(o.op) | uint64(o.cond)<<8 | uint64(o.typ)<<16 | uint64(o.array)<<24 | uint64(o.place)<<32 | uint64(o.access)<<48
	if o.saturate {
		key |= saturateBit
	}
	return key
}

func operationOf(in *vec4.Inst) operation {
	k := in.Op
	return operation{isa.Op(k), isa.Cond(k >> 8), isa.Type(k >> 16), k&saturateBit != 0, arrayUse(k >> 24), uint8(k >> 32), isa.Access(k >> 48)}
}

// The bits of some floats. Adding a negative zero changes nothing, not even a zero.
const (
	floatOne     = 0x3f800000
	signBit      = 1 << 31
	negativeZero = signBit
)

type operand = isel.Operand

func (c *code) constant(k constant) vec4.Operand {
	c.constants = append(c.constants, k)
	return vec4.Constant(len(c.constants) - 1)
}

func (c *code) word(w abi.Word) operand { return operand{Operand: c.constant(constant{Word: w})} }

func (c *code) literal(bits uint32) operand { return c.word(abi.Word{Kind: abi.Literal, Value: bits}) }

func (c *code) float(x float32) operand { return c.literal(math.Float32bits(x)) }

// bits returns the value of an operand that is a literal.
func (c *code) bits(o vec4.Operand) (bits uint32, ok bool) {
	if !o.IsConstant() {
		return 0, false
	}
	k := &c.constants[o.Number()]
	return k.Value, k.Kind == abi.Literal
}

// splat returns the literal that a source has in all of its lanes, after its modifiers.
func (c *code) splat(s *vec4.Source) (bits uint32, ok bool) {
	bits, ok = c.bits(s.Lanes[0])
	for i := 1; ok && i < vec4.Lanes && s.Lanes[i] != 0; i++ {
		other, known := c.bits(s.Lanes[i])
		ok = known && other == bits
	}
	if s.Neg {
		bits ^= signBit
	}
	return bits, ok
}

// immediate returns the immediate that can stand for a source.
func (c *code) immediate(s *vec4.Source) (isa.Src, bool) {
	if bits, ok := c.splat(s); ok {
		return isa.Imm(bits)
	}
	return isa.Src{}, false
}

// commute implements [vec4.Commuter].
func (c *code) commute(in *vec4.Inst, form int) bool {
	x, y, z := &in.Src[0], &in.Src[1], &in.Src[2]
	switch o := operationOf(in); {
	case o.op == isa.Mad && form == 2: // ±x + z
		factor, ok := c.splat(y)
		if !ok || factor&^signBit != floatOne || x.Lanes[0].IsCell() != z.Lanes[0].IsCell() {
			return false
		}
		sign := uint32(0)
		if z.Neg {
			sign = signBit
		}
		*x, *z = vec4.Source{Lanes: z.Lanes, Abs: z.Abs}, vec4.Source{Lanes: x.Lanes, Abs: x.Abs, Neg: x.Neg != (factor != floatOne)}
		for lane := range in.Width {
			y.Lanes[lane] = c.literal(floatOne | sign).Operand
		}
	case form == 2:
		return false
	case o.op == isa.Mad: // the product's sign stays on the first factor
		x.Lanes, x.Abs, y.Lanes, y.Abs = y.Lanes, y.Abs, x.Lanes, x.Abs
		return x.Lanes[0].IsCell() == y.Lanes[0].IsCell()
	case o.op == isa.Add, o.op == isa.And, o.op == isa.Or, o.op == isa.Xor:
		*x, *z = *z, *x
	case o.op == isa.Select && (o.cond == isa.GT || o.cond == isa.LT) && *x == *z && x.Lanes[0].IsCell() && y.Lanes[0].IsCell():
		*x, *y, *z = *y, *x, *y // a minimum or a maximum
	default:
		return false
	}
	return true
}

func (c *code) String() string {
	return c.Format(func(in *vec4.Inst) string {
		o := operationOf(in)
		return (&isa.Inst{Op: o.op, Cond: o.cond, Type: o.typ, Saturate: o.saturate}).Mnemonic()
	}, func(o vec4.Operand) string { return fmt.Sprint(c.constants[o.Number()].Word) })
}
