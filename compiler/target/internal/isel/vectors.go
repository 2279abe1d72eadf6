package isel

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// UsedLanes knows which lanes of each vector something reads, so that a message need not fetch the others.
type UsedLanes struct {
	f     *ir.Func
	masks []uint16
}

// Reset turns to a function, none of whose lanes are read yet.
func (u *UsedLanes) Reset(f *ir.Func) { u.f, u.masks = f, reuse.Zeroed(u.masks, int(f.End())) }

// Note notes what an instruction reads: a swizzle some lanes, and any other all those of its arguments.
func (u *UsedLanes) Note(v ir.Value) {
	if in := u.f.Inst(v); in.Op == ir.OpSwizzle {
		for i := range in.Type.Lanes() {
			u.masks[in.Arg(0)] |= 1 << ir.Swizzle(in.Imm).Lane(i)
		}
		return
	}
	for _, arg := range u.f.Args(v) {
		u.masks[arg] = 1<<ir.MaxLanes - 1
	}
}

// Of returns a bit for each lane of v that is read. The lane of a scalar always is.
func (u *UsedLanes) Of(v ir.Value) uint16 {
	if n := u.f.Type(v).Lanes(); n > 1 {
		return u.masks[v] & uint16(1<<n-1)
	}
	return 1
}

// Vectors holds the operands of the lanes of those vectors that an instruction gives, for a back end
// that otherwise knows only scalars.
type Vectors[Operand any] struct {
	f     *ir.Func
	first []int32 // by value
	lanes []Operand
}

// Reset turns to a function.
func (t *Vectors[Operand]) Reset(f *ir.Func) {
	t.f, t.first, t.lanes = f, reuse.Resized(t.first, int(f.End())), t.lanes[:0]
}

// Define asks for the operands of the used lanes of a value, and gives the others a filler.
// If the value is a scalar, its operand is returned for the back end to keep.
func (t *Vectors[Operand]) Define(v ir.Value, used uint16, filler Operand, lane func(i int) Operand) Operand {
	n := t.f.Type(v).Lanes()
	if n == 1 {
		return lane(0)
	}
	t.first[v] = int32(len(t.lanes))
	for i := range n {
		o := filler
		if used>>i&1 != 0 {
			o = lane(i)
		}
		t.lanes = append(t.lanes, o)
	}
	return filler
}

// Lane returns one lane of a vector or a scalar, given the operands of scalars.
func (t *Vectors[Operand]) Lane(v ir.Value, i int, scalar func(ir.Value) Operand) Operand {
	if v, i = LaneOf(t.f, v, i); i < 0 {
		return scalar(v)
	}
	return t.lanes[int(t.first[v])+i]
}

// AppendLanes appends the lanes of a value, if there is one.
func (t *Vectors[Operand]) AppendLanes(lanes []Operand, v ir.Value, scalar func(ir.Value) Operand) []Operand {
	for i := range t.f.Type(v).Lanes() {
		lanes = append(lanes, t.Lane(v, i, scalar))
	}
	return lanes
}
