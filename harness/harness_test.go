package harness

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
	"github.com/shaderdb/shaderdb/harness/worker"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

func TestRunIsTheSameForAnyNumberOfWorkers(t *testing.T) {
	w := fakeWorkload(t)
	var runs []string
	for _, w.Workers = range []int{1, 3, 100} {
		runs = append(runs, resulttest.JSON(must(Run(t.Context(), fake("panic"), w, RunOptions{})).Reproducible()))
	}
	if len(slices.Compact(runs)) != 1 {
		t.Errorf("the runs differ:\n%s", runs)
	}
}

func TestACrashCostsOneProgramOnOneTarget(t *testing.T) {
	w := fakeWorkload(t)
	run := must(Run(t.Context(), fake("panic"), w, RunOptions{Emit: "out"}))
	p := run.Programs[0]
	if !run.Complete || run.Failures() != 1 || p.Hash == 0 || p.Outcomes[0].Status != result.OK ||
		p.Outcomes[1].Status != result.Crashed || p.Outcomes[1].Command != "shaderdb compile 'corpus/app0/a b.frag' -t b" {
		t.Errorf("%d failures; the first program is %+v", run.Failures(), p)
	}
	if code := must(os.ReadFile("out/b/corpus/app7/a b.frag.FS.SIMD8.bin")); string(code) != "b" {
		t.Errorf("the emitted code is %q", code)
	}
}

func TestShardsPartitionTheCorpus(t *testing.T) {
	whole, seen := fakeWorkload(t), map[string]int{}
	for i := 1; i <= 3; i++ {
		w := whole
		must(0, w.Shard(fmt.Sprint(i, "/3")))
		for _, f := range w.Files {
			seen[f.Name]++
		}
	}
	for _, f := range whole.Files {
		if seen[f.Name] != 1 {
			t.Errorf("%s is in %d shards", f.Name, seen[f.Name])
		}
	}
	for _, shard := range []string{"0/3", "4/3", "1", "1/2x"} {
		if whole.Shard(shard) == nil {
			t.Errorf("the shard %s is accepted", shard)
		}
	}
}

func TestExperiment(t *testing.T) {
	w := fakeWorkload(t)
	for _, c := range []struct{ base, head, want string }{
		{"", "", "pass"},
		{"", "-1", "pass"},
		{"", "1", "regression significant"},
		{"", "-1 wrong", "regression wrong-answer"},
		{"wrong", "-1 wrong", "pass"},
		{"", "panic", "regression new-failure"},
		{"", "hang", "regression new-failure"},
		{"", "random", "incomparable"},
		{"random", "random", "incomparable"},
	} {
		e := Experiment{Base: fake(c.base), Head: fake(c.head), Workload: w, Execute: true}
		if c.head == "hang" {
			e.Limits.CPU = 200 * time.Millisecond
		}
		base, head, err := e.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		policy := gate.DefaultPolicy()
		_, d, _ := policy.Judge(base, head, reports.Options{}, time.Now())
		got := []string{string(d.Status)}
		for _, f := range d.Findings {
			got = append(got, string(f.Rule))
		}
		if got := strings.Join(slices.Compact(got), " "); got != c.want || head.Complete == (c.head == "hang") {
			t.Errorf("%q against %q: got %s, want %s; complete is %v", c.head, c.base, got, c.want, head.Complete)
		}
	}
}

func TestADriverMayWaver(t *testing.T) {
	w := fakeWorkload(t)
	for _, c := range []struct {
		base, head   string
		status       gate.Status
		hurt, rounds int
	}{
		{"driver waver 10000000", "driver waver 10000000", gate.Pass, 0, 2},
		{"driver waver 10000000", "driver 20000000", gate.Regression, 8, 2},
		{"driver 10000000", "driver random 10000000", gate.Incomparable, 0, 0},
		{"waver 10000000", "10000000", gate.Incomparable, 0, 0},
	} {
		e := Experiment{Base: fake(c.base), Head: fake(c.head), Workload: w, Timing: &TimingPlan{Rounds: 2}}
		base, head, err := e.Run(t.Context())
		must(0, err)
		policy := gate.DefaultPolicy()
		report, d, _ := policy.Judge(base, head, reports.Options{}, time.Now())
		if d.Status != c.status || (report.Time == nil) != (c.rounds == 0) {
			t.Errorf("%q against %q: %s, with the times %v", c.head, c.base, d.Status, report.Time)
		}
		if m := report.Targets[1].Primary(); d.Status != gate.Incomparable {
			if notes := strings.Join(report.Notes, " "); m.Helped != 0 || m.Hurt != c.hurt || !strings.Contains(notes, "1 program, such as app0/a b.frag") {
				t.Errorf("%q against %q: %s; %s", c.head, c.base, m.Describe(), notes)
			}
		}
	}
}

func TestTheBaseIsCachedUntilTheCorpusChanges(t *testing.T) {
	e := Experiment{Base: fake(""), Head: fake("1"), Workload: fakeWorkload(t)}
	started := func() time.Time {
		base, _, err := e.Run(t.Context())
		return must(base, err).Started
	}
	first, second := started(), started()
	write(e.Files[0].Path, "edited")
	if third := started(); !second.Equal(first) || third.Equal(first) {
		t.Errorf("the base was compiled at %v, %v and %v", first, second, third)
	}
}

// The slow program spends 5 ms of CPU time where the others spend microseconds, whatever the machine.
func TestAStaleBaseIsNotNondeterministic(t *testing.T) {
	e := Experiment{Base: fake(""), Head: fake(""), Workload: fakeWorkload(t)}
	cache := must(newCountCache(e.Workload))
	stale := must(cache.get(t.Context(), e.Base))
	stale.Programs[0].Outcomes[0].Shaders[0].Code++
	must(0, stale.WriteFile(must(cache.path(e.Base))))
	base, head, err := e.Run(t.Context())
	if err != nil || len(base.Unstable) > 0 || differ(&base.Programs[0], &head.Programs[0]) {
		t.Errorf("the base is %+v, %v", base, err)
	}
}

func TestDriversGetMoreTime(t *testing.T) {
	for given, want := range map[time.Duration][2]time.Duration{0: {0, DriverTimeLimit}, time.Second: {time.Second, time.Second}} {
		w := Workload{Targets: []string{"a", "gl"}, Drivers: driver.Builtin(), Limits: worker.Limits{CPU: given}}
		crews := must(w.crews(fake("")))
		if got := [2]time.Duration{crews[0].config.Limits.CPU, crews[1].config.Limits.CPU}; got != want {
			t.Errorf("given %v, the limits are %v", given, got)
		}
	}
}

func TestALongProgramIsNoReasonToGiveUp(t *testing.T) {
	timedOut := &result.Program{Name: "a", Outcomes: []result.Outcome{{Status: result.TimedOut}}}
	for cpu, want := range map[time.Duration]bool{time.Millisecond: true, 9 * time.Second: false} {
		giveUp := Workload{}.afterThree(&result.Run{Programs: []result.Program{{Name: "a", CPU: cpu}}}).GiveUp
		if got := []bool{giveUp(timedOut), giveUp(timedOut), giveUp(timedOut)}; !slices.Equal(got, []bool{false, false, want}) {
			t.Errorf("after %v in the base, giving up is %v", cpu, got)
		}
	}
}

func TestTimingNamesASlowProgram(t *testing.T) {
	e := Experiment{Base: fake(""), Head: fake("slow"), Workload: fakeWorkload(t), Timing: &TimingPlan{Rounds: 9}}
	base, head, err := e.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	policy := gate.DefaultPolicy()
	c, d, _ := policy.Judge(base, head, reports.Options{}, time.Now())
	if c.Time.Total.N != 9 || len(c.Time.Applications) != 8 || len(c.Time.Passes) != 1 ||
		!slices.ContainsFunc(d.Findings, func(f gate.Finding) bool { return f.Subject == "app0/a b.frag" }) {
		t.Errorf("got %+v and %+v", c.Time, d.Findings)
	}
}

func git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"}, args...)...)
	return strings.TrimSpace(string(must(cmd.CombinedOutput())))
}

// history makes the current folder a repository with a commit for each list of faults, and returns
// a builder that wraps the fake compiler in a script.
func history(faults ...string) (b Builder, commits []string) {
	git("init", "--quiet")
	for i, text := range faults {
		write("faults", text)
		write("serial", fmt.Sprint(i))
		git("add", ".")
		git("commit", "--quiet", "--message", "commit")
		commits = append(commits, git("rev-parse", "HEAD"))
	}
	b.Command = fmt.Sprintf(`! grep -q broken faults && printf '#!/bin/sh\n%s="%%s" exec "%s" "$@"\n' "$(cat faults extra 2>/dev/null)" >"$OUT" && chmod +x "$OUT"`,
		faultsVariable, must(os.Executable()))
	return b, commits
}

func TestBuildsLeaveTheRepositoryAlone(t *testing.T) {
	w := fakeWorkload(t)
	t.Setenv("SHADERDB_HOME", must(os.Getwd())+"/.cache")
	builder, commits := history("10", "20")
	count := func(b Build) float64 {
		return must(Run(t.Context(), b, w, RunOptions{})).Programs[0].Outcomes[0].Shaders[0].Values[0]
	}
	head, clean := must(builder.Resolve(t.Context(), "HEAD")), must(builder.Resolve(t.Context(), repo.WorkingTree))
	if clean.Executable != head.Executable || clean.Dirty || clean.Commit != commits[1] {
		t.Errorf("HEAD is %+v, and the clean tree %+v", head, clean)
	}

	write("faults", "30 ")
	write("extra", "5")
	state := func() string { return git("status", "--porcelain") + git("count-objects") }
	before := state()
	dirty, old := must(builder.Resolve(t.Context(), repo.WorkingTree)), must(builder.Resolve(t.Context(), "HEAD~"))
	if !dirty.Dirty || count(dirty) != 135 || count(old) != 110 || state() != before {
		t.Errorf("the tree gives %v and HEAD~ %v; the repository went from\n%s\nto\n%s", count(dirty), count(old), before, state())
	}
}

func TestBisect(t *testing.T) {
	for _, c := range []struct {
		faults      []string
		first, last int
	}{
		{[]string{"", "1", "1", "broken", "always-panic", "1", "9", "9", "8"}, 6, 6},
		{[]string{"", "", "broken", "-5", "-5"}, 2, 3},
		{[]string{"", "3", ""}, 0, -1},
	} {
		b := Bisection{Workload: fakeWorkload(t)}
		builder, commits := history(c.faults...)
		b.Builder = builder
		line := must(must(repo.Open(t.Context(), ".")).Line(t.Context(), commits[0], "HEAD"))
		if got := must(b.Run(t.Context(), line)); !slices.Equal(got.Commits, commits[c.first:c.last+1]) {
			t.Errorf("%q: got %+v of %q", c.faults, got, commits)
		}
	}
}

func TestDiverge(t *testing.T) {
	trace := func(steps string) *Trace {
		t := new(Trace)
		for step := range strings.FieldsSeq(steps) {
			pass, text, _ := strings.Cut(step, "=")
			t.Steps = append(t.Steps, Step{Pass: pass, Text: text})
		}
		return t
	}
	for after, want := range map[string]string{
		"parse=1 fold=2 idle=2 emit=3":       "",
		"parse=1 fold=2 emit=3":              "",
		"parse=1 renamed=2 idle=2 emit=3":    "",
		"parse=1 fold=9 idle=9 emit=9":       "fold 2 9",
		"parse=1 idle=1 emit=9":              "fold 2 1",
		"parse=1 fold=2 new=9 idle=9 emit=9": "new 2 9",
		"parse=1 fold=2 emit=9":              "emit 3 9",
	} {
		got := ""
		if d := Diverge(trace("parse=1 fold=2 idle=2 emit=3"), trace(after), "a"); d != nil {
			got = d.Pass + " " + d.Before + " " + d.After
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}

func TestPassTimesLeaveOutOtherProcesses(t *testing.T) {
	got := passTimes([]compiler.PassTime{{Pass: "parse", Time: 90}, {Target: "a", Pass: "emit", Time: 4020}}, 4000)
	if want := []passTime{{"a/emit", 20}, {"parse", 90}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
