package dxil

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A legalizer rewrites what has no instruction in DXIL. Most shaders have nothing of the kind, and are only looked over.
type legalizer struct {
	rewriter ir.Rewriter
	program  *ir.Program
	stage    *stage
	arrays   arrays
	// wideShared says that shared memory has 64-bit atomics, and so is an array of 64-bit integers.
	wideShared bool
}

var (
	softOps = ir.Ops(ir.OpFFloor, ir.OpFCeil, ir.OpFTrunc, ir.OpFRoundEven, ir.OpFSqrt)
	wordOps = ir.OpRange(ir.OpBitCount, ir.OpUBitExtract)
	// partialOps are the arithmetic that DXIL has for some operands only.
	partialOps  = softOps.Union(recompiled.SingleOps).Union(wordOps).Union(ir.Ops(ir.OpFFract, ir.OpFRsq, ir.OpF2F, ir.OpFDiv))
	memoryOps   = ir.OpRange(ir.OpLoadMem, ir.OpBufferSize)
	imageOps    = ir.OpRange(ir.OpTex, ir.OpImageAtomic)
	visitedOps  = memoryOps.Union(imageOps).Union(ir.Ops(ir.OpReduce, ir.OpDdx, ir.OpDdy))
	suspectOps  = partialOps.Union(visitedOps)
	carryingOps = ir.Ops(ir.OpConst, ir.OpUndef, ir.OpVec, ir.OpSwizzle, ir.OpSelect, ir.OpBitcast, ir.OpF2F,
		ir.OpParam, ir.OpResult, ir.OpReadFirst, ir.OpShuffle)
)

// start returns the rewriter, whose builder makes only what DXIL has.
func (l *legalizer) start() *ir.Rewriter {
	b := &l.rewriter.Builder
	lower.Configure(b, &capabilities)
	b.Lacks, b.Expand = b.Lacks.Union(partialOps), expand
	return &l.rewriter
}

func (l *legalizer) run(p *ir.Program, s *stage) {
	switch {
	case s.RoundToZero != 0:
		lacks("arithmetic that rounds towards zero")
	case s.FlushDenorms&^32 != 0:
		lacks("flushing the denormals of halves and doubles")
	}
	l.program, l.stage, l.wideShared = p, s, false
	functions, n := s.functions()
	for _, f := range functions[:n] {
		if l.survey(f) {
			l.arrays.list(p, s.Shader)
			l.start().Rewrite(s.Shader, f, visitedOps, l)
		}
	}
}

// survey reports whether a function has something to rewrite.
func (l *legalizer) survey(f *ir.Func) (illegal bool) {
	for v := range f.End() {
		in := f.Inst(v)
		if in.Type == ir.F16 && !carryingOps.Has(in.Op) || in.Op >= ir.OpFrexpExponent && in.Op <= ir.OpF2U && in.Op != ir.OpF2F && f.Type(in.Arg(0)) == ir.F16 {
			l.stage.halves = true
		}
		if suspectOps.Has(in.Op) {
			l.wideShared = l.wideShared || in.Op == ir.OpAtomicMem && in.Type.Bits() == 64 && in.Imm.Access().Mode == ir.Shared
			illegal = illegal || !l.isLegal(f, v)
		}
	}
	return illegal
}

func (l *legalizer) isLegal(f *ir.Func, v ir.Value) bool {
	switch in := f.Inst(v); {
	case partialOps.Has(in.Op):
		return isLegalArithmetic(l.stage.Shader, f, in)
	case in.Op == ir.OpReduce:
		how := in.Imm.Reduction()
		return how.Cluster == 0 && !in.Type.IsBool() && (how.Scan == ir.ScanAll || how.Scan == ir.ScanExclusive && hasPrefixForm(how.Op))
	default:
		return isLegalAccess(f, in, f.Args(v)) && (in.Op != ir.OpTexLod || !l.stage.Kernel)
	}
}

func isLegalArithmetic(s *ir.Shader, f *ir.Func, in *ir.Inst) bool {
	switch {
	case in.Op == ir.OpF2F:
		return in.Type != ir.F16 || in.Flags&ir.Exact == 0 && s.RoundToEven&16 == 0
	case in.Op == ir.OpFDiv:
		return !recompiled.NeedsScaling(s, in)
	case f.Type(in.Arg(0)).Bits() == 64:
		return false
	case in.Op == ir.OpIBitExtract || in.Op == ir.OpUBitExtract:
		width, known := f.Const(in.Arg(2))
		return known && width < 32 // DXIL takes it modulo 32
	}
	return true
}

// Visit implements [ir.Visitor].
func (l *legalizer) Visit(c *ir.Copier, v ir.Value) bool {
	if l.isLegal(c.Src, v) {
		return false
	}
	switch in := c.Src.Inst(v); in.Op {
	case ir.OpReduce:
		c.Map(v, reduce(c.Builder, in.Imm.Reduction(), c.MappedArg(v, 0)))
	case ir.OpDdx, ir.OpDdy:
		c.Map(v, recompiled.InSingle(c.Builder, in, c.MappedArg(v, 0)))
	default:
		c.Flags |= in.Flags & ir.ReadOnly
		c.Map(v, l.access(c.Builder, recompiled.AccessOf(c, v)))
	}
	return true
}

// expand builds a per-lane op that DXIL may lack.
func expand(b *ir.Builder, in ir.Inst) ir.Value {
	switch x := in.Arg(0); {
	case capabilities.Lacks.Has(in.Op):
		return lower.Expand(b, in)
	case isLegalArithmetic(b.Shader, b.Func, &in):
		args := [...]ir.Value{x, in.Arg(1), in.Arg(2)}
		return lower.Keep(b, in.Op, in.Type, args[:len(in.Op.Info().Args)]...)
	case softOps.Has(in.Op):
		return lower.SoftDouble(b, in.Op, x)
	case recompiled.SingleOps.Has(in.Op):
		return recompiled.InSingle(b, &in, x)
	case in.Op == ir.OpFFract:
		return b.FSub(x, b.Unary(ir.OpFFloor, x))
	case in.Op == ir.OpFRsq:
		return b.Unary(ir.OpFRcp, b.Unary(ir.OpFSqrt, x))
	case in.Op == ir.OpF2F:
		return toNearestHalf(b, in)
	case in.Op == ir.OpFDiv || in.Op == ir.OpIBitExtract || in.Op == ir.OpUBitExtract:
		return lower.Expand(b, in)
	default:
		return lower.BitOp(b, in.Op, in.Type, []ir.Value{x})
	}
}

// toNearestHalf rounds in the source's own type, since Direct3D's conversion may truncate. Adding a
// number whose last bit has the weight of the half's last bit does that.
func toNearestHalf(b *ir.Builder, in ir.Inst) ir.Value {
	const leastNormal, leastInfinite, halfFraction = 0x1p-14, 65520, 10
	x, t := in.Arg(0), b.Type(in.Arg(0))
	fraction := 23
	if t == ir.F64 {
		fraction = 52
	}
	b.Flags |= ir.Exact
	masked := func(v ir.Value, like float64) ir.Value {
		return b.Binary(ir.OpAnd, b.Bitcast(ir.ClassInt, v), b.Bitcast(ir.ClassInt, b.Float(t, like)))
	}
	size, infinity := b.Unary(ir.OpFAbs, x), b.Float(t, math.Inf(1))
	power := b.Binary(ir.OpFMax, b.Bitcast(ir.ClassFloat, masked(x, math.Inf(1))), b.Float(t, leastNormal))
	heavy := b.Binary(ir.OpFMul, power, b.Float(t, math.Ldexp(1, fraction-halfFraction)))
	rounded := b.Select(b.Binary(ir.OpFGe, size, b.Float(t, leastInfinite)), infinity, b.FSub(b.Binary(ir.OpFAdd, size, heavy), heavy))
	signed := b.Bitcast(ir.ClassFloat, b.Binary(ir.OpOr, b.Bitcast(ir.ClassInt, rounded), masked(x, math.Copysign(0, -1))))
	return lower.Keep(b, ir.OpF2F, ir.F16, signed)
}

func hasPrefixForm(op ir.Op) bool {
	return op == ir.OpIAdd || op == ir.OpFAdd || op == ir.OpIMul || op == ir.OpFMul
}

// reduce builds one that DXIL lacks: of booleans, of clusters, or a scan but for an exclusive sum or product.
func reduce(b *ir.Builder, how ir.Reduction, x ir.Value) ir.Value {
	switch t := b.Type(x); {
	case how.Cluster == 0 && how.Scan == ir.ScanAll:
		word := b.Emit(ir.OpReduce, ir.I32, ir.ImmOf(how), b.Convert(ir.OpB2I, ir.I32, x))
		return b.Binary(ir.OpINe, word, b.Int(0))
	case how.Cluster == 0 && hasPrefixForm(how.Op):
		how.Scan = ir.ScanExclusive
		return b.Binary(how.Op, b.Emit(ir.OpReduce, t, ir.ImmOf(how), x), x)
	}
	return lower.Reduce(b, capabilities.BallotType(), how, x)
}
