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

// verifyService judges the file at each path that it is given.
var verifyService = worker.Service[verifySetup, bool, string, verify.Verdict]{Name: "verify", Version: 1}

type verifySetup struct {
	Target  string
	Options result.Options
}

func openChecker(s verifySetup) (bool, func(string) verify.Verdict, error) {
	checker := &verify.Checker{Target: s.Target, Options: CompilerOptions(s.Options, nil)}
	check := func(path string) verify.Verdict { return checker.CheckFile(context.Background(), path) }
	return true, check, cmp.Or(verify.CheckTarget(s.Target), CheckOptions(s.Options))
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
	paths, verdicts := make([]string, len(w.Files)), make([]verify.Verdict, len(w.Files))
	for i, f := range w.Files {
		paths[i] = f.Path
	}
	step, remove := w.Console.Bar("verifying "+target, len(paths))
	defer remove()
	_, err := verifyService.Supervise(ctx, w.workerConfig(b), verifySetup{target, b.Options}, worker.Work[string, verify.Verdict]{
		Jobs: paths, Size: w.size, Workers: w.Workers,
		Done: func(i int, answer worker.Answer[verify.Verdict]) error {
			step()
			if verdicts[i] = answer.Reply; answer.Fault != nil {
				verdicts[i] = verify.Verdict{Status: verify.Failed, Reason: answer.Fault.Reason}
			}
			return nil
		},
	})
	return verdicts, err
}
