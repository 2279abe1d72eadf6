package render

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// regression has a little of everything, and a program with the given name.
func regression(t *testing.T, name string, more ...string) Report {
	before := resulttest.Run(slices.Concat(resulttest.Applications(7, "inst=100 loops=0 spills=0"), []string{
		name + ": FS SIMD8: inst=200 loops=0 spills=0", name + ": FS SIMD16: inst=210 loops=0 spills=0",
		"b/unrolled: VS: inst=20 loops=1 spills=0", "b/crash: VS: inst=5 loops=0 spills=0", "b/better: VS: inst=50 loops=0 spills=0",
	}, more)...)
	for i := range more {
		more[i] = strings.Replace(more[i], "FS: inst=1", "crashed: "+strings.Repeat("long ", 200), 1)
	}
	after := resulttest.Run(slices.Concat(resulttest.Applications(7, "inst=104 loops=0 spills=0"), []string{
		name + ": FS SIMD8: inst=260 loops=0 spills=3",
		"b/unrolled: VS: inst=80 loops=0 spills=0", "b/crash: crashed: panic in " + name, "b/better: VS: inst=49 loops=0 spills=0",
	}, more)...)
	before.Label, after.Label = "main", name
	after.Program("b/crash").Outcomes[0].Command = "shaderdb compile b/crash"
	before.Timing, after.Timing = &result.Timing{}, &result.Timing{}
	for i := range 12 {
		before.Timing.Total = append(before.Timing.Total, 1.5)
		after.Timing.Total = append(after.Timing.Total, 1.55+0.004*float64(i*5%7))
	}
	before.Timing.Passes, after.Timing.Passes = map[string][]float64{"fold": before.Timing.Total}, map[string][]float64{"fold": after.Timing.Total}
	policy, now := gate.DefaultPolicy(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	c, decision, err := policy.Judge(before, after, reports.Options{}, now)
	if err != nil {
		t.Fatal(err)
	}
	return Report{Comparison: c, Gate: decision, Rows: 5, Now: now}
}

func write(t *testing.T, format string, r Report) string {
	var text strings.Builder
	f := Formats[slices.IndexFunc(Formats, func(f Format) bool { return f.Name == format })]
	if err := f.Write(&text, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestLayouts(t *testing.T) {
	for _, f := range Formats {
		if f.Name == "html" {
			continue
		}
		got, path := write(t, f.Name, regression(t, "c/large.frag")), filepath.Join("testdata", "regression."+f.Extension)
		got = regexp.MustCompile(`(\.\d{6})\d+`).ReplaceAllString(got, "$1") // processors differ in the last digits
		if *update {
			_ = os.WriteFile(path, []byte(got), 0o644)
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); go test -update rewrites it. Got:\n%s", path, err, got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
	for _, name := range []string{"<b>|*x*.shader_test", "a`<b>``[x](y)_*x*_&amp;", `x\|<b>*x*\`, "```<b>\"'</pre>]]>"} {
		r := regression(t, name)
		var comment strings.Builder
		if err := forge.Convert([]byte(write(t, "markdown", r)), &comment); err != nil {
			t.Fatal(err)
		}
		for format, page := range map[string]string{"markdown": comment.String(), "html": write(t, "html", r), "junit": write(t, "junit", r)} {
			if !strings.Contains(html.UnescapeString(page), name+" FS SIMD16") || strings.Contains(page, "<b>") || strings.Contains(page, "<em>") || strings.Contains(page, "<a ") {
				t.Errorf("%s garbles %s:\n%s", format, name, page)
			}
		}
		for _, format := range []string{"text", "shader-db"} {
			if !strings.Contains(write(t, format, r), name+" FS SIMD16") {
				t.Errorf("%s garbles %s", format, name)
			}
		}
		var decoded struct {
			Targets []struct{ Lost []struct{ Program string } }
		}
		if err := json.Unmarshal([]byte(write(t, "json", r)), &decoded); err != nil || decoded.Targets[0].Lost[0].Program != name {
			t.Errorf("json garbles %s: %v", name, err)
		}
		if err := xml.Unmarshal([]byte(write(t, "junit", r)), new(struct{})); err != nil {
			t.Error(err)
		}
	}
	for _, f := range Formats {
		if text := write(t, f.Name, regression(t, "a\x1b[31m\nPASS")); strings.Contains(text, "\x1b") || strings.Contains(text, "\nPASS") {
			t.Errorf("%s passes control characters on", f.Name)
		}
	}
}

func TestCommentFits(t *testing.T) {
	var many []string
	for i := range 3000 {
		many = append(many, fmt.Sprintf("many/%s%d: FS: inst=1", strings.Repeat("é", 300), i))
	}
	r := regression(t, "c/large.frag", many...)
	r.Rows = 0
	if text := write(t, "markdown", r); len(text) > 65536 || !strings.Contains(text, "3,001 new failures") || !strings.Contains(text, "Compile time") {
		t.Errorf("the comment has %d bytes:\n%.2000s", len(text), text)
	}
}
