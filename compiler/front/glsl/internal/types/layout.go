package types

import "cmp"

// Rules say how a type lies in a buffer.
type Rules struct {
	Std430   bool // otherwise std140, which also serves shared and packed blocks
	Scalar   bool // with Std430: vectors are aligned like their components
	RowMajor bool
}

// RulesOf returns the rules that a block's layout qualifiers select.
func RulesOf(l *Layout) Rules {
	packing := l.Get(Packing, 0)
	return Rules{Std430: packing >= Std430, Scalar: packing == ScalarPacking, RowMajor: l.Get(MatrixOrder, 0) == RowMajor}
}

// For returns the rules that hold inside a member.
func (r Rules) For(f *Field) Rules {
	if f.Layout.Has(MatrixOrder) {
		r.RowMajor = f.Layout.Get(MatrixOrder, 0) == RowMajor
	}
	return r
}

// AlignUp rounds n up to a multiple of a power of two.
func AlignUp(n, alignment int) int { return (n + alignment - 1) &^ (alignment - 1) }

// Bytes returns the size in a buffer of one component of kind k.
func (k Kind) Bytes() int {
	switch k {
	case Int8, Uint8:
		return 1
	case Int16, Uint16, Half:
		return 2
	case Int64, Uint64, Double, Reference:
		return 8
	}
	return 4
}

// Words returns how many 32-bit components one of kind k takes between stages.
func (k Kind) Words() int { return (k.Bytes() + 3) / 4 }

// Measure returns the size and alignment of t in bytes. An array of open size counts as one element.
func (r Rules) Measure(t *Type) (size, alignment int) {
	switch {
	case t.IsRecord():
		alignment = r.padded(1)
		for i := range t.Fields {
			offset, bytes, a := r.Place(&t.Fields[i], size)
			size, alignment = offset+bytes, max(alignment, a)
		}
		return AlignUp(size, alignment), alignment
	case t.Kind == Array || t.IsMatrix():
		elem, n := r.elements(t)
		size, alignment = r.Measure(elem)
		alignment = r.padded(alignment)
		return n * AlignUp(size, alignment), alignment
	}
	n := max(int(t.Rows), 1)
	if r.Scalar {
		return n * t.Kind.Bytes(), t.Kind.Bytes()
	}
	return n * t.Kind.Bytes(), [...]int{1: 1, 2, 4, 4}[n] * t.Kind.Bytes()
}

func (r Rules) padded(alignment int) int {
	if r.Std430 {
		return alignment
	}
	return max(alignment, 16)
}

// elements views an array or matrix as the array that it is in memory.
func (r Rules) elements(t *Type) (elem *Type, n int) {
	switch {
	case t.Kind == Array:
		return t.Elem, cmp.Or(t.DefaultLen, t.Len, 1)
	case r.RowMajor:
		return Vector(t.Kind, int(t.Cols)), int(t.Rows)
	}
	return t.Part(0), int(t.Cols)
}

// Stride returns the distance between the elements of an array, or the vectors of a matrix.
func (r Rules) Stride(t *Type) int {
	size, _ := r.Measure(t)
	_, n := r.elements(t)
	return size / n
}

// Place returns where a member goes if the one before it ends at end, with its size and natural alignment.
func (r Rules) Place(f *Field, end int) (offset, size, alignment int) {
	size, alignment = r.For(f).Measure(f.Type)
	return AlignUp(f.Layout.Get(Offset, end), max(alignment, f.Layout.Get(Align, 1))), size, alignment
}

// Locations returns how many locations of four 32-bit components t takes between stages.
func (t *Type) Locations() int {
	switch {
	case t.Kind == Array:
		return max(t.Len, 1) * t.Elem.Locations()
	case t.IsRecord():
		n := 0
		for i := range t.Fields {
			n += t.Fields[i].Type.Locations()
		}
		return n
	case t.Kind.Is64Bit() && t.Rows > 2:
		return 2 * int(t.Cols)
	}
	return max(int(t.Cols), 1)
}

// UniformLocations returns how many locations t takes as a uniform: one for each vector, matrix or opaque value.
func (t *Type) UniformLocations() int {
	n := 0
	for i := range t.Base().Fields {
		n += t.Base().Fields[i].Type.UniformLocations()
	}
	return max(n, 1) * t.Elements()
}

// CaptureAlignment returns the alignment of t in a transform-feedback buffer.
func (t *Type) CaptureAlignment() int {
	if t.Contains(Wide) {
		return 8
	}
	return 4
}

// CaptureBytes returns the size of t in a transform-feedback buffer.
func (t *Type) CaptureBytes() int {
	base := t.Base()
	if !base.IsRecord() {
		return t.Size * 4 * base.Kind.Words()
	}
	size := 0
	for i := range base.Fields {
		f := base.Fields[i].Type
		size = AlignUp(size, f.CaptureAlignment()) + f.CaptureBytes()
	}
	return AlignUp(size, base.CaptureAlignment()) * t.Elements()
}
