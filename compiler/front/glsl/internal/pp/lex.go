package pp

import (
	"strings"
	"unicode/utf8"
)

// Classes of byte. A punctuation mark's class is its Kind.
const (
	classOther  = EOF
	classLetter = Ident
	classDigit  = Number
	classSpace  = Other
)

var classes = func() (c [256]Kind) {
	for k := LParen; k <= Paste; k++ {
		if s := spellings[k]; len(s) == 1 {
			c[s[0]] = k
		}
	}
	for i := range 26 {
		c['a'+i], c['A'+i], c['0'+i%10] = classLetter, classLetter, classDigit
	}
	c['_'], c['\n'] = classLetter, newline
	c[' '], c['\t'], c['\v'], c['\f'] = classSpace, classSpace, classSpace, classSpace
	return c
}()

// The operator that a mark becomes when it is doubled, and when = follows it.
var (
	doubled = [numKinds]Kind{
		Plus: Inc, Minus: Dec, Less: Shl, Greater: Shr, Amp: AndAnd, Pipe: OrOr, Caret: XorXor, Hash: Paste,
	}
	withEquals = [numKinds]Kind{
		Plus: PlusAssign, Minus: MinusAssign, Star: StarAssign, Slash: SlashAssign, Percent: PercentAssign,
		Shl: ShlAssign, Shr: ShrAssign, Amp: AmpAssign, Pipe: PipeAssign, Caret: CaretAssign,
		Less: LessEq, Greater: GreaterEq, Assign: Eq, Bang: NotEq,
	}
)

func isWordByte(c byte) bool { return classes[c]-classLetter <= classDigit-classLetter }

func byteAt(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// lex returns the next token of the text. Outside a directive it steps over line ends, and obeys the directives it meets.
func (p *Preprocessor) lex() Token {
	src, i := p.src, p.pos
	for uint(i) < uint(len(src)) {
		c := src[i]
		if c == ' ' {
			i++
			continue
		}
		start, kind := i, classes[c]
		i++
		var sym Sym
		switch kind {
		case classSpace:
			continue
		case newline:
			if p.inDirective {
				p.pos = start
				return Token{Kind: newline, Pos: Pos(start)}
			}
			p.midLine = false
			continue
		case classLetter:
			h := hashStep(0, c)
			for ; uint(i) < uint(len(src)) && isWordByte(src[i]); i++ {
				h = hashStep(h, src[i])
			}
			sym = p.Symbols.intern(src[start:i], h)
		case LParen, RParen, LBracket, RBracket, LBrace, RBrace, Comma, Semicolon:
		case Dot:
			if classes[byteAt(src, i)] != classDigit {
				break
			}
			fallthrough
		case classDigit:
			i = numberEnd(src, start)
			kind, sym = Number, p.Symbols.Intern(src[start:i])
		case classOther:
			_, size := utf8.DecodeRuneInString(src[start:])
			i = start + size
			kind, sym = Other, p.Symbols.Intern(src[start:i])
		default:
			next := byteAt(src, i)
			if kind == Slash && (next == '/' || next == '*') {
				i = p.commentEnd(start)
				continue
			}
			if kind == Hash && !p.midLine {
				p.pos = i
				p.directive(Pos(start))
				src, i = p.src, p.pos
				continue
			}
			if next == c && doubled[kind] != 0 {
				kind = doubled[kind]
				i++
			}
			if byteAt(src, i) == '=' && withEquals[kind] != 0 {
				kind = withEquals[kind]
				i++
			}
		}
		p.pos, p.midLine = i, true
		return Token{Kind: kind, Sym: sym, Pos: Pos(start)}
	}
	p.pos = i
	if p.inDirective {
		return Token{Kind: newline, Pos: Pos(i)}
	}
	if len(p.suspended) > 0 {
		p.resume()
		return p.lex()
	}
	return Token{Kind: EOF, Pos: Pos(i)}
}

// numberEnd finds the end of the number at start. Like C, it takes in whatever could belong to one.
func numberEnd(src string, start int) int {
	hex := byteAt(src, start+1)|0x20 == 'x'
	i := start + 1
	for ; i < len(src); i++ {
		c := src[i]
		exponentSign := (c == '+' || c == '-') && src[i-1]|0x20 == 'e' && !hex
		if !isWordByte(c) && c != '.' && !exponentSign {
			break
		}
	}
	return i
}

// commentEnd returns the offset after the comment at start. The line end that closes a comment is not part of it.
func (p *Preprocessor) commentEnd(start int) int {
	if p.src[start+1] == '/' {
		return indexFrom(p.src, start, '\n')
	}
	n := strings.Index(p.src[start+2:], "*/")
	if n < 0 {
		p.Failf(Pos(start), "this comment never ends")
	}
	return start + n + 4
}

// indexFrom returns the offset of the first c at or after i, or the end of s.
func indexFrom(s string, i int, c byte) int {
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}

// skipToDirective moves past the # of the next directive, and reports whether there is one.
// Only # and / can matter on the way, so it jumps between those at the speed of IndexByte.
func (p *Preprocessor) skipToDirective() bool {
	src, i := p.src, p.pos
	blankUpTo := -1 // the end of a comment before which the line is blank
	startsLine := func(at int) bool {
		for at > 0 && at != blankUpTo && classes[src[at-1]] == classSpace {
			at--
		}
		return at == 0 || at == blankUpTo || src[at-1] == '\n'
	}
	for hash := -1; ; {
		if hash < i {
			hash = indexFrom(src, i, '#')
		}
		slash := indexFrom(src[:hash], i, '/')
		switch next := byteAt(src, slash+1); {
		case slash == len(src):
			return false
		case slash == hash && startsLine(hash):
			p.pos = hash + 1
			return true
		case slash < hash && (next == '/' || next == '*'):
			i = p.commentEnd(slash)
			if startsLine(slash) {
				blankUpTo = i
			}
		default:
			i = slash + 1
		}
	}
}

// normalize makes every line end a \n, joins continued lines and drops a byte-order mark.
// The line ends it removes come back after the joined line, so later lines keep their numbers.
func normalize(text string) string {
	text = strings.TrimPrefix(text, "\uFEFF")
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	owed := 0
	for line := range strings.Lines(text) {
		line, continued := strings.CutSuffix(line, "\\\n")
		b.WriteString(line)
		if continued {
			owed++
			continue
		}
		for ; owed > 0; owed-- {
			b.WriteByte('\n')
		}
	}
	return b.String()
}
