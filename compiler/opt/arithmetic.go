package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// floatUses says how each value is used, looking through negations, which cost nothing.
type floatUses struct {
	f  *ir.Func
	of []floatUse
}

type floatUse struct {
	all, sums, products int32 // the last two count the adds and the multiplies that are not exact
	// plain is how many more uses want the value in a register as it is than want it negated there.
	plain              int32
	user, previousUser ir.Value // the last two
	block              ir.Value // the marker that starts the value's block
}

// A signed is a value that may be negated.
type signed struct {
	ir.Value
	negated bool
}

func (s signed) times(negated bool) signed { return signed{s.Value, s.negated != negated} }

// withoutSign looks through negations.
func withoutSign(f *ir.Func, v ir.Value) signed {
	s := signed{Value: v}
	for f.Op(s.Value) == ir.OpFNeg {
		s = signed{f.Inst(s.Value).Arg(0), !s.negated}
	}
	return s
}

// negatedIf builds v or -v, without stacking negations.
func negatedIf(b *ir.Builder, v ir.Value, negated bool) ir.Value {
	switch {
	case !negated:
		return v
	case b.Func.Op(v) == ir.OpFNeg:
		return b.Func.Inst(v).Arg(0)
	}
	return b.Unary(ir.OpFNeg, v)
}

// mapped returns the replacement of a signed value.
func (s signed) mapped(c *ir.Copier) ir.Value {
	return negatedIf(c.Builder, c.Mapped(s.Value), s.negated)
}

// isLoose reports whether an instruction has an op and may be rounded differently.
func isLoose(in *ir.Inst, op ir.Op) bool { return in.Op == op && in.Flags&ir.Exact == 0 }

func (u *floatUses) operand(in *ir.Inst, i int) signed { return withoutSign(u.f, in.Arg(i)) }

func (u *floatUses) count(c *ir.Copier) {
	f := c.Src
	u.f, u.of = f, reuse.Zeroed(u.of, int(f.End()))
	block := ir.None
	for v := range f.End() {
		in := f.Inst(v)
		if in.Op.Is(ir.Structural) {
			block = v
		} else if in.Op == ir.OpFNeg || !c.Uses.Live(v) {
			continue
		}
		u.of[v].block = block
		for _, arg := range f.Args(v) {
			s := withoutSign(f, arg)
			use := &u.of[s.Value]
			use.all, use.user, use.previousUser = use.all+1, v, use.user
			switch {
			case isLoose(in, ir.OpFAdd):
				use.sums++
			case isLoose(in, ir.OpFMul):
				use.products++
			case in.Op.Is(ir.PerLane) && in.Op != ir.OpFSat && in.Op != ir.OpBitcast:
			case s.negated:
				use.plain--
			default:
				use.plain++
			}
		}
	}
}

// isPartOf reports whether v's only use is by an op in the same block, which may take it apart.
func (u *floatUses) isPartOf(v ir.Value, op ir.Op) bool {
	use := &u.of[v]
	return use.all == 1 && isLoose(u.f.Inst(use.user), op) && u.of[use.user].block == use.block
}
