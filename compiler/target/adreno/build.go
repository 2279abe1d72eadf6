package adreno

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
)

// A builder appends instructions to a shader's code, within the hardware's rules for operands.
type builder struct {
	code
	state abi.State
	// thrifty keeps tuples short-lived, so that anything can be spilled.
	thrifty     bool
	maxLiterals int

	// What has been put in registers under control flow is forgotten when its region ends.
	recent           isel.Recent[recentKey, operand]
	indexInA0, theA0 mach.Ref
}

type recentKey struct {
	purpose uint8
	x, y, z operand
}

// The purposes of recent values.
const (
	forRegister = iota
	forPlain
	forIndex
	forScaling
	forAddress
	forField
	forProduct
)

func (b *builder) shared(key recentKey, build func() operand) operand {
	return b.recent.Share(key, &b.Func, build)
}

func (b *builder) newCell(half bool) operand {
	return cellAt(b.NewTuple(fileOf(half), 1), half)
}

// append adds an instruction whose operands are legal as they stand, and returns its detail,
// which is good until the next one is added.
func (b *builder) append(op isa.Opcode, dst operand, srcs ...operand) *detail {
	var address mach.Ref
	for i := range srcs {
		if srcs[i].Kind == isa.RelConst {
			address = b.loadA0(srcs[i].ref)
		}
	}
	in, d := reuse.Push(&b.Insts), reuse.Push(&b.details)
	in.Latency, in.Detail, in.Dst = 1+isa.ALUDelay, uint32(len(b.details)-1), dst.ref
	d.Op, d.Dst = op, dst.Operand
	for i := range srcs {
		if d.Src[i] = srcs[i].Operand; srcs[i].Kind == isa.Reg {
			in.Src[i] = srcs[i].ref
		}
	}
	switch {
	case address != 0:
		in.Src[mach.Predicate], in.Traits = address, mach.Reads
		in.Lead[mach.Predicate] = isa.OtherDelay - isa.ALUDelay
	case op.IsAsync():
		in.Traits, in.Latency, in.Lead = mach.Interlocked, uint16(latency(op, dst.ref.Len(), b.state.Stage)), unslottedLead
	}
	if op.Is(isa.Accumulates) {
		in.Lead[2] = -isa.AccumulatorLag
	}
	return d
}

// unslottedLead is for an instruction that is no arithmetic, and itself fills no slot.
var unslottedLead = [4]int8{otherLead - 1, otherLead - 1, otherLead - 1, otherLead - 1}

const otherLead = isa.OtherDelay - isa.ALUDelay

func (b *builder) last() *mach.Inst { return &b.Insts[len(b.Insts)-1] }

// ordered keeps the last instruction in order with the others that read or write state.
func (b *builder) ordered(traits mach.Traits) { b.last().Traits |= traits }

// loadA0 makes a0.x hold an index. Its readers keep their order with its writers, so that one is live at a time.
func (b *builder) loadA0(index mach.Ref) mach.Ref {
	if b.indexInA0 != index {
		b.indexInA0, b.theA0 = index, b.NewTuple(addressFile, 1)
		d := b.append(isa.OpMov, cellAt(b.theA0, true), cellAt(index, true))
		d.Type, d.SrcType = isa.S16, isa.S16
		b.ordered(mach.Writes)
	}
	return b.theA0
}

// convert builds a move from one type to another.
func (b *builder) convert(to, from isa.Type, x operand) operand {
	dst := b.newCell(to.IsHalf())
	b.convertInto(dst, to, from, b.plain(x))
	return dst
}

func (b *builder) convertInto(dst operand, to, from isa.Type, x operand) {
	d := b.append(isa.OpMov, dst, x)
	if d.Type, d.SrcType = to, from; to == isa.F16 && from == isa.F32 {
		d.Round = isa.ToEven
	}
}

// move copies a value to a destination, applying its modifiers.
func (b *builder) move(dst, src operand) {
	switch {
	case src.Kind == isa.None:
		b.Insts = append(b.Insts, mach.Inst{Kind: mach.Undef, Dst: dst.ref})
	case src.isCell():
		b.Insts = append(b.Insts, mach.Inst{Kind: mach.Copy, Latency: 1 + isa.ALUDelay, Dst: dst.ref, Src: [4]mach.Ref{src.ref}})
	case src.reading == inverted:
		b.append(isa.OpXorB, dst, src.bare(), number(1))
	case src.Has(isa.Neg|isa.Abs) && src.reading == integer:
		b.append(isa.OpAbsnegS, dst, src)
	case src.Has(isa.Neg | isa.Abs):
		b.append(isa.OpAbsnegF, dst, src)
	case src.reading == demoted:
		src.Mods &^= isa.Half
		b.convertInto(dst, isa.F16, isa.F32, src)
	default:
		b.convertInto(dst, bitsType(dst.isHalf()), bitsType(dst.isHalf()), src)
	}
}

func bitsType(half bool) isa.Type {
	if half {
		return isa.U16
	}
	return isa.U32
}

func (b *builder) copied(o operand) operand {
	dst := b.newCell(o.isHalf())
	b.move(dst, o)
	return dst
}

// plain returns a value with its modifiers applied.
func (b *builder) plain(o operand) operand {
	if !o.isModified() {
		return o
	}
	return b.shared(recentKey{purpose: forPlain, x: o}, func() operand { return b.copied(o) })
}

// inRegister returns a value in a register, with the same modifiers.
func (b *builder) inRegister(o operand) operand {
	if o.Kind == isa.Reg {
		return o
	}
	source := o.bare()
	if o.reading == demoted {
		source.reading, o.reading = demoted, asIs
	}
	r := b.shared(recentKey{purpose: forRegister, x: source}, func() operand { return b.copied(source) })
	r.Mods, r.reading = o.Mods, o.reading
	return r
}

// inCell returns a value in a register, without modifiers.
func (b *builder) inCell(o operand) operand { return b.inRegister(b.plain(o)) }

// driverValue returns the constant in which the driver puts a value.
func (b *builder) driverValue(v abi.Value) operand {
	i := slices.Index(b.state.Values, v)
	if i < 0 {
		i, b.state.Values = len(b.state.Values), append(b.state.Values, v)
	}
	return constant(b.state.FirstValue + i)
}

// literal turns an immediate into a constant if there is room for one, or else puts it in a register.
func (b *builder) literal(op isa.Opcode, o operand) operand {
	v := abi.Value{Bits: uint32(o.Value)}
	if op.Is(isa.Float) { // which reads a half constant by narrowing a full one
		v.Bits = math.Float32bits(o.float())
	}
	if len(b.state.Values) >= b.maxLiterals && !slices.Contains(b.state.Values, v) {
		return b.inRegister(o)
	}
	c := b.driverValue(v)
	if c.Mods = o.Mods; o.isHalf() && op.Is(isa.Float) {
		c.reading = demoted
	}
	return c
}

// source makes an operand fit for category 2.
func (b *builder) source(op isa.Opcode, o operand) operand {
	switch {
	case o.Kind != isa.Imm:
		return o
	case !op.Is(isa.Float):
		if o.isHalf() {
			o.Value = int32(int16(o.Value))
		}
		if -512 <= o.Value && o.Value < 512 {
			return o
		}
	default:
		x := o.float()
		if i := slices.Index(isa.FloatTable[:], float32(math.Abs(float64(x)))); i >= 0 {
			if o.Kind, o.Value = isa.Table, int32(i); math.Signbit(float64(x)) {
				o.Mods |= isa.Neg
			}
			return o
		}
	}
	return b.literal(op, o)
}

// op1 builds an instruction of category 2 that has one source.
func (b *builder) op1(op isa.Opcode, x operand) operand {
	x = b.source(op, x)
	dst := b.newCell(x.isHalf())
	b.append(op, dst, x)
	return dst
}

// op2 builds an instruction of category 2 that has two sources.
func (b *builder) op2(op isa.Opcode, x, y operand) operand {
	dst := b.newCell(x.isHalf())
	b.op2Into(dst, op, x, y)
	return dst
}

func (b *builder) op2Into(dst operand, op isa.Opcode, x, y operand) *detail {
	if y.Kind == isa.Imm {
		y.Mods = x.Mods & isa.Half
	}
	legalX, legalY := b.source(op, x), y
	if y.Kind == isa.Imm {
		if legalY = b.source(op, y); legalY.isConstant() && legalX.isConstant() {
			legalY = b.inRegister(y)
		}
	}
	if legalX.Kind != isa.Reg && legalY.Kind != isa.Reg && legalX.isConstant() == legalY.isConstant() {
		legalX = b.inRegister(x)
	}
	return b.append(op, dst, legalX, legalY)
}

// outer makes an operand fit for the first or the last source of category 3.
func (b *builder) outer(op isa.Opcode, o operand) operand {
	if o.Has(isa.Abs) {
		return b.plain(o)
	}
	if o.Kind == isa.Imm {
		return b.literal(op, o)
	}
	return o
}

// op3 builds an instruction of category 3, whose second source must be a register.
func (b *builder) op3(op isa.Opcode, x, y, z operand) operand {
	if y.Has(isa.Abs) {
		y = b.plain(y)
	}
	x, y, z = b.outer(op, x), b.inRegister(y), b.outer(op, z)
	if x.Kind == isa.RelConst && z.Kind == isa.RelConst && x.ref != z.ref {
		z = b.inRegister(z)
	}
	dst := b.newCell(x.isHalf())
	b.append(op, dst, x, y, z)
	return dst
}

// mad builds x*y + z.
func (b *builder) mad(op isa.Opcode, x, y, z operand) operand {
	if y.Kind != isa.Reg && !y.Has(isa.Abs) {
		x, y = y, x
	}
	return b.op3(op, x, y, z)
}

// bitOp builds one of the instructions that do two shifts or masks, which take immediates and no constants.
func (b *builder) bitOp(op isa.Opcode, x, y, z operand) operand {
	fit := func(o operand) operand {
		if o.Kind == isa.Imm && uint32(o.Value) < 1<<12 {
			return o
		}
		return b.inRegister(o)
	}
	x, y, z = fit(x), b.inRegister(y), fit(z)
	dst := b.newCell(false)
	b.append(op, dst, x, y, z)
	return dst
}

// compare builds a comparison, whose result is 0 or 1 in a full register.
func (b *builder) compare(op isa.Opcode, cond isa.Cond, x, y operand) operand {
	dst := b.newCell(false)
	b.op2Into(dst, op, x, y).Cond = cond
	return dst
}

// choose builds cond != 0 ? x : y.
func (b *builder) choose(cond, x, y operand) operand {
	if cond.reading == inverted {
		cond, x, y = cond.bare(), y, x
	}
	if x.isHalf() {
		return b.op3(isa.OpSelB16, b.plain(x), b.shared(recentKey{purpose: forIndex, x: cond}, func() operand {
			return b.convert(isa.S16, isa.U32, cond)
		}), b.plain(y))
	}
	return b.op3(isa.OpSelB32, b.plain(x), cond, b.plain(y))
}

// tuple returns neighbouring registers that hold the parts.
func (b *builder) tuple(parts ...operand) operand {
	var refs [isa.FirstGradient + 6]mach.Ref
	half := false
	for i, part := range parts {
		if half = half || part.isHalf(); part.isCell() && !b.thrifty {
			refs[i] = part.ref
		}
	}
	if len(parts) == 1 && parts[0].Kind != isa.None {
		return b.inCell(parts[0])
	}
	whole, unwritten := b.Gather(fileOf(half), refs[:len(parts)])
	for i, part := range parts {
		if unwritten>>i&1 != 0 {
			b.move(cellAt(whole.At(i), half), part)
		}
	}
	return cellAt(whole, half)
}

// newResult returns registers for a result of some lanes.
func (b *builder) newResult(t ir.Type, lanes int) operand {
	half := t.Bits() == 16
	return cellAt(b.NewTuple(fileOf(half), lanes), half)
}

// part returns one lane of a result.
func (b *builder) part(result operand, i int) operand {
	o := cellAt(result.ref.At(i), result.isHalf())
	if b.thrifty && b.Tuple(o.ref).Len() > 1 {
		o = b.copied(o)
		b.ordered(mach.Pinned)
	}
	return o
}

// marker appends a piece of control flow.
func (b *builder) marker(kind mach.Kind) *detail {
	d := b.append(isa.OpNop, operand{})
	b.last().Kind, b.indexInA0 = kind, 0
	return d
}
