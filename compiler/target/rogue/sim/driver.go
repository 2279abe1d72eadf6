package sim

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
)

// The high halves of the addresses of the driver's own memory. Those of resources are [gpu.Address].
const (
	constantMemory = 1<<24 + 2*iota
	scratchMemory
	tileMemory
)

// The first word of a texture's or a sampler's state stands for all that a shader has no business with:
// it holds the resource, and the kind of block above it. The others are as the hardware lays them out.
const kindShift = 24

func (b *batch) buffer(resource uint32) gpu.Buffer {
	if resource == abi.ConstantBuffer {
		return b.ConstantData
	}
	return b.env.Resources.At(resource).Buffer
}

// locate returns what the high half of an address stands for.
func (b *batch) locate(high uint32) gpu.Buffer {
	switch r := b.env.Resources.At(high - 1); {
	case high == constantMemory:
		return b.ConstantData
	case high == scratchMemory:
		return b.scratch
	case r.Buffer == nil && r.Texture.NumLevels() > 0:
		return r.Texture.Mips[0].Data
	default:
		return r.Buffer
	}
}

// appendBlocks does the work of the data sequencer.
func (b *batch) appendBlocks(words []uint32, blocks []abi.Block) []uint32 {
	for _, block := range blocks {
		for i := range uint32(block.Count) {
			switch block.Kind {
			case abi.Upload:
				words = append(words, uint32(b.buffer(block.Resource).Load(block.Detail+4*i, 4)))
			case abi.SamplePositions:
				for sample := range abi.MaxSamples {
					at := gpu.SamplePosition(b.setup.Samples, sample)
					words = append(words, bitsOf(at.X-0.5), bitsOf(at.Y-0.5))
				}
			default:
				item := b.item(block.Kind, block.Resource+i, block.Detail)
				words = append(words, item[:block.Kind.Words()]...)
			}
		}
	}
	return words
}

func (b *batch) item(kind abi.Kind, resource, detail uint32) gpu.Vec4 {
	switch r := b.env.Resources.At(resource); kind {
	case abi.Literal:
		return gpu.Vec4{detail}
	case abi.System:
		return gpu.Vec4{b.systemValue(ir.SystemValue(resource), int(detail))}
	case abi.Scratch:
		return gpu.Vec4{0, scratchMemory, uint32(b.ScratchBytes)}
	case abi.TileBuffer:
		return gpu.Vec4{resource * tileBytes, tileMemory}
	case abi.BufferAddress, abi.TexelAddress:
		address := gpu.Address(resource)
		if resource == abi.ConstantBuffer {
			address = constantMemory << 32
		}
		address += uint64(int32(detail))
		return gpu.Vec4{uint32(address), uint32(address >> 32)}
	case abi.BufferSize:
		return gpu.Vec4{uint32(len(r.Buffer))}
	case abi.Describe:
		return gpu.Vec4{describe(r, abi.Property(detail))}
	case abi.TextureState, abi.DepthState, abi.ImageState:
		return textureState(r.Texture, uint32(kind)<<kindShift|resource, gpu.Address(resource))
	}
	return gpu.Vec4{uint32(kind)<<kindShift | resource}
}

func (b *batch) systemValue(value ir.SystemValue, lane int) uint32 {
	if value == ir.SysNumSubgroups {
		return uint32(tasksFor(b.group.Invocations()))
	}
	return b.group.SystemValue(b.env, value, lane)
}

func textureState(t *gpu.Texture, first uint32, address uint64) gpu.Vec4 {
	if t.NumLevels() == 0 {
		return gpu.Vec4{first}
	}
	const extentMask, depthMask, addressMask = 1<<14 - 1, 1<<11 - 1, 1<<38 - 1
	m := &t.Mips[0]
	high := uint64(len(t.Mips)) | uint64(m.Depth-1)&depthMask<<4 | address>>2&addressMask<<16
	return gpu.Vec4{first, uint32(m.Width-1)&extentMask<<2 | uint32(m.Height-1)&extentMask<<16, uint32(high), uint32(high >> 32)}
}

func describe(r gpu.Resource, p abi.Property) uint32 {
	t := r.Texture
	switch {
	case p == abi.Comparison && r.Sampler != nil:
		return uint32(r.Sampler.Compare)
	case p == abi.Comparison || t.NumLevels() == 0:
		return 0
	case p < abi.Levels:
		return uint32(t.Size(0)[p])
	case p >= abi.OutcomeScale:
		return outcome(t.Swizzle, int(p-abi.OutcomeScale))
	}
	m := &t.Mips[0]
	return uint32([...]int{
		abi.Levels: t.NumLevels(), abi.Samples: t.NumSamples(), abi.Slices: m.Depth, abi.LastLayer: m.Depth/faces(t) - 1,
		abi.RowBytes: sliceBytes(t) / m.Height, abi.SliceBytes: sliceBytes(t), abi.LayerBytes: faces(t) * sliceBytes(t),
		abi.PackFormat: abi.Packing(t.Format), abi.IsNormalized: pick.Bit[int](t.Format.Encoding() == ir.EncodingUnorm),
	}[p])
}

// outcome returns the scale of a component, or from 4 on its bias.
func outcome(swizzle [4]gpu.Channel, i int) uint32 {
	channel := swizzle[i%4]
	if channel == gpu.Unswizzled && swizzle != [4]gpu.Channel{} {
		channel = gpu.Red + gpu.Channel(i%4)
	}
	return bitsOf(pick.Bit[float32](i < 4 && channel <= gpu.Red || i >= 4 && (channel == gpu.Alpha || channel == gpu.One)))
}

func faces(t *gpu.Texture) int { return pick.If(t.Dim == ir.DimCube, 6, 1) }

func sliceBytes(t *gpu.Texture) int { return len(t.Mips[0].Data) / t.Mips[0].Depth }
