package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// Branches lists the tracked branches, the one with the most measurements first.
func (s *Store) Branches(ctx context.Context) ([]trend.Branch, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name, reference, baseline, limits FROM branches
		ORDER BY (SELECT count(run_id) FROM attempts WHERE branch = name) DESC, name`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[trend.Branch])
}

// ErrNoBranch says that a branch is not tracked.
var ErrNoBranch = errors.New("there is no such history")

// Branch returns the tracked branch with a name, or the first of [Store.Branches] if that is empty.
func (s *Store) Branch(ctx context.Context, name string) (trend.Branch, error) {
	branches, err := s.Branches(ctx)
	if err != nil {
		return trend.Branch{}, err
	}
	var names []string
	for _, b := range branches {
		if names = append(names, b.Name); name == "" || b.Name == name {
			return b, nil
		}
	}
	if names == nil {
		return trend.Branch{}, fmt.Errorf("%w, since no branch is tracked yet; `shaderdb nightly` starts one, and `shaderdb nightly --stored` makes one of the runs that are there", ErrNoBranch)
	}
	return trend.Branch{}, fmt.Errorf("%w: %q; the tracked branches are %s", ErrNoBranch, name, strings.Join(names, ", "))
}

// SaveBranch stores a branch's settings.
func (s *Store) SaveBranch(ctx context.Context, b trend.Branch) error {
	_, err := s.pool.Exec(ctx, `
	INSERT INTO branches VALUES ($1, $2, $3, $4)
	ON CONFLICT (name) DO UPDATE SET reference = $2, baseline = $3, limits = $4`, b.Name, b.Reference, b.Baseline, b.Limits)
	return err
}

// SaveLine records a branch's commits, oldest first, in place of those that it had. A measurement
// whose commit has left the line moves to any commit with the same tree, with its acknowledgements.
func (s *Store) SaveLine(ctx context.Context, branch string, line []trend.Commit) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		old, err := loadLine(ctx, tx, branch)
		if err != nil {
			return err
		}
		same := func(in []trend.Commit, c trend.Commit) bool {
			return len(in) > 0 && c.Position >= in[0].Position && c.Position-in[0].Position < len(in) && in[c.Position-in[0].Position].Hash == c.Hash
		}
		var gone []int
		for _, c := range old {
			if !same(line, c) {
				gone = append(gone, c.Position)
			}
		}
		if _, err := tx.Exec(ctx, `DELETE FROM commits WHERE branch = $1 AND position = ANY($2)`, branch, gone); err != nil {
			return err
		}
		added := slices.DeleteFunc(slices.Clone(line), func(c trend.Commit) bool { return same(old, c) })
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"commits"}, []string{"branch", "position", "commit", "tree", "identity", "subject", "author", "date"},
			pgx.CopyFromSlice(len(added), func(i int) ([]any, error) {
				c := added[i]
				return []any{branch, c.Position, c.Hash, c.Tree, c.Identity, c.Subject, c.Author, c.Date}, nil
			}))
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH strays AS (
				SELECT DISTINCT ON (tree) tree, commit FROM attempts p
				WHERE branch = $1 AND NOT EXISTS (SELECT FROM commits c WHERE (c.branch, c.commit) = ($1, p.commit))),
			homes AS (
				SELECT DISTINCT ON (tree) tree, commit, identity FROM commits c
				WHERE branch = $1 AND NOT EXISTS (SELECT FROM attempts p WHERE (p.branch, p.commit) = ($1, c.commit)) ORDER BY tree, position DESC),
			moved AS (
				UPDATE attempts p SET commit = homes.commit FROM strays JOIN homes USING (tree) WHERE (p.branch, p.commit) = ($1, strays.commit)
				RETURNING strays.commit AS was, homes.commit, homes.identity)
			UPDATE acknowledgements SET
				from_identity = coalesce((SELECT identity FROM moved WHERE was = from_commit), from_identity),
				from_commit = coalesce((SELECT commit FROM moved WHERE was = from_commit), from_commit),
				to_identity = coalesce((SELECT identity FROM moved WHERE was = to_commit), to_identity),
				to_commit = coalesce((SELECT commit FROM moved WHERE was = to_commit), to_commit)
			WHERE branch = $1 AND EXISTS (SELECT FROM moved WHERE was IN (from_commit, to_commit))`, branch)
		return err
	})
}

// Line returns a branch's commits, oldest first.
func (s *Store) Line(ctx context.Context, branch string) ([]trend.Commit, error) {
	return loadLine(ctx, s.pool, branch)
}

// Between returns the commits of a branch that come after one of its runs, up to another, the last first.
func (s *Store) Between(ctx context.Context, branch string, before, after int) ([]trend.Commit, error) {
	return loadCommits(ctx, s.pool, `
		position > (SELECT max(position) FROM branch_runs WHERE (branch, run_id) = ($1, $2)) AND
		position <= (SELECT max(position) FROM branch_runs WHERE (branch, run_id) = ($1, $3)) ORDER BY position DESC`, branch, before, after)
}

const commitColumns = `c.commit, c.position, c.subject, c.author, c.date, c.tree, c.identity`

func commitFields(c *trend.Commit, more ...any) []any {
	return append([]any{&c.Hash, &c.Position, &c.Subject, &c.Author, &c.Date, &c.Tree, &c.Identity}, more...)
}

func loadLine(ctx context.Context, q querier, branch string) ([]trend.Commit, error) {
	return loadCommits(ctx, q, `true ORDER BY position`, branch)
}

// loadCommits reads some commits of the branch that is the first argument.
func loadCommits(ctx context.Context, q querier, condition string, arguments ...any) ([]trend.Commit, error) {
	rows, _ := q.Query(ctx, `SELECT `+commitColumns+` FROM commits c WHERE branch = $1 AND `+condition, arguments...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c trend.Commit, err error) {
		err = row.Scan(commitFields(&c)...)
		return c, err
	})
}

// An Attempt is what came of measuring a commit.
type Attempt struct {
	Commit string
	Tree   string
	Run    int // zero if it failed
	// Failure says why there is no run, and Settings how it was tried.
	Failure, Settings string
}

// Attempts lists a branch's attempts, with those of commits that have left it.
func (s *Store) Attempts(ctx context.Context, branch string) ([]Attempt, error) {
	rows, _ := s.pool.Query(ctx, `SELECT commit, tree, coalesce(run_id, 0), failure, settings FROM attempts WHERE branch = $1`, branch)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Attempt])
}

// SaveAttempt stores an attempt with its times, by application, in place of any earlier one.
func (s *Store) SaveAttempt(ctx context.Context, branch string, a Attempt, times map[string]trend.Time) error {
	var batch pgx.Batch // which is one transaction
	batch.Queue(`DELETE FROM attempts WHERE branch = $1 AND commit = $2`, branch, a.Commit)
	batch.Queue(`INSERT INTO attempts VALUES ($1, $2, $3, nullif($4, 0), $5, $6)`, branch, a.Commit, a.Tree, a.Run, a.Failure, a.Settings)
	for application, t := range times {
		batch.Queue(`INSERT INTO times VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			branch, a.Commit, application, t.Machine, t.Reference, t.Seconds, t.ReferenceSeconds, t.Ratio, t.Error)
	}
	return s.pool.SendBatch(ctx, &batch).Close()
}

// CommitRuns holds the numbers of runs by the hashes of their commits, some of which are abbreviated.
type CommitRuns map[string]int

// Of returns the run of the commit with a whole hash, or zero.
func (c CommitRuns) Of(hash string) int {
	for ; len(hash) > ShortestHash && c[hash] == 0; hash = hash[:len(hash)-1] {
		continue
	}
	return c[hash]
}

// RunsOfCommits returns the whole run that best stands for each commit that has one, as [Store.OfCommit] chooses.
func (s *Store) RunsOfCommits(ctx context.Context) (CommitRuns, error) {
	runs := CommitRuns{}
	var commit string
	var id int
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT ON (commit) commit, id FROM runs WHERE complete AND NOT dirty AND commit <> '' ORDER BY commit, `+bestRunFirst)
	_, err := pgx.ForEachRow(rows, []any{&commit, &id}, func() error { runs[commit] = id; return nil })
	return runs, err
}

// A link is two runs that are neighbours on a branch.
type link struct{ Previous, Run int }

// missingLinks lists the neighbours whose steps are not stored.
func missingLinks(ctx context.Context, q querier, branch string) ([]link, error) {
	rows, _ := q.Query(ctx, `
		SELECT previous_run_id, run_id FROM branch_runs b
		WHERE branch = $1 AND previous_run_id IS NOT NULL
			AND NOT EXISTS (SELECT FROM steps s WHERE (s.run_id, s.previous_run_id) = (b.run_id, b.previous_run_id))
		ORDER BY position`, branch)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[link])
}

// Link stores the steps between a branch's neighbouring runs, where they are missing. It shows
// each such pair to visit first, if that is not nil.
func (s *Store) Link(ctx context.Context, branch string, visit func(before, after *result.Run)) error {
	links, err := missingLinks(ctx, s.pool, branch)
	if err != nil {
		return err
	}
	for _, l := range links {
		before, after, err := s.LoadBoth(ctx, l.Previous, l.Run)
		if err != nil {
			return err
		}
		if visit != nil {
			visit(before, after)
		}
		if err := s.SaveSteps(ctx, before, after); err != nil {
			return err
		}
	}
	return nil
}

// SaveSteps stores the steps from one stored run to another.
func (s *Store) SaveSteps(ctx context.Context, before, after *result.Run) error {
	var batch pgx.Batch
	for position, applications := range trend.Steps(before, after) {
		for application, steps := range applications {
			row := splitSteps(steps)
			batch.Queue(`INSERT INTO steps VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`,
				after.ID, before.ID, application, position, row.before, row.after, row.helped, row.hurt)
		}
	}
	return s.pool.SendBatch(ctx, &batch).Close()
}

// stepArrays is a row of the table of steps.
type stepArrays struct {
	before, after []float64
	helped, hurt  []int
}

func splitSteps(steps []trend.Step) (a stepArrays) {
	for _, s := range steps {
		a = stepArrays{append(a.before, s.Before), append(a.after, s.After), append(a.helped, s.Helped), append(a.hurt, s.Hurt)}
	}
	return a
}

func (a stepArrays) join() []trend.Step {
	steps := make([]trend.Step, len(a.before))
	for i := range steps {
		steps[i].Before, steps[i].After, steps[i].Helped, steps[i].Hurt = a.before[i], a.after[i], a.helped[i], a.hurt[i]
	}
	return steps
}

// Acknowledge accepts an alert of a history.
func (s *Store) Acknowledge(ctx context.Context, h *trend.History, a trend.Alert, note, by string) error {
	from, to := h.Points[a.From], h.Points[a.To]
	_, err := s.pool.Exec(ctx, `INSERT INTO acknowledgements VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		h.Branch.Name, a.Kind, from.Hash, from.Identity, to.Hash, to.Identity, plain.Line(note), plain.Line(by))
	return err
}

// Reopen takes an acknowledgement back.
func (s *Store) Reopen(ctx context.Context, branch string, ack *trend.Ack) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM acknowledgements WHERE (branch, kind, date) = ($1, $2, $3)`, branch, ack.Kind, ack.At)
	return err
}

// loadAcks places each acknowledgement at its commits, or at the copies that a rebase made of them.
func loadAcks(ctx context.Context, tx pgx.Tx, branch string) ([]trend.Ack, error) {
	rows, _ := tx.Query(ctx, `
		SELECT kind, coalesce(f.position, t.position - 1), t.position, note, author, date
		FROM acknowledgements a
		CROSS JOIN LATERAL (SELECT position FROM commits c WHERE (c.branch, c.identity) = ($1, to_identity) ORDER BY commit = to_commit DESC LIMIT 1) t
		LEFT JOIN LATERAL (SELECT position FROM commits c WHERE (c.branch, c.identity) = ($1, from_identity) ORDER BY commit = from_commit DESC LIMIT 1) f ON true
		WHERE branch = $1 ORDER BY date`, branch)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[trend.Ack])
}

// SaveListings keeps the assembly of some of a target's code.
func (s *Store) SaveListings(ctx context.Context, target string, listings map[result.Hash]string) error {
	var batch pgx.Batch
	for code, text := range listings {
		batch.Queue(`INSERT INTO listings VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, target, int64(code), text)
	}
	return s.pool.SendBatch(ctx, &batch).Close()
}

// Listing returns the assembly of some code, or "" if that was not kept.
func (s *Store) Listing(ctx context.Context, target string, code result.Hash) (text string, err error) {
	err = s.pool.QueryRow(ctx, `SELECT coalesce((SELECT text FROM listings WHERE (target, code) = ($1, $2)), '')`, target, int64(code)).Scan(&text)
	return text, err
}
