// Package words reads the arguments of a command in a test script, be it Amber's or one of piglit's two kinds.
package words

import (
	"errors"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Line is the words of a command that have not been read.
type Line []string

// Peek returns the next word, or nothing, and leaves it there.
func (l Line) Peek() string {
	if len(l) == 0 {
		return ""
	}
	return l[0]
}

// Take reads the next word, if there is one.
func (l *Line) Take() (word string, ok bool) {
	if len(*l) == 0 {
		return "", false
	}
	word, *l = (*l)[0], (*l)[1:]
	return word, true
}

// Accept skips a word if it comes next.
func (l *Line) Accept(word string) bool {
	found := len(*l) > 0 && l.Peek() == word
	if found {
		*l = (*l)[1:]
	}
	return found
}

// Integer returns the bits of a type that a number gives, which wraps if it does not fit. It may have a sign,
// and may be in hexadecimal or, where octal is allowed, start with a 0 for that.
func Integer(word string, t ir.Type, octal bool) (bits uint64, ok bool) {
	digits, negative := strings.CutPrefix(strings.TrimPrefix(word, "+"), "-")
	base := 10
	if octal || IsHex(digits) {
		base = 0
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if negative {
		n = -n
	}
	return n & t.Mask(), err == nil
}

// IsHex reports whether a number is in hexadecimal.
func IsHex(word string) bool {
	digits := strings.TrimLeft(word, "+-")
	return strings.HasPrefix(digits, "0x") || strings.HasPrefix(digits, "0X")
}

// Float returns the bits of the nearest float of a type, as C reads one. A NaN keeps its sign.
func Float(word string, t ir.Type) (bits uint64, ok bool) {
	magnitude, negative := strings.CutPrefix(word, "-")
	if IsHex(magnitude) && !strings.ContainsAny(magnitude, "pP") {
		magnitude += "p0"
	}
	x, err := strconv.ParseFloat(magnitude, 64)
	if bits = ir.EncodeFloat(x, t.Bits()); negative {
		bits |= 1 << (t.Bits() - 1)
	}
	return bits, !errors.Is(err, strconv.ErrSyntax)
}
