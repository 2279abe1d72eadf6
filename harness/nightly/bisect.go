package nightly

import (
	"context"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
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
	if err := t.measureAs(ctx, h.Points[change.From].Run, h.Points[change.To].Run); err != nil {
		return nil, err
	}
	t.Console.Printf("following %s through %s", change, a.Range)

	line = line[good : bad+1]
	hashes := make([]string, len(line))
	for i, c := range line {
		hashes[i] = c.Hash
	}
	good, bad, err = harness.Halve(t.Console, hashes, func(i int) (_ float64, err error) {
		if !slices.ContainsFunc(h.Points, func(p trend.Point) bool { return p.Hash == hashes[i] }) {
			if err := t.measure(ctx, line[i]); err != nil {
				return 0, err
			}
			if h, err = t.store.History(ctx, t.branch, h.Scope); err != nil {
				return 0, err
			}
		}
		return h.Share(change, from.Hash, hashes[i]), nil
	})
	return line[good+1 : bad+1], err
}

// measureAs takes the options, targets and corpus from the runs at the ends of a range. A commit between
// them that was measured on other shaders would not split their step, but erase it.
func (t *Tracker) measureAs(ctx context.Context, first, last int) error {
	before, after, err := t.store.LoadBoth(ctx, first, last)
	if err != nil {
		return err
	}
	t.Options = after.Options
	var targets []string
	for _, target := range after.Targets {
		if _, defined := t.Drivers[target.Name]; before.Target(target.Name) != nil && (target.Driver == "" || defined) {
			targets = append(targets, target.Name)
		}
	}
	if targets != nil { // an imported log's is none that can be compiled for
		t.Targets = targets
	}
	if w := t.Workload; after.Corpus.Import == nil && w.Digest() != after.Corpus.Digest && w.FindAgain(after, nil) == nil {
		t.Workload = w
	}
	atHand := result.Run{Programs: t.Programs()}
	for p, o := range after.Outcomes() {
		old, ours := before.Program(p.Name), atHand.Program(p.Name)
		moved := old != nil && old.Hash == p.Hash && old.Outcome(o.Target) != nil && !o.SameCode(old.Outcome(o.Target))
		if moved && (ours == nil || ours.Hash != p.Hash && p.Hash != 0) {
			return fmt.Errorf("%s changed in this range, but the corpus no longer has it as it was; name one that does with --corpus", p.Name)
		}
	}
	return nil
}
