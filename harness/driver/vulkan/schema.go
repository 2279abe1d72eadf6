package vulkan

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// schema lays out the structures that Fossilize records, which are too many to declare in Go and
// are only ever filled from its JSON. A line is a structure's name without Vk, its sType or "-",
// and its members in C's order, each under the name that it has in the JSON:
//
//	name          32 bits; with :f a float, with :64 a wider integer, and with :s or :b a string or bytes
//	name:Struct   a structure in place; with :@kind, the handle of an object that is named by its hash
//	name:*type    a pointer to one of these, or to an array; name:4type is an array in place
//	#name         the length of the array with that name
const schema = `
SamplerCreateInfo 31 flags magFilter minFilter mipmapMode addressModeU addressModeV addressModeW mipLodBias:f anisotropyEnable maxAnisotropy:f compareEnable compareOp minLod:f maxLod:f borderColor unnormalizedCoordinates
SamplerCustomBorderColorCreateInfoEXT 1000287000 customBorderColor:4 format
SamplerReductionModeCreateInfo 1000130001 reductionMode
SamplerBorderColorComponentMappingCreateInfoEXT 1000411001 components:ComponentMapping srgb
ComponentMapping - r g b a

DescriptorSetLayoutCreateInfo 32 flags #bindings bindings:*DescriptorSetLayoutBinding
DescriptorSetLayoutBinding - binding descriptorType descriptorCount stageFlags immutableSamplers:*@samplers
DescriptorSetLayoutBindingFlagsCreateInfo 1000161000 #bindingFlags bindingFlags:*
MutableDescriptorTypeCreateInfoEXT 1000351002 #mutableDescriptorTypeLists mutableDescriptorTypeLists:*MutableDescriptorTypeListEXT
MutableDescriptorTypeListEXT - #items items:*
PipelineLayoutCreateInfo 30 flags #setLayouts setLayouts:*@setLayouts #pushConstantRanges pushConstantRanges:*PushConstantRange
PushConstantRange - stageFlags offset size

RenderPassCreateInfo 38 flags #attachments attachments:*AttachmentDescription #subpasses subpasses:*SubpassDescription #dependencies dependencies:*SubpassDependency
AttachmentDescription - flags format samples loadOp storeOp stencilLoadOp stencilStoreOp initialLayout finalLayout
AttachmentReference - attachment layout
SubpassDescription - flags pipelineBindPoint #inputAttachments inputAttachments:*AttachmentReference #colorAttachments colorAttachments:*AttachmentReference resolveAttachments:*AttachmentReference depthStencilAttachment:*AttachmentReference #preserveAttachments preserveAttachments:*
SubpassDependency - srcSubpass dstSubpass srcStageMask dstStageMask srcAccessMask dstAccessMask dependencyFlags
RenderPassMultiviewCreateInfo 1000053000 #viewMasks viewMasks:* #viewOffsets viewOffsets:* #correlationMasks correlationMasks:*
RenderPassInputAttachmentAspectCreateInfo 1000117001 #aspectReferences aspectReferences:*InputAttachmentAspectReference
InputAttachmentAspectReference - subpass inputAttachmentIndex aspectMask
RenderPassFragmentDensityMapCreateInfoEXT 1000218002 fragmentDensityMapAttachment:AttachmentReference

RenderPassCreateInfo2 1000109004 flags #attachments attachments:*AttachmentDescription2 #subpasses subpasses:*SubpassDescription2 #dependencies dependencies:*SubpassDependency2 #correlatedViewMasks correlatedViewMasks:*
AttachmentDescription2 1000109000 flags format samples loadOp storeOp stencilLoadOp stencilStoreOp initialLayout finalLayout
AttachmentReference2 1000109001 attachment layout aspectMask
SubpassDescription2 1000109002 flags pipelineBindPoint viewMask #inputAttachments inputAttachments:*AttachmentReference2 #colorAttachments colorAttachments:*AttachmentReference2 resolveAttachments:*AttachmentReference2 depthStencilAttachment:*AttachmentReference2 #preserveAttachments preserveAttachments:*
SubpassDependency2 1000109003 srcSubpass dstSubpass srcStageMask dstStageMask srcAccessMask dstAccessMask dependencyFlags viewOffset
AttachmentDescriptionStencilLayout 1000241002 stencilInitialLayout stencilFinalLayout
AttachmentReferenceStencilLayout 1000241001 stencilLayout
SubpassDescriptionDepthStencilResolve 1000199001 depthResolveMode stencilResolveMode depthStencilResolveAttachment:*AttachmentReference2
FragmentShadingRateAttachmentInfoKHR 1000226000 fragmentShadingRateAttachment:*AttachmentReference2 shadingRateAttachmentTexelSize:Extent2D
MemoryBarrier2 1000314000 srcStageMask:64 srcAccessMask:64 dstStageMask:64 dstAccessMask:64
Extent2D - width height
Rect2D - x y width height

ComputePipelineCreateInfo 29 flags stage:PipelineShaderStageCreateInfo layout:@pipelineLayouts base:64 baseIndex
PipelineShaderStageCreateInfo 18 flags stage module:@shaderModules name:s specializationInfo:*SpecializationInfo
SpecializationInfo - #mapEntries mapEntries:*SpecializationMapEntry dataSize:64 data:b
SpecializationMapEntry - constantID offset size:64
PipelineShaderStageRequiredSubgroupSizeCreateInfo 1000225001 requiredSubgroupSize
PipelineRobustnessCreateInfoEXT 1000068000 storageBuffers uniformBuffers vertexInputs images
PipelineCreateFlags2CreateInfoKHR 1000470005 flags:64

GraphicsPipelineCreateInfo 28 flags #stages stages:*PipelineShaderStageCreateInfo vertexInputState:*PipelineVertexInputStateCreateInfo inputAssemblyState:*PipelineInputAssemblyStateCreateInfo tessellationState:*PipelineTessellationStateCreateInfo viewportState:*PipelineViewportStateCreateInfo rasterizationState:*PipelineRasterizationStateCreateInfo multisampleState:*PipelineMultisampleStateCreateInfo depthStencilState:*PipelineDepthStencilStateCreateInfo colorBlendState:*PipelineColorBlendStateCreateInfo dynamicState:*PipelineDynamicStateCreateInfo layout:@pipelineLayouts renderPass:@renderPasses subpass base:64 baseIndex
PipelineRenderingCreateInfo 1000044002 viewMask #colorAttachmentFormats colorAttachmentFormats:* depthAttachmentFormat stencilAttachmentFormat
RenderingAttachmentLocationInfoKHR 1000232001 colorAttachmentCount colorAttachmentLocations:*
RenderingInputAttachmentIndexInfoKHR 1000232002 colorAttachmentCount colorAttachmentInputIndices:* depthInputAttachmentIndex:* stencilInputAttachmentIndex:*
GraphicsPipelineLibraryCreateInfoEXT 1000320002 flags
PipelineLibraryCreateInfoKHR 1000290000 #libraries libraries:*@graphicsPipelines
PipelineFragmentShadingRateStateCreateInfoKHR 1000226001 fragmentSize:Extent2D combinerOps:2
PipelineDiscardRectangleStateCreateInfoEXT 1000099001 flags discardRectangleMode discardRectangleCount discardRectangles:*Rect2D
PipelineDynamicStateCreateInfo 27 flags #dynamicState dynamicState:*

PipelineVertexInputStateCreateInfo 19 flags #bindings bindings:*VertexInputBindingDescription #attributes attributes:*VertexInputAttributeDescription
VertexInputBindingDescription - binding stride inputRate
VertexInputAttributeDescription - location binding format offset
PipelineVertexInputDivisorStateCreateInfoEXT 1000190001 #vertexBindingDivisors vertexBindingDivisors:*VertexInputBindingDivisorDescriptionEXT
VertexInputBindingDivisorDescriptionEXT - binding divisor
PipelineInputAssemblyStateCreateInfo 20 flags topology primitiveRestartEnable
PipelineTessellationStateCreateInfo 21 flags patchControlPoints
PipelineTessellationDomainOriginStateCreateInfo 1000117003 domainOrigin
PipelineViewportStateCreateInfo 22 flags viewportCount viewports:*Viewport scissorCount scissors:*Rect2D
Viewport - x:f y:f width:f height:f minDepth:f maxDepth:f
PipelineViewportDepthClipControlCreateInfoEXT 1000355001 negativeOneToOne

PipelineRasterizationStateCreateInfo 23 flags depthClampEnable rasterizerDiscardEnable polygonMode cullMode frontFace depthBiasEnable depthBiasConstantFactor:f depthBiasClamp:f depthBiasSlopeFactor:f lineWidth:f
PipelineRasterizationDepthClipStateCreateInfoEXT 1000102001 flags depthClipEnable
PipelineRasterizationStateStreamCreateInfoEXT 1000028002 flags rasterizationStream
PipelineRasterizationConservativeStateCreateInfoEXT 1000101001 flags conservativeRasterizationMode extraPrimitiveOverestimationSize:f
PipelineRasterizationLineStateCreateInfoEXT 1000259001 lineRasterizationMode stippledLineEnable lineStippleFactor lineStipplePattern
PipelineRasterizationProvokingVertexStateCreateInfoEXT 1000254001 provokingVertexMode
DepthBiasRepresentationInfoEXT 1000283002 depthBiasRepresentation depthBiasExact
PipelineMultisampleStateCreateInfo 24 flags rasterizationSamples sampleShadingEnable minSampleShading:f sampleMask:* alphaToCoverageEnable alphaToOneEnable
PipelineSampleLocationsStateCreateInfoEXT 1000143002 sampleLocationsEnable sampleLocationsInfo:SampleLocationsInfoEXT
SampleLocationsInfoEXT 1000143000 sampleLocationsPerPixel sampleLocationGridSize:Extent2D #sampleLocations sampleLocations:*SampleLocationEXT
SampleLocationEXT - x:f y:f
PipelineDepthStencilStateCreateInfo 25 flags depthTestEnable depthWriteEnable depthCompareOp depthBoundsTestEnable stencilTestEnable front:StencilOpState back:StencilOpState minDepthBounds:f maxDepthBounds:f
StencilOpState - failOp passOp depthFailOp compareOp compareMask writeMask reference
PipelineColorBlendStateCreateInfo 26 flags logicOpEnable logicOp #attachments attachments:*PipelineColorBlendAttachmentState blendConstants:4f
PipelineColorBlendAttachmentState - blendEnable srcColorBlendFactor dstColorBlendFactor colorBlendOp srcAlphaBlendFactor dstAlphaBlendFactor alphaBlendOp colorWriteMask
PipelineColorBlendAdvancedStateCreateInfoEXT 1000148002 srcPremultiplied dstPremultiplied blendOverlap
PipelineColorWriteCreateInfoEXT 1000381001 attachmentCount colorWriteEnables:*
`

// A cType is the type of a member, or a structure.
type cType struct {
	kind        byte // a letter of the schema's, 'i' for an integer, '[' for an array or '{' for a structure
	size, align int
	element     *cType   // of a pointer or an array
	object      foz.Kind // of a handle
	sType       uint32
	members     []member
}

type member struct {
	name   string
	offset int
	*cType
}

// structures holds the schema's by name, and those with an sType by that too, in decimal.
var structures = sync.OnceValue(func() map[string]*cType {
	lines, all := map[string][]string{}, map[string]*cType{}
	for line := range strings.Lines(schema) {
		if words := strings.Fields(line); len(words) > 0 {
			lines[words[0]] = words[1:]
		}
	}
	var parse func(spec string) *cType
	parse = func(spec string) *cType {
		switch {
		case all[spec] != nil:
			return all[spec]
		case spec == "" || spec == "f":
			return &cType{kind: (spec + "i")[0], size: 4, align: 4}
		case spec == "64":
			return &cType{kind: 'i', size: 8, align: 8}
		case spec == "s" || spec == "b" || spec[0] == '@':
			return &cType{kind: spec[0], size: 8, align: 8, object: foz.Kind(spec[1:])}
		case spec[0] == '*':
			return &cType{kind: '*', size: 8, align: 8, element: parse(spec[1:])}
		case spec[0] <= '9':
			element := parse(spec[1:])
			return &cType{kind: '[', size: int(spec[0]-'0') * element.size, align: element.align, element: element}
		}
		t, words := &cType{kind: '{', align: 4}, lines[spec]
		if sType, err := strconv.ParseUint(words[0], 10, 32); err == nil {
			t.sType, t.size, t.align, all[words[0]] = uint32(sType), 16, 8, t
		}
		for _, word := range words[1:] {
			name, spec, _ := strings.Cut(word, ":")
			m := member{name: name, cType: parse(spec)}
			m.offset = t.size + -t.size&(m.align-1)
			t.size, t.align, t.members = m.offset+m.size, max(t.align, m.align), append(t.members, m)
		}
		t.size += -t.size & (t.align - 1)
		all[spec] = t
		return t
	}
	for name := range lines {
		parse(name)
	}
	return all
})

// A filler turns JSON into structures, in memory that lasts as long as it does.
type filler struct {
	memory [][]uint64
	// handle returns the object of a kind that has a hash.
	handle func(foz.Kind, foz.Hash) (handle, error)
}

func (f *filler) allocate(size int) []byte {
	words := make([]uint64, 1+size/8)
	f.memory = append(f.memory, words)
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size+1)
}

func address(memory []byte) uintptr { return uintptr(unsafe.Pointer(&memory[0])) }

func put[T uint32 | uint64 | uintptr | float32](memory []byte, value T) {
	*(*T)(unsafe.Pointer(&memory[0])) = value
}

// items returns the elements of an array. Anything else is an array of one.
func items(value json.RawMessage) (all []json.RawMessage, err error) {
	if !bytes.HasPrefix(value, []byte("[")) {
		return []json.RawMessage{value}, nil
	}
	err = json.Unmarshal(value, &all)
	return all, err
}

// fill writes a value of a type to memory that is zero.
func (f *filler) fill(memory []byte, t *cType, value json.RawMessage) error {
	switch t.kind {
	case 'i':
		n, err := strconv.ParseUint(strings.TrimPrefix(string(value), "-"), 10, 64)
		if value[0] == '-' {
			n = -n
		}
		if t.size == 8 {
			put(memory, n)
		} else {
			put(memory, uint32(n))
		}
		return err
	case 'f':
		x, err := strconv.ParseFloat(string(value), 64)
		put(memory, float32(x))
		return err
	case 's', 'b':
		var text string
		err := json.Unmarshal(value, &text)
		data := []byte(text)
		if t.kind == 'b' && err == nil {
			data, err = base64.StdEncoding.DecodeString(text)
		}
		copied := f.allocate(len(data))
		copy(copied, data)
		put(memory, address(copied))
		return err
	case '@':
		var hash foz.Hash
		if err := json.Unmarshal(value, &hash); err != nil || hash == 0 {
			return err
		}
		h, err := f.handle(t.object, hash)
		put(memory, h)
		return err
	case '{':
		return f.fillStructure(memory, t, value)
	}
	all, err := items(value)
	if t.kind == '[' {
		all = all[:min(len(all), t.size/t.element.size)]
	} else if len(all) > 0 {
		array := f.allocate(len(all) * t.element.size)
		put(memory, address(array))
		memory = array
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = f.fill(memory[i*t.element.size:], t.element, all[i])
	}
	return err
}

func (f *filler) fillStructure(memory []byte, t *cType, value json.RawMessage) error {
	fields := map[string]json.RawMessage{"items": value} // for a structure that is recorded as its one array
	if !bytes.HasPrefix(value, []byte("[")) {
		if err := json.Unmarshal(value, &fields); err != nil {
			return err
		}
	}
	for _, m := range t.members {
		name, isLength := strings.CutPrefix(m.name, "#")
		value, present := fields[name]
		if !present || string(value) == "null" {
			continue
		}
		var err error
		if isLength {
			var all []json.RawMessage
			all, err = items(value)
			put(memory[m.offset:], count(all))
		} else {
			err = f.fill(memory[m.offset:], m.cType, value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if t.sType == 0 {
		return nil
	}
	put(memory, t.sType)
	if fields["pNext"] == nil {
		return nil
	}
	return f.fillChain(memory, fields["pNext"])
}

// fillChain links a structure to its extensions. To pass over one would change what is compiled.
func (f *filler) fillChain(memory []byte, chain json.RawMessage) error {
	all, err := items(chain)
	for i := 0; i < len(all) && err == nil; i++ {
		var link struct{ SType json.Number }
		if err := json.Unmarshal(all[i], &link); err != nil {
			return err
		}
		t := structures()[string(link.SType)]
		if t == nil {
			return &ir.UnsupportedError{Feature: "pipeline state of the VkStructureType " + string(link.SType)}
		}
		next := f.allocate(t.size)
		put(memory[8:], address(next))
		memory, err = next, f.fillStructure(next, t, all[i])
	}
	return err
}
