package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/nightly"
	"github.com/shaderdb/shaderdb/reports"
)

func pruneCommand() *cobra.Command {
	var (
		pruning nightly.Pruning
		days    uint16
		branch  string
		yes     bool
	)
	cmd := &cobra.Command{
		Use:   "prune --older-than DAYS | --branch NAME",
		Short: "Delete old runs, or stop tracking a branch",
		Long: `List the runs that are older than some days, or with --yes, delete them. These stay whatever their age:
runs with a label, and of each tracked branch its first, last, reference and baseline commits, the ends
of its open alerts, and its last measured commit of each week. Nothing else ever deletes a run.`,
		Example: `  shaderdb prune --older-than 90
  shaderdb prune --older-than 90 --yes`,
		Args: arguments(0, 0),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	flags.Uint16Var(&days, "older-than", 0, "take the runs that started more than so many `days` ago")
	flags.BoolVar(&pruning.Labelled, "labelled", false, "take runs with labels too")
	flags.StringVar(&branch, "branch", "", "forget the history with this `name`, its times and its acknowledgements; its runs stay")
	flags.BoolVar(&yes, "yes", false, "really delete")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if flags.Changed("older-than") == flags.Changed("branch") {
			return usageError{errors.New("give either --older-than DAYS or --branch NAME"), cmd}
		}
		defer archive.Close()
		s, err := archive.Store(ctx)
		if err != nil {
			return err
		}
		if flags.Changed("branch") {
			if _, err := s.Branch(ctx, branch); err != nil {
				return err
			}
			if !yes || branch == "" {
				return errors.New("forgetting a branch takes its name and --yes")
			}
			return s.DeleteBranch(ctx, branch)
		}
		pruning.Before, pruning.Console = time.Now().AddDate(0, 0, -int(days)), console(cmd)
		act, outcome := pruning.Plan, "would be deleted; --yes does that"
		if yes {
			act, outcome = pruning.Run, "deleted"
		}
		runs, err := act(ctx, s)
		if err != nil {
			return err
		}
		if len(runs) > 0 {
			err = writeRuns(out, runs)
		}
		fmt.Fprintln(out, reports.Count(len(runs), "run"), outcome)
		return err
	}
	return cmd
}
