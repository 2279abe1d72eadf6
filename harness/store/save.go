package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// writerLock is the advisory lock that lets one writer at a time hand out ids. It spells "shaderdb".
const writerLock = 0x7368616465726462

// write runs a transaction that may add to the shared tables, or take from them.
func (s *Store) write(ctx context.Context, work func(pgx.Tx) error) error {
	// Each statement must see what the lock's last holder wrote, whatever the server's default.
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(writerLock)); err != nil {
			return err
		}
		return work(tx)
	})
}

// Save stores a run whole or not at all, and sets its ID. If that very run is there, it adds nothing.
func (s *Store) Save(ctx context.Context, run *result.Run) error {
	var id int
	err := s.write(ctx, func(tx pgx.Tx) (err error) {
		id, err = saveRun(ctx, tx, run)
		return err
	})
	if err == nil {
		run.ID = id
	}
	return err
}

func saveRun(ctx context.Context, tx pgx.Tx, run *result.Run) (id int, err error) {
	programIDs, err := programTable.intern(ctx, tx, run.Programs)
	if err != nil {
		return 0, err
	}
	listIDs, err := listTable.intern(ctx, tx, [][]int32{programIDs})
	if err != nil {
		return 0, err
	}
	targetIDs, err := targetTable.intern(ctx, tx, run.Targets)
	if err != nil {
		return 0, err
	}
	header, err := json.Marshal(result.Run{Info: run.Info, Timing: run.Timing, Checks: run.Checks, Unstable: run.Unstable})
	if err != nil {
		return 0, err
	}
	whole := content(header).ids(listIDs).ids(targetIDs)
	cpu := make([]int64, len(run.Programs))
	for i := range run.Programs {
		cpu[i] = int64(run.Programs[i].CPU)
		whole = whole.number(uint64(cpu[i]))
	}
	outcomeIDs := make([][]int32, len(run.Targets))
	for i, t := range run.Targets {
		if outcomeIDs[i], err = saveOutcomes(ctx, tx, run, t.Name); err != nil {
			return 0, err
		}
		whole = whole.ids(outcomeIDs[i])
	}

	digest := whole.digest()
	if err := tx.QueryRow(ctx, `SELECT id FROM runs WHERE digest = $1`, digest).Scan(&id); !errors.Is(err, pgx.ErrNoRows) {
		return id, err
	}
	err = tx.QueryRow(ctx, `
		INSERT INTO runs (digest, label, commit, dirty, build, options, corpus, machine, started, complete,
			programs, failures, timing, checks, unstable, list_id, cpu_ns)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) RETURNING id`,
		digest, run.Label, run.Commit, run.Dirty, int64(run.Build), run.Options, run.Corpus, run.Machine, run.Started, run.Complete,
		len(run.Programs), run.Failures(), run.Timing, run.Checks, run.Unstable, listIDs[0], cpu).Scan(&id)
	if err != nil {
		return 0, err
	}
	var batch pgx.Batch
	for i := range run.Targets {
		batch.Queue(`INSERT INTO run_targets VALUES ($1, $2, $3, $4)`, id, i, targetIDs[i], outcomeIDs[i])
		for application, sums := range trend.Totals(run, &run.Targets[i]) {
			batch.Queue(`INSERT INTO totals VALUES ($1, $2, $3, $4, $5)`, id, application, i, targetIDs[i], sums)
		}
	}
	return id, tx.SendBatch(ctx, &batch).Close()
}

// saveOutcomes stores those of a target's outcomes that are new, and returns the id of each program's.
func saveOutcomes(ctx context.Context, tx pgx.Tx, run *result.Run, target string) ([]int32, error) {
	var outcomes []*result.Outcome
	var places []int
	for i := range run.Programs {
		if o := run.Programs[i].Outcome(target); o != nil {
			outcomes, places = append(outcomes, o), append(places, i)
		}
	}
	ids, err := outcomeTable.intern(ctx, tx, outcomes)
	if err != nil {
		return nil, err
	}
	byProgram := make([]int32, len(run.Programs))
	for i, place := range places {
		byProgram[place] = ids[i]
	}
	return byProgram, nil
}

// A sharedTable holds each distinct item once. Beside its columns it has an id and a digest.
type sharedTable[Item any] struct {
	name    string
	columns []string
	row     func(Item) []any
	content func(content, Item) content
	// scattered says that new items may get their ids in the order of their digests, which both indexes then follow.
	scattered bool
}

var programTable = sharedTable[result.Program]{
	name: "programs", columns: []string{"name", "hash"},
	row:     func(p result.Program) []any { return []any{p.Name, int64(p.Hash)} },
	content: func(c content, p result.Program) content { return c.text(p.Name).number(uint64(p.Hash)) },
}

var listTable = sharedTable[[]int32]{
	name: "program_lists", columns: []string{"program_ids"},
	row:     func(ids []int32) []any { return []any{ids} },
	content: content.ids,
}

var targetTable = sharedTable[result.Target]{
	name: "targets", columns: []string{"name", "hardware", "driver", "metrics", "directions"},
	row: func(t result.Target) []any {
		names, directions := []string{}, []string{}
		for _, m := range t.Metrics {
			names, directions = append(names, m.Name), append(directions, string(m.Better))
		}
		return []any{t.Name, t.Hardware, t.Driver, names, directions}
	},
	content: func(c content, t result.Target) content {
		c = c.text(t.Name).text(t.Hardware).text(t.Driver)
		for _, m := range t.Metrics {
			c = c.text(m.Name).text(string(m.Better))
		}
		return c
	},
}

var outcomeTable = sharedTable[*result.Outcome]{
	name: "outcomes", columns: []string{"status", "reason", "command", "keys", "codes", "ends", "metrics", "notes"}, scattered: true,
	row: func(o *result.Outcome) []any {
		a := packShaders(o.Shaders)
		return []any{string(o.Status), o.Reason, o.Command, a.keys, a.codes, a.ends, a.metrics, a.notes}
	},
	content: func(c content, o *result.Outcome) content {
		c = c.text(string(o.Status)).text(o.Reason).text(o.Command)
		for _, s := range o.Shaders {
			c = c.text(s.Entry).text(s.Stage).text(s.Variant).number(uint64(s.Code)).number(uint64(len(s.Values)))
			for _, value := range s.Values {
				c = c.number(math.Float64bits(value))
			}
			c = c.text(s.Note)
		}
		return c
	},
}

// shaderArrays is the shaders of an outcome, as they are stored.
type shaderArrays struct {
	keys    []string
	codes   []int64
	ends    []int32
	metrics []float64
	notes   []string // nil if there are none
}

func packShaders(shaders []result.Shader) shaderArrays {
	a := shaderArrays{make([]string, 0, 3*len(shaders)), make([]int64, len(shaders)), make([]int32, len(shaders)), []float64{}, nil}
	for i, s := range shaders {
		a.keys, a.metrics = append(a.keys, s.Entry, s.Stage, s.Variant), append(a.metrics, s.Values...)
		a.codes[i], a.ends[i] = int64(s.Code), int32(len(a.metrics))
	}
	if slices.ContainsFunc(shaders, func(s result.Shader) bool { return s.Note != "" }) {
		for _, s := range shaders {
			a.notes = append(a.notes, s.Note)
		}
	}
	return a
}

func (a shaderArrays) unpack() (shaders []result.Shader) {
	var start int32
	for i, end := range a.ends {
		key := result.Key{Entry: a.keys[3*i], Stage: a.keys[3*i+1], Variant: a.keys[3*i+2]}
		shaders, start = append(shaders, result.Shader{Key: key, Code: result.Hash(a.codes[i]), Values: a.metrics[start:end:end]}), end
	}
	for i, note := range a.notes {
		shaders[i].Note = note
	}
	return shaders
}

// content is an unambiguous spelling of an item, from which its digest is taken.
type content []byte

func (c content) number(n uint64) content { return binary.LittleEndian.AppendUint64(c, n) }
func (c content) text(s string) content   { return append(c.number(uint64(len(s))), s...) }

func (c content) ids(ids []int32) content {
	c = c.number(uint64(len(ids)))
	for _, id := range ids {
		c = binary.LittleEndian.AppendUint32(c, uint32(id))
	}
	return c
}

func (c content) digest() [16]byte {
	sum := sha256.Sum256(c)
	return [16]byte(sum[:16])
}

// intern returns the id of each item, adding those that are new.
func (t sharedTable[Item]) intern(ctx context.Context, tx pgx.Tx, items []Item) ([]int32, error) {
	digests := make([][16]byte, len(items))
	var buffer content
	for i := range items {
		buffer = t.content(buffer[:0], items[i])
		digests[i] = buffer.digest()
	}
	var last int32
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM `+t.name).Scan(&last); err != nil {
		return nil, err
	}
	known := make(map[[16]byte]int32, len(items))
	var digest [16]byte
	var id int32
	rows, _ := tx.Query(ctx, `SELECT digest, id FROM unnest($1::uuid[]) AS digest JOIN `+t.name+` USING (digest)`, digests)
	if _, err := pgx.ForEachRow(rows, []any{&digest, &id}, func() error { known[digest] = id; return nil }); err != nil {
		return nil, err
	}

	ids := make([]int32, len(items))
	var unknown, added []int
	for i, digest := range digests {
		if ids[i] = known[digest]; ids[i] == 0 {
			unknown = append(unknown, i)
		}
	}
	if t.scattered {
		slices.SortFunc(unknown, func(a, b int) int { return bytes.Compare(digests[a][:], digests[b][:]) })
	}
	for _, i := range unknown {
		if ids[i] = known[digests[i]]; ids[i] == 0 {
			last++
			ids[i], known[digests[i]], added = last, last, append(added, i)
		}
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{t.name}, append([]string{"id", "digest"}, t.columns...),
		pgx.CopyFromSlice(len(added), func(n int) ([]any, error) {
			i := added[n]
			return append([]any{ids[i], digests[i]}, t.row(items[i])...), nil
		}))
	return ids, err
}
