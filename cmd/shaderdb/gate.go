package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/harness/store/cluster"
	"github.com/shaderdb/shaderdb/reports/gate"
)

func gateCommand() *cobra.Command {
	var (
		output           reportFlags
		settings         projectFlags
		compilers        [2]string
		optionsMayDiffer bool
	)
	cmd := &cobra.Command{
		Use:   "gate BEFORE AFTER",
		Short: "Hold two runs against a policy, and fail on a regression",
		Long: `Hold two runs against the policy in ` + config.Name + `. Code that changed is executed, unless
the second run has that on record already. The exit status is 0 for a pass, 1 for a regression,
and 3 if the runs are incomplete or cannot be compared.

` + aboutRunNames + `
If they are revisions that have no stored runs, or drivers, they are built and measured as by ab, without timing.`,
		Example: `  shaderdb gate before after
  shaderdb gate base.run head.run --policy strict.toml -o report`,
		Args: arguments(2, 2),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	settings.add(flags)
	output.add(flags)
	flags.StringVar(&settings.configPath, "policy", "", "read this `file` in place of "+config.Name)
	flags.StringVar(&compilers[1], "head", "", "the `build` that made AFTER, to execute its code (default: this program)")
	flags.StringVar(&compilers[0], "base", "", "the `build` that made BEFORE, to tell an old wrong answer from a new one")
	flags.BoolVar(&optionsMayDiffer, "options-may-differ", false, "judge runs that were made with different options")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		c, err := config.Load(settings.configPath)
		if err != nil {
			return err
		}
		sides, err := findOrMeasure(cmd, archive, &settings, c, [2]string(names))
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
			if err := executeChanges(cmd, c, compilers, settings.corpora, before.Whole(), after.Whole()); err != nil {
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

// findOrMeasure returns the runs that two names stand for, and makes them if the names are only those of builds.
func findOrMeasure(cmd *cobra.Command, archive *harness.Archive, settings *projectFlags, c *config.Config, names [2]string) (sides [2]result.Source, err error) {
	ctx, builder := cmd.Context(), harness.Builder{Drivers: c.Drivers}
	isBuild := func(name string) bool { return !harness.IsFile(name) && builder.Knows(ctx, name) }
	// A driver's name may be a run's label too, but nothing is stored under that of a folder or of the working tree.
	if !slices.ContainsFunc(names[:], harness.IsFolder) {
		sides, err = archive.FindPair(ctx, names)
		if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, cluster.ErrNotInstalled) || !isBuild(names[0]) || !isBuild(names[1]) {
			return sides, err
		}
	}
	p, err := settings.open(cmd)
	if err != nil {
		return sides, err
	}
	builds, err := new(sideFlags).resolve(ctx, p.builder, names)
	if err != nil {
		return sides, err
	}
	e := harness.Experiment{Base: builds[0], Head: builds[1], Workload: p.workload, Execute: p.Policy.Applies(gate.WrongAnswer)}
	sides[0], sides[1], err = e.Run(ctx)
	return sides, err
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
