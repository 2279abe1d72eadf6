package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// ballotAs takes a ballot in the words that a target has, and fills the others of a type with zeros.
func ballotAs(b *ir.Builder, t, native ir.Type, cond ir.Value) ir.Value {
	ballot := b.Emit(ir.OpBallot, native, 0, cond)
	var words [ir.MaxSubgroup / 32]ir.Value
	for i := range words {
		if words[i] = b.Int(0); i < native.Lanes() {
			words[i] = b.Extract(ballot, i)
		}
	}
	return b.Vec(words[:t.Lanes()]...)
}

// A turn is one trip of a loop in which all active invocations stay until none is pending.
type turn struct {
	first ir.Value // the lowest pending invocation
	value ir.Value // what the loop carries
}

// inTurns builds such a loop. A step returns the next value, and whether its invocation is now served.
func inTurns(b *ir.Builder, ballot ir.Type, initial ir.Value, step func(turn) (next, served ir.Value)) ir.Value {
	params := b.Loop(b.Bool(true), initial)
	pending, value := params[0], params[1]
	first := b.LowestBit(b.Emit(ir.OpBallot, ballot, 0, pending))
	b.BreakIf(b.Binary(ir.OpILt, first, b.Int(0)), value)
	next, served := step(turn{first, value})
	b.Continue(b.Binary(ir.OpAnd, pending, b.Unary(ir.OpNot, served)), next)
	return b.EndLoop(b.Type(initial))[0]
}

// reduceInTurn does a reduce that the target cannot, by visiting each active invocation.
func reduceInTurn(b *ir.Builder, ballot ir.Type, how ir.Reduction, x, identity ir.Value, combine func(x, y ir.Value) ir.Value) ir.Value {
	self := b.SystemValue(ir.SysSubgroupInvocation)
	return inTurns(b, ballot, identity, func(t turn) (next, served ir.Value) {
		counts := b.Bool(true)
		switch {
		case how.Scan == ir.ScanInclusive:
			counts = b.Binary(ir.OpUGe, self, t.first)
		case how.Scan == ir.ScanExclusive:
			counts = b.Binary(ir.OpULt, t.first, self)
		case how.Cluster != 0:
			counts = b.Binary(ir.OpULt, b.Binary(ir.OpXor, self, t.first), b.Int(int(how.Cluster)))
		}
		return b.Select(counts, combine(t.value, b.Binary(ir.OpShuffle, x, t.first)), t.value), b.Binary(ir.OpIEq, self, t.first)
	})
}

// Reduce builds a reduce of a scalar from ballots and broadcasts.
func Reduce(b *ir.Builder, ballot ir.Type, how ir.Reduction, x ir.Value) ir.Value {
	t := b.Type(x)
	return reduceInTurn(b, ballot, how, x, b.Const(t, ir.Identity(how.Op, t)), func(x, y ir.Value) ir.Value { return b.Binary(how.Op, x, y) })
}

// A Broadcaster suits a lowered shader to hardware whose invocations can pass a value only from one
// to all. Afterwards there is no reduce, and every shuffle has a uniform index.
type Broadcaster struct {
	// KeepShuffles is for hardware that has any shuffle, and lacks only the reduce.
	KeepShuffles bool

	divergence ir.Divergence
	ballot     ir.Type
}

var broadcastOps = ir.Ops(ir.OpShuffle, ir.OpReduce)

// Run rewrites a shader, if it has any such op.
func (p *Broadcaster) Run(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	if f := s.Entry(); f.Has(ir.OpShuffle) || f.Has(ir.OpReduce) {
		p.ballot = target.BallotType()
		p.divergence.Compute(f)
		r.Rewrite(s, f, broadcastOps, p)
	}
}

// Visit implements [ir.Visitor].
func (p *Broadcaster) Visit(c *ir.Copier, v ir.Value) bool {
	in, x := c.Src.Inst(v), c.MappedArg(v, 0)
	switch {
	case in.Op == ir.OpReduce:
		c.Map(v, Reduce(c.Builder, p.ballot, in.Imm.Reduction(), x))
	case p.KeepShuffles || p.divergence.IsUniform(in.Arg(1)):
		return false
	default: // each turn serves all who want what the first does
		index := c.MappedArg(v, 1)
		c.Map(v, inTurns(c.Builder, p.ballot, x, func(t turn) (next, served ir.Value) {
			wanted := c.Binary(ir.OpShuffle, index, t.first)
			served = c.Binary(ir.OpIEq, index, wanted)
			return c.Select(served, c.Binary(ir.OpShuffle, x, wanted), t.value), served
		}))
	}
	return true
}
