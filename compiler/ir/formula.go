package ir

// A Formula is a scalar that is settled when a pipeline is built: a constant, a specialization
// constant, or integer arithmetic on those. Unlike a value it belongs to no function, so a type may
// hold one. It never changes once made.
type Formula struct {
	Op      Op
	Type    Type
	ID      uint32 // of a specialization constant
	Args    []*Formula
	Default uint64 // its bits if no constant is given a value

	depth int
}

// FormulaOps are the ops that a formula may apply.
var FormulaOps = OpRange(OpIEq, OpINeg).Union(OpRange(OpIDiv, OpURem)).Union(OpRange(OpNot, OpUShr)).
	Union(Ops(OpSelect, OpIAdd, OpIMul, OpI2I, OpU2U, OpB2I))

// maxFormulaDepth bounds the recursion over a formula.
const maxFormulaDepth = 1024

// Formulas finds the formulas of one function's values. The zero value is ready.
type Formulas struct {
	known map[laneOf]*Formula
}

type laneOf struct {
	v    Value
	lane int
}

// Reset starts on another function.
func (m *Formulas) Reset() { m.known = nil }

// Of returns the formula of a lane of a value, or nil if it has none.
func (m *Formulas) Of(f *Func, v Value, lane int) *Formula { return m.find(f, laneOf{v, lane}, 0) }

func (m *Formulas) find(f *Func, at laneOf, depth int) *Formula {
	formula, known := m.known[at]
	if !known && depth < maxFormulaDepth {
		if m.known == nil {
			m.known = map[laneOf]*Formula{}
		}
		formula = m.derive(f, at, depth+1)
		m.known[at] = formula
	}
	return formula
}

func (m *Formulas) derive(f *Func, at laneOf, depth int) *Formula {
	in, args := f.Inst(at.v), f.Args(at.v)
	switch {
	case in.Op == OpConst || in.Op == OpUndef:
		return &Formula{Op: OpConst, Type: in.Type.Scalar(), Default: uint64(in.Imm)}
	case in.Op == OpSpecConstant:
		return &Formula{Op: in.Op, Type: in.Type, ID: uint32(in.Imm), Default: uint64(f.Inst(args[0]).Imm)}
	case in.Op == OpVec:
		return m.find(f, laneOf{args[at.lane], 0}, depth)
	case in.Op == OpSwizzle:
		return m.find(f, laneOf{args[0], Swizzle(in.Imm).Lane(at.lane)}, depth)
	case !FormulaOps.Has(in.Op):
		return nil
	}
	formula := &Formula{Op: in.Op, Type: in.Type.Scalar()}
	var defaults [3]uint64
	for i, arg := range args {
		operand := m.find(f, laneOf{arg, at.lane}, depth)
		if operand == nil || operand.depth == maxFormulaDepth {
			return nil
		}
		formula.Args, formula.depth, defaults[i] = append(formula.Args, operand), max(formula.depth, operand.depth+1), operand.Default
	}
	formula.Default = in.Op.Info().Eval(Sizes{In: formula.Args[0].Type.Bits(), Out: in.Type.Bits()}, defaults[0], defaults[1], defaults[2], 0)
	return formula
}

// foldFormula combines a formula from its leaves up, and visits each shared part once.
func foldFormula[R any](f *Formula, done map[*Formula]R, combine func(*Formula, []R) R) R {
	result, ok := done[f]
	if !ok {
		args := make([]R, len(f.Args))
		for i, arg := range f.Args {
			args[i] = foldFormula(arg, done, combine)
		}
		result = combine(f, args)
		done[f] = result
	}
	return result
}

// Constants returns the ids of the specialization constants in a formula.
func (f *Formula) Constants() (ids []uint32) {
	foldFormula(f, map[*Formula]bool{}, func(f *Formula, _ []bool) bool {
		if f.Op == OpSpecConstant {
			ids = append(ids, f.ID)
		}
		return true
	})
	return ids
}

// NumParts builds the number of parts of a type, as an i32.
func (b *Builder) NumParts(t *DataType) Value {
	if t.OpenLen == nil {
		return b.Int(int(t.Len))
	}
	return b.Convert(OpU2U, I32, foldFormula(t.OpenLen, map[*Formula]Value{}, func(f *Formula, args []Value) Value {
		switch f.Op {
		case OpConst:
			return b.Const(f.Type, f.Default)
		case OpSpecConstant:
			return b.Specializable(f.ID, b.Const(f.Type, f.Default))
		}
		return b.Emit(f.Op, f.Type, 0, args...)
	}))
}

// FreezeLengths makes the specialization constants that size a type's arrays keep their defaults.
func (s *Shader) FreezeLengths(t *DataType) {
	seen := map[*DataType]bool{}
	var freeze func(t *DataType)
	freeze = func(t *DataType) {
		if t == nil || !t.Open || seen[t] {
			return
		}
		if seen[t] = true; t.OpenLen != nil {
			for _, id := range t.OpenLen.Constants() {
				s.SpecConstant(id).Frozen = true
			}
		}
		freeze(t.Elem)
		for _, field := range t.Fields {
			freeze(field.Type)
		}
	}
	freeze(t)
}
