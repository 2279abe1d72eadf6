package ir

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"text/scanner"
	"unicode"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// Parse reads the text form, and validates the program. It simplifies nothing, so printing
// the result gives the same text but for the names of values.
//
//	resource 0: default_block [size=16]
//
//	shader fragment
//	var @limit: uniform f32 [offset=4]
//	var @color: output f32 [slot=generic0]
//	func main() {
//		%limit: f32 = load @limit
//		%last = loop %x = 1.0 {
//			%done = fge %x, %limit
//			if %done { break %x }
//			%next = fmul %x, 2.0 !exact
//			continue %next
//		}
//		store @color, %last
//	}
//
// A result's type is written only where the op leaves it open. Constants, undefs and variables
// are written where they are used: 1 is an i32, 1.0 an f32, 1:i64 says its type, and _ is an
// absent argument. A yield or a final return that carries nothing is implied.
func Parse(text string) (*Program, error) {
	p := parser{program: new(Program)}
	if err := p.parse(text); err != nil {
		return nil, err
	}
	if err := p.program.Validate(); err != nil {
		return nil, err
	}
	return p.program, nil
}

// A token is a part of the text.
type token struct{ start, end int32 }

type parser struct {
	text    string
	tokens  []token // the last, which is empty, stands for the end
	next    int
	depth   int
	program *Program

	vars   map[string]VarID
	funcs  map[string]FuncID
	values map[string]Value
	b      Builder
}

// The limits of the text form.
const (
	MaxText      = 64 << 20
	maxTokens    = 16 << 20
	maxTextDepth = 10000 // of regions, and of data types
)

func (p *parser) parse(text string) (err error) {
	defer catch(&err)
	p.scan(text)
	for p.skipLines(); p.peek() != ""; p.skipLines() {
		switch word := p.take(); word {
		case "program":
			parseAttributes(p, p.program)
		case "resource":
			p.expect(strconv.Itoa(len(p.program.Resources)), ":")
			r := Resource{Kind: parseWord[ResourceKind](p)}
			parseAttributes(p, &r)
			p.program.Resources = append(p.program.Resources, r)
		case "argument":
			a := Argument{Kind: parseWord[ArgumentKind](p)}
			parseAttributes(p, &a)
			p.program.Arguments = append(p.program.Arguments, a)
		case "capture":
			var c Capture
			parseAttributes(p, &c)
			p.program.Captures = append(p.program.Captures, c)
		case "shader":
			p.shader()
		default:
			p.fail("unexpected %q", word)
		}
	}
	return nil
}

func (p *parser) scan(text string) {
	if len(text) > MaxText {
		panic(fault{errTextTooLong})
	}
	p.text = text + "\n"
	var s scanner.Scanner
	s.Init(strings.NewReader(p.text))
	s.Mode = scanner.ScanIdents | scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.Whitespace &^= 1 << '\n'
	s.IsIdentRune = func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.+-%@", r)
	}
	s.Error = func(s *scanner.Scanner, problem string) {
		panic(fault{fmt.Errorf("line %d: %s", s.Pos().Line, problem)})
	}
	for s.Scan() != scanner.EOF {
		if p.tokens = append(reuse.Roomy(p.tokens), token{int32(s.Offset), int32(s.Pos().Offset)}); len(p.tokens) > maxTokens {
			s.Error(&s, fmt.Sprintf("more than the limit of %d tokens", maxTokens))
		}
	}
	p.tokens = append(p.tokens, token{int32(len(text)), int32(len(text))})
}

var errTextTooLong = fmt.Errorf("the IR is longer than the limit of %d MiB", MaxText>>20)

// word returns the text of a token.
func (p *parser) word(i int) string {
	t := p.tokens[min(i, len(p.tokens)-1)]
	return p.text[t.start:t.end]
}

func (p *parser) fail(format string, args ...any) {
	line := 1 + strings.Count(p.text[:p.tokens[max(p.next-1, 0)].start], "\n")
	panic(fault{fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))})
}

func (p *parser) check(err error) {
	if err != nil {
		p.fail("%v", err)
	}
}

func (p *parser) peek() string { return p.word(p.next) }

func (p *parser) take() string {
	if p.peek() == "" {
		p.fail("the text ends too soon")
	}
	p.next++
	return p.word(p.next - 1)
}

func (p *parser) accept(text string) bool {
	if p.peek() != text {
		return false
	}
	p.next++
	return true
}

func (p *parser) expect(texts ...string) {
	for _, want := range texts {
		if got := p.take(); got != want {
			p.fail("found %q, not %q", got, want)
		}
	}
}

func (p *parser) skipLines() {
	for p.peek() == "\n" {
		p.next++
	}
}

// list parses items that commas separate, and then the token that closes them.
func (p *parser) list(closer string, item func()) {
	for more := p.peek() != closer; more; more = p.accept(",") {
		item()
	}
	p.expect(closer)
}

// nest counts a level of recursion, until the function that it returns is called.
func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > maxTextDepth {
		p.fail("nested more than %d deep", maxTextDepth)
	}
	return func() { p.depth-- }
}

// parseWord reads a number, a name of an enumeration or a set of those.
func parseWord[T any](p *parser) (value T) {
	p.check(parseField(reflect.ValueOf(&value).Elem(), p.take()))
	return value
}

func parseAttributes[R any](p *parser, record *R) {
	if p.accept("[") {
		p.attributes(reflect.ValueOf(record).Elem(), "]")
	}
}

func (p *parser) attributes(record reflect.Value, closer string) {
	fields := map[string]reflect.Value{}
	attributes(record, func(key string, field reflect.Value) { fields[key] = field })
	p.list(closer, func() {
		if field := lookUp(p, fields, p.take(), "attribute"); field.Kind() == reflect.Bool {
			field.SetBool(true)
		} else {
			p.expect("=")
			p.check(parseField(field, p.take()))
		}
	})
}

func lookUp[T any](p *parser, table map[string]T, name, what string) T {
	found, ok := table[name]
	if !ok {
		p.fail("unknown %s %q", what, name)
	}
	return found
}

func declare[T any](p *parser, table map[string]T, name string, meaning T) {
	if _, taken := table[name]; taken {
		p.fail("%s is declared twice", name)
	}
	table[name] = meaning
}

func (p *parser) shader() {
	stage := parseWord[Stage](p)
	if p.program.present[stage] {
		p.fail("a second %v shader", stage)
	}
	s := p.program.NewShader(stage)
	parseAttributes(p, s)
	p.vars, p.funcs = map[string]VarID{}, map[string]FuncID{}
	// A call may come before its callee.
	for i := p.next; p.word(i) != "" && (p.word(i) != "\n" || p.word(i+1) != "shader"); i++ {
		if p.word(i) == "\n" && p.word(i+1) == "func" {
			declare(p, p.funcs, p.word(i+2), FuncID(len(p.funcs)))
		}
	}
	for p.skipLines(); p.accept("var"); p.skipLines() {
		name := p.take()
		p.expect(":")
		v := Variable{Name: strings.TrimPrefix(name, "@"), Mode: parseWord[Mode](p), Type: p.dataType()}
		parseAttributes(p, &v)
		declare(p, p.vars, name, s.NewVar(v))
	}
	for ; p.accept("func"); p.skipLines() {
		p.function(s)
	}
}

func (p *parser) valueType() Type {
	if p.accept("*") {
		return PointerTo(parseWord[Mode](p))
	}
	return p.typeNamed(p.take())
}

func (p *parser) typeNamed(name string) Type {
	scalar, length, isVector := strings.Cut(name, "x")
	lanes, err := strconv.Atoi(length)
	for _, t := range scalarTypes {
		switch {
		case t.String() != scalar:
		case !isVector:
			return t
		case err == nil && lanes >= 2 && lanes <= MaxLanes:
			return t.WithLanes(lanes)
		}
	}
	p.fail("unknown type %q", name)
	return Void
}

func (p *parser) dataType() *DataType {
	defer p.nest()()
	switch word := p.take(); word {
	case "opaque":
		var image ImageType
		p.expect("(")
		p.attributes(reflect.ValueOf(&image).Elem(), ")")
		return OpaqueOf(image)
	case "struct":
		return LaidOutStruct("", p.fields())
	case "block":
		return BlockOf("", p.fields())
	case "array", "matrix", "row_major":
		return p.sequenceType(word)
	default:
		if size, unsigned := strings.CutPrefix(word, "u"); unsigned {
			return VectorOf(p.typeNamed("i"+size), true)
		}
		return VectorOf(p.typeNamed(word), false)
	}
}

func (p *parser) fields() (fields []Field) {
	p.expect("{")
	p.list("}", func() {
		name := p.take()
		p.expect(":")
		t := p.dataType()
		p.expect("at")
		fields = append(fields, Field{Name: name, Type: t, Offset: parseWord[uint32](p)})
	})
	return fields
}

func (p *parser) sequenceType(kind string) *DataType {
	p.expect("(")
	length := parseWord[uint32](p)
	p.expect("of")
	elem := p.dataType()
	var stride uint32
	if p.accept("by") {
		stride = parseWord[uint32](p)
	}
	p.expect(")")
	if kind == "array" {
		return ArrayOf(elem, length, stride)
	}
	if elem.Kind != Vector {
		p.fail("the columns of a matrix are vectors")
	}
	return MatrixOf(elem.Value, int(length), stride, kind == "row_major")
}
