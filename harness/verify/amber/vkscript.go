package amber

import (
	"strings"

	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// A vkScript is a script of sections, with one pipeline whose buffers come into being as they are named.
type vkScript struct {
	*runner
	pipeline
	buffers map[[2]uint32]*buffer // by set and binding
	fuzz    tolerance
}

func isHeader(line string) bool {
	return strings.HasPrefix(line, "[") && !strings.HasPrefix(line, "[[")
}

func (s *vkScript) run() {
	s.buffers, s.pushConstants, s.fuzz = map[[2]uint32]*buffer{}, new(buffer), exactly
	s.textUntil(isHeader)
	test := 0
	for s.nextLine() {
		header := strings.Join(s.words, " ")
		s.skipLine()
		line := s.line
		text := s.textUntil(isHeader)
		switch header {
		case "[comment]", "[require]":
		case "[compute shader]":
			s.shader = &shader{language: "GLSL", line: line, text: text}
		case "[compute shader spirv]":
			s.shader = &shader{language: "SPIRV-ASM", line: line, text: text}
		case "[compute shader spirv hex]":
			s.shader = &shader{language: "SPIRV-HEX", line: line, text: text}
		case "[test]":
			test = line
		default:
			unsupported(graphics)
		}
	}
	if test == 0 {
		s.failf("the script has neither the line #!amber nor a [test] section")
	}
	for s.line = test; s.nextCommand() && !isHeader(s.words[0]); {
		s.command()
	}
}

func (s *vkScript) command() {
	switch command := s.word(); {
	case command == "compute" && s.accept("entrypoint"):
		s.entry = s.word()
	case command == "compute":
		s.dispatch(&s.pipeline)
	case command == "tolerance":
		s.fuzz = s.tolerance()
	case command == "ssbo":
		if b := s.binding(vulkan.StorageBuffer); s.accept("subdata") {
			s.fill(b, false)
		} else {
			s.reserve(b, s.below(maxBufferBytes))
		}
	case command == "uniform" && s.accept("ubo"):
		s.fill(s.binding(vulkan.UniformBuffer), true)
	case command == "uniform":
		s.fill(s.pushConstants, false)
	case command == "probe" && s.accept("ssbo"):
		e := s.element()
		b, offset, t := s.binding(vulkan.StorageBuffer), s.below(maxBufferBytes), exactly
		if s.more() && s.words[0] == "~=" {
			t = s.fuzz
		}
		s.probe(b, &e, offset, t)
	case command == "draw" || command == "clear" || command == "probe" || command == "relative":
		unsupported(graphics)
	default:
		s.failf("unknown command %q", command)
	}
}

// binding reads SET:BINDING or BINDING, and returns the buffer there.
func (s *vkScript) binding(t vulkan.DescriptorType) *buffer {
	set, binding, ok := strings.Cut(s.word(), ":")
	if !ok {
		set, binding = "0", set
	}
	place := [2]uint32{uint32(s.parseBelow(set, maxSets)), uint32(s.parseBelow(binding, 1<<16))}
	if s.buffers[place] == nil {
		s.buffers[place] = new(buffer)
		s.bind(vulkan.Descriptor{Set: place[0], Binding: place[1], Type: t, Memory: &s.buffers[place].Memory})
	}
	return s.buffers[place]
}

// fill reads a type, an offset and values, and stores them.
func (s *vkScript) fill(b *buffer, std140 bool) {
	e := s.element()
	e.std140 = std140
	offset := s.below(maxBufferBytes)
	s.writeValues(b, &e, offset, s.values(&e))
}
