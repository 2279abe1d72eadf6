package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// A location is where a pointer to an input or an output leads.
type location struct {
	variable   *ir.Variable
	t          *ir.DataType
	vertex     ir.Value
	slots      sum    // from the variable's first
	components uint32 // from the start of that slot; may run on into the next
	outside    bool   // a constant index is out of bounds
}

func locate(c *ir.Copier, pointer ir.Value, variable *ir.Variable) location {
	in := c.Src.Inst(pointer)
	if in.Op == ir.OpVar {
		return location{variable: variable, t: variable.Type, components: uint32(variable.Component)}
	}
	at := locate(c, in.Arg(0), variable)
	if in.Op == ir.OpMember {
		field := &at.t.Fields[in.Imm]
		at.t, at.slots.constant = field.Type, at.slots.constant+field.Slot
		return at
	}
	index, parent := c.Mapped(in.Arg(1)), at.t
	at.t = parent.Elem
	n, known := c.Func.Const(index)
	switch {
	case variable.Flags&ir.PerVertex != 0 && at.vertex == ir.None:
		at.vertex = index
	case known && n >= uint64(parent.Len):
		at.outside = true
	case variable.Flags&ir.Compact != 0 || parent.Kind == ir.Vector:
		at.components += uint32(n) * wordsIn(at.t.Value)
	default:
		at.slots.add(c.Builder, index, at.t.Slots)
	}
	return at
}

// wordsIn returns how many components one lane of a type takes.
func wordsIn(t ir.Type) uint32 { return uint32(t.Bytes()+3) / 4 }

// word returns the immediate for the location's component i.
func (at *location) word(i uint32, base ir.IO) ir.Imm {
	slots := at.slots.constant + (at.components+i)/4
	base.Slot, base.Component = at.variable.Slot+ir.Slot(slots), uint8((at.components+i)%4)
	if at.slots.dynamic != ir.None {
		whole := at.variable.Type
		if at.vertex != ir.None {
			whole = whole.Elem
		}
		base.Slots = uint8(whole.Slots - slots)
	}
	return ir.ImmOf(base)
}

// accessInterface lowers a load, a store or an interpolate.
func accessInterface(c *ir.Copier, in *ir.Inst, variable *ir.Variable) ir.Value {
	at := locate(c, in.Arg(0), variable)
	switch {
	case at.outside:
		return c.Undef(in.Type)
	case in.Op == ir.OpStore:
		storeOutput(c.Builder, &at, c.Mapped(in.Arg(1)), uint(in.Imm))
		return ir.None
	}
	var how ir.IO
	var argument ir.Value
	if c.Shader.Stage == ir.Fragment {
		how.Interp = variable.Interp
		switch {
		case how.Interp == ir.Flat:
		case in.Op == ir.OpInterpolate:
			how.Sampling, argument = in.Imm.IO().Sampling, c.Mapped(in.Arg(1))
		default:
			how.Sampling = variable.Sampling
		}
	}
	load := func(t ir.Type, i uint32) ir.Value {
		if variable.Mode == ir.Output {
			return c.Emit(ir.OpLoadOutput, t, at.word(i, how), at.slots.dynamic, at.vertex)
		}
		return c.Emit(ir.OpLoadInput, t, at.word(i, how), at.slots.dynamic, at.vertex, argument)
	}
	var lanes [ir.MaxLanes]ir.Value
	t := storedType(in.Type).Scalar()
	for i := range uint32(in.Type.Lanes()) {
		if t.Bits() == 64 {
			lanes[i] = c.Bitcast(t.Class(), c.Emit(ir.OpPack, ir.I64, 0, load(ir.I32, 2*i), load(ir.I32, 2*i+1)))
		} else {
			lanes[i] = resize(c.Builder, load(t.WithBits(32), i), t)
		}
	}
	return fromStored(c.Builder, c.Vec(lanes[:in.Type.Lanes()]...), in.Type)
}

func storeOutput(b *ir.Builder, at *location, data ir.Value, mask uint) {
	store := func(word ir.Value, i uint32) {
		b.Emit(ir.OpStoreOutput, ir.Void, at.word(i, ir.IO{}), at.slots.dynamic, at.vertex, word)
	}
	for i := range uint32(b.Type(data).Lanes()) {
		lane := b.Extract(data, int(i))
		if mask>>i&1 == 0 || b.Func.Op(lane) == ir.OpUndef {
			continue
		}
		if lane = toStored(b, lane); b.Type(lane).Bits() == 64 {
			lane = b.Bitcast(ir.ClassInt, lane)
			store(b.Convert(ir.OpU2U, ir.I32, lane), 2*i)
			store(b.Convert(ir.OpHighHalf, ir.I32, lane), 2*i+1)
		} else if b.Type(lane) == ir.I16 && !at.t.Unsigned {
			store(b.Convert(ir.OpI2I, ir.I32, lane), i) // a render target sees all 32 bits
		} else {
			store(resize(b, lane, b.Type(lane).WithBits(32)), i)
		}
	}
}

// resize converts a scalar to another size in its class.
func resize(b *ir.Builder, v ir.Value, to ir.Type) ir.Value {
	switch {
	case b.Type(v) == to:
		return v
	case to.IsFloat():
		return b.Convert(ir.OpF2F, to, v)
	}
	return b.Convert(ir.OpU2U, to, v)
}
