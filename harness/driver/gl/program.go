package gl

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/harness/driver/internal/native"
)

const (
	glCompileStatus      = 0x8b81
	glLinkStatus         = 0x8b82
	glProgramSeparable   = 0x8258
	glVertexProgram      = 0x8620
	glFragmentProgram    = 0x8804
	glProgramFormatASCII = 0x8875
	glProgramErrorString = 0x8874
)

var shaderTypes = [ir.NumStages]uintptr{
	ir.Vertex: 0x8b31, ir.TessControl: 0x8e88, ir.TessEval: 0x8e87, ir.Geometry: 0x8dd9, ir.Fragment: 0x8b30, ir.Compute: 0x91b9,
}

var versionDirective = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*version[ \t]+(\d+)[ \t]*(\w*)`)

// ProfileFor returns the profile for a program, given the lines of its [require] section.
func ProfileFor(p *front.Program, require []string) Profile {
	const lastWithoutCore = 130
	version, word := 0, ""
	for _, line := range require {
		if strings.HasPrefix(line, "GLSL ES") || strings.HasPrefix(line, "GL ES") {
			return ES
		} else if strings.HasPrefix(line, "GL COMPAT") {
			return Compatibility
		}
		var major, minor int
		if _, err := fmt.Sscanf(line, "GLSL >= %d.%d", &major, &minor); err == nil {
			version = 100*major + minor
		}
	}
	if directive := versionDirective.FindStringSubmatch(p.Sources[0].Text); directive != nil {
		own, _ := strconv.Atoi(directive[1]) // the driver refuses one that is absurd
		version, word = cmp.Or(version, own), directive[2]
	}
	switch {
	case word == "es" || version == 100:
		return ES
	case word == "compatibility" || version <= lastWithoutCore:
		return Compatibility
	}
	return Core
}

// Compile compiles a program in the current context, and returns what the driver's compiler said.
// The error is an [*ir.UnsupportedError] if the driver lacks a version or an extension.
func (d *Driver) Compile(p *front.Program, require []string) (messages []string, err error) {
	for _, line := range require {
		if strings.HasPrefix(line, "GL_") && !strings.Contains(line, " ") && !d.current.extensions[line] {
			return nil, &ir.UnsupportedError{Feature: line}
		}
	}
	var shaders []front.Source
	for _, source := range p.Sources {
		switch source.Language {
		case front.GLSL:
			shaders = append(shaders, source)
		case front.ARBAssembly:
			err = cmp.Or(err, d.assemble(source))
		default:
			err = &ir.UnsupportedError{Feature: "input other than GLSL and ARB assembly"}
		}
	}
	for len(shaders) > 0 && err == nil {
		together := shaders
		if p.Pipeline {
			together = slices.DeleteFunc(slices.Clone(shaders), func(s front.Source) bool { return s.Stage != shaders[0].Stage })
		}
		// A lone stage is linked as separable, so that its outputs stay alive.
		err = d.link(together, p.Separable || len(together) == 1, require)
		shaders = slices.DeleteFunc(slices.Clone(shaders), func(s front.Source) bool { return !p.Pipeline || s.Stage == together[0].Stage })
	}
	return d.takeMessages(), err
}

// warmUp keeps the cost of a context's first program, such as building GLSL's functions, out of any that is timed.
func (d *Driver) warmUp(p Profile) {
	version := [numProfiles]string{Compatibility: "#version 110\n", Core: "#version 140\n", ES: "#version 100\n"}[p]
	_, _ = d.Compile(&front.Program{Sources: []front.Source{ // whatever is wrong will show in real programs
		{Stage: ir.Vertex, Text: version + "uniform vec4 first; void main() { gl_Position = normalize(first); }\n"},
		{Stage: ir.Fragment, Text: version + "void main() { if (gl_FragCoord.x < 0.125) discard; }\n"},
	}}, nil)
}

func (d *Driver) assemble(source front.Source) error {
	kind, extension := uintptr(glFragmentProgram), "GL_ARB_fragment_program"
	if source.Stage == ir.Vertex {
		kind, extension = glVertexProgram, "GL_ARB_vertex_program"
	}
	if !d.current.extensions[extension] {
		return &ir.UnsupportedError{Feature: extension}
	}
	var id uint32
	d.call("glGetError") // forgets an earlier one
	d.call("glGenProgramsARB", 1, uintptr(unsafe.Pointer(&id)))
	defer func() { d.call("glDeleteProgramsARB", 1, uintptr(unsafe.Pointer(&id))) }()
	d.call("glBindProgramARB", kind, uintptr(id))
	d.call("glProgramStringARB", kind, glProgramFormatASCII, uintptr(len(source.Text)), uintptr(unsafe.Pointer(native.CString(source.Text))))
	if d.succeeds("glGetError") {
		return complaint(native.GoString(d.call("glGetString", glProgramErrorString)))
	}
	return nil
}

func (d *Driver) link(sources []front.Source, separable bool, require []string) error {
	program := d.call("glCreateProgram")
	defer d.call("glDeleteProgram", program)
	for _, source := range sources {
		shader := d.call("glCreateShader", shaderTypes[source.Stage])
		if uint32(shader) == 0 {
			return &ir.UnsupportedError{Feature: source.Stage.String() + " shaders"}
		}
		d.call("glAttachShader", program, shader)
		d.call("glDeleteShader", shader) // with the program
		d.call("glShaderSource", shader, 1, uintptr(unsafe.Pointer(new(native.CString(source.Text)))), 0)
		d.call("glCompileShader", shader)
		if err := d.check("Shader", shader, glCompileStatus); err != nil {
			return fmt.Errorf("%v shader: %w", source.Stage, err)
		}
	}
	for _, line := range require {
		var name string
		var location uint32
		if _, err := fmt.Sscanf(line, "BindAttribLoc %s %d", &name, &location); err == nil { // as Mesa captures it
			d.call("glBindAttribLocation", program, uintptr(location), uintptr(unsafe.Pointer(native.CString(name))))
		}
	}
	if separable {
		d.call("glProgramParameteri", program, glProgramSeparable, 1)
	}
	d.call("glLinkProgram", program)
	return d.check("Program", program, glLinkStatus)
}

// check returns the driver's complaint about a "Shader" or a "Program", if it has refused it.
func (d *Driver) check(kind string, object, status uintptr) error {
	var accepted, length int32
	d.call("glGet"+kind+"iv", object, status, uintptr(unsafe.Pointer(&accepted)))
	if accepted != 0 {
		return nil
	}
	log := make([]byte, 16<<10)
	d.call("glGet"+kind+"InfoLog", object, uintptr(len(log)), uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&log[0])))
	return complaint(string(log[:length]))
}

// lacking matches the ways in which Mesa says that it does not have a feature.
var lacking = regexp.MustCompile("extension `(\\w+)' unsupported|(GLSL [\\d.]+(?: ES)?) is not supported")

// complaint returns the first error in a log, which may begin with warnings.
func complaint(log string) error {
	start := strings.LastIndexByte(log[:max(0, strings.Index(log, "error"))], '\n') + 1
	line, _, _ := strings.Cut(log[start:], "\n")
	if feature := lacking.FindStringSubmatch(line); feature != nil {
		return &ir.UnsupportedError{Feature: feature[1] + feature[2]}
	}
	return errors.New(cmp.Or(strings.TrimSpace(line), "the driver refused it, and gave no reason"))
}
