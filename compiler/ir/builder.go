package ir

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A Builder appends instructions to a function. What it returns may be an older value, a
// constant or something simpler than was asked for: it folds, applies the algebraic rules
// and numbers values as it goes. The zero value is ready, and keeps its memory between functions.
//
// Code that cannot be reached, after a jump or under a constant condition, may be built
// like any other. It is dropped, and its values are undefs.
type Builder struct {
	Shader *Shader
	Func   *Func
	// Flags is given to each new instruction: any of Exact, Relaxed and NonUniform.
	Flags Flags
	// Scalarize splits per-lane ops, dot products and the values of regions into scalars.
	Scalarize bool
	// KeepDots spares the dot products of up to four f32s from that.
	KeepDots bool
	// Simplify applies the algebraic rules. Constants are folded without it.
	Simplify bool
	// Portable withholds the rules that suit hardware, and not code for another compiler.
	Portable bool
	// Lacks holds the per-lane ops that are not built, but handed to Expand.
	Lacks  OpSet
	Expand func(b *Builder, in Inst) Value

	numbering              valueTable
	ranges                 Ranges
	lastRule, rulesApplied int
	control
}

// Start begins the body of f, whose Params and Result are set.
func (b *Builder) Start(s *Shader, f *Func) { b.start(s, f, 0) }

func (b *Builder) start(s *Shader, f *Func, sizeHint int) {
	b.Shader, b.Func, b.Flags = s, f, 0
	f.reset()
	f.form = b.form()
	b.numbering.reset(sizeHint)
	b.resetControl()
	b.ranges.Reset(f)
	for i, p := range f.Params {
		b.push(Inst{Op: OpParam, Type: p.Type, Imm: Imm(i)})
	}
}

func (b *Builder) form() form { return form{true, b.Scalarize, b.Simplify, b.Lacks} }

// Type returns the type of a value that the builder made.
func (b *Builder) Type(v Value) Type { return b.Func.insts[v].Type }

// Emit builds any instruction that is not structural.
func (b *Builder) Emit(op Op, t Type, imm Imm, args ...Value) Value {
	if len(args) > inlineArgs {
		return b.emitLong(op, t, imm, args)
	}
	in := Inst{Op: op, Type: t, Flags: b.Flags, nargs: uint16(len(args)), Imm: imm}
	copy(in.args[:], args)
	return b.build(&in)
}

// build simplifies an instruction whose arguments are inline, and appends what is left of it.
func (b *Builder) build(in *Inst) Value {
	traits := traitsOf[uint8(in.Op)]
	if traits&Floating != 0 {
		return b.floating(in.Op, in.Type, in.Imm)
	}
	if b.unreachable {
		return b.Undef(in.Type)
	}
	if traits&PerLane != 0 {
		return b.buildPerLane(in)
	}
	if in.Op >= OpMember && in.Op <= OpArrayLength { // so that no pass loses it when it takes an access apart
		in.Flags |= b.Func.insts[in.args[0]].Flags & NonUniform
	}
	if v, ok := b.simplifyOther(in); ok {
		return v
	}
	if in.IsPure() {
		return b.number(in)
	}
	return b.push(*in)
}

func (b *Builder) emitLong(op Op, t Type, imm Imm, args []Value) Value {
	if b.unreachable {
		return b.Undef(t)
	}
	in := b.withArgs(Inst{Op: op, Type: t, Flags: b.Flags, Imm: imm}, args)
	if in.IsPure() {
		return b.numberLong(&in)
	}
	return b.push(in)
}

func (b *Builder) withArgs(in Inst, args []Value) Inst {
	in.nargs = uint16(len(args))
	if len(args) <= inlineArgs {
		copy(in.args[:], args)
	} else {
		in.args[0] = Value(len(b.Func.overflow))
		b.Func.overflow = append(b.Func.overflow, args...)
	}
	return in
}

// push appends an instruction as it is.
func (b *Builder) push(in Inst) Value {
	f := b.Func
	f.insts = append(reuse.Roomy(f.insts), in)
	f.present.Add(in.Op)
	if in.Op.Is(Effect) {
		b.holds |= HasEffects
	}
	return Value(len(f.insts) - 1)
}

// Unary builds a one-argument op whose result type follows from its argument's.
func (b *Builder) Unary(op Op, x Value) Value {
	return b.build(&Inst{Op: op, Type: resultType(op, b.Type(x)), Flags: b.Flags, nargs: 1, args: [inlineArgs]Value{x}})
}

// Binary builds a two-argument op whose result type follows from its first argument's.
func (b *Builder) Binary(op Op, x, y Value) Value {
	return b.build(&Inst{Op: op, Type: resultType(op, b.Type(x)), Flags: b.Flags, nargs: 2, args: [inlineArgs]Value{x, y}})
}

// Ternary builds a three-argument op whose result has the type of its first argument.
func (b *Builder) Ternary(op Op, x, y, z Value) Value { return b.Emit(op, b.Type(x), 0, x, y, z) }

func resultType(op Op, operand Type) Type {
	switch ops[op].Result {
	case Bools, Cond:
		return Bool.WithLanes(operand.Lanes())
	case Ints, Index:
		return I32.WithLanes(operand.Lanes())
	case Lane:
		return operand.Scalar()
	case Nothing:
		return Void
	}
	return operand
}

// Convert builds a conversion of each lane of x to the scalar type of to.
func (b *Builder) Convert(op Op, to Type, x Value) Value {
	return b.Emit(op, to.WithLanes(b.Type(x).Lanes()), 0, x)
}

// Bitcast gives the bits of x another class.
func (b *Builder) Bitcast(c Class, x Value) Value {
	return b.Emit(OpBitcast, b.Type(x).WithClass(c), 0, x)
}

// Select builds cond ? x : y. A scalar condition may choose between vectors.
func (b *Builder) Select(cond, x, y Value) Value {
	t := b.Type(x)
	return b.Emit(OpSelect, t, 0, b.Splat(cond, t.Lanes()), x, y)
}

// FSub builds x - y.
func (b *Builder) FSub(x, y Value) Value { return b.Binary(OpFAdd, x, b.Unary(OpFNeg, y)) }

// ISub builds x - y.
func (b *Builder) ISub(x, y Value) Value { return b.Binary(OpIAdd, x, b.Unary(OpINeg, y)) }

// Const returns the constant of a type with the given bits in every lane.
func (b *Builder) Const(t Type, lane uint64) Value {
	return b.Splat(b.floating(OpConst, t.Scalar(), Imm(lane&t.Mask())), t.Lanes())
}

// Float returns x, rounded to a float type, in every lane.
func (b *Builder) Float(t Type, x float64) Value { return b.Const(t, EncodeFloat(x, t.Bits())) }

// Int returns an i32 constant.
func (b *Builder) Int(n int) Value { return b.floating(OpConst, I32, Imm(uint32(n))) }

// Bool returns a boolean constant.
func (b *Builder) Bool(x bool) Value { return b.floating(OpConst, Bool, pick.Bit[Imm](x)) }

// Undef returns an undefined value of a type, or [None] for Void.
func (b *Builder) Undef(t Type) Value {
	if t == Void {
		return None
	}
	return b.floating(OpUndef, t, 0)
}

// Var returns a pointer to a variable.
func (b *Builder) Var(id VarID) Value {
	return b.floating(OpVar, PointerTo(b.Shader.Vars[id].Mode), Imm(id))
}

// Member returns a pointer to a field of a struct.
func (b *Builder) Member(pointer Value, field int) Value {
	return b.Emit(OpMember, b.Type(pointer), Imm(field), pointer)
}

// Index returns a pointer to an element, a column or a lane.
func (b *Builder) Index(pointer, index Value) Value {
	return b.Emit(OpIndex, b.Type(pointer), 0, pointer, index)
}

// Load reads a value of type t, which is that of the pointee.
func (b *Builder) Load(t Type, pointer Value) Value { return b.Emit(OpLoad, t, 0, pointer) }

// Store writes every lane of a value.
func (b *Builder) Store(pointer, v Value) { b.StoreLanes(pointer, v, 1<<b.Type(v).Lanes()-1) }

// StoreLanes writes the lanes in a mask, of a value as long as the pointee.
func (b *Builder) StoreLanes(pointer, v Value, mask uint) {
	b.Emit(OpStore, Void, Imm(mask), pointer, v)
}

// SystemValue reads a system value.
func (b *Builder) SystemValue(s SystemValue) Value { return b.Emit(OpSystemValue, s.Type(), Imm(s)) }

// Tex builds a texture op. Its arguments are at the positions [TexTexture], [TexCoord] and so on.
func (b *Builder) Tex(op Op, t Type, access ImageAccess, args [NumTexArgs]Value) Value {
	return b.Emit(op, t, ImmOf(access), args[:]...)
}

// Call builds a call, and returns its result or [None].
func (b *Builder) Call(callee FuncID, args ...Value) Value {
	t := b.Shader.Funcs[callee].Result
	if v := b.Emit(OpCall, t, Imm(callee), args...); t != Void {
		return v
	}
	return None
}
