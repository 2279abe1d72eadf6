package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// History returns a branch's history within a scope, analysed. It writes nothing.
func (s *Store) History(ctx context.Context, branch trend.Branch, scope trend.Scope) (*trend.History, error) {
	h := &trend.History{Branch: branch, Scope: scope}
	var acks []trend.Ack
	var outcomes map[int]*result.Run
	var late map[link][]map[string][]trend.Step
	var err error
	if scope.Program != "" {
		outcomes, err = s.ProgramRuns(ctx, scope.Program)
	} else {
		late, err = s.lateSteps(ctx, branch.Name)
	}
	if err != nil {
		return nil, err
	}
	err = s.read(ctx, func(tx pgx.Tx) (err error) {
		if err := loadPoints(ctx, tx, h); err != nil {
			return err
		}
		if acks, err = loadAcks(ctx, tx, branch.Name); err != nil || scope.Program != "" {
			return err
		}
		return loadCounts(ctx, tx, h, late)
	})
	if err != nil {
		return nil, err
	}
	if scope.Program != "" {
		h.AddProgram(outcomes)
	}
	h.Analyze(acks)
	return h, nil
}

// lateSteps works out the steps that a nightly job has yet to store, by target and application.
func (s *Store) lateSteps(ctx context.Context, branch string) (map[link][]map[string][]trend.Step, error) {
	links, err := missingLinks(ctx, s.pool, branch)
	if err != nil {
		return nil, err
	}
	steps := map[link][]map[string][]trend.Step{}
	for _, l := range links {
		before, after, err := s.LoadBoth(ctx, l.Previous, l.Run)
		if err != nil {
			return nil, err
		}
		steps[l] = trend.Steps(before, after)
	}
	return steps, nil
}

func loadPoints(ctx context.Context, tx pgx.Tx, h *trend.History) error {
	rows, _ := tx.Query(ctx, `
		SELECT `+commitColumns+`, coalesce(r.id, 0), p.failure, coalesce(r.corpus, '{}'), coalesce(r.options, '{}'),
			(SELECT to_jsonb(t) FROM times t WHERE (t.branch, t.commit, t.application) = ($1, c.commit, $2) AND $3 = '')
		FROM commits c JOIN attempts p USING (branch, commit) LEFT JOIN runs r ON r.id = p.run_id
		WHERE branch = $1 ORDER BY c.position`, h.Branch.Name, h.Scope.Application, h.Scope.Program)
	points, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p trend.Point, err error) {
		var failure string
		var corpus result.Corpus
		err = row.Scan(commitFields(&p.Commit, &p.Run, &failure, &corpus, &p.Options, &p.Time)...)
		if p.Corpus = corpus.Digest; p.Run == 0 {
			h.Unmeasured = append(h.Unmeasured, trend.Unmeasured{Commit: p.Commit, Reason: failure})
		}
		return p, err
	})
	h.Points = slices.DeleteFunc(points, func(p trend.Point) bool { return p.Run == 0 })
	return err
}

func loadTargetTable(ctx context.Context, tx pgx.Tx) (map[int]*result.Target, error) {
	targets := map[int]*result.Target{}
	rows, _ := tx.Query(ctx, `SELECT name, hardware, driver, metrics, directions, id FROM targets`)
	_, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (id int, err error) {
		t, err := scanTarget(row, &id)
		targets[id] = &t
		return id, err
	})
	return targets, err
}

func loadCounts(ctx context.Context, tx pgx.Tx, h *trend.History, late map[link][]map[string][]trend.Step) error {
	targets, err := loadTargetTable(ctx, tx)
	if err != nil {
		return err
	}
	runs := []int{0} // so each point's run follows the one before
	for _, p := range h.Points {
		runs = append(runs, p.Run)
	}
	var (
		point, position, target int
		sums                    []float64
		stored                  stepArrays
	)
	rows, _ := tx.Query(ctx, `
		SELECT n - 1, t.position, t.target_id, t.sums, s.before, s.after, s.helped, s.hurt
		FROM unnest($1::int[], $2::int[]) WITH ORDINALITY AS p (previous_run_id, run_id, n)
		JOIN totals t ON (t.run_id, t.application) = (p.run_id, $3)
		LEFT JOIN steps s ON (s.run_id, s.previous_run_id, s.application, s.position) = (p.run_id, p.previous_run_id, $3, t.position)
		ORDER BY n, t.position`, runs[:len(runs)-1], runs[1:], h.Scope.Application)
	_, err = pgx.ForEachRow(rows, []any{&point, &position, &target, &sums, &stored.before, &stored.after, &stored.helped, &stored.hurt}, func() error {
		steps := stored.join()
		if all := late[link{runs[point], runs[point+1]}]; all != nil {
			steps = all[position][h.Scope.Application]
		}
		h.Points[point].AddCounts(targets[target], sums, steps)
		return nil
	})
	return err
}

// ProgramRuns returns, by their numbers, the runs that have a program, each cut down to its targets and that program.
func (s *Store) ProgramRuns(ctx context.Context, name string) (map[int]*result.Run, error) {
	runs := map[int]*result.Run{}
	err := s.read(ctx, func(tx pgx.Tx) error {
		targets, err := loadTargetTable(ctx, tx)
		if err != nil {
			return err
		}
		type row struct {
			Run     int
			Hash    int64
			Target  int
			Outcome int32
		}
		rows, _ := tx.Query(ctx, `SELECT run_id, hash, target_id, outcome_id FROM program_outcomes($1) WHERE outcome_id <> 0 ORDER BY place`, name)
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
		if err != nil {
			return err
		}
		var ids []int32
		for _, f := range found {
			ids = append(ids, f.Outcome)
		}
		outcomes, err := loadOutcomes(ctx, tx, ids)
		if err != nil {
			return err
		}
		for _, f := range found {
			if runs[f.Run] == nil {
				runs[f.Run] = &result.Run{Info: result.Info{ID: f.Run}, Programs: []result.Program{{Name: name, Hash: result.Hash(f.Hash)}}}
			}
			run, o := runs[f.Run], outcomes[f.Outcome]
			o.Target = targets[f.Target].Name
			run.Targets, run.Programs[0].Outcomes = append(run.Targets, *targets[f.Target]), append(run.Programs[0].Outcomes, o)
		}
		return nil
	})
	return runs, err
}

// Applications lists the applications of a run.
func (s *Store) Applications(ctx context.Context, run int) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT application FROM totals WHERE run_id = $1 AND application <> '' ORDER BY 1`, run)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Scope returns what a name stands for: a program, an application, or if it is empty, the corpus.
func (s *Store) Scope(ctx context.Context, name string) (trend.Scope, error) {
	var program, application bool
	name = strings.TrimSuffix(name, "/")
	err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM programs WHERE name = $1), $1 = '' OR EXISTS (SELECT FROM totals WHERE application = $1)`, name).
		Scan(&program, &application)
	switch {
	case err != nil || application:
		return trend.Scope{Application: name}, err
	case program:
		return trend.Scope{Program: name}, nil
	}
	err = fmt.Errorf("%w: %q", ErrNoScope, name)
	if like, _ := s.Programs(ctx, path.Base(name), 3); len(like) > 0 {
		err = fmt.Errorf("%w; the likeliest are %q", err, like)
	}
	return trend.Scope{}, err
}

// ErrNoScope says that no run has an application or a program.
var ErrNoScope = errors.New("no run has such an application or program")
