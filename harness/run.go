package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/worker"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// RunOptions are the extras of a run.
type RunOptions struct {
	// Emit, if not empty, is a folder for the code of every shader.
	Emit string
	// Identify records the hash of the executable, which takes some milliseconds.
	Identify bool
	// GiveUp, if set, sees each program's result, and may end the run there, incomplete.
	GiveUp func(*result.Program) bool
}

var errGaveUp = errors.New("gave up")

// Run compiles a workload with a build. A program that fails, panics or hangs is recorded as
// such; an error means that the run itself could not go on.
func Run(ctx context.Context, b Build, w Workload, opts RunOptions) (run *result.Run, err error) {
	crews, err := w.crews(b)
	if err != nil {
		return nil, err
	}
	if crews[len(crews)-1].setup.Driver != nil {
		opts.Identify = false // our executable says nothing of a driver
	}
	if opts.Emit != "" {
		if err := checkEmit(w.Files, crews[0].setup.Driver != nil); err != nil {
			return nil, err
		}
	}
	for _, c := range crews {
		part, err := c.run(ctx, b, w, opts)
		if err != nil {
			return nil, err
		}
		if run == nil {
			run = part
		} else {
			join(run, part)
		}
	}
	b.sign(run)
	return run, nil
}

// sign records the commit that a run measured. Where there are only drivers, which come last, it
// is theirs: that of their folder, or else the one that they name.
func (b Build) sign(run *result.Run) {
	run.Commit, run.Dirty = b.Commit, b.Dirty
	if len(run.Targets) > 0 && run.Targets[0].Driver != "" && (b.Folder == "" || b.Commit == "") {
		run.Commit, run.Dirty = driver.Commit(run.Targets[0].Driver), false
	}
}

func (c crew) run(ctx context.Context, b Build, w Workload, opts RunOptions) (*result.Run, error) {
	run := &result.Run{Programs: make([]result.Program, len(w.Files)), Info: result.Info{
		Label: b.Label, Options: b.Options,
		Corpus: w.Corpus, Machine: machine(), Started: time.Now().UTC().Truncate(time.Microsecond),
	}}
	if opts.Identify {
		var err error
		if run.Build, err = b.Hash(); err != nil {
			return nil, err
		}
	}
	jobs, s := w.jobs(), c.setup
	s.KeepCode = opts.Emit != ""
	faults, metrics := map[string]*worker.Fault{}, make([][]result.Metric, len(jobs))
	var translating time.Duration
	defer func() {
		if translating > 0 {
			w.Console.Printf("clang and llvm-spirv took %v of CPU time, which is not counted", translating.Round(time.Millisecond))
		}
	}()
	step, remove := w.Console.Bar("compiling", len(jobs))
	defer remove()
	said, err := compileService.Supervise(ctx, c.config, s, worker.Work[job, reply]{
		Jobs: jobs, Size: w.size, Workers: w.Workers,
		Done: func(i int, answer worker.Answer[reply]) error {
			step()
			p, f := &run.Programs[i], w.Files[i]
			*p = result.Program{Name: f.Name, Path: f.Path, Hash: answer.Reply.Hash, CPU: answer.CPU, Outcomes: answer.Reply.Outcomes}
			metrics[i], translating = answer.Reply.Metrics, translating+answer.Reply.Translating
			if fault := answer.Fault; fault != nil {
				p.Hash, p.Outcomes, faults[p.Name] = jobs[i].hash(), []result.Outcome{{Status: fault.Status}}, fault
			}
			if opts.GiveUp != nil && opts.GiveUp(p) {
				return errGaveUp
			}
			return emit(opts.Emit, p, answer.Reply.Code)
		},
	})
	if err != nil && !errors.Is(err, errGaveUp) {
		return nil, err
	}
	run.Targets, run.Complete = said.Targets, err == nil
	for i, theirs := range metrics {
		if len(theirs) > 0 {
			run.Targets[0].Adopt(theirs, run.Programs[i].Outcomes[0].Shaders)
		}
	}
	run.Programs = slices.DeleteFunc(run.Programs, func(p result.Program) bool { return p.Name == "" })
	if run.Complete {
		run.Corpus.Digest = result.Digest(run.Programs)
	}
	if err := blame(ctx, b, w, opts, run, faults); err != nil {
		return nil, err
	}
	for p, o := range run.Outcomes() {
		o.Reason = plain.Line(o.Reason)
		if o.Status.IsFailure() {
			words := append([]string{"shaderdb", "compile", p.Path, "-t", o.Target}, b.Options.Flags()...)
			if s.Driver != nil {
				words = []string{"shaderdb", "run", p.Path, "-t", o.Target, "--no-db"}
			}
			if s.Driver != nil && len(b.Env) > 0 {
				words = slices.Concat([]string{"env"}, b.Env, words)
			}
			o.Command = plain.Command(words...)
		}
	}
	return run, nil
}

// blame gives outcomes to the programs that took their worker down. Targets share a job, so
// where there are several, each is tried alone: one's crash does not count against the others, and
// each has the whole of the limits.
func blame(ctx context.Context, b Build, w Workload, opts RunOptions, run *result.Run, faults map[string]*worker.Fault) error {
	for name, fault := range faults {
		p := run.Program(name)
		p.Outcomes = nil
		for _, t := range run.Targets {
			p.Outcomes = append(p.Outcomes, result.Outcome{Target: t.Name, Status: fault.Status, Reason: fault.Reason})
		}
	}
	if len(faults) == 0 || len(run.Targets) == 1 || !run.Complete {
		return nil
	}
	w = w.only(func(name string) bool { return faults[name] != nil })
	for i, t := range run.Targets {
		w.Targets = []string{t.Name}
		alone, err := Run(ctx, b, w, RunOptions{Emit: opts.Emit})
		if err != nil {
			return err
		}
		for p, o := range alone.Outcomes() {
			run.Program(p.Name).Outcomes[i] = *o
		}
	}
	return nil
}

func machine() string {
	host, _ := os.Hostname() // a machine may go unnamed
	return fmt.Sprintf("%s (%s/%s)", plain.Line(host), runtime.GOOS, runtime.GOARCH)
}
