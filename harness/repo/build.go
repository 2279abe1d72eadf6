package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/harness/internal/process"
)

// cachedBuilds is how many executables are kept: enough for several bisections.
const cachedBuilds = 48

// cachedFolders is that number where builds are folders, since Mesa's take hundreds of megabytes.
const cachedFolders = 16

// Built is an executable or a folder of libraries, and the source that it came from.
type Built struct {
	Executable string
	Commit     string
	Dirty      bool
}

// A BuildError is a revision that does not build.
type BuildError struct {
	Revision string
	Output   string
}

func (e *BuildError) Error() string { return e.Revision + " does not build:\n" + e.Output }

// Build returns a revision's executable. If it is not cached, Build calls starting and runs
// command, which a shell reads in a checkout of the revision and which must write the file or the folder $OUT.
// It may keep what it likes in the folder $BUILD.
func (r *Repo) Build(ctx context.Context, revision, command string, starting func()) (b Built, err error) {
	if b.Commit, err = r.Commit(ctx, revision); err != nil {
		return b, err
	}
	tree, err := r.git(ctx, nil, "rev-parse", b.Commit+"^{tree}")
	if err != nil {
		return b, err
	}
	shop, err := r.openWorkshop(ctx)
	if err != nil {
		return b, err
	}
	defer shop.lock.Close()
	if revision == WorkingTree {
		committed := tree
		if tree, err = shop.snapshot(ctx); err != nil {
			return b, err
		}
		b.Dirty, revision = tree != committed, "the working tree"
	}
	builds, err := home.Dir("builds")
	if err != nil {
		return b, err
	}
	b.Executable = filepath.Join(builds, fmt.Sprintf("%s-%016x%s", tree, xxhash.Sum64String(command), process.Extension))
	if home.Touch(b.Executable) {
		return b, nil
	}
	starting()
	if err := shop.build(ctx, tree, command, revision); err != nil {
		return b, err
	}
	if info, err := os.Stat(shop.path("out")); err == nil && info.IsDir() {
		home.Trim(builds, cachedFolders)
	} else {
		home.Trim(builds, cachedBuilds)
	}
	return b, os.Rename(shop.path("out"), b.Executable)
}

// CachedBuilds lists the executables that are kept.
func CachedBuilds() (paths []string) {
	if dir, err := home.Dir("builds"); err == nil {
		entries, _ := os.ReadDir(dir) // a cache may be empty
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// A workshop is our own folder for one repository. Only the holder of its lock uses it.
type workshop struct {
	*Repo
	dir  string
	lock *flock.Flock
	env  []string // sends new objects to the workshop
}

func (r *Repo) openWorkshop(ctx context.Context) (*workshop, error) {
	dir, err := home.Dir("checkouts", fmt.Sprintf("%016x", xxhash.Sum64String(r.Root)))
	if err != nil {
		return nil, err
	}
	objects, err := r.gitPath(ctx, "objects")
	if err != nil {
		return nil, err
	}
	s := &workshop{Repo: r, dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	s.env = []string{"GIT_OBJECT_DIRECTORY=" + s.path("objects"), "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects)}
	if _, err := s.lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	// Git's own locks can only be left over from a build that was killed.
	err = errors.Join(os.RemoveAll(s.path("snapshot.lock")), os.RemoveAll(s.path("index.lock")),
		os.MkdirAll(s.path("objects"), 0o700), os.MkdirAll(s.path("source"), 0o700), os.MkdirAll(s.path("build"), 0o700))
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

func (r *Repo) gitPath(ctx context.Context, name string) (string, error) {
	return r.git(ctx, nil, "rev-parse", "--path-format=absolute", "--git-path", name)
}

func (s *workshop) path(name string) string { return filepath.Join(s.dir, name) }

// with runs git on one of the workshop's indexes.
func (s *workshop) with(ctx context.Context, index string, args ...string) (string, error) {
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	return s.git(ctx, append(slices.Clip(s.env), "GIT_INDEX_FILE="+s.path(index)), append(settings, args...)...)
}

// snapshot returns the tree that committing every file that is not ignored would give.
func (s *workshop) snapshot(ctx context.Context) (string, error) {
	theirs, err := s.gitPath(ctx, "index")
	if err != nil {
		return "", err
	}
	// The user's index spares reading unchanged files. Git compares its time with theirs, so that is copied too.
	info, err := os.Stat(theirs)
	if err != nil {
		return "", err
	}
	index, err := os.ReadFile(theirs)
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.WriteFile(s.path("snapshot"), index, 0o600), os.Chtimes(s.path("snapshot"), time.Time{}, info.ModTime())); err != nil {
		return "", err
	}
	add := []string{"add", "--all", "--", "."}
	// CI keeps its caches inside the checkout, and they are no part of the source.
	if inside, err := filepath.Rel(s.Root, filepath.Dir(filepath.Dir(s.dir))); err == nil && filepath.IsLocal(inside) {
		if _, notIgnored := s.git(ctx, nil, "check-ignore", "--quiet", "--", inside); notIgnored != nil {
			add = append(add, ":(exclude,literal)"+inside)
		}
	}
	if _, err := s.with(ctx, "snapshot", add...); err != nil {
		return "", err
	}
	return s.with(ctx, "snapshot", "write-tree")
}

func (s *workshop) build(ctx context.Context, tree, command, revision string) error {
	for _, args := range [][]string{
		{"read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", tree},
		{"clean", "-dfq"}, // ignored files stay, for incremental builds
	} {
		if _, err := s.with(ctx, "index", append([]string{"--work-tree", s.path("source")}, args...)...); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(s.path("out")); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir = s.path("source")
	cmd.Env = append(cmd.Environ(), "OUT="+s.path("out"), "BUILD="+s.path("build"))
	process.Isolate(cmd)
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A history remembers the revisions that do not build, so the machine's faults are kept apart.
	if cmd.ProcessState == nil {
		return fmt.Errorf("the build command needs a POSIX shell on the PATH, such as Git for Windows has: %w", err)
	}
	if err != nil && regexp.MustCompile(`(?i)no space left on device|disk quota exceeded`).Match(output) {
		return fmt.Errorf("building %s in %s: %w", revision, s.dir, syscall.ENOSPC)
	}
	if err != nil {
		lines := strings.Split(string(bytes.TrimSpace(output)), "\n")
		return &BuildError{revision, strings.Join(append(lines[max(0, len(lines)-30):], err.Error()), "\n")}
	}
	if _, err := os.Stat(s.path("out")); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the build command did not write the file or folder $OUT: %s", command)
	}
	return nil
}
