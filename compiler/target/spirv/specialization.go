package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func signOfConstant(c *ir.SpecConstant) sign {
	if c.Signed {
		return signed
	}
	return unsigned
}

// findOpen marks the values that specialization constants and others alone go into. They are computed
// outside the function, so a division counts only if no branch guards it or it cannot fault.
func (c *selector) findOpen() {
	f := c.f
	if c.formulaOf.Reset(); !f.Has(ir.OpSpecConstant) {
		return
	}
	var guardedUntil ir.Value
	for v := range f.End() {
		switch in := f.Inst(v); {
		case in.Op == ir.OpIf || in.Op == ir.OpLoop:
			guardedUntil = max(guardedUntil, f.Region(v).EndMarker())
		case in.Op == ir.OpSpecConstant:
			c.values[v].open = true
		case in.Op >= ir.OpIDiv && in.Op <= ir.OpURem && v < guardedUntil && !isConstant(f, in.Arg(1)):
		case ir.FormulaOps.Has(in.Op) || in.Op == ir.OpVec || in.Op == ir.OpSwizzle:
			c.values[v].open = !isConstant(f, v) &&
				!slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return !c.values[arg].open && !isConstant(f, arg) })
		}
	}
}

// isFormula reports whether an open value is written as a constant. Arithmetic on vectors is shorter in the function.
func (c *selector) isFormula(v ir.Value) bool {
	lanes := c.f.Type(v).Lanes()
	for lane := range lanes {
		if lanes > 1 && c.f.Op(v) != ir.OpVec || c.formulaOf.Of(c.f, v, lane) == nil {
			return false
		}
	}
	return true
}

// specialized returns the constant that an open value is.
func (e *emitter) specialized(v ir.Value, s sign) id {
	t, s := e.f.Type(v), max(s, unsigned)
	operands := []id{e.valueType(t, s)}
	for lane := range t.Lanes() {
		operands = append(operands, e.formula(e.formulaOf.Of(e.f, v, lane), s))
	}
	if t.Lanes() == 1 {
		return operands[1]
	}
	return e.unique(spv.OpSpecConstantComposite, operands...)
}

type signedFormula struct {
	*ir.Formula
	sign
}

// signOfFormula returns the sign that a formula is computed in, given the one that is preferred.
func (m *module) signOfFormula(f *ir.Formula, preferred sign) sign {
	switch rule := signRuleOf(direct[f.Op]); {
	case !f.Type.IsInt() || rule == givesUnsigned || rule == allUnsigned:
		return unsigned
	case f.Op == ir.OpSpecConstant:
		return signOfConstant(m.source.SpecConstant(f.ID))
	}
	return max(preferred, unsigned)
}

// formula returns the constant that a formula is, of a sign or of either.
func (m *module) formula(f *ir.Formula, s sign) id {
	own := m.signOfFormula(f, s)
	result := m.formulas[signedFormula{f, own}]
	if result == 0 {
		result = m.declareFormula(f, own)
		m.formulas[signedFormula{f, own}] = result
	}
	if s == eitherSign || s == own || !f.Type.IsInt() {
		return result
	}
	// A shader's constants have no bitcast.
	return m.unique(spv.OpSpecConstantOp, m.valueType(f.Type, s), uint32(spv.OpIAdd), result, m.scalar(f.Type, s, 0))
}

func (m *module) declareFormula(f *ir.Formula, s sign) id {
	switch f.Op {
	case ir.OpConst:
		return m.scalar(f.Type, s, f.Default)
	case ir.OpSpecConstant:
		if c := m.source.SpecConstant(f.ID); !c.Frozen {
			return m.specConstant(c, f.Type, f.Default)
		}
		return m.scalar(f.Type, s, f.Default)
	}
	op, args := direct[f.Op], f.Args
	switch {
	case f.Op == ir.OpB2I:
		op, args = spv.OpSelect, []*ir.Formula{args[0], {Op: ir.OpConst, Type: f.Type, Default: 1}, {Op: ir.OpConst, Type: f.Type}}
	case args[0].Type.IsBool():
		op = logical[f.Op]
	case f.Op == ir.OpIAdd && args[1].Op == ir.OpINeg:
		op, args = spv.OpISub, []*ir.Formula{args[0], args[1].Args[0]}
	case (f.Op == ir.OpI2I || f.Op == ir.OpU2U) && f.Type == args[0].Type:
		return m.formula(args[0], s)
	}
	operands, shared := []uint32{m.valueType(f.Type, s), uint32(op)}, eitherSign
	if rule := signRuleOf(op); rule == sameSign || rule == allUnsigned {
		shared = s
	}
	for _, arg := range args {
		operands = append(operands, m.formula(arg, shared))
	}
	return m.unique(spv.OpSpecConstantOp, operands...)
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
			operands[1+axis] = e.formula(&ir.Formula{Op: ir.OpSpecConstant, Type: ir.I32, ID: open.ID, Default: uint64(size)}, unsigned)
		default:
			operands[1+axis] = e.uint(uint32(size))
		}
	}
	result, fresh := e.intern(spv.OpSpecConstantComposite, 1, append(operands[:], uint32(spv.BuiltInWorkgroupSize))...)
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
