package gpu

import (
	"encoding/binary"
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Resources holds what is bound to a program, indexed like [ir.Program.Resources].
type Resources []Resource

// A Resource is a buffer, a texture with its sampler, a sampler alone, or an image, which is a
// texture of one level. What it lacks is nil, and safe to use.
type Resource struct {
	Buffer  Buffer
	Texture *Texture
	Sampler *Sampler
}

// At returns a resource, or one with nothing bound if there is no such index.
func (r Resources) At(index uint32) Resource {
	if uint64(index) < uint64(len(r)) {
		return r[index]
	}
	return Resource{}
}

// Address returns the place in global memory at which the buffer of a resource starts.
func Address(index uint32) uint64 { return uint64(index+1) << 32 }

// AtAddress returns the buffer that the high half of an address stands for. The low half is an offset into it.
func (r Resources) AtAddress(high uint32) Buffer { return r.At(high - 1).Buffer }

// A Buffer is little-endian memory. Executors may also use it for shared and scratch memory.
type Buffer []byte

// span returns the bytes at an offset, or nil unless all are inside the buffer. Drivers pad buffers to
// whole words, so the last may be reached in part. Hardware without narrow stores depends on that.
func (b Buffer) span(offset uint32, size int) []byte {
	if end := uint64(offset) + uint64(size); end <= uint64(len(b)) {
		return b[offset:end]
	}
	if size == 4 && offset%4 == 0 && int(offset) < len(b) {
		return b[offset:]
	}
	return nil
}

// Load reads a number of up to 8 bytes.
func (b Buffer) Load(offset uint32, size int) (value uint64) {
	bytes := b.span(offset, size)
	if len(bytes) == 4 {
		return uint64(binary.LittleEndian.Uint32(bytes))
	}
	for i, part := range bytes {
		value |= uint64(part) << (8 * i)
	}
	return value
}

// Store writes a number of up to 8 bytes.
func (b Buffer) Store(offset uint32, size int, value uint64) {
	bytes := b.span(offset, size)
	if len(bytes) == 4 {
		binary.LittleEndian.PutUint32(bytes, uint32(value))
		return
	}
	for i := range bytes {
		bytes[i] = byte(value >> (8 * i))
	}
}

// Atomic combines the number at an offset with data, and returns what was there. Only
// a compare-and-swap reads the comparand.
func (b Buffer) Atomic(op ir.AtomicOp, offset uint32, size int, data, comparand uint64) uint64 {
	old := b.Load(offset, size)
	mask := ^uint64(0) >> (64 - 8*size)
	b.Store(offset, size, combine(op, 8*size, old, data&mask, comparand&mask))
	return old
}

func combine(op ir.AtomicOp, bits int, old, data, comparand uint64) uint64 {
	replace := true
	switch op {
	case ir.AtomicAdd:
		return old + data
	case ir.AtomicAnd:
		return old & data
	case ir.AtomicOr:
		return old | data
	case ir.AtomicXor:
		return old ^ data
	case ir.AtomicFAdd:
		return ir.EncodeFloat(ir.DecodeFloat(old, bits)+ir.DecodeFloat(data, bits), bits)
	case ir.AtomicIMin:
		replace = ir.SignExtend(data, bits) < ir.SignExtend(old, bits)
	case ir.AtomicIMax:
		replace = ir.SignExtend(data, bits) > ir.SignExtend(old, bits)
	case ir.AtomicUMin:
		replace = data < old
	case ir.AtomicUMax:
		replace = data > old
	case ir.AtomicFMin, ir.AtomicFMax:
		x, y := ir.DecodeFloat(old, bits), ir.DecodeFloat(data, bits)
		better := math.IsNaN(x) || op == ir.AtomicFMin && y < x || op == ir.AtomicFMax && y > x
		replace = !isSignaling(old, bits) && (better || isSignaling(data, bits))
	case ir.AtomicFCompareSwap:
		replace = ir.DecodeFloat(old, bits) == ir.DecodeFloat(comparand, bits)
	case ir.AtomicCompareSwap:
		replace = old == comparand
	}
	if replace {
		return data
	}
	return old
}

// isSignaling reports whether a float is the kind of NaN that IEEE 754's minNum and maxNum keep.
func isSignaling(x uint64, bits int) bool {
	quiet := ir.EncodeFloat(1.5, bits) ^ ir.EncodeFloat(1, bits) // the fraction's highest bit
	return math.IsNaN(ir.DecodeFloat(x, bits)) && x&quiet == 0
}
