package vivante

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// equivalents holds the instruction for each op that has one. Comparisons have only a condition and a type.
var equivalents = [ir.NumOps]operation{
	ir.OpFSign:  {op: isa.Sign},
	ir.OpFFloor: {op: isa.Floor},
	ir.OpFCeil:  {op: isa.Ceil},
	ir.OpFFract: {op: isa.Frc},
	ir.OpFRcp:   {op: isa.Rcp},
	ir.OpFRsq:   {op: isa.Rsq},
	ir.OpFSqrt:  {op: isa.Sqrt},
	ir.OpFExp2:  {op: isa.Exp},
	ir.OpFLog2:  {op: isa.Log},
	ir.OpFSin:   {op: isa.Sin},
	ir.OpFCos:   {op: isa.Cos},

	ir.OpFMin: {op: isa.Select, cond: isa.GT},
	ir.OpFMax: {op: isa.Select, cond: isa.LT},
	ir.OpIMin: {op: isa.Select, cond: isa.GT, typ: isa.S32},
	ir.OpIMax: {op: isa.Select, cond: isa.LT, typ: isa.S32},
	ir.OpUMin: {op: isa.Select, cond: isa.GT, typ: isa.U32},
	ir.OpUMax: {op: isa.Select, cond: isa.LT, typ: isa.U32},

	ir.OpFEq: {cond: isa.EQ},
	ir.OpFNe: {cond: isa.NE},
	ir.OpFLt: {cond: isa.LT},
	ir.OpFGe: {cond: isa.GE},
	ir.OpIEq: {cond: isa.EQ, typ: isa.S32},
	ir.OpINe: {cond: isa.NE, typ: isa.S32},
	ir.OpILt: {cond: isa.LT, typ: isa.S32},
	ir.OpIGe: {cond: isa.GE, typ: isa.S32},
	ir.OpULt: {cond: isa.LT, typ: isa.U32},
	ir.OpUGe: {cond: isa.GE, typ: isa.U32},

	ir.OpIAbs:       {op: isa.IAbs, typ: isa.S32},
	ir.OpIAdd:       {op: isa.Add, typ: isa.S32},
	ir.OpIMul:       {op: isa.MulLow, typ: isa.S32},
	ir.OpIMulHigh:   {op: isa.MulHigh, typ: isa.S32},
	ir.OpUMulHigh:   {op: isa.MulHigh, typ: isa.U32},
	ir.OpNot:        {op: isa.Not, typ: isa.S32},
	ir.OpAnd:        {op: isa.And, typ: isa.S32},
	ir.OpOr:         {op: isa.Or, typ: isa.S32},
	ir.OpXor:        {op: isa.Xor, typ: isa.S32},
	ir.OpShl:        {op: isa.ShiftLeft, typ: isa.S32},
	ir.OpIShr:       {op: isa.ShiftRight, typ: isa.S32},
	ir.OpUShr:       {op: isa.ShiftRight, typ: isa.U32},
	ir.OpBitCount:   {op: isa.PopCount, typ: isa.U32},
	ir.OpBitReverse: {op: isa.BitReverse, typ: isa.U32},

	ir.OpF2I: {op: isa.F2I, typ: isa.S32},
	ir.OpF2U: {op: isa.F2I, typ: isa.U32},
	ir.OpI2F: {op: isa.I2F, typ: isa.S32},
	ir.OpU2F: {op: isa.I2F, typ: isa.U32},
}

const allOnes = math.MaxUint32 // which is also true

// like adds the instruction that does what an op does.
func (c *code) like(op ir.Op, operands ...operand) operand {
	if o := equivalents[op]; o.op == isa.Select {
		return c.emit(o, operands[0], operands[1], operands[0])
	}
	return c.emit(equivalents[op], operands...)
}

func (s *selector) arithmetic(in *ir.Inst) operand {
	if in.Op == ir.OpSelect {
		return s.choose(in)
	}
	if in.Type.Bits() == 16 || s.F.Type(in.Arg(0)).Bits() == 16 {
		return s.narrow(in)
	}
	if equivalents[in.Op].op == isa.Nop && equivalents[in.Op].cond != isa.Always {
		return s.masked(s.comparison(in), s.literal(allOnes))
	}
	x, y := s.Value(in.Arg(0)), operand{}
	if in.Arg(1) != ir.None {
		y = s.Value(in.Arg(1))
	}
	switch in.Op {
	case ir.OpFNeg:
		return s.negated(x)
	case ir.OpFAbs:
		return s.absolute(x)
	case ir.OpFSat:
		return s.saturate(in.Arg(0))
	case ir.OpFAdd:
		return s.add(x, y)
	case ir.OpFMul:
		return s.mul(x, y)
	case ir.OpFFma:
		return s.mad(x, y, s.Value(in.Arg(2)))
	case ir.OpFMin, ir.OpFMax:
		return s.extreme(in, x, y)
	case ir.OpFTrunc:
		return s.emit(operation{op: isa.Select, cond: isa.LTZero}, x, s.like(ir.OpFCeil, x), s.like(ir.OpFFloor, x))
	case ir.OpFRoundEven:
		return s.roundEven(x)
	case ir.OpFSin, ir.OpFCos:
		return s.paired(in.Op, s.halfTurns(in.Arg(0)))
	case ir.OpFLog2:
		return s.paired(in.Op, x)
	case ir.OpFRcp:
		if scale, ok := s.textureScale(in.Arg(0)); ok {
			return scale
		}
	case ir.OpINeg:
		return s.subtract(s.literal(0), x)
	case ir.OpIAdd:
		for i, other := range [...]operand{y, x} {
			if term := s.F.Inst(in.Arg(i)); term.Op == ir.OpINeg {
				return s.subtract(other, s.Value(term.Arg(0)))
			}
		}
	case ir.OpAnd:
		for i, other := range [...]operand{y, x} {
			if t := s.test(in.Arg(i)); t.cond.IsBinary() {
				return s.masked(t, other)
			}
		}
	case ir.OpUFindMSB:
		return s.subtract(s.literal(31), s.emit(operation{op: isa.LeadZero, typ: isa.U32}, x))
	case ir.OpB2F:
		return s.masked(s.test(in.Arg(0)), s.literal(floatOne))
	case ir.OpB2I:
		return s.masked(s.test(in.Arg(0)), s.literal(1))
	case ir.OpBitcast, ir.OpF2F, ir.OpI2I, ir.OpU2U:
		return s.Plain(x)
	case ir.OpF2I, ir.OpF2U: // whose modifiers would be an integer's
		x = s.Plain(x)
	}
	if equivalents[in.Op].op == isa.Nop {
		s.Lacks("the operation " + in.Op.String())
		return x
	}
	if y.Operand == 0 {
		return s.like(in.Op, x)
	}
	return s.like(in.Op, x, y)
}

// extreme selects a minimum or a maximum. A failed test gives the first operand, so that drops a NaN only in the second.
func (s *selector) extreme(in *ir.Inst, x, y operand) operand {
	if y.IsConstant() {
		x, y = y, x
	}
	result := s.like(in.Op, x, y)
	if bits, known := s.bits(x.Operand); in.Flags&ir.Exact == 0 || known && bits&^signBit <= 0xff<<23 {
		return result
	}
	isNaN := s.masked(test{isa.NE, isa.F32, x, x}, s.literal(allOnes))
	return s.emit(operation{op: isa.Select, cond: isa.NonZero, typ: isa.U32}, isNaN, s.Plain(y), result)
}

// narrow selects what packing halves needs. A 16-bit value has zeros above it.
func (s *selector) narrow(in *ir.Inst) operand {
	x := s.Value(in.Arg(0))
	switch in.Op {
	case ir.OpBitcast:
		return x
	case ir.OpU2U:
		if in.Type.Bits() == 16 {
			return s.like(ir.OpAnd, x, s.literal(0xffff))
		}
		return x
	case ir.OpHighHalf:
		return s.like(ir.OpUShr, x, s.literal(16))
	case ir.OpPack:
		return s.like(ir.OpOr, x, s.like(ir.OpShl, s.Value(in.Arg(1)), s.literal(16)))
	case ir.OpF2F:
		if in.Type == ir.F16 {
			return s.emit(operation{op: isa.Convert, typ: isa.F16}, s.Plain(x), s.literal(uint32(isa.F32)))
		}
		return s.emit(operation{op: isa.Convert}, x, s.literal(uint32(isa.F16)))
	}
	s.Lacks("16-bit arithmetic")
	return x
}

func (c *code) negated(o operand) operand {
	if bits, ok := c.bits(o.Operand); ok {
		return c.literal(bits ^ signBit)
	}
	o.Neg = !o.Neg
	return o
}

func (c *code) absolute(o operand) operand {
	if bits, ok := c.bits(o.Operand); ok {
		return c.literal(bits &^ signBit)
	}
	return operand{Operand: o.Operand, Abs: true}
}

func (c *code) subtract(x, y operand) operand {
	if bits, ok := c.bits(y.Operand); ok {
		return c.like(ir.OpIAdd, x, c.literal(-bits))
	}
	y.Neg = true
	return c.like(ir.OpIAdd, x, y)
}

func (c *code) mul(x, y operand) operand { return c.mad(x, y, c.literal(negativeZero)) }

func (c *code) add(x, y operand) operand {
	if !x.IsCell() && y.IsCell() || x.IsCell() == y.IsCell() && y.Neg && !x.Neg {
		x, y = y, x
	}
	return c.mad(x, c.literal(floatOne), y)
}

// mad adds x*y + z in the form that most others share: a constant factor second, and the product's
// sign in that factor if it is a literal, or else on the first.
func (c *code) mad(x, y, z operand) operand {
	if _, literal := c.bits(x.Operand); literal || !x.IsCell() && y.IsCell() {
		x, y = y, x
	}
	negative := x.Neg != y.Neg
	x.Neg, y.Neg = negative, false
	if _, literal := c.bits(y.Operand); literal && negative {
		x.Neg, y = false, c.negated(y)
	}
	return c.emit(operation{op: isa.Mad}, x, y, z)
}

func (s *selector) saturate(v ir.Value) operand {
	result, writer := s.Value(v), int(s.writers[v])
	if writer == 0 || s.Uses.Count(v) > 1 {
		result = s.add(result, s.literal(negativeZero))
		writer = len(s.Insts)
	}
	s.Insts[writer-1].Op |= saturateBit
	return result
}

// roundEven lets an addition round, by way of the least float that has no fraction.
func (s *selector) roundEven(x operand) operand {
	size, whole := s.absolute(x), s.float(1<<23)
	shift := s.masked(test{isa.LT, isa.F32, size, whole}, whole)
	return s.mul(s.add(s.add(size, shift), s.negated(shift)), s.like(ir.OpFSign, x))
}

// halfTurns divides an angle by π.
func (s *selector) halfTurns(angle ir.Value) operand {
	if product := s.F.Inst(angle); product.Op == ir.OpFMul && product.Flags&ir.Exact == 0 {
		if bits, ok := s.F.Const(product.Arg(1)); ok {
			return s.mul(s.Value(product.Arg(0)), s.float(float32(ir.DecodeFloat(bits, 32)/math.Pi)))
		}
	}
	return s.mul(s.Value(angle), s.float(1/math.Pi))
}

// paired multiplies the two factors that an instruction gives. Taking xy and zw by turns lets two such multiplies merge.
func (s *selector) paired(op ir.Op, x operand) operand {
	in := s.append(equivalents[op], x)
	s.denseResult(in, s.pairs%2*2, 2)
	s.pairs++
	return s.mul(isel.InCell(in.Dst[0]), isel.InCell(in.Dst[1]))
}

// denseResult gives an instruction some neighbouring lanes to write.
func (c *code) denseResult(in *vec4.Inst, first, n int) {
	in.Traits, in.Width = vec4.Dense, uint8(n)
	for i := range n {
		in.Dst[i] = c.NewCell()
		c.Fix(in.Dst[i], vec4.Anywhere, first+i)
		c.Join(in.Dst[0], in.Dst[i])
	}
}

func (s *selector) dot(in *ir.Inst) operand {
	var xs, ys [vec4.Lanes]operand
	n := 0
	for i := range s.F.Type(in.Arg(0)).Lanes() {
		xs[n], ys[n] = s.Lane(in.Arg(0), i), s.Lane(in.Arg(1), i)
		if in.Flags&ir.Exact != 0 || !s.isZero(xs[n]) && !s.isZero(ys[n]) {
			n++
		}
	}
	if n < 2 {
		return s.mul(xs[0], ys[0])
	}
	// Constants that can stand on one side need no copies.
	for i := range n {
		if xs[i].IsConstant() && ys[i].IsCell() {
			xs[i], ys[i] = ys[i], xs[i]
		}
	}
	x, y := s.SourceOf(xs[:n]), s.SourceOf(ys[:n])
	result := s.emit(operation{op: [...]isa.Op{2: isa.Dp2, 3: isa.Dp3, 4: isa.Dp4}[n]})
	s.Insts[len(s.Insts)-1].Src = [3]vec4.Source{x, y}
	return result
}

func (c *code) isZero(o operand) bool {
	bits, ok := c.bits(o.Operand)
	return ok && bits == 0
}

// textureScale returns the uniform that holds the reciprocal of a value, if that is a texture's extent.
func (s *selector) textureScale(v ir.Value) (operand, bool) {
	if in := s.F.Inst(v); in.Op == ir.OpI2F {
		if size := s.Value(in.Arg(0)); size.IsConstant() && s.constants[size.Number()].Kind == abi.TextureSize {
			w := s.constants[size.Number()].Word
			w.Kind = abi.TextureScale
			return s.word(w), true
		}
	}
	return operand{}, false
}
