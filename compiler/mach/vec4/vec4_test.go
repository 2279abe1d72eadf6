package vec4

import (
	"math/rand/v2"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/mach"
)

func noCommuting(*Inst, int) bool { return false }

func (f *Func) binary(op uint64, x, y Operand) Operand {
	c := f.NewCell()
	in := f.Append()
	in.Traits, in.Op, in.Width, in.Dst[0], in.Src[0].Lanes[0], in.Src[1].Lanes[0] = PerLane, op, 1, c, x, y
	return Operand(c)
}

func (f *Func) output(lanes [Lanes]Operand) {
	for _, o := range f.Gather(lanes, true) {
		f.Outputs = append(f.Outputs, Cell(o))
	}
}

func mix(op, x, y uint64) uint64 { return (x*31+y)*0x9e3779b97f4a7c15 + op }

// finish vectorizes a function, spills what it can to fit some registers, and runs it on registers that hold their own numbers. It
// fails unless every instruction is legal, and returns the outputs.
func finish(t *testing.T, f *Func, registers int) (outputs []uint64) {
	t.Helper()
	var v Vectorizer
	var a Allocator
	f.Sweep()
	v.Run(f, noCommuting)
	new(Reorderer).Run(f, Lanes*registers)
	var s Spiller
	s.Spill(f, s.Relieve(f, registers))
	if _, ok := a.Allocate(f, MaxRegisters); !ok {
		t.Fatal("no room")
	}
	memory := make([][Lanes]uint64, f.Slots)
	if err := a.Check(); err != nil {
		t.Fatal(err)
	}
	var file [Lanes * MaxRegisters]uint64
	for i := range file {
		file[i] = uint64(i)
	}
	unit := func(c, first Cell) int {
		reg, lane := f.Place(c)
		if firstReg, _ := f.Place(first); reg != firstReg {
			t.Fatalf("cells %d and %d are in different registers", c, first)
		}
		return Lanes*reg + lane
	}
	for _, in := range f.Insts {
		before := file
		for c := range in.Reads() {
			if in.Kind == mach.Spill {
				memory[in.Op] = [Lanes]uint64(file[unit(c, c)&^3:])
			}
		}
		for lane, c := range in.Dst[:in.Width] {
			if in.Kind == mach.Fill {
				if c != 0 {
					file[unit(c, c)] = memory[in.Op][lane]
				}
				continue
			}
			read := func(s int) uint64 {
				lanes := in.Src[s].Lanes
				if lanes[lane].IsConstant() {
					return uint64(lanes[lane])
				}
				return before[unit(Cell(lanes[lane]), Cell(lanes[0]))]
			}
			if in.Kind == mach.Copy {
				file[unit(c, in.Dst[0])] = read(0)
			} else {
				file[unit(c, in.Dst[0])] = mix(in.Op, read(0), read(1))
			}
		}
	}
	for i, c := range f.Outputs {
		at := unit(c, f.Outputs[i&^3])
		if at%Lanes != i%Lanes {
			t.Fatalf("output %d is in lane %d", i, at%Lanes)
		}
		outputs = append(outputs, file[at])
	}
	return outputs
}

func TestLanesComputedApartAreMerged(t *testing.T) {
	var f Func
	f.Reset()
	var inputs, lanes [Lanes]Operand
	for i := range inputs {
		inputs[i] = Operand(f.NewInput(0, i))
	}
	for i := range lanes {
		lanes[i] = f.binary(2, f.binary(1, inputs[3-i], Constant(i)), inputs[0])
	}
	f.output(lanes)
	if finish(t, &f, MaxRegisters); len(f.Insts) != 2 {
		t.Errorf("got %d instructions, want 2", len(f.Insts))
	}
}

func TestSumsTakeUpTheirTermsAtOnce(t *testing.T) {
	var f Func
	f.Reset()
	var terms []Operand
	for i := range 40 {
		terms = append(terms, f.binary(uint64(i), Constant(i), Constant(i)))
	}
	for i, term := range terms[1:] {
		terms[0] = f.binary(uint64(100+i), terms[0], term)
	}
	f.output([Lanes]Operand{terms[0], Constant(0), Constant(0), Constant(0)})
	if finish(t, &f, 2); f.Slots != 0 {
		t.Errorf("%d values are spilled", f.Slots)
	}
}

func TestRandomProgramsKeepTheirMeaning(t *testing.T) {
	var f Func
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		f.Reset()
		var pool []Operand
		value := map[Operand]uint64{}
		for i := range 7 {
			input, constant := Operand(f.NewInput(i/Lanes, i%Lanes)), Constant(i)
			pool, value[input], value[constant] = append(pool, constant, input), uint64(i), uint64(constant)
		}
		pick := func() Operand { return pool[len(pool)-1-r.IntN(min(len(pool), 20))] }
		for range r.IntN(80) {
			op, x, y := r.Uint64N(2), pick(), pick()
			result := f.binary(op, x, y)
			pool, value[result] = append(pool, result), mix(op, value[x], value[y])
		}
		var want []uint64
		for range 3 {
			lanes := [Lanes]Operand{pick(), pick(), pick(), pick()}
			want = append(want, value[lanes[0]], value[lanes[1]], value[lanes[2]], value[lanes[3]])
			f.output(lanes)
		}
		for i, got := range finish(t, &f, 1+r.IntN(8)) {
			if got != want[i] {
				t.Fatalf("seed %d: output %d is wrong", seed, i)
			}
		}
	}
}
