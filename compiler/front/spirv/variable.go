package spirv

import (
	"cmp"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// variableType reads the start of an OpVariable, and leaves the initializer as its operand.
func (t *translator) variableType() (*typ, spv.ID) {
	y, id := t.typeOf(t.take()), t.take()
	t.require(y.op == spv.OpTypePointer && y.storage == spv.Storage(t.take()), "needs a pointer type of its own storage class")
	if y.untyped && len(t.args) > 0 {
		y = pointingTo(y, t.typeOf(t.take()))
	}
	t.require(y.elem != nil && (y.elem.leaf != ir.Void || y.elem.isAggregate()), "needs a type that has values")
	// Clang leaves a kernel's constant initializers at the top level, as function storage.
	t.require((y.storage == spv.StorageFunction) == (t.call != globalScope) || t.kernel && t.call == globalScope && len(t.args) > 0,
		"has the wrong storage class for its place")
	return y, id
}

// globalVariable puts off all that it can: a variable that is not used takes no slot and no resource.
func (t *translator) globalVariable() {
	y, id := t.variableType()
	d := t.declare(id, aVariable)
	d.t = y
	switch initialized := len(t.args) > 0; y.storage {
	case spv.StorageInput, spv.StorageOutput:
		if !d.listed {
			return
		}
		if t.captures || !t.isBuiltIn(d) {
			t.useVariable(id, d)
		}
		if initialized && y.storage == spv.StorageOutput {
			t.initialize(id)
		}
	case spv.StoragePrivate:
		if initialized {
			t.initialize(id)
		}
	case spv.StorageWorkgroup:
		t.sharedLayout = t.sharedLayout || t.has(spv.DecorationBlock, y.elem.decorations)
		if initialized && t.Shader.Stage == ir.Compute && (d.listed || t.words[spv.HeaderVersion] < spv.Version(1, 4)) {
			t.OncePerGroup(func() { t.initialize(id) })
		}
	}
}

func (t *translator) initialize(variable spv.ID) { t.assign(variable, t.word(0)) }

func (t *translator) localVariable() {
	y, id := t.variableType()
	d := t.def(id)
	p := t.private(d, y)
	t.define(id, d, p)
	switch leaf := y.elem.leaf; {
	case len(t.args) > 0:
		t.initialize(id)
	case leaf != ir.Void && len(t.loops) > 0:
		t.Store(t.leaves[p.first], t.Undef(leaf)) // so that no loop carries it from one call to the next
	}
}

// maxPrivateBytes bounds a variable of an invocation or of a workgroup.
const maxPrivateBytes = 16 << 20

func (t *translator) private(d *def, y *typ) value {
	if table := t.tableFor(d, y.elem); table != ir.None {
		return t.pointTo(y, table)
	}
	return t.newVariable(y, ir.Variable{Name: t.nameIn(d.decorations), Type: t.sized(y.elem, packed)})
}

// sized lays out a type for memory that the shader itself provides.
func (t *translator) sized(y *typ, rule layoutRule) *ir.DataType {
	data := t.layOut(y, rule, 0)
	t.require(data.Size <= maxPrivateBytes && y.cells < maxCells, "makes a variable of more than 16 MiB")
	return data
}

func (t *translator) newVariable(y *typ, v ir.Variable) value {
	return t.pointTo(y, t.Var(t.Shader.NewVar(v)))
}

// pointTo returns the pointer of type y that an IR var is.
func (t *translator) pointTo(y *typ, variable ir.Value) value {
	v := t.valueOf(y, variable)
	v.target = target{form: typedPointer, data: t.Shader.Pointee(t.Func, variable)}
	return v
}

// useVariable gives a global variable its place.
func (t *translator) useVariable(id spv.ID, d *def) {
	user := t.cursor
	t.seek(int(d.at))
	d.kind, d.call, d.until = aValue, globalScope, endOfModule
	switch y := d.t; y.storage {
	case spv.StoragePrivate:
		d.value = t.private(d, y)
	case spv.StorageWorkgroup:
		d.value = t.shared(d)
	case spv.StorageInput, spv.StorageOutput:
		t.interfaceVariable(id, d)
	case spv.StorageUniformConstant, spv.StorageUniform, spv.StorageStorageBuffer, spv.StoragePushConstant:
		if y.elem == &anyByte {
			d.value = t.heap(id, d)
		} else {
			d.value = t.pointTo(y, t.declareDescriptor(y.elem, y.storage, d.decorations, t.number(spv.DecorationDescriptorSet, d.decorations), 0))
		}
	default:
		t.refuse("storage class", uint32(y.storage))
	}
	t.cursor = user
}

// shared places a variable itself where that must be known: blocks all start at 0, and a variable pointer is an offset.
func (t *translator) shared(d *def) value {
	t.require(t.Shader.Stage == ir.Compute, "is shared by a workgroup, which only a compute shader has")
	v := ir.Variable{Name: t.nameIn(d.decorations), Mode: ir.Shared, Type: t.sized(d.t.elem, decorated)}
	if isBlock := t.has(spv.DecorationBlock, d.t.elem.decorations); isBlock || t.variablePointers {
		if v.Flags = ir.Placed; !isBlock {
			v.Offset = ir.AlignUp(t.Shader.SharedSize, max(v.Type.Align, 4))
		}
		t.Shader.SharedSize = max(t.Shader.SharedSize, v.Offset+v.Type.Size)
		t.checkSize(uint64(t.Shader.SharedSize))
	}
	return t.newVariable(d.t, v)
}

// A binding identifies the resources that variables share. One descriptor may be seen as several.
type binding struct {
	kind              ir.ResourceKind
	set, number, size uint32
	image             ir.ImageType
}

// maxResources bounds the descriptors that a program uses.
const maxResources = 1 << 20

// declareDescriptor declares a buffer, the push constants, or opaque objects, and returns the var.
func (t *translator) declareDescriptor(y *typ, storage spv.Storage, own decorationList, set uint32, flags ir.VarFlags) ir.Value {
	base := y
	for base.isArray() {
		base = base.elem
	}
	v := ir.Variable{Name: t.nameIn(own), Mode: ir.Uniform, Flags: flags | t.memoryFlags(own, base)}
	r := ir.Resource{
		Kind: t.resourceKind(storage, base), Name: cmp.Or(v.Name, t.nameIn(base.decorations)), Image: base.image,
		Set: set, Binding: t.number(spv.DecorationBinding, own),
		Unsized: y.op == spv.OpTypeRuntimeArray, Subpass: base.subpass,
		Attachment: uint8(t.number(spv.DecorationInputAttachmentIndex, own)),
	}
	r.Separate = r.Kind == ir.SampledTexture && base.op == spv.OpTypeImage
	var element *ir.DataType
	if base.op == spv.OpTypeStruct {
		element = ir.BlockOf(t.nameIn(base.decorations), t.fields(base, decorated))
	} else {
		element = cmp.Or(base.foreign, ir.OpaqueOf(base.image))
	}
	r.Size, v.Type = element.Size, t.descriptorArray(y, element)
	if first := t.bind(r, v.Type.Resources); element.Block {
		v.Resource = first
	} else {
		v.Handle = first
	}
	if r.Kind == ir.StorageBuffer {
		v.Mode = ir.Storage
	}
	return t.Var(t.Shader.NewVar(v))
}

func (t *translator) resourceKind(storage spv.Storage, base *typ) ir.ResourceKind {
	if storage != spv.StorageUniformConstant {
		t.require(base.op == spv.OpTypeStruct, "needs a block")
	}
	switch {
	case storage == spv.StoragePushConstant:
		return ir.DefaultBlock
	case storage == spv.StorageStorageBuffer || storage == spv.StorageUniform && t.has(spv.DecorationBufferBlock, base.decorations):
		return ir.StorageBuffer
	case storage == spv.StorageUniform:
		return ir.UniformBuffer
	case base.op == spv.OpTypeSampler:
		return ir.Sampler
	case base.op == spv.OpTypeTensorARM:
		t.handOn(spv.Tensors)
		return ir.Tensor
	case base.op != spv.OpTypeImage && base.op != spv.OpTypeSampledImage:
		unsupported("uniforms outside a block")
	case base.image.IsStorage():
		return ir.Image
	}
	return ir.SampledTexture
}

func (t *translator) descriptorArray(y *typ, element *ir.DataType) *ir.DataType {
	if !y.isArray() {
		return element
	}
	inner, length := t.descriptorArray(y.elem, element), cmp.Or(y.length, t.unsizedLength)
	t.require(uint64(length)*uint64(inner.Resources) <= maxResources, "has more than 1,048,576 descriptors")
	return ir.OpenArrayOf(inner, length, y.openLen, 0)
}

// bind returns the first of count resources like r, which it adds unless another variable has them.
func (t *translator) bind(r ir.Resource, count uint32) uint32 {
	key := binding{r.Kind, r.Set, r.Binding, count, r.Image}
	first, seen := t.bindings[key]
	if !seen {
		first = uint32(len(t.out.Resources))
		t.require(first+count <= maxResources, "takes the program past 1,048,576 descriptors")
		t.bindings[key] = first
		for r.Element = range count {
			t.out.Resources = append(t.out.Resources, r)
		}
		return first
	}
	t.spend(count)
	for i := range count {
		shared := &t.out.Resources[first+i]
		shared.Size, shared.Separate = max(shared.Size, r.Size), shared.Separate && r.Separate
	}
	return first
}

// memoryFlags returns what may be assumed of all of a buffer or an image.
func (t *translator) memoryFlags(own decorationList, base *typ) ir.VarFlags {
	some, all := ir.VarFlags(0), ir.VarFlags(0)
	for i, m := range base.members {
		flags := t.accessFlags(m.decorations)
		if i == 0 {
			all = flags
		}
		some, all = some|flags, all&flags
	}
	return t.accessFlags(own) | some&(ir.Coherent|ir.Volatile) | all
}

func (t *translator) accessFlags(list decorationList) (flags ir.VarFlags) {
	for ; list != 0; list = t.decorations[list].next {
		switch t.decorations[list].kind {
		case spv.DecorationVolatile:
			flags |= ir.Coherent | ir.Volatile
		case spv.DecorationCoherent:
			flags |= ir.Coherent
		case spv.DecorationNonWritable:
			flags |= ir.NonWritable
		case spv.DecorationNonReadable:
			flags |= ir.NonReadable
		case spv.DecorationRestrict:
			flags |= ir.Restrict
		}
	}
	return flags
}
