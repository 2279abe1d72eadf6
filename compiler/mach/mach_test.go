package mach

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A generator makes random functions: nested ifs and loops that carry values, tuples, and a shared file.
type generator struct {
	*rand.Rand
	f       Func
	visible []Ref // per-lane cells
	shared  []Ref
	loops   []struct{ params, results []Ref }
	budget  int
}

func generate(seed uint64, size int) *Func {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), budget: size}
	g.f.Reset()
	input := g.f.NewInput(2)
	g.f.PlaceInput(input, 0)
	g.visible = []Ref{g.copyOf(input.At(0)), g.copyOf(input.At(1))}
	for g.budget > 0 {
		g.block(0)
	}
	g.use()
	g.f.Finish()
	return &g.f
}

func (g *generator) add(in Inst) {
	if in.Kind == Plain {
		in.Detail, in.Latency = uint32(len(g.f.Insts)), uint16(g.IntN(20))
	}
	g.f.Insts = append(g.f.Insts, in)
}

func (g *generator) pick() Ref { return g.visible[len(g.visible)-1-g.IntN(min(len(g.visible), 40))] }

func (g *generator) copyOf(r Ref) Ref {
	lone := g.f.NewTuple(PerLane, 1)
	g.add(Inst{Kind: Copy, Dst: lone, Src: [4]Ref{r}})
	return lone
}

// use makes a message that writes memory, so that the order of uses is fixed.
func (g *generator) use() {
	payload := g.f.NewTuple(PerLane, 1+g.IntN(3))
	for i := range payload.Len() {
		g.add(Inst{Kind: Copy, Dst: payload.At(i), Src: [4]Ref{g.pick()}})
	}
	response := g.f.NewTuple(PerLane, 1+g.IntN(3))
	g.add(Inst{Traits: Writes | EarlyClobber, Dst: response, Src: [4]Ref{payload}})
	g.visible = append(g.visible, g.copyOf(response.At(g.IntN(response.Len()))))
}

func (g *generator) carried() []Ref {
	cells := make([]Ref, g.IntN(4))
	for i := range cells {
		cells[i] = g.f.NewCarried(PerLane)
	}
	return cells
}

func (g *generator) jump(to []Ref, kind Kind) {
	sources := make([]Ref, len(to))
	for i := range to {
		if sources[i] = g.pick(); sources[i] != to[i] && slices.Contains(to, sources[i]) {
			sources[i] = g.copyOf(sources[i])
		}
	}
	for i, cell := range to {
		g.add(Inst{Kind: Copy, Traits: Pinned, Dst: cell, Src: [4]Ref{sources[i]}})
	}
	g.add(Inst{Kind: kind})
}

func (g *generator) scoped(body func()) {
	visible, shared := len(g.visible), len(g.shared)
	body()
	g.visible, g.shared = g.visible[:visible], g.shared[:shared]
}

func (g *generator) block(depth int) {
	for range 1 + g.IntN(8) {
		g.budget--
		switch choice := g.IntN(12); {
		case choice == 0 && depth < 3:
			results := g.carried()
			g.add(Inst{Kind: If, Src: [4]Ref{Predicate: g.pick()}})
			for _, end := range []Kind{Else, EndIf} {
				g.scoped(func() { g.block(depth + 1); g.jump(results, end) })
			}
			g.visible = append(g.visible, results...)
		case choice == 1 && depth < 3:
			g.loop(depth)
		case choice == 2 && len(g.loops) > 0:
			g.leave([]Kind{Break, Continue}[g.IntN(2)])
		case choice == 3:
			g.shared = append(g.shared, g.f.NewTuple(1, 1))
			g.add(Inst{Dst: g.shared[len(g.shared)-1]})
		case choice < 6:
			g.use()
		default:
			in := Inst{Dst: g.f.NewTuple(PerLane, 1), Src: [4]Ref{g.pick(), g.pick()}}
			if n := len(g.shared); n > 0 {
				in.Src[2] = g.shared[n-1-g.IntN(min(n, 4))]
			}
			g.add(in)
			g.visible = append(g.visible, in.Dst)
		}
	}
}

func (g *generator) loop(depth int) {
	params, results := g.carried(), g.carried()
	g.loops = append(g.loops, struct{ params, results []Ref }{params, results})
	g.jump(params, Loop)
	g.scoped(func() {
		g.visible = append(g.visible, params...)
		g.block(depth + 1)
		g.leave(Break)
		g.block(depth + 1)
		g.jump(params, EndLoop)
	})
	g.loops, g.visible = g.loops[:len(g.loops)-1], append(g.visible, results...)
}

func (g *generator) leave(kind Kind) {
	loop := g.loops[len(g.loops)-1]
	g.add(Inst{Kind: If, Src: [4]Ref{Predicate: g.pick()}})
	if kind == Break {
		g.jump(loop.results, kind)
	} else {
		g.jump(loop.params, kind)
	}
	g.add(Inst{Kind: Else})
	g.add(Inst{Kind: EndIf})
}

func files(lanes Unit) [MaxFiles]UnitSet {
	return [MaxFiles]UnitSet{UnitRange(0, lanes), UnitRange(0, MaxUnits)}
}

// allocate runs the passes as a target would, spilling down to a limit.
func allocate(f *Func, limit int, usable [MaxFiles]UnitSet) bool {
	var live Liveness
	new(Scheduler).Schedule(f, Goal{Budget: [MaxFiles]int{limit, 8, 8}, Predicates: 1, Frugal: limit < 20})
	if live.Compute(f); live.Pressure[PerLane] > limit {
		new(Spiller).Spill(f, &live, limit)
		live.Compute(f)
	}
	return new(Allocator).Allocate(f, &live, usable)
}

func TestAllocationsPassTheChecker(t *testing.T) {
	for _, c := range []struct {
		limit  int
		usable Unit
	}{{100, MaxUnits}, {12, 24}} {
		spilled := 0
		for seed := range uint64(300) {
			f := generate(seed, 120)
			if !allocate(f, c.limit, files(c.usable)) {
				t.Fatalf("seed %d does not fit %d units", seed, c.usable)
			}
			if err := Check(f, files(c.usable)); err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, listing(f))
			}
			spilled += min(f.SpillSlots, 1)
		}
		if spilled > 200 != (c.limit < 20) {
			t.Errorf("with a limit of %d, %d of 300 functions spilled", c.limit, spilled)
		}
	}
}

func TestSettledCellsAreSafe(t *testing.T) {
	defer func(usual int) { workPerInst = usual }(workPerInst)
	for seed := range uint64(600) {
		workPerInst = int(seed % 3) // so that settling starts anywhere
		f, limit := generate(seed, 120), []int{100, 12}[seed%2]
		if !allocate(f, limit, files(MaxUnits)) {
			t.Fatalf("seed %d does not fit", seed)
		}
		if err := Check(f, files(MaxUnits)); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, listing(f))
		}
	}
}

func listing(f *Func) string {
	return f.Print(func(in *Inst) string {
		words := []string{fmt.Sprint("op", in.Detail)}
		for _, src := range in.Src {
			if src != 0 {
				words = append(words, f.RefString(src))
			}
		}
		return strings.Join(words, " ")
	})
}

func TestCheckerRejectsASharedUnit(t *testing.T) {
	for seed := range uint64(100) {
		f := generate(seed, 60)
		allocate(f, 100, files(MaxUnits))
		// Two operands of one instruction are live together.
		i := slices.IndexFunc(f.Insts, func(in Inst) bool { return in.Src[1] != 0 && in.Src[0] != in.Src[1] })
		f.cells[f.Insts[i].Src[0].First()].unit = f.Unit(f.Insts[i].Src[1])
		if Check(f, files(MaxUnits)) == nil {
			t.Errorf("seed %d: the checker accepts two live cells in one unit", seed)
		}
	}
}

func TestCheckerRejectsALostSpill(t *testing.T) {
	f := generate(1, 120)
	allocate(f, 12, files(24))
	fill := f.Insts[slices.IndexFunc(f.Insts, func(in Inst) bool { return in.Kind == Fill })]
	f.Insts = slices.DeleteFunc(f.Insts, func(in Inst) bool { return in.Kind == Spill && in.Detail == fill.Detail })
	if Check(f, files(24)) == nil {
		t.Error("the checker accepts a fill from a slot that was never written")
	}
}

func TestSchedulerKeepsWritesInOrder(t *testing.T) {
	writes := func(f *Func) (order []uint32) {
		for _, in := range f.Insts {
			if in.Traits&Writes != 0 {
				order = append(order, in.Detail)
			}
		}
		return order
	}
	for seed := range uint64(50) {
		f := generate(seed, 200)
		before := writes(f)
		new(Scheduler).Schedule(f, Goal{Budget: [MaxFiles]int{100, 100, 100}, Predicates: 4})
		if !slices.Equal(before, writes(f)) {
			t.Errorf("seed %d: writes were reordered", seed)
		}
	}
}

func TestSchedulerHidesLatencyWithinItsBudget(t *testing.T) {
	// Eight slow reads, each added to a sum straight away.
	build := func() *Func {
		f := new(Func)
		f.Reset()
		var sum Ref
		for range 8 {
			read, next := f.NewTuple(PerLane, 1), f.NewTuple(PerLane, 1)
			f.Insts = append(f.Insts, Inst{Latency: 100, Dst: read}, Inst{Latency: 1, Dst: next, Src: [4]Ref{sum, read}})
			sum = next
		}
		return f
	}
	for budget, want := range map[int]int{100: 8, 4: 4} {
		f := build()
		new(Scheduler).Schedule(f, Goal{Budget: [MaxFiles]int{budget, 1, 1}, Predicates: 1})
		var live Liveness
		if live.Compute(f); live.Pressure[PerLane] < want || live.Pressure[PerLane] > want+1 {
			t.Errorf("with a budget of %d, %d cells are live at once, want about %d\n%s", budget, live.Pressure[PerLane], want, listing(f))
		}
	}
}

func TestCopiesOfACounterVanish(t *testing.T) {
	f := new(Func)
	f.Reset()
	start, counter, next, result := f.NewTuple(PerLane, 1), f.NewCarried(PerLane), f.NewTuple(PerLane, 1), f.NewCarried(PerLane)
	f.Insts = []Inst{
		{Dst: start},
		{Kind: Copy, Traits: Pinned, Dst: counter, Src: [4]Ref{start}},
		{Kind: Loop},
		{Kind: If}, {Kind: Copy, Traits: Pinned, Dst: result, Src: [4]Ref{counter}}, {Kind: Break}, {Kind: Else}, {Kind: EndIf},
		{Dst: next, Src: [4]Ref{counter}},
		{Kind: Copy, Traits: Pinned, Dst: counter, Src: [4]Ref{next}},
		{Kind: EndLoop},
		{Traits: Writes, Src: [4]Ref{result}},
	}
	if !allocate(f, 100, files(8)) {
		t.Fatal("no allocation")
	}
	for _, r := range []Ref{counter, next, result} {
		if f.Unit(r) != f.Unit(start) {
			t.Fatalf("a copy remains:\n%s", listing(f))
		}
	}
}

func BenchmarkAllocate(b *testing.B) {
	for _, size := range []int{300, 3000, 30000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := generate(1, size)
			var live Liveness
			var allocator Allocator
			for b.Loop() {
				live.Compute(f)
				allocator.Allocate(f, &live, files(MaxUnits))
			}
		})
	}
}
