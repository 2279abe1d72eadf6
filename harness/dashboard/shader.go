package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/listing"
	"github.com/shaderdb/shaderdb/reports/trend"
)

func (d *dashboard) shaders(v *visit) error {
	const most = 300
	names, err := d.store.Programs(v.ctx, strings.TrimSpace(v.Query.Get("q")), most+1)
	return cmp.Or(err, v.show("shaders", "shaders", "Shaders", struct {
		Names []string
		Cut   bool
	}{names[:min(len(names), most)], len(names) > most}))
}

type shaderPage struct {
	Name          string
	Untracked     bool // the history is of runs as they were stored
	Tabs, Shaders []link
	Metrics       metrics
	Chart         *chart
	Code          *codeView
}

func (d *dashboard) shader(v *visit) error {
	v.Section = "shaders"
	page := shaderPage{Name: v.Query.Get("name")}
	if page.Name == "" {
		return d.shaders(v)
	}
	s, err := d.story(v, trend.Scope{Program: page.Name})
	if err != nil {
		return err
	}
	if page.Untracked = !slices.ContainsFunc(s.Series, func(s *trend.Series) bool { return s.Target == cmp.Or(v.Query.Get("target"), s.Target) }); page.Untracked {
		if err := d.followRuns(s); err != nil {
			return err
		}
	}
	chosen := s.choose()
	if chosen == nil {
		return fmt.Errorf("%w: %q", store.ErrNoScope, page.Name)
	}
	page.Tabs, page.Metrics, page.Chart = s.tabs(chosen), s.siblings(chosen), s.chart(chosen)
	for _, series := range s.Series {
		name, key := cmp.Or(series.Shader, "status"), trend.Key{Target: series.Target, Shader: series.Shader, Metric: chosen.Metric}
		if series.Shader == "" {
			key = series.Key
		}
		if series.Target == chosen.Target && !slices.ContainsFunc(page.Shaders, func(l link) bool { return l.Text == name }) {
			page.Shaders = append(page.Shaders, link{Text: name, URL: s.seriesURL(key), Current: series.Shader == chosen.Shader})
		}
	}
	page.Code, err = d.code(s, chosen.Key)
	return cmp.Or(err, v.show("shaders", "shader", page.Name, page))
}

// followRuns makes a program's history of the runs that have it, for want of a branch that does.
func (d *dashboard) followRuns(s story) error {
	runs, err := d.store.List(s.ctx, 0)
	s.Points = nil
	for _, run := range runs {
		if s.Runs[run.ID] != nil {
			commit := trend.Commit{Hash: fmt.Sprint("run ", run.ID), Position: len(s.Points), Subject: run.Title(), Date: run.Started}
			s.Points = append(s.Points, trend.Point{Commit: commit, Run: run.ID})
		}
	}
	s.AddProgram(s.Runs)
	s.Analyze(nil)
	return err
}

// A codeView is one shader in two runs.
type codeView struct {
	Before, After side
	Metrics       []metricRow
	Diff          []diffLine
	Remark        string
	Command       string
}

// A side is one shader in one run.
type side struct {
	store.Summary
	Outcome *result.Outcome
	Listing string

	target *result.Target
	shader *result.Shader // nil if there is none
}

type metricRow struct{ Name, Before, After, Change, Tone string }

type diffLine struct{ Text, Class string }

func (s story) side(run int, key trend.Key) (found side) {
	if r := s.Runs[run]; r != nil {
		found.target, found.Outcome = r.Target(key.Target), r.Programs[0].Outcome(key.Target)
	}
	for i := 0; found.Outcome != nil && i < len(found.Outcome.Shaders) && found.shader == nil; i++ {
		if shader := &found.Outcome.Shaders[i]; shader.String() == key.Shader {
			found.shader = shader
		}
	}
	return found
}

func (a side) sameCode(b side) bool {
	if a.shader != nil && b.shader != nil {
		return a.shader.Code == b.shader.Code && slices.Equal(a.shader.Values, b.shader.Values)
	}
	return a.shader == b.shader && a.Outcome.Status == b.Outcome.Status
}

// latestChange returns the last two neighbouring runs between which a shader's code changed, or else the last run twice.
func (s story) latestChange(key trend.Key) (before, after int) {
	last := 0
	for _, p := range slices.Backward(s.Points) {
		if here := s.side(p.Run, key); here.Outcome != nil {
			if after != 0 && !here.sameCode(s.side(after, key)) {
				return p.Run, after
			}
			after, last = p.Run, cmp.Or(last, p.Run)
		}
	}
	return last, last
}

func (d *dashboard) code(s story, key trend.Key) (*codeView, error) {
	c := new(codeView)
	var runs [2]int
	runs[0], runs[1] = s.latestChange(key)
	for i, this := range []*side{&c.Before, &c.After} {
		var err error
		if name := s.Query.Get([]string{"before", "after"}[i]); name != "" {
			if runs[i], err = d.findRun(s.visit, name); err != nil {
				return nil, err
			}
		}
		*this = s.side(runs[i], key)
		if this.Summary, err = d.store.Describe(s.ctx, runs[i]); err != nil {
			return nil, err
		}
		if this.Listing, err = d.listing(s, *this); err != nil {
			return nil, err
		}
	}
	if c.Before.shader != nil && c.After.shader != nil {
		c.compareMetrics()
		c.compareListings()
		if c.Before.Listing == "" || c.After.Listing == "" {
			c.Command = plain.Command("shaderdb", "explain", s.Scope.Program, strconv.Itoa(runs[0]), strconv.Itoa(runs[1]), "-t", key.Target)
		}
	}
	return c, nil
}

func (c *codeView) compareMetrics() {
	for i, m := range c.After.target.Metrics {
		before, inBefore := c.Before.shader.Values.At(c.Before.target.Metric(m.Name))
		after, inAfter := c.After.shader.Values.At(i)
		if change := (reports.Change{Before: before, After: after}); inBefore && inAfter && before != after {
			row := metricRow{m.Name, reports.Number(before), reports.Number(after), change.Size(), "good"}
			if m.Better.Harm(change.Delta()) > 0 {
				row.Tone = "bad"
			}
			if m.Better == result.Neutral {
				row.Tone = ""
			}
			c.Metrics = append(c.Metrics, row)
		}
	}
}

func (c *codeView) compareListings() {
	const context = 4
	before, after := listing.New(c.Before.Listing), listing.New(c.After.Listing)
	diff := listing.Diff(before, after, context)
	switch {
	case c.Before.sameCode(c.After):
		c.Remark = "The code is the same in both."
		return
	case c.Before.Listing == "" || c.After.Listing == "":
		c.Remark = "The assembly was not kept, and the build or the source is not on this machine. In the repository, this shows it:"
		return
	case diff == "":
		c.Remark, diff = "Only registers and waits differ.", listing.ExactDiff(before, after, context)
	}
	if moved, changed := listing.Moves(before, after, diff); moved > 0 && changed != "" {
		diff = "@@ what came and went, in any order @@\n" + changed + diff
	}
	for line := range strings.Lines(diff) {
		c.Diff = append(c.Diff, diffLine{strings.TrimSuffix(line, "\n"), map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[line[0]]})
	}
}

// listing returns a shader's assembly: as it was kept, or from its run's build if that is at hand.
// Either way it is found by the hash of the code, so it is never that of other code.
func (d *dashboard) listing(s story, of side) (text string, err error) {
	if of.shader == nil || of.shader.Code == 0 {
		return "", nil
	}
	if text, err = d.store.Listing(s.ctx, of.target.Name, of.shader.Code); text != "" || err != nil || of.Build == 0 {
		return text, err
	}
	err = d.heavily(s.ctx, func() error {
		var w harness.Workload
		run := &result.Run{Info: of.Info}
		if build, atHand := harness.BuildOf(run); atHand && w.FindAgain(run, nil) == nil {
			listings, _ := harness.Listings(s.ctx, build, w, s.Scope.Program, of.target.Name) // the page does without
			text = listings[of.shader.Code]
		}
		return nil
	})
	return text, err
}
