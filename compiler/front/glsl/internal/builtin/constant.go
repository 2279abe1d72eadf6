package builtin

import "github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"

// A Constant is a built-in int or, if it has three values, an ivec3. The shader itself gives gl_WorkGroupSize its values.
type Constant struct {
	Name   string
	Need   lang.Need
	Values [3]int32
}

// Constants lists the built-in constants.
var Constants = [...]Constant{
	{"gl_MaxVertexAttribs", lang.Need{}, [3]int32{lang.MaxVertexAttribs}},
	{"gl_MaxVertexTextureImageUnits", lang.Need{}, [3]int32{lang.MaxTextureUnits}},
	{"gl_MaxCombinedTextureImageUnits", lang.Need{}, [3]int32{lang.MaxCombinedTextures}},
	{"gl_MaxTextureImageUnits", lang.Need{}, [3]int32{lang.MaxTextureUnits}},
	{"gl_MaxDrawBuffers", lang.Need{}, [3]int32{lang.MaxDrawBuffers}},

	{"gl_MaxVertexUniformComponents", lang.Need{lang.Desktop}, [3]int32{lang.MaxUniformComponents}},
	{"gl_MaxFragmentUniformComponents", lang.Need{lang.Desktop}, [3]int32{lang.MaxUniformComponents}},
	{"gl_MaxVaryingFloats", lang.Need{lang.Desktop}, [3]int32{4 * lang.MaxVaryings}},

	{"gl_MaxLights", lang.Need{lang.Compatibility}, [3]int32{lang.MaxLights}},
	{"gl_MaxClipPlanes", lang.Need{lang.Compatibility}, [3]int32{lang.MaxClipDistances}},
	{"gl_MaxTextureUnits", lang.Need{lang.Compatibility}, [3]int32{lang.MaxTextureCoords}},
	{"gl_MaxTextureCoords", lang.Need{lang.Compatibility}, [3]int32{lang.MaxTextureCoords}},

	{"gl_MaxVertexUniformVectors", lang.Need{lang.ES2Constants}, [3]int32{lang.MaxUniformComponents / 4}},
	{"gl_MaxFragmentUniformVectors", lang.Need{lang.ES2Constants}, [3]int32{lang.MaxUniformComponents / 4}},
	{"gl_MaxVaryingVectors", lang.Need{lang.ES2Constants}, [3]int32{lang.MaxVaryings}},

	{"gl_MaxVertexOutputVectors", lang.Need{lang.ES300}, [3]int32{lang.MaxVaryings}},
	{"gl_MaxFragmentInputVectors", lang.Need{lang.ES300}, [3]int32{lang.MaxVaryings}},

	{"gl_MaxDualSourceDrawBuffersEXT", lang.Need{lang.BlendFuncExtendedEXT}, [3]int32{lang.MaxDualSourceBuffers}},

	{"gl_MinProgramTexelOffset", lang.Need{lang.V130}, [3]int32{lang.MinTexelOffset}},
	{"gl_MaxProgramTexelOffset", lang.Need{lang.V130}, [3]int32{lang.MaxTexelOffset}},

	{"gl_MaxVaryingComponents", lang.Need{lang.Desktop130}, [3]int32{4 * lang.MaxVaryings}},

	{"gl_MaxClipDistances", lang.Need{lang.ClipDistance}, [3]int32{lang.MaxClipDistances}},

	{"gl_MaxCullDistances", lang.Need{lang.CullDistance}, [3]int32{lang.MaxClipDistances}},
	{"gl_MaxCombinedClipAndCullDistances", lang.Need{lang.CullDistance}, [3]int32{lang.MaxClipDistances}},

	{"gl_MaxVertexOutputComponents", lang.Need{lang.GeometryShaders}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxGeometryInputComponents", lang.Need{lang.GeometryShaders}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxGeometryOutputComponents", lang.Need{lang.GeometryShaders}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxFragmentInputComponents", lang.Need{lang.GeometryShaders}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxGeometryVaryingComponents", lang.Need{lang.GeometryShaders}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxGeometryTextureImageUnits", lang.Need{lang.GeometryShaders}, [3]int32{lang.MaxTextureUnits}},
	{"gl_MaxGeometryOutputVertices", lang.Need{lang.GeometryShaders}, [3]int32{lang.MaxGeometryVertices}},
	{"gl_MaxGeometryTotalOutputComponents", lang.Need{lang.GeometryShaders}, [3]int32{1024}},
	{"gl_MaxGeometryUniformComponents", lang.Need{lang.GeometryShaders}, [3]int32{lang.MaxUniformComponents}},

	{"gl_MaxPatchVertices", lang.Need{lang.Tessellation}, [3]int32{lang.MaxPatchVertices}},
	{"gl_MaxTessGenLevel", lang.Need{lang.Tessellation}, [3]int32{64}},
	{"gl_MaxTessPatchComponents", lang.Need{lang.Tessellation}, [3]int32{4 * lang.MaxPatchVaryings}},
	{"gl_MaxTessControlTotalOutputComponents", lang.Need{lang.Tessellation}, [3]int32{4096}},
	{"gl_MaxTessControlInputComponents", lang.Need{lang.Tessellation}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxTessControlOutputComponents", lang.Need{lang.Tessellation}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxTessControlTextureImageUnits", lang.Need{lang.Tessellation}, [3]int32{lang.MaxTextureUnits}},
	{"gl_MaxTessControlUniformComponents", lang.Need{lang.Tessellation}, [3]int32{lang.MaxUniformComponents}},
	{"gl_MaxTessEvaluationInputComponents", lang.Need{lang.Tessellation}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxTessEvaluationOutputComponents", lang.Need{lang.Tessellation}, [3]int32{4 * lang.MaxVaryings}},
	{"gl_MaxTessEvaluationTextureImageUnits", lang.Need{lang.Tessellation}, [3]int32{lang.MaxTextureUnits}},
	{"gl_MaxTessEvaluationUniformComponents", lang.Need{lang.Tessellation}, [3]int32{lang.MaxUniformComponents}},

	{"gl_MaxAtomicCounterBindings", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},
	{"gl_MaxAtomicCounterBufferSize", lang.Need{lang.AtomicCounters}, [3]int32{4 * lang.MaxCounters}},
	{"gl_MaxVertexAtomicCounters", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounters}},
	{"gl_MaxTessControlAtomicCounters", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounters}},
	{"gl_MaxTessEvaluationAtomicCounters", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounters}},
	{"gl_MaxGeometryAtomicCounters", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounters}},
	{"gl_MaxFragmentAtomicCounters", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounters}},
	{"gl_MaxCombinedAtomicCounters", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounters}},
	{"gl_MaxVertexAtomicCounterBuffers", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},
	{"gl_MaxTessControlAtomicCounterBuffers", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},
	{"gl_MaxTessEvaluationAtomicCounterBuffers", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},
	{"gl_MaxGeometryAtomicCounterBuffers", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},
	{"gl_MaxFragmentAtomicCounterBuffers", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},
	{"gl_MaxCombinedAtomicCounterBuffers", lang.Need{lang.AtomicCounters}, [3]int32{lang.MaxCounterBindings}},

	{"gl_MaxImageUnits", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxImageSamples", lang.Need{lang.Images}, [3]int32{0}},
	{"gl_MaxCombinedImageUnitsAndFragmentOutputs", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits + lang.MaxDrawBuffers}},
	{"gl_MaxVertexImageUniforms", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxTessControlImageUniforms", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxTessEvaluationImageUniforms", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxGeometryImageUniforms", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxFragmentImageUniforms", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxCombinedImageUniforms", lang.Need{lang.Images}, [3]int32{lang.MaxImageUnits}},

	{"gl_MaxComputeWorkGroupCount", lang.Need{lang.ComputeShaders}, [3]int32{65535, 65535, 65535}},
	{"gl_MaxComputeWorkGroupSize", lang.Need{lang.ComputeShaders}, [3]int32{lang.MaxWorkGroupSize, lang.MaxWorkGroupSize, lang.MaxWorkGroupSize}},
	{"gl_MaxComputeUniformComponents", lang.Need{lang.ComputeShaders}, [3]int32{lang.MaxUniformComponents}},
	{"gl_MaxComputeTextureImageUnits", lang.Need{lang.ComputeShaders}, [3]int32{lang.MaxTextureUnits}},
	{"gl_MaxComputeImageUniforms", lang.Need{lang.ComputeShaders}, [3]int32{lang.MaxImageUnits}},
	{"gl_MaxComputeAtomicCounters", lang.Need{lang.ComputeShaders}, [3]int32{lang.MaxCounters}},
	{"gl_MaxComputeAtomicCounterBuffers", lang.Need{lang.ComputeShaders}, [3]int32{lang.MaxCounterBindings}},

	{"gl_WorkGroupSize", lang.Need{lang.InCompute}, [3]int32{}},

	{"gl_MaxCombinedShaderOutputResources", lang.Need{lang.StorageBlocks}, [3]int32{lang.MaxImageUnits + lang.MaxDrawBuffers}},

	{"gl_MaxTransformFeedbackBuffers", lang.Need{lang.EnhancedLayouts}, [3]int32{lang.MaxXfbBuffers}},
	{"gl_MaxTransformFeedbackInterleavedComponents", lang.Need{lang.EnhancedLayouts}, [3]int32{lang.MaxXfbComponents}},

	{"gl_MaxViewports", lang.Need{lang.ViewportArrays}, [3]int32{16}},

	{"gl_MaxSamples", lang.Need{lang.SampleVariables}, [3]int32{16}},

	// These have the values that they have in SPIR-V.
	{"gl_ScopeDevice", lang.Need{lang.MemoryScopes}, [3]int32{1}},
	{"gl_ScopeWorkgroup", lang.Need{lang.MemoryScopes}, [3]int32{2}},
	{"gl_ScopeSubgroup", lang.Need{lang.MemoryScopes}, [3]int32{3}},
	{"gl_ScopeInvocation", lang.Need{lang.MemoryScopes}, [3]int32{4}},
	{"gl_ScopeQueueFamily", lang.Need{lang.MemoryScopes}, [3]int32{5}},
	{"gl_SemanticsRelaxed", lang.Need{lang.MemoryScopes}, [3]int32{0}},
	{"gl_SemanticsAcquire", lang.Need{lang.MemoryScopes}, [3]int32{2}},
	{"gl_SemanticsRelease", lang.Need{lang.MemoryScopes}, [3]int32{4}},
	{"gl_SemanticsAcquireRelease", lang.Need{lang.MemoryScopes}, [3]int32{8}},
	{"gl_SemanticsMakeAvailable", lang.Need{lang.MemoryScopes}, [3]int32{0x2000}},
	{"gl_SemanticsMakeVisible", lang.Need{lang.MemoryScopes}, [3]int32{0x4000}},
	{"gl_SemanticsVolatile", lang.Need{lang.MemoryScopes}, [3]int32{0x8000}},
	{"gl_StorageSemanticsNone", lang.Need{lang.MemoryScopes}, [3]int32{0}},
	{"gl_StorageSemanticsBuffer", lang.Need{lang.MemoryScopes}, [3]int32{0x40}},
	{"gl_StorageSemanticsShared", lang.Need{lang.MemoryScopes}, [3]int32{0x100}},
	{"gl_StorageSemanticsImage", lang.Need{lang.MemoryScopes}, [3]int32{0x800}},
	{"gl_StorageSemanticsOutput", lang.Need{lang.MemoryScopes}, [3]int32{0x1000}},
}
