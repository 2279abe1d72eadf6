package ir

import (
	"encoding/binary"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// buildPerLane scalarizes, folds and simplifies a PerLane op.
func (b *Builder) buildPerLane(in *Inst) Value {
	if in.Type.Lanes() > 1 && (b.Scalarize || b.allConstant(in)) {
		return b.buildEachLane(in)
	}
	insts := b.Func.insts
	var lanes [inlineArgs]uint64
	constants := 0
	for i, arg := range in.args[:in.nargs] {
		if def := &insts[arg]; def.Op == OpConst {
			lanes[i] = uint64(def.Imm)
			constants++
		} else if def.Op == OpUndef && b.Simplify && in.Op != OpSelect {
			// Zero is as good as any value, and is what shaders that rely on one expect.
			in.args[i] = b.Const(def.Type, 0)
			return b.buildPerLane(in)
		}
	}
	info := &ops[in.Op]
	if constants == int(in.nargs) && !b.roundsOtherwise(in) {
		sizes := Sizes{In: insts[in.args[0]].Type.Bits(), Out: in.Type.Bits()}
		return b.floating(OpConst, in.Type, Imm(info.Eval(sizes, lanes[0], lanes[1], lanes[2], lanes[3])))
	}
	if info.Traits&Commutative != 0 {
		b.orderOperands(in)
	}
	if v := b.applyRules(in); v != None {
		return v
	}
	if b.Lacks.Has(in.Op) {
		return b.Expand(b, *in)
	}
	return b.number(in)
}

var roundingOps = Ops(OpFAdd, OpFMul, OpFDiv, OpFFma, OpFFused, OpFLerp, OpFLdexp, OpFFract, OpF2F, OpI2F, OpU2F)

// roundsOtherwise reports whether the shader's float controls ask for another result than the op
// table's, which rounds to even and keeps denormals. Such an instruction is left to the hardware.
func (b *Builder) roundsOtherwise(in *Inst) bool {
	return int(b.Shader.RoundToZero|b.Shader.FlushDenorms)&in.Type.Bits() != 0 && roundingOps.Has(in.Op)
}

// orderOperands puts a constant second, and otherwise the older value first, so that
// x+y and y+x get one number.
func (b *Builder) orderOperands(in *Inst) {
	x, y := in.args[0], in.args[1]
	if b.Func.Op(y) != OpConst && (x > y || b.Func.Op(x) == OpConst) {
		in.args[0], in.args[1] = y, x
	}
}

func (b *Builder) allConstant(in *Inst) bool {
	for _, arg := range in.args[:in.nargs] {
		if b.Func.Op(arg) != OpVec {
			return false
		}
		for _, lane := range b.Func.Args(arg) {
			if b.Func.Op(lane) != OpConst {
				return false
			}
		}
	}
	return true
}

func (b *Builder) buildEachLane(in *Inst) Value {
	var lanes [MaxLanes]Value
	var scalar Inst // declared in the loop, it would escape
	for i := range in.Type.Lanes() {
		scalar = *in
		scalar.Type = in.Type.Scalar()
		for j, arg := range in.args[:in.nargs] {
			scalar.args[j] = b.Extract(arg, i)
		}
		lanes[i] = b.build(&scalar)
	}
	return b.Vec(lanes[:in.Type.Lanes()]...)
}

// simplifyOther handles the ops that are not PerLane. It may also add flags to in.
func (b *Builder) simplifyOther(in *Inst) (Value, bool) {
	x := in.args[0]
	if v := b.foldAcrossInvocations(in); v != None {
		return v, true
	}
	switch in.Op {
	case OpVec:
		return b.Vec(in.args[:in.nargs]...), true
	case OpSwizzle:
		return b.Swizzle(x, Swizzle(in.Imm), in.Type.Lanes()), true
	case OpSpecConstant:
		return x, b.Shader.SpecConstant(uint32(in.Imm)).Frozen
	case OpFDot:
		kept := b.KeepDots && in.Type == F32 && b.Type(x).Lanes() <= 4
		if b.Scalarize && !kept || b.Type(x).Lanes() == 1 || b.allConstant(in) {
			return b.expandDot(x, in.args[1]), true
		}
		b.orderOperands(in)
	case OpDdx, OpDdy, OpReadFirst, OpReduce:
		if b.Scalarize && in.Type.Lanes() > 1 {
			return b.buildEachLane(in), true
		}
	case OpShuffle:
		if b.Scalarize && in.Type.Lanes() > 1 {
			in.args[1] = b.Splat(in.args[1], in.Type.Lanes())
			return b.buildEachLane(in), true
		}
	case OpLoad:
		if b.Type(x).Mode().IsReadOnly() {
			in.Flags |= ReadOnly
		}
		if b.Type(x).Mode() == Constant {
			return b.foldLoad(x)
		}
	case OpLoadMem:
		if in.Imm.Access().Mode.IsReadOnly() {
			in.Flags |= ReadOnly
		}
		if in.Imm.Access().Mode == Constant && b.Simplify {
			return b.foldLoadMem(in)
		}
	case OpDiscard, OpDemote:
		if cond, ok := b.Func.Const(x); ok && cond == 0 {
			return None, true
		}
	}
	return None, false
}

// foldAcrossInvocations answers an op that looks at other invocations, if they all have the same operand. Otherwise it returns None.
func (b *Builder) foldAcrossInvocations(in *Inst) Value {
	if !b.Simplify || !in.Op.Is(Convergent) {
		return None
	}
	switch x, source := in.args[0], b.Func.Op(in.args[0]); {
	case (in.Op == OpDdx || in.Op == OpDdy) && source == OpConst && in.Flags&Exact == 0:
		return b.Const(in.Type, 0)
	case in.Op != OpVoteAny && in.Op != OpVoteAll && in.Op != OpReadFirst && in.Op != OpShuffle:
	case source == OpConst || source == OpVoteAny || source == OpVoteAll || source == OpReadFirst:
		// A loop's result may differ between invocations, but is then a value of its own.
		return x
	}
	return None
}

func (b *Builder) expandDot(x, y Value) Value {
	sum := b.Binary(OpFMul, b.Extract(x, 0), b.Extract(y, 0))
	for i := 1; i < b.Type(x).Lanes(); i++ {
		sum = b.Binary(OpFAdd, sum, b.Binary(OpFMul, b.Extract(x, i), b.Extract(y, i)))
	}
	return sum
}

// foldLoad reads a known place in a constant variable.
func (b *Builder) foldLoad(pointer Value) (Value, bool) {
	data, t := b.constantAt(pointer)
	if t == nil {
		return None, false
	}
	var lanes [MaxLanes]Value
	for i := range t.Value.Lanes() {
		var word [8]byte
		copy(word[:t.Value.Bytes()], data[uint32(i)*t.Stride:])
		lane := binary.LittleEndian.Uint64(word[:])
		if t.Value.IsBool() {
			lane = pick.Bit[uint64](lane != 0)
		}
		lanes[i] = b.Const(t.Value.Scalar(), lane)
	}
	return b.Vec(lanes[:t.Value.Lanes()]...), true
}

// foldLoadMem reads a word at a known offset of the constant data.
func (b *Builder) foldLoadMem(in *Inst) (Value, bool) {
	offset, known := b.Func.Const(in.args[1])
	if data := b.Shader.ConstantData; known && in.Type.Lanes() == 1 && in.Type.Bits() == 32 && in.Imm.Access().Bytes == 0 && offset+4 <= uint64(len(data)) {
		return b.Const(in.Type, uint64(binary.LittleEndian.Uint32(data[offset:]))), true
	}
	return None, false
}

// constantAt returns the data from a pointer on, and its type. That is nil unless the place is known.
func (b *Builder) constantAt(pointer Value) ([]byte, *DataType) {
	in := b.Func.Inst(pointer)
	switch in.Op {
	case OpVar:
		return b.Shader.Vars[in.Imm].Data, b.Shader.Vars[in.Imm].Type
	case OpParam:
		return nil, nil
	}
	data, t := b.constantAt(in.args[0])
	switch index, known := b.Func.Const(in.args[1]); {
	case t != nil && in.Op == OpMember:
		return data[t.Fields[in.Imm].Offset:], t.Fields[in.Imm].Type
	case t != nil && known && index < uint64(t.Len):
		return data[uint32(index)*t.Stride:], t.Elem
	}
	return nil, nil
}
