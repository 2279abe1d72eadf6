package front

import (
	"errors"
	"io/fs"
	"path"
)

// An Includer returns the file that an #include names, as a [Source] with a Name and a Text. From is the
// Name of the file that holds the directive, and is empty if the name stands in angle brackets.
type Includer func(name, from string) (Source, error)

// IncludeFrom returns an Includer that looks in a file system: beside the file that holds the
// directive, and then in each folder.
func IncludeFrom(files fs.FS, folders ...string) Includer {
	return IncludeWith(func(name string) (string, error) {
		if !fs.ValidPath(name) {
			return "", fs.ErrNotExist
		}
		text, err := fs.ReadFile(files, name)
		return string(text), err
	}, folders...)
}

// IncludeWith is like [IncludeFrom], with a function that reads a file, or returns [fs.ErrNotExist]. Its paths have slashes.
func IncludeWith(read func(name string) (string, error), folders ...string) Includer {
	return func(name, from string) (Source, error) {
		places := folders
		if path.IsAbs(name) {
			places = []string{"/"}
		} else if from != "" {
			places = append([]string{path.Dir(from)}, folders...)
		}
		for _, folder := range places {
			found := path.Join(folder, name)
			if text, err := read(found); !errors.Is(err, fs.ErrNotExist) {
				return Source{Name: found, Text: text}, err
			}
		}
		return Source{}, fs.ErrNotExist
	}
}
