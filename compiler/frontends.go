package compiler

import (
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/arb"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/front/spirv"
	"github.com/shaderdb/shaderdb/compiler/front/tgsi"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var frontEndPass = PassInfo{Name: "frontend", Summary: "Parses, checks and links the sources, and builds IR."}

type frontEnds struct {
	glsl  glsl.Frontend
	spirv spirv.Frontend
	tgsi  tgsi.Frontend
}

// read builds the IR of a program.
func (f *frontEnds) read(p *Program, out *ir.Program) error {
	for i := range p.Sources {
		switch source := &p.Sources[i]; source.Language {
		case front.SPIRV:
			return f.spirv.Compile(p, out)
		case front.TGSI, front.IR, front.SerializedIR:
			if len(p.Sources) > 1 {
				return &Error{File: source.Name, Message: "TGSI and IR are whole programs, and cannot be linked with others"}
			}
			return f.readWhole(source, out)
		}
	}
	return f.glsl.Compile(p, out)
}

// readWhole reads a program in a language that lets any stage say anything, and so has to be checked afterwards.
func (f *frontEnds) readWhole(source *Source, out *ir.Program) error {
	read := readIR
	if source.Language == front.TGSI {
		read = f.tgsi.Compile
	}
	if err := read(source, out); err != nil {
		return err
	}
	if err := out.CheckMeaning(false); err != nil {
		return &Error{File: source.Name, Message: err.Error()}
	}
	return nil
}

func readIR(source *Source, out *ir.Program) (err error) {
	if source.Language == front.SerializedIR {
		err = out.UnmarshalBinary([]byte(source.Text))
	} else if parsed, parseErr := ir.Parse(source.Text); parseErr == nil {
		out.CopyFrom(parsed)
	} else {
		err = parseErr
	}
	if err != nil {
		return &Error{File: source.Name, Message: err.Error()}
	}
	return nil
}

// An EntryPoint is a way into a SPIR-V module.
type EntryPoint = spirv.EntryPoint

// EntryPoints lists those of a SPIR-V module, in order. An error is an [*Error] that names the file.
func EntryPoints(file, module string) ([]EntryPoint, error) { return spirv.EntryPoints(file, module) }

// HasExtension reports whether shaders may use an OpenGL extension, such as "GL_ARB_gpu_shader5".
func HasExtension(name string) bool { return glsl.HasExtension(name, false) || arb.HasExtension(name) }

// HasVulkanExtension reports whether Vulkan's GLSL may use an extension, such as "GL_EXT_buffer_reference".
func HasVulkanExtension(name string) bool { return glsl.HasExtension(name, true) }
