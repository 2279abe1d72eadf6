package spirv

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/internal/structure"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A kernel's blocks may branch anywhere. They take the places that a [structure.Planner] gives them, in
// which every IR region is a run, so values, phis and jumps out of loops work as they do for shaders.

// planBlocks is orderBlocks for a kernel's function.
func (t *translator) planBlocks(function *def) {
	t.findBlocks(function)
	o := &t.order
	t.planner.Reset()
	for i := range o.nodes {
		t.seek(o.nodes[i].last)
		o.stack, o.labels = o.stack[:0], t.appendTargets(o.labels[:0])
		for _, label := range o.labels {
			d := t.def(label)
			t.require(d.kind == aLabel && d.index > 0 && int(d.index) < len(o.nodes) && o.nodes[d.index].label == label, "leads to no later block of its function")
			o.stack = append(o.stack, d.index)
		}
		if t.op == spv.OpReturn || t.op == spv.OpReturnValue {
			o.stack = append(o.stack, structure.Return)
		}
		slices.Sort(o.stack)
		t.planner.Add(slices.Compact(o.stack)...)
	}
	plan, err := t.planner.Plan()
	if t.seek(int(function.at)); err != nil {
		t.fail("%v", err)
	}
	first := int32(len(t.blocks))
	for i := range o.nodes {
		t.def(o.nodes[i].label).index = 0
	}
	for i, n := range plan {
		if n.Block != structure.Dispatcher {
			t.def(o.nodes[n.Block].label).index = first + int32(i)
		}
	}
	for _, n := range plan {
		var b block
		if n.Block != structure.Dispatcher {
			b = o.nodes[n.Block].block
			for t.end = b.first; t.next() && t.at <= b.last; {
				t.noteUses(place(len(t.blocks)))
				t.noteAddresses()
			}
		}
		if n.Followers, n.BodyEnd, n.End = n.Followers+first, n.BodyEnd+first, n.End+first; n.Via != 0 {
			n.Via += first
		}
		t.blocks, t.plans = append(t.blocks, b), append(t.plans, n)
	}
	function.index, t.blocks[first].exit = first, place(len(t.blocks))
	t.blocks, t.plans = append(t.blocks, block{}), append(t.plans, structure.Node{})
}

// maxPlanDepth bounds the recursion over plans, in which a block is nested in the one before it.
const maxPlanDepth = 1 << 17

// translatePlan translates a block, with all that is nested in it and that follows it. Body is the
// blocks that can be reached without leaving the innermost loop.
func (t *translator) translatePlan(b place, body exits) {
	t.depth++
	t.require(t.depth <= maxPlanDepth && t.Depth() <= maxDepth, "nests constructs and calls too deeply")
	n, inner := t.plans[b], body
	followers, bodyEnd, end := place(n.Followers), place(n.BodyEnd), place(n.End)
	if n.HeadsLoop {
		t.prepare(bodyEnd, end)
		t.openLoop(run{bodyEnd, body})
		inner, t.blocks[b].reachedIn = exits{b, bodyEnd - 1}, 0
	}
	if t.block = b; n.Block != structure.Dispatcher {
		header := t.blocks[b]
		t.instructions(&header)
	}
	if t.prepare(followers, bodyEnd); n.Block == structure.Dispatcher {
		t.dispatch(b, inner)
	} else {
		t.anyTerminator(inner)
	}
	t.follow(followers, bodyEnd, inner)
	if n.HeadsLoop {
		if t.isReached(b) {
			t.Continue()
		}
		t.closeLoop()
		t.follow(bodyEnd, end, body)
	}
	t.depth--
}

// prepare starts the lives of the flags and the phis of some followers.
func (t *translator) prepare(first, end place) {
	for b := first; b < end; b = place(t.plans[b].End) {
		if t.undefinePhis(b); t.plans[b].Guarded {
			t.blocks[b].fallenInto = t.temporary(ir.Bool)
			t.Store(t.blocks[b].fallenInto, t.Bool(false))
		}
	}
}

func (t *translator) follow(first, end place, body exits) {
	for b := first; b < end; b = place(t.plans[b].End) {
		flag := t.blocks[b].fallenInto
		switch t.blocks[b].fallenInto = ir.None; {
		case !t.isReached(b):
		case flag == ir.None:
			t.translatePlan(b, body)
		default:
			t.If(t.Load(ir.Bool, flag))
			t.planInRegion(b, body)
			t.Else()
			t.EndIf()
		}
	}
}

func (t *translator) planInRegion(b place, body exits) {
	at, block, outerEnd := t.cursor, t.block, t.regionEnd
	t.regionEnd = place(t.plans[b].End)
	t.translatePlan(b, body)
	t.cursor, t.block, t.regionEnd = at, block, outerEnd
}

// dispatch branches to the entry of an irreducible loop that was meant.
func (t *translator) dispatch(b place, body exits) {
	meant := t.Load(ir.I32, t.blocks[b].selector)
	for entry := b + 1; entry < place(t.plans[b].Followers); entry = place(t.plans[entry].End) {
		t.If(t.Binary(ir.OpIEq, meant, t.Int(int(entry-b))))
		t.planInRegion(entry, body)
		t.Else()
		t.EndIf()
	}
}

// edge translates one from the current block. InArm says that it has a region to itself.
func (t *translator) edge(to place, body exits, inArm bool) {
	if !t.Reachable() {
		return
	}
	t.passPhis(to)
	if via := place(t.plans[to].Via); via != 0 {
		dispatcher := &t.blocks[via]
		if dispatcher.selectedIn != t.call {
			dispatcher.selector, dispatcher.selectedIn = t.temporary(ir.I32), t.call
		}
		t.Store(dispatcher.selector, t.Int(int(to-via)))
		to = via
	}
	t.arrive(to)
	switch {
	case !body.has(to):
		t.jump(to)
	case !t.plans[to].Inline || to <= t.block:
	case inArm:
		t.planInRegion(to, body)
	default:
		t.translatePlan(to, body)
	}
}

func (t *translator) anyTerminator(body exits) {
	switch t.op {
	case spv.OpBranch:
		t.edge(t.placeOf(t.word(0)), body, false)
	case spv.OpBranchConditional:
		cond, yes, no := t.argOf(0, ir.Bool), t.placeOf(t.word(1)), t.placeOf(t.word(2))
		if known, ok := t.Func.Const(cond); ok && known == 0 {
			t.edge(no, body, false)
			return
		} else if ok || yes == no {
			t.edge(yes, body, false)
			return
		}
		// The builder lets the second arm follow the if, when the first one jumps.
		if !body.has(no) {
			cond, yes, no = t.Unary(ir.OpNot, cond), no, yes
		}
		t.If(cond)
		t.edge(yes, body, true)
		t.Else()
		t.edge(no, body, true)
		t.EndIf()
	case spv.OpSwitch:
		t.anySwitch(body)
	case spv.OpReturn, spv.OpReturnValue:
		t.noteResult()
		t.edge(t.returned.exit, body, false)
	case spv.OpUnreachable:
	default:
		t.unknown()
	}
}

// anySwitch builds a chain of elses that ends in the default or, for many cases, one if after another.
// Each condition is built where it is needed, or all of them would be live at once.
func (t *translator) anySwitch(body exits) {
	type label struct {
		to    place
		value uint64
	}
	selector, fallback := t.integer(0), t.placeOf(t.word(1))
	var labels []label
	t.eachCase(selector, fallback, func(to place, value uint64) { labels = append(labels, label{to, value}) })
	slices.SortStableFunc(labels, func(x, y label) int { return cmp.Compare(x.to, y.to) })
	chained, depth, labelled := len(labels) <= maxChainedCases, t.Depth(), t.Bool(false)
	for len(labels) > 0 {
		to, chosen := labels[0].to, t.Bool(false)
		for ; len(labels) > 0 && labels[0].to == to; labels = labels[1:] {
			chosen = t.either(chosen, t.Binary(ir.OpIEq, selector, t.Const(t.Type(selector), labels[0].value)))
		}
		t.If(chosen)
		t.edge(to, body, true)
		if t.Else(); !chained {
			t.EndIf()
			labelled = t.either(labelled, chosen)
		}
	}
	t.If(t.Unary(ir.OpNot, labelled))
	t.edge(fallback, body, true)
	for t.Else(); t.Depth() > depth; {
		t.EndIf()
	}
}
