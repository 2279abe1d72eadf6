package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/statslog"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/harness/store/cluster"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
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
	var reading sync.WaitGroup
	var errs [2]error
	for i, name := range names {
		if IsFile(name) {
			reading.Go(func() { sides[i], errs[i] = readRun(name) })
		}
	}
	reading.Wait()
	err = cmp.Or(errs[:]...)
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

// FindUnlessBuilds is like [Archive.FindPair], but reports that it found nothing, without an error,
// if the names are only those of builds, which have yet to be measured.
func (a *Archive) FindUnlessBuilds(ctx context.Context, b Builder, names [2]string) (sides [2]result.Source, found bool, err error) {
	// A driver's name may be a run's label too, but nothing is stored under that of a folder or of the working tree.
	if slices.ContainsFunc(names[:], IsFolder) {
		return sides, false, nil
	}
	isBuild := func(name string) bool { return !IsFile(name) && b.Knows(ctx, name) }
	sides, err = a.FindPair(ctx, names)
	if (errors.Is(err, store.ErrNotFound) || errors.Is(err, cluster.ErrNotInstalled)) && isBuild(names[0]) && isBuild(names[1]) {
		return sides, false, nil
	}
	return sides, err == nil, err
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
	if !errors.Is(err, store.ErrNotFound) {
		return id, err
	}
	commit, known := revision(ctx, name)
	if !known {
		return 0, fmt.Errorf("%w: %q is not a file, a run's number, a label or a revision; `shaderdb runs` lists what is stored", err, name)
	}
	if id, err = s.OfCommit(ctx, commit); errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w: no stored run is of a clean build of %s (%.10s); `shaderdb ab` builds revisions itself", err, name, commit)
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

// ReadToImport reads a file of results, and gives a log what only a run file records. An empty target keeps the log's own name.
func (a *Archive) ReadToImport(path, target string) (*result.Run, error) {
	source, err := statslog.Open(path)
	if err != nil {
		return nil, err
	}
	if _, isLog := source.(*statslog.Log); !isLog {
		return source.Whole(), nil
	}
	if source.Len() == 0 {
		return nil, fmt.Errorf("%s: the file has no rows of statistics", path)
	}
	run := source.Outline()
	run.Targets[0].Name = plain.Line(cmp.Or(target, run.Targets[0].Name))
	for run.Label = plain.Line(filepath.Base(path)); hasFileExtension(run.Label); {
		run.Label = strings.TrimSuffix(run.Label, filepath.Ext(run.Label))
	}
	if CheckLabel(run.Label) != nil {
		run.Label = "log-" + run.Label
	}
	if info, err := os.Stat(path); err == nil {
		run.Started = info.ModTime().UTC().Truncate(time.Microsecond)
	}
	if file := run.Corpus.Import; file.Unreadable > 0 {
		a.Console.Printf("%s: %s of statistics cannot be read, which every report on this run will say", path, reports.Count(file.Unreadable, "line"))
		for _, line := range file.Examples {
			a.Console.Printf("%s:%d: %s: %s", path, line.Number, line.Cause, line.Text)
		}
	}
	return source.Whole(), nil
}
