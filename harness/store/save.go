package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/shaderdb/shaderdb/harness/result"
)

// writerLock is the advisory lock that lets one writer at a time hand out ids. It spells "shaderdb".
const writerLock = 0x7368616465726462

// Save stores a run whole or not at all, and sets its ID.
func (s *Store) Save(ctx context.Context, run *result.Run) error {
	var id int
	// Each statement must see what the lock's last holder wrote, whatever the server's default.
	err := pgx.BeginTxFunc(ctx, s.conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(writerLock)); err != nil {
			return err
		}
		if id, err = saveRun(ctx, tx, run); err != nil {
			return err
		}
		for position := range run.Targets {
			if err := saveTarget(ctx, tx, run, id, position); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		run.ID = id
	}
	return err
}

func saveRun(ctx context.Context, tx pgx.Tx, run *result.Run) (id int, err error) {
	programIDs, _, err := programTable.intern(ctx, tx, run.Programs)
	if err != nil {
		return 0, err
	}
	cpu := make([]int64, len(run.Programs))
	for i := range run.Programs {
		cpu[i] = int64(run.Programs[i].CPU)
	}
	err = tx.QueryRow(ctx, `
		INSERT INTO runs (label, commit, dirty, build, options, corpus, machine, started, complete,
			programs, failures, timing, checks, unstable, program_ids, cpu_ns)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) RETURNING id`,
		run.Label, run.Commit, run.Dirty, int64(run.Build), run.Options, run.Corpus, run.Machine, run.Started, run.Complete,
		len(run.Programs), run.Failures(), run.Timing, run.Checks, run.Unstable, programIDs, cpu).Scan(&id)
	return id, err
}

func saveTarget(ctx context.Context, tx pgx.Tx, run *result.Run, runID, position int) error {
	targetIDs, _, err := targetTable.intern(ctx, tx, run.Targets[position:position+1])
	if err != nil {
		return err
	}
	var outcomes []*result.Outcome
	var places []int
	for i := range run.Programs {
		if o := run.Programs[i].Outcome(run.Targets[position].Name); o != nil {
			outcomes, places = append(outcomes, o), append(places, i)
		}
	}
	ids, added, err := outcomeTable.intern(ctx, tx, outcomes)
	if err != nil {
		return err
	}
	next := 0 // the next shader of outcomes[added[0]]
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"shaders"}, []string{"outcome_id", "position", "entry", "stage", "variant", "code", "metrics"},
		pgx.CopyFromFunc(func() ([]any, error) {
			for len(added) > 0 && next == len(outcomes[added[0]].Shaders) {
				added, next = added[1:], 0
			}
			if len(added) == 0 {
				return nil, nil
			}
			s := &outcomes[added[0]].Shaders[next]
			next++
			return []any{ids[added[0]], next, s.Entry, s.Stage, s.Variant, int64(s.Code), append([]float64{}, s.Values...)}, nil
		}))
	if err != nil {
		return err
	}
	byProgram := make([]int32, len(run.Programs))
	for i, place := range places {
		byProgram[place] = ids[i]
	}
	_, err = tx.Exec(ctx, `INSERT INTO run_targets VALUES ($1, $2, $3, $4)`, runID, position, targetIDs[0], byProgram)
	return err
}

// A sharedTable holds each distinct item once. Beside its columns it has an id and a digest.
type sharedTable[Item any] struct {
	name    string
	columns []string
	row     func(Item) []any
	content func(content, Item) content
}

var programTable = sharedTable[result.Program]{
	name: "programs", columns: []string{"name", "hash"},
	row:     func(p result.Program) []any { return []any{p.Name, int64(p.Hash)} },
	content: func(c content, p result.Program) content { return c.text(p.Name).number(uint64(p.Hash)) },
}

var targetTable = sharedTable[result.Target]{
	name: "targets", columns: []string{"name", "hardware", "metrics", "directions"},
	row: func(t result.Target) []any {
		names, directions := []string{}, []string{}
		for _, m := range t.Metrics {
			names, directions = append(names, m.Name), append(directions, string(m.Better))
		}
		return []any{t.Name, t.Hardware, names, directions}
	},
	content: func(c content, t result.Target) content {
		c = c.text(t.Name).text(t.Hardware)
		for _, m := range t.Metrics {
			c = c.text(m.Name).text(string(m.Better))
		}
		return c
	},
}

var outcomeTable = sharedTable[*result.Outcome]{
	name: "outcomes", columns: []string{"status", "reason", "command"},
	row: func(o *result.Outcome) []any { return []any{string(o.Status), o.Reason, o.Command} },
	content: func(c content, o *result.Outcome) content {
		c = c.text(string(o.Status)).text(o.Reason).text(o.Command)
		for _, s := range o.Shaders {
			c = c.text(s.Entry).text(s.Stage).text(s.Variant).number(uint64(s.Code)).number(uint64(len(s.Values)))
			for _, value := range s.Values {
				c = c.number(math.Float64bits(value))
			}
		}
		return c
	},
}

// content is an unambiguous spelling of an item, from which its digest is taken.
type content []byte

func (c content) number(n uint64) content { return binary.LittleEndian.AppendUint64(c, n) }
func (c content) text(s string) content   { return append(c.number(uint64(len(s))), s...) }

// intern returns the id of each item, and the indices of those that it had to add.
func (t sharedTable[Item]) intern(ctx context.Context, tx pgx.Tx, items []Item) (ids []int32, added []int, err error) {
	digests := make([][16]byte, len(items))
	var buffer content
	for i := range items {
		buffer = t.content(buffer[:0], items[i])
		sum := sha256.Sum256(buffer)
		digests[i] = [16]byte(sum[:16])
	}
	var last int32
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM `+t.name).Scan(&last); err != nil {
		return nil, nil, err
	}
	known := make(map[[16]byte]int32, len(items))
	var digest [16]byte
	var id int32
	rows, _ := tx.Query(ctx, `SELECT digest, id FROM unnest($1::uuid[]) AS digest JOIN `+t.name+` USING (digest)`, digests)
	if _, err := pgx.ForEachRow(rows, []any{&digest, &id}, func() error { known[digest] = id; return nil }); err != nil {
		return nil, nil, err
	}

	ids = make([]int32, len(items))
	for i, digest := range digests {
		if ids[i] = known[digest]; ids[i] == 0 {
			last++
			ids[i], known[digest], added = last, last, append(added, i)
		}
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{t.name}, append([]string{"id", "digest"}, t.columns...),
		pgx.CopyFromSlice(len(added), func(n int) ([]any, error) {
			i := added[n]
			return append([]any{ids[i], digests[i]}, t.row(items[i])...), nil
		}))
	return ids, added, err
}
