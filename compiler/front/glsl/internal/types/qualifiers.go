package types

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Qual is a set of qualifier keywords.
type Qual uint32

// The qualifiers.
const (
	Const Qual = 1 << iota
	In
	Out
	Attribute
	Varying
	Uniform
	Buffer
	Shared
	Centroid
	Sample
	Patch
	Flat
	Smooth
	NoPerspective
	Invariant
	Precise
	Coherent
	Volatile
	Restrict
	ReadOnly
	WriteOnly
	IsSubroutine

	Storage       = Const | In | Out | Attribute | Varying | Uniform | Buffer | Shared
	Auxiliary     = Centroid | Sample | Patch
	Interpolation = Flat | Smooth | NoPerspective
	Memory        = Coherent | Volatile | Restrict | ReadOnly | WriteOnly
)

// String returns the keyword of the first qualifier in q.
func (q Qual) String() string {
	return [...]string{
		"const", "in", "out", "attribute", "varying", "uniform", "buffer", "shared", "centroid", "sample", "patch",
		"flat", "smooth", "noperspective", "invariant", "precise", "coherent", "volatile", "restrict",
		"readonly", "writeonly", "subroutine", 32: "",
	}[bits.TrailingZeros32(uint32(q))]
}

// A Precision is lowp, mediump or highp, or 0 if none is given.
type Precision uint8

// The precisions.
const (
	Low Precision = iota + 1
	Medium
	High
)

// Qualifiers is everything written before a type.
type Qualifiers struct {
	Qual      Qual
	Precision Precision
	Layout    *Layout // may be nil
}

// Is reports whether any of the qualifiers is present.
func (q *Qualifiers) Is(anyOf Qual) bool { return q.Qual&anyOf != 0 }

// A LayoutID is a property that layout(...) can set. Words that exclude each other are values of one property.
type LayoutID uint8

// The properties. Those from EarlyFragmentTests on belong to a whole shader.
const (
	Location LayoutID = iota
	Component
	Index
	Binding
	Offset
	Align
	XfbBuffer
	XfbOffset
	XfbStride
	Stream
	Packing     // Std140 or another packing
	MatrixOrder // ColumnMajor or RowMajor
	Format      // an index into Formats
	DepthTest   // DepthAny or another promise
	OriginUpperLeft
	PixelCenterInteger
	Set
	PushConstant
	ConstantID
	Attachment
	BufferReference
	ReferenceAlign

	EarlyFragmentTests
	PostDepthCoverage
	InnerCoverage
	BlendSupport // a set of blend equations
	InputPrimitive
	OutputPrimitive
	Spacing
	Clockwise
	PointMode
	Vertices
	MaxVertices
	Invocations
	LocalSizeX
	LocalSizeY
	LocalSizeZ
	LocalSizeVariable
	LocalSizeXID
	LocalSizeYID
	LocalSizeZID

	NumLayoutIDs
)

func (id LayoutID) String() string {
	return [NumLayoutIDs]string{
		"location", "component", "index", "binding", "offset", "align", "xfb_buffer", "xfb_offset", "xfb_stride", "stream",
		"packing", "matrix order", "image format", "depth layout", "origin_upper_left", "pixel_center_integer",
		"set", "push_constant", "constant_id", "input_attachment_index", "buffer_reference", "buffer_reference_align",
		"early_fragment_tests", "post_depth_coverage", "inner_coverage", "blend_support",
		"input primitive", "output primitive", "spacing", "vertex order", "point_mode", "vertices", "max_vertices",
		"invocations", "local_size_x", "local_size_y", "local_size_z", "local_size_variable",
		"local_size_x_id", "local_size_y_id", "local_size_z_id",
	}[id]
}

// The values of Packing.
const (
	SharedPacking = iota
	Packed
	Std140
	Std430
	ScalarPacking
)

// The values of MatrixOrder.
const (
	ColumnMajor = iota
	RowMajor
)

// The values of DepthTest.
const (
	DepthAny = iota
	DepthGreater
	DepthLess
	DepthUnchanged
)

// The values of InputPrimitive and OutputPrimitive.
const (
	Points = iota
	Lines
	LinesAdjacency
	Triangles
	TrianglesAdjacency
	Quads
	Isolines
	LineStrip
	TriangleStrip
)

// VerticesOf returns how many vertices a geometry shader gets for an input primitive.
func VerticesOf(primitive int) int { return [...]int{1, 2, 4, 3, 6}[primitive] }

// The values of Spacing.
const (
	EqualSpacing = iota
	FractionalEven
	FractionalOdd
)

// LayoutIDs is a set of properties.
type LayoutIDs uint64

// First returns the first property in s.
func (s LayoutIDs) First() LayoutID { return LayoutID(bits.TrailingZeros64(uint64(s))) }

// A Layout holds the properties that were set. A nil *Layout reads as empty.
type Layout struct {
	set    LayoutIDs
	values [NumLayoutIDs]int32
}

// IDs returns the properties that are set.
func (l *Layout) IDs() LayoutIDs {
	if l == nil {
		return 0
	}
	return l.set
}

// Has reports whether id is set.
func (l *Layout) Has(id LayoutID) bool { return l.IDs()&(1<<id) != 0 }

// Get returns the value of id, or otherwise if it is not set.
func (l *Layout) Get(id LayoutID, otherwise int) int {
	if !l.Has(id) {
		return otherwise
	}
	return int(l.values[id])
}

// Set gives id a value.
func (l *Layout) Set(id LayoutID, value int) {
	l.set |= 1 << id
	l.values[id] = int32(value)
}

// Take copies those of the properties ids that from has.
func (l *Layout) Take(from *Layout, ids LayoutIDs) {
	for s := from.IDs() & ids; s != 0; s &= s - 1 {
		l.Set(s.First(), int(from.values[s.First()]))
	}
}

// Conflicts returns those of the properties ids that both layouts set, to different values.
func (l *Layout) Conflicts(other *Layout, ids LayoutIDs) (conflicts LayoutIDs) {
	for s := l.IDs() & other.IDs() & ids; s != 0; s &= s - 1 {
		if id := s.First(); l.values[id] != other.values[id] {
			conflicts |= 1 << id
		}
	}
	return conflicts
}

// An ImageFormat is a word that says how an image's texels are stored.
type ImageFormat struct {
	Name   string
	Texel  Kind
	ES     bool // GLSL ES has it without an extension
	Format ir.ImageFormat
}

// Formats lists the image formats.
var Formats = [...]ImageFormat{
	{"rgba32f", Float, true, ir.FormatOf(4, 32, ir.EncodingFloat)},
	{"rgba16f", Float, true, ir.FormatOf(4, 16, ir.EncodingFloat)},
	{"rg32f", Float, false, ir.FormatOf(2, 32, ir.EncodingFloat)},
	{"rg16f", Float, false, ir.FormatOf(2, 16, ir.EncodingFloat)},
	{"r11f_g11f_b10f", Float, false, ir.FormatR11G11B10},
	{"r32f", Float, true, ir.FormatOf(1, 32, ir.EncodingFloat)},
	{"r16f", Float, false, ir.FormatOf(1, 16, ir.EncodingFloat)},
	{"rgba16", Float, false, ir.FormatOf(4, 16, ir.EncodingUnorm)},
	{"rgb10_a2", Float, false, ir.FormatRGB10A2},
	{"rgba8", Float, true, ir.FormatOf(4, 8, ir.EncodingUnorm)},
	{"rg16", Float, false, ir.FormatOf(2, 16, ir.EncodingUnorm)},
	{"rg8", Float, false, ir.FormatOf(2, 8, ir.EncodingUnorm)},
	{"r16", Float, false, ir.FormatOf(1, 16, ir.EncodingUnorm)},
	{"r8", Float, false, ir.FormatOf(1, 8, ir.EncodingUnorm)},
	{"rgba16_snorm", Float, false, ir.FormatOf(4, 16, ir.EncodingSnorm)},
	{"rgba8_snorm", Float, true, ir.FormatOf(4, 8, ir.EncodingSnorm)},
	{"rg16_snorm", Float, false, ir.FormatOf(2, 16, ir.EncodingSnorm)},
	{"rg8_snorm", Float, false, ir.FormatOf(2, 8, ir.EncodingSnorm)},
	{"r16_snorm", Float, false, ir.FormatOf(1, 16, ir.EncodingSnorm)},
	{"r8_snorm", Float, false, ir.FormatOf(1, 8, ir.EncodingSnorm)},
	{"rgba32i", Int, true, ir.FormatOf(4, 32, ir.EncodingSint)},
	{"rgba16i", Int, true, ir.FormatOf(4, 16, ir.EncodingSint)},
	{"rgba8i", Int, true, ir.FormatOf(4, 8, ir.EncodingSint)},
	{"rg32i", Int, false, ir.FormatOf(2, 32, ir.EncodingSint)},
	{"rg16i", Int, false, ir.FormatOf(2, 16, ir.EncodingSint)},
	{"rg8i", Int, false, ir.FormatOf(2, 8, ir.EncodingSint)},
	{"r32i", Int, true, ir.FormatOf(1, 32, ir.EncodingSint)},
	{"r16i", Int, false, ir.FormatOf(1, 16, ir.EncodingSint)},
	{"r8i", Int, false, ir.FormatOf(1, 8, ir.EncodingSint)},
	{"rgba32ui", Uint, true, ir.FormatOf(4, 32, ir.EncodingUint)},
	{"rgba16ui", Uint, true, ir.FormatOf(4, 16, ir.EncodingUint)},
	{"rgb10_a2ui", Uint, false, ir.FormatRGB10A2Uint},
	{"rgba8ui", Uint, true, ir.FormatOf(4, 8, ir.EncodingUint)},
	{"rg32ui", Uint, false, ir.FormatOf(2, 32, ir.EncodingUint)},
	{"rg16ui", Uint, false, ir.FormatOf(2, 16, ir.EncodingUint)},
	{"rg8ui", Uint, false, ir.FormatOf(2, 8, ir.EncodingUint)},
	{"r32ui", Uint, true, ir.FormatOf(1, 32, ir.EncodingUint)},
	{"r16ui", Uint, false, ir.FormatOf(1, 16, ir.EncodingUint)},
	{"r8ui", Uint, false, ir.FormatOf(1, 8, ir.EncodingUint)},
}
