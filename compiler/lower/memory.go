package lower

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// memory lays out the variables that stay in memory.
type memory struct {
	vars          []varState
	writesStorage bool // by any store, atomic or image, since those may alias
}

type varState struct {
	placed bool
	read   bool // a store to a variable of the shader's own is dropped unless this is set
	// A private variable is a table if each store puts a constant at a known place, and no two
	// disagree. It goes in the constant data, and its stores vanish.
	varies bool
	stores []ir.Value
}

// survey finds the tables, and whether storage is only read.
func (m *memory) survey(s *ir.Shader, f *ir.Func) {
	m.vars = slices.Grow(m.vars[:0], len(s.Vars))[:len(s.Vars)]
	for i := range m.vars {
		m.vars[i] = varState{stores: m.vars[i].stores[:0]}
	}
	m.writesStorage = f.HasAny(ir.Ops(ir.OpAtomic, ir.OpStoreMem, ir.OpAtomicMem, ir.OpImageStore, ir.OpImageAtomic))
	for v := range f.End() {
		in := f.Inst(v)
		if in.Op == ir.OpLoad || in.Op == ir.OpAtomic {
			m.vars[f.Inst(f.Root(in.Arg(0))).Imm].read = true
		}
		if in.Op != ir.OpStore {
			continue
		}
		switch f.Type(in.Arg(0)).Mode() {
		case ir.Storage:
			m.writesStorage = true
		case ir.Private:
			state := &m.vars[f.Inst(f.Root(in.Arg(0))).Imm]
			state.stores = append(state.stores, v)
			state.varies = state.varies || !isKnown(f, in.Arg(0)) || !isKnown(f, in.Arg(1))
		}
	}
}

// isKnown reports whether a vector or a pointer is made of constants alone.
func isKnown(f *ir.Func, v ir.Value) bool {
	switch f.Op(v) {
	case ir.OpConst, ir.OpVar:
		return true
	case ir.OpVec, ir.OpMember, ir.OpIndex:
		return !slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return !isKnown(f, arg) })
	}
	return false
}

// place gives a variable its offset when it is first reached, and returns the memory that it is in.
func (m *memory) place(c *ir.Copier, id ir.VarID) ir.Mode {
	s, v, state := c.Shader, &c.Shader.Vars[id], &m.vars[id]
	if !state.placed {
		state.placed = true
		switch {
		case v.Mode == ir.Constant:
			copy(reserveConstants(s, v), v.Data)
		case v.Mode == ir.Shared && v.Flags&ir.Placed == 0:
			reserve(&s.SharedSize, v)
		case v.Mode == ir.Private && (state.varies || !fillTable(c, v, state.stores)):
			state.varies = true
			reserve(&s.ScratchSize, v)
		}
	}
	if v.Mode == ir.Private && !state.varies {
		return ir.Constant
	}
	return v.Mode
}

// reserve gives a variable whole words, since its last bytes may be reached through one.
func reserve(size *uint32, v *ir.Variable) {
	v.Offset = ir.AlignUp(*size, max(v.Type.Align, 4))
	*size = v.Offset + ir.AlignUp(v.Type.Size, 4)
}

func reserveConstants(s *ir.Shader, v *ir.Variable) []byte {
	size := uint32(len(s.ConstantData))
	reserve(&size, v)
	s.ConstantData = append(s.ConstantData, make([]byte, int(size)-len(s.ConstantData))...)
	return s.ConstantData[v.Offset:]
}

// maxTableBytes keeps a huge array with a few constants in it out of the binary.
const maxTableBytes = 64 << 10

// fillTable carries out the stores to a private variable in the constant data, unless two disagree.
func fillTable(c *ir.Copier, v *ir.Variable, stores []ir.Value) bool {
	if v.Type.Size > maxTableBytes {
		return false
	}
	s, before := c.Shader, len(c.Shader.ConstantData)
	table := reserveConstants(s, v)
	// The first round writes. The second finds what a later store overwrote.
	for round := range 2 {
		for _, store := range stores {
			in := c.Src.Inst(store)
			at, data := resolve(c, in.Arg(0)), c.Src.Args(in.Arg(1))
			for i := range at.t.Len {
				offset, lane := uint64(at.offset.constant)+uint64(i*at.t.Stride), in.Arg(1)
				if in.Imm>>i&1 == 0 || offset+uint64(at.t.Value.Bytes()) > uint64(len(table)) {
					continue
				}
				if len(data) > 0 {
					lane = data[i]
				}
				var word [8]byte
				binary.LittleEndian.PutUint64(word[:], uint64(c.Src.Inst(lane).Imm))
				if bytes := word[:at.t.Value.Bytes()]; round == 0 {
					copy(table[offset:], bytes)
				} else if !slices.Equal(table[offset:][:len(bytes)], bytes) {
					s.ConstantData = s.ConstantData[:before]
					return false
				}
			}
		}
	}
	return true
}

// An address is where a pointer into memory leads, from the start of its variable.
type address struct {
	t                *ir.DataType
	resource, offset sum
	inBlock          bool   // the resource steps were between blocks, not opaque objects
	strides          uint32 // of the dynamic indices, ORed together
}

func resolve(c *ir.Copier, pointer ir.Value) (at address) {
	switch in := c.Src.Inst(pointer); in.Op {
	case ir.OpVar:
		at.t = c.Shader.Vars[in.Imm].Type
	case ir.OpMember:
		at = resolve(c, in.Arg(0))
		field := &at.t.Fields[in.Imm]
		at.inBlock = at.inBlock || at.t.Block
		at.t, at.offset.constant, at.resource.constant = field.Type, at.offset.constant+field.Offset, at.resource.constant+field.Resource
	default:
		at = resolve(c, in.Arg(0))
		index := c.Mapped(in.Arg(1))
		// a[i] and a[i+1] come to share their dynamic part.
		if add := *c.Func.Inst(index); add.Op == ir.OpIAdd && c.Func.Op(add.Arg(1)) == ir.OpConst {
			at.step(c.Builder, add.Arg(1))
			index = add.Arg(0)
		}
		at.step(c.Builder, index)
		at.t = at.t.Elem
	}
	return at
}

func (at *address) step(b *ir.Builder, index ir.Value) {
	at.offset.add(b, index, at.t.Stride)
	at.resource.add(b, index, at.t.Elem.Resources)
	if b.Func.Op(index) != ir.OpConst {
		at.strides |= at.t.Stride
	}
}

// A memoryAccess is an address, with the memory that it is in.
type memoryAccess struct {
	address
	mode   ir.Mode
	buffer ir.Value
}

// at returns the immediate and the offset for the lane that starts a run.
func (a *memoryAccess) at(b *ir.Builder, lane int) (ir.Access, ir.Value) {
	bytes := uint32(lane) * a.t.Stride
	return ir.AlignedAccess(a.mode, a.strides|(a.offset.constant+bytes)), a.offset.plus(b, bytes)
}

// accessMemory lowers a load, a store, an atomic or an array_length.
func (p *Lowerer) accessMemory(c *ir.Copier, in *ir.Inst, id ir.VarID) ir.Value {
	b, v := c.Builder, &c.Shader.Vars[id]
	if !p.vars[id].read && (v.Mode == ir.Private || v.Mode == ir.Shared && v.Flags&ir.Placed == 0) {
		return ir.None
	}
	a := memoryAccess{address: resolve(c, in.Arg(0))}
	if a.t.Kind == ir.Opaque {
		return p.resourceAt(b, v.Handle, a.resource)
	}
	a.mode = p.place(c, id)
	a.offset.constant += v.Offset
	if v.Mode == ir.Uniform || v.Mode == ir.Storage {
		if a.buffer = b.Int(int(v.Resource)); a.inBlock {
			a.buffer = p.resourceAt(b, v.Resource, a.resource)
		}
	}
	switch in.Op {
	case ir.OpLoad:
		const isolated = ir.NonWritable | ir.Restrict
		if a.mode == ir.Storage && v.Flags&ir.Coherent == 0 && (!p.writesStorage || v.Flags&isolated == isolated) {
			b.Flags |= ir.ReadOnly
		}
		return p.load(b, &a)
	case ir.OpStore:
		if a.mode != ir.Constant {
			p.store(b, &a, c.Mapped(in.Arg(1)), uint(in.Imm))
		}
		return ir.None
	case ir.OpAtomic:
		access, offset := a.at(b, 0)
		access.Atomic = in.Imm.Access().Atomic
		return b.Emit(ir.OpAtomicMem, in.Type, ir.ImmOf(access), a.buffer, offset, c.Mapped(in.Arg(1)), c.Mapped(in.Arg(2)))
	}
	bytes := b.ISub(b.Unary(ir.OpBufferSize, a.buffer), a.offset.plus(b, 0))
	return b.Binary(ir.OpUDiv, b.Binary(ir.OpIMax, bytes, b.Int(0)), b.Int(int(a.t.Stride)))
}

func (p *Lowerer) resourceAt(b *ir.Builder, first uint32, index sum) ir.Value {
	if p.target.BindsArrays {
		return b.Binary(ir.OpResourceAt, b.Int(int(first)), index.plus(b, 0))
	}
	return index.plus(b, first)
}

// longestRun returns how many lanes of a vector one access can move.
func (p *Lowerer) longestRun(t *ir.DataType) int {
	if int(t.Stride) != t.Value.Bytes() {
		return 1
	}
	return max(p.target.MaxAccessBytes/t.Value.Bytes(), 1)
}

func (p *Lowerer) load(b *ir.Builder, a *memoryAccess) ir.Value {
	t, run := storedType(a.t.Value), p.longestRun(a.t)
	if b.Scalarize && (a.mode.IsReadOnly() || b.Flags&ir.ReadOnly != 0) {
		run = 1 // so that lanes are shared and die one by one; the vectorizer joins those that are left
	}
	var lanes [ir.MaxLanes]ir.Value
	for first := 0; first < t.Lanes(); first += run {
		n := min(run, t.Lanes()-first)
		access, offset := a.at(b, first)
		loaded := b.Emit(ir.OpLoadMem, t.WithLanes(n), ir.ImmOf(access), a.buffer, offset)
		for i := range n {
			lanes[first+i] = b.Extract(loaded, i)
		}
	}
	return fromStored(b, b.Vec(lanes[:t.Lanes()]...), a.t.Value)
}

func (p *Lowerer) store(b *ir.Builder, a *memoryAccess, data ir.Value, mask uint) {
	data = toStored(b, data)
	for first, run := 0, p.longestRun(a.t); mask>>first != 0; {
		n := min(run, bits.TrailingZeros(^(mask >> first)))
		if n > 0 {
			access, offset := a.at(b, first)
			b.Emit(ir.OpStoreMem, ir.Void, ir.ImmOf(access), a.buffer, offset, b.Slice(data, first, n))
		}
		first += max(n, 1)
	}
}
