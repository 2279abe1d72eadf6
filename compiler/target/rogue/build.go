package rogue

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A builder appends groups to a shader's code, within the hardware's rules for ports.
type builder struct {
	code
	state       abi.State
	sharedWords int
	// thrifty keeps tuples short-lived, so that anything can be spilled.
	thrifty bool
	recent  isel.Recent[recentKey, operand] // forgotten when its region ends
}

type recentKey struct {
	x       operand
	a, b    int32
	purpose uint8
}

// The purposes of recent values.
const (
	forCell = iota
	forIndex
	forDwords
	forScratch
	forVarying
	forMailbox
)

func (b *builder) shared(key recentKey, build func() operand) operand {
	return b.recent.Share(key, &b.Func, build)
}

// places holds the operands of a group.
type places [numPlaces]operand

func (b *builder) newCells(n int) operand { return cellAt(b.NewTuple(mach.PerLane, n)) }
func (b *builder) newCell() operand       { return b.newCells(1) }
func (b *builder) last() *mach.Inst       { return &b.Insts[len(b.Insts)-1] }

// ordered keeps the last instruction in order with the others that read or write state.
func (b *builder) ordered(traits mach.Traits) { b.last().Traits |= traits }

// issue appends an instruction that writes some cells, after whatever brings its sources within reach of
// their ports. It leaves the operations, and the sources' modifiers, to the caller. The detail is good
// until the next one is added.
func (b *builder) issue(result operand, p *places) *detail {
	for port := range p[:w0] {
		if o := &p[port]; o.Bank != isa.Temp && o.isDefined() {
			*o = b.fit(*o, port)
		}
	}
	in := reuse.Push(&b.Insts)
	in.Latency, in.Detail = 1, uint32(len(b.details))
	if result.Bank == isa.Temp {
		in.Dst = result.ref
	}
	return b.describe(p, isa.S3)
}

// then adds a group to the last instruction. Its sources must suit their ports.
func (b *builder) then(p *places) *detail {
	b.details[len(b.details)-1].continues = true
	b.ordered(mach.EarlyClobber)
	return b.describe(p, isa.S0)
}

// repeat makes the last group run so many times. One step must not overwrite the source of a later one.
func (b *builder) repeat(d *detail, times int) {
	if times > 1 {
		d.Repeats = uint8(times - 1)
		b.ordered(mach.EarlyClobber)
	}
}

// describe adds a detail. The places before one read the old value of a carried cell that is also the result.
func (b *builder) describe(p *places, firstResult int) *detail {
	in, d := b.last(), reuse.Push(&b.details)
	for i := range p {
		o, r := &p[i], d.place(i)
		switch *r = o.Reg; {
		case o.ref == 0:
			if o.Bank == isa.Special && (o.IsPixel() || o.Num-isa.TiledStore < isa.NumPixel) {
				d.Flags = isa.Overlap
			}
		case i >= firstResult && o.ref.First()-in.Dst.First() < mach.Cell(in.Dst.Len()):
			d.cells[i], r.Num = resultCells, uint16(o.ref.First()-in.Dst.First())
		default:
			j := 0
			for in.Src[j] != 0 && in.Src[j] != o.ref {
				j++
			}
			in.Src[j], d.cells[i] = o.ref, uint8(j+1)
		}
	}
	return d
}

// maxLiterals is the most shared registers that selection fills with numbers.
const maxLiterals = 192

// fit returns an operand as a port can read it.
func (b *builder) fit(o operand, port int) operand {
	if o.Bank == isa.NoBank && isa.Shared.At(0).FitsPort(port) {
		i := slices.Index(b.literals, o.bits)
		if i < 0 && len(b.literals) < maxLiterals {
			i, b.literals = len(b.literals), append(b.literals, o.bits)
		}
		if i >= 0 {
			return fixed(isa.Shared.At(firstLiteral + i))
		}
	}
	if o.Bank != isa.NoBank && o.FitsPort(port) {
		return o
	}
	return b.inCell(o.bare())
}

// block returns the first of the shared registers that the driver fills with something.
func (b *builder) block(block abi.Block) operand {
	at := 0
	for _, other := range b.state.Shared {
		if other == block {
			return fixed(isa.Shared.At(at))
		}
		at += other.Words()
	}
	b.state.Shared, b.sharedWords = append(b.state.Shared, block), at+block.Words()
	return fixed(isa.Shared.At(at % firstLiteral))
}

// op builds a group with one operation of the main pipeline, which must take the sources' modifiers.
func (b *builder) op(op isa.Op, sources ...operand) operand {
	dst := b.newCell()
	b.opInto(dst, op, sources...)
	return dst
}

func (b *builder) opInto(dst operand, op isa.Op, sources ...operand) *detail {
	p := places{w0: dst}
	for i, o := range sources {
		p[i], op = o, op.Modified(i, o.mods)
	}
	d := b.issue(dst, &p)
	d.Ops[isa.Phase0] = op
	return d
}

// single builds an operation that has one float source.
func (b *builder) single(code isa.Opcode, x operand) operand {
	return b.op(code.Op(), b.unfloored(x.asFloat()))
}

// move copies a value to a destination, applying its modifiers.
func (b *builder) move(dst, src operand) {
	switch {
	case !src.isDefined() && dst.Bank == isa.Temp:
		b.Insts = append(b.Insts, mach.Inst{Kind: mach.Undef, Dst: dst.ref})
	case src.isCell() && dst.Bank == isa.Temp:
		b.Insts = append(b.Insts, mach.Inst{Kind: mach.Copy, Latency: 1, Dst: dst.ref, Src: [4]mach.Ref{src.ref}})
	case src.mods&isa.Floor != 0: // adding a negative zero changes nothing
		b.opInto(dst, isa.FAdd.Op(), src, word(signBit))
	case src.Bank == isa.NoBank:
		b.issue(dst, &places{w0: dst}).Ops[isa.Phase0] = immediate(src.bits)
	case !src.FitsPort(isa.S0):
		d := b.issue(dst, &places{isa.S1: src, w0: dst})
		d.Ops[isa.PhaseMove], d.Muxes = isa.MoveMasked.Op().With(isa.Taken0, int(isa.FTE)), isa.Is0(isa.S1)|isa.Is4(isa.FTE)
	default:
		b.opInto(dst, isa.Move.Op(), src)
	}
}

func immediate(bits uint32) isa.Op {
	return pick.If(bits <= math.MaxUint16, isa.Immediate16, isa.Immediate32).Op().With(isa.Bits, int(bits))
}

func (b *builder) copied(o operand) operand {
	dst := b.newCell()
	b.move(dst, o)
	return dst
}

// inCell returns a value in a temporary, without modifiers.
func (b *builder) inCell(o operand) operand {
	if o.isCell() {
		return o
	}
	return b.shared(recentKey{purpose: forCell, x: o}, func() operand { return b.copied(o) })
}

// plain returns a value with its modifiers applied.
func (b *builder) plain(o operand) operand {
	if o.mods == 0 {
		return o
	}
	return b.inCell(o)
}

// unfloored returns a value with no modifiers but those of its sign.
func (b *builder) unfloored(o operand) operand {
	if o.mods&isa.Floor == 0 {
		return o
	}
	signs := o.mods &^ isa.Floor
	o.mods = isa.Floor
	o = b.inCell(o)
	o.mods = signs
	return o
}

// direct returns a value that needs no index register. A group has two, and three ports that might want one.
func (b *builder) direct(o operand) operand {
	if o.Via == 0 {
		return o
	}
	return b.inCell(o)
}

// tuple returns neighbouring temporaries that hold the parts.
func (b *builder) tuple(parts ...operand) operand {
	if len(parts) == 1 {
		return b.inCell(parts[0])
	}
	var refs [2 + isa.MaxBurst]mach.Ref
	for i, part := range parts {
		if part.isCell() && !b.thrifty {
			refs[i] = part.ref
		}
	}
	whole, unwritten := b.Gather(mach.PerLane, refs[:len(parts)])
	for i, part := range parts {
		if unwritten>>i&1 != 0 {
			b.move(cellAt(whole.At(i)), part)
		}
	}
	return cellAt(whole)
}

// part returns one word of a result, to keep.
func (b *builder) part(result operand, i int) operand {
	o := result.plus(i)
	if b.thrifty && o.Bank == isa.Temp && b.Tuple(o.ref).Len() > 1 {
		o = b.copied(o)
		b.ordered(mach.Pinned)
	}
	return o
}

// The groups that the scheduler tries to put between a request and the first use of its result.
const iterationLatency, memoryLatency = 6, 24

// request builds a group whose back end works on while the task goes on.
func (b *builder) request(op isa.Op, result operand, p *places) *detail {
	d := b.issue(result, p)
	d.Ops[isa.PhaseBackEnd], b.last().Latency = op, memoryLatency
	return d
}

// message builds a group whose back end takes a value as w0.
func (b *builder) message(op isa.Op, x operand) {
	d := b.issue(operand{}, &places{b.plain(x)})
	d.Ops[isa.PhaseBackEnd], d.Muxes = op, isa.Is0(isa.S0)|isa.Is4(isa.FTE)
}

// control builds a control group that has an effect.
func (b *builder) control(op isa.Op) *detail {
	d := b.issue(operand{}, &places{})
	d.Ops[isa.Phase0] = op
	b.ordered(mach.Writes)
	return d
}

// mark appends a piece of control flow that has no operands.
func (b *builder) mark(kind mach.Kind) { b.Insts = append(b.Insts, mach.Inst{Kind: kind}) }

// carry hands a value to a parameter or a result of a region.
func (b *builder) carry(to, value operand) {
	b.move(to, value)
	b.ordered(mach.Pinned)
}

// conditionally builds an if without an else, and returns what its arm gives, or else another value.
// Both may be undefined.
func (b *builder) conditionally(c condition, otherwise operand, arm func() operand) (result operand) {
	if otherwise.isDefined() {
		result = cellAt(b.NewCarried(mach.PerLane))
		b.carry(result, otherwise)
	}
	b.branch(c)
	recent := len(b.recent)
	if value := arm(); otherwise.isDefined() {
		b.carry(result, value)
	}
	b.recent = b.recent[:recent]
	b.mark(mach.Else)
	b.mark(mach.EndIf)
	return result
}
