package store

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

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
	results := sync.OnceValue(func() []targetResults { return resultsOf(run) })
	go results() // while the server takes the programs
	defer results()

	programIDs, err := programTable.digest(run.Programs).intern(ctx, tx)
	if err != nil {
		return 0, err
	}
	listIDs, err := listTable.digest([][]int32{programIDs}).intern(ctx, tx)
	if err != nil {
		return 0, err
	}
	targetIDs, err := targetTable.digest(run.Targets).intern(ctx, tx)
	if err != nil {
		return 0, err
	}
	header, err := json.Marshal(result.Run{Info: run.Info, Timing: run.Timing, Checks: run.Checks, Unstable: run.Unstable, Wavering: run.Wavering})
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
	for i, r := range results() {
		ids, err := r.outcomes.intern(ctx, tx)
		if err != nil {
			return 0, err
		}
		outcomeIDs[i] = make([]int32, len(run.Programs))
		for j, program := range r.programs {
			outcomeIDs[i][program] = ids[j]
		}
		whole = whole.ids(outcomeIDs[i])
	}

	digest := whole.digest()
	if err := tx.QueryRow(ctx, `SELECT id FROM runs WHERE digest = $1`, digest).Scan(&id); !errors.Is(err, pgx.ErrNoRows) {
		return id, err
	}
	err = tx.QueryRow(ctx, `
		INSERT INTO runs (digest, label, commit, dirty, build, options, corpus, machine, started, complete,
			programs, failures, timing, checks, unstable, wavering, list_id, cpu_ns)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18) RETURNING id`,
		digest, run.Label, run.Commit, run.Dirty, int64(run.Build), run.Options, run.Corpus, run.Machine, run.Started, run.Complete,
		len(run.Programs), run.Failures(), run.Timing, run.Checks, run.Unstable, run.Wavering, listIDs[0], cpu).Scan(&id)
	if err != nil {
		return 0, err
	}
	var batch pgx.Batch
	for i, r := range results() {
		batch.Queue(`INSERT INTO run_targets VALUES ($1, $2, $3, $4)`, id, i, targetIDs[i], outcomeIDs[i])
		for application, sums := range r.totals {
			batch.Queue(`INSERT INTO totals VALUES ($1, $2, $3, $4, $5)`, id, application, i, targetIDs[i], sums)
		}
	}
	return id, tx.SendBatch(ctx, &batch).Close()
}

// targetResults is what a run holds for one target.
type targetResults struct {
	outcomes digested[*result.Outcome]
	programs []int // the index of each outcome's
	totals   map[string][]float64
}

func resultsOf(run *result.Run) []targetResults {
	all := make([]targetResults, len(run.Targets))
	for i := range all {
		t, r := &run.Targets[i], &all[i]
		var outcomes []*result.Outcome
		for p := range run.Programs {
			if o := run.Programs[p].Outcome(t.Name); o != nil {
				outcomes, r.programs = append(outcomes, o), append(r.programs, p)
			}
		}
		r.outcomes, r.totals = outcomeTable.digest(outcomes), trend.Totals(run, t)
	}
	return all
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
	keys    pgtype.FlatArray[string]
	codes   pgtype.FlatArray[int64]
	ends    pgtype.FlatArray[int32]
	metrics pgtype.FlatArray[float64]
	notes   pgtype.FlatArray[string] // nil if there are none
}

func packShaders(shaders []result.Shader) shaderArrays {
	values := 0
	for _, s := range shaders {
		values += len(s.Values)
	}
	a := shaderArrays{make([]string, 0, 3*len(shaders)), make([]int64, len(shaders)), make([]int32, len(shaders)), make([]float64, 0, values), nil}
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
		shaders, start = append(shaders, result.Shader{Key: key, Code: result.Hash(a.codes[i]), Values: result.Values(a.metrics[start:end:end])}), end
	}
	for i, note := range a.notes {
		shaders[i].Note = note
	}
	return shaders
}
