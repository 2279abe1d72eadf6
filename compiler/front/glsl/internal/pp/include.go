package pp

import (
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
)

// Limits on #include. Together the files also count against MaxSourceBytes.
const (
	MaxIncludeDepth = 64
	MaxIncludes     = 4096
)

// An inclusion is a file whose text follows that of the source, so that a Pos serves for it too.
type inclusion struct {
	name      string
	start     Pos
	directive Pos // in the file that includes it
}

// A suspension is a file that is waiting for one that it includes.
type suspension struct {
	src             string
	pos, conditions int
	lines           lineCounter
}

type includeState struct {
	// Include finds files, or is nil.
	Include   front.Includer
	suspended []suspension
	once      []string // the files that have "#pragma once"
	all       strings.Builder
}

func (s *includeState) resetIncludes() {
	s.suspended, s.once = s.suspended[:0], s.once[:0]
	s.all.Reset()
}

// fileAt returns the one that holds a place. Its directive is negative if that is the source itself.
func (f *File) fileAt(pos Pos) inclusion {
	for _, file := range slices.Backward(f.included) {
		if file.start <= pos {
			return file
		}
	}
	return inclusion{name: f.Name, directive: -1}
}

// locate returns an error at a place, and the place of the #include that led there.
func (f *File) locate(pos Pos, message string) (*front.Error, Pos) {
	file, line := f.fileAt(pos), 0
	if file.directive < 0 {
		line = f.line
	}
	return front.ErrorAt(file.name, line, f.text[file.start:min(int(pos), len(f.text))], message), file.directive
}

// fileName reads "name" or <name>, and reports whether one is there.
func (p *Preprocessor) fileName() (name string, angled, ok bool) {
	line := p.src[p.pos:indexFrom(p.src, p.pos, '\n')]
	rest, closer := strings.TrimLeft(line, " \t"), `"`
	if angled = strings.HasPrefix(rest, "<"); angled {
		closer = ">"
	} else if !strings.HasPrefix(rest, closer) {
		return "", false, false
	}
	name, rest, ok = strings.Cut(rest[1:], closer)
	p.pos += len(line) - len(rest)
	return name, angled, ok
}

// mayInclude reports whether the source has #include. Vulkan's dialect does without asking, as with Google's glslc.
func (p *Preprocessor) mayInclude() bool {
	return p.Dialect.Vulkan || p.enabled[lang.FindExtension("GL_GOOGLE_include_directive")]
}

// include obeys an #include.
func (p *Preprocessor) include(pos Pos) {
	if !p.mayInclude() {
		p.Failf(pos, "#include %s", p.Dialect.Requirement(lang.Includes))
	}
	name, angled, ok := p.fileName()
	if !ok {
		p.Failf(pos, `expected #include "FILE" or #include <FILE>`)
	}
	p.endOfLine("#include")
	from := p.fileAt(pos).name
	switch {
	case p.Include == nil:
		p.Failf(pos, "cannot include %q: the compiler was given nowhere to look for files", name)
	case len(p.suspended) == MaxIncludeDepth:
		p.Failf(pos, "files include each other more than the limit of %d deep", MaxIncludeDepth)
	case len(p.included) == MaxIncludes:
		p.Failf(pos, "the source includes more than the limit of %d files", MaxIncludes)
	case angled:
		from = ""
	}
	file, err := p.Include(name, from)
	switch {
	case err != nil:
		p.Failf(pos, "cannot include %q: %v", name, err)
	case slices.Contains(p.once, file.Name):
		return
	case len(p.text)+len(file.Text) > MaxSourceBytes:
		p.Failf(pos, "with %s the source is larger than the limit of %d MiB", file.Name, MaxSourceBytes>>20)
	case p.included == nil:
		p.all.WriteString(p.text)
	}
	p.all.WriteByte('\n')
	start := p.all.Len()
	p.all.WriteString(normalize(file.Text))
	p.included = append(p.included, inclusion{file.Name, Pos(start), pos})
	p.suspended = append(p.suspended, suspension{p.src, p.pos, len(p.conditions), p.lines})
	p.text = p.all.String()
	p.src, p.pos, p.midLine, p.lines = p.text, start, false, lineCounter{pos: Pos(start), line: 1}
}

// resume goes back to the file that included the one which has ended.
func (p *Preprocessor) resume() {
	s := p.suspended[len(p.suspended)-1]
	p.requireEndif(s.conditions)
	p.suspended = p.suspended[:len(p.suspended)-1]
	p.src, p.pos, p.lines = s.src, s.pos, s.lines
}

// outerConditions returns how many of the open conditions belong to the files that include this one.
func (p *Preprocessor) outerConditions() int {
	if len(p.suspended) == 0 {
		return 0
	}
	return p.suspended[len(p.suspended)-1].conditions
}
