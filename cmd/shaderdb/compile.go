package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/render"
)

func compileCommand() *cobra.Command {
	var (
		options       optionFlags
		targets, dump []string
		output        string
		constants     specializationFlag
	)
	cmd := &cobra.Command{
		Use:   "compile FILE...",
		Short: "Compile one program, and show its statistics, IR or assembly",
		Long: `Link the shaders in the files into one program, compile it, and print its statistics.
The compiler runs in this process, so a debugger or a panic's trace shows it.`,
		Example: "  shaderdb compile a.vert a.frag -t xe --dump asm\n  shaderdb compile starter:ui/blur.shader_test --dump all",
		Args:    arguments(1, math.MaxInt),
	}
	flags := cmd.Flags()
	options.add(flags, "")
	flags.StringSliceVarP(&targets, "target", "t", nil, "compile for these `targets`, or for all")
	flags.StringVarP(&output, "output", "o", "", "write the code to this `file`, or to FILE.STAGE[.VARIANT].bin if there are several shaders")
	flags.Var(&constants, "specialize", "give a specialization constant a value, such as 3=16, 4=0.5 or 5=true")
	flags.StringSliceVar(&dump, "dump", nil, "print `what`: asm, ir (once optimized), times, the program after a named pass, or all")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		described, err := harness.Targets(targetNames(targets)...)
		if err := cmp.Or(err, harness.CheckOptions(options.options()), checkDump(dump), checkFiles(paths)); err != nil {
			return err
		}
		if output != "" && len(described) > 1 {
			return errors.New("-o needs a single target")
		}
		d := &dumper{out: cmd.OutOrStdout(), wanted: dump}
		opts := harness.CompilerOptions(options.options(), targetNames(targets))
		if opts.TimePasses = slices.Contains(dump, "times"); len(dump) > 0 {
			opts.Observe = d.observe
		}
		var compiled *compiler.Result
		program, err := corpus.Link(paths...)
		if err == nil {
			for i := range program.Sources {
				program.Sources[i].Specializations = slices.Concat(constants, program.Sources[i].Specializations)
			}
			compiled, err = compiler.Compile(cmd.Context(), program, opts)
		}
		if err != nil {
			return refusal(cmd, paths[0], err)
		}
		d.flushIR()

		var status error
		p := result.Program{Name: paths[0]}
		for _, t := range compiled.Targets {
			if t.Err != nil {
				status = cmp.Or(refusal(cmd, paths[0], fmt.Errorf("%s: %w", t.Target, t.Err)), status)
				continue
			}
			outcome := harness.Success(t)
			p.Outcomes = append(p.Outcomes, outcome)
			if err := cmp.Or(d.assembly(t, outcome), writeCode(output, t, outcome)); err != nil {
				return err
			}
		}
		run := result.Run{Targets: described, Programs: []result.Program{p}}
		return cmp.Or(d.times(compiled.PassTimes), run.WriteLog(d.out), status)
	}
	return cmd
}

// checkFiles tells a mistyped path from a shader that fails.
func checkFiles(paths []string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; `shaderdb run` compiles those", path)
		}
	}
	_, err := corpus.Find(paths...)
	return err
}

// refusal prints why a program has no code. Here even an unsupported one is a failure, since the caller wanted code.
func refusal(cmd *cobra.Command, path string, err error) error {
	if cmd.Context().Err() != nil {
		return err
	}
	if _, located := errors.AsType[*compiler.Error](err); !located {
		err = fmt.Errorf("%s: %w", path, err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), err)
	return statusFailed
}

func writeCode(output string, t compiler.TargetResult, o result.Outcome) error {
	if output == "" {
		return nil
	}
	for i, b := range t.Binaries {
		name := output
		if len(t.Binaries) > 1 {
			name = harness.CodeFile(strings.TrimSuffix(output, ".bin"), t.Target, o.Shaders[i].Key)
		}
		if err := os.WriteFile(name, b.Code, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func checkDump(wanted []string) error {
	known := []string{"asm", "ir", "times", "all"}
	for _, pass := range compiler.Passes() {
		known = append(known, pass.Name)
	}
	for _, what := range wanted {
		if !slices.Contains(known, what) {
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
