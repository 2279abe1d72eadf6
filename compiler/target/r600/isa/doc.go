// Package isa is the instruction set of AMD's Evergreen GPUs: encodings, text, and the rules that a
// program must keep.
//
// A program is a list of control-flow instructions ([CF]), followed by the clauses that some of them
// start. A fetch clause reads textures and buffers ([Fetch]). An ALU clause is a list of groups, each of
// up to five instructions ([ALU]) that read their operands together and then write together:
//
//	x y z w   each writes only its own channel of a register
//	t         writes any channel, and alone has the transcendental functions
//
// A group is followed by up to four literals. It reads the results of the group before as PV and PS,
// constants through the lines that its clause has locked in the cache, and registers through [Ports].
package isa

// The limits of the hardware.
const (
	WaveSize = 64
	// NumRegs counts the registers, of four channels each. Those from FirstTemp on keep their values
	// only until the end of an ALU clause, and are not part of a wave's allotment.
	NumRegs   = 128
	FirstTemp = 124
	// MaxClauseSlots bounds the instructions and the pairs of literals in an ALU clause.
	MaxClauseSlots = 128
	MaxFetches     = 16 // in a clause
	MaxLiterals    = 4  // in a group
	// MaxConstantPairs bounds the halves of constants, xy or zw, that a group reads.
	MaxConstantPairs = 2
	// A clause has NumLocks locks, each on one or two lines of LineSize constants.
	NumLocks = 4
	LineSize = 16
	MaxStack = 255
)

// The slots of a group. The first four are also the channels of a register.
const (
	X = iota
	Y
	Z
	W
	Trans
	NumSlots
)

// StackEntries returns the size of the branch stack that so many open loops and ifs take.
func StackEntries(loops, pushes int) int {
	const pushesPerEntry = 4
	if pushes > 0 {
		pushes++ // for the masks that are current
	}
	return loops + (pushes+pushesPerEntry-1)/pushesPerEntry
}
