// Package queue spreads the shards of a run over many machines, through a River queue in the
// database that the run is stored in.
//
// A worker holds a lock in the database for as long as it works on a shard. If it dies the server
// lets go of that, and whoever notices puts the job back, in seconds where River's own rescue takes
// an hour. A shard may thus be compiled twice, but it has one place in its set, and so counts once.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/harness/worker"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
)

const (
	name     = "shaderdb"
	attempts = 5
	poll     = 250 * time.Millisecond
)

// A shardJob is one shard of a run.
type shardJob struct {
	Set     string        `json:"set"`
	Run     result.Info   `json:"run"` // its build, options and corpus, with the shard
	Targets []string      `json:"targets"`
	Limits  worker.Limits `json:"limits"`
}

// Kind implements [river.JobArgs]. It carries the version of the job's form.
func (shardJob) Kind() string { return "shaderdb_shard_1" }

// connect creates River's tables if need be, and returns a client.
func connect(ctx context.Context, s *store.Store, config *river.Config) (*river.Client[pgx.Tx], error) {
	unlock, err := s.Lock(ctx, "queue schema", func() {})
	if err != nil {
		return nil, err
	}
	defer unlock()
	driver, quiet := riverpgxv5.New(s.Pool()), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("setting up the queue: %w", err)
	}
	config.Logger = quiet
	return river.NewClient(driver, config)
}

func jobLock(id int64) string { return fmt.Sprint("shard job ", id) }

// rescue puts back the jobs whose workers have gone. A worker has a moment to take its lock.
func rescue(ctx context.Context, s *store.Store, console harness.Console) error {
	rows, _ := s.Pool().Query(ctx, `
		WITH running AS MATERIALIZED (
			SELECT id FROM river_job WHERE queue = $1 AND state = 'running' AND attempted_at < now() - interval '2 seconds' FOR UPDATE SKIP LOCKED)
		UPDATE river_job j SET scheduled_at = now(),
			state = CASE WHEN attempt < max_attempts THEN 'available' ELSE 'discarded' END::river_job_state,
			finalized_at = CASE WHEN attempt >= max_attempts THEN now() END
		FROM running WHERE j.id = running.id AND pg_try_advisory_xact_lock(hashtextextended('shard job ' || running.id, 0))
		RETURNING args->'run'->'corpus'->>'shard'`, name)
	shards, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, shard := range shards {
		console.Printf("the worker on shard %s is lost", shard)
	}
	return err
}

// Run has workers compile a workload in some shards, and returns the run, which the last of them
// has stored. If it is interrupted, it takes the shards back.
func Run(ctx context.Context, archive *harness.Archive, b harness.Build, w harness.Workload, shards int) (*result.Run, error) {
	if shards < 1 || shards > result.MostShards {
		return nil, fmt.Errorf("a run can be cut into 1 to %d shards", result.MostShards)
	}
	for _, target := range w.Targets {
		if _, isDriver := w.Drivers[target]; isDriver {
			return nil, fmt.Errorf("%s is a driver, which a worker cannot check to be the same as here; use --shard", target)
		}
	}
	s, err := archive.Store(ctx)
	if err != nil {
		return nil, err
	}
	client, err := connect(ctx, s, &river.Config{})
	if err != nil {
		return nil, err
	}
	info := result.Info{Label: b.Label, Commit: b.Commit, Dirty: b.Dirty, Options: b.Options, Corpus: w.Corpus}
	if info.Build, err = b.Hash(); err != nil {
		return nil, err
	}
	info.Corpus.Whole = w.Digest()
	set := store.ShardSet{Key: rand.Text(), Title: info.Title(), Shards: shards}
	jobs := make([]river.InsertManyParams, shards)
	for i := range jobs {
		info.Corpus.Shard = fmt.Sprintf("%d/%d", i+1, shards)
		jobs[i] = river.InsertManyParams{Args: shardJob{set.Key, info, w.Targets, w.Limits}, InsertOpts: &river.InsertOpts{Queue: name, MaxAttempts: attempts}}
	}
	err = s.ExpectShards(ctx, set, func(tx pgx.Tx) error {
		_, err := client.InsertManyTx(ctx, tx, jobs)
		return err
	})
	if err != nil {
		return nil, err
	}
	w.Console.Printf("%s queued for `shaderdb worker`", reports.Count(shards, "shard"))
	id, err := await(ctx, s, set.Key, w.Console)
	if err != nil {
		// The jobs that are left find their set gone, and end.
		return nil, errors.Join(err, s.DropShards(context.WithoutCancel(ctx), set.Key))
	}
	run, err := s.Load(ctx, id)
	for i := 0; err == nil && i < len(w.Files); i++ {
		run.Programs[i].Path = w.Files[i].Path // the digest has shown them to be the same programs
	}
	return run, err
}

// await returns the number of a set's run once there is one. It outlasts a restart of the server.
func await(ctx context.Context, s *store.Store, key string, console harness.Console) (int, error) {
	const patience = 5 * time.Minute
	var said [2]string
	for heard := time.Now(); ; {
		set, err := s.ShardSet(ctx, key)
		if set.Run != 0 {
			return set.Run, nil
		}
		var failure string
		if err == nil {
			err = errors.Join(rescue(ctx, s, console), s.Pool().QueryRow(ctx, `
				SELECT coalesce(min(format('shard %s was given up: %s', args->'run'->'corpus'->>'shard',
					coalesce(errors[cardinality(errors)]->>'error', 'its workers were lost'))), '')
				FROM river_job WHERE queue = $1 AND state IN ('discarded', 'cancelled') AND args->>'set' = $2`, name, key).Scan(&failure))
		}
		switch {
		case failure != "":
			return 0, errors.New(failure)
		case err == nil:
			heard = time.Now()
			for i, news := range []string{set.Waiting(), set.Refusal} {
				if news != said[i] {
					console.Printf("%s", plain.Line(news))
					said[i] = news
				}
			}
		case errors.Is(err, store.ErrNotFound), time.Since(heard) > patience:
			return 0, fmt.Errorf("waiting for the shards: %w", err)
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(poll):
		}
	}
}
