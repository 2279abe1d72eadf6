package isa

import (
	"fmt"
	"slices"
	"strings"
)

func (r Reg) String() string {
	switch {
	case r.IsConstant():
		return fmt.Sprint("sc", r.Num)
	case r.IsPixel():
		return fmt.Sprint("po", r.Num-FirstPixel)
	}
	name := fmt.Sprint([...]string{"?", "sr", "r", "vi", "cf", "sh", "idx"}[r.Bank], r.Num)
	if r.Via != 0 {
		name += fmt.Sprintf("[idx%d]", r.Via-1)
	}
	return name
}

func (f Feed) String() string { return strings.Split(feedText, "|")[f] }

func (l label) print(op Op) string {
	n, words := op.Get(l.field), strings.Split(l.text, "|")
	switch {
	case len(words) == 1:
		return fmt.Sprintf(l.text, n)
	case n < len(words):
		return words[n]
	}
	return ""
}

// text prints an operation whose sources start at a port.
func (op Op) text(port int) string {
	info := &opcodes[op.Code()]
	name, operands := info.name, []string(nil)
	for i := range int(info.sources) {
		source := []string{fmt.Sprint("s", port+i)}
		for bit, suffix := range [...]string{".neg", ".abs", ".flr"} {
			if op.Mods(i)>>bit&1 != 0 {
				source = append(source, suffix)
			}
		}
		operands = append(operands, strings.Join(source, ""))
	}
	for _, l := range info.labels {
		if word := l.print(op); word == "" || word[0] == '.' {
			name += word
		} else {
			operands = append(operands, word)
		}
	}
	return strings.TrimSpace(name + " " + strings.Join(operands, ", "))
}

// inputs lists a group's ports and muxes, but for those that are zero.
func (g *Group) inputs() (list []string) {
	if g.Repeats != 0 {
		list = append(list, fmt.Sprint("repeat ", g.Repeats+1))
	}
	for port, r := range g.Src {
		if r.Bank != NoBank && r != Special.At(0) {
			list = append(list, fmt.Sprintf("s%d = %s", port, r))
		}
	}
	if port := g.Muxes.Port(); port != S0 {
		list = append(list, fmt.Sprint("is0 = s", port))
	}
	for mux := 1; mux < NumPorts; mux++ {
		if feed := g.Muxes.Feed(mux); feed != Muxes(0).Feed(mux) {
			list = append(list, fmt.Sprintf("is%d = %s", mux, feed))
		}
	}
	return list
}

func (g *Group) phaseName(phase Phase) string {
	switch pipeline := g.Pipeline(); {
	case pipeline == Control:
		return "ctrl"
	case pipeline == Bitwise && phase == PhaseShift:
		return "p2"
	}
	return [...]string{"p0", "p1", "p2_pck", "p2_tst", "p2_mov", "backend"}[phase]
}

// String prints a group much as Mesa does. A port that it leaves out holds zero, and a mux that it leaves
// out takes its first choice.
func (g *Group) String() string {
	words := []string{[...]string{"{", "if(p0) {", "(ignorepe) {", "if(!p0) {"}[g.Cond]}
	if inputs := g.inputs(); inputs != nil {
		words = append(words, strings.Join(inputs, ", "))
	}
	for phase, op := range g.Ops {
		if op.Code() == Branch {
			words = append(words, fmt.Sprintf("ctrl: %s #%d;", op.text(0), g.Target))
		} else if op != 0 {
			words = append(words, g.phaseName(Phase(phase))+": "+op.text(S3*phase)+";")
		}
	}
	for i, r := range g.Dst {
		if r.Bank != NoBank {
			words = append(words, fmt.Sprintf("w%d = %s", i, r))
		}
	}
	text := []string{strings.Join(words, " "), " }"}
	for i, suffix := range slices.Backward([]string{".end", ".atom", ".olchk"}) {
		if g.Flags>>i&1 != 0 || i == 0 && g.Ends() {
			text = append(text, suffix)
		}
	}
	return strings.Join(text, "")
}

// Disassemble lists a program, as far as it can be decoded.
func Disassemble(code []byte) (string, error) {
	groups, err := DecodeAll(code)
	var text strings.Builder
	for i := range groups {
		fmt.Fprintf(&text, "%4d  %s\n", i, &groups[i])
	}
	return text.String(), err
}
