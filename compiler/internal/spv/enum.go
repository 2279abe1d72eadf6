package spv

// A Model is the stage of an entry point.
type Model uint32

// The execution models.
const (
	ModelVertex                 Model = 0
	ModelTessellationControl    Model = 1
	ModelTessellationEvaluation Model = 2
	ModelGeometry               Model = 3
	ModelFragment               Model = 4
	ModelGLCompute              Model = 5
	ModelKernel                 Model = 6
	ModelTaskNV                 Model = 5267
	ModelMeshNV                 Model = 5268
	ModelRayGenerationKHR       Model = 5313
	ModelIntersectionKHR        Model = 5314
	ModelAnyHitKHR              Model = 5315
	ModelClosestHitKHR          Model = 5316
	ModelMissKHR                Model = 5317
	ModelCallableKHR            Model = 5318
	ModelTaskEXT                Model = 5364
	ModelMeshEXT                Model = 5365
)

// An Addressing says what pointers are.
type Addressing uint32

// The addressing models.
const (
	AddressingLogical                 Addressing = 0
	AddressingPhysical32              Addressing = 1
	AddressingPhysical64              Addressing = 2
	AddressingPhysicalStorageBuffer64 Addressing = 5348
)

// A MemoryModel says how memory accesses are ordered.
type MemoryModel uint32

// The memory models.
const (
	MemoryModelSimple  MemoryModel = 0
	MemoryModelGLSL450 MemoryModel = 1
	MemoryModelOpenCL  MemoryModel = 2
	MemoryModelVulkan  MemoryModel = 3
)

// A Mode is a setting of an entry point.
type Mode uint32

// The execution modes.
const (
	ModeInvocations                      Mode = 0
	ModeSpacingEqual                     Mode = 1
	ModeSpacingFractionalEven            Mode = 2
	ModeSpacingFractionalOdd             Mode = 3
	ModeVertexOrderCw                    Mode = 4
	ModeVertexOrderCcw                   Mode = 5
	ModePixelCenterInteger               Mode = 6
	ModeOriginUpperLeft                  Mode = 7
	ModeOriginLowerLeft                  Mode = 8
	ModeEarlyFragmentTests               Mode = 9
	ModePointMode                        Mode = 10
	ModeXfb                              Mode = 11
	ModeDepthReplacing                   Mode = 12
	ModeDepthGreater                     Mode = 14
	ModeDepthLess                        Mode = 15
	ModeDepthUnchanged                   Mode = 16
	ModeLocalSize                        Mode = 17
	ModeLocalSizeHint                    Mode = 18
	ModeInputPoints                      Mode = 19
	ModeInputLines                       Mode = 20
	ModeInputLinesAdjacency              Mode = 21
	ModeTriangles                        Mode = 22
	ModeInputTrianglesAdjacency          Mode = 23
	ModeQuads                            Mode = 24
	ModeIsolines                         Mode = 25
	ModeOutputVertices                   Mode = 26
	ModeOutputPoints                     Mode = 27
	ModeOutputLineStrip                  Mode = 28
	ModeOutputTriangleStrip              Mode = 29
	ModeVecTypeHint                      Mode = 30
	ModeContractionOff                   Mode = 31
	ModeInitializer                      Mode = 33
	ModeFinalizer                        Mode = 34
	ModeSubgroupSize                     Mode = 35
	ModeSubgroupsPerWorkgroup            Mode = 36
	ModeSubgroupsPerWorkgroupID          Mode = 37
	ModeLocalSizeID                      Mode = 38
	ModeLocalSizeHintID                  Mode = 39
	ModeSubgroupUniformControlFlowKHR    Mode = 4421
	ModePostDepthCoverage                Mode = 4446
	ModeDenormPreserve                   Mode = 4459
	ModeDenormFlushToZero                Mode = 4460
	ModeSignedZeroInfNanPreserve         Mode = 4461
	ModeRoundingModeRTE                  Mode = 4462
	ModeRoundingModeRTZ                  Mode = 4463
	ModeStencilRefReplacingEXT           Mode = 5027
	ModeQuadDerivativesKHR               Mode = 5088
	ModeRequireFullQuadsKHR              Mode = 5089
	ModeDerivativeGroupQuadsKHR          Mode = 5289
	ModeDerivativeGroupLinearKHR         Mode = 5290
	ModePixelInterlockOrderedEXT         Mode = 5366 // and then the five others, as the IR lists them
	ModeShadingRateInterlockUnorderedEXT Mode = 5371
	ModeMaximallyReconvergesKHR          Mode = 6023
	ModeFPFastMathDefault                Mode = 6028
)

// A Storage is a kind of memory.
type Storage uint32

// The storage classes.
const (
	StorageUniformConstant       Storage = 0
	StorageInput                 Storage = 1
	StorageUniform               Storage = 2
	StorageOutput                Storage = 3
	StorageWorkgroup             Storage = 4
	StorageCrossWorkgroup        Storage = 5
	StoragePrivate               Storage = 6
	StorageFunction              Storage = 7
	StorageGeneric               Storage = 8
	StoragePushConstant          Storage = 9
	StorageAtomicCounter         Storage = 10
	StorageImage                 Storage = 11
	StorageStorageBuffer         Storage = 12
	StoragePhysicalStorageBuffer Storage = 5349
)

// A Decoration qualifies an id or a member of a struct.
type Decoration uint32

// The decorations.
const (
	DecorationRelaxedPrecision     Decoration = 0
	DecorationSpecID               Decoration = 1
	DecorationBlock                Decoration = 2
	DecorationBufferBlock          Decoration = 3
	DecorationRowMajor             Decoration = 4
	DecorationColMajor             Decoration = 5
	DecorationArrayStride          Decoration = 6
	DecorationMatrixStride         Decoration = 7
	DecorationGLSLShared           Decoration = 8
	DecorationGLSLPacked           Decoration = 9
	DecorationCPacked              Decoration = 10
	DecorationBuiltIn              Decoration = 11
	DecorationNoPerspective        Decoration = 13
	DecorationFlat                 Decoration = 14
	DecorationPatch                Decoration = 15
	DecorationCentroid             Decoration = 16
	DecorationSample               Decoration = 17
	DecorationInvariant            Decoration = 18
	DecorationRestrict             Decoration = 19
	DecorationAliased              Decoration = 20
	DecorationVolatile             Decoration = 21
	DecorationConstant             Decoration = 22
	DecorationCoherent             Decoration = 23
	DecorationNonWritable          Decoration = 24
	DecorationNonReadable          Decoration = 25
	DecorationUniform              Decoration = 26
	DecorationUniformID            Decoration = 27
	DecorationSaturatedConversion  Decoration = 28
	DecorationStream               Decoration = 29
	DecorationLocation             Decoration = 30
	DecorationComponent            Decoration = 31
	DecorationIndex                Decoration = 32
	DecorationBinding              Decoration = 33
	DecorationDescriptorSet        Decoration = 34
	DecorationOffset               Decoration = 35
	DecorationXfbBuffer            Decoration = 36
	DecorationXfbStride            Decoration = 37
	DecorationFuncParamAttr        Decoration = 38
	DecorationFPRoundingMode       Decoration = 39
	DecorationFPFastMathMode       Decoration = 40
	DecorationLinkageAttributes    Decoration = 41
	DecorationNoContraction        Decoration = 42
	DecorationInputAttachmentIndex Decoration = 43
	DecorationAlignment            Decoration = 44
	DecorationMaxByteOffset        Decoration = 45
	DecorationAlignmentID          Decoration = 46
	DecorationMaxByteOffsetID      Decoration = 47
	DecorationNoSignedWrap         Decoration = 4469
	DecorationNoUnsignedWrap       Decoration = 4470
	DecorationArrayStrideIDEXT     Decoration = 5124
	DecorationPerVertexKHR         Decoration = 5285
	DecorationNonUniform           Decoration = 5300
	DecorationRestrictPointer      Decoration = 5355
	DecorationAliasedPointer       Decoration = 5356
)

// A BuiltIn is a variable that the pipeline gives a meaning.
type BuiltIn uint32

// The built-ins.
const (
	BuiltInPosition                  BuiltIn = 0
	BuiltInPointSize                 BuiltIn = 1
	BuiltInClipDistance              BuiltIn = 3
	BuiltInCullDistance              BuiltIn = 4
	BuiltInVertexID                  BuiltIn = 5
	BuiltInInstanceID                BuiltIn = 6
	BuiltInPrimitiveID               BuiltIn = 7
	BuiltInInvocationID              BuiltIn = 8
	BuiltInLayer                     BuiltIn = 9
	BuiltInViewportIndex             BuiltIn = 10
	BuiltInTessLevelOuter            BuiltIn = 11
	BuiltInTessLevelInner            BuiltIn = 12
	BuiltInTessCoord                 BuiltIn = 13
	BuiltInPatchVertices             BuiltIn = 14
	BuiltInFragCoord                 BuiltIn = 15
	BuiltInPointCoord                BuiltIn = 16
	BuiltInFrontFacing               BuiltIn = 17
	BuiltInSampleID                  BuiltIn = 18
	BuiltInSamplePosition            BuiltIn = 19
	BuiltInSampleMask                BuiltIn = 20
	BuiltInFragDepth                 BuiltIn = 22
	BuiltInHelperInvocation          BuiltIn = 23
	BuiltInNumWorkgroups             BuiltIn = 24
	BuiltInWorkgroupSize             BuiltIn = 25
	BuiltInWorkgroupID               BuiltIn = 26
	BuiltInLocalInvocationID         BuiltIn = 27
	BuiltInGlobalInvocationID        BuiltIn = 28
	BuiltInLocalInvocationIndex      BuiltIn = 29
	BuiltInWorkDim                   BuiltIn = 30
	BuiltInGlobalSize                BuiltIn = 31
	BuiltInEnqueuedWorkgroupSize     BuiltIn = 32
	BuiltInGlobalOffset              BuiltIn = 33
	BuiltInGlobalLinearID            BuiltIn = 34
	BuiltInSubgroupSize              BuiltIn = 36
	BuiltInSubgroupMaxSize           BuiltIn = 37
	BuiltInNumSubgroups              BuiltIn = 38
	BuiltInNumEnqueuedSubgroups      BuiltIn = 39
	BuiltInSubgroupID                BuiltIn = 40
	BuiltInSubgroupLocalInvocationID BuiltIn = 41
	BuiltInVertexIndex               BuiltIn = 42
	BuiltInInstanceIndex             BuiltIn = 43
	BuiltInSubgroupEqMask            BuiltIn = 4416
	BuiltInSubgroupGeMask            BuiltIn = 4417
	BuiltInSubgroupGtMask            BuiltIn = 4418
	BuiltInSubgroupLeMask            BuiltIn = 4419
	BuiltInSubgroupLtMask            BuiltIn = 4420
	BuiltInBaseVertex                BuiltIn = 4424
	BuiltInBaseInstance              BuiltIn = 4425
	BuiltInDrawIndex                 BuiltIn = 4426
	BuiltInPrimitiveShadingRateKHR   BuiltIn = 4432
	BuiltInDeviceIndex               BuiltIn = 4438
	BuiltInViewIndex                 BuiltIn = 4440
	BuiltInShadingRateKHR            BuiltIn = 4444
	BuiltInFragStencilRefEXT         BuiltIn = 5014
	BuiltInSamplerHeapEXT            BuiltIn = 5122
	BuiltInResourceHeapEXT           BuiltIn = 5123
	BuiltInFullyCoveredEXT           BuiltIn = 5264
	BuiltInBaryCoordKHR              BuiltIn = 5286
	BuiltInBaryCoordNoPerspKHR       BuiltIn = 5287
	BuiltInFragSizeEXT               BuiltIn = 5292
	BuiltInFragInvocationCountEXT    BuiltIn = 5293
)
