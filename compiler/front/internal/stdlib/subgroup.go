package stdlib

import "github.com/shaderdb/shaderdb/compiler/ir"

// AllEqual reports whether every active invocation has the same x.
func (b Builder) AllEqual(x ir.Value) ir.Value {
	equal := ir.OpIEq
	if b.Type(x).IsFloat() {
		equal = ir.OpFEq
	}
	return b.Unary(ir.OpVoteAll, b.Combine(ir.OpAnd, b.Binary(equal, x, b.Unary(ir.OpReadFirst, x))))
}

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
	from := func(bits int) ir.Value {
		return b.Binary(ir.OpShl, b.Int(bits), b.SystemValue(ir.SysSubgroupInvocation))
	}
	switch r {
	case Ge:
		return b.Binary(ir.OpAnd, from(-1), b.WholeSubgroup())
	case Gt:
		return b.Binary(ir.OpAnd, from(-2), b.WholeSubgroup())
	case Le:
		return b.Unary(ir.OpNot, from(-2))
	case Lt:
		return b.Unary(ir.OpNot, from(-1))
	}
	return from(1)
}

// WholeSubgroup builds a bit for each invocation that a subgroup has room for.
func (b Builder) WholeSubgroup() ir.Value {
	return b.Binary(ir.OpUShr, b.Int(-1), b.ISub(b.Int(32), b.SystemValue(ir.SysSubgroupSize)))
}

// Invocation reads the number of this invocation in its subgroup.
func (b Builder) Invocation() ir.Value { return b.SystemValue(ir.SysSubgroupInvocation) }

// Elect reports whether this is the lowest active invocation.
func (b Builder) Elect() ir.Value {
	return b.Binary(ir.OpIEq, b.Invocation(), b.Unary(ir.OpReadFirst, b.Invocation()))
}

// ShuffleXor reads x in the invocation whose number differs from this one's in the bits of mask.
func (b Builder) ShuffleXor(x, mask ir.Value) ir.Value {
	return b.Binary(ir.OpShuffle, x, b.Binary(ir.OpXor, b.Invocation(), mask))
}

// ShuffleDown reads x in the invocation that is delta places later.
func (b Builder) ShuffleDown(x, delta ir.Value) ir.Value {
	return b.Binary(ir.OpShuffle, x, b.Binary(ir.OpIAdd, b.Invocation(), delta))
}

// ShuffleUp reads x in the invocation that is delta places earlier.
func (b Builder) ShuffleUp(x, delta ir.Value) ir.Value {
	return b.ShuffleDown(x, b.Unary(ir.OpINeg, delta))
}

// QuadBroadcast reads x in one invocation of this one's quad.
func (b Builder) QuadBroadcast(x, which ir.Value) ir.Value {
	return b.Binary(ir.OpShuffle, x, b.Binary(ir.OpOr, b.Binary(ir.OpAnd, b.Invocation(), b.Int(^3)), which))
}

// WideBallot gives 32 bits the four lanes that the languages have for a ballot.
func (b Builder) WideBallot(bits ir.Value) ir.Value { return b.Vec(bits, b.Int(0), b.Int(0), b.Int(0)) }

// BallotBits returns the bits of a wide ballot that stand for invocations.
func (b Builder) BallotBits(ballot ir.Value) ir.Value {
	return b.Binary(ir.OpAnd, b.Extract(ballot, 0), b.WholeSubgroup())
}

// BallotHas reports whether a wide ballot has the bit of an invocation.
func (b Builder) BallotHas(ballot, invocation ir.Value) ir.Value {
	return b.Binary(ir.OpINe, b.Binary(ir.OpAnd, b.Binary(ir.OpUShr, b.BallotBits(ballot), invocation), b.Int(1)), b.Int(0))
}

// BallotCount counts the bits of a wide ballot whose invocations are in a relation to this one.
func (b Builder) BallotCount(ballot ir.Value, r Relation) ir.Value {
	return b.Unary(ir.OpBitCount, b.Binary(ir.OpAnd, b.Extract(ballot, 0), b.SubgroupMask(r)))
}

// WorkgroupSize builds the size of a workgroup, which is a constant if the shader fixes it.
func (b Builder) WorkgroupSize() ir.Value {
	if size := b.Shader.WorkgroupSize; size[0] != 0 {
		return b.Map(len(size), func(i int) ir.Value {
			if c := b.Shader.OpenAxis(i); c != nil {
				return b.Specializable(c.ID, b.Int(int(size[i])))
			}
			return b.Int(int(size[i]))
		})
	}
	return b.SystemValue(ir.SysWorkgroupSize)
}

// GlobalID builds the invocation's place in the whole dispatch.
func (b Builder) GlobalID() ir.Value {
	return b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, b.SystemValue(ir.SysWorkgroupID), b.WorkgroupSize()), b.SystemValue(ir.SysLocalID))
}
