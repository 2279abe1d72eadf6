package gp

import (
	"errors"
	"fmt"
)

// Check finds the hazards of a program: on every path, each operand must be on the bypass network when
// it is read, and each register, temporary and address must have had time to arrive.
func Check(program []Inst) error {
	if len(program) == 0 || len(program) > MaxInstructions {
		return fmt.Errorf("a program cannot have %d instructions", len(program))
	}
	c := checker{program, make([][]int, len(program))}
	for i, in := range program {
		if in.Branch && int(in.Target) >= len(program) {
			return fmt.Errorf("instruction %d branches outside the program", i)
		} else if in.Branch {
			c.jumps[in.Target] = append(c.jumps[in.Target], i)
		}
	}
	for i := range program {
		if err := errors.Join(program[i].Check(), c.operands(i)); err != nil {
			return fmt.Errorf("%s: %w", program[i].Format(i, &program[max(i-1, 0)]), err)
		}
	}
	return nil
}

// Check applies the rules that hold within one instruction.
func (in *Inst) Check() error {
	mode := uint8(0)
	for _, s := range in.Stores {
		for _, u := range s.From {
			if u != NoUnit && (!in.Makes(u) || u == Mul0 && in.MulOp == Finish) {
				return errors.New("it stores a result that is not there")
			}
		}
		if s.Temporary {
			if mode = StoresTemporary; !in.Makes(Complex) || in.ComplexOp != SetStoreAddress {
				return errors.New("it stores a temporary without an address")
			}
		}
	}
	if in.Branch {
		if mode += Branches; !in.Makes(Pass) {
			return errors.New("the branch has no condition")
		}
	}
	if in.Mode != mode {
		return errors.New("its mode does not suit its stores and its branch")
	}
	if in.IsWide() && (in.Src[Mul0][0] == Unused || in.Src[Mul1][0] == Unused) {
		return errors.New("an operand is missing")
	}
	return nil
}

type checker struct {
	program []Inst
	jumps   [][]int // to each instruction
}

// earlier reports whether a test holds for any instruction that may run from 1 to some steps before another.
func (c *checker) earlier(i, steps int, test func(*Inst) bool) bool {
	if steps == 0 {
		return false
	}
	for _, from := range c.jumps[i] {
		if test(&c.program[from]) || c.earlier(from, steps-1, test) {
			return true
		}
	}
	return i > 0 && (test(&c.program[i-1]) || c.earlier(i-1, steps-1, test))
}

// back returns the instruction some steps before another, unless control may have come from elsewhere.
func (c *checker) back(i, steps int) *Inst {
	for ; steps > 0; i, steps = i-1, steps-1 {
		if i == 0 || len(c.jumps[i]) > 0 {
			return nil
		}
	}
	return &c.program[i]
}

func (c *checker) operands(i int) error {
	in := &c.program[i]
	for u := range NoUnit {
		for n, s := range in.Operands(u) {
			if err := c.operand(i, s, n == 1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checker) operand(i int, s Src, second bool) error {
	in, lane := &c.program[i], int(s%4)
	switch u, age := s.Maker(second); {
	case age > 0:
		if from := c.back(i, age); from == nil || !from.Makes(u) || u == Mul0 && from.MulOp == Finish && age == 1 {
			return errors.New("it reads a result that is not on the bypass network")
		}
	case s == Identity:
	case s&^3 == LastPort0:
		if c.back(i, 1) == nil {
			return errors.New("it reads a load that was not made")
		}
		return c.operand(i-1, Port0+Src(lane), second)
	case s&^3 == Port0 && in.Attribute:
	case s < Port1+4:
		if c.earlier(i, RegisterLatency-1, func(from *Inst) bool {
			store := &from.Stores[lane/2]
			return store.From[lane%2] != NoUnit && !store.Varying && !store.Temporary && store.Index == in.Port[s/4]
		}) {
			return errors.New("it reads a register that is still being written")
		}
	case s&^3 == Row:
		// Which temporary a store reaches is known only when it runs.
		if in.Offset != Direct && c.earlier(i, AddressLatency-1, func(from *Inst) bool {
			return from.Makes(Complex) && from.ComplexOp == SetAddress+ComplexOp(in.Offset-1)
		}) {
			return errors.New("it uses an address that is still being written")
		}
	default:
		return errors.New("an operand is missing")
	}
	return nil
}
