package rogue

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// add builds a sum of floats. The second source of fadd is the more limited, and fmad takes what neither order suits.
func (b *builder) add(x, y operand) operand {
	x, y = x.asFloat(), y.asFloat()
	switch {
	case y.isNear() && isa.FAdd.Takes(1, y.mods):
		return b.op(isa.FAdd.Op(), x, y)
	case x.isNear() && isa.FAdd.Takes(1, x.mods):
		return b.op(isa.FAdd.Op(), y, x)
	case x.mods&isa.Floor != 0:
		x, y = y, x
	}
	return b.op(isa.FMad.Op(), b.unfloored(x), one, y)
}

// factors orders two floats for s0 and s1, and leaves the sign of their product to the first.
func (b *builder) factors(x, y operand) (operand, operand) {
	x, y = x.asFloat(), y.asFloat()
	if x.isNear() && (!y.isNear() || y.mods&isa.Floor != 0) {
		x, y = y, x
	}
	y = b.unfloored(y)
	if y.mods&isa.Neg != 0 {
		x, y = x.negated().asFloat(), y.negated()
	}
	return x, y
}

func (b *builder) multiply(x, y operand) operand {
	x, y = b.factors(x, y)
	return b.op(isa.FMul.Op(), x, y)
}

// mad builds x*y + z in floats.
func (b *builder) mad(x, y, z operand) operand {
	x, y = b.factors(b.unfloored(x), b.unfloored(y))
	return b.op(isa.FMad.Op(), x, y, z.asFloat())
}

// lerp builds x + t*(y - x).
func (b *builder) lerp(x, y, t operand) operand { return b.mad(t, b.add(y, x.negated()), x) }

func (b *builder) floor(x operand) operand {
	x = b.plain(x)
	if x.known {
		x = b.inCell(x)
	}
	x.mods = isa.Floor
	return x
}

// imad builds x*y + z in integers, which their modifiers are taken as.
func (b *builder) imad(x, y, z operand) operand {
	if !y.isNear() {
		x, y = y, x
	}
	op, z := isa.IMad.Op(), z.asInteger()
	if x.mods|y.mods|z.mods != 0 {
		op = op.Set(isa.Signed)
	}
	return b.op(op, x, y, z)
}

func (b *builder) iadd(x, y operand) operand { return b.imad(x, number(1), y) }

// wideMad builds x*y plus the 64 bits in two words, into a pair of cells, or only the high half into one.
func (b *builder) wideMad(dst, x, y, low, high operand, signed bool) operand {
	if !y.isNear() {
		x, y = y, x
	}
	if low.Via != 0 && high.Via != 0 && low.ref != high.ref {
		x = b.direct(x)
	}
	p := places{x, y, low, high, w1: dst.plus(dst.ref.Len() - 1)}
	if dst.ref.Len() == 2 {
		p[w0] = dst.plus(0)
	}
	d := b.issue(dst, &p)
	d.Ops[isa.Phase0], d.Muxes = isa.IMad64.Op().With(isa.Signed, pick.If(signed, 1, 0)), isa.Is0(isa.S3)|isa.Is5(isa.FTE)
	return dst
}

// pack builds a conversion of floats, which must be in neighbouring cells if there are several.
func (b *builder) pack(op isa.Op, x operand) operand {
	dst, x := b.newCell(), b.unfloored(x)
	d := b.issue(dst, &places{x, w0: dst})
	d.Ops[isa.PhasePack], d.Muxes = op, isa.Is4(isa.FT2)
	b.repeat(d, x.ref.Len())
	if x.mods == 0 {
		d.Muxes |= isa.Is0(isa.S0) | isa.Is3(isa.FTE)
	} else {
		d.Ops[isa.Phase0] = isa.Move.Op().Modified(0, x.mods)
	}
	return dst
}

func packer(format int) isa.Op   { return isa.Pack.Op().With(isa.Format, format) }
func unpacker(format int) isa.Op { return isa.Unpack.Op().With(isa.Format, format) }

// bitwise builds a group of the bitwise pipeline. Its last two operations may be none.
func (b *builder) bitwise(first isa.Opcode, logical, shift isa.Op, p places) operand {
	dst := b.newCell()
	p[pick.If(logical|shift == 0, w1, w0)] = dst
	if p[isa.S2].Via != 0 && p[isa.S3].Via != 0 {
		p[isa.S0] = b.direct(p[isa.S0])
	}
	d := b.issue(dst, &p)
	d.Ops[isa.Phase0], d.Ops[isa.Phase1], d.Ops[isa.PhaseShift] = first.Op(), logical, shift
	return dst
}

func logic(how int) isa.Op    { return isa.Logical.Op().With(isa.Logic, how) }
func shifter(kind int) isa.Op { return isa.Shift.Op().With(isa.ShiftKind, kind) }

// blend takes its first operand where the mask has ones, and the other elsewhere.
func blend() isa.Op { return logic(isa.Or).Set(isa.MaskFirst | isa.MaskOther) }

func (b *builder) logical(how int, x, y operand) operand {
	return b.bitwise(isa.Bypass, logic(how), 0, places{isa.S2: x, isa.S3: y})
}

func (b *builder) shift(kind int, x, count operand) operand {
	if x.isNear() {
		return b.bitwise(isa.Bypass, 0, shifter(kind), places{isa.S1: x, isa.S4: count})
	}
	return b.bitwise(isa.Bypass, logic(isa.Or), shifter(kind), places{isa.S2: x, isa.S3: zero, isa.S4: count})
}

// extract builds the field of x at an offset. Here and below a width of 0 counts as 32.
func (b *builder) extract(x, offset, width operand, signed bool) operand {
	return b.bitwise(isa.Mask, blend(), shifter(pick.If(signed, isa.RightFromMask, isa.Right)), places{width, offset, x, zero, offset})
}

// insert builds x with a field replaced.
func (b *builder) insert(x, field, offset, width operand) operand {
	return b.bitwise(isa.MaskShift, blend(), 0, places{width, offset, field, x})
}

// withSign builds a magnitude with the sign of another float.
func (b *builder) withSign(magnitude, sign operand) operand {
	return b.bitwise(isa.Mask, blend(), 0, places{number(31), zero, b.plain(magnitude), b.plain(sign)})
}

// A condition is a test, or its opposite.
type condition struct {
	x, y             operand // y is undefined for a comparison with zero
	comparison, kind uint8
	inverted         bool
	outcome          operand // as a boolean, if that has been built
}

func compare(kind, comparison int, x, y operand) condition {
	return condition{x: x, y: y, comparison: uint8(comparison), kind: uint8(kind)}
}

func isZero(x operand) condition  { return compare(isa.Unsigneds, isa.IsZero, x, operand{}) }
func nonZero(x operand) condition { return isZero(x).not() }

func (c condition) not() condition {
	c.inverted = !c.inverted
	return c
}

func (c condition) op() isa.Op {
	return isa.Test.Op().With(isa.Comparison, int(c.comparison)).With(isa.TestType, int(c.kind))
}

// A choice is the values that a test and a move take. A group has three feeds from ports, and the packer
// can add a 0 or a 1.
type choice struct {
	values [4]operand
	count  int
	packed operand
}

// fromPacker is the position among a choice's values of the one that the packer makes.
const fromPacker = 4

func (c *choice) add(o operand) int {
	if i := slices.Index(c.values[:c.count], o); i >= 0 {
		return i
	}
	if (o == zero || o == one) && c.count > 1 && !c.packed.isDefined() {
		c.packed = o
		return fromPacker
	}
	c.values[c.count], c.count = o, c.count+1
	return c.count - 1
}

func (b *builder) newChoice(c *condition) choice {
	ch := choice{values: [4]operand{b.unfloored(c.x)}, count: 1}
	if c.y.isDefined() {
		ch.values[1], ch.count = b.unfloored(c.y), 2
	}
	return ch
}

// route issues a group that tests, and returns the feed of each of a choice's values. The test takes ft0
// or fte, and then ft1 or fte; fte has no modifiers.
func (b *builder) route(dst operand, c *condition, ch *choice) (*detail, [fromPacker + 1]isa.Feed) {
	feeds, p, muxes := [...]isa.Feed{isa.FT0, isa.FT1, isa.FTE, fromPacker: isa.FT2}, places{w0: dst}, isa.Muxes(0)
	if ch.count == 3 {
		direct := 2
		for i, o := range ch.values[:2] {
			if best := ch.values[direct]; o.mods == 0 && (best.mods != 0 || o.isNear() && !best.isNear()) {
				direct = i
			}
		}
		feeds[2], feeds[direct] = feeds[direct], isa.FTE
		o := b.direct(b.plain(ch.values[direct]))
		port := pick.If(o.isNear(), isa.S1, isa.S2)
		p[port], muxes = o, isa.Is0(port)|[...]isa.Muxes{isa.Is1, isa.Is2, 0}[direct]
	}
	var moves [2]isa.Op
	for i, o := range ch.values[:ch.count] {
		if feed := feeds[i]; feed != isa.FTE {
			p[isa.S3*feed], moves[feed] = o, isa.Move.Op().Modified(0, o.mods)
		}
	}
	d := b.issue(dst, &p)
	d.Ops[isa.Phase0], d.Ops[isa.Phase1], d.Ops[isa.PhaseTest], d.Muxes = moves[0], moves[1], c.op(), muxes
	if ch.packed.isDefined() {
		d.Ops[isa.PhasePack] = packer(pick.If(ch.packed == zero, isa.Zero, isa.One))
	}
	return d, feeds
}

// choose builds c ? yes : no.
func (b *builder) choose(c condition, yes, no operand) operand {
	dst := b.newCell()
	b.chooseInto(dst, c, yes, no)
	return dst
}

func (b *builder) chooseInto(dst operand, c condition, yes, no operand) {
	if c.inverted {
		c.inverted, yes, no = false, no, yes
	}
	ch := b.newChoice(&c)
	taken, other := ch.add(b.unfloored(yes)), ch.add(b.unfloored(no))
	if ch.count > 3 {
		if !c.outcome.isDefined() {
			c.outcome = b.choose(c, one, zero)
		}
		b.chooseInto(dst, nonZero(c.outcome), yes, no)
		return
	}
	d, feeds := b.route(dst, &c, &ch)
	d.Ops[isa.PhaseMove], d.Muxes = isa.MoveIf.Op().With(isa.Taken0, int(feeds[taken])), d.Muxes|isa.Is4(feeds[other])
}

// keep builds x if it compares so with y, and else y.
func (b *builder) keep(kind, comparison int, x, y operand) operand {
	return b.choose(compare(kind, comparison, x, y), x, y)
}

// predicate builds a group that sets p0 by a test, whether or not the condition is its opposite.
func (b *builder) predicate(c condition) *detail {
	ch := b.newChoice(&c)
	d, _ := b.route(operand{}, &c, &ch)
	d.Ops[isa.PhaseTest] = d.Ops[isa.PhaseTest].Set(isa.SetsP0)
	return d
}

// branch begins an if.
func (b *builder) branch(c condition) {
	b.predicate(c).inverted = c.inverted
	b.last().Kind = mach.If
}
