package amber

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness/verify/internal/words"
)

// A reader gives a script a line at a time, and a line a word at a time. It panics with a
// [*compiler.Error] at the first fault.
type reader struct {
	path  string
	lines []string
	line  int // how many have been read
	words words.Line
}

func (r *reader) failf(format string, args ...any) {
	panic(&compiler.Error{File: r.path, Line: r.line, Column: 1, Message: fmt.Sprintf(format, args...)})
}

// nextLine moves to the next line that has words. A backslash continues a line.
func (r *reader) nextLine() bool {
	if r.more() {
		r.failf("unexpected %q", r.words[0])
	}
	for continued := false; r.line < len(r.lines) && (continued || !r.more()); r.line++ {
		text, _, _ := strings.Cut(r.lines[r.line], "#")
		text, continued = strings.CutSuffix(strings.TrimSpace(text), `\`)
		r.words = append(r.words, strings.Fields(text)...)
	}
	return r.more()
}

// inBlock moves to the next word, on any line, and reports whether it comes before the END of a block.
func (r *reader) inBlock() bool {
	if !r.more() && !r.nextLine() {
		r.failf("END is missing")
	}
	return !r.accept("END")
}

// textUntil returns the lines, as they are, before the first that passes a test.
func (r *reader) textUntil(ends func(trimmed string) bool) string {
	first := r.line
	for r.line < len(r.lines) && !ends(strings.TrimSpace(r.lines[r.line])) {
		r.line++
	}
	return strings.Join(r.lines[first:r.line], "\n") + "\n"
}

func (r *reader) more() bool { return len(r.words) > 0 }

func (r *reader) skipLine() { r.words = nil }

func (r *reader) word() string {
	word, ok := r.words.Take()
	if !ok {
		r.failf("too few arguments")
	}
	return word
}

func (r *reader) accept(word string) bool { return r.words.Accept(word) }

func (r *reader) expect(word string) {
	if !r.accept(word) {
		r.failf("expected %s", word)
	}
}

// atNumber reports whether a number comes next.
func (r *reader) atNumber() bool {
	return strings.IndexAny(r.words.Peek(), "0123456789+-.") == 0
}

// below reads an integer from 0 up to a limit.
func (r *reader) below(limit int) int { return r.parseBelow(r.word(), limit) }

func (r *reader) parseBelow(word string, limit int) int {
	n, err := strconv.ParseUint(word, 0, 31)
	if err != nil || int(n) >= limit {
		r.failf("%q is not an integer from 0 to %d", word, limit-1)
	}
	return int(n)
}

func (r *reader) parseFloat(word string) float64 {
	x, err := strconv.ParseFloat(word, 64)
	if err != nil {
		r.failf("%q is not a number", word)
	}
	return x
}

// named reads a key of a table, and returns its value.
func named[T any](r *reader, what string, table map[string]T) T {
	name := r.word()
	value, ok := table[name]
	if !ok {
		r.failf("unknown %s %q", what, name)
	}
	return value
}
