package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/render"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// A runRow is a run, with the address of its comparison with the one before.
type runRow struct {
	store.Summary
	URL string
}

// runRows lists the latest runs, the last first.
func (d *dashboard) runRows(v *visit, most int) (rows []runRow, err error) {
	runs, err := d.store.List(v.ctx, most)
	for i, run := range slices.Backward(runs) {
		rows = append(rows, runRow{Summary: run})
		if i > 0 {
			rows[len(rows)-1].URL = v.URL("compare", "before", strconv.Itoa(runs[i-1].ID), "after", strconv.Itoa(run.ID))
		}
	}
	return rows, err
}

func (d *dashboard) runs(v *visit) error {
	most := 200
	if v.Query.Has("all") {
		most = 0
	}
	rows, err := d.runRows(v, most)
	waiting, waitingErr := d.store.WaitingShards(v.ctx)
	return cmp.Or(err, waitingErr, v.show("runs", "runs", "Runs", struct {
		Rows    []runRow
		Cut     bool
		Waiting []store.ShardSet
	}{rows, most > 0 && len(rows) == most, waiting}))
}

// findRun returns the run with a number, a label or a commit. Unlike a command, it never reads a file.
func (d *dashboard) findRun(v *visit, name string) (id int, err error) {
	if id, err = d.store.Named(v.ctx, name); err != nil {
		return 0, fmt.Errorf("%w: %q", err, name)
	}
	return id, nil
}

func (d *dashboard) compare(v *visit) error {
	page := struct {
		Before, After string
		Recent        []runRow
		Commits       []trend.Commit
		Report        template.HTML
	}{Before: strings.TrimSpace(v.Query.Get("before")), After: strings.TrimSpace(v.Query.Get("after"))}
	var err error
	if page.Recent, err = d.runRows(v, 50); err != nil {
		return err
	}
	if page.Before == "" && page.After == "" && len(page.Recent) > 1 {
		page.Before, page.After = strconv.Itoa(page.Recent[1].ID), strconv.Itoa(page.Recent[0].ID)
	}
	if v.Section = "compare"; page.Before == "" || page.After == "" {
		return v.show("compare", "compare", "Compare two runs", page)
	}
	a, aErr := d.findRun(v, page.Before)
	b, bErr := d.findRun(v, page.After)
	if err := cmp.Or(aErr, bErr); err != nil {
		return err
	}
	var report strings.Builder
	err = d.heavily(v.ctx, func() error {
		before, after, err := d.store.LoadBoth(v.ctx, a, b)
		if err != nil {
			return err
		}
		if page.Commits, err = d.store.Between(v.ctx, v.Branch.Name, a, b); err != nil {
			return err
		}
		c := reports.Compare(before, after, reports.Options{OptionsMayDiffer: reports.SameBuild(before, after)})
		focus := render.Topic{Target: v.Query.Get("target"), Metric: v.Query.Get("metric")}
		return render.Embed(&report, render.Report{Comparison: c}, focus, func(t render.Topic) string {
			page := "compare"
			if t.Program != "" {
				page = "shader"
			}
			return v.URL(page, "before", strconv.Itoa(a), "after", strconv.Itoa(b), "target", t.Target, "metric", t.Metric, "name", t.Program, "shader", t.Key.String())
		})
	})
	page.Report = template.HTML(report.String())
	return cmp.Or(err, v.show("compare", "compare", fmt.Sprintf("Run %d against run %d", b, a), page))
}
