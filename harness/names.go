package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// This file tells what the names that users give to runs stand for.

// fileExtensions are those that files of results have.
var fileExtensions = []string{".run", ".json", ".log", ".csv", ".txt", ".gz", ".zst", ".xz", ".bz2"}

// IsFile reports whether a name is meant for a file of results, whether or not that exists.
func IsFile(name string) bool {
	if info, err := os.Stat(name); err == nil {
		return !info.IsDir()
	}
	return looksLikeFile(name)
}

func hasFileExtension(name string) bool {
	return slices.Contains(fileExtensions, strings.ToLower(filepath.Ext(name)))
}

func looksLikeFile(name string) bool {
	return hasFileExtension(name) || filepath.IsAbs(name) || strings.HasPrefix(name, ".")
}

// CheckLabel returns an error for a label by which a run could not be found again.
func CheckLabel(label string) error {
	switch _, notNumber := strconv.Atoi(label); {
	case notNumber == nil:
		return fmt.Errorf("it would be taken for a run's number; try build-%s", label)
	case looksLikeFile(label):
		return errors.New("it would be taken for the name of a file")
	case plain.Line(label) != label:
		return errors.New("it must be one line of UTF-8")
	}
	return nil
}

// CommitHash returns the hash of a revision of the repository here, or else takes the name for a hash.
func CommitHash(ctx context.Context, name string) (string, error) {
	if hash, known := revision(ctx, name); known {
		return hash, nil
	}
	if hash := strings.ToLower(name); len(hash) >= store.ShortestHash && strings.Trim(hash, "0123456789abcdef") == "" {
		return hash, nil
	}
	return "", fmt.Errorf("%q is neither a revision of a repository here nor a hash of %d digits or more", name, store.ShortestHash)
}

func isRevision(ctx context.Context, name string) bool {
	_, known := revision(ctx, name)
	return known
}

// revision returns the commit that a name stands for in the repository that holds the current folder, if there is one.
func revision(ctx context.Context, name string) (commit string, known bool) {
	r, err := repo.Open(ctx, ".")
	if err == nil {
		commit, err = r.Commit(ctx, name)
	}
	return commit, err == nil
}
