package harness

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// verifyService has a build execute its own code, for only that build knows the ABI that it compiled for.
var verifyService = worker.Service[verifySetup, bool, job, verifyReply]{Name: "verify", Version: 1}

type verifySetup struct {
	Target   string
	Options  result.Options
	Identify bool // fill verifyReply.Outcome
}

type verifyReply struct {
	Verdict verify.Verdict
	Outcome *result.Outcome // shows which code was executed
}

func openChecker(s verifySetup) (bool, func(job) verifyReply, error) {
	checker := &verify.Checker{Target: s.Target, Options: CompilerOptions(s.Options, nil)}
	witness := &compilerWorker{options: CompilerOptions(s.Options, []string{s.Target})}
	return true, func(j job) (r verifyReply) {
		if s.Identify {
			r.Outcome = &witness.do(j).Outcomes[0]
		}
		if script, _, err := j.parse(); err != nil {
			r.Verdict = verify.Verdict{Status: verify.Failed, Reason: err.Error()}
		} else {
			r.Verdict = checker.Check(context.Background(), script)
		}
		return r
	}, cmp.Or(verify.CheckTarget(s.Target), CheckOptions(s.Options))
}

// Match keeps the files whose paths match one regular expression and not another. Either may be empty.
func (w *Workload) Match(only, except string) error {
	wanted, err := regexp.Compile(only)
	unwanted, exceptErr := regexp.Compile(except)
	if err := cmp.Or(err, exceptErr); err != nil {
		return err
	}
	w.Files = slices.DeleteFunc(w.Files, func(f corpus.File) bool {
		return !wanted.MatchString(f.Path) || except != "" && unwanted.MatchString(f.Path)
	})
	if len(w.Files) == 0 {
		return errors.New("no file is left by --only and --except")
	}
	return nil
}

// Verify executes a build's code for one target, and returns a verdict on each file of the
// workload. A file that makes the compiler or a simulator crash or hang has failed.
func Verify(ctx context.Context, b Build, w Workload, target string) ([]verify.Verdict, error) {
	verdicts := make([]verify.Verdict, len(w.Files))
	err := w.verify(ctx, b, verifySetup{Target: target}, w.jobs(), func(i int, r verifyReply) { verdicts[i] = r.Verdict })
	return verdicts, err
}

func (w Workload) verify(ctx context.Context, b Build, s verifySetup, jobs []job, done func(i int, r verifyReply)) error {
	step, remove := w.Console.Bar("verifying "+s.Target, len(w.Files))
	defer remove()
	s.Options = b.Options
	_, err := verifyService.Supervise(ctx, w.workerConfig(b), s, worker.Work[job, verifyReply]{
		Jobs: jobs, Size: w.size, Workers: w.Workers,
		Done: func(i int, answer worker.Answer[verifyReply]) error {
			step()
			done(i, replyIn(answer))
			return nil
		},
	})
	return err
}

// replyIn takes a crash or a hang for a failure.
func replyIn(answer worker.Answer[verifyReply]) verifyReply {
	if answer.Fault != nil {
		answer.Reply.Verdict = verify.Verdict{Status: verify.Failed, Reason: answer.Fault.Reason}
	}
	return answer.Reply
}
