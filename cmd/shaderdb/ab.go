package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/render"
)

func abCommand() *cobra.Command {
	var (
		settings  projectFlags
		sides     sideFlags
		output    reportFlags
		timing    harness.TimingPlan
		mergeBase bool
	)
	cmd := &cobra.Command{
		Use:   "ab BASE [HEAD]",
		Short: "Build two revisions, compare their code and compile time, and give a verdict",
		Long: `Compile a corpus with two builds, execute the code that changed, interleave rounds of timing,
and hold the outcome against the policy in ` + config.Name + `. HEAD is the working tree unless given.
With only options to compare, BASE may be left out too: both sides are then this program.

` + aboutBuildNames + "\n\n" + aboutSides,
		Example: `  shaderdb ab HEAD                      # uncommitted changes
  shaderdb ab --merge-base origin/main  # this branch
  shaderdb ab --head-disable ` + demoPass + `
  shaderdb ab ./old ./new --corpus shaders --rounds 0
  shaderdb ab -t gl --head-env AMD_DEBUG=useaco --corpus shaders`,
		Args: arguments(0, 2),
	}
	flags := cmd.Flags()
	settings.add(flags)
	settings.addPolicy(flags)
	sides.addOptions(flags)
	sides.addEnv(flags)
	output.add(flags)
	flags.BoolVar(&mergeBase, "merge-base", false, "compare with the commit at which HEAD parted from BASE")
	flags.IntVar(&timing.Rounds, "rounds", 0, "time exactly `N` rounds; 0 measures counts only (default: as precision and budget say)")
	flags.Float64Var(&timing.Precision, "precision", 0, "stop timing at this margin of error, in `percent` (default 0.5)")
	flags.DurationVar(&timing.Budget, "budget", 0, "stop timing after this long (default 30s)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if timing.Rounds < 0 || timing.Precision < 0 || timing.Budget < 0 {
			return errors.New("--rounds, --precision and --budget must not be negative")
		}
		if len(args) == 0 && !sides.differ() {
			return arguments(1, 2)(cmd, args)
		}
		p, err := settings.open(cmd)
		if err := cmp.Or(err, output.check()); err != nil {
			return err
		}
		names := buildNames(args)
		if mergeBase && len(args) > 0 {
			r, err := repo.Open(ctx, ".")
			if err != nil {
				return err
			}
			if names[0], err = r.MergeBase(ctx, names[0], names[1]); err != nil {
				return err
			}
		}
		builds, err := p.builder.ResolvePair(ctx, names)
		if err != nil {
			return err
		}
		sides.apply(&builds)

		start := time.Now()
		e := p.experiment(builds)
		e.Counted = func(base, head *result.Run) {
			counts := render.Report{Comparison: reports.Compare(base, head, reports.Options{OptionsMayDiffer: true})}
			e.Console.Printf("counts, after %v: %s", time.Since(start).Round(time.Millisecond), plain.Line(counts.Grounds()))
		}
		if timing.Rounds > 0 || !flags.Changed("rounds") {
			timing.Precision, timing.Budget = cmp.Or(timing.Precision, p.Timing.Precision), cmp.Or(timing.Budget, p.Timing.Budget.Duration)
			e.Timing = &timing
		}
		base, head, err := e.Run(ctx)
		if err != nil {
			return err
		}
		var fileErr error
		if dir := output.folder; dir != "" {
			fileErr = cmp.Or(base.WriteFile(filepath.Join(dir, "base.run")), head.WriteFile(filepath.Join(dir, "head.run")))
		}
		comparison, decision, err := p.Policy.Judge(base, head, reports.Options{OptionsMayDiffer: true}, time.Now())
		if err != nil {
			return err
		}
		return cmp.Or(fileErr, output.write(cmd.OutOrStdout(), comparison, decision))
	}
	return cmd
}
