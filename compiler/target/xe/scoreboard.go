package xe

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A scoreboard makes each instruction wait for what it depends on, by the rules of
// [isa.CheckHazards], and links the branches, since its syncs are the last change to the code.
//
// One forward walk is enough, because little is allowed to cross a jump. In-order instructions
// are waited for before any, and tokens that were taken in a loop before its jump back. Other
// tokens stay pending where paths meet, so a texture read can overlap a branch.
type scoreboard struct {
	out      []isa.Inst
	branches brancher
	indirect regSet // what an indirect operand may reach

	recent [16]inOrderUse // by count modulo 16
	count  int            // of in-order instructions
	// The in-order instructions before these counts are known to be done.
	maskedDone, noMaskDone int

	pending   tokenUses
	nextToken int
	open      []construct
	halted    construct
}

// A regSet is a set of general registers. Nothing ever writes g0, so its bit also stands for the
// address register and the accumulator.
type regSet struct{ low, high uint64 }

func regRange(first, n int) regSet {
	mask := uint64(1)<<n - 1
	return regSet{mask << uint(first), mask<<uint(first-64) | mask>>uint(64-first)}
}

func (s regSet) union(t regSet) regSet { return regSet{s.low | t.low, s.high | t.high} }
func (s regSet) meets(t regSet) bool   { return s.low&t.low|s.high&t.high != 0 }

type use struct{ reads, writes regSet }

type inOrderUse struct {
	use
	noMask bool
}

// tokenUses is what the instruction of each token has yet to read and to write.
type tokenUses struct {
	all          use // a superset of them all
	busy, noMask uint16
	tokens       [isa.NumTokens]use
}

func (t *tokenUses) merge(other *tokenUses) {
	for busy := other.busy; busy != 0; busy &= busy - 1 {
		i := bits.TrailingZeros16(busy)
		t.tokens[i] = t.tokens[i].with(other.tokens[i])
	}
	t.all, t.busy, t.noMask = t.all.with(other.all), t.busy|other.busy, t.noMask|other.noMask
}

func (u use) with(v use) use { return use{u.reads.union(v.reads), u.writes.union(v.writes)} }

// A construct is an open if or loop, or the stretch after a halt.
type construct struct {
	loop      bool
	entered   bool
	continued bool      // a loop that has a cont
	taken     uint16    // the tokens taken inside
	jumped    tokenUses // on the paths that jump to its next marker
}

// inOrderLatency is the greatest distance at which an in-order instruction may be unfinished.
const inOrderLatency = 10

func (s *scoreboard) annotate(insts []isa.Inst, indirect regSet) []isa.Inst {
	*s = scoreboard{out: s.out[:0], branches: s.branches, open: s.open[:0], indirect: indirect}
	s.branches.reset()
	for i := range insts {
		in := &insts[i]
		if in.Op.IsBranch() || in.Op == loopHead {
			s.branch(insts[i:])
			continue
		}
		if in.Op == isa.OpSync {
			if s.out = append(s.out, *in); in.Func == isa.SyncAllWr {
				s.pending = tokenUses{}
			}
			continue
		}
		var w waits
		u := s.noteUse(insts, i)
		touched := u.reads.union(u.writes)
		if in.Op.OutOfOrder() {
			s.waitForInOrder(&w, touched, u.writes)
		} else {
			s.waitForInOrder(&w, u.reads, regSet{})
		}
		if touched.meets(s.pending.all.writes) || u.writes.meets(s.pending.all.reads) {
			s.waitForTokens(&w, u, touched)
		}
		s.issue(in, &w)
		if in.Dst.IsARF(isa.RegControl) {
			// Only the prologue changes the float modes, before anything else.
			s.out[len(s.out)-1].SWSB = isa.SWSB{Dist: 1}
			s.out = append(s.out, isa.Sync(isa.SWSB{Dist: 1}))
		}
	}
	return s.out
}

// current returns the place for the registers of the instruction that is about to be issued.
func (s *scoreboard) current() *inOrderUse { return &s.recent[s.count&15] }

// noteUse finds the registers of the instruction that is about to be issued.
func (s *scoreboard) noteUse(insts []isa.Inst, i int) *use {
	in := &insts[i]
	var reads, writes regSet
	if in.Op.IsSend() {
		n := isa.MessageLengths(insts, i)
		reads, writes = regRange(in.Src[0].Reg(), n.Src0).union(regRange(in.Src[1].Reg(), n.Src1)), regRange(in.Dst.Reg(), n.Dst)
		if in.DescInA0 || in.ExDescInA0 {
			reads.low |= 1
		}
	} else {
		channels := int(in.ExecSize)
		if writes = regsOf(in.Dst, in.Dst.DstEnd(channels)); in.Dst.File() != isa.FileGRF {
			writes = s.otherRegs(in.Dst)
		}
		for _, src := range in.Src[:in.NumSrcs()] {
			if file := src.File(); file == isa.FileGRF {
				reads = reads.union(regsOf(src, src.SrcEnd(channels)))
			} else if file != isa.FileImm {
				reads = reads.union(s.otherRegs(src))
			}
		}
		if in.AccWrite {
			writes.low |= 1
		}
	}
	u := s.current()
	u.reads, u.writes = reads, writes
	return &u.use
}

// oneReg holds the set of each general register alone.
var oneReg = func() (sets [isa.NumRegs]regSet) {
	for reg := range sets {
		sets[reg] = regRange(reg, 1)
	}
	return sets
}()

// regsOf returns the one or two general registers of an operand that ends before a given byte.
func regsOf(o isa.Operand, end int) regSet {
	return oneReg[uint(o.Reg())%isa.NumRegs].union(oneReg[uint(end-1)/isa.RegBytes%isa.NumRegs])
}

func (s *scoreboard) otherRegs(o isa.Operand) regSet {
	switch {
	case o.File() == isa.FileIndirect:
		return s.indirect.union(regSet{low: 1})
	case o.IsARF(isa.RegAddress) || o.IsARF(isa.RegAcc):
		return regSet{low: 1}
	}
	return regSet{}
}

// waits is what an instruction must wait for.
type waits struct {
	dist, noMaskDist int // to the nearest instruction of any kind, and the nearest with NoMask
	dst, src         uint16
}

// waitForInOrder finds the unfinished in-order instructions that write or read some registers.
func (s *scoreboard) waitForInOrder(w *waits, written, read regSet) {
	for n, oldest := s.count-1, max(s.count-inOrderLatency, s.noMaskDone); n >= oldest; n-- {
		earlier := &s.recent[n&15]
		if !earlier.writes.meets(written) && !earlier.reads.meets(read) || !earlier.noMask && n < s.maskedDone {
			continue
		}
		if w.dist == 0 {
			w.dist = s.count - n
		}
		if earlier.noMask {
			w.noMaskDist = s.count - n
		}
		if earlier.noMask || !s.underControlFlow() {
			return
		}
	}
}

func (s *scoreboard) waitForTokens(w *waits, u *use, touched regSet) {
	p := &s.pending
	p.all = use{}
	for busy := p.busy; busy != 0; busy &= busy - 1 {
		i := bits.TrailingZeros16(busy)
		switch token := &p.tokens[i]; {
		case token.writes.meets(touched):
			w.dst |= 1 << i
		case token.reads.meets(u.writes):
			w.src |= 1 << i
			p.all.writes = p.all.writes.union(token.writes)
		default:
			p.all = p.all.with(*token)
		}
	}
}

func (s *scoreboard) underControlFlow() bool { return len(s.open) > 0 || s.halted.entered }

// issue appends an instruction, with as many of its waits as it can bear, after syncs for the rest.
func (s *scoreboard) issue(in *isa.Inst, w *waits) {
	// An instruction that may be dropped cannot be trusted to wait for one that never is.
	droppable := !in.NoMask && s.underControlFlow()
	bearable := ^uint16(0)
	if droppable {
		bearable = ^s.pending.noMask
		if w.noMaskDist != 0 {
			s.sync(isa.SWSB{Dist: s.waited(w.noMaskDist, true)})
			if w.dist == w.noMaskDist {
				w.dist = 0
			}
		}
	}
	var dist, token uint8
	if w.dist != 0 {
		dist = s.waited(w.dist, !droppable)
	}
	mode := isa.TokenNone
	if w.dst|w.src != 0 || in.Op.OutOfOrder() {
		mode, token = s.settleTokens(in, w, bearable, dist)
	}
	s.out = append(s.out, *in)
	out := &s.out[len(s.out)-1]
	out.SWSB.Dist, out.SWSB.Mode, out.SWSB.Token = dist, mode, token

	if mode == isa.TokenSet {
		s.take(token, s.current().use, in.NoMask)
	} else if !in.Op.OutOfOrder() {
		s.current().noMask = in.NoMask
		s.count++
	}
}

// settleTokens chooses what an instruction does with a token, and appends syncs for its other waits.
func (s *scoreboard) settleTokens(in *isa.Inst, w *waits, bearable uint16, dist uint8) (mode isa.TokenMode, token uint8) {
	switch {
	case in.Op.OutOfOrder() && !in.EOT:
		mode, token = isa.TokenSet, s.chooseToken(w.dst&bearable)
		if w.dst |= s.pending.busy & (1 << token); bearable>>token&1 != 0 {
			w.dst, w.src = w.dst&^(1<<token), w.src&^(1<<token)
		}
	case in.Op.OutOfOrder():
	case w.dst&bearable != 0:
		mode, token = isa.TokenDst, uint8(bits.TrailingZeros16(w.dst&bearable))
		w.dst &^= 1 << token
	case w.src&bearable != 0 && dist == 0:
		mode, token = isa.TokenSrc, uint8(bits.TrailingZeros16(w.src&bearable))
		w.src &^= 1 << token
	}
	s.syncTokens(w.dst, isa.TokenDst)
	s.syncTokens(w.src&^w.dst, isa.TokenSrc)
	s.release(isa.SWSB{Mode: mode, Token: token})
	return mode, token
}

// waited notes a wait for the in-order instruction at a distance, and returns the Dist that does it.
func (s *scoreboard) waited(distance int, coversNoMask bool) uint8 {
	distance = min(distance, isa.MaxDist)
	s.maskedDone = max(s.maskedDone, s.count-distance+1)
	if coversNoMask {
		s.noMaskDone = max(s.noMaskDone, s.count-distance+1)
	}
	return uint8(distance)
}

// chooseToken prefers a token that must be waited for anyway, since taking it is a wait, then a free one.
func (s *scoreboard) chooseToken(awaited uint16) uint8 {
	if awaited != 0 {
		return uint8(bits.TrailingZeros16(awaited))
	}
	token := (s.nextToken + bits.TrailingZeros16(bits.RotateLeft16(^s.pending.busy, -s.nextToken))) % isa.NumTokens
	s.nextToken = (token + 1) % isa.NumTokens
	return uint8(token)
}

func (s *scoreboard) take(token uint8, u use, noMask bool) {
	p := &s.pending
	p.tokens[token], p.all, p.busy = u, p.all.with(u), p.busy|1<<token
	if noMask {
		p.noMask |= 1 << token
	}
	if n := len(s.open); n > 0 {
		s.open[n-1].taken |= 1 << token
	}
}

func (s *scoreboard) release(w isa.SWSB) {
	switch p := &s.pending; w.Mode {
	case isa.TokenSrc:
		p.tokens[w.Token].reads = regSet{}
	case isa.TokenDst, isa.TokenSet:
		p.tokens[w.Token], p.busy, p.noMask = use{}, p.busy&^(1<<w.Token), p.noMask&^(1<<w.Token)
	}
}

func (s *scoreboard) sync(w isa.SWSB) { s.out = append(s.out, isa.Sync(w)) }

func (s *scoreboard) syncTokens(tokens uint16, mode isa.TokenMode) {
	for ; tokens != 0; tokens &= tokens - 1 {
		w := isa.SWSB{Mode: mode, Token: uint8(bits.TrailingZeros16(tokens))}
		s.sync(w)
		s.release(w)
	}
}

// branch issues the first of some instructions, which is a branch or the head of a loop.
func (s *scoreboard) branch(insts []isa.Inst) {
	in, top := &insts[0], len(s.open)-1
	if in.Op == loopHead {
		s.open = append(s.open, construct{loop: true, continued: hasCont(insts[1:])})
		s.branches.beginLoop(len(s.out))
		return
	}
	var w waits
	if in.Op != isa.OpEndif {
		everything := regSet{^uint64(0), ^uint64(0)}
		s.waitForInOrder(&w, everything, everything)
	}
	loop, taken := top, uint16(0)
	for ; in.Op >= isa.OpWhile && loop >= 0; loop-- { // while, break, cont and halt
		if taken |= s.open[loop].taken; s.open[loop].loop {
			// Any of them can bring the thread to the while, to go round with the channels of a cont.
			if in.Op == isa.OpWhile || s.open[loop].continued {
				s.drain(taken)
			}
			break
		}
	}
	s.current().use = use{}
	s.issue(in, &w)
	s.branches.link(s.out)

	switch in.Op {
	case isa.OpIf:
		s.open = append(s.open, construct{jumped: s.pending})
	case isa.OpElse:
		s.pending.merge(&s.open[top].jumped)
		s.open[top].jumped = s.pending
	case isa.OpEndif, isa.OpWhile:
		s.pending.merge(&s.open[top].jumped)
		if top > 0 {
			s.open[top-1].taken |= s.open[top].taken
		}
		s.open = s.open[:top]
	case isa.OpBreak, isa.OpCont:
		s.jumpOut(s.open[loop:])
	case isa.OpHalt:
		if s.halted.entered = in.Pred != isa.PredNone; s.halted.entered {
			s.halted.jumped.merge(&s.pending)
			s.jumpOut(s.open)
		} else {
			s.pending.merge(&s.halted.jumped)
		}
	}
}

// hasCont reports whether the loop whose body starts some code has a cont of its own.
func hasCont(body []isa.Inst) bool {
	for i, depth := 0, 0; depth >= 0; i++ {
		switch op := body[i].Op; {
		case op == loopHead:
			depth++
		case op == isa.OpWhile:
			depth--
		case op == isa.OpCont && depth == 0:
			return true
		}
	}
	return false
}

// jumpOut notes a jump out of some constructs. The thread stops at the next marker of any where channels wait.
func (s *scoreboard) jumpOut(constructs []construct) {
	for i := range constructs {
		constructs[i].jumped.merge(&s.pending)
	}
}

// drain waits until the instructions of some tokens have no more to do with registers.
func (s *scoreboard) drain(tokens uint16) {
	for tokens &= s.pending.busy; tokens != 0; tokens &= tokens - 1 {
		switch token := tokens & -tokens; {
		case s.pending.tokens[bits.TrailingZeros16(token)].writes != regSet{}:
			s.syncTokens(token, isa.TokenDst)
		case s.pending.tokens[bits.TrailingZeros16(token)].reads != regSet{}:
			s.syncTokens(token, isa.TokenSrc)
		}
	}
}
