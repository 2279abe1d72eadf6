package abi

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A Payload gives the registers that a thread starts with. Those that it lacks are 0, since g0 is
// always the header. All of them may be overwritten, but the messages that copy g0 need it intact.
//
// Vertex: a channel is a vertex. Component c of element e is register Inputs + 4*e + c. The kernel
// writes Out at its Handles and ends with a URBWrite, as the next three stages do too.
//
// Tessellation control: a channel is a patch, and a thread runs for each output vertex: see
// InvocationID. Register VertexHandles + v has the handles of input vertex v, and Handles those of
// the patches' entries, which the kernel writes and may read back.
//
// Tessellation evaluation: a channel is a point in the domain of one patch, whose handle is g0.0 and
// whose primitive ID is g0.1. Registers TessCoord and the next two are u, v and w; w is 0 but for
// triangles. The pushed dwords of the patch's entry are consecutive scalars from register Inputs.
//
// Geometry: a channel is a primitive. Bits 15:0 of Handles are its output handle, and the rest must
// be cleared for a message. Register VertexHandles + v has the handles of input vertex v, and
// its pushed dword d is register Inputs + 8*ReadLength*v + d. With several invocations, the channels
// are instead invocations of one primitive: bits 31:27 of Handles say which, the handle of vertex v
// is dword v of VertexHandles, and nothing can be pushed.
//
// Fragment: four channels are a quad of pixels, in the order top left, top right, bottom left,
// bottom right, where y grows downwards. All four are enabled, helpers too: see PixelMask.
// Attributes start at register Inputs: see Plane.
//
// Compute: the workgroup's ID is g0.1, g0.6 and g0.7. Dword 0 of register Inputs is the thread's index
// in the group, if the state has SubgroupID, and channel c is the invocation index*SIMD + c. Word c of
// register LocalIDs + LocalIDRegs*axis is its local ID. The driver pushes both for each thread.
type Payload struct {
	Regs int // in all

	Push   [MaxPushRanges]int // the first register of each range
	Inputs int

	Handles       int
	VertexHandles int
	PrimitiveID   int
	TessCoord     int
	LocalIDs      int

	Halves [2]PixelPayload // for channels 0 to 15, and 16 to 31
}

// A PixelPayload gives the registers for up to 16 channels of a fragment thread.
type PixelPayload struct {
	// Quads holds, in dwords 2 to 5, the x (low word) and y (high word) of the top left pixel of each
	// quad. When the kernel runs once a sample, nibble q of dword 0 is the sample of quad q.
	Quads int

	// Barycentrics are the weights of the second and third vertices: a register of the one and a
	// register of the other for the first 8 channels, and then again for the next 8.
	Barycentrics [NumBarycentrics]int

	Depth          int // a vector: gl_FragCoord.z
	W              int // a vector: 1 / gl_FragCoord.w
	SamplePosition int // for each channel, a byte of x and a byte of y, in sixteenths of a pixel
	Coverage       int // a vector: the pixel's covered samples, all of them even when it runs once a sample
}

// PixelMask returns the word that has a bit for each channel that is not a helper.
func (p *PixelPayload) PixelMask() isa.Operand { return isa.Scalar(p.Quads, 14, isa.UW) }

// A HeaderField is a range of bits in a dword of the payload.
type HeaderField struct{ Reg, Dword, Shift, Bits int }

// Fields of the payload.
var (
	InvocationID = HeaderField{Reg: 0, Dword: 2, Shift: 16, Bits: 7} // of a tessellation control thread
	BackFacing   = HeaderField{Reg: 1, Dword: 1, Shift: 15, Bits: 1} // of a fragment thread's primitive
	Layer        = HeaderField{Reg: 1, Dword: 1, Shift: 16, Bits: 11}
	Viewport     = HeaderField{Reg: 1, Dword: 1, Shift: 27, Bits: 4}
)

// Operand returns the dword that holds the field.
func (f HeaderField) Operand() isa.Operand { return isa.Scalar(f.Reg, f.Dword, isa.UD) }

// WorkgroupDwords are the dwords of g0 that hold a workgroup's x, y and z.
var WorkgroupDwords = [3]int{1, 6, 7}

// LocalIDRegs is the room for the local IDs along one axis, at any SIMD width.
const LocalIDRegs = 2

// GeometryInvocationShift is the place of the invocation in a geometry thread's Handles.
const GeometryInvocationShift = 27

// Payload returns the layout of a thread's first registers.
func (s *State) Payload() (p Payload) {
	p.Regs = 1
	inputs := 0
	switch s.Stage {
	case ir.Vertex:
		p.Handles = p.take(true, 1)
		inputs = 4 * len(s.Elements)
	case ir.TessControl:
		p.Handles = p.take(true, 1)
		p.PrimitiveID = p.take(s.PrimitiveID, 1)
		p.VertexHandles = p.take(true, s.PatchVertices)
	case ir.TessEval:
		p.TessCoord = p.take(true, 3)
		p.Handles = p.take(true, 1)
		inputs = s.ReadLength
	case ir.Geometry:
		p.Handles = p.take(true, 1)
		p.PrimitiveID = p.take(s.PrimitiveID, 1)
		p.VertexHandles = p.take(true, s.InputPrimitive.Vertices())
		inputs = 8 * s.ReadLength * s.InputPrimitive.Vertices()
	case ir.Fragment:
		p.takePixels(&s.Fragment, s.SIMD)
		inputs = 2 * (s.In.Slots - s.Fragment.FirstSlot)
	case ir.Compute:
		inputs = pick.Bit[int](s.SubgroupID)
	}
	for i, r := range s.Push {
		p.Push[i] = p.take(true, r.Regs)
	}
	p.Inputs = p.take(true, inputs)
	p.LocalIDs = p.take(s.LocalIDs > 0, LocalIDRegs*s.LocalIDs)
	return p
}

func (p *Payload) take(present bool, regs int) (first int) {
	if present {
		first = p.Regs
		p.Regs += regs
	}
	return first
}

func (p *Payload) takePixels(f *FragmentState, simd int) {
	halves, vector := p.Halves[:(simd+15)/16], min(simd, 16)/8
	for i := range halves {
		halves[i].Quads = p.take(true, 1)
	}
	for i := range halves {
		h := &halves[i]
		for b, present := range f.Barycentrics {
			h.Barycentrics[b] = p.take(present, 2*vector)
		}
		h.Depth = p.take(f.SourceDepth, vector)
		h.W = p.take(f.SourceW, vector)
		h.SamplePosition = p.take(f.SamplePosition, 1)
		h.Coverage = p.take(f.Coverage, vector)
	}
}

// The floats of a plane. With barycentrics b1 and b2, the value is base + b1*delta1 + b2*delta2.
// A flat attribute is its base, bit for bit.
const (
	PlaneDelta1 = 0
	PlaneDelta2 = 1
	PlaneBase   = 3
)

// Plane returns the first of the four floats that describe a dword of a fragment thread's attributes,
// counted from FirstSlot.
func (p *Payload) Plane(dword int) isa.Operand { return isa.Scalar(p.Inputs, 4*dword, isa.F) }
