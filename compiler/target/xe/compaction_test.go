package xe

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

func TestFavorCompaction(t *testing.T) {
	d, ud, f := isa.GRF(2, isa.D), isa.GRF(2, isa.UD), isa.GRF(2, isa.F)
	for _, c := range []struct {
		in      isa.Inst
		changes bool
	}{
		{isa.Inst{Op: isa.OpMov, Dst: ud, Src: [3]isa.Operand{d}}, true},
		{isa.Inst{Op: isa.OpMov, Dst: d, Src: [3]isa.Operand{isa.ImmD(0)}}, true},
		{isa.Inst{Op: isa.OpMad, Dst: f, Src: [3]isa.Operand{f.Element(3), f.Element(1), f}}, true},
		{isa.Inst{Op: isa.OpShr, Dst: ud, Src: [3]isa.Operand{ud, isa.ImmD(5)}}, true},
		{isa.Inst{Op: isa.OpCmp, Cond: isa.CondEQ, Dst: isa.Null(isa.D), Src: [3]isa.Operand{d, isa.ImmD(-5)}}, true},
		{isa.Inst{Op: isa.OpMov, Dst: d, Src: [3]isa.Operand{d.Neg()}}, false},
		{isa.Inst{Op: isa.OpMov, Cond: isa.CondNE, Dst: d, Src: [3]isa.Operand{d}}, false},
		{isa.Inst{Op: isa.OpCmp, Cond: isa.CondLT, Dst: ud, Src: [3]isa.Operand{d, isa.ImmD(-5)}}, false},
	} {
		c.in.ExecSize = 8
		insts := []isa.Inst{c.in}
		favorCompaction(insts)
		if size := len(isa.Assemble(nil, insts)); c.changes && size != 8 || !c.changes && insts[0] != c.in {
			t.Errorf("%s became %s, of %d bytes", &c.in, &insts[0], size)
		}
	}
}
