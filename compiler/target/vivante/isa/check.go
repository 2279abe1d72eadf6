package isa

import (
	"errors"
	"fmt"
)

// Check reports what the hardware would get wrong in a program that has so many temporary and
// uniform registers. The pipeline interlocks, so all hazards lie within one instruction.
func Check(program []Inst, temps, uniforms int) error {
	if len(program) == 0 {
		return errors.New("the program is empty")
	}
	for i := range program {
		in := &program[i]
		err := errors.Join(in.checkResult(temps), in.checkSources(temps, uniforms))
		if int(in.Target) > len(program) {
			err = errors.New("the target is outside the program")
		}
		if err != nil {
			return fmt.Errorf("instruction %d, %s: %w", i, in, err)
		}
	}
	return nil
}

func (in *Inst) checkResult(temps int) error {
	shape, mask := in.Op.Info().Shape, in.Dst.Mask
	switch run := mask >> mask.First(); {
	case in.Dst.Used == (shape == Control || in.Op.Stores()):
		return errors.New("the destination does not suit the operation")
	case in.Dst.Used && int(in.Dst.Reg) >= temps:
		return fmt.Errorf("there are only %d temporaries", temps)
	case shape == Paired && (mask != 0b0011 && mask != 0b1100 || in.Round != TowardZero):
		return errors.New("a paired result goes to xy or zw, rounded towards zero")
	case shape == Memory && run&(run+1) != 0, in.Op.Stores() && !mask.Has(0):
		return errors.New("an access moves neighbouring lanes, and a store starts at the first")
	}
	return nil
}

func (in *Inst) checkSources(temps, uniforms int) error {
	info := in.Op.Info()
	needed := info.Slots
	if in.Cond.IsBinary() {
		needed |= slotsAB
	} else if in.Cond != Always {
		needed |= slotA
	}
	var uniform *Src
	for i := range in.Src {
		switch s := &in.Src[i]; {
		case s.Used != (needed>>i&1 != 0) && (!s.Used || info.Optional>>i&1 == 0):
			return fmt.Errorf("source %d does not suit the operation", i)
		case !s.Used || s.File == Immediate:
		case s.File > Uniform || int(s.Reg) >= [...]int{Temp: temps, Internal: 1, Uniform: uniforms}[s.File]:
			return fmt.Errorf("%s is outside its file", s)
		case s.File == Uniform && uniform != nil && (s.Reg != uniform.Reg || s.Index != uniform.Index):
			return errors.New("only one uniform register can be read")
		case s.File == Uniform:
			uniform = s
		}
	}
	return nil
}
