package pp

import (
	"errors"
	"fmt"
	"slices"
)

// Check applies the rules of the pipeline to a program. Instructions interlock, so the rest of
// the rules concern what one tells the fetcher of the next.
func Check(program []Inst) error {
	if len(program) == 0 {
		return errors.New("there is no instruction")
	}
	starts := Starts(program, nil)
	for i := range program {
		if err := errors.Join(program[i].Check(), checkSuccessors(program, starts, i)); err != nil {
			return fmt.Errorf("instruction %d, %s: %w", i, &program[i], err)
		}
	}
	return nil
}

func checkSuccessors(program []Inst, starts []int, i int) error {
	in := &program[i]
	branches := in.Units.Has(UnitBranch) && !in.Branch.Discard
	if branches {
		target, found := slices.BinarySearch(starts, starts[i]+int(in.Branch.Offset))
		if !found || target == len(program) {
			return errors.New("the branch leads to no instruction")
		}
		if int(in.Branch.TargetWords) != program[target].Words() {
			return errors.New("it has the length of its target wrong")
		}
	}
	switch {
	case in.Stop || branches && in.Branch.Cond == Always:
	case i+1 == len(program):
		return errors.New("the program runs on past its end")
	case !in.Prefetch || int(in.NextWords) != program[i+1].Words():
		return errors.New("it has the length of the next instruction wrong")
	}
	return nil
}

// A reader checks the operands of one instruction, and keeps the last fault.
type reader struct {
	*Inst
	fault string
}

func (r *reader) require(holds bool, fault string) {
	if !holds {
		r.fault = fault
	}
}

// read checks that a register exists, or that a pipeline register is filled by the time that a unit reads it.
func (r *reader) read(s Src, by Unit) {
	if s.Reg < Const0 {
		r.write(s.Reg)
		return
	}
	from := [...]Unit{UnitConst0, UnitConst1, UnitSampler, UnitLoad}[s.Reg-Const0]
	r.require(r.Units.Has(from) && by > UnitLoad && by != UnitStore, "it reads a pipeline register that holds nothing there")
}

func (r *reader) write(reg Reg) { r.require(reg < NumRegs, "there is no such register") }

// Check applies the rules that hold within one instruction.
func (in *Inst) Check() error {
	r := reader{Inst: in}
	if v := &in.Varying; in.Units.Has(UnitVarying) {
		if v.Origin.ReadsRegister() || v.Src.Reg != Nowhere {
			r.read(v.Src, UnitVarying)
		}
		if v.Dst.Reg != Nowhere {
			r.write(v.Dst.Reg)
		}
	}
	if s := &in.Sampler; in.Units.Has(UnitSampler) {
		r.require(in.Units.Has(UnitVarying), "the sampler has no coordinates")
		r.require(s.Cube == (in.Varying.Origin&^1 == CubeVarying), "the coordinates do not suit the sampler")
		if r.require(in.Sync, "sampling needs the sync bit"); s.HasLod {
			r.read(s.Lod, UnitSampler)
		}
	}
	if in.Units.Has(UnitLoad) && in.Load.HasOffset {
		r.read(in.Load.Offset, UnitLoad)
	}
	for u := VectorMul; u <= UnitCombine; u++ {
		if in.Units.Has(u) {
			r.arithmetic(in.At(u), u)
		}
	}
	if s := &in.Store; in.Units.Has(UnitStore) {
		r.write(s.Target)
		if r.read(s.Src, UnitStore); s.HasOffset {
			r.read(s.Offset, UnitStore)
		}
	}
	if b := &in.Branch; in.Units.Has(UnitBranch) && !b.Discard {
		r.read(b.Src[0], UnitBranch)
		r.read(b.Src[1], UnitBranch)
	}
	if r.fault != "" {
		return errors.New(r.fault)
	}
	return nil
}

func (r *reader) arithmetic(a *ALU, u Unit) {
	r.require(a.Op.Info().Units.Has(u), "the unit has no such operation")
	r.write(a.Dst.Reg)
	for i, s := range a.Src[:a.Op.Info().Sources] {
		if i == 0 && a.FromProduct {
			r.require(r.Units.Has(u-2), "an adder reads a product that was not made")
		} else {
			r.read(s, u)
		}
	}
	r.require(a.Op != Sel || r.Units.Has(ScalarMul), "a select has no condition")
	r.require(a.Op != Ddx && a.Op != Ddy || r.Sync, "a derivative needs the sync bit")
	if u.IsScalar() && r.Units.Has(u-1) {
		beside := r.At(u - 1).Dst
		r.require(beside.Reg != a.Dst.Reg || beside.Mask&a.Dst.Mask == 0, "two units write one lane at once")
	}
}
