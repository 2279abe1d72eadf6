package render

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

// Headline gives the verdict and its main grounds in one line.
func (r Report) Headline() string {
	word, _ := r.verdict()
	if r.Verdict == reports.Incomparable {
		return word + ": " + r.Obstacles[r.firstObstacle(reports.Incomparable)].Reason
	}
	waived := ""
	switch {
	case r.Gate != nil && r.Gate.Status == gate.Regression:
	case len(r.Obstacles) > 0:
		return word + ": " + r.Obstacles[0].Reason
	case r.Gate != nil && len(r.Gate.Gaps) > 0:
		return word + ": " + r.Gate.Gaps[0]
	case r.Gate != nil && len(r.Gate.Waived) > 0:
		waived = reports.Count(len(r.Gate.Waived), "finding") + " waived; "
	}
	return word + ": " + waived + r.Grounds() + "."
}

// Grounds sums up what changed.
func (r Report) Grounds() string {
	if r.Gate != nil && len(r.Gate.Findings) > 0 && (r.Gate.Findings[0].Rule == gate.Slowdown || r.Gate.Findings[0].Rule == gate.ShaderSlowdown) {
		return strings.Join(append(r.timeGrounds(), r.countGrounds()...), "; ") // the bad news leads
	}
	return strings.Join(append(r.countGrounds(), r.timeGrounds()...), "; ")
}

func (r Report) firstObstacle(kind reports.Verdict) (i int) {
	for r.Obstacles[i].Kind != kind {
		i++
	}
	return i
}

func (r Report) verdict() (string, tone) {
	if r.Gate != nil {
		return strings.ToUpper(string(r.Gate.Status)), map[gate.Status]tone{
			gate.Pass: good, gate.Regression: bad, gate.Incomplete: wary, gate.Incomparable: wary,
		}[r.Gate.Status]
	}
	switch r.Verdict {
	case reports.Unchanged:
		return "No change", neutral
	case reports.Inconclusive:
		return "No significant change", neutral
	case reports.Better:
		return "Improvement", good
	case reports.Worse:
		return "Regression", bad
	}
	return strings.ToUpper(string(r.Verdict[:1])) + string(r.Verdict[1:]), wary
}

// An eventList is one of the kinds of thing that a report shows apart from the counts.
type eventList struct {
	heading, noun string // the noun is for the headline, which mentions only good and bad news
	tone          tone
	rule          gate.Rule // that such an event breaks
	of            func(*reports.Target) []reports.Event
}

var eventLists = []eventList{
	{"Wrong answers", "wrong answer", bad, gate.WrongAnswer, func(t *reports.Target) []reports.Event { return t.WrongAnswers }},
	{"New failures", "new failure", bad, gate.NewFailure, func(t *reports.Target) []reports.Event { return t.Failed }},
	{"Lost variants", "lost variant", bad, gate.LostVariant, func(t *reports.Target) []reports.Event { return t.Lost }},
	{"Newly spilling", "newly spilling shader", bad, gate.NewSpill, func(t *reports.Target) []reports.Event { return t.NewSpills }},
	{"Wrong answers in both runs", "", wary, "", func(t *reports.Target) []reports.Event { return t.StillWrong }},
	{"Fixed", "fixed program", good, "", func(t *reports.Target) []reports.Event { return t.Fixed }},
	{"Gained variants", "gained variant", good, "", func(t *reports.Target) []reports.Event { return t.Gained }},
	{"Loops changed", "", neutral, "", func(t *reports.Target) []reports.Event { return t.LoopsChanged }},
	{"Other code at equal counts", "", neutral, "", func(t *reports.Target) []reports.Event { return t.OtherCode }},
}

func (r Report) count(list eventList) (n int) {
	for _, t := range r.Targets {
		n += len(list.of(t))
	}
	return n
}

func (r Report) eventGrounds(tone tone) (grounds []string) {
	for _, list := range eventLists {
		if n := r.count(list); n > 0 && list.tone == tone {
			grounds = append(grounds, reports.Count(n, list.noun))
		}
	}
	return grounds
}

func (r Report) countGrounds() []string {
	grounds := r.eventGrounds(bad)
	var shaders, otherCode int
	same := "the same code and counts in "
	for _, t := range r.Targets {
		if t.Foreign {
			same = "the same counts in "
		}
		shaders, otherCode = shaders+t.Shaders, otherCode+len(t.OtherCode)
		m := telling(t)
		if m == nil {
			continue
		}
		change := m.Judged.Size()
		if m.Mean != nil {
			change = reports.Percent(m.Mean.Estimate)
		}
		significance := map[reports.Verdict]string{reports.Better: ", significant", reports.Worse: ", significant"}[m.Verdict]
		grounds = append(grounds, fmt.Sprintf("%s %s %s (%s helped, %s hurt%s)", t.Name, m.Name, change, integer(m.Helped), integer(m.Hurt), significance))
	}
	switch grounds = append(grounds, r.eventGrounds(good)...); {
	case len(grounds) > 0:
		return grounds
	case otherCode > 0:
		return []string{"other code at equal counts in " + reports.Count(otherCode, "shader")}
	}
	return []string{same + reports.Count(shaders, "shader")}
}

// telling returns the metric that best sums up a target: one that is significant if any is, and the primary if it can be.
func telling(t *reports.Target) (best *reports.Metric) {
	rank := func(m *reports.Metric) (n int) {
		if m == nil || m.Verdict == reports.Unchanged {
			return 0
		}
		if m.Verdict == reports.Better || m.Verdict == reports.Worse {
			n += 2
		}
		if m.Primary {
			n++
		}
		return n + 1
	}
	for _, m := range t.Metrics {
		if rank(m) > rank(best) {
			best = m
		}
	}
	return best
}

func (r Report) timeGrounds() (grounds []string) {
	if r.Time == nil {
		return nil
	}
	switch total := r.Time.Total; total.Verdict {
	case reports.Better, reports.Worse:
		grounds = append(grounds, "compile time "+total.Describe())
	case reports.Inconclusive:
		grounds = append(grounds, "no significant change in compile time")
	}
	if n := len(r.Time.Slower); n > 0 {
		grounds = append(grounds, reports.Count(n, "program")+" much slower to compile")
	}
	return grounds
}

func integer(n int) string { return reports.Number(float64(n)) }
