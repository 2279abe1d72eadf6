package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
)

// A tally pairs the shaders of one target, and notes what befell them.
type tally struct {
	*Target
	opts    Options
	columns []column
	loops   column // with indices of -1 if the target has none
	size    column // the primary metric
	spills  []column
	checks  [2]map[string]result.Check
	sums    *summer
	changed *ledger
	paired  []bool // scratch, for the shaders of one outcome

	applications map[string]int // their indices
	application  int            // of the program at hand
	wavers       bool           // whether its driver does
}

// A column is a metric with its places in the values of the two runs.
type column struct {
	*Metric
	before, after int
}

// read returns a shader's values, which are NaN where they were not measured.
func (c column) read(before, after *result.Shader) Change {
	return Change{before.Values.OrNaN(c.before), after.Values.OrNaN(c.after)}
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
		_, listed := slices.BinarySearch(s.wavering, first.Name)
		t.wavers = listed && t.Foreign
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
	t.sums.finish(t.Applications)
	return t.Target
}

func newTally(before, after *result.Target, opts Options) *tally {
	locate := func(name string) column {
		return column{Metric: &Metric{Metric: result.Metric{Name: name}}, before: before.Metric(name), after: after.Metric(name)}
	}
	t := &tally{
		Target: &Target{Name: after.Name, Foreign: after.Driver != ""}, opts: opts, loops: locate("loops"),
		spills: []column{locate("spills"), locate("Spilled VGPRs"), locate("Spilled SGPRs")}, applications: map[string]int{},
		changed: &ledger{numbers: map[Kind]uint32{}},
	}
	if opts.KeepLoopChanges {
		t.loops.before = -1
	}
	for i, m := range slices.Concat(before.Metrics, after.Metrics) {
		c := locate(m.Name)
		c.Metric.Metric, c.Shaders.names = m, t.changed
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
	t.sums = newSummer(t.Metrics)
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
	}
	t.application = i
}

func (t *tally) addShader(subject Subject, before, after *result.Shader) {
	changed := false
	for i, c := range t.columns {
		change := c.read(before, after)
		if t.wavers && result.WithinWaver(change.Before, change.After) {
			change.After = change.Before
		}
		t.sums.addValue(i, change)
		changed = changed || change.differs()
	}
	otherCode := before.Code != after.Code && before.Code != 0 && after.Code != 0 && !t.wavers
	loops := t.loops.read(before, after)
	shader := pairedShader{application: int32(t.application), touched: changed || otherCode, loopsChanged: loops.differs()}
	if changed {
		shader.name = t.changed.note(subject.Program, Kind{subject.Key, after.Note})
	} else if otherCode && len(t.opts.Metrics) == 0 {
		t.OtherCode = append(t.OtherCode, Event{Subject: subject})
	}
	t.sums.addShader(shader)

	app := &t.Applications[t.application]
	t.Shaders, app.Shaders = t.Shaders+1, app.Shaders+1
	if shader.touched {
		app.Touched++
	}
	if shader.loopsChanged {
		detail := "loops " + loops.String()
		if t.size.Metric != nil && t.size.Name != "loops" {
			if size := t.size.read(before, after); size.measured() {
				detail += ", " + t.size.Name + " " + size.String()
			}
		}
		t.LoopsChanged = append(t.LoopsChanged, Event{Subject: subject, Detail: detail})
	}
	for _, c := range t.spills {
		if spills := c.read(before, after); spills.Before == 0 && spills.After > 0 {
			t.NewSpills = append(t.NewSpills, Event{Subject: subject, Detail: c.Name + " " + spills.String()})
			break
		}
	}
}
