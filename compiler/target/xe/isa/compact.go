package isa

import "math/bits"

// A compacted instruction keeps the opcode, the SWSB and the register numbers, and replaces every
// other group of fields by its index in a table that is built into the hardware.

// A table is the values that a group of fields can have in a compacted instruction.
type table struct {
	mask    native
	entries [32]native
	seed    uint64     // gives each entry a slot of its own
	slots   [256]uint8 // the index of the entry that hashes there
}

func newTable(values []uint64, fields ...field) *table {
	t := new(table)
	for i, v := range values {
		for _, f := range fields {
			t.mask.put(f, f.mask())
			t.entries[i].put(f, v)
			v >>= bits.Len64(f.mask())
		}
	}
	// About one seed in seven is free of collisions.
	for perfect := false; !perfect; {
		t.seed, perfect = t.seed*0x5851f42d4c957f2d+0x9e3779b97f4a7c15, true
		for i, e := range t.entries[:len(values)] {
			t.slots[t.slot(e[0], e[1])] = uint8(i)
		}
		for i, e := range t.entries[:len(values)] {
			perfect = perfect && t.slots[t.slot(e[0], e[1])] == uint8(i)
		}
	}
	return t
}

func (t *table) slot(lo, hi uint64) uint64 { return (lo>>15 + hi*0x10001) * t.seed >> 56 }

// find returns the index of the entry that has the table's fields as lo and hi have them.
func (t *table) find(lo, hi uint64) (index uint8, ok bool) {
	lo, hi = lo&t.mask[0], hi&t.mask[1]
	index = t.slots[t.slot(lo, hi)] & 31
	return index, t.entries[index] == native{lo, hi}
}

// A compactFormat gives the place in a compacted instruction of each table's index and each register.
type compactFormat struct {
	indices   []compactIndex
	registers []compactRegister
}

type compactIndex struct {
	table *table
	at    field
}

type compactRegister struct{ native, at field }

var (
	dstRegister  = compactRegister{63<<8 | 56, 23<<8 | 16}
	src0Register = compactRegister{79<<8 | 72, 47<<8 | 40}
	src1Register = compactRegister{111<<8 | 104, 63<<8 | 56}
	src2Register = compactRegister{127<<8 | 120, 55<<8 | 48}

	// The tables that miss most often come first.
	compactBasic = compactFormat{
		indices: []compactIndex{
			{basicTypes, 34<<8 | 30}, {basicControls, 28<<8 | 24}, {basicSubregs, 39<<8 | 35},
			{src0Regions, 51<<8 | 48}, {src1Regions, 55<<8 | 52},
		},
		registers: []compactRegister{dstRegister, src0Register, src1Register},
	}
	compactImmediate = compactFormat{compactBasic.indices[:4], compactBasic.registers[:2]}
	compactTernary   = compactFormat{
		indices:   []compactIndex{{ternarySubregs, 39<<8 | 35}, {ternaryRegions, 34<<8 | 30}, {ternaryControls, 28<<8 | 24}},
		registers: []compactRegister{dstRegister, src0Register, src1Register, src2Register},
	}
)

const (
	fKept      field = 15 << 8    // the opcode and the SWSB
	fShortImm  field = 63<<8 | 52 // in place of the second source
	fTypeIndex field = 34<<8 | 30
)

// immediateType returns the type of the immediate of a basic instruction, if it has one.
func (n *native) immediateType() (t Type, ok bool) {
	if n.get(fSrc0IsImm) != 0 {
		return Type(n.get(fSrc0Type)), true
	}
	return Type(n.get(fSrc1Type)), n.get(fLastIsImm) != 0
}

// A short immediate is the high 12 bits of a float, or the low 12 of anything else.
func shortenImmediate(t Type, imm uint32) uint32 {
	if t == F || t == HF {
		return imm >> 20
	}
	return imm & 0xfff
}

func widenImmediate(t Type, short uint32) uint32 {
	switch t {
	case F:
		return short << 20
	case HF:
		short <<= 4
	case D, W:
		short = uint32(int32(short<<20) >> 20)
	}
	return Imm(t, short).Bits()
}

// compact returns the compacted form of n, if it has one.
func (n *native) compact() (word uint64, ok bool) {
	lo, hi := n[0], n[1]
	word = n.get(fKept) | 1<<fCompact.low()
	f := &compactTernary
	switch op := Opcode(n.get(fOpcode)); {
	case op.info().format == formatTernary:
	case op.info().format == formatBasic && op != OpMath: // The field of its function has no place in the tables.
		f = &compactBasic
		if t, isImm := n.immediateType(); isImm {
			imm := uint32(n.get(fImmediate))
			short := shortenImmediate(t, imm)
			if widenImmediate(t, short) != imm {
				return 0, false
			}
			f, hi = &compactImmediate, uint64(uint32(hi))
			word |= uint64(short) << fShortImm.low()
		}
	default:
		return 0, false
	}
	for _, x := range f.indices {
		index, ok := x.table.find(lo, hi)
		if !ok {
			return 0, false
		}
		word |= uint64(index) << x.at.low()
	}
	for _, r := range f.registers {
		word |= n[r.native.word()] >> r.native.low() & 0xff << r.at.low()
	}
	return word, true
}

// expand returns the native form of a compacted instruction.
func expand(word uint64) native {
	c := native{word}
	f := &compactBasic
	t, isImm := basicTypes.entries[c.get(fTypeIndex)].immediateType()
	if Opcode(c.get(fOpcode)).info().format == formatTernary {
		f = &compactTernary
	} else if isImm {
		f = &compactImmediate
	}

	n := native{c.get(fKept)}
	for _, x := range f.indices {
		e := &x.table.entries[c.get(x.at)]
		n[0], n[1] = n[0]|e[0], n[1]|e[1]
	}
	for _, r := range f.registers {
		n.put(r.native, c.get(r.at))
	}
	if f == &compactImmediate {
		n[1] = uint64(uint32(n[1]))
		n.put(fImmediate, uint64(widenImmediate(t, uint32(c.get(fShortImm)))))
	}
	return n
}
