package isa

// An Op is an ALU opcode: its number, and which of the three encodings it has.
type Op uint16

const (
	op3    = 0x100
	opLDS  = 0x140
	numOps = 0x180
)

// The ALU opcodes. Multiplies without IEEE in their name give 0 for 0 times anything.
const (
	OpAdd          Op = 0x00
	OpMul          Op = 0x01
	OpMulIEEE      Op = 0x02
	OpMaxDX10      Op = 0x05
	OpMinDX10      Op = 0x06
	OpSetE         Op = 0x08
	OpSetGT        Op = 0x09
	OpSetGE        Op = 0x0a
	OpSetNE        Op = 0x0b
	OpSetEDX10     Op = 0x0c
	OpSetGTDX10    Op = 0x0d
	OpSetGEDX10    Op = 0x0e
	OpSetNEDX10    Op = 0x0f
	OpFract        Op = 0x10
	OpTrunc        Op = 0x11
	OpCeil         Op = 0x12
	OpRoundEven    Op = 0x13
	OpFloor        Op = 0x14
	OpAshr         Op = 0x15
	OpLshr         Op = 0x16
	OpLshl         Op = 0x17
	OpMov          Op = 0x19
	OpNop          Op = 0x1a
	OpPredGTUint   Op = 0x1e
	OpPredGEUint   Op = 0x1f
	OpPredE        Op = 0x20
	OpPredGT       Op = 0x21
	OpPredGE       Op = 0x22
	OpPredNE       Op = 0x23
	OpKillE        Op = 0x2c
	OpKillGT       Op = 0x2d
	OpKillGE       Op = 0x2e
	OpKillNE       Op = 0x2f
	OpAnd          Op = 0x30
	OpOr           Op = 0x31
	OpXor          Op = 0x32
	OpNot          Op = 0x33
	OpAddInt       Op = 0x34
	OpSubInt       Op = 0x35
	OpMaxInt       Op = 0x36
	OpMinInt       Op = 0x37
	OpMaxUint      Op = 0x38
	OpMinUint      Op = 0x39
	OpSetEInt      Op = 0x3a
	OpSetGTInt     Op = 0x3b
	OpSetGEInt     Op = 0x3c
	OpSetNEInt     Op = 0x3d
	OpSetGTUint    Op = 0x3e
	OpSetGEUint    Op = 0x3f
	OpKillGTUint   Op = 0x40
	OpKillGEUint   Op = 0x41
	OpPredEInt     Op = 0x42
	OpPredGTInt    Op = 0x43
	OpPredGEInt    Op = 0x44
	OpPredNEInt    Op = 0x45
	OpKillEInt     Op = 0x46
	OpKillGTInt    Op = 0x47
	OpKillGEInt    Op = 0x48
	OpKillNEInt    Op = 0x49
	OpFltToInt     Op = 0x50
	OpBfrev        Op = 0x51
	OpGroupBarrier Op = 0x54
	OpSetIndex0    Op = 0x58
	OpSetIndex1    Op = 0x59
	OpExp          Op = 0x81
	OpLogClamped   Op = 0x82
	OpLog          Op = 0x83
	OpRecip        Op = 0x86
	OpRecipSqrt    Op = 0x89
	OpSqrt         Op = 0x8a
	OpSin          Op = 0x8d
	OpCos          Op = 0x8e
	OpMulLoInt     Op = 0x8f
	OpMulHiInt     Op = 0x90
	OpMulHiUint    Op = 0x92
	OpFltToUint    Op = 0x9a
	OpIntToFlt     Op = 0x9b
	OpUintToFlt    Op = 0x9c
	OpBfm          Op = 0xa0
	OpFlt32To16    Op = 0xa2
	OpFlt16To32    Op = 0xa3
	OpBcnt         Op = 0xaa
	OpFfbhUint     Op = 0xab
	OpFfbl         Op = 0xac
	OpFfbhInt      Op = 0xad
	OpDotIEEE      Op = 0xaf
	OpMbcntHigh    Op = 0xb3
	OpMulUint24    Op = 0xb5
	OpMbcntLow     Op = 0xb7
	OpSetE64       Op = 0xb8
	OpSetNE64      Op = 0xb9
	OpSetGT64      Op = 0xba
	OpSetGE64      Op = 0xbb
	OpMin64        Op = 0xbc
	OpMax64        Op = 0xbd
	OpDot4         Op = 0xbe
	OpDot4IEEE     Op = 0xbf
	OpCube         Op = 0xc0
	OpMax4         Op = 0xc1
	OpFract64      Op = 0xc6
	OpMul64        Op = 0xca
	OpAdd64        Op = 0xcb
	OpMova         Op = 0xcc
	OpFlt64To32    Op = 0xcd
	OpFlt32To64    Op = 0xce
	OpDot          Op = 0xd0
	OpInterpXY     Op = 0xd6
	OpInterpZW     Op = 0xd7
	OpInterpX      Op = 0xd8
	OpInterpZ      Op = 0xd9
	OpLoadP0       Op = 0xe0
	OpBfeUint      Op = op3 | 0x04
	OpBfeInt       Op = op3 | 0x05
	OpBfi          Op = op3 | 0x06
	OpFma          Op = op3 | 0x07
	OpFma64        Op = op3 | 0x0a
	OpMulAddUint24 Op = op3 | 0x10
	OpMulAdd       Op = op3 | 0x14
	OpMulAddIEEE   Op = op3 | 0x18
	OpCndE         Op = op3 | 0x19
	OpCndGT        Op = op3 | 0x1a
	OpCndGE        Op = op3 | 0x1b
	OpCndEInt      Op = op3 | 0x1c
	OpCndGTInt     Op = op3 | 0x1d
	OpCndGEInt     Op = op3 | 0x1e
)

// Traits describe an ALU opcode.
type Traits uint8

// The traits.
const (
	// Float ops take operands that may be negated, and in the two-operand encoding made absolute.
	Float Traits = 1 << iota
	Predicates
	Kills
	// Double ops read the high word of each operand in their first slots and the low word in their
	// last. They write the low word first.
	Double
	// Interpolates ops read one barycentric in their even slots and the other in their odd ones.
	Interpolates
	// TwoSlots ops fill x and y, or z and w.
	TwoSlots
	FourSlots
)

// Sets of slots.
const (
	VectorSlots = 1<<Trans - 1
	anySlot     = 1<<NumSlots - 1
)

type opInfo struct {
	name    string
	sources uint8
	slots   uint8
	traits  Traits
}

var ops = [numOps]opInfo{
	OpAdd:          {"ADD", 2, anySlot, Float},
	OpMul:          {"MUL", 2, anySlot, Float},
	OpMulIEEE:      {"MUL_IEEE", 2, anySlot, Float},
	OpMaxDX10:      {"MAX_DX10", 2, anySlot, Float},
	OpMinDX10:      {"MIN_DX10", 2, anySlot, Float},
	OpSetE:         {"SETE", 2, anySlot, Float},
	OpSetGT:        {"SETGT", 2, anySlot, Float},
	OpSetGE:        {"SETGE", 2, anySlot, Float},
	OpSetNE:        {"SETNE", 2, anySlot, Float},
	OpSetEDX10:     {"SETE_DX10", 2, anySlot, Float},
	OpSetGTDX10:    {"SETGT_DX10", 2, anySlot, Float},
	OpSetGEDX10:    {"SETGE_DX10", 2, anySlot, Float},
	OpSetNEDX10:    {"SETNE_DX10", 2, anySlot, Float},
	OpFract:        {"FRACT", 1, anySlot, Float},
	OpTrunc:        {"TRUNC", 1, anySlot, Float},
	OpCeil:         {"CEIL", 1, anySlot, Float},
	OpRoundEven:    {"RNDNE", 1, anySlot, Float},
	OpFloor:        {"FLOOR", 1, anySlot, Float},
	OpAshr:         {"ASHR_INT", 2, anySlot, 0},
	OpLshr:         {"LSHR_INT", 2, anySlot, 0},
	OpLshl:         {"LSHL_INT", 2, anySlot, 0},
	OpMov:          {"MOV", 1, anySlot, Float},
	OpNop:          {"NOP", 0, anySlot, 0},
	OpPredGTUint:   {"PRED_SETGT_UINT", 2, anySlot, Predicates},
	OpPredGEUint:   {"PRED_SETGE_UINT", 2, anySlot, Predicates},
	OpPredE:        {"PRED_SETE", 2, anySlot, Float | Predicates},
	OpPredGT:       {"PRED_SETGT", 2, anySlot, Float | Predicates},
	OpPredGE:       {"PRED_SETGE", 2, anySlot, Float | Predicates},
	OpPredNE:       {"PRED_SETNE", 2, anySlot, Float | Predicates},
	OpKillE:        {"KILLE", 2, anySlot, Float | Kills},
	OpKillGT:       {"KILLGT", 2, anySlot, Float | Kills},
	OpKillGE:       {"KILLGE", 2, anySlot, Float | Kills},
	OpKillNE:       {"KILLNE", 2, anySlot, Float | Kills},
	OpAnd:          {"AND_INT", 2, anySlot, 0},
	OpOr:           {"OR_INT", 2, anySlot, 0},
	OpXor:          {"XOR_INT", 2, anySlot, 0},
	OpNot:          {"NOT_INT", 1, anySlot, 0},
	OpAddInt:       {"ADD_INT", 2, anySlot, 0},
	OpSubInt:       {"SUB_INT", 2, anySlot, 0},
	OpMaxInt:       {"MAX_INT", 2, anySlot, 0},
	OpMinInt:       {"MIN_INT", 2, anySlot, 0},
	OpMaxUint:      {"MAX_UINT", 2, anySlot, 0},
	OpMinUint:      {"MIN_UINT", 2, anySlot, 0},
	OpSetEInt:      {"SETE_INT", 2, anySlot, 0},
	OpSetGTInt:     {"SETGT_INT", 2, anySlot, 0},
	OpSetGEInt:     {"SETGE_INT", 2, anySlot, 0},
	OpSetNEInt:     {"SETNE_INT", 2, anySlot, 0},
	OpSetGTUint:    {"SETGT_UINT", 2, anySlot, 0},
	OpSetGEUint:    {"SETGE_UINT", 2, anySlot, 0},
	OpKillGTUint:   {"KILLGT_UINT", 2, anySlot, Kills},
	OpKillGEUint:   {"KILLGE_UINT", 2, anySlot, Kills},
	OpPredEInt:     {"PRED_SETE_INT", 2, anySlot, Predicates},
	OpPredGTInt:    {"PRED_SETGT_INT", 2, anySlot, Predicates},
	OpPredGEInt:    {"PRED_SETGE_INT", 2, anySlot, Predicates},
	OpPredNEInt:    {"PRED_SETNE_INT", 2, anySlot, Predicates},
	OpKillEInt:     {"KILLE_INT", 2, anySlot, Kills},
	OpKillGTInt:    {"KILLGT_INT", 2, anySlot, Kills},
	OpKillGEInt:    {"KILLGE_INT", 2, anySlot, Kills},
	OpKillNEInt:    {"KILLNE_INT", 2, anySlot, Kills},
	OpFltToInt:     {"FLT_TO_INT", 1, VectorSlots, Float},
	OpBfrev:        {"BFREV_INT", 1, anySlot, 0},
	OpGroupBarrier: {"GROUP_BARRIER", 0, 1 << X, 0},
	OpSetIndex0:    {"SET_CF_IDX0", 0, 1 << X, 0},
	OpSetIndex1:    {"SET_CF_IDX1", 0, 1 << X, 0},
	OpExp:          {"EXP_IEEE", 1, 1 << Trans, Float},
	OpLogClamped:   {"LOG_CLAMPED", 1, 1 << Trans, Float},
	OpLog:          {"LOG_IEEE", 1, 1 << Trans, Float},
	OpRecip:        {"RECIP_IEEE", 1, 1 << Trans, Float},
	OpRecipSqrt:    {"RECIPSQRT_IEEE", 1, 1 << Trans, Float},
	OpSqrt:         {"SQRT_IEEE", 1, 1 << Trans, Float},
	OpSin:          {"SIN", 1, 1 << Trans, Float},
	OpCos:          {"COS", 1, 1 << Trans, Float},
	OpMulLoInt:     {"MULLO_INT", 2, 1 << Trans, 0},
	OpMulHiInt:     {"MULHI_INT", 2, 1 << Trans, 0},
	OpMulHiUint:    {"MULHI_UINT", 2, 1 << Trans, 0},
	OpFltToUint:    {"FLT_TO_UINT", 1, 1 << Trans, Float},
	OpIntToFlt:     {"INT_TO_FLT", 1, 1 << Trans, 0},
	OpUintToFlt:    {"UINT_TO_FLT", 1, 1 << Trans, 0},
	OpBfm:          {"BFM_INT", 2, VectorSlots, 0},
	OpFlt32To16:    {"FLT32_TO_FLT16", 1, VectorSlots, Float},
	OpFlt16To32:    {"FLT16_TO_FLT32", 1, VectorSlots, 0},
	OpBcnt:         {"BCNT_INT", 1, VectorSlots, 0},
	OpFfbhUint:     {"FFBH_UINT", 1, VectorSlots, 0},
	OpFfbl:         {"FFBL_INT", 1, VectorSlots, 0},
	OpFfbhInt:      {"FFBH_INT", 1, VectorSlots, 0},
	OpDotIEEE:      {"DOT_IEEE", 2, VectorSlots, Float},
	OpMbcntHigh:    {"MBCNT_32HI_INT", 1, VectorSlots, 0},
	OpMulUint24:    {"MUL_UINT24", 2, VectorSlots, 0},
	OpMbcntLow:     {"MBCNT_32LO_ACCUM_PREV_INT", 1, VectorSlots, 0},
	OpSetE64:       {"SETE_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpSetNE64:      {"SETNE_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpSetGT64:      {"SETGT_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpSetGE64:      {"SETGE_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpMin64:        {"MIN_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpMax64:        {"MAX_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpDot4:         {"DOT4", 2, VectorSlots, Float | FourSlots},
	OpDot4IEEE:     {"DOT4_IEEE", 2, VectorSlots, Float | FourSlots},
	OpCube:         {"CUBE", 2, VectorSlots, Float | FourSlots},
	OpMax4:         {"MAX4", 1, VectorSlots, Float | FourSlots},
	OpFract64:      {"FRACT_64", 1, VectorSlots, Float | Double | TwoSlots},
	OpMul64:        {"MUL_64", 2, VectorSlots, Float | Double | FourSlots},
	OpAdd64:        {"ADD_64", 2, VectorSlots, Float | Double | TwoSlots},
	OpMova:         {"MOVA_INT", 1, 1 << X, 0},
	OpFlt64To32:    {"FLT64_TO_FLT32", 1, VectorSlots, Float | Double | TwoSlots},
	OpFlt32To64:    {"FLT32_TO_FLT64", 1, VectorSlots, Float | Double | TwoSlots},
	OpDot:          {"DOT", 2, VectorSlots, Float},
	OpInterpXY:     {"INTERP_XY", 2, VectorSlots, Interpolates | FourSlots},
	OpInterpZW:     {"INTERP_ZW", 2, VectorSlots, Interpolates | FourSlots},
	OpInterpX:      {"INTERP_X", 2, VectorSlots, Interpolates | TwoSlots},
	OpInterpZ:      {"INTERP_Z", 2, VectorSlots, Interpolates | TwoSlots},
	OpLoadP0:       {"INTERP_LOAD_P0", 1, VectorSlots, 0},
	OpBfeUint:      {"BFE_UINT", 3, VectorSlots, 0},
	OpBfeInt:       {"BFE_INT", 3, VectorSlots, 0},
	OpBfi:          {"BFI_INT", 3, VectorSlots, 0},
	OpFma:          {"FMA", 3, VectorSlots, Float},
	OpFma64:        {"FMA_64", 3, VectorSlots, Float | Double | FourSlots},
	OpMulAddUint24: {"MULADD_UINT24", 3, VectorSlots, 0},
	OpMulAdd:       {"MULADD", 3, anySlot, Float},
	OpMulAddIEEE:   {"MULADD_IEEE", 3, anySlot, Float},
	OpCndE:         {"CNDE", 3, anySlot, Float},
	OpCndGT:        {"CNDGT", 3, anySlot, Float},
	OpCndGE:        {"CNDGE", 3, anySlot, Float},
	OpCndEInt:      {"CNDE_INT", 3, anySlot, 0},
	OpCndGTInt:     {"CNDGT_INT", 3, anySlot, 0},
	OpCndGEInt:     {"CNDGE_INT", 3, anySlot, 0},
}

// LDS returns the opcode that does something to the local data share.
func LDS(op ShareOp) Op { return opLDS | Op(op) }

// Share returns what an opcode does to the local data share, if anything.
func (op Op) Share() (ShareOp, bool) { return ShareOp(op - opLDS), op >= opLDS }

// Is reports whether the opcode has any of the traits.
func (op Op) Is(t Traits) bool { return ops[op].traits&t != 0 }

// HasThreeOperands reports whether the opcode has the encoding that always writes, and has no absolute values.
func (op Op) HasThreeOperands() bool { return op >= op3 }

// Sources returns how many operands the opcode reads.
func (op Op) Sources() int {
	if share, ok := op.Share(); ok {
		return int(shareOps[share&^Returns].sources)
	}
	return int(ops[op].sources)
}

// Slots returns a bit for each slot that the opcode may take.
func (op Op) Slots() uint8 {
	if op >= opLDS {
		return 1 << X
	}
	return ops[op].slots
}

// Width returns how many slots do the operation together.
func (op Op) Width() int {
	switch {
	case op.Is(FourSlots):
		return 4
	case op.Is(TwoSlots):
		return 2
	}
	return 1
}

func (op Op) String() string {
	if share, ok := op.Share(); ok {
		return share.name("LDS_")
	}
	return ops[op].name
}

// A ShareOp is an operation on the local or the global data share. Its first operand is an address in bytes.
type ShareOp uint8

// The operations. One that Returns gives what the memory held.
const (
	ShareAdd     ShareOp = 0x00
	ShareSub     ShareOp = 0x01
	ShareMinInt  ShareOp = 0x05
	ShareMaxInt  ShareOp = 0x06
	ShareMinUint ShareOp = 0x07
	ShareMaxUint ShareOp = 0x08
	ShareAnd     ShareOp = 0x09
	ShareOr      ShareOp = 0x0a
	ShareXor     ShareOp = 0x0b
	// ShareMaskOr clears the bits of one operand, and sets those of the next.
	ShareMaskOr ShareOp = 0x0c
	ShareWrite  ShareOp = 0x0d
	// ShareWritePair writes its last operand as many dwords on as the instruction's offset says.
	ShareWritePair    ShareOp = 0x0e
	ShareCompareStore ShareOp = 0x10
	ShareRead         ShareOp = 0x12 | Returns

	Returns ShareOp = 0x20
)

var shareOps = [Returns]struct {
	plain, returning string
	sources          uint8
}{
	ShareAdd: {"ADD", "ADD", 2}, ShareSub: {"SUB", "SUB", 2},
	ShareMinInt: {"MIN_INT", "MIN_INT", 2}, ShareMaxInt: {"MAX_INT", "MAX_INT", 2},
	ShareMinUint: {"MIN_UINT", "MIN_UINT", 2}, ShareMaxUint: {"MAX_UINT", "MAX_UINT", 2},
	ShareAnd: {"AND", "AND", 2}, ShareOr: {"OR", "OR", 2}, ShareXor: {"XOR", "XOR", 2}, ShareMaskOr: {"MSKOR", "MSKOR", 3},
	ShareWrite: {"WRITE", "XCHG", 2}, ShareWritePair: {"WRITE_REL", "", 3},
	ShareCompareStore: {"CMP_STORE", "CMP_XCHG", 3}, ShareRead &^ Returns: {"", "READ", 1},
}

// name returns nothing for an unknown operation.
func (op ShareOp) name(prefix string) string {
	switch info := &shareOps[op&^Returns]; {
	case op&Returns == 0 && info.plain != "":
		return prefix + info.plain
	case op&Returns != 0 && info.returning != "":
		return prefix + info.returning + "_RET"
	}
	return ""
}
