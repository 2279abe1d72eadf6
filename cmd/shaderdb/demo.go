package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
)

// demoPass helps nearly every application, so the starter corpus shows its loss as significant.
const demoPass = "fuse"

func demoCommand() *cobra.Command {
	var pass string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Store two runs of the starter corpus, one with a pass switched off, and report the regression",
		Example: `  shaderdb demo
  shaderdb demo --disable unroll`,
		Args: arguments(0, 0),
	}
	archive := archiveFlag(cmd)
	cmd.Flags().StringVar(&pass, "disable", demoPass, "the `pass` to switch off")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, w := cmd.Context(), harness.Workload{Console: console(cmd)}
		build, err := harness.ThisBuild()
		if err := cmp.Or(err, w.Find("", nil)); err != nil {
			return err
		}
		defer archive.Close()
		var runs [2]*result.Run
		labels := []string{"demo-before", "demo-after"}
		for i, disable := range [][]string{nil, {pass}} {
			build.Label, build.Options.Disable = labels[i], disable
			w.Console.Printf("$ shaderdb run --label %s %s", build.Label, build.Options)
			if runs[i], err = harness.Run(ctx, build, w, harness.RunOptions{Identify: true}); err != nil {
				return err
			}
			if runs[i].Failures() > 0 {
				runs[i].WriteProblems(cmd.ErrOrStderr())
			}
			if err := save(ctx, archive, runs[i], true); err != nil {
				return err
			}
		}
		w.Console.Printf("$ shaderdb report %s %s\n", labels[0], labels[1])
		output := reportFlags{format: new(formatFlag), rows: defaultRows}
		return output.write(cmd.OutOrStdout(), reports.Compare(runs[0], runs[1], reports.Options{OptionsMayDiffer: true}), nil)
	}
	return cmd
}
