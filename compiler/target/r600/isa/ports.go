package isa

// Ports is the reading of registers by a group, or by some of it. That takes three cycles, and in each the four
// channels deliver one register apiece. An instruction's bank swizzle says in which cycle it reads each operand.
// The t slot reads its constants in the first cycles, and anything that it computes with after them.
//
// Each port has four bits, one for each place in [Registers] that it is asked for.
type Ports uint64

// Clash reports whether a port is asked for two registers.
func (p Ports) Clash() bool {
	const first = 0x111111111111
	return p&(p>>1)&(3*first)|p&(p>>2)&first != 0
}

// Registers lists those that a group reads in each channel, by any number but 0 that tells them apart.
type Registers [4][3]uint32

// Read returns the read of a register, unless its channel has more than its ports can deliver.
func (r *Registers) Read(register uint32, channel uint8) (Read, bool) {
	for i := range &r[channel&3] {
		if listed := &r[channel&3][i]; *listed == register || *listed == 0 {
			*listed = register
			return 1 << (4*channel + uint8(i)), true
		}
	}
	return 0, false
}

// A Read is what an operand asks of the ports in its cycle: a bit for a register, or one of the following.
type Read uint16

// The reads that take no port. They have bits that no register does.
const (
	ReadsNothing   Read = 0
	ReadsConstant  Read = 1 << 3 // literals among them
	ReadsForwarded Read = 1 << 7

	portless = ReadsConstant | ReadsForwarded
)

var (
	vectorCycles = [...][3]uint8{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}}
	transCycles  = [...][3]uint8{{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}}
)

// InterpolationSwizzle is the one that an op which [Interpolates] must have.
const InterpolationSwizzle = 5

// Swizzles returns how many bank swizzles a slot has.
func Swizzles(trans bool) uint8 {
	if trans {
		return uint8(len(transCycles))
	}
	return uint8(len(vectorCycles))
}

// PortsFor returns those that an instruction takes, if it can have a swizzle at all.
func PortsFor(reads *[3]Read, trans bool, swizzle uint8) (Ports, bool) {
	x, y, z := Ports(reads[0]&^portless), Ports(reads[1]&^portless), Ports(reads[2]&^portless)
	if !trans {
		if y == x { // the second operand shares the first's read
			y = 0
		}
		cycles := &vectorCycles[swizzle]
		return x<<(16*cycles[0]&63) | y<<(16*cycles[1]&63) | z<<(16*cycles[2]&63), true
	}
	cycles := &transCycles[swizzle]
	constants := uint8((reads[0]&ReadsConstant + reads[1]&ReadsConstant + reads[2]&ReadsConstant) / ReadsConstant)
	ok := int(constants) < len(reads)
	for i, read := range reads {
		ok = ok && (read&^ReadsConstant == 0 || cycles[i] >= constants)
	}
	return x<<(16*cycles[0]) | y<<(16*cycles[1]) | z<<(16*cycles[2]), ok
}
