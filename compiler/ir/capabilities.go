package ir

// Capabilities tell the shared passes what a target can do. Passes ask these, never a target's name.
type Capabilities struct {
	// Portable targets hand their code to another compiler. They keep pointers and the interface
	// as it was written, and are spared what trades size for speed, which that compiler judges better.
	Portable bool
	// Recompiled marks a scalar target whose code a driver compiles again. It is spared the passes that pay only on known hardware.
	Recompiled bool
	// Scalar targets get every per-lane op one lane at a time.
	Scalar bool
	// Vec4 marks a scalar target whose back end puts the lanes together again, four to a register. Its
	// dot products stay whole, its varyings are not split between slots, and none are added to save scalar work.
	Vec4 bool
	// Lacks holds the ops that lowering must express through others.
	Lacks OpSet
	// Features holds those that the hardware has.
	Features Features
	// FloatAtomics says which atomics on 32-bit floats it has. Lowering makes loops of the others.
	FloatAtomics FloatAtomics
	// WideAtomics says that a target without HasInt64 has 64-bit atomics on global memory.
	WideAtomics bool
	// HasInt64 and HasFloat64 say whether 64-bit arithmetic may reach the target.
	HasInt64, HasFloat64 bool
	// PairedDoubles holds what a target without HasFloat64 does to doubles that are held in pairs of
	// i32s. Those ops get their operands from a pack and a bitcast, and no other op sees a double.
	PairedDoubles OpSet
	// Fuses says that an exact ffma rounds only once.
	Fuses bool
	// LooseDoubles holds what a target with HasFloat64 may not round correctly. Where that matters it is done in integers.
	LooseDoubles OpSet
	// HasHalves says that arithmetic in 16 bits is cheaper, so that Relaxed ops should be done in those.
	HasHalves bool
	// LacksHalves says that 16-bit floats can only be converted, so that their arithmetic is done in 32 bits.
	LacksHalves bool
	// BranchCost is how many instructions a branch takes the time of, beyond the few that it is made of.
	BranchCost int
	// MaxAccessBytes is the most that one load or store of memory can move for an invocation.
	MaxAccessBytes int
	// MaxSubgroup is the most invocations that a subgroup has, if that is more than 32.
	MaxSubgroup int
	// PicksSubgroup says that the back end deals with a size that a compute shader requires of its subgroups.
	PicksSubgroup bool
	// SamplerLacks holds what lowering must work out for the samplers.
	SamplerLacks SamplerFeatures
	// MinLod says which lookups take a least level of detail. Lowering works it into the others.
	MinLod MinLodSupport

	// UniformResources says that an access names one resource for all the invocations that make it together.
	UniformResources bool

	// HasCopies says that a portable target copies aggregates whole, where both sides stay in memory.
	HasCopies bool

	// BindsArrays says that a resource chosen at run time must be known as an element of its array: see [OpResourceAt].
	BindsArrays bool
	// LacksLocalID says that a compute invocation is told only its index in the workgroup.
	LacksLocalID bool
	// KernelLocalID makes an exception for a kernel whose workgroups may have any size, and which would have to divide by that.
	KernelLocalID bool
	// LacksLocalIndex says that it is told only its coordinates.
	LacksLocalIndex bool
	// NarrowAngles says that sines and cosines are accurate only from -π to π.
	NarrowAngles bool
	// AlwaysPerspective says that all interpolation divides by w, which the back end undoes where it must.
	AlwaysPerspective bool
	// FloatIntegers says that there is no integer arithmetic, so whole floats must stand in.
	FloatIntegers bool
	// LacksViewport says that the back end has to divide positions by w, and take them to the window.
	LacksViewport bool
	// HasAdvancedBlend says that a fixed function applies the advanced blend equations, so no shader has to.
	HasAdvancedBlend bool
}

// MaxSubgroup is the most invocations that any target has in a subgroup.
const MaxSubgroup = 128

// BallotType returns the words that hold a bit for each invocation of a subgroup.
func (c *Capabilities) BallotType() Type { return I32.WithLanes(max(c.MaxSubgroup/32, 1)) }

// SamplerFeatures are parts of a texture op that not all hardware does.
type SamplerFeatures uint8

// The features.
const (
	// CubeProjection divides a direction by its largest component.
	CubeProjection SamplerFeatures = 1 << iota
	// CubeGradients finds the level of a cube map from the gradients of a direction.
	CubeGradients
	// AnyOffset applies a texel offset to a fetch, or to a rectangle.
	AnyOffset
	// VariableOffsets applies one that is not known in advance to a lookup that chooses a level. Lowering
	// cannot, as the size of a texel depends on the sampler's state, so it refuses.
	VariableOffsets
	// SizeOfLevel gives the size of a level other than the first.
	SizeOfLevel
	// Rectangles samples a texture whose coordinates are in texels.
	Rectangles
)

// MinLodSupport is a set of lookups that take a least level of detail.
type MinLodSupport uint8

// The sets.
const (
	NoMinLod   MinLodSupport = iota
	SomeMinLod               // a tex that has not both a bias and a comparison
	AnyMinLod
)

// FloatAtomics is a set of atomics on floats.
type FloatAtomics uint8

// The sets.
const (
	NoFloatAtomics   FloatAtomics = iota
	ComparingAtomics              // all but sums, and none on images
	AllFloatAtomics
)
