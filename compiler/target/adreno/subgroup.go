package adreno

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// An exchange is a fixed sequence in which fibers learn of one another. They can do so only by
// branching together, or by a shared register, which some of them write and then all read.
type exchange uint8

const (
	noExchange exchange = iota
	vote                // by the detail's branch
	ballot
	readFirst
	readChosen // the one fiber for which the condition holds
	ownBit     // a ballot that each fiber takes alone, in turn
)

const ballotWords = abi.SubgroupSize / 32

// mailbox is the first of the shared registers that exchanges use. Those before hold the workgroup's number.
const mailbox = isa.FirstShared + 4

func (s *selector) exchange(kind exchange, op isa.Opcode, lanes int, data operand) operand {
	dst := s.newResult(ir.I32, lanes)
	s.append(op, dst, operand{}, data).exchange = kind
	s.ordered(mach.Reads) // since a kill may change who takes part
	return dst
}

func (s *selector) acrossWave(v ir.Value, in *ir.Inst) {
	if in.Op == ir.OpReadFirst || in.Op == ir.OpShuffle {
		s.values[v] = s.broadcast(in)
		return
	}
	cond, branch := s.predicate(in.Arg(0)), pick.If(in.Op == ir.OpVoteAll, isa.OpBall, isa.OpBany)
	result := s.exchange(pick.If(in.Op == ir.OpBallot, ballot, vote), branch, in.Type.Lanes(), operand{})
	s.dependOn(cond, otherLead-1)
	s.defineResult(v, result)
}

// broadcast gives all fibers the value that one has.
func (s *selector) broadcast(in *ir.Inst) (result operand) {
	x := s.inCell(s.value(in.Arg(0)))
	half := x.isHalf()
	if half {
		x = s.convert(isa.U32, isa.U16, x)
	}
	if in.Op == ir.OpReadFirst {
		result = s.exchange(readFirst, isa.OpMov, 1, x)
	} else {
		chosen := condition{ref: s.NewTuple(predicateFile, 1)}
		s.op2Into(cellAt(chosen.ref, false), isa.OpCmpsU, s.fiber, s.bits(in.Arg(1))).Cond = isa.EQ
		result = s.exchange(readChosen, isa.OpMov, 1, x)
		s.dependOn(chosen, otherLead-1)
	}
	if half {
		return s.convert(isa.U16, isa.U32, result)
	}
	return result
}

// placeInWave works out what this core has no instruction for. Only a workgroup's fibers come in a known order.
func (s *selector) placeInWave() operand {
	if s.state.Stage == ir.Compute {
		return s.op2(isa.OpAndB, s.localIndex(), number(abi.SubgroupSize-1))
	}
	bit := s.exchange(ownBit, isa.OpMov, ballotWords, operand{})
	low, high := s.part(bit, 0), s.part(bit, 1)
	zeros := s.op1(isa.OpClzB, s.op2(isa.OpOrB, low, high))
	return s.op2(isa.OpSubU, s.choose(low, number(31), number(63)), zeros)
}

func (s *selector) groupExtent(axis int) operand {
	if size := s.shader.WorkgroupSize; size[0] != 0 {
		return number(int(size[axis]))
	}
	return s.systemValue(ir.SysWorkgroupSize, axis)
}

func (s *selector) localIndex() operand {
	index := number(0)
	for axis := 2; axis >= 0; axis-- {
		if extent := s.groupExtent(axis); !extent.is(1) {
			index = s.scaled(index, extent, s.inputLane(abi.LocalID, 3, axis))
		}
	}
	return index
}

func (s *selector) subgroupValue(value ir.SystemValue) operand {
	shift := number(bits.TrailingZeros(abi.SubgroupSize))
	switch value {
	case ir.SysSubgroupInvocation:
		return s.fiber
	case ir.SysSubgroupID:
		return s.op2(isa.OpShrB, s.localIndex(), shift)
	case ir.SysNumSubgroups:
		layer := s.op2(isa.OpMulU24, s.groupExtent(0), s.groupExtent(1))
		return s.op2(isa.OpShrB, s.scaled(layer, s.groupExtent(2), number(abi.SubgroupSize-1)), shift)
	}
	return number(abi.SubgroupSize)
}

// exchange emits the sequence.
func (e *emitter) exchange(in *mach.Inst, d *detail) {
	dst, box := e.register(in.Dst), isa.R(mailbox)
	var done label
	branch := func(op isa.Opcode, invert isa.Mods, to *label) {
		b := e.append(&isa.Inst{Op: op})
		if cond := in.Src[mach.Predicate]; cond != 0 {
			b.Src[0] = e.register(cond)
			b.Src[0].Mods = d.Src[0].Mods ^ invert
		}
		e.aim(to)
	}
	post := func() { e.append(&isa.Inst{Op: isa.OpMovmsk, Repeat: ballotWords - 1, Dst: box}) }
	collect := func() {
		for i := range in.Dst.Len() {
			e.move(isa.R(int(dst.Value)+i), isa.R(mailbox+i))
		}
	}
	e.releaseA0()
	switch d.exchange {
	case vote:
		e.move(dst, isa.Number(1))
		branch(d.Op, 0, &done)
		e.move(dst, isa.Number(0))
		e.place(&done)
		return
	case ownBit:
		var later label
		head := len(e.insts)
		e.carried |= isa.JP
		branch(isa.OpGetone, 0, &later)
		post()
		collect()
		e.jump(&done)
		e.place(&later)
		e.append(&isa.Inst{Op: isa.OpJump, Offset: int32(head - len(e.insts))})
		e.place(&done)
		return
	case ballot:
		for i := range ballotWords {
			e.move(isa.R(mailbox+i), isa.Number(0))
		}
		branch(isa.OpBr, isa.Neg, &done)
		post()
	default:
		branch(pick.If(d.exchange == readFirst, isa.OpGetone, isa.OpBr), isa.Neg, &done)
		e.move(box, e.register(in.Src[1]))
	}
	e.place(&done)
	collect()
}
