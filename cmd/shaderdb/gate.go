package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/gate"
)

func gateCommand() *cobra.Command {
	var (
		output           reportFlags
		policy           string
		compilers        [2]string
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
	flags.StringVar(&compilers[1], "head", "", "the `build` that made AFTER, to execute its code (default: this program)")
	flags.StringVar(&compilers[0], "base", "", "the `build` that made BEFORE, to tell an old wrong answer from a new one")
	flags.StringArrayVar(&corpora, "corpus", nil, "the `path` of AFTER's shaders, if they have moved; may be repeated")
	flags.BoolVar(&optionsMayDiffer, "options-may-differ", false, "judge runs that were made with different options")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		c, err := config.Load(policy)
		if err != nil {
			return err
		}
		sides, err := archive.FindPair(ctx, [2]string(names))
		archive.Close()
		if err != nil {
			return err
		}
		before, after := sides[0], sides[1]
		comparison, decision, err := c.Policy.Judge(before, after, optionsMayDiffer, time.Now())
		if err != nil {
			return err
		}
		if c.Policy.Applies(gate.WrongAnswer) && comparison.Blocked() == "" && comparison.NotExecuted() > 0 {
			if err := executeChanges(cmd, c, compilers, corpora, before.Whole(), after.Whole()); err != nil {
				return err
			}
			if comparison, decision, err = c.Policy.Judge(before, after, optionsMayDiffer, time.Now()); err != nil {
				return err
			}
			if comparison.NotExecuted() > 0 {
				console(cmd).Printf("executing AFTER's code takes its shaders and the build that made it; name them with --corpus and --head")
			}
		}
		return output.write(cmd.OutOrStdout(), comparison, decision)
	}
	return cmd
}

// executeChanges builds nothing that the command line does not name: a run file may come from a stranger.
func executeChanges(cmd *cobra.Command, c *config.Config, compilers [2]string, corpora []string, before, after *result.Run) (err error) {
	w := harness.Workload{Console: console(cmd)}
	if err := w.FindAgain(after, corpora); err != nil {
		w.Console.Printf("%v", err)
		return nil // the gate reports the gap
	}
	var builds [2]harness.Build
	for side, run := range []*result.Run{before, after} {
		var known bool
		if builds[side], known = harness.BuildOf(run); compilers[side] != "" || !known && run == after {
			if builds[side], err = (harness.Builder{Command: c.Build, Console: w.Console}).Resolve(cmd.Context(), compilers[side]); err != nil {
				return err
			}
			builds[side].Options = run.Options
		}
	}
	return harness.ExecuteChanges(cmd.Context(), w, builds, before, after)
}
