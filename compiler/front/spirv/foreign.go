package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The instructions that [spv.Op.Foreign] lists, and all those of a data graph, are read only as far as
// their operands. Those that are values go through the IR, and are optimized like any others.

// handOn gives up on a feature that no hardware target has, unless the program is read for a portable one.
func (t *translator) handOn(feature string) {
	if t.out.PortableOnly = true; !t.open {
		unsupported(feature)
	}
}

// declareForeign reads the operands of a type y, or of a constant of a type.
func (t *translator) declareForeign(y *typ, result *ir.DataType) *ir.Foreign {
	f := &ir.Foreign{Opcode: uint32(t.op), Result: result}
	t.require(len(t.foreignOperands(f, y)) == 0, "needs constants")
	return f
}

func (t *translator) foreignConstant(id spv.ID) {
	t.require(t.op != spv.OpSpecConstantOp && t.op != spv.OpConstant && t.op != spv.OpSpecConstant, "cannot make a constant of its type")
	y := &typ{depth: t.result.depth}
	f := t.declareForeign(y, t.result.foreign)
	if t.declare(id, aForeignConstant).t = y; t.foreign == nil {
		t.foreign = map[spv.ID]*ir.Foreign{}
	}
	t.foreign[id] = f
}

// foreignOperands reads those of the instruction at the cursor, and returns the arguments among them.
// It makes y as deep as the declarations that they name.
func (t *translator) foreignOperands(f *ir.Foreign, y *typ) (args []ir.Value) {
	shape, _ := t.op.Foreign()
	if t.op == spv.OpExtInst {
		shape.Literal = 2
	}
	for i, word := range t.args {
		if i+1 == shape.Literal {
			const memoryModel = 0x1c // a tensor access's operands for availability and visibility
			if (t.op == spv.OpTensorReadARM || t.op == spv.OpTensorWriteARM) && word&memoryModel != 0 {
				unsupported("tensors with the Vulkan memory model")
			}
			f.Operands = append(f.Operands, ir.ForeignOperand{Word: word})
			continue
		}
		var operand ir.ForeignOperand
		switch d := t.def(word); d.kind {
		case anUnknownSet:
			operand = ir.ForeignOperand{Kind: ir.ForeignSet, Text: t.nameOfSet(d)}
		case aType:
			t.contain(y, d.t, 0)
			operand = ir.ForeignOperand{Kind: ir.ForeignType, Type: t.layOut(d.t, packed, 0)}
		case aForeignConstant:
			t.contain(y, d.t, 0)
			operand = ir.ForeignOperand{Kind: ir.ForeignConstant, Declared: t.foreign[word]}
		default:
			v := t.operand(i)
			t.require(v.t.op != spv.OpTypePointer && v.t.leaves > 0, "needs a value that is no pointer")
			t.spend(v.t.cells)
			t.Flags |= v.nonUniform
			var known bool
			if operand, known = t.foreignData(t.layOut(v.t, packed, 0), new(t.leavesOf(v)), 0); !known {
				operand, args = ir.ForeignOperand{Kind: ir.ForeignArgument, Type: t.layOut(v.t, packed, 0)}, append(args, t.leavesOf(v)...)
			}
		}
		f.Operands = append(f.Operands, operand)
	}
	t.require(len(args) <= ir.MaxArgs, "has too many operands")
	return args
}

// foreignData takes a value from the start of some leaves, and returns it as a constant if it is one.
// A scalar is a lane of the first leaf.
func (t *translator) foreignData(data *ir.DataType, leaves *[]ir.Value, lane int) (operand ir.ForeignOperand, known bool) {
	switch {
	case data.Kind == ir.Opaque:
		return operand, false
	case data.Value.Lanes() == 1:
		leaf := (*leaves)[0]
		if lane == t.Type(leaf).Lanes()-1 {
			*leaves = (*leaves)[1:]
		}
		formula := t.formulas.Of(t.Func, leaf, lane)
		return ir.ForeignOperand{Kind: ir.ForeignScalar, Type: data, Scalar: formula}, formula != nil
	}
	composite := &ir.Foreign{Opcode: uint32(spv.OpConstantComposite), Result: data}
	for i := range int(data.Len) + len(data.Fields) {
		part := data.Elem
		if part == nil {
			part = data.Fields[i].Type
		}
		if operand, known = t.foreignData(part, leaves, i*pick.Bit[int](data.Kind == ir.Vector)); !known {
			return operand, false
		}
		composite.Operands = append(composite.Operands, operand)
	}
	return ir.ForeignOperand{Kind: ir.ForeignConstant, Declared: composite}, true
}

func (t *translator) nameOfSet(set *def) string {
	user := t.cursor
	t.seek(int(set.at))
	t.take()
	name := t.takeText()
	t.cursor = user
	return name
}

// foreignOperation translates one whose result is of a type, or nil.
func (t *translator) foreignOperation(result *typ) value {
	if shape, listed := t.op.Foreign(); listed {
		t.handOn(shape.Feature)
	}
	f := &ir.Foreign{Opcode: uint32(t.op)}
	if result != nil {
		t.require(result.op != spv.OpTypePointer, "has the wrong result type")
		f.Result = t.layOut(result, packed, 0)
	}
	v := t.Foreign(f, t.foreignOperands(f, new(typ)))
	switch {
	case result == nil:
		return value{}
	case !result.isAggregate():
		return t.valueOf(result, v)
	}
	first := len(t.leaves)
	for i, leaf := range t.typesOfLeaves(result) {
		t.leaves = append(t.leaves, t.Emit(ir.OpForeignPart, leaf, ir.Imm(i), v))
	}
	return t.since(first, result)
}

// graph translates a data graph, which is one run of instructions.
func (t *translator) graph(e *entryPoint) {
	t.handOn(spv.Tensors)
	t.seek(e.at)
	g := new(ir.Graph)
	for _, id := range e.variables {
		p := t.pointerIn(t.lookUp(id))
		t.require(p.storage == spv.StorageUniformConstant && t.Func.Op(p.at) == ir.OpVar, "needs variables of tensors")
		g.Interface = append(g.Interface, ir.VarID(t.Func.Inst(p.at).Imm))
	}
	d := t.def(e.function)
	t.require(d.kind == aGraph, "names no graph")
	t.seek(int(d.at))
	g.Type, t.Shader.Graph = t.typeOf(t.word(0)).foreign, g
	t.require(g.Type != nil, "has the wrong type")
	for t.require(t.next(), "has no end"); t.op != spv.OpGraphEndARM; t.require(t.next(), "has no end") {
		switch t.spend(1); {
		case t.op == spv.OpGraphSetOutputARM:
			t.foreignOperation(nil)
		case t.op == spv.OpExtInst && t.def(t.word(2)).kind == anIgnoredSet || isIgnored(t.op):
		default:
			t.require(t.op == spv.OpGraphInputARM || t.op == spv.OpExtInst || t.op == spv.OpCompositeExtract, "cannot stand in a graph")
			t.expression()
		}
	}
}
