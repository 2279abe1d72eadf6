package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

func (s *selector) atomicMemory(in *ir.Inst) operand {
	access, data, comparand := in.Imm.Access(), s.plain(s.value(in.Arg(2))), s.plain(s.value(in.Arg(3)))
	if access.Mode == ir.Shared {
		return s.atomicCommon(access.Atomic, s.dwordAt(s.sharedMemory, in.Arg(1)), data, comparand)
	}
	return s.atomic(access.Atomic, s.locate(in, false), data, comparand)
}

// atomics lists what memory calls each atomic that it has, and the test by which the data replaces the old value.
var atomics = [...]struct{ native, kind, comparison int }{
	ir.AtomicAdd: {native: isa.AtomicAdd}, ir.AtomicSwap: {native: isa.AtomicSwap},
	ir.AtomicAnd: {native: isa.AtomicAnd}, ir.AtomicOr: {native: isa.AtomicOr}, ir.AtomicXor: {native: isa.AtomicXor},
	ir.AtomicIMin: {isa.AtomicIMin, isa.Signeds, isa.Less}, ir.AtomicIMax: {isa.AtomicIMax, isa.Signeds, isa.Greater},
	ir.AtomicUMin: {isa.AtomicUMin, isa.Unsigneds, isa.Less}, ir.AtomicUMax: {isa.AtomicUMax, isa.Unsigneds, isa.Greater},
	ir.AtomicCompareSwap: {kind: isa.Unsigneds, comparison: isa.Equal}, ir.AtomicFCompareSwap: {kind: isa.Floats, comparison: isa.Equal},
	ir.AtomicFMin: {kind: isa.Floats, comparison: isa.Less}, ir.AtomicFMax: {kind: isa.Floats, comparison: isa.Greater},
}

// atomic builds an atomic on memory.
func (b *builder) atomic(op ir.AtomicOp, a address, data, comparand operand) operand {
	if op >= ir.AtomicCompareSwap {
		return b.inTurns(op, data, comparand, func() operand { return b.load(a, 1) }, func(o operand) { b.store(a, 2, operand{}, o) })
	}
	all, result := b.tuple(a[0], a[1], data), b.newCell()
	b.request(isa.AtomicMemory.Op().With(isa.AtomicOp, atomics[op].native), result, &places{all, isa.S3: result})
	b.ordered(mach.Writes)
	return result
}

// atomicCommon builds an atomic on a coefficient, as a group that reads and writes it for one instance at a time.
func (b *builder) atomicCommon(op ir.AtomicOp, at, data, comparand operand) operand {
	if op == ir.AtomicFMin || op == ir.AtomicFMax {
		return b.inTurns(op, data, comparand, func() operand { return b.copied(at) }, func(o operand) { b.writeCommon(at, o) })
	}
	data, comparand = b.direct(data), b.direct(comparand)
	old, move, how := b.newCell(), isa.Move.Op(), atomics[op]
	p, g := places{data, isa.S3: at, w0: old, w1: at}, isa.Group{Ops: [isa.NumPhases]isa.Op{move, move}, Muxes: isa.Is4(isa.FT1)}
	switch op {
	case ir.AtomicSwap:
	case ir.AtomicAdd:
		p[isa.S0], p[isa.S1], p[isa.S2], g.Ops[isa.Phase0] = at, number(1), data, isa.IMad.Op()
	case ir.AtomicFAdd:
		p[isa.S0], p[isa.S1], g.Ops[isa.Phase0] = at, data, isa.FAdd.Op()
	case ir.AtomicAnd, ir.AtomicOr, ir.AtomicXor:
		p = places{isa.S2: at, isa.S3: data, w0: at, w1: old}
		g = isa.Group{Ops: [isa.NumPhases]isa.Op{isa.Bypass.Op(), logic([...]int{isa.And, isa.Or, isa.Xor}[op-ir.AtomicAnd])}}
	default:
		taken := isa.FT0
		if how.comparison == isa.Equal {
			p[isa.S0], p[isa.S1], taken, g.Muxes = comparand, data, isa.FTE, g.Muxes|isa.Is0(isa.S1)
		}
		g.Ops[isa.PhaseTest], g.Muxes = compare(how.kind, how.comparison, data, at).op(), g.Muxes|isa.Is5(isa.FT1)
		g.Ops[isa.PhaseMove] = isa.MoveIf.Op().With(isa.Taken0, int(isa.FT1)).With(isa.Taken1, int(taken))
	}
	d := b.issue(old, &p)
	d.Ops, d.Muxes, d.Flags = g.Ops, g.Muxes, isa.Atomic
	b.ordered(mach.Writes)
	return old
}

// inTurns builds an atomic that the hardware lacks. Under a mutex, each instance loads and stores in turn.
func (b *builder) inTurns(op ir.AtomicOp, data, comparand operand, load func() operand, store func(operand)) operand {
	self := b.copied(fixed(isa.Special.At(isa.InstanceNumber)))
	turn, result := cellAt(b.NewCarried(mach.PerLane)), cellAt(b.NewCarried(mach.PerLane))
	b.mutex(atomicMutex, isa.Lock)
	b.carry(turn, zero)
	b.mark(mach.Loop)
	b.conditionally(compare(isa.Unsigneds, isa.Equal, turn, self), operand{}, func() operand {
		old := load()
		b.ordered(mach.Reads)
		store(b.combine(op, old, data, comparand))
		b.carry(result, old)
		b.mark(mach.Break)
		return operand{}
	})
	b.carry(turn, b.iadd(turn, number(1)))
	b.mark(mach.EndLoop)
	b.mutex(atomicMutex, isa.Release)
	return result
}

func (b *builder) combine(op ir.AtomicOp, old, data, comparand operand) operand {
	how := atomics[op]
	switch {
	case op == ir.AtomicFAdd:
		return b.add(old, data)
	case how.comparison == isa.Equal:
		return b.choose(compare(how.kind, isa.Equal, comparand, old), data, old)
	}
	// A minimum or a maximum drops a quiet NaN, and keeps one that signals.
	result := b.choose(compare(isa.Floats, isa.Equal, old, old), b.keep(how.kind, how.comparison, data, old), data)
	for _, o := range [...]operand{data, old} {
		const firstSignaling, signaling = 0x7f800001, 1<<22 - 1
		place := b.iadd(b.logical(isa.And, o, word(signBit-1)), number(-firstSignaling))
		result = b.choose(compare(isa.Unsigneds, isa.Less, place, number(signaling)), o, result)
	}
	return result
}
