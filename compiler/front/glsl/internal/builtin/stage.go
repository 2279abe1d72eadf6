package builtin

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (t *table) fragments() {
	for _, d := range [...]struct {
		suffix string
		fine   ir.Imm
		need   lang.Feature
	}{{"", 0, lang.StandardDerivatives}, {"Coarse", 0, lang.DerivativeControl}, {"Fine", 1, lang.DerivativeControl}} {
		g := t.over(halves|floats, lang.InFragment, d.need)
		g.def("dFdx"+d.suffix, func(c *Call) ir.Value { return c.derivative(ir.OpDdx, d.fine) }, gen, gen)
		g.def("dFdy"+d.suffix, func(c *Call) ir.Value { return c.derivative(ir.OpDdy, d.fine) }, gen, gen)
		g.def("fwidth"+d.suffix, func(c *Call) ir.Value {
			return c.Add(c.Abs(c.derivative(ir.OpDdx, d.fine)), c.Abs(c.derivative(ir.OpDdy, d.fine)))
		}, gen, gen)
	}

	at := func(s ir.Sampling) Emitter {
		return func(c *Call) ir.Value {
			// The pointer may be to a whole vector, of which the caller picks lanes.
			t := c.Shader.Pointee(c.Func, c.arg(0)).Value
			return c.Emit(ir.OpInterpolate, t, ir.ImmOf(ir.IO{Sampling: s}), c.arg(0), c.arg(1))
		}
	}
	g := t.over(floats, lang.InFragment, lang.SampleInterpolation).class(Interpolant)
	g.def("interpolateAtCentroid", at(ir.AtCentroid), gen, gen)
	g.def("interpolateAtSample", at(ir.AtSample), gen, gen, integer)
	g.def("interpolateAtOffset", at(ir.AtOffset), gen, gen, vec(types.Float, 2))

	t.plain(Reads, lang.InFragment, lang.Demote).def("helperInvocationEXT", isHelper, boolean)
	t.plain(Reads, lang.InVertex, lang.Compatibility).def("ftransform", nil, vec(types.Float, 4))
}

func isHelper(c *Call) ir.Value { return c.Emit(ir.OpIsHelper, ir.Bool, 0) }

// derivative builds ir.OpDdx or ir.OpDdy. That of a constant is itself a constant expression.
func (c *Call) derivative(op ir.Op, fine ir.Imm) ir.Value {
	x := c.arg(0)
	for i := range c.Type(x).Lanes() {
		if _, ok := c.Func.Const(c.Extract(x, i)); !ok {
			return c.Emit(op, c.Type(x), fine, x)
		}
	}
	return c.Like(x, 0)
}

func barrier(b ir.Barrier) Emitter {
	return func(c *Call) ir.Value {
		c.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(b))
		return ir.None
	}
}

var (
	bufferMemory = ir.Barrier{Modes: 1<<ir.Storage | 1<<ir.Global}
	sharedMemory = ir.Barrier{Modes: 1 << ir.Shared}
	imageMemory  = ir.Barrier{Images: true}
	allMemory    = ir.Barrier{Images: true, Modes: 1<<ir.Storage | 1<<ir.Global | 1<<ir.Shared}
)

func (t *table) synchronization() {
	t.plain(Effect, lang.InCompute).def("barrier", barrier(ir.Barrier{Wait: true, Modes: 1 << ir.Shared}), void)
	t.plain(Synchronizes, lang.InTessControl).def("barrier", barrier(ir.Barrier{Wait: true, Modes: 1 << ir.Output}), void)
	t.plain(Effect, lang.MemoryQualifiers).def("memoryBarrier", barrier(allMemory), void)
	g := t.plain(Effect, lang.MemoryAtomics)
	g.def("memoryBarrierAtomicCounter", barrier(bufferMemory), void)
	g.def("memoryBarrierBuffer", barrier(bufferMemory), void)
	g.def("memoryBarrierImage", barrier(imageMemory), void)
	g = t.plain(Effect, lang.InCompute)
	g.def("memoryBarrierShared", barrier(sharedMemory), void)
	g.def("groupMemoryBarrier", barrier(allMemory), void)

	toStream := func(op ir.Op) Emitter {
		return func(c *Call) ir.Value {
			stream, _ := c.Func.Const(c.arg(0))
			c.Emit(op, ir.Void, ir.Imm(stream))
			return ir.None
		}
	}
	g = t.plain(Effect, lang.InGeometry)
	g.def("EmitVertex", toStream(ir.OpEmitVertex), void)
	g.def("EndPrimitive", toStream(ir.OpEndPrimitive), void)
	g = t.plain(Effect, lang.InGeometry, lang.Streams)
	g.Selectors = 1
	g.def("EmitStreamVertex", toStream(ir.OpEmitVertex), void, integer)
	g.def("EndStreamPrimitive", toStream(ir.OpEndPrimitive), void, integer)
}

const anyKind = numerics | bools

func (t *table) subgroups() {
	votes := func(g group, anyName, allName, equalName string) {
		g.def(anyName, op1(ir.OpVoteAny), boolean, boolean)
		g.def(allName, op1(ir.OpVoteAll), boolean, boolean)
		g.def(equalName, lib1(lib.AllEqual), boolean, boolean)
	}
	votes(t.plain(Reads, lang.V460), "anyInvocation", "allInvocations", "allInvocationsEqual")
	votes(t.plain(Reads, lang.GroupVoteARB), "anyInvocationARB", "allInvocationsARB", "allInvocationsEqualARB")
	votes(t.plain(Reads, lang.SubgroupVote), "subgroupAny", "subgroupAll", "subgroupAllEqual")
	t.over(anyKind, lang.SubgroupVote).class(Reads).def("subgroupAllEqual", lib1(lib.AllEqual), boolean, gen)

	named := func(c *Call) ir.Value { return c.Binary(ir.OpShuffle, c.arg(0), c.arg(1)) }
	g := t.over(floats|int32s, lang.BallotARB).class(Reads)
	g.def("readInvocationARB", named, gen, gen, unsigned)
	g.def("readFirstInvocationARB", op1(ir.OpReadFirst), gen, gen)
	t.plain(Reads, lang.BallotARB).def("ballotARB", func(c *Call) ir.Value {
		return c.PackBallot(c.Ballot(c.arg(0)))
	}, vec(types.Uint64, 1), boolean)

	g = t.plain(Effect, lang.SubgroupBasic)
	g.def("subgroupBarrier", barrier(allMemory), void)
	g.def("subgroupMemoryBarrier", barrier(allMemory), void)
	g.def("subgroupMemoryBarrierBuffer", barrier(bufferMemory), void)
	g.def("subgroupMemoryBarrierImage", barrier(imageMemory), void)
	t.plain(Effect, lang.SubgroupBasic, lang.InCompute).def("subgroupMemoryBarrierShared", barrier(sharedMemory), void)
	g.class(Reads).def("subgroupElect", func(c *Call) ir.Value { return c.Elect() }, boolean)

	g = t.over(anyKind, lang.SubgroupBallot).class(Reads)
	g.constants(2).def("subgroupBroadcast", named, gen, gen, unsigned)
	g.def("subgroupBroadcastFirst", op1(ir.OpReadFirst), gen, gen)
	g = t.over(anyKind, lang.SubgroupShuffle).class(Reads)
	g.def("subgroupShuffle", named, gen, gen, unsigned)
	g.def("subgroupShuffleXor", lib2(lib.ShuffleXor), gen, gen, unsigned)
	g = t.over(anyKind, lang.SubgroupShuffleRelative).class(Reads)
	g.def("subgroupShuffleUp", lib2(lib.ShuffleUp), gen, gen, unsigned)
	g.def("subgroupShuffleDown", lib2(lib.ShuffleDown), gen, gen, unsigned)
	g = t.over(anyKind, lang.SubgroupQuad).class(Reads)
	g.constants(2).def("subgroupQuadBroadcast", lib2(lib.QuadBroadcast), gen, gen, unsigned)
	for i, way := range [...]string{"Horizontal", "Vertical", "Diagonal"} {
		g.def("subgroupQuadSwap"+way, func(c *Call) ir.Value { return c.ShuffleXor(c.arg(0), c.Int(i+1)) }, gen, gen)
	}
	t.ballots()
	t.reductions()
}

func (t *table) ballots() {
	g, ballot := t.plain(Reads, lang.SubgroupBallot), vec(types.Uint, 4)
	count := func(r stdlib.Relation) Emitter {
		return func(c *Call) ir.Value { return c.BallotCountOf(c.arg(0), r) }
	}
	g.def("subgroupBallot", lib1(lib.Ballot), ballot, boolean)
	g.def("subgroupInverseBallot", func(c *Call) ir.Value { return c.BallotHas(c.arg(0), c.Invocation()) }, boolean, ballot)
	g.def("subgroupBallotBitExtract", lib2(lib.BallotHas), boolean, ballot, unsigned)
	g.def("subgroupBallotBitCount", lib1(lib.BallotCount), unsigned, ballot)
	g.def("subgroupBallotInclusiveBitCount", count(stdlib.Le), unsigned, ballot)
	g.def("subgroupBallotExclusiveBitCount", count(stdlib.Lt), unsigned, ballot)
	g.def("subgroupBallotFindLSB", lib1(lib.BallotFirst), unsigned, ballot)
	g.def("subgroupBallotFindMSB", lib1(lib.BallotLast), unsigned, ballot)
}

func (t *table) reductions() {
	for _, r := range [...]struct {
		name string
		ops  Ops
	}{
		{"Add", Ops{ir.OpFAdd, ir.OpIAdd, ir.OpIAdd}}, {"Mul", Ops{ir.OpFMul, ir.OpIMul, ir.OpIMul}}, {"Min", minimum}, {"Max", maximum},
		{"And", Ops{0, ir.OpAnd, ir.OpAnd}}, {"Or", Ops{0, ir.OpOr, ir.OpOr}}, {"Xor", Ops{0, ir.OpXor, ir.OpXor}},
	} {
		kinds := numerics
		if r.ops.Float == 0 {
			kinds = types.Integers | bools
		}
		reduce := func(scan ir.Scan) Emitter {
			return func(c *Call) ir.Value {
				cluster, _ := c.Func.Const(c.arg(1))
				how := ir.Reduction{Op: r.ops.For(c.kind()), Scan: scan, Cluster: uint8(min(cluster, ir.MaxSubgroup))}
				return c.Emit(ir.OpReduce, ValueType(c.Result), ir.ImmOf(how), c.arg(0))
			}
		}
		for scan, name := range [...]string{ir.ScanAll: "", ir.ScanInclusive: "Inclusive", ir.ScanExclusive: "Exclusive"} {
			t.over(kinds, lang.SubgroupArithmetic).class(Reads).def("subgroup"+name+r.name, reduce(ir.Scan(scan)), gen, gen)
		}
		t.over(kinds, lang.SubgroupClustered).class(Reads).constants(2).def("subgroupClustered"+r.name, reduce(ir.ScanAll), gen, gen, unsigned)
	}
}
