package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/internal/whole"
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
		if output != "" && !strings.HasSuffix(strings.ToLower(output), ".irz") {
			return errors.New("a library is saved as an .irz file")
		}
		if err := checkFiles(paths); err != nil {
			return err
		}
		library, err := corpus.LoadLibrary(paths[0])
		if err != nil {
			return refusal(cmd, paths[0], err)
		}
		functions, err := library.Program()
		if err != nil {
			return refusal(cmd, paths[0], err)
		}
		if output == "" {
			_, err := fmt.Fprint(cmd.OutOrStdout(), functions)
			return err
		}
		return writeIR(output, functions)
	}
	return cmd
}

func writeIR(file string, p *ir.Program) error {
	data, err := p.MarshalBinary()
	if err != nil {
		return err
	}
	return whole.WriteFile(file, data)
}

// linkLibraries puts the libraries in some files before those that a program has.
func linkLibraries(p *compiler.Program, paths []string) error {
	for _, path := range slices.Backward(paths) {
		library, err := corpus.LoadLibrary(path)
		if err != nil {
			return err
		}
		p.Libraries = slices.Insert(p.Libraries, 0, ir.Library(library))
	}
	return nil
}
