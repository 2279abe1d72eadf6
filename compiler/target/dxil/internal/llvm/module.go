// Package llvm writes and lists the part of LLVM 3.7's bitcode that DXIL uses.
//
// Bitcode numbers every value by its place in the file: variables, functions, constants, and then
// the results of instructions. A compiler meets those in no such order, so a [Value] is a kind and
// an index within that kind, and [Module.Append] adds the kinds' starting numbers as it writes.
// Instructions are kept as the records that they will be, in one flat slice.
package llvm

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A Type is an index into a module's types.
type Type uint16

// The types that every module has.
const (
	Void Type = iota
	I1
	I8
	I16
	I32
	I64
	Half
	Float
	Double
	metadataType

	NumBasicTypes
)

// A Value is an operand of an instruction. The zero value is none.
type Value uint32

// A kind is the top bits of a value. Those before literal are written relative to their user.
type kind uint32

const (
	result kind = iota + 1
	constant
	variable
	function
	literal
	label
	absolute // a constant, by its own number

	numKinds
	kindShift = 29
)

func (k kind) at(index int) Value { return Value(k)<<kindShift | Value(index) }
func (v Value) kind() kind        { return kind(v >> kindShift) }
func (v Value) index() uint32     { return uint32(v) & (1<<kindShift - 1) }

// A span is a run of the words that a module keeps for its types, constants and metadata.
type span struct{ first, end uint32 }

type typeEntry struct {
	code     uint8
	name     string
	operands span
}

type constantEntry struct {
	constantKey
	elements span
	wrapped  Metadata
}

type constantKey struct {
	bits uint64
	t    Type
	code uint16
	_    uint32 // with no padding, a map hashes it as plain memory
}

type variableEntry struct {
	name        string
	t           Type
	space       AddressSpace
	initializer Value
}

type functionEntry struct {
	name, suffix string
	t            Type
	attributes   Attributes
	defined      bool
}

// An AddressSpace is a kind of memory.
type AddressSpace uint8

// The address spaces.
const (
	Private     AddressSpace = 0
	GroupShared AddressSpace = 3
)

// Attributes say what a function may do.
type Attributes uint8

// The sets of attributes.
const (
	Plain Attributes = iota
	NoUnwind
	ReadNone
	ReadOnly
	NoDuplicate
	KeepDenorms
	FlushDenorms

	numAttributes
)

// A Module is one that is being built. It keeps its memory when it is reset.
type Module struct {
	Triple, Layout string

	words     []uint32
	types     []typeEntry
	constants []constantEntry
	interned  map[constantKey]Value
	small     [256]Value // the i32s below that, which need no hashing
	variables []variableEntry
	functions []functionEntry
	metadata
	code
	stream bitWriter
}

// Reset empties the module.
func (m *Module) Reset() {
	const worthKeeping = 1024 // clearing a map costs as much as the most it has held
	if clear(m.interned); m.interned == nil || len(m.constants) > worthKeeping {
		m.interned = map[constantKey]Value{}
	}
	m.words, m.types, m.constants, m.variables, m.functions = m.words[:0], m.types[:0], m.constants[:0], m.variables[:0], m.functions[:0]
	clear(m.small[:])
	m.metadata.reset()
	m.code.reset()
	m.newType(typeVoid, "")
	for _, size := range [...]uint32{1, 8, 16, 32, 64} {
		m.newType(typeInteger, "", size)
	}
	for _, code := range [...]uint8{typeHalf, typeFloat, typeDouble, typeMetadata} {
		m.newType(code, "")
	}
}

func (m *Module) keep(words ...uint32) span {
	m.words = append(m.words, words...)
	return span{uint32(len(m.words) - len(words)), uint32(len(m.words))}
}

func (m *Module) kept(s span) []uint32 { return m.words[s.first:s.end] }

func (m *Module) newType(code uint8, name string, operands ...uint32) Type {
	m.types = append(m.types, typeEntry{code, name, m.keep(operands...)})
	return Type(len(m.types) - 1)
}

// internType searches in turn, as a module has few types and callers keep those that they use often.
func (m *Module) internType(code uint8, name string, operands ...uint32) Type {
	for i := int(NumBasicTypes); i < len(m.types); i++ {
		if t := &m.types[i]; t.code == code && t.name == name && slices.Equal(m.kept(t.operands), operands) {
			return Type(i)
		}
	}
	return m.newType(code, name, operands...)
}

func (m *Module) internList(code uint8, name string, types []Type) Type {
	operands := append(make([]uint32, 0, 24), 0) // not packed, or not variadic
	for _, t := range types {
		operands = append(operands, uint32(t))
	}
	return m.internType(code, name, operands...)
}

// Pointer returns the type of pointers to t.
func (m *Module) Pointer(t Type, space AddressSpace) Type {
	return m.internType(typePointer, "", uint32(t), uint32(space))
}

// Array returns the type of arrays of n elements.
func (m *Module) Array(t Type, n uint32) Type { return m.internType(typeArray, "", n, uint32(t)) }

// Vector returns the type of vectors of n lanes.
func (m *Module) Vector(t Type, n uint32) Type { return m.internType(typeVector, "", n, uint32(t)) }

// Struct returns the type of a struct, which may have no name.
func (m *Module) Struct(name string, fields ...Type) Type {
	if name == "" {
		return m.internList(typeStruct, "", fields)
	}
	return m.internList(typeNamedStruct, name, fields)
}

// Const returns the integer or the float of a type that has the given bits.
func (m *Module) Const(t Type, bits uint64) Value {
	if t != I32 || bits >= uint64(len(m.small)) {
		code := uint16(constantInteger)
		if t >= Half {
			code = constantFloat
		}
		return m.intern(constantKey{bits: bits, t: t, code: code})
	}
	if m.small[bits] == 0 {
		m.small[bits] = m.newConstant(constantKey{bits: bits, t: I32, code: constantInteger}, span{})
	}
	return m.small[bits]
}

// Int returns an i32.
func (m *Module) Int(n uint32) Value { return m.Const(I32, uint64(n)) }

// Undef returns the undefined value of a type.
func (m *Module) Undef(t Type) Value { return m.intern(constantKey{t: t, code: constantUndef}) }

func (m *Module) intern(key constantKey) Value {
	v := m.interned[key]
	if v == 0 {
		v = m.newConstant(key, span{})
		m.interned[key] = v
	}
	return v
}

func (m *Module) newConstant(key constantKey, elements span) Value {
	m.constants = append(m.constants, constantEntry{constantKey: key, elements: elements})
	return constant.at(len(m.constants) - 1)
}

// Aggregate returns a constant struct.
func (m *Module) Aggregate(t Type, fields ...Value) Value {
	first := uint32(len(m.words))
	for _, field := range fields {
		m.words = append(m.words, field.index())
	}
	return m.newConstant(constantKey{t: t, code: constantAggregate}, span{first, uint32(len(m.words))})
}

// Data returns a constant array of n elements of 32 bits.
func (m *Module) Data(t Type, n uint32, element func(i uint32) uint32) Value {
	first := uint32(len(m.words))
	for i := range n {
		m.words = append(m.words, element(i))
	}
	return m.newConstant(constantKey{t: t, code: constantData}, span{first, first + n})
}

// Variable declares a global variable, and returns a pointer to it. One with an initializer is constant.
func (m *Module) Variable(name string, t Type, space AddressSpace, initializer Value) Value {
	m.Pointer(t, space) // some readers expect to find every type that a value has
	m.variables = append(m.variables, variableEntry{name, t, space, initializer})
	return variable.at(len(m.variables) - 1)
}

// Declare returns a new function whose name is in two parts. Its signature starts with its result.
func (m *Module) Declare(name, suffix string, a Attributes, signature ...Type) Value {
	f := reuse.Push(&m.functions)
	f.name, f.suffix, f.t, f.attributes = name, suffix, m.internList(typeFunction, "", signature), a
	m.Pointer(f.t, Private)
	return function.at(len(m.functions) - 1)
}

// A Metadata is a string, a value or a node of them. The zero value is null.
type Metadata uint32

type metadataEntry struct {
	code     uint8
	text     string
	operands span
}

type metadata struct {
	entries []metadataEntry
	strings []Metadata
	names   []metadataEntry
}

func (d *metadata) reset() { d.entries, d.strings, d.names = d.entries[:0], d.strings[:0], d.names[:0] }

func (m *Module) newMetadata(code uint8, text string, operands span) Metadata {
	m.entries = append(m.entries, metadataEntry{code, text, operands})
	return Metadata(len(m.entries))
}

// String returns a string as metadata.
func (m *Module) String(text string) Metadata {
	for _, s := range m.strings {
		if m.entries[s-1].text == text {
			return s
		}
	}
	m.strings = append(m.strings, m.newMetadata(metadataString, text, span{}))
	return Metadata(len(m.entries))
}

// Wrap returns a constant or a function as metadata.
func (m *Module) Wrap(v Value) Metadata {
	if v.kind() == function {
		t := m.Pointer(m.functions[v.index()].t, Private)
		return m.newMetadata(metadataValue, "", m.keep(uint32(t), uint32(v)))
	}
	c := &m.constants[v.index()]
	if c.wrapped == 0 {
		c.wrapped = m.newMetadata(metadataValue, "", m.keep(uint32(c.t), uint32(v)))
	}
	return c.wrapped
}

// Node returns a tuple.
func (m *Module) Node(operands ...Metadata) Metadata {
	first := uint32(len(m.words))
	for _, operand := range operands {
		m.words = append(m.words, uint32(operand))
	}
	return m.newMetadata(metadataNode, "", span{first, uint32(len(m.words))})
}

// Name makes a node the one operand of some named metadata.
func (m *Module) Name(name string, node Metadata) {
	m.names = append(m.names, metadataEntry{metadataNamedNode, name, m.keep(uint32(node - 1))})
}
