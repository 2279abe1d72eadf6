package sim

import (
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// An operand is an [isa.Operand] with its way of access chosen.
type operand struct {
	isa.Operand
	shape   shape
	address int32 // in the array of registers, or in the accumulator
	size    uint8
	typ     isa.Type // of an element
}

type shape uint8

const (
	packed    shape = iota // consecutive dwords
	scalar                 // one element
	strided                // each channel has an element of its own
	crosswise              // any other region
	immediate
	vector
	indirect
	accumulated
	discarded
)

func newOperand(o isa.Operand) operand {
	op := operand{Operand: o, shape: strided, address: int32(o.Address()), size: uint8(o.Type().Size()), typ: o.Type().Element()}
	switch {
	case o.Type().IsVector():
		op.shape = vector
	case o.IsImm():
		op.shape = immediate
	case o.File() == isa.FileIndirect:
		op.shape = indirect
	case o.IsNull():
		op.shape = discarded
	case o.IsARF(isa.RegAcc):
		op.shape, op.address = accumulated, op.address%(2*isa.RegBytes)
	case o.IsARF(isa.RegFlag):
		op.address = int32(flagReg*isa.RegBytes + 4*(o.Reg()&1) + o.Sub())
	case o.File() == isa.FileARF:
		reg := [16]int{
			isa.RegAddress >> 4: addressReg, isa.RegEnables >> 4: enablesReg, isa.RegState >> 4: stateReg,
			isa.RegControl >> 4: controlReg, isa.RegTimestamp >> 4: timestampReg,
		}[o.Reg()>>4]
		op.address = int32(reg*isa.RegBytes + o.Sub())
	}
	return op
}

func newDestination(o isa.Operand) operand {
	op := newOperand(o)
	if op.shape == strided && op.size == 4 && o.DstStride() == 1 && o.File() == isa.FileGRF {
		op.shape = packed
	}
	return op
}

func newSource(o isa.Operand, n int) operand {
	op := newOperand(o)
	if op.shape != strided {
		return op
	}
	r := o.Region()
	step := r.Index(1)
	switch {
	case n == 1 || o.IsScalar():
		op.shape = scalar
	case step == 0 || r.Index(n-1) != (n-1)*step:
		op.shape = crosswise
	case step == 1 && op.size == 4:
		op.shape = packed
	}
	return op
}

// load reads a source's elements, without its modifiers, and returns the channels whose elements are unwritten.
func (t *thread) load(o *operand, v []uint32, enabled mask) (unwritten mask) {
	address, size := int(o.address), int(o.size)
	switch o.shape {
	case packed:
		*(*[16]uint32)(v[:16]) = [16]uint32(t.dwords[address/4:])
		return t.unwritten(address / 4)
	case scalar:
		fill(v, t.element(address, size))
		if !t.isWritten(address / 4) {
			return ^mask(0)
		}
	case immediate:
		fill(v, o.Bits()&uint32(firstChannels(8*size)))
	case vector:
		for c := range v {
			v[c] = vectorElement(o.Operand, c)
		}
	case accumulated:
		r := o.Region()
		for c := range v {
			i := (address/size + r.Index(c)) % len(t.acc)
			v[c] = uint32(t.acc[i]) & uint32(firstChannels(8*size))
			unwritten |= maskIf(!t.accWritten.has(i), c)
		}
	case indirect:
		for c := range enabled.all() {
			v[c] = t.element(t.indirectAddress(o, o.Region(), c, &t.access.Reads), size)
		}
	default:
		r := o.Region()
		for c := range v {
			at := address + r.Index(c)*size
			v[c] = t.element(at, size)
			unwritten |= maskIf(o.shape == strided && !t.isWritten(at/4), c)
		}
	}
	return unwritten
}

func fill[T any](v []T, x T) {
	for c := range v {
		v[c] = x
	}
}

// vectorElement returns a channel's element of a vector immediate.
func vectorElement(o isa.Operand, c int) uint32 {
	nibble := o.Bits() >> (c % 8 * 4) << 28
	switch o.Type() {
	case isa.UV:
		return nibble >> 28
	case isa.V:
		return uint32(uint16(int32(nibble) >> 28))
	}
	// A sign, three bits of exponent with a bias of 3, and four of fraction.
	x := o.Bits() >> (c % 4 * 8)
	sign, magnitude := x&0x80<<24, x&0x7f
	if magnitude == 0 {
		return sign
	}
	return sign | (magnitude<<19 + (127-3)<<23)
}

// indirectAddress returns the byte that a channel of an indirect operand reaches, and adds its register to a set.
func (t *thread) indirectAddress(o *operand, r isa.Region, c int, reached *isa.RegSet) int {
	word, offset := o.Indirection()
	element := r.Index(c)
	if r.VStride == isa.PerRow {
		word, element = word+c/r.Width, r.Index(c%r.Width)
	}
	at := addressReg*isa.RegBytes + 2*word
	if !t.isWritten(at / 4) {
		t.Failf("channel %d takes its address from a0.%d, which is unwritten", c, word)
	}
	base := int(t.element(at, 2))
	if base%isa.RegBytes+offset&(isa.RegBytes-1) >= isa.RegBytes {
		t.Failf("the offset carries out of the low bits of address %d", base)
	}
	address := (base + offset + element*int(o.size)) & (isa.NumRegs*isa.RegBytes - 1)
	reached.Add(address/isa.RegBytes, 1)
	return address
}

// store writes the enabled channels of a destination, some of which may be left unwritten.
func (t *thread) store(o *operand, v *lanes, enabled, unwritten mask) {
	address, size := int(o.address), int(o.size)
	switch o.shape {
	case discarded:
	case packed:
		t.storeDwords(address/4, v, enabled, unwritten)
	case accumulated:
		for c := range enabled.all() {
			t.accumulate(address/size+c*o.DstStride(), int64(v[c]), !unwritten.has(c))
		}
	default:
		r := isa.Region{VStride: o.DstStride(), Width: 1}
		for c := range enabled.all() {
			at := address + r.Index(c)*size
			if o.shape == indirect {
				at = t.indirectAddress(o, r, c, &t.access.Writes)
			}
			t.setElement(at, size, v[c], !unwritten.has(c))
			if at/isa.RegBytes == flagReg {
				bits := uint64(firstChannels(8*size)) << (at % 8 * 8)
				if t.flagsWritten |= bits; unwritten.has(c) {
					t.flagsWritten &^= bits
				}
			}
		}
	}
}

// storeDwords writes up to 16 consecutive dwords.
func (r *registers) storeDwords(dword int, v *lanes, enabled, unwritten mask) {
	switch dst := (*[16]uint32)(r.dwords[dword:]); enabled {
	case 0xff:
		*(*[8]uint32)(dst[:]) = [8]uint32(v[:])
	case 0xffff:
		*dst = [16]uint32(v[:])
	default:
		for c := range enabled.all() {
			dst[c&15] = v[c]
		}
	}
	r.mark(dword, enabled, unwritten)
}

func (t *thread) accumulate(i int, value int64, written bool) {
	i %= len(t.acc)
	t.acc[i] = value
	t.accWritten = t.accWritten&^(1<<i) | maskIf(written, i)
}
