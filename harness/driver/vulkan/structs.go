package vulkan

import "unsafe"

// The structures of the API, as a 64-bit C compiler lays them out. Blank fields stay zero.

const version13 = 1<<22 | 3<<12

// The values of sType.
const (
	typeInstance           = 1
	typeQueue              = 2
	typeDevice             = 3
	typeSubmit             = 4
	typeAllocation         = 5
	typeBuffer             = 12
	typeBufferView         = 13
	typeImage              = 14
	typeImageView          = 15
	typeShaderModule       = 16
	typeShaderStage        = 18
	typeComputePipeline    = 29
	typePipelineLayout     = 30
	typeSampler            = 31
	typeSetLayout          = 32
	typeDescriptorPool     = 33
	typeSetAllocation      = 34
	typeDescriptorWrite    = 35
	typeCommandPool        = 39
	typeCommandAllocation  = 40
	typeCommandBegin       = 42
	typeImageBarrier       = 45
	typeMemoryBarrier      = 46
	typeProperties         = 1000059001
	typeAllocationFlags    = 1000060000
	typeBufferAddress      = 1000244001
	typeSubgroupProperties = 1000094000
	typeDriverProperties   = 1000196000
	typeFloatProperties    = 1000197000
)

// Flags and enumerants.
const (
	deviceCPU          = 4
	queueCompute       = 0x2
	stageCompute       = 0x20
	fullSubgroups      = 0x2
	bindCompute        = 1
	memoryHostCoherent = 0x6
	bufferAnyShaderUse = 0x2003f // transfers, texel buffers, uniforms, storage and addresses
	allocateAddress    = 0x2
	imageTransfer      = 0x3
	imageSampled       = 0x4
	imageStorage       = 0x8
	aspectColor        = 0x1
	layoutGeneral      = 1
	accessAny          = 0x18000
	allCommandsAndHost = 0x14000
	ignoredFamily      = ^uint32(0)
)

type applicationInfo struct {
	_                         [2]uint64
	name                      *byte
	version                   uint32
	engine                    *byte
	engineVersion, apiVersion uint32
}

type instanceInfo struct {
	sType       uint32
	_           [2]uint64
	application *applicationInfo
	_           [4]uint64
}

type properties struct {
	sType      uint32
	next       unsafe.Pointer
	apiVersion uint32
	_          [3]uint32
	kind       uint32
	name       [256]byte
	_          [69]uint64
}

type driverProperties struct {
	sType      uint32
	_          uintptr
	_          uint32
	name, info [256]byte
	_          uint32
}

type subgroupProperties struct {
	sType      uint32
	next       *floatProperties
	size, _    uint32
	operations uint32
	_          uint32
}

type floatProperties struct {
	sType uint32
	_     uintptr
	_     [2]uint32
	modes [5][3]uint32 // for each float control, whether 16, 32 and 64 bits have it
}

type extensionProperties struct {
	name [256]byte
	_    uint32
}

type queueFamily struct {
	flags uint32
	_     [5]uint32
}

type memoryProperties struct {
	count uint32
	types [32]struct{ flags, _ uint32 }
	_     uint32
	_     [32]uint64
}

// A featureSet is any of the structures that list features.
type featureSet struct {
	sType uint32
	next  *featureSet
	has   [56]uint32
}

type queueInfo struct {
	sType            uint32
	_                uintptr
	_, family, count uint32
	priorities       *float32
}

type deviceInfo struct {
	sType          uint32
	next           *featureSet
	_, queueCount  uint32
	queues         *queueInfo
	_              [2]uint64
	extensionCount uint32
	extensions     **byte
	_              uintptr
}

type memoryRequirements struct {
	size, _ uint64
	types   uint32
}

type allocationFlags struct {
	sType    uint32
	_        uintptr
	flags, _ uint32
}

type bufferAddressInfo struct {
	sType  uint32
	_      uintptr
	buffer handle
}

type allocationInfo struct {
	sType      uint32
	next       *allocationFlags
	size       uint64
	memoryType uint32
}

type bufferInfo struct {
	sType uint32
	_     [2]uint64
	size  uint64
	usage uint32
	_     [2]uint64
}

type bufferViewInfo struct {
	sType        uint32
	_            [2]uint64
	buffer       handle
	format       uint32
	offset, size uint64
}

type imageInfo struct {
	sType                             uint32
	_                                 uintptr
	_, dimensions, format             uint32
	extent                            [3]uint32
	levels, layers, samples, _, usage uint32
	_                                 [3]uint64
}

type subresourceRange struct{ aspect, _, levels, _, layers uint32 }

type imageViewInfo struct {
	sType              uint32
	_                  [2]uint64
	image              handle
	dimensions, format uint32
	_                  [4]uint32
	part               subresourceRange
}

type samplerInfo struct {
	sType          uint32
	_              uintptr
	_, mag, min, _ uint32
	wrap           [3]uint32
	_              [9]uint32
}

type imageCopy struct {
	_                    [2]uint64
	aspect, _, _, layers uint32
	_, extent            [3]uint32
}

type imageBarrier struct {
	sType                   uint32
	_                       uintptr
	_, access, _, newLayout uint32
	families                [2]uint32
	image                   handle
	part                    subresourceRange
}

type memoryBarrier struct {
	sType         uint32
	_             uintptr
	before, after uint32
}

type shaderModuleInfo struct {
	sType uint32
	_     [2]uint64
	size  uintptr
	code  *uint32
}

type layoutBinding struct {
	binding       uint32
	kind          DescriptorType
	count, stages uint32
	_             uintptr
}

type setLayoutInfo struct {
	sType    uint32
	_        uintptr
	_, count uint32
	bindings *layoutBinding
}

type pushConstantRange struct{ stages, _, size uint32 }

type pipelineLayoutInfo struct {
	sType       uint32
	_           uintptr
	_, setCount uint32
	sets        *handle
	rangeCount  uint32
	ranges      *pushConstantRange
}

type shaderStageInfo struct {
	sType        uint32
	_            uintptr
	flags, stage uint32
	module       handle
	entry        *byte
	constants    *specializationInfo
}

type specializationInfo struct {
	count   uint32
	entries *specializationEntry
	size    uintptr
	data    *uint32
}

type specializationEntry struct {
	id, offset uint32
	size       uintptr
}

type computePipelineInfo struct {
	sType  uint32
	_      [2]uint64
	stage  shaderStageInfo
	layout handle
	_      [2]uint64
}

type poolSize struct {
	kind  DescriptorType
	count uint32
}

type descriptorPoolInfo struct {
	sType              uint32
	_                  uintptr
	_, sets, sizeCount uint32
	sizes              *poolSize
}

type setAllocationInfo struct {
	sType   uint32
	_       uintptr
	pool    handle
	count   uint32
	layouts *handle
}

type imageDescriptor struct {
	sampler, view handle
	layout        uint32
}

type bufferDescriptor struct {
	buffer       handle
	offset, size uint64
}

type descriptorWrite struct {
	sType                   uint32
	_                       uintptr
	set                     handle
	binding, element, count uint32
	kind                    DescriptorType
	image                   *imageDescriptor
	buffer                  *bufferDescriptor
	texels                  *handle
}

type commandPoolInfo struct {
	sType     uint32
	_         uintptr
	_, family uint32
}

type commandAllocationInfo struct {
	sType    uint32
	_        uintptr
	pool     handle
	_, count uint32
}

type commandBeginInfo struct {
	sType uint32
	_     [3]uint64
}

type submitInfo struct {
	sType    uint32
	_        [4]uint64
	count    uint32
	commands *handle
	_        [2]uint64
}
