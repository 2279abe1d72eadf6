package sim

import (
	"iter"
	"math"
	"math/bits"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A mask has a bit for each channel, or for each dword of a run of registers.
type mask uint32

func firstChannels(n int) mask { return mask(uint64(1)<<n - 1) }

func (m mask) has(i int) bool { return m>>(i&31)&1 != 0 }

func (m mask) first() int { return bits.TrailingZeros32(uint32(m)) }

// all yields the positions of the bits that are set.
func (m mask) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for m != 0 && yield(m.first()&31) {
			m &= m - 1
		}
	}
}

func maskIf(set bool, i int) mask {
	if set {
		return 1 << (i & 31)
	}
	return 0
}

// lanes holds an element for each channel of an instruction.
type lanes [32]uint32

func bitsOf(x float32) uint32  { return math.Float32bits(x) }
func floatOf(x uint32) float32 { return math.Float32frombits(x) }

// The architecture registers, but for the accumulator, follow the general ones in one array.
const (
	addressReg = isa.NumRegs + iota
	flagReg    // f0 and f1 are its first two dwords
	enablesReg
	stateReg
	controlReg
	timestampReg
	nullReg
	numRegs = nullReg + 4 // leaves room for the widest access to the last
)

// registers is a register file that knows which of its dwords have been written.
type registers struct {
	dwords  [numRegs * 8]uint32
	written [numRegs]uint8
}

// junk returns what an unwritten dword holds: something that is unlikely to pass for a right answer.
func junk(i int) uint32 { return 0x4badf00d ^ uint32(i)*0x1f3d5&0xffffff }

var blankRegisters = sync.OnceValue(func() *registers {
	r := new(registers)
	for i := range r.dwords {
		r.dwords[i] = junk(i)
	}
	for dword := range 8 * (nullReg - enablesReg) {
		r.set(enablesReg, dword, 0)
	}
	return r
})

func (r *registers) reset() { *r = *blankRegisters() }

// set writes a dword, counted from the start of a register.
func (r *registers) set(reg, dword int, value uint32) { r.put(8*reg+dword, value, true) }

// put writes a dword, or leaves it unwritten with a new value.
func (r *registers) put(dword int, value uint32, written bool) {
	r.dwords[dword] = value
	r.written[dword/8] = r.written[dword/8]&^(1<<(dword%8)) | uint8(maskIf(written, dword%8))
}

func (r *registers) isWritten(dword int) bool { return r.written[dword/8]>>(dword%8)&1 != 0 }

// unwritten returns which of 16 consecutive dwords are unwritten. They lie in two registers.
func (r *registers) unwritten(dword int) mask {
	return ^(mask(r.written[dword/8]) | mask(r.written[dword/8+1])<<8) >> (dword % 8)
}

// mark records which of the dwords that are chosen, out of 16 consecutive ones, are now written.
func (r *registers) mark(dword int, chosen, unwritten mask) {
	now := ^(r.unwritten(dword&^7)&^(chosen<<(dword%8)) | chosen&unwritten<<(dword%8))
	r.written[dword/8], r.written[dword/8+1] = uint8(now), uint8(now>>8)
}

// element returns the number of the given size at a byte.
func (r *registers) element(address, size int) uint32 {
	return r.dwords[address/4] >> (address % 4 * 8) & uint32(firstChannels(8*size))
}

// setElement writes a number at a byte. Any written part of a dword makes all of it written.
func (r *registers) setElement(address, size int, value uint32, written bool) {
	dword, shift := address/4, address%4*8
	field := uint32(firstChannels(8*size)) << shift
	r.put(dword, r.dwords[dword]&^field|value<<shift&field, written || size < 4 && r.isWritten(dword))
}
