package harness

import (
	"cmp"
	"context"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// A checkKey is a program's name and a target's.
type checkKey struct{ program, target string }

func checkStatuses(run *result.Run) map[checkKey]result.Status {
	statuses := map[checkKey]result.Status{}
	for _, c := range run.Checks {
		statuses[checkKey{c.Program, c.Target}] = c.Status
	}
	return statuses
}

// ExecuteStored is like [ExecuteChanges], for runs that were made earlier. Their shaders are under corpora
// if they have moved. A side's build is the one with its name, or else the run's own if that is at hand, or
// for after, this program. Nothing is built unless it is named, since a run file may come from a stranger.
func (b Builder) ExecuteStored(ctx context.Context, w Workload, names [2]string, corpora []string, before, after *result.Run) (err error) {
	if err := w.FindAgain(after, corpora); err != nil {
		w.Console.Printf("%v", err)
		return nil // the code stays unchecked, which passes no gate
	}
	var builds [2]Build
	for side, run := range []*result.Run{before, after} {
		var known bool
		if builds[side], known = BuildOf(run); names[side] != "" || !known && run == after {
			if builds[side], err = b.Resolve(ctx, names[side]); err != nil {
				return err
			}
			builds[side].Options = run.Options
		}
	}
	return ExecuteChanges(ctx, w, builds, before, after)
}

// ExecuteChanges runs the code of after that differs from before's, and adds what came of it to
// after's checks. Where it is wrong, before's is run too if that has an executable, so that an old
// fault is not taken for a new one. Code that its build does not reproduce stays unchecked.
func ExecuteChanges(ctx context.Context, w Workload, builds [2]Build, before, after *result.Run) error {
	checked := checkStatuses(after)
	err := execute(ctx, builds[1], w, after, func(name string, o *result.Outcome) bool {
		old := before.Program(name)
		return old != nil && before.Target(o.Target) != nil && !o.SameCode(old.Outcome(o.Target)) && checked[checkKey{name, o.Target}] == ""
	})
	if err != nil || builds[0].Executable == "" {
		return err
	}
	checked, checkedBefore := checkStatuses(after), checkStatuses(before)
	return execute(ctx, builds[0], w, before, func(name string, o *result.Outcome) bool {
		key := checkKey{name, o.Target}
		return checked[key] == result.Failed && checkedBefore[key] == ""
	})
}

func execute(ctx context.Context, b Build, w Workload, run *result.Run, wanted func(program string, o *result.Outcome) bool) error {
	statuses := map[verify.Status]result.Status{verify.Passed: result.OK, verify.Failed: result.Failed, verify.Skipped: result.Unsupported}
	w.Limits.CPU = 6 * w.timeLimit() // simulating takes longer than compiling
	for _, t := range run.Targets {
		outcome := func(name string) *result.Outcome {
			if p := run.Program(name); p != nil {
				return p.Outcome(t.Name)
			}
			return nil
		}
		chosen := w.only(func(name string) bool {
			o := outcome(name)
			return o != nil && o.Status == result.OK && wanted(name, o)
		})
		if len(chosen.Files) == 0 || t.Driver != "" || !w.covers(t.Name) {
			continue
		}
		err := chosen.verify(ctx, b, verifySetup{Target: t.Name, Identify: true}, chosen.jobs(), func(i int, r verifyReply) {
			name := chosen.Files[i].Name
			if r.Outcome == nil || r.Outcome.SameCode(outcome(name)) { // a crash or a hang has no outcome
				run.Checks = append(run.Checks, result.Check{
					Program: name, Target: t.Name, Status: cmp.Or(statuses[r.Verdict.Status], result.Failed), Reason: plain.Line(r.Verdict.Reason),
				})
			}
		})
		if err != nil {
			return err
		}
	}
	slices.SortFunc(run.Checks, func(a, b result.Check) int {
		return cmp.Or(cmp.Compare(a.Program, b.Program), cmp.Compare(a.Target, b.Target))
	})
	return nil
}
