package isa

import (
	"errors"
	"fmt"
	"math/bits"
)

// Validate reports the first instruction that breaks one of the hardware's restrictions on
// regions, types, operands and branches. Each restriction is named by its message, below.
func Validate(insts []Inst) error {
	for i := range insts {
		in := &insts[i]
		var v verdict
		v.controls(in)
		switch in.Op.info().format {
		case formatInvalid:
			v.forbid(true, "no such opcode")
		case formatBranch:
			v.branch(insts, i)
		case formatSend:
			v.send(in, MessageLengths(insts, i))
		default:
			if in.NumSrcs() > 0 {
				v.arithmetic(in)
			}
		}
		if v != "" {
			return errorAt(insts, i, errors.New(string(v)))
		}
	}
	return nil
}

func errorAt(insts []Inst, i int, err error) error {
	return fmt.Errorf("instruction %d: %s: %w", i, &insts[i], err)
}

// A verdict is the first restriction that an instruction breaks.
type verdict string

func (v *verdict) forbid(broken bool, restriction string) {
	if broken && *v == "" {
		*v = verdict(restriction)
	}
}

func (v *verdict) controls(in *Inst) {
	n, w := in.ExecSize, in.SWSB
	v.forbid(bits.OnesCount8(n) != 1 || n > 32, "the execution size must be a power of two, at most 32")
	v.forbid(in.ChanOffset&(max(n, 4)-1) != 0 || in.ChanOffset >= 32, "the channel offset must be a multiple of the execution size and of 4")
	v.forbid((in.Pred != PredNone || in.WritesFlag()) && in.Flag&1 != 0 && in.ChanOffset+n > 16, "f0.1 and f1.1 have only 16 channels")
	v.forbid(in.Pred == PredInvert || in.Pred&^PredInvert > PredAll32 || in.Flag > F11, "no such predicate")
	v.forbid(in.Cond != CondNone && condNames[in.Cond&15] == "", "no such condition")
	v.forbid(w.Dist > MaxDist || w.Token >= NumTokens, "the SWSB is out of range")
	v.forbid(w.Dist != 0 && w.Mode != TokenNone && w.Mode != in.Op.modeWithDist(), "the SWSB cannot combine this mode with a distance")
	v.forbid(w.Mode == TokenSet && !in.Op.OutOfOrder(), "only math and sends take a token")
	v.forbid(in.EOT && !in.Op.IsSend(), "only a send ends a thread")
	if in.Op.OutOfOrder() || in.Op == OpSync {
		v.forbid(in.funcName() == "", "no such function")
		v.forbid(in.Cond != CondNone, "math, sync and sends have no condition")
	}
}

func (v *verdict) branch(insts []Inst, i int) {
	in := &insts[i]
	for _, target := range in.targets() {
		v.forbid(*target < 0 || int(*target) >= len(insts), "a target lies outside the program")
		v.forbid(in.Op == OpWhile != (int(*target) <= i), "while must jump backwards, and every other branch forwards")
	}
	if *v != "" {
		return
	}
	v.forbid(in.Op.HasUIP() && in.UIP < in.JIP, "JIP must not lie beyond UIP")
	switch in.Op {
	case OpIf, OpElse:
		v.forbid(insts[in.UIP].Op != OpEndif, "UIP must be an endif")
		v.forbid(in.JIP != in.UIP && (in.Op == OpElse || insts[in.JIP-1].Op != OpElse), "JIP must be the endif, or for an if, follow the else")
	case OpBreak, OpCont:
		v.forbid(insts[in.UIP].Op != OpWhile || int(insts[in.UIP].JIP) > i, "UIP must be the while of an enclosing loop")
	case OpHalt:
		last := &insts[in.UIP-1]
		v.forbid(last.Op != OpHalt || last.UIP != in.UIP || last.Pred != PredNone, "an unpredicated halt must precede UIP")
	}
	v.forbid((in.Op == OpElse || in.Op == OpEndif) && in.Pred != PredNone, "else and endif have no predicate")
	v.forbid(in.NoMask || in.Cond != CondNone, "a branch has neither NoMask nor a condition")
}

func (v *verdict) send(in *Inst, n Lengths) {
	dst, a, b := in.Dst.Reg(), in.Src[0].Reg(), in.Src[1].Reg()
	for i, o := range [...]Operand{in.Dst, in.Src[0], in.Src[1]} {
		length := [...]int{n.Dst, n.Src0, n.Src1}[i]
		v.forbid(o.File() != FileGRF && !o.IsNull() || o.Sub() != 0, "a message must lie in whole general registers")
		v.forbid(o.IsNull() && length != 0, "a null operand must have no length")
		v.forbid(o.Reg()+length > NumRegs, "a message runs past the last register")
	}
	v.forbid(n.Src0 == 0, "a message needs a payload")
	v.forbid(n.Dst > 16 || n.Src0+n.Src1 > 15, "a message has at most 15 registers, and its response 16")
	v.forbid(n.Src1 != 0 && a < b+n.Src1 && b < a+n.Src0, "the two parts of a payload must not overlap")
	v.forbid(in.EOT && (a < FirstEOTReg || n.Src1 != 0 && b < FirstEOTReg), "the last message must use g112 to g127")
	v.forbid(in.EOT && n.Dst != 0, "the last message has no response")
	v.forbid(n.Dst != 0 && dst+n.Dst == NumRegs && a+n.Src0 > dst, "a response that overlaps its payload must not use g127")
	v.forbid(!in.ExDescInA0 && in.ExDesc&0x3f != 0, "the low six bits of the extended descriptor must be zero")
	v.forbid(in.Saturate || in.AccWrite, "a send has no result to modify")
}

// ExecType returns the type that an arithmetic instruction computes in: the widest of its sources,
// and at least a word.
func (in *Inst) ExecType() Type {
	t := UW
	for _, src := range in.Src[:in.NumSrcs()] {
		if s := src.Type().Element(); s.Size() > t.Size() || s.Size() == t.Size() && s > t {
			t = s
		}
	}
	return t
}

func (v *verdict) arithmetic(in *Inst) {
	v.types(in)
	v.destination(in)
	for i, src := range in.Src[:in.NumSrcs()] {
		if src.IsImm() {
			v.immediate(in, i)
			continue
		}
		v.source(in, src)
		if in.Op.info().format == formatTernary {
			v.ternarySource(in, i)
		}
		v.forbid(i > 0 && src.Type().Size() == 1, "only the first source may be bytes")
		v.forbid(i > 0 && src.File() == FileIndirect && src.Region().VStride == PerRow, "only the first source may have an address for each row")
		v.forbid(i > 0 && src.File() == FileARF && !src.IsARF(RegAcc), "only the first source may be an architecture register other than the accumulator")
	}
	v.operation(in)
}

func (v *verdict) types(in *Inst) {
	exec, dst := in.ExecType(), in.Dst.Type()
	v.forbid(dst.String() == "" || dst.IsVector(), "no such destination type")
	hasHalf, hasSingle := dst == HF, dst == F
	for _, src := range in.Src[:in.NumSrcs()] {
		t := src.Type()
		v.forbid(t.String() == "" || t.IsVector() && !src.IsImm(), "no such source type")
		v.forbid(t.IsFloat() != exec.IsFloat(), "the sources must be all integers or all floats")
		hasHalf = hasHalf || t == HF && !src.IsImm()
		hasSingle = hasSingle || t.Element() == F
	}
	v.forbid(hasHalf && hasSingle && in.ExecSize > 8 && in.Dst.DstStride()*dst.Size() == 2, "mixed floats with a packed :hf destination are limited to 8 channels")
	v.forbid(hasHalf && hasSingle && in.ExecSize > 8 && dst == F && in.Op != OpMov, "mixed floats with an :f destination are limited to 8 channels")
	switch in.Op.info().types {
	case intType:
		v.forbid(exec.IsFloat() || dst.IsFloat(), "the operands must be integers")
	case dwordType:
		v.forbid(exec.IsFloat() || dst.IsFloat() || dst.Size() != 4, "the operands must be :d or :ud")
	case floatType:
		v.forbid(!exec.IsFloat(), "the source must be a float")
	case anyType:
		v.forbid(exec.IsFloat() != dst.IsFloat() && in.Op.info().format == formatTernary, "a ternary instruction cannot convert between floats and integers")
	}
}

func (v *verdict) destination(in *Inst) {
	dst, n := in.Dst, int(in.ExecSize)
	v.forbid(dst.IsImm() || dst.HasNeg() || dst.HasAbs(), "the destination must be a plain register")
	size, exec := dst.Type().Size(), in.ExecType().Size()
	step := dst.DstStride() * size
	if in.Op.info().format == formatTernary {
		v.forbid(dst.File() != FileGRF && !dst.IsARF(RegAcc) && !dst.IsNull(), "a ternary destination must be direct")
		v.forbid(dst.Sub()%8 != 0 || dst.DstStride() > 2, "a ternary destination must be aligned to 8 bytes, with a stride of 1 or 2")
	}
	if dst.File() == FileIndirect {
		return
	}
	v.placement(dst, dst.DstEnd(n))
	rawBytes := in.Op == OpMov && in.Src[0].Type().Size() == 1 && !in.Saturate && !in.Src[0].HasNeg() && !in.Src[0].HasAbs()
	packedHalves := dst.Type() == HF && in.ExecType() == F && step == 2 && dst.Sub()%16 == 0
	if n > 1 && exec > size && !rawBytes && !packedHalves {
		v.forbid(step != exec, "a narrower destination must be strided to the size of the execution type")
		mayBeOdd := size == 1 || dst.Type() == HF && in.ExecType() == F
		v.forbid(dst.Sub()%exec != 0 && (dst.Sub()%exec != size || !mayBeOdd), "a narrower destination must be aligned to the execution type")
	}
	halfToInt := dst.Type().IsFloat() != in.ExecType().IsFloat() && (dst.Type() == HF || in.ExecType() == HF)
	v.forbid(halfToInt && n > 1 && (step != 4 || dst.Sub()%4 != 0), "a conversion between :hf and integers must write whole dwords")
	spansTwo := dst.Sub()+(n-1)*step >= RegBytes
	v.forbid(spansTwo && in.Op == OpMath && dst.Sub()+n/2*step != RegBytes, "math must split its writes evenly between two registers")
}

// placement checks a direct operand that ends before the given byte of its file.
func (v *verdict) placement(o Operand, end int) {
	v.forbid(o.Sub()%o.Type().Size() != 0, "an operand must be aligned to its type")
	v.forbid(end-o.Reg()*RegBytes > 2*RegBytes, "an operand must not span more than two registers")
	v.forbid(o.File() == FileGRF && end > NumRegs*RegBytes, "an operand runs past the last register")
	v.forbid(o.File() == FileARF && arfNames[o.Reg()>>4] == "", "no such architecture register")
	v.forbid(o.IsARF(RegAddress) && end > (RegAddress+1)*RegBytes, "a0 has only 16 words")
}

func (v *verdict) immediate(in *Inst, i int) {
	t, dst := in.Src[i].Type(), in.Dst
	v.forbid(in.Src[i].HasNeg() || in.Src[i].HasAbs(), "an immediate has no modifiers")
	v.forbid(t.Size() == 1, "an immediate cannot be a byte")
	if in.Op.info().format == formatTernary {
		v.forbid(i == 1 || i == 2 && in.Src[0].IsImm(), "only one of a ternary's first and last sources may be an immediate")
		v.forbid(t.Size() != 2 || t.IsVector(), "a ternary's immediate must be :w, :uw or :hf")
		return
	}
	v.forbid(i != in.NumSrcs()-1, "only the last source may be an immediate")
	v.forbid(t.IsVector() && (dst.Sub()%16 != 0 || dst.DstStride()*dst.Type().Size() != t.Size()),
		"a vector immediate needs a destination aligned to 16 bytes and strided like its elements")
}

func (v *verdict) source(in *Inst, src Operand) {
	r, n := src.Region(), int(in.ExecSize)
	v.forbid(src.IsNull(), "a source must not be null")
	v.forbid((src.HasNeg() || src.HasAbs()) && !in.Op.TakesModifiers(), "the opcode takes no source modifiers")
	v.forbid(in.Op.IsLogic() && (src.HasAbs() || src.HasNeg() && src.IsARF(RegAcc)), "logic takes no absolute value, and cannot invert the accumulator")
	if in.Op.info().format == formatBasic {
		v.forbid(r.Width > n || r.Width > 16, "a region must not be wider than the execution size")
		v.forbid(r.Width == n && r.HStride != 0 && r.VStride != r.Width*r.HStride, "a region of one row must have VStride = Width * HStride")
		v.forbid(r.Width == 1 && r.HStride != 0, "a region of width 1 must have HStride 0")
		v.forbid(n == 1 && r.VStride != 0 && r.VStride != PerRow, "a single channel must read a scalar")
		v.forbid(src.IsScalar() && r.Width != 1, "a scalar must have width 1")
	}
	if src.File() == FileIndirect {
		word, _ := src.Indirection()
		v.forbid(r.VStride == PerRow && word+n/r.Width > 16, "a0 has only 16 words")
		return
	}
	v.placement(src, src.SrcEnd(n))
	width, size := min(r.Width, n), src.Type().Size()
	for row := 0; row < n && in.Op.info().format == formatBasic; row += width {
		first, last := src.Sub()+r.Index(row)*size, src.Sub()+r.Index(row+width-1)*size
		v.forbid(first/RegBytes != last/RegBytes, "a row must not cross a register boundary")
	}
}

func (v *verdict) ternarySource(in *Inst, i int) {
	src := in.Src[i]
	v.forbid(src.File() != FileGRF && (i == 2 || !src.IsARF(RegAcc)), "a ternary source must be a direct register, or if not the last, the accumulator")

	var t transfer
	var seen Operand
	t.ternarySource(&ternarySources[i], &src, 0)
	t.decoding = true
	t.ternarySource(&ternarySources[i], &seen, 0)
	for c := range int(in.ExecSize) {
		v.forbid(seen.Region().Index(c) != src.Region().Index(c), "a ternary source cannot have this region")
	}
}

func (v *verdict) operation(in *Inst) {
	a, b, exec := in.Src[0], in.Src[1], in.ExecType()
	modified := func(o Operand) bool { return !o.IsImm() && (o.HasNeg() || o.HasAbs()) }
	switch in.Op {
	case OpCmp:
		v.forbid(in.Cond == CondNone, "cmp needs a condition")
	case OpSel:
		v.forbid(in.Cond != CondNone == (in.Pred != PredNone), "sel needs either a predicate or a condition")
	case OpCsel:
		v.forbid(in.Cond == CondNone || in.Pred != PredNone, "csel needs a condition and no predicate")
		t := in.Dst.Type()
		v.forbid(a.Type() != t || b.Type() != t || in.Src[2].Type() != t || !t.IsFloat() && !t.IsSigned(), "csel's operands must all be :f, :hf, :d or :w")
	case OpMul, OpMad:
		if in.Op == OpMad {
			a, b = b, in.Src[2]
		}
		if exec.IsFloat() {
			break
		}
		dword := a.Type().Size() == 4
		v.forbid(dword && in.Dst.Type().IsFloat(), "a dword product cannot have a float destination")
		v.forbid(b.Type().Size() == 4, "the second factor of an integer product has at most 16 bits")
		v.forbid(a.IsARF(RegAcc) || b.IsARF(RegAcc), "an integer factor cannot be the accumulator")
		v.forbid(dword && modified(b), "the narrow factor of a dword product takes no modifier")
		v.forbid(dword && in.Op == OpMul && (in.Saturate || in.Cond != CondNone), "a dword product takes neither saturation nor a condition")
	case OpMach, OpAddc, OpSubb:
		v.forbid(in.ExecSize > 8, "the accumulator holds only 8 dwords")
	case OpBfe, OpBfi1, OpBfi2, OpBfrev, OpCbit, OpFbh, OpFbl:
		v.forbid(in.Saturate || in.Cond != CondNone, "bit operations take neither saturation nor a condition")
	case OpMath:
		divides := in.Func >= MathIntDiv
		v.forbid(divides == exec.IsFloat(), "math divides integers, and otherwise takes floats")
		v.forbid(divides && (in.ExecSize > 8 || modified(a) || modified(b)), "division has at most 8 channels and no modifiers")
		v.forbid(in.Dst.File() != FileGRF || a.File() == FileARF || a.File() == FileIndirect, "math needs direct general registers")
	}
	v.forbid(in.Dst.IsARF(RegAcc) && !in.Dst.Type().IsFloat() && in.Dst.Type().Size() == 4 && in.ExecSize > 8, "the accumulator holds only 8 dwords")
}
