package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

// An opcode names an operation that LLVM has no instruction for. It is the first argument of a
// call to a function that all the operations of one signature share.
type opcode uint16

const (
	opLoadInput             opcode = 4
	opStoreOutput           opcode = 5
	opFAbs                  opcode = 6
	opSaturate              opcode = 7
	opCos                   opcode = 12
	opSin                   opcode = 13
	opExp                   opcode = 21
	opFrc                   opcode = 22
	opLog                   opcode = 23
	opSqrt                  opcode = 24
	opRsqrt                 opcode = 25
	opRoundEven             opcode = 26
	opRoundDown             opcode = 27
	opRoundUp               opcode = 28
	opRoundToZero           opcode = 29
	opBfrev                 opcode = 30
	opCountbits             opcode = 31
	opFirstbitLo            opcode = 32
	opFirstbitHi            opcode = 33
	opFMax                  opcode = 35
	opFMin                  opcode = 36
	opIMax                  opcode = 37
	opIMin                  opcode = 38
	opUMax                  opcode = 39
	opUMin                  opcode = 40
	opFMad                  opcode = 46
	opFma                   opcode = 47
	opIbfe                  opcode = 51
	opUbfe                  opcode = 52
	opCreateHandle          opcode = 57
	opCBufferLoad           opcode = 59
	opSample                opcode = 60
	opSampleBias            opcode = 61
	opSampleLevel           opcode = 62
	opSampleGrad            opcode = 63
	opSampleCmp             opcode = 64
	opSampleCmpLevelZero    opcode = 65
	opTextureLoad           opcode = 66
	opTextureStore          opcode = 67
	opBufferLoad            opcode = 68
	opBufferStore           opcode = 69
	opGetDimensions         opcode = 72
	opGather                opcode = 73
	opGatherCmp             opcode = 74
	opSamplePosition        opcode = 76
	opAtomic                opcode = 78
	opAtomicCompareExchange opcode = 79
	opBarrier               opcode = 80
	opCalculateLOD          opcode = 81
	opDiscard               opcode = 82
	opDerivCoarseX          opcode = 83
	opDerivCoarseY          opcode = 84
	opDerivFineX            opcode = 85
	opDerivFineY            opcode = 86
	opEvalSnapped           opcode = 87
	opEvalSampleIndex       opcode = 88
	opEvalCentroid          opcode = 89
	opSampleIndex           opcode = 90
	opCoverage              opcode = 91
	opGroupID               opcode = 94
	opThreadIDInGroup       opcode = 95
	opFlattenedThreadID     opcode = 96
	opEmitStream            opcode = 97
	opCutStream             opcode = 98
	opGSInstanceID          opcode = 100
	opMakeDouble            opcode = 101
	opSplitDouble           opcode = 102
	opLoadPatchConstant     opcode = 104
	opDomainLocation        opcode = 105
	opStorePatchConstant    opcode = 106
	opControlPointID        opcode = 107
	opPrimitiveID           opcode = 108
	opWaveLaneIndex         opcode = 111
	opWaveLaneCount         opcode = 112
	opWaveAnyTrue           opcode = 113
	opWaveAllTrue           opcode = 114
	opWaveBallot            opcode = 116
	opWaveReadLaneAt        opcode = 117
	opWaveReadLaneFirst     opcode = 118
	opWaveActiveOp          opcode = 119
	opWaveActiveBit         opcode = 120
	opWavePrefixOp          opcode = 121
	opF32ToF16              opcode = 130
	opF16ToF32              opcode = 131
	opRawBufferLoad         opcode = 139
	opRawBufferStore        opcode = 140
	opDot4Signed            opcode = 163
	opDot4Unsigned          opcode = 164
	opAnnotateHandle        opcode = 216
	opHandleFromBinding     opcode = 217
	opIsHelperLane          opcode = 221
	opSampleCmpLevel        opcode = 224
	opTextureStoreSample    opcode = 225
	opSampleCmpGrad         opcode = 254
	opSampleCmpBias         opcode = 255

	numOpcodes = opSampleCmpBias + 1
)

// An operation describes an opcode.
type operation struct {
	label string
	// like is an opcode whose function this one shares. Without one, the next three describe its own.
	like     opcode
	function string
	// signature has a letter for the result, and one for each argument after the opcode: see [emitter.typeOfLetter].
	signature  string
	attributes llvm.Attributes

	minor uint32 // of the first shader model that has it
	flags container.Flags
}

const (
	lookupArguments = "RHHffffiii" // a texture, a sampler, coordinates and offsets
	gradients       = "ffffff"

	pure, reads, writes = llvm.ReadNone, llvm.ReadOnly, llvm.NoUnwind
	waves               = container.WaveOps
)

var operations = [numOpcodes + 1]operation{
	opFAbs:         {"FAbs", 0, "dx.op.unary", "oo", pure, 0, 0},
	opSaturate:     {label: "Saturate", like: opFAbs},
	opCos:          {label: "Cos", like: opFAbs},
	opSin:          {label: "Sin", like: opFAbs},
	opExp:          {label: "Exp", like: opFAbs},
	opFrc:          {label: "Frc", like: opFAbs},
	opLog:          {label: "Log", like: opFAbs},
	opSqrt:         {label: "Sqrt", like: opFAbs},
	opRsqrt:        {label: "Rsqrt", like: opFAbs},
	opRoundEven:    {label: "Round_ne", like: opFAbs},
	opRoundDown:    {label: "Round_ni", like: opFAbs},
	opRoundUp:      {label: "Round_pi", like: opFAbs},
	opRoundToZero:  {label: "Round_z", like: opFAbs},
	opBfrev:        {label: "Bfrev", like: opFAbs},
	opDerivCoarseX: {label: "DerivCoarseX", like: opFAbs},
	opDerivCoarseY: {label: "DerivCoarseY", like: opFAbs},
	opDerivFineX:   {label: "DerivFineX", like: opFAbs},
	opDerivFineY:   {label: "DerivFineY", like: opFAbs},
	opCountbits:    {"Countbits", 0, "dx.op.unaryBits", "io", pure, 0, 0},
	opFirstbitLo:   {label: "FirstbitLo", like: opCountbits},
	opFirstbitHi:   {label: "FirstbitHi", like: opCountbits},
	opFMax:         {"FMax", 0, "dx.op.binary", "ooo", pure, 0, 0},
	opFMin:         {label: "FMin", like: opFMax},
	opIMax:         {label: "IMax", like: opFMax},
	opIMin:         {label: "IMin", like: opFMax},
	opUMax:         {label: "UMax", like: opFMax},
	opUMin:         {label: "UMin", like: opFMax},
	opFMad:         {"FMad", 0, "dx.op.tertiary", "oooo", pure, 0, 0},
	opFma:          {label: "Fma", like: opFMad, flags: container.DoubleExtensions},
	opIbfe:         {label: "Ibfe", like: opFMad},
	opUbfe:         {label: "Ubfe", like: opFMad},
	opDot4Signed:   {"Dot4AddI8Packed", 0, "dx.op.dot4AddPacked", "iiii", pure, 4, 0},
	opDot4Unsigned: {label: "Dot4AddU8Packed", like: opDot4Signed, minor: 4},
	opMakeDouble:   {"MakeDouble", 0, "dx.op.makeDouble", "oii", pure, 0, 0},
	opSplitDouble:  {"SplitDouble", 0, "dx.op.splitDouble", "2o", pure, 0, 0},
	opF32ToF16:     {"LegacyF32ToF16", 0, "dx.op.legacyF32ToF16", "if", pure, 0, 0},
	opF16ToF32:     {"LegacyF16ToF32", 0, "dx.op.legacyF16ToF32", "fi", pure, 0, 0},

	opLoadInput:          {"LoadInput", 0, "dx.op.loadInput", "oiici", pure, 0, 0},
	opStoreOutput:        {"StoreOutput", 0, "dx.op.storeOutput", "viico", writes, 0, 0},
	opLoadPatchConstant:  {"LoadPatchConstant", 0, "dx.op.loadPatchConstant", "oiic", pure, 0, 0},
	opStorePatchConstant: {"StorePatchConstant", 0, "dx.op.storePatchConstant", "viico", writes, 0, 0},
	opEvalSnapped:        {"EvalSnapped", 0, "dx.op.evalSnapped", "oiicii", pure, 0, 0},
	opEvalSampleIndex:    {"EvalSampleIndex", 0, "dx.op.evalSampleIndex", "oiici", pure, 0, 0},
	opEvalCentroid:       {"EvalCentroid", 0, "dx.op.evalCentroid", "oiic", pure, 0, 0},
	opSamplePosition:     {"RenderTargetGetSamplePosition", 0, "dx.op.renderTargetGetSamplePosition", "Pi", reads, 0, 0},
	opSampleIndex:        {"SampleIndex", 0, "dx.op.sampleIndex", "o", pure, 0, 0},
	opCoverage:           {"Coverage", 0, "dx.op.coverage", "o", pure, 0, 0},
	opIsHelperLane:       {"IsHelperLane", 0, "dx.op.isHelperLane", "o", reads, 6, 0},
	opDiscard:            {"Discard", 0, "dx.op.discard", "vb", writes, 0, 0},
	opGroupID:            {"GroupId", 0, "dx.op.groupId", "oi", pure, 0, 0},
	opThreadIDInGroup:    {"ThreadIdInGroup", 0, "dx.op.threadIdInGroup", "oi", pure, 0, 0},
	opFlattenedThreadID:  {"FlattenedThreadIdInGroup", 0, "dx.op.flattenedThreadIdInGroup", "o", pure, 0, 0},
	opBarrier:            {"Barrier", 0, "dx.op.barrier", "vi", llvm.NoDuplicate, 0, 0},
	opEmitStream:         {"EmitStream", 0, "dx.op.emitStream", "vc", writes, 0, 0},
	opCutStream:          {"CutStream", 0, "dx.op.cutStream", "vc", writes, 0, 0},
	opGSInstanceID:       {"GSInstanceID", 0, "dx.op.gsInstanceID", "o", pure, 0, 0},
	opDomainLocation:     {"DomainLocation", 0, "dx.op.domainLocation", "oc", pure, 0, 0},
	opControlPointID:     {"OutputControlPointID", 0, "dx.op.outputControlPointID", "o", pure, 0, 0},
	opPrimitiveID:        {"PrimitiveID", 0, "dx.op.primitiveID", "o", pure, 0, 0},

	opCreateHandle:          {"CreateHandle", 0, "dx.op.createHandle", "Hciib", reads, 0, 0},
	opHandleFromBinding:     {"CreateHandleFromBinding", 0, "dx.op.createHandleFromBinding", "HBib", pure, 6, 0},
	opAnnotateHandle:        {"AnnotateHandle", 0, "dx.op.annotateHandle", "HHA", pure, 6, 0},
	opCBufferLoad:           {"CBufferLoadLegacy", 0, "dx.op.cbufferLoadLegacy", "CHi", reads, 0, 0},
	opBufferLoad:            {"BufferLoad", 0, "dx.op.bufferLoad", "RHii", reads, 0, 0},
	opBufferStore:           {"BufferStore", 0, "dx.op.bufferStore", "vHiiooooc", writes, 0, 0},
	opRawBufferLoad:         {"RawBufferLoad", 0, "dx.op.rawBufferLoad", "RHiici", reads, 2, 0},
	opRawBufferStore:        {"RawBufferStore", 0, "dx.op.rawBufferStore", "vHiiooooci", writes, 2, 0},
	opTextureLoad:           {"TextureLoad", 0, "dx.op.textureLoad", "RHiiiiiii", reads, 0, 0},
	opTextureStore:          {"TextureStore", 0, "dx.op.textureStore", "vHiiiooooc", writes, 0, 0},
	opTextureStoreSample:    {"TextureStoreSample", 0, "dx.op.textureStoreSample", "vHiiiooooci", writes, 7, container.AdvancedTextureOps},
	opAtomic:                {"AtomicBinOp", 0, "dx.op.atomicBinOp", "oHiiiio", writes, 0, 0},
	opAtomicCompareExchange: {"AtomicCompareExchange", 0, "dx.op.atomicCompareExchange", "oHiiioo", writes, 0, 0},
	opGetDimensions:         {"GetDimensions", 0, "dx.op.getDimensions", "DHi", reads, 0, 0},
	opCalculateLOD:          {"CalculateLOD", 0, "dx.op.calculateLOD", "oHHfffb", reads, 0, 0},
	opSample:                {"Sample", 0, "dx.op.sample", lookupArguments + "f", reads, 0, 0},
	opSampleBias:            {"SampleBias", 0, "dx.op.sampleBias", lookupArguments + "ff", reads, 0, 0},
	opSampleLevel:           {"SampleLevel", 0, "dx.op.sampleLevel", lookupArguments + "f", reads, 0, 0},
	opSampleGrad:            {"SampleGrad", 0, "dx.op.sampleGrad", lookupArguments + gradients + "f", reads, 0, 0},
	opSampleCmp:             {"SampleCmp", 0, "dx.op.sampleCmp", lookupArguments + "ff", reads, 0, 0},
	opSampleCmpLevelZero:    {"SampleCmpLevelZero", 0, "dx.op.sampleCmpLevelZero", lookupArguments + "f", reads, 0, 0},
	opSampleCmpLevel:        {"SampleCmpLevel", 0, "dx.op.sampleCmpLevel", lookupArguments + "ff", reads, 7, container.AdvancedTextureOps},
	opSampleCmpGrad:         {"SampleCmpGrad", 0, "dx.op.sampleCmpGrad", lookupArguments + "f" + gradients + "f", reads, 8, container.CompareGradOrBias},
	opSampleCmpBias:         {"SampleCmpBias", 0, "dx.op.sampleCmpBias", lookupArguments + "fff", reads, 8, container.CompareGradOrBias},
	opGather:                {"TextureGather", 0, "dx.op.textureGather", "RHHffffiii", reads, 0, 0},
	opGatherCmp:             {"TextureGatherCmp", 0, "dx.op.textureGatherCmp", "RHHffffiiif", reads, 0, 0},

	opWaveLaneIndex:     {"WaveGetLaneIndex", 0, "dx.op.waveGetLaneIndex", "i", reads, 0, waves},
	opWaveLaneCount:     {"WaveGetLaneCount", 0, "dx.op.waveGetLaneCount", "i", pure, 0, waves},
	opWaveAnyTrue:       {"WaveAnyTrue", 0, "dx.op.waveAnyTrue", "bb", writes, 0, waves},
	opWaveAllTrue:       {"WaveAllTrue", 0, "dx.op.waveAllTrue", "bb", writes, 0, waves},
	opWaveBallot:        {"WaveActiveBallot", 0, "dx.op.waveActiveBallot", "4b", writes, 0, waves},
	opWaveReadLaneAt:    {"WaveReadLaneAt", 0, "dx.op.waveReadLaneAt", "ooi", writes, 0, waves},
	opWaveReadLaneFirst: {"WaveReadLaneFirst", 0, "dx.op.waveReadLaneFirst", "oo", writes, 0, waves},
	opWaveActiveOp:      {"WaveActiveOp", 0, "dx.op.waveActiveOp", "oocc", writes, 0, waves},
	opWaveActiveBit:     {"WaveActiveBit", 0, "dx.op.waveActiveBit", "ooc", writes, 0, waves},
	opWavePrefixOp:      {"WavePrefixOp", 0, "dx.op.wavePrefixOp", "oocc", writes, 0, waves},
}

// overloads holds what each type adds to the name of a function, and the structs that hold several.
var overloads = [llvm.NumBasicTypes]struct{ suffix, texel, row string }{
	llvm.I1:     {suffix: ".i1"},
	llvm.I16:    {".i16", "dx.types.ResRet.i16", ""},
	llvm.I32:    {".i32", "dx.types.ResRet.i32", "dx.types.CBufRet.i32"},
	llvm.I64:    {suffix: ".i64"},
	llvm.Half:   {suffix: ".f16"},
	llvm.Float:  {".f32", "dx.types.ResRet.f32", "dx.types.CBufRet.f32"},
	llvm.Double: {suffix: ".f64"},
}

// typeOfLetter returns the type of a letter in a signature, where o is the one that is overloaded.
func (e *emitter) typeOfLetter(letter byte, o llvm.Type) llvm.Type {
	const i = llvm.I32
	switch letter {
	case 'o':
		return o
	case 'b':
		return llvm.I1
	case 'c':
		return llvm.I8
	case 'i':
		return i
	case 'f':
		return llvm.Float
	case 'H':
		if e.handleType == llvm.Void {
			e.handleType = e.Struct("dx.types.Handle", e.Pointer(llvm.I8, llvm.Private))
		}
		return e.handleType
	case 'R':
		return e.Struct(overloads[o].texel, o, o, o, o, i)
	case 'C':
		return e.Struct(overloads[o].row, o, o, o, o)
	case 'D':
		return e.Struct("dx.types.Dimensions", i, i, i, i)
	case 'P':
		return e.Struct("dx.types.SamplePos", llvm.Float, llvm.Float)
	case '2':
		return e.Struct("dx.types.splitdouble", i, i)
	case '4':
		return e.Struct("dx.types.fouri32", i, i, i, i)
	case 'B':
		return e.Struct("dx.types.ResBind", i, i, i, llvm.I8)
	case 'A':
		return e.Struct("dx.types.ResourceProperties", i, i)
	}
	return llvm.Void
}

const maxArguments = 18

// call does an operation, in its overload for a type. One that has no overloads takes [llvm.Void].
func (e *emitter) call(op opcode, overload llvm.Type, args ...llvm.Value) llvm.Value {
	info, owner := &operations[op], op
	e.minor, e.flags = max(e.minor, info.minor), e.flags|info.flags
	if info.like != 0 {
		owner = info.like
	}
	function := &e.declared[owner][overload]
	if *function == 0 {
		*function = e.declare(&operations[owner], overload)
		e.declarations = append(e.declarations, function)
	}
	return e.Call(*function, e.Int(uint32(op)), args...)
}

func (e *emitter) declare(info *operation, overload llvm.Type) llvm.Value {
	types := append(make([]llvm.Type, 0, 1+maxArguments), e.typeOfLetter(info.signature[0], overload), llvm.I32)
	for _, letter := range []byte(info.signature[1:]) {
		types = append(types, e.typeOfLetter(letter, overload))
	}
	return e.Declare(info.function, overloads[overload].suffix, info.attributes, types...)
}
