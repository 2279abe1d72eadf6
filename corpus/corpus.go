// Package corpus finds, reads and identifies shader files.
//
// A corpus is a tree of folders. Each file in it is one program, known by its path from the
// corpus's root and by the hash of its text, and belongs to the application that its first
// folder names. Neither depends on where the tree is or on how its lines end, so runs made on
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
	"strings"

	"github.com/cespare/xxhash/v2"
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

// Read returns the text of the file at path, in UTF-8 and with Unix line ends.
func Read(path string) (string, error) {
	data, err := readBytes(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return "", &compiler.Error{File: path, Message: err.Error()}
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), nil
}

// Hash identifies the text that [Read] returned.
func Hash(text string) uint64 { return xxhash.Sum64String(text) }

func readBytes(name string) ([]byte, error) {
	if inner, ok := starterPath(name); ok {
		return starter.ReadFile(inner)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, 16<<10))
	if _, err := data.ReadFrom(io.LimitReader(f, MaxFileSize+1)); err != nil {
		return nil, err
	}
	if data.Len() > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	return data.Bytes(), nil
}

// starterPath returns the place in the embedded tree that name stands for, if it does.
func starterPath(name string) (string, bool) {
	inner, ok := strings.CutPrefix(name, Starter)
	return path.Join("starter", inner), ok
}
