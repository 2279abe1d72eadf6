package spirv

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// idiom returns a tile that absorbs some of what a value is computed from. Most undo the
// expansion of a library function, which a driver may then do in its own way.
func (c *selector) idiom(v ir.Value, in *ir.Inst) (t tile, ok bool) {
	x, y := in.Arg(0), in.Arg(1)
	rounds := in.Flags&ir.Exact == 0 // whether the result may be rounded otherwise
	switch in.Op {
	case ir.OpFAdd:
		if rounds {
			t = c.sum(v, x, y)
		}
		if t.op == opSpecial {
			t = c.difference(spv.OpFSub, ir.OpFNeg, x, y)
		}
	case ir.OpFMul:
		t = c.product(in, rounds)
	case ir.OpIAdd:
		t = c.integerSum(x, y)
	case ir.OpFNeg:
		if a, b, ok := c.inner(x, ir.OpFAdd); ok && rounds {
			if t = c.difference(spv.OpFSub, ir.OpFNeg, a, b); t.op == spv.OpFSub {
				t.args[0], t.args[1] = t.args[1], t.args[0]
			}
		}
	case ir.OpFDiv, ir.OpFSqrt, ir.OpFExp2:
		if rounds {
			t = c.function(in)
		}
	case ir.OpFMin, ir.OpIMin, ir.OpUMin:
		t = c.clamp(in)
	case ir.OpFNe:
		if x == y {
			t = instruction(spv.OpIsNan, x)
		}
	case ir.OpNot, ir.OpAnd, ir.OpOr, ir.OpIEq:
		t = c.logic(v, in)
	case ir.OpPack, ir.OpF2F, ir.OpBitcast:
		t = c.reinterpretation(v, in)
	case ir.OpVec:
		t = c.rowTransform(c.f.Args(v))
	}
	return t, t.op != opSpecial
}

// match returns the arguments of a value that a given op computes.
func (c *selector) match(v ir.Value, op ir.Op) (x, y ir.Value, ok bool) {
	if in := c.f.Inst(v); in.Op == op {
		return in.Arg(0), in.Arg(1), true
	}
	return ir.None, ir.None, false
}

// inner is like match, for a value that absorbing would do away with.
func (c *selector) inner(v ir.Value, op ir.Op) (x, y ir.Value, ok bool) {
	if c.uses.Count(v) != 1 || c.f.Inst(v).Flags&ir.Exact != 0 {
		return ir.None, ir.None, false
	}
	return c.match(v, op)
}

// arg returns the first argument of a value that a given op computes, or else [ir.None].
func (c *selector) arg(v ir.Value, op ir.Op) ir.Value {
	x, _, _ := c.match(v, op)
	return x
}

// orders gives the arguments of a commutative op both ways round.
func orders(x, y ir.Value) [2][2]ir.Value { return [2][2]ir.Value{{x, y}, {y, x}} }

// beside returns the argument of a commutative op that stands beside a given one, or else [ir.None].
func (c *selector) beside(v ir.Value, op ir.Op, given ir.Value) ir.Value {
	switch x, y, _ := c.match(v, op); given {
	case x:
		return y
	case y:
		return x
	}
	return ir.None
}

// withNumber returns the argument of a commutative op that stands beside a number, or else [ir.None].
func (c *selector) withNumber(v ir.Value, op ir.Op, n float64) ir.Value {
	x, y, _ := c.match(v, op)
	for _, o := range orders(x, y) {
		if lane, ok := c.f.Const(scalarOf(c.f, o[1])); ok && lane == ir.EncodeFloat(n, c.f.Type(v).Bits()) {
			return o[0]
		}
	}
	return ir.None
}

func (c *selector) difference(op spv.Op, negate ir.Op, x, y ir.Value) tile {
	for _, o := range orders(x, y) {
		if subtrahend := c.arg(o[1], negate); subtrahend != ir.None {
			return instruction(op, o[0], subtrahend)
		}
	}
	return tile{}
}

func (c *selector) integerSum(x, y ir.Value) tile {
	is := func(v ir.Value, s ir.SystemValue) bool {
		return c.f.Op(v) == ir.OpSystemValue && ir.SystemValue(c.f.Inst(v).Imm) == s
	}
	for _, o := range orders(x, y) {
		if is(o[0], ir.SysInstanceID) && is(o[1], ir.SysBaseInstance) {
			return tile{op: opBuiltIn, function: uint32(spv.BuiltInInstanceIndex)}
		}
		a, b, _ := c.match(o[0], ir.OpIMul)
		for _, factors := range orders(a, b) {
			if is(o[1], ir.SysLocalID) && is(factors[0], ir.SysWorkgroupID) && c.isWorkgroupSize(factors[1]) {
				return tile{op: opBuiltIn, function: uint32(spv.BuiltInGlobalInvocationID)}
			}
		}
	}
	return c.difference(spv.OpISub, ir.OpINeg, x, y)
}

func (c *selector) isWorkgroupSize(v ir.Value) bool {
	if c.f.Op(v) != ir.OpVec {
		return false
	}
	for axis, lane := range c.f.Args(v) {
		size, known := c.f.Const(lane)
		if open := c.s.OpenAxis(axis); open != nil {
			known = c.f.Op(lane) == ir.OpSpecConstant && uint32(size) == open.ID
		} else {
			known = known && size == uint64(c.s.WorkgroupSize[axis])
		}
		if !known {
			return false
		}
	}
	return true
}

// sum finds matrix products, fwidth, mod, reflect and cross.
func (c *selector) sum(v, x, y ir.Value) tile {
	if t := c.columnTransform(v); t.op != opSpecial {
		return t
	}
	for _, o := range orders(x, y) {
		ddx, ddy := c.arg(o[0], ir.OpFAbs), c.arg(o[1], ir.OpFAbs)
		if p := c.arg(ddx, ir.OpDdx); p != ir.None && p == c.arg(ddy, ir.OpDdy) && c.f.Inst(ddx).Imm|c.f.Inst(ddy).Imm == 0 &&
			c.inSameBlock(min(ddx, ddy), v) {
			return instruction(spv.OpFwidth, p)
		}
		a, b, ok := c.inner(c.arg(o[1], ir.OpFNeg), ir.OpFMul)
		if !ok {
			continue
		}
		for _, factors := range orders(a, b) {
			if dividend, divisor, ok := c.match(c.arg(factors[1], ir.OpFFloor), ir.OpFDiv); ok && dividend == o[0] && divisor == factors[0] {
				return instruction(spv.OpFMod, dividend, divisor)
			}
			if c.beside(c.withNumber(scalarOf(c.f, factors[1]), ir.OpFMul, 2), ir.OpFDot, factors[0]) == o[0] {
				return call(spv.GLSLReflect, o[0], factors[0])
			}
			if t := c.cross(o[0], factors); t.op != opSpecial {
				return t
			}
		}
	}
	return tile{}
}

// inSameBlock reports whether the same invocations are active at two places that are close together.
func (c *selector) inSameBlock(first, last ir.Value) bool {
	const furthest = 16
	for v := first; v < last; v++ {
		if v == first+furthest || c.f.Op(v).Is(ir.Structural|ir.Effect) {
			return false
		}
	}
	return true
}

// cross finds x.yzx*y.zxy - x.zxy*y.yzx, given the first term and the factors of the second.
func (c *selector) cross(first ir.Value, second [2]ir.Value) tile {
	rotated := func(v ir.Value, s ir.Swizzle) ir.Value {
		if x := c.arg(v, ir.OpSwizzle); ir.Swizzle(c.f.Inst(v).Imm) == s && c.f.Type(x) == c.f.Type(v) && c.f.Type(v).Lanes() == 3 {
			return x
		}
		return ir.None
	}
	yzx, zxy := ir.SwizzleOf(1, 2, 0), ir.SwizzleOf(2, 0, 1)
	x, y := rotated(second[0], zxy), rotated(second[1], yzx)
	a, b, _ := c.inner(first, ir.OpFMul)
	for _, o := range orders(a, b) {
		if x != ir.None && y != ir.None && rotated(o[0], yzx) == x && rotated(o[1], zxy) == y {
			return call(spv.GLSLCross, x, y)
		}
	}
	return tile{}
}

// product finds normalize, smoothstep, log, divisions and products with a scalar.
func (c *selector) product(in *ir.Inst, rounds bool) (t tile) {
	for _, o := range orders(in.Arg(0), in.Arg(1)) {
		scalar := scalarOf(c.f, o[1])
		if scalar != ir.None && in.Type.Lanes() > 1 {
			t = instruction(spv.OpVectorTimesScalar, o[0], scalar)
		}
		if !rounds {
			continue
		}
		if c.beside(c.arg(scalar, ir.OpFRsq), ir.OpFDot, o[0]) == o[0] {
			return call(spv.GLSLNormalize, o[0])
		}
		if divisor, _, ok := c.inner(o[1], ir.OpFRcp); ok {
			return instruction(spv.OpFDiv, o[0], divisor)
		}
		if x := c.arg(o[0], ir.OpFSat); x != ir.None && c.withNumber(c.withNumber(c.beside(o[1], ir.OpFMul, o[0]), ir.OpFAdd, 3), ir.OpFMul, -2) == o[0] {
			return call(spv.GLSLSmoothStep, zero, one, x)
		}
		if x, _, ok := c.inner(o[0], ir.OpFLog2); ok && c.f.Op(scalar) == ir.OpConst && lanesOf(c.f, scalar)[0] == ir.EncodeFloat(math.Ln2, in.Type.Bits()) {
			return call(spv.GLSLLog, x)
		}
	}
	return t
}

// function finds tan, length, distance and exp.
func (c *selector) function(in *ir.Inst) tile {
	switch x := in.Arg(0); in.Op {
	case ir.OpFDiv:
		if angle, _, ok := c.inner(x, ir.OpFSin); ok && c.arg(in.Arg(1), ir.OpFCos) == angle {
			return call(spv.GLSLTan, angle)
		}
	case ir.OpFSqrt:
		if v, w, ok := c.inner(x, ir.OpFDot); ok && v == w {
			a, b, _ := c.match(v, ir.OpFAdd)
			if d := c.difference(spv.OpFSub, ir.OpFNeg, a, b); d.op == spv.OpFSub && c.uses.Count(v) == 2 {
				return call(spv.GLSLDistance, d.operands()...)
			}
			return call(spv.GLSLLength, v)
		}
	case ir.OpFExp2:
		if power := c.withNumber(x, ir.OpFMul, math.Log2E); power != ir.None {
			return call(spv.GLSLExp, power)
		}
	}
	return tile{}
}

// ordered reports whether two values are constants, and no lane of the first is above the second's.
func (c *selector) ordered(op ir.Op, low, high ir.Value) bool {
	if !isConstant(c.f, low) || !isConstant(c.f, high) {
		return false
	}
	size := c.f.Type(low).Bits()
	lows, highs := lanesOf(c.f, low), lanesOf(c.f, high)
	for i := range lows {
		if op.Info().Eval(ir.Sizes{In: size, Out: size}, lows[i], highs[i], 0, 0) != lows[i] {
			return false
		}
	}
	return true
}

// clamp finds a minimum of a maximum. SPIR-V's is undefined unless the bounds are in order.
func (c *selector) clamp(in *ir.Inst) tile {
	function := spv.GLSLNClamp
	switch in.Op {
	case ir.OpIMin:
		function = spv.GLSLSClamp
	case ir.OpUMin:
		function = spv.GLSLUClamp
	}
	for _, outer := range orders(in.Arg(0), in.Arg(1)) {
		a, b, _ := c.inner(outer[0], in.Op+1)
		for _, o := range orders(a, b) {
			if c.ordered(in.Op, o[1], outer[1]) {
				return call(function, o[0], o[1], outer[1])
			}
		}
	}
	return tile{}
}

var opposites = [ir.NumOps]spv.Op{
	ir.OpFEq: spv.OpFUnordNotEqual, ir.OpFNe: spv.OpFOrdEqual, ir.OpFLt: spv.OpFUnordGreaterThanEqual, ir.OpFGe: spv.OpFUnordLessThan,
	ir.OpILt: spv.OpSGreaterThanEqual, ir.OpIGe: spv.OpSLessThan, ir.OpULt: spv.OpUGreaterThanEqual, ir.OpUGe: spv.OpULessThan,
}

// logic finds negated comparisons, any, all and elect.
func (c *selector) logic(v ir.Value, in *ir.Inst) tile {
	x, y := in.Arg(0), in.Arg(1)
	switch in.Op {
	case ir.OpNot:
		if a, b, ok := c.inner(x, c.f.Op(x)); ok && opposites[c.f.Op(x)] != 0 {
			return instruction(opposites[c.f.Op(x)], a, b)
		}
	case ir.OpIEq:
		if self := c.f.Inst(min(x, y)); self.Op == ir.OpSystemValue && ir.SystemValue(self.Imm) == ir.SysSubgroupInvocation &&
			c.arg(max(x, y), ir.OpReadFirst) == min(x, y) && c.inSameBlock(max(x, y), v) {
			return tile{op: spv.OpGroupNonUniformElect}
		}
	default:
		var vector ir.Value
		if lanes := c.lanesIn(v, in.Op, &vector, 2); in.Type == ir.Bool && lanes == 1<<c.f.Type(vector).Lanes()-1 {
			return instruction(spv.OpAny+spv.Op(pick.Bit[uint32](in.Op == ir.OpAnd)), vector)
		}
	}
	return tile{}
}

// lanesIn returns the lanes of one vector that a shallow tree of an op combines, or -1 if it has other leaves.
func (c *selector) lanesIn(v ir.Value, op ir.Op, vector *ir.Value, depth int) int {
	if x, y, ok := c.match(v, op); ok && depth > 0 {
		return c.lanesIn(x, op, vector, depth-1) | c.lanesIn(y, op, vector, depth-1)
	}
	from, lane := c.laneOf(v)
	if from == ir.None || *vector != ir.None && from != *vector {
		return -1
	}
	*vector = from
	return 1 << lane
}

// reinterpretation finds the casts between a scalar and a vector, and the packing of halves.
// Those need no capability for the types that they pass through in the IR.
func (c *selector) reinterpretation(v ir.Value, in *ir.Inst) tile {
	pair := func(packed ir.Value) ir.Value {
		low, high, _ := c.match(packed, ir.OpPack)
		vector, _ := c.laneOf(low)
		if c.f.Type(low).Lanes() != 1 || c.f.Type(vector).Lanes() != 2 || c.agreeing([]ir.Value{low, high}, vector) != 2 {
			return ir.None
		}
		return vector
	}
	whole := func(halves ir.Value) ir.Value {
		low, high, _ := c.match(halves, ir.OpVec)
		if x := c.arg(low, ir.OpU2U); c.f.Type(halves).Lanes() == 2 && x == c.arg(high, ir.OpHighHalf) {
			return x
		}
		return ir.None
	}
	switch x := in.Arg(0); {
	case in.Op == ir.OpPack && pair(v) != ir.None:
		if floats := c.arg(c.arg(pair(v), ir.OpBitcast), ir.OpF2F); in.Type == ir.I32 && c.f.Type(floats).Scalar() == ir.F32 {
			return call(spv.GLSLPackHalf2x16, floats)
		}
		return instruction(spv.OpBitcast, pair(v))
	case in.Op == ir.OpF2F && in.Type.Scalar() == ir.F32 && c.f.Type(x).Bits() == 16 && whole(c.arg(x, ir.OpBitcast)) != ir.None:
		return call(spv.GLSLUnpackHalf2x16, whole(c.arg(x, ir.OpBitcast)))
	case in.Op == ir.OpBitcast && pair(x) != ir.None:
		return instruction(spv.OpBitcast, pair(x))
	case in.Op == ir.OpBitcast && whole(x) != ir.None:
		return instruction(spv.OpBitcast, whole(x))
	}
	return tile{}
}
