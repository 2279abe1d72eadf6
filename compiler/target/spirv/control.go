package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A join is a block where paths meet: the merge of an if or a loop, or a loop's continue target.
type join struct {
	label  id
	values ir.Span // what the paths bring: results, or the next parameters
	// edges holds, for each path that has arrived, its last block and an id for each of the values.
	edges []id
}

func (j *join) paths() int { return len(j.edges) / (1 + j.values.Len()) }

// control is the emitter's place among the blocks.
type control struct {
	block       id
	plain       bool // the block is neither a header nor a merge
	unreachable bool
	// loopMerge is the place in the code of the innermost loop's OpLoopMerge. It is 0 while the header is
	// still open: the header takes the body's first instructions, up to its first branch.
	loopMerge    int
	loops, depth int

	joins  recompiled.Joins[join]
	scopes recompiled.Scopes
}

// A scopedID is an id that may be used until the arm or the body that made it ends.
type scopedID struct {
	id    id
	scope recompiled.Scope
}

func (c *control) scoped(result id) scopedID { return scopedID{result, c.scopes.Current} }
func (c *control) inScope(s scopedID) bool   { return c.scopes.IsOpen(s.scope) }

func (c *control) reset() {
	*c = control{block: entryBlock, joins: c.joins, scopes: c.scopes}
	c.joins.Reset()
	c.scopes.Reset()
}

func (e *emitter) newJoin(values ir.Span) *join {
	j := e.joins.Push()
	j.label, j.values, j.edges = e.newID(), values, j.edges[:0]
	return j
}

func (e *emitter) startBlock(label id) {
	e.code.add(spv.OpLabel, label)
	e.block, e.plain, e.unreachable = label, false, false
}

// mergeLoop writes the OpLoopMerge that must come just before the branch that ends an open header.
func (e *emitter) mergeLoop() (wasOpen bool) {
	if e.joins.Loop.Next == nil || e.loopMerge != 0 {
		return false
	}
	e.loopMerge = len(e.code)
	e.code.add(spv.OpLoopMerge, e.joins.Loop.Exit.label, e.joins.Loop.Next.label, uint32(spv.LoopNone))
	return true
}

// closeHeader ends an open header, before something that cannot end one.
func (e *emitter) closeHeader() {
	if e.mergeLoop() {
		body := e.newID()
		e.code.add(spv.OpBranch, body)
		e.startBlock(body)
		e.plain = true
	}
}

// end ends a block with an instruction that leaves the shader, or a branch.
func (e *emitter) end(op spv.Op, operands ...uint32) {
	e.code.add(op, operands...)
	e.unreachable = true
}

// arrive notes that the current block goes on to a join, with the arguments of an exit.
func (e *emitter) arrive(j *join, args []ir.Value) {
	j.edges = append(j.edges, e.block)
	for i, arg := range args {
		var brought id
		if to := j.values.At(i); e.uses.Live(to) {
			s := &e.values[to].sign
			if *s == eitherSign && !isConstant(e.f, arg) {
				*s = e.signOf(arg)
			}
			*s = max(*s, unsigned)
			brought = e.operandAs(arg, *s)
		}
		j.edges = append(j.edges, brought)
	}
}

// land starts the block of a join, and calls define with each value that it gives.
func (e *emitter) land(j *join, define func(v ir.Value, result id)) {
	e.startBlock(j.label)
	stride := 1 + j.values.Len()
	for i := range j.values.Len() {
		v := j.values.At(i)
		switch {
		case !e.uses.Live(v):
		case j.paths() == 0:
			define(v, e.unique(spv.OpUndef, e.typeOf(v)))
		case j.paths() == 1:
			define(v, j.edges[1+i])
		default:
			result := e.newID()
			start := e.code.begin(spv.OpPhi, e.typeOf(v), result)
			for edge := 0; edge < len(j.edges); edge += stride {
				e.code.append(j.edges[edge+1+i], j.edges[edge])
			}
			e.code.end(start)
			define(v, result)
		}
	}
}

// merge lands at the end of a region, and releases its join.
func (e *emitter) merge(j *join) {
	e.land(j, func(v ir.Value, result id) { e.values[v].id = result })
	if e.joins.Pop(); j.paths() == 0 {
		e.end(spv.OpUnreachable)
	}
}

// span writes code, and returns the exit that it reaches, if any.
func (e *emitter) span(s ir.Span) ir.Value {
	for v := s.First; v < s.End && !e.unreachable; v = e.f.Next(v) {
		switch in := e.f.Inst(v); {
		case in.Op.Is(ir.Exit):
			return v
		case !e.values[v].needed:
		case in.Op == ir.OpIf:
			e.branch(e.f.If(v))
		case in.Op == ir.OpLoop:
			e.repeat(e.f.Loop(v))
		default:
			e.instruction(v, in)
		}
	}
	return ir.None
}

// inner calls write in a scope of its own.
func (e *emitter) inner(write func()) {
	const maxNesting = 1022 // the specification's limit, less one for a discard
	if e.depth++; e.depth > maxNesting {
		unsupported("control flow that is nested more than 1,022 deep")
	}
	outer := e.scopes.Enter()
	write()
	e.scopes.Leave(outer)
	e.depth--
}

// leave writes the exit that a span reached.
func (e *emitter) leave(exit ir.Value, yield *join) {
	if exit == ir.None {
		return
	}
	e.closeHeader()
	if j := e.joins.Destination(e.f.Op(exit), yield); j == nil {
		e.end(spv.OpReturn)
	} else {
		e.arrive(j, e.f.Args(exit))
		e.end(spv.OpBranch, j.label)
	}
}

func (e *emitter) isWritten(v ir.Value) bool {
	return e.values[v].needed && e.values[v].tile.op != opDeferred
}

// condition returns the operand of a conditional branch, and whether the targets must change places.
func (e *emitter) condition(v ir.Value) (id, bool) {
	t := &e.values[v].tile
	return e.operand(t.args[0]), t.op == spv.OpLogicalNot
}

func (e *emitter) branchOn(cond id, inverted bool, targets [2]id) {
	e.code.add(spv.OpBranchConditional, cond, targets[pick.Bit[uint32](inverted)], targets[pick.Bit[uint32](!inverted)])
}

func (e *emitter) branch(n ir.If) {
	arms := [2]ir.Span{n.Then(), n.Else()}
	exits := [2]ir.Value{recompiled.BareExit(e.f, arms[0], e.isWritten), recompiled.BareExit(e.f, arms[1], e.isWritten)}
	cond, inverted := e.condition(n.Start)
	var targets [2]id

	// An if that only jumps needs no merge.
	for i, exit := range exits {
		if j := e.joins.Destination(e.f.Op(exit), nil); j != nil && e.f.Op(exits[1-i]) == ir.OpYield && n.Results().Len() == 0 {
			e.arrive(j, e.f.Args(exit))
			targets[i], targets[1-i] = j.label, e.newID()
			e.mergeLoop()
			e.branchOn(cond, inverted, targets)
			e.startBlock(targets[1-i])
			e.plain = true
			return
		}
	}

	e.closeHeader()
	j := e.newJoin(n.Results())
	for i, exit := range exits {
		if e.f.Op(exit) == ir.OpYield && j.paths() == 0 {
			targets[i] = j.label
			e.arrive(j, e.f.Args(exit))
		} else {
			targets[i] = e.newID()
		}
	}
	e.code.add(spv.OpSelectionMerge, j.label, 0)
	e.branchOn(cond, inverted, targets)
	for i, arm := range arms {
		if targets[i] != j.label {
			e.startBlock(targets[i])
			e.inner(func() { e.leave(e.span(arm), j) })
		}
	}
	e.merge(j)
}

func (e *emitter) repeat(n ir.Loop) {
	e.closeHeader()
	outer, outerMerge := e.joins.Loop, e.loopMerge
	e.joins.Loop, e.loopMerge = recompiled.LoopJoins[join]{Exit: e.newJoin(n.Results())}, 0
	entry := e.newJoin(n.Params())
	e.arrive(entry, n.Inits())
	if n.Repeats() {
		e.inner(func() { e.iterate(n, entry) })
	} else {
		// A switch with no cases can be left from anywhere, and is not taken for a loop.
		for i, init := range entry.edges[1:] {
			e.values[n.Params().At(i)].id = init
		}
		selector := e.uint(0)
		e.code.add(spv.OpSelectionMerge, e.joins.Loop.Exit.label, 0)
		e.code.add(spv.OpSwitch, selector, entry.label)
		e.startBlock(entry.label)
		e.inner(func() { e.leave(e.span(n.Body()), nil) })
	}
	e.joins.Pop()
	exit := e.joins.Loop.Exit
	e.joins.Loop, e.loopMerge = outer, outerMerge
	e.merge(exit)
}

// iterate writes the header, the body and the continue target of a loop.
func (e *emitter) iterate(n ir.Loop, entry *join) {
	e.loops++
	e.code.add(spv.OpBranch, entry.label)
	e.startBlock(entry.label)
	phi := len(e.code)
	for i, init := range entry.edges[1:] {
		if v := n.Params().At(i); e.uses.Live(v) {
			e.values[v].id = e.op(spv.OpPhi, e.typeOf(v), init, entry.edges[0], 0, 0)
		}
	}
	closeCircle := func(_ ir.Value, next id) {
		const phiWords = 7
		phi += phiWords
		e.code[phi-2], e.code[phi-1] = next, e.block
	}

	next := e.newJoin(n.Params())
	e.joins.Loop.Next = next
	exit := e.span(n.Body())
	if exit != ir.None {
		e.closeHeader()
	}
	if e.f.Op(exit) == ir.OpContinue && next.paths() == 0 && e.plain {
		// The only path that repeats ends in a block that can be the continue target itself.
		e.arrive(next, e.f.Args(exit))
		e.code[e.loopMerge+2] = e.block
		for i, value := range next.edges[1:] {
			if value != 0 {
				closeCircle(n.Params().At(i), value)
			}
		}
	} else {
		e.leave(exit, nil)
		e.land(next, closeCircle)
	}
	e.end(spv.OpBranch, entry.label)
	e.joins.Pop()
}

// drop writes a discard_if or a demote_if.
func (e *emitter) drop(v ir.Value, in *ir.Inst) {
	var after id
	if e.closeHeader(); !isConstant(e.f, in.Arg(0)) {
		cond, inverted := e.condition(v)
		dropped := e.newID()
		after = e.newID()
		e.code.add(spv.OpSelectionMerge, after, 0)
		e.branchOn(cond, inverted, [2]id{dropped, after})
		e.startBlock(dropped)
	}
	if in.Op == ir.OpDiscard {
		e.end(spv.OpKill)
	} else {
		e.require(spv.CapDemoteToHelperInvocation)
		if e.code.add(spv.OpDemoteToHelperInvocation); after != 0 {
			e.end(spv.OpBranch, after)
		}
	}
	if after != 0 {
		e.startBlock(after)
	}
}
