package compiler

import (
	"slices"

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
func (f *frontEnds) read(p *Program, out *ir.Program) (err error) {
	i := slices.IndexFunc(p.Sources, func(s Source) bool { return s.Language >= front.SPIRV })
	if i < 0 {
		return f.glsl.Compile(p, out)
	}
	source := &p.Sources[i]
	switch {
	case source.Language == front.SPIRV:
		err = f.spirv.Compile(p, out)
	case len(p.Sources) > 1:
		err = &Error{File: source.Name, Message: "TGSI and IR are whole programs, and cannot be linked with others"}
	case source.Language == front.TGSI:
		err = f.tgsi.Compile(source, out)
	default:
		err = readIR(source, out)
	}
	if err != nil {
		return err
	}
	// Unlike GLSL, these languages can say what no pipeline could run.
	if err := out.CheckMeaning(f.spirv.Open && source.Language == front.SPIRV); err != nil {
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
	for s := range out.Shaders() {
		for i := range s.Vars {
			s.Vars[i].Flags &^= ir.Deferred // a promise that the passes make again, and that the text may not keep
		}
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
