package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A typ is a SPIR-V type. Its values are lists of leaves, each an IR value.
type typ struct {
	op spv.Op
	// leaf is the type of the only leaf, or Void for a matrix, an array and a struct. An opaque object is
	// its resource's index, and a sampled image two of those. For pointers, see [pointerForm].
	leaf     ir.Type
	unsigned bool
	brain    bool // of bfloat16s, which can only be moved and converted, and so are held as their bits
	depth    uint8

	// In a kernel's memory.
	holdsPointers bool
	size, align   uint32

	elem    *typ // of a vector, a matrix or an array; the pointee; the image of a sampled image
	length  uint32
	members []member

	// These stop growing at maxCells. Cells counts the aggregates too, and so is the cost of a walk.
	leaves, cells uint32

	// openLen is how specialization constants give an array its length. Open says that the type is or holds such an array.
	openLen *ir.Formula
	open    bool

	foreign *ir.DataType // of a type that the IR only carries
	untyped bool         // a pointer that may be taken for any other; elem is what it is known to lead to

	storage     spv.Storage // of a pointer, or of a buffer's descriptor
	image       ir.ImageType
	subpass     bool
	decorations decorationList
	layouts     [2]*ir.DataType // of a struct, by layoutRule
}

type member struct {
	t           *typ
	firstLeaf   uint32
	offset      uint32 // in a kernel's memory
	decorations decorationList
}

const (
	maxTypeDepth = 255
	maxCells     = 1 << 30
)

func (y *typ) isAggregate() bool {
	return y.leaf == ir.Void && y.op != spv.OpTypeVoid && y.op != spv.OpTypeFunction
}

func (y *typ) isNumeric() bool { return y.op >= spv.OpTypeBool && y.op <= spv.OpTypeVector }

func (y *typ) isArray() bool { return y.op == spv.OpTypeArray || y.op == spv.OpTypeRuntimeArray }

// part returns the type of part i of an aggregate, and the place of its first leaf.
func (y *typ) part(i uint32) (*typ, uint32) {
	if y.op == spv.OpTypeStruct {
		return y.members[i].t, y.members[i].firstLeaf
	}
	return y.elem, i * y.elem.leaves
}

// sameShape reports whether the values of one type are values of the other.
func sameShape(a, b *typ) bool {
	if a == b {
		return true
	}
	if a.op != b.op || a.leaf != b.leaf || a.length != b.length || a.cells != b.cells || a.storage != b.storage || a.image != b.image {
		return false
	}
	for i := range a.members {
		if a.cells == maxCells || !sameShape(a.members[i].t, b.members[i].t) {
			return false
		}
	}
	return !a.isAggregate() || a.elem == nil || sameShape(a.elem, b.elem)
}

func (t *translator) typeOf(id spv.ID) *typ {
	d := t.def(id)
	if d.kind != aType {
		t.fail("needs %%%d to be a type", id)
	}
	return d.t
}

// dataTypeOf is typeOf for a type that has values.
func (t *translator) dataTypeOf(id spv.ID) *typ {
	y := t.typeOf(id)
	t.require(y.leaf != ir.Void || y.isAggregate(), "needs a type that has values")
	return y
}

// declareType reads any of the instructions that declare one.
func (t *translator) declareType() {
	id := t.take()
	if d := t.def(id); t.op == spv.OpTypePointer && d.kind == aType && d.t.op == spv.OpTypePointer && d.t.elem == nil {
		d.t.elem = t.typeOf(t.word(1))
		return
	}
	y := typ{op: t.op, leaves: 1, cells: 1, decorations: t.def(id).decorations}
	switch t.op {
	case spv.OpTypeVoid, spv.OpTypeFunction:
		y.leaves = 0
	case spv.OpTypeBool:
		y.leaf = ir.Bool
	case spv.OpTypeInt:
		size := t.word(0)
		t.require(size == 8 || size == 16 || size == 32 || size == 64, "has a size other than 8, 16, 32 or 64")
		y.leaf, y.unsigned = ir.ScalarType(ir.ClassInt, int(size)), t.word(1) == 0
	case spv.OpTypeFloat:
		t.describeFloat(&y)
	case spv.OpTypeVector:
		y.elem, y.length = t.typeOf(t.word(0)), t.word(1)
		isLong := t.kernel && (y.length == 8 || y.length == 16)
		t.requireKnown(y.elem.isNumeric() && y.elem.elem == nil && (y.length >= 2 && y.length <= 4 || isLong), "needs two to four scalars")
		y.leaf, y.unsigned, y.brain = y.elem.leaf.WithLanes(int(y.length)), y.elem.unsigned, y.elem.brain
	case spv.OpTypeMatrix:
		t.repeat(&y, t.word(1))
		t.require(y.elem.op == spv.OpTypeVector && y.elem.leaf.IsFloat() && y.length >= 2 && y.length <= 4, "needs two to four vectors of floats")
	case spv.OpTypeArray:
		t.declareArray(&y)
	case spv.OpTypeRuntimeArray:
		t.repeat(&y, 0)
	case spv.OpTypeStruct:
		t.gatherMembers(&y, t.def(id).memberDecorations)
	case spv.OpTypeImage:
		t.describeImage(&y)
	case spv.OpTypeSampler:
		y.leaf = ir.I32
	case spv.OpTypeBufferEXT:
		y.leaf, y.storage = ir.I32, spv.Storage(t.word(0))
	case spv.OpTypeTensorARM, spv.OpTypeGraphARM:
		y.leaf, y.foreign = ir.I32, ir.ForeignOf(t.declareForeign(&y, nil))
	case spv.OpTypeSampledImage:
		y.elem = t.typeOf(t.word(0))
		t.require(y.elem.op == spv.OpTypeImage, "needs an image")
		y.leaf, y.image = ir.I32.WithLanes(2), y.elem.image
	case spv.OpTypePointer, spv.OpTypeForwardPointer, spv.OpTypeUntypedPointerKHR:
		if y.untyped = t.op == spv.OpTypeUntypedPointerKHR; y.untyped {
			y.elem = &anyByte
		} else if t.op == spv.OpTypePointer {
			y.elem = t.typeOf(t.word(1))
		}
		y.op, y.leaf, y.storage = spv.OpTypePointer, ir.I32.WithLanes(2), spv.Storage(t.word(0))
		if y.storage == spv.StoragePhysicalStorageBuffer || t.kernel {
			y.leaf, y.unsigned = ir.I64, true
		}
	case spv.OpTypeOpaque:
		y.op, y.leaves = spv.OpTypeVoid, 0
	case spv.OpTypeEvent:
		y.leaf = ir.I64
	case spv.OpTypeDeviceEvent, spv.OpTypeReserveID, spv.OpTypeQueue, spv.OpTypePipe:
		unsupported("pipes and device queues")
	default:
		t.refuse("opcode", uint32(t.op))
	}
	if t.kernel {
		t.measure(&y)
	}
	t.types = append(t.types, y)
	t.declare(id, aType).t = &t.types[len(t.types)-1]
}

func (t *translator) describeFloat(y *typ) {
	const brainEncoding = 0
	switch size := t.word(0); {
	case len(t.args) == 1:
		t.require(size == 16 || size == 32 || size == 64, "has a size other than 16, 32 or 64")
		y.leaf = ir.ScalarType(ir.ClassFloat, int(size))
	case size == 16 && t.word(1) == brainEncoding && !t.kernel:
		y.leaf, y.unsigned, y.brain = ir.I16, true, true
	default:
		unsupported("floats of 8 bits or fewer")
	}
}

func (t *translator) declareArray(y *typ) {
	var length uint32
	if y.openLen = t.openFormula(t.integer(1)); y.openLen == nil {
		length = t.constant(1)
	} else {
		length, y.open = saturated(y.openLen.Default), true
	}
	// Drivers accept a length that is specialized to 0, in code that is specialized away.
	t.repeat(y, max(length, 1))
}

func saturated(n uint64) uint32 { return uint32(min(n, maxCells)) }

// contain makes y hold n more values of a type.
func (t *translator) contain(y, part *typ, n uint32) {
	t.require(part.depth < maxTypeDepth, "nests types deeper than the limit of 255")
	y.depth, y.open = max(y.depth, part.depth+1), y.open || part.open
	y.leaves = saturated(uint64(y.leaves) + uint64(n)*uint64(part.leaves))
	y.cells = saturated(uint64(y.cells) + uint64(n)*uint64(part.cells))
}

func (t *translator) repeat(y *typ, length uint32) {
	y.elem, y.length, y.leaves = t.dataTypeOf(t.word(0)), length, 0
	t.contain(y, y.elem, length)
}

func (t *translator) gatherMembers(y *typ, decorations decorationList) {
	first := len(t.members)
	y.length, y.leaves = uint32(len(t.args)), 0
	for _, id := range t.args {
		part := t.dataTypeOf(id)
		t.members = append(t.members, member{t: part, firstLeaf: y.leaves})
		t.contain(y, part, 1)
	}
	y.members = t.members[first:]
	for ; decorations != 0; decorations = t.decorations[decorations].next {
		d := t.decorations[decorations]
		t.require(d.member < y.length, "lacks a member that is decorated")
		t.link(&y.members[d.member].decorations, d)
	}
}

// A layoutRule says where the parts of a type lie.
type layoutRule uint8

const (
	packed    layoutRule = iota
	decorated            // as the decorations say, where there are any
)

// maxBytes bounds the size of a type, so that offsets cannot overflow.
const maxBytes = 1<<31 - 1

// layOut returns a type as it lies in memory. The decorations of a member lay out the matrices in it.
func (t *translator) layOut(y *typ, rule layoutRule, owner decorationList) *ir.DataType {
	if y.op == spv.OpTypeStruct {
		if y.layouts[rule] == nil {
			y.layouts[rule] = ir.LaidOutStruct(t.nameIn(y.decorations), t.fields(y, rule))
		}
		return y.layouts[rule]
	}
	if y.foreign != nil {
		return y.foreign
	}
	if !y.isAggregate() {
		t.require(y.leaf != ir.Void, "needs a type that has values")
		return ir.VectorOf(y.leaf, y.unsigned)
	}
	own := y.decorations
	if rule == packed {
		own, owner = 0, 0
	}
	if y.op == spv.OpTypeMatrix {
		stride := t.number(spv.DecorationMatrixStride, owner)
		t.checkSize(4 * uint64(stride))
		t.checkAlignment(stride, uint32(y.elem.leaf.Bytes()))
		return ir.MatrixOf(y.elem.leaf, int(y.length), stride, t.has(spv.DecorationRowMajor, owner))
	}
	a := ir.OpenArrayOf(t.layOut(y.elem, rule, owner), y.length, y.openLen, t.number(spv.DecorationArrayStride, own))
	t.checkSize(uint64(max(a.Len, 1)) * uint64(max(a.Stride, a.Elem.Size)))
	t.checkAlignment(a.Stride, a.Align)
	return a
}

// checkAlignment asks no more than any layout gives.
func (t *translator) checkAlignment(offset, scalarBytes uint32) {
	t.require(offset%min(scalarBytes, 4) == 0, "needs a type whose scalars are not aligned")
}

func (t *translator) checkSize(bytes uint64) {
	t.require(bytes <= maxBytes, "needs a type that is past the limit of 2 GiB")
}

func (t *translator) fields(y *typ, rule layoutRule) []ir.Field {
	fields := make([]ir.Field, len(y.members))
	var end uint32
	for i, m := range y.members {
		f := ir.Field{Name: t.nameIn(m.decorations), Type: t.layOut(m.t, rule, m.decorations)}
		f.Offset = ir.AlignUp(end, f.Type.Align)
		if offset, ok := t.find(spv.DecorationOffset, m.decorations); ok && rule == decorated {
			f.Offset = offset
		}
		t.checkSize(uint64(f.Offset) + uint64(f.Type.Size))
		t.checkAlignment(f.Offset, f.Type.Align)
		fields[i], end = f, f.Offset+f.Type.Size
	}
	return fields
}
