package dxil

import (
	"iter"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Traffic is what one stage reads or writes of the interface on one side of it.
type traffic [ir.NumSlots]slotUse

// A slotUse says how a slot is used.
type slotUse struct {
	columns   uint8 // a bit for each that the code uses
	declared  uint8 // likewise, for the variables of a stage that is compiled alone
	integers  bool
	joined    bool // a dynamic index reaches both it and the slot before
	interp    ir.Interpolation
	samplings uint8 // a bit for each of those that an element can have
}

// slotsOf yields the slots that a load or a store may reach.
func slotsOf(io ir.IO) iter.Seq[ir.Slot] {
	return func(yield func(ir.Slot) bool) {
		for slot := io.Slot; slot < min(io.Slot+ir.Slot(max(io.Slots, 1)), ir.NumSlots) && yield(slot); {
			slot++
		}
	}
}

func (t *traffic) add(io ir.IO, moved ir.Type) {
	for slot := range slotsOf(io) {
		use := &t[slot]
		use.columns |= 1 << io.Component
		use.integers, use.joined, use.interp = use.integers || moved.IsInt(), use.joined || slot > io.Slot, io.Interp
		if io.Sampling <= ir.AtOwnSample {
			use.samplings |= 1 << io.Sampling
		}
	}
}

const maxPatchVertices = 32

// surveyInterface finds the stage's traffic.
func (s *stage) surveyInterface(p *ir.Program) {
	functions, n := s.functions()
	for _, f := range functions[:n] {
		for v := range f.End() {
			switch in := f.Inst(v); in.Op {
			case ir.OpLoadInput:
				s.inputs.add(in.Imm.IO(), in.Type)
				if vertex, known := f.Const(in.Arg(1)); known {
					s.verticesRead = max(s.verticesRead, uint32(min(vertex+1, maxPatchVertices)))
				} else {
					s.indexesVertices = s.indexesVertices || in.Arg(1) != ir.None
				}
			case ir.OpStoreOutput:
				s.outputs.add(in.Imm.IO(), f.Type(in.Arg(2)))
			case ir.OpSystemValue:
				s.systemValues |= 1 << in.Imm
			case ir.OpEmitVertex, ir.OpEndPrimitive:
				s.streams |= 1 << in.Imm
			}
		}
	}
	if s.reads(ir.SysFragCoord) || s.Entry().Has(ir.OpLoadTarget) {
		s.inputs[ir.SlotPosition].columns = 0xf
	}
	for i := 0; p.Separable && i < len(s.Vars); i++ {
		switch v := &s.Vars[i]; {
		case v.Slot < ir.SlotGeneric:
		case v.Mode == ir.Input && s.Stage != ir.Vertex:
			s.inputs.declare(v)
		case v.Mode == ir.Output && s.Stage != ir.Fragment:
			s.outputs.declare(v)
		}
	}
}

func (t *traffic) declare(v *ir.Variable) {
	for word, lane := range v.Words() {
		if slot := word / 4; slot < uint32(ir.NumSlots) {
			t[slot].declared |= 1 << (word % 4)
			t[slot].integers = t[slot].integers || lane.Value != ir.F32 && lane.Value != ir.F16
		}
	}
}

// isUnsigned reports whether the source has unsigned integers in a slot of its inputs or its outputs.
func isUnsigned(s *ir.Shader, mode ir.Mode, slot ir.Slot) bool {
	for i := range s.Vars {
		if v := &s.Vars[i]; v.Mode == mode {
			for word, lane := range v.Words() {
				if word/4 == uint32(slot) {
					return lane.Unsigned || !lane.Value.IsInt() || lane.Value == ir.I64
				}
			}
		}
	}
	return true
}
