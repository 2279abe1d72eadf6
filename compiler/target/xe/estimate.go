package xe

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// An estimate is the counts and the timing of a kernel's instructions. The timing is a model of
// one thread alone on its execution unit, which takes every branch and runs each loop
// loopIterations times. It ranks variants and shows trends; it has not been calibrated on hardware.
type estimate struct {
	instructions, loops, sends int
	cycles                     int // from start to end
	busy                       int // of those, the ones in which the thread issues
}

// Cycles in the model.
const (
	aluCyclesPerReg  = 2
	mathCyclesPerReg = 4
	aluCycles        = 10
	mathCycles       = 22
	divideCycles     = 80
	branchCycles     = 8
	readCycles       = 16 // until a message's payload has been read
	memoryCycles     = 200
	samplerCycles    = 400

	loopIterations = 10
	maxLoopDepth   = 4 // beyond which loops count once
)

// An estimator keeps its memory between kernels.
type estimator struct {
	entered []int8 // by instruction: the loops that start there
}

func (m *estimator) estimate(insts []isa.Inst) (e estimate) {
	m.entered = reuse.Zeroed(m.entered, len(insts))
	for i := range insts {
		if insts[i].Op == isa.OpWhile {
			m.entered[insts[i].JIP]++
			e.loops++
		}
	}
	var t clock
	depth, weight := 0, 1
	for i := range insts {
		in := &insts[i]
		if m.entered[i] != 0 {
			depth += int(m.entered[i])
			weight = loopWeight(depth)
		}
		start := t.now
		issue := t.run(in)
		e.cycles, e.busy = e.cycles+weight*(t.now-start), e.busy+weight*issue
		switch {
		case in.Op == isa.OpSync && in.Func == isa.SyncNop:
			continue
		case in.Op == isa.OpWhile:
			depth--
			weight = loopWeight(depth)
		case in.Op.IsSend():
			e.sends++
		}
		e.instructions++
	}
	return e
}

func loopWeight(depth int) int {
	weight := 1
	for range min(depth, maxLoopDepth) {
		weight *= loopIterations
	}
	return weight
}

// A clock follows a thread through the waits that its instructions state.
type clock struct {
	now     int
	count   int
	inOrder [isa.MaxDist + 1]int // when each recent in-order instruction is done
	tokens  [isa.NumTokens]struct{ read, done int }
}

// run issues an instruction, and returns the cycles that it takes to do so.
func (c *clock) run(in *isa.Inst) (issue int) {
	w := in.SWSB
	token := &c.tokens[w.Token%isa.NumTokens]
	if w.Dist != 0 {
		c.now = max(c.now, c.inOrder[(c.count-int(w.Dist))&isa.MaxDist])
	}
	switch w.Mode {
	case isa.TokenSet, isa.TokenDst:
		c.now = max(c.now, token.done)
	case isa.TokenSrc:
		c.now = max(c.now, token.read)
	}
	issue, latency := timing(in)
	if w.Mode == isa.TokenSet {
		token.read, token.done = c.now+min(latency, readCycles), c.now+latency
	} else if in.Op.InOrder() {
		c.inOrder[c.count&isa.MaxDist] = c.now + latency
		c.count++
	}
	c.now += issue
	return issue
}

func timing(in *isa.Inst) (issue, latency int) {
	regs := (int(in.ExecSize) + 7) / 8
	switch {
	case in.Op == isa.OpSync:
		return 1, 0
	case in.Op.IsSend() && in.Func == isa.SFIDSampler:
		return aluCyclesPerReg, samplerCycles
	case in.Op.IsSend():
		return aluCyclesPerReg, memoryCycles
	case in.Op == isa.OpMath && in.Func >= isa.MathIntDiv:
		return mathCyclesPerReg, divideCycles
	case in.Op == isa.OpMath:
		return mathCyclesPerReg * regs, mathCycles
	case in.Op.IsBranch():
		return branchCycles, 0
	}
	return aluCyclesPerReg * regs, aluCycles
}
