package ir

import "unsafe"

// A Value is the index of an instruction in its function, and names its result.
type Value uint32

// None stands for an absent value. Instruction 0 of every function is a nop.
const None Value = 0

// An Inst is an instruction.
type Inst struct {
	Op    Op
	Type  Type
	Flags Flags
	nargs uint16
	args  [inlineArgs]Value // past inlineArgs, args[0] is an index into Func.overflow
	Imm   Imm
}

const (
	inlineArgs = 4

	// MaxArgs is the most arguments that an instruction can have.
	MaxArgs = 1<<16 - 1
)

// Two instructions share a cache line.
const _ = 32 - unsafe.Sizeof(Inst{})

// Arg returns argument i of an instruction that has at most four; absent ones are [None].
func (in *Inst) Arg(i int) Value { return in.args[i] }

// Flags qualify one instruction.
type Flags uint16

// The flags.
const (
	// Exact forbids rewrites that change a float result: fusing, reassociating, and ignoring
	// NaNs, infinities or the sign of zero.
	Exact Flags = 1 << iota
	// Relaxed allows a 32-bit result to be computed in 16 bits.
	Relaxed
	// NonUniform marks an access whose resource may differ between invocations. It passes from a pointer to all that uses that.
	NonUniform
	// ReadOnly marks a load from memory that does not change while the shader runs, which makes it pure.
	ReadOnly
	// HasEffects marks an if or a loop that holds an effect.
	HasEffects
	// HasJumps marks an if that holds a break or a continue of a loop around it.
	HasJumps
)

// IsPure reports whether the instruction depends on its operands alone.
func (in *Inst) IsPure() bool { return in.Op.Is(Pure) || in.Flags&ReadOnly != 0 }

// A FuncID is the index of a function in its shader. The entry point is 0.
type FuncID uint32

// A Func is a function.
type Func struct {
	Name   string
	Params []Param
	Result Type
	// Imported says that a library has the function of this name. Until that is linked, the body is a stub.
	Imported bool
	body
}

// A Param is a parameter of a function. Aggregates and results beyond the first go by pointer.
type Param struct {
	Type    Type
	Pointee *DataType // for a pointer
}

// body is the part of a function that a rewrite replaces.
type body struct {
	insts    []Inst
	overflow []Value
	present  OpSet
	form     form
	uses     Uses // stale unless it has a count for each instruction
}

// A form is the settings of the builder that made a body.
type form struct {
	folded, scalarized, simplified bool
	lacks                          OpSet
}

// satisfies reports whether a builder with other settings would leave a body of this form as it is.
func (f form) satisfies(other form) bool {
	return f.folded && f.scalarized == other.scalarized && f.lacks == other.lacks && (f.simplified || !other.simplified)
}

func (b *body) reset() {
	b.insts, b.overflow, b.present, b.form = append(b.insts[:0], Inst{}), b.overflow[:0], OpSet{}, form{}
	b.uses.forget()
}

// Import marks a function, whose Params and Result are set, as a library's, and gives it a body that does nothing.
func (f *Func) Import() {
	b := Builder{Func: f}
	f.Imported = true
	f.reset()
	for i, p := range f.Params {
		b.push(Inst{Op: OpParam, Type: p.Type, Imm: Imm(i)})
	}
	if f.Result == Void {
		b.Return()
	} else {
		b.Return(b.push(Inst{Op: OpUndef, Type: f.Result}))
	}
}

// End returns the value after the last, which is also the length of a table indexed by value.
func (f *Func) End() Value { return Value(len(f.insts)) }

// Inst returns the instruction that defines v. The pointer is good until the function grows.
func (f *Func) Inst(v Value) *Inst { return &f.insts[v] }

// Op returns the op of the instruction that defines v.
func (f *Func) Op(v Value) Op { return f.insts[v].Op }

// Type returns the type of v.
func (f *Func) Type(v Value) Type { return f.insts[v].Type }

// Args returns the arguments of the instruction that defines v, which must not be changed.
func (f *Func) Args(v Value) []Value {
	in := &f.insts[v]
	if in.nargs <= inlineArgs {
		return in.args[:in.nargs]
	}
	return f.overflow[in.args[0]:][:in.nargs]
}

// Param returns the value of the function's parameter i.
func (f *Func) Param(i int) Value { return Value(1 + i) }

// Has reports whether the function may hold an op. Dead instructions count.
func (f *Func) Has(op Op) bool { return f.present.Has(op) }

// HasAny reports whether the function may hold any op of a set.
func (f *Func) HasAny(s OpSet) bool { return f.present.Intersects(s) }

// Const returns the bits of v, if it is a scalar constant.
func (f *Func) Const(v Value) (lane uint64, ok bool) {
	in := &f.insts[v]
	return uint64(in.Imm), in.Op == OpConst
}

// IsUniformLoad reports whether an instruction reads a uniform from a known place. Targets keep those in registers.
func (f *Func) IsUniformLoad(in *Inst) bool {
	return in.Op == OpLoadMem && in.Imm.Access().Mode == Uniform && f.Op(in.args[0]) == OpConst && f.Op(in.args[1]) == OpConst
}

// Root returns the var or the param at which a pointer's chain starts.
func (f *Func) Root(pointer Value) Value {
	for op := f.Op(pointer); op == OpMember || op == OpIndex; op = f.Op(pointer) {
		pointer = f.insts[pointer].args[0]
	}
	return pointer
}

// The three edits below leave every value where it is, so they need no rewrite.

// Drop removes an effect that has no result.
func (f *Func) Drop(v Value) {
	f.insts[v] = Inst{}
	f.uses.forget()
}

// SetImm changes the immediate of an instruction.
func (f *Func) SetImm(v Value, imm Imm) { f.insts[v].Imm = imm }

// AddFlags sets flags of an instruction.
func (f *Func) AddFlags(v Value, flags Flags) { f.insts[v].Flags |= flags }
