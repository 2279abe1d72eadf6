package sim

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// lanes is a value in each invocation of a wave.
type lanes [isa.WaveSize]uint32

// A wave is up to 64 invocations that run in step.
type wave struct {
	*batch
	id  uint32
	err error

	pc, nextGroup int
	// Valid lanes are neither helpers nor killed.
	active, valid simt.Mask
	stack         []frame

	regs    [isa.NumRegs][4]lanes
	written [isa.NumRegs][4]simt.Mask
	arithmetic
	index     [isa.Index1 + 1]uint32
	hasIndex  [isa.Index1 + 1]bool
	gradients [2][isa.WaveSize]gpu.Vec4
	offsets   [isa.WaveSize]gpu.Vec4
	scratch   []gpu.Vec4
	returns   map[returnPlace]gpu.Vec4

	output     func(lane int, slot ir.Slot) *gpu.Vec4
	quads      []gpu.Quad
	primitives []gpu.Primitive
	streams    [][maxStreams]stream
}

// A frame is an entry of the branch stack.
type frame struct {
	loop   bool
	before simt.Mask
	// For a loop, the lanes that wait for its next turn.
	continued simt.Mask
}

func (w *wave) reset(count int) {
	w.err, w.pc, w.nextGroup, w.stack, w.hasIndex = nil, 0, 0, w.stack[:0], [...]bool{isa.NoIndex: true, isa.Index1: false}
	w.active = 1<<count - 1
	w.valid, w.queue = w.active, w.queue[:0]
	clear(w.written[:])
	w.scratch = append(w.scratch[:0], make([]gpu.Vec4, count*w.Scratch)...)
}

func (w *wave) failf(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf("at %d, %v: %w", 2*w.pc, &w.program[w.pc].CF, fmt.Errorf(format, args...))
	}
}

// read returns a channel of a register.
func (w *wave) read(reg, channel uint8) *lanes {
	if w.active&w.valid&^w.written[reg][channel] != 0 && !w.env.ReadsUndefined {
		w.failf("R%d.%c is read before it is written", reg, "xyzw"[channel])
	}
	return &w.regs[reg][channel]
}

// selected returns what a select picks from a register.
func (w *wave) selected(reg uint8, lane isa.Select) *lanes {
	switch {
	case lane < isa.Zero:
		return w.read(reg, uint8(lane))
	case lane == isa.One:
		return &ones
	}
	return &zeros
}

var zeros, ones = lanes{}, splat(floatOne)

func splat(value uint32) (all lanes) {
	for i := range all {
		all[i] = value
	}
	return all
}

// enabled returns the lanes that an instruction acts for.
func (w *wave) enabled(in *isa.CF) simt.Mask {
	if in.ValidPixels {
		return w.active & w.valid
	}
	return w.active
}

// run goes on to the end of the program, or to the next barrier.
func (w *wave) run() {
	for w.pc < len(w.program) && w.err == nil {
		step := &w.program[w.pc]
		switch {
		case step.Op.IsALU():
			if !w.aluClause(step) {
				return
			}
		case w.active == 0 && (step.Op.IsFetch() || step.Op.IsWrite()):
		case step.Op.IsFetch():
			for i := range step.Fetches {
				w.fetch(&step.Fetches[i], w.enabled(&step.CF))
			}
		case step.Op.IsExport():
			w.export(&step.CF)
		case step.Op.IsWrite():
			w.write(&step.CF)
		case w.branch(&step.CF):
			w.pc = int(step.Address)
			continue
		}
		if err := w.env.Spend(1 + int(step.Count)); err != nil {
			w.err = err
		}
		w.pc++
	}
}

func (w *wave) pop() {
	top := len(w.stack) - 1
	w.active, w.stack = w.stack[top].before, w.stack[:top]
}

// branch does an instruction that has no clause, and reports whether it goes to its address.
func (w *wave) branch(in *isa.CF) bool {
	top := len(w.stack) - 1
	switch in.Op {
	case isa.Else:
		w.active = w.stack[top].before &^ w.active
		fallthrough
	case isa.Jump:
		if w.active != 0 {
			return false
		}
		if in.Pops > 0 {
			w.pop()
		}
		return true
	case isa.Pop:
		w.pop()
	case isa.LoopStart:
		if w.enabled(in) == 0 {
			return true
		}
		w.stack, w.active = append(w.stack, frame{loop: true, before: w.active}), w.enabled(in)
	case isa.LoopBreak, isa.LoopContinue:
		for ; !w.stack[top].loop; top-- {
			w.stack[top].before &^= w.active
		}
		if in.Op == isa.LoopContinue {
			w.stack[top].continued |= w.active
		}
		w.active = 0
	case isa.LoopEnd:
		if w.active, w.stack[top].continued = w.active|w.stack[top].continued, 0; w.active != 0 {
			w.err = w.env.Spend(1)
			return true
		}
		w.pop()
	case isa.EmitVertex, isa.CutVertex:
		w.emit(in)
	}
	return false
}
