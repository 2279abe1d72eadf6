package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An aggregate is loaded leaf by leaf, but remembers its origin. If it is stored while that is
// unchanged, the store is one copy and the leaves die.
//
// An aggregate whose length is open has no known number of leaves. It is held in memory that does
// not change, and only what needs its leaves freezes the length.
type origin struct {
	at     ir.Value // a typed pointer, or None
	loaded ir.Value // the end of the function when it was read
}

const (
	// minCopiedLeaves is the size of the smallest aggregate that is worth a copy.
	minCopiedLeaves = 3

	// maxStraightCells is the size of the largest aggregate that is cleared without a loop.
	maxStraightCells = 256

	// maxOriginAge is how many instructions are searched for a write to an origin, besides those that load it.
	maxOriginAge = 64
)

// openFormula returns the formula of a scalar that specialization constants go into, or else nil.
func (t *translator) openFormula(v ir.Value) *ir.Formula {
	if t.Func.Op(v).Is(ir.Floating) {
		return nil
	}
	return t.formulas.Of(t.Func, v, 0)
}

// freeze gives up on leaving the lengths in a type open.
func (t *translator) freeze(y *typ) {
	if y.open {
		t.Shader.FreezeLengths(t.layOut(y, packed, 0))
	}
}

// isCopiable reports whether a pointer leads to an aggregate that the IR's copy can take.
func (t *translator) isCopiable(p pointer) bool {
	return p.form == typedPointer && p.t.isAggregate() && (p.t.open || p.t.leaves >= minCopiedLeaves) &&
		holdsOnlyData(p.data) && p.storage != spv.StorageUniformConstant && t.Reachable()
}

func holdsOnlyData(t *ir.DataType) bool { return t.Resources <= pick.Bit[uint32](t.Block) }

// loadWhole reads what a pointer leads to.
func (t *translator) loadWhole(p pointer) (v value) {
	switch {
	case p.form != typedPointer || !t.Reachable() || p.t.open && !t.isCopiable(p):
		return t.load(p)
	case !p.t.open:
		v = t.load(p)
	case t.modeOf(p).IsReadOnly():
		v = t.held(p.t, p.at)
	default:
		snapshot := t.Var(t.Shader.NewVar(ir.Variable{Type: t.layOut(p.t, packed, 0)}))
		t.Emit(ir.OpCopy, ir.Void, 0, snapshot, p.at)
		v = t.held(p.t, snapshot)
	}
	v.origin = origin{p.at, t.Func.End()}
	return v
}

// held returns the aggregate that is at a pointer, or that is all zeros if that is None.
func (t *translator) held(y *typ, at ir.Value) value {
	v := t.valueOf(y, at)
	if v.form = heldAggregate; at != ir.None {
		v.data = t.Shader.Pointee(t.Func, at)
	}
	return v
}

func (t *translator) holderOf(v value) pointer {
	return pointer{target: target{form: typedPointer, data: v.data}, t: v.t, at: t.leaves[v.first]}
}

// inLeaves returns a value as its leaves, even if it is held in memory.
func (t *translator) inLeaves(v value) value {
	switch {
	case v.form != heldAggregate:
		return v
	case v.data == nil:
		return t.filled(v.t, true)
	}
	return t.load(t.holderOf(v))
}

// extractHeld follows the literal indices from operand i on, into an aggregate that is held in memory.
func (t *translator) extractHeld(v value, i int) value {
	if v.data == nil || !t.Reachable() {
		return t.null(t.result)
	}
	p := t.holderOf(v)
	for _, index := range t.args[i:] {
		p = t.step(p, t.Int(int(index)))
	}
	if p.t.open {
		return t.held(p.t, p.at)
	}
	return t.load(p)
}

func (t *translator) null(y *typ) value {
	if y.open {
		return t.held(y, ir.None)
	}
	return t.filled(y, true)
}

// originOfPart returns the origin of a part of an aggregate.
func (t *translator) originOfPart(v value, index uint32) origin {
	switch {
	case v.at == ir.None || !t.Reachable():
		return origin{}
	case v.t.op == spv.OpTypeStruct:
		return origin{t.Member(v.at, int(index)), v.loaded}
	}
	return origin{t.Index(v.at, t.Int(int(index))), v.loaded}
}

// withPart returns the origin of an aggregate that is put together, given that of the parts before part i.
// It has one if each part comes from its own place there.
func (t *translator) withPart(whole origin, y *typ, i int, part origin) origin {
	step := t.Func.Inst(part.at)
	index, known := t.Func.Const(step.Arg(1))
	if step.Op == ir.OpMember {
		index, known = uint64(step.Imm), true
	}
	if !known || index != uint64(i) || (step.Op == ir.OpMember) != (y.op == spv.OpTypeStruct) {
		return origin{}
	}
	if i > 0 {
		if whole.at != step.Arg(0) {
			return origin{}
		}
		return origin{whole.at, min(whole.loaded, part.loaded)}
	}
	if data := t.Shader.Pointee(t.Func, step.Arg(0)); data.Value != ir.Void || data.Open || data.Len+uint32(len(data.Fields)) != y.length {
		return origin{}
	}
	return origin{step.Arg(0), part.loaded}
}

// isIntact reports whether an origin still holds what was loaded, and would during a copy to a pointer.
func (t *translator) isIntact(o origin, to ir.Value) bool {
	f := t.Func
	if o.at == ir.None || !holdsOnlyData(t.Shader.Pointee(f, o.at)) {
		return false
	}
	mode := f.Type(o.at).Mode()
	if mode.IsReadOnly() {
		return true
	}
	// Two places in one variable are the same or apart, but two variables may see one buffer in different ways.
	if from := f.Root(o.at); mode == f.Type(to).Mode() && from != f.Root(to) &&
		(mode == ir.Storage || t.Shader.Vars[f.Inst(from).Imm].Flags&ir.Placed != 0) && t.mayOverlap(from, f.Root(to)) {
		return false
	}
	oldest := o.loaded + maxOriginAge + 3*ir.Value(t.Shader.Pointee(f, to).Slots)
	for v := o.loaded; v < f.End(); v++ {
		if f.Op(v).Is(ir.Effect|ir.Structural) || v == oldest {
			return false
		}
	}
	return true
}

// mayOverlap reports whether two variables in buffers or in placed shared memory are declared to be the same memory.
func (t *translator) mayOverlap(x, y ir.Value) bool {
	a, b := &t.Shader.Vars[t.Func.Inst(x).Imm], &t.Shader.Vars[t.Func.Inst(y).Imm]
	return a.Resource == b.Resource || t.aliases
}

// storeWhole writes the value of an id.
func (t *translator) storeWhole(p pointer, id spv.ID, v value) {
	t.require(sameShape(v.t, p.t), "has an operand of the wrong type")
	d, from := t.def(id), ir.None
	switch {
	case p.form == splitPointer || !p.t.isAggregate():
	case v.form == heldAggregate && v.data == nil || d.isNull && p.t.cells > maxStraightCells:
		t.clear(p)
		return
	case !t.isCopiable(p) || t.modeOf(p).IsReadOnly():
	case t.isIntact(v.origin, p.at):
		from = v.at
	case v.form == heldAggregate:
		from = t.leaves[v.first]
	case (d.isNull || d.isComposite) && p.t.cells <= maxStraightCells && !slices.ContainsFunc(t.leavesOf(v), t.isOpen):
		from = t.tableOf(d, "")
	}
	if from != ir.None {
		t.Emit(ir.OpCopy, ir.Void, 0, p.at, from)
		return
	}
	t.spend(p.t.cells)
	t.store(p, t.storable(t.inLeaves(v), p.t))
}

// clear stores zeros.
func (t *translator) clear(p pointer) {
	switch {
	case p.t.cells <= maxStraightCells && !p.t.open:
		t.store(p, t.leavesOf(t.filled(p.t, true)))
	case p.t.op == spv.OpTypeStruct:
		for i := range p.t.members {
			t.clear(t.step(p, t.Int(i)))
		}
	default:
		length := t.NumParts(p.data)
		i := t.Loop(t.Int(0))[0]
		t.breakIf(t.Binary(ir.OpUGe, i, length))
		t.clear(t.step(p, i))
		t.Continue(t.Binary(ir.OpIAdd, i, t.Int(1)))
		t.EndLoop()
	}
}
