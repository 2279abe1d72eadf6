// Package stdlib expands the mathematical functions that shading languages share into IR.
//
// Each expansion is as short as the accuracy that GLSL and Vulkan demand allows. All of them work
// on scalars and vectors of any float size, and a scalar argument may stand beside vector ones.
package stdlib

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Builder adds the library's functions to an ir.Builder.
type Builder struct{ *ir.Builder }

// Apply builds a two-argument op, repeating a scalar to the length of the other argument.
func (b Builder) Apply(op ir.Op, x, y ir.Value) ir.Value {
	if m, n := b.Type(x).Lanes(), b.Type(y).Lanes(); m != n {
		x, y = b.Splat(x, max(m, n)), b.Splat(y, max(m, n))
	}
	return b.Binary(op, x, y)
}

// Like returns the number n with the type of x.
func (b Builder) Like(x ir.Value, n float64) ir.Value {
	t := b.Type(x)
	if t.IsFloat() {
		return b.Float(t, n)
	}
	return b.Const(t, uint64(int64(n)))
}

// Add builds x + y on floats.
func (b Builder) Add(x, y ir.Value) ir.Value { return b.Apply(ir.OpFAdd, x, y) }

// Sub builds x - y on floats.
func (b Builder) Sub(x, y ir.Value) ir.Value { return b.Add(x, b.Neg(y)) }

// Mul builds x * y on floats.
func (b Builder) Mul(x, y ir.Value) ir.Value { return b.Apply(ir.OpFMul, x, y) }

// Div builds x / y on floats.
func (b Builder) Div(x, y ir.Value) ir.Value { return b.Apply(ir.OpFDiv, x, y) }

// Neg builds -x on floats.
func (b Builder) Neg(x ir.Value) ir.Value { return b.Unary(ir.OpFNeg, x) }

// Abs builds |x| on floats.
func (b Builder) Abs(x ir.Value) ir.Value { return b.Unary(ir.OpFAbs, x) }

// Less builds x < y on floats.
func (b Builder) Less(x, y ir.Value) ir.Value { return b.Apply(ir.OpFLt, x, y) }

// Scale builds x * k.
func (b Builder) Scale(x ir.Value, k float64) ir.Value { return b.Mul(x, b.Like(x, k)) }

// Offset builds x + k.
func (b Builder) Offset(x ir.Value, k float64) ir.Value { return b.Add(x, b.Like(x, k)) }

func (b Builder) negative(x ir.Value) ir.Value { return b.Less(x, b.Like(x, 0)) }

// Combine joins the lanes of a vector with a two-argument op, in pairs.
func (b Builder) Combine(op ir.Op, v ir.Value) ir.Value {
	return b.combine(op, v, 0, b.Type(v).Lanes())
}

func (b Builder) combine(op ir.Op, v ir.Value, first, n int) ir.Value {
	if n == 1 {
		return b.Extract(v, first)
	}
	half := (n + 1) / 2
	return b.Binary(op, b.combine(op, v, first, half), b.combine(op, v, first+half, n-half))
}

// Map builds the vector of n lanes that lane gives.
func (b Builder) Map(n int, lane func(i int) ir.Value) ir.Value {
	var lanes [ir.MaxLanes]ir.Value
	for i := range n {
		lanes[i] = lane(i)
	}
	return b.Vec(lanes[:n]...)
}

// Exp builds e to the power x.
func (b Builder) Exp(x ir.Value) ir.Value { return b.Unary(ir.OpFExp2, b.Scale(x, math.Log2E)) }

// Log builds the natural logarithm.
func (b Builder) Log(x ir.Value) ir.Value { return b.Scale(b.Unary(ir.OpFLog2, x), math.Ln2) }

// Mod builds x - y*floor(x/y).
func (b Builder) Mod(x, y ir.Value) ir.Value {
	return b.Sub(x, b.Mul(y, b.Unary(ir.OpFFloor, b.Div(x, y))))
}

// Modf splits x into a fraction and a whole part, which both have its sign.
func (b Builder) Modf(x ir.Value) (fraction, whole ir.Value) {
	whole = b.Unary(ir.OpFTrunc, x)
	return b.Sub(x, whole), whole
}

// Mix blends from x to y as t goes from 0 to 1.
func (b Builder) Mix(x, y, t ir.Value) ir.Value {
	return b.Ternary(ir.OpFLerp, x, y, b.Splat(t, b.Type(x).Lanes()))
}

// Step gives 0 below the edge, and 1 from there on.
func (b Builder) Step(edge, x ir.Value) ir.Value {
	return b.Convert(ir.OpB2F, b.Type(x), b.Apply(ir.OpFGe, x, edge))
}

// Smoothstep rises from 0 to 1 between two edges, along a Hermite curve.
func (b Builder) Smoothstep(low, high, x ir.Value) ir.Value {
	t := b.Unary(ir.OpFSat, b.Div(b.Sub(x, low), b.Sub(high, low)))
	return b.Mul(t, b.Mul(t, b.Offset(b.Scale(t, -2), 3)))
}

// ISign gives -1, 0 or 1 for a signed integer.
func (b Builder) ISign(x ir.Value) ir.Value {
	return b.Binary(ir.OpIMin, b.Binary(ir.OpIMax, x, b.Like(x, -1)), b.Like(x, 1))
}

// exactly builds a comparison that no rule may decide by assuming that numbers are finite.
func (b Builder) exactly(op ir.Op, x, y ir.Value) ir.Value {
	flags := b.Flags
	b.Flags |= ir.Exact
	v := b.Binary(op, x, y)
	b.Flags = flags
	return v
}

// IsNaN reports whether x is not a number.
func (b Builder) IsNaN(x ir.Value) ir.Value { return b.exactly(ir.OpFNe, x, x) }

// IsInf reports whether x is infinite.
func (b Builder) IsInf(x ir.Value) ir.Value {
	return b.exactly(ir.OpFEq, b.Abs(x), b.Like(x, math.Inf(1)))
}

// Dot builds the dot product.
func (b Builder) Dot(x, y ir.Value) ir.Value { return b.Binary(ir.OpFDot, x, y) }

// Length builds the Euclidean length.
func (b Builder) Length(x ir.Value) ir.Value {
	if b.Type(x).Lanes() == 1 {
		return b.Abs(x)
	}
	return b.Unary(ir.OpFSqrt, b.Dot(x, x))
}

// Distance builds the length of x - y.
func (b Builder) Distance(x, y ir.Value) ir.Value { return b.Length(b.Sub(x, y)) }

// Normalize scales x to length 1.
func (b Builder) Normalize(x ir.Value) ir.Value {
	if b.Type(x).Lanes() == 1 {
		return b.Unary(ir.OpFSign, x)
	}
	return b.Mul(x, b.Unary(ir.OpFRsq, b.Dot(x, x)))
}

// Cross builds the cross product of the first three lanes of x and y.
func (b Builder) Cross(x, y ir.Value) ir.Value {
	yzx, zxy := ir.SwizzleOf(1, 2, 0), ir.SwizzleOf(2, 0, 1)
	return b.Sub(b.Mul(b.Swizzle(x, yzx, 3), b.Swizzle(y, zxy, 3)), b.Mul(b.Swizzle(x, zxy, 3), b.Swizzle(y, yzx, 3)))
}

// FaceForward gives n if the incident vector meets the reference from the front, and otherwise -n.
func (b Builder) FaceForward(n, incident, reference ir.Value) ir.Value {
	return b.Select(b.negative(b.Dot(reference, incident)), n, b.Neg(n))
}

// Reflect mirrors an incident vector in the surface whose normal is n.
func (b Builder) Reflect(incident, n ir.Value) ir.Value {
	return b.Sub(incident, b.Mul(n, b.Scale(b.Dot(n, incident), 2)))
}

// Refract bends an incident vector by the ratio eta, or gives zero where it would be reflected.
func (b Builder) Refract(incident, n, eta ir.Value) ir.Value {
	cos, one := b.Dot(n, incident), b.Like(eta, 1)
	k := b.Sub(one, b.Mul(b.Mul(eta, eta), b.Sub(one, b.Mul(cos, cos))))
	bent := b.Sub(b.Mul(eta, incident), b.Mul(b.Add(b.Mul(eta, cos), b.Unary(ir.OpFSqrt, k)), n))
	return b.Select(b.negative(k), b.Like(bent, 0), bent)
}

// OwnTexel builds the coordinates, with the layer, at which a fragment reads an input attachment.
func (b Builder) OwnTexel() ir.Value {
	layer := slices.IndexFunc(b.Shader.Vars, func(v ir.Variable) bool { return v.Mode == ir.Input && v.Slot == ir.SlotLayer })
	if layer < 0 {
		layer = int(b.Shader.NewVar(ir.Variable{Mode: ir.Input, Type: ir.VectorOf(ir.I32, false), Slot: ir.SlotLayer, Interp: ir.Flat}))
	}
	pixel := b.Convert(ir.OpF2I, ir.I32, b.Slice(b.SystemValue(ir.SysFragCoord), 0, 2))
	return b.Vec(b.Extract(pixel, 0), b.Extract(pixel, 1), b.Load(ir.I32, b.Var(ir.VarID(layer))))
}

// FragCoord reads the fragment's window position under OpenGL's two optional conventions.
func (b Builder) FragCoord(upperLeft, integerCenters bool) ir.Value {
	p := b.SystemValue(ir.SysFragCoord)
	if !upperLeft && !integerCenters {
		return p
	}
	x, y := b.Extract(p, 0), b.Extract(p, 1)
	if upperLeft {
		y = b.Sub(b.Extract(b.SystemValue(ir.SysFramebufferSize), 1), y)
	}
	if integerCenters {
		x, y = b.Offset(x, -0.5), b.Offset(y, -0.5)
	}
	return b.Vec(x, y, b.Extract(p, 2), b.Extract(p, 3))
}
