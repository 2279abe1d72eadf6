package main

import (
	"cmp"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/reports/render"
	"github.com/shaderdb/shaderdb/reports/trend"
)

func alertsCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "List, bisect and acknowledge the regressions of a tracked branch",
		Long:  "List the open alerts of a tracked branch. The exit status is 1 if there are any.",
		Example: `  shaderdb alerts
  shaderdb alerts --all --branch origin/main`,
		Args: arguments(0, 0),
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that were acknowledged or reverted")
	onHistory(cmd, func(_ *historyFlags, h *trend.History, _ []string) error {
		alerts := h.Alerts
		if !all {
			alerts = h.OpenAlerts()
		}
		return cmp.Or(render.Alerts(cmd.OutOrStdout(), h, alerts), alertStatus(h))
	})
	cmd.AddCommand(ackCommand(), reopenCommand(), bisectAlertCommand())
	return cmd
}

// onHistory makes a command that loads a history, and then acts on it.
func onHistory(cmd *cobra.Command, act func(source *historyFlags, h *trend.History, args []string) error) {
	source := addHistoryFlags(cmd)
	cmd.Flags().StringVar(&source.scope, "scope", "", "take the alerts of this application or `program` in place of the corpus's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer source.archive.Close()
		h, err := source.load(cmd.Context())
		if err != nil {
			return err
		}
		return act(source, h, args)
	}
}

func ackCommand() *cobra.Command {
	var note string
	var all bool
	cmd := &cobra.Command{
		Use:     "ack ALERT... | --all",
		Short:   "Accept alerts, so that they no longer set the exit status",
		Example: `  shaderdb alerts ack step-6f5c -m "Needed for correctness"`,
	}
	cmd.Flags().StringVarP(&note, "message", "m", "", "the `reason`")
	cmd.Flags().BoolVar(&all, "all", false, "accept every open alert")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if all {
			return arguments(0, 0)(cmd, args)
		}
		return arguments(1, math.MaxInt)(cmd, args)
	}
	onHistory(cmd, func(source *historyFlags, h *trend.History, ids []string) error {
		ctx := cmd.Context()
		alerts, err := h.Named(ids)
		if all {
			alerts = h.OpenAlerts()
		}
		s, _ := source.archive.Store(ctx) // the history came from it
		by := cmp.Or((&repo.Repo{Root: "."}).User(ctx), os.Getenv("USER"))
		for i := 0; i < len(alerts) && err == nil; i++ {
			if err = s.Acknowledge(ctx, h, alerts[i], note, by); err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), alerts[i].ID, "is acknowledged")
			}
		}
		return err
	})
	return cmd
}

func reopenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reopen ALERT...",
		Short:   "Take acknowledgements back",
		Example: "  shaderdb alerts reopen step-6f5c",
		Args:    arguments(1, math.MaxInt),
	}
	onHistory(cmd, func(source *historyFlags, h *trend.History, ids []string) error {
		alerts, err := h.Named(ids)
		s, _ := source.archive.Store(cmd.Context()) // the history came from it
		for i := 0; i < len(alerts) && err == nil; i++ {
			if alerts[i].Ack == nil {
				return fmt.Errorf("%s is not acknowledged; `shaderdb alerts --all` shows which are", alerts[i].ID)
			}
			if err = s.Reopen(cmd.Context(), h.Branch.Name, alerts[i].Ack); err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), alerts[i].ID, "is open again")
			}
		}
		return err
	})
	return cmd
}

func bisectAlertCommand() *cobra.Command {
	var settings trackerFlags
	cmd := &cobra.Command{
		Use:   "bisect ALERT",
		Short: "Measure commits in an alert's range until one is to blame",
		Long: `Measure commits in an alert's range until one is to blame for its first change. They join the history,
so they get the targets, options and corpus of the range's ends; give --corpus only if that has moved.
The exit status is 3 if commits that cannot be measured leave several candidates.`,
		Example: "  shaderdb alerts bisect step-6f5c --rounds 0",
		Args:    arguments(1, 1),
	}
	settings.add(cmd.Flags())
	onHistory(cmd, func(source *historyFlags, h *trend.History, ids []string) error {
		alerts, err := h.Named(ids)
		if err != nil {
			return err
		}
		tracker, _, err := settings.open(cmd, source.archive)
		if err != nil {
			return err
		}
		commits, err := tracker.Bisect(cmd.Context(), h, alerts[0])
		if err != nil {
			return err
		}
		var descriptions []string
		for _, c := range commits {
			descriptions = append(descriptions, c.Short()+" "+c.Subject)
		}
		return writeCulprits(cmd.OutOrStdout(), alerts[0].Changes[0].Key.String(), descriptions)
	})
	return cmd
}
