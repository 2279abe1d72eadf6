package interp

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// What follows allows for hardware that has only half floats in its fragment shaders, or no integers at all.

func (g *group) hasOnlyHalves() bool {
	return g.tracker != nil && g.tracker.OnlyHalves && g.shader.Stage == ir.Fragment
}

// HalfBound returns the bound of a number once it has been rounded to a half float.
func HalfBound(x float64, bound Bound) Bound {
	if bound += halfError(math.Abs(x) + bound); bound < Undefined {
		return bound
	}
	return Undefined
}

// subtraction returns the operation that makes derivatives.
func (g *group) subtraction(t ir.Type) operation {
	o := newOperation(ir.OpFAdd, t, t, 0)
	o.halved = g.hasOnlyHalves()
	return o
}

var (
	unsignedOps = ir.Ops(ir.OpULt, ir.OpUGe, ir.OpUMin, ir.OpUMax, ir.OpUDiv, ir.OpURem, ir.OpUShr, ir.OpU2F, ir.OpUBitExtract)
	shiftOps    = ir.Ops(ir.OpShl, ir.OpIShr, ir.OpUShr)
)

// limitIntegers notes the results of a per-lane op that floats could not have worked out, and leaves them undefined.
func (g *group) limitIntegers(v ir.Value, in *ir.Inst, lane int, active []int) {
	if in.Op == ir.OpBitcast || in.Op == ir.OpSelect {
		return
	}
	most, out := 0x1p22, g.write(v, lane)
	if g.hasOnlyHalves() {
		most = 0x1p10
	}
	for _, i := range active {
		fits, product := in.Type.Scalar() != ir.I32 || math.Abs(float64(int32(out[i].bits))) <= most, 1.0
		for k, arg := range g.f.Args(v) {
			if g.f.Type(arg).Scalar() != ir.I32 {
				continue
			}
			x := float64(int32(g.read(arg, lane).at(i).bits))
			if k == 1 && shiftOps.Has(in.Op) {
				x = math.Exp2(math.Abs(x))
			}
			fits, product = fits && math.Abs(x) <= most && (x >= 0 || !unsignedOps.Has(in.Op)), product*x
		}
		if !fits || (in.Op == ir.OpIMul || in.Op == ir.OpShl) && math.Abs(product) > most {
			if g.overflowed = true; g.tracker != nil {
				out[i].bound = Undefined
			}
		}
	}
}

// Overflowed reports whether any integer so far has been too large for [Machine.FloatIntegers].
func (m *Machine) Overflowed() bool { return m.overflowed }
