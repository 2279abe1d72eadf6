package render

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html
var page string

// Style is the style sheet of reports.
//
//go:embed report.css
var Style string

// htmlRows bounds each list on a page. The JSON report has every row.
const htmlRows = 500

func writeHTML(w io.Writer, r Report) error { return r.execute(w, "page", nil) }

// Embed writes a report as a part of a page that has [Style], with a link on whatever link gives a URL.
// It shows one metric in detail: the one in focus, or else the most telling of the first target that changed.
func Embed(w io.Writer, r Report, focus Topic, link func(Topic) string) error {
	for _, t := range r.Targets {
		if r.focus == nil {
			r.focus = telling(t)
		}
		for _, m := range t.Metrics {
			if t.Name == focus.Target && (m.Name == focus.Metric || focus.Metric == "" && m == telling(t)) && m.Helped+m.Hurt > 0 {
				r.focus = m
			}
		}
	}
	return r.execute(w, "report", link)
}

func (r Report) execute(w io.Writer, name string, link func(Topic) string) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(Style) },
		"link": func(topic *Topic) string {
			if topic == nil || link == nil {
				return ""
			}
			return link(*topic)
		},
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, name, r.compose(max(htmlRows, r.Rows), true))
}
