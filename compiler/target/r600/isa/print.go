package isa

import (
	"fmt"
	"math"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// Disassemble lists a shader's code in the notation of Mesa's driver. Addresses are in words.
func Disassemble(code []byte) (string, error) {
	program, err := Decode(code)
	var text strings.Builder
	groups := 0
	for i := range program {
		step := &program[i]
		fmt.Fprintf(&text, "%04d %v\n", 2*i, &step.CF)
		for j := range step.Groups {
			groups++
			label := fmt.Sprint(groups)
			for slot, in := range step.Groups[j].Each {
				fmt.Fprintf(&text, "%9s %c: %s\n", label, "xyzwt"[slot], in.text(step.Groups[j].Literals))
				label = ""
			}
		}
		for j := range step.Fetches {
			fmt.Fprintf(&text, "%13s%v\n", "", &step.Fetches[j])
		}
	}
	return text.String(), err
}

const selectNames = "xyzw01?_"

func selects(lanes []Select) string {
	text := make([]byte, len(lanes))
	for i, lane := range lanes {
		text[i] = selectNames[lane]
	}
	return string(text)
}

// when formats something that is printed only if a condition holds.
func when(cond bool, format string, args ...any) string {
	if !cond {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func (i Index) text(prefix string) string { return when(i != NoIndex, "%sCF_INDEX_%d", prefix, i-1) }

func register(reg Sel, relative bool) string {
	switch {
	case relative:
		return fmt.Sprintf("R[%d+AR]", reg)
	case reg >= FirstTemp:
		return fmt.Sprint("T", reg-FirstTemp)
	}
	return fmt.Sprint("R", reg)
}

var selNames = [SelPS + 1]string{
	SelQueuePop: "LDS_OQ_A_POP.x", SelTimeHigh: "TIME_HI", SelTimeLow: "TIME_LO", SelWaveID: "HW_WAVE_ID", SelEngineID: "SE_ID",
	SelZero: "0", SelOne: "1.0", SelOneInt: "1", SelAllOnes: "-1", SelHalf: "0.5", SelLiteral: "[]", SelPS: "PS",
}

func (s Source) text(literals []uint32) string {
	text, channel := "", "."+selectNames[s.Chan:][:1]
	switch lock, index, locked := s.Sel.Lock(); {
	case s.Sel < NumRegs:
		text = register(s.Sel, s.Relative) + channel
	case locked:
		text = fmt.Sprintf("KC%d[%d]%s", lock, index, channel)
	case s.Sel >= SelParam:
		text = fmt.Sprint("Param", s.Sel-SelParam)
	case s.Sel == SelPV:
		text = "PV" + channel
	case s.Sel == SelLiteral && int(s.Chan) < len(literals):
		text = fmt.Sprintf("[0x%08X %g]", literals[s.Chan], math.Float32frombits(literals[s.Chan]))
	case s.Sel <= SelPS:
		text = selNames[s.Sel]
	}
	if s.Abs {
		text = "|" + text + "|"
	}
	return when(s.Neg, "-") + text
}

func (in *ALU) String() string { return in.text(nil) }

func (in *ALU) text(literals []uint32) string {
	name := when(in.UpdateMask, "M") + when(in.UpdatePred, "P") + when(in.UpdateMask || in.UpdatePred, " ") +
		in.Op.String() + [...]string{"", "*2", "*4", "/2"}[in.Scale] + when(in.Clamp, "_sat")
	dst := "__"
	if in.Writes() {
		dst = register(Sel(in.Dst), in.Relative)
	}
	parts := []string{fmt.Sprintf("%-16s %s.%c", name, dst, selectNames[in.Chan])}
	for _, src := range in.Operands() {
		parts = append(parts, src.text(literals))
	}
	return strings.Join(parts, ", ") + when(in.Swizzle != 0, " BS:%d", in.Swizzle)
}

func (in *Fetch) String() string {
	dst, src := fmt.Sprintf("%-16v R%d.%s, ", in.Op, in.Dst, selects(in.DstSel[:])), fmt.Sprintf("R%d.", in.Src)
	format := fmt.Sprintf(" UCF:%d FMT(DTA:%d NUM:%d COMP:%d MODE:%d)", pick.Bit[int](in.OwnFormat), in.Format, in.Number, pick.Bit[int](in.Signed), pick.Bit[int](in.Raw))
	switch {
	case in.Op == WriteFactor:
		return fmt.Sprintf("%-16v , %s%s", in.Op, src, selects(in.SrcSel[:3]))
	case in.Op > ReadScratch:
		return dst + src + selects(in.SrcSel[:3]) + ", R0." + when(in.Counter, " UAV: %d", in.Resource) +
			when(in.ResourceIndex != NoIndex, "[%s]", in.ResourceIndex.text(""))
	case in.Op == ReadScratch:
		return dst + src + selects(in.SrcSel[:2]) + ", RID:0" + when(in.Uncached, " UNCACHED") + when(in.Indexed, " INDEXED:1") +
			fmt.Sprintf(" ELEM_SIZE:%d ARRAY_BASE:%d ARRAY_SIZE:%d", in.ElementSize, in.Offset, in.ArraySize) + format
	case in.Op.ReadsBuffer():
		return dst + src + selects(in.SrcSel[:1]) + when(in.Offset != 0, " +%db", in.Offset) + fmt.Sprint(", RID:", in.Resource) +
			[...]string{" VERTEX", " INSTANCE", "", ""}[in.Type] + when(in.MegaCount != 0, " MFC:%d", in.MegaCount) + in.ResourceIndex.text(" SQ_") + format
	}
	text := fmt.Appendf(nil, "%s%s%s, RID:%d %s, SID:%d%s CT:", dst, src, selects(in.SrcSel[:]),
		in.Resource, in.ResourceIndex.text("RQ_"), in.Sampler, in.SamplerIndex.text(" SQ_"))
	for i := range in.SrcSel {
		text = append(text, "UN"[in.Normalized>>i&1])
	}
	for i, offset := range in.Offsets {
		text = append(text, when(offset != 0, " O%c:%d", "XYZ"[i], int8(offset<<3)>>3)...)
	}
	return string(text) + when(in.Mode != 0, " MODE:%d", in.Mode)
}

func (in *CF) String() string {
	text := in.Op.String()
	switch {
	case in.Op == ALUExtended:
	case in.Op.IsALU() || in.Op.IsFetch():
		text += fmt.Sprintf(" %d @%d", int(in.Count)+1, 2*in.Address)
		for i, lock := range in.Locks {
			first := int(lock.First) * LineSize
			text += when(lock.Lines != 0, " KC%d[CB%d:%d-%d%s]", i, lock.Bank, first, first+int(lock.Lines)*LineSize, lock.Index.text(" "))
		}
	case in.Op.IsExport():
		text += fmt.Sprintf(" %s %s%s ES:%d", [...]string{"PIXEL", "POS", "PARAM", "?"}[in.Type], in.registers(), selects(in.Swizzle[:]), in.ElementSize)
	case in.Op.IsWrite():
		return text + in.writeText() + when(in.End, " EOP")
	default:
		text += fmt.Sprint(" @", 2*in.Address) + when(in.Pops != 0, " POP:%d", in.Pops) + when(in.Count != 0, " STREAM%d", in.Count)
	}
	return text + when(in.ValidPixels, " VPM") + when(in.End, " EOP")
}

func (in *CF) registers() string {
	return fmt.Sprintf("%d%s R%d%s.", in.Base, when(in.Burst != 0, "-%d", in.Base+uint16(in.Burst)), in.Reg, when(in.Burst != 0, "-%d", in.Reg+in.Burst))
}

func (in *CF) writeText() string {
	lanes := [4]Select{X, Y, Z, W}
	for i := range lanes {
		if in.Mask>>i&1 == 0 {
			lanes[i] = Masked
		}
	}
	return " WRITE" + when(in.Type&Indexed != 0, "_IND") + when(in.Type&Acknowledged != 0, "_ACK") +
		when(in.Op == WriteRAT, " RAT%d%s %v", in.RAT, when(in.RATIndex != NoIndex, "[IDX%d]", in.RATIndex-1), in.RATOp) +
		" " + in.registers() + selects(lanes[:]) + when(in.Type&Indexed != 0, " R%d.xyz", in.IndexReg) +
		fmt.Sprint(" ES:", in.ElementSize) + when(in.ArraySize != MaxArraySize, " AS:%d", in.ArraySize) + when(in.Mark, " MARK")
}
