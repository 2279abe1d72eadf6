package ir

import "slices"

// A SpecConstant is a specialization constant that was given no value, in a shader that was read
// for a portable target. Hardware targets never see one: there the default is the value.
type SpecConstant struct {
	ID     uint32
	Name   string
	Signed bool
	// Frozen says that the shader's shape depends on the constant in a way that cannot be left open, so it keeps its default.
	Frozen bool
	// Axes has a bit for each dimension of the workgroup that the constant gives. WorkgroupSize holds the default.
	Axes uint8
}

// SpecConstant returns the entry for an id, which it adds if there is none. The pointer is good until the next call.
func (s *Shader) SpecConstant(id uint32) *SpecConstant {
	i, found := slices.BinarySearchFunc(s.SpecConstants, id, func(c SpecConstant, id uint32) int { return int(int64(c.ID) - int64(id)) })
	if !found {
		s.SpecConstants = slices.Insert(s.SpecConstants, i, SpecConstant{ID: id})
	}
	return &s.SpecConstants[i]
}

// OpenAxis returns the constant that gives a dimension of the workgroup, or nil if that is fixed.
func (s *Shader) OpenAxis(axis int) *SpecConstant {
	if i := slices.IndexFunc(s.SpecConstants, func(c SpecConstant) bool { return c.Axes>>axis&1 != 0 && !c.Frozen }); i >= 0 {
		return &s.SpecConstants[i]
	}
	return nil
}

// Specializable builds a specialization constant, given its default.
func (b *Builder) Specializable(id uint32, fallback Value) Value {
	return b.Emit(OpSpecConstant, b.Type(fallback), Imm(id), fallback)
}

// Freeze returns what v is when the specialization constants in it have their defaults, and makes
// them keep those. Their other uses follow in the next rewrite.
func (b *Builder) Freeze(v Value) Value {
	if b.Func.Op(v) == OpConst || !b.Func.Has(OpSpecConstant) {
		return v
	}
	// Values come after their arguments, so one walk back finds them and one walk forward rebuilds them.
	frozen, order := map[Value]Value{v: v}, []Value{v}
	for i := 0; i < len(order); i++ {
		for _, arg := range b.Func.Args(order[i]) {
			if _, seen := frozen[arg]; !seen {
				frozen[arg], order = arg, append(order, arg)
			}
		}
	}
	slices.Sort(order)
	for _, old := range order {
		switch in, args := *b.Func.Inst(old), slices.Clone(b.Func.Args(old)); {
		case in.Op == OpSpecConstant:
			b.Shader.SpecConstant(uint32(in.Imm)).Frozen, frozen[old] = true, args[0]
		case in.Op.Is(Pure) && len(args) > 0:
			for i, arg := range args {
				args[i] = frozen[arg]
			}
			frozen[old] = b.Emit(in.Op, in.Type, in.Imm, args...)
		}
	}
	return frozen[v]
}
