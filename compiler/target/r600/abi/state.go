// Package abi is what a driver must program for an Evergreen shader to run, and the layout of what
// the stages pass through memory.
//
// The API's stages run on hardware stages that depend on what follows them:
//
//	vertex                                    → rasterizer     VS
//	vertex → geometry                         → rasterizer     ES GS
//	vertex → control → evaluation             → rasterizer     LS HS VS
//	vertex → control → evaluation → geometry  → rasterizer     LS HS ES GS
//
// Two small programs are the driver's, since they depend on its state alone: the fetch shader, which
// loads attributes, and the copy shader, which exports what a geometry shader left in its ring.
package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// The limits of one stage.
const (
	MaxBanks     = 16
	MaxBankBytes = 64 << 10
	MaxResources = 176
	MaxSamplers  = 18
	// MaxTargets bounds the render targets and the random access targets together.
	MaxTargets     = 12
	MaxParams      = 32
	MaxSharedBytes = 32 << 10
	MaxGlobalBytes = 64 << 10 // of the global data share
	MaxGroup       = 1024
	MaxStride      = 2047
)

// A Role is a stage of the hardware.
type Role uint8

// The roles.
const (
	// VS exports positions and parameters.
	VS Role = iota
	// ES writes its vertex to a ring, in the layout Out.
	ES
	// LS writes its vertex to the local data share, at its [VertexIndex] times the size of Out.
	LS
	// HS finds a patch's vertices at its [PatchIndex] times [InputPatchStride]. Its own patch is at
	// [OutputPatches] plus that index times [OutputPatchStride]: the layout Patch, then each vertex.
	// It also writes the [Factors], at [FactorBase] plus that index times their size.
	HS
	// GS fetches its vertices from the ring, and writes those of each stream to another, one after the other.
	GS
	PS
	CS
)

func (r Role) String() string { return "VSESLSHSGSPSCS"[2*r:][:2] }

// State is what a driver programs for one shader.
type State struct {
	Stage ir.Stage
	Role  Role
	ir.Execution

	Regs, Stack int
	// Scratch counts each invocation's elements of scratch memory, of 16 bytes.
	Scratch, SharedBytes int

	Inputs []Input
	// Params lists the varyings that a pixel shader interpolates.
	Params         []ir.Slot
	Exports        []Export
	Captures       []ir.Capture
	In, Out, Patch Layout

	// What is bound, by the numbers that instructions give. Targets start at FirstTarget, after the render targets.
	Banks, Resources, Samplers, Targets []Binding
	FirstTarget                         int
	Counters                            []Counters

	// Values is the dwords of the buffer [DriverValues].
	Values       []Value
	ConstantData []byte
}

// Allotment returns what the shader's code must keep within.
func (s *State) Allotment() isa.Allotment {
	return isa.Allotment{Regs: s.Regs, Stack: s.Stack, IsReturnBuffer: func(resource uint8) bool {
		return int(resource) < len(s.Resources) && s.Resources[resource].View == Returns
	}}
}

// An Input is a channel that is loaded before the shader starts.
type Input struct {
	Kind      InputKind
	Slot      ir.Slot // of an attribute
	Lane      uint8
	Reg, Chan uint8
}

// An InputKind is something that the hardware supplies.
type InputKind uint8

// The kinds of input.
const (
	// Barycentrics is the first of six, for [BarycentricsOf]. Each has two lanes.
	Barycentrics InputKind = iota
	// FragCoord has w, and not its reciprocal.
	FragCoord InputKind = iota + 5
	// Facing is a float that is positive for the front.
	Facing
	Coverage
	SampleID
	Attribute
	VertexID
	VertexIndex
	InstanceID
	PrimitiveID
	PatchIndex
	InvocationID
	FactorBase
	TessCoord
	// RingOffset has a lane for each vertex, and counts dwords.
	RingOffset
	LocalID
	WorkgroupID
)

var inputNames = [...]string{
	"sample", "center", "centroid", "linear_sample", "linear_center", "linear_centroid", "frag_coord", "facing",
	"coverage", "sample_id", "attribute", "vertex_id", "vertex_index", "instance_id", "primitive_id", "patch_index",
	"invocation_id", "factor_base", "tess_coord", "ring_offset", "local_id", "workgroup_id",
}

var samplings = [...]ir.Sampling{ir.AtOwnSample, ir.AtCenter, ir.AtCentroid}

// BarycentricsOf returns the input that interpolates in some way.
func BarycentricsOf(how ir.Interpolation, where ir.Sampling) InputKind {
	return InputKind(len(samplings)*int(how/ir.NoPerspective) + slices.Index(samplings[:], where))
}

// Interpolation undoes [BarycentricsOf].
func (k InputKind) Interpolation() (ir.Interpolation, ir.Sampling) {
	return ir.Interpolation(int(k)/len(samplings)) * ir.NoPerspective, samplings[int(k)%len(samplings)]
}

// An Export says what the lanes of one export mean.
type Export struct {
	Type  uint8
	Base  uint16
	Words [4]Word
}

// A Word is a component of a slot.
type Word struct {
	Slot      ir.Slot
	Component uint8
}

// A Layout lists the slots of a vertex or a patch in memory.
type Layout []ir.Slot

// SlotBytes is the size of each.
const SlotBytes = 16

// Bytes returns the size of all.
func (l Layout) Bytes() int { return SlotBytes * len(l) }

// Factors lists the levels that the tessellator takes for a domain.
func Factors(domain ir.Primitive) []Word {
	const outer, inner = ir.SlotTessOuter, ir.SlotTessInner
	switch domain {
	case ir.Isolines:
		return []Word{{outer, 1}, {outer, 0}}
	case ir.Triangles:
		return []Word{{outer, 0}, {outer, 1}, {outer, 2}, {inner, 0}}
	}
	return []Word{{outer, 0}, {outer, 1}, {outer, 2}, {outer, 3}, {inner, 0}, {inner, 1}}
}

// A Binding is a view of one of the program's resources, or of something of the driver's.
type Binding struct {
	View View
	// Stride is the bytes from one index of a buffer to the next.
	Stride   uint16
	Resource uint32
}

// A View is a way of seeing memory.
type View uint8

// The views.
const (
	Buffer View = iota
	Texture
	Sampler
	// Image sees the faces of cubes as layers.
	Image
	// Returns is the return buffer of the target that has the same resource. It has a texel for each
	// lane of the chip: 64 for each of 256 waves of each engine.
	Returns
	ConstantData
	DriverValues
	// Ring holds the vertices for a geometry shader.
	Ring
	RenderTarget
	// Pool is the one buffer that holds all global memory, since addresses have 32 bits. The high half of a
	// longer address is an index into PoolOffsets, which says where in the pool its allocation starts.
	Pool
	PoolOffsets
)

// WavesPerEngine is the factor in an index into [Returns].
const WavesPerEngine = 256

var viewNames = [...]string{
	"buffer", "texture", "sampler", "image", "returns", "constant_data", "values", "ring",
	"render_target", "pool", "pool_offsets",
}

// Counters is a buffer of atomic counters, which the driver copies to the global data share and back.
type Counters struct {
	Resource, Offset, Bytes uint32
}

// A Value is a dword that the driver works out.
type Value struct {
	Kind ValueKind
	Lane uint8
	Of   uint32
}

// A ValueKind says what.
type ValueKind uint8

// The kinds of value.
const (
	System         ValueKind = iota // of an [ir.SystemValue]
	SamplePosition                  // of a sample
	Cubes                           // how many a resource has
	InputPatchStride
	OutputPatchStride
	OutputPatches
)

var valueNames = [...]string{
	"system", "sample_position", "cubes", "input_patch_stride", "output_patch_stride", "output_patches",
}

func (s *State) String() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "; "+format+"\n", args...) }
	line("%v, %d registers, %d stack entries, %d scratch elements, %d shared bytes", s.Role, s.Regs, s.Stack, s.Scratch, s.SharedBytes)
	for _, in := range s.Inputs {
		name := inputNames[in.Kind]
		if in.Kind == Attribute {
			name = in.Slot.String()
		}
		line("in R%d.%c = %s[%d]", in.Reg, "xyzw"[in.Chan], name, in.Lane)
	}
	for i, slots := range [...][]ir.Slot{s.Params, s.In, s.Out, s.Patch} {
		if len(slots) > 0 {
			line("%s %v", [...]string{"params", "input vertex", "output vertex", "patch"}[i], slots)
		}
	}
	for _, e := range s.Exports {
		line("export %s %d = %v", [...]string{"PIXEL", "POS", "PARAM"}[e.Type], e.Base, e.Words[0].Slot)
	}
	for i, bindings := range [...][]Binding{s.Banks, s.Resources, s.Samplers, s.Targets} {
		for n, b := range bindings {
			line("%s%d = %s %d, stride %d", [...]string{"CB", "RID:", "SID:", "RAT"}[i], n+i/3*s.FirstTarget, viewNames[b.View], b.Resource, b.Stride)
		}
	}
	for _, c := range s.Counters {
		line("GDS %d = buffer %d, %d bytes", c.Offset, c.Resource, c.Bytes)
	}
	for i, v := range s.Values {
		line("value %d = %s %d[%d]", i, valueNames[v.Kind], v.Of, v.Lane)
	}
	return text.String()
}
