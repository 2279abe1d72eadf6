package ast

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// VertexCount returns the size of a stage's per-vertex inputs or outputs, or 0 if its layout does not say yet.
func VertexCount(stage ir.Stage, l *types.Layout, mode Mode) int {
	switch {
	case mode == Output:
		return l.Get(types.Vertices, 0)
	case stage == ir.TessControl || stage == ir.TessEval:
		return lang.MaxPatchVertices
	case stage == ir.Geometry && l.Has(types.InputPrimitive):
		return types.VerticesOf(l.Get(types.InputPrimitive, 0))
	}
	return 0
}

// SizeVertices gives a per-vertex array n elements, which must agree with its declaration and its use.
func (v *Var) SizeVertices(n int) {
	if v.Type.Len != 0 && v.Type.Len != n || v.Extent > n {
		v.Failf("%s has %d elements, but there are %d vertices", v.InterfaceName(), max(v.Type.Len, v.Extent), n)
	}
	if v.Type.Len == 0 {
		v.Type = new(types.ArrayOf(v.Type.Elem, n))
	}
}
