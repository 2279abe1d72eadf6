// Package isa is the instruction set of the Vivante GC7000L.
//
// Every instruction is 128 bits: an operation, a condition, a type, a destination with a write
// mask, and three source slots, of which each operation uses its own few. A register is four
// 32-bit lanes. One list of fields serves the encoder and the decoder.
package isa

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// Bytes is the size of an instruction.
const Bytes = 16

// An Inst is an instruction.
type Inst struct {
	Op       Op
	Cond     Cond
	Type     Type
	Round    Round
	Saturate bool
	Access   Access
	Dst      Dst
	Src      [3]Src

	Sampler uint8   // of a texture instruction
	Texel   Swizzle // the channel that each lane of its destination gets
	Target  uint16  // of a branch: an instruction's number
}

// A Dst is a destination, which is always a temporary register.
type Dst struct {
	Used  bool
	Reg   uint8
	Mask  Mask
	Index Index
}

// A Src is a source.
type Src struct {
	Used     bool
	File     File
	Reg      uint16
	Swizzle  Swizzle
	Neg, Abs bool
	Index    Index
}

// A File is a kind of source.
type File uint8

// The files.
const (
	Temp      File = 0
	Internal  File = 1 // register 0 tells which way the primitive faces
	Uniform   File = 2
	Immediate File = 7 // the other fields hold 20 bits and their format
)

// An Index adds a lane of the address register to a register's number.
type Index uint8

// The indices. Those of the other lanes follow.
const (
	Direct Index = iota
	PlusX
)

// A Mask has a bit for each lane.
type Mask uint8

// Has reports whether a lane is in the mask.
func (m Mask) Has(lane int) bool { return m>>lane&1 != 0 }

// First returns the lowest lane in the mask.
func (m Mask) First() int { return bits.TrailingZeros8(uint8(m)) }

// A Swizzle holds, in two bits for each lane, the lane that it is read from.
type Swizzle uint8

// Broadcast returns the swizzle that reads one lane everywhere.
func Broadcast(lane int) Swizzle { return Swizzle(lane * 0x55) }

// Lane returns where lane i is read from.
func (s Swizzle) Lane(i int) int { return int(s >> (2 * i) & 3) }

// With returns the swizzle with lane i read from another.
func (s Swizzle) With(i, from int) Swizzle { return s&^(3<<(2*i)) | Swizzle(from)<<(2*i) }

// A Type says how an instruction reads its operands.
type Type uint8

// The types.
const (
	F32 Type = 0
	S32 Type = 1
	U16 Type = 3
	F16 Type = 4
	U32 Type = 6
	U8  Type = 7
)

// Bytes returns the size in memory of a value of the type.
func (t Type) Bytes() int {
	return [...]int{F32: 4, S32: 4, U32: 4, 2: 1, U8: 1, U16: 2, F16: 2, 5: 2}[t]
}

// An Access qualifies an instruction that reaches memory.
type Access uint8

// The qualifiers.
const (
	SkipHelpers Access = 1 << iota
	Local              // the workgroup's memory
	_
	Denormal // a float is not flushed; every access to an image has it
)

// A Round is a rounding mode.
type Round uint8

// TowardZero is the mode that the instructions with a [Paired] result take.
const TowardZero Round = 1

// A Cond is a test of the first source, or of the first against the second.
type Cond uint8

// The conditions.
const (
	Always Cond = iota
	GT
	LT
	GE
	LE
	EQ
	NE
	_
	_
	_
	Zero
	NonZero
	GEZero
	GTZero
	LEZero
	LTZero
)

// IsBinary reports whether the condition compares two sources.
func (c Cond) IsBinary() bool { return GT <= c && c <= NE }

// Opposite returns the condition that holds where c does not, NaNs aside.
func (c Cond) Opposite() Cond {
	return [...]Cond{
		GT: LE, LT: GE, GE: LT, LE: GT, EQ: NE, NE: EQ,
		Zero: NonZero, NonZero: Zero, GEZero: LTZero, GTZero: LEZero, LEZero: GTZero, LTZero: GEZero,
	}[c]
}

// HasOpposite reports whether [Cond.Opposite] is right for every value of a type.
func (c Cond) HasOpposite(t Type) bool {
	return c != Always && (t != F32 || c == EQ || c == NE || c == Zero || c == NonZero)
}

// Mirrored returns the binary condition for swapped sources.
func (c Cond) Mirrored() Cond { return [...]Cond{GT: LT, LT: GT, GE: LE, LE: GE, EQ: EQ, NE: NE}[c] }

// AgainstZero returns the form of a binary condition whose second source is zero.
func (c Cond) AgainstZero() Cond {
	return [...]Cond{GT: GTZero, LT: LTZero, GE: GEZero, LE: LEZero, EQ: Zero, NE: NonZero}[c]
}

// The formats of an immediate.
const (
	immFloat = iota // the top bits of a word
	immSigned
	immUnsigned

	immBits = 20
	immRest = 32 - immBits
)

// Imm returns the source that reads a word in every lane, if the word fits one.
func Imm(word uint32) (s Src, ok bool) {
	var format uint32
	switch {
	case word<<immBits == 0:
		format, word = immFloat, word>>immRest
	case word>>immBits == 0:
		format = immUnsigned
	case int32(word)>>(immBits-1) == -1:
		format = immSigned
	default:
		return s, false
	}
	return Src{
		Used: true, File: Immediate, Reg: uint16(word & 511), Swizzle: Swizzle(word >> 9),
		Neg: word>>17&1 != 0, Abs: word>>18&1 != 0, Index: Index(word>>19&1 | format<<1),
	}, true
}

// Word returns the value of an immediate.
func (s Src) Word() uint32 {
	field := uint32(s.Reg) | uint32(s.Swizzle)<<9 | pick.Bit[uint32](s.Neg)<<17 | pick.Bit[uint32](s.Abs)<<18 | uint32(s.Index&1)<<19
	switch s.Index >> 1 {
	case immFloat:
		return field << immRest
	case immSigned:
		return uint32(int32(field<<immRest) >> immRest)
	}
	return field
}
