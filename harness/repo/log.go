package repo

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// Branch returns the name of the branch that is checked out.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	name, err := r.git(ctx, nil, "symbolic-ref", "--quiet", "--short", "HEAD")
	if err != nil {
		return "", errors.New("no branch is checked out, so name one")
	}
	return name, nil
}

// Log returns a revision and all its first parents, oldest first.
func (r *Repo) Log(ctx context.Context, revision string) ([]trend.Commit, error) {
	tip, err := r.Commit(ctx, revision)
	if err != nil {
		return nil, err
	}
	if shallow, _ := r.git(ctx, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return nil, errors.New("a shallow clone does not show a branch's ancestry: run `git fetch --unshallow`")
	}
	log, err := r.git(ctx, nil, "rev-list", "--first-parent", "--reverse", "--no-commit-header", "--encoding=UTF-8",
		"--format=%H%x00%T%x00%ct%x00%at %ae%x00%an%x00%s", tip)
	if err != nil {
		return nil, err
	}
	var line []trend.Commit
	for entry := range strings.SplitSeq(log, "\n") {
		f := strings.Split(entry, "\x00")
		if len(f) != 6 {
			return nil, fmt.Errorf("git describes a commit as %q", entry)
		}
		seconds, _ := strconv.ParseInt(f[2], 10, 64) // a commit with a broken date is still a commit
		line = append(line, trend.Commit{
			Hash: f[0], Tree: f[1], Position: len(line), Date: time.Unix(seconds, 0).UTC(), Author: plain.Line(f[4]), Subject: plain.Line(f[5]),
			// A rebase keeps who wrote a commit, when, and its message.
			Identity: result.Hash(xxhash.Sum64String(f[3] + " " + f[5])).String(),
		})
	}
	return line, nil
}

// Place returns the position in a log of a revision, or if that is off the log, such as a release
// on a branch of its own, of the commit that it parted from.
func (r *Repo) Place(ctx context.Context, line []trend.Commit, revision string) (int, error) {
	commit, tip, err := r.commits(ctx, revision, line[len(line)-1].Hash)
	if err != nil {
		return 0, err
	}
	count, err := r.git(ctx, nil, "rev-list", "--count", "--first-parent", tip, "^"+commit)
	if err != nil {
		return 0, err
	}
	later, err := strconv.Atoi(count)
	if err != nil || later >= len(line) {
		return 0, fmt.Errorf("%s has no commit in common with the branch", revision)
	}
	return len(line) - 1 - later, nil
}

// User returns the name under which git would commit, or "" if it has none.
func (r *Repo) User(ctx context.Context) string {
	name, _ := r.git(ctx, nil, "config", "user.name")
	return plain.Line(name)
}
