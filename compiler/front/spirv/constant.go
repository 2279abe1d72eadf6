package spirv

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// globals reads the types, the constants and the variables. The builder folds the operations on
// specialization constants, as it would any others.
func (t *translator) globals() {
	if t.firstGlobal == 0 {
		return
	}
	for t.end = t.firstGlobal; t.next() && t.op != spv.OpFunction && t.op != spv.OpGraphEntryPointARM && t.op != spv.OpGraphARM; {
		switch op := t.op; {
		case op.IsType():
			t.declareType()
		case t.kernel && (op == spv.OpVariable || op == spv.OpUndef || op >= spv.OpConstantTrue && op <= spv.OpSpecConstantOp):
			t.declareGlobal()
		case op == spv.OpVariable || op == spv.OpUntypedVariableKHR:
			t.globalVariable()
		case op == spv.OpConstantSizeOfEXT:
			t.declare(t.word(1), aDescriptorSize).t = t.typeOf(t.word(2))
		case op == spv.OpUndef || op >= spv.OpConstantTrue && op <= spv.OpSpecConstantOp || op == spv.OpGraphConstantARM:
			t.globalConstant()
		case op == spv.OpExtInst:
			t.require(t.def(t.word(2)).kind == anIgnoredSet, "is outside any function")
		case isIgnored(op):
		case op.IsListed():
			t.fail("is out of place")
		default:
			t.refuse("opcode", uint32(op))
		}
	}
}

func (t *translator) globalConstant() {
	t.result = t.dataTypeOf(t.take())
	id := t.take()
	if t.result.foreign != nil {
		t.foreignConstant(id)
		return
	}
	d := t.def(id)
	t.define(id, d, t.constantValue(d))
	if builtIn, ok := t.find(spv.DecorationBuiltIn, d.decorations); ok && spv.BuiltIn(builtIn) == spv.BuiltInWorkgroupSize {
		t.require(d.t.leaf == ir.I32.WithLanes(3), "has the wrong type for the workgroup's size")
		t.fixedSize = t.leaves[d.first]
	}
}

func (t *translator) constantValue(d *def) value {
	leaf := t.result.leaf
	switch t.op {
	case spv.OpConstantTrue, spv.OpSpecConstantTrue:
		return t.give(t.specialized(d, ir.Bool, 1))
	case spv.OpConstantFalse, spv.OpSpecConstantFalse:
		return t.give(t.specialized(d, ir.Bool, 0))
	case spv.OpConstant, spv.OpSpecConstant:
		t.require(t.result.op == spv.OpTypeInt || t.result.op == spv.OpTypeFloat, "needs the type of a number")
		return t.give(t.specialized(d, leaf, t.literal(0, leaf)))
	case spv.OpConstantComposite, spv.OpSpecConstantComposite:
		return t.construct()
	case spv.OpConstantNull:
		return t.null(t.result)
	case spv.OpUndef:
		return t.undefined(t.result)
	case spv.OpSpecConstantOp:
		t.op = spv.Op(t.take())
		if v, ok := t.pure(); ok {
			return v
		}
	}
	t.fail("cannot make a constant in a shader")
	return value{}
}

// literal returns the number of a type that starts at operand i.
func (t *translator) literal(i int, scalar ir.Type) uint64 {
	if scalar.Bits() == 64 {
		return uint64(t.word(i)) | uint64(t.word(i+1))<<32
	}
	return uint64(t.word(i))
}

// specialized returns the value that the source gives a constant. Failing that it is left open, or has its default.
func (t *translator) specialized(d *def, scalar ir.Type, bits uint64) ir.Value {
	id, isSpec := t.find(spv.DecorationSpecID, d.decorations)
	given := slices.IndexFunc(t.source.Specializations, func(s front.Specialization) bool { return isSpec && s.ID == id })
	if given >= 0 {
		if bits = t.source.Specializations[given].Bits; scalar == ir.Bool {
			bits = min(bits, 1)
		}
	}
	if !isSpec || given >= 0 || !t.open {
		return t.Const(scalar, bits)
	}
	c := t.Shader.SpecConstant(id)
	c.Name, c.Signed = t.nameIn(d.decorations), scalar.IsInt() && !t.result.unsigned
	return t.Specializable(id, t.Const(scalar, bits))
}

// axis returns the size of a workgroup along an axis, which a specialization constant may go on giving.
func (t *translator) axis(i int, size ir.Value) uint32 {
	if in := *t.Func.Inst(size); in.Op == ir.OpSpecConstant && in.Type == ir.I32 {
		t.Shader.SpecConstant(uint32(in.Imm)).Axes |= 1 << i
		size = in.Arg(0)
	}
	return uint32(min(t.laneBits(size, 0), math.MaxUint32))
}

// filled returns the null value of a type, or the undefined one.
func (t *translator) filled(y *typ, null bool) value {
	first := len(t.leaves)
	for _, leaf := range t.typesOfLeaves(y) {
		switch {
		case !null:
			t.leaves = append(t.leaves, t.Undef(leaf))
		case y.op == spv.OpTypePointer && leaf != ir.I64:
			t.leaves = append(t.leaves, t.Const(leaf, ^uint64(0))) // zeros would be the start of a buffer
		default:
			t.leaves = append(t.leaves, t.Const(leaf, 0))
		}
	}
	return t.since(first, y)
}

func (t *translator) undefined(y *typ) value {
	if y.open {
		return t.null(y)
	}
	return t.filled(y, false)
}

// laneBits returns a lane of a constant. One that is undefined reads as 0.
func (t *translator) laneBits(v ir.Value, lane int) uint64 {
	if bits, ok := t.Func.Const(t.Freeze(t.Extract(v, lane))); ok {
		return bits
	}
	return 0
}

// A tableUse finds the variables that only ever hold one composite constant. To index a constant,
// a module must store it in a variable, and glslang does so afresh at every use.
type tableUse struct {
	root        spv.ID // of an access chain: its variable
	holds       spv.ID // of a variable: the constant that is stored in it
	varies      bool   // something else is
	isComposite bool
	isNull      bool
	table       ir.Value // of a composite: the pointer to it in constant memory
}

// noteWrites looks at an instruction for the variables that it may change.
func (m *module) noteWrites() {
	switch m.op {
	case spv.OpConstantComposite, spv.OpSpecConstantComposite:
		m.def(m.word(1)).isComposite = true
	case spv.OpConstantNull:
		m.def(m.word(1)).isNull = true
	case spv.OpVariable:
		if len(m.args) > 3 {
			m.noteStore(m.args[1], m.args[3])
		}
	case spv.OpUntypedAccessChainKHR, spv.OpUntypedInBoundsAccessChainKHR:
		m.def(m.word(1)).root = m.rootOf(m.word(3))
	case spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpCopyObject:
		m.def(m.word(1)).root = m.rootOf(m.word(2))
	case spv.OpStore:
		m.noteStore(m.word(0), m.word(1))
	case spv.OpAtomicLoad, spv.OpAtomicStore:
		m.volatile = true
	case spv.OpCopyMemory:
		m.def(m.rootOf(m.word(0))).varies = true
	case spv.OpFunctionCall:
		m.word(2)
		for _, id := range m.args[3:] {
			m.def(m.rootOf(id)).varies = true
		}
	case spv.OpExtInst:
		if inst := spv.GLSL(m.word(3)); (inst == spv.GLSLModf || inst == spv.GLSLFrexp) && m.def(m.word(2)).kind == aGLSLSet {
			m.def(m.rootOf(m.word(5))).varies = true
		}
	}
}

func (m *module) rootOf(id spv.ID) spv.ID {
	if root := m.def(id).root; root != 0 {
		return root
	}
	return id
}

func (m *module) noteStore(pointer, stored spv.ID) {
	root := m.rootOf(pointer)
	if d := m.def(root); root == pointer && m.def(stored).isComposite && (d.holds == 0 || d.holds == stored) {
		d.holds = stored
	} else {
		d.varies = true
	}
}

// tableFor returns a pointer to constant memory that can stand for a private variable, or None.
func (t *translator) tableFor(variable *def, y *typ) ir.Value {
	if variable.varies || variable.holds == 0 || !y.isAggregate() {
		return ir.None
	}
	c := t.def(variable.holds)
	t.require(c.kind == aValue && sameShape(c.t, y), "holds a constant of another type")
	if c.table == ir.None && t.Func.Has(ir.OpSpecConstant) && slices.ContainsFunc(t.leavesOf(c.value), t.isOpen) {
		return ir.None
	}
	return t.tableOf(c, t.nameIn(variable.decorations))
}

// tableOf returns a pointer to a composite constant in constant memory.
func (t *translator) tableOf(c *def, name string) ir.Value {
	if c.table == ir.None {
		v := ir.Variable{Name: name, Mode: ir.Constant, Type: t.layOut(c.t, packed, 0)}
		v.Data = make([]byte, v.Type.Size)
		t.encode(v.Data, v.Type, t.leavesOf(c.value))
		c.table = t.Var(t.Shader.NewVar(v))
	}
	return c.table
}

func (t *translator) isOpen(v ir.Value) bool { return t.Func.Op(v) != ir.OpUndef && !t.isConstant(v) }

// encode writes the first of some constants as a type, and returns the rest.
func (t *translator) encode(data []byte, d *ir.DataType, leaves []ir.Value) []ir.Value {
	switch d.Kind {
	case ir.Opaque:
		return leaves[1:]
	case ir.Vector:
		for lane := range d.Len {
			var word [8]byte
			binary.LittleEndian.PutUint64(word[:], t.laneBits(leaves[0], int(lane)))
			copy(data[lane*d.Stride:], word[:d.Stride])
		}
		return leaves[1:]
	case ir.Struct:
		for _, f := range d.Fields {
			leaves = t.encode(data[f.Offset:], f.Type, leaves)
		}
	default:
		for i := range d.Len {
			leaves = t.encode(data[i*d.Stride:], d.Elem, leaves)
		}
	}
	return leaves
}

func (t *translator) isConstant(v ir.Value) bool {
	for lane := range t.Type(v).Lanes() {
		if _, known := t.Func.Const(t.Extract(v, lane)); !known {
			return false
		}
	}
	return true
}
