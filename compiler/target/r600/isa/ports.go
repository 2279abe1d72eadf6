package isa

// Ports is the reading of registers by one group. That takes three cycles, and in each the four channels
// deliver one register apiece. An instruction's bank swizzle says in which cycle it reads each operand.
// The t slot reads its constants in the first cycles, and anything that it computes with after them.
//
// An entry is a [Read.Register], or 0 while the port is free.
type Ports [3][4]uint32

// A Read is what an operand asks of the ports.
type Read struct {
	Kind ReadKind
	Chan uint8
	// Register is any number but 0 that tells registers apart.
	Register uint32
}

// A ReadKind is a way to an operand.
type ReadKind uint8

// The kinds.
const (
	ReadsNothing ReadKind = iota
	ReadsRegister
	ReadsConstant // literals among them
	ReadsForwarded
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

// Reserve takes the ports for an instruction, or reports that it cannot and leaves them as they were.
func (p *Ports) Reserve(reads *[3]Read, trans bool, swizzle uint8) bool {
	if trans {
		return p.reserveTrans(reads, &transCycles[swizzle])
	}
	cycles := &vectorCycles[swizzle]
	needed := [3]bool{reads[0].Kind == ReadsRegister, reads[1].Kind == ReadsRegister && reads[1] != reads[0], reads[2].Kind == ReadsRegister}
	for i := range reads {
		if held := p[cycles[i]][reads[i].Chan&3]; needed[i] && held != 0 && held != reads[i].Register {
			return false
		}
	}
	for i := range reads {
		if needed[i] {
			p[cycles[i]][reads[i].Chan&3] = reads[i].Register
		}
	}
	return true
}

func (p *Ports) reserveTrans(reads *[3]Read, cycles *[3]uint8) bool {
	constants, taken := uint8(0), *p
	for i := range reads {
		if reads[i].Kind == ReadsConstant {
			constants++
		}
	}
	for i, read := range reads {
		if (read.Kind == ReadsRegister || read.Kind == ReadsForwarded) && cycles[i] < constants {
			return false
		}
		if port := &taken[cycles[i]][read.Chan&3]; read.Kind == ReadsRegister {
			if *port != 0 && *port != read.Register {
				return false
			}
			*port = read.Register
		}
	}
	if constants == uint8(len(reads)) {
		return false
	}
	*p = taken
	return true
}
