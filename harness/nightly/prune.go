package nightly

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// A Pruning deletes the runs that started before a time, but for those that have a label and
// those that a branch needs: its first, last, reference and baseline, the ends of its open alerts,
// and its last commit of each week.
type Pruning struct {
	Before time.Time
	// Labelled says that a label is no reason to keep a run.
	Labelled bool
	Console  harness.Console
}

// Plan returns the runs that would go.
func (p Pruning) Plan(ctx context.Context, s *store.Store) ([]store.Summary, error) {
	histories, err := allHistories(ctx, s)
	if err != nil {
		return nil, err
	}
	needed := map[int]bool{}
	for _, h := range histories {
		for i, point := range h.Points {
			if i == 0 || i == len(h.Points)-1 || point.Hash == h.Branch.Reference || point.Hash == h.Branch.Baseline || week(point) != week(h.Points[i+1]) {
				needed[point.Run] = true
			}
		}
		for _, a := range h.OpenAlerts() {
			needed[h.Points[a.From].Run], needed[h.Points[a.To].Run] = true, true
		}
	}
	runs, err := s.List(ctx, 0)
	return slices.DeleteFunc(runs, func(run store.Summary) bool {
		return run.Started.IsZero() || !run.Started.Before(p.Before) || needed[run.ID] || run.Label != "" && !p.Labelled
	}), err
}

func week(p trend.Point) [2]int {
	year, week := p.Date.UTC().ISOWeek()
	return [2]int{year, week}
}

func allHistories(ctx context.Context, s *store.Store) (histories []*trend.History, err error) {
	branches, err := s.Branches(ctx)
	for i := 0; i < len(branches) && err == nil; i++ {
		var h *trend.History
		h, err = s.History(ctx, branches[i], trend.Scope{})
		histories = append(histories, h)
	}
	return histories, err
}

// Run deletes what [Pruning.Plan] lists, and returns that.
func (p Pruning) Run(ctx context.Context, s *store.Store) ([]store.Summary, error) {
	branches, err := s.Branches(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(branches, func(a, b trend.Branch) int { return strings.Compare(a.Name, b.Name) }) // one order for all who lock several
	for _, b := range branches {
		unlock, err := lock(ctx, s, b.Name, p.Console)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	histories, err := allHistories(ctx, s)
	if err != nil {
		return nil, err
	}
	doomed, err := p.Plan(ctx, s)
	if err != nil {
		return nil, err
	}
	var ids []int
	for _, run := range doomed {
		ids = append(ids, run.ID)
	}
	if err := s.Delete(ctx, ids, p.Before); err != nil {
		return nil, err
	}
	for _, h := range histories {
		if err := mend(ctx, s, h); err != nil {
			return doomed, err
		}
	}
	return doomed, nil
}

// mend joins up a branch that had this history before it was thinned. Steps that were dealt with
// have merged into wider ones, which must not raise alerts anew.
func mend(ctx context.Context, s *store.Store, old *trend.History) error {
	if err := s.Link(ctx, old.Branch.Name, nil); err != nil {
		return err
	}
	h, err := s.History(ctx, old.Branch, trend.Scope{})
	if err != nil {
		return err
	}
	for _, a := range h.OpenAlerts() {
		wasOpen := slices.ContainsFunc(old.OpenAlerts(), func(o trend.Alert) bool {
			return o.Kind == a.Kind && old.Points[o.From].Position < h.Points[a.To].Position && h.Points[a.From].Position < old.Points[o.To].Position
		})
		if !wasOpen && a.Kind != trend.Drift {
			if err := s.Acknowledge(ctx, h, a, "merged by pruning", ""); err != nil {
				return err
			}
		}
	}
	return nil
}
