package reports

import (
	"math"
	"sync"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/stats"
)

// A summer adds up a target's metrics, a batch of shaders at a time, while the next are being paired.
type summer struct {
	metrics []*Metric
	filling *batch
	spare   *batch
	summing sync.WaitGroup // of the spare
}

// A batch holds shaders that both runs have.
type batch struct {
	shaders []pairedShader
	values  [][]Change // for each metric and each shader; NaN where it was not measured
}

type pairedShader struct {
	name         shaderRef // if some value changed
	application  int32
	touched      bool
	loopsChanged bool
}

const batchShaders = 8192

func newSummer(metrics []*Metric) *summer {
	return &summer{metrics: metrics, filling: &batch{values: make([][]Change, len(metrics))}, spare: &batch{values: make([][]Change, len(metrics))}}
}

// addValue gives a metric's values for the next shader.
func (s *summer) addValue(metric int, c Change) {
	s.filling.values[metric] = append(s.filling.values[metric], c)
}

// addShader follows its values.
func (s *summer) addShader(shader pairedShader) {
	if s.filling.shaders = append(s.filling.shaders, shader); len(s.filling.shaders) == batchShaders {
		s.flush()
	}
}

func (s *summer) flush() {
	s.summing.Wait()
	full := s.filling
	s.filling, s.spare = s.spare, full
	s.summing.Go(func() {
		for i, m := range s.metrics {
			m.sum(full.shaders, full.values[i])
			full.values[i] = full.values[i][:0]
		}
		full.shaders = full.shaders[:0]
	})
}

// finish completes the metrics.
func (s *summer) finish(applications []Application) {
	s.flush()
	s.summing.Wait()
	for _, m := range s.metrics {
		s.summing.Go(func() {
			m.makeRoom(len(applications))
			for i, app := range applications {
				m.Applications[i].Name = app.Name
			}
			m.sortShaders()
			m.summarize()
		})
	}
	s.summing.Wait()
}

func (m *Metric) makeRoom(applications int) {
	for len(m.Applications) < applications {
		m.Applications = append(m.Applications, ApplicationChange{})
	}
}

func (m *Metric) sum(shaders []pairedShader, values []Change) {
	ignoresLoops := m.Name == "loops" || m.Name == "spills" || m.Name == "fills" || m.Is("Spilled VGPRs") || m.Is("Spilled SGPRs")
	for i, s := range shaders {
		change := values[i]
		if !change.measured() {
			m.addMissing(change)
			continue
		}
		m.makeRoom(int(s.application) + 1)
		app := &m.Applications[s.application]
		m.Total.add(change)
		app.Total.add(change)
		if s.touched {
			m.Touched.add(change)
		}
		judged := ignoresLoops || !s.loopsChanged
		if judged {
			m.Judged.add(change)
			app.add(change)
		}
		if delta := change.Delta(); delta != 0 {
			m.Fell, m.Rose = m.Fell+min(delta, 0), m.Rose+max(delta, 0)
			if judged {
				m.addAffected(s.name, app, change)
			}
		}
	}
}

func (c Change) measured() bool { return !math.IsNaN(c.Before) && !math.IsNaN(c.After) }

func (c Change) differs() bool { return c.Before != c.After && c.measured() }

func (m *Metric) addMissing(c Change) {
	switch inBefore, inAfter := !math.IsNaN(c.Before), !math.IsNaN(c.After); {
	case inBefore && m.OnlyIn != "":
		m.Total.Before += c.Before
	case inAfter && m.OnlyIn != "":
		m.Total.After += c.After
	case inBefore:
		m.MissingAfter++
	case inAfter:
		m.MissingBefore++
	}
}

func (m *Metric) addAffected(name shaderRef, app *ApplicationChange, change Change) {
	if m.Better.Harm(change.Delta()) > 0 {
		m.Hurt, app.Hurt = m.Hurt+1, app.Hurt+1
	} else {
		m.Helped, app.Helped = m.Helped+1, app.Helped+1
	}
	m.Affected.add(change)
	m.Shaders.entries.add(entry{name, change})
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
	case m.Shaders.Len() == 0:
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
