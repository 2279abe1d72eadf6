package spirv

import (
	"encoding/binary"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type id = spv.ID

// A section is a run of instructions.
type section []uint32

func (s *section) add(op spv.Op, operands ...uint32) {
	*s = append(append(*s, spv.Head(op, 1+len(operands))), operands...)
}

// begin starts an instruction whose operands are appended until end is called with the result.
func (s *section) begin(op spv.Op, operands ...uint32) (start int) {
	start = len(*s)
	s.add(op, operands...)
	return start
}

func (s *section) append(operands ...uint32) { *s = append(*s, operands...) }

func (s *section) end(start int) { (*s)[start] = spv.Head(spv.Op((*s)[start]), len(*s)-start) }

// addText adds an instruction that ends in a string.
func (s *section) addText(op spv.Op, text string, operands ...uint32) {
	const maxText = 1 << 16
	start := s.begin(op, operands...)
	*s = spv.AppendLiteral(*s, text[:min(len(text), maxText)])
	s.end(start)
}

// A module collects the sections of the binary, and gives each type and constant one id.
type module struct {
	capabilities []spv.Capability
	extensions   []string
	imports      section // but for GLSL's functions
	modes        section
	names        section
	decorations  section
	globals      section
	locals       section // the variables that head the function
	code         section
	entryUses    []id // the global variables

	bound, glsl id
	interned    map[declaration]id
	dataTypes   map[layoutOf]id
	formulas    map[signedFormula]id
	foreign     map[*ir.Foreign]id
	byText      map[string]id                  // the imports, and the declarations that are too long for interned
	source      *ir.Shader                     // which describes the specialization constants
	valueTypes  [2][ir.ClassFloat + 1][4][4]id // by sign, class, size and length
}

// A declaration is an instruction that declares a type or a constant, without its result.
type declaration struct {
	op       spv.Op
	count    uint16
	operands [7]uint32
}

func (m *module) reset(s *ir.Shader) {
	*m = module{
		source: s, formulas: emptied(m.formulas), foreign: emptied(m.foreign), byText: emptied(m.byText),
		capabilities: append(m.capabilities[:0], spv.CapShader), extensions: m.extensions[:0], modes: m.modes[:0], names: m.names[:0],
		decorations: m.decorations[:0], globals: m.globals[:0], locals: m.locals[:0], code: m.code[:0], entryUses: m.entryUses[:0],
		bound: entryBlock + 1, interned: emptied(m.interned), dataTypes: emptied(m.dataTypes),
	}
}

// emptied returns an empty map. Clearing costs as much as a map has ever held, so a large one is replaced.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 256 {
		return make(map[K]V, 64)
	}
	clear(m)
	return m
}

func (m *module) newID() id {
	if m.bound == spv.MaxBound {
		unsupported("more than four million ids")
	}
	m.bound++
	return m.bound - 1
}

// intern returns the result of a type or a constant, and whether it is new. The last hidden
// operands only tell it from others.
func (m *module) intern(op spv.Op, hidden int, operands ...uint32) (result id, fresh bool) {
	key := declaration{op: op, count: uint16(len(operands))}
	copy(key.operands[:], operands)
	if result = m.interned[key]; result != 0 {
		return result, false
	}
	result = m.declare(op, operands[:len(operands)-hidden]...)
	m.interned[key] = result
	return result, true
}

func (m *module) unique(op spv.Op, operands ...uint32) id {
	if len(operands) <= len(declaration{}.operands) {
		result, _ := m.intern(op, 0, operands...)
		return result
	}
	key, _ := binary.Append([]byte{0, byte(op), byte(op >> 8)}, binary.LittleEndian, slices.Clone(operands)) // words always encode
	if m.byText[string(key)] == 0 {
		m.byText[string(key)] = m.declare(op, operands...)
	}
	return m.byText[string(key)]
}

// declare adds a type, a constant or a variable, whose first operand is its type if it has one.
func (m *module) declare(op spv.Op, operands ...uint32) id {
	if len(operands) >= 1<<16-2 {
		unsupported("an aggregate of more than 65,000 parts")
	}
	result, typed := m.newID(), 1
	if op.IsType() {
		typed = 0
	}
	start := m.globals.begin(op, operands[:typed]...)
	m.globals.append(result)
	m.globals.append(operands[typed:]...)
	m.globals.end(start)
	return result
}

// extensionOf names the extensions that capabilities need beyond SPIR-V 1.5.
func extensionOf(c spv.Capability) string {
	switch c {
	case spv.CapDemoteToHelperInvocation:
		return "SPV_EXT_demote_to_helper_invocation"
	case spv.CapStencilExportEXT:
		return "SPV_EXT_shader_stencil_export"
	case spv.CapAtomicFloat32AddEXT, spv.CapAtomicFloat64AddEXT:
		return "SPV_EXT_shader_atomic_float_add"
	case spv.CapAtomicFloat16AddEXT:
		return "SPV_EXT_shader_atomic_float16_add"
	case spv.CapAtomicFloat16MinMaxEXT, spv.CapAtomicFloat32MinMaxEXT, spv.CapAtomicFloat64MinMaxEXT:
		return "SPV_EXT_shader_atomic_float_min_max"
	case spv.CapWorkgroupMemoryExplicitLayoutKHR:
		return "SPV_KHR_workgroup_memory_explicit_layout"
	case spv.CapFragmentBarycentricKHR:
		return "SPV_KHR_fragment_shader_barycentric"
	case spv.CapFragmentDensityEXT:
		return "SPV_EXT_fragment_invocation_density"
	case spv.CapDotProduct:
		return "SPV_KHR_integer_dot_product"
	case spv.CapUntypedPointersKHR:
		return "SPV_KHR_untyped_pointers"
	case spv.CapDescriptorHeapEXT:
		return "SPV_EXT_descriptor_heap"
	case spv.CapTensorsARM:
		return "SPV_ARM_tensors"
	case spv.CapGraphARM:
		return "SPV_ARM_graph"
	case spv.CapShaderClockKHR:
		return "SPV_KHR_shader_clock"
	case spv.CapFragmentShadingRateKHR:
		return "SPV_KHR_fragment_shading_rate"
	case spv.CapFragmentFullyCoveredEXT:
		return "SPV_EXT_fragment_fully_covered"
	case spv.CapSampleMaskPostDepthCoverage:
		return "SPV_KHR_post_depth_coverage"
	case spv.CapFragmentShaderPixelInterlockEXT, spv.CapFragmentShaderSampleInterlockEXT, spv.CapFragmentShaderShadingRateInterlockEXT:
		return "SPV_EXT_fragment_shader_interlock"
	case spv.CapComputeDerivativeGroupQuadsKHR, spv.CapComputeDerivativeGroupLinearKHR:
		return "SPV_KHR_compute_shader_derivatives"
	case spv.CapInt64ImageEXT:
		return "SPV_EXT_shader_image_int64"
	case spv.CapQuadControlKHR:
		return "SPV_KHR_quad_control"
	}
	return ""
}

func (m *module) declares(c spv.Capability) bool { return slices.Contains(m.capabilities, c) }

func (m *module) require(c spv.Capability) {
	if !m.declares(c) {
		m.capabilities = append(m.capabilities, c)
		m.extend(extensionOf(c))
	}
}

func (m *module) extend(extension string) {
	if extension != "" && !slices.Contains(m.extensions, extension) {
		m.extensions = append(m.extensions, extension)
	}
}

func (m *module) name(target id, name string) {
	if name != "" {
		m.names.addText(spv.OpName, name, target)
	}
}

func (m *module) decorate(target id, d spv.Decoration, operands ...uint32) {
	start := m.decorations.begin(spv.OpDecorate, target, uint32(d))
	m.decorations.append(operands...)
	m.decorations.end(start)
}

func (m *module) decorateMember(target id, member uint32, d spv.Decoration, operands ...uint32) {
	start := m.decorations.begin(spv.OpMemberDecorate, target, member, uint32(d))
	m.decorations.append(operands...)
	m.decorations.end(start)
}

// variable declares a variable, with an initializer unless that is 0.
func (m *module) variable(storage spv.Storage, pointee, initializer id) id {
	pointer, result, to := m.pointerType(storage, pointee), m.newID(), &m.locals
	if storage != spv.StorageFunction {
		to, m.entryUses = &m.globals, append(m.entryUses, result)
	}
	start := to.begin(spv.OpVariable, pointer, result, uint32(storage))
	if initializer != 0 {
		to.append(initializer)
	}
	to.end(start)
	return result
}

// op appends an instruction with a result to the code.
func (m *module) op(op spv.Op, t id, operands ...uint32) id {
	result := m.newID()
	m.code = append(append(m.code, spv.Head(op, 3+len(operands)), t, result), operands...)
	return result
}

// extended appends a call of one of GLSL's functions to the code.
func (m *module) extended(f spv.GLSL, t id, operands ...uint32) id {
	if m.glsl == 0 {
		m.glsl = m.newID()
	}
	result := m.newID()
	m.code = append(append(m.code, spv.Head(spv.OpExtInst, 5+len(operands)), t, result, m.glsl, uint32(f)), operands...)
	return result
}

// The first ids of every module.
const (
	entryFunction id = iota + 1
	entryBlock
)

// beginHead starts a module's head, up to its entry point.
func (m *module) beginHead(head *section, version uint32) {
	*head = append((*head)[:0], spv.Magic, version, 0, m.bound, 0)
	for _, c := range m.capabilities {
		head.add(spv.OpCapability, uint32(c))
	}
	for _, extension := range m.extensions {
		head.addText(spv.OpExtension, extension)
	}
	if head.append(m.imports...); m.glsl != 0 {
		head.addText(spv.OpExtInstImport, spv.GLSLSet, m.glsl)
	}
	addressing := spv.AddressingLogical
	if m.declares(spv.CapPhysicalStorageBufferAddresses) {
		addressing = spv.AddressingPhysicalStorageBuffer64
	}
	head.add(spv.OpMemoryModel, uint32(addressing), uint32(spv.MemoryModelGLSL450))
}

// addEntry adds an entry point, whose interface follows its name.
func (s *section) addEntry(op spv.Op, name string, variables []id, operands ...uint32) {
	start := len(*s)
	s.addText(op, name, operands...)
	s.append(variables...)
	s.end(start)
}

// frameFunction puts the entry point around the code.
func (m *module) frameFunction(head *section, model spv.Model, entry string) {
	void := m.unique(spv.OpTypeVoid)
	signature := m.unique(spv.OpTypeFunction, void)
	// 1.6 would let the size of subgroups vary, which a source of an earlier version does not expect.
	m.beginHead(head, spv.Version(1, 5))
	head.addEntry(spv.OpEntryPoint, entry, m.entryUses, uint32(model), entryFunction)
	m.globals.add(spv.OpFunction, void, entryFunction, 0, signature)
	m.globals.add(spv.OpLabel, entryBlock)
	m.code.add(spv.OpFunctionEnd)
}

// assemble joins the sections.
func (m *module) assemble(head *section) []byte {
	sections, words := [...]section{*head, m.modes, m.names, m.decorations, m.globals, m.locals, m.code}, 0
	for _, s := range sections {
		words += len(s)
	}
	code := make([]byte, 0, 4*words)
	for _, s := range sections {
		for _, word := range s {
			code = binary.LittleEndian.AppendUint32(code, word)
		}
	}
	return code
}

// count returns how many instructions a section has.
func (s section) count() (n int) {
	for at := 0; at < len(s); at += len(spv.At(s, at)) {
		n++
	}
	return n
}
