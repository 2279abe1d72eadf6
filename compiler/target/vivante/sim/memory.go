package sim

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// Each resource has a window of the address space. The constant data has the first, and nothing is in the last.
const (
	windowBits = 24
	sink       = 1<<32 - 1<<windowBits
)

func addressOf(resource uint16) uint32 { return (uint32(resource) + 1) << windowBits }

func (m *machine) resourceAt(address uint32) gpu.Resource {
	return m.env.Resources.At(address>>windowBits - 1)
}

// locate returns the memory that holds an address, and the offset in that.
func (m *machine) locate(address uint32, access isa.Access) (gpu.Buffer, uint32) {
	r, offset := m.resourceAt(address), address%(1<<windowBits)
	switch {
	case access&isa.Local != 0:
		return m.local, address
	case address == offset:
		return m.ConstantData, offset
	case r.Texture.NumLevels() > 0:
		return r.Texture.Mips[0].Data, offset
	}
	return r.Buffer, offset
}

// describe returns the words of [abi.ImageWord]. The format stays with the texture.
func describe(resource uint16, image *gpu.Texture) (words gpu.Vec4) {
	if words[abi.ImageAddress] = addressOf(resource); image.NumLevels() > 0 {
		level := &image.Mips[0]
		rows := level.Height * level.Depth
		words[abi.ImagePitch], words[abi.ImageExtent] = uint32(len(level.Data)/max(rows, 1)), uint32(level.Width|rows<<16)
	}
	return words
}

var atomicOps = map[isa.Op][2]ir.AtomicOp{ // unsigned and signed
	isa.AtomicAdd: {ir.AtomicAdd, ir.AtomicAdd}, isa.AtomicSwap: {ir.AtomicSwap, ir.AtomicSwap},
	isa.AtomicMin: {ir.AtomicUMin, ir.AtomicIMin}, isa.AtomicMax: {ir.AtomicUMax, ir.AtomicIMax},
	isa.AtomicOr: {ir.AtomicOr, ir.AtomicOr}, isa.AtomicAnd: {ir.AtomicAnd, ir.AtomicAnd},
	isa.AtomicXor: {ir.AtomicXor, ir.AtomicXor}, isa.AtomicCompareSwap: {ir.AtomicCompareSwap, ir.AtomicCompareSwap},
}

// access executes an instruction that reaches memory.
func (m *machine) access(in *isa.Inst, self *invocation, a, b gpu.Vec4, data *register) (result gpu.Vec4) {
	if writes := in.Src[2].Used; writes && (self.killed || self.helper && in.Access&isa.SkipHelpers != 0) {
		return result
	}
	if in.Op.Info().Shape == isa.Image {
		return m.accessImage(in, a, b, data.lanes)
	}
	memory, offset := m.locate(a[0]+b[0], in.Access)
	if ops, ok := atomicOps[in.Op]; ok {
		op := ops[0]
		if m.need(self, 1, data); in.Type == isa.S32 {
			op = ops[1]
		}
		return splat(uint32(memory.Atomic(op, offset, 4, uint64(data.lanes[0]), uint64(data.lanes[1])))).lanes
	}
	size := in.Type.Bytes()
	for lane := in.Dst.Mask.First(); in.Dst.Mask.Has(lane); lane, offset = lane+1, offset+uint32(size) {
		if in.Op == isa.Store {
			memory.Store(offset, size, uint64(data.lanes[lane]))
		} else {
			result[lane] = uint32(memory.Load(offset, size))
		}
	}
	return result
}

func (m *machine) accessImage(in *isa.Inst, description, at, data gpu.Vec4) gpu.Vec4 {
	image, coord := m.resourceAt(description[abi.ImageAddress]).Texture, gpu.Coord{int32(at[0]), int32(at[1])}
	if image.NumLevels() > 0 && image.Dim.Coords() > 1 {
		height := int32(image.Mips[0].Height)
		if image.Mips[0].Depth > 1 && coord[1] >= 0 {
			coord[1], coord[2] = coord[1]%height, coord[1]/height
		}
	}
	if in.Op == isa.ImageStore {
		image.Store(coord, 0, data)
		return gpu.Vec4{}
	}
	return image.Load(coord, 0)
}
