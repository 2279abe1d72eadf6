package sim

import (
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

func TestSilentFaultsAreErrors(t *testing.T) {
	r, id, zero := isa.Temp.At, isa.VertexIn.At(0), isa.Special.At(0)
	group := func(phase isa.Phase, op isa.Op, dst isa.Reg, sources ...isa.Reg) (g isa.Group) {
		g.Ops[phase], g.Dst[0] = op, dst
		copy(g.Src[:], sources)
		return g
	}
	add := func(dst, x, y isa.Reg) isa.Group { return group(isa.Phase0, isa.FAdd.Op(), dst, x, y) }
	control := func(op isa.Op) isa.Group { return group(isa.Phase0, op, isa.Reg{}) }
	mutex := func(action int) isa.Group { return control(isa.Mutex.Op().With(isa.MutexAction, action)) }
	low, high, fence := add(r(0), id, id), add(r(1), id, id), control(isa.Fence.Op())
	load := group(isa.PhaseBackEnd, isa.Load.Op().With(isa.Burst, 1), isa.Reg{}, r(0), zero, zero, r(2))
	store := group(isa.PhaseBackEnd, isa.Store.Op().With(isa.Burst, 1).With(isa.AddressPort, isa.S3), isa.Reg{}, r(2), zero, zero, r(0))
	isFirst := group(isa.PhaseTest, isa.Test.Op().With(isa.TestType, isa.Unsigneds).Set(isa.SetsP0), isa.Reg{}, id)
	isFirst.Ops[isa.Phase0] = isa.Move.Op()
	branch := func(cond isa.Cond, target int32) isa.Group {
		return isa.Group{Ops: [isa.NumPhases]isa.Op{isa.Branch.Op()}, Cond: cond, Target: target}
	}
	for _, c := range []struct {
		fault  string
		groups []isa.Group
	}{
		{"", []isa.Group{low, high, load, add(r(3), id, id), fence, add(r(3), r(2), id), store, fence}},
		{"before a fence", []isa.Group{low, high, load, add(r(3), r(2), id), fence}},
		{"before a fence", []isa.Group{low, high, load, low, fence}},
		{"before a fence", []isa.Group{low, high, load}},
		{"before a fence", []isa.Group{low, high, store, mutex(isa.Lock), fence}},
		{"before a fence", []isa.Group{low, high, load, branch(isa.IfP0, 5), fence, add(r(3), r(2), id), fence}},
		{"before a fence", []isa.Group{low, high, load, branch(isa.IfP0, 1), fence}},
		{"unwritten", []isa.Group{add(r(0), id, r(1))}},
		{"beyond the shader's registers", []isa.Group{add(r(4), id, id)}},
		{"beyond the shader's registers", []isa.Group{add(r(0), isa.Shared.At(0), id)}},
		{"s1 cannot read", []isa.Group{add(r(0), id, isa.Coeff.At(0))}},
		{"disagree", []isa.Group{isFirst, branch(isa.IfP0, 2)}},
		{"instances stopped", []isa.Group{isFirst, group(isa.Phase0, isa.CondStart.Op().With(isa.Holds, isa.WhereP0).With(isa.Levels, 1), r(0), zero)}},
		{"released twice", []isa.Group{mutex(isa.Release)}},
		{"none is left to wake", []isa.Group{mutex(isa.Lock), mutex(isa.ReleaseAndSleep)}},
		{"does not end", []isa.Group{branch(isa.Running, 0)}},
	} {
		state := &abi.State{Stage: ir.Compute, Temps: 4, Barriers: true, VertexIn: []abi.Input{{IsSystem: true, System: ir.SysLocalIndex}}}
		code := new(isa.Assembler).Assemble(append(c.groups, control(isa.Nop.Op().Set(isa.NopEnds))))
		m, err := New([]target.Binary{{Stage: ir.Compute, Code: code, State: state}})
		if err == nil {
			err = m.RunWorkgroup(&gpu.Env{Budget: 1000}, &gpu.Workgroup{Size: [3]uint32{2, 1, 1}})
		}
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("got %v, want %q", err, c.fault)
		}
	}
}
