package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A tile is the instruction that computes a value from others, which may be further back than its arguments.
type tile struct {
	op                   spv.Op
	function             uint32 // of an OpExtInst; the built-in of an opBuiltIn; the matrix of a product
	numArgs, numLiterals uint8
	literals             [4]uint8
	args                 [4]ir.Value
}

// Tiles that are no instruction.
const (
	opSpecial  spv.Op = spv.OpNop    // the emitter knows the op, and needs its arguments
	opDeferred spv.Op = 1<<16 - iota // written where it is used: constants, pointers and opaque objects
	opBuiltIn                        // the load of a built-in variable
	opFormula                        // a constant that the pipeline specializes
)

// Operands of a tile that are constants of its own type, and no value of the IR.
const (
	zero = ^ir.Value(iota)
	one
)

func instruction(op spv.Op, args ...ir.Value) (t tile) {
	t.op, t.numArgs = op, uint8(copy(t.args[:], args))
	return t
}

func call(function spv.GLSL, args ...ir.Value) tile {
	t := instruction(spv.OpExtInst, args...)
	t.function = uint32(function)
	return t
}

func (t tile) with(literals ...uint8) tile {
	t.numLiterals = uint8(copy(t.literals[:], literals))
	return t
}

func (t *tile) operands() []ir.Value { return t.args[:t.numArgs] }

// A value holds what is known of one of the IR's.
type value struct {
	tile   tile
	needed bool
	open   bool // it is made of specialization constants
	// residency is the code of a lookup that is asked for one. It is awaited until the lookup is written.
	residency id
	sign      sign // what its users prefer; once it is written, what it has
	id        id
	// derived is the integer with the other sign, the access chain of a pointer, or the loaded object of a handle.
	derived scopedID
}

// awaited is an id that no result has.
const awaited id = spv.MaxBound + 1

// A selector covers a function with tiles.
type selector struct {
	program   *ir.Program
	s         *ir.Shader
	f         *ir.Func
	uses      ir.Uses
	formulaOf ir.Formulas
	values    []value
	matrices  []matrix
	matrixOf  map[columns]uint32
}

// cover chooses a tile for each value that is needed. It goes backwards, so that it has seen
// every user of a value, and knows that none has absorbed it, before it comes to the value.
func (c *selector) cover(s *ir.Shader) {
	f := s.Entry()
	c.s, c.f, c.values = s, f, reuse.Zeroed(c.values, int(f.End()))
	c.matrices, c.matrixOf = c.matrices[:0], emptied(c.matrixOf)
	c.uses.Compute(f)
	c.findOpen()
	for v := f.End() - 1; v > ir.None; v-- {
		in, value := f.Inst(v), &c.values[v]
		switch {
		case in.Op.Is(ir.Structural):
			c.coverStructure(v, in)
		case value.needed || in.Op.Is(ir.Effect) && c.uses.Live(v):
			value.needed = true
			c.coverValue(v, in)
		}
	}
}

func (c *selector) need(v ir.Value, preferred sign) {
	value := &c.values[v]
	if value.needed = true; value.sign == eitherSign {
		value.sign = preferred
	}
}

func (c *selector) coverStructure(v ir.Value, in *ir.Inst) {
	var to ir.Span
	switch f := c.f; in.Op {
	case ir.OpIf:
		if c.uses.Live(v) {
			c.values[v].needed = true
			c.coverCondition(v, in.Arg(0))
		}
		return
	case ir.OpLoop:
		c.values[v].needed, to = c.uses.Live(v), f.Loop(v).Params()
	case ir.OpContinue:
		to = ir.Loop{Region: f.RegionOf(v)}.Params()
	case ir.OpYield, ir.OpBreak:
		to = f.RegionOf(v).Results()
	default:
		return
	}
	for i, arg := range c.f.Args(v) {
		if c.uses.Live(to.At(i)) {
			c.need(arg, c.values[to.At(i)].sign)
		}
	}
}

// coverCondition gives what branches a tile that holds its condition, and absorbs a negation.
func (c *selector) coverCondition(v, cond ir.Value) {
	t := instruction(opSpecial, cond)
	if in := c.f.Inst(cond); in.Op == ir.OpNot {
		t = instruction(spv.OpLogicalNot, in.Arg(0))
	}
	c.values[v].tile = t
	c.need(t.args[0], eitherSign)
}

func (c *selector) coverValue(v ir.Value, in *ir.Inst) {
	f, value := c.f, &c.values[v]
	switch {
	case in.Op == ir.OpDiscard || in.Op == ir.OpDemote:
		c.coverCondition(v, in.Arg(0))
		return
	case in.Op == ir.OpIsResident:
		c.values[in.Arg(0)].residency = awaited
	case value.open && c.isFormula(v):
		value.tile.op = opFormula
		return
	case in.Op == ir.OpForeign || in.Op == ir.OpForeignEffect:
		c.coverForeign(v)
		return
	case in.Op == ir.OpStore:
		c.coverStore(in)
		return
	case in.Op == ir.OpTexFetch && c.isSubpass(f.Args(v)[ir.TexTexture]):
		// The place of an input attachment is implied.
		c.need(f.Args(v)[ir.TexTexture], eitherSign)
		c.need(f.Args(v)[ir.TexLod], eitherSign)
		return
	case in.Op.Is(ir.Floating) || in.Type.IsPointer() || isConstant(f, v) || isHandle(c.s, f, v):
		value.tile.op = opDeferred
	case in.Op.Is(ir.Pure):
		value.tile = c.choose(v, in)
	}
	args, preferred := value.tile.operands(), eitherSign
	switch op := value.tile.op; {
	case op == opSpecial || op == opDeferred:
		args = f.Args(v)
	case signRuleOf(op) == sameSign:
		preferred = value.sign
	case signRuleOf(op) == allUnsigned:
		preferred = unsigned
	}
	for _, arg := range args {
		if arg < one {
			c.need(arg, preferred)
		}
	}
	if op := value.tile.op; op == spv.OpMatrixTimesVector || op == spv.OpVectorTimesMatrix {
		c.needMatrix(value.tile.function)
	}
}

func (c *selector) isSubpass(handle ir.Value) bool {
	if !isHandle(c.s, c.f, handle) {
		return false
	}
	return c.program.Resources[c.s.Vars[c.f.Inst(c.f.Root(c.f.Inst(handle).Arg(0))).Imm].Handle].Subpass
}

func (c *selector) coverStore(in *ir.Inst) {
	t, data := c.s.Pointee(c.f, in.Arg(0)), in.Arg(1)
	c.need(in.Arg(0), eitherSign)
	if c.f.Op(data) != ir.OpVec || in.Imm == 1<<t.Len-1 {
		c.need(data, signOf(t))
		return
	}
	for i, lane := range c.f.Args(data) {
		if in.Imm>>i&1 != 0 {
			c.need(lane, signOf(t))
		}
	}
}

// isConstant reports whether every lane of a value is a constant or undefined.
func isConstant(f *ir.Func, v ir.Value) bool {
	switch in := f.Inst(v); in.Op {
	case ir.OpConst, ir.OpUndef:
		return true
	case ir.OpVec:
		return !slices.ContainsFunc(f.Args(v), func(lane ir.Value) bool { return !f.Op(lane).Is(ir.Floating) })
	}
	return false
}

// lanesOf returns the bits of a constant. Undefined lanes are zero.
func lanesOf(f *ir.Func, v ir.Value) (lanes [4]uint64) {
	lanes[0] = uint64(f.Inst(v).Imm)
	for i, lane := range f.Args(v)[:min(len(f.Args(v)), len(lanes))] {
		lanes[i] = uint64(f.Inst(lane).Imm)
	}
	return lanes
}

// A signRule says what an instruction demands of the signs of its integers.
type signRule uint8

const (
	anySign       signRule = iota
	sameSign               // the result and the operands of its size agree
	givesUnsigned          // the result is unsigned
	allUnsigned
)

func signRuleOf(op spv.Op) signRule {
	switch op {
	case spv.OpSelect, spv.OpCompositeConstruct, spv.OpCompositeExtract, spv.OpCompositeInsert, spv.OpVectorShuffle,
		spv.OpVectorExtractDynamic, spv.OpBitFieldInsert, spv.OpBitFieldSExtract, spv.OpBitFieldUExtract, spv.OpBitReverse:
		return sameSign
	case spv.OpUConvert, spv.OpConvertFToU:
		return givesUnsigned
	case spv.OpUDiv, spv.OpUMod:
		return allUnsigned
	}
	return anySign
}

// The instructions that take an op's arguments as they are.
var (
	direct = [ir.NumOps]spv.Op{
		ir.OpSelect: spv.OpSelect, ir.OpFNeg: spv.OpFNegate, ir.OpFAdd: spv.OpFAdd, ir.OpFMul: spv.OpFMul, ir.OpFDiv: spv.OpFDiv, ir.OpFDot: spv.OpDot,
		ir.OpFEq: spv.OpFOrdEqual, ir.OpFNe: spv.OpFUnordNotEqual, ir.OpFLt: spv.OpFOrdLessThan, ir.OpFGe: spv.OpFOrdGreaterThanEqual,
		ir.OpIEq: spv.OpIEqual, ir.OpINe: spv.OpINotEqual, ir.OpILt: spv.OpSLessThan, ir.OpIGe: spv.OpSGreaterThanEqual,
		ir.OpULt: spv.OpULessThan, ir.OpUGe: spv.OpUGreaterThanEqual,
		ir.OpINeg: spv.OpSNegate, ir.OpIAdd: spv.OpIAdd, ir.OpIMul: spv.OpIMul,
		ir.OpIDiv: spv.OpSDiv, ir.OpUDiv: spv.OpUDiv, ir.OpIRem: spv.OpSRem, ir.OpURem: spv.OpUMod,
		ir.OpNot: spv.OpNot, ir.OpAnd: spv.OpBitwiseAnd, ir.OpOr: spv.OpBitwiseOr, ir.OpXor: spv.OpBitwiseXor,
		ir.OpShl: spv.OpShiftLeftLogical, ir.OpIShr: spv.OpShiftRightArithmetic, ir.OpUShr: spv.OpShiftRightLogical,
		ir.OpBitCount: spv.OpBitCount, ir.OpBitReverse: spv.OpBitReverse,
		ir.OpIBitExtract: spv.OpBitFieldSExtract, ir.OpUBitExtract: spv.OpBitFieldUExtract, ir.OpBitInsert: spv.OpBitFieldInsert,
		ir.OpF2F: spv.OpFConvert, ir.OpF2I: spv.OpConvertFToS, ir.OpF2U: spv.OpConvertFToU, ir.OpI2F: spv.OpConvertSToF, ir.OpU2F: spv.OpConvertUToF,
		ir.OpI2I: spv.OpSConvert, ir.OpU2U: spv.OpUConvert, ir.OpBitcast: spv.OpBitcast,
	}
	logical = [ir.NumOps]spv.Op{
		ir.OpNot: spv.OpLogicalNot, ir.OpAnd: spv.OpLogicalAnd, ir.OpOr: spv.OpLogicalOr,
		ir.OpXor: spv.OpLogicalNotEqual, ir.OpINe: spv.OpLogicalNotEqual, ir.OpIEq: spv.OpLogicalEqual, ir.OpSelect: spv.OpSelect,
	}
	library = [ir.NumOps]spv.GLSL{
		ir.OpFAbs: spv.GLSLFAbs, ir.OpFSign: spv.GLSLFSign, ir.OpFFloor: spv.GLSLFloor, ir.OpFCeil: spv.GLSLCeil, ir.OpFTrunc: spv.GLSLTrunc,
		ir.OpFRoundEven: spv.GLSLRoundEven, ir.OpFFract: spv.GLSLFract, ir.OpFRsq: spv.GLSLInverseSqrt, ir.OpFSqrt: spv.GLSLSqrt,
		ir.OpFExp2: spv.GLSLExp2, ir.OpFLog2: spv.GLSLLog2, ir.OpFSin: spv.GLSLSin, ir.OpFCos: spv.GLSLCos, ir.OpFPow: spv.GLSLPow,
		ir.OpFMin: spv.GLSLNMin, ir.OpFMax: spv.GLSLNMax, ir.OpFFma: spv.GLSLFma, ir.OpFLerp: spv.GLSLFMix, ir.OpFLdexp: spv.GLSLLdexp,
		ir.OpIAbs: spv.GLSLSAbs, ir.OpIMin: spv.GLSLSMin, ir.OpIMax: spv.GLSLSMax, ir.OpUMin: spv.GLSLUMin, ir.OpUMax: spv.GLSLUMax,
		ir.OpFindLSB: spv.GLSLFindILsb, ir.OpIFindMSB: spv.GLSLFindSMsb, ir.OpUFindMSB: spv.GLSLFindUMsb,
	}
)

// choose returns the tile of a pure op.
func (c *selector) choose(v ir.Value, in *ir.Inst) tile {
	if t, ok := c.idiom(v, in); ok {
		return t
	}
	args := c.f.Args(v)
	switch {
	case in.Op == ir.OpVec:
		return c.gather(args)
	case in.Op == ir.OpSwizzle:
		return swizzle(args[0], ir.Swizzle(in.Imm), in.Type.Lanes())
	case in.Op == ir.OpFRcp:
		return instruction(spv.OpFDiv, one, args[0])
	case in.Op == ir.OpFSat:
		return call(spv.GLSLNClamp, args[0], zero, one)
	case in.Op == ir.OpB2F || in.Op == ir.OpB2I:
		return instruction(spv.OpSelect, args[0], one, zero)
	case in.Op == ir.OpSelect:
		return instruction(spv.OpSelect, c.unsplat(args[0]), args[1], args[2])
	case in.Op == ir.OpIBitExtract || in.Op == ir.OpUBitExtract || in.Op == ir.OpBitInsert:
		t := instruction(direct[in.Op], args...)
		t.args[len(args)-2], t.args[len(args)-1] = c.unsplat(args[len(args)-2]), c.unsplat(args[len(args)-1])
		return t
	case library[in.Op] != 0:
		return call(library[in.Op], args...)
	case direct[in.Op] != 0 && c.f.Type(args[0]).IsBool():
		return instruction(logical[in.Op], args...)
	case direct[in.Op] != 0:
		return instruction(direct[in.Op], args...)
	}
	return tile{op: opSpecial}
}

// scalarOf returns the scalar that a vector has in every lane, or else [ir.None].
func scalarOf(f *ir.Func, v ir.Value) ir.Value {
	if f.Type(v).Lanes() == 1 {
		return v
	}
	lanes := f.Args(v)
	if f.Op(v) != ir.OpVec || slices.ContainsFunc(lanes, func(lane ir.Value) bool { return lane != lanes[0] }) {
		return ir.None
	}
	return lanes[0]
}

// unsplat returns the scalar that a vector repeats, or else the vector.
func (c *selector) unsplat(v ir.Value) ir.Value {
	if scalar := scalarOf(c.f, v); scalar != ir.None {
		return scalar
	}
	return v
}

func swizzle(v ir.Value, s ir.Swizzle, n int) tile {
	if n == 1 {
		return instruction(spv.OpCompositeExtract, v).with(uint8(s))
	}
	var lanes [4]uint8
	for i := range lanes {
		lanes[i] = uint8(s.Lane(i))
	}
	return instruction(spv.OpVectorShuffle, v, v).with(lanes[:min(n, len(lanes))]...)
}

// laneOf returns the vector that a scalar was taken from, or else [ir.None].
func (c *selector) laneOf(v ir.Value) (vector ir.Value, lane uint8) {
	if in := c.f.Inst(v); in.Op == ir.OpSwizzle {
		return in.Arg(0), uint8(in.Imm)
	}
	return ir.None, 0
}

// gather returns the instruction that makes a vector with the fewest extractions.
func (c *selector) gather(lanes []ir.Value) tile {
	if t, ok := c.shuffle(lanes); ok {
		return t
	}
	var parts [4]ir.Value
	n := 0
	for i := 0; i < len(lanes) && n < len(parts); n++ {
		parts[n] = lanes[i]
		if vector, _ := c.laneOf(lanes[i]); vector != ir.None && c.agreeing(lanes[i:], vector) == c.f.Type(vector).Lanes() {
			parts[n] = vector
		}
		i += c.f.Type(parts[n]).Lanes()
	}
	for i, lane := range lanes {
		// All the lanes but one may be those of a vector of the same length.
		vector, _ := c.laneOf(lanes[(i+1)%len(lanes)])
		if from, at := c.laneOf(lane); vector != ir.None && (from != vector || int(at) != i) &&
			c.f.Type(vector).Lanes() == len(lanes) && c.agreeing(lanes, vector) == len(lanes)-1 {
			return instruction(spv.OpCompositeInsert, lane, vector).with(uint8(i))
		}
	}
	return instruction(spv.OpCompositeConstruct, parts[:n]...)
}

// agreeing counts the scalars that are the lane of a vector at their own position.
func (c *selector) agreeing(scalars []ir.Value, vector ir.Value) (n int) {
	for i, scalar := range scalars {
		if from, lane := c.laneOf(scalar); from == vector && int(lane) == i {
			n++
		}
	}
	return n
}

// shuffle returns the instruction that takes lanes from two vectors, if that is where they all are.
func (c *selector) shuffle(lanes []ir.Value) (tile, bool) {
	var sources [2]ir.Value
	var picks [4]uint8
	for i, scalar := range lanes[:min(len(lanes), len(picks))] {
		vector, lane := c.laneOf(scalar)
		switch {
		case c.f.Op(scalar) == ir.OpUndef:
		case vector == ir.None:
			return tile{}, false
		case sources[0] == ir.None || sources[0] == vector:
			sources[0], picks[i] = vector, lane
		case sources[1] == ir.None || sources[1] == vector:
			sources[1], picks[i] = vector, uint8(c.f.Type(sources[0]).Lanes())+lane
		default:
			return tile{}, false
		}
	}
	if sources[1] == ir.None {
		sources[1] = sources[0]
	}
	return instruction(spv.OpVectorShuffle, sources[:]...).with(picks[:min(len(lanes), len(picks))]...), true
}
