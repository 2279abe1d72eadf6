package render

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// writeShaderDB writes the layout that Mesa's commit messages quote. The totals mean what they do
// there; the intervals and conclusions are over applications, and say so.
func writeShaderDB(w io.Writer, r Report) error {
	out := newSpooler(w)
	for _, o := range r.Obstacles {
		fmt.Fprintf(out, "%s: %s\n", strings.ToUpper(string(o.Kind)), plain.Line(o.Reason))
		for _, line := range o.Lines {
			fmt.Fprintln(out, plain.Line(fmt.Sprintf("line %d: %s: %s", line.Number, line.Cause, line.Text)))
		}
		fmt.Fprintln(out)
	}
	for _, line := range r.Omissions() {
		fmt.Fprintf(out, "%s\n\n", plain.Line(line))
	}
	for i, t := range r.Targets {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if len(r.Targets) > 1 {
			fmt.Fprintf(out, "%s:\n", plain.Line(t.Name))
		}
		changed := slices.ContainsFunc(t.Metrics, hasChanged)
		if t.Pipelines {
			if !r.SummaryOnly {
				listEvents(out, t)
			}
			if err := writeFossils(out, t); err != nil {
				return err
			}
		} else {
			if !r.SummaryOnly {
				for _, m := range t.Metrics {
					listShaders(out, m)
				}
				listEvents(out, t)
			}
			for _, m := range t.Metrics {
				if !r.ChangesOnly || hasChanged(m) {
					summarize(out, m)
				}
			}
		}
		if len(t.Lost)+len(t.Gained) > 0 || !r.ChangesOnly && !t.Pipelines {
			fmt.Fprintf(out, "LOST:   %d\nGAINED: %d\n", len(t.Lost), len(t.Gained))
		} else if !changed && len(t.Failed) == 0 {
			fmt.Fprintln(out, "No changes.")
		}
		if len(t.Failed) > 0 {
			fmt.Fprintf(out, "FAILED: %d\n", len(t.Failed))
		}
	}
	if r.Time != nil {
		total := r.Time.Total
		fmt.Fprintf(out, "\nTotal CPU time (seconds): %.2f -> %.2f, %s, %s\n", total.Seconds.Before, total.Seconds.After, total.Describe(), timeVerdict(total))
	}
	if r.Gate != nil {
		fmt.Fprintf(out, "\n%s\n", plain.Line(r.Headline()))
	}
	return out.Flush()
}

func hasChanged(m *reports.Metric) bool { return m.Fell != 0 || m.Rose != 0 || m.OnlyIn != "" }

func mesaName(m *reports.Metric) string {
	if m.Is("inst") {
		return "instructions"
	}
	return plain.Line(m.Name)
}

func mesaChange(c reports.Change) string { return string(appendChange(nil, c)) }

func appendChange(text []byte, c reports.Change) []byte {
	text = appendSum(append(appendSum(text, c.Before), " -> "...), c.After)
	if percent, ok := c.Percent(); ok {
		text = append(strconv.AppendFloat(append(text, " ("...), percent, 'f', 2, 64), "%)"...)
	}
	return text
}

// appendSum spells a sum without the error that adding decimal fractions leaves in it.
func appendSum(text []byte, sum float64) []byte {
	if sum != math.Trunc(sum) {
		sum = math.Round(sum*1e6) / 1e6
	}
	return result.AppendValue(text, sum)
}

// listShaders lists the helped and then the hurt, each with its largest change last.
func listShaders(out *spooler, m *reports.Metric) {
	const batch = 4096
	list := func(label string, shaders reports.ShaderChanges) {
		for from := 0; from < shaders.Len(); from += batch {
			out.spell(func(text []byte) []byte {
				return appendShaders(text, label, shaders.Slice(from, min(from+batch, shaders.Len())), m.Primary)
			})
		}
		if shaders.Len() > 0 {
			fmt.Fprintln(out)
		}
	}
	list(mesaName(m)+" helped:   ", m.HelpedShaders())
	list(mesaName(m)+" HURT:   ", m.HurtShaders().Reversed())
}

func appendShaders(text []byte, label string, shaders reports.ShaderChanges, withNotes bool) []byte {
	const column = "                                                  "
	var last reports.Change // neighbours often have the same
	var change []byte
	kinds := map[*reports.Kind]struct{ key, note string }{}
	for s := range shaders.All() {
		words, known := kinds[s.Kind]
		if !known {
			words.key = plain.Line(reports.Subject{Key: s.Key}.String()) + ": "
			if withNotes && s.Note != "" {
				words.note = " (" + plain.Line(s.Note) + ")"
			}
			kinds[s.Kind] = words
		}
		start := len(text) + len(label)
		text = append(append(append(text, label...), plain.Line(s.Program)...), words.key...)
		if s.Change != last {
			last, change = s.Change, appendChange(change[:0], s.Change)
		}
		text = append(append(text, column[min(len(text)-start, len(column)):]...), change...)
		text = append(append(text, words.note...), '\n')
	}
	return text
}

func listEvents(out io.Writer, t *reports.Target) {
	for i, events := range [][]reports.Event{t.WrongAnswers, t.Failed, t.NewSpills, t.Lost, t.Gained} {
		for _, e := range events {
			line := fmt.Sprintf("%-7s %s %s", [...]string{"WRONG:", "FAILED:", "NEWLY SPILLS:", "LOST:", "GAINED:"}[i], e.Subject, e.Detail)
			fmt.Fprintln(out, plain.Line(strings.TrimSpace(line)))
		}
		if len(events) > 0 {
			fmt.Fprintln(out)
		}
	}
}

func summarize(out *spooler, m *reports.Metric) {
	name := mesaName(m)
	if m.OnlyIn != "" {
		fmt.Fprintf(out, "total %s, measured %s only: %s\n\n", name, m.OnlyIn, appendSum(nil, m.Total.Before+m.Total.After))
		return
	}
	fmt.Fprintf(out, "total %s in shared programs: %s\n", name, mesaChange(m.Judged))
	if m.Total != m.Judged {
		fmt.Fprintf(out, "total %s with the programs whose loops changed: %s\n", name, mesaChange(m.Total))
	}
	fmt.Fprintf(out, "%s in affected programs: %s\nhelped: %d\nHURT: %d\n", name, mesaChange(m.Affected), m.Helped, m.Hurt)
	out.spell(func(text []byte) []byte { return appendSpreads(text, m) })
	if mean := m.Mean; mean != nil && mean.Confidence > 0 && m.Verdict != reports.Unchanged && m.Verdict != reports.TooFew {
		fmt.Fprintf(out, "95%% mean confidence interval for %s %%-change over applications: %.2f%% %.2f%%\n", name, mean.Low, mean.High)
	}
	switch subject := strings.ToUpper(name[:min(1, len(name))]) + name[min(1, len(name)):]; m.Verdict {
	case reports.Better:
		fmt.Fprintf(out, "%s are helped.\n", subject)
	case reports.Worse:
		fmt.Fprintf(out, "%s are HURT.\n", subject)
	case reports.Changed:
		fmt.Fprintf(out, "No verdict: neither direction is known to be better, and a rise counts as HURT.\n")
	case reports.Inconclusive, reports.TooFew:
		fmt.Fprintf(out, "Inconclusive result: %s.\n", verdictText(m.Test, "application"))
	}
	fmt.Fprintln(out)
}

// appendSpreads describes the sizes of the changes in the shaders that were helped, and in those that were hurt.
func appendSpreads(text []byte, m *reports.Metric) []byte {
	type spread struct{ absolute, relative []float64 }
	room := func(n int) spread { return spread{make([]float64, 0, n), make([]float64, 0, n)} }
	helped, hurt := room(m.Helped), room(m.Hurt)
	sign := m.Better.Harm(1)
	for c := range m.Changes() {
		s := &helped
		if sign*c.Delta() > 0 {
			s = &hurt
		}
		s.absolute = append(s.absolute, math.Abs(c.Delta()))
		if percent, ok := c.Percent(); ok {
			s.relative = append(s.relative, math.Abs(percent))
		}
	}
	describe := func(label, format string, sizes []float64) {
		if len(sizes) > 0 {
			text = fmt.Appendf(text, "%-18s "+format+"\n", label, floats.Min(sizes), floats.Max(sizes), stat.Mean(sizes, nil), stats.MedianInPlace(sizes))
		}
	}
	const absolute, relative = "min: %.10g max: %.10g x̄: %.2f x̃: %.10g", "min: %.2f%% max: %.2f%% x̄: %.2f%% x̃: %.2f%%"
	describe("helped stats (abs)", absolute, helped.absolute)
	describe("helped stats (rel)", relative, helped.relative)
	describe("HURT stats (abs)", absolute, hurt.absolute)
	describe("HURT stats (rel)", relative, hurt.relative)
	return text
}
