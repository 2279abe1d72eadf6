package spirv

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A binding is a SPIR-V variable for descriptors. An array of them has one dimension, and is
// in no struct, so one of the IR's variables has a binding for each field that holds resources.
type binding struct {
	variable ir.VarID
	first    uint32 // the resource of element 0
	id       id
	elem     id
	heap     *heapArray
}

// A dimension is one level of an array of resources.
type dimension struct {
	index          ir.Value
	length, stride uint32 // the stride is in resources
	open           *ir.Formula
}

// layoutOf says where a variable goes.
func (e *emitter) layoutOf(v *ir.Variable) layout {
	switch v.Mode {
	case ir.Input:
		return layout{storage: spv.StorageInput}
	case ir.Output:
		return layout{storage: spv.StorageOutput}
	case ir.Storage:
		return layout{spv.StorageStorageBuffer, true}
	case ir.Shared:
		return layout{spv.StorageWorkgroup, v.Flags&ir.Placed != 0}
	case ir.Constant:
		return layout{storage: spv.StoragePrivate}
	case ir.Uniform:
		if e.program.Vulkan && e.program.Resources[v.Resource].Kind == ir.DefaultBlock {
			return layout{spv.StoragePushConstant, true}
		}
		return layout{spv.StorageUniform, true}
	}
	return layout{storage: spv.StorageFunction}
}

// declared returns a variable that is not a resource, and declares it the first time.
func (e *emitter) declared(variable ir.VarID) id {
	v, result := &e.s.Vars[variable], &e.variables[variable]
	switch in := e.layoutOf(v); {
	case *result != 0:
	case isInterface(v):
		*result = e.declareInterface(v, in)
	case v.Mode == ir.Constant:
		*result = e.variable(in.storage, e.dataType(v.Type, in), e.table(v.Type, v.Data, v.Type, in))
	case v.Mode == ir.Shared && in.explicit:
		*result = e.overlay(v.Name, v.Type, v.Offset)
	default:
		*result = e.variable(in.storage, e.dataType(v.Type, in), 0)
	}
	return *result
}

// overlay declares a block of shared memory with one member. All such blocks start at the same place.
func (e *emitter) overlay(name string, t *ir.DataType, offset uint32) id {
	in := layout{spv.StorageWorkgroup, true}
	e.require(spv.CapWorkgroupMemoryExplicitLayoutKHR)
	member := *t
	member.Block, member.Resources = false, 0
	variable := e.variable(in.storage, e.dataType(ir.BlockOf("", []ir.Field{{Name: name, Type: &member, Offset: offset}}), in), 0)
	e.decorate(variable, spv.DecorationAliased)
	return variable
}

// bind returns the binding of a block or an opaque object of type t, which is in a variable at
// the end of the given dimensions.
func (e *emitter) bind(variable ir.VarID, first uint32, t *ir.DataType, dimensions []dimension) *binding {
	if i := slices.IndexFunc(e.bindings, func(b binding) bool { return b.variable == variable && b.first == first }); i >= 0 {
		return &e.bindings[i]
	}
	v, r := &e.s.Vars[variable], &e.program.Resources[first]
	b, storage := binding{variable: variable, first: first}, spv.StorageUniformConstant
	if t.Block {
		in := e.layoutOf(v)
		b.elem, storage = e.dataType(t, in), in.storage
	} else {
		b.elem = e.opaqueType(r, t)
	}
	whole, length := b.elem, uint32(1)
	for _, d := range dimensions {
		length *= d.length
	}
	if e.program.Vulkan && r.Set == ir.HeapSet {
		b.id, b.heap = e.heapOf(r), e.heapArrayOf(v, t, b.elem, storage)
		e.list(first, dimensions, length)
		e.bindings = append(e.bindings, b)
		return &e.bindings[len(e.bindings)-1]
	}
	switch {
	case r.Unsized:
		e.require(spv.CapRuntimeDescriptorArray)
		whole = e.arrayType(b.elem, 0, 0)
	case len(dimensions) == 1:
		whole = e.arrayType(b.elem, e.length(length, dimensions[0].open), 0)
	case len(dimensions) > 1:
		e.s.FreezeLengths(v.Type)
		whole = e.arrayType(b.elem, e.uint(length), 0)
	}
	b.id = e.variable(storage, whole, 0)
	if e.name(b.id, v.Name); storage != spv.StoragePushConstant {
		e.place(b.id, first, dimensions, length)
	} else {
		e.state.Descriptors = append(e.state.Descriptors, Descriptor{Resource: first, Kind: ir.DefaultBlock, Name: r.Name})
	}
	if v.Mode == ir.Storage && v.Flags&ir.Restrict == 0 && e.sharesBuffer(variable) {
		e.decorate(b.id, spv.DecorationAliased)
	}
	if r.Subpass {
		e.decorate(b.id, spv.DecorationInputAttachmentIndex, uint32(r.Attachment))
	}
	if v.Mode == ir.Storage || r.Kind == ir.Image || r.Kind == ir.Tensor {
		e.qualify(b.id, v.Flags)
	}
	e.bindings = append(e.bindings, b)
	return &e.bindings[len(e.bindings)-1]
}

// sharesBuffer reports whether another variable sees the same storage buffer.
func (e *emitter) sharesBuffer(variable ir.VarID) bool {
	for id, other := range e.s.Vars {
		if ir.VarID(id) != variable && other.Mode == ir.Storage && other.Resource == e.s.Vars[variable].Resource {
			return true
		}
	}
	return false
}

// place gives a variable its set and its binding.
func (e *emitter) place(variable id, first uint32, dimensions []dimension, length uint32) {
	d := e.list(first, dimensions, length)
	e.decorate(variable, spv.DecorationDescriptorSet, d.Set)
	e.decorate(variable, spv.DecorationBinding, d.Binding)
}

// list adds the descriptors of a binding to the state, and returns one of them. OpenGL's units and binding points
// overlap, and may be changed by the application, so there the binding is the index of the first resource.
func (e *emitter) list(first uint32, dimensions []dimension, length uint32) Descriptor {
	r := &e.program.Resources[first]
	d := Descriptor{Kind: r.Kind, Binding: first}
	switch {
	case e.program.Vulkan:
		d.Set, d.Binding = r.Set, r.Binding
	case r.Kind == ir.DefaultBlock:
		d.Kind = ir.UniformBuffer
	case r.Kind == ir.CounterBuffer:
		d.Kind = ir.StorageBuffer
	}
	// A second view of a binding adds nothing.
	known := slices.ContainsFunc(e.state.Descriptors, func(d Descriptor) bool { return d.Resource == first })
	for d.Element = range length * pick.Bit[uint32](!known) {
		d.Resource = first
		rest := d.Element
		for _, level := range slices.Backward(dimensions) {
			d.Resource, rest = d.Resource+rest%level.length*level.stride, rest/level.length
		}
		d.Name = e.program.Resources[d.Resource].Name
		e.state.Descriptors = append(e.state.Descriptors, d)
	}
	return d
}

func (e *emitter) qualify(variable id, flags ir.VarFlags) {
	for _, q := range [...]struct {
		flag       ir.VarFlags
		decoration spv.Decoration
	}{
		{ir.Coherent, spv.DecorationCoherent}, {ir.Volatile, spv.DecorationVolatile}, {ir.Restrict, spv.DecorationRestrict},
		{ir.NonWritable, spv.DecorationNonWritable}, {ir.NonReadable, spv.DecorationNonReadable},
	} {
		if flags&q.flag != 0 {
			e.decorate(variable, q.decoration)
		}
	}
}

// element returns the index into a binding's array.
func (e *emitter) element(dimensions []dimension) id {
	var known uint32
	isKnown := true
	for _, d := range dimensions {
		n, ok := e.f.Const(d.index)
		known, isKnown = known*d.length+uint32(n), isKnown && ok
	}
	if isKnown {
		return e.uint(known)
	}
	index, t := e.operand(dimensions[0].index), e.valueType(ir.I32, unsigned)
	for _, d := range dimensions[1:] {
		index = e.op(spv.OpIAdd, t, e.op(spv.OpIMul, t, index, e.uint(d.length)), e.operand(d.index))
	}
	return index
}

// indexingCapabilities returns what lets an array of resources take an index that is dynamic, and one that is not uniform.
func indexingCapabilities(r *ir.Resource) (dynamic, nonUniform spv.Capability) {
	switch {
	case r.Kind == ir.UniformBuffer:
		return spv.CapUniformBufferArrayDynamicIndexing, spv.CapUniformBufferArrayNonUniformIndexing
	case r.Kind == ir.StorageBuffer:
		return spv.CapStorageBufferArrayDynamicIndexing, spv.CapStorageBufferArrayNonUniformIndexing
	case r.Kind == ir.Tensor:
		return spv.CapStorageTensorArrayDynamicIndexingARM, spv.CapStorageTensorArrayNonUniformIndexingARM
	case r.Subpass:
		return spv.CapInputAttachmentArrayDynamicIndexing, spv.CapInputAttachmentArrayNonUniformIndexing
	case r.Kind == ir.Image && r.Image.Dim == ir.DimBuffer:
		return spv.CapStorageTexelBufferArrayDynamicIndexing, spv.CapStorageTexelBufferArrayNonUniformIndexing
	case r.Kind == ir.Image:
		return spv.CapStorageImageArrayDynamicIndexing, spv.CapStorageImageArrayNonUniformIndexing
	case r.Image.Dim == ir.DimBuffer:
		return spv.CapUniformTexelBufferArrayDynamicIndexing, spv.CapUniformTexelBufferArrayNonUniformIndexing
	}
	return spv.CapSampledImageArrayDynamicIndexing, spv.CapSampledImageArrayNonUniformIndexing
}

// isLoose reports whether a variable's data is in a buffer that other variables share: OpenGL's
// default block, or a buffer of atomic counters.
func isLoose(v *ir.Variable) bool {
	return (v.Mode == ir.Uniform || v.Mode == ir.Storage) && v.Type.Size > 0 && !innermost(v.Type).Block
}

// gatherLoose declares a block for the buffer of a loose variable, with a member for each variable there that is in use.
func (e *emitter) gatherLoose(v *ir.Variable) {
	var members []ir.VarID
	for value := range e.f.End() {
		if in := e.f.Inst(value); in.Op == ir.OpVar && e.values[value].needed {
			if other := &e.s.Vars[in.Imm]; isLoose(other) && other.Resource == v.Resource {
				members = append(members, ir.VarID(in.Imm))
			}
		}
	}
	slices.SortFunc(members, func(a, b ir.VarID) int { return cmp.Compare(e.s.Vars[a].Offset, e.s.Vars[b].Offset) })
	fields := make([]ir.Field, len(members))
	for i, member := range members {
		m := &e.s.Vars[member]
		fields[i] = ir.Field{Name: m.Name, Type: m.Type, Offset: m.Offset}
	}
	in := e.layoutOf(v)
	block := e.variable(in.storage, e.dataType(ir.BlockOf("", fields), in), 0)
	e.place(block, v.Resource, nil, 1)
	e.qualify(block, v.Flags)
	for i, member := range members {
		e.variables[member], e.members[member] = block, uint32(i)
	}
}

// framebufferSize reads the push constants that a shader needs to turn its window upside down.
func (e *emitter) framebufferSize() id {
	in, t := layout{spv.StoragePushConstant, true}, ir.VectorOf(ir.SysFramebufferSize.Type(), false)
	if !e.state.FramebufferSize {
		e.state.FramebufferSize = true
		e.window = e.variable(in.storage, e.dataType(ir.BlockOf("Window", []ir.Field{{Name: "size", Type: t}}), in), 0)
	}
	tid := e.dataType(t, in)
	return e.op(spv.OpLoad, tid, e.op(spv.OpAccessChain, e.pointerType(in.storage, tid), e.window, e.uint(0)))
}
