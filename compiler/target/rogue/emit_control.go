package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// flow is the control flow that is open. Each instance has a counter of the levels that must end before it
// runs again: an if is one, and a loop is one, or two if it has a continue. A short if is none, since its
// groups are predicated.
type flow struct {
	counter isa.Reg
	open    []region
	levels  int
	cond    isa.Cond // of the groups in the current arm
	loops   int
}

type region struct {
	levels int // outside it
	own    int // the levels that it adds
	loop   bool
	head   int32
	skip   label // to the other arm, or the end
}

const (
	// maxPredicated is the most instructions that are run by all, rather than branched over.
	maxPredicated = 12
	// maxPredicatedScan bounds the search among those that vanish.
	maxPredicatedScan = 8 * maxPredicated
)

func (e *emitter) vanishes(in *mach.Inst) bool {
	return in.Kind == mach.Undef || in.Kind == mach.Erased || in.Kind == mach.Copy && e.Unit(in.Dst) == e.Unit(in.Src[0])
}

// isShort reports whether the code from an instruction to the end of its region is short and straight, and
// leaves the predicate alone.
func (e *emitter) isShort(from int) bool {
	count := 0
	for i := from; i < min(len(e.Insts), from+maxPredicatedScan) && count <= maxPredicated; i++ {
		switch in := &e.Insts[i]; {
		case in.Kind == mach.EndIf || in.Kind == mach.EndLoop:
			return true
		case in.Kind == mach.If || in.Kind == mach.Loop:
			return false
		case in.Kind == mach.Plain:
			if d := &e.details[in.Detail]; d.continues || d.Ops[isa.Phase0].Code() == isa.Mutex || d.sequence == sleep {
				return false
			}
			count++
		case in.Kind != mach.Else && !e.vanishes(in):
			count++
		}
	}
	return false
}

func (e *emitter) isEmptyArm(from int) bool {
	for e.vanishes(&e.Insts[from]) {
		from++
	}
	return e.Insts[from].Kind == mach.EndIf
}

// continues reports whether a loop has a continue of its own.
func (e *emitter) continues(loop int) bool {
	for i, depth := loop+1, 0; depth >= 0; i++ {
		switch e.Insts[i].Kind {
		case mach.Loop:
			depth++
		case mach.EndLoop:
			depth--
		case mach.Continue:
			if depth == 0 {
				return true
			}
		}
	}
	return false
}

// count emits an operation on the counter, for the instances that a predicate picks.
func (e *emitter) count(code isa.Opcode, cond isa.Cond, levels int, value isa.Reg) {
	op := code.Op().With(isa.Holds, int(cond)).With(isa.Levels, levels)
	e.put(&isa.Group{
		Ops: [isa.NumPhases]isa.Op{op}, Cond: isa.All, Dst: [2]isa.Reg{e.counter},
		Src: [isa.NumPorts]isa.Reg{pick.If(e.levels == 0, zero.Reg, e.counter), isa.S2: value},
	})
	e.state.Temps = max(e.state.Temps, int(e.counter.Num)+counterTemps)
}

func (e *emitter) enter(r region, cond isa.Cond) *region {
	if r.levels = e.levels; r.own > 0 {
		e.count(isa.CondStart, cond, r.own, isa.Reg{})
	}
	e.levels, e.open = e.levels+r.own, append(e.open, r)
	return &e.open[len(e.open)-1]
}

func (e *emitter) marker(i int) {
	in := &e.Insts[i]
	switch in.Kind {
	case mach.If:
		d := &e.details[in.Detail]
		e.put(e.resolve(i, d))
		if cond := pick.If(d.inverted, isa.IfNotP0, isa.IfP0); e.isShort(i + 1) {
			e.enter(region{}, cond)
			e.cond = cond
		} else {
			e.skip(&e.enter(region{own: 1}, cond).skip)
		}
	case mach.Else:
		if r := &e.open[len(e.open)-1]; r.own == 0 {
			e.cond ^= isa.IfP0 ^ isa.IfNotP0
		} else if !e.isEmptyArm(i + 1) {
			e.arrive(&r.skip)
			if e.count(isa.CondElse, isa.Running, 1, isa.Reg{}); !e.isShort(i + 1) {
				e.skip(&r.skip)
			}
		}
	case mach.Loop:
		r := e.enter(region{loop: true, own: pick.If(e.continues(i), 2, 1)}, isa.Running)
		e.fenceAll()
		r.head, e.loops = e.here(), e.loops+1
	case mach.Break, mach.Continue:
		e.leave(in.Kind == mach.Continue)
	default:
		e.close(i)
	}
	e.indices = [2]mach.Ref{}
}

// leave stops the running instances until the innermost loop ends, or starts its next turn.
func (e *emitter) leave(continues bool) {
	loop := len(e.open) - 1
	for !e.open[loop].loop {
		loop--
	}
	levels := uint32(e.levels - e.open[loop].levels - pick.If(continues, 1, 0))
	value, ok := isa.ConstantFor(levels)
	if !ok {
		value = e.addLiteral(levels)
	}
	e.count(isa.CondSet, e.cond, 0, value)
}

func (e *emitter) close(i int) {
	r := &e.open[len(e.open)-1]
	e.arrive(&r.skip)
	switch {
	case r.loop:
		if r.own > 1 {
			e.count(isa.CondEnd, isa.Running, 1, isa.Reg{})
			e.count(isa.CondStart, isa.Running, 1, isa.Reg{})
		}
		e.fenceAll()
		e.count(isa.CondLoop, isa.Running, r.own, isa.Reg{})
		e.put(&isa.Group{Ops: [isa.NumPhases]isa.Op{isa.Branch.Op()}, Cond: isa.IfP0, Target: r.head})
	case r.own > 0:
		e.count(isa.CondEnd, isa.Running, 1, isa.Reg{})
	}
	e.levels, e.cond, e.open = r.levels, isa.Running, e.open[:len(e.open)-1]
	// Once a loop's first test has stopped them all, its last turn need not run the rest.
	if n := len(e.open); n > 0 && e.open[n-1].loop && e.open[n-1].skip.last == 0 && e.endsInBreak(i) && !e.isShort(i+1) {
		e.skip(&e.open[n-1].skip)
	}
}

// endsInBreak reports whether the if that ends at an instruction has a break, and no other arm.
func (e *emitter) endsInBreak(end int) bool {
	return e.Insts[end].Kind == mach.EndIf && e.Insts[end-1].Kind == mach.Else && e.Insts[end-2].Kind == mach.Break
}

// sleepUntil emits a loop in which a task that holds the barrier's mutex sleeps until a test holds.
func (e *emitter) sleepUntil(test *isa.Group) {
	var first label
	e.fenceAll()
	e.jump(&first, isa.Branch.Op())
	head := e.here()
	for _, action := range [...]int{isa.ReleaseAndSleep, isa.Lock} {
		e.alu(isa.Mutex.Op().With(isa.MutexID, barrierMutex).With(isa.MutexAction, action), isa.Reg{})
	}
	e.arrive(&first)
	e.put(test)
	e.put(&isa.Group{Ops: [isa.NumPhases]isa.Op{isa.Branch.Op()}, Cond: isa.IfNotP0, Target: head})
}
