package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// Find lists the shader files under paths, sorted by name. With no paths it lists the starter corpus.
//
// The corpus's root is the deepest folder that holds all the paths. If no shader lies in a
// subfolder of that one, it is a single application and the root is its parent. So the paths
// "gl", "gl/skia" and "gl/skia/1.shader_test" all give that file the name "skia/1.shader_test".
func Find(paths ...string) ([]File, error) { return FindIn("", paths...) }

// FindIn is like [Find], but names the files from root if that is not empty.
func FindIn(root string, paths ...string) ([]File, error) {
	if len(paths) == 0 {
		paths = []string{Starter}
	}
	var embedded, onDisk finder
	for _, path := range paths {
		var err error
		if inner, ok := starterPath(path); ok {
			err = embedded.addStarter(inner)
		} else {
			err = onDisk.addArgument(path)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := onDisk.nameFrom(root); err != nil {
		return nil, err
	}
	files := slices.Concat(onDisk.files, embedded.files)
	if len(files) == 0 {
		return nil, fmt.Errorf("no shader files in %s (looked for %s)", strings.Join(paths, ", "), extensions)
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Name == b.Name }), nil
}

// A finder collects files. Until nameFrom has run, the names of those on disk are absolute paths.
type finder struct {
	files  []File
	common string // the deepest folder that holds every argument
}

func (f *finder) addStarter(inner string) error {
	return fs.WalkDir(starter, inner, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, "starter/")
		if err != nil {
			return fmt.Errorf("the starter corpus has no %s", name)
		}
		if entry.IsDir() || !IsShader(path) {
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			f.files = append(f.files, File{Name: name, Path: Starter + name, Size: info.Size()})
		}
		return err
	})
}

func (f *finder) addArgument(path string) error {
	file, _, _ := splitArchive(path)
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		f.widen(abs)
		return f.addFolder(path, abs, []fs.FileInfo{info})
	}
	if !IsShader(path) {
		return fmt.Errorf("%s: not a shader file (expected %s)", path, extensions)
	}
	f.widen(filepath.Dir(abs))
	f.files = appendFile(f.files, File{Name: abs, Path: path, Size: info.Size()})
	return nil
}

// addFolder follows symbolic links, which is how people graft private corpora onto public ones.
// The chain of parents keeps it out of cycles.
func (f *finder) addFolder(path, abs string, parents []fs.FileInfo) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || entry.Type().IsRegular() && !IsShader(name) {
			continue
		}
		file := File{Name: withSeparator(abs) + name, Path: withSeparator(path) + name}
		info, err := os.Stat(file.Path)
		switch {
		case err != nil && IsShader(name):
			f.files = append(f.files, file) // fails alone, when it is read
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case info.Mode().IsRegular() && IsShader(name):
			file.Size = info.Size()
			f.files = appendFile(f.files, file)
		case info.IsDir() && !slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
			if err := f.addFolder(file.Path, file.Name, append(parents, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *finder) widen(folder string) {
	if f.common == "" {
		f.common = folder
	}
	for !strings.HasPrefix(withSeparator(folder), withSeparator(f.common)) {
		f.common = filepath.Dir(f.common)
	}
}

func (f *finder) nameFrom(root string) (err error) {
	switch {
	case root != "":
		if root, err = filepath.Abs(root); err != nil {
			return err
		}
	case slices.ContainsFunc(f.files, func(file File) bool { return filepath.Dir(file.Name) != f.common }):
		root = f.common
	default:
		root = filepath.Dir(f.common)
	}
	prefix := withSeparator(root)
	for i, file := range f.files {
		name, ok := strings.CutPrefix(file.Name, prefix)
		if !ok {
			return fmt.Errorf("%s is outside the corpus's root, %s", file.Path, root)
		}
		f.files[i].Name = printableName(filepath.ToSlash(name))
	}
	return nil
}

// printableName spells the bytes of name that are not UTF-8 as \xNN, since names go into JSON and SQL.
func printableName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	var b strings.Builder
	for i, r := range name {
		if r == '\uFFFD' && !strings.HasPrefix(name[i:], "\uFFFD") {
			fmt.Fprintf(&b, `\x%02x`, name[i])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func withSeparator(folder string) string {
	if os.IsPathSeparator(folder[len(folder)-1]) {
		return folder
	}
	return folder + string(filepath.Separator)
}
