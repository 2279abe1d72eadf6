package ir

import "iter"

// A Mode is a kind of memory.
type Mode uint8

// The modes.
const (
	// Private memory belongs to one invocation. Shaders do not recurse, so it serves
	// for the locals of functions as well as for globals.
	Private Mode = iota
	Input
	Output
	Uniform  // read-only buffers, the default block among them, and opaque objects
	Storage  // writable buffers and atomic counters
	Shared   // one copy a workgroup
	Constant // read-only tables that come with the shader
	Global   // reached by 64-bit addresses
	Generic  // a kernel's Private, Shared, Constant or Global memory: the address says which

	NumModes
)

var modeNames = [NumModes]string{"private", "input", "output", "uniform", "storage", "shared", "constant", "global", "generic"}

func (m Mode) String() string { return modeNames[m] }

// IsReadOnly reports whether memory of the mode stays the same while a shader runs.
func (m Mode) IsReadOnly() bool { return m == Input || m == Uniform || m == Constant }

// A ModeSet is a set of modes.
type ModeSet uint16

// Modes returns the set of the given modes.
func Modes(list ...Mode) (s ModeSet) {
	for _, m := range list {
		s |= 1 << m
	}
	return s
}

// Has reports whether a mode is in the set.
func (s ModeSet) Has(m Mode) bool { return s>>m&1 != 0 }

// A VarID is the index of a variable in its shader. It stays the same through every pass.
type VarID uint32

// A Variable is a named piece of memory.
type Variable struct {
	Name  string    `text:"-"`
	Type  *DataType `text:"-"`
	Mode  Mode      `text:"-"`
	Flags VarFlags

	// Inputs and outputs start at a 32-bit component of a slot. Front ends split
	// interface blocks into a variable for each member.
	Slot      Slot
	Component uint8
	Interp    Interpolation
	Sampling  Sampling
	Stream    uint8

	// FarLocation is the location of an input or an output that does not fit the slots, less that of its
	// Slot. For portable targets alone.
	FarLocation uint32

	// Uniform and Storage variables start at a byte offset in the buffer Resource. The
	// opaque objects in a variable are the resources from Handle on, in the order of its type.
	// Lowering gives an Offset to the variables of other modes that it leaves in memory.
	Resource, Offset, Handle uint32

	// Data is what a Constant variable holds, in its type's layout.
	Data []byte
}

// FitsRegisters reports whether a variable is private, and small enough to become values.
func (v *Variable) FitsRegisters() bool {
	const maxSlots = 1024
	return v.Mode == Private && v.Type.Slots <= maxSlots && !v.Type.Open
}

// Words yields the components that an input or an output takes, as four times the slot plus the place
// in it, each with the type of its scalar. A compact array is not told apart from others.
func (v *Variable) Words() iter.Seq2[uint32, *DataType] {
	return func(yield func(uint32, *DataType) bool) {
		t := v.Type
		if v.Flags&PerVertex != 0 {
			t = t.Elem
		}
		t.eachWord(4*uint32(v.Slot)+uint32(v.Component), yield)
	}
}

func (t *DataType) eachWord(first uint32, yield func(uint32, *DataType) bool) bool {
	for _, f := range t.Fields {
		if !f.Type.eachWord(first&^3+4*f.Slot, yield) {
			return false
		}
	}
	for i := range t.Len * uint32(max(t.Value.Bytes()/4, 1)) {
		if t.Kind == Vector && !yield(first+i, VectorOf(t.Value.Scalar(), t.Unsigned)) || t.Kind != Vector && !t.Elem.eachWord(first+4*i*t.Elem.Slots, yield) {
			return false
		}
	}
	return true
}

// VarFlags qualify a variable.
type VarFlags uint16

// The variable flags.
const (
	// PerVertex inputs and outputs are arrays, indexed first by vertex. That index takes no slots.
	PerVertex VarFlags = 1 << iota
	// Compact arrays of scalars take a component for each element, not a slot: clip and cull
	// distances, tessellation levels and sample masks.
	Compact
	// Invariant outputs come out the same from any program that computes them the same way.
	// All that goes into such a variable, which may be private too, is computed as Exact.
	Invariant
	// Coherent memory may be written by other invocations while the shader runs.
	Coherent
	// NonWritable storage is never written through this variable.
	NonWritable
	// Restrict storage is reached through no other variable.
	Restrict
	// Deferred outputs are never read, and are written just before the shader returns or emits a vertex.
	Deferred
	// OwnInterp marks an input in SlotColor whose interpolation was stated, so that flat shading does not apply to it.
	OwnInterp
	// NonReadable storage is never read through this variable.
	NonReadable
	// Placed marks a Shared variable whose Offset the front end chose, within the shader's SharedSize.
	// It may overlap others, and load_mem and store_mem may reach it.
	Placed

	// Volatile memory is reached just as often as the shader says. It is Coherent too.
	Volatile
	// Passed marks the Storage or Shared memory that a kernel's argument points to. Its Handle is that argument's offset.
	Passed
)

// A Slot is four 32-bit components of the interface between stages.
type Slot uint8

// The slots. Generic ones hold user varyings, vertex attributes and fragment colours.
const (
	SlotPosition Slot = iota
	SlotPointSize
	SlotClipDistance // two slots
	_
	SlotCullDistance // two slots
	_
	SlotLayer
	SlotViewport
	SlotPrimitiveID // as a geometry output and a fragment input
	SlotClipVertex
	SlotColor // primary and secondary
	_
	SlotBackColor
	_
	SlotFogCoord
	SlotTexCoord // eight slots

	SlotPointCoord Slot = iota + 7
	SlotTessOuter
	SlotTessInner
	SlotDepth
	SlotStencil
	SlotSampleMask
	SlotBroadcastColor // goes to every render target
	SlotSecondColor    // the second source of blending
	SlotVertexFlags    // of a replayed geometry shader: the stream, and StartsStrip

	SlotGeneric Slot = 32
	SlotPatch   Slot = 64
	NumSlots    Slot = 96
)

// StartsStrip is the bit of [SlotVertexFlags] that begins a new strip.
const StartsStrip = 4

// IsPerPatch reports whether a tessellation stage has one of the slot a patch, not a vertex.
func (s Slot) IsPerPatch() bool { return s >= SlotPatch || s == SlotTessOuter || s == SlotTessInner }

// An Interpolation is how a fragment input varies over a primitive.
type Interpolation uint8

// The interpolations.
const (
	Smooth Interpolation = iota
	Flat
	NoPerspective
)

// A Sampling is where in its pixel a fragment input is evaluated.
type Sampling uint8

// The samplings.
const (
	AtCenter Sampling = iota
	AtCentroid
	AtOwnSample // which makes the shader run once a sample
	AtSample    // takes the sample's index
	AtOffset    // takes an f32x2 offset from the centre
)

// A SystemValue is something that the pipeline tells an invocation.
type SystemValue uint8

// The system values. Window coordinates start at the first row of the framebuffer, with
// pixel centres at halves; front ends apply other conventions themselves.
const (
	SysVertexID   SystemValue = iota // counts from SysFirstVertex
	SysInstanceID                    // counts from 0
	SysFirstVertex
	SysBaseVertex // 0 unless the draw is indexed
	SysBaseInstance
	SysDrawID
	SysViewIndex
	SysPrimitiveID // in the tessellation and geometry stages
	SysInvocationID
	SysPatchVertices
	SysTessCoord
	SysFragCoord
	SysFrontFacing
	SysSampleID
	SysSamplePosition
	SysSampleMaskIn
	SysBarycentric // this and the next three are for portable targets alone
	SysLinearBarycentric
	SysFragmentSize
	SysFragmentInvocations
	SysFramebufferSize
	SysBlendEquation // the [BlendEquation] that the shader has to apply itself
	SysLocalID
	SysLocalIndex
	SysWorkgroupID
	SysNumWorkgroups
	SysWorkgroupSize // where it is not fixed by the shader
	SysSubgroupSize
	SysSubgroupInvocation
	SysSubgroupID
	SysNumSubgroups
	SysLastBallotWord // 0, 1 or 3: no later one can have a bit set. Lowering makes it a constant
	SysOutputVertex   // the one that an invocation of a replayed geometry shader keeps

	NumSystemValues
)

var systemValues = [NumSystemValues]struct {
	name    string
	t       Type
	uniform bool
}{
	SysVertexID:            {"vertex_id", I32, false},
	SysOutputVertex:        {"output_vertex", I32, false},
	SysInstanceID:          {"instance_id", I32, false},
	SysFirstVertex:         {"first_vertex", I32, true},
	SysBaseVertex:          {"base_vertex", I32, true},
	SysBaseInstance:        {"base_instance", I32, true},
	SysDrawID:              {"draw_id", I32, true},
	SysViewIndex:           {"view_index", I32, true},
	SysPrimitiveID:         {"primitive_id", I32, false},
	SysInvocationID:        {"invocation_id", I32, false},
	SysPatchVertices:       {"patch_vertices", I32, true},
	SysTessCoord:           {"tess_coord", F32.WithLanes(3), false},
	SysFragCoord:           {"frag_coord", F32.WithLanes(4), false},
	SysFrontFacing:         {"front_facing", Bool, false},
	SysSampleID:            {"sample_id", I32, false},
	SysSamplePosition:      {"sample_position", F32.WithLanes(2), false},
	SysSampleMaskIn:        {"sample_mask_in", I32, false},
	SysBlendEquation:       {"blend_equation", I32, true},
	SysBarycentric:         {"barycentric", F32.WithLanes(3), false},
	SysLinearBarycentric:   {"linear_barycentric", F32.WithLanes(3), false},
	SysFragmentSize:        {"fragment_size", I32.WithLanes(2), false},
	SysFragmentInvocations: {"fragment_invocations", I32, false},
	SysFramebufferSize:     {"framebuffer_size", F32.WithLanes(2), true},
	SysLocalID:             {"local_id", I32.WithLanes(3), false},
	SysLocalIndex:          {"local_index", I32, false},
	SysWorkgroupID:         {"workgroup_id", I32.WithLanes(3), true},
	SysNumWorkgroups:       {"num_workgroups", I32.WithLanes(3), true},
	SysWorkgroupSize:       {"workgroup_size", I32.WithLanes(3), true},
	SysSubgroupSize:        {"subgroup_size", I32, true},
	SysSubgroupInvocation:  {"subgroup_invocation", I32, false},
	SysSubgroupID:          {"subgroup_id", I32, true},
	SysNumSubgroups:        {"num_subgroups", I32, true},
	SysLastBallotWord:      {"last_ballot_word", I32, true},
}

func (s SystemValue) String() string { return systemValues[s].name }

// Type returns the type of the value.
func (s SystemValue) Type() Type { return systemValues[s].t }

// IsUniform reports whether the value is the same across a subgroup.
func (s SystemValue) IsUniform() bool { return systemValues[s].uniform }
