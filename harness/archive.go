package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/statslog"
	"github.com/shaderdb/shaderdb/harness/store"
)

// An Archive finds and keeps runs. It touches the database only once that is needed.
type Archive struct {
	URL     string // empty for the private cluster
	Console Console

	once  sync.Once
	store *store.Store
	err   error
}

// Store returns the database. It may be called early from another goroutine, so that a server
// starts while a run is still compiling.
func (a *Archive) Store(ctx context.Context) (*store.Store, error) {
	a.once.Do(func() { a.store, a.err = store.Open(ctx, a.URL) })
	return a.store, a.err
}

// Close lets go of the database.
func (a *Archive) Close() {
	a.once.Do(func() { a.err = os.ErrClosed }) // waits for one that is being opened
	if a.store != nil {
		a.store.Close()
	}
}

// IsFile reports whether a name is meant for a file of results, whether or not that exists.
func IsFile(name string) bool {
	if info, err := os.Stat(name); err == nil {
		return !info.IsDir()
	}
	extensions := []string{".run", ".json", ".log", ".csv", ".txt", ".gz", ".zst", ".xz", ".bz2"}
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) || filepath.IsAbs(name) || strings.HasPrefix(name, ".")
}

// FindPair is like [Archive.Find] for the two sides of a comparison. It reads both at the same
// time, and leaves logs packed.
func (a *Archive) FindPair(ctx context.Context, names [2]string) (sides [2]result.Source, err error) {
	if !IsFile(names[0]) && !IsFile(names[1]) {
		first, firstErr := a.number(ctx, names[0])
		second, secondErr := a.number(ctx, names[1])
		if err = cmp.Or(firstErr, secondErr); err == nil {
			sides[0], sides[1], err = a.store.LoadBoth(ctx, first, second)
		}
		return sides, err
	}
	var files errgroup.Group
	for i, name := range names {
		if IsFile(name) {
			files.Go(func() (err error) {
				sides[i], err = readRun(name)
				return err
			})
		}
	}
	err = files.Wait()
	for i, name := range names {
		if err == nil && sides[i] == nil {
			sides[i], err = a.Find(ctx, name)
		}
	}
	if err == nil {
		statslog.Align(sides[0], sides[1])
	}
	return sides, err
}

// Find returns the run that a name stands for: a run file, a log or a CSV, a run's number, a label
// or a git revision, in that order.
func (a *Archive) Find(ctx context.Context, name string) (*result.Run, error) {
	if IsFile(name) { // a file that is missing is no reason to start a database
		source, err := readRun(name)
		if err != nil {
			return nil, err
		}
		return source.Whole(), nil
	}
	return a.FindStored(ctx, name)
}

// FindStored is like [Archive.Find], but takes no name for a file's.
func (a *Archive) FindStored(ctx context.Context, name string) (*result.Run, error) {
	id, err := a.number(ctx, name)
	if err != nil {
		return nil, err
	}
	return a.store.Load(ctx, id)
}

// number returns the number of the stored run that a name stands for.
func (a *Archive) number(ctx context.Context, name string) (int, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return 0, fmt.Errorf("%q is not a file, and the database is out of reach: %w", name, err)
	}
	id, err := s.Named(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return runOfRevision(ctx, s, name)
	}
	return id, err
}

// readRun reads a file of results, and calls the run by the file's name if it has no label.
func readRun(path string) (result.Source, error) {
	source, err := statslog.Open(path)
	if err == nil && source.Outline().Label == "" {
		source.Outline().Label = filepath.Base(path)
	}
	return source, err
}

func runOfRevision(ctx context.Context, s *store.Store, name string) (int, error) {
	commit, isRevision := name, false
	if r, err := repo.Open(ctx, "."); err == nil {
		if full, err := r.Commit(ctx, name); err == nil {
			commit, isRevision = full, true
		}
	}
	const shortestHash = 4
	if len(commit) >= shortestHash {
		if id, err := s.OfCommit(ctx, commit); !errors.Is(err, store.ErrNotFound) {
			return id, err
		}
	}
	if isRevision {
		return 0, fmt.Errorf("%w: no stored run is of a clean build of %s (%.10s); `shaderdb ab` builds revisions itself", store.ErrNotFound, name, commit)
	}
	return 0, fmt.Errorf("%w: %q is not a file, a run's number, a label or a revision; `shaderdb runs` lists what is stored", store.ErrNotFound, name)
}
