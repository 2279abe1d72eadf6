package spirv

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type lib = stdlib.Builder

// glslFunctions gives the instructions of GLSL.std.450 whose operands have one type: as an op, or as
// a function of the shared library.
var glslFunctions = [...]struct {
	equivalent
	one   func(lib, ir.Value) ir.Value
	two   func(lib, ir.Value, ir.Value) ir.Value
	three func(lib, ir.Value, ir.Value, ir.Value) ir.Value
}{
	spv.GLSLRound:       {equivalent: equivalent{ir.OpFRoundEven, floats, 0}},
	spv.GLSLRoundEven:   {equivalent: equivalent{ir.OpFRoundEven, floats, 0}},
	spv.GLSLTrunc:       {equivalent: equivalent{ir.OpFTrunc, floats, 0}},
	spv.GLSLFAbs:        {equivalent: equivalent{ir.OpFAbs, floats, 0}},
	spv.GLSLSAbs:        {equivalent: equivalent{ir.OpIAbs, ints, 0}},
	spv.GLSLFSign:       {equivalent: equivalent{ir.OpFSign, floats, 0}},
	spv.GLSLFloor:       {equivalent: equivalent{ir.OpFFloor, floats, 0}},
	spv.GLSLCeil:        {equivalent: equivalent{ir.OpFCeil, floats, 0}},
	spv.GLSLFract:       {equivalent: equivalent{ir.OpFFract, floats, 0}},
	spv.GLSLSin:         {equivalent: equivalent{ir.OpFSin, floats, 0}},
	spv.GLSLCos:         {equivalent: equivalent{ir.OpFCos, floats, 0}},
	spv.GLSLPow:         {equivalent: equivalent{ir.OpFPow, floats, 0}},
	spv.GLSLExp2:        {equivalent: equivalent{ir.OpFExp2, floats, 0}},
	spv.GLSLLog2:        {equivalent: equivalent{ir.OpFLog2, floats, 0}},
	spv.GLSLSqrt:        {equivalent: equivalent{ir.OpFSqrt, floats, 0}},
	spv.GLSLInverseSqrt: {equivalent: equivalent{ir.OpFRsq, floats, 0}},
	spv.GLSLFMin:        {equivalent: equivalent{ir.OpFMin, floats, 0}},
	spv.GLSLUMin:        {equivalent: equivalent{ir.OpUMin, ints, 0}},
	spv.GLSLSMin:        {equivalent: equivalent{ir.OpIMin, ints, 0}},
	spv.GLSLFMax:        {equivalent: equivalent{ir.OpFMax, floats, 0}},
	spv.GLSLUMax:        {equivalent: equivalent{ir.OpUMax, ints, 0}},
	spv.GLSLSMax:        {equivalent: equivalent{ir.OpIMax, ints, 0}},
	spv.GLSLFMix:        {equivalent: equivalent{ir.OpFLerp, floats, 0}},
	spv.GLSLFma:         {equivalent: equivalent{ir.OpFFma, floats, 0}},
	spv.GLSLNMin:        {equivalent: equivalent{ir.OpFMin, floats, 0}},
	spv.GLSLNMax:        {equivalent: equivalent{ir.OpFMax, floats, 0}},

	spv.GLSLTan: {one: lib.Tan}, spv.GLSLAsin: {one: lib.Asin}, spv.GLSLAcos: {one: lib.Acos}, spv.GLSLAtan: {one: lib.Atan},
	spv.GLSLSinh: {one: lib.Sinh}, spv.GLSLCosh: {one: lib.Cosh}, spv.GLSLTanh: {one: lib.Tanh},
	spv.GLSLAsinh: {one: lib.Asinh}, spv.GLSLAcosh: {one: lib.Acosh}, spv.GLSLAtanh: {one: lib.Atanh},
	spv.GLSLExp: {one: lib.Exp}, spv.GLSLLog: {one: lib.Log}, spv.GLSLLength: {one: lib.Length}, spv.GLSLNormalize: {one: lib.Normalize},
	spv.GLSLAtan2: {two: lib.Atan2}, spv.GLSLStep: {two: lib.Step}, spv.GLSLDistance: {two: lib.Distance}, spv.GLSLReflect: {two: lib.Reflect},
	spv.GLSLSmoothStep: {three: lib.Smoothstep}, spv.GLSLFaceForward: {three: lib.FaceForward},

	spv.GLSLNClamp: {},
}

func (t *translator) extended() value {
	if t.Shader.Graph != nil {
		return t.foreignOperation(t.result)
	}
	set, inst := t.def(t.take()), spv.GLSL(t.take())
	if set.kind == anUnknownSet {
		if t.nameOfSet(set) == trinarySet {
			return t.give(t.ofThree(uint32(inst)))
		}
		unsupported("the extended instructions " + t.nameOfSet(set))
	}
	t.require(set.kind == aGLSLSet && inst < spv.GLSL(len(glslFunctions)), "names no extended instruction")
	if inst >= spv.GLSLNMin {
		t.Flags |= ir.Exact // these say what becomes of NaN
	}
	switch f := &glslFunctions[inst]; {
	case f.op != ir.OpNop:
		return t.give(t.apply(f.equivalent))
	case f.one != nil:
		return t.give(f.one(t.Builder, t.argIn(0, floats)))
	case f.two != nil:
		x, y := t.pair(floats)
		return t.give(f.two(t.Builder, x, y))
	case f.three != nil:
		x, y := t.pair(floats)
		return t.give(f.three(t.Builder, x, y, t.argOf(2, t.Type(x))))
	}
	switch inst {
	case spv.GLSLDeterminant:
		return t.give(t.Determinant(t.squareMatrix()))
	case spv.GLSLMatrixInverse:
		return t.giveMatrix(t.Inverse(t.squareMatrix()))
	case spv.GLSLModfStruct:
		return t.give(t.Modf(t.argIn(0, floats)))
	case spv.GLSLFrexpStruct:
		t.require(len(t.result.members) == 2, "has the wrong result type")
		return t.give(t.frexp(t.result.members[1].t))
	case spv.GLSLModf, spv.GLSLFrexp:
		return t.give(t.splitThroughPointer(inst))
	}
	if inst >= spv.GLSLPackSnorm4x8 && inst <= spv.GLSLUnpackDouble2x32 {
		return t.give(t.packing(inst))
	}
	return t.give(t.glslFunction(inst))
}

func (t *translator) squareMatrix() stdlib.Matrix {
	m := t.matrix(0)
	t.require(t.Type(m[0]) == t.rowOf(m), "needs a square matrix")
	return m
}

func (t *translator) frexp(exponent *typ) (ir.Value, ir.Value) {
	x := t.argIn(0, floats)
	t.require(exponent.isNumeric() && exponent.leaf.IsInt(), "needs integers for the exponent")
	return t.Unary(ir.OpFrexpFraction, x), t.resize(t.Unary(ir.OpFrexpExponent, x), exponent.leaf)
}

// splitThroughPointer does the forms of modf and frexp that store their second result.
func (t *translator) splitThroughPointer(inst spv.GLSL) (first ir.Value) {
	p := t.pointer(1)
	var second ir.Value
	if inst == spv.GLSLModf {
		first, second = t.Modf(t.argIn(0, floats))
	} else {
		first, second = t.frexp(p.t)
	}
	t.require(p.t.isNumeric() && p.t.leaf == t.Type(second), "has a pointer to the wrong type")
	t.store(p, []ir.Value{second})
	return first
}

func (t *translator) clamp(class ir.Class, larger, smaller ir.Op) ir.Value {
	x, low := t.pair(class)
	return t.Binary(smaller, t.Binary(larger, x, low), t.argOf(2, t.Type(x)))
}

func (t *translator) glslFunction(inst spv.GLSL) ir.Value {
	switch inst {
	case spv.GLSLFClamp, spv.GLSLNClamp:
		return t.clamp(floats, ir.OpFMax, ir.OpFMin)
	case spv.GLSLUClamp:
		return t.clamp(ints, ir.OpUMax, ir.OpUMin)
	case spv.GLSLSClamp:
		return t.clamp(ints, ir.OpIMax, ir.OpIMin)
	case spv.GLSLSSign:
		return t.ISign(t.argIn(0, ints))
	case spv.GLSLRadians:
		return t.Scale(t.argIn(0, floats), math.Pi/180)
	case spv.GLSLDegrees:
		return t.Scale(t.argIn(0, floats), 180/math.Pi)
	case spv.GLSLLdexp:
		x := t.argIn(0, floats)
		exponent := t.argAs(1, t.Type(t.argIn(1, ints)).WithLanes(t.Type(x).Lanes()))
		if t.Type(exponent).Bits() == 64 {
			exponent = t.Binary(ir.OpIMin, t.Binary(ir.OpIMax, exponent, t.Like(exponent, math.MinInt32)), t.Like(exponent, math.MaxInt32))
		}
		return t.Binary(ir.OpFLdexp, x, t.resize(exponent, ir.I32.WithLanes(t.Type(x).Lanes())))
	case spv.GLSLCross:
		x, y := t.pair(floats)
		t.require(t.Type(x).Lanes() == 3, "needs vectors of three")
		return t.Cross(x, y)
	case spv.GLSLRefract:
		incident, normal := t.pair(floats)
		return t.Refract(incident, normal, t.argAs(2, t.Type(incident).Scalar()))
	case spv.GLSLFindILsb, spv.GLSLFindSMsb, spv.GLSLFindUMsb:
		return t.fit(t.Unary([...]ir.Op{ir.OpFindLSB, ir.OpIFindMSB, ir.OpUFindMSB}[inst-spv.GLSLFindILsb], t.argIn(0, ints)))
	case spv.GLSLInterpolateAtCentroid:
		return t.interpolate(ir.AtCentroid, ir.None)
	case spv.GLSLInterpolateAtSample:
		return t.interpolate(ir.AtSample, t.argAs(1, ir.I32))
	case spv.GLSLInterpolateAtOffset:
		return t.interpolate(ir.AtOffset, t.argAs(1, ir.F32.WithLanes(2)))
	}
	t.fail("names no extended instruction")
	return ir.None
}

func (t *translator) interpolate(at ir.Sampling, argument ir.Value) ir.Value {
	t.requireStage(ir.OpInterpolate.Stages())
	p := t.pointer(0)
	t.require(p.form == typedPointer && t.modeOf(p) == ir.Input && p.t.leaf.IsFloat(), "needs a pointer to an input of floats")
	return t.Emit(ir.OpInterpolate, p.t.leaf, ir.ImmOf(ir.IO{Sampling: at}), p.at, argument)
}

func (t *translator) packing(inst spv.GLSL) ir.Value {
	switch inst {
	case spv.GLSLPackSnorm4x8, spv.GLSLPackUnorm4x8:
		return t.PackNorm(t.argOf(0, ir.F32.WithLanes(4)), inst == spv.GLSLPackSnorm4x8)
	case spv.GLSLPackSnorm2x16, spv.GLSLPackUnorm2x16:
		return t.PackNorm(t.argOf(0, ir.F32.WithLanes(2)), inst == spv.GLSLPackSnorm2x16)
	case spv.GLSLPackHalf2x16:
		return t.PackHalves(t.argOf(0, ir.F32.WithLanes(2)))
	case spv.GLSLPackDouble2x32:
		return t.Reinterpret(t.argOf(0, ir.I32.WithLanes(2)), ir.F64)
	case spv.GLSLUnpackSnorm4x8, spv.GLSLUnpackUnorm4x8:
		return t.UnpackNorm(t.argOf(0, ir.I32), 4, inst == spv.GLSLUnpackSnorm4x8)
	case spv.GLSLUnpackSnorm2x16, spv.GLSLUnpackUnorm2x16:
		return t.UnpackNorm(t.argOf(0, ir.I32), 2, inst == spv.GLSLUnpackSnorm2x16)
	case spv.GLSLUnpackHalf2x16:
		return t.UnpackHalves(t.argOf(0, ir.I32))
	}
	return t.Reinterpret(t.argOf(0, ir.F64), ir.I32.WithLanes(2))
}
