package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/reports"
)

// A Kind is a kind of alert.
type Kind string

// The kinds.
const (
	CountStep Kind = "step"
	TimeStep  Kind = "time"
	Drift     Kind = "drift"
)

// A State says whether an alert still wants attention.
type State string

// The states.
const (
	Open         State = "open"
	Acknowledged State = "acknowledged"
	Reverted     State = "reverted"
)

// An Alert is all that one range of commits made worse in one way.
type Alert struct {
	ID    string `json:"id"` // the kind and a commit
	Kind  Kind   `json:"kind"`
	State State  `json:"state"`
	// The fault came after the point From, and no later than To.
	From    int       `json:"from"`
	To      int       `json:"to"`
	Range   string    `json:"range"`
	Changes []*Change `json:"changes"` // the most telling first
	Ack     *Ack      `json:"acknowledgement,omitempty"`
}

// Summary spells the most telling changes.
func (a *Alert) Summary() string { return Summarize(a.Changes, 3) }

// An Ack says that somebody has accepted the alerts of one kind in a range of commits.
type Ack struct {
	Kind Kind `json:"-"`
	// From and To are the positions of the range's ends.
	From int       `json:"-"`
	To   int       `json:"-"`
	Note string    `json:"note,omitempty"`
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at"`
}

// Summarize spells the first few changes, and counts the rest.
func Summarize(changes []*Change, most int) string {
	var words []string
	for _, c := range changes[:min(most, len(changes))] {
		words = append(words, c.String())
	}
	if len(changes) > most {
		words = append(words, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(words, ", ")
}

// OpenAlerts returns the alerts that want attention.
func (h *History) OpenAlerts() []Alert {
	return slices.DeleteFunc(slices.Clone(h.Alerts), func(a Alert) bool { return a.State != Open })
}

// Named returns the alerts with some IDs. An ID may be cut short, if only one alert's begins so.
func (h *History) Named(ids []string) (alerts []Alert, err error) {
	for _, id := range ids {
		found := slices.DeleteFunc(slices.Clone(h.Alerts), func(a Alert) bool { return !strings.HasPrefix(a.ID, id) })
		if len(found) != 1 {
			return nil, fmt.Errorf("%q names %s of %s; `shaderdb alerts --all` lists them", id, reports.Count(len(found), "alert"), h.Branch.Name)
		}
		alerts = append(alerts, found[0])
	}
	return alerts, nil
}

// Share returns how much of a change had come between two commits, or NaN if one does not show it.
// The change may be from before the second was measured.
func (h *History) Share(c *Change, from, to string) float64 {
	place := func(hash string) int { return slices.IndexFunc(h.Points, func(p Point) bool { return p.Hash == hash }) }
	s, first, last := h.Find(c.Key), place(from), place(to)
	if s == nil || min(first, last) < 0 || math.IsNaN(s.Values[last]) {
		return math.NaN()
	}
	switch c.Metric {
	case CompileTime:
		return (s.Values[last] - c.Before) / c.Delta()
	case Uncompiled: // fixes must not hide failures
		var hurt float64
		for _, step := range s.Changes {
			if first <= step.From && step.To <= last {
				hurt += max(float64(step.Hurt), step.Delta())
			}
		}
		return hurt / max(float64(c.Hurt), c.Delta())
	}
	return (s.Levels[last] - s.Levels[first]) / c.Delta()
}

// An Event is the changes that are put down to one point.
type Event struct {
	From, To int
	Changes  []*Change // the most telling first
}

// Events gathers the changes of the series by where they happened, oldest first.
func (h *History) Events() []Event {
	byRange := map[[2]int][]*Change{}
	for _, s := range h.Series {
		for _, c := range s.Changes {
			byRange[[2]int{c.From, c.To}] = append(byRange[[2]int{c.From, c.To}], c)
		}
	}
	var events []Event
	primary := h.primaries()
	for ends, changes := range byRange {
		events = append(events, Event{ends[0], ends[1], ranked(changes, primary)})
	}
	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From)) })
	return events
}

func (h *History) primaries() map[Key]bool {
	primary := map[Key]bool{}
	for _, s := range h.Series {
		primary[s.Key] = s.Primary
	}
	return primary
}

// ranked puts failures first, then each target's primary metric, then the rest by size.
func ranked(changes []*Change, primary map[Key]bool) []*Change {
	rank := func(c *Change) int {
		return slices.Index([]bool{c.Metric == Uncompiled, primary[c.Key], true}, true)
	}
	slices.SortStableFunc(changes, func(a, b *Change) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(percent(b.Change), percent(a.Change)))
	})
	return changes
}

// percent is the size of a change. One from zero is past every limit.
func percent(c reports.Change) float64 {
	if percent, ok := c.Percent(); ok || c.Delta() == 0 {
		return math.Abs(percent)
	}
	return math.Inf(1)
}

func (h *History) raise(acks []Ack) {
	h.Alerts = []Alert{}
	for _, e := range h.Events() {
		byKind := map[Kind][]*Change{}
		for _, c := range e.Changes {
			switch {
			case c.Verdict != reports.Worse:
			case c.Metric == CompileTime:
				byKind[TimeStep] = append(byKind[TimeStep], c)
			case c.Metric == Uncompiled || percent(c.Change) >= h.Branch.Limits.Step:
				byKind[CountStep] = append(byKind[CountStep], c)
			}
		}
		for _, kind := range []Kind{CountStep, TimeStep} {
			if changes := byKind[kind]; changes != nil {
				h.Alerts = append(h.Alerts, h.stepAlert(kind, changes, acks))
			}
		}
	}
	if a := h.driftAlert(acks); a != nil {
		h.Alerts = append(h.Alerts, *a)
	}
}

func (h *History) newAlert(kind Kind, from, named, to int, changes []*Change) Alert {
	return Alert{ID: string(kind) + "-" + h.Points[named].Short(), Kind: kind, State: Open, From: from, To: to, Range: h.Range(from, to), Changes: changes}
}

func (h *History) stepAlert(kind Kind, changes []*Change, acks []Ack) Alert {
	first := changes[0]
	a := h.newAlert(kind, first.From, first.At, first.To, changes)
	from, to := h.Points[a.From].Position, h.Points[a.To].Position
	for i, ack := range acks {
		// More nights can move the ends of a change point's range, so for times an overlap will do.
		if ack.Kind == kind && (ack.From <= from && to <= ack.To || kind == TimeStep && ack.From < to && from < ack.To) {
			a.State, a.Ack = Acknowledged, &acks[i]
		}
	}
	if !slices.ContainsFunc(changes, func(c *Change) bool { return !c.Reverted }) {
		a.State = Reverted
	}
	return a
}

// driftAlert gathers the series that have crept from the baseline. Once acknowledged, it opens
// again when one has crept as far again.
func (h *History) driftAlert(acks []Ack) *Alert {
	var ack *Ack
	for i := range acks {
		if acks[i].Kind == Drift && (ack == nil || acks[i].To >= ack.To) {
			ack = &acks[i]
		}
	}
	var changes []*Change
	from, to, open := len(h.Points), 0, ack == nil
	for _, s := range h.Series {
		d := s.Drift
		if d == nil || d.Verdict != reports.Worse || s.Metric == Uncompiled || !h.crept(s, d.From, d.Before) {
			continue
		}
		changes, from, to = append(changes, d), min(from, d.From), max(to, d.To)
		if ack != nil {
			since := d.From
			for i := since; i <= d.To && h.Points[i].Position <= ack.To; i++ {
				if _, ok := s.Levels.At(i); ok {
					since = i
				}
			}
			open = open || since < d.To && h.crept(s, since, s.Levels[since])
		}
	}
	if changes == nil {
		return nil
	}
	a := h.newAlert(Drift, from, from, to, ranked(changes, h.primaries()))
	if !open {
		a.State, a.Ack = Acknowledged, ack
	}
	return &a
}

// crept reports whether a series is past its limit for drift since a point, and would be even
// without its worst step, if that has an alert of its own.
func (h *History) crept(s *Series, since int, level float64) bool {
	limit, alerting := h.Branch.Limits.Drift, h.Branch.Limits.Step
	if s.Metric == CompileTime {
		limit, alerting = h.Branch.Limits.TimeDrift, 0
	}
	var worst float64
	for _, c := range s.Changes {
		if c.At > since && !c.Reverted && percent(c.Change) >= alerting {
			worst = max(worst, s.Better.Harm(c.Delta()))
		}
	}
	harm := s.Better.Harm(s.Drift.After-level) - worst
	return harm > 0 && 100*harm >= limit*math.Abs(level)
}
