package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// The register files. Each is a part of the 128 general registers; see [registers].
const (
	// laneFile's unit is a dword for each channel: one, two or four registers, by the SIMD width.
	laneFile = mach.PerLane
	// scalarFile's unit is a value that all channels share.
	scalarFile mach.File = 1
	// blockFile's unit is one register of constants that were read by message.
	blockFile mach.File = 2
)

// A base is what an operand's address is counted from. Selection serves every SIMD width, so
// it cannot know where anything lies.
type base uint8

const (
	absolute   base = iota // an immediate, an architecture register, or the thread's header
	timesWidth             // an immediate to be multiplied by the SIMD width

	// The cells of the three files.
	inLanes
	inScalars
	inBlocks

	// Parts of the thread's payload.
	inPush
	inParams
	inLiterals
	inInputs
	inQuads
	inSamplePositions
	inVertexHandles
	inLocalIDs // a word for each channel, for each axis

	// Fixtures: registers that are set aside for the whole kernel, if it needs them.
	inLaneIDs // a word for each channel, which holds its number
	inStaging // the temporaries of one sequence of instructions
	inSamplerHeader
	inScratchHeader
	inVertexCount // of a geometry shader
	inControlBits // likewise

	numBases
	firstFixture = inLaneIDs
)

// An operand is where selection finds a value. Negation and absolute value cost nothing
// until they meet an instruction that cannot apply them.
type operand struct {
	isa.Operand // the type, the modifiers, the region and the offset from the base
	ref         mach.Ref
	base        base
	reading     reading
}

// A reading is a way to take an operand's bits that the hardware has no modifier for. It is one
// field, since Go keeps a struct in registers only if it has at most four.
type reading uint8

const (
	asStored reading = iota
	inverted         // the value is the complement of the bits
	packed           // in a payload, the channels' values lie side by side and not a dword apart
)

func (o operand) isInverted() bool { return o.reading == inverted }

// undefined is the operand of a value that may be anything.
var undefined = operand{Operand: isa.Null(isa.UD)}

func fixed(o isa.Operand) operand { return operand{Operand: o} }

func number(n int) operand { return fixed(isa.ImmD(int32(n))) }

// word returns an immediate that may be the second factor of an integer product.
func word(n int) operand { return fixed(isa.ImmW(int16(n))) }

func (b base) vector(t isa.Type) operand { return operand{Operand: isa.GRF(0, t), base: b} }

func (b base) scalar(offset int, t isa.Type) operand {
	return operand{Operand: isa.GRFAt(offset, t).Element(0), base: b}
}

// lanesAt returns the operand for a per-lane cell.
func lanesAt(r mach.Ref, t isa.Type) operand {
	return operand{Operand: isa.GRF(0, isa.UD), ref: r, base: inLanes}.as(t)
}

// as reads the same place as another type. Whatever its size, a channel's value starts its dword.
func (o operand) as(t isa.Type) operand {
	switch {
	case o.IsImm():
		o.Operand = isa.Imm(t, o.Bits())
	case (o.base == inLanes || o.base == inInputs && !o.IsScalar()) && t.Size() != o.Type().Size():
		o.Operand = o.Retype(t).Stride(4 / t.Size())
	default:
		o.Operand = o.Retype(t)
	}
	return o
}

// half returns the low or the high word of a dword that has no modifiers.
func (o operand) half(i int) operand {
	if o.IsImm() {
		return fixed(isa.ImmUW(uint16(o.Bits() >> (16 * i))))
	}
	return o.as(isa.UW).plus(2 * i)
}

func (o operand) plus(bytes int) operand {
	o.Operand = o.Plus(bytes)
	return o
}

func (o operand) region(vertical, width, horizontal int) operand {
	o.Operand = o.WithRegion(isa.Region{VStride: vertical, Width: width, HStride: horizontal})
	return o
}

func (o operand) negated() operand {
	switch t := o.Type(); {
	case !o.IsImm():
		o.Operand = o.Neg()
	case t.IsFloat():
		o.Operand = isa.Imm(t, o.Bits()^1<<(8*t.Size()-1))
	default:
		o.Operand = isa.Imm(t, -o.Bits())
	}
	return o
}

func (o operand) complemented() operand {
	if o.IsImm() {
		o.Operand = isa.Imm(o.Type(), ^o.Bits())
	} else {
		o.reading ^= inverted
	}
	return o
}

func (o operand) hasModifiers() bool { return o.reading != asStored || o.HasNeg() || o.HasAbs() }

// isCell reports whether the value is just what a per-lane cell holds.
func (o operand) isCell() bool {
	return o.base == inLanes && !o.hasModifiers() && o.Address() == 0
}

func (o operand) isUniform() bool { return o.IsScalar() }

func (o operand) isUndefined() bool { return o.base == absolute && o.IsNull() }

func (o operand) isZero() bool { return o.IsImm() && o.Bits() == 0 }

// typeOf returns the type that holds a lane of an IR type. Booleans are 0 or all ones.
func typeOf(t ir.Type) isa.Type {
	switch t.Scalar() {
	case ir.F32:
		return isa.F
	case ir.F16:
		return isa.HF
	case ir.I16:
		return isa.W
	}
	return isa.D
}

func unsigned(t isa.Type) isa.Type {
	if t.Size() == 2 {
		return isa.UW
	}
	return isa.UD
}
