package isa

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// op returns an instruction of eight channels.
func op(code Opcode, dst Operand, srcs ...Operand) Inst {
	in := Inst{Op: code, ExecSize: 8, Dst: dst}
	copy(in.Src[:], srcs)
	return in
}

func branch(code Opcode, pred Pred, jip, uip int32) Inst {
	return Inst{Op: code, ExecSize: 8, Pred: pred, JIP: jip, UIP: uip}
}

// send returns a sampler message that reads one register and writes one.
func send(dst, src int) Inst {
	in := op(OpSend, GRF(dst, UD), GRF(src, UD), Null(UD))
	in.Func, in.Desc = SFIDSampler, 0x02120000
	return in
}

func (in Inst) but(change func(*Inst)) Inst {
	change(&in)
	return in
}

// everyForm is a valid program with each opcode and each kind of operand.
func everyForm() []Inst {
	f, d := func(reg int) Operand { return GRF(reg, F) }, func(reg int) Operand { return GRF(reg, UD) }
	insts := []Inst{
		branch(OpIf, PredNormal, 3, 4), branch(OpBreak, PredAny8|PredInvert, 2, 5), branch(OpElse, PredNone, 4, 4),
		branch(OpCont, PredNormal, 4, 5), branch(OpEndif, PredNone, 5, 0), branch(OpWhile, PredNormal, 0, 0),
		branch(OpHalt, PredAny4, 7, 8), branch(OpHalt, PredNone, 8, 8),
		Sync(SWSB{Dist: 3}), Sync(SWSB{Mode: TokenSrc, Token: 15}), Sync(SWSB{Dist: 7, Mode: TokenDst, Token: 2}),
		op(OpMad, f(1), Imm(HF, 0x3c00), f(2).Neg().Abs(), Scalar(3, 7, F)),
		op(OpMad, d(1), d(2), d(3), ImmUW(300)),
		op(OpMad, Acc(F), Acc(F), f(2), f(3)),
		op(OpMad, GRF(1, HF).Stride(2), GRF(2, HF).WithRegion(Region{8, 4, 2}), GRF(3, HF), GRF(4, HF).Stride(2)),
		op(OpCsel, f(1), f(2), f(3), f(4)).but(func(in *Inst) { in.Cond = CondGE }),
		op(OpCmp, Null(F), f(2), ImmF(0.1)).but(func(in *Inst) { in.Cond, in.Flag = CondLT, F11 }),
		op(OpSel, f(1), f(2), ImmF(1)).but(func(in *Inst) { in.Pred, in.Saturate, in.ChanOffset = PredNormal, true, 24 }),
		op(OpMov, d(1), Gather(-64, UD)),
		op(OpMov, d(1), Indirect(3, 480, UD)),
		op(OpMov, GRF(1, UW), Imm(UV, 0x76543210)),
		op(OpMov, f(1), Imm(VF, 0x30303000)),
		op(OpMov, GRF(1, B).Stride(4), GRF(2, D)),
		op(OpMov, d(1), F11.Operand(UW)),
		op(OpAdd, A0(UW), GRF(2, UW).Stride(2), ImmW(-5)),
		op(OpMul, Acc(UD), d(2), GRF(3, UW).Stride(2)),
		op(OpMath, f(1), f(2), Null(F)).but(func(in *Inst) { in.Func, in.SWSB = MathRsq, SWSB{1, TokenSet, 9} }),
		op(OpOr, A0(UD), Scalar(2, 0, UD), ImmUD(0x02120000)).but(func(in *Inst) { in.ExecSize, in.NoMask = 1, true }),
		send(1, 2).but(func(in *Inst) { in.Desc, in.DescInA0, in.SWSB = 0, true, SWSB{1, TokenSet, 0} }),
	}
	for _, code := range []Opcode{OpFrc, OpRndu, OpRndd, OpRnde, OpRndz, OpMac} {
		insts = append(insts, op(code, f(1), []Operand{f(2), f(3)}[:code.NumSrcs()]...))
	}
	for _, code := range []Opcode{
		OpAvg, OpMach, OpLzd, OpFbh, OpFbl, OpCbit, OpAddc, OpSubb, OpDp4a, OpNot, OpAnd, OpXor,
		OpShr, OpShl, OpAsr, OpRor, OpRol, OpBfrev, OpBfe, OpBfi1, OpBfi2,
	} {
		insts = append(insts, op(code, d(1), []Operand{d(2), d(3), d(4)}[:code.NumSrcs()]...))
	}
	return insts
}

func TestRoundTrip(t *testing.T) {
	want := everyForm()
	if err := Validate(want); err != nil {
		t.Fatal(err)
	}
	const prefix = "kept"
	code := Assemble([]byte(prefix), want)
	got, err := Decode(code[len(prefix):])
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		if got[i].String() != want[i].String() {
			t.Errorf("got %s, want %s", &got[i], &want[i])
		}
	}
	if again := Assemble([]byte(prefix), got); !bytes.Equal(again, code) {
		t.Error("the decoded program assembles differently")
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	code := Assemble(nil, everyForm())
	offTarget, noOpcode := slices.Clone(code), slices.Clone(code)
	offTarget[12] += 4
	noOpcode[0] = 3
	for want, damaged := range map[string][]byte{"ends inside": code[:24], "no instruction": offTarget, "unknown opcode": noOpcode} {
		if _, err := Decode(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDisassemble(t *testing.T) {
	code := Assemble(nil, []Inst{send(1, 2), branch(OpWhile, PredNormal, 0, 0)})
	text, err := Disassemble(code, func(*Inst) string { return "what it does" })
	const want = "L0: send(8) g1UD g2UD nullUD 0x02120000 0x00000000 sampler {1Q} // what it does (+f0.0) while(8) JIP: L0 {1Q}"
	if got := strings.Join(strings.Fields(text), " "); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestIntelsDisassemblerAgrees(t *testing.T) {
	if _, err := exec.LookPath("iga64"); err != nil {
		t.Skip("needs iga64, from libigc-tools")
	}
	insts := everyForm()
	path := filepath.Join(t.TempDir(), "kernel.bin")
	if err := os.WriteFile(path, Assemble(nil, insts), 0o600); err != nil {
		t.Fatal(err)
	}
	var warnings bytes.Buffer
	iga := exec.CommandContext(t.Context(), "iga64", "-d", "-p=12p1", path)
	iga.Stderr = &warnings
	text, err := iga.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("%v: %s", err, &warnings)
	}
	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(s string) bool { return s == "" || s[0] == 'L' })
	if len(lines) != len(insts) {
		t.Fatalf("%d instructions, want %d", len(lines), len(insts))
	}
	for i, line := range lines {
		if !strings.Contains(line, " "+insts[i].Op.String()) {
			t.Errorf("%s is read as %s", &insts[i], line)
		}
	}
}
