package isel

import "github.com/shaderdb/shaderdb/compiler/ir"

// Slots has, for each slot of an interface, a bit for each component that a shader may reach.
type Slots [ir.NumSlots]uint8

// Add notes what a load or a store of an input or an output reaches.
func (s *Slots) Add(in *ir.Inst) {
	io := in.Imm.IO()
	s[io.Slot] |= 1 << io.Component
	for i := ir.Slot(1); in.Arg(0) != ir.None && i < ir.Slot(io.Slots); i++ {
		s[io.Slot+i] |= 1 << io.Component
	}
}

// Has reports whether any of a slot is reached.
func (s *Slots) Has(slot ir.Slot) bool { return s[slot] != 0 }

// Count returns how many slots are reached.
func (s *Slots) Count() (n int) {
	for _, components := range s {
		n += int(min(components, 1))
	}
	return n
}

// Split lists the slots that a vertex has, and those that a patch has.
func (s *Slots) Split() (vertex, patch []ir.Slot) {
	for slot := range ir.NumSlots {
		if s.Has(slot) && slot.IsPerPatch() {
			patch = append(patch, slot)
		} else if s.Has(slot) {
			vertex = append(vertex, slot)
		}
	}
	return vertex, patch
}

// Join adds what another set holds.
func (s *Slots) Join(other *Slots) {
	for slot, components := range other {
		s[slot] |= components
	}
}
