package lower

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A place is something that can be assigned: a local's value or memory, or some lanes of either.
type place struct {
	local   *ast.Var
	pointer ir.Value
	remote  remote
	whole   *types.Type // of the local or the pointee
	lanes   [4]uint8
	count   int // of lanes; 0 for the whole
}

func (p *place) swizzle() (s ir.Swizzle) {
	for i, lane := range p.lanes[:p.count] {
		s |= ir.Swizzle(lane) << (4 * i)
	}
	return s
}

// pick narrows p to some of its lanes.
func (p *place) pick(lanes [4]uint8, count int) {
	for i := 0; i < count && p.count != 0; i++ {
		lanes[i] = p.lanes[lanes[i]]
	}
	p.lanes, p.count = lanes, count
}

func (l *Lowerer) place(e *ast.Expr) (p place) {
	switch {
	case e.Op == ast.Ref && isValue(e.Var):
		return place{local: e.Var, whole: e.Type}
	case e.Op == ast.Swizzle:
		p = l.place(e.X)
		p.pick(e.Lanes, int(e.Type.Rows))
	case e.Op == ast.Index && e.X.Type.IsVector() && e.Y.Op == ast.Literal:
		p = l.place(e.X)
		p.pick([4]uint8{uint8(e.Y.Bits)}, 1)
	case l.isRemote(e):
		p = place{remote: l.remote(e), whole: e.Type}
	default:
		p = place{pointer: l.pointer(e), whole: e.Type}
	}
	return p
}

func (l *Lowerer) read(p *place) (x value) {
	switch {
	case p.local != nil:
		x = l.locals[p.local.Slot]
	case p.remote.data != nil:
		x = l.loadRemote(p.remote, p.whole)
	default:
		x = l.load(p.pointer, p.whole)
	}
	if p.count != 0 {
		x[0] = l.Swizzle(x[0], p.swizzle(), p.count)
	}
	return x
}

func (l *Lowerer) write(p *place, x value) {
	if p.remote.data != nil {
		l.writeRemote(p, x)
		return
	}
	if p.count == 0 {
		if p.local != nil {
			l.locals[p.local.Slot] = x
		} else {
			l.store(p.pointer, p.whole, x)
		}
		return
	}
	var lanes [4]ir.Value
	var mask uint
	n := int(p.whole.Rows)
	for i, lane := range p.lanes[:p.count] {
		lanes[lane], mask = l.Extract(x[0], i), mask|1<<lane
	}
	for i := range n {
		switch {
		case lanes[i] != ir.None:
		case p.local != nil:
			lanes[i] = l.Extract(l.locals[p.local.Slot][0], i)
		default:
			lanes[i] = lanes[p.lanes[0]] // masked off
		}
	}
	if v := l.Vec(lanes[:n]...); p.local != nil {
		l.locals[p.local.Slot][0] = v
	} else {
		l.StoreLanes(p.pointer, v, mask)
	}
}

// load reads a value. That of an aggregate is the pointer itself.
func (l *Lowerer) load(pointer ir.Value, t *types.Type) (x value) {
	switch {
	case isAggregate(t) || t.Kind == types.AtomicUint:
		x[0] = pointer
	case t.IsMatrix():
		for i := range int(t.Cols) {
			x[i] = l.Load(builtin.ValueType(t), l.part(pointer, t, i))
		}
	default:
		x[0] = l.Load(builtin.ValueType(t), pointer)
	}
	return x
}

func (l *Lowerer) store(pointer ir.Value, t *types.Type, x value) {
	switch {
	case isAggregate(t) && t.Contains(types.Opaque):
		// A resource's index comes from loading it, not from copying bytes.
		for i := range t.NumParts() {
			l.store(l.part(pointer, t, i), t.Part(i), l.load(l.part(x[0], t, i), t.Part(i)))
		}
	case isAggregate(t):
		l.Emit(ir.OpCopy, ir.Void, 0, pointer, x[0])
	case t.IsMatrix():
		for i := range int(t.Cols) {
			l.Store(l.part(pointer, t, i), x[i])
		}
	default:
		l.Store(pointer, x[0])
	}
}

// part returns a pointer to element, field or column i.
func (l *Lowerer) part(pointer ir.Value, t *types.Type, i int) ir.Value {
	l.folder.spend(1)
	if t.IsRecord() {
		return l.Member(pointer, i)
	}
	return l.Index(pointer, l.Int(i))
}

// hasAddress reports whether a matrix or a vector is in memory.
func hasAddress(e *ast.Expr) bool {
	if e.Op == ast.Ref {
		return !isValue(e.Var) && e.Var.Mode != ast.System && !isKnown(e.Var.Linked)
	}
	return e.Op == ast.Field || e.Op == ast.Index && e.X.Type.Kind == types.Array
}

// pointer returns the address of an aggregate, or of anything else that is in memory.
func (l *Lowerer) pointer(e *ast.Expr) ir.Value {
	if l.isRemote(e) { // only an atomic asks
		return l.remote(e).address
	}
	switch e.Op {
	case ast.Ref:
		if e.Var.Mode == ast.System {
			array := l.temporary(e.Type)
			l.Store(l.Index(array, l.Int(0)), l.system(e.Var))
			return array
		}
		return l.variable(e.Var.Linked)
	case ast.Field:
		if e.X.Type.Kind == types.Block {
			if block := e.Root().Linked; block.Mode == ast.Input || block.Mode == ast.Output {
				return l.subscripts(e.X, l.Var(block.ID-1+ir.VarID(e.Bits)))
			}
		}
		return l.Member(l.pointer(e.X), int(e.Bits))
	case ast.Index:
		if e.X.Op != ast.Swizzle {
			base := l.pointer(e.X)
			return l.Index(base, l.single(e.Y))
		}
		p := l.place(e.X)
		return l.Index(p.pointer, l.laneAt(&p, e.Y))
	case ast.Swizzle: // of one lane, as the target of an atomic
		p := l.place(e)
		if p.whole.IsScalar() {
			return p.pointer
		}
		return l.Index(p.pointer, l.Int(int(p.lanes[0])))
	}
	return l.single(e)
}

// laneAt returns which lane of the whole vector a subscript of a swizzle means.
func (l *Lowerer) laneAt(p *place, index *ast.Expr) ir.Value {
	lanes := l.Map(p.count, func(i int) ir.Value { return l.Int(int(p.lanes[i])) })
	return l.ExtractDynamic(lanes, l.single(index))
}

// subscripts applies those of an array of in or out blocks to the variable that one member has become.
func (l *Lowerer) subscripts(block *ast.Expr, member ir.Value) ir.Value {
	if block.Op == ast.Ref {
		return member
	}
	outer := l.subscripts(block.X, member)
	return l.Index(outer, l.single(block.Y))
}
