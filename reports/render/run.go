package render

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
)

// Run writes a table for each target of a run, with the totals of each application.
func Run(w io.Writer, run *result.Run) error {
	for i, t := range run.Targets {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if err := targetTotals(run, t).WriteText(w); err != nil {
			return err
		}
	}
	return nil
}

func targetTotals(run *result.Run, t result.Target) *Table {
	const programs, failed, unsupported, shaders = 0, 1, 2, 3
	table := NewTable(Names(plain.Line(t.Name)), Figures("programs"), Figures("failed"), Figures("unsupported"), Figures("shaders"))
	for _, m := range t.Metrics {
		table.Columns = append(table.Columns, Figures(plain.Line(m.Name)))
	}
	total, apps := make([]float64, len(table.Columns)-1), map[string][]float64{}
	for p, o := range run.Outcomes() {
		if o.Target != t.Name {
			continue
		}
		app := result.Application(p.Name)
		if apps[app] == nil {
			apps[app] = make([]float64, len(total))
		}
		for _, sums := range [][]float64{apps[app], total} {
			sums[programs]++
			if o.Status.IsFailure() {
				sums[failed]++
			} else if o.Status == result.Unsupported {
				sums[unsupported]++
			}
			for _, s := range o.Shaders {
				sums[shaders]++
				for i := range t.Metrics {
					value, _ := s.Values.At(i)
					sums[shaders+1+i] += value
				}
			}
		}
	}
	add := func(name string, sums []float64) {
		cells := []string{name}
		for _, sum := range sums {
			cells = append(cells, reports.Number(sum))
		}
		table.Add(cells...)
	}
	for _, app := range slices.Sorted(maps.Keys(apps)) {
		add(app, apps[app])
	}
	add("total", total)
	return table
}
