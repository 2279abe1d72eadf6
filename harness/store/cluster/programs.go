//go:build unix

package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNotInstalled says that PostgreSQL's server programs are nowhere to be found.
var ErrNotInstalled = errors.New("PostgreSQL is not installed: install its server (the package postgresql, or scripts/install-postgres in a clone), name a server with --db, or use run files (--no-db -o FILE)")

// findPrograms returns the folder of the server programs that can open data of a major version,
// or of the newest if version is empty.
func findPrograms(home, version string) (string, error) {
	if dir := os.Getenv("SHADERDB_PG_BIN"); dir != "" && !hasPrograms(dir) {
		return "", fmt.Errorf("SHADERDB_PG_BIN is %s, which has no initdb, so %w", dir, ErrNotInstalled)
	}
	found := installations()
	for _, dir := range found {
		if version == "" || strings.HasSuffix(dir, "/postgresql/"+version+"/bin") || majorVersion(dir) == version {
			return dir, nil
		}
	}
	if len(found) == 0 {
		return "", ErrNotInstalled
	}
	return "", fmt.Errorf("the database in %s needs PostgreSQL %s, which is not installed; install it, or name its programs with SHADERDB_PG_BIN", home, version)
}

// installations lists the folders that have the server's programs, the preferred one first.
func installations() (found []string) {
	if dir := os.Getenv("SHADERDB_PG_BIN"); dir != "" {
		found = append(found, dir)
	}
	for _, place := range []struct{ root, pattern string }{
		{"/usr/lib/postgresql", "*/bin"}, {"/usr", "pgsql-*/bin"},
		{"/opt/homebrew/opt", "postgresql*/bin"}, {"/usr/local/opt", "postgresql*/bin"},
		{unpacked(), "usr/lib/postgresql/*/bin"},
	} {
		matches := globIn(place.root, place.pattern)
		slices.SortFunc(matches, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a)) })
		found = append(found, matches...)
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		found = append(found, filepath.Dir(initdb))
	}
	return slices.DeleteFunc(found, func(dir string) bool { return !hasPrograms(dir) })
}

func hasPrograms(dir string) bool {
	_, err := exec.LookPath(filepath.Join(dir, "initdb"))
	return err == nil
}

// unpacked is where scripts/install-postgres puts Debian's packages for a user who cannot install them.
func unpacked() string {
	cache, _ := os.UserCacheDir() // without one, nothing was unpacked
	return filepath.Join("/", cache, "shaderdb", "postgresql")
}

func globIn(root, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
	for i := range matches {
		matches[i] = filepath.Join(root, matches[i])
	}
	return matches
}

func majorVersion(dir string) string {
	output, _ := exec.Command(filepath.Join(dir, "postgres"), "--version").Output() // a broken one matches no version
	_, version, _ := strings.Cut(string(output), "(PostgreSQL) ")
	major, _, _ := strings.Cut(version, ".")
	return major
}

// libraryPath returns the environment in which the programs in bin find their libraries.
func libraryPath(bin string) []string {
	if !strings.HasPrefix(bin, unpacked()) {
		return nil
	}
	folders := append(globIn(unpacked(), "usr/lib/*-linux-*"), globIn(unpacked(), "lib/*-linux-*")...)
	return []string{"LD_LIBRARY_PATH=" + strings.Join(folders, ":")}
}
