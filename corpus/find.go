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

	"github.com/shaderdb/shaderdb/internal/plain"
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
	embedded, onDisk := finder{}, finder{entered: map[string]bool{}}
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
	for ; len(onDisk.links) > 0; onDisk.links = onDisk.links[1:] {
		onDisk.addFolder(onDisk.links[0]) // which may find more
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
	// Symbolic links are followed, which is how people graft private corpora onto public ones. They
	// wait until the real folders have been entered, and none is entered twice, so a loop adds nothing.
	links   []folder
	entered map[string]bool
}

// A folder has a path as reached from the arguments, an absolute one, and one without symbolic links.
type folder struct{ path, abs, real string }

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
		resolved, err := filepath.EvalSymlinks(abs)
		if err == nil {
			_, err = os.ReadDir(path) // an argument that cannot be read is a mistake, and no program
		}
		if err != nil {
			return err
		}
		f.addFolder(folder{path, abs, resolved})
		return f.widen(abs)
	}
	if !IsShader(path) {
		return fmt.Errorf("%s: not a shader file (expected %s)", path, extensions)
	}
	f.files = appendFile(f.files, File{Name: abs, Path: path, Size: info.Size()})
	return f.widen(filepath.Dir(abs))
}

// addFolder lists a file or a folder that cannot be read as a program, so that it fails alone and in the open.
func (f *finder) addFolder(parent folder) {
	if f.entered[parent.real] {
		return
	}
	f.entered[parent.real] = true
	entries, err := os.ReadDir(parent.path)
	if err != nil {
		f.files = append(f.files, File{Name: parent.abs, Path: parent.path})
	}
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || entry.Type().IsRegular() && !IsShader(name) {
			continue
		}
		file := File{Name: withSeparator(parent.abs) + name, Path: withSeparator(parent.path) + name}
		info, err := os.Stat(file.Path)
		switch {
		case err != nil:
			if IsShader(name) || errors.Is(err, fs.ErrPermission) {
				f.files = append(f.files, file)
			}
		case info.Mode().IsRegular() && IsShader(name):
			file.Size = info.Size()
			f.files = appendFile(f.files, file)
		case entry.IsDir():
			f.addFolder(folder{file.Path, file.Name, withSeparator(parent.real) + name})
		case info.IsDir():
			if resolved, err := filepath.EvalSymlinks(file.Name); err == nil && !holds(resolved, parent.real) {
				f.links = append(f.links, folder{file.Path, file.Name, resolved})
			}
		}
	}
}

func holds(outer, inner string) bool {
	return strings.HasPrefix(withSeparator(inner), withSeparator(outer))
}

func (f *finder) widen(dir string) error {
	for f.common = cmp.Or(f.common, dir); !holds(f.common, dir); f.common = filepath.Dir(f.common) {
		if f.common == filepath.Dir(f.common) {
			return fmt.Errorf("%s is not on the drive %s; link the corpora into one folder", dir, f.common)
		}
	}
	return nil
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
			return fmt.Errorf("%s is outside the corpus's root, %s; give a --root that holds it", file.Path, root)
		}
		f.files[i].Name = plain.UTF8(filepath.ToSlash(name))
	}
	return nil
}

func withSeparator(folder string) string {
	if os.IsPathSeparator(folder[len(folder)-1]) {
		return folder
	}
	return folder + string(filepath.Separator)
}
