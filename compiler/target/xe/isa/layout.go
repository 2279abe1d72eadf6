package isa

import "math/bits"

// A field is a range of bits, as high<<8 | low. None crosses a 64-bit boundary.
type field uint16

func (f field) low() uint    { return uint(f & 63) }
func (f field) word() uint   { return uint(f >> 6 & 1) }
func (f field) mask() uint64 { return 2<<((f>>8-f)&63) - 1 }

// A native is the bits of an instruction that is not compacted.
type native [2]uint64

func (n *native) get(f field) uint64    { return n[f>>6&1] >> (f & 63) & f.mask() }
func (n *native) put(f field, v uint64) { n[f>>6&1] |= v & f.mask() << (f & 63) }

// The fields of every format.
const (
	fOpcode     field = 6 << 8
	fSWSB       field = 15<<8 | 8
	fExecSize   field = 18<<8 | 16
	fChanOffset field = 21<<8 | 19
	fFlag       field = 23<<8 | 22
	fPred       field = 28<<8 | 24
	fCompact    field = 29<<8 | 29
	fDebug      field = 30<<8 | 30
	fNoMask     field = 31<<8 | 31
	fAtomic     field = 32<<8 | 32
)

// The fields of the basic format, most of which the ternary format shares.
const (
	fAccWrite    field = 33<<8 | 33
	fSaturate    field = 34<<8 | 34
	fDstIndirect field = 35<<8 | 35
	fDstType     field = 39<<8 | 36
	fSrc0Type    field = 43<<8 | 40
	fSrc0Mods    field = 45<<8 | 44
	fSrc0IsImm   field = 46<<8 | 46
	fLastIsImm   field = 47<<8 | 47 // the second source of two, or the third of three
	fDst         field = 63<<8 | 48
	fSrc0        field = 87<<8 | 64
	fSrc1Type    field = 91<<8 | 88
	fCond        field = 95<<8 | 92 // or the function of math, sync and send
	fSrc1        field = 119<<8 | 96
	fSrc1Mods    field = 121<<8 | 120
	fImmediate   field = 127<<8 | 96
)

// The fields of a branch.
const (
	fIgnored field = 63<<8 | 32
	fUIP     field = 95<<8 | 64
	fJIP     field = 127<<8 | 96
)

// A ternarySource gives the fields of one of three sources. It has no width, and only the low
// three bits of its type: it is a float if the destination is.
type ternarySource struct {
	location, typ, mods field
	isImm               field    // absent for the middle source
	vstride             [2]field // low bit, high bit; absent for the last source
}

var ternarySources = [3]ternarySource{
	{location: 79<<8 | 64, typ: 42<<8 | 40, mods: fSrc0Mods, isImm: fSrc0IsImm, vstride: [2]field{35<<8 | 35, 43<<8 | 43}},
	{location: 111<<8 | 96, typ: 90<<8 | 88, mods: 87<<8 | 86, vstride: [2]field{83<<8 | 83, 91<<8 | 91}},
	{location: 127<<8 | 112, typ: 82<<8 | 80, mods: 85<<8 | 84, isImm: fLastIsImm},
}

// ternaryVStrides are the vertical strides that a ternary source can have, by code.
var ternaryVStrides = [4]int{0, 1, 4, 8}

// The fields of a send. Its operands have only a file and a register.
const (
	fEOT        field = 34<<8 | 34
	fExDescA0   field = 42<<8 | 40
	fDescInA0   field = 48<<8 | 48
	fExDescInA0 field = 49<<8 | 49
)

var sendOperands = [3]struct{ isGRF, register field }{
	{50<<8 | 50, 63<<8 | 56},
	{66<<8 | 66, 79<<8 | 72},
	{98<<8 | 98, 111<<8 | 104},
}

// A piece is a part of a descriptor, from bit shift up. The pieces fill the gaps between the operands.
type piece struct {
	at    field
	shift uint8
}

var (
	descPieces   = [5]piece{{91<<8 | 81, 0}, {121<<8 | 113, 11}, {55<<8 | 51, 20}, {71<<8 | 67, 25}, {123<<8 | 122, 30}}
	exDescPieces = [5]piece{{103<<8 | 99, 6}, {47<<8 | 35, 11}, {65<<8 | 64, 24}, {97<<8 | 96, 26}, {127<<8 | 124, 28}}
)

// A transfer moves fields between an instruction and its bits, in either direction, so that one
// walk over a format is both its encoder and its decoder. The side that is written starts as zero.
type transfer struct {
	native
	decoding bool
}

func number[T ~uint8 | ~int32 | ~uint32](t *transfer, f field, p *T) {
	if t.decoding {
		*p = T(t.get(f))
	} else {
		t.put(f, uint64(*p))
	}
}

func (t *transfer) bit(f field, p *bool) {
	if t.decoding {
		*p = t.get(f) != 0
	} else if *p {
		t.native[f>>6&1] |= 1 << (f & 63)
	}
}

// part moves as much of an operand as f holds, from the low bit of part up.
func (t *transfer) part(f field, o *Operand, part field) {
	if t.decoding {
		*o |= Operand(t.get(f)) << (part & 63)
	} else {
		t.put(f, uint64(*o)>>(part&63))
	}
}

func (t *transfer) inst(in *Inst) {
	number(t, fOpcode, &in.Op)
	number(t, fFlag, &in.Flag)
	number(t, fPred, &in.Pred)
	t.bit(fNoMask, &in.NoMask)
	if t.decoding {
		in.ExecSize = 1 << t.get(fExecSize)
		in.ChanOffset = uint8(t.get(fChanOffset)) * 4
		in.SWSB = decodeSWSB(uint8(t.get(fSWSB)), in.Op)
	} else {
		t.put(fExecSize, uint64(bits.TrailingZeros8(in.ExecSize)))
		t.put(fChanOffset, uint64(in.ChanOffset/4))
		t.put(fSWSB, uint64(in.SWSB.encode()))
	}

	switch info := in.Op.info(); info.format {
	case formatBasic:
		t.result(in, info)
		t.basicSources(in, info.srcs)
	case formatTernary:
		t.result(in, info)
		for i := range ternarySources {
			t.ternarySource(&ternarySources[i], &in.Src[i], in.Dst.Type()&floatBit)
		}
	case formatSend:
		t.send(in)
	case formatBranch:
		ignored := info.operand
		number(t, fIgnored, &ignored)
		number(t, fJIP, &in.JIP)
		if in.Op.HasUIP() {
			number(t, fUIP, &in.UIP)
		}
	}
}

// result moves the destination, and what else says what becomes of an arithmetic result.
func (t *transfer) result(in *Inst, info *opInfo) {
	t.bit(fAccWrite, &in.AccWrite)
	t.bit(fSaturate, &in.Saturate)
	if in.Op == OpMath || in.Op == OpSync {
		number(t, fCond, &in.Func)
	} else {
		number(t, fCond, &in.Cond)
	}

	// The field holds the stride's code less bias: a ternary destination's codes start at stride 1.
	var bias Operand
	dst := in.Dst
	if info.format == formatTernary {
		bias = 1
	} else {
		t.part(fDstIndirect, &dst, partIndirect)
	}
	if !t.decoding && info.srcs > 0 {
		dst = dst&^3 | max(dst&3, 1) - bias
	}
	t.part(fDst, &dst, partLocation)
	t.part(fDstType, &dst, partType)
	if t.decoding {
		in.Dst = dst.Stride((dst + bias).Region().HStride)
	}
}

func (t *transfer) basicSources(in *Inst, n uint8) {
	if n == 0 {
		return
	}
	a, b := &in.Src[0], &in.Src[1]
	t.part(fSrc0Type, a, partType)
	t.part(fSrc0IsImm, a, partIsImm)
	if a.IsImm() {
		t.immediate(a)
		return
	}
	t.part(fSrc0, a, partRegion)
	t.part(fSrc0Mods, a, partModifiers)
	if n == 1 {
		return
	}
	t.part(fSrc1Type, b, partType)
	t.part(fLastIsImm, b, partIsImm)
	if b.IsImm() {
		t.immediate(b)
		return
	}
	t.part(fSrc1, b, partRegion)
	t.part(fSrc1Mods, b, partModifiers)
}

func (t *transfer) immediate(o *Operand) {
	t.part(fImmediate, o, partImmediate)
	if t.decoding && o.Type()&3 == 0 {
		*o = o.Retype(o.Type() | vectorBit)
	}
}

func (t *transfer) ternarySource(s *ternarySource, o *Operand, class Type) {
	t.part(s.location, o, partLocation)
	t.part(s.typ, o, partType)
	t.part(s.mods, o, partModifiers)
	if s.isImm != 0 {
		t.part(s.isImm, o, partIsImm)
	}
	hasVStride := s.vstride[0] != 0 && !o.IsImm()
	if !t.decoding {
		if hasVStride {
			code := uint64(min(o.get(partVStride), 4))
			code -= code / 3 // the position of 0, 1, 4 or 8 in ternaryVStrides
			t.put(s.vstride[0], code)
			t.put(s.vstride[1], code>>1)
		}
		return
	}
	*o = o.Retype(o.Type() | class)
	switch h := o.Region().HStride; {
	case o.IsImm():
		*o = Imm(o.Type(), o.Bits())
	case !hasVStride:
		*o = o.Stride(h)
	default:
		v := ternaryVStrides[t.get(s.vstride[0])|t.get(s.vstride[1])<<1]
		width := 1
		if h != 0 {
			width = max(1, v/h)
		}
		*o = o.WithRegion(Region{v, width, h})
	}
}

func (t *transfer) send(in *Inst) {
	number(t, fCond, &in.Func)
	t.bit(fEOT, &in.EOT)
	t.bit(fDescInA0, &in.DescInA0)
	t.bit(fExDescInA0, &in.ExDescInA0)
	for i, o := range [...]*Operand{&in.Dst, &in.Src[0], &in.Src[1]} {
		if t.decoding {
			*o = Null(UD)
		}
		t.part(sendOperands[i].isGRF, o, partIsGRF)
		t.part(sendOperands[i].register, o, partRegister)
	}
	if !in.DescInA0 {
		t.descriptor(&descPieces, &in.Desc)
	}
	if in.ExDescInA0 {
		number(t, fExDescA0, &in.ExDesc)
	} else {
		t.descriptor(&exDescPieces, &in.ExDesc)
	}
}

func (t *transfer) descriptor(pieces *[5]piece, desc *uint32) {
	for _, p := range pieces {
		if t.decoding {
			*desc |= uint32(t.get(p.at)) << p.shift
		} else {
			t.put(p.at, uint64(*desc>>p.shift))
		}
	}
}

// An SWSB is encoded as 0000_0ddd for a distance, as one of tokenCodes plus a token, or as
// 1ddd_tttt for both, where the opcode implies the mode.
const swsbBoth = 0x80

var tokenCodes = [4]uint8{TokenSet: 0x40, TokenDst: 0x20, TokenSrc: 0x30}

func (w SWSB) encode() uint8 {
	switch {
	case w.Mode == TokenNone:
		return w.Dist
	case w.Dist == 0:
		return tokenCodes[w.Mode&3] | w.Token
	}
	return swsbBoth | w.Dist<<4 | w.Token
}

func decodeSWSB(b uint8, op Opcode) SWSB {
	if b&swsbBoth != 0 {
		return SWSB{Dist: b >> 4 & 7, Mode: op.modeWithDist(), Token: b & 15}
	}
	for mode := TokenSet; mode <= TokenSrc; mode++ {
		if b&0xf0 == tokenCodes[mode] {
			return SWSB{Mode: mode, Token: b & 15}
		}
	}
	return SWSB{Dist: b}
}

// modeWithDist returns the only mode that op can combine with a distance.
func (op Opcode) modeWithDist() TokenMode {
	if op.OutOfOrder() {
		return TokenSet
	}
	return TokenDst
}
