package pp

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

const laneNames = "xyzw"

func (r Reg) String() string {
	if r >= Const0 {
		return [...]string{"^const0", "^const1", "^texture", "^uniform"}[r-Const0]
	}
	return fmt.Sprintf("$%d", uint8(r))
}

func (m Mask) String() string {
	if m == 15 {
		return ""
	}
	text := []byte{'.'}
	for lane := range len(laneNames) {
		if m.Has(lane) {
			text = append(text, laneNames[lane])
		}
	}
	return string(text)
}

func (s Swizzle) String() string {
	if s == Identity {
		return ""
	}
	return string([]byte{'.', laneNames[s.Lane(0)], laneNames[s.Lane(1)], laneNames[s.Lane(2)], laneNames[s.Lane(3)]})
}

func (s Src) modified(text string) string {
	if s.Abs {
		text = "abs(" + text + ")"
	}
	if s.Neg {
		return "-" + text
	}
	return text
}

func (s Src) vector() string { return s.modified(s.Reg.String() + s.Swizzle.String()) }

func (s Src) scalar() string { return s.modified(s.Reg.String() + Mask(1<<s.Swizzle.Lane(0)).String()) }

// place names one, two or four lanes by their index.
func place(index, lanes int) string {
	perRow := max(4/lanes, 1)
	return fmt.Sprint(index/perRow, Mask((1<<lanes-1)<<(index&(perRow-1)*lanes)).String())
}

func (a *Access) String() string {
	text := place(int(a.Index), 1<<a.LanesLog2)
	if a.HasOffset {
		text += "+" + a.Offset.scalar()
	}
	return text
}

func (v *Varying) String() string {
	dst, from := v.Dst.Reg.String(), place(int(v.Index), int(v.Lanes)+1)
	if v.Dst.Reg == Nowhere {
		dst = "^discard"
	}
	if v.Origin.ReadsRegister() {
		from = v.Src.vector()
	} else if v.Src.Reg != Nowhere {
		from += "+" + v.Src.scalar()
	}
	switch v.Origin {
	case CubeVarying, CubeRegister:
		from = "cube(" + from + ")"
	case FromFragCoord:
		from = "gl_FragCoord"
	case FromPoint:
		from = "gl_PointCoord"
	case FromFacing:
		from = "gl_FrontFacing"
	}
	divided := [4]string{2: ".perspective.z", 3: ".perspective.w"}[v.Origin.Divisor()]
	return fmt.Sprintf("load%s.v %s%s %s", divided, dst, v.Dst.Mask, from)
}

func (s *Sampler) String() string {
	name, lod := "texld", ""
	if s.HasLod {
		name, lod = "texld.b", " "+s.Lod.scalar()
	}
	if s.Cube {
		name += ".cube"
	}
	return fmt.Sprintf("%s %d%s", name, s.Index, lod)
}

func (a *ALU) format(u Unit) string {
	words := []string{a.Op.Info().Name + a.Modifier.String() + [...]string{".v0", ".s0", ".v1", ".s1", ".s2"}[u-VectorMul]}
	if a.Dst.Mask != 0 {
		words = append(words, a.Dst.Reg.String()+a.Dst.Mask.String())
	}
	for i, s := range a.Src[:a.Op.Info().Sources] {
		switch scalar := u.IsScalar() || u == UnitCombine && i == 0; {
		case i == 0 && a.FromProduct && scalar:
			words = append(words, s.modified("^s0"))
		case i == 0 && a.FromProduct:
			words = append(words, s.modified("^v0"+s.Swizzle.String()))
		case scalar:
			words = append(words, s.scalar())
		default:
			words = append(words, s.vector())
		}
	}
	return strings.Join(words, " ")
}

func (m Modifier) String() string { return [...]string{"", ".sat", ".pos", ".int"}[m] }

func (s *Store) String() string {
	switch {
	case s.ReadsTarget:
		return "fb_color " + s.Target.String()
	case s.LanesLog2 == 0:
		return "store.t " + s.Access.String() + " " + s.Src.scalar()
	}
	return "store.t " + s.Access.String() + " " + s.Src.Reg.String()
}

func (b *Branch) String() string {
	switch {
	case b.Discard:
		return "discard"
	case b.Cond == Always:
		return fmt.Sprintf("branch %+d", b.Offset)
	}
	name := [...]string{"nv", "gt", "eq", "ge", "lt", "ne", "le"}[b.Cond]
	return fmt.Sprintf("branch.%s %s %s %+d", name, b.Src[0].scalar(), b.Src[1].scalar(), b.Offset)
}

func (in *Inst) format(u Unit) string {
	switch u {
	case UnitVarying:
		return in.Varying.String()
	case UnitSampler:
		return in.Sampler.String()
	case UnitLoad:
		if in.Load.Stack {
			return "load.t " + in.Load.String()
		}
		return "load.u " + in.Load.String()
	case UnitStore:
		return in.Store.String()
	case UnitBranch:
		return in.Branch.String()
	case UnitConst0, UnitConst1:
		text := fmt.Appendf(nil, "const%d", u-UnitConst0)
		for _, half := range in.Const[u-UnitConst0] {
			text = fmt.Appendf(text, " %f", ir.DecodeFloat(uint64(half), 16))
		}
		return strings.ToLower(strings.ReplaceAll(string(text), "+", "")) // as C spells an infinity
	}
	return in.At(u).format(u)
}

// String gives the instruction as Mesa lists it.
func (in *Inst) String() string {
	var parts []string
	for u := range NumUnits {
		if in.Units.Has(u) {
			parts = append(parts, in.format(u))
		}
	}
	if in.Sync {
		parts = append(parts, "sync")
	}
	if in.Stop {
		parts = append(parts, "stop")
	}
	return strings.Join(parts, ", ")
}

// Disassemble lists a program, with the word at which each instruction starts.
func Disassemble(code []byte) (string, error) {
	program, err := Decode(code)
	var text strings.Builder
	for i, start := range Starts(program, nil)[:len(program)] {
		fmt.Fprintf(&text, "%4d: %s\n", start, &program[i])
	}
	return text.String(), err
}
