package script

import (
	"math"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/harness/verify/internal/words"
)

// args reads the words of a command. After the first fault, which it keeps, it gives zeros.
type args struct {
	words words.Line
	err   error
}

func (a *args) failf(format string, values ...any) {
	if a.err == nil {
		a.err, a.words = mistakef(format, values...), nil
	}
}

func (a *args) more() bool { return a.err == nil && len(a.words) > 0 }

func (a *args) word() string {
	word, ok := a.words.Take()
	if !ok {
		a.failf("too few arguments")
	}
	return word
}

func (a *args) peek() string { return a.words.Peek() }

func (a *args) accept(word string) bool { return a.words.Accept(word) }

// choose reads one of a table's keys, and returns its value.
func choose[T any](a *args, table map[string]T) T {
	word := a.word()
	value, ok := table[word]
	if !ok {
		a.failf("unknown argument %q", word)
	}
	return value
}

// number reads a scalar, and returns its bits. A float in hexadecimal gives those directly.
func (a *args) number(t ir.Type) uint64 {
	word := a.word()
	if t.IsFloat() && !strings.HasPrefix(word, "0x") {
		bits, ok := words.Float(word, t)
		if !ok {
			bits, ok = words.Float(strings.TrimRight(word, "lfLF"), t)
		}
		if !ok {
			a.failf("%q is not a number", word)
		}
		return bits
	}
	digits, _, _ := strings.Cut(strings.TrimRight(word, "ulUL"), ".")
	bits, ok := words.Integer(digits, t, true)
	if !ok {
		a.failf("%q is not an integer", word)
	}
	return bits
}

func (a *args) int() int { return int(int32(a.number(ir.I32))) }

// below reads an integer from 0 up to a limit.
func (a *args) below(limit int) int {
	n := a.int()
	if n < 0 || n >= limit {
		a.failf("%d is outside the range from 0 to %d", n, limit-1)
		return 0
	}
	return n
}

// size reads an integer from 1 to a limit.
func (a *args) size(limit int) int {
	n := a.below(limit + 1)
	if n == 0 {
		a.failf("a size cannot be 0")
	}
	return max(n, 1)
}

func (a *args) float() float32 { return math.Float32frombits(uint32(a.number(ir.F32))) }

// floats reads the first n components of a vector.
func (a *args) floats(n int) (v [4]float32) {
	for i := range n {
		v[i] = a.float()
	}
	return v
}

// A valueType is the shape of a GLSL scalar, vector or matrix.
type valueType struct {
	scalar        ir.Type
	unsigned      bool
	columns, rows int
}

// typePrefixes gives the scalars, with what their vectors and matrices start with.
var typePrefixes = []struct {
	name, prefix string
	scalar       ir.Type
	unsigned     bool
}{
	{"float", "", ir.F32, false},
	{"double", "d", ir.F64, false},
	{"int", "i", ir.I32, false},
	{"uint", "u", ir.I32, true},
	{"int64_t", "i64", ir.I64, false},
	{"uint64_t", "u64", ir.I64, true},
	{"int64", "i64", ir.I64, false},
	{"uint64", "u64", ir.I64, true},
}

func parseType(name string) (valueType, bool) {
	for _, p := range typePrefixes {
		t := valueType{p.scalar, p.unsigned, 1, 1}
		if name == p.name {
			return t, true
		}
		shape, ok := strings.CutPrefix(name, p.prefix)
		if !ok || len(shape) < len("vec2") {
			continue
		}
		switch t.rows = int(shape[len(shape)-1] - '0'); shape[:3] {
		case "mat":
			t.columns = int(shape[3] - '0')
		case "vec":
		default:
			continue
		}
		return t, t.rows >= 2 && t.rows <= 4 && t.columns >= 1 && t.columns <= 4
	}
	return valueType{}, false
}

func (a *args) valueType() valueType {
	name := a.word()
	t, ok := parseType(name)
	if !ok {
		a.failf("unknown type %q", name)
		return valueType{ir.I32, false, 1, 1}
	}
	return t
}
