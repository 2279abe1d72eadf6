package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// sparse reads a lookup that also says whether its texels are resident. The code for that is 1 or 0.
func (t *translator) sparse() value {
	if t.op == spv.OpImageSparseTexelsResident {
		return t.give(t.Binary(ir.OpINe, t.argAs(0, ir.I32), t.Int(0)))
	}
	pair := t.result
	t.require(pair.op == spv.OpTypeStruct && pair.length == 2, "has the wrong result type")
	t.result = pair.members[1].t
	var texel ir.Value
	switch t.op = t.op.Dense(); t.op {
	case spv.OpImageFetch:
		texel = t.fetch()
	case spv.OpImageGather, spv.OpImageDrefGather:
		texel = t.gather()
	case spv.OpImageRead:
		texel = t.imageRead()
	default:
		texel = t.sample()
	}
	code, data := t.Convert(ir.OpB2I, ir.I32, t.isResident(texel)), t.leavesOf(t.texel(texel))[0]
	t.result = pair
	return t.give(code, data)
}

func (t *translator) isResident(texel ir.Value) ir.Value {
	if t.Func.Op(texel) != ir.OpVec {
		return t.Emit(ir.OpIsResident, ir.Bool, 0, texel)
	}
	all := t.Bool(true) // of a gather that is a lookup for each of four offsets
	for i := range 4 {
		all = t.Binary(ir.OpAnd, all, t.isResident(t.Func.Inst(t.Extract(texel, i)).Arg(0)))
	}
	return all
}

// requireQuads fails unless invocations can take derivatives.
func (t *translator) requireQuads() { t.require(t.Shader.HasQuads(), "needs another stage") }

// layOutQuads reads the modes that give a compute shader derivatives. A driver finds the quads itself.
func (t *translator) layOutQuads(mode spv.Mode) {
	t.requireStage(ir.InCompute)
	t.Shader.Quads = ir.SquareQuads + ir.QuadLayout(mode-spv.ModeDerivativeGroupQuadsKHR)
	t.out.PortableOnly = t.out.PortableOnly || t.open && t.Shader.Quads == ir.SquareQuads
}

// idInSquares returns a built-in of a workgroup whose IDs are dealt out so that each four
// invocations in a row form a square. It returns None for one that this does not change.
func (t *translator) idInSquares(builtIn spv.BuiltIn) ir.Value {
	if builtIn < spv.BuiltInLocalInvocationID || builtIn > spv.BuiltInLocalInvocationIndex {
		return ir.None
	}
	add := func(x, y ir.Value) ir.Value { return t.Binary(ir.OpIAdd, x, y) }
	times := func(x, y ir.Value) ir.Value { return t.Binary(ir.OpIMul, x, y) }
	bit := func(x ir.Value, n int) ir.Value { return t.Ternary(ir.OpUBitExtract, x, t.Int(n), t.Int(1)) }
	size, index := t.WorkgroupSize(), t.SystemValue(ir.SysLocalIndex)
	width, height := t.Extract(size, 0), t.Extract(size, 1)
	left := times(t.Binary(ir.OpUShr, index, t.Int(2)), t.Int(2)) // as if all the squares stood in one row
	x := add(t.Binary(ir.OpURem, left, width), bit(index, 0))
	row := add(times(t.Binary(ir.OpUDiv, left, width), t.Int(2)), bit(index, 1))
	if builtIn == spv.BuiltInLocalInvocationIndex {
		return add(times(row, width), x)
	}
	id := t.Vec(x, t.Binary(ir.OpURem, row, height), t.Binary(ir.OpUDiv, row, height))
	if builtIn == spv.BuiltInGlobalInvocationID {
		return add(times(t.SystemValue(ir.SysWorkgroupID), size), id)
	}
	return id
}

// interlock reads the instructions that enter and leave the critical section.
func (t *translator) interlock() {
	t.require(t.Shader.Interlock != ir.NoInterlock, "needs a mode that says which fragments take turns")
	enters := t.op == spv.OpBeginInvocationInterlockEXT
	t.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(ir.Barrier{Enters: enters, Leaves: !enters, Images: true, Modes: ir.Modes(ir.Storage, ir.Global)}))
}

// trinarySet names the instructions that find the least, the greatest or the middle of three numbers.
const trinarySet = "SPV_AMD_shader_trinary_minmax"

func (t *translator) ofThree(number uint32) ir.Value {
	t.require(number >= 1 && number <= 9, "names no extended instruction")
	kind := [...]struct {
		class           ir.Class
		lesser, greater ir.Op
	}{{floats, ir.OpFMin, ir.OpFMax}, {ints, ir.OpUMin, ir.OpUMax}, {ints, ir.OpIMin, ir.OpIMax}}[(number-1)%3]
	x, y := t.pair(kind.class)
	z := t.argOf(2, t.Type(x))
	switch (number - 1) / 3 {
	case 0:
		return t.Binary(kind.lesser, t.Binary(kind.lesser, x, y), z)
	case 1:
		return t.Binary(kind.greater, t.Binary(kind.greater, x, y), z)
	}
	return t.Binary(kind.lesser, t.Binary(kind.greater, t.Binary(kind.lesser, x, y), z), t.Binary(kind.greater, x, y))
}

// fromBrainFloat widens a bfloat16, which is held as an i16: the high half of a float.
func (t *translator) fromBrainFloat(x ir.Value) ir.Value {
	word := t.Convert(ir.OpU2U, ir.I32, x)
	return t.Bitcast(ir.ClassFloat, t.Binary(ir.OpShl, word, t.Like(word, 16)))
}

// toBrainFloat rounds a float to the nearest bfloat16, or to the even one of two.
func (t *translator) toBrainFloat(x ir.Value) ir.Value {
	t.Flags |= ir.Exact
	word := t.Bitcast(ir.ClassInt, x)
	high := func(v ir.Value) ir.Value { return t.Binary(ir.OpUShr, v, t.Like(v, 16)) }
	bias := t.Binary(ir.OpIAdd, t.Binary(ir.OpAnd, high(word), t.Like(word, 1)), t.Like(word, 0x7fff))
	rounded := t.Select(t.Binary(ir.OpFNe, x, x), t.Like(word, 0x7fc0), high(t.Binary(ir.OpIAdd, word, bias)))
	return t.Convert(ir.OpU2U, ir.I16, rounded)
}
