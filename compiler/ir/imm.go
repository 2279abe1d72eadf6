package ir

import (
	"math/bits"
	"reflect"
	"unsafe"
)

// An Imm is the part of an instruction that is known at compile time. The op's [ImmKind]
// says which of the methods reads it.
type Imm uint64

// An ImmKind is a meaning of an immediate.
type ImmKind uint8

// The kinds of immediate.
const (
	ImmNone        ImmKind = iota
	ImmLane                // the bits of a constant
	ImmNumber              // a field, a parameter, a stream
	ImmLaneMask            // a bit for each lane
	ImmSwizzle             // a [Swizzle]
	ImmVar                 // a [VarID]
	ImmFunc                // a [FuncID]
	ImmSystemValue         // a [SystemValue]
	ImmAccess              // an [Access]
	ImmIO                  // an [IO]
	ImmImage               // an [ImageAccess]
	ImmBarrier             // a [Barrier]
	ImmReduction           // a [Reduction]
	ImmLinks               // the places of related markers, which [If] and [Loop] follow
)

// A Swizzle holds the source of each lane, four bits a lane, the first lane lowest.
type Swizzle uint64

// SwizzleOf returns the swizzle that picks the given lanes.
func SwizzleOf(lanes ...int) (s Swizzle) {
	for i, lane := range lanes {
		s |= Swizzle(lane) << (4 * i)
	}
	return s
}

// Lane returns the lane that ends up at position i.
func (s Swizzle) Lane(i int) int { return int(s >> (4 * i) & 15) }

// An Access describes a read or a write of memory. The atomic op uses only its Atomic.
type Access struct {
	Mode      Mode
	Atomic    AtomicOp
	AlignLog2 uint8 // the offset is a multiple of 1<<AlignLog2
	// Bytes, if it is not 0, is how many of the low bytes of an i32 are moved. A load clears the others.
	Bytes uint8
	From  Mode // the memory that a copy reads
}

// AlignedAccess returns the access to an offset that is a multiple of align.
func AlignedAccess(m Mode, align uint32) Access {
	return Access{Mode: m, AlignLog2: uint8(bits.TrailingZeros32(align | 1<<8))}
}

// An AtomicOp is the way an atomic combines memory with its data.
type AtomicOp uint8

// The atomic operations.
const (
	AtomicNone AtomicOp = iota
	AtomicAdd
	AtomicIMin
	AtomicIMax
	AtomicUMin
	AtomicUMax
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicSwap
	AtomicCompareSwap
	AtomicFAdd
	AtomicFMin
	AtomicFMax
	AtomicFCompareSwap // compares as floats: the zeros are equal, and NaN equals nothing
)

// An IO names a place in the interface between stages. The interpolate op uses only its Sampling.
type IO struct {
	Slot      Slot
	Component uint8
	Slots     uint8 // how many slots from Slot on a dynamic offset may reach
	Interp    Interpolation
	Sampling  Sampling
}

// An ImageAccess describes an operation on a texture or an image.
type ImageAccess struct {
	Image     ImageType
	Component uint8 // the one that a gather reads
	Atomic    AtomicOp
}

// A Barrier orders memory accesses, and may make invocations wait for one another.
type Barrier struct {
	Wait   bool    // every invocation of the workgroup or patch must arrive before any goes on
	Images bool    // accesses to images are ordered
	Modes  ModeSet // accesses to these kinds of memory are ordered

	Enters, Leaves bool // the critical section of the shader's [Interlock]
}

// A Reduction describes how a reduce combines values across a subgroup.
type Reduction struct {
	Op      Op // a commutative op with two arguments
	Scan    Scan
	Cluster uint8 // invocations that are combined together; 0 for the whole subgroup
}

// A Scan says which invocations contribute to the result of each.
type Scan uint8

// The scans.
const (
	ScanAll       Scan = iota
	ScanInclusive      // those up to and including it
	ScanExclusive      // those before it
)

// A record is a small struct without padding, whose bytes are its immediate.
type record interface {
	Access | IO | ImageAccess | Barrier | Reduction
}

// ImmOf packs a record into an immediate.
func ImmOf[R record](r R) (imm Imm) {
	*(*R)(unsafe.Pointer(&imm)) = r
	return imm
}

func unpack[R record](imm Imm) R { return *(*R)(unsafe.Pointer(&imm)) }

func viewAs[R record](imm *Imm) reflect.Value {
	return reflect.ValueOf((*R)(unsafe.Pointer(imm))).Elem()
}

// Every record must fit.
const _ = unsafe.Sizeof(Imm(0)) - max(unsafe.Sizeof(Access{}), unsafe.Sizeof(IO{}),
	unsafe.Sizeof(ImageAccess{}), unsafe.Sizeof(Barrier{}), unsafe.Sizeof(Reduction{}))

// Access reads an immediate of kind [ImmAccess].
func (imm Imm) Access() Access { return unpack[Access](imm) }

// IO reads an immediate of kind [ImmIO].
func (imm Imm) IO() IO { return unpack[IO](imm) }

// Image reads an immediate of kind [ImmImage].
func (imm Imm) Image() ImageAccess { return unpack[ImageAccess](imm) }

// Barrier reads an immediate of kind [ImmBarrier].
func (imm Imm) Barrier() Barrier { return unpack[Barrier](imm) }

// Reduction reads an immediate of kind [ImmReduction].
func (imm Imm) Reduction() Reduction { return unpack[Reduction](imm) }
