package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A kernel's pointer is an address. But unoptimized code keeps every scalar and vector in a variable that is
// only loaded and stored whole. Such a one gets a typed pointer, and costs the later passes least.

// measure lays out a type as OpenCL C does.
func (t *translator) measure(y *typ) {
	size := uint64(0)
	switch y.align = 1; {
	case y.leaf != ir.Void:
		y.size, y.align, y.holdsPointers = opencl.SizeOf(y.leaf), opencl.SizeOf(y.leaf), y.op == spv.OpTypePointer
		t.hasHalves = t.hasHalves || y.leaf == ir.F16
		return
	case y.op == spv.OpTypeStruct:
		isPacked := t.has(spv.DecorationCPacked, y.decorations)
		for i := range y.members {
			m := &y.members[i]
			if !isPacked {
				y.align, size = max(y.align, m.t.align), uint64(ir.AlignUp(uint32(size), m.t.align))
			}
			m.offset, size, y.holdsPointers = uint32(size), size+uint64(m.t.size), y.holdsPointers || m.t.holdsPointers
			t.checkSize(size)
		}
	case y.elem != nil:
		size, y.align, y.holdsPointers = uint64(y.length)*uint64(y.elem.size), y.elem.align, y.elem.holdsPointers
	}
	t.checkSize(size)
	y.size = ir.AlignUp(uint32(size), y.align)
}

// eachLeaf visits the leaves of a type, with their offsets.
func (t *translator) eachLeaf(y *typ, offset uint32, visit func(leaf ir.Type, offset uint32)) {
	switch t.spend(1); {
	case y.leaf != ir.Void:
		visit(y.leaf, offset)
	case y.op == spv.OpTypeStruct:
		for _, m := range y.members {
			t.eachLeaf(m.t, offset+m.offset, visit)
		}
	default:
		for i := range y.length {
			t.eachLeaf(y.elem, offset+i*y.elem.size, visit)
		}
	}
}

// noteAddresses finds the variables that need an address. A literal that looks like one's id costs only time.
func (t *translator) noteAddresses() {
	ids := t.args
	switch t.op {
	case spv.OpLoad, spv.OpLifetimeStart, spv.OpLifetimeStop:
		return
	case spv.OpStore:
		ids = []spv.ID{t.word(1)}
	case spv.OpVariable:
		ids = ids[min(3, len(ids)):]
	case spv.OpExtInst:
		ids = ids[min(4, len(ids)):]
	}
	for _, id := range ids {
		if id < uint32(len(t.addressed)) {
			t.addressed[id] = true
		}
	}
}

// addressIn returns where a pointer leads, and the pointee's type.
func (t *translator) addressIn(v value) (opencl.Pointer, *typ) {
	t.require(v.t.op == spv.OpTypePointer && v.t.elem != nil && v.form == rawPointer, "needs a pointer")
	p := opencl.Pointer{Address: t.leaves[v.first], Align: v.t.elem.align}
	switch v.t.storage {
	case spv.StorageFunction, spv.StorageInput:
		p.Mode = ir.Private
	case spv.StorageWorkgroup:
		p.Mode = ir.Shared
	case spv.StorageCrossWorkgroup:
		p.Mode = ir.Global
	case spv.StorageGeneric, spv.StorageUniformConstant: // constants are a table or a buffer
		p.Mode = ir.Generic
	default:
		t.refuse("storage class", uint32(v.t.storage))
	}
	return p, v.t.elem
}

func (t *translator) address(i int) (opencl.Pointer, *typ) { return t.addressIn(t.operand(i)) }

// aligned applies to a pointer the memory operands that start at operand i, and returns where they end.
func (t *translator) aligned(p *opencl.Pointer, i int) int {
	access := spv.MemoryAccess(t.optional(i))
	if access&spv.AccessVolatile != 0 && p.Mode != ir.Private {
		t.Shader.VolatileAccess = true
	}
	if access&spv.AccessAligned == 0 {
		return i + 1
	}
	p.Align = max(t.word(i+1)&-t.word(i+1), 1)
	return i + 2
}

func (t *translator) read(p opencl.Pointer, y *typ) value {
	first := len(t.leaves)
	t.eachLeaf(y, 0, func(leaf ir.Type, offset uint32) { t.leaves = append(t.leaves, t.cl.Read(leaf, t.cl.Plus(p, offset))) })
	return t.since(first, y)
}

func (t *translator) write(p opencl.Pointer, y *typ, v value) {
	leaves := t.storable(v, y)
	t.eachLeaf(y, 0, func(_ ir.Type, offset uint32) {
		t.cl.Write(t.cl.Plus(p, offset), leaves[0])
		leaves = leaves[1:]
	})
}

func (t *translator) kernelLoad() value {
	if d := t.def(t.word(0)); d.kind == aGlobal && d.t.storage == spv.StorageInput {
		return t.give(t.kernelBuiltIn(d))
	}
	v := t.operand(0)
	t.require(v.t.op == spv.OpTypePointer && v.t.elem != nil && sameShape(v.t.elem, t.result), "needs a pointer to its result type")
	if v.form == typedPointer {
		return t.valueOf(t.result, t.Load(t.result.leaf, t.leaves[v.first]))
	}
	p, _ := t.addressIn(v)
	t.aligned(&p, 1)
	return t.read(p, t.result)
}

func (t *translator) kernelStore(to, v value) {
	if to.form == typedPointer {
		t.Store(t.leaves[to.first], t.storable(v, to.t.elem)[0])
		return
	}
	p, y := t.addressIn(to)
	if t.op == spv.OpStore {
		t.aligned(&p, 2)
	}
	t.write(p, y, v)
}

func (t *translator) kernelCopy() {
	to, y := t.address(0)
	from, _ := t.address(1)
	bytes, operands := t.Int(int(y.size)), 2
	if t.op == spv.OpCopyMemorySized {
		bytes, operands, to.Align, from.Align = t.integer(2), 3, 1, 1
	}
	if next := t.aligned(&to, operands); next < len(t.args) {
		operands = next
	}
	t.aligned(&from, operands)
	t.cl.Copy(to, from, bytes)
}

func (t *translator) allocate(d *def, mode ir.Mode, y *typ) opencl.Pointer {
	t.require(y.size <= maxPrivateBytes, "makes a variable of more than 16 MiB")
	return t.cl.Allocate(t.nameIn(d.decorations), mode, max(y.size, 1), t.alignmentOf(d, y))
}

func (t *translator) alignmentOf(d *def, y *typ) uint32 {
	stated := t.number(spv.DecorationAlignment, d.decorations)
	return max(y.align, min(stated&-stated, ir.MaxAlign))
}

func (t *translator) kernelVariable() {
	y, id := t.variableType()
	d := t.def(id)
	var v value
	if leaf := y.elem.leaf; leaf == ir.Void || t.addressed[id] {
		v = t.valueOf(y, t.allocate(d, ir.Private, y.elem).Address)
	} else {
		v = t.valueOf(y, t.temporary(leaf))
		if v.form = typedPointer; len(t.loops) > 0 {
			t.Store(t.leaves[v.first], t.Undef(leaf)) // so that no loop carries it from one call to the next
		}
	}
	if t.define(id, d, v); len(t.args) > 0 {
		t.kernelStore(v, t.operand(0))
	}
}

func (t *translator) kernelAccessChain() value {
	base := t.operand(0)
	p, y := t.addressIn(base)
	i := 1
	if t.op == spv.OpPtrAccessChain || t.op == spv.OpInBoundsPtrAccessChain {
		p, i = t.cl.Element(p, t.integer(1), y.size), 2
	}
	for ; i < len(t.args); i++ {
		if y.op == spv.OpTypeStruct {
			n := t.constant(i)
			t.require(n < y.length, "names a member that is not there")
			p, y = t.cl.Plus(p, y.members[n].offset), y.members[n].t
			continue
		}
		t.require(y.isArray() || y.op == spv.OpTypeVector, "has more indices than its type has levels")
		p, y = t.cl.Element(p, t.integer(i), y.elem.size), y.elem
	}
	t.require(t.result.op == spv.OpTypePointer && t.result.storage == base.t.storage, "has the wrong result type")
	return t.valueOf(t.result, p.Address)
}
