package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// equivalents gives what the hardware calls the ops that it does in one instruction.
var equivalents = [ir.NumOps]struct {
	op       isa.Opcode
	function isa.Func
	cond     isa.Cond
	unsigned bool
}{
	ir.OpFFloor: {op: isa.OpRndd}, ir.OpFTrunc: {op: isa.OpRndz}, ir.OpFRoundEven: {op: isa.OpRnde}, ir.OpFFract: {op: isa.OpFrc},
	ir.OpFAdd: {op: isa.OpAdd}, ir.OpFMul: {op: isa.OpMul}, ir.OpIAdd: {op: isa.OpAdd}, ir.OpIMul: {op: isa.OpMul},

	ir.OpFRcp: {function: isa.MathInv}, ir.OpFRsq: {function: isa.MathRsq}, ir.OpFSqrt: {function: isa.MathSqrt},
	ir.OpFExp2: {function: isa.MathExp}, ir.OpFLog2: {function: isa.MathLog},
	ir.OpFSin: {function: isa.MathSin}, ir.OpFCos: {function: isa.MathCos},
	ir.OpIDiv: {function: isa.MathIntDiv}, ir.OpUDiv: {function: isa.MathIntDiv, unsigned: true},
	ir.OpIRem: {function: isa.MathIntRem}, ir.OpURem: {function: isa.MathIntRem, unsigned: true},

	ir.OpFMin: {op: isa.OpSel, cond: isa.CondLT}, ir.OpFMax: {op: isa.OpSel, cond: isa.CondGE},
	ir.OpIMin: {op: isa.OpSel, cond: isa.CondLT}, ir.OpIMax: {op: isa.OpSel, cond: isa.CondGE},
	ir.OpUMin: {op: isa.OpSel, cond: isa.CondLT, unsigned: true}, ir.OpUMax: {op: isa.OpSel, cond: isa.CondGE, unsigned: true},

	ir.OpFEq: {cond: isa.CondEQ}, ir.OpFNe: {cond: isa.CondNE}, ir.OpFLt: {cond: isa.CondLT}, ir.OpFGe: {cond: isa.CondGE},
	ir.OpIEq: {cond: isa.CondEQ}, ir.OpINe: {cond: isa.CondNE}, ir.OpILt: {cond: isa.CondLT}, ir.OpIGe: {cond: isa.CondGE},
	ir.OpULt: {cond: isa.CondLT, unsigned: true}, ir.OpUGe: {cond: isa.CondGE, unsigned: true},

	ir.OpAnd: {op: isa.OpAnd}, ir.OpOr: {op: isa.OpOr}, ir.OpXor: {op: isa.OpXor},
	ir.OpShl: {op: isa.OpShl}, ir.OpIShr: {op: isa.OpAsr}, ir.OpUShr: {op: isa.OpShr, unsigned: true},
	ir.OpBitCount: {op: isa.OpCbit, unsigned: true}, ir.OpBitReverse: {op: isa.OpBfrev, unsigned: true},
	ir.OpUMulHigh: {unsigned: true}, ir.OpUBitExtract: {unsigned: true}, ir.OpUFindMSB: {unsigned: true},
	ir.OpU2F: {unsigned: true}, ir.OpU2U: {unsigned: true},
}

// source returns argument i of an instruction, as the type that the op reads. Only a float keeps
// its modifiers: the hardware negates integers with a bit to spare, which most ops would show.
func (s *selector) source(in *ir.Inst, i int) operand {
	arg := in.Arg(i)
	if s.f.Type(arg).IsFloat() {
		return s.value(arg)
	}
	o := s.plain(arg)
	if equivalents[in.Op].unsigned {
		return o.as(unsigned(o.Type()))
	}
	return o
}

// addend returns an integer that may be negated.
func (s *selector) addend(v ir.Value) operand {
	if o := s.value(v); !o.isInverted() {
		return o
	}
	return s.plain(v)
}

// bits returns an integer or a boolean that may be inverted.
func (s *selector) bits(v ir.Value) operand {
	if o := s.value(v); !o.HasNeg() && !o.HasAbs() {
		return o
	}
	return s.plain(v)
}

// saturable notes that the last instruction made a value, so that a clamp can be folded into it.
func (s *selector) saturable(v ir.Value, o operand) operand {
	if o.ref != 0 && o.Type().IsFloat() && s.last().Dst == o.ref {
		s.writers[v] = int32(len(s.details) - 1)
	}
	return o
}

func (s *selector) arithmetic(v ir.Value, in *ir.Inst) operand {
	t, e := typeOf(in.Type), &equivalents[in.Op]
	if lane, ok := s.truncatedPixel(in); ok {
		return s.pixel(lane, isa.D)
	}
	switch in.Op {
	case ir.OpFNeg:
		return s.value(in.Arg(0)).negated()
	case ir.OpFAbs:
		return s.absolute(s.value(in.Arg(0)))
	case ir.OpFSat:
		return s.saturate(in.Arg(0))
	case ir.OpFSign:
		x := s.value(in.Arg(0))
		one := fixed(isa.Imm(t, uint32(ir.EncodeFloat(1, in.Type.Bits()))))
		positive := s.conditionalSelect(isa.CondGT, x, one, fixed(isa.Imm(t, 0)))
		return s.conditionalSelect(isa.CondLT, x, one.negated(), positive)
	case ir.OpFFloor, ir.OpFTrunc, ir.OpFRoundEven, ir.OpFFract:
		return s.saturable(v, s.op1(e.op, t, s.value(in.Arg(0))))
	case ir.OpFRcp, ir.OpFRsq, ir.OpFSqrt, ir.OpFExp2, ir.OpFLog2, ir.OpFSin, ir.OpFCos:
		return s.saturable(v, s.math(e.function, s.value(in.Arg(0))))
	case ir.OpFAdd, ir.OpFMul:
		return s.saturable(v, s.op2(e.op, t, s.value(in.Arg(0)), s.value(in.Arg(1))))
	case ir.OpFFma:
		return s.saturable(v, s.mad(s.value(in.Arg(0)), s.value(in.Arg(1)), s.value(in.Arg(2))))
	case ir.OpFMin, ir.OpFMax, ir.OpIMin, ir.OpIMax, ir.OpUMin, ir.OpUMax:
		return s.saturable(v, s.extreme(e.cond, s.source(in, 0), s.source(in, 1))).as(t)
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe, ir.OpIEq, ir.OpINe, ir.OpILt, ir.OpIGe, ir.OpULt, ir.OpUGe:
		return s.compare(e.cond, s.source(in, 0), s.source(in, 1))
	case ir.OpSelect:
		return s.saturable(v, s.selectValue(in)).as(t)
	case ir.OpF2F, ir.OpF2I, ir.OpI2F, ir.OpU2F:
		return s.saturable(v, s.op1(isa.OpMov, t, s.source(in, 0)))
	case ir.OpF2U:
		return s.op1(isa.OpMov, unsigned(t), s.source(in, 0)).as(t)
	case ir.OpB2F:
		return s.op2(isa.OpAnd, isa.D, s.bits(in.Arg(0)), number(int(ir.EncodeFloat(1, in.Type.Bits())))).as(t)
	case ir.OpBitcast:
		return s.plain(in.Arg(0)).as(t)
	}
	return s.integer(in, t).as(t)
}

func (s *selector) integer(in *ir.Inst, t isa.Type) operand {
	e := &equivalents[in.Op]
	x, y := in.Arg(0), in.Arg(1)
	switch in.Op {
	case ir.OpINeg:
		return s.addend(x).negated()
	case ir.OpIAbs:
		return s.unmodified(s.absolute(s.plain(x)))
	case ir.OpNot:
		return s.bits(x).complemented()
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		if in.Type.IsBool() {
			s.scalars = false // it may be wanted in a flag
		}
		return s.op2(e.op, t, s.bits(x), s.bits(y))
	case ir.OpIAdd:
		return s.sum(x, y, t)
	case ir.OpIMul:
		return s.product(s.addend(x), s.plain(y))
	case ir.OpIMulHigh, ir.OpUMulHigh:
		return s.productHigh(s.source(in, 0), s.source(in, 1))
	case ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem:
		return s.divide(e.function, s.source(in, 0), s.source(in, 1))
	case ir.OpShl, ir.OpIShr, ir.OpUShr:
		value, count := s.source(in, 0), s.plain(y)
		if t.Size() == 2 {
			count = s.field(count, 0, 4).as(isa.UW)
		}
		return s.op2(e.op, value.Type(), value, count)
	case ir.OpBitCount, ir.OpBitReverse:
		return s.op1(e.op, isa.UD, s.source(in, 0))
	case ir.OpUFindMSB:
		return s.op2(isa.OpAdd, t, s.op1(isa.OpLzd, isa.UD, s.source(in, 0)).as(t).negated(), number(31))
	case ir.OpIBitExtract, ir.OpUBitExtract:
		value := s.source(in, 0)
		return s.unlessWholeWord(in.Arg(2), value, s.op3(isa.OpBfe, value.Type(), s.source(in, 2), s.source(in, 1), value))
	case ir.OpBitInsert:
		mask := s.op2(isa.OpBfi1, t, s.plain(in.Arg(3)), s.plain(in.Arg(2)))
		return s.unlessWholeWord(in.Arg(3), s.plain(y), s.op3(isa.OpBfi2, t, mask, s.plain(y), s.plain(x)))
	case ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4:
		// The type of each operand says whether its bytes are signed.
		types := [...][2]isa.Type{{isa.D, isa.D}, {isa.UD, isa.UD}, {isa.D, isa.UD}}[in.Op-ir.OpIDot4]
		return s.op3(isa.OpDp4a, types[0], s.plain(in.Arg(2)).as(types[0]), s.plain(x).as(types[0]), s.plain(y).as(types[1]))
	case ir.OpB2I:
		return s.plain(x).as(t).negated()
	case ir.OpI2I, ir.OpU2U:
		if value := s.source(in, 0); t.Size() > value.Type().Size() {
			return s.op1(isa.OpMov, t, value)
		}
		return s.plain(x)
	case ir.OpHighHalf:
		return s.op2(isa.OpShr, isa.UD, s.plain(x).as(isa.UD), number(16))
	case ir.OpPack:
		return s.op2(isa.OpOr, t, s.op2(isa.OpShl, t, s.plain(y).as(isa.UW), number(16)), s.plain(x).as(isa.UW))
	}
	panic("xe: " + in.Op.String() + " should have been lowered")
}

func (s *selector) absolute(o operand) operand {
	o = s.inRegister(o)
	o.Operand = o.Abs()
	return o
}

func (s *selector) saturate(x ir.Value) operand {
	if writer := s.writers[x]; writer != 0 && s.uses.Count(x) == 1 {
		s.details[writer].Saturate = true
		return s.value(x)
	}
	o := s.value(x)
	o = s.op1(isa.OpMov, o.Type(), o)
	s.lastDetail().Saturate = true
	return o
}

func (s *selector) math(function isa.Func, x operand) operand {
	x = s.inRegister(x)
	dst := s.newResult(x.Type(), x)
	s.append(isa.OpMath, dst, x, fixed(isa.Null(x.Type()))).Func = function
	s.last().Latency = mathLatency
	return dst
}

func (s *selector) selectValue(in *ir.Inst) operand {
	test := s.f.Inst(in.Arg(0))
	if !s.notes[in.Arg(0)].fused {
		return s.choose(s.conditionOf(s.value(in.Arg(0))), s.source(in, 1), s.source(in, 2))
	}
	cond, tested := equivalents[test.Op].cond, 0
	if !s.isZero(test.Arg(1)) {
		cond, tested = swapped[cond], 1
	}
	x := s.source(test, tested)
	if x.Type() == typeOf(in.Type) {
		return s.conditionalSelect(cond, x, s.source(in, 1), s.source(in, 2))
	}
	return s.conditionalSelect(cond, x, s.plain(in.Arg(1)).as(x.Type()), s.plain(in.Arg(2)).as(x.Type()))
}

// conditionalSelect builds (x cond 0) ? yes : no, which needs no flag.
func (s *selector) conditionalSelect(cond isa.Cond, x, yes, no operand) operand {
	dst := s.op3(isa.OpCsel, x.Type(), yes, no, x)
	s.lastDetail().Cond = cond
	return dst
}

func (s *selector) sum(x, y ir.Value, t isa.Type) operand {
	if s.notes[y].fused {
		x, y = y, x
	}
	if !s.notes[x].fused {
		return s.op2(isa.OpAdd, t, s.addend(x), s.addend(y))
	}
	factor, _ := s.shortFactor(x)
	return s.mad(s.addend(s.f.Inst(x).Arg(0)), word(factor), s.addend(y))
}

// product multiplies by one word of y at a time, which is all the multiplier takes.
func (s *selector) product(x, y operand) operand {
	t := x.Type()
	if short, ok := shortImmediate(y); ok || t.Size() == 2 {
		return s.op2(isa.OpMul, t, x, short)
	}
	high := y.half(1)
	if high.isZero() {
		return s.op2(isa.OpMul, t, x, y.half(0))
	}
	return s.mad(x, y.half(0), s.op2(isa.OpShl, t, s.op2(isa.OpMul, t, x, high), number(16)))
}

func (s *selector) productHigh(x, y operand) operand {
	dst := s.newLanes(x.Type())
	x, y = s.inRegister(x), s.inRegister(y)
	s.append(isa.OpMach, dst, x, y, y.half(0)).form = formMulHigh
	return dst
}

func (s *selector) divide(function isa.Func, x, y operand) operand {
	x, y = s.inRegister(x), s.inRegister(y)
	dst := s.newResult(x.Type(), x, y)
	d := s.append(isa.OpMath, dst, x, y)
	if d.Func = function; d.form != once {
		d.form = perEight
	}
	s.last().Latency = 4 * mathLatency
	return dst
}

// unlessWholeWord makes up for bit-field instructions, which take a width of 32 as 0.
func (s *selector) unlessWholeWord(width ir.Value, whole, part operand) operand {
	if lane, ok := s.f.Const(width); ok && lane < 32 {
		return part
	}
	return s.choose(s.conditionOf(s.compare(isa.CondLT, s.plain(width), number(32))), part, whole)
}

// derivative subtracts neighbours within each quad, which regions can pick out.
func (s *selector) derivative(in *ir.Inst) operand {
	x, t := s.value(in.Arg(0)), typeOf(in.Type)
	if x.isUniform() {
		return fixed(isa.Imm(t, 0))
	}
	stride, step, form := 4/t.Size(), 4, perHalf
	switch fine := in.Imm != 0; {
	case !fine:
		x = x.region(4*stride, 4, 0)
	case in.Op == ir.OpDdx:
		x = x.region(2*stride, 2, 0)
	default:
		x, form = x.region(0, 2, stride), perQuad
	}
	if in.Op == ir.OpDdy {
		step = 8
	}
	dst := s.newLanes(t)
	s.append(isa.OpAdd, dst, x.negated(), x.plus(step)).form = form
	return dst
}

// ordered keeps the last instruction in order with the others that read or write state.
func (s *selector) ordered(traits mach.Traits) { s.last().Traits |= traits }
