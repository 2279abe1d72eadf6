package mali400

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
)

// A network is the instructions of a vertex shader as they fill up, with where each value can be found. Time is
// counted in instructions. A placement is a transaction, since any of its operands may fail to be routed.
type network struct {
	*code
	cycles  []cycle
	length  int // of the program so far
	start   int // of the block
	values  []value
	lanes   [gp.NumRegs * vec4.Lanes]registerLane
	log     []change
	program []gp.Inst

	lastTarget       int
	temporariesReady int
	storeAddress     vec4.Operand // of the latest store of a temporary
	addresses        [gp.NumAddresses]addressRegister
}

// A cycle is an instruction, with what is known of its parts.
type cycle struct {
	gp.Inst
	holds      [gp.NoUnit]vec4.Operand // each unit's result
	words      row
	loadsRow   bool // of a table or of temporaries, so there can be no words
	portIsUsed [2]bool
}

type value struct {
	born     int32 // the time of the first unit that holds it
	finished int32 // of a function: the one time at which its multiplier's result can be read
	uses     int32 // in this block, still to be placed
	readers  int32 // a list of edges
	home     int8  // a lane of the registers, or -1
	lasting  bool  // beyond its block
}

type registerLane struct {
	free     int // from when it may be stored to
	ready    int // from when it may be read
	lastRead int
}

type addressRegister struct {
	holds vec4.Operand
	ready int
	used  int // when it was last, or 0 if it has yet to be
}

// A change is what a transaction has to undo: a cycle as it was, or else a cell that it gave a home.
type change struct {
	time int
	was  cycle
	cell vec4.Cell
	lane registerLane
}

func (n *network) reset() {
	n.cycles, n.length, n.lastTarget, n.temporariesReady = n.cycles[:0], 0, 0, 0
	n.values, n.lanes = reuse.Resized(n.values, n.NumCells()), [len(n.lanes)]registerLane{}
	for c := range n.values {
		n.values[c] = value{home: -1, finished: -1}
	}
}

func (n *network) beginBlock() { n.start, n.addresses = n.length, [gp.NumAddresses]addressRegister{} }

func (n *network) at(t int) *cycle {
	for len(n.cycles) <= t {
		n.cycles = append(n.cycles, cycle{Inst: gp.Nop()})
	}
	return &n.cycles[t]
}

func (n *network) begin() { n.log = n.log[:0] }

// change returns a cycle that is about to be changed.
func (n *network) change(t int) *cycle {
	entry := reuse.Push(&n.log)
	entry.time, entry.was = t, *n.at(t)
	return &n.cycles[t]
}

// rollBack undoes the changes since the log had some length. It returns false, for the convenience of what has failed.
func (n *network) rollBack(length int) bool {
	for i := len(n.log) - 1; i >= length; i-- {
		if c := &n.log[i]; c.cell != 0 {
			n.lanes[n.values[c.cell].home], n.values[c.cell].home = c.lane, -1
		} else {
			n.cycles[c.time] = c.was
		}
	}
	n.log = n.log[:length]
	return false
}

func (n *network) commit() {
	for i := range n.log {
		n.length = max(n.length, n.log[i].time+1)
	}
}

func (n *network) free(c vec4.Cell) {
	if v := &n.values[c]; v.home >= 0 {
		lane := &n.lanes[v.home]
		lane.free = max(lane.lastRead, lane.ready-gp.RegisterLatency+1)
	}
}

// maxMoves is how many moves an operand may take on its way.
const maxMoves = 2

// route makes an operand readable at a time, and returns its source. A second operand cannot come from the complex unit.
func (n *network) route(o vec4.Operand, t int, second bool, moves int) (gp.Src, bool) {
	if o.IsCell() && t <= int(n.values[o].born) && t != int(n.values[o].finished) {
		return 0, false
	}
	if src := n.bypass(o, t, second); src != gp.Unused {
		return src, true
	}
	homeless := o.IsCell() && n.values[o].home < 0
	if homeless && moves > 0 && t <= int(n.values[o].born)+4 {
		if src, ok := n.move(o, t, second, 1); ok {
			return src, true
		}
	}
	before := len(n.log)
	if !homeless || n.storeEarlier(vec4.Cell(o), t) {
		if src, ok := n.load(o, t); ok {
			return src, true
		}
	}
	n.rollBack(before)
	return n.move(o, t, second, moves)
}

// holder returns a unit whose result at a time is an operand. The complex unit comes last, since its results reach least far.
func (n *network) holder(o vec4.Operand, t int) gp.Unit {
	holds, constant := &n.at(t).holds, o.IsConstant()
	for u, held := range holds {
		if held == o || constant && n.isSame(held, o) {
			return gp.Unit(u)
		}
	}
	return gp.NoUnit
}

func (n *network) bypass(o vec4.Operand, t int, second bool) gp.Src {
	if o.IsCell() && t == int(n.values[o].finished) {
		return gp.Result(gp.Mul0, 2, second)
	}
	for age := 1; age <= 2 && t-age >= n.start; age++ {
		if u := n.holder(o, t-age); u != gp.NoUnit && gp.Result(u, age, second) != gp.Unused {
			return gp.Result(u, age, second)
		}
	}
	return gp.Unused
}

// load reads a uniform, an attribute or a register.
func (n *network) load(o vec4.Operand, t int) (gp.Src, bool) {
	switch w := n.wordOf(o); {
	case o.IsCell():
		home := int(n.values[o].home)
		src, ok := n.port(uint8(home/vec4.Lanes), false, t, max(n.lanes[home].ready, n.start))
		if ok {
			n.lanes[home].lastRead = max(n.lanes[home].lastRead, t)
		}
		return src + gp.Src(home%vec4.Lanes), ok
	case w.Kind == input:
		src, ok := n.port(uint8(w.Resource), true, t, n.start)
		return src + gp.Src(w.Value), ok
	default:
		words := n.at(t).words
		lane := words.add(w)
		if lane < 0 || n.at(t).loadsRow {
			return 0, false
		}
		n.change(t).words = words
		return gp.Row + gp.Src(lane), true
	}
}

// A port is a way to read a register.
type port struct {
	src         gp.Src
	port, delay int
}

// readPorts lists them in the order in which they are taken. An attribute has only the last two.
var readPorts = [...]port{{gp.Port1, 1, 0}, {gp.LastPort0, 0, 1}, {gp.Port0, 0, 0}}

// port finds a port that reads a register or an attribute no earlier than some time, or else takes one that is idle.
func (n *network) port(index uint8, attribute bool, t, earliest int) (gp.Src, bool) {
	for _, wantsIdle := range [...]bool{false, true} {
		for _, p := range readPorts {
			if t-p.delay < earliest || attribute && p.port == 1 {
				continue
			}
			c := n.at(t - p.delay)
			if c.portIsUsed[p.port] && c.Port[p.port] == index && (p.port == 1 || c.Attribute == attribute) {
				return p.src, true
			}
			if wantsIdle && !c.portIsUsed[p.port] {
				c = n.change(t - p.delay)
				c.portIsUsed[p.port], c.Port[p.port], c.Attribute = true, index, c.Attribute || attribute
				return p.src, true
			}
		}
	}
	return 0, false
}

// movers lists the units in the order in which they are given moves.
var movers = [...]gp.Unit{gp.Complex, gp.Pass, gp.Mul1, gp.Mul0, gp.Add1, gp.Add0}

func (c *cycle) canMultiply(u gp.Unit) bool { return c.Src[u][0] == gp.Unused && !c.IsWide() }

func (c *cycle) canAdd(u gp.Unit, op gp.AddOp) bool {
	return !c.Makes(u) && (c.AddOp == op || !c.Makes(gp.Add0+gp.Add1-u))
}

func (c *cycle) canMove(u gp.Unit) bool {
	switch u {
	case gp.Add0, gp.Add1:
		return c.canAdd(u, gp.Add)
	case gp.Mul0, gp.Mul1:
		return c.canMultiply(u)
	}
	return !c.Makes(u)
}

// setMove has a unit pass on a source, which is some operand.
func (n *network) setMove(u gp.Unit, t int, src gp.Src, o vec4.Operand) {
	c := n.change(t)
	switch c.Src[u][0], c.holds[u] = src, o; {
	case u == gp.Complex:
		c.ComplexOp = gp.ComplexMove
	case u <= gp.Add1:
		c.Src[u][1], c.Neg[u][1], c.AddOp = gp.Identity, true, gp.Add
	case u <= gp.Mul1:
		c.Src[u][1] = gp.Identity
	}
}

// unary has a unit that is idle pass on an operand.
func (n *network) unary(u gp.Unit, o vec4.Operand, t int) bool {
	src, ok := n.route(o, t, false, maxMoves)
	if ok {
		n.setMove(u, t, src, o)
	}
	return ok
}

// idleMover returns a unit that could move something at a time, or none.
func (n *network) idleMover(t int, complexToo bool) gp.Unit {
	for _, u := range movers {
		if n.at(t).canMove(u) && (complexToo || u != gp.Complex) {
			return u
		}
	}
	return gp.NoUnit
}

// move brings an operand by way of a unit that was idle one or two instructions before.
func (n *network) move(o vec4.Operand, t int, second bool, moves int) (gp.Src, bool) {
	for age := 2; age > 0 && moves > 0; age-- {
		if t-age < n.start {
			continue
		}
		if u := n.idleMover(t-age, age == 1 && !second); u != gp.NoUnit {
			if src, ok := n.route(o, t-age, false, moves-1); ok {
				n.setMove(u, t-age, src, o)
				return gp.Result(u, age, second), true
			}
		}
	}
	return 0, false
}

// canStore reports whether a cycle can still store a lane of some register, varying or temporary.
func (c *cycle) canStore(to gp.Store, lane int) bool {
	s := &c.Stores[lane/2]
	return s.IsIdle() || s.From[lane%2] == gp.NoUnit && s.Index == to.Index && s.Varying == to.Varying && s.Temporary == to.Temporary
}

func (n *network) setStore(t int, to gp.Store, lane int, from gp.Unit) {
	s := &n.change(t).Stores[lane/2]
	s.From[lane%2], s.Index, s.Varying, s.Temporary = from, to.Index, to.Varying, to.Temporary
}

// storeEarlier has a cell stored in time for a reader, from its own unit or from one that it can be moved to.
func (n *network) storeEarlier(c vec4.Cell, reader int) bool {
	const reach = 6
	born, o := int(n.values[c].born), vec4.Operand(c)
	for t := born; t <= min(reader-gp.RegisterLatency, born+reach); t++ {
		u := n.holder(o, t)
		if u == gp.NoUnit {
			src := n.bypass(o, t, false)
			if u = n.idleMover(t, true); u == gp.NoUnit || src == gp.Unused {
				continue
			}
			n.setMove(u, t, src, o)
		}
		if n.giveHome(c, t, u, reader) {
			return true
		}
	}
	return false
}

// giveHome stores a unit's result in a free lane. For a known reader it prefers a register that is read
// then anyway, and otherwise one with room for the reader's other operands.
func (n *network) giveHome(c vec4.Cell, t int, u gp.Unit, reader int) bool {
	best, most, here := -1, -1, n.at(t)
	for reg := range uint8(gp.NumRegs) {
		var free, usable uint8
		for lane := range vec4.Lanes {
			if n.lanes[vec4.Lanes*int(reg)+lane].free <= t {
				if free |= 1 << lane; here.canStore(gp.Store{Index: reg}, lane) {
					usable |= 1 << lane
				}
			}
		}
		if usable == 0 {
			continue
		}
		merit, lane := bits.OnesCount8(free), bits.TrailingZeros8(usable)
		if usable>>2 != 0 && !here.Stores[1].IsIdle() { // which leaves the other store idle
			lane = 2 + bits.TrailingZeros8(usable>>2)
		}
		if reader < 0 {
			merit = vec4.Lanes - merit
		} else if n.isRead(reg, reader) {
			merit += 4 * vec4.Lanes
		}
		if !here.Stores[lane/2].IsIdle() {
			merit += vec4.Lanes
		}
		if merit > most {
			best, most = vec4.Lanes*int(reg)+lane, merit
		}
	}
	if best < 0 {
		return false
	}
	n.setStore(t, gp.Store{Index: uint8(best / vec4.Lanes)}, best%vec4.Lanes, u)
	entry := reuse.Push(&n.log)
	entry.time, entry.cell, entry.lane = t, c, n.lanes[best]
	n.values[c].home, n.lanes[best] = int8(best), registerLane{math.MaxInt, t + gp.RegisterLatency, t}
	return true
}

// isRead reports whether a port has a register for a time.
func (n *network) isRead(reg uint8, t int) bool {
	return slices.ContainsFunc(readPorts[:], func(p port) bool {
		c := n.at(t - p.delay)
		return c.portIsUsed[p.port] && c.Port[p.port] == reg && (p.port == 1 || !c.Attribute)
	})
}
