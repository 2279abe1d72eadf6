package spirv

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A value is what an id stands for: a run of the translator's leaves. Runs never change, so they are shared.
type value struct {
	t            *typ
	first, count uint32
	nonUniform   ir.Flags // NonUniform, or nothing
	target                // of a pointer
	origin                // of an aggregate
}

// visibility says where an id's value may be used as it is.
type visibility struct {
	call callID // that defined it last
	// The value is visible from the block where it was defined until the end of that IR region.
	// Later blocks find it in the variables from kept on.
	from, until place
	kept        ir.VarID
	listed      bool // in the entry point's interface
}

type valueState struct {
	leaves            []ir.Value
	leafTypes         []ir.Type
	formulas          ir.Formulas
	result            *typ // of the instruction at the cursor
	resultDecorations decorationList
	work              int
}

func (s *valueState) reset() { *s = valueState{leaves: s.leaves[:0], leafTypes: s.leafTypes} }

// maxWork bounds the instructions and the leaves of a shader, once its calls are inlined.
const maxWork = 1 << 22

func (t *translator) spend(n uint32) {
	t.work += int(n)
	t.require(t.work <= maxWork, "takes the shader past the limit of 4,194,304 instructions and parts, once its calls are inlined")
}

func (t *translator) leavesOf(v value) []ir.Value { return t.leaves[v.first : v.first+v.count] }

// since returns the value whose leaves have been added from first on.
func (t *translator) since(first int, y *typ) value {
	return value{t: y, first: uint32(first), count: uint32(len(t.leaves) - first)}
}

func (t *translator) valueOf(y *typ, leaves ...ir.Value) value {
	first := len(t.leaves)
	t.leaves = append(t.leaves, leaves...)
	return t.since(first, y)
}

// give makes the result of an instruction, which must be of the type that it declares.
func (t *translator) give(leaves ...ir.Value) value {
	y := t.result
	ok := y.leaves == uint32(len(leaves)) && y.cells <= y.leaves+1
	if ok && y.isAggregate() {
		for i, want := range t.typesOfLeaves(y) {
			ok = ok && t.Type(leaves[i]) == want
		}
	} else if ok {
		ok = t.Type(leaves[0]) == y.leaf
	}
	t.require(ok && y.op != spv.OpTypePointer, "has the wrong result type")
	return t.valueOf(y, leaves...)
}

// retyped is give for a value that exists already.
func (t *translator) retyped(v value) value {
	t.require(sameShape(v.t, t.result), "has the wrong result type")
	if v.t.op != spv.OpTypePointer {
		v.t = t.result
	}
	return v
}

// typesOfLeaves returns a slice that is good until the next call.
func (t *translator) typesOfLeaves(y *typ) []ir.Type {
	t.spend(y.cells)
	t.freeze(y)
	t.leafTypes = appendLeafTypes(t.leafTypes[:0], y)
	return t.leafTypes
}

func appendLeafTypes(types []ir.Type, y *typ) []ir.Type {
	if y.leaf != ir.Void {
		return append(types, y.leaf)
	}
	for i := range y.length {
		part, _ := y.part(i)
		types = appendLeafTypes(types, part)
	}
	return types
}

// A callID tells apart the calls that are translated, each of which defines its callee's ids anew.
type callID uint32

const (
	globalScope callID = 1
	endOfModule place  = math.MaxInt32
)

// define gives an id its value, and stores it away if it is used where the IR cannot see it.
func (t *translator) define(id spv.ID, d *def, v value) {
	if d.kind != unseen && (d.kind != aValue || d.call == t.call || d.call == globalScope) {
		t.fail("defines %%%d again", id)
	}
	v.nonUniform |= d.flags & ir.NonUniform
	d.kind, d.value, d.call, d.from, d.until = aValue, v, t.call, t.block, t.regionEnd
	if t.call != globalScope && t.lastUse[id] >= t.regionEnd {
		d.kept = t.keep(v)
	}
}

// keep stores a value in new variables, and returns the first.
func (t *translator) keep(v value) ir.VarID {
	first := ir.VarID(len(t.Shader.Vars))
	t.spend(v.count)
	for _, leaf := range t.leavesOf(v) {
		t.keepLeaf(leaf)
	}
	return first
}

// keepLeaf stores the indices of a pointer, which cannot itself be stored.
func (t *translator) keepLeaf(v ir.Value) {
	switch in := *t.Func.Inst(v); {
	case v == ir.None || in.Op.Is(ir.Floating):
	case in.Type.IsPointer():
		t.keepLeaf(in.Arg(0))
		t.keepLeaf(in.Arg(1))
	default:
		t.Store(t.temporary(in.Type), v)
	}
}

func (t *translator) temporary(leaf ir.Type) (pointer ir.Value) {
	return t.Var(t.Shader.NewVar(ir.Variable{Type: ir.VectorOf(leaf, false)}))
}

// recall undoes keep.
func (t *translator) recall(v value, kept ir.VarID) value {
	first := len(t.leaves)
	t.spend(v.count)
	for _, leaf := range t.leavesOf(v) {
		t.leaves = append(t.leaves, t.recallLeaf(leaf, &kept))
	}
	v.first, v.origin = uint32(first), origin{}
	return v
}

func (t *translator) recallLeaf(v ir.Value, next *ir.VarID) ir.Value {
	switch in := *t.Func.Inst(v); {
	case v == ir.None || in.Op.Is(ir.Floating):
		return v
	case in.Op == ir.OpMember:
		return t.Member(t.recallLeaf(in.Arg(0), next), int(in.Imm))
	case in.Op == ir.OpIndex:
		return t.Index(t.recallLeaf(in.Arg(0), next), t.recallLeaf(in.Arg(1), next))
	default:
		*next++
		return t.Load(in.Type, t.Var(*next-1))
	}
}

// lookUp returns the value of an id, where the translation stands.
func (t *translator) lookUp(id spv.ID) value { return t.inLeaves(t.lookUpWhole(id)) }

// lookUpWhole is like lookUp, but leaves a value that is held in memory there.
func (t *translator) lookUpWhole(id spv.ID) value {
	d := t.def(id)
	switch {
	case d.kind == aConstant || d.kind == aGlobal:
		return t.useGlobal(d)
	case d.kind == aVariable:
		t.useVariable(id, d)
	case d.kind == aDescriptorSize:
		unsupported(irregularHeaps)
	case d.kind == aSystemValue:
	case d.kind != aValue || d.call != globalScope && (d.call != t.call || t.block < d.from):
		t.fail("uses %%%d, which is no value that dominates it", id)
	case t.block >= d.until:
		return t.recall(d.value, d.kept)
	}
	if d.kind == aSystemValue {
		return t.pointTo(d.t, t.pointToSystemValue(d.decorations, d.t.elem))
	}
	return d.value
}

// operand returns the value of operand i.
func (t *translator) operand(i int) value { return t.lookUp(t.word(i)) }

// arg returns operand i, which must be a scalar or a vector.
func (t *translator) arg(i int) ir.Value {
	v := t.operand(i)
	if !v.t.isNumeric() {
		t.fail("needs %%%d to be a scalar or a vector", t.args[i])
	}
	return t.leaves[v.first]
}

// argOf returns operand i, which must be of a type.
func (t *translator) argOf(i int, want ir.Type) ir.Value {
	v := t.arg(i)
	if t.Type(v) != want {
		t.fail("needs %%%d to be of the type %v, not %v", t.args[i], want, t.Type(v))
	}
	return v
}

// argIn returns operand i, whose lanes must be of a class.
func (t *translator) argIn(i int, class ir.Class) ir.Value {
	v := t.arg(i)
	if t.Type(v).Class() != class {
		t.fail("cannot take %%%d, which is of the type %v", t.args[i], t.Type(v))
	}
	return v
}

// argAs returns the first lanes of operand i, resized to a type of its own class.
func (t *translator) argAs(i int, want ir.Type) ir.Value {
	v := t.argIn(i, want.Class())
	if t.Type(v).Lanes() < want.Lanes() {
		t.fail("needs %%%d to have %d components", t.args[i], want.Lanes())
	}
	return t.resize(t.Slice(v, 0, want.Lanes()), want)
}

// resize gives numbers the size of another type of their class. It takes integers for signed.
func (t *translator) resize(v ir.Value, to ir.Type) ir.Value {
	switch {
	case t.Type(v).Bits() == to.Bits():
		return v
	case to.IsFloat():
		return t.Convert(ir.OpF2F, to, v)
	}
	return t.Convert(ir.OpI2I, to, v)
}

// constant returns operand i, which must be an integer constant.
func (t *translator) constant(i int) uint32 {
	n, ok := t.Func.Const(t.Freeze(t.argIn(i, ir.ClassInt)))
	if !ok || n > math.MaxUint32 {
		t.fail("needs %%%d to be a constant of at most 32 bits", t.args[i])
	}
	return uint32(n)
}
