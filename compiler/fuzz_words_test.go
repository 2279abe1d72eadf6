package compiler_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// irParts match what can change in IR text while it stays well formed. Each may be swapped for another
// that its pattern matches after the same first group.
var irParts = []*regexp.Regexp{
	regexp.MustCompile(`(\w+=)([\w+]+)`),                    // an attribute's value
	regexp.MustCompile(`(\w+)(\[.*\])`),                     // an immediate
	regexp.MustCompile(`(?m)^(var|resource).* (\[.*\])`),    // a declaration's attributes
	regexp.MustCompile(`(?m)^(shader )(.*)`),                // the stage
	regexp.MustCompile(`(?m)^(var|resource) \S+ (\w+)`),     // a mode or a kind
	regexp.MustCompile(`(?m)^(var) \S+ \w+ ([^[\n]+)`),      // a data type
	regexp.MustCompile(`(= )(\w+)`),                         // an op
	regexp.MustCompile(`(?m)^(\t)\t*([a-z].*[^{\n])$`),      // an effect
	regexp.MustCompile(`(\W)([fiu](?:8|16|32|64)(?:x\d)?)`), // a type
	regexp.MustCompile(`(, | by | at |\()([\d.-]+|_)`),      // a number
}

var irOperand = regexp.MustCompile(`[%@][\w.]+`)

// A partKind is one of irParts, with what it follows.
type partKind struct {
	pattern int
	after   string
}

func vocabulary(sources []compiler.Source) map[partKind][]string {
	parts := map[partKind][]string{}
	for _, s := range sources {
		for i, pattern := range irParts {
			for _, m := range pattern.FindAllStringSubmatch(s.Text, -1) {
				if kind := (partKind{i, m[1]}); len(parts[kind]) < 500 && !slices.Contains(parts[kind], m[2]) {
					parts[kind] = append(parts[kind], m[2])
				}
			}
		}
	}
	return parts
}

// reworded changes one or two parts of IR text for others of their kind.
func reworded(text string, parts map[partKind][]string, rng *rand.Rand) string {
	for range 1 + rng.IntN(2) {
		i := rng.IntN(len(irParts) + 1)
		if i == len(irParts) {
			if all := irOperand.FindAllStringIndex(text, -1); len(all) > 0 {
				at := rng.IntN(len(all))
				earlier := all[rng.IntN(at+1)]
				text = text[:all[at][0]] + text[earlier[0]:earlier[1]] + text[all[at][1]:]
			}
		} else if all := irParts[i].FindAllStringSubmatchIndex(text, -1); len(all) > 0 {
			m := all[rng.IntN(len(all))]
			choices := append(slices.Clip(parts[partKind{i, text[m[2]:m[3]]}]), "0", "255", "65536", "4294967295")
			text = text[:m[4]] + choices[rng.IntN(len(choices))] + text[m[5]:]
		}
	}
	return text
}

// FuzzIRWords reaches further than changes to bytes do, which seldom leave the text well formed.
func FuzzIRWords(f *testing.F) {
	sources := optimized(f, func(p *ir.Program) ([]byte, error) { return []byte(p.String()), nil })
	parts := vocabulary(sources)
	for seed := range uint64(100) {
		f.Add(seed)
	}
	var c compiler.Compiler
	f.Fuzz(func(t *testing.T, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text := reworded(sources[rng.IntN(len(sources))].Text, parts, rng)
		if err := finding(t.Context(), &c, uint8(rng.Uint32()), compiler.Source{Name: "input", Language: front.IR, Text: text}); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	})
}
