package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
)

// A Bisection looks for the commit that moved a metric.
type Bisection struct {
	Builder Builder
	Workload
	Options result.Options
	Metric  string // if empty, the count of instructions
}

// A Culprit is where a bisection ended.
type Culprit struct {
	// Commits holds the one that moved the metric. If it holds more, the others come before it
	// and could not be measured, so it may be any of them. It is empty if the metric did not move.
	Commits []string
	// Whole is the change in the metric's total between the two ends, and Step its change at the culprit.
	Whole, Step reports.Change
	Metric      string
	// Shaders is the number that the culprit changed it in.
	Shaders int
}

// A movement is how a metric differs between two runs, in each shader where it does.
type movement struct {
	metric  string
	total   reports.Change
	shaders map[shaderID]float64
}

type shaderID struct {
	target string
	reports.Subject
}

// measure compares every shader that two runs share, whether or not its loops changed.
func (b *Bisection) measure(before, after *result.Run) (m movement, unmeasured map[shaderID]bool) {
	m.shaders, unmeasured = map[shaderID]float64{}, map[shaderID]bool{}
	for _, t := range reports.Compare(before, after, reports.Options{OptionsMayDiffer: true, KeepLoopChanges: true}).Targets {
		for _, metric := range t.Metrics {
			if metric.OnlyIn == "" && (metric.Is(b.Metric) || b.Metric == "" && metric.Primary) {
				m.metric, m.total = metric.Name, reports.Change{Before: m.total.Before + metric.Total.Before, After: m.total.After + metric.Total.After}
				for s := range metric.Shaders.All() {
					m.shaders[shaderID{t.Name, s.Subject()}] += s.Delta()
				}
			}
		}
		for _, e := range slices.Concat(t.Failed, t.Lost) {
			unmeasured[shaderID{t.Name, e.Subject}] = true
		}
	}
	return m, unmeasured
}

// Run searches commits, oldest first, for the one at which the metric had gone half of its way
// from the first to the last. So other commits may move it a little without misleading the search.
func (b *Bisection) Run(ctx context.Context, commits []string) (*Culprit, error) {
	cache, err := newCountCache(b.Workload)
	if err != nil {
		return nil, err
	}
	runs := make([]*result.Run, len(commits))
	good, bad := 0, len(commits)-1
	for _, end := range []int{good, bad} {
		build, err := b.build(ctx, commits[end])
		if err != nil {
			return nil, err
		}
		if runs[end], err = cache.get(ctx, build); err != nil {
			return nil, err
		}
	}
	whole, _ := b.measure(runs[good], runs[bad])
	if whole.metric == "" {
		return nil, fmt.Errorf("the two ends do not both measure %q; `shaderdb targets` lists the metrics", b.Metric)
	}
	culprit := &Culprit{Whole: whole.total, Metric: whole.metric}
	if whole.total.Delta() == 0 {
		return culprit, nil
	}

	good, bad, err = Halve(b.Console, commits, func(i int) (share float64, err error) {
		if runs[i], share, err = b.try(ctx, commits[i], runs[0], whole); err != nil && ctx.Err() == nil {
			b.Console.Printf("%.10s is skipped: %s", commits[i], skipReason(err))
			return math.NaN(), nil
		}
		return share, ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	step, _ := b.measure(runs[good], runs[bad])
	culprit.Commits, culprit.Step, culprit.Shaders = commits[good+1:bad+1], step.total, len(step.shaders)
	return culprit, nil
}

// Halve searches the commits between the first and the last for where a change had gone half of its way.
// Share says how much of it commit i has, or NaN if that cannot be measured. The change came after
// the commit good and no later than bad, and none between those could be measured.
func Halve(console Console, commits []string, share func(i int) (float64, error)) (good, bad int, err error) {
	bad = len(commits) - 1
	var untried []int
	for i := 1; i < bad; i++ {
		untried = append(untried, i)
	}
	for len(untried) > 0 {
		i := untried[len(untried)/2]
		gone, err := share(i)
		if err != nil {
			return good, bad, err
		}
		if gone < 0.5 {
			good = i
		} else if gone >= 0.5 {
			bad = i
		}
		if !math.IsNaN(gone) {
			console.Printf("%.10s has %.0f%% of the change", commits[i], 100*max(gone, 0))
		}
		untried = slices.DeleteFunc(untried, func(j int) bool { return j == i || j < good || j > bad })
	}
	return good, bad, nil
}

func (b *Bisection) build(ctx context.Context, commit string) (Build, error) {
	build, err := b.Builder.Resolve(ctx, commit)
	build.Options = b.Options
	return build, err
}

// try compiles the programs that moved at one commit, and returns its share of the whole movement.
func (b *Bisection) try(ctx context.Context, commit string, first *result.Run, whole movement) (*result.Run, float64, error) {
	build, err := b.build(ctx, commit)
	if err != nil {
		return nil, 0, err
	}
	moved := map[string]bool{}
	for id := range whole.shaders {
		moved[id.Program] = true
	}
	run, err := Run(ctx, build, b.only(func(name string) bool { return moved[name] }), b.afterThree(first))
	if err != nil {
		return nil, 0, err
	}
	here, unmeasured := b.measure(first, run)
	var gone, way float64
	for id, delta := range whole.shaders {
		if !unmeasured[id] && !unmeasured[shaderID{id.target, reports.Subject{Program: id.Program}}] && run.Target(id.target) != nil {
			gone, way = gone+here.shaders[id], way+delta
		}
	}
	if !run.Complete || here.metric == "" || math.Abs(way) <= math.Abs(whole.total.Delta())/2 {
		return nil, 0, errors.New("it does not compile the shaders that moved")
	}
	return run, gone / way, nil
}

func skipReason(err error) string {
	if _, ok := errors.AsType[*repo.BuildError](err); ok {
		return "it does not build"
	}
	return err.Error()
}
