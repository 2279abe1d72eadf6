// Package arb reads the assembly programs of GL_ARB_vertex_program and GL_ARB_fragment_program.
//
// Everything that such a program can say, the compatibility profile of GLSL can say too. So a program
// is checked here and rewritten as GLSL, and then links with other stages like any other shader.
// Its parameters become the vec4 arrays vertex_env, vertex_local, fragment_env and fragment_local.
package arb

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Limits on a program.
const (
	MaxInstructions = 16384
	MaxParameters   = 4096 // in program.env, in program.local, and in one array
	maxUnits        = 8    // lights, clip planes, texture coordinates and colors
	maxAttributes   = 16
	maxTextures     = 32
)

type translator struct {
	scanner
	stage   ir.Stage
	symbols map[string]*symbol
	options map[string]string // by group: options of one group exclude each other

	declarations, body, epilogue strings.Builder
	declared                     map[string]bool // the text of each declaration so far
	textures                     [maxTextures]string
	attributes                   [maxAttributes]string
	parameters                   map[string]int // the length of the arrays env and local
	instructions                 int
}

// Translate returns the GLSL form of an assembly program. The error is a *front.Error.
func Translate(s *front.Source) (glsl *front.Source, err error) {
	defer front.Recover(&err)
	t := &translator{
		scanner: scanner{source: s}, stage: s.Stage,
		symbols: map[string]*symbol{}, options: map[string]string{}, declared: map[string]bool{}, parameters: map[string]int{},
	}
	header := "!!ARBvp1.0"
	if s.Stage == ir.Fragment {
		header = "!!ARBfp1.0"
	}
	t.start(header)
	for t.accept("OPTION") {
		t.option()
	}
	for !t.accept("END") {
		t.statement()
	}
	t.finish()
	text := "#version 420 compatibility\n" + t.declarations.String() + "void main() {\n" + t.body.String() + t.epilogue.String() + "}\n"
	return &front.Source{Name: s.Name + " (as GLSL)", Stage: s.Stage, Text: text}, nil
}

// declare adds a global declaration, unless it is there already.
func (t *translator) declare(format string, args ...any) (isNew bool) {
	text := fmt.Sprintf(format, args...)
	if t.declared[text] {
		return false
	}
	t.declared[text] = true
	t.declarations.WriteString(text + ";\n")
	return true
}

func (t *translator) emitf(format string, args ...any) { fmt.Fprintf(&t.body, format+";\n", args...) }

var options = map[string]struct {
	stage ir.Stage
	group string
}{
	"ARB_position_invariant":                  {ir.Vertex, "invariant"},
	"ARB_precision_hint_fastest":              {ir.Fragment, "precision"},
	"ARB_precision_hint_nicest":               {ir.Fragment, "precision"},
	"ARB_fog_linear":                          {ir.Fragment, "fog"},
	"ARB_fog_exp":                             {ir.Fragment, "fog"},
	"ARB_fog_exp2":                            {ir.Fragment, "fog"},
	"ARB_draw_buffers":                        {ir.Fragment, "buffers"},
	"ARB_fragment_program_shadow":             {ir.Fragment, "shadow"},
	"ARB_fragment_coord_origin_upper_left":    {ir.Fragment, "origin"},
	"ARB_fragment_coord_pixel_center_integer": {ir.Fragment, "center"},
}

func (t *translator) option() {
	name := t.token
	o, known := options[name]
	if old := t.options[o.group]; !known || o.stage != t.stage || old != "" && old != name {
		t.failf("the option %s is unknown, or conflicts with another", name)
	}
	t.options[o.group] = name
	t.next()
	t.expect(";")
}

var fogFactors = map[string]string{
	"ARB_fog_linear": "(gl_Fog.end - gl_FogFragCoord) * gl_Fog.scale",
	"ARB_fog_exp":    "exp(-gl_Fog.density * gl_FogFragCoord)",
	"ARB_fog_exp2":   "exp(-(gl_Fog.density * gl_FogFragCoord) * (gl_Fog.density * gl_FogFragCoord))",
}

// finish adds what the options imply, and the arrays whose lengths are now known.
func (t *translator) finish() {
	if t.options["invariant"] != "" {
		t.emitf("gl_Position = ftransform()")
	}
	if factor := fogFactors[t.options["fog"]]; factor != "" {
		color := t.output(t.colorTarget(0), "")
		t.emitf("%s.rgb = mix(gl_Fog.color.rgb, %[1]s.rgb, clamp(%s, 0.0, 1.0))", color, factor)
	}
	if conventions := strings.TrimSpace(t.options["origin"] + " " + t.options["center"]); conventions != "" {
		t.declare("layout(%s) in vec4 gl_FragCoord", strings.NewReplacer("ARB_fragment_coord_", "", " ", ", ").Replace(conventions))
	}
	for _, bank := range [...]string{"env", "local"} {
		if n := t.parameters[bank]; n > 0 {
			t.declare("uniform vec4 %s_%s[%d]", t.stage, bank, n)
		}
	}
}

// A symbol is a declared name, or a binding that an instruction names directly.
type symbol struct {
	kind     symbolKind
	text     string   // its GLSL
	elements []string // of an array
}

type symbolKind uint8

const (
	temporary symbolKind = iota
	readOnly
	array
	output
	address
)

func (t *translator) statement() {
	switch word := t.token; {
	case word == "TEMP" || word == "ADDRESS" && t.stage == ir.Vertex:
		for more := t.accept(word); more; more = t.accept(",") {
			s := &symbol{kind: temporary, text: fmt.Sprint("r", len(t.symbols))}
			if t.symbols[t.newName()] = s; word == "TEMP" {
				t.emitf("vec4 %s = vec4(0.0)", s.text)
			} else {
				s.kind = address
				t.emitf("int %s = 0", s.text)
			}
		}
	case t.accept("PARAM"):
		name := t.newName()
		t.symbols[name] = t.parameter()
	case t.accept("ATTRIB"):
		name := t.newName()
		t.expect("=")
		t.symbols[name] = &symbol{kind: readOnly, text: t.attribute()}
	case t.accept("OUTPUT"):
		name := t.newName()
		t.expect("=")
		t.symbols[name] = &symbol{kind: output, text: t.result()}
	case t.accept("ALIAS"):
		name := t.newName()
		t.expect("=")
		t.symbols[name] = t.lookup()
	default:
		t.instruction()
	}
	t.expect(";")
}

func (t *translator) newName() string {
	name := t.token
	_, _, isOpcode := t.opcode()
	switch name {
	case "ALIAS", "ATTRIB", "END", "OPTION", "OUTPUT", "PARAM", "TEMP", "program", "result", "state", t.stage.String():
		isOpcode = true
	case "ADDRESS":
		isOpcode = t.stage == ir.Vertex
	case "texture":
		isOpcode = t.stage == ir.Fragment
	}
	if isOpcode || !t.atName() || t.symbols[name] != nil {
		t.failf("expected a new name, found %q", name)
	}
	t.next()
	return name
}

func (t *translator) lookup() *symbol {
	s := t.symbols[t.token]
	if s == nil {
		t.failf("%q is not declared", t.token)
	}
	t.next()
	return s
}

// parameter reads a PARAM declaration after its name.
func (t *translator) parameter() *symbol {
	if !t.accept("[") {
		t.expect("=")
		return &symbol{kind: readOnly, text: t.single(t.parameterItem(false))}
	}
	size := -1
	if t.token != "]" {
		size = t.integer(MaxParameters + 1)
	}
	t.expect("]", "=", "{")
	s := &symbol{kind: array}
	for more := true; more && len(s.elements) <= MaxParameters; more = t.accept(",") {
		s.elements = append(s.elements, t.parameterItem(true)...)
	}
	if size >= 0 && size != len(s.elements) || len(s.elements) > MaxParameters {
		t.failf("this array has %d elements, which is not its size, or is more than %d", len(s.elements), MaxParameters)
	}
	t.expect("}")
	return s
}

func (t *translator) single(items []string) string {
	if len(items) != 1 {
		t.failf("this binding has %d vectors where one is needed", len(items))
	}
	return items[0]
}

// HasExtension reports whether an extension that defines or extends the assembly languages is implemented.
func HasExtension(name string) bool {
	return name == "GL_ARB_vertex_program" || name == "GL_ARB_fragment_program" || name == "GL_ARB_fragment_program_shadow"
}
