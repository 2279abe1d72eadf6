package isa

// An Opcode is an operation, numbered as the hardware numbers it.
type Opcode uint8

// The opcodes. The sources are a, b and c. Sources of different integer types are each extended by
// their own type, and the result is converted to the destination's. A float becomes an integer by
// truncation, clamped to the integer's range, and NaN becomes 0.
const (
	OpSync Opcode = 1
	OpNop  Opcode = 96

	// A channel that a branch switches off waits at an instruction, and is switched on again when
	// the thread arrives there. When no channel is left on, the thread jumps to JIP. So the JIP of
	// endif, break, cont and halt is the next place where channels can be waiting: the next else,
	// endif or while of the enclosing construct. Outside any construct, endif's is the next
	// instruction and halt's is its UIP.

	OpIf    Opcode = 34 // channels that fail wait at JIP: after the else, or at the endif. UIP is the endif
	OpElse  Opcode = 36 // all channels wait at JIP and UIP, the endif
	OpEndif Opcode = 37
	OpWhile Opcode = 39 // channels that pass go back to JIP, the loop's first instruction; the rest wait after the while
	OpBreak Opcode = 40 // channels that pass leave the loop, whose while is UIP
	OpCont  Opcode = 41 // channels that pass wait at UIP, the while
	OpHalt  Opcode = 42 // channels that pass wait at UIP. The instruction before that must be an unpredicated halt with the same UIP

	OpSend  Opcode = 49
	OpSendc Opcode = 50 // first waits for earlier threads on the same pixels; for render targets
	OpMath  Opcode = 56

	OpAdd  Opcode = 64
	OpMul  Opcode = 65 // of integers, b is at most 16 bits wide. The accumulator keeps the whole product
	OpAvg  Opcode = 66 // (a + b + 1) >> 1, without overflow
	OpFrc  Opcode = 67
	OpRndu Opcode = 68
	OpRndd Opcode = 69
	OpRnde Opcode = 70
	OpRndz Opcode = 71
	OpMac  Opcode = 72 // acc + a*b
	OpMach Opcode = 73 // the high 32 bits of a*b, given a times the low word of b in acc0; 8 channels at most. AccWrite leaves the low 32 in acc0
	OpLzd  Opcode = 74 // leading zeros; 32 for 0
	OpFbh  Opcode = 75 // bits above the highest 1, or of a :d the highest bit unlike the sign; -1 for none
	OpFbl  Opcode = 76 // trailing zeros; -1 for 0
	OpCbit Opcode = 77
	OpAddc Opcode = 78 // a + b, with the carry in acc0; 8 channels at most
	OpSubb Opcode = 79 // a - b, with the borrow in acc0; 8 channels at most
	OpDp4a Opcode = 88 // a + the dot product of the bytes of b and c
	OpMad  Opcode = 91 // a + b*c, rounded once

	OpMov Opcode = 97
	OpSel Opcode = 98 // a where the predicate holds, else b. Or with CondLT min and with CondGE max, which drop a NaN

	// On not, and, or and xor, the Neg modifier inverts the bits.

	OpNot Opcode = 100
	OpAnd Opcode = 101
	OpOr  Opcode = 102
	OpXor Opcode = 103

	// Shifts and bit fields use the low 5 bits of a count.

	OpShr   Opcode = 104
	OpShl   Opcode = 105
	OpAsr   Opcode = 108
	OpRor   Opcode = 110
	OpRol   Opcode = 111
	OpCmp   Opcode = 112 // writes all ones or zero, and the flag
	OpCsel  Opcode = 114 // a where c compared with zero meets Cond, else b; all of one type: :f, :hf, :d or :w
	OpBfrev Opcode = 119
	OpBfe   Opcode = 120 // a bits of c from bit b, with their sign if :d
	OpBfi1  Opcode = 121 // a mask of a bits from bit b
	OpBfi2  Opcode = 122 // c, with b shifted into the mask a
)

// A format is a layout of an instruction's bits.
type format uint8

const (
	formatInvalid format = iota
	formatBasic
	formatTernary
	formatSend
	formatBranch
)

// A typeClass is the set of types that an opcode computes in.
type typeClass uint8

const (
	anyType typeClass = iota
	intType
	dwordType
	floatType
)

type opInfo struct {
	name    string
	format  format
	srcs    uint8 // of a branch, its targets
	types   typeClass
	noMods  bool   // takes no source modifiers
	operand uint32 // of a branch, bits 63:32: operand types and files that the hardware ignores
}

var ops = [128]opInfo{
	OpSync: {name: "sync", format: formatBasic},
	OpNop:  {name: "nop", format: formatBasic},

	OpIf:    {name: "if", format: formatBranch, srcs: 2, operand: 0x1c060},
	OpElse:  {name: "else", format: formatBranch, srcs: 2, operand: 0x1c060},
	OpEndif: {name: "endif", format: formatBranch, srcs: 1, operand: 0x04600},
	OpWhile: {name: "while", format: formatBranch, srcs: 1, operand: 0x14060},
	OpBreak: {name: "break", format: formatBranch, srcs: 2, operand: 0x1c660},
	OpCont:  {name: "cont", format: formatBranch, srcs: 2, operand: 0x1c660},
	OpHalt:  {name: "halt", format: formatBranch, srcs: 2, operand: 0x1c060},

	OpSend:  {name: "send", format: formatSend, srcs: 2},
	OpSendc: {name: "sendc", format: formatSend, srcs: 2},
	OpMath:  {name: "math", format: formatBasic, srcs: 2},

	OpAdd:  {name: "add", format: formatBasic, srcs: 2},
	OpMul:  {name: "mul", format: formatBasic, srcs: 2},
	OpAvg:  {name: "avg", format: formatBasic, srcs: 2, types: intType},
	OpFrc:  {name: "frc", format: formatBasic, srcs: 1, types: floatType},
	OpRndu: {name: "rndu", format: formatBasic, srcs: 1, types: floatType},
	OpRndd: {name: "rndd", format: formatBasic, srcs: 1, types: floatType},
	OpRnde: {name: "rnde", format: formatBasic, srcs: 1, types: floatType},
	OpRndz: {name: "rndz", format: formatBasic, srcs: 1, types: floatType},
	OpMac:  {name: "mac", format: formatBasic, srcs: 2},
	OpMach: {name: "mach", format: formatBasic, srcs: 2, types: dwordType},
	OpLzd:  {name: "lzd", format: formatBasic, srcs: 1, types: intType},
	OpFbh:  {name: "fbh", format: formatBasic, srcs: 1, types: dwordType, noMods: true},
	OpFbl:  {name: "fbl", format: formatBasic, srcs: 1, types: dwordType, noMods: true},
	OpCbit: {name: "cbit", format: formatBasic, srcs: 1, types: intType, noMods: true},
	OpAddc: {name: "addc", format: formatBasic, srcs: 2, types: dwordType, noMods: true},
	OpSubb: {name: "subb", format: formatBasic, srcs: 2, types: dwordType, noMods: true},
	OpDp4a: {name: "dp4a", format: formatTernary, srcs: 3, types: dwordType, noMods: true},
	OpMad:  {name: "mad", format: formatTernary, srcs: 3},

	OpMov: {name: "mov", format: formatBasic, srcs: 1},
	OpSel: {name: "sel", format: formatBasic, srcs: 2},
	OpNot: {name: "not", format: formatBasic, srcs: 1, types: intType},
	OpAnd: {name: "and", format: formatBasic, srcs: 2, types: intType},
	OpOr:  {name: "or", format: formatBasic, srcs: 2, types: intType},
	OpXor: {name: "xor", format: formatBasic, srcs: 2, types: intType},

	OpShr:   {name: "shr", format: formatBasic, srcs: 2, types: intType},
	OpShl:   {name: "shl", format: formatBasic, srcs: 2, types: intType},
	OpAsr:   {name: "asr", format: formatBasic, srcs: 2, types: intType},
	OpRor:   {name: "ror", format: formatBasic, srcs: 2, types: intType, noMods: true},
	OpRol:   {name: "rol", format: formatBasic, srcs: 2, types: intType, noMods: true},
	OpCmp:   {name: "cmp", format: formatBasic, srcs: 2},
	OpCsel:  {name: "csel", format: formatTernary, srcs: 3},
	OpBfrev: {name: "bfrev", format: formatBasic, srcs: 1, types: dwordType, noMods: true},
	OpBfe:   {name: "bfe", format: formatTernary, srcs: 3, types: dwordType, noMods: true},
	OpBfi1:  {name: "bfi1", format: formatBasic, srcs: 2, types: dwordType, noMods: true},
	OpBfi2:  {name: "bfi2", format: formatTernary, srcs: 3, types: dwordType, noMods: true},
}

func (op Opcode) info() *opInfo { return &ops[op&127] }

func (op Opcode) String() string { return op.info().name }

// NumSrcs returns the most sources that op reads.
func (op Opcode) NumSrcs() int {
	if op.IsBranch() {
		return 0
	}
	return int(op.info().srcs)
}

// IsBranch reports whether op has a JIP.
func (op Opcode) IsBranch() bool { return op.info().format == formatBranch }

// HasUIP reports whether op has a UIP too.
func (op Opcode) HasUIP() bool { return op.IsBranch() && op.info().srcs == 2 }

// IsSend reports whether op sends a message.
func (op Opcode) IsSend() bool { return op == OpSend || op == OpSendc }

// IsLogic reports whether the Neg modifier inverts the bits of op's sources.
func (op Opcode) IsLogic() bool { return OpNot <= op && op <= OpXor }

// TakesModifiers reports whether op's sources may have Neg and, unless it is logic, Abs.
func (op Opcode) TakesModifiers() bool { return !op.info().noMods && !op.IsSend() }

// OutOfOrder reports whether op completes asynchronously, and so is tracked by a token.
func (op Opcode) OutOfOrder() bool { return op.IsSend() || op == OpMath }

// InOrder reports whether op counts towards an SWSB's distance.
func (op Opcode) InOrder() bool { return !op.OutOfOrder() && op != OpSync && op != OpNop }
