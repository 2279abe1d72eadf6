package nightly

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// listedPrograms is how many of the programs that a step changed have their assembly kept.
const listedPrograms = 12

func (t *Tracker) build(ctx context.Context, commit string) (harness.Build, error) {
	b, err := t.Builder.Resolve(ctx, commit)
	b.Options = t.Options
	return b, err
}

// measure records a commit's counts and times, or else why it has none. An error is the machine's fault, not the commit's.
func (t *Tracker) measure(ctx context.Context, c trend.Commit) error {
	attempt := store.Attempt{Commit: c.Hash, Tree: c.Tree}
	b, err := t.build(ctx, c.Hash)
	if _, broken := errors.AsType[*repo.BuildError](err); err != nil && !broken {
		return err
	}
	var run *result.Run
	if err == nil {
		w := t.Workload
		if t.Distribute != nil {
			w.Files = w.Files[:1] // only to see that the build works
		}
		run, err = harness.CachedRun(ctx, b, w)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		attempt.Failure, attempt.Settings = plain.Lines(err.Error()), t.settings()
		t.Console.Printf("%s is skipped: %s", c.Short(), attempt.Failure)
		return t.store.SaveAttempt(ctx, t.branch.Name, attempt, nil)
	case t.Distribute != nil:
		run, err = t.Distribute(ctx, b, t.Workload)
	default:
		_, err = t.Archive.Save(ctx, run)
	}
	if err != nil {
		return err
	}

	if t.branch.Reference == "" {
		t.branch.Reference = c.Hash
		if err := t.store.SaveBranch(ctx, t.branch); err != nil {
			return err
		}
	}
	times, err := t.time(ctx, b, run)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		t.Console.Printf("%s is not timed, since the reference %.10s does not serve (pin another with --reference): %v", c.Short(), t.branch.Reference, err)
	}
	attempt.Run = run.ID
	if err := t.store.SaveAttempt(ctx, t.branch.Name, attempt, times); err != nil {
		return err
	}
	return t.link(ctx)
}

func (t *Tracker) time(ctx context.Context, b harness.Build, run *result.Run) (map[string]trend.Time, error) {
	if t.Timing == nil {
		return nil, nil
	}
	reference, err := t.build(ctx, t.branch.Reference)
	if err != nil {
		return nil, err
	}
	beside, err := harness.TimeBeside(ctx, reference, b, run, t.Workload, *t.Timing)
	if err != nil {
		return nil, err
	}
	return trend.Times(beside, run), nil
}

// link stores the steps between the points that have become neighbours, and the assembly behind them.
func (t *Tracker) link(ctx context.Context) error {
	return t.store.Link(ctx, t.branch.Name, func(before, after *result.Run) {
		changed := mostChanged(before, after)
		for _, run := range []*result.Run{before, after} {
			if len(changed) == 0 {
				return
			}
			b, atHand := harness.BuildOf(run)
			for i := 0; i < len(changed) && atHand; i++ {
				listings, err := harness.Listings(ctx, b, t.Workload, changed[i].program, changed[i].target)
				if err := cmp.Or(err, t.store.SaveListings(ctx, changed[i].target, listings)); err != nil && ctx.Err() == nil {
					t.Console.Printf("the assembly of %s is not kept: %v", changed[i].program, err)
				}
			}
		}
	})
}

type programChange struct {
	program, target string
	percent         float64
}

// mostChanged returns the programs whose size changed the most.
func mostChanged(before, after *result.Run) (most []programChange) {
	var all []programChange
	for _, t := range reports.Compare(before, after, reports.Options{KeepLoopChanges: true}).Targets {
		if m := t.Primary(); m != nil {
			for s := range m.Shaders.All() {
				percent, _ := s.Percent()
				all = append(all, programChange{s.Program, t.Name, m.Better.Harm(percent)})
			}
		}
	}
	weight := func(c programChange) float64 { return max(2*c.percent, -c.percent) } // harm counts double
	slices.SortStableFunc(all, func(a, b programChange) int { return cmp.Compare(weight(b), weight(a)) })
	for _, c := range all {
		if c.percent = 0; len(most) < listedPrograms && !slices.Contains(most, c) {
			most = append(most, c)
		}
	}
	return most
}
