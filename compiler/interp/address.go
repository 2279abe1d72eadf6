package interp

import "github.com/shaderdb/shaderdb/compiler/ir"

// address gives where a kernel's variable starts.
func (g *group) address(v ir.Value, in *ir.Inst, active []int) {
	id := g.f.Inst(in.Arg(0)).Imm
	variable, arguments := &g.shader.Vars[id], g.env.Resources.At(ir.ArgumentBlock).Buffer
	start := uint64(ir.Window(variable.Mode))<<32 | uint64(g.shader.offsets[id])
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
