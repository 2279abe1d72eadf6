package vivante

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// A test is a condition that an instruction can apply itself.
type test struct {
	cond isa.Cond
	typ  isa.Type
	x, y operand // y only if the condition is binary
}

func (t test) as(op isa.Op) operation { return operation{op: op, cond: t.cond, typ: t.typ} }

func (t test) mirrored() test { return test{t.cond.Mirrored(), t.typ, t.y, t.x} }

func (t test) opposite() (test, bool) {
	return test{t.cond.Opposite(), t.typ, t.x, t.y}, t.cond.HasOpposite(t.typ)
}

func (s *selector) comparison(in *ir.Inst) test {
	o := equivalents[in.Op]
	t := test{o.cond, o.typ, s.Value(in.Arg(0)), s.Value(in.Arg(1))}
	if t.x.IsConstant() && (t.y.IsCell() || s.isZero(t.x)) {
		return t.mirrored()
	}
	return t
}

// test returns the cheapest way to find out a boolean.
func (s *selector) test(v ir.Value) test {
	switch in := s.F.Inst(v); {
	case ir.OpFEq <= in.Op && in.Op <= ir.OpUGe:
		return s.comparison(in)
	case in.Op == ir.OpSystemValue && ir.SystemValue(in.Imm) == ir.SysFrontFacing:
		return s.frontFacing()
	case in.Op == ir.OpNot && in.Type.IsBool():
		if t, ok := s.test(in.Arg(0)).opposite(); ok {
			return t
		}
		return test{cond: isa.Zero, typ: isa.U32, x: s.Value(in.Arg(0))}
	}
	return test{cond: isa.NonZero, typ: isa.U32, x: s.Value(v)}
}

// masked adds what gives some bits where a test holds, and zeros elsewhere.
func (s *selector) masked(t test, bits operand) operand {
	if !t.cond.IsBinary() {
		if t.cond == isa.NonZero {
			return s.like(ir.OpAnd, t.x, bits)
		}
		t.cond, t.y = isa.EQ, s.literal(0)
	}
	return s.emit(t.as(isa.Cmp), t.x, t.y, bits)
}

// choose selects a select. Its test is free if it is against zero, or against the value that it picks.
func (s *selector) choose(in *ir.Inst) operand {
	t, yes, no := s.test(in.Arg(0)), s.Value(in.Arg(1)), s.Value(in.Arg(2))
	for range 2 {
		if result, ok := s.chooseBy(t, yes, no, in.Type); ok {
			return result
		}
		if opposite, ok := t.opposite(); ok {
			t, yes, no = opposite, no, yes
		}
	}
	return s.emit(operation{op: isa.Select, cond: isa.NonZero, typ: isa.U32},
		s.Value(in.Arg(0)), s.Plain(s.Value(in.Arg(1))), s.Plain(s.Value(in.Arg(2))))
}

func (s *selector) chooseBy(t test, yes, no operand, result ir.Type) (operand, bool) {
	switch selects := t.typ != isa.F32 || result.Scalar() == ir.F32; { // a select of floats may not keep other bits
	case !t.cond.IsBinary():
	case selects && s.isZero(t.y):
		t.cond = t.cond.AgainstZero()
	case selects && s.Same(yes, t.y):
	case selects && s.Same(yes, t.x):
		t = t.mirrored()
	case s.isZero(no):
		return s.masked(t, s.Plain(yes)), true
	default:
		return operand{}, false
	}
	if t.typ != isa.F32 {
		yes, no = s.Plain(yes), s.Plain(no)
	}
	return s.emit(t.as(isa.Select), t.x, yes, no), true
}

func (s *selector) kill(cond ir.Value) {
	var t test
	if always, _ := s.F.Const(cond); s.F.Op(cond) != ir.OpConst || always == 0 {
		t = s.test(cond)
	}
	s.append(t.as(isa.TexKill), t.x, t.y).Traits = vec4.Ordered
}

// Test implements [isel.LaneSelector].
func (s *selector) Test(cond ir.Value) (swapped bool) {
	s.skip = s.test(cond)
	opposite, ok := s.skip.opposite()
	if ok {
		s.skip = opposite
	}
	return !ok
}

// Branch implements [isel.LaneSelector].
func (s *selector) Branch() { s.append(s.skip.as(isa.Branch), s.skip.x, s.skip.y).Kind = mach.If }
