package llvm

// A writer writes a finished module.
type writer struct {
	*bitWriter
	*Module
	starts [numKinds]uint32 // the number of the first value of each kind
}

// Append appends the module's bitcode, which is a whole number of words.
func (m *Module) Append(out []byte) []byte {
	m.stream = bitWriter{out: out}
	w := writer{bitWriter: &m.stream, Module: m}
	w.starts[function] = uint32(len(m.variables))
	w.starts[constant] = w.starts[function] + uint32(len(m.functions))
	w.starts[result] = w.starts[constant] + uint32(len(m.constants))
	w.starts[absolute] = w.starts[constant]

	w.fixed(magic, 32)
	module := w.enter(blockModule)
	w.defineText()
	w.record(moduleVersion, 1) // operands are relative
	lists := w.writeAttributes()
	w.writeTypes()
	w.text(moduleTriple, m.Triple, "")
	w.text(moduleLayout, m.Layout, "")
	w.writeGlobals(&lists)
	w.writeConstants()
	w.writeMetadata()
	w.writeSymbols()
	for i := range m.bodies {
		w.writeBody(i)
	}
	w.leave(module)
	return w.out
}

func (w *writer) numberOf(v Value) uint32 { return w.starts[v.kind()] + v.index() }

// attributeWords holds each set as a record has it: 0 and a number, or 4 and two strings that end in 0.
var attributeWords = [numAttributes]string{
	NoUnwind:     "\x00\x12",
	ReadNone:     "\x00\x12\x00\x14",
	ReadOnly:     "\x00\x12\x00\x15",
	NoDuplicate:  "\x00\x0c\x00\x12",
	KeepDenorms:  "\x04fp32-denorm-mode\x00preserve\x00",
	FlushDenorms: "\x04fp32-denorm-mode\x00ftz\x00",
}

// writeAttributes writes a group and a list for each set that is used, and returns their numbers.
func (w *writer) writeAttributes() (lists [numAttributes]uint32) {
	const ofTheFunction = 1<<32 - 1
	var count uint32
	block := w.enter(blockAttributeGroups)
	for i := range w.functions {
		if a := w.functions[i].attributes; a != Plain && lists[a] == 0 {
			count++
			lists[a] = count
			w.begin(attributeGroup, 2+len(attributeWords[a]))
			w.operand(count)
			w.operand(ofTheFunction)
			for _, word := range attributeWords[a] {
				w.operand(uint32(word))
			}
		}
	}
	w.leave(block)
	block = w.enter(blockAttributes)
	for i := range count {
		w.record(attributeList, i+1)
	}
	w.leave(block)
	return lists
}

func (w *writer) writeTypes() {
	block := w.enter(blockTypes)
	w.defineText()
	w.record(typeCount, uint32(len(w.types)))
	for i := range w.types {
		t := &w.types[i]
		if t.name != "" {
			w.text(typeStructName, t.name, "")
		}
		w.record(t.code, w.kept(t.operands)...)
	}
	w.leave(block)
}

func (w *writer) writeGlobals(lists *[numAttributes]uint32) {
	const isConstant, explicitType, external, internal = 1, 2, 0, 3
	for _, v := range w.variables {
		aligned := alignment(Type(w.kept(w.types[v.t].operands)[1])).index()
		if flags := explicitType | uint32(v.space)<<2; v.initializer == 0 {
			w.record(moduleVariable, uint32(v.t), flags, 0, external, aligned, 0)
		} else {
			w.record(moduleVariable, uint32(v.t), flags|isConstant, w.numberOf(v.initializer)+1, internal, aligned, 0)
		}
	}
	for i := range w.functions {
		f, isDeclaration := &w.functions[i], uint32(1)
		if f.defined {
			isDeclaration = 0
		}
		operands := [15]uint32{0: uint32(f.t), 2: isDeclaration, 4: lists[f.attributes]}
		w.record(moduleFunction, operands[:]...)
	}
}

var integerBits = [...]uint{I1: 1, I8: 8, I16: 16, I32: 32, I64: 64}

// signFirst moves a number's sign to its lowest bit.
func signFirst(n int64) uint64 {
	if n < 0 {
		return uint64(-n)<<1 | 1
	}
	return uint64(n) << 1
}

func (w *writer) writeConstants() {
	block, current := w.enter(blockConstants), Void
	for i := range w.constants {
		c := &w.constants[i]
		if c.t != current {
			current = c.t
			w.record(constantType, uint32(c.t))
		}
		switch elements := w.kept(c.elements); {
		case c.code == constantAggregate:
			w.begin(constantAggregate, len(elements))
			for _, index := range elements {
				w.operand(w.starts[constant] + index)
			}
		case c.code == constantUndef || c.code == constantData:
			w.record(uint8(c.code), elements...)
		case c.bits == 0:
			w.record(constantNull)
		case c.code == constantFloat:
			w.begin(constantFloat, 1)
			w.chunked(c.bits, 6)
		default:
			spare := 64 - integerBits[c.t]
			w.begin(constantInteger, 1)
			w.chunked(signFirst(int64(c.bits<<spare)>>spare), 6)
		}
	}
	w.leave(block)
}

const preciseKind = 0 // the module's own number for it

func (w *writer) writeMetadata() {
	block := w.enter(blockMetadata)
	w.defineText()
	for i := range w.entries {
		switch e := &w.entries[i]; e.code {
		case metadataString:
			w.text(e.code, e.text, "")
		case metadataValue:
			operands := w.kept(e.operands)
			w.record(e.code, operands[0], w.numberOf(Value(operands[1])))
		default:
			w.record(e.code, w.kept(e.operands)...)
		}
	}
	for _, e := range w.names {
		w.text(metadataName, e.text, "")
		w.record(e.code, w.kept(e.operands)...)
	}
	w.leave(block)
	if w.precise != 0 {
		block = w.enter(blockMetadata)
		w.defineText(field{variableField, 6})
		w.text(metadataKind, "dx.precise", "", preciseKind)
		w.leave(block)
	}
}

func (w *writer) writeSymbols() {
	block := w.enter(blockSymbols)
	w.defineText(field{variableField, 6})
	for i, v := range w.variables {
		w.text(symbolEntry, v.name, "", uint32(i))
	}
	for i := range w.functions {
		w.text(symbolEntry, w.functions[i].name, w.functions[i].suffix, w.starts[function]+uint32(i))
	}
	w.leave(block)
}

// The abbreviations of a function's block.
const (
	shortCall = firstAbbreviation + iota
	shortLooseBinary
	shortExtract
)

func (w *writer) writeBody(index int) {
	b, end := w.bodies[index], len(w.instructions)
	if index+1 < len(w.bodies) {
		end = int(w.bodies[index+1].first)
	}
	block, operand := w.enter(blockFunction), field{variableField, 6}
	w.define(field{value: instCall}, field{}, field{value: explicitCallType}, field{encoding: arrayField}, operand)
	w.define(field{value: instBinary}, operand, operand, operand, field{value: 1})
	w.define(field{value: instExtract}, operand, operand)
	w.record(functionBlocks, b.blocks)

	next, first, anyPrecise := w.starts[result], uint32(0), false
	if b.first > 0 {
		first = w.instructions[b.first-1].end
	}
	for _, in := range w.instructions[b.first:end] {
		w.writeInstruction(in.code, w.operands[first:in.end], next)
		if first, anyPrecise = in.end, anyPrecise || in.precise; in.hasResult {
			next++
		}
	}
	if anyPrecise {
		attachments := w.enter(blockAttachments)
		for i, in := range w.instructions[b.first:end] {
			if in.precise {
				w.record(metadataAttachment, uint32(i), preciseKind, uint32(w.precise-1))
			}
		}
		w.leave(attachments)
	}
	w.leave(block)
}

// writeInstruction writes one whose result, if it has one, has the number next.
func (w *writer) writeInstruction(code uint8, operands []Value, next uint32) {
	switch {
	case code == instCall:
		operands = operands[2:]
		w.fixed(shortCall, blockWidth)
		w.operand(uint32(len(operands)))
	case code == instBinary && len(operands) == 4:
		operands = operands[:3]
		w.fixed(shortLooseBinary, blockWidth)
	case code == instExtract:
		w.fixed(shortExtract, blockWidth)
	default:
		w.begin(code, len(operands))
	}
	for _, v := range operands {
		switch k := v.kind(); {
		case k == label:
			w.operand(w.labels[v.index()])
		case k >= literal:
			w.operand(w.numberOf(v))
		case code == instPhi: // the one instruction that looks forwards
			w.chunked(signFirst(int64(next)-int64(w.numberOf(v))), 6)
		default:
			w.operand(next - w.numberOf(v))
		}
	}
}
