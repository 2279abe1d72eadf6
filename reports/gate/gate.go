// Package gate decides whether a change may merge: it holds a comparison against a policy.
//
// Counts are exact, so they have budgets. Times are noisy, so they fail only when a whole
// confidence interval is above a floor. Missing data never passes.
package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
)

// A Status is a gate's answer.
type Status string

// The statuses.
const (
	Pass         Status = "pass"
	Regression   Status = "regression"
	Incomplete   Status = "incomplete"
	Incomparable Status = "incomparable"
)

// A Decision is a gate's answer, with its grounds.
type Decision struct {
	Status   Status    `json:"status"`
	Findings []Finding `json:"findings,omitempty"` // those that fail the gate, the gravest first
	Waived   []Finding `json:"waived,omitempty"`
	// Gaps are things that the policy asks about and the runs cannot answer.
	Gaps []string `json:"gaps,omitempty"`
	// Notes name the budgets that fit nothing in the runs.
	Notes []string `json:"notes,omitempty"`
	// Unused are the waivers that accepted nothing, and can be deleted.
	Unused []Waiver `json:"unused_waivers,omitempty"`
	// Applied lists the rules that there was data for.
	Applied []Rule `json:"applied"`
}

// A Finding is one breach of a rule.
type Finding struct {
	Rule    Rule   `json:"rule"`
	Target  string `json:"target,omitempty"`
	Subject string `json:"subject,omitempty"` // an application, a program or a shader; empty for the corpus
	Metric  string `json:"metric,omitempty"`
	// Value is what a waiver's up_to is held against.
	Value   float64 `json:"value,omitempty"`
	Detail  string  `json:"detail,omitempty"`
	Command string  `json:"command,omitempty"` // reproduces it
	Waiver  *Waiver `json:"waiver,omitempty"`

	program string
	better  result.Direction
}

// isAbout reports whether a waiver's subject takes in the finding. One with no subject is about
// the corpus alone, for its cap would be no limit on the corpus's parts.
func (f *Finding) isAbout(pattern string) bool {
	if pattern == "" || f.Subject == "" {
		return pattern == f.Subject
	}
	return matches(pattern, f.Subject) || matches(pattern, f.program)
}

// SuggestWaiver returns the narrowest waiver that accepts the finding, with no reason yet.
func (f *Finding) SuggestWaiver(now time.Time) Waiver {
	w := Waiver{Rule: f.Rule, Target: f.Target, Subject: f.Subject, Metric: f.Metric}
	switch f.Rule {
	case Significant, OverBudget:
		w.UpTo = new(f.Value)
	case Slowdown, ShaderSlowdown:
		year, month, day := now.AddDate(0, 0, 14).Date()
		w.UpTo, w.Until = new(math.Ceil(1.5*f.Value+1)), &toml.LocalDate{Year: year, Month: int(month), Day: day}
	}
	return w
}

// Applies reports whether a rule is switched on.
func (p *Policy) Applies(rule Rule) bool { return !slices.Contains(p.Ignore, rule) }

// Judge compares two runs and holds the comparison against the policy. The time is for waivers
// that expire. An error says that the policy names something which the runs do not have.
func (p *Policy) Judge(before, after result.Source, opts reports.Options, now time.Time) (*reports.Comparison, *Decision, error) {
	opts.Gating = p.Significant
	c := reports.Compare(before, after, opts)
	if c.Blocked() == reports.Incomparable {
		return c, &Decision{Status: Incomparable}, nil
	}
	if err := p.checkNames(c); err != nil {
		return nil, nil, err
	}
	d := &Decision{Status: Pass, Gaps: p.gaps(c)}
	var budgets []Budget
	for i, b := range p.Budgets {
		if lack := b.lacks(c, after); lack != "" {
			d.Notes = append(d.Notes, fmt.Sprintf("Budget %d of the policy guards nothing, since the runs have no %s.", i+1, lack))
		} else {
			budgets = append(budgets, b)
		}
	}
	findings := p.timeFindings(c.Time)
	for _, t := range c.Targets {
		findings = append(findings, p.countFindings(t, budgets)...)
	}
	used := make([]bool, len(p.Waivers))
	for _, rule := range Rules {
		if !p.Applies(rule) || c.Time == nil && (rule == Slowdown || rule == ShaderSlowdown) {
			continue
		}
		d.Applied = append(d.Applied, rule)
		for _, f := range findings {
			if f.Rule != rule {
				continue
			}
			if i := slices.IndexFunc(p.Waivers, func(w Waiver) bool { return w.covers(&f, now) }); i >= 0 {
				f.Waiver, used[i] = &p.Waivers[i], true
				d.Waived = append(d.Waived, f)
			} else {
				d.Findings = append(d.Findings, f)
			}
		}
	}
	for i, w := range p.Waivers {
		if !used[i] {
			d.Unused = append(d.Unused, w)
		}
	}
	switch {
	case len(d.Findings) > 0: // what is missing could not undo them
		d.Status = Regression
	case len(d.Gaps) > 0 || c.Blocked() != "":
		d.Status = Incomplete
	}
	return c, d, nil
}

// checkNames keeps a misspelt metric from guarding nothing.
func (p *Policy) checkNames(c *reports.Comparison) error {
	wanted := slices.Clone(p.Budgets)
	for _, name := range p.Significant {
		wanted = append(wanted, Budget{Metric: name})
	}
	for _, b := range wanted {
		var have reports.Choices
		for _, t := range c.Targets {
			for _, m := range t.Metrics {
				if matches(b.Target, t.Name) {
					have.Add(m.Name)
				}
			}
		}
		if err := have.Check("metric", b.Metric); err != nil && b.Metric != "" && len(have) > 0 {
			return fmt.Errorf("the policy does not fit the runs: %w", err)
		}
	}
	return nil
}

// lacks says what the runs would need for a budget to guard anything. That is no error, since a policy
// also serves runs of fewer targets or shaders, but a misspelt budget must not displace the default one.
func (b Budget) lacks(c *reports.Comparison, run result.Source) string {
	if !slices.ContainsFunc(c.Targets, func(t *reports.Target) bool { return matches(b.Target, t.Name) }) {
		return fmt.Sprintf("target %q", b.Target)
	}
	for i := range run.Len() {
		name, _ := run.Identify(i)
		if b.Per == Application {
			name = result.Application(name)
		}
		if matches(b.Match, name) {
			return ""
		}
	}
	return fmt.Sprintf("%s that matches %q", b.Per, b.Match)
}

func (p *Policy) gaps(c *reports.Comparison) (gaps []string) {
	for _, t := range c.Targets {
		if n := t.Execution.NotTried; n > 0 && p.Applies(WrongAnswer) && c.After.Complete {
			gaps = append(gaps, fmt.Sprintf("On %s, the changed code of %s was not executed.", t.Name, reports.Count(n, "program")))
		}
		for _, m := range t.Metrics {
			guarded := m.Primary || m.Name == "spills" || slices.ContainsFunc(p.Significant, m.Is) ||
				slices.ContainsFunc(p.Budgets, func(b Budget) bool { return b.concerns(t, m) })
			if guarded && m.OnlyIn == "before" {
				gaps = append(gaps, fmt.Sprintf("On %s, the second run did not measure %s.", t.Name, m.Name))
			} else if guarded && m.MissingAfter > 0 {
				gaps = append(gaps, fmt.Sprintf("On %s, the second run did not measure %s for %s.", t.Name, m.Name, reports.Count(m.MissingAfter, "shader")))
			}
		}
	}
	if p.RequireTiming && (c.Time == nil || c.Time.Total.Verdict == reports.TooFew) {
		gaps = append(gaps, "The policy requires a verdict on compile time, which takes enough rounds of `shaderdb ab`.")
	}
	return gaps
}

func (p *Policy) countFindings(t *reports.Target, budgets []Budget) (findings []Finding) {
	for rule, events := range map[Rule][]reports.Event{WrongAnswer: t.WrongAnswers, NewFailure: t.Failed, LostVariant: t.Lost, NewSpill: t.NewSpills} {
		for _, e := range events {
			findings = append(findings, Finding{Rule: rule, Target: t.Name, Subject: e.String(), Detail: e.Detail, Command: e.Command, program: e.Program})
		}
	}
	byDefault := !slices.ContainsFunc(budgets, func(b Budget) bool { return matches(b.Target, t.Name) })
	if byDefault {
		budgets = []Budget{DefaultBudget}
	}
	for _, m := range t.Metrics {
		gating := slices.ContainsFunc(p.Significant, m.Is) || len(p.Significant) == 0 && m.Primary
		significant := gating && m.Verdict == reports.Worse && p.Applies(Significant)
		if significant {
			findings = append(findings, Finding{
				Rule: Significant, Target: t.Name, Metric: m.Name, Value: m.Judged.After, better: m.Better,
				Detail: fmt.Sprintf("%s %s, p = %.2g", m.Name, m.Describe(), m.Adjusted),
			})
		}
		for _, b := range budgets {
			// The default budget is a net under the test, and would only say the same thing twice.
			if b.concerns(t, m) && (!byDefault || !significant) {
				findings = append(findings, b.overruns(t, m)...)
			}
		}
	}
	return findings
}

func (b Budget) concerns(t *reports.Target, m *reports.Metric) bool {
	return matches(b.Target, t.Name) && (m.Is(b.Metric) || b.Metric == "" && m.Primary)
}

func (b Budget) overruns(t *reports.Target, m *reports.Metric) (findings []Finding) {
	limit := fmt.Sprintf("%g%%", b.Percent)
	if b.Absolute > 0 {
		limit += " and " + reports.Number(b.Absolute)
	}
	report := func(subject, program string, value float64, change string) {
		findings = append(findings, Finding{
			Rule: OverBudget, Target: t.Name, Subject: subject, Metric: m.Name, Value: value, program: program, better: m.Better,
			Detail: fmt.Sprintf("%s %s; the budget is %s", m.Name, change, limit),
		})
	}
	check := func(subject, program string, c reports.Change) {
		percent, relative := c.Percent()
		if matches(b.Match, program) && m.Better.Harm(c.Delta()) > b.Absolute && (!relative || math.Abs(percent) > b.Percent) {
			report(subject, program, c.After, fmt.Sprintf("%s (%s)", c, c.Size()))
		}
	}
	switch cmp.Or(b.Per, Total) {
	case Total:
		check("", "", m.Judged)
	case Mean:
		if m.Mean != nil && m.Better.Harm(m.Mean.Estimate) > b.Percent {
			limit += " by application"
			report("", "", m.Judged.After, m.Describe())
		}
	case Application:
		for _, app := range m.Applications {
			check(app.Name, app.Name, app.Change)
		}
	case Shader:
		for s := range m.Shaders.All() {
			check(s.Subject().String(), s.Program, s.Change)
		}
	}
	return findings
}

func (p *Policy) timeFindings(t *reports.Time) (findings []Finding) {
	if t == nil {
		return nil
	}
	check := func(rule Rule, s *reports.Series, floor float64) {
		if s.Verdict == reports.Worse && s.Percent.Low > floor {
			findings = append(findings, Finding{
				Rule: rule, Subject: s.Name, Value: s.Percent.Estimate,
				Detail: fmt.Sprintf("compile time %s; the floor is %g%%", s.Describe(), floor),
			})
		}
	}
	check(Slowdown, t.Total, p.SlowdownFloor)
	for _, s := range t.Slower {
		check(ShaderSlowdown, s, p.ShaderSlowdownFloor)
	}
	return findings
}
