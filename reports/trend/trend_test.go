package trend

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
)

func newHistory(points int) *History {
	h := &History{Branch: Branch{Limits: DefaultLimits()}, Points: make([]Point, points)}
	for i := range h.Points {
		h.Points[i].Commit = Commit{Hash: fmt.Sprint("c", i), Position: i}
	}
	return h
}

// historyOf follows an application through runs, as the database would give them.
func historyOf(application string, runs ...*result.Run) *History {
	h := newHistory(len(runs))
	for i, run := range runs {
		h.Points[i].Corpus, h.Points[i].Options = run.Corpus.Digest, run.Options
		h.Points[i].AddCounts(&run.Targets[0], Totals(run, &run.Targets[0])[application], Steps(runs[max(i-1, 0)], run)[0][application])
	}
	h.Analyze(nil)
	return h
}

func counted(counts ...int) *History {
	var runs []*result.Run
	for _, n := range counts {
		runs = append(runs, resulttest.Run(fmt.Sprint("a/x: FS: inst=", n), "b/y: FS: inst=1000"))
	}
	return historyOf(Whole, runs...)
}

func alerts(h *History) string {
	var words []string
	for _, a := range h.Alerts {
		words = append(words, a.ID+" "+string(a.State))
	}
	return strings.Join(words, ", ")
}

func TestAlertsOnCounts(t *testing.T) {
	for _, c := range []struct {
		counts []int
		acks   []Ack
		want   string
	}{
		{nil, nil, ""},
		{[]int{5, 5, 5, 5}, nil, ""},
		{[]int{9, 8, 7}, nil, ""},
		{[]int{5, 6, 5}, nil, "step-c1 reverted"},
		{[]int{5, 6, 7, 8}, []Ack{{Kind: CountStep, From: 0, To: 2}}, "step-c1 acknowledged, step-c2 acknowledged, step-c3 open"},
		{[]int{0, 500}, nil, "step-c1 open"},
		{[]int{0, 11, 22}, []Ack{{Kind: CountStep, To: 2}}, "step-c1 acknowledged, step-c2 acknowledged, drift-c0 open"},
		{[]int{0, 11, 22, 23}, []Ack{{Kind: Drift, To: 2}}, "step-c1 open, step-c2 open, step-c3 open, drift-c0 acknowledged"},
		{[]int{0, 11, 22, 33, 44}, []Ack{{Kind: Drift, To: 2}}, "step-c1 open, step-c2 open, step-c3 open, step-c4 open, drift-c0 open"},
	} {
		h := counted(c.counts...)
		if h.Analyze(c.acks); alerts(h) != c.want {
			t.Errorf("%v: got %q, want %q", c.counts, alerts(h), c.want)
		}
	}
}

func TestDriftIsFromTheBaseline(t *testing.T) {
	h := counted(0, 4, 8, 12, 16)
	h.Branch.Limits.Step = 1
	if h.Analyze(nil); alerts(h) != "drift-c0 open" {
		t.Errorf("got %q", alerts(h))
	}
	h.Branch.Baseline = "c2"
	if h.Analyze(nil); alerts(h) != "" || h.Series[0].Drift.Delta() != 8 {
		t.Errorf("got %q and %+v", alerts(h), h.Series[0].Drift)
	}
}

func TestEveryPlantedStepIsFoundAtItsCommit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		counts, planted := []int{500}, []string{}
		for i := 1; i < 100; i++ {
			delta := (random.IntN(7) - 3) * random.IntN(2)
			if counts = append(counts, counts[i-1]+delta); delta != 0 {
				planted = append(planted, fmt.Sprint(i-1, i, delta))
			}
		}
		var found []string
		for _, c := range counted(counts...).Series[0].Changes {
			found = append(found, fmt.Sprint(c.From, c.To, c.Delta()))
		}
		if !slices.Equal(found, planted) {
			t.Fatalf("found %q, want %q", found, planted)
		}
	}
}

func TestOnlyTheCommonSetMakesSteps(t *testing.T) {
	runs := []*result.Run{
		resulttest.Run("a/x: FS: inst=10", "b/y: failed: no"),
		resulttest.Run("a/x: FS: inst=9", "b/y: FS: inst=100"),
		resulttest.Run("a/x: FS: inst=9", "b/y: FS: inst=100", "b/z: FS: inst=1000"),
		resulttest.Run("a/x: crashed: oh", "b/y: FS: inst=100", "b/z: FS: inst=1000"),
		resulttest.Run("a/x: crashed: oh", "b/y: FS: inst=200", "b/z: FS: inst=1000"),
	}
	runs[4].Options.ForceSpill = true
	h := historyOf(Whole, runs...)
	got := fmt.Sprintf("%v; %s; %s; %s; %s", h.Series[0].Levels, alerts(h), h.Alerts[0].Summary(), h.Points[2].Note, h.Points[4].Note)
	if want := "[1101 1100 1100 1100 1200]; step-c3 open; gpu uncompiled +1; new corpus; new options"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := alerts(historyOf("b", runs...)); got != "" {
		t.Errorf("the application b has the alerts %q", got)
	}
}

// timed makes a history of times, given their logarithms.
func timed(nights int, at func(night int) float64) *History {
	h := newHistory(nights)
	for i := range h.Points {
		h.Points[i].Time = &Time{Ratio: math.Exp(at(i))}
	}
	h.Analyze(nil)
	return h
}

func TestChangePointsInTimes(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(3, 4))
	for _, nights := range []int{12, 30, 100, 365} {
		var found, exact, alarms, heavy int
		for range trials {
			planted := 5 + random.IntN(nights-9)
			h := timed(nights, func(i int) float64 { return 0.01*random.NormFloat64() + math.Log(1.03)*float64(min(i/planted, 1)) })
			if i := slices.IndexFunc(h.OpenAlerts(), func(a Alert) bool { return a.Kind == TimeStep && a.From < planted && planted <= a.To }); i >= 0 {
				if found++; h.OpenAlerts()[i].Changes[0].At == planted {
					exact++
				}
			}
			alarms += min(1, len(timed(nights, func(int) float64 { return 0.01 * random.NormFloat64() }).Alerts))
			heavy += min(1, len(timed(nights, func(int) float64 { // one night in 50 is disturbed
				return 0.01*random.NormFloat64() + 0.1*float64(random.IntN(50)/49)*random.Float64()
			}).OpenAlerts()))
		}
		t.Logf("%3d nights, of %d series: %d steps of 3%% found in range, %d at the night; %d false alerts, %d with outliers", nights, trials, found, exact, alarms, heavy)
		if found < trials*9/10 || max(alarms, heavy) > trials/20 {
			t.Errorf("%d nights: too few found, or too many false alerts", nights)
		}
	}
}

func TestShapesOfTimes(t *testing.T) {
	during := func(from, to int) func(int) float64 {
		return func(i int) float64 {
			if from <= i && i < to {
				return 0.1
			}
			return 0
		}
	}
	for name, c := range map[string]struct {
		at   func(int) float64
		want string
	}{
		"constant":         {during(0, 0), ""},
		"a bad night":      {during(20, 21), ""},
		"a bad last night": {during(59, 60), ""},
		"two last nights":  {during(58, 60), "time-c58 open"},
		"a bad week":       {during(20, 27), "time-c20 reverted"},
	} {
		if got := alerts(timed(60, c.at)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := alerts(timed(200, func(i int) float64 { return 0.0005 * float64(i) })); !strings.HasSuffix(got, "drift-c0 open") {
		t.Errorf("a slow climb gives %q", got)
	}

	h := timed(60, during(30, 60))
	for _, p := range h.Points[30:] {
		p.Time.Machine = "another"
	}
	if h.Analyze(nil); alerts(h) != "" || h.Points[30].Note != "new machine" {
		t.Errorf("a new machine gives %q, and the note %q", alerts(h), h.Points[30].Note)
	}
}
