package isa

// An Op is an operation, numbered as it is encoded.
type Op uint8

// The operations. Below, a, b and c are the three source slots.
const (
	Nop               Op = 0x00
	Add               Op = 0x01 // a + c
	Mad               Op = 0x02 // a*b + c
	Mul               Op = 0x03
	Dp3               Op = 0x05
	Dp4               Op = 0x06
	Dsx               Op = 0x07
	Dsy               Op = 0x08
	Mov               Op = 0x09
	Rcp               Op = 0x0c
	Rsq               Op = 0x0d
	Select            Op = 0x0f // b where the condition holds, else c
	Set               Op = 0x10 // 1.0 where the condition holds, else 0
	Exp               Op = 0x11
	Log               Op = 0x12
	Frc               Op = 0x13
	Branch            Op = 0x16
	TexKill           Op = 0x17
	TexLoad           Op = 0x18 // at a, compared with c if there is one
	TexBias           Op = 0x19 // with the bias b
	TexGrad           Op = 0x1a // with the gradients b and c
	TexLod            Op = 0x1b // at the level b
	Sqrt              Op = 0x21
	Sin               Op = 0x22 // of π times c
	Cos               Op = 0x23
	Floor             Op = 0x25
	Ceil              Op = 0x26
	Sign              Op = 0x27
	Barrier           Op = 0x2a
	I2F               Op = 0x2d
	F2I               Op = 0x2e
	Cmp               Op = 0x31 // c where the condition holds, else 0
	Load              Op = 0x32 // consecutive words, from the address a + b
	Store             Op = 0x33 // the lanes of c in the mask, likewise
	MulLow            Op = 0x3c
	MulHigh           Op = 0x40
	TexFetch          Op = 0x49 // the texel a of the level b, which is a float
	MovAddress        Op = 0x56 // sets the address register from an integer
	IAbs              Op = 0x57
	LeadZero          Op = 0x58
	ShiftLeft         Op = 0x59
	ShiftRight        Op = 0x5a
	Or                Op = 0x5c
	And               Op = 0x5d
	Xor               Op = 0x5e
	Not               Op = 0x5f
	PopCount          Op = 0x61
	AtomicAdd         Op = 0x65 // c, to the word at a + b
	AtomicSwap        Op = 0x66
	AtomicCompareSwap Op = 0x67 // stores c.x if it finds c.y
	AtomicMin         Op = 0x68
	AtomicMax         Op = 0x69
	AtomicOr          Op = 0x6a
	AtomicAnd         Op = 0x6b
	AtomicXor         Op = 0x6c
	BitReverse        Op = 0x6d
	Convert           Op = 0x72 // a, from the type that b names to the instruction's
	Dp2               Op = 0x73
	ImageLoad         Op = 0x79 // the texel b.xy of the image that a describes
	ImageStore        Op = 0x7a
	TexGather         Op = 0x7d // the channel b

	numOps = 128
)

// FetchControl is the third source of every [TexFetch] that drivers are known to emit.
const FetchControl = 0x1100

// A Shape is the way that an operation's lanes relate.
type Shape uint8

// The shapes.
const (
	PerLane Shape = iota // each lane of the result comes from that lane of the sources
	Scalar               // one result from the first lane, for every lane in the mask
	Paired               // two factors of one result, in xy or in zw
	Dot                  // one result from the first few lanes
	Texture
	Control // no result
	Memory
	Atomic
	Image
)

// ReachesMemory reports whether the shape's instructions have an [Access].
func (s Shape) ReachesMemory() bool { return s >= Memory }

// Stores reports whether the operation has a mask, but no destination.
func (op Op) Stores() bool { return op == Store || op == ImageStore }

// OpInfo describes an operation.
type OpInfo struct {
	Name            string
	Shape           Shape
	Slots, Optional uint8 // a bit for each source slot that it needs, and that it may have
}

const (
	slotA = 1 << iota
	slotB
	slotC
	slotsAB  = slotA | slotB
	slotsAC  = slotA | slotC
	slotsABC = slotsAB | slotC
)

var ops = [numOps]OpInfo{
	Nop:               {"nop", Control, 0, 0},
	Add:               {"add", PerLane, slotsAC, 0},
	Mad:               {"mad", PerLane, slotsABC, 0},
	Mul:               {"mul", PerLane, slotsAB, 0},
	Dp2:               {"dp2", Dot, slotsAB, 0},
	Dp3:               {"dp3", Dot, slotsAB, 0},
	Dp4:               {"dp4", Dot, slotsAB, 0},
	Dsx:               {"dsx", PerLane, slotsAC, 0},
	Dsy:               {"dsy", PerLane, slotsAC, 0},
	Mov:               {"mov", PerLane, slotC, 0},
	Rcp:               {"rcp", Scalar, slotC, 0},
	Rsq:               {"rsq", Scalar, slotC, 0},
	Select:            {"select", PerLane, slotsABC, 0},
	Set:               {"set", PerLane, slotsAB, 0},
	Exp:               {"exp", Scalar, slotC, 0},
	Log:               {"log", Paired, slotC, 0},
	Frc:               {"frc", PerLane, slotC, 0},
	Branch:            {"branch", Control, 0, slotsAB},
	TexKill:           {"texkill", Control, 0, slotsAB},
	TexLoad:           {"texld", Texture, slotA, slotC},
	TexBias:           {"texldb", Texture, slotsAB, slotC},
	TexGrad:           {"texldd", Texture, slotsABC, 0},
	TexLod:            {"texldl", Texture, slotsAB, slotC},
	TexFetch:          {"txf", Texture, slotsABC, 0},
	Sqrt:              {"sqrt", Scalar, slotC, 0},
	Sin:               {"sin", Paired, slotC, 0},
	Cos:               {"cos", Paired, slotC, 0},
	Floor:             {"floor", PerLane, slotC, 0},
	Ceil:              {"ceil", PerLane, slotC, 0},
	Sign:              {"sign", PerLane, slotC, 0},
	I2F:               {"i2f", PerLane, slotA, 0},
	F2I:               {"f2i", PerLane, slotA, 0},
	Cmp:               {"cmp", PerLane, slotsABC, 0},
	Load:              {"load", Memory, slotsAB, 0},
	Store:             {"store", Memory, slotsABC, 0},
	Barrier:           {"barrier", Control, 0, 0},
	AtomicAdd:         {"atomic_add", Atomic, slotsABC, 0},
	AtomicSwap:        {"atomic_xchg", Atomic, slotsABC, 0},
	AtomicCompareSwap: {"atomic_cmp_xchg", Atomic, slotsABC, 0},
	AtomicMin:         {"atomic_min", Atomic, slotsABC, 0},
	AtomicMax:         {"atomic_max", Atomic, slotsABC, 0},
	AtomicOr:          {"atomic_or", Atomic, slotsABC, 0},
	AtomicAnd:         {"atomic_and", Atomic, slotsABC, 0},
	AtomicXor:         {"atomic_xor", Atomic, slotsABC, 0},
	ImageLoad:         {"img_load", Image, slotsAB, 0},
	ImageStore:        {"img_store", Image, slotsABC, 0},
	TexGather:         {"tg4", Texture, slotsAB, slotC},
	MulLow:            {"imullo0", Scalar, slotsAB, 0},
	MulHigh:           {"imulhi0", Scalar, slotsAB, 0},
	MovAddress:        {"movai", Control, slotC, 0},
	IAbs:              {"iabs", PerLane, slotC, 0},
	LeadZero:          {"leadzero", PerLane, slotC, 0},
	ShiftLeft:         {"lshift", PerLane, slotsAC, 0},
	ShiftRight:        {"rshift", PerLane, slotsAC, 0},
	Or:                {"or", PerLane, slotsAC, 0},
	And:               {"and", PerLane, slotsAC, 0},
	Xor:               {"xor", PerLane, slotsAC, 0},
	Not:               {"not", PerLane, slotC, 0},
	PopCount:          {"popcount", PerLane, slotC, 0},
	BitReverse:        {"bit_rev", PerLane, slotA, 0},
	Convert:           {"conv", PerLane, slotsAB, 0},
}

// Info describes the operation. The name of an unknown one is empty.
func (op Op) Info() *OpInfo { return &ops[op%numOps] }

// DotLanes returns how many lanes a dot product sums.
func (op Op) DotLanes() int { return int(ops[op].Name[2] - '0') }
