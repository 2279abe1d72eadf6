package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A workgroup's coefficients are its number, the count of the tasks at a barrier, its shared memory, and
// if invocations exchange values, a mailbox for each.
var (
	commonHead = []abi.Block{
		{Kind: abi.System, Count: 1, Resource: uint32(ir.SysWorkgroupID), Detail: 0},
		{Kind: abi.System, Count: 1, Resource: uint32(ir.SysWorkgroupID), Detail: 1},
		{Kind: abi.System, Count: 1, Resource: uint32(ir.SysWorkgroupID), Detail: 2},
		{Kind: abi.Literal, Count: 1},
	}
	arrivals, sharedMemory = isa.Reg{Bank: isa.Coeff, Num: 3}, isa.Reg{Bank: isa.Coeff, Num: 4}
)

// The mutexes.
const atomicMutex, barrierMutex = 0, 1

func (s *selector) beginCompute() {
	state := &s.state
	s.mailboxes = int(sharedMemory.Num) + int(s.shader.SharedSize+3)/4
	state.Common, state.CommonWords, state.Barriers = commonHead, s.mailboxes, s.waits && state.GroupSize() > abi.TaskSize
	if s.exchanges {
		state.CommonWords += int(ir.AlignUp(uint32(state.GroupSize()), abi.TaskSize))
	}
	if state.GroupSize() > abi.MaxGroup {
		s.unsupported("workgroups of more than %d invocations", abi.MaxGroup)
	} else if state.CommonWords > abi.MaxCommonWords {
		s.unsupported("more shared memory than the common store gives a workgroup")
	}
}

func (b *builder) mutex(id, action int) {
	b.control(isa.Mutex.Op().With(isa.MutexID, id).With(isa.MutexAction, action))
}

func (b *builder) readCommon(from operand) operand {
	dst := b.copied(from)
	b.ordered(mach.Reads)
	return dst
}

func (b *builder) writeCommon(to, value operand) {
	b.move(to, value)
	b.ordered(mach.Writes)
}

// atomicCommon builds an atomic on a coefficient, as a group that reads and writes it for one instance at a time.
func (b *builder) atomicCommon(op ir.AtomicOp, at, data, comparand operand) operand {
	data, comparand = b.direct(data), b.direct(comparand)
	old, move, how := b.newCell(), isa.Move.Op(), atomics[op]
	p, g := places{data, isa.S3: at, w0: old, w1: at}, isa.Group{Ops: [isa.NumPhases]isa.Op{move, move}, Muxes: isa.Is4(isa.FT1)}
	switch op {
	case ir.AtomicSwap:
	case ir.AtomicAdd:
		p[isa.S0], p[isa.S1], p[isa.S2], g.Ops[isa.Phase0] = at, number(1), data, isa.IMad.Op()
	case ir.AtomicFAdd:
		p[isa.S0], p[isa.S1], g.Ops[isa.Phase0] = at, data, isa.FAdd.Op()
	case ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor:
		p = places{isa.S2: at, isa.S3: data, w0: at, w1: old}
		g = isa.Group{Ops: [isa.NumPhases]isa.Op{isa.Bypass.Op(), logic([...]int{isa.And, isa.Or, isa.Xor}[op-ir.AtomicAnd])}}
	default:
		taken := isa.FT0
		if how.comparison == isa.Equal {
			p[isa.S0], p[isa.S1], taken, g.Muxes = comparand, data, isa.FTE, g.Muxes|isa.Is0(isa.S1)
		}
		g.Ops[isa.PhaseTest], g.Muxes = compare(how.kind, how.comparison, data, at).op(), g.Muxes|isa.Is5(isa.FT1)
		g.Ops[isa.PhaseMove] = isa.MoveIf.Op().With(isa.Taken0, int(isa.FT1)).With(isa.Taken1, int(taken))
	}
	d := b.issue(old, &p)
	d.Ops, d.Muxes, d.Flags = g.Ops, g.Muxes, isa.Atomic
	b.ordered(mach.Writes)
	return old
}

// barrier counts the tasks that arrive. The last sets the count to zero again, and the others sleep until it has.
func (s *selector) barrier(b ir.Barrier) {
	if s.control(isa.Nop.Op()).sequence = drain; !b.Wait || !s.state.Barriers {
		return
	}
	count := fixed(arrivals)
	s.mutex(barrierMutex, isa.Lock)
	arrived := s.iadd(count, number(1))
	s.ordered(mach.Reads)
	s.chooseInto(count, compare(isa.Unsigneds, isa.Equal, arrived, s.systemValue(ir.SysNumSubgroups, 0)), zero, arrived)
	s.ordered(mach.Writes)
	s.predicate(isZero(count)).sequence = sleep
	s.ordered(mach.Writes)
	s.mutex(barrierMutex, isa.Wakeup)
}

func (s *selector) localIndex() operand {
	return s.vertexIn(abi.Input{IsSystem: true, System: ir.SysLocalIndex})
}

// exchange builds a subgroup operation. Instances can pass values to one another only through coefficients.
func (s *selector) exchange(in *ir.Inst) operand {
	switch x := in.Arg(0); in.Op {
	case ir.OpBallot:
		return s.ballot(s.condition(x))
	case ir.OpVoteAny:
		return s.choose(isZero(s.ballot(s.condition(x))), zero, one)
	case ir.OpVoteAll:
		return s.choose(isZero(s.ballot(s.condition(x).not())), one, zero)
	case ir.OpReadFirst:
		running := s.ballot(isZero(zero))
		lowest := s.logical(isa.And, running, s.imad(zero, zero, negative(running)))
		return s.shuffle(s.value(x), s.bitwise(isa.FindTopBit, 0, 0, places{isa.S2: lowest}))
	default:
		return s.shuffle(s.value(x), s.value(in.Arg(1)))
	}
}

// mailbox returns that of an instance in the same task.
func (s *selector) mailbox(instance operand) operand {
	index := s.shared(recentKey{purpose: forMailbox, x: instance}, func() operand { return s.insert(s.localIndex(), instance, zero, number(5)) })
	return s.indexed(isa.Coeff, s.mailboxes, index, 1)
}

func (s *selector) shuffle(x, from operand) operand {
	s.writeCommon(s.indexed(isa.Coeff, s.mailboxes, s.localIndex(), 1), x)
	return s.readCommon(s.mailbox(from))
}

func (s *selector) ballot(c condition) operand {
	bit := s.shift(isa.Left, s.choose(c, number(1), zero), fixed(isa.Special.At(isa.InstanceNumber)))
	box := s.mailbox(zero)
	s.writeCommon(box, zero)
	s.atomicCommon(ir.AtomicOr, box, bit, zero)
	return s.readCommon(box)
}
