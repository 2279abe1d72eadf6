package corpus

import (
	"bytes"
	"errors"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

func FuzzShaderTest(f *testing.F) {
	f.Add("[require]\nGLSL >= 1.30\nSSO ENABLED\n[vertex shader passthrough]\n[Fragment Shader] # note\nvoid main() {}\n[test]\ndraw rect 0 0 1 1\n")
	f.Add("[require]\nGL ES >= 3.0\nGLSL ES >= 3.00\n[vertex program]\n!!ARBvp1.0\nEND\n[compute shader spirv]\n[vertex data]\na/float/2\n")
	f.Fuzz(func(t *testing.T, text string) {
		script, err := Parse("input.shader_test", text)
		if err == nil {
			_, err = script.Entries()
		}
		_, inSource := errors.AsType[*compiler.Error](err)
		if _, lacking := errors.AsType[*compiler.UnsupportedError](err); err != nil && !inSource && !lacking {
			t.Errorf("the error %v does not name the file", err)
		}
	})
}

func FuzzFossilize(f *testing.F) {
	f.Add(sampleArchive())
	f.Fuzz(func(t *testing.T, archive []byte) {
		r := bytes.NewReader(archive)
		index, err := foz.ReadIndex(r, r.Size())
		if err != nil {
			return
		}
		for _, hash := range index.Pipelines {
			if p, err := index.Pipeline(r, hash); (p == nil) == (err == nil) {
				t.Errorf("the pipeline %v gives %v and the error %v", hash, p, err)
			}
		}
	})
}
