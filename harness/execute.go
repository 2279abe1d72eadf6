package harness

import (
	"cmp"
	"context"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// executeService has a build run its own code, for only that build knows the ABI that it compiled for.
var executeService = worker.Service[result.Options, bool, executeJob, executeReply]{Name: "execute", Version: 1}

type executeJob struct {
	Source job
	Target string
}

type executeReply struct {
	Outcome result.Outcome // of compiling, to show which code was executed
	Status  result.Status
	Reason  string
}

// ExecuteChanges runs the code of after that differs from before's, and adds what came of it to
// after's checks. Code that the build does not reproduce stays unchecked.
func ExecuteChanges(ctx context.Context, b Build, w Workload, before, after *result.Run) error {
	checked := map[[2]string]bool{}
	for _, c := range after.Checks {
		checked[[2]string{c.Program, c.Target}] = true
	}
	return execute(ctx, b, w, after, func(name string, o *result.Outcome) bool {
		old := before.Program(name)
		return old != nil && before.Target(o.Target) != nil && !o.SameCode(old.Outcome(o.Target)) && !checked[[2]string{name, o.Target}]
	})
}

func execute(ctx context.Context, b Build, w Workload, run *result.Run, wanted func(program string, o *result.Outcome) bool) error {
	var jobs []executeJob
	var files []int
	for i, source := range w.jobs() {
		if p := run.Program(w.Files[i].Name); p != nil {
			for _, o := range p.Outcomes {
				if o.Status == result.OK && wanted(p.Name, &o) {
					jobs, files = append(jobs, executeJob{source, o.Target}), append(files, i)
				}
			}
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	config := w.workerConfig(b)
	config.Limits.CPU = 6 * cmp.Or(config.Limits.CPU, worker.DefaultLimits.CPU) // simulating takes longer than compiling
	step, remove := w.Console.Bar("executing", len(jobs))
	defer remove()
	_, err := executeService.Supervise(ctx, config, b.Options, worker.Work[executeJob, executeReply]{
		Jobs: jobs, Workers: w.Workers, Size: func(i int) int64 { return w.size(files[i]) },
		Done: func(i int, answer worker.Answer[executeReply]) error {
			step()
			check := result.Check{Program: w.Files[files[i]].Name, Target: jobs[i].Target, Status: answer.Reply.Status, Reason: answer.Reply.Reason}
			if answer.Fault != nil {
				check.Status, check.Reason = answer.Fault.Status, "while executing: "+answer.Fault.Reason
			} else if !answer.Reply.Outcome.SameCode(run.Program(check.Program).Outcome(check.Target)) {
				return nil
			}
			check.Reason = oneLine(check.Reason)
			run.Checks = append(run.Checks, check)
			return nil
		},
	})
	slices.SortFunc(run.Checks, func(a, b result.Check) int {
		return cmp.Or(cmp.Compare(a.Program, b.Program), cmp.Compare(a.Target, b.Target))
	})
	return err
}
