// Package corpus finds, reads and identifies shader files.
//
// A corpus is a tree of folders. Each file in it is one program, known by its path from the
// corpus's root and by the hash of its text and its includes, and belongs to the application
// that its first folder names. Neither depends on where the tree is or on how its lines end, so runs made on
// different machines compare.
package corpus

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/shaderdb/shaderdb/compiler"
)

// Starter is the path of the corpus that is built into the program. It also prefixes the paths
// within, as in "starter:ui/blur.shader_test".
const Starter = "starter:"

// MaxFileSize bounds a shader file. The largest that applications ship are under a megabyte.
const MaxFileSize = 32 << 20

//go:embed starter
var starter embed.FS

// A File is a program that has been found but not read.
type File struct {
	Name string // from the corpus's root, with forward slashes
	Path string // as reached from the arguments; what [Read] takes
	Size int64
}

// Load reads and parses the shader file at path.
func Load(path string) (*Script, error) {
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Read returns the text of the file at path, in UTF-8 and with Unix line ends. A SPIR-V module
// comes as it is.
func Read(path string) (string, error) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if err := decodeFile(buffer, path); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return "", &compiler.Error{File: path, Message: err.Error()}
	}
	text := buffer.String()
	if !isBinary(path) && strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return text, nil
}

// buffers spare a worker the allocations of reading.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func decodeFile(buffer *bytes.Buffer, name string) error {
	if archive, pipeline, ok := splitArchive(name); ok {
		text, err := readPipeline(archive, pipeline)
		buffer.Write(text)
		return err
	}
	f, err := open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := buffer.ReadFrom(io.LimitReader(f, MaxFileSize+1))
	switch {
	case size > MaxFileSize:
		return fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	case err != nil || size == 0 || isBinary(name) || buffer.Bytes()[0] < utf8.RuneSelf: // no byte order mark
		return err
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), buffer.Bytes())
	*buffer = *bytes.NewBuffer(decoded)
	return err
}

func open(name string) (fs.File, error) {
	if inner, ok := starterPath(name); ok {
		return starter.Open(inner)
	}
	// The flag means nothing to a regular file, but saves Go four system calls to set and clear it.
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// starterPath returns the place in the embedded tree that name stands for, if it does.
func starterPath(name string) (string, bool) {
	if inner, ok := strings.CutPrefix(name, Starter); ok {
		return path.Join("starter", inner), true
	}
	return "", false
}

// IsText reports whether [Read] returns for path what a person wrote.
func IsText(path string) bool {
	_, _, inArchive := splitArchive(path)
	return !inArchive && !isBinary(path)
}

func isBinary(path string) bool {
	return isModule(path) || strings.EqualFold(filepath.Ext(path), serializedExtension)
}
