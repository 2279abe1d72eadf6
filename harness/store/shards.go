package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
)

// A ShardSet is the shards of one run, as far as they have come.
type ShardSet struct {
	Key     string
	Title   string
	Shards  int
	Missing []int // counted from 1
	Run     int   // zero until they are merged
	Refusal string
	Created time.Time
}

// Waiting says which shards have yet to come.
func (s ShardSet) Waiting() string {
	const most = 8
	text := fmt.Sprintf("waiting for %d of %s", len(s.Missing), reports.Count(s.Shards, "shard"))
	if len(s.Missing) <= most {
		text += fmt.Sprint(" ", s.Missing)
	}
	return text
}

type querier interface {
	Query(context.Context, string, ...any) (pgx.Rows, error)
}

func shardSets(ctx context.Context, q querier, condition string, arguments ...any) (pgx.Rows, error) {
	return q.Query(ctx, `
		SELECT key, title, shards,
			array(SELECT generate_series(1, shards) WHERE run_id IS NULL EXCEPT SELECT number FROM shards WHERE key = s.key ORDER BY 1),
			coalesce(run_id, 0), refusal, created
		FROM shard_sets s WHERE `+condition+` ORDER BY created`, arguments...)
}

func shardSet(ctx context.Context, q querier, key string) (ShardSet, error) {
	rows, _ := shardSets(ctx, q, `key = $1`, key)
	set, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[ShardSet])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return set, err
}

// ShardSet returns the set with a key.
func (s *Store) ShardSet(ctx context.Context, key string) (ShardSet, error) {
	return shardSet(ctx, s.pool, key)
}

// WaitingShards lists the sets that are not whole.
func (s *Store) WaitingShards(ctx context.Context) ([]ShardSet, error) {
	rows, _ := shardSets(ctx, s.pool, `run_id IS NULL`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ShardSet])
}

// ExpectShards opens a set for shards that are queued, in one transaction with whatever queues them.
func (s *Store) ExpectShards(ctx context.Context, set ShardSet, enqueue func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO shard_sets (key, title, shards, queued) VALUES ($1, $2, $3, true)`, set.Key, set.Title, set.Shards); err != nil {
			return err
		}
		return enqueue(tx)
	})
}

// RefuseShards records why a worker cannot work on a set.
func (s *Store) RefuseShards(ctx context.Context, key, reason string) error {
	_, err := s.pool.Exec(ctx, `UPDATE shard_sets SET refusal = $2 WHERE key = $1`, key, reason)
	return err
}

// DropShards forgets a set, but not the run that it may have become.
func (s *Store) DropShards(ctx context.Context, key string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM shard_sets WHERE key = $1`, key)
	return err
}

// SaveShard adds a shard to the set that was opened for it, or if key is empty, to the set of its
// like. A repeat replaces the shard. The last to come merges them all into a run.
func (s *Store) SaveShard(ctx context.Context, key string, shard *result.Run) (set ShardSet, err error) {
	number, count, err := result.ParseShard(shard.Corpus.Shard)
	if err != nil {
		return set, err
	}
	file, err := shard.Pack()
	if err != nil {
		return set, err
	}
	err = s.write(ctx, func(tx pgx.Tx) (err error) {
		if key == "" {
			key = shard.ShardSet()
			_, err = tx.Exec(ctx, `INSERT INTO shard_sets (key, title, shards, queued) VALUES ($1, $2, $3, false) ON CONFLICT DO NOTHING`,
				key, fmt.Sprintf("%s (build %.8s, corpus %.8s)", shard.Title(), shard.Build, shard.Corpus.Whole), count)
			if err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO shards SELECT key, $2, $3 FROM shard_sets WHERE key = $1 AND run_id IS NULL
			ON CONFLICT (key, number) DO UPDATE SET file = excluded.file`, key, number, file)
		if err != nil {
			return err
		}
		if set, err = shardSet(ctx, tx, key); err == nil && set.Run == 0 && len(set.Missing) == 0 {
			set.Run, err = mergeShards(ctx, tx, key)
		}
		return err
	})
	return set, err
}

func mergeShards(ctx context.Context, tx pgx.Tx, key string) (id int, err error) {
	rows, _ := tx.Query(ctx, `DELETE FROM shards WHERE key = $1 RETURNING file`, key)
	shards, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*result.Run, error) {
		var file []byte
		if err := row.Scan(&file); err != nil {
			return nil, err
		}
		return result.FromPacked(file)
	})
	if err != nil {
		return 0, err
	}
	run, err := result.Merge(shards)
	if err != nil {
		return 0, err
	}
	if id, err = saveRun(ctx, tx, run); err != nil {
		return 0, err
	}
	var batch pgx.Batch
	batch.Queue(`DELETE FROM shard_sets WHERE key = $1 AND NOT queued`, key)
	batch.Queue(`UPDATE shard_sets SET run_id = $2 WHERE key = $1`, key, id)
	return id, tx.SendBatch(ctx, &batch).Close()
}
