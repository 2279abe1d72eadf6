package mali400_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var seeds = flag.Int("seeds", 24, "how many random programs to try")

// A writer makes up code for [inStage]. The programs of shaderdb fuzz nearly all need more than this hardware has.
type writer struct {
	*rand.Rand
	strings.Builder
	fragment         bool
	variables, loops int
}

func (w *writer) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *writer) variable() string { return fmt.Sprint("v", w.IntN(w.variables)) }

func (w *writer) operand(lanes int) string {
	vector := w.oneOf(w.variable(), w.variable(), w.variable(), "a", "b", "u[0]", "u[3]", "vec4(0.5, 0, -1, 0.25)", "u[n & 3]") + "."
	swizzle := make([]byte, lanes)
	for i := range swizzle {
		swizzle[i] = "xyzw"[w.IntN(4)]
	}
	return w.oneOf("", "", "", "-") + vector + string(swizzle)
}

// expression fills the holes of a form: $ with a vector of so many lanes, # with a scalar and ? with a condition.
func (w *writer) expression(lanes, depth int) string {
	if depth == 0 {
		return w.operand(lanes)
	}
	form := w.oneOf("($ + $)", "($ - $)", "($ * $)", "($ * #)", "min($, $)", "max($, 0.0)", "abs($)", "clamp($, 0.0, 1.0)", "mix($, $, 0.25)",
		"(? @ $ : $)", "($ / (abs(#) + 1.0))", "($ * exp2(-abs(#)))", "($ + log2(abs(#) + 1.0))", "($ * dot(vec3(#, #, 0.5), b.xyz))",
		"($ + texture2DLod(s, vec2(#, #) * 0.01, 0.0).y)", "($ * texture2DLod(s, a.zw, 0.0).x)")
	if !w.fragment && strings.Contains(form, "texture") {
		form = "($ * inversesqrt(abs(#) + 1.0))"
	}
	var text strings.Builder
	for _, r := range form {
		switch r {
		case '$':
			text.WriteString(w.expression(lanes, w.IntN(depth)))
		case '#':
			text.WriteString(w.expression(1, w.IntN(depth)))
		case '?':
			text.WriteString(w.condition())
		case '@':
			text.WriteByte('?')
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (w *writer) condition() string {
	return w.oneOf(w.operand(1)+" < a.x + 0.1", "b.y >= 0.3", "n == 1", "n < 2", "(a.z > 0.4 && n != 0)")
}

func (w *writer) statements(n, depth int, inLoop bool) {
	for range n {
		switch kind := w.IntN(16); {
		case kind < 2 && depth > 0:
			fmt.Fprintf(w, "if (%s) {\n", w.condition())
			w.statements(1+w.IntN(3), depth-1, inLoop)
			w.WriteString("} else {\n")
			w.statements(w.IntN(2), depth-1, inLoop)
			w.WriteString("}\n")
		case kind == 2 && depth > 0:
			w.loops++
			fmt.Fprintf(w, "for (int i%d = 0; i%[1]d < (n & 3); i%[1]d++) {\n", w.loops)
			w.statements(1+w.IntN(3), depth-1, true)
			w.WriteString("}\n")
		case kind == 3 && inLoop:
			fmt.Fprintf(w, "if (%s) %s;\n", w.condition(), w.oneOf("break", "continue"))
		case kind == 4:
			fmt.Fprintf(w, "{ vec4 t = %s; %[1]s = %s.yzwx; %[2]s = t; }\n", w.variable(), w.variable())
		case kind == 5 && w.fragment && w.IntN(4) == 0:
			w.WriteString("if (" + w.operand(1) + " > 0.9) discard;\n")
		default:
			mask := w.oneOf("x", "w", "yz", "xy", "zwx", "xyzw", "xyzw")
			fmt.Fprintf(w, "%s.%s = %s;\n", w.variable(), mask, w.expression(len(mask), 2))
		}
	}
}

func TestRandomPrograms(t *testing.T) {
	for seed := range uint64(*seeds) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 0)), fragment: seed%2 == 0}
		w.variables = 1 + w.IntN(10)
		w.WriteString(repeated(w.variables, "vec4 v%[1]d = a.yzwx * 0.%[1]d1 + b;\n"))
		w.statements(2+w.IntN(14), 3, false)
		w.WriteString("o = a;" + repeated(w.variables, "o += v%d;"))
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source, result := inStage([...]ir.Stage{ir.Fragment, ir.Vertex}[seed%2], "130", w.String()).compile(t, seed%8 >= 6)
			if refusal, ok := errors.AsType[*compiler.UnsupportedError](result.Err); ok && strings.Contains(refusal.Feature, "512") {
				t.Skip(refusal)
			} else if result.Err != nil {
				t.Fatal(result.Err, "\n", w.String())
			}
			if check(t, source, result.Binaries); t.Failed() {
				t.Log(w.String())
			}
		})
	}
}
