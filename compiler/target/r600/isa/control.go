package isa

import "fmt"

// A CFOp is the opcode of a control-flow instruction.
type CFOp uint8

// The opcodes.
const (
	Nop           CFOp = 0x00
	TextureClause CFOp = 0x01
	VertexClause  CFOp = 0x02
	GDSClause     CFOp = 0x03
	LoopEnd       CFOp = 0x05
	LoopStart     CFOp = 0x06
	LoopContinue  CFOp = 0x08
	LoopBreak     CFOp = 0x09
	// Jump and Else pop, and go to their address, only if they leave no lane active.
	Jump        CFOp = 0x0a
	Else        CFOp = 0x0d
	Pop         CFOp = 0x0e
	CallFetch   CFOp = 0x13 // runs the fetch shader, which loads a vertex's attributes
	EmitVertex  CFOp = 0x15
	CutVertex   CFOp = 0x17
	WaitAck     CFOp = 0x1a // for the writes that are marked
	WriteStream CFOp = 0x40 // plus four times the stream, plus the buffer

	WriteScratch CFOp = 0x50
	WriteRing    CFOp = 0x52
	Export       CFOp = 0x53
	ExportDone   CFOp = 0x54 // the last of its type
	WriteRAT     CFOp = 0x56 // to a random access target
	WriteRing1   CFOp = 0x58 // and on, for the later streams

	ALUClause     = cfALU | 0x8
	ALUPushBefore = cfALU | 0x9
	ALUPopAfter   = cfALU | 0xa
	// ALUExtended gives the clause after it two more locks.
	ALUExtended = cfALU | 0xc

	cfALU CFOp = 0x80
)

var cfNames = [cfALU + 0x10]string{
	Nop: "NOP", TextureClause: "TEX", VertexClause: "VTX", GDSClause: "GDS", LoopEnd: "LOOP_END", LoopStart: "LOOP_START_DX10",
	LoopContinue: "LOOP_CONTINUE", LoopBreak: "LOOP_BREAK", Jump: "JUMP", Else: "ELSE", Pop: "POP", CallFetch: "CALL_FS",
	EmitVertex: "EMIT_VERTEX", CutVertex: "CUT_VERTEX", WaitAck: "WAIT_ACK", WriteScratch: "MEM_SCRATCH", WriteRing: "MEM_RING",
	Export: "EXPORT", ExportDone: "EXPORT_DONE", WriteRAT: "MEM_RAT",
	WriteRing1: "MEM_RING1", WriteRing1 + 1: "MEM_RING2", WriteRing1 + 2: "MEM_RING3",
	ALUClause: "ALU", ALUPushBefore: "ALU_PUSH_BEFORE", ALUPopAfter: "ALU_POP_AFTER", ALUExtended: "ALU_EXT",
}

func (op CFOp) String() string {
	if op.IsStream() {
		return fmt.Sprintf("MEM_STREAM%d_BUF%d", op>>2&3, op&3)
	}
	return cfNames[op]
}

// IsALU reports whether the opcode starts an ALU clause.
func (op CFOp) IsALU() bool { return op >= cfALU && op != ALUExtended }

// IsFetch reports whether the opcode starts a fetch clause.
func (op CFOp) IsFetch() bool { return TextureClause <= op && op <= GDSClause }

// IsExport reports whether the opcode sends a register, through a swizzle, to a fixed stage.
func (op CFOp) IsExport() bool { return op == Export || op == ExportDone }

// IsWrite reports whether the opcode sends channels of a register to memory.
func (op CFOp) IsWrite() bool { return WriteStream <= op && op < cfALU && !op.IsExport() }

// IsStream reports whether the opcode writes a buffer of transform feedback.
func (op CFOp) IsStream() bool { return WriteStream <= op && op < WriteScratch }

// RingOf returns the opcode that writes the ring of a geometry shader's stream.
func RingOf(stream int) CFOp {
	if stream == 0 {
		return WriteRing
	}
	return WriteRing1 + CFOp(stream-1)
}

// The types of export, and the bits in the type of a write.
const (
	Pixel        = 0
	Position     = 1
	Param        = 2
	Indexed      = 1
	Acknowledged = 2
)

// The bases of exports that are not counted from 0.
const (
	FirstPosition = 60
	DepthTarget   = 61
)

// MaxArraySize is the greatest index into an array in memory.
const MaxArraySize = 0xfff

// A RATOp is an operation on a random access target: an image or a buffer that shaders write. Its data
// is in x and a comparand in w. One that RATReturns leaves the old texel in the target's return buffer,
// at the index in y.
type RATOp uint8

// The operations.
const (
	RATLoad        RATOp = 0 | RATReturns
	RATStore       RATOp = 1
	RATSwap        RATOp = 2 | RATReturns
	RATCompareSwap RATOp = 4
	RATAdd         RATOp = 7
	RATMinInt      RATOp = 10
	RATMinUint     RATOp = 11
	RATMaxInt      RATOp = 12
	RATMaxUint     RATOp = 13
	RATAnd         RATOp = 14
	RATOr          RATOp = 15
	RATXor         RATOp = 16

	RATReturns RATOp = 32
)

var ratNames = [RATReturns]string{
	"NOP", "STORE_TYPED", "XCHG", RATCompareSwap: "CMPXCHG_INT", RATAdd: "ADD", RATMinInt: "MIN_INT", RATMinUint: "MIN_UINT",
	RATMaxInt: "MAX_INT", RATMaxUint: "MAX_UINT", RATAnd: "AND", RATOr: "OR", RATXor: "XOR",
}

func (op RATOp) String() string {
	if op&RATReturns != 0 {
		return ratNames[op&^RATReturns] + "_RTN"
	}
	return ratNames[op]
}

// A Lock keeps lines of a constant buffer in the cache during an ALU clause.
type Lock struct {
	Bank, First, Lines uint8
	Index              Index
}

// A CF is a control-flow instruction.
type CF struct {
	Op CFOp
	// Address is that of a clause or of the target of a jump, in pairs of words.
	Address uint32
	// Count is one less than the slots or the fetches of a clause, or the stream of a vertex.
	Count uint8
	Pops  uint8
	// Locks has the first two for a clause. An [ALUExtended] has the rest, and the indices of all.
	Locks [NumLocks]Lock

	// For exports and writes.
	Type          uint8
	Base          uint16
	Reg, IndexReg uint8
	Swizzle       [4]Select
	Mask          uint8
	ElementSize   uint8 // one less than its dwords
	Burst         uint8 // how many more registers follow
	ArraySize     uint16
	RAT           uint8
	RATOp         RATOp
	RATIndex      Index
	Mark          bool // for [WaitAck]

	// ValidPixels leaves out helpers and pixels that were killed.
	ValidPixels  bool
	Barrier, End bool
}

func opOfCF(words []uint32) CFOp {
	if words[1]>>29&1 != 0 {
		return cfALU | CFOp(words[1]>>26&0xf)
	}
	return CFOp(words[1] >> 22)
}

func layOutLocks(c *codec, locks []Lock) {
	for i := range uint(2) {
		field(c, &locks[i].Bank, 22+4*i, 4)
		field(c, &locks[i].Lines, 30+2*i, 2)
		field(c, &locks[i].First, word1+2+8*i, 8)
	}
}

func (in *CF) layout(c *codec) {
	c.flag(&in.Barrier, word1+31)
	if in.Op >= cfALU {
		in.layOutALU(c)
		return
	}
	c.flag(&in.ValidPixels, word1+20)
	c.flag(&in.End, word1+21)
	c.fixed(uint32(in.Op), word1+22)
	if in.Op < WriteStream {
		field(c, &in.Address, 0, 24)
		field(c, &in.Pops, word1, 3)
		field(c, &in.Count, word1+10, 6)
		return
	}
	if in.Op == WriteRAT {
		field(c, &in.RAT, 0, 4)
		field(c, &in.RATOp, 4, 6)
		field(c, &in.RATIndex, 11, 2)
	} else {
		field(c, &in.Base, 0, 13)
	}
	field(c, &in.Type, 13, 2)
	field(c, &in.Reg, 15, 7)
	field(c, &in.IndexReg, 23, 7)
	field(c, &in.ElementSize, 30, 2)
	if in.Op.IsExport() {
		c.swizzle(in.Swizzle[:], word1)
	} else {
		field(c, &in.ArraySize, word1, 12)
		field(c, &in.Mask, word1+12, 4)
	}
	field(c, &in.Burst, word1+16, 4)
	c.flag(&in.Mark, word1+30)
}

func (in *CF) layOutALU(c *codec) {
	c.fixed(uint32(in.Op-cfALU), word1+26)
	if in.Op == ALUExtended {
		for i := range in.Locks {
			field(c, &in.Locks[i].Index, 4+2*uint(i), 2)
		}
		layOutLocks(c, in.Locks[2:])
		return
	}
	field(c, &in.Address, 0, 22)
	layOutLocks(c, in.Locks[:2])
	field(c, &in.Count, word1+18, 7)
}

// Append appends the instruction's two words.
func (in *CF) Append(words []uint32) []uint32 {
	var c codec
	in.layout(&c)
	return append(words, c.words[:2]...)
}

// DecodeCF reads two words.
func DecodeCF(words []uint32) (CF, error) {
	in := CF{Op: opOfCF(words)}
	err := decode(words[:2], in.Op.String(), in.layout)
	return in, err
}
