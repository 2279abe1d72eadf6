package reports

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
)

var apps = resulttest.Applications

// summary spells out all that a comparison says of its one target.
func summary(c *Comparison) string {
	parts := []string{string(c.Verdict)}
	t := c.Targets[0]
	for _, m := range t.Metrics {
		if m.OnlyIn != "" {
			parts = append(parts, fmt.Sprintf("%s %s only", m.Name, m.OnlyIn))
		} else if m.Total.Delta() != 0 || m.Verdict != Unchanged {
			parts = append(parts, fmt.Sprintf("%s %s: %s, %s", m.Name, m.Total, m.Describe(), m.Verdict))
		}
	}
	for i, events := range [][]Event{t.Failed, t.Fixed, t.Lost, t.Gained, t.NewSpills, t.LoopsChanged, t.OtherCode} {
		for _, e := range events {
			parts = append(parts, strings.Fields("failed fixed lost gained spills loops otherCode")[i]+" "+e.String())
		}
	}
	return strings.Join(parts, "; ")
}

func TestCounts(t *testing.T) {
	type lines = []string
	for name, c := range map[string]struct {
		before, after lines
		want          string
	}{
		"identical": {apps(8, "inst=10"), apps(8, "inst=10"), "unchanged"},
		"equal keys pair in order": {
			lines{"a/x: FS: inst=100", "a/x: FS: inst=10"}, lines{"a/x: FS: inst=900", "a/x: FS: inst=10"},
			"inconclusive; inst 110 -> 910: +727.27% in total, +727.27% by application (0 helped, 1 hurt), too-few",
		},
		"changes that cancel": {
			lines{"a/x: FS: inst=100", "a/y: FS: inst=1000"}, lines{"a/x: FS: inst=600", "a/y: FS: inst=500"},
			"inconclusive; inst 1,100 -> 1,100: 0.00% in total, 0.00% by application (1 helped, 1 hurt), too-few",
		},
		"a metric on one side is no rise from zero": {
			lines{"a/x: FS: inst=1 sends=2"}, lines{"a/x: FS: inst=1 spills=9 code=0"}, "unchanged; sends before only; spills after only",
		},
		"a zero baseline has no percentage": {
			apps(6, "inst=1 scratch=0"), apps(6, "inst=1 scratch=2.5"), "worse; scratch 0 -> 15: +15 in total (0 helped, 6 hurt), worse",
		},
		"directions": {
			apps(6, "waves=4 mood=1"), apps(6, "waves=16 mood=2"),
			"better; waves 24 -> 96: +300.00% in total, +300.00% by application (6 helped, 0 hurt), better; " +
				"mood 6 -> 12: +100.00% in total, +100.00% by application (0 helped, 6 hurt), changed",
		},
		"one application dominates": {
			append(apps(10, "inst=100"), "big/x: FS: inst=8000"), append(apps(10, "inst=110"), "big/x: FS: inst=7760"),
			"worse; inst 9,000 -> 8,860: -1.56% in total, +8.75% by application (1 helped, 10 hurt), worse",
		},
		"an outlier hides nothing": {
			append(apps(7, "inst=100"), "z/x: FS: inst=100"), append(apps(7, "inst=101"), "z/x: FS: inst=1000"),
			"worse; inst 800 -> 1,707: +113.38% in total, +34.52% by application (0 helped, 8 hurt), worse",
		},
		"unrolling is shown apart, but its spills count": {
			lines{"a/x: FS: inst=100 loops=1 spills=0", "a/y: FS: inst=50 loops=0 spills=0"},
			lines{"a/x: FS: inst=5000 loops=0 spills=200", "a/y: FS: inst=49 loops=0 spills=0"},
			"worse; inst 150 -> 5,049: -2.00% in total, -2.00% by application (1 helped, 0 hurt), too-few; " +
				"loops 1 -> 0: -100.00% in total (1 helped, 0 hurt), too-few; spills 0 -> 200: +200 in total (0 helped, 1 hurt), too-few; spills a/x FS; loops a/x FS",
		},
		"variants": {
			lines{"a/x: FS SIMD8: inst=1 code=1", "a/x: FS SIMD16: inst=9"}, lines{"a/x: VS: inst=7", "a/x: FS SIMD8: inst=1 code=2"},
			"worse; lost a/x FS SIMD16; gained a/x VS; otherCode a/x FS SIMD8",
		},
		"statuses": {
			lines{"a/1: FS: inst=1", "a/2: failed: e", "a/3: failed: e", "a/4: failed: e", "a/5: FS: inst=1"},
			lines{"a/1: unsupported: f", "a/2: FS: inst=1", "a/3: failed: other", "a/4: crashed: e", "a/5: FS: inst=1"},
			"mixed; failed a/1; failed a/4; fixed a/2",
		},
	} {
		if got := summary(Compare(resulttest.Run(c.before...), resulttest.Run(c.after...), Options{})); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

// Shaders are summed in batches and their names kept in pages, so this has several of each.
func TestManyChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var before, after []string
	var total Change
	want := map[Subject]Change{}
	for i := range 2*batchShaders + 100 {
		s := Subject{fmt.Sprintf("app%02d/%05d", i/1000, i/5), result.Key{Stage: "FS", Variant: fmt.Sprint("V", i%20)}}
		size := float64(10 + random.IntN(900))
		c := Change{size, size + float64(random.IntN(9)-4)}
		before = append(before, fmt.Sprintf("%s: %s: inst=%v", s.Program, s.Key, c.Before))
		after = append(after, fmt.Sprintf("%s: %s: inst=%v", s.Program, s.Key, c.After))
		if total.add(c); c.Delta() != 0 {
			want[s] = c
		}
	}
	m := Compare(resulttest.Run(before...), resulttest.Run(after...), Options{}).Targets[0].Primary()
	var overApplications Change
	for _, app := range m.Applications {
		overApplications.add(app.Total)
	}
	if m.Total != total || overApplications != total {
		t.Errorf("the total is %v, and %v over applications, not %v", m.Total, overApplications, total)
	}
	got, last := map[Subject]Change{}, math.Inf(1)
	for s := range m.Shaders.All() {
		if s.relative() > last+1e-6 || s.Delta() > 0 != (len(got) < m.Hurt) {
			t.Fatalf("change %d, %v, is out of order", len(got), s.Change)
		}
		got[s.Subject()], last = s.Change, s.relative()
	}
	if !maps.Equal(got, want) {
		t.Errorf("the %d changes listed are not the %d that were made", len(got), len(want))
	}
}

func TestObstacles(t *testing.T) {
	for want, spoil := range map[string]func(before, after *result.Run){
		"incomparable: The corpora differ: the second run lacks 1 program": func(_, r *result.Run) { r.Programs = r.Programs[1:] },
		"incomparable: The corpora differ: the first run lacks 1 program":  func(r, _ *result.Run) { r.Programs = r.Programs[:2] },
		"incomparable: The corpora differ: the source of 1 program":        func(_, r *result.Run) { r.Programs[1].Hash++ },
		"incomparable: The runs have different options":                    func(_, r *result.Run) { r.Options.ForceSpill = true },
		"incomparable: The compiler is nondeterministic":                   func(a, b *result.Run) { a.Build, b.Build = 1, 1 },
		"incomplete: The second run stopped early":                         func(_, r *result.Run) { r.Programs, r.Complete = r.Programs[:1], false },
		"incomplete: The second run has no results for the target gpu":     func(_, r *result.Run) { r.Targets = nil },
		"incomplete: There is nothing to compare":                          func(a, b *result.Run) { a.Programs, b.Programs = nil, nil },
	} {
		before, after := resulttest.Run(apps(3, "inst=1")...), resulttest.Run(apps(3, "inst=2")...)
		spoil(before, after)
		c := Compare(before, after, Options{})
		if len(c.Obstacles) == 0 || !strings.HasPrefix(fmt.Sprintf("%s: %s", c.Verdict, c.Obstacles[0].Reason), want) {
			t.Errorf("got %s, %+v; want %s", c.Verdict, c.Obstacles, want)
		}
	}
}

// skewedWorld draws two runs in which one application has most of the shaders, and the shaders
// of an application move together. On average, applications move by effect.
func skewedWorld(random *rand.Rand, effect float64) (before, after *result.Run) {
	var lines [2][]string
	for app, size := range []int{420, 30, 18, 12, 8, 5, 3, 2, 1, 1} {
		shift := effect + 0.02*random.NormFloat64()
		for i := range size {
			inst := 200 * math.Exp(random.NormFloat64())
			for side, value := range []float64{inst, inst * math.Exp(shift+0.01*random.NormFloat64())} {
				lines[side] = append(lines[side], fmt.Sprintf("%d/%d: FS: inst=%.0f", app, i, value))
			}
		}
	}
	return resulttest.Run(lines[0]...), resulttest.Run(lines[1]...)
}

// With no true effect, each application is as likely to have moved the other way. Trying every
// such world gives the rate of false verdicts free of the error that sampling them would add.
func TestVerdictsOnASkewedCorpus(t *testing.T) {
	const worlds, mirrors = 2, 1 << 10
	random := rand.New(rand.NewPCG(5, 6))
	mistaken, found := 0, 0
	for range worlds {
		before, after := skewedWorld(random, 0)
		for step := range uint(mirrors) {
			app := strconv.Itoa(bits.TrailingZeros(step)) // a Gray code visits every combination
			for i, p := range before.Programs {
				if result.Application(p.Name) == app {
					before.Programs[i], after.Programs[i] = after.Programs[i], p
				}
			}
			if Compare(before, after, Options{}).Verdict != Inconclusive {
				mistaken++
			}
		}
	}
	for range 100 {
		if before, after := skewedWorld(random, 0.03); Compare(before, after, Options{}).Verdict == Worse {
			found++
		}
	}
	rate := float64(mistaken) / (worlds * mirrors)
	t.Logf("%.2f%% of verdicts are false; a true 3%% is found %d times in 100", 100*rate, found)
	if rate > 0.05 || found < 90 {
		t.Fail()
	}
}

func TestTimes(t *testing.T) {
	rounds := func(n int, ratio float64) (seconds []float64) {
		for i := range n {
			seconds = append(seconds, ratio*(1+0.001*float64(i*7%5-2)))
		}
		return seconds
	}
	flat := func(n int) []float64 { return slices.Repeat([]float64{1}, n) }
	compare := func(before, after result.Timing) *Comparison {
		a, b := resulttest.Run("a/x: FS: inst=1"), resulttest.Run("a/x: FS: inst=1")
		a.Timing, b.Timing = &before, &after
		return Compare(a, b, Options{})
	}
	for _, c := range []struct {
		n     int
		ratio float64
		want  string
	}{
		{10, 1.02, "worse +2.00% ± 0.15% (n=10)"}, {10, 0.9, "better -10.00% ± 0.14% (n=10)"},
		{10, 1.0002, "inconclusive +0.02% ± 0.15% (n=10)"}, {5, 2, "too-few +100.00% ± 0.40% (n=5)"}, {1, 2, "too-few +99.60% (n=1)"},
	} {
		total := compare(result.Timing{Total: flat(c.n)}, result.Timing{Total: rounds(c.n, c.ratio)}).Time.Total
		if got := string(total.Verdict) + " " + total.Describe(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if c := compare(result.Timing{Session: 1, Total: flat(20)}, result.Timing{Session: 2, Total: rounds(20, 2)}); c.Time != nil || c.Verdict != Unchanged {
		t.Errorf("times from two sessions give %s", c.Verdict)
	}
	c := compare(result.Timing{Suspects: map[string][]float64{"slow": flat(16), "fine": flat(16)}},
		result.Timing{Suspects: map[string][]float64{"slow": rounds(16, 3), "fine": rounds(16, 1.1)}})
	if len(c.Time.Slower) != 1 || c.Time.Slower[0].Name != "slow" || c.Verdict != Worse {
		t.Errorf("got %s and %+v", c.Verdict, c.Time.Slower)
	}
}

func BenchmarkCompare(b *testing.B) {
	run := func(extra int) *result.Run {
		var lines []string
		for i := range 50_000 {
			lines = append(lines, fmt.Sprintf("app%02d/%05d: FS SIMD%d: inst=%d loops=0 cycles=%[4]d spills=0 sends=2", i/2000, i/4, 8<<(i%4), 10+i%999+extra*(i%3)))
		}
		return resulttest.Run(lines...)
	}
	before, after := run(0), run(1)
	for b.Loop() {
		Compare(before, after, Options{})
	}
}
