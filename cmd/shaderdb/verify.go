package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/internal/plain"
)

func verifyCommand() *cobra.Command {
	var (
		checks              verifyFlags
		only, except, shard string
	)
	cmd := &cobra.Command{
		Use:   "verify [PATH...]",
		Short: "Execute compiled shaders and check their answers",
		Long: `Compile the shaders under each PATH, or the starter corpus, and run the code in the target's simulator.
With -t interp, run the optimized IR in the interpreter instead.

A file with a [test] section is judged by its own expected values, and any other against its
unoptimized IR on seeded inputs. A wrong answer names the first pass after which it appears.`,
		Example: `  shaderdb verify shaders -t xe
  shaderdb verify tests -t interp --only loops -v`,
	}
	flags := cmd.Flags()
	checks.add(flags)
	checks.addReporting(flags)
	flags.StringVar(&only, "only", "", "verify only the files whose paths match this `regexp`")
	flags.StringVar(&except, "except", "", "leave out the files whose paths match this `regexp`")
	flags.StringVar(&shard, "shard", "", "verify only shard `I/N` of the corpus, counting from 1")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		build, w, err := checks.prepare(cmd, paths)
		if err == nil {
			err = w.Match(only, except)
		}
		if err == nil && shard != "" {
			err = w.Shard(shard)
		}
		if err != nil {
			return err
		}
		var tally verify.Tally
		report := checks.reporter(cmd, &tally)
		for _, target := range w.Targets {
			verdicts, err := harness.Verify(cmd.Context(), build, w, target)
			if err != nil {
				return err
			}
			for i, v := range verdicts {
				report(w.Files[i].Path, target, v)
			}
		}
		return conclude(cmd, &tally)
	}
	return cmd
}

// verifyFlags serve the commands that execute code.
type verifyFlags struct {
	work    workloadFlags
	options optionFlags
	verbose bool
}

func (f *verifyFlags) add(flags *pflag.FlagSet) {
	f.work.add(flags)
	f.options.add(flags)
	flags.Lookup("root").Hidden = true // verdicts name files by their paths
}

func (f *verifyFlags) addReporting(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "list the files that pass or are skipped too")
}

func (f *verifyFlags) prepare(cmd *cobra.Command, paths []string) (harness.Build, harness.Workload, error) {
	w, err := f.work.workload(cmd, paths)
	if err == nil {
		w.Targets, err = verify.Targets(w.Targets)
	}
	build, buildErr := harness.ThisBuild()
	build.Options = f.options.options()
	return build, w, cmp.Or(err, buildErr)
}

func (f *verifyFlags) reporter(cmd *cobra.Command, tally *verify.Tally) func(path, target string, v verify.Verdict) {
	return func(path, target string, v verify.Verdict) {
		if tally.Add(v); f.verbose || v.Status == verify.Failed {
			fmt.Fprintln(cmd.OutOrStdout(), plain.Line(v.Line(path, target)))
		}
	}
}

func conclude(cmd *cobra.Command, tally *verify.Tally) error {
	fmt.Fprintln(cmd.OutOrStdout(), tally)
	if tally.Counts[verify.Failed] > 0 {
		return statusFailed
	}
	return nil
}
