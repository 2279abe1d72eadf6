package result

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/shaderdb/shaderdb/internal/plain"
)

// WriteLog prints a line for each shader as Mesa's drivers do under shader-db:
//
//	glamor/7.shader_test - FS SIMD16 shader: 5 inst, 0 loops, 0:0 spills:fills
//
// An OpenGL driver's messages are repeated as they came.
// With several targets the stage follows the target's name, which keeps the lines' keys distinct.
func (r *Run) WriteLog(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for p, o := range r.Outcomes() {
		line = append(append(line[:0], plain.WithoutControls(cmp.Or(p.Path, p.Name))...), " - "...)
		if len(r.Targets) > 1 {
			line = append(append(line, o.Target...), ' ')
		}
		metrics, prefix := r.Target(o.Target).Metrics, len(line)
		for i, s := range o.Shaders {
			if o.Messages != nil {
				line = append(line[:prefix], plain.Line(o.Messages[i])...)
			} else {
				line = appendFields(append(append(line[:prefix], s.String()...), " shader: "...), metrics, s.Values)
			}
			line = append(line, '\n')
			_, _ = out.Write(line) // Flush returns the error
		}
	}
	return out.Flush()
}

func appendFields(line []byte, metrics []Metric, values Values) []byte {
	separator := ""
	for i := 0; i < len(metrics); i++ {
		value, ok := values.At(i)
		if !ok {
			continue
		}
		name := metrics[i].Name
		line = AppendValue(append(line, separator...), value)
		if fills, ok := values.At(i + 1); ok && name == "spills" && i+1 < len(metrics) && metrics[i+1].Name == "fills" {
			line, name = AppendValue(append(line, ':'), fills), "spills:fills"
			i++
		}
		line, separator = append(append(line, ' '), name...), ", "
	}
	return line
}

// WriteProblems prints a line for each outcome that has no code, and how to reproduce a crash.
func (r *Run) WriteProblems(w io.Writer) {
	for p, o := range r.Outcomes() {
		if o.Status == OK {
			continue
		}
		word, reason := "FAIL", o.Reason
		if o.Status == Unsupported {
			word = "UNSUPPORTED"
		}
		if len(r.Targets) > 1 {
			reason = o.Target + ": " + reason
		}
		if o.Status.IsFailure() && o.Status != Failed {
			reason += "; to reproduce: " + o.Command
		}
		fmt.Fprintf(w, "%s: %s: %s\n", word, plain.Line(cmp.Or(p.Path, p.Name)), plain.Line(reason))
	}
}
