package ir

import (
	"strconv"
	"strings"
)

func (p *parser) function(s *Shader) {
	_, f := s.NewFunc(p.take())
	p.values = map[string]Value{}
	p.expect("(")
	p.list(")", func() {
		declare(p, p.values, p.take(), f.Param(len(f.Params)))
		p.expect(":")
		param := Param{Type: p.valueType()}
		if param.Type.IsPointer() {
			param.Pointee = p.dataType()
		}
		f.Params = append(f.Params, param)
	})
	if p.accept(":") {
		f.Result = p.valueType()
	}
	if p.accept("imported") {
		f.Import()
		return
	}
	p.b.Start(s, f)
	f.form.folded = false
	p.expect("{")
	p.block(OpReturn, nil, nil)
}

// block parses statements up to a closing brace, and ends them with the implied exit if they have none.
func (p *parser) block(implied Op, ifRegion, loop *checkedRegion) {
	defer p.nest()()
	last := OpNop
	for p.skipLines(); !p.accept("}"); p.skipLines() {
		last = p.statement(ifRegion, loop)
	}
	if !last.Is(Exit) {
		p.exit(implied, nil, ifRegion, loop)
	}
}

func (p *parser) statement(ifRegion, loop *checkedRegion) Op {
	var names []string
	t := Void
	if strings.HasPrefix(p.peek(), "%") {
		p.list("=", func() {
			names = append(names, p.take())
			if p.accept(":") {
				t = p.valueType()
			}
		})
	}
	var defined Span
	op := parseWord[Op](p)
	switch {
	case op == OpIf:
		defined = p.ifRegion(loop)
	case op == OpLoop:
		defined = p.loop()
	case op.Is(Exit):
		p.exit(op, p.operands(), ifRegion, loop)
	case op.Is(Structural | Floating):
		p.fail("%v is not written as an instruction", op)
	default:
		if v := p.instruction(op, t); p.b.Type(v) != Void {
			defined = Span{v, v + 1}
		}
	}
	if len(names) != defined.Len() {
		p.fail("%d names for %d results", len(names), defined.Len())
	}
	for i, name := range names {
		declare(p, p.values, name, defined.At(i))
	}
	return op
}

func (p *parser) ifRegion(loop *checkedRegion) Span {
	b := &p.b
	r := checkedRegion{start: b.push(b.withArgs(Inst{Op: OpIf}, []Value{p.operand()}))}
	p.expect("{")
	p.block(OpYield, &r, loop)
	elseMarker := b.push(Inst{Op: OpElse, Imm: links(r.start, None)})
	if p.accept("else") {
		p.expect("{")
		p.block(OpYield, &r, loop)
	} else {
		p.exit(OpYield, nil, &r, loop)
	}
	return p.endRegion(&r, OpEndIf, elseMarker)
}

func (p *parser) loop() Span {
	var names []string
	var inits []Value
	p.list("{", func() {
		names = append(names, p.take())
		p.expect("=")
		inits = append(inits, p.operand())
	})
	b := &p.b
	r := checkedRegion{start: b.push(b.withArgs(Inst{Op: OpLoop}, inits))}
	for i, init := range inits {
		declare(p, p.values, names[i], b.push(Inst{Op: OpParam, Type: b.Type(init), Imm: Imm(i)}))
	}
	p.block(OpContinue, nil, &r)
	return p.endRegion(&r, OpEndLoop, r.lastContinue)
}

func (p *parser) endRegion(r *checkedRegion, op Op, firstLink Value) Span {
	b, f := &p.b, p.b.Func
	end := b.push(Inst{Op: op, Imm: links(r.start, r.lastExit)})
	f.insts[r.start].Imm = links(firstLink, end)
	f.insts[r.start].Flags = f.holdsWithin(r.start)
	for i, v := range f.Args(r.lastExit) {
		b.push(Inst{Op: OpResult, Type: f.Type(v), Imm: Imm(i)})
	}
	return Span{end + 1, f.End()}
}

func (p *parser) exit(op Op, args []Value, ifRegion, loop *checkedRegion) {
	b := &p.b
	switch {
	case op == OpReturn:
		b.push(b.withArgs(Inst{Op: op}, args))
	case op == OpYield && ifRegion != nil:
		ifRegion.lastExit = b.exit(op, ifRegion.start, ifRegion.lastExit, args)
	case op == OpBreak && loop != nil:
		loop.lastExit = b.exit(op, loop.start, loop.lastExit, args)
	case op == OpContinue && loop != nil:
		loop.lastContinue = b.exit(op, loop.start, loop.lastContinue, args)
	default:
		p.fail("%v has no region to leave", op)
	}
}

func (p *parser) instruction(op Op, t Type) Value {
	b, in := &p.b, Inst{Op: op, Type: t}
	hasImmediate, lanes := p.accept("["), 0
	if hasImmediate {
		lanes = p.immediate(&in)
	}
	args := p.operands()
	for len(args) < len(op.Info().Args) {
		args = append(args, None)
	}
	if p.accept("!") {
		in.Flags = parseWord[Flags](p)
	}
	switch {
	case op == OpSwizzle:
		in.Type = b.Type(args[0]).WithLanes(max(lanes, 1))
	case op == OpStore && !hasImmediate:
		in.Imm = 1<<b.Type(args[1]).Lanes() - 1
	case t == Void:
		var implied bool
		if in.Type, implied = b.Func.impliedType(op, in.Imm, args); !implied && op != OpCall {
			p.fail("the result of %v needs a type", op)
		}
	}
	return b.push(b.withArgs(in, args))
}

// immediate reads what follows an op's opening bracket, and returns how many lanes that names.
func (p *parser) immediate(in *Inst) (lanes int) {
	kind := in.Op.Info().Imm
	if record, ok := in.Imm.record(kind); ok {
		p.attributes(record, "]")
		return 0
	}
	switch kind {
	case ImmNumber:
		in.Imm = parseWord[Imm](p)
	case ImmFunc:
		in.Imm = Imm(lookUp(p, p.funcs, p.take(), "function"))
	case ImmSystemValue:
		in.Imm = Imm(parseWord[SystemValue](p))
	case ImmSwizzle, ImmLaneMask:
		for _, letter := range p.take() {
			switch lane := strings.IndexRune(laneLetters, letter); {
			case lane < 0 || lanes == MaxLanes:
				p.fail("lanes are named by up to %d of the letters %s", MaxLanes, laneLetters)
			case kind == ImmSwizzle:
				in.Imm |= Imm(lane) << (4 * lanes)
			default:
				in.Imm |= 1 << lane
			}
			lanes++
		}
	default:
		p.fail("%v has no immediate", in.Op)
	}
	p.expect("]")
	return lanes
}

func (p *parser) operands() (args []Value) {
	for more := !strings.ContainsAny(p.peek(), "\n}!"); more; more = p.accept(",") {
		if args = append(args, p.operand()); len(args) > MaxArgs {
			p.fail("more than %d arguments", MaxArgs)
		}
	}
	return args
}

func (p *parser) operand() Value {
	b, word := &p.b, p.take()
	switch {
	case word == "_":
		return None
	case word[0] == '%':
		return lookUp(p, p.values, word, "value")
	case word[0] == '@':
		return b.Var(lookUp(p, p.vars, word, "variable"))
	case word == "true" || word == "false":
		return b.Bool(word == "true")
	}
	isBits := strings.HasPrefix(word, "0x")
	t := I32
	if p.accept(":") {
		t = p.valueType()
	} else if !isBits && strings.ContainsAny(word, ".e") {
		t = F32
	}
	switch {
	case word == "undef":
		return b.Undef(t)
	case t.Lanes() > 1 || t.IsPointer():
		p.fail("a constant is a scalar")
	case isBits:
		lane, err := strconv.ParseUint(word, 0, t.Bits())
		p.check(err)
		return b.Const(t, lane)
	case t.IsFloat():
		x, err := strconv.ParseFloat(word, max(t.Bits(), 32))
		p.check(err)
		return b.Float(t, x)
	}
	n, err := strconv.ParseInt(word, 10, t.Bits())
	p.check(err)
	return b.Const(t, uint64(n))
}
