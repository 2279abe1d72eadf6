package inspect

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// A Refusal says why a program has no code, as a compiler's diagnostics do: each cause after its place.
type Refusal struct {
	path   string
	causes []error
}

func refuse(path string, causes ...error) error {
	if len(causes) == 0 {
		return nil
	}
	return &Refusal{path, causes}
}

func (r *Refusal) Error() string {
	var text strings.Builder
	for _, err := range r.causes {
		if located, ok := errors.AsType[*compiler.Error](err); ok {
			fmt.Fprintf(&text, "%s\n%s", plain.Line(err.Error()), excerpt(located))
		} else {
			fmt.Fprintf(&text, "%s: %v\n", plain.Line(r.path), err)
		}
		if bug, ok := errors.AsType[*compiler.InternalError](err); ok {
			text.WriteString(bug.Stack)
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// excerpt shows the line of source that an error is in, with a caret under its column.
func excerpt(e *compiler.Error) string {
	if e.Line < 1 || e.Column < 1 || !corpus.IsText(e.File) {
		return ""
	}
	source, err := corpus.Read(e.File)
	lines := strings.SplitN(source, "\n", e.Line+1)
	if err != nil || e.Line > len(lines) || e.Column > len(lines[e.Line-1])+1 || strings.Contains(source, "#line") { // which renumbers them
		return ""
	}
	const reach = 60 // generated shaders have very long lines
	line, at := strings.ReplaceAll(lines[e.Line-1], "\t", " "), e.Column-1
	left, right := plain.Line(line[max(0, at-reach):at]), plain.Line(line[at:min(len(line), at+reach)])
	return fmt.Sprintf("    %s%s\n    %*s^\n", left, right, utf8.RuneCountInString(left), "")
}
