package lower

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A remote is a part of a block that a reference leads to. It has an address in place of a pointer.
type remote struct {
	address ir.Value
	data    *ir.DataType
	steps   uint32 // the block's alignment and every step from its start, ORed together
}

func (l *Lowerer) isRemote(e *ast.Expr) bool { return l.hasReferences && e.IsRemote() }

func (l *Lowerer) remote(e *ast.Expr) remote {
	if e.Op == ast.Target {
		layout := e.Var.Layout
		return remote{l.single(e.X), l.types.InBuffer(e.Type, types.RulesOf(layout), nil), uint32(layout.Get(types.ReferenceAlign, 1))}
	}
	if e.Qualifiers()&(types.Coherent|types.Volatile) != 0 {
		l.Shader.VolatileAccess = true
	}
	switch {
	case e.Op == ast.Field:
		return l.remotePart(l.remote(e.X), int(e.Bits))
	case e.Op == ast.Index && e.X.Op != ast.Swizzle:
		return l.remoteElement(l.remote(e.X), l.single(e.Y), e.Y.Type.Kind)
	case e.Op == ast.Index:
		p := l.place(e.X)
		return l.remoteElement(p.remote, l.laneAt(&p, e.Y), types.Uint)
	}
	p := l.place(e) // of one lane, as the target of an atomic
	return l.remoteLane(&p, 0)
}

// remotePart steps to field, element, column or lane i.
func (l *Lowerer) remotePart(r remote, i int) remote {
	l.folder.spend(1)
	data, offset := r.data.Elem, uint32(i)*r.data.Stride
	if r.data.Kind == ir.Struct {
		data, offset = r.data.Fields[i].Type, r.data.Fields[i].Offset
	}
	if offset != 0 {
		r.address = l.Binary(ir.OpIAdd, r.address, l.Const(ir.I64, uint64(offset)))
	}
	return remote{r.address, data, r.steps | offset}
}

func (l *Lowerer) remoteElement(r remote, index ir.Value, k types.Kind) remote {
	offset := l.Binary(ir.OpIMul, l.convert(index, k, types.Int64), l.Const(ir.I64, uint64(r.data.Stride)))
	return remote{l.Binary(ir.OpIAdd, r.address, offset), r.data.Elem, r.steps | r.data.Stride}
}

// remoteLane returns one of the lanes that a place picks.
func (l *Lowerer) remoteLane(p *place, i int) remote {
	if p.whole.IsScalar() {
		return p.remote
	}
	return l.remotePart(p.remote, int(p.lanes[i]))
}

func (r remote) access() ir.Imm {
	return ir.ImmOf(ir.AlignedAccess(ir.Global, max(r.steps&-r.steps, r.data.Align)))
}

// loadRemote reads a value. An aggregate is copied.
func (l *Lowerer) loadRemote(r remote, t *types.Type) (x value) {
	switch {
	case isAggregate(t):
		x[0] = l.temporary(t)
		l.folder.FreezeLengths(t)
		for i := range t.NumParts() {
			l.store(l.part(x[0], t, i), t.Part(i), l.loadRemote(l.remotePart(r, i), t.Part(i)))
		}
	case t.IsMatrix():
		for i := range t.NumParts() {
			x[i] = l.loadRemote(l.remotePart(r, i), t.Part(i))[0]
		}
	case stdlib.IsOneAccess(r.data):
		x[0] = l.Emit(ir.OpLoadMem, r.data.Value, r.access(), ir.None, r.address)
	case t.IsVector():
		x[0] = l.Map(int(t.Rows), func(i int) ir.Value { return l.loadRemote(l.remotePart(r, i), t.Part(i))[0] })
	default:
		x[0] = l.convert(l.Emit(ir.OpLoadMem, ir.I32, r.access(), ir.None, r.address), types.Uint, types.Bool)
	}
	return x
}

func (l *Lowerer) writeRemote(p *place, x value) {
	if p.count == 0 {
		l.storeRemote(p.remote, p.whole, x)
	}
	for i := range p.count {
		l.storeRemote(l.remoteLane(p, i), p.whole.Part(0), value{l.Extract(x[0], i)})
	}
}

func (l *Lowerer) storeRemote(r remote, t *types.Type, x value) {
	switch {
	case isAggregate(t):
		l.folder.FreezeLengths(t)
		for i := range t.NumParts() {
			l.storeRemote(l.remotePart(r, i), t.Part(i), l.load(l.part(x[0], t, i), t.Part(i)))
		}
	case t.IsMatrix():
		for i := range t.NumParts() {
			l.storeRemote(l.remotePart(r, i), t.Part(i), value{x[i]})
		}
	case stdlib.IsOneAccess(r.data):
		l.Emit(ir.OpStoreMem, ir.Void, r.access(), ir.None, r.address, x[0])
	case t.IsVector():
		for i := range int(t.Rows) {
			l.storeRemote(l.remotePart(r, i), t.Part(i), value{l.Extract(x[0], i)})
		}
	default:
		l.Emit(ir.OpStoreMem, ir.Void, r.access(), ir.None, r.address, l.convert(x[0], types.Bool, types.Uint))
	}
}
