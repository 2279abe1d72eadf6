package compiler

import (
	"github.com/shaderdb/shaderdb/compiler/front/arb"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var frontEndPass = PassInfo{Name: "frontend", Summary: "Parses, checks and links the sources, and builds IR."}

type frontEnds struct {
	glsl glsl.Frontend
}

// read builds the IR of a program.
func (f *frontEnds) read(p *Program, out *ir.Program) error {
	return f.glsl.Compile(p, out)
}

// HasExtension reports whether shaders may use an OpenGL extension, such as "GL_ARB_gpu_shader5".
func HasExtension(name string) bool { return glsl.HasExtension(name) || arb.HasExtension(name) }
