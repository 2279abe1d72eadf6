package arb

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/front"
)

// A scanner holds the current token of a source. It is empty at the end.
type scanner struct {
	source *front.Source
	token  string
	at     int // where token starts
}

// A number may end in a dot, but not in the first dot of a range.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\s|#[^\r\n]*)*([123]D|\d+\.\.|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[\w$]+|\.\.|.|$)`)
})

func (s *scanner) start(header string) {
	text := s.source.Text
	if s.at = len(text) - len(strings.TrimLeft(text, " \t\r\n\uFEFF")); !strings.HasPrefix(text[s.at:], header) {
		s.failf("a %s program must begin with %s", s.source.Stage, header)
	}
	s.token = header
	s.next()
}

func (s *scanner) next() {
	from := s.at + len(s.token)
	m := tokenPattern().FindStringSubmatchIndex(s.source.Text[from:])
	s.at, s.token = from+m[2], s.source.Text[from+m[2]:from+m[3]]
	if len(s.token) > 2 {
		s.token = strings.TrimSuffix(s.token, "..")
	}
}

func (s *scanner) failf(format string, args ...any) { s.source.FailAt(s.at, format, args...) }

func (s *scanner) accept(token string) bool {
	if s.token != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(tokens ...string) {
	for _, token := range tokens {
		if !s.accept(token) {
			s.failf("expected %q, found %q", token, s.token)
		}
	}
}

// member reads a dot and one of the names, if that comes next, and returns the name.
func (s *scanner) member(names ...string) string {
	ahead := *s
	if !ahead.accept(".") || !slices.Contains(names, ahead.token) {
		return ""
	}
	name := ahead.token
	*s = ahead
	s.next()
	return name
}

func (s *scanner) requireMember(names ...string) string {
	name := s.member(names...)
	if name == "" {
		s.failf("expected a dot and one of: %s", strings.Join(names, ", "))
	}
	return name
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) atName() bool {
	return s.token != "" && (s.token[0] == '_' || s.token[0] == '$' || 'a' <= s.token[0]|0x20 && s.token[0]|0x20 <= 'z')
}

func (s *scanner) atNumber() bool {
	digits := strings.TrimPrefix(s.token, ".")
	return digits != "" && isDigit(digits[0])
}

// integer reads a number below limit.
func (s *scanner) integer(limit int) int {
	n, err := strconv.Atoi(s.token)
	if err != nil || n >= limit {
		s.failf("expected an integer below %d, found %q", limit, s.token)
	}
	s.next()
	return n
}

// index reads a number below limit, in brackets.
func (s *scanner) index(limit int) int {
	first, _ := s.span(limit, false)
	return first
}

// optionalIndex is index, where no brackets mean 0.
func (s *scanner) optionalIndex(limit int) int {
	if s.token != "[" {
		return 0
	}
	return s.index(limit)
}

// span reads an index or, if ranges are allowed, perhaps [first..last].
func (s *scanner) span(limit int, ranges bool) (first, last int) {
	s.expect("[")
	first = s.integer(limit)
	if last = first; ranges && s.accept("..") {
		if last = s.integer(limit); last < first {
			s.failf("this range runs backwards")
		}
	}
	s.expect("]")
	return first, last
}

// sign reads an optional sign, and returns "-" or nothing.
func (s *scanner) sign() string {
	if !s.accept("+") && s.accept("-") {
		return "-"
	}
	return ""
}

// float reads a signed number, and returns it as GLSL spells floats.
func (s *scanner) float() string {
	text := s.sign() + s.token
	if !s.atNumber() || strings.HasSuffix(text, "D") {
		s.failf("expected a number, found %q", s.token)
	}
	if s.next(); !strings.ContainsAny(text, ".eE") {
		text += ".0"
	}
	return text
}
