package lower

import (
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/arena"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Folder evaluates constant expressions. It takes aggregates apart and puts them together itself.
// Everything else it lowers into a scratch function, where the builder folds it, so that a constant
// expression cannot disagree with the same expression at run time.
type Folder struct {
	scratch  Lowerer
	shader   ir.Shader
	function ir.Func
	busy     bool
	file     string
	work     int
	openState
	components arena.Of[uint64]
}

// Reset takes back the values of the last program, and starts one whose faults as a whole are reported in a file.
func (f *Folder) Reset(file string) {
	f.file, f.work = file, 0
	f.resetOpen()
	f.scratch.Builder.Builder, f.scratch.folder, f.busy = &f.scratch.builder, f, false
	f.components.Reset()
}

// MaxWork limits the operations and constant components that one program may come to. A short
// source can ask for many, by nesting constant arrays or comparing large ones.
const MaxWork = 1 << 22

func (f *Folder) spend(work int) {
	if f.work += work; f.work > MaxWork {
		f.tooLarge()
	}
}

func (f *Folder) tooLarge() {
	panic(&front.Error{File: f.file, Message: fmt.Sprintf("the program has more than the limit of %d operations and constants", MaxWork)})
}

// isStructural reports whether a constant expression only moves components, or compares aggregates.
func isStructural(e *ast.Expr) bool {
	switch e.Op {
	case ast.Ref, ast.Field, ast.Index, ast.Conditional, ast.Sequence, ast.Null, ast.Length:
		return true
	case ast.Binary:
		return isAggregate(e.X.Type)
	}
	return isAggregate(e.Type)
}

// Fold returns the components of a constant expression.
func (f *Folder) Fold(e *ast.Expr) []uint64 {
	switch {
	case e.Op == ast.Literal:
		return f.components.Clone([]uint64{e.Bits})
	case !isStructural(e):
		return f.compute(e)
	}
	switch e.Op {
	case ast.Ref:
		return f.read(e.Var)
	case ast.Field:
		start := 0
		for i := range int(e.Bits) {
			start += e.X.Type.Part(i).Size
		}
		return f.Fold(e.X)[start:][:e.Type.Size]
	case ast.Index:
		parts, at := f.Fold(e.X), e.Y.Bits
		if e.Y.Op != ast.Literal {
			at = f.Fold(e.Y)[0]
		}
		return parts[min(int(uint32(at))*e.Type.Size, len(parts)-e.Type.Size):][:e.Type.Size]
	case ast.Length:
		f.freezeFormula(e.X.Type.Open)
		return f.components.Clone([]uint64{uint64(e.X.Type.Len)})
	case ast.Null:
		f.spend(e.Type.Size)
		return f.components.Make(e.Type.Size)
	case ast.Conditional:
		return f.Fold(e.Args[2-f.Fold(e.Args[0])[0]])
	case ast.Sequence:
		return f.Fold(e.Y)
	case ast.Binary:
		f.spend(e.X.Type.Size)
		result := f.components.Make(1)
		if equal(e.X.Type, f.Fold(e.X), f.Fold(e.Y)) == (e.Operator == pp.Eq) {
			result[0] = 1
		}
		return result
	}
	f.spend(e.Type.Size)
	all := f.components.Make(e.Type.Size)[:0]
	for _, arg := range e.Args {
		all = append(all, f.Fold(arg)...)
	}
	return all
}

func equal(t *types.Type, x, y []uint64) bool {
	if !isAggregate(t) {
		size := 8 * t.Kind.Bytes()
		return slices.EqualFunc(x[:t.Size], y[:t.Size], func(a, b uint64) bool {
			if t.Kind.IsFloat() {
				return ir.DecodeFloat(a, size) == ir.DecodeFloat(b, size)
			}
			return a == b
		})
	}
	for i, start := 0, 0; i < t.NumParts(); i, start = i+1, start+t.Part(i).Size {
		if !equal(t.Part(i), x[start:], y[start:]) {
			return false
		}
	}
	return true
}

func (f *Folder) compute(e *ast.Expr) []uint64 {
	l, nested := &f.scratch, f.busy
	if !nested {
		l.Start(&f.shader, &f.function)
	}
	f.busy = true
	x := l.value(e)
	f.busy = nested
	all, rows := f.components.Make(e.Type.Size), int(e.Type.Rows)
	for i := range all {
		if lane, ok := f.function.Const(l.Extract(x[i/rows], i%rows)); ok {
			all[i] = lane
		}
	}
	return all
}

// constant returns the value that has the given components.
func (l *Lowerer) constant(t *types.Type, components []uint64) (x value) {
	if isAggregate(t) {
		return value{l.Var(l.Shader.NewVar(l.constantVariable("", t, components)))}
	}
	scalar, rows := builtin.ValueType(t).Scalar(), int(t.Rows)
	for c := range int(t.Cols) {
		x[c] = l.Map(rows, func(r int) ir.Value { return l.Const(scalar, components[c*rows+r]) })
	}
	return x
}
