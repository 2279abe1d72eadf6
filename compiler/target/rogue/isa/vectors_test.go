package isa

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
)

// Mesa prints the group that it meant to encode, with the lengths of registers and with operands that
// are implied. So the texts are compared part by part.
var (
	assignment = regexp.MustCompile(`\b(is|s|w)(\d) = ([^ ,;]+)`)
	operation  = regexp.MustCompile(`(\w+): ([^ ;]+) ?([^;]*);`)
	length     = regexp.MustCompile(`\.\.\d+`)
	// chosen matches the operands that an encoding has a choice of.
	chosen  = regexp.MustCompile(`^(s\d\..*|drc\d|\d+u|0x.*|~ft1)$`)
	aliases = strings.NewReplacer("bbyp0bm ", "bbyp0 ", "bbyp0s1 ft2", "bbyp0 ft2", "ditrp", "ditr.p", "br.next", "br")
)

func TestMesaVectorsRoundTrip(t *testing.T) {
	for digits, text := range peertest.Vectors(t, "rogue") {
		code, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
		if err != nil {
			t.Fatal(err)
		}
		g, size, err := Decode(code)
		if err != nil || size != len(code) || !slices.Equal(g.Append(nil), code) {
			t.Errorf("%s %s: encoded as % x, %v", digits, text, g.Append(nil), err)
		} else if difference := differ(&g, text); difference != "" {
			t.Errorf("%s %s: %s in %s", digits, text, difference, &g)
		}
	}
}

func differ(g *Group, text string) string {
	text, ours := aliases.Replace(length.ReplaceAllString(text, "")), g.String()
	prefix, _, _ := strings.Cut(text, "{")
	_, suffix, _ := strings.Cut(text, "}")
	if g.Ops[Phase0].Code() == Nop { // whose end Mesa does not print
		ours = strings.TrimSuffix(ours, ".end")
	}
	if !strings.HasPrefix(ours, prefix+"{") || !strings.HasSuffix(ours, "}"+suffix) || strings.Contains(text, fmt.Sprint("repeat ", g.Repeats+1)) != (g.Repeats > 0) {
		return "another header"
	}
	rest := *g
	for _, m := range assignment.FindAllStringSubmatch(text, -1) {
		var got fmt.Stringer
		switch n := int(m[2][0] - '0'); {
		case m[1] == "s":
			got, rest.Src[n] = g.Src[n], Reg{}
		case m[1] == "w":
			got, rest.Dst[n] = g.Dst[n], Reg{}
		case n > 0:
			got = g.Muxes.Feed(n)
		case m[3] == fmt.Sprint("s", g.Muxes.Port()):
			continue
		}
		if got == nil || got.String() != m[3] {
			return "no " + m[0]
		}
	}
	if slices.ContainsFunc(append(rest.Src[:], rest.Dst[:]...), func(r Reg) bool { return r.Bank != NoBank && r != Special.At(0) }) {
		return "another register"
	}
	theirs, mine := operation.FindAllStringSubmatch(text, -1), operation.FindAllStringSubmatch(ours, -1)
	if !slices.EqualFunc(theirs, mine, func(x, y []string) bool { return x[1] == y[1] && sameOperation(g, x[2], y[2], x[3], y[3]) }) {
		return "another operation"
	}
	return ""
}

func sameOperation(g *Group, name, ourName, operands, ourOperands string) bool {
	parts, ourParts := strings.Split(name, "."), strings.Split(ourName, ".")
	theirs, ours := strings.Split(operands, ", "), strings.Split(ourOperands, ", ")
	if slices.Sort(parts); !slices.Equal(parts, slices.Sorted(slices.Values(ourParts))) {
		return false
	}
	switch op := g.Ops[Phase0]; {
	case op.Code() == Branch: // whose target Mesa names
		return true
	case op.Code() == Immediate32 && strings.Contains(operands, "."):
		return theirs[3] == fmt.Sprintf("%ff", math.Float32frombits(uint32(op.Get(Bits))))
	case op.Code() == Immediate32 && strings.Contains(operands, "0x"):
		return theirs[3] == fmt.Sprintf("%#x", op.Get(Bits))
	case op.Code() == Iterate:
		want := fmt.Sprintf("r%d, drc%d, cf%d, ", op.Get(IterateDst), op.Get(IterateCounter), 4*op.Get(FirstPlane))
		if op.Has(Perspective) {
			want += fmt.Sprintf("cf%d, ", 4*op.Get(PlaneOfW))
		}
		return operands == want+fmt.Sprintf("%#x", op.Count(PlaneCount))
	case strings.HasPrefix(name, "movc"):
		return theirs[3] == ours[0] && len(ours) == 1
	}
	// Mesa names a source that passes through a mux after the mux, and an absent one with a bar.
	return !slices.ContainsFunc(theirs, func(o string) bool { return chosen.MatchString(o) && !slices.Contains(ours, o) }) &&
		!slices.ContainsFunc(ours, func(o string) bool { return o != "" && !slices.Contains(theirs, o) })
}

func TestConstantRegisters(t *testing.T) {
	for n := range 160 {
		if r := Special.At(n); r.IsConstant() {
			if found, ok := ConstantFor(r.Constant()); !ok || found != r {
				t.Errorf("%s holds %#x, which is found in %s", r, r.Constant(), found)
			}
		}
	}
	if r, ok := ConstantFor(math.Float32bits(2048)); ok {
		t.Errorf("2048 is found in %s", r)
	}
}
