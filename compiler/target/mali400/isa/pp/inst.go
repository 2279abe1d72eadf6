// Package pp is the instruction set of the Mali-400's pixel processor.
//
// An instruction is one trip down a pipeline, and has a field for each unit that it uses:
//
//	varying → sampler → load → vector and scalar multiply → vector and scalar add → combine → store → branch
//
// The six registers, of four half floats each, travel with it, so a unit sees what those before it wrote.
// The texel, the loaded uniform, the two constants and the products are in pipeline registers, which
// last only to the end of the instruction.
package pp

// A Unit is a part of the pipeline.
type Unit uint8

// The units, in the order of their fields.
const (
	UnitVarying Unit = iota
	UnitSampler
	UnitLoad
	VectorMul
	ScalarMul
	VectorAdd
	ScalarAdd
	UnitCombine
	UnitStore
	UnitBranch
	UnitConst0
	UnitConst1

	NumUnits
)

// Stage returns a unit's place in the pipeline. The vector and the scalar unit of a pair work side by side.
func (u Unit) Stage() int { return int([NumUnits]uint8{0, 1, 2, 3, 3, 4, 4, 5, 6, 7}[u]) }

// NumStages is the length of the pipeline.
const NumStages = 8

// IsScalar reports whether an arithmetic unit works on one lane.
func (u Unit) IsScalar() bool { return u == ScalarMul || u == ScalarAdd }

// Units is a set of units.
type Units uint16

// Has reports whether a unit is in the set.
func (s Units) Has(u Unit) bool { return s>>u&1 != 0 }

// A Reg is a register, or a pipeline register.
type Reg uint8

// The pipeline registers. As the varying unit's destination, Nowhere keeps a result from the registers.
const (
	Const0 Reg = 12 + iota
	Const1
	Texel
	Loaded

	Nowhere Reg = 15
)

// NumRegs is how many registers there are.
const NumRegs = 6

// A Mask has a bit for each lane.
type Mask uint8

// Has reports whether a lane is in the mask.
func (m Mask) Has(lane int) bool { return m>>lane&1 != 0 }

// A Swizzle holds the lane that each position reads, in two bits each.
type Swizzle uint8

// Identity leaves the lanes in place.
const Identity Swizzle = 0xe4

// Broadcast returns the swizzle that reads one lane everywhere.
func Broadcast(lane int) Swizzle { return Swizzle(lane) * 0x55 }

// Lane returns the lane that a position reads.
func (s Swizzle) Lane(position int) int { return int(s >> (2 * position) & 3) }

// With returns the swizzle with one position changed.
func (s Swizzle) With(position, lane int) Swizzle {
	return s&^(3<<(2*position)) | Swizzle(lane)<<(2*position)
}

// A Src is an operand. That of a scalar unit reads one lane everywhere.
type Src struct {
	Reg      Reg
	Swizzle  Swizzle
	Abs, Neg bool
}

// A Dst is the lanes that a unit writes. A multiplier with none gives its result to the adder alone.
type Dst struct {
	Reg  Reg
	Mask Mask
}

// An Inst is an instruction.
type Inst struct {
	Units Units
	Stop  bool // the shader ends here
	Sync  bool // the four pixels of a quad wait for one another
	// Prefetch and NextWords tell the length of the instruction after this one.
	Prefetch  bool
	NextWords uint8

	Varying Varying
	Sampler Sampler
	Load    Access
	ALU     [UnitStore - VectorMul]ALU
	Store   Store
	Branch  Branch
	Const   [2][4]uint16
}

// At returns the field of an arithmetic unit.
func (in *Inst) At(u Unit) *ALU { return &in.ALU[u-VectorMul] }

// An Origin is what the varying unit reads.
type Origin uint8

// The origins. DivideByZ or DivideByW may be added to the first two.
const (
	FromVarying   Origin = 0
	FromRegister  Origin = 4
	CubeVarying   Origin = 8
	CubeRegister  Origin = 9
	FromFragCoord Origin = 11 // with w itself, not its reciprocal
	FromPoint     Origin = 12
	FromFacing    Origin = 13

	DivideByZ Origin = 2
	DivideByW Origin = 3
)

// ReadsRegister reports whether the origin is a register.
func (o Origin) ReadsRegister() bool { return o&^3 == FromRegister || o == CubeRegister }

// ReadsVarying reports whether the origin is a varying.
func (o Origin) ReadsVarying() bool { return o < FromRegister || o == CubeVarying }

// Divisor returns the lane that the others are divided by, or 0.
func (o Origin) Divisor() int {
	if o >= CubeVarying {
		return 0
	}
	return int(o & 3)
}

// Varying is the field of the unit that interpolates. What it reads is also the sampler's coordinates.
type Varying struct {
	Origin Origin
	Lanes  uint8 // one less than how many are read: 0, 1 or 3
	Index  uint8 // in steps of that many lanes
	// Src is the register to read. With a varying, it is added to the index unless it is [Nowhere].
	Src Src
	Dst Dst
}

// Sampler is the field of the texture unit.
type Sampler struct {
	Index    uint16
	Cube     bool
	HasLod   bool
	Explicit bool // Lod is the level, not a bias
	Lod      Src
}

// An Access is a place among the uniforms, or on the stack. The stack has the negative indices.
type Access struct {
	Stack     bool
	LanesLog2 uint8
	Index     int32 // in steps of that many lanes
	HasOffset bool
	Offset    Src
}

// Store is the field of the unit that writes the stack, or reads the render target.
type Store struct {
	Access
	Src         Src
	ReadsTarget bool
	Target      Reg // which takes the colour
}

// A Cond is the orders of two operands for which a branch is taken.
type Cond uint8

// The conditions.
const (
	Greater Cond = 1 << iota
	Equal
	Less

	Always = Greater | Equal | Less
)

// Branch is the field of the last unit.
type Branch struct {
	Discard     bool
	Cond        Cond
	Src         [2]Src
	Offset      int32 // in words, from the start of this instruction
	TargetWords uint8
}

// ALU is the field of an arithmetic unit.
type ALU struct {
	Op       Op
	Modifier Modifier
	Dst      Dst
	// Src holds the operands. When the combiner multiplies, the first is a scalar and the second has no modifiers.
	Src         [2]Src
	FromProduct bool // an adder's first operand is the result of the multiplier of its own width
}

// A Modifier changes a result.
type Modifier uint8

// The modifiers.
const (
	Saturate Modifier = iota + 1
	Positive
	Truncate
)

// An Op is an arithmetic operation. Comparisons give 1 or 0.
type Op uint8

// The operations.
const (
	Mov Op = iota
	Mul
	Add
	Min
	Max
	Gt
	Ge
	Eq
	Ne
	Floor
	Ceil
	Fract
	Sum3
	Sum4
	Ddx // the first operand of the pixel on the right, plus the second of that on the left
	Ddy // the first operand of the pixel in the first row, plus the second of that in the next
	Sel // the first operand if the scalar multiplier's result is not zero, or else the second
	Rcp
	Rsqrt
	Sqrt
	Exp2
	Log2
	Sin // of turns
	Cos

	NumOps
)

// OpInfo describes an operation.
type OpInfo struct {
	Name    string
	Sources int
	Units   Units
	// codes holds the opcodes of the multipliers, the adders and the combiner.
	codes [3]uint8
}

const (
	multipliers Units = 1<<VectorMul | 1<<ScalarMul
	adders      Units = 1<<VectorAdd | 1<<ScalarAdd
	combiner    Units = 1 << UnitCombine
)

var ops = [NumOps + 1]OpInfo{
	Mov:    {"mov", 1, multipliers | adders | combiner, [3]uint8{0x1f, 0x1f, 1}},
	Mul:    {"mul", 2, multipliers | combiner, [3]uint8{0, 0, 0xff}}, // the combiner's has a form of its own
	Add:    {"add", 2, adders, [3]uint8{1: 0}},
	Min:    {"min", 2, multipliers | adders, [3]uint8{0x10, 0x0e}},
	Max:    {"max", 2, multipliers | adders, [3]uint8{0x11, 0x0f}},
	Gt:     {"gt", 2, multipliers | adders, [3]uint8{0x0d, 0x09}},
	Ge:     {"ge", 2, multipliers | adders, [3]uint8{0x0e, 0x0a}},
	Eq:     {"eq", 2, multipliers | adders, [3]uint8{0x0f, 0x0b}},
	Ne:     {"ne", 2, multipliers | adders, [3]uint8{0x0c, 0x08}},
	Floor:  {"floor", 1, adders, [3]uint8{1: 0x0c}},
	Ceil:   {"ceil", 1, adders, [3]uint8{1: 0x0d}},
	Fract:  {"fract", 1, adders, [3]uint8{1: 0x04}},
	Sum3:   {"sum3", 1, 1 << VectorAdd, [3]uint8{1: 0x10}},
	Sum4:   {"sum4", 1, 1 << VectorAdd, [3]uint8{1: 0x11}},
	Ddx:    {"dFdx", 2, adders, [3]uint8{1: 0x14}},
	Ddy:    {"dFdy", 2, adders, [3]uint8{1: 0x15}},
	Sel:    {"sel", 2, adders, [3]uint8{1: 0x17}},
	Rcp:    {"rcp", 1, combiner, [3]uint8{2: 0}},
	Rsqrt:  {"rsqrt", 1, combiner, [3]uint8{2: 3}},
	Sqrt:   {"sqrt", 1, combiner, [3]uint8{2: 2}},
	Exp2:   {"exp2", 1, combiner, [3]uint8{2: 4}},
	Log2:   {"log2", 1, combiner, [3]uint8{2: 5}},
	Sin:    {"sin", 1, combiner, [3]uint8{2: 6}},
	Cos:    {"cos", 1, combiner, [3]uint8{2: 7}},
	NumOps: {Name: "unknown"},
}

// Info describes the operation.
func (op Op) Info() *OpInfo { return &ops[op] }
