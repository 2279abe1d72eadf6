package render

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"strings"
)

const (
	// commentLimit is in bytes. GitHub takes 65,536 characters and GitLab a million.
	commentLimit = 60_000
	// commentMarker lets a pipeline find its earlier comment and replace it.
	commentMarker = "<!-- shaderdb -->\n"
	longestText   = 400
)

// writeComment writes Markdown that fits in a comment on a merge request, with fewer rows and
// then fewer sections if it must.
func writeComment(w io.Writer, r Report) error {
	rows := min(cmp.Or(r.Rows, 1000), 1000)
	d := r.compose(rows, false)
	text := d.markdown()
	for len(text) > commentLimit {
		if rows /= 2; rows > 0 {
			d = r.compose(rows, false)
		} else {
			d.Sections = append(d.Sections[:len(d.Sections)-2], section{Paragraphs: []string{"The rest does not fit in a comment."}})
		}
		text = d.markdown()
	}
	_, err := io.WriteString(w, text)
	return err
}

func (d document) markdown() string {
	var b strings.Builder
	b.WriteString(commentMarker + "### " + escapeMarkdown(d.Headline) + "\n")
	for _, s := range d.Sections {
		switch {
		case s.Detail:
			fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n", html.EscapeString(clip(s.Heading)))
		case s.Heading != "":
			fmt.Fprintf(&b, "\n#### %s\n", escapeMarkdown(s.Heading))
		}
		for _, p := range s.Paragraphs {
			fmt.Fprintf(&b, "\n%s\n", escapeMarkdown(p))
		}
		if s.Table != nil {
			s.Table.markdown(&b)
		}
		if s.Code != "" {
			fence := fenceFor(s.Code, "```")
			fmt.Fprintf(&b, "\n%s\n%s%s\n", fence, s.Code, fence)
		}
		if s.Detail {
			b.WriteString("\n</details>\n")
		}
	}
	return b.String()
}

func (t *Table) markdown(b *strings.Builder) {
	header, rule := "\n|", "\n|"
	for _, c := range t.Columns {
		header += " " + escapeMarkdown(c.Name) + " |"
		rule += map[bool]string{false: " --- |", true: " ---: |"}[c.Kind == "figures"]
	}
	b.WriteString(header + rule + "\n")
	for _, row := range t.Rows {
		for i, cell := range row.Cells {
			if t.Columns[i].Kind == "names" && cell != "" {
				cell = codeSpan(cell)
			} else {
				cell = escapeMarkdown(cell)
			}
			b.WriteString("| " + cell + " ")
		}
		b.WriteString("|\n")
	}
	if t.Omitted > 0 {
		b.WriteString("\n" + t.More() + "\n")
	}
}

// codeSpan sets text in a table's cell as code, the one place where a forge makes no links,
// mentions or emoji of it.
func codeSpan(text string) string {
	text = clip(text)
	if strings.Contains(text, `\|`) { // parsers disagree on whether this ends a cell
		return escapeMarkdown(text)
	}
	fence := fenceFor(text, "`")
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + strings.ReplaceAll(text, "|", `\|`) + fence
}

func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

func escapeMarkdown(text string) string {
	var b strings.Builder
	for _, r := range clip(text) {
		if strings.ContainsRune("\\`*_[]<>|~&#!$@", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
		if r == '@' {
			b.WriteRune('\u2060') // a backslash alone does not stop a mention
		}
	}
	return b.String()
}

func clip(text string) string {
	if len(text) > longestText {
		return strings.ToValidUTF8(text[:longestText], "") + "..."
	}
	return text
}
