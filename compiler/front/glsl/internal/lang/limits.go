package lang

// The limits that shaders can read as gl_Max constants, and that the front end holds them to.
// They are those of a desktop OpenGL 4.6 driver; a target may have lower ones.
const (
	MaxLights            = 8
	MaxClipDistances     = 8
	MaxTextureCoords     = 8
	MaxVertexAttribs     = 16
	MaxVaryings          = 32 // locations, between two stages
	MaxPatchVaryings     = 30
	MaxDrawBuffers       = 8
	MaxDualSourceBuffers = 1
	MaxPatchVertices     = 32
	MaxStreams           = 4
	MaxGeometryVertices  = 256
	MaxInvocations       = 32
	MaxXfbBuffers        = 4
	MaxXfbComponents     = 128 // in one buffer

	MaxUniformComponents  = 16384 // in the default block of one stage
	MaxUniformLocations   = 98304
	MaxTextureUnits       = 32 // in one stage
	MaxCombinedTextures   = 192
	MaxImageUnits         = 64
	MaxBlocks             = 16 // uniform or storage, in one stage
	MaxBlockBindings      = 96
	MaxUniformBlockBytes  = 65536
	MaxCounterBindings    = 16
	MaxCounters           = 4096
	MaxSubroutines        = 256
	MaxSubroutineUniforms = 1024

	MinTexelOffset = -8
	MaxTexelOffset = 7

	MaxWorkGroupSize = 1024 // in each dimension, and in all
	MaxSharedBytes   = 65536
)
