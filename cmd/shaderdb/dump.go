package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/whole"
	"github.com/shaderdb/shaderdb/reports/render"
)

func dumpChoices() []string {
	known := []string{"asm", "ir", "times", "all"}
	for _, pass := range compiler.Passes() {
		known = append(known, pass.Name)
	}
	return known
}

func checkDump(wanted []string) error {
	for _, what := range wanted {
		if known := dumpChoices(); !slices.Contains(known, what) {
			return fmt.Errorf("cannot dump %q; the choices are %s", what, strings.Join(known, ", "))
		}
	}
	return nil
}

// A dumper prints what --dump asks for.
type dumper struct {
	out    io.Writer
	wanted []string
	ir     string // the program after the latest pass that serves every target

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
	if d.wants(s.Pass) {
		fmt.Fprintf(d.out, "== after %s\n%s\n", harness.QualifiedPass(s.Target, s.Pass), s.Text())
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
	var html bytes.Buffer
	if err := render.WritePasses(&html, title, d.steps); err != nil {
		return err
	}
	return whole.WriteFile(d.page, html.Bytes())
}
