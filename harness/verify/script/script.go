// Package script runs the [test] section of a .shader_test file, in the language of piglit's
// shader_runner, on a [gpu.Pipeline].
//
// It plays the part of the application and of OpenGL: it owns the buffers, the textures and the
// state that commands set, and binds them to the program's resources before each draw.
// Whatever executes the shaders is handed to it.
package script

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
)

// A Test is a script that is ready to run any number of times.
type Test struct {
	// ExpectsLinkError says that the test passes if the program is refused.
	ExpectsLinkError bool

	window   image.Point
	hasDepth bool
	// scalarShadows says that comparisons give one float, as from GLSL 1.30 on, which no depth mode hides.
	scalarShadows bool
	vertexData    vertexData
	steps         []step
}

// A step is one line of the test section.
type step struct {
	*command
	line  int
	words []string // after the command's name
	// observed holds the pixels of the window that are probed before they are next cleared; nil means all.
	observed []image.Rectangle
}

// A mistake is a fault in the script, which no compiler is to blame for.
type mistake struct{ error }

func mistakef(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// IsMistake reports whether an error of [Runner.Run] is the script's own, and not a wrong answer.
func IsMistake(err error) bool {
	_, ok := errors.AsType[mistake](err)
	return ok
}

func unsupported(feature string) error { return &compiler.UnsupportedError{Feature: feature} }

// Parse reads a script's requirements, vertex data and commands. The error is a
// [*compiler.UnsupportedError] if a requirement is not met.
func Parse(s *corpus.Script) (*Test, error) {
	t := &Test{window: image.Pt(defaultWindowSize, defaultWindowSize)}
	for _, line := range s.Require {
		if err := t.require(line); err != nil {
			return nil, err
		}
	}
	if section, ok := s.Section("vertex data"); ok {
		if err := t.parseVertexData(section); err != nil {
			return nil, err
		}
	}
	section, _ := s.Section("test")
	for number, line := range section.Lines() {
		words := split(line)
		if len(words) == 0 {
			continue
		}
		command, rest := findCommand(words)
		if command == nil {
			return nil, atLine(number, fmt.Errorf("unknown command %q", line))
		}
		t.ExpectsLinkError = t.ExpectsLinkError || command.name == "link error"
		t.steps = append(t.steps, step{command: command, line: number, words: rest})
	}
	t.findObserved()
	return t, nil
}

// Probes reports whether the test looks at any result of a shader.
func (t *Test) Probes() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return s.probe != nil || s.probesMemory })
}

// Blends reports whether the test sets a blend equation.
func (t *Test) Blends() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return s.name == "blend equation" })
}

// split cuts a line into words. Punctuation is only there for the reader.
func split(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || r == ',' || r == '(' || r == ')' || r == ';' })
}

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// findObserved works out which pixels each draw can be judged by. A script that only ever uses
// the window has no other way to see them than its probes.
func (t *Test) findObserved() {
	named := func(prefix string) func(step) bool {
		return func(s step) bool { return strings.HasPrefix(s.name, prefix) }
	}
	if slices.ContainsFunc(t.steps, named("fb")) || slices.ContainsFunc(t.steps, named("calllist")) {
		return
	}
	clearsFrom := slices.IndexFunc(t.steps, named("clear color"))
	observed := []image.Rectangle{}
	for i := range slices.Backward(t.steps) {
		s := &t.steps[i]
		s.observed = observed
		switch {
		case s.probe != nil:
			observed = including(observed, s.probe.area(&args{words: s.words}, t.window))
		case s.name == "clear" && clearsFrom >= 0 && i > clearsFrom && !t.hasDepth:
			observed = []image.Rectangle{}
		}
	}
}

// including returns rectangles that cover those given. It only appends to the old list, which
// later steps share. A list that would cost more to draw than its bounding box becomes that box.
func including(list []image.Rectangle, r image.Rectangle) []image.Rectangle {
	const maxRectangles = 1024
	box, pixels := r, r.Dx()*r.Dy()
	for _, other := range list {
		if r.In(other) {
			return list
		}
		box, pixels = box.Union(other), pixels+other.Dx()*other.Dy()
	}
	if len(list) == maxRectangles || pixels >= box.Dx()*box.Dy() {
		return []image.Rectangle{box}
	}
	return append(list, r)
}
