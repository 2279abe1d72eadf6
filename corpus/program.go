package corpus

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
)

// passthrough stands for a [vertex shader passthrough] section. Scripts draw through piglit_vertex.
const passthrough = `#if __VERSION__ < 130
attribute
#else
in
#endif
vec4 piglit_vertex;
void main() { gl_Position = piglit_vertex; }
`

// Link reads the shaders of several files, such as a .vert and a .frag, as one program. From each it
// takes the entry point of a name, unless that is empty.
func Link(entry string, paths ...string) (*compiler.Program, error) {
	linked := new(compiler.Program)
	for _, path := range paths {
		s, err := Load(path)
		if err != nil {
			return nil, err
		}
		p, err := s.programAt(entry)
		if err != nil {
			return nil, err
		}
		linked.Sources, linked.Separable = append(linked.Sources, p.Sources...), linked.Separable || p.Separable
		linked.Pipeline, linked.Libraries = linked.Pipeline || p.Pipeline, append(linked.Libraries, p.Libraries...)
	}
	return linked, nil
}

// Program returns the script's shaders, or a module's first entry point.
// The error is a [*compiler.UnsupportedError] if the
// script needs an input that the compiler does not take.
func (s *Script) Program() (*compiler.Program, error) {
	if s.pipeline != nil {
		return s.pipelineProgram()
	}
	if s.module != "" || s.IsOpenCL() {
		entries, err := s.Entries()
		if err != nil {
			return nil, err
		}
		return entries[0].Program, nil
	}
	if s.Requires("SPIRV ONLY") {
		return nil, &compiler.UnsupportedError{Feature: "SPIR-V assembly in a .shader_test"}
	}
	directive, err := s.impliedVersion()
	if err != nil {
		return nil, err
	}
	p := &compiler.Program{Pipeline: s.Requires("SSO ENABLED"), Separable: s.Requires("SSO ENABLED") || s.Requires("SEPARABLE PROGRAM ENABLED")}
	p.Include = includeNearby
	for _, section := range s.Sections {
		kind, _ := kindOf(section.Name)
		if kind.needs != "" {
			return nil, &compiler.UnsupportedError{Feature: kind.needs}
		}
		if !kind.source {
			continue
		}
		source := compiler.Source{Name: s.Path, Line: section.Line, Stage: kind.stage, Language: kind.language, Text: section.Text}
		if kind.name == passthroughSection {
			source.Text = passthrough
		}
		if directive != "" && source.Language == front.GLSL && !hasVersion(source.Text) {
			// The directive takes the place of the header, so the lines after it keep their numbers.
			source.Text = directive + source.Text
			source.Line -= strings.Count(directive, "\n")
		}
		p.Sources = append(p.Sources, source)
	}
	if len(p.Sources) == 0 {
		return nil, s.errorf(0, "no shader section, such as [fragment shader]")
	}
	return p, nil
}

// impliedVersion returns the #version line that a requirement such as "GLSL ES >= 3.00" gives
// to the shaders that have none.
func (s *Script) impliedVersion() (string, error) {
	for _, line := range s.Require {
		rest, ok := strings.CutPrefix(strings.ToUpper(line), "GLSL")
		language, number, atLeast := strings.Cut(rest, ">=")
		if !ok || !atLeast {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !(value >= 1 && value < 10) {
			return "", s.errorf(0, "cannot read the requirement %q: expected a version such as 1.30", line)
		}
		version := int(math.Round(value * 100))
		if strings.TrimSpace(language) == "ES" && version > 100 {
			return fmt.Sprintf("#version %d es\n", version), nil
		}
		if version == 140 && slices.ContainsFunc(s.Require, func(line string) bool { return strings.HasPrefix(line, "GL COMPAT") }) {
			// In this version alone the context decides whether there is a fixed-function state.
			return "#version 140\n#extension GL_ARB_compatibility : enable\n", nil
		}
		return fmt.Sprintf("#version %d\n", version), nil
	}
	return "", nil
}

// hasVersion reports whether text has a #version directive. One in the wrong place counts, so
// that the error is about what the author wrote.
func hasVersion(text string) bool {
	for text != "" {
		switch text = strings.TrimLeft(text, " \t\n"); {
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
			continue
		case strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text[1:], " \t"), "version"):
			return true
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return false
}
