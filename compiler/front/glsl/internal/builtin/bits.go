package builtin

import (
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// signedOr returns one op if the first argument is signed, and otherwise another.
func (c *Call) signedOr(signed, unsigned ir.Op) ir.Op { return Ops{0, signed, unsigned}.For(c.kind()) }

// wide returns argument i with as many lanes as the first.
func (c *Call) wide(i int) ir.Value { return c.Splat(c.arg(i), int(c.Params[0].Rows)) }

func (t *table) integers() {
	g := t.over(int32s, lang.IntegerFunctions)
	g.def("bitfieldExtract", func(c *Call) ir.Value {
		return c.Ternary(c.signedOr(ir.OpIBitExtract, ir.OpUBitExtract), c.arg(0), c.wide(1), c.wide(2))
	}, gen, gen, integer, integer)
	g.def("bitfieldInsert", func(c *Call) ir.Value {
		return c.Emit(ir.OpBitInsert, ValueType(c.Result), 0, c.arg(0), c.arg(1), c.wide(2), c.wide(3))
	}, gen, gen, gen, integer, integer)
	g.def("bitfieldReverse", op1(ir.OpBitReverse), gen, gen)
	for _, g := range [...]group{g, t.over(int64s, lang.ExplicitTypes)} {
		g.def("bitCount", op1(ir.OpBitCount), genI, gen)
		g.def("findLSB", op1(ir.OpFindLSB), genI, gen)
		g.def("findMSB", func(c *Call) ir.Value { return c.Unary(c.signedOr(ir.OpIFindMSB, ir.OpUFindMSB), c.arg(0)) }, genI, gen)
	}

	extended := func(c *Call) ir.Value {
		c.Args[2][0] = c.Binary(c.signedOr(ir.OpIMulHigh, ir.OpUMulHigh), c.arg(0), c.arg(1))
		return c.withOut(ir.None, c.Binary(ir.OpIMul, c.arg(0), c.arg(1)))
	}
	g.kinds = 1 << types.Int
	g.def("imulExtended", extended, void, gen, gen, out(gen), out(gen))
	g.kinds = 1 << types.Uint
	g.def("umulExtended", extended, void, gen, gen, out(gen), out(gen))
	g.def("uaddCarry", func(c *Call) ir.Value { return c.withOut(c.AddCarry(c.arg(0), c.arg(1))) }, gen, gen, gen, out(gen))
	g.def("usubBorrow", func(c *Call) ir.Value { return c.withOut(c.SubBorrow(c.arg(0), c.arg(1))) }, gen, gen, gen, out(gen))
}

// intelIntegers defines the functions of GL_INTEL_shader_integer_functions2.
func (t *table) intelIntegers() {
	g := t.over(1<<types.Uint, lang.IntegerFunctions2)
	g.def("countLeadingZeros", func(c *Call) ir.Value {
		return c.ISub(c.Like(c.arg(0), 31), c.Unary(ir.OpUFindMSB, c.arg(0)))
	}, gen, gen)
	g.def("countTrailingZeros", func(c *Call) ir.Value {
		return c.min(c.Unary(ir.OpFindLSB, c.arg(0)), c.Like(c.arg(0), 32))
	}, gen, gen)

	g.kinds = int32s
	g.def("multiply32x16", func(c *Call) ir.Value {
		y := c.arg(1)
		return c.Binary(ir.OpIMul, c.arg(0), c.Ternary(c.signedOr(ir.OpIBitExtract, ir.OpUBitExtract), y, c.Like(y, 0), c.Like(y, 16)))
	}, gen, gen, gen)
	difference := func(c *Call) ir.Value { return c.ISub(c.max(c.arg(0), c.arg(1)), c.min(c.arg(0), c.arg(1))) }
	g.def("absoluteDifference", difference, genU, gen, gen)
	g.kinds = int64s
	g.def("absoluteDifference", difference, pattern{kind: types.Uint64}, gen, gen)

	halfDifference := func(c *Call) ir.Value {
		return c.Apply(c.signedOr(ir.OpIShr, ir.OpUShr), c.Binary(ir.OpXor, c.arg(0), c.arg(1)), c.Int(1))
	}
	g.kinds = int32s | int64s
	g.def("average", func(c *Call) ir.Value {
		return c.Binary(ir.OpIAdd, c.Binary(ir.OpAnd, c.arg(0), c.arg(1)), halfDifference(c))
	}, gen, gen, gen)
	g.def("averageRounded", func(c *Call) ir.Value {
		return c.ISub(c.Binary(ir.OpOr, c.arg(0), c.arg(1)), halfDifference(c))
	}, gen, gen, gen)
	g.def("addSaturate", func(c *Call) ir.Value { return c.saturating(c.Binary(ir.OpIAdd, c.arg(0), c.arg(1)), true) }, gen, gen, gen)
	g.def("subtractSaturate", func(c *Call) ir.Value { return c.saturating(c.ISub(c.arg(0), c.arg(1)), false) }, gen, gen, gen)
}

// saturating replaces a sum or a difference that has wrapped with the limit that it passed.
func (c *Call) saturating(wrapped ir.Value, isSum bool) ir.Value {
	x, y := c.arg(0), c.arg(1)
	if c.signedOr(ir.OpILt, ir.OpULt) == ir.OpULt {
		if isSum {
			return c.Select(c.Binary(ir.OpULt, wrapped, x), c.Like(x, -1), wrapped)
		}
		return c.Select(c.Binary(ir.OpULt, x, y), c.Like(x, 0), wrapped)
	}
	t := c.Type(x)
	fell := c.Binary(ir.OpILt, wrapped, x)
	if !isSum {
		fell = c.Binary(ir.OpILt, x, wrapped)
	}
	limit := c.Binary(ir.OpXor, c.Apply(ir.OpIShr, x, c.Int(t.Bits()-1)), c.Const(t, t.Mask()>>1))
	return c.Select(c.Binary(ir.OpINe, fell, c.Binary(ir.OpILt, y, c.Like(y, 0))), limit, wrapped)
}

func reinterpret(c *Call) ir.Value { return c.Reinterpret(c.arg(0), ValueType(c.Result)) }

func (t *table) packing() {
	g := t.over(floats, lang.BitEncoding)
	g.def("floatBitsToInt", reinterpret, genI, genF)
	g.def("floatBitsToUint", reinterpret, genU, genF)
	g.def("intBitsToFloat", reinterpret, genF, genI)
	g.def("uintBitsToFloat", reinterpret, genF, genU)
	g = t.over(doubles, lang.Int64)
	g.def("doubleBitsToInt64", reinterpret, pattern{kind: types.Int64}, gen)
	g.def("doubleBitsToUint64", reinterpret, pattern{kind: types.Uint64}, gen)
	g.def("int64BitsToDouble", reinterpret, gen, pattern{kind: types.Int64})
	g.def("uint64BitsToDouble", reinterpret, gen, pattern{kind: types.Uint64})

	for _, f := range [...]struct {
		name   string
		lanes  uint8
		signed bool
		need   lang.Feature
	}{
		{"Unorm2x16", 2, false, lang.PackingUnorm2x16}, {"Snorm2x16", 2, true, lang.Packing2x16},
		{"Unorm4x8", 4, false, lang.Packing4x8}, {"Snorm4x8", 4, true, lang.Packing4x8},
	} {
		g, v := t.plain(Foldable, f.need), vec(types.Float, f.lanes)
		g.def("pack"+f.name, func(c *Call) ir.Value { return c.PackNorm(c.arg(0), f.signed) }, unsigned, v)
		g.def("unpack"+f.name, func(c *Call) ir.Value { return c.UnpackNorm(c.arg(0), int(f.lanes), f.signed) }, v, unsigned)
	}
	g = t.plain(Foldable, lang.Packing2x16)
	g.def("packHalf2x16", lib1(lib.PackHalves), unsigned, vec(types.Float, 2))
	g.def("unpackHalf2x16", lib1(lib.UnpackHalves), vec(types.Float, 2), unsigned)

	for _, f := range [...]struct {
		name        string
		whole, half types.Kind
	}{{"Double2x32", types.Double, types.Uint}, {"Int2x32", types.Int64, types.Int}, {"Uint2x32", types.Uint64, types.Uint}} {
		g := t.plain(Foldable, types.Needs[f.whole])
		g.def("pack"+f.name, reinterpret, vec(f.whole, 1), vec(f.half, 2))
		g.def("unpack"+f.name, reinterpret, vec(f.half, 2), vec(f.whole, 1))
	}
}

// explicitTypes defines the functions that give the bits of small numbers another type.
func (t *table) explicitTypes() {
	g := t.over(halves, lang.Int16)
	for _, half := range [...]string{"float16", "half"} {
		other := "BitsTo" + strings.ToUpper(half[:1]) + half[1:]
		g.def(half+"BitsToInt16", reinterpret, pattern{kind: types.Int16}, gen)
		g.def(half+"BitsToUint16", reinterpret, pattern{kind: types.Uint16}, gen)
		g.def("int16"+other, reinterpret, gen, pattern{kind: types.Int16})
		g.def("uint16"+other, reinterpret, gen, pattern{kind: types.Uint16})
	}
	for _, f := range [...]struct {
		pack, unpack string
		whole, part  types.Kind
	}{
		{"packFloat2x16", "unpackFloat2x16", types.Uint, types.Half},
		{"packInt2x16", "unpackInt2x16", types.Int, types.Int16}, {"packUint2x16", "unpackUint2x16", types.Uint, types.Uint16},
		{"packInt4x16", "unpackInt4x16", types.Int64, types.Int16}, {"packUint4x16", "unpackUint4x16", types.Uint64, types.Uint16},
		{"pack16", "unpack8", types.Int16, types.Int8}, {"pack16", "unpack8", types.Uint16, types.Uint8},
		{"pack32", "unpack8", types.Int, types.Int8}, {"pack32", "unpack8", types.Uint, types.Uint8},
		{"pack32", "unpack16", types.Int, types.Int16}, {"pack32", "unpack16", types.Uint, types.Uint16},
		{"pack64", "unpack16", types.Int64, types.Int16}, {"pack64", "unpack16", types.Uint64, types.Uint16},
		{"pack64", "unpack32", types.Int64, types.Int}, {"pack64", "unpack32", types.Uint64, types.Uint},
	} {
		// Any of the explicit types brings those whose names give only a size.
		g := t.plain(Foldable, pick.If(len(f.pack) == len("pack16"), lang.ExplicitTypes, types.Needs[f.part]))
		whole, parts := vec(f.whole, 1), vec(f.part, uint8(f.whole.Bytes()/f.part.Bytes()))
		g.def(f.pack, reinterpret, whole, parts)
		g.def(f.unpack, reinterpret, parts, whole)
	}
}
