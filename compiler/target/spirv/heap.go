package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A heapArray is the array of descriptors that an access takes a heap for.
type heapArray struct {
	t     id
	block id // the pointer to a buffer's block, or 0 for an opaque object
	flags ir.VarFlags
}

func (m *module) untypedPointer(storage spv.Storage) id {
	m.require(spv.CapUntypedPointersKHR)
	return m.unique(spv.OpTypeUntypedPointerKHR, uint32(storage))
}

// heapOf returns the variable of the heap that a resource is in.
func (m *module) heapOf(r *ir.Resource) id {
	builtIn := spv.BuiltInResourceHeapEXT
	if r.Kind == ir.Sampler {
		builtIn = spv.BuiltInSamplerHeapEXT
	}
	const storage = spv.StorageUniformConstant
	heap, fresh := m.intern(spv.OpUntypedVariableKHR, 1, m.untypedPointer(storage), uint32(storage), uint32(builtIn))
	if fresh {
		m.require(spv.CapDescriptorHeapEXT)
		m.decorate(heap, spv.DecorationBuiltIn, uint32(builtIn))
		m.entryUses = append(m.entryUses, heap)
	}
	return heap
}

// heapArrayOf describes a variable in a heap, whose elements are of the type t.
func (m *module) heapArrayOf(v *ir.Variable, t *ir.DataType, elem id, storage spv.Storage) *heapArray {
	h := &heapArray{flags: v.Flags}
	if t.Block {
		h.block, elem = m.pointerType(storage, elem), m.unique(spv.OpTypeBufferEXT, uint32(storage))
	}
	size := m.unique(spv.OpConstantSizeOfEXT, m.valueType(ir.I32, unsigned), elem)
	var fresh bool
	if h.t, fresh = m.intern(spv.OpTypeRuntimeArray, 2, elem, 0, size); fresh {
		m.decorations.add(spv.OpDecorateID, h.t, uint32(spv.DecorationArrayStrideIDEXT), size)
	}
	return h
}

// enterHeap writes the start of a chain, as far as the object or the block, and returns the chain from there.
func (e *emitter) enterHeap(p *pointer) []id {
	descriptor := e.op(spv.OpUntypedAccessChainKHR, e.untypedPointer(spv.StorageUniformConstant), p.heap.t, p.operands[0], p.operands[1])
	if p.heap.block != 0 {
		descriptor = e.op(spv.OpBufferPointerEXT, p.heap.block, descriptor)
		e.qualify(descriptor, p.heap.flags&^ir.Restrict)
	}
	return append([]id{descriptor}, p.operands[2:]...)
}
