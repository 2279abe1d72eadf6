package rogue

import (
	"math"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// code is a shader's machine instructions, before their registers are known.
type code struct {
	mach.Func
	details  []detail
	literals []uint32 // a shared register numbered firstLiteral or above stands for one of these
}

const firstLiteral = 1 << 12

// The places of a group's operands are its ports, and then its destinations.
const (
	w0 = isa.NumPorts + iota
	w1
	numPlaces
)

// A detail is what the machine level leaves to the target: a group, but for its temporaries and indices.
type detail struct {
	isa.Group
	// cells says, for each place, which cells of the instruction are added to the register's number, or index it:
	// none, one more than a position in [mach.Inst.Src], or resultCells.
	cells [numPlaces]uint8
	// continues says that the next detail belongs to the same instruction. No predicate outlives one.
	continues bool
	sequence  sequence
	inverted  bool // for an if: whether its first arm is for those that fail the test
}

const resultCells = uint8(1 + len(mach.Inst{}.Src))

// A sequence is something that emission builds in place of a group.
type sequence uint8

const (
	noSequence sequence = iota
	drain               // fences all that is in flight
	sleep               // until the group's test holds
)

func (d *detail) place(i int) *isa.Reg {
	if i < w0 {
		return &d.Src[i]
	}
	return &d.Dst[i-w0]
}

func (c *code) String() string {
	return c.Print(func(in *mach.Inst) string {
		words := []string{c.details[in.Detail].String()}
		for _, src := range in.Src {
			if src != 0 {
				words = append(words, c.RefString(src))
			}
		}
		return strings.Join(words, " ")
	})
}

// An operand is a value as a group can take it. The zero operand is undefined. A boolean is the float
// 0 or 1, both of which the packer can make without a port.
type operand struct {
	isa.Reg          // for a number, the constant register that holds it, if any
	ref     mach.Ref // the cells of a temporary; the index of another register
	bits    uint32
	manner
}

// A manner is the rest of an operand. Go keeps a struct in registers only if it has at most four fields.
type manner struct {
	mods  isa.Mods
	known bool // whether it is the number in bits
}

var isNumber = manner{known: true}

const signBit = 1 << 31

func cellAt(r mach.Ref) operand { return operand{Reg: isa.Temp.At(0), ref: r} }
func fixed(r isa.Reg) operand   { return operand{Reg: r} }
func float(x float32) operand   { return word(math.Float32bits(x)) }
func number(n int) operand      { return word(uint32(n)) }

func word(bits uint32) operand {
	r, _ := isa.ConstantFor(bits)
	return operand{Reg: r, bits: bits, manner: isNumber}
}

var zero, one = operand{Reg: isa.Special.At(0), manner: isNumber}, operand{Reg: isa.Special.At(64), bits: 0x3f800000, manner: isNumber}

func (o operand) isDefined() bool { return o.Bank != isa.NoBank || o.known }
func (o operand) isCell() bool    { return o.Bank == isa.Temp && o.mods == 0 }

// isNear reports whether every port can read the operand as it stands.
func (o operand) isNear() bool { return o.Bank != isa.NoBank && o.FitsPort(isa.S5) }

func (o operand) bare() operand {
	o.mods = 0
	return o
}

// plus returns a later register of a run.
func (o operand) plus(n int) operand {
	if o.Bank == isa.Temp {
		return cellAt(o.ref.At(n))
	}
	o.Reg = o.Plus(n)
	return o
}

// negated returns the negation of a float.
func (o operand) negated() operand {
	if o.known {
		return word(o.bits ^ signBit)
	}
	o.mods ^= isa.Neg
	return o
}

// absolute returns the magnitude of a float.
func (o operand) absolute() operand {
	if o.known {
		return word(o.bits &^ signBit)
	}
	o.mods = o.mods&^isa.Neg | isa.Abs
	return o
}

// orNegative turns a number that no constant register holds into the negation of one that does, if it can.
func (o operand) orNegative(negation uint32) operand {
	if o.known && o.Bank == isa.NoBank {
		if r, ok := isa.ConstantFor(negation); ok {
			return operand{Reg: r, manner: manner{mods: isa.Neg}}
		}
	}
	return o
}

func (o operand) asFloat() operand   { return o.orNegative(o.bits ^ signBit) }
func (o operand) asInteger() operand { return o.orNegative(-o.bits) }
