package abi

// MaxSamplerPayload is the most registers in a message to the sampler, with its header.
const MaxSamplerPayload = 11

// A Function is an operation of the sampler. Its parameters are given by [Function.Params].
//
// The coordinates U, V, R and AI are a texture's coordinates in order, with an array's layer after
// them. The sampler rounds the layer, and takes a rectangle's coordinates in texels. The direction
// into a cube must be scaled so that its largest component is 1 or -1. Functions with no Lod or
// gradients take derivatives across each four channels, whether or not those are enabled. A
// comparison's result is in r.
type Function uint8

// The functions.
const (
	SamplePlain       Function = 0
	SampleBias        Function = 1
	SampleLod         Function = 2
	SampleCompare     Function = 3
	SampleGrad        Function = 4 // SIMD8 only, and not for cubes
	SampleBiasCompare Function = 5
	SampleLodCompare  Function = 6
	Load              Function = 7 // integer coordinates and level; add any offset to them
	Gather            Function = 8
	QueryLod          Function = 9 // r is the level that would be read, and g the unclamped one

	// QuerySize gives, as integers, the size and then the layers in r, g and b, and the number of levels
	// in a. A hardware fault spoils levels other than 0: halve the size instead. A texture's layers are
	// whole cubes, and an image's are faces. For a uniform or storage buffer, r is its bytes, padded
	// to a dword, plus the bytes of that padding.
	QuerySize Function = 10

	SampleInfo          Function = 11 // r is the number of samples. Its payload is a header alone
	GatherCompare       Function = 16
	GatherOffset        Function = 17 // with offsets from -32 to 31, which may vary; not for cubes
	GatherOffsetCompare Function = 18
	SampleGradCompare   Function = 20
	SampleLodZero       Function = 24
	SampleCompareZero   Function = 25
	LoadLodZero         Function = 26
	LoadSample          Function = 28 // takes r and g of LoadControl at the same texel as MCS0 and MCS1
	LoadControl         Function = 29 // how the samples of a texel are compressed
)

// A Param is a vector of a sampler message.
type Param uint8

// The parameters. The gradients of U, V and R follow each as d/dx and d/dy.
const (
	ParamU Param = iota
	ParamV
	ParamR
	ParamAI
	ParamRef // the depth to compare with
	ParamLod // or the bias
	ParamMinLod
	ParamDUDX
	ParamDUDY
	ParamDVDX
	ParamDVDY
	ParamDRDX
	ParamDRDY
	ParamOffsetU
	ParamOffsetV
	ParamSample
	ParamMCS0
	ParamMCS1

	NumParams
)

var functions = [32]struct {
	name   string
	params []Param
}{
	SamplePlain:       {"sample", []Param{ParamU, ParamV, ParamR, ParamAI, ParamMinLod}},
	SampleBias:        {"sample_b", []Param{ParamLod, ParamU, ParamV, ParamR, ParamAI, ParamMinLod}},
	SampleLod:         {"sample_l", []Param{ParamLod, ParamU, ParamV, ParamR, ParamAI}},
	SampleLodZero:     {"sample_lz", []Param{ParamU, ParamV, ParamR, ParamAI}},
	SampleCompare:     {"sample_c", []Param{ParamRef, ParamU, ParamV, ParamR, ParamAI, ParamMinLod}},
	SampleBiasCompare: {"sample_b_c", []Param{ParamRef, ParamLod, ParamU, ParamV, ParamR, ParamAI}},
	SampleLodCompare:  {"sample_l_c", []Param{ParamRef, ParamLod, ParamU, ParamV, ParamR, ParamAI}},
	SampleCompareZero: {"sample_c_lz", []Param{ParamRef, ParamU, ParamV, ParamR, ParamAI}},
	SampleGrad: {"sample_d", []Param{
		ParamU, ParamDUDX, ParamDUDY, ParamV, ParamDVDX, ParamDVDY, ParamR, ParamDRDX, ParamDRDY, ParamAI, ParamMinLod,
	}},
	SampleGradCompare: {"sample_d_c", []Param{
		ParamRef, ParamU, ParamDUDX, ParamDUDY, ParamV, ParamDVDX, ParamDVDY, ParamR, ParamDRDX, ParamDRDY, ParamAI,
	}},
	Gather:              {"gather4", []Param{ParamU, ParamV, ParamR, ParamAI}},
	GatherCompare:       {"gather4_c", []Param{ParamRef, ParamU, ParamV, ParamR, ParamAI}},
	GatherOffset:        {"gather4_po", []Param{ParamU, ParamV, ParamOffsetU, ParamOffsetV, ParamR}},
	GatherOffsetCompare: {"gather4_po_c", []Param{ParamRef, ParamU, ParamV, ParamOffsetU, ParamOffsetV, ParamR}},
	Load:                {"ld", []Param{ParamU, ParamV, ParamLod, ParamR}},
	LoadLodZero:         {"ld_lz", []Param{ParamU, ParamV, ParamR}},
	LoadSample:          {"ld2dms_w", []Param{ParamSample, ParamMCS0, ParamMCS1, ParamU, ParamV, ParamR}},
	LoadControl:         {"ld_mcs", []Param{ParamU, ParamV, ParamR}},
	QueryLod:            {"lod", []Param{ParamU, ParamV, ParamR, ParamAI}},
	QuerySize:           {"resinfo", []Param{ParamLod}},
	SampleInfo:          {"sampleinfo", nil},
}

func (f Function) String() string { return functions[f&31].name }

// Params returns the parameters of f, in the order of its payload.
func (f Function) Params() []Param { return functions[f&31].params }

// A SamplerHeader is dword 2 of a sampler message's header.
//
// The header is a copy of g0 with two dwords replaced. Dword 3 is g0.3 &^ 31, the address of the
// samplers, plus SamplerPageBytes for each 16 that the message skips. Only texel offsets, omitted
// vectors, gathers, residency, SampleInfo and samplers from 16 up need a header.
type SamplerHeader struct {
	Offset [3]int8 // in texels, from -8 to 7; for a rectangle, add it to the coordinates instead
	Omit   uint8   // the vectors to leave out of the response: bit 0 for r up to bit 3 for a
	Gather uint8   // the component that a gather reads

	Residency bool
}

// SamplerPageBytes is the size of the state of 16 samplers. A header may skip to any multiple of SamplerAlign.
const (
	SamplerPageBytes = 256
	SamplerAlign     = 32
)

func (h *SamplerHeader) transfer(t *transfer) {
	number(t, "r", 3, 0, &h.Offset[2])
	number(t, "v", 7, 4, &h.Offset[1])
	number(t, "u", 11, 8, &h.Offset[0])
	number(t, "omit", 15, 12, &h.Omit)
	number(t, "gather", 17, 16, &h.Gather)
	t.flag("residency", 23, &h.Residency)
}

// Bits returns the dword.
func (h SamplerHeader) Bits() uint32 {
	var t transfer
	h.transfer(&t)
	return uint32(t.bits)
}

// DecodeSamplerHeader returns the meaning of the dword, and whether all of its bits have one.
func DecodeSamplerHeader(dword uint32) (h SamplerHeader, ok bool) {
	t := transfer{bits: uint64(dword), decoding: true}
	h.transfer(&t)
	return h, t.bits == 0
}
