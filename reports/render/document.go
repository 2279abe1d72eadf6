package render

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
)

// A document is a headline and sections. Its strings are plain text, with no control characters.
type document struct {
	Headline string
	Tone     tone
	Sections []section
}

// A section shows those of its parts that are set, in this order.
type section struct {
	Heading    string
	Paragraphs []string
	Table      *Table
	Code       string
	Plots      []plot // only HTML has them
	// Detail marks a section that may start out folded.
	Detail bool
}

// A tone says whether something is good news. It is a class in HTML.
type tone string

const (
	neutral tone = ""
	good    tone = "good"
	bad     tone = "bad"
	wary    tone = "wary"
)

// A palette gives tones their colours on a terminal.
type palette map[tone]color.Attribute

// paletteFor has no colours unless w is standard output, that is a terminal, and NO_COLOR is not set.
func paletteFor(w io.Writer) palette {
	if w != os.Stdout || color.NoColor {
		return nil
	}
	return palette{good: color.FgGreen, bad: color.FgRed, wary: color.FgYellow}
}

func (p palette) paint(t tone, text string) string {
	if attribute, ok := p[t]; ok {
		return color.New(attribute).Sprint(text)
	}
	return text
}

// A Table is rows of text under headings.
type Table struct {
	Columns []Column
	Rows    []Row
	Omitted int // rows that were left out for want of room
	limit   int
}

// A Row is a table's cells for one thing.
type Row struct {
	Cells []string
	Tone  tone
	// About is what the cell at Linked names. The dashboard has a page for it.
	About  *Topic
	Linked int
}

// A Topic is a part of a comparison. The fields that do not narrow it down are empty.
type Topic struct {
	Target, Metric string
	reports.Subject
}

// A Column is a heading, and the way to set what is under it.
type Column struct {
	Name string
	Kind string // a class in HTML
}

// Words is a column of prose.
func Words(name string) Column { return Column{name, "words"} }

// Names is a column of text that users supplied.
func Names(name string) Column { return Column{name, "names"} }

// Figures is a column of numbers.
func Figures(name string) Column { return Column{name, "figures"} }

// NewTable returns an empty table.
func NewTable(columns ...Column) *Table { return &Table{Columns: columns} }

// Add appends a row.
func (t *Table) Add(cells ...string) { t.add(neutral, cells...) }

func (t *Table) add(tone tone, cells ...string) {
	if t.full() {
		t.Omitted++
		return
	}
	for i, cell := range cells {
		cells[i] = plain.Line(cell)
	}
	t.Rows = append(t.Rows, Row{Cells: cells, Tone: tone})
}

// about says what a cell of the row that was just added names.
func (t *Table) about(cell int, topic Topic) {
	if t.Omitted == 0 {
		t.Rows[len(t.Rows)-1].About, t.Rows[len(t.Rows)-1].Linked = &topic, cell
	}
}

func (t *Table) full() bool { return t.limit > 0 && len(t.Rows) >= t.limit }

func (t *Table) dropEmptyColumns() {
	for i := range slices.Backward(t.Columns) {
		if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[i] != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for j := range t.Rows {
			t.Rows[j].Cells = slices.Delete(t.Rows[j].Cells, i, i+1)
		}
	}
}

// More says how many rows were left out, if any were.
func (t *Table) More() string {
	if t.Omitted == 0 {
		return ""
	}
	return "... and " + reports.Number(float64(t.Omitted)) + " more"
}

// WriteText writes the table for a terminal.
func (t *Table) WriteText(w io.Writer) error { return t.writeText(w, paletteFor(w)) }

func (t *Table) writeText(w io.Writer, colours palette) error {
	var alignment tw.Alignment
	var header []string
	for _, c := range t.Columns {
		align := tw.AlignLeft
		if c.Kind == "figures" {
			align = tw.AlignRight
		}
		alignment, header = append(alignment, align), append(header, c.Name)
	}
	var text bytes.Buffer
	table := tablewriter.NewTable(&text, tablewriter.WithAlignment(alignment),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithRendition(tw.Rendition{
			Borders: tw.BorderNone, Symbols: tw.NewSymbols(tw.StyleASCII),
			Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off}},
		}))
	table.Header(header)
	for _, row := range t.Rows {
		if err := table.Append(row.Cells); err != nil {
			return err
		}
	}
	if err := table.Render(); err != nil {
		return err
	}
	var trimmed strings.Builder
	lines := slices.Collect(strings.Lines(text.String()))
	for i, line := range lines {
		const longestRule = 120 // one long message must not make the rule wrap
		if line = strings.TrimRight(line, " \n"); strings.Trim(line, "-") == "" {
			line = line[:min(len(line), longestRule)]
		}
		if row := i - (len(lines) - len(t.Rows)); row >= 0 {
			line = colours.paint(t.Rows[row].Tone, line)
		}
		trimmed.WriteString(line + "\n")
	}
	if t.Omitted > 0 {
		trimmed.WriteString(" " + t.More() + "\n")
	}
	_, err := io.WriteString(w, trimmed.String())
	return err
}

func (d document) writeText(w io.Writer) error {
	var text bytes.Buffer
	colours := paletteFor(w)
	fmt.Fprintln(&text, colours.paint(d.Tone, d.Headline))
	for _, s := range d.Sections {
		fmt.Fprintln(&text)
		if s.Heading != "" {
			fmt.Fprintln(&text, s.Heading)
		}
		for _, p := range s.Paragraphs {
			fmt.Fprintln(&text, p)
		}
		if s.Table != nil {
			if err := s.Table.writeText(&text, colours); err != nil {
				return err
			}
		}
		for line := range strings.Lines(s.Code) {
			fmt.Fprintln(&text, strings.TrimRight("    "+line, " \n"))
		}
	}
	_, err := text.WriteTo(w)
	return err
}
