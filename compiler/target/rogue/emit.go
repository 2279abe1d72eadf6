package rogue

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// The temporaries after those that the allocator gave out: the counter of control flow, and for spills the
// address of the instance's scratch memory, the address of a slot, and the data.
const counterTemps, spillTemps = 1, 5

// An emitter turns allocated code into groups.
type emitter struct {
	*builder
	stream
	flow

	readers   []cellReaders
	settled   int // the instruction after which a pixel may be written
	indices   [2]mach.Ref
	lastIndex int      // which was used
	placed    []uint16 // for each literal, one more than its register
	spills    isa.Reg
	firstSlot int // in bytes of scratch memory
}

// cellReaders counts the instructions that read a cell.
type cellReaders struct{ count, last int32 }

func (e *emitter) run(b *builder, joins bool) []isa.Group {
	*e = emitter{
		builder: b, stream: e.stream, flow: e.flow, readers: e.readers,
		placed: reuse.Zeroed(e.placed, len(b.literals)), firstSlot: b.state.ScratchBytes,
	}
	e.reset(joins, len(b.Insts)*3/2)
	e.survey()
	if b.SpillSlots > 0 {
		e.beginSpills()
	}
	for i := range b.Insts {
		switch in := &b.Insts[i]; in.Kind {
		case mach.Plain:
			e.plain(i)
		case mach.Copy:
			if to, from := e.temp(in.Dst), e.temp(in.Src[0]); to != from {
				e.moveReg(to, from)
			}
		case mach.Spill, mach.Fill:
			e.spill(in)
		case mach.Undef, mach.Erased:
		default:
			e.marker(i)
		}
	}
	e.finish(b.state.Stage == ir.Vertex)
	return e.groups
}

// survey finds the readers of each cell, and how many temporaries there are.
func (e *emitter) survey() {
	e.readers, e.settled = reuse.Zeroed(e.readers, e.NumCells()), -1
	temps := 0
	for i := range e.Insts {
		in := &e.Insts[i]
		if in.Dst != 0 {
			temps = max(temps, int(e.Unit(in.Dst))+in.Dst.Len())
		}
		for _, src := range in.Src {
			for c := src.First(); c < src.End(); c++ {
				e.readers[c] = cellReaders{e.readers[c].count + 1, int32(i)}
			}
		}
		if in.Kind.IsMarker() || in.Kind == mach.Plain && e.mustPrecedePixels(&e.details[in.Detail]) {
			e.settled = i
		}
	}
	e.state.Temps, e.spills = temps, isa.Temp.At(temps+counterTemps)
	e.flow = flow{counter: isa.Temp.At(temps), open: e.open[:0]}
}

func (e *emitter) mustPrecedePixels(d *detail) bool {
	return d.Src[isa.S0].IsPixel() || d.Ops[isa.PhaseBackEnd].Code() == isa.DepthFeedback || d.continues && d.Ops[isa.PhaseTest] != 0
}

func (e *emitter) temp(r mach.Ref) isa.Reg { return isa.Temp.At(int(e.Unit(r))) }

// alu emits a group with one operation, under the predicate of the if that is open.
func (e *emitter) alu(op isa.Op, dst isa.Reg, sources ...isa.Reg) {
	g := isa.Group{Ops: [isa.NumPhases]isa.Op{op}, Dst: [2]isa.Reg{dst}, Cond: e.cond}
	copy(g.Src[:], sources)
	e.put(&g)
}

func (e *emitter) moveReg(to, from isa.Reg) { e.alu(isa.Move.Op(), to, from) }

// plain emits the groups of an instruction.
func (e *emitter) plain(i int) {
	in := &e.Insts[i]
	for n := in.Detail; ; n++ {
		d := &e.details[n]
		switch g := e.resolve(i, d); d.sequence {
		case drain:
			e.fenceAll()
		case sleep:
			e.sleepUntil(g)
		default:
			e.put(g)
		}
		if !d.continues {
			return
		}
	}
}

// resolve gives a group its registers and its predicate, and loads the index registers that it needs.
func (e *emitter) resolve(i int, d *detail) *isa.Group {
	in := &e.Insts[i]
	for place, cells := range &d.cells {
		switch r := d.place(place); {
		case cells == resultCells:
			r.Num += uint16(e.Unit(in.Dst))
		case cells != 0 && r.Via == 0:
			r.Num += uint16(e.Unit(in.Src[cells-1]))
		case cells != 0:
			r.Via = 1 + e.indexFor(in.Src[cells-1])
		case r.Num >= firstLiteral:
			*r = e.literal(int(r.Num - firstLiteral))
		}
	}
	if op := &d.Ops[isa.Phase0]; op.Code() == isa.Iterate {
		*op = op.With(isa.IterateDst, int(e.Unit(in.Dst)))
	} else if d.cells[w0] == resultCells && in.Dst.Len() == 1 && e.readers[in.Dst.First()].count == 1 && !e.details[in.Detail].continues {
		e.forward(i, d)
	}
	if d.Cond == isa.Running {
		d.Cond = e.cond
	}
	return &d.Group
}

// forward writes a result straight to the pixel output or the index register that its one reader would move it to.
func (e *emitter) forward(i int, d *detail) {
	result := e.Insts[i].Dst
	at := int(e.readers[result.First()].last)
	reader := &e.Insts[at]
	if reader.Kind != mach.Plain || at < i {
		return
	}
	next := &e.details[reader.Detail]
	if next.Dst[0].IsPixel() && next.Ops == [isa.NumPhases]isa.Op{isa.Move.Op()} && next.Src[isa.S0].Via == 0 && i > e.settled {
		d.Dst[0], d.Flags, reader.Kind = next.Dst[0], d.Flags|isa.Overlap, mach.Erased
		return
	}
	cells := uint8(1 + slices.Index(reader.Src[:], result))
	if at != i+1 || next.continues || d.Repeats != 0 || cells == 0 {
		return
	}
	for place, named := range next.cells { // a second index might take the register
		if named != 0 && (named == cells) != (next.place(place).Via != 0) {
			return
		}
	}
	e.lastIndex ^= 1
	d.Dst[0], e.indices[e.lastIndex] = isa.Index.At(e.lastIndex), result
}

// indexFor returns an index register that holds a cell.
func (e *emitter) indexFor(cell mach.Ref) uint8 {
	if i := slices.Index(e.indices[:], cell); i >= 0 {
		e.lastIndex = i
		return uint8(i)
	}
	e.lastIndex ^= 1
	e.indices[e.lastIndex] = cell
	e.moveReg(isa.Index.At(e.lastIndex), e.temp(cell))
	return uint8(e.lastIndex)
}

// literal returns the register of one of selection's numbers. Only those that are still used get one.
func (e *emitter) literal(i int) isa.Reg {
	if e.placed[i] == 0 {
		e.placed[i] = 1 + e.addLiteral(e.literals[i]).Num
	}
	return isa.Shared.At(int(e.placed[i] - 1))
}

func (e *emitter) addLiteral(bits uint32) isa.Reg {
	e.state.Shared = append(e.state.Shared, abi.Block{Kind: abi.Literal, Count: 1, Detail: bits})
	e.sharedWords++
	return isa.Shared.At(e.sharedWords - 1)
}

// wide emits a group that computes an address.
func (e *emitter) wide(code isa.Opcode, dst isa.Reg, sources ...isa.Reg) {
	g := isa.Group{Ops: [isa.NumPhases]isa.Op{code.Op()}, Dst: [2]isa.Reg{dst, dst.Plus(1)}, Muxes: isa.Is5(isa.FTE), Cond: e.cond}
	if copy(g.Src[:], sources) > isa.S3 {
		g.Muxes |= isa.Is0(isa.S3)
	}
	e.put(&g)
}

func (e *emitter) beginSpills() {
	block := e.scratchBlock().Reg
	e.state.ScratchBytes += 4 * e.SpillSlots
	e.state.Temps += counterTemps + spillTemps
	e.wide(isa.IMad64, e.spills, block.Plus(2), isa.Special.At(isa.LocalInstance), block, block.Plus(1))
}

func (e *emitter) spill(in *mach.Inst) {
	slot, bytes := e.spills.Plus(2), uint32(e.firstSlot)+4*in.Detail
	offset, ok := isa.ConstantFor(bytes)
	if !ok {
		offset = slot
		e.alu(immediate(bytes), offset)
	}
	e.wide(isa.Add64, slot, e.spills, e.spills.Plus(1), offset)
	op, from, to := isa.Load.Op(), slot, slot
	if in.Kind == mach.Fill {
		to = e.temp(in.Dst)
	} else {
		op, from = isa.Store.Op().With(isa.AddressPort, isa.S3).With(isa.SizeLog2, 2), slot.Plus(2)
		e.moveReg(from, e.temp(in.Src[0]))
	}
	e.put(&isa.Group{Ops: [isa.NumPhases]isa.Op{isa.PhaseBackEnd: op.With(isa.Burst, 1)}, Src: [isa.NumPorts]isa.Reg{from, isa.S3: to}, Cond: e.cond})
}
