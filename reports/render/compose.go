package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// A composer lays a report out, the most important things first.
type composer struct {
	Report
	document
	rows int
	full bool // whether there is room for every metric and for plots
}

func (r Report) compose(rows int, full bool) document {
	c := &composer{Report: r, rows: rows, full: full}
	c.document.Headline = plain.Line(r.Headline())
	_, c.Tone = r.verdict()
	c.circumstances()
	judged := r.Gate != nil && r.Gate.Status != gate.Incomparable
	if judged {
		c.findings()
	}
	for _, list := range eventLists {
		if list.tone == bad && !judged {
			c.events(list)
		}
	}
	c.totals()
	c.times()
	for _, t := range r.Targets {
		if t.Pipelines {
			c.add(section{Heading: t.Name + " by application", Table: deltas(t)})
		}
		for _, m := range t.Metrics {
			if r.focus == m || r.focus == nil && (m == telling(t) || full && m.Verdict != reports.Unchanged) {
				c.metric(t, m)
			}
		}
	}
	for _, list := range eventLists {
		// A gate's findings show the bad news, unless its policy ignores some.
		if list.tone != bad || judged && !slices.Contains(r.Gate.Applied, list.rule) {
			c.events(list)
		}
	}
	if judged {
		c.waivers()
	}
	return c.document
}

// list returns a table that takes only as many rows as there is room for.
func (c *composer) list(columns ...Column) *Table { return &Table{Columns: columns, limit: c.rows} }

// add appends a section, unless it is about a table that has no rows.
func (c *composer) add(s section) {
	s.Heading = plain.Line(s.Heading)
	for i, p := range s.Paragraphs {
		s.Paragraphs[i] = plain.Line(p)
	}
	if s.Table != nil {
		if len(s.Table.Rows) == 0 {
			return
		}
		s.Table.dropEmptyColumns()
	}
	c.Sections = append(c.Sections, s)
}

func (c *composer) circumstances() {
	lines := slices.Concat([]string{"Before: " + c.Before.Title(), "After:  " + c.After.Title()}, c.Notes, c.Omissions())
	if c.Gate != nil {
		lines = slices.Concat(lines, c.Gate.Gaps, c.Gate.Notes)
	}
	c.add(section{Paragraphs: lines})
	for _, o := range c.Obstacles {
		s := section{Paragraphs: []string{o.Reason}}
		if len(o.Programs) > 0 {
			s.Table = c.list(Names("program"))
		}
		for _, name := range o.Programs {
			s.Table.add(wary, name)
		}
		if len(o.Lines) > 0 {
			s.Table = c.list(Figures("line"), Names("cause"), Names("text"))
		}
		for _, line := range o.Lines {
			s.Table.add(wary, strconv.Itoa(line.Number), line.Cause, line.Text)
		}
		c.add(s)
	}
}

func (c *composer) findings() {
	failing, commands := NewTable(Words("rule"), Names("target"), Names("subject"), Names("detail")), ""
	shown := map[gate.Rule]int{}
	for _, f := range c.Gate.Findings {
		if shown[f.Rule]++; c.rows > 0 && shown[f.Rule] > c.rows { // each rule gets its share of rows
			failing.Omitted++
			continue
		}
		failing.add(bad, string(f.Rule), f.Target, f.Subject, f.Detail)
		commands = cmp.Or(commands, f.Command)
	}
	c.add(section{Heading: "What fails the gate", Table: failing, Code: reproduction(commands)})
	waived := c.list(Words("rule"), Names("target"), Names("subject"), Names("detail"), Names("reason"))
	for _, f := range c.Gate.Waived {
		waived.add(wary, string(f.Rule), f.Target, f.Subject, f.Detail, f.Waiver.Reason)
	}
	c.add(section{Heading: "Waived", Table: waived})
}

func reproduction(command string) string {
	if command == "" {
		return ""
	}
	return "# to reproduce the first\n" + plain.Line(command) + "\n"
}

func (c *composer) waivers() {
	const most = 3
	var text strings.Builder
	for _, f := range c.Gate.Findings[:min(most, len(c.Gate.Findings))] {
		fields, _ := toml.Marshal(f.SuggestWaiver(c.Now)) // a waiver always can be
		fmt.Fprintf(&text, "\n[[policy.waiver]]\n%s", fields)
	}
	if text.Len() > 0 {
		c.add(section{Heading: "To accept a regression, add a waiver with its reason to shaderdb.toml", Code: text.String()[1:], Detail: true})
	}
	unused := c.list(Words("rule"), Names("subject"), Names("reason"))
	for _, w := range c.Gate.Unused {
		unused.Add(string(w.Rule), w.Subject, w.Reason)
	}
	c.add(section{Heading: "Waivers that accepted nothing", Table: unused, Detail: true})
}

func (c *composer) events(list eventList) {
	table, command := c.list(Names("target"), Names("shader"), Names("detail")), ""
	for _, t := range c.Targets {
		for _, e := range list.of(t) {
			table.add(list.tone, t.Name, e.String(), e.Detail)
			table.about(1, Topic{Target: t.Name, Subject: e.Subject})
			command = cmp.Or(command, e.Command)
		}
	}
	c.add(section{Heading: fmt.Sprintf("%s (%s)", list.heading, integer(c.count(list))), Table: table, Code: reproduction(command), Detail: list.tone != bad})
}

func (c *composer) totals() {
	table := NewTable(Words("target"), Words("metric"), Figures("before"), Figures("after"), Figures("change"),
		Figures("helped"), Figures("hurt"), Figures("by application (95%)"), Words("verdict"))
	var lines []string
	for _, t := range c.Targets {
		lines = append(lines, coverage(t))
		for _, m := range t.Metrics {
			before, after, name := reports.Number(m.Total.Before), reports.Number(m.Total.After), m.Name
			switch {
			case m.OnlyIn == "before":
				table.add(wary, t.Name, name, before, "", "", "", "", "", "measured before only")
				continue
			case m.OnlyIn == "after":
				table.add(wary, t.Name, name, "", after, "", "", "", "", "measured after only")
				continue
			case m.Total != m.Judged:
				table.Add(t.Name, name, before, after, m.Total.Size(), "", "", "", "")
				name += ", where loops are unchanged"
			case m.Verdict == reports.Unchanged && (c.ChangesOnly || !m.Primary && (!c.full || c.focus != nil)):
				continue
			}
			table.add(toneOf(m.Verdict), t.Name, name, reports.Number(m.Judged.Before), reports.Number(m.Judged.After), m.Judged.Size(),
				integer(m.Helped), integer(m.Hurt), meanText(m), verdictText(m.Test, "application"))
			if m.Verdict != reports.Unchanged {
				table.about(1, Topic{Target: t.Name, Metric: m.Name})
			}
		}
	}
	c.add(section{Heading: "Counts", Paragraphs: lines, Table: table})
}

// coverage says how much of the corpus a target's counts stand on.
func coverage(t *reports.Target) string {
	parts := []string{t.Name + ": " + reports.Count(t.Shaders, "shader") + " in " + reports.Count(len(t.Applications), "application")}
	for _, part := range []struct {
		n    int
		what string
	}{
		{t.Unsupported, "unsupported"}, {t.StillFailing, "failing in both runs"},
		{t.Execution.Passed, "changed and executed correctly"}, {t.Execution.Skipped, "changed but cannot be executed"},
	} {
		if part.n > 0 {
			parts = append(parts, reports.Count(part.n, "program")+" "+part.what)
		}
	}
	return strings.Join(parts, "; ") + "."
}

func meanText(m *reports.Metric) string {
	switch {
	case m.Mean == nil || m.Verdict == reports.Unchanged:
		return ""
	case m.Verdict == reports.TooFew:
		return reports.Percent(m.Mean.Estimate)
	}
	return reports.Percent(m.Mean.Estimate) + " " + bounds(m.Mean)
}

func bounds(i *stats.Interval) string {
	if i == nil || i.Confidence == 0 {
		return ""
	}
	return fmt.Sprintf("[%+.2f, %+.2f]", i.Low, i.High)
}

func verdictText(t reports.Test, unit string) string {
	switch t.Verdict {
	case reports.Better, reports.Worse:
		return fmt.Sprintf("significantly %s (p = %.2g)", t.Verdict, t.Adjusted)
	case reports.Inconclusive:
		return fmt.Sprintf("not significant (p = %.2g)", t.Adjusted)
	case reports.TooFew:
		return "too few to generalize: " + reports.Count(t.N, unit)
	}
	return string(t.Verdict)
}

func toneOf(v reports.Verdict) tone {
	return map[reports.Verdict]tone{reports.Better: good, reports.Worse: bad}[v]
}

func harmTone(m *reports.Metric, c reports.Change) tone {
	switch harm := m.Better.Harm(c.Delta()); {
	case harm == 0 || m.Verdict == reports.Changed:
		return neutral
	case harm > 0:
		return bad
	}
	return good
}

// metric shows where a metric changed.
func (c *composer) metric(t *reports.Target, m *reports.Metric) {
	title, folded := t.Name+" "+m.Name, !c.full || m != telling(t) && m != c.focus
	change := []Column{Figures("before"), Figures("after"), Figures("change")}
	cells := func(name string, c reports.Change) []string {
		return []string{name, reports.Number(c.Before), reports.Number(c.After), c.Size()}
	}

	apps := c.list(slices.Concat([]Column{Names("application")}, change, []Column{Figures("helped"), Figures("hurt")})...)
	apps.limit *= 2
	for _, app := range mostHurtFirst(m) {
		if app.Helped+app.Hurt > 0 {
			apps.add(harmTone(m, app.Change), append(cells(app.Name, app.Change), integer(app.Helped), integer(app.Hurt))...)
		}
	}
	s := section{Heading: title + " by application", Table: apps, Detail: folded}
	if c.full {
		s.Plots = slices.DeleteFunc([]plot{applicationPlot(m), shaderPlot(t, m)}, plot.empty)
	}
	c.add(s)

	if c.SummaryOnly {
		return
	}
	list := func(fate string, shaders reports.ShaderChanges) {
		table := c.list(append([]Column{Names("shader")}, change...)...)
		for s := range shaders.All() {
			if table.full() {
				table.Omitted = shaders.Len() - len(table.Rows)
				break
			}
			table.add(harmTone(m, s.Change), cells(s.Subject().String(), s.Change)...)
			table.about(0, Topic{t.Name, m.Name, s.Subject()})
		}
		c.add(section{Heading: fmt.Sprintf("%s: %s %s", title, reports.Count(shaders.Len(), "shader"), fate), Table: table, Detail: m != c.focus})
	}
	list("hurt", m.HurtShaders())
	list("helped", m.HelpedShaders().Reversed())
}

func mostHurtFirst(m *reports.Metric) []reports.ApplicationChange {
	harm := func(app reports.ApplicationChange) float64 { return m.Better.Harm(app.Delta() / max(app.Before, 1e-9)) }
	return slices.SortedStableFunc(slices.Values(m.Applications), func(a, b reports.ApplicationChange) int { return cmp.Compare(harm(b), harm(a)) })
}

func (c *composer) times() {
	if c.Time == nil {
		return
	}
	total := c.Time.Total
	summary := fmt.Sprintf("%s -> %s of CPU time, %s: %s.", seconds(total.Seconds.Before), seconds(total.Seconds.After), total.Describe(), timeVerdict(total))
	if total.Percent != nil && total.Verdict != reports.TooFew {
		summary += fmt.Sprintf(" The %.0f%% interval is %s; the smallest change detectable is %.2f%%.",
			100*total.Percent.Confidence, bounds(total.Percent), total.Percent.Detectable())
	}
	s := section{Heading: "Compile time", Paragraphs: []string{summary}}
	if c.full {
		s.Plots = slices.DeleteFunc([]plot{roundPlot(total)}, plot.empty)
	}
	c.add(s)
	c.series("Much slower to compile", "program", c.Time.Slower, false)
	c.series("Compile time by pass", "pass", c.Time.Passes, true)
	c.series("Compile time by application", "application", c.Time.Applications, true)
}

// series lists times. Where room is short, it keeps those that changed.
func (c *composer) series(heading, noun string, all []*reports.Series, folded bool) {
	table := c.list(Names(noun), Figures("before"), Figures("after"), Figures("change"), Words("verdict"))
	for _, s := range all {
		if c.full || c.rows == 0 || toneOf(s.Verdict) != neutral || s.Percent == nil && s.Seconds.Delta() != 0 {
			table.add(toneOf(s.Verdict), s.Name, seconds(s.Seconds.Before), seconds(s.Seconds.After), s.Describe(), timeVerdict(s))
		}
	}
	c.add(section{Heading: heading, Table: table, Detail: folded})
}

func timeVerdict(s *reports.Series) string {
	switch {
	case s.Percent == nil:
		return "no verdict"
	case s.Verdict == reports.TooFew:
		return fmt.Sprintf("no verdict with fewer than %d rounds", stats.FewestSamples(reports.TimeLevel))
	}
	return strings.NewReplacer("worse", "slower", "better", "faster").Replace(verdictText(s.Test, ""))
}

// seconds spells a time to three digits.
func seconds(s float64) string {
	d, unit := time.Duration(s*float64(time.Second)), time.Duration(1)
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
