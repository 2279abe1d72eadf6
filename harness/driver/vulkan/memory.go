package vulkan

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A resident is a memory's copy on the device: a mapped buffer, and perhaps an image that the buffer feeds.
type resident struct {
	*Memory
	mapped              []byte
	buffer, image, view handle
}

var wholeImage = subresourceRange{aspect: aspectColor, levels: 1, layers: 1}

// describe makes the objects that a descriptor refers to.
func (j *job) describe(d *Descriptor) *descriptorWrite {
	write := &descriptorWrite{kind: d.Type, image: &imageDescriptor{layout: layoutGeneral}}
	if s := d.Sampler; s != nil {
		write.image.sampler = create(&j.scope, "Sampler", &samplerInfo{
			sType: typeSampler, mag: uint32(s.Mag), min: uint32(s.Min), wrap: [3]uint32{uint32(s.Wrap[0]), uint32(s.Wrap[1]), uint32(s.Wrap[2])},
		})
	}
	if d.Memory == nil {
		return write
	}
	switch r := j.upload(d.Memory); {
	case d.Type.IsImage():
		write.image.view = j.viewOf(r)
	case d.Type.IsTexelBuffer():
		write.texels = new(create(&j.scope, "BufferView", &bufferViewInfo{
			sType: typeBufferView, buffer: r.buffer, format: formatOf(r.Format), offset: uint64(d.Offset), size: uint64(d.Size),
		}))
	default:
		write.buffer = &bufferDescriptor{r.buffer, uint64(d.Offset), uint64(d.Size)}
	}
	return write
}

func (j *job) upload(m *Memory) *resident {
	if i := slices.IndexFunc(j.resident, func(r *resident) bool { return r.Memory == m }); i >= 0 {
		return j.resident[i]
	}
	size := uint64(len(m.Data)+4) &^ 3 // never empty, and room for a descriptor of whole words
	r := &resident{Memory: m, buffer: create(&j.scope, "Buffer", &bufferInfo{sType: typeBuffer, size: size, usage: bufferAnyShaderUse})}
	var start *byte
	j.check("vkMapMemory", j.device, j.back("Buffer", r.buffer, memoryHostCoherent), 0, uintptr(size), 0, uintptr(unsafe.Pointer(&start)))
	if j.err == nil {
		r.mapped = unsafe.Slice(start, len(m.Data))
		copy(r.mapped, m.Data)
	}
	j.resident = append(j.resident, r)
	return r
}

func (j *job) writePointers() {
	for _, p := range j.Pointers {
		if in, to := j.upload(p.In), j.upload(p.To); j.err == nil {
			address := j.gpu.address(j.lookUp("vkGetBufferDeviceAddress"), j.device, uintptr(unsafe.Pointer(&bufferAddressInfo{sType: typeBufferAddress, buffer: to.buffer})))
			binary.LittleEndian.PutUint64(in.mapped[p.At:], uint64(address)+uint64(p.Offset))
		}
	}
}

// back gives a "Buffer" or an "Image" memory of its own, which has the given properties.
func (j *job) back(kind string, object handle, flags uint32) (memory handle) {
	var needs memoryRequirements
	j.do("vkGet"+kind+"MemoryRequirements", j.device, object, uintptr(unsafe.Pointer(&needs)))
	for i, t := range j.gpu.memory.types[:j.gpu.memory.count] {
		if t.flags&flags != flags {
			needs.types &^= 1 << i
		}
	}
	if needs.types == 0 && j.err == nil {
		j.err = errors.New("the device has no suitable type of memory")
	}
	j.check("vkAllocateMemory", j.device, uintptr(unsafe.Pointer(&allocationInfo{
		sType: typeAllocation, next: &allocationFlags{sType: typeAllocationFlags, flags: allocateAddress},
		size: needs.size, memoryType: uint32(bits.TrailingZeros32(needs.types)),
	})), 0, uintptr(unsafe.Pointer(&memory)))
	j.own("vkFreeMemory", memory)
	j.check("vkBind"+kind+"Memory", j.device, object, memory, 0)
	return memory
}

func (r *resident) extent() [3]uint32 {
	return [3]uint32{uint32(r.Extent[0]), uint32(r.Extent[1]), uint32(r.Extent[2])}
}

func (j *job) viewOf(r *resident) handle {
	if r.view != 0 {
		return r.view
	}
	usage := uint32(imageTransfer)
	for _, d := range j.Descriptors {
		if d.Memory == r.Memory && d.Type == StorageImage {
			usage |= imageStorage
		} else if d.Memory == r.Memory {
			usage |= imageSampled
		}
	}
	r.image = create(&j.scope, "Image", &imageInfo{
		sType: typeImage, dimensions: uint32(r.Dim), format: formatOf(r.Format), extent: r.extent(),
		levels: 1, layers: 1, samples: uint32(max(r.Samples, 1)), usage: usage,
	})
	j.back("Image", r.image, 0)
	r.view = create(&j.scope, "ImageView", &imageViewInfo{
		sType: typeImageView, image: r.image, dimensions: uint32(r.Dim), format: formatOf(r.Format), part: wholeImage,
	})
	return r.view
}

func (j *job) uploadImages(commands handle) {
	var fresh []imageBarrier
	for _, r := range j.resident {
		if r.image != 0 {
			fresh = append(fresh, imageBarrier{
				sType: typeImageBarrier, access: accessAny, newLayout: layoutGeneral,
				families: [2]uint32{ignoredFamily, ignoredFamily}, image: r.image, part: wholeImage,
			})
		}
	}
	j.barrier(commands, fresh)
	j.copyImages(func(r *resident, region *imageCopy) {
		j.do("vkCmdCopyBufferToImage", commands, r.buffer, r.image, layoutGeneral, 1, uintptr(unsafe.Pointer(region)))
	})
	j.barrier(commands, nil)
}

func (j *job) downloadImages(commands handle) {
	j.barrier(commands, nil)
	j.copyImages(func(r *resident, region *imageCopy) {
		j.do("vkCmdCopyImageToBuffer", commands, r.image, layoutGeneral, r.buffer, 1, uintptr(unsafe.Pointer(region)))
	})
}

func (j *job) copyImages(record func(*resident, *imageCopy)) {
	for _, r := range j.resident {
		if r.image != 0 && r.Samples <= 1 {
			record(r, &imageCopy{aspect: aspectColor, layers: 1, extent: r.extent()})
		}
	}
}

// formatOf returns a VkFormat. Those that differ only in their encoding have consecutive numbers.
func formatOf(f gpu.Format) uint32 {
	step := [...]uint32{ir.EncodingUnorm: 0, ir.EncodingSnorm: 1, ir.EncodingUint: 4, ir.EncodingSint: 5, ir.EncodingFloat: 6}[f.Encoding()]
	switch f.ChannelBits() {
	case 8:
		return [...]uint32{9, 16, 23, 37}[f.Channels()-1] + step
	case 16:
		return [...]uint32{70, 77, 84, 91}[f.Channels()-1] + step
	case 32:
		return [...]uint32{94, 97, 100, 103}[f.Channels()-1] + step
	}
	if f == ir.FormatR11G11B10 {
		return 122
	}
	return 64 + step
}
