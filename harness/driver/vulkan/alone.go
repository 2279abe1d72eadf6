package vulkan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// Alone makes up a pipeline for one entry point of a module: a compute pipeline, or a library of
// one stage, so that nothing is optimized across stages. Its layout has the module's bindings, and
// each of a fragment shader's outputs has an RGBA8 target, or the driver would delete its code.
func Alone(source front.Source) (*foz.Capture, error) {
	m, err := reflectOn(moduleWords([]byte(source.Text)))
	if err != nil {
		return nil, err
	}
	const only foz.Hash = 1 // of the pipeline, its layout and its module
	stageBit := uint32(1) << source.Stage
	objects := map[foz.Reference][]byte{{Kind: foz.Module, Hash: only}: []byte(source.Text)}
	var sets []string
	for i, bindings := range m.sets {
		for j := range bindings {
			bindings[j].Stages = stageBit
		}
		hash := foz.Hash(i + 1)
		list, _ := json.Marshal(bindings) // they are numbers
		objects[foz.Reference{Kind: foz.SetLayout, Hash: hash}], sets = fmt.Appendf(nil, `{"bindings":%s}`, list), append(sets, `"`+hash.String()+`"`)
	}
	objects[foz.Reference{Kind: foz.PipelineLayout, Hash: only}] = fmt.Appendf(nil,
		`{"setLayouts":[%s],"pushConstantRanges":[{"stageFlags":%d,"size":256}]}`, strings.Join(sets, ","), stageBit)

	entry, _ := json.Marshal(source.Entry) // a string always can be
	stage := fmt.Sprintf(`{"stage":%d,"module":"%v","name":%s}`, stageBit, only, entry)
	pipeline := foz.Reference{Kind: foz.GraphicsPipeline, Hash: only}
	switch source.Stage {
	case ir.Compute:
		pipeline.Kind = foz.ComputePipeline
		objects[pipeline] = fmt.Appendf(nil, `{"layout":"%v","stage":%s}`, only, stage)
	case ir.Vertex, ir.Fragment:
		const preRasterization, fragmentWithOutputs, mostTargets, rgba8, depth32 = 0x2, 0xc, 8, "37", 126
		each := func(item string) string {
			return strings.Join(slices.Repeat([]string{item}, int(min(m.outputs, mostTargets))), ",")
		}
		parts := map[ir.Stage]int{ir.Vertex: preRasterization, ir.Fragment: fragmentWithOutputs}[source.Stage]
		objects[pipeline] = fmt.Appendf(nil, `{"flags":%d,"layout":"%v","stages":[%s],
			"pNext":[{"sType":1000320002,"flags":%d},{"sType":1000044002,"colorAttachmentFormats":[%s],"depthAttachmentFormat":%d}],
			"viewportState":{"viewportCount":1,"viewports":{"width":1,"height":1,"maxDepth":1},"scissorCount":1,"scissors":{"width":1,"height":1}},
			"rasterizationState":{"lineWidth":1},"multisampleState":{"rasterizationSamples":1},"depthStencilState":{},
			"colorBlendState":{"attachments":[%s]}}`, pipelineLibrary, only, stage, parts, each(rgba8), depth32, each(`{"colorWriteMask":15}`))
	default:
		return nil, &ir.UnsupportedError{Feature: "a " + source.Stage.String() + " shader without its pipeline"}
	}
	return &foz.Capture{Pipeline: pipeline, Object: func(r foz.Reference) (foz.Kind, []byte, error) { return r.Kind, objects[r], nil }}, nil
}

// A reflection is what a pipeline must provide for a module.
type reflection struct {
	sets    [][]reflectedBinding
	outputs uint32 // the end of their locations

	ids map[uint32]*reflectedID
}

type reflectedBinding struct {
	Binding uint32         `json:"binding"`
	Type    DescriptorType `json:"descriptorType"`
	Count   uint32         `json:"descriptorCount"`
	Stages  uint32         `json:"stageFlags"`
}

type reflectedID struct {
	definition  [9]uint32 // the first words of a type or a constant, without their count
	decorations map[uint32]uint32
}

// The numbers that reflection needs from SPIR-V.
const (
	opTypeImage, opTypeSampler, opTypeSampledImage, opTypeArray, opTypeRuntimeArray, opTypeStruct = 25, 26, 27, 28, 29, 30
	opTypePointer, opConstant, opSpecConstant, opVariable, opDecorate                             = 32, 43, 50, 59, 71

	decorationBufferBlock, decorationLocation, decorationBinding, decorationSet = 3, 30, 33, 34
	classOutput, classStorageBuffer                                             = 3, 12
	dimBuffer, dimSubpass, usedAsStorage                                        = 5, 6, 2

	inputAttachment DescriptorType = 10
)

// reflectOn reads a module's declarations. Our own front end would refuse some that drivers take.
func reflectOn(module []uint32) (*reflection, error) {
	m := &reflection{ids: map[uint32]*reflectedID{}}
	for rest := module[min(5, len(module)):]; len(rest) > 0; {
		length := int(rest[0] >> 16)
		if length == 0 || length > len(rest) {
			return nil, errors.New("the module is cut short")
		}
		var in [9]uint32
		copy(in[:], rest[:length])
		in[0], rest = in[0]&0xffff, rest[length:]
		switch op := in[0]; {
		case op == opDecorate:
			m.id(in[1]).decorations[in[2]] = in[3]
		case op >= opTypeImage && op <= opTypePointer:
			m.id(in[1]).definition = in
		case op == opConstant || op == opSpecConstant:
			m.id(in[2]).definition = in
		case op == opVariable:
			if err := m.addVariable(m.id(in[2]), m.id(in[1]).definition[3], in[3]); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

func (m *reflection) id(id uint32) *reflectedID {
	if m.ids[id] == nil {
		m.ids[id] = &reflectedID{decorations: map[uint32]uint32{}}
	}
	return m.ids[id]
}

func (m *reflection) addVariable(variable *reflectedID, pointee, class uint32) error {
	const deepest, mostSets = 16, 32
	t, count := m.id(pointee), uint32(1)
	for depth := 0; depth < deepest && (t.definition[0] == opTypeArray || t.definition[0] == opTypeRuntimeArray); depth++ {
		t, count = m.id(t.definition[2]), count*cmp.Or(m.id(t.definition[3]).definition[3], front.DefaultUnsizedLength)
	}
	if location, ok := variable.decorations[decorationLocation]; ok && class == classOutput {
		m.outputs = max(m.outputs, location+count)
	}
	binding, bound := variable.decorations[decorationBinding]
	if !bound {
		return nil
	}
	kind, known := m.descriptorType(t, class)
	set := variable.decorations[decorationSet]
	if !known || set >= mostSets {
		return &ir.UnsupportedError{Feature: fmt.Sprintf("the descriptor at set %d, binding %d, without its pipeline", set, binding)}
	}
	m.sets = append(m.sets, make([][]reflectedBinding, max(0, int(set)+1-len(m.sets)))...)
	i := slices.IndexFunc(m.sets[set], func(b reflectedBinding) bool { return b.Binding == binding })
	if i < 0 {
		m.sets[set] = append(m.sets[set], reflectedBinding{Binding: binding, Type: kind, Count: count})
		return nil
	}
	b := &m.sets[set][i]
	if b.Count = max(b.Count, count); b.Type != kind {
		if max(b.Type, kind) > SampledImage {
			return &ir.UnsupportedError{Feature: "two types of descriptor at one binding"}
		}
		b.Type = CombinedImageSampler // HLSL puts a texture and its sampler on one binding
	}
	return nil
}

func (m *reflection) descriptorType(t *reflectedID, class uint32) (_ DescriptorType, known bool) {
	image, combined := t.definition, t.definition[0] == opTypeSampledImage
	if combined {
		image = m.id(image[2]).definition
	}
	_, bufferBlock := t.decorations[decorationBufferBlock]
	switch op, dim, storage := image[0], image[3], image[7] == usedAsStorage; {
	case op == opTypeSampler:
		return Sampler, true
	case op == opTypeStruct && (class == classStorageBuffer || bufferBlock):
		return StorageBuffer, true
	case op == opTypeStruct:
		return UniformBuffer, true
	case op != opTypeImage:
		return 0, false
	case dim == dimSubpass:
		return inputAttachment, true
	case dim == dimBuffer && storage:
		return StorageTexelBuffer, true
	case dim == dimBuffer:
		return UniformTexelBuffer, true
	case storage:
		return StorageImage, true
	case combined:
		return CombinedImageSampler, true
	}
	return SampledImage, true
}
