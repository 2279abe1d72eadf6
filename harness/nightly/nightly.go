// Package nightly keeps the history of a branch up to date: it measures commits, narrows alerts
// down to one commit, and prunes what has grown old.
//
// It keeps no state but the database's. Each commit is recorded as soon as it is measured, and what
// to do next is worked out from what is there. So any command can be repeated, or killed and run again.
package nightly

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// A Tracker measures the commits of one branch.
type Tracker struct {
	Archive *harness.Archive
	Builder harness.Builder
	harness.Workload
	Options result.Options
	// Timing, unless nil, says how to time each commit beside the reference.
	Timing *harness.TimingPlan
	// Distribute, if set, compiles a workload on other machines, and returns the run that it stored.
	Distribute func(context.Context, harness.Build, harness.Workload) (*result.Run, error)

	store  *store.Store
	branch trend.Branch
}

// A Night says which commits to measure.
type Night struct {
	Name     string // of the history
	Revision string // the branch's tip
	// Backfill is a range, "OLD" or "OLD..NEW", to measure in place of the new commits.
	Backfill string
	// Every spaces the commits out. The last is always measured.
	Every int
	// Retry tries again the commits that could not be measured.
	Retry bool
	// Stored measures nothing, but takes the runs that are already stored for the branch's commits.
	Stored bool
	// Reference and Baseline are revisions to pin, if not empty.
	Reference, Baseline string
	Limits              trend.Limits
}

// ErrTipUnmeasured says that the history stops short of the last commit that was asked for.
var ErrTipUnmeasured = errors.New("the last commit could not be measured")

// open waits until no other process is measuring the branch. The caller must call done.
func (t *Tracker) open(ctx context.Context, name string) (done func(), err error) {
	if t.store, err = t.Archive.Store(ctx); err != nil {
		return nil, err
	}
	if done, err = lock(ctx, t.store, name, t.Console); err != nil {
		return nil, err
	}
	if t.branch, err = t.store.Branch(ctx, name); errors.Is(err, store.ErrNoBranch) {
		t.branch, err = trend.Branch{Name: name}, nil
	}
	if err != nil {
		done()
	}
	return done, err
}

func lock(ctx context.Context, s *store.Store, branch string, console harness.Console) (unlock func(), err error) {
	return s.Lock(ctx, "branch "+branch, func() { console.Printf("waiting for another job that is measuring %s", branch) })
}

// Run does a night's work, and returns the history.
func (t *Tracker) Run(ctx context.Context, r *repo.Repo, n Night) (*trend.History, error) {
	done, err := t.open(ctx, n.Name)
	if err != nil {
		return nil, err
	}
	defer done()
	line, err := r.Log(ctx, n.Revision)
	if err != nil {
		return nil, err
	}
	baseline, err := t.pin(ctx, r, line, n)
	if err != nil {
		return nil, err
	}
	first, last, err := span(ctx, r, line, n.Backfill)
	if err != nil {
		return nil, err
	}
	var stored store.CommitRuns
	if n.Stored {
		if stored, err = t.store.RunsOfCommits(ctx); err != nil {
			return nil, err
		}
	}
	attempts, err := t.follow(ctx, line, func(c trend.Commit) bool {
		return c.Position == min(first, baseline, last) || stored.Of(c.Hash) != 0
	})
	if err != nil {
		return nil, err
	}
	if n.Stored {
		if n.Backfill == "" {
			first = 0
		}
		err = t.adopt(ctx, line[first:last+1], attempts, stored)
	} else {
		err = t.measureAll(ctx, t.due(line, attempts, n, first, last, baseline))
	}
	if err == nil {
		err = t.link(ctx)
	}
	if err != nil {
		return nil, err
	}
	h, err := t.store.History(ctx, t.branch, trend.Scope{})
	if err == nil && !n.Stored && !slices.ContainsFunc(h.Points, func(p trend.Point) bool { return p.Position == last }) {
		err = ErrTipUnmeasured
	}
	return h, err
}

// pin saves the branch's settings, and returns the position of a new baseline, or else the line's length.
func (t *Tracker) pin(ctx context.Context, r *repo.Repo, line []trend.Commit, n Night) (baseline int, err error) {
	if n.Reference != "" {
		if t.branch.Reference, err = r.Commit(ctx, n.Reference); err != nil {
			return 0, err
		}
	}
	if baseline = len(line); n.Baseline != "" {
		if baseline, err = r.Place(ctx, line, n.Baseline); err != nil {
			return 0, err
		}
		t.branch.Baseline = line[baseline].Hash
	}
	t.branch.Limits = n.Limits
	return baseline, t.store.SaveBranch(ctx, t.branch)
}

// span returns the positions of the ends of a range. An empty one is the tip alone.
func span(ctx context.Context, r *repo.Repo, line []trend.Commit, text string) (first, last int, err error) {
	first, last = len(line)-1, len(line)-1
	older, newer, _ := strings.Cut(text, "..")
	if text != "" {
		first, err = r.Place(ctx, line, older)
	}
	if newer != "" && err == nil {
		last, err = r.Place(ctx, line, newer)
	}
	if err == nil && first > last {
		err = fmt.Errorf("%s comes after %s; give the older commit first", older, newer)
	}
	return first, last, err
}

// follow records the line as it is now, from the first commit that was ever measured or is wanted.
// It returns the attempts by their commits.
func (t *Tracker) follow(ctx context.Context, line []trend.Commit, wanted func(trend.Commit) bool) (map[string]store.Attempt, error) {
	attempts, err := t.store.Attempts(ctx, t.branch.Name)
	if err != nil {
		return nil, err
	}
	old, err := t.store.Line(ctx, t.branch.Name)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, a := range attempts {
		known[a.Tree] = true
	}
	for _, c := range old {
		known[c.Identity] = true
	}
	start := slices.IndexFunc(line, func(c trend.Commit) bool { return known[c.Tree] || known[c.Identity] || wanted(c) })
	if err := t.store.SaveLine(ctx, t.branch.Name, line[start:]); err != nil {
		return nil, err
	}
	attempts, err = t.store.Attempts(ctx, t.branch.Name)
	byCommit := map[string]store.Attempt{}
	for _, a := range attempts {
		byCommit[a.Commit] = a
	}
	return byCommit, err
}

// due lists the commits to measure, oldest first.
func (t *Tracker) due(line []trend.Commit, attempts map[string]store.Attempt, n Night, first, last, baseline int) (due []trend.Commit) {
	if n.Backfill == "" {
		// The new commits are those since the last that was measured, which after a rebase is an older one.
		for i, c := range line {
			if attempts[c.Hash].Run != 0 {
				first = i
			}
		}
	}
	for i, c := range line {
		a, tried := attempts[c.Hash]
		wanted := first <= i && i <= last && (i-first)%max(n.Every, 1) == 0 || i == last || i == baseline
		// A failure may be the machine's, so the last commit is not given up on.
		again := n.Retry || wanted && (a.Settings != t.settings() || i == last)
		if wanted && !tried || tried && a.Run == 0 && again {
			due = append(due, c)
		}
	}
	return due
}

// settings spells what, besides a commit, decides whether it can be measured.
func (t *Tracker) settings() string {
	return fmt.Sprintf("%q %q %q", t.Builder.Command, t.Targets, t.Options.Flags())
}

func (t *Tracker) adopt(ctx context.Context, line []trend.Commit, attempts map[string]store.Attempt, stored store.CommitRuns) error {
	for _, c := range line {
		if run := stored.Of(c.Hash); run != 0 && attempts[c.Hash].Run == 0 {
			if err := t.store.SaveAttempt(ctx, t.branch.Name, store.Attempt{Commit: c.Hash, Tree: c.Tree, Run: run}, nil); err != nil {
				return err
			}
			t.Console.Printf("%s is run %d", c.Short(), run)
		}
	}
	return nil
}

func (t *Tracker) measureAll(ctx context.Context, commits []trend.Commit) error {
	t.Console.Printf("%s: %s to measure", t.branch.Name, reports.Count(len(commits), "commit"))
	for i, c := range commits {
		t.Console.Printf("[%d/%d] %s %s", i+1, len(commits), c.Short(), c.Subject)
		if err := t.measure(ctx, c); err != nil {
			return err
		}
	}
	return nil
}
