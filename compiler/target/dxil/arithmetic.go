package dxil

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

// intrinsics holds the ops that are one operation on the same arguments.
var intrinsics = [ir.NumOps]opcode{
	ir.OpFAbs: opFAbs, ir.OpFSat: opSaturate, ir.OpFFloor: opRoundDown, ir.OpFCeil: opRoundUp, ir.OpFTrunc: opRoundToZero,
	ir.OpFRoundEven: opRoundEven, ir.OpFFract: opFrc, ir.OpFRsq: opRsqrt, ir.OpFSqrt: opSqrt, ir.OpFExp2: opExp, ir.OpFLog2: opLog,
	ir.OpFSin: opSin, ir.OpFCos: opCos, ir.OpFMin: opFMin, ir.OpFMax: opFMax, ir.OpFFma: opFMad,
	ir.OpIMin: opIMin, ir.OpIMax: opIMax, ir.OpUMin: opUMin, ir.OpUMax: opUMax,
	ir.OpBitCount: opCountbits, ir.OpBitReverse: opBfrev, ir.OpFindLSB: opFirstbitLo,
}

var binaries = [ir.NumOps]llvm.BinaryOp{
	ir.OpFAdd: llvm.Add, ir.OpFMul: llvm.Mul, ir.OpFDiv: llvm.SDiv,
	ir.OpIAdd: llvm.Add, ir.OpResourceAt: llvm.Add, ir.OpIMul: llvm.Mul,
	ir.OpIDiv: llvm.SDiv, ir.OpUDiv: llvm.UDiv, ir.OpIRem: llvm.SRem, ir.OpURem: llvm.URem,
	ir.OpAnd: llvm.And, ir.OpOr: llvm.Or, ir.OpXor: llvm.Xor, ir.OpShl: llvm.Shl, ir.OpIShr: llvm.AShr, ir.OpUShr: llvm.LShr,
}

var predicates = [ir.OpUGe + 1]llvm.Predicate{
	ir.OpFEq: llvm.OrderedEq, ir.OpFNe: llvm.UnorderedNe, ir.OpFLt: llvm.OrderedLt, ir.OpFGe: llvm.OrderedGe,
	ir.OpIEq: llvm.Eq, ir.OpINe: llvm.Ne, ir.OpILt: llvm.SLt, ir.OpIGe: llvm.SGe, ir.OpULt: llvm.ULt, ir.OpUGe: llvm.UGe,
}

// arithmetic writes a per-lane op.
func (e *emitter) arithmetic(in *ir.Inst, value *value) llvm.Value {
	t, loose := e.typeOf(in.Type), in.Type.IsFloat() && in.Flags&ir.Exact == 0
	switch value.form {
	case difference:
		return e.Binary(llvm.Sub, t, e.operand(value.x), e.operand(value.y), loose)
	case inverted:
		test := e.f.Inst(value.x)
		return e.Compare(predicates[test.Op].Inverse(), e.operand(test.Arg(0)), e.operand(test.Arg(1)))
	case fromWords:
		return e.call(opMakeDouble, llvm.Double, e.operand(value.x), e.operand(value.y))
	case ofDouble:
		words := e.recall(memoKey{op: opSplitDouble, a: uint32(value.x)})
		if *words == 0 {
			*words = e.call(opSplitDouble, llvm.Double, e.operand(value.x))
		}
		return e.Extract(llvm.I32, *words, pick.Bit[int](in.Op == ir.OpHighHalf))
	}
	x := e.operand(in.Arg(0))
	if op := intrinsics[in.Op]; op != 0 {
		return e.intrinsic(op, in, t, x)
	}
	switch in.Op {
	case ir.OpFAdd, ir.OpFMul, ir.OpIAdd, ir.OpResourceAt, ir.OpIMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		return e.Binary(binaries[in.Op], t, x, e.operand(in.Arg(1)), loose)
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe, ir.OpIEq, ir.OpINe, ir.OpILt, ir.OpIGe, ir.OpULt, ir.OpUGe:
		return e.Compare(predicates[in.Op], x, e.operand(in.Arg(1)))
	case ir.OpSelect:
		return e.Select(t, x, e.operand(in.Arg(1)), e.operand(in.Arg(2)))
	case ir.OpFNeg:
		return e.Binary(llvm.Sub, t, e.Const(t, ir.EncodeFloat(math.Copysign(0, -1), in.Type.Bits())), x, loose)
	case ir.OpFRcp:
		return e.Binary(llvm.SDiv, e.extended(t), e.Const(t, ir.EncodeFloat(1, in.Type.Bits())), x, loose)
	case ir.OpFDiv:
		return e.Binary(llvm.SDiv, e.extended(t), x, e.operand(in.Arg(1)), loose)
	case ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem:
		if y := e.operand(in.Arg(1)); y != e.Const(t, 0) { // which the validator refuses
			return e.Binary(binaries[in.Op], t, x, y, false)
		}
		return e.Const(t, in.Type.Mask())
	case ir.OpINeg:
		return e.Binary(llvm.Sub, t, e.Const(t, 0), x, false)
	case ir.OpIAbs:
		return e.call(opIMax, t, x, e.Binary(llvm.Sub, t, e.Const(t, 0), x, false))
	case ir.OpNot:
		return e.Binary(llvm.Xor, t, x, e.Const(t, in.Type.Mask()), false)
	case ir.OpShl, ir.OpIShr, ir.OpUShr:
		return e.Binary(binaries[in.Op], t, x, e.shiftCount(in.Arg(1), in.Type), false)
	case ir.OpUFindMSB: // DXIL counts from the top, and gives -1 for none
		return e.call(opIMax, llvm.I32, e.words(llvm.Xor, e.call(opFirstbitHi, llvm.I32, x), e.Int(31)), e.Int(math.MaxUint32))
	case ir.OpIBitExtract, ir.OpUBitExtract:
		return e.call(opIbfe+opcode(in.Op-ir.OpIBitExtract), t, e.operand(in.Arg(2)), e.operand(in.Arg(1)), x)
	case ir.OpIDot4, ir.OpUDot4:
		return e.call(opDot4Signed+opcode(in.Op-ir.OpIDot4), t, e.operand(in.Arg(2)), x, e.operand(in.Arg(1)))
	}
	return e.convert(in, x)
}

func (e *emitter) intrinsic(op opcode, in *ir.Inst, t llvm.Type, x llvm.Value) (result llvm.Value) {
	exact := in.Flags&ir.Exact != 0 && in.Type.IsFloat()
	switch {
	case in.Arg(1) == ir.None:
		result = e.call(op, t, x)
	case in.Arg(2) == ir.None:
		result = e.call(op, t, x, e.operand(in.Arg(1)))
	case t == llvm.Double && exact:
		op = opFma
		fallthrough
	default:
		result = e.call(op, t, x, e.operand(in.Arg(1)), e.operand(in.Arg(2)))
	}
	if exact {
		e.MarkPrecise()
	}
	return result
}

// extended notes that a type is divided, or converted to or from an integer. Not every device can do that with doubles.
func (e *emitter) extended(t llvm.Type) llvm.Type {
	if t == llvm.Double {
		e.flags |= container.DoubleExtensions
	}
	return t
}

// shiftCount takes a count modulo the size of a type, since LLVM leaves larger ones undefined.
func (e *emitter) shiftCount(count ir.Value, t ir.Type) llvm.Value {
	mask := uint64(t.Bits() - 1)
	if n, known := e.f.Const(count); known {
		return e.Const(e.typeOf(t), n&mask)
	}
	n := e.operand(count)
	if e.ranges.Of(count).Bits&^mask != 0 {
		n = e.words(llvm.And, n, e.Int(uint32(mask)))
	}
	return e.resize(n, ir.I32, t, llvm.ZExt)
}

// resize converts an integer to another size.
func (e *emitter) resize(x llvm.Value, from, to ir.Type, widen llvm.CastOp) llvm.Value {
	switch t := e.typeOf(to); {
	case t == e.typeOf(from):
	case to.Bits() > from.Bits():
		return e.Cast(widen, t, x)
	default:
		x = e.Cast(llvm.Trunc, t, x)
	}
	if to.Bits() == 16 && from.Bits() > 16 && !e.s.halves {
		return e.words(llvm.And, x, e.Int(0xffff))
	}
	return x
}

func (e *emitter) convert(in *ir.Inst, x llvm.Value) llvm.Value {
	from, to := e.f.Type(in.Arg(0)), in.Type
	switch t := e.typeOf(to); in.Op {
	case ir.OpF2F:
		return e.resizeFloat(x, from, to)
	case ir.OpF2I, ir.OpF2U:
		e.extended(e.typeOf(from))
		return e.Cast(llvm.FPToSI-llvm.CastOp(in.Op-ir.OpF2I), t, x)
	case ir.OpI2F, ir.OpU2F:
		return e.Cast(llvm.SIToFP-llvm.CastOp(in.Op-ir.OpI2F), e.extended(t), x)
	case ir.OpI2I:
		return e.resize(x, from, to, llvm.SExt)
	case ir.OpU2U, ir.OpB2I:
		return e.resize(x, from, to, llvm.ZExt)
	case ir.OpB2F:
		return e.Select(t, x, e.Const(t, ir.EncodeFloat(1, to.Bits())), e.Const(t, 0))
	case ir.OpBitcast:
		return e.recast(x, e.typeOf(from), t)
	case ir.OpPack:
		low, high := e.resize(x, from, to, llvm.ZExt), e.resize(e.operand(in.Arg(1)), from, to, llvm.ZExt)
		return e.Binary(llvm.Or, t, low, e.Binary(llvm.Shl, t, high, e.Const(t, uint64(from.Bits())), false), false)
	case ir.OpHighHalf:
		wide := e.typeOf(from)
		if x = e.Binary(llvm.LShr, wide, x, e.Const(wide, uint64(to.Bits())), false); t == wide {
			return x
		}
		return e.Cast(llvm.Trunc, t, x)
	}
	panic("dxil: no way to write " + in.Op.String())
}

// resizeFloat converts by way of an f32.
func (e *emitter) resizeFloat(x llvm.Value, from, to ir.Type) llvm.Value {
	switch {
	case from == ir.F64:
		x = e.Cast(llvm.FPTrunc, llvm.Float, x)
	case from == ir.F16 && e.s.halves:
		x = e.Cast(llvm.FPExt, llvm.Float, x)
	case from == ir.F16:
		x = e.call(opF16ToF32, llvm.Void, x)
	}
	switch {
	case to == ir.F64:
		return e.Cast(llvm.FPExt, llvm.Double, x)
	case to == ir.F16 && e.s.halves:
		return e.Cast(llvm.FPTrunc, llvm.Half, x)
	case to == ir.F16:
		return e.call(opF32ToF16, llvm.Void, x)
	}
	return x
}
