// Package harness measures compilers: it runs a corpus through a build, interleaves two builds
// to time them, and finds the pass or the commit at which they part.
//
// No compiler runs in the calling process. Each is an executable that serves the jobs of
// package worker, so the build being measured may be this one or any other commit's.
package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// A Build is a compiler to measure, with its options.
type Build struct {
	Executable string
	// Folder, if not empty, holds the libraries for the targets that are drivers.
	Folder string
	// Driver, if set, takes the place of the workload's targets, under the name of its API.
	Driver  *driver.Target
	Env     []string // added to its workers' environment
	Options result.Options
	Label   string
	Commit  string
	Dirty   bool
}

// ThisBuild returns the running program, with the commit that the Go tool stamped on it.
func ThisBuild() (Build, error) {
	executable, err := os.Executable()
	b := Build{Executable: executable}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.stamp(info)
	}
	// `go run` stamps nothing, but has only just built the working tree.
	if b.Commit == "" && strings.Contains(filepath.ToSlash(executable), "/go-build") {
		if r, err := repo.Open(context.Background(), "."); err == nil {
			b.Commit, b.Dirty = r.State(context.Background())
		}
	}
	return b, err
}

func (b *Build) stamp(info *debug.BuildInfo) {
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.modified":
			b.Dirty = setting.Value == "true"
		}
	}
}

// Hash identifies the build's executable, with the environment that may choose a driver for it.
func (b Build) Hash() (result.Hash, error) {
	f, err := os.Open(b.Executable)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, io.MultiReader(f, strings.NewReader(strings.Join(b.Env, "\x00"))))
	return result.Hash(digest.Sum64()), err
}

// A Workload is a corpus, the targets to compile it for, and the means to spend on that.
type Workload struct {
	Files   []corpus.File
	Corpus  result.Corpus
	Targets []string // none means all of our own
	// Drivers defines the names of targets that are drivers.
	Drivers map[string]driver.Target
	Workers int // zero means one for each core
	Limits  worker.Limits
	Console Console
}

// Find sets the workload's files to those under paths, named from root if that is not empty.
func (w *Workload) Find(root string, paths []string) (err error) {
	if w.Files, err = corpus.FindIn(root, paths...); err != nil {
		return err
	}
	absolute := func(path string) string {
		if abs, err := filepath.Abs(path); err == nil && path != "" && !strings.HasPrefix(path, corpus.Starter) {
			return abs
		}
		return path
	}
	w.Corpus = result.Corpus{Root: absolute(root)}
	for _, path := range paths {
		w.Corpus.Paths = append(w.Corpus.Paths, absolute(path))
	}
	return nil
}

// FindAgain sets the workload's files to a run's, which are under paths if they have moved.
func (w *Workload) FindAgain(run *result.Run, paths []string) error {
	if len(paths) > 0 {
		return w.Find("", paths)
	}
	return w.Find(run.Corpus.Root, run.Corpus.Paths)
}

// Select narrows the workload to one program: the file at a path, or the one with a name.
func (w *Workload) Select(program string) error {
	if _, err := os.Stat(program); err == nil || strings.HasPrefix(program, corpus.Starter) {
		if err := w.Find("", []string{program}); err != nil {
			return err
		}
	} else {
		*w = w.only(func(name string) bool { return name == program })
	}
	if len(w.Files) != 1 {
		return fmt.Errorf("%s is neither a shader file nor a program of the corpus (see --corpus)", program)
	}
	return nil
}

// Shard keeps every nth file from the ith, for a shard written "i/n" and counted from 1.
func (w *Workload) Shard(shard string) error {
	i, n, err := result.ParseShard(shard)
	if err != nil {
		return err
	}
	var kept []corpus.File
	for index, f := range w.Files {
		if index%n == i-1 {
			kept = append(kept, f)
		}
	}
	w.Files, w.Corpus.Shard = kept, fmt.Sprintf("%d/%d", i, n)
	return nil
}

// Digest returns the digest that a whole run of the workload has.
func (w Workload) Digest() result.Hash { return result.Digest(w.Programs()) }

// Programs reads the workload's files, and returns their names and hashes.
func (w Workload) Programs() []result.Program {
	programs := make([]result.Program, len(w.Files))
	for i, j := range w.jobs() {
		programs[i] = result.Program{Name: w.Files[i].Name, Hash: j.hash()}
	}
	return programs
}

// only returns the workload cut down to the programs that keep accepts.
func (w Workload) only(keep func(name string) bool) Workload {
	w.Files = slices.DeleteFunc(slices.Clone(w.Files), func(f corpus.File) bool { return !keep(f.Name) })
	return w
}

// covers reports whether one of our own targets is among the workload's.
func (w Workload) covers(target string) bool {
	return len(w.Targets) == 0 || slices.Contains(w.Targets, AllTargets) || slices.Contains(w.Targets, target)
}

func (w Workload) timeLimit() time.Duration { return cmp.Or(w.Limits.CPU, worker.DefaultLimits.CPU) }

func (w Workload) size(i int) int64 { return w.Files[i].Size }

func (w Workload) workerConfig(b Build) worker.Config {
	return worker.Config{Executable: b.Executable, Env: b.Env, Limits: w.Limits, Log: w.Console.Out}
}

func (w Workload) setup(b Build) setup { return setup{Targets: w.Targets, Options: b.Options} }

func (w Workload) jobs() []job {
	jobs := make([]job, len(w.Files))
	for i, f := range w.Files {
		jobs[i].Path = f.Path
		if strings.HasPrefix(f.Path, corpus.Starter) {
			// Another build embeds a starter corpus of its own, which may differ.
			jobs[i].Text, _ = corpus.Read(f.Path) // the worker meets any error again
		}
	}
	return jobs
}
