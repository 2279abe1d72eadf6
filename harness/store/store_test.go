package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
	"github.com/shaderdb/shaderdb/harness/store/storetest"
)

func TestMain(m *testing.M) {
	storetest.Keep()
	m.Run()
}

func open(t testing.TB) *Store {
	s, err := Open(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func query[T any](s *Store, sql string) (value T) {
	must(0, s.pool.QueryRow(context.Background(), sql).Scan(&value))
	return value
}

func sample(label, commit string) *result.Run {
	run := resulttest.Run("a/1'; --.frag: FS SIMD8: inst=5 cycles=2.5", "a/1'; --.frag: FS SIMD8: cycles=7",
		"a/twin.frag: VS: inst=3", "b/twin.frag: VS: inst=3", "c.frag: crashed: why")
	run.Label, run.Commit, run.Build, run.Started = label, commit, 1<<63+1, time.Unix(1e9, 0).UTC()
	run.Programs[0].CPU, run.Programs[0].Outcomes[0].Shaders[1].Note = time.Millisecond, "scheduled: lifo"
	run.Targets = append(run.Targets, result.Target{Name: "other", Hardware: "h", Metrics: []result.Metric{{Name: "waves", Better: result.Higher}}})
	run.Programs[1].Outcomes = append(run.Programs[1].Outcomes, result.Outcome{Target: "other", Status: result.Unsupported})
	run.Timing = &result.Timing{Session: 1, Total: []float64{0.5}}
	run.Unstable, run.Wavering = []string{"a.frag"}, []string{"b.frag"}
	run.Checks = []result.Check{{Program: "c.frag", Target: "gpu", Status: result.Failed}}
	return run
}

// One cluster serves all the cases, since creating it takes a second.
func TestStore(t *testing.T) {
	pidFile := storetest.PrivateHome(t)
	ctx := t.Context()

	t.Run("several first users at once", func(t *testing.T) {
		var group errgroup.Group
		for i := range 3 {
			group.Go(func() error {
				s, err := Open(ctx, "")
				if err != nil {
					return err
				}
				defer s.Close()
				run := sample("first", "")
				run.Machine = fmt.Sprint(i)
				return s.Save(ctx, run)
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		s := open(t)
		if runs := must(s.List(ctx, 0)); len(runs) != 3 || runs[2].ID != 3 || runs[2].Failures != 1 || !slices.Equal(runs[2].Targets, []string{"gpu", "other"}) {
			t.Errorf("stored %+v", runs)
		}
		if n := query[int](s, `SELECT count(*) FROM outcome_shaders`); n != 3 {
			t.Errorf("repeats are not shared: %d shaders are stored", n)
		}
	})

	s := open(t)
	t.Run("round trip", func(t *testing.T) {
		loaded, original := must(s.Load(ctx, 2)), sample("first", "")
		original.Machine = loaded.Machine
		if got, want := resulttest.JSON(loaded), resulttest.JSON(original); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		if again := must(result.FromPacked(must(loaded.Pack()))); s.Save(ctx, again) != nil || again.ID != 2 {
			t.Errorf("run 2, stored again, is run %d", again.ID)
		}
		if _, err := s.Load(ctx, 1<<40); !errors.Is(err, ErrNotFound) {
			t.Errorf("a missing run gives %v", err)
		}
	})

	t.Run("views", func(t *testing.T) {
		if got := query[float64](s, `SELECT sum(value) FROM results WHERE run_id = 1 AND metric = 'inst' AND application = 'a'`); got != 8 {
			t.Errorf("application a has %v instructions", got)
		}
		if got := query[float64](s, `SELECT sum(value) FROM program_history('b/twin.frag')`); got != 9 {
			t.Errorf("three runs of 3 instructions add up to %v", got)
		}
	})

	t.Run("finding", func(t *testing.T) {
		clean, changed, dirty, short := sample("x", "abcd1234ff"), sample("x", "abcd1234ff"), sample("", "abcd1234ff"), sample("", "abcd5678")
		changed.Options.Disable, dirty.Dirty = []string{"pass"}, true
		for _, run := range []*result.Run{clean, changed, dirty, short} {
			must(0, s.Save(ctx, run))
		}
		for name, want := range map[string]int{"1": 1, "x": changed.ID, "abcd1": clean.ID, "abcd5678ffff": short.ID, "abcd": 0, "caf\xe9": 0} {
			if got, err := s.Named(ctx, name); got != want || (err != nil) != (want == 0) {
				t.Errorf("%q is run %d, want %d: %v", name, got, want, err)
			}
		}
		if got := must(s.RunsOfCommits(ctx)).Of("abcd5678ffff"); got != short.ID {
			t.Errorf("a commit that was recorded in short has run %d", got)
		}
	})

	t.Run("shards merge once all have come", func(t *testing.T) {
		lines := []string{"a: FS: inst=1", "b: FS: spills=2 inst=3", "c: failed: why"}
		shard := func(i int, build result.Hash) *result.Run {
			run := resulttest.Run(lines[i-1])
			run.Build, run.Corpus.Shard, run.Corpus.Whole = build, fmt.Sprint(i, "/3"), resulttest.Run(lines...).Corpus.Digest
			return run
		}
		for _, run := range []*result.Run{shard(3, 7), shard(1, 7), shard(3, 7), shard(2, 8)} {
			if set := must(s.SaveShard(ctx, "", run)); set.Run != 0 || len(set.Missing) == 0 {
				t.Fatalf("merged early: %+v", set)
			}
		}
		merged, want := must(s.Load(ctx, must(s.SaveShard(ctx, "", shard(2, 7))).Run)), resulttest.Run(lines...)
		if want.Build = 7; resulttest.JSON(merged) != resulttest.JSON(want) {
			t.Errorf("got\n%swant\n%s", resulttest.JSON(merged), resulttest.JSON(want))
		}
		if waiting := must(s.WaitingShards(ctx)); len(waiting) != 1 || waiting[0].Waiting() != "waiting for 2 of 3 shards [1 3]" {
			t.Errorf("still waiting: %+v", waiting)
		}
	})

	t.Run("a failed save leaves nothing", func(t *testing.T) {
		const count = `SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM programs)`
		before, run := query[int](s, count), resulttest.Run("new.frag: failed: \x00")
		if err := s.Save(ctx, run); err == nil || query[int](s, count) != before {
			t.Errorf("error %v; rows went from %d to %d", err, before, query[int](s, count))
		}
	})

	t.Run("a server that died is started again", func(t *testing.T) {
		pid, _, _ := strings.Cut(string(must(os.ReadFile(pidFile))), "\n")
		must(0, syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGQUIT))
		for s.pool.Ping(ctx) == nil {
			time.Sleep(time.Millisecond)
		}
		if got := must(open(t).Load(ctx, 1)); got.Label != "first" {
			t.Errorf("run 1 is %+v", got.Info)
		}
	})

	t.Run("a newer schema is refused", func(t *testing.T) {
		s := open(t)
		must(s.pool.Exec(ctx, `INSERT INTO shaderdb_migrations (version_id, is_applied) VALUES (9999, true)`))
		if _, err := Open(ctx, s.cluster.URL); err == nil || !strings.Contains(err.Error(), "a newer shaderdb") {
			t.Errorf("got %v", err)
		}
	})
}

func TestPasswordsStayOutOfArguments(t *testing.T) {
	for settings, want := range map[string]string{
		"postgres://me:secret@db:5/x":              "postgres://me@db:5/x",
		"postgres://db:5/x?password=secret&port=1": "postgres://db:5/x?port=1",
		"postgres://db?sslpassword=a&password=b@c": "postgres://db",
		`host=db password = 'a \' secret' user=me`: "host=db user=me",
	} {
		if got := WithoutPassword(settings); got != want {
			t.Errorf("%s: got %s", settings, got)
		}
	}
}
