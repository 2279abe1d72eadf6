package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The IR has only ifs, and loops that are left one at a time. So a branch becomes one of three things:
//
//   - nothing, if it goes on to a later block of the run being translated;
//   - the end of that run, if its target is what follows the run anyway;
//   - a jump: a break from the loop that ends at its target, through flags if others are in between.
//
// Before a construct that holds a jump to what follows its own run (a continue, a return, a break
// from a case), a loop that runs once is opened for the rest of the run. Flattening turns it into ifs.

type controlState struct {
	blocks  []block
	targets []place // of each block in turn
	lastUse []place // by id
	order   blockOrder

	frame
	calls     callID // so far
	depth     int
	loops     []openLoop
	arguments []value
	cases     []switchCase
}

// A frame is where the translation stands in one call.
type frame struct {
	call      callID
	block     place
	regionEnd place // of the innermost IR region
	firstLoop int   // the loops before it are the caller's
	returned  returned
}

func (s *controlState) reset() {
	*s = controlState{
		blocks: append(s.blocks[:0], block{}), targets: s.targets[:0], lastUse: s.lastUse[:0], order: s.order,
		frame: frame{call: globalScope, regionEnd: endOfModule}, calls: globalScope,
		loops: s.loops[:0], arguments: s.arguments[:0], cases: s.cases[:0],
	}
}

// A run is the blocks that are translated one after another, up to end.
type run struct {
	end   place
	exits exits
}

// exits are the blocks that control reaches by coming to the end of something: one, or for a case
// that may fall through, those from the next case to the merge.
type exits struct{ first, last place }

func only(p place) exits { return exits{p, p} }

func (e exits) has(p place) bool { return e.first <= p && p <= e.last }

type openLoop struct {
	exits    exits
	outerEnd place
	// onward points to a flag, which a jump sets if it leaves the next loop out as well.
	onward     ir.Value
	goesOnward bool
}

// maxDepth bounds the nesting of constructs and calls. The specification's limit for one function is 1,023.
const maxDepth = 4096

// Each construct looks through all the branches in it. So many count as one unit of the limit on work.
const branchesPerCell = 32

// translateRun translates the blocks from b on. InLoop says that b heads the loop that is open already.
func (t *translator) translateRun(b place, r run, inLoop bool) {
	t.depth++
	t.require(t.depth <= maxDepth, "nests constructs and calls deeper than the limit of 4,096")
	loops := len(t.loops)
	for ; b != 0; inLoop = false {
		header := t.blocks[b]
		t.block = b
		if header.latch == 0 || inLoop {
			t.instructions(&header)
		}
		if header.merge == 0 || inLoop {
			b = t.terminator(r)
			continue
		}
		end := min(header.merge, r.end)
		branches := t.targetsOf(b, end)
		t.spend(uint32(len(branches) / branchesPerCell))
		if len(t.loops) == loops && slices.ContainsFunc(branches, r.exits.has) {
			t.openLoop(r)
		}
		t.undefinePhis(header.merge)
		if inner := (run{end, only(header.merge)}); header.latch != 0 {
			t.loop(b, header.latch, inner)
		} else {
			t.selection(inner)
		}
		if t.block, b = b, 0; t.isReached(header.merge) {
			b = t.goTo(header.merge, r)
		}
	}
	if len(t.loops) > loops {
		t.closeLoop()
	}
	t.depth--
}

func (t *translator) isReached(b place) bool { return t.blocks[b].reachedIn == t.call && t.Reachable() }

func (t *translator) isWithin(to place, r run) bool { return t.block < to && to < r.end }

// goTo returns the block at which the run goes on, or 0 if control has left it.
func (t *translator) goTo(to place, r run) place {
	switch {
	case t.isWithin(to, r):
		return to
	case !r.exits.has(to):
		t.jump(to)
	}
	return 0
}

// branch is goTo along an edge from the current block.
func (t *translator) branch(to place, r run) place {
	if !t.Reachable() {
		return 0
	}
	t.passPhis(to)
	t.arrive(to)
	return t.goTo(to, r)
}

func (t *translator) arrive(to place) {
	b := &t.blocks[to]
	if b.reachedIn = t.call; b.fallenInto != ir.None {
		t.Store(b.fallenInto, t.Bool(true))
	}
}

func (t *translator) jump(to place) {
	for i := len(t.loops) - 1; i >= t.firstLoop; i-- {
		l := &t.loops[i]
		if l.exits.has(to) {
			t.Break()
			return
		}
		if l.goesOnward = true; i > t.firstLoop {
			t.Store(l.onward, t.Bool(true))
		}
	}
	t.fail("branches where no construct around it allows")
}

func (t *translator) openLoop(r run) {
	l := openLoop{exits: r.exits, outerEnd: t.regionEnd}
	if len(t.loops) > t.firstLoop {
		l.onward = t.temporary(ir.Bool)
		t.Store(l.onward, t.Bool(false))
	}
	t.loops, t.regionEnd = append(t.loops, l), r.end
	t.Loop()
}

// closeLoop leaves the loop if control comes to the end of its body.
func (t *translator) closeLoop() {
	l := t.loops[len(t.loops)-1]
	t.loops, t.regionEnd = t.loops[:len(t.loops)-1], l.outerEnd
	t.Break()
	t.EndLoop()
	if l.goesOnward {
		t.breakIf(t.Load(ir.Bool, l.onward))
	}
}

func (t *translator) breakIf(cond ir.Value) {
	t.If(cond)
	t.Break()
	t.Else()
	t.EndIf()
}

func (t *translator) loop(header, latch place, whole run) {
	t.openLoop(whole)
	t.blocks[header].reachedIn = 0
	if back := (run{whole.end, only(header)}); latch == header {
		t.translateRun(header, back, true)
	} else {
		t.require(latch < whole.end, "heads a loop that does not hold its continue target")
		t.undefinePhis(latch)
		if t.translateRun(header, run{latch, only(latch)}, true); t.isReached(latch) {
			t.translateRun(latch, back, false)
		}
	}
	if t.isReached(header) {
		t.Continue()
	}
	t.closeLoop()
}

// terminator translates the end of a block that heads no selection, and returns as goTo does.
func (t *translator) terminator(r run) place {
	switch t.op {
	case spv.OpBranch:
		return t.branch(t.placeOf(t.word(0)), r)
	case spv.OpBranchConditional:
		return t.conditional(r)
	case spv.OpSwitch:
		t.require(r.exits == only(t.blocks[t.block].merge), "heads no selection")
		t.multiway(r)
	case spv.OpReturn, spv.OpReturnValue:
		return t.leave(r)
	case spv.OpKill, spv.OpTerminateInvocation:
		t.requireStage(ir.OpDiscard.Stages())
		t.Emit(ir.OpDiscard, ir.Void, 0, t.Bool(true))
	}
	// No invocation gets any further, so it does not matter where the code leads.
	return 0
}

func (t *translator) selection(r run) {
	if next := t.terminator(r); next != 0 {
		t.translateRun(next, r, false)
	}
}

// conditional goes straight on with one target if the other is a jump.
func (t *translator) conditional(r run) place {
	cond, yes, no := t.argOf(0, ir.Bool), t.placeOf(t.word(1)), t.placeOf(t.word(2))
	isJump := func(to place) bool { return !t.isWithin(to, r) && !r.exits.has(to) }
	if known, ok := t.Func.Const(cond); ok && known == 0 {
		return t.branch(no, r)
	} else if ok || yes == no {
		return t.branch(yes, r)
	}
	if isJump(no) || !isJump(yes) && !t.isWithin(yes, r) && t.isWithin(no, r) {
		cond, yes, no = t.Unary(ir.OpNot, cond), no, yes
	}
	t.If(cond)
	t.arm(yes, t.before(no, yes, r))
	t.Else()
	if isJump(yes) {
		t.EndIf()
		return t.branch(no, r)
	}
	t.arm(no, t.before(yes, no, r))
	t.EndIf()
	return 0
}

// before ends the run of an arm where the other arm starts, if that comes later.
func (t *translator) before(other, own place, r run) run {
	if own < other && t.isWithin(other, r) {
		r.end = other
	}
	return r
}

// arm translates an edge and the blocks that it leads to, in a region of their own.
func (t *translator) arm(to place, r run) { t.inRegion(t.branch(to, r), r) }

func (t *translator) inRegion(first place, r run) {
	if first == 0 {
		return
	}
	at, block, outerEnd := t.cursor, t.block, t.regionEnd
	t.regionEnd = r.end
	t.translateRun(first, r, false)
	t.cursor, t.block, t.regionEnd = at, block, outerEnd
}

// A phi is the variables that carry the value of an OpPhi, a leaf each.
type phi struct {
	carriers  ir.VarID
	carriedIn callID
	wide      bool // the id is a 64-bit integer, so that a switch on it has long literals
}

// carriers returns the first variable of the phi at the cursor, and its type.
func (t *translator) carriers() (ir.VarID, *typ) {
	y, d := t.dataTypeOf(t.word(0)), t.def(t.word(1))
	if d.carriedIn != t.call {
		d.carriers, d.carriedIn = t.newCarriers(y), t.call
	}
	return d.carriers, y
}

func (t *translator) newCarriers(y *typ) ir.VarID {
	first := ir.VarID(len(t.Shader.Vars))
	for _, leaf := range t.typesOfLeaves(y) {
		t.temporary(leaf)
	}
	return first
}

func (t *translator) fillCarriers(first ir.VarID, leaves []ir.Value) {
	t.spend(uint32(len(leaves)))
	for i, leaf := range leaves {
		t.Store(t.Var(first+ir.VarID(i)), leaf)
	}
}

func (t *translator) readCarriers(first ir.VarID, y *typ) value {
	start := len(t.leaves)
	for i, leaf := range t.typesOfLeaves(y) {
		t.leaves = append(t.leaves, t.Load(leaf, t.Var(first+ir.VarID(i))))
	}
	return t.since(start, y)
}

// eachPhi visits the phis of a block, with the cursor on each.
func (t *translator) eachPhi(b place, visit func()) {
	if t.blocks[b].label == 0 {
		return
	}
	at := t.cursor
	for t.end = t.blocks[b].first; t.next() && (t.op == spv.OpPhi || t.op == spv.OpExtInst || isIgnored(t.op)); {
		if t.op == spv.OpPhi {
			visit()
		}
	}
	t.cursor = at
}

// undefinePhis starts the lives of a block's phis, so that no loop around them carries them.
func (t *translator) undefinePhis(b place) {
	t.eachPhi(b, func() {
		first, y := t.carriers()
		t.fillCarriers(first, t.leavesOf(t.filled(y, false)))
	})
}

// passPhis gives the phis of a block their values for the edge from the current one.
func (t *translator) passPhis(to place) {
	t.eachPhi(to, func() {
		first, y := t.carriers()
		i := 2
		for t.word(i+1) != t.blocks[t.block].label {
			i += 2
		}
		t.spend(uint32(i / 64))
		t.fillCarriers(first, t.storable(t.operand(i), y))
	})
}
