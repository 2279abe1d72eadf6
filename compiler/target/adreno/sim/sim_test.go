package sim

import (
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

func TestSilentFaultsAreErrors(t *testing.T) {
	op := func(op isa.Opcode, dst int, x, y isa.Operand) isa.Inst {
		return isa.Inst{Op: op, Cond: isa.LT, Dst: isa.R(dst), Src: [3]isa.Operand{x, y}}
	}
	id, one := isa.R(0), isa.Number(1)
	split := func(join isa.Flags) []isa.Inst {
		branch := isa.Inst{Op: isa.OpBr, Offset: 2, Src: [3]isa.Operand{isa.R(isa.P0)}}
		return []isa.Inst{op(isa.OpCmpsU, isa.P0, id, one), {Repeat: 5}, branch, {}, {Flags: join}}
	}
	for fault, insts := range map[string][]isa.Inst{
		"":                              split(isa.JP),
		"without (jp)":                  split(0),
		"unwritten":                     {op(isa.OpAddU, 2, id, isa.R(3))},
		"beyond the shader's 1 reg":     {op(isa.OpAddU, 4, id, one)},
		"beyond the shader's constants": {op(isa.OpAddU, 2, id, isa.Operand{Kind: isa.Const})},
		"too soon":                      {op(isa.OpAddU, 2, id, one), op(isa.OpAddU, 3, isa.R(2), one)},
		"one immediate at most":         {op(isa.OpAddU, 2, one, one)},
		"does not end":                  {{Op: isa.OpJump}},
	} {
		state := &abi.State{Stage: ir.Compute, Regs: 1, Inputs: []abi.Input{{Kind: abi.LocalID, Mask: 1, Reg: id}}}
		m, err := New([]target.Binary{{Stage: ir.Compute, Code: isa.Assemble(nil, append(insts, isa.Inst{Op: isa.OpEnd})), State: state}})
		if err == nil {
			err = m.RunWorkgroup(&gpu.Env{Budget: 1000}, &gpu.Workgroup{Size: [3]uint32{2, 1, 1}})
		}
		if (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
	}
}
