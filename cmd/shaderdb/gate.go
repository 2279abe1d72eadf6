package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

func gateCommand() *cobra.Command {
	var (
		output           reportFlags
		policy, compiler string
		corpora          []string
		optionsMayDiffer bool
	)
	cmd := &cobra.Command{
		Use:   "gate BEFORE AFTER",
		Short: "Hold two runs against a policy, and fail on a regression",
		Long: `Hold two runs against the policy in ` + config.Name + `. Code that changed is executed, unless
the second run has that on record already. The exit status is 0 for a pass, 1 for a regression,
and 3 if the runs are incomplete or cannot be compared.

` + aboutRunNames,
		Args: arguments(2, 2),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	output.add(flags)
	flags.StringVar(&policy, "policy", "", "read this `file` in place of "+config.Name)
	flags.StringVar(&compiler, "compiler", "", "the `build` that made AFTER, to execute its code (default: this program)")
	flags.StringArrayVar(&corpora, "corpus", nil, "the `path` of AFTER's shaders, if they have moved; may be repeated")
	flags.BoolVar(&optionsMayDiffer, "options-may-differ", false, "judge runs that were made with different options")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		c, err := config.Load(policy)
		if err != nil {
			return err
		}
		before, after, err := findRuns(ctx, archive, names)
		if err != nil {
			return err
		}
		comparison, decision, err := c.Policy.Judge(before, after, optionsMayDiffer, time.Now())
		if err != nil {
			return err
		}
		if c.Policy.Applies(gate.WrongAnswer) && comparison.Blocked() == "" && comparison.NotExecuted() > 0 {
			w := harness.Workload{Console: console(cmd)}
			build, err := harness.Builder{Command: c.Build, Console: w.Console}.Resolve(ctx, compiler)
			if err != nil {
				return err
			}
			build.Options = after.Options
			if err := w.FindAgain(after, corpora); err != nil {
				w.Console.Printf("the shaders cannot be executed, so name their place with --corpus: %v", err)
			} else if err := harness.ExecuteChanges(ctx, build, w, before, after); err != nil {
				return err
			}
			if comparison, decision, err = c.Policy.Judge(before, after, optionsMayDiffer, time.Now()); err != nil {
				return err
			}
			if n := comparison.NotExecuted(); n > 0 && len(w.Files) > 0 {
				w.Console.Printf("%s does not give AFTER's code for %s; name the build that does with --compiler", build.Label, reports.Count(n, "program"))
			}
		}
		return output.write(cmd.OutOrStdout(), comparison, decision)
	}
	return cmd
}
