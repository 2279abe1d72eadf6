package lower

import (
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Floater computes integers as whole floats, for hardware that has no others. GLSL ES 1.00 allows
// that: results are exact while the integers stay within what a float's digits hold, with a bit to spare.
//
// Integers are left only where they meet the world. One that is loaded is converted at once by an
// i2f, and one that is stored or addresses something comes from an f2i of a whole number; both are
// free for such a target. An offset into memory has the form
//
//	f2i(index) * unit + constant
//
// where the unit is 4, 8 or 16. Logic is worked out for each bit, or each run of a constant's bits. An op for
// which that is hopeless stays as it is, between such conversions, and the back end refuses it if it lives.
type Floater struct {
	*ir.Copier
	ranges ir.Ranges // of the source
}

var floatedOps = ir.OpRange(ir.OpVec, ir.OpReduce)

// Run converts a shader that has been lowered, with the algebraic rules off.
func (p *Floater) Run(r *ir.Rewriter, s *ir.Shader) {
	if !computesIntegers(s.Entry()) {
		return
	}
	p.Copier = r.Begin(s, s.Entry())
	p.ranges.Reset(p.Src)
	p.Retype = floated
	for v := range p.Src.End() {
		switch in := p.Src.Inst(v); {
		case !isInteger(in.Type) || !p.Uses.Live(v):
		case in.Op == ir.OpConst:
			p.Map(v, p.number(float64(int32(in.Imm))))
		case in.Op == ir.OpUndef:
			p.Map(v, p.Undef(floated(in.Type)))
		}
	}
	p.Intercept(floatedOps, p)
	p.CopySpan(p.Src.Body())
}

// computesIntegers reports whether any integer is more than a constant offset or index.
func computesIntegers(f *ir.Func) bool {
	for v := range f.End() {
		if in := f.Inst(v); isInteger(in.Type) && in.Op != ir.OpConst {
			return true
		}
	}
	return false
}

func isInteger(t ir.Type) bool { return t.Scalar() == ir.I32 }

func floated(t ir.Type) ir.Type {
	if isInteger(t) {
		return t.WithClass(ir.ClassFloat)
	}
	return t
}

// Visit implements [ir.Visitor].
func (p *Floater) Visit(_ *ir.Copier, v ir.Value) bool {
	in := p.Src.Inst(v)
	concerned := isInteger(in.Type)
	for _, arg := range p.Src.Args(v) {
		concerned = concerned || isInteger(p.Src.Type(arg))
	}
	switch {
	case !concerned:
		return false
	case in.Op == ir.OpVec:
		p.Map(v, p.Vec(p.MappedArgs(v)...))
		return true
	case in.Op == ir.OpSwizzle || in.Op == ir.OpSelect:
		p.Map(v, p.Emit(in.Op, floated(in.Type), in.Imm, p.MappedArgs(v)...))
		return true
	}
	var result ir.Value
	if p.Flags &^= ir.Exact; in.Op.Is(ir.PerLane) {
		result = p.arithmetic(in)
	}
	if result == ir.None {
		result = p.between(v, in)
	}
	p.Map(v, result)
	return true
}

// between copies an instruction, and converts the integers that go in and come out.
func (p *Floater) between(v ir.Value, in *ir.Inst) ir.Value {
	var buffer [ir.NumTexArgs]ir.Value
	args := buffer[:0]
	for i, arg := range p.Src.Args(v) {
		switch bits, known := p.Src.Const(arg); {
		case !isInteger(p.Src.Type(arg)):
			args = append(args, p.Mapped(arg))
		case known:
			args = append(args, p.Const(ir.I32, bits))
		case i == 1 && (in.Op == ir.OpLoadMem || in.Op == ir.OpStoreMem):
			args = append(args, p.offset(arg))
		default:
			args = append(args, p.Convert(ir.OpF2I, ir.I32, p.Mapped(arg)))
		}
	}
	p.Flags |= in.Flags & ir.ReadOnly
	result := p.Emit(in.Op, in.Type, in.Imm, args...)
	if p.Flags &^= ir.ReadOnly; isInteger(in.Type) {
		return p.Convert(ir.OpI2F, ir.F32, result)
	}
	return result
}

func (p *Floater) number(x float64) ir.Value { return p.Float(ir.F32, x) }

func (p *Floater) isNatural(v ir.Value) bool { return p.ranges.Of(v).Least >= 0 }

func (p *Floater) plus(x ir.Value, n float64) ir.Value {
	if n == 0 {
		return x
	}
	return p.Binary(ir.OpFAdd, x, p.number(n))
}

func (p *Floater) times(x ir.Value, n float64) ir.Value {
	if n == 1 {
		return x
	}
	return p.Binary(ir.OpFMul, x, p.number(n))
}

// floatEquivalents holds the ops that do to whole floats what others do to integers.
var floatEquivalents = [ir.NumOps]ir.Op{
	ir.OpINeg: ir.OpFNeg, ir.OpIAbs: ir.OpFAbs, ir.OpIAdd: ir.OpFAdd, ir.OpIMul: ir.OpFMul,
	ir.OpIMin: ir.OpFMin, ir.OpIMax: ir.OpFMax, ir.OpUMin: ir.OpFMin, ir.OpUMax: ir.OpFMax,
	ir.OpIEq: ir.OpFEq, ir.OpINe: ir.OpFNe, ir.OpILt: ir.OpFLt, ir.OpIGe: ir.OpFGe, ir.OpULt: ir.OpFLt, ir.OpUGe: ir.OpFGe,
}

// arithmetic returns what stands for a per-lane op, or None.
func (p *Floater) arithmetic(in *ir.Inst) ir.Value {
	a, b := in.Arg(0), in.Arg(1)
	x, y := p.Mapped(a), p.Mapped(b)
	if from := p.Src.Type(a); from.IsInt() && !isInteger(from) || p.isBeyondFloats(in) {
		return ir.None
	}
	switch op := floatEquivalents[in.Op]; in.Op {
	case ir.OpINeg, ir.OpIAbs:
		return p.Unary(op, x)
	case ir.OpIEq, ir.OpINe:
		if y == p.number(0) {
			return p.compareWithZero(op, a)
		}
		fallthrough
	case ir.OpIAdd, ir.OpIMul, ir.OpIMin, ir.OpIMax, ir.OpUMin, ir.OpUMax, ir.OpILt, ir.OpIGe, ir.OpULt, ir.OpUGe:
		return p.Binary(op, x, y)
	case ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem:
		return p.divide(in)
	case ir.OpF2I, ir.OpF2U:
		return p.truncate(in)
	case ir.OpI2F, ir.OpU2F:
		return resize(p.Builder, x, in.Type)
	case ir.OpB2I:
		return p.Convert(ir.OpB2F, ir.F32, x)
	case ir.OpNot:
		return p.plus(p.Unary(ir.OpFNeg, x), -1)
	case ir.OpShl:
		return p.Binary(ir.OpFMul, x, p.powerOfTwo(b))
	case ir.OpIShr, ir.OpUShr:
		if n, known := p.Src.Const(b); known {
			return p.shiftedRight(x, int(n%32))
		}
		return p.quotient(x, p.powerOfTwo(b))
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		common := p.and(a, b)
		if common == ir.None || in.Op == ir.OpAnd {
			return common
		}
		// The sum counts the bits that are in both twice.
		if x = p.FSub(x, common); in.Op == ir.OpXor {
			y = p.FSub(y, common)
		}
		return p.Binary(ir.OpFAdd, x, y)
	}
	return ir.None
}

var (
	unsignedOps = ir.Ops(ir.OpULt, ir.OpUGe, ir.OpUMin, ir.OpUMax, ir.OpUDiv, ir.OpURem, ir.OpUShr)
	growingOps  = ir.Ops(ir.OpIAdd, ir.OpIMul, ir.OpOr, ir.OpXor)
)

// isBeyondFloats reports whether a constant shows that an op counts on all 32 bits, as hashes do.
func (p *Floater) isBeyondFloats(in *ir.Inst) bool {
	const most = 1 << 24
	for i := range 2 {
		bits, known := p.Src.Const(in.Arg(i))
		if n := int32(bits); known && (n < 0 && unsignedOps.Has(in.Op) || (n > most || n < -most) && growingOps.Has(in.Op)) {
			return true
		}
	}
	return false
}

// compareWithZero takes apart the or into which the rules merge such comparisons.
func (p *Floater) compareWithZero(op ir.Op, v ir.Value) ir.Value {
	const deepest = 8 // since a chain may share its links
	var lanes [deepest]ir.Value
	list := append(lanes[:0], v)
	for i := 0; i < len(list); {
		if in := p.Src.Inst(list[i]); in.Op == ir.OpOr && len(list) < deepest {
			list[i], list = in.Arg(0), append(list, in.Arg(1))
		} else {
			i++
		}
	}
	all := p.Mapped(list[0])
	for _, v := range list[1:] {
		all = p.Binary(ir.OpFAdd, p.Unary(ir.OpFAbs, all), p.Unary(ir.OpFAbs, p.Mapped(v)))
	}
	return p.Binary(op, all, p.number(0))
}

func (p *Floater) truncate(in *ir.Inst) ir.Value {
	if !isInteger(in.Type) {
		return ir.None
	}
	x := resize(p.Builder, p.Mapped(in.Arg(0)), ir.F32)
	switch known := p.ranges.Of(in.Arg(0)); {
	case known.Whole:
		return x
	case known.Least >= 0:
		return p.Unary(ir.OpFFloor, x)
	}
	return p.Unary(ir.OpFTrunc, x)
}

// quotient rounds x/y down, for a positive y. The reciprocal is inexact, so the nearest whole
// number is taken, and then checked by a product, which is exact.
func (p *Floater) quotient(x, y ir.Value) ir.Value {
	nearest := p.Unary(ir.OpFFloor, p.plus(p.Binary(ir.OpFMul, x, p.Unary(ir.OpFRcp, y)), 0.5))
	return p.FSub(nearest, p.Convert(ir.OpB2F, ir.F32, p.Binary(ir.OpFLt, x, p.Binary(ir.OpFMul, nearest, y))))
}

func (p *Floater) divide(in *ir.Inst) ir.Value {
	x, y := p.Mapped(in.Arg(0)), p.Mapped(in.Arg(1))
	sizes, sign := [2]ir.Value{x, y}, ir.None
	for i, operand := range sizes {
		if in.Op == ir.OpUDiv || in.Op == ir.OpURem || p.isNatural(in.Arg(i)) {
			continue
		}
		if sizes[i] = p.Unary(ir.OpFAbs, operand); sign == ir.None {
			sign = operand
		} else {
			sign = p.Binary(ir.OpFMul, sign, operand)
		}
	}
	result := p.quotient(sizes[0], sizes[1])
	if sign != ir.None {
		result = p.Select(p.Binary(ir.OpFLt, sign, p.number(0)), p.Unary(ir.OpFNeg, result), result)
	}
	if in.Op == ir.OpIRem || in.Op == ir.OpURem {
		return p.FSub(x, p.Binary(ir.OpFMul, result, y))
	}
	return result
}

func (p *Floater) powerOfTwo(exponent ir.Value) ir.Value {
	if n, known := p.Src.Const(exponent); known {
		return p.number(math.Ldexp(1, int(n%32)))
	}
	return p.Unary(ir.OpFFloor, p.plus(p.Unary(ir.OpFExp2, p.Mapped(exponent)), 0.25))
}

func (p *Floater) shiftedRight(x ir.Value, n int) ir.Value {
	const mostAtOnce = 14 // so that the factor is a normal half float
	for ; n > 0; n -= mostAtOnce {
		x = p.Unary(ir.OpFFloor, p.times(x, math.Ldexp(1, -min(n, mostAtOnce))))
	}
	return x
}

// lowBits returns x modulo 2^n.
func (p *Floater) lowBits(x ir.Value, n int) ir.Value {
	switch n {
	case 0:
		return p.number(0)
	case 32:
		return x
	}
	return p.FSub(x, p.times(p.shiftedRight(x, n), math.Ldexp(1, n)))
}

// maxLogicBits is the most bits that are taken one at a time.
const maxLogicBits = 8

// and returns the bits that two integers have in common, or None.
func (p *Floater) and(a, b ir.Value) ir.Value {
	_, known := p.Src.Const(b)
	mask := uint32(p.ranges.Of(b).Bits)
	if !known {
		if mask &= uint32(p.ranges.Of(a).Bits); bits.OnesCount32(mask) > maxLogicBits {
			return ir.None
		}
	}
	sum := p.number(0)
	for mask != 0 {
		first := bits.TrailingZeros32(mask)
		end := first + 1
		if known {
			end = first + bits.TrailingZeros32(^(mask >> first))
		}
		field := func(v ir.Value) ir.Value {
			if first == 0 {
				return p.lowBits(p.Mapped(v), end)
			}
			return p.FSub(p.lowBits(p.Mapped(v), end), p.lowBits(p.Mapped(v), first))
		}
		part := field(a)
		if !known {
			part = p.Binary(ir.OpFMin, part, field(b))
		}
		if mask &= math.MaxUint32 << end; sum == p.number(0) {
			sum = part
		} else {
			sum = p.Binary(ir.OpFAdd, sum, part)
		}
	}
	return sum
}

// offset rebuilds a byte offset, so that its float counts elements, of which there are far fewer.
func (p *Floater) offset(v ir.Value) ir.Value {
	var constant uint64
	if in := p.Src.Inst(v); in.Op == ir.OpIAdd && p.Src.Op(in.Arg(1)) == ir.OpConst {
		v, constant = in.Arg(0), uint64(p.Src.Inst(in.Arg(1)).Imm)
	}
	unit := 1 << min(max(bits.TrailingZeros64(p.ranges.Of(v).Bits), 2), 4)
	bytes := p.Binary(ir.OpIMul, p.Convert(ir.OpF2I, ir.I32, p.inUnits(v, unit, 4)), p.Int(unit))
	if constant == 0 {
		return bytes
	}
	return p.Binary(ir.OpIAdd, bytes, p.Const(ir.I32, constant))
}

// inUnits divides a multiple of a unit by it, if possible by taking it out of the factors of some terms.
func (p *Floater) inUnits(v ir.Value, unit, depth int) ir.Value {
	in := p.Src.Inst(v)
	n, known := p.Src.Const(in.Arg(1))
	if in.Op == ir.OpShl {
		n = 1 << (n % 32)
	}
	switch {
	case in.Op == ir.OpIAdd && depth > 0:
		return p.Binary(ir.OpFAdd, p.inUnits(in.Arg(0), unit, depth-1), p.inUnits(in.Arg(1), unit, depth-1))
	case (in.Op == ir.OpShl || in.Op == ir.OpIMul) && known:
		return p.times(p.Mapped(in.Arg(0)), float64(int32(n))/float64(unit))
	}
	return p.times(p.Mapped(v), 1/float64(unit))
}
