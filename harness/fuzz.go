package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/harness/verify/random"
)

// A Fuzzing is a run of random programs.
type Fuzzing struct {
	Seed  uint64 // of the first
	Count int
	// Folder receives the programs that fail, or with KeepAll every one.
	Folder  string
	KeepAll bool
}

// Fuzz verifies random programs for each of the workload's targets, and reports every verdict as it goes.
func Fuzz(ctx context.Context, b Build, w Workload, f Fuzzing, report func(path, target string, v verify.Verdict)) error {
	const batch = 500
	for done := 0; done < f.Count; done += batch {
		var jobs []job
		w.Files = nil
		for i := range min(batch, f.Count-done) {
			seed := f.Seed + uint64(done+i)
			j := job{Path: filepath.Join(f.Folder, fmt.Sprint(seed, ".shader_test")), Text: random.Program(seed)}
			jobs, w.Files = append(jobs, j), append(w.Files, corpus.File{Size: int64(len(j.Text))})
		}
		for _, target := range w.Targets {
			verdicts := make([]verify.Verdict, len(jobs))
			if err := w.verify(ctx, b, verifySetup{Target: target}, jobs, func(i int, r verifyReply) { verdicts[i] = r.Verdict }); err != nil {
				return err
			}
			for i, j := range jobs {
				if report(j.Path, target, verdicts[i]); !f.KeepAll && verdicts[i].Status != verify.Failed {
					continue
				}
				if err := cmp.Or(os.MkdirAll(f.Folder, 0o777), os.WriteFile(j.Path, []byte(j.Text), 0o666)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
