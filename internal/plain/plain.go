// Package plain keeps users' text from being taken for anything else. Names, labels, subjects and
// messages may hold any bytes, and go to terminals, shells, JSON and PostgreSQL.
package plain

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"
)

// Line makes text fit to be stored and shown: it is UTF-8, stays on its line, and cannot steer a terminal.
func Line(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	return WithoutControls(UTF8(text))
}

// Lines is like [Line], for a message that is laid out with line ends and tabs.
func Lines(text string) string {
	return spell(UTF8(text), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

// WithoutControls spells control characters as Go does, and leaves every other byte as it is.
func WithoutControls(text string) string { return spell(text, unicode.IsControl) }

func spell(text string, unfit func(rune) bool) string {
	var b strings.Builder
	for i := strings.IndexFunc(text, unfit); i >= 0; i = strings.IndexFunc(text, unfit) {
		r, size := utf8.DecodeRuneInString(text[i:])
		b.WriteString(text[:i] + strings.Trim(strconv.QuoteRune(r), "'"))
		text = text[i+size:]
	}
	return b.String() + text
}

// UTF8 spells the bytes that are not UTF-8 as \xNN, so that names which differ in them stay apart.
func UTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			fmt.Fprintf(&b, `\x%02x`, text[i])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isPrintableASCII looks at eight bytes at a time, since logs have millions of names.
func isPrintableASCII(text string) bool {
	const each = 0x0101010101010101
	for ; len(text) >= 8; text = text[8:] {
		if word := binary.LittleEndian.Uint64([]byte(text[:8])); ((word-each*' ')|(word+each))&(each*0x80) != 0 {
			return false
		}
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// Command returns a [Line] that a shell reads as these very words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = shellquote.Join(word); Line(word) != word || strings.HasPrefix(word, "#") {
			escaped := strconv.Quote(word)
			quoted[i] = "$'" + strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\x27`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
