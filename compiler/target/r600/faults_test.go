package r600_test

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A fault breaks a program in one way, and reports whether the program had a place for it.
type fault func(p isa.Program, allotted *isa.Allotment) bool

// inSteps breaks the first step that it can.
func inSteps(breakStep func(p isa.Program, i int) bool) fault {
	return func(p isa.Program, _ *isa.Allotment) bool {
		for i := range p {
			if breakStep(p, i) {
				return true
			}
		}
		return false
	}
}

// inALU breaks the first instruction that it can.
func inALU(breakInst func(step *isa.Step, group int, in *isa.ALU) bool) fault {
	return inSteps(func(p isa.Program, i int) bool {
		for j := range p[i].Groups {
			for _, in := range p[i].Groups[j].Each {
				if breakInst(&p[i], j, in) {
					return true
				}
			}
		}
		return false
	})
}

// change sets a field if a condition holds, and reports that.
func change[T any](cond bool, field *T, value T) bool {
	if cond {
		*field = value
	}
	return cond
}

var faults = map[string]fault{
	"one register less": func(p isa.Program, a *isa.Allotment) bool {
		return inALU(func(_ *isa.Step, _ int, in *isa.ALU) bool { return in.Writes() && int(in.Dst) == a.Regs-1 })(p, a) && change(true, &a.Regs, a.Regs-1)
	},
	"one stack entry less": func(p isa.Program, a *isa.Allotment) bool {
		return inSteps(func(p isa.Program, i int) bool { return p[i].Op == isa.Jump })(p, a) && change(true, &a.Stack, a.Stack-1)
	},
	"no wait": inSteps(func(p isa.Program, i int) bool {
		return change(i > 0 && p[i].Op == isa.WaitAck && p[i+1].Op.IsFetch() && (p[i-1].Op == isa.WriteScratch || p[i-1].RATOp&isa.RATReturns != 0), &p[i].Op, isa.Nop)
	}),
	"no lock":        inSteps(func(p isa.Program, i int) bool { return change(p[i].Locks[0].Lines != 0, &p[i].Locks[0].Lines, 0) }),
	"no push":        inSteps(func(p isa.Program, i int) bool { return change(p[i].Op == isa.ALUPushBefore, &p[i].Op, isa.ALUClause) }),
	"no pop":         inSteps(func(p isa.Program, i int) bool { return change(p[i].Op == isa.ALUPopAfter, &p[i].Op, isa.ALUClause) }),
	"no last export": inSteps(func(p isa.Program, i int) bool { return change(p[i].Op == isa.ExportDone, &p[i].Op, isa.Export) }),
	"a jump too far": inSteps(func(p isa.Program, i int) bool {
		return change(p[i].Op == isa.Jump || p[i].Op == isa.LoopBreak, &p[i].Address, p[i].Address+1)
	}),
	"no gradients": inSteps(func(p isa.Program, i int) bool {
		return len(p[i].Fetches) == 3 && change(p[i].Fetches[0].Op == isa.SetDdx, &p[i].Fetches, p[i].Fetches[1:])
	}),
	"a dependent fetch": inSteps(func(p isa.Program, i int) bool {
		f := p[i].Fetches
		return len(f) > 1 && f[0].DstSel[0] != isa.Masked && change(len(f[1].Operands()) > 0, &f[1].Src, f[0].Dst) && change(true, &f[1].SrcSel[0], isa.X)
	}),
	"forwarding across clauses": inALU(func(step *isa.Step, group int, in *isa.ALU) bool {
		return change(in.Op.Sources() > 0 && in.Src[0].Sel == isa.SelPV, &step.Groups, step.Groups[group:])
	}),
	"a temporary across clauses": inALU(func(step *isa.Step, group int, in *isa.ALU) bool {
		return change(isa.FirstTemp <= in.Src[0].Sel && in.Src[0].Sel < isa.NumRegs && in.Op.Sources() > 0, &step.Groups, step.Groups[group:])
	}),
	// Mesa and we both try the first swizzle first, so a group that has another needs one.
	"no bank swizzles": inALU(func(step *isa.Step, group int, in *isa.ALU) bool {
		g := &step.Groups[group]
		needed := in.Swizzle != 0 && g.Slots[isa.X].Op != isa.OpMova
		for _, other := range g.Each {
			change(needed, &other.Swizzle, 0)
		}
		return needed
	}),
	"half a dot product": inALU(func(step *isa.Step, group int, in *isa.ALU) bool {
		return change(in.Op == isa.OpDotIEEE || in.Op == isa.OpDot4IEEE, &step.Groups[group].Used, 1<<in.Chan)
	}),
	"no address": inALU(func(_ *isa.Step, _ int, in *isa.ALU) bool { return change(in.Op == isa.OpMova, &in.Op, isa.OpNop) }),
}

// A tally counts the programs that a fault was put in, and those of them that were then accepted.
type tally struct{ planted, missed int }

// checkWithFaults requires a program to be accepted, and tries it with each fault.
func checkWithFaults(t *testing.T, code []byte, allotted isa.Allotment, tallies map[string]tally) {
	t.Helper()
	sound, err := isa.Decode(code)
	must(t, err)
	must(t, sound.Check(allotted))
	for name, plant := range faults {
		p, err := isa.Decode(code)
		must(t, err)
		if a := allotted; plant(p, &a) {
			n := tallies[name]
			change(p.Check(a) == nil, &n.missed, n.missed+1)
			tallies[name] = tally{n.planted + 1, n.missed}
		}
	}
}

func TestCheckerFindsFaults(t *testing.T) {
	tallies := map[string]tally{}
	for _, f := range features {
		binaries, err := compile(t, f.program(t), false)
		must(t, err)
		for _, b := range binaries {
			checkWithFaults(t, b.Code, b.State.(*abi.State).Allotment(), tallies)
		}
	}
	for name := range faults {
		if n := tallies[name]; n.planted == 0 || n.missed > 0 {
			t.Errorf("%s: %+v", name, n)
		}
	}
}
