package gp

import (
	"fmt"
	"strings"
)

var (
	addNames     = [8]string{Add: "add", Floor: "floor", Sign: "sign", Ge: "ge", Lt: "lt", Min: "min", Max: "max"}
	mulNames     = [8]string{Mul: "mul", Finish: "complex1", Refine: "complex2", Select: "sel"}
	passNames    = [8]string{PassMove: "mov", BeforeExp2: "preexp2", AfterLog2: "postlog2"}
	complexNames = [16]string{
		Exp2: "exp2", Log2: "log2", Rsqrt: "rsqrt", Rcp: "rcp", ComplexMove: "mov",
		SetStoreAddress: "mov", SetAddress: "mov", SetAddress + 1: "mov", SetAddress + 2: "mov",
	}
)

const laneNames = "xyzw"

// A printer formats the instruction with some number.
type printer struct {
	*Inst
	before *Inst
	number int
}

func (p *printer) result(u Unit, age int) string {
	const units = 6
	return fmt.Sprint("^", units*(p.number-age)+min(int(u), units-1))
}

func (in *Inst) port0() string {
	if in.Attribute {
		return fmt.Sprint("a", in.Port[0])
	}
	return fmt.Sprint("$", in.Port[0])
}

func (p *printer) source(u Unit, i int) string {
	s := p.Src[u][i]
	lane := "." + laneNames[s%4:][:1]
	switch maker, age := s.Maker(i == 1); {
	case age > 0:
		return p.result(maker, age)
	case s == Identity:
		return fmt.Sprint(u / Mul0)
	case s&^3 == Port0:
		return p.port0() + lane
	case s&^3 == LastPort0:
		return p.before.port0() + lane
	case s&^3 == Port1:
		return fmt.Sprint("$", p.Port[1], lane)
	case s&^3 == Row && p.Offset == Direct:
		return fmt.Sprintf("t[%d]%s", p.Row, lane)
	case s&^3 == Row:
		return fmt.Sprintf("t[%d+addr%d]%s", p.Row, p.Offset, lane)
	}
	return "unused"
}

func (p *printer) destination(u Unit) string {
	text := []byte(p.result(u, 0))
	for i, s := range p.Stores {
		switch {
		case s.From[0] != u && s.From[1] != u:
			continue
		case s.Temporary:
			text = append(text, "/t[addr0]."...)
		case s.Varying:
			text = fmt.Appendf(text, "/v%d.", s.Index)
		default:
			text = fmt.Appendf(text, "/$%d.", s.Index)
		}
		for j, from := range s.From {
			if from == u {
				text = append(text, laneNames[2*i+j])
			}
		}
	}
	if u == Complex && p.ComplexOp >= SetStoreAddress {
		text = fmt.Append(text, "/addr", p.ComplexOp-SetStoreAddress)
	}
	return string(text)
}

func minusIf(negated bool) string {
	if negated {
		return "-"
	}
	return ""
}

func (p *printer) unit(u Unit) string {
	name, suffix := "mul", [...]string{"a0", "a1", "m0", "m1", "p", Complex: "c"}[u]
	operands := []string{p.source(u, 0), p.source(u, 1)}[:len(p.Operands(u))]
	switch identity := p.Src[u][1] == Identity; {
	case u == Pass:
		name = passNames[p.PassOp]
	case u == Complex:
		name = complexNames[p.ComplexOp]
	case u <= Add1:
		for i := range operands {
			operands[i] = minusIf(p.Neg[u][i]) + operands[i]
		}
		if name = addNames[p.AddOp]; identity && p.Neg[u][1] {
			name, operands = "mov", operands[:1]
		}
	case p.MulOp == Select:
		name, suffix, operands = mulNames[p.MulOp], "m01", []string{operands[1], operands[0], p.source(Mul1, 0)}
	case p.MulOp == Finish:
		name, suffix, operands = mulNames[p.MulOp], "m01", append(operands, p.source(Mul1, 0), p.source(Mul1, 1))
	case identity && !p.Neg[u][0]:
		name, operands = "mov", operands[:1]
	default:
		if operands[1] = minusIf(p.Neg[u][0]) + operands[1]; u == Mul0 {
			name = mulNames[p.MulOp]
		}
	}
	return fmt.Sprintf("%s.%s %s %s", name, suffix, p.destination(u), strings.Join(operands, " "))
}

// Format gives the instruction with some number as Mesa lists it. Results are named after that number.
func (in *Inst) Format(number int, before *Inst) string {
	p := printer{in, before, number}
	var parts []string
	for _, u := range [...]Unit{Add0, Add1, Mul0, Mul1, Complex, Pass} {
		if in.Makes(u) {
			parts = append(parts, p.unit(u))
		}
	}
	if in.Branch {
		parts = append(parts, fmt.Sprintf("branch %s %03d", p.result(Pass, 0), in.Target))
	}
	if in.Mode != 0 {
		parts = append(parts, fmt.Sprint("unknown_1 ", in.Mode))
	}
	if parts == nil {
		parts = []string{"nop"}
	}
	return fmt.Sprintf("%03d: %s", number, strings.Join(parts, "; "))
}

// Disassemble lists a program.
func Disassemble(code []byte) (string, error) {
	program, err := Decode(code)
	var text strings.Builder
	for i := range program {
		text.WriteString(program[i].Format(i, &program[max(i-1, 0)]) + "\n")
	}
	return text.String(), err
}
