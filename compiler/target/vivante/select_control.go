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
	t := test{o.cond, o.typ, s.value(in.Arg(0)), s.value(in.Arg(1))}
	if t.x.IsConstant() && (t.y.IsCell() || s.isZero(t.x)) {
		return t.mirrored()
	}
	return t
}

// test returns the cheapest way to find out a boolean.
func (s *selector) test(v ir.Value) test {
	switch in := s.f.Inst(v); {
	case ir.OpFEq <= in.Op && in.Op <= ir.OpUGe:
		return s.comparison(in)
	case in.Op == ir.OpSystemValue && ir.SystemValue(in.Imm) == ir.SysFrontFacing:
		return s.frontFacing()
	case in.Op == ir.OpNot && in.Type.IsBool():
		if t, ok := s.test(in.Arg(0)).opposite(); ok {
			return t
		}
		return test{cond: isa.Zero, typ: isa.U32, x: s.value(in.Arg(0))}
	}
	return test{cond: isa.NonZero, typ: isa.U32, x: s.value(v)}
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
	t, yes, no := s.test(in.Arg(0)), s.value(in.Arg(1)), s.value(in.Arg(2))
	for range 2 {
		if result, ok := s.chooseBy(t, yes, no, in.Type); ok {
			return result
		}
		if opposite, ok := t.opposite(); ok {
			t, yes, no = opposite, no, yes
		}
	}
	return s.emit(operation{op: isa.Select, cond: isa.NonZero, typ: isa.U32},
		s.value(in.Arg(0)), s.plain(s.value(in.Arg(1))), s.plain(s.value(in.Arg(2))))
}

func (s *selector) chooseBy(t test, yes, no operand, result ir.Type) (operand, bool) {
	same := func(a, b operand) bool {
		return a.neg == b.neg && a.abs == b.abs && s.sameLanes(&[vec4.Lanes]vec4.Operand{a.Operand}, &[vec4.Lanes]vec4.Operand{b.Operand})
	}
	switch selects := t.typ != isa.F32 || result.IsFloat(); { // a select of floats may not keep other bits
	case !t.cond.IsBinary():
	case selects && s.isZero(t.y):
		t.cond = t.cond.AgainstZero()
	case selects && same(yes, t.y):
	case selects && same(yes, t.x):
		t = t.mirrored()
	case s.isZero(no):
		return s.masked(t, s.plain(yes)), true
	default:
		return operand{}, false
	}
	if t.typ != isa.F32 {
		yes, no = s.plain(yes), s.plain(no)
	}
	return s.emit(t.as(isa.Select), t.x, yes, no), true
}

func (s *selector) kill(cond ir.Value) {
	var t test
	if always, _ := s.f.Const(cond); s.f.Op(cond) != ir.OpConst || always == 0 {
		t = s.test(cond)
	}
	s.append(t.as(isa.TexKill), t.x, t.y).Traits = vec4.Ordered
}

func (s *selector) marker(kind mach.Kind) {
	s.Append().Kind = kind
	s.block.forget()
}

// carry gives cells to the parameters or the results of a region.
func (s *selector) carry(span ir.Span) {
	for v := span.First; v < span.End; v++ {
		if s.uses.Live(v) {
			s.values[v].operand = inCell(s.NewCarried())
		}
	}
}

// copyOut gives values to the parameters or the results of a region, as if all at once.
func (s *selector) copyOut(values []ir.Value, to ir.Span, wanted func(operand) bool) {
	var first, last vec4.Operand
	for v := to.First; v < to.End; v++ {
		if s.uses.Live(v) {
			if last = s.values[v].Operand; first == 0 {
				first = last
			}
		}
	}
	saved := len(s.lanes)
	for i, v := range values {
		var o operand
		if s.uses.Live(to.At(i)) && wanted(s.maybe(v, 0)) {
			if o = s.plain(s.maybe(v, 0)); first <= o.Operand && o.Operand <= last && o != s.values[to.At(i)].operand {
				o = s.copied(o)
			}
		}
		s.lanes = append(s.lanes, o)
	}
	for i, o := range s.lanes[saved:] {
		if !s.uses.Live(to.At(i)) || !wanted(s.maybe(values[i], 0)) {
			continue
		}
		in := s.Copy(vec4.Cell(s.values[to.At(i)].Operand), o.Operand)
		if in.Traits |= vec4.Carries; o.Operand == 0 {
			in.Kind, in.Traits = mach.Undef, vec4.Carries
		}
	}
	s.lanes = s.lanes[:saved]
}

// The filters of copyOut.
func anyOperand(operand) bool    { return true }
func isConstant(o operand) bool  { return o.IsConstant() }
func notConstant(o operand) bool { return !o.IsConstant() }

// arm selects an arm or a body, with the copies and the jump that end it.
func (s *selector) arm(span ir.Span, wanted func(operand) bool) {
	s.depth++
	s.span(span)
	s.depth--
	exit := s.f.Exit(span)
	switch args := s.f.Args(exit); {
	case s.err != nil:
	case s.f.Op(exit) == ir.OpYield:
		s.copyOut(args, s.f.RegionOf(exit).Results(), wanted)
	case s.f.Op(exit) == ir.OpBreak:
		s.copyOut(args, s.loops[len(s.loops)-1].Results(), wanted)
		s.marker(mach.Break)
	default:
		s.copyOut(args, s.loops[len(s.loops)-1].Params(), wanted)
		s.marker(mach.Continue)
	}
}

// branch selects an if. Its marker holds the test that skips the first arm.
func (s *selector) branch(n ir.If) {
	skip, arms := s.test(n.Cond()), [...]ir.Span{n.Else(), n.Then()}
	if opposite, ok := skip.opposite(); ok {
		skip, arms = opposite, [...]ir.Span{n.Then(), n.Else()}
	}
	s.carry(n.Results())
	// An arm that only yields constants can do so beforehand, and then needs no jump around it.
	filters := [...]func(operand) bool{anyOperand, anyOperand}
	for i, arm := range arms {
		if exit := s.f.Exit(arm); s.f.Op(exit) == ir.OpYield && s.f.IsEmpty(arm) {
			s.copyOut(s.f.Args(exit), n.Results(), isConstant)
			filters[i] = notConstant
			break
		}
	}
	s.append(skip.as(isa.Branch), skip.x, skip.y).Kind = mach.If
	s.block.forget()
	for i, end := range [...]mach.Kind{mach.Else, mach.EndIf} {
		s.arm(arms[i], filters[i])
		s.marker(end)
	}
}

func (s *selector) loop(n ir.Loop) {
	s.carry(n.Params())
	s.carry(n.Results())
	s.loops = append(s.loops, n)
	s.copyOut(n.Inits(), n.Params(), anyOperand)
	s.marker(mach.Loop)
	s.arm(n.Body(), anyOperand)
	s.marker(mach.EndLoop)
	s.loops = s.loops[:len(s.loops)-1]
}
