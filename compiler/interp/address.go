package interp

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A kernel's variables get addresses that lie far apart, and past all memory. An access that strays from
// its variable is then seen to be outside, where it would otherwise land in a neighbour.
const (
	firstApart = 1 << 30
	widestGap  = 1 << 20
)

func (s *shader) setApart() {
	s.apart = make([]uint32, len(s.Vars))
	next, gap := uint32(firstApart), ir.AlignUp(min(widestGap, firstApart/uint32(len(s.Vars)+1)), ir.MaxAlign)
	for id := range s.Vars {
		s.apart[id] = next
		next += ir.AlignUp(s.Vars[id].Type.Size, ir.MaxAlign) + gap
	}
}

// within turns the low half of such an address into an offset, which is outside all memory unless the access is inside its variable.
func (s *shader) within(at *place, bytes uint32) {
	if s.apart == nil || at.offset < firstApart || at.mode == ir.Global {
		return
	}
	id, found := slices.BinarySearch(s.apart, at.offset)
	if !found {
		id--
	}
	if offset := at.offset - s.apart[id]; s.Vars[id].Mode == at.mode && uint64(offset)+uint64(bytes) <= uint64(s.Vars[id].Type.Size) {
		at.offset = s.offsets[id] + offset
	} else {
		at.offset = math.MaxInt32
	}
}

// address gives where a kernel's variable starts.
func (g *group) address(v ir.Value, in *ir.Inst, active []int) {
	id := g.f.Inst(in.Arg(0)).Imm
	variable, arguments := &g.shader.Vars[id], g.env.Resources.At(ir.ArgumentBlock).Buffer
	start := uint64(ir.Window(variable.Mode))<<32 | uint64(g.shader.apart[id])
	switch {
	case variable.Mode == ir.Storage:
		start = arguments.Load(variable.Handle, 8)
	case variable.Flags&ir.Passed != 0:
		start = uint64(ir.Window(ir.Shared))<<32 | (uint64(g.shader.sharedSize) + arguments.Load(variable.Handle, 4))
	}
	for _, i := range active {
		g.write(v, 0)[i] = cell{bits: start}
	}
}

// follow takes in the high half of an address, which for Generic memory also says what kind that is.
func (p *place) follow(high uint32) {
	if p.outer |= high; p.mode != ir.Generic {
		return
	}
	p.mode = ir.Global
	for _, mode := range [...]ir.Mode{ir.Private, ir.Shared, ir.Constant} {
		if high == ir.Window(mode) {
			p.mode = mode
		}
	}
}

// copyBytes runs a copy_mem, in the largest units that are aligned.
func (g *group) copyBytes(in *ir.Inst, active []int) {
	access := in.Imm.Access()
	for _, i := range active {
		count := g.read(in.Arg(2), 0).at(i)
		if g.err = g.env.Spend(int(count.bits / 64)); g.err != nil {
			return
		}
		unit := ir.I8.WithBits(8 << min(access.AlignLog2, 2))
		if count.bits%uint64(unit.Bytes()) != 0 {
			unit = ir.I8
		}
		locate := func(arg int, mode ir.Mode) *place {
			address := g.read(in.Arg(arg), 0).at(i)
			at := &place{mode: mode, offset: uint32(address.bits), stride: uint32(unit.Bytes()), bound: max(address.bound, count.bound)}
			at.follow(uint32(address.bits >> 32))
			g.shader.within(at, uint32(count.bits))
			return at
		}
		to, from := locate(0, access.Mode), locate(1, access.From)
		for range count.bits / uint64(unit.Bytes()) {
			g.store(i, to, unit, g.load(i, from, unit))
			to.advance()
			from.advance()
		}
	}
}
