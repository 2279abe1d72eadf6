package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// A Summary describes a stored run without its results.
type Summary struct {
	ID int `json:"id"`
	result.Info
	Targets  []string `json:"targets"`
	Programs int      `json:"programs"`
	Failures int      `json:"failures"`
}

const infoColumns = `id, label, commit, dirty, build, options, corpus, machine, started, complete`

func infoFields(i *result.Info, more ...any) []any {
	return append([]any{&i.ID, &i.Label, &i.Commit, &i.Dirty, (*storedHash)(&i.Build), &i.Options, &i.Corpus, &i.Machine, &i.Started, &i.Complete}, more...)
}

// A storedHash reads a hash from a bigint, which is signed.
type storedHash result.Hash

func (h *storedHash) Scan(value any) error {
	n, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a hash is stored as %T", value)
	}
	*h = storedHash(n)
	return nil
}

// List describes the latest runs, oldest first. A limit of zero means all.
func (s *Store) List(ctx context.Context, limit int) ([]Summary, error) {
	return s.list(ctx, `ORDER BY id DESC LIMIT nullif($1, 0)`, limit)
}

// Describe describes the run with a number.
func (s *Store) Describe(ctx context.Context, id int) (Summary, error) {
	runs, err := s.list(ctx, `WHERE id = $1::bigint`, id)
	if len(runs) == 0 {
		return Summary{}, cmp.Or(err, ErrNotFound)
	}
	return runs[0], nil
}

func (s *Store) list(ctx context.Context, clause string, argument int) ([]Summary, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+infoColumns+`, programs, failures,
			array(SELECT name FROM run_targets JOIN targets t ON t.id = target_id WHERE run_id = r.id ORDER BY position)
		FROM (SELECT * FROM runs `+clause+`) r ORDER BY id`, argument)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Summary, err error) {
		err = row.Scan(infoFields(&s.Info, &s.Programs, &s.Failures, &s.Targets)...)
		s.ID = s.Info.ID
		return s, err
	})
}

// Named returns the number of the run that a name stands for: as a number, as a label, which means
// its latest run, or else as a commit's hash.
func (s *Store) Named(ctx context.Context, name string) (id int, err error) {
	if number, notNumber := strconv.Atoi(name); notNumber == nil {
		if run, err := s.Describe(ctx, number); !errors.Is(err, ErrNotFound) {
			return run.ID, err
		}
	}
	if id, err = s.find(ctx, `SELECT id FROM runs WHERE label = $1 ORDER BY id DESC`, plain.Line(name)); !errors.Is(err, ErrNotFound) {
		return id, err
	}
	return s.OfCommit(ctx, plain.Line(name))
}

// ShortestHash is the fewest digits under which a run's commit may be recorded. Mesa's version gives ten.
const ShortestHash = 7

// OfCommit returns the number of the run that best stands for a commit: the latest, with whole runs
// under default options first. A dirty build is not the commit. Either hash may be abbreviated.
func (s *Store) OfCommit(ctx context.Context, hash string) (int, error) {
	const shortestAsked = 4
	if len(hash) < shortestAsked {
		return 0, ErrNotFound
	}
	fits := fmt.Sprintf(`(starts_with(commit, $1) OR starts_with($1, commit) AND length(commit) >= %d)`, ShortestHash)
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT commit FROM runs WHERE `+fits, hash)
	commits, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return 0, err
	}
	slices.Sort(commits)
	for i := 1; i < len(commits); i++ {
		if !strings.HasPrefix(commits[i], commits[i-1]) {
			return 0, fmt.Errorf("several commits with runs begin with %s; give more of the hash", hash)
		}
	}
	return s.find(ctx, `SELECT id FROM runs WHERE `+fits+` AND NOT dirty ORDER BY `+bestRunFirst, hash)
}

const bestRunFirst = `complete DESC, options - 'validate' = '{}' DESC, id DESC`

func (s *Store) find(ctx context.Context, query, argument string) (id int, err error) {
	err = s.pool.QueryRow(ctx, query+` LIMIT 1`, argument).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, ErrNotFound
	}
	return id, err
}

// read runs a transaction that sees the database as it is at one moment.
func (s *Store) read(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// The planner cannot size an array, and would spend longer compiling these queries than running them.
		if _, err := tx.Exec(ctx, `SET LOCAL jit = off`); err != nil {
			return err
		}
		return work(tx)
	})
}

// Programs returns the first names of programs that hold some text, in any case.
func (s *Store) Programs(ctx context.Context, text string, limit int) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT name FROM programs WHERE strpos(lower(name), lower($1)) > 0 ORDER BY name LIMIT $2`, text, limit)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Load reads the run with a number.
func (s *Store) Load(ctx context.Context, id int) (*result.Run, error) {
	runs, err := s.load(ctx, id)
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// LoadBoth reads two runs. What they have in common is read once, and shared.
func (s *Store) LoadBoth(ctx context.Context, a, b int) (first, second *result.Run, err error) {
	runs, err := s.load(ctx, a, b)
	if err != nil {
		return nil, nil, err
	}
	return runs[0], runs[1], nil
}

func (s *Store) load(ctx context.Context, ids ...int) ([]*result.Run, error) {
	runs, outcomeIDs := make([]*result.Run, len(ids)), make([][][]int32, len(ids)) // by run, target and program
	var outcomes map[int32]result.Outcome
	err := s.read(ctx, func(tx pgx.Tx) (err error) {
		lists := map[int][]result.Program{}
		for i, id := range ids {
			if runs[i], err = loadRun(ctx, tx, id, lists); err != nil {
				return err
			}
			if outcomeIDs[i], err = loadTargets(ctx, tx, runs[i]); err != nil {
				return err
			}
		}
		outcomes, err = loadOutcomes(ctx, tx, slices.Concat(slices.Concat(outcomeIDs...)...))
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	for i, run := range runs {
		for position, ids := range outcomeIDs[i] {
			for place, id := range ids {
				if o, tried := outcomes[id]; tried {
					o.Target = run.Targets[position].Name
					run.Programs[place].Outcomes = append(run.Programs[place].Outcomes, o)
				}
			}
		}
	}
	return runs, nil
}

// loadRun reads a run but for its targets and outcomes. It adds to lists, and reads none that is there.
func loadRun(ctx context.Context, tx pgx.Tx, id int, lists map[int][]result.Program) (*result.Run, error) {
	run := new(result.Run)
	var list int
	var cpu []int64
	err := tx.QueryRow(ctx, `SELECT `+infoColumns+`, timing, checks, unstable, wavering, list_id, cpu_ns FROM runs WHERE id = $1::bigint`, id).
		Scan(infoFields(&run.Info, &run.Timing, &run.Checks, &run.Unstable, &run.Wavering, &list, &cpu)...)
	if err != nil {
		return nil, err
	}
	if lists[list] == nil {
		lists[list] = make([]result.Program, len(cpu))
		var place int
		var p result.Program
		rows, _ := tx.Query(ctx, `
			SELECT place - 1, name, hash FROM unnest((SELECT program_ids FROM program_lists WHERE id = $1)) WITH ORDINALITY AS u (id, place)
			JOIN programs USING (id)`, list)
		_, err = pgx.ForEachRow(rows, []any{&place, &p.Name, (*storedHash)(&p.Hash)}, func() error { lists[list][place] = p; return nil })
	}
	run.Started, run.Programs = run.Started.UTC(), slices.Clone(lists[list])
	for i := range run.Programs {
		run.Programs[i].CPU = time.Duration(cpu[i])
	}
	return run, err
}

// scanTarget reads a row that begins with a target's name, hardware, driver, metrics and directions.
func scanTarget(row pgx.CollectableRow, more ...any) (t result.Target, err error) {
	var names, directions []string
	err = row.Scan(append([]any{&t.Name, &t.Hardware, &t.Driver, &names, &directions}, more...)...)
	for i := range min(len(names), len(directions)) {
		t.Metrics = append(t.Metrics, result.Metric{Name: names[i], Better: result.Direction(directions[i])})
	}
	return t, err
}

// loadTargets gives a run its targets, and returns the ids of their outcomes.
func loadTargets(ctx context.Context, tx pgx.Tx, run *result.Run) ([][]int32, error) {
	rows, _ := tx.Query(ctx, `
		SELECT name, hardware, driver, metrics, directions, outcome_ids
		FROM run_targets JOIN targets ON id = target_id WHERE run_id = $1 ORDER BY position`, run.ID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (ids []int32, err error) {
		t, err := scanTarget(row, &ids)
		run.Targets = append(run.Targets, t)
		return ids, err
	})
}

// loadOutcomes reads outcomes, which know no target. It reorders ids.
func loadOutcomes(ctx context.Context, tx pgx.Tx, ids []int32) (map[int32]result.Outcome, error) {
	slices.Sort(ids)
	ids = slices.Compact(ids)
	outcomes := make(map[int32]result.Outcome, len(ids))
	var (
		id int32
		o  result.Outcome
		a  shaderArrays
	)
	rows, _ := tx.Query(ctx, `SELECT id, status, reason, command, keys, codes, ends, metrics, notes FROM outcomes WHERE id = ANY($1)`, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, (*string)(&o.Status), &o.Reason, &o.Command, &a.keys, &a.codes, &a.ends, &a.metrics, &a.notes}, func() error {
		o.Shaders, a.metrics = a.unpack(), nil
		outcomes[id] = o
		return nil
	})
	return outcomes, err
}
