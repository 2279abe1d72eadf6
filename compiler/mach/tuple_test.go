package mach

import "testing"

func TestGatherMakesValuesInPlace(t *testing.T) {
	var f Func
	f.Reset()
	pair, lone := f.NewTuple(PerLane, 2), f.NewTuple(PerLane, 1)
	if run, unwritten := f.Gather(PerLane, []Ref{pair.At(0), pair.At(1)}); run != pair || unwritten != 0 {
		t.Errorf("a tuple in order became %s, with %b to write", f.RefString(run), unwritten)
	}
	if _, unwritten := f.Gather(PerLane, []Ref{pair.At(1), pair.At(0)}); unwritten != 0b11 {
		t.Errorf("a tuple out of order left %b to write", unwritten)
	}
	all, unwritten := f.Gather(PerLane, []Ref{lone, pair.At(0), pair.At(1), lone, 0})
	if unwritten != 0b11000 || f.Home(lone) != all.At(0) || f.Home(pair.At(1)) != all.At(2) {
		t.Errorf("%b to write, with the parts in %s and %s", unwritten, f.RefString(f.Home(lone)), f.RefString(f.Home(pair)))
	}
}

func TestExposedScheduleInterleavesChains(t *testing.T) {
	const chains, length = 4, 5
	var f Func
	f.Reset()
	for chain := range uint32(chains) {
		var previous Ref
		for range length {
			next := f.NewTuple(PerLane, 1)
			f.Insts, previous = append(f.Insts, Inst{Latency: chains, Detail: chain, Dst: next, Src: [4]Ref{previous}}), next
		}
	}
	new(Scheduler).Schedule(&f, Goal{Exposed: true, Budget: [MaxFiles]int{20}, Predicates: 1})
	for i := chains; i < len(f.Insts); i++ {
		if f.Insts[i].Detail != f.Insts[i-chains].Detail {
			t.Fatalf("slot %d would need a nop", i)
		}
	}
}
