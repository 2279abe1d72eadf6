// Package gp is the instruction set of the Mali-400's vertex processor.
//
// It is scalar, and an instruction drives six units at once. None names a destination. A result stays on
// a bypass network for two instructions, where any unit can read it, and is gone after that unless the
// instruction that made it also stored it: in a register, a varying or a temporary. An instruction can load
// one row of four uniforms, one attribute or register, and one more register. Nothing interlocks.
package gp

// The limits of the hardware.
const (
	Bytes           = 16 // of an instruction
	MaxInstructions = 512
	NumRegs         = 16
	NumAddresses    = 3
)

// How many instructions after a write it can be read.
const (
	RegisterLatency  = 3
	TemporaryLatency = 4
	AddressLatency   = 4
)

// A Unit is one of the arithmetic units, as a store names it.
type Unit uint8

// The units.
const (
	Add0 Unit = iota
	Add1
	Mul0
	Mul1
	Pass
	_
	Complex
	NoUnit
)

// A Src is where an operand comes from.
type Src uint8

// The sources. Those of the loads are followed by three more lanes.
const (
	Port0     Src = 0 // an attribute or a register
	Port1     Src = 4 // a register
	Row       Src = 12
	Unused    Src = 21
	Identity  Src = 22 // as a second operand: 0 for an adder, 1 for a multiplier
	LastPort0 Src = 28 // what the instruction before loaded
)

// bypass holds the sources that read each unit's result from one instruction back, and from two.
var bypass = [NoUnit][2]Src{
	Add0: {16, 24}, Add1: {17, 25}, Mul0: {18, 26}, Mul1: {19, 27}, Pass: {20, 23}, Complex: {Identity, Unused},
	Pass + 1: {Unused, Unused},
}

// Result returns the source that reads what a unit made some instructions ago, or [Unused].
func Result(u Unit, age int, second bool) Src {
	if age < 1 || age > 2 || second && u == Complex {
		return Unused
	}
	return bypass[u][age-1]
}

// Maker undoes [Result]. The age is 0 for any other source.
func (s Src) Maker(second bool) (u Unit, age int) {
	for u := range NoUnit {
		for age := 1; age <= 2 && s != Unused; age++ {
			if Result(u, age, second) == s {
				return u, age
			}
		}
	}
	return NoUnit, 0
}

// An AddOp is what both adders do.
type AddOp uint8

// The operations of the adders. Comparisons give 1 or 0.
const (
	Add AddOp = iota
	Floor
	Sign
	_
	Ge
	Lt
	Min
	Max
)

// A MulOp is what the multipliers do.
type MulOp uint8

// The operations of the multipliers. A function f(x) takes two instructions: the complex unit's estimate
// beside Refine(x, x), and then Finish(estimate, refinement, estimate, x), whose result takes two more.
const (
	Mul    MulOp = 0
	Finish MulOp = 1 // takes both multipliers
	Refine MulOp = 3 // the second multiplier multiplies
	Select MulOp = 4 // takes both: the third operand if the second is not zero, or else the first
)

// A ComplexOp is what the complex unit does.
type ComplexOp uint8

// The operations of the complex unit.
const (
	Exp2            ComplexOp = 2
	Log2            ComplexOp = 3
	Rsqrt           ComplexOp = 4
	Rcp             ComplexOp = 5
	ComplexMove     ComplexOp = 9
	SetStoreAddress ComplexOp = 12 // for a store in the same instruction
	SetAddress      ComplexOp = 13 // the first of the address registers
)

// A PassOp is what the pass unit does.
type PassOp uint8

// The operations of the pass unit.
const (
	PassMove   PassOp = 2
	BeforeExp2 PassOp = 4
	AfterLog2  PassOp = 5
)

// Direct is the [Inst.Offset] of a load without an address register. Those count from 1.
const Direct = 7

// The values of [Inst.Mode].
const (
	StoresTemporary = 12
	Branches        = 13
)

// A Store writes two lanes, x and y or z and w, of a register, a varying or a temporary.
type Store struct {
	From               [2]Unit
	Index              uint8
	Varying, Temporary bool
}

// IsIdle reports whether nothing is stored.
func (s *Store) IsIdle() bool { return s.From == [2]Unit{NoUnit, NoUnit} }

// An Inst is an instruction.
type Inst struct {
	// Src holds the operands of each unit. Those of Pass and Complex have only a first.
	Src [NoUnit][2]Src
	// Neg negates an adder's operands. A multiplier has only the first, for its result.
	Neg       [Pass][2]bool
	AddOp     AddOp
	MulOp     MulOp
	PassOp    PassOp
	ComplexOp ComplexOp

	Row       uint16
	Offset    uint8
	Port      [2]uint8
	Attribute bool // the first port reads one, and not a register
	Stores    [2]Store

	Mode uint8
	// Branch goes to Target if the pass unit's result is not zero.
	Branch bool
	Target uint16
}

// Nop returns an instruction that does nothing.
func Nop() Inst {
	idle, none := [2]Src{Unused, Unused}, Store{From: [2]Unit{NoUnit, NoUnit}}
	return Inst{Src: [NoUnit][2]Src{idle, idle, idle, idle, idle, idle, idle}, PassOp: PassMove, Offset: Direct, Stores: [2]Store{none, none}}
}

// IsWide reports whether the multipliers work as one.
func (in *Inst) IsWide() bool { return in.MulOp == Finish || in.MulOp == Select }

// Makes reports whether a unit has a result.
func (in *Inst) Makes(u Unit) bool {
	return u < NoUnit && in.Src[u][0] != Unused && (u != Mul1 || !in.IsWide())
}

// Operands returns the sources that a unit reads.
func (in *Inst) Operands(u Unit) []Src {
	switch {
	case in.Src[u][0] == Unused:
		return nil
	case u >= Pass, u <= Add1 && (in.AddOp == Floor || in.AddOp == Sign), u == Mul1 && in.MulOp == Select:
		return in.Src[u][:1]
	}
	return in.Src[u][:]
}
