package interp

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// firstOnly is the list for an instruction whose result all invocations share.
var firstOnly = []int{0}

// ownView holds the pure ops whose results differ between invocations even where their arguments do not.
var ownView = ir.Ops(ir.OpSystemValue, ir.OpLoadInput, ir.OpInterpolate, ir.OpDdx, ir.OpDdy, ir.OpTex, ir.OpTexQueryLod)

// execute runs an instruction that leaves the active invocations as they are.
func (g *group) execute(v ir.Value, in *ir.Inst, active []int) {
	switch {
	case g.isUniform(v, in):
		g.compute(v, in, firstOnly)
		g.f.registers[v].spread = 0
	case in.Type == ir.Void:
		g.compute(v, in, active)
	default:
		g.compute(v, in, active)
		g.settle(v, active)
	}
	if g.tracker != nil && in.Type != ir.Void {
		g.cover(v, active)
	}
}

func (g *group) cover(v ir.Value, active []int) {
	reached, x := &g.f.registers[v].reached, g.read(v, 0)
	if x.spread != 0 {
		g.tracker.Work += len(active) * g.f.Type(v).Lanes()
	}
	for _, i := range active {
		c := x.at(i)
		if outcome := &reached[pick.Bit[uint64](c.bits != 0)]; !*outcome && c.bound != Undefined && !g.invocations[i].lost {
			*outcome = true
			g.outcomes++
		}
		if x.spread == 0 || reached[0] && reached[1] {
			return
		}
	}
}

func (g *group) isUniform(v ir.Value, in *ir.Inst) bool {
	if !in.IsPure() || ownView.Has(in.Op) {
		return false
	}
	if in.Op == ir.OpLoad && !isSameForAll(g.f.Type(in.Arg(0)).Mode()) || in.Op == ir.OpLoadMem && !isSameForAll(in.Imm.Access().Mode) {
		return false
	}
	for _, arg := range g.f.Args(v) {
		if g.f.registers[arg].spread != 0 {
			return false
		}
	}
	return true
}

func isSameForAll(m ir.Mode) bool { return m == ir.Uniform || m == ir.Constant }

func (g *group) compute(v ir.Value, in *ir.Inst, active []int) {
	if in.Op.Is(ir.PerLane) {
		g.perLane(v, in, active)
		for lane := 0; g.floatIntegers && lane < in.Type.Lanes(); lane++ {
			g.limitIntegers(v, in, lane, active)
		}
		return
	}
	switch in.Op {
	case ir.OpVec:
		for lane, arg := range g.f.Args(v) {
			copyRow(g.write(v, lane), g.read(arg, 0), active)
		}
	case ir.OpSwizzle:
		for lane := range in.Type.Lanes() {
			copyRow(g.write(v, lane), g.read(in.Arg(0), ir.Swizzle(in.Imm).Lane(lane)), active)
		}
	case ir.OpFDot:
		g.dot(v, in, active)
	case ir.OpMember, ir.OpIndex, ir.OpLoad, ir.OpStore, ir.OpCopy, ir.OpAtomic, ir.OpArrayLength, ir.OpInterpolate:
		g.throughPointer(v, in, active)
	case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem:
		g.atOffset(v, in, active)
	case ir.OpAddress:
		g.address(v, in, active)
	case ir.OpCopyMem:
		g.copyBytes(in, active)
	case ir.OpBufferSize:
		for _, i := range active {
			resource := g.read(in.Arg(0), 0).at(i)
			g.write(v, 0)[i] = cell{uint64(len(g.env.Resources.At(uint32(resource.bits)).Buffer)), doubtOf(resource)}
		}
	case ir.OpLoadInput, ir.OpLoadOutput, ir.OpStoreOutput:
		g.inSlot(v, in, active)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexGather, ir.OpTexQueryLod:
		g.sample(v, in, active)
	case ir.OpTexFetch, ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		g.inspect(v, in, active)
	case ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		g.image(v, in, active)
	case ir.OpSystemValue:
		for _, i := range active {
			value, bounds := g.systemValue(ir.SystemValue(in.Imm), i), [4]Bound{}
			if g.tracker != nil && ir.SystemValue(in.Imm) == ir.SysFragCoord {
				unit, _ := precision(32)
				bounds[3] = 2 * unit * math.Abs(float64(value.Float(3))) // hardware may be given its reciprocal
			}
			g.setVec4(v, i, value, bounds)
		}
	case ir.OpLoadTarget:
		for _, i := range active {
			g.setVec4(v, i, g.quads[i/4].Behind[i%4], [4]Bound{})
		}
	case ir.OpIsResident: // no texture here is sparse
		for _, i := range active {
			g.write(v, 0)[i] = cell{bits: 1}
		}
	case ir.OpBufferAddress:
		for _, i := range active {
			resource := g.read(in.Arg(0), 0).at(i)
			address := gpu.Address(uint32(resource.bits))
			g.write(v, 0)[i], g.write(v, 1)[i] = cell{bits: uint64(uint32(address))}, cell{address >> 32, doubtOf(resource)}
		}
	case ir.OpSpecConstant:
		for _, i := range active {
			g.write(v, 0)[i] = g.read(in.Arg(0), 0).at(i)
		}
	case ir.OpIsHelper:
		for _, i := range active {
			g.write(v, 0)[i] = cell{bits: pick.Bit[uint64](g.invocations[i].helper)}
		}
	case ir.OpDdx, ir.OpDdy:
		g.derive(v, in, active)
	case ir.OpEmitVertex, ir.OpEndPrimitive:
		g.emit(in, active)
	case ir.OpBarrier:
		if g.tracker != nil && in.Imm.Barrier().Wait {
			g.tracker.now.phase++
			g.tracker.Spoiled = g.tracker.Spoiled || g.shader.Stage == ir.Compute && leavesThreadOut(active, len(g.invocations))
		}
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle, ir.OpReduce:
		g.acrossSubgroups(v, in, active)
	default:
		g.err = ir.Unsupportedf("%v in the interpreter", in.Op)
	}
}

var mayUnderflow = ir.Ops(ir.OpFRcp, ir.OpFExp2, ir.OpFAdd, ir.OpFMul, ir.OpFDiv, ir.OpFPow, ir.OpFFma, ir.OpFFused, ir.OpFLerp)

func (g *group) perLane(v ir.Value, in *ir.Inst, active []int) {
	op := g.operation(in.Op, g.f.Type(in.Arg(0)), in)
	for lane := range in.Type.Lanes() {
		out := g.write(v, lane)
		x, y, z, w := g.read(in.Arg(0), lane), g.read(in.Arg(1), lane), g.read(in.Arg(2), lane), g.read(in.Arg(3), lane)
		if g.tracker != nil {
			for _, i := range active {
				out[i] = op.track(&[4]cell{x.at(i), y.at(i), z.at(i), w.at(i)})
			}
			continue
		}
		for _, i := range active {
			out[i] = cell{bits: op.eval(op.sizes, x.at(i).bits, y.at(i).bits, z.at(i).bits, w.at(i).bits)}
		}
		if g.flushes && in.Type.Scalar() == ir.F32 && mayUnderflow.Has(in.Op) {
			for _, i := range active {
				out[i].bits = ir.FlushDenormal(out[i].bits)
			}
		}
	}
}

// apply does a per-lane op with two arguments, as a step of a larger instruction.
func (g *group) apply(op *operation, x, y cell) cell {
	if g.tracker != nil {
		return op.track(&[4]cell{x, y})
	}
	return cell{bits: op.eval(op.sizes, x.bits, y.bits, 0, 0)}
}

func (g *group) dot(v ir.Value, in *ir.Inst, active []int) {
	mul, add := g.operation(ir.OpFMul, in.Type, in), g.operation(ir.OpFAdd, in.Type, in)
	out := g.write(v, 0)
	for lane := range g.f.Type(in.Arg(0)).Lanes() {
		x, y := g.read(in.Arg(0), lane), g.read(in.Arg(1), lane)
		for _, i := range active {
			if product := g.apply(&mul, x.at(i), y.at(i)); lane == 0 {
				out[i] = product
			} else {
				out[i] = g.apply(&add, out[i], product)
			}
		}
	}
}

// leavesThreadOut reports whether a whole thread of the narrowest hardware has no active invocation,
// so that the others would wait for it at a barrier in vain.
func leavesThreadOut(active []int, invocations int) bool {
	const width = 8
	threads, last := 0, -1
	for _, i := range active {
		if i/width != last {
			threads, last = threads+1, i/width
		}
	}
	return threads*width < invocations
}
