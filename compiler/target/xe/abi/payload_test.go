package abi

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

func TestFragmentPayload(t *testing.T) {
	s := State{Stage: ir.Fragment, SIMD: 32, Push: []PushRange{{Regs: 2}, {Regs: 1}}}
	s.Fragment.Barycentrics[PerspectivePixel], s.Fragment.SourceW = true, true
	s.In.Add(ir.SlotGeneric)
	want := Payload{Regs: 20, Push: [MaxPushRanges]int{15, 17}, Inputs: 18, Halves: [2]PixelPayload{
		{Quads: 1, Barycentrics: [NumBarycentrics]int{3}, W: 7},
		{Quads: 2, Barycentrics: [NumBarycentrics]int{9}, W: 13},
	}}
	if got := s.Payload(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLayoutPacksDistances(t *testing.T) {
	var l Layout
	l.AddHeader()
	l.AddDistances(3, 5)
	l.Add(ir.SlotPosition)
	l.Add(ir.SlotGeneric + 7)
	for _, c := range []struct {
		slot             ir.Slot
		component, dword int
	}{
		{ir.SlotPointSize, 0, 3}, {ir.SlotPointSize, 1, -1}, {ir.SlotPosition, 3, 7},
		{ir.SlotClipDistance, 2, 10}, {ir.SlotClipDistance, 3, -1},
		{ir.SlotCullDistance, 0, 11}, {ir.SlotCullDistance + 1, 0, 15}, {ir.SlotGeneric + 7, 1, 17}, {ir.SlotGeneric, 0, -1},
	} {
		if dword, ok := l.Dword(c.slot, c.component); ok != (c.dword >= 0) || ok && dword != c.dword {
			t.Errorf("%v.%d is at %d, %v; want %d", c.slot, c.component, dword, ok, c.dword)
		}
	}
}
