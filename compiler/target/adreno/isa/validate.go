package isa

import (
	"errors"
	"fmt"
)

// Validate returns an error if an instruction has an operand that the hardware does not take, or
// one that its encoding cannot hold.
func Validate(insts []Inst) error {
	for i, in := range insts {
		err := in.checkOperands()
		if decoded, _ := Decode(Encode(in)); err == nil && decoded.String() != in.String() {
			err = fmt.Errorf("is encoded as %s", decoded)
		}
		if err != nil {
			return fmt.Errorf("instruction %d: %s: %w", i, in, err)
		}
	}
	return nil
}

func (in *Inst) checkOperands() error {
	var constants, immediates int
	for i, src := range in.Src {
		switch {
		case src.Kind == Const || src.Kind == RelConst || src.IsShared():
			if constants++; in.Op.Category() == 3 && i == 1 {
				return errors.New("the second source must be a fiber's register")
			}
		case src.Kind == Imm || src.Kind == Table:
			immediates++
		}
		if in.Op.Category() == 2 && src.Has(Neg|Abs) && !in.Op.Is(Float) && in.Op != OpAbsnegS || in.Op.Category() == 3 && src.Has(Neg) && !in.Op.Is(Float) {
			return errors.New("takes no modifiers")
		}
	}
	switch {
	case in.Op.Category() == 2 && (constants > 1 || immediates > 1 && in.Op != OpFlat):
		return errors.New("takes one constant and one immediate at most")
	case in.Op.Category() == 4 && constants+immediates > 0:
		return errors.New("takes only a register")
	}
	return nil
}
