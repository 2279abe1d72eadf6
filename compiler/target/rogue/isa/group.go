// Package isa is the instruction set of the PowerVR Rogue's unified shading cluster: its groups, their
// encoding, the rules for their operands, and their hazards.
//
// The unit of issue is a [Group] of up to six operations, which pass values to one another without
// registers. A group reads six source ports, s0 to s5, and writes two results, w0 and w1. In the main
// pipeline the values flow like this:
//
//	s0 s1 s2 -> phase 0 -> ft0     is0 picks a port -> fte
//	s3 s4 s5 -> phase 1 -> ft1
//	is3      -> pack    -> ft2     is1, is2 -> test -> ftt, and the predicate p0
//	is4, is5 -> move, by ftt       -> w0, w1 -> the back end: memory, textures, outputs
//
// The bitwise pipeline has three phases in a row: a mask or a count, a logical operation, and a
// shift. A control group has one operation. A group takes from 4 to 32 bytes: each part is as short as
// its register numbers allow.
package isa

import "math/bits"

// A Bank is a kind of register.
type Bank uint8

// The banks. Up to Shared, each is one more than its encoding.
const (
	NoBank   Bank = iota
	Special       // constants, pixel outputs and what the hardware knows of an instance
	Temp          // an instance's own
	VertexIn      // an instance's own, filled before it starts
	Coeff         // a primitive's planes, or a workgroup's memory
	Shared        // one set for a whole draw
	Index         // idx0 and idx1, which each instance can add to the number of another register
)

// A Reg is a register. The zero Reg is none.
type Reg struct {
	Bank Bank
	Via  uint8 // if not 0, one more than the index register that is added to Num
	Num  uint16
}

// At returns a register of the bank.
func (b Bank) At(n int) Reg { return Reg{Bank: b, Num: uint16(n)} }

// Plus returns the register that is n further on.
func (r Reg) Plus(n int) Reg { return Reg{r.Bank, r.Via, r.Num + uint16(n)} }

// The limits of registers.
const (
	NumTemps  = 248
	NumPixel  = 4    // the dwords that a pixel has on the chip
	MaxNum    = 2047 // that a port can name
	MaxOffset = 255  // that it can add to an index register
	MaxRepeat = 4
	MaxBurst  = 16 // the dwords of a load or a store
)

// The numbers of special registers.
const (
	FirstPixel     = 32
	BackFace       = 44
	InstanceNumber = 51 // in its task
	SampleNumber   = 53
	TiledLoad      = 54 // four offsets into a tile buffer
	TiledStore     = 58
	PixelX         = 97
	SampleX        = 98
	PixelY         = 100
	SampleY        = 101
	LocalInstance  = 112 // among all that are in the cluster
)

// IsPixel reports whether a register is a pixel output.
func (r Reg) IsPixel() bool { return r.Bank == Special && r.Num-FirstPixel < NumPixel }

// IsConstant reports whether a register always holds the same number.
func (r Reg) IsConstant() bool {
	return r.Bank == Special && (r.Num < 32 || r.Num-64 < 32 || r.Num-128 < 32)
}

// The ports.
const (
	S0 = iota
	S1
	S2
	S3
	S4
	S5
	NumPorts
)

// FitsPort reports whether a port can read a register. The common store is wired to three of them,
// and the special registers to three.
func (r Reg) FitsPort(port int) bool {
	switch {
	case r.Bank >= Coeff || r.Via != 0 || r.IsPixel():
		return port == S0 || port == S2 || port == S3
	case r.Bank == Special && !r.IsConstant():
		return port == S1 || port == S2 || port == S4
	}
	return true
}

// A Phase is a place for an operation in a group.
type Phase uint8

// The phases. A control operation is in Phase0, and the bitwise pipeline's shift in PhasePack.
const (
	Phase0 Phase = iota
	Phase1
	PhasePack
	PhaseTest
	PhaseMove
	PhaseBackEnd
	NumPhases

	PhaseShift = PhasePack
)

// A Feed is a value inside a main group.
type Feed uint8

// The feeds.
const (
	FT0 Feed = iota
	FT1
	FT2
	FTE
)

// Muxes steer the values inside a main group. The last five are laid out as they are encoded.
type Muxes uint16

// The muxes.
const (
	Is1    Muxes = 1 << 0  // the test's first operand is fte, not ft0
	Is2    Muxes = 1 << 1  // its second is fte, not ft1
	hasIs0 Muxes = 1 << 11 // the shortest forms of the ports leave it out

	is3Shift, is4Shift, is5Shift, is0Shift = 2, 4, 6, 8
)

var portCodes, codePorts = [NumPorts]Muxes{0, 4, 5, 1, 2, 3}, [8]int{S0, S3, S4, S5, S1, S2}

// Is0 makes a port fte.
func Is0(port int) Muxes { return portCodes[port]<<is0Shift | hasIs0 }

// Is3 chooses what is packed.
func Is3(f Feed) Muxes { return Muxes(f) << is3Shift }

// Is4 chooses w0, unless a move takes something else.
func Is4(f Feed) Muxes { return Muxes(f) << is4Shift }

// Is5 chooses w1 likewise.
func Is5(f Feed) Muxes { return Muxes(f) << is5Shift }

// Port returns the port that is fte.
func (m Muxes) Port() int { return codePorts[m>>is0Shift&7] }

// Feed returns what one of the muxes is1 to is5 chooses.
func (m Muxes) Feed(mux int) Feed {
	switch {
	case mux >= 3:
		return Feed(m >> (2*mux - 4) & 3)
	case m>>(mux-1)&1 != 0:
		return FTE
	}
	return Feed(mux - 1)
}

// A Cond says which instances execute a group.
type Cond uint8

// The conditions.
const (
	Running Cond = iota
	IfP0
	All // those that control flow has stopped too
	IfNotP0
)

// Flags qualify a group.
type Flags uint8

// The flags.
const (
	End     Flags = 1 << iota
	Atomic        // the instances execute it one after another
	Overlap       // it waits for earlier fragments at the same pixel
	Long          // its header has three bytes, even if two would do
)

// A Group is the operations that issue together.
type Group struct {
	Ops     [NumPhases]Op
	Src     [NumPorts]Reg
	Dst     [2]Reg
	Muxes   Muxes
	Cond    Cond
	Flags   Flags
	Repeats uint8 // how many more times it runs, each on the next registers
	Padding uint8 // in 16-bit words
	Target  int32 // of a branch, as an index among the program's groups
}

// A Pipeline is a kind of group.
type Pipeline uint8

// The pipelines, as the header encodes them.
const (
	Main    Pipeline = 0
	Bitwise Pipeline = 2
	Control Pipeline = 3
)

// Pipeline returns the kind of the group.
func (g *Group) Pipeline() Pipeline {
	switch code := g.Ops[Phase0].Code(); {
	case code >= Branch:
		return Control
	case code >= Bypass:
		return Bitwise
	}
	return Main
}

// Ends reports whether the group is the last that its task executes.
func (g *Group) Ends() bool {
	op := g.Ops[Phase0]
	return g.Flags&End != 0 || op.Code() == Nop && op.Has(NopEnds)
}

// An Op is an operation: its [Opcode], over the bytes of its longest encoding. The zero Op is none.
type Op uint64

const codeShift = 56

// Code returns what the operation does.
func (op Op) Code() Opcode { return Opcode(op >> codeShift) }

// Op returns the operation with all its fields zero.
func (c Opcode) Op() Op { return Op(c)<<codeShift | Op(opcodes[c].bits) }

// A Field is the bits of an encoding that hold a number, from its lowest bit up.
type Field uint64

// Has reports whether any bit of a field is set.
func (op Op) Has(f Field) bool { return Field(op)&f != 0 }

// Get returns the number in a field.
func (op Op) Get(f Field) int { return int(f.get(uint64(op))) }

// Count returns the number in a field that holds 16 as 0.
func (op Op) Count(f Field) int { return (op.Get(f)-1)&15 + 1 }

// With returns the operation with a field changed. Bits that do not fit are dropped.
func (op Op) With(f Field, n int) Op { return op&^Op(f) | Op(f.put(uint64(n))) }

// Set returns the operation with all the bits of a field set.
func (op Op) Set(f Field) Op { return op | Op(f) }

func (f Field) get(word uint64) (n uint64) {
	for at := 0; f != 0; {
		run := f &^ (f + f&-f)
		n |= word & uint64(run) >> bits.TrailingZeros64(uint64(run)) << at
		f, at = f^run, at+bits.OnesCount64(uint64(run))
	}
	return n
}

func (f Field) put(n uint64) (word uint64) {
	for f != 0 && n != 0 {
		run := f &^ (f + f&-f)
		word |= n << bits.TrailingZeros64(uint64(run)) & uint64(run)
		f, n = f^run, n>>bits.OnesCount64(uint64(run))
	}
	return word
}

// Mods are what is done to a source: first the floor, then the magnitude, then the negation.
type Mods uint8

// The modifiers.
const (
	Neg Mods = 1 << iota
	Abs
	Floor
)

// Takes reports whether an opcode can modify one of its sources so.
func (c Opcode) Takes(source int, m Mods) bool {
	f := &opcodes[c].mods[source]
	return (m&Neg == 0 || f[0] != 0) && (m&Abs == 0 || f[1] != 0) && (m&Floor == 0 || f[2] != 0)
}

// Modified returns the operation with modifiers that it takes added to a source.
func (op Op) Modified(source int, m Mods) Op {
	for i := 0; m>>i != 0; i++ {
		op |= Op(opcodes[op.Code()].mods[source][i]) * Op(m>>i&1)
	}
	return op
}

// Mods returns the modifiers of a source.
func (op Op) Mods(source int) (m Mods) {
	for i, bit := range &opcodes[op.Code()].mods[source] {
		if op.Has(Field(bit)) {
			m |= 1 << i
		}
	}
	return m
}
