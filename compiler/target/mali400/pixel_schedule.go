package mali400

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A bundler packs a fragment shader's instructions into bundles. It keeps its memory between shaders.
//
// It is a list scheduler that works from the end of each block, and gives each instruction the latest
// unit that is before all of its readers. Going backwards, it knows every reader of a value by the time
// that it places the value, so it can tell whether a pipeline register will do. A lookup or a load whose
// readers are all in one bundle joins them there, and otherwise takes a move as well. Whenever the varying
// unit is idle it loads a varying for the readers so far, and leaves the rest to another load.
//
// The longest chain goes first. But an instruction that passes others keeps its operands live across them,
// so it may do so only while the lanes that they need, in the order that they came in, stay within a budget.
type bundler struct {
	*code
	budget  int32    // of live lanes
	bundles []bundle // of each block in turn
	blocks  []bundledBlock

	spans  vec4.Spans
	nodes  []node     // by instruction
	cells  []cellNode // by cell
	edges  []edge
	places []memoryPlace

	first, end int32 // of the block
	now        int32 // the bundle being filled
	ready      []int32
	varyings   []int32 // whose cells are live
}

type bundledBlock struct{ bundles, end int32 } // where each ends

// A node is what the bundler knows of an instruction.
type node struct {
	op    opcode
	units pp.Units
	users int32 // the lanes that read it, and the instructions that must follow it, that are still to be placed
	time  int32 // the earliest stage that it could have, counted from the start of the block
	after int32 // the first edge to an instruction that it must follow
	// writers holds the instruction of the block that computes all of each source, or -1.
	writers [3]int32
	refused int32 // the latest bundle that had no room for it, plus one

	bundle int32 // of its earliest user
	stage  int8
	// pipe is the bundle that holds all of its readers so far, if each could take it from a pipeline register.
	pipe    int32
	readers int32
	reader  pp.Unit // the last
	source  uint8
}

// Other values of [node.bundle] and [node.pipe].
const (
	noBundle = -1
	noPipe   = -2
)

type cellNode struct {
	writer int32 // one more than the instruction
	liveIn int32 // the end of the block in which it is live, plus one
	readIn int32 // likewise
}

type edge struct{ to, next int32 }

// A memoryPlace orders the accesses to a spill slot, or to the arrays.
type memoryPlace struct{ store, loads int32 }

// How many of the ready instructions are considered, and how many others one may pass.
const (
	window   = 8
	farthest = 64
)

func (b *bundler) run(c *code, budget int32) {
	b.code, b.budget, b.bundles, b.blocks = c, budget, b.bundles[:0], b.blocks[:0]
	b.nodes, b.cells = reuse.Zeroed(b.nodes, len(c.Insts)), reuse.Zeroed(b.cells, c.NumCells())
	b.edges, b.places = append(b.edges[:0], edge{}), reuse.Zeroed(b.places, c.Slots+1)
	b.spans.Compute(&c.Func)
	for b.first = 0; int(b.first) <= len(c.Insts); b.first = b.end + 1 {
		b.end = int32(c.blockEnd(int(b.first)))
		b.schedule()
		b.blocks = append(b.blocks, bundledBlock{int32(len(b.bundles)), b.end})
	}
}

// writerOf returns the instruction of this block that computes a cell, or -1.
func (b *bundler) writerOf(c vec4.Cell) int32 {
	if i := b.cells[c].writer - 1; i >= b.first {
		return i
	}
	return -1
}

func (b *bundler) branches() bool { return int(b.end) < len(b.Insts) && b.Insts[b.end].Kind == mach.If }

func (b *bundler) isLive(c vec4.Cell) bool {
	return b.cells[c].liveIn == b.end+1 || b.spans.Of[c].Last > b.end
}

func (b *bundler) revive(c vec4.Cell) {
	if b.isLive(c) {
		return
	}
	b.cells[c].liveIn = b.end + 1
	if i := b.writerOf(c); i >= 0 && b.nodes[i].op == opVarying && !slices.Contains(b.varyings, i) {
		b.varyings = append(b.varyings, i)
	}
}

func (b *bundler) schedule() {
	b.study()
	start := len(b.bundles)
	branches := b.branches()
	for branches || len(b.ready)+len(b.varyings) > 0 {
		b.now = int32(len(b.bundles))
		reuse.Push(&b.bundles)
		if branches {
			b.place(b.end, pp.UnitBranch)
			branches = false
		}
		for b.placeBest(int(b.end) == len(b.Insts) && int(b.now) == start) {
		}
		b.loadVarying()
	}
	slices.Reverse(b.bundles[start:])
}

// placeBest adds an instruction to the bundle, if any will go. One that stops the shader cannot also branch.
func (b *bundler) placeBest(stops bool) bool {
	best, bestUnit := -1, pp.Unit(0)
	for k := len(b.ready) - 1; k >= max(0, len(b.ready)-window) && b.ready[len(b.ready)-1]-b.ready[k] <= farthest; k-- {
		i := b.ready[k]
		n := &b.nodes[i]
		if best >= 0 && n.time <= b.nodes[b.ready[best]].time || n.refused > b.now || stops && n.op == opDiscard {
			continue
		}
		if u, ok := b.unitFor(i); !ok {
			n.refused = b.now + 1
		} else if b.isAffordable(i) {
			best, bestUnit = k, u
		}
	}
	if best < 0 {
		return false
	}
	i := b.ready[best]
	if turn := b.ready[len(b.ready)-1]; i != turn {
		passed, growth := b.spans.Live[i+1:turn+1], b.growth(i)
		for k := range passed {
			passed[k] += growth
		}
	}
	b.ready = slices.Delete(b.ready, best, best+1)
	b.place(i, bestUnit)
	return true
}

func isFetch(op opcode) bool { return op == opTexture || op == opLoad }

// preference lists the units from the last stage to the first, and the scalar one of a pair before the other.
var preference = [...]pp.Unit{pp.UnitBranch, pp.UnitStore, pp.UnitCombine, pp.ScalarAdd, pp.VectorAdd, pp.ScalarMul, pp.VectorMul}

func (b *bundler) unitFor(i int32) (u pp.Unit, ok bool) {
	in, n, here := &b.Insts[i], &b.nodes[i], &b.bundles[b.now]
	free := n.units &^ here.units
	if free == 0 || isFetch(n.op) && !here.canFetch(n.op) || n.op == pp.Sel && here.units.Has(pp.ScalarMul) {
		return 0, false
	}
	for _, u = range preference {
		if ok = free.Has(u) && (n.bundle != b.now || u.Stage() < int(n.stage)); ok {
			break
		}
	}
	if ok = ok && !b.wouldStrandFetch(n); ok && (in.Src[0].Lanes[0].IsConstant() || in.Src[1].Lanes[0].IsConstant()) {
		trial := here.words
		_, ok = b.fit(&trial, in, !here.units.Has(pp.UnitLoad))
	}
	return u, ok
}

// wouldStrandFetch reports whether an instruction is the only reader of a fetch whose unit is taken. Waiting saves a move.
func (b *bundler) wouldStrandFetch(reader *node) bool {
	for _, from := range reader.writers {
		if from >= 0 {
			if n := &b.nodes[from]; isFetch(n.op) && n.pipe == noBundle && n.users <= vec4.Lanes && !b.bundles[b.now].canFetch(n.op) {
				return true
			}
		}
	}
	return false
}

// soleWriter returns the instruction of this block that computes all of a source, or -1.
func (b *bundler) soleWriter(s *vec4.Source) int32 {
	from := int32(-1)
	if s.Lanes[0].IsConstant() {
		return from
	}
	for _, o := range s.Lanes {
		if !o.IsCell() {
			continue
		}
		next := b.writerOf(vec4.Cell(o))
		if next < 0 || from >= 0 && next != from {
			return -1
		}
		from = next
	}
	return from
}

// growth returns how many more lanes are live before an instruction than after it. Loads end where they are read.
func (b *bundler) growth(i int32) (n int32) {
	in := &b.Insts[i]
	var buffer [3 * vec4.Lanes]vec4.Cell
	seen := buffer[:0]
	for c := range in.Reads() {
		from := b.writerOf(c)
		if !b.isLive(c) && (from < 0 || b.nodes[from].op != opVarying) && !slices.Contains(seen, c) {
			seen, n = append(seen, c), n+1
		}
	}
	for _, c := range in.Dst {
		n -= int32(min(c, 1))
	}
	return n
}

// isAffordable reports whether there are registers for an instruction now. Varyings that wait for their unit take some.
func (b *bundler) isAffordable(i int32) bool {
	turn, waiting := b.ready[len(b.ready)-1], b.waitingLanes()
	if waiting > 0 && b.spans.Live[turn]+waiting > b.budget {
		for c := range b.Insts[i].Reads() {
			if from := b.writerOf(c); from >= 0 && b.nodes[from].op == opVarying && !slices.Contains(b.varyings, from) {
				return false
			}
		}
	}
	if i == turn {
		return true
	}
	growth := b.growth(i)
	return growth <= 0 || slices.Max(b.spans.Live[i+1:turn+1])+growth+waiting <= b.budget
}

func (b *bundler) waitingLanes() (n int32) {
	for _, i := range b.varyings {
		n += int32(bits.OnesCount8(uint8(b.liveLanes(i))))
	}
	return n
}

func (b *bundler) liveLanes(varying int32) (mask pp.Mask) {
	for lane, c := range b.Insts[varying].Dst {
		if c != 0 && b.isLive(c) {
			mask |= 1 << lane
		}
	}
	return mask
}

// place gives an instruction a unit of the bundle, and the others that it needs.
func (b *bundler) place(i int32, u pp.Unit) {
	in, n, here := &b.Insts[i], &b.nodes[i], &b.bundles[b.now]
	if isFetch(n.op) {
		here.fill(u, slot{inst: i, role: keeps})
		b.fetch(i, computes)
		return
	}
	s := slot{inst: i}
	if s.from, _ = b.fit(&here.words, in, true); b.feedsAdder(n, u) {
		s.role = pipes
	}
	if here.fill(u, s); n.op != pp.Sel {
		b.retire(i, u)
		return
	}
	here.fill(pp.ScalarMul, slot{inst: i, role: condition})
	cond := b.writerOf(vec4.Cell(in.Src[2].Lanes[0]))
	inTime := cond >= 0 && (b.nodes[cond].bundle != b.now || int(b.nodes[cond].stage) > pp.ScalarMul.Stage())
	if b.retire(i, u); inTime {
		b.computeCondition(cond)
	}
}

// feedsAdder reports whether a multiplier's result is only the first operand of the adder after it, or could be.
func (b *bundler) feedsAdder(n *node, u pp.Unit) bool {
	return n.pipe == b.now && n.readers == 1 && u <= pp.ScalarMul && n.reader == u+2 &&
		(n.source == 0 || commutes(b.nodes[b.bundles[b.now].slots[n.reader].inst].op))
}

// computeCondition has the scalar multiplier work out the condition of a select, if it can, and not just pass it on.
func (b *bundler) computeCondition(i int32) {
	k, here := slices.Index(b.ready, i), &b.bundles[b.now]
	if k < 0 || !b.nodes[i].units.Has(pp.ScalarMul) || isFetch(b.nodes[i].op) {
		return
	}
	trial := here.words
	from, ok := b.fit(&trial, &b.Insts[i], !here.units.Has(pp.UnitLoad))
	if !ok {
		return
	}
	n, s := &b.nodes[i], slot{inst: i, from: from}
	if n.pipe == b.now && n.readers == 1 {
		s.role = pipes
	}
	b.ready, here.words, here.slots[pp.ScalarMul] = slices.Delete(b.ready, k, k+1), trial, s
	b.retire(i, pp.ScalarMul)
}

// fetch fills the units of a lookup or a load.
func (b *bundler) fetch(i int32, r role) {
	u, here := pp.UnitLoad, &b.bundles[b.now]
	if b.nodes[i].op == opTexture {
		u, here.units = pp.UnitSampler, here.units|1<<pp.UnitVarying
		here.slots[pp.UnitVarying].role = pipes
	}
	here.fill(u, slot{inst: i, role: r})
	b.retire(i, u)
}

// retire ends the lives of an instruction's results, and releases what it waits for.
func (b *bundler) retire(i int32, u pp.Unit) {
	in, stage := &b.Insts[i], int8(u.Stage())
	if u == pp.UnitSampler {
		stage = 0
	}
	for s, from := range b.nodes[i].writers {
		b.noteReader(&in.Src[s], from, u, s)
	}
	for e := b.nodes[i].after; e != 0; e = b.edges[e].next {
		b.release(b.edges[e].to, stage)
	}
	for s := range in.Src {
		if s == 2 { // the condition of a select
			stage = int8(pp.ScalarMul.Stage())
		}
		for _, o := range in.Src[s].Lanes {
			if o.IsCell() {
				b.revive(vec4.Cell(o))
				b.release(b.writerOf(vec4.Cell(o)), stage)
			}
		}
	}
}

// noteReader finds whether a source could come from a pipeline register.
func (b *bundler) noteReader(source *vec4.Source, from int32, u pp.Unit, s int) {
	if from < 0 || u <= pp.UnitLoad || u == pp.UnitStore {
		for _, o := range source.Lanes {
			if o.IsCell() && b.writerOf(vec4.Cell(o)) >= 0 {
				b.nodes[b.writerOf(vec4.Cell(o))].pipe = noPipe
			}
		}
		return
	}
	n := &b.nodes[from]
	n.readers, n.reader, n.source = n.readers+1, u, uint8(s)
	if n.pipe == noBundle {
		n.pipe = b.now
	} else if n.pipe != b.now {
		n.pipe = noPipe
	}
}

// release notes that a user of an instruction has been placed at some stage.
func (b *bundler) release(i int32, stage int8) {
	if i < 0 {
		return
	}
	n := &b.nodes[i]
	if n.bundle != b.now || stage < n.stage {
		n.bundle, n.stage = b.now, stage
	}
	switch n.users--; {
	case n.users > 0 || n.op == opVarying:
	case isFetch(n.op) && n.pipe == b.now && n.stage > int8(pp.UnitLoad.Stage()) && b.bundles[b.now].canFetch(n.op):
		b.fetch(i, pipes)
	default:
		k, _ := slices.BinarySearch(b.ready, i)
		b.ready = slices.Insert(b.ready, k, i)
	}
}

// loadVarying gives the varying unit, if it is idle, a varying that will not be needed again or else the widest.
func (b *bundler) loadVarying() {
	const plenty = 3 * vec4.Lanes // of room, for which a second load is not worth its bytes
	best, bestMask, most := -1, pp.Mask(0), 0
	for k, i := range b.varyings {
		n, mask := &b.nodes[i], b.liveLanes(i)
		merit := bits.OnesCount8(uint8(mask))
		if n.users == 0 {
			merit += vec4.Lanes
		} else if len(b.ready) > 0 && len(b.varyings) == 1 && b.spans.Live[b.ready[len(b.ready)-1]]+plenty <= b.budget {
			continue
		}
		if merit > most && (n.bundle != b.now || n.stage > 0) {
			best, bestMask, most = k, mask, merit
		}
	}
	if here := &b.bundles[b.now]; best >= 0 && !here.units.Has(pp.UnitVarying) {
		i := b.varyings[best]
		here.fill(pp.UnitVarying, slot{inst: i, mask: bestMask})
		b.varyings = slices.Delete(b.varyings, best, best+1)
		for _, c := range b.Insts[i].Dst {
			b.cells[c].liveIn = 0
		}
	}
}
