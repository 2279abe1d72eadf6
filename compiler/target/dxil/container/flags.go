package container

// Flags are what a shader's metadata says that it needs.
type Flags uint64

// The flags.
const (
	NoRefactoring      Flags = 1 << 1
	Doubles            Flags = 1 << 2
	EarlyDepthStencil  Flags = 1 << 3
	RawBuffers         Flags = 1 << 4
	LowPrecision       Flags = 1 << 5
	DoubleExtensions   Flags = 1 << 6
	LayerFromAnyStage  Flags = 1 << 9
	StencilReference   Flags = 1 << 11
	MoreLoadFormats    Flags = 1 << 13
	ManyUAVs           Flags = 1 << 15
	UAVsAtEveryStage   Flags = 1 << 16
	WaveOps            Flags = 1 << 19
	Int64Ops           Flags = 1 << 20
	NativeLowPrecision Flags = 1 << 23
	SharedAtomics64    Flags = 1 << 28
	AdvancedTextureOps Flags = 1 << 34
	WritableSamples    Flags = 1 << 35
	CompareGradOrBias  Flags = 1 << 37
)

// features are the flags that a device may lack, with their bits in the SFI0 part.
var features = [...]struct {
	flag Flags
	bit  uint8
	name string
}{
	{Doubles, 0, "doubles"},
	{UAVsAtEveryStage, 2, "UAVs at every stage"},
	{ManyUAVs, 3, "64 UAVs"},
	{DoubleExtensions, 5, "double extensions"},
	{StencilReference, 9, "stencil reference"},
	{MoreLoadFormats, 11, "typed UAV loads of additional formats"},
	{LayerFromAnyStage, 13, "layer and viewport from any stage"},
	{WaveOps, 14, "wave operations"},
	{Int64Ops, 15, "64-bit integers"},
	{LowPrecision, 18, "native 16-bit types"},
	{SharedAtomics64, 23, "64-bit atomics on shared memory"},
	{AdvancedTextureOps, 29, "advanced texture operations"},
	{WritableSamples, 30, "writable multisampled textures"},
	{CompareGradOrBias, 31, "comparisons with gradients or a bias"},
}

func (f Flags) features() (bits uint64) {
	for i := range features {
		if f&features[i].flag != 0 {
			bits |= 1 << features[i].bit
		}
	}
	return bits
}

// Features names the optional features of a device that the flags ask for.
func (f Flags) Features() (names []string) {
	for _, feature := range features {
		if f&feature.flag != 0 {
			names = append(names, feature.name)
		}
	}
	return names
}
