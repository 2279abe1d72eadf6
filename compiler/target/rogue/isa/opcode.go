package isa

// An Opcode is a kind of operation.
type Opcode uint8

// The opcodes, by pipeline.
const (
	NoOp Opcode = iota
	FAdd
	FMul
	FMad
	Move
	Rcp
	Rsq
	Log2
	Exp2
	Ddx
	Ddy
	DdxFine
	DdyFine
	Reduce // an angle, in two parts
	Sinc   // of a reduced angle. It sets p0 if its result has yet to be multiplied by that angle
	Unpack
	Add64 // s1:s0 + s2, to fte:ft0
	IMad
	IMad64 // s0*s1 + fte:s2, to fte:ft0
	Pack
	PackAs // converts to a channel of the format that fte holds
	Test
	MoveIf
	MoveMasked

	WriteVertex // w0, to an address among the outputs
	WriteLastVertex
	EndVertex
	SaveMask
	MoveMask // w0 limits the samples that a pixel covers
	DepthFeedback
	AlphaFeedback // tells the depth unit that a pixel survives, if s0 compares with s1 as s2 says
	AlphaTest     // sets p0 by such a comparison
	IterateFar    // the planes from s0 on, with those of w at s2, into s3
	Load          // into s3
	Store
	StoreTiled
	Sample // the texture at s0, with the data at s1 and the sampler at s2, into s4
	AtomicMemory

	Bypass    // ft1 = s1, and ft2 = s2
	Mask      // ft1 = s0 ones, shifted by s1
	MaskShift // that, and ft2 = s2 << s1
	CountBits
	FindTopBit
	Reverse
	Interleave
	Immediate16
	Immediate32
	Logical // of ft2 and s3
	Shift   // of that, or else of ft1, by s4

	Branch
	CondStart
	CondElse
	CondSet
	CondLoop
	CondEnd
	Fence
	Mutex
	Nop
	Iterate

	numOpcodes
)

// The fields of the main pipeline.
const (
	Saturate    Field = 1 << 4 // of FAdd and FMul
	SaturateMad Field = 1 << 0
	Cosine      Field = 1 << 11
	SecondPart  Field = 1 << 15
	Format      Field = 31 << 8
	Scaled      Field = 1 << 13
	TowardZero  Field = 1 << 14
	Element     Field = 3 << 14
	Signed      Field = 1 << 3
	CarryIn     Field = 1 << 14 // adds p0
	Comparison  Field = 7<<1 | 1<<8
	SetsP0      Field = 1 << 0
	TestType    Field = 7 << 13
	Taken0      Field = 3 << 0 // the feed that a move takes for w0 if the test holds
	Taken1      Field = 3 << 2

	extended    Field = 1 << 4
	testIsLast  Field = 1 << 12 // of the second phase
	moveIsLast  Field = 1 << 8
	sampleMore  Field = 1 << 12
	sampleMore2 Field = 1 << 15
)

// The fields of the back end.
const (
	Counter       Field = 1 << 3
	VertexAddress Field = 255 << 8
	CoverageMask  Field = 1 << 0 // a mask of samples, not of valid pixels
	FarPerspect   Field = 1 << 4
	FarPlace      Field = 3 << 0
	FarCount      Field = 15 << 8
	AddressPort   Field = 7 << 13
	Burst         Field = 7<<10 | 1<<16
	DataPort      Field = 7 << 20
	SizeLog2      Field = 3 << 18
	CoveragePort  Field = 7 << 24
	AtomicOp      Field = 15 << 12

	ToFloat     Field = 1 << 4
	LodMode     Field = 3 << 8
	Channels    Field = 3 << 10 // less one
	Dimensions  Field = 3 << 13
	HasAddress  Field = 1 << 16 // which stands in for the texture's own
	HasOffset   Field = 1 << 17
	HasSample   Field = 1 << 18
	InTexels    Field = 1 << 19
	Yield       Field = 3 << 20
	HasLod      Field = 1 << 23
	WritesTexel Field = 1 << 24
)

// The fields of the bitwise pipeline.
const (
	Bits      Field = 0xffffffff << 8
	Logic     Field = 7 << 0
	MaskFirst Field = 1 << 3 // by ft1
	MaskOther Field = 1 << 5 // by its complement
	ShiftKind Field = 7 << 0
)

// The fields of control operations, whose first byte is the last of the header.
const (
	IfNoneRuns   Field = 1 << 10
	branchOffset Field = 0xffffffff << 16
	Holds        Field = 3 << 11
	Levels       Field = 3 << 13
	FenceCounter Field = 1 << 7
	NopEnds      Field = 1 << 7
	MutexID      Field = 15 << 8
	MutexAction  Field = 3 << 14

	IterateDst     Field = 255 << 8
	Perspective    Field = 1 << 16
	FirstPlane     Field = 63 << 18
	Place          Field = 3 << 24
	PlaneOfW       Field = 63 << 26
	PlaneCount     Field = 15 << 36
	IterateCounter Field = 1 << 41
)

// The values of Format.
const (
	U8888 = 0
	S8888 = 1
	U1616 = 3
	S1616 = 4
	U32   = 6
	S32   = 7

	U1010102 = 8
	F111110  = 12
	F16F16   = 14
	F32      = 15
	Covers   = 16

	Zero = 30
	One  = 31
)

// The values of Comparison. The first three have one operand.
const (
	IsZero        = 0
	IsPositive    = 1
	IsNotNegative = 2

	Equal        = 4
	Greater      = 5
	GreaterEqual = 6
	NotEqual     = 7
	Less         = 8
	LessEqual    = 9
)

// The values of TestType.
const (
	Floats    = 0
	Unsigneds = 5
	Signeds   = 6
)

// The values of AtomicOp.
const (
	AtomicAdd  = 0
	AtomicSwap = 2
	AtomicUMin = 4
	AtomicIMin = 5
	AtomicUMax = 6
	AtomicIMax = 7
	AtomicAnd  = 8
	AtomicOr   = 9
	AtomicXor  = 10
)

// The values of LodMode and of Yield.
const (
	Implicit  = 0
	Bias      = 1
	Replace   = 2
	Gradients = 3

	Filtered = 0
	Texels   = 1
	Weights  = 2
)

// The values of Logic, which are negated by Inverted, and of ShiftKind.
const (
	Or       = 0
	And      = 1
	Xor      = 2
	Inverted = 4

	Left          = 0
	Right         = 1
	RightSigned   = 4
	RightFromMask = 6
)

// The values of Holds, of MutexAction and of Place.
const (
	Always     = 0
	WhereP0    = 1
	WhereNotP0 = 3

	Release         = 0
	ReleaseAndSleep = 1
	Wakeup          = 2
	Lock            = 3

	AtPixel    = 0
	AtSample   = 1
	AtCentroid = 2
)

// An opcodeInfo is the encoding and the syntax of an operation. Every bit that no modifier, label or
// extension claims must be as in bits.
type opcodeInfo struct {
	name    string
	phases  uint8 // a bit for each that can hold it
	size    uint8 // of its longest form
	bits    uint64
	sources uint8
	mods    modifierBits
	// extensions holds the flags without which each of the last bytes is left out, and so zero.
	extensions []Field
	labels     []label
}

// modifierBits holds, for each source, the bits that ask for Neg, Abs and Floor.
type modifierBits [3][3]uint16

// A label prints a field. Its text is a word for each value, between bars, or else a format for the
// number. What starts with a dot goes after the name, and the rest are operands.
type label struct {
	field Field
	text  string
}

const (
	first, either = 1 << Phase0, 1<<Phase0 | 1<<Phase1
	backEnd       = 1 << PhaseBackEnd

	countText = "16u|1u|2u|3u|4u|5u|6u|7u|8u|9u|10u|11u|12u|13u|14u|15u"
	feedText  = "ft0|ft1|ft2|fte"
	placeText = ".pixel|.sample|.centroid"
)

var (
	sumMods     = modifierBits{{1 << 3, 1 << 2, 1 << 0}, {0, 1 << 1, 0}}
	madMods     = modifierBits{{1 << 3, 1 << 2, 0}, {1 << 10, 1 << 11, 0}, {1 << 1, 1 << 8, 1 << 9}}
	singleMods  = modifierBits{{1 << 9, 1 << 8, 0}}
	integerMods = modifierBits{{1 << 12, 1 << 10, 0}, {1 << 13, 1 << 9, 0}, {1 << 2, 1 << 8, 0}}

	oneMore = []Field{extended}

	counter       = label{Counter, "drc%d"}
	scaled        = label{Scaled, "|.scale"}
	format        = label{Format, ".u8888|.s8888||.u1616|.s1616||.u32|.s32|.u1010102|.s1010102|||.f111110||.f16f16|.f32|.cov||||||||||||||.zero|.one"}
	sumLabels     = []label{{Saturate, "|.sat"}}
	integerLabels = []label{{Signed, "|.s"}, {CarryIn, "|p0"}}
	vertexLabels  = []label{{VertexAddress, "%#x"}}
	storeLabels   = []label{{DataPort, "s%d"}, {SizeLog2, "%du"}, counter, {Burst, countText}, {AddressPort, "s%d"}, {CoveragePort, "||||s4"}}
	condLabels    = []label{{Holds, ".if(1)|.if(p0)|.if(0)|.if(!p0)"}, {Levels, "|1u|2u|3u"}}
)

var opcodes = [numOpcodes]opcodeInfo{
	FAdd:    {"fadd", either, 1, 0x00, 2, sumMods, nil, sumLabels},
	FMul:    {"fmul", either, 1, 0x40, 2, sumMods, nil, sumLabels},
	FMad:    {"fmad", either, 2, 0xc0, 3, madMods, oneMore, []label{{SaturateMad, "|.sat"}}},
	Move:    {"mbyp", either, 2, 0x87, 1, singleMods, oneMore, nil},
	Rcp:     {"frcp", first, 2, 0x80, 1, singleMods, oneMore, nil},
	Rsq:     {"frsq", first, 2, 0x81, 1, singleMods, oneMore, nil},
	Log2:    {"flog", first, 2, 0x82, 1, singleMods, oneMore, nil},
	Exp2:    {"fexp", first, 2, 0x83, 1, singleMods, oneMore, nil},
	Ddx:     {"fdsx", first, 2, 0x88, 1, singleMods, oneMore, nil},
	Ddy:     {"fdsy", first, 2, 0x89, 1, singleMods, oneMore, nil},
	DdxFine: {"fdsxf", first, 2, 0x8a, 1, singleMods, oneMore, nil},
	DdyFine: {"fdsyf", first, 2, 0x8b, 1, singleMods, oneMore, nil},
	Reduce:  {"fred", first, 2, 0x9d, 1, singleMods, nil, []label{{Cosine, ".sin|.cos"}, {SecondPart, ".a|.b"}, {7 << 12, "%du"}}},
	Sinc:    {"fsinc", first, 2, 0x8e, 1, singleMods, oneMore, nil},
	Unpack:  {name: "unpck", phases: first, size: 2, bits: 0x9c, sources: 1, labels: []label{scaled, format, {Element, "|.e1|.e2|.e3"}}},
	Add64:   {"add64_32", first, 2, 0xe0, 3, integerMods, oneMore, integerLabels},
	IMad:    {"imadd32", first, 2, 0xe2, 3, integerMods, oneMore, integerLabels},
	IMad64:  {"imadd64", first, 2, 0xe3, 3, integerMods, oneMore, integerLabels},
	Pack:    {name: "pck", phases: 1 << PhasePack, size: 2, bits: 0x9c, labels: []label{{TowardZero, "|.roundzero"}, scaled, format}},
	PackAs:  {name: "pck.prog", phases: 1 << PhasePack, size: 2, bits: 0x809c, labels: []label{scaled}},
	Test: {name: "tst", phases: 1 << PhaseTest, size: 2, bits: 0xe0, extensions: oneMore, labels: []label{
		{TestType, ".f32|.u16|.s16|.u8|.s8|.u32|.s32"}, {Comparison, ".z|.gz|.gez|.c|.e|.g|.ge|.ne|.l|.le"}, {testIsLast, "|.phase2end"}, {SetsP0, "|p0"},
	}},
	MoveIf:     {name: "movc", phases: 1 << PhaseMove, size: 2, bits: 0x3cd0, labels: []label{{moveIsLast, "|.phase2end"}, {Taken0, feedText}, {Taken1, "|ft1|ft2|fte"}}},
	MoveMasked: {name: "movwm", phases: 1 << PhaseMove, size: 2, bits: 0x3ed0, labels: []label{{moveIsLast, "|.phase2end"}, {Taken0, feedText}}},

	WriteVertex:     {name: "uvsw.write", phases: backEnd, size: 2, bits: 0x08, labels: vertexLabels},
	WriteLastVertex: {name: "uvsw.write.emit.endtask", phases: backEnd, size: 2, bits: 0x0e, labels: vertexLabels},
	EndVertex:       {name: "uvsw.emit.endtask", phases: backEnd, size: 1, bits: 0x05},
	SaveMask:        {name: "savmsk", phases: backEnd, size: 1, bits: 0x20, labels: []label{{CoverageMask, ".vm|.icm"}}},
	MoveMask:        {name: "movmsk.icm", phases: backEnd, size: 1, bits: 0x31},
	DepthFeedback:   {name: "depthf drc0", phases: backEnd, size: 1, bits: 0x80},
	AlphaFeedback:   {name: "alphaf drc0", phases: backEnd, size: 1, bits: 0x82},
	AlphaTest:       {name: "alphatst p0, drc0", phases: backEnd, size: 1, bits: 0x87},
	IterateFar:      {name: "fitr", phases: backEnd, size: 2, bits: 0xa0, labels: []label{{FarPerspect, "|.p"}, {FarPlace, placeText}, counter, {FarCount, countText}}},
	Load:            {name: "ld", phases: backEnd, size: 3, bits: 0xf1, labels: []label{counter, {Burst, countText}, {AddressPort, "s%d"}}},
	Store:           {name: "st.writethrough", phases: backEnd, size: 3, bits: 0xf2, labels: storeLabels[:5]},
	StoreTiled:      {name: "st.tiled.writethrough", phases: backEnd, size: 4, bits: 0x8000f2, labels: storeLabels},
	Sample: {name: "smp", phases: backEnd, size: 4, bits: 0xe4, extensions: []Field{sampleMore, sampleMore2}, labels: []label{
		{Dimensions, ".%dd"}, {ToFloat, "|.fcnorm"}, {InTexels, "|.nncoords"}, {LodMode, "|.bias|.replace|.gradients"}, {HasLod, "|.pplod"},
		{HasAddress, "|.tao"}, {HasOffset, "|.soo"}, {HasSample, "|.sno"}, {Yield, "|.rawdata|.coeffs|.both"}, {WritesTexel, "|.wrt"},
		counter, {Channels, "1u|2u|3u|4u"},
	}},
	AtomicMemory: {name: "atomic", phases: backEnd, size: 3, bits: 0x0300e5, labels: []label{{AtomicOp, ".add|.sub|.xchg||.umin|.imin|.umax|.imax|.and|.or|.xor"}, counter}},

	Bypass:      {name: "bbyp0", phases: first, size: 1, bits: 0x02},
	Mask:        {name: "msk_bbyp0s1", phases: first, size: 1, bits: 0x03},
	MaskShift:   {name: "msk_lsl", phases: first, size: 1, bits: 0x0f},
	CountBits:   {name: "cbs", phases: first, size: 1, bits: 0x00},
	FindTopBit:  {name: "ftb", phases: first, size: 1, bits: 0x20},
	Reverse:     {name: "rev", phases: first, size: 1, bits: 0x4a},
	Interleave:  {name: "shuffle", phases: first, size: 1, bits: 0x46},
	Immediate16: {name: "bbyp0bm_imm16", phases: first, size: 3, bits: 0x12, labels: []label{{0xffff << 8, "%du"}}},
	Immediate32: {name: "bbyp0bm_imm32", phases: first, size: 5, bits: 0x13, labels: []label{{Bits, "%du"}}},
	Logical:     {name: "logical", phases: 1 << Phase1, size: 1, bits: 0x40, labels: []label{{Logic, ".or|.and|.xor||.nor|.nand|.xnor"}, {MaskFirst, "|ft1"}, {MaskOther, "|~ft1"}}},
	Shift:       {name: "shift", phases: 1 << PhaseShift, size: 1, bits: 0x00, labels: []label{{ShiftKind, ".lsl|.shr|.rol|.cps|.asr_twb|.asr_pwb|.asr_mtb|.asr_ftb"}}},

	Branch:    {name: "br", phases: first, size: 6, bits: 0x60, labels: []label{{IfNoneRuns, "|.allinst"}, {branchOffset, "|"}}},
	CondStart: {name: "cndst", phases: first, size: 2, bits: 0x066, sources: 1, labels: condLabels},
	CondElse:  {name: "cndef", phases: first, size: 2, bits: 0x166, sources: 1, labels: condLabels},
	CondSet:   {name: "cndsm", phases: first, size: 2, bits: 0x266, sources: 1, labels: condLabels},
	CondLoop:  {name: "cndlt", phases: first, size: 2, bits: 0x366, sources: 1, labels: condLabels},
	CondEnd:   {name: "cndend", phases: first, size: 2, bits: 0x466, sources: 1, labels: condLabels[1:]},
	Fence:     {name: "wdf", phases: first, size: 1, bits: 0x6a, labels: []label{{FenceCounter, "drc%d"}}},
	Mutex:     {name: "mutex", phases: first, size: 2, bits: 0x6c, labels: []label{{MutexAction, ".release|.release.sleep|.release.wakeup|.lock"}, {MutexID, "%du"}}},
	Nop:       {name: "nop", phases: first, size: 2, bits: 0x6e, labels: []label{{NopEnds, "|"}}},
	Iterate: {name: "ditr", phases: first, size: 6, bits: 0x78, labels: []label{
		{Perspective, "|.p"}, {Place, placeText}, {IterateDst, "r%d"}, {IterateCounter, "drc%d"},
		{FirstPlane, "plane %d"}, {PlaneOfW, "w %d"}, {PlaneCount, countText},
	}},
}

// free returns the bits of an encoding that may be anything.
func (info *opcodeInfo) free() (f Field) {
	for _, source := range info.mods {
		f |= Field(source[0] | source[1] | source[2])
	}
	for _, flag := range info.extensions {
		f |= flag
	}
	for _, l := range info.labels {
		f |= l.field
	}
	return f
}

// IsConditional reports whether an opcode works on the counter that stops and starts instances.
func (c Opcode) IsConditional() bool { return CondStart <= c && c <= CondEnd }
