// Package ast is the checked form of a source. Every name in it is resolved, every expression has
// its type, and every implicit conversion is written out, so what reads it needs to check nothing.
package ast

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Unit is one source.
type Unit struct {
	pp.File
	lang.Dialect
	Globals      []*Var  // in order of declaration; a built-in is declared by its first use
	Funcs        []*Func // in order of first declaration
	InitCalls    []*Func // those that the initializers of globals call
	Layout       types.Layout
	XfbStrides   [lang.MaxXfbBuffers]int // -1 where none is declared
	InvariantAll bool
	UsesPrecise  bool
	UsesXfb      bool // some xfb_ qualifier appears
	UsesStreams  bool // it emits to a stream other than 0
	NonUniform   bool // some index into descriptors may differ between invocations
	Reconverges  ir.Reconvergence
	OpenAxes     uint8 // a bit for each local_size_*_id that was given no value
	// PerVertex holds the gl_PerVertex blocks, in and out, if the source redeclares them.
	PerVertex [2]*types.Type
}

// A Mode says where a variable lives.
type Mode uint8

// The modes.
const (
	Local Mode = iota
	Param
	Global
	Constant // its Value is known
	Input
	Output
	System // a built-in input that is computed from system values
	Uniform
	Buffer
	Shared
)

func (m Mode) String() string {
	return [...]string{
		"variable", "parameter", "global", "constant", "input", "output", "input", "uniform", "buffer variable", "shared variable",
	}[m]
}

// A Var is a variable, a parameter or an instance of a block.
type Var struct {
	Name string // empty for a block whose members are in the global scope
	Type *types.Type
	types.Qualifiers
	Pos     pp.Pos
	Mode    Mode
	Builtin types.Builtin

	Used    bool // it is named somewhere
	Active  bool // it is named in an initializer or, once linked, in a function that main reaches
	Written bool // it is assigned somewhere, besides its initializer
	// InMemory is false of a local whose every write is in the region that declares it, and is not through
	// a subscript. Its value is then always known without a merge, and lowering needs no variable for it.
	InMemory   bool
	Region     int32 // the branch or loop body that declares it
	Redeclared bool  // it is a built-in that the source declares again
	PerVertex  bool  // its outermost dimension selects a vertex
	Implicit   bool  // it is an array declared without a size
	Unsized    bool  // it is an array of descriptors whose length is the pipeline layout's to say
	Extent     int   // one more than the greatest constant index used on it

	Special bool // it is a specialization constant, or one goes into its value

	Init  *Expr
	Value []uint64 // the components of a constant, or of a uniform's initializer
	// Default is what Value would be if no constant were specialized. It is nil if that is the same.
	Default []uint64
	// OpenIDs names the specialization constants whose defaults went into Value: a constant's own, or those in its Init.
	OpenIDs []uint32
	Unit    *Unit

	// Linked is the declaration that stands for this one and its namesakes in the stage's other sources.
	Linked *Var
	// ID is one more than the ir.VarID of a variable in memory, or 0 until it has one.
	// The members of an in or out block have a variable each, from there on.
	ID ir.VarID
	// Slot is where lowering keeps the value of a local, or a pointer to it.
	Slot int32
}

// IsBlock reports whether v is an instance of a block, or an array of them.
func (v *Var) IsBlock() bool { return v.Type.Base().Kind == types.Block }

// IsBuilt reports whether v is a constant array or struct that open specialization constants go into.
// It is filled in like a variable.
func (v *Var) IsBuilt() bool { return v.OpenIDs != nil && !v.Type.Kind.IsBasic() }

// InterfaceName is the name by which other sources know v.
func (v *Var) InterfaceName() string {
	if v.IsBlock() {
		return v.Type.Base().Name
	}
	return v.Name
}

// VertexType is the type of v for one vertex.
func (v *Var) VertexType() *types.Type {
	if v.PerVertex {
		return v.Type.Elem
	}
	return v.Type
}

// Failf reports a fault in v's declaration.
func (v *Var) Failf(format string, args ...any) { v.Unit.Failf(v.Pos, format, args...) }

// A Func is a function, or the signature of a subroutine type.
type Func struct {
	Name      string
	Pos       pp.Pos
	Result    *types.Type
	Precision types.Precision // of the result
	Qual      types.Qual      // of the result
	Params    []*Var
	Body      *Stmt   // nil for a prototype
	Calls     []*Func // the functions that Body calls
	Uses      []*Var  // the inputs, outputs and uniforms that Body names
	Overload  *Func   // the next function of this name
	Unit      *Unit

	Subroutine *types.Type   // the subroutine type that this is the signature of
	Implements []*types.Type // the subroutine types that it can be chosen for
	Index      int           // its number among the stage's subroutines; -1 until it has one

	Linked  *Func     // the definition, which may be in another source
	Height  int       // of the tree of calls under it, once the linker has looked
	Reached bool      // from main
	ID      ir.FuncID // 0 for main, and until a call of it is lowered
}

// An Op says what an expression does.
type Op uint8

// The ops, with the fields of Expr that each uses.
const (
	Literal     Op = iota // Bits
	Ref                   // Var
	Field                 // X, and the field's index in Bits
	Index                 // X[Y]
	Swizzle               // X, Lanes
	Length                // of X, an array whose size is not known until linking, specializing or drawing
	Null                  // all zeros
	Target                // the block that the reference X leads to; Var stands for all of those
	Reinterpret           // the bits of X, from or to a reference
	Convert               // X, to the kind of Type
	Construct             // Args
	Combine               // a texture and a sampler, in Args
	Unary                 // Operator X
	Binary                // X Operator Y
	Conditional           // Args[0] ? Args[1] : Args[2]
	Sequence              // X, Y
	Assign                // X = Y
	Update                // X Operator= Y, which is also what ++X and --X are
	PostUpdate            // X++ or X--, with Operator and Y as for Update
	Call                  // Func(Args)
	Dispatch              // X(Args), where X is a subroutine uniform and Func its signature
	CallBuiltin           // Builtin(Args)
)

// An Expr is an expression.
type Expr struct {
	Op        Op
	Operator  pp.Kind
	Const     bool // it is a constant expression
	Effects   bool // evaluating it may write something
	Special   bool // a specialization constant goes into it
	Pos       pp.Pos
	Lanes     [4]uint8
	Height    uint16 // of the tree under it
	Precision types.Precision
	Bits      uint64
	Type      *types.Type
	X, Y      *Expr
	Args      []*Expr
	Var       *Var
	Func      *Func
	Builtin   *builtin.Overload
}

// Root returns the variable that e selects a part of, or nil if e is computed.
func (e *Expr) Root() *Var {
	for e.Op == Field || e.Op == Index || e.Op == Swizzle {
		e = e.X
	}
	return e.Var
}

// IsRemote reports whether e selects a part of a block that is reached by a reference.
func (e *Expr) IsRemote() bool {
	root := e.Root()
	return root != nil && root.Layout.Has(types.BufferReference)
}

// Qualifiers returns the qualifiers of the variable that e selects from, and of the members on the way.
func (e *Expr) Qualifiers() (q types.Qual) {
	for ; e.Op == Field || e.Op == Index || e.Op == Swizzle; e = e.X {
		if e.Op == Field {
			q |= e.X.Type.Fields[e.Bits].Qual
		}
	}
	if e.Var != nil {
		q |= e.Var.Qual
	}
	return q
}

// A StmtKind says what a statement does.
type StmtKind uint8

// The kinds, with the fields of Stmt that each uses.
const (
	Block   StmtKind = iota // Body
	Eval                    // Expr
	Declare                 // Var
	If                      // Expr, Body, Else
	Loop                    // while Expr { Body; Step }; Else, if set, declares the variable that Expr tests
	DoWhile                 // Body, Expr
	Switch                  // Expr, and in Body a list of Case
	Case                    // Expr, or nil for default; Body
	Break
	Continue
	Return // Expr
	Discard
	Demote
)

// A Stmt is a statement, and the head of the list of those after it.
type Stmt struct {
	Kind       StmtKind
	Breaks     bool // a Switch has a break that does not end a case; a Case ends in one, which is left out of its Body
	Expr, Step *Expr
	Var        *Var
	Body, Else *Stmt
	Next       *Stmt
}

// SameParams reports whether f and g take parameters of the same types.
func (f *Func) SameParams(g *Func, same func(a, b *types.Type) bool) bool {
	return slices.EqualFunc(f.Params, g.Params, func(a, b *Var) bool { return same(a.Type, b.Type) })
}

// Agrees reports whether two declarations with the same parameters also have the same result and qualifiers.
func (f *Func) Agrees(g *Func, same func(a, b *types.Type) bool) bool {
	return same(f.Result, g.Result) &&
		slices.EqualFunc(f.Params, g.Params, func(a, b *Var) bool { return (a.Qual^b.Qual)&^types.Precise == 0 })
}
