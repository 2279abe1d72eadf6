package render

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// writeShaderDB writes the layout that Mesa's commit messages quote. The totals mean what they do
// there; the intervals and conclusions are over applications, and say so.
func writeShaderDB(w io.Writer, r Report) error {
	out := bufio.NewWriter(w)
	for _, o := range r.Obstacles {
		fmt.Fprintf(out, "%s: %s\n\n", strings.ToUpper(string(o.Kind)), result.Printable(o.Reason))
	}
	for i, t := range r.Targets {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if len(r.Targets) > 1 {
			fmt.Fprintf(out, "%s:\n", result.Printable(t.Name))
		}
		listShaders(out, t)
		for _, m := range t.Metrics {
			summarize(out, m)
		}
		fmt.Fprintf(out, "LOST:   %d\nGAINED: %d\n", len(t.Lost), len(t.Gained))
		if len(t.Failed) > 0 {
			fmt.Fprintf(out, "FAILED: %d\n", len(t.Failed))
		}
	}
	if r.Time != nil {
		total := r.Time.Total
		fmt.Fprintf(out, "\nTotal CPU time (seconds): %.2f -> %.2f, %s, %s\n", total.Seconds.Before, total.Seconds.After, total.Describe(), timeVerdict(total))
	}
	if r.Gate != nil {
		fmt.Fprintf(out, "\n%s\n", result.Printable(r.Headline()))
	}
	return out.Flush()
}

func mesaName(m *reports.Metric) string {
	if m.Name == "inst" {
		return "instructions"
	}
	return result.Printable(m.Name)
}

func mesaChange(c reports.Change) string {
	text := fmt.Sprintf("%s -> %s", result.AppendValue(nil, c.Before), result.AppendValue(nil, c.After))
	if percent, ok := c.Percent(); ok {
		text += fmt.Sprintf(" (%.2f%%)", percent)
	}
	return text
}

func listShaders(out io.Writer, t *reports.Target) {
	paragraph := func(lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(out, "%s\n\n", strings.Join(lines, "\n"))
		}
	}
	for _, m := range t.Metrics {
		for _, label := range []string{"helped:", "HURT:"} {
			shaders := m.Shaders[m.Hurt:]
			if label == "HURT:" {
				shaders = slices.Clone(m.Shaders[:m.Hurt])
				slices.Reverse(shaders)
			}
			var lines []string
			for _, s := range shaders {
				lines = append(lines, fmt.Sprintf("%s %-7s %-49s %s", mesaName(m), label, result.Printable(s.Subject.String())+":", mesaChange(s.Change)))
			}
			paragraph(lines)
		}
	}
	for i, events := range [][]reports.Event{t.WrongAnswers, t.Failed, t.Lost, t.Gained} {
		var lines []string
		for _, e := range events {
			line := fmt.Sprintf("%-7s %s %s", [...]string{"WRONG:", "FAILED:", "LOST:", "GAINED:"}[i], e.Subject, e.Detail)
			lines = append(lines, result.Printable(strings.TrimSpace(line)))
		}
		paragraph(lines)
	}
}

func summarize(out io.Writer, m *reports.Metric) {
	name := mesaName(m)
	if m.OnlyIn != "" {
		fmt.Fprintf(out, "total %s, measured %s only: %s\n\n", name, m.OnlyIn, result.AppendValue(nil, m.Total.Before+m.Total.After))
		return
	}
	fmt.Fprintf(out, "total %s in shared programs: %s\n", name, mesaChange(m.Judged))
	if m.Total != m.Judged {
		fmt.Fprintf(out, "total %s with the programs whose loops changed: %s\n", name, mesaChange(m.Total))
	}
	fmt.Fprintf(out, "%s in affected programs: %s\nhelped: %d\nHURT: %d\n", name, mesaChange(m.Affected), m.Helped, m.Hurt)
	spread(out, "helped", m.Shaders[m.Hurt:])
	spread(out, "HURT", m.Shaders[:m.Hurt])
	if mean := m.Mean; mean != nil && mean.Confidence > 0 && m.Verdict != reports.Unchanged && m.Verdict != reports.TooFew {
		fmt.Fprintf(out, "95%% mean confidence interval for %s %%-change over applications: %.2f%% %.2f%%\n", name, mean.Low, mean.High)
	}
	switch subject := strings.ToUpper(name[:min(1, len(name))]) + name[min(1, len(name)):]; m.Verdict {
	case reports.Better:
		fmt.Fprintf(out, "%s are helped.\n", subject)
	case reports.Worse:
		fmt.Fprintf(out, "%s are HURT.\n", subject)
	case reports.Inconclusive, reports.TooFew:
		fmt.Fprintf(out, "Inconclusive result: %s.\n", verdictText(m.Test, "application"))
	}
	fmt.Fprintln(out)
}

func spread(out io.Writer, label string, shaders []reports.ShaderChange) {
	var absolute, relative []float64
	for _, s := range shaders {
		absolute = append(absolute, math.Abs(s.Delta()))
		if percent, ok := s.Percent(); ok {
			relative = append(relative, math.Abs(percent))
		}
	}
	if len(absolute) > 0 {
		fmt.Fprintf(out, "%-18s min: %.10g max: %.10g x̄: %.2f x̃: %.10g\n", label+" stats (abs)",
			slices.Min(absolute), slices.Max(absolute), stat.Mean(absolute, nil), stats.Median(absolute))
	}
	if len(relative) > 0 {
		fmt.Fprintf(out, "%-18s min: %.2f%% max: %.2f%% x̄: %.2f%% x̃: %.2f%%\n", label+" stats (rel)",
			slices.Min(relative), slices.Max(relative), stat.Mean(relative, nil), stats.Median(relative))
	}
}
