package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/nightly"
	"github.com/shaderdb/shaderdb/harness/queue"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports/render"
)

func nightlyCommand() *cobra.Command {
	var (
		settings trackerFlags
		options  optionFlags
		night    nightly.Night
	)
	cmd := &cobra.Command{
		Use:   "nightly [BRANCH]",
		Short: "Measure the new commits of a branch, and add them to its history",
		Long: `Build and measure the commits that BRANCH has gained since it was last measured, by first parents,
and time each beside a pinned reference build. BRANCH is by default the one in ` + config.Name + `, or else
the one checked out. The command can be repeated, or killed and run again.
The exit status is 1 while any alert is open, and 3 if the last commit could not be measured.`,
		Example: "  git fetch && shaderdb nightly origin/main\n  shaderdb nightly --backfill v1.0 --every 20",
		Args:    arguments(0, 1),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	settings.add(flags)
	options.add(flags)
	flags.StringVar(&night.Name, "as", "", "call the history by this `name` (default: the branch's)")
	flags.StringVar(&night.Backfill, "backfill", "", "measure the commits from OLD on, or the `range` OLD..NEW with both its ends")
	flags.IntVar(&night.Every, "every", 0, "measure only every `N`th commit, and the last")
	flags.BoolVar(&night.Retry, "retry", false, "try again the commits that could not be measured")
	flags.BoolVar(&night.Stored, "stored", false, "measure nothing, but take the stored runs of the branch's commits")
	flags.StringVar(&night.Reference, "reference", "", "from now on, time commits beside the build of this `revision` (default: the first one measured)")
	flags.StringVar(&night.Baseline, "baseline", "", "from now on, measure drift from this `revision` (default: the oldest one measured)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if night.Every < 0 {
			return errors.New("--every must be positive")
		}
		defer archive.Close()
		tracker, c, err := settings.open(cmd, archive)
		if err != nil {
			return err
		}
		r, err := repo.Open(ctx, ".")
		if err != nil {
			return err
		}
		if night.Revision = append(args, c.Branch)[0]; night.Revision == "" {
			if night.Revision, err = r.Branch(ctx); err != nil {
				return err
			}
		}
		night.Name, night.Every, night.Limits = cmp.Or(night.Name, night.Revision), cmp.Or(night.Every, c.Every), c.Alerts
		night.Reference, night.Baseline = cmp.Or(night.Reference, c.Reference), cmp.Or(night.Baseline, c.Baseline)
		tracker.Options = options.options()
		h, err := tracker.Run(ctx, r, night)
		if h == nil {
			return err
		}
		if err := render.History(cmd.OutOrStdout(), h, defaultRows, false); err != nil {
			return err
		}
		if err != nil {
			tracker.Console.Printf("shaderdb: %v", err)
			return statusIncomplete
		}
		return alertStatus(h)
	}
	return cmd
}

// trackerFlags serve the commands that add commits to a history.
type trackerFlags struct {
	projectFlags
	rounds, queued int
}

func (f *trackerFlags) add(flags *pflag.FlagSet) {
	f.projectFlags.add(flags)
	flags.IntVar(&f.rounds, "rounds", 0, "time exactly `N` rounds of each commit; 0 measures counts only (default: as "+config.Name+" says)")
	flags.IntVar(&f.queued, "queue", 0, "cut the corpus into `N` shards, for workers that have --build-commits")
}

func (f *trackerFlags) open(cmd *cobra.Command, archive *harness.Archive) (*nightly.Tracker, config.Nightly, error) {
	if f.rounds < 0 {
		return nil, config.Nightly{}, errors.New("--rounds must not be negative")
	}
	p, err := f.projectFlags.open(cmd)
	if err != nil {
		return nil, config.Nightly{}, err
	}
	t := &nightly.Tracker{Archive: archive, Builder: p.builder, Workload: p.workload}
	if f.rounds > 0 || !cmd.Flags().Changed("rounds") {
		t.Timing = &harness.TimingPlan{Rounds: f.rounds, Precision: p.Timing.Precision, Budget: p.Timing.Budget.Duration}
	}
	if f.queued != 0 {
		t.Distribute = func(ctx context.Context, b harness.Build, w harness.Workload) (*result.Run, error) {
			return queue.Run(ctx, archive, b, w, f.queued)
		}
	}
	return t, p.Nightly, nil
}
