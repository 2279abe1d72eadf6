package tgsi

import (
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
)

// A scanner reads words and punctuation. A line is a statement, so it does not pass the end of one unasked.
type scanner struct {
	source *front.Source
	at     int
}

func (s *scanner) failAt(at int, format string, args ...any) { s.source.FailAt(at, format, args...) }

func (s *scanner) failf(format string, args ...any) { s.failAt(s.at, format, args...) }

// peek skips blanks, and returns the next byte, which is a newline at the end.
func (s *scanner) peek() byte {
	for text := s.source.Text; s.at < len(text); s.at++ {
		if c := text[s.at]; c != ' ' && c != '\t' && c != '\r' {
			return c
		}
	}
	return '\n'
}

// nextLine moves to the next statement, and reports whether there is one.
func (s *scanner) nextLine() bool {
	for s.peek() == '\n' {
		if s.at >= len(s.source.Text) {
			return false
		}
		s.at++
	}
	return true
}

func (s *scanner) endLine() {
	if s.peek() != '\n' {
		s.failf("expected the end of the line")
	}
}

func (s *scanner) accept(token string) bool {
	if s.peek(); !strings.HasPrefix(s.source.Text[s.at:], token) {
		return false
	}
	s.at += len(token)
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.failf("expected %q", token)
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) while(belongs func(c byte) bool) string {
	s.peek()
	text, start := s.source.Text, s.at
	for s.at < len(text) && belongs(text[s.at]) {
		s.at++
	}
	return text[start:s.at]
}

// word reads a name or a number. Mesa reads names in either case.
func (s *scanner) word() string {
	return strings.ToUpper(s.while(func(c byte) bool { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }))
}

// locatedWord reads a word, and says where it starts.
func (s *scanner) locatedWord() (at int, word string) {
	s.peek()
	at = s.at
	return at, s.word()
}

func (s *scanner) number() int {
	s.peek()
	start := s.at
	n, err := strconv.Atoi(s.while(isDigit))
	if err != nil || n >= MaxRegisters {
		s.failAt(start, "expected a number below the limit of %d", MaxRegisters)
	}
	return n
}

// enclosed reads a number between brackets, if the opening one comes next.
func (s *scanner) enclosed(opening, closing string) int {
	if !s.accept(opening) {
		return 0
	}
	n := s.number()
	s.expect(closing)
	return n
}
