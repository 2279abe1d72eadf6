package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/whole"
)

func compileCommand() *cobra.Command {
	var (
		options               optionFlags
		targets, dump, passes []string
		output, page, saved   string
		entry                 string
		libraries             []string
		constants             specializationFlag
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
	flags.StringVar(&entry, "entry", "", "compile the kernel or the entry point of this `name`, in place of the first")
	flags.StringArrayVar(&libraries, "link", nil, "take the functions that a kernel only declares from this `library`")
	flags.Var(&constants, "specialize", "give a specialization constant a value, such as 3=16, 4=0.5 or 5=true")
	flags.StringSliceVar(&dump, "dump", nil, "print `what`: asm, ir (once optimized), times, the program after a named pass, or all")
	flags.StringSliceVar(&passes, "passes", nil, "run just these `passes`, in this order, and print the IR")
	flags.StringVar(&page, "html", "", "write a page that shows the program pass by pass to this `file`")
	flags.StringVar(&saved, "save-ir", "", "write the optimized IR to this .irz `file`, to compile variants from")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		described, err := harness.Targets(targetNames(targets)...)
		if err := cmp.Or(err, harness.CheckOptions(options.options()), checkDump(dump), checkFiles(slices.Concat(paths, libraries))); err != nil {
			return err
		}
		if output != "" && len(described) > 1 {
			return errors.New("-o needs a single target; name one with -t")
		}
		d := &dumper{out: cmd.OutOrStdout(), wanted: dump, page: page}
		opts := harness.CompilerOptions(options.options(), targetNames(targets))
		if opts.TimePasses = slices.Contains(dump, "times"); len(dump) > 0 || page != "" {
			opts.Observe = d.observe
		}
		program, err := corpus.Link(entry, paths...)
		if err == nil {
			err = linkLibraries(program, libraries)
		}
		if err != nil {
			return refusal(cmd, paths[0], err)
		}
		for i := range program.Sources {
			program.Sources[i].Specializations = slices.Concat(constants, program.Sources[i].Specializations)
		}
		var c compiler.Compiler
		if len(passes) > 0 {
			changed, err := c.RunPasses(cmd.Context(), program, opts, passes)
			if err != nil {
				return refusal(cmd, paths[0], err)
			}
			fmt.Fprint(d.out, changed)
			return d.writePage(paths[0])
		}
		compiled, err := c.Compile(cmd.Context(), program, opts)
		if err != nil {
			return refusal(cmd, paths[0], err)
		}
		d.flushIR()
		if err := cmp.Or(d.writePage(paths[0]), saveIR(cmd.Context(), saved, program, options.options())); err != nil {
			return err
		}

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
	if bug, ok := errors.AsType[*compiler.InternalError](err); ok {
		fmt.Fprint(cmd.ErrOrStderr(), bug.Stack)
	}
	return statusFailed
}

func saveIR(ctx context.Context, file string, p *compiler.Program, options result.Options) error {
	if file == "" {
		return nil
	}
	optimized, err := new(compiler.Compiler).Optimize(ctx, p, harness.CompilerOptions(options, nil))
	if err != nil {
		return err
	}
	return writeIR(file, optimized)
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
		if err := whole.WriteFile(name, b.Code); err != nil {
			return err
		}
	}
	return nil
}
