package r600

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// direct lists the ops that are one instruction. ADD is 0, and has a case of its own.
var direct = [ir.NumOps]isa.Op{
	ir.OpFFloor: isa.OpFloor, ir.OpFCeil: isa.OpCeil, ir.OpFTrunc: isa.OpTrunc, ir.OpFRoundEven: isa.OpRoundEven, ir.OpFFract: isa.OpFract,
	ir.OpFRcp: isa.OpRecip, ir.OpFRsq: isa.OpRecipSqrt, ir.OpFSqrt: isa.OpSqrt, ir.OpFExp2: isa.OpExp, ir.OpFLog2: isa.OpLog,
	ir.OpFMul: isa.OpMulIEEE, ir.OpFMin: isa.OpMinDX10, ir.OpFMax: isa.OpMaxDX10, ir.OpFFma: isa.OpMulAddIEEE,
	ir.OpIMulHigh: isa.OpMulHiInt, ir.OpUMulHigh: isa.OpMulHiUint,
	ir.OpIMin: isa.OpMinInt, ir.OpIMax: isa.OpMaxInt, ir.OpUMin: isa.OpMinUint, ir.OpUMax: isa.OpMaxUint,
	ir.OpAnd: isa.OpAnd, ir.OpOr: isa.OpOr, ir.OpXor: isa.OpXor, ir.OpShl: isa.OpLshl, ir.OpIShr: isa.OpAshr, ir.OpUShr: isa.OpLshr,
	ir.OpBitCount: isa.OpBcnt, ir.OpBitReverse: isa.OpBfrev, ir.OpFindLSB: isa.OpFfbl,
	ir.OpI2F: isa.OpIntToFlt, ir.OpU2F: isa.OpUintToFlt,
}

func (s *selector) perLane(in *ir.Inst) operand {
	from := s.f.Type(in.Arg(0))
	switch {
	case from.Bits() == 64 || in.Type.Bits() == 64:
		return s.double(in, from)
	case in.Op == ir.OpSelect:
		return s.choose(in.Arg(0), s.value(in.Arg(1)), s.value(in.Arg(2)))
	case in.Op == ir.OpBitcast:
		return s.value(in.Arg(0))
	case in.Type == ir.Bool:
		return s.boolean(in)
	case in.Op <= ir.OpFFma || in.Type.IsFloat():
		return s.float(in)
	}
	return s.integer(in)
}

// float selects an op that gives a float.
func (s *selector) float(in *ir.Inst) operand {
	if in.Op == ir.OpB2F {
		return s.oneIf(in.Arg(0), float(1))
	}
	x, op, exact := s.value(in.Arg(0)), direct[in.Op], in.Flags&ir.Exact != 0
	switch in.Op {
	case ir.OpF2F:
		return s.op1(pick.If(in.Type == ir.F16, isa.OpFlt32To16, isa.OpFlt16To32), x)
	case ir.OpFNeg:
		return x.negated()
	case ir.OpFAbs:
		return x.magnitude()
	case ir.OpFSat:
		return s.saturated(x)
	case ir.OpFSin, ir.OpFCos: // which take whole turns, and only so many
		turns := s.shared(isa.OpMulIEEE, x, float(1/(2*math.Pi)), operand{})
		if r := s.ranges.Of(in.Arg(0)); max(-r.Least, r.Most) > 2*math.Pi*maxTurns {
			turns = s.shared(isa.OpFract, turns, operand{}, operand{})
		}
		return s.op1(pick.If(in.Op == ir.OpFSin, isa.OpSin, isa.OpCos), turns)
	case ir.OpFFma:
		op = pick.If(exact, isa.OpFma, op)
	}
	src := [3]operand{x}
	for i := 1; i < op.Sources(); i++ {
		src[i] = s.value(in.Arg(i))
	}
	dst := s.newCell()
	s.into(op, dst, src[0], src[1], src[2]).exact = exact
	return dst
}

const maxTurns = 255

// saturated clamps by doing again what made a float. The sweep erases the first if it has no other use.
func (s *selector) saturated(x operand) operand {
	dst, again := s.newCell(), detail{op: isa.OpMov, src: [3]operand{x}}
	if d := s.writer(x); d != nil && givesFloat(d.op) {
		again = *d
	}
	d := s.into(again.op, dst, again.src[0], again.src[1], again.src[2])
	d.clamp, d.exact = true, again.exact
	return dst
}

func givesFloat(op isa.Op) bool {
	return op <= isa.OpSetNE || isa.OpFract <= op && op <= isa.OpFloor || isa.OpExp <= op && op <= isa.OpCos ||
		op == isa.OpFma || isa.OpMulAdd <= op && op <= isa.OpCndGE
}

// integer selects an op that gives an integer.
func (s *selector) integer(in *ir.Inst) operand {
	x, y := s.value(in.Arg(0)), s.value(in.Arg(1))
	switch in.Op {
	case ir.OpINeg:
		return s.op2(isa.OpSubInt, number(0), x)
	case ir.OpIAbs:
		return s.op2(isa.OpMaxInt, x, s.op2(isa.OpSubInt, number(0), x))
	case ir.OpNot:
		return s.op1(isa.OpNot, x)
	case ir.OpIAdd:
		return s.sum(in)
	case ir.OpIMul:
		return s.op2(pick.If(s.has24BitFactors(in), isa.OpMulUint24, isa.OpMulLoInt), x, y)
	case ir.OpIFindMSB, ir.OpUFindMSB: // which the hardware counts from the top
		place := s.op1(pick.If(in.Op == ir.OpIFindMSB, isa.OpFfbhInt, isa.OpFfbhUint), x)
		return s.op3(isa.OpCndGEInt, place, s.op2(isa.OpSubInt, number(31), place), place)
	case ir.OpIBitExtract, ir.OpUBitExtract:
		return s.extract(pick.If(in.Op == ir.OpIBitExtract, isa.OpBfeInt, isa.OpBfeUint), x, y, s.value(in.Arg(2)))
	case ir.OpF2I, ir.OpF2U: // which round as arithmetic does
		if !s.ranges.Of(in.Arg(0)).Whole {
			x = s.op1(isa.OpTrunc, x)
		}
		return s.op1(pick.If(in.Op == ir.OpF2I, isa.OpFltToInt, isa.OpFltToUint), x)
	case ir.OpB2I:
		return s.oneIf(in.Arg(0), number(1))
	case ir.OpU2U:
		if in.Type == ir.I16 {
			return s.op2(isa.OpAnd, x, number(math.MaxUint16))
		}
		return x
	case ir.OpHighHalf:
		return s.op2(isa.OpLshr, x, number(16))
	case ir.OpPack:
		return s.op3(isa.OpMulAddUint24, y, number(1<<16), x)
	}
	if direct[in.Op].Sources() == 1 {
		y = operand{}
	}
	return s.op2(direct[in.Op], x, y)
}

func (s *selector) fitsBits(v ir.Value, n int) bool { return s.ranges.Of(v).Bits>>n == 0 }

func (s *selector) has24BitFactors(product *ir.Inst) bool {
	return s.fitsBits(product.Arg(0), 24) && s.fitsBits(product.Arg(1), 24)
}

func (s *selector) sum(in *ir.Inst) operand {
	for i := range 2 {
		term, rest := s.f.Inst(in.Arg(1-i)), s.value(in.Arg(i))
		if !term.Op.Is(ir.PerLane) {
			continue
		}
		switch x, y := s.value(term.Arg(0)), s.value(term.Arg(1)); {
		case term.Op == ir.OpINeg:
			return s.op2(isa.OpSubInt, rest, x)
		case term.Op == ir.OpIMul && s.has24BitFactors(term):
			return s.op3(isa.OpMulAddUint24, x, y, rest)
		case term.Op == ir.OpShl && y.kind == literal && y.value < 24 && s.fitsBits(term.Arg(0), 24):
			return s.op3(isa.OpMulAddUint24, x, number(1<<y.value), rest)
		}
	}
	return s.op2(isa.OpAddInt, s.value(in.Arg(0)), s.value(in.Arg(1)))
}

// extract takes a field, which unlike the hardware's may be the whole word.
func (s *selector) extract(op isa.Op, x, offset, width operand) operand {
	if width.is(32) {
		return x
	}
	field := s.op3(op, x, offset, width)
	if width.kind == literal {
		return field
	}
	return s.op3(isa.OpCndGEInt, s.plus(width, -32), x, field)
}
