package mali400

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// functions holds the opcodes that both processors have for ops of one argument.
var functions = [ir.NumOps]opcode{ir.OpFRcp: pp.Rcp, ir.OpFRsq: pp.Rsqrt, ir.OpFExp2: pp.Exp2, ir.OpFLog2: pp.Log2}

func (s *selector) arithmetic(v ir.Value, in *ir.Inst) operand {
	switch {
	case in.Op == ir.OpFDot:
		return s.dot(in)
	case in.Op == ir.OpDdx || in.Op == ir.OpDdy:
		if in.Imm != 0 {
			s.Lacks("fine derivatives")
		}
		return s.derivative(in.Op == ir.OpDdy, s.Value(in.Arg(0)))
	case !in.Op.Is(ir.PerLane):
		s.Lacks("the operation " + in.Op.String())
		return operand{}
	}
	x, y := s.Value(in.Arg(0)), operand{}
	if in.Arg(1) != ir.None {
		y = s.Value(in.Arg(1))
	}
	switch from := s.F.Type(in.Arg(0)); {
	case in.Op == ir.OpSelect:
		return s.choose(x, y, s.Value(in.Arg(2)))
	case in.Op == ir.OpF2F, in.Op == ir.OpB2F, in.Op == ir.OpF2I && in.Type == ir.I32, in.Op == ir.OpI2F && from == ir.I32 && !s.F.Op(in.Arg(0)).Is(ir.PerLane):
		return x
	case from.IsFloat() && !in.Type.IsInt():
		return s.floatOp(v, in, x, y)
	case from.IsBool() && in.Type.IsBool(), from == ir.I32 && in.Op == ir.OpIEq: // which chooses a resource
		return s.logic(in.Op, x, y)
	case in.Op != ir.OpIMul && in.Op != ir.OpIAdd || in.Type != ir.I32: // Those make offsets, which their users take apart.
		s.Lacks("the bits of integers and floats")
	}
	return x
}

func (s *selector) floatOp(v ir.Value, in *ir.Inst, x, y operand) operand {
	switch in.Op {
	case ir.OpFNeg:
		return s.negate(v, in.Arg(0))
	case ir.OpFAbs:
		return s.absolute(x)
	case ir.OpFAdd:
		return s.add(x, y)
	case ir.OpFMul:
		return s.mul(x, y)
	case ir.OpFMin:
		return s.commutative(pp.Min, x, y)
	case ir.OpFMax:
		if s.is(y, 0) && !s.vertex && s.soleWriter(in.Arg(0)) != nil {
			return s.modify(in.Arg(0), pp.Positive)
		}
		return s.commutative(pp.Max, x, y)
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe:
		return s.compare(orders[in.Op], x, y)
	case ir.OpFLdexp:
		return s.mul(x, s.function(pp.Exp2, y))
	case ir.OpFFloor:
		return s.emit(pp.Floor, x)
	case ir.OpFFract:
		return s.fract(x)
	case ir.OpFRoundEven:
		return s.roundEven(x)
	case ir.OpFSin, ir.OpFCos:
		return s.wave(in.Op == ir.OpFSin, s.turns(in.Arg(0)))
	case ir.OpFRcp, ir.OpFRsq, ir.OpFExp2, ir.OpFLog2:
		return s.function(functions[in.Op], x)
	}
	if s.vertex {
		return s.vertexOp(in, x)
	}
	switch in.Op {
	case ir.OpFSat:
		return s.modify(in.Arg(0), pp.Saturate)
	case ir.OpFTrunc:
		return s.modify(in.Arg(0), pp.Truncate)
	case ir.OpFCeil:
		return s.emit(pp.Ceil, x)
	case ir.OpFSqrt:
		return s.emit(pp.Sqrt, x)
	case ir.OpFSign:
		return s.subtract(s.emit(pp.Gt, x, s.literal(0)), s.emit(pp.Gt, s.literal(0), x))
	}
	s.Lacks("the operation " + in.Op.String())
	return x
}

// vertexOp builds what the vertex processor has no unit for.
func (s *selector) vertexOp(in *ir.Inst, x operand) operand {
	switch in.Op {
	case ir.OpFSat:
		return s.emit(pp.Min, s.emit(pp.Max, x, s.literal(0)), s.literal(1))
	case ir.OpFTrunc:
		return s.mul(s.emit(opSign, x), s.emit(pp.Floor, s.absolute(x)))
	case ir.OpFCeil:
		return s.negated(s.emit(pp.Floor, s.negated(x)))
	case ir.OpFSign:
		return s.emit(opSign, x)
	case ir.OpFSqrt:
		return s.function(pp.Rcp, s.function(pp.Rsqrt, x))
	}
	s.Lacks("the operation " + in.Op.String())
	return x
}

func (s *selector) function(op opcode, x operand) operand {
	if s.vertex {
		x = s.Plain(x)
	}
	return s.emit(op, x)
}

// commutative puts a constant second, or else a negated operand, so that like lanes look alike.
func (s *selector) commutative(op opcode, x, y operand) operand {
	if x, y = s.loaded(x), s.loaded(y); !x.IsCell() && y.IsCell() || x.IsCell() == y.IsCell() && x.Neg && !y.Neg {
		x, y = y, x
	}
	return s.emit(op, x, y)
}

func (s *selector) add(x, y operand) operand      { return s.commutative(pp.Add, x, y) }
func (s *selector) subtract(x, y operand) operand { return s.add(x, s.negated(y)) }

// mul puts the product's sign in a literal factor, or else on the first.
func (s *selector) mul(x, y operand) operand {
	x, y = s.loaded(x), s.loaded(y)
	if _, literal := s.number(x); literal || !x.IsCell() && y.IsCell() {
		x, y = y, x
	}
	x.Neg, y.Neg = x.Neg != y.Neg, false
	if _, literal := s.number(y); literal && x.Neg {
		x.Neg, y = false, s.negated(y)
	}
	return s.emit(pp.Mul, x, y)
}

func (s *selector) absolute(x operand) operand {
	if x.Neg = false; s.vertex {
		return s.emit(pp.Max, x, s.negated(x))
	}
	if n, ok := s.number(x); ok {
		return s.literal(max(n, -n))
	}
	x.Abs = true
	return x
}

// soleWriter returns the instruction that computes a value with one use, if it may yet be changed.
func (s *selector) soleWriter(v ir.Value) *vec4.Inst {
	if s.writers[v] == 0 || s.Uses.Count(v) > 1 || operationOf(&s.Insts[s.writers[v]-1]).modifier != 0 {
		return nil
	}
	return &s.Insts[s.writers[v]-1]
}

// modify applies a modifier to a value.
func (s *selector) modify(v ir.Value, modifier pp.Modifier) operand {
	result, in := s.Value(v), s.soleWriter(v)
	if in == nil {
		result = s.emit(pp.Mov, result)
		in = &s.Insts[len(s.Insts)-1]
	}
	in.Op |= operation{modifier: modifier}.key()
	return result
}

// negate gives v the negation of another value, if it can by changing the sum or the product that makes that.
func (s *selector) negate(v, of ir.Value) operand {
	in := s.soleWriter(of)
	if in == nil || in.Op != uint64(pp.Mul) && (in.Op != uint64(pp.Add) || s.F.Inst(of).Flags&ir.Exact != 0) {
		return s.negated(s.Value(of))
	}
	flip := func(src *vec4.Source) {
		*src = s.negated(operand{Operand: src.Lanes[0], Neg: src.Neg, Abs: src.Abs}).Source()
	}
	_, literal := s.number(operand{Operand: in.Src[1].Lanes[0]})
	if in.Op == uint64(pp.Add) || literal {
		flip(&in.Src[1])
	}
	if in.Op == uint64(pp.Add) || !literal {
		flip(&in.Src[0])
	}
	s.writers[v] = s.writers[of]
	return s.Value(of)
}

func (s *selector) compare(cond pp.Cond, x, y operand) operand {
	switch cond {
	case pp.Less, pp.Less | pp.Equal:
		return s.compare(cond&^pp.Less|pp.Greater, y, x)
	case pp.Greater:
		return s.emit(pp.Gt, x, y)
	case pp.Greater | pp.Equal:
		return s.emit(pp.Ge, x, y)
	}
	switch equal := cond == pp.Equal; {
	case s.vertex && equal:
		return s.mul(s.emit(pp.Ge, x, y), s.emit(pp.Ge, y, x))
	case s.vertex:
		return s.not(s.compare(pp.Equal, x, y))
	case equal:
		return s.commutative(pp.Eq, x, y)
	}
	return s.commutative(pp.Ne, x, y)
}

func (s *selector) not(x operand) operand {
	if s.vertex {
		return s.subtract(s.literal(1), x)
	}
	return s.emit(pp.Eq, x, s.literal(0))
}

// logic uses the operations that most units have.
func (s *selector) logic(op ir.Op, x, y operand) operand {
	switch {
	case op == ir.OpNot:
		return s.not(x)
	case op == ir.OpAnd && s.vertex:
		return s.mul(x, y)
	case op == ir.OpAnd:
		return s.commutative(pp.Min, x, y)
	case op == ir.OpOr:
		return s.commutative(pp.Max, x, y)
	case op == ir.OpIEq:
		return s.compare(pp.Equal, x, y)
	}
	return s.compare(pp.Less|pp.Greater, x, y)
}

// choose selects. Between numbers that are exact in any precision it computes, since lanes with
// different conditions can then be merged.
func (s *selector) choose(cond, yes, no operand) operand {
	a, aKnown := s.number(yes)
	b, bKnown := s.number(no)
	isShort := func(x float32) bool { return x*4 == float32(int8(x*4)) }
	switch {
	case aKnown && bKnown && b == 0 && a-a == 0:
		return s.mul(cond, yes)
	case aKnown && bKnown && isShort(a) && isShort(b) && !s.vertex:
		return s.add(s.mul(cond, s.literal(a-b)), no)
	case s.vertex:
		yes, no = s.Plain(yes), s.Plain(no)
	}
	cond = s.inRegister(cond)
	return s.result(s.append(operation{op: pp.Sel, detail: uint32(cond.Operand)}, yes, no, cond), vec4.PerLane)
}

func (s *selector) fract(x operand) operand {
	if s.vertex {
		return s.subtract(x, s.emit(pp.Floor, x))
	}
	return s.emit(pp.Fract, x)
}

func (s *selector) roundEven(x operand) operand {
	below, half := s.emit(pp.Floor, x), s.literal(0.5)
	rest, odd := s.subtract(x, below), s.emit(pp.Gt, s.fract(s.mul(below, half)), s.literal(0))
	return s.add(below, s.emit(pp.Max, s.emit(pp.Gt, rest, half), s.mul(s.emit(pp.Ge, rest, half), odd)))
}

// turns divides an angle by 2π.
func (s *selector) turns(angle ir.Value) operand {
	factor := 1 / (2 * math.Pi)
	if product := s.F.Inst(angle); product.Op == ir.OpFMul && product.Flags&ir.Exact == 0 {
		if n, ok := s.number(s.Value(product.Arg(1))); ok {
			angle, factor = product.Arg(0), factor*float64(n)
		}
	}
	return s.mul(s.Value(angle), s.literal(float32(factor)))
}

// quarterWave holds the odd coefficients, highest first, of a polynomial that is within 10^-6 of
// sin(2πx) where x is from -1/4 to 1/4.
var quarterWave = [...]float32{-70.993433, 81.340769, -41.337142, 6.2831640}

// wave gives a sine or a cosine. A vertex shader folds the angle into a triangle wave, and then rounds that off.
func (s *selector) wave(sine bool, turns operand) operand {
	switch {
	case !s.vertex && sine:
		return s.emit(pp.Sin, turns)
	case !s.vertex:
		return s.emit(pp.Cos, turns)
	case sine:
		turns = s.add(turns, s.literal(-0.25))
	}
	x := s.add(s.absolute(s.add(s.fract(turns), s.literal(-0.5))), s.literal(-0.25))
	square, sum := s.mul(x, x), s.literal(quarterWave[0])
	for _, coefficient := range quarterWave[1:] {
		sum = s.add(s.mul(sum, square), s.literal(coefficient))
	}
	return s.mul(sum, x)
}

// dot multiplies lane by lane, and leaves it to the vectorizer to merge the products.
func (s *selector) dot(in *ir.Inst) operand {
	var buffer [vec4.Lanes]operand
	terms := buffer[:0]
	for i := range s.F.Type(in.Arg(0)).Lanes() {
		switch x, y := s.Lane(in.Arg(0), i), s.Lane(in.Arg(1), i); {
		case in.Flags&ir.Exact == 0 && (s.is(x, 0) || s.is(y, 0)):
		case s.vertex && s.is(x, 1):
			terms = append(terms, y)
		case s.vertex && s.is(y, 1):
			terms = append(terms, x)
		default:
			terms = append(terms, s.mul(x, y))
		}
	}
	switch {
	case len(terms) == 0:
		return s.literal(0)
	case len(terms) > 2 && !s.vertex:
		products := s.sourceOf(terms)
		sum := s.append(operation{op: pp.Sum3 + opcode(len(terms)-3)})
		sum.Src[0] = products
		return s.result(sum, 0)
	}
	for _, term := range terms[1:] {
		terms[0] = s.add(terms[0], term)
	}
	return terms[0]
}

// needNeighbours notes a derivative. Discards wait for the end of their block, but none can wait longer.
func (s *selector) needNeighbours() {
	if s.demoted {
		s.Lacks("derivatives beside a demoted pixel")
	}
}

func (s *selector) derivative(down bool, x operand) operand {
	if s.needNeighbours(); s.vertex {
		return s.literal(0)
	}
	if down {
		return s.emit(pp.Ddy, s.negated(x), x)
	}
	return s.emit(pp.Ddx, x, s.negated(x))
}
