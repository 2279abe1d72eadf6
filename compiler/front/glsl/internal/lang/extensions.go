package lang

import (
	"slices"
	"strings"
)

// An Extension adds features to the versions it is written against.
type Extension struct {
	Name        string
	desktop, es uint16 // the first version of each family that may enable it, or 0
	grants      grants
}

// grants lists features. Those of an extension that only Vulkan has start with [Vulkan].
type grants []Feature

// AvailableIn reports whether a source may enable e.
func (e *Extension) AvailableIn(d *Dialect) bool {
	return d.AtLeast(int(e.desktop), int(e.es)) && (d.Vulkan || !e.NeedsVulkan())
}

// NeedsVulkan reports whether OpenGL lacks e.
func (e *Extension) NeedsVulkan() bool { return len(e.grants) > 0 && e.grants[0] == Vulkan }

// FindExtension returns an index into Extensions, or -1.
func FindExtension(name string) int {
	i, found := slices.BinarySearchFunc(Extensions[:], name, func(e Extension, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return -1
	}
	return i
}

// What the EXT and OES forms of one extension share.
var (
	geometry     = grants{GeometryShaders, GeometryInvocations, IOBlocks, FragmentLayer, FragmentPrimitiveID}
	gpuShader5ES = grants{GPUShader5, Precise, DynamicOpaqueIndex}
)

// Extensions lists the extensions that are implemented, sorted by name.
var Extensions = [...]Extension{
	{"GL_AMD_conservative_depth", 110, 0, grants{Layouts, ConservativeDepth}},
	{"GL_AMD_gpu_shader_half_float", 140, 310, grants{Vulkan, Halves}},
	{"GL_AMD_gpu_shader_int16", 140, 310, grants{Vulkan, Int16}},
	{"GL_AMD_shader_stencil_export", 110, 0, grants{StencilExportAMD}},
	{"GL_AMD_shader_trinary_minmax", 110, 0, grants{TrinaryMinMax}},
	{"GL_AMD_texture_texture4", 110, 0, grants{Texture4}},
	{"GL_AMD_vertex_shader_layer", 110, 0, grants{VertexLayer}},
	{"GL_AMD_vertex_shader_viewport_index", 110, 0, grants{VertexViewport}},
	{"GL_ARB_ES3_1_compatibility", 110, 0, grants{HelperInvocation, IntegerMix, ImageFloatExchange}},
	{"GL_ARB_arrays_of_arrays", 110, 0, grants{ArraysOfArrays}},
	{"GL_ARB_compatibility", 110, 0, grants{Compatibility, OldOutputs, OldTextures}},
	{"GL_ARB_compute_shader", 110, 0, grants{Layouts, ComputeShaders, MemoryAtomics}},
	{"GL_ARB_compute_variable_group_size", 110, 0, grants{VariableGroupSize}},
	{"GL_ARB_conservative_depth", 110, 0, grants{Layouts, ConservativeDepth}},
	{"GL_ARB_cull_distance", 110, 0, grants{CullDistance}},
	{"GL_ARB_derivative_control", 110, 0, grants{DerivativeControl}},
	{"GL_ARB_draw_buffers", 110, 0, nil},
	{"GL_ARB_draw_instanced", 110, 0, grants{InstanceID, InstanceIDARB}},
	{"GL_ARB_enhanced_layouts", 110, 0, grants{Layouts, EnhancedLayouts}},
	{"GL_ARB_explicit_attrib_location", 110, 0, grants{Layouts, InOut, AttribLocations, DualSourceBlend}},
	{"GL_ARB_explicit_uniform_location", 110, 0, grants{Layouts, UniformLocations}},
	{"GL_ARB_fragment_coord_conventions", 110, 0, grants{Layouts, InOut, FragCoordConventions}},
	{"GL_ARB_fragment_layer_viewport", 110, 0, grants{FragmentLayer, FragmentViewport}},
	{"GL_ARB_gpu_shader5", 110, 0, grants{
		GPUShader5, IntToUint, SampleInterpolation, Precise, Streams, GeometryInvocations, DynamicOpaqueIndex,
		SampleMaskIn, BitEncoding, PackingUnorm2x16, Packing4x8, IntegerFunctions, TextureGather, GatherComponents,
	}},
	{"GL_ARB_gpu_shader_fp64", 110, 0, grants{Doubles}},
	{"GL_ARB_gpu_shader_int64", 110, 0, grants{Int64}},
	{"GL_ARB_post_depth_coverage", 110, 0, grants{PostDepthCoverage}},
	{"GL_ARB_sample_shading", 110, 0, grants{SampleVariables}},
	{"GL_ARB_separate_shader_objects", 110, 0, grants{Layouts, InOut, VaryingLocations}},
	{"GL_ARB_shader_atomic_counter_ops", 110, 0, grants{CounterOpsARB}},
	{"GL_ARB_shader_atomic_counters", 110, 0, grants{Layouts, AtomicCounters, Bindings}},
	{"GL_ARB_shader_ballot", 110, 0, grants{BallotARB}},
	{"GL_ARB_shader_bit_encoding", 110, 0, grants{BitEncoding}},
	{"GL_ARB_shader_draw_parameters", 110, 0, grants{DrawParametersARB}},
	{"GL_ARB_shader_group_vote", 110, 0, grants{GroupVoteARB}},
	{"GL_ARB_shader_image_load_store", 110, 0, grants{Layouts, Images, MemoryQualifiers, AllImageFormats, ImageAtomics}},
	{"GL_ARB_shader_image_size", 110, 0, grants{ImageSize}},
	{"GL_ARB_shader_precision", 110, 0, nil},
	{"GL_ARB_shader_stencil_export", 110, 0, grants{StencilExportARB}},
	{"GL_ARB_shader_storage_buffer_object", 110, 0, grants{Layouts, StorageBlocks, MemoryQualifiers, MemoryAtomics, Bindings}},
	{"GL_ARB_shader_subroutine", 110, 0, grants{Subroutines}},
	{"GL_ARB_shader_texture_image_samples", 110, 0, grants{QuerySamples}},
	{"GL_ARB_shader_texture_lod", 110, 0, grants{TextureLod, TextureLodARB}},
	{"GL_ARB_shader_viewport_layer_array", 110, 0, grants{VertexLayer, VertexViewport, LayerViewportArray}},
	{"GL_ARB_shading_language_420pack", 110, 0, grants{Layouts, Pack420, FreeQualifierOrder, Bindings}},
	{"GL_ARB_shading_language_packing", 110, 0, grants{Packing2x16, PackingUnorm2x16, Packing4x8}},
	{"GL_ARB_tessellation_shader", 110, 0, grants{Layouts, Tessellation}},
	{"GL_ARB_texture_cube_map_array", 110, 0, grants{CubeArrays}},
	{"GL_ARB_texture_gather", 110, 0, grants{TextureGather}},
	{"GL_ARB_texture_multisample", 110, 0, grants{Multisample, MultisampleArrays}},
	{"GL_ARB_texture_query_levels", 110, 0, grants{QueryLevels}},
	{"GL_ARB_texture_query_lod", 110, 0, grants{QueryLodARB}},
	{"GL_ARB_texture_rectangle", 110, 0, grants{TextureRectangle}},
	{"GL_ARB_uniform_buffer_object", 110, 0, grants{Layouts, UniformBlocks}},
	{"GL_ARB_vertex_attrib_64bit", 110, 0, grants{DoubleAttributes}},
	{"GL_ARB_viewport_array", 110, 0, grants{ViewportArrays}},
	{"GL_EXT_blend_func_extended", 0, 100, grants{DualSourceBlend, BlendFuncExtendedEXT}},
	{"GL_EXT_buffer_reference", 140, 310, grants{Vulkan, BufferReferences}},
	{"GL_EXT_buffer_reference2", 140, 310, grants{Vulkan, BufferReferences, ReferenceArithmetic}},
	{"GL_EXT_buffer_reference_uvec2", 140, 310, grants{Vulkan, BufferReferences}},
	{"GL_EXT_clip_cull_distance", 0, 300, grants{ClipDistance, CullDistance}},
	{"GL_EXT_conservative_depth", 0, 300, grants{ConservativeDepth}},
	{"GL_EXT_control_flow_attributes", 140, 310, grants{Attributes}},
	{"GL_EXT_demote_to_helper_invocation", 110, 300, grants{Demote}},
	{"GL_EXT_draw_buffers", 0, 100, nil},
	{"GL_EXT_draw_instanced", 0, 100, grants{InstanceIDARB}},
	{"GL_EXT_frag_depth", 0, 100, grants{FragDepthEXT}},
	{"GL_EXT_geometry_point_size", 0, 310, grants{StagePointSize}},
	{"GL_EXT_geometry_shader", 0, 310, geometry},
	{"GL_EXT_gpu_shader4", 110, 0, grants{
		GPUShader4, Integers, Centroid, Flat, NoPerspective, InstanceID, FragmentPrimitiveID,
		TextureArrays, TextureArrayEXT, TextureBuffers, TextureLod,
	}},
	{"GL_EXT_gpu_shader5", 0, 310, gpuShader5ES},
	{"GL_EXT_maximal_reconvergence", 140, 310, grants{Attributes}},
	{"GL_EXT_multiview", 140, 310, grants{Multiview}},
	{"GL_EXT_nonuniform_qualifier", 450, 320, grants{NonUniform}},
	{"GL_EXT_null_initializer", 140, 310, grants{Vulkan, NullInitializers}},
	{"GL_EXT_primitive_bounding_box", 0, 310, grants{BoundingBox}},
	{"GL_EXT_samplerless_texture_functions", 140, 310, grants{SamplerlessFunctions}},
	{"GL_EXT_scalar_block_layout", 140, 310, grants{ScalarLayout}},
	{"GL_EXT_separate_shader_objects", 0, 100, grants{Layouts, VaryingLocations}},
	{"GL_EXT_shader_16bit_storage", 140, 310, grants{Vulkan, Int16, Halves}},
	{"GL_EXT_shader_8bit_storage", 140, 310, grants{Vulkan, Int8}},
	{"GL_EXT_shader_atomic_float", 450, 0, grants{FloatAtomicAdd, FloatAtomicExchange, ImageFloatExchange, DoubleAtomics}},
	{"GL_EXT_shader_atomic_float2", 450, 0, grants{FloatAtomicAdd, FloatAtomicExchange, FloatAtomicMinMax, DoubleAtomics, HalfAtomics, ImageFloatMinMax}},
	{"GL_EXT_shader_atomic_int64", 140, 310, grants{Vulkan, Int64Atomics}},
	{"GL_EXT_shader_explicit_arithmetic_types", 140, 310, grants{Vulkan, ExplicitTypes, Int8, Int16, Int64, Halves, Doubles}},
	{"GL_EXT_shader_explicit_arithmetic_types_float16", 140, 310, grants{Vulkan, ExplicitTypes, Halves}},
	{"GL_EXT_shader_explicit_arithmetic_types_float32", 140, 310, grants{Vulkan, ExplicitTypes}},
	{"GL_EXT_shader_explicit_arithmetic_types_float64", 140, 310, grants{Vulkan, ExplicitTypes, Doubles}},
	{"GL_EXT_shader_explicit_arithmetic_types_int16", 140, 310, grants{Vulkan, ExplicitTypes, Int16}},
	{"GL_EXT_shader_explicit_arithmetic_types_int32", 140, 310, grants{Vulkan, ExplicitTypes}},
	{"GL_EXT_shader_explicit_arithmetic_types_int64", 140, 310, grants{Vulkan, ExplicitTypes, Int64}},
	{"GL_EXT_shader_explicit_arithmetic_types_int8", 140, 310, grants{Vulkan, ExplicitTypes, Int8}},
	{"GL_EXT_shader_image_load_formatted", 110, 0, grants{ImageLoadFormatted}},
	{"GL_EXT_shader_implicit_conversions", 0, 310, grants{ImplicitConversions, IntToUint}},
	{"GL_EXT_shader_integer_mix", 110, 300, grants{IntegerMix}},
	{"GL_EXT_shader_io_blocks", 0, 310, grants{IOBlocks}},
	{"GL_EXT_shader_samples_identical", 110, 310, grants{SamplesIdentical}},
	{"GL_EXT_shader_subgroup_extended_types_float16", 140, 310, grants{Vulkan}},
	{"GL_EXT_shader_subgroup_extended_types_int16", 140, 310, grants{Vulkan}},
	{"GL_EXT_shader_subgroup_extended_types_int64", 140, 310, grants{Vulkan}},
	{"GL_EXT_shader_subgroup_extended_types_int8", 140, 310, grants{Vulkan}},
	{"GL_EXT_shader_texture_lod", 0, 100, grants{TextureLodEXT}},
	{"GL_EXT_shadow_samplers", 0, 100, grants{ShadowSamplers, ShadowSamplersEXT}},
	{"GL_EXT_subgroup_uniform_control_flow", 140, 310, grants{Attributes}},
	{"GL_EXT_terminate_invocation", 140, 310, grants{Vulkan, Terminate}},
	{"GL_EXT_tessellation_point_size", 0, 310, grants{StagePointSize}},
	{"GL_EXT_tessellation_shader", 0, 310, grants{Tessellation, IOBlocks, Precise}},
	{"GL_EXT_texture_array", 110, 0, grants{TextureArrays, TextureArrayEXT}},
	{"GL_EXT_texture_buffer", 0, 310, grants{TextureBuffers, BufferImages}},
	{"GL_EXT_texture_buffer_object", 110, 0, nil},
	{"GL_EXT_texture_cube_map_array", 0, 310, grants{CubeArrays, CubeArrayImages}},
	{"GL_EXT_texture_norm16", 0, 310, nil},
	{"GL_EXT_texture_shadow_lod", 110, 300, grants{TextureShadowLod}},
	{"GL_GOOGLE_cpp_style_line_directive", 110, 100, nil},
	{"GL_GOOGLE_include_directive", 110, 100, grants{Includes}},
	{"GL_INTEL_conservative_rasterization", 110, 310, grants{PostDepthCoverage, InnerCoverage}},
	{"GL_INTEL_shader_atomic_float_minmax", 110, 0, grants{FloatAtomicMinMax, FloatAtomicExchange}},
	{"GL_INTEL_shader_integer_functions2", 130, 300, grants{IntegerFunctions2}},
	{"GL_KHR_blend_equation_advanced", 110, 100, grants{AdvancedBlend}},
	{"GL_KHR_memory_scope_semantics", 140, 310, grants{Vulkan, MemoryScopes}},
	{"GL_KHR_shader_subgroup_arithmetic", 140, 310, grants{SubgroupBasic, SubgroupArithmetic}},
	{"GL_KHR_shader_subgroup_ballot", 140, 310, grants{SubgroupBasic, SubgroupBallot}},
	{"GL_KHR_shader_subgroup_basic", 140, 310, grants{SubgroupBasic}},
	{"GL_KHR_shader_subgroup_clustered", 140, 310, grants{SubgroupBasic, SubgroupClustered}},
	{"GL_KHR_shader_subgroup_quad", 140, 310, grants{SubgroupBasic, SubgroupQuad}},
	{"GL_KHR_shader_subgroup_shuffle", 140, 310, grants{SubgroupBasic, SubgroupShuffle}},
	{"GL_KHR_shader_subgroup_shuffle_relative", 140, 310, grants{SubgroupBasic, SubgroupShuffleRelative}},
	{"GL_KHR_shader_subgroup_vote", 140, 310, grants{SubgroupBasic, SubgroupVote}},
	{"GL_KHR_vulkan_glsl", 140, 310, nil},
	{"GL_MESA_shader_integer_functions", 130, 300, grants{IntegerFunctions, IntToUint, ImplicitConversions}},
	{"GL_NV_image_formats", 0, 310, grants{NVImageFormats}},
	{"GL_NV_shader_atomic_float", 110, 0, grants{FloatAtomicAdd, FloatAtomicExchange, ImageFloatExchange}},
	{"GL_NV_shader_atomic_int64", 110, 0, grants{Int64Atomics}},
	{"GL_NV_shader_noperspective_interpolation", 0, 300, grants{NoPerspective}},
	{"GL_OES_EGL_image_external", 0, 100, grants{ExternalTextures}},
	{"GL_OES_EGL_image_external_essl3", 0, 300, grants{ExternalTextures}},
	{"GL_OES_geometry_point_size", 0, 310, grants{StagePointSize}},
	{"GL_OES_geometry_shader", 0, 310, geometry},
	{"GL_OES_gpu_shader5", 0, 310, gpuShader5ES},
	{"GL_OES_primitive_bounding_box", 0, 310, grants{BoundingBox}},
	{"GL_OES_sample_variables", 0, 300, grants{SampleVariables, SampleMaskIn}},
	{"GL_OES_shader_image_atomic", 0, 310, grants{ImageAtomics, ImageFloatExchange}},
	{"GL_OES_shader_io_blocks", 0, 310, grants{IOBlocks}},
	{"GL_OES_shader_multisample_interpolation", 0, 300, grants{SampleInterpolation}},
	{"GL_OES_standard_derivatives", 0, 100, grants{StandardDerivatives}},
	{"GL_OES_tessellation_point_size", 0, 310, grants{StagePointSize}},
	{"GL_OES_tessellation_shader", 0, 310, grants{Tessellation, IOBlocks, Precise}},
	{"GL_OES_texture_3D", 0, 100, grants{Texture3D}},
	{"GL_OES_texture_buffer", 0, 310, grants{TextureBuffers, BufferImages}},
	{"GL_OES_texture_cube_map_array", 0, 310, grants{CubeArrays, CubeArrayImages}},
	{"GL_OES_texture_storage_multisample_2d_array", 0, 310, grants{MultisampleArrays}},
	{"GL_OES_viewport_array", 0, 310, grants{ViewportArrays, FragmentViewport}},
}
