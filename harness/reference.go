package harness

import (
	"context"

	"github.com/shaderdb/shaderdb/harness/result"
)

// CachedRun is like [Run], but compiles nothing if this build has met this workload before.
func CachedRun(ctx context.Context, b Build, w Workload) (*result.Run, error) {
	cache, err := newCountCache(w)
	if err != nil {
		return nil, err
	}
	return cache.get(ctx, b)
}

// TimeBeside interleaves a build with a reference, and records the rounds in the build's run.
// It returns the reference's run, which holds the other side of each round.
func TimeBeside(ctx context.Context, reference, b Build, run *result.Run, w Workload, plan TimingPlan) (*result.Run, error) {
	base, err := CachedRun(ctx, reference, w)
	if err != nil {
		return nil, err
	}
	e := Experiment{Base: reference, Head: b, Workload: w, Timing: &plan}
	return base, e.time(ctx, base, run)
}

// Listings compiles one of a workload's programs for a target, and returns its assembly by the hash of the code.
func Listings(ctx context.Context, b Build, w Workload, program, target string) (map[result.Hash]string, error) {
	listings := map[result.Hash]string{}
	w = w.only(func(name string) bool { return name == program })
	if w.Targets = []string{target}; len(w.Files) == 0 {
		return listings, nil
	}
	trace, err := Follow(ctx, b, w)
	if err != nil {
		return nil, err
	}
	for _, o := range trace.Outcomes {
		for _, s := range o.Shaders {
			if text := trace.assembly(target, s.Key); text != "" {
				listings[s.Code] = text
			}
		}
	}
	return listings, nil
}
