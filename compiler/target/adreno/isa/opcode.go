package isa

// An Opcode is an operation.
type Opcode uint8

// The opcodes, by category.
const (
	OpNop Opcode = iota
	OpEnd
	OpChmask
	OpChsh
	OpShpe
	OpPredt
	OpPredf
	OpPrede
	OpKill
	OpJump
	OpGetone
	OpShps
	OpBr
	OpBrao
	OpBraa
	OpBany
	OpBall

	OpMov
	OpSwz
	OpMovmsk

	OpAddF
	OpMinF
	OpMaxF
	OpMulF
	OpSignF
	OpCmpsF
	OpAbsnegF
	OpFloorF
	OpCeilF
	OpRndneF
	OpTruncF
	OpAddU
	OpAddS
	OpSubU
	OpSubS
	OpCmpsU
	OpCmpsS
	OpMinU
	OpMinS
	OpMaxU
	OpMaxS
	OpAbsnegS
	OpAndB
	OpOrB
	OpNotB
	OpXorB
	OpMulU24
	OpMulS24
	OpMullU
	OpBfrevB
	OpClzS
	OpClzB
	OpShlB
	OpShrB
	OpAshrB
	OpCbitsB
	OpBary
	OpFlat

	OpMadshM16
	OpMadU24
	OpMadS24
	OpMadF16
	OpMadF32
	OpSelB16
	OpSelB32
	OpShrm
	OpShlm
	OpShrg
	OpShlg
	OpAndg

	OpRcp
	OpRsq
	OpLog2
	OpExp2
	OpSin
	OpCos
	OpSqrt
	OpHrsq
	OpHlog2
	OpHexp2

	OpIsam
	OpIsaml
	OpIsamm
	OpSam
	OpSamb
	OpSaml
	OpSamgq
	OpGetlod
	OpGather4r
	OpGather4g
	OpGather4b
	OpGather4a
	OpSamgp0
	OpSamgp1
	OpSamgp2
	OpSamgp3
	OpGetsize
	OpGetbuf
	OpGetinfo
	OpDsx
	OpDsy
	OpDsxpp
	OpDsypp
	OpRgetpos

	OpLdg
	OpStg
	OpLdl
	OpLdp
	OpLdlw
	OpStl
	OpStp
	OpStlw
	OpStc
	OpLdc
	OpResinfo
	OpLdib
	OpStib
	OpAtomicBAdd
	OpAtomicBXchg
	OpAtomicBCmpxchg
	OpAtomicBMin
	OpAtomicBMax
	OpAtomicBAnd
	OpAtomicBOr
	OpAtomicBXor
	OpAtomicAdd
	OpAtomicXchg
	OpAtomicCmpxchg
	OpAtomicMin
	OpAtomicMax
	OpAtomicAnd
	OpAtomicOr
	OpAtomicXor
	OpAtomicGAdd
	OpAtomicGXchg
	OpAtomicGCmpxchg
	OpAtomicGMin
	OpAtomicGMax
	OpAtomicGAnd
	OpAtomicGOr
	OpAtomicGXor

	OpBar
	OpFence

	numOpcodes
)

// Traits describe an opcode.
type Traits uint16

// The traits.
const (
	Float       Traits = 1 << iota // its sources are floats
	Signed                         // they are signed integers
	HalfSources                    // they are always half registers
	Compares
	Accumulates // it reads its third source two cycles late
	Varying
	Branches
	SetsSS // its result is there after the next (ss)
	SetsSY // its result is there after the next (sy)
	Samples
	Gradients
	Queries
	Derivative
	NeedsHelpers
	Atomic
)

// A form is a layout of an instruction's fields.
type form uint8

const (
	formFlow form = iota
	formMove
	formSwap
	formMask
	formALU2
	formALU3
	formBits
	formSpecial
	formTexture
	formLoadGlobal
	formStoreGlobal
	formLoad
	formStore
	formStoreConst
	formLoadConst
	formImage
	formAtomic
	formBarrier
)

var categories = [...]uint8{
	formFlow: 0, formMove: 1, formSwap: 1, formMask: 1, formALU2: 2, formALU3: 3, formBits: 3, formSpecial: 4, formTexture: 5,
	formLoadGlobal: 6, formStoreGlobal: 6, formLoad: 6, formStore: 6, formStoreConst: 6, formLoadConst: 6,
	formImage: 6, formAtomic: 6, formBarrier: 7,
}

// Single bits that tell opcodes apart.
const (
	extendedFlow = 1 << 49
	imageAccess  = 6 << 20
)

// opcodes gives each opcode all the bits that its category and its form's fields leave.
var opcodes = [numOpcodes]struct {
	name   string
	form   form
	bits   uint64
	srcs   uint8 // outside category 6; those of a texture instruction come before any descriptor
	traits Traits
}{
	OpNop:    {"nop", formFlow, 0 << 55, 0, 0},
	OpEnd:    {"end", formFlow, 6 << 55, 0, 0},
	OpChmask: {"chmask", formFlow, 9 << 55, 0, 0},
	OpChsh:   {"chsh", formFlow, 10 << 55, 0, 0},
	OpShpe:   {"shpe", formFlow, 8<<55 | extendedFlow, 0, 0},
	OpPredt:  {"predt", formFlow, 13<<55 | extendedFlow, 0, 0},
	OpPredf:  {"predf", formFlow, 14<<55 | extendedFlow, 0, 0},
	OpPrede:  {"prede", formFlow, 15<<55 | extendedFlow, 0, 0},
	OpKill:   {"kill", formFlow, 5 << 55, 1, 0},
	OpJump:   {"jump", formFlow, 2 << 55, 0, Branches},
	OpGetone: {"getone", formFlow, 5<<55 | extendedFlow, 0, Branches},
	OpShps:   {"shps", formFlow, 7<<55 | extendedFlow, 0, Branches},
	OpBr:     {"br", formFlow, 1<<55 | 0<<37, 1, Branches},
	OpBrao:   {"brao", formFlow, 1<<55 | 1<<37, 2, Branches},
	OpBraa:   {"braa", formFlow, 1<<55 | 2<<37, 2, Branches},
	OpBany:   {"bany", formFlow, 1<<55 | 4<<37, 1, Branches},
	OpBall:   {"ball", formFlow, 1<<55 | 5<<37, 1, Branches},

	OpMov:    {"mov", formMove, 0, 1, 0},
	OpSwz:    {"swz", formSwap, 2 << 57, 2, 0},
	OpMovmsk: {"movmsk", formMask, 3<<57 | uint64(U32)<<50 | uint64(U32)<<46, 0, 0},

	OpAddF:    {"add.f", formALU2, 0 << 53, 2, Float},
	OpMinF:    {"min.f", formALU2, 1 << 53, 2, Float},
	OpMaxF:    {"max.f", formALU2, 2 << 53, 2, Float},
	OpMulF:    {"mul.f", formALU2, 3 << 53, 2, Float},
	OpSignF:   {"sign.f", formALU2, 4 << 53, 1, Float},
	OpCmpsF:   {"cmps.f", formALU2, 5 << 53, 2, Float | Compares},
	OpAbsnegF: {"absneg.f", formALU2, 6 << 53, 1, Float},
	OpFloorF:  {"floor.f", formALU2, 9 << 53, 1, Float},
	OpCeilF:   {"ceil.f", formALU2, 10 << 53, 1, Float},
	OpRndneF:  {"rndne.f", formALU2, 11 << 53, 1, Float},
	OpTruncF:  {"trunc.f", formALU2, 13 << 53, 1, Float},
	OpAddU:    {"add.u", formALU2, 16 << 53, 2, 0},
	OpAddS:    {"add.s", formALU2, 17 << 53, 2, Signed},
	OpSubU:    {"sub.u", formALU2, 18 << 53, 2, 0},
	OpSubS:    {"sub.s", formALU2, 19 << 53, 2, Signed},
	OpCmpsU:   {"cmps.u", formALU2, 20 << 53, 2, Compares},
	OpCmpsS:   {"cmps.s", formALU2, 21 << 53, 2, Signed | Compares},
	OpMinU:    {"min.u", formALU2, 22 << 53, 2, 0},
	OpMinS:    {"min.s", formALU2, 23 << 53, 2, Signed},
	OpMaxU:    {"max.u", formALU2, 24 << 53, 2, 0},
	OpMaxS:    {"max.s", formALU2, 25 << 53, 2, Signed},
	OpAbsnegS: {"absneg.s", formALU2, 26 << 53, 1, Signed},
	OpAndB:    {"and.b", formALU2, 28 << 53, 2, 0},
	OpOrB:     {"or.b", formALU2, 29 << 53, 2, 0},
	OpNotB:    {"not.b", formALU2, 30 << 53, 1, 0},
	OpXorB:    {"xor.b", formALU2, 31 << 53, 2, 0},
	OpMulU24:  {"mul.u24", formALU2, 48 << 53, 2, 0},
	OpMulS24:  {"mul.s24", formALU2, 49 << 53, 2, Signed},
	OpMullU:   {"mull.u", formALU2, 50 << 53, 2, 0},
	OpBfrevB:  {"bfrev.b", formALU2, 51 << 53, 1, 0},
	OpClzS:    {"clz.s", formALU2, 52 << 53, 1, Signed},
	OpClzB:    {"clz.b", formALU2, 53 << 53, 1, 0},
	OpShlB:    {"shl.b", formALU2, 54 << 53, 2, 0},
	OpShrB:    {"shr.b", formALU2, 55 << 53, 2, 0},
	OpAshrB:   {"ashr.b", formALU2, 56 << 53, 2, Signed},
	OpCbitsB:  {"cbits.b", formALU2, 61 << 53, 1, 0},
	OpBary:    {"bary.f", formALU2, 57 << 53, 2, Varying},
	OpFlat:    {"flat.b", formALU2, 57<<53 | 1<<50, 2, Varying},

	OpMadshM16: {"madsh.m16", formALU3, 3 << 55, 3, Accumulates},
	OpMadU24:   {"mad.u24", formALU3, 4 << 55, 3, Accumulates},
	OpMadS24:   {"mad.s24", formALU3, 5 << 55, 3, Accumulates | Signed},
	OpMadF16:   {"mad.f16", formALU3, 6 << 55, 3, Accumulates | Float | HalfSources},
	OpMadF32:   {"mad.f32", formALU3, 7 << 55, 3, Accumulates | Float},
	OpSelB16:   {"sel.b16", formALU3, 8 << 55, 3, HalfSources},
	OpSelB32:   {"sel.b32", formALU3, 9 << 55, 3, 0},
	OpShrm:     {"shrm", formBits, 8<<55 | 1<<13, 3, 0},
	OpShlm:     {"shlm", formBits, 9<<55 | 1<<13, 3, 0},
	OpShrg:     {"shrg", formBits, 10<<55 | 1<<13, 3, 0},
	OpShlg:     {"shlg", formBits, 11<<55 | 1<<13, 3, 0},
	OpAndg:     {"andg", formBits, 12<<55 | 1<<13, 3, 0},

	OpRcp:   {"rcp", formSpecial, 0 << 53, 1, Float | SetsSS},
	OpRsq:   {"rsq", formSpecial, 1 << 53, 1, Float | SetsSS},
	OpLog2:  {"log2", formSpecial, 2 << 53, 1, Float | SetsSS},
	OpExp2:  {"exp2", formSpecial, 3 << 53, 1, Float | SetsSS},
	OpSin:   {"sin", formSpecial, 4 << 53, 1, Float | SetsSS},
	OpCos:   {"cos", formSpecial, 5 << 53, 1, Float | SetsSS},
	OpSqrt:  {"sqrt", formSpecial, 6 << 53, 1, Float | SetsSS},
	OpHrsq:  {"hrsq", formSpecial, 9 << 53, 1, Float | SetsSS},
	OpHlog2: {"hlog2", formSpecial, 10 << 53, 1, Float | SetsSS},
	OpHexp2: {"hexp2", formSpecial, 11 << 53, 1, Float | SetsSS},

	OpIsam:     {"isam", formTexture, 0 << 54, 1, SetsSY | Samples},
	OpIsaml:    {"isaml", formTexture, 1 << 54, 2, SetsSY | Samples},
	OpIsamm:    {"isamm", formTexture, 2 << 54, 1, SetsSY | Samples},
	OpSam:      {"sam", formTexture, 3 << 54, 1, SetsSY | Samples | NeedsHelpers},
	OpSamb:     {"samb", formTexture, 4 << 54, 2, SetsSY | Samples | NeedsHelpers},
	OpSaml:     {"saml", formTexture, 5 << 54, 2, SetsSY | Samples},
	OpSamgq:    {"samgq", formTexture, 6 << 54, 1, SetsSY | Samples | Gradients},
	OpGetlod:   {"getlod", formTexture, 7 << 54, 1, SetsSY | Samples | NeedsHelpers},
	OpGather4r: {"gather4r", formTexture, 16 << 54, 1, SetsSY | Samples},
	OpGather4g: {"gather4g", formTexture, 17 << 54, 1, SetsSY | Samples},
	OpGather4b: {"gather4b", formTexture, 18 << 54, 1, SetsSY | Samples},
	OpGather4a: {"gather4a", formTexture, 19 << 54, 1, SetsSY | Samples},
	OpSamgp0:   {"samgp0", formTexture, 20 << 54, 1, SetsSY | Samples | Gradients},
	OpSamgp1:   {"samgp1", formTexture, 21 << 54, 1, SetsSY | Samples | Gradients},
	OpSamgp2:   {"samgp2", formTexture, 22 << 54, 1, SetsSY | Samples | Gradients},
	OpSamgp3:   {"samgp3", formTexture, 23 << 54, 1, SetsSY | Samples | Gradients},
	OpGetsize:  {"getsize", formTexture, 10 << 54, 1, SetsSY | Queries},
	OpGetbuf:   {"getbuf", formTexture, 11 << 54, 0, SetsSY | Queries},
	OpGetinfo:  {"getinfo", formTexture, 13 << 54, 0, SetsSY | Queries},
	OpDsx:      {"dsx", formTexture, 14 << 54, 1, SetsSY | Derivative | NeedsHelpers},
	OpDsy:      {"dsy", formTexture, 15 << 54, 1, SetsSY | Derivative | NeedsHelpers},
	OpDsxpp:    {"dsxpp.1", formTexture, 24 << 54, 1, SetsSY | Derivative | NeedsHelpers},
	OpDsypp:    {"dsypp.1", formTexture, 25 << 54, 1, SetsSY | Derivative | NeedsHelpers},
	OpRgetpos:  {"rgetpos", formTexture, 26 << 54, 1, SetsSY},

	OpLdg:            {"ldg.a", formLoadGlobal, 3<<22 | 1, 0, SetsSY},
	OpStg:            {"stg.a", formStoreGlobal, 3<<54 | 1<<52 | 1<<40 | 1<<23, 0, 0},
	OpLdl:            {"ldl", formLoad, 1<<54 | 1<<23 | 1, 0, SetsSS},
	OpLdp:            {"ldp", formLoad, 2<<54 | 1<<23 | 1, 0, SetsSY},
	OpLdlw:           {"ldlw", formLoad, 10<<54 | 1<<23 | 1, 0, SetsSS},
	OpStl:            {"stl", formStore, 4<<54 | 1<<40 | 1<<23, 0, 0},
	OpStp:            {"stp", formStore, 5<<54 | 1<<40 | 1<<23, 0, 0},
	OpStlw:           {"stlw", formStore, 11<<54 | 1<<40 | 1<<23, 0, 0},
	OpStc:            {"stc", formStoreConst, 28<<54 | 1<<23, 0, 0},
	OpLdc:            {"ldc", formLoadConst, 2<<52 | 1<<22 | 30<<14, 0, SetsSY},
	OpResinfo:        {"resinfo.b", formImage, 2<<52 | 15<<14 | imageAccess, 0, SetsSS},
	OpLdib:           {"ldib.b", formImage, 2<<52 | 6<<14 | imageAccess, 0, SetsSY},
	OpStib:           {"stib.b", formImage, 2<<52 | 29<<14 | imageAccess, 0, 0},
	OpAtomicBAdd:     {"atomic.b.add", formImage, 3<<52 | 16<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBXchg:    {"atomic.b.xchg", formImage, 3<<52 | 18<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBCmpxchg: {"atomic.b.cmpxchg", formImage, 3<<52 | 21<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBMin:     {"atomic.b.min", formImage, 3<<52 | 22<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBMax:     {"atomic.b.max", formImage, 3<<52 | 23<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBAnd:     {"atomic.b.and", formImage, 3<<52 | 24<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBOr:      {"atomic.b.or", formImage, 3<<52 | 25<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicBXor:     {"atomic.b.xor", formImage, 3<<52 | 26<<14 | imageAccess, 0, Atomic | SetsSY},
	OpAtomicAdd:      {"atomic.add", formAtomic, 16<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicXchg:     {"atomic.xchg", formAtomic, 18<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicCmpxchg:  {"atomic.cmpxchg", formAtomic, 21<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicMin:      {"atomic.min", formAtomic, 22<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicMax:      {"atomic.max", formAtomic, 23<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicAnd:      {"atomic.and", formAtomic, 24<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicOr:       {"atomic.or", formAtomic, 25<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicXor:      {"atomic.xor", formAtomic, 26<<54 | 1, 0, Atomic | SetsSS},
	OpAtomicGAdd:     {"atomic.g.add", formAtomic, 16<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGXchg:    {"atomic.g.xchg", formAtomic, 18<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGCmpxchg: {"atomic.g.cmpxchg", formAtomic, 21<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGMin:     {"atomic.g.min", formAtomic, 22<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGMax:     {"atomic.g.max", formAtomic, 23<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGAnd:     {"atomic.g.and", formAtomic, 24<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGOr:      {"atomic.g.or", formAtomic, 25<<54 | 1<<52 | 1, 0, Atomic | SetsSY},
	OpAtomicGXor:     {"atomic.g.xor", formAtomic, 26<<54 | 1<<52 | 1, 0, Atomic | SetsSY},

	OpBar:   {"bar", formBarrier, 1 << 49, 0, 0},
	OpFence: {"fence", formBarrier, 1<<55 | 1<<49, 0, 0},
}

func (op Opcode) String() string { return opcodes[op].name }

// Category returns the number of the opcode's category.
func (op Opcode) Category() int { return int(categories[opcodes[op].form]) }

// Is reports whether the opcode has any of the traits.
func (op Opcode) Is(t Traits) bool { return opcodes[op].traits&t != 0 }

// IsALU reports whether the opcode's result comes after a fixed number of cycles.
func (op Opcode) IsALU() bool { return OpMov <= op && op < OpRcp }

// IsGlobal reports whether the opcode takes a 64-bit address.
func (op Opcode) IsGlobal() bool {
	return op == OpLdg || op == OpStg || OpAtomicGAdd <= op && op <= OpAtomicGXor
}

// IsAsync reports whether the opcode is handed to another unit, which reads its sources later.
func (op Opcode) IsAsync() bool { return OpRcp <= op && op < OpBar }
