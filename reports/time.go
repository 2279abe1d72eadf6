package reports

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// MuchSlower is the rise in one program's compile time, in percent, for which it is named.
const MuchSlower = 25

// Time is the change in compile time.
type Time struct {
	Total        *Series   `json:"total"`
	Applications []*Series `json:"applications,omitempty"`
	Passes       []*Series `json:"passes,omitempty"` // the one that grew most first
	// Slower holds the programs that are confirmed to take much longer, the worst first.
	Slower []*Series `json:"slower,omitempty"`
}

// A Series is the time of one thing over the rounds of an interleaved measurement.
type Series struct {
	Name    string `json:"name,omitempty"`
	Seconds Change `json:"seconds"` // the means over rounds
	// Percent is the Hodges-Lehmann estimate of the change. It is nil if only one side spent time on this.
	Percent *stats.Interval `json:"percent,omitempty"`
	// Rounds holds each round's change, in percent.
	Rounds []float64 `json:"rounds,omitempty"`
	Test
}

func (c *Comparison) compareTimes(before, after *result.Timing) {
	if before == nil || after == nil {
		return
	}
	if before.Session != after.Session {
		c.Notes = append(c.Notes, "The compile times were not measured together, so they are not compared.")
		return
	}
	t := &Time{Total: newSeries("", before.Total, after.Total)}
	judge([]*Test{&t.Total.Test}, TimeLevel, stats.Holm)
	t.Applications = family(before.Applications, after.Applications, stats.BenjaminiHochberg)
	t.Passes = family(before.Passes, after.Passes, stats.BenjaminiHochberg)
	t.Slower = slices.DeleteFunc(family(before.Suspects, after.Suspects, stats.Holm), func(s *Series) bool {
		return s.Verdict != Worse || s.Percent.Estimate < MuchSlower
	})
	c.Time = t
}

func family(before, after map[string][]float64, adjust func([]float64) []float64) []*Series {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var all []*Series
	var tests []*Test
	for _, name := range slices.Compact(names) {
		s := newSeries(name, before[name], after[name])
		s.Rounds = nil
		all, tests = append(all, s), append(tests, &s.Test)
	}
	judge(tests, TimeLevel, adjust)
	slices.SortStableFunc(all, func(a, b *Series) int { return cmp.Compare(b.Seconds.Delta(), a.Seconds.Delta()) })
	return all
}

func newSeries(name string, before, after []float64) *Series {
	s := &Series{Name: name}
	if len(before) > 0 {
		s.Seconds.Before = stat.Mean(before, nil)
	}
	if len(after) > 0 {
		s.Seconds.After = stat.Mean(after, nil)
	}
	ratios := LogRatios(before, after)
	s.Test = Test{N: len(ratios), P: stats.SignedRank(ratios)}
	if len(ratios) > 0 {
		s.Percent = new(stats.HodgesLehmann(ratios, 1-TimeLevel).Percent())
		s.Harmful = s.Percent.Estimate > 0
	}
	for _, ratio := range ratios {
		s.Rounds = append(s.Rounds, 100*math.Expm1(ratio))
	}
	return s
}

// LogRatios pairs two sides' rounds. It skips those in which a side did not do the thing timed.
func LogRatios(before, after []float64) []float64 {
	var ratios []float64
	for i := range min(len(before), len(after)) {
		if before[i] > 0 && after[i] > 0 {
			ratios = append(ratios, math.Log(after[i]/before[i]))
		}
	}
	return ratios
}
