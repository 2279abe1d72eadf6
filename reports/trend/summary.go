package trend

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// This file reduces runs to the little that a history needs of them, which the database keeps.

// Whole is the application that stands for the whole corpus.
const Whole = ""

// Metrics returns what a history follows of a target: its own metrics, then [Uncompiled] and [Variants].
func Metrics(t *result.Target) []result.Metric {
	return append(slices.Clip(t.Metrics), result.Metric{Name: Uncompiled, Better: result.Lower}, result.Metric{Name: Variants, Better: result.Higher})
}

// Totals sums a target's [Metrics] for each application, and for the [Whole].
func Totals(run *result.Run, t *result.Target) map[string][]float64 {
	uncompiled, variants := len(t.Metrics), len(t.Metrics)+1
	totals := map[string][]float64{Whole: make([]float64, variants+1)}
	for i := range run.Programs {
		o, application := run.Programs[i].Outcome(t.Name), result.Application(run.Programs[i].Name)
		if o == nil {
			continue
		}
		if totals[application] == nil {
			totals[application] = make([]float64, variants+1)
		}
		for _, sums := range [][]float64{totals[application], totals[Whole]} {
			if o.Status != result.OK {
				sums[uncompiled]++
			}
			sums[variants] += float64(len(o.Shaders))
			for _, s := range o.Shaders {
				for m := range t.Metrics {
					value, _ := s.Values.At(m)
					sums[m] += value
				}
			}
		}
	}
	return totals
}

// Steps gives, for each target of after, the step in each of its [Metrics]: for the [Whole], and for
// each application in which anything moved.
func Steps(before, after *result.Run) []map[string][]Step {
	compared := reports.Compare(before, after, reports.Options{OptionsMayDiffer: true, KeepLoopChanges: true}).Targets
	all := make([]map[string][]Step, len(after.Targets))
	for i := range after.Targets {
		target, totals := &after.Targets[i], Totals(after, &after.Targets[i])
		steps := map[string][]Step{}
		for application, sums := range totals {
			steps[application] = make([]Step, len(sums))
			for m := len(target.Metrics); m < len(sums); m++ {
				steps[application][m].Change = reports.Change{Before: sums[m], After: sums[m]}
			}
		}
		if j := slices.IndexFunc(compared, func(t *reports.Target) bool { return t.Name == target.Name }); j >= 0 {
			fillSteps(steps, target, compared[j])
		}
		for application := range steps {
			if application != Whole && !slices.ContainsFunc(steps[application], Step.Moved) {
				delete(steps, application)
			}
		}
		all[i] = steps
	}
	return all
}

func fillSteps(steps map[string][]Step, target *result.Target, t *reports.Target) {
	for _, m := range t.Metrics {
		if i := target.Metric(m.Name); m.OnlyIn == "" {
			steps[Whole][i] = Step{m.Judged, m.Helped, m.Hurt}
			for _, app := range m.Applications {
				steps[app.Name][i] = Step{app.Change, app.Helped, app.Hurt}
			}
		}
	}
	uncompiled, variants := len(target.Metrics), len(target.Metrics)+1
	for _, kind := range []struct {
		events       []reports.Event
		metric       int
		delta        float64
		helped, hurt int
	}{{t.Failed, uncompiled, 1, 0, 1}, {t.Fixed, uncompiled, -1, 1, 0}, {t.Lost, variants, -1, 0, 1}, {t.Gained, variants, 1, 1, 0}} {
		for _, e := range kind.events {
			for _, application := range []string{Whole, result.Application(e.Program)} {
				if row := steps[application]; row != nil {
					s := &row[kind.metric]
					s.Before, s.Helped, s.Hurt = s.Before-kind.delta, s.Helped+kind.helped, s.Hurt+kind.hurt
				}
			}
		}
	}
}

// AddCounts gives the point a target's [Totals], with their [Steps] if there are any.
func (p *Point) AddCounts(t *result.Target, totals []float64, steps []Step) {
	for i, m := range Metrics(t) {
		c := Count{Key: Key{Target: t.Name, Metric: m.Name}, Better: m.Better, Primary: i == t.Primary(), Total: totals[i]}
		if i < len(steps) {
			c.Step = steps[i]
		}
		p.Counts = append(p.Counts, c)
	}
}

// AddProgram gives the points of a program's history their counts, from runs that hold only that
// program. They are keyed by their numbers.
func (h *History) AddProgram(runs map[int]*result.Run) {
	h.Runs = runs
	for i := range h.Points {
		p := &h.Points[i]
		if p.Corpus = 0; runs[p.Run] != nil {
			for program, o := range runs[p.Run].Outcomes() {
				p.Corpus = program.Hash
				p.addOutcome(runs[p.Run].Target(o.Target), o)
			}
		}
	}
}

func (p *Point) addOutcome(t *result.Target, o *result.Outcome) {
	seen := map[string]bool{}
	for _, s := range o.Shaders {
		name := s.String()
		for seen[name] { // a log may hold several shaders of one stage
			name += "'"
		}
		seen[name] = true
		for i, m := range t.Metrics {
			if value, ok := s.Values.At(i); ok {
				p.Counts = append(p.Counts, Count{Key: Key{t.Name, name, m.Name}, Better: m.Better, Primary: i == t.Primary(), Total: value})
			}
		}
	}
	uncompiled := Count{Key: Key{Target: t.Name, Metric: Uncompiled}, Better: result.Lower}
	if o.Status != result.OK {
		uncompiled.Total = 1
	}
	p.Counts = append(p.Counts, uncompiled)
	if o.Status == result.OK {
		p.Counts = append(p.Counts, Count{Key: Key{Target: t.Name, Metric: Variants}, Better: result.Higher, Total: float64(len(o.Shaders))})
	}
}

// Times sums up the rounds of a run that was timed beside a reference, for each application and the [Whole].
func Times(reference, run *result.Run) map[string]Time {
	times := map[string]Time{}
	add := func(application string, before, after []float64) {
		if ratios := reports.LogRatios(before, after); len(ratios) > 0 {
			const oneSigma = 0.683
			change := stats.HodgesLehmann(ratios, oneSigma)
			times[application] = Time{
				Reference: reference.Commit, Machine: run.Machine, Seconds: stats.Median(after), ReferenceSeconds: stats.Median(before),
				Ratio: math.Exp(change.Estimate), Error: change.Margin(),
			}
		}
	}
	if reference.Timing != nil && run.Timing != nil {
		add(Whole, reference.Timing.Total, run.Timing.Total)
		for application, rounds := range run.Timing.Applications {
			add(application, reference.Timing.Applications[application], rounds)
		}
	}
	return times
}
