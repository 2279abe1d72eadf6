package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// story loads the history of the visit's branch.
func (d *dashboard) story(v *visit, scope trend.Scope) (story, error) {
	h, err := d.store.History(v.ctx, v.Branch, scope)
	return story{v, h}, err
}

// untracked stands in for the pages about a branch while there is none.
func (d *dashboard) untracked(v *visit, section string) error {
	runs, err := d.runRows(v, 10)
	return cmp.Or(err, v.show(section, "untracked", "No branch is tracked yet", runs))
}

func (d *dashboard) overview(v *visit) error {
	s, err := d.story(v, trend.Scope{})
	if err != nil || len(s.Points) == 0 {
		return cmp.Or(err, d.untracked(v, "overview"))
	}
	const mostAlerts, mostChanges = 3, 15
	open := s.OpenAlerts()
	page := struct {
		First, Last     trend.Point
		Measured, Open  int
		Cards           []card
		Alerts, Changes []entry
		Unmeasured      []trend.Unmeasured
	}{
		First: s.Points[0], Last: s.Points[len(s.Points)-1], Measured: len(s.Points), Open: len(open),
		Alerts: s.alertEntries(open[max(0, len(open)-mostAlerts):]), Changes: s.changes(mostChanges),
	}
	for _, series := range s.Series {
		switch {
		case series.Metric == trend.CompileTime:
			page.Cards = append(page.Cards, s.card(series, "compile time"))
		case series.Primary:
			page.Cards = append(page.Cards, s.card(series, series.String()))
		}
	}
	for _, u := range s.Unmeasured {
		if u.Position > page.Last.Position {
			page.Unmeasured = append(page.Unmeasured, u)
		}
	}
	return v.show("overview", "overview", v.Branch.Name, page)
}

func (d *dashboard) trends(v *visit) error {
	scope, err := d.store.Scope(v.ctx, v.Query.Get("application"))
	if err != nil {
		return err
	}
	s, err := d.story(v, scope)
	if err != nil || len(s.Points) == 0 {
		return cmp.Or(err, d.untracked(v, "trends"))
	}
	chosen := s.choose()
	if chosen == nil {
		return fmt.Errorf("%w on %s: %q", store.ErrNoScope, v.Branch.Name, scope)
	}
	applications, err := d.store.Applications(v.ctx, s.Points[len(s.Points)-1].Run)
	c := s.chart(chosen)
	return cmp.Or(err, v.show("trends", "trends", c.Title, struct {
		Key          trend.Key
		Scope        trend.Scope
		Applications []string
		Tabs         []link
		Metrics      metrics
		Chart        *chart
	}{chosen.Key, scope, applications, s.tabs(chosen), s.siblings(chosen), c}))
}

func (d *dashboard) alerts(v *visit) error {
	s, err := d.story(v, trend.Scope{})
	if err != nil || len(s.Points) == 0 {
		return cmp.Or(err, d.untracked(v, "alerts"))
	}
	shown := trend.State(cmp.Or(v.Query.Get("state"), string(trend.Open)))
	var page struct {
		Tabs   []link
		Alerts []entry
	}
	for _, state := range []trend.State{trend.Open, trend.Acknowledged, trend.Reverted} {
		alerts := slices.DeleteFunc(slices.Clone(s.Alerts), func(a trend.Alert) bool { return a.State != state })
		page.Tabs = append(page.Tabs, link{Text: fmt.Sprintf("%s (%d)", state, len(alerts)), URL: v.URL("alerts", "state", string(state)), Current: state == shown})
		if state == shown {
			page.Alerts = s.alertEntries(alerts)
		}
	}
	return v.show("alerts", "alerts", "Alerts", page)
}
