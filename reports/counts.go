package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// A tally accumulates the comparison of one target.
type tally struct {
	*Target
	opts    Options
	columns []column
	loops   column // with indices of -1 if the target has none
	size    column // the primary metric
	spills  []column
	checks  [2]map[string]result.Check
	changed ledger
	paired  []bool // scratch, for the shaders of one outcome

	applications map[string]int // their indices
	application  int            // of the program at hand
}

// A column is a metric with its places in the values of the two runs.
type column struct {
	*Metric
	before, after int
	ignoresLoops  bool
	entries       pile[entry]
}

func (c *column) read(before, after *result.Shader) (change Change, measured bool) {
	b, inBefore := before.Values.At(c.before)
	a, inAfter := after.Values.At(c.after)
	return Change{b, a}, inBefore && inAfter
}

func compareTarget(s *sides, before, after *result.Target, opts Options) *Target {
	t := newTally(before, after, opts)
	for side, run := range []*result.Run{s.before, s.after} {
		t.checks[side] = map[string]result.Check{}
		for _, check := range run.Checks {
			if check.Target == t.Name {
				t.checks[side][check.Program] = check
			}
		}
	}
	t.Pipelines = t.Foreign
	for _, p := range s.pairs {
		first, second := s.first.At(int(p.before)), s.second.At(int(p.after))
		_, inArchive := result.Archive(first.Name)
		t.Pipelines = t.Pipelines && inArchive
		t.addProgram(first.Name, first.Outcome(before.Name), second.Outcome(after.Name))
	}
	for _, i := range s.lost {
		if p := s.first.At(i); p.Outcome(before.Name) != nil {
			t.addShaders(p.Name, p.Outcome(before.Name).Shaders, nil)
		}
	}
	for _, i := range s.gained {
		if p := s.second.At(i); p.Outcome(after.Name) != nil {
			t.addShaders(p.Name, nil, p.Outcome(after.Name).Shaders)
		}
	}
	var metrics errgroup.Group
	metrics.SetLimit(2) // each takes thrice its memory while it is sorted
	for i := range t.columns {
		metrics.Go(func() error {
			c := &t.columns[i]
			c.Shaders, c.entries = t.changed.sorted(&c.entries), pile[entry]{}
			c.summarize()
			return nil
		})
	}
	_ = metrics.Wait() // none fails
	return t.Target
}

func newTally(before, after *result.Target, opts Options) *tally {
	locate := func(name string) column {
		return column{Metric: &Metric{Metric: result.Metric{Name: name}}, before: before.Metric(name), after: after.Metric(name)}
	}
	t := &tally{
		Target: &Target{Name: after.Name, Foreign: after.Driver != ""}, opts: opts, loops: locate("loops"),
		spills: []column{locate("spills"), locate("Spilled VGPRs"), locate("Spilled SGPRs")}, applications: map[string]int{},
		changed: ledger{kinds: map[Kind]*Kind{}},
	}
	if opts.KeepLoopChanges {
		t.loops.before = -1
	}
	for i, m := range slices.Concat(before.Metrics, after.Metrics) {
		c := locate(m.Name)
		c.Metric.Metric, c.ignoresLoops = m, m.Name == "loops" || m.Name == "spills" || m.Name == "fills" || m.Is("Spilled VGPRs") || m.Is("Spilled SGPRs")
		switch {
		case c.before < 0:
			c.OnlyIn = "after"
		case i >= len(before.Metrics):
			continue
		case c.after < 0:
			c.OnlyIn = "before"
		}
		t.columns = append(t.columns, c)
	}
	if len(opts.Metrics) > 0 {
		place := func(c column) int { return slices.IndexFunc(opts.Metrics, c.Is) }
		t.columns = slices.DeleteFunc(t.columns, func(c column) bool { return place(c) < 0 })
		slices.SortStableFunc(t.columns, func(a, b column) int { return cmp.Compare(place(a), place(b)) })
	}
	var shown result.Target
	for _, c := range t.columns {
		t.Metrics, shown.Metrics = append(t.Metrics, c.Metric), append(shown.Metrics, c.Metric.Metric)
	}
	if len(t.columns) > 0 {
		t.size = t.columns[shown.Primary()]
		t.size.Primary = true
	}
	return t
}

var absent = &result.Outcome{Status: result.Failed, Reason: "no result was recorded"}

func (t *tally) addProgram(name string, before, after *result.Outcome) {
	if before == nil && after == nil {
		return
	}
	before, after = cmp.Or(before, absent), cmp.Or(after, absent)
	event := Event{Subject: Subject{Program: name}, Command: after.Command}
	switch {
	case before.Status == result.OK && after.Status == result.OK:
		t.addShaders(name, before.Shaders, after.Shaders)
	case after.Status == result.OK:
		event.Detail = fmt.Sprintf("was %s: %s", before.Status, before.Reason)
		t.Fixed = append(t.Fixed, event)
	case severity(after.Status) > severity(before.Status):
		event.Detail = fmt.Sprintf("%s: %s", after.Status, after.Reason)
		t.Failed = append(t.Failed, event)
	case after.Status == result.Unsupported:
		t.Unsupported++
	default:
		t.StillFailing++
	}
	if after.Status == result.OK && !t.Foreign && !after.SameCode(before) {
		t.addExecution(name)
	}
}

// severity ranks statuses, so that an error which has become a crash counts as a new failure.
func severity(s result.Status) int {
	if rank := slices.Index([]result.Status{result.OK, result.Unsupported, result.Failed}, s); rank >= 0 {
		return rank
	}
	return 3
}

func (t *tally) addExecution(program string) {
	switch check, tried := t.checks[1][program]; {
	case !tried:
		t.Execution.NotTried++
	case check.Status == result.OK:
		t.Execution.Passed++
	case check.Status == result.Unsupported:
		t.Execution.Skipped++
	case t.checks[0][program].Status == check.Status:
		t.StillWrong = append(t.StillWrong, Event{Subject: Subject{Program: program}, Detail: check.Reason})
	default:
		t.WrongAnswers = append(t.WrongAnswers, Event{Subject: Subject{Program: program}, Detail: check.Reason})
	}
}

func (t *tally) addShaders(program string, before, after []result.Shader) {
	if t.opts.Stage != "" {
		before, after = t.ofStage(before), t.ofStage(after)
	}
	if len(before) > 0 && len(after) > 0 {
		t.enter(result.Application(program))
	}
	t.paired = append(t.paired[:0], make([]bool, len(after))...)
	first := 0 // of those not yet paired, so that lists in the same order take linear time
	for i := range before {
		j := first
		for j < len(after) && (t.paired[j] || after[j].Key != before[i].Key) {
			j++
		}
		subject := Subject{program, before[i].Key}
		if j == len(after) {
			t.Lost = append(t.Lost, Event{Subject: subject})
			continue
		}
		t.addShader(subject, &before[i], &after[j])
		for t.paired[j] = true; first < len(after) && t.paired[first]; {
			first++
		}
	}
	for j := range after {
		if !t.paired[j] {
			t.Gained = append(t.Gained, Event{Subject: Subject{program, after[j].Key}})
		}
	}
}

func (t *tally) ofStage(shaders []result.Shader) []result.Shader {
	return slices.DeleteFunc(slices.Clone(shaders), func(s result.Shader) bool {
		return !strings.EqualFold(s.Stage, t.opts.Stage) && !strings.EqualFold(s.String(), t.opts.Stage)
	})
}

// enter makes an application the one at hand.
func (t *tally) enter(name string) {
	i, known := t.applications[name]
	if !known {
		i = len(t.Applications)
		t.applications[name], t.Applications = i, append(t.Applications, Application{Name: name})
		for _, m := range t.Metrics {
			m.Applications = append(m.Applications, ApplicationChange{Name: name})
		}
	}
	t.application = i
}

func (t *tally) addShader(subject Subject, before, after *result.Shader) {
	t.Shaders++
	t.Applications[t.application].Shaders++
	loops, counted := t.loops.read(before, after)
	loopsChanged := counted && loops.Delta() != 0
	changed, number := false, uint32(0)
	for i := range t.columns {
		c := &t.columns[i]
		change, measured := c.read(before, after)
		if measured || c.OnlyIn != "" {
			c.Total.add(change)
		}
		if !measured {
			c.addMissing(before, after)
			continue
		}
		app := &c.Applications[t.application]
		app.Total.add(change)
		if delta := change.Delta(); delta != 0 {
			c.Fell, c.Rose = c.Fell+min(delta, 0), c.Rose+max(delta, 0)
			if !changed {
				changed, number = true, t.changed.note(subject.Program, Kind{subject.Key, after.Note})
			}
		}
		if c.ignoresLoops || !loopsChanged {
			c.add(number, app, change)
		}
	}
	if loopsChanged {
		detail := "loops " + loops.String()
		if t.size.Metric != nil && t.size.Name != "loops" {
			change, _ := t.size.read(before, after)
			detail += ", " + t.size.Name + " " + change.String()
		}
		t.LoopsChanged = append(t.LoopsChanged, Event{Subject: subject, Detail: detail})
	}
	for i := range t.spills {
		c := &t.spills[i]
		if spills, counted := c.read(before, after); counted && spills.Before == 0 && spills.After > 0 {
			t.NewSpills = append(t.NewSpills, Event{Subject: subject, Detail: c.Name + " " + spills.String()})
			break
		}
	}
	otherCode := before.Code != after.Code && before.Code != 0 && after.Code != 0
	if !changed && otherCode && len(t.opts.Metrics) == 0 {
		t.OtherCode = append(t.OtherCode, Event{Subject: subject})
	}
	if changed || otherCode {
		t.addTouched(before, after)
	}
}

func (t *tally) addTouched(before, after *result.Shader) {
	t.Applications[t.application].Touched++
	for i := range t.columns {
		c := &t.columns[i]
		if change, measured := c.read(before, after); measured {
			c.Touched.add(change)
		}
	}
}

func (c *column) addMissing(before, after *result.Shader) {
	if _, inBefore := before.Values.At(c.before); inBefore && c.OnlyIn == "" {
		c.MissingAfter++
	} else if _, inAfter := after.Values.At(c.after); inAfter && c.OnlyIn == "" {
		c.MissingBefore++
	}
}

func (c *column) add(shader uint32, app *ApplicationChange, change Change) {
	app.add(change)
	c.Judged.add(change)
	switch {
	case change.Delta() == 0:
		return
	case c.Better.Harm(change.Delta()) > 0:
		c.Hurt, app.Hurt = c.Hurt+1, app.Hurt+1
	default:
		c.Helped, app.Helped = c.Helped+1, app.Helped+1
	}
	c.Affected.add(change)
	c.entries.add(entry{shader, c.rank(change), change})
}

// summarize tests over the applications.
func (m *Metric) summarize() {
	if m.OnlyIn != "" {
		m.Applications = nil
	}
	var logRatios, effects []float64
	var sum float64
	for _, app := range m.Applications {
		effect := app.relative()
		if app.Before > 0 && app.After > 0 {
			effect = math.Log(app.After / app.Before)
			logRatios = append(logRatios, effect)
		}
		if effect != 0 {
			effects, sum = append(effects, effect), sum+effect
		}
	}
	if len(logRatios) > 0 {
		m.Mean = new(stats.MeanInterval(logRatios, 1-CountLevel).Percent())
	}
	m.Test = Test{N: len(effects), P: stats.SignFlip(effects), Harmful: m.Better.Harm(sum) > 0}
	switch {
	case len(m.Shaders) == 0:
		m.Verdict = Unchanged
	case m.Better == result.Neutral:
		m.Verdict = Changed
	}
}

// relative is the change as a share of the mean of its two values. It is close to the log-ratio
// for small changes, and unlike that exists when a value is zero.
func (c Change) relative() float64 {
	if c.Delta() == 0 {
		return 0
	}
	return 2 * c.Delta() / (math.Abs(c.Before) + math.Abs(c.After))
}
