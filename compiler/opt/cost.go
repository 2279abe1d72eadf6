package opt

import "github.com/shaderdb/shaderdb/compiler/ir"

// never is the cost of what may not run where it was not asked for.
const never = 1 << 20

// speculationCost returns about how many instructions it costs to run a scalar instruction
// whether or not its result is wanted.
func speculationCost(s *ir.Shader, f *ir.Func, in *ir.Inst) int {
	switch in.Op {
	case ir.OpNop, ir.OpConst, ir.OpSpecConstant, ir.OpUndef, ir.OpVec, ir.OpSwizzle, ir.OpFNeg, ir.OpFAbs, ir.OpINeg, ir.OpNot, ir.OpBitcast, ir.OpFSat:
		return 0
	case ir.OpFRcp, ir.OpFRsq, ir.OpFSqrt, ir.OpFExp2, ir.OpFLog2, ir.OpFSin, ir.OpFCos:
		return 2
	case ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem:
		return 16
	case ir.OpSystemValue, ir.OpDdx, ir.OpDdy:
		return 1
	case ir.OpLoadMem:
		if f.IsUniformLoad(in) {
			return 0
		}
	case ir.OpLoadInput:
		switch io := in.Imm.IO(); {
		case s.Stage == ir.Vertex || s.Stage == ir.Fragment && io.Interp == ir.Flat:
			return 0
		case s.Stage == ir.Fragment && io.Sampling < ir.AtSample:
			return 2
		}
	}
	if in.Op.Is(ir.PerLane) {
		return 1
	}
	return never
}

// needsItsGuard reports whether an instruction may run only where the source ran it. Our hardware
// survives a division by zero and an index out of range, but another compiler promises nothing.
func needsItsGuard(c *ir.Copier, in *ir.Inst) bool {
	if !c.Portable {
		return false
	}
	for pointer := in.Arg(0); in.Op == ir.OpLoad && c.Src.Op(pointer) != ir.OpVar; pointer = c.Src.Inst(pointer).Arg(0) {
		if step := c.Src.Inst(pointer); step.Op == ir.OpIndex &&
			(c.Src.Op(step.Arg(1)) != ir.OpConst || c.Shader.Pointee(c.Src, step.Arg(0)).OpenLen != nil) {
			return true
		}
	}
	return in.Op >= ir.OpIDiv && in.Op <= ir.OpURem || in.Op >= ir.OpArrayLength && in.Op <= ir.OpTexSamples
}
