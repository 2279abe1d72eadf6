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
