package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/inspect"
)

func compileCommand() *cobra.Command {
	var (
		c       inspect.Compilation
		options optionFlags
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
	options.add(flags)
	flags.StringSliceVarP(&c.Targets, "target", "t", nil, "compile for these `targets` (default: all)")
	flags.StringVarP(&c.CodeFile, "output", "o", "", "write the code to this `file`, or to FILE.STAGE[.VARIANT].bin if there are several shaders")
	flags.StringVar(&c.Entry, "entry", "", "compile the kernel or the entry point of this `name`, in place of the first")
	flags.StringArrayVar(&c.Libraries, "link", nil, "take the functions that a kernel only declares from this `library`")
	flags.StringArrayVarP(&c.Includes, "include", "I", nil, "look in this `folder` too for the files that GLSL includes")
	flags.Var((*specializationFlag)(&c.Constants), "specialize", "give a specialization constant a value, such as 3=16, 4=0.5 or 5=true")
	flags.StringSliceVar(&c.Dump, "dump", nil, "print `what`: asm, ir (once optimized), times, the program after a named pass, or all")
	flags.StringSliceVar(&c.Passes, "passes", nil, "run just these `passes`, in this order, and print the IR")
	flags.StringVar(&c.PageFile, "html", "", "write a page that shows the program pass by pass to this `file`")
	flags.StringVar(&c.IRFile, "save-ir", "", "write the optimized IR to this .irz `file`, to compile variants from")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := exclusive(cmd, "passes", "output", "save-ir"); err != nil {
			return err
		}
		c.Paths, c.Targets, c.Options = paths, targetNames(c.Targets), options.options()
		return diagnosed(cmd, c.Run(cmd.Context(), cmd.OutOrStdout()))
	}
	return cmd
}

// diagnosed prints why a program has no code, if that is what an error says.
func diagnosed(cmd *cobra.Command, err error) error {
	if refusal, ok := errors.AsType[*inspect.Refusal](err); ok && cmd.Context().Err() == nil {
		console(cmd).Printf("%v", refusal)
		return statusFailed
	}
	return err
}
