package script

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	defaultWindowSize = 250
	maxTextureSize    = 4096
	maxTexels         = 1 << 24
	maxBufferSize     = 1 << 26
	maxAttributes     = 16
	maxBindings       = 256
)

// limits holds the versions and the quantities that a script may ask about.
var limits = map[string]float64{
	"GL": 4.6, "GL CORE": 4.6, "GL COMPAT": 4.6, "GL ES": 3.2, "GLSL": 4.6, "GLSL ES": 3.2,

	"GL_MAX_SAMPLES":                     gpu.MaxSamples,
	"GL_MAX_VARYING_COMPONENTS":          4 * float64(ir.SlotPatch-ir.SlotGeneric),
	"GL_MAX_VERTEX_OUTPUT_COMPONENTS":    4 * float64(ir.SlotPatch-ir.SlotGeneric),
	"GL_MAX_VERTEX_ATTRIBS":              maxAttributes,
	"GL_MAX_VERTEX_UNIFORM_COMPONENTS":   16384,
	"GL_MAX_FRAGMENT_UNIFORM_COMPONENTS": 16384,
}

// stageLimits holds the quantities that every stage has alike, by how their names end.
var stageLimits = map[string]float64{"_ATOMIC_COUNTERS": 1024, "_ATOMIC_COUNTER_BUFFERS": 8, "_SHADER_STORAGE_BLOCKS": 8}

// apiExtensions lists what the runner provides, and the shading language has no part in.
var apiExtensions = []string{
	"GL_ARB_fragment_program", "GL_ARB_fragment_program_shadow", "GL_ARB_vertex_program", "GL_ARB_gl_spirv",
	"GL_ARB_texture_rg", "GL_ARB_texture_storage", "GL_EXT_provoking_vertex",
}

// relations holds the comparisons that requirements and probes can make.
var relations = map[string]gpu.Comparison{
	"<": gpu.Less, "<=": gpu.LessEqual, "==": gpu.Equal, "!=": gpu.NotEqual, ">=": gpu.GreaterEqual, ">": gpu.Greater,
}

// ordered reports whether the outcome of [cmp.Compare] satisfies a comparison.
func ordered(relation gpu.Comparison, order int) bool { return relation.Holds(float32(order), 0) }

// require takes one line of the [require] section. Like shader_runner, it passes over those that it does not know.
func (t *Test) require(line string) error {
	words := split(strings.TrimPrefix(line, "INT "))
	if len(words) == 0 {
		return nil
	}
	a := args{words: words[1:]}
	at := slices.IndexFunc(words, func(word string) bool { return relations[word] != 0 })
	switch name := words[0]; {
	case at > 0 && strings.HasPrefix(name, "GL"):
		a.words, name = words[at+1:], strings.Join(words[:at], " ")
		have, known := limit(name)
		wanted := a.float()
		if !known || !ordered(relations[words[at]], cmp.Compare(float32(have), wanted)) && a.err == nil {
			return unsupported(line)
		}
		t.scalarShadows = t.scalarShadows || name == "GLSL" && wanted >= 1.3
	case strings.HasPrefix(name, "GL_") && !hasExtension(name):
		return unsupported(name)
	case strings.HasPrefix(name, "!GL_") && hasExtension(name[1:]):
		return unsupported("the absence of " + name[1:])
	case name == "SIZE":
		t.window = image.Pt(a.size(maxTextureSize), a.size(maxTextureSize))
	case name == "depthbuffer":
		t.hasDepth = true
	}
	if a.err != nil {
		return fmt.Errorf("requirement %q: %w", line, a.err)
	}
	return nil
}

func limit(name string) (float64, bool) {
	for suffix, value := range stageLimits {
		if strings.HasSuffix(name, suffix) {
			return value, true
		}
	}
	value, ok := limits[name]
	return value, ok
}

func hasExtension(name string) bool {
	return slices.Contains(apiExtensions, name) || compiler.HasExtension(name)
}
