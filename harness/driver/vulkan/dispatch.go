package vulkan

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Dispatch is a grid of workgroups, with all that they read and write.
type Dispatch struct {
	Groups        [3]uint32
	PushConstants []byte
	Descriptors   []Descriptor
	// Pointers are written once the memories have their addresses.
	Pointers []Pointer
	// Constants gives the specialization constants their values, by their ids from 0.
	Constants []uint32
	// SubgroupSize is the one that the shader needs, or 0.
	SubgroupSize int
	// FullSubgroups asks that no subgroup have an inactive invocation.
	FullSubgroups bool
}

// A Pointer is a place in one memory that holds the device address of a place in another.
type Pointer struct {
	In, To     *Memory
	At, Offset int
}

// A Descriptor is one element of a binding.
type Descriptor struct {
	Set, Binding, Element uint32
	Type                  DescriptorType
	Memory                *Memory // nil for a sampler
	Offset, Size          int     // the bytes of a buffer that the shader sees
	Sampler               *gpu.Sampler
}

// A DescriptorType is a VkDescriptorType.
type DescriptorType uint32

// The descriptor types.
const (
	Sampler DescriptorType = iota
	CombinedImageSampler
	SampledImage
	StorageImage
	UniformTexelBuffer
	StorageTexelBuffer
	UniformBuffer
	StorageBuffer
)

// IsImage reports whether descriptors of the type see their memory as an image.
func (t DescriptorType) IsImage() bool { return t >= CombinedImageSampler && t <= StorageImage }

// IsTexelBuffer reports whether descriptors of the type see their memory as a row of texels.
func (t DescriptorType) IsTexelBuffer() bool {
	return t == UniformTexelBuffer || t == StorageTexelBuffer
}

// A Memory is what a buffer or an image of one level holds. Descriptors may share it.
type Memory struct {
	Data   []byte
	Format gpu.Format // where it is seen as texels
	gpu.Shape
	Extent [3]int
}

// Run executes the entry point of a compute module, waits for it, and updates the memories.
// The samples of a multisampled image are not kept. The error is an [*ir.UnsupportedError] if
// the device lacks a feature that the module declares.
func (d *Device) Run(module []byte, entry string, work *Dispatch) error {
	words, err := d.features.admit(moduleWords(module))
	if err != nil {
		return err
	}
	if work.SubgroupSize != 0 && work.SubgroupSize != int(d.features.subgroups.size) {
		return &ir.UnsupportedError{Feature: fmt.Sprintf("a Vulkan driver with subgroups of %d", work.SubgroupSize)}
	}
	j := &job{scope: scope{lookUp: d.lookUp, device: d.device}, gpu: d, Dispatch: work}
	defer j.release()
	setLayouts, layout := j.layOut()
	pipeline := j.compile(words, entry, layout)
	sets := j.bind(setLayouts)
	j.writePointers()
	j.submit(func(commands handle) {
		j.uploadImages(commands)
		j.do("vkCmdBindPipeline", commands, bindCompute, pipeline)
		if len(sets) > 0 {
			j.do("vkCmdBindDescriptorSets", commands, bindCompute, layout, 0, uintptr(len(sets)), uintptr(unsafe.Pointer(first(sets))), 0, 0)
		}
		if pushed := j.pushed(); len(pushed) > 0 {
			j.do("vkCmdPushConstants", commands, layout, stageCompute, 0, uintptr(len(pushed)), uintptr(unsafe.Pointer(first(pushed))))
		}
		j.do("vkCmdDispatch", commands, uintptr(work.Groups[0]), uintptr(work.Groups[1]), uintptr(work.Groups[2]))
		j.downloadImages(commands)
	})
	if j.err != nil {
		return j.err
	}
	for _, r := range j.resident {
		copy(r.Data, r.mapped)
	}
	return nil
}

// A job holds the objects of one dispatch.
type job struct {
	scope
	*Dispatch
	gpu      *Device
	resident []*resident
}

// pushed returns the push constants in whole words.
func (j *job) pushed() []byte {
	return slices.Concat(j.PushConstants, make([]byte, -len(j.PushConstants)&3))
}

func (j *job) layOut() (setLayouts []handle, layout handle) {
	var sets [][]layoutBinding
	for _, d := range j.Descriptors {
		for len(sets) <= int(d.Set) {
			sets = append(sets, nil)
		}
		i := slices.IndexFunc(sets[d.Set], func(b layoutBinding) bool { return b.binding == d.Binding })
		if i < 0 {
			i, sets[d.Set] = len(sets[d.Set]), append(sets[d.Set], layoutBinding{binding: d.Binding, kind: d.Type, stages: stageCompute})
		}
		sets[d.Set][i].count = max(sets[d.Set][i].count, d.Element+1)
	}
	for _, bindings := range sets {
		info := &setLayoutInfo{sType: typeSetLayout, count: count(bindings), bindings: first(bindings)}
		setLayouts = append(setLayouts, create(&j.scope, "DescriptorSetLayout", info))
	}
	size := count(j.pushed())
	return setLayouts, create(&j.scope, "PipelineLayout", &pipelineLayoutInfo{
		sType: typePipelineLayout, setCount: count(setLayouts), sets: first(setLayouts),
		rangeCount: min(size, 1), ranges: &pushConstantRange{stages: stageCompute, size: size},
	})
}

func (j *job) compile(words []uint32, entry string, layout handle) (pipeline handle) {
	module := create(&j.scope, "ShaderModule", &shaderModuleInfo{sType: typeShaderModule, size: 4 * uintptr(len(words)), code: first(words)})
	info := &computePipelineInfo{
		sType: typeComputePipeline, layout: layout,
		stage: shaderStageInfo{sType: typeShaderStage, stage: stageCompute, module: module, entry: cString(entry)},
	}
	if len(j.Constants) > 0 {
		entries := make([]specializationEntry, len(j.Constants))
		for i := range entries {
			entries[i] = specializationEntry{id: uint32(i), offset: 4 * uint32(i), size: 4}
		}
		info.stage.constants = &specializationInfo{count: count(entries), entries: first(entries), size: 4 * uintptr(len(entries)), data: first(j.Constants)}
	}
	if j.FullSubgroups {
		info.stage.flags = fullSubgroups
	}
	j.check("vkCreateComputePipelines", j.device, 0, 1, uintptr(unsafe.Pointer(info)), 0, uintptr(unsafe.Pointer(&pipeline)))
	j.own("vkDestroyPipeline", pipeline)
	return pipeline
}

// bind returns descriptor sets that hold the dispatch's descriptors.
func (j *job) bind(layouts []handle) []handle {
	if len(layouts) == 0 {
		return nil
	}
	var sizes []poolSize
	for _, d := range j.Descriptors {
		sizes = append(sizes, poolSize{d.Type, 1})
	}
	pool := create(&j.scope, "DescriptorPool", &descriptorPoolInfo{
		sType: typeDescriptorPool, sets: count(layouts), sizeCount: count(sizes), sizes: first(sizes),
	})
	sets := make([]handle, len(layouts))
	j.check("vkAllocateDescriptorSets", j.device, uintptr(unsafe.Pointer(&setAllocationInfo{
		sType: typeSetAllocation, pool: pool, count: count(layouts), layouts: first(layouts),
	})), uintptr(unsafe.Pointer(first(sets))))
	for _, d := range j.Descriptors {
		write := j.describe(&d)
		write.sType, write.set, write.binding, write.element, write.count = typeDescriptorWrite, sets[d.Set], d.Binding, d.Element, 1
		j.do("vkUpdateDescriptorSets", j.device, 1, uintptr(unsafe.Pointer(write)), 0, 0)
	}
	return sets
}

// submit records commands, runs them and waits for them.
func (j *job) submit(record func(commands handle)) {
	pool := create(&j.scope, "CommandPool", &commandPoolInfo{sType: typeCommandPool, family: j.gpu.family})
	var commands handle
	j.check("vkAllocateCommandBuffers", j.device,
		uintptr(unsafe.Pointer(&commandAllocationInfo{sType: typeCommandAllocation, pool: pool, count: 1})), uintptr(unsafe.Pointer(&commands)))
	j.check("vkBeginCommandBuffer", commands, uintptr(unsafe.Pointer(&commandBeginInfo{sType: typeCommandBegin})))
	record(commands)
	j.barrier(commands, nil)
	j.check("vkEndCommandBuffer", commands)
	j.check("vkQueueSubmit", j.gpu.queue, 1, uintptr(unsafe.Pointer(&submitInfo{sType: typeSubmit, count: 1, commands: &commands})), 0)
	j.check("vkQueueWaitIdle", j.gpu.queue)
}

// barrier orders everything before it with everything after it, and changes the layouts of images.
func (j *job) barrier(commands handle, images []imageBarrier) {
	j.do("vkCmdPipelineBarrier", commands, allCommandsAndHost, allCommandsAndHost, 0,
		1, uintptr(unsafe.Pointer(&memoryBarrier{sType: typeMemoryBarrier, before: accessAny, after: accessAny})),
		0, 0, uintptr(len(images)), uintptr(unsafe.Pointer(first(images))))
}
