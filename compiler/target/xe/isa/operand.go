package isa

import (
	"math"
	"math/bits"
)

// A Type is the type of an operand's elements. Its low four bits are the hardware's code.
type Type uint8

// The types. Xe-LP has no 64-bit ones.
const (
	UB Type = 0
	UW Type = 1
	UD Type = 2
	B  Type = 4
	W  Type = 5
	D  Type = 6
	HF Type = 9
	F  Type = 10

	// An immediate cannot be a byte; those codes make it a vector, which repeats across channels.

	UV = vectorBit | UB       // eight unsigned 4-bit integers, read as :uw
	V  = vectorBit | B        // eight signed 4-bit integers, read as :w
	VF = vectorBit | floatBit // four 8-bit floats, read as :f

	signedBit Type = 4
	floatBit  Type = 8
	vectorBit Type = 16
)

// Size returns the bytes in an element.
func (t Type) Size() int { return 1 << (t.Element() & 3) }

// IsFloat reports whether t is HF, F or VF.
func (t Type) IsFloat() bool { return t&floatBit != 0 }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return t&signedBit != 0 }

// IsVector reports whether t is UV, V or VF.
func (t Type) IsVector() bool { return t&vectorBit != 0 }

// Element returns the type that one channel sees.
func (t Type) Element() Type {
	switch {
	case !t.IsVector():
		return t
	case t == VF:
		return F
	}
	return t&signedBit | UW
}

// An Operand is a destination or a source: a region of registers, or an immediate. The zero Operand
// is a scalar null:ub, which is what an unused source holds.
//
// Its low half is the immediate, or else the register and region as the instruction holds them.
type Operand uint64

// The parts of an Operand.
const (
	partHStride  field = 1 << 8
	partIsGRF    field = 2<<8 | 2
	partAddress  field = 15<<8 | 3 // register*32 + byte
	partRegister field = 15<<8 | 8
	partLocation field = 15 << 8 // all of the above

	partA0Offset field = 11<<8 | 2 // an indirect operand has these two in place of a file and an address
	partA0Word   field = 15<<8 | 12

	partIndirect field = 16<<8 | 16
	partWidth    field = 19<<8 | 17
	partVStride  field = 23<<8 | 20
	partRegion   field = 23 << 8 // all of the above

	partImmediate field = 31 << 8
	partType      field = 36<<8 | 32
	partAbs       field = 40<<8 | 40
	partNeg       field = 41<<8 | 41
	partModifiers field = 41<<8 | 40
	partIsImm     field = 42<<8 | 42
)

func (o Operand) get(f field) int { return int(uint64(o) >> f.low() & f.mask()) }

func (o Operand) with(f field, v int) Operand {
	return o&^Operand(f.mask()<<f.low()) | Operand(uint64(v)&f.mask()<<f.low())
}

// A File is where an operand lives.
type File uint8

// The files.
const (
	FileARF File = iota // architecture registers
	FileGRF
	FileIndirect // general registers, at addresses taken from a0
	FileImm
)

// The architecture registers, as Reg numbers them.
const (
	RegNull      = 0x00
	RegAddress   = 0x10 // a0: 16 words
	RegAcc       = 0x20 // acc0 and acc1
	RegFlag      = 0x30 // f0 and f1: 4 bytes each
	RegEnables   = 0x40 // ce0: the execution mask, before the dispatch mask is applied; read only
	RegState     = 0x70 // sr0: dword 2 is the dispatch mask and dword 3 the vector mask
	RegControl   = 0x80 // cr0: dword 0 holds the float modes
	RegTimestamp = 0xc0 // tm0
)

const (
	packedRegion Operand = 4<<20 | 3<<17 | 1 // <8;8,1>
	regionBits   Operand = 15<<20 | 7<<17 | 3
	grfBit       Operand = 1 << 2
	indirectBit  Operand = 1 << 16
	immBit       Operand = 1 << 42
	negBit       Operand = 1 << 41
	absBit       Operand = 1 << 40

	perRowCode = 15 // the vertical stride of an indirect region whose rows each have an address
)

// GRF returns consecutive elements that start at register reg.
func GRF(reg int, t Type) Operand { return GRFAt(reg*RegBytes, t) }

// GRFAt returns consecutive elements that start at a byte of the register file.
func GRFAt(address int, t Type) Operand {
	return Operand(address)<<3 | grfBit | packedRegion | Operand(t)<<32
}

// Scalar returns element i of register reg, the same for every channel.
func Scalar(reg, i int, t Type) Operand { return GRF(reg, t).Element(i) }

// ARF returns consecutive elements of an architecture register.
func ARF(reg int, t Type) Operand { return Operand(reg)<<8 | packedRegion | Operand(t)<<32 }

// Null returns the register that discards what is written to it.
func Null(t Type) Operand { return ARF(RegNull, t) }

// Acc returns the accumulator.
func Acc(t Type) Operand { return ARF(RegAcc, t) }

// A0 returns the address register.
func A0(t Type) Operand { return ARF(RegAddress, t) }

// Operand returns the flag as a scalar: :uw, or for 32 channels of F00 or F10, :ud.
func (f Flag) Operand(t Type) Operand { return ARF(RegFlag+int(f>>1), t).Element(0).Plus(2 * int(f&1)) }

// Indirect returns the scalar at byte a0.word + offset of the register file; WithRegion widens it.
// The offset lies in [-512, 511], and must not carry out of the low five bits of the address.
func Indirect(word, offset int, t Type) Operand {
	return Operand(0).Retype(t).with(partIndirect, 1).with(partA0Word, word).with(partA0Offset, offset)
}

// Gather returns a source whose channel c is at byte a0.c + offset of the register file.
func Gather(offset int, t Type) Operand { return Indirect(0, offset, t).with(partVStride, perRowCode) }

// Imm returns an immediate with the given bits. It may be the only source or the second of two;
// with three, either the first or the last, and only of a 16-bit type.
func Imm(t Type, value uint32) Operand {
	if t&(vectorBit|3) == 1 { // The hardware wants 16 bits twice over.
		value = value & 0xffff * 0x10001
	}
	return Operand(value) | Operand(t)<<32 | immBit
}

// ImmF returns a float immediate.
func ImmF(x float32) Operand { return Imm(F, math.Float32bits(x)) }

// ImmD returns a signed immediate.
func ImmD(x int32) Operand { return Imm(D, uint32(x)) }

// ImmUD returns an unsigned immediate.
func ImmUD(x uint32) Operand { return Imm(UD, x) }

// ImmW returns a signed 16-bit immediate.
func ImmW(x int16) Operand { return Imm(W, uint32(x)) }

// ImmUW returns an unsigned 16-bit immediate.
func ImmUW(x uint16) Operand { return Imm(UW, uint32(x)) }

// File returns where o lives.
func (o Operand) File() File {
	switch {
	case o.IsImm():
		return FileImm
	case o&indirectBit != 0:
		return FileIndirect
	}
	return File(o & grfBit / grfBit)
}

// IsImm reports whether o is an immediate.
func (o Operand) IsImm() bool { return o&immBit != 0 }

// IsARF reports whether o is an architecture register of the given kind, such as RegAcc.
func (o Operand) IsARF(kind int) bool { return o.File() == FileARF && o.Reg()&0xf0 == kind }

// IsNull reports whether o is the null register.
func (o Operand) IsNull() bool { return o.IsARF(RegNull) }

// Type returns the type of the elements.
func (o Operand) Type() Type { return Type(o.get(partType)) }

// Bits returns the bits of an immediate.
func (o Operand) Bits() uint32 { return uint32(o) }

// Reg returns the register of a direct operand.
func (o Operand) Reg() int { return o.get(partRegister) }

// Sub returns the byte of its register at which a direct operand starts.
func (o Operand) Sub() int { return o.Address() % RegBytes }

// Address returns the byte of its file at which a direct operand starts.
func (o Operand) Address() int { return o.get(partAddress) }

// Indirection returns the word of a0 and the offset that address an indirect operand.
func (o Operand) Indirection() (word, offset int) {
	return o.get(partA0Word), int(int16(o.get(partA0Offset)<<6) >> 6)
}

// HasNeg reports whether o is negated.
func (o Operand) HasNeg() bool { return o&negBit != 0 }

// HasAbs reports whether the absolute value is taken, before any negation.
func (o Operand) HasAbs() bool { return o&absBit != 0 }

// Neg returns -o, which must not be an immediate.
func (o Operand) Neg() Operand { return o ^ negBit }

// Abs returns |o|, which must not be an immediate.
func (o Operand) Abs() Operand { return o&^negBit | absBit }

// Retype returns o with the same start and strides, and elements of type t.
func (o Operand) Retype(t Type) Operand { return o.with(partType, int(t)) }

// Plus returns a direct operand moved by some bytes.
func (o Operand) Plus(bytes int) Operand { return o + Operand(bytes<<3) }

// Element returns the i-th consecutive element of a direct operand, as a scalar.
func (o Operand) Element(i int) Operand { return o.Plus(i*o.Type().Size()) &^ regionBits }

// Stride returns every n-th element, for n of 0, 1, 2 or 4, in rows that keep within a register.
func (o Operand) Stride(n int) Operand {
	if n == 0 {
		return o &^ regionBits
	}
	width := min(8, RegBytes/(n*o.Type().Size()))
	return o.WithRegion(Region{width * n, width, n})
}

// A Region lays channels out in rows of Width elements. Channel c reads element
// c/Width*VStride + c%Width*HStride. A destination uses only HStride, and takes 0 for 1.
type Region struct {
	VStride int // 0, 1, 2, 4, 8, 16, 32 or PerRow
	Width   int // 1, 2, 4, 8 or 16
	HStride int // 0, 1, 2 or 4
}

// PerRow is the VStride of an indirect source that takes each row's address from the next word of a0.
const PerRow = 1 << (perRowCode - 1)

// WithRegion returns o with region r.
func (o Operand) WithRegion(r Region) Operand {
	return o&^regionBits | Operand(bits.Len(uint(r.VStride))<<20|(bits.Len(uint(r.Width))-1)<<17|bits.Len(uint(r.HStride)))
}

// Region returns the region of a source.
func (o Operand) Region() Region {
	return Region{1 << o.get(partVStride) >> 1, 1 << o.get(partWidth), 1 << o.get(partHStride) >> 1}
}

// IsScalar reports whether every channel of a source reads the same element.
func (o Operand) IsScalar() bool {
	if o.IsImm() {
		return !o.Type().IsVector()
	}
	return o.get(partVStride)|o.get(partHStride) == 0
}

// DstStride returns the stride of a destination, in elements.
func (o Operand) DstStride() int { return max(1, 1<<o.get(partHStride)>>1) }

// Index returns the element that a channel reads.
func (r Region) Index(channel int) int {
	return channel>>bits.TrailingZeros(uint(r.Width))*r.VStride + channel&(r.Width-1)*r.HStride
}

// These two run for every operand, and spell the parts out so as to be inlined.

// SrcEnd returns the byte after the last that n channels read from a direct source.
func (o Operand) SrcEnd(n int) int {
	last, width := Operand(n-1), o>>17&7
	index := last>>width*(1<<(o>>20&15)>>1) + last&(1<<width-1)*(1<<(o&3)>>1)
	return int(o>>3&0x1fff + (index+1)<<(o>>32&3))
}

// DstEnd returns the byte after the last that n channels write to a direct destination.
func (o Operand) DstEnd(n int) int {
	return int(o>>3&0x1fff + (Operand(n-1)<<max(o&3, 1)>>1+1)<<(o>>32&3))
}
