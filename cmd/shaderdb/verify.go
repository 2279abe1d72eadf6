package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/verify"
)

func verifyCommand() *cobra.Command {
	var (
		work                workloadFlags
		options             optionFlags
		only, except, shard string
		verbose             bool
	)
	cmd := &cobra.Command{
		Use:   "verify [PATH...]",
		Short: "Execute compiled shaders and check their answers",
		Long: `Compile the shaders under each PATH, or the starter corpus, and run the code in the target's simulator.
With -t interp, run the optimized IR in the interpreter instead.

A file with a [test] section is judged by its own expected values, and any other against its
unoptimized IR on seeded inputs. A wrong answer names the first pass after which it appears.`,
	}
	flags := cmd.Flags()
	work.add(flags)
	options.add(flags, "")
	flags.StringVar(&only, "only", "", "verify only the files whose paths match this `regexp`")
	flags.StringVar(&except, "except", "", "leave out the files whose paths match this `regexp`")
	flags.StringVar(&shard, "shard", "", "verify only shard `I/N` of the corpus, counting from 1")
	flags.BoolVarP(&verbose, "verbose", "v", false, "list the files that pass or are skipped too")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		w, err := work.workload(cmd, paths)
		if err == nil {
			err = w.Match(only, except)
		}
		if err == nil && shard != "" {
			err = w.Shard(shard)
		}
		build, buildErr := harness.ThisBuild()
		if err := cmp.Or(err, buildErr); err != nil {
			return err
		}
		build.Options = options.options()
		if len(w.Targets) == 0 {
			for _, t := range compiler.Targets() {
				w.Targets = append(w.Targets, t.Name)
			}
		}
		for _, target := range w.Targets {
			if err := verify.CheckTarget(target); err != nil {
				return err
			}
		}
		var tally verify.Tally
		for _, target := range w.Targets {
			verdicts, err := harness.Verify(cmd.Context(), build, w, target)
			if err != nil {
				return err
			}
			for i, v := range verdicts {
				if tally.Add(v); verbose || v.Status == verify.Failed {
					fmt.Fprintln(cmd.OutOrStdout(), result.Printable(v.Line(w.Files[i].Path, target)))
				}
			}
		}
		fmt.Fprintln(cmd.OutOrStdout(), &tally)
		if tally.Counts[verify.Failed] > 0 {
			return statusFailed
		}
		return nil
	}
	return cmd
}
