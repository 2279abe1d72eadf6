package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// Options say what a comparison may take for granted.
type Options struct {
	// OptionsMayDiffer says that a difference in compiler options is the experiment, and no obstacle.
	OptionsMayDiffer bool
	// KeepLoopChanges judges every shader, even those whose number of loops changed.
	KeepLoopChanges bool
	// Gating names the metrics whose tests are corrected by Holm's method, as a gate needs.
	// If empty, it is each target's primary metric. The rest advise, by Benjamini and Hochberg's.
	Gating []string
}

// Compare sets after against before.
func Compare(before, after *result.Run, opts Options) *Comparison {
	c := &Comparison{Before: before.Info, After: after.Info, Targets: []*Target{}}
	pairs := c.pairPrograms(before, after)
	c.checkRuns(before, after, pairs, opts)

	var gating, advising []*Test
	for i := range before.Targets {
		name := before.Targets[i].Name
		if after.Target(name) == nil {
			c.obstruct(Incomplete, nil, "The second run has no results for the target %s.", name)
			continue
		}
		t := compareTarget(before, after, name, pairs, opts)
		c.Targets = append(c.Targets, t)
		for _, m := range t.Metrics {
			if slices.Contains(opts.Gating, m.Name) || len(opts.Gating) == 0 && m.Primary {
				gating = append(gating, &m.Test)
			} else {
				advising = append(advising, &m.Test)
			}
		}
	}
	for _, t := range after.Targets {
		if before.Target(t.Name) == nil {
			c.Notes = append(c.Notes, fmt.Sprintf("Only the second run has the target %s.", t.Name))
		}
	}
	if !slices.ContainsFunc(c.Targets, func(t *Target) bool { return t.Shaders+len(t.Failed)+len(t.Fixed) > 0 }) {
		c.obstruct(Incomplete, nil, "There is nothing to compare: no shader has results in both runs.")
	}
	judge(gating, CountLevel, stats.Holm)
	judge(advising, CountLevel, stats.BenjaminiHochberg)
	c.compareTimes(before.Timing, after.Timing)
	c.Verdict = c.conclude()
	return c
}

type pair struct{ before, after *result.Program }

// pairPrograms returns the programs that have the same name and source in both runs.
func (c *Comparison) pairPrograms(before, after *result.Run) []pair {
	pairs := make([]pair, 0, len(before.Programs))
	var missing, added, edited []string
	for b, a := before.Programs, after.Programs; len(b) > 0 || len(a) > 0; {
		switch {
		case len(a) == 0 || len(b) > 0 && b[0].Name < a[0].Name:
			missing, b = append(missing, b[0].Name), b[1:]
		case len(b) == 0 || a[0].Name < b[0].Name:
			added, a = append(added, a[0].Name), a[1:]
		case b[0].Hash != a[0].Hash && b[0].Hash != 0 && a[0].Hash != 0:
			edited, b, a = append(edited, b[0].Name), b[1:], a[1:]
		default:
			pairs, b, a = append(pairs, pair{&b[0], &a[0]}), b[1:], a[1:]
		}
	}
	switch {
	case !after.Complete:
		c.obstruct(Incomplete, nil, "The second run stopped early, after %s.", Count(len(after.Programs), "program"))
	case len(missing) > 0:
		c.obstruct(Incomparable, missing, "The corpora differ: the second run lacks %s.", Count(len(missing), "program"))
	}
	switch {
	case !before.Complete:
		c.obstruct(Incomplete, nil, "The first run stopped early, after %s.", Count(len(before.Programs), "program"))
	case len(added) > 0:
		c.obstruct(Incomparable, added, "The corpora differ: the first run lacks %s.", Count(len(added), "program"))
	}
	if len(edited) > 0 {
		c.obstruct(Incomparable, edited, "The corpora differ: the source of %s changed.", Count(len(edited), "program"))
	}
	return pairs
}

// checkRuns looks for causes of change other than the compiler's source.
func (c *Comparison) checkRuns(before, after *result.Run, pairs []pair, opts Options) {
	sameOptions := before.Options.SameCode(after.Options)
	if !sameOptions {
		text := fmt.Sprintf("The runs have different options (%s, then %s)",
			cmp.Or(before.Options.String(), "none"), cmp.Or(after.Options.String(), "none"))
		if opts.OptionsMayDiffer {
			c.Notes = append(c.Notes, text+".")
		} else {
			c.obstruct(Incomparable, nil, "%s, so no change can be put down to a commit.", text)
		}
	}

	unstable := slices.Concat(before.Unstable, after.Unstable)
	if SameBuild(before, after) && sameOptions {
		for _, p := range pairs {
			for i := range p.before.Outcomes {
				b := &p.before.Outcomes[i]
				if a := p.after.Outcome(b.Target); a != nil && a.Status == result.OK && b.Status == result.OK && !a.SameCode(b) {
					unstable = append(unstable, p.before.Name)
				}
			}
		}
	}
	if slices.Sort(unstable); len(unstable) > 0 {
		unstable = slices.Compact(unstable)
		c.obstruct(Incomparable, unstable, "The compiler is nondeterministic: one build gave different code twice for %s.", Count(len(unstable), "program"))
	}
}

// SameBuild reports whether one executable is known to have made both runs.
func SameBuild(a, b *result.Run) bool { return a.Build != 0 && a.Build == b.Build }

func (c *Comparison) obstruct(kind Verdict, programs []string, format string, args ...any) {
	c.Obstacles = append(c.Obstacles, Obstacle{kind, fmt.Sprintf(format, args...), programs})
}

func (c *Comparison) conclude() Verdict {
	var better, worse, changed bool
	weigh := func(v Verdict) { better, worse = better || v == Better, worse || v == Worse }
	for _, t := range c.Targets {
		worse = worse || len(t.Failed)+len(t.WrongAnswers)+len(t.Lost)+len(t.NewSpills) > 0
		better = better || len(t.Fixed) > 0
		changed = changed || len(t.Gained)+len(t.Reshuffled) > 0
		for _, m := range t.Metrics {
			weigh(m.Verdict)
			changed = changed || m.Helped+m.Hurt > 0 || m.OnlyIn == "" && m.Total.Delta() != 0
		}
	}
	if c.Time != nil {
		weigh(c.Time.Total.Verdict)
		worse = worse || len(c.Time.Slower) > 0
	}
	switch {
	case c.Blocked() != "":
		return c.Blocked()
	case better && worse:
		return Mixed
	case worse:
		return Worse
	case better:
		return Better
	case changed:
		return Inconclusive
	}
	return Unchanged
}
