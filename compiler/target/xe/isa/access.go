package isa

import "slices"

// An Access is what a [Scoreboard] needs to know of an instruction in its program.
type Access struct {
	Reads, Writes    RegSet // but for what indirect operands reach
	UnderControlFlow bool

	drains bool // must wait for all in-order instructions
}

// Accesses returns the Access of each instruction of a valid program.
func Accesses(insts []Inst) []Access {
	accesses := make([]Access, len(insts))
	opened := make([]int, len(insts)+2) // constructs that start at each instruction, less those that have ended
	for i := range insts {
		switch in := &insts[i]; in.Op {
		case OpIf:
			opened[i+1]++
			opened[in.UIP+1]--
		case OpHalt:
			opened[i+1]++
			opened[in.UIP]--
		case OpWhile:
			opened[in.JIP]++
			opened[i+1]--
		}
	}
	depth := 0
	for i := range insts {
		in, a := &insts[i], &accesses[i]
		depth += opened[i]
		a.UnderControlFlow = depth > 0
		switch {
		case in.Op.IsSend():
			a.addMessage(in, MessageLengths(insts, i))
		case in.NumSrcs() > 0:
			a.add(&a.Writes, in.Dst, in.Dst.DstEnd(int(in.ExecSize)))
			for _, src := range in.Src[:in.NumSrcs()] {
				a.add(&a.Reads, src, src.SrcEnd(int(in.ExecSize)))
			}
			if in.AccWrite || in.Op == OpAddc || in.Op == OpSubb {
				a.Writes.Add(accumulator, 1)
			}
		}
	}
	return accesses
}

// addMessage adds the registers of a send whose lengths are n.
func (a *Access) addMessage(in *Inst, n Lengths) {
	a.Reads.Add(in.Src[0].Reg(), n.Src0)
	a.Reads.Add(in.Src[1].Reg(), n.Src1)
	a.Writes.Add(in.Dst.Reg(), n.Dst)
	if in.DescInA0 || in.ExDescInA0 {
		a.Reads.Add(addressRegister, 1)
	}
}

// add puts in set the registers of an operand that ends before the given byte.
func (a *Access) add(set *RegSet, o Operand, end int) {
	switch {
	case o.File() == FileGRF:
		set.Add(o.Reg(), (end-1)/RegBytes+1-o.Reg())
	case o.File() == FileIndirect:
		a.Reads.Add(addressRegister, 1)
	case o.IsARF(RegAddress):
		set.Add(addressRegister, 1)
	case o.IsARF(RegAcc):
		set.Add(accumulator, 1)
	case o.IsARF(RegControl):
		set.Add(floatModes, 1)
		a.drains = true
	case o.IsARF(RegState):
		a.drains = true
	}
}

// MessageLengths returns the lengths of the send insts[i]. For a descriptor in a0, it takes them
// from the immediate of the instruction that last wrote that dword, as in "or a0.0, index, desc".
func MessageLengths(insts []Inst, i int) Lengths {
	in := &insts[i]
	desc, exDesc := in.Desc, in.ExDesc
	if in.DescInA0 {
		desc = lastImmediate(insts[:i], A0(UD))
	}
	if in.ExDescInA0 {
		exDesc = lastImmediate(insts[:i], A0(UD).Element(int(in.ExDesc)))
	}
	return LengthsOf(desc, exDesc)
}

func lastImmediate(insts []Inst, dword Operand) uint32 {
	for _, in := range slices.Backward(insts) {
		if n := in.NumSrcs(); n > 0 && in.Dst.IsARF(RegAddress) && in.Dst.Sub() == dword.Sub() && in.Src[n-1].IsImm() {
			return in.Src[n-1].Bits()
		}
	}
	return 0
}
