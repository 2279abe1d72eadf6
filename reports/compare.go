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
	// Targets, Metrics and Stage, if not empty, limit the comparison. A stage takes in its variants.
	Targets, Metrics []string
	Stage            string
}

// Check returns an error if the options name a target or a metric that none of the runs has.
func (o Options) Check(runs ...*result.Run) error {
	var targets, metrics Choices
	for _, run := range runs {
		for _, t := range run.Targets {
			targets.Add(t.Name)
			for _, m := range t.Metrics {
				metrics.Add(m.Name)
			}
		}
	}
	return cmp.Or(targets.Check("target", o.Targets...), metrics.Check("metric", o.Metrics...))
}

// targetsOf returns those of a run's targets that are wanted. A lone driver or log always is, since it pairs with any.
func (o Options) targetsOf(run *result.Run) []result.Target {
	if len(o.Targets) == 0 || len(run.Targets) == 1 && run.Targets[0].Driver != "" {
		return run.Targets
	}
	return slices.DeleteFunc(slices.Clone(run.Targets), func(t result.Target) bool { return !slices.Contains(o.Targets, t.Name) })
}

// Compare sets second against first.
func Compare(first, second result.Source, opts Options) *Comparison {
	s := &sides{first: first, second: second, before: first.Outline(), after: second.Outline()}
	c := &Comparison{Before: s.before.Info, After: s.after.Info, Targets: []*Target{}}
	c.pairPrograms(s)
	if !s.empty {
		c.checkRuns(s, opts)
	}
	c.checkImports()

	var gating, advising []*Test
	for _, targets := range c.pairTargets(&result.Run{Targets: opts.targetsOf(s.before)}, &result.Run{Targets: opts.targetsOf(s.after)}) {
		if s.empty {
			break
		}
		t := compareTarget(s, targets[0], targets[1], opts)
		c.Targets = append(c.Targets, t)
		for _, m := range t.Metrics {
			if slices.ContainsFunc(opts.Gating, m.Is) || len(opts.Gating) == 0 && m.Primary {
				gating = append(gating, &m.Test)
			} else {
				advising = append(advising, &m.Test)
			}
		}
	}
	if !s.empty && !slices.ContainsFunc(c.Targets, func(t *Target) bool { return t.Shaders+len(t.Failed)+len(t.Fixed) > 0 }) {
		c.obstruct(Incomplete, nil, "There is nothing to compare: %s.", s.whyNothing(opts))
	}
	judge(gating, CountLevel, stats.Holm)
	judge(advising, CountLevel, stats.BenjaminiHochberg)
	c.compareTimes(s.before.Timing, s.after.Timing)
	c.Verdict = c.conclude()
	return c
}

// sides are the two runs of a comparison, and how their programs pair up.
type sides struct {
	first, second result.Source
	before, after *result.Run // their outlines
	pairs         []pair
	// lost and gained are the programs that only one side has, where the other is a log, which is
	// silent about a program that fails.
	lost, gained []int
	wavering     []string // sorted
	empty        bool     // whether a side is a file with no rows
	edited       bool     // whether some program's source differs
}

// A pair is the indices of programs that have the same name and source in both runs.
type pair struct{ before, after int32 }

func (c *Comparison) pairPrograms(s *sides) {
	s.pairs = make([]pair, 0, s.first.Len())
	var missing, added, edited []int
	for b, a := 0, 0; b < s.first.Len() || a < s.second.Len(); {
		order, same := 1, true
		if a == s.second.Len() {
			order = -1
		} else if b < s.first.Len() {
			name, hash := s.first.Identify(b)
			otherName, otherHash := s.second.Identify(a)
			order, same = cmp.Compare(name, otherName), hash == otherHash || hash == 0 || otherHash == 0
		}
		switch {
		case order < 0:
			missing, b = append(missing, b), b+1
		case order > 0:
			added, a = append(added, a), a+1
		case !same:
			edited, b, a = append(edited, b), b+1, a+1
		default:
			s.pairs, b, a = append(s.pairs, pair{int32(b), int32(a)}), b+1, a+1
		}
	}
	s.empty = isEmptyFile(s.first) || isEmptyFile(s.second)
	s.lost, s.gained = c.accountFor(missing, "second", s.second, s.first), c.accountFor(added, "first", s.first, s.second)
	if s.edited = len(edited) > 0; s.edited {
		c.obstruct(Incomparable, names(s.first, edited), "The corpora differ: the source of %s changed.", Count(len(edited), "program"))
	}
}

// accountFor says why one side lacks some of the other's programs. It returns them if they can only have failed.
func (c *Comparison) accountFor(lacking []int, which string, side, other result.Source) (failed []int) {
	log, otherLog := side.Outline().Corpus.Import, other.Outline().Corpus.Import
	switch {
	case isEmptyFile(side):
		c.obstruct(Incomplete, nil, "The %s file has no rows of statistics, so there is nothing to compare.", which)
	case !side.Outline().Complete:
		c.obstruct(Incomplete, nil, "The %s run stopped early, after %s.", which, Count(side.Len(), "program"))
	case len(lacking) == 0:
	case log == nil:
		c.obstruct(Incomparable, names(other, lacking), "The corpora differ: the %s run lacks %s.", which, Count(len(lacking), "program"))
	case !log.Closed && otherLog != nil && otherLog.Closed:
		c.obstruct(Incomplete, names(other, lacking), "The %s run stopped early: its log has %s of %s, and no closing line.",
			which, Number(float64(other.Len()-len(lacking))), Count(other.Len(), "program"))
	default:
		return lacking
	}
	return nil
}

func isEmptyFile(side result.Source) bool {
	return side.Len() == 0 && side.Outline().Corpus.Import != nil
}

func names(source result.Source, programs []int) []string {
	names := make([]string, len(programs))
	for i, program := range programs {
		names[i], _ = source.Identify(program)
	}
	return names
}

func (s *sides) whyNothing(opts Options) string {
	switch {
	case len(s.pairs) == 0 && s.edited:
		return "no program has the same source in both runs"
	case len(s.pairs) == 0 && s.first.Len() > 0 && s.second.Len() > 0:
		return fmt.Sprintf("no program has the same name in both runs, as with %q and %q", names(s.first, []int{0})[0], names(s.second, []int{0})[0])
	case opts.Stage != "":
		return fmt.Sprintf("no shader of the stage %q has results in both runs", opts.Stage)
	}
	return "no shader has results in both runs"
}

// pairTargets pairs targets by name. A lone driver or log is set against whatever lone target the other run has.
func (c *Comparison) pairTargets(before, after *result.Run) (pairs [][2]*result.Target) {
	if len(before.Targets) == 1 && len(after.Targets) == 1 && before.Targets[0].Driver+after.Targets[0].Driver != "" {
		pairs = [][2]*result.Target{{&before.Targets[0], &after.Targets[0]}}
	} else {
		for i, t := range before.Targets {
			if other := after.Target(t.Name); other != nil {
				pairs = append(pairs, [2]*result.Target{&before.Targets[i], other})
			} else {
				c.obstruct(Incomplete, nil, "The second run has no results for the target %s.", t.Name)
			}
		}
		for _, t := range after.Targets {
			if before.Target(t.Name) == nil {
				c.Notes = append(c.Notes, fmt.Sprintf("Only the second run has the target %s.", t.Name))
			}
		}
	}
	for _, targets := range pairs {
		switch b, a := describeTarget(targets[0]), describeTarget(targets[1]); {
		case b != a:
			c.Notes = append(c.Notes, fmt.Sprintf("The target is %s, then %s.", b, a))
		case targets[0].Hardware != "" && targets[0].Driver != "":
			c.Notes = append(c.Notes, fmt.Sprintf("The target is %s.", b))
		}
	}
	return pairs
}

func describeTarget(t *result.Target) string {
	if t.Driver == "" || t.Hardware == "" {
		return t.Name
	}
	return fmt.Sprintf("%s (%s; %s)", t.Name, t.Hardware, t.Driver)
}

// checkRuns looks for causes of change other than the compiler's source.
func (c *Comparison) checkRuns(s *sides, opts Options) {
	before, after := s.before, s.after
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
	c.checkRepetition(s, SameBuild(before, after) && sameOptions)
}

// checkImports shows what imported files hold besides their shaders.
func (c *Comparison) checkImports() {
	before, after := c.Before.Corpus.Import, c.After.Corpus.Import
	for i, file := range []*result.Import{before, after} {
		if file != nil && file.Unreadable > 0 {
			c.obstruct(Incomplete, nil, "The %s file has %s of statistics that cannot be read.", [...]string{"first", "second"}[i], Count(file.Unreadable, "line"))
			c.Obstacles[len(c.Obstacles)-1].Lines = file.Examples
		}
	}
	if before != nil && after != nil && before.Seconds > 0 && after.Seconds > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("Creating the pipelines took %.3g s, then %.3g s; one sample of each supports no verdict.", before.Seconds, after.Seconds))
	}
}

// SameBuild reports whether one executable is known to have made both runs.
func SameBuild(a, b *result.Run) bool { return a.Build != 0 && a.Build == b.Build }

func (c *Comparison) obstruct(kind Verdict, programs []string, format string, args ...any) {
	c.Obstacles = append(c.Obstacles, Obstacle{Kind: kind, Reason: fmt.Sprintf(format, args...), Programs: programs})
}

func (c *Comparison) conclude() Verdict {
	var better, worse, changed bool
	weigh := func(v Verdict) { better, worse = better || v == Better, worse || v == Worse }
	for _, t := range c.Targets {
		worse = worse || len(t.Failed)+len(t.WrongAnswers)+len(t.Lost)+len(t.NewSpills) > 0
		better = better || len(t.Fixed) > 0
		changed = changed || len(t.Gained)+len(t.OtherCode) > 0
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
