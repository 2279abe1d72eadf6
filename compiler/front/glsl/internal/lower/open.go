package lower

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An expression that an open specialization constant goes into is a constant to the language, but is
// lowered like any other. Folding it gives its default, and freezes those constants.

// openState is what a Folder knows of them.
type openState struct {
	frozen        []uint32 // those whose defaults have been read
	unspecialized bool     // the values that constants were given are being ignored
	// sizer lowers the lengths of arrays into one function, where equal ones become one value and so one formula.
	sizer    *Lowerer
	formulas ir.Formulas
}

func (o *openState) resetOpen() {
	o.frozen, o.unspecialized, o.sizer = o.frozen[:0], false, nil
	o.formulas.Reset()
}

func (f *Folder) read(v *ast.Var) []uint64 {
	if f.unspecialized && v.Default != nil {
		return v.Default
	}
	f.spend(len(v.OpenIDs))
	f.frozen = append(f.frozen, v.OpenIDs...)
	return v.Value
}

// Derive is like Fold, but returns the specialization constants in e, and does not freeze them.
func (f *Folder) Derive(e *ast.Expr) (components []uint64, open []uint32) {
	before := len(f.frozen)
	components = f.Fold(e)
	// Each use of the result reads them all again, so a long chain of constants must end in a number.
	const maxReads = 256
	if reads := len(f.frozen) - before; reads > 0 && reads <= maxReads {
		open, f.frozen = slices.Clone(f.frozen[before:]), f.frozen[:before]
	}
	return components, open
}

// Default is like Derive, with no constant specialized.
func (f *Folder) Default(e *ast.Expr) []uint64 {
	f.unspecialized = true
	components, _ := f.Derive(e)
	f.unspecialized = false
	return components
}

// Formula returns how open constants give an integer. It is nil if there are none, or if they had to be frozen.
func (f *Folder) Formula(e *ast.Expr) *ir.Formula {
	if f.sizer == nil {
		f.sizer = &Lowerer{folder: f}
		f.sizer.Builder.Builder = &f.sizer.builder
		f.sizer.Start(new(ir.Shader), new(ir.Func))
	}
	length := f.sizer.single(e)
	formula := f.formulas.Of(f.sizer.Func, length, 0)
	if formula == nil {
		f.Fold(e)
	} else if formula.Op != ir.OpConst {
		return formula
	}
	return nil
}

func (f *Folder) freezeFormula(length *ir.Formula) {
	if length != nil {
		ids := length.Constants()
		f.spend(len(ids))
		f.frozen = append(f.frozen, ids...)
	}
}

// FreezeLengths freezes the constants that give a type's arrays their lengths.
func (f *Folder) FreezeLengths(t *types.Type) {
	if f.sizer == nil {
		return
	}
	for f.spend(1); t.Kind == types.Array; t = t.Elem {
		f.freezeFormula(t.Open)
	}
	for i := range t.Fields {
		f.FreezeLengths(t.Fields[i].Type)
	}
}

// describeConstants tells a stage's shader of the constants that its types name, and which must keep their defaults.
func (l *Lowerer) describeConstants() {
	f, s := l.folder, l.stage.Shader
	for _, v := range l.stage.Globals {
		switch {
		case f.sizer == nil:
		case v.Mode == ast.Constant && v.OpenIDs != nil && v.Used && v.Layout.Has(types.ConstantID):
			describe(s, v)
		case v.Mode != ast.Input && v.Mode != ast.Output:
		case v.Builtin != 0 || v.IsBlock() || v.PerVertex || v.Unit.UsesXfb: // whose lengths the pipeline is told
			f.FreezeLengths(v.Type)
		}
	}
	for _, id := range f.frozen {
		s.SpecConstant(id).Frozen = true
	}
}

func describe(s *ir.Shader, v *ast.Var) {
	c := s.SpecConstant(v.OpenIDs[0])
	c.Name, c.Signed = cmp.Or(c.Name, v.Name), v.Type.Kind.IsSigned()
}

// leavesOpen reports whether a constant expression that only moves components is lowered, and not folded.
func (l *Lowerer) leavesOpen(e *ast.Expr) bool {
	switch {
	case !e.Special || l == &l.folder.scratch:
		return false
	case l == l.folder.sizer: // which has no memory
		return !isAggregate(e.Type) && (e.Op == ast.Length || e.X == nil || !isAggregate(e.X.Type) && !e.X.Type.IsMatrix())
	}
	_, open := l.folder.Derive(e)
	return open != nil
}

// openConstant lowers a specialization constant, or a constant that is computed from some.
func (l *Lowerer) openConstant(v *ast.Var) value {
	switch {
	case l == &l.folder.scratch:
		return l.constant(v.Type, l.folder.read(v))
	case !v.Layout.Has(types.ConstantID):
		return l.value(v.Init)
	}
	describe(l.Shader, v)
	return value{l.Specializable(v.OpenIDs[0], l.constant(v.Type, v.Value)[0])}
}
