package mali400

import (
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A placement is where a result first appears.
type placement struct {
	time int
	unit gp.Unit
}

// place puts an instruction at a time, with the routes of its operands, or changes nothing.
func (s *vertexScheduler) place(i int32, t int) bool {
	in := &s.Insts[i]
	s.at(t + 2*gp.TemporaryLatency) // so that no cycle moves from here on
	s.begin()
	var result placement
	var ok bool
	switch o, x := operationOf(in), in.Src[0].Lanes[0]; {
	case in.Kind == mach.Undef:
		ok = s.carry(in.Dst[0], s.literal(0).Operand, t)
	case in.Traits&vec4.Carries != 0:
		ok = s.carry(in.Dst[0], x, t)
	case o.op == opOutput:
		_, ok = s.sink(x, t, s.start, gp.Store{Index: uint8(o.index), Varying: true}, int(o.detail))
	case o.op == opStore:
		ok = s.storeTemporary(in, t)
	default:
		if result, ok = s.compute(in, t); ok {
			ok = s.define(in.Dst[0], result)
		}
	}
	if !ok {
		return s.rollBack(0)
	}
	s.commit()
	return true
}

// define notes a result, and stores it at once if that cannot wait.
func (s *vertexScheduler) define(c vec4.Cell, at placement) bool {
	v := &s.values[c]
	s.cycles[at.time].holds[at.unit], v.born = vec4.Operand(c), int32(at.time)
	lasting := s.spans.Of[c].Last > s.end
	if (lasting || s.eager[c]) && !s.giveHome(c, at.time, at.unit, -1) {
		return false
	}
	s.hold(c, lasting)
	return true
}

func (s *vertexScheduler) hold(c vec4.Cell, lasting bool) {
	if v := &s.values[c]; lasting && !v.lasting {
		v.lasting, s.held = true, append(s.held, c)
	}
}

func (s *vertexScheduler) compute(in *vec4.Inst, t int) (placement, bool) {
	x, y, here := &in.Src[0], &in.Src[1], s.at(t)
	switch op := operationOf(in).op; op {
	case pp.Mov:
		u := s.idleMover(t, true)
		return placement{t, u}, u != gp.NoUnit && s.unary(u, x.Lanes[0], t)
	case pp.Mul:
		u := gp.Mul1
		if !here.canMultiply(u) {
			u = gp.Mul0
		}
		ok := here.canMultiply(u) && (s.binary(u, t, x, y) || s.binary(u, t, y, x))
		if ok {
			here.Neg[u] = [2]bool{x.Neg != y.Neg}
		}
		return placement{t, u}, ok
	case pp.Sel:
		ok := here.canMultiply(gp.Mul0) && here.canMultiply(gp.Mul1) && s.binary(gp.Mul0, t, y, &in.Src[2]) && s.operand(gp.Mul1, 0, t, x.Lanes[0])
		if ok {
			here.MulOp, here.Neg[gp.Mul0] = gp.Select, [2]bool{}
		}
		return placement{t, gp.Mul0}, ok
	case pp.Rcp, pp.Rsqrt, pp.Exp2, pp.Log2:
		return s.function(op, in.Dst[0], x.Lanes[0], t)
	case opLoad:
		return s.loadRow(in, t)
	default:
		if op == pp.Gt {
			x, y = y, x
		}
		u, addOp := gp.Add0, [...]gp.AddOp{pp.Min: gp.Min, pp.Max: gp.Max, pp.Gt: gp.Lt, pp.Ge: gp.Ge, pp.Floor: gp.Floor, opSign: gp.Sign}[op]
		if here.Makes(u) {
			u = gp.Add1
		}
		ok := here.canAdd(u, addOp) && (s.binary(u, t, x, y) || commutes(op) && s.binary(u, t, y, x))
		if ok {
			here.AddOp = addOp
		}
		return placement{t, u}, ok
	}
}

// operand routes one operand of a unit.
func (n *network) operand(u gp.Unit, i, t int, o vec4.Operand) bool {
	src, ok := n.route(o, t, i == 1, maxMoves)
	if ok {
		n.change(t).Src[u][i] = src
	}
	return ok
}

// binary routes the operands of an adder or a multiplier, or changes nothing.
func (n *network) binary(u gp.Unit, t int, x, y *vec4.Source) bool {
	before := len(n.log)
	if !n.operand(u, 0, t, x.Lanes[0]) || y.Lanes[0] != 0 && !n.operand(u, 1, t, y.Lanes[0]) {
		return n.rollBack(before)
	}
	n.cycles[t].Neg[u] = [2]bool{x.Neg, y.Neg}
	return true
}

// function places all the steps of one, and a last that puts its result where it can be stored.
func (n *network) function(op opcode, result vec4.Cell, x vec4.Operand, t int) (placement, bool) {
	first := t
	if op == pp.Exp2 {
		first++
	}
	estimate, finish, last := n.at(first), n.at(first+1), first+3
	if estimate.Makes(gp.Complex) || !estimate.canMultiply(gp.Mul0) || !finish.canMultiply(gp.Mul0) || !finish.canMultiply(gp.Mul1) ||
		n.at(last).Makes(gp.Pass) || op == pp.Exp2 && n.at(t).Makes(gp.Pass) {
		return placement{}, false
	}
	argument, again := gp.Result(gp.Pass, 1, true), gp.Result(gp.Pass, 2, true)
	if op == pp.Exp2 {
		if !n.operand(gp.Pass, 0, t, x) {
			return placement{}, false
		}
		n.at(t).PassOp = gp.BeforeExp2
	} else {
		var ok bool
		if argument, ok = n.route(x, first, true, maxMoves); !ok {
			return placement{}, false
		}
	}
	n.change(first)
	estimate.Src[gp.Complex][0], estimate.Src[gp.Mul0], estimate.MulOp = argument, [2]gp.Src{argument, argument}, gp.Refine
	estimate.ComplexOp = [...]gp.ComplexOp{pp.Rcp: gp.Rcp, pp.Rsqrt: gp.Rsqrt, pp.Exp2: gp.Exp2, pp.Log2: gp.Log2}[op]
	if op != pp.Exp2 {
		var ok bool
		if again, ok = n.route(x, first+1, true, maxMoves); !ok {
			return placement{}, false
		}
	}
	n.change(first + 1)
	estimated := gp.Result(gp.Complex, 1, false)
	finish.Src[gp.Mul0], finish.Src[gp.Mul1], finish.MulOp = [2]gp.Src{estimated, gp.Result(gp.Mul0, 1, true)}, [2]gp.Src{estimated, again}, gp.Finish
	if n.setMove(gp.Pass, last, gp.Result(gp.Mul0, 2, false), 0); op == pp.Log2 {
		n.at(last).PassOp = gp.AfterLog2
	} else {
		n.values[result].finished = int32(last)
	}
	return placement{last, gp.Pass}, true
}

// sink stores an operand, no earlier than some time: from a unit that has held it lately, or else from a move. It returns when.
func (n *network) sink(o vec4.Operand, t, earliest int, to gp.Store, lane int) (int, bool) {
	const reach = 8
	for when := max(earliest, t-reach); when <= t+gp.TemporaryLatency; when++ {
		if u := n.holder(o, when); u != gp.NoUnit && n.at(when).canStore(to, lane) {
			n.setStore(when, to, lane, u)
			return when, true
		}
	}
	for when := max(earliest, t-reach); when <= t; when++ {
		if u := n.idleMover(when, true); u != gp.NoUnit && n.at(when).canStore(to, lane) {
			before := len(n.log)
			if n.unary(u, o, when) && n.at(when).canStore(to, lane) {
				n.setStore(when, to, lane, u)
				return when, true
			}
			n.rollBack(before)
		}
	}
	return 0, false
}

// carry gives a carried cell a value. It has the same home on every path, which the first of those chooses.
func (s *vertexScheduler) carry(c vec4.Cell, from vec4.Operand, t int) bool {
	v := &s.values[c]
	if from == vec4.Operand(c) {
		return true
	}
	if v.home < 0 {
		u := s.holder(from, t)
		if u == gp.NoUnit {
			if u = s.idleMover(t, true); u == gp.NoUnit || !s.unary(u, from, t) {
				return false
			}
		}
		if !s.giveHome(c, t, u, -1) {
			return false
		}
		v.born = -1
		s.hold(c, true)
		return true
	}
	lane := &s.lanes[v.home]
	when, ok := s.sink(from, t, max(s.start, lane.lastRead), gp.Store{Index: uint8(v.home / vec4.Lanes)}, int(v.home%vec4.Lanes))
	if ok {
		lane.ready = max(lane.ready, when+gp.RegisterLatency)
	}
	return ok
}

// spillPlace returns the row and the lane of a spill slot. A vertex's values are scalars, so four share a row.
func (s *vertexScheduler) spillPlace(in *vec4.Inst) (row, lane int) {
	return s.spillBase + int(in.Op)/vec4.Lanes, int(in.Op) % vec4.Lanes
}

func (s *vertexScheduler) storeTemporary(in *vec4.Inst, t int) bool {
	address, lane, data := in.Src[1].Lanes[0], int(operationOf(in).detail), in.Src[0].Lanes[0]
	if in.Kind == mach.Spill {
		var row int
		row, lane = s.spillPlace(in)
		address = s.literal(float32(row)).Operand
	}
	here, to := s.at(t), gp.Store{Temporary: true}
	if here.ComplexOp != gp.SetStoreAddress || !s.isSame(s.storeAddress, address) {
		if here.Makes(gp.Complex) || !s.operand(gp.Complex, 0, t, address) {
			return false
		}
		here.ComplexOp, here.Mode, s.storeAddress = gp.SetStoreAddress, gp.StoresTemporary, address
	}
	u := s.holder(data, t)
	if u == gp.NoUnit {
		if u = s.idleMover(t, false); u == gp.NoUnit || !s.unary(u, data, t) {
			return false
		}
	}
	if !here.canStore(to, lane) {
		return false
	}
	s.setStore(t, to, lane, u)
	s.temporariesReady = t + gp.TemporaryLatency
	return true
}

// loadRow moves a lane of a table or a temporary onto the bypass network.
func (s *vertexScheduler) loadRow(in *vec4.Inst, t int) (placement, bool) {
	row, lane, offset, here := int(operationOf(in).index), int(operationOf(in).detail>>1), uint8(gp.Direct), s.at(t)
	if in.Kind == mach.Fill {
		row, lane = s.spillPlace(in)
	}
	if index := in.Src[0].Lanes[0]; index != 0 {
		if offset = s.address(index, t); offset == 0 {
			return placement{}, false
		}
	}
	u := s.idleMover(t, true)
	if u == gp.NoUnit || (in.Kind == mach.Fill || in.Traits&vec4.Ordered != 0) && t < s.temporariesReady ||
		here.words[0].Kind != abi.Unused || here.loadsRow && (int(here.Row) != row || here.Offset != offset) {
		return placement{}, false
	}
	s.setMove(u, t, gp.Row+gp.Src(lane), 0)
	if here.loadsRow, here.Row, here.Offset = true, uint16(row), offset; offset != gp.Direct {
		s.addresses[offset-1].used = t
	}
	return placement{t, u}, true
}

// address returns the address register that holds an index by some time, counting from 1. Failing
// that it returns 0, and sets one if it can, which no failure undoes.
func (n *network) address(index vec4.Operand, t int) uint8 {
	spare := -1
	for i, a := range n.addresses {
		switch {
		case a.holds != 0 && n.isSame(a.holds, index) && a.ready <= t:
			return uint8(i + 1)
		case a.holds != 0 && n.isSame(a.holds, index):
			return 0
		case (a.holds == 0 || a.used > 0 && a.used < t-1) && (spare < 0 || a.used < n.addresses[spare].used):
			spare = i
		}
	}
	if spare >= 0 && !n.at(t).Makes(gp.Complex) && n.operand(gp.Complex, 0, t, index) {
		n.at(t).ComplexOp = gp.SetAddress + gp.ComplexOp(spare)
		n.addresses[spare] = addressRegister{holds: index, ready: t + gp.AddressLatency}
		n.commit()
		n.begin()
	}
	return 0
}
