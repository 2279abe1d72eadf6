package r600

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A scheduler orders each block into clauses and groups. It keeps its memory between functions.
//
// It is a list scheduler from the start of the block. The operation with the longest chain after it goes
// first, and a fetch counts for several groups, so that the coordinates of a clause's fetches are all
// made before it starts. Only a window of the operations that are left may move, which bounds both the
// work and the pressure.
type scheduler struct {
	*code
	ties   *ties
	old    []mach.Inst
	window int
	dots   bool

	nodes []node // the first is none
	edges []edge // the first ends every list
	webs  []webState
	load  [4]int32 // how many webs are live in each channel
	block
	clause
	group  bundle
	number int32 // of the group, with a gap between clauses

	ready, others []int32 // arithmetic and the rest, most urgent last
	issued        []int32
	copies        []mach.Inst
}

// A node is an operation.
type node struct {
	first, count int32 // its instructions
	height       int32
	waiting      int32 // for so many edges
	successors   int32
	// adder is the node that alone uses its result, as a term of a sum.
	adder int32
	role  role
	done  bool
}

type edge struct{ node, next int32 }

type webState struct {
	writer, readers int32 // the last node, and a list of those since
	reads           int32 // that are not scheduled
	madeIn          int32 // the group
	slot            uint8
	live            bool
}

type block struct {
	start int32
	// The nodes before admitted may be scheduled, and so many of them are not.
	admitted, admittedLeft int32
	left                   int
	lastWrite, memoryReads int32
	// test sets the lanes for the if that ends the block, so it must be in the last group.
	test int32
}

// The height that a fetch adds.
const fetchHeight = 4

func (s *scheduler) run(c *code, t *ties, window int, dots bool) {
	s.code, s.ties, s.old, s.window, s.dots = c, t, c.relist(), window, dots
	s.nodes, s.edges = append(slices.Grow(s.nodes[:0], len(s.old)+1), node{}), append(slices.Grow(s.edges[:0], 2*len(s.old)), edge{})
	s.webs = reuse.Zeroed(s.webs, c.NumCells())
	s.load, s.number = [4]int32{}, 1
	for i := range s.old {
		if in := &s.old[i]; in.Kind != mach.Copy {
			for _, src := range in.Src {
				s.webs[t.webOf(src)].reads++
			}
		}
	}
	s.block = block{start: 1}
	for i, end := 0, len(s.old); i < end; {
		in, next := s.old[i], c.operationEnd(s.old[:end], i)
		switch {
		case in.Kind.IsMarker():
			s.finishBlock()
			c.Insts = append(c.Insts, in)
		case in.Kind == mach.Copy:
			s.copies = append(s.copies, in)
		default:
			s.addNode(i, next)
		}
		i = next
	}
	s.finishBlock()
	c.spare = s.old
}

func (s *scheduler) link(list *int32, n int32) {
	s.edges = append(s.edges, edge{n, *list})
	*list = int32(len(s.edges) - 1)
}

// order makes one node wait for another, if that is in this block.
func (s *scheduler) order(before, after int32) {
	if before >= s.start && before != after {
		s.link(&s.nodes[before].successors, after)
		s.nodes[after].waiting++
	}
}

// orderAll makes a node wait for a list of others, which it empties.
func (s *scheduler) orderAll(list *int32, after int32) {
	for e := *list; e != 0 && s.edges[e].node >= s.start; e = s.edges[e].next {
		s.order(s.edges[e].node, after)
	}
	*list = 0
}

func (s *scheduler) addNode(first, end int) {
	n, d := int32(len(s.nodes)), &s.details[s.old[first].Detail]
	added := reuse.Push(&s.nodes)
	added.first, added.count, added.role = int32(first), int32(end-first), d.role
	var traits mach.Traits
	for i := first; i < end; i++ {
		traits |= s.old[i].Traits
		for _, src := range s.old[i].Src {
			if src == 0 {
				continue
			}
			web := s.ties.webOf(src)
			if s.order(s.webs[web].writer, n); s.ties.cells[web].rewritten {
				s.link(&s.webs[web].readers, n)
			}
		}
	}
	if d.role == inALU && d.op.Is(isa.Predicates) {
		s.test = n
	} else if d.role == inALU && s.dots {
		s.noteTerms(n, d)
	}
	for i := first; i < end; i++ {
		if web := &s.webs[s.ties.webOf(s.old[i].Dst)]; s.old[i].Dst != 0 {
			s.order(web.writer, n)
			s.orderAll(&web.readers, n)
			web.writer = n
		}
	}
	if traits&(mach.Reads|mach.Writes) != 0 {
		s.order(s.lastWrite, n)
	}
	if traits&mach.Writes != 0 {
		s.orderAll(&s.memoryReads, n)
		s.lastWrite = n
	} else if traits&mach.Reads != 0 {
		s.link(&s.memoryReads, n)
	}
}

func (s *scheduler) measureHeights() {
	for i := int32(len(s.nodes)) - 1; i >= s.start; i-- {
		n := &s.nodes[i]
		for e := n.successors; e != 0; e = s.edges[e].next {
			n.height = max(n.height, s.nodes[s.edges[e].node].height)
		}
		n.height += [...]int32{inALU: 1, inFetch: fetchHeight, controlIndex: 0}[n.role]
	}
}

// finishBlock schedules the nodes that have been added.
func (s *scheduler) finishBlock() {
	s.measureHeights()
	s.admitted, s.left = s.start, len(s.nodes)-int(s.start)
	for s.closeClause(); s.left > 0; {
		s.admit()
		if s.follower == 0 && s.prefersOthers() {
			s.closeClause()
			s.issueOthers()
		} else {
			s.issueGroup()
		}
		s.release()
	}
	s.Insts, s.copies = append(s.Insts, s.copies...), s.copies[:0]
	s.block = block{start: int32(len(s.nodes))}
}

func (s *scheduler) admit() {
	for ; int(s.admitted) < len(s.nodes) && int(s.admittedLeft) < s.window; s.admitted++ {
		if n := &s.nodes[s.admitted]; !n.done {
			if s.admittedLeft++; n.waiting == 0 {
				s.enqueue(s.admitted)
			}
		}
	}
}

func (s *scheduler) enqueue(n int32) {
	if n == s.test {
		return
	}
	list := &s.others
	if s.nodes[n].role == inALU {
		list = &s.ready
	}
	queue, height := append(*list, n), s.nodes[n].height
	i := len(queue) - 1
	for ; i > 0 && (s.nodes[queue[i-1]].height > height || s.nodes[queue[i-1]].height == height && queue[i-1] < n); i-- {
		queue[i] = queue[i-1]
	}
	queue[i], *list = n, queue
}

// take marks a node as scheduled. Its successors wait until release.
func (s *scheduler) take(n int32) {
	s.nodes[n].done, s.issued, s.left = true, append(s.issued, n), s.left-1
	if n < s.admitted {
		s.admittedLeft--
	}
}

func (s *scheduler) release() {
	if s.follower != 0 { // its successors must wait for its second part too
		s.issued = slices.DeleteFunc(s.issued, func(n int32) bool { return n == s.follower })
	}
	for _, n := range s.issued {
		for e := s.nodes[n].successors; e != 0; e = s.edges[e].next {
			next := s.edges[e].node
			if s.nodes[next].waiting--; s.nodes[next].waiting == 0 && next < s.admitted && !s.nodes[next].done {
				s.enqueue(next)
			}
		}
	}
	s.issued = s.issued[:0]
}

// prefersOthers reports whether to break off the arithmetic.
func (s *scheduler) prefersOthers() bool {
	if len(s.others) == 0 || len(s.ready) == 0 {
		return len(s.others) > 0
	}
	return s.nodes[s.others[len(s.others)-1]].height > s.nodes[s.ready[len(s.ready)-1]].height
}

// issueOthers appends a control-flow instruction, or a clause of all the fetches that can go with the most urgent.
func (s *scheduler) issueOthers() {
	top := len(s.others) - 1
	if n := s.others[top]; s.nodes[n].role != inFetch {
		s.others = s.others[:top]
		s.take(n)
		s.issue(s.instsOf(n))
		return
	}
	first := &s.details[s.instsOf(s.others[top])[0].Detail]
	first.opensClause = true
	room := isa.MaxFetches
	for i := top; i >= 0 && room > 0; i-- {
		insts := s.instsOf(s.others[i])
		fetches := 0
		for j := range insts {
			if s.details[insts[j].Detail].role == inFetch {
				fetches++
			}
		}
		if 0 < fetches && fetches <= room && s.fetches[s.details[insts[0].Detail].extra].Op.Clause() == s.fetches[first.extra].Op.Clause() {
			room -= fetches
			s.take(s.others[i])
			s.issue(insts)
		}
	}
	s.others = slices.DeleteFunc(s.others, func(n int32) bool { return s.nodes[n].done })
}

func (s *scheduler) instsOf(n int32) []mach.Inst { return s.old[s.nodes[n].first:][:s.nodes[n].count] }

// issue appends instructions. A result that has no channel yet gets the emptiest that it can have.
func (s *scheduler) issue(insts []mach.Inst) {
	for i := range insts {
		in := &insts[i]
		for _, src := range in.Src {
			if src == 0 {
				continue
			}
			web := s.ties.webOf(src)
			if state := &s.webs[web]; state.reads == 1 && state.live {
				s.load[s.ties.channelOf(web)]--
			}
			s.webs[web].reads--
		}
		if web := s.ties.webOf(in.Dst); web != 0 && !s.webs[web].live {
			channel := s.emptiest(s.ties.allowed(web))
			s.ties.fix(web, 1<<channel)
			s.webs[web].live = true
			s.load[channel]++
		}
	}
	s.Insts = append(s.Insts, insts...)
}

// emptiest returns the channel of a set that has the fewest live webs. Spreading them saves both ports and registers.
func (s *scheduler) emptiest(channels uint8) uint8 {
	best := bits.TrailingZeros8(channels) & 3
	for channels &= channels - 1; channels != 0; channels &= channels - 1 {
		if c := bits.TrailingZeros8(channels) & 3; s.load[c] < s.load[best] {
			best = c
		}
	}
	return uint8(best)
}
