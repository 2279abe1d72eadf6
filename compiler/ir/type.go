package ir

import (
	"fmt"
	"math/bits"
)

// A Class is a family of types. Integers have no sign: the ops do.
type Class uint8

// The classes.
const (
	ClassVoid Class = iota
	ClassBool
	ClassInt
	ClassFloat
	ClassPointer
)

// A Type is a class, a bit size and a lane count. Pointers hold their [Mode] in place of a size.
type Type uint16

const (
	laneMask   = 1<<sizeShift - 1
	sizeShift  = 5 // log2 of the bit size
	sizeMask   = 1<<(classShift-sizeShift) - 1
	classShift = 10

	// MaxLanes is the length of the longest vector.
	MaxLanes = 16
)

// The scalar types.
const (
	Void Type = 0
	Bool      = Type(ClassBool)<<classShift | 1
	I8        = Type(ClassInt)<<classShift | 3<<sizeShift | 1
	I16       = Type(ClassInt)<<classShift | 4<<sizeShift | 1
	I32       = Type(ClassInt)<<classShift | 5<<sizeShift | 1
	I64       = Type(ClassInt)<<classShift | 6<<sizeShift | 1
	F16       = Type(ClassFloat)<<classShift | 4<<sizeShift | 1
	F32       = Type(ClassFloat)<<classShift | 5<<sizeShift | 1
	F64       = Type(ClassFloat)<<classShift | 6<<sizeShift | 1
)

var scalarTypes = [...]Type{Bool, I8, I16, I32, I64, F16, F32, F64}

// ScalarType returns the scalar of a class and a bit size.
func ScalarType(c Class, size int) Type {
	return Type(c)<<classShift | Type(bits.TrailingZeros(uint(size)))<<sizeShift | 1
}

// PointerTo returns the type of pointers to memory of a mode.
func PointerTo(m Mode) Type { return Type(ClassPointer)<<classShift | Type(m)<<sizeShift | 1 }

// Class returns the type's class.
func (t Type) Class() Class { return Class(t >> classShift) }

// Bits returns the size of one lane.
func (t Type) Bits() int { return 1 << (t >> sizeShift & sizeMask) }

// Bytes returns the size of one lane in memory, where a bool takes four.
func (t Type) Bytes() int {
	if t.Class() == ClassBool {
		return 4
	}
	return t.Bits() / 8
}

// Mask returns a word with the bits of one lane set.
func (t Type) Mask() uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// Lanes returns the length of a vector, or 1 for a scalar.
func (t Type) Lanes() int { return int(t & laneMask) }

// Mode returns the kind of memory that a pointer type points to.
func (t Type) Mode() Mode { return Mode(t >> sizeShift & sizeMask) }

// Scalar returns the type of one lane.
func (t Type) Scalar() Type { return t.WithLanes(1) }

// WithLanes returns the vector of n lanes like t's.
func (t Type) WithLanes(n int) Type { return t&^laneMask | Type(n) }

// WithClass returns the type of t's size and length in another class.
func (t Type) WithClass(c Class) Type { return t&(1<<classShift-1) | Type(c)<<classShift }

// WithBits returns the type of t's class and length in another size.
func (t Type) WithBits(size int) Type { return ScalarType(t.Class(), size).WithLanes(t.Lanes()) }

// IsFloat reports whether the lanes are floats.
func (t Type) IsFloat() bool { return t.Class() == ClassFloat }

// IsInt reports whether the lanes are integers.
func (t Type) IsInt() bool { return t.Class() == ClassInt }

// IsBool reports whether the lanes are booleans.
func (t Type) IsBool() bool { return t.Class() == ClassBool }

// IsPointer reports whether t is a pointer.
func (t Type) IsPointer() bool { return t.Class() == ClassPointer }

func (t Type) String() string {
	var scalar string
	switch t.Class() {
	case ClassVoid:
		return "void"
	case ClassPointer:
		return "*" + t.Mode().String()
	case ClassBool:
		scalar = "bool"
	case ClassInt:
		scalar = fmt.Sprint("i", t.Bits())
	case ClassFloat:
		scalar = fmt.Sprint("f", t.Bits())
	}
	if t.Lanes() == 1 {
		return scalar
	}
	return fmt.Sprint(scalar, "x", t.Lanes())
}
