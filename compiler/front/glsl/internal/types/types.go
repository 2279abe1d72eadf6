// Package types describes GLSL's types and qualifiers, and lays types out in memory and in locations.
//
// Each scalar, vector, matrix and opaque type exists once, so those compare as pointers.
// Arrays, structs and blocks are made by the parser, and compare with Identical.
package types

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Kind is the class of a type. A vector or matrix has the kind of its components.
type Kind uint8

// The kinds. A number converts implicitly only to a later one.
const (
	Void Kind = iota
	Bool
	Int8
	Uint8
	Int16
	Uint16
	Int
	Uint
	Int64
	Uint64
	Half
	Float
	Double

	Sampler
	Image
	AtomicUint
	Subroutine
	Reference // the address of a block

	Struct
	Block
	Array
)

// IsInteger reports whether k is a kind of integer.
func (k Kind) IsInteger() bool { return Int8 <= k && k <= Uint64 }

// IsSigned reports whether k is a kind of integer that has a sign.
func (k Kind) IsSigned() bool { return Signed>>k&1 != 0 }

// IsFloat reports whether k is a kind of float.
func (k Kind) IsFloat() bool { return Half <= k && k <= Double }

// IsNumeric reports whether arithmetic applies to k.
func (k Kind) IsNumeric() bool { return Int8 <= k && k <= Double }

// IsBasic reports whether k is the kind of a scalar, vector or matrix.
func (k Kind) IsBasic() bool { return Bool <= k && k <= Double }

// Is64Bit reports whether a component of kind k takes eight bytes.
func (k Kind) Is64Bit() bool { return k == Int64 || k == Uint64 || k == Double }

// Kinds is a set of kinds.
type Kinds uint32

// Sets of kinds that rules speak of.
const (
	Signed   Kinds = 1<<Int8 | 1<<Int16 | 1<<Int | 1<<Int64
	Integers Kinds = Signed | Signed<<1
	Small    Kinds = 1<<Int8 | 1<<Uint8 | 1<<Int16 | 1<<Uint16 | 1<<Half
	Wide     Kinds = 1<<Int64 | 1<<Uint64 | 1<<Double
	Opaque   Kinds = 1<<Sampler | 1<<Image | 1<<AtomicUint | 1<<Subroutine
)

// A Dim is the shape of a texture or image.
type Dim uint8

// The shapes.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	Cube
	Rect
	Buffered
	Multisampled
	External
)

// Coordinates returns how many numbers pick a place in one layer.
func (d Dim) Coordinates() int { return [...]int{1, 2, 3, 3, 2, 1, 2, 2}[d] }

// A Texture is what distinguishes one sampler or image type from another.
type Texture struct {
	Dim             Dim
	Arrayed, Shadow bool
	Texel           Kind // Float, Int or Uint
	Role            Role
}

// A Role tells apart the types of kind Sampler that Vulkan adds.
type Role uint8

// The roles.
const (
	Combined    Role = iota // a texture with its sampler, or an image
	BareTexture             // texture2D and its kin
	BareSampler             // sampler and samplerShadow
	Subpass                 // subpassInput and its kin
)

// A Type is a GLSL type.
type Type struct {
	Kind       Kind
	Rows, Cols uint8 // of a basic type; a vector has one column
	Texture
	inside Kinds
	Depth  uint8 // how deeply arrays and structs nest in it
	// Special says that a specialization constant goes into the length of an array, and Open how, if that has no value yet.
	Special bool
	Open    *ir.Formula
	Len     int // of an array; 0 while its size is not known
	// DefaultLen, if it is not 0, is what Len would be if no constant were specialized. Blocks are laid out by that.
	DefaultLen int
	Size       int     // components in all; an opaque value counts as one
	Elem       *Type   // of an array; the block of a reference, once it is defined
	Fields     []Field // of a struct or block
	Name       string  // of all but an array
}

// A Field is a member of a struct or block.
type Field struct {
	Name string
	Type *Type
	Qualifiers
	Builtin Builtin
	Extent  int  // one more than the greatest constant index used on it
	Used    bool // set for the members of blocks only
}

// A Builtin identifies a built-in variable. Zero means none.
type Builtin uint8

var basic = func() (t [Double + 1][5][5]Type) {
	scalars := [...]string{"void", "bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "float16_t", "float", "double"}
	prefixes := [...]string{"", "b", "i8", "u8", "i16", "u16", "i", "u", "i64", "u64", "f16", "", "d"}
	t[Void][1][1].Name = scalars[Void]
	for k := Bool; k <= Double; k++ {
		for cols := 1; cols <= 4 && (cols == 1 || k.IsFloat()); cols++ {
			for rows := min(cols, 2); rows <= 4; rows++ {
				name := prefixes[k] + "mat" + strconv.Itoa(cols)
				switch {
				case rows == 1:
					name = scalars[k]
				case cols == 1:
					name = prefixes[k] + "vec" + strconv.Itoa(rows)
				case rows != cols:
					name += "x" + strconv.Itoa(rows)
				}
				t[k][cols][rows] = Type{Kind: k, Rows: uint8(rows), Cols: uint8(cols), Size: rows * cols, Name: name}
			}
		}
	}
	return t
}()

// Scalar returns the scalar type of kind k, or void.
func Scalar(k Kind) *Type { return &basic[k][1][1] }

// Vector returns the type with n components of kind k, which is a scalar if n is 1.
func Vector(k Kind, n int) *Type { return &basic[k][1][n] }

// Matrix returns the type with the given columns and rows, which is a vector if there is one column.
func Matrix(k Kind, cols, rows int) *Type { return &basic[k][cols][rows] }

// WithKind returns the basic type that has the shape of t and components of kind k.
func (t *Type) WithKind(k Kind) *Type { return &basic[k][t.Cols][t.Rows] }

// AtomicCounter is the type atomic_uint.
var AtomicCounter = &Type{Kind: AtomicUint, Size: 1, Name: "atomic_uint"}

// ArrayOf returns the type of n elements. If n is 0 the size is left open.
func ArrayOf(elem *Type, n int) Type {
	return Type{Kind: Array, Elem: elem, Len: n, Size: elem.Size * max(n, 1), inside: elem.kinds(), Depth: elem.Depth + 1}
}

// ReferenceTo returns the type of references to the block of a name. It counts as a scalar.
func ReferenceTo(name string) Type {
	return Type{Kind: Reference, Rows: 1, Cols: 1, Size: 1, Name: name}
}

// Record returns a Struct or Block type.
func Record(k Kind, name string, fields []Field) Type {
	t := Type{Kind: k, Name: name, Fields: fields}
	for i := range fields {
		f := fields[i].Type
		t.Size, t.inside, t.Depth = t.Size+f.Size, t.inside|f.kinds(), max(t.Depth, f.Depth+1)
	}
	return t
}

func (t *Type) kinds() Kinds { return t.inside | 1<<t.Kind }

// Contains reports whether t or any part of it has one of the kinds.
func (t *Type) Contains(kinds Kinds) bool { return t.kinds()&kinds != 0 }

// IsScalar reports whether t is one bool, number or reference.
func (t *Type) IsScalar() bool { return t.Rows == 1 }

// IsVector reports whether t is a vector.
func (t *Type) IsVector() bool { return t.Cols == 1 && t.Rows > 1 }

// IsMatrix reports whether t is a matrix.
func (t *Type) IsMatrix() bool { return t.Cols > 1 }

// IsRecord reports whether t has fields.
func (t *Type) IsRecord() bool { return t.Kind == Struct || t.Kind == Block }

// IsUnsized reports whether t is an array whose outermost size is not known.
func (t *Type) IsUnsized() bool { return t.Kind == Array && t.Len == 0 }

// Base returns t without its array dimensions.
func (t *Type) Base() *Type {
	for t.Kind == Array {
		t = t.Elem
	}
	return t
}

// Elements returns the product of t's array dimensions.
func (t *Type) Elements() int {
	n := 1
	for ; t.Kind == Array; t = t.Elem {
		n *= max(t.Len, 1)
	}
	return n
}

// NumParts returns how many elements, fields or columns t has. It is 0 for any other type.
func (t *Type) NumParts() int {
	if t.IsMatrix() {
		return int(t.Cols)
	}
	return t.Len + len(t.Fields)
}

// Part returns the type of element, field, column or component i.
func (t *Type) Part(i int) *Type {
	switch {
	case t.Kind == Array:
		return t.Elem
	case t.IsRecord():
		return t.Fields[i].Type
	case t.IsMatrix():
		return Vector(t.Kind, int(t.Rows))
	}
	return Scalar(t.Kind)
}

// Field returns the index of the field with the given name, or -1.
func (t *Type) Field(name string) int {
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

func (t *Type) String() string {
	text := []byte(cmp.Or(t.Base().Name, "struct"))
	for ; t.Kind == Array; t = t.Elem {
		if t.Len == 0 {
			text = append(text, "[]"...)
		} else {
			text = fmt.Appendf(text, "[%d]", t.Len)
		}
	}
	return string(text)
}

// Identical reports whether two types of one source are the same.
func Identical(a, b *Type) bool {
	for a != b && a.Kind == Array && b.Kind == Array && a.Len == b.Len {
		a, b = a.Elem, b.Elem
	}
	return a == b
}

// Equivalent reports whether types of two sources match. Structs do if their members do, and if names is set, their names.
func Equivalent(a, b *Type, names bool) bool {
	switch {
	case a == b:
		return true
	case a.Kind != b.Kind || a.Kind < Subroutine || a.NumParts() != b.NumParts() || names && a.Name != b.Name:
		return false
	case a.Kind == Array:
		return Equivalent(a.Elem, b.Elem, names)
	}
	for i := range a.Fields {
		if a.Fields[i].Name != b.Fields[i].Name || !Equivalent(a.Fields[i].Type, b.Fields[i].Type, names) {
			return false
		}
	}
	return true
}

// Sized returns t, with the given size if it is an array that has none. It has at least one element.
func (t *Type) Sized(n int) *Type {
	if !t.IsUnsized() {
		return t
	}
	return new(ArrayOf(t.Elem, max(n, 1)))
}
