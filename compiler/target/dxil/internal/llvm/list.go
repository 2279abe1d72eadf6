package llvm

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// List reads bitcode that a [Module] wrote, and returns it in LLVM's assembly language.
// Explain gives a comment, or none, for a call whose first argument is a given constant.
func List(bitcode []byte, explain func(first uint64) string) (listing string, err error) {
	defer func() {
		if recover() != nil { // any number in the input may be out of range
			listing, err = "", errMalformed
		}
	}()
	r := bitReader{in: bitcode}
	if r.fixed(32) != magic || r.fixed(outerWidth) != enterBlock {
		return "", errMalformed
	}
	r.block()
	l := lister{explain: explain}
	for i := range r.records {
		l.read(&r.records[i])
	}
	return l.list(), nil
}

// A listedType is a type with its spelling.
type listedType struct {
	text  string
	parts []*listedType // fields; an element or a pointee; a result and parameters
	bits  int           // of a float
	space string        // of a pointer
}

// A listedValue is a value with its spelling.
type listedValue struct {
	t    *listedType
	text string
}

func (v listedValue) String() string { return v.t.text + " " + v.text }

func pointerTo(t *listedType, space uint64) *listedType {
	p := &listedType{parts: []*listedType{t}}
	if space != 0 {
		p.space = fmt.Sprintf(" addrspace(%d)", space)
	}
	p.text = t.text + p.space + "*"
	return p
}

func joined[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

func typeList(types []*listedType) string {
	return joined(types, func(t *listedType) string { return t.text })
}

type lister struct {
	explain func(uint64) string
	out     strings.Builder

	types    []*listedType
	current  *listedType // of constants
	name     string      // for the next struct or named metadata
	values   []listedValue
	globals  []*record
	metadata []*record
	bodies   [][]*record
}

func (l *lister) read(r *record) {
	switch {
	case r.code == 0 && r.block == blockFunction:
		l.bodies = append(l.bodies, nil)
	case r.code == 0:
	case r.block == blockModule:
		l.readGlobal(r)
	case r.block == blockTypes && r.code == typeStructName:
		l.name = r.text(0)
	case r.block == blockTypes && r.code != typeCount:
		l.types = append(l.types, l.readType(r))
	case r.block == blockConstants && r.code == constantType:
		l.current = l.types[r.operands[0]]
	case r.block == blockConstants:
		l.values = append(l.values, listedValue{l.current, l.readConstant(r)})
	case r.block == blockSymbols:
		l.values[r.operands[0]].text = "@" + r.text(1)
	case r.block == blockMetadata && r.code != metadataKind:
		l.metadata = append(l.metadata, r)
	case r.block == blockFunction && r.code != functionBlocks, r.block == blockAttachments:
		l.bodies[len(l.bodies)-1] = append(l.bodies[len(l.bodies)-1], r)
	}
}

func (l *lister) readGlobal(r *record) {
	switch r.code {
	case moduleTriple:
		fmt.Fprintf(&l.out, "\ntarget triple = %q\n", r.text(0))
	case moduleLayout:
		fmt.Fprintf(&l.out, "target datalayout = %q\n\n", r.text(0))
	case moduleVariable, moduleFunction:
		l.values = append(l.values, listedValue{t: pointerTo(l.types[r.operands[0]], r.operands[1]>>2)})
		l.globals = append(l.globals, r)
	}
}

func (l *lister) readType(r *record) *listedType {
	switch x := r.operands; r.code {
	case typeVoid:
		return &listedType{text: "void"}
	case typeMetadata:
		return &listedType{text: "metadata"}
	case typeHalf:
		return &listedType{text: "half", bits: 16}
	case typeFloat:
		return &listedType{text: "float", bits: 32}
	case typeDouble:
		return &listedType{text: "double", bits: 64}
	case typeInteger:
		return &listedType{text: fmt.Sprint("i", x[0])}
	case typePointer:
		return pointerTo(l.types[x[0]], x[1])
	case typeArray:
		return &listedType{text: fmt.Sprintf("[%d x %s]", x[0], l.types[x[1]].text), parts: l.types[x[1]:][:1]}
	case typeVector:
		return &listedType{text: fmt.Sprintf("<%d x %s>", x[0], l.types[x[1]].text)}
	}
	t := new(listedType)
	for _, part := range r.operands[1:] {
		t.parts = append(t.parts, l.types[part])
	}
	switch t.text = "{ " + typeList(t.parts) + " }"; r.code {
	case typeFunction:
		t.text = t.parts[0].text + " (" + typeList(t.parts[1:]) + ")"
	case typeNamedStruct:
		fmt.Fprintf(&l.out, "%%%s = type %s\n", l.name, t.text)
		t.text = "%" + l.name
	}
	return t
}

func signLast(x uint64) int64 {
	switch {
	case x == 1:
		return math.MinInt64
	case x&1 != 0:
		return -int64(x >> 1)
	}
	return int64(x >> 1)
}

func spellScalar(t *listedType, bits uint64) string {
	switch {
	case t.text == "i1":
		return strconv.FormatBool(bits != 0)
	case t.bits == 0:
		return strconv.FormatInt(int64(bits), 10)
	}
	return strconv.FormatFloat(ir.DecodeFloat(bits, t.bits), 'e', -1, max(t.bits, 32))
}

func (l *lister) readConstant(r *record) string {
	switch r.code {
	case constantNull:
		return spellScalar(l.current, 0)
	case constantInteger:
		return spellScalar(l.current, uint64(signLast(r.operands[0])))
	case constantFloat:
		return spellScalar(l.current, r.operands[0])
	case constantAggregate:
		return "{ " + joined(r.operands, func(x uint64) string { return l.values[x].String() }) + " }"
	case constantData:
		element := l.current.parts[0]
		return "[" + joined(r.operands, func(x uint64) string { return element.text + " " + spellScalar(element, x) }) + "]"
	}
	return "undef"
}

func (l *lister) list() string {
	for i, r := range l.globals {
		switch v, x := l.values[i], r.operands; {
		case r.code == moduleVariable && x[2] == 0:
			fmt.Fprintf(&l.out, "%s = external%s global %s\n", v.text, v.t.space, v.t.parts[0].text)
		case r.code == moduleVariable:
			fmt.Fprintf(&l.out, "%s = internal constant %v\n", v.text, l.values[x[2]-1])
		case x[2] != 0:
			signature := v.t.parts[0].parts
			fmt.Fprintf(&l.out, "declare %s %s(%s)\n", signature[0].text, v.text, typeList(signature[1:]))
		default:
			fmt.Fprintf(&l.out, "define void %s() {\n", v.text)
			l.listBody(l.bodies[0])
			l.bodies = l.bodies[1:]
			l.out.WriteString("}\n\n")
		}
	}
	l.listMetadata()
	return l.out.String()
}

// listMetadata spells strings and values where they are used, and numbers the nodes.
func (l *lister) listMetadata() {
	l.out.WriteByte('\n')
	spelled, nodes := []string{"null"}, 0
	for _, r := range l.metadata {
		switch r.code {
		case metadataString:
			spelled = append(spelled, "!"+strconv.Quote(r.text(0)))
		case metadataValue:
			spelled = append(spelled, l.values[r.operands[1]].String())
		case metadataNode:
			fmt.Fprintf(&l.out, "!%d = !{%s}\n", nodes, joined(r.operands, func(x uint64) string { return spelled[x] }))
			spelled, nodes = append(spelled, fmt.Sprint("!", nodes)), nodes+1
		case metadataName:
			l.name = r.text(0)
		case metadataNamedNode:
			fmt.Fprintf(&l.out, "!%s = !{%s}\n", l.name, joined(r.operands, func(x uint64) string { return spelled[x+1] }))
		}
	}
}

// A bodyLister lists one function.
type bodyLister struct {
	*lister
	firstResult int
}

func (l *lister) listBody(records []*record) {
	b := bodyLister{l, len(l.values)}
	precise := map[uint64]bool{}
	records = slices.DeleteFunc(records, func(r *record) bool {
		if r.block == blockAttachments {
			precise[r.operands[0]] = true
		}
		return r.block == blockAttachments
	})
	blocks, ended := 0, true
	for i, r := range records {
		if ended {
			fmt.Fprintf(&l.out, "b%d:\n", blocks)
			blocks++
		}
		t, text, comment := b.instruction(r)
		if ended = r.code == instBranch || r.code == instReturn; t != nil && t.text != "void" {
			name := b.resultName(len(l.values))
			l.values, text = append(l.values, listedValue{t, name}), name+" = "+text
		}
		if precise[uint64(i)] {
			text += ", !dx.precise !{i32 1}"
		}
		if comment != "" {
			text += "  ; " + comment
		}
		fmt.Fprintf(&l.out, "  %s\n", text)
	}
	l.values = l.values[:b.firstResult]
}

func (b bodyLister) resultName(number int) string { return fmt.Sprint("%", number-b.firstResult) }

func (b bodyLister) before(distance uint64) listedValue {
	return b.values[uint64(len(b.values))-distance]
}

const (
	binaryNames    = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor"
	floatNames     = "fadd fsub fmul - fdiv"
	castNames      = "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext - - bitcast"
	floatTestNames = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"
	intTestNames   = "eq ne ugt uge ult ule sgt sge slt sle"
	atomicNames    = "xchg add sub and nand or xor max min umax umin"
)

func nth(names string, n uint64) string { return strings.Fields(names)[n] }

// instruction returns the type of an instruction's result, its text and a comment.
func (b bodyLister) instruction(r *record) (t *listedType, text, comment string) {
	x := r.operands
	arg := func(i int) listedValue { return b.before(x[i]) }
	switch r.code {
	case instBinary:
		name := nth(binaryNames, x[2])
		if t = arg(0).t; t.bits != 0 {
			name = nth(floatNames, x[2]) + strings.Repeat(" fast", len(x)-3)
		}
		text = fmt.Sprintf("%s %v, %s", name, arg(0), arg(1).text)
	case instCast:
		t, text = b.types[x[1]], fmt.Sprintf("%s %v to %s", nth(castNames, x[2]), arg(0), b.types[x[1]].text)
	case instCompare:
		if t = b.types[I1]; x[2] < uint64(Eq) {
			text = fmt.Sprintf("fcmp %s %v, %s", nth(floatTestNames, x[2]), arg(0), arg(1).text)
		} else {
			text = fmt.Sprintf("icmp %s %v, %s", nth(intTestNames, x[2]-uint64(Eq)), arg(0), arg(1).text)
		}
	case instSelect:
		t, text = arg(0).t, fmt.Sprintf("select %v, %v, %v", arg(2), arg(0), arg(1))
	case instExtract:
		t, text = arg(0).t.parts[x[1]], fmt.Sprintf("extractvalue %v, %d", arg(0), x[1])
	case instCall:
		t = b.types[x[2]].parts[0]
		text = fmt.Sprintf("call %s %s(%s)", t.text, arg(3).text, joined(x[4:], func(d uint64) string { return b.before(d).String() }))
		if first, err := strconv.ParseUint(arg(4).text, 10, 32); err == nil {
			comment = b.explain(first)
		}
	case instPhi:
		t, text = b.types[x[0]], "phi "+b.types[x[0]].text+" "+joined(slices.Collect(slices.Chunk(x[1:], 2)), b.edge)
	case instBranch:
		if text = fmt.Sprintf("br label %%b%d", x[0]); len(x) > 1 {
			text = fmt.Sprintf("br %v, label %%b%d, label %%b%d", arg(2), x[0], x[1])
		}
	case instReturn:
		text = "ret void"
	default:
		t, text = b.access(r.code, x, arg)
	}
	return t, text, comment
}

func (b bodyLister) edge(pair []uint64) string {
	number := len(b.values) - int(signLast(pair[0]))
	if number < b.firstResult {
		return fmt.Sprintf("[ %s, %%b%d ]", b.values[number].text, pair[1])
	}
	return fmt.Sprintf("[ %s, %%b%d ]", b.resultName(number), pair[1])
}

func (b bodyLister) access(code uint64, x []uint64, arg func(int) listedValue) (*listedType, string) {
	switch code {
	case instAlloca:
		return pointerTo(b.types[x[0]], 0), "alloca " + b.types[x[0]].text
	case instElement:
		array, space := b.types[x[1]], arg(2).t.space
		t := &listedType{text: array.parts[0].text + space + "*", parts: array.parts}
		return t, fmt.Sprintf("getelementptr %s, %v, %v, %v", array.text, arg(2), arg(3), arg(4))
	case instLoad:
		return b.types[x[1]], fmt.Sprintf("load %s, %v", b.types[x[1]].text, arg(0))
	case instStore:
		return nil, fmt.Sprintf("store %v, %v", arg(1), arg(0))
	case instAtomic:
		return arg(1).t, fmt.Sprintf("atomicrmw %s %v, %v seq_cst", nth(atomicNames, x[2]), arg(0), arg(1))
	case instCompareSwap:
		both := []*listedType{arg(1).t, b.types[I1]}
		return &listedType{text: "{ " + typeList(both) + " }", parts: both}, fmt.Sprintf("cmpxchg %v, %v, %v seq_cst seq_cst", arg(0), arg(1), arg(2))
	}
	panic(errMalformed)
}
