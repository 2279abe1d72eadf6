package stdlib

import "github.com/shaderdb/shaderdb/compiler/ir"

// PackNorm rounds the lanes of v to fixed point and packs them into 32 bits, the first lowest.
func (b Builder) PackNorm(v ir.Value, signed bool) ir.Value {
	n := b.Type(v).Lanes()
	width := 32 / n
	if signed {
		v = b.Binary(ir.OpFMin, b.Binary(ir.OpFMax, v, b.Like(v, -1)), b.Like(v, 1))
	} else {
		v = b.Unary(ir.OpFSat, v)
	}
	fields := b.Convert(ir.OpF2I, ir.I32, b.Unary(ir.OpFRoundEven, b.Scale(v, normScale(width, signed))))
	if signed {
		fields = b.Binary(ir.OpAnd, fields, b.Const(b.Type(fields), 1<<width-1))
	}
	word := b.Extract(fields, 0)
	for i := 1; i < n; i++ {
		word = b.Binary(ir.OpOr, word, b.Binary(ir.OpShl, b.Extract(fields, i), b.Int(i*width)))
	}
	return word
}

func normScale(width int, signed bool) float64 {
	if signed {
		width--
	}
	return float64(int(1)<<width - 1)
}

// UnpackNorm undoes PackNorm, for n lanes.
func (b Builder) UnpackNorm(word ir.Value, n int, signed bool) ir.Value {
	width, extract := 32/n, ir.OpUBitExtract
	if signed {
		extract = ir.OpIBitExtract
	}
	fields := b.Map(n, func(i int) ir.Value { return b.Ternary(extract, word, b.Int(i*width), b.Int(width)) })
	v := b.Convert(ir.OpI2F, ir.F32, fields)
	v = b.Div(v, b.Like(v, normScale(width, signed)))
	if signed {
		return b.Binary(ir.OpFMax, v, b.Like(v, -1))
	}
	return v
}

// PackPair joins two integer lanes into one of twice the size, the first lowest.
func (b Builder) PackPair(v ir.Value) ir.Value {
	return b.Emit(ir.OpPack, ir.ScalarType(ir.ClassInt, 2*b.Type(v).Bits()), 0, b.Extract(v, 0), b.Extract(v, 1))
}

// UnpackPair undoes PackPair.
func (b Builder) UnpackPair(x ir.Value) ir.Value {
	half := ir.ScalarType(ir.ClassInt, b.Type(x).Bits()/2)
	return b.Vec(b.Convert(ir.OpU2U, half, x), b.Convert(ir.OpHighHalf, half, x))
}

// PackHalves rounds two floats to 16 bits each.
func (b Builder) PackHalves(v ir.Value) ir.Value {
	return b.PackPair(b.Bitcast(ir.ClassInt, b.Convert(ir.OpF2F, ir.F16, v)))
}

// UnpackHalves undoes PackHalves.
func (b Builder) UnpackHalves(word ir.Value) ir.Value {
	return b.Convert(ir.OpF2F, ir.F32, b.Bitcast(ir.ClassFloat, b.UnpackPair(word)))
}

// AddCarry builds x + y and its carry.
func (b Builder) AddCarry(x, y ir.Value) (sum, carry ir.Value) {
	sum = b.Binary(ir.OpIAdd, x, y)
	return sum, b.Convert(ir.OpB2I, b.Type(x), b.Binary(ir.OpULt, sum, x))
}

// SubBorrow builds x - y and its borrow.
func (b Builder) SubBorrow(x, y ir.Value) (difference, borrow ir.Value) {
	return b.ISub(x, y), b.Convert(ir.OpB2I, b.Type(x), b.Binary(ir.OpULt, x, y))
}

// Reinterpret gives the bits of x another type of the same total size. The first lane is the lowest.
func (b Builder) Reinterpret(x ir.Value, to ir.Type) ir.Value {
	if b.Type(x).Bits() != to.Bits() {
		x = b.Bitcast(ir.ClassInt, x)
	}
	for b.Type(x).Bits() < to.Bits() {
		x = b.Map(b.Type(x).Lanes()/2, func(i int) ir.Value { return b.PackPair(b.Slice(x, 2*i, 2)) })
	}
	for b.Type(x).Bits() > to.Bits() {
		x = b.Map(2*b.Type(x).Lanes(), func(i int) ir.Value { return b.Extract(b.UnpackPair(b.Extract(x, i/2)), i%2) })
	}
	return b.Bitcast(to.Class(), x)
}

// AddSaturated builds x + y, held within the range of the type.
func (b Builder) AddSaturated(x, y ir.Value, signed bool) ir.Value {
	t, sum := b.Type(x), b.Binary(ir.OpIAdd, x, y)
	if !signed {
		return b.Select(b.Binary(ir.OpULt, sum, x), b.Like(x, -1), sum)
	}
	negative := b.Binary(ir.OpILt, y, b.Like(y, 0))
	limit := b.Select(negative, b.Const(t, ^(t.Mask()>>1)), b.Const(t, t.Mask()>>1))
	return b.Select(b.Binary(ir.OpINe, b.Binary(ir.OpILt, sum, x), negative), limit, sum)
}
