// Package structure arranges any control-flow graph as nested ifs and loops, without copying a block.
//
// Loops are the strongly connected components, found again inside each. One that can be entered at
// several blocks gets a dispatcher: a new header, which all edges to those blocks go through, and
// which branches on the block that was meant. The graph is then reducible.
//
// Its dominator tree gives the nesting, as in Ramsey's "Beyond Relooper" (2022). A block with one way
// in stands at that edge. Any other follows the code of its dominator, or the loop that it leads out
// of. Where Ramsey breaks out of labelled blocks to get there, an edge here does nothing at all, and
// control runs on to the end of the arm. So a follower runs under a flag, unless every edge that
// can still be under way is one of its own:
//
//	A: if a goto B else Y       A; if a { B; if b { X } else { y = true } } else { y = true }
//	B: if b goto X else Y   =>  if y { Y }
//	X: goto Z;  Y: goto Z       Z
//
// The end of a loop's body starts the next trip, and an edge out of the loop is a break.
package structure

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// An Index is the place of a block in the graph, or of a node in a plan.
type Index = int32

const (
	// Return is the target of an edge that leaves the function.
	Return Index = -1
	// Dispatcher is the Block of a node that the graph does not have.
	Dispatcher Index = -1

	none Index = -1
)

// The limits on a graph.
const (
	MaxBlocks    = 1 << 18
	MaxLoopDepth = 1023
)

// A Node is a block in its place. A plan lists them in the order of the code, so that what is nested in a
// node, and what follows it, is a run of the plan. The first is the function's entry.
type Node struct {
	Block Index
	// Via is the dispatcher that edges to this node go through, or 0.
	Via Index

	// An Inline node stands at the one edge that leads to it. Of the others, a Guarded one needs a flag.
	Inline, Guarded bool

	// After the node's terminator come its followers, from Followers up to BodyEnd. If it heads a loop, that
	// ends there, and more follow up to End. Each follower is at the End of the one before.
	Followers, BodyEnd, End Index
	HeadsLoop               bool
}

// A Planner keeps its memory between graphs.
type Planner struct {
	blocks  []block
	edges   []Index
	order   []Index // reverse postorder
	members []Index // a stack of sets of blocks
	stack   []Index
	counter Index
	plan    []Node
}

type block struct {
	first, end int // its part of edges
	via        Index

	loop, outer Index // the innermost loop that holds it; if it heads that, the next
	component   Index
	number, low Index // in a search

	dominator Index
	arrivals  int // edges that lead to it, other than back edges
	leaving   int // edges that leave its loop and no more

	inline            bool
	follower, exit    Index // the first that follows it, and its loop
	sibling, position Index
}

// Reset starts a new graph.
func (p *Planner) Reset() { p.blocks, p.edges = p.blocks[:0], p.edges[:0] }

// Add appends a block with the given targets, which must all differ. No edge may lead to the first block.
func (p *Planner) Add(targets ...Index) {
	first := len(p.edges)
	p.edges = append(p.edges, targets...)
	p.blocks = append(p.blocks, block{first: first, end: len(p.edges), via: none, loop: none, outer: none, follower: none, exit: none})
}

func (p *Planner) targets(b Index) []Index { return p.edges[p.blocks[b].first:p.blocks[b].end] }

// follow returns where an edge leads, once dispatchers stand in.
func (p *Planner) follow(from, to Index) Index {
	if to != Return && p.blocks[to].via != none && p.blocks[to].via != from {
		return p.blocks[to].via
	}
	return to
}

// Plan arranges the blocks that can be reached. The result is good until the planner is used again.
func (p *Planner) Plan() ([]Node, error) {
	original := Index(len(p.blocks))
	if original > MaxBlocks {
		return nil, errors.New("has more than 262,144 blocks")
	}
	if p.sort() {
		p.members = append(p.members[:0], p.order...)
		if !p.findLoops(0, none, 0) {
			return nil, errors.New("nests loops too deeply")
		}
		p.sort()
	}
	p.findDominators()
	p.nest()
	p.plan = reuse.Resized(p.plan, len(p.order))[:0]
	p.place(0)
	for i := range p.plan {
		n := &p.plan[i]
		if via := p.blocks[n.Block].via; via != none {
			n.Via = p.blocks[via].position
		}
		if n.Block >= original {
			n.Block = Dispatcher
		}
	}
	return p.plan, nil
}

// sort numbers the blocks in reverse postorder, and reports whether there is a cycle.
func (p *Planner) sort() (cyclic bool) {
	const unseen, open, closed = 0, 1, 2
	for i := range p.blocks {
		p.blocks[i].low = unseen
	}
	p.order = p.order[:0]
	var visit func(b Index)
	visit = func(b Index) {
		p.blocks[b].low = open
		// The first target is visited last, so that it comes first.
		for _, to := range slices.Backward(p.targets(b)) {
			if to = p.follow(b, to); to != Return && p.blocks[to].low == unseen {
				visit(to)
			} else if to != Return && p.blocks[to].low == open {
				cyclic = true
			}
		}
		p.blocks[b].low, p.order = closed, append(p.order, b)
	}
	visit(0)
	slices.Reverse(p.order)
	for i, b := range p.order {
		p.blocks[b].number = Index(i)
	}
	return cyclic
}

// findDominators needs one sweep, since the graph is reducible (Cooper, Harvey and Kennedy, 2001).
func (p *Planner) findDominators() {
	for _, b := range p.order {
		for _, to := range p.targets(b) {
			if to = p.follow(b, to); to == Return || p.blocks[to].number <= p.blocks[b].number {
				continue
			}
			target, other := &p.blocks[to], b
			if target.arrivals++; target.arrivals == 1 {
				target.dominator = b
			}
			for target.dominator != other {
				if p.blocks[other].number > p.blocks[target.dominator].number {
					other = p.blocks[other].dominator
				} else {
					target.dominator = p.blocks[target.dominator].dominator
				}
			}
		}
	}
}

// around returns the loop in whose body a block stands. For a header, that is not its own.
func (p *Planner) around(b Index) Index {
	switch {
	case b == Return:
		return none
	case p.blocks[b].loop == b:
		return p.blocks[b].outer
	}
	return p.blocks[b].loop
}

// lastLeft returns the outermost loop that is left on the way from a block to the body of a loop, if any is.
func (p *Planner) lastLeft(from, body Index) Index {
	left := none
	for loop := p.blocks[from].loop; loop != body; loop = p.blocks[loop].outer {
		left = loop
	}
	return left
}

// nest gives each block to the one whose code it follows. It works backwards, so that the lists are in order.
func (p *Planner) nest() {
	for _, b := range slices.Backward(p.order[1:]) {
		own := &p.blocks[b]
		switch left := p.lastLeft(own.dominator, p.around(b)); {
		case left != none:
			own.sibling, p.blocks[left].exit = p.blocks[left].exit, b
		case own.arrivals > 1:
			own.sibling, p.blocks[own.dominator].follower = p.blocks[own.dominator].follower, b
		default:
			own.inline = true
		}
	}
}

// place appends a block and all that it holds, and returns how many edges run on past their end.
func (p *Planner) place(b Index) (underWay int) {
	own, at := &p.blocks[b], len(p.plan)
	own.position = Index(at)
	p.plan = append(p.plan, Node{Block: b, Inline: own.inline, HeadsLoop: own.loop == b})
	for _, to := range p.targets(b) {
		to = p.follow(b, to)
		body := p.around(to)
		if to != Return && p.blocks[to].number <= own.number {
			body = to
		}
		switch left := p.lastLeft(b, body); {
		case left != none:
			p.blocks[left].leaving++
		case to != Return && to != body && p.blocks[to].inline:
			underWay += p.place(to)
		default:
			underWay++
		}
	}
	p.plan[at].Followers = Index(len(p.plan))
	underWay = p.placeFollowers(own.follower, underWay)
	if p.plan[at].BodyEnd = Index(len(p.plan)); own.loop == b {
		underWay = p.placeFollowers(own.exit, own.leaving)
	}
	p.plan[at].End = Index(len(p.plan))
	return underWay
}

func (p *Planner) placeFollowers(first Index, underWay int) int {
	for b := first; b != none; b = p.blocks[b].sibling {
		at, others := len(p.plan), underWay-p.blocks[b].arrivals
		underWay = others + p.place(b)
		p.plan[at].Guarded = others > 0
	}
	return underWay
}
