package isa

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A group is encoded as its header, its operations from the last phase to the first, the lower and the
// upper ports, the muxes, the destinations, and padding to a whole number of 16-bit words.

// The fields of the header. The third byte may be left out of a main group if it is zero.
const (
	headerWords    Field = 15 << 0
	headerSplit    Field = 15 << 4 // where the ports start; in a main group, where phases 1 and 0 do
	headerCond     Field = 1<<8 | 1<<16
	headerWrites   Field = 3 << 9
	headerOverlap  Field = 1 << 11
	headerPhases   Field = 7 << 12
	headerLong     Field = 1 << 15
	headerRepeats  Field = 3 << 17
	headerAtomic   Field = 1 << 19
	headerPipeline Field = 3 << 21
	headerEnd      Field = 1 << 23
)

var headerFlags = [...]Field{headerEnd, headerAtomic, headerOverlap, headerLong}

// The stages of a group, of which the third is the pack, the test and the move together.
const stage0, stage1, stage2, stageBackEnd = 1, 2, 4, 8

// mainStages lists the stages that a main group can have, by their encoding. A bitwise group has any.
var mainStages = [...]uint8{
	stage0, stage2, stageBackEnd, stage0 | stage1, stage0 | stage2, stage0 | stage1 | stage2,
	stage0 | stage2 | stageBackEnd, stage0 | stage1 | stage2 | stageBackEnd,
}

var stageOf = [NumPhases]uint8{stage0, stage1, stage2, stage2, stage2, stageBackEnd}

// A layout is how some registers share their bytes. High bits come late, so a shorter form is a prefix
// of the longest, with other marks.
type layout struct {
	banks, nums [3]Field
	mux         Field
	forms       []form
}

type form struct {
	size        int
	marks, mask uint64
}

var sourceLayouts = [...]layout{
	{
		banks: [3]Field{1<<6 | 3<<10}, nums: [3]Field{63 | 3<<8 | 7<<16}, mux: 3 << 12,
		forms: []form{{1, 0, 0x80}, {3, 0x80, 0xc080}},
	},
	{
		banks: [3]Field{1<<6 | 1<<20 | 1<<27, 1<<13 | 1<<19}, nums: [3]Field{63 | 1<<18 | 1<<25 | 7<<29, 31<<8 | 3<<16 | 1<<24}, mux: 3<<21 | 1<<28,
		forms: []form{{2, 0x8080, 0xc080}, {3, 0xc080, 0x80c080}, {4, 0x80c080, 0x80c080}},
	},
	{
		banks: [3]Field{1<<6 | 1<<20 | 1<<35, 1<<13 | 1<<19, 3<<30 | 1<<39},
		nums:  [3]Field{63 | 1<<18 | 1<<33 | 7<<40, 31<<8 | 3<<16 | 1<<32, 63<<24 | 3<<37 | 7<<43}, mux: 3<<21 | 1<<36,
		forms: []form{{4, 0x4080, 0x80c080}, {5, 0x804080, 0x40080c080}, {6, 0x400804080, 0x40080c080}},
	},
}

var destinationLayouts = [...]layout{
	{banks: [3]Field{1<<6 | 3<<10}, nums: [3]Field{63 | 3<<8 | 7<<12}, forms: []form{{1, 0, 0x80}, {2, 0x80, 0x80}}},
	{
		banks: [3]Field{1<<7 | 3<<17, 1<<14 | 3<<21}, nums: [3]Field{127 | 1<<16 | 7<<24, 63<<8 | 3<<19 | 7<<27},
		forms: []form{{2, 0, 0x8000}, {3, 0x8000, 0x808000}, {4, 0x808000, 0x808000}},
	},
}

// An indexed register has its index register for a bank, and its own bank in the low bits of its number.
// It always takes the longest form.
const firstIndexBank, indexedBankBits = 6, 3

var indexedBanks = [1 << indexedBankBits]Bank{Temp, VertexIn, Coeff, Shared, 5: Index}

func (r Reg) encode() (bank, num uint64) {
	switch {
	case r.Bank == Index:
		r = Reg{Bank: Index, Via: 1 + uint8(r.Num)}
	case r.Via == 0:
		return uint64(max(r.Bank, 1) - 1), uint64(r.Num)
	}
	return firstIndexBank + uint64(r.Via-1), uint64(r.Num)<<indexedBankBits | uint64(slices.Index(indexedBanks[:], r.Bank))
}

func decodeReg(bank, num uint64) Reg {
	if bank < firstIndexBank {
		return (Bank(bank) + 1).At(int(num))
	}
	r := Reg{indexedBanks[num%(1<<indexedBankBits)], uint8(bank - firstIndexBank + 1), uint16(num >> indexedBankBits)}
	if r.Bank == Index {
		return Index.At(int(r.Via - 1))
	}
	return r
}

func appendWord(code []byte, word uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(code, word)[:len(code)+size]
}

func (l *layout) hasMux(f *form) bool { return l.mux%(1<<(8*f.size)) != 0 }

func (l *layout) append(code []byte, regs []Reg, muxes Muxes) []byte {
	word, f := l.mux.put(uint64(muxes>>is0Shift&7)), &l.forms[0]
	if muxes&hasIs0 != 0 && !l.hasMux(f) {
		f = &l.forms[1]
	}
	for i, r := range regs {
		bank, num := r.encode()
		if word |= l.banks[i].put(bank) | l.nums[i].put(num); bank >= firstIndexBank {
			f = &l.forms[len(l.forms)-1]
		}
	}
	for i := 1; word>>(8*f.size) != 0; i++ {
		f = &l.forms[i]
	}
	return appendWord(code, word|f.marks, f.size)
}

// appendPorts encodes three ports, up to the last that is used.
func appendPorts(code []byte, regs []Reg, muxes Muxes) []byte {
	for len(regs) > 1 && regs[len(regs)-1].Bank == NoBank {
		regs = regs[:len(regs)-1]
	}
	return sourceLayouts[len(regs)-1].append(code, regs, muxes)
}

func (op Op) append(code []byte) []byte {
	info := &opcodes[op.Code()]
	size, word := int(info.size), uint64(op)&(1<<codeShift-1)
	for i, flag := range slices.Backward(info.extensions) {
		if at := 8 * (int(info.size) - len(info.extensions) + i); word>>at&0xff != 0 || op.Has(flag) {
			word |= uint64(flag)
		} else {
			size, word = size-1, word&(1<<at-1)|word>>(at+8)<<at
		}
	}
	return appendWord(code, word, size)
}

func (g *Group) stages() (stages uint8) {
	for phase, op := range &g.Ops {
		if op != 0 {
			stages |= stageOf[phase]
		}
	}
	return stages
}

func (g *Group) hasPorts() bool {
	return g.Pipeline() != Control || g.Ops[Phase0].Code().IsConditional()
}

// Append encodes a group. The target of a branch is as its operation has it.
func (g *Group) Append(code []byte) []byte {
	start, pipeline := len(code), g.Pipeline()
	header := headerCond.put(uint64(g.Cond)) | headerRepeats.put(uint64(g.Repeats)) | headerPipeline.put(uint64(pipeline))
	for i := 0; g.Flags>>i != 0; i++ {
		header |= uint64(headerFlags[i]) * uint64(g.Flags>>i&1)
	}
	switch pipeline {
	case Main:
		header |= headerPhases.put(uint64(slices.Index(mainStages[:], g.stages())))
	case Bitwise:
		header |= headerPhases.put(uint64(g.stages()))
	}
	if code = append(code, 0, 0); header>>15 != 0 {
		if header |= uint64(headerLong); pipeline != Control {
			code = append(code, 0)
		}
	}
	code = g.appendLateOps(code)
	split := len(code)
	for _, op := range [...]Op{g.Ops[Phase1], g.Ops[Phase0]} {
		if op != 0 {
			code = op.append(code)
		}
	}
	if g.hasPorts() {
		if pipeline != Main {
			split = len(code)
		}
		header |= headerSplit.put(uint64(split - start))
		code = appendPorts(appendPorts(code, g.Src[:S3], g.Muxes), g.Src[S3:], 0)
		if pipeline == Main {
			code = append(code, byte(g.Muxes))
		}
		if writes := min(g.Dst[0].Bank, 1) | min(g.Dst[1].Bank, 1)<<1; writes != 0 {
			regs := g.Dst[1-writes&1 : 1+writes>>1]
			header, code = header|headerWrites.put(uint64(writes)), destinationLayouts[len(regs)-1].append(code, regs, 0)
		}
	}
	if (len(code)-start)%2 != 0 {
		code = append(code, 0xff)
	}
	code = pad(code, start, int(g.Padding))
	code[start] |= byte(header)
	code[start+1], code[start+2] = byte(header>>8), code[start+2]|byte(header>>16)
	return code
}

func (g *Group) appendLateOps(code []byte) []byte {
	for phase := PhaseBackEnd; phase >= PhasePack; phase-- {
		op := g.Ops[phase]
		switch {
		case op == 0:
			continue
		case phase == PhaseTest && g.Ops[PhasePack] == 0:
			op = op.Set(testIsLast)
		case phase == PhaseMove && g.Ops[PhasePack]|g.Ops[PhaseTest] == 0:
			op = op.Set(moveIsLast)
		}
		code = op.append(code)
	}
	return code
}

// pad lengthens the group that ends some code, and writes its length.
func pad(code []byte, start, words int) []byte {
	for i := range words {
		if code = append(code, 0xff, 0xff); i == 0 {
			code[len(code)-2] = 0xf0 | byte(words)
		}
	}
	code[start] = code[start]&^byte(headerWords) | byte(headerWords.put(uint64(len(code)-start)/2))
	return code
}

// lineBytes is what the last group of a program must start and end on a multiple of.
const lineBytes = 8

// An Assembler encodes programs. It keeps its memory between them.
type Assembler struct {
	code    []byte
	offsets []int32
}

// Assemble returns the code of a program, in memory that it will use again.
func (a *Assembler) Assemble(groups []Group) []byte {
	a.code, a.offsets = a.code[:0], reuse.Resized(a.offsets, len(groups))
	for i := range groups {
		start := len(a.code)
		if a.offsets[i], a.code = int32(start), groups[i].Append(a.code); i >= len(groups)-2 {
			a.code = pad(a.code, start, -len(a.code)&(lineBytes-1)/2)
		}
	}
	for i := range groups {
		if g := &groups[i]; g.Ops[Phase0].Code() == Branch {
			const offsetAt = 4
			binary.LittleEndian.PutUint32(a.code[a.offsets[i]+offsetAt:], uint32(a.offsets[g.Target]-a.offsets[i]))
		}
	}
	return a.code
}

// A reader takes apart the bytes of one group.
type reader struct {
	bytes []byte
	err   error
}

func (r *reader) peek() uint64 {
	var word [8]byte
	copy(word[:], r.bytes)
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) take(size int) uint64 {
	if size > len(r.bytes) {
		r.err, size = errors.New("the group is longer than its header says"), len(r.bytes)
	}
	word := r.peek() & (1<<(8*size) - 1)
	r.bytes = r.bytes[size:]
	return word
}

// op decodes an operation with an opcode in a range, for one of a set of phases.
func (r *reader) op(from, to Opcode, phases uint8) Op {
	next := r.peek()
	for code := from; code <= to; code++ {
		info := &opcodes[code]
		size, word := int(info.size), next
		for i, flag := range info.extensions {
			if at := 8 * (int(info.size) - len(info.extensions) + i); word&uint64(flag) == 0 {
				size, word = size-1, word&(1<<at-1)|word>>at<<(at+8)
			}
		}
		if word &= 1<<(8*info.size) - 1; info.phases&phases != 0 && word&info.bits == info.bits && word&^uint64(info.free()) == info.bits {
			r.take(size)
			return code.Op() | Op(word)
		}
	}
	r.err = fmt.Errorf("no operation starts with %#02x", byte(next))
	return 0
}

// registers decodes by the first of some layouts that matches, and returns the mux.
func (r *reader) registers(layouts []layout, regs []Reg) Muxes {
	for i := range layouts {
		l := &layouts[i]
		for _, f := range l.forms {
			if r.peek()&f.mask != f.marks {
				continue
			}
			word := r.take(f.size) &^ f.mask
			for j := 0; j < len(regs) && l.nums[j] != 0; j++ {
				regs[j] = decodeReg(l.banks[j].get(word), l.nums[j].get(word))
			}
			if l.hasMux(&f) {
				return Muxes(l.mux.get(word))<<is0Shift | hasIs0
			}
			return 0
		}
	}
	return 0
}

func (r *reader) operations(g *Group, pipeline Pipeline, stages uint8) {
	from, to := FAdd, AtomicMemory
	if pipeline == Bitwise {
		from, to = Bypass, Shift
	}
	if stages&stageBackEnd != 0 {
		g.Ops[PhaseBackEnd] = r.op(from, to, backEnd)
	}
	for phases := uint8(1<<PhasePack | 1<<PhaseTest | 1<<PhaseMove); stages&stage2 != 0 && phases != 0 && r.err == nil; {
		op := r.op(from, to, phases)
		phase := Phase(bits.TrailingZeros8(opcodes[op.Code()].phases)) % NumPhases
		if g.Ops[phase], phases = op, phases&(1<<phase-1); phase == PhaseTest && op.Has(testIsLast) || phase == PhaseMove && op.Has(moveIsLast) {
			break
		}
	}
	for _, phase := range [...]Phase{Phase1, Phase0} {
		if stages&stageOf[phase] != 0 {
			g.Ops[phase] = r.op(from, to, 1<<phase)
		}
	}
}

// Decode returns the group that some code starts with, and its length.
func Decode(code []byte) (g Group, size int, err error) {
	r := reader{bytes: code}
	header := r.peek() & 0xffffff
	if size = 2 * Op(header).Count(headerWords); size > len(code) {
		return g, 0, errors.New("the code ends inside a group")
	}
	if header&uint64(headerLong) == 0 {
		header &= 0xffff
	}
	pipeline, stages := Pipeline(headerPipeline.get(header)), uint8(headerPhases.get(header))
	if r.bytes = code[2:size]; pipeline == Control {
		var cond [8]byte // which shares a byte with the operation
		copy(cond[:], r.bytes)
		cond[0] &^= byte(headerCond >> 16)
		control := reader{bytes: cond[:]}
		g.Ops[Phase0], r.err = control.op(Branch, Iterate, first), control.err
		r.take(len(cond) - len(control.bytes))
		header &= 0xffff | uint64(headerCond)
	} else {
		if r.take(int(headerLong.get(header))); pipeline == Main {
			stages = mainStages[stages]
		}
		r.operations(&g, pipeline, stages)
	}
	g.Cond, g.Repeats = Cond(headerCond.get(header)), uint8(headerRepeats.get(header))
	for i, flag := range headerFlags {
		g.Flags |= Flags(flag.get(header)) << i
	}
	if g.hasPorts() {
		r.operands(&g, headerWrites.get(header))
	}
	if g.Padding = uint8(len(r.bytes) / 2); r.err == nil && !slices.Equal(g.Append(make([]byte, 0, 48)), code[:size]) {
		r.err = errors.New("the group has reserved bits set, or is not in its shortest form")
	}
	return g, size, r.err
}

func (r *reader) operands(g *Group, writes uint64) {
	g.Muxes = r.registers(sourceLayouts[:], g.Src[:S3])
	if r.registers(sourceLayouts[:], g.Src[S3:]); g.Pipeline() == Main {
		g.Muxes |= Muxes(r.take(1))
	}
	if writes != 0 {
		regs := g.Dst[1-writes&1 : 1+writes>>1]
		r.registers(destinationLayouts[len(regs)-1:], regs)
	}
}

// DecodeAll decodes a program, and finds the targets of its branches.
func DecodeAll(code []byte) ([]Group, error) {
	var groups []Group
	var offsets []int32
	for at := 0; at < len(code); {
		g, size, err := Decode(code[at:])
		if err != nil {
			return groups, fmt.Errorf("group %d: %w", len(groups), err)
		}
		groups, offsets, at = append(groups, g), append(offsets, int32(at)), at+size
	}
	for i := range groups {
		if op := groups[i].Ops[Phase0]; op.Code() == Branch {
			target, found := slices.BinarySearch(offsets, offsets[i]+int32(op.Get(branchOffset)))
			if groups[i].Target = int32(target); !found {
				return groups, fmt.Errorf("group %d: the branch lands on no group", i)
			}
		}
	}
	return groups, nil
}
