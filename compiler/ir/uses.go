package ir

import "github.com/shaderdb/shaderdb/compiler/internal/reuse"

// Uses says which instructions of a function are live, and how often each value is used by
// those. It keeps its memory between functions.
//
// Effects are live, and so is what they depend on. A region is live if it holds an effect or
// a jump, or has a live result. Each result and parameter lives or dies alone, so a loop
// counter that only feeds itself is dead, and so is a loop that computes nothing.
type Uses struct {
	f       *Func
	counts  []uint32 // twice the uses, plus one if the instruction is live for its own sake
	swept   Value
	pending []Value
}

// Uses returns the analysis of a finished function, which is kept until the function changes.
func (f *Func) Uses() *Uses {
	if len(f.uses.counts) != len(f.insts) {
		f.uses.Compute(f)
	}
	return &f.uses
}

func (u *Uses) forget() { u.counts = u.counts[:0] }

// Live reports whether an instruction must be kept. A live region's else, end and yields do not count as live.
func (u *Uses) Live(v Value) bool { return u.counts[v] != 0 }

// Count returns how many operands of live instructions are v.
func (u *Uses) Count(v Value) int { return int(u.counts[v] >> 1) }

// Compute analyses a function. One backward sweep meets every user before what it uses, but for
// what loops carry: the few values that turn out to be live once it has passed them are queued.
func (u *Uses) Compute(f *Func) {
	counts := reuse.Zeroed(u.counts, len(f.insts))
	u.f, u.counts = f, counts
	for v := len(f.insts) - 1; v > 0; v-- {
		in := &f.insts[v]
		traits := traitsOf[uint8(in.Op)]
		if traits&Effect != 0 || in.Flags&HasEffects != 0 {
			counts[v] |= 1
		}
		switch {
		case counts[v] == 0:
		case traits&Structural == 0 && in.nargs <= inlineArgs:
			for _, arg := range &in.args {
				counts[arg] += 2
			}
		default:
			u.swept = Value(v)
			for u.visit(Value(v)); len(u.pending) > 0; {
				next := u.pending[len(u.pending)-1]
				u.pending = u.pending[:len(u.pending)-1]
				u.visit(next)
			}
		}
	}
	counts[None] = 1
}

func (u *Uses) visit(v Value) {
	if in := &u.f.insts[v]; in.Op.Is(Structural) {
		u.visitStructural(v, in)
		return
	}
	for _, arg := range u.f.Args(v) {
		u.use(arg)
	}
}

func (u *Uses) use(v Value) {
	if u.counts[v] == 0 && v > u.swept {
		u.pending = append(u.pending, v)
	}
	u.counts[v] += 2
}

func (u *Uses) keep(v Value) {
	if u.counts[v] == 0 && v > u.swept {
		u.pending = append(u.pending, v)
	}
	u.counts[v] |= 1
}

// keepJumps keeps the breaks and continues of a live loop that are in a span, and the ifs around them.
func (u *Uses) keepJumps(s Span) {
	for v := s.First; v < s.End; v = u.f.Next(v) {
		switch in := &u.f.insts[v]; {
		case in.Op == OpBreak || in.Op == OpContinue:
			u.keep(v)
		case in.Flags&HasJumps != 0:
			u.keep(v)
			u.keepJumps(Span{v + 1, u.f.Region(v).EndMarker()})
		}
	}
}

func (u *Uses) visitStructural(v Value, in *Inst) {
	f := u.f
	switch in.Op {
	case OpIf:
		u.use(in.args[0])
	case OpLoop:
		u.keepJumps(f.Loop(v).Body())
	case OpResult:
		region := f.RegionOf(v)
		u.keep(region.Start)
		for exit := range region.Exits() {
			u.use(f.Args(exit)[in.Imm])
		}
	case OpParam:
		if loop := (Loop{f.RegionOf(v)}); loop.Start != None {
			u.use(loop.Inits()[in.Imm])
			for exit := range loop.Continues() {
				u.use(f.Args(exit)[in.Imm])
			}
		}
	case OpReturn:
		for _, arg := range f.Args(v) {
			u.use(arg)
		}
	}
}
