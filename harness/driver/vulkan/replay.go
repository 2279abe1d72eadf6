package vulkan

import (
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// An Executable is the machine code for some stages of a pipeline.
type Executable struct {
	Name         string
	SubgroupSize int
	Statistics   []Statistic
}

// A Statistic is one that a driver reports. A boolean is 0 or 1.
type Statistic struct {
	Name  string
	Value float64
}

// HasStatistics reports whether the driver describes the code of its pipelines.
func (d *Device) HasStatistics() bool { return d.features.sets[executableProperties].has[0] != 0 }

// Replay creates a pipeline, with all that it refers to, and returns what the driver says of its
// code. The error is an [*ir.UnsupportedError] if the pipeline needs what the device lacks.
func (d *Device) Replay(c *foz.Capture) ([]Executable, error) {
	r := &replay{scope: scope{lookUp: d.lookUp, device: d.device}, gpu: d, capture: c, made: map[foz.Reference]handle{}}
	r.handle = r.object
	defer runtime.KeepAlive(r)
	defer r.release()
	pipeline, err := r.object(c.Pipeline.Kind, c.Pipeline.Hash)
	if err != nil || !d.HasStatistics() {
		return nil, err
	}
	executables := r.executables(pipeline)
	return executables, r.err
}

// A replay holds the objects of one pipeline.
type replay struct {
	scope
	filler
	gpu     *Device
	capture *foz.Capture
	made    map[foz.Reference]handle // zero while one is being made
}

// objectKinds gives the structure and the commands for each kind of object.
var objectKinds = map[foz.Kind]struct{ structure, create, destroy string }{
	foz.Sampler:          {"SamplerCreateInfo", "vkCreateSampler", "vkDestroySampler"},
	foz.SetLayout:        {"DescriptorSetLayoutCreateInfo", "vkCreateDescriptorSetLayout", "vkDestroyDescriptorSetLayout"},
	foz.PipelineLayout:   {"PipelineLayoutCreateInfo", "vkCreatePipelineLayout", "vkDestroyPipelineLayout"},
	foz.RenderPass:       {"RenderPassCreateInfo", "vkCreateRenderPass", "vkDestroyRenderPass"},
	foz.RenderPass2:      {"RenderPassCreateInfo2", "vkCreateRenderPass2", "vkDestroyRenderPass"},
	foz.GraphicsPipeline: {"GraphicsPipelineCreateInfo", "vkCreateGraphicsPipelines", "vkDestroyPipeline"},
	foz.ComputePipeline:  {"ComputePipelineCreateInfo", "vkCreateComputePipelines", "vkDestroyPipeline"},
}

func (r *replay) object(kind foz.Kind, hash foz.Hash) (h handle, err error) {
	const mostObjects = 1 << 12
	wanted := foz.Reference{Kind: kind, Hash: hash}
	if h, seen := r.made[wanted]; seen && h != 0 {
		return h, nil
	} else if seen || len(r.made) > mostObjects {
		return 0, errors.New("the pipeline refers to itself, or to too many objects")
	}
	r.made[wanted] = 0
	kind, data, err := r.capture.Object(wanted)
	switch {
	case err != nil:
	case kind == foz.Module:
		h, err = r.module(data)
	default:
		h, err = r.create(kind, data)
	}
	r.made[wanted] = h
	return h, err
}

func (r *replay) module(code []byte) (handle, error) {
	words, err := r.gpu.features.admit(moduleWords(code))
	if err != nil {
		return 0, err
	}
	module := create(&r.scope, "ShaderModule", &shaderModuleInfo{sType: typeShaderModule, size: 4 * uintptr(len(words)), code: first(words)})
	return module, r.err
}

func moduleWords(code []byte) []uint32 {
	words := make([]uint32, len(code)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	return words
}

func (r *replay) create(kind foz.Kind, description []byte) (h handle, err error) {
	how := objectKinds[kind]
	t := structures()[how.structure]
	info := r.allocate(t.size)
	if err := r.fill(info, t, description); err != nil {
		return 0, err
	}
	if kind == foz.GraphicsPipeline || kind == foz.ComputePipeline {
		if err := r.adjustFlags(info); err != nil {
			return 0, err
		}
		r.check(how.create, r.device, 0, 1, address(info), 0, uintptr(unsafe.Pointer(&h)))
	} else {
		r.check(how.create, r.device, address(info), 0, uintptr(unsafe.Pointer(&h)))
	}
	r.own(how.destroy, h)
	return h, r.err
}

// A chainLink is the start of a pipeline's structure, or of one that extends it.
type chainLink struct {
	sType uint32
	next  *chainLink
	flags uint32
}

const (
	pipelineDerivative        = 0x4
	pipelineCaptureStatistics = 0x40
	pipelineFailIfNotCached   = 0x100
	pipelineLibrary           = 0x800
	typePipelineFlags2        = 1000470005
)

// adjustFlags asks for statistics, and forgets how the application used caches and other pipelines.
func (r *replay) adjustFlags(info []byte) error {
	start := (*chainLink)(unsafe.Pointer(&info[0]))
	for link := start; link != nil; link = link.next {
		if link != start && link.sType != typePipelineFlags2 {
			continue
		}
		if link.flags&pipelineLibrary != 0 && r.gpu.features.sets[pipelineLibraries].has[0] == 0 {
			return &ir.UnsupportedError{Feature: "a Vulkan driver with graphicsPipelineLibrary"}
		}
		if link.flags &^= pipelineDerivative | pipelineFailIfNotCached; r.gpu.HasStatistics() {
			link.flags |= pipelineCaptureStatistics
		}
	}
	return nil
}

const (
	typePipelineInfo         = 1000269001
	typeExecutableProperties = 1000269002
	typeExecutableInfo       = 1000269003
	typeExecutableStatistic  = 1000269004
)

// An executableInfo also serves, without its index, as a VkPipelineInfoKHR.
type executableInfo struct {
	sType    uint32
	_        uintptr
	pipeline handle
	index    uint32
}

type executableDescription struct {
	sType        uint32
	_            uintptr
	_            uint32
	name, _      [256]byte
	subgroupSize uint32
}

type executableStatistic struct {
	sType   uint32
	_       uintptr
	name, _ [256]byte
	format  uint32
	value   uint64
}

func (s *executableStatistic) number() float64 {
	return [...]float64{float64(uint32(s.value)), float64(int64(s.value)), float64(s.value), math.Float64frombits(s.value)}[s.format%4]
}

// query calls a command that gives a count, and then calls it again to fill in copies of blank.
func query[T any](r *replay, command string, about *executableInfo, blank T) []T {
	var n uint32
	r.check(command, r.device, uintptr(unsafe.Pointer(about)), uintptr(unsafe.Pointer(&n)), 0)
	all := make([]T, n)
	for i := range all {
		all[i] = blank
	}
	r.check(command, r.device, uintptr(unsafe.Pointer(about)), uintptr(unsafe.Pointer(&n)), uintptr(unsafe.Pointer(first(all))))
	return all[:n]
}

func (r *replay) executables(pipeline handle) (all []Executable) {
	const prefix = "vkGetPipelineExecutable"
	whole := &executableInfo{sType: typePipelineInfo, pipeline: pipeline}
	for i, found := range query(r, prefix+"PropertiesKHR", whole, executableDescription{sType: typeExecutableProperties}) {
		e := Executable{Name: text(found.name[:]), SubgroupSize: int(found.subgroupSize)}
		part := &executableInfo{sType: typeExecutableInfo, pipeline: pipeline, index: uint32(i)}
		for _, s := range query(r, prefix+"StatisticsKHR", part, executableStatistic{sType: typeExecutableStatistic}) {
			e.Statistics = append(e.Statistics, Statistic{text(s.name[:]), s.number()})
		}
		all = append(all, e)
	}
	return all
}
