package spv

// A Dim is the dimensionality of an image.
type Dim uint32

// The dimensionalities.
const (
	Dim1D          Dim = 0
	Dim2D          Dim = 1
	Dim3D          Dim = 2
	DimCube        Dim = 3
	DimRect        Dim = 4
	DimBuffer      Dim = 5
	DimSubpassData Dim = 6
)

// A Format is the texel layout that an image declares.
type Format uint32

// The image formats.
const (
	FormatUnknown      Format = 0
	FormatRgba32f      Format = 1
	FormatRgba16f      Format = 2
	FormatR32f         Format = 3
	FormatRgba8        Format = 4
	FormatRgba8Snorm   Format = 5
	FormatRg32f        Format = 6
	FormatRg16f        Format = 7
	FormatR11fG11fB10f Format = 8
	FormatR16f         Format = 9
	FormatRgba16       Format = 10
	FormatRgb10A2      Format = 11
	FormatRg16         Format = 12
	FormatRg8          Format = 13
	FormatR16          Format = 14
	FormatR8           Format = 15
	FormatRgba16Snorm  Format = 16
	FormatRg16Snorm    Format = 17
	FormatRg8Snorm     Format = 18
	FormatR16Snorm     Format = 19
	FormatR8Snorm      Format = 20
	FormatRgba32i      Format = 21
	FormatRgba16i      Format = 22
	FormatRgba8i       Format = 23
	FormatR32i         Format = 24
	FormatRg32i        Format = 25
	FormatRg16i        Format = 26
	FormatRg8i         Format = 27
	FormatR16i         Format = 28
	FormatR8i          Format = 29
	FormatRgba32ui     Format = 30
	FormatRgba16ui     Format = 31
	FormatRgba8ui      Format = 32
	FormatR32ui        Format = 33
	FormatRgb10a2ui    Format = 34
	FormatRg32ui       Format = 35
	FormatRg16ui       Format = 36
	FormatRg8ui        Format = 37
	FormatR16ui        Format = 38
	FormatR8ui         Format = 39
	FormatR64ui        Format = 40
	FormatR64i         Format = 41
)

// ImageOperands say which optional operands follow an image instruction, in the order of their bits.
type ImageOperands uint32

// The image operands.
const (
	ImageNone               ImageOperands = 0x0000
	ImageBias               ImageOperands = 0x0001
	ImageLod                ImageOperands = 0x0002
	ImageGrad               ImageOperands = 0x0004
	ImageConstOffset        ImageOperands = 0x0008
	ImageOffset             ImageOperands = 0x0010
	ImageConstOffsets       ImageOperands = 0x0020
	ImageSample             ImageOperands = 0x0040
	ImageMinLod             ImageOperands = 0x0080
	ImageMakeTexelAvailable ImageOperands = 0x0100
	ImageMakeTexelVisible   ImageOperands = 0x0200
	ImageNonPrivateTexel    ImageOperands = 0x0400
	ImageVolatileTexel      ImageOperands = 0x0800
	ImageSignExtend         ImageOperands = 0x1000
	ImageZeroExtend         ImageOperands = 0x2000
	ImageNontemporal        ImageOperands = 0x4000
	ImageOffsets            ImageOperands = 0x10000
)

// A MemoryAccess qualifies a load or a store. Operands follow in the order of the bits.
type MemoryAccess uint32

// The qualifiers of an access.
const (
	AccessNone                 MemoryAccess = 0x0000
	AccessVolatile             MemoryAccess = 0x0001
	AccessAligned              MemoryAccess = 0x0002
	AccessNontemporal          MemoryAccess = 0x0004
	AccessMakePointerAvailable MemoryAccess = 0x0008
	AccessMakePointerVisible   MemoryAccess = 0x0010
	AccessNonPrivatePointer    MemoryAccess = 0x0020
)

// Semantics say what a barrier or an atomic orders.
type Semantics uint32

// The memory semantics.
const (
	SemanticsRelaxed                Semantics = 0x0000
	SemanticsAcquire                Semantics = 0x0002
	SemanticsRelease                Semantics = 0x0004
	SemanticsAcquireRelease         Semantics = 0x0008
	SemanticsSequentiallyConsistent Semantics = 0x0010
	SemanticsUniformMemory          Semantics = 0x0040
	SemanticsSubgroupMemory         Semantics = 0x0080
	SemanticsWorkgroupMemory        Semantics = 0x0100
	SemanticsCrossWorkgroupMemory   Semantics = 0x0200
	SemanticsAtomicCounterMemory    Semantics = 0x0400
	SemanticsImageMemory            Semantics = 0x0800
	SemanticsOutputMemory           Semantics = 0x1000
	SemanticsMakeAvailable          Semantics = 0x2000
	SemanticsMakeVisible            Semantics = 0x4000
	SemanticsVolatile               Semantics = 0x8000
)

// A Scope is a set of invocations.
type Scope uint32

// The scopes.
const (
	ScopeCrossDevice Scope = 0
	ScopeDevice      Scope = 1
	ScopeWorkgroup   Scope = 2
	ScopeSubgroup    Scope = 3
	ScopeInvocation  Scope = 4
	ScopeQueueFamily Scope = 5
)

// A GroupOperation says which invocations contribute to a reduction.
type GroupOperation uint32

// The group operations.
const (
	GroupReduce          GroupOperation = 0
	GroupInclusiveScan   GroupOperation = 1
	GroupExclusiveScan   GroupOperation = 2
	GroupClusteredReduce GroupOperation = 3
)

// A LoopControl is a hint about a loop.
type LoopControl uint32

// The loop controls.
const (
	LoopNone       LoopControl = 0x0000
	LoopUnroll     LoopControl = 0x0001
	LoopDontUnroll LoopControl = 0x0002
)

// A Rounding is a rounding mode.
type Rounding uint32

// The rounding modes.
const (
	RoundingRTE Rounding = 0
	RoundingRTZ Rounding = 1
	RoundingRTP Rounding = 2
	RoundingRTN Rounding = 3
)

// FastMath lists the liberties that may be taken with a float instruction.
type FastMath uint32

// The liberties.
const (
	FastMathNone           FastMath = 0x0000
	FastMathNotNaN         FastMath = 0x0001
	FastMathNotInf         FastMath = 0x0002
	FastMathNSZ            FastMath = 0x0004
	FastMathAllowRecip     FastMath = 0x0008
	FastMathFast           FastMath = 0x0010
	FastMathAllowContract  FastMath = 0x10000
	FastMathAllowReassoc   FastMath = 0x20000
	FastMathAllowTransform FastMath = 0x40000
)
