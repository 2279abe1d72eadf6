package ir

import (
	"math"
	"math/bits"
)

// A Range is what is known of a scalar. It takes the reciprocal of either zero to be positive.
type Range struct {
	// Least and Most bound a float, or an integer of up to 32 bits that is read as signed.
	Least, Most float64
	// Bits has those of an integer's bits that may be set.
	Bits uint64
	// Whole says that a float has no fraction.
	Whole bool
	// Number says that a float is no NaN. The rest describes it only where it is none.
	Number bool
}

// Ranges works out the ranges of a function's values, as they are asked for. The function may
// grow in between. It keeps its memory between functions.
type Ranges struct {
	f     *Func
	index []uint32 // by value: one more than its place in found
	found []Range
}

// maxRangeDepth is how far back from a value the analysis looks.
const maxRangeDepth = 12

var unbounded = Range{Least: math.Inf(-1), Most: math.Inf(1)}

// Reset forgets what is known, and turns to a function.
func (r *Ranges) Reset(f *Func) { r.f, r.index, r.found = f, r.index[:0], r.found[:0] }

// Of returns the range of a value.
func (r *Ranges) Of(v Value) Range { return r.of(v, maxRangeDepth) }

func (r *Ranges) of(v Value, depth int) Range {
	in := &r.f.insts[v]
	if in.Op == OpConst {
		return constantRange(in.Type, uint64(in.Imm))
	}
	if bytes := in.Imm.Access().Bytes; in.Op == OpLoadMem && bytes != 0 {
		return Range{Most: float64(int(1)<<(8*bytes) - 1), Bits: 1<<(8*bytes) - 1}
	}
	if depth == 0 || !in.Op.Is(PerLane) && in.Op != OpResult {
		return anyOf(in.Type)
	}
	if int(v) >= len(r.index) {
		r.index = append(r.index, make([]uint32, len(r.f.insts)-len(r.index))...)
	}
	if r.index[v] == 0 {
		found := r.work(v, in, depth-1)
		r.found = append(r.found, found)
		r.index[v] = uint32(len(r.found))
	}
	return r.found[r.index[v]-1]
}

func constantRange(t Type, lane uint64) Range {
	if !t.IsFloat() {
		known := anyOf(t)
		if known.Bits = lane; t.IsInt() && t.Bits() <= 32 {
			known.Least = float64(SignExtend(lane, t.Bits()))
			known.Most = known.Least
		}
		return known
	}
	x := DecodeFloat(lane, t.Bits())
	if math.IsNaN(x) {
		return unbounded
	}
	return Range{Least: x, Most: x, Whole: x == math.Trunc(x), Number: true}
}

func anyOf(t Type) Range {
	if !t.IsInt() || t.Bits() > 32 {
		return Range{Least: unbounded.Least, Most: unbounded.Most, Bits: t.Mask()}
	}
	half := float64(uint64(1) << (t.Bits() - 1))
	return Range{Least: -half, Most: half - 1, Bits: t.Mask()}
}

func (a Range) union(b Range) Range {
	return Range{min(a.Least, b.Least), max(a.Most, b.Most), a.Bits | b.Bits, a.Whole && b.Whole, a.Number && b.Number}
}

func (a Range) negated() Range { return Range{Least: -a.Most, Most: -a.Least, Whole: a.Whole} }

func (a Range) magnitude() Range {
	return Range{Least: max(a.Least, -a.Most, 0), Most: max(-a.Least, a.Most), Whole: a.Whole}
}

// mapped applies a function that never decreases.
func (a Range) mapped(f func(float64) float64, whole bool) Range {
	return Range{Least: f(a.Least), Most: f(a.Most), Whole: whole}
}

func (a Range) times(b Range) Range {
	product := func(x, y float64) float64 {
		if x == 0 || y == 0 { // even times an infinite bound
			return 0
		}
		return x * y
	}
	p, q, r, s := product(a.Least, b.Least), product(a.Least, b.Most), product(a.Most, b.Least), product(a.Most, b.Most)
	return Range{Least: min(p, q, r, s), Most: max(p, q, r, s), Whole: a.Whole && b.Whole}
}

func (r *Ranges) work(v Value, in *Inst, depth int) Range {
	switch {
	case in.Op == OpResult:
		if r.f.Op(r.f.RegionOf(v).Start) == OpLoop {
			return anyOf(in.Type)
		}
		all := Range{Least: unbounded.Most, Most: unbounded.Least, Whole: true, Number: true}
		for exit := range r.f.RegionOf(v).Exits() {
			all = all.union(r.of(r.f.Args(exit)[in.Imm], depth))
		}
		return all
	case in.Op == OpSelect:
		return r.of(in.args[1], depth).union(r.of(in.args[2], depth))
	case !in.Type.IsFloat() && (!in.Type.IsInt() || in.Type.Bits() > 32):
		return anyOf(in.Type)
	}
	var args [3]Range
	for i := range min(int(in.nargs), len(args)) {
		args[i] = r.of(in.args[i], depth)
		if (in.Op == OpFAdd || in.Op == OpFMul && in.args[0] != in.args[1]) && args[i] == unbounded {
			return unbounded // by far the commonest answer, and the other operand cannot change it
		}
	}
	x := r.arithmetic(in, &args)
	if in.Type.IsInt() {
		return reconcile(x, r.possibleBits(in, &args), in.Type)
	}
	if !(x.Least <= x.Most) {
		return unbounded
	}
	// Rounding never reorders numbers, so it may be applied to the bounds.
	size := in.Type.Bits()
	x.Least, x.Most = DecodeFloat(EncodeFloat(x.Least, size), size), DecodeFloat(EncodeFloat(x.Most, size), size)
	// Hardware may flush a denormal to zero.
	if least := leastNormal(in.Type); x.Least < least && x.Most > -least {
		x.Least, x.Most = min(x.Least, 0), max(x.Most, 0)
	}
	return withNaNs(x, in.Op, &args)
}

func leastNormal(t Type) float64 {
	if t.Bits() == 16 {
		return 0x1p-14
	}
	return 0x1p-126 // which errs on the safe side for f64
}

// withNaNs works out whether a result may be a NaN, and adds the numbers that the op makes of one.
// Shaders clamp values to be rid of NaNs, so that must be right even where NaNs may be ignored.
func withNaNs(x Range, op Op, args *[3]Range) Range {
	isFinite := func(a Range) bool { return a.Number && a.Least > unbounded.Least && a.Most < unbounded.Most }
	switch op {
	case OpFSat, OpFSign:
		if !args[0].Number {
			x = x.union(Range{Whole: true})
		}
		x.Number = true
	case OpFMin, OpFMax:
		for i := range 2 {
			if !args[i].Number {
				x = x.union(args[1-i])
			}
		}
		x.Number = args[0].Number || args[1].Number
	case OpB2F, OpI2F, OpU2F:
		x.Number = true
	case OpFNeg, OpFAbs, OpFFloor, OpFCeil, OpFTrunc, OpFRoundEven, OpFExp2, OpFRcp:
		x.Number = args[0].Number
	case OpFSqrt, OpFRsq, OpFLog2:
		x.Number = args[0].Number && args[0].Least >= 0
	case OpFAdd, OpFMul:
		x.Number = isFinite(args[0]) && isFinite(args[1])
	}
	return x
}

// arithmetic bounds the result of an op as a real number, before any rounding or wrapping.
func (r *Ranges) arithmetic(in *Inst, args *[3]Range) Range {
	switch in.Op {
	case OpFNeg, OpINeg:
		return args[0].negated()
	case OpFAbs, OpIAbs:
		return args[0].magnitude()
	case OpFSat:
		return args[0].mapped(saturate, args[0].Whole)
	case OpFSign:
		return args[0].mapped(sign, true)
	case OpFFloor, OpFCeil, OpFTrunc, OpFRoundEven:
		return Range{Least: math.Floor(args[0].Least), Most: math.Ceil(args[0].Most), Whole: true}
	case OpFFract:
		return Range{Most: 1}
	case OpB2F, OpB2I:
		return Range{Most: 1, Whole: true}
	case OpFSin, OpFCos:
		return Range{Least: -1, Most: 1}
	case OpFSqrt:
		return Range{Most: math.Ceil(math.Sqrt(args[0].Most))}
	case OpFExp2:
		return Range{Most: math.Exp2(math.Ceil(args[0].Most))}
	case OpFRsq:
		return Range{Most: unbounded.Most}
	case OpFRcp:
		if args[0].Least >= 0 {
			return Range{Most: unbounded.Most}
		}
	case OpFLog2:
		return Range{Least: unbounded.Least, Most: math.Ceil(math.Log2(args[0].Most))}
	case OpFAdd, OpIAdd:
		x, y := args[0], args[1]
		return Range{Least: x.Least + y.Least, Most: x.Most + y.Most, Whole: x.Whole && y.Whole}
	case OpFMul, OpIMul:
		if x := args[0].magnitude(); in.args[0] == in.args[1] {
			return x.times(x)
		}
		return args[0].times(args[1])
	case OpFMin, OpIMin:
		x, y := args[0], args[1]
		return Range{Least: min(x.Least, y.Least), Most: min(x.Most, y.Most), Whole: x.Whole && y.Whole}
	case OpFMax, OpIMax:
		x, y := args[0], args[1]
		return Range{Least: max(x.Least, y.Least), Most: max(x.Most, y.Most), Whole: x.Whole && y.Whole}
	case OpI2F, OpI2I:
		return Range{Least: args[0].Least, Most: args[0].Most, Whole: true}
	case OpU2F, OpU2U:
		return Range{Most: args[0].unsignedMost(), Whole: true}
	case OpF2I, OpF2U:
		if x := args[0]; in.Op == OpF2I || x.Least >= 0 {
			return x.mapped(math.Trunc, true).union(Range{}) // a NaN gives zero
		}
	case OpUDiv:
		return Range{Most: args[0].unsignedMost()}
	case OpURem:
		return Range{Most: args[1].unsignedMost()}
	case OpUMin:
		return Range{Most: min(args[0].unsignedMost(), args[1].unsignedMost())}
	case OpShl, OpIShr:
		if n, ok := r.f.Const(in.args[1]); ok {
			exponent := int(n) % in.Type.Bits()
			if in.Op == OpIShr {
				exponent = -exponent
			}
			return args[0].mapped(func(x float64) float64 { return math.Floor(math.Ldexp(x, exponent)) }, true)
		}
	case OpBitCount, OpFindLSB, OpIFindMSB, OpUFindMSB:
		return Range{Least: -1, Most: 64}
	}
	return unbounded
}

func (a Range) unsignedMost() float64 {
	if a.Least >= 0 {
		return a.Most
	}
	return float64(a.Bits)
}

func (r *Ranges) possibleBits(in *Inst, args *[3]Range) uint64 {
	switch n, known := r.f.Const(in.args[1]); in.Op {
	case OpAnd:
		return args[0].Bits & args[1].Bits
	case OpOr, OpXor:
		return args[0].Bits | args[1].Bits
	case OpIAdd:
		return math.MaxUint64 << bits.TrailingZeros64(args[0].Bits|args[1].Bits)
	case OpIMul:
		return math.MaxUint64 << (bits.TrailingZeros64(args[0].Bits) + bits.TrailingZeros64(args[1].Bits))
	case OpShl:
		if known {
			return args[0].Bits << (n % uint64(in.Type.Bits()))
		}
	case OpUShr:
		if known {
			return args[0].Bits >> (n % uint64(in.Type.Bits()))
		}
		return 1<<bits.Len64(args[0].Bits) - 1
	case OpUBitExtract:
		if width, known := r.f.Const(in.args[2]); known {
			return 1<<width - 1
		}
	}
	return math.MaxUint64
}

// reconcile narrows an integer's bounds and its bits by one another.
func reconcile(x Range, possible uint64, t Type) Range {
	all := anyOf(t)
	if !(x.Least >= all.Least && x.Most <= all.Most) { // it may wrap
		x = all
	}
	if x.Bits = possible & all.Bits; x.Least >= 0 {
		x.Bits &= 1<<bits.Len64(uint64(x.Most)) - 1
	}
	if float64(x.Bits) <= all.Most {
		x.Least, x.Most = max(x.Least, 0), min(x.Most, float64(x.Bits))
	}
	return x
}
