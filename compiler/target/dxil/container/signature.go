package container

import (
	"cmp"
	"slices"
)

// A Semantic is what an element of a signature means to the fixed stages.
type Semantic uint8

// The semantics.
const (
	Arbitrary         Semantic = 0
	VertexID          Semantic = 1
	InstanceID        Semantic = 2
	Position          Semantic = 3
	Layer             Semantic = 4
	Viewport          Semantic = 5
	ClipDistance      Semantic = 6
	CullDistance      Semantic = 7
	PrimitiveID       Semantic = 10
	SampleIndex       Semantic = 12
	IsFrontFace       Semantic = 13
	Coverage          Semantic = 14
	Target            Semantic = 16
	Depth             Semantic = 17
	DepthLessEqual    Semantic = 18
	DepthGreaterEqual Semantic = 19
	StencilRef        Semantic = 20
	TessFactor        Semantic = 25
	InsideTessFactor  Semantic = 26
)

// semantics holds each one's name, and its number in a signature part.
var semantics = [...]struct {
	name   string
	number uint32
}{
	VertexID: {"SV_VertexID", 6}, InstanceID: {"SV_InstanceID", 8}, Position: {"SV_Position", 1},
	Layer: {"SV_RenderTargetArrayIndex", 4}, Viewport: {"SV_ViewportArrayIndex", 5},
	ClipDistance: {"SV_ClipDistance", 2}, CullDistance: {"SV_CullDistance", 3},
	PrimitiveID: {"SV_PrimitiveID", 7}, SampleIndex: {"SV_SampleIndex", 10}, IsFrontFace: {"SV_IsFrontFace", 9},
	Coverage: {"SV_Coverage", 66}, Target: {"SV_Target", 64}, StencilRef: {"SV_StencilRef", 69},
	Depth: {"SV_Depth", 65}, DepthLessEqual: {"SV_DepthLessEqual", 68}, DepthGreaterEqual: {"SV_DepthGreaterEqual", 67},
	TessFactor: {"SV_TessFactor", 11}, InsideTessFactor: {"SV_InsideTessFactor", 12}, // of quads
}

func (s Semantic) String() string { return semantics[s].name }

// A Component is the type of an element or a texel.
type Component uint8

// The components.
const (
	Int   Component = 4
	Uint  Component = 5
	Float Component = 9
	Snorm Component = 13
	Unorm Component = 14
)

func (c Component) inSignature() uint8 { return [...]uint8{Uint: 1, Int: 2, Float: 3}[c] }

// An Interpolation is how an element varies over a primitive.
type Interpolation uint8

// The interpolations.
const (
	Undefined Interpolation = iota
	Constant
	Linear
	LinearCentroid
	NoPerspective
	NoPerspectiveCentroid
	LinearSample
	NoPerspectiveSample
)

// Unpacked is the row of an element that takes no register.
const Unpacked = -1

// An Element is a rectangle of a signature's registers. Its rows have consecutive indices.
type Element struct {
	Name            string
	Index           uint8
	Semantic        Semantic
	Type            Component
	Interpolation   Interpolation
	Row             int8
	Rows            uint8
	Column, Columns uint8
	Stream          uint8
	Used, Indexed   uint8 // a bit for each of its columns that is read or written, and that is so in a row chosen at run time
}

// A signatureRow is one entry of a signature part.
type signatureRow struct {
	*Element
	row  uint8
	name uint32
}

func (r signatureRow) register() uint32 {
	if r.Row == Unpacked {
		return 1<<32 - 1
	}
	return uint32(r.Row) + uint32(r.row)
}

func (r signatureRow) systemValue(domain TessDomain) uint32 {
	const lineDensity = 16 // and then the detail, which has the number before
	switch number := semantics[r.Semantic].number; {
	case r.Semantic < TessFactor || domain == Quads:
		return number
	case domain == Triangles:
		return number + 2
	}
	return lineDensity - uint32(r.row)
}

type placedName struct {
	name   string
	offset uint32
}

// signature writes a part: a count, a record for each row in the order of the registers, and the names.
func (w *Writer) signature(s *Shader, elements []Element, isInput bool) {
	const head, rowSize = 8, 32
	end := uint32(head)
	for i := range elements {
		end += rowSize * uint32(elements[i].Rows)
	}
	w.rows, w.names = w.rows[:0], w.names[:0]
	for i := range elements {
		e := &elements[i]
		at := slices.IndexFunc(w.names, func(n placedName) bool { return n.name == e.Name })
		if at < 0 {
			at, w.names = len(w.names), append(w.names, placedName{e.Name, end})
			end += uint32(len(e.Name)) + 1
		}
		for row := range e.Rows {
			w.rows = append(w.rows, signatureRow{e, row, w.names[at].offset})
		}
	}
	slices.SortFunc(w.rows, func(a, b signatureRow) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.register(), b.register()), cmp.Compare(a.name, b.name))
	})
	w.out = appendWords(w.out, uint32(len(w.rows)), head)
	for _, r := range w.rows {
		mask, usage := uint32(1<<r.Columns-1)<<r.Column, uint32(r.Used)<<r.Column
		if !isInput {
			usage ^= 0xf // the columns that are never written
		}
		w.out = appendWords(w.out, uint32(r.Stream), r.name, uint32(r.Index+r.row), r.systemValue(s.Domain),
			uint32(r.Type.inSignature()), r.register(), mask|usage<<8, 0)
	}
	for _, n := range w.names {
		w.out = append(append(w.out, n.name...), 0)
	}
	w.out = appendZeros(w.out, -len(w.out)&3)
}
