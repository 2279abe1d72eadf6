package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A relation is one that the hardware tests.
type relation uint8

const (
	floatEqual relation = iota
	floatUnequal
	floatAbove
	floatAtLeast
	equal
	unequal
	above
	atLeast
	unsignedAbove
	unsignedAtLeast
)

// relations lists the instructions that give a mask, branch, kill, give 1.0, and choose by the relation to 0.
var relations = [...]struct{ mask, branch, kill, one, choose isa.Op }{
	floatEqual:      {isa.OpSetEDX10, isa.OpPredE, isa.OpKillE, isa.OpSetE, isa.OpCndE},
	floatUnequal:    {isa.OpSetNEDX10, isa.OpPredNE, isa.OpKillNE, isa.OpSetNE, 0},
	floatAbove:      {isa.OpSetGTDX10, isa.OpPredGT, isa.OpKillGT, isa.OpSetGT, isa.OpCndGT},
	floatAtLeast:    {isa.OpSetGEDX10, isa.OpPredGE, isa.OpKillGE, isa.OpSetGE, isa.OpCndGE},
	equal:           {isa.OpSetEInt, isa.OpPredEInt, isa.OpKillEInt, 0, isa.OpCndEInt},
	unequal:         {isa.OpSetNEInt, isa.OpPredNEInt, isa.OpKillNEInt, 0, 0},
	above:           {isa.OpSetGTInt, isa.OpPredGTInt, isa.OpKillGTInt, 0, isa.OpCndGTInt},
	atLeast:         {isa.OpSetGEInt, isa.OpPredGEInt, isa.OpKillGEInt, 0, isa.OpCndGEInt},
	unsignedAbove:   {isa.OpSetGTUint, isa.OpPredGTUint, isa.OpKillGTUint, 0, 0},
	unsignedAtLeast: {isa.OpSetGEUint, isa.OpPredGEUint, isa.OpKillGEUint, 0, 0},
}

// A comparison holds if x has the relation to y.
type comparison struct {
	relation relation
	x, y     operand
}

// isComparison reports whether an instruction compares what one slot can.
func (s *selector) isComparison(in *ir.Inst) bool {
	return ir.OpFEq <= in.Op && in.Op <= ir.OpUGe && s.f.Type(in.Arg(0)) != ir.F64
}

// compared takes such an instruction apart. The IR lists its comparisons in the order of the relations, but has below for above.
func (s *selector) compared(in *ir.Inst) comparison {
	c := comparison{relation(in.Op - ir.OpFEq), s.value(in.Arg(0)), s.value(in.Arg(1))}
	if c.relation == floatAbove || c.relation == above || c.relation == unsignedAbove {
		c.x, c.y = c.y, c.x
	}
	return c
}

// opposite returns the comparison that holds where c does not. An order of floats has none, because of NaNs.
func (c comparison) opposite() (comparison, bool) {
	return comparison{c.relation ^ 1, c.y, c.x}, c.relation != floatAbove && c.relation != floatAtLeast
}

// withoutNots returns the boolean under any negations, and whether there was an odd number.
func (s *selector) withoutNots(v ir.Value) (_ ir.Value, inverted bool) {
	for not := s.made(v, ir.OpNot); not != nil; not = s.made(v, ir.OpNot) {
		v, inverted = not.Arg(0), !inverted
	}
	return v, inverted
}

// comparison returns one that holds where a boolean does, or where it does not.
func (s *selector) comparison(v ir.Value, inverted bool) comparison {
	v, odd := s.withoutNots(v)
	if inverted = inverted != odd; s.isComparison(s.f.Inst(v)) {
		c, ok := s.compared(s.f.Inst(v)), true
		if inverted {
			c, ok = c.opposite()
		}
		if ok {
			return c
		}
	}
	return comparison{pick.If(inverted, equal, unequal), s.value(v), number(0)}
}

// boolean selects an op that gives one.
func (s *selector) boolean(in *ir.Inst) operand {
	x, y := in.Arg(0), in.Arg(1)
	switch {
	case in.Op == ir.OpNot || s.isComparison(in):
		var c comparison
		if in.Op == ir.OpNot {
			c = s.comparison(x, true)
		} else {
			c = s.compared(in)
		}
		return s.op2(relations[c.relation].mask, c.x, c.y)
	case in.Op == ir.OpAnd || in.Op == ir.OpOr:
		if s.isFreeToChoose(y) {
			x, y = y, x
		}
		if s.isFreeToChoose(x) {
			return s.choose(x, pick.If(in.Op == ir.OpAnd, s.value(y), number(-1)), pick.If(in.Op == ir.OpAnd, number(0), s.value(y)))
		}
	}
	return s.op2(direct[in.Op], s.value(x), s.value(y))
}

// A choice is an instruction that picks by how an operand compares with 0.
type choice struct {
	op      isa.Op
	by      operand
	swapped bool
}

// signTest returns the choice that does a comparison itself, if there is one.
func (s *selector) signTest(in *ir.Inst) (choice, bool) {
	if !s.isComparison(in) {
		return choice{}, false
	}
	c, swapped := s.compared(in), false
	if c.relation == floatUnequal || c.relation == unequal || c.x.is(0) && c.relation > unequal {
		c, _ = c.opposite()
		swapped = true
	}
	if c.x.is(0) && c.relation <= equal {
		c.x, c.y = pick.If(c.relation == equal, c.y, c.y.negated()), c.x
	}
	op := relations[c.relation].choose
	return choice{op, c.x, swapped}, op != 0 && c.y.is(0) && !c.x.abs
}

// isFreeToChoose reports whether choosing by a boolean saves computing it.
func (s *selector) isFreeToChoose(v ir.Value) bool {
	_, ok := s.signTest(s.f.Inst(v))
	return ok || s.f.Op(v) == ir.OpNot
}

func (s *selector) choose(cond ir.Value, yes, no operand) operand {
	cond, inverted := s.withoutNots(cond)
	c, ok := s.signTest(s.f.Inst(cond))
	modified := yes.neg || no.neg
	if !ok || modified && !c.op.Is(isa.Float) {
		// Only a choice by a float takes modifiers. A true mask is a NaN, which is not 0 either.
		c = choice{pick.If(modified, isa.OpCndE, isa.OpCndEInt), s.value(cond), true}
	}
	if inverted != c.swapped {
		yes, no = no, yes
	}
	return s.op3(c.op, c.by, yes, no)
}

// oneIf gives a constant where a boolean holds, and else 0.
func (s *selector) oneIf(cond ir.Value, one operand) operand {
	if c := s.comparison(cond, false); one == float(1) && relations[c.relation].one != 0 {
		return s.op2(relations[c.relation].one, c.x, c.y)
	}
	if s.isFreeToChoose(cond) {
		return s.choose(cond, one, number(0))
	}
	return s.op2(isa.OpAnd, s.value(cond), one)
}
