package sim

import (
	"errors"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A thread is one run of a kernel.
type thread struct {
	*dispatch
	registers
	flagsWritten uint64
	acc          [32]int64
	accWritten   mask

	pc         int
	dispatched mask
	active     mask
	waiting    []mask // the channels that rejoin at each instruction
	atBarrier  bool   // it has sent a barrier message, and not yet waited
	ended      bool
	simt.Fault

	board  isa.Scoreboard // used only with the kernel's accesses
	access isa.Access     // of the current instruction

	scratch        gpu.Buffer
	scratchWritten []bool // by dword
	quads          []gpu.Quad

	// Work space, which would otherwise be cleared for each instruction.
	sources [3]lanes
	wide    [3][32]int64
	result  lanes
	request request
}

func (t *thread) reset(channels int) {
	t.registers = t.start
	t.flagsWritten, t.accWritten = 0, 0
	if t.env.ReadsUndefined {
		for reg := range isa.NumRegs {
			t.written[reg] = 0xff
		}
	}
	t.pc, t.atBarrier, t.ended, t.Err = 0, false, false, nil
	t.dispatched = firstChannels(channels)
	t.active = t.dispatched
	t.set(stateReg, 2, uint32(t.dispatched))
	t.set(stateReg, 3, uint32(t.dispatched))
	t.waiting = append(t.waiting[:0], make([]mask, len(t.steps)+1)...)
	t.scratch = append(t.scratch[:0], make([]byte, t.ScratchBytes)...)
	t.scratchWritten = append(t.scratchWritten[:0], make([]bool, t.ScratchBytes/4)...)
	if t.accesses != nil {
		t.board = isa.Scoreboard{}
	}
}

// run executes the thread until it ends or must wait at a barrier.
func (t *thread) run() error {
	executed := 0
	for paused := false; !paused && !t.ended; executed++ {
		pc := t.pc
		if pc == len(t.steps) {
			return errors.New("the thread runs past its last instruction")
		}
		t.active |= t.waiting[pc]
		t.waiting[pc] = 0
		t.pc++
		s := &t.steps[pc]
		if t.accesses != nil {
			t.access = t.accesses[pc]
			if t.active == 0 && !s.Op.IsBranch() {
				t.board = isa.Scoreboard{} // After a halt, a thread may run on with no channel, to no effect.
			}
		}

		switch {
		case s.execute != nil:
			t.compute(s)
		case s.Op.IsSend():
			t.send(s)
		case s.Op.IsBranch():
			t.branch(s, pc)
		case s.Op == isa.OpSync && s.Func == isa.SyncBar:
			if paused = true; !t.atBarrier {
				t.Failf("waits for a barrier that it has not sent")
			}
			t.atBarrier = false
		}

		if t.accesses != nil {
			t.Fail(t.board.Step(&s.Inst, &t.access))
		}
		if t.pc <= pc {
			t.Fail(t.env.Spend(executed))
			executed = 0
		}
		if t.Err != nil {
			return t.errorAt(pc, t.Err)
		}
	}
	return t.env.Spend(executed)
}

// branch follows the rule of [isa.OpIf] and its kin: channels wait at an instruction, and the
// thread jumps when it has none left.
func (t *thread) branch(s *step, pc int) {
	passing := t.enabled(s)
	leaving, rejoin := passing, s.UIP
	switch s.Op {
	case isa.OpWhile:
		if passing != 0 {
			t.waiting[pc+1] |= t.active &^ passing
			t.active, t.pc = passing, int(s.JIP)
		}
		return
	case isa.OpIf:
		leaving, rejoin = t.active&^passing, s.JIP
	case isa.OpEndif:
		leaving = 0
	case isa.OpBreak:
		rejoin++
	}
	t.waiting[rejoin] |= leaving
	if t.active &^= leaving; t.active|t.waiting[pc+1] == 0 {
		t.pc = int(s.JIP)
		if s.Op == isa.OpHalt && s.JIP >= s.UIP-1 {
			t.board = isa.Scoreboard{} // See isa.CheckHazards.
		}
	}
}

// end finishes the thread.
func (t *thread) end() {
	t.ended = true
	if lost := t.dispatched &^ t.active; lost != 0 {
		t.Failf("ends the thread while channels %#x wait elsewhere", lost)
	}
}

// unmasked returns the channels of an instruction that the execution mask enables, from bit 0.
func (t *thread) unmasked(s *step) mask {
	if s.NoMask {
		return s.channels
	}
	return t.active >> s.ChanOffset & s.channels
}

// enabled returns those that the predicate enables too, which must be written.
func (t *thread) enabled(s *step) mask {
	channels := t.unmasked(s)
	if s.Pred == isa.PredNone {
		return channels
	}
	holds, unwritten := t.predicate(s)
	if unwritten &= channels; unwritten != 0 {
		t.Failf("channel %d is predicated on an unwritten flag", unwritten.first())
	}
	return channels & holds
}

func (t *thread) flags() uint64 {
	return uint64(t.dwords[8*flagReg]) | uint64(t.dwords[8*flagReg+1])<<32
}

// predicate returns the channels where the predicate holds, and those where it is unwritten.
func (t *thread) predicate(s *step) (holds, unwritten mask) {
	flags, unknown := t.flags()>>(16*s.Flag), ^t.flagsWritten>>(16*s.Flag)
	holds, unwritten = mask(flags), mask(unknown)
	switch p := s.Pred &^ isa.PredInvert; p {
	case isa.PredNormal:
	case isa.PredAnyV:
		holds, unwritten = holds|mask(flags>>32), unwritten|mask(unknown>>32)
	case isa.PredAllV:
		holds, unwritten = holds&mask(flags>>32), unwritten|mask(unknown>>32)
	default:
		group := 2 << ((p - isa.PredAny2) / 2)
		if unwritten = anyInGroup(unwritten, group); p%2 == isa.PredAny2%2 {
			holds = anyInGroup(holds, group)
		} else {
			holds = ^anyInGroup(^holds, group)
		}
	}
	if s.Pred&isa.PredInvert != 0 {
		holds = ^holds
	}
	return holds >> s.ChanOffset, unwritten >> s.ChanOffset
}

// anyInGroup sets all the bits of each aligned group that has any set.
func anyInGroup(m mask, size int) mask {
	for group := firstChannels(size); group != 0; group <<= size {
		if m&group != 0 {
			m |= group
		}
	}
	return m
}

// setFlag writes the flag's bits for the enabled channels of an instruction.
func (t *thread) setFlag(s *step, enabled, holds, unwritten mask) {
	shift := 16*uint(s.Flag) + uint(s.ChanOffset)
	flags := t.flags()&^(uint64(enabled)<<shift) | uint64(enabled&holds)<<shift
	t.flagsWritten = t.flagsWritten&^(uint64(enabled)<<shift) | uint64(enabled&^unwritten)<<shift
	t.put(8*flagReg, uint32(flags), uint32(t.flagsWritten) != 0)
	t.put(8*flagReg+1, uint32(flags>>32), t.flagsWritten>>32 != 0)
}
