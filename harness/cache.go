package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/harness/result"
)

const cachedRuns = 200

// A countCache keeps the runs of one workload, so that a base is compiled only once.
type countCache struct {
	Workload
	dir    string
	digest result.Hash
}

func newCountCache(w Workload) (*countCache, error) {
	dir, err := home.Dir("counts")
	return &countCache{w, dir, w.Digest()}, err
}

// path names a run by everything that its counts depend on. It is empty if that cannot be known.
func (c *countCache) path(b Build) (string, error) {
	executable, err := b.Hash()
	key := fmt.Appendf(nil, "%v %v %q %q %v", executable, c.digest, b.Options.Flags(), c.Targets, c.Limits)
	crews, crewErr := c.crews(b)
	if crewErr != nil {
		return "", crewErr
	}
	for _, crew := range crews {
		if d := crew.setup.Driver; d != nil {
			libraries, known := d.Fingerprint()
			if !known {
				return "", nil
			}
			key = fmt.Appendf(key, "%x %q %q", libraries, crew.config.Env, slices.Sorted(slices.Values(os.Environ())))
		}
	}
	return filepath.Join(c.dir, fmt.Sprintf("%016x.run", xxhash.Sum64(key))), err
}

// get returns the build's run, and compiles it only if there is none.
func (c *countCache) get(ctx context.Context, b Build) (*result.Run, error) {
	run, _, err := c.lookUp(ctx, b)
	return run, err
}

// lookUp is like get, and also says whether the run was there.
func (c *countCache) lookUp(ctx context.Context, b Build) (run *result.Run, cached bool, err error) {
	path, err := c.path(b)
	if err != nil {
		return nil, false, err
	}
	if run, err := result.ReadFile(path); err == nil && home.Touch(path) {
		run.Label, run.Corpus.Paths, run.Corpus.Root = b.Label, c.Corpus.Paths, c.Corpus.Root
		b.sign(run)
		return run, true, nil
	}
	run, err = c.refresh(ctx, b, RunOptions{})
	return run, false, err
}

// refresh compiles the workload, and keeps the run if the same would happen next time.
func (c *countCache) refresh(ctx context.Context, b Build, opts RunOptions) (*result.Run, error) {
	opts.Identify = true
	run, err := Run(ctx, b, c.Workload, opts)
	if err != nil || run.Corpus.Digest != c.digest {
		return run, err
	}
	for _, o := range run.Outcomes() {
		if o.Status.EndedWorker() {
			return run, nil
		}
	}
	path, err := c.path(b)
	if err != nil || path == "" {
		return run, err
	}
	home.Trim(c.dir, cachedRuns)
	if err := run.WriteFile(path); err != nil {
		c.Console.Printf("the counts are not cached: %v", err)
	}
	return run, nil
}
