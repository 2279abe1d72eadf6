package lang

// A Feature is a part of the language that some dialects lack.
type Feature uint8

// The features.
const (
	Always Feature = iota
	Never

	// The stages, in the order of ir.Stage.

	InVertex
	InTessControl
	InTessEval
	InGeometry
	InFragment
	InCompute

	// Features that Dialect derives from version, profile and stage together.

	Compatibility // the fixed-function state and built-ins
	OldOutputs    // gl_FragColor and gl_FragData
	OldTextures   // texture2D and its kin
	OpenGL        // the source is not for Vulkan
	Vulkan

	// What came with a version and with no extension.

	Desktop
	ES
	V120
	V120OrES
	V130
	V130OrES
	Desktop120
	Desktop130
	V140
	V150
	V420
	V460
	DesktopOrES300
	ES300
	Subset120 // the parts of 1.20 that drivers let 1.10 use

	// Types.

	Integers // uint, and the bitwise operators
	Doubles
	DoubleAttributes
	Int64
	Int8 // these three allow arithmetic, even where only storage was asked for
	Int16
	Halves
	ExplicitTypes // the names and the functions that any of GL_EXT_shader_explicit_arithmetic_types brings
	ArraysOfArrays
	ImplicitConversions
	IntToUint // with the ranking of overloads by their conversions
	Texture3D
	ShadowSamplers
	TextureRectangle
	TextureArrays
	TextureBuffers
	CubeArrays
	Multisample
	MultisampleArrays
	ExternalTextures
	Images
	BufferImages
	CubeArrayImages
	AtomicCounters
	Subroutines

	// Declarations and qualifiers.

	Centroid
	Flat
	NoPerspective
	SampleInterpolation
	Precise
	InOut // in and out on global variables
	Layouts
	AttribLocations
	VaryingLocations
	UniformLocations
	DualSourceBlend
	Bindings
	Pack420 // initializer lists, scalar swizzles and other conveniences
	FreeQualifierOrder
	EnhancedLayouts
	UniformBlocks
	StorageBlocks
	IOBlocks
	MemoryQualifiers
	Streams
	GeometryInvocations
	FragCoordConventions
	ConservativeDepth
	PostDepthCoverage
	InnerCoverage
	AdvancedBlend
	AllImageFormats
	NVImageFormats
	ImageLoadFormatted
	VariableGroupSize
	Demote
	DynamicOpaqueIndex
	Attributes // [[unroll]] and its kin
	NonUniform // nonuniformEXT, and arrays of descriptors that have no size
	ScalarLayout
	BufferReferences
	ReferenceArithmetic
	MemoryScopes
	NullInitializers
	Terminate // terminateInvocation
	Includes

	// Stages.

	GeometryShaders
	Tessellation
	ComputeShaders

	// Built-in variables.

	PointCoord
	FragDepth
	ClipDistance
	CullDistance
	InstanceID
	InstanceIDARB
	DrawParametersARB
	VertexLayer
	VertexViewport
	LayerViewportArray
	ViewportArrays
	FragmentLayer
	FragmentViewport
	FragmentPrimitiveID
	StagePointSize // gl_PointSize after the vertex stage
	SampleVariables
	SampleMaskIn
	HelperInvocation
	StencilExportARB
	StencilExportAMD
	FragDepthEXT
	BlendFuncExtendedEXT
	BoundingBox
	ES2Constants
	Multiview

	// Built-in functions.

	StandardDerivatives
	DerivativeControl
	BitEncoding
	Packing2x16
	PackingUnorm2x16
	Packing4x8
	IntegerFunctions
	IntegerFunctions2
	IntegerMix
	GPUShader4
	GPUShader5
	TextureLod // explicit levels outside the vertex stage
	TextureLodARB
	TextureLodEXT
	TextureArrayEXT
	ShadowSamplersEXT
	TextureShadowLod
	TextureGather
	GatherComponents // and gathers that compare
	Texture4
	QueryLod
	QueryLodARB
	QueryLevels
	QuerySamples
	SamplesIdentical
	SamplerlessFunctions
	ImageSize
	ImageAtomics
	ImageFloatExchange
	MemoryAtomics
	FloatAtomicAdd
	FloatAtomicMinMax
	FloatAtomicExchange
	DoubleAtomics
	HalfAtomics
	ImageFloatMinMax
	Int64Atomics
	CounterOpsARB
	GroupVoteARB
	BallotARB
	TrinaryMinMax
	SubgroupBasic
	SubgroupVote
	SubgroupBallot
	SubgroupShuffle
	SubgroupShuffleRelative
	SubgroupArithmetic
	SubgroupClustered
	SubgroupQuad

	numFeatures
)

// features holds the first version of each family that includes a feature, or 0 if none does.
var features = [numFeatures]struct{ desktop, es uint16 }{
	Always: {110, 100},

	Desktop: {110, 0}, ES: {0, 100}, V120: {120, 300}, V120OrES: {120, 100}, V130: {130, 300},
	V130OrES: {130, 100}, Desktop120: {120, 0}, Desktop130: {130, 0}, V140: {140, 300}, V150: {150, 300},
	V420: {420, 310}, V460: {460, 0}, DesktopOrES300: {110, 300}, ES300: {0, 300}, Subset120: {120, 300},

	Integers: {130, 300}, Doubles: {400, 0}, DoubleAttributes: {410, 0}, ArraysOfArrays: {430, 310},
	ImplicitConversions: {120, 0}, IntToUint: {400, 0}, Texture3D: {110, 300}, ShadowSamplers: {110, 300},
	TextureRectangle: {140, 0}, TextureArrays: {130, 300}, TextureBuffers: {140, 320}, CubeArrays: {400, 320},
	Multisample: {150, 310}, MultisampleArrays: {150, 320}, Images: {420, 310}, BufferImages: {110, 320}, CubeArrayImages: {110, 320}, AtomicCounters: {420, 310},
	Subroutines: {400, 0},

	Centroid: {120, 300}, Flat: {130, 300}, NoPerspective: {130, 0}, SampleInterpolation: {400, 320},
	Precise: {400, 320}, InOut: {130, 300}, Layouts: {140, 300}, AttribLocations: {330, 300},
	VaryingLocations: {410, 310}, UniformLocations: {430, 310}, DualSourceBlend: {330, 0}, Bindings: {420, 310},
	Pack420: {420, 0}, FreeQualifierOrder: {420, 310}, EnhancedLayouts: {440, 0}, UniformBlocks: {140, 300},
	StorageBlocks: {430, 310}, IOBlocks: {150, 320}, MemoryQualifiers: {420, 310}, Streams: {400, 0},
	GeometryInvocations: {400, 320}, FragCoordConventions: {150, 0}, ConservativeDepth: {420, 0},
	AdvancedBlend: {0, 320}, AllImageFormats: {420, 0}, DynamicOpaqueIndex: {400, 320},

	GeometryShaders: {150, 320}, Tessellation: {400, 320}, ComputeShaders: {430, 310},

	PointCoord: {110, 100}, FragDepth: {110, 300}, ClipDistance: {130, 0}, CullDistance: {450, 0}, InstanceID: {140, 300}, ViewportArrays: {410, 0},
	FragmentLayer: {430, 320}, FragmentViewport: {430, 0}, FragmentPrimitiveID: {150, 320},
	StagePointSize: {150, 0}, SampleVariables: {400, 320}, SampleMaskIn: {400, 320},
	HelperInvocation: {450, 310}, BoundingBox: {0, 320}, ES2Constants: {410, 100},

	StandardDerivatives: {110, 300}, DerivativeControl: {450, 0}, BitEncoding: {330, 300},
	Packing2x16: {420, 300}, PackingUnorm2x16: {400, 300}, Packing4x8: {400, 310}, IntegerFunctions: {400, 310},
	IntegerMix: {450, 310}, GPUShader5: {400, 320}, TextureLod: {130, 300}, TextureGather: {400, 310},
	GatherComponents: {400, 310}, QueryLod: {400, 0}, QueryLevels: {430, 0}, QuerySamples: {450, 0},
	ImageSize: {430, 310}, ImageAtomics: {420, 320}, ImageFloatExchange: {450, 320}, MemoryAtomics: {430, 310},
}
