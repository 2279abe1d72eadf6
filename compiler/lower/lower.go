package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Lowerer puts a shader in the form that a target takes, in one rewrite. It replaces pointers
// with offsets and slots, while the builder splits vectors and expands the ops that the target lacks.
//
// Afterwards inputs and outputs move one 32-bit scalar at a time, and memory at most
// MaxAccessBytes. Booleans are stored as i32s. An offset or a resource index is a constant,
// or has its constant part added last.
type Lowerer struct {
	target   *ir.Capabilities
	splitter CopySplitter
	memory
}

var (
	textureOps  = ir.OpRange(ir.OpTex, ir.OpTexSize)
	portableOps = textureOps.Union(ir.Ops(ir.OpFLerp, ir.OpSystemValue, ir.OpBallot))
	loweredOps  = portableOps.Union(ir.OpRange(ir.OpMember, ir.OpInterpolate)).Union(ir.Ops(ir.OpFFused))
)

// Configure makes a builder emit only what a target has, from now on.
func Configure(b *ir.Builder, target *ir.Capabilities) {
	b.Scalarize, b.Portable, b.Lacks, b.Expand = target.Scalar, target.Portable, target.Lacks, Expand
	b.KeepDots = target.Vec4
	if target.Scalar && !target.HasFloat64 {
		b.Expand = expandButDivision
	}
	if target.FloatIntegers {
		b.Lacks, b.Expand = b.Lacks.Union(highProducts), expandButHighProducts
	}
}

// Run lowers a shader, with a rewriter whose builder is configured for the target.
func (p *Lowerer) Run(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	p.target = target
	if target.Portable {
		if !target.HasCopies {
			p.splitter.Run(r, s, true)
		}
		r.Rewrite(s, s.Entry(), portableOps, p)
		return
	}
	p.survey(s, s.Entry())
	ops := loweredOps
	if target.NarrowAngles {
		ops = ops.Union(ir.Ops(ir.OpFSin, ir.OpFCos))
	}
	r.Rewrite(s, s.Entry(), ops, p)
}

// Visit implements [ir.Visitor].
func (p *Lowerer) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	switch in.Op {
	case ir.OpMember, ir.OpIndex:
		return true
	case ir.OpFLerp:
		x, y, t := c.Mapped(in.Arg(0)), c.Mapped(in.Arg(1)), c.Mapped(in.Arg(2))
		if !c.Lacks.Has(in.Op) || !sharesWeights(c.Builder, x, y, t) {
			return false
		}
		c.Map(v, weightedSum(c.Builder, x, y, t))
		return true
	case ir.OpFFused:
		if in.Type.Bits() == 64 && (!p.target.HasFloat64 || p.target.LooseDoubles.Has(in.Op)) || in.Type.Bits() < 64 && !p.target.Fuses {
			return false // for the [Resizer]
		}
		c.Flags |= ir.Exact
		c.Map(v, c.Emit(ir.OpFFma, in.Type, 0, c.MappedArgs(v)...))
		return true
	case ir.OpFSin, ir.OpFCos:
		c.Map(v, c.Unary(in.Op, withinHalfTurn(c.Builder, c.MappedArg(v, 0))))
		return true
	case ir.OpBallot:
		c.Map(v, ballotAs(c.Builder, in.Type, p.target.BallotType(), c.MappedArg(v, 0)))
		return true
	case ir.OpSystemValue:
		c.Map(v, withLanes(c.Builder, systemValue(c.Builder, ir.SystemValue(in.Imm), p.target)))
		return true
	}
	if textureOps.Has(in.Op) {
		c.Map(v, withLanes(c.Builder, lowerTexture(c, v, p.target)))
		return true
	}
	id := ir.VarID(c.Src.Inst(c.Src.Root(in.Arg(0))).Imm)
	if variable := &c.Shader.Vars[id]; variable.Mode == ir.Input || variable.Mode == ir.Output {
		c.Map(v, accessInterface(c, in, variable))
	} else {
		c.Map(v, p.accessMemory(c, in, id))
	}
	return true
}

// withLanes extracts the lanes of a vector at once, so that all the arms that use one find the same value.
func withLanes(b *ir.Builder, v ir.Value) ir.Value {
	for i := 0; b.Scalarize && i < b.Type(v).Lanes(); i++ {
		b.Extract(v, i)
	}
	return v
}

// A sum is an index or an offset, with its constant part kept apart.
type sum struct {
	dynamic  ir.Value // None for zero
	constant uint32
}

// add adds index times scale.
func (s *sum) add(b *ir.Builder, index ir.Value, scale uint32) {
	if n, ok := b.Func.Const(index); ok || scale == 0 {
		s.constant += uint32(n) * scale
		return
	}
	if scale != 1 {
		index = b.Binary(ir.OpIMul, index, b.Int(int(scale)))
	}
	if s.dynamic != ir.None {
		index = b.Binary(ir.OpIAdd, s.dynamic, index)
	}
	s.dynamic = index
}

// plus builds the sum, with a further constant.
func (s sum) plus(b *ir.Builder, n uint32) ir.Value {
	constant := b.Int(int(s.constant + n))
	switch {
	case s.dynamic == ir.None:
		return constant
	case s.constant+n == 0:
		return s.dynamic
	}
	return b.Binary(ir.OpIAdd, s.dynamic, constant)
}

// storedType returns the type that stands for t in memory and in the interface.
func storedType(t ir.Type) ir.Type {
	if t.IsBool() {
		return ir.I32.WithLanes(t.Lanes())
	}
	return t
}

func toStored(b *ir.Builder, v ir.Value) ir.Value {
	if b.Type(v).IsBool() {
		return b.Convert(ir.OpB2I, ir.I32, v)
	}
	return v
}

func fromStored(b *ir.Builder, v ir.Value, t ir.Type) ir.Value {
	if t.IsBool() {
		return b.Binary(ir.OpINe, v, b.Const(b.Type(v), 0))
	}
	return v
}

// CheckLeftovers returns an [*ir.UnsupportedError] if a shader without dead code still has
// something that the target lacks, and that would have been no matter had it folded away.
func CheckLeftovers(s *ir.Shader, target *ir.Capabilities) error {
	f, paired := s.Entry(), target.PairedDoubles != ir.OpSet{}
	for v := range f.End() {
		switch in := f.Inst(v); {
		case in.Type.Scalar() == ir.F64 && !target.HasFloat64 && !paired:
			return ir.Unsupportedf("64-bit floats")
		case in.Type.Scalar() == ir.I64 && !target.HasInt64 && !paired:
			return ir.Unsupportedf("64-bit integers")
		case in.Op >= ir.OpTex && in.Op <= ir.OpTexGrad && target.SamplerLacks&ir.VariableOffsets != 0:
			if offset := f.Args(v)[ir.TexOffset]; offset != ir.None && !isKnown(f, offset) {
				return ir.Unsupportedf("texel offsets that are not constant, but for gathers and fetches")
			}
		}
	}
	return nil
}
