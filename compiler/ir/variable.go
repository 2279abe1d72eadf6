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
	// BuiltIn is SPIR-V's number for an input or an output that no slot stands for, or else 0. For portable targets alone.
	BuiltIn uint32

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
