// Package trend follows a branch through time: what moved, at which commits, and what deserves an alert.
//
// A history is the measured commits of a branch, in the order of their ancestry. Counts are exact, so
// each difference between neighbours, over the shaders that both have, is a step. Times are ratios to
// a pinned reference build that was timed alongside, and only a change point in them is one. Both can
// also drift from a pinned baseline. Alerts are never stored: they follow from the history, so
// measuring more commits narrows them.
package trend

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
)

// A Branch is a line of commits that is tracked.
type Branch struct {
	Name      string `json:"name"`
	Reference string `json:"reference,omitempty"` // the commit whose build is timed beside every other
	Baseline  string `json:"baseline,omitempty"`  // the commit that drift is measured from
	Limits    Limits `json:"limits"`
}

// Limits are the least changes that raise alerts, in percent.
type Limits struct {
	Step      float64 `json:"step" toml:"step"`
	Drift     float64 `json:"drift" toml:"drift"`
	TimeStep  float64 `json:"time_step" toml:"time_step"`
	TimeDrift float64 `json:"time_drift" toml:"time_drift"`
}

// DefaultLimits let no step for the worse pass, and keep clear of what the layout of an executable does to its speed.
func DefaultLimits() Limits { return Limits{Drift: 1, TimeStep: 1.5, TimeDrift: 3} }

// A Commit is one of a branch's first parents.
type Commit struct {
	Hash     string    `json:"commit"`
	Position int       `json:"position"` // the number of first parents before it
	Subject  string    `json:"subject"`
	Author   string    `json:"author"`
	Date     time.Time `json:"date"`
	Tree     string    `json:"-"`
	// Identity is the same for a commit and its rebased copies.
	Identity string `json:"-"`
}

// Short returns the abbreviated hash.
func (c Commit) Short() string { return c.Hash[:min(len(c.Hash), 10)] }

// A Scope is the part of the corpus that a history is about. The zero value is all of it.
type Scope struct {
	Application string `json:"application,omitempty"`
	Program     string `json:"program,omitempty"`
}

func (s Scope) String() string { return cmp.Or(s.Program, s.Application, "the corpus") }

// A Point is a commit that was measured.
type Point struct {
	Commit
	Run     int            `json:"run"`
	Corpus  result.Hash    `json:"corpus"` // or, in the history of a program, its source
	Options result.Options `json:"options,omitzero"`
	Time    *Time          `json:"time,omitempty"`
	// Note says what, besides the compiler, differs from the point before.
	Note   string  `json:"note,omitempty"`
	Counts []Count `json:"-"`
}

// A Time is a commit's compile time, from rounds that were interleaved with a reference build's.
type Time struct {
	Machine          string  `json:"machine"`
	Reference        string  `json:"reference"`
	Seconds          float64 `json:"seconds"`
	ReferenceSeconds float64 `json:"reference_seconds"`
	Ratio            float64 `json:"ratio"`
	Error            float64 `json:"error"` // the standard error of the ratio's logarithm
}

// A Key names a series. Compile time is for all targets at once, and so names none.
type Key struct {
	Target string `json:"target,omitempty"`
	Shader string `json:"shader,omitempty"` // only in the history of a program
	Metric string `json:"metric"`
}

func (k Key) String() string {
	return strings.Join(strings.Fields(k.Target+" "+k.Shader+" "+k.Metric), " ")
}

// The metrics that a history has besides those of its targets.
const (
	Uncompiled  = "uncompiled" // programs that fail or are unsupported
	Variants    = "variants"   // shaders that gave code
	CompileTime = "time"       // in percent of the reference build's
)

// A Count is a metric at one point.
type Count struct {
	Key
	Better  result.Direction
	Primary bool
	Total   float64
	Step    Step // from the point before
}

// A Step is a metric's change over the shaders that two runs share.
type Step struct {
	reports.Change
	Helped int `json:"helped,omitempty"`
	Hurt   int `json:"hurt,omitempty"`
}

// Moved reports whether anything changed, even if the changes cancel.
func (s Step) Moved() bool { return s.Helped+s.Hurt > 0 || s.Delta() != 0 }

// A History is a branch's points, oldest first, and what [History.Analyze] finds in them.
type History struct {
	Branch Branch    `json:"branch"`
	Scope  Scope     `json:"scope"`
	Points []Point   `json:"points"`
	Series []*Series `json:"series"`
	Alerts []Alert   `json:"alerts"`
	// Unmeasured lists the commits that were tried in vain.
	Unmeasured []Unmeasured `json:"unmeasured,omitempty"`
	// Runs holds, for a program, every stored run that has it, cut down to it and keyed by number.
	Runs map[int]*result.Run `json:"-"`

	acks []Ack
}

// Unmeasured is a commit that does not build, or whose build does not work.
type Unmeasured struct {
	Commit
	Reason string `json:"reason"`
}

// A Series is one metric at each point of a history. It is NaN where that was not measured.
type Series struct {
	Key
	Better  result.Direction `json:"better"`
	Primary bool             `json:"primary,omitempty"`
	Values  result.Values    `json:"values"`
	// Levels leaves out what is not the compiler's doing. For a count, it is the latest total less the
	// steps since, so a shader that comes or goes does not move it. For a time, it leaves out the noise.
	Levels  result.Values `json:"levels"`
	Changes []*Change     `json:"changes,omitempty"`
	Drift   *Change       `json:"drift,omitempty"`
}

// Latest spells the value at the last point.
func (s *Series) Latest() string {
	if value, ok := s.Values.At(len(s.Values) - 1); ok {
		return s.Spell(value)
	}
	return "none"
}

// Shape returns what a small picture of the series should show.
func (s *Series) Shape() result.Values {
	if s.Metric == CompileTime {
		return s.Values
	}
	return s.Levels
}

// Moved reports whether the series ever changed.
func (s *Series) Moved() bool { return len(s.Changes) > 0 }

// Spell spells a value of the series.
func (k Key) Spell(value float64) string {
	if k.Metric == CompileTime {
		return fmt.Sprintf("%.1f%%", value)
	}
	return reports.Number(value)
}

// A Change is a movement in a series.
type Change struct {
	Key
	// It came after the point From, and no later than To. At is the first point that most likely has it.
	From int `json:"from"`
	To   int `json:"to"`
	At   int `json:"at"`
	Step
	Verdict reports.Verdict `json:"verdict"` // Better, Worse or Changed
	// Reverted says that a later change undid it.
	Reverted bool `json:"reverted,omitempty"`
}

// Amount spells the size of the change.
func (c *Change) Amount() string {
	if c.Delta() == 0 && c.Moved() {
		return fmt.Sprintf("%d helped, %d hurt", c.Helped, c.Hurt)
	}
	if c.Metric == Uncompiled || c.Metric == Variants {
		return fmt.Sprintf("%+.0f", c.Delta())
	}
	return c.Size()
}

func (c *Change) String() string { return c.Key.String() + " " + c.Amount() }

// Range spells the commits that lie after one point and up to another, as git takes them.
func (h *History) Range(from, to int) string {
	if h.Commits(from, to) == 1 {
		return h.Points[to].Short()
	}
	return h.Points[from].Short() + ".." + h.Points[to].Short()
}

// Commits counts the commits that lie after one point and up to another.
func (h *History) Commits(from, to int) int { return h.Points[to].Position - h.Points[from].Position }

// Find returns the series with a key, or nil.
func (h *History) Find(key Key) *Series {
	for _, s := range h.Series {
		if s.Key == key {
			return s
		}
	}
	return nil
}
