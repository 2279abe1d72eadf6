package variant

import "github.com/shaderdb/shaderdb/compiler/ir"

func within(slot, first ir.Slot, n int) bool { return first <= slot && slot < first+ir.Slot(n) }

func isColorInput(v *ir.Variable) bool {
	return v != nil && v.Mode == ir.Input && within(v.Slot, ir.SlotColor, 2)
}

// chooseSide replaces a read of a colour with a choice between it and the back one.
func (t *visitor) chooseSide(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	front := t.root(c, in.Arg(0))
	if !isColorInput(front) {
		return false
	}
	back := *front
	back.Name, back.Slot = front.Name+".back", front.Slot-ir.SlotColor+ir.SlotBackColor
	c.Copy(v)
	args := []ir.Value{rerooted(c, in.Arg(0), t.variable(back)), c.Mapped(in.Arg(1))}[:len(c.Src.Args(v))]
	c.Map(v, c.Select(c.SystemValue(ir.SysFrontFacing), c.Mapped(v), c.Emit(in.Op, in.Type, in.Imm, args...)))
	return true
}

// store clamps, rounds or swaps a colour, or drops an output that binning does not need.
func (t *visitor) store(c *ir.Copier, in *ir.Inst) bool {
	output := t.root(c, in.Arg(0))
	if output == nil || output.Mode != ir.Output {
		return false
	}
	if t.key.Binning && t.isLast && (output.Slot > ir.SlotViewport && output.Slot != ir.SlotClipVertex) {
		return true
	}
	value := c.Mapped(in.Arg(1))
	toTarget := t.shader.Stage == ir.Fragment && output.Slot >= ir.SlotBroadcastColor
	if !toTarget && (!t.isLast || !within(output.Slot, ir.SlotColor, 4)) {
		return false
	}
	mask, lanes, isFloat := uint(in.Imm), c.Type(value).Lanes(), c.Type(value).Scalar() == ir.F32
	if t.key.SwapRedBlue && toTarget && lanes >= 3 && output.Component == 0 {
		value, mask = c.Swizzle(value, ir.SwizzleOf([]int{2, 1, 0, 3}[:lanes]...), lanes), mask&0b1010|mask&1<<2|mask>>2&1
	}
	if t.key.ClampColors && isFloat {
		value = c.Unary(ir.OpFSat, value)
	}
	if t.key.HalfPrecision && toTarget && isFloat {
		c.Flags |= ir.Exact
		value = c.Convert(ir.OpF2F, ir.F32, c.Convert(ir.OpF2F, ir.F16, value))
		t.shader.ColorFormat = ir.FormatOf(4, 16, ir.EncodingFloat)
	}
	if t.key.Unorm8 && toTarget && isFloat {
		steps := c.Float(c.Type(value), 255)
		// Only the division is exact, since hardware that packs need not round the product first.
		level := c.Unary(ir.OpFRoundEven, c.Binary(ir.OpFMul, c.Unary(ir.OpFSat, value), steps))
		c.Flags |= ir.Exact
		value = c.Binary(ir.OpFDiv, level, steps)
		t.shader.ColorFormat = ir.FormatOf(4, 8, ir.EncodingUnorm)
	}
	c.StoreLanes(c.Mapped(in.Arg(0)), value, mask)
	return true
}
