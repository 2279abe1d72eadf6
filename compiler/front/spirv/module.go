package spirv

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A module is the words of a module, a place in them, and what one scan has found out.
type module struct {
	file  string
	text  string // the words, little-endian, from which names are cut
	words []uint32
	cursor

	slots       []uint32 // by id: its place in defs, or 0
	defs        []def    // never reallocated while a module is read
	decorations []decoration
	entries     []entryPoint
	modes       []int // where the execution modes are
	types       []typ // like defs
	members     []member

	firstGlobal      int
	refused          string // the first feature that the module declares and this package lacks
	kernel           bool   // the module is OpenCL's
	variablePointers bool
	volatile         bool // some variable is decorated as volatile, or is loaded or stored atomically
	aliases          bool // some variable is decorated as aliased
	sharedLayout     bool // shared memory is in blocks, and so laid out by its decorations
}

// A cursor is the instruction being read.
type cursor struct {
	at, end int // in words
	op      spv.Op
	args    []uint32 // the operands that have not been dealt with
}

// A def is what is known of an id.
type def struct {
	kind  defKind
	fast  bool     // its decorations allow all that the IR does to floats that are not exact
	flags ir.Flags // from its decorations
	at    int32    // its instruction, if that is global or a label
	// index is the place of a label's block, of a function's first block, or of a split variable's members.
	index                          int32
	decorations, memberDecorations decorationList

	value // or, for a type, just t
	visibility
	phi
	tableUse
}

type defKind uint8

const (
	unseen defKind = iota
	aType
	aValue
	aVariable // a global one that nothing has used yet
	aConstant // of a kernel, as is the next; both are built where they are used
	aGlobal
	aSystemValue
	aLabel
	aFunction
	aGLSLSet
	anOpenCLSet
	anIgnoredSet
	anUnknownSet
	aGraph
	aForeignConstant
	aDescriptorSize // of the type t
)

// open reads the header, and leaves the cursor before the first instruction.
func (m *module) open(file, text string) {
	m.file, m.text, m.cursor = file, text, cursor{end: spv.HeaderWords}
	var err error
	if m.words, err = spv.AppendWords(m.words[:0], text); err != nil {
		panic(&front.Error{File: file, Message: err.Error()})
	}
	if text[0] != spv.Magic&0xff {
		swapped, _ := binary.Append(nil, binary.LittleEndian, m.words) // words always encode
		m.text = string(swapped)
	}
	switch version, bound := m.words[spv.HeaderVersion], m.words[spv.HeaderBound]; {
	case version < spv.Version(1, 0) || version > spv.Version(1, 6):
		m.at = spv.HeaderVersion
		m.fail("version %d.%d is not one of 1.0 to 1.6", version>>16, version>>8&0xff)
	case bound > spv.MaxBound:
		m.at = spv.HeaderBound
		m.fail("the bound of %d ids is past the limit of %d", bound, spv.MaxBound)
	}
}

// seek moves to the instruction at a word.
func (m *module) seek(at int) {
	m.at, m.op = at, spv.Op(m.words[at])
	in := spv.At(m.words, at)
	if in == nil {
		m.fail("has an impossible length")
	}
	m.end, m.args = at+len(in), in[1:]
}

// next moves to the following instruction, if there is one.
func (m *module) next() bool {
	if m.end == len(m.words) {
		return false
	}
	m.seek(m.end)
	return true
}

// fail reports a fault in the instruction at the cursor.
func (m *module) fail(format string, args ...any) {
	where := fmt.Sprintf("word %d: ", m.at)
	if m.at >= spv.HeaderWords {
		where += m.op.String() + " "
	}
	panic(&front.Error{File: m.file, Message: where + fmt.Sprintf(format, args...)})
}

func (m *module) require(ok bool, problem string) {
	if !ok {
		m.fail("%s", problem)
	}
}

// requireKnown is require, for a rule that some feature which this package lacks does away with.
func (m *module) requireKnown(ok bool, problem string) {
	if !ok && m.refused != "" {
		unsupported(m.refused)
	}
	m.require(ok, problem)
}

func unsupported(feature string) { panic(&ir.UnsupportedError{Feature: feature}) }

// refuse gives up on something unknown, and blames the feature that the module declared if there is one.
func (m *module) refuse(what string, number uint32) {
	if m.refused != "" {
		unsupported(m.refused)
	}
	unsupported(fmt.Sprintf("SPIR-V %s %d", what, number))
}

// word returns operand i.
func (m *module) word(i int) uint32 {
	if i >= len(m.args) {
		m.fail("has too few operands")
	}
	return m.args[i]
}

// optional returns operand i, or 0 if there are fewer.
func (m *module) optional(i int) uint32 {
	if i >= len(m.args) {
		return 0
	}
	return m.args[i]
}

// take returns the first operand and drops it.
func (m *module) take() uint32 {
	w := m.word(0)
	m.args = m.args[1:]
	return w
}

// takeText returns the string that the operands start with, and drops it.
func (m *module) takeText() string {
	text, _, ended := strings.Cut(m.text[4*(m.end-len(m.args)):4*m.end], "\x00")
	m.require(ended, "has a string with no end")
	m.args = m.args[len(text)/4+1:]
	return text
}

// def returns the record of an id.
func (m *module) def(id spv.ID) *def {
	if id == 0 || id >= uint32(len(m.slots)) {
		m.fail("names %%%d, which is outside the module's bound", id)
	}
	if m.slots[id] == 0 {
		m.slots[id], m.defs = uint32(len(m.defs)), append(m.defs, def{})
	}
	return &m.defs[m.slots[id]]
}

// declare returns the record of an id that the instruction at the cursor defines.
func (m *module) declare(id spv.ID, kind defKind) *def {
	d := m.def(id)
	if d.kind != unseen {
		m.fail("defines %%%d again", id)
	}
	d.kind, d.at = kind, int32(m.at)
	return d
}

// scan indexes a module.
func (m *module) scan(file, text string) {
	m.open(file, text)
	bound := int(m.words[spv.HeaderBound])
	m.slots, m.defs = reuse.Zeroed(m.slots, bound), reuse.Resized(m.defs, min(bound, len(m.words))+1)[:1]
	m.defs[0] = def{}
	m.decorations, m.entries, m.modes = append(m.decorations[:0], decoration{}), m.entries[:0], m.modes[:0]
	m.volatile = false
	m.firstGlobal, m.refused, m.variablePointers, m.aliases, m.sharedLayout = 0, "", false, false, false
	types, members, inFunctions := 0, 0, false
	m.kernel = false
	for m.next() {
		switch {
		case m.op == spv.OpFunction:
			m.declare(m.word(1), aFunction)
			inFunctions = true
		case m.op == spv.OpGraphARM:
			m.declare(m.word(1), aGraph)
			inFunctions = true
		case m.op == spv.OpGraphEntryPointARM:
			m.entries = append(m.entries, m.entryPoint())
		case inFunctions && m.kernel:
		case inFunctions:
			m.noteWrites()
		case m.scanPreamble():
		default:
			if m.firstGlobal == 0 {
				m.firstGlobal = m.at
			}
			if m.op.IsType() {
				types, members = types+1, members+len(m.args)
			}
			m.noteWrites()
		}
	}
	m.types, m.members = reuse.Resized(m.types, types)[:0], reuse.Resized(m.members, members)[:0]
}

// scanPreamble reads an instruction, if it is one of those that come before the types.
func (m *module) scanPreamble() bool {
	switch m.op {
	case spv.OpCapability:
		m.noteCapability(spv.Capability(m.word(0)))
	case spv.OpExtension:
		if name := m.takeText(); m.refused == "" && isLacking(name) {
			m.refused = "the extension " + name
		}
	case spv.OpExtInstImport:
		id, kind := m.take(), anUnknownSet
		switch name := m.takeText(); {
		case name == spv.GLSLSet:
			kind = aGLSLSet
		case name == opencl.SetName:
			kind = anOpenCLSet
		case strings.HasPrefix(name, "NonSemantic.") || strings.Contains(name, "DebugInfo"):
			kind = anIgnoredSet
		}
		m.declare(id, kind)
	case spv.OpMemoryModel:
		if m.kernel = spv.MemoryModel(m.word(1)) == spv.MemoryModelOpenCL; m.kernel && spv.Addressing(m.word(0)) != spv.AddressingPhysical64 {
			unsupported("kernels whose addresses do not have 64 bits")
		}
	case spv.OpEntryPoint:
		m.entries = append(m.entries, m.entryPoint())
	case spv.OpExecutionMode, spv.OpExecutionModeID:
		m.modes = append(m.modes, m.at)
	case spv.OpName, spv.OpMemberName, spv.OpDecorate, spv.OpDecorateID, spv.OpMemberDecorate,
		spv.OpGroupDecorate, spv.OpGroupMemberDecorate:
		m.annotate()
	default:
		return isIgnored(m.op)
	}
	return true
}

// isIgnored reports whether an op changes nothing of what a shader does.
func isIgnored(op spv.Op) bool {
	switch op {
	case spv.OpNop, spv.OpSource, spv.OpSourceContinued, spv.OpSourceExtension, spv.OpString, spv.OpLine, spv.OpNoLine,
		spv.OpModuleProcessed, spv.OpExtension, spv.OpMemoryModel, spv.OpDecorationGroup, spv.OpDecorateString,
		spv.OpMemberDecorateString, spv.OpExtInstWithForwardRefsKHR, spv.OpLifetimeStart, spv.OpLifetimeStop, spv.OpAssumeTrueKHR:
		return true
	}
	return false
}

// The families of features that are refused by name.
const (
	rayTracing  = "ray tracing"
	meshShading = "mesh shading"
)

// isLacking reports whether an extension is the likely source of what this package does not know: any one vendor's, and a few others.
func isLacking(extension string) bool {
	switch author, feature, _ := strings.Cut(strings.TrimPrefix(extension, "SPV_"), "_"); author {
	case "KHR", "GOOGLE":
		return false
	case "EXT":
		return feature == "long_vector" || feature == "shader_tile_image"
	}
	return true
}

// noteCapability refuses little: compilers declare much that an entry point never uses.
func (m *module) noteCapability(c spv.Capability) {
	var feature string
	switch c {
	case spv.CapVariablePointers:
		m.variablePointers = true
	case spv.CapRayTracingKHR, spv.CapRayTracingNV, spv.CapRayQueryKHR:
		feature = rayTracing
	case spv.CapMeshShadingEXT, spv.CapMeshShadingNV:
		feature = meshShading
	case spv.CapCooperativeMatrixKHR, spv.CapCooperativeMatrixNV:
		feature = "cooperative matrices"
	case spv.CapTensorsARM, spv.CapGraphARM:
		feature = spv.Tensors
	case spv.CapDescriptorHeapEXT:
		feature = irregularHeaps
	case spv.CapBFloat16DotProductKHR:
		unsupported("dot products of bfloat16s")
	}
	if m.refused == "" {
		m.refused = feature
	}
}
