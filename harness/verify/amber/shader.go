package amber

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var languages = []string{"GLSL", "SPIRV-ASM", "SPIRV-HEX"}

// A shader is the text of a compute shader in a script.
type shader struct {
	language    string
	environment string // such as spv1.3, for the tools
	line        int    // the lines that come before the text
	text        string
	module      string // the SPIR-V, once a tool has made it
}

// program returns what a pipeline runs. GLSL is in Vulkan's dialect.
func (r *runner) program(p *pipeline) *compiler.Program {
	s := p.shader
	source := compiler.Source{Name: r.path, Line: s.line, Stage: ir.Compute, Text: s.text, Specializations: p.specializations}
	if s.language != "GLSL" || needsGlslang(s.text) {
		if s.module == "" {
			s.module = r.assemble(s)
		}
		source.Language, source.Line, source.Text, source.Entry = front.SPIRV, 0, s.module, cmp.Or(p.entry, "main")
	}
	return &compiler.Program{Sources: []compiler.Source{source}}
}

// needsGlslang reports whether GLSL names an extension that the compiler lacks.
func needsGlslang(text string) bool {
	for line := range strings.Lines(text) {
		if words := strings.Fields(strings.ReplaceAll(line, ":", " ")); len(words) > 1 && words[0] == "#extension" && !compiler.HasVulkanExtension(words[1]) {
			return true
		}
	}
	return false
}

// assemble returns the SPIR-V of a shader.
func (r *runner) assemble(s *shader) string {
	switch s.language {
	case "SPIRV-ASM":
		return r.tool(s, "spirv-as", "--target-env", cmp.Or(s.environment, "spv1.4"), "-")
	case "GLSL":
		return r.tool(s, "glslangValidator", "--stdin", "-S", "comp", "-V", "--target-env", strings.Replace(cmp.Or(s.environment, "spv1.3"), "spv", "spirv", 1))
	}
	var module []byte
	hex, octet := reader{path: r.path, lines: r.lines[:s.line+strings.Count(s.text, "\n")], line: s.line}, element{scalar: ir.I8}
	for hex.nextLine() {
		for _, value := range hex.values(&octet) {
			module = append(module, byte(value))
		}
	}
	return string(module)
}

// tool gives a shader's text to an installed program, and returns the file that it writes.
func (r *runner) tool(s *shader, name string, args ...string) string {
	folder, err := os.MkdirTemp("", "shaderdb-amber-")
	if err != nil {
		r.failf("%v", err)
	}
	defer os.RemoveAll(folder)
	output := filepath.Join(folder, "shader.spv")
	cmd := exec.CommandContext(r.ctx, name, append(args, "-o", output)...)
	cmd.Stdin = strings.NewReader(s.text)
	said, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		unsupported(name + " is not installed")
	}
	module, readErr := os.ReadFile(output)
	if err := cmp.Or(err, readErr); err != nil {
		r.line = s.line
		r.failf("%s refuses the shader (%v): %s", name, err, bytes.TrimSpace(said))
	}
	return string(module)
}
