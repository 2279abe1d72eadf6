package ir

import (
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

const (
	alu      = Pure | PerLane
	commutes = alu | Commutative
)

var (
	oneFloat    = []Operand{Float}
	twoFloats   = []Operand{Float, Float}
	threeFloats = []Operand{Float, Float, Float}
	oneInt      = []Operand{Int}
	twoInts     = []Operand{Int, Int}
	threeWords  = []Operand{Int, Int, Int}
	twoLogic    = []Operand{Logic, Logic}
	shiftArgs   = []Operand{Int, Ints}
	texArgs     = []Operand{
		TexTexture: Index, TexSampler: Index | Optional, TexCoord: Chosen | Optional, TexLod: Chosen | Optional,
		TexCompare: Chosen | Optional, TexOffset: Chosen | Optional, TexDdx: Chosen | Optional, TexDdy: Chosen | Optional,
		TexMinLod: Chosen | Optional,
	}
)

// The positions of the arguments of every texture op. Those that it lacks are [None].
const (
	TexTexture = iota
	TexSampler // the same as the texture, where the two are combined
	TexCoord   // the array layer comes last
	TexLod     // a bias for tex; the sample's index for a fetch from a multisampled texture
	TexCompare
	TexOffset
	TexDdx
	TexDdy
	TexMinLod // the least level of detail that a tex or a tex_grad may use

	NumTexArgs
)

var ops = [NumOps]OpInfo{
	OpNop:     {Name: "nop", Doc: "The place of an instruction that the builder took back."},
	OpConst:   {Name: "const", Result: Chosen, Imm: ImmLane, Traits: Pure | Floating, Doc: "A scalar constant."},
	OpUndef:   {Name: "undef", Result: Chosen, Traits: Pure | Floating, Doc: "A value that may be anything, and differ at each use."},
	OpVec:     {Name: "vec", Result: Chosen, Traits: Pure | Variadic, Doc: "A vector of the scalar arguments."},
	OpSwizzle: {Name: "swizzle", Args: []Operand{Any}, Result: Chosen, Imm: ImmSwizzle, Traits: Pure, Doc: "Picks lanes of a vector."},
	OpSelect: {
		Name: "select", Args: []Operand{Bools, Any, Any}, Result: Any, Traits: alu,
		Doc: "The second argument where the first is true, else the third.", Eval: evalSelect,
	},

	OpFNeg: {Name: "fneg", Args: oneFloat, Result: Float, Traits: alu, Eval: evalFNeg},
	OpFAbs: {Name: "fabs", Args: oneFloat, Result: Float, Traits: alu, Eval: evalFAbs},
	OpFSat: {
		Name: "fsat", Args: oneFloat, Result: Float, Traits: alu,
		Doc: "Clamps to [0, 1]. NaN and -0 give +0.", Eval: float1(saturate),
	},
	OpFSign:      {Name: "fsign", Args: oneFloat, Result: Float, Traits: alu, Doc: "-1, 0 or 1. NaN gives 0.", Eval: float1(sign)},
	OpFFloor:     {Name: "ffloor", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Floor)},
	OpFCeil:      {Name: "fceil", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Ceil)},
	OpFTrunc:     {Name: "ftrunc", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Trunc)},
	OpFRoundEven: {Name: "fround_even", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.RoundToEven)},
	OpFFract:     {Name: "ffract", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(func(x float64) float64 { return x - math.Floor(x) })},
	OpFRcp:       {Name: "frcp", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(func(x float64) float64 { return 1 / x })},
	OpFRsq:       {Name: "frsq", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(func(x float64) float64 { return 1 / math.Sqrt(x) })},
	OpFSqrt:      {Name: "fsqrt", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Sqrt)},
	OpFExp2:      {Name: "fexp2", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Exp2)},
	OpFLog2:      {Name: "flog2", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Log2)},
	OpFSin:       {Name: "fsin", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Sin)},
	OpFCos:       {Name: "fcos", Args: oneFloat, Result: Float, Traits: alu, Eval: float1(math.Cos)},
	OpFAdd:       {Name: "fadd", Args: twoFloats, Result: Float, Traits: commutes, Eval: float2(func(x, y float64) float64 { return x + y })},
	OpFMul:       {Name: "fmul", Args: twoFloats, Result: Float, Traits: commutes, Eval: float2(func(x, y float64) float64 { return x * y })},
	OpFDiv:       {Name: "fdiv", Args: twoFloats, Result: Float, Traits: alu, Eval: float2(func(x, y float64) float64 { return x / y })},
	OpFPow: {
		Name: "fpow", Args: twoFloats, Result: Float, Traits: alu,
		Doc: "Undefined for a negative base, and for zero to a power that is not positive.", Eval: float2(math.Pow),
	},
	OpFMin: {Name: "fmin", Args: twoFloats, Result: Float, Traits: commutes, Doc: "Drops a NaN operand. -0 is below +0.", Eval: float2(minNumber)},
	OpFMax: {Name: "fmax", Args: twoFloats, Result: Float, Traits: commutes, Doc: "Drops a NaN operand. -0 is below +0.", Eval: float2(maxNumber)},
	OpFFma: {Name: "ffma", Args: threeFloats, Result: Float, Traits: commutes, Doc: "x*y + z, rounded once, or twice where the hardware does.", Eval: evalFFma},
	OpFFused: {
		Name: "ffused", Args: threeFloats, Result: Float, Traits: commutes,
		Doc: "x*y + z, rounded once on every target. Lowering makes it an ffma, or computes it in integers.", Eval: evalFFma,
	},
	OpFLerp: {
		Name: "flerp", Args: threeFloats, Result: Float, Traits: alu,
		Doc: "x*(1-t) + y*t, for the arguments x, y and t.", Eval: evalFLerp,
	},
	OpFDot:   {Name: "fdot", Args: twoFloats, Result: Lane, Traits: Pure | Commutative, Doc: "The products of the lanes, summed from the first."},
	OpFLdexp: {Name: "fldexp", Args: []Operand{Float, Ints}, Result: Float, Traits: alu, Eval: evalFLdexp},
	OpFrexpFraction: {
		Name: "frexp_fraction", Args: oneFloat, Result: Float, Traits: alu, Doc: "The significand, of magnitude in [0.5, 1), or zero.",
		Eval: float1(func(x float64) float64 { fraction, _ := math.Frexp(x); return fraction }),
	},
	OpFrexpExponent: {Name: "frexp_exponent", Args: oneFloat, Result: Ints, Traits: alu, Eval: evalFrexpExponent},

	OpFEq: {Name: "feq", Args: twoFloats, Result: Bools, Traits: commutes, Eval: compareFloats(func(x, y float64) bool { return x == y })},
	OpFNe: {
		Name: "fne", Args: twoFloats, Result: Bools, Traits: commutes,
		Doc: "The one comparison that is true of NaN.", Eval: compareFloats(func(x, y float64) bool { return x != y }),
	},
	OpFLt: {Name: "flt", Args: twoFloats, Result: Bools, Traits: alu, Eval: compareFloats(func(x, y float64) bool { return x < y })},
	OpFGe: {Name: "fge", Args: twoFloats, Result: Bools, Traits: alu, Eval: compareFloats(func(x, y float64) bool { return x >= y })},
	OpIEq: {Name: "ieq", Args: twoLogic, Result: Bools, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return pick.Bit[uint64](x == y) })},
	OpINe: {Name: "ine", Args: twoLogic, Result: Bools, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return pick.Bit[uint64](x != y) })},
	OpILt: {Name: "ilt", Args: twoInts, Result: Bools, Traits: alu, Eval: signed2(func(x, y int64) int64 { return pick.Bit[int64](x < y) })},
	OpIGe: {Name: "ige", Args: twoInts, Result: Bools, Traits: alu, Eval: signed2(func(x, y int64) int64 { return pick.Bit[int64](x >= y) })},
	OpULt: {Name: "ult", Args: twoInts, Result: Bools, Traits: alu, Eval: unsigned2(func(x, y uint64) uint64 { return pick.Bit[uint64](x < y) })},
	OpUGe: {Name: "uge", Args: twoInts, Result: Bools, Traits: alu, Eval: unsigned2(func(x, y uint64) uint64 { return pick.Bit[uint64](x >= y) })},

	OpINeg:     {Name: "ineg", Args: oneInt, Result: Int, Traits: alu, Eval: signed1(func(x int64) int64 { return -x })},
	OpIAbs:     {Name: "iabs", Args: oneInt, Result: Int, Traits: alu, Eval: signed1(func(x int64) int64 { return max(x, -x) })},
	OpIAdd:     {Name: "iadd", Args: twoInts, Result: Int, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return x + y })},
	OpIMul:     {Name: "imul", Args: twoInts, Result: Int, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return x * y })},
	OpIMulHigh: {Name: "imul_high", Args: twoInts, Result: Int, Traits: commutes, Eval: evalIMulHigh},
	OpUMulHigh: {Name: "umul_high", Args: twoInts, Result: Int, Traits: commutes, Eval: evalUMulHigh},
	OpIDiv: {
		Name: "idiv", Args: twoInts, Result: Int, Traits: alu,
		Doc: "Rounds towards zero. Division by zero is undefined, here and below.", Eval: nonZeroDivisor(signed2(func(x, y int64) int64 { return x / y })),
	},
	OpUDiv: {Name: "udiv", Args: twoInts, Result: Int, Traits: alu, Eval: nonZeroDivisor(unsigned2(func(x, y uint64) uint64 { return x / y }))},
	OpIRem: {
		Name: "irem", Args: twoInts, Result: Int, Traits: alu,
		Doc: "Has the sign of the dividend.", Eval: nonZeroDivisor(signed2(func(x, y int64) int64 { return x % y })),
	},
	OpURem: {Name: "urem", Args: twoInts, Result: Int, Traits: alu, Eval: nonZeroDivisor(unsigned2(func(x, y uint64) uint64 { return x % y }))},
	OpIMin: {Name: "imin", Args: twoInts, Result: Int, Traits: commutes, Eval: signed2(func(x, y int64) int64 { return min(x, y) })},
	OpIMax: {Name: "imax", Args: twoInts, Result: Int, Traits: commutes, Eval: signed2(func(x, y int64) int64 { return max(x, y) })},
	OpUMin: {Name: "umin", Args: twoInts, Result: Int, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return min(x, y) })},
	OpUMax: {Name: "umax", Args: twoInts, Result: Int, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return max(x, y) })},
	OpNot:  {Name: "not", Args: []Operand{Logic}, Result: Logic, Traits: alu, Eval: unsigned1(func(x uint64) uint64 { return ^x })},
	OpAnd:  {Name: "and", Args: twoLogic, Result: Logic, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return x & y })},
	OpOr:   {Name: "or", Args: twoLogic, Result: Logic, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return x | y })},
	OpXor:  {Name: "xor", Args: twoLogic, Result: Logic, Traits: commutes, Eval: unsigned2(func(x, y uint64) uint64 { return x ^ y })},
	OpShl: {
		Name: "shl", Args: shiftArgs, Result: Int, Traits: alu,
		Doc: "Shift counts are taken modulo the bit size.", Eval: shift(unsigned2(func(x, n uint64) uint64 { return x << n })),
	},
	OpIShr:       {Name: "ishr", Args: shiftArgs, Result: Int, Traits: alu, Eval: shift(signed2(func(x, n int64) int64 { return x >> n }))},
	OpUShr:       {Name: "ushr", Args: shiftArgs, Result: Int, Traits: alu, Eval: shift(unsigned2(func(x, n uint64) uint64 { return x >> n }))},
	OpBitCount:   {Name: "bit_count", Args: oneInt, Result: Ints, Traits: alu, Eval: unsigned1(func(x uint64) uint64 { return uint64(bits.OnesCount64(x)) })},
	OpBitReverse: {Name: "bit_reverse", Args: oneInt, Result: Int, Traits: alu, Eval: evalBitReverse},
	OpFindLSB:    {Name: "find_lsb", Args: oneInt, Result: Ints, Traits: alu, Doc: "-1 for zero.", Eval: unsigned1(func(x uint64) uint64 { return highestBit(x & -x) })},
	OpIFindMSB: {
		Name: "ifind_msb", Args: oneInt, Result: Ints, Traits: alu,
		Doc: "The highest bit that differs from the sign, or -1.", Eval: signed1(func(x int64) int64 { return int64(highestBit(uint64(x ^ x>>63))) }),
	},
	OpUFindMSB: {Name: "ufind_msb", Args: oneInt, Result: Ints, Traits: alu, Doc: "-1 for zero.", Eval: unsigned1(highestBit)},
	OpIBitExtract: {
		Name: "ibit_extract", Args: []Operand{Int, Ints, Ints}, Result: Int, Traits: alu,
		Doc: "The field at an offset and of a width, sign-extended. Undefined if it does not fit, here and below.", Eval: evalIBitExtract,
	},
	OpUBitExtract: {Name: "ubit_extract", Args: []Operand{Int, Ints, Ints}, Result: Int, Traits: alu, Eval: evalUBitExtract},
	OpBitInsert: {
		Name: "bit_insert", Args: []Operand{Int, Int, Ints, Ints}, Result: Int, Traits: alu,
		Doc: "The first argument, with the field at an offset and of a width replaced by the second.", Eval: evalBitInsert,
	},
	OpIDot4: {
		Name: "idot4", Args: threeWords, Result: Int, Traits: commutes,
		Doc: "The dot product of the signed bytes of two i32s, plus a third.", Eval: dotOfBytes(true, true),
	},
	OpUDot4:  {Name: "udot4", Args: threeWords, Result: Int, Traits: commutes, Eval: dotOfBytes(false, false)},
	OpIUDot4: {Name: "iudot4", Args: threeWords, Result: Int, Traits: alu, Doc: "Only the first argument's bytes are signed.", Eval: dotOfBytes(true, false)},
	OpResourceAt: {
		Name: "resource_at", Args: twoInts, Result: Int, Traits: alu,
		Doc:  "The first resource of a variable, which is a constant, plus an index. No rule takes it apart, so a target can tell which array is meant.",
		Eval: unsigned2(func(first, index uint64) uint64 { return first + index }),
	},

	OpF2F:      {Name: "f2f", Args: oneFloat, Result: Chosen, Traits: alu, Eval: float1(func(x float64) float64 { return x })},
	OpF2I:      {Name: "f2i", Args: oneFloat, Result: Chosen, Traits: alu, Doc: "Truncates. Undefined out of range, where folding saturates.", Eval: evalF2I},
	OpF2U:      {Name: "f2u", Args: oneFloat, Result: Chosen, Traits: alu, Doc: "Truncates. Undefined out of range, where folding saturates.", Eval: evalF2U},
	OpI2F:      {Name: "i2f", Args: oneInt, Result: Chosen, Traits: alu, Eval: evalI2F},
	OpU2F:      {Name: "u2f", Args: oneInt, Result: Chosen, Traits: alu, Eval: evalU2F},
	OpI2I:      {Name: "i2i", Args: oneInt, Result: Chosen, Traits: alu, Doc: "Sign-extends or truncates.", Eval: signed1(func(x int64) int64 { return x })},
	OpU2U:      {Name: "u2u", Args: oneInt, Result: Chosen, Traits: alu, Doc: "Zero-extends or truncates.", Eval: sameBits},
	OpB2F:      {Name: "b2f", Args: []Operand{Logic}, Result: Chosen, Traits: alu, Doc: "1.0 for true, 0.0 for false.", Eval: evalU2F},
	OpB2I:      {Name: "b2i", Args: []Operand{Logic}, Result: Chosen, Traits: alu, Doc: "1 for true, 0 for false.", Eval: sameBits},
	OpBitcast:  {Name: "bitcast", Args: []Operand{Any}, Result: Chosen, Traits: alu, Doc: "The same bits in another class.", Eval: sameBits},
	OpPack:     {Name: "pack", Args: twoInts, Result: Chosen, Traits: alu, Doc: "Joins a low and a high half.", Eval: evalPack},
	OpHighHalf: {Name: "high_half", Args: oneInt, Result: Chosen, Traits: alu, Doc: "The high half; u2u gives the low one.", Eval: evalHighHalf},

	OpVar:    {Name: "var", Result: Chosen, Imm: ImmVar, Traits: Pure | Floating, Doc: "A pointer to a variable."},
	OpMember: {Name: "member", Args: []Operand{Ptr}, Result: Chosen, Imm: ImmNumber, Traits: Pure, Doc: "A pointer to a field of a struct."},
	OpIndex: {
		Name: "index", Args: []Operand{Ptr, Index}, Result: Chosen, Traits: Pure,
		Doc: "A pointer to an element of an array, a column of a matrix or a lane of a vector.",
	},
	OpLoad:  {Name: "load", Args: []Operand{Ptr}, Result: Chosen, Doc: "Reads a scalar, a vector, or the resource index of an opaque object."},
	OpStore: {Name: "store", Args: []Operand{Ptr, Any}, Imm: ImmLaneMask, Traits: Effect, Doc: "Writes the lanes in the mask."},
	OpCopy: {
		Name: "copy", Args: []Operand{Ptr, Ptr}, Traits: Effect,
		Doc: "Copies an aggregate to the first pointer from the second. The two have one shape, but maybe not one layout.",
	},
	OpAtomic: {
		Name: "atomic", Args: []Operand{Ptr, Any, Any | Optional}, Result: Any, Imm: ImmAccess, Traits: Effect,
		Doc: "Combines memory with data and returns what was there. The last argument is the comparand of a compare-and-swap.",
	},
	OpArrayLength: {Name: "array_length", Args: []Operand{Ptr}, Result: Index, Traits: Pure, Doc: "The length of the unsized array that ends a buffer."},
	OpInterpolate: {
		Name: "interpolate", Only: InFragment, Args: []Operand{Ptr, Chosen | Optional}, Result: Chosen, Imm: ImmIO, Traits: Pure | Convergent,
		Doc: "Evaluates a fragment input at the immediate's Sampling, which may take a sample index or an offset.",
	},

	OpLoadMem: {
		Name: "load_mem", Args: []Operand{Index | Optional, Chosen}, Result: Chosen, Imm: ImmAccess,
		Doc: "Reads from a resource at a byte offset. Memory that is not a buffer has no resource. " +
			"The offset into Global memory is an i64 address, or the low half of one whose high half stands in for the resource.",
	},
	OpStoreMem: {Name: "store_mem", Args: []Operand{Index | Optional, Chosen, Any}, Imm: ImmAccess, Traits: Effect},
	OpAtomicMem: {
		Name: "atomic_mem", Args: []Operand{Index | Optional, Chosen, Any, Any | Optional}, Result: Any, Imm: ImmAccess, Traits: Effect,
		Doc: "Once 64-bit integers are pairs, it works on a pair as one number.",
	},
	OpBufferSize: {Name: "buffer_size", Args: []Operand{Index}, Result: Index, Traits: Pure, Doc: "The bytes bound to a resource."},
	OpAddress: {
		Name: "address", Only: InCompute, Args: []Operand{Ptr}, Result: Chosen, Traits: Pure,
		Doc: "The i64 at which a kernel's variable starts. Accesses to any memory may take such an address in place of an offset.",
	},
	OpCopyMem: {
		Name: "copy_mem", Only: InCompute, Args: []Operand{Chosen, Chosen, Index}, Imm: ImmAccess, Traits: Effect,
		Doc: "Copies bytes to the first address from the second. The two runs are the same, or do not overlap.",
	},
	OpLoadInput: {
		Name: "load_input", Only: Drawing, Args: []Operand{Index | Optional, Index | Optional, Chosen | Optional}, Result: Chosen, Imm: ImmIO, Traits: Pure,
		Doc: "Reads consecutive 32-bit components of a slot. Takes an offset in slots, a vertex, and the argument of the Sampling.",
	},
	OpLoadOutput:  {Name: "load_output", Only: InTessControl, Args: []Operand{Index | Optional, Index | Optional}, Result: Chosen, Imm: ImmIO},
	OpStoreOutput: {Name: "store_output", Only: Drawing, Args: []Operand{Index | Optional, Index | Optional, Any}, Imm: ImmIO, Traits: Effect},

	OpTex: {
		Name: "tex", Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure | Convergent,
		Doc: "Samples at the level that the derivatives give. The result has four lanes. A comparison may ask for the first alone; the texture's swizzle spreads its outcome.",
	},
	OpTexLod:      {Name: "tex_lod", Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure},
	OpTexGrad:     {Name: "tex_grad", Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure},
	OpTexFetch:    {Name: "tex_fetch", Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure, Doc: "Reads one texel at integer coordinates."},
	OpTexGather:   {Name: "tex_gather", Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure, Doc: "One component of the four texels of a bilinear footprint."},
	OpTexQueryLod: {Name: "tex_query_lod", Only: InFragment, Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure | Convergent, Doc: "The level that would be read, and the unclamped one."},
	OpTexSize:     {Name: "tex_size", Args: texArgs, Result: Chosen, Imm: ImmImage, Traits: Pure, Doc: "The size of a level of a texture or an image, then its layers (whole cubes, for cube arrays)."},
	OpTexLevels:   {Name: "tex_levels", Args: texArgs, Result: Index, Imm: ImmImage, Traits: Pure},
	OpTexSamples:  {Name: "tex_samples", Args: texArgs, Result: Index, Imm: ImmImage, Traits: Pure},
	OpImageLoad: {
		Name: "image_load", Args: []Operand{Index, Chosen, Index | Optional}, Result: Chosen, Imm: ImmImage,
		Doc: "Reads four lanes from an image, at a coordinate and a sample.",
	},
	OpImageStore:  {Name: "image_store", Args: []Operand{Index, Chosen, Index | Optional, Any}, Imm: ImmImage, Traits: Effect},
	OpImageAtomic: {Name: "image_atomic", Args: []Operand{Index, Chosen, Index | Optional, Any, Any | Optional}, Result: Any, Imm: ImmImage, Traits: Effect},

	OpSystemValue: {Name: "system_value", Result: Chosen, Imm: ImmSystemValue, Traits: Pure},
	OpSpecConstant: {
		Name: "spec_constant", Args: []Operand{Any}, Result: Any, Imm: ImmNumber, Traits: Pure,
		Doc: "The value that the pipeline gives the specialization constant of an id, or else the argument, which is a constant.",
	},
	OpIsResident: {
		Name: "is_resident", Args: []Operand{Any}, Result: Cond, Traits: Pure,
		Doc: "Whether the lookup that gave the argument found all its texels in memory.",
	},
	OpBufferAddress: {
		Name: "buffer_address", Args: []Operand{Index}, Result: Chosen, Traits: Pure,
		Doc: "The low and the high half of the address at which a storage buffer is bound.",
	},
	OpForeign: {
		Name: "foreign", Result: Chosen, Imm: ImmNumber, Traits: Variadic,
		Doc: "An operation in the shader's table of foreign ones. It may read anything. For portable targets alone, like the next two.",
	},
	OpForeignEffect: {Name: "foreign_effect", Imm: ImmNumber, Traits: Variadic | Effect},
	OpForeignPart:   {Name: "foreign_part", Args: []Operand{Index}, Result: Chosen, Imm: ImmNumber, Doc: "A scalar or a vector of a foreign aggregate, counted in order."},
	OpIsHelper:      {Name: "is_helper", Only: InFragment, Result: Cond, Doc: "Whether the invocation runs only to give its neighbours derivatives."},
	OpLoadTarget:    {Name: "load_target", Only: InFragment, Result: Chosen, Doc: "The colour that the first render target holds behind the fragment."},
	OpDdx:           {Name: "ddx", Only: InFragment, Args: oneFloat, Result: Float, Imm: ImmNumber, Traits: Pure | Convergent, Doc: "The immediate is 1 for a fine derivative, 0 for a coarse one."},
	OpDdy:           {Name: "ddy", Only: InFragment, Args: oneFloat, Result: Float, Imm: ImmNumber, Traits: Pure | Convergent},
	OpDiscard: {
		Name: "discard_if", Only: InFragment, Args: []Operand{Cond}, Traits: Effect,
		Doc: "Drops the fragment and ends its invocation. The derivatives of its neighbours are undefined from here on.",
	},
	OpDemote:       {Name: "demote_if", Only: InFragment, Args: []Operand{Cond}, Traits: Effect, Doc: "Drops the fragment and makes its invocation a helper."},
	OpEmitVertex:   {Name: "emit_vertex", Only: InGeometry, Imm: ImmNumber, Traits: Effect, Doc: "Sends the outputs to a stream, and leaves them undefined."},
	OpEndPrimitive: {Name: "end_primitive", Only: InGeometry, Imm: ImmNumber, Traits: Effect},
	OpBarrier:      {Name: "barrier", Imm: ImmBarrier, Traits: Effect | Convergent},

	OpBallot: {
		Name: "ballot", Args: []Operand{Cond}, Result: Chosen, Traits: Convergent,
		Doc: "A bit for each active invocation where the condition holds, in four i32s. Lowering keeps as many as the target's subgroups can fill.",
	},
	OpVoteAny:   {Name: "vote_any", Args: []Operand{Cond}, Result: Cond, Traits: Convergent},
	OpVoteAll:   {Name: "vote_all", Args: []Operand{Cond}, Result: Cond, Traits: Convergent},
	OpReadFirst: {Name: "read_first", Args: []Operand{Any}, Result: Any, Traits: Convergent, Doc: "The value in the lowest active invocation."},
	OpShuffle:   {Name: "shuffle", Args: []Operand{Any, Index}, Result: Any, Traits: Convergent, Doc: "The value in another invocation; undefined if that is inactive."},
	OpReduce:    {Name: "reduce", Args: []Operand{Any}, Result: Any, Imm: ImmReduction, Traits: Convergent, Doc: "Combines the values of the active invocations."},

	OpIf:       {Name: "if", Args: []Operand{Cond}, Imm: ImmLinks, Traits: Structural},
	OpElse:     {Name: "else", Imm: ImmLinks, Traits: Structural},
	OpEndIf:    {Name: "end_if", Imm: ImmLinks, Traits: Structural},
	OpLoop:     {Name: "loop", Imm: ImmLinks, Traits: Structural | Variadic, Doc: "Its arguments are the first values of its parameters."},
	OpEndLoop:  {Name: "end_loop", Imm: ImmLinks, Traits: Structural},
	OpParam:    {Name: "param", Result: Chosen, Imm: ImmNumber, Traits: Structural, Doc: "A parameter of the loop or the function that it heads."},
	OpResult:   {Name: "result", Result: Chosen, Imm: ImmNumber, Traits: Structural, Doc: "A result of the if or the loop that it follows."},
	OpYield:    {Name: "yield", Imm: ImmLinks, Traits: Structural | Variadic | Exit, Doc: "Gives the results of the innermost if."},
	OpBreak:    {Name: "break", Imm: ImmLinks, Traits: Structural | Variadic | Exit, Doc: "Gives the results of the innermost loop."},
	OpContinue: {Name: "continue", Imm: ImmLinks, Traits: Structural | Variadic | Exit, Doc: "Gives the next parameters of the innermost loop."},
	OpReturn:   {Name: "return", Traits: Structural | Variadic | Exit | Effect, Doc: "Leaves the function, with its result if it has one."},
	OpCall:     {Name: "call", Result: Chosen, Imm: ImmFunc, Traits: Effect | Variadic},
}
