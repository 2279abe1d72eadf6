package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// systemValue reads a system value, or works it out from those that the target has.
func systemValue(b *ir.Builder, value ir.SystemValue, target *ir.Capabilities) ir.Value {
	switch size := b.Shader.WorkgroupSize; {
	case value == ir.SysWorkgroupSize && size[0] != 0:
		return b.Vec(b.Int(int(size[0])), b.Int(int(size[1])), b.Int(int(size[2])))
	case (value == ir.SysLocalIndex || value == ir.SysLocalID) && size == [3]uint16{1, 1, 1} && len(b.Shader.SpecConstants) == 0:
		return b.Const(value.Type(), 0)
	case value == ir.SysBlendEquation && target.HasAdvancedBlend:
		return b.Int(int(ir.BlendNone))
	case value == ir.SysLastBallotWord:
		return b.Int(target.BallotType().Lanes() - 1)
	case value == ir.SysLocalIndex && target.LacksLocalIndex:
		return localIndex(b, systemValue(b, ir.SysWorkgroupSize, target))
	case value == ir.SysLocalID && target.KernelLocalID && b.Shader.Kernel && size[0] == 0:
	case value == ir.SysLocalID && target.LacksLocalID:
		return localID(b, systemValue(b, ir.SysWorkgroupSize, target))
	}
	return b.SystemValue(value)
}

func localID(b *ir.Builder, size ir.Value) ir.Value {
	width, height, depth := b.Extract(size, 0), b.Extract(size, 1), b.Extract(size, 2)
	index := b.SystemValue(ir.SysLocalIndex)
	zero, one := b.Int(0), b.Int(1)
	if height == one && depth == one {
		return b.Vec(index, zero, zero)
	}
	x, row := b.Binary(ir.OpURem, index, width), b.Binary(ir.OpUDiv, index, width)
	if depth == one {
		return b.Vec(x, row, zero)
	}
	return b.Vec(x, b.Binary(ir.OpURem, row, height), b.Binary(ir.OpUDiv, row, height))
}

func localIndex(b *ir.Builder, size ir.Value) ir.Value {
	id, index := b.SystemValue(ir.SysLocalID), b.Int(0)
	for axis := 2; axis >= 0; axis-- {
		if extent := b.Extract(size, axis); extent != b.Int(1) {
			index = b.Binary(ir.OpIAdd, b.Binary(ir.OpIMul, index, extent), b.Extract(id, axis))
		}
	}
	return index
}
