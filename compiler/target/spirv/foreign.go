package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// inRegisters is the layout of a value.
var inRegisters = layout{storage: spv.StorageFunction}

// foreignOperands returns the words of an instruction after its result. Argument makes the operands that are values.
func (m *module) foreignOperands(f *ir.Foreign, argument func(*ir.DataType) id) (words []uint32) {
	if shape, listed := spv.Op(f.Opcode).Foreign(); listed {
		m.require(shape.Capability)
	}
	for _, o := range f.Operands {
		word := o.Word
		switch o.Kind {
		case ir.ForeignSet:
			word = m.importSet(o.Text)
		case ir.ForeignType:
			word = m.dataType(o.Type, inRegisters)
		case ir.ForeignScalar:
			word = m.formula(o.Scalar, signOf(o.Type))
		case ir.ForeignConstant:
			word = m.foreignDeclaration(o.Declared)
		case ir.ForeignArgument:
			word = argument(o.Type)
		}
		words = append(words, word)
	}
	return words
}

func (m *module) importSet(name string) id {
	if m.byText[name] == 0 {
		m.byText[name] = m.newID()
		m.imports.addText(spv.OpExtInstImport, name, m.byText[name])
	}
	return m.byText[name]
}

// foreignDeclaration returns a type or a constant.
func (m *module) foreignDeclaration(f *ir.Foreign) id {
	if m.foreign[f] == 0 {
		op, operands := spv.Op(f.Opcode), m.foreignOperands(f, nil)
		if f.Result != nil {
			operands = slices.Insert(operands, 0, m.dataType(f.Result, inRegisters))
		}
		if op == spv.OpConstantComposite && isSpecialized(f) {
			op = spv.OpSpecConstantComposite
		}
		m.foreign[f] = m.unique(op, operands...)
	}
	return m.foreign[f]
}

// isSpecialized reports whether a specialization constant goes into a composite of ordinary data.
func isSpecialized(f *ir.Foreign) bool {
	return slices.ContainsFunc(f.Operands, func(o ir.ForeignOperand) bool {
		return o.Kind == ir.ForeignScalar && o.Scalar.Op != ir.OpConst ||
			o.Kind == ir.ForeignConstant && o.Declared.Result.Foreign == nil && isSpecialized(o.Declared)
	})
}

func (e *emitter) foreignOperation(v ir.Value, f *ir.Foreign) {
	args := e.f.Args(v)
	operands := e.foreignOperands(f, func(t *ir.DataType) id {
		if whole := e.wholeOf(t, args); whole != ir.None {
			args = args[countLeaves(t):]
			return e.values[whole].id
		}
		return e.compose(t, &args, e.f.Inst(v).Flags)
	})
	if f.Result == nil {
		e.code.add(spv.Op(f.Opcode), operands...)
		return
	}
	e.values[v].id, e.values[v].sign = e.op(spv.Op(f.Opcode), e.dataType(f.Result, inRegisters), operands...), signOf(f.Result)
}

// compose puts together a value from the start of some scalars and vectors.
func (e *emitter) compose(t *ir.DataType, leaves *[]ir.Value, flags ir.Flags) id {
	if t.Value != ir.Void {
		leaf := (*leaves)[0]
		if *leaves = (*leaves)[1:]; isHandle(e.s, e.f, leaf) {
			return e.object(leaf, flags).id
		}
		if t.Kind == ir.Opaque && e.f.Op(leaf) != ir.OpForeign && e.f.Op(leaf) != ir.OpForeignPart {
			unsupported("tensors that are chosen at run time")
		}
		return e.operandAs(leaf, signOf(t))
	}

	var parts []id
	for i := range numParts(t) {
		parts = append(parts, e.compose(partOf(t, i), leaves, flags))
	}
	return e.op(spv.OpCompositeConstruct, e.dataType(t, inRegisters), parts...)
}

// coverForeign needs the arguments of a foreign operation, but takes another's result whole where it can.
func (c *selector) coverForeign(v ir.Value) {
	args := c.f.Args(v)
	for _, o := range c.s.Foreign[c.f.Inst(v).Imm].Operands {
		if o.Kind != ir.ForeignArgument {
			continue
		}
		leaves := args[:countLeaves(o.Type)]
		if args = args[len(leaves):]; c.wholeOf(o.Type, leaves) != ir.None {
			leaves = c.f.Args(leaves[0])
		}
		for _, leaf := range leaves {
			c.need(leaf, signOf(innermost(o.Type)))
		}
	}
}

// wholeOf returns the foreign aggregate of a type whose parts some values start with, or else [ir.None].
func (c *selector) wholeOf(t *ir.DataType, leaves []ir.Value) (whole ir.Value) {
	for i, leaf := range leaves[:countLeaves(t)] {
		in := c.f.Inst(leaf)
		if in.Op != ir.OpForeignPart || int(in.Imm) != i || i > 0 && in.Arg(0) != whole {
			return ir.None
		}
		whole = in.Arg(0)
	}
	given := c.s.Foreign[c.f.Inst(whole).Imm].Result
	for given.Kind == ir.Array && t.Kind == ir.Array && given.Len == t.Len {
		given, t = given.Elem, t.Elem
	}
	if given != t {
		return ir.None
	}
	return whole
}

func numParts(t *ir.DataType) int { return int(t.Len) + len(t.Fields) }

func partOf(t *ir.DataType, i int) *ir.DataType {
	if t.Kind == ir.Struct {
		return t.Fields[i].Type
	}
	return t.Elem
}

// countLeaves returns how many scalars, vectors and opaque objects a type holds.
func countLeaves(t *ir.DataType) (n int) {
	switch {
	case t.Value != ir.Void:
		return 1
	case t.Elem != nil:
		return int(t.Len) * countLeaves(t.Elem)
	}
	for _, field := range t.Fields {
		n += countLeaves(field.Type)
	}
	return n
}

func (e *emitter) foreignPart(v ir.Value, in *ir.Inst) {
	t, path, leaf := e.s.Foreign[e.f.Inst(in.Arg(0)).Imm].Result, []uint32{e.values[in.Arg(0)].id}, int(in.Imm)
	for t.Value == ir.Void {
		i := 0
		for ; leaf >= countLeaves(partOf(t, i)); i++ {
			leaf -= countLeaves(partOf(t, i))
		}
		t, path = partOf(t, i), append(path, uint32(i))
	}
	e.values[v].id, e.values[v].sign = e.op(spv.OpCompositeExtract, e.dataType(t, inRegisters), path...), signOf(t)
}

// frameGraph makes the code a data graph. Its interface is all there, used or not.
func (e *emitter) frameGraph(g *ir.Graph) {
	var variables []id
	for _, variable := range g.Interface {
		v := &e.s.Vars[variable]
		var dimensions []dimension
		for t := v.Type; t.Kind == ir.Array; t = t.Elem {
			dimensions = append(dimensions, dimension{length: t.Len, stride: t.Elem.Resources, open: t.OpenLen})
		}
		variables = append(variables, e.bind(variable, v.Handle, innermost(v.Type), dimensions).id)
	}
	t := e.dataType(g.Type, inRegisters)
	e.beginHead(&e.head, spv.Version(1, 6))
	e.globals.addEntry(spv.OpGraphEntryPointARM, e.state.Entry, variables, entryFunction)
	e.globals.add(spv.OpGraphARM, t, entryFunction)
	e.code.add(spv.OpGraphEndARM)
}
