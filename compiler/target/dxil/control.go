package dxil

import (
	"cmp"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A join is a block where paths meet: the end of an if or a loop, or the end of a loop's trip.
type join struct {
	label   llvm.Label
	values  ir.Span // what the paths bring: results, or the next parameters
	from    []llvm.Label
	brought []llvm.Value // by path, then by value
}

// control is the emitter's place among the blocks.
type control struct {
	block               llvm.Label
	joins               recompiled.Joins[join]
	scopes              recompiled.Scopes
	loopStart, lastWave ir.Value
	phis                []llvm.Phi
	remembered          [512]memo
}

// A memo is a value that was made on the way to an instruction, such as a handle, and may serve again while its scope is open.
type memo struct {
	key   memoKey
	value llvm.Value
	scope recompiled.Scope
}

// A memoKey is an opcode and whatever decides its result.
type memoKey struct {
	op      opcode
	t       llvm.Type
	a, b, c uint32
}

// recall returns the place for a value, which holds 0 unless one may be used here. It is good until the next call.
func (c *control) recall(key memoKey) *llvm.Value {
	hash := (key.a*0x9e3779b1 + key.b*0x85ebca6b + uint32(key.op)*0xc2b2ae35) >> 16
	m := &c.remembered[(hash+key.c+uint32(key.t)<<6)%uint32(len(c.remembered))]
	if m.key != key || !c.scopes.IsOpen(m.scope) {
		*m = memo{key: key, scope: c.scopes.Current}
	}
	return &m.value
}

func (e *emitter) startFunction() {
	e.scopes.Reset()
	e.joins.Reset()
	e.phis, e.loopStart, e.lastWave = e.phis[:0], ir.None, ir.None
	e.startBlock(e.NewLabel())
}

func (e *emitter) startBlock(l llvm.Label) {
	e.Start(l)
	e.block = l
}

// inner writes an arm or a body, given the join that a yield goes to.
func (e *emitter) inner(code ir.Span, yield *join) { e.leave(e.scoped(code), yield) }

// scoped is span in a scope of its own.
func (e *emitter) scoped(code ir.Span) ir.Value {
	defer e.scopes.Leave(e.scopes.Enter())
	return e.span(code)
}

// span writes code up to its exit, which it returns.
func (e *emitter) span(s ir.Span) ir.Value {
	for v := s.First; ; v = e.f.Next(v) {
		switch in := e.f.Inst(v); {
		case in.Op.Is(ir.Exit):
			return v
		case e.values[v].needed == 0:
		case in.Op == ir.OpIf:
			e.branch(e.f.If(v))
		case in.Op == ir.OpLoop:
			e.repeat(e.f.Loop(v))
		default:
			e.instruction(v, in)
		}
	}
}

func (e *emitter) newJoin(values ir.Span) *join {
	j := e.joins.Push()
	j.label, j.values, j.from, j.brought = e.NewLabel(), values, j.from[:0], j.brought[:0]
	return j
}

// arrive notes that the current block goes on to a join, with a value for each of the join's.
func (e *emitter) arrive(j *join, arg func(i int) ir.Value) llvm.Label {
	j.from = append(j.from, e.block)
	for i := range j.values.Len() {
		var brought llvm.Value
		if e.uses.Live(j.values.At(i)) {
			brought = e.operand(arg(i))
		}
		j.brought = append(j.brought, brought)
	}
	return j.label
}

func (e *emitter) arriveBy(j *join, exit ir.Value) llvm.Label {
	args := e.f.Args(exit)
	return e.arrive(j, func(i int) ir.Value { return args[i] })
}

// land releases the last join, whose block has begun, and calls define with each live value that it gives.
func (e *emitter) land(j *join, define func(v ir.Value, x llvm.Value)) {
	e.joins.Pop()
	for i := range j.values.Len() {
		switch v := j.values.At(i); {
		case !e.uses.Live(v):
		case len(j.from) == 1:
			define(v, j.brought[i])
		default:
			x, phi := e.Phi(e.typeOf(e.f.Type(v)), len(j.from))
			for path, from := range j.from {
				e.SetEdge(phi, path, j.brought[path*j.values.Len()+i], from)
			}
			define(v, x)
		}
	}
}

func (e *emitter) merge(j *join) {
	e.startBlock(j.label)
	e.land(j, func(v ir.Value, x llvm.Value) { e.values[v].ref = x })
}

// leave writes the exit that a span reached.
func (e *emitter) leave(exit ir.Value, yield *join) {
	switch j := e.joins.Destination(e.f.Op(exit), yield); {
	case j == nil:
		e.Return()
	case j == e.joins.Loop.Exit && e.joins.Loop.Next != nil && e.lastWave > e.loopStart:
		// A block that can only leave is no part of the loop to LLVM, so a driver may run it afterwards, with the
		// invocations of other trips. A wave op there would see those, unless the block seems able to go on.
		e.Branch(e.unknownTruth(), e.arriveBy(j, exit), e.arrive(e.joins.Loop.Next, e.f.Loop(e.loopStart).Params().At))
	default:
		e.Jump(e.arriveBy(j, exit))
	}
}

// unknownTruth returns true, by the idiom that drivers know to leave until last.
func (e *emitter) unknownTruth() llvm.Value {
	t := e.Array(llvm.I32, 1)
	if e.opaqueTruth == 0 {
		e.opaqueTruth = e.Variable("dx.break.cond", t, llvm.Private, e.Data(t, 1, func(uint32) uint32 { return 0 }))
	}
	return e.Compare(llvm.Eq, e.Load(llvm.I32, e.Element(e.Pointer(llvm.I32, llvm.Private), t, e.opaqueTruth, e.Int(0))), e.Int(0))
}

func (e *emitter) isWritten(v ir.Value) bool {
	return e.values[v].needed != 0 && !e.f.Op(v).Is(ir.Floating)
}

func (e *emitter) branch(n ir.If) {
	arms, j := [2]ir.Span{n.Then(), n.Else()}, e.newJoin(n.Results())
	var targets [2]llvm.Label
	var direct [2]*join
	for i, arm := range arms {
		exit := recompiled.BareExit(e.f, arm, e.isWritten)
		if to := e.joins.Destination(e.f.Op(exit), j); to != nil && to != direct[0] {
			direct[i], targets[i] = to, e.arriveBy(to, exit)
		} else {
			targets[i] = e.NewLabel()
		}
	}
	e.Branch(e.operand(n.Cond()), targets[0], targets[1])
	for i, arm := range arms {
		if direct[i] == nil {
			e.startBlock(targets[i])
			e.inner(arm, j)
		}
	}
	e.merge(j)
}

// repeat writes a loop. All its trips end in one block, as drivers need in order to reconverge there.
func (e *emitter) repeat(n ir.Loop) {
	outer, outerStart, params := e.joins.Loop, e.loopStart, n.Params()
	e.joins.Loop, e.loopStart = recompiled.LoopJoins[join]{Exit: e.newJoin(n.Results())}, n.Start
	if n.Repeats() {
		e.iterate(n)
	} else {
		for i, init := range n.Inits() {
			if e.uses.Live(params.At(i)) {
				e.values[params.At(i)].ref = e.operand(init)
			}
		}
		e.inner(n.Body(), nil)
	}
	exit := e.joins.Loop.Exit
	e.joins.Loop, e.loopStart = outer, outerStart
	e.merge(exit)
}

func (e *emitter) iterate(n ir.Loop) {
	e.loops++
	params, before, header, first := n.Params(), e.block, e.NewLabel(), len(e.phis)
	e.Jump(header)
	e.startBlock(header)
	var firstParam, lastParam llvm.Value
	for i, init := range n.Inits() {
		var phi llvm.Phi
		if v := params.At(i); e.uses.Live(v) {
			e.values[v].ref, phi = e.Phi(e.typeOf(e.f.Type(v)), 2)
			e.SetEdge(phi, 0, e.operand(init), before)
			firstParam, lastParam = cmp.Or(firstParam, e.values[v].ref), e.values[v].ref
		}
		e.phis = append(e.phis, phi)
	}
	next := e.newJoin(params)
	e.joins.Loop.Next = next
	if exit := e.scoped(n.Body()); e.f.Op(exit) == ir.OpContinue && len(next.from) == 0 {
		e.arriveBy(next, exit) // the only path, whose block will do
	} else {
		e.leave(exit, nil)
		e.startBlock(next.label)
	}
	e.land(next, func(v ir.Value, x llvm.Value) {
		if firstParam <= x && x <= lastParam { // vkd3d sets phis one after another, and so cannot pass one to the next
			x = e.Select(e.typeOf(e.f.Type(v)), e.bool(true), x, x)
		}
		e.SetEdge(e.phis[first+int(v-params.First)], 1, x, e.block)
	})
	if e.phis = e.phis[:first]; len(e.joins.Loop.Exit.from) > 0 {
		e.Jump(header)
	} else { // the validator refuses a loop with no way out
		e.Branch(e.bool(true), header, e.arrive(e.joins.Loop.Exit, nil))
	}
}

// discard drops the fragment. Direct3D goes on running it as a helper, so it has to return as well
// if a loop is still to come, which might never end for it.
func (e *emitter) discard(v ir.Value, in *ir.Inst) {
	cond := e.operand(in.Arg(0))
	if e.call(opDiscard, llvm.Void, cond); in.Op == ir.OpDemote || v >= e.afterLoops {
		return
	}
	dropped, after := e.NewLabel(), e.NewLabel()
	e.Branch(cond, dropped, after)
	e.startBlock(dropped)
	e.Return()
	e.startBlock(after)
}
