package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// A tally accumulates the comparison of one target.
type tally struct {
	*Target
	columns       []column
	loops, spills column // with indices of -1 if the target has none
	checks        [2]map[string]result.Check
	paired        []bool // scratch, for the shaders of one outcome
}

// A column is a metric with its places in the values of the two runs.
type column struct {
	*Metric
	before, after int
	ignoresLoops  bool
}

func (c column) read(before, after *result.Shader) (change Change, measured bool) {
	b, inBefore := before.Values.At(c.before)
	a, inAfter := after.Values.At(c.after)
	return Change{b, a}, inBefore && inAfter
}

func compareTarget(before, after *result.Run, name string, pairs []pair, opts Options) *Target {
	t := newTally(before.Target(name), after.Target(name))
	if opts.KeepLoopChanges {
		t.loops = column{before: -1, after: -1}
	}
	for side, run := range []*result.Run{before, after} {
		t.checks[side] = map[string]result.Check{}
		for _, check := range run.Checks {
			if check.Target == name {
				t.checks[side][check.Program] = check
			}
		}
	}
	for _, p := range pairs {
		t.addProgram(p.before.Name, p.before.Outcome(name), p.after.Outcome(name))
	}
	for _, m := range t.Metrics {
		m.summarize()
	}
	return t.Target
}

func newTally(before, after *result.Target) *tally {
	locate := func(name string) column { return column{before: before.Metric(name), after: after.Metric(name)} }
	t := &tally{Target: &Target{Name: before.Name}, loops: locate("loops"), spills: locate("spills")}
	for i, m := range slices.Concat(before.Metrics, after.Metrics) {
		c := locate(m.Name)
		c.Metric, c.ignoresLoops = &Metric{Metric: m}, m.Name == "loops" || m.Name == "spills" || m.Name == "fills"
		switch {
		case c.before < 0:
			c.OnlyIn = "after"
		case i >= len(before.Metrics):
			continue
		case c.after < 0:
			c.OnlyIn = "before"
		}
		t.columns, t.Metrics = append(t.columns, c), append(t.Metrics, c.Metric)
	}
	if len(t.Metrics) > 0 {
		// r600 counts no instructions.
		t.Metrics[max(0, cmp.Or(before.Metric("inst")+1, before.Metric("alu_groups")+1)-1)].Primary = true
	}
	return t
}

func (t *tally) addProgram(name string, before, after *result.Outcome) {
	absent := &result.Outcome{Status: result.Failed, Reason: "no result was recorded"}
	if before == nil && after == nil {
		return
	}
	before, after = cmp.Or(before, absent), cmp.Or(after, absent)
	event := Event{Subject: Subject{Program: name}, Detail: fmt.Sprintf("%s: %s", after.Status, after.Reason), Command: after.Command}
	switch {
	case before.Status == result.OK && after.Status == result.OK:
		t.addShaders(name, before.Shaders, after.Shaders)
	case after.Status == result.OK:
		event.Detail = fmt.Sprintf("was %s: %s", before.Status, before.Reason)
		t.Fixed = append(t.Fixed, event)
	case severity(after.Status) > severity(before.Status):
		t.Failed = append(t.Failed, event)
	case after.Status == result.Unsupported:
		t.Unsupported++
	default:
		t.StillFailing++
	}
	if after.Status == result.OK && !after.SameCode(before) {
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

func (t *tally) addShader(subject Subject, before, after *result.Shader) {
	t.Shaders++
	loops, counted := t.loops.read(before, after)
	loopsChanged := counted && loops.Delta() != 0
	application, moved := result.Application(subject.Program), false
	for _, c := range t.columns {
		change, measured := c.read(before, after)
		if measured || c.OnlyIn != "" {
			c.Total.add(change)
		}
		moved = moved || measured && change.Delta() != 0
		if measured && (c.ignoresLoops || !loopsChanged) {
			c.add(subject, application, change)
		}
	}
	if loopsChanged {
		detail := "loops " + loops.String()
		if size := t.columns[slices.Index(t.Metrics, t.Primary())]; size.Name != "loops" {
			change, _ := size.read(before, after)
			detail += ", " + size.Name + " " + change.String()
		}
		t.LoopsChanged = append(t.LoopsChanged, Event{Subject: subject, Detail: detail})
	}
	if spills, counted := t.spills.read(before, after); counted && spills.Before == 0 && spills.After > 0 {
		t.NewSpills = append(t.NewSpills, Event{Subject: subject, Detail: "spills " + spills.String()})
	}
	if !moved && before.Code != after.Code && before.Code != 0 && after.Code != 0 {
		t.Reshuffled = append(t.Reshuffled, Event{Subject: subject})
	}
}

func (m *Metric) add(subject Subject, application string, change Change) {
	// Programs come sorted, so an application is nearly always the last one seen.
	i := len(m.Applications) - 1
	for i >= 0 && m.Applications[i].Name != application {
		i--
	}
	if i < 0 {
		i, m.Applications = len(m.Applications), append(m.Applications, ApplicationChange{Name: application})
	}
	app := &m.Applications[i]
	app.add(change)
	m.Judged.add(change)
	switch harm := m.Better.Harm(change.Delta()); {
	case harm == 0:
		return
	case harm > 0:
		m.Hurt, app.Hurt = m.Hurt+1, app.Hurt+1
	default:
		m.Helped, app.Helped = m.Helped+1, app.Helped+1
	}
	m.Affected.add(change)
	m.Shaders = append(m.Shaders, ShaderChange{subject, change})
}

// summarize orders the shaders, and tests over the applications.
func (m *Metric) summarize() {
	slices.SortStableFunc(m.Shaders, func(a, b ShaderChange) int {
		return cmp.Or(cmp.Compare(m.Better.Harm(b.relative()), m.Better.Harm(a.relative())),
			cmp.Compare(m.Better.Harm(b.Delta()), m.Better.Harm(a.Delta())))
	})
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
