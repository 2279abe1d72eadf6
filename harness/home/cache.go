package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Touch reports whether a cached file exists, and marks it as just used.
func Touch(path string) bool { return os.Chtimes(path, time.Now(), time.Now()) == nil }

// Trim deletes all but the most recently used entries of a cache's folder, as far as it can.
func Trim(dir string, keep int) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(keep, len(files)):] {
		_ = os.RemoveAll(filepath.Join(dir, file.Name()))
	}
}
