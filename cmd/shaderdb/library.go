package main

import (
	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/inspect"
)

func libraryCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "library FILE",
		Short: "Compile the functions of an OpenCL source or module, to link into kernels later",
		Long: `Compile every function that a .cl or .spv file exports to optimized IR, and print that or save it.
"compile --link" gives such a library to a kernel that only declares the functions.`,
		Example: "  shaderdb library noise.cl -o noise.irz\n  shaderdb compile clouds.cl --link noise.irz -t xe",
		Args:    arguments(1, 1),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the library to this .irz `file`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return diagnosed(cmd, inspect.Library(paths[0], output, cmd.OutOrStdout()))
	}
	return cmd
}
