// Package lower builds IR from checked and linked syntax trees, for the functions that main reaches.
//
// An expression gives a value: up to four columns for a basic type or, for an array or a struct,
// a pointer. A local that never needs a merge (see ast.Var.InMemory) is just its latest value.
// Any other is a variable of the IR, for the optimizer to promote.
package lower

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/link"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/memory"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type value = stdlib.Matrix

// A Lowerer lowers one stage after another.
type Lowerer struct {
	stdlib.Builder
	builder ir.Builder
	folder  *Folder
	types   *memory.Types
	stage   *link.Stage

	queue   []*ast.Func // the functions that have an ID, by ID
	fn      *ast.Func
	result  ir.Value // where the function puts a result that is not a vector
	locals  []value  // by ast.Var.Slot: the value, or the pointer if the variable is in memory
	targets []jumpTarget
	args    []ir.Value // a stack of the arguments of calls under way
	outs    []outArgument
	call    builtin.Call

	hasReferences bool
}

// Stage builds the code of a linked stage.
func (l *Lowerer) Stage(s *link.Stage, t *memory.Types, f *Folder) {
	l.Builder.Builder, l.folder, l.types, l.stage = &l.builder, f, t, s
	l.queue, l.targets, l.args, l.outs = append(l.queue[:0], s.Main), l.targets[:0], l.args[:0], l.outs[:0]
	s.Shader.NewFunc("main")
	l.describeConstants()
	defer l.describeConstants()
	l.hasReferences = slices.ContainsFunc(s.Units, func(u *ast.Unit) bool { return u.Has(lang.BufferReferences) })
	done := 0
	if s.Shader.BlendModes != 0 {
		l.mainThenBlend()
		done++
	}
	for ; done != len(l.queue); done++ { // lowering a function may queue others
		l.function(l.queue[done], s.Shader.Funcs[done])
	}
}

func isAggregate(t *types.Type) bool { return t.Kind >= types.Struct }

// isSingle reports whether a value of type t is one value of the IR.
func isSingle(t *types.Type) bool { return t.Kind < types.Struct && t.Cols <= 1 }

// byPointer reports whether a parameter is passed as a pointer: to a counter, or else to the callee's own copy.
func byPointer(v *ast.Var) bool { return v.Is(types.Out) || isAggregate(v.Type) || isCounter(v.Type) }

func isCounter(t *types.Type) bool { return t.Base().Kind == types.AtomicUint }

// declare returns the ID of a function, which is queued for lowering when it is first called.
func (l *Lowerer) declare(f *ast.Func) ir.FuncID {
	if f.ID != 0 {
		return f.ID
	}
	var out *ir.Func
	f.ID, out = l.Shader.NewFunc(f.Name)
	l.queue = append(l.queue, f)
	for _, v := range f.Params {
		switch {
		case isCounter(v.Type):
			out.Params = append(out.Params, ir.Param{Type: ir.PointerTo(ir.Storage), Pointee: l.types.Packed(v.Type)})
		case byPointer(v):
			out.Params = append(out.Params, ir.Param{Type: ir.PointerTo(ir.Private), Pointee: l.types.Packed(v.Type)})
		default:
			for range max(v.Type.Cols, 1) {
				out.Params = append(out.Params, ir.Param{Type: builtin.ValueType(v.Type)})
			}
		}
	}
	if isSingle(f.Result) {
		out.Result = builtin.ValueType(f.Result)
	} else {
		out.Params = append(out.Params, ir.Param{Type: ir.PointerTo(ir.Private), Pointee: l.types.Packed(f.Result)})
	}
	return f.ID
}

func (l *Lowerer) function(f *ast.Func, out *ir.Func) {
	if l.Start(l.stage.Shader, out); f.Unit.NonUniform {
		l.Flags = ir.NonUniform
	}
	l.fn, l.locals = f, append(l.locals[:0], value{})
	next := 0
	for _, v := range f.Params {
		var x value
		for i := 0; i == 0 || i < int(v.Type.Cols) && !byPointer(v); i++ {
			x[i] = out.Param(next)
			next++
		}
		if byPointer(v) {
			l.bind(v, x)
		} else {
			l.define(v, x)
		}
	}
	l.result = out.Param(next)
	if f == l.stage.Main {
		l.initializeGlobals()
	}
	l.statements(f.Body)
	if out.Result == ir.Void {
		l.Return()
	} else {
		l.Return(l.Undef(out.Result))
	}
}

func (l *Lowerer) initializeGlobals() {
	for _, v := range l.stage.Globals {
		switch {
		case v.Init == nil:
		case v.Mode == ast.Global && !isKnown(v), v.IsBuilt() && v.Used:
			l.initialize(v)
		case v.Mode == ast.Shared && v.Used:
			l.OncePerGroup(func() { l.initialize(v) })
		}
	}
}

func (l *Lowerer) initialize(v *ast.Var) {
	x := l.valueFor(v, v.Init)
	l.store(l.variable(v), v.Type, x)
}

// isKnown reports whether a global has one value, known at compile time.
func isKnown(v *ast.Var) bool {
	return v.Value != nil && !v.IsBuilt() && !v.Written && v.Mode != ast.Uniform
}

func (l *Lowerer) bind(v *ast.Var, x value) {
	v.Slot = int32(len(l.locals))
	l.locals = append(l.locals, x)
}

// define starts the life of a local or a parameter of basic type.
func (l *Lowerer) define(v *ast.Var, x value) {
	if !v.InMemory {
		l.bind(v, x)
		return
	}
	if pointer := l.variable(v); x[0] != ir.None {
		l.store(pointer, v.Type, x)
	}
}

func (l *Lowerer) declareLocal(v *ast.Var) {
	switch t := v.Type; {
	case v.Init != nil && !isAggregate(t):
		l.define(v, l.valueFor(v, v.Init))
	case v.Init != nil && v.Init.Const && !v.Written && !v.IsBuilt() && !l.leavesOpen(v.Init):
		v.Value = l.folder.Fold(v.Init)
	case v.Init != nil:
		l.initialize(v)
	case !v.InMemory && !isAggregate(t):
		var x value
		for i := range t.Cols {
			x[i] = l.Undef(builtin.ValueType(t))
		}
		l.bind(v, x)
	}
}

// isValue reports whether v lives in l.locals as a value.
func isValue(v *ast.Var) bool {
	return v.Mode <= ast.Param && !v.InMemory && !isAggregate(v.Type) && !isCounter(v.Type)
}

// variable returns a pointer to a variable in memory, which it declares on first use.
func (l *Lowerer) variable(v *ast.Var) ir.Value {
	if v.Mode == ast.Param && byPointer(v) {
		return l.locals[v.Slot][0]
	}
	if v.ID != 0 {
		return l.Var(v.ID - 1)
	}
	v.Type = v.Type.Sized(v.Extent)
	variable := ir.Variable{Name: v.Name, Type: l.types.Packed(v.Type)}
	switch {
	case v.Mode == ast.Shared:
		variable.Mode, variable.Flags = ir.Shared, ir.Coherent
	case isKnown(v):
		variable = l.constantVariable(v.Name, v.Type, v.Value)
	}
	v.ID = l.Shader.NewVar(variable) + 1
	return l.Var(v.ID - 1)
}

func (l *Lowerer) constantVariable(name string, t *types.Type, components []uint64) ir.Variable {
	l.folder.spend(t.Size)
	data := l.types.Packed(t)
	v := ir.Variable{Name: name, Type: data, Mode: ir.Constant, Data: make([]byte, data.Size)}
	memory.Encode(v.Data, data, components)
	return v
}

func (l *Lowerer) temporary(t *types.Type) ir.Value {
	return l.Var(l.Shader.NewVar(ir.Variable{Type: l.types.Packed(t)}))
}
