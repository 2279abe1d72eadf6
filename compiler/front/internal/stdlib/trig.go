package stdlib

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// polynomial evaluates by Horner's rule. The constant term comes first.
func (b Builder) polynomial(x ir.Value, coefficients ...float64) ir.Value {
	last := len(coefficients) - 1
	sum := b.Like(x, coefficients[last])
	for i := last - 1; i >= 0; i-- {
		sum = b.Offset(b.Mul(sum, x), coefficients[i])
	}
	return sum
}

// constant returns the value of a scalar constant, so that 4*atan(1) need not carry an approximation's error.
func (b Builder) constant(x ir.Value) (float64, bool) {
	lane, ok := b.Func.Const(x)
	if !ok {
		return 0, false
	}
	return ir.DecodeFloat(lane, b.Type(x).Bits()), true
}

// Tan builds the tangent.
func (b Builder) Tan(x ir.Value) ir.Value { return b.Div(b.Unary(ir.OpFSin, x), b.Unary(ir.OpFCos, x)) }

// acosOfAbs is within 7e-5 of acos |x| (Abramowitz and Stegun, 4.4.45).
func (b Builder) acosOfAbs(x ir.Value) ir.Value {
	x = b.Abs(x)
	root := b.Unary(ir.OpFSqrt, b.Offset(b.Neg(x), 1))
	return b.Mul(root, b.polynomial(x, 1.5707288, -0.2121144, 0.0742610, -0.0187293))
}

// Acos builds the arc cosine.
func (b Builder) Acos(x ir.Value) ir.Value {
	if k, ok := b.constant(x); ok {
		return b.Like(x, math.Acos(k))
	}
	angle := b.acosOfAbs(x)
	return b.Select(b.negative(x), b.Offset(b.Neg(angle), math.Pi), angle)
}

// Asin builds the arc sine.
func (b Builder) Asin(x ir.Value) ir.Value {
	if k, ok := b.constant(x); ok {
		return b.Like(x, math.Asin(k))
	}
	return b.Mul(b.Unary(ir.OpFSign, x), b.Offset(b.Neg(b.acosOfAbs(x)), math.Pi/2))
}

// firstQuadrant builds atan(y/x) for x and y that are not negative. It takes the ratio that is
// at most 1, where Hastings's polynomial is within 2e-6.
func (b Builder) firstQuadrant(y, x, ratio ir.Value) ir.Value {
	angle := b.Mul(ratio, b.polynomial(b.Mul(ratio, ratio),
		0.99997726, -0.33262347, 0.19354346, -0.11643287, 0.05265332, -0.01172120))
	return b.Select(b.Less(x, y), b.Offset(b.Neg(angle), math.Pi/2), angle)
}

func (b Builder) withSignOf(sign, angle ir.Value) ir.Value {
	return b.Select(b.negative(sign), b.Neg(angle), angle)
}

// Atan builds the arc tangent.
func (b Builder) Atan(x ir.Value) ir.Value {
	if k, ok := b.constant(x); ok {
		return b.Like(x, math.Atan(k))
	}
	size := b.Abs(x)
	ratio := b.Binary(ir.OpFMin, size, b.Unary(ir.OpFRcp, size))
	return b.withSignOf(x, b.firstQuadrant(size, b.Like(x, 1), ratio))
}

// Atan2 builds the angle of the point (x, y).
func (b Builder) Atan2(y, x ir.Value) ir.Value {
	if ky, ok := b.constant(y); ok {
		if kx, ok := b.constant(x); ok {
			return b.Like(x, math.Atan2(ky, kx))
		}
	}
	width, height := b.Abs(x), b.Abs(y)
	ratio := b.Div(b.Binary(ir.OpFMin, width, height), b.Binary(ir.OpFMax, width, height))
	// Two infinities, or two zeros, would make a NaN.
	ratio = b.Select(b.Binary(ir.OpFEq, width, height), b.Like(x, 1), ratio)
	angle := b.firstQuadrant(height, width, ratio)
	return b.withSignOf(y, b.Select(b.negative(x), b.Offset(b.Neg(angle), math.Pi), angle))
}

// Sinh builds the hyperbolic sine.
func (b Builder) Sinh(x ir.Value) ir.Value { return b.Scale(b.Sub(b.Exp(x), b.Exp(b.Neg(x))), 0.5) }

// Cosh builds the hyperbolic cosine.
func (b Builder) Cosh(x ir.Value) ir.Value { return b.Scale(b.Add(b.Exp(x), b.Exp(b.Neg(x))), 0.5) }

// Tanh builds the hyperbolic tangent. It is 1 to within rounding well before the exponential would overflow.
func (b Builder) Tanh(x ir.Value) ir.Value {
	limit := 10.0
	if b.Type(x).Bits() == 16 {
		limit = 4.5
	}
	e := b.Unary(ir.OpFExp2, b.Scale(b.Binary(ir.OpFMin, x, b.Like(x, limit)), 2*math.Log2E))
	return b.Div(b.Offset(e, -1), b.Offset(e, 1))
}

// Asinh builds the inverse hyperbolic sine, from |x| so that nothing cancels.
func (b Builder) Asinh(x ir.Value) ir.Value {
	return b.withSignOf(x, b.Log(b.Add(b.Abs(x), b.Unary(ir.OpFSqrt, b.Offset(b.Mul(x, x), 1)))))
}

// Acosh builds the inverse hyperbolic cosine.
func (b Builder) Acosh(x ir.Value) ir.Value {
	return b.Log(b.Add(x, b.Unary(ir.OpFSqrt, b.Offset(b.Mul(x, x), -1))))
}

// Atanh builds the inverse hyperbolic tangent.
func (b Builder) Atanh(x ir.Value) ir.Value {
	return b.Scale(b.Unary(ir.OpFLog2, b.Div(b.Offset(x, 1), b.Offset(b.Neg(x), 1))), math.Ln2/2)
}
