package queue

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// A Worker compiles shards from the queue, one at a time, with all the cores that it is given.
type Worker struct {
	river.WorkerDefaults[shardJob]

	Store *store.Store
	Build harness.Build
	// Builder, if not nil, builds the commits of runs that are of another build.
	Builder *harness.Builder
	// Root and Paths say where the corpus is. With no paths, it is where the run found it.
	Root    string
	Paths   []string
	Workers int
	Console harness.Console
	// Idle, if not zero, is for how long to go without work before stopping.
	Idle time.Duration

	busy   atomic.Bool
	worked atomic.Bool
	// checked holds what came of looking at each set, since that reads the whole corpus.
	checked map[string]setup
}

// A setup is what a set is compiled with, or why this worker must not.
type setup struct {
	build    harness.Build
	workload harness.Workload
	programs []result.Program
	refusal  error
	at       time.Time
}

// digestOf returns the digest that a shard has if its programs are as they were when they were checked.
func (s setup) digestOf(shard *result.Run) result.Hash {
	return result.Digest(slices.DeleteFunc(slices.Clone(s.programs), func(p result.Program) bool { return shard.Program(p.Name) == nil }))
}

// Serve works until the context ends. A shard that it is in the middle of goes back in the queue.
func (w *Worker) Serve(ctx context.Context) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	client, err := connect(ctx, w.Store, &river.Config{
		Queues: map[string]river.QueueConfig{name: {MaxWorkers: 1}}, Workers: workers, FetchOnlyKnownKinds: true,
		FetchPollInterval: poll, JobTimeout: -1, RescueStuckJobsAfter: 24 * time.Hour,
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w.checked = map[string]setup{}
	if err := client.Start(ctx); err != nil {
		return err
	}
	w.Console.Printf("waiting for shards")
	for active := time.Now(); w.Idle == 0 || time.Since(active) < w.Idle; {
		select {
		case <-client.Stopped():
			return nil
		case <-time.After(4 * poll):
		}
		_ = rescue(ctx, w.Store, w.Console) // a server that is out of reach may be back the next time
		if w.worked.Swap(false) || w.busy.Load() {
			active = time.Now()
		}
	}
	return client.Stop(ctx)
}

// NextRetry implements [river.Worker]. What failed here may well work on another machine at once.
func (*Worker) NextRetry(*river.Job[shardJob]) time.Time { return time.Now().Add(time.Second) }

// Work implements [river.Worker].
func (w *Worker) Work(ctx context.Context, job *river.Job[shardJob]) error {
	unlock, err := w.Store.Lock(ctx, jobLock(job.ID), func() {})
	if err != nil {
		return err
	}
	defer unlock()
	shard := job.Args.Run.Corpus.Shard
	if set, err := w.Store.ShardSet(ctx, job.Args.Set); errors.Is(err, store.ErrNotFound) || set.Run != 0 {
		return nil
	}
	s := w.check(ctx, job.Args)
	if s.refusal != nil {
		return river.JobSnooze(time.Second) // which leaves it to another worker, and uses up no attempt
	}
	w.busy.Store(true)
	defer func() { w.worked.Store(true); w.busy.Store(false) }()
	w.Console.Printf("compiling shard %s of %s", shard, plain.Line(job.Args.Run.Title()))
	set, err := w.compile(ctx, job.Args, s)
	switch {
	case ctx.Err() != nil:
		return river.JobSnooze(0)
	case errors.Is(err, store.ErrNotFound): // the run was called off
		return nil
	case err != nil:
		delete(w.checked, job.Args.Set)
		w.Console.Printf("shard %s failed: %v", shard, err)
		return err
	}
	w.Console.Printf("shard %s: %s", shard, harness.Receipt{Run: set.Run, Shards: &set})
	return nil
}

func (w *Worker) compile(ctx context.Context, job shardJob, s setup) (store.ShardSet, error) {
	if err := s.workload.Shard(job.Run.Corpus.Shard); err != nil {
		return store.ShardSet{}, err
	}
	run, err := harness.Run(ctx, s.build, s.workload, harness.RunOptions{Identify: true})
	if err != nil {
		return store.ShardSet{}, err
	}
	if run.Build != job.Run.Build || run.Corpus.Digest != s.digestOf(run) {
		return store.ShardSet{}, errors.New("the build or the corpus changed under its worker")
	}
	run.Corpus.Paths, run.Corpus.Root = job.Run.Corpus.Paths, job.Run.Corpus.Root
	return w.Store.SaveShard(ctx, job.Set, run)
}

// check finds the build and the corpus that a job is for, or says why not. It trusts its answer for a minute.
func (w *Worker) check(ctx context.Context, job shardJob) setup {
	maps.DeleteFunc(w.checked, func(_ string, s setup) bool { return time.Since(s.at) > time.Minute })
	s, known := w.checked[job.Set]
	if known {
		return s
	}
	s.workload = harness.Workload{Targets: job.Targets, Limits: job.Limits, Workers: w.Workers, Console: w.Console}
	if s.build, s.refusal = w.findBuild(ctx, job.Run); s.refusal == nil {
		s.refusal = w.findCorpus(&s, job.Run.Corpus)
	}
	if s.refusal != nil && ctx.Err() == nil {
		host, _ := os.Hostname() // a machine may go unnamed
		message := plain.Line(fmt.Sprintf("the worker on %s refuses %s: %v", host, job.Run.Title(), s.refusal))
		w.Console.Printf("%s", message)
		_ = w.Store.RefuseShards(ctx, job.Set, message) // only a courtesy to whoever waits
	}
	s.at = time.Now()
	w.checked[job.Set] = s
	return s
}

func (w *Worker) findBuild(ctx context.Context, run result.Info) (harness.Build, error) {
	b := w.Build
	hash, err := b.Hash()
	if _, notHash := hex.DecodeString(run.Commit); err == nil && hash != run.Build && w.Builder != nil && run.Commit != "" && notHash == nil && !run.Dirty {
		if b, err = w.Builder.Resolve(ctx, run.Commit); err == nil {
			hash, err = b.Hash()
		}
	}
	if err == nil && hash != run.Build {
		err = fmt.Errorf("its build is %s, and the run's is %s", hash, run.Build)
	}
	b.Label, b.Commit, b.Dirty, b.Options = run.Label, run.Commit, run.Dirty, run.Options
	return b, err
}

func (w *Worker) findCorpus(s *setup, corpus result.Corpus) error {
	if len(w.Paths) > 0 {
		corpus.Root, corpus.Paths = w.Root, w.Paths
	}
	if err := s.workload.Find(corpus.Root, corpus.Paths); err != nil {
		return err
	}
	s.programs = s.workload.Programs()
	if s.workload.Corpus.Whole = result.Digest(s.programs); s.workload.Corpus.Whole != corpus.Whole {
		return fmt.Errorf("its corpus has the digest %s, and the run's has %s", s.workload.Corpus.Whole, corpus.Whole)
	}
	return nil
}
