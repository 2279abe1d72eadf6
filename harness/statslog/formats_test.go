package statslog_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shaderdb/shaderdb/harness/statslog"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
	"github.com/shaderdb/shaderdb/reports/render"
)

const formats = "../../../shared/formats/"

// pairs lists the first file of each pair that a pattern matches.
func pairs(t *testing.T, pattern string) []string {
	paths, _ := filepath.Glob(formats + pattern + ".before.*")
	if len(paths) == 0 {
		t.Skip("../shared/formats is absent")
	}
	return paths
}

// report returns the gate's answer for a pair, and its report as text and as Mesa's scripts have it.
func report(t *testing.T, path string) (*reports.Comparison, string) {
	before, err := statslog.Open(path)
	after, otherErr := statslog.Open(strings.Replace(path, ".before.", ".after.", 1))
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	statslog.Align(before, after)
	c, decision, err := new(gate.DefaultPolicy()).Judge(before, after, reports.Options{}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, format := range render.Formats[:2] {
		if err := format.Write(&text, render.Report{Comparison: c}); err != nil {
			t.Fatal(err)
		}
	}
	return c, squeeze(text.String() + "gate: " + string(decision.Status))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTraps(t *testing.T) {
	answers := map[string]string{
		"duplicate-key":             "110 -> 910|helped: 0 HURT: 1",
		"space-in-path":             "110 -> 910|helped: 0 HURT: 1|game one/levels/1",
		"path-prefix":               "shared programs: 100 -> 150|HURT: 1|LOST: 0 GAINED: 0",
		"float-value":               "cycles in shared programs: 1.5 -> 2.25 (50.00%)",
		"two-word-metric":           "code size in shared programs: 80 -> 800|preamble inst in shared programs: 4 -> 40",
		"code-size-only":            "code size in shared programs: 800 -> 1600",
		"metric-removed":            "10 -> 12|sends, measured before only",
		"metric-added":              "spills, measured after only: 9|fills, measured after only: 9|gate: pass",
		"metric-not-on-first-line":  "sends in shared programs: 2 -> 50",
		"metric-only-on-first-line": "instructions in shared programs: 20 -> 22|sends in shared programs: 2 -> 2",
		"recompile-notice":          "100 -> 120|GAINED: 0|gate: regression",
		"loops-changed":             "spills in shared programs: 0 -> 200|0 -> 300|150 -> 5049|shared programs: 50 -> 49",
		"zero-baseline":             "0 -> 5760 scratch in|HURT: 5",
		"zero-baseline-spills":      "1 newly spilling|gate: regression",
		"higher-is-better":          "20 -> 80|helped: 5 HURT: 0",
		"simd16-lost":               "Regression: 1 lost variant|FS SIMD16|gate: regression",
		"truncated-run":             "1 of 4 programs, and no closing line|gate: incomplete",
		"empty-after":               "nothing to compare|gate: incomplete",
		"one-app-dominates":         "9000 -> 8860|Regression: log inst +8.75%",
		"copies-of-one-shader":      "400 -> 396|too few to generalize: 1 application",
		"outlier-hides-verdict":     "Regression|p = 0.0078",
		"nouveau-stage":             "FS: 27 -> 30",
		"nouveau-lost-total":        "shared programs: 100 -> 110 (10.00%)|LOST: 1",
		"turnip-tcs":                "110 -> 910|0001 VS 100 900",
		"radv-stage-name":           "Instrs: 100 -> 110",
		"csv-cancelling":            "1100 -> 1100|1 helped, 1 hurt|+500.00%|-50.00%",
		"csv-unknown-column":        "VALU: 100 -> 900",
		"csv-falls-to-zero":         "12 -> 0 (-100.00%)",
		"anv-zero-baseline":         "1 newly spilling|Spills: 0 -> 40 Fills",
		"csv-empty-after":           "The second file has no rows|gate: incomplete",
		"csv-comma-in-path":         "one, two.foz|100 -> 110",
	}
	for _, path := range pairs(t, "traps/*") {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		_, got := report(t, path)
		for want := range strings.SplitSeq(answers[name], "|") {
			if want == "" || !strings.Contains(got, want) {
				t.Errorf("%s: want %q in: %s", name, want, got)
			}
		}
	}
}

// TestAgreementWithMesa finds each figure that Mesa's scripts print in our report.
func TestAgreementWithMesa(t *testing.T) {
	layouts := []struct{ theirs, ours string }{
		// report.py
		{`total .* in shared programs: .*\n.*\nhelped: \d+\nHURT: \d+|LOST: +\d+\nGAINED: \d+`, "$0"},
		// report-fossil.py: its totals, and the rows of its table
		{`(?m)^(Totals from \d.*|\S+: \d+ -> \d+(?: \([-+]\d.*)?)(?: \(\+inf%\))?$`, "$1"},
		{`(?m)^ (?:alpha|beta|All affected|Total) +\d+(?: +(?:\.|[-+][\d.]+%)){3}`, "$0"},
		// anv-report-fossil.py
		{`(?m)^(?:Instructions|Cycles|Spills|Fills) in all programs(: \d+ -> \d+)`, "$1"},
		// si-report.py
		{`(?m)^(?:[SV]GPRS|Code Size|Max Waves): (\d+ -> \d+) \(`, "shared programs: $1"},
	}
	for _, path := range append(pairs(t, "real/*"), pairs(t, "written/*")...) {
		c, got := report(t, path)
		if len(c.Obstacles) > 0 || c.Verdict == reports.Unchanged {
			t.Errorf("%s: %s: %v", path, c.Verdict, c.Obstacles)
		}
		stem, _, _ := strings.Cut(path, ".before.")
		expected, err := os.ReadFile(stem + ".expected.txt")
		if err != nil {
			continue // Mesa's script fails on this pair
		}
		// si-report.py goes on to single shaders, and report.py gives a fall to zero no percentage.
		expected, _, _ = bytes.Cut(expected, []byte("Increases:"))
		expected = regexp.MustCompile(`(?m)(programs: [1-9]\d* -> 0)$`).ReplaceAll(expected, []byte("$1 (-100.00%)"))
		expected = bytes.ReplaceAll(expected, []byte("instrs "), []byte("instructions "))
		figures := 0
		for _, layout := range layouts {
			theirs := regexp.MustCompile(layout.theirs)
			for _, match := range theirs.FindAllSubmatchIndex(expected, -1) {
				figures++
				if want := squeeze(string(theirs.Expand(nil, []byte(layout.ours), expected, match))); !strings.Contains(got, want) {
					t.Errorf("%s: want %q", filepath.Base(path), want)
				}
			}
		}
		if figures < 4 {
			t.Errorf("%s: only %d figures were compared", path, figures)
		}
	}
}
