// Package repo builds the commits of a git repository, and its uncommitted state, without
// changing the user's files, index or history.
//
// Everything is built from a git tree, and cached by that tree's hash and the build command. The
// working tree becomes one through an index and an object store of our own, so a clean one
// shares its build with HEAD. Trees are checked out in one folder for each repository, which
// keeps builds incremental.
package repo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/internal/plain"
)

// WorkingTree is the revision that stands for the files as they are, uncommitted changes included.
const WorkingTree = "."

// A Repo is a git repository with a working tree.
type Repo struct {
	Root string
}

// Open returns the repository that holds a folder.
func Open(ctx context.Context, dir string) (*Repo, error) {
	root, err := (&Repo{Root: dir}).git(ctx, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("%w; revisions need git, and a current folder inside their repository", err)
	}
	return &Repo{Root: root}, nil
}

func (r *Repo) git(ctx context.Context, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Root, append(os.Environ(), env...), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git: %s (%w)", bytes.TrimSpace(stderr.Bytes()), err)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// Commit returns the hash of the commit that a revision names. That of the working tree is HEAD's.
func (r *Repo) Commit(ctx context.Context, revision string) (string, error) {
	if revision == WorkingTree {
		revision = "HEAD"
	}
	commit, err := r.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("%q is not a commit of %s; check its spelling, or `git fetch` it", revision, r.Root)
	}
	return commit, nil
}

// State returns the commit that is checked out, if there is one, and whether any file differs from it.
func (r *Repo) State(ctx context.Context) (commit string, dirty bool) {
	commit, _ = r.Commit(ctx, WorkingTree)
	changes, err := r.git(ctx, nil, "--no-optional-locks", "status", "--porcelain")
	return commit, commit != "" && (changes != "" || err != nil)
}

// MergeBase returns the commit at which two revisions parted.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	from, to, err := r.commits(ctx, a, b)
	if err != nil {
		return "", err
	}
	base, err := r.git(ctx, nil, "merge-base", from, to)
	if err != nil {
		return "", fmt.Errorf("%s and %s have no commit in common; a shallow clone needs `git fetch --unshallow`", a, b)
	}
	return base, nil
}

func (r *Repo) commits(ctx context.Context, a, b string) (from, to string, err error) {
	if from, err = r.Commit(ctx, a); err == nil {
		to, err = r.Commit(ctx, b)
	}
	return from, to, err
}

// Line returns the commits from one revision to a later one, both included, by first parents.
func (r *Repo) Line(ctx context.Context, first, last string) ([]string, error) {
	from, to, err := r.commits(ctx, first, last)
	if err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, nil, "merge-base", "--is-ancestor", from, to); err != nil || from == to {
		return nil, fmt.Errorf("%s is not an ancestor of %s; give the older commit first", first, last)
	}
	list, err := r.git(ctx, nil, "rev-list", "--first-parent", "--reverse", from+".."+to)
	return append([]string{from}, strings.Fields(list)...), err
}

// Describe returns a commit's abbreviated hash and subject.
func (r *Repo) Describe(ctx context.Context, commit string) (string, error) {
	text, err := r.git(ctx, nil, "show", "--no-patch", "--no-show-signature", "--encoding=UTF-8", "--abbrev=10", "--format=%h %s", commit)
	return plain.Line(text), err
}

// Ahead counts the commits that one revision has and another lacks.
func (r *Repo) Ahead(ctx context.Context, revision, other string) (int, error) {
	count, err := r.git(ctx, nil, "rev-list", "--count", "--end-of-options", revision, "^"+other)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
