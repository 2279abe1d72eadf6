package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/verify"
)

func fuzzCommand() *cobra.Command {
	var (
		checks  verifyFlags
		fuzzing harness.Fuzzing
	)
	cmd := &cobra.Command{
		Use:   "fuzz",
		Short: "Verify random, well-defined programs",
		Long: `Write random GLSL programs, and compare each one's code with its unoptimized IR as verify does.
A seed always gives the same program. Those that fail are saved, for shaderdb reduce.`,
		Example: "  shaderdb fuzz -t xe -n 200 --seed 1000",
		Args:    arguments(0, 0),
	}
	flags := cmd.Flags()
	checks.add(flags)
	checks.addReporting(flags)
	flags.IntVarP(&fuzzing.Count, "count", "n", 1000, "try `N` programs")
	flags.Uint64Var(&fuzzing.Seed, "seed", 1, "the `number` of the first program")
	flags.StringVarP(&fuzzing.Folder, "output", "o", "fuzz", "save failing programs in this `folder`")
	flags.BoolVar(&fuzzing.KeepAll, "keep", false, "save every program")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if fuzzing.Count < 1 {
			return errors.New("--count must be positive")
		}
		build, w, err := checks.prepare(cmd, nil)
		if err != nil {
			return err
		}
		var tally verify.Tally
		err = harness.Fuzz(cmd.Context(), build, w, fuzzing, checks.reporter(cmd, &tally))
		return cmp.Or(err, conclude(cmd, &tally)) // an interrupted run still shows how far it came
	}
	return cmd
}
