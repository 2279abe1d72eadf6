package render

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
)

// fossilNames gives the short names under which Mesa's commit messages quote Vulkan's statistics,
// in their usual order. Other metrics follow, under their own names.
var fossilNames = [][2]string{
	{"Subgroups per SIMD", "MaxWaves"}, {"Max Waves Per Core", "MaxWaves"}, {"inst", "Instrs"}, {"code size", "CodeSize"},
	{"sends", "SENDs"}, {"loops", "Loops"}, {"cycles", "Cycles"}, {"spills", "Spills"}, {"fills", "Fills"},
	{"SGPRs", "SGPRs"}, {"VGPRs", "VGPRs"}, {"Spilled SGPRs", "SpillSGPRs"}, {"Spilled VGPRs", "SpillVGPRs"}, {"PrivMem VGPRs", "PrivVGPRs"},
	{"LDS size", "LDS"}, {"Scratch size", "Scratch"}, {"Latency", "Latency"}, {"Inverse Throughput", "InvThroughput"},
	{"VMEM Clause", "VClause"}, {"SMEM Clause", "SClause"}, {"Copies", "Copies"}, {"Branches", "Branches"},
	{"Pre-Sched SGPRs", "PreSGPRs"}, {"Pre-Sched VGPRs", "PreVGPRs"},
	{"NOPs Count", "NOPs"}, {"MOV Count", "MOVs"}, {"COV Count", "COVs"}, {"Registers used", "Full"}, {"Half-registers used", "Half"},
	{"Instructions with SS sync bit", "(ss)"}, {"Instructions with SY sync bit", "(sy)"},
	{"Estimated cycles stalled on SS", "(ss)-stall"}, {"Estimated cycles stalled on SY", "(sy)-stall"},
	{"STP Count", "STPs"}, {"LDP Count", "LDPs"},
}

// A fossilMetric is one that changed.
type fossilMetric struct {
	*reports.Metric
	name  string
	place int
}

func fossilMetrics(t *reports.Target) (changed []fossilMetric) {
	for _, m := range t.Metrics {
		if m.Fell == 0 && m.Rose == 0 {
			continue
		}
		f := fossilMetric{m, plain.Line(m.Name), len(fossilNames)}
		if i := slices.IndexFunc(fossilNames, func(names [2]string) bool { return m.Is(names[0]) }); i >= 0 {
			f.name, f.place = fossilNames[i][1], i
		}
		changed = append(changed, f)
	}
	slices.SortStableFunc(changed, func(a, b fossilMetric) int { return cmp.Compare(a.place, b.place) })
	return changed
}

func affected(t *reports.Target) (shaders int) {
	for _, app := range t.Applications {
		shaders += app.Touched
	}
	return shaders
}

// writeFossils writes the layout of Mesa's report-fossil.py.
func writeFossils(out io.Writer, t *reports.Target) error {
	totals := func(of func(*reports.Metric) reports.Change) {
		for _, m := range fossilMetrics(t) {
			c := of(m.Metric)
			fmt.Fprintf(out, "%s: %s -> %s", m.name, appendSum(nil, c.Before), appendSum(nil, c.After))
			if percent, ok := c.Percent(); ok {
				fmt.Fprintf(out, " (%+.2f%%)", percent)
				if helped, hurt := m.Fell, m.Rose; helped != 0 && hurt != 0 {
					if m.Better == result.Higher {
						helped, hurt = hurt, helped
					}
					fmt.Fprintf(out, "; split: %+.2f%%, %+.2f%%", 100*helped/c.Before, 100*hurt/c.Before)
				}
			}
			fmt.Fprintln(out)
		}
	}
	fmt.Fprintln(out, "Totals:")
	totals(func(m *reports.Metric) reports.Change { return m.Total })
	for _, m := range t.Metrics {
		if m.OnlyIn != "" {
			fmt.Fprintf(out, "%s, measured %s only: %s\n", plain.Line(m.Name), m.OnlyIn, appendSum(nil, m.Total.Before+m.Total.After))
		}
	}
	fmt.Fprintf(out, "\nTotals from %d (%.2f%% of %d) affected shaders:\n", affected(t), 100*float64(affected(t))/float64(max(t.Shaders, 1)), t.Shaders)
	totals(func(m *reports.Metric) reports.Change { return m.Touched })
	fmt.Fprintln(out)
	if table := deltas(t); len(table.Rows) > 0 {
		if err := table.WriteText(out); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	return nil
}

// deltas returns the change in each metric, for each application that was affected.
func deltas(t *reports.Target) *Table {
	table, metrics := NewTable(Names("PERCENTAGE DELTAS"), Figures("Shaders")), fossilMetrics(t)
	if len(metrics) == 0 {
		return table
	}
	for _, m := range metrics {
		table.Columns = append(table.Columns, Figures(m.name))
	}
	add := func(name string, shaders int, of func(*reports.Metric) reports.Change) {
		cells := []string{name, integer(shaders)}
		for _, m := range metrics {
			cell := "."
			if c := of(m.Metric); c.Delta() != 0 {
				cell = c.Size()
			}
			cells = append(cells, cell)
		}
		table.Add(cells...)
	}
	names := shortNames(t.Applications)
	for i, app := range t.Applications {
		if app.Touched > 0 {
			add(names[i], app.Shaders, func(m *reports.Metric) reports.Change { return m.Applications[i].Total })
		}
	}
	add("All affected", affected(t), func(m *reports.Metric) reports.Change { return m.Touched })
	add("Total", t.Shaders, func(m *reports.Metric) reports.Change { return m.Total })
	return table
}

// shortNames calls each archive by its file's name up to the first dot, where that tells it apart.
func shortNames(apps []reports.Application) []string {
	names, uses := make([]string, len(apps)), map[string]int{}
	for i, app := range apps {
		names[i], _, _ = strings.Cut(path.Base(app.Name), ".")
		uses[names[i]]++
	}
	for i, app := range apps {
		if names[i] == "" || uses[names[i]] > 1 {
			names[i] = app.Name
		}
	}
	return names
}
