package glsl_test

import (
	"os"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
)

const sharedCorpus = "../../../../shared/corpus/gl"

func loadCorpus(tb testing.TB) (programs []*front.Program, bytes int64) {
	tb.Helper()
	if _, err := os.Stat(sharedCorpus); err != nil {
		tb.Skip("the corpus of real shaders is absent: ", err)
	}
	files, err := corpus.Find(sharedCorpus)
	if err != nil {
		tb.Fatal(err)
	}
	for _, file := range files {
		script, err := corpus.Load(file.Path)
		if err != nil {
			tb.Fatal(err)
		}
		p, err := script.Program()
		if err != nil {
			tb.Fatal(err)
		}
		for _, s := range p.Sources {
			bytes += int64(len(s.Text))
		}
		programs = append(programs, p)
	}
	return programs, bytes
}

// BenchmarkCorpus takes every real program from text to IR, with one warm Frontend.
func BenchmarkCorpus(b *testing.B) {
	programs, bytes := loadCorpus(b)
	var f glsl.Frontend
	var out ir.Program
	b.SetBytes(bytes)
	b.ReportAllocs()
	for b.Loop() {
		for _, p := range programs {
			if err := f.Compile(p, &out); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// BenchmarkCold compiles a small shader with a new Frontend, as a command that compiles one file does.
func BenchmarkCold(b *testing.B) {
	p := &front.Program{Sources: []front.Source{{Stage: ir.Fragment, Text: "void main() { gl_FragColor = sin(gl_Color); }"}}}
	b.ReportAllocs()
	for b.Loop() {
		if err := new(glsl.Frontend).Compile(p, new(ir.Program)); err != nil {
			b.Fatal(err)
		}
	}
}
