package corpus

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/clc"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// An Entry is one of the programs in a file. Only a SPIR-V module or OpenCL C has more than one.
type Entry struct {
	// Name is empty for the first entry point of each stage, which the stage alone identifies. Every kernel has one.
	Name string
	*compiler.Program
}

// ErrNoKernel says that OpenCL C has only functions.
var ErrNoKernel = errors.New("the source has no kernel; `shaderdb library` compiles functions alone")

func isModule(path string) bool { return strings.EqualFold(filepath.Ext(path), ".spv") }

// Entries returns each program in the file. Errors are as for [Script.Program].
func (s *Script) Entries() ([]Entry, error) {
	if s.IsOpenCL() && s.module == "" {
		if err := s.Translate(s.Sections[0].Text, clc.Options(s.Sections[0].Text)); err != nil {
			return nil, err
		}
	}
	if s.module == "" {
		p, err := s.Program()
		if err != nil {
			return nil, err
		}
		return []Entry{{Program: p}}, nil
	}
	points, err := compiler.EntryPoints(s.Path, s.module)
	if err != nil {
		return nil, err
	}
	if len(points) == 0 && s.IsOpenCL() {
		return nil, ErrNoKernel
	} else if len(points) == 0 {
		points = append(points, compiler.EntryPoint{}) // the compiler says what the module has instead
	}
	entries := make([]Entry, len(points))
	var seen [ir.NumStages]bool
	for i, e := range points {
		if e.Unsupported != "" {
			return nil, &compiler.UnsupportedError{Feature: e.Unsupported}
		}
		source := compiler.Source{Name: s.Path, Stage: e.Stage, Language: front.SPIRV, Text: s.module, Entry: e.Name}
		if entries[i].Program = (&compiler.Program{Sources: []compiler.Source{source}}); seen[e.Stage] || e.Kernel {
			entries[i].Name = plain.UTF8(e.Name)
		}
		if e.Kernel {
			entries[i].Libraries = []ir.Library{clc.Libclc}
		}
		seen[e.Stage] = true
	}
	return entries, nil
}

// programAt returns the program at an entry point, or the first if the name is empty.
func (s *Script) programAt(name string) (*compiler.Program, error) {
	if name == "" {
		return s.Program()
	}
	entries, err := s.Entries()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if e.Sources[0].Entry == name {
			return e.Program, nil
		}
		names = append(names, strconv.Quote(e.Sources[0].Entry))
	}
	if s.module == "" {
		return nil, s.errorf(0, "only SPIR-V and OpenCL C have entry points to choose from")
	}
	return nil, s.errorf(0, "no entry point is named %q; they are %s", name, strings.Join(names, ", "))
}

// IsOpenCL reports whether the script is a file of OpenCL C.
func (s *Script) IsOpenCL() bool { return strings.EqualFold(filepath.Ext(s.Path), ".cl") }

// Translate makes the script stand for the module that OpenCL C compiles to.
func (s *Script) Translate(source string, options []string) error {
	module, err := clc.Compile(s.Path, source, options)
	s.module, s.Translating = module.Text, s.Translating+module.Took
	return err
}

// LoadLibrary reads a file of OpenCL C, SPIR-V or IR as a library of functions.
func LoadLibrary(path string) (*compiler.Library, error) {
	s, err := Load(path)
	if err == nil && s.IsOpenCL() {
		err = s.Translate(s.Sections[0].Text, clc.Options(s.Sections[0].Text))
	}
	if err != nil {
		return nil, err
	}
	if s.module != "" {
		return compiler.NewLibrary(compiler.Source{Name: path, Language: front.SPIRV, Text: s.module})
	}
	p, err := s.Program()
	if err != nil {
		return nil, err
	}
	return compiler.NewLibrary(p.Sources[0])
}
