package amber

import (
	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// declarePipeline reads the block that sets up a pipeline.
func (s *amberScript) declarePipeline(name string, p *pipeline) {
	for s.inBlock() {
		switch command := s.word(); command {
		case "ATTACH":
			s.attach(p)
		case "BIND":
			s.bindObjects(p)
		case "SUBGROUP":
			s.subgroups(p)
		case "SHADER_OPTIMIZATION", "COMPILE_OPTIONS":
			for s.inBlock() {
				if s.accept("--graphics-robust-access") {
					unsupported("Amber scripts that have spirv-opt clamp their indices")
				}
				s.skipLine() // options of other compilers, which change no result
			}
		default:
			s.failf("unknown command %q", command)
		}
	}
	s.pipelines[name] = p
}

func (s *amberScript) attach(p *pipeline) {
	p.shader, p.entry, p.specializations = named(&s.reader, "shader", s.shaders), "", nil
	if s.accept("TYPE") {
		s.expect("compute")
	}
	if s.accept("ENTRY_POINT") {
		p.entry = s.word()
	}
	for s.accept("SPECIALIZE") {
		id := uint32(s.below(1 << 30))
		s.expect("AS")
		p.specializations = append(p.specializations, compiler.Specialization{ID: id, Bits: s.value(new(s.element()))})
	}
}

func (s *amberScript) subgroups(p *pipeline) {
	named(&s.reader, "shader", s.shaders)
	for s.inBlock() {
		switch setting := s.word(); setting {
		case "FULLY_POPULATED":
			p.fullSubgroups = s.word() == "on"
		case "VARYING_SIZE":
			s.word()
		default:
			unsupported("Amber's " + setting)
		}
	}
}

// descriptorTypes has no dynamic buffers: their offsets are added when they are bound.
var descriptorTypes = map[string]vulkan.DescriptorType{
	"uniform": vulkan.UniformBuffer, "uniform_dynamic": vulkan.UniformBuffer,
	"storage": vulkan.StorageBuffer, "storage_dynamic": vulkan.StorageBuffer,
	"uniform_texel_buffer": vulkan.UniformTexelBuffer, "storage_texel_buffer": vulkan.StorageTexelBuffer,
	"sampled_image": vulkan.SampledImage, "storage_image": vulkan.StorageImage, "combined_image_sampler": vulkan.CombinedImageSampler,
}

// bindObjects reads a BIND of buffers or samplers.
func (s *amberScript) bindObjects(p *pipeline) {
	var elements []vulkan.Descriptor
	switch kind := s.word(); kind {
	case "SAMPLER", "SAMPLER_ARRAY":
		for len(elements) == 0 || !s.accept("DESCRIPTOR_SET") {
			elements = append(elements, vulkan.Descriptor{Type: vulkan.Sampler, Sampler: named(&s.reader, "sampler", s.samplers)})
		}
	case "BUFFER", "BUFFER_ARRAY":
		buffers := []*buffer{s.buffer()}
		for !s.accept("AS") {
			buffers = append(buffers, s.buffer())
		}
		if s.accept("push_constant") {
			p.pushConstants = buffers[0]
			return
		}
		elements = s.describe(buffers)
		s.expect("DESCRIPTOR_SET")
	default:
		s.failf("cannot bind a %s", kind)
	}
	set := uint32(s.below(maxSets))
	s.expect("BINDING")
	binding := uint32(s.below(1 << 16))
	s.ranges(elements)
	for i, d := range elements {
		d.Set, d.Binding, d.Element = set, binding, uint32(i)
		p.bind(d)
	}
}

// describe reads how buffers are bound.
func (s *amberScript) describe(buffers []*buffer) (elements []vulkan.Descriptor) {
	d := vulkan.Descriptor{Type: named(&s.reader, "descriptor type", descriptorTypes)}
	if d.Type == vulkan.CombinedImageSampler {
		s.expect("SAMPLER")
		d.Sampler = named(&s.reader, "sampler", s.samplers)
	}
	for _, b := range buffers {
		if b.Format == 0 && (d.Type.IsImage() || d.Type.IsTexelBuffer()) {
			unsupported("Amber images whose type is no texel format")
		}
		d.Memory = &b.Memory
		elements = append(elements, d)
	}
	return elements
}

// ranges reads the parts of their buffers that the elements of a binding see.
func (s *amberScript) ranges(elements []vulkan.Descriptor) {
	for s.more() {
		word := s.word()
		for i := range elements {
			switch d := &elements[i]; word {
			case "OFFSET", "DESCRIPTOR_OFFSET":
				d.Offset += s.below(maxBufferBytes)
			case "DESCRIPTOR_RANGE":
				if !s.accept("-1") {
					d.Size = s.below(maxBufferBytes)
				}
			default:
				unsupported("Amber bindings with " + word)
			}
		}
	}
}
