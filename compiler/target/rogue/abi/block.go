package abi

import (
	"fmt"
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A Block is a run of registers that the data sequencer fills. It has Count items: for an upload the
// next dwords, and otherwise the same thing for the next resources.
type Block struct {
	Kind     Kind
	Count    uint16
	Resource uint32
	Detail   uint32
}

// ConstantBuffer is the resource that holds a shader's own tables.
const ConstantBuffer = math.MaxUint32

// A Kind is what a block holds.
type Kind uint8

// The kinds.
const (
	Literal         Kind = iota // Detail
	System                      // lane Detail of the [ir.SystemValue] in Resource
	Scratch                     // an address, and the bytes for each of the cluster's instances
	TileBuffer                  // the address of the one in Resource, counted from 1
	SamplePositions             // x and y of each sample, from the centre of its pixel
	PointSampler                // which takes the nearest texel, and zero outside
	Upload                      // from Detail bytes into the buffer
	BufferAddress               // plus Detail, which has a sign
	BufferSize
	TextureState
	DepthState // without the texture's swizzle
	ImageState
	SamplerState
	GatherSampler // which filters the first level linearly
	TexelAddress  // of the first level. An image that atomics reach must be in rows, not twiddled
	Describe      // the [Property] in Detail
)

var kinds = [...]struct {
	name  string
	words int
}{
	{"literal", 1}, {"system value", 1}, {"scratch", 3}, {"tile buffer", 2}, {"sample positions", 2 * MaxSamples}, {"point sampler", 4},
	{"upload", 1}, {"address", 2}, {"size", 1}, {"texture", 4}, {"depth texture", 4}, {"image", 4}, {"sampler", 4}, {"gather sampler", 4},
	{"texels", 2}, {"property", 1},
}

// Words returns the registers of each item.
func (k Kind) Words() int { return kinds[k].words }

// Words returns the registers of the block.
func (b Block) Words() int { return b.Kind.Words() * int(b.Count) }

// A Property is a word that a driver keeps beside the state of a texture or a sampler.
type Property uint32

// The properties. A slice is a layer, or a face of a cube.
const (
	Extent Property = iota // and the two after it: what a shader's query gives for the first level
	_
	_
	Levels
	Samples
	Slices
	LastLayer
	RowBytes
	SliceBytes
	LayerBytes
	PackFormat   // for pck.prog
	Comparison   // of a sampler: a bit each for less, equal and greater
	IsNormalized // whether a reference must be clamped to [0, 1]
	// The swizzle makes each component of a comparison's result its outcome times a scale, plus a bias.
	OutcomeScale
	OutcomeBias = OutcomeScale + 4
)

func (b Block) String() string {
	name := kinds[b.Kind].name
	switch {
	case b.Kind == Literal:
		return fmt.Sprintf("%#x (%g)", b.Detail, math.Float32frombits(b.Detail))
	case b.Kind == System:
		return fmt.Sprintf("%s[%d]", ir.SystemValue(b.Resource), b.Detail)
	case b.Kind < Upload:
		return name
	case b.Kind == Describe:
		name += fmt.Sprint(" ", b.Detail)
	case b.Detail != 0:
		name += fmt.Sprintf(" %+d", int32(b.Detail))
	}
	if name += fmt.Sprint(" of resource ", int32(b.Resource)); b.Count > 1 {
		name += fmt.Sprint(", times ", b.Count)
	}
	return name
}

// Packing returns the value of [isa.Format] for the channels of a format that shaders see as floats.
func Packing(f ir.ImageFormat) int {
	switch bits, encoding := f.ChannelBits(), f.Encoding(); {
	case f == ir.FormatRGB10A2:
		return isa.U1010102
	case f == ir.FormatR11G11B10:
		return isa.F111110
	case bits == 16 && encoding == ir.EncodingFloat:
		return isa.F16F16
	case bits == 8 && encoding <= ir.EncodingSnorm:
		return isa.U8888 + int(encoding-ir.EncodingUnorm)
	case bits == 16 && encoding <= ir.EncodingSnorm:
		return isa.U1616 + int(encoding-ir.EncodingUnorm)
	}
	return isa.F32
}
