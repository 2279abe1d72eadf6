package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// subgroup does the instructions that look at other invocations, which are the last that may be known.
func (t *translator) subgroup() ir.Value {
	if t.op >= spv.OpGroupNonUniformElect && t.op <= spv.OpGroupNonUniformQuadSwap || t.op == spv.OpGroupNonUniformRotateKHR {
		t.take() // the scope, which Vulkan fixes
	}
	switch t.op {
	case spv.OpGroupNonUniformElect:
		return t.Elect()
	case spv.OpGroupNonUniformAll, spv.OpSubgroupAllKHR:
		return t.Unary(ir.OpVoteAll, t.argOf(0, ir.Bool))
	case spv.OpGroupNonUniformAny, spv.OpSubgroupAnyKHR:
		return t.Unary(ir.OpVoteAny, t.argOf(0, ir.Bool))
	case spv.OpGroupNonUniformAllEqual, spv.OpSubgroupAllEqualKHR:
		return t.AllEqual(t.arg(0))
	case spv.OpGroupNonUniformQuadAllKHR:
		return t.reduce(ir.Reduction{Op: ir.OpAnd, Cluster: 4}, t.argOf(0, ir.Bool))
	case spv.OpGroupNonUniformQuadAnyKHR:
		return t.reduce(ir.Reduction{Op: ir.OpOr, Cluster: 4}, t.argOf(0, ir.Bool))
	case spv.OpGroupNonUniformBroadcastFirst, spv.OpSubgroupFirstInvocationKHR:
		return t.Unary(ir.OpReadFirst, t.arg(0))
	case spv.OpGroupNonUniformBroadcast, spv.OpGroupNonUniformShuffle, spv.OpSubgroupReadInvocationKHR:
		return t.Binary(ir.OpShuffle, t.arg(0), t.argAs(1, ir.I32))
	case spv.OpGroupNonUniformShuffleXor:
		return t.ShuffleXor(t.arg(0), t.argAs(1, ir.I32))
	case spv.OpGroupNonUniformShuffleUp:
		return t.ShuffleUp(t.arg(0), t.argAs(1, ir.I32))
	case spv.OpGroupNonUniformShuffleDown:
		return t.ShuffleDown(t.arg(0), t.argAs(1, ir.I32))
	case spv.OpGroupNonUniformQuadBroadcast:
		return t.QuadBroadcast(t.arg(0), t.argAs(1, ir.I32))
	case spv.OpGroupNonUniformQuadSwap:
		return t.ShuffleXor(t.arg(0), t.Int(int(t.constant(1)%3+1)))
	case spv.OpGroupNonUniformRotateKHR:
		return t.rotate()
	}
	if t.op >= spv.OpGroupNonUniformIAdd && t.op <= spv.OpGroupNonUniformLogicalXor {
		return t.reduction()
	}
	return t.ballot()
}

func (t *translator) rotate() ir.Value {
	size := t.SystemValue(ir.SysSubgroupSize)
	if len(t.args) > 2 {
		size = t.argAs(2, ir.I32)
	}
	within, self := t.Binary(ir.OpIAdd, size, t.Int(-1)), t.Invocation()
	moved := t.Binary(ir.OpAnd, t.Binary(ir.OpIAdd, self, t.argAs(1, ir.I32)), within)
	return t.Binary(ir.OpShuffle, t.arg(0), t.Binary(ir.OpOr, moved, t.Binary(ir.OpAnd, self, t.Unary(ir.OpNot, within))))
}

func (t *translator) ballot() ir.Value {
	wide := ir.I32.WithLanes(4)
	switch t.op {
	case spv.OpGroupNonUniformBallot, spv.OpSubgroupBallotKHR:
		return t.Ballot(t.argOf(0, ir.Bool))
	case spv.OpGroupNonUniformInverseBallot:
		return t.BallotHas(t.argOf(0, wide), t.Invocation())
	case spv.OpGroupNonUniformBallotBitExtract:
		return t.BallotHas(t.argOf(0, wide), t.argAs(1, ir.I32))
	case spv.OpGroupNonUniformBallotFindLSB:
		return t.fit(t.BallotFirst(t.argOf(0, wide)))
	case spv.OpGroupNonUniformBallotFindMSB:
		return t.fit(t.BallotLast(t.argOf(0, wide)))
	case spv.OpGroupNonUniformBallotBitCount:
		switch bits := t.argOf(1, wide); spv.GroupOperation(t.word(0)) {
		case spv.GroupInclusiveScan:
			return t.fit(t.BallotCountOf(bits, stdlib.Le))
		case spv.GroupExclusiveScan:
			return t.fit(t.BallotCountOf(bits, stdlib.Lt))
		default:
			return t.fit(t.BallotCount(bits))
		}
	}
	t.unknown()
	return ir.None
}

// reductions are in the order of their opcodes.
var reductions = [...]equivalent{
	{ir.OpIAdd, ints, 0}, {ir.OpFAdd, floats, 0}, {ir.OpIMul, ints, 0}, {ir.OpFMul, floats, 0},
	{ir.OpIMin, ints, 0}, {ir.OpUMin, ints, 0}, {ir.OpFMin, floats, 0}, {ir.OpIMax, ints, 0}, {ir.OpUMax, ints, 0}, {ir.OpFMax, floats, 0},
	{ir.OpAnd, ints, 0}, {ir.OpOr, ints, 0}, {ir.OpXor, ints, 0}, {ir.OpAnd, bools, 0}, {ir.OpOr, bools, 0}, {ir.OpXor, bools, 0},
}

func (t *translator) reduction() ir.Value {
	e := reductions[t.op-spv.OpGroupNonUniformIAdd]
	how := ir.Reduction{Op: e.op}
	switch operation := spv.GroupOperation(t.word(0)); operation {
	case spv.GroupReduce:
	case spv.GroupInclusiveScan:
		how.Scan = ir.ScanInclusive
	case spv.GroupExclusiveScan:
		how.Scan = ir.ScanExclusive
	case spv.GroupClusteredReduce:
		size := t.constant(2)
		t.require(size > 0 && size&(size-1) == 0, "has clusters whose size is no power of two")
		how.Cluster = uint8(min(size, ir.MaxSubgroup))
	default:
		t.refuse("group operation", uint32(operation))
	}
	return t.reduce(how, t.argIn(1, e.class))
}

func (t *translator) reduce(how ir.Reduction, x ir.Value) ir.Value {
	return t.Emit(ir.OpReduce, t.Type(x), ir.ImmOf(how), x)
}
