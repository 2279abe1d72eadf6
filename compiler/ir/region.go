package ir

import "iter"

// Markers and exits find one another through two links in their immediates:
//
//	if            its else, its end_if
//	loop          its last continue, its end_loop
//	else          its if
//	end_*         its if or loop, the last exit that gives its results
//	exit          its if or loop, the previous exit of the same op
func links(first, second Value) Imm { return Imm(first) | Imm(second)<<32 }

func (f *Func) firstLink(v Value) Value  { return Value(f.insts[v].Imm) }
func (f *Func) secondLink(v Value) Value { return Value(f.insts[v].Imm >> 32) }

// A Span is the instructions from First up to, but not including, End.
type Span struct{ First, End Value }

// Len returns the number of instructions in the span.
func (s Span) Len() int { return int(s.End - s.First) }

// At returns the span's instruction i.
func (s Span) At(i int) Value { return s.First + Value(i) }

// Contains reports whether v is in the span.
func (s Span) Contains(v Value) bool { return s.First <= v && v < s.End }

// Body returns the function's instructions after its parameters.
func (f *Func) Body() Span { return Span{f.Param(len(f.Params)), f.End()} }

// A Region is an if or a loop.
type Region struct {
	f     *Func
	Start Value // the if or loop marker
}

// Region returns the region that starts at a marker.
func (f *Func) Region(start Value) Region { return Region{f, start} }

// RegionOf returns the region that a result, a loop's parameter, a marker or an exit other than return belongs to.
func (f *Func) RegionOf(v Value) Region {
	switch in := &f.insts[v]; in.Op {
	case OpIf, OpLoop:
		return Region{f, v}
	case OpParam:
		return Region{f, v - Value(in.Imm) - 1}
	case OpResult:
		v -= Value(in.Imm) + 1
	}
	return Region{f, f.firstLink(v)}
}

// EndMarker returns the region's end_if or end_loop.
func (r Region) EndMarker() Value { return r.f.secondLink(r.Start) }

// Results returns the region's results. The span ends where the code after the region begins.
func (r Region) Results() Span {
	end := r.EndMarker()
	count := r.f.insts[r.f.secondLink(end)].nargs
	return Span{end + 1, end + 1 + Value(count)}
}

// Exits yields the yields or breaks that give the region its results, last first.
func (r Region) Exits() iter.Seq[Value] { return r.f.chain(r.f.secondLink(r.EndMarker())) }

func (f *Func) chain(last Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for exit := last; exit != None && yield(exit); {
			exit = f.secondLink(exit)
		}
	}
}

// An If is a view of an if region.
type If struct{ Region }

// If returns the view of the if that starts at a marker.
func (f *Func) If(start Value) If { return If{Region{f, start}} }

// Cond returns the condition.
func (n If) Cond() Value { return n.f.insts[n.Start].args[0] }

// Then returns the arm that runs where the condition holds.
func (n If) Then() Span { return Span{n.Start + 1, n.f.firstLink(n.Start)} }

// Else returns the other arm.
func (n If) Else() Span { return Span{n.f.firstLink(n.Start) + 1, n.EndMarker()} }

// A Loop is a view of a loop region.
type Loop struct{ Region }

// Loop returns the view of the loop that starts at a marker.
func (f *Func) Loop(start Value) Loop { return Loop{Region{f, start}} }

// Inits returns the values that the parameters have in the first iteration.
func (n Loop) Inits() []Value { return n.f.Args(n.Start) }

// Params returns the values that the loop carries from one iteration to the next.
func (n Loop) Params() Span {
	return Span{n.Start + 1, n.Start + 1 + Value(n.f.insts[n.Start].nargs)}
}

// Body returns the instructions that repeat.
func (n Loop) Body() Span { return Span{n.Params().End, n.EndMarker()} }

// Repeats reports whether the loop has a continue. One that has none runs once.
func (n Loop) Repeats() bool { return n.f.firstLink(n.Start) != None }

// Continues yields the loop's continues, last first.
func (n Loop) Continues() iter.Seq[Value] { return n.f.chain(n.f.firstLink(n.Start)) }

// Next returns the instruction after v at the same depth: past a whole region, if v starts one.
func (f *Func) Next(v Value) Value {
	if op := f.insts[v].Op; op == OpIf || op == OpLoop {
		return f.Region(v).Results().End
	}
	return v + 1
}

// Exit returns the instruction that ends an arm or a body. Floating values may be stored after it.
func (f *Func) Exit(s Span) Value {
	v := s.End - 1
	for !f.insts[v].Op.Is(Exit) {
		v--
	}
	return v
}

// IsEmpty reports whether an arm or a body holds nothing but its exit.
func (f *Func) IsEmpty(s Span) bool { return f.holdsNoCode(Span{s.First, f.Exit(s)}) }
