package isa

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestMesaInstructionsRoundTrip(t *testing.T) {
	file, err := os.Open("../../../../../shared/isa/vivante.tsv.gz")
	if err != nil {
		t.Skip("no encoding vectors:", err)
	}
	defer file.Close()
	rows, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	// Mesa spells two of the masks in a way of its own.
	respell := strings.NewReplacer(".zx,", ".x_z_,", ".zy,", "._yz_,")
	count := 0
	for lines := bufio.NewScanner(rows); lines.Scan(); count++ {
		hex, want, _ := strings.Cut(lines.Text(), "\t")
		var w [4]uint32
		if _, err := fmt.Sscanf(hex, "%x %x %x %x", &w[0], &w[1], &w[2], &w[3]); err != nil {
			t.Fatal(err)
		}
		code, _ := binary.Append(nil, binary.LittleEndian, w)
		program, err := Decode(code)
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		if got := program[0].String(); got != respell.Replace(want) || !bytes.Equal(Encode(program), code) {
			t.Fatalf("%s: got %s, want %s", hex, got, want)
		}
		program[0].Target = 0
		if err := Check(program, 64, 256); err != nil {
			t.Fatal(err)
		}
	}
	t.Log(count, "rows")
}

func TestImmediates(t *testing.T) {
	for word, fits := range map[uint32]bool{
		0: true, 1: true, 1<<20 - 1: true, 0x3f800000: true, 0xffffffff: true, 0xfff80001: true,
		1<<20 + 1: false, 0xfff7ffff: false, 0x3dcccccd: false,
	} {
		if s, ok := Imm(word); ok != fits || ok && s.Word() != word {
			t.Errorf("%#x: got %#x, %t", word, s.Word(), ok)
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	u0, u1 := Src{Used: true, File: Uniform}, Src{Used: true, File: Uniform, Reg: 1}
	dst := func(reg uint8, mask Mask) Dst { return Dst{Used: true, Reg: reg, Mask: mask} }
	for want, in := range map[string]Inst{
		"one uniform":         {Op: Mul, Dst: dst(0, 1), Src: [3]Src{u0, u1}},
		"source 1":            {Op: Add, Dst: dst(0, 1), Src: [3]Src{u0, u0}},
		"only 2 temporaries":  {Op: Mov, Dst: dst(2, 1), Src: [3]Src{2: u0}},
		"outside its file":    {Op: Mov, Dst: dst(0, 1), Src: [3]Src{2: {Used: true, Reg: 2}}},
		"paired":              {Op: Log, Round: TowardZero, Dst: dst(0, 0b0110), Src: [3]Src{2: u0}},
		"neighbouring":        {Op: Load, Dst: dst(0, 0b0101), Src: [3]Src{u0, u0}},
		"outside the program": {Op: Branch, Target: 2},
	} {
		if err := Check([]Inst{in}, 2, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", &in, err, want)
		}
	}
}
