// Package abi describes what a driver programs for a shader on the Adreno 630, and what the shader
// then finds in its registers, its constants and its memories. The back end and the simulator share
// it, and nothing else but the instruction set.
package abi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// The hardware's limits.
const (
	// PipelineConsts is the vec4s of constants that the graphics stages have between them.
	PipelineConsts = 512
	ComputeConsts  = 256
	// UploadBytes is the unit in which buffers are copied to constants.
	UploadBytes = 64
	MaxUploads  = 32

	MaxAttributes     = 32
	MaxOutputs        = 32 // see [State.LinkedOutputs]
	MaxVaryings       = 128
	MaxPrefetches     = 4
	MaxPrefetchReg    = 63
	MaxSamplers       = 16 // that are bound rather than bindless
	MaxSharedBytes    = 32 << 10
	MaxGroup          = 1024
	MaxOutputVertices = 256
)

// State is what a driver programs for one shader.
type State struct {
	Stage ir.Stage
	ir.Execution
	// Binning marks the variant of a vertex shader that sorts primitives into tiles.
	Binning bool

	Regs        int  // the vec4 registers that each fiber has
	DoubleWave  bool // whether a wave has 128 fibers and not 64
	BranchStack int

	// Consts is the vec4s of constants. Those before the first upload are the preamble's to write.
	Consts     int
	Uploads    []Upload
	FirstValue int // the constant that holds Values[0]
	Values     []Value

	// Resources is how many the program has. Descriptor i, and bound texture and sampler i, are those
	// of resource i. See [State.ConstantDescriptor] for the rest.
	Resources    int
	ConstantData []byte

	PrivateBytes, SharedBytes int

	Inputs     []Input
	Prefetches []Prefetch
	Varyings   []Varying
	Outputs    []Output
	// Unlinked says that the fragment shader is not known yet. The driver links only the outputs
	// that it turns out to read, so there may be more than MaxOutputs to choose from.
	Unlinked bool
	// In and Out place the slots of the vertices that travel through memory, and Patch those of a patch.
	In, Out, Patch Layout
	// Chained says that the shader leaves its vertex in local memory for the next stage, and ends in chsh.
	Chained bool
}

// The descriptor sets. Both have an entry for each resource.
const (
	SampledSet = iota // textures, samplers and uniform buffers
	StorageSet        // images, and every buffer as one of dwords
)

// ConstantDescriptor returns the descriptor of the buffer that holds ConstantData.
func (s *State) ConstantDescriptor() int { return s.Resources }

// TargetDescriptor returns the descriptor of the first render target, as a texture.
func (s *State) TargetDescriptor() int { return s.Resources + 1 }

// FirstSampler returns the bindless descriptor of the sampler of resource 0.
func (s *State) FirstSampler() int { return s.Resources + 2 }

// Boundary returns the registers that the hardware writes or reads by itself, in the memory of an older answer.
func (s *State) Boundary(old isa.Boundary) isa.Boundary {
	b := isa.Boundary{Prefetched: old.Prefetched[:0], Outputs: old.Outputs[:0]}
	for _, p := range s.Prefetches {
		b.Prefetched = append(b.Prefetched, isa.Vector{First: p.Dst, Mask: p.Mask})
	}
	for _, out := range s.Outputs {
		b.Outputs = append(b.Outputs, isa.Vector{First: out.Reg, Mask: out.Mask})
	}
	return b
}

// LinkedOutputs returns how many outputs take an entry of the hardware's table. The flags of a vertex have a field of their own.
func (s *State) LinkedOutputs() (n int) {
	for _, out := range s.Outputs {
		if out.Slot != ir.SlotVertexFlags {
			n++
		}
	}
	if s.Unlinked {
		return min(n, MaxOutputs)
	}
	return n
}

// An Upload is a part of a buffer that is copied to constants.
type Upload struct {
	Descriptor    uint32
	Offset, Bytes int
	Const         int // the first, in dwords
}

// A Value is a constant that the driver writes.
type Value struct {
	Kind ValueKind
	Lane uint8
	Bits uint32 // a literal's, or the [ir.SystemValue]
}

// A ValueKind is a source of values.
type ValueKind uint8

// The kinds of value.
const (
	Literal ValueKind = iota
	System
	PrimitiveStride // the bytes of local memory that the input vertices of a primitive take
	PatchStride     // the dwords of a patch in the patch buffer
	PatchBuffer     // an address, in two lanes
	FactorBuffer    // likewise
)

// An Input is registers that the hardware fills before the shader starts.
type Input struct {
	Kind InputKind
	Slot ir.Slot // of an attribute
	Mask uint8   // the components from Reg on
	Reg  isa.Operand
}

// An InputKind is something that the hardware can put in registers.
type InputKind uint8

// The kinds of input.
const (
	// Barycentrics are two floats. There are six kinds: see [BarycentricsOf].
	Barycentrics InputKind = iota
	CenterW      InputKind = iota + 5 // the clip-space w at the pixel's centre
	FragXY                            // unsigned, in sixteenths of a pixel
	FragZW
	BackFacing // a half register: -1 or 0
	SampleID   // a half register
	Coverage
	Attribute
	VertexID
	InstanceID
	Header // see [HeaderField]
	PatchID
	PrimitiveID
	TessCoord
	LocalID // the workgroup's ID is in the shared registers
)

// BarycentricsOf returns the input that has the barycentrics for the centre, the centroid or the fiber's own sample.
func BarycentricsOf(how ir.Interpolation, where ir.Sampling) InputKind {
	if how == ir.NoPerspective {
		return InputKind(3 + where)
	}
	return InputKind(where)
}

// Interpolation undoes [BarycentricsOf].
func (k InputKind) Interpolation() (ir.Interpolation, ir.Sampling) {
	return [...]ir.Interpolation{ir.Smooth, ir.NoPerspective}[k/3], ir.Sampling(k % 3)
}

// A Prefetch is a texture read that the hardware starts before the shader, at the coordinates in
// two varyings. It takes the barycentrics of the centre, which must be in r0.x.
type Prefetch struct {
	Dst              isa.Operand
	Mask             uint8
	Type             isa.Type
	Location         int
	Texture, Sampler uint8
}

// A Varying places the first components of a slot among those that bary.f and flat.b read.
type Varying struct {
	Slot            ir.Slot
	Location, Count uint8
}

// An Output is registers that the hardware reads when the shader ends. Half ones hold floats.
type Output struct {
	Slot ir.Slot
	Mask uint8
	Reg  isa.Operand
}

var inputNames = [...]string{
	"ij", "centroid ij", "sample ij", "linear ij", "linear centroid ij", "linear sample ij", "center w", "xy", "zw", "back facing", "sample",
	"coverage", "attribute", "vertex", "instance", "header", "patch", "primitive", "tess coord", "local id",
}

func (v Value) String() string {
	switch v.Kind {
	case Literal:
		return fmt.Sprintf("%#x", v.Bits)
	case System:
		return fmt.Sprintf("%v.%d", ir.SystemValue(v.Bits), v.Lane)
	}
	return fmt.Sprintf("%s.%d", [...]string{"primitive_stride", "patch_stride", "patch_buffer", "factor_buffer"}[v.Kind-PrimitiveStride], v.Lane)
}

func (s *State) String() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "; "+format+"\n", args...) }
	constant := func(n int) isa.Operand { return isa.Operand{Kind: isa.Const, Value: int32(n)} }
	line("%v: %d registers, waves of %d, %d constants, %d private bytes, %d shared", s.Stage, s.Regs, s.WaveSize(), s.Consts, s.PrivateBytes, s.SharedBytes)
	for _, u := range s.Uploads {
		line("%v: %d bytes of buffer %d, from %d", constant(u.Const), u.Bytes, u.Descriptor, u.Offset)
	}
	for i, v := range s.Values {
		line("%v: %v", constant(s.FirstValue+i), v)
	}
	for _, in := range s.Inputs {
		name := inputNames[in.Kind]
		if in.Kind == Attribute {
			name = in.Slot.String()
		}
		line("in %v, mask %x: %s", in.Reg, in.Mask, name)
	}
	for _, v := range s.Varyings {
		line("varying %d: %d of %v", v.Location, v.Count, v.Slot)
	}
	for _, p := range s.Prefetches {
		line("prefetch %v, mask %x: s#%d, t#%d at varying %d", p.Dst, p.Mask, p.Sampler, p.Texture, p.Location)
	}
	for _, out := range s.Outputs {
		line("out %v, mask %x: %v", out.Reg, out.Mask, out.Slot)
	}
	return text.String()
}

// The resources of a core that bound how many waves it runs. Waves come in pairs.
const (
	MaxWaves       = 16
	regsPerPair    = 96 // vec4s for each fiber of a single wave
	branchStack    = 64
	singleWaveSize = 64
	sharedChunk    = 1024
)

// WaveSize returns how many fibers a wave has.
func (s *State) WaveSize() int {
	if s.DoubleWave {
		return 2 * singleWaveSize
	}
	return singleWaveSize
}

// GroupSize returns the most invocations that a workgroup can have.
func (s *State) GroupSize() int { return cmp.Or(s.GroupInvocations(), MaxGroup) }

// SubgroupSize is that of a single wave. A shader that looks across its subgroup is never run in double ones.
const SubgroupSize = singleWaveSize

// PrefersDoubleWave reports whether the stage has double waves, and could fill one.
func (s *State) PrefersDoubleWave() bool {
	return s.Stage == ir.Fragment || s.Stage == ir.Compute && s.GroupSize() > singleWaveSize
}

// RegsFor returns the most registers with which a core runs so many waves.
func (s *State) RegsFor(waves int) int {
	return min(regsPerPair/((waves+1)/2)*singleWaveSize/s.WaveSize(), isa.NumRegs/4)
}

// GroupWaves returns how many waves a workgroup takes.
func (s *State) GroupWaves() int { return (s.GroupSize() + s.WaveSize() - 1) / s.WaveSize() }

// Waves returns how many of the shader's waves a core can run at once.
func (s *State) Waves() int {
	waves := min(MaxWaves, regsPerPair*singleWaveSize/s.WaveSize()/max(s.Regs, 1)*2, branchStack/max(s.BranchStack, 1)*2)
	if s.SharedBytes > 0 && s.WorkgroupSize[0] != 0 {
		groups := MaxSharedBytes / int(ir.AlignUp(uint32(s.SharedBytes), sharedChunk))
		waves = min(waves, (s.GroupWaves()+1)/2*2*groups)
	}
	return waves
}
