package isa

import (
	"errors"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// An Allotment is what a driver has set aside for a shader.
type Allotment struct {
	Regs, Stack int
	// IsReturnBuffer tells the resources to which random access targets return what they held.
	IsReturnBuffer func(resource uint8) bool
}

// Check returns the first rule that a program breaks. The hardware would run it, and get wrong answers or hang.
func (p Program) Check(allotted Allotment) error {
	c := checker{Allotment: allotted, program: p}
	for c.at = range p {
		if err := c.step(&p[c.at]); err != nil {
			return fmt.Errorf("at %d, %v: %w", 2*c.at, &p[c.at].CF, err)
		}
	}
	if len(c.open) > 0 {
		return errors.New("the program ends inside a branch")
	}
	for kind, last := range c.lastExport {
		if last == Export {
			return fmt.Errorf("the last export of type %d is not marked as done", kind)
		}
	}
	return p.checkAcks(allotted)
}

type checker struct {
	Allotment
	program    Program
	at         int
	open       []region
	loops      int
	lastExport [4]CFOp
}

// A region is an entry on the branch stack.
type region struct {
	start int
	loop  bool
	skip  int // the jump or the else whose target is still to come, or 0
}

func (c *checker) step(s *Step) error {
	switch {
	case s.Op == ALUExtended:
		if !c.program[c.at+1].Op.IsALU() {
			return errors.New("no clause follows")
		}
	case s.Op.IsALU():
		return c.aluClause(s)
	case s.Op.IsFetch():
		return c.fetchClause(s)
	case s.Op.IsExport() && c.lastExport[s.Type] == ExportDone:
		return errors.New("an export comes after the last of its type")
	case s.Op.IsExport() || s.Op.IsWrite():
		if s.Op.IsExport() {
			c.lastExport[s.Type] = s.Op
		}
		return c.lasting(s.Reg+s.Burst, s.IndexReg)
	default:
		return c.branch(s)
	}
	return nil
}

// lasting checks registers that are used outside an ALU clause.
func (c *checker) lasting(a, b uint8) error {
	if reg := max(a, b); int(reg) >= min(c.Regs, FirstTemp) {
		return fmt.Errorf("register %d is not one of the shader's %d registers", reg, c.Regs)
	}
	return nil
}

func (c *checker) push(loop bool) error {
	c.open, c.loops = append(c.open, region{start: c.at, loop: loop}), c.loops+pick.Bit[int](loop)
	if needed := StackEntries(c.loops, len(c.open)-c.loops); needed > c.Stack {
		return fmt.Errorf("needs %d entries of the stack, and has %d", needed, c.Stack)
	}
	return nil
}

var (
	errUnbalanced = errors.New("does not match the innermost branch")
	errTarget     = errors.New("a jump misses the end of its region")
)

// leave ends an arm of the innermost if. Whatever skips that arm must land at an address, and pop so often.
func (c *checker) leave(address int, pops uint8) error {
	if len(c.open) == 0 || c.open[len(c.open)-1].loop {
		return errUnbalanced
	}
	if skip := c.open[len(c.open)-1].skip; skip != 0 && (int(c.program[skip].Address) != address || c.program[skip].Pops != pops) {
		return errTarget
	}
	c.open = c.open[:len(c.open)-int(pops)]
	return nil
}

func (c *checker) branch(s *Step) error {
	top := len(c.open) - 1
	switch s.Op {
	case LoopStart:
		return c.push(true)
	case Jump, Else:
		if top < 0 || c.open[top].loop || s.Op == Jump && c.open[top].skip != 0 {
			return errUnbalanced
		}
		err := c.leave(c.at, 0)
		c.open[top].skip = c.at
		return err
	case Pop:
		if s.Pops != 1 {
			return errUnbalanced
		}
		return c.leave(c.at+1, 1)
	case LoopBreak, LoopContinue:
		for top >= 0 && !c.open[top].loop {
			top--
		}
		if top < 0 || s.Address+1 != c.program[c.open[top].start].Address {
			return errTarget
		}
	case LoopEnd:
		if top < 0 || !c.open[top].loop {
			return errUnbalanced
		}
		if start := c.open[top].start; int(s.Address) != start+1 || int(c.program[start].Address) != c.at+1 {
			return errTarget
		}
		c.open, c.loops = c.open[:top], c.loops-1
	}
	return nil
}

func (c *checker) fetchClause(s *Step) error {
	if len(s.Fetches) > MaxFetches || s.Address%2 != 0 {
		return errors.New("the clause is too long, or not aligned")
	}
	var arriving [NumRegs]uint8
	var set [Sample]bool
	for i := range s.Fetches {
		in := &s.Fetches[i]
		switch op := in.Op.Plain(); {
		case op.Clause() != s.Op && (s.Op != VertexClause || !op.ReadsBuffer()):
			return fmt.Errorf("%v is in the wrong kind of clause", in)
		case op == SampleGradients && (!set[SetDdx] || !set[SetDdy]), op == GatherOffsets && !set[SetOffsets]:
			return fmt.Errorf("%v is not prepared for in its clause", in)
		case op < Sample:
			set[op] = true
		}
		for _, lane := range in.Operands() {
			if arriving[in.Src]>>lane&1 != 0 {
				return fmt.Errorf("%v reads a result of its own clause", in)
			}
		}
		for channel, lane := range in.DstSel {
			arriving[in.Dst] |= pick.Bit[uint8](lane != Masked) << channel
		}
		if err := c.lasting(in.Src, in.Dst); err != nil {
			return err
		}
	}
	return nil
}

// checkAcks finds a path on which scratch memory or a return buffer is read while a write to it may be under way.
func (p Program) checkAcks(allotted Allotment) error {
	const toScratch, toReturns = 1, 2
	pending := make([]uint8, len(p)+1)
	for changed := true; changed; {
		changed = false
		for i := range p {
			s, after := &p[i], pending[i]
			for _, in := range s.Fetches {
				if in.Op == ReadScratch && after&toScratch != 0 || in.Op == FetchVertex && after&toReturns != 0 && allotted.IsReturnBuffer(in.Resource) {
					return fmt.Errorf("at %d: %v does not wait for the write before it", 2*i, &in)
				}
			}
			returns := s.Op == WriteRAT && s.RATOp&RATReturns != 0
			switch {
			case (returns || s.Op == WriteScratch) && s.Type&Acknowledged == 0:
				return fmt.Errorf("at %d: %v cannot be waited for", 2*i, &s.CF)
			case returns:
				after |= toReturns
			case s.Op == WriteScratch:
				after |= toScratch
			case s.Op == WaitAck:
				after = 0
			case LoopEnd <= s.Op && s.Op <= Else:
				changed = changed || int(s.Address) <= i && after&^pending[s.Address] != 0
				pending[s.Address] |= after
			}
			pending[i+1] |= after
		}
	}
	return nil
}
