// Package render writes comparisons and runs for people and for programs.
//
// Text, Markdown and HTML show the same thing, so a report is composed once, as a document of
// headings, paragraphs and tables. Only the three writers of documents know any markup, and each
// escapes all that it is given: a shader's name is text wherever it goes.
package render

import (
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

// A Report is a comparison, and a gate's decision on it if there was a gate.
type Report struct {
	*reports.Comparison
	Gate *gate.Decision
	// Rows bounds each list of shaders in text and Markdown; zero means no bound.
	Rows int
	// SummaryOnly leaves out the lists of shaders, and ChangesOnly the metrics that did not change.
	SummaryOnly, ChangesOnly bool
	// Now dates the waivers that the report suggests.
	Now time.Time

	focus *reports.Metric // if set, the only one that is shown in detail
}

// A Format is a way to write a report.
type Format struct {
	Name      string
	Extension string
	Write     func(io.Writer, Report) error
}

// Formats lists the formats, the default first.
var Formats = []Format{
	{"text", "txt", func(w io.Writer, r Report) error { return r.compose(r.Rows, false).writeText(w) }},
	{"shader-db", "shader-db.txt", writeShaderDB},
	{"markdown", "md", writeComment},
	{"json", "json", writeJSON},
	{"html", "html", writeHTML},
	{"junit", "xml", writeJUnit},
}

func writeJSON(w io.Writer, r Report) error {
	return JSON(w, struct {
		Format   string         `json:"format"`
		Version  int            `json:"version"`
		Headline string         `json:"headline"`
		Gate     *gate.Decision `json:"gate,omitempty"`
		*reports.Comparison
	}{"shaderdb-report", 1, r.Headline(), r.Gate, r.Comparison})
}

// JSON writes a value, indented. A report can take a hundred megabytes, so it is written as it is made.
func JSON(w io.Writer, value any) error {
	encoder := jsontext.NewEncoder(w, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	return json.MarshalEncode(encoder, value)
}
