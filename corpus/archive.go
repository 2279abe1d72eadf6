package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// Each pipeline of a Fossilize archive is a file of the corpus, whose path is the archive's, a # and
// the pipeline's hash. Its text is its stages as JSON, which needs the archive no more.

// splitArchive returns the archive that a path names or leads into, and the pipeline if it names one.
func splitArchive(path string) (archive, pipeline string, ok bool) {
	extension := filepath.Ext(path)
	kind, pipeline, _ := strings.Cut(extension, "#")
	if !strings.EqualFold(kind, ".foz") {
		return path, "", false
	}
	return path[:len(path)-len(extension)] + kind, pipeline, true
}

// indexes keeps the index of each archive, so that its pipelines do not each read it again.
var indexes sync.Map // by indexKey

type indexKey struct {
	path           string
	size, modified int64
}

// withArchive calls use with an archive and its index.
func withArchive(path string, use func(*os.File, *foz.Index) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	key := indexKey{path, info.Size(), info.ModTime().UnixNano()}
	index, ok := indexes.Load(key)
	if !ok {
		if index, err = foz.ReadIndex(f, info.Size()); err != nil {
			return err
		}
		indexes.Store(key, index)
	}
	return use(f, index.(*foz.Index))
}

// appendFile adds a file, or the pipelines in it. An archive that cannot be read stays one file, and fails alone.
func appendFile(files []File, file File) []File {
	archive, pipeline, ok := splitArchive(file.Path)
	if !ok || pipeline != "" {
		return append(files, file)
	}
	err := withArchive(archive, func(_ *os.File, index *foz.Index) error {
		for _, hash := range index.Pipelines {
			suffix := "#" + hash.String()
			files = append(files, File{file.Name + suffix, file.Path + suffix, file.Size / int64(len(index.Pipelines))})
		}
		return nil
	})
	if err != nil {
		return append(files, file)
	}
	return files
}

func readPipeline(archive, name string) (text []byte, err error) {
	err = withArchive(archive, func(f *os.File, index *foz.Index) error {
		var hash foz.Hash
		if hash.UnmarshalText([]byte(name)) != nil {
			if len(index.Pipelines) == 0 {
				return errors.New("the archive has no pipelines")
			}
			return fmt.Errorf("name one of the archive's %d pipelines, as in %s#%v", len(index.Pipelines), archive, index.Pipelines[0])
		}
		p, err := index.Pipeline(f, hash)
		if err == nil {
			text, err = json.Marshal(p)
		}
		return err
	})
	return text, err
}

// IsSPIRV reports whether path is that of a module, an archive or one of its pipelines.
func IsSPIRV(path string) bool {
	_, _, inArchive := splitArchive(path)
	return inArchive || isModule(path)
}

// Capture returns a pipeline with all of its state, which only a driver needs. It is nil if the
// script is not from an archive.
func (s *Script) Capture() (c *foz.Capture, err error) {
	archive, name, ok := splitArchive(s.Path)
	var hash foz.Hash
	if !ok {
		return nil, nil
	} else if err := hash.UnmarshalText([]byte(name)); err != nil {
		return nil, err
	}
	err = withArchive(archive, func(_ *os.File, index *foz.Index) error {
		c, err = index.Capture(reopened(archive), hash)
		return err
	})
	return c, err
}

// reopened reads a file without keeping it open.
type reopened string

func (path reopened) ReadAt(p []byte, offset int64) (int, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(p, offset)
}

func (s *Script) pipelineProgram() (*compiler.Program, error) {
	switch {
	case s.pipeline.Unsupported != "":
		return nil, &compiler.UnsupportedError{Feature: s.pipeline.Unsupported}
	case len(s.pipeline.Stages) == 0:
		return nil, &compiler.UnsupportedError{Feature: "a pipeline library without shaders"}
	}
	p := &compiler.Program{Separable: s.pipeline.Library}
	for _, stage := range s.pipeline.Stages {
		p.Sources = append(p.Sources, compiler.Source{
			Name: s.Path, Stage: stage.Stage, Language: front.SPIRV, Text: string(stage.Module),
			Entry: stage.Entry, Specializations: stage.Specializations, SubgroupSize: stage.SubgroupSize,
		})
	}
	return p, nil
}
