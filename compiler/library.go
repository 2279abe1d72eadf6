package compiler

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/spirv"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/link"
	"github.com/shaderdb/shaderdb/compiler/target"
)

// A Library holds functions for programs to import: see [Program.Libraries]. One serves any number of
// compilers at once. A function of a SPIR-V library is translated and optimized when it is first reached,
// so a large library, such as libclc, costs little more than the functions that are used.
type Library struct {
	mutex     sync.Mutex
	functions map[string]libraryFunction

	// For SPIR-V.
	module *spirv.Library
	middle middleEnd
	work   ir.Program
}

type libraryFunction struct {
	shader *ir.Shader // nil if there is no such function
	id     ir.FuncID
}

// NewLibrary returns the library of what an OpenCL SPIR-V module exports, or of the functions in IR,
// such as [Library.Program] gives. An error is an [*Error].
func NewLibrary(source Source) (*Library, error) {
	l := &Library{functions: map[string]libraryFunction{}}
	switch source.Language {
	case front.SPIRV:
		l.module = &spirv.Library{Source: source}
	case front.IR, front.SerializedIR:
		if err := readIR(&source, &l.work); err != nil {
			return nil, err
		}
		for s := range l.work.Shaders() {
			for id, f := range s.Funcs {
				if !f.Imported {
					l.functions[f.Name] = libraryFunction{s, ir.FuncID(id)}
				}
			}
		}
	default:
		return nil, &Error{File: source.Name, Message: "a library is OpenCL, as C or SPIR-V, or IR"}
	}
	return l, nil
}

// Function implements [ir.Library].
func (l *Library) Function(name string) (*ir.Shader, ir.FuncID, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	f, known := l.functions[name]
	if !known && l.module != nil {
		var err error
		if f.shader, err = l.translate(name); err != nil {
			return nil, 0, err
		}
		l.functions[name] = f
	}
	return f.shader, f.id, nil
}

func (l *Library) translate(name string) (*ir.Shader, error) {
	if found, err := l.module.Compile(name, &l.work); !found || err != nil {
		return nil, err
	}
	var unobserved target.Monitor
	unobserved.Start(context.Background(), nil, false, nil)
	if err := l.middle.optimizeFunction(&target.Job{Program: &l.work, Monitor: &unobserved}); err != nil {
		return nil, err
	}
	var kept ir.Program
	kept.CopyFrom(&l.work)
	return kept.Shader(ir.Compute), nil
}

// Program returns all the library's functions, optimized, in one shader. What they import stays an
// import. [ir.Program.MarshalBinary] gives it the form that [NewLibrary] reads.
func (l *Library) Program() (*ir.Program, error) {
	names, err := l.names()
	if err != nil {
		return nil, err
	}
	p := new(ir.Program)
	s := p.NewShader(ir.Compute)
	s.Kernel = true
	for _, name := range names {
		from, id, err := l.Function(name)
		if err != nil {
			return nil, err
		}
		_, f := s.NewFunc(name)
		f.Params, f.Result = slices.Clone(from.Funcs[id].Params), from.Funcs[id].Result
		f.Import()
	}
	return p, new(link.Importer).Run(p, s, []ir.Library{l}, true)
}

func (l *Library) names() (names []string, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.module == nil {
		return slices.Sorted(maps.Keys(l.functions)), nil
	}
	if names, err = l.module.Exports(); err == nil && len(names) == 0 {
		err = &Error{File: l.module.Source.Name, Message: "the module exports no function"}
	}
	return names, err
}
