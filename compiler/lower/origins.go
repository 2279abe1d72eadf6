package lower

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An origin says which variable an i64 of a kernel points into. It is one more than the variable's
// id, the negative of that for a negated address, or one of the constants.
type origin int32

const (
	// plain is a number, or an address that came from memory or from a caller.
	plain origin = 0
	// anywhere is an undefined value, which may be taken to point where it suits.
	anywhere origin = math.MinInt32
	// mixed is an address whose variable depends on how the kernel runs.
	mixed origin = math.MaxInt32
)

func (o origin) isTraced() bool { return o != plain && o != anywhere && o != mixed }

func (o origin) variable() ir.VarID { return ir.VarID(max(o, -o) - 1) }

func (o origin) join(other origin) origin {
	switch {
	case o == anywhere:
		return other
	case other == anywhere || other == o:
		return o
	}
	return mixed
}

func (o origin) plus(other origin) origin {
	switch {
	case o == plain || o == anywhere && other != plain:
		return other
	case other == plain || other == anywhere:
		return o
	case o == -other:
		return plain // the distance between two places in one variable
	}
	return mixed
}

// origins traces the addresses of a function to their variables, through sums, selects and regions.
// As in C, adding a number to an address never leads into another variable.
type origins struct {
	f       *ir.Func
	of      []origin // by value
	vars    []tracedVar
	changed bool
	// writesGlobal says that something may write global memory.
	writesGlobal bool
}

type tracedVar struct {
	used bool
	// escapes says that the address goes where it is not traced, so that any untraced access may reach the variable.
	escapes bool
	writes  int
}

// addressedOps take an address as their second argument; a copy as its first too.
var addressedOps = ir.Ops(ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem, ir.OpCopyMem)

// maxOriginSweeps bounds the search for a fixed point, as a long chain of parameters would need many.
const maxOriginSweeps = 12

func (o *origins) compute(s *ir.Shader, f *ir.Func) {
	o.f, o.of, o.vars = f, reuse.Resized(o.of, int(f.End())), reuse.Zeroed(o.vars, len(s.Vars))
	for v := range f.End() {
		if o.of[v] = plain; f.Type(v) == ir.I64 && v >= f.Body().First {
			o.of[v] = anywhere
		}
	}
	for sweep := 1; sweep == 1 || o.changed; sweep++ {
		o.changed = false
		for v := f.Body().First; v < f.End(); v++ {
			if sweep == maxOriginSweeps && f.Op(v) == ir.OpParam && f.Type(v) == ir.I64 {
				o.of[v] = mixed
			}
			o.trace(v)
		}
	}
	o.writesGlobal = false
	for v, uses := f.Body().First, f.Uses(); v < f.End(); v++ {
		if uses.Live(v) || f.Op(v) == ir.OpYield {
			o.noteUses(v, uses)
		}
	}
}

// destinations returns the parameters or results that a marker or an exit gives its arguments to.
func destinations(f *ir.Func, v ir.Value) (to ir.Span, ok bool) {
	switch f.Op(v) {
	case ir.OpLoop, ir.OpContinue:
		return ir.Loop{Region: f.RegionOf(v)}.Params(), true
	case ir.OpYield, ir.OpBreak:
		return f.RegionOf(v).Results(), true
	}
	return to, false
}

func (o *origins) trace(v ir.Value) {
	in, found := o.f.Inst(v), plain
	if in.Type != ir.I64 {
		if to, ok := destinations(o.f, v); ok {
			for i, arg := range o.f.Args(v) {
				joined := o.of[to.At(i)].join(o.of[arg])
				o.changed = o.changed || in.Op == ir.OpContinue && joined != o.of[to.At(i)]
				o.of[to.At(i)] = joined
			}
		}
		return
	}
	switch in.Op {
	case ir.OpUndef, ir.OpParam, ir.OpResult:
		return
	case ir.OpAddress:
		found = origin(o.f.Inst(in.Arg(0)).Imm + 1)
	case ir.OpIAdd:
		found = o.of[in.Arg(0)].plus(o.of[in.Arg(1)])
	case ir.OpINeg:
		if found = o.of[in.Arg(0)]; found.isTraced() {
			found = -found
		}
	case ir.OpSelect:
		found = o.of[in.Arg(1)].join(o.of[in.Arg(2)])
	}
	o.of[v] = o.of[v].join(found)
}

func (o *origins) noteUses(v ir.Value, uses *ir.Uses) {
	f, in := o.f, o.f.Inst(v)
	to, carries := destinations(f, v)
	for i, arg := range f.Args(v) {
		from := o.of[arg]
		isAddress := addressedOps.Has(in.Op) && (i == 1 || i == 0 && in.Op == ir.OpCopyMem)
		writes := isAddress && in.Op != ir.OpLoadMem && (i == 0 || in.Op != ir.OpCopyMem)
		o.writesGlobal = o.writesGlobal || writes && in.Imm.Access().Mode >= ir.Global
		if !from.isTraced() || carries && !uses.Live(to.At(i)) {
			continue
		}
		traced := isAddress && from > 0
		switch {
		case carries:
			traced = o.of[to.At(i)] != mixed
		case in.Op == ir.OpIAdd || in.Op == ir.OpINeg || in.Op == ir.OpSelect:
			traced = o.of[v] != mixed
		case in.Op >= ir.OpIEq && in.Op <= ir.OpUGe:
			traced = o.of[in.Arg(0)] == o.of[in.Arg(1)]
		}
		variable := &o.vars[from.variable()]
		if variable.used, variable.escapes = true, variable.escapes || !traced; writes {
			variable.writes++
		}
	}
}

// variableAt returns the variable that an address points into, if that is known.
func (o *origins) variableAt(address ir.Value) (id ir.VarID, ok bool) {
	from := o.of[address]
	return from.variable(), from > 0 && from != mixed
}

// inWindow returns the address of an offset into memory of a mode.
func inWindow(b *ir.Builder, mode ir.Mode, offset ir.Value) ir.Value {
	return b.Emit(ir.OpPack, ir.I64, 0, offset, b.Const(ir.I32, uint64(ir.Window(mode))))
}

// movedType returns the type of what an access loads or stores.
func movedType(f *ir.Func, in *ir.Inst) ir.Type {
	if in.Op == ir.OpStoreMem {
		return f.Type(in.Arg(2))
	}
	return in.Type
}

// reissue builds an access of Src again, to another place.
func reissue(c *ir.Copier, in *ir.Inst, mode ir.Mode, resource, offset ir.Value) ir.Value {
	access, args := in.Imm.Access(), [...]ir.Value{resource, offset, c.Mapped(in.Arg(2)), c.Mapped(in.Arg(3))}
	access.Mode = mode
	return c.Emit(in.Op, in.Type, ir.ImmOf(access), args[:len(in.Op.Info().Args)]...)
}
