// Package reports compares two runs: what changed, by how much, and whether the change is more
// than chance. Package gate judges a comparison against a policy, and package render writes it.
//
// Counts are exact, so the only statistical question about them is whether a change would hold
// for other applications. Times are samples, and get a verdict only if they were interleaved.
package reports

import (
	"fmt"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// The chances of a false verdict that tests accept. Times are tested afresh on every push,
// where one false alarm in twenty would teach people to ignore them.
const (
	CountLevel = 0.05
	TimeLevel  = 0.01
)

// A Verdict is a conclusion about a metric, or about a whole comparison.
type Verdict string

// The verdicts.
const (
	Unchanged    Verdict = "unchanged"
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Inconclusive Verdict = "inconclusive" // not significant
	TooFew       Verdict = "too-few"      // too few applications or rounds for a test
	Changed      Verdict = "changed"      // in a metric that has no better direction

	// For whole comparisons only:

	Mixed        Verdict = "mixed"
	Incomplete   Verdict = "incomplete"
	Incomparable Verdict = "incomparable"
)

// A Comparison sets a later run against an earlier one, on the programs that they have in common.
type Comparison struct {
	Verdict   Verdict     `json:"verdict"`
	Before    result.Info `json:"before"`
	After     result.Info `json:"after"`
	Obstacles []Obstacle  `json:"obstacles,omitempty"`
	Notes     []string    `json:"notes,omitempty"`
	Targets   []*Target   `json:"targets"`
	Time      *Time       `json:"time,omitempty"`
}

// An Obstacle is a reason not to draw a conclusion from a comparison.
type Obstacle struct {
	Kind     Verdict          `json:"kind"` // Incomplete or Incomparable
	Reason   string           `json:"reason"`
	Programs []string         `json:"programs,omitempty"`
	Lines    []result.BadLine `json:"lines,omitempty"`
}

// A Target is a comparison's part for one target.
type Target struct {
	Name    string    `json:"name"`
	Shaders int       `json:"shaders"` // that both runs have
	Metrics []*Metric `json:"metrics"`
	// Foreign marks a driver or a log, whose code is never seen. Pipelines marks one that compiled Fossilize archives.
	Foreign   bool `json:"foreign,omitempty"`
	Pipelines bool `json:"pipelines,omitempty"`
	// Applications counts each one's shaders.
	Applications []Application `json:"applications,omitempty"`

	Failed       []Event `json:"failed,omitempty"`        // programs that compiled, and no longer do
	Fixed        []Event `json:"fixed,omitempty"`         // the reverse
	WrongAnswers []Event `json:"wrong_answers,omitempty"` // programs that newly give one when executed
	StillWrong   []Event `json:"still_wrong,omitempty"`   // programs that changed, and gave one before too
	Lost         []Event `json:"lost,omitempty"`          // variants
	Gained       []Event `json:"gained,omitempty"`
	NewSpills    []Event `json:"new_spills,omitempty"`
	LoopsChanged []Event `json:"loops_changed,omitempty"`
	OtherCode    []Event `json:"other_code,omitempty"` // at equal counts

	StillFailing int `json:"still_failing"`
	Unsupported  int `json:"unsupported"`

	Execution Execution `json:"execution"`
}

// An Application counts the shaders of one that both runs have, and those in which anything changed.
type Application struct {
	Name    string `json:"name"`
	Shaders int    `json:"shaders"`
	Touched int    `json:"touched"`
}

// Execution counts the programs whose code changed, but for those that gave a wrong answer.
type Execution struct {
	Passed   int `json:"passed"`
	Skipped  int `json:"skipped"` // cannot be executed
	NotTried int `json:"not_tried"`
}

// A Subject is a program, or one of its shaders.
type Subject struct {
	Program string `json:"program"`
	result.Key
}

func (s Subject) String() string {
	if s.Key == (result.Key{}) {
		return s.Program
	}
	return s.Program + " " + s.Key.String()
}

// An Event is something that befell a subject.
type Event struct {
	Subject
	Detail  string `json:"detail,omitempty"`
	Command string `json:"command,omitempty"` // reproduces it
}

// A Change is a value before and after.
type Change struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Delta returns the difference.
func (c Change) Delta() float64 { return c.After - c.Before }

// Percent returns the relative change. There is none from a baseline of zero.
func (c Change) Percent() (float64, bool) {
	if c.Before == 0 {
		return 0, false
	}
	return 100 * c.Delta() / c.Before, true
}

func (c *Change) add(other Change) {
	c.Before += other.Before
	c.After += other.After
}

// A Metric is the change in one statistic of one target.
type Metric struct {
	result.Metric
	// Primary marks the one metric of a target that stands for the size of its code.
	Primary bool `json:"primary,omitempty"`
	// OnlyIn is "before" or "after" if only that run measured it; its total is then all there is.
	OnlyIn string `json:"only_in,omitempty"`
	// Total is over all the shaders that both runs have.
	Total Change `json:"total"`
	// MissingBefore and MissingAfter count the shaders that it leaves out, since that run alone has no value for them.
	MissingBefore int `json:"missing_before,omitempty"`
	MissingAfter  int `json:"missing_after,omitempty"`
	// Touched is over the shaders in which anything changed. Fell and Rose are the two parts of the difference.
	Touched Change  `json:"touched"`
	Fell    float64 `json:"fell"`
	Rose    float64 `json:"rose"`
	// Judged leaves out the shaders whose number of loops changed, since unrolling trades size
	// for speed; loops, spills and fills leave out none. The fields below are about these shaders.
	Judged   Change `json:"judged"`
	Affected Change `json:"affected"` // over the shaders in which it changed
	Helped   int    `json:"helped"`
	Hurt     int    `json:"hurt"` // for a neutral metric, those in which it rose

	Shaders      ShaderChanges       `json:"shaders,omitzero"` // those that changed, the most hurt first
	Applications []ApplicationChange `json:"applications,omitempty"`

	// Mean is the change in percent of the geometric mean over applications.
	Mean *stats.Interval `json:"mean,omitempty"`
	Test
}

// A Test is the outcome of a test of significance.
type Test struct {
	// N counts the units that bear on it: applications that changed, or rounds.
	N int     `json:"n"`
	P float64 `json:"p"`
	// Adjusted is P corrected for the other tests of its family.
	Adjusted float64 `json:"p_adjusted"`
	Verdict  Verdict `json:"verdict"`
	// Harmful says whether the effect, significant or not, is for the worse.
	Harmful bool `json:"-"`
}

// An ApplicationChange is a metric's change over the shaders of one application.
type ApplicationChange struct {
	Name string `json:"name"`
	Change
	Helped int `json:"helped"`
	Hurt   int `json:"hurt"`
	// Total takes in the shaders whose number of loops changed.
	Total Change `json:"total"`
}

// Primary returns the metric that stands for the size of the target's code, or nil if it has no metrics.
func (t *Target) Primary() *Metric {
	for _, m := range t.Metrics {
		if m.Primary {
			return m
		}
	}
	return nil
}

// Omissions says which totals leave out shaders that both runs have.
func (c *Comparison) Omissions() (lines []string) {
	for _, t := range c.Targets {
		for _, m := range t.Metrics {
			if n := m.MissingBefore + m.MissingAfter; n > 0 {
				lines = append(lines, fmt.Sprintf("On %s, the totals of %s leave out %s with a value on one side only.", t.Name, m.Name, Count(n, "shader")))
			}
		}
	}
	return lines
}

// Blocked returns Incomparable or Incomplete if an obstacle makes the comparison so, or else "".
func (c *Comparison) Blocked() (worst Verdict) {
	for _, o := range c.Obstacles {
		if worst != Incomparable {
			worst = o.Kind
		}
	}
	return worst
}

// NotExecuted counts the programs whose code changed and has not been tried, once for each target.
func (c *Comparison) NotExecuted() (n int) {
	for _, t := range c.Targets {
		n += t.Execution.NotTried
	}
	return n
}

// judge gives verdicts to a family of tests. Those that already have one are not part of it.
func judge(family []*Test, level float64, adjust func([]float64) []float64) {
	var open []*Test
	var p []float64
	for _, t := range family {
		t.Adjusted = t.P
		switch {
		case t.Verdict != "":
		case t.N < stats.FewestSamples(level):
			t.Verdict = TooFew
		default:
			open, p = append(open, t), append(p, t.P)
		}
	}
	for i, adjusted := range adjust(p) {
		t := open[i]
		switch t.Adjusted = adjusted; {
		case adjusted > level:
			t.Verdict = Inconclusive
		case t.Harmful:
			t.Verdict = Worse
		default:
			t.Verdict = Better
		}
	}
}
