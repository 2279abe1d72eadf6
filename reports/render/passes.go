package render

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/shaderdb/shaderdb/reports/listing"
)

// A Step is a program as one pass leaves it.
type Step struct {
	Pass, Text string
}

//go:embed passes.html
var passesPage string

// WritePasses writes a page that sets a program's steps side by side. The lines that a pass brought
// in are marked, and a pass that changed nothing is folded.
func WritePasses(w io.Writer, title string, steps []Step) error {
	type stretch struct { // of lines
		Text string
		New  bool
	}
	type column struct {
		Pass           string
		Stretches      []stretch
		Added, Removed int
	}
	page := struct {
		Title   string
		Columns []column
	}{Title: title}
	var before listing.Listing
	for n, step := range steps {
		after := listing.New(step.Text)
		removed, added := listing.Unmatched(before, after)
		c, isNew := column{Pass: step.Pass, Added: len(added), Removed: len(removed)}, after.Surplus(before)
		start := 0
		for end := 1; end <= len(isNew); end++ {
			if end == len(isNew) || isNew[end] != isNew[start] {
				c.Stretches, start = append(c.Stretches, stretch{strings.Join(after.Lines[start:end], "\n"), isNew[start] && n > 0}), end
			}
		}
		page.Columns, before = append(page.Columns, c), after
	}
	t, err := template.New("passes").Parse(passesPage)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}
