package ir

import "math/bits"

// Features is a set of things that a shader may need of the hardware, and that no pass can stand in for.
type Features uint8

// The features.
const (
	SparseResidency Features = 1 << iota
	ShadingRates
	FragmentInterlock
	PostDepthCoverage
	ComputeDerivatives

	AllFeatures Features = 1<<iota - 1
)

// String names the first feature of the set.
func (f Features) String() string {
	return [...]string{
		"sparse residency", "fragment shading rates", "fragment shader interlock", "post-depth coverage", "derivatives in a compute shader",
		8: "nothing",
	}[bits.TrailingZeros8(uint8(f))]
}

// Needs returns the features that a shader whose calls are inlined uses.
func (s *Shader) Needs() (needs Features) {
	for bit, used := range [...]bool{
		s.Entry().Has(OpIsResident), s.ReadsShadingRate, s.Interlock != NoInterlock, s.PostDepthCoverage, s.Quads != NoQuads,
	} {
		if used {
			needs |= 1 << bit
		}
	}
	return needs
}

// An Interlock says which fragments take turns in a critical section: those that cover one pixel, sample or
// coarse fragment, either in the order of their primitives or in any. A [Barrier] enters it, and another leaves.
type Interlock uint8

// The interlocks.
const (
	NoInterlock Interlock = iota
	OrderedPixels
	UnorderedPixels
	OrderedSamples
	UnorderedSamples
	OrderedFragments
	UnorderedFragments
)

// A QuadLayout says which invocations of a workgroup take derivatives together. Either way
// they are four neighbours in a subgroup.
type QuadLayout uint8

// The layouts.
const (
	NoQuads     QuadLayout = iota
	SquareQuads            // two by two local IDs
	LinearQuads            // four local indices in a row
)

// HasQuads reports whether the shader's invocations come in fours that can take derivatives.
func (s *Shader) HasQuads() bool { return s.Stage == Fragment || s.Quads != NoQuads }
