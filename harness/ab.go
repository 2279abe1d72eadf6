package harness

import (
	"context"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
)

// An Experiment sets two builds against each other on one workload.
type Experiment struct {
	Base, Head Build
	Workload
	// Execute says to run the code that changed, and check its answers.
	Execute bool
	// Timing, unless nil, says how to measure compile time.
	Timing *TimingPlan
	// Counted, if set, is shown the runs as soon as their counts are in.
	Counted func(base, head *result.Run)
}

// Run does the experiment. The two runs that it returns hold all that a gate needs.
func (e *Experiment) Run(ctx context.Context) (base, head *result.Run, err error) {
	cache, err := newCountCache(e.Workload)
	if err != nil {
		return nil, nil, err
	}
	base, cached, err := cache.lookUp(ctx, e.Base)
	if err != nil {
		return nil, nil, err
	}
	if head, err = cache.refresh(ctx, e.Head, e.afterThree(base)); err != nil {
		return nil, nil, err
	}
	if err := e.confirm(ctx, base, head); err != nil {
		return nil, nil, err
	}
	if cached && len(base.Unstable)+len(base.Wavering) > 0 {
		// The cache cannot see all that code depends on, such as a kernel's headers or the version of clang.
		e.Console.Printf("the base's cached counts are out of date")
		if base, err = cache.refresh(ctx, e.Base, RunOptions{}); err != nil {
			return nil, nil, err
		}
		if err := e.confirm(ctx, base, head); err != nil {
			return nil, nil, err
		}
	}
	if !head.Complete || len(base.Unstable)+len(head.Unstable) > 0 {
		return base, head, nil
	}
	if e.Execute {
		if err := ExecuteChanges(ctx, e.Workload, [2]Build{e.Base, e.Head}, base, head); err != nil {
			return nil, nil, err
		}
	}
	if e.Timing != nil {
		err = e.time(ctx, base, head)
	}
	return base, head, err
}

// fatal reports whether a program took its worker down.
func fatal(p *result.Program) bool {
	return p != nil && slices.ContainsFunc(p.Outcomes, func(o result.Outcome) bool { return o.Status.EndedWorker() })
}

// afterThree ends a run at the third fatal program that was not so in base. Each may cost a
// whole time limit, and the verdict is already sure. One that took long in base is no such
// proof: it may pass the limit only with all its targets together, and has yet to be tried with each.
func (w Workload) afterThree(base *result.Run) RunOptions {
	left := 3
	return RunOptions{GiveUp: func(p *result.Program) bool {
		if old := base.Program(p.Name); fatal(p) && !fatal(old) && (old == nil || old.CPU < w.timeLimit()/2) {
			left--
		}
		return left <= 0
	}}
}

// differ reports whether two results for a program differ on a target that both have.
func differ(a, b *result.Program) bool {
	return a != nil && b != nil && slices.ContainsFunc(a.Outcomes, func(o result.Outcome) bool {
		other := b.Outcome(o.Target)
		return other != nil && !o.SameCode(other)
	})
}

// confirm shows the counts, and compiles the programs that changed again, on both sides, to tell a change
// from a compiler that does not always give the same code. The fewer they are, the more tries each gets.
func (e *Experiment) confirm(ctx context.Context, base, head *result.Run) error {
	if e.Counted != nil {
		e.Counted(base, head)
	}
	w := e.only(func(name string) bool {
		b, h := base.Program(name), head.Program(name)
		return differ(b, h) && !fatal(b) && !fatal(h)
	})
	if len(w.Files) == 0 {
		return nil
	}
	for range min(8, 1+400/len(w.Files)) {
		for run, build := range map[*result.Run]Build{base: e.Base, head: e.Head} {
			again, err := Run(ctx, build, w, RunOptions{})
			if err != nil {
				return err
			}
			noteRepetition(run, again)
		}
		if len(base.Unstable)+len(head.Unstable) > 0 {
			break
		}
	}
	return nil
}

// noteRepetition records in a run the programs that did not come out the same again.
func noteRepetition(run, again *result.Run) {
	for p, o := range again.Outcomes() {
		first := run.Program(p.Name)
		if first == nil || first.Outcome(o.Target) == nil || fatal(p) {
			continue
		}
		switch run.Target(o.Target).Repeats(first.Outcome(o.Target), o) {
		case result.Exact:
		case result.Wavering:
			run.Wavering = append(run.Wavering, p.Name)
		case result.Unstable:
			run.Unstable = append(run.Unstable, p.Name)
		}
	}
	slices.Sort(run.Wavering)
	run.Wavering, run.Unstable = slices.Compact(run.Wavering), slices.Compact(run.Unstable)
}
