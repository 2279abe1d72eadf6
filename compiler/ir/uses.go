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
	pending []Value
}

// Live reports whether an instruction must be kept. A live region's else, end and yields do not count as live.
func (u *Uses) Live(v Value) bool { return u.counts[v] != 0 }

// Count returns how many operands of live instructions are v.
func (u *Uses) Count(v Value) int { return int(u.counts[v] >> 1) }

// Compute analyses a function.
func (u *Uses) Compute(f *Func) {
	u.f, u.counts = f, reuse.Zeroed(u.counts, len(f.insts))
	u.counts[None] = 1
	u.keepEffects(f.Body())
	for len(u.pending) > 0 {
		v := u.pending[len(u.pending)-1]
		u.pending = u.pending[:len(u.pending)-1]
		if in := &f.insts[v]; in.Op.Is(Structural) {
			u.visitStructural(v, in)
			continue
		}
		for _, arg := range f.Args(v) {
			u.use(arg)
		}
	}
}

func (u *Uses) use(v Value) {
	if u.counts[v] == 0 {
		u.pending = append(u.pending, v)
	}
	u.counts[v] += 2
}

func (u *Uses) keep(v Value) {
	if u.counts[v] == 0 {
		u.pending = append(u.pending, v)
	}
	u.counts[v] |= 1
}

// keepEffects keeps what must run whenever the arms or the body in a span do.
func (u *Uses) keepEffects(s Span) {
	for v := s.First; v < s.End; v = u.f.Next(v) {
		in := &u.f.insts[v]
		if in.Op.Is(Effect) || in.Op == OpBreak || in.Op == OpContinue || in.Flags&(HasEffects|HasJumps) != 0 {
			u.keep(v)
		}
	}
}

func (u *Uses) visitStructural(v Value, in *Inst) {
	f := u.f
	switch in.Op {
	case OpIf:
		u.use(in.args[0])
		u.keepEffects(Span{v + 1, f.Region(v).EndMarker()})
	case OpLoop:
		u.keepEffects(f.Loop(v).Body())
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
