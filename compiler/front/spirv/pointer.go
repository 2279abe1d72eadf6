package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A pointerForm says what the leaves of a pointer are.
type pointerForm uint8

const (
	// A rawPointer is a number, and so can be stored and chosen: the i64 address of physical storage,
	// or the resource and the offset of a variable pointer.
	rawPointer pointerForm = iota
	// A typedPointer is a pointer of the IR.
	typedPointer
	// A splitPointer leads to an interface block, whose members are variables. Its leaf is the vertex, or None.
	splitPointer
	// A texelPointer is an image, a coordinate and a sample.
	texelPointer

	// A heapPointer leads to a descriptor in a heap, or to that one's buffer. Its leaf is the index.
	heapPointer

	// A heldAggregate is no pointer, but has one for its leaf. See [origin].
	heldAggregate
)

// A target is what a pointer knows besides its leaves.
type target struct {
	form     pointerForm
	uniform  bool         // a raw pointer leads into a uniform buffer
	flags    ir.VarFlags  // of a buffer in a heap
	variable spv.ID       // of a split pointer, or the heap
	data     *ir.DataType // the pointee's layout, which a raw pointer may leave to its type
}

// A pointer is a place that is being walked to.
type pointer struct {
	target
	t       *typ // of the pointee
	storage spv.Storage
	at      ir.Value
	// offsets is the alignment of a raw pointer ORed with the offsets taken since, or 0 if it is not known.
	offsets uint32
}

func (t *translator) pointerIn(v value) pointer {
	t.require(v.t.op == spv.OpTypePointer && v.t.elem != nil && v.form < texelPointer, "needs a pointer")
	p := pointer{target: v.target, t: v.t.elem, storage: v.t.storage, at: t.leaves[v.first]}
	if p.form == rawPointer && p.data == nil {
		p.data = t.layOut(p.t, decorated, 0)
	}
	t.Flags |= v.nonUniform
	return p
}

func (t *translator) pointer(i int) pointer { return t.pointerIn(t.operand(i)) }

// step returns the pointer to a part. The index is an integer of any size.
func (t *translator) step(p pointer, index ir.Value) pointer {
	whole, layout := p.t, p.data
	n, known := t.Func.Const(index)
	if whole.op == spv.OpTypeStruct {
		t.require(known && n < uint64(whole.length), "names a member that is not there")
	} else {
		t.require(whole.isAggregate() || whole.op == spv.OpTypeVector, "has more indices than its type has levels")
	}
	p.t, _ = whole.part(uint32(n))
	switch isStruct := whole.op == spv.OpTypeStruct; {
	case p.form == splitPointer && isStruct:
		vertex := p.at
		p.form, p.at = typedPointer, t.memberOf(p.variable, uint32(n))
		if vertex != ir.None {
			p.at = t.Index(p.at, vertex)
		}
		p.data = t.Shader.Pointee(t.Func, p.at)
	case p.form == splitPointer:
		p.at = t.resize(index, ir.I32)
	case p.form == typedPointer && isStruct:
		p.at, p.data = t.Member(p.at, int(n)), layout.Fields[n].Type
	case p.form == typedPointer:
		p.at, p.data = t.Index(p.at, t.resize(index, ir.I32)), layout.Elem
	case isStruct:
		p.data = layout.Fields[n].Type
		t.advance(&p, t.Int(1), layout.Fields[n].Offset)
	default:
		p.data = layout.Elem
		t.advance(&p, index, layout.Stride)
	}
	return p
}

// advance adds index times stride to a raw pointer.
func (t *translator) advance(p *pointer, index ir.Value, stride uint32) {
	n, known := t.Func.Const(index)
	switch {
	case known && n == 0 || stride == 0:
		return
	case p.offsets == 0:
	case known:
		p.offsets |= uint32(n) * stride
	default:
		p.offsets |= stride
	}
	last := t.Type(p.at).Lanes() - 1
	offset, scalar := t.Extract(p.at, last), t.Type(p.at).Scalar()
	bytes := t.Binary(ir.OpIMul, t.resize(index, scalar), t.Const(scalar, uint64(stride)))
	p.at = t.Blend(p.at, t.Binary(ir.OpIAdd, offset, bytes), 1<<last)
}

// raw returns a pointer as a number, which only one into a storage buffer or a workgroup's memory can be.
func (t *translator) raw(p pointer) pointer {
	if p.form == rawPointer {
		return p
	}
	t.require(p.form == typedPointer, "needs a variable pointer")
	root := t.Func.Root(p.at)
	v := &t.Shader.Vars[t.Func.Inst(root).Imm]
	p.uniform = p.storage != spv.StorageUniformConstant && v.Mode == ir.Uniform
	t.require(v.Mode == ir.Storage || v.Flags&ir.Placed != 0 || p.uniform, "needs a variable pointer")
	resource, offset, _ := t.sums(p.at)
	p.form, p.at = rawPointer, t.Vec(resource, offset)
	return p
}

// sums returns the resource and the offset that a typed pointer comes down to, and its pointee.
func (t *translator) sums(p ir.Value) (resource, offset ir.Value, data *ir.DataType) {
	in := *t.Func.Inst(p)
	if in.Op == ir.OpVar {
		v := &t.Shader.Vars[in.Imm]
		return t.Int(int(v.Resource)), t.Int(int(v.Offset)), v.Type
	}
	resource, offset, data = t.sums(in.Arg(0))
	add := func(sum, index ir.Value, scale uint32) ir.Value {
		if scale == 0 {
			return sum
		}
		return t.Binary(ir.OpIAdd, t.Binary(ir.OpIMul, index, t.Int(int(scale))), sum)
	}
	if in.Op == ir.OpMember {
		return resource, add(offset, t.Int(1), data.Fields[in.Imm].Offset), data.Fields[in.Imm].Type
	}
	return add(resource, in.Arg(1), data.Elem.Resources), add(offset, in.Arg(1), data.Stride), data.Elem
}

// storable returns the leaves of a value of a type, with a pointer made raw.
func (t *translator) storable(v value, want *typ) []ir.Value {
	t.require(sameShape(v.t, want), "has an operand of the wrong type")
	if v.form != rawPointer {
		p := t.raw(t.pointerIn(v))
		t.require(!p.uniform, "needs a variable pointer")
		v = t.valueOf(v.t, p.at)
	}
	return t.leavesOf(v)
}

// accessChain follows the indices from the second operand on. Sideways says that the first moves to a neighbour.
func (t *translator) accessChain(base value, sideways bool) value {
	p, indices, flags := t.pointerIn(base), 1, base.nonUniform
	if sideways {
		indices = 2
		if element := t.integer(1); !t.isZero(element) {
			p = t.raw(p)
			t.advance(&p, element, t.strideOf(base.t, p))
		}
	}
	for i := indices; i < len(t.args); i++ {
		flags |= t.def(t.args[i]).nonUniform
		p = t.step(p, t.integer(i))
	}
	y := t.result
	if y.untyped {
		y = pointingTo(y, p.t)
	}
	t.require(y.op == spv.OpTypePointer && y.storage == p.storage && y.elem != nil && sameShape(y.elem, p.t), "has the wrong result type")
	v := t.valueOf(y, p.at)
	v.target, v.nonUniform = p.target, flags
	return v
}

// strideOf returns the bytes from what a pointer of type y points to, to its neighbour.
func (t *translator) strideOf(y *typ, p pointer) uint32 {
	if stride, ok := t.find(spv.DecorationArrayStride, y.decorations); ok && (p.storage != spv.StorageWorkgroup || t.sharedLayout) {
		return stride
	}
	return ir.AlignUp(p.data.Size, p.data.Align)
}

// integer returns operand i, which must be one integer, of any size.
func (t *translator) integer(i int) ir.Value {
	v := t.argIn(i, ir.ClassInt)
	t.require(t.Type(v).Lanes() == 1, "needs a scalar, not a vector")
	return v
}

func (t *translator) isZero(v ir.Value) bool {
	n, known := t.Func.Const(v)
	return known && n == 0
}

func (t *translator) arrayLength(p pointer) value {
	t.require(p.t.op == spv.OpTypeStruct, "needs a struct")
	p = t.step(p, t.Int(int(t.word(1))))
	t.require(p.t.op == spv.OpTypeRuntimeArray && t.modeOf(p) == ir.Storage && p.data.Stride > 0, "needs an unsized array in a storage buffer")
	if p.form == typedPointer {
		return t.give(t.Unary(ir.OpArrayLength, p.at))
	}
	bytes := t.ISub(t.Unary(ir.OpBufferSize, t.Extract(p.at, 0)), t.Extract(p.at, 1))
	return t.give(t.Binary(ir.OpUDiv, t.Binary(ir.OpIMax, bytes, t.Int(0)), t.Int(int(p.data.Stride))))
}

func (t *translator) modeOf(p pointer) ir.Mode {
	switch {
	case p.form == typedPointer:
		return t.Type(p.at).Mode()
	case p.uniform:
		return ir.Uniform
	case p.storage == spv.StoragePhysicalStorageBuffer:
		return ir.Global
	case p.storage == spv.StorageWorkgroup:
		t.requireStage(ir.InCompute)
		return ir.Shared
	}
	t.require(p.form == rawPointer && (p.storage == spv.StorageStorageBuffer || p.storage == spv.StorageUniform), "needs a pointer to a variable")
	return ir.Storage
}

// comparePointers does the instructions that take two variable pointers.
func (t *translator) comparePointers() value {
	base := t.operand(0)
	x, y := t.raw(t.pointerIn(base)), t.raw(t.pointer(1))
	t.require(x.storage == y.storage, "needs pointers of one storage class")
	switch t.op {
	case spv.OpPtrEqual:
		return t.give(t.Combine(ir.OpAnd, t.Binary(ir.OpIEq, x.at, y.at)))
	case spv.OpPtrNotEqual:
		return t.give(t.Combine(ir.OpOr, t.Binary(ir.OpINe, x.at, y.at)))
	}
	stride := t.strideOf(base.t, x)
	t.require(t.result.op == spv.OpTypeInt, "has the wrong result type")
	bytes := t.Extract(t.ISub(x.at, y.at), t.Type(x.at).Lanes()-1)
	return t.give(t.resize(t.Binary(ir.OpIDiv, bytes, t.Const(t.Type(bytes), uint64(stride))), t.result.leaf))
}
