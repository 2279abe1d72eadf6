package trend

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// Analyze finds the series of a history's points, the changes in them, and the alerts that those raise.
func (h *History) Analyze(acks []Ack) {
	h.note()
	h.Series = h.countSeries()
	if s := h.timeSeries(); s != nil {
		h.Series = append(h.Series, s)
	}
	h.acks = acks
	h.raise(acks)
}

// Narrow keeps only the series of some targets and of some metrics, and the alerts that they raise.
// No names mean all. Compile time belongs to every target.
func (h *History) Narrow(targets, metrics []string) error {
	var knownTargets, knownMetrics reports.Choices
	for _, s := range h.Series {
		knownTargets.Add(s.Target)
		knownMetrics.Add(s.Metric)
	}
	h.Series = slices.DeleteFunc(h.Series, func(s *Series) bool {
		return len(targets) > 0 && s.Target != "" && !slices.Contains(targets, s.Target) ||
			len(metrics) > 0 && !slices.ContainsFunc(metrics, result.Metric{Name: s.Metric}.Is)
	})
	h.raise(h.acks)
	return cmp.Or(knownTargets.Check("target", targets...), knownMetrics.Check("metric", metrics...))
}

func (h *History) note() {
	var timed *Time
	for i := range h.Points {
		var notes []string
		add := func(differs bool, note string) {
			if differs {
				notes = append(notes, note)
			}
		}
		p, before := &h.Points[i], &h.Points[max(i-1, 0)]
		add(p.Corpus != before.Corpus && h.Scope.Program == "", "new corpus")
		add(p.Corpus != before.Corpus && h.Scope.Program != "" && p.Corpus != 0 && before.Corpus != 0, "new source")
		add(!p.Options.SameCode(before.Options), "new options")
		if p.Time != nil && timed != nil {
			add(p.Time.Machine != timed.Machine, "new machine")
			add(p.Time.Reference != timed.Reference, "new reference")
		}
		p.Note, timed = strings.Join(notes, ", "), cmp.Or(p.Time, timed)
	}
}

func (h *History) newSeries(key Key, better result.Direction, primary bool) *Series {
	none := slices.Repeat([]float64{math.NaN()}, len(h.Points))
	return &Series{Key: key, Better: better, Primary: primary, Values: none, Levels: slices.Clone(none)}
}

// baseline returns the first point that is not before the branch's baseline.
func (h *History) baseline() int {
	if i := slices.IndexFunc(h.Unmeasured, func(u Unmeasured) bool { return u.Hash == h.Branch.Baseline }); i >= 0 {
		return max(0, slices.IndexFunc(h.Points, func(p Point) bool { return p.Position > h.Unmeasured[i].Position }))
	}
	return max(0, slices.IndexFunc(h.Points, func(p Point) bool { return p.Hash == h.Branch.Baseline }))
}

// countSeries returns the series in the order that the latest point has them.
func (h *History) countSeries() []*Series {
	all, byKey := []*Series{}, map[Key]*Series{}
	steps := map[*Series][]Step{}
	for i, p := range slices.Backward(h.Points) {
		for _, c := range p.Counts {
			s := byKey[c.Key]
			if s == nil {
				s = h.newSeries(c.Key, c.Better, c.Primary)
				all, byKey[c.Key], steps[s] = append(all, s), s, make([]Step, len(h.Points))
			}
			s.Values[i], steps[s][i] = c.Total, c.Step
		}
	}
	for _, s := range all {
		h.findSteps(s, steps[s])
	}
	return all
}

// findSteps walks back from the latest total, taking each step off the level.
func (h *History) findSteps(s *Series, steps []Step) {
	later, last, first := -1, -1, -1 // the last unbroken stretch is from first to last
	for i := range slices.Backward(h.Points) {
		if math.IsNaN(s.Values[i]) {
			continue
		}
		s.Levels[i] = s.Values[i]
		if later < 0 {
			first, last = i, i
		} else if step, comparable := h.step(s, steps, i, later); comparable {
			s.Levels[i] = s.Levels[later] - step.Delta()
			if step.Moved() {
				s.Changes = append(s.Changes, s.change(i, later, later, step))
			}
			if first == later {
				first = i
			}
		}
		later = i
	}
	slices.Reverse(s.Changes)
	markReverted(s.Changes, func(a, b *Change) bool {
		return a.Delta() == -b.Delta() && a.Helped == b.Hurt && a.Hurt == b.Helped
	})
	for from := max(first, h.baseline()); from < last && s.Drift == nil; from++ {
		if level, ok := s.Levels.At(from); ok {
			s.Drift = s.change(from, last, last, Step{Change: reports.Change{Before: level, After: s.Levels[last]}})
		}
	}
}

// step returns the step between two points at which a series was measured, if they can be compared.
func (h *History) step(s *Series, steps []Step, from, to int) (step Step, comparable bool) {
	a, b := &h.Points[from], &h.Points[to]
	if h.Scope.Program == "" {
		return steps[to], to == from+1 && a.Options.SameCode(b.Options)
	}
	step.Change = reports.Change{Before: s.Values[from], After: s.Values[to]}
	return step, a.Corpus == b.Corpus && a.Options.SameCode(b.Options)
}

func (s *Series) change(from, at, to int, step Step) *Change {
	c := &Change{Key: s.Key, From: from, At: at, To: to, Step: step, Verdict: reports.Changed}
	switch harm := s.Better.Harm(step.Delta()); {
	case s.Better == result.Neutral:
	case harm > 0, s.Metric == Uncompiled && step.Hurt > 0: // a fix excuses no failure
		c.Verdict = reports.Worse
	case harm < 0:
		c.Verdict = reports.Better
	}
	return c
}

// markReverted pairs each change with the latest earlier one that it undoes.
func markReverted(changes []*Change, undoes func(earlier, later *Change) bool) {
	const memory = 100 // beyond so many changes, a match is a coincidence
	var standing []*Change
	for _, c := range changes {
		i := len(standing) - 1
		for i >= 0 && !undoes(standing[i], c) {
			i--
		}
		if i >= 0 {
			standing[i].Reverted = true
			standing = slices.Delete(standing, i, i+1)
		} else {
			standing = append(standing[max(0, len(standing)-memory):], c)
		}
	}
}

// timeSeries looks for change points among the times of each machine, corpus and reference apart.
func (h *History) timeSeries() *Series {
	type conditions struct {
		machine, reference, options string
		corpus                      result.Hash
	}
	s, alike, latest := h.newSeries(Key{Metric: CompileTime}, result.Lower, true), map[conditions][]int{}, conditions{}
	for i, p := range h.Points {
		if p.Time != nil {
			latest = conditions{p.Time.Machine, p.Time.Reference, p.Options.String(), p.Corpus}
			s.Values[i], alike[latest] = 100*p.Time.Ratio, append(alike[latest], i)
		}
	}
	if len(alike) == 0 {
		return nil
	}
	for c, points := range alike {
		if drift := h.findShifts(s, points); c == latest {
			s.Drift = drift
		}
	}
	slices.SortFunc(s.Changes, func(a, b *Change) int { return cmp.Compare(a.At, b.At) })
	return s
}

// findShifts fills in the levels and changes of some points of a series of times, and returns their drift.
func (h *History) findShifts(s *Series, points []int) (drift *Change) {
	x, errors := make([]float64, len(points)), make([]float64, len(points))
	for n, i := range points {
		x[n], errors[n] = math.Log(s.Values[i]), h.Points[i].Time.Error
	}
	const layout = 0.008 // builds of the same source differ by about this
	noise, least := stats.Noise(x, math.Hypot(layout, stats.Median(errors))), math.Log1p(h.Branch.Limits.TimeStep/100)
	between := func(before, after float64) Step {
		return Step{Change: reports.Change{Before: math.Exp(before), After: math.Exp(after)}}
	}

	var changes []*Change
	level := func(from int, value float64) {
		for _, i := range points[from:] {
			s.Levels[i] = math.Exp(value)
		}
	}
	level(0, stats.Median(x))
	for n, shift := range stats.Shifts(x, noise, least) {
		if n == 0 {
			level(0, shift.Before)
		}
		level(shift.At, shift.After)
		changes = append(changes, s.change(points[shift.Earliest-1], points[shift.At], points[shift.Latest], between(shift.Before, shift.After)))
	}
	markReverted(changes, func(a, b *Change) bool {
		near := func(x, y float64) bool { return math.Abs(math.Log(x/y)) < least/2 }
		return near(a.Before, b.After) && near(a.After, b.Before)
	})
	s.Changes = append(s.Changes, changes...)

	// Drift sets a week or so at the baseline against the latest.
	from, _ := slices.BinarySearch(points, h.baseline())
	n := min(7, (len(x)-from)/5)
	if n < 3 {
		return nil
	}
	before, after, last := stats.Median(x[from:from+n]), stats.Median(x[len(x)-n:]), points[len(points)-1]
	drift = s.change(points[from], last, last, between(before, after))
	const medianLoss, sigmas = 1.25, 3.3
	if math.Abs(after-before) < sigmas*medianLoss*noise*math.Sqrt(2/float64(n)) {
		drift.Verdict = reports.Inconclusive
	}
	return drift
}
