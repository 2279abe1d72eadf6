package isa

import (
	"fmt"
	"math"
	"strings"
)

const laneNames = "xyzw"

var (
	condNames = [...]string{
		"", ".gt", ".lt", ".ge", ".le", ".eq", ".ne", ".and", ".or", ".xor", ".not", ".nz", ".gez", ".gz", ".lez", ".lz",
	}
	typeNames   = [...]string{"", ".s32", ".s8", ".u16", ".f16", ".s16", ".u32", ".u8"}
	accessNames = [...]string{SkipHelpers: ".skpHp", Local: ".local", SkipHelpers | Local: ".skpHp.local"}
	roundNames  = [...]string{"", ".rtz", ".rtne", ".round3"}
)

// Mnemonic returns the name of the operation, with its qualifiers.
func (in *Inst) Mnemonic() string {
	name := in.Op.Info().Name
	if in.Saturate {
		name += ".sat"
	}
	name += accessNames[in.Access&(SkipHelpers|Local)]
	if in.Access&Denormal != 0 {
		name += ".denorm"
	}
	return name + condNames[in.Cond] + typeNames[in.Type] + roundNames[in.Round]
}

// String writes the instruction in the notation of Mesa's disassembler.
func (in *Inst) String() string {
	operands := []string{in.Dst.String()}
	if in.Op.Stores() {
		operands[0] = "mem" + in.Dst.Mask.String()
	}
	if in.Op.Info().Shape == Texture {
		operands = append(operands, fmt.Sprintf("tex%d%s", in.Sampler, in.Texel))
	}
	for _, s := range in.Src {
		operands = append(operands, s.String())
	}
	if in.Op == Branch {
		operands[3] = fmt.Sprint(in.Target)
	}
	return in.Mnemonic() + " " + strings.Join(operands, ", ")
}

func (d Dst) String() string {
	if !d.Used {
		return "void"
	}
	return fmt.Sprintf("t%d%s%s", d.Reg, d.Index, d.Mask)
}

func (m Mask) String() string {
	if m == 15 {
		return ""
	}
	text := []byte(".____")
	for lane := range 4 {
		if m.Has(lane) {
			text[1+lane] = laneNames[lane]
		}
	}
	return string(text)
}

func (s Swizzle) String() string {
	return string([]byte{'.', laneNames[s.Lane(0)], laneNames[s.Lane(1)], laneNames[s.Lane(2)], laneNames[s.Lane(3)]})
}

func (i Index) String() string {
	if i == Direct {
		return ""
	}
	return fmt.Sprintf("[a.%c]", laneNames[(i-PlusX)%4])
}

func (s Src) String() string {
	switch {
	case !s.Used:
		return "void"
	case s.File == Immediate && s.Index>>1 == immFloat:
		size := fmt.Sprintf("%f", math.Abs(float64(math.Float32frombits(s.Word()))))
		return "-"[:s.Word()>>31] + strings.ToLower(strings.TrimPrefix(size, "+"))
	case s.File == Immediate:
		return fmt.Sprint(int32(s.Word()))
	}
	text := fmt.Sprintf("%c%d%s%s", "tiu????"[s.File], s.Reg, s.Index, s.Swizzle)
	if s.Abs {
		text = "|" + text + "|"
	}
	if s.Neg {
		text = "-" + text
	}
	return text
}

// Disassemble lists a program.
func Disassemble(code []byte) (string, error) {
	program, err := Decode(code)
	var text strings.Builder
	for i := range program {
		fmt.Fprintf(&text, "%4d: %s\n", i, &program[i])
	}
	return text.String(), err
}
