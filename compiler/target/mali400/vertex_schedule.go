package mali400

import (
	"cmp"
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A vertexScheduler schedules a vertex shader and allocates its bypass network and its registers, all
// at once. It keeps its memory between shaders.
//
// A result can be read from the bypass network one and two instructions later, and from a register
// three or more later if its own instruction stored it. So nothing has to be decided when a value is made.
// The scheduler is a list scheduler that runs forwards, longest chain first, and routes each operand
// when it places its reader: by the bypass, by a move in a unit that an earlier instruction left idle, or
// by a store that it adds to an earlier instruction, to a register that suits the reader's ports. All
// of that uses only what the past has left over, and costs no instruction.
//
// Should the past have nothing left for a value, the scheduler starts again, and stores that one as it
// is made. Values that outlive their block always are. Should the registers run out, some values go to temporaries.
type vertexScheduler struct {
	network
	regions regions
	spiller vec4.Spiller
	spans   vec4.Spans
	eager   []bool // by cell

	nodes      []vertexNode // by instruction
	edges      []edge
	ready      []int32 // by priority
	first, end int32   // of the block
	turn       int32   // the first instruction that is still to be placed
	live       int     // values of this block
	budget     int
	held       []vec4.Cell // which keep their registers to the end of some loop

	spillBase   int
	unreachable bool
	pending     []pendingStores // by instruction, for forward branches
}

// A vertexNode is what the scheduler knows of an instruction.
type vertexNode struct {
	waits  int32 // for instructions that are still to be placed
	users  int32 // the first edge to one that waits for it
	height int32
	done   bool
}

var (
	errStranded = errors.New("mali400: a value is out of reach")
	errTooLong  = ir.Unsupportedf("vertex shaders of more than 512 instructions")
)

// Of live values in a block, before the source's order takes over.
const (
	generousBudget = 24
	tightBudget    = 8
)

func (s *vertexScheduler) run(c *code, uniforms *uniformFile, forceSpill bool) ([]gp.Inst, error) {
	const mostPerInstruction = 6 + vec4.Lanes
	c.Rewrite(func(*vec4.Inst) {})
	if len(c.Insts) > mostPerInstruction*gp.MaxInstructions {
		return nil, errTooLong
	}
	s.code, s.spillBase, s.budget, s.eager = c, len(uniforms.rows), generousBudget, reuse.Zeroed(s.eager, c.NumCells())
	registers := gp.NumRegs
	if forceSpill {
		s.spill(1)
	}
	for round := 0; ; round++ {
		err := s.attempt()
		switch {
		case err == nil:
			uniforms.reserve((c.Slots + vec4.Lanes - 1) / vec4.Lanes)
			return s.finish(uniforms), nil
		case !errors.Is(err, errStranded):
			return nil, err
		case s.storeEagerly(round):
		case s.budget > tightBudget:
			s.budget = tightBudget
		case registers > 0:
			registers -= vec4.Lanes
			s.spill(registers)
		default:
			return nil, err
		}
	}
}

// storeEagerly marks the operands of what could not be placed, or in the end every value, and reports whether that is news.
func (s *vertexScheduler) storeEagerly(round int) (changed bool) {
	const patience = 6
	for _, i := range s.ready {
		for c := range s.Insts[i].Reads() {
			if s.values[c].home < 0 && !s.eager[c] {
				s.eager[c], changed = true, true
			}
		}
	}
	for c := 0; changed && round >= patience && c < len(s.eager); c++ {
		s.eager[c] = true
	}
	return changed
}

// spill sends values to temporaries until the rest would fit some registers in the source's order.
func (s *vertexScheduler) spill(registers int) {
	s.spiller.Spill(&s.Func, s.spiller.Relieve(&s.Func, registers))
	s.eager = append(s.eager, make([]bool, s.NumCells()-len(s.eager))...)
}

func (s *vertexScheduler) attempt() error {
	s.spans.Compute(&s.Func)
	s.reset()
	s.nodes, s.held, s.unreachable = reuse.Zeroed(s.nodes, len(s.Insts)+1), s.held[:0], false
	s.regions = regions{s.regions.open[:0], s.regions.breaks[:0]}
	for s.first = 0; int(s.first) <= len(s.Insts); s.first = s.end + 1 {
		s.end = int32(s.blockEnd(int(s.first)))
		s.beginBlock()
		s.study()
		if err := s.scheduleBlock(); err != nil {
			return err
		}
		if err := s.endBlock(); err != nil {
			return err
		}
	}
	if s.length = max(s.length, s.lastTarget+1); s.length > gp.MaxInstructions {
		return errTooLong
	}
	return nil
}

func (s *vertexScheduler) follow(i, earlier int32) {
	if earlier >= s.first && earlier != i {
		s.edges = append(s.edges, edge{i, s.nodes[earlier].users})
		s.nodes[earlier].users = int32(len(s.edges) - 1)
		s.nodes[i].waits++
	}
}

// study builds the graph of the block. Accesses to temporaries keep their order.
func (s *vertexScheduler) study() {
	s.edges, s.ready, s.turn, s.live = append(s.edges[:0], edge{}), s.ready[:0], s.first, 0
	lastAccess := int32(-1)
	for i := s.first; i <= s.end && int(i) < len(s.Insts); i++ {
		in := &s.Insts[i]
		for c := range in.Reads() {
			v := &s.values[c]
			if v.uses++; i < s.end {
				s.follow(i, s.spans.Of[c].First)
				s.edges = append(s.edges, edge{i, v.readers})
				v.readers = int32(len(s.edges) - 1)
			}
		}
		switch op := operationOf(in).op; {
		case in.Traits&vec4.Carries != 0: // after all that read the old value
			for e := s.values[in.Dst[0]].readers; e != 0; e = s.edges[e].next {
				s.follow(i, s.edges[e].to)
			}
		case op == opStore, op == opLoad && (in.Kind == mach.Fill || in.Traits&vec4.Ordered != 0):
			s.follow(i, lastAccess)
			lastAccess = i
		}
	}
	for i := s.end - 1; i >= s.first; i-- {
		in, n := &s.Insts[i], &s.nodes[i]
		for e := n.users; e != 0; e = s.edges[e].next {
			n.height = max(n.height, s.nodes[s.edges[e].to].height)
		}
		for c := range in.Reads() {
			s.values[c].readers = 0
		}
		if n.height += latencyOf(in); n.waits == 0 {
			s.ready = append(s.ready, i)
		}
	}
	slices.SortFunc(s.ready, s.byPriority)
}

func latencyOf(in *vec4.Inst) int32 {
	switch op := operationOf(in).op; {
	case op == opOutput || in.Traits&vec4.Carries != 0:
		return 0
	case op == pp.Rcp || op == pp.Rsqrt:
		return 3
	case op == pp.Exp2 || op == pp.Log2 || op == opStore:
		return 4
	case op == opLoad && in.Src[0].Lanes[0] != 0:
		return 1 + gp.AddressLatency
	}
	return 1
}

func (s *vertexScheduler) byPriority(i, j int32) int {
	return cmp.Or(cmp.Compare(s.nodes[j].height, s.nodes[i].height), cmp.Compare(i, j))
}

// maxIdle is longer than any wait that ends.
const maxIdle = 8

func (s *vertexScheduler) scheduleBlock() error {
	const considered = 48
	for t, idle := s.start, 0; len(s.ready) > 0; t++ {
		if t > gp.MaxInstructions {
			return errTooLong
		}
		if idle++; idle > maxIdle {
			return errStranded
		}
		for k := 0; k < len(s.ready); k++ {
			i := s.ready[k]
			if (k < considered && s.isAffordable(i) || i == s.turn || idle > maxIdle/2) && s.place(i, t) {
				s.ready, idle = slices.Delete(s.ready, k, k+1), 0
				k = min(k, s.retire(i)) - 1
			}
		}
	}
	return nil
}

// isAffordable reports whether there is room for another value, or an instruction ends the life of one.
func (s *vertexScheduler) isAffordable(i int32) bool {
	in := &s.Insts[i]
	for c := range in.Reads() {
		if s.values[c].uses == 1 {
			return true
		}
	}
	return s.live < s.budget || in.Width == 0
}

// retire releases what waits for an instruction, and returns the first place in the list that can be tried at once.
func (s *vertexScheduler) retire(i int32) (retry int) {
	in, retry := &s.Insts[i], len(s.ready)
	for s.nodes[i].done = true; s.nodes[s.turn].done; {
		s.turn++
	}
	s.live += int(min(in.Width, 1))
	s.consume(in)
	for e := s.nodes[i].users; e != 0; e = s.edges[e].next {
		user := s.edges[e].to
		if s.nodes[user].waits--; s.nodes[user].waits == 0 {
			k, _ := slices.BinarySearchFunc(s.ready, user, s.byPriority)
			s.ready, retry = slices.Insert(s.ready, k, user), min(retry, k)
		}
	}
	return retry
}

// consume frees the registers of the operands that nothing else needs.
func (s *vertexScheduler) consume(in *vec4.Inst) {
	for c := range in.Reads() {
		v, span := &s.values[c], s.spans.Of[c]
		if v.uses--; v.uses > 0 || span.Last > s.end {
			continue
		}
		if span.First >= s.first {
			s.live--
		}
		if !v.lasting {
			s.free(c)
		}
	}
}

// endBlock adds the marker's branch, and frees the registers of the values that end here.
func (s *vertexScheduler) endBlock() error {
	if s.unreachable = s.unreachable && s.length == s.start; int(s.end) == len(s.Insts) {
		return nil
	}
	marker := &s.Insts[s.end]
	if marker.Kind == mach.If {
		if s.branch(marker.Src[0].Lanes[0], 0, false) < 0 {
			s.ready = append(s.ready, s.end)
			return errStranded
		}
		s.consume(marker)
	}
	s.regions.mark(marker.Kind, s)
	s.held = slices.DeleteFunc(s.held, func(c vec4.Cell) bool {
		ends := s.spans.Of[c].Last <= s.end
		if ends {
			s.free(c)
		}
		return ends
	})
	return nil
}

// pendingStores are the registers that are still being written as a branch is taken.
type pendingStores struct {
	lanes uint64
	delay int
}

// branch ends the block with one, and returns its instruction or -1. No store is left in flight
// across a branch backwards, nor a store of a temporary across any.
func (s *vertexScheduler) branch(cond vec4.Operand, to int, backwards bool) int {
	first := max(s.length-1, s.start, s.temporariesReady-1)
	for lane := 0; backwards && lane < len(s.lanes); lane++ {
		first = max(first, s.lanes[lane].ready-1)
	}
	for t := first; t < first+maxIdle; t++ {
		if s.begin(); s.at(t).Makes(gp.Pass) || s.at(t).Mode != 0 || !s.unary(gp.Pass, cond, t) {
			s.rollBack(0)
			continue
		}
		in := s.change(t)
		in.Branch, in.Mode, in.Target = true, gp.Branches, uint16(to)
		s.commit()
		s.pending = append(s.pending, make([]pendingStores, max(0, t+1-len(s.pending)))...)
		s.pending[t] = pendingStores{}
		for i, lane := range s.lanes {
			if lane.ready > t+1 {
				s.pending[t] = pendingStores{s.pending[t].lanes | 1<<i, max(s.pending[t].delay, lane.ready-t-1)}
			}
		}
		return t
	}
	return -1
}

func (s *vertexScheduler) here() int { return s.length }

func (s *vertexScheduler) jump(to int) int {
	kind := s.Insts[s.end].Kind
	if s.unreachable || kind == mach.Else && s.Insts[s.end+1].Kind == mach.EndIf {
		return -1
	}
	s.unreachable = true
	return s.branch(s.literal(1).Operand, to, kind == mach.Continue)
}

func (s *vertexScheduler) land(branch int) {
	s.cycles[branch].Target, s.lastTarget, s.unreachable = uint16(s.length), s.length, false
	for i := range s.lanes {
		if pending := s.pending[branch]; pending.lanes>>i&1 != 0 {
			s.lanes[i].ready = max(s.lanes[i].ready, s.length+pending.delay)
		}
	}
}

// finish gives each instruction's uniforms their row.
func (s *vertexScheduler) finish(uniforms *uniformFile) []gp.Inst {
	s.program = s.program[:0]
	for t := range s.length {
		c := s.at(t)
		if c.words[0].Kind != abi.Unused {
			index, lanes := uniforms.place(&c.words)
			c.Row = uint16(index)
			for u := range gp.NoUnit {
				for i, src := range c.Src[u] {
					if src&^3 == gp.Row {
						c.Src[u][i] = gp.Row + gp.Src(lanes[src-gp.Row])
					}
				}
			}
		}
		s.program = append(s.program, c.Inst)
	}
	return s.program
}
