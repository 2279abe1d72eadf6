package ir

// Vec builds a vector of scalars. One scalar is itself.
func (b *Builder) Vec(lanes ...Value) Value {
	if len(lanes) == 1 {
		return lanes[0]
	}
	if source, s, ok := b.commonSource(lanes); ok && (!b.Scalarize || s == identity(b.Type(source).Lanes())) {
		return b.Swizzle(source, s, len(lanes))
	}
	t := b.Type(lanes[0]).WithLanes(len(lanes))
	if b.unreachable {
		return b.Undef(t)
	}
	in := b.withArgs(Inst{Op: OpVec, Type: t}, lanes)
	if len(lanes) > inlineArgs {
		return b.numberLong(&in)
	}
	return b.number(&in)
}

// commonSource finds the vector that all of the lanes were extracted from.
func (b *Builder) commonSource(lanes []Value) (source Value, s Swizzle, ok bool) {
	source = b.Func.insts[lanes[0]].args[0]
	for i, lane := range lanes {
		in := &b.Func.insts[lane]
		if in.Op != OpSwizzle || in.args[0] != source {
			return None, 0, false
		}
		s |= Swizzle(in.Imm) << (4 * i)
	}
	return source, s, !b.Scalarize || len(lanes) == b.Type(source).Lanes()
}

func identity(lanes int) Swizzle { return 0xfedcba9876543210 & (1<<(4*lanes) - 1) }

// Splat repeats a scalar in n lanes. A value that has n lanes already is returned as it is.
func (b *Builder) Splat(v Value, n int) Value {
	if b.Type(v).Lanes() == n {
		return v
	}
	return b.Swizzle(v, 0, n)
}

// Extract returns one lane of a vector, or a scalar itself.
func (b *Builder) Extract(v Value, lane int) Value {
	switch in := &b.Func.insts[v]; {
	case in.Type.Lanes() == 1:
		return v
	case in.Op == OpVec:
		return b.Func.Args(v)[lane]
	case in.Op == OpSwizzle:
		return b.Extract(in.args[0], Swizzle(in.Imm).Lane(lane))
	default:
		return b.swizzle(v, Swizzle(lane), 1)
	}
}

// Swizzle builds the vector of n lanes that s picks from v.
func (b *Builder) Swizzle(v Value, s Swizzle, n int) Value {
	in := &b.Func.insts[v]
	switch {
	case n == 1:
		return b.Extract(v, s.Lane(0))
	case n == in.Type.Lanes() && s == identity(n):
		return v
	case !b.Scalarize && in.Op != OpVec && in.Op != OpSwizzle && in.Type.Lanes() > 1:
		return b.swizzle(v, s, n)
	}
	var lanes [MaxLanes]Value
	for i := range n {
		lanes[i] = b.Extract(v, s.Lane(i))
	}
	return b.Vec(lanes[:n]...)
}

func (b *Builder) swizzle(v Value, s Swizzle, n int) Value {
	t := b.Type(v).WithLanes(n)
	if b.unreachable || b.Func.Op(v) == OpUndef {
		return b.Undef(t)
	}
	return b.number(&Inst{Op: OpSwizzle, Type: t, nargs: 1, args: [inlineArgs]Value{v}, Imm: Imm(s)})
}

// Slice returns n lanes of a vector, from lane first on.
func (b *Builder) Slice(v Value, first, n int) Value {
	return b.Swizzle(v, identity(first+n)>>(4*first), n)
}

// Blend returns the lanes of with that are in a mask, and the other lanes of v. With may be shorter than v; a scalar serves for any lane.
func (b *Builder) Blend(v, with Value, mask uint) Value {
	n := b.Type(v).Lanes()
	if mask == 1<<n-1 {
		return with
	}
	var lanes [MaxLanes]Value
	for i := range n {
		if mask>>i&1 != 0 {
			lanes[i] = b.Extract(with, i)
		} else {
			lanes[i] = b.Extract(v, i)
		}
	}
	return b.Vec(lanes[:n]...)
}

// ExtractDynamic returns the lane of a vector that an i32 names; any lane if it is out of range.
func (b *Builder) ExtractDynamic(v, index Value) Value {
	result := b.Extract(v, 0)
	for i := 1; i < b.Type(v).Lanes(); i++ {
		result = b.Select(b.Binary(OpIEq, index, b.Int(i)), b.Extract(v, i), result)
	}
	return result
}

// InsertDynamic returns a vector with the lane that an i32 names replaced by a scalar.
func (b *Builder) InsertDynamic(v, index, scalar Value) Value {
	var lanes [MaxLanes]Value
	n := b.Type(v).Lanes()
	for i := range n {
		lanes[i] = b.Select(b.Binary(OpIEq, index, b.Int(i)), scalar, b.Extract(v, i))
	}
	return b.Vec(lanes[:n]...)
}

// LowestBit returns the place of the first bit that is set in a vector of i32s, or -1.
func (b *Builder) LowestBit(words Value) Value {
	place := b.Unary(OpFindLSB, b.Extract(words, 0))
	for i := 1; i < b.Type(words).Lanes(); i++ {
		if word := b.Extract(words, i); word != b.Int(0) {
			first := b.Binary(OpAnd, b.Binary(OpILt, place, b.Int(0)), b.Binary(OpINe, word, b.Int(0)))
			place = b.Select(first, b.Binary(OpOr, b.Unary(OpFindLSB, word), b.Int(32*i)), place)
		}
	}
	return place
}
