package isa

import (
	"strings"
	"testing"
)

func TestValidateRefuses(t *testing.T) {
	f, d := GRF(2, F), GRF(4, D)
	wide := func(in *Inst) { in.ExecSize = 16 }
	for want, in := range map[string]Inst{
		"power of two":          op(OpMov, f, f).but(func(in *Inst) { in.ExecSize = 3 }),
		"channel offset":        op(OpMov, f, f).but(func(in *Inst) { in.ChanOffset = 4 }),
		"cannot combine":        op(OpMov, f, f).but(func(in *Inst) { in.SWSB = SWSB{1, TokenSrc, 0} }),
		"only the last source":  op(OpAdd, f, ImmF(1), f),
		"must be :w, :uw":       op(OpMad, f, ImmF(1), f, f),
		"have this region":      op(OpMad, f, f, f, f.WithRegion(Region{4, 4, 0})),
		"all integers or all":   op(OpAdd, f, f, d),
		"at most 16 bits":       op(OpMul, d, d, d),
		"more than two":         op(OpMov, f, f.Stride(2)).but(wide),
		"past the last":         op(OpMov, GRF(127, F), f).but(wide),
		"register boundary":     op(OpMov, f, f.Plus(4)),
		"wider than":            op(OpMov, f, f).but(func(in *Inst) { in.ExecSize = 4 }),
		"strided to the size":   op(OpMov, GRF(1, W), d),
		"no source modifiers":   op(OpCbit, d, d.Neg()),
		"needs a condition":     op(OpCmp, f, f, f),
		"predicate or a":        op(OpSel, f, f, f),
		"only 8 dwords":         op(OpMach, d, d, d).but(wide),
		"g112 to g127":          send(1, 2).but(func(in *Inst) { in.EOT = true }),
		"must have no length":   send(1, 2).but(func(in *Inst) { in.Dst = Null(UD) }),
		"outside the program":   branch(OpEndif, PredNone, 1, 0),
		"must not be null":      op(OpAdd, f, f, Null(F)),
		"aligned to 16 bytes":   op(OpMov, d, Imm(V, 0x76543210)),
		"aligned to its type":   op(OpMov, f, Scalar(1, 0, F).Plus(2)),
		"aligned to 8 bytes":    op(OpMad, f.Plus(4), f, f, f),
		"must not overlap":      send(1, 2).but(func(in *Inst) { in.Src[1], in.ExDesc = in.Src[0], 0x40 }),
		"limited to 8 channels": op(OpAdd, f, f, GRF(1, HF)).but(wide),
	} {
		if err := Validate([]Inst{in}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", &in, err, want)
		}
	}
}

func TestValidateAcceptsVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		if v.inst.Op.IsBranch() || v.inst.DescInA0 { // These are judged by their neighbours.
			continue
		}
		if err := Validate([]Inst{v.inst}); err != nil {
			t.Error(err)
		}
	}
}
