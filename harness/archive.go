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
