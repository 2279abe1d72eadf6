package harness

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// A TimingPlan says for how long rounds go on.
type TimingPlan struct {
	// Rounds, if not zero, is their number.
	Rounds int
	// Otherwise they stop once the margin of error is below Precision, in percent, or Budget is spent.
	Precision float64
	Budget    time.Duration
}

const (
	fewestRounds = 10
	mostRounds   = 400
	// roundsInBudget is how many rounds a budget should have room for. A corpus too large for
	// that is dealt into slices, and the rounds take them in turn.
	roundsInBudget = 30
)

// A timer interleaves two builds.
type timer struct {
	*Experiment
	jobs  []job
	sides [2][]crew
	// fastest holds each side's best time for each job so far.
	fastest [2][]time.Duration
}

// time measures the programs that both sides compile, and records the rounds in their runs.
func (e *Experiment) time(ctx context.Context, base, head *result.Run) error {
	shared := *e
	shared.Workload = e.only(func(name string) bool {
		b, h := base.Program(name), head.Program(name)
		return timeable(b, h) && max(b.CPU, h.CPU) < e.timeLimit() // a round compiles all its targets in one job
	})
	shared.Targets = nil
	for _, target := range base.Targets {
		if head.Target(target.Name) != nil {
			shared.Targets = append(shared.Targets, target.Name)
		}
	}
	if len(shared.Files) == 0 {
		return nil
	}
	t := &timer{Experiment: &shared, jobs: shared.jobs()}
	for side, build := range []Build{e.Base, e.Head} {
		var err error
		if t.sides[side], err = shared.crews(build); err != nil {
			return err
		}
	}
	session, timings := result.Hash(rand.Uint64()), [2]*result.Timing{}
	for side, run := range []*result.Run{base, head} {
		run.Timing = &result.Timing{Session: session, Applications: map[string][]float64{}, Passes: map[string][]float64{}, Suspects: map[string][]float64{}}
		timings[side] = run.Timing
		for _, f := range t.Files {
			t.fastest[side] = append(t.fastest[side], max(run.Program(f.Name).CPU, 1))
		}
	}
	if err := t.timeCorpus(ctx, timings); err != nil {
		return err
	}
	return t.timeSuspects(ctx, timings)
}

// timeable reports whether both sides do the whole work for a program; one that fails early only looks fast.
func timeable(base, head *result.Program) bool {
	compiled := false
	for _, b := range base.Outcomes {
		if h := head.Outcome(b.Target); h != nil {
			if b.Status != h.Status || b.Status.IsFailure() {
				return false
			}
			compiled = compiled || b.Status == result.OK
		}
	}
	return compiled
}

func (t *timer) cost(i int) time.Duration { return t.fastest[0][i] + t.fastest[1][i] }

func (t *timer) costOf(indices []int) (total time.Duration) {
	for _, i := range indices {
		total += t.cost(i)
	}
	return total
}

func (t *timer) byCost() []int {
	all := make([]int, len(t.jobs))
	for i := range all {
		all[i] = i
	}
	slices.SortStableFunc(all, func(a, b int) int { return cmp.Compare(t.cost(a), t.cost(b)) })
	return all
}

// deal cuts the corpus into slices of like cost and make-up.
func (t *timer) deal() [][]int {
	all, n := t.byCost(), 1
	if t.Timing.Rounds == 0 {
		// A slice of less than a quarter second would spend its round starting workers.
		n = min(1+int(t.costOf(all)/max(t.Timing.Budget/roundsInBudget, time.Second/4)), len(t.jobs))
	}
	hands := make([][]int, n)
	for rank, i := range all {
		hands[rank%n] = append(hands[rank%n], i)
	}
	return hands
}

func (t *timer) timeCorpus(ctx context.Context, timings [2]*result.Timing) error {
	hands, start := t.deal(), time.Now()
	step, remove := t.Console.Bar("timing", cmp.Or(t.Timing.Rounds, -1))
	defer remove()
	for n := 0; t.goesOn(n, time.Since(start), timings); n++ {
		samples, err := t.round(ctx, hands[n%len(hands)], shortestRound)
		if err != nil {
			return err
		}
		for side, s := range samples {
			var total float64
			applications := map[string]float64{}
			for i, seconds := range s.programs {
				total += seconds
				applications[result.Application(t.Files[i].Name)] += seconds
			}
			whole := float64(len(hands)) // scales a slice up to the corpus
			timings[side].Total = append(timings[side].Total, total*whole)
			record(timings[side].Applications, n, applications, whole)
			record(timings[side].Passes, n, s.passes, whole)
		}
		step()
	}
	return nil
}

// record adds round n to each series, with zeros where a round had none of something.
func record(series map[string][]float64, n int, seconds map[string]float64, scale float64) {
	for name := range seconds {
		if series[name] == nil {
			series[name] = make([]float64, n)
		}
	}
	for name := range series {
		series[name] = append(series[name], seconds[name]*scale)
	}
}

// goesOn decides on another round without looking at which side is ahead, so stopping cannot favour a verdict.
func (t *timer) goesOn(rounds int, spent time.Duration, timings [2]*result.Timing) bool {
	switch plan := t.Timing; {
	case plan.Rounds > 0:
		return rounds < plan.Rounds
	case rounds < fewestRounds:
		return true
	case rounds >= mostRounds || spent+spent/time.Duration(rounds) > plan.Budget:
		return false
	}
	return 100*stats.BlindMargin(reports.LogRatios(timings[0].Total, timings[1].Total), 1-reports.TimeLevel) > t.Timing.Precision
}

// timeSuspects looks for single programs that have become much slower. Among thousands some
// always seem to have, so the test uses only new rounds, on the few that seem so most.
func (t *timer) timeSuspects(ctx context.Context, timings [2]*result.Timing) error {
	const screened, screenings, confirmed, confirmations = 100, 2, 8, 16
	overall := 1.0
	if ratios := reports.LogRatios(timings[0].Total, timings[1].Total); len(ratios) > 0 {
		overall = max(1, math.Exp(stats.Median(ratios)))
	}
	for range screenings {
		if _, err := t.round(ctx, t.suspects(overall, screened), 0); err != nil {
			return err
		}
	}
	suspects := t.suspects(overall, confirmed)
	for range confirmations {
		samples, err := t.round(ctx, suspects, 0)
		if err != nil {
			return err
		}
		for side, s := range samples {
			for i, seconds := range s.programs {
				name := t.Files[i].Name
				timings[side].Suspects[name] = append(timings[side].Suspects[name], seconds)
			}
		}
	}
	return nil
}

// suspects returns the jobs whose best times have grown the most beyond the overall ratio.
func (t *timer) suspects(overall float64, most int) []int {
	const leastLoss = 100 * time.Microsecond
	growth := func(i int) float64 { return float64(t.fastest[1][i]) / float64(t.fastest[0][i]) / overall }
	found := slices.DeleteFunc(t.byCost(), func(i int) bool {
		return growth(i) < 1+reports.MuchSlower/100.0 || t.fastest[1][i]-t.fastest[0][i] < leastLoss
	})
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(growth(b), growth(a)) })
	return found[:min(most, len(found))]
}
