package gate

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
	"github.com/shaderdb/shaderdb/reports"
)

var today = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)

// executed returns a run of eight applications with some lines more, all of whose code has passed.
func executed(fields string, more ...string) *result.Run {
	run := resulttest.Run(append(resulttest.Applications(8, fields), more...)...)
	for _, p := range run.Programs {
		run.Checks = append(run.Checks, result.Check{Program: p.Name, Target: "gpu", Status: result.OK})
	}
	return run
}

func with(run *result.Run, change func(*result.Run)) *result.Run {
	change(run)
	return run
}

func timed(seconds float64) *result.Run {
	return with(executed("inst=1000"), func(r *result.Run) {
		r.Timing = &result.Timing{Total: slices.Repeat([]float64{seconds}, 12)}
		r.Timing.Suspects = map[string][]float64{"app1/a.frag": slices.Repeat([]float64{1 + 20*(seconds-1)}, 16)}
	})
}

func judge(policy string, before, after *result.Run) string {
	p := DefaultPolicy()
	if err := toml.Unmarshal([]byte(policy), &p); err != nil {
		return err.Error()
	}
	if err := p.Check(); err != nil {
		return err.Error()
	}
	_, d, err := p.Judge(before, after, reports.Options{}, today)
	if err != nil {
		return err.Error()
	}
	parts := []string{string(d.Status)}
	for _, f := range d.Findings {
		parts = append(parts, strings.TrimSpace(string(f.Rule)+" "+f.Subject))
	}
	return strings.Join(append(parts, d.Notes...), "; ")
}

type scene struct {
	name, policy  string
	before, after *result.Run
	want          string
}

func scenes() []scene {
	const shader = "z/deep/*x*.frag: FS SIMD8: "
	plain, small := executed("inst=1000"), executed("inst=1000 spills=0 waves=8", shader+"inst=100 spills=0 waves=8")
	grown := func(fields string) *result.Run { return executed("inst=1000 spills=0 waves=8", shader+fields) }
	wrong := func(r *result.Run) { r.Checks[0].Status = result.Failed }
	return []scene{
		{"no change", "", plain, plain, "pass"},
		{"an improvement", "", plain, executed("inst=900"), "pass"},
		{"a slight but general rise", "", plain, executed("inst=1001"), "regression; significant"},
		{"a rise in one application", "", small, grown("inst=110 spills=0 waves=8"), "regression; over-budget"},
		{"a slight rise in one application", "", plain, with(executed("inst=1000"), func(r *result.Run) { r.Programs[0].Outcomes[0].Shaders[0].Values[0]++ }), "pass"},
		{"a new spill", "", small, grown("inst=100 spills=1 waves=8"), "regression; new-spill z/deep/*x*.frag FS SIMD8"},
		{"a lost width", "", executed("inst=1", "app0/a.frag: FS SIMD16: inst=1"), executed("inst=1"), "regression; lost-variant app0/a.frag FS SIMD16"},
		{"a panic", "", executed("inst=1", "z/a: FS: inst=1"), executed("inst=1", "z/a: crashed: why"), "regression; new-failure z/a"},
		{"fewer instructions and a wrong answer", "", plain, with(executed("inst=900"), wrong), "regression; wrong-answer app0/a.frag"},
		{"an old wrong answer", "", with(executed("inst=1000"), wrong), with(executed("inst=900"), wrong), "pass"},
		{"code that was not executed", "", plain, with(executed("inst=900"), func(r *result.Run) { r.Checks = nil }), "incomplete"},
		{"nor need be", `ignore = ["wrong-answer"]`, plain, with(executed("inst=900"), func(r *result.Run) { r.Checks = nil }), "pass"},
		{"a run cut short", "", plain, with(executed("inst=1000"), func(r *result.Run) { r.Complete = false }), "incomplete"},
		{"a metric gone", "", small, executed("inst=1000 waves=8", shader+"inst=100 waves=8"), "incomplete"},
		{"a value gone", "", small, grown("spills=0 waves=8"), "incomplete"},
		{"other options", "", plain, with(executed("inst=2000"), func(r *result.Run) { r.Options.ForceSpill = true }), "incomparable"},
		{"a slowdown", "", timed(1), timed(1.1), "regression; slowdown; shader-slowdown app1/a.frag"},
		{"a slowdown under the floor", "", timed(1), timed(1.005), "pass"},
		{"timing that is required", "require_timing = true", plain, plain, "incomplete"},

		{"a shader's budget", "budget = [{per = 'shader', match = 'z', percent = 5}]", small, grown("inst=110 spills=0 waves=8"), "regression; over-budget z/deep/*x*.frag FS SIMD8"},
		{"within its absolute part", "budget = [{per = 'shader', percent = 5, absolute = 10}]", small, grown("inst=110 spills=0 waves=8"), "pass"},
		{"a generous budget", "budget = [{target = 'g*', percent = 50}]", small, grown("inst=110 spills=0 waves=8"), "pass"},
		{"another target's budget", "budget = [{target = 'xe', percent = 50}]", small, grown("inst=110 spills=0 waves=8"), `regression; over-budget; Budget 1 of the policy guards nothing, since the runs have no target "xe".`},
		{"a misspelt application", "budget = [{per = 'application', match = 'y'}]", small, grown("inst=110 spills=0 waves=8"), `regression; over-budget; Budget 1 of the policy guards nothing, since the runs have no application that matches "y".`},
		{"where higher is better", "budget = [{metric = 'waves', per = 'application'}]", small, grown("inst=100 spills=0 waves=4"), "regression; over-budget z"},
		{"a misspelt metric", "budget = [{metric = 'wavs'}]", small, small, `the policy does not fit the runs: there is no metric "wavs"; the choices are inst, spills, waves`},

		{"a waiver's cap", "waiver = [{rule = 'significant', up_to = 8008, reason = 'r'}]", plain, executed("inst=1002"), "regression; significant"},
		{"a waiver's date", "waiver = [{rule = 'slowdown', up_to = 9, until = 2030-06-14, reason = 'r'}]", timed(1), timed(1.02), "regression; slowdown"},
		{"a waiver's pattern", "waiver = [{rule = 'new-spill', subject = 'z/*', reason = 'r'}]", small, grown("inst=100 spills=1 waves=8"), "pass"},
		{"a waiver without a reason", "waiver = [{rule = 'new-spill', subject = 'z'}]", plain, plain, "waiver 1: it needs a reason"},
		{"a waiver without bounds", "waiver = [{rule = 'significant', reason = 'r'}]", plain, plain, "waiver 1: it needs up_to, the worst value that it accepts"},
	}
}

func TestJudge(t *testing.T) {
	for _, s := range scenes() {
		if got := judge(s.policy, s.before, s.after); got != s.want {
			t.Errorf("%s: got %q, want %q", s.name, got, s.want)
		}
	}
}

func TestSuggestedWaiversSuffice(t *testing.T) {
	for _, s := range scenes() {
		if !strings.HasPrefix(s.want, "regression") || strings.HasPrefix(s.policy, "waiver") {
			continue
		}
		p := DefaultPolicy()
		if err := toml.Unmarshal([]byte(s.policy), &p); err != nil {
			t.Fatal(err)
		}
		_, d, _ := p.Judge(s.before, s.after, reports.Options{}, today)
		policy := []string{s.policy}
		for _, f := range d.Findings {
			w := f.SuggestWaiver(today)
			w.Reason = "it is worth it"
			text, _ := toml.Marshal(w)
			policy = append(policy, "[[waiver]]", string(text))
		}
		if got := judge(strings.Join(policy, "\n"), s.before, s.after); !strings.HasPrefix(got, "pass") {
			t.Errorf("%s: %s under\n%s", s.name, got, policy)
		}
	}
}
