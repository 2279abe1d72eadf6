package interp

import (
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Bound is how far from the interpreter's value that of another correct implementation may
// be: one that fuses, reassociates, flushes denormals, approximates, or expresses an op through
// others. An integer or a boolean is either exact or Undefined, unless it is just the bits of a
// float, as in the untyped registers of assembly languages: then it keeps that float's bound.
//
// An op's bound has two parts. It inherits the spread of its results over the corners of the
// box that its arguments' bounds span, which is sound because nearly every op is monotonic in
// each argument; so a clamp that surely applies is exact again, and a comparison is Undefined
// only where it could fall the other way. To that it adds its own rounding.
type Bound = float64

// Undefined is the bound of a value that may be anything.
const Undefined Bound = math.MaxFloat64

// An exact value may be what is left of larger terms, as x - 2 is where x is 2. Adding 0.3 to
// that is exact too, but not once it has become x - 1.7. So such a value remembers the size of
// its terms, as a bound that is scaled down until it counts for nothing anywhere else.
const (
	termScale Bound = 0x1p-900
	// anyEncoding marks an exact zero or NaN that came from arithmetic, whose sign or payload is open.
	anyEncoding Bound = 0x1p-1070
	leastBound  Bound = 0x1p-700 // of a value that is not exact
)

// doubtOf returns the bound of what an integer selects.
func doubtOf(index cell) Bound { return cell{}.under(index.bound).bound }

// under returns the cell as it is known when chosen by an index or a condition with the given bound.
func (c cell) under(choice Bound) cell {
	if choice != 0 {
		c.bound = Undefined
	}
	return c
}

// An operation is a per-lane op on certain types.
type operation struct {
	op      ir.Op
	eval    ir.Evaluator
	sizes   ir.Sizes
	in, out ir.Type
	exact   bool
	halved  bool // whether its arguments and its result may be rounded to 16 bits
}

func newOperation(op ir.Op, in, out ir.Type, flags ir.Flags) operation {
	return operation{op, op.Info().Eval, ir.Sizes{In: in.Bits(), Out: out.Bits()}, in, out, flags&ir.Exact != 0, false}
}

// operation returns what an instruction does to each lane, or a step of that.
func (g *group) operation(op ir.Op, in ir.Type, inst *ir.Inst) operation {
	o := newOperation(op, in, inst.Type, inst.Flags)
	o.halved = g.tracker != nil && g.tracker.Halves && g.shader.Stage == ir.Fragment &&
		inst.Flags&(ir.Relaxed|ir.Exact) == ir.Relaxed && inst.Type.IsFloat() || g.hasOnlyHalves()
	return o
}

// halfError returns how far from a number of some magnitude the nearest half float may be.
func halfError(magnitude float64) Bound {
	if magnitude > 0x1p15 {
		return math.Inf(1)
	}
	return magnitude*0x1p-10 + 0x1p-24
}

// precision returns the relative error of one step of arithmetic, and the smallest normal number.
// The error is two units in the last place: both sides round, and may do so at different steps.
func precision(size int) (unit, tiny float64) {
	switch size {
	case 32:
		return 0x1p-22, 0x1p-126
	case 64:
		return 0x1p-51, 0x1p-1022
	}
	return 0x1p-9, 0x1p-14
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// track computes a lane and its bound.
func (o *operation) track(args *[4]cell) cell {
	result := cell{bits: o.eval(o.sizes, args[0].bits, args[1].bits, args[2].bits, args[3].bits)}
	switch {
	case o.op == ir.OpSelect:
		result.bound = o.selectBound(args[0], args[1], args[2])
	case o.op == ir.OpBitcast:
		result.bound = args[0].bound
		if result.bound > anyEncoding && result.bound < leastBound && o.in.IsFloat() && ir.DecodeFloat(result.bits, o.sizes.In) != 0 {
			result.bound = 0
		}
	case o.in.IsFloat():
		result.bound = o.floatBound(args, result.bits)
	default:
		result.bound = o.integerBound(args, result.bits)
	}
	if !(result.bound < Undefined) {
		result.bound = Undefined
	}
	return result
}

func (o *operation) selectBound(cond, x, y cell) Bound {
	if cond.bits == 0 {
		x, y = y, x
	}
	switch {
	case cond.bound == 0:
		return x.bound
	case o.out.IsFloat():
		return max(x.bound, y.bound+math.Abs(ir.DecodeFloat(x.bits, o.sizes.Out)-ir.DecodeFloat(y.bits, o.sizes.Out)))
	case x.bits == y.bits:
		return max(x.bound, y.bound)
	}
	return Undefined
}

func (o *operation) integerBound(args *[4]cell, result uint64) Bound {
	x, y := args[0], args[1]
	either := func(bits uint64) bool { return x == cell{bits: bits} || y == cell{bits: bits} }
	defined := x.bound == 0 && y.bound == 0 && args[2].bound == 0 && args[3].bound == 0
	size := uint64(o.sizes.In)
	switch o.op {
	case ir.OpIMul:
		defined = defined || either(0)
	case ir.OpAnd, ir.OpOr:
		if defined = defined || either(^ir.Identity(o.op, o.in)&o.in.Mask()); !defined {
			return min(o.maskedBound(x, y), o.maskedBound(y, x))
		}
	case ir.OpUDiv, ir.OpURem:
		defined = defined && y.bits != 0
	case ir.OpIDiv, ir.OpIRem:
		overflows := x.bits == 1<<(size-1) && y.bits == o.in.Mask()
		defined = defined && y.bits != 0 && !overflows
	case ir.OpIBitExtract, ir.OpUBitExtract:
		defined = defined && y.bits+args[2].bits <= size
	case ir.OpBitInsert:
		defined = defined && args[2].bits+args[3].bits <= size
	case ir.OpI2F, ir.OpU2F:
		unit, _ := precision(o.sizes.Out)
		if r := math.Abs(ir.DecodeFloat(result, o.sizes.Out)); defined && r*unit >= 4 {
			return r * unit
		}
	}
	if !defined {
		return Undefined
	}
	return 0
}

// maskedBound returns the bound of the bits of an inexact float once a mask has been applied to them.
// Assembly languages take a float's sign apart and put it together again that way.
func (o *operation) maskedBound(x, mask cell) Bound {
	sign := uint64(1) << (o.sizes.In - 1)
	switch {
	case mask.bound != 0 || x.bound == Undefined || o.sizes.In < 16:
	case (mask.bits^ir.Identity(o.op, o.in))&^sign == 0: // only the sign may change
		return x.bound
	case o.op == ir.OpAnd && mask.bits == sign && math.Abs(ir.DecodeFloat(x.bits, o.sizes.In)) > x.bound:
		return 0
	}
	return Undefined
}

// An interval is the values that a float argument may have.
type interval struct {
	mid, radius float64
	terms       float64 // the size of those that cancelled to give an exact value
}

func newInterval(c cell, size int) interval {
	a := interval{mid: ir.DecodeFloat(c.bits, size), radius: c.bound}
	if c.bound <= anyEncoding {
		a.radius = 0
	} else if c.bound < leastBound {
		a.radius, a.terms = 0, c.bound/termScale
	}
	if _, tiny := precision(size); math.Abs(a.mid) < tiny {
		a.radius += math.Abs(a.mid)
	}
	return a
}

func (a interval) low() float64  { return a.mid - a.radius }
func (a interval) high() float64 { return a.mid + a.radius }

// size returns the magnitude that rounding errors in sums and products are relative to.
func (a interval) size() float64 {
	if a.terms != 0 {
		return a.terms
	}
	return math.Abs(a.mid) + a.radius
}

// isShort reports whether the value is exact and has so few digits that sums and products of
// its like need no rounding in any order.
func (a interval) isShort() bool {
	return a.radius == 0 && bits.TrailingZeros64(math.Float64bits(a.mid)) >= 42
}

// isPowerOfTwo reports whether the value is exact and scales others without rounding.
func (a interval) isPowerOfTwo() bool {
	return a.radius == 0 && a.mid != 0 && bits.TrailingZeros64(math.Float64bits(a.mid)) >= 52
}

func (a interval) is(x float64) bool { return a.radius == 0 && math.Abs(a.mid) == x }

func (o *operation) floatBound(args *[4]cell, result uint64) Bound {
	count := len(o.op.Info().Args)
	if o.op == ir.OpFLdexp {
		// The exponent is an integer, and only those that keep a normal 2^n are portable.
		if count = 1; args[1].bound != 0 || uint32(args[1].bits)+126 > 253 {
			return Undefined
		}
	}
	var a [3]interval
	exact, finite := true, true
	for k := range count {
		if args[k].bound == Undefined {
			return Undefined
		}
		if a[k] = newInterval(args[k], o.sizes.In); o.halved {
			a[k].radius += halfError(a[k].size())
		}
		exact, finite = exact && a[k].radius == 0, finite && isFinite(a[k].mid)
	}
	r := float64(result)
	if o.out.IsFloat() {
		r = ir.DecodeFloat(result, o.sizes.Out)
	}
	switch {
	case (!finite || !isFinite(r)) && o.exact && exact && specified.Has(o.op):
		if math.IsNaN(r) {
			return anyEncoding
		}
		return 0
	case !finite || !isFinite(r) || !o.isDefinedOver(&a):
		return Undefined
	}
	var bound Bound
	if !exact {
		bound = o.inherited(&a, count, args[1].bits, result)
	}
	if !o.out.IsFloat() {
		return bound
	}
	unit, tiny := precision(o.sizes.Out)
	if o.halved {
		unit, _ = precision(16)
		bound += halfError(math.Abs(r) + bound)
	}
	if !o.exact || !exact || !specified.Has(o.op) {
		bound += unit * o.rounding(&a, math.Abs(r)+bound, r)
	}
	if math.Abs(r) < tiny && (r != 0 || bound != 0) {
		bound += tiny
	}
	// Grouped otherwise, the small factors of a product this near to underflow may get there before the large ones come.
	if o.op == ir.OpFMul && !o.exact && o.sizes.Out == 32 && math.Abs(r) < tiny/unit {
		bound += math.Abs(r)
	}
	switch {
	case bound == 0 && r == 0 && !o.exact:
		return max(o.cancelled(&a, r)*termScale, anyEncoding)
	case bound == 0:
		return o.cancelled(&a, r) * termScale
	case math.Abs(r)+bound >= 2/tiny: // a little short of overflow
		return Undefined
	}
	return max(bound, leastBound)
}

// cancelled returns the size of the terms of an exact result r, if that is more than its own.
func (o *operation) cancelled(a *[3]interval, r float64) (terms float64) {
	switch x, y := a[0], a[1]; {
	case o.exact:
	case o.op == ir.OpFAdd || o.op == ir.OpFNeg:
		terms = x.size() + y.size()
	case o.op == ir.OpFMul:
		terms = x.size() * y.size()
	case o.op == ir.OpFDiv:
		terms = x.size() / math.Abs(y.mid)
	}
	if terms <= math.Abs(r) {
		return 0
	}
	return min(terms, math.MaxFloat32)
}

// specified holds the ops that have one right answer, NaNs and infinities included, once they are marked Exact.
var specified = ir.Ops(ir.OpFNeg, ir.OpFAbs, ir.OpFSat, ir.OpFAdd, ir.OpFMul, ir.OpFMin, ir.OpFMax, ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe)

// isDefinedOver reports whether the op is defined, and has no jump that its corners would miss, over all of its arguments.
func (o *operation) isDefinedOver(a *[3]interval) bool {
	x, y := a[0], a[1]
	switch o.op {
	case ir.OpFRcp:
		return math.Abs(x.mid) > x.radius
	case ir.OpFDiv:
		_, tiny := precision(o.sizes.In)
		if o.halved && math.Abs(y.mid)-y.radius < 0x1p-15 { // whose reciprocal may overflow
			return false
		}
		return math.Abs(y.mid) > y.radius && y.size() < 1/tiny
	case ir.OpFRsq, ir.OpFLog2:
		return x.low() > 0
	case ir.OpFSqrt:
		return x.low() >= 0
	case ir.OpFPow:
		return x.low() > 0 || x.is(0) && y.low() > 0
	case ir.OpFFract:
		return math.Floor(x.low()) == math.Floor(x.high())
	case ir.OpFrexpFraction, ir.OpFrexpExponent:
		return x.radius == 0 || x.radius < math.Abs(x.mid) && math.Ilogb(x.low()) == math.Ilogb(x.high())
	case ir.OpFEq, ir.OpFNe:
		return x.radius+y.radius == 0 || math.Abs(x.mid-y.mid) > x.radius+y.radius
	case ir.OpF2I:
		return x.size() < math.Ldexp(1, o.sizes.Out-1)
	case ir.OpF2U:
		return x.low() > -1 && x.high() < math.Ldexp(1, o.sizes.Out)
	}
	return true
}

// inherited returns how far the bounds of the first count arguments may move the result.
func (o *operation) inherited(a *[3]interval, count int, second, result uint64) (bound Bound) {
	switch x, y := a[0], a[1]; o.op {
	case ir.OpFNeg, ir.OpFAbs, ir.OpFSin, ir.OpFCos, ir.OpFAdd:
		return x.radius + y.radius
	case ir.OpFMul, ir.OpFFma, ir.OpFFused:
		return x.radius*y.size() + y.radius*math.Abs(x.mid) + a[2].radius
	}
	for corner := range 1 << count {
		lanes := [3]uint64{1: second}
		for k := range count {
			lanes[k] = ir.EncodeFloat(a[k].mid+a[k].radius*float64(corner>>k&1*2-1), o.sizes.In)
		}
		switch other := o.eval(o.sizes, lanes[0], lanes[1], lanes[2], 0); {
		case other == result:
		case o.out.IsFloat():
			bound = max(bound, math.Abs(ir.DecodeFloat(other, o.sizes.Out)-ir.DecodeFloat(result, o.sizes.Out)))
		default:
			return Undefined
		}
	}
	return bound
}

// rounding returns the magnitude that the op's own error is relative to, for a result r of at
// most the given size. For sums that is the magnitude of the terms, which covers reassociation.
// The approximate functions are held to the precision that Vulkan asks, or better.
func (o *operation) rounding(a *[3]interval, size, r float64) float64 {
	x, y, z := a[0], a[1], a[2]
	switch o.op {
	case ir.OpFAdd:
		terms := x.size() + y.size()
		if x.size() == 0 || y.size() == 0 || x.isShort() && y.isShort() && o.holdsExactly(terms, x.size(), y.size()) {
			return 0
		}
		return terms
	case ir.OpFMul:
		if x.isPowerOfTwo() || y.isPowerOfTwo() || x.isShort() && y.isShort() && x.mid*y.mid == r {
			return 0
		}
		return x.size() * y.size()
	case ir.OpFFma, ir.OpFFused:
		return 2*x.size()*y.size() + z.size()
	case ir.OpFLerp:
		if z.is(0) {
			return 0
		}
		return 2 * (x.size()*(1+z.size()) + y.size()*z.size())
	case ir.OpFDiv:
		if y.isPowerOfTwo() {
			return 0
		}
		return 2 * max(size, x.size()/math.Abs(y.mid))
	case ir.OpFRcp, ir.OpFRsq, ir.OpFSqrt:
		return 2 * size
	case ir.OpFExp2:
		return size * (2 + x.size())
	case ir.OpFLog2:
		return 2*size + 2
	case ir.OpFPow:
		if x.is(0) {
			return 0
		}
		return size * (2 + y.size()*(2+4*math.Abs(math.Log2(x.mid))))
	case ir.OpFSin, ir.OpFCos:
		return 8 + x.size()
	case ir.OpFFract:
		if x.mid < 0 && !x.isShort() {
			return 1
		}
	case ir.OpF2F:
		if o.sizes.Out < o.sizes.In && (x.radius != 0 || r != x.mid) {
			return size / 2
		}
	}
	return 0
}

// holdsExactly reports whether the result's type holds the sum of x and y without rounding.
func (o *operation) holdsExactly(sum, x, y float64) bool {
	return sum-x == y && sum-y == x && ir.DecodeFloat(ir.EncodeFloat(sum, o.sizes.Out), o.sizes.Out) == sum
}
