package corpus

import (
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// A Script is a shader file cut into the sections of piglit's .shader_test format.
// A file that holds a single shader, such as a .frag, is a script of one section.
type Script struct {
	Path     string
	Sections []Section
	// Require holds the lines of the [require] section, trimmed and without comments.
	Require []string

	module   string        // the bytes of a .spv file, which has no sections
	pipeline *foz.Pipeline // likewise, for a part of a .foz file

	// Translating is the CPU time that clang and llvm-spirv have taken over OpenCL C.
	Translating time.Duration
}

// A Section is the text between one header and the next.
type Section struct {
	Name string // the header without its brackets, in lower case
	Line int    // the lines of the file that come before Text; the last of them is the header
	Text string
}

// Lines yields the section's lines that are neither blank nor comments, trimmed, with their numbers in the file.
func (s Section) Lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := s.Line
		for line := range strings.Lines(s.Text) {
			number++
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}

// A sectionKind is a header that piglit knows.
type sectionKind struct {
	name      string
	extension string // of a file that holds this section alone
	source    bool   // whether the text goes to the compiler
	stage     ir.Stage
	language  front.Language
	needs     string // a feature that the compiler has no input for
}

// AmberSection names the one section of an Amber script, which holds all of it.
const AmberSection = "amber script"

// The sections of an OpenCL source and of one of piglit's OpenCL tests, which hold all of them.
const (
	OpenCLSection      = "opencl c"
	ProgramTestSection = "opencl program test"
)

const (
	onlyVerified        = "Amber scripts, outside verify"
	serializedExtension = ".irz"
	passthroughSection  = "vertex shader passthrough"
	extensions          = ".shader_test, .vert, .tesc, .tese, .geom, .frag, .comp, .cl, .program_test, .amber, .vkscript, .tgsi, .ir, .irz, .spv or .foz"
)

var sectionKinds = []sectionKind{
	{name: "vertex shader", extension: ".vert", source: true, stage: ir.Vertex},
	{name: "tessellation control shader", extension: ".tesc", source: true, stage: ir.TessControl},
	{name: "tessellation evaluation shader", extension: ".tese", source: true, stage: ir.TessEval},
	{name: "geometry shader", extension: ".geom", source: true, stage: ir.Geometry},
	{name: "fragment shader", extension: ".frag", source: true, stage: ir.Fragment},
	{name: "compute shader", extension: ".comp", source: true, stage: ir.Compute},
	{name: passthroughSection, source: true, stage: ir.Vertex},
	{name: "vertex program", source: true, stage: ir.Vertex, language: front.ARBAssembly},
	{name: "fragment program", source: true, stage: ir.Fragment, language: front.ARBAssembly},
	{name: "tgsi shader", extension: ".tgsi", source: true, language: front.TGSI},
	{name: OpenCLSection, extension: ".cl", needs: "OpenCL C in a .shader_test"},
	{name: ProgramTestSection, extension: ".program_test", needs: "piglit's OpenCL tests, outside verify"},
	{name: AmberSection, extension: ".amber", needs: onlyVerified},
	{name: AmberSection, extension: ".vkscript", needs: onlyVerified},
	{name: "ir", extension: ".ir", source: true, language: front.IR},
	{name: "serialized ir", extension: serializedExtension, source: true, language: front.SerializedIR},
	{name: "require"},
	{name: "test"},
	{name: "vertex data"},
	{name: "shader include", needs: "GL_ARB_shading_language_include"},
	{name: "shader include paths", needs: "GL_ARB_shading_language_include"},
	{name: "geometry layout", needs: "GL_ARB_geometry_shader4"},
}

// kindOf looks a header up. A shader's SPIR-V and its specializations stand beside its GLSL, and are not sources.
func kindOf(header string) (sectionKind, bool) {
	base := strings.TrimSuffix(strings.TrimSuffix(header, " spirv"), " specializations")
	for _, kind := range sectionKinds {
		if kind.name == header {
			return kind, true
		}
		if kind.name == base && kind.source {
			return sectionKind{name: header}, true
		}
	}
	return sectionKind{}, false
}

// IsShader reports whether path has the extension of a file that [Parse] reads.
func IsShader(path string) bool {
	_, single := singleSection(path)
	_, _, inArchive := splitArchive(path)
	return single || inArchive || isModule(path) || strings.EqualFold(filepath.Ext(path), ".shader_test")
}

func singleSection(path string) (string, bool) {
	extension := filepath.Ext(path)
	onlyGLSL := strings.EqualFold(extension, ".glsl") // as in blur.frag.glsl
	if onlyGLSL {
		extension = filepath.Ext(strings.TrimSuffix(path, extension))
	}
	for _, kind := range sectionKinds {
		if extension != "" && strings.EqualFold(extension, kind.extension) && (!onlyGLSL || kind.source && kind.language == front.GLSL) {
			return kind.name, true
		}
	}
	return "", false
}

// Parse cuts text, which [Read] returned for path, into sections.
func Parse(path, text string) (*Script, error) {
	s := &Script{Path: path}
	if _, _, ok := splitArchive(path); ok {
		s.pipeline = new(foz.Pipeline)
		return s, json.Unmarshal([]byte(text), s.pipeline)
	}
	if isModule(path) {
		if s.module = text; text == "" {
			return nil, s.errorf(0, "the file is empty")
		}
		return s, nil
	}
	if name, ok := singleSection(path); ok {
		s.Sections = []Section{{Name: name, Text: text}}
		return s, nil
	}
	if !IsShader(path) {
		return nil, s.errorf(0, "not a shader file (expected %s)", extensions)
	}
	if err := s.cut(text); err != nil {
		return nil, err
	}
	for _, section := range s.Sections {
		if section.Name != "require" {
			continue
		}
		for _, line := range section.Lines() {
			line, _, _ = strings.Cut(line, "#")
			s.Require = append(s.Require, strings.Join(strings.Fields(line), " "))
		}
	}
	return s, nil
}

func (s *Script) cut(text string) error {
	number, offset, start := 0, 0, 0
	inSource := false
	endSection := func(end int) {
		if n := len(s.Sections); n > 0 {
			s.Sections[n-1].Text = text[start:end]
		}
	}
	for line := range strings.Lines(text) {
		number++
		offset += len(line)
		header, ok := headerOf(line)
		if !ok {
			continue
		}
		kind, known := kindOf(header)
		if !known {
			if inSource && !strings.Contains(header, " ") {
				continue // an index on a line of its own
			}
			return s.errorf(number, "unknown section [%s]", header)
		}
		endSection(offset - len(line))
		s.Sections = append(s.Sections, Section{Name: header, Line: number})
		start, inSource = offset, kind.source
	}
	endSection(len(text))
	return nil
}

// headerOf returns the words of a line such as "[vertex shader]".
func headerOf(line string) (string, bool) {
	i := 0
	for i < len(line) && (line[i] == ' ' || line[i] == '\t') {
		i++
	}
	if i == len(line) || line[i] != '[' {
		return "", false
	}
	words, rest, closed := strings.Cut(strings.ToLower(line[i+1:]), "]")
	rest = strings.TrimSpace(rest)
	if !closed || rest != "" && rest[0] != '#' && !strings.HasPrefix(rest, "//") ||
		strings.ContainsFunc(words, func(r rune) bool { return r != ' ' && (r < 'a' || r > 'z') }) {
		return "", false
	}
	return strings.Join(strings.Fields(words), " "), true
}

// Section returns the first section of a name, such as "test" or "vertex data".
func (s *Script) Section(name string) (Section, bool) {
	for _, section := range s.Sections {
		if section.Name == name {
			return section, true
		}
	}
	return Section{}, false
}

// Requires reports whether the [require] section has this line.
func (s *Script) Requires(line string) bool {
	return slices.ContainsFunc(s.Require, func(have string) bool { return strings.EqualFold(have, line) })
}

func (s *Script) errorf(line int, format string, args ...any) error {
	return &compiler.Error{File: s.Path, Line: line, Column: min(line, 1), Message: fmt.Sprintf(format, args...)}
}
