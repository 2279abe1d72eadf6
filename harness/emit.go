package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/result"
)

// emit writes a program's code to DIR/TARGET/PATH.STAGE[.VARIANT].EXTENSION.
func emit(dir string, p *result.Program, code [][]byte) error {
	if len(code) == 0 {
		return nil
	}
	for _, o := range p.Outcomes {
		for _, s := range o.Shaders {
			name := CodeFile(filepath.Join(dir, o.Target, emittedPath(p.Path)), o.Target, s.Key)
			if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				return err
			}
			// There are too many files to flush each to the disk, as package whole would.
			if err := os.WriteFile(name, code[0], 0o666); err != nil {
				_ = os.Remove(name) // half of a binary is worse than none
				return err
			}
			code = code[1:]
		}
	}
	return nil
}

// emittedPath takes from a path all that could lead out of a folder: a drive, and any leading ".." or "/".
func emittedPath(file string) string {
	file = strings.TrimPrefix(file, corpus.Starter)
	return path.Clean("/" + filepath.ToSlash(file[len(filepath.VolumeName(file)):]))
}

// checkEmit returns an error if the code of one file would take the place of another's, or if there is none to write.
func checkEmit(files []corpus.File, onlyDrivers bool) error {
	if onlyDrivers {
		return errors.New("a driver does not hand out its code, so there is nothing to emit")
	}
	taken := make(map[string]string, len(files))
	for _, f := range files {
		place := emittedPath(f.Path)
		if other, ok := taken[place]; ok {
			return fmt.Errorf("the code of %s and of %s would be emitted to the same file; give absolute paths", other, f.Path)
		}
		taken[place] = f.Path
	}
	return nil
}

// CodeFile names the file for one shader's code. An entry point's name is whatever its module says,
// so the characters that mean something in a path are spelt as %XX.
func CodeFile(stem, target string, key result.Key) string {
	name := []byte(stem + ".")
	for _, c := range []byte(key.String()) {
		switch {
		case c == ' ':
			name = append(name, '.')
		case c < ' ' || strings.IndexByte(`/\:*?"<>|%`, c) >= 0:
			name = fmt.Appendf(name, "%%%02X", c)
		default:
			name = append(name, c)
		}
	}
	return string(name) + CodeExtension(target)
}

// CodeExtension returns the extension of the files that hold a target's code.
func CodeExtension(target string) string {
	return cmp.Or(map[string]string{"spirv": ".spv", "dxil": ".dxil"}[target], ".bin")
}
