package isa

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func binary2(op Opcode, dst, x, y int) Inst {
	return Inst{Op: op, Dst: R(dst), Src: [3]Operand{R(x), R(y)}}
}

func special(dst, x int) Inst { return Inst{Op: OpRcp, Dst: R(dst), Src: [3]Operand{R(x)}} }

func sample(dst, x int) Inst {
	return Inst{Op: OpSam, Type: F32, Mask: 15, Dst: R(dst), Src: [3]Operand{R(x)}}
}

func with(f Flags, in Inst) Inst {
	in.Flags |= f
	return in
}

func TestHazards(t *testing.T) {
	add, nops := binary2(OpAddF, 0, 1, 2), func(n uint8) Inst { return Inst{Repeat: n - 1} }
	mad := Inst{Op: OpMadF32, Dst: R(4), Src: [3]Operand{R(1), R(1), R(0)}}
	for name, c := range map[string]struct {
		insts []Inst
		fault string
	}{
		"three slots":        {[]Inst{add, nops(3), binary2(OpMulF, 4, 0, 1)}, ""},
		"two slots":          {[]Inst{add, nops(2), binary2(OpMulF, 4, 0, 1)}, "1 slots too soon"},
		"late accumulator":   {[]Inst{add, nops(1), mad}, ""},
		"other unit":         {[]Inst{add, nops(5), special(4, 0)}, "1 slots too soon"},
		"special result":     {[]Inst{special(1, 4), add}, "(ss)"},
		"special source":     {[]Inst{special(4, 0), add}, "(ss)"},
		"texture result":     {[]Inst{sample(2, 8), with(SS, add)}, "(sy)"},
		"texture source":     {[]Inst{sample(8, 0), with(SY, add)}, ""},
		"output":             {[]Inst{sample(8, 0), {Op: OpEnd}}, "(sy)"},
		"around a loop":      {[]Inst{add, special(1, 8), {Op: OpJump, Offset: -2}}, "(ss)"},
		"wait that is taken": {[]Inst{special(1, 8), {Op: OpBr, Offset: 2, Src: [3]Operand{R(P0)}}, {Flags: SS}, add}, "(ss)"},
	} {
		if err := CheckHazards(c.insts, Boundary{Outputs: []Vector{{R(8), 1}}}); (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want %q", name, err, c.fault)
		}
	}
}

func TestPacedProgramsHaveNoHazards(t *testing.T) {
	random, pacer := rand.New(rand.NewPCG(1, 2)), new(Pacer)
	reg := func() int { return random.IntN(8) }
	for range 500 {
		insts := make([]Inst, 24)
		for i := range insts {
			switch random.IntN(8) {
			case 0:
				insts[i] = special(reg(), reg())
			case 1:
				insts[i] = sample(reg(), reg())
			case 2:
				insts[i] = Inst{Op: OpBr, Offset: int32(random.IntN(len(insts)) - i), Src: [3]Operand{R(P0)}}
			default:
				insts[i] = binary2(OpAddF, i%8, reg(), 9)
			}
		}
		for i, in := range insts {
			if in.Op == OpBr {
				insts[i+int(in.Offset)].Flags |= JP
			}
		}
		paced, err := DecodeAll(Assemble(nil, pacer.Pace(insts, Boundary{})))
		if err == nil {
			err = CheckHazards(paced, Boundary{})
		}
		if err != nil {
			t.Fatalf("%v in %v", err, paced)
		}
	}
}

// TestMesaHazards takes the listing of `mesa-stats-arm --disasm a630` that scripts/check-adreno makes.
func TestMesaHazards(t *testing.T) {
	listing, err := os.ReadFile(os.Getenv("SHADERDB_MESA_LISTING"))
	if err != nil {
		t.Skip("run by scripts/check-adreno")
	}
	word, prefetch := regexp.MustCompile(`(?m)^\[([0-9a-f]{16})\]`), regexp.MustCompile(`@tex\((h?)r(\d+)\.(.)\).*wrmask=0x(.)`)
	var programs, waits, caught int
	for _, text := range strings.Split(string(listing), "Native code for")[1:] {
		var insts []Inst
		var boundary Boundary
		for _, match := range word.FindAllStringSubmatch(text, -1) {
			bits, _ := strconv.ParseUint(match[1], 16, 64)
			in, err := Decode(bits)
			if err != nil {
				t.Fatal(err)
			}
			insts = append(insts, in)
		}
		for _, match := range prefetch.FindAllStringSubmatch(text, -1) {
			reg, _ := strconv.Atoi(match[2])
			mask, _ := strconv.ParseUint(match[4], 16, 4)
			e := Vector{R(4*reg + strings.Index(components, match[3])), uint8(mask)}
			e.First.setHalf(match[1] != "")
			boundary.Prefetched = append(boundary.Prefetched, e)
		}
		if programs++; CheckHazards(insts, boundary) != nil {
			t.Errorf("%.79s: %v", text, CheckHazards(insts, boundary))
			continue
		}
		for i, in := range insts[:min(len(insts), 300)] {
			if in.Has(SS|SY) && in.Op != OpShpe && in.Op != OpEnd {
				broken := slices.Clone(insts)
				broken[i].Flags &^= SS | SY
				if waits++; CheckHazards(broken, boundary) != nil {
					caught++
				}
			}
		}
	}
	t.Logf("accepted %d programs, and caught %d of %d waits once they were removed", programs, caught, waits)
	if caught < waits*9/10 {
		t.Error("most of Mesa's waits are needed")
	}
}
