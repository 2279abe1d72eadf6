package sim

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// memory returns the buffer that a data-port message reaches, given its header if it has one.
func (r *request) memory(header []uint32) gpu.Buffer {
	switch r.Surface {
	case abi.SurfaceShared:
		return r.shared
	case abi.SurfaceStateless:
		return r.scratchAt(header)
	}
	s, _ := r.surface()
	return r.buffer(s)
}

// load reads up to a dword. The driver rounds a buffer's size up to whole dwords, so the last bytes can be read in one.
func load(b gpu.Buffer, offset uint32, size int) uint32 {
	if left := len(b) - int(offset); offset%4 == 0 && left > 0 {
		size = min(size, left)
	}
	return uint32(b.Load(offset, size))
}

// scratchAt returns the thread's scratch from a header's base address on. A kernel may have advanced that.
func (r *request) scratchAt(header []uint32) gpu.Buffer {
	if header == nil || header[5]&^1023-scratchBase > uint32(len(r.scratch)) || header[3]&15 != scratchSize {
		r.Failf("the message has no header that locates the thread's scratch")
		return nil
	}
	return r.scratch[header[5]&^1023-scratchBase:]
}

// accessBlock serves the messages that move consecutive dwords.
func (r *request) accessBlock() {
	header := r.header(1 << 2)
	var memory gpu.Buffer
	offset, isScratch := header[2], r.Surface == abi.SurfaceStateless
	switch r.Kind {
	case abi.ScratchRead, abi.ScratchWrite:
		memory, offset, isScratch = r.scratchAt(header), 32*uint32(r.Offset), true
	case abi.AlignedRead, abi.AlignedWrite:
		memory, offset = r.memory(header), 16*offset
	default:
		memory, offset = r.memory(header), offset&^3
	}
	if isScratch && int(offset)+int(r.Bytes) > len(memory) {
		r.Failf("bytes %d to %d lie outside the thread's scratch", offset, offset+uint32(r.Bytes))
		return
	}

	var written []bool
	if isScratch {
		written = r.scratchWritten[(len(r.scratch)-len(memory))/4:]
	}
	repeated := r.enabled
	for n := r.step.ExecSize; n < 32; n *= 2 {
		repeated |= repeated << n
	}
	for done := 0; done < int(r.Bytes)/4; done, offset = done+8, offset+32 {
		dwords := repeated >> (done % 32) & firstChannels(min(8, int(r.Bytes)/4))
		if r.Kind == abi.AlignedWrite || r.Kind == abi.ScratchWrite {
			v, unwritten := r.take(1)
			for i := range dwords.all() {
				if memory.Store(offset+uint32(4*i), 4, uint64(v[i])); isScratch {
					written[int(offset)/4+i] = !unwritten.has(i)
				}
			}
			continue
		}
		var unwritten mask
		for i := range dwords.all() {
			r.result[i] = load(memory, offset+uint32(4*i), 4)
			unwritten |= maskIf(isScratch && !r.env.ReadsUndefined && !written[int(offset)/4+i], i)
		}
		r.give(1, &r.result, dwords, unwritten)
	}
}

// accessScattered serves the reads and writes that have an offset for each channel.
func (r *request) accessScattered() {
	var header []uint32
	if r.Header {
		if header = r.header(1<<2 | 1<<3 | 1<<5); header[2] != 0 {
			r.Failf("the header has a global offset")
		}
	}
	memory, offsets := r.places(header)
	size, scale, components := 4, uint32(1), mask(1)
	switch r.Kind {
	case abi.ByteRead, abi.ByteWrite, abi.A64ByteRead, abi.A64ByteWrite:
		size = int(r.Bytes)
	case abi.DwordRead, abi.DwordWrite:
		scale = 4
	default:
		components = mask(r.Components)
		r.requireAligned(&memory, offsets)
	}
	writes := slices.Contains([]abi.Kind{abi.UntypedWrite, abi.ByteWrite, abi.DwordWrite, abi.A64Write, abi.A64ByteWrite}, r.Kind)
	if writes && components&(components+1) != 0 {
		r.Failf("a write's components must be consecutive from x")
	}

	for component := range components.all() {
		at := func(c int) uint32 { return offsets[c]*scale + 4*uint32(component) }
		if writes {
			data := r.vector()
			for c := range r.enabled.all() {
				memory[c].Store(at(c), size, uint64(data[c]))
			}
			continue
		}
		for c := range r.enabled.all() {
			r.result[c] = load(memory[c], at(c), size) | junk(c)&^uint32(firstChannels(8*size))
		}
		r.respond(&r.result)
	}
}

// places takes the offsets or the addresses, and returns each channel's memory and its offset in that.
func (r *request) places(header []uint32) (memory [16]gpu.Buffer, offsets [16]uint32) {
	if !r.Kind.HasAddresses() {
		buffer := r.memory(header)
		for c, offset := range r.vector() {
			memory[c], offsets[c] = buffer, offset
		}
		return memory, offsets
	}
	for c, address := range r.numbers(true) {
		memory[c], offsets[c] = r.env.Resources.AtAddress(uint32(address>>32)), uint32(address)
	}
	return memory, offsets
}

// requireAligned spares the accesses that lead nowhere, as a shader's wild pointer does.
func (r *request) requireAligned(memory *[16]gpu.Buffer, offsets [16]uint32) {
	for c := range r.enabled.all() {
		if offsets[c]%4 != 0 && int(offsets[c]) < len(memory[c]) {
			r.Failf("channel %d has offset %d, which is not aligned", c, offsets[c])
		}
	}
}

func (r *request) bufferAtomic() {
	memory, offsets := r.places(nil)
	r.requireAligned(&memory, offsets)
	r.atomic(func(c int, op ir.AtomicOp, data, comparand uint64) uint64 {
		return memory[c].Atomic(op, offsets[c], pick.If(r.Wide, 8, 4), data, comparand)
	})
}

var atomicOps = [...]ir.AtomicOp{
	abi.AtomicAnd: ir.AtomicAnd, abi.AtomicOr: ir.AtomicOr, abi.AtomicXor: ir.AtomicXor, abi.AtomicSwap: ir.AtomicSwap,
	abi.AtomicAdd: ir.AtomicAdd, abi.AtomicIMax: ir.AtomicIMax, abi.AtomicIMin: ir.AtomicIMin, abi.AtomicUMax: ir.AtomicUMax,
	abi.AtomicUMin: ir.AtomicUMin, abi.AtomicFMax: ir.AtomicFMax, abi.AtomicFMin: ir.AtomicFMin,
}

// atomic takes the operands of an atomic, and applies it to each channel's number in turn.
func (r *request) atomic(apply func(c int, op ir.AtomicOp, data, comparand uint64) uint64) {
	var operands [2][16]uint64
	for i := range r.Atomic.Operands() {
		operands[i] = r.numbers(r.Wide)
	}
	a, b := &operands[0], &operands[1]
	for c := range r.enabled.all() {
		var old uint64
		switch r.Atomic {
		case abi.AtomicInc:
			old = apply(c, ir.AtomicAdd, 1, 0)
		case abi.AtomicDec:
			old = apply(c, ir.AtomicAdd, math.MaxUint64, 0)
		case abi.AtomicPreDec:
			old = apply(c, ir.AtomicAdd, math.MaxUint64, 0) - 1
		case abi.AtomicSub:
			old = apply(c, ir.AtomicAdd, -a[c], 0)
		case abi.AtomicReverseSub:
			old = apply(c, ir.AtomicSwap, a[c]-apply(c, ir.AtomicOr, 0, 0), 0)
		case abi.AtomicCompareSwap:
			old = apply(c, ir.AtomicCompareSwap, b[c], a[c])
		case abi.AtomicFCompareSwap:
			old = apply(c, ir.AtomicFCompareSwap, b[c], a[c])
		default:
			old = apply(c, atomicOps[r.Atomic], a[c], 0)
		}
		if r.Wide {
			r.result[2*c], r.result[2*c+1] = uint32(old), uint32(old>>32)
		} else {
			r.result[c] = uint32(old)
		}
	}
	if r.Returns && r.Wide {
		r.give(2, &r.result, r.enabled.doubled(), 0)
	} else if r.Returns {
		r.respond(&r.result)
	}
}

// numbers takes one for each channel, of 32 bits or of 64.
func (r *request) numbers(wide bool) (numbers [16]uint64) {
	if !wide {
		for c, x := range r.vector() {
			numbers[c] = uint64(x)
		}
		return numbers
	}
	for first := 0; first < int(r.SIMD); first += 8 {
		words := r.takeWritten(2, (r.enabled >> first).doubled())
		for c := range 8 {
			numbers[first+c] = uint64(words[2*c]) | uint64(words[2*c+1])<<32
		}
	}
	return numbers
}

// doubled returns the dwords that hold the 64-bit numbers of the first eight channels.
func (m mask) doubled() (dwords mask) {
	for c := range (m & 0xff).all() {
		dwords |= 3 << (2 * c)
	}
	return dwords
}

// image returns the image that a typed message reaches.
func (r *request) image() *gpu.Texture {
	s, ok := r.surface()
	if !ok {
		return nil
	}
	image := r.env.Resources.At(s.Index).Texture
	switch {
	case s.Kind == abi.RawImage:
		return image.WithFormat(ir.FormatOf(1, 32, ir.EncodingUint))
	case s.Kind != abi.Image:
		if !r.step.DescInA0 {
			r.Failf("surface %d is not an image", r.Surface)
		}
		return nil
	case image != nil && image.Format.ChannelBits() == 0 && r.Kind == abi.TypedRead:
		r.Failf("a typed read cannot convert a packed format")
	}
	return image
}

func (r *request) accessImage() {
	if r.Upper != (r.step.ChanOffset%16 == 8) {
		r.Failf("%s is sent for channels from %d", &r.Message, r.step.ChanOffset)
	}
	image, data := r.image(), 0
	switch r.Kind {
	case abi.TypedWrite:
		data = bits.OnesCount8(r.Components)
	case abi.TypedAtomic:
		data = r.Atomic.Operands()
	}
	var coords [8]gpu.Coord
	for axis := range min(r.left()-data, len(gpu.Coord{})) {
		for c, x := range r.vector() {
			coords[c][axis] = int32(x)
		}
	}

	var texels [8]gpu.Vec4
	switch r.Kind {
	case abi.TypedRead:
		for c := range r.enabled.all() {
			texels[c] = image.Load(coords[c], 0)
		}
		r.respondWith(texels[:], mask(r.Components))
	case abi.TypedWrite:
		for component := range mask(r.Components).all() {
			v, _ := r.take(1) // The format may have no use for it.
			for c, x := range v {
				texels[c][component] = x
			}
		}
		for c := range r.enabled.all() {
			image.Store(coords[c], 0, texels[c])
		}
	default:
		r.atomic(func(c int, op ir.AtomicOp, data, comparand uint64) uint64 {
			return uint64(image.Atomic(op, coords[c], 0, uint32(data), uint32(comparand)))
		})
	}
}

// respondWith gives a vector for each of the chosen components of the channels' texels.
func (r *request) respondWith(texels []gpu.Vec4, components mask) {
	for component := range components.all() {
		for c := range texels {
			r.result[c] = texels[c][component]
		}
		r.respond(&r.result)
	}
}
