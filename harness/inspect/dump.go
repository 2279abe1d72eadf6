package inspect

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/whole"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/render"
)

// DumpChoices lists what can be dumped.
func DumpChoices() reports.Choices {
	known := reports.Choices{"asm", "ir", "times", "all"}
	for _, pass := range compiler.Passes() {
		known.Add(pass.Name)
	}
	return known
}

// A dumper prints what --dump asks for.
type dumper struct {
	out    io.Writer
	wanted []string
	ir     string // the program after the latest pass that serves every target
	shown  string // the program as it was last printed

	page  string
	steps []render.Step
}

func (d *dumper) wants(what string) bool {
	return slices.Contains(d.wanted, what) || slices.Contains(d.wanted, "all")
}

func (d *dumper) observe(s compiler.Snapshot) {
	if s.Target != "" {
		d.flushIR()
	} else if slices.Contains(d.wanted, "ir") {
		d.ir = s.Text()
	}
	if d.page != "" {
		d.steps = append(d.steps, render.Step{Pass: harness.QualifiedPass(s.Target, s.Pass), Text: s.Text()})
	}
	if !d.wants(s.Pass) {
		return
	}
	if pass, text := harness.QualifiedPass(s.Target, s.Pass), s.Text(); text == d.shown {
		fmt.Fprintf(d.out, "== after %s: the same\n", pass)
	} else {
		fmt.Fprintf(d.out, "== after %s\n%s\n", pass, text)
		d.shown = text
	}
}

func (d *dumper) flushIR() {
	if d.ir != "" {
		fmt.Fprintf(d.out, "== optimized IR\n%s\n", d.ir)
		d.ir = ""
	}
}

func (d *dumper) assembly(t compiler.TargetResult, o result.Outcome) error {
	if !d.wants("asm") {
		return nil
	}
	if t.Kernel != nil {
		fmt.Fprintf(d.out, "== %s %v\n", t.Target, t.Kernel)
	}
	for i, b := range t.Binaries {
		listing, err := compiler.Disassemble(t.Target, b)
		if err != nil {
			return err
		}
		fmt.Fprintf(d.out, "== %s %s\n%s\n", t.Target, o.Shaders[i].Key, listing)
	}
	return nil
}

func (d *dumper) times(times []compiler.PassTime) error {
	if len(times) == 0 {
		return nil
	}
	table := render.NewTable(render.Names("pass"), render.Figures("time"))
	for _, t := range times {
		table.Add(harness.QualifiedPass(t.Target, t.Pass), t.Time.Round(time.Microsecond).String())
	}
	return table.WriteText(d.out)
}

// writePage writes what --html asks for.
func (d *dumper) writePage(title string) error {
	if d.page == "" {
		return nil
	}
	return whole.Write(d.page, func(w io.Writer) error { return render.WritePasses(w, title, d.steps) })
}
