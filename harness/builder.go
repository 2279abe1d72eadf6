package harness

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/internal/process"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
)

// A Builder turns the names that users give to compilers into builds.
type Builder struct {
	Command string // builds a checkout; see [repo.Repo.Build]
	Drivers map[string]driver.Target
	Console Console
}

// Resolve returns the build that a name stands for: an executable file, a folder of a driver's
// libraries, a target that is a driver, a revision of the repository that holds the current folder,
// or "." for its working tree. The empty name is this program.
func (b Builder) Resolve(ctx context.Context, name string) (Build, error) {
	if name == "" {
		build, err := ThisBuild()
		build.Label = "this build"
		return build, err
	}
	if isExecutable(name) {
		path, err := filepath.Abs(name)
		build := Build{Executable: path, Label: name}
		if info, err := buildinfo.ReadFile(name); err == nil {
			build.stamp(info)
		}
		return build, err
	}
	if b.IsDriver(name) {
		return b.resolveDriver(ctx, name)
	}
	r, err := repo.Open(ctx, ".")
	if err != nil {
		return Build{}, fmt.Errorf("%q is not an executable, a folder or a driver's name, so it must be a revision, but %w", name, err)
	}
	label, short := name, name
	if name == repo.WorkingTree {
		label, short = "working tree", "the working tree"
	} else if len(name) >= 40 && strings.Trim(name, "0123456789abcdef") == "" {
		short = name[:10]
	}
	built, err := r.Build(ctx, name, b.Command, func() { b.Console.Printf("building %s", short) })
	if label == built.Commit {
		label = ""
	}
	build := Build{Executable: built.Executable, Label: label, Commit: built.Commit, Dirty: built.Dirty}
	if err == nil && IsFolder(built.Executable) {
		build.Folder = built.Executable
		build.Executable, err = os.Executable()
	}
	return build, err
}

// ResolvePair is like [Builder.Resolve] for the base and the head of an experiment.
func (b Builder) ResolvePair(ctx context.Context, names [2]string) (builds [2]Build, err error) {
	for side, name := range names {
		if builds[side], err = b.Resolve(ctx, name); err != nil {
			return builds, err
		}
	}
	base, head := builds[0], builds[1]
	if (base.Driver == nil) != (head.Driver == nil) || base.Driver != nil && base.Driver.API != head.Driver.API {
		return builds, errors.New("a target can only be set against another of the same API")
	}
	if r, err := repo.Open(ctx, "."); err == nil && base.Commit != "" && head.Commit != "" {
		if ahead, _ := r.Ahead(ctx, base.Commit, head.Commit); ahead > 0 { // an executable's commit may be unknown here
			b.Console.Printf("the base has %s that the head lacks, whose effect will show reversed; `shaderdb ab --merge-base` leaves such commits out",
				reports.Count(ahead, "commit"))
		}
	}
	return builds, nil
}

// targetPrefix marks a name as a target's, where a revision or a folder has it too.
const targetPrefix = "target:"

// IsDriver reports whether a name stands for a driver that is ready: a folder, or a target.
func (b Builder) IsDriver(name string) bool {
	_, defined := b.Drivers[strings.TrimPrefix(name, targetPrefix)]
	return defined || name != repo.WorkingTree && IsFolder(name)
}

func (b Builder) resolveDriver(ctx context.Context, name string) (build Build, err error) {
	build.Label = strings.TrimPrefix(name, targetPrefix)
	t, defined := b.Drivers[build.Label]
	if isRevision(ctx, name) || defined && IsFolder(name) {
		return build, fmt.Errorf("%q is ambiguous; write ./%[1]s for a folder, %[2]s%[1]s for a target, or %[1]s~0 for a revision", name, targetPrefix)
	}
	if defined {
		build.Driver = &t
	} else if build.Folder, err = filepath.Abs(name); err != nil {
		return build, err
	}
	build.Executable, err = os.Executable()
	return build, err
}

// IsFolder reports whether a name is that of a folder, as "." is.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || process.Extension != "" && strings.EqualFold(filepath.Ext(path), process.Extension))
}

// Knows reports whether a name stands for a build.
func (b Builder) Knows(ctx context.Context, name string) bool {
	return name == "" || isExecutable(name) || b.IsDriver(name) || isRevision(ctx, name)
}

// BuildOf returns the build that made a run, with its options, if that is this program or in the cache.
func BuildOf(run *result.Run) (Build, bool) {
	this, _ := os.Executable() // if unknown, it matches no run
	for _, path := range append([]string{this}, repo.CachedBuilds()...) {
		build := Build{Executable: path, Options: run.Options}
		if hash, err := build.Hash(); err == nil && hash == run.Build {
			return build, true
		}
	}
	return Build{}, false
}

// Rebuild is like [BuildOf], but builds the run's commit if it must.
func (b Builder) Rebuild(ctx context.Context, run *result.Run) (Build, error) {
	if build, ok := BuildOf(run); ok {
		return build, nil
	}
	if run.Commit == "" || run.Dirty {
		return Build{}, fmt.Errorf("the build that made %s is gone, and no commit holds its source; name a revision or an executable in its place", run.Title())
	}
	build, err := b.Resolve(ctx, run.Commit)
	build.Options = run.Options
	return build, err
}
