package spirv

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A sign is what SPIR-V is told of an integer.
type sign uint8

const (
	eitherSign sign = iota // where nothing has chosen; written as unsigned
	unsigned
	signed
)

func signOf(t *ir.DataType) sign {
	if t.Unsigned || !t.Value.IsInt() {
		return unsigned
	}
	return signed
}

// storedType returns the type of a scalar or a vector that is only loaded, stored or converted.
func (m *module) storedType(t ir.Type, s sign) id {
	if t.Lanes() > 4 {
		unsupported("vectors of more than four lanes")
	}
	isSigned := pick.Bit[uint32](s == signed && t.IsInt())
	cached := &m.valueTypes[isSigned][t.Class()][bits.Len(uint(t.Bits()/16))][t.Lanes()-1]
	switch {
	case *cached != 0:
	case t.Lanes() > 1:
		*cached = m.declare(spv.OpTypeVector, m.storedType(t.Scalar(), s), uint32(t.Lanes()))
	case t.IsBool():
		*cached = m.declare(spv.OpTypeBool)
	case t.IsFloat():
		*cached = m.declare(spv.OpTypeFloat, uint32(t.Bits()))
	default:
		*cached = m.declare(spv.OpTypeInt, uint32(t.Bits()), isSigned)
	}
	if t.Bits() == 64 {
		m.compute(t)
	}
	return *cached
}

// valueType returns the type of a scalar or a vector that is computed with.
func (m *module) valueType(t ir.Type, s sign) id {
	m.compute(t)
	return m.storedType(t, s)
}

// compute declares the capability for arithmetic on a type. Many devices can store small types but not do that.
func (m *module) compute(t ir.Type) {
	switch t.Scalar() {
	case ir.I8:
		m.require(spv.CapInt8)
	case ir.I16:
		m.require(spv.CapInt16)
	case ir.I64:
		m.require(spv.CapInt64)
	case ir.F16:
		m.require(spv.CapFloat16)
	case ir.F64:
		m.require(spv.CapFloat64)
	}
}

// computeAll declares the capabilities for a value of an aggregate, which those for storage do not allow.
func (m *module) computeAll(t *ir.DataType) {
	for t.Elem != nil {
		t = t.Elem
	}
	m.compute(t.Value)
	for _, field := range t.Fields {
		m.computeAll(field.Type)
	}
}

// storageCapabilities lists what lets memory hold scalars of 8 and of 16 bits.
var storageCapabilities = [...]struct {
	storage    spv.Storage
	capability [2]spv.Capability
}{
	{spv.StorageStorageBuffer, [2]spv.Capability{spv.CapStorageBuffer8BitAccess, spv.CapStorageBuffer16BitAccess}},
	{spv.StoragePhysicalStorageBuffer, [2]spv.Capability{spv.CapStorageBuffer8BitAccess, spv.CapStorageBuffer16BitAccess}},
	{spv.StorageUniform, [2]spv.Capability{spv.CapUniformAndStorageBuffer8BitAccess, spv.CapUniformAndStorageBuffer16BitAccess}},
	{spv.StoragePushConstant, [2]spv.Capability{spv.CapStoragePushConstant8, spv.CapStoragePushConstant16}},
	{spv.StorageInput, [2]spv.Capability{spv.CapInt8, spv.CapStorageInputOutput16}},
	{spv.StorageOutput, [2]spv.Capability{spv.CapInt8, spv.CapStorageInputOutput16}},
	{spv.StorageWorkgroup, [2]spv.Capability{spv.CapWorkgroupMemoryExplicitLayout8BitAccessKHR, spv.CapWorkgroupMemoryExplicitLayout16BitAccessKHR}},
}

// hold declares the capability for keeping a type in a kind of memory.
func (m *module) hold(t ir.Type, in layout) {
	if t.Bytes() > 2 {
		return
	}
	for _, c := range storageCapabilities {
		if c.storage == in.storage && (in.explicit || in.storage != spv.StorageWorkgroup) {
			m.require(c.capability[t.Bytes()-1])
			if in.storage != spv.StorageWorkgroup {
				return
			}
		}
	}
	m.compute(t)
}

// justifySmallTypes declares arithmetic on the small types that no storage capability allows to exist.
func (m *module) justifySmallTypes() {
	for _, t := range [...]ir.Type{ir.I8, ir.I16, ir.F16} {
		size, held := t.Bytes()-1, false
		for _, c := range storageCapabilities {
			held = held || m.declares(c.capability[size])
		}
		if !held && m.valueTypes[0][t.Class()][size][0]|m.valueTypes[1][t.Class()][size][0] != 0 {
			m.compute(t)
		}
	}
}

func (m *module) pointerType(storage spv.Storage, pointee id) id {
	return m.unique(spv.OpTypePointer, uint32(storage), pointee)
}

// A layout is a kind of memory, and whether types there spell out their offsets.
type layout struct {
	storage  spv.Storage
	explicit bool
}

type layoutOf struct {
	t *ir.DataType
	layout
}

// inMemory returns the type that stands for a value's in memory: buffers hold no booleans.
func (l layout) inMemory(t ir.Type) ir.Type {
	if t.IsBool() && l.explicit {
		return ir.I32.WithLanes(t.Lanes())
	}
	return t
}

// dataType returns the type of something in memory. Opaque objects are left out of structs.
func (m *module) dataType(t *ir.DataType, in layout) id {
	if t.Kind == ir.Vector {
		m.hold(t.Value, in)
		return m.storedType(in.inMemory(t.Value), signOf(t))
	}
	result := m.dataTypes[layoutOf{t, in}]
	if result != 0 {
		return result
	}
	switch t.Kind {
	case ir.Matrix:
		result = m.unique(spv.OpTypeMatrix, m.dataType(t.Elem, in), t.Len)
	case ir.Array:
		result = m.arrayType(m.dataType(t.Elem, in), m.length(t.Len, t.OpenLen), t.Stride*pick.Bit[uint32](in.explicit))
	case ir.Struct:
		result = m.structType(t, in)
	default:
		if t.Foreign == nil {
			unsupported("variables that hold textures or images")
		}
		result = m.foreignDeclaration(t.Foreign)
	}
	m.dataTypes[layoutOf{t, in}] = result
	return result
}

// length returns that of an array, or 0 if it is unsized.
func (m *module) length(n uint32, open *ir.Formula) id {
	switch {
	case open != nil:
		return m.formula(open, eitherSign)
	case n == 0:
		return 0
	}
	return m.uint(n)
}

// arrayType returns an array, which is unsized if its length is 0 and has no layout if its stride is.
func (m *module) arrayType(elem, length id, stride uint32) (result id) {
	var fresh bool
	if length == 0 {
		result, fresh = m.intern(spv.OpTypeRuntimeArray, 1, elem, stride)
	} else {
		result, fresh = m.intern(spv.OpTypeArray, 1, elem, length, stride)
	}
	if fresh && stride != 0 {
		m.decorate(result, spv.DecorationArrayStride, stride)
	}
	return result
}

// onlyOpaque reports whether a type holds resources and no data.
func onlyOpaque(t *ir.DataType) bool {
	return t.Size == 0 && t.Resources > 0 && innermost(t).Foreign == nil
}

// memberIndex returns the place of a field among those that have data.
func memberIndex(t *ir.DataType, field int) (index uint32) {
	if t.Resources == pick.Bit[uint32](t.Block) {
		return uint32(field)
	}
	for _, f := range t.Fields[:field] {
		index += pick.Bit[uint32](!onlyOpaque(f.Type))
	}
	return index
}

func (m *module) structType(t *ir.DataType, in layout) id {
	members := make([]id, 0, len(t.Fields))
	for _, f := range t.Fields {
		if !onlyOpaque(f.Type) {
			members = append(members, m.dataType(f.Type, in))
		}
	}
	result := m.declare(spv.OpTypeStruct, members...)
	if !in.explicit {
		return result
	}
	if m.name(result, t.Name); t.Block {
		m.decorate(result, spv.DecorationBlock)
	}
	member := uint32(0)
	for i := range t.Fields {
		if f := &t.Fields[i]; !onlyOpaque(f.Type) {
			m.describeMember(result, member, f)
			member++
		}
	}
	return result
}

// innermost strips the arrays off a type.
func innermost(t *ir.DataType) *ir.DataType {
	for t.Kind == ir.Array {
		t = t.Elem
	}
	return t
}

func (m *module) describeMember(record id, member uint32, f *ir.Field) {
	if f.Name != "" {
		m.names.addText(spv.OpMemberName, f.Name, record, member)
	}
	m.decorateMember(record, member, spv.DecorationOffset, f.Offset)
	if t := innermost(f.Type); t.Kind == ir.Matrix {
		order := spv.DecorationColMajor
		if t.Elem.Stride > t.Stride {
			order = spv.DecorationRowMajor
		}
		m.decorateMember(record, member, order)
		m.decorateMember(record, member, spv.DecorationMatrixStride, max(t.Stride, t.Elem.Stride))
	}
}

// literal returns the instruction that declares a scalar constant, and its operands.
func (m *module) literal(t ir.Type, s sign, lane uint64) (op spv.Op, operands [3]uint32, n int) {
	if t.IsInt() && s == signed {
		lane = uint64(ir.SignExtend(lane, t.Bits()))
	}
	operands = [...]uint32{m.valueType(t, s), uint32(lane), uint32(lane >> 32)}
	if t.IsBool() {
		return spv.OpConstantFalse - spv.Op(pick.Bit[uint32](lane != 0)), operands, 1
	}
	return spv.OpConstant, operands, 2 + t.Bits()/64
}

// scalar returns a constant.
func (m *module) scalar(t ir.Type, s sign, lane uint64) id {
	op, operands, n := m.literal(t, s, lane)
	return m.unique(op, operands[:n]...)
}

func (m *module) uint(n uint32) id { return m.scalar(ir.I32, unsigned, uint64(n)) }

// constant returns the scalar or the vector that has the given lanes.
func (m *module) constant(t ir.Type, s sign, lanes [4]uint64) id {
	if t.Lanes() == 1 {
		return m.scalar(t, s, lanes[0])
	}
	operands := [5]id{m.valueType(t, s)}
	for i := range t.Lanes() {
		operands[1+i] = m.scalar(t.Scalar(), s, lanes[i])
	}
	return m.unique(spv.OpConstantComposite, operands[:1+t.Lanes()]...)
}

// splat returns the constant that has the same bits in every lane.
func (m *module) splat(t ir.Type, s sign, lane uint64) id {
	return m.constant(t, s, [4]uint64{lane, lane, lane, lane})
}

// number returns a whole number in every lane of any type.
func (m *module) number(t ir.Type, s sign, n uint32) id {
	if t.IsFloat() {
		return m.splat(t, s, ir.EncodeFloat(float64(n), t.Bits()))
	}
	return m.splat(t, s, uint64(n))
}

// table returns the constant that constant memory holds, as one of a type with the same shape in some memory.
func (m *module) table(t *ir.DataType, data []byte, as *ir.DataType, in layout) id {
	if t.Kind == ir.Vector {
		var lanes [4]uint64
		for i := range min(t.Len, 4) {
			var word [8]byte
			copy(word[:t.Value.Bytes()], data[i*t.Stride:])
			lanes[i] = binary.LittleEndian.Uint64(word[:])
		}
		return m.constant(t.Value, signOf(t), lanes)
	}
	operands := []id{m.dataType(as, in)}
	if !slices.ContainsFunc(data[:min(int(t.Size), len(data))], func(b byte) bool { return b != 0 }) {
		return m.unique(spv.OpConstantNull, operands[0])
	}
	for i, f := range t.Fields {
		operands = append(operands, m.table(f.Type, data[f.Offset:], as.Fields[i].Type, in))
	}
	for i := range t.Len {
		operands = append(operands, m.table(t.Elem, data[i*t.Stride:], as.Elem, in))
	}
	return m.unique(spv.OpConstantComposite, operands...)
}
