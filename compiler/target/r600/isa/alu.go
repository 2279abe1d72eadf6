package isa

// A Sel says where an operand comes from: a register below [NumRegs], or one of the following.
type Sel uint16

// The sources other than registers.
const (
	SelQueuePop Sel = 221 // the oldest result from the local data share
	SelTimeHigh Sel = 227
	SelTimeLow  Sel = 228
	SelWaveID   Sel = 231
	SelEngineID Sel = 233
	SelZero     Sel = 248
	SelOne      Sel = 249
	SelOneInt   Sel = 250
	SelAllOnes  Sel = 251
	SelHalf     Sel = 252
	SelLiteral  Sel = 253 // the channel says which
	SelPV       Sel = 254
	SelPS       Sel = 255
	SelParam    Sel = 448 // and on: the varyings
)

var inlineConstants = [...]uint32{0, 0x3f800000, 1, 0xffffffff, 0x3f000000}

// Inline returns the source that holds some bits, or else [SelLiteral].
func Inline(bits uint32) Sel {
	for i, constant := range inlineConstants {
		if constant == bits {
			return SelZero + Sel(i)
		}
	}
	return SelLiteral
}

// Bits returns what a source holds, if that is always the same.
func (s Sel) Bits() (uint32, bool) {
	if s < SelZero || s >= SelLiteral {
		return 0, false
	}
	return inlineConstants[s-SelZero], true
}

var lockSels = [NumLocks]Sel{128, 160, 256, 288}

// Locked returns the source for a constant, counted from the start of a lock.
func Locked(lock, index int) Sel { return lockSels[lock] + Sel(index) }

// Lock undoes [Locked].
func (s Sel) Lock() (lock, index int, ok bool) {
	for lock, first := range lockSels {
		if first <= s && s < first+2*LineSize {
			return lock, int(s - first), true
		}
	}
	return 0, 0, false
}

// A Source is an operand of an ALU instruction.
type Source struct {
	Sel      Sel
	Chan     uint8
	Neg, Abs bool
	Relative bool // to the address register
}

// An ALU is one slot of a group.
type ALU struct {
	Op  Op
	Src [3]Source

	Dst, Chan uint8
	Relative  bool
	Write     bool // implied by three operands
	Clamp     bool
	Scale     uint8 // the result is times 1, 2, 4 or 1/2

	Swizzle                uint8 // see [Ports]
	UpdateMask, UpdatePred bool
	IndexMode, Predicate   uint8
	Offset                 uint8 // for the local data share
	Last                   bool  // of its group
}

// Writes reports whether the instruction writes a register.
func (in *ALU) Writes() bool { return in.Write || in.Op.HasThreeOperands() && in.Op < opLDS }

const ldsEscape = 0x11

// opOfALU finds which encoding two words have.
func opOfALU(words []uint32) Op {
	switch code := Op(words[1] >> 13 & 0x1f); {
	case code == ldsEscape:
		return opLDS | Op(words[1]>>21&0x3f)
	case code >= 4:
		return op3 | code
	}
	return Op(words[1] >> 7 & 0xff)
}

func (s *Source) layout(c *codec, at uint, negates bool) {
	field(c, &s.Sel, at, 9)
	c.flag(&s.Relative, at+9)
	field(c, &s.Chan, at+10, 2)
	if negates {
		c.flag(&s.Neg, at+12)
	}
}

func (in *ALU) layout(c *codec) {
	local := in.Op >= opLDS
	in.Src[0].layout(c, 0, !local)
	in.Src[1].layout(c, 13, !local)
	field(c, &in.IndexMode, 26, 3)
	field(c, &in.Predicate, 29, 2)
	c.flag(&in.Last, 31)
	field(c, &in.Swizzle, word1+18, 3)
	field(c, &in.Chan, word1+29, 2)
	switch {
	case local:
		in.Src[2].layout(c, word1, false)
		c.fixed(ldsEscape, word1+13)
		c.fixed(uint32(in.Op-opLDS), word1+21)
		for i, at := range [...]uint{word1 + 27, word1 + 12, word1 + 28, word1 + 31, 12, 25} {
			bit := in.Offset >> i & 1
			field(c, &bit, at, 1)
			in.Offset |= bit << i
		}
		return
	case in.Op >= op3:
		in.Src[2].layout(c, word1, true)
		c.fixed(uint32(in.Op-op3), word1+13)
	default:
		c.flag(&in.Src[0].Abs, word1)
		c.flag(&in.Src[1].Abs, word1+1)
		c.flag(&in.UpdateMask, word1+2)
		c.flag(&in.UpdatePred, word1+3)
		c.flag(&in.Write, word1+4)
		field(c, &in.Scale, word1+5, 2)
		c.fixed(uint32(in.Op), word1+7)
	}
	field(c, &in.Dst, word1+21, 7)
	c.flag(&in.Relative, word1+28)
	c.flag(&in.Clamp, word1+31)
}

// Append appends the instruction's two words.
func (in *ALU) Append(words []uint32) []uint32 {
	var c codec
	in.layout(&c)
	return append(words, c.words[:2]...)
}

// DecodeALU reads two words.
func DecodeALU(words []uint32) (ALU, error) {
	in := ALU{Op: opOfALU(words)}
	err := decode(words[:2], in.Op.String(), in.layout)
	return in, err
}
