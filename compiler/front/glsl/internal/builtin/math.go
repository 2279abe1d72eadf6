package builtin

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type lib = stdlib.Builder

func (t *table) trigonometry() {
	g := t.over(halves | floats)
	g.def("radians", func(c *Call) ir.Value { return c.Scale(c.arg(0), math.Pi/180) }, gen, gen)
	g.def("degrees", func(c *Call) ir.Value { return c.Scale(c.arg(0), 180/math.Pi) }, gen, gen)
	g.def("sin", op1(ir.OpFSin), gen, gen)
	g.def("cos", op1(ir.OpFCos), gen, gen)
	g.def("tan", lib1(lib.Tan), gen, gen)
	g.def("asin", lib1(lib.Asin), gen, gen)
	g.def("acos", lib1(lib.Acos), gen, gen)
	g.def("atan", lib1(lib.Atan), gen, gen)
	g.def("atan", lib2(lib.Atan2), gen, gen, gen)
	g.def("pow", op2(Ops{Float: ir.OpFPow}), gen, gen, gen)
	g.def("exp", lib1(lib.Exp), gen, gen)
	g.def("log", lib1(lib.Log), gen, gen)
	g.def("exp2", op1(ir.OpFExp2), gen, gen)
	g.def("log2", op1(ir.OpFLog2), gen, gen)

	g = t.over(halves|floats, lang.V130)
	g.def("sinh", lib1(lib.Sinh), gen, gen)
	g.def("cosh", lib1(lib.Cosh), gen, gen)
	g.def("tanh", lib1(lib.Tanh), gen, gen)
	g.def("asinh", lib1(lib.Asinh), gen, gen)
	g.def("acosh", lib1(lib.Acosh), gen, gen)
	g.def("atanh", lib1(lib.Atanh), gen, gen)

	// The specification lets noise be anything in [-1, 1] from 4.40 on, and drivers always have.
	for i, name := range [...]string{"noise1", "noise2", "noise3", "noise4"} {
		t.over(floats, lang.Desktop).class(Reads).def(name,
			func(c *Call) ir.Value { return c.Const(ValueType(c.Result), 0) }, vec(types.Float, uint8(i+1)), gen)
	}
}

var (
	minimum = Ops{ir.OpFMin, ir.OpIMin, ir.OpUMin}
	maximum = Ops{ir.OpFMax, ir.OpIMax, ir.OpUMax}
)

func (c *Call) min(x, y ir.Value) ir.Value { return c.Apply(minimum.For(c.kind()), x, y) }
func (c *Call) max(x, y ir.Value) ir.Value { return c.Apply(maximum.For(c.kind()), x, y) }

func (t *table) common() {
	g := t.over(reals)
	g.def("sqrt", op1(ir.OpFSqrt), gen, gen)
	g.def("inversesqrt", op1(ir.OpFRsq), gen, gen)
	g.def("abs", op1(ir.OpFAbs), gen, gen)
	g.def("sign", op1(ir.OpFSign), gen, gen)
	g.def("floor", op1(ir.OpFFloor), gen, gen)
	g.def("ceil", op1(ir.OpFCeil), gen, gen)
	g.def("fract", op1(ir.OpFFract), gen, gen)
	t.over(types.Signed).intsFrom(lang.DesktopOrES300).def("abs", op1(ir.OpIAbs), gen, gen)
	t.over(types.Signed).intsFrom(lang.DesktopOrES300).def("sign", lib1(lib.ISign), gen, gen)

	// These also take a scalar beside vectors.
	for shortest, p := range [...]pattern{gen, scalar} {
		g = t.over(reals).lengths(uint8(shortest+1), 4)
		g.def("mod", lib2(lib.Mod), gen, gen, p)
		g.def("mix", lib3(lib.Mix), gen, gen, gen, p)
		g.def("step", lib2(lib.Step), gen, p, gen)
		g.def("smoothstep", lib3(lib.Smoothstep), gen, p, p, gen)
		g.kinds, g.intNeed = numerics, lang.DesktopOrES300
		g.def("min", op2(minimum), gen, gen, p)
		g.def("max", op2(maximum), gen, gen, p)
		g.def("clamp", func(c *Call) ir.Value { return c.min(c.max(c.arg(0), c.arg(1)), c.arg(2)) }, gen, gen, p, p)
	}

	choose := func(c *Call) ir.Value { return c.Select(c.arg(2), c.arg(1), c.arg(0)) }
	g = t.over(reals, lang.V130)
	g.def("trunc", op1(ir.OpFTrunc), gen, gen)
	g.def("roundEven", op1(ir.OpFRoundEven), gen, gen)
	g.def("modf", func(c *Call) ir.Value { return c.withOut(c.Modf(c.arg(0))) }, gen, gen, out(gen))
	g.def("isnan", lib1(lib.IsNaN), genB, gen)
	g.def("isinf", lib1(lib.IsInf), genB, gen)
	g.def("mix", choose, gen, gen, gen, genB)
	t.over(int32s|bools, lang.IntegerMix).def("mix", choose, gen, gen, gen, genB)
	t.over(types.Integers&^int32s).def("mix", choose, gen, gen, gen, genB)
	t.over(reals, lang.Integers).def("round", op1(ir.OpFRoundEven), gen, gen)
	t.over(floats, lang.GPUShader4).def("truncate", op1(ir.OpFTrunc), gen, gen)

	for i, kinds := range [...]types.Kinds{floats, halves | doubles} {
		t.over(kinds, [...]lang.Feature{lang.GPUShader5, lang.Always}[i]).def("fma",
			func(c *Call) ir.Value { return c.Ternary(ir.OpFFma, c.arg(0), c.arg(1), c.arg(2)) }, gen, gen, gen, gen)
		g = t.over(kinds, [...]lang.Feature{lang.IntegerFunctions, lang.Always}[i])
		g.def("ldexp", ldexp, gen, gen, genI)
		g.def("frexp", func(c *Call) ir.Value {
			return c.withOut(c.Unary(ir.OpFrexpFraction, c.arg(0)), c.Unary(ir.OpFrexpExponent, c.arg(0)))
		}, gen, gen, out(genI))
	}

	g = t.over(floats|int32s, lang.TrinaryMinMax).intsFrom(lang.Always)
	g.def("min3", func(c *Call) ir.Value { return c.min(c.min(c.arg(0), c.arg(1)), c.arg(2)) }, gen, gen, gen, gen)
	g.def("max3", func(c *Call) ir.Value { return c.max(c.max(c.arg(0), c.arg(1)), c.arg(2)) }, gen, gen, gen, gen)
	g.def("mid3", func(c *Call) ir.Value {
		return c.max(c.min(c.arg(0), c.arg(1)), c.min(c.max(c.arg(0), c.arg(1)), c.arg(2)))
	}, gen, gen, gen, gen)
}

// ldexp flushes a constant result that is too small for a normal float, as drivers do.
func ldexp(c *Call) ir.Value {
	x := c.Binary(ir.OpFLdexp, c.arg(0), c.arg(1))
	return c.Map(int(c.Result.Rows), func(i int) ir.Value {
		const exponent, sign = 0xff << 23, 1 << 31
		lane := c.Extract(x, i)
		if bits, ok := c.Func.Const(lane); ok && c.kind() == types.Float && bits&exponent == 0 {
			return c.Const(ir.F32, bits&sign)
		}
		return lane
	})
}

func (t *table) geometry() {
	g := t.over(reals)
	g.def("length", lib1(lib.Length), scalar, gen)
	g.def("distance", lib2(lib.Distance), scalar, gen, gen)
	g.def("dot", lib2(lib.Dot), scalar, gen, gen)
	g.lengths(3, 3).def("cross", lib2(lib.Cross), gen, gen, gen)
	g.def("normalize", lib1(lib.Normalize), gen, gen)
	g.def("faceforward", lib3(lib.FaceForward), gen, gen, gen, gen)
	g.def("reflect", lib2(lib.Reflect), gen, gen, gen)
	g.def("refract", lib3(lib.Refract), gen, gen, gen, scalar)
}

// A matrixFamily has an overload for each matrix type that signature accepts.
type matrixFamily struct {
	need      lang.Feature
	signature func(m *types.Type) (result *types.Type, params []*types.Type)
	emit      func(c *Call) stdlib.Matrix
}

func (f *matrixFamily) instantiate(list []Overload) []Overload {
	return f.each(list, types.Float, types.Double)
}

func (f *matrixFamily) instantiateSmall(list []Overload) []Overload { return f.each(list, types.Half) }

func (f *matrixFamily) each(list []Overload, kinds ...types.Kind) []Overload {
	emit := func(c *Call) ir.Value {
		c.Matrix = f.emit(c)
		return c.Matrix[0]
	}
	for _, k := range kinds {
		for i := range 9 {
			if result, params := f.signature(types.Matrix(k, 2+i/3, 2+i%3)); result != nil {
				list = append(list, Overload{Params: params, Result: result, Build: emit, traits: traits{Need: lang.Need{f.need, types.Needs[k]}}})
			}
		}
	}
	return list
}

func (t *table) matrices() {
	type list = []*types.Type
	square := func(m, result *types.Type) (*types.Type, list) {
		if m.Rows != m.Cols {
			return nil, nil
		}
		return result, list{m}
	}
	t.add("matrixCompMult", &matrixFamily{lang.Always,
		func(m *types.Type) (*types.Type, list) { return m, list{m, m} },
		func(c *Call) (m stdlib.Matrix) {
			for i := range c.Result.Cols {
				m[i] = c.Mul(c.Args[0][i], c.Args[1][i])
			}
			return m
		}})
	t.add("outerProduct", &matrixFamily{lang.Subset120,
		func(m *types.Type) (*types.Type, list) { return m, list{m.Part(0), types.Vector(m.Kind, int(m.Cols))} },
		func(c *Call) stdlib.Matrix { return c.OuterProduct(c.arg(0), c.arg(1)) }})
	t.add("transpose", &matrixFamily{lang.Subset120,
		func(m *types.Type) (*types.Type, list) {
			return types.Matrix(m.Kind, int(m.Rows), int(m.Cols)), list{m}
		},
		func(c *Call) stdlib.Matrix { return c.Transpose(c.Args[0]) }})
	t.add("determinant", &matrixFamily{lang.V150,
		func(m *types.Type) (*types.Type, list) { return square(m, types.Scalar(m.Kind)) },
		func(c *Call) stdlib.Matrix { return stdlib.Matrix{c.Determinant(c.Args[0])} }})
	t.add("inverse", &matrixFamily{lang.V140,
		func(m *types.Type) (*types.Type, list) { return square(m, m) },
		func(c *Call) stdlib.Matrix { return c.Inverse(c.Args[0]) }})
}

func (t *table) relations() {
	swapped := func(ops Ops) Emitter {
		return func(c *Call) ir.Value { return c.Binary(ops.For(c.kind()), c.arg(1), c.arg(0)) }
	}
	g := t.over(numerics).lengths(2, 4).intsFrom(lang.Always)
	g.def("lessThan", op2(Less), genB, gen, gen)
	g.def("lessThanEqual", swapped(GreaterEqual), genB, gen, gen)
	g.def("greaterThan", swapped(Less), genB, gen, gen)
	g.def("greaterThanEqual", op2(GreaterEqual), genB, gen, gen)
	g.kinds |= bools
	g.def("equal", op2(Equal), genB, gen, gen)
	g.def("notEqual", op2(NotEqual), genB, gen, gen)
	g.kinds = bools
	g.def("any", func(c *Call) ir.Value { return c.Combine(ir.OpOr, c.arg(0)) }, scalar, gen)
	g.def("all", func(c *Call) ir.Value { return c.Combine(ir.OpAnd, c.arg(0)) }, scalar, gen)
	g.def("not", op1(ir.OpNot), gen, gen)
}
