package lower

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// softDoubles does the arithmetic of doubles in 64-bit integers. Doubles remain as containers, to be
// loaded, chosen and bitcast. Results are correctly rounded, denormals included; only the reciprocal
// square root rounds twice.
//
// It also does the fused multiply-adds of smaller floats, for a target that cannot.
type softDoubles struct{ target *ir.Capabilities }

// isPaired reports whether a target does an instruction on doubles itself. It converts them only to and from f32.
func isPaired(target *ir.Capabilities, f *ir.Func, in *ir.Inst) bool {
	if !target.PairedDoubles.Has(in.Op) {
		return false
	}
	from := f.Type(in.Arg(0))
	return (from == ir.F64 || in.Type == ir.F64) && from != ir.F16 && in.Type != ir.F16
}

// onPairs copies such an instruction, whose doubles have become pairs.
func onPairs(c *ir.Copier, in *ir.Inst) ir.Value {
	var args [3]ir.Value
	n := len(in.Op.Info().Args)
	for i := range n {
		if args[i] = c.Mapped(in.Arg(i)); c.Src.Type(in.Arg(i)) == ir.F64 {
			args[i] = c.Bitcast(ir.ClassFloat, c.Emit(ir.OpPack, ir.I64, 0, c.Extract(args[i], 0), c.Extract(args[i], 1)))
		}
	}
	result := c.Emit(in.Op, in.Type, 0, args[:n]...)
	if in.Type != ir.F64 {
		return result
	}
	result = c.Bitcast(ir.ClassInt, result)
	return c.Vec(c.Convert(ir.OpU2U, ir.I32, result), c.Convert(ir.OpHighHalf, ir.I32, result))
}

// Visit implements [ir.Visitor].
func (p softDoubles) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	computes := in.Op >= ir.OpFNeg && in.Op <= ir.OpFGe || in.Op >= ir.OpF2F && in.Op <= ir.OpB2F ||
		in.Op == ir.OpDdx || in.Op == ir.OpDdy || in.Op == ir.OpReduce
	if in.Op == ir.OpFFused && in.Type != ir.F64 {
		c.Map(v, soft{c.Builder, true}.fuseSmaller(c.MappedArgs(v)))
		return true
	}
	if p.target.HasFloat64 && !isLoose(p.target, in) || !computes || in.Type != ir.F64 && c.Src.Type(in.Arg(0)) != ir.F64 || isPaired(p.target, c.Src, in) {
		return false
	}
	b := soft{Builder: c.Builder}
	var args [3]ir.Value
	for i, arg := range c.MappedArgs(v) {
		if args[i] = arg; b.Type(arg) == ir.F64 {
			args[i] = b.Bitcast(ir.ClassInt, arg)
		}
	}
	var result ir.Value
	switch x := args[0]; {
	case in.Op == ir.OpReduce:
		how := in.Imm.Reduction()
		result = reduceInTurn(b.Builder, p.target.BallotType(), how, x, b.word(ir.Identity(how.Op, ir.F64)), func(x, y ir.Value) ir.Value { return b.arithmetic(how.Op, x, y, ir.None) })
	case in.Op >= ir.OpF2F && in.Op <= ir.OpB2F:
		result = b.convert(in.Op, c.Src.Type(in.Arg(0)), in.Type, x)
	default:
		result = b.arithmetic(in.Op, x, args[1], args[2])
	}
	if result == ir.None {
		// No language asks for more than single precision of what is left.
		single := b.convert(ir.OpF2F, ir.F64, ir.F32, args[0])
		result = b.convert(ir.OpF2F, ir.F32, ir.F64, b.Emit(in.Op, ir.F32, in.Imm, b.Bitcast(ir.ClassFloat, single)))
	}
	c.Map(v, b.Bitcast(in.Type.Class(), result))
	return true
}

// isLoose reports whether an instruction on doubles must be more accurate than the target's own.
func isLoose(target *ir.Capabilities, in *ir.Inst) bool {
	return target.LooseDoubles.Has(in.Op) && (in.Flags&ir.Exact != 0 || in.Op == ir.OpFFused)
}

// SoftDouble builds a rounding or a square root of a double, for a target that has only its basic arithmetic.
func SoftDouble(b *ir.Builder, op ir.Op, x ir.Value) ir.Value {
	return b.Bitcast(ir.ClassFloat, soft{Builder: b}.arithmetic(op, b.Bitcast(ir.ClassInt, x), ir.None, ir.None))
}

// soft builds arithmetic on the bits of doubles.
type soft struct {
	*ir.Builder
	// toOdd truncates results, and sets the last bit if any were lost, so that they can be rounded again.
	toOdd bool
}

const (
	signBit      = 1 << 63
	fractionBits = 52
	doubleBias   = 1023
	infinity     = 0x7ff << fractionBits
	quietNaN     = infinity | 1<<(fractionBits-1)
)

func (b soft) word(bits uint64) ir.Value       { return b.Const(ir.I64, bits) }
func (b soft) double(x float64) ir.Value       { return b.word(math.Float64bits(x)) }
func (b soft) and(x, y ir.Value) ir.Value      { return b.Binary(ir.OpAnd, x, y) }
func (b soft) or(x, y ir.Value) ir.Value       { return b.Binary(ir.OpOr, x, y) }
func (b soft) not(x ir.Value) ir.Value         { return b.Unary(ir.OpNot, x) }
func (b soft) plus(x, y ir.Value) ir.Value     { return b.Binary(ir.OpIAdd, x, y) }
func (b soft) below(x, y ir.Value) ir.Value    { return b.Binary(ir.OpULt, x, y) }
func (b soft) up(x ir.Value, n int) ir.Value   { return b.Binary(ir.OpShl, x, b.Int(n)) }
func (b soft) down(x ir.Value, n int) ir.Value { return b.Binary(ir.OpUShr, x, b.Int(n)) }
func (b soft) one(cond ir.Value) ir.Value      { return b.Convert(ir.OpB2I, ir.I64, cond) }
func (b soft) isSet(x ir.Value) ir.Value       { return b.Binary(ir.OpINe, x, b.Const(b.Type(x), 0)) }
func (b soft) sign(x ir.Value) ir.Value        { return b.and(x, b.word(signBit)) }
func (b soft) abs(x ir.Value) ir.Value         { return b.and(x, b.word(signBit-1)) }
func (b soft) negated(x ir.Value) ir.Value     { return b.Binary(ir.OpXor, x, b.word(signBit)) }
func (b soft) isZero(x ir.Value) ir.Value      { return b.not(b.isSet(b.abs(x))) }
func (b soft) isNaN(x ir.Value) ir.Value       { return b.below(b.word(infinity), b.abs(x)) }
func (b soft) isSpecial(x ir.Value) ir.Value   { return b.Binary(ir.OpIEq, b.field(x), b.Int(0x7ff)) }

// field returns the biased exponent, as an i32.
func (b soft) field(x ir.Value) ir.Value {
	return b.Ternary(ir.OpUBitExtract, b.Convert(ir.OpHighHalf, ir.I32, x), b.Int(fractionBits-32), b.Int(11))
}

// A number is significand * 2^(exponent - doubleBias - leadingBit). The significand's last bit is set
// if any beyond it is.
type number struct{ exponent, significand ir.Value }

// leadingBit is where a normalized significand starts.
const leadingBit = 62

// split returns the magnitude of a finite double. It is normalized unless the double is denormal.
func (b soft) split(x ir.Value) number {
	field := b.field(x)
	significand := b.or(b.and(x, b.word(1<<fractionBits-1)), b.up(b.one(b.isSet(field)), fractionBits))
	return number{b.Binary(ir.OpIMax, field, b.Int(1)), b.up(significand, leadingBit-fractionBits)}
}

// normalize takes a significand below 2^63.
func (b soft) normalize(n number) number {
	shift := b.ISub(b.Int(leadingBit), b.Unary(ir.OpUFindMSB, n.significand))
	return number{b.ISub(n.exponent, shift), b.Binary(ir.OpShl, n.significand, shift)}
}

// shrink shifts a significand down by any amount, and keeps a trace of the bits that it loses.
func (b soft) shrink(x, count ir.Value) ir.Value {
	count = b.Binary(ir.OpUMin, count, b.Int(63))
	kept := b.Binary(ir.OpUShr, x, count)
	return b.or(kept, b.one(b.Binary(ir.OpINe, b.Binary(ir.OpShl, kept, count), x)))
}

// round returns, in an i64, the bits of the float of a type that is nearest to a normalized number or zero.
func (b soft) round(n number, t ir.Type) ir.Value {
	fraction, bias := floatFormat(t)
	spare := leadingBit - int(fraction)
	exponent := b.plus(n.exponent, b.Int(int(bias)-doubleBias-1)) // the leading bit adds the one back
	m := b.shrink(n.significand, b.Binary(ir.OpIMax, b.Unary(ir.OpINeg, exponent), b.Int(0)))
	m = b.down(b.plus(b.plus(m, b.word(1<<(spare-1)-1)), b.and(b.down(m, spare), b.word(1))), spare)
	bits := b.plus(b.up(b.Convert(ir.OpU2U, ir.I64, b.Binary(ir.OpIMax, exponent, b.Int(0))), int(fraction)), m)
	bits = b.Select(b.Binary(ir.OpILt, exponent, b.Int(int(2*bias))), bits, b.word((2*bias+1)<<fraction))
	return b.Select(b.isSet(n.significand), bits, b.word(0))
}

// finish gives a magnitude its sign, unless the result is infinite or invalid.
func (b soft) finish(sign ir.Value, n number, infinite, invalid ir.Value) ir.Value {
	if n = b.normalize(n); b.toOdd {
		const spare = leadingBit - fractionBits
		n.significand = b.up(b.shrink(n.significand, b.Int(spare)), spare)
	}
	return b.Select(invalid, b.word(quietNaN), b.or(sign, b.Select(infinite, b.word(infinity), b.round(n, ir.F64))))
}

// fuseSmaller does a multiply-add of halves or singles.
func (b soft) fuseSmaller(args []ir.Value) ir.Value {
	t, wide := b.Type(args[0]), [3]ir.Value{}
	for i, arg := range args {
		wide[i] = b.convert(ir.OpF2F, t, ir.F64, arg)
	}
	return b.Bitcast(ir.ClassFloat, b.convert(ir.OpF2F, ir.F64, t, b.fuse(wide[0], wide[1], wide[2])))
}

// arithmetic returns None for an op that doubles do not have.
func (b soft) arithmetic(op ir.Op, x, y, z ir.Value) ir.Value {
	switch op {
	case ir.OpFNeg:
		return b.negated(x)
	case ir.OpFAbs:
		return b.abs(x)
	case ir.OpFSign:
		return b.Select(b.or(b.isZero(x), b.isNaN(x)), b.word(0), b.or(b.sign(x), b.double(1)))
	case ir.OpFSat:
		return b.Select(b.below(b.word(infinity), x), b.word(0), b.Binary(ir.OpUMin, x, b.double(1)))
	case ir.OpFTrunc, ir.OpFFloor, ir.OpFCeil, ir.OpFRoundEven:
		return b.whole(op, x)
	case ir.OpFFract:
		return b.add(x, b.negated(b.whole(ir.OpFFloor, x)))
	case ir.OpFAdd:
		return b.add(x, y)
	case ir.OpFMul:
		return b.multiply(x, y)
	case ir.OpFFma, ir.OpFFused:
		return b.fuse(x, y, z)
	case ir.OpFDiv:
		return b.divide(x, y)
	case ir.OpFRcp:
		return b.divide(b.double(1), x)
	case ir.OpFSqrt:
		return b.root(x)
	case ir.OpFRsq:
		return b.divide(b.double(1), b.root(x))
	case ir.OpFMin:
		return b.Select(b.or(b.isNaN(y), b.and(b.not(b.isNaN(x)), b.precedes(x, y))), x, y)
	case ir.OpFMax:
		return b.Select(b.or(b.isNaN(y), b.and(b.not(b.isNaN(x)), b.precedes(y, x))), x, y)
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe:
		return b.compare(op, x, y)
	}
	return ir.None
}

// precedes orders numbers, with -0 before +0.
func (b soft) precedes(x, y ir.Value) ir.Value {
	rank := func(x ir.Value) ir.Value { return b.Binary(ir.OpXor, x, b.abs(b.Binary(ir.OpIShr, x, b.Int(63)))) }
	return b.Binary(ir.OpILt, rank(x), rank(y))
}

func (b soft) compare(op ir.Op, x, y ir.Value) ir.Value {
	zeros := b.isZero(b.or(x, y))
	if op == ir.OpFEq || op == ir.OpFNe {
		equal := b.or(zeros, b.and(b.Binary(ir.OpIEq, x, y), b.not(b.isNaN(x))))
		return b.Binary(ir.OpXor, equal, b.Bool(op == ir.OpFNe))
	}
	less := b.and(b.precedes(x, y), b.not(zeros))
	return b.and(b.Binary(ir.OpXor, less, b.Bool(op == ir.OpFGe)), b.not(b.or(b.isNaN(x), b.isNaN(y))))
}

// whole rounds to an integer, by adding to the bits of the fraction and then clearing them.
func (b soft) whole(op ir.Op, x ir.Value) ir.Value {
	exponent := b.plus(b.field(x), b.Int(-doubleBias))
	fraction := b.Binary(ir.OpUShr, b.word(1<<fractionBits-1), b.Binary(ir.OpUMin, exponent, b.Int(63)))
	nudge, reachesOne := b.word(0), b.Bool(false)
	switch op {
	case ir.OpFFloor, ir.OpFCeil:
		outward := b.Binary(ir.OpXor, b.isSet(b.sign(x)), b.Bool(op == ir.OpFCeil))
		nudge, reachesOne = b.Select(outward, fraction, nudge), b.and(outward, b.not(b.isZero(x)))
	case ir.OpFRoundEven:
		odd := b.isSet(b.and(x, b.plus(fraction, b.word(1))))
		nudge, reachesOne = b.and(b.plus(b.down(fraction, 1), b.one(odd)), fraction), b.below(b.double(0.5), b.abs(x))
	}
	small := b.or(b.sign(x), b.Select(reachesOne, b.double(1), b.word(0)))
	return b.Select(b.Binary(ir.OpILt, exponent, b.Int(0)), small, b.and(b.plus(x, nudge), b.not(fraction)))
}

func (b soft) add(x, y ir.Value) ir.Value {
	swap := b.below(b.abs(x), b.abs(y))
	x, y = b.Select(swap, y, x), b.Select(swap, x, y)
	large, small, opposed := b.split(x), b.split(y), b.isSet(b.sign(b.Binary(ir.OpXor, x, y)))
	// Both move down a bit, to leave room for a carry.
	aligned := b.shrink(small.significand, b.plus(b.ISub(large.exponent, small.exponent), b.Int(1)))
	sum := b.plus(b.down(large.significand, 1), b.Select(opposed, b.Unary(ir.OpINeg, aligned), aligned))
	sign := b.sign(b.Select(b.isSet(sum), x, b.and(x, y)))
	return b.finish(sign, number{b.plus(large.exponent, b.Int(1)), sum}, b.isSpecial(x), b.or(b.isNaN(x), b.and(b.isSpecial(y), opposed)))
}

// product returns the exact product of two finite doubles' magnitudes: a number below 2^62, and 64 more bits.
func (b soft) product(x, y ir.Value) (high number, low ir.Value) {
	m, n := b.normalize(b.split(x)), b.normalize(b.split(y))
	exponent := b.plus(b.plus(m.exponent, n.exponent), b.Int(2-doubleBias))
	return number{exponent, b.Binary(ir.OpUMulHigh, m.significand, n.significand)}, b.Binary(ir.OpIMul, m.significand, n.significand)
}

// productCases says whether a product is infinite, if it is not invalid, and whether it is that.
func (b soft) productCases(x, y ir.Value) (infinite, invalid ir.Value) {
	infinite = b.or(b.isSpecial(x), b.isSpecial(y))
	return infinite, b.or(b.or(b.isNaN(x), b.isNaN(y)), b.and(infinite, b.or(b.isZero(x), b.isZero(y))))
}

func (b soft) multiply(x, y ir.Value) ir.Value {
	n, low := b.product(x, y)
	n.significand = b.or(n.significand, b.one(b.isSet(low)))
	infinite, invalid := b.productCases(x, y)
	return b.finish(b.sign(b.Binary(ir.OpXor, x, y)), n, infinite, invalid)
}

// A long is a significand of 128 bits.
type long struct{ high, low ir.Value }

func (b soft) choose(cond ir.Value, x, y long) long {
	return long{b.Select(cond, x.high, y.high), b.Select(cond, x.low, y.low)}
}

// shrinkLong is shrink for 128 bits.
func (b soft) shrinkLong(x long, count ir.Value) long {
	far := b.Binary(ir.OpUGe, count, b.Int(64))
	x, count = b.choose(far, long{b.word(0), b.or(x.high, b.one(b.isSet(x.low)))}, x), b.Select(far, b.plus(count, b.Int(-64)), count)
	crossing := b.Binary(ir.OpShl, b.up(x.high, 1), b.and(b.not(count), b.Int(63)))
	return long{b.Binary(ir.OpUShr, x.high, count), b.or(b.shrink(x.low, count), crossing)}
}

func (b soft) negatedIf(cond ir.Value, x long) long {
	return b.choose(cond, long{b.plus(b.not(x.high), b.one(b.not(b.isSet(x.low)))), b.Unary(ir.OpINeg, x.low)}, x)
}

func (b soft) fuse(x, y, z ir.Value) ir.Value {
	const negligible = -4 * doubleBias // the exponent of a zero, which must not push the other term down
	p, low := b.product(x, y)
	c, sign := b.split(z), b.sign(b.Binary(ir.OpXor, x, y))
	p.exponent, c.exponent = b.Select(b.isSet(p.significand), p.exponent, b.Int(negligible)), b.plus(c.exponent, b.Int(2))
	exponent, opposed := b.Binary(ir.OpIMax, p.exponent, c.exponent), b.Binary(ir.OpINe, sign, b.sign(z))
	first := b.shrinkLong(long{p.significand, low}, b.ISub(exponent, p.exponent))
	second := b.negatedIf(opposed, b.shrinkLong(long{b.down(c.significand, 2), b.word(0)}, b.ISub(exponent, c.exponent)))
	low = b.plus(first.low, second.low)
	sum := long{b.plus(b.plus(first.high, second.high), b.one(b.below(low, first.low))), low}
	flipped := b.isSet(b.sign(sum.high))
	sum = b.negatedIf(flipped, sum)

	// Bring the leading bit down to the top of the low half, unless it is below that already.
	excess := b.Select(b.isSet(sum.high), b.plus(b.Unary(ir.OpUFindMSB, sum.high), b.Int(2)), b.Convert(ir.OpU2U, ir.I32, b.down(sum.low, 63)))
	n := number{b.plus(b.plus(exponent, excess), b.Int(-64)), b.shrinkLong(sum, excess).low}
	infinite, invalid := b.productCases(x, y)
	invalid = b.or(b.or(invalid, b.isNaN(z)), b.and(b.and(infinite, b.isSpecial(z)), opposed))
	finite := b.Select(b.isSet(n.significand), b.Select(flipped, b.negated(sign), sign), b.and(sign, z))
	return b.finish(b.Select(infinite, sign, b.Select(b.isSpecial(z), b.sign(z), finite)), n, b.or(infinite, b.isSpecial(z)), invalid)
}

// The bits of a quotient or a root that are worked out: those of a double, one to round by and one to spare.
const workedBits = fractionBits + 3

// inexact returns the significand of a result's first bits, with a trace of any remainder.
func (b soft) inexact(bits, rest ir.Value) ir.Value {
	return b.or(b.up(bits, leadingBit+1-workedBits), b.one(b.isSet(rest)))
}

func (b soft) divide(x, y ir.Value) ir.Value {
	m, n := b.normalize(b.split(x)), b.normalize(b.split(y))
	bits, rest := repeat(b.Builder, workedBits, b.word(0), m.significand, func(bits, rest ir.Value) (ir.Value, ir.Value) {
		fits := b.Binary(ir.OpUGe, rest, n.significand)
		return b.or(b.up(bits, 1), b.one(fits)), b.up(b.Select(fits, b.ISub(rest, n.significand), rest), 1)
	})
	quotient := number{b.plus(b.ISub(m.exponent, n.exponent), b.Int(doubleBias)), b.Select(b.isSpecial(y), b.word(0), b.inexact(bits, rest))}
	invalid := b.or(b.or(b.isNaN(x), b.isNaN(y)), b.or(b.and(b.isSpecial(x), b.isSpecial(y)), b.isZero(b.or(x, y))))
	return b.finish(b.sign(b.Binary(ir.OpXor, x, y)), quotient, b.or(b.isSpecial(x), b.isZero(y)), invalid)
}

// root finds a bit at a time. The remainder is doubled at each step, and the bit being tried moves down.
func (b soft) root(x ir.Value) ir.Value {
	n := b.normalize(b.split(x))
	exponent := b.plus(n.exponent, b.Int(-doubleBias))
	const top = workedBits - 1
	radicand := b.Binary(ir.OpShl, b.down(n.significand, leadingBit-top), b.and(exponent, b.Int(1)))
	// The lowest bit of trial is the one being tried, and those above it are twice the root so far.
	trial, rest := repeat(b.Builder, workedBits, b.word(1<<(top+1)), b.up(radicand, 1), func(trial, rest ir.Value) (ir.Value, ir.Value) {
		bit, fits := b.and(trial, b.Unary(ir.OpINeg, trial)), b.Binary(ir.OpUGe, rest, trial)
		without := b.ISub(trial, b.down(bit, 1))
		return b.Select(fits, b.plus(without, b.up(bit, 1)), without), b.up(b.Select(fits, b.ISub(rest, trial), rest), 1)
	})
	root := number{b.plus(b.Binary(ir.OpIShr, exponent, b.Int(1)), b.Int(doubleBias)), b.inexact(b.down(trial, 2), rest)}
	return b.finish(b.sign(x), root, b.isSpecial(x), b.or(b.isNaN(x), b.below(b.word(signBit), x)))
}

// convert takes and gives doubles as their bits. It may give other floats so too.
func (b soft) convert(op ir.Op, from, to ir.Type, x ir.Value) ir.Value {
	switch {
	case op == ir.OpB2F:
		return b.Select(x, b.double(1), b.word(0))
	case op == ir.OpI2F:
		x = b.Convert(ir.OpI2I, ir.I64, x)
		return b.or(b.sign(x), b.convert(ir.OpU2F, ir.I64, to, b.Unary(ir.OpIAbs, x)))
	case op == ir.OpU2F:
		x = b.Convert(ir.OpU2U, ir.I64, x)
		excess := b.Convert(ir.OpU2U, ir.I32, b.down(x, 63))
		return b.round(b.normalize(number{b.plus(excess, b.Int(doubleBias+leadingBit)), b.shrink(x, excess)}), ir.F64)
	case op == ir.OpF2I || op == ir.OpF2U:
		n := b.split(x)
		count := b.ISub(b.Int(doubleBias+63), n.exponent)
		magnitude := b.Select(b.Binary(ir.OpILt, count, b.Int(64)), b.Binary(ir.OpUShr, b.up(n.significand, 1), count), b.word(0))
		return b.Convert(ir.OpU2U, to, b.Select(b.isSet(b.sign(x)), b.Unary(ir.OpINeg, magnitude), magnitude))
	case from == ir.F64:
		fraction, _ := floatFormat(to)
		bits := b.or(b.round(b.split(x), to), b.up(b.one(b.isNaN(x)), int(fraction)-1))
		return b.Convert(ir.OpU2U, to.WithClass(ir.ClassInt), b.or(bits, b.down(b.sign(x), 64-to.Bits())))
	}
	return b.widen(b.Convert(ir.OpU2U, ir.I64, b.Bitcast(ir.ClassInt, b.Convert(ir.OpF2F, ir.F32, x))))
}

// widen turns the bits of an f32 into a double, which is exact.
func (b soft) widen(x ir.Value) ir.Value {
	// With its fields in a double's places, the f32 reads as its own value over 2^896.
	moved := b.up(b.and(x, b.word(1<<31-1)), fractionBits-23)
	n := b.normalize(b.split(moved))
	exponent := b.Convert(ir.OpU2U, ir.I64, b.plus(n.exponent, b.Int(doubleBias-127-1)))
	finite := b.Select(b.isSet(moved), b.plus(b.up(exponent, fractionBits), b.down(n.significand, leadingBit-fractionBits)), moved)
	return b.or(b.sign(b.up(x, 32)), b.Select(b.Binary(ir.OpIEq, b.field(moved), b.Int(0xff)), b.or(moved, b.word(infinity)), finite))
}
