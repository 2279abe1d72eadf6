package pp

import (
	"slices"
	"strconv"
	"strings"
)

type macro struct {
	defined    bool
	predefined bool
	active     bool  // being expanded, and so not to be expanded again
	params     int32 // -1 if it takes no arguments
	start, end int32 // its body, in macroTable.bodies
}

type macroTable struct {
	macros  []macro // by Sym; may be shorter than the symbol table
	bodies  []Token
	pending []Token // a stack of tokens to read before the lexer's
	scratch []Token // a stack of arguments and substitutions under way
	bounds  []int   // a stack of where in scratch arguments start
	spent   int     // against MaxExpansion
}

func (m *macroTable) resetMacros() {
	clear(m.macros)
	m.macros, m.bodies, m.pending = m.macros[:0], m.bodies[:0], m.pending[:0]
	m.scratch, m.bounds, m.spent = m.scratch[:0], m.bounds[:0], 0
}

func (m *macroTable) isMacro(s Sym) bool { return int(s) < len(m.macros) && m.macros[s].defined }

func (m *macroTable) entry(s Sym) *macro {
	if int(s) >= len(m.macros) {
		m.macros = slices.Grow(m.macros, int(s)+1-len(m.macros))[:s+1]
	}
	return &m.macros[s]
}

func (p *Preprocessor) number(n int, pos Pos) Token {
	return Token{Kind: Number, Sym: p.Symbols.Intern(strconv.Itoa(n)), Pos: pos}
}

// define reads the rest of a #define.
func (p *Preprocessor) define() {
	name := p.macroName("#define")
	m := macro{defined: true, params: -1, start: int32(len(p.bodies))}
	base := len(p.scratch)
	if byteAt(p.src, p.pos) == '(' {
		p.lex()
		p.parameters(base)
		m.params = int32(len(p.scratch) - base)
	}
	for t := p.lex(); t.Kind != newline; t = p.lex() {
		if i := indexOf(p.scratch[base:], t); i >= 0 {
			t.Kind, t.Sym = parameter, Sym(i)
		}
		if t.Kind == Hash && p.Dialect.Strict {
			p.Failf(t.Pos, "GLSL has no # operator")
		}
		t.Pos = 0
		p.bodies = append(p.bodies, t)
	}
	p.scratch, m.end = p.scratch[:base], int32(len(p.bodies))
	body := p.bodies[m.start:]
	if len(body) > 0 && (body[0].Kind == Paste || body[len(body)-1].Kind == Paste) {
		p.Failf(name.Pos, "## needs a token on each side")
	}
	old := p.entry(name.Sym)
	if old.defined && (old.params != m.params || !slices.Equal(p.bodies[old.start:old.end], body)) {
		p.Failf(name.Pos, "macro %s is already defined otherwise", p.Spelling(name))
	}
	*old = m
}

func indexOf(names []Token, t Token) int {
	return slices.IndexFunc(names, func(n Token) bool { return t.Kind == Ident && n.Sym == t.Sym })
}

// parameters reads a macro's parameter names onto scratch.
func (p *Preprocessor) parameters(base int) {
	t := p.lex()
	if t.Kind == RParen {
		return
	}
	for ; ; t = p.lex() {
		if t.Kind != Ident || indexOf(p.scratch[base:], t) >= 0 {
			p.Failf(t.Pos, "expected a new parameter name, found %s", p.Describe(t))
		}
		if p.scratch = append(p.scratch, t); len(p.scratch)-base > MaxNesting {
			p.Failf(t.Pos, "a macro may have at most %d parameters", MaxNesting)
		}
		if t = p.lex(); t.Kind == RParen {
			return
		} else if t.Kind != Comma {
			p.Failf(t.Pos, `expected "," or ")", found %s`, p.Describe(t))
		}
	}
}

// macroName reads the name that a #define or #undef is about.
func (p *Preprocessor) macroName(directive string) Token {
	t := p.lex()
	if t.Kind != Ident {
		p.Failf(t.Pos, "%s needs a name, found %s", directive, p.Describe(t))
	}
	name := p.Spelling(t)
	// Desktop drivers let a shader hide an extension from itself.
	mayHide := directive == "#undef" && !p.Dialect.ES
	if t.Sym < firstExtension || strings.HasPrefix(name, "GL_") && !mayHide {
		p.Failf(t.Pos, "cannot %s the reserved name %s", directive, name)
	}
	return t
}

// raw returns the next token without expanding it.
func (p *Preprocessor) raw() Token {
	for n := len(p.pending); n > 0; n-- {
		t := p.pending[n-1]
		p.pending = p.pending[:n-1]
		if t.Kind != endOfMacro {
			return t
		}
		p.macros[t.Sym].active = false
	}
	return p.lex()
}

// expanded returns the next token that is not a macro's use.
func (p *Preprocessor) expanded() Token {
	for {
		if t := p.raw(); t.Kind != Ident || !p.isMacro(t.Sym) || !p.expand(&t) {
			return t
		}
	}
}

// expand pushes the expansion of the macro that t names, and reports whether there was one.
// If not, t is the token to use.
func (p *Preprocessor) expand(t *Token) bool {
	m := p.macros[t.Sym]
	if m.active || t.noExpand {
		t.noExpand = true
		return false
	}
	if m.predefined {
		*t = p.number(p.predefinedValue(*t), t.Pos)
		return false
	}
	base, firstBound := len(p.scratch), len(p.bounds)
	if m.params >= 0 {
		if next := p.raw(); next.Kind != LParen {
			p.pending = append(p.pending, next)
			return false
		}
		p.arguments(*t, int(m.params))
	}
	result := len(p.scratch)
	p.substitute(p.bodies[m.start:m.end], firstBound, t.Pos)
	p.pending = append(p.pending, Token{Kind: endOfMacro, Sym: t.Sym})
	p.push(p.scratch[result:], t.Pos)
	p.macros[t.Sym].active = true
	p.scratch, p.bounds = p.scratch[:base], p.bounds[:firstBound]
	return true
}

func (p *Preprocessor) predefinedValue(t Token) int {
	switch t.Sym {
	case symLine:
		return p.lineAt(t.Pos)
	case symFile:
		return p.lines.file
	case symVersion:
		return p.Dialect.Number
	case symVulkan:
		return 100
	}
	return 1
}

func (p *Preprocessor) push(tokens []Token, pos Pos) {
	p.spend(len(tokens)+1, pos)
	for _, t := range slices.Backward(tokens) {
		p.pending = append(p.pending, t)
	}
}

func (p *Preprocessor) spend(tokens int, pos Pos) {
	if p.spent += tokens; p.spent > MaxExpansion {
		p.Failf(pos, "macros expand to more than the limit of %d tokens", MaxExpansion)
	}
}

// arguments reads a macro's arguments onto scratch, and their limits onto bounds.
func (p *Preprocessor) arguments(name Token, want int) {
	base, got := len(p.scratch), 1
	p.bounds = append(p.bounds, base)
	for depth := 0; ; {
		t := p.raw()
		switch t.Kind {
		case EOF, newline, endOfTokens:
			p.Failf(name.Pos, "the arguments of macro %s never end", p.Spelling(name))
		case Ident:
			t.noExpand = t.noExpand || p.isMacro(t.Sym) && p.macros[t.Sym].active
		case LParen:
			depth++
		case RParen:
			depth--
		case Comma:
			if depth == 0 {
				p.bounds = append(p.bounds, len(p.scratch))
				got++
				continue
			}
		}
		if depth < 0 {
			break
		}
		p.scratch = append(p.scratch, t)
	}
	p.bounds = append(p.bounds, len(p.scratch))
	if want == 0 && got == 1 && len(p.scratch) == base {
		got = 0
	}
	if got != want {
		p.Failf(name.Pos, "macro %s takes %d arguments, not %d", p.Spelling(name), want, got)
	}
}

// substitute appends body to scratch, with arguments in place of parameters and pastes carried out.
func (p *Preprocessor) substitute(body []Token, firstBound int, pos Pos) {
	operand := len(p.scratch) // where the left side of a ## starts
	for i, t := range body {
		if t.Kind == Paste {
			continue
		}
		start := len(p.scratch)
		afterPaste := i > 0 && body[i-1].Kind == Paste
		if t.Kind != parameter {
			t.Pos = pos
			p.scratch = append(p.scratch, t)
		} else {
			at := firstBound + int(t.Sym)
			argument := p.scratch[p.bounds[at]:p.bounds[at+1]]
			if afterPaste || i+1 < len(body) && body[i+1].Kind == Paste {
				p.spend(len(argument), pos)
				p.scratch = append(p.scratch, argument...)
			} else {
				p.expandArgument(argument, pos)
			}
		}
		if !afterPaste {
			operand = start
		} else if operand < start && start < len(p.scratch) {
			p.scratch[start-1] = p.paste(p.scratch[start-1], p.scratch[start], pos)
			p.scratch = slices.Delete(p.scratch, start, start+1)
		}
	}
}

func (p *Preprocessor) expandArgument(argument []Token, pos Pos) {
	p.nest(pos)
	p.pending = append(p.pending, Token{Kind: endOfTokens})
	p.push(argument, pos)
	for t := p.expanded(); t.Kind != endOfTokens; t = p.expanded() {
		p.scratch = append(p.scratch, t)
	}
	p.depth--
}

// paste joins two tokens by reading their text again.
func (p *Preprocessor) paste(left, right Token, pos Pos) Token {
	text := p.Spelling(left) + p.Spelling(right)
	p.spend(len(text), pos)
	src, at, midLine, inDirective := p.src, p.pos, p.midLine, p.inDirective
	p.src, p.pos, p.midLine, p.inDirective = text, 0, true, true // so that its end is not that of a file
	var t Token
	if left.Kind != Slash || right.Kind == Assign { // not a comment
		t = p.lex()
	}
	if p.pos != len(text) {
		p.Failf(pos, "## makes %q, which is not one token", text)
	}
	p.src, p.pos, p.midLine, p.inDirective, t.Pos = src, at, midLine, inDirective, pos
	return t
}
