package stdlib

import "github.com/shaderdb/shaderdb/compiler/ir"

// A ballot has a bit for each of up to 128 invocations. What is built here for its later words
// depends on [ir.SysLastBallotWord], and so folds away for a target whose subgroups are narrower.
const ballotWords = ir.MaxSubgroup / 32

// Ballot builds a bit for each active invocation where a condition holds.
func (b Builder) Ballot(cond ir.Value) ir.Value {
	return b.Emit(ir.OpBallot, ir.I32.WithLanes(ballotWords), 0, cond)
}

// PackBallot joins the first two words of a ballot, which are all that OpenGL's older extension has.
func (b Builder) PackBallot(ballot ir.Value) ir.Value { return b.PackPair(b.Slice(ballot, 0, 2)) }

// A Relation compares the number of another invocation with that of this one.
type Relation uint8

// The relations.
const (
	Eq Relation = iota
	Ge
	Gt
	Le
	Lt
)

// SubgroupMask builds a bit for each invocation of the subgroup that is in a relation to this one.
func (b Builder) SubgroupMask(r Relation) ir.Value {
	own := b.wordOf(b.Invocation())
	from := func(bits, later int) ir.Value {
		shifted := b.Binary(ir.OpShl, b.Int(bits), b.Invocation())
		return b.Map(ballotWords, func(i int) ir.Value {
			other := b.Select(b.Binary(ir.OpULt, own, b.Int(i)), b.Int(later), b.Int(0))
			return b.Select(b.Binary(ir.OpIEq, own, b.Int(i)), shifted, other)
		})
	}
	switch r {
	case Ge:
		return b.withinSubgroup(from(-1, -1))
	case Gt:
		return b.withinSubgroup(from(-2, -1))
	case Le:
		return b.Unary(ir.OpNot, from(-2, -1))
	case Lt:
		return b.Unary(ir.OpNot, from(-1, -1))
	}
	return from(1, 0)
}

// wordOf returns which word of a ballot has the bit of an invocation.
func (b Builder) wordOf(invocation ir.Value) ir.Value {
	return b.Binary(ir.OpAnd, b.Binary(ir.OpUShr, invocation, b.Int(5)), b.SystemValue(ir.SysLastBallotWord))
}

// withinSubgroup clears the bits of a ballot that stand for no invocation.
func (b Builder) withinSubgroup(ballot ir.Value) ir.Value {
	size := b.SystemValue(ir.SysSubgroupSize)
	return b.Map(ballotWords, func(i int) ir.Value {
		word := b.Extract(ballot, i)
		if i == 0 { // shifts are modulo 32, so a wider subgroup keeps it all
			return b.Binary(ir.OpAnd, word, b.Binary(ir.OpUShr, b.Int(-1), b.ISub(b.Int(32), size)))
		}
		return b.Select(b.Binary(ir.OpUGe, b.wordOf(b.Binary(ir.OpIAdd, size, b.Int(-1))), b.Int(i)), word, b.Int(0))
	})
}

// BallotHas reports whether a ballot has the bit of an invocation.
func (b Builder) BallotHas(ballot, invocation ir.Value) ir.Value {
	word := b.ExtractDynamic(b.withinSubgroup(ballot), b.wordOf(invocation))
	return b.Binary(ir.OpINe, b.Binary(ir.OpAnd, b.Binary(ir.OpUShr, word, invocation), b.Int(1)), b.Int(0))
}

// BallotCount counts the invocations in a ballot.
func (b Builder) BallotCount(ballot ir.Value) ir.Value { return b.countBits(b.withinSubgroup(ballot)) }

// BallotCountOf counts those of them that are in a relation to this one.
func (b Builder) BallotCountOf(ballot ir.Value, r Relation) ir.Value {
	return b.countBits(b.Binary(ir.OpAnd, ballot, b.SubgroupMask(r)))
}

func (b Builder) countBits(words ir.Value) ir.Value {
	return b.Combine(ir.OpIAdd, b.Unary(ir.OpBitCount, words))
}

// BallotFirst returns the lowest invocation in a ballot.
func (b Builder) BallotFirst(ballot ir.Value) ir.Value { return b.LowestBit(b.withinSubgroup(ballot)) }

// BallotLast returns the highest.
func (b Builder) BallotLast(ballot ir.Value) ir.Value {
	ballot = b.withinSubgroup(ballot)
	place := b.Unary(ir.OpUFindMSB, b.Extract(ballot, 0))
	for i := 1; i < ballotWords; i++ {
		word := b.Extract(ballot, i)
		place = b.Select(b.Binary(ir.OpINe, word, b.Int(0)), b.Binary(ir.OpOr, b.Unary(ir.OpUFindMSB, word), b.Int(32*i)), place)
	}
	return place
}
