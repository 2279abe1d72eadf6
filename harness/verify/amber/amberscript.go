package amber

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// An amberScript is a script that names its objects.
type amberScript struct {
	*runner
	shaders   map[string]*shader
	buffers   map[string]*buffer
	samplers  map[string]*gpu.Sampler
	pipelines map[string]*pipeline
}

func (s *amberScript) run() {
	s.shaders, s.buffers, s.samplers, s.pipelines = map[string]*shader{}, map[string]*buffer{}, map[string]*gpu.Sampler{}, map[string]*pipeline{}
	for _, line := range s.lines {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "PIPELINE" && words[1] != "compute" {
			unsupported(graphics)
		}
	}
	for s.nextCommand() {
		s.command()
	}
}

func (s *amberScript) buffer() *buffer { return named(&s.reader, "buffer", s.buffers) }

func (s *amberScript) command() {
	switch command := s.word(); command {
	case "DEVICE_FEATURE", "DEVICE_EXTENSION", "DEVICE_PROPERTY", "INSTANCE_EXTENSION", "SET":
		s.skipLine() // whoever compiles the shader says what it lacks
	case "SHADER":
		s.declareShader()
	case "BUFFER", "IMAGE":
		s.declareBuffer()
	case "SAMPLER":
		s.declareSampler()
	case "PIPELINE":
		s.expect("compute")
		s.declarePipeline(s.word(), new(pipeline))
	case "DERIVE_PIPELINE":
		name := s.word()
		s.expect("FROM")
		p := *named(&s.reader, "pipeline", s.pipelines)
		p.descriptors = slices.Clone(p.descriptors)
		s.declarePipeline(name, &p)
	case "RUN":
		s.accept("TIMED_EXECUTION")
		s.dispatch(named(&s.reader, "pipeline", s.pipelines))
	case "REPEAT":
		s.repeat()
	case "COPY":
		from := s.buffer()
		s.expect("TO")
		to := s.buffer()
		s.reserve(to, len(from.Data))
		copy(to.Data, from.Data)
	case "EXPECT":
		s.expectation()
	case "STRUCT", "VIRTUAL_FILE":
		unsupported("Amber's " + command)
	default:
		s.failf("unknown command %q", command)
	}
}

func (s *amberScript) repeat() {
	times, body := s.below(maxCommands), s.line
	for range max(times, 1) {
		for s.line = body; s.nextCommand() && !s.accept("END"); {
			if s.accept("REPEAT") || times == 0 {
				s.failf("a REPEAT runs at least once, and holds no other")
			}
			s.command()
		}
	}
}

func (s *amberScript) declareShader() {
	if !s.accept("compute") {
		unsupported(graphics)
	}
	name, source := s.word(), &shader{language: s.word()}
	if s.accept("TARGET_ENV") {
		source.environment = s.word()
	}
	if s.more() {
		unsupported("Amber shaders in files of their own")
	}
	source.line = s.line
	source.text = s.textUntil(func(line string) bool { return line == "END" || strings.HasPrefix(line, "END ") })
	s.inBlock()
	if !slices.Contains(languages, source.language) {
		unsupported(source.language + " in an Amber script")
	}
	s.shaders[name] = source
}

var dimensions = map[string]ir.Dim{"DIM_1D": ir.Dim1D, "DIM_2D": ir.Dim2D, "DIM_3D": ir.Dim3D}

// declareBuffer reads a BUFFER or an IMAGE, which differ only in the words that they usually have.
func (s *amberScript) declareBuffer() {
	b := &buffer{Memory: vulkan.Memory{Shape: gpu.Shape{Dim: ir.Dim2D, Samples: 1}, Extent: [3]int{1, 1, 1}}}
	s.buffers[s.word()] = b
	if !s.accept("FORMAT") {
		s.expect("DATA_TYPE")
	}
	b.element = s.element()
	b.Format = b.format
	scalars := func() int {
		return int(min(float64(b.scalars())*float64(b.Extent[0])*float64(b.Extent[1])*float64(b.Extent[2])*float64(b.Samples), 2*maxBufferBytes))
	}
	for s.more() {
		switch word := s.word(); word {
		case "STD140", "STD430":
			b.std140 = word == "STD140"
		case "DIM_1D", "DIM_2D", "DIM_3D":
			b.Dim = dimensions[word]
		case "SIZE", "WIDTH":
			b.Extent[0] = s.below(maxBufferBytes)
		case "HEIGHT":
			b.Extent[1] = s.below(maxBufferBytes)
		case "DEPTH":
			b.Extent[2] = s.below(maxBufferBytes)
		case "SAMPLES":
			b.Samples = max(s.below(65), 1)
		case "FILL":
			value := s.value(&b.element)
			s.write(b, &b.element, 0, scalars(), func(int) uint64 { return value })
		case "SERIES_FROM":
			s.series(b, scalars())
		case "DATA":
			var values []uint64
			for s.inBlock() {
				values = append(values, s.value(&b.element))
			}
			s.writeValues(b, &b.element, 0, values)
		case "FILE":
			s.load(b)
		case "MIP_LEVELS":
			unsupported("Amber images of several levels")
		default:
			s.failf("unexpected %q", word)
		}
	}
	s.reserve(b, b.offset(scalars()))
}

func (s *amberScript) series(b *buffer, n int) {
	start := s.value(&b.element)
	s.expect("INC_BY")
	step := s.value(&b.element)
	s.write(b, &b.element, 0, n, func(i int) uint64 {
		if b.scalar.IsFloat() {
			return b.encode(b.number(start) + float64(i)*b.number(step))
		}
		return start + uint64(i)*step
	})
}

// load fills a buffer from a file of numbers beside the script.
func (s *amberScript) load(b *buffer) {
	if !s.accept("TEXT") {
		unsupported("Amber buffers from files that are not text")
	}
	name := s.word()
	if !filepath.IsLocal(name) {
		s.failf("%s is outside the script's folder", name)
	}
	path := filepath.Join(filepath.Dir(s.path), name)
	text, err := corpus.Read(path)
	if err != nil {
		s.failf("%v", err)
	}
	var values []uint64
	for file := (reader{path: path, lines: strings.Split(text, "\n")}); file.nextLine(); {
		values = append(values, file.values(&b.element)...)
	}
	s.writeValues(b, &b.element, 0, values)
}

var (
	filters = map[string]gpu.Filter{"nearest": gpu.Nearest, "linear": gpu.Linear}
	wraps   = map[string]gpu.Wrap{
		"repeat": gpu.Repeat, "mirrored_repeat": gpu.MirroredRepeat, "clamp_to_edge": gpu.ClampToEdge, "clamp_to_border": gpu.ClampToBorder,
	}
)

func (s *amberScript) declareSampler() {
	sampler := new(gpu.Sampler)
	s.samplers[s.word()] = sampler
	for s.more() {
		switch word := s.word(); word {
		case "MAG_FILTER":
			sampler.Mag = named(&s.reader, "filter", filters)
		case "MIN_FILTER":
			sampler.Min = named(&s.reader, "filter", filters)
		case "ADDRESS_MODE_U", "ADDRESS_MODE_V", "ADDRESS_MODE_W":
			sampler.Wrap[word[len(word)-1]-'U'] = named(&s.reader, "address mode", wraps)
		case "MIN_LOD", "MAX_LOD":
			s.word() // images have one level
		case "NORMALIZED_COORDS":
		default:
			unsupported("Amber samplers with " + word)
		}
	}
}

func (s *amberScript) expectation() {
	b := s.buffer()
	switch word := s.word(); word {
	case "EQ_BUFFER":
		s.compareBuffers(b, s.buffer(), nil)
	case "RMSE_BUFFER":
		want := s.buffer()
		s.expect("TOLERANCE")
		s.compareBuffers(b, want, new(s.parseFloat(s.word())))
	case "IDX":
		s.expectAt(b, s.below(maxBufferBytes))
	default:
		unsupported("Amber's " + word)
	}
}

func (s *amberScript) expectAt(b *buffer, x int) {
	if !s.atNumber() {
		t := exactly
		if s.accept("TOLERANCE") {
			t = s.tolerance()
		}
		s.probe(b, &b.element, x, t)
		return
	}
	y := s.below(maxBufferBytes)
	s.expect("SIZE")
	width, height := s.below(maxBufferBytes), s.below(maxBufferBytes)
	s.probePixels(b, x, y, width, height, named(&s.reader, "comparison", map[string]int{"EQ_RGB": 3, "EQ_RGBA": 4}))
}
