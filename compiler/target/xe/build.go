package xe

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// Latencies for the scheduler, in instructions issued.
const (
	aluLatency     = 3
	mathLatency    = 7
	memoryLatency  = 60
	samplerLatency = 120
)

// A builder appends instructions to a kernel's code, within the hardware's rules for operands.
type builder struct {
	code
	// scalars allows an operation on uniform operands to be done once for all channels.
	scalars bool

	// What the messages of this block have been given, and later ones may share.
	payloads []payload
	choices  []resourceChoice
}

func (b *builder) startBlock() { b.payloads, b.choices = b.payloads[:0], b.choices[:0] }

// append adds an instruction whose operands are legal as they stand, and returns its detail,
// which is good until the next one is added.
func (b *builder) append(op isa.Opcode, dst operand, srcs ...operand) *detail {
	in, d := reuse.Push(&b.Insts), reuse.Push(&b.details)
	in.Latency, in.Detail, in.Dst = aluLatency, uint32(len(b.details)-1), dst.ref
	d.Op, d.Dst, d.dst = op, dst.Operand, dst.base
	for i := range srcs {
		src := &srcs[i]
		d.Src[i], d.src[i], in.Src[i] = src.Operand, src.base, src.ref
		if src.isInverted() {
			d.Src[i] = src.Neg()
		}
	}
	if dst.base == inScalars {
		d.once(1)
	}
	return d
}

func (d *detail) once(channels uint8) { d.form, d.ExecSize, d.NoMask = once, channels, true }

func (b *builder) last() *mach.Inst    { return &b.Insts[len(b.Insts)-1] }
func (b *builder) lastDetail() *detail { return &b.details[len(b.details)-1] }

func (b *builder) newLanes(t isa.Type) operand { return lanesAt(b.NewTuple(laneFile, 1), t) }

func (b *builder) newScalar(t isa.Type) operand {
	o := inScalars.scalar(0, t)
	o.ref = b.NewTuple(scalarFile, 1)
	return o
}

// newResult returns a destination for an operation on the given sources.
func (b *builder) newResult(t isa.Type, srcs ...operand) operand {
	for i := range srcs {
		if !b.scalars || !srcs[i].isUniform() {
			return b.newLanes(t)
		}
	}
	return b.newScalar(t)
}

// op1 builds a one-source instruction with a result of type t.
func (b *builder) op1(op isa.Opcode, t isa.Type, x operand) operand {
	dst := b.newResult(t, x)
	b.append(op, dst, x)
	return dst
}

// op2 builds a two-source instruction with a result of type t.
func (b *builder) op2(op isa.Opcode, t isa.Type, x, y operand) operand {
	x = b.inRegister(x)
	dst := b.newResult(t, x, y)
	b.append(op, dst, x, y)
	return dst
}

// op3 builds a three-source instruction with a result of type t.
func (b *builder) op3(op isa.Opcode, t isa.Type, x, y, z operand) operand {
	x, y, z = b.inRegister(x), b.inRegister(y), b.inRegister(z)
	dst := b.newResult(t, x, y, z)
	b.append(op, dst, x, y, z)
	return dst
}

// mad builds x*y + z. An integer y must be a word.
func (b *builder) mad(x, y, z operand) operand {
	t := z.Type()
	x = b.inRegister(x)
	if short, ok := shortImmediate(y); ok {
		y, z = short, b.inRegister(z)
	} else if short, ok := shortImmediate(z); ok {
		y, z = b.inRegister(y), short
	} else {
		y, z = b.inRegister(y), b.inRegister(z)
	}
	dst := b.newResult(t, x, y, z)
	b.append(isa.OpMad, dst, z, x, y)
	return dst
}

// shortImmediate returns an immediate in the 16 bits that a three-source instruction has for one.
func shortImmediate(o operand) (operand, bool) {
	switch {
	case !o.IsImm() || o.Type().Size() == 2:
		return o, o.IsImm()
	case o.Type() != isa.F:
		return word(int(o.Bits())), int32(o.Bits()) == int32(int16(o.Bits()))
	}
	x := float64(math.Float32frombits(o.Bits()))
	if magnitude := math.Abs(x); o.Bits()&0x1fff != 0 || magnitude > 65504 || magnitude < 0x1p-14 && x != 0 {
		return o, false
	}
	return fixed(isa.Imm(isa.HF, uint32(ir.EncodeFloat(x, 16)))), true
}

// maxLiterals bounds the constants that are pushed with the uniforms, at 8 a register.
const maxLiterals = 64

// inRegister replaces an immediate with a register that holds it, for the places where the
// encoding has no room for one. Such constants are pushed, and so cost no instruction.
func (b *builder) inRegister(o operand) operand {
	if !o.IsImm() {
		return o
	}
	i := slices.Index(b.literals, o.Bits())
	if o.base == timesWidth || b.crowded || i < 0 && len(b.literals) >= maxLiterals {
		return b.op1(isa.OpMov, o.Type(), o)
	}
	if i < 0 {
		i, b.literals = len(b.literals), append(b.literals, o.Bits())
	}
	return inLiterals.scalar(4*i, o.Type())
}

// move copies a value to a destination, applying its modifiers.
func (b *builder) move(dst, src operand) {
	switch {
	case src.isUndefined():
		b.Insts = append(b.Insts, mach.Inst{Kind: mach.Undef, Dst: dst.ref})
	case src.isCell() && dst.base == inLanes:
		b.Insts = append(b.Insts, mach.Inst{Kind: mach.Copy, Dst: dst.ref, Src: [4]mach.Ref{src.ref}})
	case src.reading == packed:
		dst.Operand = isa.GRF(0, src.Type())
		b.append(isa.OpMov, dst, src)
		b.last().Traits |= mach.EarlyClobber
	case src.isInverted():
		b.append(isa.OpNot, dst.as(src.Type()), src.complemented())
	default:
		b.append(isa.OpMov, dst.as(src.Type()), src)
	}
}

// unmodified returns a value with its modifiers applied.
func (b *builder) unmodified(o operand) operand {
	if !o.hasModifiers() {
		return o
	}
	dst := b.newResult(o.Type(), o)
	b.move(dst, o)
	return dst
}

// inCell returns a value in a per-lane cell of its own.
func (b *builder) inCell(o operand) operand {
	if o.isCell() {
		return o
	}
	dst := b.newLanes(o.Type())
	b.move(dst, o)
	return dst
}

// compare builds a comparison of two operands of one type.
func (b *builder) compare(cond isa.Cond, x, y operand) operand {
	t := x.Type()
	if t.Size() != 4 {
		t = isa.D
	}
	dst := b.newLanes(t)
	b.compareInto(dst, cond, x, y)
	return dst.as(isa.D)
}

func (b *builder) compareInto(dst operand, cond isa.Cond, x, y operand) *detail {
	if x.IsImm() {
		x, y, cond = y, x, swapped[cond]
	}
	d := b.append(isa.OpCmp, dst, b.inRegister(x), y)
	d.Cond = cond
	return d
}

// The conditions that hold when the operands are swapped, and (NaN aside) when the original does not.
var (
	swapped  = [...]isa.Cond{isa.CondEQ: isa.CondEQ, isa.CondNE: isa.CondNE, isa.CondGT: isa.CondLT, isa.CondGE: isa.CondLE, isa.CondLT: isa.CondGT, isa.CondLE: isa.CondGE}
	opposite = [...]isa.Cond{isa.CondEQ: isa.CondNE, isa.CondNE: isa.CondEQ, isa.CondGT: isa.CondLE, isa.CondGE: isa.CondLT, isa.CondLT: isa.CondGE, isa.CondLE: isa.CondGT}
)

// A condition is a boolean that instructions can be predicated on. The zero condition always holds.
type condition struct {
	cell mach.Ref
	pred isa.Pred
}

func (c condition) not() condition { return condition{c.cell, c.pred ^ isa.PredInvert} }

func (b *builder) conditionOf(o operand) condition {
	if o.isInverted() {
		return b.conditionOf(o.complemented()).not()
	}
	return condition{b.inCell(o).ref, isa.PredNormal}
}

// predicate makes the last instruction depend on a condition. Flags are assigned after scheduling.
func (b *builder) predicate(c condition) {
	b.last().Src[mach.Predicate], b.lastDetail().Pred = c.cell, c.pred
}

// choose builds c ? x : y.
func (b *builder) choose(c condition, x, y operand) operand {
	if x.IsImm() {
		x, y, c = y, x, c.not()
	}
	x = b.inRegister(x)
	dst := b.newLanes(x.Type())
	b.append(isa.OpSel, dst, x, y)
	b.predicate(c)
	return dst
}

// extreme builds the minimum for CondLT, and the maximum for CondGE.
func (b *builder) extreme(cond isa.Cond, x, y operand) operand {
	dst := b.op2(isa.OpSel, x.Type(), x, y)
	b.lastDetail().Cond = cond
	return dst
}

// field builds the bits of an unsigned dword from a shift up.
func (b *builder) field(o operand, shift, bits int) operand {
	if shift > 0 {
		o = b.op2(isa.OpShr, isa.UD, o.as(isa.UD), number(shift))
	}
	if shift+bits < 32 {
		o = b.op2(isa.OpAnd, isa.D, o, number(1<<bits-1))
	}
	return o.as(isa.D)
}

// laneIDs returns the number of each channel, as a word.
func (b *builder) laneIDs() operand {
	b.need(inLaneIDs, 2)
	return inLaneIDs.vector(isa.UW)
}

// widthTimes returns n times the SIMD width divided by 8, as a word.
func widthTimes(n int) operand { return operand{Operand: isa.ImmW(int16(n)), base: timesWidth} }

// marker appends a piece of control flow, which applies where a condition holds.
func (b *builder) marker(kind mach.Kind, c condition) {
	b.startBlock()
	b.append(isa.OpNop, operand{})
	b.last().Kind = kind
	b.predicate(c)
}
