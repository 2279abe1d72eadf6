package render

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html
var page string

// htmlRows bounds each list on a page. The JSON report has every row.
const htmlRows = 500

func writeHTML(w io.Writer, r Report) error {
	t, err := template.New("report").Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, r.compose(max(htmlRows, r.Rows), true))
}
