package pp

import (
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
)

// A condition is an #if that has not yet met its #endif.
type condition struct {
	pos     Pos
	taken   bool // one of its groups has been read
	sawElse bool
}

// directive obeys the directive whose # is at pos. It leaves the lexer at the end of a line.
func (p *Preprocessor) directive(pos Pos) {
	p.inDirective, p.midLine = true, true
	t := p.lex()
	name := p.Spelling(t)
	if name != "version" {
		p.defaultVersion()
	}
	switch name {
	case "version":
		p.version(pos)
	case "define":
		p.define()
	case "undef":
		*p.entry(p.macroName("#undef").Sym) = macro{}
		p.endOfLine("#undef")
	case "if", "ifdef", "ifndef":
		taken := p.test(name)
		p.conditions = append(p.conditions, condition{pos: pos, taken: taken})
		if !taken {
			p.skipGroups()
		}
	case "elif", "else", "endif":
		if !p.nextGroup(name, pos) {
			p.skipGroups()
		}
	case "include":
		p.include(pos)
	case "error":
		p.Failf(pos, "#error %s", strings.TrimSpace(p.src[p.pos:indexFrom(p.src, p.pos, '\n')]))
	case "extension":
		p.extension(pos)
	case "pragma":
		p.pragma(pos)
	case "line":
		p.lineDirective()
	default:
		if t.Kind != newline {
			p.Failf(t.Pos, "unknown directive #%s", name)
		}
	}
	p.inDirective = false
}

func (p *Preprocessor) endOfLine(directive string) {
	if t := p.raw(); t.Kind != newline {
		p.Failf(t.Pos, "unexpected %s after %s", p.Describe(t), directive)
	}
}

// test evaluates the rest of an #if, #elif, #ifdef or #ifndef.
func (p *Preprocessor) test(directive string) bool {
	if directive == "if" || directive == "elif" {
		e := evaluator{p: p}
		e.next()
		value := e.binary(1, true)
		e.expect(newline)
		return value != 0
	}
	t := p.lex()
	if t.Kind != Ident {
		p.Failf(t.Pos, "#%s needs a name, found %s", directive, p.Describe(t))
	}
	p.trailing("the macro's name")
	return p.isMacro(t.Sym) == (directive == "ifdef")
}

// trailing reads the end of a line on which drivers ignore stray words.
func (p *Preprocessor) trailing(after string) {
	if p.Dialect.Strict {
		p.endOfLine(after)
	}
	p.skipLine()
}

func (p *Preprocessor) skipLine() {
	for t := p.lex(); t.Kind != newline; {
		t = p.lex()
	}
}

// nextGroup obeys an #elif, #else or #endif, and reports whether the text after it is to be read.
func (p *Preprocessor) nextGroup(directive string, pos Pos) bool {
	last := len(p.conditions) - 1
	if last < p.outerConditions() {
		p.Failf(pos, "#%s has no #if", directive)
	}
	if directive == "endif" {
		p.conditions = p.conditions[:last]
		p.trailing("#endif")
		return true
	}
	c := &p.conditions[last]
	if c.sawElse {
		p.Failf(pos, "#%s comes after #else", directive)
	}
	if c.sawElse = directive == "else"; c.sawElse {
		p.trailing("#else")
	}
	if c.taken {
		return false
	}
	c.taken = c.sawElse || p.test(directive)
	return c.taken
}

// skipGroups moves to the next group of the innermost condition that is to be read, or past its #endif.
func (p *Preprocessor) skipGroups() {
	for depth := 0; p.skipToDirective(); {
		pos := Pos(p.pos - 1)
		switch name := p.directiveName(); name {
		case "if", "ifdef", "ifndef":
			depth++
		case "elif", "else", "endif":
			if depth == 0 && p.nextGroup(name, pos) {
				return
			}
			if depth > 0 && name == "endif" {
				depth--
			}
		}
	}
	p.pos = len(p.src)
}

// directiveName reads the word after a # without interning it.
func (p *Preprocessor) directiveName() string {
	for classes[byteAt(p.src, p.pos)] == classSpace {
		p.pos++
	}
	if byteAt(p.src, p.pos) == '/' {
		return p.Spelling(p.lex())
	}
	start := p.pos
	for isWordByte(byteAt(p.src, p.pos)) {
		p.pos++
	}
	return p.src[start:p.pos]
}

func (p *Preprocessor) version(pos Pos) {
	if p.versioned {
		p.Failf(pos, "#version must come before everything else")
	}
	t := p.lex()
	number, err := strconv.Atoi(p.Spelling(t))
	if err != nil {
		p.Failf(t.Pos, "#version needs a number, found %s", p.Describe(t))
	}
	v := lang.Version{Number: number, ES: number == 100}
	if t = p.lex(); t.Kind != newline {
		switch profile := p.Spelling(t); {
		case profile == "es" && number != 100:
			v.ES = true
		case (profile == "core" || profile == "compatibility") && number >= 150:
			v.Compatibility = profile == "compatibility"
		default:
			p.Failf(t.Pos, "version %d has no profile %s", number, p.Describe(t))
		}
		p.endOfLine("#version")
	}
	if !v.Supported() {
		p.Failf(pos, "there is no %s", v)
	}
	p.setVersion(v)
}

func (p *Preprocessor) defaultVersion() {
	if !p.versioned {
		p.setVersion(lang.Version{Number: 110})
	}
}

func (p *Preprocessor) setVersion(v lang.Version) {
	p.versioned = true
	p.Dialect.SetVersion(v)
	predefine := func(s Sym) { *p.entry(s) = macro{defined: true, predefined: true} }
	for i := len(lang.Extensions) - 1; i >= 0; i-- {
		if lang.Extensions[i].AvailableIn(&p.Dialect) {
			predefine(firstExtension + Sym(i))
		}
	}
	// Drivers enable rectangle textures until a shader disables them.
	p.enabled[lang.FindExtension("GL_ARB_texture_rectangle")] = !v.ES
	for s := symLine; s <= symVersion; s++ {
		predefine(s)
	}
	if p.Dialect.Vulkan {
		if predefine(symVulkan); !v.AtLeast(140, 310) || v.Compatibility {
			p.Failf(-1, "Vulkan needs a #version from 140 or 310 es on, and no compatibility profile")
		}
	}
	if v.AtLeast(130, 100) {
		predefine(p.Symbols.Intern("GL_FRAGMENT_PRECISION_HIGH"))
	}
	switch {
	case v.ES:
		predefine(p.Symbols.Intern("GL_ES"))
	case v.Compatibility:
		predefine(p.Symbols.Intern("GL_compatibility_profile"))
	case v.Number >= 150:
		predefine(p.Symbols.Intern("GL_core_profile"))
	}
}

func (p *Preprocessor) extension(pos Pos) {
	name, colon, t := p.lex(), p.lex(), p.lex()
	behavior := p.Spelling(t)
	if name.Kind != Ident || colon.Kind != Colon ||
		behavior != "require" && behavior != "enable" && behavior != "warn" && behavior != "disable" {
		p.Failf(pos, "expected #extension NAME : require, enable, warn or disable")
	}
	p.endOfLine("#extension")
	midShader := len(p.out) > 0
	if midShader && p.Dialect.Strict {
		p.Failf(pos, "#extension must come before the first declaration")
	}
	all := p.Spelling(name) == "all"
	if all && (behavior == "require" || behavior == "enable") {
		p.Failf(pos, "cannot %s all extensions", behavior)
	}
	found := false
	for i := range lang.Extensions {
		if (all || name.Sym == firstExtension+Sym(i)) && lang.Extensions[i].AvailableIn(&p.Dialect) {
			// The dialect holds for the whole source, so code before a late disable keeps the extension.
			p.enabled[i], found = behavior != "disable" || midShader && p.enabled[i], true
		}
	}
	if !found && behavior == "require" {
		if lang.FindExtension(p.Spelling(name)) >= 0 && p.Dialect.AtLeast(140, 310) && lang.Extensions[name.Sym-firstExtension].NeedsVulkan() {
			p.Failf(name.Pos, "extension %s %s", p.Spelling(name), p.Dialect.Requirement(lang.Vulkan))
		}
		p.Failf(name.Pos, "extension %s is not supported in %s", p.Spelling(name), p.Dialect.Version)
	}
}

func (p *Preprocessor) pragma(pos Pos) {
	first := p.Spelling(p.lex())
	if (first == "debug" || first == "optimize") && p.Dialect.Strict && p.insideBraces() {
		p.Failf(pos, "#pragma %s must be outside any function", first)
	}
	if first == "once" {
		p.once = append(p.once, p.fileAt(pos).name)
	}
	matched := first == "STDGL"
	for _, word := range [...]string{"invariant", "(", "all", ")"} {
		matched = matched && p.Spelling(p.lex()) == word
	}
	if matched {
		p.InvariantAll = pos
	}
	p.skipLine()
}

func (p *Preprocessor) insideBraces() bool {
	b := &p.braces
	for ; b.counted < len(p.out); b.counted++ {
		switch p.out[b.counted].Kind {
		case LBrace:
			b.open++
		case RBrace:
			b.open--
		}
	}
	return b.open > 0
}

func (p *Preprocessor) lineDirective() {
	e := evaluator{p: p}
	e.next()
	line := int(e.binary(1, true))
	if p.Spelling(e.tok) == `"` && (p.mayInclude() || p.enabled[lang.FindExtension("GL_GOOGLE_cpp_style_line_directive")]) {
		p.pos = int(e.tok.Pos)
		p.fileName()
		e.next()
	} else if e.tok.Kind != newline {
		p.lines.file = int(e.binary(1, true))
	}
	e.expect(newline)
	// Up to 1.50 the number is that of this line. Later it is that of the next.
	if p.Dialect.AtLeast(330, 100) {
		line--
	}
	p.lines.pos, p.lines.line = Pos(p.pos), line
}
