package ir

import "github.com/shaderdb/shaderdb/compiler/internal/pick"

// A kernel is a compute shader that comes from OpenCL. What sets it apart is how it reaches memory.
//
// Its pointers are i64 addresses, which it may store, compare and compute with. They start at an
// address op, and are followed by load_mem, store_mem, atomic_mem and copy_mem in the modes Private,
// Shared, Global and Generic. Before a target sees the kernel, passes trace each access to its variable,
// turn the private ones into values, and give the rest offsets. Only Global accesses keep their address.

// ArgumentBlock is the resource that holds a kernel's arguments.
const ArgumentBlock = 0

// The start of the argument block describes the dispatch.
const (
	GlobalOffsetAt  = 0  // three i32s, which are added to each global ID
	WorkDimAt       = 12 // an i32: how many dimensions the dispatch has
	FirstArgumentAt = 16
)

// MaxAlign is the alignment of OpenCL's largest type. Buffers start at multiples of it, and so does
// the shared memory that arguments ask for.
const MaxAlign = 128

// MaxKernelGroup is the most work-items in a group whose size the kernel does not state.
const MaxKernelGroup = 512

// An Argument is something that the application gives a kernel.
type Argument struct {
	Kind         ArgumentKind `text:"-"`
	Name         string
	Offset, Size uint32 // in the argument block
	Resource     uint32 // of a buffer, an image or a sampler
}

// An ArgumentKind says what the application binds for an argument, and what it puts in the block.
type ArgumentKind uint8

// The kinds of argument.
const (
	// ByValue is a scalar, a vector or a struct, laid out as in OpenCL C.
	ByValue ArgumentKind = iota
	// GlobalPointer and ConstantPointer are a storage buffer, and its 64-bit address.
	GlobalPointer
	ConstantPointer
	// LocalPointer is an i32 offset into the shared memory that the dispatch adds to the kernel's own.
	LocalPointer
	// ImageArgument is a texture or an image, and two i32s: its cl_channel_type and its cl_channel_order.
	ImageArgument
	// SamplerArgument is a sampler, and an i32 that holds its [SamplerState.Bits].
	SamplerArgument

	// The rest are not in the source. They come last, and are passed as a GlobalPointer is.

	// ProgramData is the module's global variables. All its kernels share it, and its Resource says what it starts as.
	ProgramData
	// PrintBuffer takes what printf writes.
	PrintBuffer
)

var argumentKindNames = [...]string{"value", "global", "constant", "local", "image", "sampler", "program_data", "print_buffer"}

func (k ArgumentKind) String() string { return argumentKindNames[k] }

// IsBuffer reports whether an argument of the kind is a storage buffer.
func (k ArgumentKind) IsBuffer() bool {
	return k == GlobalPointer || k == ConstantPointer || k >= ProgramData
}

// StartKernel gives a program without resources its argument block.
func (p *Program) StartKernel() { p.argumentBlock() }

// AddArgument gives an argument the next place in the block.
func (p *Program) AddArgument(a Argument, align uint32) Argument {
	block := p.argumentBlock()
	a.Offset = AlignUp(block.Size, max(align, 4))
	block.Size = a.Offset + AlignUp(a.Size, 4)
	p.Arguments = append(p.Arguments, a)
	return a
}

func (p *Program) argumentBlock() *Resource {
	if len(p.Resources) == 0 {
		p.Resources = append(p.Resources, Resource{Kind: DefaultBlock, Name: "arguments", Size: FirstArgumentAt})
	}
	return &p.Resources[ArgumentBlock]
}

// AddResource adds one to a kernel's resources, after the argument block.
func (p *Program) AddResource(r Resource) uint32 {
	p.argumentBlock()
	r.Binding = uint32(len(p.Resources))
	p.Resources = append(p.Resources, r)
	return r.Binding
}

// AddBuffer adds an argument that is a buffer, and returns the variable that stands for its contents.
func (p *Program) AddBuffer(kind ArgumentKind, name string) Variable {
	resource := p.AddResource(Resource{Kind: StorageBuffer, Name: name})
	a := p.AddArgument(Argument{Kind: kind, Name: name, Size: 8, Resource: resource}, 8)
	return Variable{Name: name, Mode: Storage, Type: BytesOf(0, MaxAlign), Flags: Passed, Resource: resource, Handle: a.Offset}
}

// BytesOf returns the type of memory that is reached only by addresses: an array of words as wide as its alignment.
func BytesOf(size, align uint32) *DataType {
	word := VectorOf(I8.WithBits(8*int(min(align, 8))), true)
	return ArrayOf(word, (size+word.Size-1)/word.Size, 0)
}

// Window returns the high half of every address in memory of a mode, which is Private, Shared or
// Constant. The low half is an offset. No address in Global memory has such a high half.
func Window(m Mode) uint32 { return 1<<31 | uint32(m) }

// Address returns where a variable starts.
func (b *Builder) Address(id VarID) Value { return b.Emit(OpAddress, I64, 0, b.Var(id)) }

// LoadArgument reads a scalar from the argument block.
func (b *Builder) LoadArgument(t Type, offset uint32) Value {
	return b.Emit(OpLoadMem, t, ImmOf(AlignedAccess(Uniform, offset)), b.Int(ArgumentBlock), b.Int(int(offset)))
}

// A SamplerState is how an OpenCL sampler reads an image.
type SamplerState struct {
	Fixed        bool // by the kernel's source, so that the rest is known and no argument gives it
	Unnormalized bool // coordinates are in texels
	Linear       bool
	Addressing   Addressing
}

// An Addressing says what lies beyond an image's edge. The order is OpenCL's.
type Addressing uint8

// The ways of addressing.
const (
	AddressAny Addressing = iota // the kernel stays inside
	AddressEdge
	AddressBorder
	AddressRepeat
	AddressMirror
)

// Bits returns the sampler as OpenCL C's CLK_ constants spell it.
func (s SamplerState) Bits() uint32 {
	return pick.Bit[uint32](!s.Unnormalized) | uint32(s.Addressing)<<1 | 0x10<<pick.Bit[uint64](s.Linear)
}

// A Library holds functions that shaders import. It must be safe for concurrent use.
type Library interface {
	// Function returns the function of a name, in a shader that must not be changed. The shader is nil if there is none.
	Function(name string) (*Shader, FuncID, error)
}

// HiddenBuffer returns a kernel's variable for its ProgramData or its PrintBuffer, which it adds if need be.
func (p *Program) HiddenBuffer(s *Shader, kind ArgumentKind) VarID {
	for _, a := range p.Arguments {
		for id := 0; a.Kind == kind && id < len(s.Vars); id++ {
			if v := &s.Vars[id]; v.Mode == Storage && v.Resource == a.Resource {
				return VarID(id)
			}
		}
	}
	return s.NewVar(p.AddBuffer(kind, kind.String()))
}
