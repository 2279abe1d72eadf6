package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var reductions = [ir.NumOps]spv.Op{
	ir.OpIAdd: spv.OpGroupNonUniformIAdd, ir.OpFAdd: spv.OpGroupNonUniformFAdd,
	ir.OpIMul: spv.OpGroupNonUniformIMul, ir.OpFMul: spv.OpGroupNonUniformFMul,
	ir.OpIMin: spv.OpGroupNonUniformSMin, ir.OpUMin: spv.OpGroupNonUniformUMin, ir.OpFMin: spv.OpGroupNonUniformFMin,
	ir.OpIMax: spv.OpGroupNonUniformSMax, ir.OpUMax: spv.OpGroupNonUniformUMax, ir.OpFMax: spv.OpGroupNonUniformFMax,
	ir.OpAnd: spv.OpGroupNonUniformBitwiseAnd, ir.OpOr: spv.OpGroupNonUniformBitwiseOr, ir.OpXor: spv.OpGroupNonUniformBitwiseXor,
}

// subgroup writes an op that looks at the other invocations of its subgroup.
func (e *emitter) subgroup(v ir.Value, in *ir.Inst) {
	s := e.signOf(in.Arg(0))
	t, scope, x := e.valueType(in.Type, s), e.uint(uint32(spv.ScopeSubgroup)), e.operand(in.Arg(0))
	var result id
	switch in.Op {
	case ir.OpBallot:
		e.require(spv.CapGroupNonUniformBallot)
		result, s = e.op(spv.OpGroupNonUniformBallot, e.valueType(in.Type, unsigned), scope, x), unsigned
	case ir.OpVoteAny:
		e.require(spv.CapGroupNonUniformVote)
		result = e.op(spv.OpGroupNonUniformAny, t, scope, x)
	case ir.OpVoteAll:
		e.require(spv.CapGroupNonUniformVote)
		result = e.op(spv.OpGroupNonUniformAll, t, scope, x)
	case ir.OpReadFirst:
		e.require(spv.CapGroupNonUniformBallot)
		result = e.op(spv.OpGroupNonUniformBroadcastFirst, t, scope, x)
	case ir.OpShuffle:
		e.require(spv.CapGroupNonUniformShuffle)
		result = e.op(spv.OpGroupNonUniformShuffle, t, scope, x, e.operandAs(in.Arg(1), unsigned))
	default:
		result = e.reduce(in, t, scope, x)
	}
	e.define(v, result, s)
}

func (e *emitter) reduce(in *ir.Inst, t, scope, x id) id {
	r := in.Imm.Reduction()
	op := reductions[r.Op]
	if in.Type.IsBool() {
		op += spv.OpGroupNonUniformLogicalAnd - spv.OpGroupNonUniformBitwiseAnd
	}
	if r.Cluster != 0 {
		e.require(spv.CapGroupNonUniformClustered)
		return e.op(op, t, scope, uint32(spv.GroupClusteredReduce), x, e.uint(uint32(r.Cluster)))
	}
	e.require(spv.CapGroupNonUniformArithmetic)
	return e.op(op, t, scope, uint32(spv.GroupReduce)+uint32(r.Scan), x)
}
