package vivante_test

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
)

// BenchmarkCorpus compiles every tenth GL program, for Xe too as a yardstick.
func BenchmarkCorpus(b *testing.B) {
	files, err := corpus.Find("../../../../shared/corpus/gl")
	if err != nil {
		b.Skip("no corpus:", err)
	}
	var programs []*compiler.Program
	for i := 0; i < len(files); i += 10 {
		script, err := corpus.Load(files[i].Path)
		if err != nil {
			b.Fatal(err)
		}
		entries, _ := script.Entries()
		for _, entry := range entries {
			programs = append(programs, entry.Program)
		}
	}
	for _, target := range [...]string{"vivante", "xe"} {
		b.Run(target, func(b *testing.B) {
			var c compiler.Compiler
			for b.Loop() {
				for _, p := range programs {
					if _, err := c.Compile(b.Context(), p, compiler.Options{Targets: []string{target}}); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
