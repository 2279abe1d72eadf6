package ir

// A Foreign is an instruction of SPIR-V whose meaning the IR does not know, and that it carries to a
// target that writes SPIR-V. It is an operation, which a foreign op names, or it declares a type or a
// constant. It never changes once made. A program that has one is [Program.PortableOnly].
type Foreign struct {
	Opcode   uint32
	Result   *DataType // nil if it has no value
	Operands []ForeignOperand
}

// A ForeignOperand is one operand of a foreign instruction. Its kind says which fields are set.
type ForeignOperand struct {
	Kind     ForeignKind
	Word     uint32
	Text     string
	Type     *DataType
	Scalar   *Formula
	Declared *Foreign
}

// A ForeignKind is a kind of operand.
type ForeignKind uint8

// The kinds of operand.
const (
	ForeignWord     ForeignKind = iota // a literal
	ForeignSet                         // the extended instructions that Text names
	ForeignType                        // Type
	ForeignScalar                      // Scalar, as one of Type
	ForeignConstant                    // what Declared declares
	ForeignArgument                    // a value of Type, whose scalars and vectors are the op's next arguments
)

// A Graph makes a compute shader a data graph, all of whose code is foreign.
type Graph struct {
	Type      *DataType
	Interface []VarID // its inputs, then its outputs
}

// ForeignOf returns the opaque type that an instruction declares.
func ForeignOf(declaration *Foreign) *DataType {
	t := OpaqueOf(ImageType{})
	t.Foreign = declaration
	return t
}

// Foreign builds a foreign operation, and returns its result or [None]. A result that is an aggregate
// is a token, which only foreign_part takes.
func (b *Builder) Foreign(f *Foreign, args []Value) Value {
	index := Imm(len(b.Shader.Foreign))
	b.Shader.Foreign = append(b.Shader.Foreign, f)
	switch {
	case f.Result == nil:
		b.Emit(OpForeignEffect, Void, index, args...)
		return None
	case f.Result.Value == Void:
		return b.Emit(OpForeign, I32, index, args...)
	}
	return b.Emit(OpForeign, f.Result.Value, index, args...)
}
