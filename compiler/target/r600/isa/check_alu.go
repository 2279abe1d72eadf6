package isa

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// A clauseChecker follows what lasts only within an ALU clause.
type clauseChecker struct {
	*Step
	regs    int
	before  uint8 // the slots of the last group
	temps   [NumRegs - FirstTemp]uint8
	address bool // whether the address register is loaded
	queued  int  // results of the local data share

	// Of the current group.
	ports     Ports
	registers Registers
	pairs     []Source
	pops      bool
}

func (c *checker) aluClause(s *Step) error {
	if s.Op == ALUPushBefore {
		if err := c.push(false); err != nil {
			return err
		}
	}
	clause := clauseChecker{Step: s, regs: c.Regs}
	for i := range s.Groups {
		if err := clause.group(&s.Groups[i], i == len(s.Groups)-1); err != nil {
			return fmt.Errorf("group %d: %w", i+1, err)
		}
	}
	switch {
	case clause.queued != 0:
		return errors.New("a result of the local data share is lost")
	case s.Op == ALUPopAfter:
		return c.leave(c.at+1, 1)
	}
	return nil
}

func (c *clauseChecker) group(g *Group, last bool) error {
	c.ports, c.registers, c.pairs, c.pops = 0, Registers{}, c.pairs[:0], false
	for slot, in := range g.Each {
		if err := errors.Join(g.checkCompany(slot), c.operands(in, slot == Trans)); err != nil {
			return fmt.Errorf("%v: %w", in, err)
		}
		if in.UpdateMask && (!last || c.Op != ALUPushBefore) {
			return fmt.Errorf("%v does not end a clause that pushes", in)
		}
	}
	if c.queued -= pick.Bit[int](c.pops); c.queued < 0 {
		return errors.New("the local data share has no result")
	}
	for _, in := range g.Each {
		if share, ok := in.Op.Share(); ok && share&Returns != 0 {
			c.queued++
		}
		switch {
		case !in.Writes():
		case in.Dst >= FirstTemp:
			c.temps[in.Dst-FirstTemp] |= 1 << in.Chan
		case int(in.Dst) >= c.regs:
			return fmt.Errorf("%v writes beyond the shader's %d registers", in, c.regs)
		}
		c.address = c.address || in.Op == OpMova
	}
	c.before = g.Used
	return nil
}

// checkCompany checks an instruction against the others of its group.
func (g *Group) checkCompany(slot int) error {
	in, width := &g.Slots[slot], g.Slots[slot].Op.Width()
	for other := slot &^ (width - 1); other < slot&^(width-1)+width; other++ {
		if !g.Has(other) || g.Slots[other].Op != in.Op {
			return errors.New("lacks one of its slots")
		}
	}
	if next := slot + 1; in.Op == OpDot || in.Op == OpDotIEEE {
		if next == Trans || !g.Has(next) || !slices.Contains([]Op{OpDot, OpDotIEEE, OpMul, OpMulIEEE}, g.Slots[next].Op) {
			return errors.New("has no product after it")
		}
	}
	if in.Op.Is(Interpolates) && (in.Swizzle != InterpolationSwizzle || in.Op == OpInterpX && slot > Y || in.Op == OpInterpZ && slot < Z) {
		return errors.New("has the wrong swizzle or slot")
	}
	for other, with := range g.Each {
		switch {
		case other == slot:
		case in.Writes() && with.Writes() && in.Dst == with.Dst && in.Chan == with.Chan:
			return errors.New("is not alone in writing its register")
		case in.Op.Is(Predicates) && with.Op.Is(Predicates|Kills):
			return errors.New("is not alone in changing the lanes")
		}
	}
	return nil
}

func (c *clauseChecker) operands(in *ALU, trans bool) error {
	needsAddress := in.Relative || in.Op == OpSetIndex0 || in.Op == OpSetIndex1
	var reads [3]Read
	for i, src := range in.Operands() {
		read, err := c.source(src)
		if err != nil {
			return err
		}
		reads[i], needsAddress = read, needsAddress || src.Relative
	}
	switch {
	case in.Predicate != 0 || in.IndexMode != 0:
		return errors.New("is predicated, or indexed by a loop")
	case needsAddress && !c.address:
		return errors.New("the address register is not loaded")
	case in.Swizzle >= Swizzles(trans):
		return errors.New("has no such swizzle")
	}
	ports, ok := PortsFor(&reads, trans, in.Swizzle)
	if c.ports |= ports; !ok || c.ports.Clash() {
		return errors.New("a read port is taken")
	}
	return nil
}

func (c *clauseChecker) source(src Source) (Read, error) {
	var problem string
	kind := ReadsNothing
	switch lock, index, locked := src.Sel.Lock(); {
	case src.Sel < NumRegs:
		var ok bool
		if kind, ok = c.registers.Read(uint32(src.Sel)+1, src.Chan); !ok {
			problem = "has no read port"
		}
		if src.Sel >= FirstTemp && c.temps[src.Sel-FirstTemp]>>src.Chan&1 == 0 || src.Sel < FirstTemp && int(src.Sel) >= c.regs {
			problem = "is not a register of the shader, or of this clause"
		}
	case locked:
		kind = ReadsConstant
		if pair := (Source{Sel: src.Sel, Chan: src.Chan / 2}); !slices.Contains(c.pairs, pair) {
			c.pairs = append(c.pairs, pair)
		}
		if index >= LineSize*int(c.Locks[lock].Lines) || len(c.pairs) > MaxConstantPairs {
			problem = "is not locked, or is one constant too many"
		}
	case src.Sel == SelPV || src.Sel == SelPS:
		kind = ReadsForwarded
		if src.Sel == SelPV && c.before>>src.Chan&1 == 0 || src.Sel == SelPS && c.before>>Trans == 0 {
			problem = "was not computed by the group before"
		}
	case SelZero <= src.Sel && src.Sel <= SelLiteral:
		kind = ReadsConstant
	case src.Sel == SelQueuePop:
		c.pops = true
	case src.Sel < SelParam && src.Sel != SelWaveID && src.Sel != SelEngineID:
		problem = "is an unknown source"
	}
	if problem != "" {
		return kind, fmt.Errorf("%s %s", src.text(nil), problem)
	}
	return kind, nil
}
