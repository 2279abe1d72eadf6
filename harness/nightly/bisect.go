package nightly

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/reports/trend"
)

// Bisect looks for the commit at which an alert's most telling change had gone half of its way.
// What it measures joins the history, so the alert narrows for everybody. It returns that commit,
// after any before it that could not be measured and so may be the one.
func (t *Tracker) Bisect(ctx context.Context, h *trend.History, a trend.Alert) ([]trend.Commit, error) {
	done, err := t.open(ctx, h.Branch.Name)
	if err != nil {
		return nil, err
	}
	defer done()
	line, err := t.store.Line(ctx, h.Branch.Name)
	if err != nil {
		return nil, err
	}
	change := a.Changes[0]
	from, to := h.Points[change.From].Commit, h.Points[change.To].Commit
	good := slices.IndexFunc(line, func(c trend.Commit) bool { return c.Hash == from.Hash })
	bad := slices.IndexFunc(line, func(c trend.Commit) bool { return c.Hash == to.Hash })
	if good < 0 || bad < 0 {
		return nil, fmt.Errorf("%s was rebased meanwhile; run `shaderdb nightly` again first", h.Branch.Name)
	}
	if change.Metric == trend.CompileTime && t.Timing == nil {
		return nil, fmt.Errorf("%s is about compile time, which takes rounds; leave out --rounds 0", a.ID)
	}
	t.Options = h.Points[change.To].Options
	t.Console.Printf("following %s through %s", change, a.Range)

	untried := slices.Clone(line[good+1 : bad])
	for len(untried) > 0 {
		c := untried[len(untried)/2]
		if !slices.ContainsFunc(h.Points, func(p trend.Point) bool { return p.Hash == c.Hash }) {
			if err := t.measure(ctx, c); err != nil {
				return nil, err
			}
			if h, err = t.store.History(ctx, t.branch, h.Scope); err != nil {
				return nil, err
			}
		}
		if share := h.Share(change, from.Hash, c.Hash); !math.IsNaN(share) {
			t.Console.Printf("%s has %.0f%% of the change", c.Short(), 100*max(share, 0))
			if share < 0.5 {
				good = c.Position - line[0].Position
			} else {
				bad = c.Position - line[0].Position
			}
		}
		untried = slices.DeleteFunc(untried, func(u trend.Commit) bool {
			return u.Hash == c.Hash || u.Position < line[good].Position || u.Position > line[bad].Position
		})
	}
	return line[good+1 : bad+1], nil
}
