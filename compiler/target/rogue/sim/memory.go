package sim

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// request executes a back-end operation whose ports name runs of registers.
func (t *task) request(g *isa.Group, op isa.Op) {
	switch op.Code() {
	case isa.IterateFar:
		if g.Src[isa.S0].Bank != isa.Coeff {
			t.Failf("s0 is no plane")
		}
		t.iterate(g.Src[isa.S3], int(g.Src[isa.S0].Num)/abi.PlaneWords, op.Count(isa.FarCount),
			op.Has(isa.FarPerspect), int(g.Src[isa.S2].Num)/abi.PlaneWords, op.Get(isa.FarPlace))
	case isa.Sample:
		t.sample(g, op)
	case isa.AtomicMemory:
		t.atomic(g, op)
	case isa.Load:
		low, high := t.address(g.Src[op.Get(isa.AddressPort)%isa.NumPorts])
		for i := range t.enabled.All() {
			memory, offset := t.locate(high[i]), low[i]
			for word := range op.Count(isa.Burst) {
				t.set(g.Src[isa.S3].Plus(word), i, uint32(memory.Load(aligned(offset, 4)+4*uint32(word), 4)))
			}
		}
	default:
		t.store(g, op)
	}
}

func (t *task) address(r isa.Reg) (low, high *lanes) {
	return t.need(t.read(r, isa.S0)), t.need(t.read(r.Plus(1), isa.S1))
}

// aligned drops the bits of an address that memory has no wires for.
func aligned(offset uint32, size int) uint32 { return offset &^ uint32(size-1) }

// store writes data whether or not it was itself written, as a move would.
func (t *task) store(g *isa.Group, op isa.Op) {
	low, high := t.address(g.Src[op.Get(isa.AddressPort)%isa.NumPorts])
	size := 1 << op.Get(isa.SizeLog2)
	for word := range op.Count(isa.Burst) {
		data := t.read(g.Src[op.Get(isa.DataPort)%isa.NumPorts].Plus(word), isa.S2)
		for i := range t.enabled.All() {
			offset := aligned(low[i], size) + uint32(word*size)
			switch dword := int(offset / 4 / abi.TaskSize); {
			case op.Code() == isa.Store:
				t.locate(high[i]).Store(offset, size, uint64(data.orZero(i)))
			case high[i] != tileMemory || dword >= len(t.memory) || int(offset/4%abi.TaskSize) != i:
				t.Failf("the address is not the pixel's own")
			case t.need(t.read(g.Src[isa.S4], isa.S4))[i] != 0:
				to := &t.memory[dword]
				to.lanes[i], to.written = data.orZero(i), to.written|1<<i
			}
		}
	}
}

var atomicOps = [16]ir.AtomicOp{
	isa.AtomicAdd: ir.AtomicAdd, isa.AtomicSwap: ir.AtomicSwap, isa.AtomicUMin: ir.AtomicUMin, isa.AtomicIMin: ir.AtomicIMin,
	isa.AtomicUMax: ir.AtomicUMax, isa.AtomicIMax: ir.AtomicIMax, isa.AtomicAnd: ir.AtomicAnd, isa.AtomicOr: ir.AtomicOr, isa.AtomicXor: ir.AtomicXor,
}

func (t *task) atomic(g *isa.Group, op isa.Op) {
	low, high := t.address(g.Src[isa.S0])
	how, data := atomicOps[op.Get(isa.AtomicOp)], t.need(t.read(g.Src[isa.S0].Plus(2), isa.S2))
	if how == ir.AtomicNone {
		t.Failf("the atomic is not modelled")
	}
	for i := range t.enabled.All() {
		t.set(g.Src[isa.S3], i, uint32(t.locate(high[i]).Atomic(how, aligned(low[i], 4), 4, uint64(data[i]), 0)))
	}
}
