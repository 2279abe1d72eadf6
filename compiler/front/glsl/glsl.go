// Package glsl compiles the OpenGL Shading Language to IR: GLSL 1.10 to 4.60, and GLSL ES 1.00 to 3.20.
//
// Each source is preprocessed into tokens, then parsed and checked in one pass. The sources are linked,
// which gives every input, output and uniform its place, and the functions that main reaches are lowered.
// The packages under internal follow those steps: pp, parse, link and lower.
package glsl

import (
	"errors"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/arb"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/link"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lower"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/parse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Frontend compiles one program after another, and keeps its memory between them.
// The zero value is ready. It serves one goroutine at a time, and must not be copied after use.
type Frontend struct {
	// Vulkan selects the dialect of GL_KHR_vulkan_glsl.
	Vulkan bool
	// Open leaves the specialization constants that are given no value to whoever builds the pipeline.
	Open bool

	parser  parse.Parser
	folder  lower.Folder
	linker  link.Linker
	lowerer lower.Lowerer
}

// Compile checks and links the sources of p, and replaces the contents of out with their IR.
// Some or all of them may be ARB assembly. A fault in them is a *front.Error or an *ir.UnsupportedError.
func (f *Frontend) Compile(p *front.Program, out *ir.Program) (err error) {
	defer front.Recover(&err)
	if len(p.Sources) == 0 {
		return errors.New("the program has no sources")
	}
	f.reset(p.Sources[0].Name, p.Include)
	out.Reset()
	out.Separable, out.Vulkan = p.Separable || p.Pipeline || f.Vulkan, f.Vulkan
	for i := range p.Sources {
		s := &p.Sources[i]
		if s.Language == front.ARBAssembly {
			if s, err = arb.Translate(s); err != nil {
				return err
			}
		}
		f.linker.Add(f.parser.Parse(s, lang.Options{Strict: p.Strict, Vulkan: f.Vulkan, Open: f.Open}))
	}
	for _, s := range f.linker.Link(p, out) {
		f.lowerer.Stage(s, &f.linker.Types, &f.folder)
	}
	return nil
}

// Check reports the first fault that one source has on its own, as glCompileShader would.
// Strict has the meaning that it has in front.Program.
func (f *Frontend) Check(s *front.Source, strict bool) (err error) {
	defer front.Recover(&err)
	f.reset(s.Name, nil)
	link.CheckRecursion(f.parser.Parse(s, lang.Options{Strict: strict, Vulkan: f.Vulkan}), nil)
	return nil
}

func (f *Frontend) reset(file string, include front.Includer) {
	f.folder.Reset(file)
	f.parser.Reset(&f.folder, include)
	f.linker.Reset()
}

// HasExtension reports whether an extension, such as "GL_ARB_gpu_shader5", is implemented in some version.
// Those that only Vulkan's dialect has count only for that.
func HasExtension(name string, vulkan bool) bool {
	i := lang.FindExtension(name)
	return i >= 0 && (vulkan || !lang.Extensions[i].NeedsVulkan())
}
