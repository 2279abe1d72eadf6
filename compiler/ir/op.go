package ir

import "cmp"

// An Op is an operation. The op table says what each one means.
type Op uint16

// The ops.
const (
	OpNop Op = iota
	OpConst
	OpUndef
	OpVec
	OpSwizzle
	OpSelect

	OpFNeg
	OpFAbs
	OpFSat
	OpFSign
	OpFFloor
	OpFCeil
	OpFTrunc
	OpFRoundEven
	OpFFract
	OpFRcp
	OpFRsq
	OpFSqrt
	OpFExp2
	OpFLog2
	OpFSin
	OpFCos
	OpFAdd
	OpFMul
	OpFDiv
	OpFPow
	OpFMin
	OpFMax
	OpFFma
	OpFFused
	OpFLerp
	OpFDot
	OpFLdexp
	OpFrexpFraction
	OpFrexpExponent

	OpFEq
	OpFNe
	OpFLt
	OpFGe
	OpIEq
	OpINe
	OpILt
	OpIGe
	OpULt
	OpUGe

	OpINeg
	OpIAbs
	OpIAdd
	OpIMul
	OpIMulHigh
	OpUMulHigh
	OpIDiv
	OpUDiv
	OpIRem
	OpURem
	OpIMin
	OpIMax
	OpUMin
	OpUMax
	OpNot
	OpAnd
	OpOr
	OpXor
	OpShl
	OpIShr
	OpUShr
	OpBitCount
	OpBitReverse
	OpFindLSB
	OpIFindMSB
	OpUFindMSB
	OpIBitExtract
	OpUBitExtract
	OpBitInsert
	OpIDot4
	OpUDot4
	OpIUDot4
	OpResourceAt

	OpF2F
	OpF2I
	OpF2U
	OpI2F
	OpU2F
	OpI2I
	OpU2U
	OpB2F
	OpB2I
	OpBitcast
	OpPack
	OpHighHalf

	OpVar
	OpMember
	OpIndex
	OpLoad
	OpStore
	OpCopy
	OpAtomic
	OpArrayLength
	OpInterpolate

	OpLoadMem
	OpStoreMem
	OpAtomicMem
	OpBufferSize
	OpAddress
	OpCopyMem
	OpLoadInput
	OpLoadOutput
	OpStoreOutput

	OpTex
	OpTexLod
	OpTexGrad
	OpTexFetch
	OpTexGather
	OpTexQueryLod
	OpTexSize
	OpTexLevels
	OpTexSamples
	OpImageLoad
	OpImageStore
	OpImageAtomic

	OpSystemValue
	OpBufferAddress
	OpIsResident
	OpSpecConstant
	OpForeign
	OpForeignEffect
	OpForeignPart
	OpIsHelper
	OpLoadTarget
	OpDdx
	OpDdy
	OpDiscard
	OpDemote
	OpEmitVertex
	OpEndPrimitive
	OpBarrier

	OpBallot
	OpVoteAny
	OpVoteAll
	OpReadFirst
	OpShuffle
	OpReduce

	OpIf
	OpElse
	OpEndIf
	OpLoop
	OpEndLoop
	OpParam
	OpResult
	OpYield
	OpBreak
	OpContinue
	OpReturn
	OpCall

	NumOps
)

// OpInfo is all that is known of an op. The printer, parser, validator, constant
// folder and interpreter read it.
type OpInfo struct {
	Name   string
	Doc    string
	Args   []Operand
	Result Operand
	Imm    ImmKind
	Traits Traits
	Only   StageSet  // the stages that have the op, if not all do
	Eval   Evaluator // for PerLane ops
}

// An Operand constrains the type of an argument or a result.
type Operand uint8

// All the operands of one op that are marked Float, Int, Logic or Any have the same type:
// the instruction's operand type.
const (
	Nothing Operand = iota // no result
	Float
	Int
	Logic // integer or boolean
	Any

	Bools  // as many booleans as the operand type has lanes
	Ints   // as many i32s
	Lane   // one lane of the operand type
	Index  // one i32
	Cond   // one boolean
	Ptr    // a pointer
	Chosen // any type that the instruction's maker chooses

	// Optional marks an argument that may be [None].
	Optional Operand = 0x80
)

// Traits say what may be done with an op.
type Traits uint16

// The traits. An op with neither Pure nor Effect reads something that changes: it may be
// dropped when unused, but not merged or moved.
const (
	// Pure ops depend on their operands alone.
	Pure Traits = 1 << iota
	// Effect ops change something, and stay even when their result is unused.
	Effect
	// PerLane ops work on each lane of a vector independently, and have an Eval.
	PerLane
	// Commutative ops allow their first two arguments to be swapped.
	Commutative
	// Convergent ops look at other invocations, so it matters which of those are active.
	Convergent
	// Floating values are visible everywhere in their function.
	Floating
	// Variadic ops take any number of arguments.
	Variadic
	// Structural ops delimit regions and carry values in and out of them.
	Structural
	// Exit ops end an arm or a body.
	Exit
)

// Info returns the op's entry in the table.
func (op Op) Info() *OpInfo { return &ops[op] }

// Stages returns those in which the op means something.
func (op Op) Stages() StageSet { return cmp.Or(ops[op].Only, AllStages) }

// Is reports whether the op has any of the traits.
func (op Op) Is(t Traits) bool { return traitsOf[uint8(op)]&t != 0 }

// traitsOf is the most used column of the op table, in a few cache lines and with no bounds to check.
var traitsOf = func() (traits [256]Traits) {
	for op := range NumOps {
		traits[op] = ops[op].Traits
	}
	return traits
}()

func (op Op) String() string { return ops[op].Name }

// An OpSet is a set of ops.
type OpSet [4]uint64

// Ops returns the set of the given ops.
func Ops(list ...Op) (s OpSet) {
	for _, op := range list {
		s.Add(op)
	}
	return s
}

// OpRange returns the set of the ops from first to last, both included.
func OpRange(first, last Op) (s OpSet) {
	for op := first; op <= last; op++ {
		s.Add(op)
	}
	return s
}

// Add puts an op in the set.
func (s *OpSet) Add(op Op) { s[op>>6&3] |= 1 << (op & 63) }

// Has reports whether an op is in the set.
func (s *OpSet) Has(op Op) bool { return s[op>>6&3]>>(op&63)&1 != 0 }

// Union returns the ops that are in either set.
func (s OpSet) Union(t OpSet) OpSet { return OpSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]} }

// Intersects reports whether the sets have an op in common.
func (s OpSet) Intersects(t OpSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3] != 0 }

// An OpSet must have room for every op.
const _ = uint(len(OpSet{})*64) - uint(NumOps)
