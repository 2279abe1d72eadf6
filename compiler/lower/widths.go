package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Resizer leaves a scalar target only integers of 32 bits. It runs on lowered code.
//
// Doubles that the target lacks are first computed in 64-bit integers. A 64-bit value then becomes
// a pair of i32s, low half first. An integer of 8 or 16 bits becomes an i32 whose other bits may be
// anything: it is extended only for the ops that would see them. Memory moves whole i32s where
// that is known to be aligned, and single small values elsewhere.
type Resizer struct {
	target *ir.Capabilities
	err    error
}

var (
	everyOp = ir.OpRange(ir.OpVec, ir.OpReduce)
	// halfOps are all that packing halves needs of 16-bit integers. Targets do these themselves.
	halfOps = ir.Ops(ir.OpConst, ir.OpUndef, ir.OpBitcast, ir.OpU2U, ir.OpHighHalf, ir.OpPack)
)

// Run resizes what it must. The error is an [*ir.UnsupportedError].
func (p *Resizer) Run(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) error {
	p.target, p.err = target, nil
	f := s.Entry()
	if target.LacksHalves {
		widenHalves(r, s)
	}
	doubles, others := p.survey(f)
	fuses := f.Has(ir.OpFFused)
	if !target.Scalar || !doubles && !others && !fuses {
		return nil
	}
	if doubles && (s.RoundToZero|s.FlushDenorms)&64 != 0 {
		return ir.Unsupportedf("doubles that round towards zero or flush denormals")
	}
	if doubles || fuses {
		r.Rewrite(s, f, everyOp, softDoubles{target})
	}
	c := r.Begin(s, f)
	c.Intercept(everyOp, p)
	c.Retype = p.retype
	for v := range c.Src.End() {
		if in := c.Src.Inst(v); in.Op.Is(ir.Floating) && p.retype(in.Type) != in.Type {
			c.Map(v, p.floating(c.Builder, in))
		}
	}
	if target.Vec4 {
		clearPartWords(c)
	}
	c.CopySpan(c.Src.Body())
	return p.err
}

func (p *Resizer) survey(f *ir.Func) (doubles, others bool) {
	for v := range f.End() {
		in := f.Inst(v)
		t := in.Type
		if in.Op == ir.OpStoreMem {
			t = f.Type(in.Arg(2))
		} else if in.Op.Is(ir.PerLane) && f.Type(in.Arg(0)) == ir.I16 && t != ir.I8 && !p.isPair(t) {
			t = ir.I16
		}
		switch t.Scalar() {
		case ir.F64:
			doubles = doubles || !p.target.HasFloat64 || isLoose(p.target, in)
		case ir.I64:
			others = others || !p.target.HasInt64
		case ir.I8:
			others = true
		case ir.I16:
			others = others || !halfOps.Has(in.Op)
		case ir.F16:
			others = others || in.Op >= ir.OpLoadMem && in.Op <= ir.OpAtomicMem
		}
	}
	return doubles, others
}

func (p *Resizer) isPair(t ir.Type) bool {
	return t.Scalar() == ir.I64 && !p.target.HasInt64 || t.Scalar() == ir.F64 && !p.target.HasFloat64
}

func isNarrow(t ir.Type) bool { return t.IsInt() && t.Bits() < 32 }

func (p *Resizer) retype(t ir.Type) ir.Type {
	switch {
	case p.isPair(t):
		return ir.I32.WithLanes(2 * t.Lanes())
	case isNarrow(t):
		return ir.I32.WithLanes(t.Lanes())
	}
	return t
}

func (p *Resizer) floating(b *ir.Builder, in *ir.Inst) ir.Value {
	switch {
	case in.Op == ir.OpUndef:
		return b.Undef(p.retype(in.Type))
	case isNarrow(in.Type):
		return b.Const(ir.I32, uint64(in.Imm))
	}
	return b.Vec(b.Const(ir.I32, uint64(in.Imm)), b.Const(ir.I32, uint64(in.Imm>>32)))
}

// Visit implements [ir.Visitor].
func (p *Resizer) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	if in.Op >= ir.OpLoadMem && in.Op <= ir.OpAtomicMem {
		c.Map(v, p.access(c, in))
		return true
	}
	var operand ir.Type
	if args := c.Src.Args(v); len(args) > 0 {
		operand = c.Src.Type(args[0])
	}
	switch {
	case isPaired(p.target, c.Src, in):
		c.Map(v, onPairs(c, in))
	case p.isPair(in.Type) || p.isPair(operand):
		c.Map(v, pairs{c.Builder}.instruction(c, v, p.target.BallotType()))
	case in.Op == ir.OpVec && isNarrow(in.Type):
		c.Map(v, c.Vec(c.MappedArgs(v)...))
	case in.Op == ir.OpSwizzle && isNarrow(in.Type):
		c.Map(v, c.Swizzle(c.Mapped(in.Arg(0)), ir.Swizzle(in.Imm), in.Type.Lanes()))
	case isNarrow(in.Type) || isNarrow(operand):
		c.Map(v, narrow(c, in))
	default:
		return false
	}
	return true
}

// extend makes all of the i32 that holds an integer of some type agree with it.
func extend(b *ir.Builder, v ir.Value, t ir.Type, signed bool) ir.Value {
	switch {
	case !isNarrow(t):
		return v
	case signed:
		return b.Ternary(ir.OpIBitExtract, v, b.Int(0), b.Int(t.Bits()))
	}
	return b.Binary(ir.OpAnd, v, b.Const(ir.I32, t.Mask()))
}

var (
	// The ops whose low bits depend on no higher ones.
	lowBitOps = ir.Ops(ir.OpSelect, ir.OpINeg, ir.OpIAdd, ir.OpIMul, ir.OpNot, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpBitReverse,
		ir.OpIBitExtract, ir.OpUBitExtract, ir.OpBitInsert, ir.OpReadFirst, ir.OpShuffle)
	signedOps = ir.Ops(ir.OpILt, ir.OpIGe, ir.OpIAbs, ir.OpIMulHigh, ir.OpIDiv, ir.OpIRem, ir.OpIMin, ir.OpIMax, ir.OpIShr,
		ir.OpIFindMSB, ir.OpI2F, ir.OpI2I)
)

// narrow does an instruction that takes or gives integers of less than 32 bits.
func narrow(c *ir.Copier, in *ir.Inst) ir.Value {
	b, from, op, result := c.Builder, c.Src.Type(in.Arg(0)), in.Op, in.Type
	if op == ir.OpReduce {
		op = in.Imm.Reduction().Op
	}
	if isNarrow(result) {
		result = ir.I32
	}
	var args [4]ir.Value
	n := len(in.Op.Info().Args)
	for i := range n {
		args[i] = c.Mapped(in.Arg(i))
	}
	switch x := args[0]; {
	case op == ir.OpBitcast && in.Type.IsFloat():
		return b.Bitcast(ir.ClassFloat, b.Convert(ir.OpU2U, ir.I16, x))
	case op == ir.OpBitcast:
		return b.Convert(ir.OpU2U, ir.I32, b.Bitcast(ir.ClassInt, x))
	case op == ir.OpPack:
		return b.Binary(ir.OpOr, extend(b, x, from, false), b.Binary(ir.OpShl, args[1], b.Int(from.Bits())))
	case op == ir.OpHighHalf:
		return b.Binary(ir.OpUShr, x, b.Int(in.Type.Bits()))
	case (op == ir.OpU2U || op == ir.OpI2I) && in.Type.Bits() < from.Bits():
		return b.Convert(ir.OpU2U, ir.I32, x)
	case op == ir.OpShl || op == ir.OpIShr || op == ir.OpUShr:
		args[1] = b.Binary(ir.OpAnd, args[1], b.Int(from.Bits()-1))
	}
	for i := 0; i < n && !lowBitOps.Has(op); i++ {
		args[i] = extend(b, args[i], c.Src.Type(in.Arg(i)), signedOps.Has(op))
	}
	switch in.Op {
	case ir.OpIMulHigh, ir.OpUMulHigh:
		return b.Binary(ir.OpUShr, b.Binary(ir.OpIMul, args[0], args[1]), b.Int(from.Bits()))
	case ir.OpBitReverse:
		return b.Binary(ir.OpUShr, b.Unary(op, args[0]), b.Int(32-from.Bits()))
	}
	v := b.Emit(in.Op, result, in.Imm, args[:n]...)
	if in.Op == ir.OpReduce && in.Imm.Reduction().Scan == ir.ScanExclusive && signedOps.Has(op) {
		// The first invocation gets the identity, which must be the narrow type's.
		return b.Binary(op, v, extend(b, b.Const(ir.I32, ir.Identity(op, from)), from, true))
	}
	return v
}

// repeat builds a loop that applies step to two values n times.
func repeat(b *ir.Builder, n int, x, y ir.Value, step func(x, y ir.Value) (ir.Value, ir.Value)) (ir.Value, ir.Value) {
	params := b.Loop(b.Int(n), x, y)
	left := params[0]
	x, y = step(params[1], params[2])
	left = b.Binary(ir.OpIAdd, left, b.Int(-1))
	b.BreakIf(b.Binary(ir.OpIEq, left, b.Int(0)), x, y)
	b.Continue(left, x, y)
	results := b.EndLoop(b.Type(x), b.Type(y))
	return results[0], results[1]
}
