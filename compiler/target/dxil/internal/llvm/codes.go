package llvm

const magic = 0xdec04342

// The blocks.
const (
	blockModule          = 8
	blockAttributes      = 9
	blockAttributeGroups = 10
	blockConstants       = 11
	blockFunction        = 12
	blockSymbols         = 14
	blockMetadata        = 15
	blockAttachments     = 16
	blockTypes           = 17
)

// The records of each block.
const (
	moduleVersion  = 1
	moduleTriple   = 2
	moduleLayout   = 3
	moduleVariable = 7
	moduleFunction = 8

	attributeList  = 2
	attributeGroup = 3

	typeCount       = 1
	typeVoid        = 2
	typeFloat       = 3
	typeDouble      = 4
	typeInteger     = 7
	typePointer     = 8
	typeHalf        = 10
	typeArray       = 11
	typeVector      = 12
	typeMetadata    = 16
	typeStruct      = 18
	typeStructName  = 19
	typeNamedStruct = 20
	typeFunction    = 21

	constantType      = 1
	constantNull      = 2
	constantUndef     = 3
	constantInteger   = 4
	constantFloat     = 6
	constantAggregate = 7
	constantData      = 22

	metadataString     = 1
	metadataValue      = 2
	metadataNode       = 3
	metadataName       = 4
	metadataKind       = 6
	metadataNamedNode  = 10
	metadataAttachment = 11

	symbolEntry = 1

	functionBlocks  = 1
	instBinary      = 2
	instCast        = 3
	instReturn      = 10
	instBranch      = 11
	instPhi         = 16
	instAlloca      = 19
	instLoad        = 20
	instExtract     = 26
	instCompare     = 28
	instSelect      = 29
	instCall        = 34
	instAtomic      = 38
	instElement     = 43
	instStore       = 44
	instCompareSwap = 46
)

// A BinaryOp is arithmetic. Floats use Add, Sub, Mul and SDiv.
type BinaryOp uint8

// The binary ops.
const (
	Add BinaryOp = iota
	Sub
	Mul
	UDiv
	SDiv
	URem
	SRem
	Shl
	LShr
	AShr
	And
	Or
	Xor
)

// A CastOp is a conversion.
type CastOp uint8

// The casts.
const (
	Trunc CastOp = iota
	ZExt
	SExt
	FPToUI
	FPToSI
	UIToFP
	SIToFP
	FPTrunc
	FPExt
	Bitcast CastOp = 11
)

// A Predicate is a comparison.
type Predicate uint8

// The predicates that have no inverse among those before them.
const (
	OrderedEq   Predicate = 1
	OrderedGe   Predicate = 3
	OrderedLt   Predicate = 4
	UnorderedNe Predicate = 14
	Eq          Predicate = 32
	Ne          Predicate = 33
	UGe         Predicate = 35
	ULt         Predicate = 36
	SGe         Predicate = 39
	SLt         Predicate = 40
)

// Inverse returns the predicate that holds wherever p does not.
func (p Predicate) Inverse() Predicate {
	switch {
	case p < Eq:
		return p ^ 15
	case p <= Ne:
		return p ^ 1
	case p <= ULt:
		return UGe + ULt - p
	}
	return SGe + SLt - p
}

// An AtomicOp is the way an atomicrmw combines memory with its data.
type AtomicOp uint8

// The atomic ops.
const (
	AtomicSwap AtomicOp = iota
	AtomicAdd
	_
	AtomicAnd
	_
	AtomicOr
	AtomicXor
	AtomicMax
	AtomicMin
	AtomicUMax
	AtomicUMin
)
