package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// kernelStatement translates an instruction without a value, if kernels have it alone or differently.
func (t *translator) kernelStatement() bool {
	switch t.op {
	case spv.OpStore:
		t.kernelStore(t.operand(0), t.operand(1))
	case spv.OpVariable:
		t.kernelVariable()
	case spv.OpCopyMemory, spv.OpCopyMemorySized:
		t.kernelCopy()
	case spv.OpImageWrite:
		t.kernelImageWrite()
	case spv.OpGroupWaitEvents:
		t.cl.Wait(ir.Shared, ir.Global)
	case spv.OpAtomicFlagClear:
		t.flagAtomic(0)
	case spv.OpSubgroupBlockWriteINTEL:
		p, _ := t.address(0)
		for x, lane := t.argIn(1, ints), 0; lane < t.Type(x).Lanes(); lane++ {
			t.cl.Write(t.cl.InBlock(p, t.Type(x), lane), t.Extract(x, lane))
		}
	default:
		return false
	}
	return true
}

// kernelValue is kernelStatement for the instructions that have one.
func (t *translator) kernelValue() (v value, ok bool) {
	switch op := t.op; {
	case op == spv.OpLoad:
		v = t.kernelLoad()
	case op >= spv.OpAccessChain && op <= spv.OpPtrAccessChain || op == spv.OpInBoundsPtrAccessChain:
		v = t.kernelAccessChain()
	case op == spv.OpExtInst && t.def(t.word(0)).kind == anOpenCLSet:
		v = t.openCLInstruction()
	case op >= spv.OpConvertFToU && op <= spv.OpFConvert || op == spv.OpSatConvertSToU || op == spv.OpSatConvertUToS:
		v = t.give(t.kernelConversion())
	case op >= spv.OpPtrCastToGeneric && op <= spv.OpGenericCastToPtrExplicit:
		v = t.castAddress()
	case op >= spv.OpPtrEqual && op <= spv.OpPtrDiff || op == spv.OpGenericPtrMemSemantics || op == spv.OpSizeOf:
		v = t.give(t.aboutPointers())
	case op >= spv.OpIsFinite && op <= spv.OpUnordered:
		v = t.give(t.classify())
	case op == spv.OpVectorExtractDynamic && t.arg(0) == t.axes && t.Type(t.axes).Lanes() == 3:
		// SPIR-V leaves get_global_id(3) undefined, and OpenCL C does not.
		axis := t.argAs(1, ir.I32)
		v = t.give(t.Select(t.Binary(ir.OpULt, axis, t.Int(3)), t.ExtractDynamic(t.axes, axis), t.Const(t.Type(t.axes).Scalar(), t.pastAxes)))
	case op == spv.OpDot:
		v = t.give(t.cl.Dot(t.pair(floats)))
	case op == spv.OpFRem:
		x, y := t.pair(floats)
		rest, _ := t.cl.Apply(opencl.Lookup(opencl.Fmod), x, y)
		v = t.give(rest)
	case op == spv.OpImageSampleExplicitLod || op == spv.OpImageRead:
		v = t.texel(t.kernelImageRead())
	case op == spv.OpImageQueryFormat || op == spv.OpImageQueryOrder:
		v = t.give(t.imageFormat())
	case op == spv.OpGroupAsyncCopy:
		v = t.asyncCopy()
	case op >= spv.OpGroupAll && op <= spv.OpGroupSMax:
		v = t.give(t.collective())
	case op >= spv.OpSubgroupShuffleINTEL && op <= spv.OpSubgroupBlockReadINTEL:
		v = t.give(t.intelSubgroup())
	case op == spv.OpAtomicFlagTestAndSet:
		v = t.give(t.Binary(ir.OpINe, t.flagAtomic(1), t.Int(0)))
	default:
		return v, false
	}
	return v, true
}

func (t *translator) kernelConversion() ir.Value {
	to, saturates := t.result.leaf, t.has(spv.DecorationSaturatedConversion, t.resultDecorations)
	if t.op > spv.OpFConvert {
		t.require(t.result.isNumeric() && to.IsInt(), "has the wrong result type")
		return t.cl.IntToInt(t.argLike(to, ints), t.op == spv.OpSatConvertSToU, opencl.Number{Type: to, Signed: t.op == spv.OpSatConvertUToS})
	}
	c := conversions[t.op-spv.OpConvertFToU]
	t.require(t.result.isNumeric() && to.Class() == c.to, "has the wrong result type")
	x, signed := t.argLike(to, c.from), c.op == ir.OpF2I || c.op == ir.OpI2F || c.op == ir.OpI2I
	mode, stated := t.find(spv.DecorationFPRoundingMode, t.resultDecorations)
	rounding := t.rounding(mode)
	switch {
	case c.from == floats && c.to == ints:
		if !stated {
			rounding = stdlib.ToZero
		}
		return t.cl.FloatToInt(x, opencl.Number{Type: to, Signed: signed}, rounding, saturates)
	case c.from == floats:
		return t.Narrow(x, to, rounding)
	case c.to == floats:
		return t.cl.IntToFloat(x, signed, to, rounding)
	case saturates:
		return t.cl.IntToInt(x, signed, opencl.Number{Type: to, Signed: signed})
	}
	return t.Convert(c.op, to, x)
}

// argLike returns the first operand, which must be of a class and as long as a type.
func (t *translator) argLike(length ir.Type, class ir.Class) ir.Value {
	x := t.argIn(0, class)
	t.require(t.Type(x).Lanes() == length.Lanes(), "has the wrong result type")
	return x
}

func (t *translator) castAddress() value {
	p, _ := t.address(0)
	t.require(t.result.op == spv.OpTypePointer, "has the wrong result type")
	v := t.valueOf(t.result, p.Address)
	if t.op == spv.OpGenericCastToPtrExplicit {
		cast, _ := t.addressIn(v)
		t.leaves[v.first] = t.Select(t.cl.IsIn(cast.Mode, p.Address), p.Address, t.Const(ir.I64, 0))
	}
	return v
}

func (t *translator) aboutPointers() ir.Value {
	p, y := t.address(0)
	switch t.op {
	case spv.OpSizeOf:
		return t.Int(int(y.size))
	case spv.OpGenericPtrMemSemantics:
		return t.Select(t.cl.IsIn(ir.Shared, p.Address), t.Int(int(spv.SemanticsWorkgroupMemory)), t.Int(int(spv.SemanticsCrossWorkgroupMemory)))
	}
	other, _ := t.address(1)
	switch t.op {
	case spv.OpPtrEqual:
		return t.Binary(ir.OpIEq, p.Address, other.Address)
	case spv.OpPtrNotEqual:
		return t.Binary(ir.OpINe, p.Address, other.Address)
	}
	return t.fit(t.Binary(ir.OpIDiv, t.ISub(p.Address, other.Address), t.Const(ir.I64, uint64(max(y.size, 1)))))
}

func (t *translator) classify() ir.Value {
	switch t.op {
	case spv.OpIsFinite:
		return t.cl.IsFinite(t.argIn(0, floats))
	case spv.OpIsNormal:
		return t.cl.IsNormal(t.argIn(0, floats))
	case spv.OpSignBitSet:
		return t.cl.SignBit(t.argIn(0, floats))
	case spv.OpLessOrGreater:
		x, y := t.pair(floats)
		return t.Binary(ir.OpOr, t.Less(x, y), t.Less(y, x))
	case spv.OpOrdered:
		return t.Unary(ir.OpNot, t.cl.IsUnordered(t.pair(floats)))
	}
	return t.cl.IsUnordered(t.pair(floats))
}

// kernelAtomic does an atomic on memory, or a load or a store if it has no operation.
func (t *translator) kernelAtomic(v value, op ir.AtomicOp, data, comparand ir.Value) ir.Value {
	p, y := t.addressIn(v)
	t.Shader.VolatileAccess = t.Shader.VolatileAccess || op == ir.AtomicNone
	switch t.op {
	case spv.OpAtomicLoad:
		return t.cl.Read(y.leaf, p)
	case spv.OpAtomicStore:
		t.cl.Write(p, data)
		return ir.None
	default:
		return t.cl.Access(ir.OpAtomicMem, y.leaf, p, op, data, comparand)
	}
}

func (t *translator) flagAtomic(state int) ir.Value {
	p, _ := t.address(0)
	p.Align = 4
	semantics := t.semantics(2)
	t.Fence(semantics)
	was := t.cl.Access(ir.OpAtomicMem, ir.I32, p, ir.AtomicSwap, t.Int(state), ir.None)
	t.Fence(semantics)
	return was
}

// texelKind says what an access takes the channels of an image for. Nothing in its type does.
func texelKind(texel ir.Type, mask spv.ImageOperands) ir.TexelKind {
	switch {
	case texel.IsFloat():
		return ir.TexelFloat
	case mask&spv.ImageSignExtend != 0:
		return ir.TexelInt
	}
	return ir.TexelUint
}

func (t *translator) kernelImageRead() ir.Value {
	want, op := spv.OpTypeSampledImage, ir.OpTexLod
	if t.op == spv.OpImageRead {
		want, op = spv.OpTypeImage, ir.OpTexFetch
	}
	l := t.beginLookup(want)
	coords, texel := ir.I32.WithLanes(l.places()), t.texelType(4)
	l.Image.Texel = texelKind(texel, spv.ImageOperands(t.optional(2)))
	switch {
	case l.Image.IsStorage():
		t.allow(t.readOperands(&l, 2, ir.I32), 0)
		return t.Emit(ir.OpImageLoad, texel, ir.ImmOf(l.ImageAccess), l.args[ir.TexTexture], t.texelCoord(&l), l.args[ir.TexLod])
	case op == ir.OpTexFetch:
		l.args[ir.TexCoord], l.args[ir.TexLod] = t.argAs(1, coords), t.Int(0)
		t.allow(t.readOperands(&l, 2, ir.I32), spv.ImageLod)
		return t.Tex(op, texel, l.ImageAccess, l.args)
	case t.Type(t.arg(1)).IsInt():
		l.args[ir.TexCoord] = t.Convert(ir.OpI2F, ir.F32, t.argAs(1, coords))
	default:
		l.args[ir.TexCoord] = t.argAs(1, coords.WithClass(floats))
	}
	mask := t.readOperands(&l, 2, ir.F32)
	if t.allow(mask, spv.ImageLod|spv.ImageGrad); mask&spv.ImageGrad != 0 {
		op = ir.OpTexGrad
	}
	t.require((mask&spv.ImageLod != 0) != (op == ir.OpTexGrad), "needs either a level or gradients")
	return t.Tex(op, texel, l.ImageAccess, l.args)
}

func (t *translator) kernelImageWrite() {
	l, texel := t.beginLookup(spv.OpTypeImage), t.arg(2)
	t.require(!t.Type(texel).IsBool(), "needs numbers to write")
	mask := t.readOperands(&l, 3, ir.I32)
	if mask&spv.ImageLod != 0 {
		unsupported("writing to the levels of an image")
	}
	l.Image.Texel = texelKind(t.Type(texel), mask)
	t.storeTexel(l.ImageAccess, l.args[ir.TexTexture], t.texelCoord(&l), l.args[ir.TexLod], t.resize(texel, t.Type(texel).WithBits(32)))
}

// imageFormat reads an image's channel type or order from the arguments. SPIR-V counts both from 0.
func (t *translator) imageFormat() ir.Value {
	const firstType, firstOrder = 0x10d0, 0x10b0
	t.inKernelOnly("queries of an image's format")
	image, result, offset, first := t.beginLookup(spv.OpTypeImage).args[ir.TexTexture], t.Int(0), uint32(0), firstType
	if t.op == spv.OpImageQueryOrder {
		offset, first = 4, firstOrder
	}
	for _, a := range t.out.Arguments {
		if a.Kind == ir.ImageArgument {
			result = t.Select(t.Binary(ir.OpIEq, image, t.Int(int(a.Resource))), t.LoadArgument(ir.I32, a.Offset+offset), result)
		}
	}
	return t.Binary(ir.OpIAdd, result, t.Int(-first))
}

func (t *translator) asyncCopy() value {
	to, y := t.address(1)
	from, _ := t.address(2)
	t.cl.CopyTogether(to, from, y.size, t.integer(3), t.integer(4))
	return t.retyped(t.operand(5))
}

// collectives are in the order of their opcodes, from OpGroupIAdd on.
var collectives = [...]equivalent{
	{ir.OpIAdd, ints, 0}, {ir.OpFAdd, floats, 0}, {ir.OpFMin, floats, 0}, {ir.OpUMin, ints, 0}, {ir.OpIMin, ints, 0},
	{ir.OpFMax, floats, 0}, {ir.OpUMax, ints, 0}, {ir.OpIMax, ints, 0},
}

// collective does the instructions that a whole work-group, or a whole subgroup, must reach.
func (t *translator) collective() ir.Value {
	inGroup := spv.Scope(t.constant(0)) == spv.ScopeWorkgroup
	switch {
	case t.op == spv.OpGroupBroadcast && inGroup:
		id := t.argIn(2, ints)
		t.require(t.Type(id).Lanes() <= 3, "has an ID of more than three dimensions")
		return t.cl.BroadcastInGroup(t.arg(1), id)
	case t.op == spv.OpGroupBroadcast:
		return t.Binary(ir.OpShuffle, t.arg(1), t.argAs(2, ir.I32))
	case t.op < spv.OpGroupBroadcast && inGroup:
		return t.cl.ReduceInGroup(ir.Reduction{Op: [...]ir.Op{ir.OpAnd, ir.OpOr}[t.op-spv.OpGroupAll]}, t.argOf(1, ir.Bool))
	case t.op < spv.OpGroupBroadcast:
		return t.Unary([...]ir.Op{ir.OpVoteAll, ir.OpVoteAny}[t.op-spv.OpGroupAll], t.argOf(1, ir.Bool))
	}
	e := collectives[t.op-spv.OpGroupIAdd]
	t.require(t.word(1) <= uint32(spv.GroupExclusiveScan), "has an unknown operation")
	how, x := ir.Reduction{Op: e.op, Scan: ir.Scan(t.word(1))}, t.argIn(2, e.class)
	if inGroup {
		return t.cl.ReduceInGroup(how, x)
	}
	return t.reduce(how, x)
}

// intelSubgroup does the instructions of cl_intel_subgroups that have a result.
func (t *translator) intelSubgroup() ir.Value {
	switch t.op {
	case spv.OpSubgroupShuffleINTEL:
		return t.Binary(ir.OpShuffle, t.arg(0), t.argAs(1, ir.I32))
	case spv.OpSubgroupShuffleXorINTEL:
		return t.ShuffleXor(t.arg(0), t.argAs(1, ir.I32))
	case spv.OpSubgroupBlockReadINTEL:
		p, _ := t.address(0)
		y := t.result.leaf
		t.require(t.result.isNumeric() && y.IsInt(), "has the wrong result type")
		return t.Map(y.Lanes(), func(lane int) ir.Value { return t.cl.Read(y.Scalar(), t.cl.InBlock(p, y, lane)) })
	}
	first, delta := t.arg(0), t.argAs(2, ir.I32)
	if t.op == spv.OpSubgroupShuffleUpINTEL {
		delta = t.ISub(t.SystemValue(ir.SysSubgroupSize), delta)
	}
	return t.cl.ShuffleAcross(first, t.argOf(1, t.Type(first)), t.Binary(ir.OpIAdd, t.Invocation(), delta))
}
