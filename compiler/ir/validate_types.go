package ir

// operandType returns the type that an op's Float, Int, Logic and Any operands share.
func (f *Func) operandType(op Op, args []Value) Type {
	for i, operand := range op.Info().Args {
		if operand >= Float && operand <= Any && i < len(args) {
			return f.Type(args[i])
		}
	}
	return Void
}

// impliedType returns the type of a result, where the op and its arguments settle it.
func (f *Func) impliedType(op Op, imm Imm, args []Value) (t Type, ok bool) {
	switch result := op.Info().Result; {
	case op == OpSystemValue:
		return SystemValue(imm).Type(), true
	case op == OpAddress:
		return I64, true
	case result == Index:
		return I32, true
	case result == Cond:
		return Bool, true
	case result != Chosen:
		return resultType(op, f.operandType(op, args)), true
	case len(args) == 0:
	case op == OpVec:
		return f.Type(args[0]).WithLanes(len(args)), true
	case op == OpMember || op == OpIndex:
		return f.Type(args[0]), true
	}
	return Void, false
}

// admits reports whether a type suits an operand of an instruction with the given operand type.
func (o Operand) admits(t, operandType Type) bool {
	switch o &^ Optional {
	case Float:
		return t == operandType && t.IsFloat()
	case Int:
		return t == operandType && t.IsInt()
	case Logic:
		return t == operandType && (t.IsInt() || t.IsBool())
	case Any:
		return t == operandType && !t.IsPointer()
	case Bools:
		return t == Bool.WithLanes(operandType.Lanes())
	case Ints:
		return t == I32.WithLanes(operandType.Lanes())
	case Index:
		return t == I32
	case Cond:
		return t == Bool
	case Ptr:
		return t.IsPointer()
	}
	return true
}

// types checks an instruction that is not structural.
func (c *validator) types(v Value) {
	f := c.f
	in, args := f.Inst(v), f.Args(v)
	operandType := f.operandType(in.Op, args)
	for i, operand := range in.Op.Info().Args {
		if args[i] != None && !operand.admits(f.Type(args[i]), operandType) {
			c.require(false, "cannot take an argument of type "+f.Type(args[i]).String())
		}
	}
	c.require(in.Op != OpSystemValue || in.Imm < Imm(NumSystemValues), "is unknown")
	t, implied := f.impliedType(in.Op, in.Imm, args)
	if implied && t != in.Type {
		c.require(false, "should have the type "+t.String())
	}
	c.require(implied || in.Type != Void || in.Op == OpCall, "needs a type")
	switch {
	case in.Op.Is(PerLane) && !implied:
		c.require(converts(in.Op, operandType, in.Type), "cannot convert between its types")
	case in.Op >= OpVar && in.Op <= OpInterpolate:
		c.pointerOp(in)
	default:
		c.otherOp(in, args)
	}
}

func converts(op Op, from, to Type) bool {
	if from.Lanes() != to.Lanes() {
		return false
	}
	switch op {
	case OpF2F, OpI2F, OpU2F:
		return to.IsFloat()
	case OpB2F:
		return from.IsBool() && to.IsFloat()
	case OpB2I:
		return from.IsBool() && to.IsInt()
	case OpBitcast:
		return from.Bits() == to.Bits() && !to.IsPointer()
	case OpPack:
		return to.IsInt() && to.Bits() == 2*from.Bits()
	case OpHighHalf:
		return to.IsInt() && 2*to.Bits() == from.Bits()
	}
	return to.IsInt()
}

func (c *validator) pointerOp(in *Inst) {
	s, f := c.s, c.f
	if in.Op == OpVar {
		c.require(in.Imm < Imm(len(s.Vars)) && in.Type == PointerTo(s.Vars[in.Imm].Mode), "does not match a variable")
		return
	}
	pointee, mode := c.pointee(in.args[0]), f.Type(in.args[0]).Mode()
	switch in.Op {
	case OpMember:
		c.require(in.Imm < Imm(len(pointee.Fields)), "names no field")
	case OpIndex:
		c.require(pointee.Elem != nil, "needs an array, a matrix or a vector")
	case OpArrayLength:
		c.require(pointee.Kind == Array, "needs an array")
	case OpLoad, OpInterpolate:
		c.require(in.Type == pointee.Value, "has another type than its pointee")
	case OpStore, OpAtomic:
		c.require(f.Type(in.args[1]) == pointee.Value, "has data of another type than its pointee")
		c.require(in.Op != OpStore || in.Imm>>pointee.Value.Lanes() == 0, "writes lanes that its pointee lacks")
	case OpCopy:
		c.require(sameShape(pointee, c.pointee(in.args[1])), "has pointees of different shapes")
	}
	c.require(!in.Op.Is(Effect) || !mode.IsReadOnly(), "writes to read-only memory")
}

func (c *validator) pointee(pointer Value) *DataType {
	root := c.f.Inst(c.f.Root(pointer))
	c.require(root.Op == OpParam || root.Op == OpVar && root.Imm < Imm(len(c.s.Vars)), "has a pointer that starts at no variable")
	return c.s.Pointee(c.f, pointer)
}

func sameShape(a, b *DataType) bool {
	if a == b {
		return true
	}
	if a.Value != b.Value || len(a.Fields) != len(b.Fields) || a.Value == Void && a.Len != b.Len {
		return false
	}
	for i := range a.Fields {
		if !sameShape(a.Fields[i].Type, b.Fields[i].Type) {
			return false
		}
	}
	return a.Value != Void || a.Elem == nil || b.Elem != nil && sameShape(a.Elem, b.Elem)
}

func (c *validator) otherOp(in *Inst, args []Value) {
	f := c.f
	switch in.Op {
	case OpConst:
		c.require(in.Type.Lanes() == 1 && uint64(in.Imm)&^in.Type.Mask() == 0, "is not a scalar of its type")
	case OpVec:
		c.require(len(args) >= 2 && len(args) <= MaxLanes, "has too few lanes or too many")
		for _, arg := range args {
			c.require(f.Type(arg) == in.Type.Scalar(), "has a lane of another type")
		}
	case OpSwizzle:
		c.require(in.Type.Scalar() == f.Type(args[0]).Scalar(), "changes the type of the lanes")
		for i := range in.Type.Lanes() {
			c.require(Swizzle(in.Imm).Lane(i) < f.Type(args[0]).Lanes(), "picks a lane that is not there")
		}
	case OpAddress:
		c.require(f.Op(args[0]) == OpVar, "needs a whole variable")
	case OpCopyMem:
		c.require(f.Type(args[0]) == I64 && f.Type(args[1]) == I64, "needs two addresses")
	case OpForeign, OpForeignEffect:
		c.require(in.Imm < Imm(len(c.s.Foreign)), "names no foreign operation")
	case OpCall:
		c.require(in.Imm < Imm(len(c.s.Funcs)), "names no function")
		callee := c.s.Funcs[in.Imm]
		c.require(in.Type == callee.Result && len(args) == len(callee.Params), "does not match its callee")
		for i, p := range callee.Params {
			c.require(f.Type(args[i]) == p.Type, "has an argument of another type than the parameter")
			c.require(p.Pointee == nil || sameShape(p.Pointee, c.pointee(args[i])), "passes a pointer to another shape than the parameter's")
		}
	}
}
