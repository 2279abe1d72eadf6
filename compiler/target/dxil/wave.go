package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

var waveOps = ir.OpRange(ir.OpBallot, ir.OpReduce)

// combinations holds how each op is named to a wave operation.
var combinations = [ir.NumOps]struct{ code, unsigned uint32 }{
	ir.OpIAdd: {0, 0}, ir.OpFAdd: {0, 0}, ir.OpIMul: {1, 0}, ir.OpFMul: {1, 0},
	ir.OpIMin: {2, 0}, ir.OpFMin: {2, 0}, ir.OpUMin: {2, 1}, ir.OpIMax: {3, 0}, ir.OpFMax: {3, 0}, ir.OpUMax: {3, 1},
	ir.OpAnd: {0, 0}, ir.OpOr: {1, 0}, ir.OpXor: {2, 0},
}

// wave writes an op that looks at the other invocations of its subgroup.
func (e *emitter) wave(v ir.Value, in *ir.Inst) {
	value, t, x := &e.values[v], e.typeOf(in.Type), e.operand(in.Arg(0))
	switch e.lastWave = v; in.Op {
	case ir.OpBallot:
		e.defineFields(v, llvm.I32, e.call(opWaveBallot, llvm.Void, x))
	case ir.OpVoteAny:
		value.ref = e.call(opWaveAnyTrue, llvm.Void, x)
	case ir.OpVoteAll:
		value.ref = e.call(opWaveAllTrue, llvm.Void, x)
	case ir.OpReadFirst:
		value.ref = e.call(opWaveReadLaneFirst, t, x)
	case ir.OpShuffle:
		value.ref = e.call(opWaveReadLaneAt, t, x, e.operand(in.Arg(1)))
	default:
		value.ref = e.reduce(in.Imm.Reduction(), t, x)
	}
}

func (e *emitter) reduce(how ir.Reduction, t llvm.Type, x llvm.Value) llvm.Value {
	switch c := combinations[how.Op]; {
	case how.Op == ir.OpAnd || how.Op == ir.OpOr || how.Op == ir.OpXor:
		return e.call(opWaveActiveBit, t, x, e.byte(c.code))
	case how.Scan == ir.ScanExclusive:
		return e.call(opWavePrefixOp, t, x, e.byte(c.code), e.byte(c.unsigned))
	default:
		return e.call(opWaveActiveOp, t, x, e.byte(c.code), e.byte(c.unsigned))
	}
}

// requiredWaveSize returns the size that a compute shader asks for and can tell, or 0.
func (e *emitter) requiredWaveSize() uint32 {
	if e.s.Entry().HasAny(waveOps) || e.s.systemValues>>ir.SysSubgroupSize != 0 {
		return uint32(e.s.SubgroupSize)
	}
	return 0
}

func (e *emitter) barrier(b ir.Barrier) {
	const wait, buffers, shared = 1, 2, 8
	var mode uint32
	if b.Images || b.Modes&ir.Modes(ir.Storage, ir.Global, ir.Generic) != 0 {
		mode = buffers
	}
	if e.s.Stage == ir.Compute {
		// Waiting alone is not allowed.
		mode |= wait*pick.Bit[uint32](b.Wait) | shared*pick.Bit[uint32](b.Modes&ir.Modes(ir.Shared, ir.Generic) != 0 || b.Wait && mode == 0)
	}
	if mode != 0 {
		e.call(opBarrier, llvm.Void, e.Int(mode))
	}
}
