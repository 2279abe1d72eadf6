package corpus

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
)

// Includer finds files beside the one that includes them, and then in some folders.
func Includer(folders ...string) compiler.Includer {
	var slashed []string
	for _, folder := range folders {
		slashed = append(slashed, filepath.ToSlash(folder))
	}
	find := front.IncludeWith(func(path string) (string, error) {
		if _, err := os.Stat(path); err != nil {
			return "", err
		}
		return Read(path)
	}, slashed...)
	return func(name, from string) (compiler.Source, error) { return find(name, filepath.ToSlash(from)) }
}

// includeNearby is the includer of a corpus, which must give the same results wherever it lies.
func includeNearby(name, from string) (compiler.Source, error) {
	if from == "" || path.IsAbs(name) {
		return compiler.Source{}, errors.New(`a file of a corpus must name it by a relative path, in quotes`)
	}
	return Includer()(name, from)
}

var includeDirective = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"`) })

// maxHashedFiles is as many as one source may include. It ends a cycle of symbolic links.
const maxHashedFiles = 4096

// Hash identifies the text that [Read] returned for a path, together with the files that it may include.
// It does not preprocess, so a directive counts even where a condition or a comment hides it.
func Hash(path, text string) uint64 {
	if !IsText(path) || !strings.Contains(text, "include") {
		return xxhash.Sum64String(text)
	}
	digest, seen := xxhash.New(), make(map[string]bool)
	for files := []compiler.Source{{Name: path, Text: text}}; len(files) > 0; files = files[1:] {
		_, _ = digest.WriteString(files[0].Text) // never fails
		for _, directive := range includeDirective().FindAllStringSubmatch(files[0].Text, maxHashedFiles) {
			if file, err := includeNearby(directive[1], files[0].Name); err == nil && !seen[file.Name] && len(seen) < maxHashedFiles {
				seen[file.Name], files = true, append(files, file)
			}
		}
	}
	return digest.Sum64()
}
