package pp

import (
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// An evaluator computes the integer expression of an #if or #line. Where live is false,
// the operand is not evaluated because of a && or ||, and has no faults but those of syntax.
type evaluator struct {
	p   *Preprocessor
	tok Token
}

func (e *evaluator) next() { e.tok = e.p.expanded() }

func (e *evaluator) expect(k Kind) {
	if e.tok.Kind != k {
		e.p.Failf(e.tok.Pos, "expected %s, found %s", e.p.Describe(Token{Kind: k}), e.p.Describe(e.tok))
	}
}

func (e *evaluator) binary(least uint8, live bool) int64 {
	x := e.unary(live)
	for op := e.tok; op.Kind.Precedence() >= least && op.Kind != XorXor; op = e.tok {
		e.next()
		decided := op.Kind == AndAnd && x == 0 || op.Kind == OrOr && x != 0
		y := e.binary(op.Kind.Precedence()+1, live && !decided)
		if y != 0 || op.Kind != Slash && op.Kind != Percent {
			x = apply(op.Kind, x, y)
		} else if live {
			e.p.Failf(op.Pos, "division by zero")
		}
	}
	return x
}

func apply(op Kind, x, y int64) int64 {
	switch op {
	case Plus:
		return x + y
	case Minus:
		return x - y
	case Star:
		return x * y
	case Slash:
		return x / y
	case Percent:
		return x % y
	case Shl:
		return x << (y & 63)
	case Shr:
		return x >> (y & 63)
	case Amp:
		return x & y
	case Pipe:
		return x | y
	case Caret:
		return x ^ y
	case Less:
		return pick.Bit[int64](x < y)
	case Greater:
		return pick.Bit[int64](x > y)
	case LessEq:
		return pick.Bit[int64](x <= y)
	case GreaterEq:
		return pick.Bit[int64](x >= y)
	case Eq:
		return pick.Bit[int64](x == y)
	case NotEq:
		return pick.Bit[int64](x != y)
	case AndAnd:
		return pick.Bit[int64](x != 0 && y != 0)
	}
	return pick.Bit[int64](x != 0 || y != 0)
}

func (e *evaluator) unary(live bool) (x int64) {
	p, t := e.p, e.tok
	if t.Kind == Ident && t.Sym == symDefined {
		return e.defined()
	}
	p.nest(t.Pos)
	if t.Kind != newline {
		e.next()
	}
	switch t.Kind {
	case Plus:
		x = e.unary(live)
	case Minus:
		x = -e.unary(live)
	case Tilde:
		x = ^e.unary(live)
	case Bang:
		x = pick.Bit[int64](e.unary(live) == 0)
	case LParen:
		x = e.binary(1, live)
		e.expect(RParen)
		e.next()
	case Number:
		n, ok := ParseInteger(strings.TrimRight(p.Spelling(t), "uU"))
		if !ok {
			p.Failf(t.Pos, "%s is not an integer", p.Spelling(t))
		}
		x = int64(n)
	case Ident:
		if live && p.Dialect.ES {
			p.Failf(t.Pos, "%s is not a macro", p.Spelling(t))
		}
	default:
		p.Failf(t.Pos, "expected an expression, found %s", p.Describe(t))
	}
	p.depth--
	return x
}

func (e *evaluator) defined() int64 {
	e.tok = e.p.raw()
	parenthesized := e.tok.Kind == LParen
	if parenthesized {
		e.tok = e.p.raw()
	}
	e.expect(Ident)
	x := pick.Bit[int64](e.p.isMacro(e.tok.Sym))
	if parenthesized {
		e.tok = e.p.raw()
		e.expect(RParen)
	}
	e.next()
	return x
}

// ParseInteger reads a decimal, octal or hexadecimal number that has no suffix.
func ParseInteger(text string) (n uint64, ok bool) {
	base := 10
	if len(text) > 1 && text[0] == '0' {
		if base = 8; text[1]|0x20 == 'x' {
			base, text = 16, text[2:]
		}
	}
	n, err := strconv.ParseUint(text, base, 64)
	return n, err == nil
}
