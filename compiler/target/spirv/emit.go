package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
)

// An emitter writes one module after another, and keeps its memory between them.
type emitter struct {
	module
	selector
	control

	locations [ir.NumSlots]uint32
	state     *State

	variables []id     // by ir.VarID; a loose variable has that of its block
	members   []uint32 // by ir.VarID: a loose variable's place in its block
	bindings  []binding
	window    id

	head       section
	steps      []ir.Value
	chain      []id
	dimensions []dimension
}

var models = [ir.NumStages]spv.Model{
	ir.Vertex: spv.ModelVertex, ir.TessControl: spv.ModelTessellationControl, ir.TessEval: spv.ModelTessellationEvaluation,
	ir.Geometry: spv.ModelGeometry, ir.Fragment: spv.ModelFragment, ir.Compute: spv.ModelGLCompute,
}

// shader writes the module of one stage.
func (e *emitter) shader(s *ir.Shader) target.Binary {
	e.module.reset(s)
	e.control.reset()
	e.cover(s)
	e.state = &State{Entry: e.entryName(), SubgroupSize: int(s.SubgroupSize)}
	e.variables, e.members, e.bindings = reuse.Zeroed(e.variables, len(s.Vars)), reuse.Zeroed(e.members, len(s.Vars)), e.bindings[:0]

	if exit := e.span(e.f.Body()); s.Graph != nil {
		e.frameGraph(s.Graph)
	} else {
		e.leave(exit, nil)
		e.keepInterface()
		e.capture()
		e.describeStage()
		e.justifySmallTypes()
		e.frameFunction(&e.head, models[s.Stage], e.state.Entry)
	}
	e.listFrozen()
	instructions, code := e.locals.count()+e.code.count(), e.assemble(&e.head)
	return target.Binary{Stage: s.Stage, Code: code, State: e.state, Stats: []int64{int64(instructions), int64(e.loops), int64(len(code)), int64(len(e.state.Frozen))}}
}

// define gives a value its id, and passes on what its flags allow and forbid.
func (e *emitter) define(v ir.Value, result id, s sign) {
	e.values[v].id, e.values[v].sign = result, max(s, unsigned)
	if in := e.f.Inst(v); in.Flags&ir.Relaxed != 0 && in.Type.Bits() == 32 && in.Op != ir.OpLoad {
		e.decorate(result, spv.DecorationRelaxedPrecision)
	}
}

// signOf returns the sign of a value that has been written. A constant has either.
func (e *emitter) signOf(v ir.Value) sign {
	if e.values[v].id == 0 {
		return eitherSign
	}
	return e.values[v].sign
}

func (e *emitter) typeOf(v ir.Value) id { return e.valueType(e.f.Type(v), e.values[v].sign) }

// operand returns the id of a value, of whichever sign it has.
func (e *emitter) operand(v ir.Value) id {
	if result := e.values[v].id; result != 0 {
		return result
	}
	return e.operandAs(v, unsigned)
}

// operandAs returns the id of a value, as one of a sign.
func (e *emitter) operandAs(v ir.Value, s sign) id {
	value, in := &e.values[v], e.f.Inst(v)
	switch {
	case value.id != 0 && (!in.Type.IsInt() || (value.sign == signed) == (s == signed)):
		return value.id
	case value.tile.op == opFormula:
		return e.specialized(v, s)
	case value.id != 0:
		if !e.inScope(value.derived) {
			value.derived = e.scoped(e.op(spv.OpBitcast, e.valueType(in.Type, s), value.id))
		}
		return value.derived.id
	case in.Op == ir.OpUndef:
		return e.unique(spv.OpUndef, e.valueType(in.Type, s))
	case !isConstant(e.f, v):
		unsupported("computing with textures, images or pointers")
	}
	return e.constant(in.Type, s, lanesOf(e.f, v))
}

// instruction writes a value that is needed.
func (e *emitter) instruction(v ir.Value, in *ir.Inst) {
	if in.Op == ir.OpDiscard || in.Op == ir.OpDemote {
		e.drop(v, in)
		return
	}
	switch t := &e.values[v].tile; t.op {
	case opDeferred:
	case opSpecial:
		e.special(v, in)
	case opFormula:
		s := e.signOfFormula(e.formulaOf.Of(e.f, v, 0), e.values[v].sign)
		e.values[v].id, e.values[v].sign = e.specialized(v, s), s
	case opBuiltIn:
		e.define(v, e.loadBuiltIn(spv.BuiltIn(t.function), in.Type), unsigned)
	case spv.OpGroupNonUniformElect:
		e.require(spv.CapGroupNonUniform)
		e.define(v, e.op(t.op, e.typeOf(v), e.uint(uint32(spv.ScopeSubgroup))), eitherSign)
	case spv.OpMatrixTimesVector, spv.OpVectorTimesMatrix:
		e.define(v, e.transform(t, in.Type), eitherSign)
	default:
		e.tiled(v, in, t)
	}
}

// tiled writes the one instruction of a tile.
func (e *emitter) tiled(v ir.Value, in *ir.Inst, t *tile) {
	s, rule := e.values[v].sign, signRuleOf(t.op)
	sharesSign := func(arg ir.Value) bool { return arg < one && e.f.Type(arg).Scalar() == in.Type.Scalar() }
	switch {
	case !in.Type.IsInt():
	case rule == givesUnsigned || rule == allUnsigned:
		s = unsigned
	case rule == sameSign || s == eitherSign:
		for _, arg := range t.operands() {
			if sharesSign(arg) && e.signOf(arg) != eitherSign {
				s = e.signOf(arg)
				break
			}
		}
	}
	converts := t.op == spv.OpFConvert || t.op == spv.OpUConvert || t.op == spv.OpSConvert
	var buffer [len(t.args) + len(t.literals)]uint32
	operands := buffer[:0]
	for _, arg := range t.operands() {
		if arg >= one {
			operands = append(operands, e.number(in.Type, s, pick.Bit[uint32](arg == one)))
			continue
		}
		if !converts {
			e.compute(e.f.Type(arg))
		}
		if (rule == sameSign || rule == allUnsigned) && sharesSign(arg) {
			operands = append(operands, e.operandAs(arg, s))
		} else {
			operands = append(operands, e.operand(arg))
		}
	}
	for _, literal := range t.literals[:t.numLiterals] {
		operands = append(operands, uint32(literal))
	}
	if !converts {
		e.compute(in.Type)
	}
	var result id
	if tid := e.storedType(in.Type, s); t.op == spv.OpExtInst {
		result = e.extended(spv.GLSL(t.function), tid, operands...)
	} else {
		result = e.op(t.op, tid, operands...)
	}
	if in.Flags&ir.Exact != 0 && in.Type.IsFloat() && (t.op >= spv.OpFNegate && t.op <= spv.OpDot || in.Op == ir.OpFFma) {
		e.decorate(result, spv.DecorationNoContraction)
	}
	e.define(v, result, s)
}

// special writes an op that is not one instruction on its arguments.
func (e *emitter) special(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpLoad:
		e.load(v, in)
	case ir.OpStore:
		e.store(in)
	case ir.OpCopy:
		e.copyWhole(in)
	case ir.OpAtomic:
		p, address := e.address(in.Arg(0), in.Flags)
		e.atomic(v, in.Imm.Access().Atomic, address, p.storage, signOf(p.t), in.Arg(1), in.Arg(2))
	case ir.OpArrayLength:
		e.define(v, e.arrayLength(in), unsigned)
	case ir.OpInterpolate:
		e.define(v, e.interpolate(in), eitherSign)
	case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem:
		e.accessGlobal(v, in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexGather:
		e.sample(v, in)
	case ir.OpTexFetch:
		e.fetch(v, in)
	case ir.OpTexQueryLod, ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		e.query(v, in)
	case ir.OpImageLoad, ir.OpImageStore:
		e.accessImage(v, in)
	case ir.OpImageAtomic:
		e.imageAtomic(v, in)
	case ir.OpSystemValue:
		e.define(v, e.systemValue(ir.SystemValue(in.Imm)), unsigned)
	case ir.OpForeign, ir.OpForeignEffect:
		e.foreignOperation(v, e.s.Foreign[in.Imm])
	case ir.OpForeignPart:
		e.foreignPart(v, in)
	case ir.OpIsResident:
		e.define(v, e.isResident(in.Arg(0)), eitherSign)
	case ir.OpIsHelper:
		e.define(v, e.isHelper(), eitherSign)
	case ir.OpEmitVertex, ir.OpEndPrimitive:
		e.emitGeometry(in)
	case ir.OpBarrier:
		e.barrier(in.Imm.Barrier())
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle, ir.OpReduce:
		e.subgroup(v, in)
	default:
		e.arithmetic(v, in)
	}
}

// arithmetic writes the pure ops that take two instructions, and derivatives.
func (e *emitter) arithmetic(v ir.Value, in *ir.Inst) {
	s, x := e.values[v].sign, e.operand(in.Arg(0))
	from := e.f.Type(in.Arg(0))
	var result id
	switch e.compute(from); in.Op {
	case ir.OpFrexpFraction, ir.OpFrexpExponent:
		s = signed
		both := e.extended(spv.GLSLFrexpStruct, e.unique(spv.OpTypeStruct, e.valueType(from, s), e.valueType(ir.I32.WithLanes(from.Lanes()), s)), x)
		result = e.op(spv.OpCompositeExtract, e.valueType(in.Type, s), both, pick.Bit[uint32](in.Op == ir.OpFrexpExponent))
	case ir.OpIMulHigh, ir.OpUMulHigh:
		op := spv.OpSMulExtended
		if s = unsigned; in.Op == ir.OpUMulHigh {
			op = spv.OpUMulExtended
		}
		t := e.valueType(in.Type, s)
		both := e.op(op, e.unique(spv.OpTypeStruct, t, t), e.operandAs(in.Arg(0), s), e.operandAs(in.Arg(1), s))
		result = e.op(spv.OpCompositeExtract, t, both, 1)
	case ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4:
		const packedBytes = 0
		e.require(spv.CapDotProduct)
		e.require(spv.CapDotProductInput4x8BitPacked)
		s = unsigned
		t := e.valueType(in.Type, s)
		result = e.op(spv.OpSDot+spv.Op(in.Op-ir.OpIDot4), t, e.operandAs(in.Arg(0), s), e.operandAs(in.Arg(1), s), packedBytes)
		if addend, known := e.f.Const(in.Arg(2)); !known || addend != 0 {
			result = e.op(spv.OpIAdd, t, result, e.operand(in.Arg(2)))
		}
	case ir.OpPack:
		halves := e.op(spv.OpCompositeConstruct, e.valueType(from.WithLanes(2), unsigned), e.operandAs(in.Arg(0), unsigned), e.operandAs(in.Arg(1), unsigned))
		result = e.op(spv.OpBitcast, e.typeOf(v), halves)
	case ir.OpHighHalf:
		s = unsigned
		shifted := e.op(spv.OpShiftRightLogical, e.valueType(from, s), x, e.splat(ir.I32.WithLanes(from.Lanes()), s, uint64(in.Type.Bits())))
		result = e.op(spv.OpUConvert, e.valueType(in.Type, s), shifted)
	case ir.OpDdx, ir.OpDdy:
		op := spv.OpDPdx
		if in.Imm != 0 {
			op = spv.OpDPdxFine
			e.require(spv.CapDerivativeControl)
		}
		result = e.op(op+spv.Op(in.Op-ir.OpDdx), e.typeOf(v), x)
	default:
		unsupported("the operation " + in.Op.String())
	}
	e.define(v, result, s)
}

func (e *emitter) isHelper() id {
	if !e.f.Has(ir.OpDemote) {
		return e.loadBuiltIn(spv.BuiltInHelperInvocation, ir.Bool)
	}
	e.require(spv.CapDemoteToHelperInvocation)
	return e.op(spv.OpIsHelperInvocationEXT, e.valueType(ir.Bool, eitherSign))
}

func (e *emitter) emitGeometry(in *ir.Inst) {
	ends := spv.Op(in.Op - ir.OpEmitVertex)
	if in.Imm == 0 {
		e.code.add(spv.OpEmitVertex + ends)
		return
	}
	e.require(spv.CapGeometryStreams)
	e.code.add(spv.OpEmitStreamVertex+ends, e.uint(uint32(in.Imm)))
}
