package abi

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Limits of the fixed-function units.
const (
	MaxPushRanges    = 4
	MaxPushRegs      = 64
	MaxElements      = 30 // of a vertex
	MaxPatchVertices = 32
	MaxAttributes    = 32
	MaxSwizzled      = 16 // attributes that may come from any slot of a vertex
	MaxGroupThreads  = 64
	MaxSharedBytes   = 64 << 10
	MaxScratchBytes  = 2 << 20
)

// State is all that a driver programs to run a kernel. [State.Payload] derives from it the
// registers that a thread starts with.
type State struct {
	Stage ir.Stage
	SIMD  int // 8, or for fragment and compute kernels also 16 or 32

	// Execution holds the shader's own settings. For a tessellation control kernel, InputPrimitive is
	// the domain of the evaluation shader that it was compiled for.
	ir.Execution

	// Push lists the constants that a thread finds in its registers. A compute kernel's are copied by
	// the driver, and so cannot come from a uniform buffer other than the default block.
	Push     []PushRange
	Surfaces []Surface // the binding table
	Samplers []uint32  // the resource whose sampler state is at each index
	Bindless bool      // the kernel also reaches resources by their handles
	Params   []Value   // the dwords of the buffer ParamBuffer

	ConstantData []byte // the buffer ConstantBuffer
	ScratchBytes int    // of each thread
	SharedBytes  int    // of each workgroup

	// In is the layout of each input vertex, which must be the Out of the stage before; or of the
	// attributes of a fragment. Out is the layout of each output vertex.
	In, Out Layout

	// ReadLength is how many pairs of slots of the input are in the thread's registers: of the patch's
	// entry for tessellation evaluation, and of each vertex for geometry. The rest is read by message.
	ReadLength int

	// PrimitiveID gives tessellation control and geometry threads the ID of each channel's primitive.
	PrimitiveID bool

	// Elements lists what the vertex fetcher gives a vertex kernel. It needs at least one.
	Elements []Element

	// Patch is the layout of a patch's own values, without the levels: see PatchSlot.
	Patch Layout

	// PatchVertices is the most vertices in the input patch of a tessellation control kernel.
	PatchVertices int

	Geometry GeometryState
	Fragment FragmentState

	// SubgroupID gives each compute thread a register with its index in the workgroup.
	SubgroupID bool
	// LocalIDs is for how many axes, from x on, each compute thread is given the local IDs of its channels.
	LocalIDs int
}

// The bits of cr0.0. A thread starts with none: it rounds to even and flushes denormals.
const (
	RoundsToZero       = 3 << 4
	KeepsDenormals     = 1 << 7
	KeepsHalfDenormals = 1 << 10
)

// FloatModes returns the bits of cr0.0 that a kernel sets for its float controls. One rounding serves all sizes.
func FloatModes(x *ir.Execution) uint32 {
	return uint32(KeepsDenormals*pick.Bit[uint64](x.KeepDenorms&32 != 0) | KeepsHalfDenormals*pick.Bit[uint64](x.KeepDenorms&16 != 0) |
		RoundsToZero*pick.Bit[uint64](x.RoundToZero&(16|32) != 0))
}

// A Surface is an entry of the binding table.
type Surface struct {
	Kind  SurfaceKind
	Index uint32
}

// A SurfaceKind says what a surface's Index means.
type SurfaceKind uint8

// The kinds of surface.
const (
	// Resource is one of the program's resources: a buffer or a texture.
	Resource SurfaceKind = iota
	// Image is an image resource, in its own format. It has only one sample a texel.
	Image
	// RawImage is an image resource bound as one unsigned dword a texel. Typed reads cannot convert
	// the packed formats, so a kernel that reads such an image packs and unpacks it itself.
	RawImage
	// RenderTarget takes the fragment output whose ir.Slot is Index. A kernel with
	// ir.SlotBroadcastColor is for a framebuffer with one colour buffer.
	RenderTarget
	// NullTarget stands for the render target of a kernel that has no colours.
	NullTarget
	// ParamBuffer is the buffer that the driver fills with the state's Params.
	ParamBuffer
	// ConstantBuffer is the buffer that holds the state's ConstantData.
	ConstantBuffer
	// AddressTable is a buffer that holds the 64-bit address of each resource, for the messages that take no surface.
	AddressTable
)

func (s Surface) String() string {
	switch s.Kind {
	case RenderTarget:
		return fmt.Sprintf("target(%v)", ir.Slot(s.Index))
	case Resource, Image, RawImage:
		return fmt.Sprintf("%s(%d)", [...]string{"resource", "image", "raw_image"}[s.Kind], s.Index)
	}
	return [...]string{NullTarget: "null", ParamBuffer: "params", ConstantBuffer: "constants", AddressTable: "addresses"}[s.Kind]
}

// A PushRange is whole registers of a buffer. What lies past the buffer's end reads as zero.
type PushRange struct {
	Buffer      Surface
	Start, Regs int // in units of 32 bytes
}

// A Value is one component of a system value that the driver knows for a whole draw or dispatch:
// ir.SysViewIndex, ir.SysPatchVertices, ir.SysFramebufferSize, ir.SysBlendEquation,
// ir.SysNumWorkgroups or ir.SysWorkgroupSize.
type Value struct {
	System    ir.SystemValue
	Component uint8
}

// An Element is four components that the vertex fetcher provides: a vertex attribute, named by its
// ir.Slot, or one of the two sets of system values.
type Element ir.Slot

// The elements that hold system values. They follow the attributes.
const (
	// VertexValues is the first vertex, the base instance, the vertex ID less the first vertex, and the instance ID.
	VertexValues = Element(ir.NumSlots) + iota
	// DrawValues is the draw ID, all ones if the draw is indexed and else 0, and two zeros. The base
	// vertex is the second of these ANDed with the first vertex.
	DrawValues
)

func (e Element) String() string {
	if e < VertexValues {
		return fmt.Sprint(ir.Slot(e))
	}
	return [...]string{"vertex_values", "draw_values"}[e-VertexValues]
}

// PatchSlot returns the slot of a patch's entry at which a vertex starts. The entry has the levels,
// the values of s.Patch, and then each vertex: laid out by Out for the control stage, and In for evaluation.
func (s *State) PatchSlot(vertex int) int {
	size := s.Out.Slots
	if s.Stage == ir.TessEval {
		size = s.In.Slots
	}
	return PatchHeaderSlots + s.Patch.Slots + vertex*size
}

// GeometryState describes the entry that each invocation of a geometry kernel writes. It has
// the number of vertices in dword 0 (unless that is static), the control data, and the vertices.
type GeometryState struct {
	// StaticCount says that every invocation emits exactly Vertices vertices.
	StaticCount bool
	Vertices    int

	// ControlBits is the bits of control data for each vertex, packed from bit 0 of a dword up. With 1, a
	// set bit ends the strip after its vertex. With 2, for points only, they are its stream.
	ControlBits int
}

func (g GeometryState) String() string {
	return fmt.Sprintf("%s, %d control bits each", pick.If(g.StaticCount, fmt.Sprint("always ", g.Vertices), "counted as it runs"), g.ControlBits)
}

// ControlSlot returns the slot of a geometry kernel's entry at which the control data starts.
func (s *State) ControlSlot() int { return pick.If(s.Geometry.StaticCount, 0, 2) }

// VertexSlot returns the slot of a geometry kernel's entry at which a vertex starts.
func (s *State) VertexSlot(vertex int) int {
	controlPairs := (int(s.OutputVertices)*s.Geometry.ControlBits + 255) / 256
	return s.ControlSlot() + 2*controlPairs + vertex*((s.Out.Slots+1)&^1)
}

// FragmentState is the switches of the pixel shader and of attribute setup.
//
// The attributes are the slots of In from FirstSlot on. Up to MaxSwizzled of them may be any slots,
// whatever the stage before does; the hardware supplies a point's coordinate and a missing primitive ID.
// With more, In must be the Out of the stage before, to which those two may be added.
type FragmentState struct {
	FirstSlot int    // even
	Flat      uint32 // a bit for each attribute that has the provoking vertex's value throughout

	// What the thread's payload holds.
	Barycentrics   [NumBarycentrics]bool
	SourceDepth    bool
	SourceW        bool
	SamplePosition bool
	Coverage       bool

	// What the kernel does.
	Kills            bool
	WritesDepth      bool
	WritesStencil    bool
	WritesSampleMask bool
	Interpolates     bool // sends messages to the interpolator
}

func (f FragmentState) String() string {
	parts := []string{fmt.Sprintf("slots from %d", f.FirstSlot)}
	add := func(present bool, part string) {
		if present {
			parts = append(parts, part)
		}
	}
	add(f.Flat != 0, fmt.Sprintf("flat %#x", f.Flat))
	for i, name := range [NumBarycentrics]string{"pixel", "centroid", "sample", "linear pixel", "linear centroid", "linear sample"} {
		add(f.Barycentrics[i], name+" barycentrics")
	}
	add(f.SourceDepth, "depth")
	add(f.SourceW, "w")
	add(f.SamplePosition, "sample position")
	add(f.Coverage, "coverage")
	add(f.Kills, "kills")
	add(f.WritesDepth, "writes depth")
	add(f.WritesStencil, "writes stencil")
	add(f.WritesSampleMask, "writes the sample mask")
	add(f.Interpolates, "uses the interpolator")
	return strings.Join(parts, ", ")
}

// A Barycentric is a way to weigh a primitive's vertices.
type Barycentric uint8

// The barycentrics, in the order of the payload.
const (
	PerspectivePixel Barycentric = iota
	PerspectiveCentroid
	PerspectiveSample
	LinearPixel
	LinearCentroid
	LinearSample

	NumBarycentrics
)

// BarycentricOf returns the barycentric for an input that is not flat, at a pixel's centre, its centroid or its own sample.
func BarycentricOf(interp ir.Interpolation, at ir.Sampling) Barycentric {
	return pick.If(interp == ir.NoPerspective, LinearPixel, PerspectivePixel) + Barycentric(at)
}

// String lists the state that is set, a line for each part.
func (s *State) String() string {
	var text strings.Builder
	line := func(present bool, format string, args ...any) {
		if present {
			fmt.Fprintf(&text, format+"\n", args...)
		}
	}
	p := s.Payload()
	line(true, "%s SIMD%d, payload g0-g%d", s.Stage, s.SIMD, p.Regs-1)
	for i, r := range s.Push {
		line(true, "push g%d: %v bytes %d-%d", p.Push[i], r.Buffer, 32*r.Start, 32*(r.Start+r.Regs)-1)
	}
	line(len(s.Surfaces) > 0, "surfaces: %v", s.Surfaces)
	line(s.Bindless, "bindless")
	line(len(s.Samplers) > 0, "samplers: %v", s.Samplers)
	line(len(s.Params) > 0, "params: %v", s.Params)
	line(len(s.ConstantData) > 0, "constant data: %d bytes", len(s.ConstantData))
	line(s.ScratchBytes > 0, "scratch: %d bytes", s.ScratchBytes)
	line(s.SharedBytes > 0, "shared: %d bytes", s.SharedBytes)
	line(len(s.Elements) > 0, "elements from g%d: %v", p.Inputs, s.Elements)
	line(s.In.Slots > 0, "in: %s", &s.In)
	line(s.Patch.Slots > 0, "patch: %s", &s.Patch)
	line(s.Out.Slots > 0, "out: %s", &s.Out)
	line(s.ReadLength > 0, "read length: %d, from g%d", s.ReadLength, p.Inputs)
	line(s.PrimitiveID, "primitive ID in g%d", p.PrimitiveID)
	line(s.Stage == ir.TessControl, "patches of at most %d vertices, %d threads", s.PatchVertices, s.OutputVertices)
	line(s.Stage == ir.Geometry, "%d invocations, at most %d vertices: %v", s.Invocations, s.OutputVertices, s.Geometry)
	line(s.Stage == ir.Fragment, "attributes from g%d: %v", p.Inputs, s.Fragment)
	line(s.PostDepthCoverage, "coverage is taken after the depth test")
	line(s.ReadsShadingRate, "coarse shading is off")
	line(s.Stage == ir.Compute, "workgroup: %v", s.WorkgroupSize)
	line(s.SubgroupID, "subgroup ID in g%d", p.Inputs)
	line(s.LocalIDs > 0, "local IDs for %d axes from g%d", s.LocalIDs, p.LocalIDs)
	return text.String()
}
