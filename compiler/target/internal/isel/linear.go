package isel

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// LinearVaryings has a bit for each varying that is interpolated without perspective. Where the hardware
// always divides by w, the vertex shader multiplies these by its w, and the fragment shader by its own 1/w.
type LinearVaryings Slots

// Has reports whether a component is in the set.
func (l *LinearVaryings) Has(slot ir.Slot, component int) bool { return l[slot]>>component&1 != 0 }

// Find leaves the set empty where w is always 1, and both kinds of interpolation agree.
func (l *LinearVaryings) Find(p *ir.Program) error {
	*l = LinearVaryings{}
	vertex, fragment := p.Shader(ir.Vertex), p.Shader(ir.Fragment)
	if fragment == nil {
		return nil
	}
	f := fragment.Entry()
	for v := range f.End() {
		if in := f.Inst(v); in.Op == ir.OpLoadInput && in.Imm.IO().Interp == ir.NoPerspective {
			l[in.Imm.IO().Slot] |= 1 << in.Imm.IO().Component
		}
	}
	l[ir.SlotPointCoord] = 0
	switch {
	case *l == LinearVaryings{}:
	case vertex == nil || p.Separable:
		return ir.Unsupportedf("noperspective inputs from a separate stage")
	case hasUnitW(vertex.Entry()):
		*l = LinearVaryings{}
	case l[ir.SlotColor]|l[ir.SlotColor+1] != 0: // which are clamped on the way
		return ir.Unsupportedf("noperspective fixed-function colours")
	case slices.ContainsFunc(p.Captures, func(c ir.Capture) bool { return l[c.Slot] != 0 }):
		return ir.Unsupportedf("capturing a noperspective varying")
	}
	return nil
}

func hasUnitW(f *ir.Func) bool {
	for v := f.End() - 1; v > 0; v-- {
		if in := f.Inst(v); in.Op == ir.OpStoreOutput && in.Imm.IO().Slot == ir.SlotPosition && in.Imm.IO().Component == 3 {
			bits, ok := f.Const(in.Arg(2))
			return ok && bits == uint64(math.Float32bits(1))
		}
	}
	return true
}
