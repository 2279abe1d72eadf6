package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// BitOp builds a scalar op on bits, for a target that has only the forms for 32.
func BitOp(b *ir.Builder, op ir.Op, t ir.Type, args []ir.Value) ir.Value {
	x := args[0]
	size := b.Type(x).Bits()
	switch {
	case size == 32 || op == ir.OpPack:
		return b.Emit(op, t, 0, args...)
	case op == ir.OpIBitExtract || op == ir.OpUBitExtract:
		shift, offset, width := ir.OpUShr, args[1], args[2]
		if op == ir.OpIBitExtract {
			shift = ir.OpIShr
		}
		spare := b.ISub(b.Int(size), width)
		field := b.Binary(shift, b.Binary(ir.OpShl, x, b.ISub(spare, offset)), spare)
		return b.Select(b.Binary(ir.OpIEq, width, b.Int(0)), b.Const(t, 0), field)
	case op == ir.OpBitInsert:
		offset, width := args[2], args[3]
		mask := b.Binary(ir.OpShl, b.Binary(ir.OpUShr, b.Const(t, t.Mask()), b.ISub(b.Int(size), width)), offset)
		changes := b.Binary(ir.OpAnd, b.Binary(ir.OpXor, x, b.Binary(ir.OpShl, args[1], offset)), mask)
		return b.Select(b.Binary(ir.OpIEq, width, b.Int(0)), x, b.Binary(ir.OpXor, x, changes))
	case op == ir.OpIFindMSB:
		return BitOp(b, ir.OpUFindMSB, t, []ir.Value{b.Binary(ir.OpXor, x, b.Binary(ir.OpIShr, x, b.Int(size-1)))})
	}
	low := b.Unary(op, b.Convert(ir.OpU2U, ir.I32, x))
	if size < 32 {
		if op == ir.OpBitReverse {
			return b.Convert(ir.OpU2U, t, b.Binary(ir.OpUShr, low, b.Int(32-size)))
		}
		return low
	}
	high := b.Unary(op, b.Convert(ir.OpHighHalf, ir.I32, x))
	switch op {
	case ir.OpBitCount:
		return b.Binary(ir.OpIAdd, low, high)
	case ir.OpBitReverse:
		return b.Emit(ir.OpPack, t, 0, high, low)
	case ir.OpFindLSB:
		return b.Binary(ir.OpUMin, low, b.Binary(ir.OpOr, high, b.Int(32)))
	}
	return b.Binary(ir.OpIMax, low, b.Binary(ir.OpOr, high, b.Int(32)))
}
