package r600

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// clause is the ALU clause that is being filled.
type clause struct {
	slots int
	locks smallSet
	// follower is a node whose second instruction must be in the next group.
	follower int32
}

// A bundle is a group that is being filled. Operations keep no slot until it is full: each that is
// added may move the others, and change their swizzles.
type bundle struct {
	entries  [isa.NumSlots]entry
	n, width uint8
	seating
	operands
	kills, follows bool // whether it has a kill, and a follower
}

// operands is what a group reads.
type operands struct {
	literals, pairs, locks smallSet
	registers              isa.Registers
}

// An entry is an operation in a bundle.
type entry struct {
	node, first int32
	width       uint8
	// starts has a bit for each slot that can be its first.
	starts uint8
	// channels has those that its result can have.
	channels     uint8
	interpolates bool
	reads        [4][3]isa.Read
}

// A seating gives each entry its first slot, and each slot its swizzle.
type seating struct {
	start    [isa.NumSlots]uint8
	swizzles [isa.NumSlots]uint8
	taken    uint8
	ports    isa.Ports
}

const (
	// maxGroupSlots is the most room that a group takes in its clause.
	maxGroupSlots = isa.NumSlots + isa.MaxLiterals/2
	// maxRefusals bounds the operations that are tried in vain for one group.
	maxRefusals = 16
)

func (s *scheduler) closeClause() { s.clause, s.number = clause{}, s.number+1 }

// issueGroup fills a group with the most urgent operations that fit, and appends it.
func (s *scheduler) issueGroup() {
	if s.follower == 0 && s.slots+maxGroupSlots > isa.MaxClauseSlots {
		s.closeClause()
	}
	b := &s.group
	b.n, b.width, b.seating, b.operands, b.kills, b.follows = 0, 0, seating{}, operands{locks: s.locks}, false, false
	if n := s.follower; n != 0 {
		s.follower, b.follows = 0, true
		s.add(n, s.nodes[n].first+1, 1)
		s.issued, s.left = append(s.issued, n), s.left-1
	}
	s.fill()
	for i := 0; s.dots && i < int(b.n) && b.width < isa.NumSlots; {
		if !s.extendSum(i) {
			i++
		}
	}
	if n := s.test; n != 0 && s.left == 1 && s.nodes[n].waiting == 0 && !b.kills && s.add(n, s.nodes[n].first, 1) {
		s.take(n)
	}
	if b.n == 0 { // for want of a lock
		if s.slots == 0 {
			panic("r600: an operation fits no group")
		}
		s.closeClause()
		return
	}
	s.commit()
	if b.kills && s.follower == 0 { // which takes effect when the clause ends
		s.closeClause()
	}
}

func (s *scheduler) fill() {
	b, i := &s.group, len(s.ready)
	for refusals := 0; i > 0 && b.width < isa.NumSlots && refusals < maxRefusals; {
		i--
		n := &s.nodes[s.ready[i]]
		d := &s.details[s.old[n.first].Detail]
		leads := n.count == 2 && s.details[s.old[n.first+1].Detail].deferred
		_, local := d.op.Share()
		if leads && s.slots+2*maxGroupSlots > isa.MaxClauseSlots || (leads || local) && b.follows || !s.add(s.ready[i], n.first, pick.If(leads, 1, n.count)) {
			refusals++
			continue
		}
		if s.take(s.ready[i]); leads {
			s.follower, s.left = s.ready[i], s.left+1
		}
		b.kills = b.kills || d.op.Is(isa.Kills)
	}
	kept := s.ready[:i]
	for _, n := range s.ready[i:] {
		if !s.nodes[n].done {
			kept = append(kept, n)
		}
	}
	s.ready = kept
}

// add puts so many instructions in the group as one operation, if they fit.
func (s *scheduler) add(n, first, width int32) bool {
	b := &s.group
	if int32(b.width)+width > isa.NumSlots {
		return false
	}
	e, used := &b.entries[b.n], b.operands
	e.node, e.first, e.width = n, first, uint8(width)
	if !s.measure(e, &used) || !s.seat(e) {
		return false
	}
	b.n, b.width, b.operands = b.n+1, b.width+e.width, used
	return true
}

// measure works out what an entry needs, and reports whether there is room for its operands.
func (s *scheduler) measure(e *entry, used *operands) bool {
	in := &s.old[e.first]
	d := &s.details[in.Detail]
	e.channels, e.interpolates = isa.VectorSlots, d.op.Is(isa.Interpolates)
	if in.Dst != 0 {
		e.channels = s.ties.allowed(s.ties.webOf(in.Dst))
	}
	switch {
	case d.pin != 0:
		e.starts = 1 << (d.pin - 1)
	case e.width == 1:
		e.starts = (e.channels | 1<<isa.Trans) & d.op.Slots()
	case d.op == isa.OpDot4IEEE:
		e.starts = 1 << isa.X
	default:
		e.starts = e.channels & (isa.VectorSlots >> (e.width - 1))
	}
	for i := range e.width {
		in := &s.old[e.first+int32(i)]
		d := &s.details[in.Detail]
		for j := range d.src {
			var ok bool
			if e.reads[i][j], ok = s.measureRead(&d.src[j], in.Src[j], !d.op.Is(isa.Double), used); !ok {
				return false
			}
		}
	}
	return true
}

func (s *scheduler) measureRead(o *operand, cell mach.Ref, forwards bool, used *operands) (_ isa.Read, ok bool) {
	switch ok = true; o.kind {
	case inCell:
		web := s.ties.webOf(cell)
		if forwards && s.webs[web].madeIn == s.number-1 {
			return isa.ReadsForwarded, true
		}
		return used.registers.Read(uint32(web), s.ties.channelOf(web))
	case literal:
		if isa.Inline(o.value) == isa.SelLiteral {
			_, ok = used.literals.add(o.value, isa.MaxLiterals)
		}
	case uniform:
		if _, ok = used.pairs.add(o.pair(), isa.MaxConstantPairs); ok {
			_, ok = used.locks.add(o.value/lockSpan, isa.NumLocks)
		}
	default:
		return isa.ReadsNothing, true
	}
	return isa.ReadsConstant, ok
}

// seat finds slots and ports for the entry after the last: beside the others if it can, or else by seating all anew.
func (s *scheduler) seat(e *entry) bool {
	b := &s.group
	if free := e.starts &^ b.taken; e.width == 1 && free != 0 {
		slot := uint8(isa.Trans)
		if free&isa.VectorSlots != 0 {
			slot = s.emptiest(free & isa.VectorSlots)
		}
		for swizzle := range isa.Swizzles(slot == isa.Trans) {
			if ports, ok := isa.PortsFor(&e.reads[0], slot == isa.Trans, swizzle); ok && !(b.ports | ports).Clash() {
				b.start[b.n], b.swizzles[slot], b.taken, b.ports = slot, swizzle, b.taken|1<<slot, b.ports|ports
				return true
			}
		}
	}
	return s.reseat(b.entries[:b.n+1])
}

// reseat tries each entry that can be the one in t, after trying none.
func (s *scheduler) reseat(entries []entry) bool {
	vectorWidth, only := uint8(0), -1
	for i := range entries {
		if entries[i].starts == 1<<isa.Trans {
			if only >= 0 {
				return false
			}
			only = i
		}
		vectorWidth += entries[i].width
	}
	for trans := -1; trans < len(entries); trans++ {
		if only >= 0 && trans != only || trans < 0 && vectorWidth > isa.Trans || trans >= 0 && entries[trans].starts>>isa.Trans == 0 {
			continue
		}
		var seats seating
		if s.match(&seats, entries, trans, 0) && seats.route(entries, 0, 0) {
			s.group.seating = seats
			return true
		}
	}
	return false
}

// match gives slots to the entries from one on. The hardware sends an instruction to t only if its
// own slot is taken, or cannot do it.
func (s *scheduler) match(seats *seating, entries []entry, trans, i int) bool {
	if i == len(entries) {
		return trans < 0 || entries[trans].starts&isa.VectorSlots&^seats.taken == 0
	}
	e, before := &entries[i], seats.taken
	if i == trans {
		seats.start[i], seats.taken = isa.Trans, before|1<<isa.Trans
		return s.match(seats, entries, trans, i+1)
	}
	for starts := e.starts & isa.VectorSlots &^ before; starts != 0; {
		start := s.emptiest(starts)
		slots := uint8(1<<e.width-1) << start
		starts &^= 1 << start
		if seats.start[i], seats.taken = start, before|slots; before&slots == 0 && s.match(seats, entries, trans, i+1) {
			return true
		}
	}
	return false
}

// route finds swizzles for the instructions from one of an entry on.
func (seats *seating) route(entries []entry, i int, part uint8) bool {
	if part == entries[i].width {
		if i, part = i+1, 0; i == len(entries) {
			return true
		}
	}
	e, slot, before := &entries[i], seats.start[i]+part, seats.ports
	var tried [6]isa.Ports // many swizzles come to the same
	for swizzle := pick.If[uint8](e.interpolates, isa.InterpolationSwizzle, 0); swizzle < isa.Swizzles(slot == isa.Trans); swizzle++ {
		ports, ok := isa.PortsFor(&e.reads[part], slot == isa.Trans, swizzle)
		if ports |= before; !ok || ports.Clash() || ports != before && slices.Contains(tried[:swizzle], ports) {
			continue
		}
		seats.swizzles[slot], seats.ports, tried[swizzle] = swizzle, ports, ports
		if found := seats.route(entries, i, part+1); found || ports == before { // no other swizzle leaves more
			return found
		}
	}
	return false
}

// commit appends the group, and fixes the channels of its results.
func (s *scheduler) commit() {
	b, first := &s.group, len(s.Insts)
	for i := range b.entries[:b.n] {
		if e := &b.entries[i]; b.start[i] != isa.Trans {
			s.commitEntry(e, b.start[i])
		}
	}
	for i := range b.entries[:b.n] { // t comes last, to take a channel that the others have left it
		if b.start[i] == isa.Trans {
			s.commitEntry(&b.entries[i], isa.Trans)
		}
	}
	s.noteResults(s.Insts[first:])
	s.details[s.Insts[first].Detail].opensClause = s.slots == 0
	s.details[s.last().Detail].closesGroup = true
	s.slots, s.locks, s.number = s.slots+int(b.width)+int(b.literals.n+1)/2, b.locks, s.number+1
}

func (s *scheduler) commitEntry(e *entry, start uint8) {
	insts := s.old[e.first:][:e.width]
	if s.details[insts[0].Detail].op == isa.OpDot4IEEE { // any slot of which can write
		writer := s.emptiest(e.channels)
		insts[0].Dst, insts[writer].Dst = 0, insts[0].Dst
	}
	for i := range insts {
		d, slot := &s.details[insts[i].Detail], start+uint8(i)
		d.slot, d.swizzle = slot, s.group.swizzles[slot]
		for j, read := range e.reads[i] {
			if read == isa.ReadsForwarded {
				d.src[j].kind, d.src[j].channel = forwarded, s.webs[s.ties.webOf(insts[i].Src[j])].slot
			}
		}
		web := s.ties.webOf(insts[i].Dst)
		if web != 0 && slot != isa.Trans {
			s.ties.fix(web, 1<<slot)
		}
	}
	s.issue(insts)
}

// noteResults records what the group that was just committed forwards to the next.
func (s *scheduler) noteResults(insts []mach.Inst) {
	for i := range insts {
		d, web := &s.details[insts[i].Detail], &s.webs[s.ties.webOf(insts[i].Dst)]
		if !d.op.Is(isa.Double) {
			web.madeIn, web.slot = s.number, pick.If(d.op == isa.OpDot4IEEE, isa.X, d.slot)
		}
	}
}
