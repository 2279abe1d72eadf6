package corpus

import (
	"path/filepath"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An Entry is one of the programs in a file. Only a SPIR-V module has more than one.
type Entry struct {
	// Name is empty for the first entry point of each stage, which the stage alone identifies.
	Name string
	*compiler.Program
}

func isModule(path string) bool { return strings.EqualFold(filepath.Ext(path), ".spv") }

// Entries returns each program in the file. Errors are as for [Script.Program].
func (s *Script) Entries() ([]Entry, error) {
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
	if len(points) == 0 {
		points = append(points, compiler.EntryPoint{}) // the compiler says what the module has instead
	}
	entries := make([]Entry, len(points))
	var seen [ir.NumStages]bool
	for i, e := range points {
		if e.Unsupported != "" {
			return nil, &compiler.UnsupportedError{Feature: e.Unsupported}
		}
		source := compiler.Source{Name: s.Path, Stage: e.Stage, Language: front.SPIRV, Text: s.module, Entry: e.Name}
		if entries[i].Program = (&compiler.Program{Sources: []compiler.Source{source}}); seen[e.Stage] {
			entries[i].Name = printableName(e.Name)
		}
		seen[e.Stage] = true
	}
	return entries, nil
}
