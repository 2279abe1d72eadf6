// Package home locates the folder in which shaderdb keeps its database and its caches.
package home

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Dir returns the absolute path of a folder under SHADERDB_HOME, creating it if need be.
// The default is shaderdb in the user's data folder, or /var/lib/shaderdb for root.
func Dir(name ...string) (string, error) {
	root, err := root()
	if err != nil {
		return "", fmt.Errorf("set SHADERDB_HOME: %w", err)
	}
	dir := filepath.Join(root, filepath.Join(name...))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("set SHADERDB_HOME to a folder that you can write: %w", err)
	}
	return dir, nil
}

func root() (string, error) {
	if dir := os.Getenv("SHADERDB_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	if os.Geteuid() == 0 {
		return "/var/lib/shaderdb", nil
	}
	if runtime.GOOS == "windows" {
		dir, err := os.UserCacheDir()
		return filepath.Join(dir, "shaderdb"), err
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "shaderdb"), nil
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".local", "share", "shaderdb"), err
}
