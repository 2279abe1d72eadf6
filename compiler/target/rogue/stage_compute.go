package rogue

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A workgroup's coefficients are its number, the count of the tasks at a barrier, a mailbox for each invocation
// if they exchange values, and its shared memory. That comes last, since a kernel's arguments may add to it.
var (
	commonHead = []abi.Block{
		{Kind: abi.System, Count: 1, Resource: uint32(ir.SysWorkgroupID), Detail: 0},
		{Kind: abi.System, Count: 1, Resource: uint32(ir.SysWorkgroupID), Detail: 1},
		{Kind: abi.System, Count: 1, Resource: uint32(ir.SysWorkgroupID), Detail: 2},
		{Kind: abi.Literal, Count: 1},
	}
	arrivals = isa.Reg{Bank: isa.Coeff, Num: 3}
)

const mailboxes = 4

// The mutexes.
const atomicMutex, barrierMutex = 0, 1

func (s *selector) beginCompute() {
	state := &s.state
	first := mailboxes
	if s.exchanges {
		first += int(ir.AlignUp(uint32(state.GroupSize()), abi.TaskSize))
	}
	s.sharedMemory = isa.Coeff.At(first)
	state.Common, state.CommonWords = commonHead, first+int(s.shader.SharedSize+3)/4
	state.Barriers = s.waits && state.GroupSize() > abi.TaskSize
	if state.GroupSize() > abi.MaxGroup {
		s.Lacks(fmt.Sprintf("workgroups of more than %d invocations", abi.MaxGroup))
	} else if state.CommonWords > abi.MaxCommonWords {
		s.Lacks("more shared memory than the common store gives a workgroup")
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
	return s.indexed(isa.Coeff, mailboxes, index, 1)
}

func (s *selector) shuffle(x, from operand) operand {
	s.writeCommon(s.indexed(isa.Coeff, mailboxes, s.localIndex(), 1), x)
	return s.readCommon(s.mailbox(from))
}

func (s *selector) ballot(c condition) operand {
	bit := s.shift(isa.Left, s.choose(c, number(1), zero), fixed(isa.Special.At(isa.InstanceNumber)))
	box := s.mailbox(zero)
	s.writeCommon(box, zero)
	s.atomicCommon(ir.AtomicOr, box, bit, zero)
	return s.readCommon(box)
}
