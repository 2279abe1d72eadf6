package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Delete removes runs, the shards that have waited since before a time, and whatever only they used.
func (s *Store) Delete(ctx context.Context, runs []int, shardsBefore time.Time) error {
	return s.write(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		batch.Queue(`DELETE FROM runs WHERE id = ANY($1)`, runs)
		batch.Queue(`DELETE FROM shard_sets WHERE created < $1`, shardsBefore)
		for _, sql := range []string{
			`DELETE FROM program_lists WHERE id IN (SELECT id FROM program_lists EXCEPT SELECT list_id FROM runs)`,
			`DELETE FROM programs WHERE id IN (SELECT id FROM programs EXCEPT SELECT unnest(program_ids) FROM program_lists)`,
			`DELETE FROM outcomes WHERE id IN (SELECT id FROM outcomes EXCEPT SELECT unnest(outcome_ids) FROM run_targets)`,
			`DELETE FROM listings WHERE code IN (SELECT code FROM listings EXCEPT SELECT code FROM outcome_shaders)`,
		} {
			batch.Queue(sql)
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
}

// DeleteBranch stops tracking a branch. Its runs stay.
func (s *Store) DeleteBranch(ctx context.Context, name string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM branches WHERE name = $1`, name)
	return err
}
