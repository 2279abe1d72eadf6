package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A kernel is a checked and decoded binary.
type kernel struct {
	*abi.State
	payload abi.Payload
	steps   []step

	// accesses is set if the kernel has indirect operands, whose hazards must be checked as it runs.
	accesses []isa.Access

	in, out, patch []placement
	rasterized     bool // its vertices go to the rasterizer
}

// A step is an instruction, with what can be worked out about it before it runs.
type step struct {
	isa.Inst
	channels mask // those of its execution size, from bit 0

	dst     operand
	srcs    []operand
	execute func(*thread, *step, mask)
	moves   bool // it may pass an unwritten value on

	message abi.Message // unless the descriptor is in a0
	lengths isa.Lengths
}

func newKernel(code []byte, state *abi.State) (*kernel, error) {
	if err := checkState(state); err != nil {
		return nil, err
	}
	insts, err := isa.Decode(code)
	if err != nil {
		return nil, err
	}
	if err := isa.Validate(insts); err != nil {
		return nil, err
	}
	if err := isa.CheckHazards(insts); err != nil {
		return nil, err
	}

	k := &kernel{
		State: state, payload: state.Payload(), steps: make([]step, len(insts)),
		in: placements(&state.In), out: placements(&state.Out), patch: placements(&state.Patch),
	}
	operands := make([]operand, 0, 3*len(insts))
	for i := range insts {
		s := &k.steps[i]
		s.Inst, s.channels = insts[i], firstChannels(int(insts[i].ExecSize))
		switch {
		case s.Op.IsBranch():
			if int(s.ExecSize) < state.SIMD || s.ChanOffset != 0 {
				err = errors.New("a branch must cover all of the thread's channels")
			}
		case s.Op.IsSend():
			s.lengths = isa.MessageLengths(insts, i)
			if !s.DescInA0 && !s.ExDescInA0 {
				s.message, err = abi.Decode(s.Func, s.Desc, s.ExDesc)
			}
		case s.NumSrcs() > 0:
			s.dst = newDestination(s.Dst)
			for _, src := range s.Src[:s.NumSrcs()] {
				operands = append(operands, newSource(src, int(s.ExecSize)))
			}
			s.srcs = operands[len(operands)-s.NumSrcs():]
			s.chooseExecution()
			if k.accesses == nil && (s.dst.shape == indirect || slices.ContainsFunc(s.srcs, func(o operand) bool { return o.shape == indirect })) {
				k.accesses = isa.Accesses(insts)
			}
		}
		if err != nil {
			return nil, k.errorAt(i, err)
		}
	}
	return k, nil
}

func (k *kernel) errorAt(i int, err error) error {
	return fmt.Errorf("instruction %d: %s: %w", i, &k.steps[i].Inst, err)
}

// checkState reports state that a driver could not program.
func checkState(s *abi.State) error {
	pushed := 0
	for _, r := range s.Push {
		pushed += r.Regs
	}
	wide := s.Stage == ir.Fragment || s.Stage == ir.Compute
	var problem string
	switch {
	case s.SIMD != 8 && (!wide || s.SIMD != 16 && s.SIMD != 32):
		problem = "a width that the stage lacks"
	case len(s.Push) > abi.MaxPushRanges || pushed > abi.MaxPushRegs:
		problem = "too many pushed constants"
	case s.Payload().Regs > isa.NumRegs:
		problem = "a payload larger than the register file"
	case len(s.Surfaces) > abi.MaxSurfaces:
		problem = "too many surfaces"
	case s.ScratchBytes > abi.MaxScratchBytes || s.SharedBytes > abi.MaxSharedBytes:
		problem = "too much scratch or shared memory"
	case s.Stage == ir.Vertex && (len(s.Elements) == 0 || len(s.Elements) > abi.MaxElements):
		problem = "no vertex elements, or too many"
	case s.Stage == ir.Geometry && s.Invocations > 1 && s.ReadLength > 0:
		problem = "pushed inputs with several invocations"
	case s.Stage == ir.Fragment && s.In.Slots-s.Fragment.FirstSlot > abi.MaxAttributes:
		problem = "too many attributes"
	default:
		return nil
	}
	return fmt.Errorf("the state has %s:\n%s", problem, s)
}

// A placement says which component of the interface a dword of a layout holds.
type placement struct {
	dword     int
	slot      ir.Slot
	component int
}

func placements(l *abi.Layout) (list []placement) {
	for slot := range ir.NumSlots {
		for c := range 4 {
			if dword, ok := l.Dword(slot, c); ok {
				list = append(list, placement{dword, slot, c})
			}
		}
	}
	return list
}
