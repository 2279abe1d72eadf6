// Package whole writes files that appear whole or not at all, so that a full disk or a crash never
// costs the file that was there before, and another process never reads half of one.
package whole

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WriteFile is like [Write], for content that is at hand.
func WriteFile(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write replaces the file at path with what fill writes, and makes its folder if need be.
// A symbolic link is followed, and a device or a pipe is simply written to.
func Write(path string, fill func(io.Writer) error) error {
	return named(path, write(path, fill))
}

// Check returns the error that [Write] would meet at path for want of a folder or of permission, so that
// long work need not be done in vain. It makes the folder.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return named(path, syscall.EISDIR)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return named(path, err)
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".probe")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	return named(path, err)
}

func named(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // its path may be that of the temporary file
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func write(path string, fill func(io.Writer) error) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return replace(path, fill)
}
