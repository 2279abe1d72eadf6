package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// HistoryHeadline says what a history covers, and whether anything in it wants attention.
func HistoryHeadline(h *trend.History) string {
	text := fmt.Sprintf("%s on %s: %s measured", h.Scope, h.Branch.Name, reports.Count(len(h.Points), "commit"))
	if n := len(h.Points); n > 0 {
		text += fmt.Sprintf(", up to %s of %s", h.Points[n-1].Short(), h.Points[n-1].Date.Format(time.DateOnly))
	}
	if open := len(h.OpenAlerts()); open > 0 {
		return plain.Line(reports.Count(open, "open alert") + " for " + text + ".")
	}
	return plain.Line("No open alert for " + text + ".")
}

// History writes a history for a terminal, with at most some rows of its latest changes, or all if 0.
// Series that never moved are left out, unless they are primary or all are asked for.
func History(w io.Writer, h *trend.History, rows int, all bool) error {
	c := &composer{rows: rows, document: document{Headline: HistoryHeadline(h)}}
	series := NewTable(Names("target"), Names("shader"), Names("metric"), Words("trend"), Figures("latest"), Figures("since baseline"), Figures("changes"))
	for _, s := range h.Series {
		if all || s.Primary || s.Moved() {
			drift := ""
			if s.Drift != nil {
				drift = s.Drift.Amount()
			}
			series.Add(s.Target, s.Shader, s.Metric, sparkline(s.Shape(), 48), s.Latest(), drift, integer(len(s.Changes)))
		}
	}
	c.add(section{Table: series})

	changes := c.list(Names("commits"), Words("date"), Names("changes"), Names("last subject"))
	for _, e := range slices.Backward(h.Events()) {
		last := h.Points[e.To]
		changes.Add(h.Range(e.From, e.To), last.Date.Format(time.DateOnly), trend.Summarize(e.Changes, 3), fmt.Sprintf("%.60s", last.Subject))
	}
	c.add(section{Heading: "Changes, the latest first", Table: changes})

	notes := c.list(Names("commit"), Words("note"))
	for _, p := range slices.Backward(h.Points) {
		if p.Note != "" {
			notes.Add(p.Short(), p.Note)
		}
	}
	for _, u := range slices.Backward(h.Unmeasured) {
		reason, _, _ := strings.Cut(strings.TrimPrefix(u.Reason, u.Hash+" "), "\n")
		notes.Add(u.Short(), "not measured: "+strings.TrimSuffix(reason, ":"))
	}
	c.add(section{Heading: "Breaks", Table: notes})
	c.alerts(h, h.OpenAlerts(), "Open alerts")
	return c.writeText(w)
}

// Alerts writes some of a history's alerts for a terminal.
func Alerts(w io.Writer, h *trend.History, alerts []trend.Alert) error {
	c := &composer{document: document{Headline: HistoryHeadline(h)}}
	c.alerts(h, alerts, "")
	return c.writeText(w)
}

func (c *composer) alerts(h *trend.History, alerts []trend.Alert, heading string) {
	table, advice := c.list(Names("alert"), Words("state"), Names("range"), Figures("commits"), Names("changes"), Names("note")), ""
	for _, a := range slices.Backward(alerts) {
		note := ""
		if a.Ack != nil {
			note = strings.Trim(a.Ack.By+": "+a.Ack.Note, ": ")
		}
		table.Add(a.ID, string(a.State), a.Range, integer(h.Commits(a.From, a.To)), a.Summary(), note)
		if advice == "" && a.State == trend.Open {
			advice = Advice(h, a)
		}
	}
	c.add(section{Heading: heading, Table: table, Code: advice})
}

// Advice returns the commands that deal with an alert, a line each.
func Advice(h *trend.History, a trend.Alert) string {
	where := []string{"--branch", h.Branch.Name}
	if h.Scope != (trend.Scope{}) {
		where = append(where, "--scope", h.Scope.String())
	}
	place, text := plain.Command(where...), ""
	if a.Kind != trend.TimeStep {
		text = fmt.Sprintf("shaderdb report %d %d\n", h.Points[a.From].Run, h.Points[a.To].Run)
	}
	if h.Commits(a.From, a.To) > 1 {
		text += fmt.Sprintf("shaderdb alerts bisect %s %s\n", a.ID, place)
	}
	return text + fmt.Sprintf("shaderdb alerts ack %s %s -m REASON\n", a.ID, place)
}

// sparkline draws values in at most some characters. Where several share one, it shows the one
// that is furthest from the last, so that no spike is lost. What was not measured is a dot.
func sparkline(values result.Values, width int) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	low, high := values.Range()
	width = min(width, len(values))
	line, last := make([]rune, width), (low+high)/2
	for i := range line {
		shown, next := math.NaN(), last
		for _, value := range values[i*len(values)/width : (i+1)*len(values)/width] {
			if !math.IsNaN(value) {
				if next = value; math.IsNaN(shown) || math.Abs(value-last) > math.Abs(shown-last) {
					shown = value
				}
			}
		}
		switch last = next; {
		case math.IsNaN(shown):
			line[i] = '·'
		case low == high:
			line[i] = bars[0]
		default:
			line[i] = bars[int(math.Round((shown-low)/(high-low)*float64(len(bars)-1)))]
		}
	}
	return string(line)
}

// HistoryJSON writes all of a history.
func HistoryJSON(w io.Writer, h *trend.History) error {
	return JSON(w, struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		*trend.History
	}{"shaderdb-history", 1, h})
}

// HistoryCSV writes a row for each series and point.
func HistoryCSV(w io.Writer, h *trend.History) error {
	text := func(s string) string { // which a spreadsheet must not take for a formula
		if s != "" && strings.ContainsAny(s[:1], "=+-@\t\r") {
			return "'" + s
		}
		return s
	}
	number := func(value float64) string { return string(result.AppendValue(nil, value)) }
	rows := [][]string{{"commit", "date", "subject", "run", "target", "shader", "metric", "value", "level", "change", "helped", "hurt"}}
	for _, s := range h.Series {
		steps := map[int]trend.Step{}
		for _, c := range s.Changes {
			steps[c.At] = c.Step
		}
		for i, p := range h.Points {
			if value, ok := s.Values.At(i); ok {
				rows = append(rows, []string{
					p.Hash, p.Date.UTC().Format(time.RFC3339), text(p.Subject), strconv.Itoa(p.Run), text(s.Target), text(s.Shader), text(s.Metric),
					number(value), number(s.Levels[i]), number(steps[i].Delta()), strconv.Itoa(steps[i].Helped), strconv.Itoa(steps[i].Hurt),
				})
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
