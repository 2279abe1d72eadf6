// Package resulttest builds runs for tests from a few lines of text.
package resulttest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/harness/result"
)

// Run builds a complete run for one target, "gpu". Each line is a shader or a failure:
//
//	app/a.frag: FS SIMD8: inst=10 spills=2 code=7
//	app/b.frag: crashed: the reason
//
// The metric "waves" is better higher, "mood" is neutral, and the others are better lower.
// The field "code" is the hash of the code, which otherwise follows from the values.
func Run(lines ...string) *result.Run {
	run := &result.Run{Info: result.Info{Complete: true}, Targets: []result.Target{{Name: "gpu"}}}
	for _, line := range lines {
		parts := strings.SplitN(line, ": ", 3)
		i, found := slices.BinarySearchFunc(run.Programs, parts[0], func(p result.Program, name string) int { return cmp.Compare(p.Name, name) })
		if !found {
			run.Programs = slices.Insert(run.Programs, i, result.Program{
				Name: parts[0], Hash: result.Hash(xxhash.Sum64String(parts[0])),
				Outcomes: []result.Outcome{{Target: "gpu", Status: result.OK}},
			})
		}
		if o := &run.Programs[i].Outcomes[0]; parts[1] == strings.ToLower(parts[1]) {
			o.Status, o.Reason = result.Status(parts[1]), parts[2]
		} else {
			o.Shaders = append(o.Shaders, shader(&run.Targets[0], parts[1], parts[2]))
		}
	}
	run.Corpus.Digest = result.Digest(run.Programs)
	return run
}

func shader(t *result.Target, key, fields string) result.Shader {
	s := result.Shader{Code: result.Hash(xxhash.Sum64String(fields))}
	s.Stage, s.Variant, _ = strings.Cut(key, " ")
	for field := range strings.FieldsSeq(fields) {
		name, text, _ := strings.Cut(field, "=")
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			panic(err)
		}
		if name == "code" {
			s.Code = result.Hash(value)
			continue
		}
		if t.Metric(name) < 0 {
			better := map[string]result.Direction{"waves": result.Higher, "mood": result.Neutral}[name]
			t.Metrics = append(t.Metrics, result.Metric{Name: name, Better: cmp.Or(better, result.Lower)})
		}
		for len(s.Values) <= t.Metric(name) {
			s.Values = append(s.Values, math.NaN())
		}
		s.Values[t.Metric(name)] = value
	}
	return s
}

// Applications returns a line for each of n applications, whose one shader has these fields.
func Applications(n int, fields string) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("app%d/a.frag: FS SIMD8: %s", i, fields)
	}
	return lines
}

// JSON spells a run out, so that runs can be compared in spite of the NaNs in them.
func JSON(run *result.Run) string {
	var text strings.Builder
	if err := run.WriteJSON(&text); err != nil {
		panic(err)
	}
	return text.String()
}
