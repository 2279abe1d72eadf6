package tgsi

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type parser struct {
	scanner
	stage ir.Stage
	properties
	files        [numFiles][]register
	indirect     [numFiles]bool
	hasArrays    bool // of temporaries
	instructions []instruction
	operands     []operand
}

var stageNames = []string{"VERT", "TESS_CTRL", "TESS_EVAL", "GEOM", "FRAG", "COMP"}

func (p *parser) parse(source *front.Source) {
	*p = parser{scanner: scanner{source: source}, files: p.files, instructions: p.instructions[:0], operands: p.operands[:0]}
	for f := range p.files {
		p.files[f] = p.files[f][:0]
	}
	p.accept("\uFEFF")
	p.nextLine()
	p.stage = ir.Stage(p.oneOf("a stage", stageNames))
	for p.endLine(); p.nextLine(); p.endLine() {
		if p.while(isDigit) != "" {
			p.expect(":")
		}
		switch at, word := p.locatedWord(); word {
		case "PROPERTY":
			p.property()
		case "DCL":
			p.declaration(at)
		case "IMM":
			p.immediate(at)
		default:
			p.instruction(at, word)
		}
	}
}

// oneOf reads a word, and returns its place in a list.
func (p *parser) oneOf(what string, names []string) int {
	at, word := p.locatedWord()
	i := slices.Index(names, word)
	if i < 0 || word == "" {
		p.failAt(at, "expected %s, found %q", what, word)
	}
	return i
}

// declare returns a register, which it adds to its file if need be.
func (p *parser) declare(f file, i, at int) *register {
	if missing := i + 1 - len(p.files[f]); missing > 0 {
		p.files[f] = append(p.files[f], make([]register, missing)...)
	}
	p.files[f][i].at = at + 1
	return &p.files[f][i]
}

func (p *parser) declaration(at int) {
	f := file(p.oneOf("a register file", fileNames[:]))
	var d register
	d.perVertex = p.accept("[]")
	first, last := p.span()
	dimension := 0
	if p.peek() == '[' {
		dimension = first
		first, last = p.span()
	}
	if p.accept(".") {
		p.word()
	}
	for p.accept(",") {
		p.attribute(f, &d)
	}
	if f == memory { // Mesa numbers the declaration by its kind, and the uses 0.
		first, last = 0, 0
	}
	if f == constants || f == counters {
		r := p.declare(f, dimension, at)
		r.length = max(r.length, last+1)
		return
	}
	for i := first; i <= last; i++ {
		r := p.declare(f, i, at)
		r.shape, r.semanticIndex = d.shape, d.semanticIndex+i-first
	}
}

func (p *parser) span() (first, last int) {
	p.expect("[")
	first = p.number()
	if last = first; p.accept("..") {
		last = p.number()
	}
	p.expect("]")
	return first, last
}

func (p *parser) attribute(f file, d *register) {
	at, word := p.locatedWord()
	switch {
	case word == "ARRAY":
		d.array, p.hasArrays = p.enclosed("(", ")"), p.hasArrays || f == temporaries
	case word == "STREAM":
		p.while(func(c byte) bool { return c != ')' && c != '\n' })
		p.expect(")")
	case f == views || f == images:
		d.typed = describeImage(&d.image, word) || d.typed
	case f != inputs && f != outputs && f != systemValues: // LOCAL, SHARED, ATOMIC
	case d.semantic == "":
		d.semantic, d.semanticIndex = word, p.enclosed("[", "]")
	case word == "INVARIANT":
		d.invariant = true
	case word == "CONSTANT":
		d.interp = ir.Flat
	case word == "LINEAR":
		d.interp = ir.NoPerspective
	case word == "CENTROID":
		d.sampling = ir.AtCentroid
	case word == "SAMPLE":
		d.sampling = ir.AtOwnSample
	case word != "PERSPECTIVE" && word != "COLOR" && word != "CENTER":
		p.failAt(at, "unknown attribute %q", word)
	}
}

func (p *parser) immediate(at int) {
	r := p.declare(immediates, len(p.files[immediates]), at)
	p.enclosed("[", "]")
	kinds := []string{"UINT32", "INT32", "FLT32", "UINT64", "INT64", "FLT64"}
	kind := p.oneOf("the type of an immediate", kinds)
	isFloat, words := kind%3 == 2, 1+kind/3
	p.expect("{")
	for lane := 0; lane < len(r.lanes) && p.peek() != '}'; lane += words {
		if lane > 0 {
			p.expect(",")
		}
		bits := p.literal(isFloat, 32*words)
		if r.lanes[lane] = uint32(bits); words == 2 {
			r.lanes[lane+1] = uint32(bits >> 32)
		}
	}
	p.expect("}")
}

// literal reads a number. A float in hexadecimal is its bits.
func (p *parser) literal(isFloat bool, size int) uint64 {
	text := strings.TrimSpace(p.while(func(c byte) bool { return c != ',' && c != '}' && c != '\n' }))
	if x, err := strconv.ParseFloat(text, 64); err == nil && isFloat {
		return ir.EncodeFloat(x, size)
	}
	if n, err := strconv.ParseUint(text, 0, size); err == nil {
		return n
	}
	n, err := strconv.ParseInt(text, 0, size)
	if err != nil {
		p.failf("%q is not a number of %d bits", text, size)
	}
	return uint64(n) & (math.MaxUint64 >> (64 - size))
}

func (p *parser) instruction(at int, name string) {
	in := instruction{at: at}
	name, in.precise = strings.CutSuffix(name, "_PRECISE")
	in.name, in.saturate = strings.CutSuffix(name, "_SAT")
	first, described := len(p.operands), false
	for more := p.peek() != '\n' && p.peek() != ':'; more; more = p.accept(",") {
		before := p.at
		if word := p.word(); word != "" && p.peek() != '[' {
			described = describeImage(&in.image, word) || described
			continue
		}
		p.at = before
		if o := p.operand(); described {
			in.offset = new(o)
		} else {
			p.operands = append(p.operands, o)
		}
	}
	if p.accept(":") { // a jump's target, which nesting tells anyway
		p.while(isDigit)
	}
	in.operands = p.operands[first:]
	p.instructions = append(p.instructions, in)

	// What a sampler is used as says more than its view's declaration, which may be missing.
	for i := range in.operands {
		if o := &in.operands[i]; o.file == samplers && described && o.index.constant < len(p.files[samplers]) {
			if r := &p.files[samplers][o.index.constant]; !r.typed {
				r.image, r.typed = in.image, true
			}
		}
	}
}

func (p *parser) operand() (o operand) {
	o.negate, o.absolute = p.accept("-"), p.accept("|")
	o.at = p.at
	o.file = file(p.oneOf("a register", fileNames[:]))
	if o.index = p.index(); p.peek() == '[' {
		o.dimension, o.index, o.hasDimension = o.index, p.index(), true
	}
	p.enclosed("(", ")")
	p.indirect[o.file] = p.indirect[o.file] || o.chooser().indirect
	o.swizzle, o.mask = [4]uint8{0, 1, 2, 3}, 0xf
	if p.accept(".") {
		o.swizzle, o.mask = p.swizzle()
	}
	if o.absolute {
		p.expect("|")
	}
	return o
}

// swizzle reads one to four lanes, of which the last repeats.
func (p *parser) swizzle() (lanes [4]uint8, mask uint8) {
	at, word := p.locatedWord()
	if word == "" || len(word) > len(lanes) || strings.Trim(word, "XYZW") != "" {
		p.failAt(at, "%q is not a swizzle", word)
	}
	for i := range lanes {
		lanes[i] = uint8(strings.IndexByte("XYZW", word[min(i, len(word)-1)]))
		mask |= 1 << lanes[i]
	}
	return lanes, mask
}

func (p *parser) index() (i index) {
	p.expect("[")
	if i.indirect = !isDigit(p.peek()); i.indirect {
		i.file = file(p.oneOf("an index", fileNames[:]))
		if i.register = p.enclosed("[", "]"); p.accept(".") {
			lanes, _ := p.swizzle()
			i.lane = int(lanes[0])
		}
	}
	if !i.indirect || p.accept("+") {
		i.constant = p.number()
	} else if p.accept("-") {
		i.constant = -p.number()
	}
	p.expect("]")
	return i
}
