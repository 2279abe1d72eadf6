package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/internal/whole"
)

func reduceCommand() *cobra.Command {
	var (
		checks verifyFlags
		output string
	)
	cmd := &cobra.Command{
		Use:   "reduce FILE",
		Short: "Shrink a shader that crashes the compiler or is miscompiled",
		Long: `Remove and simplify parts of a file for as long as verify fails on it in the same way: with the
same crash or error, or with a wrong answer from the same pass. Print what is left, even if interrupted.`,
		Example: "  shaderdb reduce broken.shader_test -t xe -o small.shader_test",
		Args:    arguments(1, 1),
	}
	checks.add(cmd.Flags())
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the result to this `file`")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		build, w, err := checks.prepare(cmd, nil)
		if err != nil {
			return err
		}
		reduced, err := harness.Reduce(cmd.Context(), build, w, args[0])
		if output != "" && reduced != "" {
			return errors.Join(err, whole.WriteFile(output, []byte(reduced)))
		}
		fmt.Fprint(cmd.OutOrStdout(), reduced)
		return err
	}
	return cmd
}
