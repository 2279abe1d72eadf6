package abi

import "github.com/shaderdb/shaderdb/compiler/ir"

// The stages of a pipeline with tessellation or geometry pass their vertices through memory. A vertex
// shader, or an evaluation shader before a geometry shader, writes local memory and then becomes the
// next stage. A control shader writes the patch buffer and the factor buffer, which are global.

// A Layout lists the slots of a vertex or a patch, each of which takes four dwords.
type Layout []ir.Slot

// Dwords returns the size of a vertex or a patch.
func (l Layout) Dwords() int { return 4 * len(l) }

// A HeaderField is a part of the Header input. That is r0.x, with PrimitiveID in r0.y, or for a control
// shader PatchID and then PrimitiveID. A chained shader must leave them where they are.
type HeaderField struct{ Shift, Bits int }

// The fields.
var (
	LocalPrimitive = HeaderField{0, 6}   // its place in local memory
	LocalVertex    = HeaderField{6, 5}   // which of its vertices a chained shader is for
	Invocation     = HeaderField{11, 5}  // of a control or a geometry shader
	OutputVertex   = HeaderField{16, 10} // the one that a fiber of a geometry shader is for
)

// HeaderRegs is the most registers that pass from one stage to the next.
const HeaderRegs = 3

func levels(domain ir.Primitive) (outer, inner int) {
	switch domain {
	case ir.Triangles:
		return 3, 1
	case ir.Isolines:
		return 2, 0
	}
	return 4, 2
}

// FactorStride returns the dwords of a patch in the factor buffer: its primitive ID, and then its levels.
func FactorStride(domain ir.Primitive) int {
	outer, inner := levels(domain)
	return 1 + outer + inner
}

// FactorDword returns where a component of a slot lies in the factor buffer, if it is a level that the domain has.
func FactorDword(domain ir.Primitive, slot ir.Slot, component int) (dword int, ok bool) {
	outer, inner := levels(domain)
	if slot == ir.SlotTessInner {
		return 1 + outer + component, component < inner
	}
	return 1 + component, slot == ir.SlotTessOuter && component < outer
}
