package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (t *translator) composite() value {
	switch t.op {
	case spv.OpCompositeExtract:
		whole := t.lookUpWhole(t.word(0))
		if whole.form == heldAggregate {
			return t.retyped(t.extractHeld(whole, 1))
		}
		part, lane := t.locate(whole, 1)
		if lane >= 0 {
			return t.give(t.Extract(t.leaves[part.first], lane))
		}
		return t.retyped(part)
	case spv.OpCompositeConstruct:
		return t.construct()
	case spv.OpCompositeInsert:
		return t.insert()
	case spv.OpVectorShuffle:
		return t.give(t.shuffleLanes())
	case spv.OpVectorExtractDynamic:
		return t.give(t.ExtractDynamic(t.arg(0), t.argAs(1, ir.I32)))
	case spv.OpVectorInsertDynamic:
		v := t.arg(0)
		return t.give(t.InsertDynamic(v, t.argAs(2, ir.I32), t.argOf(1, t.Type(v).Scalar())))
	case spv.OpTranspose:
		return t.giveMatrix(t.Transpose(t.matrix(0)))
	case spv.OpSelect:
		return t.choose()
	case spv.OpCopyObject, spv.OpCopyLogical:
		return t.retyped(t.lookUpWhole(t.word(0)))
	}
	t.unknown()
	return value{}
}

// locate follows the literal indices from operand i on. It returns the part of v that they name, or
// the vector and one of its lanes; otherwise the lane is -1.
func (t *translator) locate(v value, i int) (part value, lane int) {
	for ; i < len(t.args); i++ {
		index := t.args[i]
		t.require(index < v.t.length, "names a part that is not there")
		if v.t.op == spv.OpTypeVector {
			t.require(i == len(t.args)-1, "has more indices than its type has levels")
			return v, int(index)
		}
		y, first := v.t.part(index)
		v.t, v.first, v.count, v.origin = y, v.first+first, y.leaves, t.originOfPart(v, index)
	}
	return v, -1
}

func (t *translator) construct() value {
	y := t.result
	if y.op == spv.OpTypeVector {
		var buffer [ir.MaxLanes]ir.Value
		lanes := buffer[:0]
		for i := range t.args {
			v := t.arg(i)
			t.require(t.Type(v).Scalar() == y.leaf.Scalar() && len(lanes)+t.Type(v).Lanes() <= len(buffer), "has the wrong components")
			for lane := range t.Type(v).Lanes() {
				lanes = append(lanes, t.Extract(v, lane))
			}
		}
		t.require(len(lanes) > 0, "has too few operands")
		return t.give(t.Vec(lanes...))
	}
	t.require(y.isAggregate() && y.length == uint32(len(t.args)), "has the wrong number of parts")
	t.spend(y.cells)
	t.freeze(y)
	// Reading an operand may add leaves, so the room is taken first.
	v := value{t: y, first: uint32(len(t.leaves)), count: y.leaves}
	t.leaves = append(t.leaves, make([]ir.Value, y.leaves)...)
	for i := range t.args {
		part, first := y.part(uint32(i))
		operand := t.operand(i)
		leaves := t.storable(operand, part)
		copy(t.leaves[v.first+first:], leaves)
		v.origin = t.withPart(v.origin, y, i, operand.origin)
	}
	return v
}

func (t *translator) insert() value {
	whole := t.retyped(t.operand(1))
	t.require(whole.t.op != spv.OpTypePointer, "needs a composite")
	t.spend(whole.count)
	whole = t.valueOf(whole.t, t.leavesOf(whole)...)
	part, lane := t.locate(whole, 2)
	if lane >= 0 {
		changed := t.Blend(t.leaves[part.first], t.argOf(0, part.t.leaf.Scalar()), 1<<lane)
		t.leaves[part.first] = changed
	} else {
		leaves := t.storable(t.operand(0), part.t)
		copy(t.leavesOf(part), leaves)
	}
	return whole
}

func (t *translator) shuffleLanes() ir.Value {
	x, y := t.arg(0), t.arg(1)
	scalar, split, picks := t.Type(x).Scalar(), uint32(t.Type(x).Lanes()), t.args[2:]
	t.require(t.Type(y).Scalar() == scalar && len(picks) > 0 && len(picks) <= ir.MaxLanes, "has the wrong components")
	return t.Map(len(picks), func(i int) ir.Value {
		switch lane := picks[i]; {
		case lane < split:
			return t.Extract(x, int(lane))
		case lane-split < uint32(t.Type(y).Lanes()):
			return t.Extract(y, int(lane-split))
		}
		return t.Undef(scalar)
	})
}

func (t *translator) choose() value {
	cond, y := t.argIn(0, ir.ClassBool), t.result
	t.require(t.Type(cond) == ir.Bool || y.op == spv.OpTypeVector && y.leaf.Lanes() == t.Type(cond).Lanes(), "has the wrong condition")
	yes, no := t.operand(1), t.operand(2)
	x, other := t.storable(yes, y), t.storable(no, y)
	t.spend(y.cells)
	first := len(t.leaves)
	for i := range x {
		t.leaves = append(t.leaves, t.Select(cond, x[i], other[i]))
	}
	v := t.since(first, y)
	v.nonUniform = yes.nonUniform | no.nonUniform
	return v
}

func (t *translator) matrix(i int) (m stdlib.Matrix) {
	v := t.operand(i)
	if v.t.op != spv.OpTypeMatrix {
		t.fail("needs %%%d to be a matrix", t.args[i])
	}
	copy(m[:], t.leavesOf(v))
	return m
}

func (t *translator) giveMatrix(m stdlib.Matrix) value { return t.give(m[:m.Columns()]...) }

// rowOf returns the type of a row of a matrix.
func (t *translator) rowOf(m stdlib.Matrix) ir.Type { return t.Type(m[0]).WithLanes(m.Columns()) }

func (t *translator) linearAlgebra() value {
	switch t.op {
	case spv.OpVectorTimesScalar:
		v := t.argIn(0, ir.ClassFloat)
		return t.give(t.Mul(v, t.argOf(1, t.Type(v).Scalar())))
	case spv.OpMatrixTimesScalar:
		m := t.matrix(0)
		scale := t.argOf(1, t.Type(m[0]).Scalar())
		for i := range m.Columns() {
			m[i] = t.Mul(m[i], scale)
		}
		return t.giveMatrix(m)
	case spv.OpVectorTimesMatrix:
		m := t.matrix(1)
		return t.give(t.TransformRow(t.argOf(0, t.Type(m[0])), m))
	case spv.OpMatrixTimesVector:
		m := t.matrix(0)
		return t.give(t.Transform(m, t.argOf(1, t.rowOf(m))))
	case spv.OpMatrixTimesMatrix:
		x, y := t.matrix(0), t.matrix(1)
		t.require(t.Type(y[0]) == t.rowOf(x), "has matrices that do not fit")
		return t.giveMatrix(t.Product(x, y))
	case spv.OpOuterProduct:
		column, row := t.argIn(0, ir.ClassFloat), t.arg(1)
		t.require(t.Type(row).Scalar() == t.Type(column).Scalar(), "has vectors that do not fit")
		return t.giveMatrix(t.OuterProduct(column, row))
	}
	return t.give(t.Dot(t.pair(ir.ClassFloat)))
}
