package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// instructions translates a block, and leaves the cursor on its terminator.
func (t *translator) instructions(b *block) {
	for t.end = b.first; t.next() && t.at < b.last; {
		t.spend(1)
		t.Flags = 0
		if (!t.kernel || !t.kernelStatement()) && !t.statement() {
			t.expression()
		}
	}
	t.Flags = 0
}

// statement translates the instruction at the cursor, if it has no value to compute.
func (t *translator) statement() bool {
	switch t.op {
	case spv.OpStore:
		t.assign(t.word(0), t.word(1))
	case spv.OpVariable:
		t.localVariable()
	case spv.OpCopyMemory:
		t.copyMemory()
	case spv.OpSelectionMerge, spv.OpLoopMerge:
	case spv.OpExtInst:
		return t.def(t.word(2)).kind == anIgnoredSet
	case spv.OpAtomicStore:
		t.atomic()
	case spv.OpTensorWriteARM:
		t.foreignOperation(nil)
	case spv.OpCopyMemorySized:
		unsupported("copies of a number of bytes")
	case spv.OpImageWrite:
		t.imageWrite()
	case spv.OpControlBarrier:
		t.ControlBarrier(spv.Scope(t.constant(0)), t.semantics(2))
	case spv.OpMemoryBarrier:
		t.Fence(t.semantics(1))
	case spv.OpDemoteToHelperInvocation:
		t.requireStage(ir.OpDemote.Stages())
		t.Emit(ir.OpDemote, ir.Void, 0, t.Bool(true))
	case spv.OpEmitVertex, spv.OpEmitStreamVertex:
		t.toStream(ir.OpEmitVertex)
	case spv.OpEndPrimitive, spv.OpEndStreamPrimitive:
		t.toStream(ir.OpEndPrimitive)
	case spv.OpBeginInvocationInterlockEXT, spv.OpEndInvocationInterlockEXT:
		t.interlock()
	default:
		return isIgnored(t.op)
	}
	return true
}

func (t *translator) toStream(op ir.Op) {
	t.requireStage(op.Stages())
	var stream uint32
	if len(t.args) > 0 {
		stream = t.constant(0)
	}
	t.require(stream < maxStreams, "names a stream past the fourth")
	t.Emit(op, ir.Void, ir.Imm(stream))
}

// expression translates an instruction that has a result.
func (t *translator) expression() {
	if t.op > spv.OpPtrDiff && !t.op.IsListed() {
		t.refuse("opcode", uint32(t.op))
	}
	if t.op == spv.OpPhi {
		first, y := t.carriers()
		t.define(t.args[1], t.def(t.args[1]), t.readCarriers(first, y))
		return
	}
	t.result = t.typeOf(t.take())
	id := t.take()
	d := t.def(id)
	if t.Flags = d.flags; !t.kernel || !d.fast {
		t.Flags |= t.everywhere
	}
	t.resultDecorations = d.decorations
	v, ok := t.pure()
	if !ok {
		v = t.impure()
	}
	t.Flags = 0
	t.define(id, d, v)
}

// pure computes an instruction that a specialization constant may be made by, and reports whether it is one.
func (t *translator) pure() (value, bool) {
	if t.kernel {
		if v, ok := t.kernelValue(); ok {
			return v, true
		}
	}
	switch op := t.op; {
	case op >= spv.OpVectorExtractDynamic && op <= spv.OpTranspose || op == spv.OpCopyLogical || op == spv.OpSelect:
		return t.composite(), true
	case op >= spv.OpConvertFToU && op <= spv.OpBitcast:
		return t.conversion(), true
	case op >= spv.OpVectorTimesScalar && op <= spv.OpDot:
		return t.linearAlgebra(), true
	case op >= spv.OpSNegate && op <= spv.OpBitCount:
		return t.arithmetic(), true
	}
	return value{}, false
}

func (t *translator) impure() value {
	switch op := t.op; {
	case op == spv.OpLoad:
		return t.loadInstruction()
	case op >= spv.OpAccessChain && op <= spv.OpPtrAccessChain || op == spv.OpInBoundsPtrAccessChain:
		return t.accessChain(t.operand(0), t.op == spv.OpPtrAccessChain || t.op == spv.OpInBoundsPtrAccessChain)
	case op >= spv.OpUntypedAccessChainKHR && op <= spv.OpUntypedInBoundsAccessChainKHR ||
		op >= spv.OpUntypedPtrAccessChainKHR && op <= spv.OpUntypedArrayLengthKHR || op == spv.OpUntypedImageTexelPointerEXT:
		return t.untypedInstruction()
	case op == spv.OpBufferPointerEXT:
		return t.bufferPointer()
	case op == spv.OpExtInst:
		return t.extended()
	case op == spv.OpFunctionCall:
		return t.callInstruction()
	case op == spv.OpUndef:
		return t.undefined(t.result)
	case op == spv.OpExpectKHR:
		return t.retyped(t.operand(0))
	case op == spv.OpArrayLength:
		return t.arrayLength(t.pointer(0))
	case op >= spv.OpPtrEqual && op <= spv.OpPtrDiff:
		return t.comparePointers()
	case op >= spv.OpSampledImage && op <= spv.OpImageQuerySamples || op == spv.OpImageTexelPointer:
		return t.imageInstruction()
	case op >= spv.OpImageSparseSampleImplicitLod && op <= spv.OpImageSparseTexelsResident || op == spv.OpImageSparseRead:
		return t.sparse()
	case op >= spv.OpDPdx && op <= spv.OpFwidthCoarse:
		return t.give(t.derivative())
	case op >= spv.OpAtomicLoad && op <= spv.OpAtomicXor || op == spv.OpAtomicFMinEXT || op == spv.OpAtomicFMaxEXT || op == spv.OpAtomicFAddEXT:
		return t.give(t.atomic())
	case op >= spv.OpSDot && op <= spv.OpSUDotAccSat:
		return t.give(t.integerDot())
	case op == spv.OpFDot2MixAcc32VALVE:
		return t.give(t.mixedDot())
	case op == spv.OpFmaKHR:
		return t.give(t.onFloats(ir.OpFFma))
	case op == spv.OpIsHelperInvocationEXT:
		return t.give(t.systemValue(spv.BuiltInHelperInvocation))
	}
	if _, ok := t.op.Foreign(); ok {
		return t.foreignOperation(t.result)
	}
	return t.give(t.subgroup())
}

// unknown gives up on the instruction at the cursor.
func (t *translator) unknown() { t.requireKnown(false, "cannot stand here in a shader") }

func (t *translator) derivative() ir.Value {
	t.requireQuads()
	x, n := t.argIn(0, ir.ClassFloat), t.op-spv.OpDPdx
	fine := ir.Imm(n / 3 & 1)
	along := func(op ir.Op) ir.Value { return t.Emit(op, t.Type(x), fine, x) }
	switch n % 3 {
	case 0:
		return along(ir.OpDdx)
	case 1:
		return along(ir.OpDdy)
	}
	return t.Add(t.Abs(along(ir.OpDdx)), t.Abs(along(ir.OpDdy)))
}
