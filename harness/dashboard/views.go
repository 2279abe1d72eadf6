package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/render"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// This file holds the parts that the pages about a history share.

// A story is a history as one visit sees it.
type story struct {
	*visit
	*trend.History
}

// seriesURL returns the address of a series' chart.
func (s story) seriesURL(k trend.Key) string {
	if s.Scope.Program != "" {
		return s.URL("shader", "name", s.Scope.Program, "target", k.Target, "shader", k.Shader, "metric", k.Metric)
	}
	return s.URL("trends", "application", s.Scope.Application, "target", k.Target, "metric", k.Metric)
}

// changeURL returns the address of what happened to a series between two points.
func (s story) changeURL(k trend.Key, from, to int) string {
	before, after := strconv.Itoa(s.Points[from].Run), strconv.Itoa(s.Points[to].Run)
	if s.Scope.Program != "" {
		return s.URL("shader", "name", s.Scope.Program, "target", k.Target, "shader", k.Shader, "metric", k.Metric, "before", before, "after", after) + "#code"
	}
	return s.URL("compare", "before", before, "after", after, "target", k.Target, "metric", k.Metric)
}

// A link is a piece of text that leads somewhere.
type link struct {
	Text, URL, Tone string
	Current         bool
}

// A card is a series at a glance.
type card struct {
	link
	Latest string
	Aside  string
	Path   string // of its sparkline, in a box of 100 by 30
	Steps  int
}

func (s story) card(series *trend.Series, title string) card {
	c := card{link: link{Text: title, URL: s.seriesURL(series.Key)}, Latest: series.Latest(), Path: sparkline(series.Shape()), Steps: len(series.Changes)}
	if d := series.Drift; series.Metric == trend.CompileTime {
		c.Aside = "of the reference's"
	} else if d != nil && d.Moved() {
		c.Aside, c.Tone = d.Amount(), toneOf(d.Verdict)
	}
	return c
}

func sparkline(values result.Values) string {
	low, high := values.Range()
	var path strings.Builder
	last := math.NaN()
	for i, value := range values {
		x, y := 100*float64(i)/float64(len(values)), 15.0
		if high > low {
			y = 28 - 26*(value-low)/(high-low)
		}
		switch {
		case math.IsNaN(value) && !math.IsNaN(last):
			fmt.Fprintf(&path, "H%.2f", x)
		case math.IsNaN(value), value == last:
		case math.IsNaN(last):
			fmt.Fprintf(&path, "M%.2f %.1f", x, y)
		default:
			fmt.Fprintf(&path, "H%.2fV%.1f", x, y)
		}
		last = value
	}
	if !math.IsNaN(last) {
		path.WriteString("H100")
	}
	return path.String()
}

// An entry is a range of commits, with what it changed.
type entry struct {
	Range   string
	Commits int
	Last    trend.Point
	URL     string // of the comparison
	Chips   []link
	More    int

	Alert  *trend.Alert
	Advice string
}

func (s story) entry(from, to int, changes []*trend.Change) entry {
	const mostChips = 5
	e := entry{Range: s.Range(from, to), Commits: s.Commits(from, to), Last: s.Points[to], More: max(0, len(changes)-mostChips)}
	for _, c := range changes[:len(changes)-e.More] {
		chip := link{Text: c.String(), URL: s.changeURL(c.Key, from, to), Tone: toneOf(c.Verdict)}
		if c.Metric == trend.CompileTime {
			chip.URL = s.seriesURL(c.Key)
		}
		e.Chips = append(e.Chips, chip)
	}
	e.URL = e.Chips[0].URL
	return e
}

// changes lists the latest events, the last first.
func (s story) changes(most int) (entries []entry) {
	events := s.Events()
	for _, e := range slices.Backward(events[max(0, len(events)-most):]) {
		entries = append(entries, s.entry(e.From, e.To, e.Changes))
	}
	return entries
}

func (s story) alertEntries(alerts []trend.Alert) (entries []entry) {
	for _, a := range slices.Backward(alerts) {
		e := s.entry(a.From, a.To, a.Changes)
		e.Alert, e.Advice = &a, render.Advice(s.History, a)
		entries = append(entries, e)
	}
	return entries
}

// A movement is a row of the table under a chart.
type movement struct {
	*trend.Change
	Range         string
	Last          trend.Point
	Before, After string
	URL           string
}

// A chart is one series in detail. The script reads its JSON.
type chart struct {
	Title     string        `json:"title"`
	Caption   string        `json:"-"`
	Time      bool          `json:"time"`
	Values    result.Values `json:"values"`
	Levels    result.Values `json:"levels"`
	Points    []chartPoint  `json:"points"`
	Marks     []chartMark   `json:"marks"`
	Movements []movement    `json:"-"`
}

type chartPoint struct {
	Position int    `json:"x"`
	Commit   string `json:"commit"`
	Subject  string `json:"subject"`
	Date     string `json:"date"`
	Detail   string `json:"detail,omitempty"`
	Note     string `json:"note,omitempty"`
	URL      string `json:"url,omitempty"`
}

type chartMark struct {
	From int    `json:"from"`
	At   int    `json:"at"`
	To   int    `json:"to"`
	Tone string `json:"tone"`
	Text string `json:"text"`
}

func (s story) chart(series *trend.Series) *chart {
	c := &chart{Title: series.String(), Time: series.Metric == trend.CompileTime, Values: series.Values, Levels: series.Levels, Marks: []chartMark{}}
	switch {
	case c.Time:
		c.Title, c.Caption = "compile time", "CPU time in percent of the reference build's, which ran in turns with each commit. The line is the level between change points, and a band the commits that may hold one."
	case !slices.EqualFunc(c.Values, c.Levels, func(a, b float64) bool { return cmp.Compare(a, b) == 0 }):
		c.Caption = "The solid line moves only with shaders that both neighbours compiled. The dashed line is the plain total, which shaders that come and go move too."
	}
	previous := -1
	for i, p := range s.Points {
		point := chartPoint{Position: p.Position, Commit: p.Short(), Subject: p.Subject, Date: p.Date.UTC().Format(time.DateOnly), Note: p.Note}
		if c.Time && p.Time != nil {
			point.Detail = fmt.Sprintf("%.4g s against %.4g s", p.Time.Seconds, p.Time.ReferenceSeconds)
		}
		if _, measured := series.Values.At(i); measured {
			if previous >= 0 {
				point.URL = s.changeURL(series.Key, previous, i)
			}
			previous = i
		}
		c.Points = append(c.Points, point)
	}
	for _, change := range slices.Backward(series.Changes) {
		c.Marks = append(c.Marks, chartMark{change.From, change.At, change.To, toneOf(change.Verdict), change.Amount()})
		c.Movements = append(c.Movements, movement{
			change, s.Range(change.From, change.To), s.Points[change.At],
			series.Spell(change.Before), series.Spell(change.After), s.changeURL(series.Key, change.From, change.To),
		})
	}
	return c
}

// choose returns the series that a visit asks for, or the nearest to it: the same target, then the
// same shader, then the same metric; and of those a primary one that moved.
func (s story) choose() (best *trend.Series) {
	rank := func(series *trend.Series) (n int) {
		for _, fits := range []bool{
			series.Metric == trend.CompileTime && s.Query.Get("metric") == trend.CompileTime,
			series.Target != "" && series.Target == s.Query.Get("target"), series.Shader != "" && series.Shader == s.Query.Get("shader"),
			series.Metric == s.Query.Get("metric"), series.Target != "", series.Primary, series.Moved(),
		} {
			if n *= 2; fits {
				n++
			}
		}
		return n
	}
	for _, series := range s.Series {
		if best == nil || rank(series) > rank(best) {
			best = series
		}
	}
	return best
}

// tabs returns a link for each target, and one for compile time.
func (s story) tabs(chosen *trend.Series) (tabs []link) {
	for _, series := range s.Series {
		name, key := cmp.Or(series.Target, "compile time"), trend.Key{Target: series.Target, Shader: chosen.Shader, Metric: chosen.Metric}
		if series.Target == "" || chosen.Target == "" {
			key = series.Key
		}
		if !slices.ContainsFunc(tabs, func(l link) bool { return l.Text == name }) {
			tabs = append(tabs, link{Text: name, URL: s.seriesURL(key), Current: series.Target == chosen.Target})
		}
	}
	return tabs
}

// metrics are cards, with those of the series that never moved set apart.
type metrics struct{ Moved, Still []card }

// siblings returns a card for each metric of the chosen series' target and shader.
func (s story) siblings(chosen *trend.Series) (m metrics) {
	for _, series := range s.Series {
		if series.Target == chosen.Target && series.Shader == chosen.Shader && series.Target != "" {
			c := s.card(series, series.Metric)
			if c.Current = series == chosen; series.Moved() {
				m.Moved = append(m.Moved, c)
			} else {
				m.Still = append(m.Still, c)
			}
		}
	}
	return m
}
