// Package pp is GLSL's preprocessor. It turns a source into a slice of tokens whose text is interned,
// and works out the source's dialect from #version and #extension.
//
// Tokens come from the lexer, or from a stack of pending tokens that macros push in reverse.
// A region under a false #if is never tokenized.
package pp

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
)

// Limits on a source.
const (
	MaxSourceBytes = 16 << 20
	MaxExpansion   = 4 << 20 // tokens that macros may produce or take as arguments
	MaxNesting     = 1000    // of anything that is read recursively
)

// The symbols that every table starts with. One for each of lang.Extensions follows.
const (
	symNone Sym = iota
	symDefined
	symLine
	symFile
	symVersion
	symVulkan
	firstExtension
)

// A File is a source after its line ends are normalized, which is the text that positions refer to.
type File struct {
	Name     string
	line     int
	text     string
	included []inclusion
}

// Failf reports a fault at pos, or in the file as a whole if pos is negative. It panics
// with a *front.Error, which the front end's entry points recover.
func (f *File) Failf(pos Pos, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if pos < 0 {
		panic(&front.Error{File: f.Name, Message: message})
	}
	fault, directive := f.locate(pos, message)
	if directive >= 0 {
		from, _ := f.locate(directive, "")
		fault.Message += fmt.Sprintf(" (included from %s:%d)", from.File, from.Line)
	}
	panic(fault)
}

// A Preprocessor reads one source after another. Call Init first.
type Preprocessor struct {
	File
	Symbols      Symbols
	Dialect      lang.Dialect
	InvariantAll Pos // where "#pragma STDGL invariant(all)" stands, or -1

	src         string // File.text up to the end of the file being read, or two tokens being pasted
	pos         int
	midLine     bool // a token precedes pos on its line
	inDirective bool
	versioned   bool
	enabled     [len(lang.Extensions)]bool
	conditions  []condition
	lines       lineCounter
	braces      struct{ counted, open int } // how far out has been searched for them, and how many are open there
	depth       int
	out         []Token
	macroTable
	includeState
}

// Init interns the symbols that the preprocessor relies on.
func (p *Preprocessor) Init() {
	for _, s := range [firstExtension]string{"", "defined", "__LINE__", "__FILE__", "__VERSION__", "VULKAN"} {
		p.Symbols.Intern(s)
	}
	for i := range lang.Extensions {
		p.Symbols.Intern(lang.Extensions[i].Name)
	}
}

// Run preprocesses s. The tokens end with EOF, and last until the next call.
func (p *Preprocessor) Run(s *front.Source, o lang.Options) []Token {
	p.File = File{Name: s.Name, line: s.Line}
	if len(s.Text) > MaxSourceBytes {
		p.Failf(-1, "the source is larger than the limit of %d MiB", MaxSourceBytes>>20)
	}
	p.text = normalize(s.Text)
	p.Dialect.Stage, p.Dialect.Options = s.Stage, o
	p.src, p.pos, p.midLine, p.inDirective, p.versioned = p.text, 0, false, false, false
	p.InvariantAll, p.lines, p.depth = -1, lineCounter{line: 1}, 0
	p.conditions, p.out = p.conditions[:0], p.out[:0]
	p.braces.counted, p.braces.open = 0, 0
	clear(p.enabled[:])
	p.resetMacros()
	p.resetIncludes()

	t := p.lex()
	p.defaultVersion()
	for t.Kind != EOF {
		if t.Kind == Ident && p.isMacro(t.Sym) {
			p.pending = append(p.pending, t)
			if t = p.expanded(); t.Kind == EOF {
				break
			}
		}
		if p.out = append(p.out, t); len(p.pending) == 0 {
			t = p.lex()
		} else {
			t = p.raw()
		}
	}
	p.requireEndif(0)
	for i, on := range p.enabled {
		if on {
			p.Dialect.Enable(&lang.Extensions[i])
		}
	}
	p.out = append(p.out, t)
	return p.out
}

// requireEndif checks, at the end of a file, that no more conditions are open than were at its start.
func (p *Preprocessor) requireEndif(open int) {
	if len(p.conditions) > open {
		p.Failf(p.conditions[len(p.conditions)-1].pos, "this #if has no #endif")
	}
}

// Spelling returns the text of t.
func (p *Preprocessor) Spelling(t Token) string {
	if t.Kind == Ident || t.Kind == Number || t.Kind == Other {
		return p.Symbols.Text(t.Sym)
	}
	return t.Kind.String()
}

// Describe names t for a message.
func (p *Preprocessor) Describe(t Token) string {
	if t.Kind == EOF || t.Kind == newline {
		return t.Kind.String()
	}
	return front.Quote(p.Spelling(t))
}

func (p *Preprocessor) nest(pos Pos) {
	if p.depth++; p.depth > MaxNesting {
		p.Failf(pos, "nested more than %d deep", MaxNesting)
	}
}

// A lineCounter gives __LINE__ and __FILE__. Lines are counted only when one is asked for.
type lineCounter struct {
	pos        Pos // how far lines have been counted
	line, file int
}

func (p *Preprocessor) lineAt(pos Pos) int {
	c := &p.lines
	if pos < c.pos {
		return c.line - strings.Count(p.text[pos:c.pos], "\n")
	}
	c.line += strings.Count(p.text[c.pos:pos], "\n")
	c.pos = pos
	return c.line
}
