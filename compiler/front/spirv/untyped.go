package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An untyped pointer stays a typed one of the IR for as long as it is used as what it leads to. Used
// as anything else it becomes raw, like a variable pointer.
//
// A descriptor heap is an untyped variable. Each type that it is read as gets an unsized array of descriptors.

// anyByte is what an untyped pointer leads to, when nothing more is known.
var anyByte = typ{op: spv.OpTypeInt, leaf: ir.I8, unsigned: true, leaves: 1, cells: 1}

// pointingTo returns a pointer type with another pointee.
func pointingTo(pointer, pointee *typ) *typ {
	y := *pointer
	y.elem = pointee
	return &y
}

// seenAs gives an untyped pointer a pointee, and returns any other value as it is.
func (t *translator) seenAs(v value, want *typ) value {
	if !v.t.untyped || want == nil {
		return v
	}
	t.require(want.leaf != ir.Void || want.isAggregate(), "needs a type that has values")
	var p pointer
	switch v.form {
	case texelPointer:
		p = pointer{target: v.target}
	case heapPointer:
		p = t.heapElement(v, want)
	default:
		p = t.reinterpreted(t.pointerIn(v), want)
	}
	if v.t, v.target = pointingTo(v.t, want), p.target; p.at != ir.None {
		v.first = t.valueOf(v.t, p.at).first
	}
	return v
}

// reinterpreted returns a pointer to a type at the same address: a first part, if there is one of that type.
func (t *translator) reinterpreted(p pointer, want *typ) pointer {
	for part := p; part.form == typedPointer; part = t.step(part, t.Int(0)) {
		if part.t == want || part.t.isNumeric() && want.isNumeric() && part.t.leaf == want.leaf {
			return part
		}
		if fields := part.data.Fields; part.data.Elem == nil && (len(fields) == 0 || fields[0].Offset != 0) {
			break
		}
	}
	p = t.raw(p)
	p.data = nil
	return p
}

// castPointer does a bitcast between logical pointers, of which one is untyped.
func (t *translator) castPointer(v value, to *typ) value {
	t.require(v.t.untyped || to.untyped, "needs numbers or addresses")
	if to.untyped {
		v.t = pointingTo(to, v.t.elem)
		return v
	}
	v = t.seenAs(v, to.elem)
	v.t = to
	return v
}

// untypedInstruction does those that name a type before their pointer.
func (t *translator) untypedInstruction() value {
	want := t.dataTypeOf(t.take())
	base := t.operand(0)
	t.require(base.t.op == spv.OpTypePointer && base.t.elem != nil, "needs a pointer")
	if base.form == heapPointer && base.t.storage == spv.StorageUniformConstant && t.op <= spv.OpUntypedInBoundsAccessChainKHR {
		return t.indexHeap(base, want)
	}
	if !base.t.untyped {
		base.t = pointingTo(base.t, base.t.elem)
		base.t.untyped = true
	}
	switch base = t.seenAs(base, want); t.op {
	case spv.OpUntypedArrayLengthKHR:
		return t.arrayLength(t.pointerIn(base))
	case spv.OpUntypedImageTexelPointerEXT:
		return t.texelPointer(t.pointerIn(base))
	}
	return t.accessChain(base, t.op >= spv.OpUntypedPtrAccessChainKHR)
}

const irregularHeaps = "descriptor heaps that are laid out other than as arrays of one type"

// A heapView is a type that a heap is read as.
type heapView struct {
	t       *typ
	storage spv.Storage
	flags   ir.VarFlags
}

// heap returns the pointer to the start of a descriptor heap. Its descriptors may differ between invocations, undeclared.
func (t *translator) heap(id spv.ID, d *def) value {
	builtIn := spv.BuiltIn(t.number(spv.DecorationBuiltIn, d.decorations))
	t.require(builtIn == spv.BuiltInSamplerHeapEXT || builtIn == spv.BuiltInResourceHeapEXT, "has no type, and is no heap")
	v := t.valueOf(d.t, t.Int(0))
	v.target, v.nonUniform = target{form: heapPointer, variable: id}, ir.NonUniform
	return v
}

// indexHeap does an access chain that takes a heap for an array.
func (t *translator) indexHeap(v value, array *typ) value {
	t.require(t.result.untyped && t.result.storage == v.t.storage, "has the wrong result type")
	if len(t.args) == 1 {
		return v
	}
	stride, ok := t.find(spv.DecorationArrayStrideIDEXT, array.decorations)
	if !ok || !array.isArray() || len(t.args) != 2 || !t.isZero(t.leaves[v.first]) ||
		t.def(stride).kind != aDescriptorSize || t.def(stride).t.op != array.elem.op {
		unsupported(irregularHeaps)
	}
	v.t, v.first = pointingTo(t.result, array.elem), t.valueOf(v.t, t.resize(t.integer(1), ir.I32)).first
	return v
}

// bufferPointer leads from a descriptor in a heap to its buffer.
func (t *translator) bufferPointer() value {
	v, y := t.operand(0), t.result
	t.require(v.form == heapPointer && v.t.storage == spv.StorageUniformConstant, "needs a pointer into a heap")
	t.require(y.op == spv.OpTypePointer && (y.storage == spv.StorageUniform || y.storage == spv.StorageStorageBuffer), "has the wrong result type")
	t.requireDescriptor(v, spv.OpTypeBufferEXT)
	v.t, v.flags = pointingTo(y, &anyByte), t.accessFlags(t.resultDecorations)
	if v.t.untyped = true; y.untyped {
		return v
	}
	return t.castPointer(v, y)
}

// requireDescriptor checks that a heap was indexed in descriptors of the kind that is read.
func (t *translator) requireDescriptor(v value, kind spv.Op) {
	if v.t.elem != &anyByte && v.t.elem.op != kind {
		unsupported(irregularHeaps)
	}
}

// heapElement returns the typed pointer to an object or a block in a heap.
func (t *translator) heapElement(v value, want *typ) pointer {
	if v.t.storage == spv.StorageUniformConstant {
		t.requireDescriptor(v, want.op)
	} else if want.op != spv.OpTypeStruct {
		unsupported("buffers in descriptor heaps that are not read as blocks")
	}
	view := heapView{want, v.t.storage, v.flags}
	if t.heapViews[view] == ir.None {
		if t.heapViews == nil {
			t.heapViews = map[heapView]ir.Value{}
		}
		array := &typ{op: spv.OpTypeRuntimeArray, elem: want}
		t.heapViews[view] = t.declareDescriptor(array, view.storage, t.def(v.variable).decorations, ir.HeapSet, view.flags)
	}
	array := t.heapViews[view]
	return pointer{target: target{form: typedPointer, data: t.Shader.Pointee(t.Func, array).Elem}, at: t.Index(array, t.leaves[v.first])}
}
