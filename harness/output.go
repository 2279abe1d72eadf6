package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/internal/whole"
)

// CheckOutput returns an error if results cannot be written to a file, or would destroy a shader's source or
// one of some inputs, as when a flag has lost its value and taken an argument. An empty path is no file.
func CheckOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil {
		isInput := slices.ContainsFunc(inputs, func(input string) bool {
			other, err := os.Stat(input)
			return err == nil && os.SameFile(info, other)
		})
		if !info.IsDir() && (isInput || corpus.IsShader(path) && !strings.EqualFold(filepath.Ext(path), CodeExtension("spirv"))) {
			return fmt.Errorf("%s is a shader, which the output would replace; name another file", path)
		}
	}
	return whole.Check(path)
}
