package ir

import "github.com/shaderdb/shaderdb/compiler/internal/pick"

// A DataType is the type of something in memory, with its layout. It never changes once
// made, so programs and their clones share it.
//
// A step into an aggregate advances three things at once: a byte offset, for memory; a slot
// offset, for inputs and outputs; and a resource index, for opaque objects and blocks.
type DataType struct {
	Kind     DataKind
	Value    Type // what a load gives, for a Vector or an Opaque
	Unsigned bool // whether the source called a Vector's integers unsigned
	Block    bool // a Struct that is a buffer of its own

	Elem   *DataType // the element of an Array, the column of a Matrix, the lane of a Vector
	Len    uint32    // how many of those; 0 for an unsized array
	Stride uint32    // the bytes from one to the next. The columns of a row-major matrix have widely spaced lanes.

	Name    string // of a Struct
	Fields  []Field
	Image   ImageType // of an Opaque
	Foreign *Foreign  // declares an Opaque that is none of the IR's own

	// OpenLen, if specialization constants give an array its length, is how. Open says that the type is or holds
	// such an array: its lengths, sizes and packed offsets are then only the defaults. For portable targets alone.
	OpenLen *Formula
	Open    bool

	Size, Align uint32 // in bytes; opaque objects and arrays of blocks take none
	Slots       uint32
	Resources   uint32
}

// A DataKind is a way of building a data type.
type DataKind uint8

// The kinds of data.
const (
	Vector DataKind = iota // or a scalar
	Matrix
	Array
	Struct
	Opaque // a texture, a sampler, both, or an image
)

// A Field is a member of a struct, with its offsets from the start.
type Field struct {
	Name                   string
	Type                   *DataType
	Offset, Slot, Resource uint32
}

// vectors holds the tightly packed scalars and vectors of up to four lanes, by signedness,
// class, log2 of the size, and length.
var vectors = func() (table [2][ClassFloat + 1][7][4]*DataType) {
	for unsigned := range table {
		for _, t := range scalarTypes {
			row := &table[unsigned][t.Class()][t>>sizeShift&sizeMask]
			for i := range row {
				row[i] = newVector(t.WithLanes(i+1), unsigned == 1 && t.IsInt(), row[0], uint32(t.Bytes()))
			}
		}
	}
	return table
}()

func newVector(t Type, unsigned bool, lane *DataType, stride uint32) *DataType {
	lanes, bytes := uint32(t.Lanes()), uint32(t.Bytes())
	return &DataType{
		Kind: Vector, Value: t, Unsigned: unsigned, Elem: lane, Len: lanes, Stride: stride,
		Size: (lanes-1)*stride + bytes, Align: bytes, Slots: (lanes*max(bytes, 4) + 15) / 16,
	}
}

// VectorOf returns the data type of a tightly packed scalar or vector.
func VectorOf(t Type, unsigned bool) *DataType {
	row := &vectors[pick.Bit[uint64](unsigned)][t.Class()][t>>sizeShift&sizeMask]
	if t.Lanes() <= len(row) {
		return row[t.Lanes()-1]
	}
	return newVector(t, unsigned, row[0], uint32(t.Bytes()))
}

// MatrixOf returns a matrix whose columns, or rows if it is row-major, are stride bytes
// apart. A stride of 0 packs them tightly.
func MatrixOf(column Type, columns int, stride uint32, rowMajor bool) *DataType {
	if !rowMajor {
		m := ArrayOf(VectorOf(column, false), uint32(columns), stride)
		m.Kind = Matrix
		return m
	}
	lane := VectorOf(column.Scalar(), false)
	if stride == 0 {
		stride = lane.Size * uint32(columns)
	}
	m := ArrayOf(newVector(column, false, lane, stride), uint32(columns), lane.Size)
	m.Kind, m.Size = Matrix, stride*uint32(column.Lanes())
	return m
}

// ArrayOf returns an array whose elements are stride bytes apart. A stride of 0 packs them
// tightly. The elements of an array of blocks are resources, and all start at offset 0.
func ArrayOf(elem *DataType, length, stride uint32) *DataType {
	if elem.Block {
		stride = 0
	} else if stride == 0 {
		stride = AlignUp(elem.Size, elem.Align)
	}
	return &DataType{
		Kind: Array, Elem: elem, Len: length, Stride: stride, Open: elem.Open,
		Size: length * stride, Align: elem.Align, Slots: length * elem.Slots, Resources: length * elem.Resources,
	}
}

// OpenArrayOf is like [ArrayOf], with the length's default and the formula that gives it, which may be nil.
func OpenArrayOf(elem *DataType, length uint32, open *Formula, stride uint32) *DataType {
	a := ArrayOf(elem, length, stride)
	a.OpenLen, a.Open = open, a.Open || open != nil
	return a
}

// StructOf returns a struct of tightly packed fields, whose offsets it fills in.
func StructOf(name string, fields []Field) *DataType {
	var end uint32
	for i := range fields {
		f := &fields[i]
		f.Offset = AlignUp(end, f.Type.Align)
		end = f.Offset + f.Type.Size
	}
	return LaidOutStruct(name, fields)
}

// LaidOutStruct returns a struct of fields whose byte offsets are given. It fills in the other offsets.
func LaidOutStruct(name string, fields []Field) *DataType {
	s := &DataType{Kind: Struct, Name: name, Fields: fields, Align: 1}
	for i := range fields {
		f := &fields[i]
		f.Slot, f.Resource = s.Slots, s.Resources
		s.Slots += f.Type.Slots
		s.Resources += f.Type.Resources
		s.Open = s.Open || f.Type.Open
		s.Size, s.Align = max(s.Size, f.Offset+f.Type.Size), max(s.Align, f.Type.Align)
	}
	return s
}

// BlockOf returns a struct that is a buffer of its own, from fields whose byte offsets are given.
func BlockOf(name string, fields []Field) *DataType {
	s := LaidOutStruct(name, fields)
	s.Block, s.Resources = true, 1
	return s
}

// OpaqueOf returns the type of a texture, a sampler or an image.
func OpaqueOf(image ImageType) *DataType {
	return &DataType{Kind: Opaque, Value: I32, Image: image, Align: 1, Slots: 1, Resources: 1}
}

// AlignUp rounds n up to a multiple of align.
func AlignUp(n, align uint32) uint32 { return (n + align - 1) / align * align }
