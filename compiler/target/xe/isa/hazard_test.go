package isa

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func move(dst, src int) Inst { return op(OpMov, GRF(dst, F), GRF(src, F)) }

func (in Inst) at(dist uint8) Inst { return in.but(func(in *Inst) { in.SWSB.Dist = dist }) }

func (in Inst) token(mode TokenMode, token uint8) Inst {
	return in.but(func(in *Inst) { in.SWSB.Mode, in.SWSB.Token = mode, token })
}

func (in Inst) noMask() Inst { return in.but(func(in *Inst) { in.NoMask = true }) }

func TestHazards(t *testing.T) {
	apart := func(n int, last Inst) []Inst {
		insts := []Inst{move(1, 0)}
		for i := range n {
			insts = append(insts, move(20+i, 0))
		}
		return append(insts, last)
	}
	load, endif := send(1, 2).token(TokenSet, 3), func(next int32) Inst { return branch(OpEndif, PredNone, next, 0) }
	for name, c := range map[string]struct {
		insts []Inst
		want  string
	}{
		"read after write":       {apart(1, move(2, 1)), "needs @2: g1"},
		"write after write":      {apart(0, load), "needs @1: g1"},
		"too far back":           {apart(1, move(2, 1).at(3)), "needs @2"},
		"nearer serves":          {apart(2, move(2, 1).at(1)), ""},
		"tenth is unfinished":    {apart(9, move(2, 1)), "needs @7"},
		"eleventh is finished":   {apart(10, move(2, 1)), ""},
		"sync does not count":    {[]Inst{move(1, 0), Sync(SWSB{}), move(2, 1).at(2)}, "needs @1"},
		"in-order overwrite":     {[]Inst{move(5, 1), move(1, 0), move(1, 2)}, ""},
		"out-of-order overwrite": {[]Inst{move(5, 1), load}, "needs @1: g1 is still being read"},
		"response":               {[]Inst{load, move(5, 1).token(TokenSrc, 3)}, "needs $3.dst"},
		"payload":                {[]Inst{load, move(5, 2), move(2, 0)}, "needs $3.src"},
		"a wait lasts":           {[]Inst{load, Sync(SWSB{}).token(TokenDst, 3), move(2, 1)}, ""},
		"taking a token waits":   {[]Inst{load, send(5, 1).token(TokenSet, 3)}, ""},
		"no token":               {[]Inst{send(1, 2)}, "takes no token"},
		"address register":       {[]Inst{op(OpMov, A0(UW), ImmUW(0)), op(OpMov, GRF(1, UD), Gather(0, UD))}, "a0"},
		"wait in a skipped arm":  {[]Inst{load, branch(OpIf, PredNormal, 3, 3), move(5, 1).token(TokenDst, 3), endif(4), move(6, 1)}, "instruction 4"},
		"round a loop":           {[]Inst{move(5, 1), load.at(1), branch(OpWhile, PredNormal, 0, 0)}, "instruction 0"},
		"out of a loop":          {[]Inst{load, branch(OpBreak, PredNormal, 3, 3), move(5, 1).token(TokenDst, 3), branch(OpWhile, PredNone, 1, 0), move(6, 1)}, "instruction 4"},
		"past two endifs": {[]Inst{
			branch(OpIf, PredNormal, 6, 6), branch(OpIf, PredNormal, 4, 4), load.at(1), branch(OpBreak, PredNormal, 4, 8), endif(6),
			Sync(SWSB{}).token(TokenDst, 3), endif(8), move(2, 0), branch(OpWhile, PredNone, 0, 0), Sync(SWSB{}),
		}, "instruction 7"},
		"masked wait at top":      {[]Inst{move(1, 0).noMask(), move(2, 1).at(1), move(3, 1)}, ""},
		"masked wait in a branch": {[]Inst{branch(OpIf, PredNormal, 3, 3), move(1, 0).noMask(), move(2, 1).at(1), endif(4), move(9, 1)}, "instruction 4"},
	} {
		err := CheckHazards(c.insts)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// TestMesaBinaries takes the kernels in the folder SHADERDB_MESA_BINARIES; scripts/check-xe fills one.
func TestMesaBinaries(t *testing.T) {
	folder := os.Getenv("SHADERDB_MESA_BINARIES")
	if folder == "" {
		t.Skip("run by scripts/check-xe")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.bin"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no kernels in %s: %v", folder, err)
	}
	removed := 0
	for _, path := range paths {
		code, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		code = bytes.TrimSuffix(code, []byte{0x60, 0, 0, 0x20, 0, 0, 0, 0}) // a nop that pads to 16 bytes
		insts, err := Decode(code)
		if err == nil {
			err = Validate(insts)
		}
		if err == nil {
			err = CheckHazards(insts)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		if !bytes.Equal(Assemble(nil, insts), code) {
			t.Errorf("%s assembles differently", path)
		}
		for i := range insts {
			if plainlyNeeded(insts, i) {
				mutant := slices.Clone(insts)
				mutant[i].SWSB = SWSB{}
				if removed++; CheckHazards(mutant) == nil {
					t.Errorf("%s: accepted without the wait of instruction %d, %s", path, i, &insts[i])
				}
			}
		}
	}
	t.Logf("accepted %d kernels, and refused them without each of %d waits", len(paths), removed)
}

// plainlyNeeded reports whether an instruction waits for the one just before it, whose result it reads.
func plainlyNeeded(insts []Inst, i int) bool {
	in, before := &insts[i], &insts[max(i-1, 0)]
	return i > 0 && in.SWSB != (SWSB{}) && in.Op.InOrder() && before.Dst.File() == FileGRF &&
		slices.ContainsFunc(in.Src[:in.NumSrcs()], func(o Operand) bool { return o.File() == FileGRF && o.Reg() == before.Dst.Reg() })
}
