package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A place is the index of a block. The blocks of a function are in structured order: a reverse
// postorder in which each construct is a run that starts at its header and ends before its merge.
// An empty block after them stands for the function's return. Place 0 is no block.
type place int32

type block struct {
	label       spv.ID
	first, last int   // in words: the instruction after the label, and the terminator
	merge       place // if the block is a header
	latch       place // the continue target, if it heads a loop
	targets     int32 // where its part of controlState.targets starts
	exit        place // of a function's first block: where the function returns

	reachedIn callID
	// fallenInto points to the flag that says whether the case before ran on into this one or, in a
	// kernel, whether an edge to it has been taken.
	fallenInto ir.Value
	// selector points to the entry that was meant, if this is the dispatcher of an irreducible loop.
	selector   ir.Value
	selectedIn callID
}

// A node is a block before it has its place.
type node struct {
	block
	mergeLabel, latchLabel spv.ID
	// Its part of blockOrder.labels is the constructs' ends and then its targets, in the order of the search.
	next, end int
	seen      bool
}

// blockOrder is the memory that ordering a function's blocks needs.
type blockOrder struct {
	nodes            []node
	labels           []spv.ID
	stack, postorder []int32
}

// targetsOf returns where the blocks from first up to end may branch.
func (s *controlState) targetsOf(first, end place) []place {
	return s.targets[s.blocks[first].targets:s.blocks[end].targets]
}

// orderBlocks gives places to the blocks of a function that can be reached, and finds the last use of each id.
func (t *translator) orderBlocks(function *def) {
	t.findBlocks(function)
	o := &t.order
	o.stack, o.postorder, o.nodes[0].seen = append(o.stack[:0], 0), o.postorder[:0], true
	for len(o.stack) > 0 {
		top := o.stack[len(o.stack)-1]
		n := &o.nodes[top]
		if n.next == n.end {
			o.stack, o.postorder = o.stack[:len(o.stack)-1], append(o.postorder, top)
			continue
		}
		t.seek(n.last)
		d := t.def(o.labels[n.next])
		t.require(d.kind == aLabel && int(d.index) < len(o.nodes) && o.nodes[d.index].label == o.labels[n.next], "leads to no block of its function")
		if n.next++; !o.nodes[d.index].seen {
			o.nodes[d.index].seen, o.stack = true, append(o.stack, d.index)
		}
	}
	slices.Reverse(o.postorder)
	first := place(len(t.blocks))
	exit := first + place(len(o.postorder))
	for i := range o.nodes {
		t.def(o.nodes[i].label).index = 0
	}
	for i, n := range o.postorder {
		t.def(o.nodes[n].label).index = int32(first) + int32(i)
	}
	for _, n := range o.postorder {
		t.placeBlock(&o.nodes[n], exit)
	}
	t.blocks = append(t.blocks, block{targets: int32(len(t.targets))})
	function.index, t.blocks[first].exit = int32(first), exit
}

// findBlocks lists a function's blocks in the module's order.
func (t *translator) findBlocks(function *def) {
	o := &t.order
	o.nodes, o.labels = o.nodes[:0], o.labels[:0]
	var open node
	for t.seek(int(function.at)); ; {
		t.require(t.next(), "ends the module in the middle of a function")
		switch op := t.op; {
		case op == spv.OpFunctionEnd:
			t.require(open.label == 0, "follows a block that has no terminator")
			t.require(len(o.nodes) > 0, "ends a function that has no body")
			return
		case op == spv.OpLabel:
			t.require(open.label == 0, "follows a block that has no terminator")
			t.declare(t.word(0), aLabel).index = int32(len(o.nodes))
			open = node{block: block{label: t.word(0), first: t.end}}
		case op == spv.OpSelectionMerge:
			open.mergeLabel, open.latchLabel = t.word(0), 0
		case op == spv.OpLoopMerge:
			open.mergeLabel, open.latchLabel = t.word(0), t.word(1)
		case op >= spv.OpBranch && op <= spv.OpUnreachable || op == spv.OpTerminateInvocation:
			t.require(open.label != 0, "is outside any block")
			t.listEdges(&open)
			o.nodes, open = append(o.nodes, open), node{}
		case len(t.args) >= 2 && t.isWideInteger(t.args[0]) && op.Shape() == spv.Typed:
			t.def(t.args[1]).wide = true
		}
	}
}

// isWideInteger reports whether a word is the id of a 64-bit integer type.
func (t *translator) isWideInteger(w uint32) bool {
	return w < uint32(len(t.slots)) && t.defs[t.slots[w]].kind == aType && t.defs[t.slots[w]].t.leaf == ir.I64
}

// listEdges orders the search from a block. What is searched first comes last: the merge, then the
// continue target. A case may fall into the next, so that is searched before it.
func (t *translator) listEdges(n *node) {
	o := &t.order
	n.last, n.next = t.at, len(o.labels)
	for _, label := range [...]spv.ID{n.mergeLabel, n.latchLabel} {
		if label != 0 {
			o.labels = append(o.labels, label)
		}
	}
	first := len(o.labels)
	if o.labels = t.appendTargets(o.labels); t.op == spv.OpSwitch {
		first++
	}
	slices.Reverse(o.labels[first:])
	n.end = len(o.labels)
}

// appendTargets appends the labels that the terminator at the cursor names. A default comes first.
func (t *translator) appendTargets(labels []spv.ID) []spv.ID {
	switch t.op {
	case spv.OpBranch:
		return append(labels, t.word(0))
	case spv.OpBranchConditional:
		return append(labels, t.word(1), t.word(2))
	case spv.OpSwitch:
		labels = append(labels, t.word(1))
		for i, step := 2, t.caseWords(); i < len(t.args); i += step {
			labels = append(labels, t.word(i+step-1))
		}
	}
	return labels
}

// caseWords returns how many words each case of the switch at the cursor takes.
func (t *translator) caseWords() int {
	if d := t.def(t.word(0)); d.wide || d.call == globalScope && d.t.leaf == ir.I64 {
		return 3
	}
	return 2
}

func (t *translator) placeOf(label spv.ID) place { return place(t.def(label).index) }

func (t *translator) placeBlock(n *node, exit place) {
	b, here := n.block, place(len(t.blocks))
	b.targets = int32(len(t.targets))
	for t.end = b.first; t.next() && t.at <= b.last; {
		t.noteUses(here)
	}
	t.seek(b.last)
	if n.mergeLabel != 0 {
		b.merge = t.placeOf(n.mergeLabel)
		t.require(b.merge > here, "heads a construct whose merge block does not follow it")
	}
	if n.latchLabel != 0 {
		b.latch = t.placeOf(n.latchLabel)
		t.require(here <= b.latch && b.latch < b.merge, "heads a loop that does not hold its continue target")
	}
	t.order.labels = t.appendTargets(t.order.labels[:0])
	for _, label := range t.order.labels {
		t.targets = append(t.targets, t.placeOf(label))
	}
	if t.op == spv.OpReturn || t.op == spv.OpReturnValue {
		t.targets = append(t.targets, exit)
	}
	t.blocks = append(t.blocks, b)
}

// noteUses takes every operand for an id. A literal that looks like one costs only a dead store.
func (t *translator) noteUses(here place) {
	if len(t.lastUse) == 0 {
		t.lastUse = reuse.Zeroed(t.lastUse, len(t.slots))
	}
	for i, w := range t.args {
		if w >= uint32(len(t.lastUse)) {
			continue
		}
		at := here
		if t.op == spv.OpPhi && i >= 2 && i%2 == 0 {
			at = t.placeOf(t.word(i + 1)) // a phi reads on the edge
		}
		t.lastUse[w] = max(t.lastUse[w], at)
	}
}
