package isa

import "math"

const one, exponentStep = 0x3f800000, 1 << 23

// irregular holds the constant registers from 87 to 95, and then from 128 on.
var irregular = [...]uint32{
	0x39000000, 0x38800000, 0x402df854, 0x3ebc5ab2, 0x3fb504f3, 0x3f3504f3, 0x3f490fdb, 0x3fc90fdb, 0x40490fdb,
	0x3ea2f983, 0x3f22f983, 0x3fa2f983, 0x40c90fdb, 0x41490fdb, 0x41c90fdb, 0x37800000, 0x38000000,
	0x3b4d2e1c, 0x414eb852, 0x3ed55555, 0x3f870a3d, 0x3d6147ae, 0x80000000, 0x7f800000, math.MaxUint32,
	0x7fff7fff, 0x3e9a209b, 0x3f317218, 0x0000007f, 0x7f7fffff, 0x4b000000, 0x4b800000, 0x3f860a92,
	0x3eaaaaab, 0x3e2aaaab, 0x40549a78, 0x3fb8aa3b, 0x3d25aee6, 0x3d9e8391, 0x3f72a76f, 0x4019999a,
}

// The constant registers start with the integers below 32. Powers of two rise from 1 and fall from a half.
const rising, falling, firstIrregular, gap = 64, 75, 87, 32

// Constant returns the bits in a constant register.
func (r Reg) Constant() uint32 {
	switch n := uint32(r.Num); {
	case n < rising:
		return n
	case n < falling:
		return one + (n-rising)*exponentStep
	case n < firstIrregular:
		return one - (n-falling+1)*exponentStep
	case n < 128:
		return irregular[n-firstIrregular]
	default:
		return irregular[n-firstIrregular-gap]
	}
}

// ConstantFor returns the constant register that holds some bits, if there is one.
func ConstantFor(bits uint32) (Reg, bool) {
	if bits < 32 {
		return Special.At(int(bits)), true
	}
	switch power := int32(bits-one) / exponentStep; {
	case bits%exponentStep != 0:
	case 0 <= power && power < falling-rising:
		return Special.At(rising + int(power)), true
	case falling-firstIrregular <= power && power < 0:
		return Special.At(falling - 1 - int(power)), true
	}
	for i, held := range &irregular {
		if n := firstIrregular + i; held == bits {
			return Special.At(n + n/96*gap), true
		}
	}
	return Reg{}, false
}
