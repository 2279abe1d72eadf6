package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func signOfConstant(c *ir.SpecConstant) sign {
	if c.Signed {
		return signed
	}
	return unsigned
}

// specConstant returns a specialization constant that has a default.
func (m *module) specConstant(c *ir.SpecConstant, t ir.Type, fallback uint64) id {
	op, operands, n := m.literal(t, signOfConstant(c), fallback)
	result, fresh := m.intern(op+spv.OpSpecConstant-spv.OpConstant, 1, append(operands[:n:n], c.ID)...)
	if fresh {
		m.name(result, c.Name)
		m.decorate(result, spv.DecorationSpecID, c.ID)
	}
	return result
}

func (e *emitter) listFrozen() {
	for _, c := range e.s.SpecConstants {
		if c.Frozen {
			e.state.Frozen = append(e.state.Frozen, c.ID)
		}
	}
}

// workgroupSize returns the constant that gives the size of a workgroup. Where OpenGL lets the
// dispatch choose, the specialization constants 0, 1 and 2 do.
func (e *emitter) workgroupSize() id {
	operands := [4]id{e.valueType(ir.SysWorkgroupSize.Type(), unsigned)}
	for axis, size := range e.s.WorkgroupSize {
		switch open := e.s.OpenAxis(axis); {
		case size == 0:
			operands[1+axis] = e.specConstant(&ir.SpecConstant{ID: uint32(axis)}, ir.I32, 1)
		case open != nil:
			operands[1+axis] = e.specConstant(&ir.SpecConstant{ID: open.ID}, ir.I32, uint64(size))
		default:
			operands[1+axis] = e.uint(uint32(size))
		}
	}
	result, fresh := e.intern(spv.OpSpecConstantComposite, 0, operands[:]...)
	if fresh {
		e.decorate(result, spv.DecorationBuiltIn, uint32(spv.BuiltInWorkgroupSize))
	}
	return result
}

func (e *emitter) describeWorkgroup() {
	size := e.s.WorkgroupSize
	e.mode(spv.ModeLocalSize, uint32(max(size[0], 1)), uint32(max(size[1], 1)), uint32(max(size[2], 1)))
	for axis := range size {
		if size[axis] == 0 || e.s.OpenAxis(axis) != nil {
			e.workgroupSize()
		}
	}
}
