package adreno

import (
	"math"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// The register files.
const (
	fullFile      = mach.PerLane
	predicateFile = mach.File(1)
	addressFile   = mach.File(2)
	halfFile      = mach.Halves
)

func fileOf(half bool) mach.File {
	if half {
		return halfFile
	}
	return fullFile
}

// code is a shader's machine instructions, before their registers are known.
type code struct {
	mach.Func
	details   []detail
	fixedRegs int // those at the start that hold inputs with fixed places
	spillBase isa.Operand
}

// A detail is what the machine level leaves to the target: an instruction, but for its registers.
type detail struct {
	isa.Inst
	leaves   bool // for a kill: whether its fibers then go to the end
	exchange exchange
}

func (c *code) reset() {
	c.Reset()
	*c = code{Func: c.Func, details: c.details[:0]}
}

func (c *code) String() string {
	return c.Print(func(in *mach.Inst) string {
		d := &c.details[in.Detail]
		words := []string{d.Op.String()}
		for i, src := range d.Src {
			if in.Src[i] != 0 {
				words = append(words, strings.Split(src.String(), "r0.x")[0]+c.RefString(in.Src[i]))
			} else if src.Kind != isa.None {
				words = append(words, src.String())
			}
		}
		return strings.Join(words, " ")
	})
}

// An operand is a value as an instruction can take it. The zero operand is undefined. An immediate
// holds all the bits of a number until it is made to fit an instruction.
type operand struct {
	isa.Operand
	ref     mach.Ref // the cells of a register; the index of a relative constant
	reading reading
}

// A reading is how an operand differs from its value, beyond the modifiers that floats have.
type reading uint8

const (
	asIs     reading = iota
	inverted         // a boolean that is the opposite
	integer          // its modifiers are an integer's
	demoted          // a half float in a full constant, which only float arithmetic can read
)

func cellAt(r mach.Ref, half bool) operand {
	o := operand{Operand: isa.Operand{Kind: isa.Reg}, ref: r}
	if half {
		o.Mods = isa.Half
	}
	return o
}

func number(n int) operand    { return operand{Operand: isa.Number(n)} }
func float(x float32) operand { return number(int(math.Float32bits(x))) }

func constant(n int) operand {
	return operand{Operand: isa.Operand{Kind: isa.Const, Value: int32(n)}}
}

// immediate returns the bits of a constant of a type.
func immediate(t ir.Type, bits uint64) operand {
	o := number(int(bits))
	if t.Bits() == 16 {
		o.Mods = isa.Half
	}
	return o
}

func (o operand) isHalf() bool     { return o.Has(isa.Half) }
func (o operand) isModified() bool { return o.Has(isa.Neg|isa.Abs) || o.reading != asIs }
func (o operand) isCell() bool     { return o.Kind == isa.Reg && !o.isModified() }
func (o operand) isConstant() bool { return o.Kind == isa.Const || o.Kind == isa.RelConst }
func (o operand) is(n int32) bool  { return o.Kind == isa.Imm && o.Value == n }

// bare returns the operand without its modifiers.
func (o operand) bare() operand {
	o.Mods, o.reading = o.Mods&isa.Half, asIs
	return o
}

// float returns the value of an immediate.
func (o operand) float() float32 {
	if o.isHalf() {
		return float32(ir.DecodeFloat(uint64(uint16(o.Value)), 16))
	}
	return math.Float32frombits(uint32(o.Value))
}

func (o operand) signBit() int32 {
	if o.isHalf() {
		return 1 << 15
	}
	return math.MinInt32
}

// negated returns the negation of a float.
func (o operand) negated() operand {
	if o.Kind == isa.Imm {
		o.Value ^= o.signBit()
	} else {
		o.Mods ^= isa.Neg
	}
	return o
}

// absolute returns the magnitude of a float.
func (o operand) absolute() operand {
	if o.Kind == isa.Imm {
		o.Value &^= o.signBit()
	} else {
		o.Mods = o.Mods&^isa.Neg | isa.Abs
	}
	return o
}

// not returns the opposite of a boolean.
func (o operand) not() operand {
	if o.Kind == isa.Imm {
		o.Value ^= 1
	} else {
		o.reading ^= inverted
	}
	return o
}
