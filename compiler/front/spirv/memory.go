package spirv

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// qualify applies to a pointer the memory operands that start at operand i, and returns where they end.
func (t *translator) qualify(p *pointer, i int) int {
	access := spv.MemoryAccess(t.optional(i))
	if access&spv.AccessAligned != 0 {
		p.offsets = t.word(i + 1)
	}
	t.Shader.VolatileAccess = t.Shader.VolatileAccess || access&spv.AccessVolatile != 0
	if access&(spv.AccessVolatile|spv.AccessMakePointerVisible|spv.AccessMakePointerAvailable) != 0 {
		t.MakeCoherent(p.at)
	}
	return i + 1 + bits.OnesCount32(uint32(access&(spv.AccessAligned|spv.AccessMakePointerAvailable|spv.AccessMakePointerVisible)))
}

func (t *translator) loadInstruction() value {
	p := t.pointerIn(t.seenAs(t.operand(0), t.result))
	t.qualify(&p, 1)
	v := t.retyped(t.loadWhole(p))
	if !p.t.isNumeric() {
		v.nonUniform = t.Flags & ir.NonUniform
	}
	return v
}

func (t *translator) load(p pointer) value {
	first := len(t.leaves)
	t.spend(p.t.cells)
	t.freeze(p.t)
	t.appendLoaded(p)
	return t.since(first, p.t)
}

func (t *translator) appendLoaded(p pointer) {
	var v ir.Value
	switch {
	case p.t.leaf == ir.Void:
		for i := range p.t.length {
			t.appendLoaded(t.step(p, t.Int(int(i))))
		}
		return
	case p.form == typedPointer:
		// A combined texture is its own sampler.
		v = t.Splat(t.Load(p.data.Value, p.at), p.t.leaf.Lanes())
	case stdlib.IsOneAccess(p.data):
		v = t.rawAccess(ir.OpLoadMem, p.t.leaf, p, ir.AtomicNone)
	case p.t.leaf == ir.Bool:
		v = t.Binary(ir.OpINe, t.rawAccess(ir.OpLoadMem, ir.I32, p, ir.AtomicNone), t.Int(0))
	default:
		first := len(t.leaves)
		for i := range p.t.length {
			t.appendLoaded(t.step(p, t.Int(int(i))))
		}
		v, t.leaves = t.Vec(t.leaves[first:]...), t.leaves[:first]
	}
	t.leaves = append(t.leaves, v)
}

// rawAccess builds a load_mem, a store_mem or an atomic_mem.
func (t *translator) rawAccess(op ir.Op, result ir.Type, p pointer, atomic ir.AtomicOp, data ...ir.Value) ir.Value {
	access := ir.AlignedAccess(t.modeOf(p), max(p.offsets&-p.offsets, p.data.Align))
	access.Atomic = atomic
	t.require(op == ir.OpLoadMem || !p.uniform, "writes to memory that is read-only")
	args := [4]ir.Value{ir.None, t.Extract(p.at, t.Type(p.at).Lanes()-1)}
	if access.Mode == ir.Storage || p.uniform {
		args[0] = t.Extract(p.at, 0)
	}
	if access.Mode == ir.Storage {
		t.Flags |= ir.NonUniform // a variable pointer may choose between buffers
	}
	return t.Emit(op, result, ir.ImmOf(access), args[:2+copy(args[2:], data)]...)
}

// store writes the first of some leaves, and returns the rest.
func (t *translator) store(p pointer, leaves []ir.Value) []ir.Value {
	switch {
	case p.t.leaf == ir.Void:
		for i := range p.t.length {
			leaves = t.store(t.step(p, t.Int(int(i))), leaves)
		}
		return leaves
	case p.form == typedPointer:
		t.require(!t.Type(p.at).Mode().IsReadOnly(), "writes to memory that is read-only")
		t.Store(p.at, leaves[0])
	case stdlib.IsOneAccess(p.data):
		t.rawAccess(ir.OpStoreMem, ir.Void, p, ir.AtomicNone, leaves[0])
	case p.t.leaf == ir.Bool:
		t.rawAccess(ir.OpStoreMem, ir.Void, p, ir.AtomicNone, t.Convert(ir.OpB2I, ir.I32, leaves[0]))
	default:
		for i := range int(p.t.length) {
			t.store(t.step(p, t.Int(i)), []ir.Value{t.Extract(leaves[0], i)})
		}
	}
	return leaves[1:]
}

// assign does an OpStore or an initializer, whose memory operands are those from the third on.
func (t *translator) assign(to, from spv.ID) {
	v := t.lookUpWhole(from)
	p := t.pointerIn(t.seenAs(t.lookUp(to), v.t))
	if t.op == spv.OpStore {
		t.qualify(&p, 2)
	}
	if p.form != typedPointer || t.modeOf(p) != ir.Constant || t.def(to).holds != from {
		t.storeWhole(p, from, v)
	}
}

func (t *translator) copyMemory() {
	target, source := t.operand(0), t.operand(1)
	target = t.seenAs(target, source.t.elem)
	to, from := t.pointerIn(target), t.pointerIn(t.seenAs(source, target.t.elem))
	t.require(sameShape(to.t, from.t), "needs pointers to one type")
	if next := t.qualify(&to, 2); next < len(t.args) {
		t.qualify(&from, next)
	} else {
		t.qualify(&from, 2)
	}
	if t.isCopiable(to) && t.isCopiable(from) && !t.modeOf(to).IsReadOnly() {
		t.Emit(ir.OpCopy, ir.Void, 0, to.at, from.at)
		return
	}
	t.store(to, t.leavesOf(t.load(from)))
}

var atomicOps = [...]ir.AtomicOp{
	spv.OpAtomicExchange - spv.OpAtomicLoad: ir.AtomicSwap, ir.AtomicCompareSwap, ir.AtomicCompareSwap,
	ir.AtomicAdd, ir.AtomicAdd, ir.AtomicAdd, ir.AtomicAdd,
	ir.AtomicIMin, ir.AtomicUMin, ir.AtomicIMax, ir.AtomicUMax, ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor,
}

// atomicOperands returns the operation of an atomic instruction on a type, which is none for a load or a store.
func (t *translator) atomicOperands(scalar ir.Type) (op ir.AtomicOp, data, comparand ir.Value) {
	class := ir.ClassFloat
	switch t.op {
	case spv.OpAtomicFAddEXT:
		op = ir.AtomicFAdd
	case spv.OpAtomicFMinEXT:
		op = ir.AtomicFMin
	case spv.OpAtomicFMaxEXT:
		op = ir.AtomicFMax
	default:
		op, class = atomicOps[t.op-spv.OpAtomicLoad], ir.ClassInt
	}
	t.require(scalar.Class() == class || scalar.IsFloat() && t.op <= spv.OpAtomicExchange, "cannot work on its type")
	switch t.op {
	case spv.OpAtomicLoad:
	case spv.OpAtomicIIncrement:
		data = t.Const(scalar, 1)
	case spv.OpAtomicIDecrement:
		data = t.Const(scalar, ^uint64(0))
	case spv.OpAtomicISub:
		data = t.Unary(ir.OpINeg, t.argOf(3, scalar))
	case spv.OpAtomicCompareExchange, spv.OpAtomicCompareExchangeWeak:
		data, comparand = t.argOf(4, scalar), t.argOf(5, scalar)
	default:
		data = t.argOf(3, scalar)
	}
	return op, data, comparand
}

// atomic does any atomic instruction, between the barriers that its semantics ask for.
func (t *translator) atomic() ir.Value {
	v, semantics := t.operand(0), t.semantics(2)
	if t.op == spv.OpAtomicStore {
		v = t.seenAs(v, t.operand(3).t)
	} else {
		v = t.seenAs(v, t.result)
	}
	t.require(v.t.op == spv.OpTypePointer && v.t.elem != nil && v.t.elem.isNumeric() && v.t.elem.elem == nil, "needs a pointer to a scalar")
	scalar := v.t.elem.leaf
	op, data, comparand := t.atomicOperands(scalar)
	return t.Ordered(semantics, func() ir.Value {
		switch {
		case t.kernel:
			return t.kernelAtomic(v, op, data, comparand)
		case v.form == texelPointer:
			return t.texelAtomic(v, op, data, comparand)
		}
		return t.memoryAtomic(t.pointerIn(v), op, data, comparand)
	})
}

func (t *translator) memoryAtomic(p pointer, op ir.AtomicOp, data, comparand ir.Value) ir.Value {
	t.require(ir.Modes(ir.Storage, ir.Shared, ir.Global).Has(t.modeOf(p)), "needs memory that invocations share")
	switch {
	case t.op == spv.OpAtomicLoad:
		t.MakeCoherent(p.at)
		return t.leavesOf(t.load(p))[0]
	case t.op == spv.OpAtomicStore:
		t.MakeCoherent(p.at)
		t.store(p, []ir.Value{data})
		return ir.None
	case p.form == rawPointer:
		return t.rawAccess(ir.OpAtomicMem, p.t.leaf, p, op, data, comparand)
	}
	return t.Emit(ir.OpAtomic, p.t.leaf, ir.ImmOf(ir.Access{Atomic: op}), p.at, data, comparand)
}

// semantics returns operand i. A kernel may compute it, and then gets the strongest.
func (t *translator) semantics(i int) spv.Semantics {
	if t.kernel && !t.isConstant(t.integer(i)) {
		return spv.SemanticsSequentiallyConsistent | spv.SemanticsWorkgroupMemory | spv.SemanticsCrossWorkgroupMemory | spv.SemanticsImageMemory
	}
	return spv.Semantics(t.constant(i))
}
