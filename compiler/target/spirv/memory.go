package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A pointer is an access chain that has been resolved, and perhaps written.
type pointer struct {
	layout
	t          *ir.DataType
	pointee    id
	operands   []id // the variable, then the indices; good until the next chain is resolved
	resource   *ir.Resource
	heap       *heapArray // if the variable is a heap
	nonUniform bool
}

// resolve works out the chain that leads to a pointer. The flags are those of the access.
func (e *emitter) resolve(value ir.Value, flags ir.Flags) pointer {
	f := e.f
	steps, t := e.steps[:0], e.s.Pointee(f, value)
	for ; f.Op(value) != ir.OpVar; value = f.Inst(value).Arg(0) {
		steps, flags = append(steps, value), flags|f.Inst(value).Flags
	}
	slices.Reverse(steps)
	e.steps = steps
	variable := ir.VarID(f.Inst(value).Imm)
	v := &e.s.Vars[variable]
	p, at := pointer{t: t, operands: e.chain[:0]}, v.Type
	if t.Kind != ir.Opaque {
		p.layout = e.layoutOf(v)
	}
	switch {
	case v.Mode == ir.Uniform && t.Kind == ir.Opaque || v.Mode != ir.Shared && innermost(at).Block && p.explicit:
		at, steps = e.enterBinding(&p, variable, steps, flags)
	case isLoose(v):
		if e.variables[variable] == 0 {
			e.gatherLoose(v)
		}
		p.operands = append(p.operands, e.variables[variable], e.uint(e.members[variable]))
	case v.Mode == ir.Shared && p.explicit:
		p.operands = append(p.operands, e.declared(variable), e.uint(0))
	default:
		p.operands = append(p.operands, e.declared(variable))
	}
	for _, step := range steps {
		if in := f.Inst(step); in.Op == ir.OpMember {
			p.operands, at = append(p.operands, e.uint(memberIndex(at, int(in.Imm)))), at.Fields[in.Imm].Type
		} else {
			p.operands, at = append(p.operands, e.index(in.Arg(1), at.Len*pick.Bit[uint32](at.OpenLen == nil))), at.Elem
		}
	}
	if p.pointee == 0 {
		p.pointee = e.dataType(t, p.layout)
	}
	e.chain = p.operands
	return p
}

// index returns an index into an aggregate. A constant that is out of range, which may stand in
// code that never runs, would make the module invalid.
func (e *emitter) index(v ir.Value, length uint32) id {
	if n, ok := e.f.Const(v); ok && (length != 0 && n >= uint64(length) || int32(n) < 0) {
		return e.uint(max(length, 1) - 1)
	}
	return e.operand(v)
}

// enterBinding follows the steps from a variable to a descriptor, and returns its type and the steps that are left.
func (e *emitter) enterBinding(p *pointer, variable ir.VarID, steps []ir.Value, flags ir.Flags) (*ir.DataType, []ir.Value) {
	v := &e.s.Vars[variable]
	at, first, dimensions, dynamic := v.Type, v.Resource, e.dimensions[:0], false
	if p.t.Kind == ir.Opaque {
		first, p.storage = v.Handle, spv.StorageUniformConstant
	}
	for ; !at.Block && at.Kind != ir.Opaque; steps = steps[1:] {
		if in := e.f.Inst(steps[0]); in.Op == ir.OpMember {
			at, first = at.Fields[in.Imm].Type, first+at.Fields[in.Imm].Resource
		} else {
			dimensions, at = append(dimensions, dimension{in.Arg(1), at.Len, at.Elem.Resources, at.OpenLen}), at.Elem
			dynamic, flags = dynamic || e.f.Op(in.Arg(1)) != ir.OpConst, flags|e.f.Inst(in.Arg(1)).Flags
		}
	}
	e.dimensions = dimensions
	b := e.bind(variable, first, at, dimensions)
	p.resource, p.heap, p.operands = &e.program.Resources[first], b.heap, append(p.operands, b.id)
	if len(steps) == 0 {
		p.pointee = b.elem
	}
	if len(dimensions) > 0 {
		p.operands = append(p.operands, e.element(dimensions))
	}
	if dynamic && b.heap == nil {
		needed, ifDivergent := indexingCapabilities(p.resource)
		e.require(needed)
		if p.nonUniform = flags&ir.NonUniform != 0; p.nonUniform {
			e.require(spv.CapShaderNonUniform)
			e.require(ifDivergent)
		}
	}
	return at, steps
}

// write returns the id of a resolved pointer.
func (e *emitter) write(p *pointer) id {
	chain := p.operands
	if p.heap != nil {
		chain = e.enterHeap(p)
	}
	if len(chain) == 1 {
		return chain[0]
	}
	return e.markNonUniform(e.op(spv.OpAccessChain, e.pointerType(p.storage, p.pointee), chain...), p.nonUniform)
}

func (e *emitter) markNonUniform(result id, nonUniform bool) id {
	if nonUniform {
		e.decorate(result, spv.DecorationNonUniform)
	}
	return result
}

// address resolves and writes a pointer, unless an earlier access in scope has written it.
func (e *emitter) address(value ir.Value, flags ir.Flags) (pointer, id) {
	p := e.resolve(value, flags)
	cached := &e.values[value].derived
	if p.nonUniform {
		return p, e.write(&p)
	}
	if !e.inScope(*cached) {
		*cached = e.scoped(e.write(&p))
	}
	return p, cached.id
}

func (e *emitter) load(v ir.Value, in *ir.Inst) {
	p, address := e.address(in.Arg(0), in.Flags)
	result := e.op(spv.OpLoad, p.pointee, address)
	if stored := p.inMemory(in.Type); stored != in.Type {
		result = e.op(spv.OpINotEqual, e.valueType(in.Type, eitherSign), result, e.splat(stored, unsigned, 0))
	}
	e.define(v, result, signOf(p.t))
}

func (e *emitter) store(in *ir.Inst) {
	t, data := e.s.Pointee(e.f, in.Arg(0)), in.Arg(1)
	if e.f.Op(data) == ir.OpUndef || in.Imm == 0 {
		return
	}
	if t.Value.Lanes() > 1 && in.Imm != 1<<t.Value.Lanes()-1 {
		e.storeLanes(in)
		return
	}
	p, address := e.address(in.Arg(0), in.Flags)
	e.code.add(spv.OpStore, address, e.toMemory(e.operandAs(data, signOf(t)), t.Value, p.layout))
}

// copyWhole writes a copy of an aggregate.
func (e *emitter) copyWhole(in *ir.Inst) {
	var data id
	to, address := e.address(in.Arg(0), in.Flags)
	e.computeAll(to.t)
	if source := e.f.Inst(in.Arg(1)); source.Op == ir.OpVar && source.Type.Mode() == ir.Constant {
		v := &e.s.Vars[source.Imm]
		data = e.table(v.Type, v.Data, to.t, to.layout)
	} else {
		from, at := e.address(in.Arg(1), in.Flags)
		if data = e.op(spv.OpLoad, from.pointee, at); from.pointee != to.pointee {
			data = e.op(spv.OpCopyLogical, to.pointee, data)
		}
	}
	e.code.add(spv.OpStore, address, data)
}

// storeLanes stores the lanes in a mask one by one, since other invocations may be writing the rest.
func (e *emitter) storeLanes(in *ir.Inst) {
	p, data := e.resolve(in.Arg(0), in.Flags), in.Arg(1)
	lane, s := p.t.Elem.Value, signOf(p.t)
	p.pointee, p.operands = e.dataType(p.t.Elem, p.layout), append(p.operands, 0)
	for i := range p.t.Len {
		if in.Imm>>i&1 == 0 {
			continue
		}
		var scalar id
		if e.f.Op(data) == ir.OpVec {
			scalar = e.operandAs(e.f.Args(data)[i], s)
		} else {
			scalar = e.op(spv.OpCompositeExtract, e.valueType(lane, s), e.operandAs(data, s), i)
		}
		p.operands[len(p.operands)-1] = e.uint(i)
		e.code.add(spv.OpStore, e.write(&p), e.toMemory(scalar, lane, p.layout))
	}
}

func (e *emitter) toMemory(value id, t ir.Type, in layout) id {
	if stored := in.inMemory(t); stored != t {
		return e.op(spv.OpSelect, e.valueType(stored, unsigned), value, e.splat(stored, unsigned, 1), e.splat(stored, unsigned, 0))
	}
	return value
}

func (e *emitter) arrayLength(in *ir.Inst) id {
	p := e.resolve(in.Arg(0), in.Flags)
	field := e.f.Inst(in.Arg(0))
	block := e.s.Pointee(e.f, field.Arg(0))
	p.operands, p.pointee = p.operands[:len(p.operands)-1], e.dataType(block, p.layout)
	return e.op(spv.OpArrayLength, e.valueType(ir.I32, unsigned), e.write(&p), uint32(field.Imm))
}

func (e *emitter) interpolate(in *ir.Inst) id {
	p, address := e.address(in.Arg(0), in.Flags)
	e.require(spv.CapInterpolationFunction)
	switch in.Imm.IO().Sampling {
	case ir.AtCentroid:
		return e.extended(spv.GLSLInterpolateAtCentroid, p.pointee, address)
	case ir.AtSample:
		return e.extended(spv.GLSLInterpolateAtSample, p.pointee, address, e.operand(in.Arg(1)))
	}
	return e.extended(spv.GLSLInterpolateAtOffset, p.pointee, address, e.operand(in.Arg(1)))
}

var atomicOps = [...]spv.Op{
	ir.AtomicAdd: spv.OpAtomicIAdd, ir.AtomicIMin: spv.OpAtomicSMin, ir.AtomicIMax: spv.OpAtomicSMax,
	ir.AtomicUMin: spv.OpAtomicUMin, ir.AtomicUMax: spv.OpAtomicUMax,
	ir.AtomicAnd: spv.OpAtomicAnd, ir.AtomicOr: spv.OpAtomicOr, ir.AtomicXor: spv.OpAtomicXor,
	ir.AtomicSwap: spv.OpAtomicExchange, ir.AtomicCompareSwap: spv.OpAtomicCompareExchange,
	ir.AtomicFAdd: spv.OpAtomicFAddEXT, ir.AtomicFMin: spv.OpAtomicFMinEXT, ir.AtomicFMax: spv.OpAtomicFMaxEXT,
}

// atomic defines v as a relaxed atomic on memory that holds values of a sign.
func (e *emitter) atomic(v ir.Value, kind ir.AtomicOp, address id, storage spv.Storage, s sign, data, comparand ir.Value) {
	t, scope := e.f.Type(v), spv.ScopeDevice
	if storage == spv.StorageWorkgroup {
		scope = spv.ScopeWorkgroup
	}
	switch size := t.Bits() / 32; {
	case kind == ir.AtomicFCompareSwap || kind == ir.AtomicCompareSwap && t.IsFloat():
		unsupported("compare-and-swap of floats")
	case kind == ir.AtomicFAdd:
		e.require([...]spv.Capability{spv.CapAtomicFloat16AddEXT, spv.CapAtomicFloat32AddEXT, spv.CapAtomicFloat64AddEXT}[size])
	case kind == ir.AtomicFMin || kind == ir.AtomicFMax:
		e.require([...]spv.Capability{spv.CapAtomicFloat16MinMaxEXT, spv.CapAtomicFloat32MinMaxEXT, spv.CapAtomicFloat64MinMaxEXT}[size])
	case t == ir.I64:
		e.require(spv.CapInt64Atomics)
	}
	relaxed := e.uint(uint32(spv.SemanticsRelaxed))
	operands := append(make([]id, 0, 6), address, e.uint(uint32(scope)), relaxed)
	if kind == ir.AtomicCompareSwap {
		operands = append(operands, relaxed, e.operandAs(data, s), e.operandAs(comparand, s))
	} else {
		operands = append(operands, e.operandAs(data, s))
	}
	e.define(v, e.op(atomicOps[kind], e.valueType(t, s), operands...), s)
}

// accessGlobal writes a load_mem, a store_mem or an atomic_mem at a 64-bit address.
func (e *emitter) accessGlobal(v ir.Value, in *ir.Inst) {
	t, access := in.Type, in.Imm.Access()
	if in.Op == ir.OpStoreMem {
		t = e.f.Type(in.Arg(2))
	}
	const storage = spv.StoragePhysicalStorageBuffer
	e.require(spv.CapPhysicalStorageBufferAddresses)
	e.hold(t, layout{storage, true})
	pointee := e.storedType(t, unsigned)
	address := e.op(spv.OpConvertUToPtr, e.pointerType(storage, pointee), e.operand(in.Arg(1)))
	alignment := max(uint32(1)<<access.AlignLog2, uint32(t.Bytes()))
	how := spv.AccessAligned
	if e.s.VolatileAccess {
		how |= spv.AccessVolatile
	}
	switch in.Op {
	case ir.OpLoadMem:
		e.define(v, e.op(spv.OpLoad, pointee, address, uint32(how), alignment), unsigned)
	case ir.OpStoreMem:
		e.code.add(spv.OpStore, address, e.operandAs(in.Arg(2), unsigned), uint32(how), alignment)
	default:
		e.atomic(v, access.Atomic, address, storage, unsigned, in.Arg(2), in.Arg(3))
	}
}

func (e *emitter) barrier(b ir.Barrier) {
	if b.Enters || b.Leaves {
		e.code.add(pick.If(b.Enters, spv.OpBeginInvocationInterlockEXT, spv.OpEndInvocationInterlockEXT))
		return
	}
	scope, semantics := spv.ScopeWorkgroup, spv.SemanticsRelaxed
	if b.Modes.Has(ir.Shared) && e.s.Stage == ir.Compute {
		semantics |= spv.SemanticsWorkgroupMemory
	}
	if b.Modes&ir.Modes(ir.Storage, ir.Global) != 0 {
		scope, semantics = spv.ScopeDevice, semantics|spv.SemanticsUniformMemory
	}
	if b.Images {
		scope, semantics = spv.ScopeDevice, semantics|spv.SemanticsImageMemory
	}
	if semantics != 0 {
		semantics |= spv.SemanticsAcquireRelease
	} else {
		scope = spv.ScopeInvocation
	}
	if b.Wait {
		e.code.add(spv.OpControlBarrier, e.uint(uint32(spv.ScopeWorkgroup)), e.uint(uint32(scope)), e.uint(uint32(semantics)))
	} else if semantics != 0 {
		e.code.add(spv.OpMemoryBarrier, e.uint(uint32(scope)), e.uint(uint32(semantics)))
	}
}
