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
	type line struct {
		Text string
		New  bool
	}
	type column struct {
		Pass           string
		Lines          []line
		Added, Removed int
	}
	page := struct {
		Title   string
		Columns []column
	}{Title: title}
	before := ""
	for _, step := range steps {
		c := column{Pass: step.Pass}
		removed, added := listing.Unmatched(before, step.Text)
		c.Removed, c.Added = len(removed), len(added)
		unseen := map[string]int{}
		for _, text := range added {
			unseen[text]++
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(step.Text, "\n"), "\n") {
			unseen[text]--
			c.Lines = append(c.Lines, line{text, unseen[text] >= 0 && before != ""})
		}
		page.Columns, before = append(page.Columns, c), step.Text
	}
	t, err := template.New("passes").Parse(passesPage)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}
