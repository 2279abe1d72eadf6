package spirv

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A variable pointer reaches the IR as a resource and an offset, which SPIR-V cannot follow. The
// access goes instead through a view: a further variable that sees the same memory as an array of scalars.
type view struct {
	of     ir.VarID // a variable of the buffers; for shared memory, any that is placed
	scalar ir.Type
	id     ir.VarID
}

// isRaw reports whether an instruction reaches a buffer or shared memory by an offset.
func isRaw(in *ir.Inst) bool {
	return in.Op == ir.OpBufferSize || in.Op >= ir.OpLoadMem && in.Op <= ir.OpAtomicMem && in.Imm.Access().Mode != ir.Global
}

// releaseShared lets the driver place the shared variables, unless it matters where they are.
func releaseShared(s *ir.Shader) {
	if s.SharedSize == 0 {
		return
	}
	f, end := s.Entry(), uint32(0)
	for v := range f.End() {
		if in := f.Inst(v); isRaw(in) && in.Imm.Access().Mode == ir.Shared {
			return
		}
	}
	for _, v := range s.Vars {
		if v.Flags&ir.Placed != 0 {
			if v.Offset < end {
				return
			}
			end = v.Offset + v.Type.Size
		}
	}
	for i := range s.Vars {
		s.Vars[i].Flags &^= ir.Placed
	}
}

// settleShared fixes the lengths that the places of shared variables, or the size of their view, were worked out from.
func settleShared(s *ir.Shader) {
	for _, v := range s.Vars {
		if v.Flags&ir.Placed != 0 && (v.Offset != 0 || s.Entry().HasAny(ir.OpRange(ir.OpLoadMem, ir.OpAtomicMem))) {
			for _, placed := range s.Vars {
				if placed.Flags&ir.Placed != 0 {
					s.FreezeLengths(placed.Type)
				}
			}
			return
		}
	}
}

// viewOf returns a pointer to the view of a variable's memory.
func (l *legalizer) viewOf(b *ir.Builder, of ir.VarID, scalar ir.Type) ir.Value {
	if i := slices.IndexFunc(l.views, func(v view) bool { return v.of == of && v.scalar == scalar }); i >= 0 {
		return b.Var(l.views[i].id)
	}
	v, lane := b.Shader.Vars[of], ir.VectorOf(scalar, true)
	if v.Name, v.Offset, v.Flags = "", 0, v.Flags&(ir.Coherent|ir.Placed); v.Mode == ir.Shared {
		v.Type = ir.ArrayOf(lane, (b.Shader.SharedSize+lane.Size-1)/lane.Size, 0)
	} else {
		block := ir.BlockOf("", []ir.Field{{Type: ir.ArrayOf(lane, 0, 0)}})
		if v.Type.Kind == ir.Array {
			block = ir.ArrayOf(block, v.Type.Resources, 0)
		}
		if v.Type.Open && v.Type.Kind == ir.Array {
			b.Shader.FreezeLengths(v.Type)
		}
		v.Type = block
	}
	l.views = append(l.views, view{of, scalar, b.Shader.NewVar(v)})
	return b.Var(l.views[len(l.views)-1].id)
}

// accessRaw rebuilds an access on views.
func (l *legalizer) accessRaw(b *ir.Builder, in *ir.Inst, args []ir.Value) ir.Value {
	if in.Imm.Access().Mode == ir.Uniform {
		unsupported("reading uniforms as another type than they are declared")
	}
	scalar := in.Type.Scalar()
	switch in.Op {
	case ir.OpStoreMem:
		scalar = b.Type(args[2]).Scalar()
	case ir.OpBufferSize:
		scalar = ir.I32
	}
	var buffers []ir.VarID
	for id, v := range b.Shader.Vars[:l.sourceVars] {
		if v.Flags&ir.Placed != 0 && in.Imm.Access().Mode == ir.Shared {
			return accessArray(b, in, args, l.viewOf(b, ir.VarID(id), scalar), scalar)
		}
		if v.Mode == ir.Storage && !slices.ContainsFunc(buffers, func(seen ir.VarID) bool { return b.Shader.Vars[seen].Resource == v.Resource }) {
			buffers = append(buffers, ir.VarID(id))
		}
	}
	return l.accessOneOf(b, in, args, buffers, scalar)
}

// accessOneOf branches to the variable that has the resource. The last needs no test.
func (l *legalizer) accessOneOf(b *ir.Builder, in *ir.Inst, args []ir.Value, buffers []ir.VarID, scalar ir.Type) ir.Value {
	if len(buffers) == 0 {
		return b.Undef(in.Type)
	}
	v := b.Shader.Vars[buffers[0]]
	element := b.ISub(args[0], b.Int(int(v.Resource)))
	here := func() ir.Value {
		block := l.viewOf(b, buffers[0], scalar)
		if v.Type.Kind == ir.Array {
			block = b.Index(block, element)
		}
		return accessArray(b, in, args, b.Member(block, 0), scalar)
	}
	if len(buffers) == 1 {
		return here()
	}
	return b.Either(b.Binary(ir.OpULt, element, b.Int(int(v.Type.Resources))), in.Type,
		here, func() ir.Value { return l.accessOneOf(b, in, args, buffers[1:], scalar) })
}

func accessArray(b *ir.Builder, in *ir.Inst, args []ir.Value, array ir.Value, scalar ir.Type) ir.Value {
	shift := b.Int(bits.TrailingZeros(uint(scalar.Bytes())))
	if in.Op == ir.OpBufferSize {
		return b.Binary(ir.OpShl, b.Unary(ir.OpArrayLength, array), shift)
	}
	lane := func(i int) ir.Value {
		return b.Index(array, b.Binary(ir.OpIAdd, b.Binary(ir.OpUShr, args[1], shift), b.Int(i)))
	}
	switch in.Op {
	case ir.OpAtomicMem:
		return b.Emit(ir.OpAtomic, in.Type, ir.ImmOf(ir.Access{Atomic: in.Imm.Access().Atomic}), lane(0), args[2], args[3])
	case ir.OpStoreMem:
		for i := range b.Type(args[2]).Lanes() {
			b.Store(lane(i), b.Extract(args[2], i))
		}
		return ir.None
	}
	var lanes [ir.MaxLanes]ir.Value
	for i := range in.Type.Lanes() {
		lanes[i] = b.Load(scalar, lane(i))
	}
	return b.Vec(lanes[:in.Type.Lanes()]...)
}
